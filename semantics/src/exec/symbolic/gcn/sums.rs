//! Puts 64-bit sums and products together again from the instructions that make their words, so that an address looks as
//! it does in the IR. Each term has the value of the two words that it stands for.

use rustc_hash::FxHashMap;
use truelow_core::operation::Operation;
use truelow_core::term::{Domain, Prim, Term, Terms};

/// A longer sum is left as it is written.
const MOST_SUMMANDS: usize = 16;
/// Two words are followed through so many meetings of paths.
const MOST_MERGES: u32 = 32;

#[derive(Default)]
pub struct Sums {
    /// For a carry or a borrow: its operation, the operands and the result.
    carries: FxHashMap<Term, (Prim, [Term; 2], Term)>,
    /// A term that equals each of these pairs of words, the lower first.
    wholes: FxHashMap<[Term; 2], Term>,
}

fn summands(terms: &Terms, sum: Term) -> Vec<Term> {
    let (mut parts, mut pending) = (Vec::new(), vec![sum]);
    while let Some(term) = pending.pop() {
        match terms.as_prim(term) {
            Some((Prim::Add, operands)) if parts.len() + pending.len() < MOST_SUMMANDS => pending.extend(operands),
            _ => parts.push(term),
        }
    }
    parts
}

/// The factors of a product of two words that are extended by zeros.
fn words_multiplied(terms: &mut Terms, product: Term) -> Option<[Term; 2]> {
    let (Prim::Mul, &[a, b]) = terms.as_prim(product)? else { return None };
    let uppers = [a, b].map(|it| terms.extract(&it, 32, 32));
    let are_words = uppers.iter().all(|it| terms.as_const(*it).is_some_and(|bits| bits.is_zero()));
    are_words.then(|| [a, b].map(|it| terms.extract(&it, 0, 32)))
}

/// Takes a product with `factor` out of `parts`, and gives its other factor.
fn take_product(terms: &Terms, parts: &mut Vec<Term>, factor: Term) -> Option<Term> {
    let other = |part: &Term| match terms.as_prim(*part)? {
        (Prim::Mul, &[a, b]) if a == factor => Some(b),
        (Prim::Mul, &[a, b]) if b == factor => Some(a),
        _ => None,
    };
    let position = parts.iter().position(|part| other(part).is_some())?;
    other(&parts.swap_remove(position))
}

impl Sums {
    /// The value of which these are the words, where that is known or the upper one is that of a product.
    fn whole(&self, terms: &mut Terms, words @ [low, high]: [Term; 2]) -> Option<Term> {
        if let Some(whole) = self.wholes.get(&words) {
            return Some(*whole);
        }
        let (Prim::Extract { low: 32, .. }, &[product]) = terms.as_prim(high)? else { return None };
        let (Prim::Mul, &[a, b]) = terms.as_prim(product).filter(|_| terms.width(product) == 64)? else { return None };
        let [a, b] = [a, b].map(|it| terms.extract(&it, 0, 32));
        (terms.binary(Prim::Mul, &a, &b) == low).then_some(product)
    }

    /// The same where more has been added to the upper word. The products of each factor's lower word with the other's
    /// upper one complete a product of words to one of 64 bits.
    fn completed(&mut self, terms: &mut Terms, [low, high]: [Term; 2]) -> Option<Term> {
        let mut rest = summands(terms, high);
        let (position, whole) = (0..rest.len()).find_map(|at| Some((at, self.whole(terms, [low, rest[at]])?)))?;
        rest.swap_remove(position);
        let (zero, mut parts) = (terms.number(32, 0), summands(terms, whole));
        let added = rest.len();
        for part in &mut parts {
            let Some([a, b]) = words_multiplied(terms, *part) else { continue };
            let [above_b, above_a] = [a, b].map(|factor| take_product(terms, &mut rest, factor).unwrap_or(zero));
            let [a, b] = [[a, above_a], [b, above_b]].map(|words| self.joined(terms, words));
            *part = terms.binary(Prim::Mul, &a, &b);
        }
        (rest.len() < added).then_some(())?;
        parts.extend(rest.iter().map(|word| terms.concat(word, &zero)));
        let sum = parts.into_iter().reduce(|sum, part| terms.binary(Prim::Add, &sum, &part))?;
        Some(*self.wholes.entry([low, high]).or_insert(sum))
    }

    pub fn joined(&mut self, terms: &mut Terms, words: [Term; 2]) -> Term {
        self.joined_within(terms, words, MOST_MERGES)
    }

    fn joined_within(&mut self, terms: &mut Terms, words: [Term; 2], depth: u32) -> Term {
        if let Some(whole) = self.whole(terms, words).or_else(|| self.completed(terms, words)) {
            return whole;
        }
        match words.map(|word| terms.as_merge(word)) {
            [Some([condition, low, other_low]), Some([same, high, other_high])] if condition == same && depth > 0 => {
                let [then, otherwise] =
                    [[low, high], [other_low, other_high]].map(|words| self.joined_within(terms, words, depth - 1));
                *self.wholes.entry(words).or_insert(terms.merge(condition, then, otherwise))
            }
            _ => self.plainly_joined(terms, words),
        }
    }

    fn plainly_joined(&self, terms: &mut Terms, words @ [low, high]: [Term; 2]) -> Term {
        if let Some(whole) = self.whole(terms, words) {
            return whole;
        }
        let sign = terms.extract(&low, 31, 1);
        if terms.as_const(high).is_none() && high == terms.apply(Prim::SignExtend { width: 32 }, &[sign]) {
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
