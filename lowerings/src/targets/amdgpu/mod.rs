//! What GCN and R600 share: the lowering of their conventions, and the way from rules to allocated code.

mod abi;
mod backend;
mod chip;
mod cross_lane;
mod divergence;
mod effects;
mod encoder;
mod frontier;
mod ordered;
mod priority;
mod shared;
mod wave;

pub use backend::AmdgpuBackend;
pub use chip::{Chip, Job, Selected, constant_operand};
