//! Follows bits through a definition: each bit of a value is a constant, a copy of a numbered input bit, or unknown.
//!
//! A bit that is not unknown is right for every value of the inputs.

use super::{Domain, Opaque, Prim};
use crate::bits::Bits;
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wire {
    Zero,
    One,
    Input(u16),
    Unknown,
}

#[derive(Clone, Debug)]
pub enum Bundle {
    Constant(Bits),
    /// The lowest first.
    Wires(Arc<[Wire]>),
}

pub struct Wires;

impl Bundle {
    pub fn new(wires: impl IntoIterator<Item = Wire>) -> Self {
        Self::of(wires.into_iter().collect())
    }

    fn of(wires: Arc<[Wire]>) -> Self {
        if !wires.iter().all(|wire| matches!(wire, Wire::Zero | Wire::One)) {
            return Self::Wires(wires);
        }
        let byte = |bits: &[Wire]| bits.iter().rfold(0, |byte, bit| byte << 1 | u8::from(*bit == Wire::One));
        Self::Constant(Bits::from_bytes(wires.len() as u32, &wires.chunks(8).map(byte).collect::<Vec<u8>>()))
    }

    pub fn wires(&self) -> Arc<[Wire]> {
        match self {
            Self::Wires(wires) => wires.clone(),
            Self::Constant(bits) => {
                let bytes = bits.bytes();
                let wire = |at: usize| if bytes[at / 8] >> (at % 8) & 1 == 1 { Wire::One } else { Wire::Zero };
                (0..bits.width() as usize).map(wire).collect()
            }
        }
    }

    fn as_const(&self) -> Option<&Bits> {
        if let Self::Constant(bits) = self { Some(bits) } else { None }
    }
}

fn bitwise(prim: Prim, a: Wire, b: Wire) -> Wire {
    match (prim, a, b) {
        (Prim::And, Wire::Zero, _) | (Prim::And, _, Wire::Zero) => Wire::Zero,
        (Prim::Or, Wire::One, _) | (Prim::Or, _, Wire::One) => Wire::One,
        (Prim::And, Wire::One, other) | (Prim::And, other, Wire::One) => other,
        (Prim::Or | Prim::Xor, Wire::Zero, other) | (Prim::Or | Prim::Xor, other, Wire::Zero) => other,
        (Prim::And | Prim::Or, ..) if a == b => a,
        _ => Wire::Unknown,
    }
}

impl Domain for Wires {
    type Value = Bundle;

    fn constant(&mut self, bits: Bits) -> Bundle {
        Bundle::Constant(bits)
    }

    fn apply(&mut self, prim: Prim, args: &[Bundle]) -> Bundle {
        if let Some(constants) = args.iter().map(Bundle::as_const).collect::<Option<SmallVec<[&Bits; 3]>>>() {
            return Bundle::Constant(prim.evaluate(&constants));
        }
        if let (Prim::Ite, Some(condition)) = (prim, args[0].as_const()) {
            return args[if condition.is_true() { 1 } else { 2 }].clone();
        }
        let (a, width) = (args[0].wires(), prim.width(|index| self.width_of(&args[index])) as usize);
        let (amount, sign) =
            (args.get(1).and_then(Bundle::as_const).map(|it| it.shift_amount() as usize), a[a.len() - 1]);
        let from = |start: usize, fill: Wire| match a.get(start..start + width) {
            Some(wires) => Bundle::of(wires.into()),
            None => Bundle::new((start..start + width).map(|at| *a.get(at).unwrap_or(&fill))),
        };
        match (prim, amount) {
            (Prim::Extract { low, .. }, _) => from(low as usize, Wire::Zero),
            (Prim::SignExtend { .. }, _) => from(0, sign),
            (Prim::LShr, Some(amount)) => from(amount, Wire::Zero),
            (Prim::AShr, Some(amount)) => from(amount, sign),
            (Prim::Shl, Some(amount)) => {
                Bundle::new((0..width).map(|at| at.checked_sub(amount).map_or(Wire::Zero, |at| a[at])))
            }
            (Prim::Concat, _) => Bundle::of([args[1].wires(), a].concat().into()),
            (Prim::And | Prim::Or | Prim::Xor, _) => {
                Bundle::new(a.iter().zip(args[1].wires().iter()).map(|(a, b)| bitwise(prim, *a, *b)))
            }
            _ => Bundle::new(std::iter::repeat_n(Wire::Unknown, width)),
        }
    }

    fn call(&mut self, function: &Arc<Opaque>, _: &[Bundle]) -> Bundle {
        Bundle::new(std::iter::repeat_n(Wire::Unknown, function.width as usize))
    }

    fn width_of(&self, value: &Bundle) -> u32 {
        match value {
            Bundle::Constant(bits) => bits.width(),
            Bundle::Wires(wires) => wires.len() as u32,
        }
    }
}
