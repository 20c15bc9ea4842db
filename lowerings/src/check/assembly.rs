//! Checks emitted text, once a reader has taken each line of it to be encodable: it must be the allocated
//! instructions.

use super::require::require;
use crate::error::CompileError;
use truelow_semantics::gcn::assembly::Line;
use truelow_semantics::instruction::Instruction;

pub fn check_instructions<'a>(
    mut found: impl Iterator<Item = &'a Instruction>,
    meant: impl Iterator<Item = &'a Instruction>,
) -> Result<(), CompileError> {
    for instruction in meant {
        let is_same = found.next().is_some_and(|found| found.is_same_code(instruction));
        require(is_same, "assembly", || format!("`{}` does not read back as it was meant", instruction.op.name))?;
    }
    require(found.next().is_none(), "assembly", || "the text has an instruction too many".to_string())
}

/// The same for every line of GCN code, with its labels, branches and waits.
pub fn check_lines<'a>(found: &[Line], meant: impl ExactSizeIterator<Item = &'a Line>) -> Result<(), CompileError> {
    require(found.len() == meant.len(), "assembly", || "the text has a line too many or too few".to_string())?;
    for (found, meant) in found.iter().zip(meant) {
        let is_same = match (found, meant) {
            (Line::Instruction(found), Line::Instruction(meant)) => found.is_same_code(meant),
            (Line::Relocated(found, literal), Line::Relocated(meant, own)) => {
                found.is_same_code(meant) && literal == own
            }
            _ => found == meant,
        };
        require(is_same, "assembly", || format!("`{meant}` does not read back as it was meant"))?;
    }
    Ok(())
}
