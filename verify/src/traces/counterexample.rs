//! Evaluates both runs on a model, and writes down their values, their events and what differs.

use super::claim::{Claim, Subject};
use super::entry::Argument;
use super::expr::{Expr, Pool};
use super::run::{Event, Run, Sample};
use super::value::{ANY_OBJECT, Byte, FIRST_LOCAL, FIRST_SYMBOL, NO_OBJECT, Value};
use super::world::steps;
use crate::prove::Model;
use crate::refinement::show_initial_memory;
use crate::report::{Counterexample, Difference, Shown};
use rustc_hash::FxHashMap;
use truelow_core::bits::Bits;
use truelow_core::function::Origin;
use truelow_core::ir::Shape;
use truelow_core::operation::Scalar;
use truelow_core::source::Source;
use truelow_core::step::scalars;
use truelow_core::term::{Domain, Node, Term, Terms};
use truelow_core::types::Type;

/// The most values that are shown of one run.
const MAX_SHOWN: usize = 256;

pub struct Evaluation<'m, 'p> {
    pool: &'p Pool,
    model: &'m mut Model,
    known: FxHashMap<Term, Bits>,
}

impl<'m, 'p> Evaluation<'m, 'p> {
    pub fn new(pool: &'p Pool, model: &'m mut Model) -> Self {
        Self { pool, model, known: FxHashMap::default() }
    }

    fn value_in(&mut self, terms: &Terms, root: Term) -> Bits {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let (node, waiting) = (terms.node(term), pending.len());
            pending.extend(node.operands().iter().filter(|operand| !self.known.contains_key(operand)));
            if pending.len() > waiting {
                continue;
            }
            pending.pop();
            let args: Vec<Bits> = node.operands().iter().map(|operand| self.known[operand].clone()).collect();
            let value = match node {
                Node::Const(bits) => bits.clone(),
                Node::Var { id, width } => self.model.variable(*id, *width),
                Node::Prim(prim, _) => self.model.world.apply(*prim, &args),
                Node::Call(function, _) => self.model.world.call(function, &args),
            };
            self.known.entry(term).or_insert(value);
        }
        self.known[&root].clone()
    }

    /// Gives a variable the value of `guess`, a term of `terms`, which has all those of the pool and more.
    pub fn choose(&mut self, variable: Term, terms: &Terms, guess: Term) {
        let value = Evaluation::new(self.pool, self.model).value_in(terms, guess);
        self.known.insert(variable, value);
    }

    pub fn value(&mut self, expr: Expr<'p>) -> Bits {
        self.value_in(&self.pool.terms.borrow(), expr.term)
    }

    pub fn holds(&mut self, expr: Expr<'p>) -> bool {
        self.value(expr).is_true()
    }
}

struct Writer<'w, 'm, 'r, 'p> {
    claim: &'w Claim<'r, 'p>,
    evaluation: &'w mut Evaluation<'m, 'p>,
}

fn lane_name(name: &str, lane: usize, count: usize) -> String {
    if count == 1 { name.to_string() } else { format!("{name}[{lane}]") }
}

impl<'p> Writer<'_, '_, '_, 'p> {
    fn object(&mut self, object: Expr<'p>) -> String {
        let number = self.evaluation.value(object).low();
        let symbol = number.checked_sub(FIRST_SYMBOL).and_then(|it| self.claim.sides.world.symbols.get(it as usize));
        match (number, symbol) {
            (NO_OBJECT, _) => "null".to_string(),
            (ANY_OBJECT, _) => "address 0".to_string(),
            (_, Some(symbol)) => format!("@{}", symbol.name),
            (FIRST_LOCAL.., _) => format!("local object {number:#06x}"),
            _ => format!("object {number:#06x}"),
        }
    }

    fn place(&mut self, object: Expr<'p>, offset: Expr<'p>) -> String {
        let (object, offset) = (self.object(object), self.evaluation.value(offset));
        if offset.is_zero() { object } else { format!("{object} + {}", offset.signed()) }
    }

    fn scalar(&mut self, name: &str, value: &Value<'p>, shape: &Shape) -> Shown {
        let scalar = Scalar { bits: self.evaluation.value(value.bits), poison: self.evaluation.value(value.poison) };
        let is_undef = value.open.is_some_and(|open| self.evaluation.value(open).is_ones());
        match *shape {
            _ if scalar.poison.is_true() => Shown::words(name, shape, "poison"),
            _ if is_undef => Shown::words(name, shape, "undef"),
            Shape::Scalar(ty) => Shown::scalar(name, ty, &scalar),
            Shape::Pointer { space, .. } => {
                let pointer = self.claim.sides.world.pointer(value.bits, space);
                Shown::words(name, shape, self.place(pointer.object, pointer.offset))
            }
            _ => unreachable!("a value is a list of scalars"),
        }
    }

    fn sample(&mut self, name: &str, sample: &Sample<'p>) -> Shown {
        let [first, second] = [0, 1].map(|index| self.scalar(name, &sample.values[index], &sample.shape));
        if first.value == second.value {
            return first;
        }
        Shown::words(name, &sample.shape, format!("{} or {}, as each use likes", first.value, second.value))
    }

    fn byte(&mut self, name: &str, byte: Byte<'p>, is_alive: Expr<'p>) -> Shown {
        if !self.evaluation.holds(is_alive) {
            return Shown::words(name, "i8", "a dead object");
        }
        let value = Value { open: Some(byte.undef), ..Value::new(byte.data, byte.poison) };
        self.scalar(name, &value, &Shape::Scalar(Type::I8))
    }

    fn event(&mut self, event: &Event<'p>) -> String {
        let arguments: Vec<String> = event.arguments.iter().map(|argument| self.sample("", argument).value).collect();
        let copied = event.bytes.iter().map(|byte| self.byte("", *byte, byte.poison.like(1)).value);
        let arguments = arguments.into_iter().chain(copied).collect::<Vec<_>>().join(", ");
        match event.action.callee {
            Some(callee) => format!("{}({arguments})", self.place(callee.object, callee.offset)),
            None => format!("{}({arguments})", event.action.name.split(" ccc").next().unwrap_or_default()),
        }
    }

    /// The event that a run has at this place.
    fn event_at(&mut self, run: &Run<'p>, index: Expr<'p>) -> Shown {
        let index = self.evaluation.value(index);
        let found =
            run.events.iter().find(|it| self.evaluation.holds(it.happens) && self.evaluation.value(it.index) == index);
        Shown::words(
            format!("event {}", index.low() + 1),
            "event",
            found.map_or("none".to_string(), |it| self.event(it)),
        )
    }

    fn ending(&mut self, run: &Run<'p>) -> Shown {
        let mut stops = run.queries.iter().filter(|it| self.evaluation.holds(it.happens & (it.hangs | it.unwinds)));
        let ending = match stops.next() {
            Some(query) => format!("a call on line {} that does not return", query.origin.line),
            None if self.evaluation.holds(run.exit.happens) => "a return".to_string(),
            None => "no return".to_string(),
        };
        Shown::words("the end", "event", ending)
    }

    /// The named values in the order of their running, the events, and the first undefined behaviour.
    fn trace(&mut self, run: &Run<'p>, text: &Source) -> Vec<Shown> {
        let (function, mut shown) = (run.function, Vec::new());
        let pointers: FxHashMap<_, _> = steps(function).pointers.iter().cloned().collect();
        for visit in &run.visits {
            if shown.len() > MAX_SHOWN || !self.evaluation.holds(visit.happens) {
                continue;
            }
            let nodes = function.nodes_of(visit.block);
            for (name, lanes) in function.names.iter().skip(function.parameters.len()) {
                for (lane, node) in lanes.iter().enumerate().filter(|(_, node)| nodes.contains(&node.index())) {
                    let shape = pointers.get(node).cloned().unwrap_or(Shape::Scalar(function.dag[*node].ty));
                    shown.push(self.scalar(
                        &lane_name(name, lane, lanes.len()),
                        &visit.values[node.index() - nodes.start],
                        &shape,
                    ));
                }
            }
        }
        for event in &run.events {
            if shown.len() < 2 * MAX_SHOWN && self.evaluation.holds(event.happens) {
                shown.push(Shown { ty: format!("line {}", event.origin.line), ..self.event_at(run, event.index) });
            }
        }
        let culprit: Option<&Origin> =
            run.undefined.iter().find(|(it, _)| self.evaluation.holds(*it)).map(|(_, origin)| origin);
        shown.extend(
            culprit.map(|it| Shown::words(text.excerpt(it.span), format!("line {}", it.line), "undefined behaviour")),
        );
        shown
    }

    fn difference(&mut self, subject: &Subject) -> Option<(Difference, [Shown; 2])> {
        let sides = &self.claim.sides;
        let (runs, shape) = ([sides.source, sides.target], &sides.source.function.result.shape);
        Some(match *subject {
            Subject::Behaviour => (
                Difference::UndefinedBehaviour,
                ["defined", "undefined"].map(|word| Shown::words("behaviour", shape, word)),
            ),
            Subject::TargetEvent(position) => {
                (Difference::Event, runs.map(|it| self.event_at(it, runs[1].events[position].index)))
            }
            Subject::SourceEvent(position) => {
                (Difference::Event, runs.map(|it| self.event_at(it, runs[0].events[position].index)))
            }
            Subject::Ending => (Difference::Event, runs.map(|run| self.ending(run))),
            Subject::Result(lane) => {
                let is_poison = self.evaluation.holds(runs[1].exit.results[lane].values[0].poison);
                let name = lane_name("result", lane, shape.count() as usize);
                let shown = runs.map(|run| self.sample(&name, &run.exit.results[lane]));
                (if is_poison { Difference::Poison } else { Difference::Value }, shown)
            }
            Subject::Memory(versions, event) => {
                let when = event.map(|it| format!(", on line {}", runs[1].events[it].origin.line)).unwrap_or_default();
                let name = format!("the byte at {}{when}", self.place(sides.object, sides.offset));
                let bytes = sides.probed(versions, event.is_none());
                let byte = |side: usize| {
                    self.byte(&name, bytes[side], runs[side].memory.is_alive(versions[side], sides.object))
                };
                (Difference::Memory, [0, 1].map(byte))
            }
            Subject::Footprint => {
                let name = format!("the byte at {}", self.place(sides.object, sides.offset));
                (Difference::Footprint, ["no write", "a write"].map(|deed| Shown::words(&name, "memory", deed)))
            }
            Subject::Unsettled(_) => return None,
        })
    }
}

/// Whether a call of an unknown function means nothing: it is a hash, or asks of an object outside what is none.
fn is_idle(name: &str, args: &[Bits]) -> bool {
    let is_of_outside = name.ends_with(" object") && !name.contains("room") || name.ends_with("on entry at");
    let is_none = |object: &Bits| object.low() < FIRST_SYMBOL || object.low() >= FIRST_LOCAL && !name.contains("entry");
    name.starts_with("memory after") || is_of_outside && args.first().is_some_and(is_none)
}

/// The run on which a demand about `subject` fails.
pub fn describe<'p>(
    claim: &Claim<'_, 'p>,
    arguments: &[Argument<'p>],
    texts: [&Source; 2],
    subject: &Subject,
    evaluation: &mut Evaluation<'_, 'p>,
) -> Option<Counterexample> {
    let (mut writer, mut inputs) = (Writer { claim, evaluation }, Vec::new());
    let (differs, [expected, actual]) = writer.difference(subject)?;
    for (parameter, argument) in claim.sides.source.function.parameters.iter().zip(arguments) {
        for (lane, (value, shape)) in argument.values.iter().zip(scalars(&parameter.shape)).enumerate() {
            inputs.push(writer.scalar(&lane_name(&parameter.name, lane, argument.values.len()), value, &shape));
        }
    }
    let (source, target) = (writer.trace(claim.sides.source, texts[0]), writer.trace(claim.sides.target, texts[1]));
    let mut world = evaluation.model.world.clone();
    world.calls.retain(|(function, args), result| !result.is_zero() && !is_idle(&function.name, args));
    inputs.extend(show_initial_memory(&world).into_iter().take(MAX_SHOWN));
    Some(Counterexample { source, target, ..Counterexample::new(differs, inputs, [expected, actual]) })
}
