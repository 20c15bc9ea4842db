//! Functions in the shape of a rule's pattern, on operands that meet its guard. Chance alone rarely builds these.

use crate::Choices;
use crate::coverage::COMPILERS;
use crate::functions::{Generator, spaces};
use truelow::rules::witness::{Witness, drawn};
use truelow_core::bits::Bits;
use truelow_core::dag::{Node, NodeId};
use truelow_core::facts::Facts;
use truelow_core::function::{Function, Origin, Parameter};
use truelow_core::ir::Shape;
use truelow_core::operation::Flags;
use truelow_core::rule::{Condition, Instance, RuleNodeKind};
use truelow_core::source::Span;
use truelow_core::types::{Space, Type};
use truelow_lowerings::Compiler;
use truelow_lowerings::internal::RuleBook;

struct Copier<'a> {
    generator: Generator<'a>,
    constant_loads: Vec<NodeId>,
}

impl Copier<'_> {
    fn op(&mut self, name: &str, flags: Flags, args: &[NodeId], result: Type) -> Option<NodeId> {
        let types: Vec<Type> = args.iter().map(|arg| self.generator.dag[*arg].ty).collect();
        let op = truelow_semantics::definitions().operation(name, &types, Some(result))?;
        Some(self.generator.dag.add(Node::op(&op, flags, args)))
    }

    fn number(&mut self, width: u32, value: u128) -> NodeId {
        self.generator.dag.add(Node::constant(Type::Int(width), Bits::new(width, value)))
    }

    fn cast(&mut self, value: NodeId, ty: Type) -> Option<NodeId> {
        if self.generator.dag[value].ty == ty { Some(value) } else { self.op("bitcast", Flags::NONE, &[value], ty) }
    }

    /// `value`, changed so that the selector can see these facts.
    fn shaped(&mut self, value: NodeId, Facts { known, .. }: Facts) -> Option<NodeId> {
        let (ty, width) = (self.generator.dag[value].ty, known.width);
        let steps = match known.zeros | known.ones {
            0 if known.sign_bits <= 1 => return Some(value),
            0 => vec![("ashr", u128::from(known.sign_bits) - 1)],
            _ => vec![("and", !known.zeros), ("or", known.ones)],
        };
        let mut value = self.cast(value, Type::Int(width))?;
        for (name, number) in steps {
            let number = self.number(width, number);
            value = self.op(name, Flags::NONE, &[value, number], Type::Int(width))?;
        }
        self.cast(value, ty)
    }

    fn leaf(&mut self, ty: Type, lanes: usize, facts: Facts, index: usize) -> Option<Vec<NodeId>> {
        let flat = Type::Memory(Space::Flat);
        let values = match ty {
            // A function reads constant memory as a part of global memory.
            Type::Memory(Space::Constant) => return self.leaf(Type::Memory(Space::Global), lanes, facts, index),
            Type::Memory(space) => {
                return spaces(self.generator.target).contains(&space).then(|| vec![*self.generator.memory(ty)]);
            }
            _ if ty.width() > 64 && self.generator.target.has("x86") => {
                let args =
                    [*self.generator.memory(flat), self.number(64, 0x1000 * index as u128 + 64), self.number(32, 1)];
                vec![self.op("load_lanes", Flags::NONE, &args, ty)?]
            }
            _ => {
                let values = self.generator.parameter(ty, lanes);
                self.generator.parameters.last_mut()?.noundef = facts.never_poison;
                values
            }
        };
        values.into_iter().map(|value| self.shaped(value, facts)).collect()
    }

    /// Node `index` of the pattern, on `args`.
    fn operation(&mut self, instance: &Instance, index: usize, args: &[NodeId]) -> Option<NodeId> {
        let RuleNodeKind::Op { op, flags, .. } = &instance.nodes[index].kind else { return None };
        // Rules make these addresses from plain ones.
        if let Some(space) = op.name.strip_prefix("nvptx.at_") {
            let sum = self.op("add", Flags::NONE, args, Type::I64)?;
            return self.op(&format!("nvptx.from_{space}"), Flags::NONE, &[sum], Type::I64).or(Some(sum));
        }
        if op.parameters.first().is_some_and(|memory| memory.ty == Type::Memory(Space::Constant)) {
            let load = self.op(&op.name, *flags, args, op.result())?;
            self.constant_loads.push(load);
            return Some(load);
        }
        (op.name != "barrier").then(|| self.generator.dag.add(Node::op(op, *flags, args)))
    }

    fn function(mut self, instance: &Instance, witness: &Witness<'_>, lanes: usize) -> Option<Function> {
        let conditions = || instance.guard.iter().chain(&instance.preferences);
        let (mut nodes, mut places): (Vec<Vec<NodeId>>, Vec<(usize, u16)>) = Default::default();
        for (index, node) in instance.pattern().iter().enumerate() {
            let mut constant = |bits: &Bits| vec![self.generator.dag.add(Node::constant(node.ty, bits.clone()))];
            nodes.push(match &node.kind {
                RuleNodeKind::Literal(bits) => constant(bits),
                RuleNodeKind::ConstantLeaf => constant(&witness.values[index]),
                RuleNodeKind::Op { args, .. } => {
                    let lane = |lane: usize| {
                        let args: Vec<_> = args.iter().map(|arg| nodes[*arg][lane % nodes[*arg].len()]).collect();
                        self.operation(instance, index, &args)
                    };
                    (0..lanes).map(lane).collect::<Option<_>>()?
                }
                _ => {
                    let is_uniform = conditions().any(|it| matches!(it, Condition::Uniform(node) if *node == index));
                    self.leaf(node.ty, if is_uniform { 1 } else { lanes }, witness.facts[index], index)?
                }
            });
            let made = &nodes[index];
            let place = |id: usize| (index, made.partition_point(|last| last.index() < id).min(lanes - 1) as u16);
            places.extend((places.len()..self.generator.dag.count()).map(place));
        }
        let Self { mut generator, constant_loads } = self;
        let (mut results, ty, target) = (nodes.pop()?, instance.nodes[instance.root].ty, generator.target);
        let is_kernel = match target.architecture() {
            "x86_64" => ty.width() > 64,
            _ => conditions().any(|it| matches!(it, Condition::Uniform(_))) || generator.choices.below(4) == 1,
        };
        if ty.is_memory() {
            *generator.memory(ty) = results.pop()?;
        } else if is_kernel {
            generator.store_results(&std::mem::take(&mut results));
        }
        let mut function = Function { constant_loads, ..generator.finish(results, is_kernel, witness.mode) };
        if lanes > 1 {
            let origin = |(index, _): &(usize, u16)| Origin { line: 1, span: Span::from(*index..*index) };
            function.result = Parameter::plain(Shape::Vector(lanes as u64, Shape::Scalar(ty).into()));
            function.origins = places.iter().map(origin).collect();
            function.vectors.lanes = places.iter().map(|(_, lane)| *lane).collect();
        }
        Some(function)
    }
}

/// A function and its compiler, unless no operands were found or no function can have them.
pub fn pattern_function(mut choices: Choices<'_>) -> Option<(&'static Compiler, Function)> {
    let rules = &RuleBook::built_in().rules;
    let rule = &rules[choices.below(rules.len())];
    let (instance, first) = (&rule.instances()[choices.below(rule.instances().len())], choices.below(COMPILERS.len()));
    let compiler = COMPILERS[first..].iter().chain(&COMPILERS[..first]).find(|it| it.target().admits(instance))?;
    // GCN passes no such value. It meets one only between two bitcasts.
    if compiler.target().has("gcn") && instance.pattern().iter().any(|node| matches!(node.ty, Type::Int(65..))) {
        return None;
    }
    let witness = drawn(instance, choices.pick(&compiler.target().modes()), choices.seed())?;
    let has_lanes = instance.pattern().iter().all(|node| matches!(node.ty.width(), 1 | 8 | 16 | 32 | 64));
    let lanes = if compiler.target().has("x86") && has_lanes { choices.pick(&[1, 4, 16, 1, 2, 8]) } else { 1 };
    let copier = Copier { generator: Generator::new(choices, compiler.target(), 0), constant_loads: Vec::new() };
    Some((compiler, copier.function(instance, &witness, lanes)?))
}
