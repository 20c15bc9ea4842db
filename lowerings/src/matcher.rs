//! Finds the first rule, in the book's order, that matches a node and whose conditions are met.
//!
//! A built-in rule's patterns are read when a node first fits its [`Sketch`].

use crate::graph::Graph;
use crate::pattern::{Candidate, Top, Usage};
use crate::rulebook::RuleBook;
use std::ops::BitOr;
use std::sync::{Arc, OnceLock};
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::lang::VectorIntrinsic;
use truelow_core::operation::Operation;
use truelow_core::rule::{Head, Rule, RuleKind, Sketch};
use truelow_semantics::target::Target;

pub use crate::pattern::{Firing, Match};

pub struct Matcher {
    target: Target,
    /// The target for a value of one lane, and for one of several.
    sides: [Target; 2],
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
    candidates: OnceLock<Candidates>,
}

/// Most are for other types than a node has, which shows in the first list alone.
struct Candidates {
    roots: Box<[Top]>,
    all: Box<[Candidate]>,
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
        Self {
            target: target.clone(),
            sides,
            groups,
            has_modifiers: matches!(target.architecture(), "amdgcn" | "r600"),
        }
    }

    fn index(&self, rules: &[Arc<Rule>], root: usize) -> [Entries; 3] {
        let (sides, mut entries) = (&self.sides, <[Entries; 3]>::default());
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
            let candidate = |(position, head): (usize, &Head)| {
                let fits = |side: &Target| head.root == op.position && head.on.passes(|feature| side.has(feature));
                let fits = self.sides.each_ref().map(fits);
                fits.contains(&true).then(|| Candidate::new(&entry.rule, position, fits))
            };
            let all: Box<[Candidate]> = entry.rule.instance_heads().enumerate().filter_map(candidate).collect();
            Candidates { roots: all.iter().map(|candidate| candidate.root).collect(), all }
        };
        let root = Top::operation(op);
        let Candidates { roots, all } = entry.candidates.get_or_init(read);
        roots.iter().zip(all).filter(move |(own, _)| **own == root).map(|(_, candidate)| candidate)
    }

    /// Whether any rule starts from this operation.
    pub fn knows(&self, op: &Arc<Operation>) -> bool {
        // The last rules are the most general, so they are read anyway.
        let mut entries = self.entries(op.position).into_iter().flatten().flat_map(|entries| &entries.all).rev();
        entries.any(|entry| self.candidates(entry, op).any(|it| it.is_admitted(&self.target, &self.sides)))
    }

    /// Whether some rule takes a single `op` whatever its operands are.
    pub fn always_covers(&self, op: &Arc<Operation>) -> bool {
        let is_total = |candidate: &Candidate| candidate.is_total(&self.target, &self.sides);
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
        let usage = Usage::of(is_modifier, side);
        for entry in entries.fitting(marks) {
            for candidate in self.candidates(entry, graph.dag[root].operation()?) {
                if candidate.may_match(usage, tops)
                    && let Some(found) = candidate.attempt(graph, root, usage, &self.target, &self.sides)
                {
                    return Some(found);
                }
            }
        }
        None
    }
}
