//! The wave on which GCN's `step` runs on terms: what each instruction does to the two lanes that are followed.

use super::wave::{IDLE_STACK, Lane, MaskBits, OTHER_LANES, Wave};
use crate::code::Unsupported;
use crate::evaluator::Evaluator;
use crate::exec::symbolic::state::Cell;
use crate::gcn::EXEC;
use crate::gcn::convention::LANE_BITS;
use crate::gcn::format::Unit;
use crate::gcn::parse::computation::{Approach, Computation, Rest};
use crate::gcn::parse::encoding::has_no_vector_address;
use crate::gcn::parse::statement::{Statement, pair};
use crate::gcn::step::{self, memory_for, results, source, sources, step};
use crate::gcn::tokens::register_name;
use crate::instruction::{Instruction, Operand};
use smallvec::{SmallVec, smallvec};
use truelow_core::operation::Operation;
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::{Space, Type};

const UPPER_HALF: &str = "a 16-bit result clears the upper half of its register, but GFX9's VOP3 instructions keep it";
const NOT_FLAT: &str =
    "a generic pointer may point into local or private memory, where only FLAT instructions follow it";

type Results = SmallVec<[Term; 2]>;

pub struct Executor<'t> {
    pub wave: Wave<'t>,
    /// The source has generic pointers, and so no others.
    pub has_flat: bool,
}

fn space_of(op: &Operation) -> Option<Space> {
    match op.parameters[op.memory.as_ref()?.parameter].ty {
        Type::Memory(space) => Some(space),
        _ => None,
    }
}

impl Executor<'_> {
    fn show(&mut self, operand: Operand, ty: Type, value: Term) {
        let (registers, state) = (operand.registers(), &mut self.wave.state);
        let ty = if state.terms.width(value) == ty.width() { ty } else { Type::I32 };
        state.show(register_name(registers.start, registers.len() as u16), ty, value);
    }

    /// The same logic on the lanes' bits, where a scalar instruction has such a definition.
    fn mask_logic(&mut self, instruction: &Instruction) -> Result<Option<MaskBits>, String> {
        let twin = crate::gpu_definitions().instruction(&instruction.spelled().mnemonic);
        let Some(twin) = twin.filter(|it| it.result() == Type::Mask) else { return Ok(None) };
        let masks = || sources(instruction).map(|(it, ty)| (it, if ty == Type::Scc { ty } else { Type::Mask }));
        let [own, idle] = [self.wave.own, self.wave.idle].map(|lane| {
            let bits = masks().map(|(operand, ty)| source(self, lane, operand, ty, Approach::default()));
            let bits = bits.collect::<Result<Results, String>>()?;
            self.apply(&twin, &bits)
        });
        let is_uniform = masks().all(|(operand, ty)| self.wave.is_uniform(operand, ty));
        Ok(Some(MaskBits { own: own?[0], idle: idle?[0], is_uniform }))
    }

    /// It ignores EXEC. Each lane that was active on entry answers for it where that lane is active, so one must be.
    fn scalar_load(&mut self, statement: &Statement) -> Result<(), String> {
        self.check_access(Unit::ScalarMemory, Space::Constant);
        let (exec, active) = (self.wave.words(self.wave.own, pair(EXEC)), self.wave.mask_bits(pair(EXEC)).own);
        let terms = &mut *self.wave.state.terms;
        let (left, zero) = (terms.and(&exec, &self.wave.exec_on_entry), terms.number(64, 0));
        let (is_empty, is_inactive) = (terms.equal(&left, &zero), terms.not(&active));
        let is_for_none = terms.and(&is_empty, &is_inactive);
        self.wave.state.doubt("a scalar load for no lane", is_for_none);
        self.wave.state.active = active;
        let start = self.wave.state.run.accesses.len();
        step(self, statement)?;
        let (line, run) = (self.wave.state.line, &mut self.wave.state.run);
        run.cached.extend(run.accesses[start..].iter().map(|access| (line, access.clone())));
        Ok(())
    }

    /// The offset in the function's own stack that an instruction reaches in every lane, if it does.
    fn stack_offset(&mut self, computation: &Computation) -> Result<Option<u32>, String> {
        let instruction = &computation.instruction;
        let [.., (stack, _), (offset, _)] = instruction.sources[..] else { return Ok(None) };
        if !has_no_vector_address(computation.row()) {
            return Ok(None);
        }
        let [stack, offset] = [stack, offset].map(|it| source(self, self.wave.own, it, Type::I32, Approach::default()));
        let wave = &mut self.wave;
        let shift = wave.state.terms.number(32, LANE_BITS.into());
        let base = wave.state.terms.binary(Prim::LShr, &stack?, &shift);
        let address = wave.state.terms.binary(Prim::Add, &base, &offset?);
        Ok(match wave.state.locate(Some(Space::Private), address)?.as_ref().map(|place| &place.offsets[..]) {
            Some(&[(offset, _)]) => u32::try_from(offset).ok(),
            _ => None,
        })
    }

    /// The idle lane may only keep registers on the function's own stack.
    fn idle_access(&mut self, computation: &Computation, active: Term) -> Result<Results, String> {
        let (instruction, offset) = (&computation.instruction, self.stack_offset(computation)?);
        let (wave, is_store) = (&mut self.wave, instruction.results.is_empty());
        let is_dword = instruction.op.memory.as_ref().is_some_and(|used| used.bytes == 4);
        if let Some(offset) = offset.filter(|offset| is_dword && offset % 4 == 0) {
            let slot = Cell::Register(IDLE_STACK, offset);
            let old = wave.state.get(slot, 32);
            if !is_store {
                return Ok(smallvec![old]);
            }
            let value = wave.words(wave.idle, instruction.sources[0].0);
            let new = wave.state.terms.ite(&active, &value, &old);
            wave.state.set(slot, new);
            return Ok(Results::new());
        }
        let happens = wave.state.terms.and(&active, &wave.has_idle);
        // Registers that the function has not set may hold any address and value.
        if is_store && offset.is_none() && wave.idle_changes.is_empty() {
            wave.state.fault("a lane that was inactive on entry stores", happens);
        } else {
            wave.state.doubt("an access by a lane that was inactive on entry", happens);
        }
        Ok(instruction.results.iter().map(|it| wave.state.terms.fresh(32 * it.registers().len() as u32)).collect())
    }

    /// What an access needs beside its operands.
    fn check_access(&mut self, unit: Unit, space: Space) {
        let (own, state) = (self.wave.own, &mut self.wave.state);
        if self.has_flat && unit != Unit::Flat && !matches!(space, Space::Private | Space::Local) {
            let yes = state.terms.truth(true);
            state.fault(NOT_FLAT, yes);
        }
        if space == Space::Private {
            for register in 0..4 {
                let is_changed = state.is_changed(own.cell(register));
                state.doubt("an access through a changed scratch descriptor", is_changed);
            }
        }
    }

    /// A definition without a bound proves nothing.
    fn check_bound(&mut self, computation: &Computation) -> Result<(), String> {
        let (instruction, state) = (&computation.instruction, &mut self.wave.state);
        let op = &instruction.op;
        let unbounded = || format!("`{}`, whose results no manual bounds,", instruction.spelled().mnemonic);
        // The intended result of these is known, so a counterexample that has it still counts.
        if op.name.starts_with("v_fract") && op.is_undocumented() || op.name == "v_rcp_iflag_f32" {
            state.run.unbounded = Some(Unsupported { line: Some(state.line), construct: unbounded() });
        } else if op.is_undocumented() {
            return Err(unbounded());
        }
        Ok(())
    }

    /// Gives the condition of a branch.
    pub fn execute(&mut self, statement: &Statement) -> Result<Option<Term>, String> {
        if let Statement::Compute(computation) = statement {
            self.check_bound(computation)?;
            if computation.row().unit == Unit::ScalarMemory {
                return self.scalar_load(statement).map(|()| None);
            }
        }
        step(self, statement)
    }
}

impl Evaluator for Executor<'_> {
    type Domain = Terms;

    fn domain(&mut self) -> &mut Terms {
        self.wave.state.terms
    }

    fn apply(&mut self, op: &Operation, args: &[Term]) -> Result<Results, String> {
        self.wave.state.apply(op, args, |space| memory_for(space, self.has_flat))
    }
}

impl<'t> step::Wave for Executor<'t> {
    type Lane = Lane;
    type Mask = (Term, MaskBits);

    fn lanes(&self) -> impl Iterator<Item = Lane> + use<'t> {
        [self.wave.own, self.wave.idle].into_iter()
    }

    fn words(&mut self, lane: Lane, operand: Operand) -> Term {
        self.wave.words(lane, operand)
    }

    fn lane_bit(&mut self, lane: Lane, mask: Operand) -> Term {
        self.wave.lane_bit(lane, mask)
    }

    fn widened(&mut self, half: Term, _: &Term) -> Term {
        self.wave.state.assume(UPPER_HALF);
        self.wave.state.terms.zero_extend(&half, 32)
    }

    fn mask(&mut self, operand: Operand) -> Self::Mask {
        (self.wave.words(self.wave.own, operand), self.wave.mask_bits(operand))
    }

    fn set_mask(&mut self, operand: Operand, (words, bits): Self::Mask) {
        self.wave.write_scalar(operand, words, Some(bits));
    }

    fn write_word(&mut self, register: u16, word: Term) {
        self.wave.write_scalar(Operand::register(register), word, None);
    }

    fn write_results(&mut self, instruction: &Instruction, results: Results) -> Result<(), String> {
        let bits = self.mask_logic(instruction)?;
        for ((operand, ty), value) in instruction.results.iter().zip(&instruction.op.results).zip(results) {
            self.wave.write_scalar(*operand, value, bits);
            match bits {
                Some(bits) if ty.width() == 64 => self.show(*operand, Type::I1, bits.own),
                _ => self.show(*operand, *ty, value),
            }
        }
        Ok(())
    }

    fn write_in_lane(&mut self, lane: Lane, operand: Operand, value: &Term, happens: &Term) {
        self.wave.write_in_lane(lane, operand, *value, *happens);
    }

    fn change_in_other_lanes(&mut self, operand: Operand) {
        self.wave.overwrite(operand, false);
    }

    fn in_each_lane(&mut self, computation: &Computation) -> Result<(), String> {
        let Computation { instruction, passes, rest, .. } = computation;
        let (own, idle, active) = (self.wave.own, self.wave.idle, self.wave.mask_bits(pair(EXEC)));
        let space = space_of(&instruction.op);
        // At one address each lane has private memory of its own.
        let is_private = space == Some(Space::Private) || space.is_some() && self.has_flat;
        let keeps_old = *rest == Rest::Kept && passes.len() == 1 && passes[0].result.is_some();
        let is_uniform = !is_private
            && self.wave.has_first_lanes()
            && sources(instruction).all(|(operand, ty)| self.wave.is_uniform(operand, ty));
        let idle_results = if self.wave.state.is_false(active.idle) {
            None
        } else if space.is_some() {
            Some(self.idle_access(computation, active.idle)?)
        } else {
            Some(results(self, idle, computation)?)
        };
        self.wave.state.active = active.own;
        if let Some(space) = space {
            self.check_access(computation.row().unit, space);
        }
        let values = results(self, own, computation)?;
        for (index, (operand, ty)) in instruction.results.iter().zip(&instruction.op.results).enumerate() {
            let idle_value = idle_results.as_ref().map(|values| values[index]);
            if *ty == Type::Mask {
                let holds = MaskBits { own: values[index], idle: idle_value.unwrap_or(active.idle), is_uniform };
                self.wave.write_mask(*operand, holds);
            } else {
                self.wave.write_in_lane(own, *operand, values[index], active.own);
                if let Some(value) = idle_value {
                    self.wave.write_in_lane(idle, *operand, value, active.idle);
                }
                self.wave.overwrite(*operand, is_uniform && !keeps_old);
            }
            self.show(*operand, *ty, values[index]);
        }
        Ok(())
    }

    fn read_first_lane(&mut self, instruction: &Instruction) {
        let (wave, from) = (&mut self.wave, instruction.sources[0].0);
        let mut value = wave.words(wave.own, from);
        if !(wave.has_first_lanes() && wave.is_uniform(from, Type::I32)) {
            let (first, active) = (wave.state.terms.fresh(32), wave.lane_bit(wave.own, pair(EXEC)));
            let is_own = wave.state.terms.equal(&first, &value);
            let is_possible = wave.state.terms.and(&is_own, &active);
            wave.state.note_guess(OTHER_LANES, first, is_possible);
            value = first;
        }
        wave.write_scalar(instruction.results[0], value, None);
        self.show(instruction.results[0], Type::I32, value);
    }

    fn read_lane(&mut self, register: u16, index: u8) -> Option<Term> {
        self.wave.read_lane(register, index)
    }

    fn write_lane(&mut self, register: u16, index: u8, word: Term) {
        self.wave.write_lane(register, index, word);
    }
}
