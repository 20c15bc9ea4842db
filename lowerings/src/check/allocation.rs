//! Checks allocated code by tracking which unit or constant each register holds.
//!
//! The scheduled instructions must appear in order, each reading the words that selection gave it; all else must be
//! a copy. The results must end in v0 and up, and no preserved register may be written.

use super::require;
use crate::allocate::{Allocated, Copies};
use crate::error::CompileError;
use crate::machine::{MachineCode, Word};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use truelow_core::types::Type;
use truelow_semantics::gcn::assembly::{Line, Operand};
use truelow_semantics::gcn::convention::{may_clobber_scalar, may_clobber_vector};
use truelow_semantics::gcn::format::is_written;

const PASS: &str = "allocation";

type Contents = SmallVec<[Word; 2]>;

/// The single registers, or the one mask, that make up a register operand.
fn cells(operand: Operand) -> SmallVec<[Operand; 2]> {
    match operand {
        Operand::Vector { first, count } => {
            (first..first + count).map(|first| Operand::Vector { first, count: 1 }).collect()
        }
        _ => smallvec![operand],
    }
}

fn may_write(cell: Operand) -> bool {
    match cell {
        Operand::Vector { first, .. } => may_clobber_vector(first),
        Operand::Pair(first) => may_clobber_scalar(first) && may_clobber_scalar(first + 1),
        Operand::Vcc => true,
        Operand::Constant(_) => false,
    }
}

fn read(held: &FxHashMap<Operand, Word>, operand: Operand, ty: Type) -> Option<Contents> {
    match operand {
        Operand::Constant(value) => {
            Some((0..ty.width().div_ceil(32)).map(|word| Word::Constant((value >> (32 * word)) as u32)).collect())
        }
        _ => cells(operand).iter().map(|cell| held.get(cell).copied()).collect(),
    }
}

pub fn check_allocation(
    code: &MachineCode,
    order: &[usize],
    body: &[Allocated],
    copies: &Copies,
) -> Result<(), CompileError> {
    let follows_schedule = body.iter().filter_map(|allocated| allocated.origin).eq(order.iter().copied());
    require(follows_schedule, PASS, || "the instructions are not those of the schedule".to_string())?;
    let register = |number: usize| Operand::Vector { first: number as u16, count: 1 };
    let mut held: FxHashMap<Operand, Word> =
        (0..code.argument_units).map(|unit| (register(unit), Word::Unit(unit))).collect();
    for Allocated { instruction, origin } in body {
        let complain = |fault: &'static str| move || format!("`{}` {fault}", Line::Instruction(instruction.clone()));
        let sources = instruction.typed_operands().skip(instruction.results.len());
        let mut found: SmallVec<[Contents; 3]> =
            sources.map(|(operand, ty)| read(&held, operand, ty).unwrap_or_default()).collect();
        let produced: SmallVec<[Contents; 3]> = match origin.map(|position| &code.ops[position]) {
            Some(selected) => {
                let wanted = || selected.operands().filter(|(ty, _)| is_written(*ty)).map(|(_, words)| words);
                if selected.op.commutes && found.len() > 1 && !found.iter().eq(wanted()) {
                    found.swap(0, 1);
                }
                require(
                    instruction.op == selected.op && found.iter().eq(wanted()),
                    PASS,
                    complain("reads the wrong value"),
                )?;
                selected
                    .results()
                    .filter(|(ty, _)| is_written(*ty))
                    .map(|(_, units)| units.map(Word::Unit).collect())
                    .collect()
            }
            None => {
                require(
                    instruction.op == copies.vector || instruction.op == copies.mask,
                    PASS,
                    complain("is no copy"),
                )?;
                found
            }
        };
        let sizes_agree =
            instruction.results.iter().map(|result| cells(*result).len()).eq(produced.iter().map(SmallVec::len));
        require(sizes_agree, PASS, complain("has results of the wrong size, or copies an unset register"))?;
        for (cell, word) in
            instruction.results.iter().flat_map(|result| cells(*result)).zip(produced.into_iter().flatten())
        {
            require(may_write(cell), PASS, complain("writes a register that must be preserved"))?;
            held.insert(cell, word);
        }
    }
    let is_returned = code.results.iter().enumerate().all(|(number, word)| held.get(&register(number)) == Some(word));
    require(is_returned, PASS, || "a result is not in its register".to_string())
}
