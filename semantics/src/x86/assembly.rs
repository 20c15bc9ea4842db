//! Instructions in AT&T's syntax. One list of fields says both how a form is printed and how it is read.

use super::form::{Field, Form, Slot};
use super::format::FormatFlag;
use super::{Class, Instruction, Masking, Operand};
use smallvec::SmallVec;
use std::fmt::Write;
use std::sync::Arc;

#[rustfmt::skip]
pub const GENERAL: [[&str; 16]; 4] = [
    ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"],
    ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w"],
    ["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi",
     "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d", "r15d"],
    ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"],
];
pub const NUMBERS: [&str; 16] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15"];
pub const ROUNDINGS: [&str; 4] = ["{rn-sae}", "{rd-sae}", "{ru-sae}", "{rz-sae}"];

/// What stands before the name of each register of a slot, and those names.
fn register_names(form: &Form, slot: &Slot) -> (&'static str, &'static [&'static str]) {
    match (slot.class, slot.register_bytes()) {
        (Class::General, _) if form.flags.has(FormatFlag::R32) => ("%", &GENERAL[2]),
        (Class::General, _) => ("%", &GENERAL[slot.lane.ilog2() as usize - 3]),
        (Class::Vector, 16) => ("%xmm", &NUMBERS),
        (Class::Vector, 32) => ("%ymm", &NUMBERS),
        (Class::Vector, _) => ("%zmm", &NUMBERS),
        (Class::Mask, _) => ("%k", &NUMBERS[..8]),
        (Class::Mmx, _) => ("%mm", &NUMBERS[..8]),
        (Class::Flags | Class::Immediate, _) => ("", &[]),
    }
}

fn print_operand(text: &mut String, form: &Form, slot: &Slot, operand: Operand, constants: &str) {
    match operand {
        Operand::Register(number) => {
            let (prefix, names) = register_names(form, slot);
            text.extend([prefix, names[usize::from(number)]]);
        }
        Operand::Immediate(value) if slot.is_rounding(form) => text.push_str(ROUNDINGS[value as usize & 3]),
        Operand::Immediate(value) => text.extend(["$", itoa::Buffer::new().format(value)]),
        Operand::Stack(offset) => text.extend([itoa::Buffer::new().format(offset), "(%rsp)"]),
        Operand::Constants(offset) => text.extend([constants, "+", itoa::Buffer::new().format(offset), "(%rip)"]),
    }
}

impl Instruction {
    /// `constants` is the label of the function's constants.
    pub fn print(&self, text: &mut String, constants: &str) {
        let form = &*self.form;
        text.push_str(&form.mnemonic);
        for (position, field) in form.fields.iter().copied().enumerate() {
            text.push_str(if position == 0 { " " } else { ", " });
            match (field, &self.sources[..]) {
                (Field::Result, _) => {
                    print_operand(text, form, &form.results[0], Operand::Register(self.results[0]), "")
                }
                (Field::Source(index), _) => {
                    print_operand(text, form, &form.sources[index], self.sources[index], constants)
                }
                (
                    Field::Address,
                    &[Operand::Register(base), index, Operand::Immediate(shift), Operand::Immediate(offset), ..],
                ) => {
                    _ = (offset != 0).then(|| write!(text, "{offset}"));
                    text.extend(["(%", GENERAL[3][usize::from(base)]]);
                    if let Operand::Register(index) = index {
                        _ = write!(text, ",%{},{}", GENERAL[3][usize::from(index)], 1 << shift);
                    }
                    text.push(')');
                }
                (Field::Address, _) => print_operand(text, form, &form.sources[0], self.sources[0], constants),
            }
        }
        let written = form.written_mask().and_then(|index| match self.sources[index] {
            Operand::Register(register) => Some(Masking { register, zeroes: form.flags.has(FormatFlag::Zero) }),
            _ => None,
        });
        if let Some(Masking { register, zeroes }) = written.or(self.masking) {
            text.extend([" {%k", NUMBERS[usize::from(register)], if zeroes { "} {z}" } else { "}" }]);
        }
    }

    pub fn is_same_code(&self, other: &Self) -> bool {
        (&self.form.mnemonic, &self.results, &self.sources, self.masking)
            == (&other.form.mnemonic, &other.results, &other.sources, other.masking)
    }
}

fn read_register(prefix: &str, names: &[&str], text: &str) -> Option<u8> {
    let name = text.strip_prefix(prefix)?;
    names
        .iter()
        .position(|known| known.bytes().next_back() == name.bytes().next_back() && *known == name)
        .map(|number| number as u8)
}

fn read_place(text: &str) -> Option<Operand> {
    match text.strip_suffix("(%rsp)") {
        Some(offset) => if offset.is_empty() { Some(0) } else { offset.parse().ok() }.map(Operand::Stack),
        None => text.strip_suffix("(%rip)")?.rsplit_once('+')?.1.parse().ok().map(Operand::Constants),
    }
}

fn read_source(form: &Form, index: usize, text: &str) -> Option<Operand> {
    let (slot, is_last) = (&form.sources[index], form.memory == Some(index));
    let (prefix, names) = register_names(form, slot);
    let fits = |value: &i64| match (slot.class, slot.lane) {
        (Class::Immediate, 8) => (0..256).contains(value),
        _ => i32::try_from(*value).is_ok() || form.op.name == "movq",
    };
    match text.strip_prefix('$') {
        _ if slot.is_rounding(form) => read_register("", &ROUNDINGS, text).map(|it| Operand::Immediate(it.into())),
        Some(number)
            if slot.class == Class::Immediate
                || form.flags.has(FormatFlag::Imm) && form.order.last() == Some(&index) =>
        {
            number.parse().ok().filter(fits).map(Operand::Immediate)
        }
        _ if text.ends_with(')') => read_place(text).filter(|_| is_last),
        _ if is_last && form.flags.has(FormatFlag::Memory) => None,
        _ => read_register(prefix, names, text)
            .filter(|it| slot.fixed.is_none_or(|fixed| fixed == *it))
            .map(Operand::Register),
    }
}

fn read_address(text: &str) -> Option<[Operand; 4]> {
    let none = Operand::Immediate(0);
    if let Some(place) = read_place(text) {
        return Some([place, none, none, none]);
    }
    let (offset, registers) = text.strip_suffix(')')?.split_once('(')?;
    let offset = Operand::Immediate(if offset.is_empty() { 0 } else { offset.parse::<i32>().ok()?.into() });
    let register = |text| read_register("%", &GENERAL[3], text).map(Operand::Register);
    match registers.split(',').collect::<SmallVec<[&str; 3]>>()[..] {
        [base] => Some([register(base)?, none, none, offset]),
        [base, index, scale] => {
            let shift = read_register("", &["1", "2", "4", "8"], scale)?;
            Some([register(base)?, register(index)?, Operand::Immediate(shift.into()), offset])
        }
        _ => None,
    }
}

/// `line` as an instruction of this form, if it is one.
pub fn read_as(form: &Arc<Form>, line: &str) -> Option<Instruction> {
    let operands = line.strip_prefix(&form.mnemonic[..])?.strip_prefix(' ')?;
    let (operands, zeroes) = operands.strip_suffix(" {z}").map_or((operands, false), |rest| (rest, true));
    let (operands, mut masking) = match operands.strip_suffix('}').and_then(|rest| rest.rsplit_once(" {%k")) {
        Some((rest, number)) => {
            (rest, Some(Masking { register: number.parse().ok().filter(|it| (1..8).contains(it))?, zeroes }))
        }
        None => (operands, None),
    };
    let mut results: SmallVec<[u8; 2]> = form.results.iter().map(|slot| slot.fixed.unwrap_or(0)).collect();
    let mut sources: SmallVec<[Operand; 5]> =
        form.sources.iter().map(|it| Operand::Register(it.fixed.unwrap_or(0))).collect();
    // Only the first field can be a label, which may hold any text.
    let fields = &form.fields;
    let mut rest = operands;
    for (position, field) in fields.iter().enumerate().rev() {
        let mut text = rest;
        if position > 0 {
            let comma = rest.as_bytes().windows(2).rposition(|pair| pair == b", ")?;
            (rest, text) = (&rest[..comma], &rest[comma + 2..]);
        }
        match *field {
            Field::Result => {
                let (prefix, names) = register_names(form, &form.results[0]);
                results[0] = read_register(prefix, names, text)?;
            }
            Field::Source(index) => sources[index] = read_source(form, index, text)?,
            Field::Address => sources[..4].copy_from_slice(&read_address(text)?),
        }
    }
    if let Some(tied) = form.tied {
        sources[tied] = Operand::Register(results[0]);
    }
    if let Some(index) = form.written_mask() {
        let written = masking.take().filter(|it| it.zeroes == form.flags.has(FormatFlag::Zero))?;
        sources[index] = Operand::Register(written.register);
    }
    let is_allowed = masking.is_none() && (!zeroes || form.flags.has(FormatFlag::Zero))
        || masking.is_some() && form.mask_unit.is_some();
    is_allowed.then(|| Instruction { form: form.clone(), results, sources, masking })
}
