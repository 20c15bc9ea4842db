//! Writes one instruction of a rule for all the lanes of its operands, with as few of its forms as will do.
//!
//! An instruction whose format has `select` is proven, with each rule that uses it, to be a write mask on its operand.
//! Where it can, the instruction that gives that operand is then written again with the mask, which `check/masks.rs`
//! checks.

use super::bytes::{ByteSource, constant_word, name_units};
use super::code::{Sources, own_bits};
use super::groups::PerLane;
use super::mover::{Mover, immediate};
use super::scalars::NEAR;
use super::units::Units;
use super::value::Value;
use crate::check::Masked;
use crate::error::CompileError;
use crate::machine::x86::{LaneOpcode, WriteMask};
use crate::machine::{Anchor, Constant, InstId, Operand, Origin, VReg};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::rule::Rule;
use truelow_core::spelling::Bank;
use truelow_semantics::x86::Class;
use truelow_semantics::x86::form::{Form, Slot};
use truelow_semantics::x86::format::FormatFlag;

type Demands<'a> = SmallVec<[Cow<'a, [ByteSource]>; 5]>;

pub struct Lanewise<'a, 'r> {
    op: &'a Arc<Operation>,
    /// The operands other than memory.
    args: SmallVec<[&'a Value; 5]>,
    memory: Option<&'a Value>,
    rule: &'r Rule,
    /// The lanes of the instruction in each lane of the rule.
    factor: usize,
}

impl<'a, 'r> Lanewise<'a, 'r> {
    #[inline]
    pub fn new(op: &'a Arc<Operation>, args: &[&'a Value], rule: &'r Rule) -> Self {
        let factor = op.repeats.as_ref().map_or(1, |lane| op.result().width() / lane.result().width()) as usize;
        let memory = op.parameters.iter().position(|parameter| parameter.ty.is_memory()).map(|index| args[index]);
        let mut lanewise = Self { op, args: SmallVec::new(), memory, rule, factor };
        for arg in args.iter().filter(|arg| arg.size > 0) {
            lanewise.args.push(arg);
        }
        lanewise
    }

    fn operand(&self, form: &Form, index: usize, lane: usize) -> &'a [ByteSource] {
        if self.factor == 1 {
            return self.args[index].lane(lane);
        }
        let whole = self.args[index].lane(lane / self.factor);
        let size = whole.len() / self.factor;
        if form.sources[index].bank == Bank::Vector { &whole[lane % self.factor * size..][..size] } else { whole }
    }

    /// Nothing needs a lane of the rule in which an operand is open.
    fn is_needed(&self, lane: usize) -> bool {
        self.args.iter().all(|arg| arg.lane(lane).iter().any(|unit| !matches!(unit, ByteSource::Open)))
    }

    /// Whether it is plain that every lane is needed.
    fn needs_all(&self) -> bool {
        self.args.iter().all(|arg| arg.units.iter().step_by(arg.size).all(|unit| !matches!(unit, ByteSource::Open)))
    }

    /// What the sources of `form` must hold for it to compute `lanes`, unless two of those disagree on a shared one.
    fn demands(&self, form: &Form, lanes: &[Option<usize>]) -> Option<Demands<'a>> {
        let mut demands = Demands::new();
        for _ in &form.sources {
            demands.push(Cow::Borrowed(&[]));
        }
        let run = first_of_run(lanes).filter(|_| !form.flags.has(FormatFlag::Pack));
        for (index, &arg) in self.args.iter().enumerate() {
            if let Some(first) = run.filter(|_| form.sources[index].bank == Bank::Vector) {
                let (demand, size, run) = (&mut demands[index], arg.size / self.factor, first..first + lanes.len());
                match arg.units.get(run.start * size..run.end * size) {
                    Some(units) => *demand = Cow::Borrowed(units),
                    None if arg.units.len() == size => *demand = Cow::Owned(arg.units.repeat(run.len())),
                    None => {
                        let demand = demand.to_mut();
                        demand.reserve(run.len() * size);
                        run.for_each(|lane| demand.extend_from_slice(self.operand(form, index, lane)));
                    }
                }
                continue;
            }
            // Every lane asks the same of an operand that they share.
            let slot = &form.sources[index];
            let is_shared = arg.count() == 1 && slot.bank != Bank::Vector && slot.lane <= 64;
            let needed = lanes.iter().enumerate().filter_map(|(position, lane)| Some((position, (*lane)?)));
            for (position, lane) in needed.take(if is_shared { 1 } else { lanes.len() }) {
                let (units, (source, place)) = (self.operand(form, index, lane), form.place_of(index, position as u32));
                let (demand, start) = (&mut demands[source], place as usize * units.len());
                if start == 0 && demand.is_empty() {
                    *demand = Cow::Borrowed(units);
                    continue;
                }
                let demand = demand.to_mut();
                demand.reserve(slot.register_bytes().saturating_sub(demand.len()));
                if start == demand.len() {
                    demand.extend_from_slice(units);
                    continue;
                }
                demand.resize(demand.len().max(start + units.len()), ByteSource::Open);
                for (wanted, unit) in
                    demand[start..].iter_mut().zip(units).filter(|(_, unit)| **unit != ByteSource::Open)
                {
                    if *wanted != ByteSource::Open && wanted != unit {
                        return None;
                    }
                    *wanted = *unit;
                }
            }
        }
        Some(demands)
    }

    /// A pack takes its lanes from two registers in turn. Unless they lie that way, they are taken as they lie, and the
    /// order of the result is mended when it is used.
    fn packing_order(&self, mover: &Mover<'_>, form: &Form, lanes: &mut PerLane<Option<usize>>) {
        let is_ready = |demands: Demands<'_>| {
            demands.iter().all(|demand| demand.is_empty() || mover.holder(Class::Vector, demand).is_some())
        };
        let (size, half) = (form.lanes as usize, form.lanes / 2);
        if size * form.results[0].lane as usize == 128
            || lanes.chunks(size).all(|chunk| self.demands(form, chunk).is_some_and(is_ready))
        {
            return;
        }
        let place = |lane: &Option<usize>| match self.operand(form, 0, (*lane)?)[0] {
            ByteSource::At(register, low) => Some((register, low)),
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

    /// Gives its values in `results`, which is empty.
    pub fn write(&self, mover: &mut Mover<'r>, results: &mut Vec<Value>) -> Result<(), CompileError> {
        if self.memory.is_some_and(|memory| memory.memory != Some(mover.code.memory)) {
            return Err(CompileError::unsupported(format!(
                "moving an access past a store, as `{}` would,",
                self.rule.name
            )));
        }
        if let [first, ..] = mover.table.forms(self.op)
            && self.factor == 1
            && self.args.iter().all(|arg| arg.units.len() == arg.size && !matches!(arg.units[0], ByteSource::Open))
            && !first.form.flags.has(FormatFlag::Pack)
        {
            return self.write_one_lane(mover, &first.form, results);
        }
        let (forms, count) =
            (mover.table.forms(self.op), self.args.iter().map(|arg| arg.count()).max().unwrap_or(1) * self.factor);
        let fitting = |lanes: usize| {
            let most = forms.last().map_or(0, |traced| traced.form.lanes as usize);
            let found = forms.iter().map(|traced| &traced.form).find(|form| form.lanes as usize >= lanes.min(most));
            found.expect("a rule fires only where its instructions have forms")
        };
        if count == 1 && !fitting(1).flags.has(FormatFlag::Pack) && self.is_needed(0) {
            return self.write_one_lane(mover, fitting(1), results);
        }
        let slots = &fitting(1).results;
        for (ty, slot) in self.op.results.iter().zip(slots) {
            results.push(Value::new(*ty, Units::open(count * slot.lane.div_ceil(8) as usize)));
        }
        let mut lanes: PerLane<Option<usize>> = (0..count).map(Some).collect();
        if !self.needs_all() {
            let by_rule = lanes.chunks_mut(self.factor).enumerate();
            by_rule.filter(|(lane, _)| !self.is_needed(*lane)).for_each(|(_, parts)| parts.fill(None));
        }
        if fitting(count).flags.has(FormatFlag::Pack) {
            self.packing_order(mover, fitting(count), &mut lanes);
        }
        let mut rest = &lanes[..];
        while !rest.is_empty() {
            let whole = fitting(rest.len());
            let most = rest.len().min(whole.lanes as usize);
            let (form, chunk, demands) = match self.demands(whole, &rest[..most]) {
                Some(demands) => (whole, &rest[..most], demands),
                None => {
                    let demands = self.demands(fitting(1), &rest[..1]).expect("one lane cannot disagree with itself");
                    (fitting(1), &rest[..1], demands)
                }
            };
            rest = &rest[chunk.len()..];
            if chunk.iter().all(Option::is_none) {
                continue;
            }
            let id = self.instruction(mover, form, |index| &demands[index], chunk.len())?;
            let made = slots.iter().zip(&form.results).zip(mover.code.machine().results(id));
            for (((slot, own), register), value) in made.zip(&mut *results) {
                let (units, size) = (value.units.make_mut(), slot.lane.div_ceil(8) as usize);
                let (register, own) = (register.registers()[0], own_bits(form, own));
                if let Some(first) = first_of_run(chunk) {
                    name_result(&mut units[first * size..][..chunk.len() * size], slot, register, own, 0);
                    continue;
                }
                for (place, lane) in chunk.iter().enumerate().filter_map(|(place, lane)| Some((place, (*lane)?))) {
                    name_result(&mut units[lane * size..][..size], slot, register, own, place * size);
                }
            }
        }
        if self.op.result().is_memory() {
            results.clear();
            results.push(Value { memory: Some(mover.code.memory), ..Value::default() });
        }
        Ok(())
    }

    /// With one lane, each operand is the demand for its source.
    fn write_one_lane(
        &self,
        mover: &mut Mover<'r>,
        form: &Arc<Form>,
        values: &mut Vec<Value>,
    ) -> Result<(), CompileError> {
        let demand = |index: usize| self.args.get(index).map_or(&[][..], |arg| &arg.units[..]);
        let id = self.instruction(mover, form, demand, 1)?;
        if self.op.result().is_memory() {
            values.push(Value { memory: Some(mover.code.memory), ..Value::default() });
            return Ok(());
        }
        for ((ty, slot), result) in self.op.results.iter().zip(&form.results).zip(mover.code.machine().results(id)) {
            let value = values.push_mut(Value::new(*ty, Units::open(slot.lane.div_ceil(8) as usize)));
            name_result(value.units.make_mut(), slot, result.registers()[0], own_bits(form, slot), 0);
        }
        Ok(())
    }

    /// Writes the instruction, of which `count` lanes matter, given the demand for each source.
    fn instruction<'d>(
        &self,
        mover: &mut Mover<'r>,
        form: &Arc<Form>,
        demand: impl Fn(usize) -> &'d [ByteSource],
        count: usize,
    ) -> Result<InstId, CompileError> {
        let is_constant = |demand: &[ByteSource]| demand.iter().all(|unit| unit.register().is_none());
        let swaps = form.op.commutes && is_constant(demand(0));
        let (mut sources, mut upper) = (Sources::new(), None);
        for (index, slot) in form.sources.iter().enumerate() {
            let demand = demand(if swaps && index < 2 { 1 - index } else { index });
            if slot.class == Class::Immediate {
                sources.push(Operand::Immediate(immediate(slot, demand)));
                continue;
            }
            let word = if slot.class == Class::General { constant_word(demand) } else { None };
            let number = word.map(|word| (word as i64) << (64 - slot.bits) >> (64 - slot.bits));
            let is_index = form.flags.has(FormatFlag::Address) && index == 1;
            let takes_number = form.flags.has(FormatFlag::Imm) && form.order.last() == Some(&index);
            let plain =
                || mover.plain_holder(slot.class, demand).filter(|_| slot.lane > 1 && form.merged != Some(index));
            sources.push(match number {
                Some(0) if is_index => Operand::Immediate(0),
                Some(value) if takes_number && i32::try_from(value).is_ok() => Operand::Immediate(value),
                Some(_) => mover.register(slot.class, demand)?.map_or(Operand::Undefined, Operand::of),
                None if slot.class == Class::Flags && form.merged != Some(index) => {
                    demand[0].register().map_or(Operand::Undefined, Operand::of)
                }
                // Only merged lanes need to know what else an operand holds.
                None if let Some(register) = plain() => Operand::of(register),
                None if slot.class == Class::Vector
                    && form.merged != Some(index)
                    && let Some(register) = mover.vector_constant(demand) =>
                {
                    Operand::of(register)
                }
                None => {
                    let held = mover.operand(slot, demand)?;
                    if form.merged == Some(index) {
                        upper = Some(
                            (0..16).map(|at| held.contents.get(at).copied().unwrap_or(ByteSource::Open)).collect(),
                        );
                    }
                    held.source
                }
            });
        }
        if form.flags.has(FormatFlag::Address) {
            settle_address(mover, &mut sources);
        }
        let masked = if form.flags.has(FormatFlag::Select) { with_mask(mover, form, &sources, count) } else { None };
        let code = &mut mover.code;
        let fresh = code.machine().insts.len();
        let id = match masked {
            Some((inner, opcode, masked_sources)) => {
                let merges_alike =
                    code.machine()[inner].opcode.lanes().is_some_and(|it| it.form.merged == opcode.form.merged);
                upper = code[code.result(inner)].merged.clone().filter(|_| merges_alike);
                let id = code.push(opcode, masked_sources, code.machine()[inner].origin);
                code.masked.push(Masked { inst: id, form: form.clone(), sources: sources[..].into() });
                id
            }
            None => code.push(LaneOpcode::plain(form), sources, Origin::Rule(self.rule)),
        };
        if id.index() == fresh && upper.is_some() {
            let result = code.result(id);
            code.registers[result.index()].merged = upper;
        }
        Ok(id)
    }
}

/// The first of some lanes, if they are all needed and follow each other.
fn first_of_run(lanes: &[Option<usize>]) -> Option<usize> {
    lanes[0].filter(|first| lanes.iter().zip(*first..).all(|(lane, next)| *lane == Some(next)))
}

/// Makes `units` those of a result from its unit `first` on. Its register is zero above its `own` bits.
fn name_result(units: &mut [ByteSource], slot: &Slot, register: VReg, own: u32, first: usize) {
    let bits = slot.lane.min(8);
    let (named, zeros) = units.split_at_mut((own.div_ceil(bits) as usize).saturating_sub(first).min(units.len()));
    name_units(named, register, first, bits as usize);
    zeros.fill(ByteSource::Constant(0));
}

/// A base that is a constant place needs no register, unless it is reached through `%rip` and there is an index.
fn settle_address(mover: &Mover<'_>, sources: &mut [Operand]) {
    let has_index = sources[1].register().is_some();
    if !has_index {
        sources[1] = Operand::Immediate(0);
        sources[2] = Operand::Immediate(0);
    }
    let constant = sources[0].register().and_then(|base| mover.code.machine()[base].constant);
    if let (Some(Constant::Address(anchor, start)), Operand::Immediate(offset)) = (constant, sources[3]) {
        let can_stand = match anchor {
            Anchor::Entry | Anchor::Frame | Anchor::Outgoing => true,
            Anchor::Table | Anchor::Symbol(_) => !has_index,
            Anchor::Got(_) => false,
        };
        if can_stand && offset.unsigned_abs() < NEAR {
            sources[0] = Operand::Address(anchor, start);
        }
    }
}

/// The instruction whose result `select` masks, and the same again in a form that takes the mask itself.
fn with_mask(
    mover: &Mover<'_>,
    select: &Form,
    sources: &[Operand],
    count: usize,
) -> Option<(InstId, LaneOpcode, Sources)> {
    let (code, unit) = (&mover.code, select.results[0].lane);
    let attempt = |old: Option<Operand>, new: Operand, mask: Operand| {
        // In another block it would run more often than the rule has it.
        let inner = code.machine()[new.register()?].maker.filter(|inner| code.builder.is_in_current_block(*inner))?;
        let (opcode, own) = (code.machine()[inner].opcode.lanes()?, code.machine().sources(inner));
        let op = &opcode.form.op;
        let is_repeatable =
            op.memory.is_none() && op.results.len() == 1 && (op.choices.is_empty() || !code.masks_no_choice);
        let extra = || [mask].into_iter().chain(old);
        if !is_repeatable || opcode.mask != WriteMask::None || extra().any(|source| source.register().is_none()) {
            return None;
        }
        let is_able = |form: &&Arc<Form>| {
            let keeps_old = form.tied.zip(old).is_none_or(|(tied, old)| own[tied] == old);
            form.mask_unit == Some(unit) && form.results[0].bits >= unit * count as u32 && keeps_old
        };
        let form = mover.table.alternatives(&opcode.form).find(is_able)?;
        let mask = if old.is_some() { WriteMask::Merging } else { WriteMask::Zeroing };
        Some((inner, LaneOpcode { mask, ..LaneOpcode::plain(form) }, own.iter().copied().chain(extra()).collect()))
    };
    match *sources {
        [old, new, mask] => attempt(Some(old), new, mask),
        [new, mask] if select.op.commutes => attempt(None, new, mask).or_else(|| attempt(None, mask, new)),
        [new, mask] => attempt(None, new, mask),
        _ => None,
    }
}
