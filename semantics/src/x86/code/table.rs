//! The table of encodings, `encodings/x86.txt`. A row has a mnemonic, its operands in Intel's order, its opcode, and the
//! encodings in which it has that opcode.
//!
//! | operand | meaning |
//! |---|---|
//! | `R`, `V`, `S`, `O` | a register in ModRM's `reg`, in `vvvv`, in the last byte's upper half, or added to the opcode |
//! | `M`, `N` | ModRM's `r/m`: a register or memory, or only a register |
//! | then `g`, `v`, `k`, `m`, `f`, `a` | general, vector, mask, MMX, x87; only memory |
//! | `I1`, `I2`, `I4`, `I8`, `Is`, `I0` | a constant of this many bytes; a byte that is sign-extended; the lower half of `S`'s byte |
//! | `cl`, `xmm0`, `J`, `-` | that register; a distance of four bytes; no operands |
//!
//! An opcode is its prefixes, its map (`0f`, `0f.38`, `0f.3a`, or `m` and a number) and its bytes, and may end in a digit
//! for `reg`. An encoding is `plain`, `vex`, `xop` or `evex`, with `.w` or `.l` if that bit is set, and `.s` if W is
//! set for a general register of 64 bits. `sse` is the plain twin of a VEX instruction: it lacks the `v` and the operand `V`, and has `xmm0` for `S`.

use super::{Argument, File};
use memchr::memchr_iter;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::{LazyLock, OnceLock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Reg(File),
    Vvvv(File),
    Selector,
    InOpcode(File),
    /// The file of the register that it may be, and whether it may be memory.
    Rm(Option<File>, bool),
    Immediate(u8),
    SignedByte,
    Fixed(File, u8),
    Distance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    Plain,
    Vex,
    Xop,
    Evex,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub roles: SmallVec<[Role; 5]>,
    /// A byte for each role, with the [`sort`] of each argument that can have it.
    pub sorts: u64,
    pub scheme: Scheme,
    pub w: bool,
    pub is_sized: bool,
    pub l: bool,
    pub prefixes: SmallVec<[u8; 2]>,
    pub map: u8,
    pub opcode: SmallVec<[u8; 2]>,
    pub digit: u8,
}

/// The lines of the mnemonics that are the same but for a leading `v`. They stand together.
struct Group {
    text: &'static str,
    /// Those without the `v` and those with it, parsed when they are first needed.
    rows: [OnceLock<Box<[Row]>>; 2],
}

static TABLE: LazyLock<FxHashMap<&'static str, Group>> = LazyLock::new(|| {
    let mut table = FxHashMap::with_capacity_and_hasher(1024, Default::default());
    let mut rest = include_str!("../../../encodings/x86.txt");
    let stem_at = |text: &'static str| stem(&text[..text.bytes().position(|byte| byte == b' ').unwrap_or(0)]);
    while !rest.is_empty() {
        let (own, mut starts) = (stem_at(rest), memchr_iter(b'\n', rest.as_bytes()).map(|end| end + 1));
        let text;
        (text, rest) = rest.split_at(starts.find(|it| stem_at(&rest[*it..]) != own).unwrap_or(rest.len()));
        if own != "#" {
            let earlier = table.insert(own, Group { text, rows: Default::default() });
            assert!(earlier.is_none(), "the lines of `{own}` stand apart");
        }
    }
    table
});

const MEMORY: u64 = 1 << 5;
const IMMEDIATE: u64 = 1 << 6;
const TARGET: u64 = 1 << 7;

/// A bit for its kind, and for a register its file. A rounding has no role.
#[inline]
pub fn sort(argument: &Argument) -> Option<u64> {
    match argument {
        Argument::Register(register) => Some(1 << register.file as u8),
        Argument::Memory(_) => Some(MEMORY),
        Argument::Immediate(_) => Some(IMMEDIATE),
        Argument::Target(_) => Some(TARGET),
        Argument::Rounding(_) => None,
    }
}

impl Role {
    fn sorts(self) -> u64 {
        match self {
            Self::Reg(file) | Self::Vvvv(file) | Self::InOpcode(file) | Self::Fixed(file, _) => 1 << file as u8,
            Self::Selector => 1 << File::Vector as u8,
            Self::Rm(file, in_memory) => file.map_or(0, |file| 1 << file as u8) | if in_memory { MEMORY } else { 0 },
            Self::Immediate(_) | Self::SignedByte => IMMEDIATE,
            Self::Distance => TARGET,
        }
    }
}

fn stem(mnemonic: &str) -> &str {
    mnemonic.strip_prefix('v').unwrap_or(mnemonic)
}

fn role(word: &str) -> Role {
    let file = || match &word[1..] {
        "g" => File::General,
        "v" => File::Vector,
        "k" => File::Mask,
        "m" => File::Mmx,
        _ => File::Float,
    };
    match (word, &word[..1]) {
        ("cl", _) => Role::Fixed(File::General, 1),
        ("xmm0", _) => Role::Fixed(File::Vector, 0),
        ("Ma", _) => Role::Rm(None, true),
        ("Is", _) => Role::SignedByte,
        (_, "I") => Role::Immediate(word.as_bytes()[1] - b'0'),
        (_, "R") => Role::Reg(file()),
        (_, "V") => Role::Vvvv(file()),
        (_, "O") => Role::InOpcode(file()),
        (_, "M") => Role::Rm(Some(file()), true),
        (_, "N") => Role::Rm(Some(file()), false),
        (_, "S") => Role::Selector,
        _ => Role::Distance,
    }
}

fn row(operands: &str, opcode: &str, encoding: &str) -> Row {
    let (opcode, digit) = opcode.split_once('/').unwrap_or((opcode, "0"));
    let words: SmallVec<[&str; 6]> = opcode.split('.').collect();
    let (prefixes, rest) = words
        .split_at(words.iter().take_while(|word| matches!(**word, "66" | "f2" | "f3")).count().min(words.len() - 1));
    let (map, rest) = match rest {
        ["0f", "38", rest @ ..] if !rest.is_empty() => (2, rest),
        ["0f", "3a", rest @ ..] if !rest.is_empty() => (3, rest),
        ["0f", rest @ ..] => (1, rest),
        [map, rest @ ..] if let Some(number) = map.strip_prefix('m') => {
            (number.parse().expect("a map is a number"), rest)
        }
        _ => (0, rest),
    };
    let bytes = |words: &[&str]| words.iter().map(|word| u8::from_str_radix(word, 16).expect("a byte")).collect();
    let mut roles: SmallVec<[Role; 5]> = operands.split(',').filter(|word| *word != "-").map(role).collect();
    let scheme = match encoding.split('.').next() {
        Some("vex") => Scheme::Vex,
        Some("xop") => Scheme::Xop,
        Some("evex") => Scheme::Evex,
        _ => Scheme::Plain,
    };
    if encoding.starts_with("sse") {
        roles.retain(|role| !matches!(role, Role::Vvvv(_)));
        roles.iter_mut().filter(|role| **role == Role::Selector).for_each(|role| *role = Role::Fixed(File::Vector, 0));
    }
    let (w, l) = (encoding.contains(".w"), encoding.contains(".l"));
    Row {
        sorts: roles.iter().fold(0, |all, role| all << 8 | role.sorts()),
        roles,
        scheme,
        w,
        is_sized: encoding.contains(".s"),
        l,
        prefixes: bytes(prefixes),
        map,
        opcode: bytes(rest),
        digit: digit.as_bytes()[0] - b'0',
    }
}

impl Group {
    /// Each encoding that `mnemonic` has: the table's own copy of the name, the operands, the opcode, and the encoding.
    fn encodings(&self, mnemonic: &str) -> impl Iterator<Item = [&'static str; 4]> {
        self.text.lines().flat_map(move |line| {
            let mut columns = line.split_ascii_whitespace();
            let [written, operands, opcode] = [(); 3].map(|()| columns.next().expect("a row has columns"));
            let named = move |encoding: &'static str| {
                [if encoding.starts_with("sse") { stem(written) } else { written }, operands, opcode, encoding]
            };
            columns.map(named).filter(move |[name, ..]| *name == mnemonic)
        })
    }
}

/// In the order in which to try them: EVEX last, as it is longest and needs the most of a processor.
pub fn rows(mnemonic: &str) -> &'static [Row] {
    let Some(group) = TABLE.get(stem(mnemonic)) else { return &[] };
    group.rows[usize::from(mnemonic.starts_with('v'))].get_or_init(|| {
        let mut rows: Vec<Row> =
            group.encodings(mnemonic).map(|[_, operands, opcode, encoding]| row(operands, opcode, encoding)).collect();
        rows.sort_by_key(|row| row.scheme == Scheme::Evex);
        rows.into()
    })
}

/// The table's own copy of a mnemonic that it has.
pub fn known_mnemonic(mnemonic: &str) -> Option<&'static str> {
    TABLE.get(stem(mnemonic))?.encodings(mnemonic).next().map(|[name, ..]| name)
}
