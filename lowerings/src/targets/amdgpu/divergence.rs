//! Refuses a branch on which the lanes of a wave may disagree, since no code is written to switch lanes off.
//!
//! While every branch is uniform, all lanes run the same instructions. An instruction then gives every lane the same
//! result if it has the same operands in each, unless it reads something that is each lane's own.

use super::chip::Machine;
use crate::claim::is_users;
use crate::error::CompileError;
use crate::flow::Exit;
use crate::machine::{Kind, VReg};
use truelow_core::operation::Operation;
use truelow_core::term::Node;
use truelow_core::types::{Space, Type};
use truelow_semantics::gcn::format::{Unit, row};

/// The opaque values without operands that belong to the chip, and not to a lane.
const SAME_IN_EVERY_LANE: [&str; 2] = ["min_max_keep_denormals", "legacy_compare_flushes"];

fn reads_own_lane(op: &Operation) -> bool {
    // A flat address may be private.
    let is_own_memory = |ty: Type| matches!(ty, Type::Memory(Space::Private | Space::Flat));
    let is_own_value = |node: &Node| match node {
        Node::Call(function, args) => args.is_empty() && !SAME_IN_EVERY_LANE.contains(&&function.name[..]),
        _ => false,
    };
    // GFX9 leaves the upper half of such a result as each lane's register had it.
    let keeps_half = op.result().width() == 16 && op.parameters.len() > 2;
    is_users(op)
        || keeps_half
        || row(&op.spellings[0]).unit == Unit::Interpolation
        || op.parameters.iter().any(|parameter| is_own_memory(parameter.ty))
        || op.formulas().flat_map(|formula| formula.program.nodes()).any(is_own_value)
}

/// `exec` is the argument that holds the active lanes.
pub fn check_branches(machine: &Machine<'_>, exec: VReg) -> Result<(), CompileError> {
    let can_diverge = |value: &VReg| matches!(machine[*value].kind, Kind::Vector | Kind::Mask);
    let mut users: Vec<Vec<VReg>> = vec![Vec::new(); machine.vregs.len()];
    let mut pending: Vec<VReg> =
        machine.arguments.iter().copied().filter(|it| *it != exec).filter(can_diverge).collect();
    for block in &machine.blocks {
        for id in block.ids() {
            if machine[id].opcode.operation().is_some_and(|op| reads_own_lane(op)) {
                pending.extend(machine.defs(id).filter(can_diverge));
            }
            for source in machine.uses(id) {
                users[source.index()].extend(machine.defs(id).filter(|it| !machine.is_memory(*it)));
            }
        }
        for edge in block.exit.edges() {
            for (arg, param) in edge.args.iter().zip(&machine.blocks[edge.to].params) {
                users[arg.index()].push(*param);
            }
        }
    }
    let mut is_divergent = vec![false; machine.vregs.len()];
    while let Some(value) = pending.pop() {
        is_divergent[value.index()] = true;
        pending.append(&mut users[value.index()]);
    }
    for block in machine.blocks.iter().filter(|block| matches!(block.exit, Exit::Branch(_))) {
        if block.last.is_none_or(|branch| machine.uses(branch).any(|value| is_divergent[value.index()])) {
            return Err(CompileError::unsupported("a branch that may diverge").on_line(block.line));
        }
    }
    Ok(())
}
