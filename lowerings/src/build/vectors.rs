//! The operations that move values into, out of and between lanes.

use super::error::{Error, check_type, require};
use super::function::{FunctionBuilder, types};
use super::handles::Value;
use super::ty::Ty;

/// A vector of `count` lanes like those of `ty`.
fn vector_type(ty: Ty, count: usize) -> Result<Ty, Error> {
    let vector = ty.vector(count.try_into().unwrap_or(u32::MAX));
    check_type(vector).map(|()| vector)
}

impl FunctionBuilder<'_> {
    /// The vector of these scalars.
    pub fn vector(&mut self, lanes: &[Value]) -> Result<Value, Error> {
        let holds = !lanes.is_empty() && lanes.iter().all(|lane| lane.ty == lanes[0].ty.lane());
        require(holds, "vector", "scalars of one type", &types(lanes))?;
        self.check_usable(lanes)?;
        let mut vector = self.poison(vector_type(lanes[0].ty, lanes.len())?)?;
        for (position, lane) in (0..).zip(lanes) {
            let index = self.int(Ty::I32, position)?;
            vector = self.insert(vector, index, *lane)?;
        }
        Ok(vector)
    }

    /// A vector with `scalar` in each of its `lanes`.
    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Result<Value, Error> {
        check_type(scalar.ty.vector(lanes))?;
        self.vector(&vec![scalar; lanes as usize])
    }

    /// One lane of a vector. An index past its end gives poison.
    pub fn extract(&mut self, vector: Value, index: Value) -> Result<Value, Error> {
        let (ty, counter) = (vector.ty, index.ty);
        require(ty.lanes().is_some() && counter.is_scalar_int(), "extract", "a vector and an index", &[ty, counter])?;
        self.compute(ty.lane(), format_args!("extractelement {ty} $, {counter} $"), &[vector, index])
    }

    /// The vector with one lane replaced. An index past its end gives poison.
    pub fn insert(&mut self, vector: Value, index: Value, lane: Value) -> Result<Value, Error> {
        let (ty, counter) = (vector.ty, index.ty);
        let holds = ty.lanes().is_some() && counter.is_scalar_int() && lane.ty == ty.lane();
        require(holds, "insert", "a vector, an index and a lane", &[ty, counter, lane.ty])?;
        self.compute(ty, format_args!("insertelement {ty} $, {} $, {counter} $", lane.ty), &[vector, lane, index])
    }

    /// A vector with a lane for each of `picks`, which number the lanes of `a` and then those of `b`.
    pub fn shuffle(&mut self, a: Value, b: Value, picks: &[u32]) -> Result<Value, Error> {
        let (ty, count) = (a.ty, a.ty.lanes().unwrap_or(0));
        require(count > 0 && ty == b.ty, "shuffle", "two vectors of one type", &[ty, b.ty])?;
        let result = vector_type(ty, picks.len())?;
        if let Some(pick) = picks.iter().find(|pick| **pick >= 2 * count) {
            return Err(Error::Invalid(format!("two of `{ty}` have no lane {pick}")));
        }
        let (mask, list) = (result.with_lane(Ty::I32), picks.iter().map(|pick| format!("i32 {pick}")));
        let list = list.collect::<Vec<_>>().join(", ");
        self.compute(result, format_args!("shufflevector {ty} $, {ty} $, {mask} <{list}>"), &[a, b])
    }
}
