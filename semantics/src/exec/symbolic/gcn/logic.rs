//! Decides the plain logic among truth values, such as that the two sides of a branch have all the lanes between them.
//!
//! A term becomes a binary decision diagram over the terms that are no connectives. What is too large is one such term.

use rustc_hash::FxHashMap;
use truelow_core::term::{Domain, Operands, Prim, Term, Terms};

const MAX_STEPS: usize = 1 << 20;
const MAX_DEPTH: u32 = 128;
/// The most choices that are looked into for one word.
const MAX_PARTS: u32 = 200;
const MAX_PAIRS: u32 = 24;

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
    /// What each word has come to under a condition.
    settled: FxHashMap<(Diagram, Term), Term>,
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

    /// A term that equals `term` wherever `given` holds, without the choices and the conditions that this settles.
    pub fn under(&mut self, terms: &mut Terms, given: Term, term: Term) -> Term {
        let (given, fuel) = (self.diagram(terms, given, 0), &mut { MAX_PARTS });
        if terms.width(term) == 1 {
            self.condition(terms, given, term, fuel)
        } else {
            self.part(terms, given, term, fuel)
        }
    }

    fn condition(&mut self, terms: &mut Terms, given: Diagram, term: Term, fuel: &mut u32) -> Term {
        if let Some(known) = self.settled.get(&(given, term)) {
            return *known;
        }
        let own = self.diagram(terms, term, 0);
        let value = [TRUE, FALSE].into_iter().find(|value| self.choice([given, own, *value]) == Some(*value));
        let found = match (value, terms.as_prim(term), fuel.checked_sub(1)) {
            (Some(value), ..) => terms.truth(value == TRUE),
            (_, Some((Prim::Not | Prim::And | Prim::Or | Prim::Xor | Prim::Ite, operands)), Some(left)) => {
                let operands = Operands::from_slice(operands);
                *fuel = left;
                let operands = operands.into_iter().map(|it| self.condition(terms, given, it, fuel)).collect();
                terms.with_operands(term, operands)
            }
            _ => term,
        };
        self.settled.insert((given, term), found);
        found
    }

    /// Two words as one value, which `join` makes of each pair that they can be where `given` holds.
    pub fn paired(
        &mut self,
        terms: &mut Terms,
        given: Term,
        words: [Term; 2],
        join: &mut impl FnMut(&mut Terms, [Term; 2]) -> Term,
    ) -> Option<Term> {
        let given = self.diagram(terms, given, 0);
        self.pairs(terms, given, words, join, &mut { MAX_PAIRS })
    }

    fn pairs(
        &mut self,
        terms: &mut Terms,
        given: Diagram,
        words: [Term; 2],
        join: &mut impl FnMut(&mut Terms, [Term; 2]) -> Term,
        fuel: &mut u32,
    ) -> Option<Term> {
        *fuel = fuel.checked_sub(1)?;
        let words = words.map(|word| self.part(terms, given, word, &mut { MAX_PARTS }));
        let Some([condition, ..]) = words.iter().find_map(|word| terms.as_merge(*word)) else {
            return Some(join(terms, words));
        };
        let test = self.diagram(terms, condition, 0);
        let (holds, fails) = (self.choice([test, given, FALSE])?, self.choice([test, FALSE, given])?);
        let then = self.pairs(terms, holds, words, join, fuel)?;
        let otherwise = self.pairs(terms, fails, words, join, fuel)?;
        Some(terms.merge(condition, then, otherwise))
    }

    /// A word without the values that it cannot have where `given` holds.
    fn part(&mut self, terms: &mut Terms, given: Diagram, term: Term, fuel: &mut u32) -> Term {
        let Some((Prim::Ite, &[condition, then, otherwise])) = terms.as_prim(term) else { return term };
        if let Some(known) = self.settled.get(&(given, term)) {
            return *known;
        }
        let Some(left) = fuel.checked_sub(1) else { return term };
        *fuel = left;
        let test = self.diagram(terms, condition, 0);
        let found = match [[test, given, FALSE], [test, FALSE, given]].map(|it| self.choice(it)) {
            [_, Some(FALSE)] => self.part(terms, given, then, fuel),
            [Some(FALSE), _] => self.part(terms, given, otherwise, fuel),
            [Some(holds), Some(fails)] if terms.as_merge(term).is_some() => {
                let [then, otherwise] =
                    [(holds, then), (fails, otherwise)].map(|(when, it)| self.part(terms, when, it, fuel));
                // Code that is skipped where no lane is active makes one side a case of the other.
                let sides = [(fails, then, otherwise), (holds, otherwise, then)];
                let covers = |(when, own, other): &(Diagram, Term, Term)| self.part(terms, *when, *own, fuel) == *other;
                let covering = sides.into_iter().find(covers);
                covering.map_or_else(|| terms.merge(condition, then, otherwise), |(_, own, _)| own)
            }
            _ => term,
        };
        self.settled.insert((given, term), found);
        found
    }
}
