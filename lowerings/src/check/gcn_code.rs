//! Reads GCN's bytes back into lines, with the decoder and the reader of text. The labels and the symbols are those that
//! were meant, once the branches and the relocations are found to lead there.

use super::require::require;
use crate::emit::amdhsa::Code;
use crate::error::CompileError;
use rustc_hash::FxHashMap;
use truelow_semantics::gcn::assembly::{BLANK, Line, Relocation};
use truelow_semantics::gcn::code::{Decoded, Table, decode};
use truelow_semantics::gcn::format::form_of;
use truelow_semantics::gcn::reader::Reader;

const PASS: &str = "encoding";

fn fault(reason: String) -> CompileError {
    CompileError::CheckFailed { pass: PASS, reason }
}

fn read(text: &str, meant: &Line, reader: &Reader) -> Result<Line, CompileError> {
    // Text that names no form leaves the choice to the assembler.
    let (mnemonic, rest) = text.split_once(' ').unwrap_or((text, ""));
    let stem = mnemonic.strip_suffix("_e32").or(mnemonic.strip_suffix("_e64"));
    let is_open =
        meant.instruction().is_some_and(|it| form_of(it).suffix.is_empty() && Some(&it.spelled().mnemonic[..]) == stem);
    let text = if is_open { &[stem.unwrap_or(mnemonic), rest].join(" ") } else { text };
    let mut lines = reader.lines_like(text, meant.instruction().into_iter()).map_err(fault)?;
    lines.pop().ok_or_else(|| fault(format!("`{text}` is no instruction")))
}

pub fn read_back<'l>(
    code: &Code,
    meant: impl Iterator<Item = &'l Line>,
    table: Table,
    reader: &Reader,
) -> Result<Vec<Line>, CompileError> {
    let words: Vec<u32> = code.bytes.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes)).collect();
    let (mut found, mut offset, mut pc) = (Vec::new(), 0, None);
    let (mut labels, mut branches, mut relocations) = (FxHashMap::default(), Vec::new(), code.relocations.iter());
    for line in meant {
        if let Line::Label(name) = line {
            labels.insert(name, offset);
            found.push(line.clone());
            continue;
        }
        let decoded = words.get(offset as usize / 4..).and_then(|rest| decode(rest, table));
        let Decoded { text, bytes, distance, literal } =
            decoded.ok_or_else(|| fault(format!("`{line}` cannot be decoded")))?;
        offset += bytes as i64;
        let read = match (line, distance) {
            (Line::Branch { label, .. }, Some(distance)) => {
                branches.push((label, offset + distance));
                read(&format!("{text} {label}"), line, reader)?
            }
            (Line::Relocated(..), None) => {
                let is_own = |(at, it): &&(u64, Relocation)| {
                    *at as i64 == offset - 4 && literal == Some(0) && pc.map(|pc| offset - 4 - pc) == Some(it.addend)
                };
                let (_, relocation) =
                    relocations.next().filter(is_own).ok_or_else(|| fault(format!("`{line}` is misplaced")))?;
                let start = text.strip_suffix(", 0x0").unwrap_or(&text);
                match read(&format!("{start}, {BLANK:#x}"), line, reader)? {
                    Line::Instruction(instruction) => Line::Relocated(instruction, relocation.clone()),
                    other => other,
                }
            }
            _ => read(&text, line, reader)?,
        };
        if let Line::Pc(_) = read {
            pc = Some(offset);
        }
        found.push(read);
    }
    require(offset as usize == code.bytes.len() && relocations.len() == 0, PASS, || {
        "there is more than was meant".to_string()
    })?;
    let is_right = branches.iter().all(|(label, destination)| labels.get(label) == Some(destination));
    require(is_right, PASS, || "a branch misses its label".to_string()).map(|()| found)
}
