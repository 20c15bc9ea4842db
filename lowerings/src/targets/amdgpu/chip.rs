//! What differs between GCN and R600.

use super::calls::CallSite;
use super::link::Emitted;
use crate::check::MoveKind;
use crate::error::CompileError;
use crate::machine::{Allocation, Bank, InstId, Location, MachineFunction, Operand, VRegInfo, WordOpcode};
use crate::regalloc::{Constraints, Registers};
use std::collections::BTreeMap;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use truelow_core::effect::Order;
use truelow_core::function::Function;
use truelow_core::operation::Operation;
use truelow_core::types::Type;
use truelow_semantics::call_layout::CallLayout;
use truelow_semantics::instruction::{Instruction, ResultModifiers};

pub type Machine<'a> = MachineFunction<'a, WordOpcode<'a>>;

/// A selected instruction.
pub struct Selected<'a> {
    pub machine: &'a Machine<'a>,
    pub op: &'a Arc<Operation>,
    pub modifiers: ResultModifiers,
    /// One for each of the operation's parameters.
    pub sources: &'a [Operand],
}

/// A function on its way to text.
pub struct Job<'a> {
    pub function: &'a Function,
    pub layout: &'a CallLayout,
    pub machine: &'a Machine<'a>,
    /// The instructions that are volatile or atomic accesses.
    pub orders: &'a BTreeMap<InstId, Order>,
    pub calls: &'a BTreeMap<InstId, CallSite>,
    pub explain: bool,
    /// Bytes are to be made, and no text.
    pub wants_code: bool,
}

pub trait Chip: Send + Sync + UnwindSafe + RefUnwindSafe {
    fn register_count(&self) -> u16;

    fn banks(&self) -> [Bank; 4];

    /// The first vector register, on a chip that has scalar ones too.
    fn first_vector(&self) -> Option<u16>;

    /// Whether `function` may change this register. If it has calls, its prologue saves what it must.
    fn may_write(&self, function: &Function, has_calls: bool, register: u16) -> bool;

    /// The instruction that sets SCC if a mask is set in an active lane, on a chip that can branch.
    fn branch_test(&self) -> Option<&Arc<Operation>>;

    /// The instruction of this name, among those that effects are written with, if the chip has it.
    fn table_instruction(&self, _name: &str) -> Option<&Arc<Operation>> {
        None
    }

    /// Whether `function` may keep waiting lanes in this register, if its code leaves that alone.
    fn may_hold_lanes(&self, _: &Function, _has_calls: bool, _register: u16) -> bool {
        false
    }

    fn constraints(&self, selected: &Selected<'_>, registers: &Registers<'_>) -> Constraints;

    /// A copy as the allocator asks for it. It may set the register `spare`.
    fn copy(&self, value: &VRegInfo, from: Location, to: Location, spare: u16, emit: &mut dyn FnMut(Instruction));

    /// What `op` does where the allocator has added it.
    fn move_kind(&self, op: &Operation) -> Option<MoveKind>;

    fn show(&self, instruction: &Instruction) -> String;

    /// The function's text, which has been read back and checked.
    fn emit(&self, job: &Job<'_>, allocation: Allocation<Instruction>) -> Result<Emitted, CompileError>;
}

/// The value of `source` as an operand of type `ty`, if it is a constant of up to 64 bits.
pub fn constant_operand(machine: &Machine<'_>, source: &Operand, ty: Type) -> Option<u64> {
    let bits = machine.constant_words(source.registers())?;
    Some(if ty == Type::Mask { bits << 32 | bits } else { bits })
}

impl Job<'_> {
    pub fn comment(&self, id: InstId) -> Option<&str> {
        self.machine[id].origin.explanation().filter(|_| self.explain)
    }
}
