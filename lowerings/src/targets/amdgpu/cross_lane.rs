//! The intrinsics whose results depend on other lanes. Each is an effect, so it runs with the lanes of its block.

use super::chip::Chip;
use crate::error::CompileError;
use crate::machine::{InstId, Operand, Origin, Tuple, WordOpcode};
use crate::select::words::Writer;

/// Each intrinsic with its instruction, which takes the same operands.
const INSTRUCTIONS: [(&str, &str); 3] = [
    ("amdgcn.mbcnt.lo", "v_mbcnt_lo_u32_b32"),
    ("amdgcn.mbcnt.hi", "v_mbcnt_hi_u32_b32"),
    ("amdgcn.ds.bpermute", "ds_bpermute_b32"),
];

/// Gives the last instruction. `result` is in vector registers even if it is uniform, as lanes may take it out of a loop.
pub fn write_cross_lane<'a>(
    writer: &mut Writer<'a, '_>,
    chip: &'a dyn Chip,
    name: &str,
    operands: &[Operand],
    result: Tuple,
) -> Result<InstId, CompileError> {
    let refusal =
        || CompileError::unsupported(format!("the intrinsic `llvm.{name}`, on this chip or with these types,"));
    let defined = |instruction: &str| chip.table_instruction(instruction).ok_or_else(refusal);
    let opcode = |instruction: &str| defined(instruction).map(|op| WordOpcode::Defined(op, Default::default()));
    let mut last = None;
    match (INSTRUCTIONS.iter().find(|(intrinsic, _)| *intrinsic == name), operands) {
        (Some((_, instruction)), [a, b]) if [a.registers(), b.registers(), &result].iter().all(|it| it.len() == 1) => {
            last = Some(writer.builder.push(opcode(instruction)?, &[Operand::plain(result)], operands, Origin::Table));
        }
        (None, [value]) if name == "amdgcn.readfirstlane" && value.registers().len() == result.len() => {
            for (word, copy) in value.registers().iter().zip(&*result) {
                let (op, sources) = (defined("v_readfirstlane_b32")?, [Operand::of(*word)]);
                let read = writer.push(op, Default::default(), &sources, Origin::Table)?;
                let scalar = writer.builder.function.results(read)[0];
                last = Some(writer.builder.push(opcode("v_mov_b32")?, &[Operand::of(*copy)], &[scalar], Origin::Table));
            }
        }
        _ => {}
    }
    last.ok_or_else(refusal)
}
