//! How a node is *represented*: by a list of bytes or bits. In each lane it is poison, or those are its bits.

use super::bytes::ByteSource;
use crate::machine::VReg;
use std::rc::Rc;
use truelow_core::bits::Bits;
use truelow_core::types::Type;

/// The lanes of a value, one after another. One lane serves for any number.
#[derive(Clone, Default)]
pub struct Value {
    pub units: Rc<[ByteSource]>,
    /// The units of a lane.
    pub size: usize,
    /// The units are bits, and a lane is one of them.
    pub is_mask: bool,
    /// For memory: its state.
    pub memory: Option<VReg>,
}

impl Value {
    pub fn new(ty: Type, units: Rc<[ByteSource]>) -> Self {
        Self { units, size: ty.width().div_ceil(8) as usize, is_mask: ty.width() == 1, memory: None }
    }

    pub fn constant(ty: Type, bits: &Bits) -> Self {
        if bits.width() <= 64 && ty.width() <= 64 {
            let bytes = (bits.low() as u64).to_le_bytes().map(ByteSource::Constant);
            return Self::new(ty, bytes[..bits.width().max(ty.width()).div_ceil(8) as usize].into());
        }
        let bytes = bits.zero_extend(bits.width().max(ty.width())).bytes();
        Self::new(ty, bytes.into_iter().map(ByteSource::Constant).collect())
    }

    pub fn count(&self) -> usize {
        if self.units.len() == self.size { 1 } else { self.units.len().checked_div(self.size).unwrap_or(1) }
    }

    pub fn lane(&self, lane: usize) -> &[ByteSource] {
        &self.units[if self.units.len() == self.size { 0 } else { lane * self.size }..][..self.size]
    }

    /// A gather counts through the lanes that the node had before it was rewritten, which may have left only one.
    pub fn bit(&self, low: u32) -> ByteSource {
        let at = |index: u32| self.units[index as usize % self.units.len()];
        if self.is_mask { at(low) } else { at(low / 8).bit(low as usize % 8) }
    }
}
