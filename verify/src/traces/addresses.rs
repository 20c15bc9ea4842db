//! Arithmetic on pointers, and the casts between them and integers.

use super::expr::Expr;
use super::machine::Machine;
use super::value::{ANY_OBJECT, ANY_ORIGIN, OBJECT_BITS, Pointer, Value};
use super::world::OWNER;
use truelow_core::operation::Flags;

impl<'p> Machine<'p> {
    /// A pointer to what an access through `pointer` reaches.
    pub fn resolved(&mut self, pointer: Pointer<'p>) -> Pointer<'p> {
        let (world, is_wild) = (self.world, self.world.is_wild(pointer));
        if is_wild.is_never() {
            return pointer;
        }
        self.assume("a pointer from an integer may reach any object that the caller has made");
        self.doubt_if(is_wild.only_if(world.has_many_spaces()), "an address in one of several address spaces");
        let (memory, address) = (&self.run.memory, pointer.offset.resized(world.bits_of(pointer.space)));
        let name = if world.has_many_spaces() { format!("{OWNER}, in space {},", pointer.space) } else { OWNER.into() };
        let mut owner = self.pool.unknown(&name, OBJECT_BITS - 1, &[address]).resized(OBJECT_BITS);
        for (local, is_exposed) in memory.locals.iter().zip(&self.state.exposed) {
            let is_inside =
                (address - memory.base(local.object, pointer.space)).resized(world.width).is_below(local.size);
            owner = (*is_exposed & is_inside & memory.is_alive(self.state.memory, local.object))
                .choose(local.object, owner);
        }
        let found = memory.at_address(Pointer { object: owner, ..pointer }, address);
        // A callee may have exposed what it was given.
        let is_lent = self.pool.any(self.state.escaped.iter().copied());
        self.breach_if(
            is_wild & is_lent & !found.is_local(),
            "a pointer from an integer, once a local object has escaped",
            false,
        );
        Pointer {
            object: is_wild.choose(owner, pointer.object),
            offset: is_wild.choose(found.offset, pointer.offset),
            ..pointer
        }
    }

    /// Whether both pointers, which have one provenance, are in bounds of its object.
    fn are_in_bounds(&mut self, from: Pointer<'p>, to: Pointer<'p>) -> Expr<'p> {
        let is_inside = |machine: &Self, pointer: Pointer<'p>| {
            machine.run.memory.is_inside(pointer, machine.world.offset(0)) & !machine.world.is_nothing(pointer.object)
        };
        let is_wild = self.world.is_wild(from);
        let plainly = is_inside(self, from) & is_inside(self, to);
        if is_wild.is_never() {
            return plainly;
        }
        // Nothing says which object such a pointer is based on, and that may be a dead one.
        self.doubt_if(is_wild, "`inbounds` on a pointer from an integer");
        let [a, b] = [from, to].map(|pointer| pointer.offset);
        let lower = self.resolved(Pointer { offset: a.is_below(b).choose(a, b), ..from });
        let spans = self.run.memory.is_inside(lower, a.is_below(b).choose(b - a, a - b));
        let is_dead = self.pool.unknown("in bounds of a dead object", 1, &[a, b]);
        let has_no_null = (!a.is_zero() & !b.is_zero()) | self.pool.truth(self.world.has_valid_null(from.space));
        is_wild.choose((spans | is_dead) & has_no_null, plainly)
    }

    pub fn advance(&mut self, args: &[Value<'p>], space: u32, flags: Flags) -> Value<'p> {
        let (world, bits) = (self.world, self.world.bits_of(space));
        let mut pointer = world.pointer(args[0].bits, space);
        let mut poison = self.pool.any(args.iter().map(|arg| arg.poison));
        let has_index = self.pool.any(args[1..].chunks(3).map(|step| !step[0].bits.is_zero()));
        for offset in args[1..].chunks(3).map(|step| step[1].bits) {
            let moved = Pointer { offset: (pointer.offset.resized(bits) + offset).signed(world.width), ..pointer };
            let address = self.run.memory.address(pointer);
            let (mut carries, is_negative) = ((address + offset).is_below(address), offset.is_negative());
            if flags.contains(Flags::INBOUNDS) {
                // No object wraps, so within one only a step down carries.
                poison |= has_index & !self.are_in_bounds(pointer, moved);
                carries = (world.is_wild(pointer) | self.pool.truth(bits < world.width)).choose(carries, is_negative);
            }
            poison |= carries.only_if(flags.contains(Flags::NUW))
                | (carries ^ is_negative).only_if(flags.contains(Flags::NSW));
            pointer = moved;
        }
        Value::new(world.packed(pointer), poison)
    }

    pub fn address_of(&mut self, value: &Value<'p>, space: u32, exposes: bool) -> Value<'p> {
        let pointer = self.world.pointer(value.bits, space);
        self.doubt_if(self.pool.truth(self.world.has_many_spaces()), "an address in one of several address spaces");
        self.capture(pointer, !value.poison, exposes, false);
        self.compare(pointer.object);
        if exposes {
            self.expose(pointer.object);
        }
        Value::new(self.run.memory.address(pointer), value.poison)
    }

    pub fn pointer_at(&mut self, address: &Value<'p>, space: u32) -> Value<'p> {
        let start = self.world.start_of(self.world.object(ANY_OBJECT), space);
        let pointer =
            Pointer { origin: start.origin.like(ANY_ORIGIN), offset: address.bits.signed(self.world.width), ..start };
        Value::new(self.world.packed(pointer), address.poison)
    }

    /// A pointer into an object keeps its place. What becomes of any other is the target's affair.
    pub fn cast(&mut self, value: &Value<'p>, from: u32, to: u32) -> Value<'p> {
        self.assume("`addrspacecast` keeps a pointer's place in its object and in its page, and gives no poison there");
        self.doubt_if(self.pool.truth(true), "what `addrspacecast` does on the target");
        let (world, pointer) = (self.world, self.world.pointer(value.bits, from));
        let is_inside = self.run.memory.is_inside(pointer, world.offset(0)) & !world.is_nothing(pointer.object);
        let unknown = |what: &str, width| {
            self.pool.unknown(
                &format!("{what} of a cast from space {from} to {to}"),
                width,
                &[pointer.object, pointer.offset],
            )
        };
        let elsewhere = unknown("the offset", world.bits_of(to)).signed(world.width);
        let cast = Pointer { offset: is_inside.choose(pointer.offset, elsewhere), space: to, ..pointer };
        Value::new(world.packed(cast), value.poison | !is_inside & unknown("the poison", 1))
    }

    pub fn masked(&mut self, value: &Value<'p>, mask: &Value<'p>, space: u32) -> Value<'p> {
        let pointer = self.world.pointer(value.bits, space);
        self.compare(pointer.object);
        let masked = self.run.memory.at_address(pointer, self.run.memory.address(pointer) & mask.bits);
        Value::new(self.world.packed(masked), value.poison | mask.poison)
    }

    /// An alignment that is no power of two is met only by null.
    pub fn assume_aligned(&mut self, args: &[Value<'p>], space: u32) {
        let bits: Vec<Expr<'p>> = args.iter().map(|arg| self.defined(arg)).collect();
        let mut address = self.run.memory.address(self.world.pointer(bits[0], space));
        if let Some(offset) = bits.get(2) {
            address = address - offset.signed(address.width());
        }
        let width = address.width().max(bits[1].width());
        let (address, alignment) = (address.resized(width), bits[1].resized(width));
        let below = alignment - alignment.like(1);
        let is_power = !alignment.is_zero() & (alignment & below).is_zero();
        self.undefined_if(!is_power.choose(address & below, address).is_zero());
    }
}
