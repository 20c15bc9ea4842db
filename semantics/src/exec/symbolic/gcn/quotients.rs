//! Knows the sequence of instructions by which AMD's manuals divide with correct rounding.
//!
//! No manual bounds `v_div_scale`, `v_div_fmas` or `v_div_fixup` alone, so only the whole has a meaning.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truelow_core::float::from_integer;
use truelow_core::operation::Operation;
use truelow_core::term::{Domain, Term, Terms};
use truelow_core::types::{FloatFormat, Type};

const STEPS: [&str; 6] = ["div_scale", "rcp", "fma", "mul", "div_fmas", "neg"];

type Operands = SmallVec<[Term; 4]>;

/// The latest results of each step on some operands.
#[derive(Default)]
pub struct Quotients(FxHashMap<(&'static str, Operands), SmallVec<[Term; 2]>>);

fn key(step: &'static str, args: &[Term]) -> (&'static str, Operands) {
    let mut args = Operands::from(args);
    if matches!(step, "fma" | "mul" | "div_fmas") {
        args[..2].sort_unstable();
    }
    (step, args)
}

impl Quotients {
    pub fn note(&mut self, op: &Operation, args: &[Term], results: &[Term]) {
        let stem = op.name.strip_suffix("_f32").or(op.name.strip_suffix("_f64")).unwrap_or_default();
        let stem = if stem == "v_fmac" { "fma" } else { stem.trim_start_matches("v_") };
        if let Some(step) = STEPS.into_iter().find(|step| *step == stem) {
            self.0.insert(key(step, args), results.into());
        }
    }

    fn result(&self, step: &'static str, args: &[Term]) -> Option<Term> {
        Some(self.0.get(&key(step, args))?[0])
    }

    /// What the sequence gives `v_div_fixup` for these operands, if the code has run it.
    pub fn unfixed(&self, terms: &mut Terms, ty: Type, [denominator, numerator]: [Term; 2]) -> Option<Term> {
        let Type::Float(format) = ty else { return None };
        let one = terms.constant(from_integer(format, &1.into()));
        let divisor = self.result("div_scale", &[denominator, denominator, numerator])?;
        let &[dividend, is_scaled] = &self.0.get(&key("div_scale", &[numerator, denominator, numerator]))?[..] else {
            return None;
        };
        let (negated, mut inverse) = (self.result("neg", &[divisor])?, self.result("rcp", &[divisor])?);
        let is_single = format == FloatFormat::Single;
        for _ in 0..if is_single { 1 } else { 2 } {
            let error = self.result("fma", &[negated, inverse, one])?;
            inverse = self.result("fma", &[error, inverse, inverse])?;
        }
        let mut quotient = self.result("mul", &[dividend, inverse])?;
        let mut rest = self.result("fma", &[negated, quotient, dividend])?;
        if is_single {
            quotient = self.result("fma", &[rest, inverse, quotient])?;
            rest = self.result("fma", &[negated, quotient, dividend])?;
        }
        self.result("div_fmas", &[rest, inverse, quotient, is_scaled])
    }
}
