//! Finds the first rule, in the book's order, that matches a node and whose conditions are met.
//!
//! The instances that start from an operation are listed when a node first has it, and each is read when a node first
//! fits its [`Head`].

use crate::graph::Graph;
use crate::pattern::{Candidate, Chip, top_of};
use crate::rulebook::RuleBook;
use std::sync::{Arc, OnceLock};
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::lang::{Definitions, VectorIntrinsic};
use truelow_core::operation::Operation;
use truelow_core::rule::{Head, Rule, RuleKind};
use truelow_semantics::target::Target;

pub use crate::pattern::{Firing, Match};

const BUCKETS: usize = 512;

/// The list that follows those of the three kinds of rule.
const MODIFIERS: usize = 3;

pub struct Matcher {
    chip: Chip,
    definitions: Definitions,
    /// Each rule with the position of a definition that it starts from, by that and then in the book's order.
    rules: Vec<(usize, Arc<Rule>)>,
    /// A hash table that only grows, so that threads share it without a lock.
    buckets: Box<[OnceLock<Box<Entry>>; BUCKETS]>,
}

/// The instances that start from one operation.
struct Entry {
    op: Arc<Operation>,
    lists: [List; 4],
    next: OnceLock<Box<Entry>>,
}

#[derive(Default)]
struct List {
    /// A node that matches a candidate has all of its marks: see [`marks`].
    needs: Vec<u64>,
    candidates: Vec<Candidate>,
    asks_for_uniforms: bool,
}

/// A Bloom filter of operands. Its lowest two bits are left for whether a node has one lane or several.
#[inline]
fn marks(tops: [u32; 3]) -> u64 {
    (1 << (tops[0] % 64) | 1 << (tops[1] % 64) | 1 << (tops[2] % 64)) & !0b11
}

/// The marks for at least this many uniform operands.
#[inline]
fn uniform_marks(count: u32) -> u64 {
    !(u64::MAX >> count)
}

impl Matcher {
    pub(crate) fn target(&self) -> &Target {
        &self.chip.target
    }

    pub fn new(book: &RuleBook, target: &Target) -> Self {
        let each = book.rules.iter().flat_map(|rule| rule.roots.iter().map(|root| (*root, rule.clone())));
        let mut rules = Vec::with_capacity(book.rules.iter().map(|rule| rule.roots.len()).sum());
        rules.extend(each);
        rules.sort_by_key(|(root, _)| *root);
        let (chip, buckets) = (Chip::new(target), Box::new([const { OnceLock::new() }; BUCKETS]));
        Self { chip, definitions: book.definitions.clone(), rules, buckets }
    }

    fn rules_from(&self, root: usize) -> impl Iterator<Item = &Arc<Rule>> {
        let rules = &self.rules[self.rules.partition_point(|(own, _)| *own < root)..];
        rules.iter().take_while(move |(own, _)| *own == root).map(|(_, rule)| rule)
    }

    #[cold]
    fn new_entry(&self, op: &Arc<Operation>) -> Box<Entry> {
        let mut lists = <[List; 4]>::default();
        for rule in self.rules_from(op.position) {
            rule.each_head(op, &mut |head: Head<'_>| {
                let side = match self.chip.sides_passing(head.on) {
                    [false, false] => return,
                    [true, true] => 0,
                    [_, is_packed] => 1 << u32::from(is_packed),
                };
                let list = &mut lists[if head.is_modifier { MODIFIERS } else { rule.kind as usize }];
                list.needs.push(marks(head.operands) | side | uniform_marks(head.uniform_operands));
                list.asks_for_uniforms |= head.uniform_operands > 0;
                list.candidates.push(Candidate::new(rule, &head, op.commutes));
            });
        }
        Box::new(Entry { op: op.clone(), lists, next: OnceLock::new() })
    }

    #[inline]
    fn lists(&self, op: &Arc<Operation>) -> &[List; 4] {
        let mut slot = &self.buckets[op.key as usize % BUCKETS];
        loop {
            let entry = slot.get_or_init(|| self.new_entry(op));
            if Arc::ptr_eq(&entry.op, op) {
                return &entry.lists;
            }
            slot = &entry.next;
        }
    }

    /// The last rules are the most general, so they are read anyway.
    fn last_first(&self, op: &Arc<Operation>) -> impl Iterator<Item = &Candidate> {
        self.lists(op).iter().flat_map(|list| &list.candidates).rev()
    }

    /// Whether any rule starts from this operation.
    pub fn knows(&self, op: &Arc<Operation>) -> bool {
        self.last_first(op).any(|candidate| candidate.starts_from(op, &self.chip))
    }

    /// Whether some rule takes a single `op` whatever its operands are.
    pub fn always_covers(&self, op: &Arc<Operation>) -> bool {
        self.last_first(op).any(|candidate| candidate.is_total(&self.chip) && candidate.starts_from(op, &self.chip))
    }

    /// Whether `op` only narrows an argument's word, or says in which window of memory an address lies.
    pub fn is_view(&self, op: &Operation, operand: &Node) -> bool {
        let is_word = matches!(operand.kind, NodeKind::Argument(_)) && operand.ty.width() <= 32;
        let narrows = op.name == "trunc" && is_word && op.result().width() > 1;
        op.position < truelow_semantics::gpu_definitions().count() && (narrows || op.name.starts_with("nvptx.from_"))
    }

    /// The intrinsic as one operation, if a rule starts from that.
    pub fn whole<'a>(&self, intrinsic: &'a VectorIntrinsic) -> Option<&'a Arc<Operation>> {
        self.rules_from(intrinsic.position).next()?;
        intrinsic.whole(&self.definitions).ok()?;
        intrinsic.named_whole().filter(|op| self.knows(op))
    }

    #[inline]
    pub fn find(&self, kind: RuleKind, graph: &mut Graph, root: NodeId) -> Option<Match<'_>> {
        self.first_match(kind as usize, graph, root)
    }

    /// The rule by which `root` can be a modifier on an operand of its users.
    #[inline]
    pub fn find_modifier(&self, graph: &mut Graph, root: NodeId) -> Option<Match<'_>> {
        self.first_match(MODIFIERS, graph, root)
    }

    #[inline]
    fn first_match(&self, list: usize, graph: &mut Graph, root: NodeId) -> Option<Match<'_>> {
        let list = &self.lists(graph.dag[root].operation()?)[list];
        if list.needs.is_empty() { None } else { self.search(list, graph, root) }
    }

    fn search<'m>(&'m self, list: &'m List, graph: &mut Graph, root: NodeId) -> Option<Match<'m>> {
        let (side, mut tops) = (usize::from(graph.is_packed(root)), [Head::ANY; 3]);
        for (top, arg) in tops.iter_mut().zip(graph.dag[root].args()) {
            *top = top_of(&graph.dag[*arg]);
        }
        let mut uniforms = 0;
        for position in 0..if list.asks_for_uniforms { graph.dag[root].args().len().min(3) } else { 0 } {
            uniforms += u32::from(graph.standing(graph.dag[root].args()[position]).is_uniform);
        }
        let missing = !(marks(tops) | 1 << side | uniform_marks(uniforms));
        for (needs, candidate) in list.needs.iter().zip(&list.candidates) {
            if needs & missing == 0
                && candidate.may_match(tops)
                && let Some(found) = candidate.attempt(graph, root, side, &self.chip)
            {
                return Some(found);
            }
        }
        None
    }
}
