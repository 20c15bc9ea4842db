//! Tests the table of encodings: each form of each definition must decode to itself.

use super::decoded::Reader;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::sync::Arc;
use truelow_semantics::target::Target;
use truelow_semantics::x86::code::{Argument, Encodable, Prefix, encode, parse_operands};
use truelow_semantics::x86::form::{Form, Slot, forms};
use truelow_semantics::x86::format::FormatFlag;
use truelow_semantics::x86::{Class, Instruction, Masking, Operand};

/// With registers from `first` on, and then with each other kind of operand and each mask.
fn variants(form: &Arc<Form>, first: u8) -> Vec<Instruction> {
    let number = |slot: &Slot, position: usize| {
        let own = if matches!(slot.class, Class::Mask | Class::Mmx) { 1 } else { first };
        slot.fixed.unwrap_or(own + position as u8)
    };
    let results: SmallVec<_> = form.results.iter().map(|slot| number(slot, 0)).collect();
    let source = |(index, slot): (usize, &Slot)| match slot.class {
        Class::Immediate => Operand::Immediate(1),
        _ if form.tied == Some(index) => Operand::Register(results[0]),
        _ => Operand::Register(number(slot, 1 + index)),
    };
    let sources = form.sources.iter().enumerate().map(source).collect();
    let plain = Instruction { form: form.clone(), results, sources, masking: None };
    let last = form.order.last().filter(|_| form.flags.has(FormatFlag::Imm));
    let constants = last.into_iter().flat_map(|last| [-1, 100].map(|it| (*last, Operand::Immediate(it))));
    let places = form.memory.into_iter().flat_map(|index| [0, 64, 4000].map(|it| (index, Operand::Stack(it))));
    let mut all = Vec::new();
    for (index, operand) in constants.chain(places) {
        all.push(plain.clone());
        all.last_mut().unwrap().sources[index] = operand;
    }
    if !form.flags.has(FormatFlag::Memory) {
        let masking = form.mask_unit.map(|_| Masking { register: 6, zeroes: form.results[0].class != Class::Mask });
        all.extend([Instruction { masking, ..plain.clone() }, plain]);
    }
    all
}

/// The text of `instruction`, unless its bytes decode to it.
fn fault(instruction: &Instruction) -> Option<String> {
    let (mut text, form) = (String::new(), &instruction.form);
    instruction.print(&mut text, "");
    let Some((mut arguments, masking)) = parse_operands(text[form.mnemonic.len()..].trim_start()) else {
        return Some(text);
    };
    if let ([product, Argument::Immediate(_)], true) = (&arguments[..], form.mnemonic.starts_with("imul")) {
        arguments.insert(0, *product);
    }
    let (meant, mut bytes) =
        (Encodable { prefix: Prefix::None, mnemonic: &form.mnemonic, arguments, masking }, Vec::new());
    let read = form.memory.map(|index| form.sources[index].bits / 8);
    let touched = form.op.memory.as_ref().map(|used| used.bytes).or(read).map(|bytes| bytes as usize);
    let is_encoded = encode(&meant, &mut bytes).is_ok();
    let mut reader = Reader::new(&bytes, &[]);
    (!(is_encoded && reader.take(&meant, touched) && reader.is_at_end(bytes.len()))).then_some(text)
}

#[test]
fn each_form_of_each_definition_decodes_to_itself() {
    let definitions = truelow_semantics::definitions().signatures();
    let (mut faults, mut count) = (BTreeSet::new(), 0);
    for target in Target::all().iter().filter(|target| target.has("x86")) {
        let instructions = definitions.iter().filter_map(|it| it.instruction()).filter(|op| op.is_lane_instruction());
        for form in instructions.flat_map(|op| forms(&op, target)) {
            let all = [5, 9].map(|first| variants(&form, first)).concat();
            count += all.len();
            faults.extend(all.iter().find_map(fault));
        }
    }
    assert!(faults.is_empty(), "{} faults: {faults:#?}", faults.len());
    assert!(count > 10_000, "{count}");
}
