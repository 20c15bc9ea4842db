//! The functions that the language provides. Each is a primitive, or a question about an operand or the mode.

use super::Result;
use super::ast::{Expr, ExprKind, Name};
use super::expression::{Evaluator, Touch};
use super::value::Value;
use crate::float::{self, FloatOp, Rounding};
use crate::mode::ModeBit;
use crate::operation::Input;
use crate::term::{Domain, Prim, Term};
use crate::types::{FloatFormat, MAX_INT_WIDTH, Type};
use crate::ulp::RealFunction;

/// Definitions compute in more bits than their operands have.
const MAX_TERM_WIDTH: u32 = 4 * MAX_INT_WIDTH;

/// Each built-in function with its number of operands.
#[rustfmt::skip]
const BUILTINS: [(&str, usize); 50] = [
    ("int", 1), ("bits", 1), ("float", 2), ("zero_extend", 2), ("sign_extend", 2), ("concat", 2),
    ("popcount", 1), ("leading_zeros", 1), ("trailing_zeros", 1), ("reverse", 2), ("floor_of_root", 1),
    ("is_nan", 1), ("is_inf", 1), ("is_zero", 1), ("is_subnormal", 1), ("magnitude", 1), ("flush", 1), ("with_nan", 2),
    ("sum", 2), ("product", 2), ("quotient", 2), ("fused", 3), ("square_root", 1), ("fmod", 2), ("integral", 1),
    ("reciprocal_root", 1), ("scale", 2), ("convert", 2),
    ("from_unsigned", 2), ("from_signed", 2), ("to_unsigned", 2), ("to_signed", 2),
    ("within_ulp", 3), ("any", 1), ("is_poison", 1), ("read", 3), ("write", 3), ("exchange", 1),
    ("read_frozen", 3), ("each", 2),
    ("flushes_input", 1), ("flushes_output", 1), ("input_loses_sign", 1), ("output_loses_sign", 1),
    ("ieee_mode", 0), ("clamp_mode", 0), ("any_nan_payload", 0), ("known", 1), ("not_poison", 1), ("one_use", 1),
];

pub fn is_builtin(name: &str) -> bool {
    BUILTINS.iter().any(|(known, _)| *known == name)
}

/// The primitive behind a built-in function whose operands are all floats of one format.
fn float_function(name: &str, rounding: Rounding) -> Option<FloatOp> {
    Some(match name {
        "is_nan" => FloatOp::IsNan,
        "is_inf" => FloatOp::IsInfinite,
        "is_zero" => FloatOp::IsZero,
        "is_subnormal" => FloatOp::IsSubnormal,
        "magnitude" => FloatOp::Abs,
        "flush" => FloatOp::Flush,
        "with_nan" => FloatOp::WithNan,
        "sum" => FloatOp::Add(rounding),
        "product" => FloatOp::Mul(rounding),
        "quotient" => FloatOp::Div(rounding),
        "fused" => FloatOp::Fma(rounding),
        "square_root" => FloatOp::Sqrt(rounding),
        "reciprocal_root" => FloatOp::ReciprocalSqrt,
        "fmod" => FloatOp::Rem,
        "integral" => FloatOp::ToIntegral(rounding),
        _ => return None,
    })
}

impl Evaluator<'_> {
    fn type_operand(&mut self, expr: &Expr) -> Result<Type> {
        match self.evaluate(expr)? {
            Value::Type(ty @ (Type::Int(_) | Type::Float(_))) => Ok(ty),
            found => {
                Err(self.error(expr.span, format!("expected an integer or float type, found {}", found.describe())))
            }
        }
    }

    fn format_operand(&mut self, expr: &Expr) -> Result<FloatFormat> {
        match self.type_operand(expr)? {
            Type::Float(format) => Ok(format),
            found => Err(self.error(expr.span, format!("expected a float type, found `{found}`"))),
        }
    }

    fn width_operand(&mut self, expr: &Expr) -> Result<u32> {
        match self.type_operand(expr)? {
            Type::Int(width) => Ok(width),
            found => Err(self.error(expr.span, format!("expected an integer type, found `{found}`"))),
        }
    }

    fn integer_operand(&mut self, expr: &Expr) -> Result<(Term, u32)> {
        match self.evaluate(expr)? {
            Value::Typed(term, Type::Int(width)) => Ok((term, width)),
            found => Err(self.error(expr.span, format!("expected a typed integer, found {}", found.describe()))),
        }
    }

    fn float_operands(&mut self, exprs: &[Expr]) -> Result<(Vec<Term>, FloatFormat)> {
        let values: Vec<Value> = exprs.iter().map(|expr| self.evaluate(expr)).collect::<Result<_>>()?;
        let Some(ty @ Type::Float(format)) = values.iter().find_map(Value::ty) else {
            return Err(self.error(exprs[0].span, format!("expected a typed float, found {}", values[0].describe())));
        };
        let terms = values.iter().zip(exprs).map(|(value, expr)| self.coerce(value, ty, expr.span));
        Ok((terms.collect::<Result<_>>()?, format))
    }

    fn float_result(&mut self, op: FloatOp, format: FloatFormat, args: &[Term]) -> Value {
        let ty = op.result_format(format).map_or(Type::Int(op.width(format)), Type::Float);
        Value::Typed(self.terms.apply(Prim::Float(op, format), args), ty)
    }

    fn integer_type(&self, width: u32, name: &Name) -> Result<Type> {
        match width {
            1..=MAX_TERM_WIDTH => Ok(Type::Int(width)),
            _ => Err(self.error(name.span, format!("a value has 1 to {MAX_TERM_WIDTH} bits, not {width}"))),
        }
    }

    fn rounding(&self, name: &Name, modifiers: &[Name]) -> Result<Rounding> {
        let rounds = float_function(&name.text, Rounding::Up) != float_function(&name.text, Rounding::Down)
            || matches!(&name.text[..], "convert" | "from_unsigned" | "from_signed");
        match modifiers {
            [] => Ok(Rounding::NearestEven),
            [only] if rounds => match &only.text[..] {
                "nearest" => Ok(Rounding::NearestEven),
                "away" => Ok(Rounding::NearestAway),
                "up" => Ok(Rounding::Up),
                "down" => Ok(Rounding::Down),
                "toward_zero" => Ok(Rounding::TowardZero),
                _ => Err(self.error(only.span, "expected `nearest`, `away`, `up`, `down` or `toward_zero`")),
            },
            [.., last] => Err(self.error(last.span, format!("`{}` does not take this", name.text))),
        }
    }

    pub fn builtin(&mut self, name: &Name, modifiers: &[Name], args: &[Expr]) -> Result<Value> {
        let Some((text, arity)) = BUILTINS.into_iter().find(|(known, _)| *known == name.text) else {
            return Err(self.error(name.span, format!("unknown function `{}`", name.text)));
        };
        self.check_arity(name, arity, args.len())?;
        let rounding = self.rounding(name, modifiers)?;
        if let Some(op) = float_function(text, rounding) {
            let (terms, format) = self.float_operands(args)?;
            return Ok(self.float_result(op, format, &terms));
        }
        match text {
            "int" => {
                let width = self.static_number(&args[0])?;
                self.integer_type(width, name).map(Value::Type)
            }
            "bits" => match self.evaluate(&args[0])? {
                Value::Typed(term, ty) => Ok(Value::Typed(term, Type::Int(ty.width()))),
                found => Err(self.error(args[0].span, format!("expected a typed value, found {}", found.describe()))),
            },
            "float" => {
                let format = self.format_operand(&args[1])?;
                Ok(Value::Typed(self.typed(&args[0], Type::Int(format.width()))?, Type::Float(format)))
            }
            "zero_extend" | "sign_extend" | "concat" | "popcount" | "leading_zeros" | "trailing_zeros" | "reverse"
            | "floor_of_root" => self.integer_builtin(name, args),
            "scale" | "convert" | "from_unsigned" | "from_signed" | "to_unsigned" | "to_signed" => {
                self.conversion(text, rounding, args)
            }
            "each" => self.each(name, args),
            "within_ulp" => self.within_ulp(args),
            "any" if self.may_choose => {
                let ty = self.type_operand(&args[0])?;
                Ok(Value::Typed(self.choose(ty.width()), ty))
            }
            "is_poison" if self.may_ask_poison => {
                let index = self.parameter_number(&args[0])?;
                let index = index.ok_or_else(|| self.error(args[0].span, "only a parameter can be poison"))?;
                Ok(Value::Typed(self.input(Input::Poison(index), 1), Type::I1))
            }
            "read" | "read_frozen" | "write" | "exchange" => self.touch_memory(name, args),
            "any" => Err(self.error(name.span, "only an `op` or an `inst` can leave a value open")),
            "is_poison" => Err(self.error(name.span, "only an `op` knows of poison; a guard has `not_poison`")),
            "known" | "not_poison" | "one_use" => {
                let clause = if text == "one_use" { "`prefer`" } else { "`if` or `prefer`" };
                Err(self.error(name.span, format!("`{text}` stands alone, or between `&&`s, in a rule's {clause}")))
            }
            _ => {
                let bit = match text {
                    "flushes_input" => ModeBit::FlushesInput(self.format_operand(&args[0])?),
                    "flushes_output" => ModeBit::FlushesOutput(self.format_operand(&args[0])?),
                    "input_loses_sign" => ModeBit::InputLosesSign(self.format_operand(&args[0])?),
                    "output_loses_sign" => ModeBit::OutputLosesSign(self.format_operand(&args[0])?),
                    "ieee_mode" => ModeBit::Ieee,
                    "any_nan_payload" => ModeBit::AnyNanPayload,
                    _ => ModeBit::Clamp,
                };
                Ok(Value::Typed(self.input(Input::Mode(bit), 1), Type::I1))
            }
        }
    }

    fn parameter_number(&mut self, expr: &Expr) -> Result<Option<usize>> {
        Ok(match self.evaluate(expr)? {
            Value::Typed(term, _) if let Some(Input::Bits(index)) = self.input_of(term) => Some(index),
            _ => None,
        })
    }

    fn integer_builtin(&mut self, name: &Name, args: &[Expr]) -> Result<Value> {
        let (value, width) = self.integer_operand(&args[0])?;
        let term = match &name.text[..] {
            "floor_of_root" => self.terms.apply(Prim::Root, &[value]),
            "popcount" => self.terms.apply(Prim::Popcount, &[value]),
            "leading_zeros" => self.terms.apply(Prim::LeadingZeros, &[value]),
            "trailing_zeros" => self.terms.apply(Prim::TrailingZeros, &[value]),
            "concat" => {
                let (low, _) = self.integer_operand(&args[1])?;
                self.terms.concat(&value, &low)
            }
            "reverse" => {
                let group = self.static_number(&args[1])?;
                if group == 0 || width % group != 0 {
                    return Err(self.error(args[1].span, format!("{group} does not divide {width}")));
                }
                let groups = (0..width / group).map(|index| self.terms.extract(&value, index * group, group)).collect();
                self.concat_all(groups)
            }
            text => match self.width_operand(&args[1])? {
                wider if wider < width => return Err(self.error(name.span, format!("`i{wider}` is below `i{width}`"))),
                wider if text == "zero_extend" => self.terms.zero_extend(&value, wider),
                wider => self.terms.apply(Prim::SignExtend { width: wider }, &[value]),
            },
        };
        Ok(Value::Typed(term, self.integer_type(self.terms.width(term), name)?))
    }

    /// `each(COUNT, EXPR)`: the bits of `EXPR` for each `lane`, lane 0 lowest.
    fn each(&mut self, name: &Name, args: &[Expr]) -> Result<Value> {
        let (mut parts, mut width) = (Vec::new(), 0);
        for lane in (0..self.static_number(&args[0])?).rev() {
            self.scope.push(("lane".to_string(), Value::Integer(lane.into())));
            let Value::Typed(part, ty) = self.evaluate(&args[1])? else {
                return Err(self.error(args[1].span, "expected a typed value"));
            };
            self.scope.pop();
            width += ty.width();
            self.integer_type(width, name)?;
            parts.push(part);
        }
        let ty = self.integer_type(width, name)?;
        Ok(Value::Typed(self.concat_all(parts), ty))
    }

    /// Joins parts, the highest first, as a balanced tree.
    pub fn concat_all(&mut self, mut parts: Vec<Term>) -> Term {
        while parts.len() > 1 {
            let join = |pair: &[Term]| if let [high, low] = pair { self.terms.concat(high, low) } else { pair[0] };
            parts = parts.chunks(2).map(join).collect();
        }
        parts[0]
    }

    fn conversion(&mut self, text: &str, rounding: Rounding, args: &[Expr]) -> Result<Value> {
        let signed = text.ends_with("_signed");
        if text.starts_with("from_") {
            let format = self.format_operand(&args[1])?;
            if let (Value::Integer(value), Rounding::NearestEven) = (self.evaluate(&args[0])?, rounding) {
                return Ok(Value::Typed(self.terms.constant(float::from_integer(format, &value)), Type::Float(format)));
            }
            let (value, _) = self.integer_operand(&args[0])?;
            return Ok(self.float_result(FloatOp::FromInt { signed, rounding }, format, &[value]));
        }
        let (mut operands, format) = self.float_operands(&args[..1])?;
        let op = match text {
            "scale" => {
                operands.push(self.typed(&args[1], Type::I32)?);
                FloatOp::Scale
            }
            "convert" => FloatOp::Convert(self.format_operand(&args[1])?, rounding),
            _ => FloatOp::ToInt { signed, width: self.width_operand(&args[1])? },
        };
        Ok(self.float_result(op, format, &operands))
    }

    /// `within_ulp(r, f, n)`, where `f` is `1 / x`, `square_root(x)` or `1 / square_root(x)` over the reals.
    fn within_ulp(&mut self, args: &[Expr]) -> Result<Value> {
        fn under_root(expr: &Expr) -> Option<&Expr> {
            match &expr.kind {
                ExprKind::Call { name, args, .. } if name.text == "square_root" && args.len() == 1 => Some(&args[0]),
                _ => None,
            }
        }
        let is_one = |expr: &Expr| matches!(&expr.kind, ExprKind::Integer(value) if *value == 1.into());
        let (function, operand) = match (&args[1].kind, under_root(&args[1])) {
            (_, Some(operand)) => (RealFunction::Sqrt, operand),
            (ExprKind::Binary(slash, one, below), _) if slash.text == "/" && is_one(one) => match under_root(below) {
                Some(operand) => (RealFunction::ReciprocalSqrt, operand),
                None => (RealFunction::Reciprocal, &**below),
            },
            _ => return Err(self.error(args[1].span, "expected `1 / x`, `square_root(x)` or `1 / square_root(x)`")),
        };
        let (terms, format) = self.float_operands(&[args[0].clone(), operand.clone()])?;
        match self.static_number(&args[2])? {
            0 => Err(self.error(args[2].span, "the bound is at least 1 ulp")),
            ulps => Ok(self.float_result(FloatOp::WithinUlps(function, ulps), format, &terms)),
        }
    }

    /// `read(memory, address, type)`, `read_frozen`, `write(memory, address, value)` and `exchange(memory)`.
    fn touch_memory(&mut self, name: &Name, args: &[Expr]) -> Result<Value> {
        let Value::Memory(parameter, memory @ Type::Memory(space)) = self.evaluate(&args[0])? else {
            return Err(self.error(args[0].span, "expected a memory parameter"));
        };
        if self.touch.is_some() || self.conditional || !self.may_choose {
            return Err(self.error(name.span, "a definition may touch memory once, and not under an `if`"));
        }
        if name.text == "exchange" {
            let (address, no) = (self.terms.number(space.address_bits(), 0), self.terms.truth(false));
            self.touch = Some(Touch { parameter, address, bytes: 0, writes: true, frozen_to: None });
            return Ok(Value::Stored(no, no, memory));
        }
        let address = self.typed(&args[1], Type::Int(space.address_bits()))?;
        let writes = name.text == "write";
        let (value, ty) = match self.evaluate(&args[2])? {
            Value::Typed(term, ty) if writes => {
                let poison = match self.input_of(term) {
                    Some(Input::Bits(index)) if self.may_ask_poison => self.input(Input::Poison(index), 1),
                    _ => self.terms.truth(false),
                };
                (Value::Stored(term, poison, memory), ty)
            }
            Value::Type(ty @ (Type::Int(_) | Type::Float(_))) if !writes => {
                (Value::Typed(self.input(Input::Loaded, ty.width()), ty), ty)
            }
            _ => {
                return Err(self.error(args[2].span, if writes { "expected a typed value" } else { "expected a type" }));
            }
        };
        if self.touch.is_some() {
            return Err(self.error(name.span, "a definition may touch memory once"));
        }
        if ty.width() % 8 != 0 {
            return Err(self.error(args[2].span, format!("`{ty}` is not a whole number of bytes")));
        }
        let frozen_to = (name.text == "read_frozen").then(|| {
            self.choose(ty.width());
            self.choices.len() - 1
        });
        self.touch = Some(Touch { parameter, address, bytes: ty.width() / 8, writes, frozen_to });
        Ok(value)
    }
}
