//! The operands of an instruction in AT&T's syntax. Expressions and segments but `%fs` are not read.

use super::assembly::GENERAL;
use super::{Masking, RSP};
use crate::listing::{leading_symbol, number};
use std::fmt;

/// After a symbol: the place that holds its address.
pub const GOT: &str = "@GOTPCREL";
/// After a thread-local symbol: its distance from the thread's own address, and the place that holds that.
pub const THREAD_OFFSET: &str = "@TPOFF";
pub const THREAD_GOT: &str = "@GOTTPOFF";
/// The places that hold the value that a stack protector uses, and the thread's own address. They count as labels.
pub const GUARD: &str = "%fs:40";
pub const THREAD: &str = "%fs:0";
/// What stands for a symbol among the immediates. Only an encoding with 32 bits for it holds this.
const RELOCATED: i128 = i32::MAX as i128;

#[derive(Clone, Copy)]
pub struct Address<'a> {
    /// A label comes with `%rip`, unless the address is absolute. It keeps its [`GOT`].
    pub label: Option<&'a str>,
    pub is_absolute: bool,
    /// It is counted from the thread's own address.
    pub is_in_thread: bool,
    pub offset: i32,
    pub base: Option<u8>,
    /// With its shift.
    pub index: Option<(u8, u32)>,
}

#[derive(Clone, Copy)]
pub enum Written<'a> {
    /// A register with its `%`, or a rounding with its braces.
    Word(&'a str),
    Immediate(i128),
    Memory(Address<'a>),
}

#[derive(Default)]
pub struct Operands<'a> {
    /// From left to right. At most one is in memory.
    pub list: Vec<Written<'a>>,
    pub masking: Option<Masking>,
    /// The number in the `{1toN}` after the one in memory.
    pub broadcast: Option<u32>,
    /// The symbol and the offset that the one immediate stands for.
    pub symbol: Option<(&'a str, i32)>,
}

pub fn general_register(text: &str) -> Option<u8> {
    let name = text.strip_prefix('%')?;
    GENERAL[3].iter().position(|known| *known == name).map(|number| number as u8)
}

fn displacement(text: &str) -> Option<i32> {
    i32::try_from(number(text)?).ok()
}

/// A symbol and what is added to it.
fn symbolic(text: &str) -> Option<(&str, i32)> {
    let (label, rest) = leading_symbol(text)?;
    let offset = match rest.strip_prefix('+') {
        Some(added) => displacement(added)?,
        None if rest.is_empty() => 0,
        None => displacement(rest).filter(|_| rest.starts_with('-'))?,
    };
    Some((label, offset))
}

const NOWHERE: Address<'_> =
    Address { label: None, is_absolute: false, is_in_thread: false, offset: 0, base: None, index: None };

/// Whether `text` is a symbol with this after it.
fn is_relocated(text: &str, suffix: &str) -> bool {
    text.strip_suffix(suffix).is_some_and(|name| symbolic(name) == Some((name, 0)))
}

fn relative_address(text: &str) -> Option<Address<'_>> {
    let is_in_table = is_relocated(text, GOT) || is_relocated(text, THREAD_GOT);
    let (label, offset) = if is_in_table { (text, 0) } else { symbolic(text)? };
    Some(Address { label: Some(label), offset, ..NOWHERE })
}

fn absolute_address(text: &str) -> Option<Address<'_>> {
    let (label, offset) = match displacement(text) {
        Some(offset) => (None, offset),
        None if is_relocated(text, THREAD_OFFSET) => (Some(text), 0),
        None => symbolic(text).map(|(label, offset)| (Some(label), offset))?,
    };
    Some(Address { label, is_absolute: true, offset, ..NOWHERE })
}

pub fn address(text: &str) -> Option<Address<'_>> {
    let Some(bracketed) = text.strip_suffix(')') else { return absolute_address(text) };
    let (offset, registers) = bracketed.rsplit_once('(')?;
    let (base, index, scale) = match registers.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        ["%rip"] => return relative_address(offset),
        [base] if !base.is_empty() => (base, None, "1"),
        [base, index] => (base, Some(index), "1"),
        [base, index, scale] => (base, Some(index), scale),
        _ => return None,
    };
    let shift = ["1", "2", "4", "8"].iter().position(|known| *known == scale)? as u32;
    let Address { label, offset, .. } = absolute_address(if offset.is_empty() { "0" } else { offset })?;
    Some(Address {
        label,
        is_absolute: label.is_some(),
        is_in_thread: false,
        offset,
        base: if base.is_empty() { None } else { Some(general_register(base)?) },
        // No encoding has the stack pointer as an index.
        index: if let Some(index) = index {
            Some((general_register(index).filter(|it| *it != RSP)?, shift))
        } else {
            None
        },
    })
}

fn operand(text: &str) -> Option<Written<'_>> {
    let is_word = |inner: &str| inner.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    match text.chars().next()? {
        '$' => number(&text[1..]).or(symbolic(&text[1..]).map(|_| RELOCATED)).map(Written::Immediate),
        '%' if text == GUARD || text == THREAD => Some(Written::Memory(Address { label: Some(text), ..NOWHERE })),
        '%' if let Some(rest) = text.strip_prefix("%fs:") => address(rest)
            .filter(|_| !rest.contains("%rip"))
            .map(|it| Written::Memory(Address { is_in_thread: true, ..it })),
        '%' => is_word(&text[1..]).then_some(Written::Word(text)),
        '{' => is_word(text[1..].strip_suffix('}')?).then_some(Written::Word(text)),
        _ => address(text).map(Written::Memory),
    }
}

/// Splits off `{%k1}` or `{%k1} {z}`.
fn masking(text: &str) -> Option<(&str, Masking)> {
    let (text, zeroes) = text.strip_suffix("{z}").map_or((text, false), |rest| (rest.trim_end(), true));
    let (text, register) = text.strip_suffix('}')?.rsplit_once("{%k")?;
    let [digit @ b'1'..=b'7'] = register.as_bytes() else { return None };
    Some((text, Masking { register: digit - b'0', zeroes }))
}

/// Splits `{1to4}` or its like off an address.
fn broadcast(text: &str) -> Option<(&str, u32)> {
    let (place, count) = text.strip_suffix('}')?.rsplit_once("{1to")?;
    let count = [2, 4, 8, 16].into_iter().find(|known| known.to_string() == count)?;
    address(place).filter(|_| place.ends_with(')')).map(|_| (place, count))
}

impl<'a> Operands<'a> {
    /// Whether they have neither a mask nor a broadcast.
    pub fn is_plain(&self) -> bool {
        self.masking.is_none() && self.broadcast.is_none()
    }

    pub fn read(text: &'a str) -> Option<Self> {
        let (text, masking) = masking(text).map_or((text, None), |(rest, masking)| (rest, Some(masking)));
        let mut operands = Self { masking, ..Self::default() };
        if text.is_empty() {
            return masking.is_none().then_some(operands);
        }
        let (mut depth, mut is_quoted) = (0, false);
        let is_boundary = |c: char| {
            is_quoted ^= c == '"';
            if !is_quoted {
                depth += i32::from(c == '(') - i32::from(c == ')');
            }
            c == ',' && depth == 0 && !is_quoted
        };
        let mut words: Vec<&str> = text.split(is_boundary).map(str::trim).collect();
        if let Some((position, (place, count))) =
            words.iter().enumerate().find_map(|(at, it)| Some((at, broadcast(it)?)))
        {
            words[position] = place;
            operands.broadcast = Some(count);
        }
        operands.list = words.iter().map(|word| operand(word)).collect::<Option<_>>()?;
        let immediates: Vec<&str> = words.iter().filter_map(|word| word.strip_prefix('$')).collect();
        if let Some(named) = immediates.iter().find(|it| number(it).is_none()) {
            operands.symbol = Some(symbolic(named).filter(|_| immediates.len() == 1)?);
        }
        let in_memory = operands.list.iter().filter(|operand| matches!(operand, Written::Memory(_))).count();
        (in_memory <= 1).then_some(operands)
    }

    /// Whether they name what only a linker can place.
    pub fn needs_linker(&self) -> bool {
        let is_special = |label: &str| [GOT, THREAD_GOT, GUARD, THREAD].iter().any(|end| label.ends_with(end));
        let is_far = |it: Address<'_>| it.is_absolute || it.is_in_thread || it.label.is_some_and(is_special);
        self.symbol.is_some() || self.address().is_some_and(|(_, address)| is_far(address))
    }

    /// The operand in memory, and its position.
    pub fn address(&self) -> Option<(usize, Address<'a>)> {
        self.list.iter().enumerate().find_map(|(position, operand)| match operand {
            Written::Memory(address) => Some((position, *address)),
            Written::Word(_) | Written::Immediate(_) => None,
        })
    }
}

impl fmt::Display for Address<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |number: u8| GENERAL[3][usize::from(number)];
        if let Some(label) = self.label {
            return write!(out, "\"{label}\"{:+}(%rip)", self.offset);
        }
        write!(out, "{}(", self.offset)?;
        if let Some(base) = self.base {
            write!(out, "%{}", name(base))?;
        }
        if let Some((index, shift)) = self.index {
            write!(out, ",%{},{}", name(index), 1 << shift)?;
        }
        out.write_str(")")
    }
}
