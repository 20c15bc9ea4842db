//! Finds the calls after which a function only returns what they gave, and lets them end their blocks.

use super::cfg::Cfg;
use crate::error::CompileError;
use crate::flow::Exit;
use truelow_core::dag::NodeId;
use truelow_core::effect::{Call, EffectKind, Tail};

/// The most empty blocks between a call and the return.
const LONGEST_WAY: usize = 4;

/// What the function returns if it does nothing more from the block `number` on.
fn returned_from(cfg: &Cfg<'_>, mut number: usize) -> Option<Vec<NodeId>> {
    let mut passed: Vec<(NodeId, NodeId)> = Vec::new();
    for _ in 0..LONGEST_WAY {
        let block = &cfg.blocks[number];
        if block.effect.is_some() || !block.memories.is_empty() {
            return None;
        }
        let source = |value: &NodeId| passed.iter().find(|(param, _)| param == value).map_or(*value, |(_, arg)| *arg);
        match &block.exit {
            Exit::Return(values) => return Some(values.iter().map(source).collect()),
            Exit::Jump(edge) => {
                let args: Vec<NodeId> = edge.args.iter().map(source).collect();
                passed.splice(0..0, cfg.blocks[edge.to].params.iter().copied().zip(args));
                number = edge.to;
            }
            _ => return None,
        }
    }
    None
}

/// `is_possible` says whether the convention lets this callee return to the function's caller.
pub fn find_tail_calls(cfg: &mut Cfg<'_>, is_possible: impl Fn(&Call) -> bool) -> Result<(), CompileError> {
    for number in 0..cfg.blocks.len() {
        let block = &cfg.blocks[number];
        let (Some(effect), Exit::Jump(edge)) = (&block.effect, &block.exit) else { continue };
        let EffectKind::Call(call) = &effect.kind else { continue };
        if call.site.tail == Tail::Never {
            continue;
        }
        let is_last = returned_from(cfg, edge.to).is_some_and(|values| values.is_empty() || values == effect.results);
        if is_last && is_possible(call) {
            cfg.blocks[number].exit = Exit::Unreachable;
            cfg.blocks[number].is_tail_call = true;
        } else if call.site.tail == Tail::Required {
            return Err(CompileError::unsupported("this `musttail`").on_line(block.line));
        }
    }
    Ok(())
}
