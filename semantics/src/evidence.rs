//! What each built-in instruction's definition has been compared with.
//!
//! The lists in `evidence/` are written by the tests that make those comparisons, which fail when theirs is stale.
//! A line has an instruction's name and the hash of its meaning, so that it does not outlive an edit to the definition.

use truelow_core::meaning;
use truelow_core::operation::Operation;

const LISTS: [(&str, &str); 2] = [
    ("hardware", include_str!("../evidence/hardware.txt")),
    ("cross-checked against SIMDe", include_str!("../evidence/simde.txt")),
];

/// The line of a list that stands for this definition.
pub fn line(op: &Operation) -> String {
    format!("{} {}", op.name, &meaning::of_operation(op, None).to_hex()[..16])
}

/// `claimed` is what the instruction's own `evidence` clause says.
pub fn evidence(op: &Operation, claimed: Option<&str>) -> String {
    // A user's instruction may have the name of a built-in one.
    let is_built_in = op.position < crate::definitions().count();
    let own = line(op);
    let listed = LISTS.iter().filter(|(_, lines)| is_built_in && lines.lines().any(|line| line == own));
    let mut all: Vec<&str> = listed.map(|(evidence, _)| *evidence).chain(claimed).collect();
    all.dedup();
    if all.is_empty() { "manual only".to_string() } else { all.join("; ") }
}
