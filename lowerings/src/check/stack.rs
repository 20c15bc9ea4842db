//! What the slots of a function's stack are known to hold. A store makes unknown whatever it overlaps, and nothing is
//! ever known outside the spill slots and the arguments.

use std::ops::Range;

#[derive(Clone)]
pub struct Stack<T> {
    /// Bytes are taken in units of 2 to this power.
    shift: u32,
    /// The units of the spill slots and of the arguments.
    areas: [Range<i64>; 2],
    /// For each of those, the store that holds it if one does. Otherwise any number, so clearing takes no time.
    owners: Vec<u32>,
    stores: Vec<Store<T>>,
}

#[derive(Clone, Copy)]
struct Store<T> {
    offset: i32,
    bytes: u32,
    /// `None` once it is overwritten.
    held: Option<T>,
}

#[inline]
fn units(start: i64, end: i64, shift: u32) -> Range<i64> {
    start >> shift..((end - 1) >> shift) + 1
}

impl<T> Store<T> {
    #[inline]
    fn units(self, shift: u32) -> Range<i64> {
        units(self.offset.into(), i64::from(self.offset) + i64::from(self.bytes), shift)
    }
}

impl<T: Copy> Stack<T> {
    /// `areas` are in bytes. Two stores that share an aligned piece of `least_slot` bytes count as overlapping.
    pub fn new(areas: [Range<i64>; 2], least_slot: u32) -> Self {
        let shift = least_slot.ilog2();
        let areas = areas.map(|area| units(area.start, area.end, shift));
        let count = areas.iter().map(|area| area.end - area.start).sum::<i64>();
        Self { shift, areas, owners: vec![0; count as usize], stores: Vec::new() }
    }

    /// A unit's position among the owners.
    #[inline]
    fn position(&self, unit: i64) -> Option<usize> {
        match &self.areas {
            [first, _] if first.contains(&unit) => Some((unit - first.start) as usize),
            [first, second] if second.contains(&unit) => Some((unit - second.start + first.end - first.start) as usize),
            _ => None,
        }
    }

    pub fn clear(&mut self) {
        self.stores.clear();
    }

    /// `other` has the same areas.
    pub fn copy_from(&mut self, other: &Self) {
        self.clear();
        for store in &other.stores {
            if let Some(held) = store.held {
                self.put(store.offset, store.bytes, held);
            }
        }
    }

    /// What starts at `offset`, if it has at least these bytes.
    #[inline]
    pub fn get(&self, offset: i32, bytes: u32) -> Option<T> {
        let store = self.stores.get(self.owners[self.position(i64::from(offset) >> self.shift)?] as usize)?;
        store.held.filter(|_| store.offset == offset && bytes <= store.bytes)
    }

    #[inline]
    pub fn put(&mut self, offset: i32, bytes: u32, held: T) {
        let (mut store, shift) = (Store { offset, bytes, held: Some(held) }, self.shift);
        for unit in store.units(shift) {
            let Some(position) = self.position(unit) else {
                store.held = None;
                continue;
            };
            let owner = std::mem::replace(&mut self.owners[position], self.stores.len() as u32);
            if let Some(earlier) = self.stores.get_mut(owner as usize).filter(|it| it.units(shift).contains(&unit)) {
                earlier.held = None;
            }
        }
        self.stores.push(store);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_knows_just_what_no_later_store_has_overlapped() {
        let random = &mut fastrand::Rng::with_seed(1);
        let (mut stack, mut known) = (Stack::new([-64..-8, 8..32], 4), Vec::<(i32, u32, u32)>::new());
        let mut other = stack.clone();
        for number in 0..20_000 {
            let (offset, bytes) = (4 * random.i32(-20..12), 2 << random.u32(..4));
            let end = offset + bytes as i32;
            stack.put(offset, bytes, number);
            known.retain(|(start, own, _)| start + *own as i32 <= offset || end <= *start);
            if offset >= -64 && end <= -8 || offset >= 8 && end <= 32 {
                known.push((offset, bytes, number));
            }
            match random.u8(..40) {
                0 => {
                    stack.clear();
                    known.clear();
                }
                1..8 => {
                    other.copy_from(&stack);
                    std::mem::swap(&mut stack, &mut other);
                }
                _ => {}
            }
            for offset in -80..48 {
                let wanted = known.iter().find(|(start, own, _)| *start == offset && bytes <= *own);
                assert_eq!(stack.get(offset, bytes), wanted.map(|(.., held)| *held));
            }
        }
    }
}
