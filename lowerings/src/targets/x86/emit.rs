//! The text of a function: its code, its unwind and line directives, and its tables. Each instruction that names no symbol
//! is read back.

use crate::emit::text::{Files, spelled, write_blob, write_import};
use crate::emit::{Item, Listing, Unwind};
use crate::error::CompileError;
use crate::symbol::Symbol;
use std::fmt::Write;
use std::sync::Arc;
use truelow_core::function::{Attributes, Function};
use truelow_core::linked::Reference;
use truelow_semantics::x86::assembly::GENERAL;
use truelow_semantics::x86::code::{Access, Encodable, Prefix, Target, parse_operands};

/// Functions start at multiples of 2 to this power.
const ALIGNMENT: u32 = 4;

/// The bits of GNU_PROPERTY_X86_FEATURE_1_AND: which protections of control flow the code allows.
pub fn protections(flags: &Attributes) -> u8 {
    let is_set = |name| u8::from(flags.get(name).is_some_and(|value| value != "0"));
    is_set("cf-protection-branch") | is_set("cf-protection-return") << 1
}

/// Tells the linker that the stack need not be executable, and what [`protections`] gives.
pub fn notes(flags: &Attributes) -> String {
    let mut text = String::from("\t.section .note.GNU-stack,\"\",@progbits\n");
    if let features @ 1.. = protections(flags) {
        // One NT_GNU_PROPERTY_TYPE_0 note, from the x86-64 psABI.
        text.push_str("\t.section .note.gnu.property,\"a\",@note\n\t.p2align 3\n\t.long 4, 16, 5\n\t.asciz \"GNU\"\n");
        _ = writeln!(text, "\t.long 0xc0000002, 4, {features}, 0");
    }
    text
}

fn reads_back(code: &Encodable<'_>, line: &str) -> bool {
    let Some(operands) = line.strip_prefix(code.mnemonic) else { return code.prefix != Prefix::None };
    let operands = operands.strip_prefix(" *").or(operands.strip_prefix(' ')).unwrap_or(operands);
    parse_operands(operands).is_some_and(|(arguments, masking)| arguments == code.arguments && masking == code.masking)
}

fn write_unwind(text: &mut String, unwind: Unwind) {
    let (name, mut digits) = (|register: u8| GENERAL[3][usize::from(register)], itoa::Buffer::new());
    match unwind {
        Unwind::Frame(register, offset) => {
            text.extend(["\t.cfi_def_cfa %", name(register), ", ", digits.format(offset), "\n"])
        }
        Unwind::Saved(register, depth) => {
            text.extend(["\t.cfi_offset %", name(register), ", -", digits.format(depth), "\n"])
        }
        Unwind::Remember => text.push_str("\t.cfi_remember_state\n"),
        Unwind::Restore => text.push_str("\t.cfi_restore_state\n"),
    }
}

/// Without `files`, the text has no positions in the source.
pub fn text(
    function: &Function,
    listing: &Listing<'_>,
    symbols: &[Arc<Reference>],
    table_alignment: u64,
    mut files: Option<&mut Files>,
) -> Result<String, CompileError> {
    let symbol = Symbol::new(function)?;
    let (mut is_target, mut is_used) = (vec![false; listing.labels as usize], vec![false; symbols.len()]);
    let mut has_table = false;
    for item in &listing.items {
        match if let Item::Code(code, _) = item { code.target() } else { None } {
            Some(Target::Label(label)) => is_target[label as usize] = true,
            Some(Target::Symbol(number, _)) => is_used[number as usize] = true,
            Some(Target::Table) => has_table = true,
            None => {}
        }
    }
    for (_, from, to) in listing.handlers.iter().chain([&listing.table]).flat_map(|blob| &blob.distances) {
        is_target[*from as usize] = true;
        is_target[*to as usize] = true;
    }
    let spell =
        |(symbol, is_used): (&Arc<Reference>, &bool)| if *is_used { spelled(&symbol.name) } else { Ok(String::new()) };
    let names: Vec<String> = symbols.iter().zip(&is_used).map(spell).collect::<Result<_, _>>()?;
    let name = |text: &mut String, target: Target| match target {
        Target::Label(label) => symbol.write_label(text, label),
        Target::Table => symbol.write_table(text),
        Target::Symbol(number, access) => text.extend([
            &names[number as usize][..],
            match access {
                Access::Direct => "",
                Access::Plt => "@PLT",
                Access::Got => "@GOTPCREL",
                Access::ThreadOffset => "@GOTTPOFF",
                Access::ThreadIndex => "@TLSGD",
            },
        ]),
    };
    let mut text = symbol.opening(ALIGNMENT);
    text.reserve(192 + 30 * listing.items.len() + 4 * listing.table.bytes.len());
    text.push_str("\t.cfi_startproc\n");
    if listing.handlers.is_some() {
        // Both are four bytes from where they stand. The first is the address of a word that holds the personality's.
        _ = writeln!(
            text,
            "\t.cfi_personality 155, {}\n\t.cfi_lsda 27, {}",
            symbol.local(".personality"),
            symbol.local(".handlers")
        );
    }
    if let Some((files, start)) =
        files.as_deref_mut().zip(function.linked.as_ref().and_then(|linked| linked.start.as_ref()))
    {
        files.write_position(&mut text, start);
    }
    for item in &listing.items {
        match item {
            Item::Code(code, comment) => {
                text.push('\t');
                let start = text.len();
                code.print(&mut text, name);
                if code.target().is_none() && !reads_back(code, &text[start..]) {
                    let reason = format!("`{}` reads as another instruction", &text[start..]);
                    return Err(CompileError::CheckFailed { pass: "assembly", reason });
                }
                if let Some(comment) = comment {
                    text.extend(["\t# ", comment]);
                }
                text.push('\n');
            }
            Item::Label(label) if is_target[*label as usize] => {
                symbol.write_label(&mut text, *label);
                text.push_str(":\n");
            }
            Item::Label(_) => {}
            Item::Align(power) => _ = writeln!(text, "\t.p2align {power}"),
            Item::Unwind(unwind) => write_unwind(&mut text, *unwind),
            Item::Position(position) => files.iter_mut().for_each(|files| files.write_position(&mut text, position)),
        }
    }
    text.push_str("\t.cfi_endproc\n");
    symbol.close_with(&mut text, &[], 1);
    let label = |text: &mut String, label: u32| symbol.write_label(text, label);
    if has_table {
        _ = writeln!(text, "\t.section .rodata\n\t.balign {table_alignment}\n{}:", symbol.table());
        write_blob(&mut text, &listing.table, &label)?;
    }
    if let Some(handlers) = &listing.handlers {
        let personality = symbol.local(".personality");
        _ = writeln!(text, "\t.section .gcc_except_table,\"aw\",@progbits\n\t.balign 8\n{personality}:");
        write_blob(&mut text, handlers, &label)?;
        _ = writeln!(text, "\t.set {}, {personality}+8", symbol.local(".handlers"));
    }
    symbols
        .iter()
        .zip(is_used)
        .filter(|(_, is_used)| *is_used)
        .try_for_each(|(symbol, _)| write_import(&mut text, symbol))?;
    Ok(text)
}
