//! What a function does with objects, pointers and other functions, as steps between the nodes of its graph.
//!
//! Only a function that is read with [`crate::ir::read_steps`] has them. There a pointer is an integer that holds its
//! offset into an object, and above that [`TAG_BITS`] for its provenance. No operation of the graph looks inside one.

use crate::dag::NodeId;
use crate::function::{Function, Origin};
use crate::ir::Shape;
use crate::operation::{Flags, Operation};
use crate::promise::{Promises, ValuePromises};
use std::sync::Arc;

pub const TAG_BITS: u32 = 24;

#[derive(Clone, Debug, Default)]
pub struct Steps {
    /// Those of each block, in order. Blocks at the end that have none may be missing.
    pub blocks: Vec<Vec<Step>>,
    pub promises: Promises,
    /// Each variable and function that it names, or whose address one of those holds.
    pub symbols: Vec<Symbol>,
    /// The pointers among the results of instructions and the nodes for `undef`.
    pub pointers: Vec<(NodeId, Shape)>,
    pub is_variadic: bool,
    pub is_big_endian: bool,
    pub null_is_valid: bool,
    /// Each address space that it has a pointer into, with the bits of an address there.
    pub spaces: Vec<(u32, u32)>,
    /// Those that it accesses, and that its platform keeps constant.
    pub constant_spaces: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub args: Vec<NodeId>,
    /// Its `Outcome` nodes, which are the first ones after it.
    pub results: Vec<NodeId>,
    /// The nodes before this index come before it.
    pub end: usize,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum StepKind {
    /// One use of a value. Each may see other bits where the value is made from `undef`.
    Use,
    /// Gives its operands under these promises. The shape is that of the whole value.
    Promise(Shape, Box<ValuePromises>),
    /// An operation on these operands that has rewrite-based fast-math flags, one bit for each.
    Rewritable(String, u8),
    Symbol(String, u32),
    /// Its operand counts the elements.
    Alloca {
        space: u32,
        stride: u64,
        alignment: u64,
    },
    Lifetime {
        starts: bool,
    },
    /// `getelementptr`: a pointer, and then for each index that index, its offset, and the sum of the offsets so far.
    Advance(u32, Flags),
    /// The address of a pointer into this space. `ptrtoint` also exposes its provenance.
    Address {
        space: u32,
        exposes: bool,
    },
    FromAddress(u32),
    Cast(u32, u32),
    /// `llvm.ptrmask`.
    Mask(u32),
    /// The bundle `align`: a pointer, an alignment and an offset.
    AssumeAligned(u32),
    /// An access has its pointer first.
    Load(Box<Access>),
    Store(Box<Access>),
    /// Stores this operation of the old value and the operand, and gives the old value.
    Update(Box<Access>, Arc<Operation>),
    /// Gives the old value, and whether it was replaced.
    CompareExchange(Box<Access>),
    /// Destination, source and length, with the address spaces of the first two.
    Copy {
        spaces: [u32; 2],
        may_overlap: bool,
    },
    /// Destination, byte and length.
    Fill(u32),
    /// The promise of `tail` on an intrinsic that accesses these pointers: none is into the frame.
    Tail,
    Call(Box<Call>),
}

#[derive(Clone, Debug)]
pub struct Access {
    pub space: u32,
    pub size: u64,
    pub alignment: u64,
    /// The offset and the shape of each scalar.
    pub cells: Vec<(u64, Shape)>,
    pub is_volatile: bool,
    /// The text of an atomic access's scope and orderings.
    pub ordering: Option<String>,
    pub is_weak: bool,
    /// The types and offsets that `!tbaa` leads through, from the accessed one to the root.
    pub type_path: Vec<(String, u64)>,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    /// The calling convention and the function's type.
    pub signature: String,
    pub arguments: Vec<Shape>,
    pub result: Shape,
    pub promises: Promises,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    /// The first operand points to it, in this address space.
    Pointer(u32),
    /// An intrinsic or a fence that the world can see happen, by its text.
    Intrinsic(String),
    /// Inline assembly, by its text.
    Assembly(String),
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    /// Equal for two symbols that are defined alike.
    pub text: String,
    pub alignment: u64,
    /// Another symbol may have its address.
    pub may_merge: bool,
    /// It is a variable that may change, and that no other module can name.
    pub is_internal: bool,
    pub kind: SymbolKind,
}

#[derive(Clone, Debug)]
pub enum SymbolKind {
    Variable {
        size: u64,
        /// Another file decides its size, which is no less.
        may_be_larger: bool,
        is_constant: bool,
        contents: Contents,
    },
    Function {
        signature: String,
        promises: Box<Promises>,
        is_defined: bool,
    },
}

/// What a variable holds whenever a function is called.
#[derive(Clone, Debug)]
pub enum Contents {
    Unknown,
    /// It is constant, but too large to be read.
    Unread,
    Zero,
    /// What a function without parameters returns, with the offset and the shape of each scalar.
    Value(Box<Function>, Vec<(u64, Shape)>),
}

/// The shape of each scalar of a value, in order.
pub fn scalars(shape: &Shape) -> Vec<Shape> {
    match shape {
        _ if shape.count() == 0 => Vec::new(),
        Shape::Vector(length, element) | Shape::Array(length, element) => {
            (0..*length).flat_map(|_| scalars(element)).collect()
        }
        Shape::Struct { fields, .. } => fields.iter().flat_map(scalars).collect(),
        _ => vec![shape.clone()],
    }
}
