//! What the hardware leaves to software, as data: which counter a memory operation is on, and which pairs of
//! instructions need idle cycles between them. Source: the table of wait states in AMD's ISA manuals; for SI's scalar
//! loads and stores, and for page-fault replay, the notes in LLVM's AMDGPU backend.
//!
//! The table's other rows are about what no format holds: DPP, `s_setreg`, GDS, a lane chosen by a register, and stores
//! of more than 64 bits.

use super::format::{self, Unit};
use super::{M0, REGISTERS, V0, VCC};
use crate::instruction::Instruction;
use crate::target::Target;
use std::ops::Range;

/// Positions in [`COUNTERS`](super::assembly::COUNTERS).
pub const VECTOR_MEMORY: usize = 0;
pub const EXPORT: usize = 1;
pub const LOCAL_OR_SCALAR: usize = 2;

/// The greatest limit that every chip's counters can hold and still wait for.
pub const LONGEST_WAIT: u8 = 6;

/// After `writer` sets one of `registers`, `cycles` must pass before an instruction that `is_reader` reads it.
pub struct Hazard {
    feature: &'static str,
    pub writer: Unit,
    /// Which instructions of that unit count.
    pub is_writer: fn(&Instruction) -> bool,
    pub registers: Range<u16>,
    pub is_reader: fn(&Instruction) -> bool,
    pub cycles: u8,
}

const HAZARDS: [Hazard; 7] = [
    Hazard {
        feature: "gcn",
        writer: Unit::Vector,
        is_writer: |_| true,
        registers: 0..V0,
        is_reader: |it| matches!(format::unit_of(it), Unit::VectorMemory | Unit::Flat),
        cycles: 5,
    },
    Hazard {
        feature: "si",
        writer: Unit::Vector,
        is_writer: |_| true,
        registers: 0..V0,
        is_reader: |it| format::unit_of(it) == Unit::ScalarMemory,
        cycles: 4,
    },
    Hazard {
        feature: "gcn",
        writer: Unit::Vector,
        is_writer: |_| true,
        registers: VCC..VCC + 2,
        is_reader: |it| format::row(it.spelled()).implies_vcc,
        cycles: 4,
    },
    Hazard {
        feature: "gfx9",
        writer: Unit::Scalar,
        is_writer: |_| true,
        registers: M0..M0 + 1,
        is_reader: |it| format::unit_of(it) == Unit::Interpolation,
        cycles: 1,
    },
    // The manual lets a carry through at once. It waits here like any other scalar operand.
    Hazard {
        feature: "gfx942",
        writer: Unit::Vector,
        is_writer: |_| true,
        registers: 0..V0,
        is_reader: |it| format::unit_of(it) == Unit::Vector,
        cycles: 2,
    },
    Hazard {
        feature: "gfx942",
        writer: Unit::Vector,
        is_writer: |_| true,
        registers: V0..REGISTERS,
        is_reader: |it| it.spelled().mnemonic == "v_readfirstlane_b32",
        cycles: 1,
    },
    Hazard {
        feature: "gfx942",
        writer: Unit::Vector,
        is_writer: is_transcendental,
        registers: V0..REGISTERS,
        is_reader: |it| format::unit_of(it) == Unit::Vector && !is_transcendental(it),
        cycles: 1,
    },
];

fn is_transcendental(instruction: &Instruction) -> bool {
    let stems = ["v_exp_", "v_log_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_sin_", "v_cos_"];
    stems.iter().any(|stem| instruction.spelled().mnemonic.starts_with(stem))
}

/// The rules of one target.
pub struct Timing {
    pub hazards: Vec<&'static Hazard>,
    /// A store reads its data late, and is on the export counter until it has.
    pub stores_read_late: bool,
    /// A run of memory instructions of one kind may start again after a page fault. It must not overwrite what it
    /// reads, nor store after it has loaded.
    pub replays: bool,
}

impl Timing {
    pub fn of(target: &Target) -> Self {
        let hazards = HAZARDS.iter().filter(|hazard| target.has(hazard.feature)).collect();
        Self { hazards, stores_read_late: target.has("si"), replays: target.has("gfx9") }
    }
}

impl Unit {
    /// The counters that an instruction is on until it ends, and whether it ends in order with the others there.
    pub fn counters(self) -> (&'static [usize], bool) {
        match self {
            Self::VectorMemory => (&[VECTOR_MEMORY], true),
            Self::Local => (&[LOCAL_OR_SCALAR], true),
            Self::ScalarMemory => (&[LOCAL_OR_SCALAR], false),
            Self::Flat => (&[VECTOR_MEMORY, LOCAL_OR_SCALAR], false),
            Self::Vector | Self::Scalar | Self::Interpolation => (&[], true),
        }
    }

    /// Neighbouring instructions with the same answer are replayed together.
    pub fn replay_kind(self) -> Option<Self> {
        match self {
            Self::VectorMemory | Self::Flat => Some(Self::VectorMemory),
            Self::ScalarMemory => Some(self),
            _ => None,
        }
    }
}
