//! Looks for choices of the source that allow what the target does, without quantifiers.
//!
//! Demands that share no choice are separate parts. For a part, the prover is asked whether one of a few strategies,
//! each a term for every choice, always works. If not, its model is an input on which they all fail. Either some
//! other strategy works there, and joins the list, or no choices do, and the input is a counterexample.

use super::claim::{Pair, demands};
use super::guesses::guesses;
use crate::prove::sample::Sampler;
use crate::prove::{Method, Model, NoSolver, Outcome, Prover, Query};
use crate::refinement::{replayed, unconfirmed};
use crate::report::{Counterexample, Finding};
use crate::smt::{axioms, encode};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::time::Instant;
use truelow_core::bits::Bits;
use truelow_core::term::{Domain, Node, Term};

const MAX_ROUNDS: usize = 48;
const RANDOM_STRATEGIES: usize = 2000;

/// Demands, and the positions of the source's choices that they or its undefined behaviour depend on.
struct Part {
    goal: Term,
    choices: Vec<usize>,
}

/// A term for each choice of a part.
type Strategy = Vec<Term>;

/// Writes down the run on a model where the source is defined and a demand in the given goal fails, if it is one.
pub type Replay<'a> = &'a dyn Fn(&mut Pair<'_>, Term, &mut Model) -> Option<Counterexample>;

struct Search<'a, 'p> {
    prover: &'a Prover,
    replay: Replay<'a>,
    pair: &'a mut Pair<'p>,
    undefined: Term,
    /// Each claim as it was last put to the prover.
    claims: Vec<Query>,
}

pub fn decide(prover: &Prover, pair: &mut Pair<'_>, name: &str, replay: Replay<'_>) -> Result<Finding, NoSolver> {
    search_until(Finding::is_refuted, prover, pair, name, replay)
}

/// The methods of a proof, for a pair whose refutation would mean nothing.
pub fn proof(prover: &Prover, pair: &mut Pair<'_>, name: &str) -> Result<Option<BTreeSet<Method>>, NoSolver> {
    let finding = search_until(|it| !matches!(it, Finding::Proven(_)), prover, pair, name, &|_, _, _| None)?;
    Ok(if let Finding::Proven(methods) = finding { Some(methods) } else { None })
}

fn search_until(
    is_final: fn(&Finding) -> bool,
    prover: &Prover,
    pair: &mut Pair<'_>,
    name: &str,
    replay: Replay<'_>,
) -> Result<Finding, NoSolver> {
    let undefined = pair.source.is_undefined(&mut pair.terms);
    let mut search = Search { prover, replay, pair, undefined, claims: Vec::new() };
    let mut finding = Finding::Proven(BTreeSet::new());
    for part in search.parts() {
        if !is_final(&finding) {
            finding = finding.and(search.decide(&part)?);
        }
    }
    Ok(search
        .dump(name)
        .map_or_else(|error| Finding::Unknown(format!("cannot dump the claims: {error}")), |()| finding))
}

impl Search<'_, '_> {
    fn choices_in(&self, term: Term) -> BTreeSet<usize> {
        let reachable: FxHashSet<Term> = self.pair.terms.reachable(&[term]).into_iter().collect();
        (0..self.pair.open.len()).filter(|index| reachable.contains(&self.pair.open[*index].variable)).collect()
    }

    /// Parts have no choice in common but those of the undefined behaviour. Sharing these is safe: if any strategy
    /// makes the source undefined, the whole claim holds.
    fn parts(&mut self) -> Vec<Part> {
        let mut groups: Vec<(Vec<Term>, BTreeSet<usize>)> = Vec::new();
        let demanded = demands(&mut self.pair.terms, &self.pair.source, &self.pair.target);
        for demand in demanded.into_iter().map(|(_, demand)| demand).chain(self.pair.further.clone()) {
            let (mut goals, mut choices) =
                (vec![demand], if self.pair.open.is_empty() { BTreeSet::new() } else { self.choices_in(demand) });
            let own = choices.clone();
            for (more, others) in groups.extract_if(.., |(_, others)| !others.is_disjoint(&own) || *others == own) {
                goals.splice(0..0, more);
                choices.extend(others);
            }
            groups.push((goals, choices));
        }
        let shared = self.choices_in(self.undefined);
        groups.sort_by_key(|(_, choices)| choices.len());
        groups
            .into_iter()
            .map(|(goals, choices)| Part {
                goal: self.pair.terms.all(&goals),
                choices: (&choices | &shared).into_iter().collect(),
            })
            .collect()
    }

    /// The claim that one of `strategies` makes the source undefined or meets the part's demands.
    fn claim(&mut self, part: &Part, strategies: &[Strategy]) -> Query {
        let Pair { terms, open, .. } = &mut *self.pair;
        let (mut hypotheses, mut goals) = (Vec::new(), Vec::new());
        for strategy in strategies {
            let images = part.choices.iter().map(|index| open[*index].variable).zip(strategy.iter().copied()).collect();
            let instantiated = terms.substitute(&[self.undefined, part.goal], &images);
            hypotheses.push(terms.not(&instantiated[0]));
            goals.push(instantiated[1]);
        }
        Query { hypotheses, goal: terms.any(&goals) }
    }

    fn decide(&mut self, part: &Part) -> Result<Finding, NoSolver> {
        let deadline = self.prover.deadline();
        let mut strategies = vec![part.choices.iter().map(|index| self.pair.open[*index].first_guess).collect()];
        let mut options = None;
        let earlier_parts = self.claims.len();
        for round in (0..MAX_ROUNDS).take_while(|round| *round == 0 || Instant::now() < deadline) {
            let claim = self.claim(part, &strategies);
            self.claims.truncate(earlier_parts);
            self.claims.push(claim.clone());
            let model = match self.prover.prove(&mut self.pair.terms, &claim, &[])? {
                Outcome::Proven(methods) => return Ok(Finding::Proven(methods)),
                Outcome::Unknown(reason) => return Ok(Finding::Unknown(reason)),
                Outcome::Refuted(model) => model,
            };
            let works = self.pair.terms.or(&self.undefined, &part.goal);
            let options = options.get_or_insert_with(|| guesses(self.pair, &part.choices, works));
            if let Some(strategy) = self.guess(part, works, options, &model, round) {
                strategies.push(strategy);
                continue;
            }
            match self.solve(part, works, options, &model)? {
                Ok(strategy) => strategies.push(strategy),
                Err(Some(reason)) => return Ok(Finding::Unknown(reason)),
                Err(None) => return self.refutation(part, works, options, &model),
            }
        }
        Ok(Finding::Unknown("no way was found to make the source's open choices match the target".to_string()))
    }

    /// The finding on a model where no choice of the source works.
    fn refutation(
        &mut self,
        part: &Part,
        works: Term,
        options: &[Vec<Term>],
        model: &Model,
    ) -> Result<Finding, NoSolver> {
        let ideal = model.idealised();
        let is_certain = ideal.world.calls.len() == model.world.calls.len()
            || matches!(self.solve(part, works, options, &self.completed(works, &ideal))?, Err(None));
        let mut is_first = true;
        let found = replayed(model, |candidate| {
            (!std::mem::take(&mut is_first) || is_certain).then(|| (self.replay)(self.pair, part.goal, candidate))?
        });
        Ok(found.map_or_else(
            || Finding::Unknown(unconfirmed(model)),
            |(counterexample, depends)| Finding::Refuted(counterexample.into(), depends),
        ))
    }

    /// `model` with a result listed for each opaque call under `root`.
    fn completed(&self, root: Term, model: &Model) -> Model {
        let mut world = model.world.clone();
        self.pair.terms.program(&[root]).run(&mut world, |_, id, width| model.variable(id, width));
        Model { world, variables: model.variables.clone() }
    }

    fn values(&self, terms: &[Term], model: &Model) -> Vec<Bits> {
        self.pair
            .terms
            .program(terms)
            .run(&mut model.world.clone(), |_, id, width| model.variable(id, width))
            .into_vec()
    }

    fn variable_number(&self, choice: usize) -> u32 {
        let Node::Var { id, .. } = self.pair.terms.node(self.pair.open[choice].variable) else {
            unreachable!("a choice is a variable")
        };
        *id
    }

    /// A combination of guesses that works on `model`. Earlier guesses are tried more often.
    fn guess(&self, part: &Part, works: Term, options: &[Vec<Term>], model: &Model, round: usize) -> Option<Strategy> {
        if part.choices.is_empty() {
            return None;
        }
        let values: Vec<Vec<Bits>> = options.iter().map(|guesses| self.values(guesses, model)).collect();
        let (program, mut random, mut trial) =
            (self.pair.terms.program(&[works]), fastrand::Rng::with_seed(round as u64), model.clone());
        (0..RANDOM_STRATEGIES).find_map(|attempt| {
            let reach = 1 + attempt / 8;
            let picks: Vec<usize> = values.iter().map(|values| random.usize(..values.len().min(reach))).collect();
            for ((choice, values), pick) in part.choices.iter().zip(&values).zip(&picks) {
                trial.variables.insert(self.variable_number(*choice), values[*pick].clone());
            }
            let holds = program.value(&mut model.world.clone(), |_, id, width| trial.variable(id, width)).is_true();
            holds.then(|| options.iter().zip(picks).map(|(guesses, pick)| guesses[pick]).collect())
        })
    }

    /// Choices that work on `model`, from the prover. `Err(None)` says that there are none.
    fn solve(
        &mut self,
        part: &Part,
        works: Term,
        options: &[Vec<Term>],
        model: &Model,
    ) -> Result<Result<Strategy, Option<String>>, NoSolver> {
        if part.choices.is_empty() {
            return Ok(if self.values(&[works], model)[0].is_true() { Ok(Vec::new()) } else { Err(None) });
        }
        let free: FxHashSet<Term> = part.choices.iter().map(|index| self.pair.open[*index].variable).collect();
        let terms = &mut self.pair.terms;
        // A call that the model does not list stays open, so a proof here holds whatever it gives.
        let works = terms.rebuild(&[works], |terms, old, rebuilt| match terms.node(rebuilt).clone() {
            Node::Var { id, width } if !free.contains(&old) => terms.constant(model.variable(id, width)),
            Node::Call(function, args) => {
                let args: Option<Vec<Bits>> = args.iter().map(|arg| terms.as_const(*arg).cloned()).collect();
                args.and_then(|args| model.world.calls.get(&(function, args)))
                    .map_or(rebuilt, |result| terms.constant(result.clone()))
            }
            _ => rebuilt,
        })[0];
        let nothing_works = Query { hypotheses: Vec::new(), goal: terms.not(&works) };
        let found = match self.prover.prove(terms, &nothing_works, &[])? {
            Outcome::Proven(_) => return Ok(Err(None)),
            Outcome::Unknown(reason) => return Ok(Err(Some(reason))),
            Outcome::Refuted(found) => found,
        };
        let mut strategy = Vec::new();
        for (choice, guesses) in part.choices.iter().zip(options) {
            let value =
                found.variable(self.variable_number(*choice), self.pair.terms.width(self.pair.open[*choice].variable));
            let same = self.values(guesses, model).iter().position(|guess| *guess == value);
            strategy.push(same.map_or_else(|| self.pair.terms.constant(value), |position| guesses[position]));
        }
        Ok(Ok(strategy))
    }

    /// Writes each claim, whichever method decided it, as a script that is unsatisfiable if the claim holds.
    fn dump(&mut self, name: &str) -> std::io::Result<()> {
        let Some(folder) = &self.prover.solvers.dump else { return Ok(()) };
        let plain: String = name.chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let stem = if plain == name { plain } else { format!("{plain}-{:.8}", blake3::hash(name.as_bytes()).to_hex()) };
        for (number, claim) in (1..).zip(&self.claims) {
            let negation = claim.negation(&mut self.pair.terms);
            let assertions = axioms::axiomatise(&mut self.pair.terms, &negation);
            std::fs::write(
                folder.join(format!("claim-{stem}-{number}.smt2")),
                encode(&self.pair.terms, &assertions).script.to_string(),
            )?;
        }
        Ok(())
    }
}

/// Says so if the source is undefined or poison on every input.
pub fn emptiness_warnings(prover: &Prover, pair: &mut Pair<'_>) -> Result<Vec<String>, NoSolver> {
    let undefined = pair.source.is_undefined(&mut pair.terms);
    let all_poison = pair.terms.all(&pair.source.results.iter().map(|result| result.poison).collect::<Vec<_>>());
    let has_only_results = !pair.source.results.is_empty() && !pair.source.accesses.iter().any(|access| access.writes);
    let poison = has_only_results.then(|| (pair.terms.or(&undefined, &all_poison), "poison"));
    for (goal, what) in std::iter::once((undefined, "undefined")).chain(poison) {
        let claim = Query { hypotheses: Vec::new(), goal };
        if Sampler::new(&pair.terms, &claim, &[]).refute(64).is_none()
            && matches!(prover.prove(&mut pair.terms, &claim, &[])?, Outcome::Proven(_))
        {
            return Ok(vec![format!("@{} is always {what}, so anything refines it", pair.function.name)]);
        }
    }
    Ok(Vec::new())
}
