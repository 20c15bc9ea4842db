//! The text of a function: its frame, its instructions and its constants. Each instruction is read back.

use super::allocate::Body;
use super::code::{Code, Step};
use super::table::Table;
use crate::error::CompileError;
use crate::symbol::Symbol;
use smallvec::smallvec;
use std::fmt::Write;
use truelow_core::function::Function;
use truelow_semantics::x86::assembly::read_as;
use truelow_semantics::x86::{Class, Instruction, Operand, RSP};

/// The bytes below the stack pointer that signal handlers leave alone.
const RED_ZONE: u32 = 128;

pub struct Emitter<'a> {
    pub table: &'a Table,
    pub function: &'a Function,
    pub code: &'a Code,
    pub steps: &'a [Step],
    pub explain: bool,
    /// A result is wider than 128 bits, so the upper parts of the registers cannot be cleared.
    pub returns_wide: bool,
}

impl Emitter<'_> {
    pub fn emit(&self, body: Body) -> Result<String, CompileError> {
        let symbol = Symbol::new(self.function)?;
        let (mut text, label) = (symbol.opening(super::ALIGNMENT), symbol.table());
        text.reserve(128 + 32 * body.code.len());
        let line = |text: &mut String, instruction: &Instruction, comment: Option<&str>| {
            text.push('\t');
            let start = text.len();
            instruction.print(text, &label);
            if !read_as(&instruction.form, &text[start..]).is_some_and(|read| read.is_same_code(instruction)) {
                return Err(CompileError::CheckFailed {
                    pass: "assembly",
                    reason: format!("`{}` reads as another instruction", &text[start..]),
                });
            }
            text.extend(comment.into_iter().flat_map(|comment| ["\t# ", comment]).chain(["\n"]));
            Ok(())
        };
        let frame = if body.depth > RED_ZONE { body.depth } else { 0 };
        let adjust = |text: &mut String, name: &str, sign: &str| {
            let sources = smallvec![Operand::Register(RSP), Operand::Immediate(frame.into())];
            let instruction = Instruction {
                form: self.table.single(name)?.form.clone(),
                results: smallvec![RSP],
                sources,
                masking: None,
            };
            // Writing to a string cannot fail.
            line(text, &instruction, None).map(|()| _ = writeln!(text, "\t.cfi_adjust_cfa_offset {sign}{frame}"))
        };
        text.push_str("\t.cfi_startproc\n");
        (frame > 0).then(|| adjust(&mut text, "subq", "")).transpose()?;
        let (mut is_wide, mut has_mmx, mut has_constants) = (false, false, false);
        for (mut instruction, origin) in body.code {
            for source in &mut instruction.sources {
                has_constants |= matches!(source, Operand::Constants(_));
                if let Operand::Stack(offset) = source {
                    *offset += frame as i32;
                }
            }
            is_wide |= instruction.form.widest() > 16;
            has_mmx |= instruction.form.results.iter().any(|slot| slot.class == Class::Mmx);
            let rule = origin.filter(|_| self.explain).map(|position| &self.steps[position].rule);
            line(&mut text, &instruction, rule.map(|rule| rule.as_ref().map_or("(checked move)", |rule| &rule.name)))?;
        }
        (frame > 0).then(|| adjust(&mut text, "addq", "-")).transpose()?;
        text.extend(
            [(has_mmx, "\temms\n"), (is_wide && !self.returns_wide, "\tvzeroupper\n")]
                .into_iter()
                .filter_map(|(is_due, line)| is_due.then_some(line)),
        );
        text.push_str("\tretq\n\t.cfi_endproc\n");
        let alignment = self.function.objects.table.alignment.max(self.table.widest as u64);
        symbol.close_with(&mut text, if has_constants { &self.code.constants } else { &[] }, alignment);
        Ok(text)
    }
}
