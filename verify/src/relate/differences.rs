//! Proves two terms equal by the little in which they differ. The values that they share become variables, so the claim
//! is small, and is the same one for each operation of a kind.

use super::Setting;
use crate::job;
use crate::prove::canonical::Forms;
use crate::prove::{NoSolver, Outcome, Query, congruence, sweep};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use std::time::Duration;
use truelow_core::bits::Bits;
use truelow_core::float::FloatOp;
use truelow_core::term::{Domain, Node, Opaque, Prim, Term, Terms};
use truelow_core::types::FloatFormat;

/// Two terms that differ in more are not compared.
const MOST_TERMS: usize = 500;
/// Through how many shared choices each attempt looks. A compiler may know that a result is no signalling NaN.
const DEPTHS: [u32; 2] = [0, 1];
/// Of the time that is left.
const SHARE: f64 = 0.4;
/// For the solver in this process.
const AT_ONCE: Duration = Duration::from_secs(1);

/// The normaliser looks through most others, so that their operands are named beside them.
fn is_value(terms: &Terms, term: Term) -> bool {
    match terms.node(term) {
        Node::Prim(Prim::Ite | Prim::Add | Prim::Sub, _) => terms.width(term) > 1,
        Node::Prim(..) => sweep::is_hard(terms, term),
        Node::Call(..) => true,
        Node::Const(_) | Node::Var { .. } => false,
    }
}

/// The values at which the claim is cut off. `own` may have been made with some `parts` of the other term.
fn cut(terms: &Terms, own: Term, parts: &[Term], is_shared: &dyn Fn(Term) -> bool, depth: u32) -> Option<Vec<Term>> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::from_iter(parts.iter().copied()));
    let mut pending = std::collections::VecDeque::from([(own, depth)]);
    while let Some((term, mut depth)) = pending.pop_front() {
        if !seen.insert(term) {
            continue;
        }
        (seen.len() <= MOST_TERMS).then_some(())?;
        if is_value(terms, term) && is_shared(term) {
            match terms.as_prim(term) {
                Some((Prim::Ite, _)) if depth > 0 => depth -= 1,
                Some((Prim::Float(FloatOp::Convert(..), _), _)) => found.push(term),
                _ => {
                    found.push(term);
                    continue;
                }
            }
        }
        pending.extend(terms.node(term).operands().iter().map(|operand| (*operand, depth)));
    }
    // What only the code has loaded or computed from earlier values is unknown too.
    let is_cut = |term: Term| match terms.as_prim(term) {
        Some((Prim::Float(FloatOp::Convert(..), _), _)) => false,
        Some((Prim::Ite, _)) if depth > 0 => false,
        _ => is_value(terms, term) && is_shared(term),
    };
    let mut pending = terms.node(parts[0]).operands().to_vec();
    parts.iter().for_each(|part| _ = seen.remove(part));
    while let Some(term) = pending.pop() {
        (seen.len() <= MOST_TERMS).then_some(())?;
        match terms.node(term) {
            _ if !seen.insert(term) => {}
            Node::Call(function, _) if function.bound.is_none() => found.push(term),
            _ if is_cut(term) => found.push(term),
            node => pending.extend(node.operands()),
        }
    }
    Some(found)
}

/// `root` with unknowns for `values`. That of a conversion is still a NaN exactly where its operand is.
fn abstracted(terms: &mut Terms, root: Term, mut values: Vec<Term>) -> Term {
    let mut images = FxHashMap::default();
    values.sort_unstable();
    for value in values {
        let mut unknown = terms.fresh(terms.width(value));
        if let Some((Prim::Float(FloatOp::Convert(to, _), from), &[operand])) = terms.as_prim(value) {
            let operand = terms.image(operand, &mut images);
            let [was_nan, is_nan] = [(from, operand), (to, unknown)]
                .map(|(format, it)| terms.apply(Prim::Float(FloatOp::IsNan, format), &[it]));
            let [nan, zero] = [to.default_nan(), Bits::zero(to.width())].map(|it| terms.constant(it));
            let number = terms.ite(&is_nan, &zero, &unknown);
            unknown = terms.ite(&was_nan, &nan, &number);
        }
        images.insert(value, unknown);
    }
    terms.image(root, &mut images)
}

/// Builds terms of the same values that are more often alike, and easier to decide.
struct Plainer {
    terms: Terms,
    /// Each test for a NaN is made on bits. A claim that computes no float then needs no solver for floats.
    is_on_bits: bool,
}

impl Plainer {
    /// A product, with the signs of its factors gathered on one of them.
    fn product(&mut self, prim: Prim, format: FloatFormat, args: &[Term]) -> Term {
        let (terms, negation) = (&mut self.terms, Prim::Float(FloatOp::Neg, format));
        let (mut args, mut is_negative) = (args.to_vec(), false);
        for factor in &mut args[..2] {
            let is_negated = match terms.as_const(*factor) {
                Some(bits) => bits.leading_zeros() == 0,
                None => terms.as_prim(*factor).is_some_and(|(found, _)| found == negation),
            };
            if is_negated {
                let inner = terms.node(*factor).operands().first().copied();
                *factor = inner.unwrap_or_else(|| terms.apply(negation, &[*factor]));
                is_negative ^= true;
            }
        }
        args[..2].sort_by_key(|factor| (terms.as_const(*factor).is_none(), *factor));
        if is_negative {
            args[0] = terms.apply(negation, &args[..1]);
        }
        terms.apply(prim, &args)
    }
}

impl Domain for Plainer {
    type Value = Term;

    fn constant(&mut self, bits: Bits) -> Term {
        self.terms.constant(bits)
    }

    fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        let Prim::Float(op, format) = prim else { return self.terms.apply(prim, args) };
        let sign = format.sign_bit();
        let masked = |terms: &mut Terms, prim: Prim, mask: Bits| {
            let mask = terms.constant(mask);
            terms.binary(prim, &args[0], &mask)
        };
        match op {
            FloatOp::Mul(_) | FloatOp::Fma(_) => self.product(prim, format, args),
            _ if !self.is_on_bits => self.terms.apply(prim, args),
            FloatOp::Neg => masked(&mut self.terms, Prim::Xor, sign),
            FloatOp::Abs => masked(&mut self.terms, Prim::And, sign.not()),
            FloatOp::IsNan => {
                let (size, infinity) =
                    (masked(&mut self.terms, Prim::And, sign.not()), self.constant(format.infinity()));
                self.binary(Prim::Ult, &infinity, &size)
            }
            FloatOp::WithNan => {
                let are_nans = [0, 1].map(|at| self.apply(Prim::Float(FloatOp::IsNan, format), &args[at..=at]));
                let takes_second = self.all(&are_nans);
                self.ite(&takes_second, &args[1], &args[0])
            }
            _ => self.terms.apply(prim, args),
        }
    }

    fn call(&mut self, function: &Arc<Opaque>, args: &[Term]) -> Term {
        self.terms.call(function, args)
    }

    fn width_of(&self, value: &Term) -> u32 {
        self.terms.width(*value)
    }
}

impl Setting<'_> {
    /// Whether `own` is shown to equal the first of `theirs` for all inputs. The others are parts of that.
    pub(super) fn are_equal(
        &self,
        terms: &mut Terms,
        own: Term,
        theirs: &[Term],
        is_shared: &dyn Fn(Term) -> bool,
        is_thorough: bool,
    ) -> Result<bool, NoSolver> {
        if own == theirs[0] {
            return Ok(true);
        }
        let whole = terms.equal(&own, &theirs[0]);
        for depth in DEPTHS {
            let Some(values) = cut(terms, own, theirs, is_shared, depth) else { break };
            let goal = abstracted(terms, whole, values);
            let program = terms.program(&[goal]);
            if program.nodes().len() > MOST_TERMS {
                break;
            }
            let digest = program.digest();
            let known = self.equations.borrow().get(&(digest, is_thorough)).copied();
            let holds = match known {
                Some(holds) => holds,
                None => {
                    let is_soft = |node: &Node| match node {
                        Node::Prim(Prim::Float(op, _), _) => op.is_test() || op.keeps_nan_bits(),
                        _ => true,
                    };
                    // The prover copies the terms that it is given, so it gets these alone.
                    let mut small =
                        Plainer { terms: Terms::default(), is_on_bits: program.nodes().iter().all(is_soft) };
                    let goal = program.value(&mut small, |small, _, width| small.terms.fresh(width));
                    let claim = Query { hypotheses: Vec::new(), goal };
                    let outcome = if is_thorough {
                        Some(job::with_share(SHARE, || self.prover.prove(&mut small.terms, &claim, &[]))?)
                    } else {
                        let plain = Forms::new(&mut small.terms).query(&mut small.terms, &claim);
                        job::with_share(SHARE, || {
                            congruence::decide_here(&mut small.terms, &plain, job::deadline(AT_ONCE))
                        })
                    };
                    matches!(outcome, Some(Outcome::Proven(_)))
                }
            };
            self.equations.borrow_mut().insert((digest, is_thorough), holds);
            if holds {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
