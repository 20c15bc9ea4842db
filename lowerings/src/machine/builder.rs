//! Builds a machine function one block after another. Equal instructions within a block are written once.

use super::function::{Constant, InstId, Kind, MachineBlock, MachineFunction, Opcode, Operand, Origin, VReg, VRegInfo};
use crate::flow::Exit;
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::BuildHasher;

/// Most blocks have fewer instructions.
const USUAL_BLOCK: usize = 56;

pub struct Builder<'a, O> {
    pub function: MachineFunction<'a, O>,
    /// The group and the line of the next instruction, and whether its block is cold.
    pub group: u32,
    pub line: u32,
    pub is_cold: bool,
    /// The latest of each set of equal instructions in this block, and its hash.
    written: HashTable<(InstId, u64)>,
    constants: FxHashMap<(Kind, u64), VReg>,
    /// The first instruction of the current block.
    start: u32,
}

/// What [`Builder::find`] has learnt of an instruction that is not there yet.
pub struct Key(u64);

impl<'a, O: Opcode> Builder<'a, O> {
    pub fn with_capacity(insts: usize) -> Self {
        Self {
            function: MachineFunction::with_capacity(insts),
            group: 0,
            line: 0,
            is_cold: false,
            written: HashTable::with_capacity(insts.min(USUAL_BLOCK)),
            constants: FxHashMap::default(),
            start: 0,
        }
    }

    pub fn constant(&mut self, kind: Kind, bytes: u32, bits: u64) -> VReg {
        let info = VRegInfo { constant: Some(Constant::Bits(bits)), ..VRegInfo::new(kind, bytes) };
        *self.constants.entry((kind, bits)).or_insert_with(|| self.function.add_vreg(info))
    }

    pub fn is_in_current_block(&self, id: InstId) -> bool {
        id.0 >= self.start
    }

    /// The latest instruction of this block with this opcode and these sources, and the key for adding another.
    pub fn find(&self, opcode: &O, sources: &[Operand]) -> (Option<InstId>, Key) {
        let word = |operand: &Operand| match *operand {
            Operand::Immediate(value) => value as u64,
            Operand::Address(_, offset) => offset as u64,
            _ => operand.register().map_or(0, |first| u64::from(first.0) << 16),
        };
        let mix = |hash: u64, word: u64| hash.wrapping_add(word).wrapping_mul(0xf135_7aea_2e62_a9c5).rotate_left(26);
        let hash = sources.iter().map(word).fold(FxBuildHasher.hash_one(opcode), mix);
        let is_equal = |(id, known): &(InstId, u64)| {
            *known == hash && self.function[*id].opcode == *opcode && self.function.sources(*id) == sources
        };
        (self.written.find(hash, is_equal).map(|(id, _)| *id), Key(hash))
    }

    /// Lets [`Self::find`] give `id` from now on.
    pub fn remember(&mut self, id: InstId, Key(hash): Key) {
        let function = &self.function;
        let is_equal = |(other, known): &(InstId, u64)| {
            *known == hash
                && function[*other].opcode == function[id].opcode
                && function.sources(*other) == function.sources(id)
        };
        self.written.entry(hash, is_equal, |(_, known)| *known).insert((id, hash));
    }

    pub fn push(&mut self, opcode: O, results: &[Operand], sources: &[Operand], origin: Origin<'a>) -> InstId {
        let id = self.function.add_inst(opcode, results, sources, origin, self.group);
        self.function.insts[id.index()].line = self.line;
        id
    }

    pub fn end_block(
        &mut self,
        params: Vec<VReg>,
        last: Option<InstId>,
        memories: SmallVec<[VReg; 2]>,
        exit: Exit<Vec<VReg>>,
        line: u32,
    ) {
        let end = self.function.insts.len() as u32;
        self.function.blocks.push(MachineBlock {
            params,
            insts: self.start..end,
            last,
            memories,
            observed: Vec::new(),
            exit,
            line,
            is_cold: self.is_cold,
        });
        self.start = end;
        // Clearing takes time for each bucket.
        if self.written.capacity() > 16 * USUAL_BLOCK {
            self.written = HashTable::with_capacity(USUAL_BLOCK);
        }
        self.written.clear();
        self.group += 1;
    }
}
