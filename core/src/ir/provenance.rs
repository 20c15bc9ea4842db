//! What the reader knows of where each pointer of a function comes from.

use super::attributes::Effects;
use crate::dag::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Pointers {
    /// The node that holds the object number of each pointer.
    pub objects: FxHashMap<NodeId, NodeId>,
    /// For each pointer argument, by its number: what its attributes allow, and what the function does.
    pub uses: FxHashMap<u128, (Effects, Effects)>,
    /// The numbers of the objects that do not change while a kernel runs.
    pub invariant: FxHashSet<u128>,
    /// The pointers that may be into the function's own copy of a constant whose address matters.
    pub copied: FxHashSet<NodeId>,
    /// The names of such constants, since a pointer last went out of sight.
    pub unchecked_copies: FxHashSet<String>,
    /// Such a pointer has gone out of sight.
    pub has_exposed: bool,
    /// The function has accesses in address space 0 and in another.
    pub mixes_spaces: bool,
    pub overlap: Overlap,
}

/// What has been done through other pointers, and through flat ones.
type Uses = [Effects; 2];

/// Accesses that may be to one place although their memories differ.
pub struct Overlap {
    pub anywhere: Uses,
    /// Since the last fence of this block.
    pub lately: Option<(usize, Uses)>,
    pub has_casts: bool,
}

impl Default for Overlap {
    fn default() -> Self {
        Self { anywhere: [Effects::NONE; 2], lately: None, has_casts: false }
    }
}
