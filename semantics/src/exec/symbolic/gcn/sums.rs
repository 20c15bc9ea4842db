//! Puts a 64-bit sum together again from the two instructions that make it, so that an address looks as it does in the IR.

use rustc_hash::FxHashMap;
use truelow_core::operation::Operation;
use truelow_core::term::{Domain, Prim, Term, Terms};

#[derive(Default)]
pub struct Sums {
    /// For a carry or a borrow: its operation, the operands and the result.
    carries: FxHashMap<Term, (Prim, [Term; 2], Term)>,
    /// A term that equals each of these pairs of words, the lower first.
    wholes: FxHashMap<[Term; 2], Term>,
}

impl Sums {
    pub fn joined(&self, terms: &mut Terms, words @ [low, high]: [Term; 2]) -> Term {
        if let Some(whole) = self.wholes.get(&words) {
            return *whole;
        }
        let sign = terms.extract(&low, 31, 1);
        if high == terms.apply(Prim::SignExtend { width: 32 }, &[sign]) {
            return terms.apply(Prim::SignExtend { width: 64 }, &[low]);
        }
        terms.concat(&high, &low)
    }

    /// Notes a value that is being cut into words.
    pub fn split(&mut self, terms: &mut Terms, value: Term) {
        if terms.width(value) == 64 {
            self.wholes.entry([0, 32].map(|low| terms.extract(&value, low, 32))).or_insert(value);
        }
    }

    /// Notes an instruction's operands and results, and may give its first result a term of the same value.
    pub fn note(&mut self, terms: &mut Terms, op: &Operation, args: &[Term], results: &mut [Term]) {
        let prim = match &op.name[..] {
            "v_add_co" | "s_add_u32" | "v_addc_u32" | "s_addc_u32" => Prim::Add,
            "v_sub_co" | "s_sub_u32" | "v_subb_u32" | "s_subb_u32" => Prim::Sub,
            _ => return,
        };
        match *args {
            [a, b] => {
                results[0] = terms.binary(prim, &a, &b);
                self.carries.insert(results[1], (prim, [a, b], results[0]));
            }
            [x, y, carry]
                if let Some(&(earlier, [a, b], low)) = self.carries.get(&carry)
                    && earlier == prim =>
            {
                // A sum is the same whichever upper word goes with which lower one.
                let pairings = [[[a, x], [b, y]], [[a, y], [b, x]]];
                let pairings = pairings[..if prim == Prim::Add { 2 } else { 1 }].iter();
                let operands: Vec<[Term; 2]> = pairings.map(|it| it.map(|words| self.joined(terms, words))).collect();
                let is_patched = |it: &&Term| matches!(terms.as_prim(**it), Some((Prim::Concat, _)));
                let best = operands.iter().min_by_key(|pair| pair.iter().filter(is_patched).count());
                let [first, second] = *best.expect("there is a pairing");
                let whole = terms.binary(prim, &first, &second);
                results[0] = terms.extract(&whole, 32, 32);
                self.wholes.insert([low, results[0]], whole);
            }
            _ => {}
        }
    }
}
