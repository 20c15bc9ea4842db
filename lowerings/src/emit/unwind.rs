//! The section `.eh_frame`.

use super::Unwind;
use super::relocating::Relocating;
use gimli::write::{
    Address, CallFrameInstruction, CieId, CommonInformationEntry, EhFrame, FrameDescriptionEntry, FrameTable,
};
use gimli::{DW_EH_PE_indirect, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DwEhPe, Encoding, Format, Register, X86_64};
use rustc_hash::FxHashMap;

const NEAR: DwEhPe = DwEhPe(DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0);

/// DWARF's number for each general register.
const NUMBERS: [u16; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];

#[derive(Default)]
pub struct Frames {
    table: FrameTable,
    /// By the name of the personality.
    common: FxHashMap<Option<String>, CieId>,
}

/// A function's handlers: its personality's name, a word that holds that one's address, and its table.
pub struct Handlers<'a> {
    pub personality: &'a str,
    pub word: Address,
    pub table: Address,
}

impl Frames {
    pub fn add(&mut self, start: Address, length: u32, steps: &[(u32, Unwind)], handlers: Option<Handlers<'_>>) {
        let common = *self.common.entry(handlers.as_ref().map(|it| it.personality.to_string())).or_insert_with(|| {
            let mut entry = CommonInformationEntry::new(
                Encoding { format: Format::Dwarf32, version: 1, address_size: 8 },
                1,
                -8,
                X86_64::RA,
            );
            entry.fde_address_encoding = NEAR;
            entry.personality = handlers.as_ref().map(|it| (DwEhPe(DW_EH_PE_indirect.0 | NEAR.0), it.word));
            entry.lsda_encoding = handlers.as_ref().map(|_| NEAR);
            entry.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
            entry.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
            self.table.add_cie(entry)
        });
        let mut entry = FrameDescriptionEntry::new(start, length);
        entry.lsda = handlers.map(|it| it.table);
        let register = |number: u8| Register(NUMBERS[usize::from(number)]);
        for &(offset, step) in steps.iter().filter(|(offset, _)| *offset < length) {
            entry.add_instruction(
                offset,
                match step {
                    Unwind::Frame(number, bytes) => CallFrameInstruction::Cfa(register(number), bytes as i32),
                    Unwind::Saved(number, depth) => CallFrameInstruction::Offset(register(number), -(depth as i32)),
                    Unwind::Remember => CallFrameInstruction::RememberState,
                    Unwind::Restore => CallFrameInstruction::RestoreState,
                },
            );
        }
        self.table.add_fde(common, entry);
    }

    pub fn finish(&self) -> gimli::write::Result<Relocating> {
        let mut section = EhFrame(Relocating::new());
        self.table.write_eh_frame(&mut section)?;
        Ok(section.0)
    }
}
