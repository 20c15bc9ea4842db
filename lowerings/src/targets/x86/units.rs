//! A list of bytes or bits that is cheap to make and to copy. Most are those of one general register, and need no heap.

use super::bytes::ByteSource;
use std::ops::Deref;
use std::rc::Rc;

const SHORT: usize = 8;

#[derive(Clone)]
pub enum Units {
    Short([ByteSource; SHORT], usize),
    Long(Rc<[ByteSource]>),
}

impl Units {
    /// This many units, all open.
    #[inline]
    pub fn open(count: usize) -> Self {
        static OPEN: [ByteSource; 256] = [ByteSource::Open; 256];
        match count {
            ..=SHORT => Self::Short([ByteSource::Open; SHORT], count),
            _ => Self::Long(OPEN.get(..count).map_or_else(|| vec![ByteSource::Open; count].into(), Rc::from)),
        }
    }

    /// The low `count` bytes of `word`.
    #[inline]
    pub fn constant(word: u64, count: usize) -> Self {
        Self::Short(word.to_le_bytes().map(ByteSource::Constant), count)
    }

    #[inline]
    pub fn make_mut(&mut self) -> &mut [ByteSource] {
        match self {
            Self::Short(units, count) => &mut units[..*count],
            Self::Long(units) => Rc::make_mut(units),
        }
    }
}

impl Default for Units {
    fn default() -> Self {
        Self::open(0)
    }
}

impl Deref for Units {
    type Target = [ByteSource];

    #[inline]
    fn deref(&self) -> &[ByteSource] {
        match self {
            Self::Short(units, count) => &units[..*count],
            Self::Long(units) => units,
        }
    }
}

impl From<&[ByteSource]> for Units {
    #[inline]
    fn from(units: &[ByteSource]) -> Self {
        if units.len() > SHORT {
            return Self::Long(units.into());
        }
        Self::Short(std::array::from_fn(|at| units.get(at).copied().unwrap_or(ByteSource::Open)), units.len())
    }
}

impl FromIterator<ByteSource> for Units {
    fn from_iter<I: IntoIterator<Item = ByteSource>>(units: I) -> Self {
        let mut all = smallvec::SmallVec::<[ByteSource; 64]>::new();
        units.into_iter().for_each(|unit| all.push(unit));
        all[..].into()
    }
}
