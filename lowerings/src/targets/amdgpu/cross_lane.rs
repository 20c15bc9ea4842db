//! The intrinsics whose results depend on other lanes. Each is an effect, so it runs with the lanes of its block.

use super::chip::{Chip, constant_operand};
use crate::machine::{InstId, Kind, Operand, Origin, Tuple, VReg, WordOpcode};
use crate::select::words::Writer;
use truelow_core::types::Type;
use truelow_semantics::gcn::operands::Limits;
use truelow_semantics::gcn::parse::dpp::has_control;

/// The intrinsics on words that an instruction does with the same operands.
const INSTRUCTIONS: [(&str, &str); 4] = [
    ("mbcnt.lo", "v_mbcnt_lo_u32_b32"),
    ("mbcnt.hi", "v_mbcnt_hi_u32_b32"),
    ("ds.bpermute", "ds_bpermute_b32"),
    ("ds.permute", "ds_permute_b32"),
];

/// Each method gives `None` for what the chip cannot do.
struct Crossing<'w, 'a, 'l> {
    writer: &'w mut Writer<'a, 'l>,
    chip: &'a dyn Chip,
    limits: Limits,
}

impl Crossing<'_, '_, '_> {
    fn set(&mut self, result: VReg, name: &str, sources: &[Operand]) -> Option<InstId> {
        let opcode = WordOpcode::Defined(self.chip.table_instruction(name)?, Default::default());
        Some(self.writer.builder.push(opcode, &[Operand::of(result)], sources, Origin::Table))
    }

    fn computed(&mut self, name: &str, sources: &[Operand]) -> Option<Operand> {
        let id =
            self.writer.push(self.chip.table_instruction(name)?, Default::default(), sources, Origin::Table).ok()?;
        Some(self.writer.builder.function.results(id)[0])
    }

    /// The value of an operand that is a constant of at most `most`.
    fn number(&self, operand: &Operand, most: u32) -> Option<u32> {
        let bits = constant_operand(&self.writer.builder.function, operand, Type::I32)?;
        Some(bits as u32).filter(|bits| *bits <= most)
    }

    /// A word that every lane must agree on.
    fn uniform(&mut self, operand: &Operand) -> Option<Operand> {
        let info = &self.writer.builder.function[operand.register()?];
        if info.kind == Kind::Scalar || info.constant.is_some() {
            Some(*operand)
        } else {
            self.computed("v_readfirstlane_b32", &[*operand])
        }
    }

    fn ballot(&mut self, truth: &Operand, result: &[VReg]) -> Option<InstId> {
        let lanes = self.computed(&format!("ballot_{}", self.limits.lanes()), &[*truth])?;
        let zero = self.writer.builder.constant(Kind::Vector, 4, 0);
        let words = lanes.registers().iter().copied().chain([zero]);
        result.iter().zip(words).map(|(copy, word)| self.set(*copy, "v_mov_b32", &[Operand::of(word)])).last()?
    }

    /// One word of an intrinsic that moves the words of its first `values` operands one by one.
    fn word(&mut self, name: &str, values: &[Operand], rest: &[Operand], result: VReg) -> Option<InstId> {
        match (name, values, rest) {
            ("readfirstlane", [value], []) => {
                let scalar = self.computed("v_readfirstlane_b32", &[*value])?;
                self.set(result, "v_mov_b32", &[scalar])
            }
            ("readlane", [value], [lane]) => {
                let lane = self.uniform(lane)?;
                let scalar = self.computed("v_readlane_b32", &[*value, lane])?;
                self.set(result, "v_mov_b32", &[scalar])
            }
            ("ds.swizzle", [value], [pattern]) => {
                self.number(pattern, 0xffff).and_then(|_| self.set(result, "ds_swizzle_b32", &[*value, *pattern]))
            }
            ("permlane64", [value], []) if self.limits.lanes() == 64 => self.set(result, "v_permlane64_b32", &[*value]),
            ("mov.dpp", [value], _) => self.word("update.dpp", &[*value, *value], rest, result),
            ("update.dpp", [old, value], [control, rows, banks, gives_zero]) => {
                self.number(control, u32::MAX).filter(|control| has_control(*control, self.limits))?;
                self.number(rows, 15).and(self.number(banks, 15)).and(self.number(gives_zero, 1))?;
                self.set(result, "v_mov_b32_dpp", &[*old, *value, *control, *rows, *banks, *gives_zero])
            }
            ("permlane16" | "permlanex16", [old, value], [lower, upper, reads_inactive, gives_zero]) => {
                let name = format!("v_{name}_b32_{}{}", self.number(reads_inactive, 1)?, self.number(gives_zero, 1)?);
                let sources = [*old, *value, self.uniform(lower)?, self.uniform(upper)?];
                self.set(result, &name, &sources)
            }
            _ => None,
        }
    }

    fn write(&mut self, name: &str, operands: &[Operand], result: &[VReg]) -> Option<InstId> {
        if let Some((_, instruction)) = INSTRUCTIONS.iter().find(|(intrinsic, _)| *intrinsic == name) {
            let ([a, b], [result]) = (operands, result) else { return None };
            return a.register().and(b.register()).and_then(|_| self.set(*result, instruction, operands));
        }
        if let ("ballot", [truth], 1..=2) = (name, operands, result.len()) {
            return truth.register().and_then(|_| self.ballot(truth, result));
        }
        let (values, rest) = operands
            .split_at_checked(if matches!(name, "update.dpp" | "permlane16" | "permlanex16") { 2 } else { 1 })?;
        let fits = values.iter().all(|it| it.registers().len() == result.len())
            && rest.iter().all(|it| it.register().is_some());
        let mut last = None;
        for (index, word) in result.iter().enumerate().filter(|_| fits) {
            let words: Vec<Operand> = values.iter().map(|value| Operand::of(value.registers()[index])).collect();
            last = Some(self.word(name, &words, rest, *word)?);
        }
        last
    }
}

/// Gives the last instruction. `result` is in vector registers even if it is uniform, as lanes may take it out of a loop.
/// A truth value among the operands has been made a word.
pub fn write_cross_lane<'a>(
    writer: &mut Writer<'a, '_>,
    chip: &'a dyn Chip,
    limits: Limits,
    name: &str,
    operands: &[Operand],
    result: Tuple,
) -> Option<InstId> {
    Crossing { writer, chip, limits }.write(name.trim_start_matches("amdgcn."), operands, &result)
}
