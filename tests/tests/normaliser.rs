//! A solver proves every identity of the normaliser, on operands of each shape that it looks at.

use truelow::prove::{Outcome, Query, blast};
use truelow_core::bits::Bits;
use truelow_core::float::{self, FloatOp, Rounding};
use truelow_core::term::{Domain, Node, Prim, Term, Terms};
use truelow_core::types::FloatFormat;
use truelow_fuzz::{SOLVERS, after};

/// Proves `prim` on each choice of operands equal to what the normaliser makes of it. Variables that are only
/// assumed equal to the operands stand for them on the side that must stay as it is.
fn prove(terms: &mut Terms, prim: Prim, shapes: &[&[Term]]) -> usize {
    let mut cases: Vec<Vec<Term>> = vec![Vec::new()];
    for options in shapes {
        cases =
            cases.iter().flat_map(|case| options.iter().map(move |option| [&case[..], &[*option]].concat())).collect();
    }
    let (mut hypotheses, mut goals) = (Vec::new(), Vec::new());
    for args in cases {
        let normal = terms.apply(prim, &args);
        let is_unchanged =
            matches!(terms.node(normal), Node::Prim(found, kept) if *found == prim && kept[..] == args[..]);
        if !is_unchanged && args.iter().any(|arg| terms.as_const(*arg).is_none()) {
            let stand_ins: Vec<Term> = args.iter().map(|arg| terms.fresh(terms.width(*arg))).collect();
            hypotheses.extend(stand_ins.iter().zip(&args).map(|(stand_in, arg)| terms.equal(stand_in, arg)));
            let plain = terms.apply(prim, &stand_ins);
            goals.push(terms.equal(&plain, &normal));
        }
    }
    let query = Query { hypotheses, goal: terms.all(&goals) };
    let outcome = blast(terms, &query, &SOLVERS, after(300)).unwrap();
    assert!(matches!(outcome, Outcome::Proven(_)), "{prim:?}: {outcome:?}");
    goals.len()
}

#[test]
fn the_integer_identities_hold() {
    use Prim::*;
    let terms = &mut Terms::default();
    let (x, y, wide, narrow, p, q) =
        (terms.fresh(6), terms.fresh(6), terms.fresh(12), terms.fresh(3), terms.fresh(1), terms.fresh(1));
    let five = terms.number(3, 5);
    let mut words =
        vec![x, y, terms.not(&x), terms.extract(&wide, 0, 6), terms.extract(&wide, 6, 6), terms.extract(&wide, 2, 6)];
    words.extend([
        terms.concat(&five, &narrow),
        terms.concat(&narrow, &five),
        terms.apply(SignExtend { width: 6 }, &[narrow]),
    ]);
    let (two, [two_zeros, three_zeros, four_zeros]) = (terms.fresh(2), [2, 3, 4].map(|width| terms.number(width, 0)));
    let four = terms.extract(&wide, 0, 4);
    for (value, zeros) in [(narrow, three_zeros), (two, four_zeros), (four, two_zeros)] {
        words.extend([terms.concat(&value, &zeros), terms.concat(&zeros, &value)]);
    }
    for (base, offset) in [(x, 1), (x, 63), (y, 1)] {
        let offset = terms.number(6, offset);
        words.push(terms.apply(Add, &[base, offset]));
    }
    words.extend([0, 1, 2, 3, 5, 6, 7, 32, 63].map(|value| terms.number(6, value)));
    let truths = [p, q, terms.not(&p), terms.truth(false), terms.truth(true)];
    let mut proven = 0;
    for shapes in [&words[..], &truths] {
        for prim in [And, Or, Xor, Add, Sub, Mul, UDiv, URem, Shl, LShr, AShr, Eq, Ult, Slt, Concat] {
            proven += prove(terms, prim, &[shapes, shapes]);
        }
        proven += prove(terms, Ite, &[&truths, shapes, shapes]);
    }
    let extracts = (0..6).flat_map(|low| (1..=6 - low).map(move |width| Extract { low, width }));
    for prim in extracts.chain([Not, SignExtend { width: 6 }, SignExtend { width: 9 }]) {
        proven += prove(terms, prim, &[&words]);
    }
    assert!(proven > 1000);
}

#[test]
fn the_float_identities_hold() {
    use FloatOp::*;
    let (terms, half, nearest) = (&mut Terms::default(), FloatFormat::Half, Rounding::NearestEven);
    let (x, y) = (terms.fresh(16), terms.fresh(16));
    let unary = [Neg, Abs, Flush, ToIntegral(Rounding::Up), FromInt { signed: true, rounding: nearest }];
    let mut shapes: Vec<Term> = unary.iter().map(|op| terms.apply(Prim::Float(*op, half), &[x])).collect();
    let with_nan = terms.apply(Prim::Float(WithNan, half), &[x, y]);
    let one = terms.constant(float::from_integer(half, &1.into()));
    let (condition, flushed) = (terms.fresh(1), shapes[2]);
    shapes.extend([
        terms.ite(&condition, &x, &flushed),
        terms.ite(&condition, &y, &flushed),
        x,
        with_nan,
        terms.apply(Prim::Float(WithNan, FloatFormat::BFloat), &[x, y]),
        terms.constant(Bits::zero(16)),
    ]);
    let mut proven = 0;
    for op in unary.into_iter().chain([IsNan, IsInfinite, IsZero, IsSubnormal, ToInt { signed: true, width: 8 }]) {
        proven += prove(terms, Prim::Float(op, half), &[&shapes]);
    }
    for op in [WithNan, Less, LessOrEqual, Equal] {
        proven += prove(terms, Prim::Float(op, half), &[&shapes, &[y, with_nan]]);
    }
    for op in [Add(nearest), Mul(nearest), Mul(Rounding::Down)] {
        proven += prove(terms, Prim::Float(op, half), &[&[x, with_nan], &[one]]);
    }
    let single = terms.fresh(32);
    for (value, from) in [(x, half), (x, FloatFormat::BFloat), (single, FloatFormat::Single)] {
        for to in [half, FloatFormat::Single, FloatFormat::Double] {
            let converted = terms.apply(Prim::Float(Convert(to, nearest), from), &[value]);
            proven += prove(terms, Prim::Float(Flush, to), &[&[converted]]);
        }
    }
    assert!(proven > 50);
}

/// Each shape comes with factors on both sides of the least normal number.
#[test]
fn a_float_that_is_taken_to_be_no_denormal_is_none() {
    use FloatOp::*;
    let (terms, half, nearest) = (&mut Terms::default(), FloatFormat::Half, Rounding::NearestEven);
    let (x, y, condition) = (terms.fresh(4), terms.fresh(16), terms.fresh(1));
    let whole = terms.apply(Prim::Float(FromInt { signed: true, rounding: nearest }, half), &[x]);
    let mut shapes = Vec::new();
    for factor in [0x0000, 0x0200, 0x0400, 0x0600, 0x0c00, 0x1001, 0x2000, 0x2100, 0x7bff] {
        let factor = terms.number(16, factor);
        let scaled = terms.apply(Prim::Float(Mul(nearest), half), &[whole, factor]);
        let wide = terms.apply(Prim::Float(Convert(FloatFormat::Single, nearest), half), &[scaled]);
        shapes.extend([
            scaled,
            terms.apply(Prim::Float(Mul(Rounding::TowardZero), half), &[scaled, factor]),
            terms.apply(Prim::Float(Add(nearest), half), &[whole, scaled]),
            terms.apply(Prim::Float(Fma(nearest), half), &[scaled, factor, whole]),
            terms.apply(Prim::Float(Fma(nearest), half), &[whole, whole, factor]),
            terms.apply(Prim::Float(Convert(half, nearest), FloatFormat::Single), &[wide]),
            terms.apply(Prim::Float(WithNan, half), &[scaled, y]),
            terms.ite(&condition, &whole, &scaled),
        ]);
    }
    for op in [Flush, IsSubnormal] {
        assert!(prove(terms, Prim::Float(op, half), &[&shapes]) > 30);
    }
}
