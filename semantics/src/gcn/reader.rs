//! Reads the GCN assembly of one function, and refuses what the target cannot encode.

use super::assembly::{CHANNELS, COUNTERS, END, Line, Piece, RETURN, SCALES, is_shown, pieces};
use super::format;
use super::operands::{INLINE_FLOATS, Limits, TURN, constant_width, float_bits};
use super::{EXEC, M0, SCC, V0, VCC};
use crate::instruction::{Instruction, Operand, ResultModifiers, SourceModifiers, result_count, slots, spelling};
use crate::target::Target;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock};
use truelow_core::lang::Definitions;
use truelow_core::operation::Operation;
use truelow_core::spelling::{Bank, Role};
use truelow_core::types::Type;

/// A form of a spelling of an operation.
type Candidate = (Arc<Operation>, usize, usize);

pub struct Reader {
    definitions: Definitions,
    target: Target,
    by_mnemonic: OnceLock<FxHashMap<String, Vec<Candidate>>>,
    limits: Limits,
}

pub fn read_operand(text: &str, ty: Type) -> Option<Operand> {
    let range = |bank: char, base: u16, end: u16| {
        let numbers = text.strip_prefix(bank)?;
        let (first, last) = numbers
            .strip_prefix('[')
            .map_or(Some((numbers, numbers)), |range| range.strip_suffix(']')?.split_once(':'))?;
        let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok().filter(|last| *last < end)?);
        Some(Operand::Registers { first: base + first, count: last.checked_sub(first)? + 1 })
    };
    let mask = u64::MAX >> (64 - constant_width(ty).min(64));
    match text {
        _ if let Some(registers) = range('v', V0, 256).or_else(|| range('s', 0, VCC)) => Some(registers),
        "vcc" => Some(Operand::Registers { first: VCC, count: 2 }),
        "exec" => Some(Operand::Registers { first: EXEC, count: 2 }),
        "vcc_lo" | "vcc_hi" => Some(Operand::register(VCC + u16::from(text == "vcc_hi"))),
        "exec_lo" | "exec_hi" => Some(Operand::register(EXEC + u16::from(text == "exec_hi"))),
        "0.15915494" | "0.15915494309189532" if ty != Type::I16 => {
            TURN.iter().find(|(width, _)| *width == ty.width()).map(|(_, bits)| Operand::Constant(*bits))
        }
        "m0" => Some(Operand::register(M0)),
        _ if let Some(hex) = text.strip_prefix("0x") => {
            let value = u64::from_str_radix(hex, 16).ok().filter(|value| *value <= mask)?;
            Some(Operand::Constant(if ty == Type::F64 && (65..1 << 32).contains(&value) { value << 32 } else { value }))
        }
        _ if let Ok(value) = text.parse::<i32>() => Some(Operand::Constant(i64::from(value) as u64 & mask)),
        _ => {
            let written: f64 = text.parse().ok()?;
            float_bits(INLINE_FLOATS.iter().find(|(float, _)| *float == written)?, ty).map(Operand::Constant)
        }
    }
}

fn read_instruction((op, spelling, form): &Candidate, mut text: &str) -> Option<Instruction> {
    let mut modifiers = ResultModifiers::default();
    for (scale, suffix) in SCALES {
        (modifiers.scale, text) = text.strip_suffix(suffix).map_or((modifiers.scale, text), |rest| (scale, rest));
    }
    (modifiers.clamp, text) = text.strip_suffix(" clamp").map_or((false, text), |rest| (true, rest));

    let (row, slots): (_, SmallVec<[(Type, Bank); 6]>) = (format::row(&op.spellings[*spelling]), slots(op).collect());
    let unwritten = |(ty, bank): &(Type, Bank)| match (ty, bank) {
        (Type::Scc, _) => Operand::register(SCC),
        (Type::Mask, _) => Operand::Registers { first: VCC, count: 2 },
        (_, Bank::M0) => Operand::register(M0),
        _ => Operand::Constant(0),
    };
    let mut operands: SmallVec<[_; 6]> = slots.iter().map(|slot| (unwritten(slot), SourceModifiers::NONE)).collect();
    let mut take = |text: &mut &str, index: usize, is_channel: bool| {
        let ends = |c: char| c == ',' || c == ' ' || c == '.' && slots[index].1 == Bank::Immediate;
        let (word, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
        let (modifiers, word) = SourceModifiers::strip(word);
        let channel =
            || CHANNELS.iter().position(|name| *name == word).map(|channel| Operand::Constant(channel as u64));
        operands[index] = (if is_channel { channel() } else { read_operand(word, slots[index].0) }?, modifiers);
        *text = rest;
        Some(())
    };
    let template = row.forms[*form].template;
    for (position, index) in (0..slots.len()).filter(|index| template.is_empty() && is_shown(slots[*index])).enumerate()
    {
        text = if position == 0 { text } else { text.strip_prefix(", ")? };
        take(&mut text, index, false)?;
    }
    for piece in pieces(template) {
        match piece {
            Piece::Text(expected) => text = text.strip_prefix(expected)?,
            Piece::Operand { index, is_channel } => take(&mut text, index, is_channel)?,
            Piece::Optional(expected, index) if let Some(rest) = text.strip_prefix(expected) => {
                text = rest;
                take(&mut text, index, false)?;
            }
            Piece::Optional(..) => {}
        }
    }
    let (results, sources) = operands.split_at(result_count(op));
    (text.is_empty() && results.iter().all(|(_, modifiers)| *modifiers == SourceModifiers::NONE)).then_some(())?;
    let (results, mut sources): (SmallVec<[Operand; 2]>, SmallVec<[(Operand, _); 4]>) =
        (results.iter().map(|(result, _)| *result).collect(), sources.into());
    if let Some(tied) = row.tied {
        sources[tied].0 = results[0];
    }
    Some(Instruction { op: op.clone(), spelling: *spelling, form: *form, results, sources, modifiers })
}

fn read_wait(text: &str) -> Option<Line> {
    let mut limits = [None; 3];
    for word in text.split(' ') {
        let (name, limit) = word.strip_suffix(')')?.split_once('(')?;
        limits[COUNTERS.iter().position(|known| *known == name)?] = Some(limit.parse().ok()?);
    }
    Some(Line::Wait(limits))
}

fn read_address<'a>(first: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> Option<Line> {
    let (low, high) = (rest.next()?.trim(), rest.next()?.trim());
    let register = read_operand(first.rsplit_once(' ')?.1, Type::I64)?.registers().start;
    let label = low.splitn(3, ", ").nth(2)?.strip_suffix("@rel32@lo+4")?.to_string();
    Some(Line::Address { first: register, label }).filter(|line| line.to_string() == [first, low, high].join("\n\t"))
}

impl Reader {
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        Self {
            definitions: definitions.clone(),
            target: target.clone(),
            by_mnemonic: OnceLock::new(),
            limits: Limits::of(target),
        }
    }

    fn candidates(&self, mnemonic: &str) -> Option<&[Candidate]> {
        let table = self.by_mnemonic.get_or_init(|| {
            let mut table = FxHashMap::<_, Vec<_>>::default();
            for op in
                self.definitions.instructions_for("gcn").filter(|op| matches!(op.role(), Role::Plain | Role::Barrier))
            {
                let Some((position, spelling)) = spelling(&op, &self.target) else { continue };
                for (index, form) in format::row(spelling).forms.iter().enumerate() {
                    table.entry([&spelling.mnemonic, form.suffix].concat()).or_default().push((
                        op.clone(),
                        position,
                        index,
                    ));
                }
            }
            table
        });
        table.get(mnemonic).map(Vec::as_slice)
    }

    /// Where two definitions can read a line, the first does.
    pub fn instruction(&self, text: &str) -> Result<Instruction, String> {
        self.instruction_like(text, None)
    }

    /// Of the definitions with its mnemonic, only that of `meant` is tried, if it is one of them.
    fn instruction_like(&self, text: &str, meant: Option<&Instruction>) -> Result<Instruction, String> {
        let (mnemonic, rest) = text.split_once(' ').unwrap_or((text, ""));
        let own = meant.and_then(|meant| {
            let (position, spelled) = spelling(&meant.op, &self.target)?;
            let suffix = mnemonic.strip_prefix(&spelled.mnemonic)?;
            Some([(meant.op.clone(), position, meant.form)])
                .filter(|_| format::row(spelled).forms[meant.form].suffix == suffix)
        });
        let candidates = own.as_ref().map(|own| &own[..]).or_else(|| self.candidates(mnemonic));
        let candidates = candidates.ok_or_else(|| format!("unknown instruction `{mnemonic}`"))?;
        let mut reason = "its operands cannot be read";
        for instruction in candidates.iter().filter_map(|candidate| read_instruction(candidate, rest)) {
            match self.limits.violation(&instruction) {
                Some(violation) => reason = violation,
                None => return Ok(instruction),
            }
        }
        Err(format!("`{text}` cannot be encoded: {reason}"))
    }

    /// Each reading of an instruction, the latest definition first, whether or not its operands can be encoded.
    /// `None` if there is no such mnemonic.
    pub fn readings<'a>(
        &'a self,
        mnemonic: &str,
        operands: &'a str,
    ) -> Option<impl Iterator<Item = Instruction> + use<'a>> {
        Some(self.candidates(mnemonic)?.iter().rev().filter_map(move |candidate| read_instruction(candidate, operands)))
    }

    /// The code, without labels, directives, comments and metadata.
    pub fn lines(&self, text: &str) -> Result<Vec<Line>, String> {
        self.lines_like(text, std::iter::empty())
    }

    /// The same for text that should have these instructions, which spares reading every other definition.
    pub fn lines_like<'a>(
        &self,
        text: &str,
        mut meant: impl Iterator<Item = &'a Instruction>,
    ) -> Result<Vec<Line>, String> {
        let (mut lines, mut texts) = (Vec::new(), text.lines());
        while let Some(whole) = texts.next() {
            let text = whole.split(';').next().unwrap_or_default().trim();
            let unreadable = || format!("cannot read `{text}`");
            lines.push(match text {
                ".amdgpu_metadata" => break,
                _ if text.is_empty() || text.starts_with(['.', '"']) || text.ends_with(':') => continue,
                RETURN => Line::Return,
                END => Line::End,
                _ if let Some(rest) = text.strip_prefix("s_waitcnt ") => read_wait(rest).ok_or_else(unreadable)?,
                _ if let Some(Ok(extra @ 0..8)) = text.strip_prefix("s_nop ").map(str::parse::<u8>) => {
                    Line::Idle(extra + 1)
                }
                _ if text.starts_with("s_getpc_b64 ") => read_address(text, &mut texts).ok_or_else(unreadable)?,
                _ => Line::Instruction(self.instruction_like(text, meant.next())?),
            });
        }
        Ok(lines)
    }
}
