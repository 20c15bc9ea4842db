//! Random well-typed functions of one block, built as graphs.

use crate::Choices;
use crate::coverage::COMPILERS;
use std::sync::{Arc, LazyLock};
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::facts::Facts;
use truelow_core::function::{Area, Block, Convention, Extension, Function, Parameter, Terminator};
use truelow_core::ir::Shape;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{self, Flags, Operation};
use truelow_core::types::{FloatFormat, Space, Type};
use truelow_lowerings::internal::Graph;
use truelow_lowerings::{Compiler, Target};
use truelow_semantics::dialect::ptx_parameter;

const HALF: Type = Type::Float(FloatFormat::Half);
const BFLOAT: Type = Type::Float(FloatFormat::BFloat);
const TYPES: [Type; 10] =
    [Type::I32, Type::I64, Type::F32, Type::F64, Type::I1, Type::I8, Type::I16, Type::Int(24), HALF, BFLOAT];

/// The address spaces of a target. A kernel's results go to the first.
pub fn spaces(target: &Target) -> &'static [Space] {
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

/// For each of [`COMPILERS`], the operations that it has rules for, grouped by name.
static OPERATIONS: LazyLock<Vec<Vec<Overloads>>> = LazyLock::new(|| {
    let definitions = truelow_semantics::definitions();
    let operations = |compiler: &Compiler| {
        let memories = spaces(compiler.target()).iter().copied().map(Type::Memory);
        let types: Vec<Type> = TYPES.into_iter().chain(memories).collect();
        let instances =
            definitions.signatures().into_iter().flat_map(|signature| signature.instances_over(definitions, &types));
        let known = instances.map(|ops| {
            ops.into_iter().filter(|op| compiler.matcher().knows(op) && !is_internal(op)).collect::<Vec<_>>()
        });
        known.filter(|ops| !ops.is_empty()).collect()
    };
    COMPILERS.iter().map(operations).collect()
});

pub struct Generator<'a> {
    pub choices: Choices<'a>,
    pub target: &'a Target,
    values: Values,
    pub dag: Dag,
    pub parameters: Vec<Parameter>,
    /// How many of the latest values of its type an operand is chosen among.
    reach: usize,
    memories: Vec<(Space, NodeId)>,
}

impl<'a> Generator<'a> {
    pub fn new(mut choices: Choices<'a>, target: &'a Target, reach: usize) -> Self {
        let (mut dag, values) = (Dag::default(), Values::new(choices.seed(), Vec::new()));
        let entry = |space: &Space| (*space, dag.add(Node { kind: NodeKind::EntryMemory, ty: Type::Memory(*space) }));
        let memories = spaces(target).iter().map(entry).collect();
        Self { choices, target, values, dag, reach, parameters: Vec::new(), memories }
    }

    /// Adds a parameter, and gives its lanes.
    pub fn parameter(&mut self, ty: Type, lanes: usize) -> Vec<NodeId> {
        let extension = self.choices.pick(&[Extension::None, Extension::Zero, Extension::Sign]);
        let size = u64::from(ty.width().div_ceil(8).next_power_of_two());
        let in_memory = Some((Area { size, alignment: size }, vec![0]));
        let first: u64 = self.parameters.iter().map(|slot| slot.shape.count()).sum();
        self.parameters.push(match lanes {
            1 => Parameter { extension, in_memory, ..Parameter::plain(Shape::Scalar(ty)) },
            _ => Parameter::plain(Shape::Vector(lanes as u64, Shape::Scalar(ty).into())),
        });
        (first as usize..).take(lanes).map(|index| self.dag.add(Node { kind: NodeKind::Argument(index), ty })).collect()
    }

    pub fn finish(self, results: Vec<NodeId>, is_kernel: bool, mode: FloatMode) -> Function {
        let Self { dag, parameters, memories, target, .. } = self;
        let (slot, kernel): (fn(Shape) -> Parameter, _) =
            if target.has("nvptx") { (ptx_parameter, "ptx_kernel") } else { (Parameter::plain, "amdgpu_kernel") };
        let fields = results.iter().map(|node| Shape::Scalar(dag[*node].ty)).collect();
        let result = if results.is_empty() {
            Parameter::plain(Shape::Void)
        } else {
            slot(Shape::Struct { fields, packed: false })
        };
        let (terminator, (effects, origin)) = (Terminator::Return(results), Default::default());
        let block = Block { end: dag.count(), memories, effects, terminator, origin };
        let convention =
            if is_kernel && !target.has("x86") { Convention::kernel(kernel) } else { Convention::default() };
        Function { mode, convention, ..Function::new("f", parameters, result, dag, vec![block]) }
    }

    pub fn memory(&mut self, ty: Type) -> &mut NodeId {
        self.memories
            .iter_mut()
            .find(|(space, _)| Type::Memory(*space) == ty)
            .map(|(_, node)| node)
            .expect("one of the target's")
    }

    pub fn operand(&mut self, ty: Type) -> NodeId {
        let existing: Vec<NodeId> =
            self.dag.iter().rev().filter(|(_, node)| node.ty == ty).map(|(id, _)| id).take(self.reach).collect();
        match self.choices.below(8) {
            _ if ty.is_memory() => *self.memory(ty),
            0..=4 if !existing.is_empty() => self.choices.pick(&existing),
            0..=5 if self.parameters.len() < 12 => self.parameter(ty, 1)[0],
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
    pub fn store_results(&mut self, results: &[NodeId]) {
        let (definitions, space) = (truelow_semantics::definitions(), spaces(self.target)[0]);
        let memory = Type::Memory(space);
        for (index, value) in (0..).zip(results.iter().copied()) {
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
    let argument = |(index, parameter): (usize, &operation::Parameter)| {
        graph.dag.intern(Node { kind: NodeKind::Argument(index), ty: parameter.ty })
    };
    let args: Vec<NodeId> = op.parameters.iter().enumerate().map(argument).collect();
    let root = graph.dag.intern(Node::op(op, Flags::NONE, &args));
    let may_be_undefined = op.memory.is_some() || op.name.ends_with("div") || op.name.ends_with("rem");
    op.choices.is_empty() && !may_be_undefined && compiler.trace(graph, &[root], &mut |_| {}).is_ok()
}

fn function(mut choices: Choices<'_>, compiler: &Compiler, operations: &[Overloads]) -> Function {
    let target = compiler.target();
    let mode = choices.pick(&target.modes());
    // x86 returns few results in registers, so there most functions store theirs, as a kernel does.
    let is_kernel = (choices.below(4) == 1) != target.has("x86");
    // A long kernel whose operands come from far back has more live values than registers.
    let is_long = is_kernel && target.has("gcn") && choices.below(16) == 1;
    let (length, reach) = if is_long { (1500, 256) } else { (1 + choices.below(12), 6) };
    let mut random = fastrand::Rng::with_seed(choices.seed());
    let more: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(if is_long { 1 << 15 } else { 0 }).collect();
    let mut generator = Generator::new(if is_long { Choices::new(&more) } else { choices }, target, reach);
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
        generator.store_results(&std::mem::take(&mut results));
    }
    generator.finish(results, is_kernel, mode)
}

/// A function, and the compiler of the target that it is for.
pub fn random_function(mut choices: Choices<'_>) -> (&'static Compiler, Function) {
    let chosen = choices.below(COMPILERS.len());
    (&COMPILERS[chosen], function(choices, &COMPILERS[chosen], &OPERATIONS[chosen]))
}
