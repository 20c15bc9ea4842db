//! Atomic updates of private memory, which no other thread can see. Each becomes a load and a store.
//!
//! The chip drops a flat update of 64 bits whose address is private, so such an update first tests its address.

use crate::error::CompileError;
use crate::flow::{Edge, Exit};
use crate::passes::atomics::bits_of;
use crate::passes::cfg::{Block, Cfg, jump};
use std::borrow::Cow;
use truelow_core::bits::Bits;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::effect::{Effect, EffectKind, Order, Ordering, Scope};
use truelow_core::types::{Space, Type};
use truelow_semantics::gcn::convention::is_wide_flat_update;

/// Adds a block of the nodes from `start` on, which ends in `effect` and goes on to the next block that is added.
fn add_effect(cfg: &mut Cfg<'_>, start: usize, effect: Effect) {
    let block = Block::new(start..cfg.dag.count(), jump(cfg.blocks.len() + 1, Vec::new()), effect.origin.line);
    cfg.blocks.push(Block { effect: Some(Cow::Owned(effect)), ..block });
}

/// Adds a block for an effect like `update`. Gives the first node of the next block, and the effect's result.
fn add_reading(cfg: &mut Cfg<'_>, update: &Effect, kind: EffectKind, args: Vec<NodeId>) -> (usize, NodeId) {
    let (start, ty) = (cfg.start_nodes(), cfg.dag[update.results[0]].ty);
    let (number, found) = (cfg.blocks.len(), cfg.add(Node { kind: NodeKind::Outcome(0), ty }));
    add_effect(cfg, start, Effect { kind, args, results: vec![found], ..update.clone() });
    cfg.blocks[number].nodes = start..start;
    (start, found)
}

/// Adds the blocks of a load and a store, which pass the old value to the block `join`.
fn add_plain_update(cfg: &mut Cfg<'_>, update: &Effect, space: Space, join: usize) -> Result<(), CompileError> {
    let order = Order { ordering: Ordering::NotAtomic, scope: Scope::Thread, is_volatile: false, space };
    let (start, old) = add_reading(cfg, update, EffectKind::Load(order), vec![update.args[0]]);
    let (ty, operand) = (cfg.dag[old].ty, update.args[1]);
    let new = match update.kind {
        EffectKind::Update("replace", _) => operand,
        EffectKind::Update(name, _) => cfg.op(name, &[old, operand], ty)?,
        _ => {
            let compared = [bits_of(cfg, old)?, bits_of(cfg, operand)?];
            let is_expected = cfg.op("icmp.eq", &compared, Type::I1)?;
            cfg.op("select", &[is_expected, update.args[2], old], ty)?
        }
    };
    let args = vec![update.args[0], new];
    add_effect(cfg, start, Effect { kind: EffectKind::Store(order), args, results: Vec::new(), ..update.clone() });
    let end = cfg.start_nodes();
    cfg.blocks.push(Block::new(end..end, jump(join, vec![old]), update.origin.line));
    Ok(())
}

/// Adds the block that tests the address, and those of the update itself. A private address goes to the block `plain`.
fn add_tested_update(cfg: &mut Cfg<'_>, update: &Effect, plain: usize, join: usize) -> Result<(), CompileError> {
    let (start, line) = (cfg.start_nodes(), update.origin.line);
    let amount = cfg.add(Node::constant(Type::I64, Bits::new(64, 32)));
    let upper = cfg.op("lshr", &[update.args[0], amount], Type::I64)?;
    let compared = [cfg.op("trunc", &[upper], Type::I32)?, cfg.op("private_aperture", &[], Type::I32)?];
    let condition = Some(cfg.op("icmp.eq", &compared, Type::I1)?);
    let exit = Exit::Branch([plain, cfg.blocks.len() + 1].map(|to| Edge { to, args: Vec::new() }));
    cfg.blocks.push(Block { condition, ..Block::new(start..cfg.dag.count(), exit, line) });
    let (start, old) = add_reading(cfg, update, update.kind.clone(), update.args.clone());
    cfg.blocks.push(Block::new(start..cfg.dag.count(), jump(join, vec![old]), line));
    Ok(())
}

pub fn expand_private_updates(cfg: &mut Cfg<'_>) -> Result<(), CompileError> {
    for number in 0..cfg.blocks.len() {
        let Some(effect) = &cfg.blocks[number].effect else { continue };
        let (EffectKind::Update(_, order) | EffectKind::CompareExchange(order)) = effect.kind else { continue };
        if order.space != Space::Private && !is_wide_flat_update(effect, &cfg.dag) {
            continue;
        }
        let update = effect.clone().into_owned();
        let (join, plain) = (cfg.blocks.len(), cfg.blocks.len() + 1);
        let (none, old) = (cfg.start_nodes(), update.results[0]);
        cfg.dag.to_mut().set_incoming(old, Vec::new());
        let onwards = Exit::Jump(cfg.blocks[number].exit.edges()[0].clone());
        cfg.blocks.push(Block { params: vec![old], ..Block::new(none..none, onwards, update.origin.line) });
        add_plain_update(cfg, &update, order.space, join)?;
        let mut first = plain;
        if order.space == Space::Flat {
            first = cfg.blocks.len();
            add_tested_update(cfg, &update, plain, join)?;
        }
        cfg.blocks[number].effect = None;
        cfg.blocks[number].exit = jump(first, Vec::new());
    }
    Ok(())
}
