//! `vector` items: an intrinsic on vectors, as generic operations on the lanes of its operands.

use super::Result;
use super::ast::{Expr, ExprKind, Name, VectorItem, VectorType};
use super::definitions::Definitions;
use super::expression::Evaluator;
use super::value::Value;
use crate::bits::Bits;
use crate::ir::Shape;
use crate::operation::Operation;
use crate::source::Source;
use crate::types::Type;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// How one lane of a result is computed.
#[derive(Debug)]
pub enum Recipe {
    /// Some lanes of an operand; several make one integer, the first lane lowest.
    Lanes(usize, Range<usize>),
    /// The one of these lanes that an index chooses.
    Pick(usize, Range<usize>, Box<Recipe>),
    /// Some bits of a scalar operand.
    Bits(usize, Range<u32>),
    Constant(Type, Bits),
    /// With its result type, where the operands leave that open.
    Op(String, Vec<Recipe>, Option<Type>),
}

pub struct VectorIntrinsic {
    pub(super) item: VectorItem,
    pub(super) source: Arc<Source>,
    /// How many definitions came before it.
    pub position: usize,
    /// Itself as one operation, once a rule or an instruction has named it.
    pub(super) whole: OnceLock<Arc<Operation>>,
}

fn shape(written: &VectorType) -> Shape {
    let lane = Shape::Scalar(written.lane);
    written.count.map_or(lane.clone(), |count| Shape::Vector(count.into(), lane.into()))
}

impl VectorIntrinsic {
    pub fn name(&self) -> &str {
        &self.item.name.text
    }

    /// The shapes of the operands and of the result.
    pub fn shapes(&self) -> (Vec<Shape>, Shape) {
        (self.item.params.iter().map(|(_, ty)| shape(ty)).collect(), shape(&self.item.result))
    }

    /// The positions of the operands that must be constants.
    pub fn immediates(&self) -> impl Iterator<Item = usize> {
        self.item.immediates.iter().map(|(position, _)| *position)
    }

    /// An evaluator that knows the first immediates, or `None` if those operands may not have these values.
    fn given<'d>(&self, definitions: &'d Definitions, immediates: &[u128]) -> Result<Option<Evaluator<'d>>> {
        let mut evaluator = Evaluator::new(definitions, &self.source, self.position);
        for ((position, condition), value) in self.item.immediates.iter().zip(immediates) {
            evaluator.scope.push((self.item.params[*position].0.text.clone(), Value::Integer((*value).into())));
            if !holds(&mut evaluator, condition)? {
                return Ok(None);
            }
        }
        Ok(Some(evaluator))
    }

    pub fn takes(&self, definitions: &Definitions, immediates: &[u128]) -> Result<bool> {
        Ok(self.given(definitions, immediates)?.is_some())
    }

    /// The recipe for each lane of the result, or `None` if it does not take these immediates.
    pub fn recipes(&self, definitions: &Definitions, immediates: &[u128]) -> Result<Option<Vec<Recipe>>> {
        let Some(mut evaluator) = self.given(definitions, immediates)? else { return Ok(None) };
        let lanes = 0..self.item.result.count.unwrap_or(1);
        lanes.map(|lane| self.read_with("lane", lane, &mut evaluator, &self.item.body).map(Some)).collect()
    }

    fn read_with(&self, name: &str, number: u32, evaluator: &mut Evaluator<'_>, expr: &Expr) -> Result<Recipe> {
        let outer = evaluator.scope.len();
        evaluator.scope.push((name.to_string(), Value::Integer(number.into())));
        let recipe = self.read(evaluator, expr);
        evaluator.scope.truncate(outer);
        recipe
    }

    fn read(&self, evaluator: &mut Evaluator<'_>, expr: &Expr) -> Result<Recipe> {
        match &expr.kind {
            ExprKind::Block(lets, body) => {
                lets.iter().try_for_each(|binding| evaluator.bind(binding))?;
                self.read(evaluator, body)
            }
            ExprKind::If(parts) => {
                let arm = if holds(evaluator, &parts[0])? { 1 } else { 2 };
                self.read(evaluator, &parts[arm])
            }
            ExprKind::Call { name, args, .. } if name.text == "pick" => {
                evaluator.check_arity(name, 2, args.len())?;
                let Some(Recipe::Lanes(operand, lanes)) = self.part(evaluator, &args[0])? else {
                    return Err(evaluator.error(args[0].span, "expected lanes of an operand"));
                };
                Ok(Recipe::Pick(operand, lanes, self.read(evaluator, &args[1])?.into()))
            }
            ExprKind::Call { name, args, .. } if name.text == "fold" => {
                evaluator.check_arity(name, 4, args.len())?;
                let op = dotted_name(&args[0]);
                let op = op.ok_or_else(|| evaluator.error(args[0].span, "expected the name of an operation"))?;
                let mut folded = self.read(evaluator, &args[1])?;
                for step in 0..evaluator.static_number(&args[2])? {
                    let next = self.read_with("step", step, evaluator, &args[3])?;
                    folded = Recipe::Op(op.clone(), vec![folded, next], None);
                }
                Ok(folded)
            }
            ExprKind::Call { name, modifiers, args } => {
                let result = modifiers.first().map(|ty| evaluator.resolve_type(ty)).transpose()?;
                let args = args.iter().map(|arg| self.read(evaluator, arg)).collect::<Result<_>>()?;
                Ok(Recipe::Op(name.text.clone(), args, result))
            }
            _ if let Some(part) = self.part(evaluator, expr)? => Ok(part),
            _ => {
                let value = evaluator.evaluate(expr)?;
                let ty = value.ty().unwrap_or(Type::I32);
                let term = evaluator.coerce(&value, ty, expr.span)?;
                let bits = evaluator.terms.as_const(term).map(|bits| Recipe::Constant(ty, bits.clone()));
                bits.ok_or_else(|| evaluator.error(expr.span, "expected an operation, a constant or an operand"))
            }
        }
    }

    /// `None` unless `expr` is an operand, or a slice of one, that is no immediate.
    fn part(&self, evaluator: &mut Evaluator<'_>, expr: &Expr) -> Result<Option<Recipe>> {
        let named = if let ExprKind::Slice { value, .. } = &expr.kind { value } else { expr };
        let is_it = |(name, _): &(Name, _)| matches!(&named.kind, ExprKind::Name(text) if *text == name.text);
        let operand = self.item.params.iter().position(is_it);
        let Some(operand) = operand.filter(|operand| self.immediates().all(|other| other != *operand)) else {
            return Ok(None);
        };
        let VectorType { lane, count } = self.item.params[operand].1;
        let ExprKind::Slice { low, end, .. } = &expr.kind else {
            return Ok(Some(Recipe::Lanes(operand, 0..count.unwrap_or(1) as usize)));
        };
        let low = evaluator.static_number(low)?;
        let end = end.as_ref().map_or(Ok(low.saturating_add(1)), |end| evaluator.static_number(end))?;
        match count {
            _ if low >= end || end > count.unwrap_or(lane.width()) => {
                Err(evaluator.error(expr.span, format!("this operand has no part {low}..{end}")))
            }
            Some(_) => Ok(Some(Recipe::Lanes(operand, low as usize..end as usize))),
            None => Ok(Some(Recipe::Bits(operand, low..end))),
        }
    }
}

pub(super) fn dotted_name(expr: &Expr) -> Option<String> {
    match &expr.kind {
        ExprKind::Name(name) => Some(name.clone()),
        ExprKind::Field(family, name) => Some(format!("{}.{}", dotted_name(family)?, name.text)),
        _ => None,
    }
}

fn holds(evaluator: &mut Evaluator<'_>, condition: &Expr) -> Result<bool> {
    let term = evaluator.typed(condition, Type::I1)?;
    let known = evaluator.terms.as_const(term).map(Bits::is_true);
    known.ok_or_else(|| evaluator.error(condition.span, "this may depend only on `lane` and immediates"))
}
