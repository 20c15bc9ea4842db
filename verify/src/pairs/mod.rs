//! Decides whether one function refines another.
//!
//! For all arguments, initial memory and choices of the target, some choices of the source must either be undefined
//! behaviour or allow all that the target does. `claim` states that, `search` looks for the source's choices, and
//! `counterexample` replays a failure.

pub(crate) mod claim;
pub(crate) mod counterexample;
pub(crate) mod guesses;
mod objects;
pub(crate) mod search;
mod undef;

use crate::prove::{Model, NoSolver, Prover};
use crate::refinement::PRIVATE_ASSUMPTION;
use crate::report::{Finding, Report};
use claim::Pair;
use search::Replay;
use std::collections::BTreeSet;
use std::time::Instant;
use truelow_core::dag::{Node, NodeKind};
use truelow_core::function::{Function, Parameter};
use truelow_core::ir::Entry;
use truelow_core::source::Source;
use truelow_core::types::{Space, Type};

/// A function and the file that it stands in.
pub struct Side<'a> {
    pub entry: &'a Entry,
    pub text: &'a Source,
}

impl Side<'_> {
    pub(crate) fn complaint(&self, line: u32, construct: &str) -> String {
        format!("{}:{line}: {construct} is not supported", self.text.name)
    }

    /// The function, if its graph means exactly what its text does.
    pub(crate) fn function(&self) -> Result<&Function, String> {
        let function = self.strict_function()?;
        function.loose.as_ref().map_or(Ok(function), |(construct, origin)| Err(self.complaint(origin.line, construct)))
    }

    /// The function, if at most some of the freedom that its text gives to floats is missing from its graph.
    pub(crate) fn strict_function(&self) -> Result<&Function, String> {
        let function = self.entry.function.as_ref().map_err(|found| self.complaint(found.line, &found.construct))?;
        function
            .unmodelled
            .as_ref()
            .map_or(Ok(function), |(construct, origin)| Err(self.complaint(origin.line, construct)))
    }
}

/// Refuses a target that is called, or launched, in another way than its source.
pub(crate) fn check_interface<'a>([from, to]: [&'a Function; 2], target: &Side<'_>) -> Result<(), String> {
    let slots = |function: &'a Function| function.parameters.iter().chain([&function.result]);
    let interface = |slot: &'a Parameter| (&slot.shape, slot.extension, &slot.passing);
    if from.convention != to.convention || !slots(from).map(interface).eq(slots(to).map(interface)) {
        return Err(
            target.complaint(target.entry.origin.line, &format!("a signature other than that of @{}", from.name))
        );
    }
    if to.launch_bound.is_some() && to.launch_bound != from.launch_bound {
        return Err(target.complaint(target.entry.origin.line, "a bound on the launch other than the source's"));
    }
    Ok(())
}

fn comparable<'a>([source, target]: [&'a Side<'a>; 2]) -> Result<[&'a Function; 2], String> {
    let [from, to] = [source.function()?, target.function()?];
    check_interface([from, to], target)?;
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

pub(crate) fn assumptions(functions: &[&Function], takes_poison: bool) -> BTreeSet<String> {
    let mut assumptions = BTreeSet::new();
    if !takes_poison || functions[0].parameters.iter().any(|parameter| !parameter.noundef) {
        assumptions.insert(
            if takes_poison { "no argument is undef" } else { "no argument is undef, and no input is poison" }
                .to_string(),
        );
    }
    for node in functions.iter().flat_map(|function| function.dag.nodes()) {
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
    let (pair, choices) = Pair::of_functions(functions, takes_poison);
    let replay = |pair: &mut Pair<'_>, goal, model: &mut Model| {
        counterexample::replay(pair, goal, model, sides.map(|side| side.text), functions[1], &choices)
    };
    let report = judge(prover, name, sides[0], pair, &replay, start)?;
    let mut assumptions = assumptions(&functions, takes_poison);
    let is_load = |node: &Node| node.operation().is_some_and(|op| op.name == "load");
    if functions[1].dag.nodes().iter().any(is_load) {
        assumptions.insert("no byte of memory starts as undef".to_string());
    }
    Ok(Report { assumptions, ..report })
}

/// The verdict on a pair whose source is `side`, without its assumptions.
pub(crate) fn judge(
    prover: &Prover,
    name: &str,
    side: &Side<'_>,
    mut pair: Pair<'_>,
    replay: Replay<'_>,
    start: Instant,
) -> Result<Report, NoSolver> {
    let finding = match (objects::decide(prover, &mut pair, name, replay)?, undef::escape(pair.function)) {
        (Finding::Refuted(..), Some(line)) => {
            Finding::Unsupported(side.complaint(line, "an `undef` that is used twice or must be defined"))
        }
        (Finding::Refuted(..), None) if pair.function.launch_bound.is_some() => {
            Finding::Unsupported(side.complaint(side.entry.origin.line, "a bound on the launch values that are read"))
        }
        (finding, _) => finding,
    };
    let is_proven = matches!(finding, Finding::Proven(_));
    let warnings = if is_proven { search::emptiness_warnings(prover, &mut pair)? } else { Vec::new() };
    let report = Report::new(name, finding, start.elapsed().as_secs_f64());
    Ok(Report { warnings, ..report })
}
