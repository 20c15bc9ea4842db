//! How a node is *represented*: by a list of bytes or bits. In each lane it is poison, or those are its bits.

use super::bytes::ByteSource;
use super::units::Units;
use crate::machine::VReg;
use truelow_core::bits::Bits;
use truelow_core::types::{Space, Type};

/// The lanes of a value, one after another. One lane serves for any number.
#[derive(Clone, Default)]
pub struct Value {
    pub units: Units,
    /// The units of a lane.
    pub size: usize,
    /// The units are bits, and a lane is one of them.
    pub is_mask: bool,
    /// For memory: its state.
    pub memory: Option<VReg>,
}

impl Value {
    #[inline]
    pub fn new(ty: Type, units: Units) -> Self {
        Self { units, size: ty.width().div_ceil(8) as usize, is_mask: ty.width() == 1, memory: None }
    }

    #[inline]
    pub fn constant(ty: Type, bits: &Bits) -> Self {
        if bits.width() <= 64 && ty.width() <= 64 {
            return Self::new(
                ty,
                Units::constant(bits.low() as u64, bits.width().max(ty.width()).div_ceil(8) as usize),
            );
        }
        let bytes = bits.zero_extend(bits.width().max(ty.width())).bytes();
        Self::new(ty, bytes.into_iter().map(ByteSource::Constant).collect())
    }

    #[inline]
    pub fn count(&self) -> usize {
        if self.units.len() == self.size { 1 } else { self.units.len().checked_div(self.size).unwrap_or(1) }
    }

    #[inline]
    pub fn lane(&self, lane: usize) -> &[ByteSource] {
        &self.units[if self.units.len() == self.size { 0 } else { lane * self.size }..][..self.size]
    }

    /// A gather counts through the lanes that the node had before it was rewritten, which may have left only one.
    pub fn bit(&self, low: u32) -> ByteSource {
        let at = |index: u32| self.units[index as usize % self.units.len()];
        if self.is_mask { at(low) } else { at(low / 8).bit(low as usize % 8) }
    }
}

/// Values are large, so each stays where it is made, and a node only has its place.
pub struct Values {
    pub all: Vec<Value>,
    pub places: Vec<usize>,
}

impl Values {
    /// The places of what no rule needs, and of memory as a block finds it.
    pub const UNUSED: usize = 0;
    pub const ENTRY_MEMORY: usize = 1;

    pub fn with_capacity(nodes: usize) -> Self {
        let mut all = Vec::with_capacity(16 + 2 * nodes);
        all.extend([Value::default(), Value { memory: Some(VReg::entry_memory(Space::Flat)), ..Value::default() }]);
        Self { all, places: Vec::with_capacity(nodes) }
    }

    #[inline(always)]
    pub fn add(&mut self, value: Value) -> usize {
        self.all.push(value);
        self.all.len() - 1
    }
}

impl std::ops::Index<usize> for Values {
    type Output = Value;

    #[inline]
    fn index(&self, node: usize) -> &Value {
        &self.all[self.places[node]]
    }
}
