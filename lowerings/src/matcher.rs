//! Finds the first rule, in the book's order, that matches a node and whose conditions are met.
//!
//! Rules are indexed by their root operation, when that is first met, and each pattern is a flat list of tests. The
//! operands of an operation that `commutes` are tried in both orders.
//!
//! A rule for a store is proven of the final memory only, so it does not match an earlier store that something else uses.
//!
//! A rule whose guard starts with `uniform`, as that of each rule for the scalar unit does, is tried only in a graph that
//! has uniform arguments or lanes. Elsewhere it could match nothing but constants.

use crate::graph::Graph;
use crate::rulebook::RuleBook;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::cell::RefCell;
use std::sync::{Arc, OnceLock};
use truelow_core::bits::Bits;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::lang::VectorIntrinsic;
use truelow_core::operation::{Formula, Operation};
use truelow_core::rule::{self, Condition, Instance, Rule, RuleKind, RuleNodeKind};
use truelow_core::term::Concrete;
use truelow_semantics::target::Target;

/// The most operations of one pattern whose operands are tried in both orders.
const MAX_SWAPS: u32 = 8;

const MODIFIERS: usize = 3;

pub struct Matcher {
    target: Target,
    /// By the position of the root's definition.
    groups: Vec<Option<Box<Group>>>,
}

/// The rules that may start from one definition.
#[derive(Default)]
struct Group {
    rules: Vec<Arc<Rule>>,
    tables: OnceLock<FxHashMap<Arc<Operation>, Tables>>,
}

/// The candidates of each kind of rule, and then the `select` rules that give a modifier.
type Tables = [Vec<Candidate>; 4];

/// One instance of a rule.
#[derive(Clone)]
pub struct Firing {
    pub rule: Arc<Rule>,
    pub instance: usize,
}

struct Candidate {
    firing: Firing,
    tests: Vec<Test>,
    swaps: u32,
    /// Whether it is for a value of one lane, and for one of several.
    fits: [bool; 2],
    /// What the root's first operands must be, and whether the first two may change places.
    tops: [Top; 3],
    commutes: bool,
    /// The inner stores of a pattern for a store, each with how many nodes of the pattern use it.
    inner_stores: Vec<(usize, u32)>,
}

/// The address of a node's operation, or a stand-in. Comparing these rules out most candidates.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Top(usize);

impl Top {
    const ANY: Self = Self(0);
    const CONSTANT: Self = Self(1);

    fn of(node: &Node) -> Self {
        match &node.kind {
            NodeKind::Op { op, .. } => Self(Arc::as_ptr(op).addr()),
            NodeKind::Constant(_) => Self::CONSTANT,
            _ => Self::ANY,
        }
    }

    fn wanted_by(kind: &RuleNodeKind) -> Self {
        match kind {
            RuleNodeKind::Op { op, .. } => Self(Arc::as_ptr(op).addr()),
            RuleNodeKind::ConstantLeaf | RuleNodeKind::Literal(_) => Self::CONSTANT,
            _ => Self::ANY,
        }
    }
}

/// Operand `operand` of the pattern's node `parent` must match its node `child`.
struct Test {
    parent: usize,
    operand: usize,
    child: usize,
    /// The bit of an order that swaps this operand with its twin, or 0.
    swap: u32,
    /// The child is bound by an earlier test, so the operand must be that same node.
    is_repeat: bool,
}

pub struct Match<'m> {
    pub firing: &'m Firing,
    /// The graph's node for each node of the pattern.
    pub bound: SmallVec<[NodeId; 8]>,
}

impl Firing {
    pub fn instance(&self) -> &Instance {
        &self.rule.instances()[self.instance]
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
    fn new(firing: Firing, fits: [bool; 2]) -> Self {
        let (mut tests, mut swaps) = (Vec::new(), 0);
        let pattern = firing.instance().pattern();
        let mut is_bound = vec![false; pattern.len()];
        for (parent, node) in pattern.iter().enumerate().rev() {
            let RuleNodeKind::Op { op, args, .. } = &node.kind else { continue };
            let swap = if op.commutes && swaps < MAX_SWAPS { 1 << swaps } else { 0 };
            swaps += u32::from(swap != 0);
            for (operand, child) in args.iter().copied().enumerate() {
                let is_repeat = std::mem::replace(&mut is_bound[child], true);
                tests.push(Test { parent, operand, child, swap: if operand < 2 { swap } else { 0 }, is_repeat });
            }
        }
        let top = |index| tests.iter().find(|test| (test.parent + 1, test.operand) == (pattern.len(), index));
        let tops =
            std::array::from_fn(|index| top(index).map_or(Top::ANY, |it| Top::wanted_by(&pattern[it.child].kind)));
        let commutes = firing.instance().root_operation().commutes;
        let inner_stores = firing.instance().inner_stores();
        Self { firing, tests, swaps, fits, tops, commutes, inner_stores }
    }

    fn may_match(&self, [a, b, c]: [Top; 3]) -> bool {
        let fits = |index: usize, found: Top| self.tops[index] == Top::ANY || self.tops[index] == found;
        (fits(0, a) && fits(1, b) || self.commutes && fits(0, b) && fits(1, a)) && fits(2, c)
    }

    /// Adds to `seen` the bits of `order` on which the outcome depends.
    fn bind(&self, graph: &Graph, root: NodeId, order: u32, seen: &mut u32) -> Option<SmallVec<[NodeId; 8]>> {
        let pattern = self.firing.instance().pattern();
        let fits = |index: usize, node: NodeId| match (&pattern[index].kind, &graph.dag[node].kind) {
            (RuleNodeKind::Leaf, _) | (RuleNodeKind::ConstantLeaf, NodeKind::Constant(_)) => true,
            (RuleNodeKind::Literal(wanted), NodeKind::Constant(found)) => wanted == found,
            (RuleNodeKind::Op { op: wanted, flags: needed, .. }, NodeKind::Op { op, flags, .. }) => {
                op == wanted && flags.contains(*needed)
            }
            _ => false,
        };
        fits(pattern.len() - 1, root).then_some(())?;
        let mut bound: SmallVec<[NodeId; 8]> = smallvec![root; pattern.len()];
        for test in &self.tests {
            *seen |= test.swap;
            let node = graph.dag[bound[test.parent]].args()[test.operand ^ usize::from(order & test.swap != 0)];
            (if test.is_repeat { bound[test.child] == node } else { fits(test.child, node) }).then_some(())?;
            bound[test.child] = node;
        }
        Some(bound)
    }
}

impl Matcher {
    pub(crate) fn target(&self) -> &Target {
        &self.target
    }

    pub fn new(book: &RuleBook, target: &Target) -> Self {
        let (sides, mut groups) = (target.sides(), Vec::<Option<Box<Group>>>::new());
        groups.resize_with(book.definitions.count(), || None);
        for rule in &book.rules {
            for head in rule.heads.iter().filter(|head| sides.iter().any(|side| head.on.passes(|it| side.has(it)))) {
                let rules = &mut groups[head.root].get_or_insert_default().rules;
                rules.extend(rules.last().is_none_or(|last| !Arc::ptr_eq(last, rule)).then(|| rule.clone()));
            }
        }
        Self { target: target.clone(), groups }
    }

    fn index(&self, rules: &[Arc<Rule>], root: usize) -> FxHashMap<Arc<Operation>, Tables> {
        let (sides, mut tables) = (self.target.sides(), FxHashMap::<_, Tables>::default());
        for rule in rules {
            for (position, instance) in rule.instances().iter().enumerate() {
                if instance.root_operation().position == root && self.target.admits(instance) {
                    let fits = sides.each_ref().map(|side| instance.applies(|feature| side.has(feature)));
                    let table = if instance.is_modifier() { MODIFIERS } else { rule.kind as usize };
                    let candidate = Candidate::new(Firing { rule: rule.clone(), instance: position }, fits);
                    tables.entry(instance.root_operation().clone()).or_default()[table].push(candidate);
                }
            }
        }
        tables
    }

    fn tables(&self, root: usize) -> Option<&FxHashMap<Arc<Operation>, Tables>> {
        let group = self.groups.get(root)?.as_ref()?;
        Some(group.tables.get_or_init(|| self.index(&group.rules, root)))
    }

    /// Whether any rule starts from this operation.
    pub fn knows(&self, op: &Arc<Operation>) -> bool {
        self.tables(op.position).is_some_and(|tables| tables.contains_key(op))
    }

    /// Whether some rule takes a single `op` whatever its operands are.
    pub fn always_covers(&self, op: &Arc<Operation>) -> bool {
        let is_total = |candidate: &Candidate| {
            let instance = candidate.firing.instance();
            let takes_any = candidate
                .tests
                .iter()
                .all(|test| !test.is_repeat && matches!(instance.nodes[test.child].kind, RuleNodeKind::Leaf));
            candidate.fits[0] && takes_any && instance.guard.is_empty() && instance.preferences.is_empty()
        };
        self.tables(op.position)
            .and_then(|tables| tables.get(op))
            .is_some_and(|tables| tables[..MODIFIERS].iter().flatten().any(is_total))
    }

    /// Whether `op` only narrows an argument's word, or says in which window of memory an address lies.
    pub fn is_view(&self, op: &Operation, operand: &Node) -> bool {
        let is_word = matches!(operand.kind, NodeKind::Argument(_)) && operand.ty.width() <= 32;
        let narrows = op.name == "trunc" && is_word && op.result().width() > 1;
        op.position < truelow_semantics::gpu_definitions().count() && (narrows || op.name.starts_with("nvptx.from_"))
    }

    /// The intrinsic as one operation, if a rule starts from that.
    pub fn whole<'a>(&self, intrinsic: &'a VectorIntrinsic) -> Option<&'a Arc<Operation>> {
        let tables = self.tables(intrinsic.position)?;
        intrinsic.named_whole().filter(|op| tables.contains_key(*op))
    }

    pub fn find(&self, kind: RuleKind, graph: &mut Graph, root: NodeId) -> Option<Match<'_>> {
        self.first_match(kind as usize, graph, root)
    }

    /// The rule by which `root` can be a modifier on an operand of its users.
    pub fn find_modifier(&self, graph: &mut Graph, root: NodeId) -> Option<Match<'_>> {
        self.first_match(MODIFIERS, graph, root)
    }

    #[inline]
    fn first_match(&self, table: usize, graph: &mut Graph, root: NodeId) -> Option<Match<'_>> {
        let op = graph.dag[root].operation()?;
        let candidates = &self.tables(op.position)?.get(op)?[table];
        if candidates.is_empty() { None } else { Self::first_of(candidates, graph, root) }
    }

    #[inline(never)]
    fn first_of<'m>(candidates: &'m [Candidate], graph: &mut Graph, root: NodeId) -> Option<Match<'m>> {
        let (side, mut tops) = (usize::from(graph.is_packed(root)), [Top::ANY; 3]);
        tops.iter_mut().zip(graph.dag[root].args()).for_each(|(top, arg)| *top = Top::of(&graph.dag[*arg]));
        let has_uniforms = !graph.uniform_arguments.is_empty() || !graph.argument_lanes.is_empty();
        for candidate in candidates.iter().filter(|candidate| candidate.fits[side] && candidate.may_match(tops)) {
            let instance = candidate.firing.instance();
            if !has_uniforms && matches!(instance.guard.first(), Some(Condition::Uniform(_))) {
                continue;
            }
            let mut seen = 0;
            for order in 0..1 << candidate.swaps {
                // The later orders differ only in operands that no attempt has reached.
                if order > seen {
                    break;
                }
                let Some(bound) = candidate.bind(graph, root, order, &mut seen) else { continue };
                if candidate.inner_stores.iter().any(|(store, uses)| graph.standing(bound[*store]).uses > *uses) {
                    continue;
                }
                let (mode, graph) = (graph.mode, RefCell::new(&mut *graph));
                let facts = |index: usize| graph.borrow_mut().facts(bound[index]);
                let standing = |index: usize| graph.borrow_mut().standing(bound[index]);
                if instance.guard.iter().chain(&instance.preferences).all(|it| it.is_met(mode, facts, standing)) {
                    return Some(Match { firing: &candidate.firing, bound });
                }
            }
        }
        None
    }
}
