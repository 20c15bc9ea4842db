//! Decides the plain logic among truth values, such as that the two sides of a branch have all the lanes between them.
//!
//! A term becomes a binary decision diagram over the terms that are no connectives. What is too large is one such term.

use rustc_hash::FxHashMap;
use truelow_core::term::{Domain, Prim, Term, Terms};

const MAX_STEPS: usize = 1 << 17;
const MAX_DEPTH: u32 = 128;

type Diagram = u32;

const FALSE: Diagram = 0;
const TRUE: Diagram = 1;

#[derive(Default)]
pub struct Logic {
    /// From diagram 2 on: its variable, and the diagrams where that is false and true. Later terms are tested first.
    nodes: Vec<(Term, [Diagram; 2])>,
    numbers: FxHashMap<(Term, [Diagram; 2]), Diagram>,
    choices: FxHashMap<[Diagram; 3], Diagram>,
    of_term: FxHashMap<Term, Diagram>,
    /// The first term that has been seen to have each.
    first: FxHashMap<Diagram, Term>,
}

impl Logic {
    fn node(&mut self, variable: Term, sides: [Diagram; 2]) -> Diagram {
        if sides[0] == sides[1] {
            return sides[0];
        }
        *self.numbers.entry((variable, sides)).or_insert_with(|| {
            self.nodes.push((variable, sides));
            self.nodes.len() as Diagram + 1
        })
    }

    fn parts(&self, diagram: Diagram) -> Option<(Term, [Diagram; 2])> {
        Some(self.nodes[diagram.checked_sub(2)? as usize])
    }

    fn choice(&mut self, all @ [condition, then, otherwise]: [Diagram; 3]) -> Option<Diagram> {
        match all {
            [TRUE, ..] => return Some(then),
            [FALSE, ..] => return Some(otherwise),
            [_, TRUE, FALSE] => return Some(condition),
            _ if then == otherwise => return Some(then),
            _ if let Some(known) = self.choices.get(&all) => return Some(*known),
            _ if self.choices.len() >= MAX_STEPS => return None,
            _ => {}
        }
        let top = all.iter().filter_map(|it| self.parts(*it)).map(|(variable, _)| variable).max()?;
        let mut sides = [FALSE; 2];
        for (value, side) in sides.iter_mut().enumerate() {
            let restricted = |it| self.parts(it).filter(|(own, _)| *own == top).map_or(it, |(_, sides)| sides[value]);
            *side = self.choice(all.map(restricted))?;
        }
        let diagram = self.node(top, sides);
        self.choices.insert(all, diagram);
        Some(diagram)
    }

    fn connected(&mut self, terms: &Terms, term: Term, depth: u32) -> Option<Diagram> {
        let (prim, operands) = terms.as_prim(term).filter(|_| depth < MAX_DEPTH)?;
        let is_connective = matches!(prim, Prim::Not | Prim::And | Prim::Or | Prim::Xor | Prim::Ite);
        let mut parts = [FALSE; 3];
        for (part, operand) in parts.iter_mut().zip(is_connective.then_some(operands)?) {
            *part = self.diagram(terms, *operand, depth + 1);
        }
        let [a, b, _] = parts;
        match prim {
            Prim::Not => self.choice([a, FALSE, TRUE]),
            Prim::And => self.choice([a, b, FALSE]),
            Prim::Or => self.choice([a, TRUE, b]),
            Prim::Xor => self.choice([b, FALSE, TRUE]).and_then(|opposite| self.choice([a, opposite, b])),
            _ => self.choice(parts),
        }
    }

    fn diagram(&mut self, terms: &Terms, term: Term, depth: u32) -> Diagram {
        if let Some(bits) = terms.as_const(term) {
            return bits.is_true().into();
        }
        if let Some(known) = self.of_term.get(&term) {
            return *known;
        }
        let diagram = self.connected(terms, term, depth).unwrap_or_else(|| self.node(term, [FALSE, TRUE]));
        self.of_term.insert(term, diagram);
        self.first.entry(diagram).or_insert(term);
        diagram
    }

    /// The value that `term` has wherever `given` holds, if it plainly has one.
    pub fn value(&mut self, terms: &Terms, given: Term, term: Term) -> Option<bool> {
        let [given, term] = [given, term].map(|it| self.diagram(terms, it, 0));
        [true, false].into_iter().find(|value| {
            let wanted = Diagram::from(*value);
            self.choice([given, term, wanted]) == Some(wanted)
        })
    }

    /// Whether the two plainly agree wherever `given` holds.
    pub fn agree(&mut self, terms: &Terms, given: Term, pair: [Term; 2]) -> bool {
        let given = self.diagram(terms, given, 0);
        let [a, b] = pair.map(|it| {
            let diagram = self.diagram(terms, it, 0);
            self.choice([given, diagram, FALSE])
        });
        a.is_some() && a == b
    }

    /// The first term that plainly always equals `term`.
    pub fn plainest(&mut self, terms: &mut Terms, term: Term) -> Term {
        match self.diagram(terms, term, 0) {
            known @ (FALSE | TRUE) => terms.truth(known == TRUE),
            other => self.first[&other],
        }
    }

    /// A term that equals `term` wherever `given` holds, without the outer choices that this settles.
    pub fn under(&mut self, terms: &mut Terms, given: Term, mut term: Term) -> Term {
        if terms.width(term) == 1
            && let Some(value) = self.value(terms, given, term)
        {
            return terms.truth(value);
        }
        loop {
            term = match terms.as_prim(term) {
                Some((Prim::Ite, &[condition, then, otherwise])) => match self.value(terms, given, condition) {
                    Some(value) => [otherwise, then][usize::from(value)],
                    None if let Some(inner) = self.deciding(terms, given, condition, [then, otherwise]) => inner,
                    None => return term,
                },
                Some((Prim::And, &[a, b])) if terms.width(term) == 1 => {
                    match [(a, b), (b, a)].into_iter().find(|(it, _)| self.value(terms, given, *it) == Some(true)) {
                        Some((_, other)) => other,
                        None => return term,
                    }
                }
                _ => return term,
            };
        }
    }

    /// The side of a choice that has the other side's value wherever that is taken. Skipping code for no lanes makes one.
    fn deciding(&mut self, terms: &mut Terms, given: Term, condition: Term, sides: [Term; 2]) -> Option<Term> {
        for (taken, kept, other) in [(terms.not(&condition), sides[0], sides[1]), (condition, sides[1], sides[0])] {
            let (there, mut inner) = (terms.and(&given, &taken), kept);
            while let Some((Prim::Ite, &[test, then, otherwise])) = terms.as_prim(inner)
                && let Some(value) = self.value(terms, there, test)
            {
                inner = [otherwise, then][usize::from(value)];
                if inner == other {
                    return Some(kept);
                }
            }
        }
        None
    }
}
