//! Decides whether a function's assembly implements its IR.
//!
//! The assembly is a target like those of `check`: for all arguments, memory and contents of the other registers, some
//! choices of the source must allow what it does.

mod counterexample;
mod likeness;
mod stricter;

use crate::pairs::claim::Pair;
use crate::pairs::{Side, assumptions, judge};
use crate::prove::{Model, NoSolver, Prover};
use crate::report::{Difference, Finding, Report, Verdict};
use std::sync::OnceLock;
use std::time::Instant;
use stricter::Stricter;
use truelow_core::float::FloatOp;
use truelow_core::function::Function;
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::{FloatFormat, Type};
use truelow_lowerings::Compiler;
use truelow_lowerings::internal::identifier;
use truelow_semantics::foreign::{Assembly, Refusal, Run};
use truelow_semantics::interpreter::{Execution, Start};
use truelow_semantics::target::Target;

/// SI and CI pass a `half` as a `float`. No manual says what the conversions keep of a NaN, so no fault rests on that.
const HALF_NANS: &str = "a result that depends on the bits of a `half` NaN";

/// A file of assembly.
pub struct Listing<'a> {
    pub name: &'a str,
    pub lines: Vec<&'a str>,
    pub assembly: Assembly<'a>,
    pub target: &'a Target,
    compiler: OnceLock<Compiler>,
}

impl<'a> Listing<'a> {
    /// `text` is what [`Assembly::uncommented`] gives.
    pub fn read(name: &'a str, text: &'a str, target: &'a Target) -> Result<Self, String> {
        let assembly = Assembly::read(text, target).map_err(|why| format!("{name}: {why}"))?;
        Ok(Self { name, lines: text.lines().collect(), assembly, target, compiler: OnceLock::new() })
    }

    /// The name that a function of the IR has here, if the file defines it.
    pub fn symbol(&self, name: &str) -> Option<String> {
        let spelled = if self.target.has("nvptx") { identifier(name).to_string() } else { format!(".L{name}") };
        [name.to_string(), spelled].into_iter().find(|symbol| self.assembly.defines(symbol))
    }

    fn complaint(&self, Refusal { line, construct }: Refusal) -> String {
        format!(
            "{}{}: {construct} is not supported",
            self.name,
            line.map(|line| format!(":{line}")).unwrap_or_default()
        )
    }
}

/// Without `has_half_nans` an argument that is one is poison, which frees all that depends on it.
fn paired<'a>(function: &'a Function, mut terms: Terms, run: &Run, has_half_nans: bool) -> Pair<'a> {
    let argument = |(bits, ty): (&Term, Type)| match ty {
        Type::Float(half @ FloatFormat::Half) if !has_half_nans => {
            Scalar { bits: *bits, poison: terms.apply(Prim::Float(FloatOp::IsNan, half), &[*bits]) }
        }
        _ => Scalar::defined(&mut terms, *bits),
    };
    let arguments: Vec<Scalar<Term>> = run.arguments.iter().zip(function.argument_types()).map(argument).collect();
    let start = Start { arguments: &arguments, has_poison_in_memory: false };
    // A result whose spare bits are wrong is, like poison, allowed only where the source's is poison.
    let results = run.results.iter().map(|it| Scalar { bits: it.bits, poison: terms.not(&it.is_extended) }).collect();
    let fails = terms.any(&run.faults.iter().map(|fault| fault.happens).collect::<Vec<_>>());
    let target = Execution::of_machine(results, fails, run.memories.clone(), run.accesses.clone());
    let landmarks: Vec<(Term, Type)> =
        run.steps.iter().rev().flat_map(|step| &step.written).map(|(_, ty, it)| (*it, *ty)).collect();
    let first_guesses = likeness::first_guesses(function, &mut terms, &start, &target);
    let mut pair = Pair::new(function, terms, &start, &first_guesses, target, landmarks);
    for ((found, allowed), _) in
        pair.target.results.iter_mut().zip(&pair.source.results).zip(&run.results).filter(|(_, it)| it.is_converted)
    {
        found.bits = pair.terms.binary(Prim::Float(FloatOp::WithNan, FloatFormat::Half), &found.bits, &allowed.bits);
    }
    pair
}

pub fn validate(prover: &Prover, source: &Side<'_>, listing: &Listing<'_>) -> Result<Report, NoSolver> {
    let (start, name, mut terms) = (Instant::now(), &source.entry.name, Terms::default());
    let ran = source.strict_function().and_then(|function| {
        let symbol = listing.symbol(name).ok_or_else(|| format!("{}: it lacks the function", listing.name))?;
        let function = Function { mode: listing.target.mode_for(function.mode), ..function.clone() };
        if function.parameters.iter().any(|it| it.passing.is_some()) && source.text.text.contains("\"amdgpu-no-") {
            return Err(format!("{}: `inreg` beside the attributes `amdgpu-no-*` is not supported", source.text.name));
        }
        let run = listing.assembly.run(&symbol, &function, &mut terms).map_err(|refusal| listing.complaint(refusal))?;
        Ok((function, run))
    });
    let target = Some(listing.target.to_string());
    let (function, run) = match ran {
        Ok(ran) => ran,
        Err(reason) => return Ok(Report { target, ..Report::new(name, Finding::Unsupported(reason), 0.0) }),
    };
    let stricter = Stricter { prover, listing, function: &function, terms: &terms, run: &run, start };
    if let Err(reason) = source.function() {
        let unsupported = || Report::new(name, Finding::Unsupported(reason), start.elapsed().as_secs_f64());
        return Ok(Report { target, ..stricter.proof_of_loose()?.unwrap_or_else(unsupported) });
    }
    let doubt = std::cell::Cell::new(None);
    let replay = |pair: &mut Pair<'_>, goal, model: &mut Model| {
        let (found, uncovered) = counterexample::replay(pair, goal, model, source.text, listing, &run)?;
        doubt.set(uncovered);
        Some(found)
    };
    let decide =
        |terms, has_nans| judge(prover, name, source, paired(&function, terms, &run, has_nans), &replay, start);
    let mut report = decide(terms.clone(), true)?;
    let mut inputs = report.counterexample.iter().flat_map(|found| &found.inputs);
    let passes_floats = listing.target.has("gcn") && !listing.target.has("vi");
    if passes_floats && inputs.any(|input| input.ty == "f16" && input.value.ends_with("NaN")) {
        doubt.set(None);
        report = decide(terms.clone(), false)?;
        if report.verdict == Verdict::Proven {
            doubt.set(Some(HALF_NANS.to_string().into()));
        }
    }
    if report.verdict == Verdict::Unknown
        && let Some(proof) = stricter.proof_by_rules()?
    {
        return Ok(Report { target, ..proof });
    }
    let unbounded = run.unbounded.clone().filter(|_| report.depends_on_approximation == Some(true));
    if let Some(refusal) = doubt.take().or(unbounded) {
        report = Report::new(name, Finding::Unsupported(listing.complaint(refusal)), report.seconds);
    }
    if let Some(found) = report.counterexample.as_ref().filter(|found| found.differs == Difference::Fault) {
        report.reason = Some(found.actual.value.clone());
    }
    let mut assumptions = assumptions(&[&function], true);
    assumptions.extend(run.assumptions);
    Ok(Report { assumptions, target, ..report })
}
