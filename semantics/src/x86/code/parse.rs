//! Reads an instruction in AT&T's syntax that names no symbol.
//!
//! Beyond that syntax, `%#2.4` is operand 2 of a template as a general register of 4 bytes, or as a vector register if it
//! has 16 or more, and `%entry` and `%free` are [`ENTRY`] and [`FREE`].

use super::table::known_mnemonic;
use super::{Address, Argument, Base, ENTRY, Encodable, FIRST_OPERAND, FREE, File, Prefix, Register};
use crate::x86::Masking;
use crate::x86::assembly::{GENERAL, ROUNDINGS};
use smallvec::SmallVec;

/// A decimal or hexadecimal number. An assembler would read a leading zero as octal.
fn number(text: &str) -> Option<i64> {
    let (is_negative, digits) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let size = match digits.as_bytes() {
        [b'0', b'x', first, ..] if first.is_ascii_hexdigit() => u64::from_str_radix(&digits[2..], 16).ok()?,
        [b'0'] | [b'1'..=b'9', ..] => digits.parse().ok()?,
        _ => return None,
    };
    Some(if is_negative { (size as i64).wrapping_neg() } else { size as i64 })
}

/// The register of this name, without its `%`.
pub fn register_named(name: &str) -> Option<Register> {
    let numbered = |file, digits: &str, bytes, count| {
        Some(Register { file, number: u8::try_from(number(digits)?).ok().filter(|number| *number < count)?, bytes })
    };
    match name.as_bytes() {
        [width @ b'x'..=b'z', b'm', b'm', ..] => numbered(File::Vector, &name[3..], 16 << (width - b'x'), 16),
        [b'k', ..] => numbered(File::Mask, &name[1..], 8, 8),
        [b'm', b'm', ..] => numbered(File::Mmx, &name[2..], 8, 8),
        [b's', b't', b'(', _, b')'] => numbered(File::Float, &name[3..4], 8, 8),
        [b'#', ..] => {
            let (operand, bytes) = name[1..].split_once('.')?;
            let bytes: u8 = bytes.parse().ok().filter(|bytes: &u8| bytes.is_power_of_two() && *bytes <= 64)?;
            let register =
                numbered(if bytes < 16 { File::General } else { File::Vector }, operand, bytes, FIRST_OPERAND)?;
            Some(Register { number: FIRST_OPERAND + register.number, ..register })
        }
        _ if name == "entry" => Some(Register { file: File::General, number: ENTRY, bytes: 8 }),
        _ if name == "free" => Some(Register { file: File::General, number: FREE, bytes: 8 }),
        letters => {
            let size = match letters {
                [b'e', ..] | [b'r', .., b'd'] => 2,
                [.., b'l' | b'b'] => 0,
                [b'r', .., b'w'] => 1,
                [b'r', ..] => 3,
                _ => 1,
            };
            let is_it = |known: &&str| known.as_bytes()[1..].first() == letters.get(1) && *known == name;
            Some(Register {
                file: File::General,
                number: GENERAL[size].iter().position(is_it)? as u8,
                bytes: 1 << size,
            })
        }
    }
}

fn address(text: &str) -> Option<Address> {
    if let Some(offset) = text.strip_prefix("%fs:") {
        return Some(Address { base: Base::Thread, index: None, offset: number(offset)?.try_into().ok()? });
    }
    let (offset, registers) = text.strip_suffix(')')?.split_once('(')?;
    let offset = if offset.is_empty() { 0 } else { number(offset)?.try_into().ok()? };
    let general = |text: &str| {
        register_named(text.trim().strip_prefix('%')?)
            .filter(|it| (it.file, it.bytes) == (File::General, 8))
            .map(|it| it.number)
    };
    let mut parts = registers.split(',');
    let base = Base::Register(general(parts.next()?)?);
    let Some(index) = parts.next() else { return Some(Address { base, index: None, offset }) };
    let scale = parts.next().map_or("1", str::trim);
    let shift = ["1", "2", "4", "8"].iter().position(|known| *known == scale)? as u8;
    let index = general(index).filter(|index| *index != crate::x86::RSP && parts.next().is_none())?;
    Some(Address { base, index: Some((index, shift)), offset })
}

#[inline]
fn argument(text: &str) -> Option<Argument> {
    match text.as_bytes() {
        [b'%', width @ b'x'..=b'z', b'm', b'm', digit @ b'0'..=b'9'] => {
            Some(Argument::Register(Register { file: File::Vector, number: digit - b'0', bytes: 16 << (width - b'x') }))
        }
        [b'$', ..] => number(&text[1..]).map(Argument::Immediate),
        [b'{', ..] => ROUNDINGS.iter().position(|known| *known == text).map(|mode| Argument::Rounding(mode as u8)),
        [b'%', ..] if !text.starts_with("%fs:") => register_named(&text[1..]).map(Argument::Register),
        _ => address(text).map(Argument::Memory),
    }
}

/// The operands in Intel's order, and the mask after them.
pub fn parse_operands(mut text: &str) -> Option<(SmallVec<[Argument; 4]>, Option<Masking>)> {
    let mut masking = None;
    if text.ends_with('}') {
        let (rest, zeroes) = text.strip_suffix("{z}").map_or((text, false), |rest| (rest.trim_end(), true));
        let (rest, register) = rest.strip_suffix('}')?.rsplit_once("{%k")?;
        masking = Some(Masking { register: register.parse().ok().filter(|it| (1..8).contains(it))?, zeroes });
        text = rest;
    }
    let (mut arguments, mut end, mut is_inside) = (SmallVec::new(), text.len(), false);
    for (position, byte) in text.bytes().enumerate().rev() {
        match byte {
            b')' | b'(' => is_inside = byte == b')',
            b',' if !is_inside => {
                arguments.push(argument(text[position + 1..end].trim_ascii())?);
                end = position;
            }
            _ => {}
        }
    }
    if !text.is_empty() {
        arguments.push(argument(text[..end].trim_ascii())?);
    }
    Some((arguments, masking))
}

/// An instruction that the table of encodings names. A mnemonic may leave its size to its registers.
pub fn parse(line: &str) -> Option<Encodable<'static>> {
    let (word, rest) = line.split_once([' ', '\t']).map_or((line, ""), |(word, rest)| (word, rest.trim()));
    if let prefix @ (Prefix::Lock | Prefix::Repeat) = match word {
        "lock" => Prefix::Lock,
        "rep" => Prefix::Repeat,
        _ => Prefix::None,
    } {
        return parse(rest).filter(|inner| inner.prefix == Prefix::None).map(|inner| Encodable { prefix, ..inner });
    }
    let (arguments, masking) = parse_operands(rest)?;
    let size = arguments.iter().find_map(|argument| match argument {
        Argument::Register(Register { file: File::General, bytes, .. }) => {
            Some(["b", "w", "l", "q"][bytes.ilog2() as usize])
        }
        _ => None,
    });
    // `cmovl` of two registers is a move if less, and `shl` is no `sh`.
    let sized = size.and_then(|size| known_mnemonic(&[word, size].concat()));
    Some(Encodable { prefix: Prefix::None, mnemonic: sized.or(known_mnemonic(word))?, arguments, masking })
}
