//! Records runs without simplifying them, and plays several that differ only in truth constants as one.
//!
//! Each constant in which they differ becomes a variable. For each run there are values of those variables that meet
//! [`Played::is_a_run`], and at which every term has the value that it has in that run.

use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::float::FloatOp;
use truelow_core::term::{Domain, Opaque, Prim, Term, Terms};

#[derive(PartialEq)]
enum Step {
    Const(Bits),
    Var(u32),
    Prim(Prim),
    Call(Arc<Opaque>),
}

/// Each step with its operands and its width. A value is the position of its step.
#[derive(Default)]
pub struct Tape(Vec<(Step, Vec<usize>, u32)>);

pub struct Played {
    /// By step.
    pub values: Vec<Term>,
    pub is_a_run: Term,
}

impl Tape {
    fn push(&mut self, step: Step, operands: &[usize], width: u32) -> usize {
        self.0.push((step, operands.to_vec(), width));
        self.0.len() - 1
    }

    pub fn variable(&mut self, id: u32, width: u32) -> usize {
        self.push(Step::Var(id), &[], width)
    }

    fn truth_at(&self, position: usize) -> Option<bool> {
        if let (Step::Const(bits), _, 1) = &self.0[position] { Some(bits.is_true()) } else { None }
    }
}

impl Domain for Tape {
    type Value = usize;

    fn constant(&mut self, bits: Bits) -> usize {
        let width = bits.width();
        self.push(Step::Const(bits), &[], width)
    }

    fn apply(&mut self, prim: Prim, args: &[usize]) -> usize {
        self.push(Step::Prim(prim), args, prim.width(|index| self.width_of(&args[index])))
    }

    fn call(&mut self, function: &Arc<Opaque>, args: &[usize]) -> usize {
        self.push(Step::Call(function.clone()), args, function.width)
    }

    fn width_of(&self, value: &usize) -> u32 {
        self.0[*value].2
    }
}

/// A choice between two floats that take the same NaN is made before they take it, so that arithmetic can drop the NaN.
fn applied(terms: &mut Terms, prim: Prim, args: &[Term]) -> Term {
    if let (Prim::Ite, &[condition, then, otherwise]) = (prim, args)
        && let Some((with_nan @ Prim::Float(FloatOp::WithNan, _), &[first, nan])) = terms.as_prim(then)
        && let Some((other, &[second, other_nan])) = terms.as_prim(otherwise)
        && (other, other_nan) == (with_nan, nan)
    {
        let chosen = terms.ite(&condition, &first, &second);
        return terms.apply(with_nan, &[chosen, nan]);
    }
    terms.apply(prim, args)
}

/// `None` if the tapes differ in more than truth constants. The new variables are numbered after the tapes' own.
pub fn play(terms: &mut Terms, tapes: &[Tape]) -> Option<Played> {
    let first = tapes.first().filter(|first| tapes.iter().all(|tape| tape.0.len() == first.0.len()))?;
    for (step, _, width) in &first.0 {
        if let Step::Var(id) = step {
            terms.variable(*id, *width);
        }
    }
    // Each new variable, with its value in each run.
    let mut switches: Vec<(Term, Vec<bool>)> = Vec::new();
    let (mut values, mut known) = (Vec::<Term>::new(), FxHashMap::default());
    for (position, entry @ (step, operands, width)) in first.0.iter().enumerate() {
        let operands: Vec<Term> = operands.iter().map(|operand| values[*operand]).collect();
        values.push(match step {
            _ if tapes.iter().any(|tape| tape.0[position] != *entry) => {
                let truths: Vec<bool> = tapes.iter().map(|tape| tape.truth_at(position)).collect::<Option<_>>()?;
                *known.entry(truths).or_insert_with_key(|truths| {
                    switches.push((terms.fresh(1), truths.clone()));
                    switches[switches.len() - 1].0
                })
            }
            Step::Const(bits) => terms.constant(bits.clone()),
            Step::Var(id) => terms.variable(*id, *width),
            Step::Prim(prim) => applied(terms, *prim, &operands),
            Step::Call(function) => terms.call(function, &operands),
        });
    }
    let settings: BTreeSet<Vec<bool>> =
        (0..tapes.len()).map(|run| switches.iter().map(|(_, truths)| truths[run]).collect()).collect();
    let mut is_a_run = terms.truth(settings.len().ilog2() as usize == switches.len());
    for setting in settings {
        let literal = |((switch, _), is_on): (&(Term, _), bool)| if is_on { *switch } else { terms.not(switch) };
        let literals: Vec<Term> = switches.iter().zip(setting).map(literal).collect();
        let is_this = terms.all(&literals);
        is_a_run = terms.or(&is_a_run, &is_this);
    }
    Some(Played { values, is_a_run })
}
