//! x86's instructions before and after allocation: those that a definition gives, and templates from trusted tables.

use super::function::{Anchor, Opcode};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;
use truelow_semantics::x86::code::Encodable;
use truelow_semantics::x86::form::Form;
use truelow_semantics::x86::{Class, Masking};

#[derive(Clone)]
pub enum X86Opcode {
    Lanes(LaneOpcode),
    Template(Rc<Template>),
}

/// Whether an instruction has AVX-512's write mask, and what becomes of the other lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WriteMask {
    None,
    Zeroing,
    Merging,
}

/// Its sources are those of the form. Then come the mask and the value that it merges with, or the four parts of a folded
/// address, and then memory.
#[derive(Clone)]
pub struct LaneOpcode {
    pub form: Arc<Form>,
    pub mask: WriteMask,
    /// It has no result, and is taken where the form, a `setCC`, would give 1.
    pub is_branch: bool,
    /// Something reads the lanes that a scalar instruction takes from a source, so that must stay in its place.
    pub keeps_upper_lanes: bool,
    /// The source that it loads itself. If that is the tied one, it stores its result there too.
    pub folded: Option<usize>,
}

/// Code that no definition gives. It may change the flags.
pub struct Template {
    pub action: Action,
    pub sources: SmallVec<[OperandClass; 8]>,
    pub results: SmallVec<[OperandClass; 4]>,
    /// The source whose register the first result takes.
    pub tied: Option<usize>,
    /// It writes a result before it has read every source.
    pub is_early_clobber: bool,
    /// What it does, but for the call or the jump. Operands are numbered through the sources and then the results.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandClass {
    pub class: Class,
    /// The one register that it can be.
    pub fixed: Option<u8>,
}

pub enum Action {
    Plain,
    /// It sets the stack pointer.
    MovesStack,
    /// The steps follow the call, or come before a tail call.
    Call(CallSite),
    /// Jumps along the edge at the position that the table has for its one source. It changes both its results.
    Dispatch(Vec<u32>),
}

#[derive(Clone, Copy, Default)]
pub struct CallSite {
    /// A symbol's number. Without one, the last source has the address.
    pub callee: Option<u32>,
    pub is_tail: bool,
    /// The function's block that takes an exception.
    pub pad: Option<usize>,
    /// It is the loader's search for this thread-local symbol.
    pub thread_local: Option<u32>,
    /// An argument, or a result, is wider than 128 bits.
    pub passes_wide: bool,
    pub returns_wide: bool,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Its targets are the template's own labels, or symbols.
    Code(Encodable<'static>),
    Label(u32),
    /// To a multiple of 2 to this power.
    Align(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Register(u8),
    Anchor(Anchor),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Base,
    /// A register, and how far it is shifted.
    pub index: Option<(u8, u8)>,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Of the class that its slot has.
    Register(u8),
    Immediate(i64),
    Memory(Address),
}

/// A form with its registers. The address of a load or a store is its first source, and the next three mean nothing.
#[derive(Clone)]
pub struct Defined {
    pub form: Arc<Form>,
    /// A register for each result, whether the text shows it or not.
    pub results: [u8; 3],
    pub sources: SmallVec<[Place; 5]>,
    pub masking: Option<Masking>,
}

#[derive(Clone)]
pub enum Placed {
    Defined(Defined),
    /// With the register of each source, and then of each result.
    Template(Rc<Template>, SmallVec<[u8; 16]>),
}

impl LaneOpcode {
    pub fn plain(form: &Arc<Form>) -> Self {
        Self { form: form.clone(), mask: WriteMask::None, is_branch: false, keeps_upper_lanes: false, folded: None }
    }

    /// Whether it changes its operand in memory.
    pub fn updates(&self) -> bool {
        self.folded.is_some() && self.folded == self.form.tied
    }
}

impl X86Opcode {
    pub fn lanes(&self) -> Option<&LaneOpcode> {
        if let Self::Lanes(opcode) = self { Some(opcode) } else { None }
    }

    pub fn writes_flags(&self) -> bool {
        self.lanes().is_none_or(|opcode| opcode.form.writes_flags())
    }
}

impl From<LaneOpcode> for X86Opcode {
    fn from(opcode: LaneOpcode) -> Self {
        Self::Lanes(opcode)
    }
}

impl Template {
    pub fn call(&self) -> Option<&CallSite> {
        if let Action::Call(site) = &self.action { Some(site) } else { None }
    }
}

impl Place {
    pub fn at(anchor: Anchor, offset: i32) -> Self {
        Self::Memory(Address { base: Base::Anchor(anchor), index: None, offset })
    }
}

/// What reads its result does not make an instruction another.
impl PartialEq for X86Opcode {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Lanes(a), Self::Lanes(b)) => {
                Arc::ptr_eq(&a.form, &b.form) && (a.mask, a.is_branch, a.folded) == (b.mask, b.is_branch, b.folded)
            }
            (Self::Template(a), Self::Template(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl Eq for X86Opcode {}

impl Hash for X86Opcode {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.lanes().map(|opcode| Arc::as_ptr(&opcode.form)).hash(state);
    }
}

impl Opcode for X86Opcode {
    fn name(&self) -> &str {
        match self {
            Self::Lanes(opcode) => &opcode.form.mnemonic,
            Self::Template(template) => match template.action {
                Action::Call(_) => "call",
                Action::Dispatch(_) => "dispatch",
                Action::Plain | Action::MovesStack => "template",
            },
        }
    }
}
