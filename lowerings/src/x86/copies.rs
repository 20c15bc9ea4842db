//! The instructions that copy a whole value between registers and memory. None of them changes the flags.

use super::code::{Code, Virtual};
use super::table::Table;
use crate::error::CompileError;
use smallvec::{SmallVec, smallvec};
use truelow_semantics::x86::{Class, Instruction, Operand};

pub struct Copier<'a> {
    pub table: &'a Table,
    pub code: &'a Code,
}

impl Copier<'_> {
    fn instruction(
        &self,
        name: &str,
        lanes: u32,
        result: Option<u8>,
        sources: &[Operand],
    ) -> Result<Instruction, CompileError> {
        let form = self.table.sized(name, lanes as usize)?.form.clone();
        Ok(Instruction { form, results: result.into_iter().collect(), sources: sources.into(), masking: None })
    }

    fn has_long_masks(&self) -> bool {
        self.table.target.has("avx512bw")
    }

    pub fn load(&self, value: Virtual, from: Operand, to: u8) -> Result<Instruction, CompileError> {
        let bytes = self.code[value].bytes;
        let is_zero =
            |offset: u32| self.code.constants[offset as usize..][..bytes as usize].iter().all(|byte| *byte == 0);
        let (name, lanes, sources): (_, _, SmallVec<[Operand; 2]>) = match (self.code[value].class, from) {
            (Class::General, Operand::Immediate(value @ 0..=0xffff_ffff)) => {
                ("movl", 1, smallvec![Operand::Immediate((value as i32).into())])
            }
            (Class::General, _) => ("movq", 1, smallvec![from]),
            (Class::Mask, _) => (if self.has_long_masks() { "kmovq" } else { "kmovw" }, 1, smallvec![from]),
            (Class::Mmx, _) => ("movq_mmx", 1, smallvec![from]),
            (_, Operand::Constants(offset)) if is_zero(offset) => ("vxorps", 16, smallvec![Operand::Register(to); 2]),
            (_, Operand::Register(_)) => ("vmovaps", bytes.max(16), smallvec![from]),
            _ if bytes == 8 => ("vmovq", 1, smallvec![from]),
            _ => ("vmovups", bytes, smallvec![from]),
        };
        self.instruction(name, lanes, Some(to), &sources)
    }

    pub fn store(&self, value: Virtual, from: u8, to: Operand) -> Result<Instruction, CompileError> {
        let name = match self.code[value].class {
            Class::General => "movq_store".to_string(),
            Class::Mask => format!("kmov{}_store", if self.has_long_masks() { "q" } else { "w" }),
            Class::Mmx => "movq_store_mmx".to_string(),
            _ => format!("vmovups_storei{}", 8 * self.code[value].bytes),
        };
        let none = Operand::Immediate(0);
        self.instruction(&name, 1, None, &[to, none, none, none, Operand::Register(from)])
    }
}
