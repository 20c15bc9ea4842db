//! The platform of a triple that says nothing more. It has AMDGPU's address spaces, so `check` can read any module.

use truelow_core::effect::Scope;
use truelow_core::ir::platform::{
    AddressSpace, Arithmetic, Calls, ExtraNans, Intrinsic, Linking, Memory, Platform, Stack, System, Threads,
};
use truelow_core::types::Space;
use truelow_core::variable::StateSpace;

pub const FLAT: AddressSpace = AddressSpace {
    number: 0,
    memories: &[Space::Flat],
    address_bits: u32::MAX,
    state_space: StateSpace::Global,
    is_constant: false,
    holds_copies: false,
    padding: 0,
};
pub const GLOBAL: AddressSpace =
    AddressSpace { number: 1, memories: &[Space::Global, Space::Global32], holds_copies: true, ..FLAT };
pub const LOCAL: AddressSpace =
    AddressSpace { number: 3, memories: &[Space::Local], state_space: StateSpace::Shared, ..FLAT };
pub const CONSTANT: AddressSpace =
    AddressSpace { number: 4, state_space: StateSpace::Const, is_constant: true, ..GLOBAL };

/// Private objects fill whole dwords.
pub const PRIVATE: AddressSpace =
    AddressSpace { number: 5, memories: &[Space::Private], state_space: StateSpace::Local, padding: 3, ..FLAT };
pub const PRIVATE_STACK: Stack = Stack { space: Some(5), pointer_width: 32, base: "private_base", least_alignment: 4 };

/// LLVM's default, except for local and private pointers.
pub const LAYOUT: &str = "p3:32:32-p5:32:32";

#[rustfmt::skip]
const SCOPES: &[(&str, Scope)] = &[
    ("wavefront", Scope::Block), ("workgroup", Scope::Block), ("agent", Scope::Device),
    ("singlethread-one-as", Scope::Thread), ("wavefront-one-as", Scope::Block), ("workgroup-one-as", Scope::Block),
    ("agent-one-as", Scope::Device), ("one-as", Scope::System),
];

fn intrinsic(stem: &str) -> Option<Intrinsic> {
    (stem == "llvm.amdgcn.s.barrier").then_some(Intrinsic::Barrier)
}

pub const PLATFORM: Platform = Platform {
    is_linked: false,
    layout: None,
    short_pointer_spaces: &[],
    extra_nans: ExtraNans::Unknown,
    system: System { has_known_convention: false, is_darwin: false, foreign_kernel: None },
    memory: Memory {
        spaces: &[FLAT, GLOBAL, LOCAL, CONSTANT, PRIVATE],
        generic: None,
        apertures: &[],
        has_loader: false,
        has_symbols: false,
        stacks: &[PRIVATE_STACK],
        copies_words: false,
    },
    calls: Calls {
        kernel_convention: "amdgpu_kernel",
        has_calls: false,
        has_inline_assembly: false,
        conventions: &[],
        passes_in_memory: false,
        may_return_in_memory: false,
        intrinsic,
    },
    threads: Threads { has_ordered_effects: false, has_fences: false, scopes: SCOPES, annotations: None },
    arithmetic: Arithmetic {
        contracts: false,
        keeps_vectors: false,
        paired: &[],
        reduces_by_halves: false,
        sums_bytes_by_eight: false,
        tests_truths_as_bits: false,
    },
    // On a GPU clang gives a comdat to each instance of a template, and a file is linked alone.
    linking: Linking {
        keeps_every_symbol: false,
        resolves_comdats: false,
        places_shared_variables: true,
        large_alignment: 1,
    },
};
