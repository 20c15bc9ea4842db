//! `llvm.memcpy`, `llvm.memmove` and `llvm.memset` of a fixed length, as loads and stores.

use super::attributes::Effects;
use super::body::Body;
use super::fault::Parsed;
use super::operand::Operand;
use crate::dag::NodeId;
use crate::types::Type;

const MAX_BYTES: u64 = 4096;

impl Body<'_> {
    pub fn memory_intrinsic(&mut self, name: &str, args: &[Operand], alignments: &[u64]) -> Parsed<()> {
        let number = |arg: &Operand| Some(self.dag[*arg.lanes.first()?].as_const()?.low());
        if args.len() == 5 {
            return Err(self.unsupported(format!("`{name}` with its alignment as an operand")));
        }
        let [to, from, length, is_volatile] = args else {
            return Err(self.invalid(format!("`{name}` has 4 operands")));
        };
        let Some(length) = number(length).filter(|length| *length <= MAX_BYTES.into()).map(|length| length as u64)
        else {
            return Err(self.unsupported(format!("`{name}` of a varying length, or of more than {MAX_BYTES} bytes")));
        };
        if number(is_volatile) != Some(0) {
            return Err(self.unsupported(format!("a volatile `{name}`")));
        }
        if length == 0 {
            return Ok(());
        }
        let to = self.destination(to, length, alignments[0], Effects::WRITE)?;
        let mut bytes: Vec<NodeId> = Vec::new();
        if self.context.platform.memory.copies_words && name != "llvm.memset" {
            let from = self.destination(from, length, alignments[1], Effects::READ)?;
            let size = 1 << (alignments[0] | alignments[1] | length | 8).trailing_zeros();
            let (offsets, ty) = ((0..length).step_by(size), Type::Int(8 * size as u32));
            bytes = offsets.clone().map(|offset| self.load_bytes(from, offset, ty)).collect::<Parsed<_>>()?;
            return offsets.zip(bytes).try_for_each(|(offset, piece)| self.store_scalar(to, offset, piece));
        }
        if name == "llvm.memset" {
            let byte = from.lanes.first().filter(|byte| self.dag[**byte].ty == Type::I8);
            bytes.resize(length as usize, *byte.ok_or_else(|| self.invalid("`llvm.memset` stores an `i8`"))?);
        } else {
            // A wider load would spread one byte's poison, such as padding's, to its neighbours.
            let from = self.destination(from, length, alignments[1], Effects::READ)?;
            bytes = (0..length).map(|offset| self.load_scalar(from, offset, Type::I8)).collect::<Parsed<_>>()?;
        }
        (0..).zip(bytes).try_for_each(|(offset, byte)| self.store_scalar(to, offset, byte))
    }
}
