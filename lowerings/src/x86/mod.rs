//! The backend for x86-64. Rules are proven for one lane, and the selector runs them on all the lanes of a vector.
//!
//! `scalars`, `groups` and `lanes` make the selector's graph. `write` and `repeat` turn its cover into instructions, and
//! `mover` brings each operand's bits together. `schedule`, `allocate` and `emit` finish the function.

mod allocate;
mod code;
mod copies;
mod emit;
mod groups;
mod guesses;
mod lanes;
mod mover;
mod repeat;
mod scalars;
mod schedule;
mod search;
mod shuffles;
mod table;
mod trace;
mod words;
mod write;

pub use allocate::Body;
pub use code::{Code, Source, Step, Virtual};
pub use table::Table;

use crate::check::check_x86;
use crate::compiler::Compiler;
use crate::error::CompileError;
use code::{Unit, bits_of};
use smallvec::smallvec;
use truelow_core::function::Function;
use truelow_semantics::x86::convention::{Carrier, Frame, Place, frame};
use truelow_semantics::x86::{Class, Operand, RAX};

/// Tells the linker that the stack need not be executable.
pub const PLAIN_STACK: &str = "\t.section .note.GNU-stack,\"\",@progbits\n";
/// Functions start at multiples of 2 to this power.
pub const ALIGNMENT: u32 = 4;
/// The most bytes that a function's `alloca`s may have, so that every offset fits an instruction.
const LARGEST_FRAME: u64 = 1 << 30;

/// The bytes below the stack pointer on entry that the `alloca`s take. The return address leaves 8 to skip.
fn reserved(function: &Function) -> Result<u32, CompileError> {
    let area = function.objects.private;
    let bytes = area.size.next_multiple_of(16) + if area.alignment > 16 { area.alignment } else { 0 };
    if bytes > LARGEST_FRAME { Err(CompileError::unsupported("a frame of over 1 GiB")) } else { Ok(8 + bytes as u32) }
}

fn argument(code: &mut Code, &Carrier { class, bytes, place }: &Carrier) -> Virtual {
    let (start, least) = match place {
        Place::Register(number) => (Operand::Register(number), if class == Class::Vector { 16 } else { 8 }),
        Place::Stack(offset) => (Operand::Stack(offset as i32), 8),
    };
    code.register(class, bytes.max(least), 8 * bytes.max(least), Some(start))
}

pub fn select(compiler: &Compiler, table: &Table, function: &Function, frame: &Frame) -> Result<Code, CompileError> {
    compiler.begin(function)?;
    let (matcher, definitions) = (compiler.matcher(), truelow_semantics::definitions());
    let scalars =
        scalars::Flattener { function, frame, definitions, matcher, widest: 8 * table.widest as u32 }.flatten()?;
    let returns_vector = frame.results.carriers.iter().any(|carrier| carrier.bytes >= 16);
    let carriers: Vec<u32> = frame.arguments.carriers.iter().map(|carrier| 8 * carrier.bytes).collect();
    let mut lanes = lanes::build(&scalars, &groups::group(&scalars, returns_vector), definitions, &carriers);
    lanes.graph = compiler.rewrite(lanes.graph, &mut lanes.roots)?;
    let matches = compiler.cover(&mut lanes.graph, &lanes.roots)?;

    let mut code = Code::with_capacity(8 + 4 * matches.len());
    code.constants.clone_from(&function.objects.table_bytes);
    let carriers = frame.arguments.carriers.iter().map(|carrier| argument(&mut code, carrier)).collect();
    let (lea, none) = (&table.single("leaq")?.form, Source::Fixed(Operand::Immediate(0)));
    let [room, constants] = [Operand::Stack(-(reserved(function)? as i32)), Operand::Constants(0)].map(|place| {
        let position = code.push(lea, smallvec![Source::Fixed(place), none, none, none], None, None);
        code.steps[position].results[0]
    });
    let mover = mover::Mover::new(table, code);
    let mut writer = write::Writer {
        mover,
        lanes: &lanes,
        carriers,
        frame: room,
        table: constants,
        values: Vec::with_capacity(lanes.graph.dag.count()),
    };
    writer.write(&matches)?;

    let pointer = [Carrier { class: Class::General, bytes: 8, place: Place::Register(RAX) }];
    let carriers = if frame.result_pointer.is_some() { &pointer[..] } else { &frame.results.carriers };
    let mut bytes = Vec::with_capacity(table.widest);
    writer.bytes(&lanes.result, carriers.iter().map(|carrier| carrier.bytes as usize).sum(), Unit::Open, &mut bytes)?;
    let (mut mover, mut rest) = (writer.mover, &bytes[..]);
    for &Carrier { class, bytes, place } in carriers {
        let own = rest.split_off(..bytes as usize).unwrap_or_default();
        let held = if class == Class::Vector { mover.fetch(class, own)? } else { mover.fetch(class, &bits_of(own))? };
        if let (Place::Register(number), Some(register)) = (place, held.source.register()) {
            mover.code.results.push((number, register));
        }
    }
    Ok(mover.code)
}

pub fn compile(compiler: &Compiler, table: &Table, function: &Function) -> Result<String, CompileError> {
    let frame = frame(function, compiler.target()).map_err(CompileError::unsupported)?;
    let (mut code, reserved) = (select(compiler, table, function, &frame)?, reserved(function)?);
    let attempt = |code: &mut Code, order: &[usize]| {
        let steps = schedule::with_flags(code, order);
        allocate::allocate(table, code, &steps, reserved).map(|body| (steps, body))
    };
    let written = schedule::as_written(&code);
    let (mut steps, mut body) = attempt(&mut code, &written)?;
    if body.spills > 0 {
        let order = schedule::depth_first(&code, &written);
        let second = attempt(&mut code, &order)?;
        (steps, body) = if second.1.code.len() < body.code.len() { second } else { (steps, body) };
    }
    check_x86(&code, &steps, &body, reserved)?;
    let returns_wide = frame.results.carriers.iter().any(|carrier| carrier.bytes > 16);
    emit::Emitter { table, function, code: &code, steps: &steps, explain: compiler.explain, returns_wide }.emit(body)
}
