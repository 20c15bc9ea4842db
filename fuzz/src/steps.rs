//! The steps that reshape a claim keep its meaning: cutting lanes, applying equations, and joining float modes.

use crate::{Choices, after};
use std::collections::BTreeSet;
use truelow::prove::enumerate::enumerate;
use truelow::prove::sample::Values;
use truelow::prove::{Outcome, Query, equations, lanes};
use truelow::rules::tape::{Tape, play};
use truelow_core::bits::Bits;
use truelow_core::float::FloatOp;
use truelow_core::term::{Concrete, Domain, Prim, Term, Terms};
use truelow_core::types::FloatFormat;

fn outcome(terms: &Terms, query: &Query) -> Outcome {
    enumerate(terms, query, after(600)).expect("the claim is small")
}

/// Two vectors of three lanes, of which one is often wrong. Gives whether the claim is true, if it was cut.
pub fn lanes_are_the_claim(data: &[u8]) -> Option<bool> {
    let (mut choices, mut terms) = (Choices::new(data), Terms::default());
    let [a, b] = [terms.fresh(6), terms.fresh(6)];
    let mut sides: Option<[Term; 2]> = None;
    for lane in 0..3 {
        let [x, y] = [a, b].map(|whole| terms.extract(&whole, 2 * lane, 2));
        let other = terms.extract(&choices.pick(&[a, b]), choices.below(5) as u32, 2);
        let (either, both) = (terms.or(&x, &y), terms.and(&x, &choices.pick(&[y, y, y, y, other])));
        let own = [terms.binary(Prim::Add, &x, &y), terms.binary(Prim::Add, &either, &both)];
        sides = Some(sides.map_or(own, |lower| [0, 1].map(|side| terms.concat(&own[side], &lower[side]))));
    }
    let ([left, right], bit) = (sides?, terms.extract(&a, choices.below(6) as u32, 1));
    let query = Query { hypotheses: vec![bit; choices.below(2)], goal: terms.equal(&left, &right) };
    let mut are_true = true;
    for lane in lanes::split(&mut terms, &query)? {
        if let Outcome::Refuted(model) = outcome(&lane.terms, &lane.query) {
            assert!(query.is_refuted_by(&terms, &mut lane.widened(model)), "{:#?}", query.program(&terms));
            are_true = false;
        }
    }
    assert_eq!(are_true, matches!(outcome(&terms, &query), Outcome::Proven(_)), "{:#?}", query.program(&terms));
    Some(are_true)
}

/// Sums of constants, variables and their narrowed forms, under guards that may or may not make those equal.
pub fn equations_keep_the_models(data: &[u8]) -> bool {
    let (mut choices, mut terms) = (Choices::new(data), Terms::default());
    let variables = [(); 3].map(|()| terms.fresh(4));
    let (mut pool, mut hypotheses) = (variables.to_vec(), Vec::new());
    for whole in variables {
        let low = terms.extract(&whole, choices.pick(&[0, 0, 0, 1]), 2 + choices.below(2) as u32);
        pool.extend([terms.zero_extend(&low, 4), terms.apply(Prim::SignExtend { width: 4 }, &[low])]);
        let [limit, offset] =
            [choices.pick(&[2, 3, 4, 5, 8, 9]), choices.below(16)].map(|it| terms.number(4, it as u128));
        let sum = terms.binary(Prim::Add, &choices.pick(&pool), &offset);
        let (prim, other) =
            choices.pick(&[(Prim::Ult, limit), (Prim::Ult, limit), (Prim::Slt, limit), (Prim::Eq, sum)]);
        hypotheses.push(terms.binary(prim, &whole, &other));
        pool.push(sum);
    }
    let [left, right] = [(); 2].map(|()| {
        (0..4).fold(choices.pick(&pool), |sum, _| {
            terms.binary(choices.pick(&[Prim::Add, Prim::Add, Prim::Sub]), &sum, &choices.pick(&pool))
        })
    });
    let query = Query { hypotheses, goal: terms.binary(Prim::Ult, &left, &right) };
    let rewritten = equations::applied(&mut terms, &query, after(10));
    let [before, after] = [&query, &rewritten].map(|it| {
        let negation = it.negation(&mut terms);
        terms.all(&negation)
    });
    let agreement = Query { hypotheses: Vec::new(), goal: terms.equal(&before, &after) };
    assert!(matches!(outcome(&terms, &agreement), Outcome::Proven(_)), "{:#?}", query.program(&terms));
    rewritten.goal != query.goal
}

/// Half floats that are flushed, given NaNs and chosen between, by the three `bits` of a mode.
fn run_in_mode<D: Domain>(data: &[u8], domain: &mut D, mut pool: Vec<D::Value>, bits: usize) -> Vec<D::Value> {
    let (mut choices, half) = (Choices::new(data), |op| Prim::Float(op, FloatFormat::Half));
    for _ in 0..8 {
        let [a, b, nan] = [(); 3].map(|()| choices.pick(&pool));
        let condition = domain.truth(bits >> choices.below(3) & 1 == 1);
        let flushed = domain.apply(half(FloatOp::Flush), std::slice::from_ref(&a));
        let then = domain.binary(half(FloatOp::WithNan), &choices.pick(&[flushed, b.clone()]), &nan);
        let otherwise = domain.binary(half(FloatOp::WithNan), &a, &choices.pick(&[nan, b]));
        pool.push(domain.ite(&condition, &then, &otherwise));
    }
    pool
}

/// The settings that a joint run admits give just the values that its modes give.
pub fn joint_runs_are_the_runs(data: &[u8]) -> bool {
    let (head, data) = data.split_at(data.len() / 8);
    let mut choices = Choices::new(head);
    let modes: Vec<usize> = (0..2 + choices.below(12)).map(|_| choices.below(8)).collect();
    let (mut tapes, mut outputs, mut terms) = (Vec::new(), Vec::new(), Terms::default());
    for mode in &modes {
        let mut tape = Tape::default();
        let inputs = (0..3).map(|id| tape.variable(id, 16)).collect();
        outputs = run_in_mode(data, &mut tape, inputs, *mode);
        tapes.push(tape);
    }
    let played = play(&mut terms, &tapes).expect("they differ only in truth constants");
    let roots: Vec<Term> = outputs.iter().map(|step| played.values[*step]).chain([played.is_a_run]).collect();
    let (program, mut values) = (terms.program(&roots), Values::new(choices.seed(), Vec::new()));
    let numbers = |bits: &[Bits]| bits.iter().map(Bits::low).collect::<Vec<_>>();
    for _ in 0..16 {
        let inputs = [(); 3].map(|()| values.float(FloatFormat::Half));
        let alone = |mode: &usize| numbers(&run_in_mode(data, &mut Concrete::default(), inputs.to_vec(), *mode));
        let joint = |setting: u32| {
            let switch = |id: u32| Bits::from_bool(setting >> (id - 3) & 1 == 1);
            let value = |_: &mut Concrete, id: u32, _| inputs.get(id as usize).cloned().unwrap_or_else(|| switch(id));
            let mut found = program.run(&mut Concrete::default(), value);
            found.pop()?.is_true().then(|| numbers(&found))
        };
        assert_eq!(modes.iter().map(alone).collect::<BTreeSet<_>>(), (0..8).filter_map(joint).collect(), "{modes:?}");
    }
    tapes[0].number(1, 0);
    assert!(play(&mut terms, &tapes).is_none());
    tapes[1..].iter_mut().for_each(|tape| _ = tape.number(2, 0));
    assert!(play(&mut terms, &tapes).is_none());
    modes.iter().any(|mode| *mode != modes[0])
}
