//! Checks each instruction that has taken an AVX-512 write mask.
//!
//! A proven rule selected one instruction on the result of another, and a premise of that proof is that the outer one
//! does just what a write mask does. The masked instruction stands for the pair if it is the inner one again, on the
//! same operands, under the outer one's mask and in lanes of the same size.

use super::require::require;
use crate::claim::is_write_mask;
use crate::error::CompileError;
use crate::machine::x86::{WriteMask, X86Opcode};
use crate::machine::{InstId, MachineFunction, Opcode, Operand};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::sync::Arc;
use truelow_semantics::x86::form::Form;

/// A masked instruction, with the one that a rule selected and that it stands for.
#[derive(Clone)]
pub struct Masked {
    pub inst: InstId,
    pub form: Arc<Form>,
    pub sources: SmallVec<[Operand; 5]>,
}

fn stands_for(function: &MachineFunction<'_, X86Opcode>, Masked { inst, form: select, sources }: &Masked) -> bool {
    let Some(masked) = function[*inst].opcode.lanes() else { return false };
    let form = &masked.form;
    let (own, extra) = function.sources(*inst).split_at(form.sources.len());
    let is_inner = |new: &Operand| {
        let Some(inner) = new.register().and_then(|new| function[new].maker) else { return false };
        let Some(opcode) = function[inner].opcode.lanes() else { return false };
        let is_repeatable = form.op.memory.is_none() && form.op.results.len() == 1;
        let is_same = opcode.form.op == form.op && opcode.form.lanes == form.lanes && function.sources(inner) == own;
        is_repeatable && is_same && opcode.mask == WriteMask::None
    };
    let has_operands = match (masked.mask, &sources[..], extra) {
        (WriteMask::Merging, [old, new, k], [mask, kept]) => old == kept && k == mask && is_inner(new),
        (WriteMask::Zeroing, [new, k], [mask]) => {
            k == mask && is_inner(new) || select.op.commutes && new == mask && is_inner(k)
        }
        _ => false,
    };
    has_operands && is_write_mask(&select.op) && form.mask_unit == Some(select.results[0].lane)
}

pub fn check_masks(function: &MachineFunction<'_, X86Opcode>, masked: &[Masked]) -> Result<(), CompileError> {
    let explained: FxHashSet<InstId> = masked.iter().filter(|it| stands_for(function, it)).map(|it| it.inst).collect();
    let claimed = masked.iter().filter(|it| !stands_for(function, it)).map(|it| it.inst);
    let all = (0..function.insts.len() as u32).map(InstId);
    let unexplained = all.filter(|id| {
        function[*id].opcode.lanes().is_some_and(|it| it.mask != WriteMask::None) && !explained.contains(id)
    });
    let wrong = claimed.chain(unexplained).next().map(|id| function[id].opcode.name());
    require(wrong.is_none(), "selection", || format!("`{}` has a mask that no rule gave it", wrong.unwrap_or_default()))
}
