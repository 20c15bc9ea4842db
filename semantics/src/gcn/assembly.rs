//! Lines of GCN assembly, and their text in LLVM's syntax. `reader` reads them through the same templates.

use super::operands::{INLINE_FLOATS, constant_width, float_bits, signed};
use super::{EXEC, M0, SCC, V0, VCC};
use super::{caches, format};
use crate::instruction::{Instruction, Operand, SourceModifiers, slots};
use smallvec::SmallVec;
use std::fmt;
use truelow_core::spelling::Bank;
use truelow_core::types::Type;

/// The counters of memory operations in flight.
pub const COUNTERS: [&str; 3] = ["vmcnt", "expcnt", "lgkmcnt"];
pub const SCALES: [(i8, &str); 3] = [(1, " mul:2"), (2, " mul:4"), (-1, " div:2")];
pub const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
pub const RETURN: &str = "s_setpc_b64 s[30:31]";
pub const END: &str = "s_endpgm";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Instruction(Instruction),
    /// Waits until each counter that has a number is at most that.
    Wait([Option<u8>; 3]),
    /// This many idle cycles.
    Idle(u8),
    /// One of [`caches::OPERATIONS`].
    Cache(&'static str),
    /// Three instructions that put the address of a label into a pair of scalar registers.
    Address {
        first: u16,
        label: String,
    },
    Label(String),
    /// Goes to the label if SCC has this value, or always.
    Branch {
        scc: Option<bool>,
        label: String,
    },
    Return,
    /// The end of a kernel.
    End,
}

/// A part of a form's template.
pub enum Piece<'a> {
    Text(&'a str),
    Operand {
        index: usize,
        is_channel: bool,
    },
    /// Text and an immediate, both left out if it is 0.
    Optional(&'a str, usize),
}

pub fn pieces(mut template: &str) -> impl Iterator<Item = Piece<'_>> {
    let digit = |text: &str| usize::from(text.as_bytes()[0] - b'0');
    std::iter::from_fn(move || {
        let piece;
        (piece, template) =
            if let Some((inner, rest)) = template.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
                (Piece::Operand { index: digit(inner), is_channel: inner.ends_with('.') }, rest)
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
    pub const WAIT_FOR_ALL: Self = Self::Wait([Some(0); 3]);

    pub fn instruction(&self) -> Option<&Instruction> {
        if let Self::Instruction(instruction) = self { Some(instruction) } else { None }
    }
}

fn write_operand(
    out: &mut fmt::Formatter<'_>,
    (operand, modifiers): (Operand, SourceModifiers),
    (ty, bank): (Type, Bank),
) -> fmt::Result {
    let (before, after) = modifiers.brackets();
    out.write_str(before)?;
    match operand {
        Operand::Registers { first: VCC, count: 2 } => out.write_str("vcc"),
        Operand::Registers { first: EXEC, count: 2 } => out.write_str("exec"),
        Operand::Registers { first: M0, count: 1 } => out.write_str("m0"),
        Operand::Registers { first: SCC, count: 1 } => out.write_str("scc"),
        Operand::Registers { first, count } => {
            let (letter, first) = if first >= V0 { ('v', first - V0) } else { ('s', first) };
            if count == 1 {
                write!(out, "{letter}{first}")
            } else {
                write!(out, "{letter}[{first}:{}]", first + count - 1)
            }
        }
        Operand::Constant(value) => {
            let number = signed(value, constant_width(ty).min(64));
            match INLINE_FLOATS.iter().find(|float| float_bits(float, ty) == Some(value)) {
                _ if bank == Bank::Immediate && number.abs() <= 0xffff => write!(out, "{number}"),
                Some((float, _)) if bank != Bank::Immediate => write!(out, "{float:?}"),
                _ if (-16..=64).contains(&number) => write!(out, "{number}"),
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
        let (instruction, form) = (self.0, format::form_of(self.0));
        out.write_str(&instruction.spelled().mnemonic)?;
        out.write_str(form.suffix)?;
        let operands: SmallVec<[_; 6]> = instruction.operands().zip(slots(&instruction.op)).collect();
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
                Piece::Operand { index, is_channel: true }
                    if let (Operand::Constant(channel @ 0..4), _) = operands[index].0 =>
                {
                    out.write_str(CHANNELS[channel as usize])?;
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
            Self::Wait(limits) => {
                out.write_str("s_waitcnt")?;
                let mut named = COUNTERS.iter().zip(limits).filter_map(|(name, limit)| Some((name, (*limit)?)));
                named.try_for_each(|(name, limit)| write!(out, " {name}({limit})"))
            }
            Self::Idle(cycles) => write!(out, "s_nop {}", cycles - 1),
            // The addends make up for the distance from the first instruction's end to each literal.
            Self::Address { first, label } => write!(
                out,
                "s_getpc_b64 s[{first}:{high}]\n\ts_add_u32 s{first}, s{first}, {label}@rel32@lo+4\n\t\
                 s_addc_u32 s{high}, s{high}, {label}@rel32@hi+12",
                high = first + 1
            ),
            Self::Label(label) => write!(out, "{label}:"),
            Self::Branch { scc: Some(scc), label } => write!(out, "s_cbranch_scc{} {label}", u8::from(*scc)),
            Self::Branch { scc: None, label } => write!(out, "s_branch {label}"),
            Self::Cache(text) => out.write_str(text),
            Self::Return => out.write_str(RETURN),
            Self::End => out.write_str(END),
        }
    }
}
