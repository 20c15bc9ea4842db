//! A function that is no kernel: what its caller gives it under LLVM's convention, and what it must give back.

use super::launch::Launch;
use super::wave::Wave;
use crate::call_layout::{CallLayout, Location, Packing, Place, call_layout_with_inreg};
use crate::code::Unsupported;
use crate::exec::symbolic::Returned;
use crate::exec::symbolic::areas::Area;
use crate::exec::symbolic::state::State;
use crate::gcn::convention::{
    FUNCTION_INPUTS, GROUP_IDS, LANE_BITS, PACKED_IDS, STACK_ALIGNMENT, STACK_POINTER, is_kept,
};
use crate::gcn::operands::Generation;
use crate::gcn::tokens::register_name;
use crate::gcn::{FLAT_SCRATCH, REGISTERS, V0};
use crate::instruction::Operand;
use crate::listing::Listing;
use crate::target::Target;
use truelow_core::float::{FloatOp, Rounding};
use truelow_core::function::{Extension, Function};
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::{FloatFormat, Space};

/// The area of the stack.
pub const STACK: usize = 0;
/// No lane can have more private memory.
pub const LARGEST_STACK: u32 = 1 << 17;

const ASSUMPTIONS: [&str; 2] = [
    "the caller has set the function's float mode, and has left it enough stack and registers",
    "a call outlasts any wait states that the caller's last instructions need",
];
const OLD_INREG: &str =
    "the code, which states no code object version, is for LLVM before 18, where `inreg` has no effect";

/// Gives the stack's area, of which `bytes` may be used.
fn start_stack(wave: &mut Wave<'_>, bytes: i64) -> usize {
    let shift = if wave.limits.has_flat_scratch { 0 } else { wave.limits.lanes().ilog2() };
    let pointer = wave.state.some_address(if shift == 0 { 32 - LANE_BITS } else { 32 }, STACK_ALIGNMENT << shift);
    let (pointer, amount) = (wave.state.terms.zero_extend(&pointer, 32), wave.state.terms.number(32, shift.into()));
    wave.start(STACK_POINTER, pointer);
    let base = wave.state.terms.binary(Prim::LShr, &pointer, &amount);
    let area = Area::new(Some(Space::Private), base, STACK_ALIGNMENT, 0..bytes);
    wave.state.reserve(Area { scaled: Some(pointer).filter(|_| shift > 0), ..area })
}

fn pass_launch_values(mut launch: Launch<'_, '_>) {
    let has_ttmps = launch.wave.limits.generation == Generation::Gfx12;
    for (name, register) in FUNCTION_INPUTS.into_iter().filter(|(name, _)| !(has_ttmps && GROUP_IDS.contains(name))) {
        let value = if name.ends_with("_ptr") { launch.aligned(name, 4) } else { launch.value(name) };
        launch.wave.start_words(register, value);
    }
    if has_ttmps {
        launch.place_group_ids_in_ttmps([true; 3]);
    }
    let (ids, top) = (launch.work_item_ids(), launch.wave.state.terms.fresh(2));
    let packed = launch.packed(ids, top);
    launch.wave.start(PACKED_IDS, packed);
}

fn pass_arguments(wave: &mut Wave<'_>, layout: &CallLayout, stack: usize) -> Result<(), String> {
    let state = &mut wave.state;
    let mut carriers: Vec<Term> =
        layout.arguments.carriers.iter().map(|it| state.terms.fresh(32 * it.places.len() as u32)).collect();
    for location in &layout.arguments.scalars {
        let (mut value, carrier) = (state.terms.fresh(location.ty.width()), &mut carriers[location.carrier]);
        *carrier = match location.packing {
            Packing::Whole(Extension::None) => state.inserted(*carrier, 0, value),
            Packing::Whole(extension) => {
                state.extended(value, state.terms.width(*carrier), extension == Extension::Sign)
            }
            Packing::Field { low, .. } => state.inserted(*carrier, low, value),
            Packing::Widened => {
                value = state.compute("received_half", &[value])?;
                state.compute("passed_half", &[value])?
            }
            Packing::Behind(_) | Packing::Reference { .. } => return Err("a kernel's argument".to_string()),
        };
        state.run.arguments.push(value);
        if layout.arguments.carriers[location.carrier].places.iter().all(|it| matches!(it, Place::Register(..V0))) {
            wave.uniformity.share(state.terms, value);
        }
    }
    let count = layout.arguments.scalars.iter().map(|it| it.carrier + 1).max().unwrap_or(0);
    for (carrier, value) in layout.arguments.carriers.iter().zip(carriers).take(count) {
        for (low, place) in (0..).step_by(32).zip(&carrier.places) {
            let word = wave.state.terms.extract(&value, low, 32);
            match *place {
                Place::Stack(offset) => wave.state.start_bytes(stack, offset.into(), word),
                Place::Register(register) => wave.start(register, word),
            }
        }
    }
    Ok(())
}

/// The scalar that `carrier` holds.
pub fn received(state: &mut State<'_>, location: &Location, carrier: Term) -> Result<Returned, String> {
    let bits = match location.packing {
        Packing::Widened => state.compute("v_cvt_f16_f32", &[carrier])?,
        Packing::Field { low, width } => state.terms.extract(&carrier, low, width),
        _ => state.terms.extract(&carrier, 0, location.ty.width()),
    };
    let promised = match location.packing {
        Packing::Whole(Extension::None) | Packing::Field { .. } => carrier,
        Packing::Widened => rounded_to_half(state.terms, carrier),
        packing => state.extended(bits, state.terms.width(carrier), packing == Packing::Whole(Extension::Sign)),
    };
    let (is_extended, is_converted) = (state.terms.equal(&carrier, &promised), location.packing == Packing::Widened);
    Ok(Returned { bits, is_extended, is_converted })
}

fn take_results(wave: &mut Wave<'_>, layout: &CallLayout) -> Result<(), String> {
    for location in &layout.results.scalars {
        let places = &layout.results.carriers[location.carrier].places;
        let Place::Register(first) = places[0] else { unreachable!("results are in registers") };
        let carrier = wave.words(wave.own, Operand::Registers { first, count: places.len() as u16 });
        let result = received(&mut wave.state, location, carrier)?;
        wave.state.run.results.push(result);
    }
    Ok(())
}

/// The nearest `float` that has the value of a `half`. LLVM's callers take a result to be one, and do not round it.
fn rounded_to_half(terms: &mut Terms, float: Term) -> Term {
    let convert = |from, to| Prim::Float(FloatOp::Convert(to, Rounding::NearestEven), from);
    let half = terms.apply(convert(FloatFormat::Single, FloatFormat::Half), &[float]);
    let rounded = terms.apply(convert(FloatFormat::Half, FloatFormat::Single), &[half]);
    terms.binary(Prim::Float(FloatOp::WithNan, FloatFormat::Single), &rounded, &float)
}

/// `own_bytes` are those that the function may use on the stack after its arguments.
pub fn enter(
    wave: &mut Wave<'_>,
    function: &Function,
    listing: &Listing<'_>,
    target: &Target,
    own_bytes: u32,
) -> Result<CallLayout, Unsupported> {
    let has_inreg = function.parameters.iter().any(|slot| slot.passing.is_some());
    let is_old =
        listing.named_target().is_some_and(|it| it.contains("amdhsa")) && listing.code_object_version().is_none();
    let layout = call_layout_with_inreg(function, target, has_inreg && !is_old)?;
    ASSUMPTIONS.iter().for_each(|assumption| wave.state.assume(assumption));
    if has_inreg && is_old {
        wave.state.assume(OLD_INREG);
    }
    let stack = start_stack(wave, i64::from(own_bytes) + i64::from(layout.stack_bytes));
    pass_launch_values(Launch { wave, function });
    pass_arguments(wave, &layout, stack)?;
    Ok(layout)
}

pub fn leave(wave: &mut Wave<'_>, layout: &CallLayout) -> Result<(), String> {
    take_results(wave, layout)?;
    let first = if wave.limits.has_flat_scratch { 4 } else { 0 };
    for register in (first..REGISTERS).filter(|register| is_kept(*register) || register & !1 == FLAT_SCRATCH) {
        wave.state.must_keep(wave.own.cell(register), &register_name(register, 1));
    }
    for register in std::mem::take(&mut wave.idle_changes) {
        let is_changed = wave.state.is_changed(wave.idle.cell(register));
        let happens = wave.state.terms.and(&is_changed, &wave.has_idle);
        let name = register_name(register, 1);
        wave.state.fault(&format!("{name} is not kept in a lane that was inactive on entry"), happens);
    }
    Ok(())
}
