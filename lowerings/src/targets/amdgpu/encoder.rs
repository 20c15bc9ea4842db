//! The allocator's hooks for GCN and R600: what an instruction asks of its operands, and what it is once they have places.

use super::calls::CallSite;
use super::chip::{Chip, Machine, Selected, constant_operand};
use super::shared::Shared;
use crate::error::CompileError;
use crate::machine::{InstId, Location, Operand as Source, RegisterFile, VReg, WordOpcode};
use crate::regalloc::{Constraints, Hooks, Preference, Registers};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use truelow_core::types::Type;
use truelow_semantics::gcn::SCC;
use truelow_semantics::instruction::{Instruction, Operand, spelling};
use truelow_semantics::target::Target;

pub struct Encoder<'a> {
    pub target: &'a Target,
    pub chip: &'a dyn Chip,
    pub file: &'a RegisterFile,
    /// For a stack slot that no offset reaches.
    pub spare: u16,
    pub machine: &'a Machine<'a>,
    pub shared: &'a Shared,
    pub calls: &'a BTreeMap<InstId, CallSite>,
}

impl Encoder<'_> {
    fn selected(&self, id: InstId) -> Option<Selected<'_>> {
        let WordOpcode::Defined(op, modifiers) = self.machine[id].opcode else { return None };
        Some(Selected { machine: self.machine, op, modifiers, sources: self.machine.sources(id) })
    }

    /// `None` for memory, which is no operand.
    fn operand(&self, ty: Type, operand: &Source, first: Option<u16>) -> Option<Operand> {
        let values = self.machine.registers(operand);
        Some(match (ty, first) {
            (Type::Memory(_), _) => return None,
            (Type::Scc, _) => Operand::register(SCC),
            (_, Some(first)) => {
                let width = self.file.bank(self.machine[values[0]].kind).width;
                Operand::Registers { first, count: values.len() as u16 * width }
            }
            (_, None) => Operand::Constant(constant_operand(self.machine, operand, ty).unwrap_or_default()),
        })
    }
}

impl Hooks for Encoder<'_> {
    type Inst = Instruction;

    fn preference(&self, id: InstId, source: usize) -> Option<Preference> {
        self.calls.get(&id).map(|call| Preference::Register(call.sources[source]))
    }

    fn is_call(&self, id: InstId) -> bool {
        self.calls.contains_key(&id)
    }

    fn kept(&self, block: usize) -> &[VReg] {
        self.shared.kept.get(block).map_or(&[], Vec::as_slice)
    }

    fn enters_displaced(&self, block: usize, value: VReg) -> bool {
        self.shared.is_per_lane(block, value)
    }

    fn constraints(&self, id: InstId, registers: &Registers<'_>) -> Option<Constraints> {
        if let Some(call) = self.calls.get(&id) {
            return Some(call.constraints());
        }
        Some(self.chip.constraints(&self.selected(id)?, registers))
    }

    fn instruction(
        &self,
        id: InstId,
        constraints: &Constraints,
        results: &[Option<u16>],
        places: &[Option<Location>],
    ) -> Instruction {
        let Selected { op, modifiers, sources: selected, .. } = self.selected(id).expect("a branch has no constraints");
        if let Some(call) = self.calls.get(&id) {
            return call.instruction(op);
        }
        let (spelling, _) = spelling(op, self.target).expect("rules use the target's instructions");
        let mut sources = SmallVec::new();
        for ((parameter, source), place) in op.parameters.iter().zip(selected).zip(places) {
            let first = if let Some(Location::Register(first)) = place { Some(*first) } else { None };
            sources.extend(self.operand(parameter.ty, source, first).map(|operand| (operand, source.modifiers())));
        }
        if constraints.swaps {
            sources.swap(0, 1);
        }
        let results = op.results.iter().zip(self.machine.results(id)).zip(results);
        let results = results.filter_map(|((ty, result), first)| self.operand(*ty, result, *first)).collect();
        Instruction { op: op.clone(), spelling, form: constraints.form, results, sources, modifiers }
    }

    fn copy(
        &self,
        value: VReg,
        from: Location,
        to: Location,
        emit: &mut dyn FnMut(Instruction),
    ) -> Result<(), CompileError> {
        self.chip.copy(&self.machine[value], from, to, self.spare, emit);
        Ok(())
    }
}
