//! The operators of expressions. Signedness is on the operator, and both operands have one type.

use super::Result;
use super::ast::{Expr, Name};
use super::expression::Evaluator;
use super::value::Value;
use crate::float::{FloatOp, Rounding};
use crate::term::{Domain, Prim, Term};
use crate::types::{MAX_INT_WIDTH, Type};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

const MAX_STATIC_BITS: u64 = 8 * MAX_INT_WIDTH as u64;

impl Evaluator<'_> {
    pub fn unary(&mut self, operator: &Name, operand: &Expr) -> Result<Value> {
        Ok(match (&operator.text[..], self.evaluate(operand)?) {
            ("-", Value::Integer(value)) => Value::Integer(-value),
            ("~", Value::Integer(value)) => Value::Integer(!value),
            ("-", Value::Decimal(text)) => {
                Value::Decimal(text.strip_prefix('-').map_or(format!("-{text}"), Into::into))
            }
            ("-", Value::Typed(term, ty @ Type::Float(format))) => {
                Value::Typed(self.terms.apply(Prim::Float(FloatOp::Neg, format), &[term]), ty)
            }
            ("-", Value::Typed(term, ty)) => {
                let zero = self.terms.number(ty.width(), 0);
                Value::Typed(self.terms.binary(Prim::Sub, &zero, &term), ty)
            }
            ("~", Value::Typed(term, ty @ Type::Int(_))) | ("!", Value::Typed(term, ty @ Type::I1)) => {
                Value::Typed(self.terms.not(&term), ty)
            }
            (text, found) => {
                return Err(self.error(operator.span, format!("`{text}` does not apply to {}", found.describe())));
            }
        })
    }

    pub fn binary(&mut self, operator: &Name, left: &Expr, right: &Expr) -> Result<Value> {
        let text = &operator.text[..];
        if let "&&" | "||" = text {
            let a = self.typed(left, Type::I1)?;
            // A condition on types may protect an operand that would not type-check.
            if self.terms.as_const(a).is_some_and(|known| known.is_true() == (text == "||")) {
                return Ok(Value::Typed(a, Type::I1));
            }
            let b = self.typed(right, Type::I1)?;
            return Ok(Value::Typed(
                self.terms.binary(if text == "&&" { Prim::And } else { Prim::Or }, &a, &b),
                Type::I1,
            ));
        }
        let (a, b) = (self.evaluate(left)?, self.evaluate(right)?);
        if let (Value::Integer(a), Value::Integer(b)) = (&a, &b) {
            let value = self.static_binary(text, a, b);
            return value.ok_or_else(|| self.error(operator.span, "these numbers need a type: write `(value: type)`"));
        }
        let Some(ty) = a.ty().or(b.ty()) else {
            return Err(self.error(operator.span, "one operand needs a type: write `(value: type)`"));
        };
        let (a, b) = (self.coerce(&a, ty, left.span)?, self.coerce(&b, ty, right.span)?);
        self.typed_binary(text, a, b, ty).ok_or_else(|| {
            let advice = match (text, ty) {
                ("<" | "<=" | ">" | ">=" | ">>", Type::Int(_)) => format!(": write `{text}u` or `{text}s`"),
                ("/" | "/s" | "%s", Type::Int(_)) => ": there are `/u` and `%u`".to_string(),
                _ => String::new(),
            };
            self.error(operator.span, format!("`{text}` does not apply to `{ty}`{advice}"))
        })
    }

    fn static_binary(&mut self, text: &str, a: &BigInt, b: &BigInt) -> Option<Value> {
        let plain = text.trim_end_matches(['u', 's']);
        // An unsigned reading of a negative number depends on the width.
        if text.ends_with('u') && (a.is_negative() || b.is_negative()) {
            return None;
        }
        let shift = || b.to_u64().filter(|amount| *amount <= MAX_STATIC_BITS);
        let mut truth = |value: bool| Some(Value::Typed(self.terms.truth(value), Type::I1));
        let number = match plain {
            "==" => return truth(a == b),
            "!=" => return truth(a != b),
            "<" => return truth(a < b),
            "<=" => return truth(a <= b),
            ">" => return truth(a > b),
            ">=" => return truth(a >= b),
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a.checked_div(b)?,
            "%" => a - a.checked_div(b)? * b,
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            "<<" => a << shift()?,
            ">>" => a >> shift()?,
            _ => return None,
        };
        (number.bits() <= MAX_STATIC_BITS).then_some(Value::Integer(number))
    }

    fn typed_binary(&mut self, text: &str, a: Term, b: Term, ty: Type) -> Option<Value> {
        let nearest = Rounding::NearestEven;
        // Each operator is a primitive, perhaps with its operands swapped or its result negated.
        let (prim, swapped, negated) = match ty {
            _ if text == "is" => (Prim::Eq, false, false),
            Type::Float(format) => {
                let (op, swapped, negated) = match text {
                    "+" => (FloatOp::Add(nearest), false, false),
                    "-" => {
                        let minus_b = self.terms.apply(Prim::Float(FloatOp::Neg, format), &[b]);
                        return self.typed_binary("+", a, minus_b, ty);
                    }
                    "*" => (FloatOp::Mul(nearest), false, false),
                    "/" => (FloatOp::Div(nearest), false, false),
                    "==" | "!=" => (FloatOp::Equal, false, text == "!="),
                    "<" | ">" => (FloatOp::Less, text == ">", false),
                    "<=" | ">=" => (FloatOp::LessOrEqual, text == ">=", false),
                    _ => return None,
                };
                (Prim::Float(op, format), swapped, negated)
            }
            _ => match text {
                "+" => (Prim::Add, false, false),
                "-" => (Prim::Sub, false, false),
                "*" => (Prim::Mul, false, false),
                "/u" => (Prim::UDiv, false, false),
                "%u" => (Prim::URem, false, false),
                "&" => (Prim::And, false, false),
                "|" => (Prim::Or, false, false),
                "^" => (Prim::Xor, false, false),
                "<<" => (Prim::Shl, false, false),
                ">>u" => (Prim::LShr, false, false),
                ">>s" => (Prim::AShr, false, false),
                "==" | "!=" => (Prim::Eq, false, text == "!="),
                "<u" | ">u" => (Prim::Ult, text == ">u", false),
                "<s" | ">s" => (Prim::Slt, text == ">s", false),
                ">=u" | "<=u" => (Prim::Ult, text == "<=u", true),
                ">=s" | "<=s" => (Prim::Slt, text == "<=s", true),
                _ => return None,
            },
        };
        let term = self.terms.apply(prim, &if swapped { [b, a] } else { [a, b] });
        let result = if self.terms.width(term) == 1 { Type::I1 } else { ty };
        Some(Value::Typed(if negated { self.terms.not(&term) } else { term }, result))
    }
}
