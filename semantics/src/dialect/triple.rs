//! The platform that a target triple names.

use super::common::{self, PLATFORM};
use super::{amdgpu, nvptx, x86};
use truelow_core::ir::platform::{ExtraNans, Platform, Reading};

#[derive(Clone, Copy)]
struct Triple<'a>(&'a str);

/// The starts of the names of architectures that add no payload to a NaN.
#[rustfmt::skip]
const PLAIN_NANS: [&str; 15] = [
    "x86_64", "i386", "i486", "i586", "i686", "amdgcn", "r600", "aarch64", "arm", "thumb", "riscv", "powerpc", "ppc",
    "s390x", "loongarch",
];

/// On x86-64 these have the System V convention, with Mach-O.
const DARWIN: [&str; 4] = ["darwin", "macos", "macosx", "macho"];

/// LLVM's normal form moves these out of the vendor's place, so they are no vendors.
#[rustfmt::skip]
const MISPLACED: [&str; 12] = [
    "windows", "win", "mingw", "cygwin", "msvc", "cygnus", "uefi", "coff", "gnux", "muslx", "nacl", "ios",
];

/// A layout is what LLVM 22 gives a module that states none, as far as it bears on sizes and offsets.
pub fn platform(triple: &str, reading: Reading) -> Platform {
    let triple = Triple(triple);
    let laid_out = |layout| Platform { layout: Some(layout), ..PLATFORM };
    let mut platform = match triple.architecture() {
        "" => laid_out(common::LAYOUT),
        "x86_64" if triple.has_any(&["gnux", "muslx", "nacl"]) => PLATFORM,
        "x86_64" if reading == Reading::Linked => x86::LINKED,
        "x86_64" => x86::X86,
        "amdgcn" => amdgpu::gcn(triple.rest().nth(1), reading),
        "r600" => laid_out(amdgpu::R600_LAYOUT),
        "nvptx64" if reading != Reading::Graph => nvptx::PROGRAM,
        "nvptx64" => nvptx::GRAPH,
        "aarch64" | "arm64" if !triple.has_any(&["gnu_ilp"]) => laid_out(x86::LAYOUT),
        "riscv64" | "powerpc64le" if triple.has_any(&["linux"]) => laid_out("e-i64:64-i128:128"),
        _ => PLATFORM,
    };
    platform.extra_nans = triple.extra_nans();
    platform.system.has_known_convention = triple.has_known_convention();
    platform.system.is_darwin = triple.has_any(&DARWIN);
    platform
}

impl<'a> Triple<'a> {
    fn architecture(self) -> &'a str {
        self.0.split('-').next().unwrap_or_default()
    }

    /// The components after the architecture, without their versions.
    fn rest(self) -> impl Iterator<Item = &'a str> {
        self.0.split('-').skip(1).map(|part| part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
    }

    fn has_any(self, parts: &[&str]) -> bool {
        self.rest().any(|part| parts.contains(&part))
    }

    fn extra_nans(self) -> ExtraNans {
        match self.architecture() {
            "" => ExtraNans::None,
            "nvptx" | "nvptx64" => ExtraNans::AnyQuiet,
            name if PLAIN_NANS.iter().any(|start| name.starts_with(start)) => ExtraNans::None,
            _ => ExtraNans::Unknown,
        }
    }

    /// The vendor is harmless.
    fn has_known_convention(self) -> bool {
        let is_known: fn(&str) -> bool = match self.architecture() {
            "x86_64" => |part| x86::SYSTEM_V.contains(&part) || DARWIN.contains(&part),
            "amdgcn" | "r600" => |part| amdgpu::SYSTEMS.contains(&part),
            "nvptx64" => |part| nvptx::SYSTEMS.contains(&part),
            _ => return false,
        };
        !self.has_any(&MISPLACED) && self.rest().skip(1).all(is_known)
    }
}
