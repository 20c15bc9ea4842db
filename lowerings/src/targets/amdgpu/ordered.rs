//! Volatile and atomic accesses, and fences, on GCN.
//!
//! Each gets a block of its own. There the rules select a load or a store like any other, and an update is one
//! instruction from a table. The emitter then puts the waits and the cache's operations around it.

use super::chip::Machine;
use crate::error::CompileError;
use crate::machine::{InstId, Kind, Operand, Origin, Tuple, VReg, WordOpcode};
use crate::passes::cfg::{Block, Cfg, jump};
use crate::select::words::Writer;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::dag::{Node, NodeKind};
use truelow_core::effect::{Effect, EffectKind, Order, Ordering};
use truelow_core::operation::Operation;
use truelow_core::spelling::{Bank, Role};
use truelow_core::types::{Space, Type};
use truelow_semantics::target::Target;

/// The updates that local memory can do.
const LOCAL_UPDATES: [&str; 9] = ["replace", "add", "and", "or", "xor", "smin", "smax", "umin", "umax"];

/// Global memory may lie across PCIe, which has only these and the exchange.
const GLOBAL_UPDATES: [&str; 2] = ["replace", "add"];

/// The buffer descriptor of all memory.
const WHOLE_MEMORY: [u64; 4] = [0, 0, 0, 0xf000];

pub fn needs_loop(effect: &Effect) -> bool {
    match effect.kind {
        EffectKind::Update(name, Order { space: Space::Local, .. }) => !LOCAL_UPDATES.contains(&name),
        EffectKind::Update(_, Order { space: Space::Private, .. }) => false,
        EffectKind::Update(name, _) => !GLOBAL_UPDATES.contains(&name),
        _ => false,
    }
}

/// Afterwards a load's or a store's effect has only the loaded value, and the access is a node of its block. A call
/// gets a block too, for the stores of its arguments.
pub fn isolate_accesses(cfg: &mut Cfg<'_>) -> Result<(), CompileError> {
    for number in 0..cfg.blocks.len() {
        let access =
            cfg.blocks[number].effect.take_if(|it| it.kind.order().is_some() || matches!(it.kind, EffectKind::Call(_)));
        let Some(mut effect) = access.map(Cow::into_owned) else { continue };
        let (start, line) = (cfg.start_nodes(), effect.origin.line);
        let mut memories = smallvec::SmallVec::new();
        if let EffectKind::Load(order) | EffectKind::Store(order) = effect.kind {
            let ty = cfg.dag[*effect.results.first().unwrap_or(&effect.args[effect.args.len() - 1])].ty;
            let memory = cfg.add(Node { kind: NodeKind::EntryMemory, ty: Type::Memory(order.space) });
            let alignment = cfg.add(Node::constant(Type::I32, Bits::new(32, (ty.width() / 8).into())));
            effect.args = match effect.args[..] {
                [address, value] => {
                    // No rule may leave out a store of poison.
                    let value = cfg.op("freeze", &[value], ty)?;
                    memories.push(cfg.op("store", &[memory, address, value, alignment], Type::Memory(order.space))?);
                    Vec::new()
                }
                _ => vec![cfg.op("load", &[memory, effect.args[0], alignment], ty)?],
            };
        }
        let own = cfg.blocks.len();
        let exit = std::mem::replace(&mut cfg.blocks[number].exit, jump(own, Vec::new()));
        let block = Block::new(start..cfg.dag.count(), exit, line);
        cfg.blocks.push(Block { memories, effect: Some(Cow::Owned(effect)), ..block });
    }
    Ok(())
}

/// The name of the instruction for an update or an exchange of `width` bits.
pub fn update_name(kind: &EffectKind, width: u32, target: &Target) -> Option<String> {
    let (name, order) = match kind {
        EffectKind::Update(name, order) => (*name, order),
        EffectKind::CompareExchange(order) => ("exchange", order),
        _ => return None,
    };
    let family = match order.space {
        Space::Local if target.has("gfx9") => "local",
        Space::Local => "bounded",
        Space::Global if target.has("gfx942") => "scoped",
        Space::Global if target.has("gfx9") => "global",
        Space::Global if target.has("vi") => "flat",
        Space::Global => "addr64",
        Space::Flat => "generic",
        _ => return None,
    };
    Some(format!("atomic_{name}_i{width}_{family}"))
}

/// `operands` are the effect's, and `old` gets what the instruction finds.
pub fn write_update<'a>(
    writer: &mut Writer<'a, '_>,
    op: &'a Arc<Operation>,
    operands: &[Operand],
    old: Tuple,
) -> Result<InstId, CompileError> {
    let Type::Memory(space) = op.parameters[0].ty else { unreachable!("an access takes its memory first") };
    let mut sources = vec![Operand::of(VReg::entry_memory(space))];
    match (operands, space) {
        ([address, expected, new], Space::Global | Space::Flat) => {
            sources.extend([
                *address,
                Operand::plain(new.registers().iter().chain(expected.registers()).copied().collect()),
            ]);
        }
        _ => sources.extend(operands),
    }
    let words: &[u64] = match op.parameters[op.parameters.len() - 1].bank {
        Bank::M0 => &[0xffff_ffff],
        Bank::Scalar => &WHOLE_MEMORY,
        _ => &[],
    };
    if !words.is_empty() {
        sources
            .push(Operand::plain(words.iter().map(|bits| writer.builder.constant(Kind::Vector, 4, *bits)).collect()));
    }
    let spare = op.result().width() - 32 * old.len() as u32;
    let unused = if spare > 0 { writer.fresh(Kind::Vector, spare)? } else { Tuple::default() };
    let result = Operand::plain(old.iter().chain(&*unused).copied().collect());
    Ok(writer.builder.push(WordOpcode::Defined(op, Default::default()), &[result], &sources, Origin::Table))
}

/// The instructions that stand for the effect of each block.
pub fn accesses(
    machine: &Machine<'_>,
    effects: &[Option<EffectKind>],
) -> Result<BTreeMap<InstId, Order>, CompileError> {
    let mut orders = BTreeMap::new();
    for (block, order) in
        machine.blocks.iter().zip(effects).filter_map(|(block, it)| Some((block, it.as_ref()?.order()?)))
    {
        let is_access = |id: &InstId| {
            machine[*id].opcode.operation().is_some_and(|op| op.memory.is_some() || op.role() == Role::Atomic)
        };
        let may_be_split = order.ordering == Ordering::NotAtomic || order.space == Space::Private;
        let count = block.ids().filter(is_access).count();
        if count == 0 || count > 1 && !may_be_split {
            let construct = format!("a volatile or atomic access in {count} instructions");
            return Err(CompileError::unsupported(construct).on_line(block.line));
        }
        orders.extend(block.ids().filter(is_access).map(|id| (id, order)));
    }
    Ok(orders)
}
