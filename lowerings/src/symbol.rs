//! A function's symbol, the directives around its code, and its table of constants, for LLVM's assembler.

use crate::error::CompileError;
use std::borrow::Cow;
use std::fmt::Write;
use truelow_core::function::{Binding, Function, Linkage, Objects, Visibility};

const TABLE_SUFFIX: &str = ".constants";

pub struct Symbol<'a> {
    linkage: Linkage,
    pub name: &'a str,
    is_plain: bool,
}

impl<'a> Symbol<'a> {
    pub fn new(function: &'a Function) -> Result<Self, CompileError> {
        Self::named(&function.name, function.linkage)
    }

    fn named(name: &'a str, linkage: Linkage) -> Result<Self, CompileError> {
        // A leading \01 tells LLVM not to mangle the rest.
        let name = name.strip_prefix('\u{1}').unwrap_or(name);
        if name.is_empty()
            || name.starts_with('.')
            || name.contains(|c: char| c.is_control() || "\"\\\u{fffd}".contains(c))
        {
            return Err(CompileError::unsupported(format!("the symbol name {name:?}")));
        }
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
        Ok(Self { linkage, name, is_plain })
    }

    /// The name with something around it, quoted unless it is a plain identifier.
    pub fn spelled(&self, prefix: &str, suffix: &str) -> String {
        let quote = if self.is_plain { "" } else { "\"" };
        [quote, prefix, self.name, suffix, quote].concat()
    }

    pub fn table(&self) -> String {
        self.spelled(".L", TABLE_SUFFIX)
    }

    /// The text up to the function's label, which is aligned to 2^`alignment` bytes.
    pub fn opening(&self, alignment: u32) -> String {
        let (name, mut text) = (self.spelled("", ""), String::with_capacity(128 + 4 * self.name.len()));
        text.push_str("\t.text\n");
        let binding = match self.linkage.binding {
            Binding::Global => Some("globl"),
            Binding::Weak => Some("weak"),
            Binding::Local | Binding::Elsewhere => None,
        };
        let visibility = match self.linkage.visibility {
            Visibility::Default => None,
            Visibility::Hidden => Some("hidden"),
            Visibility::Protected => Some("protected"),
        };
        binding.into_iter().chain(visibility).for_each(|directive| text.extend(["\t.", directive, " ", &name, "\n"]));
        text.extend(["\t.p2align ", itoa::Buffer::new().format(alignment), "\n"]);
        text.extend(["\t.type ", &name, ",@function\n", &name, ":\n"]);
        text
    }

    fn size(&self) -> String {
        let name = self.spelled("", "");
        ["\t.size ", &name, ", .-", &name, "\n"].concat()
    }

    /// Appends what follows the code.
    pub fn close(&self, text: &mut String, objects: &Objects) {
        self.close_with(text, &objects.table_bytes, objects.table.alignment);
    }

    /// The same with other constants than the function's own.
    pub fn close_with(&self, text: &mut String, constants: &[u8], alignment: u64) {
        text.push_str(&self.size());
        if !constants.is_empty() {
            _ = writeln!(text, "\t.section .rodata\n\t.balign {alignment}\n{}:", self.table());
            for row in constants.chunks(16) {
                for (index, byte) in row.iter().enumerate() {
                    text.extend([if index == 0 { "\t.byte " } else { ", " }, itoa::Buffer::new().format(*byte)]);
                }
                text.push('\n');
            }
        }
    }
}

/// The `text` of the function `original` as that of a function named `name`. Its code must refer to no symbol but its
/// table.
pub fn renamed(
    text: &str,
    original: &str,
    name: &str,
    linkage: Linkage,
    alignment: u32,
) -> Result<String, CompileError> {
    let (old, new) = (Symbol::named(original, linkage)?, Symbol::named(name, linkage)?);
    let rest = text.strip_prefix(&old.opening(alignment)).expect("a function starts with its opening");
    let end = memchr::memmem::rfind(rest.as_bytes(), b"\t.size ").expect("a function's code ends in its size");
    let relabelled = |part| match str::contains(part, TABLE_SUFFIX) {
        true => Cow::Owned(part.replace(&old.table(), &new.table())),
        false => part.into(),
    };
    let (code, table) = (relabelled(&rest[..end]), relabelled(&rest[end + old.size().len()..]));
    Ok([&new.opening(alignment)[..], &code, &new.size(), &table].concat())
}
