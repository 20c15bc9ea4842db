//! The text of a function: its frame, its blocks and its constants. Each instruction of the body is read back.

use super::code::Machine;
use super::prologue::Prologue;
use crate::error::CompileError;
use crate::machine::{Allocation, InstId, Line};
use crate::symbol::Symbol;
use truelow_core::function::Function;
use truelow_semantics::x86::assembly::read_as;
use truelow_semantics::x86::{Class, Instruction, Operand};

/// Functions start at multiples of 2 to this power.
const ALIGNMENT: u32 = 4;

/// Each condition code beside its opposite. `jCC` is taken where `setCC` gives 1. Source: Intel's manual, volume 1,
/// appendix B.
const CONDITIONS: [[&str; 2]; 8] =
    [["o", "no"], ["b", "ae"], ["e", "ne"], ["be", "a"], ["s", "ns"], ["p", "np"], ["l", "ge"], ["le", "g"]];

pub struct Emitter<'a> {
    pub function: &'a Function,
    pub machine: &'a Machine<'a>,
    pub constants: &'a [u8],
    /// The bytes of the widest register, to which the constants are aligned.
    pub widest: usize,
    /// The bytes below the stack pointer on entry that are not for spills.
    pub reserved: u32,
    pub explain: bool,
    /// A result is wider than 128 bits, so the upper parts of the registers cannot be cleared.
    pub returns_wide: bool,
}

fn refusal(reason: String) -> CompileError {
    CompileError::CheckFailed { pass: "assembly", reason }
}

fn write_instruction(
    text: &mut String,
    instruction: &Instruction,
    table: &str,
    comment: Option<&str>,
) -> Result<(), CompileError> {
    text.push('\t');
    let start = text.len();
    instruction.print(text, table);
    if !read_as(&instruction.form, &text[start..]).is_some_and(|read| read.is_same_code(instruction)) {
        return Err(refusal(format!("`{}` reads as another instruction", &text[start..])));
    }
    if let Some(comment) = comment {
        text.extend(["\t# ", comment]);
    }
    text.push('\n');
    Ok(())
}

impl Emitter<'_> {
    fn condition(&self, branch: InstId, if_taken: bool) -> Result<&'static str, CompileError> {
        let mnemonic = &self.machine[branch].opcode.form.mnemonic;
        let code = |pair: &[&'static str; 2]| {
            let position = pair.iter().position(|code| mnemonic.strip_prefix("set") == Some(code))?;
            Some(pair[position ^ usize::from(!if_taken)])
        };
        CONDITIONS.iter().find_map(code).ok_or_else(|| refusal(format!("no branch stands for `{mnemonic}`")))
    }

    /// What each return runs once the frame is gone.
    fn farewell(&self, allocation: &Allocation<Instruction>) -> String {
        let mut text = String::new();
        if allocation.instructions().any(|it| it.form.results.iter().any(|slot| slot.class == Class::Mmx)) {
            text.push_str("\temms\n");
        }
        if !self.returns_wide && allocation.instructions().any(|it| it.form.widest() > 16) {
            text.push_str("\tvzeroupper\n");
        }
        text + "\tretq\n"
    }

    pub fn emit(&self, mut allocation: Allocation<Instruction>) -> Result<String, CompileError> {
        let symbol = Symbol::new(self.function)?;
        let (mut text, table) = (symbol.opening(ALIGNMENT), symbol.table());
        text.reserve(128 + 32 * allocation.lines.len());
        let prologue = Prologue::new(self.function, self.reserved + allocation.spill_bytes)?;
        prologue.enter(&mut text);
        let (farewell, is_target, count) = (self.farewell(&allocation), allocation.targets(), allocation.lines.len());
        let mut has_constants = false;
        for (position, line) in allocation.lines.iter_mut().enumerate() {
            let comment = match line {
                Line::Selected(_, id) if self.explain => self.machine[*id].origin.explanation(),
                _ => None,
            };
            match line {
                Line::Selected(instruction, _) | Line::Copy(instruction) => {
                    for source in &mut instruction.sources {
                        has_constants |= matches!(source, Operand::Constants(_));
                        if let Operand::Stack(offset) = source {
                            *offset += prologue.displacement() as i32;
                        }
                    }
                    write_instruction(&mut text, instruction, &table, comment)?;
                }
                Line::Label(label) if is_target[*label] => text.extend([&symbol.label(*label), ":\n"]),
                Line::Label(_) => {}
                Line::Branch { inst, if_taken, to } => {
                    text.extend(["\tj", self.condition(*inst, *if_taken)?, " ", &symbol.label(*to), "\n"]);
                }
                Line::Jump(to) => text.extend(["\tjmp ", &symbol.label(*to), "\n"]),
                Line::Return => prologue.leave(&mut text, &farewell, position + 1 == count),
                Line::Unreachable => text.push_str("\tud2\n"),
            }
        }
        text.push_str("\t.cfi_endproc\n");
        let alignment = self.function.objects.table.alignment.max(self.widest as u64);
        symbol.close_with(&mut text, if has_constants { self.constants } else { &[] }, alignment);
        Ok(text)
    }
}
