//! Evaluates expressions to terms. Functions are inlined and conditions on types are decided here.
//!
//! Evaluation ends: a definition sees only those before it, and there are limits on depth and on steps.

use super::Result;
use super::ast::{Expr, ExprKind, FunctionItem, Let, Name};
use super::builtins::is_builtin;
use super::definitions::{Definition, DefinitionKind, Definitions};
use super::value::{Value, expression_type};
use crate::budget::Shield;
use crate::operation::{Formula, Input, Operation};
use crate::source::{Diagnostic, Source, Span};
use crate::term::{Domain, Term, Terms};
use crate::types::Type;
use num_traits::ToPrimitive;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

const MAX_STEPS: usize = 200_000;
const MAX_DEPTH: usize = 256;
const MAX_UNTYPED_LITERALS: usize = 256;

/// The load or store that an operation's definition makes.
pub struct Touch {
    pub parameter: usize,
    pub address: Term,
    pub bytes: u32,
    pub writes: bool,
    pub frozen_to: Option<usize>,
}

pub struct Evaluator<'d> {
    pub definitions: &'d Definitions,
    pub terms: Terms,
    inputs: Vec<Input>,
    pub choices: Vec<u32>,
    pub touch: Option<Touch>,
    /// What the functions and instructions used so far take on trust.
    pub assumptions: BTreeSet<String>,
    /// Whether `any` and `is_poison` make sense here.
    pub may_choose: bool,
    pub may_ask_poison: bool,
    /// Whether the expression being evaluated is in an arm of an `if` on a run-time value.
    pub conditional: bool,
    pub source: Arc<Source>,
    /// The number of definitions that may be used.
    pub visible: usize,
    pub scope: Vec<(String, Value)>,
    steps: usize,
    depth: usize,
    /// What it makes is kept for every thread, so no thread's budget may cut it short.
    _shield: Shield,
}

impl<'d> Evaluator<'d> {
    pub fn new(definitions: &'d Definitions, source: &Arc<Source>, visible: usize) -> Self {
        Self {
            definitions,
            terms: Terms::with_capacity(28),
            inputs: Vec::new(),
            choices: Vec::new(),
            touch: None,
            assumptions: BTreeSet::new(),
            may_choose: false,
            may_ask_poison: false,
            conditional: false,
            source: source.clone(),
            visible,
            scope: Vec::new(),
            steps: 0,
            depth: 0,
            _shield: Shield::raise(),
        }
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.source.error(span, message)
    }

    pub fn input(&mut self, input: Input, width: u32) -> Term {
        let id = self.inputs.iter().position(|known| *known == input).unwrap_or_else(|| {
            self.inputs.push(input);
            self.inputs.len() - 1
        });
        self.terms.variable(id as u32, width)
    }

    pub fn input_of(&self, term: Term) -> Option<Input> {
        match self.terms.node(term) {
            crate::term::Node::Var { id, .. } => Some(self.inputs[*id as usize]),
            _ => None,
        }
    }

    /// Gives `name` to the bits of parameter or node `index`.
    pub fn bind_input(&mut self, name: &str, index: usize, ty: Type) {
        let value = match ty {
            Type::Memory(_) => Value::Memory(index, ty),
            _ => Value::Typed(self.input(Input::Bits(index), ty.width()), expression_type(ty)),
        };
        self.scope.push((name.to_string(), value));
    }

    pub fn formula(&self, outputs: &[Term]) -> Formula {
        Formula { program: self.terms.program(outputs), inputs: self.inputs.clone() }
    }

    fn lookup(&self, name: &str) -> Option<Value> {
        let bound = self.scope.iter().rev().find(|(bound, _)| bound == name);
        bound.map(|(_, value)| value.clone()).or_else(|| Type::named(name).map(Value::Type))
    }

    pub fn resolve_type(&self, name: &Name) -> Result<Type> {
        match self.lookup(&name.text) {
            Some(Value::Type(ty)) => Ok(ty),
            _ => Err(self.error(name.span, format!("unknown type `{}`", name.text))),
        }
    }

    pub fn coerce(&mut self, value: &Value, ty: Type, span: Span) -> Result<Term> {
        value.term(&mut self.terms, ty).map_err(|message| self.error(span, message))
    }

    pub fn typed(&mut self, expr: &Expr, ty: Type) -> Result<Term> {
        let value = self.evaluate(expr)?;
        self.coerce(&value, ty, expr.span)
    }

    /// The value of an expression that depends on types alone.
    pub fn static_number(&mut self, expr: &Expr) -> Result<u32> {
        match self.evaluate(expr)? {
            Value::Integer(value) => value.to_u32(),
            _ => None,
        }
        .ok_or_else(|| self.error(expr.span, "expected a small number that depends on types alone"))
    }

    pub fn bind(&mut self, binding: &Let) -> Result<()> {
        let values = match self.evaluate(&binding.value)? {
            value if binding.names.len() == 1 => vec![value],
            Value::Tuple(values) if values.len() == binding.names.len() => values.to_vec(),
            _ => return Err(self.error(binding.value.span, format!("expected {} values", binding.names.len()))),
        };
        self.scope.extend(binding.names.iter().map(|name| name.text.clone()).zip(values));
        Ok(())
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Result<Value> {
        self.steps += 1;
        if self.steps + self.terms.count() > MAX_STEPS || self.depth == MAX_DEPTH {
            let limits = format!("{MAX_STEPS} steps, or is more than {MAX_DEPTH} deep");
            return Err(self.error(expr.span, format!("with its functions written out, this takes over {limits}")));
        }
        self.depth += 1;
        let value = self.evaluate_kind(expr);
        self.depth -= 1;
        value
    }

    fn evaluate_kind(&mut self, expr: &Expr) -> Result<Value> {
        match &expr.kind {
            ExprKind::Integer(value) => Ok(Value::Integer(value.clone())),
            ExprKind::Decimal(text) => Ok(Value::Decimal(text.clone())),
            ExprKind::Name(name) => match (self.lookup(name), &name[..]) {
                (Some(value), _) => Ok(value),
                (None, "true" | "false") => Ok(Value::Typed(self.terms.truth(name == "true"), Type::I1)),
                (None, "inf" | "nan") => Ok(Value::Decimal(name.clone())),
                (None, _) => Err(self.error(expr.span, format!("unknown name `{name}`"))),
            },
            ExprKind::Call { name, modifiers, args } => self.call(name, modifiers, args),
            ExprKind::Unary(operator, operand) => self.unary(operator, operand),
            ExprKind::Binary(operator, left, right) => self.binary(operator, left, right),
            ExprKind::If(parts) => self.choice(parts),
            ExprKind::Block(lets, body) => {
                let outer = self.scope.len();
                lets.iter().try_for_each(|binding| self.bind(binding))?;
                let value = self.evaluate(body);
                self.scope.truncate(outer);
                value
            }
            ExprKind::Field(value, field) => self.field(value, field),
            ExprKind::Slice { value, low, end } => {
                let Value::Typed(term, Type::Int(width)) = self.evaluate(value)? else {
                    return Err(self.error(value.span, "only a typed integer can be sliced; for a float, use `bits`"));
                };
                let low = self.static_number(low)?;
                let end = end.as_ref().map_or(Ok(low.saturating_add(1)), |end| self.static_number(end))?;
                if low >= end || end > width {
                    return Err(self.error(expr.span, format!("`i{width}` has no bits {low}..{end}")));
                }
                Ok(Value::Typed(self.terms.extract(&term, low, end - low), Type::Int(end - low)))
            }
            ExprKind::Typed(value, ty) => {
                let ty = self.resolve_type(ty)?;
                Ok(Value::Typed(self.typed(value, ty)?, expression_type(ty)))
            }
            ExprKind::Tuple(items) => {
                items.iter().map(|item| self.evaluate(item)).collect::<Result<_>>().map(Value::Tuple)
            }
            ExprKind::Constant(_) | ExprKind::Bind(..) => Err(self.error(expr.span, "this belongs in a pattern")),
            ExprKind::Computed(_) => Err(self.error(expr.span, "braces belong in a replacement; here use `( )`")),
        }
    }

    fn choice(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Result<Value> {
        let condition = self.typed(condition, Type::I1)?;
        if let Some(known) = self.terms.as_const(condition) {
            return self.evaluate(if known.is_true() { then } else { otherwise });
        }
        let outer = std::mem::replace(&mut self.conditional, true);
        let (a, b) = (self.evaluate(then)?, self.evaluate(otherwise)?);
        self.conditional = outer;
        match (a.ty().or(b.ty()), a.literals().zip(b.literals())) {
            (Some(ty), _) => {
                let (a, b) = (self.coerce(&a, ty, then.span)?, self.coerce(&b, ty, otherwise.span)?);
                Ok(Value::Typed(self.terms.ite(&condition, &a, &b), ty))
            }
            (None, Some((left, right))) if left + right <= MAX_UNTYPED_LITERALS => {
                Ok(Value::Either(condition, Rc::new([a, b]), left + right))
            }
            _ => Err(self.error(then.span, "the arms of this `if` need an integer or float type")),
        }
    }

    fn field(&mut self, value: &Expr, field: &Name) -> Result<Value> {
        let number = |number: u32| Ok(Value::Integer(number.into()));
        match (self.evaluate(value)?, &field.text[..]) {
            (Value::Type(ty), "bits") => number(ty.width()),
            (Value::Type(ty), "is_float") => Ok(Value::Typed(self.terms.truth(matches!(ty, Type::Float(_))), Type::I1)),
            (Value::Type(Type::Float(format)), "fraction_bits") => number(format.fraction_bits()),
            (Value::Type(Type::Float(format)), "bias") => number(format.max_exponent().unsigned_abs()),
            (Value::Type(Type::Memory(space)), "address_bits") => number(space.address_bits()),
            (Value::Typed(term, Type::I64), half @ ("lo" | "hi")) => {
                Ok(Value::Typed(self.terms.extract(&term, if half == "lo" { 0 } else { 32 }, 32), Type::I32))
            }
            (found, name) => Err(self.error(field.span, format!("{} has no `{name}`", found.describe()))),
        }
    }

    pub fn check_arity(&self, name: &Name, wanted: usize, found: usize) -> Result<()> {
        if wanted == found {
            return Ok(());
        }
        let plural = if wanted == 1 { "" } else { "s" };
        Err(self.error(name.span, format!("`{}` takes {wanted} operand{plural}, not {found}", name.text)))
    }

    /// The earlier definition that `name` refers to, unless it is a built-in function or unknown.
    pub fn definition(&self, name: &Name) -> Result<Option<&'d Definition>> {
        match self.definitions.visible(&name.text, self.visible) {
            None if !is_builtin(&name.text) && self.definitions.versions(&name.text).next().is_some() => {
                Err(self.error(name.span, format!("`{}` is used before its definition ends: no recursion", name.text)))
            }
            found => Ok(found),
        }
    }

    fn call(&mut self, name: &Name, modifiers: &[Name], args: &[Expr]) -> Result<Value> {
        let Some(definition) = self.definition(name)? else { return self.builtin(name, modifiers, args) };
        if name.text.starts_with(self.definitions.language.lane_prefix)
            && let Some(signature) = definition.signature(self.definitions)
        {
            return self.lane_value(signature, name, modifiers, args);
        }
        if let Some(modifier) = modifiers.first() {
            return Err(self.error(modifier.span, format!("`{}` takes nothing in square brackets here", name.text)));
        }
        match &definition.meaning(self.definitions).kind {
            DefinitionKind::Function(function) => self.inline(definition, function, name, args),
            DefinitionKind::Opaque { function, parameters, result } => {
                self.check_arity(name, parameters.len(), args.len())?;
                let args: Vec<Term> =
                    args.iter().zip(parameters).map(|(arg, ty)| self.typed(arg, *ty)).collect::<Result<_>>()?;
                Ok(Value::Typed(self.terms.call(function, &args), *result))
            }
            DefinitionKind::Operation(signature) => self.plain_value(signature.instruction(), name, args),
            DefinitionKind::Vector(intrinsic) => self.plain_value(Some(intrinsic.whole(self.definitions)?), name, args),
        }
    }

    /// Calls an operation that is one lane of an instruction. A plain number is an `i32`.
    fn lane_value(
        &mut self,
        signature: &super::Signature,
        name: &Name,
        modifiers: &[Name],
        args: &[Expr],
    ) -> Result<Value> {
        let result = modifiers.first().map(|ty| self.resolve_type(ty)).transpose()?;
        let types: Vec<Type> =
            args.iter().map(|arg| Ok(self.evaluate(arg)?.ty().unwrap_or(Type::I32))).collect::<Result<_>>()?;
        let op = signature.resolve(self.definitions, &types, result);
        let op = op.ok_or_else(|| self.error(name.span, format!("`{}` is not defined for these types", name.text)))?;
        self.plain_value(Some(op), name, args)
    }

    /// An instruction or an intrinsic that is a plain function of its operands can be called like one.
    fn plain_value(&mut self, op: Option<Arc<Operation>>, name: &Name, args: &[Expr]) -> Result<Value> {
        let Some(op) = op.filter(|op| op.memory.is_none() && self.may_choose) else {
            let message = format!("`{}` cannot be called here; expressions use operators and `fn`s", name.text);
            return Err(self.error(name.span, message));
        };
        self.check_arity(name, op.parameters.len(), args.len())?;
        let args: Vec<Term> =
            args.iter().zip(&op.parameters).map(|(arg, param)| self.typed(arg, param.ty)).collect::<Result<_>>()?;
        let outputs = self.outputs(&op, &args, Self::choose);
        if self.terms.as_const(outputs[op.results.len() + 1]).is_none_or(|undefined| undefined.is_true()) {
            return Err(self.error(name.span, format!("`{}` can be undefined, so it has no plain value", name.text)));
        }
        let values: Rc<[Value]> =
            op.results.iter().zip(outputs).map(|(ty, term)| Value::Typed(term, expression_type(*ty))).collect();
        Ok(if values.len() == 1 { values[0].clone() } else { Value::Tuple(values) })
    }

    /// The outputs of an operation that touches no memory, without flags and on operands that are not poison.
    pub fn outputs(&mut self, op: &Operation, args: &[Term], choose: fn(&mut Self, u32) -> Term) -> Vec<Term> {
        self.assumptions.extend(op.assumptions.iter().cloned());
        let mut inputs = Vec::new();
        for input in &op.formula.inputs {
            inputs.push(match *input {
                Input::Bits(index) => args[index],
                Input::Choice(index) => choose(self, op.choices[index]),
                Input::Mode(_) => self.input(*input, 1),
                _ => self.terms.truth(false),
            });
        }
        op.formula.program.run(&mut self.terms, |_, id, _| inputs[id as usize]).into_vec()
    }

    pub fn choose(&mut self, width: u32) -> Term {
        self.choices.push(width);
        self.input(Input::Choice(self.choices.len() - 1), width)
    }

    fn inline(
        &mut self,
        definition: &Definition,
        function: &FunctionItem,
        name: &Name,
        args: &[Expr],
    ) -> Result<Value> {
        self.check_arity(name, function.params.len(), args.len())?;
        let values: Vec<Value> = args.iter().map(|arg| self.evaluate(arg)).collect::<Result<_>>()?;
        let mut scope: Vec<(String, Value)> = Vec::new();
        for (param, value) in function.params.iter().zip(&values) {
            if let (Some(variable), Some(ty)) = (&param.ty, value.ty())
                && Type::named(&variable.text).is_none()
                && scope.iter().all(|(bound, _)| *bound != variable.text)
            {
                scope.push((variable.text.clone(), Value::Type(ty)));
            }
        }
        for ((param, mut value), arg) in function.params.iter().zip(values).zip(args) {
            if let Some(wanted) = param.ty.as_ref().filter(|_| !matches!(value, Value::Memory(..))) {
                let ty = match scope.iter().find(|(bound, _)| *bound == wanted.text) {
                    Some((_, Value::Type(ty))) => Some(*ty),
                    _ => Type::named(&wanted.text),
                };
                let ty = ty.ok_or_else(|| self.error(arg.span, "this needs a type: write `(value: type)`"))?;
                value = Value::Typed(self.coerce(&value, ty, arg.span)?, expression_type(ty));
            }
            scope.push((param.name.text.clone(), value));
        }
        self.assumptions.extend(function.assumptions.iter().cloned());
        let outer_scope = std::mem::replace(&mut self.scope, scope);
        let outer_source = std::mem::replace(&mut self.source, definition.source.clone());
        let outer_visible = std::mem::replace(&mut self.visible, definition.position);
        let value = self.evaluate(&function.body);
        (self.scope, self.source, self.visible) = (outer_scope, outer_source, outer_visible);
        value.map_err(|error| {
            // A fault in another file's function is nearly always the caller's.
            if Arc::ptr_eq(&error.source, &self.source) {
                return error;
            }
            self.error(name.span, format!("in `{}`: {}", name.text, error.message))
        })
    }
}
