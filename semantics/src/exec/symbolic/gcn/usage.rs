//! What one line of code does, as far as timing goes.

use super::read::Read;
use crate::gcn::caches::writes_back;
use crate::gcn::convention::STACK_POINTER;
use crate::gcn::footprint::RegisterList;
use crate::gcn::format::{self, Unit};
use crate::gcn::hazards::Timing;
use crate::gcn::operands::{Generation, Limits};
use crate::gcn::parse::action::Action;
use crate::gcn::parse::computation::{Computation, Field};
use crate::gcn::parse::statement::{RETURN_ADDRESS, Statement, TESTS};
use crate::gcn::waits::{Counts, STORES, VECTOR_MEMORY, Wait};
use crate::gcn::{EXEC, NULL};
use crate::instruction::Instruction;

#[derive(Default)]
pub struct Usage<'a> {
    /// Of an instruction that computes or moves something.
    pub unit: Option<Unit>,
    pub instruction: Option<&'a Instruction>,
    pub reads: RegisterList,
    pub writes: RegisterList,
    /// What a store writes to memory.
    pub data: RegisterList,
    /// The counters that it is on, and whether it ends in order with the others there that do.
    pub counters: (&'static [usize], bool),
    pub waits: Counts,
    pub wait_states: u8,
    /// It reads or writes only a part of some register.
    pub is_partial: bool,
    /// Its result is moved within its register.
    pub shifts_result: bool,
}

impl<'a> Usage<'a> {
    /// Without `has_flat`, a FLAT access is proven to be to global memory.
    pub fn of(read: &'a Read<'_>, rules: &Timing, limits: Limits, has_flat: bool) -> Self {
        let mut usage = Self { wait_states: 1, ..Self::default() };
        if let Some(mut footprint) = read.action.footprint() {
            (usage.unit, usage.instruction) = (Some(footprint.unit), footprint.instruction);
            usage.data.extend(footprint.stored());
            if footprint.unit == Unit::Flat && !has_flat {
                footprint.unit = Unit::VectorMemory;
            }
            usage.counters = rules.counters(&footprint);
            (usage.reads, usage.writes) = (footprint.reads, footprint.writes);
        }
        match &read.action {
            Action::Step(Statement::Compute(computation)) => usage.compute(computation),
            Action::Step(Statement::Idle(states)) => usage.wait_states = *states,
            Action::Step(Statement::Branch(test)) => {
                usage.reads.extend(TESTS[*test].1.registers().take(limits.mask_words.into()))
            }
            Action::Step(Statement::Return) => usage.reads.extend(RETURN_ADDRESS.registers()),
            Action::Step(Statement::Wait(limits)) => usage.waits = Wait::Joint(*limits).counts(),
            // A callee starts by waiting for all but stores, and counts on no load going to the stack's registers.
            Action::Transfer { to: Some(_), .. } => {
                usage.waits = std::array::from_fn(|counter| (counter != STORES).then_some(0));
                usage.reads.extend(RETURN_ADDRESS.registers().chain([STACK_POINTER]));
            }
            Action::Wait(wait) => usage.waits = wait.counts(),
            Action::Cache(text) if writes_back(text) && rules.store_counter() == STORES => {
                usage.counters = (&[STORES], false)
            }
            Action::Cache(text) if writes_back(text) || rules.generation == Generation::Gfx12 => {
                usage.counters = (&[VECTOR_MEMORY], rules.generation == Generation::Gfx12);
            }
            _ => {}
        }
        if usage.instruction.is_some() && !matches!(usage.unit, Some(Unit::Scalar | Unit::ScalarMemory)) {
            usage.reads.extend(limits.mask(EXEC).registers());
        }
        usage.reads.retain(|register| *register & !1 != NULL);
        usage.writes.retain(|register| *register & !1 != NULL);
        usage
    }

    fn compute(&mut self, computation: &Computation) {
        let (instruction, row) = (&computation.instruction, format::row(computation.instruction.spelled()));
        if row.name() == "scratch" {
            self.reads.extend(0..4);
        }
        // A load into one half does not wait for the other.
        if let Some(tied) = row.tied.filter(|_| instruction.op.memory.is_some()) {
            let others = instruction.sources.iter().enumerate().filter(|(index, _)| *index != tied);
            self.reads = others.flat_map(|(_, (operand, _))| operand.registers()).collect();
            self.is_partial = true;
        }
        self.is_partial |= computation.names_halves;
        let is_moved =
            |field: Field| field.low > 0 || computation.coding == crate::gcn::parse::computation::Coding::Sdwa;
        self.shifts_result = matches!(&computation.passes[..], [only] if only.result.is_some_and(is_moved));
    }

    pub fn touched(&self) -> impl Iterator<Item = u16> {
        self.reads.iter().chain(&self.writes).copied()
    }
}
