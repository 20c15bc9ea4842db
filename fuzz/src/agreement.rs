//! Compares some way of running a function with the interpreter, on edge and random inputs.
//!
//! Only what the source fixes is compared. A result that is poison may be anything, a NaN any NaN, and one that
//! changes with the interpreter's choices (a NaN's sign, a frozen poison, fusing) is left out.

use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::float;
use truelow_core::function::Function;
use truelow_core::memory::{self, Access, Memory};
use truelow_core::operation::{Scalar, Value};
use truelow_core::term::{Concrete, Domain};
use truelow_core::types::{Space, Type};
use truelow_lowerings::Compiler;
use truelow_lowerings::internal::identifier;
use truelow_semantics::call_layout::CallLayout;
use truelow_semantics::exec::concrete::Emulator;
use truelow_semantics::grid::{self, Launch};
use truelow_semantics::interpreter::{Choice, Execution, Start, execute, initial_memory, interpret};
use truelow_semantics::launch;

const OTHER_CHOICES: usize = 64;

pub fn draw_arguments(function: &Function, values: &mut Values) -> Vec<Bits> {
    let mut arguments: Vec<Bits> = Vec::new();
    for ty in function.argument_types() {
        arguments.push(match ty {
            Type::Float(format) if values.random.u8(..4) > 0 => values.float(format),
            _ => values.integer(ty.width(), &arguments.iter().collect::<Vec<_>>()),
        });
    }
    arguments
}

/// The interpreter's run on one input on which the function is defined.
pub struct Expected<'a> {
    function: &'a Function,
    arguments: Vec<Scalar<Bits>>,
    pub world: Concrete,
    run: Execution<Bits>,
}

impl<'a> Expected<'a> {
    pub fn new(
        function: &'a Function,
        layout: Option<&CallLayout>,
        arguments: &[Bits],
        values: &mut Values,
    ) -> Option<Self> {
        let mut world = Concrete::default();
        for special in layout.iter().flat_map(|layout| &layout.specials).filter(|it| it.name.contains("id")) {
            launch::set_special(&mut world, special.name, values.random.u64(..1024));
        }
        launch::prepare(&mut world, function, layout, Launch::ALONE);
        let prepared = world.calls.clone();
        let arguments: Vec<_> = arguments.iter().map(|bits| Scalar::defined(&mut world, bits.clone())).collect();
        // A first run finds the bytes that matter, which then get contents, as do the others of their dwords.
        for access in interpret(function, &mut world, &arguments).accesses {
            for address in (0..access.bytes + 8).map(|byte| access.address.low() / 4 * 4 + u128::from(byte)) {
                initial_memory(access.space).read_byte(&mut world, &Bits::new(access.address.width(), address));
            }
        }
        world
            .calls
            .iter_mut()
            .filter(|((function, _), _)| function.width == 8 && function.bound.is_none())
            .for_each(|(_, byte)| *byte = values.uniform(8));
        world.calls.extend(prepared);
        let run = interpret(function, &mut world, &arguments);
        // A caller passes no pointer into the stack that is still to be used.
        let stack = launch::stack(&mut world);
        let meets_stack = |access: &Access<Bits>| {
            access.space == Space::Private && stack.contains(&(access.address.low() + 0x1_0000))
        };
        let is_valid = function.objects.private.size > 0 || !run.accesses.iter().any(meets_stack);
        (is_valid && run.is_undefined(&mut world).is_zero()).then_some(Self { function, arguments, world, run })
    }

    /// Whether other choices change what `observe` sees, or make the function undefined.
    fn varies(&self, values: &mut Values, observe: impl Fn(&Execution<Bits>, &mut Concrete) -> Scalar<Bits>) -> bool {
        let first = observe(&self.run, &mut self.world.clone());
        let start = Start { arguments: &self.arguments, has_poison_in_memory: true };
        (0..OTHER_CHOICES).any(|round| {
            let mut world = self.world.clone();
            let other = execute(self.function, &mut world, &start, |_, &Choice { node, width, operands, .. }| {
                // A comparison may tell only one extreme from all other values, and chips give such values.
                if let (Type::Int(2..), 2.., 0 | 2 | 4) = (self.function.dag[node].ty, width, round) {
                    let greatest = Bits::ones(width - 1).zero_extend(width);
                    return [greatest.not(), greatest, Bits::ones(width)][round / 2].clone();
                }
                // A payload gets through a long chain only if every step keeps it.
                if let (Type::Float(format), 1) = (self.function.dag[node].ty, round % 2)
                    && let own = operands.iter().filter_map(|it| it.as_scalar()).filter(|it| it.bits.width() == width)
                    && let nans = own.filter(|it| width == format.width() && float::is_nan(format, &it.bits))
                    && let Some(nan) = values.random.choice(nans.collect::<Vec<_>>())
                {
                    return if round % 4 == 1 { nan.bits.clone() } else { nan.bits.or(&format.default_nan()) };
                }
                let operands =
                    self.function.dag[node].args().iter().filter_map(|arg| match &self.run.values[arg.index()] {
                        Value::Scalar(operand) if operand.bits.width() == width && width > 1 => {
                            Some(operand.bits.clone())
                        }
                        _ => None,
                    });
                let nan = if let Type::Float(format) = self.function.dag[node].ty {
                    Some(format.default_nan().or(&format.sign_bit()))
                } else {
                    None
                };
                let converted = self.function.dag[node].args().first().and_then(|arg| {
                    let (Type::Float(from), Type::Float(to)) = (self.function.dag[*arg].ty, self.function.dag[node].ty)
                    else {
                        return None;
                    };
                    let payload = self.run.values[arg.index()]
                        .scalar()
                        .bits
                        .extract(0, from.fraction_bits())
                        .concat(&Bits::zero(64));
                    let kept = payload.extract(payload.width() - to.fraction_bits(), to.fraction_bits());
                    let quiet = values.random.bool().then(|| to.default_nan());
                    Some(quiet.unwrap_or(to.infinity()).or(&kept.zero_extend(to.width()))).filter(|_| width > 1)
                });
                let own =
                    self.run.values[node.index()].as_scalar().filter(|own| own.bits.width() == width && width > 1);
                let neighbour =
                    own.map(|own| own.bits.add(&Bits::new(width, values.random.choice([1, u128::MAX]).unwrap_or(1))));
                let mut options: Vec<Bits> = operands
                    .chain(converted)
                    .chain(neighbour)
                    .chain(nan.filter(|_| width > 1))
                    .chain([values.integer(width, &[])])
                    .collect();
                options.swap_remove(values.random.usize(..options.len()))
            });
            other.is_undefined(&mut world).is_true() || observe(&other, &mut world) != first
        })
    }

    /// Checks the results. Gives how many of them the source fixes.
    pub fn check_results(&self, found: &[Bits], values: &mut Values) -> Result<usize, String> {
        assert_eq!(found.len(), self.run.results.len());
        let mut compared = 0;
        for (index, (ty, found)) in self.function.result.shape.elements().into_iter().zip(found).enumerate() {
            let Scalar { bits, poison } = &self.run.results[index];
            let are_nans =
                matches!(ty, Type::Float(format) if float::is_nan(format, bits) && float::is_nan(format, found));
            if poison.is_zero() && (bits == found || are_nans) {
                compared += 1;
            } else if poison.is_zero() && !self.varies(values, |run, _| run.results[index].clone()) {
                return Err(self.fault(format!("result {index} is {found}, not {bits}")));
            }
        }
        Ok(compared)
    }

    fn check_memory(&self, found: &Memory<Bits>, values: &mut Values) -> Result<(), String> {
        let (space, mut world) = (found.space, self.world.clone());
        let (wanted, outlives) = (self.run.memory(space), launch::outliving(&mut world, self.function, space));
        let mut in_nans = Vec::new();
        for node in self.function.dag.nodes().iter().filter(|node| node.ty == Type::Memory(space)) {
            if let [_, address, value, _] = *node.args()
                && let Type::Float(format) = self.function.dag[value].ty
                && float::is_nan(format, &self.run.values[value.index()].scalar().bits)
            {
                let start = &self.run.values[address.index()].scalar().bits;
                let stored = found.read(&mut world, start, format.width() / 8).bits;
                let bytes = (0..format.width() / 8).filter(|_| float::is_nan(format, &stored));
                in_nans.extend(bytes.map(|byte| memory::offset(&mut world, start, byte)));
            }
        }
        for (_, address) in wanted
            .written()
            .chain(found.written())
            .filter(|(_, address)| outlives(address) && !in_nans.contains(address))
        {
            let (wanted, found) = (wanted.read_byte(&mut world, address), found.read_byte(&mut world, address));
            let observe = |run: &Execution<Bits>, world: &mut Concrete| run.memory(space).read_byte(world, address);
            if wanted.poison.is_zero() && wanted.bits != found.bits && !self.varies(values, observe) {
                return Err(self.fault(format!("the byte at {address} is {}, not {}", found.bits, wanted.bits)));
            }
        }
        Ok(())
    }

    fn fault(&self, what: String) -> String {
        let arguments: Vec<String> = self.arguments.iter().map(|argument| argument.bits.to_string()).collect();
        format!("@{}({}): {what}", self.function.name, arguments.join(", "))
    }
}

/// What some way of running a function leaves.
pub struct Ending {
    /// Each result, with whether its spare bits are as the convention promises.
    pub results: Vec<(Bits, bool)>,
    /// The address spaces that are to be compared.
    pub memories: Vec<Memory<Bits>>,
}

impl Ending {
    fn of(ending: grid::Ending, spaces: &[Space], world: &mut Concrete) -> Self {
        let mut memories: Vec<_> = spaces.iter().map(|space| initial_memory(*space).without_poison()).collect();
        for ((space, address), byte) in &ending.written {
            for memory in memories.iter_mut().filter(|memory| memory.space as usize == *space) {
                let address = Bits::new(memory.space.address_bits(), (*address).into());
                memory.write(world, &Bits::from_bool(true), &address, byte);
            }
        }
        let results = ending.results.into_iter().map(|(result, is_extended)| (result.bits, is_extended)).collect();
        Self { results, memories }
    }
}

/// Emulates `assembly`, with garbage wherever the convention allows it. Gives how many inputs were compared.
/// `function` is one graph, and `compiler` has no instructions but the built-in ones.
pub fn emulation_agrees(
    compiler: &Compiler,
    function: &Function,
    assembly: &str,
    seed: u64,
    inputs: usize,
) -> Result<usize, String> {
    let (target, emulator) = (compiler.target(), Emulator::built_in(compiler.target()));
    let function = &Function { mode: target.mode_for(function.mode), ..function.clone() };
    let symbol =
        if target.has("nvptx") { identifier(&function.name) } else { function.name.trim_start_matches('\u{1}').into() };
    let mut program = emulator.load(assembly, &symbol, function)?;
    // A graph has no loop, so each instruction runs once, unless a mutant has made one.
    program.limit = assembly.len() as u64;
    let spaces: &[Space] = if target.has("amdgpu") { &Space::ALL } else { &[Space::Flat] };
    agrees(function, program.call_layout(), seed, inputs, |arguments, world, values| {
        let ending = program.run(arguments, Launch::ALONE, world, &mut || values.random.u32(..));
        Ok(Ending::of(ending.map_err(|halt| halt.to_string())?, spaces, world))
    })
}

/// The same for any way of running the function.
pub fn agrees(
    function: &Function,
    layout: Option<&CallLayout>,
    seed: u64,
    inputs: usize,
    emulate: impl Fn(&[Bits], &mut Concrete, &mut Values) -> Result<Ending, String>,
) -> Result<usize, String> {
    let constants = function.dag.nodes().iter().filter_map(|node| node.as_const().cloned()).collect();
    let (mut values, mut compared) = (Values::new(seed, constants), 0);
    for _ in 0..inputs {
        let mut arguments = draw_arguments(function, &mut values);
        for (bits, at) in arguments.iter_mut().zip(layout.iter().flat_map(|layout| &layout.arguments.scalars)) {
            *bits = at.received(bits);
        }
        let Some(expected) = Expected::new(function, layout, &arguments, &mut values) else { continue };
        let mut world = expected.world.clone();
        let ending = match emulate(&arguments, &mut world, &mut values) {
            Ok(ending) => ending,
            Err(_) if expected.varies(&mut values, |_, world| Scalar::defined(world, Bits::zero(1))) => continue,
            Err(reason) => return Err(expected.fault(reason)),
        };
        let (results, extensions): (Vec<Bits>, Vec<bool>) = ending.results.into_iter().unzip();
        if extensions
            .iter()
            .zip(&expected.run.results)
            .any(|(is_extended, result)| !is_extended && world.not(&result.poison).is_true())
        {
            return Err(expected.fault("the result is not extended as its attribute promises".to_string()));
        }
        ending.memories.iter().try_for_each(|memory| expected.check_memory(memory, &mut values))?;
        compared += usize::from(expected.check_results(&results, &mut values)? > 0 || results.is_empty());
    }
    Ok(compared)
}
