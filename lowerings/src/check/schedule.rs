//! Checks that a schedule defines each register once and before its uses on every path, that each access sees the
//! memory that it names, that the parts of a barrier stay together, and that each edge fits its block's parameters.

use super::require::require;
use crate::error::CompileError;
use crate::machine::{Constant, Dominators, Kind, MachineFunction, Opcode, Schedule, VReg};
use truelow_core::spelling::Role;
use truelow_core::types::Space;

const PASS: &str = "schedule";

struct Checker<'a, O> {
    function: &'a MachineFunction<'a, O>,
    dominators: Dominators,
    /// The block that has defined each register.
    homes: Vec<Option<u32>>,
}

pub fn check_schedule<O: Opcode>(function: &MachineFunction<'_, O>, schedule: &Schedule) -> Result<(), CompileError> {
    let Some(dominators) = Dominators::new(function) else {
        return require(false, PASS, || "a block comes before every way into it".to_string());
    };
    let mut checker = Checker { function, dominators, homes: vec![None; function.vregs.len()] };
    for argument in &function.arguments {
        checker.define(*argument, 0)?;
    }
    (0..function.blocks.len()).try_for_each(|block| checker.block(block, schedule))
}

impl<O: Opcode> Checker<'_, O> {
    fn define(&mut self, register: VReg, block: usize) -> Result<(), CompileError> {
        let earlier = self.homes[register.index()].replace(block as u32);
        let is_new = earlier.is_none() && self.function[register].constant.is_none();
        require(is_new, PASS, || "a register is defined twice".to_string())
    }

    fn has_value(&self, register: VReg, block: usize) -> bool {
        match self.homes[register.index()] {
            Some(home) => self.dominators.dominates(home as usize, block),
            None => self.function[register].constant.is_some(),
        }
    }

    fn fits(&self, arg: VReg, param: VReg) -> bool {
        let (arg, param) = (&self.function[arg], &self.function[param]);
        let is_alike = match (arg.kind, param.kind) {
            (Kind::Scalar, Kind::Vector) => true,
            (Kind::Vector, Kind::Scalar) => arg.constant.is_some(),
            (from, to) => from == to,
        };
        is_alike && arg.bytes == param.bytes && arg.constant != Some(Constant::Undefined)
    }

    fn block(&mut self, number: usize, schedule: &Schedule) -> Result<(), CompileError> {
        let (function, order) = (self.function, schedule.of(number));
        let block = &function.blocks[number];
        for param in &block.params {
            self.define(*param, number)?;
        }
        let mut memories = Space::ALL.map(VReg::entry_memory);
        let mut owes_barrier = false;
        for &id in order {
            let opcode = &function[id].opcode;
            let complain = |fault: &'static str| move || format!("`{}` {fault}", opcode.name());
            require(block.insts.contains(&id.0), PASS, complain("has left its block"))?;
            require(!owes_barrier || opcode.role() != Role::Plain, PASS, complain("is inside a barrier"))?;
            owes_barrier = opcode.role() == Role::Ordering;
            for register in function.uses(id) {
                if let Kind::Memory(space) = function[register].kind {
                    let is_current = memories[space as usize] == register;
                    require(is_current, PASS, complain("needs memory that has been overwritten"))?;
                } else {
                    require(self.has_value(register, number), PASS, complain("comes before an operand of its"))?;
                }
            }
            for register in function.defs(id) {
                self.define(register, number)?;
                if let Kind::Memory(space) = function[register].kind {
                    memories[space as usize] = register;
                }
            }
        }
        let mut listed = Space::ALL.map(VReg::entry_memory);
        for memory in block.memories.iter().rev() {
            if let Kind::Memory(space) = function[*memory].kind {
                listed[space as usize] = *memory;
            }
        }
        let is_whole = block.exit.lists().all(|values| values.iter().all(|value| self.has_value(*value, number)))
            && memories == listed
            && block.last.is_none_or(|last| order.last() == Some(&last))
            && !owes_barrier;
        require(is_whole, PASS, || "a result, a store or a branch is missing".to_string())?;
        for edge in block.exit.edges() {
            let params = &function.blocks[edge.to].params;
            let fits = edge.args.len() == params.len() && edge.args.iter().zip(params).all(|(a, p)| self.fits(*a, *p));
            require(fits, PASS, || "an edge does not fit its block's parameters".to_string())?;
        }
        Ok(())
    }
}
