//! What each built-in instruction's definition has been compared with.
//!
//! The lists in `evidence/` are written by the tests that make those comparisons, which fail when theirs is stale.

use truelow_core::operation::Operation;

const LISTS: [(&str, &str); 2] = [
    ("hardware", include_str!("../evidence/hardware.txt")),
    ("cross-checked against SIMDe", include_str!("../evidence/simde.txt")),
];

/// `claimed` is what the instruction's own `evidence` clause says.
pub fn evidence(op: &Operation, claimed: Option<&str>) -> String {
    // A user's instruction may have the name of a built-in one.
    let is_built_in = op.position < crate::definitions().count();
    let listed = LISTS.iter().filter(|(_, names)| is_built_in && names.lines().any(|name| name == op.name));
    let mut all: Vec<&str> = listed.map(|(evidence, _)| *evidence).chain(claimed).collect();
    all.dedup();
    if all.is_empty() { "manual only".to_string() } else { all.join("; ") }
}
