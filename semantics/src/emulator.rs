//! Runs machine code by the instructions' definitions, for a work-group of one or more lanes.
//!
//! Each lane has its own copy of every register, the scalar ones too, and runs alone from one barrier to the next.
//! Timing is not modelled: the compiler's checker looks at waits.

use crate::frame::{Frame, Place};
use crate::instruction::{Instruction, Operand, SourceModifiers};
use crate::interpreter::initial_memory;
use crate::launch::{fill, set_work_item, special};
use crate::{gcn, r600};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::memory::Memory;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Invocation, Operation, Outcome, Scalar, Value};
use truelow_core::spelling::{Role, Spelling};
use truelow_core::term::{Concrete, Domain, Opaque, WithCalls};
use truelow_core::types::{Space, Type};

/// The code of one function, read from its text.
pub enum Program {
    Gcn(Vec<gcn::assembly::Line>),
    R600(Vec<r600::listing::Line>),
}

/// One call of a function, or one launch of a kernel. `world` has been through [`crate::launch::prepare`].
pub struct Run<'a> {
    pub program: &'a Program,
    pub frame: &'a Frame,
    pub mode: FloatMode,
    pub arguments: &'a [Bits],
    pub work_items: u32,
}

pub struct Ending {
    /// The first lane's results, each with whether its spare bits are as the convention promises.
    pub results: Vec<(Bits, bool)>,
    /// Every address space. Private memory is the first lane's.
    pub memories: Vec<Memory<Bits>>,
}

/// The bytes that have been stored, by the number of their address space and their address.
type Written = BTreeMap<(usize, u128), Bits>;

struct Lane {
    registers: Vec<u32>,
    private: Written,
    next: usize,
}

struct Machine<'a> {
    world: &'a mut Concrete,
    mode: FloatMode,
    /// Each address space as it starts.
    initial: [Memory<Bits>; Space::ALL.len()],
    shared: Written,
}

enum Step<'a> {
    Execute(&'a Instruction),
    /// Sets these registers to the address of the constants.
    Address(Operand),
    Nothing,
    Stop,
}

impl Program {
    fn step(&self, index: usize) -> Result<Step<'_>, String> {
        use gcn::assembly::Line as Gcn;
        use r600::listing::Line as R600;
        Ok(match self {
            Self::Gcn(lines) => match lines.get(index).ok_or("the code does not return")? {
                Gcn::Instruction(instruction) => Step::Execute(instruction),
                Gcn::Address { first, .. } => Step::Address(Operand::Registers { first: *first, count: 2 }),
                Gcn::Wait(_) | Gcn::Idle(_) => Step::Nothing,
                Gcn::Return | Gcn::End => Step::Stop,
            },
            Self::R600(lines) => match lines.get(index) {
                Some(R600::Instruction(instruction)) => Step::Execute(instruction),
                Some(R600::Address { register, .. }) => Step::Address(Operand::register(*register)),
                None => Step::Stop,
            },
        })
    }
}

/// R600's masked store has a definition for each size, and only its operands' values tell which applies.
fn other_meanings(instruction: &Instruction) -> Vec<Arc<Operation>> {
    let key = |spelling: &Spelling| (spelling.format.feature, spelling.format.row, spelling.mnemonic.clone());
    let all = crate::gpu_definitions().signatures().into_iter().filter_map(|signature| signature.instruction());
    all.filter(|op| op.spellings[0].format.feature == "r600" && key(&op.spellings[0]) == key(instruction.spelled()))
        .collect()
}

impl Lane {
    fn read(&self, operand: Operand, ty: Type) -> Bits {
        let words = operand.registers().rev().map(|register| u128::from(self.registers[usize::from(register)]));
        let start = if let Operand::Constant(value) = operand { value.into() } else { 0 };
        Bits::new(ty.width(), words.fold(start, |upper, word| upper << 32 | word))
    }

    /// A truth value fills its registers. The upper half of a 16-bit result is noise.
    fn write(&mut self, operand: Operand, value: &Bits) {
        let whole = match value.width() {
            1 => value.sign_extend(64).low(),
            16 => value.low() | 0xa5c3 << 16,
            _ => value.low(),
        };
        (0..)
            .zip(operand.registers())
            .for_each(|(word, register)| self.registers[usize::from(register)] = (whole >> (32 * word)) as u32);
    }
}

impl Machine<'_> {
    /// `private` is the lane's memory, which the operation sees as that space's initial bytes.
    fn apply(&mut self, op: &Operation, args: &[Value<Bits>], private: &Written) -> Outcome<Bits> {
        let call = Invocation {
            args: &args.iter().collect::<SmallVec<[_; 4]>>(),
            flags: &[],
            choices: &op.choices.iter().map(|width| Bits::zero(*width)).collect::<SmallVec<[_; 2]>>(),
            mode: self.mode,
            reached: &Bits::from_bool(true),
        };
        let result = |function: &Arc<Opaque>, args: &[Bits]| {
            let space = self.initial.iter().position(|memory| Arc::ptr_eq(memory.initial_bytes(), function));
            let stored =
                space.and_then(|space| [private, &self.shared].iter().find_map(|it| it.get(&(space, args[0].low()))));
            stored.cloned().unwrap_or_else(|| self.world.call(function, args))
        };
        op.apply(&mut WithCalls(result), &call)
    }

    /// `bits` after those of the modifiers that are set.
    fn modified<const N: usize>(&mut self, mut bits: Bits, ty: Type, modifiers: [(&str, bool); N]) -> Bits {
        for (name, _) in modifiers.iter().filter(|(_, is_set)| *is_set) {
            let op = crate::gpu_definitions().instruction(&format!("{name}_{ty}"));
            let arg = Value::Scalar(Scalar::defined(self.world, bits));
            bits = self.apply(&op.expect("every float type has every modifier"), &[arg], &Written::new()).values[0]
                .scalar()
                .bits
                .clone();
        }
        bits
    }

    fn execute(&mut self, lane: &mut Lane, instruction: &Instruction, has_flat: bool) -> Result<(), String> {
        // FLAT instructions have one text for two address spaces, of which a function uses one.
        let space_of = |space| match space {
            Space::Global | Space::Constant => {
                if has_flat {
                    Space::Flat
                } else {
                    Space::Global
                }
            }
            other => other,
        };
        let (op, mut sources, mut args) = (&instruction.op, instruction.sources.iter(), SmallVec::<[_; 4]>::new());
        for parameter in &op.parameters {
            args.push(match (parameter.ty, &mut sources) {
                (Type::Memory(space), _) => Value::Memory(self.initial[space_of(space) as usize].clone()),
                (ty, sources) => {
                    let (operand, SourceModifiers { magnitude, negate }) =
                        *sources.next().ok_or("an operand is missing")?;
                    let bits = self.modified(lane.read(operand, ty), ty, [("abs", magnitude), ("neg", negate)]);
                    Value::Scalar(Scalar::defined(self.world, bits))
                }
            });
        }
        let mut meanings =
            std::iter::once(op.clone()).chain(std::iter::once_with(|| other_meanings(instruction)).flatten());
        let outcome = meanings
            .find_map(|op| Some(self.apply(&op, &args, &lane.private)).filter(|outcome| outcome.undefined.is_zero()));
        let outcome = outcome.ok_or_else(|| format!("`{}` is undefined here", instruction.spelled().mnemonic))?;
        let (mut results, modifiers) = (instruction.results.iter(), instruction.modifiers);
        for (value, ty) in outcome.values.into_iter().zip(&op.results) {
            match value {
                Value::Memory(memory) => {
                    let written = if memory.space == Space::Private { &mut lane.private } else { &mut self.shared };
                    for (_, address) in memory.written() {
                        written
                            .insert((memory.space as usize, address.low()), memory.read_byte(self.world, address).bits);
                    }
                }
                Value::Scalar(Scalar { bits, .. }) => {
                    let [mul2, mul4, div2] = [1, 2, -1].map(|scale| modifiers.scale == scale);
                    let bits = self.modified(
                        bits,
                        *ty,
                        [("mul2", mul2), ("mul4", mul4), ("div2", div2), ("clamp", modifiers.clamp)],
                    );
                    lane.write(*results.next().ok_or("a result is missing")?, &bits);
                }
            }
        }
        Ok(())
    }

    /// Runs `lane` past its next barrier, and says whether it met one.
    fn advance(&mut self, lane: &mut Lane, run: &Run<'_>) -> Result<bool, String> {
        loop {
            match run.program.step(lane.next)? {
                Step::Stop => return Ok(false),
                Step::Nothing => {}
                Step::Address(operand) => lane.write(operand, &Bits::new(64, special(self.world, "table_base").into())),
                Step::Execute(instruction) if instruction.op.role() == Role::Barrier => {
                    lane.next += 1;
                    return Ok(true);
                }
                Step::Execute(instruction) => self.execute(lane, instruction, run.frame.has_flat)?,
            }
            lane.next += 1;
        }
    }
}

impl Run<'_> {
    fn lane(&self, world: &mut Concrete, garbage: &mut dyn FnMut() -> u32) -> Lane {
        let mut registers: Vec<u32> = (0..r600::REGISTERS.max(gcn::REGISTERS)).map(|_| garbage()).collect();
        if matches!(self.program, Program::Gcn(_)) && !self.frame.is_kernel {
            registers[usize::from(gcn::convention::STACK_POINTER)] = self.frame.stack_pointer(world);
        }
        let stack = self.frame.stack_start(world);
        for (place, word) in self.frame.enter(self.arguments, world, garbage) {
            match place {
                Place::Register(register) => registers[usize::from(register)] = word,
                Place::Stack(offset) => fill(world, Space::Private, (stack + offset).into(), &word.to_le_bytes()),
            }
        }
        Lane { registers, private: Written::new(), next: 0 }
    }

    /// Every bit that the convention leaves open comes from `garbage`.
    pub fn emulate(&self, world: &mut Concrete, garbage: &mut dyn FnMut() -> u32) -> Result<Ending, String> {
        let mut lanes = Vec::new();
        for id in 0..self.work_items.max(1) {
            if self.work_items > 1 {
                set_work_item(world, id);
            }
            lanes.push(self.lane(world, garbage));
        }
        let initial = Space::ALL.map(|space| initial_memory(space).without_poison());
        let mut machine = Machine { world, mode: self.mode, initial, shared: Written::new() };
        while lanes.iter_mut().try_fold(false, |waits, lane| machine.advance(lane, self).map(|met| waits || met))? {}
        let Lane { registers, private, .. } = lanes.swap_remove(0);
        let results = self
            .frame
            .leave(|place| if let Place::Register(register) = place { registers[usize::from(register)] } else { 0 });
        let Machine { world, initial: mut memories, shared, .. } = machine;
        for ((space, address), byte) in shared.into_iter().chain(private) {
            let (address, byte) = (Bits::new(Space::ALL[space].address_bits(), address), Scalar::defined(world, byte));
            memories[space].write(world, &Bits::from_bool(true), &address, &byte);
        }
        Ok(Ending { results, memories: memories.into() })
    }
}
