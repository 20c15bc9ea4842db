//! x86-64 in LLVM IR, where it differs from the common platform.

use super::common::{CONSTANT, FLAT, GLOBAL, LOCAL, PLATFORM, PRIVATE, PRIVATE_STACK};
use super::x86_intrinsics::intrinsic;
use truelow_core::effect::Scope;
use truelow_core::ir::platform::{AddressSpace, Arithmetic, Calls, Linking, Memory, Platform, Stack, Threads};

pub const LAYOUT: &str = "e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128";

/// Systems and environments that have the System V convention and ELF.
#[rustfmt::skip]
pub const SYSTEM_V: [&str; 15] = [
    "", "unknown", "none", "elf", "linux", "gnu", "musl", "android", "freebsd", "netbsd", "openbsd", "dragonfly",
    "fuchsia", "solaris", "illumos",
];

/// There are no work-groups.
const SCOPES: &[(&str, Scope)] = &[
    ("singlethread-one-as", Scope::Thread),
    ("agent", Scope::Device),
    ("agent-one-as", Scope::Device),
    ("one-as", Scope::System),
];

pub const X86: Platform = Platform {
    layout: Some(LAYOUT),
    memory: Memory {
        spaces: &[AddressSpace { holds_copies: true, ..FLAT }, GLOBAL, LOCAL, CONSTANT, PRIVATE],
        stacks: &[Stack { space: None, pointer_width: 64, base: "frame_base", least_alignment: 1 }, PRIVATE_STACK],
        ..PLATFORM.memory
    },
    calls: Calls { may_return_in_memory: true, ..PLATFORM.calls },
    threads: Threads { scopes: SCOPES, ..PLATFORM.threads },
    arithmetic: Arithmetic {
        keeps_vectors: true,
        reduces_by_halves: true,
        sums_bytes_by_eight: true,
        tests_truths_as_bits: true,
        ..PLATFORM.arithmetic
    },
    // The System V ABI lets other files count on 16 bytes for an array of that size.
    linking: Linking {
        resolves_comdats: true,
        places_shared_variables: false,
        large_alignment: 16,
        ..PLATFORM.linking
    },
    ..PLATFORM
};

pub const LINKED: Platform = Platform {
    is_linked: true,
    calls: Calls {
        has_calls: true,
        has_inline_assembly: true,
        // A callee of the last two keeps more registers than it is trusted to.
        conventions: &["x86_64_sysvcc", "fastcc", "coldcc", "preserve_mostcc"],
        intrinsic,
        ..X86.calls
    },
    threads: Threads { has_ordered_effects: true, has_fences: true, ..X86.threads },
    ..X86
};
