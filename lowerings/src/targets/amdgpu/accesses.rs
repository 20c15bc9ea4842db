//! Gives the accesses to global and local memory their offsets, and makes neighbouring loads one.
//!
//! Loads are merged only within a block, from one state of memory, and over bytes that the function loads there anyway.

use super::addresses::{Addresses, Name};
use crate::passes::cfg::Cfg;
use crate::passes::import::Importer;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use truelow_core::dag::{Dag, NodeId};
use truelow_core::types::{Space, Type};

#[derive(Clone, Copy)]
struct Load {
    id: NodeId,
    offset: i64,
    bytes: i64,
    alignment: u64,
    is_live: bool,
}

/// A load that several share.
#[derive(Clone, Copy)]
pub struct Chunk {
    /// The earliest of them that is live, whose operands it takes.
    pub first: NodeId,
    offset: i64,
    pub bits: u32,
    pub alignment: u64,
}

#[derive(Default)]
pub struct Accesses {
    addresses: Addresses,
    /// With the load's first bit there.
    pub chunks: FxHashMap<NodeId, (Chunk, u32)>,
    /// The furthest that an offset in global memory reaches. Without one, nothing is done.
    reach: Option<i64>,
}

pub fn has_offsets(space: Type) -> bool {
    matches!(space, Type::Memory(Space::Global | Space::Local))
}

fn is_access(dag: &Dag, id: NodeId) -> bool {
    dag[id].operation().is_some_and(|op| op.memory.is_some() && matches!(&op.name[..], "load" | "store"))
        && has_offsets(dag[dag[id].args()[0]].ty)
}

/// How many of the first `loads` fill `bytes` without a gap, if that is worth one load.
fn filling(loads: &[Load], bytes: i64) -> Option<usize> {
    let (start, mut filled) = (loads[0].offset, 0);
    let count = loads.iter().take_while(|it| it.offset.abs_diff(start) < bytes as u64).count();
    for load in &loads[..count] {
        let place = load.offset - start;
        if place > filled || place % load.bytes != 0 || place + load.bytes > bytes {
            return None;
        }
        filled = filled.max(place + load.bytes);
    }
    let needs_upper_half = loads[..count]
        .iter()
        .any(|it| it.is_live && it.offset - start >= (bytes as u64).next_power_of_two() as i64 / 2);
    (filled == bytes && needs_upper_half).then_some(count)
}

impl Accesses {
    /// The scalar unit may do `constant_loads`.
    pub fn new(cfg: &Cfg<'_>, is_live: &[bool], constant_loads: &FxHashSet<NodeId>, reach: i64) -> Self {
        let dag = &*cfg.dag;
        let in_block = |block: usize| {
            dag.range(cfg.blocks[block].nodes.clone()).map(|(id, _)| id).filter(|id| is_access(dag, *id))
        };
        let addresses =
            Addresses::new(dag, (0..cfg.blocks.len()).flat_map(in_block).map(|id| dag[id].args()[1]).collect());
        let mut accesses = Self { addresses, chunks: FxHashMap::default(), reach: Some(reach) };
        for block in 0..cfg.blocks.len() {
            let mut groups: BTreeMap<(NodeId, Name, bool), Vec<Load>> = BTreeMap::new();
            for id in
                in_block(block).filter(|id| !dag[*id].ty.is_memory() && matches!(dag[*id].ty.width(), 8 | 16 | 32 | 64))
            {
                let &[memory, address, alignment] = dag[id].args() else { continue };
                let split = accesses.addresses.of(address);
                let known = 1 << split.zeros.min(split.constant.trailing_zeros()).min(4);
                let alignment = dag[alignment].as_const().map_or(1, |it| it.low() as u64).max(known);
                let load = Load {
                    id,
                    offset: split.constant,
                    bytes: (dag[id].ty.width() / 8).into(),
                    alignment,
                    is_live: is_live[id.index()],
                };
                groups.entry((memory, split.rest, constant_loads.contains(&id))).or_default().push(load);
            }
            for ((memory, _, may_be_scalar), mut loads) in groups {
                loads.sort_by_key(|load| (load.offset, !load.is_live));
                let sizes: &[_] = match dag[memory].ty {
                    Type::Memory(Space::Local) => &[(16, 16), (8, 4), (4, 4), (2, 2)],
                    _ if may_be_scalar => &[(16, 4), (8, 4), (4, 4), (2, 2)],
                    _ => &[(16, 4), (12, 4), (8, 4), (4, 4), (2, 2)],
                };
                accesses.merge(&loads, sizes);
            }
        }
        accesses
    }

    /// `sizes` has the bytes of each load that there is, with the alignment that it needs.
    fn merge(&mut self, mut loads: &[Load], sizes: &[(i64, u64)]) {
        while let [lowest, ..] = *loads {
            let mut possible =
                sizes.iter().copied().filter(|(_, alignment)| lowest.is_live && lowest.alignment >= *alignment);
            let (bytes, count) =
                possible.find_map(|(bytes, _)| Some((bytes, filling(loads, bytes)?))).unwrap_or((0, 1));
            let members;
            (members, loads) = loads.split_at(count);
            let live = || members.iter().filter(|load| load.is_live && bytes > 0);
            let Some(first) = live().map(|load| load.id).min() else { continue };
            let chunk = Chunk { first, offset: lowest.offset, bits: 8 * bytes as u32, alignment: lowest.alignment };
            self.chunks.extend(live().map(|load| (load.id, (chunk, 8 * (load.offset - lowest.offset) as u32))));
        }
    }

    pub fn import(&mut self, importer: &mut Importer<'_>, id: NodeId) {
        self.addresses.import(importer, id);
    }

    /// The address of an access, or of the chunk that it is the first of.
    pub fn address(&self, importer: &mut Importer<'_>, id: NodeId) -> NodeId {
        let dag = &importer.cfg.dag;
        let (space, address) = (dag[dag[id].args()[0]].ty, dag[id].args()[1]);
        let constant = self.addresses.of(address).constant;
        let fits = |reach: i64| {
            if space == Type::Memory(Space::Local) { 0..1 << 16 } else { -reach..reach }.contains(&constant)
        };
        match self.chunks.get(&id) {
            Some((chunk, _)) => self.addresses.displaced(importer, address, chunk.offset),
            None if has_offsets(space) && self.reach.is_some_and(fits) => {
                self.addresses.displaced(importer, address, constant)
            }
            None => importer.image(address),
        }
    }
}
