//! Facts about a chip that no source settles. A proof holds whichever way they are, and so must a refutation: code
//! that is right on one reading is no fault.

use crate::prove::NoSolver;
use crate::report::{Finding, Report, Verdict};
use truelow_core::bits::Bits;
use truelow_core::term::Terms;
use truelow_semantics::target::Target;

const MIN_MAX: &str = "min_max_keep_denormals";

/// Each is an opaque truth value of the definitions, with what it is about.
const FACTS: [(&str, &str); 3] = [
    (MIN_MAX, "whether min and max flush denormals"),
    ("legacy_compare_flushes", "whether their legacy forms compare denormals as zeros"),
    ("clamp_keeps_minus_zero", "what `clamp` makes of -0"),
];

/// Terms in which the facts that the target's manual does settle are constants.
fn known_of(target: &Target) -> Terms {
    let mut terms = Terms::default();
    // Vega's manual applies the denormal mode to every float instruction that it does not exempt.
    if target.has("gfx9") {
        terms.settle(MIN_MAX, Bits::from_bool(false));
    }
    terms
}

pub fn is_consulted(terms: &Terms) -> bool {
    FACTS.iter().any(|(name, _)| terms.calls(name))
}

/// The verdict of `attempt`, which runs the assembly on the terms that it is given and compares it with the source.
pub fn verdict(target: &Target, attempt: impl Fn(&mut Terms) -> Result<Report, NoSolver>) -> Result<Report, NoSolver> {
    let mut terms = known_of(target);
    let report = attempt(&mut terms)?;
    let open: Vec<_> =
        FACTS.into_iter().filter(|(name, _)| report.verdict == Verdict::Refuted && terms.calls(name)).collect();
    if open.is_empty() {
        return Ok(report);
    }
    for reading in 0..1 << open.len() {
        let mut terms = known_of(target);
        for (place, (name, _)) in open.iter().enumerate() {
            terms.settle(name, Bits::from_bool(reading >> place & 1 == 1));
        }
        let settled = attempt(&mut terms)?;
        if settled.verdict != Verdict::Refuted {
            let subjects: Vec<&str> = open.iter().map(|(_, subject)| *subject).collect();
            let reason =
                format!("a fault may rest on {}, which no manual for this chip says", subjects.join(", or on "));
            return Ok(Report::new(&report.name, Finding::Unknown(reason), settled.seconds));
        }
    }
    Ok(report)
}
