//! What the replacement of a `select` rule for lanes has beyond instructions: `part`, `pair` and `widen`, which only
//! say where bits are, and an instruction on several lanes at once.

use super::Result;
use super::ast::{Expr, Name};
use super::expression::Evaluator;
use super::rules::Builder;
use crate::operation::{Flags, Input, Operation, Parameter};
use crate::rule::RuleNodeKind;
use crate::source::Span;
use crate::spelling::Bank;
use crate::term::Domain;
use crate::types::Type;
use std::sync::Arc;

const MAX_REPEATS: u32 = 64;

impl Builder<'_> {
    /// The type of a call of `part`, `pair` or `widen`, where it does not depend on its user.
    pub fn moved_type(&mut self, modifiers: &[Name], args: &[Expr]) -> Option<Type> {
        match (modifiers, args) {
            ([written], _) => Type::named(&written.text).map(Type::lane),
            (_, [low, high]) => Some(Type::Int(self.guess(low)?.lane().width() + self.guess(high)?.lane().width())),
            _ => None,
        }
    }

    pub fn moved(
        &mut self,
        name: &Name,
        modifiers: &[Name],
        args: &[Expr],
        expected: Option<Type>,
        span: Span,
    ) -> Result<usize> {
        self.evaluator.check_arity(name, if name.text == "widen" { 1 } else { 2 }, args.len())?;
        let written = modifiers.first().and_then(|written| Type::named(&written.text)).map(Type::lane).or(expected);
        let first = self.node(&args[0], None)?;
        let (width, wanted) = (self.nodes[first].ty.width(), written.map_or(0, Type::width));
        let rest = wanted.checked_sub(width).filter(|rest| *rest > 0).map(Type::Int);
        let (kind, ty) = match (&name.text[..], written, rest) {
            _ if width == 0 => return Err(self.error(span, "memory has no parts")),
            ("part", Some(ty), _) if wanted > 0 => match self.evaluator.static_number(&args[1])? {
                index if index < width / wanted => (RuleNodeKind::Word { pair: first, index }, ty),
                index => return Err(self.error(span, format!("`i{width}` has no part {index} of type `{ty}`"))),
            },
            ("widen", Some(ty), Some(rest)) => {
                (RuleNodeKind::Pair { low: first, high: self.push(RuleNodeKind::Spare, rest, span)? }, ty)
            }
            ("pair", ..) if width > 1 => {
                let high = self.node(&args[1], rest)?;
                match self.nodes[high].ty {
                    Type::Int(upper) => (RuleNodeKind::Pair { low: first, high }, Type::Int(width + upper)),
                    other => return Err(self.error(span, format!("expected whole bytes, found `{other}`"))),
                }
            }
            _ => return Err(self.error(span, "expected `part[T](x, INDEX)`, `widen[T](x)`, or `pair` of whole bytes")),
        };
        self.push(kind, ty, span)
    }
}

impl Evaluator<'_> {
    /// As many lanes of an instruction as give `ty`. They share the operands that are not in vector registers.
    pub fn repeated(mut self, lane: Arc<Operation>, ty: Type) -> Option<Operation> {
        let count = ty.width().checked_div(lane.result().width())?;
        let is_data = |ty: Type, bank: Bank| bank == Bank::Vector && ty.width() >= 8;
        let can_repeat = |it: &Parameter| is_data(it.ty, it.bank) || matches!(it.bank, Bank::Immediate | Bank::Shared);
        let fits = ty == Type::Int(count * lane.result().width()) && (1..=MAX_REPEATS).contains(&count);
        let is_plain =
            lane.results.len() == 1 && is_data(lane.result(), lane.result_bank()) && !lane.can_be_undefined();
        (fits && is_plain && lane.parameters.iter().all(can_repeat)).then_some(())?;
        let widened = |it: &Parameter| Parameter {
            name: it.name.clone(),
            ty: if it.bank == Bank::Vector { Type::Int(count * it.ty.width()) } else { it.ty },
            ..*it
        };
        let parameters: Vec<Parameter> = lane.parameters.iter().map(widened).collect();
        let mut results = Vec::new();
        for position in 0..count {
            let mut args = Vec::new();
            for (index, (own, wide)) in lane.parameters.iter().zip(&parameters).enumerate() {
                let (whole, width) = (self.input(Input::Bits(index), wide.ty.width()), own.ty.width());
                args.push(self.terms.extract(&whole, position * width % wide.ty.width(), width));
            }
            results.insert(0, self.outputs(&lane, &args, Self::choose)[0]);
        }
        let (result, no) = (self.concat_all(results), self.terms.truth(false));
        Some(Operation {
            name: lane.name.clone(),
            position: lane.position,
            key: Operation::key_of(lane.position, &parameters, &[ty]),
            parameters,
            result: ty,
            results: vec![ty],
            result_banks: vec![Bank::Vector],
            formula: self.formula(&[result, no, no]).into(),
            memory: None,
            choices: self.choices,
            flags: Flags::NONE,
            commutes: false,
            spellings: lane.spellings.clone(),
            assumptions: lane.assumptions.clone(),
            repeats: Some(lane),
        })
    }
}
