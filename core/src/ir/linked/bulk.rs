//! `llvm.memcpy`, `llvm.memmove` and `llvm.memset`: a short one as wide loads and stores, and any other as a call.

use crate::bits::Bits;
use crate::dag::Node;
use crate::ir::attributes::Effects;
use crate::ir::body::Body;
use crate::ir::fault::Parsed;
use crate::ir::operand::Operand;
use crate::ir::shape::Shape;
use crate::types::Type;

/// The most bytes that are written out, and the most if no call is allowed.
const SHORT: u128 = 128;
const LONGEST_INLINE: u128 = 1 << 16;

/// The offset and size of each access that covers `length` bytes, of which none has more than `widest`. The last may
/// overlap the one before it.
pub fn chunks(length: u64, widest: u64) -> impl Iterator<Item = (u64, u64)> {
    let size = widest.min(1 << length.max(1).ilog2());
    let rest = (length % size).next_power_of_two();
    let last = (!length.is_multiple_of(size)).then(|| (length - rest, rest));
    (0..length / size).map(move |index| (index * size, size)).chain(last)
}

impl Body<'_> {
    pub fn bulk(&mut self, stem: &str, args: &[Operand]) -> Parsed<()> {
        let (name, is_inline) = (stem.trim_end_matches(".inline"), stem.ends_with(".inline"));
        let [to, from, count @ Operand { shape: Shape::Scalar(Type::Int(_)), .. }, is_volatile] = args else {
            return Err(self.invalid(format!("`llvm.{name}` has 4 operands, of which the third is an integer")));
        };
        if name == "memset" && from.shape != Shape::Scalar(Type::I8) {
            return Err(self.invalid("`llvm.memset` stores an `i8`"));
        }
        let most = if is_inline { LONGEST_INLINE } else { SHORT };
        let length =
            self.constant_of(count).filter(|length| *length <= most && self.constant_of(is_volatile) == Some(0));
        match length {
            Some(length) if name == "memset" => self.fill_bytes(to, from, length as u64),
            Some(length) => self.copy_bytes(to, from, length as u64, name == "memmove"),
            None if is_inline => Err(self.unsupported(format!("a volatile, varying or long `llvm.{stem}`"))),
            None => {
                self.destination(to, u64::MAX, 1, Effects::WRITE)?;
                let from = if name == "memset" {
                    self.resize(from.lanes[0], 32, "zext")?
                } else {
                    self.destination(from, u64::MAX, 1, Effects::READ)?.address
                };
                let count = self.resize(count.lanes[0], 64, "zext")?;
                self.call_library(name, &[to.clone(), self.scalar(from), self.scalar(count)], Shape::Void).map(drop)
            }
        }
    }

    pub fn copy_bytes(&mut self, to: &Operand, from: &Operand, length: u64, may_overlap: bool) -> Parsed<()> {
        let to = self.destination(to, length, 1, Effects::WRITE)?;
        let from = self.destination(from, length, 1, Effects::READ)?;
        let chunks: Vec<(u64, u64)> = chunks(length, 16).collect();
        for batch in chunks.chunks(if may_overlap { chunks.len().max(1) } else { 4 }) {
            let load = |&(offset, size): &(u64, u64)| self.load_bytes(from, offset, Type::Int(8 * size as u32));
            let loaded = batch.iter().map(load).collect::<Parsed<Vec<_>>>()?;
            for ((offset, _), value) in batch.iter().zip(loaded) {
                self.store_scalar(to, *offset, value)?;
            }
        }
        Ok(())
    }

    fn fill_bytes(&mut self, to: &Operand, byte: &Operand, length: u64) -> Parsed<()> {
        let to = self.destination(to, length, 1, Effects::WRITE)?;
        let constant = self.constant_of(byte);
        for (offset, size) in chunks(length, if constant.is_some() { 16 } else { 8 }) {
            let ty = Type::Int(8 * size as u32);
            let repeated = |byte: u128| Node::constant(ty, Bits::new(ty.width(), u128::MAX / 255 * byte));
            let mut value = self.add(repeated(constant.unwrap_or(1)));
            if constant.is_none() {
                let wide = self.resize(byte.lanes[0], ty.width(), "zext")?;
                value = self.op("mul", &[wide, value])?;
            }
            self.store_scalar(to, offset, value)?;
        }
        Ok(())
    }
}
