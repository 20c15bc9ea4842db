//! Instructions on virtual registers, in blocks with parameters.
//!
//! A virtual register fits one real register, or is a lane mask, a set of flags or a state of memory. It is defined
//! once, before its uses on every path. A constant is a virtual register that nothing defines.

use crate::flow::Exit;
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Index, Range};
use truelow_core::rule::Rule;
use truelow_core::spelling::Role;
use truelow_core::types::Space;
use truelow_semantics::instruction::SourceModifiers;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VReg(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Vector,
    /// On a GPU, a value that is the same in every lane. On x86, that of a general register.
    Scalar,
    Mask,
    Mmx,
    /// It has one register, in which the schedule must leave it until it is read.
    Flags,
    Memory(Space),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Bits(u64),
    /// What lies this far into the function's table of constants.
    Table(u32),
    /// The address this many bytes from an anchor.
    Address(Anchor, i32),
    /// Any bits will do. It is only ever returned.
    Undefined,
}

/// A place that only the frame's layout or the linker fixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    /// The stack pointer on entry, above which the caller's arguments lie.
    Entry,
    /// Where that would be if no registers were saved. The function's own objects and slots lie below it.
    Frame,
    /// Where a callee finds its arguments.
    Outgoing,
    /// The function's table of constants.
    Table,
    /// The function's symbol of this number.
    Symbol(u32),
    /// The same, if its address must be read from the global offset table.
    Got(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct VRegInfo {
    pub kind: Kind,
    /// What a copy must keep.
    pub bytes: u32,
    pub constant: Option<Constant>,
    pub maker: Option<InstId>,
}

/// Virtual registers that an instruction needs side by side, the lowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuple {
    registers: [VReg; Self::LONGEST],
    length: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Registers(Tuple, SourceModifiers),
    /// More registers than a tuple has. Only [`MachineFunction::registers`] gives them.
    Long {
        start: u32,
        length: u8,
    },
    Immediate(i64),
    /// The base of an address: this many bytes from an anchor.
    Address(Anchor, i32),
    /// Its bits do not matter.
    Undefined,
}

/// Why an instruction is believed to be right.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Rule(&'a Rule),
    /// It only moves bits, as its definition shows.
    CheckedMove,
    /// A trusted table gives it.
    Table,
    /// It is a branch or a call.
    Control,
}

/// What an instruction does, in one target's terms.
pub trait Opcode: Clone + Eq + Hash {
    fn name(&self) -> &str;

    fn role(&self) -> Role {
        Role::Plain
    }
}

#[derive(Clone)]
pub struct MachineInst<'a, O> {
    pub opcode: O,
    pub origin: Origin<'a>,
    /// Neighbours that share a number stay together in any schedule.
    pub group: u32,
    /// The line of the text that it comes from, or 0.
    pub line: u32,
    /// Where its results start among the function's operands, where its sources start, and where they end.
    pub(super) bounds: [u32; 3],
    /// The same for the registers of those among the function's `named`.
    named: [u32; 3],
}

pub struct MachineBlock {
    pub params: Vec<VReg>,
    /// Definitions come before uses.
    pub insts: Range<u32>,
    /// The branch or the effect that must end it.
    pub last: Option<InstId>,
    /// The final state of each address space that it touches.
    pub memories: SmallVec<[VReg; 2]>,
    /// What a volatile load gives, which must run even if nothing reads that.
    pub observed: Vec<VReg>,
    pub exit: Exit<Vec<VReg>>,
    /// The line of its exit in the text, or 0.
    pub line: u32,
    /// It seldom runs.
    pub is_cold: bool,
}

pub struct MachineFunction<'a, O> {
    pub vregs: Vec<VRegInfo>,
    pub insts: Vec<MachineInst<'a, O>>,
    pub(super) operands: Vec<Operand>,
    /// The registers of the long operands.
    lists: Vec<VReg>,
    /// The registers of every operand once more, since most passes want no more of an instruction than those.
    named: Vec<VReg>,
    /// Each comes after its dominators.
    pub blocks: Vec<MachineBlock>,
    /// Those that are set on entry.
    pub arguments: Vec<VReg>,
}

/// The instructions that run, in their order, one block after another.
#[derive(Default)]
pub struct Schedule {
    pub order: Vec<InstId>,
    /// Where each block ends in `order`.
    pub ends: Vec<usize>,
}

impl VReg {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// An address space as the current block found it.
    pub fn entry_memory(space: Space) -> Self {
        Self(space as u32)
    }
}

impl InstId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Kind {
    pub const ALLOCATED: [Self; 4] = [Self::Vector, Self::Scalar, Self::Mask, Self::Mmx];

    /// Its position in [`Self::ALLOCATED`].
    #[inline]
    pub fn bank(self) -> Option<usize> {
        match self {
            Self::Vector => Some(0),
            Self::Scalar => Some(1),
            Self::Mask => Some(2),
            Self::Mmx => Some(3),
            Self::Flags | Self::Memory(_) => None,
        }
    }
}

impl VRegInfo {
    pub fn new(kind: Kind, bytes: u32) -> Self {
        Self { kind, bytes, constant: None, maker: None }
    }

    /// Whether it takes a register or a slot for as long as it is needed.
    #[inline]
    pub fn is_allocated(&self) -> bool {
        self.kind.bank().is_some() && self.constant.is_none()
    }
}

impl Tuple {
    pub const LONGEST: usize = 4;

    #[inline]
    pub fn of(register: VReg) -> Self {
        Self { registers: [register, VReg(0), VReg(0), VReg(0)], length: 1 }
    }

    /// `length` registers with neighbouring numbers.
    pub fn run(first: VReg, length: u32) -> Self {
        let register = |index: usize| VReg(if (index as u32) < length { first.0 + index as u32 } else { 0 });
        Self { registers: std::array::from_fn(register), length: length as u8 }
    }
}

/// Takes at most [`Tuple::LONGEST`] registers.
impl FromIterator<VReg> for Tuple {
    fn from_iter<I: IntoIterator<Item = VReg>>(registers: I) -> Self {
        let mut tuple = Self::default();
        for register in registers {
            tuple.registers[usize::from(tuple.length)] = register;
            tuple.length += 1;
        }
        tuple
    }
}

impl Deref for Tuple {
    type Target = [VReg];

    #[inline]
    fn deref(&self) -> &[VReg] {
        &self.registers[..usize::from(self.length)]
    }
}

impl Hash for Tuple {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(self.registers[0].0) << 32 | u64::from(self.registers[1].0));
    }
}

impl Operand {
    #[inline]
    pub fn plain(registers: Tuple) -> Self {
        Self::Registers(registers, SourceModifiers::NONE)
    }

    #[inline]
    pub fn of(register: VReg) -> Self {
        Self::plain(Tuple::of(register))
    }

    pub fn registers(&self) -> &[VReg] {
        if let Self::Registers(tuple, _) = self { tuple } else { &[] }
    }

    #[inline]
    fn registers_in<'o>(&'o self, lists: &'o [VReg]) -> &'o [VReg] {
        match self {
            Self::Registers(tuple, _) => tuple,
            Self::Long { start, length } => &lists[*start as usize..][..usize::from(*length)],
            _ => &[],
        }
    }

    /// The first of its registers.
    #[inline]
    pub fn register(&self) -> Option<VReg> {
        if let Self::Registers(Tuple { registers: [first, ..], length: 1.. }, _) = self { Some(*first) } else { None }
    }

    pub fn modifiers(&self) -> SourceModifiers {
        if let Self::Registers(_, modifiers) = self { *modifiers } else { SourceModifiers::NONE }
    }
}

impl<'a> Origin<'a> {
    /// What `--explain` says of the instruction.
    pub fn explanation(self) -> Option<&'a str> {
        match self {
            Self::Rule(rule) => Some(&rule.name),
            Self::CheckedMove => Some("(checked move)"),
            Self::Table | Self::Control => None,
        }
    }
}

impl MachineBlock {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = InstId> + Clone + use<> {
        self.insts.clone().map(InstId)
    }
}

impl<O> Index<VReg> for MachineFunction<'_, O> {
    type Output = VRegInfo;

    #[inline]
    fn index(&self, register: VReg) -> &VRegInfo {
        &self.vregs[register.index()]
    }
}

impl<'a, O> Index<InstId> for MachineFunction<'a, O> {
    type Output = MachineInst<'a, O>;

    #[inline]
    fn index(&self, id: InstId) -> &Self::Output {
        &self.insts[id.index()]
    }
}

impl<'a, O> MachineFunction<'a, O> {
    pub fn with_capacity(insts: usize) -> Self {
        let mut vregs = Vec::with_capacity(16 + 2 * insts);
        vregs.extend(Space::ALL.map(|space| VRegInfo::new(Kind::Memory(space), 0)));
        Self {
            vregs,
            insts: Vec::with_capacity(insts),
            operands: Vec::with_capacity(4 * insts),
            lists: Vec::new(),
            named: Vec::with_capacity(4 * insts),
            blocks: Vec::new(),
            arguments: Vec::new(),
        }
    }

    pub fn add_vreg(&mut self, info: VRegInfo) -> VReg {
        self.vregs.push(info);
        VReg(self.vregs.len() as u32 - 1)
    }

    /// An operand of any length.
    pub fn add_operand(&mut self, registers: &[VReg]) -> Operand {
        if registers.len() <= Tuple::LONGEST {
            return Operand::plain(registers.iter().copied().collect());
        }
        let start = self.lists.len() as u32;
        self.lists.extend(registers);
        Operand::Long { start, length: registers.len() as u8 }
    }

    #[inline]
    pub fn registers<'o>(&'o self, operand: &'o Operand) -> &'o [VReg] {
        operand.registers_in(&self.lists)
    }

    /// Adds an instruction that defines `results`. It is in no block unless one is being built.
    pub fn add_inst(
        &mut self,
        opcode: O,
        results: &[Operand],
        sources: &[Operand],
        origin: Origin<'a>,
        group: u32,
    ) -> InstId {
        let id = InstId(self.insts.len() as u32);
        let (start, mut named) = (self.operands.len(), [self.named.len() as u32; 3]);
        for (operands, end) in [results, sources].into_iter().zip(&mut named[1..]) {
            for operand in operands {
                self.operands.push(*operand);
                for register in operand.registers_in(&self.lists) {
                    self.named.push(*register);
                }
            }
            *end = self.named.len() as u32;
        }
        for register in &self.named[named[0] as usize..named[1] as usize] {
            self.vregs[register.index()].maker = Some(id);
        }
        let bounds = [start, start + results.len(), self.operands.len()].map(|bound| bound as u32);
        self.insts.push(MachineInst { opcode, origin, group, line: 0, bounds, named });
        id
    }

    #[inline]
    pub fn results(&self, id: InstId) -> &[Operand] {
        let [start, end, _] = self[id].bounds;
        &self.operands[start as usize..end as usize]
    }

    #[inline]
    pub fn sources(&self, id: InstId) -> &[Operand] {
        let [_, start, end] = self[id].bounds;
        &self.operands[start as usize..end as usize]
    }

    #[inline]
    pub fn defs(&self, id: InstId) -> impl DoubleEndedIterator<Item = VReg> {
        let [start, end, _] = self[id].named;
        self.named[start as usize..end as usize].iter().copied()
    }

    #[inline]
    pub fn uses(&self, id: InstId) -> impl DoubleEndedIterator<Item = VReg> {
        let [_, start, end] = self[id].named;
        self.named[start as usize..end as usize].iter().copied()
    }

    pub fn is_memory(&self, register: VReg) -> bool {
        matches!(self[register].kind, Kind::Memory(_))
    }

    /// The bits of registers of 32 bits, if all are constants and they fit.
    pub fn constant_words(&self, registers: &[VReg]) -> Option<u64> {
        let word = |register: &VReg| match self[*register].constant {
            Some(Constant::Bits(bits)) => Some(bits),
            _ => None,
        };
        match registers {
            [only] => word(only),
            [low, high] => Some(word(high)? << 32 | word(low)?),
            _ => None,
        }
    }
}

impl Schedule {
    #[inline]
    pub fn of(&self, block: usize) -> &[InstId] {
        let start = block.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.order[start..self.ends[block]]
    }

    pub fn end_block(&mut self) {
        self.ends.push(self.order.len());
    }
}
