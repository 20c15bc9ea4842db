//! The intrinsics `llvm.vector.reduce.*`. Where the order is free, it is the one that suits the target.

use super::body::Body;
use super::fault::Parsed;
use super::instructions::Modifiers;
use super::operand::{Lanes, Operand};
use super::shape::Shape;
use crate::dag::NodeId;
use crate::operation::Flags;
use crate::types::Type;
use smallvec::smallvec;

/// Each reduction with the operation that it repeats.
#[rustfmt::skip]
const REDUCTIONS: [(&str, &str); 15] = [
    ("add", "add"), ("mul", "mul"), ("and", "and"), ("or", "or"), ("xor", "xor"), ("smax", "smax"), ("smin", "smin"),
    ("umax", "umax"), ("umin", "umin"), ("fadd", "fadd"), ("fmul", "fmul"), ("fmax", "fmaxnum"), ("fmin", "fminnum"),
    ("fmaximum", "fmaximum"), ("fminimum", "fminimum"),
];

impl Body<'_> {
    pub fn reduction(
        &mut self,
        stem: &str,
        modifiers: Modifiers,
        args: &[Operand],
        shape: Shape,
    ) -> Parsed<Option<Operand>> {
        let found = REDUCTIONS.iter().find(|(name, _)| Some(*name) == stem.strip_prefix("llvm.vector.reduce."));
        let Some((_, name)) = found.filter(|(_, name)| args.len() == 1 + usize::from(matches!(*name, "fadd" | "fmul")))
        else {
            return Ok(None);
        };
        if args.iter().any(|arg| *arg.shape.lane() != shape) || shape.lane_type().is_none() || shape.count() != 1 {
            return Ok(None);
        }
        let has_nans = !modifiers.flags.contains(Flags::NNAN);
        if matches!(*name, "fmaxnum" | "fminnum") && args[0].lanes.len() > 2 && has_nans {
            self.note_unmodelled(format!("the order in which `{stem}` meets signalling NaNs"));
        }
        if *name == "fmul" && has_nans && modifiers.flags.contains(Flags::NINF) {
            self.note_unmodelled(format!("`ninf` without `nnan` on the partial products of `{stem}`"));
        }
        if let ([Operand { lanes, .. }], Shape::Scalar(Type::Float(_))) = (args, &shape)
            && let [only] = lanes[..]
        {
            if has_nans {
                self.note_loose(format!("what `{stem}` makes of a single NaN"));
            }
            return Ok(Some(Operand { shape, lanes: smallvec![self.relax(only, modifiers)?] }));
        }
        let mut lanes: Lanes = args.iter().flat_map(|arg| arg.lanes.iter().copied()).collect();
        let arithmetic = self.context.platform.arithmetic;
        if arithmetic.tests_truths_as_bits
            && shape == Shape::Scalar(Type::I1)
            && matches!(*name, "and" | "or")
            && (2..=64).contains(&lanes.len())
        {
            return self
                .all_or_any(*name == "and", &args[0])
                .map(|total| Some(Operand { shape, lanes: smallvec![total] }));
        }
        if arithmetic.sums_bytes_by_eight
            && *name == "add"
            && lanes.len() >= 16
            && lanes.len().is_multiple_of(8)
            && self.is_byte(lanes[0], 3)
        {
            let eight = |body: &mut Self, lane: usize| body.chain(name, modifiers, &lanes[8 * lane..][..8]);
            lanes = self.each_lane(lanes.len() / 8, eight)?;
        }
        let is_associative =
            matches!(shape, Shape::Scalar(Type::Int(_))) || args.len() == 1 && modifiers.flags.contains(Flags::NNAN);
        let rest = usize::from(args.len() == 2);
        while arithmetic.reduces_by_halves
            && (is_associative || modifiers.reassociates)
            && (lanes.len() - rest).is_multiple_of(2)
        {
            let (low, high) = lanes[rest..].split_at((lanes.len() - rest) / 2);
            let halved =
                self.each_lane(low.len(), |body, lane| body.flagged(name, modifiers, &[low[lane], high[lane]], None))?;
            lanes.truncate(rest);
            lanes.extend(halved);
        }
        let total = (!lanes.is_empty()).then(|| self.chain(name, modifiers, &lanes)).transpose()?;
        Ok(total.map(|total| Operand { shape, lanes: smallvec![total] }))
    }

    fn chain(&mut self, name: &str, modifiers: Modifiers, lanes: &[NodeId]) -> Parsed<NodeId> {
        lanes[1..].iter().try_fold(lanes[0], |total, lane| self.flagged(name, modifiers, &[total, *lane], None))
    }

    /// Whether this looks like a widened byte or the distance between two.
    fn is_byte(&self, node: NodeId, depth: u32) -> bool {
        let is_step = self.dag[node].operation().is_some_and(|op| matches!(&op.name[..], "zext" | "abs" | "sub"));
        is_step && {
            let inner = self.dag[node].args()[0];
            self.dag[inner].ty == Type::I8 || depth > 0 && self.is_byte(inner, depth - 1)
        }
    }

    /// Tests truth values as the bits of one integer.
    fn all_or_any(&mut self, wants_all: bool, truths: &Operand) -> Parsed<NodeId> {
        let mut padded = truths.clone();
        let count = padded.lanes.len().next_power_of_two().max(8);
        padded.lanes.resize(count, self.number(Type::I1, 0));
        padded.shape = Shape::Vector(count as u64, Shape::Scalar(Type::I1).into());
        let ty = Type::Int(count as u32);
        let bits = self.bitcast(&padded, &Shape::Scalar(ty))?[0];
        let edge = self.number(ty, if wants_all { u128::MAX >> (128 - truths.lanes.len()) } else { 0 });
        self.op(if wants_all { "icmp.eq" } else { "icmp.ne" }, &[bits, edge])
    }
}
