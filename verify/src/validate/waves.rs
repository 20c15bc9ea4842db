//! Refutes GCN code by running it, and its IR, on the lanes of a whole wave. A proof follows one lane up to its calls,
//! so it can only doubt a fault that takes a second lane, or a callee, to show.
//!
//! A run counts only if the IR allows no other: no choice shows in it, no two lanes race, and it keeps to buffers in
//! global memory. Each callee must be proven, so that the fault is the function's own.

use super::{Listing, definitions_for, has_approximation, prepared, related};
use crate::pairs::{Side, assumptions};
use crate::prove::sample::Values;
use crate::prove::{NoSolver, Prover};
use crate::relate;
use crate::report::{Counterexample, Difference, Finding, Report, Shown, Verdict};
use std::collections::BTreeSet;
use truelow_core::bits::Bits;
use truelow_core::effect::{EffectKind, Ordering};
use truelow_core::float::from_integer;
use truelow_core::function::Function;
use truelow_core::ir::{Entry, Shape, read_program};
use truelow_core::source::Source;
use truelow_core::types::{FloatFormat, Type};
use truelow_semantics::call_layout::{Place, uses};
use truelow_semantics::exec::concrete::trial::{Outcome, Trial};
use truelow_semantics::exec::concrete::{Emulator, Program};
use truelow_semantics::gcn::operands::Limits;
use truelow_semantics::gcn::parse::dpp::REVERSED;
use truelow_semantics::grid::stepper::Callees;
use truelow_semantics::target::Target;

const TRIALS: u64 = 8;
const MOST_STEPS: u64 = 100_000;
const MOST_WORK_ITEMS: u32 = 256;
/// Each pointer has a buffer of its own, at a multiple of the spacing. A function's lanes have equal parts of it.
const BUFFER_BYTES: u64 = 2048;
const SPACING: u64 = 0x10_0010_0000;

/// Whether the interpreter's run is all that the text allows, as far as the text alone tells.
fn is_exact(function: &Function) -> bool {
    let objects = &function.objects;
    let is_atomic = |kind: &EffectKind| {
        !matches!(kind, EffectKind::Fence(_)) && kind.order().is_some_and(|it| it.ordering != Ordering::NotAtomic)
    };
    function.unmodelled.is_none()
        && function.loose.is_none()
        && function.launch_bound.is_none()
        && function.undefs.is_empty()
        && function.symbols.is_empty()
        && objects.private.size + objects.local.size + objects.table.size + objects.dynamic_alignment == 0
        && !has_approximation(function)
        && !uses(function, "amdgcn.wavefrontsize")
        && !function.blocks.iter().flat_map(|block| &block.effects).any(|effect| is_atomic(&effect.kind))
}

/// The sizes of a work-group that the function allows. Two lanes make the plainest counterexample.
fn group(function: &Function, lanes: u32, seed: u64) -> [u32; 3] {
    let sizes = function.attribute("amdgpu-flat-work-group-size").and_then(|sizes| sizes.split_once(','));
    let least = sizes.and_then(|(least, _)| least.trim().parse().ok()).unwrap_or(1);
    let wanted = if seed < TRIALS / 2 { 2 } else { lanes };
    function.required_group.unwrap_or([wanted.max(least).min(function.group_size), 1, 1])
}

/// Small whole numbers keep loops short and floats exact.
fn number(values: &mut Values, ty: Type, seed: u64) -> Bits {
    match ty {
        Type::Float(format) => from_integer(format, &values.random.i32(-8..24).into()),
        _ if seed % 4 == 3 => values.integer(ty.width(), &[]),
        _ => Bits::new(ty.width(), values.random.u128(..16)),
    }
}

/// Arguments and memory. `None` for a function that takes anything but numbers and pointers to global memory.
pub fn trial<'a>(program: &'a Program<'a>, function: &Function, target: &Target, seed: u64) -> Option<Trial<'a>> {
    // All lanes would start from one copy of the stack, with the last lane's arguments on it.
    let mut places = program.call_layout()?.arguments.carriers.iter().flat_map(|carrier| &carrier.places);
    if !function.is_kernel() && places.any(|place| matches!(place, Place::Stack(_))) {
        return None;
    }
    let (mut values, threads) = (Values::new(seed, Vec::new()), group(function, Limits::of(target).lanes(), seed));
    let count = threads.iter().try_fold(1u32, |all, size| all.checked_mul(*size))?;
    (1..=MOST_WORK_ITEMS).contains(&count).then_some(())?;
    let (mut arguments, mut buffers) = (vec![Vec::new(); count as usize], Vec::new());
    for parameter in &function.parameters {
        matches!(parameter.passing.as_deref(), None | Some("inreg")).then_some(())?;
        let is_uniform = function.is_kernel() || parameter.passing.is_some();
        match &parameter.shape {
            Shape::Pointer { space: 1 | 4, .. } => {
                let start = SPACING * (buffers.len() as u64 + 1);
                let stride = if is_uniform { 0 } else { BUFFER_BYTES / u64::from(count.next_power_of_two()) };
                (0..)
                    .zip(&mut arguments)
                    .for_each(|(lane, own)| own.push(Bits::new(64, (start + lane * stride).into())));
                buffers.push(start);
            }
            shape if matches!(shape.lane(), Shape::Scalar(_)) => {
                for ty in shape.elements() {
                    let shared = is_uniform.then(|| number(&mut values, ty, seed));
                    let own = |_| shared.clone().unwrap_or_else(|| number(&mut values, ty, seed));
                    let each: Vec<Bits> = (0..count).map(own).collect();
                    arguments.iter_mut().zip(each).for_each(|(own, value)| own.push(value));
                }
            }
            _ => return None,
        }
    }
    let mut trial = Trial::new(program, threads, arguments);
    let word = if seed % 4 == 1 { Type::Float(FloatFormat::Single) } else { Type::I32 };
    for start in buffers {
        let words = (0..BUFFER_BYTES / 4).map(|_| number(&mut values, word, seed).low() as u32);
        trial.map(start, &words.flat_map(u32::to_le_bytes).collect::<Vec<u8>>());
    }
    Some(trial)
}

/// The first result or byte that `allowed` has otherwise, with the lane of a result.
pub fn difference(
    trial: &mut Trial<'_>,
    function: &Function,
    [allowed, found]: [&Outcome; 2],
) -> Option<(Option<usize>, [Shown; 2])> {
    let types = function.result.shape.elements();
    for (lane, (allowed, found)) in allowed.watch.results.iter().zip(&found.watch.results).enumerate() {
        let differs = |at: &usize| allowed[*at].poison.is_zero() && allowed[*at].bits != found[*at].bits;
        if let Some(at) = (0..types.len()).find(differs) {
            let name = if types.len() == 1 { "result".to_string() } else { format!("result[{at}]") };
            let shown = [allowed, found].map(|it| Shown::scalar(format!("{name} in lane {lane}"), types[at], &it[at]));
            return Some((Some(lane), shown));
        }
    }
    for address in allowed.written.keys().chain(found.written.keys()) {
        let is_poison = allowed.written.get(address).is_some_and(|byte| byte.poison.is_true());
        let bytes = [allowed, found]
            .map(|it| it.written.get(address).map_or_else(|| trial.byte(*address), |it| it.bits.clone()));
        if !is_poison && bytes[0] != bytes[1] {
            return Some((None, bytes.map(|byte| Shown::bits(format!("the byte at {address:#x}"), Type::I8, &byte))));
        }
    }
    None
}

fn is_certain(trial: &Trial<'_>, outcome: &Outcome, has_constants: bool) -> bool {
    let watch = &outcome.watch;
    !watch.is_open
        && !watch.has_other_memory
        && watch.bytes.iter().all(|(address, used)| {
            let is_launch = trial.implicit.contains(address) && !used.is_written;
            (is_launch || trial.buffers.iter().any(|buffer| buffer.contains(address)))
                && !(used.is_written && (used.is_shared || has_constants && used.is_read))
        })
}

/// The arguments, by lane where those differ, and the bytes that the IR reads.
fn inputs(trial: &mut Trial<'_>, function: &Function, allowed: &Outcome) -> Vec<Shown> {
    let (mut shown, mut position) = (Vec::new(), 0);
    for parameter in &function.parameters {
        let types = parameter.shape.elements();
        for (index, ty) in types.iter().enumerate() {
            let name = if types.len() == 1 { parameter.name.clone() } else { format!("{}[{index}]", parameter.name) };
            let each: Vec<&Bits> = trial.arguments.iter().map(|own| &own[position]).collect();
            if each.iter().all(|value| *value == each[0]) {
                shown.push(Shown::bits(name, *ty, each[0]));
            } else {
                let values: Vec<String> = each.iter().map(|value| ty.show(value)).collect();
                shown.push(Shown::words(format!("{name}, by lane"), ty, values.join(", ")));
            }
            position += 1;
        }
    }
    let read: Vec<u64> = allowed.watch.bytes.iter().filter(|(_, it)| it.is_read).map(|(address, _)| *address).collect();
    for run in read.chunk_by(|a, b| a + 1 == *b && b % 32 != 0) {
        let bytes: Vec<u8> = run.iter().map(|address| trial.byte(*address).low() as u8).collect();
        shown.push(Shown::words(format!("memory at {:#x}", run[0]), "bytes", hex::encode(bytes)));
    }
    shown
}

/// The function and all that it may call, if each is there, and no call can be undefined for what it says itself.
fn reachable<'a>(entries: &'a [Entry], name: &'a str) -> Option<Vec<(&'a Entry, &'a Function)>> {
    let (mut found, mut seen, mut pending) = (Vec::new(), BTreeSet::from([name]), vec![name]);
    while let Some(name) = pending.pop() {
        let entry = entries.iter().find(|entry| entry.name == name)?;
        let function = entry.function.as_ref().ok()?;
        for effect in function.blocks.iter().flat_map(|block| &block.effects) {
            let EffectKind::Call(call) = &effect.kind else { continue };
            let callee = entries.iter().find(|entry| entry.name == call.callee)?.function.as_ref().ok()?;
            let convention = callee.convention.keyword.as_deref().filter(|keyword| *keyword != "ccc");
            (!call.site.has_own_promises && call.site.convention == convention).then_some(())?;
            pending.extend(seen.insert(&call.callee).then_some(&call.callee[..]));
        }
        found.push((entry, function));
    }
    Some(found)
}

/// Also gives the callees that it rests on.
fn counterexample<'a>(source: &Side<'_>, listing: &'a Listing<'_>) -> Option<(Report, Vec<&'a Entry>)> {
    let target = listing.target;
    let (entries, emulator) = listing.program.get_or_init(|| {
        let (text, definitions) =
            (Source::new(source.text.name.clone(), source.text.text.clone()), definitions_for(target));
        let entries = read_program(&text, definitions, target.triple()).map(|module| module.functions);
        (entries.unwrap_or_default(), Emulator::for_foreign_code(definitions, target))
    });
    let all = reachable(entries, &entries.iter().find(|entry| entry.name == source.entry.name)?.name)?;
    let ready = |(entry, function): &(&Entry, &Function)| {
        prepared(function, &Side { entry, text: source.text }, listing).ok().filter(|(function, _)| is_exact(function))
    };
    let functions: Vec<(Function, String)> = all.iter().map(ready).collect::<Option<_>>()?;
    let ((function, symbol), callees): (_, Callees<'_>) =
        (&functions[0], functions.iter().map(|(it, _)| (&it.name[..], it)).collect());
    // The chips before VI pass a `half` as a `float`, and the emulator has one float mode.
    let is_half = |ty: &Type| *ty == Type::Float(FloatFormat::Half) && !target.has("vi");
    let is_plain =
        |(it, _): &(Function, String)| it.mode == function.mode && !it.dag.nodes().iter().any(|node| is_half(&node.ty));
    // The emulator gives a function only the launch values that it reads itself.
    let reads_launch = |(it, _): &(Function, String)| {
        it.dag.nodes().iter().filter_map(|node| node.operation()).any(|op| op.parameters.is_empty())
    };
    (functions.iter().all(is_plain) && !functions[1..].iter().any(reads_launch)).then_some(())?;
    let has_constants = functions.iter().any(|(it, _)| !it.constant_loads.is_empty());
    let mut program = emulator.load(listing.text, symbol, function).ok()?;
    program.limit = MOST_STEPS;
    let found = (0..TRIALS).find_map(|seed| {
        let (mut trial, mut random) = (trial(&program, function, target, seed)?, fastrand::Rng::with_seed(seed));
        let allowed = trial.interpret(&callees).ok().filter(|it| is_certain(&trial, it, has_constants))?;
        let found = trial.emulate(&program, &mut || random.u32(..)).ok().filter(|it| !it.watch.is_open)?;
        let (lane, [expected, actual]) = difference(&mut trial, function, [&allowed, &found])?;
        let differs = if lane.is_some() { Difference::Value } else { Difference::Memory };
        let context = vec![format!("{} work-items, on the emulator", trial.arguments.len())];
        let inputs = inputs(&mut trial, function, &allowed);
        Some(Counterexample { context, ..Counterexample::new(differs, inputs, [expected, actual]) })
    })?;
    // The emulator passes over what a proof refuses, so the code must be such that a proof can follow it.
    let (linked, _) = prepared(listing.related(source)?.function.as_ref().ok()?, source, listing).ok()?;
    let run = relate::run(listing, &linked, symbol).filter(|run| !run.has_own_mode)?;
    let mut found = Box::new(found);
    found.context.extend(run.assumptions.get(REVERSED).map(|it| format!("the finding on hardware that {it}")));
    let mut report = Report::new(&source.entry.name, Finding::Refuted(found, None), 0.0);
    report.assumptions = &assumptions(&[function], true) | &run.assumptions;
    Some((report, all[1..].iter().map(|(entry, _)| *entry).collect()))
}

pub(super) fn refutation(
    prover: &Prover,
    source: &Side<'_>,
    listing: &Listing<'_>,
) -> Result<Option<Report>, NoSolver> {
    let Some((report, callees)) = counterexample(source, listing) else { return Ok(None) };
    for entry in callees {
        let callee = Side { entry, text: source.text };
        if related(prover, &callee, listing, &Default::default(), String::new())?.verdict != Verdict::Proven {
            return Ok(None);
        }
    }
    Ok(Some(report))
}
