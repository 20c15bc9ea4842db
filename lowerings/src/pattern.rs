//! Tries one instance of a rule on one node.
//!
//! Its pattern is a flat list of tests, and the rest of a built-in instance is read only when a node has passed them. The
//! operands of an operation that `commutes` are tried in both orders.
//!
//! A rule for a store is proven of the final memory only, so it does not match an earlier store that something else uses.
//!
//! A rule whose guard starts with `uniform`, as that of each rule for the scalar unit does, is tried only in a graph that
//! has uniform arguments or lanes. Elsewhere it could match nothing but constants.

use crate::graph::Graph;
use smallvec::{SmallVec, smallvec};
use std::cell::RefCell;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, OnceLock};
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::operation::{Formula, Operation};
use truelow_core::rule::{self, Condition, Instance, Rule, RuleNodeKind};
use truelow_core::term::Concrete;
use truelow_semantics::target::Target;

/// The most operations of one pattern whose operands are tried in both orders.
const MAX_SWAPS: u32 = 8;

/// One instance of a rule.
#[derive(Clone)]
pub struct Firing {
    pub rule: Arc<Rule>,
    pub instance: usize,
    read: Arc<Instance>,
}

pub struct Match<'m> {
    pub firing: &'m Firing,
    /// The graph's node for each node of the pattern.
    pub bound: SmallVec<[NodeId; 8]>,
}

/// What a rule is wanted for, as one bit: a modifier or not, on a value of one lane or of several.
#[derive(Clone, Copy)]
pub struct Usage(u8);

/// What rules out most nodes for an instance. It is small, since many are scanned.
pub struct Candidate {
    pub root: Top,
    /// What the root's first operands must be, and whether the first two may change places.
    tops: [Top; 3],
    commutes: bool,
    /// The usages that it may have, which are more than it has until it is read.
    usages: AtomicU8,
    pattern: Box<Pattern>,
}

struct Pattern {
    rule: Arc<Rule>,
    instance: usize,
    nodes: Vec<RuleNodeKind>,
    tests: Vec<Test>,
    swaps: u32,
    /// `None` if the target does not admit the instance.
    rest: OnceLock<Option<Rest>>,
}

/// What is known once the whole instance has been read.
struct Rest {
    firing: Firing,
    usages: u8,
    needs_uniforms: bool,
    has_conditions: bool,
    /// The inner stores of a pattern for a store, each with how many nodes of the pattern use it.
    inner_stores: Vec<(usize, u32)>,
}

/// Operand `operand` of the pattern's node `parent` must match its node `child`.
struct Test {
    parent: u8,
    operand: u8,
    child: u8,
    /// The bit of an order that swaps this operand with its twin, or 0.
    swap: u32,
    /// The child is bound by an earlier test, so the operand must be that same node.
    is_repeat: bool,
    is_leaf: bool,
}

/// The address of a node's operation, or a stand-in. Comparing these rules out most candidates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Top(usize);

impl Top {
    pub const ANY: Self = Self(0);
    const CONSTANT: Self = Self(1);

    pub fn operation(op: &Arc<Operation>) -> Self {
        Self(Arc::as_ptr(op).addr())
    }

    pub fn of(node: &Node) -> Self {
        match &node.kind {
            NodeKind::Op { op, .. } => Self::operation(op),
            NodeKind::Constant(_) => Self::CONSTANT,
            _ => Self::ANY,
        }
    }

    fn wanted_by(kind: &RuleNodeKind) -> Self {
        match kind {
            RuleNodeKind::Op { op, .. } => Self::operation(op),
            RuleNodeKind::ConstantLeaf | RuleNodeKind::Literal(_) => Self::CONSTANT,
            _ => Self::ANY,
        }
    }
}

impl Usage {
    pub fn of(is_modifier: bool, side: usize) -> Self {
        Self(1 << (2 * usize::from(is_modifier) + side))
    }

    /// Those of the sides that fit.
    fn all(is_modifier: bool, fits: [bool; 2]) -> u8 {
        (0..2).filter(|side| fits[*side]).map(|side| Self::of(is_modifier, side).0).sum()
    }
}

impl Firing {
    pub fn instance(&self) -> &Instance {
        &self.read
    }
}

impl Match<'_> {
    /// The value of a computed constant of the replacement.
    pub fn compute(&self, formula: &Formula, graph: &Graph) -> Bits {
        rule::evaluate(formula, &mut Concrete::default(), graph.mode, |index| {
            let constant = match &self.firing.instance().nodes[index].kind {
                RuleNodeKind::Literal(bits) => Some(bits),
                _ => graph.dag[self.bound[index]].as_const(),
            };
            constant.expect("a computed constant reads only constants").clone()
        })
    }
}

impl Candidate {
    /// `fits` says whether the instance's head allows a value of one lane, and one of several.
    pub fn new(rule: &Arc<Rule>, instance: usize, fits: [bool; 2]) -> Self {
        let nodes = rule.pattern(instance);
        let (mut tests, mut swaps) = (Vec::with_capacity(nodes.len()), 0);
        let mut is_bound: SmallVec<[bool; 64]> = smallvec![false; nodes.len()];
        for (parent, node) in nodes.iter().enumerate().rev() {
            let RuleNodeKind::Op { op, args, .. } = node else { continue };
            let swap = if op.commutes && swaps < MAX_SWAPS { 1 << swaps } else { 0 };
            swaps += u32::from(swap != 0);
            for (operand, child) in args.iter().copied().enumerate() {
                let is_leaf = matches!(nodes[child], RuleNodeKind::Leaf);
                let is_repeat = std::mem::replace(&mut is_bound[child], true);
                let [parent, operand, child] =
                    [parent, operand, child].map(|it| u8::try_from(it).expect("patterns are small"));
                tests.push(Test {
                    parent,
                    operand,
                    child,
                    swap: if operand < 2 { swap } else { 0 },
                    is_repeat,
                    is_leaf,
                });
            }
        }
        let top = |index| {
            tests.iter().find(|test| (usize::from(test.parent) + 1, usize::from(test.operand)) == (nodes.len(), index))
        };
        let tops = std::array::from_fn(|index| {
            top(index).map_or(Top::ANY, |it| Top::wanted_by(&nodes[usize::from(it.child)]))
        });
        let Some(RuleNodeKind::Op { op, .. }) = nodes.last() else { unreachable!("a pattern's root is an operation") };
        let (root, commutes) = (Top::operation(op), op.commutes);
        let usages = AtomicU8::new(Usage::all(false, fits) | Usage::all(true, fits));
        let pattern = Box::new(Pattern { rule: rule.clone(), instance, nodes, tests, swaps, rest: OnceLock::new() });
        Self { root, tops, commutes, usages, pattern }
    }

    fn rest(&self, target: &Target, sides: &[Target; 2]) -> Option<&Rest> {
        let Pattern { rule, instance, rest, .. } = &*self.pattern;
        let read = || {
            let read = Some(rule.instance(*instance)).filter(|read| target.admits(read));
            let rest = read.map(|read| Rest {
                usages: Usage::all(read.is_modifier(), sides.each_ref().map(|side| read.applies(|it| side.has(it)))),
                needs_uniforms: matches!(read.guard.first(), Some(Condition::Uniform(_))),
                has_conditions: !read.guard.is_empty() || !read.preferences.is_empty(),
                inner_stores: read.inner_stores(),
                firing: Firing { rule: rule.clone(), instance: *instance, read: read.into() },
            });
            self.usages.store(rest.as_ref().map_or(0, |rest| rest.usages), Ordering::Relaxed);
            rest
        };
        rest.get_or_init(read).as_ref()
    }

    pub fn is_admitted(&self, target: &Target, sides: &[Target; 2]) -> bool {
        self.rest(target, sides).is_some()
    }

    /// Whether it takes a value of one lane whatever its operands are.
    pub fn is_total(&self, target: &Target, sides: &[Target; 2]) -> bool {
        let is_plain = |rest: &Rest| !rest.has_conditions && rest.usages & Usage::of(false, 0).0 != 0;
        self.pattern.tests.iter().all(|test| !test.is_repeat && test.is_leaf)
            && self.rest(target, sides).is_some_and(is_plain)
    }

    #[inline]
    pub fn may_match(&self, usage: Usage, [a, b, c]: [Top; 3]) -> bool {
        let fits = |index: usize, found: Top| self.tops[index] == Top::ANY || self.tops[index] == found;
        self.usages.load(Ordering::Relaxed) & usage.0 != 0
            && (fits(0, a) && fits(1, b) || self.commutes && fits(0, b) && fits(1, a))
            && fits(2, c)
    }

    /// The match in the first order of operands that meets the conditions.
    #[inline(never)]
    pub fn attempt(
        &self,
        graph: &mut Graph,
        root: NodeId,
        usage: Usage,
        target: &Target,
        sides: &[Target; 2],
    ) -> Option<Match<'_>> {
        let pattern = &*self.pattern;
        let has_uniforms = !graph.uniform_arguments.is_empty() || !graph.argument_lanes.is_empty();
        let mut seen = 0;
        let mut bound = match pattern.nodes.len() {
            count @ ..=8 => SmallVec::from_buf_and_len([root; 8], count),
            count => smallvec![root; count],
        };
        for order in 0..1 << pattern.swaps {
            // The later orders differ only in operands that no attempt has reached.
            if order > seen {
                break;
            }
            if !pattern.bind(&graph.dag, &mut bound, order, &mut seen) {
                continue;
            }
            let rest = self.rest(target, sides)?;
            if rest.usages & usage.0 == 0 || rest.needs_uniforms && !has_uniforms {
                return None;
            }
            if rest.allows(graph, &bound) {
                return Some(Match { firing: &rest.firing, bound });
            }
        }
        None
    }
}

impl Pattern {
    /// Whether the node that is last in `bound` matches; then `bound` has the others too. Adds to `seen` the bits of
    /// `order` on which the outcome depends.
    fn bind(&self, dag: &Dag, bound: &mut [NodeId], order: u32, seen: &mut u32) -> bool {
        let fits = |index: usize, node: NodeId| match (&self.nodes[index], &dag[node].kind) {
            (RuleNodeKind::ConstantLeaf, NodeKind::Constant(_)) => true,
            (RuleNodeKind::Literal(wanted), NodeKind::Constant(found)) => wanted == found,
            (RuleNodeKind::Op { op: wanted, flags: needed, .. }, NodeKind::Op { op, flags, .. }) => {
                op == wanted && flags.contains(*needed)
            }
            _ => false,
        };
        if !fits(bound.len() - 1, bound[bound.len() - 1]) {
            return false;
        }
        for test in &self.tests {
            *seen |= test.swap;
            let (operand, child) = (test.operand ^ u8::from(order & test.swap != 0), usize::from(test.child));
            let node = dag[bound[usize::from(test.parent)]].args()[usize::from(operand)];
            let passes = if test.is_repeat { bound[child] == node } else { test.is_leaf || fits(child, node) };
            if !passes {
                return false;
            }
            bound[child] = node;
        }
        true
    }
}

impl Rest {
    /// Whether the nodes that the pattern has bound meet the conditions.
    fn allows(&self, graph: &mut Graph, bound: &[NodeId]) -> bool {
        if self.inner_stores.iter().any(|(store, uses)| graph.standing(bound[*store]).uses > *uses) {
            return false;
        }
        if !self.has_conditions {
            return true;
        }
        let (instance, mode, graph) = (self.firing.instance(), graph.mode, RefCell::new(graph));
        let facts = |index: usize| graph.borrow_mut().facts(bound[index]);
        let standing = |index: usize| graph.borrow_mut().standing(bound[index]);
        instance.guard.iter().chain(&instance.preferences).all(|it| it.is_met(mode, facts, standing))
    }
}
