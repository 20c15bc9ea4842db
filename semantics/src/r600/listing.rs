//! R600 code in the notation of llc's listings: a control-flow program, then the clauses that it runs.
//!
//! Each ALU instruction is a group of its own, marked `*`, with its literals on the lines after it. Reading follows
//! the control-flow program, and checks each clause's address and length.

use super::format::{self, Clause, Slot};
use super::{CONSTANTS, REGISTERS};
use crate::instruction::{Instruction, Operand, SourceModifiers, result_count, slots, spelling};
use crate::target::Target;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::fmt::Write;
use std::sync::Arc;
use truelow_core::lang::Definitions;
use truelow_core::operation::Operation;
use truelow_core::spelling::Role;

const MAX_ALU_SLOTS: usize = 128;
const INLINE: [(u32, &str); 5] = [(0, "0.0"), (1, "1"), (u32::MAX, "-1"), (0x3f00_0000, "0.5"), (0x3f80_0000, "1.0")];
const LITERALS: [&str; 4] = ["literal.x", "literal.y", "literal.z", "literal.w"];
const CHANNELS: [&str; 4] = ["X", "Y", "Z", "W"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    Instruction(Instruction),
    /// Puts the address of a label into a register.
    Address {
        register: u16,
        label: String,
    },
}

fn register_name(register: u16) -> String {
    let channel = CHANNELS[usize::from(register % 4)];
    match register.checked_sub(CONSTANTS) {
        Some(word) => format!("KC0[{}].{channel}", word / 4),
        None => format!("T{}.{channel}", register / 4),
    }
}

fn read_register(text: &str) -> Option<u16> {
    let (name, channel) = text.split_once('.')?;
    let (base, number) = match name.strip_prefix("KC0[") {
        Some(index) => (CONSTANTS, index.strip_suffix(']')?),
        None => (0, name.strip_prefix('T')?),
    };
    let number = number.parse::<u16>().ok().filter(|number| *number < 128)?;
    Some(base + 4 * number + CHANNELS.iter().position(|known| *known == channel)? as u16).filter(|it| *it < REGISTERS)
}

fn literal(word: u32) -> String {
    let text = format!("{:.6e}", f32::from_bits(word));
    let float = match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text.replace("NaN", "nan").replace("inf", "INF"),
    };
    format!("{}({float})", word as i32)
}

/// The text of an instruction. In an ALU clause each of its lines fills one slot.
pub fn text(instruction: &Instruction) -> Vec<String> {
    let mut lines = Vec::new();
    for template in format::row(instruction.spelled()).template.lines() {
        let (mut line, mut literals) = (template.replace("{}", &instruction.spelled().mnemonic), Vec::new());
        for (index, (operand, modifiers)) in instruction.operands().enumerate() {
            let placeholder = format!("{{{index}}}");
            let name = match operand {
                _ if !line.contains(&placeholder) => continue,
                Operand::Registers { first, .. } => register_name(first),
                Operand::Constant(value)
                    if let Some((_, name)) = INLINE.iter().find(|(bits, _)| *bits == value as u32) =>
                {
                    name.to_string()
                }
                Operand::Constant(value) => {
                    literals.push(value as u32);
                    LITERALS[literals.len() - 1].to_string()
                }
            };
            let (before, after) = modifiers.brackets();
            line = line.replace(&placeholder, &[before, &name, after].concat());
        }
        let is_export = format::row(instruction.spelled()).clause == Clause::Export;
        lines.push(if is_export { line } else { format!("  {line}") });
        lines.extend(
            literals.chunks(2).map(|pair| format!("{}, {}", literal(pair[0]), literal(*pair.get(1).unwrap_or(&0)))),
        );
    }
    lines
}

/// The listing of `lines`, each with the comment that follows it, if any.
pub fn write(out: &mut String, lines: &[(Line, Option<&str>)], is_kernel: bool) {
    let mut program: Vec<(Clause, Vec<String>)> = Vec::new();
    for (line, comment) in lines {
        let (clause, mut texts) = match line {
            Line::Instruction(instruction) => (format::row(instruction.spelled()).clause, text(instruction)),
            Line::Address { register, label } => {
                let texts = [
                    format!("  MOV * {}, literal.x,", register_name(*register)),
                    format!("{label}(0.000000e+00), {}", literal(0)),
                ];
                (Clause::Alu, texts.into())
            }
        };
        if let Some(comment) = comment {
            texts[0] = format!("{:<56} ; {comment}", texts[0]);
        }
        match program.last_mut() {
            // A fetch may need the result of the one before it, so only ALU instructions share a clause.
            Some((Clause::Alu, open)) if clause == Clause::Alu && open.len() + texts.len() <= MAX_ALU_SLOTS => {
                open.extend(texts)
            }
            _ => program.push((clause, texts)),
        }
    }
    // Addresses count 64 bits. A fetch takes two, and starts at an even one.
    let mut fetch_address = (program.len() + 1).next_multiple_of(2);
    let mut alu_address = fetch_address + 2 * program.iter().filter(|(clause, _)| *clause == Clause::Fetch).count();
    let (mut fetches, mut alus) = (String::new(), String::new());
    // Writing to a string cannot fail.
    for (clause, texts) in &program {
        match clause {
            Clause::Export => _ = writeln!(out, "\t{}", texts[0]),
            Clause::Fetch => {
                _ = writeln!(out, "\tTEX 0 @{fetch_address}");
                _ = writeln!(fetches, "\tFetch clause starting at {fetch_address}:\n\t{}", texts[0]);
                fetch_address += 2;
            }
            Clause::Alu => {
                let buffer = if texts.iter().any(|text| text.contains("KC0[")) { "CB0:0-32" } else { "" };
                _ = writeln!(out, "\tALU {}, @{alu_address}, KC0[{buffer}], KC1[]", texts.len() - 1);
                _ = writeln!(alus, "\tALU clause starting at {alu_address}:\n\t{}", texts.join("\n\t"));
                alu_address += texts.len();
            }
        }
    }
    out.push_str(if is_kernel { "\tCF_END\n" } else { "\tRETURN\n" });
    out.extend([if program.len().is_multiple_of(2) { "\tPAD\n" } else { "" }, &fetches, &alus]);
}

pub struct Reader {
    /// Each instruction with its spelling, by the first word of its text.
    by_word: FxHashMap<String, Vec<(Arc<Operation>, usize)>>,
}

/// The part of a line that is code. A literal may be a quoted label, and has no comment.
fn code(line: &str) -> &str {
    if line.trim_start().starts_with('"') { line.trim() } else { line.split(';').next().unwrap_or_default().trim() }
}

/// Reads an instruction from the start of `lines`, and gives how many of them it takes.
fn read_instruction(op: &Arc<Operation>, spelling: usize, lines: &[&str]) -> Option<(Instruction, usize)> {
    let (spelled, mut taken) = (&op.spellings[spelling], 0);
    let row = format::row(spelled);
    let unwritten = |slot: &Slot| {
        if let Slot::Exactly(register) = slot { Operand::register(*register) } else { Operand::Constant(0) }
    };
    let mut operands: SmallVec<[_; 4]> =
        row.slots[..slots(op).count()].iter().map(|slot| (unwritten(slot), SourceModifiers::NONE)).collect();
    for template in row.template.lines() {
        let (words, mut literals) = (lines.get(taken)?.split(' '), 0);
        (words.clone().count() == template.split(' ').count()).then_some(())?;
        for (word, expected) in words.zip(template.split(' ')) {
            let Some(index) = expected.strip_prefix('{').and_then(|rest| rest.get(..1)?.parse::<usize>().ok()) else {
                (word == if expected == "{}" { &spelled.mnemonic } else { expected }).then_some(())?;
                continue;
            };
            let (modifiers, name) = SourceModifiers::strip(word.strip_suffix(&expected[3..])?);
            let operand = if let Some(channel) = LITERALS.iter().position(|known| *known == name) {
                literals = literals.max(channel + 1);
                let (number, _) = lines.get(taken + 1 + channel / 2)?.split(", ").nth(channel % 2)?.split_once('(')?;
                Operand::Constant((number.parse::<i32>().ok()? as u32).into())
            } else if let Some((bits, _)) = INLINE.iter().find(|(_, known)| *known == name) {
                Operand::Constant((*bits).into())
            } else {
                Operand::register(read_register(name)?)
            };
            operands[index] = (operand, modifiers);
        }
        taken += 1 + literals.div_ceil(2);
    }
    let mut instruction =
        Instruction::plain(op, spelling, &operands.iter().map(|(operand, _)| *operand).collect::<Vec<_>>());
    instruction.sources = operands[result_count(op)..].into();
    (format::violation(&instruction).is_none() && instruction.operands().eq(operands)).then_some((instruction, taken))
}

impl Reader {
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        let mut by_word: FxHashMap<String, Vec<_>> = FxHashMap::default();
        for op in definitions.instructions_for("r600").filter(|op| op.role() == Role::Plain) {
            let Some((position, spelled)) = spelling(&op, target) else { continue };
            let word =
                format::row(spelled).template.split(' ').next().unwrap_or_default().replace("{}", &spelled.mnemonic);
            by_word.entry(word).or_default().push((op.clone(), position));
        }
        Self { by_word }
    }

    fn clause(&self, mut texts: &[&str], clause: Clause, lines: &mut Vec<Line>) -> Result<(), String> {
        while let Some(first) = texts.first() {
            let candidates = self.by_word.get(first.split(' ').next().unwrap_or_default()).into_iter().flatten();
            let found = candidates
                .filter(|(op, spelling)| format::row(&op.spellings[*spelling]).clause == clause)
                .find_map(|(op, spelling)| read_instruction(op, *spelling, texts));
            let address = || {
                let register = read_register(first.strip_prefix("MOV * ")?.strip_suffix(", literal.x,")?)?;
                let (label, _) = texts.get(1)?.rsplit_once("(0.000000e+00), ")?;
                Some((Line::Address { register, label: label.to_string() }, 2))
            };
            let found = found.map(|(instruction, taken)| (Line::Instruction(instruction), taken)).or_else(address);
            let (line, taken) = found.ok_or_else(|| format!("`{first}` cannot be read, or cannot be encoded"))?;
            lines.push(line);
            texts = &texts[taken..];
        }
        Ok(())
    }

    /// The code, in the order in which it runs.
    pub fn lines(&self, text: &str) -> Result<Vec<Line>, String> {
        let is_code = |line: &&str| line.starts_with('\t') && (!line.starts_with("\t.") || line.starts_with("\t.L"));
        let texts: Vec<&str> = text.lines().filter(is_code).map(code).collect();
        let end = texts.iter().position(|text| matches!(*text, "CF_END" | "RETURN")).ok_or("the code does not end")?;
        let (mut clauses, mut address) = (FxHashMap::default(), (end + 1).next_multiple_of(2));
        for clause in texts[address.min(texts.len())..].chunk_by(|_, next| !next.contains(" clause starting at ")) {
            let is_fetch = clause[0] == format!("Fetch clause starting at {address}:");
            if !is_fetch && clause[0] != format!("ALU clause starting at {address}:") {
                return Err(format!("`{}` should be a clause that starts at {address}", clause[0]));
            }
            clauses.insert(address, &clause[1..]);
            address += (clause.len() - 1) * if is_fetch { 2 } else { 1 };
        }
        let mut lines = Vec::new();
        for text in &texts[..end] {
            let words: Vec<&str> = text.split([' ', ',', '@']).filter(|word| !word.is_empty()).collect();
            let body = |last: &str, address: &str| {
                let body = clauses.get(&address.parse::<usize>().ok()?).filter(|body| body.len() <= MAX_ALU_SLOTS)?;
                let sees_buffer = text.contains("CB0") || body.iter().all(|line| !line.contains("KC0["));
                (last.parse().ok() == body.len().checked_sub(1) && sees_buffer).then_some(*body)
            };
            match words[..] {
                [kind @ ("ALU" | "TEX"), last, address, ..] => {
                    let body = body(last, address).ok_or_else(|| format!("`{text}` does not fit its clause"))?;
                    self.clause(body, if kind == "ALU" { Clause::Alu } else { Clause::Fetch }, &mut lines)?;
                }
                _ => self.clause(&[text], Clause::Export, &mut lines)?,
            }
        }
        Ok(lines)
    }
}
