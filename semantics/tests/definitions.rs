//! The built-in definitions as a whole.

use std::collections::BTreeMap;
use truelow_semantics::definitions;
use truelow_semantics::target::Target;

/// A user's definition is held against the built-in one that is written as it is, so there must be just one.
#[test]
fn no_two_instructions_are_written_alike_with_the_same_operands() {
    let all: Vec<_> = definitions().signatures().into_iter().filter_map(|signature| signature.instruction()).collect();
    let mut twins = BTreeMap::new();
    for target in Target::all() {
        let mut seen = BTreeMap::new();
        for op in &all {
            let operands: Vec<_> = op.parameters.iter().map(|it| (it.ty, it.bank)).collect();
            let is_there = |it: &&truelow_core::spelling::Spelling| it.on.passes(|feature| target.has(feature));
            // R600's masked store has a definition for each size of its mask.
            for spelling in op.spellings.iter().filter(is_there).filter(|it| it.format.feature != "r600") {
                let shape = format!("{operands:?} {:?} {:?}", op.results, op.result_banks);
                let key = (&spelling.mnemonic, spelling.format.row, shape);
                if let Some(other) = seen.insert(key, &op.name).filter(|other| **other != op.name) {
                    twins.insert(&op.name, other);
                }
            }
        }
    }
    // Without AVX2, logic on 256 bits of integers is written as that on floats. AVX adds predicates to a comparison.
    let twins: Vec<&String> = twins.into_keys().collect();
    assert_eq!(twins, ["vandnps", "vandps", "vcmppd", "vcmpps", "vorps", "vxorps"]);
}
