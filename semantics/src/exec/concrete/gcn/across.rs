//! The instructions whose result in one lane depends on the others: atomic updates, and those that read across lanes.

use super::{LANES, Running};
use crate::evaluator::Evaluator;
use crate::gcn::EXEC;
use crate::gcn::parse::statement::pair;
use crate::gcn::step::{Wave, memory_for};
use crate::grid::machine::defined;
use crate::instruction::Instruction;
use truelow_core::bits::Bits;
use truelow_core::types::{Space, Type};

impl Running<'_, '_> {
    /// The active lanes do an atomic update one after another.
    pub fn update(&mut self, instruction: &Instruction) -> Result<(), String> {
        let (op, exec) = (&instruction.op, self.mask(pair(EXEC)));
        let (Some(name), Some(used), Type::Memory(space)) =
            (op.name.split('_').nth(1), &op.memory, op.parameters[0].ty)
        else {
            return Err(format!("`{}` is no known update", op.name));
        };
        let width = 8 * used.bytes;
        for lane in self.lanes().filter(|lane| exec >> lane & 1 == 1) {
            self.machine.enter(self.registers.group, self.registers.first_item + lane as u32);
            let args: Vec<Bits> = instruction.sources.iter().map(|(source, _)| self.words(lane, *source)).collect();
            let result = self.apply(op, &args)?.remove(0);
            let old = result.extract(0, width);
            let new = match (name, space) {
                ("exchange", Space::Local) => (old == args[1]).then(|| args[2].clone()),
                ("exchange", _) => (old == args[1].extract(width, width)).then(|| args[1].extract(0, width)),
                _ => {
                    let operands = [old, args[1].clone()].map(defined);
                    self.machine.compute(name, Type::Int(width), self.mode, operands).map(|new| new.bits)
                }
            };
            if let Some(new) = new {
                self.machine.write(memory_for(space, self.layout.has_flat), args[0].low() as u64, &new);
            }
            self.registers.write(lane, instruction.results[0], result.low());
        }
        Ok(())
    }

    pub fn cross_lanes(&mut self, instruction: &Instruction) -> Result<(), String> {
        let exec = self.mask(pair(EXEC));
        let source = |index: usize, lane: usize| self.registers.read(lane, instruction.sources[index].0) as u32;
        let counted = |lane: usize, low: u32| {
            let below = ((1u64 << lane) - 1) >> low;
            source(1, lane).wrapping_add((source(0, lane) & below as u32).count_ones())
        };
        let mut results = Vec::new();
        for lane in self.lanes().filter(|lane| exec >> lane & 1 == 1) {
            results.push((
                lane,
                match &instruction.op.name[..] {
                    "v_mbcnt_lo_u32_b32" => counted(lane, 0),
                    "v_mbcnt_hi_u32_b32" => counted(lane, 32),
                    "ds_bpermute_b32" => match source(0, lane) / 4 % LANES {
                        other if exec >> other & 1 == 1 => source(1, other as usize),
                        _ => 0,
                    },
                    name => return Err(format!("`{name}` cannot be emulated")),
                },
            ));
        }
        for (lane, result) in results {
            self.registers.write(lane, instruction.results[0], result.into());
        }
        Ok(())
    }
}
