//! Finds the first rule, in the book's order, that matches a node and whose conditions are met.
//!
//! A built-in rule is read when a node first fits its [`Sketch`], and each pattern is then a flat list of tests. The
//! operands of an operation that `commutes` are tried in both orders.
//!
//! A rule for a store is proven of the final memory only, so it does not match an earlier store that something else uses.
//!
//! A rule whose guard starts with `uniform`, as that of each rule for the scalar unit does, is tried only in a graph that
//! has uniform arguments or lanes. Elsewhere it could match nothing but constants.

use crate::graph::Graph;
use crate::rulebook::RuleBook;

use smallvec::{SmallVec, smallvec};
use std::cell::RefCell;
use std::ops::BitOr;
use std::sync::{Arc, OnceLock};
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::lang::VectorIntrinsic;
use truelow_core::operation::{Formula, Operation};
use truelow_core::rule::{self, Condition, Head, Instance, Rule, RuleKind, RuleNodeKind, Sketch};
use truelow_core::term::Concrete;
use truelow_semantics::target::Target;

/// The most operations of one pattern whose operands are tried in both orders.
const MAX_SWAPS: u32 = 8;

pub struct Matcher {
    target: Target,
    /// By the position of the root's definition.
    groups: Vec<Option<Box<Group>>>,
    /// Elsewhere a search for one would only read rules in vain.
    has_modifiers: bool,
}

/// The rules that may start from one definition.
#[derive(Default)]
struct Group {
    rules: Vec<Arc<Rule>>,
    /// By kind.
    entries: OnceLock<[Entries; 3]>,
}

#[derive(Default)]
struct Entries {
    all: Vec<Entry>,
    /// A node that matches an entry has all the marks of one of its rows here. They are in the order of the entries.
    needs: Vec<(Marks, usize)>,
    asks_for_operands: bool,
}

/// The instances of one rule that start from one definition.
struct Entry {
    rule: Arc<Rule>,
    candidates: OnceLock<Vec<Candidate>>,
}

/// Whether a node has one lane or several, and a Bloom filter of its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Marks(u64);

impl Marks {
    const CONSTANT: u64 = 1 << 2;

    fn operation(position: usize) -> u64 {
        1 << (3 + position % 61)
    }

    fn of(dag: &Dag, root: NodeId, side: usize) -> Self {
        let mark = |operand: &NodeId| match &dag[*operand].kind {
            NodeKind::Op { op, .. } => Self::operation(op.position),
            NodeKind::Constant(_) => Self::CONSTANT,
            _ => 0,
        };
        Self(dag[root].args().iter().map(mark).fold(1 << side, BitOr::bitor))
    }

    fn wanted_by(sketch: &Sketch, side: usize) -> Self {
        let constant = if sketch.needs_constant { Self::CONSTANT } else { 0 };
        Self(sketch.operands.iter().copied().map(Self::operation).fold(constant | 1 << side, BitOr::bitor))
    }

    fn include(self, needed: Self) -> bool {
        needed.0 & !self.0 == 0
    }
}

impl Entries {
    /// Those that may match a node with these marks.
    fn fitting(&self, marks: Marks) -> impl DoubleEndedIterator<Item = &Entry> {
        let mut last = usize::MAX;
        let rows = self.needs.iter().filter(move |(needed, _)| marks.include(*needed));
        rows.filter(move |(_, entry)| std::mem::replace(&mut last, *entry) != *entry)
            .map(|(_, entry)| &self.all[*entry])
    }
}

/// One instance of a rule.
#[derive(Clone)]
pub struct Firing {
    pub rule: Arc<Rule>,
    pub instance: usize,
    read: Arc<Instance>,
}

/// What rules out most nodes for an instance. It is small, since many are scanned.
struct Candidate {
    root: Top,
    is_modifier: bool,
    /// Whether it is for a value of one lane, and for one of several.
    fits: [bool; 2],
    /// What the root's first operands must be, and whether the first two may change places.
    tops: [Top; 3],
    commutes: bool,
    pattern: Box<Pattern>,
}

struct Pattern {
    firing: Firing,
    tests: Vec<Test>,
    swaps: u32,
    /// The inner stores of a pattern for a store, each with how many nodes of the pattern use it.
    inner_stores: Vec<(usize, u32)>,
}

/// The address of a node's operation, or a stand-in. Comparing these rules out most candidates.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Top(usize);

impl Top {
    const ANY: Self = Self(0);
    const CONSTANT: Self = Self(1);

    fn operation(op: &Arc<Operation>) -> Self {
        Self(Arc::as_ptr(op).addr())
    }

    fn of(node: &Node) -> Self {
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
        let (root, is_modifier) = (Top::operation(firing.instance().root_operation()), firing.instance().is_modifier());
        let pattern = Box::new(Pattern { firing, tests, swaps, inner_stores });
        Self { root, is_modifier, fits, tops, commutes, pattern }
    }

    fn may_match(&self, [a, b, c]: [Top; 3]) -> bool {
        let fits = |index: usize, found: Top| self.tops[index] == Top::ANY || self.tops[index] == found;
        (fits(0, a) && fits(1, b) || self.commutes && fits(0, b) && fits(1, a)) && fits(2, c)
    }
}

impl Pattern {
    /// The nodes that the pattern binds, in the first order of operands that meets the conditions.
    #[inline(never)]
    fn attempt(&self, graph: &mut Graph, root: NodeId) -> Option<SmallVec<[NodeId; 8]>> {
        let instance = self.firing.instance();
        let has_uniforms = !graph.uniform_arguments.is_empty() || !graph.argument_lanes.is_empty();
        if !has_uniforms && matches!(instance.guard.first(), Some(Condition::Uniform(_))) {
            return None;
        }
        let mut seen = 0;
        for order in 0..1 << self.swaps {
            // The later orders differ only in operands that no attempt has reached.
            if order > seen {
                break;
            }
            let Some(bound) = self.bind(graph, root, order, &mut seen) else { continue };
            if self.inner_stores.iter().any(|(store, uses)| graph.standing(bound[*store]).uses > *uses) {
                continue;
            }
            let (mode, graph) = (graph.mode, RefCell::new(&mut *graph));
            let facts = |index: usize| graph.borrow_mut().facts(bound[index]);
            let standing = |index: usize| graph.borrow_mut().standing(bound[index]);
            if instance.guard.iter().chain(&instance.preferences).all(|it| it.is_met(mode, facts, standing)) {
                return Some(bound);
            }
        }
        None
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
        Self { target: target.clone(), groups, has_modifiers: matches!(target.architecture(), "amdgcn" | "r600") }
    }

    fn index(&self, rules: &[Arc<Rule>], root: usize) -> [Entries; 3] {
        let (sides, mut entries) = (self.target.sides(), <[Entries; 3]>::default());
        for rule in rules {
            let Entries { all, needs, asks_for_operands } = &mut entries[rule.kind as usize];
            let first_row = needs.len();
            for sketch in rule.sketches().iter().filter(|sketch| sketch.head.root == root) {
                for side in (0..2).filter(|side| sketch.head.on.passes(|it| sides[*side].has(it))) {
                    let row = (Marks::wanted_by(sketch, side), all.len());
                    *asks_for_operands |= row.0 != Marks(1 << side);
                    if !needs[first_row..].contains(&row) {
                        needs.push(row);
                    }
                }
            }
            all.push(Entry { rule: rule.clone(), candidates: OnceLock::new() });
        }
        entries
    }

    fn entries(&self, root: usize) -> Option<&[Entries; 3]> {
        let group = self.groups.get(root)?.as_ref()?;
        Some(group.entries.get_or_init(|| self.index(&group.rules, root)))
    }

    fn candidates<'m>(&self, entry: &'m Entry, op: &Arc<Operation>) -> impl Iterator<Item = &'m Candidate> + use<'m> {
        let read = || {
            let sides = self.target.sides();
            let is_own = |head: &Head| {
                head.root == op.position && sides.iter().any(|side| head.on.passes(|feature| side.has(feature)))
            };
            let candidate = |(position, instance): (usize, Instance)| {
                let fits = sides.each_ref().map(|side| instance.applies(|feature| side.has(feature)));
                Candidate::new(Firing { rule: entry.rule.clone(), instance: position, read: instance.into() }, fits)
            };
            entry.rule.instances_where(is_own).filter(|(_, it)| self.target.admits(it)).map(candidate).collect()
        };
        let root = Top::operation(op);
        entry.candidates.get_or_init(read).iter().filter(move |candidate| candidate.root == root)
    }

    /// Whether any rule starts from this operation.
    pub fn knows(&self, op: &Arc<Operation>) -> bool {
        // The last rules are the most general, so they are read anyway.
        let mut entries = self.entries(op.position).into_iter().flatten().flat_map(|entries| &entries.all).rev();
        entries.any(|entry| self.candidates(entry, op).next().is_some())
    }

    /// Whether some rule takes a single `op` whatever its operands are.
    pub fn always_covers(&self, op: &Arc<Operation>) -> bool {
        let is_total = |candidate: &Candidate| {
            let instance = candidate.pattern.firing.instance();
            let takes_any = candidate
                .pattern
                .tests
                .iter()
                .all(|test| !test.is_repeat && matches!(instance.nodes[test.child].kind, RuleNodeKind::Leaf));
            let is_plain = instance.guard.is_empty() && instance.preferences.is_empty() && !candidate.is_modifier;
            candidate.fits[0] && takes_any && is_plain
        };
        let entries = self.entries(op.position).into_iter().flatten().flat_map(|entries| entries.fitting(Marks(1)));
        entries.rev().any(|entry| self.candidates(entry, op).any(is_total))
    }

    /// Whether `op` only narrows an argument's word, or says in which window of memory an address lies.
    pub fn is_view(&self, op: &Operation, operand: &Node) -> bool {
        let is_word = matches!(operand.kind, NodeKind::Argument(_)) && operand.ty.width() <= 32;
        let narrows = op.name == "trunc" && is_word && op.result().width() > 1;
        op.position < truelow_semantics::gpu_definitions().count() && (narrows || op.name.starts_with("nvptx.from_"))
    }

    /// The intrinsic as one operation, if a rule starts from that.
    pub fn whole<'a>(&self, intrinsic: &'a VectorIntrinsic) -> Option<&'a Arc<Operation>> {
        // Reading a rule is what makes that operation.
        for entry in self.entries(intrinsic.position)?.iter().flat_map(|entries| &entries.all) {
            entry.rule.instances();
        }
        intrinsic.named_whole().filter(|op| self.knows(op))
    }

    pub fn find(&self, kind: RuleKind, graph: &mut Graph, root: NodeId) -> Option<Match<'_>> {
        self.first_match(kind, false, graph, root)
    }

    /// The rule by which `root` can be a modifier on an operand of its users.
    pub fn find_modifier(&self, graph: &mut Graph, root: NodeId) -> Option<Match<'_>> {
        if !self.has_modifiers {
            return None;
        }
        self.first_match(RuleKind::Select, true, graph, root)
    }

    fn first_match(&self, kind: RuleKind, is_modifier: bool, graph: &mut Graph, root: NodeId) -> Option<Match<'_>> {
        let entries = &self.entries(graph.dag[root].operation()?.position)?[kind as usize];
        if entries.all.is_empty() {
            return None;
        }
        let (side, mut tops) = (usize::from(graph.is_packed(root)), [Top::ANY; 3]);
        tops.iter_mut().zip(graph.dag[root].args()).for_each(|(top, arg)| *top = Top::of(&graph.dag[*arg]));
        let marks = if entries.asks_for_operands { Marks::of(&graph.dag, root, side) } else { Marks(1 << side) };
        for entry in entries.fitting(marks) {
            for candidate in self.candidates(entry, graph.dag[root].operation()?) {
                if candidate.is_modifier == is_modifier
                    && candidate.fits[side]
                    && candidate.may_match(tops)
                    && let Some(bound) = candidate.pattern.attempt(graph, root)
                {
                    return Some(Match { firing: &candidate.pattern.firing, bound });
                }
            }
        }
        None
    }
}
