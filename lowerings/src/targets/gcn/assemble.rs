//! Encodes a function's lines, and gives each branch its distance.

use crate::emit::amdhsa::Code;
use crate::error::CompileError;
use rustc_hash::FxHashMap;
use truelow_semantics::gcn::assembly::{Line, Text};
use truelow_semantics::gcn::code::{Table, encode};

pub fn assemble<'l>(lines: impl Iterator<Item = &'l Line>, table: Table) -> Result<Code, CompileError> {
    let (mut words, mut relocations) = (Vec::<u32>::new(), Vec::new());
    let (mut labels, mut branches) = (FxHashMap::default(), Vec::new());
    for line in lines {
        let text = match line {
            Line::Label(name) => {
                labels.insert(name, words.len());
                continue;
            }
            Line::Branch { scc, label } => {
                branches.push((words.len(), label));
                Line::Branch { scc: *scc, label: "0".to_string() }.to_string()
            }
            Line::Relocated(instruction, _) => Text(instruction).to_string(),
            other => other.to_string(),
        };
        let refusal = || CompileError::unsupported(format!("encoding `{text}`"));
        words.extend(encode(&text, table).ok_or_else(refusal)?);
        if let Line::Relocated(_, relocation) = line {
            words.pop();
            relocations.push((4 * words.len() as u64, relocation.clone()));
            words.push(0);
        }
    }
    for (position, label) in branches {
        let distance = i16::try_from(labels[label] as i64 - position as i64 - 1);
        words[position] |=
            u32::from(distance.map_err(|_| CompileError::unsupported("a branch across 128 KiB"))? as u16);
    }
    Ok(Code { bytes: words.into_iter().flat_map(u32::to_le_bytes).collect(), relocations })
}
