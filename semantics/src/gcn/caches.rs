//! What an ordered access or a fence asks of the caches. Source: the memory models in LLVM's AMDGPU user guide, for
//! work-groups that are not split between compute units.

use crate::instruction::Coherence;
use crate::target::Target;
use truelow_core::effect::Scope;

/// How each is written, the longest first. Before gfx942 there is only `glc`.
pub const SUFFIXES: [(Coherence, &str); 4] = [
    (Coherence::System, " sc0 sc1"),
    (Coherence::Group, " sc0"),
    (Coherence::Device, " sc1"),
    (Coherence::Global, " glc"),
];

/// The instructions that empty a cache or write it back.
pub const OPERATIONS: [&str; 7] = [
    "buffer_wbinvl1",
    "buffer_invl2",
    "buffer_inv sc1",
    "buffer_inv sc0 sc1",
    "buffer_wbl2",
    "buffer_wbl2 sc1",
    "buffer_wbl2 sc0 sc1",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    Update,
}

/// `scope` is none for an access that is only volatile.
pub fn coherence(target: &Target, access: Access, scope: Option<Scope>, is_volatile: bool) -> Coherence {
    if !target.has("gfx942") {
        let is_past_cache = access == Access::Load && (is_volatile || scope > Some(Scope::Block));
        return if is_past_cache { Coherence::Global } else { Coherence::None };
    }
    match (access, scope) {
        // On an update, sc0 asks for the old value, and its format has that.
        (Access::Update, Some(Scope::System)) => Coherence::Device,
        (Access::Update, _) => Coherence::None,
        _ if is_volatile => Coherence::System,
        (_, Some(Scope::System)) => Coherence::System,
        (_, Some(Scope::Cluster | Scope::Device)) => Coherence::Device,
        (_, Some(Scope::Block)) => Coherence::Group,
        _ => Coherence::None,
    }
}

/// What makes earlier stores visible within `scope`, once they have ended. It must end too.
pub fn release(target: &Target, scope: Scope) -> Option<&'static str> {
    match scope {
        Scope::System if target.has("gfx942") => Some("buffer_wbl2 sc0 sc1"),
        Scope::System if target.has("gfx90a") => Some("buffer_wbl2"),
        _ if scope > Scope::Block && target.has("gfx942") => Some("buffer_wbl2 sc1"),
        _ => None,
    }
}

/// What keeps later loads from finding stale data.
pub fn acquire(target: &Target, scope: Scope) -> &'static [&'static str] {
    match scope {
        _ if scope <= Scope::Block => &[],
        Scope::System if target.has("gfx942") => &["buffer_inv sc0 sc1"],
        _ if target.has("gfx942") => &["buffer_inv sc1"],
        Scope::System if target.has("gfx90a") => &["buffer_invl2", "buffer_wbinvl1"],
        _ => &["buffer_wbinvl1"],
    }
}

/// An instruction's text without its coherence.
pub fn split_coherence(text: &str) -> (&str, Coherence) {
    let split = |(coherence, suffix): &(Coherence, &str)| Some((text.strip_suffix(suffix)?, *coherence));
    SUFFIXES.iter().find_map(split).unwrap_or((text, Coherence::None))
}
