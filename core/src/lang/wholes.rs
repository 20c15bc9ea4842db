//! A `vector` item as one operation on whole vectors, each an integer, for the intrinsics whose lanes work together.
//!
//! On the bits of frozen operands it gives one of the results that the lanes may have, so it can stand for them.

use super::Result;
use super::ast::{Expr, ExprKind, VectorType};
use super::definitions::Definitions;
use super::expression::Evaluator;
use super::value::Value;
use super::vectors::{VectorIntrinsic, dotted_name};
use crate::operation::{Flags, Input, Operation, Parameter};
use crate::source::Span;
use crate::spelling::Bank;
use crate::term::{Domain, Prim, Term};
use crate::types::Type;
use std::sync::Arc;

type Typed = (Term, Type);

struct Whole<'a, 'd> {
    intrinsic: &'a VectorIntrinsic,
    evaluator: Evaluator<'d>,
}

fn whole_type(written: &VectorType) -> Type {
    written.count.map_or(written.lane, |count| Type::Int(count * written.lane.width()))
}

impl VectorIntrinsic {
    /// The operation, once [`Self::whole`] has made it.
    pub fn named_whole(&self) -> Option<&Arc<Operation>> {
        self.whole.get()
    }

    pub fn whole(&self, definitions: &Definitions) -> Result<Arc<Operation>> {
        if let Some(op) = self.whole.get() {
            return Ok(op.clone());
        }
        let evaluator = Evaluator::new(definitions, &self.source, self.position);
        let op = Whole { intrinsic: self, evaluator }.operation()?;
        Ok(self.whole.get_or_init(|| op.into()).clone())
    }
}

impl Whole<'_, '_> {
    fn operation(mut self) -> Result<Operation> {
        let item = &self.intrinsic.item;
        let parameter = |(name, written): &(super::ast::Name, _)| Parameter {
            name: name.text.clone(),
            ty: whole_type(written),
            lazy: false,
            bank: Bank::Vector,
        };
        let parameters: Vec<Parameter> = item.params.iter().map(parameter).collect();
        let mut poison: Vec<Term> =
            (0..parameters.len()).map(|at| self.evaluator.input(Input::Poison(at), 1)).collect();
        for (position, condition) in &item.immediates {
            let Parameter { name, ty, .. } = &parameters[*position];
            let (given, width) = (self.evaluator.input(Input::Bits(*position), ty.width()), ty.width().max(32));
            let number = Value::Typed(self.evaluator.terms.zero_extend(&given, width), Type::Int(width));
            self.evaluator.scope.push((name.clone(), number));
            let is_allowed = self.evaluator.typed(condition, Type::I1)?;
            poison.push(self.evaluator.terms.not(&is_allowed));
        }
        let mut lanes = Vec::new();
        for lane in 0..item.result.count.unwrap_or(1) {
            let (term, ty) = self.read_with("lane", lane, &item.body)?;
            lanes.insert(0, self.evaluator.coerce(&Value::Typed(term, ty), item.result.lane, item.body.span)?);
        }
        let mut evaluator = self.evaluator;
        let outputs = [evaluator.concat_all(lanes), evaluator.terms.any(&poison), evaluator.terms.truth(false)];
        Ok(Operation {
            name: item.name.text.clone(),
            position: self.intrinsic.position,
            key: Operation::key_of(self.intrinsic.position, &parameters, &[whole_type(&item.result)]),
            parameters,
            result: whole_type(&item.result),
            results: vec![whole_type(&item.result)],
            result_banks: vec![Bank::Vector],
            formula: evaluator.formula(&outputs).into(),
            memory: None,
            choices: evaluator.choices,
            flags: Flags::NONE,
            commutes: false,
            spellings: Vec::new(),
            assumptions: evaluator.assumptions.into_iter().collect(),
            repeats: None,
        })
    }

    fn read_with(&mut self, name: &str, number: u32, expr: &Expr) -> Result<Typed> {
        let outer = self.evaluator.scope.len();
        self.evaluator.scope.push((name.to_string(), Value::Integer(number.into())));
        let value = self.read(expr);
        self.evaluator.scope.truncate(outer);
        value
    }

    fn read(&mut self, expr: &Expr) -> Result<Typed> {
        match &expr.kind {
            ExprKind::Block(lets, body) => {
                lets.iter().try_for_each(|binding| self.evaluator.bind(binding))?;
                self.read(body)
            }
            ExprKind::If(parts) => {
                let condition = self.evaluator.typed(&parts[0], Type::I1)?;
                match self.evaluator.terms.as_const(condition) {
                    Some(known) => self.read(&parts[if known.is_true() { 1 } else { 2 }]),
                    None => Err(self.evaluator.error(parts[0].span, "a rule needs this to depend on `lane` alone")),
                }
            }
            ExprKind::Call { name, args, .. } if name.text == "pick" && args.len() == 2 => {
                let (table, index) = (self.read(&args[0])?.0, self.read(&args[1])?.0);
                let lane = self.operand(&args[0]).map(|(_, written)| written.lane);
                let lane = lane.ok_or_else(|| self.evaluator.error(args[0].span, "expected lanes of an operand"))?;
                Ok((self.chosen(table, index, lane.width()), lane))
            }
            ExprKind::Call { name, args, .. } if name.text == "fold" && args.len() == 4 => {
                let (op, mut folded) = (dotted_name(&args[0]).unwrap_or_default(), self.read(&args[1])?);
                for step in 0..self.evaluator.static_number(&args[2])? {
                    let next = self.read_with("step", step, &args[3])?;
                    folded = self.apply(&op, &[folded, next], None, expr.span)?;
                }
                Ok(folded)
            }
            ExprKind::Call { name, modifiers, args } => {
                let result = modifiers.first().map(|ty| self.evaluator.resolve_type(ty)).transpose()?;
                let args: Vec<Typed> = args.iter().map(|arg| self.read(arg)).collect::<Result<_>>()?;
                self.apply(&name.text, &args, result, expr.span)
            }
            _ if let Some((position, written)) = self.operand(expr) => self.part(position, &written, expr),
            _ => {
                let value = self.evaluator.evaluate(expr)?;
                let ty = value.ty().unwrap_or(Type::I32);
                Ok((self.evaluator.coerce(&value, ty, expr.span)?, ty))
            }
        }
    }

    /// The operand, other than an immediate, that `expr` is or slices.
    fn operand(&self, expr: &Expr) -> Option<(usize, VectorType)> {
        let named = if let ExprKind::Slice { value, .. } = &expr.kind { value } else { expr };
        let (ExprKind::Name(text), params) = (&named.kind, &self.intrinsic.item.params) else { return None };
        let position = params.iter().position(|(name, _)| name.text == *text)?;
        self.intrinsic.immediates().all(|other| other != position).then_some((position, params[position].1))
    }

    fn part(&mut self, position: usize, written: &VectorType, expr: &Expr) -> Result<Typed> {
        let ty = whole_type(written);
        let (whole, lane) =
            (self.evaluator.input(Input::Bits(position), ty.width()), written.count.map(|_| written.lane));
        let (ExprKind::Slice { low, end, .. }, lane) = (&expr.kind, lane.unwrap_or(Type::I1)) else {
            return Ok((whole, ty));
        };
        if let (Value::Typed(index, _), None) = (self.evaluator.evaluate(low)?, end) {
            return Ok((self.chosen(whole, index, lane.width()), lane));
        }
        let low = self.evaluator.static_number(low)?;
        let end = end.as_ref().map_or(Ok(low.saturating_add(1)), |end| self.evaluator.static_number(end))?;
        if low >= end || end > ty.width() / lane.width() {
            return Err(self.evaluator.error(expr.span, format!("this operand has no part {low}..{end}")));
        }
        let part = if end - low == 1 { lane } else { Type::Int((end - low) * lane.width()) };
        Ok((self.evaluator.terms.extract(&whole, low * lane.width(), part.width()), part))
    }

    /// Lane `index` of `table`.
    fn chosen(&mut self, table: Term, index: Term, width: u32) -> Term {
        let terms = &mut self.evaluator.terms;
        let wide = terms.width(table).max(terms.width(index) + 16);
        let (table, index, step) =
            (terms.zero_extend(&table, wide), terms.zero_extend(&index, wide), terms.number(wide, width.into()));
        let low = terms.binary(Prim::Mul, &index, &step);
        let lowered = terms.binary(Prim::LShr, &table, &low);
        terms.extract(&lowered, 0, width)
    }

    /// An operation's bits. Those of poison refine it, and so does making each one-bit choice in advance.
    fn apply(&mut self, name: &str, args: &[Typed], result: Option<Type>, span: Span) -> Result<Typed> {
        let (terms, types): (Vec<Term>, Vec<Type>) = args.iter().copied().unzip();
        let op = self.evaluator.definitions.operation(name, &types, result);
        let op = op.filter(|op| op.memory.is_none() && !op.can_be_undefined());
        let op = op.ok_or_else(|| self.evaluator.error(span, format!("`{name}` is no plain function of these")))?;
        let choose =
            |it: &mut Evaluator<'_>, width: u32| if width == 1 { it.terms.truth(false) } else { it.choose(width) };
        Ok((self.evaluator.outputs(&op, &terms, choose)[0], op.result()))
    }
}
