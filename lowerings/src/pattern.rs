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
use std::sync::{Arc, OnceLock};
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::lang::is_scalar;
use truelow_core::operation::{Flags, Formula, Input, Operation};
use truelow_core::rule::{self, Condition, Head, Instance, Rule, RuleKind, RuleNode, RuleNodeKind};
use truelow_core::spelling::FeatureTest;
use truelow_semantics::target::Target;

/// The most operations of one pattern whose operands are tried in both orders.
const MAX_SWAPS: u32 = 8;

/// One instance of a rule.
#[derive(Clone)]
pub struct Firing {
    pub rule: Arc<Rule>,
    pub instance: usize,
    read: Arc<Instance>,
    /// The nodes of the pattern that the replacement reads from registers.
    pub(crate) registers: SmallVec<[usize; 4]>,
    /// If the result can be in scalar registers: the nodes of the pattern that must be uniform for that.
    pub(crate) scalar_if: Option<Vec<usize>>,
    pub(crate) is_modifier: bool,
}

pub struct Match<'m> {
    pub firing: &'m Firing,
    /// The graph's node for each node of the pattern.
    pub bound: SmallVec<[NodeId; 12]>,
}

/// A target, and how rules see it for a value of one lane and for one of several.
pub struct Chip {
    pub target: Target,
    sides: [Target; 2],
}

/// An instance, with what rules out most nodes for it.
pub struct Candidate {
    /// What the root's first operands must be, and whether the first two may change places.
    tops: [u32; 3],
    commutes: bool,
    rule: Arc<Rule>,
    instance: usize,
    pattern: OnceLock<Box<Pattern>>,
}

struct Pattern {
    root: Wanted,
    tests: SmallVec<[Test; 6]>,
    /// How many nodes it has.
    size: usize,
    swaps: u32,
    /// `None` if the target does not admit the instance.
    rest: OnceLock<Option<Rest>>,
}

/// What is known once the whole instance has been read.
struct Rest {
    firing: Firing,
    /// Whether it applies to a value of one lane, and to one of several.
    sides: [bool; 2],
    needs_uniforms: bool,
    /// Its guard and then its preferences, by position, with those last that need facts.
    conditions: SmallVec<[u32; 4]>,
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
    wanted: Wanted,
}

enum Wanted {
    Any,
    /// The node that an earlier test has bound.
    Same,
    Constant,
    Literal(Box<Bits>),
    /// With at least these flags.
    Op(Arc<Operation>, Flags),
}

/// What a [`Head`] calls this node.
#[inline]
pub fn top_of(node: &Node) -> u32 {
    match &node.kind {
        NodeKind::Op { op, .. } => op.key,
        NodeKind::Constant(_) => Head::CONSTANT,
        _ => Head::ANY,
    }
}

impl Chip {
    pub fn new(target: &Target) -> Self {
        Self { target: target.clone(), sides: target.sides() }
    }

    pub fn sides_passing(&self, on: &FeatureTest) -> [bool; 2] {
        let passes = |side: &Target| on.passes(|feature| side.has(feature));
        if self.sides[0].features().len() == self.sides[1].features().len() {
            return [passes(&self.target); 2];
        }
        self.sides.each_ref().map(passes)
    }
}

impl Firing {
    #[inline]
    pub fn instance(&self) -> &Instance {
        &self.read
    }
}

impl Match<'_> {
    /// The value of a computed constant of the replacement.
    pub fn compute(&self, formula: &Formula, graph: &Graph) -> Bits {
        let constant = |index: usize| match &self.firing.instance().nodes[index].kind {
            RuleNodeKind::Literal(bits) => Some(bits),
            _ => graph.dag[self.bound[index]].as_const(),
        };
        rule::compute(formula, graph.mode, constant).expect("a computed constant reads only constants")
    }
}

impl Pattern {
    fn new(nodes: &[RuleNodeKind]) -> Self {
        let (mut tests, mut swaps) = (SmallVec::new(), 0);
        let mut is_bound: SmallVec<[bool; 64]> = smallvec![false; nodes.len()];
        for (parent, node) in nodes.iter().enumerate().rev() {
            let RuleNodeKind::Op { op, args, .. } = node else { continue };
            let swap = if op.commutes && swaps < MAX_SWAPS { 1 << swaps } else { 0 };
            swaps += u32::from(swap != 0);
            for (operand, child) in args.iter().copied().enumerate() {
                let is_repeat = std::mem::replace(&mut is_bound[child], true);
                let wanted = if is_repeat { Wanted::Same } else { Wanted::of(&nodes[child]) };
                let [parent, operand, child] =
                    [parent, operand, child].map(|it| u8::try_from(it).expect("patterns are small"));
                tests.push(Test { parent, operand, child, swap: if operand < 2 { swap } else { 0 }, wanted });
            }
        }
        Self { root: Wanted::of(&nodes[nodes.len() - 1]), tests, size: nodes.len(), swaps, rest: OnceLock::new() }
    }

    /// Whether the operands of the node that is last in `bound` match; then `bound` has the others too. Adds to `seen` the bits of
    /// `order` on which the outcome depends.
    fn bind(&self, dag: &Dag, bound: &mut [NodeId], order: u32, seen: &mut u32) -> bool {
        for test in &self.tests {
            *seen |= test.swap;
            let (operand, child) = (test.operand ^ u8::from(order & test.swap != 0), usize::from(test.child));
            let node = dag[bound[usize::from(test.parent)]].args()[usize::from(operand)];
            let passes = match &test.wanted {
                Wanted::Any => true,
                Wanted::Same => bound[child] == node,
                wanted => wanted.admits(&dag[node]),
            };
            if !passes {
                return false;
            }
            bound[child] = node;
        }
        true
    }
}

impl Wanted {
    fn of(node: &RuleNodeKind) -> Self {
        match node {
            RuleNodeKind::Leaf => Self::Any,
            RuleNodeKind::ConstantLeaf => Self::Constant,
            RuleNodeKind::Literal(bits) => Self::Literal(bits.clone().into()),
            RuleNodeKind::Op { op, flags, .. } => Self::Op(op.clone(), *flags),
            _ => unreachable!("a pattern is operations, constants and leaves"),
        }
    }

    /// For an operation or a constant.
    #[inline(always)]
    fn admits(&self, node: &Node) -> bool {
        match (self, &node.kind) {
            (Self::Op(wanted, needed), NodeKind::Op { op, flags, .. }) => {
                Arc::ptr_eq(op, wanted) && flags.contains(*needed)
            }
            (Self::Constant, NodeKind::Constant(_)) => true,
            (Self::Literal(wanted), NodeKind::Constant(found)) => **wanted == *found,
            _ => false,
        }
    }
}

impl Candidate {
    pub fn new(rule: &Arc<Rule>, head: &Head<'_>, commutes: bool) -> Self {
        Self { tops: head.operands, commutes, rule: rule.clone(), instance: head.position, pattern: OnceLock::new() }
    }

    #[inline]
    fn pattern(&self) -> &Pattern {
        self.pattern.get_or_init(|| Pattern::new(&self.rule.pattern(self.instance)).into())
    }

    #[inline]
    fn rest(&self, chip: &Chip) -> Option<&Rest> {
        self.pattern().rest.get_or_init(|| Rest::new(&self.rule, self.instance, chip)).as_ref()
    }

    /// Whether the chip admits it, and its root is `op` and not another with the same key.
    pub fn starts_from(&self, op: &Arc<Operation>, chip: &Chip) -> bool {
        self.rest(chip).is_some_and(|rest| rest.firing.instance().root_operation() == op)
    }

    /// Whether it takes a value of one lane whatever its operands are.
    pub fn is_total(&self, chip: &Chip) -> bool {
        let is_plain = |rest: &Rest| rest.conditions.is_empty() && rest.sides[0] && !rest.firing.is_modifier;
        self.tops == [Head::ANY; 3]
            && self.pattern().tests.iter().all(|test| matches!(test.wanted, Wanted::Any))
            && self.rest(chip).is_some_and(is_plain)
    }

    #[inline]
    pub fn may_match(&self, [a, b, c]: [u32; 3]) -> bool {
        let fits = |index: usize, found: u32| self.tops[index] == Head::ANY || self.tops[index] == found;
        (fits(0, a) && fits(1, b) || self.commutes && fits(0, b) && fits(1, a)) && fits(2, c)
    }

    /// The match in the first order of operands that meets the conditions.
    #[inline(never)]
    pub fn attempt(&self, graph: &mut Graph, root: NodeId, side: usize, chip: &Chip) -> Option<Match<'_>> {
        let pattern = self.pattern();
        let has_uniforms = !graph.uniform_arguments.is_empty() || !graph.argument_lanes.is_empty();
        let is_ruled_out = |rest: &Rest| !rest.sides[side] || rest.needs_uniforms && !has_uniforms;
        if !pattern.root.admits(&graph.dag[root])
            || pattern.rest.get().is_some_and(|rest| rest.as_ref().is_none_or(is_ruled_out))
        {
            return None;
        }
        let mut seen = 0;
        let mut bound = match pattern.size {
            count @ ..=12 => SmallVec::from_buf_and_len([root; 12], count),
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
            let rest = self.rest(chip).filter(|rest| !is_ruled_out(rest))?;
            if rest.allows(graph, &bound) {
                return Some(Match { firing: &rest.firing, bound });
            }
        }
        None
    }
}

fn condition_at(instance: &Instance, position: u32) -> &Condition {
    let position = position as usize;
    instance.guard.get(position).unwrap_or_else(|| &instance.preferences[position - instance.guard.len()])
}

impl Rest {
    #[cold]
    fn new(rule: &Arc<Rule>, instance: usize, chip: &Chip) -> Option<Self> {
        let read = Some(rule.instance(instance)).filter(|read| chip.target.admits(read))?;
        let is_variable =
            |input| matches!(input, Input::Bits(node) if !matches!(read.nodes[node].kind, RuleNodeKind::ConstantLeaf));
        let mut conditions: SmallVec<[u32; 4]> =
            (0..).zip(read.guard.iter().chain(&read.preferences)).map(|it| it.0).collect();
        conditions.sort_by_key(|position| match condition_at(&read, *position) {
            Condition::OneUse(_) | Condition::Uniform(_) => 0,
            Condition::Holds(formula) if !formula.used_inputs().any(is_variable) => 1,
            Condition::Holds(_) | Condition::NotPoison(_) => 2,
        });
        let register =
            |(_, node): (_, &RuleNode)| if let RuleNodeKind::Register(it) = node.kind { Some(it) } else { None };
        let (registers, mut needed) = (read.replacement().filter_map(register).collect(), Vec::new());
        let can_be_scalar = rule.kind == RuleKind::Select && is_scalar(&read.nodes, read.result, &mut needed);
        let (scalar_if, is_modifier) = (can_be_scalar.then_some(needed), read.is_modifier());
        Some(Self {
            sides: chip.sides.each_ref().map(|side| read.applies(|it| side.has(it))),
            needs_uniforms: matches!(read.guard.first(), Some(Condition::Uniform(_))),
            conditions,
            inner_stores: read.inner_stores(),
            firing: Firing { rule: rule.clone(), instance, read: read.into(), registers, scalar_if, is_modifier },
        })
    }

    /// Whether the nodes that the pattern has bound meet the conditions.
    fn allows(&self, graph: &mut Graph, bound: &[NodeId]) -> bool {
        if self.inner_stores.iter().any(|(store, uses)| graph.standing(bound[*store]).uses > *uses) {
            return false;
        }
        self.conditions.iter().all(|position| is_met(condition_at(&self.firing.read, *position), graph, bound))
    }
}

fn is_met(condition: &Condition, graph: &mut Graph, bound: &[NodeId]) -> bool {
    if let Condition::Uniform(node) = condition {
        return graph.standing(bound[*node]).is_uniform;
    }
    if let Condition::Holds(formula) = condition
        && let Some(value) = rule::compute(formula, graph.mode, |index| graph.dag[bound[index]].as_const())
    {
        return value.is_true();
    }
    let (mode, graph) = (graph.mode, RefCell::new(graph));
    let facts = |index: usize| graph.borrow_mut().facts(bound[index]);
    condition.is_met(mode, facts, |index| graph.borrow_mut().standing(bound[index]))
}
