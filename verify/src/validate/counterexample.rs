//! Runs the IR in the interpreter on a model, beside the value that each instruction has there.

use super::Listing;
use crate::pairs::claim::Pair;
use crate::pairs::counterexample::{compared, evaluated, interpreted};
use crate::prove::Model;
use crate::report::{Counterexample, Difference, Shown};
use truelow_core::bits::Bits;
use truelow_core::memory::Access;
use truelow_core::operation::Scalar;
use truelow_core::source::Source;
use truelow_core::term::Term;
use truelow_semantics::foreign::{Refusal, Run};
use truelow_semantics::interpreter::{Execution, initial_memory};

fn machine(pair: &Pair<'_>, model: &mut Model, fails: bool) -> Execution<Bits> {
    let target = &pair.target;
    let results: Vec<Term> = target.results.iter().flat_map(|result| [result.bits, result.poison]).collect();
    let results = evaluated(pair, model, &results)
        .chunks(2)
        .map(|it| Scalar { bits: it[0].clone(), poison: it[1].clone() })
        .collect();
    let access = |access: &Access<Term>| {
        let values = evaluated(pair, model, &[access.happens, access.address]);
        Access {
            space: access.space,
            writes: access.writes,
            bytes: access.bytes,
            happens: values[0].clone(),
            address: values[1].clone(),
        }
    };
    let (accesses, mut memories) = (target.accesses.iter().map(access).collect(), Vec::new());
    for memory in &target.memories {
        let writes = memory
            .written()
            .zip(memory.writes())
            .flat_map(|((happens, address), (_, byte))| [*happens, *address, byte.bits]);
        let mut known = initial_memory(memory.space).without_poison();
        for write in evaluated(pair, model, &writes.collect::<Vec<_>>()).chunks(3) {
            let byte = Scalar::defined(&mut model.world, write[2].clone());
            known.write(&mut model.world, &write[0], &write[1], &byte);
        }
        memories.push(known);
    }
    Execution::of_machine(results, Bits::from_bool(fails), memories, accesses)
}

/// Also gives an instruction that the run takes beyond its definition, if there is one. The run then shows nothing.
pub fn replay(
    pair: &mut Pair<'_>,
    goal: Term,
    model: &mut Model,
    text: &Source,
    listing: &Listing<'_>,
    run: &Run,
) -> Option<(Counterexample, Option<Refusal>)> {
    let happen = evaluated(pair, model, &run.faults.iter().map(|fault| fault.happens).collect::<Vec<_>>());
    let fault = run.faults.iter().zip(happen).find(|(_, happens)| happens.is_true()).map(|(fault, _)| fault);
    let source = interpreted(pair, model, pair.function, &pair.first_guesses(), false);
    let target = machine(pair, model, fault.is_some());
    let mut found = compared(pair, goal, model, text, &source, &target)?;
    let mut results = run.results.iter().zip(&target.results).zip(&source.results);
    let is_unrounded =
        results.any(|((it, found), allowed)| it.is_converted && found.poison.is_true() && allowed.poison.is_zero());
    let complaint = match (found.differs, fault) {
        (Difference::UndefinedBehaviour, Some(fault)) => Some(format!("line {}: {}", fault.line, fault.what)),
        (Difference::Poison, _) if is_unrounded => Some("the result is not rounded to a `half`".to_string()),
        (Difference::Poison, _) => Some("the result is not extended as its attribute promises".to_string()),
        _ => None,
    };
    if let Some(complaint) = complaint {
        (found.differs, found.actual.value) = (Difference::Fault, complaint);
    }
    let steps = || run.steps.iter().flat_map(|step| step.written.iter().map(move |written| (step, written)));
    let values =
        evaluated(pair, model, &steps().flat_map(|(step, (.., value))| [step.reached, *value]).collect::<Vec<_>>());
    for ((step, (place, ty, _)), values) in steps().zip(values.chunks(2)).filter(|(_, values)| values[0].is_true()) {
        let words: Vec<&str> = listing.lines[step.line as usize - 1].split_whitespace().collect();
        let place = if place.is_empty() { String::new() } else { format!(" -> {place}") };
        found.target.push(Shown::bits(format!("{}: {}{place}", step.line, words.join(" ")), *ty, &values[1]));
    }
    Some((
        found,
        fault.filter(|fault| !fault.is_certain).map(|it| Refusal { line: Some(it.line), construct: it.what.clone() }),
    ))
}
