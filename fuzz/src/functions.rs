//! A random well-typed function, compiled and emulated, agrees with the interpreter.

use crate::Choices;
use crate::agreement::emulation_agrees;
use std::sync::{Arc, LazyLock};
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::facts::Facts;
use truelow_core::function::{Area, Block, Extension, Function, Slot, Terminator};
use truelow_core::ir::{Shape, nvptx_slot};
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Flags, Operation, Parameter, Scalar, Value};
use truelow_core::term::Concrete;
use truelow_core::types::{FloatFormat, Space, Type};
use truelow_lowerings::internal::Graph;
use truelow_lowerings::{CompileError, Compiler, Target};
use truelow_semantics::interpreter::interpret;
use truelow_semantics::x86::convention::frame;

const HALF: Type = Type::Float(FloatFormat::Half);
const BFLOAT: Type = Type::Float(FloatFormat::BFloat);
const TYPES: [Type; 10] =
    [Type::I32, Type::I64, Type::F32, Type::F64, Type::I1, Type::I8, Type::I16, Type::Int(24), HALF, BFLOAT];

/// The address spaces of a target. A kernel's results go to the first.
fn spaces(target: &Target) -> &'static [Space] {
    match target.architecture() {
        "r600" => &[Space::Global32, Space::Private],
        "amdgcn" => &[Space::Global, Space::Private, Space::Local],
        _ => &[Space::Flat],
    }
}

/// The interpreter's memory is a list of writes, so many stores make it slow.
const MOST_STORES: usize = 48;

/// What no function of one thread starts with: a barrier, and the addresses that NVPTX's rules make.
fn is_internal(op: &Operation) -> bool {
    op.name == "barrier" || op.name.starts_with("nvptx.")
}

/// One operation at each of its types.
type Overloads = Vec<Arc<Operation>>;

/// Each target's compiler, with the operations that it has rules for, grouped by name.
static TARGETS: LazyLock<Vec<(Compiler, Vec<Overloads>)>> = LazyLock::new(|| {
    let definitions = truelow_semantics::definitions();
    let with_operations = |target: Target| {
        let types: Vec<Type> = TYPES.into_iter().chain(spaces(&target).iter().copied().map(Type::Memory)).collect();

        let compiler = Compiler::new(target);
        let instances =
            definitions.signatures().into_iter().flat_map(|signature| signature.instances_over(definitions, &types));
        let known = instances.map(|ops| {
            ops.into_iter().filter(|op| compiler.matcher().knows(op) && !is_internal(op)).collect::<Vec<_>>()
        });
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
    /// How many of the latest values of its type an operand is chosen among.
    reach: usize,
    memories: Vec<(Space, NodeId)>,
}

impl Generator<'_> {
    fn memory(&mut self, ty: Type) -> &mut NodeId {
        self.memories
            .iter_mut()
            .find(|(space, _)| Type::Memory(*space) == ty)
            .map(|(_, node)| node)
            .expect("one of the target's")
    }

    fn operand(&mut self, ty: Type) -> NodeId {
        let existing: Vec<NodeId> =
            self.dag.iter().rev().filter(|(_, node)| node.ty == ty).map(|(id, _)| id).take(self.reach).collect();
        match self.choices.below(8) {
            _ if ty.is_memory() => *self.memory(ty),
            0..=4 if !existing.is_empty() => self.choices.pick(&existing),
            0..=5 if self.parameters.len() < 12 => {
                let extension = self.choices.pick(&[Extension::None, Extension::Zero, Extension::Sign]);
                let size = u64::from(ty.width().div_ceil(8).next_power_of_two());
                let in_memory = Some((Area { size, alignment: size }, vec![0]));
                self.parameters.push(Slot { extension, in_memory, ..Slot::plain(Shape::Scalar(ty)) });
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

    /// A kernel has no result, so its values go to memory, eight bytes apart.
    fn store_results(&mut self, results: Vec<NodeId>, space: Space) {
        let (definitions, memory) = (truelow_semantics::definitions(), Type::Memory(space));
        for (index, value) in (0..).zip(results) {
            let numbers = [(space.address_bits(), 64 + 8 * index), (32, 8)];
            let [address, align] =
                numbers.map(|(width, number)| self.dag.add(Node::constant(Type::Int(width), Bits::new(width, number))));
            let args = [*self.memory(memory), address, value, align];
            if let Some(store) = definitions.operation("store", &args.map(|arg| self.dag[arg].ty), None) {
                *self.memory(memory) = self.dag.add(Node::op(&store, Flags::NONE, &args));
            }
        }
    }

    fn operation(&mut self, op: &Arc<Operation>) -> NodeId {
        let mut args: Vec<NodeId> = op.parameters.iter().map(|parameter| self.operand(parameter.ty)).collect();
        if op.memory.is_some() {
            // A few aligned addresses, so that accesses overlap and are defined.
            let (align, last) = (1 << self.choices.below(3), args.len() - 1);
            let address = op.parameters[1].ty;
            args[1] = self
                .dag
                .add(Node::constant(address, Bits::new(address.width(), align * self.choices.below(8) as u128)));
            args[last] = self.dag.add(Node::constant(Type::I32, Bits::new(32, align)));
        }
        let flags = op
            .flags
            .each()
            .filter(|_| self.choices.below(16) == 1)
            .fold(Flags::NONE, |flags, (flag, _)| flags.with(flag));
        let node = self.dag.add(Node::op(op, flags, &args));
        if op.result().is_memory() {
            *self.memory(op.result()) = node;
        }
        node
    }
}

/// Whether `op` compiles on any operands, and has one defined result for each.
fn is_plain(compiler: &Compiler, op: &Arc<Operation>, mode: FloatMode) -> bool {
    let mut graph =
        Graph::new(mode, op.parameters.iter().map(|parameter| Facts::unknown(parameter.ty.width())).collect());
    let argument = |(index, parameter): (usize, &Parameter)| {
        graph.dag.intern(Node { kind: NodeKind::Argument(index), ty: parameter.ty })
    };
    let args: Vec<NodeId> = op.parameters.iter().enumerate().map(argument).collect();
    let root = graph.dag.intern(Node::op(op, Flags::NONE, &args));
    let may_be_undefined = op.memory.is_some() || op.name.ends_with("div") || op.name.ends_with("rem");
    op.choices.is_empty() && !may_be_undefined && compiler.trace(graph, &[root], &mut |_| {}).is_ok()
}

fn function(mut choices: Choices<'_>, compiler: &Compiler, operations: &[Overloads]) -> Function {
    let target = compiler.target();
    let (mut dag, mode) = (Dag::default(), choices.pick(&target.modes()));
    let memories = spaces(target)
        .iter()
        .map(|space| (*space, dag.add(Node { kind: NodeKind::EntryMemory, ty: Type::Memory(*space) })))
        .collect();
    // x86 returns few results in registers, so there most functions store theirs, as a kernel does.
    let is_kernel = (choices.below(4) == 1) != target.has("x86");
    // A long kernel whose operands come from far back has more live values than registers.
    let is_long = is_kernel && target.has("gcn") && choices.below(16) == 1;
    let (length, reach) = if is_long { (1500, 256) } else { (1 + choices.below(12), 6) };
    let mut random = fastrand::Rng::with_seed(choices.seed());
    let more: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(if is_long { 1 << 15 } else { 0 }).collect();
    let mut choices = if is_long { Choices::new(&more) } else { choices };
    let mut generator = Generator {
        values: Values::new(choices.seed(), Vec::new()),
        choices,
        dag,
        reach,
        parameters: Vec::new(),
        memories,
    };
    let mut results = Vec::new();
    for _ in 0..length {
        let group = &operations[generator.choices.below(operations.len())];
        let op = generator.choices.pick(group);
        if is_long && !is_plain(compiler, &op, mode) {
            continue;
        }
        results.extend(Some(generator.operation(&op)).filter(|_| !op.result().is_memory()));
    }
    if is_kernel {
        results.drain(..results.len().saturating_sub(MOST_STORES));
        random.shuffle(&mut results);
        generator.store_results(std::mem::take(&mut results), spaces(target)[0]);
    }
    let Generator { dag, parameters, memories, .. } = generator;
    let (slot, kernel): (fn(Shape) -> Slot, _) =
        if target.has("nvptx") { (nvptx_slot, "ptx_kernel") } else { (Slot::plain, "amdgpu_kernel") };
    let result = slot(Shape::Struct {
        fields: results.iter().map(|node| Shape::Scalar(dag[*node].ty)).collect(),
        packed: false,
    });
    let block = Block {
        end: dag.count(),
        memories,
        effects: Vec::new(),
        terminator: Terminator::Return(results),
        origin: Default::default(),
    };
    let (result, convention) = if is_kernel {
        (Slot::plain(Shape::Void), (!target.has("x86")).then(|| kernel.to_string()))
    } else {
        (result, None)
    };
    Function { mode, convention, ..Function::new("f", parameters, result, dag, vec![block]) }
}

/// A function, and the compiler of the target that it is for.
pub fn random_function(mut choices: Choices<'_>) -> (&'static Compiler, Function) {
    let (compiler, operations) = &TARGETS[choices.below(TARGETS.len())];
    (compiler, function(choices, compiler, operations))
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
    let seed = choices.seed();
    let (compiler, function) = random_function(choices);
    check_facts(&function, seed);
    match compiler.compile_function(&function) {
        Ok(assembly) => {
            emulation_agrees(compiler, &function, &assembly, seed, 8)
                .unwrap_or_else(|fault| panic!("{fault}\n{assembly}"))
                > 0
        }
        Err(CompileError::Gap { .. }) => false,
        Err(_) if compiler.target().has("x86") && frame(&function, compiler.target()).is_err() => false,
        Err(error) => panic!("{error}"),
    }
}
