//! Runs a function on any [`Domain`]: on constants this is the interpreter, on terms the prover's encoder.
//!
//! Every block is evaluated, under the condition that control reaches it; only a reached operation can be
//! undefined or touch memory.

use smallvec::SmallVec;
use truelow_core::bits::Bits;
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::function::{Function, Terminator};
use truelow_core::memory::{Access, Memory};
use truelow_core::operation::{Invocation, Scalar, Value};
use truelow_core::term::{Concrete, Domain};
use truelow_core::types::{Space, Type};

/// What made an execution undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Culprit {
    Node(NodeId),
    /// A branch on poison, or `unreachable`, at the end of this block.
    Terminator(usize),
}

/// A value that an operation leaves open.
pub struct Choice<'a, V> {
    pub node: NodeId,
    pub operands: &'a [&'a Value<V>],
    /// Its position among the operation's choices.
    pub index: usize,
    pub width: u32,
}

pub struct Execution<V> {
    pub values: Vec<Value<V>>,
    /// For each block, whether control reaches it.
    pub reached: Vec<V>,
    /// Each thing that can be undefined, in order, with whether it is.
    pub undefined: Vec<(Culprit, V)>,
    pub results: Vec<Scalar<V>>,
    /// The final contents of each address space that the function touches.
    pub memories: Vec<Memory<V>>,
    pub accesses: Vec<Access<V>>,
    /// For a machine whose reads fault only by page: how many bits an offset into a page has. Otherwise 0.
    pub page_bits: u32,
    has_poison_in_memory: bool,
}

/// What a function starts from.
pub struct Start<'a, V> {
    pub arguments: &'a [Scalar<V>],
    pub has_poison_in_memory: bool,
}

/// An address space as every function finds it.
pub fn initial_memory<V: Clone>(space: Space) -> Memory<V> {
    Memory::initial(&format!("{} memory", Type::Memory(space)), space)
}

impl<V: Clone> Execution<V> {
    /// What a machine has done, which has no graph and no poison in memory.
    pub fn of_machine(
        results: Vec<Scalar<V>>,
        undefined: V,
        memories: Vec<Memory<V>>,
        accesses: Vec<Access<V>>,
    ) -> Self {
        let (values, reached, undefined) = (Vec::new(), Vec::new(), vec![(Culprit::Terminator(0), undefined)]);
        Self { values, reached, undefined, results, memories, accesses, page_bits: 0, has_poison_in_memory: false }
    }

    pub fn with_pages(self, page_bits: u32) -> Self {
        Self { page_bits, ..self }
    }

    pub fn is_undefined<D: Domain<Value = V>>(&self, domain: &mut D) -> V {
        domain.any(&self.undefined.iter().map(|(_, undefined)| undefined.clone()).collect::<Vec<_>>())
    }

    pub fn memory(&self, space: Space) -> Memory<V> {
        self.memories.iter().find(|memory| memory.space == space).cloned().unwrap_or_else(|| {
            let initial = initial_memory(space);
            if self.has_poison_in_memory { initial } else { initial.without_poison() }
        })
    }

    fn scalar(&self, node: NodeId) -> &Scalar<V> {
        self.values[node.index()].scalar()
    }
}

/// Runs `function`, which is one graph. `choose` gives each value that a node leaves open, always in the same order.
pub fn execute<D: Domain>(
    function: &Function,
    domain: &mut D,
    &Start { arguments, has_poison_in_memory }: &Start<'_, D::Value>,
    mut choose: impl FnMut(&mut D, &Choice<'_, D::Value>) -> D::Value,
) -> Execution<D::Value> {
    let yes = domain.truth(true);
    let poison = |domain: &mut D, ty: Type| Scalar { bits: domain.number(ty.width(), 0), poison: yes.clone() };
    let results = function.result.shape.elements().into_iter().map(|ty| poison(domain, ty)).collect();
    let (values, reached, undefined, memories, accesses) = Default::default();
    let mut run =
        Execution { values, reached, undefined, results, memories, accesses, page_bits: 0, has_poison_in_memory };
    // For each block, each predecessor with the condition under which control comes from it.
    let mut edges: Vec<Vec<(usize, D::Value)>> = vec![Vec::new(); function.blocks.len()];
    let mut nodes = function.dag.iter();
    for (number, block) in function.blocks.iter().enumerate() {
        let taken: Vec<D::Value> = edges[number].iter().map(|(_, taken)| taken.clone()).collect();
        let reached = if number == 0 { yes.clone() } else { domain.any(&taken) };
        for (id, node) in nodes.by_ref().take(block.end - run.values.len()) {
            let value = match (&node.kind, node.ty) {
                (NodeKind::Argument(index), _) => Value::Scalar(arguments[*index].clone()),
                (NodeKind::Constant(bits), _) => {
                    let bits = domain.constant(bits.clone());
                    Value::Scalar(Scalar::defined(domain, bits))
                }
                (NodeKind::EntryMemory, Type::Memory(space)) => Value::Memory(run.memory(space)),
                (NodeKind::Poison | NodeKind::EntryMemory, ty) => Value::Scalar(poison(domain, ty)),
                (NodeKind::Symbol(_) | NodeKind::Reference(_) | NodeKind::Outcome(_) | NodeKind::Link(_), _) => {
                    unreachable!("the function is one graph")
                }
                (NodeKind::Phi(incoming), _) => {
                    let mut merged = run.scalar(incoming[0].1).clone();
                    for (from, value) in &incoming[1..] {
                        for (_, taken) in edges[number].iter().filter(|(block, _)| block == from) {
                            merged = Scalar::choose(domain, taken, run.scalar(*value), &merged);
                        }
                    }
                    Value::Scalar(merged)
                }
                (NodeKind::Op { op, flags, args }, _) => {
                    let args: SmallVec<[_; 4]> = args.iter().map(|arg| &run.values[arg.index()]).collect();
                    let flags: Vec<_> = flags.each().map(|(flag, _)| (flag, yes.clone())).collect();
                    let choices = op.choices.iter().enumerate().map(|(index, width)| {
                        choose(domain, &Choice { node: id, operands: &args, index, width: *width })
                    });
                    let choices: Vec<_> = choices.collect();
                    let call = Invocation {
                        args: &args,
                        flags: &flags,
                        choices: &choices,
                        mode: function.mode,
                        reached: &reached,
                    };
                    let mut outcome = op.apply(domain, &call);
                    drop(args);
                    run.undefined.push((Culprit::Node(id), outcome.undefined));
                    run.accesses.extend(outcome.access);
                    outcome.values.swap_remove(0)
                }
            };
            run.values.push(value);
        }
        for (space, node) in &block.memories {
            run.memories.retain(|memory| memory.space != *space);
            run.memories.push(run.values[node.index()].memory().clone());
        }
        match &block.terminator {
            Terminator::Return(returned) => {
                for (index, node) in returned.iter().enumerate() {
                    run.results[index] = Scalar::choose(domain, &reached, run.scalar(*node), &run.results[index]);
                }
            }
            Terminator::Jump(next) => edges[*next].push((number, reached.clone())),
            Terminator::Switch { value, cases, default } => {
                let Scalar { bits, poison } = run.scalar(*value).clone();
                run.undefined.push((Culprit::Terminator(number), domain.and(&reached, &poison)));
                let mut unmatched = reached.clone();
                for (case, next) in cases {
                    let case = domain.constant(case.clone());
                    let matches = domain.equal(&bits, &case);
                    edges[*next].push((number, domain.and(&reached, &matches)));
                    let differs = domain.not(&matches);
                    unmatched = domain.and(&unmatched, &differs);
                }
                edges[*default].push((number, unmatched));
            }
            Terminator::Unreachable => run.undefined.push((Culprit::Terminator(number), reached.clone())),
        }
        run.reached.push(reached);
    }
    run
}

/// Runs `function` on constants, with the first of the allowed results wherever there is a choice.
pub fn interpret(function: &Function, world: &mut Concrete, arguments: &[Scalar<Bits>]) -> Execution<Bits> {
    execute(function, world, &Start { arguments, has_poison_in_memory: true }, |_, choice| Bits::zero(choice.width))
}
