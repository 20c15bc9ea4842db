//! Single words of GCN assembly, as LLVM's assembler reads them. Whatever else it takes, such as an expression, is none.

use super::operands::{INLINE_FLOATS, TURN, float_bits};
use super::{EXEC, FLAT_SCRATCH, M0, NULL, PRIVATE_APERTURE, SCC, SHARED_APERTURE, TTMP0, V0, VCC};
use crate::instruction::Operand;
pub use crate::listing::is_gcn_register as may_name_register;
use std::fmt;
use truelow_core::types::Type;

const NAMED_REGISTERS: [(&str, u16, u16); 12] = [
    ("vcc", VCC, 2),
    ("vcc_lo", VCC, 1),
    ("vcc_hi", VCC + 1, 1),
    ("exec", EXEC, 2),
    ("exec_lo", EXEC, 1),
    ("exec_hi", EXEC + 1, 1),
    ("m0", M0, 1),
    ("null", NULL, 1),
    ("flat_scratch_lo", FLAT_SCRATCH, 1),
    ("flat_scratch_hi", FLAT_SCRATCH + 1, 1),
    ("src_shared_base", SHARED_APERTURE, 2),
    ("src_private_base", PRIVATE_APERTURE, 2),
];

/// Those of [`INLINE_FLOATS`], in its order.
const FLOAT_NAMES: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];
/// The first has too few digits for a `double`.
const TURN_NAMES: [&str; 2] = ["0.15915494", "0.15915494309189532"];

fn digits(text: &str, radix: u32) -> Option<u64> {
    // `from_str_radix` would take a sign.
    u64::from_str_radix(text, radix).ok().filter(|_| !text.starts_with('+'))
}

/// The assembler computes in 64 bits, and wraps.
pub fn integer(text: &str) -> Option<i64> {
    let (is_negative, text) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let size = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => digits(&text[2..], 16),
        [b'0', b'b' | b'B', ..] => digits(&text[2..], 2),
        [b'0', ..] => digits(text, 8),
        _ => digits(text, 10),
    }? as i64;
    Some(if is_negative { size.wrapping_neg() } else { size })
}

/// A leading zero makes a register's number octal in brackets, but not outside them.
fn register_number(text: &str) -> Option<u16> {
    if text.len() > 1 && text.starts_with('0') {
        return None;
    }
    digits(text, 10)?.try_into().ok()
}

/// Whether the chip has these registers, and in this alignment, is not checked.
pub fn registers(text: &str) -> Option<Operand> {
    numbered_registers(text).or_else(|| {
        let &(_, first, count) = NAMED_REGISTERS.iter().find(|(name, ..)| *name == text)?;
        Some(Operand::Registers { first, count })
    })
}

fn numbered_registers(text: &str) -> Option<Operand> {
    let (base, end, numbers) = match text.split_at_checked(1)? {
        ("v", numbers) => (V0, 256, numbers),
        ("s", numbers) => (0, VCC, numbers),
        ("t", rest) => (TTMP0, M0 - TTMP0, rest.strip_prefix("tmp")?),
        _ => return None,
    };
    let (first, last) = match numbers.strip_prefix('[') {
        Some(range) => {
            let (first, last) = range.strip_suffix(']')?.split_once([':'])?;
            (register_number(first)?, register_number(last)?)
        }
        None => register_number(numbers).map(|only| (only, only))?,
    };
    (first <= last && last < end).then(|| Operand::Registers { first: base + first, count: last - first + 1 })
}

pub fn write_registers(out: &mut impl fmt::Write, first: u16, count: u16) -> fmt::Result {
    let (prefix, number) = match first {
        V0.. => ("v", first - V0),
        TTMP0..M0 => ("ttmp", first - TTMP0),
        _ => ("s", first),
    };
    let mut write_all = |parts: &[&str]| parts.iter().try_for_each(|part| out.write_str(part));
    match NAMED_REGISTERS.iter().find(|(_, start, length)| (*start, *length) == (first, count)) {
        Some((name, ..)) => write_all(&[name]),
        None if first == SCC => write_all(&["scc"]),
        None if count == 1 => write_all(&[prefix, itoa::Buffer::new().format(number)]),
        None => {
            let (mut low, mut high) = (itoa::Buffer::new(), itoa::Buffer::new());
            write_all(&[prefix, "[", low.format(number), ":", high.format(number + count - 1), "]"])
        }
    }
}

pub fn register_name(first: u16, count: u16) -> String {
    let mut name = String::new();
    // Writing to a string cannot fail.
    _ = write_registers(&mut name, first, count);
    name
}

/// The bits of a float that is written as LLVM writes an inline one, in an operand of this type.
pub fn named_float(text: &str, ty: Type) -> Option<u64> {
    if let Some(position) = FLOAT_NAMES.iter().position(|name| *name == text) {
        return float_bits(&INLINE_FLOATS[position], ty);
    }
    let is_turn = text == TURN_NAMES[1] || text == TURN_NAMES[0] && ty.width() < 64;
    let (_, bits) = TURN.iter().find(|(width, _)| *width == ty.width())?;
    (is_turn && ty != Type::I16).then_some(*bits)
}

pub fn float_name(bits: u64, ty: Type) -> Option<&'static str> {
    FLOAT_NAMES.into_iter().chain(TURN_NAMES).find(|name| named_float(name, ty) == Some(bits))
}
