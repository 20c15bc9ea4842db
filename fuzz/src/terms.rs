//! Random terms: normalising keeps their values, and the solvers give the values that the evaluator gives.

use crate::{Choices, SOLVERS, after};
use truelow::prove::canonical::Forms;
use truelow::prove::sample::Values;
use truelow::prove::{Outcome, Query, congruence};
use truelow::smt::{axioms, encode};
use truelow::solver::Answer;
use truelow_core::bits::Bits;
use truelow_core::float::{FloatOp, Rounding};
use truelow_core::term::{Concrete, Domain, Prim, Term, Terms};
use truelow_core::types::FloatFormat;
use truelow_core::ulp::RealFunction;

pub const FORMATS: [FloatFormat; 4] =
    [FloatFormat::Half, FloatFormat::Single, FloatFormat::Double, FloatFormat::BFloat];
pub const ROUNDINGS: [Rounding; 5] =
    [Rounding::NearestEven, Rounding::NearestAway, Rounding::Up, Rounding::Down, Rounding::TowardZero];

/// A primitive with the widths of its operands.
fn primitive(choices: &mut Choices<'_>, width: u32, format: FloatFormat) -> (Prim, Vec<u32>) {
    use {FloatOp as F, Prim::*};
    let (rounding, signed, size) = (choices.pick(&ROUNDINGS), choices.below(2) == 1, format.width());
    let (low, other) = (choices.below(width as usize) as u32, choices.pick(&[1, 3, 8, 32, 64]));
    let function = choices.pick(&[RealFunction::Reciprocal, RealFunction::Sqrt, RealFunction::ReciprocalSqrt]);
    let float = |op, widths: &[u32]| (Float(op, format), widths.to_vec());
    match choices.below(14) {
        0..=3 => {
            (choices.pick(&[And, Or, Xor, Add, Sub, Mul, UDiv, URem, Shl, LShr, AShr, Eq, Ult, Slt]), vec![width; 2])
        }
        4 => (
            choices.pick(&[Not, Not, Popcount, LeadingZeros, TrailingZeros, SignExtend { width: width + other }]),
            vec![width],
        ),
        5 => (Ite, vec![1, width, width]),
        6 => (Concat, vec![other, width]),
        7 => (Extract { low, width: 1 + choices.below((width - low) as usize) as u32 }, vec![width]),
        8 => float(
            choices.pick(&[F::Neg, F::Abs, F::Flush, F::IsNan, F::IsInfinite, F::IsZero, F::IsSubnormal]),
            &[size],
        ),
        9 => float(
            choices.pick(&[F::WithNan, F::WithNan, F::Less, F::LessOrEqual, F::Equal, F::WithinUlps(function, 1)]),
            &[size; 2],
        ),
        10 => float(choices.pick(&[F::Add(rounding), F::Mul(rounding), F::Div(rounding)]), &[size; 2]),
        11 => {
            let to = choices.pick(&FORMATS);
            let ops = [
                F::Sqrt(rounding),
                F::ToIntegral(rounding),
                F::Convert(to, rounding),
                F::ToInt { signed, width },
                F::ReciprocalSqrt,
            ];
            float(choices.pick(&ops), &[size])
        }
        12 => float(F::FromInt { signed, rounding }, &[width]),
        _ => choices.pick(&[
            float(F::Fma(rounding), &[size; 3]),
            float(F::Scale, &[size, 32]),
            (Float(F::Rem, FloatFormat::Half), vec![16; 2]),
        ]),
    }
}

/// Terms, each with the value that plain evaluation of what was asked for gives.
struct Built {
    terms: Terms,
    variables: Vec<(Term, Bits)>,
    results: Vec<(Term, Bits)>,
}

fn build(data: &[u8], steps: usize) -> Built {
    let mut choices = Choices::new(data);
    let (mut values, format) = (Values::new(choices.seed(), Vec::new()), choices.pick(&FORMATS));
    let mut built = Built { terms: Terms::default(), variables: Vec::new(), results: Vec::new() };
    let mut pool: Vec<(Term, Bits)> = Vec::new();
    for _ in 0..steps {
        let recent = pool.last().map(|(_, bits)| bits.width()).filter(|width| *width < 200 && choices.below(4) > 0);
        let width = recent.unwrap_or_else(|| choices.pick(&[1, 8, 16, 32, 64, 130]));
        let (prim, widths) = primitive(&mut choices, width, format);
        let mut operands = Vec::new();
        for width in widths {
            let fitting: Vec<_> =
                pool.iter().rev().filter(|(_, bits)| bits.width() == width).take(3).cloned().collect();
            let value = if width == format.width() && values.random.u8(..4) > 0 {
                values.float(format)
            } else {
                values.integer(width, &[])
            };
            operands.push(match choices.below(4) {
                0 | 1 if !fitting.is_empty() => choices.pick(&fitting),
                2 => (built.terms.constant(value.clone()), value),
                _ => {
                    built.variables.push((built.terms.fresh(width), value));
                    built.variables[built.variables.len() - 1].clone()
                }
            });
        }
        let (args, bits): (Vec<Term>, Vec<Bits>) = operands.iter().cloned().unzip();
        built.results.push((built.terms.apply(prim, &args), Concrete::default().apply(prim, &bits)));
        pool.extend(operands.into_iter().chain(built.results.last().cloned()));
    }
    built
}

pub fn normalising_keeps_values(data: &[u8]) -> bool {
    let Built { mut terms, variables, results } = build(data, 24);
    let (mut roots, mut expected): (Vec<Term>, Vec<Bits>) = results.into_iter().unzip();
    // What solvers are told of the primitives that they lack must be true as well.
    for axiom in
        terms.reachable(&roots).into_iter().flat_map(|term| axioms::axioms(&mut terms, term)).collect::<Vec<_>>()
    {
        roots.push(axiom);
        expected.push(Bits::from_bool(true));
    }
    // The canonical form also has rules for conversions of floats.
    roots.extend(Forms::new(&mut terms).of(&mut terms, &roots));
    expected.extend(expected.clone());
    // Nor may writing the narrow floats in f32 change a value.
    roots.extend(truelow::smt::narrow::in_single_precision(&mut terms, &roots));
    expected.extend(expected.clone());
    // Nor may writing quotients and roots in integers, and the facts that come with that are true.
    expected.extend(expected.clone());
    roots.extend(truelow::smt::soft::in_integers(&mut terms, &roots));
    expected.resize(roots.len(), Bits::from_bool(true));
    let found = terms.program(&roots).run(&mut Concrete::default(), |_, id, _| variables[id as usize].1.clone());
    assert_eq!(found[..], expected, "{:#?}", terms.program(&roots));
    !variables.is_empty()
}

fn equations(terms: &mut Terms, pairs: &[(Term, Bits)]) -> Vec<Term> {
    let equation = |(term, bits): &(Term, Bits)| {
        let value = terms.constant(bits.clone());
        terms.equal(term, &value)
    };
    pairs.iter().map(equation).collect()
}

/// With the variables pinned, the circuits never rule out a result of the evaluator. Gives whether they proved one.
pub fn circuits_agree_with_evaluator(data: &[u8]) -> bool {
    let Built { mut terms, variables, results } = build(data, 6);
    let (hypotheses, agreements) = (equations(&mut terms, &variables), equations(&mut terms, &results));
    let differences: Vec<Term> = agreements.iter().map(|it| terms.not(it)).collect();
    let goals = [&agreements[..], &differences].concat();
    let answers = congruence::each_here(&mut terms, &hypotheses, &goals, || after(10));
    let (right, wrong) = answers.split_at(agreements.len());
    assert!(!wrong.contains(&Some(true)), "{wrong:?} of {:#?}", terms.program(&differences));
    let whole = Query { hypotheses, goal: terms.all(&agreements) };
    assert!(!matches!(congruence::decide_here(&mut terms, &whole, after(10)), Some(Outcome::Refuted(_))));
    agreements.iter().zip(right).any(|(goal, answer)| terms.as_const(*goal).is_none() && *answer == Some(true))
}

/// With the variables pinned, the evaluator's results are possible and no others are.
pub fn solver_agrees_with_evaluator(data: &[u8]) -> bool {
    let Built { mut terms, variables, results } = build(data, 4);
    let (pinned, agreements) = (equations(&mut terms, &variables), equations(&mut terms, &results));
    let agrees = terms.all(&agreements);
    let is_loose = terms.reachable(&[agrees]).into_iter().any(|term| !axioms::axioms(&mut terms, term).is_empty());
    let differs = terms.not(&agrees);
    [(agrees, true), (differs, false)].into_iter().filter(|(_, is_possible)| *is_possible || !is_loose).all(
        |(claim, is_possible)| {
            let assertions = axioms::axiomatise(&mut terms, &[&pinned[..], &[claim]].concat());
            let script = encode(&terms, &assertions).script;
            let answer = SOLVERS
                .solve(script.clone(), after(10))
                .unwrap_or_else(|error| panic!("{error}\n{}", script.commands.join("\n")));
            assert!(
                answer == Answer::Unknown || matches!(answer, Answer::Sat(_)) == is_possible,
                "{answer:?}\n{}",
                script.commands.join("\n")
            );
            answer != Answer::Unknown
        },
    )
}
