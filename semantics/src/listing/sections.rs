//! An ELF section as the assembler fills it: what it is for, what it holds, and how its places are aligned.

use super::directives::Alignment;
use super::statements::string_length;
use super::tokens::Token::{Mark, Name, Number, Quoted};
use super::tokens::{Token, tokenize};

/// The most bytes that a file's constants may have by repetition.
pub const MAX_REPEATED: u64 = 1 << 24;

/// The flags and the type that a section has by its name, or by the start of it up to a dot.
#[rustfmt::skip]
const BY_NAME: [(&str, &str, &str); 9] = [
    (".text", "ax", "progbits"), (".rodata", "a", "progbits"), (".data", "aw", "progbits"), (".bss", "aw", "nobits"),
    (".tdata", "awT", "progbits"), (".tbss", "awT", "nobits"), (".init_array", "aw", "init_array"),
    (".fini_array", "aw", "fini_array"), (".preinit_array", "aw", "preinit_array"),
];

#[rustfmt::skip]
const TYPES: [&str; 15] = [
    "progbits", "nobits", "note", "init_array", "fini_array", "preinit_array", "unwind", "llvm_linker_options",
    "llvm_dependent_libraries", "llvm_bb_addr_map", "llvm_call_graph", "llvm_call_graph_profile", "llvm_jt_sizes",
    "llvm_lto", "llvm_offloading",
];

/// Directives with the same key add to one section.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key<'a> {
    pub name: &'a str,
    linked_to: Option<&'a str>,
    group: Option<&'a str>,
    unique: Option<u128>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Attributes<'a> {
    /// Sorted.
    flags: Vec<char>,
    kind: &'a str,
    /// The linker may merge and reorder entries of this size.
    entry_size: Option<u64>,
}

/// The operands of `.section`.
pub struct Header<'a> {
    pub key: Key<'a>,
    pub attributes: Attributes<'a>,
    /// Without flags it only names a section that may have some already.
    pub has_flags: bool,
}

pub enum Content<'a> {
    Label(&'a str),
    Instruction(&'a str),
    Padding(Alignment),
    Data,
}

/// A place that is `offset` past some multiple of `unit`, counted from its section's start.
#[derive(Clone, Copy)]
pub struct Position {
    unit: u64,
    offset: u64,
}

pub struct Section<'a> {
    name: &'a str,
    pub attributes: Attributes<'a>,
    /// Each with its line.
    pub contents: Vec<(u32, Content<'a>)>,
    pub end: Position,
    /// What its start is a multiple of.
    alignment: u64,
    /// The label whose bytes are being collected.
    pub open: Option<&'a str>,
}

fn is_named(name: &str, stem: &str) -> bool {
    name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn sorted(flags: impl Iterator<Item = char>) -> Vec<char> {
    let mut flags: Vec<char> = flags.collect();
    flags.sort_unstable();
    flags.dedup();
    flags
}

/// Flags as LLVM 14 writes them for AMDGPU, such as `,#alloc,#write`.
fn named_flags(tokens: &[Token<'_>]) -> Option<Vec<char>> {
    let flag = |tokens: &[Token<'_>]| match tokens {
        [Mark(','), Mark('#'), Name("alloc")] => Some('a'),
        [Mark(','), Mark('#'), Name("write")] => Some('w'),
        [Mark(','), Mark('#'), Name("execinstr")] => Some('x'),
        _ => None,
    };
    tokens.chunks(3).map(flag).collect()
}

impl<'a> Header<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let bare = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.$-".contains(byte)).count();
        let (name, rest) = match string_length(text) {
            Some(length) => (&text[1..length - 1], &text[length..]),
            None => text.split_at(bare),
        };
        if name.is_empty() || name.contains('\\') || text.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let by_name = BY_NAME.iter().find(|(known, ..)| is_named(name, known));
        let (own_flags, own_kind) = by_name.map_or(("", "progbits"), |(_, flags, kind)| (*flags, *kind));
        let mut header = Self {
            key: Key { name, linked_to: None, group: None, unique: None },
            attributes: Attributes { flags: sorted(own_flags.chars()), kind: own_kind, entry_size: None },
            has_flags: false,
        };
        match tokenize(rest)?[..] {
            [] => {}
            [Mark(','), Quoted(flags), ref rest @ ..] if flags.chars().all(|flag| "aewxoMSGTRl".contains(flag)) => {
                header.has_flags = true;
                header.attributes.flags = sorted(own_flags.chars().chain(flags.chars()));
                header.read_arguments(flags, rest)?;
            }
            ref rest => {
                header.has_flags = true;
                header.attributes.flags = sorted(own_flags.chars().chain(named_flags(rest)?));
            }
        }
        // The assemblers make these two before they read the file, and let nothing change them.
        let is_premade = matches!(name, ".text" | ".rodata") && header.key == Key { name, ..Key::NONE };
        let is_changed = header.attributes.flags != sorted(own_flags.chars()) || header.attributes.kind != own_kind;
        (!is_premade || !is_changed).then_some(header)
    }

    fn read_arguments(&mut self, flags: &str, mut rest: &[Token<'a>]) -> Option<()> {
        match *rest {
            [] if !flags.contains(['M', 'G', 'o']) => return Some(()),
            [Mark(','), Mark('@' | '%'), Name(kind), ref after @ ..] if TYPES.contains(&kind) => {
                self.attributes.kind = kind;
                rest = after;
            }
            _ => return None,
        }
        let mut argument = || {
            let [Mark(','), token, after @ ..] = rest else { return None };
            rest = after;
            Some(*token)
        };
        if flags.contains('M') {
            let Number(size @ 1..0x10000) = argument()? else { return None };
            self.attributes.entry_size = Some(size as u64);
        }
        if flags.contains('o') {
            self.key.linked_to = Some(argument()?.symbol()?);
        }
        if flags.contains('G') {
            self.key.group = Some(argument()?.symbol()?);
            rest = rest.strip_prefix(&[Mark(','), Name("comdat")]).unwrap_or(rest);
        }
        match *rest {
            [] => {}
            [Mark(','), Name("unique"), Mark(','), Number(number @ 0..0xffff_ffff)] => self.key.unique = Some(number),
            _ => return None,
        }
        Some(())
    }
}

impl Key<'_> {
    const NONE: Self = Self { name: "", linked_to: None, group: None, unique: None };
}

impl Position {
    const START: Self = Self { unit: 1 << 63, offset: 0 };

    pub fn alignment(self) -> u64 {
        1 << (self.unit | self.offset).trailing_zeros()
    }

    fn exactly(self) -> Option<u64> {
        (self.unit == Self::START.unit).then_some(self.offset)
    }

    pub fn advance(&mut self, bytes: u64) {
        self.offset = self.offset.wrapping_add(bytes);
    }

    /// Moves on by some multiple of `unit`.
    pub fn blur(&mut self, unit: u64) {
        self.unit = self.unit.min(unit);
    }
}

impl<'a> Section<'a> {
    pub fn new(key: Key<'a>, attributes: Attributes<'a>) -> Self {
        Self { name: key.name, attributes, contents: Vec::new(), end: Position::START, alignment: 1, open: None }
    }

    fn has_only(&self, needed: &str, allowed: &str) -> bool {
        let Attributes { flags, kind, .. } = &self.attributes;
        *kind == "progbits"
            && needed.chars().all(|flag| flags.contains(&flag))
            && flags.iter().all(|flag| needed.contains(*flag) || allowed.contains(*flag))
    }

    /// Whether it is loaded as code, which nothing can write.
    pub fn is_code(&self) -> bool {
        self.has_only("ax", "GRl")
    }

    /// Whether the linker leaves its code as it is. A name with a leading dot may mean something to it, as `.ctors` does.
    pub fn is_plain_code(&self) -> bool {
        let is_text = [".text", ".ltext", ".init.text", ".exit.text"].iter().any(|stem| is_named(self.name, stem));
        self.is_code() && (is_text || !self.name.starts_with('.'))
    }

    /// Whether its bytes are loaded as they are. A group could give way to another file's.
    pub fn is_read_only_data(&self) -> bool {
        is_named(self.name, ".rodata") && self.has_only("a", "MR")
    }

    /// The same, and the linker merges none of it.
    pub fn keeps_its_order(&self) -> bool {
        self.is_read_only_data() && self.attributes.entry_size.is_none()
    }

    /// Whether it is loaded as plain data that may be written.
    pub fn is_writable_data(&self) -> bool {
        let is_plain = self.attributes.flags.iter().all(|flag| "aw".contains(*flag));
        is_plain && (is_named(self.name, ".data") || is_named(self.name, ".bss"))
    }

    pub fn is_empty_in_file(&self) -> bool {
        self.attributes.kind == "nobits"
    }

    pub fn align(&mut self, Alignment { bytes, most, .. }: Alignment) {
        if most.is_some() {
            self.end.blur(self.end.alignment().min(bytes));
        } else if bytes <= self.end.unit {
            self.end.advance(self.end.offset.wrapping_neg() % bytes);
        } else {
            self.end = Position { unit: bytes, offset: 0 };
        }
        if most.is_none() {
            self.alignment = self.alignment.max(bytes);
        }
    }

    /// After linking: what the address of `position` is a multiple of, and how many bytes still follow it in order.
    pub fn once_linked(&self, position: Position) -> (u64, u64) {
        let alignment = position.alignment().min(self.alignment);
        match (self.attributes.entry_size, position.exactly()) {
            (None, _) => (alignment, u64::MAX),
            (Some(size), Some(offset)) => (alignment.min(1 << size.trailing_zeros()), size - offset % size),
            (Some(_), None) => (1, 0),
        }
    }
}
