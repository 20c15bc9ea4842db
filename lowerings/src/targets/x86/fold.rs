//! Lets an instruction load an operand itself, and store its result where it loaded it. `check/folds.rs` checks each step.

use super::code::Machine;
use crate::check::Fold;
use crate::claim::is_users;
use crate::machine::x86::{LaneOpcode, WriteMask};
use crate::machine::{InstId, Operand, Schedule, VReg};
use smallvec::SmallVec;
use truelow_core::types::Space;
use truelow_semantics::x86::Class;
use truelow_semantics::x86::format::FormatFlag;

pub struct Folder<'m, 'a> {
    machine: &'m mut Machine<'a>,
    pub folds: Vec<Fold>,
    /// How often each register is read, up to 2.
    readers: Vec<u8>,
    is_dropped: Vec<bool>,
}

impl<'m, 'a> Folder<'m, 'a> {
    pub fn new(machine: &'m mut Machine<'a>, schedule: &Schedule, folds: Vec<Fold>) -> Self {
        let mut readers = vec![0_u8; machine.vregs.len()];
        let mut count = |register: VReg| readers[register.index()] = readers[register.index()].min(1) + 1;
        for id in &schedule.order {
            machine.uses(*id).for_each(&mut count);
        }
        for block in &machine.blocks {
            block.exit.lists().for_each(|values| values.iter().copied().for_each(&mut count));
        }
        Self { is_dropped: vec![false; machine.insts.len()], machine, folds, readers }
    }

    /// The bits that a plain load, or a plain store, moves.
    fn access_bits(&self, id: InstId, writes: bool) -> Option<u32> {
        let form = &self.machine[id].opcode.lanes()?.form;
        form.op.memory.as_ref().filter(|used| used.writes == writes && !is_users(&form.op)).map(|used| 8 * used.bytes)
    }

    /// The instruction of this block whose result only `source` reads.
    fn sole_maker(&self, source: &Operand, block: usize) -> Option<InstId> {
        let register = source.register().filter(|register| self.readers[register.index()] == 1)?;
        self.machine[register].maker.filter(|maker| self.machine.blocks[block].insts.contains(&maker.0))
    }

    /// The load of exactly what source `index` of `user` reads, from `memory`.
    fn load_for(&self, user: InstId, index: usize, memory: Operand, block: usize) -> Option<InstId> {
        let load = self.sole_maker(&self.machine.sources(user)[index], block)?;
        let slot = &self.machine[user].opcode.lanes()?.form.sources[index];
        let is_exact = self.access_bits(load, false)? == slot.bits
            && self.machine[load].opcode.lanes()?.form.results[0].class == slot.class;
        (is_exact && self.machine.sources(load)[4] == memory).then_some(load)
    }

    /// Adds `user` with the loaded source at `position`, where it may have had another.
    fn add(&mut self, fold: Fold, index: usize, position: usize) -> InstId {
        let (machine, last) = (&mut *self.machine, fold.store.unwrap_or(fold.user));
        let mut sources = SmallVec::<[Operand; 10]>::from_slice(machine.sources(fold.user));
        sources.swap(index, position);
        sources[position] = Operand::Undefined;
        sources.extend_from_slice(machine.sources(fold.load));
        let (results, user) = (SmallVec::<[Operand; 3]>::from_slice(machine.results(last)), machine[fold.user].clone());
        let opcode =
            LaneOpcode { folded: Some(position), ..user.opcode.lanes().expect("only these take a load").clone() };
        let inst = machine.add_inst(opcode.into(), &results, &sources, user.origin, user.group);
        machine.insts[inst.index()].line = machine[fold.load].line;
        // Another schedule may be tried, which starts from the instructions as they were.
        for result in results.iter().flat_map(Operand::registers) {
            machine.vregs[result.index()].maker = Some(last);
        }
        self.is_dropped[fold.load.index()] = true;
        self.is_dropped[fold.user.index()] = true;
        self.folds.push(Fold { inst, ..fold });
        inst
    }

    fn update(&mut self, store: InstId, block: usize) -> Option<InstId> {
        let bits = self.access_bits(store, true)?;
        let sources = self.machine.sources(store);
        let user = self.sole_maker(&sources[4], block)?;
        let form = &self.machine[user].opcode.lanes()?.form;
        let name =
            form.op.name.strip_suffix(['l', 'q']).filter(|_| !is_users(&form.op) && form.results[0].bits == bits)?;
        if !matches!(name, "add" | "sub" | "and" | "or" | "xor" | "not" | "neg") {
            return None;
        }
        let is_same_place = |(_, load): &(usize, InstId)| self.machine.sources(*load)[..4] == sources[..4];
        let mut loads = (0..1 + usize::from(form.op.commutes))
            .filter_map(|index| Some((index, self.load_for(user, index, sources[5], block)?)));
        let (index, load) = loads.find(is_same_place)?;
        Some(self.add(Fold { inst: store, load, user, store: Some(store) }, index, 0))
    }

    fn source(&mut self, user: InstId, memory: VReg, block: usize) -> Option<InstId> {
        let LaneOpcode { form, mask: WriteMask::None, is_branch: false, keeps_upper_lanes, folded: None } =
            self.machine[user].opcode.lanes()?
        else {
            return None;
        };
        let is_loaded =
            |value: VReg| self.machine[value].maker.is_some_and(|maker| self.access_bits(maker, false).is_some());
        if !self.machine.uses(user).any(|value| self.readers[value.index()] == 1 && is_loaded(value)) {
            return None;
        }
        let compares =
            form.flags.has(FormatFlag::Gpr) && form.results.first().is_some_and(|it| it.class == Class::Flags);
        let is_test =
            compares && !is_users(&form.op) && (form.op.name.starts_with("cmp") || form.op.name.starts_with("test"));
        // Without VEX, a whole vector in memory would have to be aligned.
        let usual = form.memory.filter(|position| !form.is_legacy || form.sources[*position].bits < 128);
        let is_swappable = form.op.commutes
            && !keeps_upper_lanes
            && usual == Some(1)
            && self.machine.sources(user)[1].register().is_some();
        let choices = [usual.map(|it| (it, it)), is_test.then_some((0, 0)), is_swappable.then_some((0, 1))];
        let loaded =
            |(index, position)| Some((index, position, self.load_for(user, index, Operand::of(memory), block)?));
        let (index, position, load) = choices.into_iter().flatten().find_map(loaded)?;
        Some(self.add(Fold { inst: user, load, user, store: None }, index, position))
    }

    fn fold(
        mut self,
        schedule: &mut Schedule,
        step: fn(&mut Self, InstId, VReg, usize) -> Option<InstId>,
    ) -> Vec<Fold> {
        let (mut start, mut kept) = (0, 0);
        for (block, end) in schedule.ends.iter_mut().enumerate() {
            let mut memory = VReg::entry_memory(Space::Flat);
            for id in &mut schedule.order[start..*end] {
                *id = step(&mut self, *id, memory, block).unwrap_or(*id);
                memory = self.machine.defs(*id).find(|result| self.machine.is_memory(*result)).unwrap_or(memory);
            }
            for position in start..*end {
                let id = schedule.order[position];
                schedule.order[kept] = id;
                kept += usize::from(self.is_dropped.get(id.index()) != Some(&true));
            }
            start = std::mem::replace(end, kept);
        }
        schedule.order.truncate(kept);
        self.folds
    }

    /// This changes the flags at other places, so it comes before they are restored.
    pub fn fold_updates(self, schedule: &mut Schedule) -> Vec<Fold> {
        self.fold(schedule, |folder, id, _, block| folder.update(id, block))
    }

    pub fn fold_sources(self, schedule: &mut Schedule) -> Vec<Fold> {
        self.fold(schedule, Self::source)
    }
}
