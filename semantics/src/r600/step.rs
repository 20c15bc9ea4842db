//! What each of R600's instructions does in one work-item, on any [`Channels`].

use crate::evaluator::{Evaluator, Results, Value, joined};
use crate::instruction::{Instruction, Operand, SourceModifiers, slots};
use smallvec::SmallVec;
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::spelling::Spelling;
use truelow_core::term::Domain;

/// The registers of a work-item, each of 32 bits.
pub trait Channels: Evaluator {
    fn word(&mut self, register: u16) -> Value<Self>;
    fn set_word(&mut self, register: u16, word: Value<Self>);
}

/// The masked store has a definition for each size, and only its operands' values tell which applies.
fn other_meanings(instruction: &Instruction) -> impl Iterator<Item = Arc<Operation>> {
    let key = |spelling: &Spelling| (spelling.format.feature, spelling.format.row, spelling.mnemonic.clone());
    crate::gpu_definitions()
        .instructions_for("r600")
        .filter(move |op| key(&op.spellings[0]) == key(instruction.spelled()))
}

fn results<C: Channels>(item: &mut C, instruction: &Instruction) -> Result<Results<C>, String> {
    let types = slots(&instruction.op).skip(instruction.results.len()).map(|(ty, _)| ty);
    let mut args = SmallVec::<[Value<C>; 4]>::new();
    for (&(operand, SourceModifiers { magnitude, negate }), ty) in instruction.sources.iter().zip(types) {
        let mut value = match operand {
            Operand::Constant(bits) => item.domain().number(ty.width(), bits.into()),
            Operand::Registers { .. } => {
                let words: SmallVec<[Value<C>; 2]> = operand.registers().map(|it| item.word(it)).collect();
                joined(item.domain(), &words)
            }
        };
        for (name, is_set) in [("abs", magnitude), ("neg", negate)] {
            if is_set {
                value = item.compute(&format!("{name}_{ty}"), &[value])?;
            }
        }
        args.push(value);
    }
    item.apply(&instruction.op, &args)
        .or_else(|why| other_meanings(instruction).find_map(|op| item.apply(&op, &args).ok()).ok_or(why))
}

pub fn step<C: Channels>(item: &mut C, instruction: &Instruction) -> Result<(), String> {
    for (operand, value) in instruction.results.iter().zip(results(item, instruction)?) {
        for (low, register) in (0..).step_by(32).zip(operand.registers()) {
            let word = item.domain().extract(&value, low, 32);
            item.set_word(register, word);
        }
    }
    Ok(())
}
