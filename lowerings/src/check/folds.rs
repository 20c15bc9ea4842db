//! Checks each instruction that has taken the place of a load and its user, or of those and a store.
//!
//! With an operand in memory, an instruction does what it does on a register that has just been loaded from there. If that
//! operand is tied, it stores its result there. So it must read the same bytes of the same memory as the load that a rule
//! selected, and the block's stores must still follow each other.

use super::require::require;
use crate::claim::is_users;
use crate::error::CompileError;
use crate::machine::x86::{LaneOpcode, X86Opcode};
use crate::machine::{InstId, MachineFunction, Operand, Schedule, VReg};
use std::sync::Arc;
use truelow_core::types::Space;

/// `inst` stands for the others.
#[derive(Clone, Copy)]
pub struct Fold {
    pub inst: InstId,
    pub load: InstId,
    pub user: InstId,
    pub store: Option<InstId>,
}

/// The bytes that an instruction moves, if that is all it does.
fn moved_bytes(opcode: &LaneOpcode, suffix: &str) -> Option<u32> {
    let op = &opcode.form.op;
    let (mnemonic, rest) = op.name.split_at(op.name.bytes().position(|byte| byte == b'_')?);
    rest.starts_with(suffix).then_some(())?;
    let is_move = matches!(mnemonic, "movzbl" | "movzwl" | "movl" | "movq" | "vmovd" | "vmovq" | "vmovups");
    op.memory.as_ref().filter(|_| is_move && !is_users(op) && opcode.folded.is_none()).map(|used| used.bytes)
}

fn stands_for(function: &MachineFunction<'_, X86Opcode>, fold: &Fold) -> Option<bool> {
    let [inst, load, user] = [fold.inst, fold.load, fold.user].map(|id| function[id].opcode.lanes());
    let (inst, user, position) = (inst?, user?, inst?.folded?);
    let (own, address) = function.sources(fold.inst).split_at_checked(inst.form.sources.len())?;
    let slot = &inst.form.sources[position];
    let mut operands: Vec<Operand> = own.to_vec();
    operands[position] = *function.results(fold.load).first()?;
    if operands != function.sources(fold.user) && inst.form.op.commutes && !user.keeps_upper_lanes {
        operands.swap(0, 1);
    }
    let is_same = Arc::ptr_eq(&inst.form, &user.form)
        && inst.mask == user.mask
        && user.folded.is_none()
        && operands == function.sources(fold.user);
    let loads_it = address == function.sources(fold.load) && 8 * moved_bytes(load?, "_load")? == slot.bits;
    let needs_alignment = inst.form.is_legacy && slot.bits >= 128;
    let gives_same = match fold.store {
        None => {
            !inst.updates()
                && inst.form.merged != Some(position)
                && function.results(fold.inst) == function.results(fold.user)
        }
        Some(store) => {
            let stored = [&address[..4], function.results(fold.user), &address[4..]].concat();
            let is_whole = 8 * moved_bytes(function[store].opcode.lanes()?, "_store")? == slot.bits;
            inst.updates()
                && is_whole
                && function.sources(store) == stored
                && function.results(fold.inst) == function.results(store)
        }
    };
    Some(is_same && loads_it && gives_same && !needs_alignment)
}

pub fn check_folds(
    function: &MachineFunction<'_, X86Opcode>,
    schedule: &Schedule,
    folds: &[Fold],
) -> Result<(), CompileError> {
    let mut is_explained = vec![false; function.insts.len()];
    for fold in folds {
        is_explained[fold.inst.index()] = stands_for(function, fold) == Some(true);
    }
    for (number, block) in function.blocks.iter().enumerate() {
        let mut memory = VReg::entry_memory(Space::Flat);
        for &id in schedule.of(number) {
            let Some(opcode) =
                function[id].opcode.lanes().filter(|it| it.folded.is_some() || it.form.op.memory.is_some())
            else {
                continue;
            };
            let is_right =
                (opcode.folded.is_none() || is_explained[id.index()]) && function.uses(id).next_back() == Some(memory);
            require(is_right, "schedule", || {
                format!("`{}` does not touch the memory that its rules did", opcode.form.mnemonic)
            })?;
            memory = function.defs(id).find(|result| function.is_memory(*result)).unwrap_or(memory);
        }
        require(block.memories[..] == [memory], "schedule", || "a store is missing".to_string())?;
    }
    Ok(())
}
