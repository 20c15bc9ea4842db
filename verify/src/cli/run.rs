//! `truelow run`.

use super::compile::{ExtraRules, complaint};
use super::{Failure, Features, Status, files, tell};
use crate::report::Shown;
use clap::Args;
use num_bigint::BigInt;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use truelow_core::bits::Bits;
use truelow_core::float;
use truelow_core::function::Function;
use truelow_core::ir::read_module;
use truelow_core::memory::Memory;
use truelow_core::operation::Scalar;
use truelow_core::term::Concrete;
use truelow_core::types::{Space, Type};
use truelow_lowerings::Compiler;
use truelow_semantics::emulator::Run;
use truelow_semantics::frame::frame;
use truelow_semantics::interpreter::{Culprit, interpret};
use truelow_semantics::launch;
use truelow_semantics::target::Target;

#[derive(Args)]
pub struct Options {
    /// LLVM IR text
    file: PathBuf,
    /// The function to run
    #[arg(long, value_name = "F")]
    function: String,
    /// Compile for this target and emulate the assembly, instead of interpreting the IR
    #[arg(long, value_name = "T")]
    target: Option<Target>,
    #[command(flatten)]
    features: Features,
    #[command(flatten)]
    rules: ExtraRules,
    /// Emulate a work-group of this many work-items in a row
    #[arg(long, value_name = "N", default_value_t = 1, requires = "target", value_parser = clap::value_parser!(u32).range(1..=1024))]
    work_items: u32,
    /// Bytes that global memory starts with, such as 0x1000=01ff7a
    #[arg(long, value_name = "ADDRESS=HEX", value_parser = initial_bytes)]
    memory: Vec<(u64, Vec<u8>)>,
    /// A number, bits as 0x..., true, false, inf, nan or poison; a vector takes one for each lane
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,
}

struct Start<'a> {
    arguments: &'a [Scalar<Bits>],
    work_items: u32,
    world: &'a mut Concrete,
}

fn initial_bytes(text: &str) -> Result<(u64, Vec<u8>), &'static str> {
    let read = |(address, bytes): (&str, &str)| {
        Some((argument(address, Type::I64)?.bits.low() as u64, hex::decode(bytes).ok()?))
    };
    text.split_once('=').and_then(read).ok_or("expected an address, `=`, and two hexadecimal digits for each byte")
}

/// The results, and the memories that were touched.
type Ending = (Vec<Scalar<Bits>>, Vec<Memory<Bits>>);

/// clap takes `-inf`, `-0x1p3` and `-1,2` for options. A leading space, which `arguments` drops, makes them values.
pub fn shield_negative_value(word: OsString) -> OsString {
    let is_value = |rest: &&str| {
        rest.starts_with(|c: char| c.is_ascii_digit()) || rest.starts_with("inf") || rest.starts_with("nan")
    };
    match word.to_str().and_then(|text| text.strip_prefix('-')).filter(is_value) {
        Some(rest) => format!(" -{rest}").into(),
        None => word,
    }
}

fn argument(text: &str, ty: Type) -> Option<Scalar<Bits>> {
    let whole = |digits: &str, radix| Bits::fitting(ty.width(), &BigInt::parse_bytes(digits.as_bytes(), radix)?);
    let bits = match (text, ty) {
        ("poison", _) => Some(Bits::zero(ty.width())),
        ("true" | "false", Type::I1) => Some(Bits::from_bool(text == "true")),
        _ if text.starts_with("0x") && !text.contains('p') => whole(&text[2..], 16),
        (_, Type::Float(format)) => float::parse(format, text),
        _ => whole(text, 10),
    };
    Some(Scalar { bits: bits?, poison: Bits::from_bool(text == "poison") })
}

fn arguments(function: &Function, given: &[String]) -> Result<Vec<Scalar<Bits>>, Failure> {
    let is_separator = |c: char| c.is_whitespace() || ",<>".contains(c);
    let texts: Vec<&str> =
        given.iter().flat_map(|text| text.split(is_separator)).filter(|text| !text.is_empty()).collect();
    let types = function.argument_types();
    if texts.len() != types.len() {
        let shapes: Vec<String> = function.parameters.iter().map(|parameter| parameter.shape.to_string()).collect();
        let message =
            format!("@{} takes ({}): {} values, not {}", function.name, shapes.join(", "), types.len(), texts.len());
        return Err(Failure::Other(message));
    }
    let read = |(text, ty): (&str, Type)| {
        argument(text, ty).ok_or_else(|| Failure::Other(format!("`{text}` is not a value of type `{ty}`")))
    };
    texts.into_iter().zip(types).map(read).collect()
}

fn emulate(compiler: &Compiler, function: &Function, assembly: &str, start: Start<'_>) -> Result<Ending, String> {
    let Start { arguments, work_items, world } = start;
    let (frame, mode) = (frame(function, compiler.target())?, compiler.target().mode_for(function.mode));
    let arguments: Vec<Bits> = arguments.iter().map(|argument| argument.bits.clone()).collect();
    launch::prepare(world, function, Some(&frame), work_items);
    let run = Run { program: &compiler.read(assembly)?, frame: &frame, mode, arguments: &arguments, work_items };
    let ending = run.emulate(world, &mut || 0xdead_beef)?;
    Ok((ending.results.into_iter().map(|(bits, _)| Scalar::defined(world, bits)).collect(), ending.memories))
}

fn interpreted(function: &Function, Start { arguments, world, .. }: Start<'_>) -> Result<Ending, String> {
    launch::prepare(world, function, None, 1);
    let run = interpret(function, world, arguments);
    match run.undefined.iter().find(|(_, undefined)| undefined.is_true()) {
        Some((Culprit::Node(node), _)) => Err(format!("line {}", function.origins[node.index()].line)),
        Some((Culprit::Terminator(block), _)) => Err(format!("line {}", function.blocks[*block].origin.line)),
        None => Ok((run.results, run.memories)),
    }
}

pub fn main(options: &Options) -> Result<Status, Failure> {
    let target = options.target.as_ref().map(|target| options.features.apply(target)).transpose()?;
    let (source, book) = (files::read(&options.file)?, options.rules.book(target.as_ref())?);
    let module = read_module(&source, &book.definitions, target.as_ref().map_or("amdgcn", Target::triple))?;
    let name = options.function.strip_prefix('@').unwrap_or(&options.function);
    let entry = module.functions.iter().find(|entry| entry.name == name);
    let entry = entry.ok_or_else(|| Failure::Other(format!("{} defines no function @{name}", source.name)))?;
    let function = match &entry.function {
        Ok(function) => function,
        Err(found) => {
            tell(format_args!(
                "{}:{}: cannot run @{name}: {} is not supported",
                source.name, found.line, found.construct
            ));
            return Ok(Status::Incomplete);
        }
    };
    let (arguments, mut world) = (arguments(function, &options.arguments)?, Concrete::default());
    for (address, bytes) in &options.memory {
        [Space::Flat, Space::Global, Space::Global32]
            .into_iter()
            .for_each(|space| launch::fill(&mut world, space, *address, bytes));
    }
    let start = Start { arguments: &arguments, work_items: options.work_items, world: &mut world };
    let ending = match target.map(|target| Compiler::with_book(target, &book)) {
        None => interpreted(function, start),
        Some(compiler) => match compiler.compile_function(function) {
            Ok(assembly) => emulate(&compiler, function, &assembly, start),
            Err(error) => {
                tell(complaint(&source.name, name, entry.origin.line, &error));
                return Ok(Status::Incomplete);
            }
        },
    };
    let mut out = io::stdout();
    let (results, mut memories) = match ending {
        Ok(ending) => ending,
        Err(place) => return Ok(writeln!(out, "undefined behaviour: {place}").map(|()| Status::Incomplete)?),
    };
    for (result, ty) in results.iter().zip(function.result.shape.elements()) {
        writeln!(out, "{ty} {}", Shown::scalar("", ty, result).reading())?;
    }

    memories.sort_by_key(|memory| memory.space as usize);
    for memory in memories {
        let outlives = launch::outliving(&mut world, function, memory.space);
        let written = memory.written().filter(|(happens, address)| happens.is_true() && outlives(address));
        for address in written.map(|(_, address)| (address.low(), address)).collect::<BTreeMap<_, _>>().into_values() {
            let byte = Shown::scalar("", Type::I8, &memory.read_byte(&mut world, address));
            writeln!(out, "{}[{address}] = {}", Type::Memory(memory.space), byte.reading())?;
        }
    }
    Ok(Status::Success)
}
