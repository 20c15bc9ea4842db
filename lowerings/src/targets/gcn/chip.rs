//! GCN's registers and hooks.

use super::emit::Emitter;
use super::forms::{self, SCALARS, VECTORS};
use super::moves::{Moves, built_in};
use crate::check::MoveKind;
use crate::error::CompileError;
use crate::machine::{Allocation, Bank, Kind, Location, Overflow, VRegInfo};
use crate::regalloc::{Constraints, Registers};
use crate::targets::amdgpu::{Chip, Emitted, Job, Selected};
use std::sync::Arc;
use truelow_core::function::Function;
use truelow_core::lang::Definitions;
use truelow_core::operation::Operation;
use truelow_semantics::gcn::assembly::Text;
use truelow_semantics::gcn::convention::{OUTGOING, STACK_POINTER, is_scratch, may_clobber};
use truelow_semantics::gcn::hazards::Timing;
use truelow_semantics::gcn::operands::Limits;
use truelow_semantics::gcn::reader::Reader;
use truelow_semantics::gcn::{M0, REGISTERS, SCC, V0, VCC, format};
use truelow_semantics::instruction::{Instruction, spelling};
use truelow_semantics::target::Target;

/// The definitions of the instructions that trusted tables give.
const TABLE_FILES: [&str; 3] = ["gcn/atomics", "gcn/lanes", "gcn/matrix"];

pub struct Gcn {
    limits: Limits,
    pub timing: Timing,
    pub reader: Reader,
    moves: Moves,
    branch_test: Arc<Operation>,
    table_moves: [Arc<Operation>; 2],
}

impl Gcn {
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        Self {
            limits: Limits::of(target),
            timing: Timing::of(target),
            reader: Reader::new(definitions, target),
            moves: Moves::new(definitions, target),
            branch_test: built_in(definitions, "s_and_b64"),
            table_moves: ["v_readfirstlane_b32", "v_mov_b32"].map(|name| built_in(definitions, name)),
        }
    }
}

impl Chip for Gcn {
    fn register_count(&self) -> u16 {
        REGISTERS
    }

    fn banks(&self) -> [Bank; 4] {
        let vector = Bank {
            name: "vector",
            class: VECTORS,
            width: 1,
            pair_step: self.limits.tuple_step,
            overflow: Overflow::Stack,
        };
        let scalar =
            Bank { name: "scalar", class: SCALARS, width: 1, pair_step: 2, overflow: Overflow::Into(Kind::Vector) };
        [vector, scalar, Bank { class: forms::masks(self.limits), width: self.limits.mask_words, ..scalar }, Bank::NONE]
    }

    fn first_vector(&self) -> Option<u16> {
        Some(V0)
    }

    fn may_write(&self, function: &Function, has_calls: bool, register: u16) -> bool {
        let exists =
            register < self.limits.usable_scalars() || register >= V0 || [VCC, VCC + 1, M0, SCC].contains(&register);
        // What outlasts a call is worth saving.
        let is_saved = has_calls && !function.is_kernel() && register > STACK_POINTER;
        exists && (is_saved || may_clobber(function, self.limits, register))
    }

    fn branch_test(&self) -> Option<&Arc<Operation>> {
        Some(&self.branch_test)
    }

    fn table_instruction(&self, name: &str) -> Option<&Arc<Operation>> {
        let is_listed = |(file, op): &(&str, &Arc<Operation>)| {
            TABLE_FILES.iter().any(|listed| file.contains(listed)) && spelling(op, &self.moves.target).is_some()
        };
        let listed = || truelow_semantics::gpu_definitions().instructions_named(name).find(is_listed).map(|(_, op)| op);
        self.table_moves.iter().find(|op| op.name == name).or_else(listed)
    }

    fn may_hold_lanes(&self, function: &Function, has_calls: bool, register: u16) -> bool {
        let is_safe = if has_calls { register > OUTGOING } else { is_scratch(function, register) };
        register < self.limits.usable_scalars() && is_safe
    }

    fn constraints(&self, selected: &Selected<'_>, registers: &Registers<'_>) -> Constraints {
        let (_, spelled) = spelling(selected.op, &self.moves.target).expect("rules use the target's instructions");
        forms::choose(selected, format::row(spelled), self.limits, registers)
    }

    fn copy(&self, value: &VRegInfo, from: Location, to: Location, spare: u16, emit: &mut dyn FnMut(Instruction)) {
        self.moves.copy(value, from, to, spare, emit);
    }

    fn move_kind(&self, op: &Operation) -> Option<MoveKind> {
        self.moves.kind(op)
    }

    fn show(&self, instruction: &Instruction) -> String {
        Text(instruction).to_string()
    }

    fn emit(&self, job: &Job<'_>, allocation: Allocation<Instruction>) -> Result<Emitted, CompileError> {
        Emitter { job, moves: &self.moves, timing: &self.timing, reader: &self.reader }.emit(allocation)
    }
}
