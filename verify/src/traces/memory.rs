//! The objects that one run can reach, and what it has done to them.
//!
//! A version of memory is a layer, which changes an earlier one or joins those of two paths. Reading goes down through
//! the layers, so a change of any length is one layer.

use super::expr::{Expr, Pool};
use super::value::{Byte, OBJECT_BITS, Pointer, is_local};
use super::world::World;
use rustc_hash::FxHashMap;
use truelow_core::step::TAG_BITS;
use truelow_core::term::Prim;

/// The bits of the numbers that stand for a call, and for the contents of memory.
pub const KEY_BITS: u32 = 20;

/// A cast between address spaces keeps an address's place in a page of this many bits.
const PAGE_BITS: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Stack,
    Heap,
    /// The copy behind a `byval` parameter.
    Argument,
}

/// An object that the run makes.
#[derive(Clone)]
pub struct Local<'p> {
    pub object: Expr<'p>,
    pub storage: Storage,
    pub size: Expr<'p>,
    pub alignment: u64,
    /// For one on the heap, the family of allocators that may free it.
    pub family: Option<String>,
    /// A variable for its address, of which the bits below the alignment do not count.
    pub place: Expr<'p>,
    pub is_made: Expr<'p>,
    /// When it is alive together with each other local object, by position.
    pub meets: FxHashMap<usize, Expr<'p>>,
}

/// A set of objects.
#[derive(Clone)]
pub struct Reach<'p> {
    /// Whether it has all that the run has not made.
    pub outside: Expr<'p>,
    /// Others, each with whether it has that one.
    pub objects: Vec<(Expr<'p>, Expr<'p>)>,
}

/// What a callee does to memory.
pub struct Havoc<'p> {
    pub key: Expr<'p>,
    pub writes: Reach<'p>,
    pub frees: Expr<'p>,
    /// The local objects whose addresses it may store.
    pub knows: Reach<'p>,
}

pub enum Change<'p> {
    Write(Pointer<'p>, Vec<Byte<'p>>),
    Fill {
        to: Pointer<'p>,
        length: Expr<'p>,
        byte: Byte<'p>,
    },
    /// `name` stands for what is copied, in a digest.
    Copy {
        to: Pointer<'p>,
        from: Pointer<'p>,
        length: Expr<'p>,
        name: Expr<'p>,
    },
    /// An object comes alive if the condition holds, with this byte everywhere or else with the caller's.
    Birth {
        object: Expr<'p>,
        condition: Expr<'p>,
        byte: Option<Byte<'p>>,
    },
    Death {
        object: Expr<'p>,
        condition: Expr<'p>,
    },
    Call(Havoc<'p>),
}

enum Layer<'p> {
    Entry,
    Over(Version, Change<'p>),
    Join(Expr<'p>, Version, Version),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Version(usize);

pub struct Memory<'p> {
    pub world: &'p World<'p>,
    pub locals: Vec<Local<'p>>,
    layers: Vec<Layer<'p>>,
}

/// What one layer says to a question: under this condition the answer is this, and else it lies below.
type Answer<'p, T> = Option<(Expr<'p>, T)>;

impl<'p> Reach<'p> {
    pub fn has_any(&self, pool: &'p Pool) -> Expr<'p> {
        self.outside | pool.any(self.objects.iter().map(|(has, _)| *has))
    }

    pub fn covers(&self, object: Expr<'p>) -> Expr<'p> {
        let outside = self.outside & !is_local(object);
        self.objects.iter().fold(outside, |sum, (has, own)| sum | *has & object.is(*own))
    }

    /// `object`, unless it is a local one that the set lacks: then none.
    pub fn admitted(&self, object: Expr<'p>) -> Expr<'p> {
        let outside = object.slice(0, OBJECT_BITS - 1).resized(OBJECT_BITS);
        let or_local = |other, (has, own): &(Expr<'p>, Expr<'p>)| (*has & object.equals(*own)).choose(*own, other);
        self.objects.iter().fold(outside, or_local)
    }
}

impl<'p> Memory<'p> {
    pub fn new(world: &'p World<'p>) -> Self {
        Self { world, locals: Vec::new(), layers: vec![Layer::Entry] }
    }

    pub fn changed(&mut self, below: Version, change: Change<'p>) -> Version {
        self.layers.push(Layer::Over(below, change));
        Version(self.layers.len() - 1)
    }

    pub fn joined(&mut self, condition: Expr<'p>, then: Version, otherwise: Version) -> Version {
        if then == otherwise {
            return then;
        }
        self.layers.push(Layer::Join(condition, then, otherwise));
        Version(self.layers.len() - 1)
    }

    /// A property of any object, from that of the local ones and that of the others.
    fn property(
        &self,
        object: Expr<'p>,
        own: impl Fn(&Local<'p>) -> Expr<'p>,
        outside: impl Fn(Expr<'p>) -> Expr<'p>,
    ) -> Expr<'p> {
        let other = outside(object);
        if is_local(object).is_never() {
            return other;
        }
        let other = is_local(object).choose(other.like(0), other);
        self.locals.iter().fold(other, |other, local| object.is(local.object).choose(own(local), other))
    }

    pub fn size(&self, object: Expr<'p>) -> Expr<'p> {
        self.property(object, |local| local.size, |object| self.world.size(object))
    }

    pub fn is_in(&self, object: Expr<'p>, storage: Storage) -> Expr<'p> {
        let pool = &self.world.pool;
        pool.any(self.locals.iter().filter(|local| local.storage == storage).map(|local| object.is(local.object)))
    }

    pub fn is_read_only(&self, object: Expr<'p>) -> Expr<'p> {
        !is_local(object) & self.world.is_read_only(object)
    }

    pub fn can_be_freed(&self, object: Expr<'p>) -> Expr<'p> {
        !is_local(object) & self.world.is_mortal(object) | self.is_in(object, Storage::Heap)
    }

    /// The address at which an object starts in a space.
    pub fn base(&self, object: Expr<'p>, space: u32) -> Expr<'p> {
        let world = self.world;
        let own = |local: &Local<'p>| world.aligned(local.place, local.alignment);
        let (base, bits) = (self.property(object, own, |object| world.base(object)), world.bits_of(space));
        if !world.has_many_spaces() || bits <= PAGE_BITS {
            return base.resized(bits);
        }
        let page = world.pool.unknown(&format!("the page in space {space} of object"), bits - PAGE_BITS, &[object]);
        world.is_nothing(object).choose(page.like(0), page).above(base.field(0, PAGE_BITS))
    }

    pub fn address(&self, pointer: Pointer<'p>) -> Expr<'p> {
        let base = self.base(pointer.object, pointer.space);
        match pointer.offset.resized(base.width()).operands(Prim::Sub) {
            Some([address, same]) if same.term == base.term => address,
            _ => base + pointer.offset.resized(base.width()),
        }
    }

    /// The pointer with the provenance of `pointer` that has this address.
    pub fn at_address(&self, pointer: Pointer<'p>, address: Expr<'p>) -> Pointer<'p> {
        let base = self.base(pointer.object, pointer.space);
        let offset = match address.operands(Prim::Add) {
            Some([a, b]) if a.term == base.term => b,
            Some([a, b]) if b.term == base.term => a,
            _ => address - base,
        };
        Pointer { offset: offset.signed(self.world.width), ..pointer }
    }

    pub fn is_aligned(&self, pointer: Pointer<'p>, alignment: u64) -> Expr<'p> {
        let base = self.base(pointer.object, pointer.space);
        match alignment.trailing_zeros().min(base.width()) {
            0 => self.world.pool.truth(true),
            bits => (base.field(0, bits) + pointer.offset.field(0, bits)).is_zero(),
        }
    }

    /// Whether this many bytes lie within the pointer's object.
    pub fn is_inside(&self, pointer: Pointer<'p>, length: Expr<'p>) -> Expr<'p> {
        let size = self.size(pointer.object);
        pointer.offset.is_at_most(size) & length.is_at_most(size - pointer.offset)
    }

    /// Whether its address is 0. No object lies there, unless null is valid.
    pub fn is_null(&self, pointer: Pointer<'p>) -> Expr<'p> {
        let is_inside = self.is_inside(pointer, self.world.offset(0)) & !self.world.is_nothing(pointer.object);
        !is_inside.only_if(!self.world.has_valid_null(pointer.space)) & self.address(pointer).is_zero()
    }

    /// Asks the layers from `version` down. `entry` is the answer below them all.
    fn ask<T: Copy>(
        &self,
        version: Version,
        known: &mut FxHashMap<Version, T>,
        entry: T,
        layer: &impl Fn(Version, &Change<'p>) -> Answer<'p, T>,
        choose: &impl Fn(Expr<'p>, T, T) -> T,
    ) -> T {
        let (mut above, mut at) = (Vec::new(), version);
        let mut answer = loop {
            if let Some(answer) = known.get(&at) {
                break *answer;
            }
            match &self.layers[at.0] {
                Layer::Entry => break entry,
                Layer::Join(condition, then, otherwise) => {
                    let [then, otherwise] = [then, otherwise].map(|side| self.ask(*side, known, entry, layer, choose));
                    break choose(*condition, then, otherwise);
                }
                Layer::Over(below, change) => match layer(*below, change) {
                    Some((condition, answer)) if condition.is_always() => break answer,
                    answer => above.push((std::mem::replace(&mut at, *below), answer)),
                },
            }
        };
        known.insert(at, answer);
        for (at, own) in above.into_iter().rev() {
            if let Some((condition, own)) = own {
                answer = choose(condition, own, answer);
            }
            known.insert(at, answer);
        }
        answer
    }

    pub fn read(&self, version: Version, object: Expr<'p>, offset: Expr<'p>) -> Byte<'p> {
        let world = self.world;
        let distance = |to: &Pointer<'p>, length: Expr<'p>| {
            let is_same = Some(object.is(to.object)).filter(|is_same| !is_same.is_never())?;
            let distance = offset - to.offset;
            Some((is_same & distance.is_below(length), distance)).filter(|(is_hit, _)| !is_hit.is_never())
        };
        let layer = |below: Version, change: &Change<'p>| match change {
            Change::Write(to, bytes) => {
                distance(to, world.offset(bytes.len() as u64)).map(|(is_hit, at)| (is_hit, Byte::pick(bytes, at)))
            }
            Change::Fill { to, length, byte } => distance(to, *length).map(|(is_hit, _)| (is_hit, *byte)),
            Change::Copy { to, from, length, .. } => {
                distance(to, *length).map(|(is_hit, at)| (is_hit, self.read(below, from.object, from.offset + at)))
            }
            Change::Birth { object: own, byte, .. } => {
                let is_hit = Some(object.is(*own)).filter(|is_hit| !is_hit.is_never())?;
                Some((is_hit, byte.unwrap_or_else(|| world.first_byte(*own, offset))))
            }
            Change::Death { .. } => None,
            Change::Call(Havoc { key, writes, knows, .. }) => {
                let is_open = Some(writes.covers(object) & !self.is_read_only(object)).filter(|it| !it.is_never())?;
                let place = [*key, object, offset];
                let byte = world.unknown_byte("that a callee leaves at", &place, TAG_BITS);
                let byte = Byte { tag: byte.origin().above(knows.admitted(byte.object())), ..byte };
                Some((is_open & world.pool.unknown("a callee writes at", 1, &place), byte))
            }
        };
        let entry = Byte::choose(is_local(object), world.undef_byte(), world.first_byte(object, offset));
        if world.is_constant(object).is_always() {
            return entry;
        }
        self.ask(version, &mut FxHashMap::default(), entry, &layer, &Byte::choose)
    }

    pub fn is_alive(&self, version: Version, object: Expr<'p>) -> Expr<'p> {
        let (world, no) = (self.world, self.world.pool.truth(false));
        let layer = |_, change: &Change<'p>| match change {
            Change::Birth { object: own, condition, .. } => Some((object.is(*own), *condition)),
            Change::Death { object: own, condition } => Some((*condition & object.is(*own), no)),
            Change::Call(Havoc { key, writes, frees, .. }) => {
                let may_free = *frees & writes.covers(object) & self.can_be_freed(object);
                Some((may_free & world.pool.unknown("a callee frees", 1, &[*key, object]), no))
            }
            Change::Write(..) | Change::Fill { .. } | Change::Copy { .. } => None,
        };
        let entry = !is_local(object) & !world.is_dead_on_entry(object);
        self.ask(version, &mut FxHashMap::default(), entry, &layer, &Expr::choose)
    }

    /// A number that is the same for two versions, of either run, only if these objects hold the same.
    pub fn digest(&self, version: Version, objects: &Reach<'p>) -> Expr<'p> {
        let pool = &self.world.pool;
        let mut digests = vec![pool.number(KEY_BITS, 0)];
        for layer in &self.layers[1..=version.0] {
            let (below, change) = match layer {
                Layer::Over(below, change) => (digests[below.0], change),
                Layer::Join(condition, then, otherwise) => {
                    digests.push(condition.choose(digests[then.0], digests[otherwise.0]));
                    continue;
                }
                Layer::Entry => unreachable!("only the first layer is the entry"),
            };
            let (kind, matters, mut args) = self.describe(change, objects);
            args.push(below);
            let mixed = || pool.unknown(&format!("memory after a {kind} of {}", args.len()), KEY_BITS, &args);
            digests.push(if matters.is_never() { below } else { matters.choose(mixed(), below) });
        }
        digests[version.0]
    }

    /// The kind of a change, whether it touches these objects, and all that it depends on.
    fn describe(&self, change: &Change<'p>, objects: &Reach<'p>) -> (&str, Expr<'p>, Vec<Expr<'p>>) {
        let pool = &self.world.pool;
        let (kind, to, mut args) = match change {
            Change::Write(to, bytes) => ("write", to, bytes.iter().flat_map(|byte| byte.parts()).collect()),
            Change::Fill { to, length, byte } => ("fill", to, byte.parts().into_iter().chain([*length]).collect()),
            Change::Copy { to, name, .. } => ("copy", to, vec![*name]),
            Change::Birth { object, condition, byte } => {
                let parts = byte.iter().flat_map(|byte| byte.parts());
                return ("birth", objects.covers(*object), [*object, *condition].into_iter().chain(parts).collect());
            }
            Change::Death { object, condition } => {
                return ("death", *condition & objects.covers(*object), vec![*object]);
            }
            Change::Call(Havoc { key, writes, .. }) => {
                let is_hit = |(has, object): &(Expr<'p>, Expr<'p>)| *has & writes.covers(*object);
                let matters = objects.outside | pool.any(objects.objects.iter().map(is_hit));
                return ("call", matters, vec![*key]);
            }
        };
        args.extend([to.object, to.offset]);
        (kind, objects.covers(to.object), args)
    }
}
