//! The instructions that copy a whole value between registers and memory. None of them changes the flags.

use super::table::Table;
use crate::error::CompileError;
use crate::machine::{Constant, Kind, Location, VRegInfo};
use truelow_semantics::x86::{Instruction, Operand};

pub struct Copier<'a> {
    pub table: &'a Table,
    pub constants: &'a [u8],
}

/// The number of a register within its class.
pub fn number(register: u16) -> u8 {
    (register % 16) as u8
}

/// The operand for `value` at `place`.
pub fn operand(value: &VRegInfo, place: Location) -> Operand {
    match (place, value.constant) {
        (Location::Register(register), _) => Operand::Register(number(register)),
        (Location::Stack(offset), _) => Operand::Stack(offset),
        (Location::Constant, Some(Constant::Table(offset))) => Operand::Constants(offset),
        (Location::Constant, Some(Constant::Bits(bits))) => Operand::Immediate(bits as i64),
        (Location::Constant, _) => unreachable!("what is in no register or slot is a constant"),
    }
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

    pub fn copy(&self, value: &VRegInfo, from: Location, to: Location) -> Result<Instruction, CompileError> {
        match to {
            Location::Register(register) => self.load(value, operand(value, from), number(register)),
            _ => self.store(value, operand(value, from), operand(value, to)),
        }
    }

    fn load(
        &self,
        &VRegInfo { kind, bytes, .. }: &VRegInfo,
        mut from: Operand,
        to: u8,
    ) -> Result<Instruction, CompileError> {
        let is_zero = |offset: u32| self.constants[offset as usize..][..bytes as usize].iter().all(|byte| *byte == 0);
        let (name, lanes) = match (kind, from) {
            (Kind::Scalar, Operand::Immediate(value @ 0..=0xffff_ffff)) => {
                from = Operand::Immediate((value as i32).into());
                ("movl", 1)
            }
            (Kind::Scalar, _) => ("movq", 1),
            (Kind::Mask, _) => (if bytes == 8 { "kmovq" } else { "kmovw" }, 1),
            (Kind::Mmx, _) => ("movq_mmx", 1),
            (_, Operand::Constants(offset)) if is_zero(offset) => {
                return self.instruction("vxorps", 16, Some(to), &[Operand::Register(to); 2]);
            }
            (_, Operand::Register(_)) => ("vmovaps", bytes.max(16)),
            _ if bytes == 8 => ("vmovq", 1),
            _ => ("vmovups", bytes),
        };
        self.instruction(name, lanes, Some(to), &[from])
    }

    fn store(&self, value: &VRegInfo, from: Operand, to: Operand) -> Result<Instruction, CompileError> {
        let name = match (value.kind, value.bytes) {
            (Kind::Scalar, _) => "movq_store",
            (Kind::Mask, 8) => "kmovq_store",
            (Kind::Mask, _) => "kmovw_store",
            (Kind::Mmx, _) => "movq_store_mmx",
            (_, ..=16) => "vmovups_storei128",
            (_, 32) => "vmovups_storei256",
            _ => "vmovups_storei512",
        };
        let none = Operand::Immediate(0);
        self.instruction(name, 1, None, &[to, none, none, none, from])
    }
}
