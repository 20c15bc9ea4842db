//! Turns each atomic update that the target lacks into a loop around a compare-and-exchange.

use super::cfg::{Block, Cfg, jump};
use crate::error::CompileError;
use crate::flow::{Edge, Exit};
use std::borrow::Cow;
use truelow_core::bits::Bits;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::effect::{Effect, EffectKind};
use truelow_core::types::Type;

pub fn expand_updates(cfg: &mut Cfg<'_>, needs_loop: impl Fn(&Effect) -> bool) -> Result<(), CompileError> {
    for number in 0..cfg.blocks.len() {
        let Some(effect) = cfg.blocks[number].effect.take_if(|effect| needs_loop(effect)) else { continue };
        let EffectKind::Update(name, order) = effect.kind else { unreachable!("only an update needs a loop") };
        let (old, line) = (effect.results[0], effect.origin.line);
        let ty = cfg.dag[old].ty;
        let (attempt, test) = (cfg.blocks.len(), cfg.blocks.len() + 1);

        let start = cfg.start_nodes();
        // The first guess is wrong unless the old value is 0, and then costs one more round.
        let zero = cfg.add(Node::constant(ty, Bits::zero(ty.width())));
        let guess = cfg.add(Node { kind: NodeKind::Phi(Vec::new()), ty });
        let new = if name == "replace" { effect.args[1] } else { cfg.op(name, &[guess, effect.args[1]], ty)? };
        let args = vec![effect.args[0], guess, new];
        let exchange = Effect { kind: EffectKind::CompareExchange(order), args, ..effect.into_owned() };
        let plain = Block::new(start..cfg.dag.count(), jump(test, Vec::new()), line);
        cfg.blocks.push(Block { params: vec![guess], effect: Some(Cow::Owned(exchange)), ..plain });

        let start = cfg.start_nodes();
        let compared = [bits_of(cfg, old)?, bits_of(cfg, guess)?];
        let condition = Some(cfg.op("icmp.ne", &compared, Type::I1)?);
        let onwards = cfg.blocks[number].exit.edges()[0].clone();
        let exit = Exit::Branch([Edge { to: attempt, args: vec![old] }, onwards]);
        cfg.blocks.push(Block { condition, ..Block::new(start..cfg.dag.count(), exit, line) });
        cfg.blocks[number].exit = jump(attempt, vec![zero]);
    }
    Ok(())
}

pub fn bits_of(cfg: &mut Cfg<'_>, value: NodeId) -> Result<NodeId, CompileError> {
    match cfg.dag[value].ty {
        Type::Float(format) => cfg.op("bitcast", &[value], Type::Int(format.width())),
        _ => Ok(value),
    }
}
