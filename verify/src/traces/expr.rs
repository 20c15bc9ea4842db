//! Terms with operators, so that the model of memory and calls reads as the formulas that it is.

use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, Mul, Not, Sub};
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::term::{Domain, Opaque, Prim, Term, Terms};

#[derive(Default)]
pub struct Pool {
    pub terms: RefCell<Terms>,
    fields: RefCell<FxHashMap<(Term, u32, u32), Term>>,
    zeros: RefCell<FxHashMap<Term, Term>>,
    tests: RefCell<FxHashMap<(Term, Term), Term>>,
}

/// A term of a pool. One of a single bit is a truth value.
#[derive(Clone, Copy)]
pub struct Expr<'p> {
    pool: &'p Pool,
    pub term: Term,
}

impl Pool {
    pub fn expr(&self, term: Term) -> Expr<'_> {
        Expr { pool: self, term }
    }

    pub fn constant(&self, bits: Bits) -> Expr<'_> {
        self.expr(self.terms.borrow_mut().constant(bits))
    }

    pub fn number(&self, width: u32, value: u128) -> Expr<'_> {
        self.constant(Bits::new(width, value))
    }

    pub fn truth(&self, value: bool) -> Expr<'_> {
        self.number(1, value.into())
    }

    pub fn fresh(&self, width: u32) -> Expr<'_> {
        self.expr(self.terms.borrow_mut().fresh(width))
    }

    /// A call of the unknown function `name`, which must always have these widths.
    pub fn unknown(&self, name: &str, width: u32, args: &[Expr<'_>]) -> Expr<'_> {
        let parameter_widths = args.iter().map(|arg| arg.width()).collect();
        let function = Arc::new(Opaque { name: name.to_string(), parameter_widths, width, bound: None });
        let args: Vec<Term> = args.iter().map(|arg| arg.term).collect();
        self.expr(self.terms.borrow_mut().call(&function, &args))
    }

    pub fn any<'p>(&'p self, values: impl IntoIterator<Item = Expr<'p>>) -> Expr<'p> {
        values.into_iter().fold(self.truth(false), BitOr::bitor)
    }

    pub fn all<'p>(&'p self, values: impl IntoIterator<Item = Expr<'p>>) -> Expr<'p> {
        values.into_iter().fold(self.truth(true), BitAnd::bitand)
    }
}

impl<'p> Expr<'p> {
    fn apply(self, prim: Prim, others: &[Self]) -> Self {
        let args: truelow_core::term::Operands = [self].iter().chain(others).map(|arg| arg.term).collect();
        self.pool.expr(self.pool.terms.borrow_mut().apply(prim, &args))
    }

    /// Its operands, if it is this primitive.
    pub fn operands<const N: usize>(self, prim: Prim) -> Option<[Self; N]> {
        let terms = self.pool.terms.borrow();
        let (_, args) = terms.as_prim(self.term).filter(|(found, _)| *found == prim)?;
        Some(<[Term; N]>::try_from(args).ok()?.map(|term| self.pool.expr(term)))
    }

    pub fn width(self) -> u32 {
        self.pool.terms.borrow().width(self.term)
    }

    /// Its value, if it is a constant of at most 128 bits.
    pub fn known(self) -> Option<u128> {
        self.pool.terms.borrow().as_const(self.term).filter(|bits| bits.width() <= 128).map(Bits::low)
    }

    pub fn is_always(self) -> bool {
        self.known() == Some(1)
    }

    pub fn is_never(self) -> bool {
        self.known() == Some(0)
    }

    /// A constant of the same width.
    pub fn like(self, value: u128) -> Self {
        self.pool.number(self.width(), value)
    }

    pub fn equals(self, other: Self) -> Self {
        self.apply(Prim::Eq, &[other])
    }

    pub fn is_zero(self) -> Self {
        self.equals(self.like(0))
    }

    pub fn is_below(self, other: Self) -> Self {
        self.apply(Prim::Ult, &[other])
    }

    pub fn is_at_most(self, other: Self) -> Self {
        !other.is_below(self)
    }

    pub fn is_negative(self) -> Self {
        self.slice(self.width() - 1, 1)
    }

    pub fn implies(self, other: Self) -> Self {
        !self | other
    }

    /// Whether one of `options` holds if this does. That is plain to see where one is the same term.
    pub fn implies_any(self, options: impl IntoIterator<Item = Self>) -> Self {
        let options: Vec<Self> = options.into_iter().collect();
        if options.iter().any(|option| option.term == self.term) {
            self.like(1)
        } else {
            self.implies(self.pool.any(options))
        }
    }

    /// Itself if `condition` is true, and else false.
    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { self.like(0) }
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        self.apply(Prim::Ite, &[then, otherwise])
    }

    pub fn slice(self, low: u32, width: u32) -> Self {
        self.apply(Prim::Extract { low, width }, &[])
    }

    pub fn above(self, low: Self) -> Self {
        self.apply(Prim::Concat, &[low])
    }

    /// Truncated, or extended with zeros.
    pub fn resized(self, width: u32) -> Self {
        match width.checked_sub(self.width()) {
            Some(extra @ 1..) => self.pool.number(extra, 0).above(self),
            _ => self.slice(0, width),
        }
    }

    /// Truncated, or extended with its sign.
    pub fn signed(self, width: u32) -> Self {
        if width > self.width() { self.apply(Prim::SignExtend { width }, &[]) } else { self.slice(0, width) }
    }

    pub fn trailing_zeros(self) -> Self {
        self.apply(Prim::TrailingZeros, &[])
    }

    /// A slice that is taken of each alternative, so that what is constant in all of them stays plain to see.
    pub fn field(self, low: u32, width: u32) -> Self {
        let key = (self.term, low, width);
        if let Some(known) = self.pool.fields.borrow().get(&key) {
            return self.pool.expr(*known);
        }
        let field = match (self.operands(Prim::Ite), self.operands(Prim::Concat)) {
            (Some([condition, a, b]), _) => condition.choose(a.field(low, width), b.field(low, width)),
            (_, Some([_, lower])) if low + width <= lower.width() => lower.field(low, width),
            (_, Some([upper, lower])) if low >= lower.width() => upper.field(low - lower.width(), width),
            _ => self.slice(low, width),
        };
        self.pool.fields.borrow_mut().insert(key, field.term);
        field
    }

    /// Equality, decided for each alternative where the other side is a constant, and by the top bits where they differ.
    pub fn is(self, other: Self) -> Self {
        if self.known().is_some() && other.known().is_none() {
            return other.is(self);
        }
        if let Some(known) = self.pool.tests.borrow().get(&(self.term, other.term)) {
            return self.pool.expr(*known);
        }
        let tops = [self, other].map(|side| side.field(side.width() - 1, 1).known());
        let test = match (tops, self.operands(Prim::Ite)) {
            ([Some(a), Some(b)], _) if a != b => self.pool.truth(false),
            (_, Some([condition, a, b])) if other.known().is_some() => condition.choose(a.is(other), b.is(other)),
            _ => self.equals(other),
        };
        self.pool.tests.borrow_mut().insert((self.term, other.term), test.term);
        test
    }

    /// Whether the alternative that is taken is the constant 0, and no unknown that happens to be 0.
    pub fn is_plainly_zero(self) -> Self {
        if let Some(known) = self.pool.zeros.borrow().get(&self.term) {
            return self.pool.expr(*known);
        }
        let test = match self.operands(Prim::Ite) {
            Some([condition, a, b]) => condition.choose(a.is_plainly_zero(), b.is_plainly_zero()),
            None => self.pool.truth(self.is_never()),
        };
        self.pool.zeros.borrow_mut().insert(self.term, test.term);
        test
    }

    /// Disjunction that sees the two sides of a branch meet again.
    pub fn joined(self, other: Self) -> Self {
        if let (Some([a, b]), Some([c, d])) = (self.operands(Prim::And), other.operands(Prim::And)) {
            for [shared, own, same, opposite] in [[a, b, c, d], [a, b, d, c], [b, a, c, d], [b, a, d, c]] {
                if shared.term == same.term && (!own).term == opposite.term {
                    return shared;
                }
            }
        }
        self | other
    }
}

impl Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.apply(Prim::Not, &[])
    }
}

macro_rules! binary {
    ($($trait:ident $method:ident $prim:ident),*) => {$(
        impl $trait for Expr<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.apply(Prim::$prim, &[other])
            }
        }
    )*};
}

binary!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Add add Add, Sub sub Sub, Mul mul Mul);

impl BitAndAssign for Expr<'_> {
    fn bitand_assign(&mut self, other: Self) {
        *self = *self & other;
    }
}

impl BitOrAssign for Expr<'_> {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}
