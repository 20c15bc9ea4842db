//! Known bits and sign bits, computed over the term primitives.
//!
//! A transfer function's result admits every value that the primitive gives on operands that its inputs admit.
//! Values of over 128 bits have no facts.

use crate::bits::{Bits, low_mask};
use crate::term::{Domain, Opaque, Prim};
use std::sync::Arc;

/// A set of values of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Known {
    pub width: u32,
    pub zeros: u128,
    pub ones: u128,
    /// At least this many top bits are equal.
    pub sign_bits: u32,
}

/// What is known of a value in a function: it is poison, or `known` admits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Facts {
    pub known: Known,
    pub never_poison: bool,
}

impl Facts {
    #[inline]
    pub fn unknown(width: u32) -> Self {
        Self { known: Known::anything(width), never_poison: false }
    }
}

impl Known {
    #[inline]
    pub fn anything(width: u32) -> Self {
        Self { width, zeros: 0, ones: 0, sign_bits: 1 }
    }

    /// Tightens known bits and sign bits against each other.
    pub fn new(width: u32, zeros: u128, ones: u128, sign_bits: u32) -> Self {
        if width > 128 || width == 0 {
            return Self::anything(width);
        }
        let (mut zeros, mut ones) = (zeros & low_mask(width), ones & low_mask(width));
        let sign_bits = sign_bits.clamp(1, width);
        let top = low_mask(width) & !low_mask(width - sign_bits);
        if zeros & top != 0 {
            zeros |= top;
        } else if ones & top != 0 {
            ones |= top;
        }
        let leading = |mask: u128| (mask << (128 - width)).leading_ones();
        Self { width, zeros, ones, sign_bits: sign_bits.max(leading(zeros)).max(leading(ones)) }
    }

    pub fn exactly(bits: &Bits) -> Self {
        Self::new(bits.width(), !bits.low(), bits.low(), 1)
    }

    fn at_most(width: u32, greatest: u128) -> Self {
        Self::new(width, !low_mask(128 - greatest.leading_zeros()), 0, 1)
    }

    fn truth(certainly: bool, certainly_not: bool) -> Self {
        Self::new(1, certainly_not.into(), certainly.into(), 1)
    }

    fn is_const(&self) -> bool {
        (1..=128).contains(&self.width) && self.zeros | self.ones == low_mask(self.width)
    }

    pub fn as_const(&self) -> Option<Bits> {
        self.is_const().then(|| Bits::new(self.width, self.ones))
    }

    pub fn is_true(&self) -> bool {
        self.ones != 0
    }

    pub fn is_false(&self) -> bool {
        self.zeros != 0
    }

    pub fn admits(&self, bits: &Bits) -> bool {
        let equal_top = bits.leading_zeros().max(bits.not().leading_zeros());
        bits.low() & self.zeros == 0 && !bits.low() & self.ones == 0 && equal_top >= self.sign_bits
    }

    pub fn join(&self, other: &Self) -> Self {
        Self::new(self.width, self.zeros & other.zeros, self.ones & other.ones, self.sign_bits.min(other.sign_bits))
    }

    fn not(&self) -> Self {
        Self { zeros: self.ones, ones: self.zeros, ..*self }
    }

    fn greatest(&self) -> u128 {
        !self.zeros & low_mask(self.width)
    }

    fn signed_range(&self) -> (i128, i128) {
        let sign = 1 << (self.width - 1);
        let extend = |value: u128| (value << (128 - self.width)) as i128 >> (128 - self.width);
        let least = extend(self.ones | (sign & !self.zeros));
        let greatest = extend(self.greatest() & !(sign & !self.ones));
        let limit = low_mask(self.width - self.sign_bits) as i128;
        (least.max(-limit - 1), greatest.min(limit))
    }

    fn add(&self, other: &Self, carry: u128) -> Self {
        let largest = self.greatest().wrapping_add(other.greatest()).wrapping_add(carry);
        let smallest = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        // The carry into a bit is known where the largest and the smallest sum agree on it.
        let same_carry = !(largest ^ self.greatest() ^ other.greatest() ^ smallest ^ self.ones ^ other.ones);
        let known = same_carry & (self.zeros | self.ones) & (other.zeros | other.ones);
        Self::new(self.width, !smallest & known, smallest & known, self.sign_bits.min(other.sign_bits) - 1)
    }

    fn mul(&self, other: &Self) -> Self {
        let top = self.greatest().checked_mul(other.greatest()).map_or(0, |most| Self::at_most(self.width, most).zeros);
        let bottom = low_mask(self.zeros.trailing_ones() + other.zeros.trailing_ones());
        Self::new(self.width, top | bottom, 0, (self.sign_bits + other.sign_bits).saturating_sub(self.width + 1))
    }

    fn shift(&self, prim: Prim, amount: &Self) -> Self {
        let width = self.width;
        let Some(amount) = amount.as_const().map(|amount| amount.shift_amount()) else {
            return match prim {
                Prim::Shl => Self::new(width, low_mask(self.zeros.trailing_ones()), 0, 1),
                Prim::LShr => Self::at_most(width, self.greatest().unbounded_shr(amount.ones.min(128) as u32)),
                _ => Self::new(width, 0, 0, self.sign_bits),
            };
        };
        let (zeros, ones) = (Bits::new(width, self.zeros), Bits::new(width, self.ones));
        match prim {
            Prim::Shl => {
                let sign_bits = self.sign_bits.saturating_sub(amount);
                Self::new(width, zeros.shl(amount).low() | low_mask(amount), ones.shl(amount).low(), sign_bits)
            }
            Prim::LShr => Self::new(width, !zeros.not().lshr(amount).low(), ones.lshr(amount).low(), 1),
            _ => Self::new(width, zeros.ashr(amount).low(), ones.ashr(amount).low(), self.sign_bits + amount),
        }
    }

    pub fn transfer(prim: Prim, args: &[Self]) -> Self {
        let width = prim.width(|index| args[index].width);
        if width > 128 || args.iter().any(|arg| arg.width > 128) {
            return Self::anything(width);
        }
        if prim != Prim::Ite && args.iter().all(Self::is_const) {
            let bits = |arg: &Self| Bits::new(arg.width, arg.ones);
            return Self::exactly(&match args {
                [a] => prim.evaluate(&[&bits(a)]),
                [a, b] => prim.evaluate(&[&bits(a), &bits(b)]),
                _ => prim.evaluate(&args.iter().map(bits).collect::<Vec<_>>().iter().collect::<Vec<_>>()),
            });
        }
        let (a, b) = (&args[0], args.get(1).unwrap_or(&args[0]));
        let sign_bits = a.sign_bits.min(b.sign_bits);
        match prim {
            Prim::Not => a.not(),
            Prim::And => Self::new(width, a.zeros | b.zeros, a.ones & b.ones, sign_bits),
            Prim::Or => Self::new(width, a.zeros & b.zeros, a.ones | b.ones, sign_bits),
            Prim::Xor => {
                Self::new(width, a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros, sign_bits)
            }
            Prim::Add => a.add(b, 0),
            Prim::Sub => a.add(&b.not(), 1),
            Prim::Mul => a.mul(b),
            Prim::UDiv if b.ones != 0 => Self::at_most(width, a.greatest() / b.ones),
            Prim::URem if b.ones != 0 => Self::at_most(width, a.greatest().min(b.greatest() - 1)),
            Prim::URem => Self::at_most(width, a.greatest()),
            Prim::Shl | Prim::LShr | Prim::AShr => a.shift(prim, b),
            Prim::Eq => Self::truth(false, a.zeros & b.ones | a.ones & b.zeros != 0),
            Prim::Ult => Self::truth(a.greatest() < b.ones, a.ones >= b.greatest()),
            Prim::Slt => {
                let ((a_least, a_greatest), (b_least, b_greatest)) = (a.signed_range(), b.signed_range());
                Self::truth(a_greatest < b_least, a_least >= b_greatest)
            }
            Prim::Ite if a.is_true() => *b,
            Prim::Ite if a.is_false() => args[2],
            Prim::Ite => b.join(&args[2]),
            Prim::Concat => Self::new(width, a.zeros << b.width | b.zeros, a.ones << b.width | b.ones, a.sign_bits),
            Prim::Extract { low, .. } => {
                Self::new(width, a.zeros >> low, a.ones >> low, a.sign_bits.saturating_sub(a.width - low - width))
            }
            Prim::SignExtend { .. } => Self::new(width, a.zeros, a.ones, a.sign_bits + width - a.width),
            Prim::Popcount | Prim::LeadingZeros | Prim::TrailingZeros => Self::at_most(width, width.into()),
            Prim::UDiv | Prim::Root | Prim::Float(..) => Self::anything(width),
        }
    }
}

/// Runs definitions on [`Known`] sets.
pub struct Abstract;

impl Domain for Abstract {
    type Value = Known;

    fn constant(&mut self, bits: Bits) -> Known {
        Known::exactly(&bits)
    }

    fn apply(&mut self, prim: Prim, args: &[Known]) -> Known {
        Known::transfer(prim, args)
    }

    fn call(&mut self, function: &Arc<Opaque>, _: &[Known]) -> Known {
        Known::anything(function.width)
    }

    fn width_of(&self, value: &Known) -> u32 {
        value.width
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every non-empty set of this width, with its members.
    fn sets(width: u32) -> Vec<(Known, Vec<Bits>)> {
        let mut sets: Vec<(Known, Vec<Bits>)> = Vec::new();
        for (zeros, ones) in (0..1 << width).flat_map(|zeros| (0..1 << width).map(move |ones| (zeros, ones))) {
            for sign_bits in 1..=width {
                let loose = Known { width, zeros, ones, sign_bits };
                let members: Vec<Bits> =
                    (0..1 << width).map(|value| Bits::new(width, value)).filter(|bits| loose.admits(bits)).collect();
                let tight = Known::new(width, zeros, ones, sign_bits);
                assert!(members.iter().all(|member| tight.admits(member)));
                if !members.is_empty() && sets.iter().all(|(seen, _)| *seen != tight) {
                    sets.push((tight, members));
                }
            }
        }
        sets
    }

    fn check(prim: Prim, widths: &[u32]) {
        let mut cases: Vec<(Vec<Known>, Vec<Vec<Bits>>)> = vec![(vec![], vec![vec![]])];
        for width in widths {
            let sets = sets(*width);
            let extend = |(inputs, tuples): &(Vec<Known>, Vec<Vec<Bits>>), (set, members): &(Known, Vec<Bits>)| {
                let longer = |tuple: &Vec<Bits>, member: &Bits| [&tuple[..], std::slice::from_ref(member)].concat();
                let tuples = tuples.iter().flat_map(|tuple| members.iter().map(move |member| longer(tuple, member)));
                ([&inputs[..], &[*set]].concat(), tuples.collect())
            };
            cases = cases.iter().flat_map(|case| sets.iter().map(move |set| extend(case, set))).collect();
        }
        for (inputs, tuples) in cases {
            let result = Known::transfer(prim, &inputs);
            for tuple in tuples {
                let value = prim.evaluate(&tuple.iter().collect::<Vec<_>>());
                assert!(result.admits(&value), "{prim:?} on {tuple:?} gives {value:?}, outside {result:?}");
            }
        }
    }

    #[test]
    fn every_transfer_function_is_sound_up_to_four_bits() {
        use Prim::*;
        for width in 1..=4 {
            for prim in [And, Or, Xor, Add, Sub, Mul, UDiv, URem, Shl, LShr, AShr, Eq, Ult, Slt, Concat] {
                check(prim, &[width, width]);
            }
            for prim in [Not, Popcount, LeadingZeros, TrailingZeros, SignExtend { width: width + 2 }] {
                check(prim, &[width]);
            }
            for low in 0..width {
                (1..=width - low).for_each(|kept| check(Extract { low, width: kept }, &[width]));
            }
            check(Ite, &[1, width, width]);
        }
    }
}
