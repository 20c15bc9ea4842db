//! A random well-typed function, compiled and emulated, agrees with the interpreter.

use crate::Choices;
use crate::agreement::emulation_agrees;
use std::sync::{Arc, LazyLock};
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::facts::Facts;
use truelow_core::function::{Block, Extension, Function, Slot, Terminator};
use truelow_core::ir::Shape;
use truelow_core::operation::{Flags, Operation, Scalar, Value};
use truelow_core::term::Concrete;
use truelow_core::types::{Space, Type};
use truelow_lowerings::internal::Graph;
use truelow_lowerings::{CompileError, Compiler, Target};
use truelow_semantics::interpreter::interpret;

const TYPES: [Type; 8] = [Type::I32, Type::I64, Type::F32, Type::F64, Type::I1, Type::I8, Type::I16, Type::Int(24)];
const MEMORY: Type = Type::Memory(Space::Private);

/// One operation at each of its types.
type Overloads = Vec<Arc<Operation>>;

/// Each target's compiler, with the operations that it has rules for, grouped by name.
static TARGETS: LazyLock<Vec<(Compiler, Vec<Overloads>)>> = LazyLock::new(|| {
    let (definitions, types) = (truelow_semantics::definitions(), [&TYPES[..], &[MEMORY]].concat());
    let with_operations = |target| {
        let compiler = Compiler::new(target);
        let instances =
            definitions.signatures().into_iter().flat_map(|signature| signature.instances_over(definitions, &types));
        let known = instances.map(|ops| ops.into_iter().filter(|op| compiler.matcher().knows(op)).collect::<Vec<_>>());
        let groups = known.filter(|ops| !ops.is_empty()).collect();
        (compiler, groups)
    };
    Target::all().into_iter().map(with_operations).collect()
});

struct Generator<'a> {
    choices: Choices<'a>,
    values: Values,
    dag: Dag,
    parameters: Vec<Slot>,
    memory: NodeId,
}

impl Generator<'_> {
    fn operand(&mut self, ty: Type) -> NodeId {
        let existing: Vec<NodeId> =
            self.dag.iter().rev().filter(|(_, node)| node.ty == ty).map(|(id, _)| id).take(6).collect();
        match self.choices.below(8) {
            _ if ty == MEMORY => self.memory,
            0..=4 if !existing.is_empty() => self.choices.pick(&existing),
            0..=5 if self.parameters.len() < 12 => {
                let extension = self.choices.pick(&[Extension::None, Extension::Zero, Extension::Sign]);
                self.parameters.push(Slot { extension, ..Slot::plain(Shape::Scalar(ty)) });
                self.dag.add(Node { kind: NodeKind::Argument(self.parameters.len() - 1), ty })
            }
            _ => {
                let bits = if let Type::Float(format) = ty {
                    self.values.float(format)
                } else {
                    self.values.integer(ty.width(), &[])
                };
                self.dag.add(Node::constant(ty, bits))
            }
        }
    }

    fn operation(&mut self, op: &Arc<Operation>) -> NodeId {
        let mut args: Vec<NodeId> = op.parameters.iter().map(|parameter| self.operand(parameter.ty)).collect();
        if op.memory.is_some() {
            // A few aligned addresses, so that accesses overlap and are defined.
            let (align, last) = (1 << self.choices.below(3), args.len() - 1);
            args[1] = self.dag.add(Node::constant(Type::I32, Bits::new(32, align * self.choices.below(8) as u128)));
            args[last] = self.dag.add(Node::constant(Type::I32, Bits::new(32, align)));
        }
        let flags = op
            .flags
            .each()
            .filter(|_| self.choices.below(16) == 1)
            .fold(Flags::NONE, |flags, (flag, _)| flags.with(flag));
        let node = self.dag.add(Node::op(op, flags, &args));
        if op.result() == MEMORY {
            self.memory = node;
        }
        node
    }
}

fn function(mut choices: Choices<'_>, target: &Target, operations: &[Overloads]) -> Function {
    let (mut dag, mode) = (Dag::default(), choices.pick(&target.modes()));
    let memory = dag.add(Node { kind: NodeKind::EntryMemory, ty: MEMORY });
    let mut generator =
        Generator { values: Values::new(choices.seed(), Vec::new()), choices, dag, parameters: Vec::new(), memory };
    let mut results = Vec::new();
    for _ in 0..=generator.choices.below(12) {
        let group = &operations[generator.choices.below(operations.len())];
        let op = generator.choices.pick(group);
        results.extend(Some(generator.operation(&op)).filter(|_| op.result() != MEMORY));
    }
    let Generator { dag, parameters, memory, .. } = generator;
    let result = Slot::plain(Shape::Struct {
        fields: results.iter().map(|node| Shape::Scalar(dag[*node].ty)).collect(),
        packed: false,
    });
    let block = Block {
        end: dag.count(),
        memories: vec![(Space::Private, memory)],
        terminator: Terminator::Return(results),
        origin: Default::default(),
    };
    Function { mode, ..Function::new("f", parameters, result, dag, vec![block]) }
}

/// Each node is poison, or has the bits that its facts claim.
fn check_facts(function: &Function, seed: u64) {
    let mut values = Values::new(seed, Vec::new());
    let mut graph =
        Graph::new(function.mode, function.argument_types().iter().map(|ty| Facts::unknown(ty.width())).collect());
    graph.dag = function.dag.clone();
    let argument = |bits| Scalar { bits, poison: Bits::from_bool(values.random.u8(..8) == 0) };
    let arguments: Vec<_> = crate::agreement::draw_arguments(function, &mut Values::new(seed, Vec::new()))
        .into_iter()
        .map(argument)
        .collect();
    let run = interpret(function, &mut Concrete::default(), &arguments);
    for (id, node) in function.dag.iter() {
        if let (Value::Scalar(Scalar { bits, poison }), facts) = (&run.values[id.index()], graph.facts(id)) {
            assert!(
                if poison.is_true() { !facts.never_poison } else { facts.known.admits(bits) },
                "{facts:?} of {node:?} = {bits}"
            );
        }
    }
}

pub fn compiled_code_agrees(data: &[u8]) -> bool {
    let mut choices = Choices::new(data);
    let (seed, (compiler, operations)) = (choices.seed(), &TARGETS[choices.below(TARGETS.len())]);
    let function = function(choices, compiler.target(), operations);
    check_facts(&function, seed);
    match compiler.compile_function(&function) {
        Ok(assembly) => {
            emulation_agrees(compiler, &function, &assembly, seed, 8)
                .unwrap_or_else(|fault| panic!("{fault}\n{assembly}"))
                > 0
        }
        Err(CompileError::Gap { .. }) => false,
        Err(error) => panic!("{error}"),
    }
}
