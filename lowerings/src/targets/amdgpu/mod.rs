//! What GCN and R600 share: the lowering of their conventions, and the way from rules to allocated code.

mod abi;
mod accesses;
mod addresses;
mod backend;
mod calls;
mod chip;
mod cross_lane;
mod divergence;
mod effects;
mod encoder;
mod frontier;
mod hoist;
mod link;
mod matrix;
mod mixed;
mod ordered;
mod packed;
mod priority;
mod private;
mod shared;
mod wave;

pub use backend::AmdgpuBackend;
pub use calls::preserved_by;
pub use chip::{Chip, Job, Selected, constant_operand};
pub use link::{Emitted, Kernel, Known, Needs, Total};
