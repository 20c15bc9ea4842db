//! The values of a function by name, each with its block. Most names are small numbers, which need no hashing.

use super::operand::Operand;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub struct Values<'a> {
    all: Vec<(Operand, usize)>,
    /// Places in `all`.
    numbered: Vec<Option<u32>>,
    named: FxHashMap<Cow<'a, str>, Option<u32>>,
}

/// The number that `name` spells in the usual way, if it has at most four digits.
fn small_number(name: &str) -> Option<usize> {
    let digit = |number: usize, byte: u8| byte.is_ascii_digit().then(|| 10 * number + usize::from(byte - b'0'));
    match name.as_bytes() {
        [] | [b'0', _, ..] | [_, _, _, _, _, ..] => None,
        _ => name.bytes().try_fold(0, digit),
    }
}

impl<'a> Values<'a> {
    pub fn with_capacity(count: usize) -> Self {
        Self { all: Vec::with_capacity(count), numbered: Vec::with_capacity(count), named: FxHashMap::default() }
    }

    /// Whether the name is new.
    pub fn insert(&mut self, name: Cow<'a, str>, value: Operand, block: usize) -> bool {
        let place = match small_number(&name) {
            Some(number) => {
                self.numbered.resize(self.numbered.len().max(number + 1), None);
                &mut self.numbered[number]
            }
            None => self.named.entry(name).or_default(),
        };
        let earlier = place.replace(self.all.len() as u32);
        self.all.push((value, block));
        earlier.is_none()
    }

    pub fn get(&self, name: &str) -> Option<&(Operand, usize)> {
        let place = small_number(name).map_or_else(|| self.named.get(name), |number| self.numbered.get(number));
        Some(&self.all[(*place?)? as usize])
    }
}
