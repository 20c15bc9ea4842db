//! The values of the text, each a list of scalar nodes.

use super::shape::Shape;
use crate::dag::NodeId;
use crate::function::Origin;
use smallvec::SmallVec;
use std::ops::Range;

pub type Lanes = SmallVec<[NodeId; 4]>;

#[inline]
pub fn one_lane(node: NodeId) -> Lanes {
    Lanes::from_buf_and_len([node; 4], 1)
}

/// A value of the text.
#[derive(Clone)]
pub struct Operand {
    pub shape: Shape,
    pub lanes: Lanes,
}

impl Operand {
    pub fn void() -> Self {
        Self { shape: Shape::Void, lanes: Lanes::new() }
    }
}

/// A phi that gets its operands once all blocks have been read.
pub struct OpenPhi {
    /// Where its type starts and its list ends.
    pub text: Range<usize>,
    pub origin: Origin,
    pub shape: Shape,
    /// For each predecessor, the position of its value.
    pub entries: Vec<usize>,
    /// The values of the predecessors that have been read.
    pub incoming: Vec<Lanes>,
    /// Its nodes, once its block has been read.
    pub lanes: Lanes,
}
