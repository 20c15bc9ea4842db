//! Values as the bytes that stand for them in memory.

use super::expr::Expr;
use super::machine::Machine;
use super::value::{Byte, NO_OBJECT, OBJECT_BITS, ORIGIN_BITS, Pointer, Value};
use truelow_core::ir::Shape;

/// The first is the lowest.
fn joined<'p>(parts: impl Iterator<Item = Expr<'p>>) -> Expr<'p> {
    parts.reduce(|lower, part| part.above(lower)).expect("a scalar has a byte")
}

impl<'p> Machine<'p> {
    /// The bytes that a scalar takes.
    fn length_of(&self, shape: &Shape) -> usize {
        match shape {
            Shape::Pointer { space, .. } => self.world.bits_of(*space) as usize / 8,
            _ => shape.lane_type().map_or(0, |ty| ty.width().div_ceil(8)) as usize,
        }
    }

    /// What a store leaves in the bits above an integer that does not fill its last byte.
    fn spare_bits(&mut self, bits: Expr<'p>) -> Expr<'p> {
        let width = bits.width();
        self.assume("the spare bits of a stored integer depend only on its value, and are 0 in a counterexample");
        let spare = self.pool.unknown(&format!("the spare bits of the i{width}"), 8 - width % 8, &[bits]);
        self.doubt_if(!spare.is_zero(), "the spare bits of an integer in memory");
        spare
    }

    /// Its bytes, the lowest first.
    fn scalar_bytes(&mut self, value: &Value<'p>, shape: &Shape) -> Vec<Byte<'p>> {
        let (mut data, mut open) = (value.bits, value.open.unwrap_or(value.bits.like(0)));
        if !value.undefs.is_empty() {
            let is_partial = !(self.variation(value) & !open).is_zero();
            self.breach_if(is_partial, "a stored value that is made from `undef`", false);
        }
        let mut tag = self.world.undef_byte().tag;
        if let Shape::Pointer { space, .. } = shape {
            let pointer = self.world.pointer(value.bits, *space);
            (data, tag) = (self.run.memory.address(pointer), pointer.tag());
        } else if data.width() % 8 != 0 {
            data = self.spare_bits(data).above(data);
            open = open.signed(data.width());
        }
        let byte = |low| Byte { data: data.slice(low, 8), poison: value.poison, undef: open.slice(low, 1), tag };
        (0..data.width()).step_by(8).map(byte).collect()
    }

    /// The bytes of a value with these cells. Its padding is `undef`.
    pub fn bytes_of(&mut self, values: &[Value<'p>], cells: &[(u64, Shape)], size: u64) -> Vec<Byte<'p>> {
        let mut bytes = vec![self.world.undef_byte(); size as usize];
        for (value, (offset, shape)) in values.iter().zip(cells) {
            let mut own = self.scalar_bytes(value, shape);
            if self.world.is_big_endian {
                own.reverse();
            }
            bytes[*offset as usize..][..own.len()].copy_from_slice(&own);
        }
        bytes
    }

    /// The integer in these bytes, the lowest first.
    pub fn integer_in(&mut self, bytes: &[Byte<'p>]) -> Value<'p> {
        if !self.holdings.is_empty() {
            bytes.iter().for_each(|byte| self.expose(byte.object()));
        }
        let data = joined(bytes.iter().map(|byte| byte.data));
        let value = Value::new(data, self.pool.any(bytes.iter().map(|byte| byte.poison)));
        if bytes.iter().all(|byte| byte.undef.is_never()) {
            return value;
        }
        let (undef, open) = (self.undef(data.width()), joined(bytes.iter().map(|byte| byte.undef.signed(8))));
        let byte = |(byte, low): (&Byte<'p>, u32)| byte.undef.choose(undef.bits.slice(low, 8), byte.data);
        Value {
            bits: joined(bytes.iter().zip((0..).step_by(8)).map(byte)),
            open: Some(open),
            undefs: undef.undefs,
            ..value
        }
    }

    /// It has the provenance that all its bytes have, or else none. LLVM has not settled what the bytes of an integer
    /// give, so if the run has stored those, it may have any that `inttoptr` could give it.
    fn pointer_in(&mut self, bytes: &[Byte<'p>], space: u32) -> Value<'p> {
        self.assume("a pointer that is loaded from the bytes of several objects' pointers has no provenance");
        let (world, address) = (self.world, joined(bytes.iter().map(|byte| byte.data)));
        let is_whole = self.pool.all(bytes.iter().map(|byte| byte.tag.equals(bytes[0].tag)));
        let (origin, object) = (bytes[0].origin(), bytes[0].object());
        let origin = is_whole.choose(origin, self.pool.number(ORIGIN_BITS, 0));
        let object = is_whole.choose(object, self.pool.number(OBJECT_BITS, NO_OBJECT));
        let is_punned = self.pool.any(bytes.iter().map(|byte| byte.tag.is_plainly_zero())) & !address.is_zero();
        let any = self.pool.unknown(&format!("the object of the integer in space {space}"), OBJECT_BITS, &[address]);
        let object = is_punned.choose(self.exposed().admitted(any), object);
        let pointer = self.run.memory.at_address(Pointer { origin, ..world.start_of(object, space) }, address);
        let poison = self.pool.any(bytes.iter().map(|byte| byte.poison));
        let undefs = || bytes.iter().map(|byte| byte.undef);
        let (is_undef, has_undef) = (self.pool.all(undefs()), self.pool.any(undefs()));
        let is_forged = is_punned | pointer.has_object(NO_OBJECT) & !address.is_zero();
        self.doubt_if(!poison & is_forged, "a pointer that is loaded from the bytes of an integer");
        self.doubt_if(!poison & !origin.is_zero() & !self.state.count.is_zero(), "which pointers a callee stores");
        self.breach_if(!poison & has_undef & !is_undef, "a pointer with some bytes that are `undef`", false);
        let value = Value::new(world.packed(pointer), poison);
        if is_undef.is_never() {
            return value;
        }
        Value::choose(is_undef, &Value { poison, ..self.undef_pointer(value.bits.width()) }, &value)
    }

    /// The scalars in `bytes`.
    pub fn values_in(&mut self, bytes: &[Byte<'p>], cells: &[(u64, Shape)]) -> Vec<Value<'p>> {
        let mut values = Vec::new();
        for (offset, shape) in cells {
            let mut own = bytes[*offset as usize..][..self.length_of(shape)].to_vec();
            if self.world.is_big_endian {
                own.reverse();
            }
            values.push(match (shape, shape.lane_type()) {
                (Shape::Pointer { space, .. }, _) => self.pointer_in(&own, *space),
                (_, Some(ty)) if ty.width() % 8 != 0 => self.narrow_in(&own, ty.width()),
                _ => self.integer_in(&own),
            });
        }
        values
    }

    /// An integer that does not fill its last byte is undefined unless it was stored as one.
    fn narrow_in(&mut self, bytes: &[Byte<'p>], width: u32) -> Value<'p> {
        let whole = self.integer_in(bytes);
        let (bits, spare) = (whole.bits.slice(0, width), whole.bits.slice(width, 8 - width % 8));
        let is_undef = self.pool.all(bytes.iter().map(|byte| byte.undef));
        let is_own = is_undef | spare.equals(self.spare_bits(bits));
        self.doubt_if(!is_own & !whole.poison, "the spare bits of an integer in memory");
        let other = self.pool.unknown(&format!("the i{width} in other bytes"), width, &[whole.bits]);
        Value { bits: is_own.choose(bits, other), open: whole.open.map(|_| is_undef.signed(width)), ..whole }
    }
}
