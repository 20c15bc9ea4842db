//! The formats and opcodes of one chip.
//!
//! A line of `gcn-formats.txt` has a name, a range of chips, a number of words, the fixed bits as `LOW:WIDTH=VALUE`, and
//! the fields as `NAME@LOW:WIDTH`. A field of one letter holds an operand. The others are in the order in which the text
//! has them. The first format that fits some words and has their opcode is theirs.
//!
//! A line of `gcn-opcodes.txt` has a mnemonic, a format, the operands, and the opcode on each range of chips. With `+3` the
//! instruction also has a form in VOP3. An operand is the letter of its field, in upper case for a scalar one, and its size:
//! a number of registers, `m` for a lane mask, `h` for an f16 or `w` for other 16 bits. A mask without a field is VCC.
//! A number with `/` is for a wave of 32 lanes, and one of 64 needs half.
//!
//! | letters | operand |
//! |---|---|
//! | `d`, `s`, `r` | the result, a second one, and that of an atomic update, which the text may leave out |
//! | `a`, `b`, `c`, `k` | the sources, and a literal that is always there |
//! | `p`, `q`, `o`, `x`, `y` | a vector address, a scalar base, a scalar offset, and data |
//! | `i`, `u`, `l`, `w`, `h` | 16 bits: signed, unsigned, a branch's distance, counters, a hardware register |
//! | `t` | an attribute and its channel |

use crate::gcn::operands::{Generation, Limits};
use crate::gcn::tokens::integer;
use crate::gcn::{FLAT_SCRATCH, M0, NULL, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::target::Target;
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

const FORMATS: &str = include_str!("../../../encodings/gcn-formats.txt");
const OPCODES: &str = include_str!("../../../encodings/gcn-opcodes.txt");

/// In the order of the tables' ranges.
const CHIPS: [&str; 13] =
    ["600", "700", "803", "900", "906", "908", "90a", "942", "950", "1030", "1100", "1151", "1201"];

/// What stands in a source's field for a literal, and for the first inline integer, negative integer and float.
pub const LITERAL: u32 = 255;
pub const ZERO: u32 = 128;
pub const MINUS_ONE: u32 = 193;
pub const HALF: u32 = 240;
pub const TURN: u32 = 248;

/// The operands of `s_setreg_b32` that have names on GFX10.
pub const HARDWARE_REGISTERS: [(&str, u32); 2] =
    [("hwreg(HW_REG_FLAT_SCR_LO)", 0xf814), ("hwreg(HW_REG_FLAT_SCR_HI)", 0xf815)];

/// The options whose values have names.
pub const NAMED_VALUES: [(&str, u32, &str); 8] = [
    ("omod", 1, "mul:2"),
    ("omod", 2, "mul:4"),
    ("omod", 3, "div:2"),
    ("scope", 1, "scope:SCOPE_SE"),
    ("scope", 2, "scope:SCOPE_DEV"),
    ("scope", 3, "scope:SCOPE_SYS"),
    ("th", 1, "th:TH_ATOMIC_RETURN"),
    ("format", 0x44, "format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_UINT]"),
];

#[derive(Clone, Copy)]
pub struct Field {
    pub low: u32,
    pub width: u32,
}

pub struct Format {
    pub name: &'static str,
    pub words: usize,
    /// Which bits are fixed, and their values.
    pub mask: u128,
    pub bits: u128,
    pub fields: Vec<(&'static str, Field)>,
}

/// One encoding of an instruction.
#[derive(Clone, Copy)]
pub struct Form {
    pub mnemonic: &'static str,
    pub suffix: &'static str,
    pub format: usize,
    pub opcode: u32,
    operands: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Registers(u16),
    /// A matrix, which takes this many in a wave of 32 lanes.
    Spread(u16),
    Mask,
    Half,
    Short,
}

#[derive(Clone, Copy)]
pub struct Slot {
    /// In lower case.
    pub letter: char,
    pub is_scalar: bool,
    pub size: Size,
}

#[derive(Default)]
struct Forms {
    formats: Vec<Format>,
    by_mnemonic: FxHashMap<&'static str, Vec<Form>>,
    by_opcode: FxHashMap<(usize, u32), Form>,
}

/// The encodings of a target.
#[derive(Clone, Copy)]
pub struct Table {
    forms: &'static Forms,
    pub limits: Limits,
}

fn rows(text: &'static str) -> impl Iterator<Item = Vec<&'static str>> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| line.split_whitespace().collect())
}

fn number(text: &str) -> u32 {
    integer(text).expect("the tables have numbers here") as u32
}

fn covers(range: &str, chip: usize) -> bool {
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    CHIPS[..=chip].contains(&first) && CHIPS[chip..].contains(&last)
}

impl Field {
    fn read(text: &str) -> Self {
        let (low, width) = text.split_once(':').expect("a field has a place and a width");
        Self { low: number(low), width: number(width) }
    }

    pub fn mask(self) -> u128 {
        ((1 << self.width) - 1) << self.low
    }
}

impl Format {
    fn read(row: &[&'static str]) -> Self {
        let mut format = Self { name: row[0], words: number(row[2]) as usize, mask: 0, bits: 0, fields: Vec::new() };
        for word in &row[3..] {
            if let Some((name, field)) = word.split_once('@') {
                format.fields.push((name, Field::read(field)));
            } else if let Some((field, value)) = word.split_once('=') {
                let field = Field::read(field);
                format.mask |= field.mask();
                format.bits |= u128::from(number(value)) << field.low;
            }
        }
        format
    }

    pub fn field(&self, name: &str) -> Option<Field> {
        self.fields.iter().find(|(known, _)| *known == name).map(|(_, field)| *field)
    }
}

impl Form {
    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        self.operands.split(',').filter(|word| *word != "-").map(|word| {
            let letter = char::from(word.as_bytes()[0]);
            let size = match &word[1..] {
                "m" => Size::Mask,
                "h" => Size::Half,
                "w" => Size::Short,
                text if let Some(count) = text.strip_suffix('/') => Size::Spread(number(count) as u16),
                count => Size::Registers(count.parse().unwrap_or(0)),
            };
            Slot { letter: letter.to_ascii_lowercase(), is_scalar: letter.is_ascii_uppercase(), size }
        })
    }
}

impl Forms {
    fn read(chip: usize, generation: Generation) -> Self {
        let formats = rows(FORMATS).filter(|row| covers(row[1], chip)).map(|row| Format::read(&row)).collect();
        let mut forms = Self { formats, ..Self::default() };
        for row in rows(OPCODES) {
            let mut opcodes = row[3..].iter().filter_map(|word| word.split_once('='));
            let Some((_, opcode)) = opcodes.find(|(range, _)| covers(range, chip)) else { continue };
            let form = Form { mnemonic: row[0], suffix: "", format: 0, opcode: number(opcode), operands: row[2] };
            let Some(short) = row[1].strip_suffix("+3") else {
                forms.add(row[1], form);
                continue;
            };
            let first_long = match short {
                "vopc" => 0,
                "vop2" => 0x100,
                _ if matches!(generation, Generation::Vi | Generation::Gfx9) => 0x140,
                _ => 0x180,
            };
            let long = Form { suffix: "_e64", opcode: first_long + form.opcode, ..form };
            forms.add(short, Form { suffix: "_e32", ..form });
            forms.add(if form.operands.contains('S') { "vop3b" } else { "vop3" }, long);
            for suffix in ["_sdwa", "_dpp"] {
                forms.add(&[short, suffix].concat(), Form { suffix, ..form });
            }
        }
        forms
    }

    /// Nothing is added in a format that the chip lacks.
    fn add(&mut self, format: &str, form: Form) {
        if let Some(format) = self.formats.iter().position(|known| known.name == format) {
            self.by_mnemonic.entry(form.mnemonic).or_default().push(Form { format, ..form });
            self.by_opcode.insert((format, form.opcode), Form { format, ..form });
        }
    }
}

impl Table {
    pub fn of(target: &Target) -> Self {
        static READ: [OnceLock<Forms>; CHIPS.len()] = [const { OnceLock::new() }; _];
        let chip = CHIPS.iter().position(|chip| target.name().strip_prefix("gfx") == Some(chip));
        let (chip, limits) = (chip.expect("each GCN chip has its encodings"), Limits::of(target));
        Self { forms: READ[chip].get_or_init(|| Forms::read(chip, limits.generation)), limits }
    }

    pub(super) fn formats(self) -> &'static [Format] {
        &self.forms.formats
    }

    /// The shortest first.
    pub(super) fn forms_of(self, mnemonic: &str) -> &'static [Form] {
        self.forms.by_mnemonic.get(mnemonic).map_or(&[], Vec::as_slice)
    }

    pub(super) fn form(self, format: usize, opcode: u32) -> Option<Form> {
        self.forms.by_opcode.get(&(format, opcode)).copied()
    }

    /// The bits of each counter in the operand of `s_waitcnt`.
    pub(super) fn counter_masks(self) -> [u32; 3] {
        match self.limits.generation {
            Generation::Si | Generation::Ci | Generation::Vi => [0xf, 0x70, 0xf00],
            Generation::Gfx9 => [0xc00f, 0x70, 0xf00],
            Generation::Gfx10 => [0xc00f, 0x70, 0x3f00],
            Generation::Gfx11 | Generation::Gfx12 => [0xfc00, 0x7, 0x3f0],
        }
    }

    /// The registers whose numbers differ between chips, each with its number on this one.
    pub(super) fn moved_registers(self) -> &'static [(u16, u32)] {
        const SHARED: (u16, u32) = (SHARED_APERTURE, 235);
        const PRIVATE: (u16, u32) = (PRIVATE_APERTURE, 237);
        match self.limits.generation {
            Generation::Si => &[],
            Generation::Ci => &[(FLAT_SCRATCH, 104), (FLAT_SCRATCH + 1, 105)],
            Generation::Vi => &[(FLAT_SCRATCH, 102), (FLAT_SCRATCH + 1, 103)],
            Generation::Gfx9 => &[(FLAT_SCRATCH, 102), (FLAT_SCRATCH + 1, 103), SHARED, PRIVATE],
            Generation::Gfx10 => &[(NULL, 125), SHARED, PRIVATE],
            Generation::Gfx11 | Generation::Gfx12 => &[(NULL, 124), (M0, 125), SHARED, PRIVATE],
        }
    }

    /// What stands for no scalar base.
    pub(super) fn no_base(self) -> u32 {
        match self.limits.generation {
            Generation::Gfx10 => 125,
            Generation::Gfx11 | Generation::Gfx12 => 124,
            _ => 127,
        }
    }
}
