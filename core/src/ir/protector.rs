//! Whether a function is due a stack protector, by the Language Reference's rules.

use super::shape::Shape;
use crate::dag::NodeId;
use crate::function::Attributes;
use crate::types::Type;
use rustc_hash::FxHashMap;

const USUAL_BUFFER_BYTES: u64 = 8;

/// What a function's `alloca`s are, and how their addresses are used.
#[derive(Default)]
pub struct Allocas {
    /// The function asks for a protector at all.
    pub are_watched: bool,
    /// The size of each, by its address.
    sizes: FxHashMap<NodeId, u64>,
    has_array: bool,
    /// The bytes of the largest array of bytes, or `alloca` with a count.
    largest_buffer: u64,
    /// The uses of an address other than by an access that stays in the object.
    exposures: usize,
}

impl Allocas {
    pub fn add(&mut self, address: NodeId, shape: &Shape, count: u64, size: u64) {
        if !self.are_watched {
            return;
        }
        self.sizes.insert(address, size);
        self.find_arrays(shape);
        if count != 1 {
            self.has_array = true;
            self.largest_buffer = self.largest_buffer.max(count);
        }
    }

    fn find_arrays(&mut self, shape: &Shape) {
        if let Shape::Struct { fields, .. } = shape {
            fields.iter().for_each(|field| self.find_arrays(field));
        }
        if let Shape::Array(length, element) = shape {
            self.has_array = true;
            if **element == Shape::Scalar(Type::I8) {
                self.largest_buffer = self.largest_buffer.max(*length);
            }
        }
    }

    /// An instruction names this pointer. The counts do not depend on the order of blocks, and a phi confines nothing.
    pub fn mention(&mut self, address: NodeId) {
        self.exposures += usize::from(self.sizes.contains_key(&address));
    }

    /// The instruction that has just named this pointer touches only `bytes` from there.
    pub fn confine(&mut self, address: NodeId, bytes: u64) {
        if self.sizes.get(&address).is_some_and(|size| bytes <= *size) {
            self.exposures = self.exposures.saturating_sub(1);
        }
    }

    /// An `alloca` whose size is not known.
    pub fn add_dynamic(&mut self) {
        self.has_array = true;
        self.largest_buffer = u64::MAX;
    }

    pub fn are_due_a_protector(&self, attributes: &Attributes) -> bool {
        let has = |name| attributes.get(name).is_some();
        has("sspreq")
            || (self.has_array || self.exposures > 0) && has("sspstrong")
            || self.has_array && has("ssp") && {
                let least = attributes.get("stack-protector-buffer-size").and_then(|bytes| bytes.parse().ok());
                self.largest_buffer >= least.unwrap_or(USUAL_BUFFER_BYTES)
            }
    }
}
