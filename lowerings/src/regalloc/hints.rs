//! One pass backwards over the schedule, for where each value would save a copy and where its life ends.

use super::hooks::{Hooks, Preference};
use super::liveness::Liveness;
use super::registers::{Hint, Registers};
use crate::machine::{MachineFunction, Schedule, VReg};

/// The position at which a block starts. Its instructions follow, and then its exit.
pub fn block_start(schedule: &Schedule, block: usize) -> u32 {
    let insts = block.checked_sub(1).map_or(0, |before| schedule.ends[before]);
    (1 + insts + 2 * block) as u32
}

fn note_use(registers: &mut Registers<'_>, value: VReg, position: u32) {
    let end = &mut registers.values[value.index()].end;
    *end = position.max(*end);
}

pub fn survey<O>(
    function: &MachineFunction<'_, O>,
    schedule: &Schedule,
    liveness: &Liveness,
    hooks: &impl Hooks,
    registers: &mut Registers<'_>,
) {
    let file = registers.file;
    for (number, block) in function.blocks.iter().enumerate().rev() {
        let mut position = block_start(schedule, number + 1) - 1;
        for (value, _) in &liveness.live_out[number] {
            note_use(registers, *value, position);
        }
        if !block.is_cold
            && let Some(call) = block.last.filter(|id| hooks.is_call(*id))
        {
            for (value, _) in liveness.live_out[number].iter().filter(|(value, _)| function[*value].maker != Some(call))
            {
                registers.values[value.index()].outlives_call = true;
            }
        }
        for (value, register) in block.exit.returned().into_iter().flatten().zip(&file.results) {
            registers.values[value.index()].hint = Hint::Register(*register);
        }
        for edge in block.exit.edges() {
            for (arg, param) in edge.args.iter().zip(&function.blocks[edge.to].params).filter(|(a, b)| a != b) {
                registers.values[arg.index()].hint = Hint::Like(*param);
            }
        }
        for &id in schedule.of(number).iter().rev() {
            position -= 1;
            let result = function.defs(id).next().map_or(Hint::None, |result| registers.values[result.index()].hint);
            if let Hint::Register(register) = result {
                registers.want(register, position);
            }
            for (index, source) in function.sources(id).iter().enumerate() {
                match *function.registers(source) {
                    [low, high] => {
                        registers.values[low.index()].hint = Hint::Below(high);
                        registers.values[high.index()].hint = Hint::Above(low);
                    }
                    ref all @ [first, _, _, _, ..] => {
                        registers.values[first.index()].hint = Hint::FirstOf(all.len() as u16);
                        for (lower, upper) in all.iter().zip(&all[1..]) {
                            registers.values[upper.index()].hint = Hint::Above(*lower);
                        }
                    }
                    [only] if registers.values[only.index()].end == 0 => match hooks.preference(id, index) {
                        Some(Preference::Register(it)) => registers.values[only.index()].hint = Hint::Register(it),
                        Some(Preference::LikeResult) => registers.values[only.index()].hint = result,
                        None => {}
                    },
                    _ => {}
                }
            }
            function.uses(id).for_each(|value| note_use(registers, value, position));
        }
    }
}
