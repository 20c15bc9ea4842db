//! Orders the live instructions of each block.
//!
//! The instructions of one rule stay together, so a carry is short-lived. Each load comes before the store that
//! overwrites the memory that it reads, and a block's branch or effect comes last.

use crate::machine::{InstId, Kind, MachineBlock, MachineFunction, Schedule, VReg};
use rustc_hash::FxHashMap;

/// How many loads go first where the target asks for it, so that one wait serves them all.
const EARLY_LOADS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// Finishes one result before starting the next, and computes masks last. Best for independent lanes.
    DepthFirst,
    /// Keeps the order of the source. Best where results share much of their work.
    Source,
    /// The same, where the instructions were written in an order that memory allows.
    AsWritten,
}

struct Scheduler<'a, O> {
    function: &'a MachineFunction<'a, O>,
    is_live: &'a [bool],
    /// Whether the group of each instruction has been reached.
    is_entered: Vec<bool>,
    /// The loads of each state of memory in the current block.
    readers: FxHashMap<VReg, Vec<InstId>>,
    /// Instructions whose groups are still to be placed, each with whether what it needs has been.
    stack: Vec<(InstId, bool)>,
    schedule: Schedule,
}

pub fn schedule<O>(
    function: &MachineFunction<'_, O>,
    is_live: &[bool],
    strategy: Strategy,
    is_early_load: impl Fn(&O) -> bool,
) -> Schedule {
    let mut scheduler = Scheduler {
        function,
        is_live,
        is_entered: Vec::new(),
        readers: FxHashMap::default(),
        stack: Vec::new(),
        schedule: Schedule { order: Vec::with_capacity(function.insts.len()), ends: Vec::new() },
    };
    for block in &function.blocks {
        scheduler.block(block, strategy, &is_early_load);
        scheduler.schedule.end_block();
    }
    scheduler.schedule
}

impl<O> Scheduler<'_, O> {
    fn block(&mut self, block: &MachineBlock, strategy: Strategy, is_early_load: impl Fn(&O) -> bool) {
        let (function, is_live) = (self.function, self.is_live);
        let live = || block.ids().filter(|id| is_live[id.index()]);
        if strategy == Strategy::AsWritten {
            self.schedule.order.extend(live());
            return;
        }
        let maker = |register: &VReg| function[*register].maker.filter(|maker| block.insts.contains(&maker.0));
        let is_ready = |id: &InstId| function.uses(*id).all(|register| maker(&register).is_none());
        let early = || live().filter(|id| is_early_load(&function[*id].opcode)).filter(is_ready).take(EARLY_LOADS);
        let stores = block.memories.iter().any(|memory| maker(memory).is_some());
        if strategy == Strategy::Source && !stores && early().next().is_none() {
            self.schedule.order.extend(live());
            return;
        }
        self.is_entered.resize(function.insts.len(), false);
        self.readers = FxHashMap::default();
        for id in live().filter(|id| stores && !self.writes_memory(*id)).collect::<Vec<_>>() {
            for memory in function.uses(id).filter(|register| function.is_memory(*register)) {
                self.readers.entry(memory).or_default().push(id);
            }
        }
        for id in early() {
            self.place(block, id);
        }
        if strategy == Strategy::DepthFirst {
            for id in block.memories.iter().chain(block.exit.lists().flatten()).filter_map(maker) {
                self.place(block, id);
            }
        }
        for id in live() {
            self.place(block, id);
        }
    }

    fn writes_memory(&self, id: InstId) -> bool {
        self.function.defs(id).any(|register| self.function.is_memory(register))
    }

    /// The live instructions in the group of `id`.
    fn group(&self, block: &MachineBlock, id: InstId) -> impl DoubleEndedIterator<Item = InstId> + Clone + use<'_, O> {
        let is_member = |other: &u32| self.function[InstId(*other)].group == self.function[id].group;
        let start = (block.insts.start..id.0).rev().take_while(is_member).last().unwrap_or(id.0);
        let end = (id.0..block.insts.end).take_while(is_member).last().unwrap_or(id.0);
        (start..=end).map(InstId).filter(|member| self.is_live[member.index()])
    }

    /// Places the group of `root` after all that it needs, unless it has been placed.
    fn place(&mut self, block: &MachineBlock, root: InstId) {
        let function = self.function;
        let mut stack = std::mem::take(&mut self.stack);
        let mut order = std::mem::take(&mut self.schedule.order);
        stack.push((root, false));
        while let Some((id, is_ready)) = stack.pop() {
            if is_ready {
                order.extend(self.group(block, id));
                continue;
            }
            if self.is_entered[id.index()] {
                continue;
            }
            let members: smallvec::SmallVec<[InstId; 8]> = self.group(block, id).collect();
            stack.push((id, true));
            for masks in [true, false] {
                let operands = members.iter().rev().flat_map(|member| function.sources(*member).iter().rev());
                let registers =
                    operands.flat_map(|operand| function.registers(operand)).map(|register| &function[*register]);
                let makers = registers.filter(|it| (it.kind == Kind::Mask) == masks).filter_map(|it| it.maker);
                stack.extend(makers.filter(|maker| block.insts.contains(&maker.0)).map(|maker| (maker, false)));
            }
            for member in members.iter().rev().filter(|member| !self.readers.is_empty() && self.writes_memory(**member))
            {
                let loads = function.uses(*member).filter_map(|register| self.readers.get(&register)).flatten();
                stack.extend(loads.map(|load| (*load, false)));
            }
            for member in members {
                self.is_entered[member.index()] = true;
            }
        }
        self.stack = stack;
        self.schedule.order = order;
    }
}
