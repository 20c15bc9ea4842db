//! Encodes a listing. Each jump starts short, and grows until all reach their labels.

use super::templates::JUMPS;
use crate::emit::{Assembled, Item, Listing};
use truelow_semantics::x86::code::{Argument, Field, Target, encode};

/// The instructions that do nothing, by length. Source: Intel's manual, under NOP.
const NOPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

/// What stands between bytes that are settled.
#[derive(Clone, Copy)]
enum Gap {
    Label(u32),
    /// The condition's number, if it has one, and whether it is long.
    Jump(u32, Option<u8>, bool),
    Align(u8),
    /// The item at this position, or the field, wants to know its offset.
    Note(usize),
    Field(Field),
}

impl Gap {
    fn size(self, offset: usize) -> usize {
        match self {
            Self::Jump(_, _, false) => 2,
            Self::Jump(_, condition, true) => 5 + usize::from(condition.is_some()),
            Self::Align(power) => offset.next_multiple_of(1 << power) - offset,
            Self::Label(_) | Self::Note(_) | Self::Field(_) => 0,
        }
    }
}

/// Gives the offset of each label. A gap comes with its offset among the settled bytes.
fn relax(gaps: &mut [(usize, Gap)], count: u32) -> Vec<u32> {
    let mut labels = vec![0; count as usize];
    let mut has_grown = true;
    while has_grown {
        let mut extra = 0;
        for (at, gap) in gaps.iter() {
            if let Gap::Label(label) = gap {
                labels[*label as usize] = (at + extra) as u32;
            }
            extra += gap.size(at + extra);
        }
        (extra, has_grown) = (0, false);
        for (at, gap) in gaps.iter_mut() {
            extra += gap.size(*at + extra);
            if let Gap::Jump(label, _, is_long @ false) = gap {
                *is_long = i8::try_from(i64::from(labels[*label as usize]) - (*at + extra) as i64).is_err();
                has_grown |= *is_long;
            }
        }
    }
    labels
}

fn write_jump(bytes: &mut Vec<u8>, target: u32, condition: Option<u8>, is_long: bool) {
    match (condition, is_long) {
        (None, false) => bytes.push(0xeb),
        (None, true) => bytes.push(0xe9),
        (Some(number), false) => bytes.push(0x70 + number),
        (Some(number), true) => bytes.extend([0x0f, 0x80 + number]),
    }
    let size = if is_long { 4 } else { 1 };
    let distance = target as i32 - (bytes.len() + size) as i32;
    bytes.extend_from_slice(&distance.to_le_bytes()[..size]);
}

/// An error names an instruction that the table of encodings lacks.
pub fn assemble(listing: &Listing<'_>) -> Result<Assembled, String> {
    let (mut settled, mut gaps) =
        (Vec::with_capacity(5 * listing.items.len()), Vec::with_capacity(listing.items.len()));
    for (position, item) in listing.items.iter().enumerate() {
        let gap = match item {
            Item::Code(code, _) if let [Argument::Target(Target::Label(label))] = code.arguments[..] => Gap::Jump(
                label,
                JUMPS.iter().position(|known| known.bytes().eq(code.mnemonic.bytes())).map(|number| number as u8),
                false,
            ),
            Item::Code(code, _) => match encode(code, &mut settled)? {
                Some(field) => Gap::Field(field),
                None => continue,
            },
            Item::Label(label) => Gap::Label(*label),
            Item::Align(power) => Gap::Align(*power),
            Item::Unwind(_) | Item::Position(_) => Gap::Note(position),
        };
        gaps.push((settled.len(), gap));
    }
    let labels = relax(&mut gaps, listing.labels);
    let mut code =
        Assembled { bytes: Vec::with_capacity(settled.len() + 4 * gaps.len()), alignment: 16, ..Assembled::default() };
    let mut done = 0;
    for (at, gap) in gaps {
        let bytes = &mut code.bytes;
        bytes.extend_from_slice(&settled[done..at]);
        done = at;
        match gap {
            Gap::Label(_) => {}
            Gap::Jump(label, condition, is_long) => write_jump(bytes, labels[label as usize], condition, is_long),
            Gap::Align(power) => {
                code.alignment = code.alignment.max(1 << power);
                while let size @ 1.. = gap.size(bytes.len()) {
                    bytes.extend_from_slice(NOPS[size.min(NOPS.len()) - 1]);
                }
            }
            Gap::Note(position) => match listing.items[position] {
                Item::Unwind(unwind) => code.unwind.push((bytes.len() as u32, unwind)),
                Item::Position(position) => code.positions.push((bytes.len() as u32, position.clone())),
                _ => {}
            },
            Gap::Field(field) => {
                let offset = bytes.len() - (at - field.offset);
                if let Target::Label(label) = field.target {
                    let distance = i64::from(labels[label as usize]) + field.addend - offset as i64;
                    bytes[offset..][..4].copy_from_slice(&(distance as i32).to_le_bytes());
                } else {
                    code.fields.push(Field { offset, ..field });
                }
            }
        }
    }
    code.bytes.extend_from_slice(&settled[done..]);
    code.body = labels[0];
    code.table = listing.table.resolved(&labels);
    code.handlers = listing.handlers.as_ref().map(|blob| (blob.resolved(&labels), blob.fixups.clone()));
    Ok(code)
}
