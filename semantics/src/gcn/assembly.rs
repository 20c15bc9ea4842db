//! Lines of GCN assembly, and their text in LLVM's syntax. `reader` reads them through the same templates.

use super::convention::RETURN_ADDRESS;
use super::footprint::Footprint;
use super::format::Unit;
use super::operands::{INLINE_FLOATS, constant_width, float_bits, signed};
use super::parse::dpp::control_name;
use super::tokens::{integer, register_name, write_registers};
use super::waits::Wait;
use super::{caches, format};
use crate::instruction::{Instruction, Operand, SourceModifiers, slots};
use smallvec::SmallVec;
use std::fmt;
use truelow_core::spelling::Bank;
use truelow_core::types::Type;

pub const SCALES: [(i8, &str); 3] = [(1, " mul:2"), (2, " mul:4"), (-1, " div:2")];
pub const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
pub const RETURN: &str = "s_setpc_b64 s[30:31]";
pub const END: &str = "s_endpgm";
pub const CALL: &str = "s_swappc_b64 s[30:31], s[16:17]";
pub const CALLEE: u16 = 16;
pub const BARRIER_WAIT: &str = "s_barrier_wait -1";
pub const SET_SCRATCH: [&str; 2] =
    ["s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), ", "s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), "];

/// The pair that an `s_mov_b64` with these operands sets, and the aperture that it reads.
pub fn read_aperture(operands: &str) -> Option<(u16, u16)> {
    let (to, from) = operands.split_once(", ").filter(|(_, from)| from.starts_with("src_"))?;
    let [to, from] = [super::tokens::registers(to)?, super::tokens::registers(from)?].map(Operand::registers);
    (to.len() == 2 && to.start.is_multiple_of(2) && to.start <= super::VCC).then_some((to.start, from.start))
}

/// What stands in the place of a relocated literal.
pub const BLANK: u64 = 0x1234_5678;

/// A half of the distance from a literal to a symbol, or to its entry in the global offset table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// As it is spelled.
    pub symbol: String,
    pub is_indirect: bool,
    pub is_high: bool,
    pub addend: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Instruction(Instruction),
    /// The instruction's last shown source is [`BLANK`].
    Relocated(Instruction, Relocation),
    Wait(Wait),
    /// This many idle cycles.
    Idle(u8),
    /// An idle instruction of the vector unit.
    VectorIdle,
    /// One of [`caches::OPERATIONS`].
    Cache(&'static str),
    /// Puts the address of the next line into this pair of scalar registers.
    Pc(u16),
    /// Copies the pair `from`, which is an aperture, to the pair `to`.
    Aperture {
        to: u16,
        from: u16,
    },
    /// On GFX10, sets the lower or the upper half of the base of flat scratch from this register.
    SetScratch {
        is_high: bool,
        from: u16,
    },
    Label(String),
    /// Goes to the label if SCC has this value, or always.
    Branch {
        scc: Option<bool>,
        label: String,
    },
    /// The second half of GFX12's barrier.
    BarrierWait,
    /// Of the address in [`CALLEE`].
    Call,
    Return,
    /// The end of a kernel.
    End,
}

/// How an operand is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Plain,
    Channel,
    /// As DPP's control.
    Control,
}

/// A part of a form's template.
pub enum Piece<'a> {
    Text(&'a str),
    Operand {
        index: usize,
        notation: Notation,
    },
    /// Text and an immediate, both left out if it is 0.
    Optional(&'a str, usize),
}

pub fn pieces(mut template: &str) -> impl Iterator<Item = Piece<'_>> {
    let digit = |text: &str| usize::from(text.as_bytes()[0] - b'0');
    std::iter::from_fn(move || {
        let piece;
        (piece, template) =
            if let Some((inner, rest)) = template.strip_prefix('{').and_then(|rest| rest.split_once(['}'])) {
                let notation = match &inner[1..] {
                    "." => Notation::Channel,
                    "~" => Notation::Control,
                    _ => Notation::Plain,
                };
                (Piece::Operand { index: digit(inner), notation }, rest)
            } else if let Some((inner, rest)) = template.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
                let (text, index) = inner.split_once('{')?;
                (Piece::Optional(text, digit(index)), rest)
            } else {
                let (text, rest) = template.split_at(template.find(['{', '<']).unwrap_or(template.len()));
                (Piece::Text(Some(text).filter(|text| !text.is_empty())?), rest)
            };
        Some(piece)
    })
}

/// Whether a form without a template shows an operand of this type and bank.
pub fn is_shown((ty, bank): (Type, Bank)) -> bool {
    ty != Type::Scc && bank != Bank::M0
}

impl Line {
    pub fn instruction(&self) -> Option<&Instruction> {
        if let Self::Instruction(instruction) | Self::Relocated(instruction, _) = self {
            Some(instruction)
        } else {
            None
        }
    }

    /// `None` for a line that has no registers.
    pub fn footprint(&self) -> Option<Footprint<'_>> {
        let pair = |first: u16| Some(Operand::Registers { first, count: 2 });
        Some(match *self {
            Self::Pc(first) => Footprint::moving(Unit::Scalar, None, pair(first)),
            Self::Aperture { to, .. } => Footprint::moving(Unit::Scalar, None, pair(to)),
            Self::SetScratch { from, .. } => Footprint::moving(Unit::Scalar, Some(Operand::register(from)), None),
            Self::Call => Footprint::moving(Unit::Scalar, pair(CALLEE), None),
            Self::Return => Footprint::moving(Unit::Scalar, pair(RETURN_ADDRESS), None),
            _ => Footprint::of(self.instruction()?),
        })
    }
}

impl Relocation {
    /// Splits an instruction whose third operand is relocated into its first two operands and that.
    pub fn split(text: &str) -> Option<(&str, Self)> {
        if !text.as_bytes().contains(&b'@') {
            return None;
        }
        let start = text.match_indices(", ").nth(1)?.0;
        let (rest, addend) = text[start + 2..].rsplit_once('+')?;
        let (rest, half) = rest.rsplit_once('@').filter(|(_, half)| matches!(*half, "lo" | "hi"))?;
        let (symbol, kind) = rest.rsplit_once('@').filter(|(_, kind)| matches!(*kind, "rel32" | "gotpcrel32"))?;
        let (is_indirect, is_high) = (kind != "rel32", half == "hi");
        Some((&text[..start], Self { symbol: symbol.to_string(), is_indirect, is_high, addend: integer(addend)? }))
    }
}

impl fmt::Display for Relocation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, half) =
            (if self.is_indirect { "gotpcrel32" } else { "rel32" }, if self.is_high { "hi" } else { "lo" });
        write!(out, "{}@{kind}@{half}+{}", self.symbol, self.addend)
    }
}

fn write_operand(
    out: &mut impl fmt::Write,
    (operand, modifiers): (Operand, SourceModifiers),
    (ty, bank): (Type, Bank),
) -> fmt::Result {
    let (before, after) = modifiers.brackets();
    out.write_str(before)?;
    match operand {
        Operand::Registers { first, count } => write_registers(out, first, count),
        Operand::Constant(value) => {
            let number = signed(value, constant_width(ty).min(64));
            match INLINE_FLOATS.iter().find(|float| float_bits(float, ty) == Some(value)) {
                _ if bank == Bank::Immediate && (-0x80_0000..=0xffff).contains(&number) => {
                    out.write_str(itoa::Buffer::new().format(number))
                }
                Some((float, _)) if bank != Bank::Immediate => write!(out, "{float:?}"),
                _ if (-16..=64).contains(&number) => out.write_str(itoa::Buffer::new().format(number)),
                _ if ty == Type::F64 && value as u32 == 0 => write!(out, "{:#x}", value >> 32),
                _ => write!(out, "{value:#x}"),
            }
        }
    }?;
    out.write_str(after)
}

/// The text of one instruction.
pub struct Text<'a>(pub &'a Instruction);

impl fmt::Display for Text<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(out)
    }
}

impl Text<'_> {
    /// Straight into a string, this is quicker than a formatter.
    pub fn write(&self, out: &mut impl fmt::Write) -> fmt::Result {
        let (instruction, form) = (self.0, format::form_of(self.0));
        out.write_str(&instruction.spelled().mnemonic)?;
        out.write_str(form.suffix)?;
        let (mut operands, mut written) = (SmallVec::<[_; 6]>::new(), instruction.operands());
        slots(&instruction.op).for_each(|slot| {
            if let Some(operand) = written.next() {
                operands.push((operand, slot));
            }
        });
        if form.template.is_empty() {
            for (position, (operand, slot)) in operands.iter().filter(|(_, slot)| is_shown(*slot)).enumerate() {
                out.write_str(if position == 0 { " " } else { ", " })?;
                write_operand(out, *operand, *slot)?;
            }
        } else {
            out.write_str(" ")?;
        }
        for piece in pieces(form.template) {
            match piece {
                Piece::Text(text) => out.write_str(text)?,
                Piece::Operand { index, notation: Notation::Channel }
                    if let (Operand::Constant(channel @ 0..4), _) = operands[index].0 =>
                {
                    out.write_str(CHANNELS[channel as usize])?;
                }
                Piece::Operand { index, notation: Notation::Control }
                    if let (Operand::Constant(control), _) = operands[index].0
                        && let Some(name) = control_name(control as u32) =>
                {
                    out.write_str(&name)?;
                }
                Piece::Operand { index, .. } => write_operand(out, operands[index].0, operands[index].1)?,
                Piece::Optional(_, index) if operands[index].0.0 == Operand::Constant(0) => {}
                Piece::Optional(text, index) => {
                    out.write_str(text)?;
                    write_operand(out, operands[index].0, operands[index].1)?;
                }
            }
        }
        let coherence = caches::SUFFIXES.iter().find(|(coherence, _)| *coherence == instruction.modifiers.coherence);
        out.write_str(coherence.map_or("", |(_, text)| text))?;
        out.write_str(if instruction.modifiers.clamp { " clamp" } else { "" })?;
        out.write_str(
            SCALES.iter().find(|(scale, _)| *scale == instruction.modifiers.scale).map_or("", |(_, text)| text),
        )
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instruction(instruction) => Text(instruction).fmt(out),
            Self::Relocated(instruction, relocation) => {
                let text = Text(instruction).to_string();
                write!(out, "{}, {relocation}", text.rsplit_once(", ").unwrap_or_default().0)
            }
            Self::Wait(wait) => wait.fmt(out),
            Self::Idle(cycles) => write!(out, "s_nop {}", cycles - 1),
            Self::VectorIdle => out.write_str("v_nop"),
            Self::Pc(first) => write!(out, "s_getpc_b64 s[{first}:{}]", first + 1),
            Self::SetScratch { is_high, from } => write!(out, "{}s{from}", SET_SCRATCH[usize::from(*is_high)]),
            Self::Aperture { to, from } => write!(out, "s_mov_b64 s[{to}:{}], {}", to + 1, register_name(*from, 2)),
            Self::BarrierWait => out.write_str(BARRIER_WAIT),
            Self::Call => out.write_str(CALL),
            Self::Label(label) => write!(out, "{label}:"),
            Self::Branch { scc: Some(scc), label } => write!(out, "s_cbranch_scc{} {label}", u8::from(*scc)),
            Self::Branch { scc: None, label } => write!(out, "s_branch {label}"),
            Self::Cache(text) => out.write_str(text),
            Self::Return => out.write_str(RETURN),
            Self::End => out.write_str(END),
        }
    }
}
