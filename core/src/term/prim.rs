//! The primitives from which every definition is built, and their values on constants.
//!
//! A truth value is a bit-vector of width 1. Every primitive is total.

use crate::bits::Bits;
use crate::float::FloatOp;
use crate::types::FloatFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prim {
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    /// Shift amounts are not masked: the width or more shifts everything out.
    Shl,
    LShr,
    AShr,
    Eq,
    Ult,
    Slt,
    Ite,
    /// The first operand is the upper part.
    Concat,
    Extract {
        low: u32,
        width: u32,
    },
    SignExtend {
        width: u32,
    },
    /// The square root of an unsigned number, rounded down.
    Root,
    Popcount,
    /// The width for zero.
    LeadingZeros,
    /// The width for zero.
    TrailingZeros,
    Float(FloatOp, FloatFormat),
}

impl Prim {
    /// Whether the first two operands can change places.
    pub fn commutes(self) -> bool {
        use Prim::*;
        matches!(self, And | Or | Xor | Add | Mul | Eq)
            || matches!(self, Float(FloatOp::Add(_) | FloatOp::Mul(_) | FloatOp::Fma(_) | FloatOp::Equal, _))
    }

    /// The width of the result, given that of each operand.
    pub fn width(self, operand: impl Fn(usize) -> u32) -> u32 {
        match self {
            Self::Eq | Self::Ult | Self::Slt => 1,
            Self::Ite => operand(1),
            Self::Concat => operand(0) + operand(1),
            Self::Extract { width, .. } | Self::SignExtend { width } => width,
            Self::Float(op, format) => op.width(format),
            _ => operand(0),
        }
    }

    pub fn evaluate(self, args: &[&Bits]) -> Bits {
        let a = args[0];
        let count = |count: u32| Bits::new(a.width(), count.into());
        match self {
            Self::Not => a.not(),
            Self::And => a.and(args[1]),
            Self::Or => a.or(args[1]),
            Self::Xor => a.xor(args[1]),
            Self::Add => a.add(args[1]),
            Self::Sub => a.sub(args[1]),
            Self::Mul => a.mul(args[1]),
            Self::UDiv => a.udiv(args[1]),
            Self::URem => a.urem(args[1]),
            Self::Shl => a.shl(args[1].shift_amount()),
            Self::LShr => a.lshr(args[1].shift_amount()),
            Self::AShr => a.ashr(args[1].shift_amount()),
            Self::Eq => Bits::from_bool(a == args[1]),
            Self::Ult => Bits::from_bool(a.ult(args[1])),
            Self::Slt => Bits::from_bool(a.slt(args[1])),
            Self::Ite => args[if a.is_true() { 1 } else { 2 }].clone(),
            Self::Concat => a.concat(args[1]),
            Self::Extract { low, width } => a.extract(low, width),
            Self::SignExtend { width } => a.sign_extend(width),
            Self::Root => Bits::from_unsigned(a.width(), a.unsigned().sqrt()),
            Self::Popcount => count(a.count_ones()),
            Self::LeadingZeros => count(a.leading_zeros()),
            Self::TrailingZeros => count(a.trailing_zeros()),
            Self::Float(op, format) => op.evaluate(format, args),
        }
    }
}
