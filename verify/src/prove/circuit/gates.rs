//! Boolean gates as clauses of a SAT solver in this process. A gate on the same inputs is made once.
//!
//! Each bit has a value, from which the next search starts: that of the last model, or else what its inputs give it.

use batsat::{Callbacks, Lit, Solver, SolverInterface, SolverOpts, lbool};
use rustc_hash::FxHashMap;
use std::time::Instant;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    And(Lit, Lit),
    Xor(Lit, Lit),
    Choice(Lit, Lit, Lit),
    Majority([Lit; 3]),
}

struct Deadline(Instant);

pub struct Gates {
    solver: Solver<Deadline>,
    outputs: FxHashMap<Gate, Lit>,
    yes: Lit,
    /// By variable.
    values: Vec<bool>,
    clause: Vec<Lit>,
}

impl Callbacks for Deadline {
    fn stop(&self) -> bool {
        Instant::now() >= self.0
    }
}

impl Gates {
    pub fn new() -> Self {
        let options = SolverOpts { min_learnts_lim: 4000, ..SolverOpts::default() };
        let mut solver = Solver::new(options, Deadline(Instant::now()));
        let yes = Lit::new(solver.new_var_default(), true);
        let mut gates = Self { solver, outputs: FxHashMap::default(), yes, values: vec![true], clause: Vec::new() };
        gates.require(&[yes]);
        gates
    }

    pub fn constant(&self, value: bool) -> Lit {
        if value { self.yes } else { !self.yes }
    }

    fn as_constant(&self, bit: Lit) -> Option<bool> {
        (bit.var() == self.yes.var()).then_some(bit == self.yes)
    }

    /// The solver first tries each variable as false.
    pub fn input(&mut self, value: bool) -> Lit {
        self.values.push(false);
        Lit::new(self.solver.new_var_default(), !value)
    }

    /// The number of bits.
    pub fn size(&self) -> usize {
        self.values.len()
    }

    /// One of these holds.
    pub fn require(&mut self, clause: &[Lit]) {
        self.clause.clear();
        self.clause.extend(clause);
        self.solver.add_clause_reuse(&mut self.clause);
    }

    /// Whether `bit` can hold with all that is required, or `None` at the deadline.
    pub fn is_satisfiable(&mut self, bit: Lit, deadline: Instant) -> Option<bool> {
        self.solver.cb_mut().0 = deadline;
        let answer = self.solver.solve_limited(&[bit]);
        if answer == lbool::TRUE {
            self.values = self.solver.get_model().iter().map(|value| *value == lbool::TRUE).collect();
        }
        (answer != lbool::UNDEF).then_some(answer == lbool::TRUE)
    }

    pub fn value(&self, bit: Lit) -> bool {
        self.values[bit.var().idx() as usize] == bit.sign()
    }

    fn output(&mut self, gate: Gate) -> Lit {
        if let Some(known) = self.outputs.get(&gate) {
            return *known;
        }
        let out = self.input(match gate {
            Gate::And(a, b) => self.value(a) && self.value(b),
            Gate::Xor(a, b) => self.value(a) != self.value(b),
            Gate::Choice(condition, then, otherwise) => {
                self.value(if self.value(condition) { then } else { otherwise })
            }
            Gate::Majority([a, b, c]) => self.value(if self.value(a) == self.value(b) { a } else { c }),
        });
        let clauses: &[&[Lit]] = match gate {
            Gate::And(a, b) => &[&[!out, a], &[!out, b], &[out, !a, !b]],
            Gate::Xor(a, b) => &[&[!out, a, b], &[!out, !a, !b], &[out, !a, b], &[out, a, !b]],
            Gate::Choice(c, a, b) => &[&[!c, !a, out], &[!c, a, !out], &[c, !b, out], &[c, b, !out]],
            Gate::Majority([a, b, c]) => {
                &[&[!a, !b, out], &[!a, !c, out], &[!b, !c, out], &[a, b, !out], &[a, c, !out], &[b, c, !out]]
            }
        };
        for clause in clauses {
            self.require(clause);
        }
        self.outputs.insert(gate, out);
        out
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(true), _) | (_, Some(false)) => b,
            (Some(false), _) | (_, Some(true)) => a,
            _ if a == b => a,
            _ if a == !b => !self.yes,
            _ => self.output(Gate::And(a.min(b), a.max(b))),
        }
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(flips), _) => b ^ flips,
            (_, Some(flips)) => a ^ flips,
            _ if a.var() == b.var() => self.constant(a != b),
            _ => {
                let [first, second] = [a.min(b), a.max(b)].map(|bit| Lit::new(bit.var(), true));
                self.output(Gate::Xor(first, second)) ^ (a.sign() != b.sign())
            }
        }
    }

    pub fn choice(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        match [condition, then, otherwise].map(|bit| self.as_constant(bit)) {
            [Some(true), ..] => then,
            [Some(false), ..] => otherwise,
            _ if then == otherwise => then,
            [_, Some(true), _] => self.or(condition, otherwise),
            [_, Some(false), _] => self.and(!condition, otherwise),
            [.., Some(true)] => self.or(!condition, then),
            [.., Some(false)] => self.and(condition, then),
            _ => self.output(Gate::Choice(condition, then, otherwise)),
        }
    }

    pub fn majority(&mut self, mut bits: [Lit; 3]) -> Lit {
        // A constant's variable is the first.
        bits.sort_unstable();
        let [a, b, c] = bits;
        match self.as_constant(a) {
            Some(true) => self.or(b, c),
            Some(false) => self.and(b, c),
            None if a == b || b == c => b,
            None if a == !b => c,
            None if b == !c => a,
            None => self.output(Gate::Majority(bits)),
        }
    }

    pub fn all(&mut self, mut bits: Vec<Lit>) -> Lit {
        bits.retain(|bit| *bit != self.yes);
        bits.dedup();
        match bits[..] {
            [] => return self.yes,
            [only] => return only,
            _ if bits.contains(&!self.yes) => return !self.yes,
            _ => {}
        }
        let out = self.input(bits.iter().all(|bit| self.value(*bit)));
        for bit in &mut bits {
            self.require(&[!out, *bit]);
            *bit = !*bit;
        }
        bits.push(out);
        self.require(&bits);
        out
    }
}
