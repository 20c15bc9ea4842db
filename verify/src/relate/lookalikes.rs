//! Finds the code's terms that may have the value of one of the source's, however deep in a function that is.
//!
//! Few inputs reach such a place. So where paths meet, a value ignores its condition, and takes the arm whose value has the
//! least hash. That gives the same whichever way they meet. It only suggests what to try to prove.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::term::{Concrete, Domain, Node, Opaque, Prim, Term, Terms};

pub const SAMPLES: usize = 6;
/// The low bits of a term by which it is found.
const WIDTHS: [u32; 4] = [8, 16, 32, 64];
/// No more terms than this are kept for one value.
const MOST_ALIKE: usize = 16;
const MOST_ARMS: usize = 256;

type Samples = [Bits; SAMPLES];

#[derive(Default)]
pub struct Lookalikes {
    /// Other choices ignore their conditions too, since code may have a branch for one.
    ignores_selects: bool,
    values: FxHashMap<Term, Samples>,
    /// By sample, width and value, and by all samples together. A narrow value says too little for the former.
    index: FxHashMap<(usize, u32, u64), SmallVec<[Term; 2]>>,
    /// The choices, by width and by [`Self::arms`].
    choices: FxHashMap<(u32, u64), SmallVec<[Term; 2]>>,
}

fn random(key: impl Hash) -> fastrand::Rng {
    fastrand::Rng::with_seed(FxBuildHasher.hash_one(key))
}

/// The first samples are positive as integers and ordinary as floats, the next are small, and the last is negative.
fn any_value(key: impl Hash, width: u32, sample: usize) -> Bits {
    let mut random = random((key, sample));
    let bytes: Vec<u8> = (0..width.div_ceil(8))
        .map(|at| match at % 4 {
            _ if sample == SAMPLES - 1 => random.u8(0xb8..0xc8),
            _ if width == 8 => random.u8(if sample < 2 { 0x39..0x44 } else { 1..0x48 }),
            0 => random.u8(..),
            _ if sample >= 3 && (at >= 2 || sample == 4) => 0,
            _ => random.u8(0x38..0x48),
        })
        .collect();
    Bits::from_bytes(8 * bytes.len() as u32, &bytes).extract(0, width)
}

/// The lesser wins. On no path a value is all zeros or all ones.
fn rank(value: &Bits, sample: usize) -> impl Ord {
    let low = value.low() as u64;
    (
        value.is_zero() || value.is_ones(),
        [low & 0xff, low & 0xffff_ffff, low].map(|bits| random((bits, sample)).u32(..)),
    )
}

/// Whether a choice with these operands is a part of some arithmetic: it tests a sign, or a divisor for zero.
fn is_arithmetic(terms: &Terms, choice: &[Term]) -> bool {
    let is_bit = |term: &Term| matches!(terms.as_prim(*term), Some((Prim::Extract { .. }, _)));
    let divides_by =
        |divisor: Term| matches!(terms.as_prim(choice[2]), Some((Prim::UDiv | Prim::URem, args)) if args[1] == divisor);
    match terms.as_prim(choice[0]) {
        Some((Prim::Xor, args)) => args.iter().all(is_bit),
        Some((Prim::Eq, args)) => divides_by(args[0]),
        _ => is_bit(&choice[0]),
    }
}

/// A real quotient of two samples is mostly 0 or 1. This one says more, and is the same in fewer bits.
fn division(prim: Prim, a: &Bits, b: &Bits) -> Bits {
    let quotient = Bits::new(a.width(), random((a.low() as u16, b.low() as u16)).u128(1..1 << 15));
    if prim == Prim::UDiv { quotient } else { a.sub(&quotient.mul(b)) }
}

fn keys(values: &Samples, width: u32) -> SmallVec<[(usize, u32, u64); SAMPLES + 1]> {
    let low = values.each_ref().map(|value| value.extract(0, width).low() as u64);
    if width < 32 {
        return [(0, width, FxBuildHasher.hash_one(&low[..SAMPLES - 1]))].into_iter().collect();
    }
    let each =
        low.into_iter().enumerate().filter(|(_, value)| *value != 0).map(|(sample, value)| (sample, width, value));
    each.chain((low != [0; SAMPLES]).then(|| (SAMPLES, width, FxBuildHasher.hash_one(low)))).collect()
}

/// An approximation is ideal, and a window of memory is where it usually is.
fn result_of(function: &Arc<Opaque>, operands: &[&Bits], sample: usize) -> Bits {
    if function.approximates() || function.name.starts_with("window_of") {
        return Concrete::default().call(function, &operands.iter().copied().cloned().collect::<Vec<_>>());
    }
    // A launch value, such as a work-group's id, is often divided by an argument or held below one.
    let is_of_launch = function.bound.is_some() && operands.is_empty();
    let kind = if is_of_launch && matches!(sample, 3 | 4) { 7 - sample } else { sample };
    let any = any_value((&function.name, operands, sample), function.width, kind);
    if is_of_launch && sample == 3 { any.lshr(5) } else { any }
}

impl Lookalikes {
    pub fn new(ignores_selects: bool) -> Self {
        Self { ignores_selects, ..Self::default() }
    }

    fn ignores_condition(&self, terms: &Terms, term: Term) -> bool {
        let is_select = || matches!(terms.as_prim(term), Some((Prim::Ite, args)) if terms.width(term) > 1 && !is_arithmetic(terms, args));
        if self.ignores_selects { is_select() } else { terms.as_merge(term).is_some() }
    }

    fn run(&mut self, terms: &Terms, root: Term) -> &Samples {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let (node, before) = (terms.node(term), pending.len());
            if self.values.contains_key(&term) {
                pending.pop();
                continue;
            }
            let is_choice = self.ignores_condition(terms, term);
            let operands = &node.operands()[usize::from(is_choice)..];
            pending.extend(operands.iter().filter(|it| !self.values.contains_key(it)));
            if pending.len() > before {
                continue;
            }
            let values = std::array::from_fn(|sample| {
                let operands: SmallVec<[&Bits; 3]> = operands.iter().map(|it| &self.values[it][sample]).collect();
                match node {
                    _ if is_choice => {
                        operands[usize::from(rank(operands[1], sample) < rank(operands[0], sample))].clone()
                    }
                    Node::Const(bits) => bits.clone(),
                    Node::Var { id, width } => any_value(id, *width, sample),
                    Node::Prim(prim @ (Prim::UDiv | Prim::URem), args) if terms.as_const(args[1]).is_none() => {
                        division(*prim, operands[0], operands[1])
                    }
                    Node::Prim(prim, _) => prim.evaluate(&operands),
                    Node::Call(function, _) => result_of(function, &operands, sample),
                }
            });
            self.values.insert(term, values);
        }
        &self.values[&root]
    }

    pub fn clear(&mut self) {
        self.index.clear();
        self.choices.clear();
    }

    /// Gives a variable the samples of `term`, before anything that depends on it is run.
    pub fn copy(&mut self, terms: &Terms, term: Term, variable: Term) {
        let values = self.run(terms, term).clone();
        self.values.entry(variable).or_insert(values);
    }

    /// A hash of the values among which the low bits of `root` are chosen, unless there is no choice.
    fn arms(&mut self, terms: &Terms, root: Term, width: u32) -> Option<u64> {
        let (mut pending, mut seen, mut arms) = (vec![root], FxHashSet::default(), BTreeSet::new());
        let mut is_choice = false;
        while let Some(term) = pending.pop() {
            match terms.as_prim(term) {
                _ if !seen.insert(term) => {}
                _ if seen.len() > MOST_ARMS => return None,
                Some((Prim::Ite, args @ &[_, then, otherwise])) if !is_arithmetic(terms, args) => {
                    is_choice = true;
                    pending.extend([then, otherwise]);
                }
                Some((Prim::Extract { low: 0, .. } | Prim::Concat, &[.., low])) if terms.width(low) >= width => {
                    pending.push(low)
                }
                _ => {
                    let values = self.run(terms, term);
                    let low = [0, 1].map(|sample| values[sample].extract(0, width));
                    arms.extend((!low[0].is_zero() && !low[0].is_ones()).then(|| FxBuildHasher.hash_one(low)));
                }
            }
        }
        is_choice.then(|| FxBuildHasher.hash_one(arms))
    }

    pub fn add(&mut self, terms: &Terms, term: Term) {
        let width = terms.width(term);
        if !(8..=512).contains(&width) || terms.as_const(term).is_some() {
            return;
        }
        if let Some((Prim::Ite, _)) = terms.as_prim(term) {
            for own in WIDTHS.into_iter().filter(|own| *own <= width) {
                let arms = self.arms(terms, term, own);
                arms.into_iter().for_each(|arms| self.choices.entry((own, arms)).or_default().push(term));
            }
        }
        let values = self.run(terms, term).clone();
        for key in WIDTHS.into_iter().filter(|own| *own <= width).flat_map(|own| keys(&values, own)) {
            let alike = self.index.entry(key).or_default();
            if alike.len() < MOST_ALIKE * if key.0 == SAMPLES { 4 } else { 1 } && !alike.contains(&term) {
                alike.push(term);
            }
        }
    }

    /// The terms whose low bits look like `term`, each with the number of samples on which they do.
    pub fn of(&mut self, terms: &Terms, term: Term) -> Vec<(Term, usize)> {
        let width = terms.width(term);
        if !WIDTHS.contains(&width) {
            return Vec::new();
        }
        let (keys, mut votes) = (keys(self.run(terms, term), width), Vec::<(Term, usize)>::new());
        for key in &keys {
            // A common value may have crowded a term out of its other entries.
            let weight = if key.0 == SAMPLES { SAMPLES } else { 1 };
            for alike in self.index.get(key).into_iter().flatten() {
                match votes.iter_mut().find(|(known, _)| known == alike) {
                    Some((_, count)) => *count = SAMPLES.min(*count + weight),
                    None => votes.push((*alike, weight)),
                }
            }
        }
        votes
    }

    /// Those that look most like it. For a choice, they choose among the same values.
    pub fn best(&mut self, terms: &Terms, term: Term) -> Vec<Term> {
        let width = terms.width(term);
        let arms = WIDTHS.contains(&width).then(|| self.arms(terms, term, width)).flatten();
        if let Some(choices) = arms.and_then(|arms| self.choices.get(&(width, arms))) {
            return choices.iter().copied().take(MOST_ALIKE).collect();
        }
        let mut closest = self.closest(terms, term);
        closest.retain(|alike| arms.is_none() || !self.ignores_selects || self.is_no_arm(terms, *alike, term));
        closest
    }

    /// Those that have its value on the most samples.
    pub fn closest(&mut self, terms: &Terms, term: Term) -> Vec<Term> {
        let votes = self.of(terms, term);
        let most = votes.iter().map(|(_, count)| *count).max();
        votes.into_iter().filter(|(_, count)| Some(*count) == most).map(|(alike, _)| alike).collect()
    }

    /// Whether `other` may be a whole choice that is computed in some other way.
    fn is_no_arm(&mut self, terms: &Terms, other: Term, choice: Term) -> bool {
        let width = terms.width(choice);
        let is_choice = self.arms(terms, other, width).is_some();
        let (own, theirs) = (self.run(terms, choice).clone(), self.run(terms, other));
        let is_same = own.iter().zip(theirs).all(|(own, theirs)| *own == theirs.extract(0, width));
        is_same && !is_choice && matches!(terms.as_prim(other), Some((Prim::Add | Prim::Sub | Prim::Concat, _)))
    }

    /// On how many samples the two are equal.
    pub fn agreement(&mut self, terms: &Terms, a: Term, b: Term) -> usize {
        let own = self.run(terms, a).clone();
        own.iter().zip(self.run(terms, b)).filter(|(a, b)| a == b).count()
    }

    /// `a - b`, if most samples agree on it.
    pub fn distance(&mut self, terms: &Terms, a: Term, b: Term) -> Option<i64> {
        (terms.width(a) == terms.width(b) && terms.width(a) <= 64).then_some(())?;
        let from = self.run(terms, b).clone();
        let distances: Vec<Bits> = self.run(terms, a).iter().zip(&from).map(|(to, from)| to.sub(from)).collect();
        let is_common = |distance: &&Bits| 3 * distances.iter().filter(|it| it == distance).count() >= 2 * SAMPLES;
        distances.iter().find(is_common).map(|it| it.sign_extend(64).low() as i64)
    }
}
