//! Finds the instructions and registers that a function's results, memory, effects and branches need.

use super::function::{MachineFunction, VReg};
use crate::flow::predecessors;

pub struct Liveness {
    pub insts: Vec<bool>,
    pub vregs: Vec<bool>,
}

pub fn find_live<O>(function: &MachineFunction<'_, O>) -> Liveness {
    let mut live = Liveness { insts: vec![false; function.insts.len()], vregs: vec![false; function.vregs.len()] };
    let has_params = function.blocks.iter().any(|block| !block.params.is_empty());
    // For each parameter, how many blocks there are up to and with its own, and its position there.
    let mut params = vec![(0_u32, 0_u32); if has_params { function.vregs.len() } else { 0 }];
    let mut pending: Vec<VReg> = Vec::with_capacity(64 + 4 * function.blocks.len());
    for (number, block) in function.blocks.iter().enumerate() {
        for (position, param) in (0..).zip(&block.params) {
            params[param.index()] = (number as u32 + 1, position);
        }
        pending.extend(block.memories.iter().chain(&block.observed));
        pending.extend(block.exit.returned().into_iter().flatten());
        if let Some(last) = block.last {
            live.insts[last.index()] = true;
            pending.extend(function.uses(last));
        }
    }
    let predecessors = predecessors(function.blocks.iter().map(|block| &block.exit));
    while let Some(register) = pending.pop() {
        if live.vregs[register.index()] {
            continue;
        }
        live.vregs[register.index()] = true;
        if let Some(maker) = function[register].maker {
            live.insts[maker.index()] = true;
            for used in function.uses(maker).filter(|used| !live.vregs[used.index()]) {
                pending.push(used);
            }
        } else if let Some(&(end @ 1.., position)) = params.get(register.index()) {
            for (from, edge) in &predecessors[end as usize - 1] {
                pending.push(function.blocks[*from].exit.edges()[*edge].args[position as usize]);
            }
        }
    }
    live
}

pub fn remove_dead_params<O>(function: &mut MachineFunction<'_, O>, live: &Liveness) {
    let is_live = |param: &VReg| live.vregs[param.index()];
    if function.blocks.iter().all(|block| block.params.iter().all(is_live)) {
        return;
    }
    let params: Vec<Vec<VReg>> = function.blocks.iter().map(|block| block.params.clone()).collect();
    for block in &mut function.blocks {
        block.params.retain(is_live);
        for edge in block.exit.edges_mut() {
            let passed = edge.args.iter().zip(&params[edge.to]);
            edge.args = passed.filter(|(_, param)| is_live(param)).map(|(arg, _)| *arg).collect();
        }
    }
}
