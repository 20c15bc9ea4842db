//! The registers of a wave, as two of its lanes see them: any that is active on entry, and any that is not.
//!
//! A scalar register has its whole word, and beside it the bit that each of the two has there if it is half of a mask.
//! What the other lanes put into a mask is guessed, unless they all compute the same.

use crate::exec::symbolic::state::{Cell, State};
use crate::gcn::parse::statement::pair;
use crate::gcn::{EXEC, SCC, V0};
use crate::instruction::Operand;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truelow_core::term::{Domain, Prim, Term};
use truelow_core::types::Type;

// The kinds of cell.
const WORD: u32 = 0;
const BIT: u32 = 1;
const IDLE_WORD: u32 = 2;
const IDLE_BIT: u32 = 3;
/// A dword of the idle lane's stack, by its offset.
pub const IDLE_STACK: u32 = 4;
/// Of a vector register, or of a mask: all the lanes that were active on entry have the same there.
const IS_UNIFORM: u32 = 5;
/// From here on, what `v_writelane` has put into each lane of a vector register.
const LANES: u32 = 6;

pub const OTHER_LANES: &str = "a difference that rests on what other lanes compute";

#[derive(Clone, Copy)]
pub struct Lane {
    /// The kinds of cell for its vector registers, and for its bits of masks.
    word: u32,
    bit: u32,
    /// Its place in its half of a mask, and whether that is the upper half.
    place: Term,
    is_upper: Term,
}

/// What is known of a mask beside its words.
#[derive(Clone, Copy)]
pub struct MaskBits {
    pub own: Term,
    pub idle: Term,
    pub is_uniform: bool,
}

pub struct Wave<'t> {
    pub state: State<'t>,
    pub own: Lane,
    pub idle: Lane,
    /// Whether the idle lane is in fact inactive on entry. Its cells mean nothing otherwise.
    pub has_idle: Term,
    pub exec_on_entry: Term,
    /// The vector registers of the idle lane that may have been written.
    pub idle_changes: Vec<u16>,
    lanes_written: FxHashMap<u16, Vec<u8>>,
}

fn cell(kind: u32, register: u16) -> Cell {
    Cell::Register(kind, register.into())
}

impl Lane {
    fn any(state: &mut State<'_>, word: u32, bit: u32) -> Self {
        let within = state.terms.fresh(5);
        Self { word, bit, is_upper: state.terms.fresh(1), place: state.terms.zero_extend(&within, 32) }
    }

    pub fn cell(self, register: u16) -> Cell {
        cell(if register >= V0 { self.word } else { WORD }, register)
    }
}

impl<'t> Wave<'t> {
    pub fn new(mut state: State<'t>) -> Self {
        let (own, idle) = (Lane::any(&mut state, WORD, BIT), Lane::any(&mut state, IDLE_WORD, IDLE_BIT));
        let (yes, no, others) = (state.terms.truth(true), state.terms.truth(false), state.terms.fresh(64));
        let (idle_changes, lanes_written) = (Vec::new(), FxHashMap::default());
        let mut wave = Self { state, own, idle, has_idle: no, exec_on_entry: others, idle_changes, lanes_written };
        wave.exec_on_entry = wave.mask_with(yes, others);
        let words = [0, 32].map(|low| wave.state.terms.extract(&wave.exec_on_entry, low, 32));
        for (register, word) in pair(EXEC).registers().zip(words) {
            for (kind, value) in [(WORD, word), (BIT, yes), (IDLE_BIT, no), (IS_UNIFORM, yes)] {
                wave.state.start(cell(kind, register), value);
            }
        }
        let [low, high] = words.map(|word| wave.bit_in(idle, word));
        let is_active = wave.state.terms.ite(&idle.is_upper, &high, &low);
        wave.has_idle = wave.state.terms.not(&is_active);
        wave
    }

    /// Sets a register on entry.
    pub fn start(&mut self, register: u16, word: Term) {
        self.state.start(cell(WORD, register), word);
        if register < V0 {
            for lane in [self.own, self.idle] {
                let bit = self.bit_in(lane, word);
                self.state.start(cell(lane.bit, register), bit);
            }
        }
    }

    pub fn words(&mut self, lane: Lane, operand: Operand) -> Term {
        let width = |register| if register == SCC { 1 } else { 32 };
        let words: SmallVec<[Term; 4]> =
            operand.registers().map(|it| self.state.get(lane.cell(it), width(it))).collect();
        self.state.joined(&words)
    }

    fn bit_in(&mut self, lane: Lane, word: Term) -> Term {
        let terms = &mut *self.state.terms;
        let is_flat = terms.as_const(word).is_some_and(|bits| bits.is_zero() || bits.is_ones());
        let lowered = if is_flat { word } else { terms.binary(Prim::LShr, &word, &lane.place) };
        terms.extract(&lowered, 0, 1)
    }

    pub fn lane_bit(&mut self, lane: Lane, mask: Operand) -> Term {
        let [low, high] = match mask {
            Operand::Registers { first, .. } => [first, first + 1].map(|it| self.state.get(cell(lane.bit, it), 1)),
            Operand::Constant(value) => [value as u32, (value >> 32) as u32].map(|word| {
                let word = self.state.terms.number(32, word.into());
                self.bit_in(lane, word)
            }),
        };
        self.state.terms.ite(&lane.is_upper, &high, &low)
    }

    pub fn mask_bits(&mut self, mask: Operand) -> MaskBits {
        let (own, idle) = (self.lane_bit(self.own, mask), self.lane_bit(self.idle, mask));
        MaskBits { own, idle, is_uniform: self.is_uniform(mask, Type::Mask) }
    }

    pub fn is_uniform(&mut self, operand: Operand, ty: Type) -> bool {
        match operand {
            Operand::Constant(value) => ty != Type::Mask || value == 0 || value == u64::MAX,
            Operand::Registers { first, .. } if first < V0 && ty != Type::Mask => true,
            Operand::Registers { .. } => operand.registers().all(|it| {
                let flag = self.state.get(cell(IS_UNIFORM, it), 1);
                self.state.is_true(flag)
            }),
        }
    }

    /// Whether EXEC is plainly what it was on entry.
    pub fn has_first_lanes(&mut self) -> bool {
        pair(EXEC).registers().all(|it| self.state.get(cell(WORD, it), 32) == self.state.initial(cell(WORD, it), 32))
    }

    /// `bits` are those of a mask, where they are known more simply than from its words.
    pub fn write_scalar(&mut self, operand: Operand, value: Term, bits: Option<MaskBits>) {
        if operand == Operand::register(SCC) {
            return self.state.set(cell(WORD, SCC), value);
        }
        let is_uniform = self.state.terms.truth(bits.is_some_and(|bits| bits.is_uniform));
        for (low, register) in (0..).step_by(32).zip(operand.registers()) {
            let word = self.state.terms.extract(&value, low, 32);
            let (own, idle) = match bits {
                Some(bits) => (bits.own, bits.idle),
                None => (self.bit_in(self.own, word), self.bit_in(self.idle, word)),
            };
            for (kind, value) in [(WORD, word), (BIT, own), (IDLE_BIT, idle), (IS_UNIFORM, is_uniform)] {
                self.state.set(cell(kind, register), value);
            }
        }
    }

    /// Changes one lane's vector registers if `happens`.
    pub fn write_in_lane(&mut self, lane: Lane, operand: Operand, value: Term, happens: Term) {
        if self.state.is_false(happens) {
            return;
        }
        for (low, register) in (0..).step_by(32).zip(operand.registers()) {
            let (new, old) = (self.state.terms.extract(&value, low, 32), self.state.get(lane.cell(register), 32));
            let word = self.state.terms.ite(&happens, &new, &old);
            self.state.set(lane.cell(register), word);
            if lane.word == IDLE_WORD && !self.idle_changes.contains(&register) {
                self.idle_changes.push(register);
            }
        }
    }

    /// Notes that any active lane may have changed these vector registers.
    pub fn overwrite(&mut self, operand: Operand, is_uniform: bool) {
        let is_uniform = self.state.terms.truth(is_uniform);
        for register in operand.registers() {
            self.state.set(cell(IS_UNIFORM, register), is_uniform);
            for lane in self.lanes_written.get(&register).into_iter().flatten() {
                let any = self.state.guess(OTHER_LANES, 32);
                self.state.set(cell(LANES + u32::from(*lane), register), any);
            }
        }
    }

    /// A mask in which the own lane has `bit`, and the other lanes what they have in `others`.
    fn mask_with(&mut self, bit: Term, others: Term) -> Term {
        let terms = &mut *self.state.terms;
        let within = terms.extract(&self.own.place, 0, 5);
        let (lane, one) = (terms.concat(&self.own.is_upper, &within), terms.number(64, 1));
        let lane = terms.zero_extend(&lane, 64);
        let own = terms.binary(Prim::Shl, &one, &lane);
        let (with, rest) = (terms.or(&others, &own), terms.not(&own));
        let without = terms.and(&others, &rest);
        terms.ite(&bit, &with, &without)
    }

    /// Writes what a vector instruction finds in each active lane.
    pub fn write_mask(&mut self, operand: Operand, holds: MaskBits) {
        let (exec, active) = (self.words(self.own, pair(EXEC)), self.mask_bits(pair(EXEC)));
        let alike = self.state.extended(holds.own, 64, true);
        let mut mask = self.state.terms.and(&alike, &exec);
        if !holds.is_uniform {
            // The other lanes can surely be given the same inputs as this one.
            let (others, if_alike) = (self.state.terms.fresh(64), mask);
            let all = self.mask_with(holds.own, others);
            mask = self.state.terms.and(&all, &exec);
            let is_possible = self.state.terms.equal(&mask, &if_alike);
            self.state.note_guess(OTHER_LANES, others, is_possible);
        }
        let (own, idle) =
            (self.state.terms.and(&holds.own, &active.own), self.state.terms.and(&holds.idle, &active.idle));
        self.write_scalar(operand, mask, Some(MaskBits { own, idle, ..holds }));
    }

    /// `v_writelane`, which ignores EXEC.
    pub fn write_lane(&mut self, register: u16, index: u8, value: Term) {
        for lane in [self.own, self.idle] {
            let is_chosen = self.lane_bit(lane, Operand::Constant(1 << index));
            self.write_in_lane(lane, Operand::register(register), value, is_chosen);
        }
        let (place, no) = (cell(LANES + u32::from(index), register), self.state.terms.truth(false));
        let written = self.lanes_written.entry(register).or_default();
        if !written.contains(&index) {
            written.push(index);
            // For the paths that do not come here.
            let any = self.state.guess(OTHER_LANES, 32);
            self.state.start(place, any);
        }
        self.state.set(place, value);
        self.state.set(cell(IS_UNIFORM, register), no);
    }

    pub fn read_lane(&self, register: u16, index: u8) -> Option<Term> {
        self.state.written(cell(LANES + u32::from(index), register))
    }
}
