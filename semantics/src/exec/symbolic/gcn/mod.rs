//! GCN's code under LLVM's calling convention, as one lane of a wave runs it. The lane is any that is active on entry.
//!
//! Beside it runs any lane that is not, whose registers must be kept, and which may touch no memory but the stack.

mod execute;
mod timing;
mod wave;

use super::areas::Area;
use super::state::{Machine, State, follow};
use super::{Returned, Run};
use crate::call_layout::{CallLayout, Packing, Place, call_layout_with_inreg};
use crate::code::{Flow, Line, Unsupported};
use crate::gcn::convention::{LANE_BITS, STACK_POINTER, is_kept};
use crate::gcn::format::{Pipe, Row, Unit};
use crate::gcn::hazards::Timing;
use crate::gcn::parse::statement::{Statement, flow};
use crate::gcn::reader::Reader;
use crate::gcn::tokens::register_name;
use crate::gcn::{REGISTERS, V0, VCC};
use crate::instruction::Operand;
use crate::listing::{Listing, first_word};
use crate::target::Target;
use execute::Executor;
use timing::Timeline;
use truelow_core::float::{FloatOp, Rounding};
use truelow_core::function::{Extension, Function};
use truelow_core::operation::Operation;
use truelow_core::spelling::Bank;
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::{FloatFormat, Space};
use wave::Wave;

/// No lane can have more private memory.
const LARGEST_STACK: u32 = 1 << 17;
/// A branch reaches 2^15 dwords, and an instruction has at most two.
const LONGEST_BRANCH: usize = 1 << 14;
/// Memory of each kind is allocated in aligned blocks of at least 64 bytes.
const BLOCK_BITS: u32 = 6;

const ASSUMPTIONS: [&str; 2] = [
    "the caller has set the function's float mode, and has left it enough stack and registers",
    "a call outlasts any wait states that the caller's last instructions need",
];
const OLD_INREG: &str =
    "the code, which states no code object version, is for LLVM before 18, where `inreg` has no effect";

struct Runner<'t, 'a> {
    executor: Executor<'t>,
    timeline: Timeline<'a>,
    lines: &'a [Line<Statement>],
}

/// Its statements are positions in `lines`.
impl<'t> Machine<'t, usize> for Runner<'t, '_> {
    fn state(&mut self) -> &mut State<'t> {
        &mut self.executor.wave.state
    }

    fn step(&mut self, position: &usize) -> Result<Option<Term>, String> {
        self.timeline.check(&mut self.executor.wave.state, *position);
        let taken = match &self.lines[*position].statement {
            Some(statement) => self.executor.execute(statement)?,
            None => None,
        };
        self.timeline.advance(&mut self.executor.wave.state, *position, taken);
        Ok(taken)
    }
}

/// The statement, unless it is one that only kernels and shaders have.
fn read_statement(text: &str, reader: &Reader, target: &Target) -> Result<Statement, String> {
    let statement = Statement::read(text, reader, target)?;
    let interpolates = matches!(&statement, Statement::Compute(it) if it.row().unit == Unit::Interpolation);
    // Neither their hazards nor their addresses are modelled here.
    let is_unmodelled = matches!(&statement, Statement::Compute(it) if it.row().pipe != Pipe::Plain || is_wide_or_indexed(&it.instruction.op, it.row()));
    if interpolates || is_unmodelled || matches!(statement, Statement::Barrier | Statement::End) {
        return Err(format!("the instruction `{}`", first_word(text).0));
    }
    Ok(statement)
}

/// Reads every line of the function, whether control can reach it or not.
fn read(
    listing: &Listing<'_>,
    reader: &Reader,
    target: &Target,
    symbol: &str,
) -> Result<Vec<Line<Statement>>, Unsupported> {
    let mut lines = Vec::new();
    for Line { number, flow, statement } in listing.body(symbol, flow)? {
        let refusal = |construct: String| Unsupported { line: Some(number), construct };
        if matches!(flow, Flow::Jump(to) | Flow::Branch(to) if to.abs_diff(lines.len()) >= LONGEST_BRANCH) {
            return Err(refusal("so long a branch".to_string()));
        }
        let statement = match statement {
            Some(text) => Some(read_statement(text, reader, target).map_err(refusal)?),
            None => None,
        };
        lines.push(Line { number, flow, statement });
    }
    Ok(lines)
}

/// One instruction as it is understood, written plainly.
pub fn reprinted(text: &str, reader: &Reader, target: &Target) -> Result<String, String> {
    Ok(read_statement(text, reader, target)?.printed(target))
}

pub fn printed(listing: &Listing<'_>, reader: &Reader, target: &Target, symbol: &str) -> Result<String, Unsupported> {
    read(listing, reader, target, symbol)?;
    listing.printed(symbol, flow, |text| reprinted(text, reader, target))
}

/// What the file says that the function needs. The kernels that call it reserve no more.
fn declared(listing: &Listing<'_>, symbol: &str, resource: &str) -> Result<Option<u32>, Unsupported> {
    let [plain, private] = ["", ".L"].map(|prefix| listing.count(&format!("{prefix}{symbol}.{resource}")));
    Ok(plain?.into_iter().chain(private?).min())
}

fn check_declared_registers(listing: &Listing<'_>, symbol: &str, timeline: &Timeline<'_>) -> Result<(), Unsupported> {
    // Vector registers are allocated in fours.
    let banks = [("numbered_sgpr", 0..VCC, 1), ("uses_vcc", VCC..VCC + 2, 2), ("num_vgpr", V0..REGISTERS, 4)];
    for (resource, bank, unit) in banks {
        let Some(count) = declared(listing, symbol, resource)? else { continue };
        let is_beyond =
            |register: u16| bank.contains(&register) && u32::from((register - bank.start) / unit * unit) >= count;
        if let Some((line, register)) = timeline.registers().find(|(_, register)| is_beyond(*register)) {
            let construct = format!("{}, which `{resource}` does not count,", register_name(register, 1));
            return Err(Unsupported { line: Some(line), construct });
        }
    }
    Ok(())
}

/// Gives the stack's area, of which `bytes` may be used.
fn start_stack(wave: &mut Wave<'_>, bytes: i64) -> usize {
    let pointer = wave.state.some_address(32, 16 << LANE_BITS);
    wave.start(STACK_POINTER, pointer);
    let shift = wave.state.terms.number(32, LANE_BITS.into());
    let base = wave.state.terms.binary(Prim::LShr, &pointer, &shift);
    wave.state.reserve(Area { scaled: Some(pointer), ..Area::new(Some(Space::Private), base, 16, 0..bytes) })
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
    }
    for (carrier, value) in layout.arguments.carriers.iter().zip(carriers) {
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

fn take_results(wave: &mut Wave<'_>, layout: &CallLayout) -> Result<(), String> {
    for location in &layout.results.scalars {
        let places = &layout.results.carriers[location.carrier].places;
        let Place::Register(first) = places[0] else { unreachable!("results are in registers") };
        let carrier = wave.words(wave.own, Operand::Registers { first, count: places.len() as u16 });
        let state = &mut wave.state;
        let bits = match location.packing {
            Packing::Widened => state.compute("v_cvt_f16_f32", &[carrier])?,
            Packing::Field { low, width } => state.terms.extract(&carrier, low, width),
            _ => state.terms.extract(&carrier, 0, location.ty.width()),
        };
        let promised = match location.packing {
            Packing::Whole(Extension::None) | Packing::Field { .. } => carrier,
            Packing::Widened => rounded_to_half(state.terms, carrier),
            packing => state.extended(bits, 32 * places.len() as u32, packing == Packing::Whole(Extension::Sign)),
        };
        let (is_extended, is_converted) =
            (state.terms.equal(&carrier, &promised), location.packing == Packing::Widened);
        state.run.results.push(Returned { bits, is_extended, is_converted });
    }
    Ok(())
}

fn check_kept_registers(wave: &mut Wave<'_>) {
    for register in (0..REGISTERS).filter(|register| is_kept(*register)) {
        wave.state.must_keep(wave.own.cell(register), &register_name(register, 1));
    }
    for register in std::mem::take(&mut wave.idle_changes) {
        let is_changed = wave.state.is_changed(wave.idle.cell(register));
        let happens = wave.state.terms.and(&is_changed, &wave.has_idle);
        let name = register_name(register, 1);
        wave.state.fault(&format!("{name} is not kept in a lane that was inactive on entry"), happens);
    }
}

/// Code that says that it runs without XNACK is never replayed.
fn timing_for(listing: &Listing<'_>, target: &Target, function: &Function) -> Timing {
    let features = function.attribute("target-features").unwrap_or_default();
    let lacks_xnack = listing.named_target().is_some_and(|named| named.ends_with(":xnack-"))
        || features.split(',').rfind(|feature| feature.ends_with("xnack")) == Some("-xnack");
    let rules = Timing::of(target);
    Timing { replays: rules.replays && !lacks_xnack, ..rules }
}

pub fn run(
    mut state: State<'_>,
    listing: &Listing<'_>,
    reader: &Reader,
    target: &Target,
    symbol: &str,
    function: &Function,
) -> Result<Run, Unsupported> {
    let has_inreg = function.parameters.iter().any(|slot| slot.passing.is_some());
    let is_old =
        listing.named_target().is_some_and(|it| it.contains("amdhsa")) && listing.code_object_version().is_none();
    let layout = call_layout_with_inreg(function, target, has_inreg && !is_old)?;
    if let Some(special) = layout.specials.first() {
        return Err(format!("`{}`", special.name).into());
    }
    let lines = read(listing, reader, target, symbol)?;
    ASSUMPTIONS.iter().for_each(|assumption| state.assume(assumption));
    if has_inreg && is_old {
        state.assume(OLD_INREG);
    }
    state.run.page_bits = BLOCK_BITS;

    let (paddings, rules) = (listing.paddings(symbol, flow)?, timing_for(listing, target, function));
    let timeline = Timeline::new(&state, &lines, paddings, target, rules, layout.has_flat);
    check_declared_registers(listing, symbol, &timeline)?;
    let own_bytes = declared(listing, symbol, "private_seg_size")?.unwrap_or(LARGEST_STACK).min(LARGEST_STACK);
    let mut wave = Wave::new(state);
    let stack = start_stack(&mut wave, i64::from(own_bytes) + i64::from(layout.stack_bytes));
    pass_arguments(&mut wave, &layout, stack)?;
    let mut runner = Runner { executor: Executor { wave, has_flat: layout.has_flat }, timeline, lines: &lines };
    let numbered =
        |(position, line): (usize, &Line<_>)| Line { number: line.number, flow: line.flow, statement: Some(position) };
    follow(&mut runner, &lines.iter().enumerate().map(numbered).collect::<Vec<_>>())?;
    let mut wave = runner.executor.wave;
    take_results(&mut wave, &layout)?;
    check_kept_registers(&mut wave);
    Ok(wave.state.run)
}

/// The nearest `float` that has the value of a `half`. LLVM's callers take a result to be one, and do not round it.
fn rounded_to_half(terms: &mut Terms, float: Term) -> Term {
    let convert = |from, to| Prim::Float(FloatOp::Convert(to, Rounding::NearestEven), from);
    let half = terms.apply(convert(FloatFormat::Single, FloatFormat::Half), &[float]);
    let rounded = terms.apply(convert(FloatFormat::Half, FloatFormat::Single), &[half]);
    terms.binary(Prim::Float(FloatOp::WithNan, FloatFormat::Single), &rounded, &float)
}

/// Whether it moves more than 64 bits, or adds an index to a scalar base.
fn is_wide_or_indexed(op: &Operation, row: &Row) -> bool {
    let has_base = op.parameters.iter().any(|it| it.bank == Bank::Scalar);
    op.memory.as_ref().is_some_and(|used| used.bytes > 8) || row.name() == "global" && has_base
}
