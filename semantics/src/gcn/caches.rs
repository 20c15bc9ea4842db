//! What an ordered access or a fence asks of the caches. Source: the memory models in LLVM's AMDGPU user guide. On CDNA a
//! work-group is taken not to be split between compute units; on RDNA it may be.

use super::operands::{Generation, Limits};
use crate::instruction::Coherence;
use crate::target::Target;
use truelow_core::effect::Scope;

/// How each is written, the longest first.
pub const SUFFIXES: [(Coherence, &str); 9] = [
    (Coherence::System, " sc0 sc1"),
    (Coherence::Group, " sc0"),
    (Coherence::Device, " sc1"),
    (Coherence::GlobalAndArray, " glc dlc"),
    (Coherence::Global, " glc"),
    (Coherence::Array, " dlc"),
    (Coherence::Scope(1), " scope:SCOPE_SE"),
    (Coherence::Scope(2), " scope:SCOPE_DEV"),
    (Coherence::Scope(3), " scope:SCOPE_SYS"),
];

/// The instructions that empty a cache or write it back.
pub const OPERATIONS: [&str; 13] = [
    "buffer_wbinvl1",
    "buffer_invl2",
    "buffer_inv sc1",
    "buffer_inv sc0 sc1",
    "buffer_wbl2",
    "buffer_wbl2 sc1",
    "buffer_wbl2 sc0 sc1",
    "buffer_gl0_inv",
    "buffer_gl1_inv",
    "global_inv scope:SCOPE_SE",
    "global_inv scope:SCOPE_DEV",
    "global_inv scope:SCOPE_SYS",
    "global_wb scope:SCOPE_SYS",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    Update,
}

/// `scope` is none for an access that is only volatile.
pub fn coherence(target: &Target, access: Access, scope: Option<Scope>, is_volatile: bool) -> Coherence {
    let reach = if is_volatile && access != Access::Update { Scope::System } else { scope.unwrap_or(Scope::Thread) };
    let generation = Limits::of(target).generation;
    match (generation, access, reach) {
        (_, _, Scope::Thread) => Coherence::None,
        (Generation::Gfx12, _, Scope::Block) => Coherence::Scope(1),
        (Generation::Gfx12, _, Scope::System) => Coherence::Scope(3),
        (Generation::Gfx12, ..) => Coherence::Scope(2),
        (Generation::Gfx11, Access::Store, _) if is_volatile => Coherence::Array,
        (Generation::Gfx11, Access::Load, _) if is_volatile => Coherence::GlobalAndArray,
        (Generation::Gfx11, Access::Load, _) | (Generation::Gfx10, Access::Load, Scope::Block) => Coherence::Global,
        (Generation::Gfx10, Access::Load, _) => Coherence::GlobalAndArray,
        _ if !target.has("gfx942") && access == Access::Load && reach > Scope::Block => Coherence::Global,
        _ if !target.has("gfx942") => Coherence::None,
        // On an update, sc0 asks for the old value, and its format has that.
        (_, Access::Update, Scope::System) => Coherence::Device,
        (_, Access::Update, _) => Coherence::None,
        (_, _, Scope::System) => Coherence::System,
        (_, _, Scope::Cluster | Scope::Device) => Coherence::Device,
        (_, _, Scope::Block) => Coherence::Group,
    }
}

/// What makes earlier stores visible within `scope`, once they have ended. It must end too.
pub fn release(target: &Target, scope: Scope) -> Option<&'static str> {
    match scope {
        Scope::System if target.has("gfx12") => Some("global_wb scope:SCOPE_SYS"),
        Scope::System if target.has("gfx942") => Some("buffer_wbl2 sc0 sc1"),
        Scope::System if target.has("gfx90a") => Some("buffer_wbl2"),
        _ if scope > Scope::Block && target.has("gfx942") => Some("buffer_wbl2 sc1"),
        _ => None,
    }
}

/// Whether one of [`OPERATIONS`] is on the counter of stores until it has ended.
pub fn writes_back(operation: &str) -> bool {
    operation.starts_with("buffer_wbl2") || operation.starts_with("global_wb")
}

/// What keeps later loads from finding stale data.
pub fn acquire(target: &Target, scope: Scope) -> &'static [&'static str] {
    match scope {
        Scope::Thread => &[],
        Scope::Block if target.has("gfx12") => &["global_inv scope:SCOPE_SE"],
        Scope::System if target.has("gfx12") => &["global_inv scope:SCOPE_SYS"],
        _ if target.has("gfx12") => &["global_inv scope:SCOPE_DEV"],
        Scope::Block if target.has("gfx10") => &["buffer_gl0_inv"],
        _ if target.has("gfx10") => &["buffer_gl1_inv", "buffer_gl0_inv"],
        Scope::Block => &[],
        Scope::System if target.has("gfx942") => &["buffer_inv sc0 sc1"],
        _ if target.has("gfx942") => &["buffer_inv sc1"],
        Scope::System if target.has("gfx90a") => &["buffer_invl2", "buffer_wbinvl1"],
        _ => &["buffer_wbinvl1"],
    }
}

/// An instruction's text without its coherence. An update keeps the bit that asks for the old value.
pub fn split_coherence(text: &str, is_update: bool) -> (&str, Coherence) {
    let is_possible = |(coherence, _): &&(Coherence, &str)| {
        !is_update || matches!(coherence, Coherence::Device | Coherence::Scope(_))
    };
    let split = |(coherence, suffix): &(Coherence, &str)| Some((text.strip_suffix(suffix)?, *coherence));
    SUFFIXES.iter().filter(is_possible).find_map(split).unwrap_or((text, Coherence::None))
}
