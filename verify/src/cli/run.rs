//! `truelow run`.

use super::compile::{ExtraRules, complaint};
use super::{Failure, Features, Status, files, tell};
use crate::report::Shown;
use clap::Args;
use num_bigint::BigInt;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use truelow_core::bits::Bits;
use truelow_core::float;
use truelow_core::function::Function;
use truelow_core::ir::{Entry, Shape, read_module, read_program};
use truelow_core::memory::Memory;
use truelow_core::operation::Scalar;
use truelow_core::term::Concrete;
use truelow_core::types::{Space, Type};
use truelow_lowerings::Compiler;
use truelow_lowerings::internal::identifier;
use truelow_semantics::emulator::Run;
use truelow_semantics::frame::frame;
use truelow_semantics::grid::machine::defined;
use truelow_semantics::grid::{Ending, Halt, Launch, stepper};
use truelow_semantics::ptx::emulator::Emulation;
use truelow_semantics::ptx::module::{Module, without_comments};
use truelow_semantics::ptx::statement::Instructions;
use truelow_semantics::target::Target;
use truelow_semantics::{launch, x86};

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
    /// Run a work-group of this many work-items; on NVPTX along up to three axes, such as 16,16
    #[arg(long, value_name = "N", default_value = "1", value_parser = |text: &str| sizes(text, 1024))]
    work_items: [u32; 3],
    /// On NVPTX, run this many work-groups, along up to three axes
    #[arg(long, value_name = "N", default_value = "1", value_parser = |text: &str| sizes(text, 1 << 16))]
    groups: [u32; 3],
    /// Bytes that global memory starts with, such as 0x1000=01ff7a
    #[arg(long, value_name = "ADDRESS=HEX", value_parser = initial_bytes)]
    memory: Vec<(u64, Vec<u8>)>,
    /// A number, bits as 0x..., true, false, inf, nan or poison; a vector takes one for each lane
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,
}

/// Up to three sizes, as in `16,16`.
fn sizes(text: &str, most: u64) -> Result<[u32; 3], String> {
    let mut numbers = text.split(',').map(|number| number.trim().parse().ok().filter(|number| *number > 0));
    let sizes = [(); 3].map(|()| numbers.next().unwrap_or(Some(1)).unwrap_or(0));
    let product = sizes.iter().fold(1u64, |product, size| product.saturating_mul((*size).into()));
    let is_valid = numbers.next().is_none() && (1..=most).contains(&product);
    is_valid.then_some(sizes).ok_or_else(|| format!("expected one to three sizes, whose product is 1 to {most}"))
}

fn initial_bytes(text: &str) -> Result<(u64, Vec<u8>), &'static str> {
    let read = |(address, bytes): (&str, &str)| {
        Some((argument(address, Type::I64)?.bits.low() as u64, hex::decode(bytes).ok()?))
    };
    text.split_once('=').and_then(read).ok_or("expected an address, `=`, and two hexadecimal digits for each byte")
}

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

/// One run of a function.
struct Start<'a> {
    function: &'a Function,
    arguments: &'a [Scalar<Bits>],
    launch: Launch,
    world: &'a mut Concrete,
}

impl Start<'_> {
    fn bits(&self) -> Vec<Bits> {
        self.arguments.iter().map(|argument| argument.bits.clone()).collect()
    }

    fn ending(self, results: Vec<Scalar<Bits>>, memories: Vec<Memory<Bits>>) -> Ending {
        let mut ending =
            Ending { results: results.into_iter().map(|result| (result, true)).collect(), ..Ending::default() };
        for memory in memories {
            for (_, address) in memory.written().filter(|(happens, _)| happens.is_true()) {
                ending
                    .written
                    .insert((memory.space as usize, address.low() as u64), memory.read_byte(self.world, address));
            }
        }
        ending
    }

    fn emulate_amdgpu(self, compiler: &Compiler, assembly: &str) -> Result<Ending, String> {
        let (frame, work_items) = (frame(self.function, compiler.target())?, self.launch.threads[0]);
        launch::prepare(self.world, self.function, Some(&frame), work_items);
        let (program, mode) = (&compiler.read(assembly)?, compiler.target().mode_for(self.function.mode));
        let run = Run { program, frame: &frame, mode, arguments: &self.bits(), work_items };
        let ending = run.emulate(self.world, &mut || 0xdead_beef)?;
        Ok(self.ending(ending.results.into_iter().map(|(bits, _)| defined(bits)).collect(), ending.memories))
    }

    fn emulate_x86(
        self,
        instructions: &x86::assembly::Instructions,
        target: &Target,
        assembly: &str,
    ) -> Result<Ending, String> {
        let program = x86::emulator::Program::read(instructions, assembly)?;
        let (frame, mut garbage) = (x86::convention::frame(self.function, target)?, Bits::ones);
        let ending = program.emulate(self.function, &frame, &self.bits(), self.world, &mut garbage)?;
        Ok(self.ending(ending.results.into_iter().map(|(bits, _)| defined(bits)).collect(), ending.memories))
    }

    fn emulate_ptx(self, instructions: &Instructions, assembly: &str) -> Result<Ending, Halt> {
        let (text, function) = (without_comments(assembly), self.function);
        let (module, name) = (&Module::read(&text).map_err(Halt::Stopped)?, &identifier(&function.name));
        let emulation = Emulation { module, instructions, name, function, launch: self.launch };
        emulation.run(&self.bits(), self.world, &mut || 0xdead_beef)
    }

    fn interpret(self, entries: &[Entry]) -> Result<Ending, Halt> {
        let callees =
            entries.iter().filter_map(|entry| Some((&entry.name[..], entry.function.as_ref().ok()?))).collect();
        launch::prepare(self.world, self.function, None, 1);
        stepper::interpret(self.function, &callees, self.arguments, self.launch, self.world)
    }
}

fn print(function: &Function, is_nvptx: bool, ending: Ending, world: &mut Concrete) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout());
    for ((result, _), ty) in ending.results.iter().zip(function.result.shape.elements()) {
        writeln!(out, "{ty} {}", Shown::scalar("", ty, result).reading())?;
    }
    // NVPTX has one memory. It is named for the pointers through which the function is given it.
    let takes = |wanted| {
        function.parameters.iter().any(|it| matches!(it.shape, Shape::Pointer { space, .. } if space == wanted))
    };
    let is_global = is_nvptx && takes(1) && !takes(0);
    let outlives = Space::ALL.map(|space| launch::outliving(world, function, space));
    for ((number, address), byte) in ending.written {
        let space = if is_global { Space::Global } else { Space::ALL[number] };
        let address = Bits::new(space.address_bits(), address.into());
        if outlives[number](&address) {
            writeln!(out, "{}[{address}] = {}", Type::Memory(space), Shown::scalar("", Type::I8, &byte).reading())?;
        }
    }
    for ((name, offset), byte) in ending.variables {
        writeln!(out, "@{}[{offset}] = {}", name.escape_debug(), Shown::scalar("", Type::I8, &byte).reading())?;
    }
    out.flush()
}

pub fn main(options: &Options) -> Result<Status, Failure> {
    let target = options.target.as_ref().map(|target| options.features.apply(target)).transpose()?;
    let (source, book) = (files::read(&options.file)?, options.rules.book(target.as_ref())?);
    let compiler = target.map(|target| Compiler::with_book(target, &book));
    let module = match &compiler {
        Some(compiler) if compiler.ptx_instructions().is_some() => compiler.read_ir(&source)?,
        Some(compiler) => read_module(&source, &book.definitions, compiler.target().triple())?,
        None => read_program(&source, &book.definitions, "amdgcn")?,
    };
    let is_nvptx = match &compiler {
        Some(compiler) => compiler.ptx_instructions().is_some(),
        None => module.triple.as_ref().is_some_and(|triple| triple.starts_with("nvptx64")),
    };
    let launch = Launch { blocks: options.groups, threads: options.work_items };
    let row = if compiler.as_ref().is_some_and(|it| it.target().has("amdgpu")) { launch.threads[0] } else { 1 };
    if !is_nvptx && (launch.blocks, launch.threads) != ([1; 3], [row, 1, 1]) {
        let message = "other than on NVPTX, only one row of --work-items can run, and that needs an AMDGPU --target";
        return Err(Failure::Other(message.to_string()));
    }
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
    let start = Start { function, arguments: &arguments, launch, world: &mut world };
    let ending = match compiler.as_ref().map(|compiler| (compiler, compiler.compile_function(function))) {
        None => start.interpret(&module.functions),
        Some((_, Err(error))) => {
            tell(complaint(&source.name, name, entry.origin.line, &error));
            return Ok(Status::Incomplete);
        }
        Some((compiler, Ok(assembly))) => match compiler.ptx_instructions() {
            Some(instructions) => {
                start.emulate_ptx(instructions, &compiler.compile_module(&source.name, &source.text)?.assembly)
            }
            None if let Some(instructions) = compiler.x86_instructions() => {
                start.emulate_x86(instructions, compiler.target(), &assembly).map_err(Halt::Undefined)
            }
            None => start.emulate_amdgpu(compiler, &assembly).map_err(Halt::Undefined),
        },
    };
    match ending {
        Ok(ending) => print(function, is_nvptx, ending, &mut world)?,
        Err(halt) => return Ok(writeln!(io::stdout(), "{halt}").map(|()| Status::Incomplete)?),
    }
    Ok(Status::Success)
}
