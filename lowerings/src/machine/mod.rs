//! A function as instructions, on any target: before allocation on virtual registers, and after it as lines of code.

mod allocation;
mod builder;
mod dead;
mod dominators;
mod function;
pub mod lanes;
mod opcodes;
mod print;
pub mod x86;

pub use allocation::{Allocation, Bank, Line, Location, Overflow, RegClass, RegisterFile};
pub use builder::Builder;
pub use dead::{Liveness, find_live, remove_dead_params};
pub use dominators::Dominators;
pub use function::{
    Anchor, Constant, InstId, Kind, MachineBlock, MachineFunction, MachineInst, Opcode, Operand, Origin, Schedule,
    Tuple, VReg, VRegInfo,
};
pub use opcodes::WordOpcode;
pub use print::{show_allocation, show_function};
