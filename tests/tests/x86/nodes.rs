//! Each node of `x86/nodes.tsv` has a definition with its mnemonic, and a locked rule that selects that on some chip.

use crate::common::fixture;
use std::collections::BTreeSet;
use truelow_core::operation::Operation;
use truelow_core::source::Source;
use truelow_lowerings::Target;
use truelow_lowerings::internal::{BUILT_IN_LOCK, Lock, Namer, RuleBook};

const NODES: usize = 179;

fn gaps(table: &str) -> Vec<String> {
    let (book, lock) = (RuleBook::built_in(), Lock::parse(&Source::new("proofs.lock", BUILT_IN_LOCK)).unwrap());
    let (mut gaps, mut covered) = (Vec::new(), BTreeSet::new());
    let mut namer = Namer::default();
    for row in table.lines().filter(|row| !row.starts_with('#')) {
        let [node, mnemonic, definition, rule] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        // The table has neither the `v` of VEX nor the suffix that gives a general register's size.
        let spellings = [mnemonic.to_string(), format!("v{mnemonic}"), format!("{mnemonic}l")];
        let is_it =
            |op: &Operation| op.name == definition && op.spellings.iter().any(|it| spellings.contains(&it.mnemonic));
        let is_selected = book.rules.iter().filter(|it| it.name == rule).any(|rule| {
            let mut instances = rule.instances().iter().filter(|instance| instance.operations().any(|op| is_it(op)));
            instances.any(|instance| {
                let mut chips = Target::all().into_iter().filter(|chip| chip.admits(instance));
                chips.any(|chip| lock.objection(rule, &chip, &mut namer).is_none())
            })
        });
        covered.insert(node);
        gaps.extend((!is_selected).then(|| row.to_string()));
    }
    gaps.extend((covered.len() != NODES).then(|| format!("{} nodes", covered.len())));
    gaps
}

#[test]
fn every_node_has_a_definition_and_a_proven_rule_and_a_gap_would_show() {
    let table = std::fs::read_to_string(fixture("x86/nodes.tsv")).unwrap();
    assert_eq!(gaps(&table), [""; 0]);
    for (from, to) in [
        ("::FMINC\t", "::FMIN\t"),
        ("x86_conflicts", "x86_checksum"),
        ("\tvpperm\tx86", "\tvpcmov\tx86"),
        ("\tpavgb\t", "\tpavgw\t"),
    ] {
        assert_eq!(gaps(&table.replace(from, to)).len(), 1, "{from}");
    }
}
