//! Where the bytes of a value come from, and what is known of a register's bytes.
//!
//! A *demand* is a list of the bytes, or bits, that an operand must have.

use crate::machine::VReg;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use truelow_semantics::x86::Class;

/// A byte, or in a list of bits one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteSource {
    /// In what is wanted, anything will do. In what a register holds, nothing is known.
    Open,
    Constant(u8),
    /// What starts at this bit of a register.
    At(VReg, u16),
}

#[derive(Clone)]
pub struct Register {
    pub class: Class,
    /// The bits that are its own. Those from there to `settled` are zero, but for those that `merged` has. A copy
    /// between registers or from memory gives those zeros too.
    pub own: u32,
    pub settled: u32,
    /// The 16 bytes of the source that gives a scalar instruction's upper lanes.
    pub merged: Option<Rc<[ByteSource]>>,
}

/// One word for each unit, as long lists of them are keys.
impl Hash for ByteSource {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(match *self {
            Self::Open => u64::MAX,
            Self::Constant(byte) => byte.into(),
            Self::At(register, low) => u64::from(register.0) << 16 | u64::from(low),
        });
    }
}

impl ByteSource {
    #[inline]
    pub fn register(self) -> Option<VReg> {
        if let Self::At(register, _) = self { Some(register) } else { None }
    }

    /// Bit `index` of a byte.
    pub fn bit(self, index: usize) -> Self {
        match self {
            Self::Open => self,
            Self::Constant(byte) => Self::Constant(byte >> index & 1),
            Self::At(register, low) => Self::At(register, low + index as u16),
        }
    }

    /// The byte that has exactly these bits, if there is one.
    pub fn byte(bits: &[Self]) -> Option<Self> {
        let constant = |byte: u8, bit: &Self| if let Self::Constant(bit) = bit { Some(byte << 1 | bit) } else { None };
        match bits[0] {
            Self::Constant(_) => bits.iter().try_rfold(0, constant).map(Self::Constant),
            Self::At(_, low) if low % 8 != 0 => None,
            first => bits.iter().enumerate().all(|(index, bit)| *bit == first.bit(index)).then_some(first),
        }
    }
}

pub fn bits_of(bytes: &[ByteSource]) -> Vec<ByteSource> {
    let mut bits = vec![ByteSource::Open; 8 * bytes.len()];
    for (byte, bits) in bytes.iter().zip(bits.as_chunks_mut::<8>().0) {
        match *byte {
            ByteSource::Open => {}
            ByteSource::Constant(value) => {
                *bits = std::array::from_fn(|index| ByteSource::Constant(value >> index & 1))
            }
            ByteSource::At(register, low) => name_units(bits, register, low.into(), 1),
        }
    }
    bits
}

/// Makes `units` those of `register` from its unit `first` on, each of `bits` bits.
#[inline]
pub fn name_units(units: &mut [ByteSource], register: VReg, first: usize, bits: usize) {
    let mut low = (first * bits) as u16;
    for unit in units {
        *unit = ByteSource::At(register, low);
        low = low.wrapping_add(bits as u16);
    }
}

/// The bits in a unit of a register of this class.
pub fn unit_bits(class: Class) -> u32 {
    if class == Class::Vector { 8 } else { 1 }
}

pub fn satisfies(contents: &[ByteSource], demand: &[ByteSource]) -> bool {
    let (within, beyond) = demand.split_at(demand.len().min(contents.len()));
    within.iter().zip(contents).all(|(unit, held)| unit == held || *unit == ByteSource::Open)
        && trimmed(beyond).is_empty()
}

/// `demand` up to its last unit that matters.
#[inline]
pub fn trimmed(demand: &[ByteSource]) -> &[ByteSource] {
    &demand[..demand.iter().rposition(|unit| *unit != ByteSource::Open).map_or(0, |last| last + 1)]
}

/// The value of each unit if none is in a register. What is open is zero.
pub fn constant_units(demand: &[ByteSource]) -> Option<Vec<u8>> {
    let value = |unit: &ByteSource| if let ByteSource::Constant(value) = unit { *value } else { 0 };
    demand.iter().all(|unit| unit.register().is_none()).then(|| demand.iter().map(value).collect())
}

/// The same for at most eight bytes, as a number.
#[inline]
pub fn constant_word(bytes: &[ByteSource]) -> Option<u64> {
    let append = |word: u64, byte: &ByteSource| match *byte {
        ByteSource::Open => Some(word << 8),
        ByteSource::Constant(value) => Some(word << 8 | u64::from(value)),
        ByteSource::At(..) => None,
    };
    bytes.iter().try_rfold(0, append).filter(|_| bytes.len() <= 8)
}

pub fn width(demand: &[ByteSource]) -> usize {
    trimmed(demand).len().next_power_of_two().max(16)
}

/// Each byte that is in a register: its place in the demand, the register, and its place there.
pub fn located(demand: &[ByteSource]) -> impl DoubleEndedIterator<Item = (usize, VReg, usize)> + Clone {
    demand.iter().enumerate().filter_map(|(position, unit)| match unit {
        ByteSource::At(register, low) => Some((position, *register, usize::from(low / 8))),
        _ => None,
    })
}

impl Register {
    /// Whether it holds what is wanted, if it is called `name`.
    pub fn has(&self, name: VReg, demand: &[ByteSource]) -> bool {
        let size = unit_bits(self.class) as usize;
        demand.iter().enumerate().all(|(index, unit)| match *unit {
            ByteSource::Open => true,
            ByteSource::At(register, low)
                if u32::from(low) < self.own && (register, low.into()) == (name, index * size) =>
            {
                true
            }
            _ => self.content(name, index).0 == *unit,
        })
    }

    /// Its settled units, if it is called `name`. The merged lanes are open unless they are to be shown.
    pub fn contents(&self, name: VReg, shows_merged: bool) -> Rc<[ByteSource]> {
        let size = unit_bits(self.class);
        let mut contents = Rc::<[ByteSource]>::from(&[ByteSource::Constant(0); 512][..(self.settled / size) as usize]);
        let units = Rc::make_mut(&mut contents);
        for (unit, merged) in units.iter_mut().zip(self.merged.as_deref().unwrap_or_default()) {
            *unit = if shows_merged { *merged } else { ByteSource::Open };
        }
        let own = units.len().min(self.own.div_ceil(size) as usize);
        name_units(&mut units[..own], name, 0, size as usize);
        contents
    }

    #[inline]
    pub fn content(&self, register: VReg, index: usize) -> (ByteSource, bool) {
        let low = index as u32 * unit_bits(self.class);
        match self.merged.as_ref().and_then(|merged| merged.get(index)) {
            _ if low < self.own => (ByteSource::At(register, low as u16), false),
            Some(unit) => (*unit, true),
            None => (if low < self.settled { ByteSource::Constant(0) } else { ByteSource::Open }, false),
        }
    }
}
