//! Flags are never saved: whatever sets them is done again, just before a user that no longer finds them.

use super::code::Machine;
use crate::machine::{InstId, Kind, Operand, Schedule, VReg, VRegInfo};
use smallvec::SmallVec;

/// An instruction that sets `flags` as their maker does, and nothing else that is needed.
fn remade(machine: &mut Machine<'_>, maker: InstId, flags: VReg) -> InstId {
    if machine.results(maker).len() == 1 {
        return maker;
    }
    let mut results = SmallVec::<[Operand; 2]>::new();
    for result in machine.defs(maker).collect::<Vec<_>>() {
        let info = VRegInfo::new(machine[result].kind, machine[result].bytes);
        results.push(Operand::of(if result == flags { flags } else { machine.add_vreg(info) }));
    }
    let (inst, sources) = (machine[maker].clone(), machine.sources(maker).to_vec());
    let again = machine.add_inst(inst.opcode, &results, &sources, inst.origin, inst.group);
    machine.insts[again.index()].line = inst.line;
    machine.vregs[flags.index()].maker = Some(maker);
    again
}

pub fn restore_flags(machine: &mut Machine<'_>, schedule: &mut Schedule) {
    if machine.vregs.iter().all(|info| info.kind != Kind::Flags) {
        return;
    }
    let mut served =
        Schedule { order: Vec::with_capacity(schedule.order.len() + 8), ends: Vec::with_capacity(schedule.ends.len()) };
    for block in 0..schedule.ends.len() {
        let mut current = None;
        for &id in schedule.of(block) {
            let is_flags = |register: &VReg| machine[*register].kind == Kind::Flags;
            let (wanted, made) = (machine.uses(id).find(is_flags), machine.defs(id).find(is_flags));
            if made.is_some() && machine.results(id).len() == 1 {
                continue;
            }
            if let Some(flags) = wanted.filter(|_| wanted != current)
                && let Some(maker) = machine[flags].maker
            {
                served.order.push(remade(machine, maker, flags));
                current = wanted;
            }
            if machine[id].opcode.writes_flags() {
                current = made;
            }
            served.order.push(id);
        }
        served.end_block();
    }
    *schedule = served;
}
