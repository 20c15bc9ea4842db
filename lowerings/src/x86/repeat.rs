//! Writes one instruction of a rule for all the lanes of its operands, with as few of its forms as will do.
//!
//! Where the instruction only masks the result of another, that other one is written again with the mask.

use super::code::{Mask, Source, Step, Unit};
use super::groups::PerLane;
use super::mover::{Held, Mover, constant_units};
use super::write::Value;
use crate::error::CompileError;
use smallvec::{SmallVec, smallvec};
use std::rc::Rc;
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::rule::Rule;
use truelow_core::spelling::Bank;
use truelow_semantics::x86::form::Form;
use truelow_semantics::x86::format::Word;
use truelow_semantics::x86::{Class, Operand};

type Wishes = SmallVec<[Vec<Unit>; 5]>;

pub struct Lanewise<'a> {
    op: &'a Arc<Operation>,
    /// The operands other than memory.
    args: SmallVec<[&'a Value; 5]>,
    memory: Option<&'a Value>,
    rule: &'a Arc<Rule>,
    /// The lanes of the instruction in each lane of the rule.
    factor: usize,
}

impl<'a> Lanewise<'a> {
    pub fn new(op: &'a Arc<Operation>, args: &[&'a Value], rule: &'a Arc<Rule>) -> Self {
        let factor = op.repeats.as_ref().map_or(1, |lane| op.result().width() / lane.result().width()) as usize;
        let memory = op.parameters.iter().position(|parameter| parameter.ty.is_memory()).map(|index| args[index]);
        Self { op, args: args.iter().copied().filter(|arg| arg.size > 0).collect(), memory, rule, factor }
    }

    fn operand(&self, form: &Form, index: usize, lane: usize) -> &'a [Unit] {
        if self.factor == 1 {
            return self.args[index].lane(lane);
        }
        let whole = self.args[index].lane(lane / self.factor);
        let size = whole.len() / self.factor;
        if form.sources[index].bank == Bank::Vector { &whole[lane % self.factor * size..][..size] } else { whole }
    }

    /// Nothing needs a lane of the rule in which an operand is open.
    fn is_needed(&self, lane: usize) -> bool {
        self.args.iter().all(|arg| arg.lane(lane).iter().any(|unit| !matches!(unit, Unit::Open)))
    }

    /// What the sources of `form` must hold for it to compute `lanes`, unless two of those disagree on a shared one.
    fn wishes(&self, form: &Form, lanes: &[Option<usize>]) -> Option<Wishes> {
        let mut wishes: Wishes = form.sources.iter().map(|slot| Vec::with_capacity(slot.register_bytes())).collect();
        let is_run = |first: &usize| lanes.iter().zip(*first..).all(|(lane, next)| *lane == Some(next));
        let run = lanes[0].filter(|first| !form.words.has(Word::Pack) && is_run(first));
        for (index, arg) in self.args.iter().enumerate() {
            if let Some(first) = run.filter(|_| form.sources[index].bank == Bank::Vector) {
                let (wish, size, run) = (&mut wishes[index], arg.size / self.factor, first..first + lanes.len());
                match arg.units.get(run.start * size..run.end * size) {
                    Some(units) => wish.extend_from_slice(units),
                    None => run.for_each(|lane| wish.extend_from_slice(self.operand(form, index, lane))),
                }
                continue;
            }
            // Every lane asks the same of an operand that they share.
            let slot = &form.sources[index];
            let is_shared = arg.count() == 1 && slot.bank != Bank::Vector && slot.lane <= 64;
            let needed = lanes.iter().enumerate().filter_map(|(position, lane)| Some((position, (*lane)?)));
            for (position, lane) in needed.take(if is_shared { 1 } else { lanes.len() }) {
                let (units, (source, place)) = (self.operand(form, index, lane), form.place_of(index, position as u32));
                let (wish, start) = (&mut wishes[source], place as usize * units.len());
                if start == wish.len() {
                    wish.extend_from_slice(units);
                    continue;
                }
                wish.resize(wish.len().max(start + units.len()), Unit::Open);
                for (wanted, unit) in wish[start..].iter_mut().zip(units).filter(|(_, unit)| **unit != Unit::Open) {
                    [Unit::Open, *unit].contains(&std::mem::replace(wanted, *unit)).then_some(())?;
                }
            }
        }
        Some(wishes)
    }

    /// A pack takes its lanes from two registers in turn. Unless they lie that way, they are taken as they lie, and the
    /// order of the result is mended when it is used.
    fn packing_order(&self, mover: &Mover<'_>, form: &Form, lanes: &mut PerLane<Option<usize>>) {
        let is_ready =
            |wishes: Wishes| wishes.iter().all(|wish| wish.is_empty() || mover.holder(Class::Vector, wish).is_some());
        let (size, half) = (form.lanes as usize, form.lanes / 2);
        if size * form.results[0].lane as usize == 128
            || lanes.chunks(size).all(|chunk| self.wishes(form, chunk).is_some_and(is_ready))
        {
            return;
        }
        let place = |lane: &Option<usize>| match self.operand(form, 0, (*lane)?)[0] {
            Unit::At(register, low) => Some((register, low)),
            _ => None,
        };
        lanes.sort_by_key(|lane| (lane.is_none(), place(lane)));
        lanes.resize(lanes.len().next_multiple_of(size), None);
        let taken = |position: usize| {
            let (source, place) = form.place_of(0, (position % size) as u32);
            lanes[position / size * size + (source as u32 * half + place) as usize]
        };
        *lanes = (0..lanes.len()).map(taken).collect();
    }

    pub fn write(&self, mover: &mut Mover<'_>) -> Result<SmallVec<[Value; 1]>, CompileError> {
        if self.memory.is_some_and(|memory| memory.stores != mover.code.stores) {
            return Err(CompileError::unsupported(format!(
                "moving an access past a store, as `{}` would,",
                self.rule.name
            )));
        }
        let (forms, count) =
            (mover.table.forms(self.op), self.args.iter().map(|arg| arg.count()).max().unwrap_or(1) * self.factor);
        let fitting = |lanes: usize| {
            let most = forms.last().map_or(0, |traced| traced.form.lanes as usize);
            let found = forms.iter().map(|traced| &traced.form).find(|form| form.lanes as usize >= lanes.min(most));
            found.expect("a rule fires only where its instructions have forms")
        };
        let slots = &fitting(1).results;
        let open = |lane_bits: u32| std::iter::repeat_n(Unit::Open, count * lane_bits.div_ceil(8) as usize).collect();
        let mut results: SmallVec<[Rc<[Unit]>; 2]> = slots.iter().map(|slot| open(slot.lane)).collect();
        let mut lanes: PerLane<Option<usize>> = (0..count).map(Some).collect();
        let by_rule = lanes.chunks_mut(self.factor).enumerate();
        by_rule.filter(|(lane, _)| !self.is_needed(*lane)).for_each(|(_, parts)| parts.fill(None));
        if fitting(count).words.has(Word::Pack) {
            self.packing_order(mover, fitting(count), &mut lanes);
        }
        let mut rest = &lanes[..];
        while !rest.is_empty() {
            let whole = fitting(rest.len());
            let most = rest.len().min(whole.lanes as usize);
            let attempts = [(whole, most), (fitting(1), 1)].into_iter();
            let (form, chunk, wishes) = (attempts
                .into_iter()
                .find_map(|(form, size)| Some((form, &rest[..size], self.wishes(form, &rest[..size])?))))
            .expect("one lane cannot disagree with itself");
            rest = &rest[chunk.len()..];
            if chunk.iter().all(Option::is_none) {
                continue;
            }
            let position = self.instruction(mover, form, wishes, chunk.len())?;
            for ((slot, register), units) in slots.iter().zip(&mover.code.steps[position].results).zip(&mut results) {
                let (size, step) = (slot.lane.div_ceil(8) as usize, slot.lane.min(8) as usize);
                let units = Rc::make_mut(units);
                for (place, lane) in chunk.iter().enumerate().filter_map(|(place, lane)| Some((place, (*lane)?))) {
                    let mut low = place * size * step;
                    for unit in &mut units[lane * size..][..size] {
                        (*unit, low) = (Unit::At(*register, low as u16), low + step);
                    }
                }
            }
        }
        if self.op.result().is_memory() {
            return Ok(smallvec![Value { stores: mover.code.stores, ..Value::default() }]);
        }
        Ok(self.op.results.iter().zip(results).map(|(ty, units)| Value::new(*ty, units)).collect())
    }

    /// Gives the position of the instruction, of which `count` lanes matter.
    fn instruction(
        &self,
        mover: &mut Mover<'_>,
        form: &Arc<Form>,
        mut wishes: Wishes,
        count: usize,
    ) -> Result<usize, CompileError> {
        let is_constant = |wish: &[Unit]| wish.iter().all(|unit| unit.register().is_none());
        if form.op.commutes && is_constant(&wishes[0]) {
            wishes.swap(0, 1);
        }
        let (mut sources, mut upper) = (SmallVec::<[Source; 5]>::new(), None);
        for (index, (slot, wish)) in form.sources.iter().zip(&wishes).enumerate() {
            let number = (slot.class == Class::General).then(|| constant_units(wish)).flatten().map(|bytes| {
                let value = bytes.iter().rfold(0, |value, byte| value << 8 | i64::from(*byte));
                value << (64 - slot.bits) >> (64 - slot.bits)
            });
            let is_index = form.words.has(Word::Address) && index == 1;
            let takes_number = form.words.has(Word::Imm) && form.order.last() == Some(&index);
            let held = match number {
                Some(0) if is_index => Held::immediate(0, 64),
                Some(value) if takes_number && i32::try_from(value).is_ok() => Held::immediate(value, 64),
                // Only merged lanes need to know what else an operand holds.
                _ if let Some(register) = mover.plain_holder(slot, wish).filter(|_| form.merged != Some(index)) => {
                    sources.push(Source::Register(register));
                    continue;
                }
                _ => mover.operand(slot, wish)?,
            };
            sources.push(held.source);
            if form.merged == Some(index) {
                upper = Some((0..16).map(|at| held.contents.get(at).copied().unwrap_or(Unit::Open)).collect());
            }
        }
        if form.words.has(Word::Address) && sources[1].register().is_none() {
            sources[2] = Source::Fixed(Operand::Immediate(0));
        }
        let masked = form.words.has(Word::Select).then(|| masked(mover, form, &sources, count)).flatten();
        let fresh = mover.code.steps.len();
        let (position, merged) = match masked {
            Some((Step { form, sources, rule, results, .. }, mask)) => {
                let merged = mover.code[results[0]]
                    .merged
                    .clone()
                    .filter(|_| mover.code.steps[mover.code[results[0]].maker.unwrap_or(0)].form.merged == form.merged);
                (mover.code.push(&form, sources, Some(mask), rule.as_ref()), merged)
            }
            None => (mover.code.push(form, sources, None, Some(self.rule)), upper),
        };
        if position == fresh && merged.is_some() {
            mover.code.registers[mover.code.steps[position].results[0].0 as usize].merged = merged;
        }
        Ok(position)
    }
}

/// The instruction whose result `select` masks, in a form that can take the mask itself.
fn masked(mover: &Mover<'_>, select: &Form, sources: &[Source], count: usize) -> Option<(Step, Mask)> {
    let (code, unit) = (&mover.code, select.results[0].lane);
    let attempt = |old: Option<&Source>, new: Source, mask: Source| {
        let step = &code.steps[code[new.register()?].maker?];
        let mask = Mask { register: mask.register()?, old: old.map_or(Some(None), |old| old.register().map(Some))? };
        let is_able = |form: &&Arc<Form>| {
            let keeps_old = form.tied.zip(old).is_none_or(|(tied, old)| step.sources[tied] == *old);
            form.mask_unit == Some(unit) && form.results[0].bits >= unit * count as u32 && keeps_old
        };
        let form = mover.table.alternatives(&step.form).find(is_able).filter(|_| step.mask.is_none())?;
        Some((Step { form: form.clone(), ..step.clone() }, mask))
    };
    match *sources {
        [ref old, new, mask] => attempt(Some(old), new, mask),
        [new, mask] => attempt(None, new, mask).or_else(|| select.op.commutes.then(|| attempt(None, mask, new))?),
        _ => None,
    }
}
