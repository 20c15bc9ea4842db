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
}
