//! Guesses what the code has made of each of the source's choices: whether it fused a sum, and which NaN it gave.
//!
//! Both are run on a few inputs, and a choice is taken if it makes an operation look like some value of the code's. Any
//! guess is sound, and a poor one only costs the search a round.

use crate::simulation::{SAMPLES, Simulation};
use rustc_hash::FxHashMap;
use truelow_core::bits::Bits;
use truelow_core::float::FloatOp;
use truelow_core::function::Function;
use truelow_core::operation::{Invocation, Operation, Value};
use truelow_core::term::{Domain, Node, Prim, Term, Terms};
use truelow_core::types::{FloatFormat, Type};
use truelow_semantics::interpreter::{Execution, Start, execute};

/// The most one-bit choices of an operation that are tried in every combination.
const MOST_BITS: usize = 5;

pub struct Guesser<'a> {
    function: &'a Function,
    simulation: Simulation,
    /// The code's terms, those that are the best guesses for a NaN last.
    candidates: Vec<Term>,
    by_look: FxHashMap<FloatFormat, FxHashMap<u64, Term>>,
    /// The code's choices of whether to flush a tiny result, by the look of that result.
    tiny_choices: FxHashMap<u64, Term>,
}

/// If `term` says that a result is tiny and chosen to be flushed: that result, its format and the choice.
fn as_tiny_choice(terms: &Terms, term: Term) -> Option<(Term, FloatFormat, Term)> {
    let (Prim::And, &[a, b]) = terms.as_prim(term)? else { return None };
    let (test, choice) = if matches!(terms.node(a), Node::Var { .. }) { (b, a) } else { (a, b) };
    let (Prim::Float(FloatOp::IsSubnormal, format), &[result]) = terms.as_prim(test)? else { return None };
    matches!(terms.node(choice), Node::Var { .. }).then_some((result, format, choice))
}

impl<'a> Guesser<'a> {
    /// `results` are what the code shows of its values.
    pub fn new(function: &'a Function, terms: &Terms, simulation: Simulation, results: Vec<Term>) -> Self {
        let mut candidates = terms.reachable(&results);
        candidates.sort_by_key(|term| matches!(terms.as_prim(*term), Some((Prim::Float(FloatOp::WithNan, _), _))));
        candidates.extend(results);
        let (by_look, tiny_choices) = (FxHashMap::default(), FxHashMap::default());
        let mut guesser = Self { function, simulation, candidates, by_look, tiny_choices };
        guesser.note_tiny_choices(terms);
        guesser
    }

    /// Later operands may have `variable` in the place of `guess`.
    pub fn note_choice(&mut self, terms: &Terms, guess: Term, variable: Term) {
        self.simulation.copy(terms, guess, variable);
    }

    fn twin(&mut self, terms: &Terms, term: Term, format: FloatFormat, is_signless: bool) -> Option<Term> {
        let by_look = self.by_look.entry(format).or_insert_with(|| {
            let alike = self.candidates.iter().filter(|it| terms.width(**it) == format.width());
            alike
                .flat_map(|it| {
                    [false, true].map(|is_signless| (self.simulation.look(terms, *it, format, is_signless), *it))
                })
                .collect()
        });
        by_look.get(&self.simulation.look(terms, term, format, is_signless)).copied()
    }

    /// The code's last term that has an integer's value wherever its two `extremes` agree, so that no choice shows.
    fn integer_twin(&mut self, terms: &Terms, extremes: [Term; 2]) -> Option<Term> {
        let [low, high] = extremes.map(|it| self.simulation.run(terms, it).to_vec());
        let settled: Vec<usize> = (0..SAMPLES).filter(|sample| low[*sample] == high[*sample]).collect();
        (extremes[0] != extremes[1] && settled.len() > SAMPLES / 2).then_some(())?;
        let mut alike = self.candidates.iter().rev().copied().filter(|it| terms.width(*it) == low[0].width());
        alike.find(|it| {
            let values = self.simulation.run(terms, *it);
            settled.iter().all(|sample| values[*sample] == low[*sample])
        })
    }

    fn note_tiny_choices(&mut self, terms: &Terms) {
        for (result, format, choice) in self.candidates.iter().filter_map(|term| as_tiny_choice(terms, *term)) {
            self.tiny_choices.insert(self.simulation.look(terms, result, format, true), choice);
        }
    }

    /// No sample shows whether the code flushes a tiny result, and no constant says it, so the source is given the
    /// code's own choice. `result` is the operation's value for some choices.
    fn adopt_tiny_choices(
        &mut self,
        terms: &mut Terms,
        choices: &mut [Term],
        result: impl Fn(&mut Terms, &[Term]) -> Term,
    ) {
        if self.tiny_choices.is_empty() {
            return;
        }
        for place in 0..choices.len() {
            if terms.width(choices[place]) > 1 {
                continue;
            }
            let probe = terms.fresh(1);
            let mut probing = choices.to_vec();
            probing[place] = probe;
            let value = result(terms, &probing);
            let mut found = terms.reachable(&[value]).into_iter().filter_map(|term| as_tiny_choice(terms, term));
            if let Some((tiny, format, _)) = found.find(|(.., choice)| *choice == probe)
                && let Some(own) = self.tiny_choices.get(&self.simulation.look(terms, tiny, format, true))
            {
                choices[place] = *own;
            }
        }
    }

    /// A term for each choice of the operation.
    pub fn choices(&mut self, terms: &mut Terms, op: &Operation, operands: &[&Value<Term>]) -> Vec<Term> {
        let with = |terms: &mut Terms, bits: u32, wide: Option<Term>| -> Vec<Term> {
            let mut places = 0..MOST_BITS;
            let each = |width: &u32| match wide {
                _ if *width == 1 => terms.truth(places.next().is_some_and(|place| bits >> place & 1 == 1)),
                Some(wide) if terms.width(wide) == *width => wide,
                _ => terms.number(*width, 0),
            };
            op.choices.iter().map(each).collect()
        };
        let (narrow, yes) = (op.choices.iter().filter(|width| **width == 1).count().min(MOST_BITS), terms.truth(true));
        let mode = self.function.mode;
        let value = |terms: &mut Terms, choices: &[Term]| {
            let call = Invocation { args: operands, flags: &[], choices, mode, reached: &yes };
            op.apply(terms, &call).values[0].scalar().bits
        };
        let result = |terms: &mut Terms, bits: u32, wide: Option<Term>| {
            let choices = with(terms, bits, wide);
            value(terms, &choices)
        };
        let format = match op.result() {
            Type::Float(format) => format,
            Type::Int(width @ 2..) if op.choices[..] == [width] => {
                let extremes = [Bits::zero(width), Bits::ones(width)].map(|it| terms.constant(it));
                let extremes = extremes.map(|it| result(terms, 0, Some(it)));
                let twin = self.integer_twin(terms, extremes);
                return with(terms, 0, twin);
            }
            _ => return with(terms, 0, None),
        };
        let results: Vec<(u32, Term)> = (0..1 << narrow).map(|bits| (bits, result(terms, bits, None))).collect();
        let mut tries =
            [false, true].into_iter().flat_map(|is_signless| results.iter().map(move |it| (*it, is_signless)));
        let found = tries
            .find_map(|((bits, result), is_signless)| Some((bits, self.twin(terms, result, format, is_signless)?)));
        let mut choices = with(terms, found.map_or(0, |(bits, _)| bits), found.map(|(_, twin)| twin));
        self.adopt_tiny_choices(terms, &mut choices, value);
        choices
    }
}

pub fn first_guesses(
    function: &Function,
    terms: &mut Terms,
    start: &Start<'_, Term>,
    target: &Execution<Term>,
) -> Vec<Term> {
    let mut simulation = Simulation::sparse();
    for (argument, ty) in start.arguments.iter().zip(function.argument_types()) {
        let variable =
            terms.reachable(&[argument.bits]).into_iter().find(|it| matches!(terms.node(*it), Node::Var { .. }));
        simulation.vary(variable.unwrap_or(argument.bits), ty);
    }
    let stored = target.memories.iter().flat_map(|memory| memory.writes().map(|(_, byte)| byte.bits));
    let results: Vec<Term> = target.results.iter().map(|result| result.bits).chain(stored).collect();
    let mut guesser = Guesser::new(function, terms, simulation, results);
    let mut guesses = Vec::new();
    execute(function, terms, start, |terms, choice| {
        let op = function.dag[choice.node].operation().expect("only operations choose");
        if choice.index == 0 {
            guesses.extend(guesser.choices(terms, op, choice.operands));
        }
        guesses[guesses.len() - op.choices.len() + choice.index]
    });
    guesses
}
