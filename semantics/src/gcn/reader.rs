//! Reads the GCN assembly of one function, and refuses what the target cannot encode.

use super::assembly::{
    BARRIER_WAIT, BLANK, CALL, CHANNELS, END, Line, Notation, Piece, RETURN, Relocation, SCALES, SET_SCRATCH, is_shown,
    pieces, read_aperture,
};
use super::operands::{Limits, constant_width};
use super::parse::dpp::control_number;
use super::waits::{JOINT_NAMES, Wait};
use super::{M0, SCC, VCC, caches, format, tokens};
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

fn read_operand(text: &str, ty: Type) -> Option<Operand> {
    if let Some(registers) = tokens::registers(text) {
        return Some(registers);
    }
    let Some(value) = tokens::integer(text) else { return tokens::named_float(text, ty).map(Operand::Constant) };
    let width = constant_width(ty).min(64);
    if ty == Type::F64 && (65..1 << 32).contains(&value) {
        return Some(Operand::Constant((value as u64) << 32));
    }
    let fits = width == 64 || (-(1 << (width - 1))..1 << width).contains(&value);
    fits.then_some(Operand::Constant(value as u64 & u64::MAX >> (64 - width)))
}

/// What an operand is where the text does not show it.
pub fn unwritten((ty, bank): (Type, Bank), limits: Limits) -> Operand {
    match (ty, bank) {
        (Type::Scc, _) => Operand::register(SCC),
        (Type::Mask, _) => limits.mask(VCC),
        (_, Bank::M0) => Operand::register(M0),
        _ => Operand::Constant(0),
    }
}

/// Matches all of `text` with a form's template. `read` gets each operand's position, word and notation.
pub fn match_template<'a>(
    template: &str,
    slots: &[(Type, Bank)],
    mut text: &'a str,
    mut read: impl FnMut(usize, &'a str, Notation) -> Option<()>,
) -> Option<()> {
    let mut take = |text: &'a str, index: usize, notation: Notation| {
        let ends = |c: u8| {
            c == b',' && notation != Notation::Control || c == b' ' || c == b'.' && slots[index].1 == Bank::Immediate
        };
        let (word, rest) = text.split_at(text.bytes().position(ends).unwrap_or(text.len()));
        read(index, word, notation)?;
        Some(rest)
    };
    if template.is_empty() {
        for (position, index) in (0..slots.len()).filter(|index| is_shown(slots[*index])).enumerate() {
            if position > 0 {
                text = text.strip_prefix(", ")?;
            }
            text = take(text, index, Notation::Plain)?;
        }
    }
    for piece in pieces(template) {
        text = match piece {
            Piece::Text(expected) => text.strip_prefix(expected)?,
            Piece::Operand { index, notation } => take(text, index, notation)?,
            Piece::Optional(expected, index) if let Some(rest) = text.strip_prefix(expected) => {
                take(rest, index, Notation::Plain)?
            }
            Piece::Optional(..) => text,
        };
    }
    text.is_empty().then_some(())
}

fn read_instruction((op, spelling, form): &Candidate, mut text: &str, limits: Limits) -> Option<Instruction> {
    let mut modifiers = ResultModifiers::default();
    if let Some((scale, rest)) = SCALES.iter().find_map(|(scale, suffix)| Some((*scale, text.strip_suffix(suffix)?))) {
        modifiers.scale = scale;
        text = rest;
    }
    if let Some(rest) = text.strip_suffix(" clamp") {
        modifiers.clamp = true;
        text = rest;
    }
    if op.memory.is_some() {
        (text, modifiers.coherence) = caches::split_coherence(text, op.role() == Role::Atomic);
    }
    let row = format::row(&op.spellings[*spelling]);
    let (mut kinds, mut operands) = (SmallVec::<[(Type, Bank); 6]>::new(), SmallVec::<[_; 6]>::new());
    slots(op).for_each(|slot| {
        kinds.push(slot);
        operands.push((unwritten(slot, limits), SourceModifiers::NONE));
    });
    match_template(row.forms[*form].template, &kinds, text, |index, word, notation| {
        let (modifiers, word) = SourceModifiers::strip(word);
        let operand = match notation {
            Notation::Plain => read_operand(word, kinds[index].0)?,
            Notation::Channel => Operand::Constant(CHANNELS.iter().position(|name| *name == word)? as u64),
            Notation::Control => Operand::Constant(control_number(word)?.into()),
        };
        operands[index] = (operand, modifiers);
        Some(())
    })?;
    let (results, sources) = operands.split_at(result_count(op));
    if results.iter().any(|(_, modifiers)| *modifiers != SourceModifiers::NONE) {
        return None;
    }
    let results: SmallVec<[Operand; 2]> = results.iter().map(|(result, _)| *result).collect();
    let mut sources = SmallVec::<[(Operand, _); 4]>::from_slice(sources);
    if let Some(tied) = row.tied {
        sources[tied].0 = results[0];
    }
    Some(Instruction { op: op.clone(), spelling: *spelling, form: *form, results, sources, modifiers })
}

/// The mnemonic, and what follows its space.
fn first_word(text: &str) -> (&str, &str) {
    text.bytes().position(|byte| byte == b' ').map_or((text, ""), |space| (&text[..space], &text[space + 1..]))
}

fn read_wait(text: &str) -> Option<Line> {
    let mut limits = [None; 3];
    for word in text.split(' ') {
        let (name, limit) = word.strip_suffix(')')?.split_once('(')?;
        limits[JOINT_NAMES.iter().position(|known| *known == name)?] = Some(limit.parse().ok()?);
    }
    Some(Line::Wait(Wait::Joint(limits)))
}

fn read_branch(text: &str) -> Option<Line> {
    let (mnemonic, label) = text.split_once(' ')?;
    let scc = match mnemonic {
        "s_branch" => None,
        "s_cbranch_scc0" => Some(false),
        "s_cbranch_scc1" => Some(true),
        _ => return None,
    };
    Some(Line::Branch { scc, label: label.to_string() })
}

/// A line that is no defined instruction.
fn read_other(text: &str, limits: Limits) -> Option<Line> {
    let (mnemonic, rest) = first_word(text);
    let first_register = |text: &str| tokens::registers(text).map(|found| found.registers().start);
    match (mnemonic, text) {
        (_, RETURN) => Some(Line::Return),
        (_, END) => Some(Line::End),
        (_, CALL) => Some(Line::Call),
        (_, BARRIER_WAIT) => Some(Line::BarrierWait),
        (_, "v_nop" | "v_nop_e32") => Some(Line::VectorIdle),
        ("s_waitcnt", _) => read_wait(rest),
        ("s_nop", _) => rest.parse().ok().filter(|extra| *extra < 8).map(|extra: u8| Line::Idle(extra + 1)),
        ("s_getpc_b64", _) => first_register(rest).map(Line::Pc),
        ("s_mov_b64", _) => read_aperture(rest).map(|(to, from)| Line::Aperture { to, from }),
        ("s_setreg_b32", _) => [false, true].into_iter().find_map(|is_high| {
            let from = first_register(text.strip_prefix(SET_SCRATCH[usize::from(is_high)])?)?;
            Some(Line::SetScratch { is_high, from })
        }),
        _ if mnemonic.starts_with("s_wait") => Wait::read(mnemonic, rest, limits.generation).map(Line::Wait),
        _ if mnemonic.starts_with('v') => None,
        _ => read_branch(text).or_else(|| caches::OPERATIONS.into_iter().find(|it| *it == text).map(Line::Cache)),
    }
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
            for op in self
                .definitions
                .instructions_for("gcn")
                .filter(|op| matches!(op.role(), Role::Plain | Role::Barrier) || op.role().is_for_effects())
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
        let (mnemonic, rest) = first_word(text);
        let own = meant.and_then(|meant| {
            let (position, spelled) = spelling(&meant.op, &self.target)?;
            let suffix = mnemonic.strip_prefix(&spelled.mnemonic)?;
            Some([(meant.op.clone(), position, meant.form)])
                .filter(|_| format::row(spelled).forms[meant.form].suffix == suffix)
        });
        let candidates = own.as_ref().map(|own| &own[..]).or_else(|| self.candidates(mnemonic));
        let candidates = candidates.ok_or_else(|| format!("unknown instruction `{mnemonic}`"))?;
        let mut reason = "its operands cannot be read";
        for instruction in candidates.iter().filter_map(|candidate| read_instruction(candidate, rest, self.limits)) {
            match self.limits.violation(&instruction) {
                Some(violation) => reason = violation,
                None => return Ok(instruction),
            }
        }
        Err(format!("`{text}` cannot be encoded: {reason}"))
    }

    /// The definitions that are spelled `mnemonic` before any suffix, the latest first, each with its spelling.
    pub fn definitions_of<'a>(&'a self, mnemonic: &'a str) -> impl Iterator<Item = (&'a Arc<Operation>, usize)> {
        let found = [self.candidates(&[mnemonic, "_e32"].concat()), self.candidates(mnemonic)];
        let all = found.into_iter().flatten().flat_map(|candidates| candidates.iter().rev());
        all.map(|(op, spelling, _)| (op, *spelling)).filter(move |(op, at)| op.spellings[*at].mnemonic == mnemonic)
    }

    /// The code, without directives, comments and what follows its size.
    pub fn lines(&self, text: &str) -> Result<Vec<Line>, String> {
        self.lines_like(text, std::iter::empty())
    }

    /// The same for text that should have these instructions, which spares reading every other definition.
    pub fn lines_like<'a>(
        &self,
        text: &str,
        mut meant: impl Iterator<Item = &'a Instruction>,
    ) -> Result<Vec<Line>, String> {
        let mut lines = Vec::with_capacity(1 + memchr::memchr_iter(b'\n', text.as_bytes()).count());
        for whole in text.lines() {
            // A label in quotes may hold a semicolon, and no comment follows one.
            let has_comment = whole.as_bytes().contains(&b';') && !whole.contains('"');
            let text = if has_comment { whole.split(';').next().unwrap_or_default() } else { whole }.trim();
            lines.push(match text {
                _ if text.starts_with(".size ") => break,
                _ if let Some(label) =
                    text.strip_suffix(':').filter(|it| it.trim_start_matches('"').starts_with(".L")) =>
                {
                    Line::Label(label.to_string())
                }
                _ if let Some(other) = read_other(text, self.limits) => other,
                _ if text.is_empty() || text.starts_with(['.', '"']) || text.ends_with(':') => continue,
                _ if let Some((start, relocation)) = Relocation::split(text).filter(|_| text.starts_with("s_")) => {
                    Line::Relocated(self.instruction_like(&format!("{start}, {BLANK:#x}"), meant.next())?, relocation)
                }
                _ => Line::Instruction(self.instruction_like(text, meant.next())?),
            });
        }
        Ok(lines)
    }
}
