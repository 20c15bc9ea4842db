//! Symbols for LLVM's assembler and ELF: the directives around a function's code and its table of constants, variables,
//! and aliases.

use crate::error::CompileError;
use std::fmt::Write;
use truelow_core::function::{Binding, Function, Linkage, Objects, Placement, Visibility};
use truelow_core::variable::{StateSpace, Variable};
use truelow_semantics::x86::code::print_byte;

const TABLE_SUFFIX: &str = ".constants";
const TEXT: &str = "\t.text\n";

/// The starts of the names of sections to which assemblers and linkers give another type than that of code.
#[rustfmt::skip]
const NOT_FOR_CODE: [&str; 24] = [
    ".bss", ".comment", ".ctors", ".data", ".debug", ".dtors", ".dyn", ".eh_frame", ".fini_array", ".gnu", ".got",
    ".init_array", ".lbss", ".ldata", ".llvm", ".lrodata", ".note", ".preinit_array", ".rel", ".rodata", ".strtab",
    ".symtab", ".tbss", ".tdata",
];

pub struct Symbol<'a> {
    linkage: Linkage,
    pub name: &'a str,
    is_plain: bool,
}

impl<'a> Symbol<'a> {
    pub fn new(function: &'a Function) -> Result<Self, CompileError> {
        Self::named(&function.name, function.linkage)
    }

    pub fn named(name: &'a str, linkage: Linkage) -> Result<Self, CompileError> {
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

    /// A label that instructions name. In an operand, GNU as takes `@` for a relocation even between quotes.
    pub fn local(&self, suffix: &str) -> String {
        if !self.name.contains('@') {
            return self.spelled(".L", suffix);
        }
        // No other label starts like this, since no name starts with a dot.
        let digits: Vec<String> = self.name.bytes().map(|byte| format!("{byte:02x}")).collect();
        format!(".L.{}{suffix}", digits.concat())
    }

    pub fn table(&self) -> String {
        self.local(TABLE_SUFFIX)
    }

    fn write_local(&self, text: &mut String, suffix: [&str; 2]) {
        if self.is_plain {
            text.extend([".L", self.name, suffix[0], suffix[1]]);
        } else {
            text.push_str(&self.local(&suffix.concat()));
        }
    }

    pub fn write_table(&self, text: &mut String) {
        self.write_local(text, [TABLE_SUFFIX, ""]);
    }

    pub fn write_label(&self, text: &mut String, number: u32) {
        self.write_local(text, [".b", itoa::Buffer::new().format(number)]);
    }

    /// The label of a block.
    pub fn label(&self, number: usize) -> String {
        let mut label = String::with_capacity(self.name.len() + 12);
        self.write_label(&mut label, number as u32);
        label
    }

    /// The text up to the function's label, which is aligned to 2^`alignment` bytes.
    pub fn opening(&self, alignment: u32) -> String {
        let (name, mut text) = (self.spelled("", ""), String::with_capacity(128 + 4 * self.name.len()));
        text.push_str(TEXT);
        self.write_linkage(&mut text, &name);
        text.extend(["\t.p2align ", itoa::Buffer::new().format(alignment), "\n"]);
        text.extend(["\t.type ", &name, ",@function\n", &name, ":\n"]);
        text
    }

    pub fn write_linkage(&self, text: &mut String, name: &str) {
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
        binding.into_iter().chain(visibility).for_each(|directive| text.extend(["\t.", directive, " ", name, "\n"]));
    }

    /// The function's `text` in the section, the group and with the alignment that it asks for.
    pub fn placed(&self, text: &str, placement: &Placement) -> Result<String, CompileError> {
        let rest = text.strip_prefix(TEXT).expect("a function starts with its opening");
        let section = match &placement.section {
            Some(section) if !section.is_empty() => Some(code_section(section)?),
            _ => None,
        };
        let mut placed = match section {
            _ if placement.has_own_group => {
                let section = section.unwrap_or_else(|| self.spelled(".text.", ""));
                format!("\t.section {section},\"axG\",@progbits,{},comdat\n", self.spelled("", ""))
            }
            Some(section) => format!("\t.section {section},\"ax\",@progbits\n"),
            None => TEXT.to_string(),
        };
        if placement.alignment > 1 {
            _ = writeln!(placed, "\t.p2align {}", placement.alignment.trailing_zeros());
        }
        Ok(placed + rest)
    }

    /// The definition of a variable that holds no address.
    pub fn variable(&self, variable: &Variable, is_common: bool) -> String {
        let (name, mut text) = (self.spelled("", ""), String::new());
        let (size, alignment) = (variable.area.size, variable.area.alignment);
        if is_common {
            Self { linkage: Linkage { binding: Binding::Local, ..self.linkage }, ..*self }
                .write_linkage(&mut text, &name);
            _ = writeln!(text, "\t.type {name},@object\n\t.comm {name}, {}, {alignment}", size.max(1));
            return text;
        }
        let is_read_only = variable.is_constant || variable.space == StateSpace::Const;
        let writable = if variable.bytes.is_empty() { ".bss" } else { ".data" };
        _ = writeln!(text, "\t.section {}", if is_read_only { ".rodata" } else { writable });
        self.write_linkage(&mut text, &name);
        _ = writeln!(text, "\t.balign {alignment}\n\t.type {name},@object\n{name}:");
        write_bytes(&mut text, &variable.bytes);
        // An empty object still has an address of its own.
        let zeros = size.max(1) - variable.bytes.len() as u64;
        if zeros > 0 {
            _ = writeln!(text, "\t.zero {zeros}");
        }
        _ = writeln!(text, "\t.size {name}, {size}");
        text
    }

    /// This name for the symbol `target`, from which it takes its type and size.
    pub fn alias(&self, target: &Symbol<'_>) -> String {
        let (name, mut text) = (self.spelled("", ""), String::new());
        self.write_linkage(&mut text, &name);
        _ = writeln!(text, "\t.set {name}, {}", target.spelled("", ""));
        text
    }

    /// Appends what follows the code.
    pub fn close(&self, text: &mut String, objects: &Objects) -> Result<(), CompileError> {
        if objects.table_addresses.is_empty() {
            self.close_with(text, &objects.table_bytes, objects.table.alignment);
            return Ok(());
        }
        self.close_with(text, &[], 1);
        _ = writeln!(text, "\t.section .data.rel.ro,\"aw\"\n\t.balign {}\n{}:", objects.table.alignment, self.table());
        let mut written = 0;
        for (offset, variable) in &objects.table_addresses {
            write_bytes(text, &objects.table_bytes[written..*offset as usize]);
            _ = writeln!(text, "\t.quad {}", Symbol::named(&variable.name, Linkage::default())?.spelled("", ""));
            written = *offset as usize + 8;
        }
        write_bytes(text, &objects.table_bytes[written..]);
        Ok(())
    }

    /// The same with other constants than the function's own.
    pub fn close_with(&self, text: &mut String, constants: &[u8], alignment: u64) {
        let name = self.spelled("", "");
        text.extend(["\t.size ", &name, ", .-", &name, "\n"]);
        if !constants.is_empty() {
            _ = writeln!(text, "\t.section .rodata\n\t.balign {alignment}\n{}:", self.table());
            write_bytes(text, constants);
        }
    }
}

pub fn write_bytes(text: &mut String, bytes: &[u8]) {
    for row in bytes.chunks(16) {
        text.push_str("\t.byte ");
        print_byte(text, row[0]);
        for byte in &row[1..] {
            text.push_str(", ");
            print_byte(text, *byte);
        }
        text.push('\n');
    }
}

pub fn is_spellable(section: &str) -> bool {
    section.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
}

pub fn section_name(name: &str) -> String {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    if is_plain && !name.starts_with(|c: char| c.is_ascii_digit()) { name.to_string() } else { format!("\"{name}\"") }
}

/// The name of a section for code, as the assembler spells it.
pub fn code_section(name: &str) -> Result<String, CompileError> {
    if !is_spellable(name) || NOT_FOR_CODE.iter().any(|start| name.starts_with(start)) {
        return Err(CompileError::unsupported(format!("code in the section {name:?}")));
    }
    Ok(section_name(name))
}
