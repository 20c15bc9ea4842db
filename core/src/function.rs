//! A function: blocks over one graph of operations, and a signature.
//!
//! Each block comes after those that dominate it, and without loops after all its predecessors. Only what is read as
//! a program, or built, has loops, effects or symbols.

use crate::bits::Bits;
use crate::dag::{Dag, NodeId};
use crate::effect::Effect;
use crate::ir::Shape;
use crate::linked::Linked;
use crate::mode::FloatMode;
use crate::source::Span;
use crate::step::Steps;
use crate::types::{Space, Type};
use crate::variable::Variable;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub placement: Placement,
    pub convention: Convention,
    pub parameters: Vec<Parameter>,
    pub result: Parameter,
    pub mode: FloatMode,
    pub attributes: Attributes,
    pub module_flags: Attributes,
    /// The triple is Darwin's, whose convention may extend a narrow result further.
    pub is_for_darwin: bool,
    pub dag: Dag,
    pub blocks: Vec<Block>,
    /// For each node, the instruction that it comes from. Empty for a function that was not read from text.
    pub origins: Vec<Origin>,
    /// The named values, for reports.
    pub names: Vec<(String, Vec<NodeId>)>,
    /// The first thing in the text that allows more behaviours than the graph has, such as `noalias`. The graph
    /// still refines the text, so it can be compiled and run.
    pub unmodelled: Option<(String, Origin)>,
    /// The first flag or `!fpmath` that only lets floats have more values than the graph gives them.
    pub loose: Option<(String, Origin)>,
    /// The first thing that changes no result, and asks what compiled code would lack, such as a stack protector.
    pub uncompilable: Option<(String, Origin)>,
    /// The bounds that it states on the launch values that it reads, where the graph allows more values. The text is
    /// only for comparison.
    pub launch_bound: Option<String>,
    /// In a function that is related to its machine code, these promises are not `unmodelled`.
    pub aliasing: Aliasing,
    /// The nodes that stand for `undef`.
    pub undefs: Vec<NodeId>,
    pub objects: Objects,
    /// The loads from LLVM's constant address space. The graph has them read global memory, which it is a part of.
    pub constant_loads: Vec<NodeId>,
    /// The loads of the lanes of each vector that is loaded, which lie side by side.
    pub vector_loads: Vec<Vec<NodeId>>,
    /// The most work-items that a work-group has.
    pub group_size: u32,
    /// The sizes of `!reqd_work_group_size`.
    pub required_group: Option<[u32; 3]>,
    /// What a kernel's runtime is told of its source: each kind of metadata, with its strings or numbers.
    pub descriptions: Vec<(String, Vec<String>)>,
    /// Address space 0 is no memory of its own, but reaches local and private memory through their apertures, and
    /// global memory elsewhere.
    pub has_apertures: bool,
    /// A kernel's tuning directives, with their numbers.
    pub directives: Vec<(&'static str, Vec<u32>)>,
    /// The variables that its `Symbol` nodes name.
    pub symbols: Vec<Arc<Variable>>,
    pub vectors: Vectors,
    /// Only a function that has this may call a library.
    pub linked: Option<Box<Linked>>,
    /// What it does beside its graph, if it was read with that.
    pub steps: Option<Box<Steps>>,
}

/// The kinds of promise that a function makes about which of its accesses overlap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Aliasing {
    /// `!tbaa`.
    pub has_types: bool,
    /// `noalias`, which binds its callees too.
    pub has_own_objects: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Convention {
    /// `None` for the default.
    pub keyword: Option<String>,
    pub is_kernel: bool,
}

impl Convention {
    pub fn kernel(keyword: &str) -> Self {
        Self { keyword: Some(keyword.to_string()), is_kernel: true }
    }
}

/// The attributes of a function or the flags of a module, each with its value. Copies share them.
#[derive(Clone, Debug, Default)]
pub struct Attributes(Option<Arc<[(String, String)]>>);

impl Attributes {
    /// Of two entries with one name, the later counts.
    pub fn new(entries: Vec<(String, String)>) -> Self {
        Self(Some(entries.into()))
    }

    pub fn entries(&self) -> &[(String, String)] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.entries().iter().rev().find(|(key, _)| key == name).map(|(_, value)| &value[..])
    }
}

/// What a function remembers of its vectors, so that they can be put together again. Its platform says which parts.
#[derive(Clone, Debug, Default)]
pub struct Vectors {
    /// For each node, the lane of its instruction for which it was made.
    pub lanes: Vec<u16>,
    /// The lanes before and after each cast between lane sizes.
    pub casts: Vec<[Vec<NodeId>; 2]>,
    /// Each result of choosing a lane at run time, with the lanes and the index.
    pub picks: Vec<(NodeId, Vec<NodeId>, NodeId)>,
    pub calls: Vec<VectorCall>,
    /// For each store of a vector, that of each lane.
    pub stores: Vec<Vec<NodeId>>,
    /// Neighbouring lanes of each operation on a vector of 16-bit floats.
    pub pairs: Vec<[NodeId; 2]>,
}

/// A call of an intrinsic that a `vector` item defines.
#[derive(Clone, Debug)]
pub struct VectorCall {
    pub name: String,
    pub operands: Vec<Vec<NodeId>>,
    pub lanes: Vec<NodeId>,
    /// The indices of the nodes that it made.
    pub start: usize,
    pub end: usize,
}

/// The work-group size of a function that states none.
pub const LARGEST_GROUP: u32 = 1024;

/// The memory that a function brings with it. Each address space has one area, in which the objects lie aligned.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    /// Its `alloca`s, from the address that the operation `private_base` gives.
    pub private: Area,
    /// The local variables that it uses, from address 0.
    pub local: Area,
    /// The constants that it uses, from the address that the operation `table_base` gives.
    pub table: Area,
    pub table_bytes: Vec<u8>,
    /// The offset of each eight bytes among those that hold a variable's address, which the loader puts there.
    pub table_addresses: Vec<(u64, Arc<Variable>)>,
    /// The greatest alignment of the local variables whose size is set at launch; 0 if it uses none.
    pub dynamic_alignment: u64,
}

impl Objects {
    /// Where the local variables without a size start, which is what the operation `dynamic_local_base` gives.
    pub fn local_end(&self) -> u64 {
        self.local.size.next_multiple_of(self.dynamic_alignment.max(1))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Area {
    pub size: u64,
    /// The greatest alignment of an object; 0 if there is none.
    pub alignment: u64,
}

impl Area {
    /// Adds an object, and gives its offset.
    pub fn place(&mut self, size: u64, alignment: u64) -> u64 {
        let offset = self.size.next_multiple_of(alignment);
        *self = Self { size: offset + size, alignment: self.alignment.max(alignment) };
        offset
    }
}

/// Where something stands in its file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub line: u32,
    pub span: Span,
}

/// Where a function's code must go in its object file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    pub section: Option<String>,
    /// In bytes; 0 if it asks for none.
    pub alignment: u64,
    /// It is in a comdat of its own name.
    pub has_own_group: bool,
}

/// How the linker sees a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Linkage {
    pub binding: Binding,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    #[default]
    Global,
    Weak,
    Local,
    /// `available_externally`: another object file has the code.
    Elsewhere,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

/// A parameter or the result.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub shape: Shape,
    pub extension: Extension,
    pub noundef: bool,
    /// An attribute, such as `inreg`, that changes where the value is passed.
    pub passing: Option<String>,
    /// Where it may be passed in memory, as a kernel's is: its size and alignment, and the offset of each scalar if
    /// they are whole bytes. Under `byref` the size and alignment are those of what it points to.
    pub in_memory: Option<(Area, Vec<u64>)>,
    /// For a pointer: what its `align` attribute says, or else 1.
    pub pointee_alignment: u64,
    /// For a `noalias` pointer: whether it may be read through, and whether written.
    pub own_access: Option<[bool; 2]>,
}

/// What the calling convention promises of a narrow integer's spare bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extension {
    #[default]
    None,
    Zero,
    Sign,
}

#[derive(Clone, Debug)]
pub struct Block {
    /// The block's nodes run from the end of the block before it up to this index. All of them are executed.
    pub end: usize,
    /// The final contents of each address space that the block touches after its last effect.
    pub memories: Vec<(Space, NodeId)>,
    pub effects: Vec<Effect>,
    pub terminator: Terminator,
    /// Where the terminator stands.
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Terminator {
    Return(Vec<NodeId>),
    Jump(usize),
    /// Goes to the block of the matching case. A poison value is undefined behaviour.
    Switch {
        value: NodeId,
        cases: Vec<(Bits, usize)>,
        default: usize,
    },
    Unreachable,
}

impl Terminator {
    /// A block may be listed several times.
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        let (cases, last) = match self {
            Self::Jump(next) => (&[][..], Some(*next)),
            Self::Switch { cases, default, .. } => (&cases[..], Some(*default)),
            Self::Return(_) | Self::Unreachable => (&[][..], None),
        };
        cases.iter().map(|(_, next)| *next).chain(last)
    }
}

impl Parameter {
    pub fn plain(shape: Shape) -> Self {
        Self {
            name: String::new(),
            shape,
            extension: Extension::None,
            noundef: false,
            passing: None,
            in_memory: None,
            pointee_alignment: 1,
            own_access: None,
        }
    }
}

impl Function {
    /// A global function in the default convention and float mode, with no text behind it.
    pub fn new(
        name: impl Into<String>,
        parameters: Vec<Parameter>,
        result: Parameter,
        dag: Dag,
        blocks: Vec<Block>,
    ) -> Self {
        Self {
            name: name.into(),
            linkage: Linkage::default(),
            placement: Placement::default(),
            convention: Convention::default(),
            parameters,
            result,
            mode: FloatMode::IEEE,
            attributes: Attributes::default(),
            module_flags: Attributes::default(),
            is_for_darwin: false,
            dag,
            blocks,
            origins: Vec::new(),
            names: Vec::new(),
            unmodelled: None,
            loose: None,
            uncompilable: None,
            launch_bound: None,
            aliasing: Aliasing::default(),
            undefs: Vec::new(),
            objects: Objects::default(),
            constant_loads: Vec::new(),
            vector_loads: Vec::new(),
            group_size: LARGEST_GROUP,
            required_group: None,
            descriptions: Vec::new(),
            has_apertures: false,
            directives: Vec::new(),
            symbols: Vec::new(),
            vectors: Vectors::default(),
            linked: None,
            steps: None,
        }
    }

    /// The value of a function attribute, which is empty if it has none.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.get(name)
    }

    pub fn is_kernel(&self) -> bool {
        self.convention.is_kernel
    }

    /// The indices of a block's nodes.
    pub fn nodes_of(&self, block: usize) -> std::ops::Range<usize> {
        block.checked_sub(1).map_or(0, |before| self.blocks[before].end)..self.blocks[block].end
    }

    /// Whether it is one graph of values, which can be evaluated all at once: it has no loop, effect or symbol.
    pub fn is_graph(&self) -> bool {
        let is_plain = |(number, block): (usize, &Block)| {
            block.effects.is_empty() && block.terminator.successors().all(|next| next > number)
        };
        self.symbols.is_empty()
            && self.linked.is_none()
            && self.steps.is_none()
            && self.blocks.iter().enumerate().all(is_plain)
    }

    /// The type of each scalar argument.
    pub fn argument_types(&self) -> Vec<Type> {
        self.parameters.iter().flat_map(|parameter| parameter.shape.elements()).collect()
    }
}
