//! `truelow run`.

use super::compile::{ExtraRules, complaint};
use super::{Failure, Features, Status, files, tell};
use crate::report::Shown;
use clap::Args;
use num_bigint::BigInt;
use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use truelow_core::bits::Bits;
use truelow_core::float;
use truelow_core::function::Function;
use truelow_core::ir::{Entry, Shape, read_program};
use truelow_core::operation::Scalar;
use truelow_core::term::Concrete;
use truelow_core::types::{Space, Type};
use truelow_core::variable::StateSpace;
use truelow_lowerings::Compiler;
use truelow_lowerings::internal::identifier;
use truelow_semantics::exec::concrete::Emulator;
use truelow_semantics::gcn::convention::has_calls;
use truelow_semantics::grid::machine::window;
use truelow_semantics::grid::{Ending, Halt, Launch, stepper};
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
    /// Emulate this assembly or GCN object, which any compiler has made of the IR, instead of compiling
    #[arg(long, value_name = "FILE", requires = "target")]
    code: Option<PathBuf>,
    #[command(flatten)]
    features: Features,
    #[command(flatten)]
    rules: ExtraRules,
    /// Run a work-group of this many work-items; on NVPTX and GCN along up to three axes, such as 16,16
    #[arg(long, value_name = "N", default_value = "1", value_parser = |text: &str| sizes(text, 1024))]
    work_items: [u32; 3],
    /// On NVPTX and GCN, run this many work-groups, along up to three axes
    #[arg(long, value_name = "N", default_value = "1", value_parser = |text: &str| sizes(text, 1 << 16))]
    groups: [u32; 3],
    /// Bytes that global and constant memory start with, such as 0x1000=01ff7a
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

/// The name under which the compiler defines `function`.
fn symbol_of<'a>(function: &'a Function, target: &Target) -> Cow<'a, str> {
    if target.has("nvptx") { identifier(&function.name) } else { function.name.trim_start_matches('\u{1}').into() }
}

/// One run of a function.
struct Start<'a> {
    function: &'a Function,
    arguments: &'a [Scalar<Bits>],
    launch: Launch,
    world: &'a mut Concrete,
}

impl Start<'_> {
    fn emulate(self, emulator: &Emulator, assembly: &str) -> Result<Ending, Halt> {
        let symbol = symbol_of(self.function, emulator.target());
        let program = emulator.load(assembly, &symbol, self.function).map_err(Halt::Stopped)?;
        if let Some(layout) = program.call_layout() {
            launch::prepare(self.world, self.function, Some(layout), self.launch);
        }
        let arguments: Vec<Bits> = self.arguments.iter().map(|argument| argument.bits.clone()).collect();
        program.run(&arguments, self.launch, self.world, &mut || 0xdead_beef)
    }

    fn interpret(self, entries: &[Entry]) -> Result<Ending, Halt> {
        let callees =
            entries.iter().filter_map(|entry| Some((&entry.name[..], entry.function.as_ref().ok()?))).collect();
        launch::prepare(self.world, self.function, None, self.launch);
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
        Some(compiler) => compiler.read_ir(&source)?,
        None => read_program(&source, &book.definitions, "amdgcn")?,
    };
    let is_nvptx = match &compiler {
        Some(compiler) => compiler.target().has("nvptx"),
        None => module.triple.as_ref().is_some_and(|triple| triple.starts_with("nvptx64")),
    };
    let launch = Launch { blocks: options.groups, threads: options.work_items };
    let row = if compiler.as_ref().is_some_and(|it| it.target().has("amdgpu")) { launch.threads[0] } else { 1 };
    let is_gcn = match &compiler {
        Some(compiler) => compiler.target().has("gcn"),
        None => module.triple.as_ref().is_none_or(|triple| triple.starts_with("amdgcn")),
    };
    if !is_nvptx && !is_gcn && (launch.blocks, launch.threads) != ([1; 3], [row, 1, 1]) {
        let message =
            "other than on NVPTX and GCN, only one row of --work-items can run, and that needs an AMDGPU --target";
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
        launch::fill_global(&mut world, *address, bytes);
        if is_nvptx && *address < 1 << 32 {
            let generic = window(&mut world, StateSpace::Const) + address;
            launch::fill(&mut world, Space::Flat, generic, bytes);
        }
    }
    let start = Start { function, arguments: &arguments, launch, world: &mut world };
    let ending = match (&compiler, &options.code) {
        (None, _) => start.interpret(&module.functions),
        (Some(compiler), Some(code)) => {
            let code = files::read_code(code, compiler.target(), &symbol_of(function, compiler.target()))?;
            start.emulate(&Emulator::for_foreign_code(&book.definitions, compiler.target()), &code.text)
        }
        (Some(compiler), None) => {
            let mut assembly = compiler.compile_function(function);
            // A function may use the module's others, and its variables.
            let has_variables = !function.objects.table_addresses.is_empty();
            if assembly.is_ok() && (is_nvptx || is_gcn && (has_calls(function) || has_variables)) {
                let module = compiler.compile_module(&source.name, &source.text)?;
                let own = module.functions.into_iter().find(|it| it.name == name).map(|it| it.assembly);
                assembly = own.unwrap_or(assembly).map(|_| module.assembly);
            }
            match assembly {
                Ok(assembly) => start.emulate(&Emulator::new(&book.definitions, compiler.target()), &assembly),
                Err(error) => {
                    tell(complaint(&source.name, name, entry.origin.line, &error));
                    return Ok(Status::Incomplete);
                }
            }
        }
    };
    match ending {
        Ok(ending) => print(function, is_nvptx, ending, &mut world)?,
        Err(halt) => return Ok(writeln!(io::stdout(), "{halt}").map(|()| Status::Incomplete)?),
    }
    Ok(Status::Success)
}
