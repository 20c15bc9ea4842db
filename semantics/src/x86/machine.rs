//! What an instruction does to whole registers, on any [`Domain`]: its definition in each lane, then masking, then the
//! rule for the rest of the register.

use super::form::{Form, Slot};
use super::format::Word;
use super::{Class, Instruction, Operand, RSP};
use smallvec::SmallVec;
use truelow_core::bits::Bits;
use truelow_core::memory::Memory;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Invocation, Scalar, Value};
use truelow_core::term::{Domain, Prim};

/// How many registers each class has, and their bits.
pub const FILES: [(usize, u32); 5] = [(16, 64), (16, 512), (8, 64), (8, 64), (1, 8)];

/// Gives a value that a definition leaves open, from the number of the lane and the width.
pub type Chooser<'a, D> = &'a mut dyn FnMut(&mut D, u32, u32) -> <D as Domain>::Value;

#[derive(Clone)]
pub struct Machine<V> {
    /// By class, then by number.
    pub registers: [Vec<V>; 5],
    pub memory: Memory<V>,
    /// The address of the function's constants.
    pub constants: V,
    /// Whether an instruction has been undefined.
    pub undefined: V,
}

pub struct Applied<V> {
    /// The bits of all the lanes of each result.
    pub results: SmallVec<[V; 2]>,
    pub memory: Option<Memory<V>>,
    pub undefined: V,
}

/// The first is the lowest.
pub fn joined<D: Domain>(domain: &mut D, lanes: &[D::Value]) -> D::Value {
    let (low, high) = lanes.split_at(lanes.len() / 2);
    if low.is_empty() {
        return high[0].clone();
    }
    let (low, high) = (joined(domain, low), joined(domain, high));
    domain.concat(&high, &low)
}

impl Form {
    fn lane_of<D: Domain>(&self, domain: &mut D, sources: &[D::Value], index: usize, lane: u32) -> D::Value {
        let (slot, (index, position)) = (&self.sources[index], self.place_of(index, lane));
        domain.extract(&sources[index], position * slot.lane, slot.lane)
    }

    /// The definition in each lane. A source has at least the bits of its slot.
    pub fn apply<D: Domain>(
        &self,
        domain: &mut D,
        sources: &[D::Value],
        memory: Option<&Memory<D::Value>>,
        choose: Chooser<'_, D>,
    ) -> Applied<D::Value> {
        let (reached, mut lanes) = (domain.truth(true), vec![Vec::new(); self.results.len()]);
        let mut applied = Applied { results: SmallVec::new(), memory: None, undefined: domain.truth(false) };
        for lane in 0..self.lanes {
            let (mut args, mut indices) = (SmallVec::<[Value<D::Value>; 4]>::new(), 0..);
            for parameter in &self.op.parameters {
                args.push(match memory.filter(|_| parameter.ty.is_memory()) {
                    Some(memory) => Value::Memory(memory.clone()),
                    None => {
                        let bits = self.lane_of(domain, sources, indices.next().unwrap_or(0), lane);
                        Value::Scalar(Scalar::defined(domain, bits))
                    }
                });
            }
            let choices: SmallVec<[_; 2]> = self.op.choices.iter().map(|width| choose(domain, lane, *width)).collect();
            let args: SmallVec<[_; 4]> = args.iter().collect();
            let call =
                Invocation { args: &args, flags: &[], choices: &choices, mode: FloatMode::IEEE, reached: &reached };
            let outcome = self.op.apply(domain, &call);
            applied.undefined = domain.or(&applied.undefined, &outcome.undefined);
            for (index, value) in outcome.values.into_iter().enumerate() {
                match value {
                    Value::Scalar(scalar) => lanes[index].push(scalar.bits),
                    Value::Memory(memory) => applied.memory = Some(memory),
                }
            }
        }
        applied.results = lanes.iter().map(|lanes| joined(domain, lanes)).collect();
        applied
    }

    /// `bits` in the lanes that `mask` chooses. The others are those of `old`, or zero.
    pub fn masked<D: Domain>(
        &self,
        domain: &mut D,
        slot: &Slot,
        bits: &D::Value,
        mask: &D::Value,
        old: Option<&D::Value>,
    ) -> D::Value {
        let Some(unit) = self.mask_unit else { return bits.clone() };
        let (old, zero) = (old.filter(|_| slot.class != Class::Mask), domain.number(unit, 0));
        let lane = |at: u32| {
            let (is_chosen, new) = (domain.extract(mask, at, 1), domain.extract(bits, at * unit, unit));
            let other = old.map_or(zero.clone(), |old| domain.extract(old, at * unit, unit));
            domain.ite(&is_chosen, &new, &other)
        };
        let lanes: Vec<D::Value> = (0..slot.bits / unit).map(lane).collect();
        joined(domain, &lanes)
    }

    /// The low part of a result's register that the instruction settles, given the result's own bits.
    pub fn filled<D: Domain>(&self, domain: &mut D, slot: &Slot, bits: &D::Value, sources: &[D::Value]) -> D::Value {
        let mut low = bits.clone();
        if let (Class::Vector, Some(merged)) = (slot.class, self.merged) {
            let upper = domain.extract(&sources[merged], slot.bits, 128 - slot.bits);
            low = domain.concat(&upper, bits);
        }
        domain.zero_extend(&low, self.settled_bits(slot))
    }
}

impl<V: Clone> Machine<V> {
    /// `register` gives each register's first contents, from its width.
    pub fn new<D: Domain<Value = V>>(
        domain: &mut D,
        memory: Memory<V>,
        constants: V,
        mut register: impl FnMut(&mut D, u32) -> V,
    ) -> Self {
        let registers = FILES.map(|(count, width)| (0..count).map(|_| register(domain, width)).collect());
        Self { registers, memory, constants, undefined: domain.truth(false) }
    }

    pub fn register(&mut self, class: Class, number: u8) -> &mut V {
        &mut self.registers[class as usize][usize::from(number)]
    }

    /// The address of a place in memory.
    pub fn address<D: Domain<Value = V>>(&mut self, domain: &mut D, place: Operand) -> Option<V> {
        let (base, offset) = match place {
            Operand::Stack(offset) => (self.register(Class::General, RSP).clone(), i64::from(offset)),
            Operand::Constants(offset) => (self.constants.clone(), offset.into()),
            _ => return None,
        };
        let offset = domain.number(64, offset as u128);
        Some(domain.binary(Prim::Add, &base, &offset))
    }

    fn source<D: Domain<Value = V>>(&mut self, domain: &mut D, form: &Form, slot: &Slot, operand: Operand) -> V {
        match (operand, self.address(domain, operand)) {
            (Operand::Register(number), _) => self.register(slot.class, number).clone(),
            (Operand::Immediate(value), _) => domain.constant(Bits::new(slot.bits, value as u128)),
            (_, Some(address)) if form.words.has(Word::Address) => address,
            (_, address) => {
                let address = address.expect("what is no register or constant is in memory");
                let is_lenient = form.mnemonic.starts_with("movup") || form.mnemonic.contains("str");
                if form.is_legacy && slot.bits == 128 && !is_lenient {
                    let (low, zero) = (domain.extract(&address, 0, 4), domain.number(4, 0));
                    let is_aligned = domain.equal(&low, &zero);
                    let is_misaligned = domain.not(&is_aligned);
                    self.undefined = domain.or(&self.undefined, &is_misaligned);
                }
                self.memory.read(domain, &address, slot.bits / 8).bits
            }
        }
    }

    pub fn step<D: Domain<Value = V>>(&mut self, domain: &mut D, instruction: &Instruction, choose: Chooser<'_, D>) {
        let form = &*instruction.form;
        let sources: SmallVec<[V; 5]> = form
            .sources
            .iter()
            .zip(&instruction.sources)
            .map(|(slot, it)| self.source(domain, form, slot, *it))
            .collect();
        let applied = form.apply(domain, &sources, Some(&self.memory), choose);
        self.undefined = domain.or(&self.undefined, &applied.undefined);
        if let Some(memory) = applied.memory {
            self.memory = memory;
        }
        if form.words.has(Word::Clobbers) {
            *self.register(Class::Flags, 0) = choose(domain, u32::MAX, 8);
        }
        for ((slot, number), mut bits) in form.results.iter().zip(&instruction.results).zip(applied.results) {
            let old = self.register(slot.class, *number).clone();
            if let Some(masking) = instruction.masking {
                let mask = self.register(Class::Mask, masking.register).clone();
                bits = form.masked(domain, slot, &bits, &mask, Some(&old).filter(|_| !masking.zeroes));
            }
            let low = form.filled(domain, slot, &bits, &sources);
            *self.register(slot.class, *number) = overlaid(domain, &old, &low);
        }
    }
}

/// `old` with `low` in the place of its lowest bits.
pub fn overlaid<D: Domain>(domain: &mut D, old: &D::Value, low: &D::Value) -> D::Value {
    match (domain.width_of(low), domain.width_of(old)) {
        (settled, all) if settled == all => low.clone(),
        (settled, all) => {
            let kept = domain.extract(old, settled, all - settled);
            domain.concat(&kept, low)
        }
    }
}
