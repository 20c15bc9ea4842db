//! Binary decision diagrams over truth terms, so that one condition is one term however it is written.

use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::term::{Domain, Term, Terms};

/// The most steps of one operation, and the most nodes in all. Past them the operation is left as it is written.
const FUEL: u32 = 2000;
const MOST_NODES: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Diagram(usize);

pub const NEVER: Diagram = Diagram(0);
pub const ALWAYS: Diagram = Diagram(1);

/// The number of the atom that is tested, from 1, and the diagrams for where it holds and where it does not. A later
/// atom is tested first.
type Test = (usize, Diagram, Diagram);

pub struct Diagrams {
    tests: Vec<Test>,
    numbers: FxHashMap<Test, Diagram>,
    choices: FxHashMap<[Diagram; 3], Diagram>,
    atoms: Vec<Term>,
    of_terms: FxHashMap<Term, Diagram>,
    terms: FxHashMap<Diagram, Term>,
}

impl Diagrams {
    pub fn new(terms: &mut Terms) -> Self {
        let constants = [(terms.truth(false), NEVER), (terms.truth(true), ALWAYS)];
        Self {
            tests: vec![(0, NEVER, NEVER), (0, ALWAYS, ALWAYS)],
            numbers: FxHashMap::default(),
            choices: FxHashMap::default(),
            atoms: Vec::new(),
            of_terms: constants.into_iter().collect(),
            terms: constants.into_iter().map(|(term, diagram)| (diagram, term)).collect(),
        }
    }

    fn test(&mut self, test: Test) -> Diagram {
        if test.1 == test.2 {
            return test.1;
        }
        *self.numbers.entry(test).or_insert_with(|| {
            self.tests.push(test);
            Diagram(self.tests.len() - 1)
        })
    }

    /// A term that no diagram has been written as is an atom.
    pub fn of(&mut self, term: Term) -> Diagram {
        if let Some(known) = self.of_terms.get(&term) {
            return *known;
        }
        self.atoms.push(term);
        let diagram = self.test((self.atoms.len(), ALWAYS, NEVER));
        *self.of_terms.entry(term).or_insert(diagram)
    }

    pub fn term(&mut self, terms: &mut Terms, diagram: Diagram) -> Term {
        let mut pending = vec![diagram];
        while let Some(&next) = pending.last() {
            let (atom, then, otherwise) = self.tests[next.0];
            match [next, then, otherwise].map(|it| self.terms.get(&it).copied()) {
                [Some(_), ..] => _ = pending.pop(),
                [_, Some(then), Some(otherwise)] => {
                    let term = terms.ite(&self.atoms[atom - 1], &then, &otherwise);
                    self.terms.insert(next, term);
                    self.of_terms.entry(term).or_insert(next);
                }
                _ => pending.extend([then, otherwise]),
            }
        }
        self.terms[&diagram]
    }

    fn within(&mut self, operands: [Diagram; 3], fuel: &mut u32) -> Option<Diagram> {
        match operands {
            [ALWAYS, chosen, _] | [NEVER, _, chosen] | [chosen, ALWAYS, NEVER] => return Some(chosen),
            [_, then, otherwise] if then == otherwise => return Some(then),
            _ if let Some(known) = self.choices.get(&operands) => return Some(*known),
            _ => *fuel = fuel.checked_sub(1).filter(|_| self.tests.len() < MOST_NODES)?,
        }
        let tests = operands.map(|it| (it, self.tests[it.0]));
        let atom = tests.iter().map(|(_, test)| test.0).max()?;
        let then = self.within(tests.map(|(whole, test)| if test.0 == atom { test.1 } else { whole }), fuel)?;
        let otherwise = self.within(tests.map(|(whole, test)| if test.0 == atom { test.2 } else { whole }), fuel)?;
        let chosen = self.test((atom, then, otherwise));
        Some(*self.choices.entry(operands).or_insert(chosen))
    }

    pub fn choice(&mut self, condition: Diagram, then: Diagram, otherwise: Diagram) -> Option<Diagram> {
        self.within([condition, then, otherwise], &mut { FUEL })
    }

    /// The atoms that it tests.
    pub fn support(&self, diagram: Diagram) -> FxHashSet<usize> {
        let (mut seen, mut pending) = (FxHashSet::from_iter([NEVER, ALWAYS]), vec![diagram]);
        let mut atoms = FxHashSet::default();
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                let (atom, then, otherwise) = self.tests[next.0];
                atoms.insert(atom);
                pending.extend([then, otherwise]);
            }
        }
        atoms
    }

    pub fn not(&mut self, a: Diagram) -> Option<Diagram> {
        self.choice(a, NEVER, ALWAYS)
    }

    pub fn and(&mut self, a: Diagram, b: Diagram) -> Option<Diagram> {
        self.choice(a, b, NEVER)
    }

    pub fn or(&mut self, a: Diagram, b: Diagram) -> Option<Diagram> {
        self.choice(a, ALWAYS, b)
    }
}
