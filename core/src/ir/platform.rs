//! What a triple tells the reader. Each field is one property, and the crate `truelow-semantics` gives their values.

use crate::effect::Scope;
use crate::types::{Space, Type};
use crate::variable::StateSpace;

/// How much of a module's functions is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Each is one graph of values.
    Graph,
    /// Each may have loops, and whatever effects the interpreter can run.
    Program,
    /// They are to be compiled, and may name whatever a linker can find.
    Linked,
}

pub struct Platform {
    /// Symbols are a linker's, and calls may go anywhere. Promises are then forgotten as they are read.
    pub is_linked: bool,
    /// What LLVM gives a module that states no data layout, if that is known.
    pub layout: Option<&'static str>,
    /// The address spaces whose pointers a module may narrow to 32 bits.
    pub short_pointer_spaces: &'static [u32],
    pub extra_nans: ExtraNans,
    pub system: System,
    pub memory: Memory,
    pub calls: Calls,
    pub threads: Threads,
    pub arithmetic: Arithmetic,
    pub linking: Linking,
}

/// The payloads that arithmetic may give a NaN, beyond those that LLVM allows everywhere.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExtraNans {
    None,
    AnyQuiet,
    Unknown,
}

/// What the triple says after its architecture.
pub struct System {
    /// Functions are called as on the target that truelow has for this architecture.
    pub has_known_convention: bool,
    pub is_darwin: bool,
    /// What to call a kernel in a refusal, if this system launches it in another way than the target does.
    pub foreign_kernel: Option<&'static str>,
}

pub struct Memory {
    pub spaces: &'static [AddressSpace],
    /// Without it, each address space is a memory of its own, and no pointer is cast to another.
    pub generic: Option<&'static GenericSpace>,
    /// Without `generic`: the address spaces that address 0 reaches through an aperture, each with the operation that gives
    /// the upper word of its addresses there. If there are any, it reaches the other spaces at their own addresses.
    pub apertures: &'static [(u32, &'static str)],
    /// A function's constants may hold the addresses of variables, and local variables may get their size at launch.
    pub has_loader: bool,
    /// Each variable and `alloca` is a symbol, which needs `generic`. Otherwise a function has areas that hold them.
    pub has_symbols: bool,
    /// The areas for `alloca`s.
    pub stacks: &'static [Stack],
    /// `llvm.memcpy` moves pieces of up to eight bytes, and not single ones.
    pub copies_words: bool,
}

#[derive(Clone, Copy)]
pub struct AddressSpace {
    pub number: u32,
    /// What a pointer into it reaches: the one of these whose addresses have its width.
    pub memories: &'static [Space],
    /// The most bits of a pointer that count.
    pub address_bits: u32,
    /// Where its variables are.
    pub state_space: StateSpace,
    pub is_constant: bool,
    /// A function's own copy of a constant can stand for one in this space.
    pub holds_copies: bool,
    /// The bytes after an object that an access may also touch.
    pub padding: u64,
}

/// Address space 0 as the one memory, in which each other space is a window.
pub struct GenericSpace {
    /// The operations that convert the addresses of a state space.
    pub window: fn(StateSpace) -> Window,
    /// The casts that no window explains, each with the numbers of its two address spaces.
    pub casts: &'static [(u32, u32, Cast)],
    /// The state space into which a kernel's generic pointer arguments point.
    pub kernel_arguments: StateSpace,
    /// The operation that marks an address whose contents do not change.
    pub invariant: &'static str,
}

#[derive(Clone, Copy)]
pub struct Window {
    pub to_generic: &'static str,
    pub from_generic: &'static str,
}

#[derive(Clone, Copy)]
pub enum Cast {
    SameAddress,
    /// The intrinsic effect of this name.
    Effect(&'static str),
}

pub struct Stack {
    /// The address space that an `alloca` names for it, if any.
    pub space: Option<u32>,
    pub pointer_width: u32,
    /// The operation that gives its first address.
    pub base: &'static str,
    pub least_alignment: u64,
}

pub struct Calls {
    /// The calling convention of a kernel.
    pub kernel_convention: &'static str,
    /// A call of a function is an effect. Otherwise it is refused.
    pub has_calls: bool,
    /// The same for inline assembly.
    pub has_inline_assembly: bool,
    /// What a call may name beside `ccc`.
    pub conventions: &'static [&'static str],
    /// Every parameter and result has a layout in memory, and `byval` passes the bytes themselves.
    pub passes_in_memory: bool,
    /// A result may go through memory, so it needs a layout.
    pub may_return_in_memory: bool,
    /// What an intrinsic is that no operation defines, by its name without type suffixes.
    pub intrinsic: fn(&str) -> Option<Intrinsic>,
}

/// An intrinsic of a target that needs more than an operation.
#[derive(Clone)]
pub enum Intrinsic {
    /// Waits for the work-group, as an operation on its memories.
    Barrier,
    /// Loads from a pointer with an alignment, at the generic address that the operations `steps` make of it in turn.
    /// A refusal calls it `what`.
    Load { what: &'static str, steps: &'static [&'static str] },
    /// A relaxed `atomicrmw` of this kind.
    Update(String, Scope),
    /// A relaxed `cmpxchg` that gives only the old value.
    CompareExchange(Scope),
    /// Inline assembly with this text and these constraints.
    Assembly(&'static str, &'static str),
    /// A load or a store of the lanes whose masks are negative. A letter says what each operand is: `d`ata, `b`ase,
    /// `m`ask, and for a gather or a scatter `i`ndex and `s`cale. A result's other lanes are the data's, or zero.
    Masked(&'static str),
    /// The operation of this name on a `float`, with its operand brought into its range. A `half` goes through it too.
    Elementary(Reduction, &'static str),
    /// The `i32` that the operation of this name gives.
    Value(&'static str),
    /// Whether a pointer lies in the aperture of this address space.
    InAperture(u32),
    /// Only keeps the compiler from moving accesses across it.
    Separator,
    /// An effect that the target knows by name.
    Effect,
    /// The same on all lanes of its vectors, under its name with every suffix.
    VectorEffect,
}

/// What an approximate operation needs done to its operand.
#[derive(Clone, Copy)]
pub enum Reduction {
    /// It is a power of two, and flushes its result.
    Power,
    /// It is the logarithm to the base 2, and flushes its operand.
    Logarithm,
    /// It takes an angle in turns, and may allow only a few.
    Turns,
}

pub struct Threads {
    /// Volatile and atomic accesses are effects. Otherwise they are refused.
    pub has_ordered_effects: bool,
    /// A fence is one too. Otherwise only one that needs code is.
    pub has_fences: bool,
    /// The names that `syncscope` may have beside `singlethread` and the empty one.
    pub scopes: &'static [(&'static str, Scope)],
    pub annotations: Option<&'static Annotations>,
}

/// Named metadata whose nodes, such as `!{ptr @k, !"kernel", i32 1}`, mark and tune kernels.
pub struct Annotations {
    pub name: &'static str,
    /// The key that makes a function a kernel, and the convention that it then has.
    pub kernel_key: &'static str,
    pub kernel_convention: &'static str,
    pub harmless_keys: &'static [&'static str],
}

/// Choices among graphs that all refine the text, and what is remembered beside the graph.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    /// A product and a sum that both have the flag `contract` become `fmuladd`.
    pub contracts: bool,
    /// `Vectors` has what is needed to put the lanes of vectors together again.
    pub keeps_vectors: bool,
    /// Neighbouring lanes of operations that give these types are noted, for packed instructions.
    pub paired: &'static [Type],
    /// A reduction whose order is free joins the two halves of a vector at each step.
    pub reduces_by_halves: bool,
    /// A sum of widened bytes starts with groups of eight.
    pub sums_bytes_by_eight: bool,
    /// A reduction of truth values tests the bits of one integer.
    pub tests_truths_as_bits: bool,
}

pub struct Linking {
    /// Nothing drops an unused symbol, so `llvm.used` asks for nothing.
    pub keeps_every_symbol: bool,
    /// Files are linked with others, so a variable's comdat matters.
    pub resolves_comdats: bool,
    /// Each kernel has room of its own for the work-group's variables that it uses, so none is a part of the file.
    pub places_shared_variables: bool,
    /// A variable of at least this many bytes is aligned to as many, unless it says otherwise.
    pub large_alignment: u64,
}

impl Memory {
    pub fn space(&self, number: u32) -> Option<&'static AddressSpace> {
        self.spaces.iter().find(|space| space.number == number)
    }

    pub fn state_space(&self, number: u32) -> Option<StateSpace> {
        self.space(number).map(|space| space.state_space)
    }

    /// Whether a work-group shares this address space.
    pub fn is_shared(&self, number: u32) -> bool {
        self.state_space(number) == Some(StateSpace::Shared)
    }
}

impl Threads {
    pub fn scope(&self, name: &str) -> Option<Scope> {
        let common = [("singlethread", Scope::Thread), ("", Scope::System)];
        common.iter().chain(self.scopes).find(|(known, _)| *known == name).map(|(_, scope)| *scope)
    }
}
