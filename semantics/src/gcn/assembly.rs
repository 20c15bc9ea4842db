//! Lines of GCN assembly. An instruction is printed and read through the same [`Form`].

use super::format::{self, Form, INLINE_FLOATS};
use crate::target::Target;
use smallvec::SmallVec;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use truelow_core::lang::Definitions;
use truelow_core::operation::{Operation, Spelling};
use truelow_core::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Vector {
        first: u16,
        count: u16,
    },
    /// Two scalar registers, from this one up.
    Pair(u16),
    Vcc,
    /// Bits of the operand's width. A constant mask is 0 or 1, the same in every lane.
    Constant(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Arc<Operation>,
    /// Which of the operation's spellings the target uses.
    pub spelling: usize,
    pub form: &'static Form,
    /// The operands that are written in assembly; see [`format::is_written`].
    pub results: SmallVec<[Operand; 2]>,
    pub sources: SmallVec<[Operand; 3]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Instruction(Instruction),
    /// Waits until all memory operations have finished.
    Wait,
    Return,
}

const WAIT: &str = "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)";
const RETURN: &str = "s_setpc_b64 s[30:31]";

/// The spelling of `op` on `target`, with its position.
pub fn spelling<'a>(op: &'a Operation, target: &Target) -> Option<(usize, &'a Spelling)> {
    op.spellings.iter().enumerate().find(|(_, spelling)| spelling.on.passes(|feature| target.has(feature)))
}

fn written_types(op: &Operation) -> impl Iterator<Item = Type> {
    let sources = op.parameters.iter().map(|parameter| parameter.ty);
    op.results.iter().copied().chain(sources).filter(|ty| format::is_written(*ty))
}

impl Instruction {
    /// The results, then the sources.
    pub fn typed_operands(&self) -> impl Iterator<Item = (Operand, Type)> {
        self.results.iter().chain(&self.sources).copied().zip(written_types(&self.op))
    }
}

impl Operand {
    fn write(self, ty: Type, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = ty.width();
        match self {
            Self::Vector { first, count: 1 } => write!(out, "v{first}"),
            Self::Vector { first, count } => write!(out, "v[{first}:{}]", first + count - 1),
            Self::Pair(first) => write!(out, "s[{first}:{}]", first + 1),
            Self::Vcc => out.write_str("vcc"),
            Self::Constant(value) => {
                match INLINE_FLOATS.iter().find(|float| format::float_bits(**float, width) == value) {
                    Some(float) => write!(out, "{float:?}"),
                    None if format::is_inline(value, width) => write!(out, "{}", format::signed(value, width)),
                    None => write!(out, "{value:#x}"),
                }
            }
        }
    }

    fn read(text: &str, ty: Type) -> Option<Self> {
        let range = |bank: char| -> Option<(u16, u16)> {
            let numbers = text.strip_prefix(bank)?;
            let Some(range) = numbers.strip_prefix('[') else { return Some((numbers.parse::<u8>().ok()?.into(), 1)) };
            let (first, last) = range.strip_suffix(']')?.split_once(':')?;
            let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
            Some((first.into(), u16::from(last.checked_sub(first)?) + 1))
        };
        let mask = u64::MAX >> (64 - ty.width());
        match text {
            "vcc" => Some(Self::Vcc),
            _ if let Some((first, count)) = range('v') => Some(Self::Vector { first, count }),
            _ if let Some((first, 2)) = range('s') => Some(Self::Pair(first)),
            _ if ty == Type::Mask => ["0", "-1"].contains(&text).then(|| Self::Constant((text != "0").into())),
            _ if let Some(hex) = text.strip_prefix("0x") => {
                u64::from_str_radix(hex, 16).ok().filter(|value| *value <= mask).map(Self::Constant)
            }
            _ if let Ok(value) = text.parse::<i32>() => Some(Self::Constant(i64::from(value) as u64 & mask)),
            _ => {
                let float = text.parse().ok().filter(|float| INLINE_FLOATS.contains(float))?;
                Some(Self::Constant(format::float_bits(float, ty.width())))
            }
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instruction = match self {
            Self::Instruction(instruction) => instruction,
            Self::Wait => return out.write_str(WAIT),
            Self::Return => return out.write_str(RETURN),
        };
        out.write_str(&instruction.op.spellings[instruction.spelling].mnemonic)?;
        out.write_str(instruction.form.suffix)?;
        for (position, (operand, ty)) in instruction.typed_operands().enumerate() {
            out.write_str(if position == 0 { " " } else { ", " })?;
            operand.write(ty, out)?;
        }
        out.write_str(instruction.form.trailer)
    }
}

/// Reads the assembly of one target.
pub struct Reader {
    by_mnemonic: HashMap<String, (Arc<Operation>, usize, &'static Form)>,
}

impl Reader {
    /// Where two definitions claim one mnemonic, the first keeps it.
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        let mut by_mnemonic = HashMap::new();
        for op in definitions.signatures().into_iter().filter_map(|signature| signature.instruction()) {
            let Some((position, spelling)) = spelling(&op, target) else { continue };
            for form in format::forms(spelling) {
                by_mnemonic.entry([&spelling.mnemonic, form.suffix].concat()).or_insert((op.clone(), position, form));
            }
        }
        Self { by_mnemonic }
    }

    /// Reads a line, or says what is wrong with it. A blank line, a comment, a directive and a label give `None`.
    pub fn line(&self, text: &str) -> Result<Option<Line>, String> {
        if text.starts_with('"') {
            return Ok(None);
        }
        let text = text.split(';').next().unwrap_or_default().trim();
        match text {
            WAIT => return Ok(Some(Line::Wait)),
            RETURN => return Ok(Some(Line::Return)),
            _ if text.is_empty() || text.starts_with('.') || text.ends_with(':') => return Ok(None),
            _ => {}
        }
        let (mnemonic, rest) = text.split_once(' ').unwrap_or((text, ""));
        let (op, spelling, form) =
            self.by_mnemonic.get(mnemonic).ok_or_else(|| format!("unknown instruction `{mnemonic}`"))?;
        let unreadable = || format!("cannot read the operands of `{text}`");
        let texts: SmallVec<[&str; 5]> = rest.strip_suffix(form.trailer).ok_or_else(unreadable)?.split(',').collect();
        if texts.len() != written_types(op).count() {
            return Err(unreadable());
        }
        let operands = texts.iter().zip(written_types(op)).map(|(text, ty)| Operand::read(text.trim(), ty));
        let operands: SmallVec<[Operand; 5]> = operands.collect::<Option<_>>().ok_or_else(unreadable)?;
        let (results, sources) = operands.split_at(op.results.iter().filter(|ty| format::is_written(**ty)).count());
        let instruction =
            Instruction { op: op.clone(), spelling: *spelling, form, results: results.into(), sources: sources.into() };
        match format::violation(&instruction) {
            Some(reason) => Err(format!("`{text}` cannot be encoded: {reason}")),
            None => Ok(Some(Line::Instruction(instruction))),
        }
    }

    pub fn lines(&self, text: &str) -> Result<Vec<Line>, String> {
        text.lines().filter_map(|line| self.line(line).transpose()).collect()
    }
}
