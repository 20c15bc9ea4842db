//! By default ptxas may fuse a product with a sum that takes it, if neither names a rounding.
//!
//! Where the IR has fast-math flags and the sum takes the product itself, the sum has either value, and the proof must
//! allow both. Any other such pair prevents a proof. ptxas need not fuse, so that code can still be refuted.

use crate::exec::symbolic::state::State;
use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::bits::Bits;
use truelow_core::term::{Domain, Prim, Term};

/// The ends of the names of the instructions that have a fused form on one float.
const FORMS: [&str; 4] = ["f16", "f32", "ftz_f32", "f64"];
/// No product is fused through one of these.
const ROUNDING: [&str; 7] = ["add", "sub", "fma", "mad", "div", "rcp", "sqrt"];

struct Product {
    form: String,
    factors: [Term; 2],
}

pub struct Fusion {
    is_loose: bool,
    /// Those that name no rounding.
    products: FxHashMap<Term, Product>,
    rounded: FxHashSet<Term>,
}

fn negated(state: &mut State<'_>, value: Term) -> Term {
    let width = state.terms.width(value);
    let sign = state.terms.constant(Bits::new(width, 1 << (width - 1)));
    state.terms.binary(Prim::Xor, &value, &sign)
}

impl Fusion {
    pub fn new(is_loose: bool) -> Self {
        Self { is_loose, products: FxHashMap::default(), rounded: FxHashSet::default() }
    }

    fn carries_product(&self, state: &State<'_>, value: Term) -> bool {
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(term) = pending.pop() {
            if self.products.contains_key(&term) {
                return true;
            }
            if seen.insert(term) && !self.rounded.contains(&term) {
                pending.extend(state.terms.node(term).operands());
            }
        }
        false
    }

    /// `None` unless the operand on this side is itself a product of the sum's form.
    fn fused(&self, state: &mut State<'_>, verb: &str, form: &str, args: &[Term], side: usize) -> Option<Term> {
        let is_modelled = |product: &&Product| self.is_loose && product.form == form && FORMS.contains(&form);
        let [a, b] = self.products.get(&args[side]).filter(is_modelled)?.factors;
        let operands = match (verb, side) {
            ("sub", 0) => [a, b, negated(state, args[1])],
            ("sub", _) => [negated(state, a), b, args[0]],
            _ => [a, b, args[1 - side]],
        };
        state.compute(&format!("ptx.fma_rn_{form}"), &operands).ok()
    }

    fn sum(&self, state: &mut State<'_>, verb: &str, form: &str, args: &[Term], mut value: Term) -> Term {
        for side in 0..2 {
            if !self.carries_product(state, args[side]) {
                continue;
            }
            let fuses = state.terms.fresh(1);
            match self.fused(state, verb, form, args, side) {
                Some(fused) => value = state.terms.ite(&fuses, &fused, &value),
                None => state.doubt("a product and a sum that ptxas may fuse, where the IR may not allow that,", fuses),
            }
        }
        value
    }

    /// The first result of an instruction, which is `value` if nothing is fused.
    pub fn result(&mut self, state: &mut State<'_>, mnemonic: &str, args: &[Term], mut value: Term) -> Term {
        let words: Vec<&str> = mnemonic.split('.').collect();
        if !words.iter().any(|word| word.starts_with('f') && *word != "ftz" || word.starts_with("bf")) {
            return value;
        }
        let names_rounding = words.iter().any(|word| matches!(*word, "rn" | "rz" | "rm" | "rp"));
        let (verb, form) = (words[0], words[1..].join("_"));
        match (verb, args) {
            ("mul", &[a, b]) if !names_rounding => _ = self.products.insert(value, Product { form, factors: [a, b] }),
            ("add" | "sub", [_, _]) if !names_rounding && !self.products.is_empty() => {
                value = self.sum(state, verb, &form, args, value);
            }
            _ => {}
        }
        if self.is_loose && ROUNDING.contains(&verb) {
            self.rounded.insert(value);
        }
        value
    }
}
