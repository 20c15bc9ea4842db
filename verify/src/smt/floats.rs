//! The float primitives in SMT-LIB. What SMT-LIB leaves open (the bits of a NaN, a conversion out of range) is
//! written out.

use super::{Encoder, View, literal, number};
use crate::solver::Logic;
use num_bigint::BigInt;
use truelow_core::bits::Bits;
use truelow_core::float::{self, FloatOp, Rounding};
use truelow_core::term::Term;
use truelow_core::types::FloatFormat;

pub fn to_fp(format: FloatFormat) -> String {
    format!("(_ to_fp {} {})", format.exponent_bits(), format.fraction_bits() + 1)
}

fn mode(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::NearestEven => "RNE",
        Rounding::NearestAway => "RNA",
        Rounding::Up => "RTP",
        Rounding::Down => "RTN",
        Rounding::TowardZero => "RTZ",
    }
}

/// `x * 2^exponent`, exactly in a wider format and then rounded. Past the limit every result is 0 or infinite.
fn scale(format: FloatFormat, x: &str, exponent: &str) -> String {
    let (exponent_bits, precision): (u32, u32) = if format == FloatFormat::Double { (15, 113) } else { (11, 53) };
    let limit = Bits::new(32, (2 * format.max_exponent()) as u128 + u128::from(format.fraction_bits()) + 4);
    let (most, least) = (literal(&limit), literal(&limit.neg()));
    let clamped = format!("(ite (bvslt {exponent} {least}) {least} (ite (bvslt {most} {exponent}) {most} {exponent}))");
    let biased =
        super::slice(&format!("(bvadd {clamped} {})", number(32, (1 << (exponent_bits - 1)) - 1)), 0, exponent_bits);
    let power = format!("(fp #b0 {biased} {})", number(precision - 1, 0));
    format!("({} RNE (fp.mul RNE ((_ to_fp {exponent_bits} {precision}) RNE {x}) {power}))", to_fp(format))
}

fn to_int(format: FloatFormat, x: &str, signed: bool, width: u32) -> String {
    // The power of two just past the range; it rounds to infinity where no finite number reaches it.
    let beyond = float::from_integer(format, &(BigInt::from(1) << (width - u32::from(signed))));
    let beyond = format!("({} {})", to_fp(format), literal(&beyond));
    let least = if signed { Bits::new(width, 1).shl(width - 1) } else { Bits::zero(width) };
    let is_low = if signed { format!("(fp.leq {x} (fp.neg {beyond}))") } else { format!("(fp.isNegative {x})") };
    let converted = format!("((_ fp.to_{}bv {width}) RTZ {x})", if signed { 's' } else { 'u' });
    let (zero, greatest, least) = (number(width, 0), literal(&least.not()), literal(&least));
    format!("(ite (fp.isNaN {x}) {zero} (ite {is_low} {least} (ite (fp.geq {x} {beyond}) {greatest} {converted})))")
}

impl Encoder<'_> {
    pub(super) fn float_sort(&mut self, format: FloatFormat) -> String {
        let standard = format != FloatFormat::BFloat && self.logic != Logic::Floats { standard: false };
        self.logic = Logic::Floats { standard };
        format!("(_ FloatingPoint {} {})", format.exponent_bits(), format.fraction_bits() + 1)
    }

    /// What ties the bits of an arithmetic result to its value.
    pub(super) fn bits_of_float(&mut self, term: Term, format: FloatFormat) -> String {
        let (bits, value) = (self.bits(term), self.name(term, View::Float(format)));
        format!(
            "(ite (fp.isNaN {value}) (= {bits} {}) (= ({} {bits}) {value}))",
            literal(&format.default_nan()),
            to_fp(format)
        )
    }

    /// The primitive in `view`, unless that is made from another view of the same term.
    pub(super) fn float_prim(&mut self, op: FloatOp, format: FloatFormat, args: &[Term], view: View) -> Option<String> {
        let own_view = match op.result_format(format) {
            Some(_) if view == View::Bits => return Some(self.sign_and_nan_bits(op, format, args)),
            Some(result) => View::Float(result),
            None if op.is_test() => View::Truth,
            None => View::Bits,
        };
        if view != own_view {
            return None;
        }
        let used = if op == FloatOp::WithNan { &args[..1] } else { args };
        let operand = |(index, arg): (usize, &Term)| {
            self.name(*arg, if op.takes_float(index) { View::Float(format) } else { View::Bits })
        };
        let operands: Vec<String> = used.iter().enumerate().map(operand).collect();
        let (x, all) = (&operands[0], operands.join(" "));
        let (exponent_bits, precision) = (format.exponent_bits(), format.fraction_bits() + 1);
        Some(match op {
            FloatOp::Add(rounding) => format!("(fp.add {} {all})", mode(rounding)),
            FloatOp::Mul(rounding) => format!("(fp.mul {} {all})", mode(rounding)),
            FloatOp::Div(rounding) => format!("(fp.div {} {all})", mode(rounding)),
            FloatOp::Fma(rounding) => format!("(fp.fma {} {all})", mode(rounding)),
            FloatOp::Sqrt(rounding) => format!("(fp.sqrt {} {x})", mode(rounding)),
            FloatOp::ToIntegral(rounding) => format!("(fp.roundToIntegral {} {x})", mode(rounding)),
            FloatOp::Rem => format!(
                "(let ((y (fp.abs {}))) (let ((r (fp.rem (fp.abs {x}) y))) \
                 (let ((size (ite (fp.isNegative r) (fp.add RNE r y) r))) \
                 (ite (fp.isNegative {x}) (fp.neg size) size))))",
                operands[1]
            ),
            FloatOp::Scale => scale(format, x, &operands[1]),
            FloatOp::Convert(to, rounding) => format!("({} {} {x})", to_fp(to), mode(rounding)),
            // An extra bit keeps a one-bit signed operand away from solvers' corner cases.
            FloatOp::FromInt { signed: true, rounding } => {
                format!("({} {} ((_ sign_extend 1) {x}))", to_fp(format), mode(rounding))
            }
            FloatOp::FromInt { rounding, .. } => {
                format!("((_ to_fp_unsigned {exponent_bits} {precision}) {} {x})", mode(rounding))
            }
            FloatOp::ToInt { signed, width } => to_int(format, x, signed, width),
            FloatOp::Neg => format!("(fp.neg {x})"),
            FloatOp::Abs => format!("(fp.abs {x})"),
            FloatOp::Flush => {
                let zero = |sign: char| format!("(_ {sign}zero {exponent_bits} {precision})");
                format!("(ite (fp.isSubnormal {x}) (ite (fp.isNegative {x}) {} {}) {x})", zero('-'), zero('+'))
            }
            FloatOp::WithNan => x.clone(),
            FloatOp::Less => format!("(fp.lt {all})"),
            FloatOp::LessOrEqual => format!("(fp.leq {all})"),
            FloatOp::Equal => format!("(fp.eq {all})"),
            FloatOp::IsNan => format!("(fp.isNaN {x})"),
            FloatOp::IsInfinite => format!("(fp.isInfinite {x})"),
            FloatOp::IsZero => format!("(fp.isZero {x})"),
            FloatOp::IsSubnormal => format!("(fp.isSubnormal {x})"),
            FloatOp::ReciprocalSqrt | FloatOp::WithinUlps(..) => unreachable!("`axiomatise` has replaced {op:?}"),
        })
    }

    fn sign_and_nan_bits(&mut self, op: FloatOp, format: FloatFormat, args: &[Term]) -> String {
        let (x, sign) = (self.bits(args[0]), format.sign_bit());
        match op {
            FloatOp::Neg => format!("(bvxor {x} {})", literal(&sign)),
            FloatOp::Abs => format!("(bvand {x} {})", literal(&sign.not())),
            FloatOp::Flush => {
                format!(
                    "(ite (fp.isSubnormal {}) (bvand {x} {}) {x})",
                    self.name(args[0], View::Float(format)),
                    literal(&sign)
                )
            }
            _ => {
                let [first, second] = [args[0], args[1]].map(|arg| self.name(arg, View::Float(format)));
                format!("(ite (and (fp.isNaN {first}) (fp.isNaN {second})) {} {x})", self.bits(args[1]))
            }
        }
    }
}
