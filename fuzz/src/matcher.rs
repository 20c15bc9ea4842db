//! Computed facts hold on concrete runs, and the matcher finds what trying each rule in turn finds.

use crate::Choices;
use crate::agreement::draw_arguments;
use crate::compile::any_function;
use rustc_hash::FxHashMap;
use std::sync::{Arc, LazyLock};
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::facts::Facts;
use truelow_core::function::Function;
use truelow_core::operation::{Operation, Scalar, Value};
use truelow_core::rule::{Condition, Instance, Rule, RuleKind, RuleNodeKind};
use truelow_core::term::Concrete;
use truelow_lowerings::Compiler;
use truelow_lowerings::internal::{Graph, RuleBook};
use truelow_semantics::interpreter::interpret;

/// The graph's node for each node of a pattern, so far.
type Binding = Vec<Option<NodeId>>;

type Instances = Vec<(&'static Rule, &'static Instance)>;

static BY_ROOT: LazyLock<FxHashMap<Arc<Operation>, Instances>> = LazyLock::new(|| {
    let mut by_root: FxHashMap<_, Instances> = FxHashMap::default();
    for rule in &RuleBook::built_in().rules {
        rule.instances().iter().for_each(|it| by_root.entry(it.root_operation().clone()).or_default().push((rule, it)));
    }
    by_root
});

/// Every way to extend `binding` so that node `index` of the pattern is `node`.
fn bindings(instance: &Instance, graph: &Graph, index: usize, node: NodeId, mut binding: Binding) -> Vec<Binding> {
    if let Some(earlier) = binding[index].replace(node) {
        return if earlier == node { vec![binding] } else { Vec::new() };
    }
    match (&instance.nodes[index].kind, &graph.dag[node].kind) {
        (RuleNodeKind::Leaf, _) | (RuleNodeKind::ConstantLeaf, NodeKind::Constant(_)) => vec![binding],
        (RuleNodeKind::Literal(wanted), NodeKind::Constant(found)) if wanted == found => vec![binding],
        (RuleNodeKind::Op { op, flags: needed, args: parts }, NodeKind::Op { op: found, flags, args })
            if op == found && flags.contains(*needed) =>
        {
            let in_order = |first: usize| {
                let mut args = args.to_vec();
                args.iter_mut()
                    .take(2)
                    .zip(graph.dag[node].args().iter().take(2).cycle().skip(first))
                    .for_each(|(a, b)| *a = *b);
                parts.iter().zip(args).fold(vec![binding.clone()], |ways, (part, arg)| {
                    ways.into_iter().flat_map(|way| bindings(instance, graph, *part, arg, way)).collect()
                })
            };
            (0..=usize::from(op.commutes)).flat_map(in_order).collect()
        }
        _ => Vec::new(),
    }
}

/// The bindings under which the instance's conditions are met.
fn matches(instance: &Instance, graph: &mut Graph, root: NodeId) -> Vec<Vec<NodeId>> {
    let has_no_uniforms = graph.uniform_arguments.is_empty() && graph.argument_lanes.is_empty();
    if has_no_uniforms && matches!(instance.guard.first(), Some(Condition::Uniform(_))) {
        return Vec::new();
    }
    let ways = bindings(instance, graph, instance.root, root, vec![None; instance.root + 1]);
    let is_met = |bound: &Vec<NodeId>| {
        let (mode, standings): (_, Vec<_>) = (graph.mode, bound.iter().map(|node| graph.standing(*node)).collect());
        let mut conditions = instance.guard.iter().chain(&instance.preferences);
        conditions.all(|condition| condition.is_met(mode, |at| graph.facts(bound[at]), |at| standings[at]))
    };
    ways.into_iter().map(|way| way.into_iter().flatten().collect()).filter(is_met).collect()
}

/// Gives how many of the tables had a rule for `root`.
fn check_matches(compiler: &Compiler, graph: &mut Graph, root: NodeId) -> usize {
    let Some(instances) = graph.dag[root].operation().and_then(|op| BY_ROOT.get(op)) else { return 0 };
    let (target, side) = (compiler.target(), &compiler.target().sides()[usize::from(graph.is_packed(root))]);
    let tables = [RuleKind::Combine, RuleKind::Expand, RuleKind::Select].map(|kind| (kind, false));
    let has_match = |&(kind, is_modifier): &(RuleKind, bool)| {
        let of_table = instances.iter().filter(|(rule, it)| rule.kind == kind && it.is_modifier() == is_modifier);
        let mut fitting = of_table.filter(|(_, it)| it.applies(|feature| side.has(feature)));
        let wanted = fitting.find_map(|(rule, it)| {
            Some((&rule.name, &it.label, matches(it, graph, root)))
                .filter(|found| !found.2.is_empty() && target.admits(it))
        });
        let matcher = compiler.matcher();
        let found = if is_modifier { matcher.find_modifier(graph, root) } else { matcher.find(kind, graph, root) };
        let named = found.as_ref().map(|it| (&it.firing.rule.name, &it.firing.instance().label));
        assert_eq!(named, wanted.as_ref().map(|(name, label, _)| (*name, *label)), "on {target}");
        found.zip(wanted).inspect(|(found, (.., ways))| assert!(ways.contains(&found.bound.to_vec()))).is_some()
    };
    tables.into_iter().chain([(RuleKind::Select, true)]).filter(has_match).count()
}

/// Each node is poison, or has the bits that its facts claim.
fn check_facts(function: &Function, graph: &mut Graph, values: &mut Values) {
    let arguments = draw_arguments(function, values).into_iter();
    let arguments = arguments.map(|bits| Scalar { bits, poison: Bits::from_bool(values.random.u8(..8) == 0) });
    let run = interpret(function, &mut Concrete::default(), &arguments.collect::<Vec<_>>());
    for (id, node) in function.dag.iter() {
        if let (Value::Scalar(Scalar { bits, poison }), facts) = (&run.values[id.index()], graph.facts(id)) {
            let holds = if poison.is_true() { !facts.never_poison } else { facts.known.admits(bits) };
            assert!(holds, "{facts:?} of {} = {bits}", truelow::dot::label(node));
        }
    }
}

pub fn facts_hold_and_matches_are_first(data: &[u8]) -> bool {
    let mut choices = Choices::new(data);
    let mut values = Values::new(choices.seed(), Vec::new());
    let Some((compiler, function, _)) = any_function(choices) else { return false };
    let types = function.argument_types();
    let mut graph = Graph::new(function.mode, types.iter().map(|ty| Facts::unknown(ty.width())).collect());
    graph.dag = function.dag.clone();
    graph.uses = graph.dag.iter().map(|_| values.random.u32(1..=2)).collect();
    if compiler.target().has("x86") {
        graph.argument_lanes = types.iter().map(|_| values.random.usize(1..=2)).collect();
    } else {
        graph.uniform_arguments = (0..types.len()).filter(|_| values.random.bool()).collect();
    }
    check_facts(&function, &mut graph, &mut values);
    function.dag.iter().take(200).map(|(id, _)| check_matches(compiler, &mut graph, id)).sum::<usize>() > 0
}
