//! Spill slots. One is used again once the life of its last value has ended.

use crate::machine::RegisterFile;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

pub struct Slots<'a> {
    file: &'a RegisterFile,
    pub bytes: u32,
    /// By size: the position until which each is taken, and its offset.
    taken: BTreeMap<u32, BinaryHeap<Reverse<(u32, i32)>>>,
    /// By size, those that only the copies of one edge use.
    temporaries: BTreeMap<u32, Vec<i32>>,
}

impl<'a> Slots<'a> {
    pub fn new(file: &'a RegisterFile) -> Self {
        Self { file, bytes: 0, taken: BTreeMap::new(), temporaries: BTreeMap::new() }
    }

    fn add(&mut self, size: u32) -> i32 {
        let before = self.bytes as i32;
        // An instruction may want a vector in memory aligned to 16 bytes.
        self.bytes = (self.bytes + size).next_multiple_of(if self.file.grows_down { size.min(16) } else { 1 });
        if self.file.grows_down { self.file.spills_start - self.bytes as i32 } else { self.file.spills_start + before }
    }

    /// A slot that nothing else has from the position `now` to `end`.
    pub fn take(&mut self, bytes: u32, now: u32, end: u32) -> i32 {
        let size = bytes.max(self.file.least_slot);
        let slots = self.taken.entry(size).or_default();
        let is_free = self.file.shares_slots && slots.peek().is_some_and(|Reverse((until, _))| *until < now);
        let freed = if is_free { slots.pop() } else { None };
        let offset = freed.map_or_else(|| self.add(size), |Reverse((_, offset))| offset);
        self.taken.entry(size).or_default().push(Reverse((end.max(now), offset)));
        offset
    }

    pub fn borrow(&mut self, bytes: u32) -> i32 {
        let size = bytes.max(self.file.least_slot);
        self.temporaries.entry(size).or_default().pop().unwrap_or_else(|| self.add(size))
    }

    pub fn give_back(&mut self, bytes: u32, offset: i32) {
        self.temporaries.entry(bytes.max(self.file.least_slot)).or_default().push(offset);
    }
}
