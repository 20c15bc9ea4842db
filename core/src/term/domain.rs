//! A kind of value on which definitions can run: constants, terms or facts.
//!
//! Everything that gives meaning to a definition is written once, against [`Domain`].

use super::{Opaque, Prim};
use crate::bits::Bits;
use crate::types::FloatFormat;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

pub trait Domain: Sized {
    type Value: Clone;

    fn constant(&mut self, bits: Bits) -> Self::Value;
    fn apply(&mut self, prim: Prim, args: &[Self::Value]) -> Self::Value;
    fn call(&mut self, function: &Arc<Opaque>, args: &[Self::Value]) -> Self::Value;
    fn width_of(&self, value: &Self::Value) -> u32;

    fn truth(&mut self, value: bool) -> Self::Value {
        self.constant(Bits::from_bool(value))
    }

    fn number(&mut self, width: u32, value: u128) -> Self::Value {
        self.constant(Bits::new(width, value))
    }

    fn binary(&mut self, prim: Prim, a: &Self::Value, b: &Self::Value) -> Self::Value {
        self.apply(prim, &[a.clone(), b.clone()])
    }

    fn not(&mut self, a: &Self::Value) -> Self::Value {
        self.apply(Prim::Not, std::slice::from_ref(a))
    }

    fn and(&mut self, a: &Self::Value, b: &Self::Value) -> Self::Value {
        self.binary(Prim::And, a, b)
    }

    fn or(&mut self, a: &Self::Value, b: &Self::Value) -> Self::Value {
        self.binary(Prim::Or, a, b)
    }

    fn implies(&mut self, a: &Self::Value, b: &Self::Value) -> Self::Value {
        let not_a = self.not(a);
        self.or(&not_a, b)
    }

    fn equal(&mut self, a: &Self::Value, b: &Self::Value) -> Self::Value {
        self.binary(Prim::Eq, a, b)
    }

    fn ite(&mut self, condition: &Self::Value, then: &Self::Value, otherwise: &Self::Value) -> Self::Value {
        self.apply(Prim::Ite, &[condition.clone(), then.clone(), otherwise.clone()])
    }

    fn all(&mut self, values: &[Self::Value]) -> Self::Value {
        let start = self.truth(true);
        values.iter().fold(start, |sum, value| self.and(&sum, value))
    }

    fn any(&mut self, values: &[Self::Value]) -> Self::Value {
        let start = self.truth(false);
        values.iter().fold(start, |sum, value| self.or(&sum, value))
    }

    fn extract(&mut self, value: &Self::Value, low: u32, width: u32) -> Self::Value {
        self.apply(Prim::Extract { low, width }, std::slice::from_ref(value))
    }

    fn concat(&mut self, high: &Self::Value, low: &Self::Value) -> Self::Value {
        self.binary(Prim::Concat, high, low)
    }

    fn zero_extend(&mut self, value: &Self::Value, width: u32) -> Self::Value {
        match width - self.width_of(value) {
            0 => value.clone(),
            extra => {
                let zeros = self.number(extra, 0);
                self.concat(&zeros, value)
            }
        }
    }

    /// The sign and the upper bits of the fraction of `nan`, around the exponent of a NaN of another format.
    fn resized_nan(&mut self, nan: &Self::Value, from: FloatFormat, to: FloatFormat) -> Self::Value {
        let kept = from.fraction_bits().min(to.fraction_bits());
        let mut fraction = self.extract(nan, from.fraction_bits() - kept, kept);
        if kept < to.fraction_bits() {
            let zeros = self.number(to.fraction_bits() - kept, 0);
            fraction = self.concat(&fraction, &zeros);
        }
        let (sign, exponent) = (self.extract(nan, from.width() - 1, 1), self.number(to.exponent_bits(), u128::MAX));
        let top = self.concat(&sign, &exponent);
        self.concat(&top, &fraction)
    }

    /// The same, made quiet.
    fn quieted_nan(&mut self, nan: &Self::Value, from: FloatFormat, to: FloatFormat) -> Self::Value {
        let (resized, plain) = (self.resized_nan(nan, from, to), self.constant(to.default_nan()));
        self.or(&resized, &plain)
    }
}

/// An opaque function with its arguments.
pub type Call = (Arc<Opaque>, Vec<Bits>);

/// Plain evaluation.
#[derive(Clone, Debug, Default)]
pub struct Concrete {
    /// The results of opaque functions. A call that is not listed gives the ideal result, or zero where there is
    /// none, and is then listed.
    pub calls: FxHashMap<Call, Bits>,
}

impl Domain for Concrete {
    type Value = Bits;

    fn constant(&mut self, bits: Bits) -> Bits {
        bits
    }

    fn apply(&mut self, prim: Prim, args: &[Bits]) -> Bits {
        crate::budget::spend(1);
        prim.evaluate(&args.iter().collect::<SmallVec<[&Bits; 3]>>())
    }

    fn call(&mut self, function: &Arc<Opaque>, args: &[Bits]) -> Bits {
        let result = self.calls.entry((function.clone(), args.to_vec())).or_insert_with(|| match &function.bound {
            Some(bound) => bound.ideal(&mut Self::default(), args),
            None => Bits::zero(function.width),
        });
        result.clone()
    }

    fn width_of(&self, value: &Bits) -> u32 {
        value.width()
    }
}

/// Plain evaluation in which a closure gives the result of each opaque call.
pub struct WithCalls<F>(pub F);

impl<F: FnMut(&Arc<Opaque>, &[Bits]) -> Bits> Domain for WithCalls<F> {
    type Value = Bits;

    fn constant(&mut self, bits: Bits) -> Bits {
        bits
    }

    fn apply(&mut self, prim: Prim, args: &[Bits]) -> Bits {
        Concrete::default().apply(prim, args)
    }

    fn call(&mut self, function: &Arc<Opaque>, args: &[Bits]) -> Bits {
        self.0(function, args)
    }

    fn width_of(&self, value: &Bits) -> u32 {
        value.width()
    }
}
