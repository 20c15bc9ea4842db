//! A file in the syntax of GNU as: its lines, labels and read-only data.

use super::Refusal;
use super::walk::{Flow, Line};
use rustc_hash::FxHashMap;

/// The most bytes that one directive may reserve.
const LARGEST_FILL: i128 = 1 << 24;

/// The directives that change nothing that a function computes, by their first letters. An alignment pads with no-ops.
const INERT: [&str; 14] = [
    ".cfi_",
    ".p2align",
    ".balign",
    ".align",
    ".loc",
    ".file",
    ".globl",
    ".type",
    ".size",
    ".weak",
    ".hidden",
    ".protected",
    ".local",
    ".set",
];

#[derive(Default)]
pub struct Data {
    pub bytes: Vec<u8>,
    pub alignment: u64,
}

pub struct Listing<'a> {
    pub text: &'a str,
    /// Instructions and directives, with their line numbers.
    items: Vec<(u32, &'a str)>,
    /// The item that follows each label. One that is defined twice has none.
    labels: FxHashMap<&'a str, Option<usize>>,
    pub data: FxHashMap<&'a str, Data>,
}

pub fn before_comment<'a>(line: &'a str, marks: &[&str]) -> &'a str {
    let mut is_quoted = false;
    let starts_comment = |(at, c): &(usize, char)| {
        is_quoted ^= *c == '"';
        !is_quoted && marks.iter().any(|mark| line[*at..].starts_with(mark))
    };
    line.char_indices().find(starts_comment).map_or(line, |(at, _)| &line[..at])
}

pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// A decimal or hexadecimal number. A leading zero would make it octal.
pub fn number(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let size = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok().filter(|_| digits == "0" || !digits.starts_with('0')),
    };
    size.map(|size| sign * i128::from(size))
}

fn label(text: &str) -> Option<(&str, &str)> {
    match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once("\":"),
        None => text.split_once(':').filter(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || "_.$".contains(c))),
    }
}

fn data(directive: &str, operands: &str) -> Option<Vec<u8>> {
    let numbers: Vec<i128> = operands.split(',').map(|it| number(it.trim())).collect::<Option<_>>()?;
    let size = match (directive, &numbers[..]) {
        (".zero", [count @ 0..LARGEST_FILL]) => return Some(vec![0; *count as usize]),
        (".zero", [count @ 0..LARGEST_FILL, byte]) => return Some(vec![*byte as u8; *count as usize]),
        (".byte", _) => 1,
        (".short" | ".value", _) => 2,
        (".long", _) => 4,
        (".quad", _) => 8,
        _ => return None,
    };
    Some(numbers.iter().flat_map(|number| number.to_le_bytes().into_iter().take(size)).collect())
}

/// What a directive aligns to. With a third operand it may do nothing.
fn alignment(directive: &str, operands: &str) -> Option<u64> {
    let bytes = match (directive, number(operands.split(',').next()?.trim())?) {
        (".p2align", power @ 0..32) => 1 << power,
        (".balign", bytes @ 1..LARGEST_FILL) => bytes as u64,
        _ => return None,
    };
    (bytes.is_power_of_two() && operands.split(',').nth(2).is_none()).then_some(bytes)
}

impl<'a> Listing<'a> {
    /// `text` has no comments.
    pub fn read(text: &'a str) -> Self {
        let mut listing = Self { text, items: Vec::new(), labels: FxHashMap::default(), data: FxHashMap::default() };
        // The label whose bytes follow. The next byte lies `offset` past some multiple of `unit`.
        let (mut is_read_only, mut open, mut unit, mut offset) = (false, None, 1u64, 0u64);
        for (line, mut rest) in (1..).zip(text.lines().map(str::trim)) {
            while let Some((name, after)) = label(rest) {
                listing.labels.entry(name).and_modify(|item| *item = None).or_insert(Some(listing.items.len()));
                (open, rest) = (is_read_only.then_some(name), after.trim_start());
                let alignment = 1 << (unit | offset).trailing_zeros();
                listing.data.extend(open.map(|name| (name, Data { bytes: Vec::new(), alignment })));
            }
            let (word, operands) = first_word(rest);
            match (word, alignment(word, operands)) {
                ("", _) => continue,
                (_, Some(bytes)) if bytes < unit => (open, offset) = (None, offset.next_multiple_of(bytes)),
                (_, Some(bytes)) => (open, unit, offset) = (None, bytes, 0),
                (".section" | ".text" | ".data" | ".bss" | ".previous" | ".pushsection" | ".popsection", _) => {
                    (is_read_only, open, unit) = (operands.starts_with(".rodata"), None, 1);
                }
                _ if let Some(bytes) = open.and_then(|_| data(word, operands)) => {
                    offset += bytes.len() as u64;
                    open.and_then(|name| listing.data.get_mut(name)).into_iter().for_each(|it| it.bytes.extend(&bytes));
                }
                _ => (open, unit) = (None, 1),
            }
            listing.items.push((line, rest));
        }
        listing
    }

    pub fn defines(&self, symbol: &str) -> bool {
        self.labels.contains_key(symbol)
    }

    /// The lines from `symbol` to the first directive that is not inert. `flow` tells jumps by their text.
    pub fn body(&self, symbol: &str, flow: fn(&str) -> Flow<&str>) -> Result<Vec<Line<&'a str>>, Refusal> {
        let first =
            self.labels.get(symbol).copied().flatten().ok_or_else(|| "a label that is defined twice".to_string())?;
        let is_inert = |text: &str| INERT.iter().any(|start| text.starts_with(start));
        let is_inside =
            |(_, text): &&(u32, &str)| !text.starts_with('.') || is_inert(text) && !text.starts_with(".size");
        let items = &self.items[first..][..self.items[first..].iter().take_while(is_inside).count()];
        let position = |name: &str| self.labels.get(name.trim_matches('"')).copied()??.checked_sub(first);
        let line = |&(number, text): &(u32, &'a str)| Line {
            number,
            flow: flow(text).resolved(position),
            statement: (!is_inert(text)).then_some(text),
        };
        Ok(items.iter().map(line).collect())
    }
}
