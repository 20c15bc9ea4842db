//! The wave on which GCN's `step` runs on terms: what each instruction does to the two lanes that are followed.

use super::access::Memories;
use super::quotients::Quotients;
use super::read::{Read, spoils_source};
use super::wave::{Lane, MaskBits, OTHER_LANES, Wave};
use crate::code::Unsupported;
use crate::evaluator::Evaluator;
use crate::gcn::convention::APERTURES;
use crate::gcn::parse::action::Action;
use crate::gcn::parse::computation::{Approach, Computation};
use crate::gcn::parse::statement::{Statement, TESTS, pair};
use crate::gcn::step::{self, results, source, sources, step};
use crate::gcn::tokens::register_name;
use crate::instruction::{Instruction, Operand};
use crate::launch::call_of;
use crate::listing::first_word;
use smallvec::SmallVec;
use truelow_core::float::{FloatOp, Rounding};
use truelow_core::mode::Denormals;
use truelow_core::operation::Operation;
use truelow_core::term::{Domain, Node, Prim, Term, Terms};
use truelow_core::types::Type;

const UPPER_HALF: &str = "a 16-bit result clears the upper half of its register, but GFX9's VOP3 instructions keep it";
const DIVISION: &str = "the sequence from `v_div_scale` to `v_div_fixup` divides with correct rounding";
const SPOILED: &str = "the upper half of a product that overwrites its own operand";
const UNBOUNDED: &str = "a difference that rests on an instruction whose results no manual bounds";

pub type Results = SmallVec<[Term; 2]>;

pub struct Executor<'t> {
    pub wave: Wave<'t>,
    pub memories: Memories,
    pub quotients: Quotients,
    /// The source asks for the first lane's value of something.
    pub reads_first_lane: bool,
}

/// A conversion's result as its number and its NaN, also where it is chosen or has its sign changed. Code may convert one
/// value several times, and arithmetic on each result is then the same term.
pub fn with_one_nan(terms: &mut Terms, result: Term) -> Term {
    let converted = |terms: &Terms, term: Term| match terms.as_prim(term)? {
        (prim @ Prim::Float(FloatOp::WithNan, _), &[number, nan]) => {
            matches!(terms.as_prim(number), Some((Prim::Float(FloatOp::Convert(..), _), _)))
                .then_some((prim, number, nan))
        }
        _ => None,
    };
    match terms.as_prim(result) {
        Some((Prim::Ite, &[condition, a, b]))
            if let [Some((prim, number, first)), Some((other, same, second))] =
                [a, b].map(|it| converted(terms, it))
                && (prim, number) == (other, same) =>
        {
            let nan = terms.ite(&condition, &first, &second);
            terms.binary(prim, &number, &nan)
        }
        Some((Prim::Float(sign @ (FloatOp::Neg | FloatOp::Abs), format), &[operand]))
            if let Some((prim, number, nan)) = converted(terms, operand)
                && prim == Prim::Float(FloatOp::WithNan, format)
                && let Some((
                    conversion @ Prim::Float(FloatOp::Convert(_, Rounding::NearestEven), from),
                    &[source],
                )) = terms.as_prim(number) =>
        {
            let (source, plain) =
                (terms.apply(Prim::Float(sign, from), &[source]), terms.constant(format.default_nan()));
            let (number, nan) = (terms.apply(conversion, &[source]), terms.binary(prim, &plain, &nan));
            let nan = terms.apply(Prim::Float(sign, format), &[nan]);
            terms.binary(prim, &number, &nan)
        }
        _ => result,
    }
}

impl Executor<'_> {
    pub fn show(&mut self, operand: Operand, ty: Type, value: Term) {
        let (registers, state) = (operand.registers(), &mut self.wave.state);
        let ty = if state.terms.width(value) == ty.width() { ty } else { Type::Int(state.terms.width(value)) };
        state.show(register_name(registers.start, registers.len() as u16), ty, value);
    }

    /// The same logic on the lanes' bits, where a scalar instruction has such a definition.
    fn mask_logic(&mut self, instruction: &Instruction) -> Result<Option<MaskBits>, String> {
        let stem =
            instruction.spelled().mnemonic.strip_suffix(if self.wave.limits.lanes() == 32 { "32" } else { "64" });
        let twin = stem.and_then(|stem| crate::gpu_definitions().instruction(&(stem.replace("_not1", "n2") + "64")));
        let Some(twin) = twin.filter(|it| it.result() == Type::Mask) else { return Ok(None) };
        let masks = || sources(instruction).map(|(it, ty)| (it, if ty == Type::Scc { ty } else { Type::Mask }));
        let [own, idle] = [self.wave.own, self.wave.idle].map(|lane| {
            let bits = masks().map(|(operand, ty)| source(self, lane, operand, ty, Approach::default()));
            let bits = bits.collect::<Result<Results, String>>()?;
            self.wave.state.apply(&twin, &bits, |space| space)
        });
        Ok(Some(MaskBits { own: own?[0], idle: idle?[0] }))
    }

    /// The upper word of the flat addresses of local or private memory.
    pub fn aperture(&mut self, name: &str) -> Term {
        let whole = self.wave.state.terms.call(&call_of(name).0, &[]);
        self.wave.state.terms.extract(&whole, 0, 32)
    }

    /// A definition without a bound is the same function on both sides, but its results show no fault.
    fn note_bound(&mut self, op: &Operation, results: &[Term]) {
        let state = &mut self.wave.state;
        // The intended result of these is known, so a counterexample that has it still counts.
        if op.name.starts_with("v_fract") && op.is_undocumented() || op.name == "v_rcp_iflag_f32" {
            let construct = format!("`{}`, whose results no manual bounds,", op.name);
            state.run.unbounded = Some(Unsupported { line: Some(state.line), construct });
        } else if op.is_undocumented() {
            let is_own = |it: &Term| matches!(state.terms.node(*it), Node::Call(function, _) if op.opaque_functions().any(|own| own == function));
            let calls: Vec<Term> = state.terms.reachable(results).into_iter().filter(is_own).collect();
            let no = state.terms.truth(false);
            calls.into_iter().for_each(|call| state.note_guess(UNBOUNDED, call, no));
        }
    }

    /// The sequence works only where denormals are kept.
    fn ends_division(&mut self, op: &Operation, args: &[Term]) -> bool {
        let state = &mut self.wave.state;
        let denormals = match &op.name[..] {
            "v_div_fixup_f32" => state.mode.single,
            "v_div_fixup_f64" => state.mode.other,
            _ => return false,
        };
        denormals == Denormals::KEPT
            && self.quotients.unfixed(state.terms, op.result(), [args[1], args[2]]) == Some(args[0])
    }

    /// Whether the mask that starts in this register has a bit set.
    pub fn is_any_set(&mut self, first: u16) -> Term {
        let mask = self.wave.limits.mask(first);
        let bits = self.wave.mask_bits(mask);
        self.wave.is_any_set(bits).unwrap_or_else(|| {
            let words = self.wave.words(self.wave.own, mask);
            let terms = &mut *self.wave.state.terms;
            let zero = terms.number(terms.width(words), 0);
            let is_empty = terms.equal(&words, &zero);
            // The lane's own bit is in the words too. Here no solver is needed to see it.
            terms.implies(&is_empty, &bits.own)
        })
    }

    /// In each active lane, all parts read their sources before any writes.
    fn together(&mut self, parts: &[Computation]) -> Result<(), String> {
        let (own, idle, active) = (self.wave.own, self.wave.idle, self.wave.mask_bits(self.wave.exec()));
        let exec = self.wave.words(own, self.wave.exec());
        let mut found = Vec::new();
        for part in parts {
            self.wave.state.active = self.wave.state.terms.truth(true);
            let idle_values = if self.wave.state.is_false(active.idle) {
                None
            } else if part.instruction.op.memory.is_some() {
                Some(self.idle_access(part, active.idle)?)
            } else {
                Some(results(self, idle, part)?)
            };
            self.wave.state.active = active.own;
            let mut values = results(self, own, part)?;
            if spoils_source(&part.instruction, self.wave.limits) {
                if idle_values.is_some() {
                    return Err(format!("`{}` with these operands", part.instruction.op.name));
                }
                let upper = self.wave.state.guess(SPOILED, 32);
                values[0] = self.wave.state.inserted(values[0], 32, upper);
            }
            found.push((values, idle_values));
        }
        for (Computation { instruction, .. }, (values, idle_values)) in parts.iter().zip(found) {
            for (index, (operand, ty)) in instruction.results.iter().zip(&instruction.op.results).enumerate() {
                let idle_value = idle_values.as_ref().map(|values| values[index]);
                if *ty == Type::Mask {
                    let holds = MaskBits { own: values[index], idle: idle_value.unwrap_or(active.idle) };
                    self.wave.write_mask(*operand, holds, exec, active);
                } else {
                    self.wave.write_in_lane(own, *operand, values[index], active.own);
                    if let Some(value) = idle_value {
                        self.wave.write_in_lane(idle, *operand, value, active.idle);
                    }
                    self.wave.overwrite(*operand);
                }
                self.show(*operand, *ty, values[index]);
            }
        }
        Ok(())
    }

    /// Gives the condition of a branch.
    pub fn execute(&mut self, read: &Read<'_>) -> Result<Option<Term>, String> {
        let unknown = || format!("the instruction `{}`", first_word(read.text).0);
        match &read.action {
            Action::Step(Statement::Branch(test))
                if let (_, Operand::Registers { first, count: 2 }, if_zero) = TESTS[*test] =>
            {
                let is_set = self.is_any_set(first);
                return Ok(Some(if if_zero { self.wave.state.terms.not(&is_set) } else { is_set }));
            }
            Action::Step(Statement::End) if self.memories.kernel.is_none() => return Err(unknown()),
            Action::Step(Statement::Return) if self.memories.kernel.is_some() => return Err("a call".to_string()),
            Action::Step(statement) => return step(self, statement),
            Action::Together(parts) => self.together(parts)?,
            Action::Aperture { to, from } => {
                let (name, ..) = APERTURES.iter().find(|(_, register, _)| register == from).ok_or_else(unknown)?;
                let (upper, zero) = (self.aperture(name), self.wave.state.terms.number(32, 0));
                let address = self.wave.state.terms.concat(&upper, &zero);
                self.wave.write_scalar(pair(*to), address, None);
            }
            Action::CrossLane(instruction) => self.cross_lanes(instruction, read.policy.first().copied())?,
            Action::Permuted(permuted) => self.permuted(permuted)?,
            Action::Transfer { to: None, link: Some(link) } => self.write_code_address(*link),
            Action::Relocated(computation, relocation, distance) => {
                self.relocate(computation.instruction.results[0], relocation, *distance)?
            }
            Action::Wait(_) | Action::Clause(_) | Action::Cache(_) => {}
            _ => return Err(unknown()),
        }
        Ok(None)
    }
}

impl Evaluator for Executor<'_> {
    type Domain = Terms;

    fn domain(&mut self) -> &mut Terms {
        self.wave.state.terms
    }

    fn apply(&mut self, op: &Operation, args: &[Term]) -> Result<Results, String> {
        if op.memory.is_some() {
            return self.access(op, args);
        }
        if self.ends_division(op, args) {
            self.wave.state.assume(DIVISION);
            return Ok([self.compute(&format!("divided_{}", op.result()), &args[1..])?][..].into());
        }
        let earlier = self.wave.state.run.choices.len();
        let mut results = self.wave.state.apply(op, args, |space| space)?;
        // What a chip makes of an open result depends on the operands alone.
        if self.wave.state.run.choices.len() > earlier && args.iter().all(|arg| self.wave.is_uniform(*arg)) {
            for (_, choice) in &self.wave.state.run.choices[earlier..] {
                self.wave.uniformity.share(self.wave.state.terms, *choice);
            }
        }
        results[0] = with_one_nan(self.wave.state.terms, results[0]);
        self.wave.sums.note(self.wave.state.terms, op, args, &mut results);
        self.quotients.note(op, args, &results);
        self.note_bound(op, &results);
        Ok(results)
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

    fn widened(&mut self, half: Term, old: &Term) -> Term {
        let state = &mut self.wave.state;
        if self.wave.limits.is_rdna() {
            return state.inserted(*old, 0, half);
        }
        state.assume(UPPER_HALF);
        state.terms.zero_extend(&half, 32)
    }

    fn mask_at(&self, first: u16) -> Operand {
        self.wave.limits.mask(first)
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
        for ((operand, ty), mut value) in instruction.results.iter().zip(&instruction.op.results).zip(results) {
            if *ty == Type::Scc
                && let Some(bits) = bits
            {
                // The lane's own bit is in the words too. Here no solver is needed to see it.
                value = self.wave.is_any_set(bits).unwrap_or_else(|| self.wave.state.terms.or(&value, &bits.own));
            }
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
        self.wave.overwrite(operand);
    }

    fn in_each_lane(&mut self, computation: &Computation) -> Result<(), String> {
        self.together(std::slice::from_ref(computation))
    }

    fn read_first_lane(&mut self, instruction: &Instruction) {
        let (wave, from) = (&mut self.wave, instruction.sources[0].0);
        let (active, all) = (wave.mask_bits(wave.exec()), wave.state.active);
        wave.state.active = active.own;
        let mut value = wave.words(wave.own, from);
        wave.state.active = all;
        let is_uniform = wave.state.is_false(active.idle) && wave.is_uniform(value);
        if self.reads_first_lane && !is_uniform && wave.state.is_false(active.idle) {
            wave.state.active = active.own;
            let first = self.across_lanes(&instruction.op.name, &[("readfirstlane", &[value])]);
            value = first.unwrap_or_else(|_| self.wave.state.guess(OTHER_LANES, 32));
        } else if !(is_uniform && wave.state.is_true(active.own)) {
            let first = wave.state.terms.fresh(32);
            let is_own = wave.state.terms.equal(&first, &value);
            let is_possible = wave.state.terms.and(&is_own, &active.own);
            wave.state.note_guess(OTHER_LANES, first, is_possible);
            // Without any active lane it reads one that is not.
            value = if is_uniform { wave.state.terms.ite(&active.own, &value, &first) } else { first };
        }
        self.wave.write_scalar(instruction.results[0], value, None);
        self.show(instruction.results[0], Type::I32, value);
    }

    fn read_lane(&mut self, register: u16, index: u8) -> Option<Term> {
        self.wave.read_lane(register, index)
    }

    fn write_lane(&mut self, register: u16, index: u8, word: Term) {
        self.wave.write_lane(register, index, word);
    }
}
