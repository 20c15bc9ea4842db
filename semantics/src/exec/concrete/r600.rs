//! Runs a work-group of R600 code on constants, one work-item after another. The code has no branch and no barrier.

use super::{Start, apply};
use crate::call_layout::{CallLayout, Place};
use crate::evaluator::{Evaluator, Results};
use crate::gcn::step::memory_for;
use crate::grid::machine::{Machine, defined};
use crate::grid::{Ending, Halt};
use crate::launch::{fill, set_work_item, special};
use crate::r600::REGISTERS;
use crate::r600::listing::Line;
use crate::r600::step::{Channels, step};
use truelow_core::bits::Bits;
use truelow_core::mode::FloatMode;
use truelow_core::operation::Operation;
use truelow_core::term::Concrete;
use truelow_core::types::Space;

struct WorkItem<'a, 'w> {
    machine: &'a mut Machine<'w>,
    registers: Vec<u32>,
    mode: FloatMode,
    has_flat: bool,
}

impl Evaluator for WorkItem<'_, '_> {
    type Domain = Concrete;

    fn domain(&mut self) -> &mut Concrete {
        self.machine.world
    }

    fn apply(&mut self, op: &Operation, args: &[Bits]) -> Result<Results<Self>, String> {
        apply(self.machine, op, self.mode, args, |space| memory_for(space, self.has_flat))
    }
}

impl Channels for WorkItem<'_, '_> {
    fn word(&mut self, register: u16) -> Bits {
        Bits::new(32, self.registers[usize::from(register)].into())
    }

    fn set_word(&mut self, register: u16, word: Bits) {
        self.registers[usize::from(register)] = word.low() as u32;
    }
}

fn enter(layout: &CallLayout, start: &mut Start<'_, '_>, world: &mut Concrete) -> Vec<u32> {
    let mut registers: Vec<u32> = (0..REGISTERS).map(|_| (start.garbage)()).collect();
    let stack = layout.stack_start(world);
    for (place, word) in layout.enter(start.arguments, world, start.garbage) {
        match place {
            Place::Register(register) => registers[usize::from(register)] = word,
            Place::Stack(offset) => fill(world, Space::Private, (stack + offset).into(), &word.to_le_bytes()),
        }
    }
    registers
}

pub fn run(
    lines: &[Line],
    layout: &CallLayout,
    mut start: Start<'_, '_>,
    mut machine: Machine<'_>,
) -> Result<Ending, Halt> {
    let (work_items, mut first_results) = (machine.launch.threads[0], Vec::new());
    for id in 0..work_items {
        if work_items > 1 {
            set_work_item(machine.world, id);
        }
        machine.enter(0, id);
        let registers = enter(layout, &mut start, machine.world);
        let mut item = WorkItem { machine: &mut machine, registers, mode: start.mode, has_flat: layout.has_flat };
        for line in lines {
            match line {
                Line::Instruction(instruction) => step(&mut item, instruction).map_err(Halt::Undefined)?,
                Line::Address { register, .. } => {
                    item.registers[usize::from(*register)] = special(item.machine.world, "table_base") as u32;
                }
            }
        }
        if id == 0 {
            let word = |place| if let Place::Register(it) = place { item.registers[usize::from(it)] } else { 0 };
            first_results = layout.leave(word);
        }
    }
    let results = first_results.into_iter().map(|(bits, is_extended)| (defined(bits), is_extended)).collect();
    Ok(Ending { results, ..machine.finish() })
}
