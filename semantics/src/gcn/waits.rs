//! The counters of operations in flight, and the instructions that wait on them. Source: "Data Dependency Resolution" in
//! AMD's ISA manuals.

use super::operands::Generation;
use super::tokens::integer;
use smallvec::SmallVec;
use std::fmt;

/// Before GFX10 this also counts stores.
pub const VECTOR_MEMORY: usize = 0;
pub const EXPORT: usize = 1;
/// Before GFX12 this also counts scalar loads.
pub const LOCAL_OR_SCALAR: usize = 2;
pub const STORES: usize = 3;
pub const SCALAR_LOADS: usize = 4;
const SAMPLES: usize = 5;
const RAYS: usize = 6;
pub const COUNTERS: usize = 7;

/// The counters that `s_waitcnt` names.
pub const JOINT_NAMES: [&str; 3] = ["vmcnt", "expcnt", "lgkmcnt"];

/// GFX12's waits, each with its counters. The first of two has the upper byte of the operand.
pub const SPLIT: [(&str, &[usize]); 9] = [
    ("s_wait_loadcnt_dscnt", &[VECTOR_MEMORY, LOCAL_OR_SCALAR]),
    ("s_wait_storecnt_dscnt", &[STORES, LOCAL_OR_SCALAR]),
    ("s_wait_loadcnt", &[VECTOR_MEMORY]),
    ("s_wait_storecnt", &[STORES]),
    ("s_wait_dscnt", &[LOCAL_OR_SCALAR]),
    ("s_wait_expcnt", &[EXPORT]),
    ("s_wait_samplecnt", &[SAMPLES]),
    ("s_wait_bvhcnt", &[RAYS]),
    ("s_wait_kmcnt", &[SCALAR_LOADS]),
];

/// The fields of RDNA's wait for the ALUs. One that is 0 waits for the scalar unit's results, or for the vector unit's
/// in VCC, in other scalar registers, or in vector registers.
pub const SCALAR_RESULTS: u16 = 1;
pub const VCC_RESULTS: u16 = 2;
pub const MASK_RESULTS: u16 = 0xe00;
pub const VECTOR_RESULTS: u16 = 0xf000;

const ALU_FIELDS: [(&str, u16); 7] = [
    ("sa_sdst", SCALAR_RESULTS),
    ("va_vcc", VCC_RESULTS),
    ("vm_vsrc", 0x1c),
    ("hold_cnt", 0x80),
    ("va_ssrc", 0x100),
    ("va_sdst", MASK_RESULTS),
    ("va_vdst", VECTOR_RESULTS),
];

/// For each counter, the most operations that may stay in flight.
pub type Counts = [Option<u8>; COUNTERS];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// `s_waitcnt`, with a limit for each of [`JOINT_NAMES`].
    Joint([Option<u8>; 3]),
    /// For stores, on GFX10 and GFX11.
    Stores(u8),
    /// A position in [`SPLIT`], and the operand.
    Split(usize, u16),
    /// With its operand. GFX12 has another name for it.
    Alu(u16, Generation),
}

impl Wait {
    /// The fewest instructions that wait for `counts`.
    pub fn all(mut counts: Counts, generation: Generation) -> SmallVec<[Self; 2]> {
        let mut waits = SmallVec::new();
        if generation < Generation::Gfx12 {
            let [first, second, third, stores, ..] = counts;
            if first.or(second).or(third).is_some() {
                waits.push(Self::Joint([first, second, third]));
            }
            waits.extend(stores.map(Self::Stores));
            return waits;
        }
        for (position, (_, counters)) in SPLIT.iter().enumerate() {
            if counters.iter().all(|counter| counts[*counter].is_some()) {
                let limits = counters.iter().filter_map(|counter| counts[*counter].take());
                waits.push(Self::Split(position, limits.fold(0, |upper, limit| upper << 8 | u16::from(limit))));
            }
        }
        waits
    }

    /// What a function starts with, since its caller may have left loads in flight.
    pub fn on_entry(generation: Generation) -> SmallVec<[Self; 2]> {
        Self::all(std::array::from_fn(|counter| (counter != STORES).then_some(0)), generation)
    }

    pub fn counts(self) -> Counts {
        let mut counts = [None; COUNTERS];
        match self {
            Self::Joint(limits) => counts[..3].copy_from_slice(&limits),
            Self::Stores(limit) => counts[STORES] = Some(limit),
            Self::Split(position, operand) => {
                for (counter, limit) in SPLIT[position].1.iter().rev().zip(operand.to_le_bytes()) {
                    counts[*counter] = Some(limit);
                }
            }
            Self::Alu(..) => {}
        }
        counts
    }

    /// Any wait that `generation` has, other than `s_waitcnt`.
    pub fn read(mnemonic: &str, operands: &str, generation: Generation) -> Option<Self> {
        let number = |text: &str| u16::try_from(integer(text)?).ok();
        match (mnemonic, generation) {
            ("s_waitcnt_vscnt", Generation::Gfx10 | Generation::Gfx11) => {
                Some(Self::Stores(number(operands.strip_prefix("null, ")?)?.try_into().ok()?))
            }
            ("s_waitcnt_depctr", Generation::Gfx10 | Generation::Gfx11) | ("s_wait_alu", Generation::Gfx12) => {
                Some(Self::Alu(number(operands).or_else(|| alu_fields(operands))?, generation))
            }
            (_, Generation::Gfx12) => {
                let position = SPLIT.iter().position(|(name, _)| *name == mnemonic)?;
                let has_room = |operand: &u16| SPLIT[position].1.len() == 2 || *operand < 64;
                Some(Self::Split(position, number(operands).filter(has_room)?))
            }
            _ => None,
        }
    }
}

/// The operand that words such as `depctr_sa_sdst(0)` make.
fn alu_fields(text: &str) -> Option<u16> {
    text.split(' ').try_fold(u16::MAX, |operand, word| {
        let (name, value) = word.strip_prefix("depctr_")?.strip_suffix(')')?.split_once('(')?;
        let (_, field) = ALU_FIELDS.iter().find(|(known, _)| *known == name)?;
        Some(operand & !field | value.parse::<u16>().ok()? << field.trailing_zeros() & field)
    })
}

impl fmt::Display for Wait {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Joint(limits) => {
                out.write_str("s_waitcnt")?;
                let mut named = JOINT_NAMES.iter().zip(limits).filter_map(|(name, limit)| Some((name, limit?)));
                named.try_for_each(|(name, limit)| write!(out, " {name}({limit})"))
            }
            Self::Stores(limit) => write!(out, "s_waitcnt_vscnt null, {limit:#x}"),
            Self::Split(position, operand) => write!(out, "{} {operand:#x}", SPLIT[position].0),
            Self::Alu(operand, Generation::Gfx12) => write!(out, "s_wait_alu {operand:#x}"),
            Self::Alu(operand, _) => write!(out, "s_waitcnt_depctr {operand:#x}"),
        }
    }
}
