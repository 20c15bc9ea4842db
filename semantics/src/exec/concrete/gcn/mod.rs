//! Runs a launch of GCN code on constants, in waves of 64 lanes. Work-groups run one after another, and a wave runs alone
//! from one barrier to the next.
//!
//! Timing is not modelled: the compiler's checker and `validate` look at waits.

mod across;

use super::{Constants, Garbage, Start, apply, line_at, successor};
use crate::call_layout::{CallLayout, Place};
use crate::code::{Line, Unsupported};
use crate::evaluator::{Evaluator, Results};
use crate::gcn::caches;
use crate::gcn::convention::{LANE_BITS, STACK_POINTER, is_kept};
use crate::gcn::parse::computation::Computation;
use crate::gcn::parse::statement::{Statement, flow, pair, read_address};
use crate::gcn::reader::Reader;
use crate::gcn::step::{Wave, memory_for, results, step};
use crate::gcn::tokens::register_name;
use crate::gcn::{EXEC, REGISTERS, SCC, V0};
use crate::grid::machine::{Machine, defined};
use crate::grid::{Ending, Halt};
use crate::instruction::{Instruction, Operand};
use crate::launch::{fill, set_ids};
use crate::listing::Listing;
use truelow_core::bits::Bits;
use truelow_core::mode::FloatMode;
use truelow_core::operation::Operation;
use truelow_core::spelling::Role;
use truelow_core::term::Concrete;
use truelow_core::types::{Space, Type};

const LANES: u32 = 1 << LANE_BITS;
/// What is in the upper half of a 16-bit result, and in a lane without a work-item.
const NOISE: u16 = 0xa5c3;

type Bank = [u32; V0 as usize];

#[expect(clippy::large_enum_variant, reason = "nearly every line is a step")]
enum Action<'a> {
    Step(Statement),
    Update(Instruction),
    CrossLane(Instruction),
    /// Sets a pair of scalar registers to the address of a label.
    Address(u16, &'a str),
}

pub struct Code<'a> {
    listing: Listing<'a>,
    lines: Vec<Line<Action<'a>>>,
}

#[derive(Clone)]
struct Registers {
    scalars: Bank,
    /// For each lane that has a work-item, and for any others that have been written.
    vectors: Vec<Bank>,
    /// Its work-group, and the work-item of its first lane.
    group: u32,
    first_item: u32,
    /// The position of its next line, until it ends.
    next: Option<usize>,
}

/// A wave while it runs.
struct Running<'a, 'w> {
    machine: &'a mut Machine<'w>,
    registers: &'a mut Registers,
    mode: FloatMode,
    layout: &'a CallLayout,
}

impl<'a> Code<'a> {
    pub fn read(
        listing: Listing<'a>,
        symbol: &str,
        read: impl Fn(&str) -> Result<Statement, String>,
        reader: &Reader,
    ) -> Result<Self, Unsupported> {
        let (texts, mut lines) = (listing.body(symbol, flow)?, Vec::new());
        while let Some(&Line { number, flow, statement }) = texts.get(lines.len()) {
            let following = [0, 1, 2].map(|ahead| texts.get(lines.len() + ahead).and_then(|line| line.statement));
            if let Some((first, label)) = read_address(following.map(Option::unwrap_or_default)) {
                lines.extend([Some(Action::Address(first, label)), None, None].map(|statement| Line {
                    number,
                    flow,
                    statement,
                }));
                continue;
            }
            // No cache is emulated.
            let action = |text: &str| match read(caches::split_coherence(text).0) {
                Ok(statement) => Ok(Action::Step(statement)),
                Err(construct) => match reader.instruction(text) {
                    Ok(update) if update.op.role() == Role::Atomic => Ok(Action::Update(update)),
                    Ok(other) if other.op.role() == Role::CrossLane => Ok(Action::CrossLane(other)),
                    _ => Err(Unsupported { line: Some(number), construct }),
                },
            };
            let statement = statement.filter(|text| !caches::OPERATIONS.contains(text)).map(action).transpose()?;
            lines.push(Line { number, flow, statement });
        }
        Ok(Self { listing, lines })
    }
}

impl Registers {
    fn get(&self, lane: usize, register: u16) -> u32 {
        match register.checked_sub(V0) {
            Some(vector) => self.vectors.get(lane).map_or(NOISE.into(), |bank| bank[usize::from(vector)]),
            None => self.scalars[usize::from(register)],
        }
    }

    fn set(&mut self, lane: usize, register: u16, word: u32) {
        let Some(vector) = register.checked_sub(V0) else {
            self.scalars[usize::from(register)] = word;
            return;
        };
        if lane >= self.vectors.len() {
            self.vectors.resize(lane + 1, [NOISE.into(); _]);
        }
        self.vectors[lane][usize::from(vector)] = word;
    }

    fn read(&self, lane: usize, operand: Operand) -> u128 {
        match operand {
            Operand::Constant(value) => value.into(),
            _ => {
                operand.registers().rev().fold(0, |upper, register| upper << 32 | u128::from(self.get(lane, register)))
            }
        }
    }

    fn write(&mut self, lane: usize, operand: Operand, value: u128) {
        for (low, register) in (0..).step_by(32).zip(operand.registers()) {
            self.set(lane, register, (value >> low) as u32);
        }
    }

    /// A wave of `count` work-items as its caller or the runtime leaves it.
    fn enter(
        group: u32,
        first_item: u32,
        count: u32,
        layout: &CallLayout,
        start: &mut Start<'_, '_>,
        machine: &mut Machine<'_>,
    ) -> Self {
        let bank = |garbage: Garbage<'_>| std::array::from_fn(|_| garbage());
        let vectors = (0..count).map(|_| bank(start.garbage)).collect();
        let mut registers = Self { scalars: bank(start.garbage), vectors, group, first_item, next: Some(0) };
        registers.write(0, pair(EXEC), (1 << count) - 1);
        let (launch, world) = (machine.launch, &mut *machine.world);
        if !layout.is_kernel {
            registers.set(0, STACK_POINTER, layout.stack_pointer(world));
        }
        let stack = layout.stack_start(world);
        for lane in 0..count {
            set_ids(world, launch, group, first_item + lane);
            for (place, word) in layout.enter(start.arguments, world, start.garbage) {
                match place {
                    Place::Register(register) => registers.set(lane as usize, register, word),
                    Place::Stack(offset) => fill(world, Space::Private, (stack + offset).into(), &word.to_le_bytes()),
                }
            }
        }
        registers
    }

    /// A function keeps some registers for its caller, and all those of the lanes that were inactive.
    fn check_kept(&self, before: &Self) -> Result<(), Halt> {
        for lane in 0..self.vectors.len() {
            let must_keep = |register: u16| is_kept(register) || register >= V0 && lane >= before.vectors.len();
            if let Some(it) = (0..REGISTERS).find(|it| must_keep(*it) && self.get(lane, *it) != before.get(lane, *it)) {
                return Err(Halt::Undefined(format!("{} is not kept for the caller", register_name(it, 1))));
            }
        }
        Ok(())
    }
}

impl Evaluator for Running<'_, '_> {
    type Domain = Concrete;

    fn domain(&mut self) -> &mut Concrete {
        self.machine.world
    }

    fn apply(&mut self, op: &Operation, args: &[Bits]) -> Result<Results<Self>, String> {
        apply(self.machine, op, self.mode, args, |space| memory_for(space, self.layout.has_flat))
    }
}

impl<'a, 'w> Wave for Running<'a, 'w> {
    type Lane = usize;
    type Mask = u64;

    fn lanes(&self) -> impl Iterator<Item = usize> + use<'a, 'w> {
        0..LANES as usize
    }

    fn words(&mut self, lane: usize, operand: Operand) -> Bits {
        let width = if operand == Operand::register(SCC) { 1 } else { 32 * operand.registers().len() as u32 };
        Bits::new(width, self.registers.read(lane, operand))
    }

    fn lane_bit(&mut self, lane: usize, mask: Operand) -> Bits {
        Bits::from_bool(self.mask(mask) >> lane & 1 == 1)
    }

    /// Not every manual says that the upper half is cleared, so the compiler must not rely on it.
    fn widened(&mut self, half: Bits) -> Bits {
        Bits::new(16, NOISE.into()).concat(&half)
    }

    fn mask(&mut self, operand: Operand) -> u64 {
        self.registers.read(0, operand) as u64
    }

    fn set_mask(&mut self, operand: Operand, mask: u64) {
        self.registers.write(0, operand, mask.into());
    }

    fn write_word(&mut self, register: u16, word: Bits) {
        self.registers.set(0, register, word.low() as u32);
    }

    fn write_results(&mut self, instruction: &Instruction, results: Results<Self>) -> Result<(), String> {
        for (operand, value) in instruction.results.iter().zip(results) {
            self.registers.write(0, *operand, value.low());
        }
        Ok(())
    }

    fn write_in_lane(&mut self, lane: usize, operand: Operand, value: &Bits, happens: &Bits) {
        if happens.is_true() {
            self.registers.write(lane, operand, value.low());
        }
    }

    fn in_each_lane(&mut self, computation: &Computation) -> Result<(), String> {
        let (instruction, exec) = (&computation.instruction, self.mask(pair(EXEC)));
        let outputs = || instruction.results.iter().zip(&instruction.op.results);
        // A mask may be a source too, so it is written last.
        let mut mask = 0;
        for lane in self.lanes().filter(|lane| exec >> lane & 1 == 1) {
            self.machine.enter(self.registers.group, self.registers.first_item + lane as u32);
            for ((operand, ty), value) in outputs().zip(results(self, lane, computation)?) {
                match ty {
                    Type::Mask => mask |= (value.low() as u64) << lane,
                    _ => self.registers.write(lane, *operand, value.low()),
                }
            }
        }
        if let Some((operand, _)) = outputs().find(|(_, ty)| **ty == Type::Mask) {
            self.set_mask(*operand, mask);
        }
        Ok(())
    }

    /// Without an active lane it reads lane 0.
    fn read_first_lane(&mut self, instruction: &Instruction) {
        let lane = self.mask(pair(EXEC)).trailing_zeros() % LANES;
        let word = self.registers.read(lane as usize, instruction.sources[0].0);
        self.registers.write(0, instruction.results[0], word);
    }

    fn read_lane(&mut self, register: u16, index: u8) -> Option<Bits> {
        Some(self.words(index.into(), Operand::register(register)))
    }

    fn write_lane(&mut self, register: u16, index: u8, word: Bits) {
        self.registers.set(index.into(), register, word.low() as u32);
    }
}

impl Running<'_, '_> {
    /// Runs past the next barrier, or to the end.
    fn advance(&mut self, code: &Code<'_>, constants: &mut Constants) -> Result<(), Halt> {
        while let Some(position) = self.registers.next {
            self.machine.count_step()?;
            let (line, mut taken) = (line_at(&code.lines, position)?, None);
            match &line.statement {
                Some(Action::Step(statement)) => taken = step(self, statement).map_err(Halt::Undefined)?,
                Some(Action::Update(update)) => self.update(update).map_err(Halt::Undefined)?,
                Some(Action::CrossLane(instruction)) => self.cross_lanes(instruction).map_err(Halt::Stopped)?,
                Some(Action::Address(first, label)) => {
                    let address = constants.address(&code.listing, label, self.machine.world).map_err(Halt::Stopped)?;
                    self.set_mask(pair(*first), address);
                    self.registers.set(0, SCC, 0);
                }
                None => {}
            }
            self.registers.next = successor(&code.lines, position, taken);
            match line.statement {
                Some(Action::Step(Statement::Barrier)) => break,
                Some(Action::Step(Statement::End)) if self.layout.is_kernel => self.registers.next = None,
                Some(Action::Step(Statement::End)) => {
                    return Err(Halt::Stopped("a function ends its wave".to_string()));
                }
                Some(Action::Step(Statement::Return)) if self.layout.is_kernel => {
                    return Err(Halt::Undefined("a kernel returns to no caller".to_string()));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Gives the work-group's first wave as it ends.
fn run_group(
    code: &Code<'_>,
    layout: &CallLayout,
    group: u32,
    start: &mut Start<'_, '_>,
    machine: &mut Machine<'_>,
    constants: &mut Constants,
) -> Result<Registers, Halt> {
    let work_items: u32 = machine.launch.threads.iter().product();
    let enter = |first: u32| Registers::enter(group, first, LANES.min(work_items - first), layout, start, machine);
    let mut waves: Vec<Registers> = (0..work_items).step_by(LANES as usize).map(enter).collect();
    let before = if layout.is_kernel { Vec::new() } else { waves.clone() };
    while waves.iter().any(|wave| wave.next.is_some()) {
        for registers in &mut waves {
            Running { machine, registers, mode: start.mode, layout }.advance(code, constants)?;
        }
    }
    for (wave, before) in waves.iter().zip(&before) {
        wave.check_kept(before)?;
    }
    Ok(waves.swap_remove(0))
}

pub fn run(
    code: &Code<'_>,
    layout: &CallLayout,
    mut start: Start<'_, '_>,
    mut machine: Machine<'_>,
) -> Result<Ending, Halt> {
    let mut constants = Constants::default();
    let first = run_group(code, layout, 0, &mut start, &mut machine, &mut constants)?;
    for group in 1..machine.launch.blocks.iter().product() {
        run_group(code, layout, group, &mut start, &mut machine, &mut constants)?;
    }
    let results = layout.leave(|place| if let Place::Register(it) = place { first.get(0, it) } else { 0 });
    let results = results.into_iter().map(|(bits, is_extended)| (defined(bits), is_extended)).collect();
    Ok(Ending { results, ..machine.finish() })
}
