//! Replays a model of a failed proof in the interpreter, and writes down every value of both sides.

use super::claims::Symbolic;
use super::comparison::{Comparison, Unknown, compare};
use crate::prove::Model;
use crate::refinement::{show_footprints, show_initial_memory};
use crate::report::{Counterexample, Difference, Shown};
use truelow_core::bits::Bits;
use truelow_core::mode::FloatMode;
use truelow_core::operation::Value;
use truelow_core::rule::{Instance, Rule, RuleNodeKind};
use truelow_core::term::Concrete;
use truelow_core::types::Type;

/// `None` unless the model meets the guard, leaves the source defined, and shows a fault.
pub fn replay(
    rule: &Rule,
    instance: &Instance,
    mode: FloatMode,
    symbolic: &Symbolic,
    model: &mut Model,
) -> Option<Counterexample> {
    let mut world = model.world.clone();
    let value = |unknown, width| symbolic.variable(unknown).map_or(Bits::zero(width), |id| model.variable(id, width));
    let run = compare(instance, mode, &mut world, |_, unknown, width| value(unknown, width));
    if !run.hypotheses(&mut world, instance, mode).iter().all(Bits::is_true) {
        return None;
    }
    let (differs, [expected, actual]) = difference(instance, &run, &mut world)?;

    let (mut inputs, mut source, mut target) = (Vec::new(), Vec::new(), Vec::new());
    for (index, node) in instance.nodes.iter().enumerate() {
        let excerpt = rule.source.excerpt(node.span);
        let mut name = node.name.clone().unwrap_or(excerpt.clone());
        let (side, ty) = match &node.kind {
            RuleNodeKind::Literal(_) => continue,
            RuleNodeKind::Leaf | RuleNodeKind::ConstantLeaf => (&mut inputs, node.ty),
            RuleNodeKind::Op { op, .. } => {
                name = node.name.as_ref().map_or(excerpt.clone(), |name| format!("{name} = {excerpt}"));
                for (flag, text) in op.flags.each().filter(|_| index < instance.root) {
                    name.extend(value(Unknown::Flag(index, flag), 1).is_true().then(|| format!(" with {text}")));
                }
                let is_half_register = op.is_instruction() && op.result().width() == 16;
                (
                    if index <= instance.root { &mut source } else { &mut target },
                    if is_half_register { node.ty } else { op.result() },
                )
            }
            RuleNodeKind::Register(_) => {
                name = format!("the register of {name}");
                (&mut target, node.ty)
            }
            _ => (&mut target, node.ty),
        };
        side.extend(match &run.values[index][0] {
            _ if run.undefined[index].is_true() => Some(Shown::words(name, ty, "undefined behaviour")),
            Value::Scalar(scalar) => Some(Shown::scalar(name, ty, scalar)),
            Value::Memory(memory) => node.operation().map(|_| {
                let byte = |(_, address)| {
                    format!(
                        "[{address}] = {}",
                        Shown::scalar("", Type::I8, &memory.read_byte(&mut world, address)).reading()
                    )
                };
                Shown::words(name, ty, memory.written().map(byte).collect::<Vec<_>>().join(", "))
            }),
        });
    }
    inputs.extend(show_initial_memory(&world));
    model.world = world;
    let context = [
        Some(instance.label.clone()).filter(|label| !label.is_empty()),
        (mode != FloatMode::IEEE).then(|| mode.to_string()),
    ];
    let context = context.into_iter().flatten().collect();
    Some(Counterexample { context, source, target, ..Counterexample::new(differs, inputs, [expected, actual]) })
}

fn difference(instance: &Instance, run: &Comparison<Bits>, world: &mut Concrete) -> Option<(Difference, [Shown; 2])> {
    let ty = instance.nodes[instance.root].ty;
    if run.target_is_defined(world, instance).is_zero() {
        return Some((
            Difference::UndefinedBehaviour,
            ["defined", "undefined"].map(|word| Shown::words("behaviour", ty, word)),
        ));
    }
    if run.result_is_allowed(world).is_zero() {
        let [expected, actual] = [&run.allowed[0], &run.result].map(|value| run.observed(world, value));
        let (differs, name, ty) = match run.probes.iter().find(|(space, _)| Type::Memory(*space) == ty) {
            Some((_, probe)) => (Difference::Memory, format!("the byte at {probe}"), Type::I8),
            None => {
                (if actual.poison.is_true() { Difference::Poison } else { Difference::Value }, "result".to_string(), ty)
            }
        };
        return Some((differs, [expected, actual].map(|scalar| Shown::scalar(&name, ty, &scalar))));
    }
    let (space, probe) = run.probes.iter().find(|probe| run.footprint_is_kept(world, probe).is_zero())?;
    Some((Difference::Footprint, show_footprints(*space, probe, [&run.source_accesses, &run.target_accesses])))
}
