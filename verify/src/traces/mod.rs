//! Decides whether one function refines another, where they have objects, calls or loops.
//!
//! Both are run on terms, in one `world`. What each does is a trace of events, a result and a final memory, and
//! `claim` compares those. The model is not exact, so the claim has two forms: a strict one to prove, and a lenient one
//! to refute. A pair that falls between them is `unknown`, with what it rests on.

mod accesses;
mod addresses;
mod attempt;
mod bytes;
mod calls;
mod claim;
mod control;
mod counterexample;
mod deeds;
mod entry;
mod expr;
mod library;
mod machine;
mod memory;
mod objects;
mod placement;
mod promises;
mod refinement;
mod run;
mod sites;
mod value;
mod world;

use crate::job::with_half_the_time;
use crate::pairs::{Side, check_interface};
use crate::prove::{Method, NoSolver, Prover};
use crate::report::{Finding, Report};
use attempt::{Aim, Case};
use claim::{CUT_OFF, Claim};
use entry::Argument;
use machine::{Plan, Refusal};
use memory::Storage;
use run::Run;
use std::collections::BTreeSet;
use std::time::Instant;
use truelow_core::function::Function;
use world::{World, steps};

/// How far loops are unrolled, one after another.
const BOUNDS: [u32; 4] = [2, 8, 24, 64];

struct Pair<'a> {
    prover: &'a Prover,
    name: &'a str,
    sides: [&'a Side<'a>; 2],
    functions: [&'a Function; 2],
    takes_poison: bool,
}

/// What one bound gives.
struct Round {
    finding: Finding,
    /// No run within the bound is a counterexample, and some run goes on past it.
    is_bounded: bool,
    /// A greater bound would show more.
    may_go_on: bool,
    assumptions: BTreeSet<String>,
}

fn comparable<'a>([source, target]: [&'a Side<'a>; 2]) -> Result<[&'a Function; 2], String> {
    let from = source.entry.function.as_ref().map_err(|found| source.complaint(found.line, &found.construct))?;
    let to = target.function()?;
    check_interface([from, to], target)?;
    let passing = |function: &'a Function| {
        let parameters = steps(function).promises.parameters.iter();
        parameters.map(|it| (&it.passing, it.by_value.map(|_| it.copy_alignment()))).collect::<Vec<_>>()
    };
    if passing(from) != passing(to) || steps(from).is_variadic != steps(to).is_variadic {
        return Err(
            target.complaint(target.entry.origin.line, &format!("a signature other than that of @{}", from.name))
        );
    }
    Ok([from, to])
}

/// Gives local objects of the two sides one number, in the order in which others come to see them. Any such pairing is
/// sound, since the claim then compares the two.
fn twins(runs: &[Run<'_>; 2], plans: &mut [Plan; 2]) {
    let mut number = entry::copy_number(runs[0].function.parameters.len());
    for storage in [Storage::Stack, Storage::Heap] {
        let [from, to] = [&runs[0], &runs[1]].map(|run| {
            let (locals, mut seen) = (&run.memory.locals, BTreeSet::new());
            let all = run.shown.iter().chain(&run.compared).copied().chain(0..locals.len());
            all.filter(|position| locals[*position].storage == storage && seen.insert(*position)).collect::<Vec<_>>()
        });
        for (from, to) in from.into_iter().zip(to) {
            plans[0].twins.insert(from, number);
            plans[1].twins.insert(to, number);
            number += 1;
        }
    }
}

impl<'a> Pair<'a> {
    fn refusal(&self, side: usize, (construct, line): Refusal) -> String {
        self.sides[side].complaint(line, &construct)
    }

    fn runs<'p>(&self, world: &'p World<'p>, arguments: &[Argument<'p>], bound: u32) -> Result<[Run<'p>; 2], String>
    where
        'a: 'p,
    {
        let both = |plans: &[Plan; 2]| -> Result<[Run<'p>; 2], String> {
            let run = |side: usize| {
                entry::run(world, self.functions[side], arguments, plans[side].clone())
                    .map_err(|it| self.refusal(side, it))
            };
            Ok([run(0)?, run(1)?])
        };
        let mut plans = [true, false].map(|is_source| Plan { is_source, bound, ..Plan::default() });
        let runs = both(&plans)?;
        twins(&runs, &mut plans);
        if plans[0].twins.is_empty() { Ok(runs) } else { both(&plans) }
    }

    /// What the source's text allows beyond its graph.
    fn freedom(&self) -> Option<String> {
        let source = self.functions[0];
        let noted = source.unmodelled.as_ref().or(source.loose.as_ref()).map(|(construct, _)| construct.clone());
        noted.or(source.launch_bound.as_ref().map(|_| "a bound on the launch values that are read".to_string()))
    }

    fn round(&self, bound: u32) -> Result<Result<Round, String>, NoSolver> {
        let world = match World::new(self.functions, self.takes_poison) {
            Ok(world) => world,
            Err(construct) => return Ok(Err(self.refusal(1, (construct, self.sides[1].entry.origin.line)))),
        };
        let arguments = entry::read_constants(&world).and_then(|()| entry::arguments(&world, self.functions[0]));
        let prepared =
            arguments.map_err(|it| self.refusal(0, it)).and_then(|it| Ok((self.runs(&world, &it, bound)?, it)));
        let ([source, target], arguments) = match prepared {
            Ok(prepared) => prepared,
            Err(reason) => return Ok(Err(reason)),
        };
        let mut claim = Claim::new(&world, &source, &target);
        claim.sides.doubts.extend(self.freedom().map(|what| (world.pool.truth(true), what)));
        let (mut finding, is_bounded) =
            self.decide(&Case::new(&claim, &arguments, self.sides.map(|side| side.text)))?;
        if let Finding::Proven(methods) = &mut finding {
            methods.insert(if source.has_loops || target.has_loops {
                Method::FullUnrolling
            } else {
                Method::Normalisation
            });
        }
        let mut assumptions = &source.assumptions | &target.assumptions;
        assumptions.insert("no argument, and no byte of memory, starts as undef".to_string());
        assumptions.extend((!self.takes_poison).then(|| "no input is poison".to_string()));
        assumptions.extend(
            (!source.received.is_empty()).then(|| "a pointer from outside whose address is 0 is null".to_string()),
        );
        let may_go_on = is_bounded && !source.is_exhausted && !target.is_exhausted;
        Ok(Ok(Round { finding, is_bounded, may_go_on, assumptions }))
    }

    /// Gives also whether all that is missing is a greater bound.
    fn decide(&self, case: &Case<'_, '_, '_>) -> Result<(Finding, bool), NoSolver> {
        let attempt = |aim| case.attempt(self.prover, self.name, aim);
        let (mut proof, mut obstacle) = with_half_the_time(|| attempt(Aim::QuickProof))?;
        if matches!(proof, Finding::Proven(_)) {
            return Ok((proof, false));
        }
        let may_need_places = case.placement.has_any() && obstacle.as_deref() != Some(CUT_OFF);
        let (refutation, _) = match may_need_places {
            true => with_half_the_time(|| attempt(Aim::Counterexample))?,
            false => attempt(Aim::Counterexample)?,
        };
        if refutation.is_refuted() {
            return Ok((refutation, false));
        }
        if may_need_places {
            (proof, obstacle) = attempt(Aim::Proof)?;
        }
        let is_settled = matches!(refutation, Finding::Proven(_));
        Ok(match obstacle {
            _ if matches!(proof, Finding::Proven(_)) => (proof, false),
            Some(what) if is_settled => (Finding::Unknown(format!("the verdict rests on {what}")), what == CUT_OFF),
            Some(_) => (refutation, false),
            None => (proof, false),
        })
    }
}

/// Whether the second side refines the first. Both must have been read with their steps.
pub fn check(prover: &Prover, name: &str, sides: [&Side<'_>; 2], takes_poison: bool) -> Result<Report, NoSolver> {
    let start = Instant::now();
    let functions = match comparable(sides) {
        Ok(functions) => functions,
        Err(reason) => return Ok(Report::new(name, Finding::Unsupported(reason), 0.0)),
    };
    let pair = Pair { prover, name, sides, functions, takes_poison };
    let mut report = Report::new(name, Finding::Unknown(String::new()), 0.0);
    for bound in BOUNDS {
        let began = Instant::now();
        let Round { mut finding, is_bounded, may_go_on, assumptions } = match pair.round(bound)? {
            Ok(round) => round,
            Err(_) if report.bound.is_some() => break,
            Err(reason) => return Ok(Report::new(name, Finding::Unsupported(reason), 0.0)),
        };
        let reached = if is_bounded { Some(bound) } else { report.bound };
        let reached = reached.filter(|_| matches!(finding, Finding::Unknown(_)));
        if reached.is_some() {
            finding = Finding::Unknown(format!("the verdict rests on {CUT_OFF}"));
        }
        report = Report { assumptions, bound: reached, ..Report::new(name, finding, 0.0) };
        // The next bound takes several times as long, and a report that is cut short has no bound.
        if !may_go_on || Instant::now() + 16 * began.elapsed() > prover.deadline() {
            break;
        }
    }
    Ok(Report { seconds: (start.elapsed().as_secs_f64() * 1000.0).round() / 1000.0, ..report })
}
