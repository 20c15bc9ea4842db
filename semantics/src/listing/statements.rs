//! Splits a file in the syntax of GNU as into labels, directives and instructions.
//!
//! What GNU as and llvm-mc could split differently is refused, as is all that neither would take.

use super::tokens::leading_symbol;
use super::{Dialect, first_word};
use crate::code::Unsupported;

/// The directives whose lines, up to a closing directive, are not assembly.
const BLOCKS: [(&str, &str); 5] = [
    (".amd_amdgpu_hsa_metadata", ".end_amd_amdgpu_hsa_metadata"),
    (".amdgpu_metadata", ".end_amdgpu_metadata"),
    (".amdgpu_pal_metadata", ".end_amdgpu_pal_metadata"),
    (".amdhsa_kernel", ".end_amdhsa_kernel"),
    (".amd_kernel_code_t", ".end_amd_kernel_code_t"),
];

pub enum Statement<'a> {
    Label(&'a str),
    /// A label such as `1:`, which may be defined many times.
    NumberedLabel,
    /// `symbol = value`.
    Assignment(&'a str, &'a str),
    /// Its name and its operands.
    Directive(&'a str, &'a str),
    /// A directive of [`BLOCKS`], with its operands and the lines that it encloses.
    Block(&'a str, &'a str, Vec<&'a str>),
    Instruction(&'a str),
}

struct Splitter<'a> {
    dialect: Dialect,
    statements: Vec<(u32, Statement<'a>)>,
    line: u32,
    /// Inside `/* */`: whether a statement stands before it on its first line.
    comment: Option<bool>,
    /// The directive that closes the last statement, while that is an open block.
    closing: Option<&'static str>,
}

pub fn is_blank(c: char) -> bool {
    c == ' ' || c == '\t'
}

/// The length of the string that `text` starts with, quotes included.
pub fn string_length(text: &str) -> Option<usize> {
    let mut bytes = text.strip_prefix('"')?.bytes().enumerate();
    loop {
        match bytes.next()? {
            (at, b'"') => return Some(at + 2),
            (_, b'\\') => _ = bytes.next()?,
            _ => {}
        }
    }
}

/// The assemblers read `# 12 "file.c"` as a line marker, whose rest is no comment.
fn check_line_comment(comment: &str) -> Result<(), String> {
    let marker = comment.trim_start_matches(is_blank);
    let after_number = marker.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start_matches(is_blank);
    let flags = string_length(after_number).map(|length| &after_number[length..]);
    let is_plain = match flags {
        _ if !marker.starts_with(|c: char| c.is_ascii_digit()) => true,
        Some(flags) => flags.chars().all(|c| c.is_ascii_digit() || is_blank(c)),
        None => !marker.contains([';', '"', '\'']) && !marker.contains("/*"),
    };
    if is_plain { Ok(()) } else { Err("a comment that starts like a line marker".to_string()) }
}

impl<'a> Splitter<'a> {
    /// The length of the statement that `text` starts with.
    fn statement_length(&self, text: &str) -> Result<usize, String> {
        let mut at = 0;
        while let Some(c) = text[at..].chars().next() {
            match c {
                '"' => at += string_length(&text[at..]).ok_or("a string that does not end on its line")?,
                '#' if self.dialect == Dialect::Gcn && text[..at].ends_with(',') => at += 1,
                ';' | '#' => break,
                '/' if text[at + 1..].starts_with(['*', '/']) => break,
                '\'' | '\\' | '`' | '?' => return Err(format!("the character `{c}`")),
                _ if c.is_ascii_graphic() || is_blank(c) => at += 1,
                _ => return Err(format!("the character {c:?} outside a comment")),
            }
        }
        Ok(at)
    }

    /// Takes the labels and the statement of `text`, which has no comment or separator.
    fn push(&mut self, mut text: &'a str) -> Result<(), String> {
        loop {
            text = text.trim_matches(is_blank);
            let digits = text.bytes().take_while(u8::is_ascii_digit).count();
            let symbol = leading_symbol(text).map(|(name, rest)| (name, rest.trim_start_matches(is_blank)));
            let (statement, rest) = match symbol {
                _ if text.is_empty() => return Ok(()),
                _ if (1..5).contains(&digits)
                    && text[digits..].starts_with(':')
                    && (digits == 1 || &text[..1] != "0") =>
                {
                    (Statement::NumberedLabel, &text[digits + 1..])
                }
                Some((name, rest)) if let Some(rest) = rest.strip_prefix(':') => (Statement::Label(name), rest),
                Some((name, rest)) if let Some(value) = rest.strip_prefix('=') => {
                    (Statement::Assignment(name, value), "")
                }
                _ if text.starts_with('.') => (self.directive(text), ""),
                _ if text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '{') => {
                    (Statement::Instruction(text), "")
                }
                _ => return Err("a statement that starts so".to_string()),
            };
            self.statements.push((self.line, statement));
            text = rest;
        }
    }

    fn directive(&mut self, text: &'a str) -> Statement<'a> {
        let (name, operands) = first_word(text);
        match BLOCKS.iter().find(|(opening, _)| *opening == name) {
            Some((_, closing)) if self.dialect == Dialect::Gcn => {
                self.closing = Some(closing);
                Statement::Block(name, operands, Vec::new())
            }
            _ => Statement::Directive(name, operands),
        }
    }

    /// llvm-mc finds a block's end among tokens, so a comment or a string that runs over a line could hide it.
    fn block_line(&mut self, line: &'a str, closing: &str) -> Result<(), String> {
        let Some((_, Statement::Block(_, _, lines))) = self.statements.last_mut() else {
            unreachable!("nothing is added while a block is open")
        };
        if line.trim_matches(is_blank) == closing {
            self.closing = None;
            if lines.last().is_some_and(|last| last.contains('\'')) {
                return Err("a quote at the end of a block".to_string());
            }
            return Ok(());
        }
        if line.contains(closing) || line.contains("/*") || line.contains("\\\"") || line.matches('"').count() % 2 == 1
        {
            return Err("a line that may hide or be the end of its block".to_string());
        }
        if !line.chars().all(is_blank) {
            lines.push(line);
        }
        Ok(())
    }

    fn split_line(&mut self, line: &'a str) -> Result<(), String> {
        if let Some(c) = line.chars().find(|c| matches!(c, '\r' | '\0')) {
            return Err(format!("the character {c:?} inside a line"));
        }
        if let Some(closing) = self.closing {
            return self.block_line(line, closing);
        }
        let (mut rest, mut is_first) = (line, true);
        // After a statement and a comment, the assemblers would go on with that statement.
        let mut must_end = false;
        loop {
            if let Some(follows_statement) = self.comment {
                let Some((_, after)) = rest.split_once("*/") else { return Ok(()) };
                self.comment = None;
                must_end = follows_statement;
                rest = after;
                is_first = false;
            }
            let (text, after) = rest.split_at(self.statement_length(rest)?);
            let is_empty = text.chars().all(is_blank);
            let is_after_comment = !is_first && line[..line.len() - rest.len()].ends_with("*/");
            if must_end && !is_empty {
                return Err("a comment inside a statement".to_string());
            }
            self.push(text)?;
            match (after.as_bytes(), self.dialect) {
                ([], _) | ([b';', ..], Dialect::Gcn) => return Ok(()),
                ([b'/', b'*', ..], _) if self.closing.is_none() && (self.dialect == Dialect::X86 || is_empty) => {
                    self.comment = Some(must_end || !is_empty);
                    rest = &after[2..];
                }
                ([b'/', b'/', ..], Dialect::Gcn) => return Ok(()),
                ([b'/', b'/', ..], Dialect::X86) if is_first && is_empty && !after.contains("/*") => return Ok(()),
                ([b'#', ..], Dialect::X86) if !is_empty => return Ok(()),
                ([b'#', ..], _) if is_empty && !is_after_comment => return check_line_comment(&after[1..]),
                ([b';', ..], Dialect::X86) => {
                    must_end = false;
                    is_first = false;
                    rest = &after[1..];
                }
                _ => return Err("a comment of this kind in this place".to_string()),
            }
        }
    }
}

/// Each statement, with the number of its line.
pub fn split(text: &str, dialect: Dialect) -> Result<Vec<(u32, Statement<'_>)>, Unsupported> {
    let mut splitter = Splitter { dialect, statements: Vec::new(), line: 1, comment: None, closing: None };
    let refusal = |line: u32, construct: String| Unsupported { line: Some(line), construct };
    // GNU as would leave the comments in.
    if text.starts_with("#NO_APP") {
        return Err(refusal(1, "`#NO_APP` on the first line".to_string()));
    }
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        splitter.line = number;
        splitter.split_line(line).map_err(|construct| refusal(number, construct))?;
    }
    if splitter.comment.is_some() || splitter.closing.is_some() {
        return Err(refusal(splitter.line, "a comment or a block that does not end".to_string()));
    }
    Ok(splitter.statements)
}
