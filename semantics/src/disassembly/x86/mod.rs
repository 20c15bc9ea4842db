//! The text of the functions in a relocatable object for x86-64, and of the constants that they name.
//!
//! iced-x86 decodes and prints each instruction. Its relocation becomes a symbol again, and so does a target in the file.

mod data;
mod references;

use super::Disassembly;
use super::file::{File, Item};
use crate::target::Target as Chip;
use data::Constants;
use iced_x86::{
    ConstantOffsets, Decoder, DecoderOptions, FlowControl, Formatter, GasFormatter, Instruction, Mnemonic, OpKind,
    Register, SymbolResolver, SymbolResult,
};
use references::{Field, Reference, Target};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// What the formatter prints for the field that has a reference.
const HOLE: &str = "\u{1}";

struct Decoded {
    instruction: Instruction,
    reference: Option<(Field, Reference)>,
}

/// A function's instructions, by their addresses.
type Code = BTreeMap<u64, Decoded>;

impl SymbolResolver for Field {
    fn symbol(
        &mut self,
        it: &Instruction,
        _: u32,
        operand: Option<u32>,
        value: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let is_in_memory = it.op_kind(operand?) == OpKind::Memory;
        (is_in_memory == (*self == Field::Displacement)).then(|| SymbolResult::with_str(value, HOLE))
    }
}

fn label(address: u64) -> String {
    format!(".Lat{address:x}")
}

/// Whether the chip has the encoding. One text may stand for a VEX instruction and for its EVEX twin.
fn has_encoding(chip: &Chip, instruction: &Instruction) -> bool {
    let names =
        instruction.cpuid_features().iter().map(|feature| format!("{feature:?}").to_lowercase().replace('_', ""));
    names.filter(|name| name.starts_with("avx")).all(|name| chip.has(&name))
}

fn decoded(function: &Item<'_>, file: &File<'_>, chip: &Chip) -> Result<Code, String> {
    if references::is_relocated(file, function.start, 0) {
        return Err("a relocation reaches into its start".to_string());
    }
    let (mut decoder, mut code) =
        (Decoder::with_ip(64, function.bytes, function.start, DecoderOptions::NONE), Code::new());
    while decoder.can_decode() {
        let instruction = decoder.decode();
        let (offsets, at): (ConstantOffsets, _) = (decoder.get_constant_offsets(&instruction), instruction.ip());
        let refusal = |what: &str| format!("the instruction at byte {} {what}", at - function.start);
        // Intel and AMD read a branch with an operand of 16 bits in different ways.
        let rest = &function.bytes[(at - function.start) as usize..];
        if instruction.is_invalid() || Decoder::with_ip(64, rest, at, DecoderOptions::AMD).decode() != instruction {
            return Err(refusal("is not known"));
        }
        if !has_encoding(chip, &instruction) {
            return Err(refusal(&format!("has an encoding that {chip} lacks")));
        }
        let reference = references::of(&instruction, &offsets, function, file).map_err(refusal)?;
        code.insert(at, Decoded { instruction, reference });
    }
    data::join_tails(file, &mut code);
    Ok(code)
}

/// As llc writes it, which is what the reader knows.
fn printed(instruction: &Instruction, field: Option<Field>) -> String {
    let is_exchange = instruction.code() == iced_x86::Code::Xchg_r16_AX && instruction.op0_register() == Register::AX;
    if instruction.mnemonic() == Mnemonic::Nop || is_exchange {
        return "nop".to_string();
    }
    let resolver = field.map(|field| Box::new(field) as Box<dyn SymbolResolver>);
    let (mut formatter, mut text) = (GasFormatter::with_options(resolver, None), String::new());
    let options = formatter.options_mut();
    let is_set = format!("{:?}", instruction.mnemonic()).starts_with("Set");
    options.set_gas_show_mnemonic_size_suffix(instruction.flow_control() == FlowControl::Next && !is_set);
    options.set_rip_relative_addresses(true);
    options.set_signed_immediate_operands(true);
    options.set_space_after_operand_separator(true);
    options.set_uppercase_hex(false);
    formatter.format(instruction, &mut text);
    text.replace("%fs:0x28", "%fs:40")
}

fn write_function(function: &Item<'_>, code: &Code, labels: &BTreeSet<u64>, text: &mut String) -> Result<(), String> {
    let name = &function.name;
    _ = writeln!(text, "\t.text\n\t.type \"{name}\",@function\n\"{name}\":");
    for (address, Decoded { instruction, reference }) in code {
        if labels.contains(address) {
            _ = writeln!(text, "{}:", label(*address));
        }
        let line = printed(instruction, reference.as_ref().map(|(field, _)| *field));
        match (reference, line.split_once(HOLE)) {
            (None, _) => _ = writeln!(text, "\t{line}"),
            (Some((_, reference)), Some((start, end))) if !end.contains(HOLE) => {
                _ = writeln!(text, "\t{start}{reference}{end}");
            }
            _ => return Err(format!("the instruction at byte {} names a symbol so", address - function.start)),
        }
    }
    for end in labels.range(function.start + function.size..) {
        _ = writeln!(text, "{}:", label(*end));
    }
    Ok(())
}

fn references(code: &Code) -> impl Iterator<Item = (&Instruction, Field, &Reference)> {
    code.values().filter_map(|it| it.reference.as_ref().map(|(field, reference)| (&it.instruction, *field, reference)))
}

/// Whether the function does more than a fixed access with an address that is only known by its place in a section.
fn is_unsure(code: &Code) -> bool {
    references(code).any(|(it, field, reference)| {
        let is_access = it.mnemonic() != Mnemonic::Lea && it.is_ip_rel_memory_operand();
        reference.is_by_place && field != Field::Branch && !is_access
    })
}

pub fn disassemble(file: &File<'_>, chip: &Chip) -> Result<Disassembly, String> {
    if file.machine != object::elf::EM_X86_64 || file.is_linked {
        return Err("it is no relocatable object for x86-64".to_string());
    }
    let (mut disassembly, mut functions) = (Disassembly::default(), Vec::<(&Item<'_>, Code)>::new());
    for item in file.items.iter().filter(|item| item.is_code) {
        let overlaps = functions.last().is_some_and(|(last, _)| item.start < last.start + last.size);
        match if overlaps { Err("it shares its bytes with another".to_string()) } else { decoded(item, file, chip) } {
            Ok(code) => functions.push((item, code)),
            Err(reason) => _ = disassembly.failures.insert(item.name.clone(), reason),
        }
    }
    let mut constants = Constants::named_by(file, functions.iter().map(|(_, code)| code));
    for (function, code) in &functions {
        let (mut text, mut labels) = (String::new(), BTreeSet::new());
        for (.., reference) in references(code) {
            if let Target::Code(address) = reference.target {
                labels.insert(address);
            }
        }
        let tables = constants.tables(code);
        labels.extend(tables.iter().flat_map(|table| &table.targets));
        // llc branches to the end of a function where the IR is `unreachable`.
        let end = function.start + function.size;
        let written = match labels.iter().all(|label| code.contains_key(label) || *label == end) {
            true => write_function(function, code, &labels, &mut text),
            false => Err("a branch leads to none of its instructions".to_string()),
        };
        if let Err(reason) = written {
            disassembly.failures.insert(function.name.clone(), reason);
            continue;
        }
        disassembly.text += &text;
        disassembly.unsure.extend(is_unsure(code).then(|| function.name.clone()));
        constants.add_tables(tables);
    }
    constants.write(&mut disassembly.text);
    Ok(disassembly)
}
