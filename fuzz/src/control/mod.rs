//! A random function with branches, loops and switches, compiled and emulated, agrees with the interpreter. On x86 so
//! does this processor.
//!
//! Proofs end at a block. This tests what joins blocks: phis, values that outlive one, spills, and the order of accesses.

mod barriers;
mod program;
mod values;

use crate::Choices;
use crate::host::{Native, host_runs};
use program::{BUFFER_BYTES, program};
use std::collections::BTreeMap;
use std::sync::LazyLock;
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::function::Function;
use truelow_core::ir::Shape;
use truelow_core::operation::Scalar;
use truelow_core::source::Source;
use truelow_core::term::Concrete;
use truelow_core::types::{Space, Type};
use truelow_lowerings::{Compiler, Target, TargetError};
use truelow_semantics::exec::concrete::Emulator;
use truelow_semantics::grid::machine::defined;
use truelow_semantics::grid::{Ending, Launch, stepper};
use truelow_semantics::{launch, x86};
use values::{SCRATCH_SLOTS, SLOT};

#[rustfmt::skip]
pub const TARGETS: [&str; 15] = [
    "sm_80", "x86-64-v2", "x86-64-v3", "x86-64-v4", "gfx600", "gfx803", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100",
    "gfx1201", "gfx1030+wavefrontsize64", "gfx1100+wavefrontsize64", "gfx1201+wavefrontsize64",
];

static COMPILERS: LazyLock<[Compiler; TARGETS.len()]> =
    LazyLock::new(|| TARGETS.map(|name| Compiler::new(target_named(name).expect("a known target"))));

/// A chip, and then any features, as in `gfx1100+wavefrontsize64`.
pub fn target_named(name: &str) -> Result<Target, TargetError> {
    let (chip, features) = name.split_at(name.find('+').unwrap_or(name.len()));
    let target: Target = chip.parse()?;
    if features.is_empty() { Ok(target) } else { target.with_features(features) }
}

/// Where every pointer argument points.
const BUFFER: u64 = 0x12_3400_0000;
const INPUTS: usize = 3;
const FEWEST_WORK_ITEMS: usize = 5;
const ONE_WITH_BARRIERS_IN: u64 = 5;
/// Far more than a function's fuel allows.
const STEPS: u64 = 2_000_000;
/// Linking takes as long as emulating several functions.
const ONE_ON_THE_PROCESSOR_IN: u64 = 4;

/// What is wrong with a function's code.
#[derive(Debug)]
pub enum Fault {
    /// The interpreter cannot say what is right. The generator makes no such function.
    Source(String),
    Compiler(String),
    Emulation(String),
    Processor(String),
}

/// One launch or call.
struct Input {
    arguments: Vec<Bits>,
    /// For each work-item, the first bytes of its buffer.
    contents: Vec<Vec<u8>>,
}

/// The results, and each byte that is stored.
struct Outcome {
    results: Vec<Scalar<Bits>>,
    stored: BTreeMap<u64, Scalar<Bits>>,
}

impl Input {
    fn draw(function: &Function, values: &mut Values) -> Self {
        let mut arguments = Vec::new();
        for parameter in &function.parameters {
            for ty in parameter.shape.elements() {
                arguments.push(match (&parameter.shape, ty) {
                    (Shape::Pointer { .. }, _) => Bits::new(ty.width(), BUFFER.into()),
                    (_, Type::Float(format)) => values.float(format),
                    _ if values.random.bool() => values.uniform(ty.width()),
                    _ => values.integer(ty.width(), &[]),
                });
            }
        }
        // Now and then there is a second wave.
        let work_items = match values.random.u8(..64) {
            _ if !function.is_kernel() => 1,
            0 => 66,
            _ => FEWEST_WORK_ITEMS,
        };
        let contents = (0..work_items).map(|_| (0..SCRATCH_SLOTS * SLOT).map(|_| values.random.u8(..)).collect());
        Self { arguments, contents: contents.collect() }
    }

    fn world(&self, target: &Target) -> Concrete {
        let (mut world, space) = (Concrete::default(), if target.has("gcn") { Space::Global } else { Space::Flat });
        for (start, bytes) in (BUFFER..).step_by(BUFFER_BYTES).zip(&self.contents) {
            launch::fill(&mut world, space, start, bytes);
        }
        world
    }

    fn launch(&self) -> Launch {
        Launch { threads: [self.contents.len() as u32, 1, 1], ..Launch::ALONE }
    }

    fn interpret(
        &self,
        function: &Function,
        callees: &stepper::Callees<'_>,
        target: &Target,
    ) -> Result<Outcome, Fault> {
        let arguments: Vec<_> = self.arguments.iter().cloned().map(defined).collect();
        let ending = stepper::interpret(function, callees, &arguments, self.launch(), &mut self.world(target));
        ending.map(Outcome::from).map_err(|halt| Fault::Source(halt.to_string()))
    }
}

impl From<Ending> for Outcome {
    fn from(ending: Ending) -> Self {
        let stored = ending
            .written
            .into_iter()
            .filter(|((space, _), _)| ![Space::Private, Space::Local].iter().any(|it| *space == *it as usize));
        Self {
            results: ending.results.into_iter().map(|(result, _)| result).collect(),
            stored: stored.map(|((_, address), byte)| (address, byte)).collect(),
        }
    }
}

impl Outcome {
    /// A store that leaves a byte as it was may be left out.
    fn byte(&self, input: &Input, address: u64) -> Scalar<Bits> {
        let offset = address.wrapping_sub(BUFFER) as usize;
        let initial = input.contents.get(offset / BUFFER_BYTES).and_then(|bytes| bytes.get(offset % BUFFER_BYTES));
        self.stored.get(&address).cloned().unwrap_or_else(|| defined(Bits::new(8, (*initial.unwrap_or(&0)).into())))
    }

    fn check(&self, found: &Self, input: &Input) -> Result<(), String> {
        let compare = |what: String, wanted: &Scalar<Bits>, found: &Scalar<Bits>| {
            if wanted.poison.is_true() || wanted.bits == found.bits {
                return Ok(());
            }
            let arguments: Vec<String> = input.arguments.iter().map(Bits::to_string).collect();
            Err(format!("{what} is {}, not {}, on {}", found.bits, wanted.bits, arguments.join(" ")))
        };
        for (index, (wanted, found)) in self.results.iter().zip(&found.results).enumerate() {
            compare(format!("result {index}"), wanted, found)?;
        }
        for &address in self.stored.keys().chain(found.stored.keys()) {
            let (wanted, found) = (self.byte(input, address), found.byte(input, address));
            if wanted != found {
                compare(format!("the byte at {address:#x}"), &wanted, &found)?;
            }
        }
        Ok(())
    }
}

fn on_the_processor(native: &Native<'_>, input: &Input, values: &mut Values) -> Result<Outcome, String> {
    let mut buffer = input.contents[0].clone();
    buffer.resize(BUFFER_BYTES, 0);
    let results = native.call(&input.arguments, &mut buffer, values)?;
    Ok(Outcome {
        results: results.into_iter().map(|(bits, _)| defined(bits)).collect(),
        stored: (BUFFER..).zip(buffer).map(|(address, byte)| (address, defined(Bits::new(8, byte.into())))).collect(),
    })
}

/// The code that truelow makes of all the functions in `text`.
pub fn compiled(compiler: &Compiler, text: &str) -> Result<String, Fault> {
    let module = compiler.compile_module("control.ll", text).map_err(|error| Fault::Source(error.to_string()))?;
    match module.functions.iter().find_map(|function| function.assembly.as_ref().err()) {
        Some(error) => Err(Fault::Compiler(error.to_string())),
        None => Ok(module.assembly),
    }
}

/// Compares `assembly` with the function `@f` of `text`, whose pointer parameters come first.
pub fn check(compiler: &Compiler, text: &str, assembly: &str, seed: u64) -> Result<(), Fault> {
    let target = compiler.target();
    let module =
        compiler.read_ir(&Source::new("control.ll", text)).map_err(|error| Fault::Source(error.to_string()))?;
    let read = module.functions.iter().filter_map(|entry| Some((&entry.name[..], entry.function.as_ref().ok()?)));
    let callees: stepper::Callees<'_> = read.collect();
    let function = *callees.get("f").ok_or_else(|| Fault::Source("there is no readable @f".to_string()))?;
    let emulator = Emulator::built_in(target);
    // The emulator follows no table of jumps, so it gets the code that `run` would, and the processor gets the table.
    let has_table = target.has("x86") && assembly.contains("jmpq *");
    let compared = has_table.then(|| compiler.compile_function(function)).transpose();
    let compared = compared.map_err(|error| Fault::Compiler(error.to_string()))?;
    let mut program =
        emulator.load(compared.as_deref().unwrap_or(assembly), "f", function).map_err(Fault::Emulation)?;
    program.limit = STEPS;
    let mut native = None;
    if target.has("x86") && (has_table || seed.is_multiple_of(ONE_ON_THE_PROCESSOR_IN)) && host_runs(target) {
        let layout = x86::convention::call_layout(function, target).map_err(Fault::Source)?;
        native = Some(Native::link(function, layout, assembly, BUFFER_BYTES).map_err(Fault::Processor)?);
    }
    let mut values = Values::new(seed, Vec::new());
    for _ in 0..INPUTS {
        let input = Input::draw(function, &mut values);
        let expected = input.interpret(function, &callees, target)?;
        let (mut world, launch) = (input.world(target), input.launch());
        launch::prepare(&mut world, function, program.call_layout(), launch);
        let found = program.run(&input.arguments, launch, &mut world, &mut || values.random.u32(..));
        let found = found.map_err(|halt| Fault::Emulation(halt.to_string()))?;
        expected.check(&found.into(), &input).map_err(Fault::Emulation)?;
        if let Some(native) = &native {
            let found = on_the_processor(native, &input, &mut values).map_err(Fault::Processor)?;
            expected.check(&found, &input).map_err(Fault::Processor)?;
        }
    }
    Ok(())
}

pub fn compiler_for(target: &Target) -> Option<&'static Compiler> {
    COMPILERS.iter().find(|compiler| compiler.target() == target)
}

/// The module that `data` stands for. A large one needs more choices than a fuzzer gives, and `seed` makes the rest.
pub fn case(target: &Target, seed: u64, data: &[u8]) -> String {
    let mut bytes = vec![0; 1 << 14];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    let bytes = [data, &bytes].concat();
    let choices = &mut Choices::new(&bytes);
    if target.has("gcn") && seed.is_multiple_of(ONE_WITH_BARRIERS_IN) {
        return barriers::kernel(choices);
    }
    program(target, choices)
}

pub fn control_flow_agrees(data: &[u8]) -> bool {
    let (head, rest) = data.split_at(data.len().min(9));
    let mut choices = Choices::new(head);
    let (compiler, seed) = (&COMPILERS[choices.below(TARGETS.len())], choices.seed());
    let text = case(compiler.target(), seed, rest);
    let assembly = compiled(compiler, &text).unwrap_or_else(|fault| panic!("{fault:?}\n{text}"));
    check(compiler, &text, &assembly, seed).unwrap_or_else(|fault| panic!("{fault:?}\n{text}\n{assembly}"));
    text.contains("icmp sgt i32")
}
