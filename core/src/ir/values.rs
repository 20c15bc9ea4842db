//! The values and the blocks of a function by name. Most names are numbers, which need no hashing.

use super::cursor::{Cursor, unquote};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub struct Names<'a, T> {
    all: Vec<T>,
    /// Places in `all`, for the numbers below `limit` and for the other names.
    numbered: Vec<Option<u32>>,
    named: FxHashMap<Cow<'a, str>, Option<u32>>,
    limit: usize,
}

impl<T> Default for Names<'_, T> {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl<'a, T> Names<'a, T> {
    /// The numbers below `limit` take room whether they are used or not.
    pub fn with_capacity(count: usize, limit: usize) -> Self {
        Self { all: Vec::with_capacity(count), numbered: Vec::new(), named: FxHashMap::default(), limit }
    }

    /// The number that `name` spells in the usual way, if it is below the limit.
    #[inline]
    fn number(&self, name: &[u8]) -> Option<usize> {
        let digit = |number: usize, byte: u8| {
            byte.is_ascii_digit().then(|| number.wrapping_mul(10).wrapping_add(usize::from(byte & 0xf)))
        };
        match name {
            [] | [b'0', _, ..] => None,
            _ if name.len() > 9 => None,
            _ => name.iter().copied().try_fold(0, digit).filter(|number| *number < self.limit),
        }
    }

    /// Whether the name is new.
    pub fn insert(&mut self, name: Cow<'a, str>, value: T) -> bool {
        let place = match self.number(name.as_bytes()) {
            Some(number) => {
                if number >= self.numbered.len() {
                    self.numbered.resize((4 * number).max(64).min(self.limit), None);
                }
                &mut self.numbered[number]
            }
            None => self.named.entry(name).or_default(),
        };
        let earlier = place.replace(self.all.len() as u32);
        self.all.push(value);
        earlier.is_none()
    }

    /// What the name at `cursor` names, which starts with its `%`.
    #[inline]
    pub fn at(&self, cursor: &Cursor<'_>) -> Option<&T> {
        let place = match self.number(cursor.bytes().get(1..)?) {
            Some(number) => self.numbered.get(number),
            None => self.place_of(&unquote(cursor.peek())),
        };
        Some(&self.all[(*place?)? as usize])
    }

    fn place_of(&self, name: &str) -> Option<&Option<u32>> {
        self.number(name.as_bytes()).map_or_else(|| self.named.get(name), |number| self.numbered.get(number))
    }

    /// In the order in which they were added.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.all
    }
}
