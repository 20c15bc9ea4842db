//! The instructions whose result in one lane depends on the others: atomic updates, and those that read across lanes.

use super::lanes::Running;
use crate::evaluator::Evaluator;
use crate::gcn::operands::Generation;
use crate::gcn::step::{Wave, memory_for, source, sources};
use crate::grid::machine::defined;
use crate::instruction::Instruction;
use truelow_core::bits::Bits;
use truelow_core::types::Type;

impl Running<'_, '_> {
    /// The active lanes do an atomic update one after another.
    pub fn update(&mut self, instruction: &Instruction) -> Result<(), String> {
        let (op, exec) = (&instruction.op, self.exec());
        let name = op.name.strip_prefix("atomic_").and_then(|it| it.split_once("_i32").or(it.split_once("_i64")));
        let (Some((name, _)), Some(used), Some(Type::Memory(space))) =
            (name, &op.memory, op.parameters.first().map(|it| it.ty))
        else {
            return Err(format!("`{}` is no known update", op.name));
        };
        let width = 8 * used.bytes;
        for lane in self.lanes().filter(|lane| exec >> lane & 1 == 1) {
            self.machine.enter(self.registers.group, self.registers.first_item + lane as u32);
            let read = |(operand, ty)| source(self, lane, operand, ty, Default::default());
            let args: Vec<Bits> = sources(instruction).map(read).collect::<Result<_, _>>()?;
            let result = self.apply(op, &args)?.remove(0);
            let old = result.extract(0, width);
            let named = |name: &str| op.parameters[1..].iter().position(|it| it.name == name).map(|index| &args[index]);
            let new = match (name, named("data")) {
                (_, None) => named("new").filter(|_| named("expected") == Some(&old)).cloned(),
                ("exchange", Some(data)) => (old == data.extract(width, width)).then(|| data.extract(0, width)),
                (_, Some(data)) => {
                    let operands = [old, data.clone()].map(defined);
                    self.machine.compute(name, Type::Int(width), self.mode, operands).map(|new| new.bits)
                }
            };
            let [base, index, offset] =
                ["address", "index", "offset"].map(|name| named(name).map_or(0, |it| it.low() as u64));
            let address = base.wrapping_add(index).wrapping_add_signed((offset as i32).into());
            if let Some(new) = new {
                self.machine.write(
                    memory_for(space, self.layout.has_flat),
                    address & u64::MAX >> (64 - space.address_bits()),
                    &new,
                );
            }
            self.registers.write(lane, instruction.results[0], result.low());
        }
        Ok(())
    }

    pub fn cross_lanes(&mut self, instruction: &Instruction) -> Result<(), String> {
        let (exec, limits) = (self.exec(), self.code.limits);
        // Before GFX12, RDNA permutes each half of a wave of 64 by itself.
        let span = if limits.is_rdna() && limits.generation < Generation::Gfx12 { 32 } else { limits.lanes() };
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
                    "ds_bpermute_b32" => match source(0, lane) / 4 % span + lane as u32 / span * span {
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
