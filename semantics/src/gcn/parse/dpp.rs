//! DPP, by which a vector instruction takes its first source from another lane. Source: "Data Parallel Primitives" in
//! AMD's manuals for Vega and RDNA 3.

use crate::gcn::operands::{Generation, Limits};
use crate::gcn::tokens::integer;
use std::ops::RangeInclusive;

/// The controls after those of `quad_perm`. Each has a name, the number of its argument 0, and the arguments that it takes.
const CONTROLS: [(&str, u32, RangeInclusive<u32>); 13] = [
    ("row_shl:", 0x100, 1..=15),
    ("row_shr:", 0x110, 1..=15),
    ("row_ror:", 0x120, 1..=15),
    ("wave_shl:1", 0x130, 0..=0),
    ("wave_rol:1", 0x134, 0..=0),
    ("wave_shr:1", 0x138, 0..=0),
    ("wave_ror:1", 0x13c, 0..=0),
    ("row_mirror", 0x140, 0..=0),
    ("row_half_mirror", 0x141, 0..=0),
    ("row_bcast:15", 0x142, 0..=0),
    ("row_bcast:31", 0x143, 0..=0),
    ("row_share:", 0x150, 0..=15),
    ("row_xmask:", 0x160, 0..=15),
];

pub fn control_name(number: u32) -> Option<String> {
    if number < 0x100 {
        return Some(format!("quad_perm:[{},{},{},{}]", number & 3, number >> 2 & 3, number >> 4 & 3, number >> 6));
    }
    let (name, base, _) = CONTROLS.iter().find(|(_, base, range)| range.contains(&number.wrapping_sub(*base)))?;
    Some(if name.ends_with(':') { format!("{name}{}", number - base) } else { name.to_string() })
}

pub fn control_number(word: &str) -> Option<u32> {
    let small = |text: &str, most: u32| u32::try_from(integer(text)?).ok().filter(|number| *number <= most);
    if let Some(list) = word.strip_prefix("quad_perm:[") {
        let lanes: Vec<u32> = list.strip_suffix(']')?.split(',').map(|lane| small(lane, 3)).collect::<Option<_>>()?;
        return (lanes.len() == 4).then(|| lanes.iter().rev().fold(0, |upper, lane| upper << 2 | lane));
    }
    CONTROLS.iter().find_map(|(name, base, range)| match word.strip_prefix(name)? {
        "" => Some(*base).filter(|_| !name.ends_with(':')),
        argument => small(argument, 15).filter(|it| name.ends_with(':') && range.contains(it)).map(|it| base + it),
    })
}

/// Whether the chip has this control.
pub fn has_control(number: u32, limits: Limits) -> bool {
    let is_here = match number {
        0x130..=0x13f | 0x142 | 0x143 => !limits.is_rdna(),
        0x150.. => limits.is_rdna(),
        _ => true,
    };
    is_here && limits.generation >= Generation::Vi && control_name(number).is_some()
}

/// The lane that `lane` reads under a control that the chip has, if there is one.
pub fn source_lane(control: u32, lane: u32) -> Option<u32> {
    let (row, place, argument) = (lane & !15, lane & 15, control & 15);
    match control {
        ..0x100 => Some(lane & !3 | control >> (2 * (lane & 3)) & 3),
        0x100..0x110 => (place + argument < 16).then(|| lane + argument),
        0x110..0x120 => (place >= argument).then(|| lane - argument),
        0x120..0x130 => Some(row | place.wrapping_sub(argument) & 15),
        0x130 => (lane < 63).then(|| lane + 1),
        0x134 => Some((lane + 1) % 64),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + 63) % 64),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..0x160 => Some(row | argument),
        _ => Some(lane ^ argument),
    }
}
