//! Finds the values that may differ between the active lanes of a wave, and the branches on which those may part.
//!
//! An instruction gives every lane the same result if it has the same operands in each, unless it reads something that
//! is each lane's own. Lanes that meet at a block may also bring different arguments, or values from different rounds
//! of a loop.

use super::chip::Machine;
use super::priority::Priorities;
use crate::claim::is_users;
use crate::error::CompileError;
use crate::flow::{Exit, predecessors};
use crate::machine::{Kind, VReg, find_live};
use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::function::{Function, Terminator};
use truelow_core::operation::Operation;
use truelow_core::term::Node;
use truelow_core::types::{Space, Type};
use truelow_semantics::gcn::format::{Unit, row};

/// After this many rounds, everything that could still turn out to diverge is taken to.
const MOST_ROUNDS: usize = 16;

/// The opaque values without operands that belong to the chip, and not to a lane.
const SAME_IN_EVERY_LANE: [&str; 2] = ["min_max_keep_denormals", "legacy_compare_flushes"];

fn reads_own_lane(op: &Operation, keeps_every_half: bool) -> bool {
    // A flat address may be private.
    let is_own_memory = |ty: Type| matches!(ty, Type::Memory(Space::Private | Space::Flat));
    let is_own_value = |node: &Node| match node {
        Node::Call(function, args) => args.is_empty() && !SAME_IN_EVERY_LANE.contains(&&function.name[..]),
        _ => false,
    };
    // The upper half of such a result stays as each lane's register had it.
    let keeps_half = op.result().width() == 16 && (keeps_every_half || op.parameters.len() > 2);
    is_users(op)
        || op.role().is_for_effects()
        || keeps_half
        || row(&op.spellings[0]).unit == Unit::Interpolation
        || op.parameters.iter().any(|parameter| is_own_memory(parameter.ty))
        || op.formulas().flat_map(|formula| formula.program.nodes()).any(is_own_value)
}

pub struct Divergence {
    /// By virtual register.
    is_divergent: Vec<bool>,
    /// The block that defines each.
    pub homes: Vec<usize>,
    /// The values that are live when each block starts, other than its parameters. Empty unless a branch diverges.
    pub live_in: Vec<Vec<VReg>>,
    /// `None` unless a branch diverges.
    pub priorities: Option<Priorities>,
}

/// Whether some branch is plainly on a work-item's id. This is a guess, which spares a first selection if it is right.
pub fn seems_to_part(function: &Function) -> bool {
    if function.blocks.len() == 1 {
        return false;
    }
    let mut varies = Vec::with_capacity(function.dag.count());
    for node in function.dag.nodes() {
        let does = |id: &NodeId| varies.get(id.index()) == Some(&true);
        varies.push(match &node.kind {
            NodeKind::Op { op, args, .. } if args.is_empty() => op.name.starts_with("amdgcn.workitem_id"),
            NodeKind::Op { args, .. } => !node.ty.is_memory() && args.iter().any(does),
            NodeKind::Phi(incoming) => incoming.iter().any(|(_, value)| does(value)),
            _ => false,
        });
    }
    function
        .blocks
        .iter()
        .any(|block| matches!(block.terminator, Terminator::Switch { value, .. } if varies[value.index()]))
}

/// For each value, those that are computed from it, or that it is passed to, as lists that are linked in one.
struct Dependents {
    firsts: Vec<Option<u32>>,
    links: Vec<(VReg, Option<u32>)>,
}

impl Dependents {
    fn new(machine: &Machine<'_>) -> Self {
        let (mut firsts, mut links) = (vec![None; machine.vregs.len()], Vec::with_capacity(3 * machine.insts.len()));
        let mut add = |source: VReg, dependent: VReg| {
            links.push((dependent, firsts[source.index()].replace(links.len() as u32)));
        };
        for block in &machine.blocks {
            for id in block.ids() {
                for result in machine.defs(id).filter(|it| !machine.is_memory(*it)) {
                    machine.uses(id).for_each(|source| add(source, result));
                }
            }
            for edge in block.exit.edges() {
                edge.args.iter().zip(&machine.blocks[edge.to].params).for_each(|(arg, param)| add(*arg, *param));
            }
        }
        Self { firsts, links }
    }

    /// Moves those of `value` to `pending`.
    fn take(&mut self, value: VReg, pending: &mut Vec<VReg>) {
        let mut next = self.firsts[value.index()].take();
        while let Some(link) = next {
            let dependent;
            (dependent, next) = self.links[link as usize];
            pending.push(dependent);
        }
    }
}

fn homes(machine: &Machine<'_>) -> Vec<usize> {
    let mut homes = vec![0; machine.vregs.len()];
    for (number, block) in machine.blocks.iter().enumerate() {
        for value in block.ids().flat_map(|id| machine.defs(id)).chain(block.params.iter().copied()) {
            homes[value.index()] = number;
        }
    }
    homes
}

fn live_in(machine: &Machine<'_>, homes: &[usize]) -> Vec<Vec<VReg>> {
    let (live, predecessors) = (find_live(machine), predecessors(machine.blocks.iter().map(|block| &block.exit)));
    let mut uses: Vec<(VReg, usize)> = Vec::new();
    for (number, block) in machine.blocks.iter().enumerate() {
        let read = block.ids().filter(|id| live.insts[id.index()]).flat_map(|id| machine.uses(id));
        let passed = block.exit.edges().iter().flat_map(|edge| edge.args.iter().zip(&machine.blocks[edge.to].params));
        let passed = passed.filter(|(_, param)| live.vregs[param.index()]).map(|(arg, _)| arg);
        let all = read.chain(passed.chain(block.exit.returned().into_iter().flatten()).copied());
        let is_earlier = |value: &VReg| homes[value.index()] != number && machine[*value].is_allocated();
        all.filter(is_earlier).for_each(|value| uses.push((value, number)));
    }
    // One value is finished before the next, so a block has it last or not at all.
    uses.sort_unstable();
    let mut live_in = vec![Vec::new(); machine.blocks.len()];
    while let Some((value, block)) = uses.pop() {
        if homes[value.index()] != block && live_in[block].last() != Some(&value) {
            live_in[block].push(value);
            uses.extend(predecessors[block].iter().map(|(from, _)| (value, *from)));
        }
    }
    live_in
}

impl Divergence {
    /// `exec` is the argument that holds the active lanes.
    pub fn new(machine: &Machine<'_>, exec: VReg, is_rdna: bool) -> Result<Self, CompileError> {
        let is_per_lane = |value: &VReg| matches!(machine[*value].kind, Kind::Vector | Kind::Mask);
        let results_where = |test: fn(&Operation, bool) -> bool| {
            let mut answers = FxHashMap::<&Operation, bool>::default();
            let mut passes = move |op| *answers.entry(op).or_insert_with(|| test(op, is_rdna));
            let ids = machine.blocks.iter().flat_map(|block| block.ids());
            let ids = ids.filter(move |id| machine[*id].opcode.operation().is_some_and(|op| passes(op)));
            ids.flat_map(|id| machine.defs(id)).filter(is_per_lane)
        };
        let mut pending: Vec<VReg> =
            machine.arguments.iter().copied().filter(|it| *it != exec).filter(is_per_lane).collect();
        pending.extend(results_where(reads_own_lane));
        let mut dependents = Dependents::new(machine);
        let is_divergent = vec![false; machine.vregs.len()];
        let mut found = Self { is_divergent, homes: homes(machine), live_in: Vec::new(), priorities: None };
        for round in 0.. {
            while let Some(value) = pending.pop() {
                found.is_divergent[value.index()] = true;
                dependents.take(value, &mut pending);
            }
            let parting: Vec<bool> = (0..machine.blocks.len()).map(|block| found.parts_after(machine, block)).collect();
            if !parting.contains(&true) {
                break;
            }
            if round == 0 {
                found.live_in = live_in(machine, &found.homes);
            }
            found.priorities = Some(Priorities::new(machine, &parting)?);
            pending = found.mixed_by_meeting(machine);
            if pending.is_empty() {
                break;
            }
            if round == MOST_ROUNDS {
                pending.extend(machine.blocks.iter().flat_map(|block| &block.params));
                pending.extend(results_where(|_, _| true));
            }
        }
        Ok(found)
    }

    pub fn is_divergent(&self, value: VReg) -> bool {
        self.is_divergent[value.index()]
    }

    /// Whether the lanes may go different ways after this block.
    pub fn parts_after(&self, machine: &Machine<'_>, block: usize) -> bool {
        let block = &machine.blocks[block];
        matches!(block.exit, Exit::Branch(_))
            && block.last.is_none_or(|branch| machine.uses(branch).any(|value| self.is_divergent(value)))
    }

    pub fn gathers(&self, block: usize) -> bool {
        self.priorities.as_ref().is_some_and(|it| it.gathers(block))
    }

    /// Whether other lanes may define `value` again while some wait at `block`.
    pub fn may_change(&self, value: VReg, block: usize) -> bool {
        self.priorities.as_ref().is_some_and(|it| it.waiting(self.homes[value.index()]).any(|other| other == block))
    }

    /// The values, so far uniform, that lanes which have waited may disagree on. A scalar register cannot hold that, so in
    /// its place stand the parameters from which it is computed.
    fn mixed_by_meeting(&self, machine: &Machine<'_>) -> Vec<VReg> {
        let mut mixed = Vec::new();
        for (number, block) in machine.blocks.iter().enumerate().filter(|(number, _)| self.gathers(*number)) {
            mixed.extend(block.params.iter().filter(|param| !self.is_divergent(**param)));
            let (mut pending, mut seen) = (self.live_in[number].clone(), FxHashSet::default());
            while let Some(value) = pending.pop() {
                let info = &machine[value];
                if info.constant.is_some() || machine.is_memory(value) || self.is_divergent(value) {
                    continue;
                }
                if self.may_change(value, number) && seen.insert(value) {
                    match info.maker.filter(|_| matches!(info.kind, Kind::Scalar | Kind::Flags)) {
                        Some(maker) => pending.extend(machine.uses(maker)),
                        None => mixed.push(value),
                    }
                }
            }
        }
        mixed
    }
}
