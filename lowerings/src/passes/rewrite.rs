//! Rewrites generic operations: first by `combine` rules alone, then, if there is anything to expand, by `combine` and
//! `expand` together.
//!
//! A pass copies the live nodes, operands first, into a new graph. Each node, and each node of a replacement, is
//! combined, else folded, else expanded. Nothing is changed in place, so no rewrite can disturb another user. The
//! second pass tries rules only on what is to be expanded and on what depends on that.

use crate::error::CompileError;
use crate::graph::Graph;
use crate::matcher::{Firing, Match, Matcher};
use smallvec::SmallVec;
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeId, NodeIds, NodeKind};
use truelow_core::operation::{Scalar, Value};
use truelow_core::rule::{RuleKind, RuleNodeKind};

/// The combines that one node of the input may cause.
const FUEL: u32 = 100;

/// Well above what the fuel and the longest chain of `expand` rules allow.
const MAX_DEPTH: u32 = 256;

const MAX_NODES: usize = 1 << 23;

struct Rewriter<'a> {
    matcher: &'a Matcher,
    graph: Graph,
    expands: bool,
    fuel: u32,
    has_run_dry: bool,
    /// How many replacements are under way.
    depth: u32,
    /// What each node of the new graph became.
    settled: Vec<Option<NodeId>>,
    on_fire: &'a mut dyn FnMut(&Firing),
}

/// Makes `graph` one of the same meaning in which no `expand` rule applies, with new `roots`. Says whether some node
/// has used up its fuel, as it does among rules that undo each other.
pub fn rewrite(
    matcher: &Matcher,
    graph: &mut Graph,
    roots: &mut [NodeId],
    on_fire: &mut dyn FnMut(&Firing),
) -> Result<bool, CompileError> {
    let mut has_run_dry = false;
    for expands in [false, true] {
        let uses = graph.dag.use_counts(roots);
        let mut is_open = vec![!expands; uses.len()];
        if expands {
            graph.uses.clone_from(&uses);
            let mut has_open = false;
            for id in graph.dag.ids().filter(|id| uses[id.index()] > 0) {
                is_open[id.index()] = has_open && graph.dag[id].args().iter().any(|arg| is_open[arg.index()])
                    || matcher.find(RuleKind::Expand, graph, id).is_some();
                has_open |= is_open[id.index()];
            }
            if !has_open {
                break;
            }
        }
        let settled = Vec::with_capacity(8 + graph.dag.count() * 3 / 2);
        let mut rewriter =
            Rewriter { matcher, graph: graph.successor(), expands, fuel: 0, has_run_dry, depth: 0, settled, on_fire };
        let images = rewriter.copy(std::mem::take(&mut graph.dag), graph, &uses, &is_open)?;
        for root in &mut *roots {
            *root = images[root.index()];
        }
        has_run_dry = rewriter.has_run_dry;
        *graph = rewriter.graph;
    }
    Ok(has_run_dry)
}

/// `resize` for a list that lacks an item or two at most, which is then quicker.
#[inline]
fn pad<T: Copy>(list: &mut Vec<T>, length: usize, item: T) {
    while list.len() < length {
        list.push(item);
    }
}

impl Rewriter<'_> {
    /// Gives the image of each node of `old` that has uses. Only an open one may change.
    fn copy(
        &mut self,
        old: Dag,
        Graph { block_ends, lines, .. }: &Graph,
        uses: &[u32],
        is_open: &[bool],
    ) -> Result<Vec<NodeId>, CompileError> {
        let mut images: Vec<NodeId> = old.ids().collect();
        let mut ends = block_ends.iter().peekable();
        // The nodes before this one are in the blocks that have been entered.
        let mut entered = 0;
        let mut has_changes = false;
        for ((id, mut node), &own_uses) in old.into_nodes().zip(uses) {
            if own_uses == 0 {
                continue;
            }
            while ends.next_if(|end| **end <= id.index()).is_some() {
                self.graph.end_block();
            }
            if id.index() >= entered {
                let end = ends.peek().map_or(is_open.len(), |end| **end);
                has_changes = is_open[entered..end].contains(&true);
                entered = end;
            }
            self.fuel = FUEL;
            match &mut node.kind {
                NodeKind::Op { args, .. } => args.iter_mut().for_each(|arg| *arg = images[arg.index()]),
                NodeKind::Link(value) => node = self.reach(images[value.index()])?,
                _ => {}
            }
            let image = match (is_open[id.index()], has_changes) {
                (true, _) => self.settle(node)?,
                (false, true) => self.keep(node),
                (false, false) => self.graph.dag.push(node),
            };
            if let Some(line) = lines.get(id.index()) {
                self.graph.lines.resize(self.graph.dag.count(), *line);
            }
            pad(&mut self.graph.uses, self.graph.dag.count(), 0);
            self.graph.uses[image.index()] += own_uses;
            images[id.index()] = image;
        }
        for _ in ends {
            self.graph.end_block();
        }
        Ok(images)
    }

    /// The node by which the current block reads `value` of an earlier one. A leaf is made again, and so is an
    /// operation that takes no instruction and tells the rules something.
    fn reach(&mut self, value: NodeId) -> Result<Node, CompileError> {
        let dag = &self.graph.dag;
        let link = |value: NodeId| match dag[value].kind {
            NodeKind::Op { .. } => Node { kind: NodeKind::Link(value), ty: dag[value].ty },
            _ => dag[value].clone(),
        };
        match &dag[value].kind {
            NodeKind::Op { op, flags, args } if args.len() == 1 && self.matcher.is_view(op, &dag[args[0]]) => {
                let (op, flags) = (op.clone(), *flags);
                let operand = self.settle(link(args[0]))?;
                Ok(Node::op(&op, flags, &[operand]))
            }
            _ => Ok(link(value)),
        }
    }

    fn keep(&mut self, node: Node) -> NodeId {
        let id = self.graph.dag.intern(node);
        pad(&mut self.settled, self.graph.dag.count(), None);
        *self.settled[id.index()].get_or_insert(id)
    }

    #[inline]
    fn settle(&mut self, node: Node) -> Result<NodeId, CompileError> {
        if node.operation().is_none() {
            return Ok(self.graph.dag.intern(node));
        }
        let id = self.graph.dag.intern(node);
        self.settle_operation(id)
    }

    fn settle_operation(&mut self, id: NodeId) -> Result<NodeId, CompileError> {
        if self.graph.dag.count() > MAX_NODES {
            return Err(CompileError::unsupported(format!("a function that expands to over {MAX_NODES} operations")));
        }
        pad(&mut self.settled, self.graph.dag.count(), None);
        if let Some(settled) = self.settled[id.index()] {
            return Ok(settled);
        }
        let settled = if self.fuel > 0
            && let Some(found) = self.matcher.find(RuleKind::Combine, &mut self.graph, id)
        {
            self.fuel -= 1;
            self.has_run_dry |= self.fuel == 0;
            self.replace(&found)?
        } else if let Some(constant) = self.fold(id) {
            self.graph.dag.intern(constant)
        } else if self.expands
            && let Some(found) = self.matcher.find(RuleKind::Expand, &mut self.graph, id)
        {
            self.replace(&found)?
        } else {
            id
        };
        self.settled[id.index()] = Some(settled);
        Ok(settled)
    }

    fn fold(&self, id: NodeId) -> Option<Node> {
        let Node { kind: NodeKind::Op { op, flags, args }, ty } = &self.graph.dag[id] else { return None };
        let is_constant = |arg: &NodeId| matches!(self.graph.dag[*arg].kind, NodeKind::Constant(_) | NodeKind::Poison);
        if op.memory.is_some() || !args.iter().all(is_constant) {
            return None;
        }
        let constant = |arg: &NodeId| {
            let (bits, poison) = match &self.graph.dag[*arg] {
                Node { kind: NodeKind::Constant(bits), .. } => (bits.clone(), false),
                Node { ty, .. } => (Bits::zero(ty.width()), true),
            };
            Value::Scalar(Scalar { bits, poison: Bits::from_bool(poison) })
        };
        let args: SmallVec<[_; 3]> = args.iter().map(constant).collect();
        let Scalar { bits, poison } = op.fold(&args, *flags, self.graph.mode)?;
        Some(Node { kind: if poison.is_true() { NodeKind::Poison } else { NodeKind::Constant(bits) }, ty: *ty })
    }

    fn replace(&mut self, found: &Match<'_>) -> Result<NodeId, CompileError> {
        (self.on_fire)(found.firing);
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(CompileError::unsupported(format!(
                "an endless expansion through `{}`",
                found.firing.rule.name
            )));
        }
        let instance = found.firing.instance();
        let mut nodes = SmallVec::<[NodeId; 24]>::from_slice(&found.bound);
        for (_, step) in instance.replacement() {
            let node = match &step.kind {
                RuleNodeKind::Literal(bits) => Node::constant(step.ty, bits.clone()),
                RuleNodeKind::Computed(formula) => Node::constant(step.ty, found.compute(formula, &self.graph)),
                RuleNodeKind::Op { op, flags, args } => {
                    let mut operands = NodeIds::new();
                    for arg in args {
                        operands.push(nodes[*arg]);
                    }
                    Node::op(op, *flags, &operands)
                }
                _ => unreachable!("a rewrite's replacement is operations and constants"),
            };
            nodes.push(self.settle(node)?);
        }
        self.depth -= 1;
        Ok(nodes[instance.result])
    }
}
