//! `vector` items: an intrinsic on vectors, as generic operations on the lanes of its operands.

use super::Result;
use super::ast::{Expr, ExprKind, VectorItem, VectorType};
use super::definitions::Definitions;
use super::expression::Evaluator;
use super::value::Value;
use crate::ir::Shape;
use crate::source::Source;
use crate::types::Type;
use std::ops::Range;
use std::sync::Arc;

/// How one lane of a result is computed.
#[derive(Debug)]
pub enum Recipe {
    /// Some lanes of an operand; several make one integer, the first lane lowest.
    Lanes(usize, Range<usize>),
    /// The one of these lanes that an index chooses.
    Pick(usize, Range<usize>, Box<Recipe>),
    Op(String, Vec<Recipe>),
}

pub struct VectorIntrinsic {
    pub(super) item: VectorItem,
    pub(super) source: Arc<Source>,
}

fn shape(written: &VectorType) -> Shape {
    let lane = Shape::Scalar(written.lane);
    written.count.map_or(lane.clone(), |count| Shape::Vector(count.into(), lane.into()))
}

impl VectorIntrinsic {
    /// The shapes of the operands and of the result.
    pub fn shapes(&self) -> (Vec<Shape>, Shape) {
        (self.item.params.iter().map(|(_, ty)| shape(ty)).collect(), shape(&self.item.result))
    }

    pub fn recipe(&self, definitions: &Definitions, lane: u64) -> Result<Recipe> {
        let mut evaluator = Evaluator::new(definitions, &self.source, definitions.count());
        evaluator.scope.push(("lane".to_string(), Value::Integer(lane.into())));
        self.read(&mut evaluator, &self.item.body)
    }

    fn read(&self, evaluator: &mut Evaluator<'_>, expr: &Expr) -> Result<Recipe> {
        match &expr.kind {
            ExprKind::Block(lets, body) => {
                lets.iter().try_for_each(|binding| evaluator.bind(binding))?;
                self.read(evaluator, body)
            }
            ExprKind::If(parts) => {
                let condition = evaluator.typed(&parts[0], Type::I1)?;
                let holds = evaluator.terms.as_const(condition).map(|known| known.is_true());
                let holds = holds.ok_or_else(|| evaluator.error(parts[0].span, "this may depend only on `lane`"))?;
                self.read(evaluator, &parts[if holds { 1 } else { 2 }])
            }
            ExprKind::Call { name, args, .. } if name.text == "pick" => {
                evaluator.check_arity(name, 2, args.len())?;
                let (operand, lanes) = self.lanes(evaluator, &args[0])?;
                Ok(Recipe::Pick(operand, lanes, self.read(evaluator, &args[1])?.into()))
            }
            ExprKind::Call { name, args, .. } => {
                let args = args.iter().map(|arg| self.read(evaluator, arg)).collect::<Result<_>>()?;
                Ok(Recipe::Op(name.text.clone(), args))
            }
            _ => self.lanes(evaluator, expr).map(|(operand, lanes)| Recipe::Lanes(operand, lanes)),
        }
    }

    fn lanes(&self, evaluator: &mut Evaluator<'_>, expr: &Expr) -> Result<(usize, Range<usize>)> {
        let (named, range) = match &expr.kind {
            ExprKind::Slice { value, low, end } => {
                let low = evaluator.static_number(low)?;
                let end = end.as_ref().map_or(Ok(low.saturating_add(1)), |end| evaluator.static_number(end))?;
                (&**value, low..end)
            }
            _ => (expr, 0..1),
        };
        let is_it = |(name, ty): &(super::ast::Name, VectorType)| {
            matches!(&named.kind, ExprKind::Name(text) if *text == name.text) && range.end <= ty.count.unwrap_or(1)
        };
        let operand = self.item.params.iter().position(is_it).filter(|_| !range.is_empty());
        let operand =
            operand.ok_or_else(|| evaluator.error(expr.span, "expected an operation, or lanes of an operand"))?;
        Ok((operand, range.start as usize..range.end as usize))
    }
}
