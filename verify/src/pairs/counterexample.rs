//! Replays a model in the interpreter, and writes down every named value of both functions.

use super::claim::{Pair, Subject, demands};
use crate::prove::Model;
use crate::refinement::{show_footprints, show_initial_memory};
use crate::report::{Counterexample, Difference, Shown};
use truelow_core::bits::Bits;
use truelow_core::dag::NodeId;
use truelow_core::function::Function;
use truelow_core::operation::Scalar;
use truelow_core::source::Source;
use truelow_core::term::Term;
use truelow_core::types::Type;
use truelow_semantics::interpreter::{Culprit, Execution, Start, execute};

fn lane_name(name: &str, lane: usize, count: usize) -> String {
    if count == 1 { name.to_string() } else { format!("{name}[{lane}]") }
}

/// The values of the instructions that were reached, up to the first undefined behaviour.
fn trace(function: &Function, text: &Source, run: &Execution<Bits>) -> Vec<Shown> {
    let culprit = run.undefined.iter().find(|(_, undefined)| undefined.is_true()).map(|(culprit, _)| match culprit {
        Culprit::Node(node) => (node.index(), function.origins[node.index()]),
        Culprit::Terminator(block) => (function.blocks[*block].end, function.blocks[*block].origin),
    });
    let is_reached = |node: &NodeId| {
        let block = function.blocks.partition_point(|block| block.end <= node.index());
        run.reached[block].is_true() && culprit.is_none_or(|(end, _)| node.index() < end)
    };
    let mut shown = Vec::new();
    for (name, nodes) in
        function.names.iter().skip(function.parameters.len()).filter(|(_, nodes)| nodes.iter().all(is_reached))
    {
        let lane = |(lane, node): (usize, &NodeId)| {
            Shown::scalar(lane_name(name, lane, nodes.len()), function.dag[*node].ty, run.values[node.index()].scalar())
        };
        shown.extend(nodes.iter().enumerate().map(lane));
    }
    shown.extend(culprit.map(|(_, origin)| {
        Shown::words(text.excerpt(origin.span), format!("line {}", origin.line), "undefined behaviour")
    }));
    shown
}

/// The values of `terms` on a model, whose world gains the calls that they make.
pub fn evaluated(pair: &Pair<'_>, model: &mut Model, terms: &[Term]) -> Vec<Bits> {
    let mut world = std::mem::take(&mut model.world);
    let values = pair.terms.program(terms).run(&mut world, |_, id, width| model.variable(id, width));
    model.world = world;
    values.into_vec()
}

fn arguments(pair: &Pair<'_>, model: &mut Model) -> Vec<Scalar<Bits>> {
    let (bits, poison): (Vec<_>, Vec<_>) =
        pair.arguments.iter().map(|argument| (argument.bits, argument.poison)).unzip();
    let bits = evaluated(pair, model, &bits).into_iter();
    bits.zip(evaluated(pair, model, &poison)).map(|(bits, poison)| Scalar { bits, poison }).collect()
}

/// The interpreter's run of `function`, with the values that `choices` have in the model.
pub fn interpreted(
    pair: &Pair<'_>,
    model: &mut Model,
    function: &Function,
    choices: &[Term],
    has_poison_in_memory: bool,
) -> Execution<Bits> {
    let (arguments, mut choices) = (arguments(pair, model), evaluated(pair, model, choices).into_iter());
    execute(function, &mut model.world, &Start { arguments: &arguments, has_poison_in_memory }, |_, choice| {
        choices.next().unwrap_or(Bits::zero(choice.width))
    })
}

/// `None` unless the source is defined and one of the demands in `goal` fails. The source makes its first guesses;
/// that no other choices would do is for the caller to have shown. The target's values are left to the caller too.
pub fn compared(
    pair: &mut Pair<'_>,
    goal: Term,
    model: &mut Model,
    text: &Source,
    source: &Execution<Bits>,
    target: &Execution<Bits>,
) -> Option<Counterexample> {
    let (arguments, world) = (arguments(pair, model), &mut model.world);
    if source.is_undefined(world).is_true() {
        return None;
    }
    // A demand of another part may fail only for want of better choices.
    let symbolic = demands(&mut pair.terms, &pair.source, &pair.target);
    let in_part = pair.terms.reachable(&[goal]);
    let is_in_part = |demand: &Term| in_part.contains(demand) || pair.terms.as_const(*demand).is_some();
    let mut failing =
        demands(world, source, target).into_iter().zip(&symbolic).filter(|((_, holds), _)| holds.is_zero());
    let ((subject, _), _) = failing.find(|(_, (_, demand))| is_in_part(demand))?;

    let result_types = pair.function.result.shape.elements();
    let (differs, [expected, actual]) = match subject {
        Subject::Behaviour => (
            Difference::UndefinedBehaviour,
            ["defined", "undefined"].map(|word| Shown::words("behaviour", &pair.function.result.shape, word)),
        ),
        Subject::Result(lane) => {
            let differs = if target.results[lane].poison.is_true() { Difference::Poison } else { Difference::Value };
            let name = lane_name("result", lane, result_types.len());
            (differs, [source, target].map(|run| Shown::scalar(&name, result_types[lane], &run.results[lane])))
        }
        Subject::Byte(space, address) => {
            let byte = |run: &Execution<Bits>| {
                Shown::scalar(format!("the byte at {address}"), Type::I8, &run.memory(space).read_byte(world, &address))
            };
            (Difference::Memory, [source, target].map(byte))
        }
        Subject::Footprint(space, address) => {
            (Difference::Footprint, show_footprints(space, &address, [&source.accesses, &target.accesses]))
        }
    };
    let (mut inputs, mut given) = (Vec::new(), arguments.iter());
    for parameter in &pair.function.parameters {
        let types = parameter.shape.elements();
        let lanes = types.iter().zip(given.by_ref().take(types.len())).enumerate();
        inputs.extend(
            lanes.map(|(lane, (ty, value))| Shown::scalar(lane_name(&parameter.name, lane, types.len()), *ty, value)),
        );
    }
    inputs.extend(show_initial_memory(world));
    let source = trace(pair.function, text, source);
    Some(Counterexample { source, ..Counterexample::new(differs, inputs, [expected, actual]) })
}

/// The same for a target that is a function, whose choices are `choices`.
pub fn replay(
    pair: &mut Pair<'_>,
    goal: Term,
    model: &mut Model,
    texts: [&Source; 2],
    function: &Function,
    choices: &[Term],
) -> Option<Counterexample> {
    let source = interpreted(pair, model, pair.function, &pair.first_guesses(), true);
    let target = interpreted(pair, model, function, choices, true);
    let found = compared(pair, goal, model, texts[0], &source, &target)?;
    Some(Counterexample { target: trace(function, texts[1], &target), ..found })
}
