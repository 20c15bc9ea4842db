//! R600's instruction formats, as data.

use super::{CONSTANTS, GENERAL, MASKED_MASK, MASKED_VALUE, REGISTERS};
use crate::instruction::{Instruction, Operand, ResultModifiers, SourceModifiers, slots};
use truelow_core::operation::Operation;
use truelow_core::spelling::{Format, Role, Spelling};
use truelow_core::types::Type;

/// The kind of clause that an instruction stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clause {
    Alu,
    Fetch,
    /// In none: it is a part of the control-flow program.
    Export,
}

/// What an operand can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Any channel. A source can also be a constant, or a word of the constant buffer.
    Any,
    ChannelX,
    Exactly(u16),
}

pub struct Row {
    name: &'static str,
    signature: &'static str,
    pub clause: Clause,
    /// `{}` is the mnemonic, and `{n}` operand n, counting results first. Each line is an instruction.
    pub template: &'static str,
    /// Results, then sources.
    pub slots: &'static [Slot],
    modifiers: &'static [Role],
}

const ALU: Row = Row {
    name: "alu",
    signature: "V=V",
    clause: Clause::Alu,
    template: "{} * {0}, {1},",
    slots: &[Slot::Any; 4],
    modifiers: &[Role::Negate, Role::Magnitude],
};
const MEMORY: Row = Row { modifiers: &[], ..ALU };
const EXPORT: Row = Row { clause: Clause::Export, ..MEMORY };

#[rustfmt::skip]
const ROWS: [Row; 8] = [
    ALU,
    Row { signature: "V=VV", template: "{} * {0}, {1}, {2},", ..ALU },
    Row { signature: "V=VVV", template: "{} * {0}, {1}, {2}, {3},", modifiers: &[Role::Negate], ..ALU },
    // The index register does not outlive a clause, so each access sets it again.
    Row { name: "indexed", signature: "V=PV", template: "MOVA_INT * AR.x (MASKED), {1},\n{} * {0}, T(32 + AR.x).X+,", ..MEMORY },
    Row { name: "indexed", signature: "P=PVV", template: "MOVA_INT * AR.x (MASKED), {1},\n{} * T(32 + AR.x).X+, {0},", ..MEMORY },
    Row { name: "fetch", signature: "V=GV", clause: Clause::Fetch, template: "{} {0}, {1}, 0, #1", slots: &[Slot::ChannelX; 2], ..MEMORY },
    Row { name: "rat", signature: "G=GVV", template: "MEM_RAT_CACHELESS {} {0}, {1}, 0", slots: &[Slot::ChannelX; 2], ..EXPORT },
    Row {
        name: "rat", signature: "G=GVVV", template: "MEM_RAT {} T123.XW, {2}",
        slots: &[Slot::Exactly(MASKED_VALUE), Slot::Exactly(MASKED_MASK), Slot::ChannelX], ..EXPORT
    },
];

pub fn names() -> impl Iterator<Item = &'static str> {
    ROWS.iter().map(|row| row.name)
}

pub fn lookup(name: &str, signature: &str, op: &Operation) -> Option<Format> {
    let row = ROWS.iter().position(|row| row.name == name && row.signature == signature)?;
    let format = Format { row, feature: "r600", role: Role::Plain, modifiers: ROWS[row].modifiers };
    slots(op).all(|(ty, _)| ty.width() == 32).then_some(format)
}

pub fn row(spelling: &Spelling) -> &'static Row {
    &ROWS[spelling.format.row]
}

/// Why the hardware cannot encode `instruction`, if it cannot.
pub fn violation(instruction: &Instruction) -> Option<&'static str> {
    let row = row(instruction.spelled());
    let operands = instruction.operands().zip(slots(&instruction.op)).zip(row.slots);
    for (position, (((operand, modifiers), (ty, _)), slot)) in operands.enumerate() {
        let is_source = position >= instruction.results.len();
        let fits = match (operand, slot) {
            (Operand::Constant(_), _) => is_source && *slot == Slot::Any && modifiers == SourceModifiers::NONE,
            (Operand::Registers { first, .. }, Slot::Any) => {
                first <= MASKED_MASK || is_source && (CONSTANTS..REGISTERS).contains(&first)
            }
            (Operand::Registers { first, .. }, Slot::ChannelX) => first < GENERAL && first % 4 == 0,
            (Operand::Registers { first, .. }, Slot::Exactly(wanted)) => first == *wanted,
        };
        let has_room = |role| is_source && ty == Type::F32 && row.modifiers.contains(&role);
        if !fits || modifiers.negate && !has_room(Role::Negate) || modifiers.magnitude && !has_room(Role::Magnitude) {
            return Some("an operand is of the wrong kind");
        }
    }
    let constant_words = instruction.reads().filter(|register| *register >= CONSTANTS).count();
    match () {
        () if instruction.modifiers != ResultModifiers::default() => Some("a result has no modifiers"),
        // One group reads at most two pairs of channels from the constant buffer.
        () if constant_words > 2 => Some("it reads more than two words of the constant buffer"),
        () => None,
    }
}
