//! Values, pointers and bytes.

use super::expr::Expr;
use truelow_core::step::TAG_BITS;
use truelow_core::term::Term;

/// The number of an object. Its top bit is set for one that the function itself makes.
pub const OBJECT_BITS: u32 = 16;
pub const ORIGIN_BITS: u32 = TAG_BITS - OBJECT_BITS;

/// The object of null, and of any pointer without provenance.
pub const NO_OBJECT: u128 = 0;
/// That of a pointer from an integer, which reaches whatever lies at its address.
pub const ANY_OBJECT: u128 = 1;
pub const FIRST_SYMBOL: u128 = 2;
pub const FIRST_LOCAL: u128 = 1 << (OBJECT_BITS - 1);

/// The origin of a pointer from an integer, which may be based on any parameter.
pub const ANY_ORIGIN: u128 = (1 << ORIGIN_BITS) - 1;

#[derive(Clone)]
pub struct Value<'p> {
    pub bits: Expr<'p>,
    pub poison: Expr<'p>,
    /// The variables in those that each use chooses afresh, since they stand for `undef`.
    pub undefs: Vec<Term>,
    /// The bits that are known to be plain `undef`, in whole bytes.
    pub open: Option<Expr<'p>>,
}

#[derive(Clone, Copy)]
pub struct Pointer<'p> {
    /// The parameter that it is based on, from 1. It is 0 for none, and for one of which nothing is promised.
    pub origin: Expr<'p>,
    pub object: Expr<'p>,
    /// It has the width of the widest address, whatever its own space.
    pub offset: Expr<'p>,
    pub space: u32,
}

/// A byte of a pointer holds a byte of its address, and its origin and object as a tag.
#[derive(Clone, Copy)]
pub struct Byte<'p> {
    pub data: Expr<'p>,
    pub poison: Expr<'p>,
    pub undef: Expr<'p>,
    pub tag: Expr<'p>,
}

impl<'p> Value<'p> {
    pub fn new(bits: Expr<'p>, poison: Expr<'p>) -> Self {
        Self { bits, poison, undefs: Vec::new(), open: None }
    }

    pub fn defined(bits: Expr<'p>) -> Self {
        Self::new(bits, bits.slice(0, 1).like(0))
    }

    /// The same, made from `operands`.
    pub fn inheriting<'v>(mut self, operands: impl IntoIterator<Item = &'v Self>) -> Self
    where
        'p: 'v,
    {
        self.undefs.extend(operands.into_iter().flat_map(|operand| &operand.undefs));
        self.undefs.sort_unstable();
        self.undefs.dedup();
        self
    }

    pub fn choose(condition: Expr<'p>, then: &Self, otherwise: &Self) -> Self {
        if let Some(known) = condition.known() {
            return if known == 1 { then.clone() } else { otherwise.clone() };
        }
        let mask = |value: &Self| value.open.unwrap_or_else(|| value.bits.like(0));
        let open = then.open.or(otherwise.open).map(|_| condition.choose(mask(then), mask(otherwise)));
        let chosen =
            Self::new(condition.choose(then.bits, otherwise.bits), condition.choose(then.poison, otherwise.poison));
        Self { open, ..chosen.inheriting([then, otherwise]) }
    }
}

impl<'p> Pointer<'p> {
    pub fn is_local(self) -> Expr<'p> {
        is_local(self.object)
    }

    pub fn has_object(self, number: u128) -> Expr<'p> {
        self.object.is(self.object.like(number))
    }

    pub fn moved(self, bytes: u64) -> Self {
        Self { offset: self.offset + self.offset.like(bytes.into()), ..self }
    }

    pub fn tag(self) -> Expr<'p> {
        self.origin.above(self.object)
    }
}

pub fn is_local(object: Expr<'_>) -> Expr<'_> {
    object.field(OBJECT_BITS - 1, 1)
}

impl<'p> Byte<'p> {
    pub fn plain(data: Expr<'p>, poison: Expr<'p>) -> Self {
        Self { data, poison, undef: poison.like(0), tag: data.like(0).resized(TAG_BITS) }
    }

    pub fn object(self) -> Expr<'p> {
        self.tag.field(0, OBJECT_BITS)
    }

    pub fn origin(self) -> Expr<'p> {
        self.tag.field(OBJECT_BITS, ORIGIN_BITS)
    }

    pub fn parts(self) -> [Expr<'p>; 4] {
        [self.data, self.poison, self.undef, self.tag]
    }

    pub fn of_parts([data, poison, undef, tag]: [Expr<'p>; 4]) -> Self {
        Self { data, poison, undef, tag }
    }

    pub fn choose(condition: Expr<'p>, then: Self, otherwise: Self) -> Self {
        let (then, otherwise) = (then.parts(), otherwise.parts());
        Self::of_parts(std::array::from_fn(|part| condition.choose(then[part], otherwise[part])))
    }

    /// The one of `bytes` at `index`, which means nothing past their end.
    pub fn pick(bytes: &[Self], index: Expr<'p>) -> Self {
        if let Some(known) = index.known() {
            return bytes[usize::try_from(known).map_or(0, |index| index.min(bytes.len() - 1))];
        }
        let Some(bit) = (bytes.len() - 1).checked_ilog2() else { return bytes[0] };
        let (lower, upper) = bytes.split_at(1 << bit);
        if bit >= index.width() {
            return Self::pick(lower, index);
        }
        Self::choose(index.slice(bit, 1), Self::pick(upper, index), Self::pick(lower, index))
    }
}
