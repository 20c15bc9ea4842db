//! The passes before selection, which serve every target.

pub mod atomics;
pub mod cfg;
pub mod conditions;
pub mod converge;
pub mod import;
pub mod liveness;
pub mod lowered;
pub mod maker;
pub mod order;
pub mod packed;
pub mod print;
pub mod rewrite;
pub mod tail_calls;
