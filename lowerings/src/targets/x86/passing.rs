//! Takes values out of the carriers of the convention, and puts them in.

use super::abi::{carrier_at, truth_lane};
use super::frame::SAVED_GENERAL;
use super::pieces::{Given, Piece, ScalarEffect, Source, Value};
use super::scalars::Work;
use crate::machine::Anchor;
use truelow_core::function::Extension;
use truelow_core::types::Type;
use truelow_semantics::x86::Class;
use truelow_semantics::x86::convention::{Location, Passing, Place};

pub fn carrier(number: usize, ty: Type) -> Value {
    Value::of(Source::Given(Given::Carrier(number)), ty)
}

impl Work<'_> {
    pub fn take_arguments(&mut self) {
        let passing = &self.given.layout.arguments;
        self.arguments = (0..passing.scalars.len()).map(|index| self.received(passing, 0, index)).collect();
        for (argument, location) in
            self.arguments.iter_mut().zip(&passing.scalars).filter(|_| !passing.copies.is_empty())
        {
            let number = carrier_at(passing, location.start).0;
            if let Place::Stack(offset) = passing.carriers[number].place
                && passing.copies.iter().any(|(copy, _)| *copy == number)
            {
                *argument = Value::address(Anchor::Entry, offset as i32);
            }
        }
        // The carriers after its own are the registers in which more arguments may have come.
        let [mut general, mut vector] = [8 * passing.taken[0], SAVED_GENERAL + 16 * passing.taken[1]];
        let area = Value::address(Anchor::Frame, self.given.plan.saved_arguments);
        for number in passing.carriers.len()..self.given.plan.argument_count {
            let (class, bytes) = (self.carriers[number].class, self.carriers[number].bytes);
            let next = if class == Class::General { &mut general } else { &mut vector };
            self.store(&area, *next, carrier(number, Type::Int(8 * bytes)));
            *next += bytes;
        }
    }

    /// Fills a `va_list`, as the System V ABI has it.
    pub fn start_list(&mut self, list: &Value) {
        let [general, vector, stack] = self.given.layout.arguments.taken;
        self.store(list, 0, Value::number(Type::I32, (8 * general).into()));
        self.store(list, 4, Value::number(Type::I32, (SAVED_GENERAL + 16 * vector).into()));
        self.store(list, 8, Value::address(Anchor::Entry, 8 + stack as i32));
        self.store(list, 16, Value::address(Anchor::Frame, self.given.plan.saved_arguments));
    }

    /// Scalar `index` of `passing`, whose carriers start at number `first`.
    pub fn received(&mut self, passing: &Passing, first: usize, index: usize) -> Value {
        let Location { ty, start, .. } = passing.scalars[index];
        let (carrier, low, class) = carrier_at(passing, start);
        let of = |carrier, width| Piece::Of { source: Source::Given(Given::Carrier(first + carrier)), low, width };
        if let Some(bytes) = truth_lane(passing, index) {
            self.lane = (index - passing.scalars[index].first) as u16;
            self.instruction += u32::from(self.lane == 0);
            let lane = Value { ty: Type::Int(8 * bytes), pieces: [of(carrier, 8 * bytes)].into() };
            return self.named("trunc", &[lane], ty);
        }
        if class != Class::General || ty.width() <= 64 {
            return Value { ty, pieces: [of(carrier, ty.width())].into() };
        }
        let words = (carrier..).zip((0..ty.width()).step_by(64));
        Value { ty, pieces: words.map(|(carrier, low)| of(carrier, (ty.width() - low).min(64))).collect() }
    }

    /// The same if each value is whole bytes, and has a general carrier to itself.
    fn sent_apart(&mut self, passing: &Passing, values: &[Value]) -> Option<Vec<Value>> {
        let is_apart = |(index, (value, location)): (usize, (&Value, &Location))| {
            passing.carriers.get(index).is_some_and(|carrier| (carrier.class, carrier.bytes) == (Class::General, 8))
                && (location.start as usize, location.first) == (8 * index, index)
                && matches!(location.bits, 8 | 16 | 32 | 64)
                && (value.ty.width(), value.pieces.len()) == (location.bits, 1)
        };
        let is_whole = [passing.carriers.len(), passing.scalars.len()] == [values.len(); 2];
        if !is_whole || !values.iter().zip(&passing.scalars).enumerate().all(is_apart) {
            return None;
        }
        if !values.is_empty() {
            (self.lane, self.instruction) = (0, self.instruction + values.len() as u32);
        }
        Some(values.iter().map(|value| Value { ty: Type::I64, ..value.clone() }).collect())
    }

    /// The bytes of each carrier of `passing`.
    pub fn sent(&mut self, passing: &Passing, values: &[Value]) -> Vec<Value> {
        if let Some(carriers) = self.sent_apart(passing, values) {
            return carriers;
        }
        let mut bytes = Value::joined([]);
        for (index, (value, location)) in values.iter().zip(&passing.scalars).enumerate() {
            let lane = truth_lane(passing, index);
            self.lane = (index - location.first) as u16;
            self.instruction += u32::from(self.lane == 0);
            let width = lane.map_or(location.bits.next_multiple_of(8), |bytes| 8 * bytes);
            bytes.append(Piece::Poison(8 * location.start - bytes.ty.width()));
            if width > value.ty.width() {
                let extend = if lane.is_some() || location.extension == Extension::Sign { "sext" } else { "zext" };
                bytes.extend(&self.named(extend, std::slice::from_ref(value), Type::Int(width)));
            } else {
                bytes.extend(value);
            }
        }
        let mut carriers = Vec::with_capacity(passing.carriers.len());
        let mut start = 0;
        for carrier in &passing.carriers {
            carriers.push(bytes.slice(start, Type::Int(8 * carrier.bytes)));
            start += 8 * carrier.bytes;
        }
        carriers
    }

    /// The bytes of each carrier of the result. One that is too large for them is stored, and x87's get an `effect`.
    pub fn results(&mut self, returned: &[Value], effect: &mut Option<ScalarEffect>) -> Vec<Value> {
        let layout = self.given.layout;
        if !layout.results.extended.is_empty() {
            *effect = Some(self.return_extended(returned));
            return Vec::new();
        }
        let Some(number) = layout.result_pointer else { return self.sent(&layout.results, returned) };
        let pointer = carrier(number, Type::I64);
        let mut bytes = Value::joined([]);
        for (offset, value) in layout.result_offsets.iter().flatten().zip(returned) {
            bytes.append(Piece::Poison(8 * *offset as u32 - bytes.ty.width()));
            bytes.extend(value);
        }
        let mut start = 0;
        while start < bytes.ty.width() {
            let width = (1 << (bytes.ty.width() - start).ilog2()).min(self.given.widest);
            self.store(&pointer, start / 8, bytes.slice(start, Type::Int(width)));
            start += width;
        }
        vec![pointer]
    }
}
