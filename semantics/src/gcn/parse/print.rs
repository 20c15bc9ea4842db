//! Writes a statement plainly, from what was understood of it, so that an assembler can confirm the reading.

use super::computation::{Approach, Coding, Computation, Field, Pass, RESTS, SATURATING, SELECTIONS};
use super::encoding::SMALL;
use super::statement::{Statement, TESTS};
use crate::gcn::assembly::{Line, Piece, SCALES, is_shown, pieces};
use crate::gcn::operands::{Limits, signed};
use crate::gcn::tokens::{float_name, register_name};
use crate::gcn::waits::Wait;
use crate::gcn::{NULL, V0};
use crate::instruction::{Operand, slots};
use crate::target::Target;
use truelow_core::spelling::Bank;
use truelow_core::types::Type;

/// An operand that is not a literal.
fn inline(operand: Operand, ty: Type) -> String {
    match operand {
        Operand::Registers { first: NULL, .. } => register_name(NULL, 1),
        Operand::Registers { first, count } => register_name(first, count),
        Operand::Constant(bits) => match signed(bits, ty.width()) {
            value if SMALL.contains(&value) => value.to_string(),
            _ => float_name(bits, ty).map_or_else(|| format!("{bits:#x}"), str::to_string),
        },
    }
}

fn modified(text: String, approach: Approach) -> String {
    let text = if approach.modifiers.magnitude { format!("|{text}|") } else { text };
    let text = if approach.modifiers.negate { format!("neg({text})") } else { text };
    if approach.is_signed { format!("sext({text})") } else { text }
}

fn list(key: &str, bits: impl Iterator<Item = bool>) -> String {
    let digits: Vec<&str> = bits.map(|bit| if bit { "1" } else { "0" }).collect();
    format!(" {key}:[{}]", digits.join(","))
}

fn name_of<T: PartialEq>(meaning: T, names: &[(&'static str, T)]) -> &'static str {
    names.iter().find(|(_, other)| *other == meaning).map_or("", |(name, _)| name)
}

fn is_high(field: Option<Field>) -> bool {
    field == Some(Field::half(true))
}

impl Computation {
    fn operand(&self, index: usize, target: &Target) -> String {
        let instruction = &self.instruction;
        let Some(((operand, _), (ty, bank))) = instruction.operands().zip(slots(&instruction.op)).nth(index) else {
            return String::new();
        };
        let approach = index.checked_sub(instruction.results.len()).map(|source| self.passes[0].sources[source]);
        let text = match (operand, self.literal) {
            (Operand::Constant(bits), _) if bank == Bank::Immediate => signed(bits, 32).to_string(),
            (Operand::Constant(_), Some(word)) if approach.is_some_and(|it| it.is_whole) => format!("{word:#x}"),
            (Operand::Registers { first: first @ V0.., .. }, _) if self.names_halves && self.takes_half(index, ty) => {
                let field = approach.map_or(self.passes[0].result, |it| it.field);
                format!("{}.{}", register_name(first, 1), if is_high(field) { "h" } else { "l" })
            }
            (Operand::Constant(_), Some(word)) if ty == Type::I16 => (word as i32).to_string(),
            (Operand::Constant(bits), Some(word)) if !Limits::of(target).is_inline(bits, ty) => format!("{word:#x}"),
            _ => inline(operand, ty),
        };
        match approach {
            Some(approach) if self.coding != Coding::Packed => modified(text, approach),
            _ => text,
        }
    }

    fn operands(&self, target: &Target) -> String {
        let template = self.row().forms[0].template;
        if template.is_empty() {
            let shown = slots(&self.instruction.op).enumerate().filter(|(_, slot)| is_shown(*slot));
            return shown.map(|(index, _)| self.operand(index, target)).collect::<Vec<_>>().join(", ");
        }
        let piece = |piece| match piece {
            Piece::Text(text) => text.to_string(),
            Piece::Operand { index, .. } => self.operand(index, target),
            Piece::Optional(text, index) => text.to_string() + &self.operand(index, target),
        };
        pieces(template).map(piece).collect()
    }

    fn options(&self, target: &Target) -> String {
        let (mut text, first) = (String::new(), &self.passes[0]);
        let halves = |pass: &Pass| pass.sources.iter().map(|it| is_high(it.field)).collect::<Vec<_>>().into_iter();
        if self.coding == Coding::Packed {
            for (key, pass) in ["op_sel", "op_sel_hi"].iter().zip(&self.passes) {
                text += &list(key, halves(pass));
            }
            for (key, pass) in ["neg_lo", "neg_hi"].iter().zip(&self.passes) {
                text += &list(key, pass.sources.iter().map(|it| it.modifiers.negate));
            }
        } else if self.row().name() == "mix" {
            text += &list("op_sel", halves(first));
            text += &list("op_sel_hi", first.sources.iter().map(|it| it.is_widened));
        } else if self.has_op_sel(target) {
            text += &list("op_sel", halves(first).chain([is_high(first.result)]));
        }
        if self.instruction.modifiers.clamp || self.instruction.spelled().mnemonic.ends_with(SATURATING) {
            text += " clamp";
        }
        text.extend(SCALES.iter().filter(|(scale, _)| *scale == self.instruction.modifiers.scale).map(|(_, it)| *it));
        if self.coding == Coding::Sdwa {
            if self.instruction.op.result() != Type::Mask {
                let (field, rest) = (name_of(first.result, &SELECTIONS), name_of(self.rest, &RESTS));
                text += &format!(" dst_sel:{field} dst_unused:{rest}");
            }
            for (index, source) in first.sources.iter().enumerate().take(2) {
                text += &format!(" src{index}_sel:{}", name_of(source.field, &SELECTIONS));
            }
        }
        text
    }

    fn printed(&self, target: &Target) -> String {
        let name = self.instruction.spelled().mnemonic.trim_end_matches(SATURATING);
        let mnemonic = match self.coding {
            Coding::Short => [name, self.row().forms[0].suffix].concat(),
            Coding::Long => [name, "_e64"].concat(),
            Coding::Sdwa => [name, "_sdwa"].concat(),
            Coding::Packed => name.replacen("v_", "v_pk_", 1).replace("_nc_", "_"),
            Coding::Only => name.to_string(),
        };
        format!("{mnemonic} {}{}", self.operands(target), self.options(target))
    }
}

impl Statement {
    /// A branch is written without its label.
    pub fn printed(&self, target: &Target) -> String {
        let name = |register: u16| register_name(register, 1);
        match self {
            Self::Compute(computation) => computation.printed(target),
            Self::SaveExec { saved, logic } => {
                let mnemonic = logic.instruction.spelled().mnemonic.replace("_b", "_saveexec_b");
                let other = logic.operand(logic.instruction.results.len(), target);
                format!("{mnemonic} {}, {other}", inline(*saved, Type::I64))
            }
            Self::Swap([a, b]) => format!("v_swap_b32 {}, {}", name(*a), name(*b)),
            Self::WriteLane { to, from, lane } => {
                format!("v_writelane_b32 {}, {}, {lane}", name(*to), inline(*from, Type::I32))
            }
            Self::ReadLane { to, from, lane } => format!("v_readlane_b32 {}, {}, {lane}", name(*to), name(*from)),
            Self::Wait(limits) => Wait::Joint(*limits).to_string(),
            Self::Idle(states) => Line::Idle(*states).to_string(),
            Self::Jump => "s_branch".to_string(),
            Self::Branch(test) => format!("s_cbranch_{}", TESTS[*test].0),
            Self::Barrier => "s_barrier".to_string(),
            Self::End => Line::End.to_string(),
            Self::Return => Line::Return.to_string(),
        }
    }
}
