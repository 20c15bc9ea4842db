//! Makes the choices of a float operation so that its result is the code's own term. The two sides then share all that comes
//! before an operation.
//!
//! A twin is taken once it is proven equal to a value that the source may have.

use super::code::number_and_nan;
use super::lemmas::divides;
use super::lookalikes::SAMPLES;
use super::walk::{Halt, Walk};
use crate::prove::sweep::is_hard;
use rustc_hash::FxHashSet;
use truelow_core::dag::NodeId;
use truelow_core::mode::Denormals;
use truelow_core::operation::{Invocation, Operation, Scalar, Value};
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::Type;
use truelow_semantics::gcn::expansions::{EXPANSIONS, Expansion, Source};

/// How many twins are tried for a value, and how many one-bit choices of an operation in every combination.
const MOST_TWINS: usize = 6;
const MOST_BITS: usize = 4;
/// How many twins get more than the least effort.
const MOST_TRIES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    /// By the little in which two terms differ, and with the SAT solver alone.
    Local,
    /// With all that is known where the operation stands.
    InContext,
    /// Locally, by any of the prover's methods.
    Full,
}

/// Where an operation stands.
#[derive(Clone, Copy)]
pub struct Site {
    pub reached: Term,
    /// On its way to memory a result may pass through instructions that change only a NaN. It takes the last of those.
    pub is_stored: bool,
}

#[derive(Clone, Copy)]
struct Candidate {
    twin: Term,
    /// The one-bit choices and the wide one that may give it.
    bits: u32,
    chosen: Term,
    /// It is the same term but for what is chosen.
    is_direct: bool,
}

/// The quiet NaN with the sign and the payload of `narrow`. Code may widen a value once for each user, and with this choice each of
/// the source's users can give whatever NaN the code's does.
fn widened_nan(terms: &mut Terms, narrow: Term, op: &Operation) -> Option<Term> {
    let (Type::Float(from), Type::Float(to)) = (op.parameters[0].ty, op.result()) else { return None };
    Some(terms.quieted_nan(&narrow, from, to))
}

impl Walk<'_> {
    /// The quick plans do this.
    pub(super) fn takes_twins(&self) -> bool {
        !self.plan.is_exact && !self.plan.is_thorough
    }

    /// Whether the code has this value, or one that looks like it.
    pub(super) fn seems_computed(&mut self, value: Term) -> bool {
        let number = number_and_nan(self.terms, value).map_or(value, |(number, _)| number);
        self.lemmas.code.has(number)
            || self.terms.as_const(number).is_some()
            || !self.lemmas.lookalikes.of(self.terms, number).is_empty()
    }

    /// The result's bits, where the one-bit choices are `bits` and each as wide as the result is `wide`.
    pub(super) fn result_with(
        &mut self,
        op: &Operation,
        operands: &[&Value<Term>],
        bits: u32,
        wide: Option<Term>,
    ) -> Term {
        let (terms, mut places) = (&mut *self.terms, 0..MOST_BITS);
        let each = |width: &u32| match wide {
            _ if *width == 1 => terms.truth(places.next().is_some_and(|place| bits >> place & 1 == 1)),
            Some(wide) if terms.width(wide) == *width => wide,
            _ => terms.number(*width, 0),
        };
        let (choices, yes) = (op.choices.iter().map(each).collect::<Vec<Term>>(), terms.truth(true));
        let call =
            Invocation { args: operands, flags: &[], choices: &choices, mode: self.function.mode, reached: &yes };
        op.apply(terms, &call).values[0].scalar().bits
    }

    /// The combinations of one-bit choices that make a difference in the function's float mode.
    fn ways(&mut self, op: &Operation) -> Vec<u32> {
        let key = (op.name.to_string(), op.parameters[0].ty, op.result());
        if let Some(known) = self.lemmas.ways.get(&key) {
            return known.clone();
        }
        let any = op.parameters.iter().map(|it| self.terms.fresh(it.ty.width())).collect::<Vec<_>>();
        let any: Vec<_> = any.into_iter().map(|bits| Value::Scalar(Scalar::defined(self.terms, bits))).collect();
        let (narrow, mut seen) = (op.choices.iter().filter(|width| **width == 1).count(), FxHashSet::default());
        let is_new = |bits: &u32| seen.insert(self.result_with(op, &any.iter().collect::<Vec<_>>(), *bits, None));
        let ways: Vec<u32> = (0..1 << narrow.min(MOST_BITS)).filter(is_new).collect();
        self.lemmas.ways.entry(key).or_insert(ways).clone()
    }

    /// The code's values that are like the operation's result, each with the one-bit choices that make it so.
    fn candidates_for(&mut self, op: &Operation, operands: &[&Value<Term>]) -> Vec<Candidate> {
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        let parts: Vec<Term> = operands.iter().map(|it| it.scalar().bits).collect();
        for bits in self.ways(op) {
            let result = self.result_with(op, operands, bits, None);
            if !seen.insert(result) {
                continue;
            }
            let number = number_and_nan(self.terms, result).map(|(number, _)| number);
            let mut alike = number.map_or(Vec::new(), |number| self.lemmas.code.results_of(number).to_vec());
            alike.extend((self.terms.as_const(result).is_some() || self.lemmas.code.has(result)).then_some(result));
            if let Some((Prim::Ite, &[case, _, rest])) = self.terms.as_prim(result) {
                let is_open =
                    |it: &&Term| matches!(self.terms.as_prim(**it), Some((Prim::Ite, &[_, _, own])) if own == rest);
                alike.extend(self.lemmas.code.users_of(case).iter().filter(is_open));
            }
            let mut others = self.lemmas.lookalikes.closest(self.terms, result);
            if alike.is_empty() && others.len() != 1 {
                others.splice(..0, self.neighbours(result, &parts));
            }
            for wide in others {
                let twin = self.terms.extract(&wide, 0, self.terms.width(result));
                if !alike.contains(&twin) && self.lemmas.lookalikes.agreement(self.terms, twin, result) + 1 >= SAMPLES {
                    alike.push(twin);
                }
            }
            for twin in alike {
                let (is_direct, chosen) = match [result, twin].map(|it| self.terms.as_prim(it)) {
                    _ if let Some((theirs, nan)) = number_and_nan(self.terms, twin) => (number == Some(theirs), nan),
                    // An integer that is open in some case.
                    [Some((Prim::Ite, &[case, _, rest])), Some((Prim::Ite, &[same, open, others]))]
                        if (case, rest) == (same, others) =>
                    {
                        (true, open)
                    }
                    _ => (result == twin || number == Some(twin), twin),
                };
                found.push(Candidate { twin, bits, chosen, is_direct });
            }
        }
        found
    }

    /// Whether the operation is shown to be able to give the candidate.
    fn is_allowed(
        &mut self,
        op: &Operation,
        operands: &[&Value<Term>],
        it: Candidate,
        site: Site,
        effort: Effort,
    ) -> Result<bool, Halt> {
        if self.foresees_a_loop(it.twin) || effort != Effort::Local && !self.seeks_lemmas() {
            return Ok(false);
        }
        self.foresee(it.twin);
        self.foresee(it.chosen);
        let result = self.result_with(op, operands, it.bits, Some(it.chosen));
        if effort == Effort::InContext {
            let value = Scalar::defined(self.terms, result);
            return Ok(self.is_lemma(site.reached, &value, it.twin)?);
        }
        let parts: Vec<Term> = operands.iter().map(|it| it.scalar().bits).collect();
        Ok(self.are_equal(result, &[it.twin, it.chosen], &parts, effort == Effort::Full)?)
    }

    /// A value that the operation may give: the code's, or else one that looks like it.
    pub(super) fn twin_result(
        &mut self,
        op: &Operation,
        operands: &[&Value<Term>],
        site: Site,
    ) -> Result<Option<Term>, Halt> {
        let mut candidates = self.candidates_for(op, operands);
        let (terms, mut numbers) = (&*self.terms, FxHashSet::default());
        let repeats = candidates.iter().filter_map(|it| number_and_nan(terms, it.twin)).any(|it| !numbers.insert(it.0));
        if op.name == "fpext" && (candidates.is_empty() || repeats && !site.is_stored) {
            let nan = widened_nan(self.terms, operands[0].scalar().bits, op);
            return Ok(Some(self.result_with(op, operands, candidates.first().map_or(0, |it| it.bits), nan)));
        }
        let (terms, code) = (&*self.terms, &self.lemmas.code);
        let has_direct = candidates.iter().any(|it| it.is_direct);
        candidates.sort_by_cached_key(|it| {
            let order = if site.is_stored && has_direct { !it.twin.index() } else { usize::from(!it.is_direct) };
            // Code that computes a value twice uses the nearer one.
            let distance = if it.is_direct { code.distance(it.twin, self.last_twin) } else { 0 };
            (!code.is_written(it.twin), order, number_and_nan(terms, it.twin).is_none(), distance)
        });
        let bits = candidates.first().map_or(0, |it| it.bits);
        // A number with the default NaN is always allowed, and is seldom what the code goes on with.
        candidates.retain(|it| !is_hard(self.terms, it.twin) || self.lemmas.code.is_written(it.twin));
        for effort in [Effort::Local, Effort::InContext, Effort::Full] {
            for candidate in candidates.iter().take(if effort == Effort::Local { MOST_TWINS } else { MOST_TRIES }) {
                if self.is_allowed(op, operands, *candidate, site, effort)? {
                    self.last_twin = Some(candidate.twin);
                    return Ok(Some(candidate.twin));
                }
            }
        }
        Ok((self.setting.has_lanes() && self.plan.hints.has_versions)
            .then(|| self.result_with(op, operands, bits, None)))
    }

    /// One step of a sequence, in the code's terms if they are found.
    pub(super) fn step(&mut self, op: &Operation, operands: &[&Value<Term>], site: Site) -> Result<Term, Halt> {
        let is_open = op.name != "freeze" && op.has_choice(self.function.mode);
        if is_open && let Some(twin) = self.twin_result(op, operands, site)? {
            return Ok(twin);
        }
        let plain = self.result_with(op, operands, 0, None);
        let plain = Scalar::defined(self.terms, plain);
        Ok(self.in_code_terms(site.reached, plain)?.bits)
    }

    /// The result of this expansion, if the code has that.
    fn expanded(&mut self, expansion: &Expansion, operands: &[Term], site: Site) -> Result<Option<Term>, Halt> {
        let mut steps: Vec<(Type, Term)> = Vec::new();
        for (name, sources) in expansion.steps {
            let source = |source: &Source| match *source {
                Source::Operand(position) => (Type::F32, operands[position]),
                Source::Step(position) => steps[position],
                Source::Float(number) => (Type::F32, self.terms.number(32, number.to_bits().into())),
                Source::Int(number) => (Type::I32, self.terms.number(32, number.cast_unsigned().into())),
            };
            let (types, args): (Vec<Type>, Vec<Term>) = sources.iter().map(source).unzip();
            let op = truelow_semantics::gpu_definitions().operation(name, &types, None).expect("each step is defined");
            let args: Vec<_> = args.into_iter().map(|it| Value::Scalar(Scalar::defined(self.terms, it))).collect();
            let is_stored = site.is_stored && steps.len() + 1 == expansion.steps.len();
            let result = self.step(&op, &args.iter().collect::<Vec<_>>(), Site { is_stored, ..site })?;
            if op.has_choice(self.function.mode) && !self.is_taken(result) {
                return Ok(None);
            }
            steps.push((op.result(), result));
        }
        Ok(steps.pop().map(|(_, result)| result))
    }

    /// Whether the code computes a step of a sequence. Without lemmas it need only seem to.
    pub(super) fn is_taken(&mut self, step: Term) -> bool {
        let number = number_and_nan(self.terms, step).map_or(step, |(number, _)| number);
        let is_known = [step, number].iter().any(|it| self.lemmas.code.has(*it) || self.terms.as_const(*it).is_some());
        is_known || !self.seeks_lemmas() && self.seems_computed(step)
    }

    /// The bits of the result of an operation that has choices or is expanded, if the code suggests any.
    pub(super) fn twin_of(
        &mut self,
        id: NodeId,
        op: &Operation,
        operands: &[&Value<Term>],
        reached: Term,
    ) -> Result<Option<Term>, Halt> {
        let bits: Vec<Term> = operands.iter().filter_map(|it| Some(it.as_scalar()?.bits)).collect();
        if op.name == "freeze" {
            // Code freezes a value by using it as it is.
            let is_poison = self.terms.as_const(operands[0].scalar().poison).is_some_and(|it| it.is_true());
            return Ok((self.setting.has_lanes() && !is_poison).then_some(bits[0]));
        }
        let site = Site { reached, is_stored: self.setting.only_stored[id.index()] };
        if divides(op) {
            return self.by_rules(op, &bits, site);
        }
        if !op.has_choice(self.function.mode) {
            return Ok(None);
        }
        if self.setting.follows_rules.get()
            && let found @ Some(_) = self.by_rules(op, &bits, site)?
        {
            return Ok(found);
        }
        let keeps_denormals = self.setting.has_narrow_words && self.function.mode.single == Denormals::KEPT;
        for expansion in EXPANSIONS.iter().filter(|it| it.of == op.name && keeps_denormals) {
            let first = self.terms.as_const(bits[0]).map(|bits| f32::from_bits(bits.low() as u32));
            if expansion.first.is_none_or(|wanted| first == Some(wanted))
                && let Some(result) = self.expanded(expansion, &bits, site)?
            {
                self.claim.assumptions.extend(expansion.assumptions);
                return Ok(Some(result));
            }
        }
        match self.by_rules(op, &bits, site)? {
            None => self.twin_result(op, operands, site),
            found => Ok(found),
        }
    }
}

/// For each node: whether only accesses to memory use it, if any operation does.
pub fn only_stored(function: &truelow_core::function::Function) -> Vec<bool> {
    let mut only_stored = vec![true; function.dag.count()];
    for node in function.dag.nodes().iter().filter(|node| node.operation().is_some_and(|op| op.memory.is_none())) {
        node.args().iter().for_each(|arg| only_stored[arg.index()] = false);
    }
    only_stored
}
