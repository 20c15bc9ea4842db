//! Instructions on virtual registers, each of which is written once, and what is known of those registers' bits.

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;
use truelow_core::rule::Rule;
use truelow_semantics::x86::form::Form;
use truelow_semantics::x86::{Class, Operand};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Virtual(pub u32);

/// A byte, or in a list of bits one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// In what is wanted, anything will do. In what a register holds, nothing is known.
    Open,
    Constant(u8),
    /// What starts at this bit of a register.
    At(Virtual, u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Register(Virtual),
    /// An immediate, or a place whose address is taken.
    Fixed(Operand),
    /// Its bits do not matter.
    Any,
}

pub struct Register {
    pub class: Class,
    /// What a copy must keep. Where `settled` goes further, a copy between registers or from memory gives the zeros.
    pub bytes: u32,
    /// The bits that are its own. Those from there to `settled` are zero, but for those that `merged` has.
    pub own: u32,
    pub settled: u32,
    /// The 16 bytes of the source that gives a scalar instruction's upper lanes.
    pub merged: Option<Rc<[Unit]>>,
    /// Something reads those lanes, so that source must stay in its place.
    pub is_pinned: bool,
    /// Where it is before the first instruction, or for a constant at any time.
    pub start: Option<Operand>,
    /// The position of the instruction that writes it.
    pub maker: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mask {
    pub register: Virtual,
    /// What the other lanes keep. Without it they are zero.
    pub old: Option<Virtual>,
}

pub struct Step {
    pub form: Arc<Form>,
    pub results: SmallVec<[Virtual; 2]>,
    pub sources: SmallVec<[Source; 5]>,
    pub mask: Option<Mask>,
    /// None for what only moves bits.
    pub rule: Option<Arc<Rule>>,
}

type Computation = (*const Form, SmallVec<[Source; 5]>, Option<Mask>, usize);

#[derive(Default)]
pub struct Code {
    pub registers: Vec<Register>,
    pub steps: Vec<Step>,
    /// The register in which each carrier of the result is returned.
    pub results: Vec<(u8, Virtual)>,
    pub constants: Vec<u8>,
    /// How many stores there have been.
    pub stores: usize,
    computed: FxHashMap<Computation, usize>,
    pooled: FxHashMap<(Class, Vec<u8>), Virtual>,
}

/// One word for each unit, as long lists of them are keys.
impl Hash for Unit {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(match *self {
            Self::Open => u64::MAX,
            Self::Constant(byte) => byte.into(),
            Self::At(register, low) => u64::from(register.0) << 16 | u64::from(low),
        });
    }
}

impl Unit {
    pub fn register(self) -> Option<Virtual> {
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

pub fn bits_of(bytes: &[Unit]) -> Vec<Unit> {
    bytes
        .iter()
        .map(|byte| std::array::from_fn::<_, 8, _>(|index| byte.bit(index)))
        .collect::<Vec<_>>()
        .into_flattened()
}

/// The bits in a unit of a register of this class.
pub fn unit_bits(class: Class) -> u32 {
    if class == Class::Vector { 8 } else { 1 }
}

/// A `SmallVec` clones element by element, which is much slower.
impl Clone for Step {
    fn clone(&self) -> Self {
        let (results, sources) = (SmallVec::from_slice(&self.results), SmallVec::from_slice(&self.sources));
        Self { form: self.form.clone(), results, sources, mask: self.mask, rule: self.rule.clone() }
    }
}

impl Step {
    pub fn reads(&self) -> impl Iterator<Item = Virtual> {
        let sources = self.sources.iter().filter_map(|source| match source {
            Source::Register(register) => Some(*register),
            _ => None,
        });
        sources.chain(self.mask.into_iter().flat_map(|mask| [Some(mask.register), mask.old]).flatten())
    }

    pub fn stores(&self) -> bool {
        self.form.op.result().is_memory()
    }
}

impl std::ops::Index<Virtual> for Code {
    type Output = Register;

    fn index(&self, register: Virtual) -> &Register {
        &self.registers[register.0 as usize]
    }
}

impl Code {
    pub fn with_capacity(steps: usize) -> Self {
        let computed = FxHashMap::with_capacity_and_hasher(steps, FxBuildHasher);
        Self { registers: Vec::with_capacity(2 * steps), steps: Vec::with_capacity(steps), computed, ..Self::default() }
    }

    /// A register of which nothing is known beyond its `own` bits.
    pub fn register(&mut self, class: Class, bytes: u32, own: u32, start: Option<Operand>) -> Virtual {
        self.registers.push(Register {
            class,
            bytes,
            own,
            settled: own,
            merged: None,
            is_pinned: false,
            start,
            maker: None,
        });
        Virtual(self.registers.len() as u32 - 1)
    }

    /// A constant of 8 bytes for a general register, or of a whole vector register.
    pub fn constant(&mut self, class: Class, bytes: Vec<u8>) -> Virtual {
        let key = (class, bytes);
        if let Some(register) = self.pooled.get(&key) {
            return *register;
        }
        let start = match key.1[..].try_into() {
            Ok(word) => Operand::Immediate(i64::from_le_bytes(word)),
            Err(_) => {
                let offset = self.constants.len().next_multiple_of(key.1.len());
                self.constants.resize(offset, 0);
                self.constants.extend(&key.1);
                Operand::Constants(offset as u32)
            }
        };
        let register = self.register(class, key.1.len() as u32, 8 * key.1.len() as u32, Some(start));
        *self.pooled.entry(key).or_insert(register)
    }

    /// Appends an instruction unless an equal one is there, and gives its position.
    pub fn push(
        &mut self,
        form: &Arc<Form>,
        sources: SmallVec<[Source; 5]>,
        mask: Option<Mask>,
        rule: Option<&Arc<Rule>>,
    ) -> usize {
        let (position, epoch) = (self.steps.len(), if form.op.memory.is_some() { self.stores } else { 0 });
        let earlier =
            *self.computed.entry((Arc::as_ptr(form), SmallVec::from_slice(&sources), mask, epoch)).or_insert(position);
        if earlier < position {
            return earlier;
        }
        let result = |slot| {
            let settled = form.settled_bits(slot);
            let register = self.register(slot.class, slot.register_bytes() as u32, slot.bits, None);
            let entry = &mut self.registers[register.0 as usize];
            (entry.settled, entry.maker) = (settled, Some(position));
            entry.merged = form.merged.map(|_| [Unit::Open; 16].into());
            register
        };
        let results = form.results.iter().map(result).collect();
        self.steps.push(Step { form: form.clone(), results, sources, mask, rule: rule.cloned() });
        self.stores += usize::from(self.steps[position].stores());
        position
    }

    /// The bytes of a general register. What lies above a narrow result may then be read, as copies keep all 64 bits.
    pub fn expose(&mut self, register: Virtual) -> [Unit; 8] {
        let entry = &mut self.registers[register.0 as usize];
        if entry.settled < 64 {
            (entry.own, entry.settled) = (64, 64);
        }
        std::array::from_fn(|byte| self.content(register, 8 * byte).0)
    }

    /// Unit `index` of a register, and whether it is one of the merged lanes.
    pub fn content(&self, register: Virtual, index: usize) -> (Unit, bool) {
        self[register].content(register, index)
    }
}

impl Register {
    /// Whether it holds what is wanted, if it is called `name`.
    pub fn has(&self, name: Virtual, wish: &[Unit]) -> bool {
        let size = unit_bits(self.class) as usize;
        wish.iter().enumerate().all(|(index, unit)| match *unit {
            Unit::Open => true,
            Unit::At(register, low) if u32::from(low) < self.own && (register, low.into()) == (name, index * size) => {
                true
            }
            _ => self.content(name, index).0 == *unit,
        })
    }

    /// Its settled units, if it is called `name`. The merged lanes are open unless they are to be shown.
    pub fn contents(&self, name: Virtual, shows_merged: bool) -> Rc<[Unit]> {
        let size = unit_bits(self.class);
        let mut contents = Rc::<[Unit]>::from(&[Unit::Constant(0); 512][..(self.settled / size) as usize]);
        let units = Rc::make_mut(&mut contents);
        for (unit, merged) in units.iter_mut().zip(self.merged.as_deref().unwrap_or_default()) {
            *unit = if shows_merged { *merged } else { Unit::Open };
        }
        let own = units.iter_mut().take(self.own.div_ceil(size) as usize).enumerate();
        own.for_each(|(index, unit)| *unit = Unit::At(name, (index << size.ilog2()) as u16));
        contents
    }

    fn content(&self, register: Virtual, index: usize) -> (Unit, bool) {
        let low = index as u32 * unit_bits(self.class);
        match self.merged.as_ref().and_then(|merged| merged.get(index)) {
            _ if low < self.own => (Unit::At(register, low as u16), false),
            Some(unit) => (*unit, true),
            None => (if low < self.settled { Unit::Constant(0) } else { Unit::Open }, false),
        }
    }
}
