//! Checks that a schedule defines each unit before its use, and that each access sees the memory that it names.

use super::require;
use crate::error::CompileError;
use crate::machine::{MachineCode, Word};

pub fn check_schedule(code: &MachineCode, order: &[usize]) -> Result<(), CompileError> {
    let mut is_defined = vec![false; code.units];
    is_defined[..=code.argument_units].fill(true);
    let mut memory = code.argument_units;
    let has_value = |is_defined: &[bool], word: &Word| word.unit().is_none_or(|unit| is_defined[unit]);
    for op in order.iter().map(|position| &code.ops[*position]) {
        for (ty, words) in op.operands() {
            let is_ready = words.iter().all(|word| has_value(&is_defined, word));
            require(is_ready, "schedule", || format!("`{}` comes before an operand of its", op.op.name))?;
            let is_current = !ty.is_memory() || words[..] == [Word::Unit(memory)];
            require(is_current, "schedule", || format!("`{}` needs memory that has been overwritten", op.op.name))?;
        }
        for (ty, units) in op.results() {
            require(!is_defined[units.start], "schedule", || format!("`{}` is scheduled twice", op.op.name))?;
            memory = if ty.is_memory() { units.start } else { memory };
            is_defined[units].fill(true);
        }
    }
    let is_complete = memory == code.memory && code.results.iter().all(|word| has_value(&is_defined, word));
    require(is_complete, "schedule", || "a result or a store is missing".to_string())
}
