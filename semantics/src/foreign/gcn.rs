//! GCN's code, as one lane of a wave runs it. The lane is any that is active on entry.
//!
//! A scalar register has its whole word, and beside it the bit that the lane has there if it is half of a mask. What
//! other lanes put into a mask is arbitrary, unless they all compute the same.

use super::areas::Area;
use super::gcn_statement::{self, Approach, Field, Rest, Statement};
use super::listing::{Listing, first_word, number};
use super::walk::{Cell, Flow, Machine, Walk, follow};
use super::{Refusal, Returned, Run};
use crate::frame::{Packing, Place, frame_with_inreg};
use crate::gcn::assembly::RETURN;
use crate::gcn::convention::{LANE_BITS, STACK_POINTER, is_kept};
use crate::gcn::format::{Unit, unit_of};
use crate::gcn::operands::{constant_width, signed};
use crate::gcn::reader::{Reader, read_operand};
use crate::gcn::{EXEC, REGISTERS, SCC, V0, VCC};
use crate::instruction::{Operand, slots};
use crate::target::Target;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truelow_core::float::{FloatOp, Rounding};
use truelow_core::function::{Extension, Function};
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::{FloatFormat, Space, Type};

const WORD: u32 = 0;
const LANE_BIT: u32 = 1;
/// Of a vector register, or of a mask: all the lanes that were active on entry have the same there.
const IS_UNIFORM: u32 = 2;
/// From here on, what `v_writelane` has put into each lane of a vector register.
const LANES: u32 = 3;

const ASSUMPTIONS: [&str; 2] = [
    "the wait states between instructions are kept, and the caller has no load in flight after the first wait",
    "the registers of lanes that are inactive on entry are kept",
];
const UPPER_HALF: &str = "a 16-bit result clears the upper half of its register, but GFX9's VOP3 instructions keep it";

/// A load whose result may not have arrived.
struct Flight {
    registers: Operand,
    unit: Unit,
    is_flying: Term,
    /// The later accesses on its path that cannot overtake it.
    followers: i128,
}

struct Wave<'t, 'a> {
    walk: Walk<'t>,
    reader: &'a Reader,
    target: &'a Target,
    has_flat: bool,
    /// The lane's place in its half of a mask, and whether that is the upper half.
    lane: Term,
    is_upper: Term,
    flights: Vec<Flight>,
    lanes_written: FxHashMap<u16, Vec<u32>>,
}

fn cell(kind: u32, register: u16) -> Cell {
    Cell::Register(kind, register.into())
}

fn name(operand: Operand) -> String {
    let (first, last) = (operand.registers().start, operand.registers().end - 1);
    let (letter, base) = if first >= V0 { ('v', V0) } else { ('s', 0) };
    match first {
        VCC | 107 => "vcc".to_string(),
        EXEC | 127 => "exec".to_string(),
        SCC => "scc".to_string(),
        _ if first == last => format!("{letter}{}", first - base),
        _ => format!("{letter}[{}:{}]", first - base, last - base),
    }
}

fn flow(text: &str) -> Flow<&str> {
    match first_word(text) {
        ("s_branch", label) => Flow::Jump(label),
        ("s_setpc_b64", _) => Flow::Return,
        (word, label) if word.starts_with("s_cbranch_") => Flow::Branch(label),
        _ => Flow::Next,
    }
}

const fn pair(first: u16) -> Operand {
    Operand::Registers { first, count: 2 }
}

impl Wave<'_, '_> {
    fn await_loads(&mut self, operand: Operand) {
        let overlaps = |flight: &&Flight| flight.registers.registers().any(|it| operand.registers().contains(&it));
        for is_flying in self.flights.iter().filter(overlaps).map(|flight| flight.is_flying).collect::<Vec<_>>() {
            self.walk.fault(&format!("{} is used before its load is waited for", name(operand)), is_flying);
        }
    }

    fn words(&mut self, operand: Operand) -> Term {
        self.await_loads(operand);
        let width = |register| if register == SCC { 1 } else { 32 };
        let words: SmallVec<[Term; 4]> =
            operand.registers().map(|it| self.walk.get(cell(WORD, it), width(it))).collect();
        self.walk.joined(&words)
    }

    fn bit_in(&mut self, word: Term) -> Term {
        match self.walk.terms.as_const(word) {
            Some(bits) if bits.is_zero() || bits.is_ones() => self.walk.terms.extract(&word, 0, 1),
            _ => {
                let lowered = self.walk.terms.binary(Prim::LShr, &word, &self.lane);
                self.walk.terms.extract(&lowered, 0, 1)
            }
        }
    }

    fn lane_bit(&mut self, operand: Operand) -> Term {
        let [low, high] = match operand {
            Operand::Registers { first, .. } => [first, first + 1].map(|it| self.walk.get(cell(LANE_BIT, it), 1)),
            Operand::Constant(value) => [value as u32, (value >> 32) as u32].map(|word| {
                let word = self.walk.terms.number(32, word.into());
                self.bit_in(word)
            }),
        };
        self.await_loads(operand);
        self.walk.terms.ite(&self.is_upper, &high, &low)
    }

    fn is_uniform(&mut self, operand: Operand, ty: Type) -> bool {
        match operand {
            Operand::Constant(value) => ty != Type::Mask || value == 0 || value == u64::MAX,
            Operand::Registers { first, .. } if first < V0 && ty != Type::Mask => true,
            _ => operand.registers().all(|it| {
                let flag = self.walk.get(cell(IS_UNIFORM, it), 1);
                self.walk.is_true(flag)
            }),
        }
    }

    fn has_first_lanes(&mut self) -> bool {
        [EXEC, EXEC + 1]
            .into_iter()
            .all(|it| self.walk.get(cell(WORD, it), 32) == self.walk.initial(cell(WORD, it), 32))
    }

    fn source(&mut self, operand: Operand, ty: Type, approach: &Approach) -> Result<Term, String> {
        let whole = match operand {
            _ if ty == Type::Mask => return Ok(self.lane_bit(operand)),
            // A small integer fills the register that it stands for, and any other constant only its own bits.
            Operand::Constant(value) => {
                let number = signed(value, constant_width(ty).min(64));
                self.walk
                    .terms
                    .number(ty.width().max(32), if (-16..0).contains(&number) { number as u128 } else { value.into() })
            }
            _ => self.words(operand),
        };
        let mut value = approach.field.map_or(whole, |Field { low, width }| {
            let part = self.walk.terms.extract(&whole, low, width);
            self.walk.extended(part, 32, approach.is_signed)
        });
        value = self.walk.terms.extract(&value, 0, ty.width());
        for (name, is_set) in [("abs", approach.modifiers.magnitude), ("neg", approach.modifiers.negate)] {
            value = if is_set { self.walk.compute(&format!("{name}_f{}", ty.width()), &[value])? } else { value };
        }
        Ok(value)
    }

    /// `bit` is the lane's, where it is known more simply than from the words.
    fn write(&mut self, operand: Operand, value: Term, bit: Option<Term>, is_uniform: bool) {
        self.await_loads(operand);
        let is_uniform = self.walk.terms.truth(is_uniform);
        for (low, register) in (0..).step_by(32).zip(operand.registers()) {
            let mut word = self.walk.terms.extract(&value, low, if register == SCC { 1 } else { 32 });
            if register >= V0 {
                let old = self.walk.get(cell(WORD, register), 32);
                word = self.walk.terms.ite(&self.walk.active, &word, &old);
                for lane in self.lanes_written.get(&register).into_iter().flatten() {
                    let any = self.walk.terms.fresh(32);
                    self.walk.set(cell(LANES + lane, register), any);
                }
            } else if register != SCC {
                let bit = bit.unwrap_or_else(|| self.bit_in(word));
                self.walk.set(cell(LANE_BIT, register), bit);
            }
            self.walk.set(cell(WORD, register), word);
            self.walk.set(cell(IS_UNIFORM, register), is_uniform);
        }
    }

    /// A mask in which the lane has `bit`, and the other lanes what they have in `others`.
    fn mask_with(&mut self, bit: Term, others: Term) -> Term {
        let terms = &mut *self.walk.terms;
        let within = terms.extract(&self.lane, 0, 5);
        let (lane, one) = (terms.concat(&self.is_upper, &within), terms.number(64, 1));
        let lane = terms.zero_extend(&lane, 64);
        let own = terms.binary(Prim::Shl, &one, &lane);
        let (with, rest) = (terms.or(&others, &own), terms.not(&own));
        let without = terms.and(&others, &rest);
        terms.ite(&bit, &with, &without)
    }

    fn write_mask(&mut self, operand: Operand, holds: Term, is_uniform: bool) {
        let (exec, bit) = (self.words(pair(EXEC)), self.walk.terms.and(&holds, &self.walk.active));
        let all = if is_uniform {
            self.walk.extended(holds, 64, true)
        } else {
            let others = self.walk.terms.fresh(64);
            self.mask_with(holds, others)
        };
        let mask = self.walk.terms.and(&all, &exec);
        self.write(operand, mask, Some(bit), is_uniform);
    }

    fn placed(&mut self, old: Term, value: Term, field: Option<Field>, rest: Rest) -> Term {
        if self.walk.terms.width(value) == 16 {
            self.walk.assume(UPPER_HALF);
        }
        let value = self.walk.terms.zero_extend(&value, self.walk.terms.width(value).max(32));
        let Some(Field { low, width }) = field else { return value };
        let (part, zero) = (self.walk.terms.extract(&value, 0, width), self.walk.terms.number(32, 0));
        let part = if rest == Rest::Sign { self.walk.extended(part, 32 - low, true) } else { part };
        self.walk.inserted(if rest == Rest::Kept { old } else { zero }, low, part)
    }

    fn execute(&mut self, Statement { instruction, passes, rest }: &Statement) -> Result<(), String> {
        let (op, unit, has_flat) = (&instruction.op, unit_of(instruction), self.has_flat);
        if op.is_undocumented() {
            let construct = format!("`{}`, whose results no manual bounds,", instruction.spelled().mnemonic);
            if !op.name.starts_with("v_fract") {
                return Err(construct);
            }
            self.walk.run.unbounded = Some(Refusal { line: Some(self.walk.line), construct });
        }
        let is_scalar = matches!(unit, Unit::Scalar | Unit::ScalarMemory);
        let types: SmallVec<[Type; 4]> = slots(op).skip(instruction.results.len()).map(|(ty, _)| ty).collect();
        let sources = || instruction.sources.iter().map(|(operand, _)| *operand).zip(types.iter().copied());
        let is_uniform =
            op.memory.is_none() && self.has_first_lanes() && sources().all(|(it, ty)| self.is_uniform(it, ty));
        if op.name == "v_readfirstlane_b32" && is_uniform {
            let value = self.source(instruction.sources[0].0, Type::I32, &Approach::default())?;
            self.write(instruction.results[0], value, None, false);
            return Ok(());
        }
        if !is_scalar && op.name != "v_readfirstlane_b32" {
            self.walk.active = self.lane_bit(pair(EXEC));
        }
        let mut results = SmallVec::<[Term; 2]>::new();
        for pass in passes {
            let args = sources().zip(&pass.sources).map(|((operand, ty), approach)| self.source(operand, ty, approach));
            let args: SmallVec<[Term; 4]> = args.collect::<Result<_, _>>()?;
            let space = |space| match space {
                Space::Global | Space::Constant | Space::Flat => {
                    if has_flat {
                        Space::Flat
                    } else {
                        Space::Global
                    }
                }
                other => other,
            };
            let earlier = std::mem::replace(&mut results, self.walk.apply(op, &args, space)?);
            let [mul2, mul4, div2] = [1, 2, -1].map(|scale| instruction.modifiers.scale == scale);
            for (name, _) in [("mul2", mul2), ("mul4", mul4), ("div2", div2), ("clamp", instruction.modifiers.clamp)]
                .iter()
                .filter(|it| it.1)
            {
                results[0] = self.walk.compute(&format!("{name}_{}", op.result()), &results[..1])?;
            }
            if let Some(first) = instruction.results.first().map(|it| it.registers().start).filter(|first| *first >= V0)
            {
                let old = earlier.first().copied().unwrap_or_else(|| self.walk.get(cell(WORD, first), 32));
                results[0] = self.placed(old, results[0], pass.result, *rest);
            }
        }
        // The same logic on the lane's own bits, where there is such a definition.
        let twin = crate::foreign_definitions()
            .instruction(&instruction.spelled().mnemonic)
            .filter(|it| is_scalar && it.result() == Type::Mask);
        let mut lane = None;
        if let Some(twin) = twin {
            let as_mask = || sources().map(|(operand, ty)| (operand, if ty == Type::Scc { ty } else { Type::Mask }));
            let bits = as_mask()
                .map(|(operand, ty)| self.source(operand, ty, &Approach::default()))
                .collect::<Result<Vec<_>, _>>()?;
            lane = Some((
                self.walk.apply(&twin, &bits, |space| space)?[0],
                as_mask().all(|(it, ty)| self.is_uniform(it, ty)),
            ));
        }
        let keeps_old = *rest == Rest::Kept && passes.len() == 1 && passes[0].result.is_some();
        for ((operand, ty), value) in instruction.results.iter().zip(&op.results).zip(results) {
            match (ty, lane) {
                (Type::Mask, _) => self.write_mask(*operand, value, is_uniform),
                (_, Some((bit, is_uniform))) => self.write(*operand, value, Some(bit), is_uniform),
                _ => self.write(*operand, value, None, is_uniform && !keeps_old && operand.registers().start >= V0),
            }
            let shown = if self.walk.terms.width(value) == ty.width() { *ty } else { Type::I32 };
            let (shown, value) = lane.filter(|_| ty.width() == 64).map_or((shown, value), |(bit, _)| (Type::I1, bit));
            self.walk.show(name(*operand), shown, value);
        }
        if op.memory.is_some() {
            let (reached, is_counted) = (self.walk.reached, matches!(unit, Unit::VectorMemory | Unit::Local));
            let earlier = self.flights.iter_mut().filter(|it| is_counted && it.unit == unit && it.is_flying == reached);
            earlier.for_each(|it| it.followers += 1);
            self.flights.extend(instruction.results.first().map(|it| Flight {
                registers: *it,
                unit,
                is_flying: reached,
                followers: 0,
            }));
        }
        Ok(())
    }

    fn wait(&mut self, counters: &str) -> Result<(), String> {
        let limit = |counter: &str| number(counters.split_once(counter)?.1.strip_prefix('(')?.split_once(')')?.0);
        let (vector, other, elsewhere) = (limit("vmcnt"), limit("lgkmcnt"), self.walk.terms.not(&self.walk.reached));
        for flight in &mut self.flights {
            let has_arrived = match flight.unit {
                Unit::VectorMemory => vector.is_some_and(|limit| limit <= flight.followers),
                Unit::Flat => (vector, other) == (Some(0), Some(0)) || vector == Some(0) && !self.has_flat,
                Unit::Local => other.is_some_and(|limit| limit <= flight.followers),
                _ => other == Some(0),
            };
            flight.is_flying =
                if has_arrived { self.walk.terms.and(&flight.is_flying, &elsewhere) } else { flight.is_flying };
        }
        self.flights.retain(|flight| self.walk.terms.as_const(flight.is_flying).is_none_or(|it| it.is_true()));
        counters.contains("cnt(").then_some(()).ok_or_else(|| "`s_waitcnt` with a number".to_string())
    }

    fn line(&mut self, text: &str) -> Result<(), String> {
        self.execute(&gcn_statement::read(self.reader, self.target, text)?)
    }

    /// The instructions that name a lane, or write two vector registers.
    fn move_lanes(&mut self, mnemonic: &str, operands: &str) -> Option<()> {
        let single = |text: &str| read_operand(text.trim(), Type::I32).filter(|it| it.registers().len() <= 1);
        let operands: Vec<Operand> = operands.split(',').map(single).collect::<Option<_>>()?;
        let is_vector = |operand: &Operand| operand.registers().start >= V0;
        match (mnemonic, &operands[..]) {
            ("v_swap_b32", [a, b]) if is_vector(a) && is_vector(b) && self.target.has("gfx9") => {
                self.walk.active = self.lane_bit(pair(EXEC));
                let (first, second) = (self.words(*a), self.words(*b));
                [(a, second), (b, first)].into_iter().for_each(|(to, value)| self.write(*to, value, None, false));
            }
            ("v_writelane_b32", [to, from, Operand::Constant(lane @ 0..64)]) if is_vector(to) && !is_vector(from) => {
                let (value, old) = (self.source(*from, Type::I32, &Approach::default()).ok()?, self.words(*to));
                let (only, register) = (Operand::Constant(1 << lane), to.registers().start);
                let (is_own, no) = (self.lane_bit(only), self.walk.terms.truth(false));
                let own = self.walk.terms.ite(&is_own, &value, &old);
                [(WORD, own), (IS_UNIFORM, no), (LANES + *lane as u32, value)]
                    .into_iter()
                    .for_each(|(kind, it)| self.walk.set(cell(kind, register), it));
                self.lanes_written.entry(register).or_default().push(*lane as u32);
            }
            ("v_readlane_b32", [to @ Operand::Registers { .. }, from, Operand::Constant(lane @ 0..64)])
                if is_vector(from) && !is_vector(to) =>
            {
                self.await_loads(*from);
                let value = self.walk.written(cell(LANES + *lane as u32, from.registers().start))?;
                self.write(*to, value, None, false);
            }
            _ => return None,
        }
        Some(())
    }

    fn condition(&mut self, test: &str) -> Option<Term> {
        let (register, is_zero) = match test {
            "scc0" | "scc1" => (Operand::register(SCC), test == "scc0"),
            "vccz" | "vccnz" => (pair(VCC), test == "vccz"),
            "execz" | "execnz" => (pair(EXEC), test == "execz"),
            _ => return None,
        };
        let value = self.words(register);
        let zero = self.walk.terms.number(self.walk.terms.width(value), 0);
        let equal = self.walk.terms.equal(&value, &zero);
        Some(if is_zero { equal } else { self.walk.terms.not(&equal) })
    }
}

impl<'t> Machine<'t, &str> for Wave<'t, '_> {
    fn walk(&mut self) -> &mut Walk<'t> {
        &mut self.walk
    }

    fn step(&mut self, text: &&str) -> Result<Option<Term>, String> {
        let (mnemonic, operands) = first_word(text);
        let unreadable = || format!("`{mnemonic}` with these operands");
        match mnemonic {
            "s_nop" | "s_branch" => {}
            "s_waitcnt" => self.wait(operands)?,
            "s_setpc_b64" => (operands == first_word(RETURN).1).then_some(()).ok_or("a call")?,
            "v_swap_b32" | "v_writelane_b32" | "v_readlane_b32" => {
                self.move_lanes(mnemonic, operands).ok_or_else(unreadable)?
            }
            _ if let Some(test) = mnemonic.strip_prefix("s_cbranch_") => {
                return self.condition(test).map(Some).ok_or_else(unreadable);
            }
            _ if let Some(logic) = mnemonic.strip_suffix("_saveexec_b64") => {
                let (saved, other) = operands.split_once(',').ok_or_else(unreadable)?;
                let saved = read_operand(saved, Type::I64)
                    .filter(|it| it.registers().len() == 2 && it.registers().start < EXEC);
                let (old, bit, is_uniform) =
                    (self.words(pair(EXEC)), self.lane_bit(pair(EXEC)), self.is_uniform(pair(EXEC), Type::Mask));
                self.line(&format!("{logic}_b64 exec,{other}, exec"))?;
                self.write(saved.ok_or_else(unreadable)?, old, Some(bit), is_uniform);
            }
            _ => self.line(text)?,
        }
        Ok(None)
    }
}

pub fn run(
    mut walk: Walk<'_>,
    listing: &Listing<'_>,
    reader: &Reader,
    target: &Target,
    symbol: &str,
    function: &Function,
) -> Result<Run, Refusal> {
    // Before LLVM 18, which began to state the code object's version, `inreg` had no effect on a function.
    let is_old = || listing.text.contains("amdhsa") && !listing.text.contains(".amdhsa_code_object_version");
    let has_inreg = function.parameters.iter().any(|slot| slot.passing.is_some());
    let frame = frame_with_inreg(function, target, has_inreg && !is_old())?;
    if let Some(special) = frame.specials.first() {
        return Err(format!("`{}`", special.name).into());
    }
    ASSUMPTIONS.iter().for_each(|assumption| walk.assume(assumption));
    let (within, is_upper, yes) = (walk.terms.fresh(5), walk.terms.fresh(1), walk.terms.truth(true));
    let (lane, pointer) = (walk.terms.zero_extend(&within, 32), walk.some_address(32, 16 << LANE_BITS));
    let shift = walk.terms.number(32, LANE_BITS.into());
    let base = walk.terms.binary(Prim::LShr, &pointer, &shift);
    let stack = walk.reserve(Area { scaled: Some(pointer), ..Area::new(Some(Space::Private), base, 16, 0..1 << 24) });
    let (flights, lanes_written) = Default::default();
    let mut wave = Wave { walk, reader, target, has_flat: frame.has_flat, lane, is_upper, flights, lanes_written };
    let others = wave.walk.terms.fresh(64);
    let exec = wave.mask_with(yes, others);
    for (low, register) in [(0, EXEC), (32, EXEC + 1)] {
        let word = wave.walk.terms.extract(&exec, low, 32);
        [(WORD, word), (LANE_BIT, yes), (IS_UNIFORM, yes)]
            .into_iter()
            .for_each(|(kind, it)| wave.walk.start(cell(kind, register), it));
    }
    wave.walk.start(cell(WORD, STACK_POINTER), pointer);

    let walk = &mut wave.walk;
    let mut carriers: Vec<Term> =
        frame.arguments.carriers.iter().map(|it| walk.terms.fresh(32 * it.places.len() as u32)).collect();
    for location in &frame.arguments.scalars {
        let (mut value, carrier) = (walk.terms.fresh(location.ty.width()), &mut carriers[location.carrier]);
        *carrier = match location.packing {
            Packing::Whole(Extension::None) => walk.inserted(*carrier, 0, value),
            Packing::Whole(extension) => walk.extended(value, walk.terms.width(*carrier), extension == Extension::Sign),
            Packing::Field { low, .. } => walk.inserted(*carrier, low, value),
            _ => {
                value = walk.compute("received_half", &[value])?;
                walk.compute("passed_half", &[value])?
            }
        };
        walk.run.arguments.push(value);
    }
    for (carrier, value) in frame.arguments.carriers.iter().zip(carriers) {
        for (low, place) in (0..).step_by(32).zip(&carrier.places) {
            let word = wave.walk.terms.extract(&value, low, 32);
            match *place {
                Place::Stack(offset) => wave.walk.start_bytes(stack, offset.into(), word),
                Place::Register(register) => {
                    let bit = wave.bit_in(word);
                    [(WORD, word), (LANE_BIT, bit)]
                        .into_iter()
                        .for_each(|(kind, it)| wave.walk.start(cell(kind, register), it));
                }
            }
        }
    }

    follow(&mut wave, &listing.body(symbol, flow)?)?;
    for location in &frame.results.scalars {
        let places = &frame.results.carriers[location.carrier].places;
        let Place::Register(first) = places[0] else { unreachable!("results are in registers") };
        let (carrier, walk) = (wave.words(Operand::Registers { first, count: places.len() as u16 }), &mut wave.walk);
        let bits = match location.packing {
            Packing::Widened => walk.compute("v_cvt_f16_f32", &[carrier])?,
            Packing::Field { low, width } => walk.terms.extract(&carrier, low, width),
            _ => walk.terms.extract(&carrier, 0, location.ty.width()),
        };
        let promised = match location.packing {
            Packing::Whole(Extension::None) | Packing::Field { .. } => carrier,
            Packing::Widened => rounded_to_half(walk.terms, carrier),
            packing => walk.extended(bits, 32 * places.len() as u32, packing == Packing::Whole(Extension::Sign)),
        };
        let (is_extended, is_converted) = (walk.terms.equal(&carrier, &promised), location.packing == Packing::Widened);
        walk.run.results.push(Returned { bits, is_extended, is_converted });
    }
    for register in (0..REGISTERS).filter(|register| is_kept(*register)) {
        wave.await_loads(Operand::register(register));
        wave.walk.must_keep(cell(WORD, register), &name(Operand::register(register)));
    }
    Ok(wave.walk.run)
}

/// The nearest `float` that has the value of a `half`. LLVM's callers take a result to be one, and do not round it.
fn rounded_to_half(terms: &mut Terms, float: Term) -> Term {
    let convert = |from, to| Prim::Float(FloatOp::Convert(to, Rounding::NearestEven), from);
    let half = terms.apply(convert(FloatFormat::Single, FloatFormat::Half), &[float]);
    let rounded = terms.apply(convert(FloatFormat::Half, FloatFormat::Single), &[half]);
    terms.binary(Prim::Float(FloatOp::WithNan, FloatFormat::Single), &rounded, &float)
}
