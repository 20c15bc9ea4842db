//! Polynomial form, linear arithmetic, real relaxation, SAT sweeping, congruence, the circuits and slicing never prove
//! what enumeration refutes.
//!
//! Claims are small and nearly true: right identities and division sequences, in half precision, with some random
//! damage.

use crate::{Choices, SOLVERS, after};
use std::sync::{Arc, LazyLock};
use truelow::prove::enumerate::enumerate;
use truelow::prove::{Outcome, Query, congruence, limbs, linear, relax, sweep};
use truelow_core::lang::Definitions;
use truelow_core::operation::Input;
use truelow_core::source::Source;
use truelow_core::term::{Domain, Terms};
use truelow_core::types::Type;

/// `?a|b?` stands for one of its options; the first is nearly always taken. `a` and `b` have `W` bits.
const CLAIMS: [&str; 9] = [
    // Division through the reciprocal, as far as half precision carries it and further.
    "let n = zero_extend(a, i16) ?* 1|* 16|* 64|+ 1900?
     let x = from_unsigned(n, f16)
     let y = from_unsigned(b, f16)
     let q = integral[toward_zero](x * ?rcp1|rcp8|rcp64?(y))
     let step = zero_extend(fused(-q, y, x) ?>=|>|<? y, i16)
     b == 0 || to_unsigned(q, i16) + ?step|0|step + step? == n /u zero_extend(b, i16)",
    "let q = integral[toward_zero](from_signed(a, f16) * ?rcp1|rcp64?(from_signed(b, f16)))
     let rest = fused(-q, from_signed(b, f16), from_signed(a, f16))
     let step = (sign_extend(a, i16) ^ sign_extend(b, i16)) >>s 15 | ?1|0?
     let size = zero_extend(absolute(a) /u absolute(b), i16)
     let found = to_signed(q, i16) + (if ?magnitude(rest)|rest? >= magnitude(from_signed(b, f16)) then step else 0)
     b == 0 || found == (if (a <s 0) ?!=|==? (b <s 0) then -size else size)",
    // The sign of zero, and rounding.
    "?from_signed(a, f16)|-from_signed(-sign_extend(a, i16), f16)|from_signed(a, f16) * 1.5 - from_signed(a, f16) * 0.5?
        is from_signed(sign_extend(a, i16) ?+ 0|+ 1?, f16)",
    "fused(from_unsigned(a, f16), ?64.0|32.0|-64.0?, from_unsigned(b, f16))
        is from_unsigned(zero_extend(a, i16) * 64 + ?zero_extend|sign_extend?(b, i16), f16)",
    // Division by a constant.
    "let x = ?zero_extend|sign_extend?(a, i16)
     (x * ?43|42|44?) >>u 7 == x /u 3 && (x %u ?3|5? == 0) == (x * 0xaaab ?<=u|<u|<=s? 0x5555)",
    "let x = sign_extend(a, i16)
     (x >>s 1) >>s ?2|1? == (x - (x & 7)) >>s 3 && (~x ?<s|<u? x ^ x) == !x[15]
        && (x * zero_extend(b, i16))[0] == a[0] & b[?0|1?]",
    // High products.
    "let high = (zero_extend(a, int(2 * W)) * zero_extend(b, int(2 * W)))[W..2 * W]
     high - ((a >>s (W - 1)) & b) ?-|+? ((b >>s (W - ?1|2?)) & a)
        == (sign_extend(a, int(2 * W)) * ?sign_extend|zero_extend?(b, int(2 * W)))[W..2 * W]",
    "let x = zero_extend(a, i16)
     let y = ?zero_extend|sign_extend?(b, i16)
     ((x * y) >>u ?2|3?) == (x >>u 2) * y + (((x & ?3|1|7?) * y) >>u 2)",
    "let x = zero_extend(a, i16)
     let y = zero_extend(b, i16)
     b == 0 || (?x|x + 1|x ^ zero_extend(a == 13, i16)?) - ((x | y) + (x & y) - y) /u y * y == x %u ?y|(y | 1)?
        && (a ?>=u|>u? b || x %u y == x)",
];

static DEFINITIONS: LazyLock<Definitions> = LazyLock::new(|| {
    let text = "opaque rcp{N}(x: f16) -> r: f16 for (N, ULPS) in (1, 1), (8, 4), (64, 8)
        witness exact = 1.0 / x
        ensures if is_zero(x) then r is exact else within_ulp(r, 1 / x, ULPS)";
    let mut definitions = truelow_semantics::definitions().clone();
    definitions.load(&Source::new("reciprocals.tl", text)).unwrap_or_else(|error| panic!("{error}"));
    definitions
});

/// What one claim came to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub is_false: bool,
    /// Whether polynomial form, linear arithmetic, real relaxation, SAT sweeping, congruence and the circuits each proved a
    /// slice of it.
    pub proved: [bool; 6],
}

pub fn methods_prove_nothing_false(data: &[u8]) -> Tally {
    let mut choices = Choices::new(data);
    let (template, width) = (choices.pick(&CLAIMS), choices.pick(&[5, 4, 6]));
    let part = |(index, part): (usize, &str)| match index % 2 {
        1 => {
            let options: Vec<String> =
                part.replace(" | ", " or ").split('|').map(|option| option.replace(" or ", " | ")).collect();
            if choices.below(3) == 2 { choices.pick(&options) } else { options[0].clone() }
        }
        _ => part.to_string(),
    };
    let body: String = template.split('?').enumerate().map(part).collect();
    let text = format!("op claim(a: T, b: T) -> i1 where T: int let W = T.bits = {body}");
    let (mut definitions, source): (_, Arc<Source>) = (DEFINITIONS.clone(), Source::new("claim.tl", &text));
    definitions.load(&source).unwrap_or_else(|error| panic!("{error}"));
    let instances = definitions.signature("claim").map(|claim| claim.instances_over(&definitions, &[Type::Int(width)]));
    let claim = instances.expect("it was just defined").unwrap_or_else(|error| panic!("{error}")).remove(0);

    let mut terms = Terms::default();
    let goal = claim.formula.run(&mut terms, |terms, input, width| match input {
        Input::Bits(index) => terms.variable(index as u32, width),
        _ => terms.truth(false),
    })[0];
    let whole = Query { hypotheses: Vec::new(), goal };
    let is_true = |terms: &Terms, query| {
        matches!(enumerate(terms, query, after(600)).expect("the claim is small"), Outcome::Proven(_))
    };
    let mut tally = Tally { is_false: !is_true(&terms, &whole), ..Tally::default() };
    let slices = whole.simplified(&mut terms).slices(&mut terms);
    let mut are_slices_true = true;
    for slice in &slices {
        let proved = [
            limbs::prove(&terms, slice.goal, &SOLVERS, after(1)),
            linear::prove(&terms, slice, &SOLVERS, after(1)),
            relax::prove(&mut terms, slice, &SOLVERS, after(3)),
            sweep::prove(&mut terms, slice, &SOLVERS, after(1)),
            congruence::decide(&mut terms, slice, &SOLVERS, after(1)).map(|it| matches!(it, Outcome::Proven(_))),
            Ok(matches!(congruence::decide_here(&mut terms, slice, after(1)), Some(Outcome::Proven(_)))),
        ];
        let proved = proved.map(|answer| answer.unwrap_or_else(|error| panic!("{error}")));
        let is_slice_true = is_true(&terms, slice);
        assert!(is_slice_true || proved == [false; 6], "{proved:?} of the false claim {text} at {width} bits");
        are_slices_true &= is_slice_true;
        tally.proved = std::array::from_fn(|method| tally.proved[method] || proved[method]);
    }
    assert_eq!(are_slices_true, !tally.is_false, "slicing changed {text} at {width} bits");
    tally
}
