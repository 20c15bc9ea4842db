//! The numbers by which ELF knows AMD's chips and relocations. Source: "ELF Code Object" in LLVM's AMDGPU user guide.

use crate::target::Target;

pub const HSA: u8 = 64;
pub const METADATA_NOTE: u32 = 32;

pub const ABS64: u32 = 3;
pub const REL64: u32 = 5;
pub const GOTPCREL32_LO: u32 = 8;
pub const GOTPCREL32_HI: u32 = 9;
pub const REL32_LO: u32 = 10;
pub const REL32_HI: u32 = 11;
pub const RELATIVE64: u32 = 13;

/// The bits of the flags that name the chip.
pub const CHIP: u32 = 0xff;
/// The code runs with the replay after page faults on or off, and the same for the correction of memory errors.
const ANY_XNACK: u32 = 0x100;
const ANY_ECC: u32 = 0x400;

pub fn flags(target: &Target) -> u32 {
    match target.name() {
        "gfx600" => 0x20,
        "gfx700" => 0x22,
        "gfx803" => 0x2a,
        "gfx900" => 0x2c | ANY_XNACK,
        "gfx906" => 0x2f | ANY_XNACK | ANY_ECC,
        "gfx908" => 0x30 | ANY_XNACK | ANY_ECC,
        "gfx90a" => 0x3f | ANY_XNACK | ANY_ECC,
        "gfx942" => 0x4c | ANY_XNACK | ANY_ECC,
        "gfx950" => 0x4f | ANY_XNACK | ANY_ECC,
        "gfx1030" => 0x36,
        "gfx1100" => 0x41,
        "gfx1151" => 0x4a,
        "gfx1201" => 0x4e,
        other => unreachable!("{other} is no chip of GCN's"),
    }
}
