//! Masked loads and stores, gathers and scatters, one lane at a time. A lane that is off reaches the frame's scratch bytes.

use super::addresses::POINTER;
use crate::dag::NodeId;
use crate::ir::accesses::Place;
use crate::ir::attributes::Effects;
use crate::ir::body::Body;
use crate::ir::fault::Parsed;
use crate::ir::operand::{Lanes, Operand};
use crate::ir::shape::Shape;
use crate::types::Type;

impl Body<'_> {
    /// Where each lane goes. If the lanes are `packed`, one that is off takes no room.
    fn lane_places(&mut self, pointers: &Operand, mask: &[NodeId], bytes: u64, is_packed: bool) -> Parsed<Vec<Place>> {
        let (scratch, mut next) = (self.scratch()?, pointers.lanes[0]);
        let mut places = Vec::new();
        for (lane, is_on) in mask.iter().enumerate() {
            let own = if pointers.shape == POINTER { next } else { pointers.lanes[lane] };
            let address =
                Operand { shape: POINTER, lanes: [self.op("select", &[*is_on, own, scratch])?].into_iter().collect() };
            places.push(self.destination(&address, bytes, 1, Effects::WRITE)?);
            next = if is_packed {
                let onwards = self.displaced(next, bytes)?;
                self.op("select", &[*is_on, onwards, next])?
            } else {
                self.displaced(pointers.lanes[0], bytes * (lane as u64 + 1))?
            };
        }
        Ok(places)
    }

    /// `None` if the operands do not fit. Before LLVM 22, the alignment is an operand too.
    pub fn masked(&mut self, kind: &str, args: &[Operand]) -> Parsed<Option<Operand>> {
        let is_store = matches!(kind, "store" | "scatter" | "compressstore");
        let (pointers, mask, data) = match args {
            [data, pointers, mask] | [data, pointers, _, mask] if is_store => (pointers, mask, data),
            [pointers, mask, data] | [pointers, _, mask, data] => (pointers, mask, data),
            _ => return Ok(None),
        };
        let Shape::Vector(length, _) = data.shape else { return Ok(None) };
        let wanted = if matches!(kind, "gather" | "scatter") { Shape::Vector(length, POINTER.into()) } else { POINTER };
        let ty = self.dag[data.lanes[0]].ty;
        if pointers.shape != wanted
            || mask.shape != data.shape.with_lane(Type::I1)
            || !matches!(ty.width(), 8 | 16 | 32 | 64)
        {
            return Ok(None);
        }
        let mask = self.each_lane(mask.lanes.len(), |body, lane| body.op("freeze", &[mask.lanes[lane]]))?;
        let places =
            self.lane_places(pointers, &mask, (ty.width() / 8).into(), matches!(kind, "expandload" | "compressstore"))?;
        if is_store {
            for (place, value) in places.into_iter().zip(&data.lanes) {
                self.store_scalar(place, 0, *value)?;
            }
            return Ok(Some(Operand::void()));
        }
        let loaded: Lanes = places.into_iter().map(|place| self.load_scalar(place, 0, ty)).collect::<Parsed<_>>()?;
        let lanes = self
            .each_lane(loaded.len(), |body, lane| body.op("select", &[mask[lane], loaded[lane], data.lanes[lane]]))?;
        Ok(Some(Operand { shape: data.shape.clone(), lanes }))
    }

    /// The first `count` lanes of a vector.
    fn leading(operand: &Operand, count: usize) -> Option<Operand> {
        let Shape::Vector(_, lane) = &operand.shape else { return None };
        Some(Operand { shape: Shape::Vector(count as u64, lane.clone()), lanes: operand.lanes.get(..count)?.into() })
    }

    fn is_negative(&mut self, value: NodeId) -> Parsed<NodeId> {
        let whole = Shape::Scalar(Type::Int(self.dag[value].ty.width()));
        let bits = self.bitcast(&self.scalar(value), &whole)?[0];
        let zero = self.number(self.dag[bits].ty, 0);
        self.op("icmp.slt", &[bits, zero])
    }

    /// What [`Intrinsic::Masked`](crate::ir::platform::Intrinsic::Masked) says; `None` if the operands do not fit.
    pub fn masked_by_signs(&mut self, roles: &str, args: &[Operand], shape: &Shape) -> Parsed<Option<Lanes>> {
        let with =
            |role: char| roles.find(role).and_then(|position| args.get(position)).filter(|_| roles.len() == args.len());
        let zeros = Operand {
            lanes: shape.elements().into_iter().map(|ty| self.number(ty, 0)).collect(),
            shape: shape.clone(),
        };
        let data = with('d').unwrap_or(&zeros);
        let count = with('i').map_or(usize::MAX, |index| index.lanes.len()).min(data.lanes.len());
        let leading = |operand: Option<&Operand>| Self::leading(operand?, count);
        let (Some(base), Some(mask), Some(data)) =
            (with('b').filter(|it| it.shape == POINTER), leading(with('m')), leading(Some(data)))
        else {
            return Ok(None);
        };
        let is_on = self.each_lane(count, |body, lane| body.is_negative(mask.lanes[lane]))?;
        let mask = Operand { shape: mask.shape.with_lane(Type::I1), lanes: is_on };
        let (kinds, pointers) = match (leading(with('i')), with('s').and_then(|scale| self.constant_of(scale))) {
            (Some(index), Some(scale @ (1 | 2 | 4 | 8))) => {
                let lanes = self.each_lane(count, |body, lane| {
                    let (index, scale) = (body.resize(index.lanes[lane], 64, "sext")?, body.number(Type::I64, scale));
                    let offset = body.op("mul", &[index, scale])?;
                    body.op("add", &[base.lanes[0], offset])
                })?;
                (["gather", "scatter"], Operand { shape: Shape::Vector(count as u64, POINTER.into()), lanes })
            }
            _ if roles.contains('i') => return Ok(None),
            _ => (["load", "store"], base.clone()),
        };
        if *shape == Shape::Void {
            return Ok(self.masked(kinds[1], &[data, pointers, mask])?.map(|void| void.lanes));
        }
        let loaded = self.masked(kinds[0], &[pointers, mask, data])?.filter(|it| it.shape.lane() == shape.lane());
        Ok(loaded
            .zip(zeros.lanes.get(count..))
            .map(|(loaded, rest)| loaded.lanes.iter().chain(rest).copied().collect()))
    }
}
