//! Guesses what relates the values that two loops carry, and judges the guesses on samples. Nothing here is trusted: a
//! guess is only used once it is proven.

use super::invariants::{Fact, Values, View, moved};
use super::lemmas::Lemmas;
use super::lookalikes::SAMPLES;
use super::objects::constant;
use super::walk::Walk;
use rustc_hash::FxHashSet;
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::function::Function;
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_semantics::exec::symbolic::events::{Carried, Loop};

/// What a step that is no constant may be multiplied by.
const FACTORS: [i64; 6] = [1, -1, 2, 4, 8, 16];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Judgement {
    Likely,
    /// It fails, but that may be another's fault.
    Unlikely,
    /// It fails, or says nothing new.
    Useless,
}

/// The views of this width that a value could fill.
fn views(terms: &Terms, carried: &[Carried], live: &FxHashSet<Term>, width: u32) -> Vec<View> {
    let mut views = Vec::new();
    for (number, Carried { current, position, .. }) in
        carried.iter().enumerate().filter(|(_, it)| live.contains(&it.current))
    {
        let room = terms.width(*current).checked_sub(width).into_iter().flat_map(|last| (0..=last).step_by(8));
        let unit = i64::from(width.next_power_of_two().clamp(8, 32));
        let starts = room.filter(|low| position.map_or(*low == 0, |start| (start + i64::from(*low)) % unit == 0));
        views.extend(starts.map(|low| View { carried: number, low, width }));
    }
    views
}

/// By how much `value` is more than `phi`.
fn distance(function: &Function, mut value: NodeId, phi: NodeId) -> Option<i64> {
    let mut sum = 0i64;
    while value != phi {
        let node = &function.dag[value];
        node.operation().filter(|op| matches!(&op.name[..], "add" | "advance"))?;
        (sum, value) = (sum.wrapping_add(constant(function, node.args()[1])?), node.args()[0]);
    }
    Some(sum)
}

/// What each round adds to a phi.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Number(i64),
    /// A value from outside the loop.
    Value(NodeId),
}

fn is_inside(function: &Function, node: NodeId, blocks: &[usize]) -> bool {
    blocks.iter().any(|block| function.nodes_of(*block).contains(&node.index()))
}

fn step(function: &Function, phi: NodeId, blocks: &[usize]) -> Option<Step> {
    let NodeKind::Phi(incoming) = &function.dag[phi].kind else { return None };
    let added =
        |value: NodeId| match (function.dag[value].operation().map(|op| &op.name[..]), function.dag[value].args()) {
            _ if let Some(number) = distance(function, value, phi) => (number != 0).then_some(Step::Number(number)),
            (Some("add"), &[a, b]) if a == phi || b == phi => {
                Some(if a == phi { b } else { a }).filter(|other| !is_inside(function, *other, blocks)).map(Step::Value)
            }
            _ => None,
        };
    let mut steps = incoming.iter().filter(|(from, _)| blocks.contains(from)).map(|(_, value)| added(*value));
    let first = steps.next()??;
    steps.all(|step| step == Some(first)).then_some(first)
}

/// What the IR itself shows: that a round gives one phi the extension of what it gives another.
fn widenings(function: &Function, phis: &[NodeId], blocks: &[usize]) -> Vec<Fact> {
    let next = |phi: &NodeId| match &function.dag[*phi].kind {
        NodeKind::Phi(incoming) => incoming.iter().find(|(from, _)| blocks.contains(from)).map(|(_, value)| *value),
        _ => None,
    };
    let fact = |(phi, node): (usize, &NodeId)| {
        let extension = &function.dag[next(node)?];
        let name = Some(&extension.operation()?.name[..]).filter(|name| matches!(*name, "zext" | "sext"))?;
        let narrow = phis.iter().position(|other| next(other) == Some(extension.args()[0]))?;
        Some(Fact::Widens { phi, narrow, is_signed: name == "sext" })
    };
    phis.iter().enumerate().filter_map(fact).collect()
}

impl Walk<'_> {
    /// Whether guesses are judged by [lookalikes](super::lookalikes), which see deeper into a function but less surely.
    pub(super) fn ignores_paths(&self) -> bool {
        self.plan.hints.has_versions
    }

    /// On how many of their samples a fact holds, if it defines a view.
    pub(super) fn agreement(&mut self, fact: Fact, first: &Values, phis: &[Term], carried: &[Term]) -> Option<usize> {
        let (view, value) = self.definition(fact, first, phis)?;
        let held = view.of(self.terms, carried);
        Some(self.lemmas.lookalikes.agreement(self.terms, held, value))
    }

    /// What the samples say of each fact after a round.
    pub(super) fn judged(&mut self, facts: &[Fact], first: &Values, next: &Values) -> Vec<Judgement> {
        let is_open = |terms: &Terms, phi: &Scalar<Term>| terms.as_const(phi.poison).is_some_and(|it| it.is_true());
        let phis: Vec<Term> = next.phis.iter().map(|it| it.bits).collect();
        let mut votes = Vec::new();
        for fact in facts {
            let sides =
                self.definition(*fact, first, &phis).map(|(view, value)| (view.of(self.terms, &next.carried), value));
            let sides = sides.filter(|_| !fact.phi().is_some_and(|phi| is_open(self.terms, &next.phis[phi])));
            let Lemmas { lookalikes, first_rounds, .. } = &mut *self.lemmas;
            votes.push(sides.map(|(a, b)| [lookalikes, first_rounds].map(|it| it.agreement(self.terms, a, b))));
        }
        let starts_defined = !first.phis.iter().any(|phi| is_open(self.terms, phi));
        let scored = || facts.iter().zip(&votes).filter_map(|(fact, votes)| Some((*fact, (*votes)?)));
        let is_alone = |own: Fact| {
            let is_rival =
                |other: Fact| matches!(other, Fact::Copy { .. }) && other.phi() != own.phi() && other.overlaps(own);
            !scored().any(|(other, [_, at_once])| is_rival(other) && 2 * at_once > SAMPLES)
        };
        let is_sure = |fact: Fact, votes: [usize; 2]| match self.setting.has_lanes() {
            true => votes[1] + 1 >= SAMPLES && is_alone(fact),
            false => votes == [SAMPLES; 2] && !self.is_torn,
        };
        let sure: Vec<Fact> = scored()
            .filter(|(fact, votes)| matches!(fact, Fact::Copy { .. }) && is_sure(*fact, *votes))
            .map(|(fact, _)| fact)
            .collect();
        let judgement = |(fact, own): (&Fact, &Option<[usize; 2]>)| {
            let holds = |copy: &Fact, own: usize, bit: u32| matches!(*copy, Fact::Copy { view, phi, low, .. } if phi == own && (low..low + view.width).contains(&bit));
            let has_copy = |phi: usize| {
                (0..self.terms.width(phis[phi])).step_by(8).all(|bit| sure.iter().any(|copy| holds(copy, phi, bit)))
            };
            let is_copy = |view: View| sure.iter().filter_map(|copy| copy.view()).any(|copy| copy.overlaps(view));
            let is_implied = match *fact {
                Fact::Follows { view, phi, .. } => is_copy(view) && has_copy(phi),
                Fact::Leads { phi, .. } => has_copy(phi),
                Fact::Kept(view) => is_copy(view),
                Fact::Copy { .. } | Fact::Widens { .. } | Fact::Bounded { .. } => false,
            };
            let Some([later, at_once]) = *own else {
                return if is_implied { Judgement::Useless } else { Judgement::Likely };
            };
            let mut rivals = scored().filter(|(other, _)| other.view() == fact.view());
            // All hold on entry, so no other guess is to blame for one that the first round breaks.
            let breaks = at_once == 0 || rivals.clone().any(|(_, other)| other[1] > 2 * at_once);
            match later == 0 || rivals.any(|(other, votes)| other.phi() == fact.phi() && votes[0] > later) {
                _ if is_implied || breaks && starts_defined => Judgement::Useless,
                true => Judgement::Unlikely,
                false => Judgement::Likely,
            }
        };
        facts.iter().zip(&votes).map(judgement).collect()
    }

    pub(super) fn distance(&mut self, a: Term, b: Term) -> Option<i64> {
        match self.ignores_paths() {
            true => self.lemmas.lookalikes.distance(self.terms, a, b),
            false => self.simulation.distance(self.terms, a, b),
        }
    }

    fn copies(&mut self, theirs: &Loop, first: &Values, phi: usize) -> Vec<Fact> {
        let (width, mut all) = (self.terms.width(first.phis[phi].bits), Vec::new());
        let wider = [64, 32, 16, 8].into_iter().filter(|it| *it > width).flat_map(|it| [(it, 0, false), (it, 0, true)]);
        let word = if self.setting.has_narrow_words { 32 } else { 64 };
        let pieces =
            (0..width).step_by(word as usize).filter(|_| width > word).map(|low| (word.min(width - low), low, false));
        for (width, low, is_signed) in wider.chain([(width, 0, false)]).chain(pieces) {
            all.extend(
                views(self.terms, &theirs.carried, &self.lemmas.code.live, width).into_iter().map(|view| Fact::Copy {
                    view,
                    phi,
                    low,
                    is_signed,
                }),
            );
        }
        let phis: Vec<Term> = first.phis.iter().map(|it| it.bits).collect();
        if self.ignores_paths() {
            let is_open = self.terms.as_const(first.phis[phi].poison).is_some_and(|it| it.is_true());
            let votes: Vec<_> = all.iter().map(|fact| self.agreement(*fact, first, &phis, &first.carried)).collect();
            let is_best = |fact: &Fact, own: &Option<usize>| {
                *own > Some(0)
                    && all.iter().zip(&votes).all(|(other, votes)| other.view() != fact.view() || votes <= own)
            };
            return all
                .iter()
                .zip(&votes)
                .filter(|(fact, own)| is_open || is_best(fact, own))
                .map(|(it, _)| *it)
                .collect();
        }
        let mut likely = all.clone();
        likely.retain(|fact| {
            let holds = self.statement(*fact, first, &phis, &first.carried);
            let holds = self.terms.or(&holds, &first.phis[phi].poison);
            4 * self.simulation.count(self.terms, holds) >= crate::simulation::SAMPLES
        });
        if likely.is_empty() { all } else { likely }
    }

    /// The factors by which a view may move as a multiple of `step`, and `step` as a multiple of the view.
    fn ratios(&mut self, from: Term, to: Term, step: Step) -> [Option<i64>; 2] {
        let exact = |a: i64, b: i64| (a.checked_rem(b) == Some(0) && a != 0).then(|| a / b);
        let node = match step {
            Step::Number(step) => {
                let own = self.distance(to, from).unwrap_or(0);
                return [exact(own, step), exact(step, own)];
            }
            Step::Value(node) => node,
        };
        let step = self.scalar(node).bits;
        let width = self.terms.width(step).min(self.terms.width(from));
        let [from, to, step] = [from, to, step].map(|it| self.terms.extract(&it, 0, width));
        let is_ratio = |factor: &i64| {
            let expected = moved(self.terms, from, *factor, step);
            self.distance(to, expected) == Some(0)
        };
        [FACTORS.into_iter().find(is_ratio), None]
    }

    fn counters(&mut self, theirs: &Loop, phi: usize, width: u32, step: Step) -> Vec<Fact> {
        let now: Vec<Term> = theirs.carried.iter().map(|it| it.current).collect();
        let (next, mut facts): (Vec<Term>, _) =
            (theirs.carried.iter().map(|it| self.image(it.next)).collect(), Vec::new());
        let widths = [64, 32, 16].into_iter().filter(|own| *own >= width.min(32) || !self.ignores_paths());
        let all: Vec<View> =
            widths.flat_map(|width| views(self.terms, &theirs.carried, &self.lemmas.code.live, width)).collect();
        for view in all {
            let [from, to] = [&now, &next].map(|values| view.of(self.terms, values));
            let [follows, leads] = self.ratios(from, to, step);
            if let Some(factor) = follows {
                let ways = [(false, true), (true, true), (false, false)].into_iter().take(if width < view.width {
                    3
                } else {
                    1
                });
                facts.extend(ways.map(|(is_signed, extends_first)| Fact::Follows {
                    view,
                    phi,
                    factor,
                    is_signed,
                    extends_first,
                }));
            }
            if let Some(factor) = leads.filter(|_| follows.is_none() || width > view.width) {
                facts.push(Fact::Leads { view, phi, factor });
            }
        }
        facts
    }

    fn bounds(&self, phi: usize, node: NodeId, blocks: &[usize]) -> Vec<Fact> {
        let function = self.function;
        let mut bounds = vec![None];
        for test in blocks.iter().flat_map(|block| &function.dag.nodes()[function.nodes_of(*block)]) {
            let (true, &[a, b]) = (test.operation().is_some_and(|op| op.name.starts_with("icmp.")), test.args()) else {
                continue;
            };
            for (own, other) in [(a, b), (b, a)] {
                let is_fixed = !is_inside(function, other, blocks) || function.dag[other].as_const().is_some();
                if is_fixed && distance(function, own, node).is_some() && !bounds.contains(&Some(other)) {
                    bounds.push(Some(other));
                }
            }
        }
        let ways = [Prim::Ult, Prim::Slt].into_iter().flat_map(|prim| [(prim, true), (prim, false)]);
        let ways: Vec<_> =
            ways.flat_map(|(prim, is_below)| [(prim, is_below, true), (prim, is_below, false)]).collect();
        let facts = |bound| {
            ways.iter().map(move |&(prim, is_below, holds)| Fact::Bounded { phi, bound, prim, is_below, holds })
        };
        bounds.into_iter().flat_map(facts).collect()
    }

    fn seems_kept(&mut self, now: Term, next: Term) -> bool {
        let agreement = self.lemmas.lookalikes.agreement(self.terms, now, next);
        if self.setting.has_lanes() { agreement == SAMPLES } else { agreement > 0 }
    }

    /// Those that define a view come first, the plainest and widest before the others.
    pub(super) fn guesses(&mut self, theirs: &Loop, blocks: &[usize], first: &Values) -> Vec<Fact> {
        let phis = self.phis(blocks[0]);
        let mut facts: Vec<Fact> = (0..phis.len()).flat_map(|phi| self.copies(theirs, first, phi)).collect();
        for (number, carried) in theirs.carried.iter().enumerate() {
            if !self.lemmas.code.live.contains(&carried.current) {
                continue;
            }
            let whole = self.terms.width(carried.current);
            let unit = if whole.is_multiple_of(32) { 32 } else { whole };
            for view in (0..whole).step_by(unit as usize).map(|low| View { carried: number, low, width: unit }) {
                let [now, next] = [carried.current, carried.next].map(|it| self.terms.extract(&it, view.low, unit));
                let is_likely = if self.ignores_paths() {
                    // The upper half of a counter or a pointer only seems to stay.
                    let is_upper = view.low == 32 && carried.position.is_none();
                    let [now, next] = if is_upper { [carried.current, carried.next] } else { [now, next] };
                    let part = self.terms.extract(&carried.next, view.low, unit);
                    self.terms.as_const(part).is_some() || self.seems_kept(now, next)
                } else {
                    let stays = self.terms.equal(&now, &next);
                    self.simulation.count(self.terms, stays) > 0
                };
                facts.extend((unit == 1 || is_likely).then_some(Fact::Kept(view)));
            }
        }
        facts.extend(widenings(self.function, &phis, blocks));
        for (phi, node) in phis.iter().enumerate() {
            let width = self.function.dag[*node].ty.width();
            let Some(step) = step(self.function, *node, blocks).filter(|_| width <= 64) else { continue };
            facts.extend(self.counters(theirs, phi, width, step));
            if self.plan.is_thorough {
                facts.extend(self.bounds(phi, *node, blocks));
            }
        }
        // Of two counters that run towards each other, a view stands for the one that goes its way.
        let along = |fact: &Fact| if let Fact::Follows { view, factor: 1.., .. } = *fact { Some(view) } else { None };
        let along: Vec<View> = facts.iter().filter_map(along).collect();
        facts.sort_by_key(|fact| matches!(fact, Fact::Follows { view, factor: ..0, .. } if along.contains(view)));
        facts
    }

    /// A sample may break what the way to the loop ensures. A thorough search allows for that.
    pub(super) fn is_hopeless(&mut self, when: Term, holds: Term) -> bool {
        let is_met = self.terms.and(&when, &holds);
        let [tried, met] = [when, is_met].map(|it| self.simulation.count(self.terms, it));
        tried >= 4 && if self.plan.is_thorough { 8 * met < tried } else { 8 * met < 7 * tried }
    }
}
