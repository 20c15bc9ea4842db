//! Follows bits through a definition: each bit of a value is a constant, a copy of a numbered input bit, or unknown.
//!
//! A bit that is not unknown is right for every value of the inputs.

use super::{Domain, Opaque, Prim};
use crate::bits::Bits;
use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Zero,
    One,
    Input(u32),
    Unknown,
}

/// Neighbouring bits that are alike, or that are neighbouring inputs.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub first: Wire,
    pub width: u32,
}

#[derive(Clone, Debug)]
pub enum Bundle {
    Constant(Bits),
    Run(Run),
    /// The lowest first, and the sum of their widths.
    Runs(Rc<[Run]>, u32),
}

pub struct Wires;

impl Run {
    pub fn wire(self, index: u32) -> Wire {
        if let Wire::Input(first) = self.first { Wire::Input(first + index) } else { self.first }
    }

    /// The low `width` bits of a byte.
    pub fn of_byte(byte: u8, width: u32) -> impl Iterator<Item = Self> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let rest = (start < width).then(|| byte >> start)?;
            let first = if rest & 1 == 1 { Wire::One } else { Wire::Zero };
            let width = rest.trailing_ones().max(rest.trailing_zeros()).min(width - start);
            start += width;
            Some(Self { first, width })
        })
    }
}

/// Adds `run` after the others, as a part of the last if it can be.
#[inline]
fn append(runs: &mut Vec<Run>, run: Run) {
    match runs.last_mut() {
        _ if run.width == 0 => {}
        Some(last) if last.wire(last.width) == run.first => last.width += run.width,
        _ => runs.push(run),
    }
}

/// The one run that holds `width` bits from `start` on, cut down to those.
fn single(mut runs: &[Run], mut start: u32, width: u32) -> Option<Run> {
    while start >= runs.first()?.width {
        start -= runs.split_off_first()?.width;
    }
    (start + width <= runs[0].width).then(|| Run { first: runs[0].wire(start), width })
}

/// As many of `width` bits from `start` on as there are.
fn part(runs: &[Run], start: u32, width: u32) -> impl Iterator<Item = Run> {
    let placed = runs.iter().scan(0, |end, run| Some((std::mem::replace(end, *end + run.width), *run)));
    placed.take_while(move |(low, _)| *low < start + width).map(move |(low, run)| {
        let skipped = start.saturating_sub(low);
        Run { first: run.wire(skipped), width: run.width.min(start + width - low).saturating_sub(skipped) }
    })
}

impl Bundle {
    pub fn new(parts: impl IntoIterator<Item = Run>) -> Self {
        let mut runs = Vec::with_capacity(16);
        parts.into_iter().for_each(|run| append(&mut runs, run));
        let width: u32 = runs.iter().map(|run| run.width).sum();
        if let [only] = runs[..] {
            return Self::of(only);
        }
        if !runs.iter().all(|run| matches!(run.first, Wire::Zero | Wire::One)) {
            return Self::Runs(runs.into(), width);
        }
        let (mut bytes, mut start) = (vec![0; width.div_ceil(8) as usize], 0);
        for run in &runs {
            let end = start + run.width as usize;
            if run.first == Wire::One {
                (start..end).for_each(|bit| bytes[bit / 8] |= 1 << (bit % 8));
            }
            start = end;
        }
        Self::Constant(Bits::from_bytes(width, &bytes))
    }

    fn of(run: Run) -> Self {
        match run.first {
            Wire::Zero => Self::Constant(Bits::zero(run.width)),
            Wire::One => Self::Constant(Bits::ones(run.width)),
            Wire::Input(_) | Wire::Unknown => Self::Run(run),
        }
    }

    pub fn unknown(width: u32) -> Self {
        Self::Run(Run { first: Wire::Unknown, width })
    }

    pub fn runs(&self) -> Cow<'_, [Run]> {
        match self {
            Self::Run(run) => std::slice::from_ref(run).into(),
            Self::Runs(runs, _) => runs[..].into(),
            Self::Constant(bits) if bits.is_zero() => vec![Run { first: Wire::Zero, width: bits.width() }].into(),
            Self::Constant(bits) => {
                let mut runs = Vec::new();
                for (low, byte) in (0..bits.width()).step_by(8).zip(bits.bytes()) {
                    Run::of_byte(byte, (bits.width() - low).min(8)).for_each(|run| append(&mut runs, run));
                }
                runs.into()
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
        match args {
            [Bundle::Constant(a)] => return Bundle::Constant(prim.evaluate(&[a])),
            [Bundle::Constant(a), Bundle::Constant(b)] => return Bundle::Constant(prim.evaluate(&[a, b])),
            [Bundle::Constant(a), Bundle::Constant(b), Bundle::Constant(c)] => {
                return Bundle::Constant(prim.evaluate(&[a, b, c]));
            }
            _ => {}
        }
        if let (Prim::Ite, Some(condition)) = (prim, args[0].as_const()) {
            return args[if condition.is_true() { 1 } else { 2 }].clone();
        }
        let (a, own, width) =
            (args[0].runs(), self.width_of(&args[0]), prim.width(|index| self.width_of(&args[index])));
        let amount = args.get(1).and_then(Bundle::as_const).map(|amount| amount.shift_amount().min(own));
        let sign = a[a.len() - 1].wire(a[a.len() - 1].width - 1);
        let from = |start: u32, fill: Wire| {
            if let Some(run) = single(&a, start, width) {
                return Bundle::of(run);
            }
            let copies =
                std::iter::repeat_n(Run { first: fill, width: 1 }, (start + width).saturating_sub(own) as usize);
            Bundle::new(part(&a, start, width).chain(copies))
        };
        match (prim, amount) {
            (Prim::Extract { low, .. }, _) => from(low, Wire::Zero),
            (Prim::SignExtend { .. }, _) => from(0, sign),
            (Prim::LShr, Some(amount)) => {
                Bundle::new(part(&a, amount, width).chain([Run { first: Wire::Zero, width: amount }]))
            }
            (Prim::AShr, Some(amount)) => from(amount, sign),
            (Prim::Shl, Some(amount)) => {
                Bundle::new([Run { first: Wire::Zero, width: amount }].into_iter().chain(part(&a, 0, width - amount)))
            }
            (Prim::Concat, _) => Bundle::new(args[1].runs().iter().chain(a.iter()).copied()),
            (Prim::And | Prim::Or | Prim::Xor, _) => {
                let (b, mut start) = (args[1].runs(), 0);
                Bundle::new(a.iter().flat_map(|left| {
                    let mut done = 0;
                    start += left.width;
                    part(&b, start - left.width, left.width).map(move |Run { first, width }| {
                        done += width;
                        Run { first: bitwise(prim, left.wire(done - width), first), width }
                    })
                }))
            }
            _ => Bundle::unknown(width),
        }
    }

    fn call(&mut self, function: &Arc<Opaque>, _: &[Bundle]) -> Bundle {
        Bundle::unknown(function.width)
    }

    fn width_of(&self, value: &Bundle) -> u32 {
        match value {
            Bundle::Constant(bits) => bits.width(),
            Bundle::Run(Run { width, .. }) | Bundle::Runs(_, width) => *width,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wires(bundle: &Bundle) -> Vec<Wire> {
        bundle.runs().iter().flat_map(|run| (0..run.width).map(|index| run.wire(index))).collect()
    }

    /// Some bundle, and its value on `inputs`.
    fn any(random: &mut fastrand::Rng, width: u32, inputs: u128) -> (Bundle, Bits) {
        let run = |_| {
            let first = [Wire::Zero, Wire::One, Wire::Input(random.u32(..100)), Wire::Input(0)][random.usize(..4)];
            Run { first, width: random.u32(1..20) }
        };
        let bundle = Bundle::new(part(&(0..width).map(run).collect::<Vec<_>>(), 0, width));
        let bits = wires(&bundle).into_iter().map(|wire| Bits::from_bool(value(wire, inputs).unwrap()));
        let bits = bits.reduce(|low, high| high.concat(&low)).unwrap();
        (bundle, bits)
    }

    fn value(wire: Wire, inputs: u128) -> Option<bool> {
        match wire {
            Wire::Zero | Wire::One => Some(wire == Wire::One),
            Wire::Input(number) => Some(inputs >> number & 1 == 1),
            Wire::Unknown => None,
        }
    }

    #[test]
    fn a_known_bit_is_what_evaluation_gives_and_a_move_loses_none() {
        use Prim::*;
        let random = &mut fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let (width, inputs) = (random.u32(1..200), random.u128(..));
            let low = random.u32(..width);
            let part = Extract { low, width: random.u32(1..=width - low) };
            let prims = [And, Or, Xor, Add, Concat, Shl, LShr, AShr, part, SignExtend { width: width + low }];
            let prim = prims[random.usize(..prims.len())];
            let mut args = vec![any(random, width, inputs)];
            match prim {
                Shl | LShr | AShr => {
                    let amount = Bits::new(width, random.u128(..u128::from(width) + 9));
                    args.push((Bundle::Constant(amount.clone()), amount));
                }
                Extract { .. } | SignExtend { .. } => {}
                _ => args.push(any(random, width, inputs)),
            }
            let (bundles, values): (Vec<_>, Vec<_>) = args.into_iter().unzip();
            let (found, wanted) = (Wires.apply(prim, &bundles), prim.evaluate(&values.iter().collect::<Vec<_>>()));
            assert_eq!([Wires.width_of(&found), wires(&found).len() as u32], [wanted.width(); 2]);
            for (at, wire) in (0..).zip(wires(&found)) {
                match value(wire, inputs) {
                    Some(bit) => assert_eq!(bit, wanted.extract(at, 1).is_true(), "{prim:?} {bundles:?}"),
                    None => assert!(matches!(prim, And | Or | Xor | Add), "{prim:?} {bundles:?}"),
                }
            }
        }
    }
}
