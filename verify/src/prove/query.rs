//! A claim about terms, and the steps on it that need no solver: propagating what is assumed, and slicing.

use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::bits::Bits;
use truelow_core::term::{Concrete, Domain, Node, Prim, Program, Term, Terms};

/// For all values of the variables, and all opaque functions within their bounds, the hypotheses imply the goal.
#[derive(Clone, Debug)]
pub struct Query {
    pub hypotheses: Vec<Term>,
    pub goal: Term,
}

/// Values for variables, by number, and for opaque calls. A variable that is not listed is zero.
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub variables: FxHashMap<u32, Bits>,
    pub world: Concrete,
}

impl Model {
    pub fn variable(&self, id: u32, width: u32) -> Bits {
        self.variables.get(&id).cloned().unwrap_or_else(|| Bits::zero(width))
    }

    /// The values of truth terms.
    pub fn truths(&self, terms: &Terms, roots: &[Term]) -> Vec<bool> {
        let values = terms.program(roots).run(&mut self.world.clone(), |_, id, width| self.variable(id, width));
        values.iter().map(Bits::is_true).collect()
    }

    /// Whether each listed result of an opaque function is within its bound.
    pub fn respects_bounds(&self) -> bool {
        self.world.calls.iter().all(|((function, args), result)| {
            function.bound.as_ref().is_none_or(|bound| bound.admits(&mut Concrete::default(), args, result).is_true())
        })
    }

    /// The same inputs, with every approximation replaced by its ideal result.
    pub fn idealised(&self) -> Self {
        let mut model = self.clone();
        model.world.calls.retain(|(function, _), _| !function.approximates());
        model
    }
}

/// The terms that `term` joins with `and`.
pub fn conjuncts(terms: &mut Terms, term: Term) -> Vec<Term> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![term], FxHashSet::default());
    while let Some(term) = pending.pop() {
        match terms.as_prim(term) {
            _ if !seen.insert(term) => {}
            Some((Prim::And, &[a, b])) => pending.extend([b, a]),
            Some((Prim::Not, &[inner])) if let Some((Prim::Or, &[a, b])) = terms.as_prim(inner) => {
                pending.extend([terms.not(&b), terms.not(&a)]);
            }
            _ if terms.as_const(term).is_some_and(Bits::is_true) => {}
            _ => found.push(term),
        }
    }
    found
}

/// `term`, in which no alternative of an `or` stands twice. A choice that makes no difference repeats them, and slicing
/// would then assume the opposite of its own goal.
fn without_repeats(terms: &mut Terms, term: Term) -> Term {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![term], FxHashSet::default());
    let mut repeats = false;
    while let Some(next) = pending.pop() {
        if !seen.insert(next) {
            repeats = true;
        } else if let Some((Prim::Or, &[a, b])) = terms.as_prim(next) {
            pending.extend([b, a]);
        } else {
            found.push(next);
        }
    }
    if repeats { terms.any(&found) } else { term }
}

/// The term whose value a hypothesis fixes, and that value.
fn fixed(terms: &mut Terms, hypothesis: Term) -> (Term, Term) {
    match terms.as_prim(hypothesis) {
        Some((Prim::Not, &[inner])) => (inner, terms.truth(false)),
        Some((Prim::Eq, &[term, value])) if terms.as_const(value).is_some() => (term, value),
        _ => (hypothesis, terms.truth(true)),
    }
}

impl Query {
    /// The hypotheses, then the goal.
    pub fn roots(&self) -> Vec<Term> {
        self.hypotheses.iter().copied().chain([self.goal]).collect()
    }

    /// What is satisfiable exactly when the claim is false.
    pub fn negation(&self, terms: &mut Terms) -> Vec<Term> {
        self.hypotheses.iter().copied().chain([terms.not(&self.goal)]).collect()
    }

    pub fn program(&self, terms: &Terms) -> Program {
        terms.program(&self.roots())
    }

    pub fn is_trivial(&self, terms: &Terms) -> bool {
        terms.as_const(self.goal).is_some_and(Bits::is_true)
            || self.hypotheses.iter().any(|hypothesis| terms.as_const(*hypothesis).is_some_and(Bits::is_zero))
    }

    /// Evaluates the claim on `model`, and lists in it the calls that this makes.
    pub fn is_refuted_by(&self, terms: &Terms, model: &mut Model) -> bool {
        let mut world = std::mem::take(&mut model.world);
        let mut values = self.program(terms).run(&mut world, |_, id, width| model.variable(id, width));
        model.world = world;
        values.pop().is_some_and(|goal| goal.is_zero()) && values.iter().all(Bits::is_true) && model.respects_bounds()
    }

    /// An equivalent claim in which each term that a hypothesis fixes is replaced by its value, everywhere but in
    /// that hypothesis.
    pub fn simplified(&self, terms: &mut Terms) -> Self {
        let mut query = self.clone();
        for _ in 0..4 {
            let assumed = terms.all(&query.hypotheses);
            let hypotheses = conjuncts(terms, assumed);
            let mut values = FxHashMap::default();
            let mut fixers = Vec::new();
            for hypothesis in &hypotheses {
                let (term, value) = fixed(terms, *hypothesis);
                if *values.entry(term).or_insert(value) != value {
                    return Self { hypotheses: Vec::new(), goal: terms.truth(true) };
                }
                fixers.push((term, value));
            }
            // A fixed term is rebuilt from its replaced operands, which are smaller, so nothing is assumed in a circle.
            let mut rebuilt = FxHashMap::default();
            let roots: Vec<Term> = fixers.iter().map(|(term, _)| *term).chain([query.goal]).collect();
            let goal = terms.rebuild(&roots, |_, old, new| {
                rebuilt.insert(old, new);
                values.get(&old).copied().unwrap_or(new)
            })[fixers.len()];
            let next: Vec<Term> = fixers.iter().map(|(term, value)| terms.equal(&rebuilt[term], value)).collect();
            let is_settled = next == hypotheses && goal == query.goal;
            query = Self { hypotheses: next, goal };
            if is_settled {
                break;
            }
        }
        query
    }

    /// Claims that together are this one: one for each lane, or other conjunct, of the goal.
    pub fn slices(&self, terms: &mut Terms) -> Vec<Self> {
        let is_divisible = |terms: &Terms, term| matches!(terms.as_prim(term), Some((Prim::And | Prim::Eq, _)));
        let (mut slices, mut pending) = (Vec::new(), vec![(self.clone(), 0)]);
        while let Some((Self { hypotheses, goal }, depth)) = pending.pop() {
            let goal = without_repeats(terms, goal);
            let parts = conjuncts(terms, goal);
            let slice = |goal| Self { hypotheses: hypotheses.clone(), goal };
            match parts[..] {
                [only] => match terms.as_prim(only) {
                    Some((Prim::Or, &[a, b])) if depth < 3 && is_divisible(terms, a) != is_divisible(terms, b) => {
                        let (goal, otherwise) = if is_divisible(terms, a) { (a, b) } else { (b, a) };
                        let mut slice = slice(goal);
                        slice.hypotheses.push(terms.not(&otherwise));
                        pending.push((slice, depth + 1));
                    }
                    _ => slices.push(slice(only).simplified(terms)),
                },
                _ => pending.extend(parts.iter().rev().map(|part| (slice(*part), depth))),
            }
        }
        slices
    }

    /// The claim without the hypotheses that share no variable with the goal, even through others. It implies this
    /// one, and lanes that differ only in their variables then have the same digest.
    pub fn pruned(&self, terms: &Terms) -> Self {
        let unknowns = |root: Term| -> Vec<Term> {
            let is_unknown = |term: &Term| matches!(terms.node(*term), Node::Var { .. } | Node::Call(..));
            terms.reachable(&[root]).into_iter().filter(is_unknown).collect()
        };
        let mut connected: FxHashSet<Term> = unknowns(self.goal).into_iter().collect();
        // A goal of `false` says that the hypotheses contradict each other, so all of them matter.
        if connected.is_empty() {
            return self.clone();
        }
        let mut apart: Vec<(Term, Vec<Term>)> = self.hypotheses.iter().map(|term| (*term, unknowns(*term))).collect();
        loop {
            let joined: Vec<_> =
                apart.extract_if(.., |(_, used)| used.iter().any(|term| connected.contains(term))).collect();
            if joined.is_empty() {
                let dropped: FxHashSet<Term> = apart.into_iter().map(|(term, _)| term).collect();
                return Self {
                    hypotheses: self.hypotheses.iter().copied().filter(|term| !dropped.contains(term)).collect(),
                    goal: self.goal,
                };
            }
            connected.extend(joined.into_iter().flat_map(|(_, used)| used));
        }
    }
}
