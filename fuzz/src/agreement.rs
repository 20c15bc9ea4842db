//! Compares some way of running a function with the interpreter, on edge and random inputs.
//!
//! Only what the source fixes is compared. A result that is poison may be anything, a NaN any NaN, and one that
//! changes with the interpreter's choices (a NaN's sign, a frozen poison, fusing) is left out.

use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::float;
use truelow_core::function::Function;
use truelow_core::memory::Memory;
use truelow_core::operation::{Scalar, Value};
use truelow_core::term::{Concrete, Domain};
use truelow_core::types::{Space, Type};
use truelow_lowerings::Compiler;
use truelow_semantics::gcn::convention;
use truelow_semantics::gcn::emulator::Machine;
use truelow_semantics::interpreter::{Choice, Execution, Start, execute, initial_memory, interpret};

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
    pub fn new(function: &'a Function, arguments: &[Bits], values: &mut Values) -> Option<Self> {
        let mut world = Concrete::default();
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
            .filter(|((function, _), _)| function.width == 8)
            .for_each(|(_, byte)| *byte = values.uniform(8));
        let run = interpret(function, &mut world, &arguments);
        run.is_undefined(&mut world).is_zero().then_some(Self { function, arguments, world, run })
    }

    /// Whether other choices change what `observe` sees, or make the function undefined.
    fn varies(&self, values: &mut Values, observe: impl Fn(&Execution<Bits>, &mut Concrete) -> Scalar<Bits>) -> bool {
        let first = observe(&self.run, &mut self.world.clone());
        let start = Start { arguments: &self.arguments, has_poison_in_memory: true };
        (0..OTHER_CHOICES).any(|_| {
            let mut world = self.world.clone();
            let other = execute(self.function, &mut world, &start, |_, &Choice { node, width, .. }| {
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
                let mut options: Vec<Bits> =
                    operands.chain(nan.filter(|_| width > 1)).chain([values.integer(width, &[])]).collect();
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
        let (wanted, mut world) = (self.run.memory(Space::Private), self.world.clone());
        for (_, address) in wanted.written().chain(found.written()) {
            let (wanted, found) = (wanted.read_byte(&mut world, address), found.read_byte(&mut world, address));
            let observe =
                |run: &Execution<Bits>, world: &mut Concrete| run.memory(Space::Private).read_byte(world, address);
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

/// Emulates `assembly`, with garbage wherever the convention allows it. Gives how many inputs were compared.
pub fn emulation_agrees(
    compiler: &Compiler,
    function: &Function,
    assembly: &str,
    seed: u64,
    inputs: usize,
) -> Result<usize, String> {
    let (lines, frame) = (compiler.reader().lines(assembly)?, convention::frame(function, compiler.target())?);
    let constants = function.dag.nodes().iter().filter_map(|node| node.as_const().cloned()).collect();
    let (mut values, mut compared) = (Values::new(seed, constants), 0);
    for _ in 0..inputs {
        let arguments = draw_arguments(function, &mut values);
        let Some(expected) = Expected::new(function, &arguments, &mut values) else { continue };
        let mut machine = Machine::enter(&frame, &arguments, function.mode, || values.random.u32(..));
        let mut world = expected.world.clone();
        if let Err(reason) = machine.run(&mut world, &lines) {
            match expected.varies(&mut values, |_, world| Scalar::defined(world, Bits::zero(1))) {
                true => continue,
                false => return Err(expected.fault(reason)),
            }
        }
        let (results, extensions): (Vec<Bits>, Vec<bool>) = machine.results(&frame).into_iter().unzip();
        if extensions
            .iter()
            .zip(&expected.run.results)
            .any(|(is_extended, result)| !is_extended && world.not(&result.poison).is_true())
        {
            return Err(expected.fault("the result is not extended as its attribute promises".to_string()));
        }
        expected.check_memory(&machine.memory, &mut values)?;
        compared += usize::from(expected.check_results(&results, &mut values)? > 0 || results.is_empty());
    }
    Ok(compared)
}
