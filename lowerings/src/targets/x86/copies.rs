//! The instructions that copy a whole value between registers and memory. None of them changes the flags, but for those
//! that `clear_by_xor` puts where the flags are dead.

use super::table::Table;
use crate::error::CompileError;
use crate::machine::x86::{Defined, Place, Placed};
use crate::machine::{Anchor, Constant, Kind, Line, Location, VRegInfo};
use truelow_semantics::x86::Class;

const NONE: Place = Place::Immediate(0);

pub struct Copier<'a> {
    pub table: &'a Table,
    pub constants: &'a [u8],
}

/// The number of a register within its class.
pub fn number(register: u16) -> u8 {
    (register % 16) as u8
}

/// The operand for `value` at `location`. For an address, that is what lies there.
pub fn place(value: &VRegInfo, location: Location) -> Place {
    match (location, value.constant) {
        (Location::Register(register), _) => Place::Register(number(register)),
        (Location::Stack(offset), _) => Place::at(if offset < 0 { Anchor::Frame } else { Anchor::Entry }, offset),
        (Location::Constant, Some(Constant::Table(offset))) => Place::at(Anchor::Table, offset as i32),
        (Location::Constant, Some(Constant::Address(anchor, offset))) => Place::at(anchor, offset),
        (Location::Constant, Some(Constant::Bits(bits))) => Place::Immediate(bits as i64),
        (Location::Constant, _) => unreachable!("what is in no register or slot is a constant"),
    }
}

impl Copier<'_> {
    fn instruction(
        &self,
        name: &'static str,
        lanes: u32,
        result: u8,
        sources: &[Place],
    ) -> Result<Placed, CompileError> {
        let form = self.table.for_copy(name, lanes)?;
        Ok(Placed::Defined(Defined {
            form,
            results: [result, 0, 0],
            sources: smallvec::SmallVec::from_slice(sources),
            masking: None,
        }))
    }

    pub fn copy(&self, value: &VRegInfo, from: Location, to: Location) -> Result<Placed, CompileError> {
        match to {
            Location::Register(register) => self.load(value, from, number(register)),
            _ => self.store(value, place(value, from), place(value, to)),
        }
    }

    fn load(
        &self,
        value @ &VRegInfo { kind, bytes, .. }: &VRegInfo,
        from: Location,
        to: u8,
    ) -> Result<Placed, CompileError> {
        let is_zero = |offset: u32| self.constants[offset as usize..][..bytes as usize].iter().all(|byte| *byte == 0);
        let mut source = place(value, from);
        let (name, lanes) = match (kind, value.constant.filter(|_| from == Location::Constant)) {
            (_, Some(Constant::Bits(bits @ 0..=0xffff_ffff))) => {
                source = Place::Immediate((bits as i32).into());
                ("movl", 1)
            }
            (_, Some(Constant::Address(anchor, _))) if !matches!(anchor, Anchor::Got(_)) => {
                return self.instruction("leaq", 1, to, &[source, NONE, NONE, NONE]);
            }
            (Kind::Scalar, _) => ("movq", 1),
            (Kind::Mask, _) => (if bytes == 8 { "kmovq" } else { "kmovw" }, 1),
            (Kind::Mmx, _) => ("movq_mmx", 1),
            (_, Some(Constant::Table(offset))) if is_zero(offset) => {
                return self.instruction("vxorps", 16, to, &[Place::Register(to); 2]);
            }
            _ if matches!(from, Location::Register(_)) => ("vmovaps", bytes.max(16)),
            _ if bytes == 8 => ("vmovq", 1),
            _ => ("vmovups", bytes),
        };
        self.instruction(name, lanes, to, &[source])
    }

    fn store(&self, value: &VRegInfo, from: Place, to: Place) -> Result<Placed, CompileError> {
        let name = match (value.kind, value.bytes) {
            (Kind::Scalar, _) => "movq_store",
            (Kind::Mask, 8) => "kmovq_store",
            (Kind::Mask, _) => "kmovw_store",
            (Kind::Mmx, _) => "movq_store_mmx",
            (_, ..=8) => "vmovq_storei64",
            (_, ..=16) => "vmovups_storei128",
            (_, 32) => "vmovups_storei256",
            _ => "vmovups_storei512",
        };
        self.instruction(name, 1, 0, &[to, NONE, NONE, NONE, from])
    }

    /// Makes a zero in two bytes, and not in five. No flags are live at a label or a jump.
    pub fn clear_by_xor(&self, lines: &mut [Line<Placed>]) -> Result<(), CompileError> {
        let mut are_live = false;
        for line in lines.iter_mut().rev() {
            match line {
                Line::Copy(Placed::Defined(Defined { results: [to, ..], sources, .. }))
                    if !are_live && sources[..] == [NONE] =>
                {
                    *line = Line::Copy(self.instruction("xorl", 1, *to, &[Place::Register(*to); 2])?);
                }
                Line::Copy(_) => {}
                Line::Selected(Placed::Defined(Defined { form, .. }), _) => {
                    are_live =
                        are_live && !form.writes_flags() || form.sources.iter().any(|slot| slot.class == Class::Flags);
                }
                other => are_live = matches!(other, Line::Branch { .. }),
            }
        }
        Ok(())
    }
}
