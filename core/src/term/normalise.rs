//! The identities applied while terms are built. Each keeps the value for every input.
//!
//! On entry not all operands are constants, and a commutative primitive has its constant second.
//! `tests/tests/normaliser.rs` has a solver prove each identity.

use super::{Domain, Operands, Prim, Term, Terms};
use crate::bits::Bits;
use crate::float::{FloatOp, from_integer};
use crate::types::FloatFormat;

impl Terms {
    /// A simpler term for `prim` on `args`, if there is one.
    pub(super) fn simplify(&mut self, prim: Prim, args: &[Term]) -> Option<Term> {
        match prim {
            Prim::Not => self.operand_of(Prim::Not, args[0]),
            Prim::And | Prim::Or | Prim::Xor => self.simplify_bitwise(prim, args[0], args[1]),
            Prim::Add | Prim::Sub | Prim::Mul => self.simplify_arithmetic(prim, args[0], args[1]),
            Prim::Shl | Prim::LShr | Prim::AShr => {
                let amount = self.as_const(args[1])?.shift_amount();
                Some(self.shift_by_constant(prim, args[0], amount))
            }
            Prim::UDiv | Prim::URem => {
                let power = self.as_const(args[1]).filter(|divisor| divisor.count_ones() == 1)?.clone();
                if prim == Prim::UDiv {
                    return Some(self.shift_by_constant(Prim::LShr, args[0], power.trailing_zeros()));
                }
                let mask = self.constant(power.neg().not());
                Some(self.and(&args[0], &mask))
            }
            Prim::Eq | Prim::Ult | Prim::Slt => self.simplify_comparison(prim, args[0], args[1]),
            Prim::Ite => self.simplify_choice(args[0], args[1], args[2]),
            Prim::Concat => self.simplify_concat(args[0], args[1]),
            Prim::Extract { low, width } => self.simplify_extract(args[0], low, width),
            Prim::SignExtend { width } if width == self.width(args[0]) => Some(args[0]),
            Prim::SignExtend { .. } => match self.as_prim(args[0])? {
                (Prim::SignExtend { .. }, &[inner]) => Some(self.apply(prim, &[inner])),
                _ => None,
            },
            Prim::Float(op, format) => self.simplify_float(op, format, args),
            _ => None,
        }
    }

    fn operand_of(&self, prim: Prim, term: Term) -> Option<Term> {
        self.as_prim(term).filter(|(found, _)| *found == prim).map(|(_, operands)| operands[0])
    }

    fn simplify_bitwise(&mut self, prim: Prim, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        if a == b {
            return Some(if prim == Prim::Xor { self.number(width, 0) } else { a });
        }
        if self.operand_of(Prim::Not, b) == Some(a) {
            return Some(self.constant(if prim == Prim::And { Bits::zero(width) } else { Bits::ones(width) }));
        }
        if prim != Prim::And
            && let Some(joined) = self.join_parts(a, b).or_else(|| self.join_parts(b, a))
        {
            return Some(joined);
        }
        let mask = self.as_const(b)?.clone();
        match prim {
            Prim::And if mask.is_zero() => Some(b),
            Prim::And if mask.count_ones() + mask.leading_zeros() == width => {
                let kept = self.extract(&a, 0, mask.count_ones());
                Some(self.zero_extend(&kept, width))
            }
            Prim::Or | Prim::Xor if mask.is_zero() => Some(a),
            Prim::Or if mask.is_ones() => Some(b),
            Prim::Xor if mask.is_ones() => Some(self.not(&a)),
            _ => None,
        }
    }

    /// A value above zeros, and zeros above a value that fits in them, as one value.
    fn join_parts(&mut self, upper: Term, lower: Term) -> Option<Term> {
        let ((Prim::Concat, &[high, room]), (Prim::Concat, &[zeros, low])) =
            (self.as_prim(upper)?, self.as_prim(lower)?)
        else {
            return None;
        };
        (self.as_const(room)?.is_zero() && self.as_const(zeros)?.is_zero() && self.width(low) <= self.width(room)).then(
            || {
                let low = self.zero_extend(&low, self.width(room));
                self.concat(&high, &low)
            },
        )
    }

    fn simplify_arithmetic(&mut self, prim: Prim, a: Term, b: Term) -> Option<Term> {
        if prim == Prim::Sub
            && let Some(distance) = self.constant_distance(a, b)
        {
            return Some(distance);
        }
        let constant = self.as_const(b)?.clone();
        match prim {
            _ if constant.is_zero() => Some(if prim == Prim::Mul { b } else { a }),
            Prim::Add => {
                let (base, offset) = self.as_offset(a)?;
                let sum = self.apply(Prim::Add, &[offset, b]);
                Some(self.apply(Prim::Add, &[base, sum]))
            }
            Prim::Mul if constant.count_ones() == 1 => {
                Some(self.shift_by_constant(Prim::Shl, a, constant.trailing_zeros()))
            }
            _ => None,
        }
    }

    /// `term` as a base plus a constant, the usual shape of an address.
    fn as_offset(&self, term: Term) -> Option<(Term, Term)> {
        let (Prim::Add, &[base, offset]) = self.as_prim(term)? else { return None };
        self.as_const(offset).map(|_| (base, offset))
    }

    /// `a - b`, when they are constant offsets from one base.
    fn constant_distance(&mut self, a: Term, b: Term) -> Option<Term> {
        let zero = self.number(self.width(a), 0);
        let [(base, to), (other_base, from)] = [a, b].map(|term| self.as_offset(term).unwrap_or((term, zero)));
        (base == other_base).then(|| self.apply(Prim::Sub, &[to, from]))
    }

    fn shift_by_constant(&mut self, prim: Prim, value: Term, amount: u32) -> Term {
        let width = self.width(value);
        match prim {
            _ if amount == 0 => value,
            Prim::AShr => {
                let amount = amount.min(width - 1);
                let kept = self.extract(&value, amount, width - amount);
                self.apply(Prim::SignExtend { width }, &[kept])
            }
            _ if amount == width => self.number(width, 0),
            Prim::Shl => {
                let (kept, zeros) = (self.extract(&value, 0, width - amount), self.number(amount, 0));
                self.concat(&kept, &zeros)
            }
            _ => {
                let kept = self.extract(&value, amount, width - amount);
                self.zero_extend(&kept, width)
            }
        }
    }

    fn simplify_comparison(&mut self, prim: Prim, a: Term, b: Term) -> Option<Term> {
        if a == b {
            return Some(self.truth(prim == Prim::Eq));
        }
        if prim == Prim::Eq
            && let Some(distance) = self.constant_distance(a, b)
        {
            return Some(self.truth(self.as_const(distance)?.is_zero()));
        }
        let (width, zero) = (self.width(a), self.as_const(b)?.is_zero());
        match prim {
            Prim::Eq if width == 1 => Some(if zero { self.not(&a) } else { a }),
            Prim::Ult if zero => Some(self.truth(false)),
            Prim::Slt if zero => Some(self.extract(&a, width - 1, 1)),
            _ => None,
        }
    }

    fn simplify_choice(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        if let Some(known) = self.as_const(condition) {
            return Some(if known.is_true() { then } else { otherwise });
        }
        if then == otherwise {
            return Some(then);
        }
        if let Some(opposite) = self.operand_of(Prim::Not, condition) {
            return Some(self.ite(&opposite, &otherwise, &then));
        }
        if self.width(then) != 1 {
            return None;
        }
        match (self.as_const(then).map(Bits::is_true), self.as_const(otherwise).map(Bits::is_true)) {
            (Some(true), _) => Some(self.or(&condition, &otherwise)),
            (_, Some(false)) => Some(self.and(&condition, &then)),
            (_, Some(true)) => Some(self.implies(&condition, &then)),
            (Some(false), _) => {
                let opposite = self.not(&condition);
                Some(self.and(&opposite, &otherwise))
            }
            (None, None) => None,
        }
    }

    fn simplify_concat(&mut self, high: Term, low: Term) -> Option<Term> {
        match (self.as_prim(high), self.as_prim(low)?) {
            (Some((Prim::Extract { low: seam, width: upper }, &[a])), (Prim::Extract { low, width }, &[b]))
                if a == b && low + width == seam =>
            {
                Some(self.extract(&a, low, width + upper))
            }
            (_, (Prim::Concat, &[middle, rest])) if self.as_const(high).and(self.as_const(middle)).is_some() => {
                let joined = self.concat(&high, &middle);
                Some(self.concat(&joined, &rest))
            }
            _ => None,
        }
    }

    fn simplify_extract(&mut self, value: Term, low: u32, width: u32) -> Option<Term> {
        if width == self.width(value) {
            return Some(value);
        }
        match self.as_prim(value)? {
            (Prim::Extract { low: inner, .. }, &[whole]) => Some(self.extract(&whole, inner + low, width)),
            (Prim::Concat, &[upper, lower]) => {
                let seam = self.width(lower);
                Some(if low >= seam {
                    self.extract(&upper, low - seam, width)
                } else if low + width <= seam {
                    self.extract(&lower, low, width)
                } else {
                    let upper = self.extract(&upper, 0, low + width - seam);
                    let lower = self.extract(&lower, low, seam - low);
                    self.concat(&upper, &lower)
                })
            }
            (Prim::SignExtend { .. }, &[narrow]) => {
                let low = low.min(self.width(narrow) - 1);
                let kept = self.extract(&narrow, low, width.min(self.width(narrow) - low));
                Some(self.apply(Prim::SignExtend { width }, &[kept]))
            }
            _ => None,
        }
    }

    fn simplify_float(&mut self, op: FloatOp, format: FloatFormat, args: &[Term]) -> Option<Term> {
        let with_nan = Prim::Float(FloatOp::WithNan, format);
        if !op.keeps_nan_bits() {
            let plain = |(index, arg): (usize, &Term)| {
                self.operand_of(with_nan, *arg).filter(|_| op.takes_float(index)).unwrap_or(*arg)
            };
            let plain: Operands = args.iter().enumerate().map(plain).collect();
            if plain[..] != *args {
                return Some(self.apply(Prim::Float(op, format), &plain));
            }
        }
        if let FloatOp::Mul(_) = op
            && self.as_const(args[1]) == Some(&from_integer(format, &1.into()))
        {
            let (is_nan, nan) =
                (self.apply(Prim::Float(FloatOp::IsNan, format), &args[..1]), self.constant(format.default_nan()));
            return Some(self.ite(&is_nan, &nan, &args[0]));
        }
        if matches!(op, FloatOp::Flush | FloatOp::IsSubnormal) && self.is_never_subnormal(args[0], format) {
            return Some(if op == FloatOp::Flush { args[0] } else { self.truth(false) });
        }
        // A result that may have been flushed, as an operand that is.
        let flush = Prim::Float(FloatOp::Flush, format);
        if op == FloatOp::Flush
            && let Some((Prim::Ite, &[_, kept, flushed])) = self.as_prim(args[0])
            && self.operand_of(flush, flushed) == Some(kept)
        {
            return Some(flushed);
        }
        let (Prim::Float(inner, inner_format), operands) = self.as_prim(args[0])? else { return None };
        if inner_format != format {
            return None;
        }
        let operands = Operands::from_slice(operands);
        match (op, inner) {
            (FloatOp::IsNan, FloatOp::FromInt { .. }) => Some(self.truth(false)),
            (FloatOp::WithNan, FloatOp::FromInt { .. }) => Some(args[0]),
            (FloatOp::Flush, FloatOp::Flush) => Some(args[0]),
            (FloatOp::Flush, FloatOp::WithNan) => {
                let flushed = self.apply(Prim::Float(op, format), &operands[..1]);
                Some(self.apply(with_nan, &[flushed, operands[1]]))
            }
            (FloatOp::IsNan, FloatOp::Flush | FloatOp::Neg | FloatOp::Abs | FloatOp::ToIntegral(_)) => {
                Some(self.apply(Prim::Float(op, format), &operands))
            }
            _ => None,
        }
    }
}
