//! Relates a loop of the source to one of the code's, by induction over their rounds.
//!
//! Both start a round together, in any state that meets the invariants. Those are guessed, and each one is dropped that
//! does not hold on entry or that a round does not keep.

use super::claim::Subject;
use super::guesses::Judgement;
use super::invariants::{Fact, Obligation, Values, View, resized};
use super::lookalikes::SAMPLES;
use super::walk::{Halt, Path, Walk};
use truelow_core::loops::Region;
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Term};
use truelow_semantics::evaluator::inserted;
use truelow_semantics::exec::symbolic::events::{Deed, Loop};

/// The most values that one loop may carry on either side, whose pairs are all tried.
const MOST_CARRIED: usize = 512;

impl Walk<'_> {
    /// Starts a round in any state that meets `facts`. Gives those that contradict an earlier one on the samples.
    fn start_round(
        &mut self,
        path: &mut Path,
        header: usize,
        theirs: &Loop,
        facts: &[Fact],
        first: &Values,
    ) -> Vec<Fact> {
        let any = || first.phis.iter().map(|phi| self.terms.fresh(self.terms.width(phi.bits))).collect();
        let mut phis = self.invariants.phis.entry(header).or_insert_with(any).clone();
        let mut carried: Vec<Term> = theirs.carried.iter().map(|it| it.current).collect();
        let on_entry = first.phis.iter().map(|phi| &phi.bits).chain(&first.carried);
        for (value, variable) in on_entry.zip(phis.iter().chain(&carried)) {
            self.lemmas.first_rounds.copy(self.terms, *value, *variable);
        }
        for fact in facts {
            if let Fact::Widens { phi, narrow, is_signed } = *fact {
                phis[phi] = resized(self.terms, phis[narrow], self.terms.width(phis[phi]), is_signed);
            }
        }
        // One register may stand for a counter and for the low word of a wider one.
        let copy =
            |fact: &Fact| if let Fact::Copy { view, phi, low: 0, .. } = *fact { Some((view, phi)) } else { None };
        let copies: Vec<(View, usize)> =
            facts.iter().filter(|_| self.setting.has_narrow_words).filter_map(copy).collect();
        for &(view, wide) in &copies {
            let is_whole = |(other, phi): &&(View, usize)| *other == view && self.terms.width(phis[*phi]) == view.width;
            if let Some(&(_, narrow)) = copies.iter().find(is_whole)
                && self.terms.width(phis[wide]) > view.width
            {
                phis[wide] = inserted(self.terms, &phis[wide], 0, phis[narrow]);
            }
        }
        let mut defined: Vec<View> = Vec::new();
        for fact in facts {
            let Some((view, value)) = self.definition(*fact, first, &phis) else { continue };
            if !defined.iter().any(|other| view.overlaps(*other)) {
                carried[view.carried] = inserted(self.terms, &carried[view.carried], view.low, value);
                defined.push(view);
            }
        }
        self.definitions.extend(theirs.carried.iter().map(|it| it.current).zip(carried.iter().copied()));
        self.images = self.definitions.clone();
        self.guesser = None;
        // Few inputs reach a loop that is deep in a function.
        let starts = self.image(theirs.reached);
        self.simulation.suppose(starts);
        self.simulation.suppose(path.moment.reached);
        let mut rivals = Vec::new();
        for fact in facts {
            let holds = self.statement(*fact, first, &phis, &carried);
            let is_rival = match self.ignores_paths() {
                true => self.agreement(*fact, first, &phis, &carried).is_some_and(|count| 2 * count <= SAMPLES),
                false => fact.view().is_some() && self.is_hopeless(path.moment.reached, holds),
            };
            rivals.extend(is_rival.then_some(*fact));
            let is_met = self.terms.implies(&path.moment.reached, &holds);
            self.assume(is_met);
        }
        path.phis = phis.into_iter().map(|bits| Scalar::defined(self.terms, bits)).collect();
        rivals
    }

    fn believed(&mut self, blocks: &[usize], number: usize, when: Term, first: &Values) -> Result<Vec<Fact>, Halt> {
        if let Some((_, facts)) = self.invariants.loops.get(&blocks[0]).filter(|(known, _)| *known == number) {
            return Ok(facts.clone());
        }
        let starts = self.image(self.run.loops[number].reached);
        self.simulation.suppose(starts);
        let guesses = self.guesses(&self.run.loops[number], blocks, first);
        let obligations = self.obligations(blocks[0], &guesses, when, first, first);
        let (phis, yes): (Vec<Term>, _) = (first.phis.iter().map(|it| it.bits).collect(), self.terms.truth(true));
        let goal = |obligation: &Obligation| {
            let Fact::Copy { phi, .. } = obligation.fact else { return obligation.holds };
            let holds = self.statement(obligation.fact, first, &phis, &first.carried);
            let holds = self.terms.or(&holds, &first.phis[phi].poison);
            let is_judged = !self.plan.is_thorough && !self.is_torn && !self.ignores_paths();
            let is_hopeless = is_judged && self.is_hopeless(yes, holds);
            if is_hopeless { self.terms.truth(false) } else { obligation.holds }
        };
        let goals: Vec<Term> = obligations.iter().map(goal).collect();
        let holding = self.setting.decider(self.terms, &mut self.lemmas.memo).holding(&self.claim.undefined, &goals)?;
        let facts: Vec<Fact> = guesses.into_iter().zip(holding).filter(|(_, holds)| *holds).map(|(it, _)| it).collect();
        self.invariants.loops.insert(blocks[0], (number, facts.clone()));
        Ok(facts)
    }

    pub(super) fn any_round(&mut self, body: &[Region]) -> Result<(), Halt> {
        let blocks: Vec<usize> = body.iter().flat_map(Region::points).collect();
        let (header, line) = (blocks[0], self.function.blocks[blocks[0]].origin.line);
        let Some(mut path) = self.arriving.remove(&header) else { return Ok(()) };
        let entered = self.entered.clone();
        let mut candidates = self.candidates(&path, |_, offer| matches!(offer.deed, Deed::Round(it) if !entered[it]));
        self.narrow(&path, &mut candidates)?;
        candidates.truncate(1);
        let Some(&Deed::Round(number)) = candidates.first().map(|candidate| &candidate.offer.deed) else {
            self.pass(&mut path, &[], "a loop", line);
            return Ok(());
        };
        let (theirs, is_here) = (&self.run.loops[number], candidates[0].is_here);
        if path.phis.len().max(theirs.carried.len()) > MOST_CARRIED {
            return Err(Halt::Unsupported(line, format!("a loop that carries over {MOST_CARRIED} values")));
        }
        let carried = theirs.carried.iter().map(|it| self.image(it.on_entry)).collect();
        let first = Values { phis: std::mem::take(&mut path.phis), carried };
        let facts = self.believed(&blocks, number, is_here, &first)?;
        let on_entry = self.obligations(header, &facts, is_here, &first, &first);
        self.claim.obligations.extend(on_entry);
        self.pass(&mut path, &candidates, "a loop", line);
        self.entered[number] = true;
        let was_torn = self.is_torn;
        let rivals = self.start_round(&mut path, header, theirs, &facts, &first);
        self.reveal_code();
        self.is_torn |= !rivals.is_empty();
        let start = path.moment.clone();

        self.arriving.insert(header, path);
        self.regions(body)?;
        let Some(end) = self.arriving.remove(&header) else { return Ok(()) };
        let is_again = self.is_at(&end, &theirs.again);
        self.demand(Subject::Step("another round of a loop".to_string(), line), end.moment.reached, is_again);
        let at = "at the end of a round";
        if candidates[0].event.reach == truelow_semantics::exec::symbolic::events::Reach::Itself {
            // The code's memory is as it was, and the next round starts from that.
            let is_unchanged = self.terms.truth(end.moment.has_same_memory(&start));
            self.demand(Subject::Writes(at.to_string()), is_again, is_unchanged);
        } else {
            let again = self.image_of(&theirs.again);
            self.compare_memory(is_again, &end.moment, &again, false, at);
        }
        let next = Values { phis: end.phis, carried: theirs.carried.iter().map(|it| self.image(it.next)).collect() };
        let mut kept = self.obligations(header, &facts, is_again, &first, &next);
        // While two guesses give a view different values, the samples follow the first, and judge that alone.
        let is_judged = |fact: Fact, is_torn: bool| {
            let has_rival = |view: View| rivals.iter().filter_map(|it| it.view()).any(|other| view.overlaps(other));
            !was_torn && !rivals.contains(&fact) && fact.view().is_some_and(|view| !is_torn || has_rival(view))
        };
        let verdicts = if self.ignores_paths() { self.judged(&facts, &first, &next) } else { Vec::new() };
        for (position, obligation) in kept.iter_mut().enumerate() {
            let is_judged = is_judged(obligation.fact, self.is_torn);
            obligation.is_hopeless = match verdicts.get(position) {
                Some(Judgement::Useless) => true,
                Some(verdict) => is_judged && *verdict == Judgement::Unlikely,
                None => is_judged && self.is_hopeless(is_again, obligation.holds),
            };
        }
        self.claim.obligations.extend(kept);
        Ok(())
    }
}
