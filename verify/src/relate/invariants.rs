//! What an invariant says of the values that two loops carry, and what must be proven of it.
//!
//! A source's value that is poison at the start of a round becomes the code's.

use super::walk::Walk;
use rustc_hash::FxHashMap;
use truelow_core::dag::NodeId;
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_semantics::evaluator::{extended, inserted};

/// Some bits of what the code's loop carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    pub carried: usize,
    pub low: u32,
    pub width: u32,
}

/// Phis are numbered within their block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// The view holds the phi's bits from `low` on, extended if there are too few.
    Copy {
        view: View,
        phi: usize,
        low: u32,
        is_signed: bool,
    },
    Kept(View),
    /// The view has moved by `factor` times as much as the phi, which is extended before or after that is measured.
    Follows {
        view: View,
        phi: usize,
        factor: i64,
        is_signed: bool,
        extends_first: bool,
    },
    /// The other way round.
    Leads {
        view: View,
        phi: usize,
        factor: i64,
    },
    /// The phi is a narrower one, extended.
    Widens {
        phi: usize,
        narrow: usize,
        is_signed: bool,
    },
    /// The phi is below a value from outside the loop, or else its own first value; or above it, or not so.
    Bounded {
        phi: usize,
        bound: Option<NodeId>,
        prim: Prim,
        is_below: bool,
        holds: bool,
    },
}

/// What is still believed of each loop of the source, by its header, and the code's loop that it is about.
pub struct Invariants {
    pub loops: FxHashMap<usize, (usize, Vec<Fact>)>,
    /// The variables for each loop's phis. Another walk then makes the same terms where nothing has changed.
    pub phis: FxHashMap<usize, Vec<Term>>,
    /// A copy of poison counts as right. No proof may rest on that, since two copies could differ.
    pub is_lenient: bool,
}

/// That an invariant holds on entry, or after a round.
pub struct Obligation {
    header: usize,
    pub fact: Fact,
    pub holds: Term,
    pub excuses: usize,
    /// Whether any of those undefined behaviours happens.
    pub is_undefined: Term,
    /// It fails on nearly every sample, and no other guess is to blame.
    pub is_hopeless: bool,
    /// No lemmas were sought for it, since the guesses contradicted each other.
    is_torn: bool,
}

/// The values of a loop's phis, and of what the code's carries.
pub(super) struct Values {
    pub phis: Vec<Scalar<Term>>,
    pub carried: Vec<Term>,
}

impl Invariants {
    pub fn lenient() -> Self {
        Self { loops: FxHashMap::default(), phis: FxHashMap::default(), is_lenient: true }
    }

    /// Drops those that fail, but for any that may fail through another's fault.
    pub fn drop_culprits(&mut self, failing: &[&Obligation]) {
        let is_copy = |it: &Obligation| matches!(it.fact, Fact::Copy { .. });
        let has_others = failing.iter().any(|it| it.is_torn && !is_copy(it));
        for (position, own) in failing.iter().enumerate() {
            // The first fact about a view gives it its value.
            let hides = |other: &&Obligation| {
                other.header == own.header && other.fact != own.fact && other.fact.overlaps(own.fact)
            };
            let is_spared = if has_others {
                is_copy(own) && own.is_torn
            } else {
                is_copy(own) && failing[..position].iter().any(hides)
            };
            if !is_spared {
                self.drop(own);
            }
        }
    }

    pub fn drop(&mut self, obligation: &Obligation) {
        self.loops.entry(obligation.header).and_modify(|(_, facts)| facts.retain(|fact| *fact != obligation.fact));
    }
}

impl View {
    pub(super) fn of(self, terms: &mut Terms, carried: &[Term]) -> Term {
        terms.extract(&carried[self.carried], self.low, self.width)
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.carried == other.carried && self.low < other.low + other.width && other.low < self.low + self.width
    }
}

impl Fact {
    pub(super) fn phi(self) -> Option<usize> {
        match self {
            Self::Copy { phi, .. }
            | Self::Follows { phi, .. }
            | Self::Leads { phi, .. }
            | Self::Widens { phi, .. }
            | Self::Bounded { phi, .. } => Some(phi),
            Self::Kept(_) => None,
        }
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.view().zip(other.view()).is_some_and(|(own, other)| own.overlaps(other))
    }

    /// The one that it gives a value.
    pub(super) fn view(self) -> Option<View> {
        match self {
            Self::Copy { view, .. } | Self::Kept(view) | Self::Follows { view, .. } => Some(view),
            Self::Leads { .. } | Self::Widens { .. } | Self::Bounded { .. } => None,
        }
    }
}

pub(super) fn resized(terms: &mut Terms, value: Term, width: u32, is_signed: bool) -> Term {
    if width <= terms.width(value) { terms.extract(&value, 0, width) } else { extended(terms, value, width, is_signed) }
}

/// `start + factor * distance`.
pub(super) fn moved(terms: &mut Terms, start: Term, factor: i64, distance: Term) -> Term {
    let size = terms.number(terms.width(start), factor.unsigned_abs().into());
    let product = terms.binary(Prim::Mul, &distance, &size);
    terms.binary(if factor < 0 { Prim::Sub } else { Prim::Add }, &start, &product)
}

impl Walk<'_> {
    /// The view that a fact gives a value, with that value.
    pub(super) fn definition(&mut self, fact: Fact, first: &Values, phis: &[Term]) -> Option<(View, Term)> {
        let terms = &mut *self.terms;
        Some(match fact {
            Fact::Copy { view, phi, low, is_signed } => {
                let rest = terms.extract(&phis[phi], low, terms.width(phis[phi]) - low);
                (view, resized(terms, rest, view.width, is_signed))
            }
            Fact::Kept(view) => (view, view.of(terms, &first.carried)),
            Fact::Follows { view, phi, factor, is_signed, extends_first } => {
                let width = if extends_first { view.width } else { terms.width(phis[phi]) };
                let [now, then] = [phis[phi], first.phis[phi].bits].map(|it| resized(terms, it, width, is_signed));
                let distance = terms.binary(Prim::Sub, &now, &then);
                let (start, distance) =
                    (view.of(terms, &first.carried), resized(terms, distance, view.width, is_signed));
                (view, moved(terms, start, factor, distance))
            }
            Fact::Leads { .. } | Fact::Widens { .. } | Fact::Bounded { .. } => return None,
        })
    }

    pub(super) fn statement(&mut self, fact: Fact, first: &Values, phis: &[Term], carried: &[Term]) -> Term {
        match fact {
            _ if let Some((view, value)) = self.definition(fact, first, phis) => {
                let held = view.of(self.terms, carried);
                self.terms.equal(&held, &value)
            }
            Fact::Leads { view, phi, factor } => {
                let [now, then] = [carried, &first.carried].map(|it| view.of(self.terms, it));
                let (distance, width) = (self.terms.binary(Prim::Sub, &now, &then), self.terms.width(phis[phi]));
                let distance = resized(self.terms, distance, width, true);
                let expected = moved(self.terms, first.phis[phi].bits, factor, distance);
                self.terms.equal(&phis[phi], &expected)
            }
            Fact::Widens { phi, narrow, is_signed } => {
                let wide = resized(self.terms, phis[narrow], self.terms.width(phis[phi]), is_signed);
                self.terms.equal(&phis[phi], &wide)
            }
            Fact::Bounded { phi, bound, prim, is_below, holds } => {
                let bound = match bound.map(|node| (node, self.function.dag[node].as_const())) {
                    Some((_, Some(bits))) => self.terms.constant(bits.clone()),
                    Some((node, None)) => self.scalar(node).bits,
                    None => first.phis[phi].bits,
                };
                let [low, high] = if is_below { [phis[phi], bound] } else { [bound, phis[phi]] };
                let is_less = self.terms.binary(prim, &low, &high);
                if holds { is_less } else { self.terms.not(&is_less) }
            }
            Fact::Copy { .. } | Fact::Kept(_) | Fact::Follows { .. } => unreachable!("these define a view"),
        }
    }

    /// Each phi, with the bits of its first copies in the place of poison.
    fn frozen(&mut self, facts: &[Fact], values: &Values) -> Vec<Term> {
        let mut frozen = Vec::new();
        for (number, Scalar { bits, poison }) in values.phis.iter().enumerate() {
            let mut instead = *bits;
            for fact in facts.iter().rev() {
                let Fact::Copy { view, phi, low, .. } = *fact else { continue };
                if phi == number {
                    let view = View { width: view.width.min(self.terms.width(*bits) - low), ..view };
                    let copy = view.of(self.terms, &values.carried);
                    instead = inserted(self.terms, &instead, low, copy);
                }
            }
            frozen.push(self.terms.ite(poison, &instead, bits));
        }
        frozen
    }

    pub(super) fn obligations(
        &mut self,
        header: usize,
        facts: &[Fact],
        when: Term,
        first: &Values,
        now: &Values,
    ) -> Vec<Obligation> {
        let bits = now.phis.iter().map(|phi| phi.bits).collect();
        let phis = if self.invariants.is_lenient { bits } else { self.frozen(facts, now) };
        let obligation = |fact: &Fact| {
            let mut holds = self.statement(*fact, first, &phis, &now.carried);
            if let (Fact::Copy { phi, .. }, true) = (fact, self.invariants.is_lenient) {
                holds = self.terms.or(&now.phis[*phi].poison, &holds);
            }
            let (holds, excuses) = (self.terms.implies(&when, &holds), self.claim.undefined.len());
            Obligation {
                header,
                fact: *fact,
                holds,
                excuses,
                is_undefined: self.is_undefined,
                is_hopeless: false,
                is_torn: self.is_torn,
            }
        };
        facts.iter().map(obligation).collect()
    }
}
