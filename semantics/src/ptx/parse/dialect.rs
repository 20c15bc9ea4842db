//! A module's `.version` and `.target`, and the instructions that they allow.

use super::lexer::{Cursor, Gap};
use crate::code::Unsupported;
use crate::target::Target;
use std::fmt;

/// For each major version of PTX from 3, its first and last minor version that are read.
const VERSIONS: [(u32, u32, u32); 7] = [(3, 2, 2), (4, 0, 3), (5, 0, 0), (6, 0, 5), (7, 0, 8), (8, 0, 8), (9, 0, 1)];

/// Each target with its number, and the first version that has it. Before `sm_20`, floats meant something else.
#[rustfmt::skip]
const TARGETS: [(&str, u32, u32); 21] = [
    ("sm_30", 30, 30), ("sm_32", 32, 40), ("sm_35", 35, 31), ("sm_37", 37, 41), ("sm_50", 50, 40), ("sm_52", 52, 41),
    ("sm_53", 53, 42), ("sm_60", 60, 50), ("sm_61", 61, 50), ("sm_62", 62, 50), ("sm_70", 70, 60), ("sm_72", 72, 61),
    ("sm_75", 75, 63), ("sm_80", 80, 70), ("sm_86", 86, 71), ("sm_87", 87, 74), ("sm_89", 89, 78), ("sm_90", 90, 78),
    ("sm_90a", 90, 80), ("sm_100", 100, 86), ("sm_120", 120, 87),
];

/// The first version of PTX that has `target`, in tenths.
pub fn first_version(target: &Target) -> Option<u32> {
    TARGETS.iter().find(|(name, ..)| *name == target.name()).map(|(.., version)| *version)
}

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// Ten times the version.
    pub version: u32,
    pub number: u32,
    name: &'static str,
    /// The module has DWARF sections, and asks for code that can be debugged.
    pub is_debug: bool,
}

fn version(text: &str) -> Option<u32> {
    let &[major @ b'0'..=b'9', b'.', minor @ b'0'..=b'9'] = text.as_bytes() else { return None };
    let (major, minor) = (u32::from(major - b'0'), u32::from(minor - b'0'));
    let is_known = VERSIONS.iter().any(|(own, first, last)| *own == major && (*first..=*last).contains(&minor));
    is_known.then_some(10 * major + minor)
}

/// The least version and target that have a defined instruction, beyond what its definition asks of the chip.
fn introduced(mnemonic: &str) -> (u32, u32) {
    let words: Vec<&str> = mnemonic.split('.').collect();
    let has = |word: &str| words.contains(&word);
    let is_half = has("f16") || has("f16x2");
    match words[0] {
        _ if has("b128") => (83, 70),
        _ if has("u16x2") || has("s16x2") => (80, 90),

        "cvt" if has("bf16") && has("ftz") => (78, 90),
        "cvt" => (0, 0),
        "abs" if is_half => (65, 53),
        "neg" if is_half => (60, 53),
        _ if is_half => (42, 53),
        "shf" => (31, 32),
        "rsqrt" if has("ftz") && has("f64") => (40, 20),
        _ => (0, 0),
    }
}

impl Dialect {
    /// Reads the three directives that open a module for `chip`.
    pub fn read(cursor: &mut Cursor<'_, '_>, chip: &Target) -> Result<Self, Unsupported> {
        cursor.expect(".version")?;
        // ptxas takes this directive and its number as one token.
        if cursor.peek().gap != Gap::Blanks {
            return cursor.refuse("a comment or a line break after `.version`");
        }
        let Some(version) = version(cursor.peek().text) else { return cursor.expected("a known version") };
        cursor.advance();
        cursor.expect(".target")?;
        let Some(&(name, number, first)) = TARGETS.iter().find(|(name, ..)| *name == cursor.peek().text) else {
            return cursor.expected("a known target");
        };
        // Code for a target that ends in `a` runs on no later chip.
        let runs_on = |own: u32| number == own || number < own && !name.ends_with('a');
        if TARGETS.iter().any(|(own, own_number, _)| *own == chip.name() && !runs_on(*own_number)) {
            return cursor.refuse(format!("code for {name} on {chip}"));
        }
        if version < first {
            return cursor.refuse(format!("{name} in a version of PTX that lacks it"));
        }
        cursor.advance();
        let mut is_debug = false;
        while cursor.eat(",") {
            // The mode of textures bears on no instruction that has a definition.
            if !cursor.eat("texmode_independent") {
                cursor.expect("debug")?;
                is_debug = true;
            }
        }
        cursor.expect(".address_size")?;
        cursor.expect("64")?;
        Ok(Self { version, number, name, is_debug })
    }

    /// `chip`, without the instructions that the module's own target lacks.
    pub fn narrowed(&self, chip: &Target) -> Target {
        let is_covered = |target: &Target| match target.name() {
            "sm_70" => true,
            "sm_80" => self.number >= 80,
            "sm_90" => self.number >= 90,
            _ => false,
        };
        Target::all().into_iter().rfind(is_covered).unwrap_or_else(|| chip.clone())
    }

    pub fn has(&self, mnemonic: &str) -> bool {
        let (version, number) = introduced(mnemonic);
        self.version >= version && self.number >= number
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, ".version {}.{}\n.target {}\n.address_size 64", self.version / 10, self.version % 10, self.name)
    }
}
