//! Checks emitted text by reading it back: it must be the allocated instructions, each one encodable on the target,
//! with a wait on entry and after each memory access, and then the return.

use super::require;
use crate::allocate::Allocated;
use crate::error::CompileError;
use truelow_semantics::gcn::assembly::{Instruction, Line, Reader};

const PASS: &str = "assembly";

/// A user's definition may have the mnemonic of a built-in one, and is then read back as that.
fn is_same_code(a: &Instruction, b: &Instruction) -> bool {
    let [first, second] = [a, b].map(|it| (&it.op.spellings[it.spelling].mnemonic, it.form, &it.results, &it.sources));
    first == second
}

pub fn check_assembly(text: &str, body: &[Allocated], reader: &Reader) -> Result<(), CompileError> {
    let lines = reader.lines(text).map_err(|reason| CompileError::CheckFailed { pass: PASS, reason })?;
    let mut expected = body.iter();
    // The caller may have left memory operations in flight.
    let mut must_wait = true;
    for (position, line) in lines.iter().enumerate() {
        require(!must_wait || *line == Line::Wait, PASS, || format!("`{line}` does not wait for memory"))?;
        let is_expected = match line {
            Line::Instruction(found) => {
                expected.next().is_some_and(|allocated| is_same_code(&allocated.instruction, found))
            }
            Line::Wait => true,
            Line::Return => position + 1 == lines.len(),
        };
        require(is_expected, PASS, || format!("`{line}` does not read back as the instruction that was meant"))?;
        must_wait = matches!(line, Line::Instruction(found) if found.op.memory.is_some());
    }
    require(expected.next().is_none() && lines.last() == Some(&Line::Return), PASS, || {
        "the text is cut short".to_string()
    })
}
