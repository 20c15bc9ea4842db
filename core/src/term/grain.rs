//! Finds floats that cannot be denormal, so that a claim about them is the same whether the mode flushes or not.
//!
//! The *grain* of a float is an exponent k, at most 0, such that each finite value that it can have is a whole multiple
//! of 2^k. Rounding keeps that: it moves a number only to a multiple of a coarser step, or to the greatest number.

use super::{Prim, Term, Terms};
use crate::bits::Bits;
use crate::float::FloatOp;
use crate::types::FloatFormat;

/// How many operations are looked through.
const DEPTH: u32 = 5;

fn grain_of_constant(bits: &Bits, format: FloatFormat) -> i32 {
    let fraction_bits = format.fraction_bits();
    let field = bits.extract(fraction_bits, format.exponent_bits()).low() as i32;
    let unused = bits.extract(0, fraction_bits).trailing_zeros();
    if field == 0 && unused == fraction_bits {
        return 0;
    }
    field.max(1) - format.max_exponent() - (fraction_bits - unused) as i32
}

impl Terms {
    pub(super) fn is_never_subnormal(&self, term: Term, format: FloatFormat) -> bool {
        self.grain(term, format, DEPTH) >= format.min_exponent()
    }

    fn grain(&self, term: Term, format: FloatFormat, depth: u32) -> i32 {
        let finest = format.min_exponent() - format.fraction_bits() as i32;
        let found = match (self.as_const(term), self.as_prim(term)) {
            (Some(bits), _) => grain_of_constant(bits, format),
            (_, Some((Prim::Ite, &[_, a, b]))) if depth > 0 => {
                self.grain(a, format, depth - 1).min(self.grain(b, format, depth - 1))
            }
            (_, Some((Prim::Float(op, of), args))) if depth > 0 && op.result_format(of) == Some(format) => {
                let operand = |index: usize| self.grain(args[index], of, depth - 1);
                match op {
                    FloatOp::FromInt { .. } | FloatOp::ToIntegral(_) => 0,
                    FloatOp::Convert(..) | FloatOp::Neg | FloatOp::Abs | FloatOp::Flush | FloatOp::WithNan => {
                        operand(0)
                    }
                    FloatOp::Add(_) => operand(0).min(operand(1)),
                    FloatOp::Mul(_) => operand(0) + operand(1),
                    FloatOp::Fma(_) => (operand(0) + operand(1)).min(operand(2)),
                    _ => finest,
                }
            }
            _ => finest,
        };
        found.clamp(finest, 0)
    }
}
