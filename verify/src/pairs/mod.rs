//! Decides whether one function refines another.
//!
//! For all arguments, initial memory and choices of the target, some choices of the source must either be undefined
//! behaviour or allow all that the target does. `claim` states that, `search` looks for the source's choices, and
//! `counterexample` replays a failure.

mod claim;
mod counterexample;
mod guesses;
mod search;
mod undef;

use crate::prove::{NoSolver, Prover};
use crate::refinement::PRIVATE_ASSUMPTION;
use crate::report::{Finding, Report};
use claim::Pair;
use std::collections::BTreeSet;
use std::time::Instant;
use truelow_core::dag::NodeKind;
use truelow_core::function::{Function, Slot};
use truelow_core::ir::Entry;
use truelow_core::source::Source;
use truelow_core::types::{Space, Type};

/// A function and the file that it stands in.
pub struct Side<'a> {
    pub entry: &'a Entry,
    pub text: &'a Source,
}

impl Side<'_> {
    fn complaint(&self, line: u32, construct: &str) -> String {
        format!("{}:{line}: {construct} is not supported", self.text.name)
    }

    /// The function, if its graph means exactly what its text does.
    fn function(&self) -> Result<&Function, String> {
        let function = self.entry.function.as_ref().map_err(|found| self.complaint(found.line, &found.construct))?;
        function
            .unmodelled
            .as_ref()
            .map_or(Ok(function), |(construct, origin)| Err(self.complaint(origin.line, construct)))
    }
}

fn comparable<'a>([source, target]: [&'a Side<'a>; 2]) -> Result<[&'a Function; 2], String> {
    let [from, to] = [source.function()?, target.function()?];
    let slots = |function: &'a Function| function.parameters.iter().chain([&function.result]);
    let interface = |slot: &'a Slot| (&slot.shape, slot.extension, &slot.passing);
    if from.convention != to.convention || !slots(from).map(interface).eq(slots(to).map(interface)) {
        return Err(
            target.complaint(target.entry.origin.line, &format!("a signature other than that of @{}", from.name))
        );
    }
    let is_flat = |function: &'a Function| {
        function.blocks.iter().flat_map(|block| &block.memories).map(|(space, _)| *space == Space::Flat)
    };
    if is_flat(from).chain(is_flat(to)).collect::<BTreeSet<bool>>().len() > 1 {
        return Err(target.complaint(target.entry.origin.line, "address space 0 on one side and another on the other"));
    }
    match undef::too_weak_as_target(to, from) {
        Some(line) => {
            Err(target.complaint(line, "an `undef` that is used twice, must be defined, or replaces a `freeze`"))
        }
        None => Ok([from, to]),
    }
}

fn assumptions(functions: [&Function; 2], takes_poison: bool) -> BTreeSet<String> {
    let mut assumptions = BTreeSet::new();
    if !takes_poison || functions[0].parameters.iter().any(|parameter| !parameter.noundef) {
        assumptions.insert(
            if takes_poison { "no argument is undef" } else { "no argument is undef, and no input is poison" }
                .to_string(),
        );
    }
    for node in functions.into_iter().flat_map(|function| function.dag.nodes()) {
        match &node.kind {
            NodeKind::Op { op, .. } => assumptions.extend(op.assumptions.iter().cloned()),
            _ if node.ty == Type::Memory(Space::Private) => _ = assumptions.insert(PRIVATE_ASSUMPTION.to_string()),
            _ => {}
        }
    }
    assumptions
}

/// Whether the second side refines the first. `takes_poison` says whether arguments may be poison.
pub fn check(prover: &Prover, name: &str, sides: [&Side<'_>; 2], takes_poison: bool) -> Result<Report, NoSolver> {
    let start = Instant::now();
    let functions = match comparable(sides) {
        Ok(functions) => functions,
        Err(reason) => return Ok(Report::new(name, Finding::Unsupported(reason), 0.0)),
    };
    let mut pair = Pair::new(functions, [sides[0].text, sides[1].text], takes_poison);
    let finding = match (search::decide(prover, &mut pair, name)?, undef::escape(functions[0])) {
        (Finding::Refuted(..), Some(line)) => {
            Finding::Unsupported(sides[0].complaint(line, "an `undef` that is used twice or must be defined"))
        }
        (finding, _) => finding,
    };
    let warning = if matches!(finding, Finding::Proven(_)) { search::emptiness(prover, &mut pair)? } else { None };
    let warnings = warning
        .map(|what| format!("@{} is always {what}, so anything refines it", functions[0].name))
        .into_iter()
        .collect();
    let report = Report::new(name, finding, start.elapsed().as_secs_f64());
    Ok(Report { assumptions: assumptions(functions, takes_poison), warnings, ..report })
}
