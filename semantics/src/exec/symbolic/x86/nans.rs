//! The NaN that arithmetic gives on x86. The definitions allow any that LLVM does, which is enough for a proof. The
//! processor gives only one of them, so no refutation may rest on another.

use super::Processor;
use crate::x86::form::Form;
use truelow_core::float::FloatOp;
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::{FloatFormat, Type};

const CHOICE: &str = "the sign or payload of a NaN that arithmetic gives";

#[derive(Clone, Copy)]
struct Float {
    format: FloatFormat,
    bits: Term,
}

impl Float {
    fn at(terms: &mut Terms, format: FloatFormat, lanes: Term, position: u32) -> Self {
        Self { format, bits: terms.extract(&lanes, position * format.width(), format.width()) }
    }

    fn is_nan(self, terms: &mut Terms) -> Term {
        terms.apply(Prim::Float(FloatOp::IsNan, self.format), &[self.bits])
    }
}

/// A NaN operand passes, quieted, and without one the result is the negative NaN with no payload (Intel's manual,
/// volume 1, tables 4-7, E-11 and E-12). Which of two different NaNs passes is not followed.
fn is_surely_given(terms: &mut Terms, operands: &[Float], result: Float) -> Term {
    let indefinite = terms.constant(result.format.default_nan().or(&result.format.sign_bit()));
    let (mut has_source, mut demands) = (terms.equal(&result.bits, &indefinite), Vec::new());
    for operand in operands {
        let (is_nan, quieted) =
            (operand.is_nan(terms), terms.quieted_nan(&operand.bits, operand.format, result.format));
        let passes = terms.equal(&result.bits, &quieted);
        demands.push(terms.implies(&is_nan, &passes));
        has_source = terms.or(&has_source, &is_nan);
    }
    demands.push(has_source);
    let (is_nan, is_right) = (result.is_nan(terms), terms.all(&demands));
    terms.implies(&is_nan, &is_right)
}

/// The floats in a lane of this type. An instruction that adds and subtracts by turns has two in an integer.
fn format_in(form: &Form, ty: Type) -> Option<FloatFormat> {
    let alternates = form.mnemonic.contains("addsub") || form.mnemonic.contains("subadd");
    match ty {
        Type::Float(format) => Some(format),
        Type::Int(64) if alternates => Some(FloatFormat::Single),
        Type::Int(128) if alternates => Some(FloatFormat::Double),
        _ => None,
    }
}

impl Processor<'_, '_> {
    /// Notes when `choice`, which was made for this lane of `results`, gives the processor's own NaN.
    pub(super) fn note_nan(&mut self, form: &Form, sources: &[Term], results: Term, (lane, choice): (u32, Term)) {
        let Some(format) = format_in(form, form.op.result()) else { return };
        let (terms, parts) = (&mut *self.state.terms, form.op.result().width() / format.width());
        let mut are_given = Vec::new();
        for part in 0..parts {
            let mut operands = Vec::new();
            for (index, parameter) in form.op.parameters.iter().enumerate() {
                let (own, positions) = match format_in(form, parameter.ty) {
                    Some(own) => (own, part..part + 1),
                    // A horizontal sum takes both its operands in one integer.
                    None if parameter.ty == Type::Int(2 * format.width()) => (format, 0..2),
                    None => continue,
                };
                let operand = form.lane_of(terms, sources, index, lane);
                operands.extend(positions.map(|position| Float::at(terms, own, operand, position)));
            }
            let result = Float::at(terms, format, results, lane * parts + part);
            are_given.push(is_surely_given(terms, &operands, result));
        }
        let is_possible = terms.all(&are_given);
        self.state.note_guess(CHOICE, choice, is_possible);
    }
}
