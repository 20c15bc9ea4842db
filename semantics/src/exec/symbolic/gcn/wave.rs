//! The registers of a wave, as two of its lanes see them: any that is active on entry, and any that is not.
//!
//! A scalar register has its whole word, and beside it the bit that each of the two has there if it is a part of a mask.
//! What the other lanes put into a mask is guessed, unless they all compute the same.

use super::logic::Logic;
use super::sums::Sums;
use super::uniform::Uniformity;
use crate::exec::symbolic::state::{Cell, State};
use crate::gcn::operands::Limits;
use crate::gcn::{EXEC, NULL, SCC, V0};
use crate::instruction::Operand;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truelow_core::term::{Domain, Prim, Term, Terms};

// The kinds of cell.
const WORD: u32 = 0;
const BIT: u32 = 1;
const IDLE_WORD: u32 = 2;
const IDLE_BIT: u32 = 3;
/// A dword of the idle lane's stack, by its offset.
pub const IDLE_STACK: u32 = 4;
/// From here on, what `v_writelane` has put into each lane of a vector register.
const LANES: u32 = 6;

pub const OTHER_LANES: &str = "a difference that rests on what other lanes compute";

#[derive(Clone, Copy)]
pub struct Lane {
    /// The kinds of cell for its vector registers, and for its bits of masks.
    word: u32,
    bit: u32,
    /// Its place in its word of a mask, and whether that is the upper word.
    place: Term,
    is_upper: Term,
}

/// The two lanes' bits of a mask.
#[derive(Clone, Copy)]
pub struct MaskBits {
    pub own: Term,
    pub idle: Term,
}

pub struct Wave<'t> {
    pub state: State<'t>,
    pub limits: Limits,
    pub own: Lane,
    pub idle: Lane,
    /// Whether the idle lane is in fact inactive on entry. Its cells mean nothing otherwise.
    pub has_idle: Term,
    pub exec_on_entry: Term,
    /// The vector registers of the idle lane that may have been written.
    pub idle_changes: Vec<u16>,
    /// Some lanes that were active on entry are taken to have left the loop that the wave is in.
    pub has_dormant: bool,
    /// The launch values, by the names of their operations.
    pub launched: FxHashMap<String, Term>,
    pub sums: Sums,
    pub uniformity: Uniformity,
    logic: Logic,
    lanes_written: FxHashMap<u16, Vec<u8>>,
}

fn cell(kind: u32, register: u16) -> Cell {
    Cell::Register(kind, register.into())
}

fn is_null(register: u16) -> bool {
    register & !1 == NULL
}

impl Lane {
    fn any(state: &mut State<'_>, word: u32, bit: u32, limits: Limits) -> Self {
        let within = state.terms.fresh(5);
        let is_upper = if limits.mask_words == 2 { state.terms.fresh(1) } else { state.terms.truth(false) };
        Self { word, bit, is_upper, place: state.terms.zero_extend(&within, 32) }
    }

    pub fn cell(self, register: u16) -> Cell {
        cell(if register >= V0 { self.word } else { WORD }, register)
    }

    /// Whether the cell is one of its vector registers.
    pub fn has_vector(self, cell: Cell) -> bool {
        matches!(cell, Cell::Register(kind, register) if kind == self.word && register >= V0.into())
    }

    pub fn is_own(self) -> bool {
        self.word == WORD
    }
}

impl<'t> Wave<'t> {
    pub fn new(mut state: State<'t>, limits: Limits) -> Self {
        let own = Lane::any(&mut state, WORD, BIT, limits);
        let idle = Lane::any(&mut state, IDLE_WORD, IDLE_BIT, limits);
        let (yes, no, others) = (state.terms.truth(true), state.terms.truth(false), state.terms.fresh(limits.lanes()));
        let mut wave = Self {
            state,
            limits,
            own,
            idle,
            has_idle: no,
            exec_on_entry: others,
            idle_changes: Vec::new(),
            has_dormant: false,
            launched: FxHashMap::default(),
            sums: Sums::default(),
            uniformity: Uniformity::default(),
            logic: Logic::default(),
            lanes_written: FxHashMap::default(),
        };
        wave.exec_on_entry = wave.mask_with(yes, others);
        let mut are_active = [no; 2];
        for (index, register) in (0..).zip(wave.exec().registers()) {
            let word = wave.state.terms.extract(&wave.exec_on_entry, 32 * index, 32);
            for (kind, value) in [(WORD, word), (BIT, yes), (IDLE_BIT, no)] {
                wave.state.start(cell(kind, register), value);
            }
            are_active[index as usize] = wave.bit_in(idle, word);
        }
        let is_active = wave.state.terms.ite(&idle.is_upper, &are_active[1], &are_active[0]);
        wave.has_idle = wave.state.terms.not(&is_active);
        let zero = wave.state.terms.number(32, 0);
        wave.start(NULL, zero);
        wave.start(NULL + 1, zero);
        wave
    }

    pub fn exec(&self) -> Operand {
        self.limits.mask(EXEC)
    }

    /// Sets a register on entry.
    pub fn start(&mut self, register: u16, word: Term) {
        self.state.start(cell(WORD, register), word);
        if register < V0 {
            for part in self.state.terms.reachable(&[word]) {
                self.uniformity.share(self.state.terms, part);
            }
            for lane in [self.own, self.idle] {
                let bit = self.bit_in(lane, word);
                self.state.start(cell(lane.bit, register), bit);
            }
        }
    }

    /// The same for as many registers as `value` fills.
    pub fn start_words(&mut self, first: u16, value: Term) {
        self.sums.split(self.state.terms, value);
        for (register, low) in (first..).zip((0..self.state.terms.width(value)).step_by(32)) {
            let word = self.state.terms.extract(&value, low, 32);
            self.start(register, word);
        }
    }

    /// `value` as simply as it can be said where the current instruction has an effect in this lane.
    fn plainly(&mut self, lane: Lane, value: Term) -> Term {
        let given = self.given(lane);
        self.logic.under(self.state.terms, given, value)
    }

    fn given(&mut self, lane: Lane) -> Term {
        let State { terms, reached, active, .. } = &mut self.state;
        if lane.is_own() { terms.and(reached, active) } else { *reached }
    }

    /// Two words as one value. Where paths have met, the words of each path are joined.
    fn pair(&mut self, lane: Lane, words: [Term; 2]) -> Term {
        let (given, terms) = (self.given(lane), &mut *self.state.terms);
        let mut join = |terms: &mut Terms, words| self.sums.joined(terms, words);
        let are_merged = words.iter().all(|word| terms.as_merge(*word).is_some());
        let paired = are_merged.then(|| self.logic.paired(terms, given, words, &mut join)).flatten();
        paired.unwrap_or_else(|| join(terms, words))
    }

    /// Comes before each instruction. Where paths have met, it finds out whether the wave and its lanes are all back.
    pub fn settle(&mut self) {
        self.state.reached = self.logic.plainest(self.state.terms, self.state.reached);
        if self.has_first_lanes() {
            for (register, kind) in self.exec().registers().flat_map(|it| [WORD, BIT, IDLE_BIT].map(|kind| (it, kind)))
            {
                if self.state.written(cell(kind, register)).is_some() {
                    let first = self.state.initial(cell(kind, register), if kind == WORD { 32 } else { 1 });
                    self.state.set(cell(kind, register), first);
                }
            }
        }
    }

    /// The own lane goes round a loop that writes these registers. What is said plainly of them needs no invariant.
    pub fn resume(&mut self, registers: impl Iterator<Item = u16>) {
        for register in registers.filter(|it| *it != SCC) {
            let cell = cell(if register < V0 { BIT } else { WORD }, register);
            if let Some(value) = self.state.written(cell) {
                let value = self.plainly(self.own, value);
                self.state.set(cell, value);
            }
        }
        for cell in self.exec().registers().map(|it| cell(BIT, it)) {
            let yes = self.state.terms.truth(true);
            self.state.written(cell).into_iter().for_each(|_| self.state.set(cell, yes));
        }
    }

    pub fn words(&mut self, lane: Lane, operand: Operand) -> Term {
        let mut words = SmallVec::<[Term; 4]>::new();
        for register in operand.registers() {
            let word = self.state.get(lane.cell(register), if register == SCC { 1 } else { 32 });
            if register < V0 {
                self.uniformity.share(self.state.terms, word);
            }
            words.push(self.plainly(lane, word));
        }
        match words[..] {
            [low, high] => self.pair(lane, [low, high]),
            _ => self.state.joined(&words),
        }
    }

    fn bit_in(&mut self, lane: Lane, word: Term) -> Term {
        let terms = &mut *self.state.terms;
        let is_flat = terms.as_const(word).is_some_and(|bits| bits.is_zero() || bits.is_ones());
        let lowered = if is_flat { word } else { terms.binary(Prim::LShr, &word, &lane.place) };
        terms.extract(&lowered, 0, 1)
    }

    pub fn lane_bit(&mut self, lane: Lane, mask: Operand) -> Term {
        let [low, high] = match mask {
            Operand::Registers { first, count } => {
                [first, first + count - 1].map(|it| self.state.get(cell(lane.bit, it), 1))
            }
            Operand::Constant(value) => [value as u32, (value >> 32) as u32].map(|word| {
                let word = self.state.terms.number(32, word.into());
                self.bit_in(lane, word)
            }),
        };
        let bit = self.state.terms.ite(&lane.is_upper, &high, &low);
        self.plainly(lane, bit)
    }

    pub fn mask_bits(&mut self, mask: Operand) -> MaskBits {
        MaskBits { own: self.lane_bit(self.own, mask), idle: self.lane_bit(self.idle, mask) }
    }

    pub fn is_uniform(&mut self, value: Term) -> bool {
        self.uniformity.holds(self.state.terms, value)
    }

    /// Whether EXEC is plainly what it was on entry. Each lane is like one of the two.
    pub fn has_first_lanes(&mut self) -> bool {
        let MaskBits { own, idle } = self.mask_bits(self.exec());
        self.state.is_true(own) && self.state.is_false(idle) && !self.has_dormant
    }

    /// Whether any bit of a mask is set, if its bits in the two lanes tell.
    pub fn is_any_set(&mut self, bits: MaskBits) -> Option<Term> {
        let is_telling = self.state.is_false(bits.idle) && !self.has_dormant && self.is_uniform(bits.own);
        (is_telling || self.state.is_true(bits.own)).then_some(bits.own)
    }

    /// `bits` are those of a mask, where they are known more simply than from its words.
    pub fn write_scalar(&mut self, operand: Operand, value: Term, bits: Option<MaskBits>) {
        if operand == Operand::register(SCC) {
            return self.state.set(cell(WORD, SCC), value);
        }
        self.sums.split(self.state.terms, value);
        for (low, register) in (0..).step_by(32).zip(operand.registers().filter(|it| !is_null(*it))) {
            let word = self.state.terms.extract(&value, low, 32);
            let [own, idle] = match bits {
                Some(bits) => [bits.own, bits.idle].map(|it| self.logic.plainest(self.state.terms, it)),
                None => [self.own, self.idle].map(|lane| self.bit_in(lane, word)),
            };
            for (kind, value) in [(WORD, word), (BIT, own), (IDLE_BIT, idle)] {
                self.state.set(cell(kind, register), value);
            }
        }
    }

    /// Changes one lane's vector registers if `happens`.
    pub fn write_in_lane(&mut self, lane: Lane, operand: Operand, value: Term, happens: Term) {
        if self.state.is_false(happens) {
            return;
        }
        self.sums.split(self.state.terms, value);
        for (low, register) in (0..).step_by(32).zip(operand.registers()) {
            let (new, mut old) = (self.state.terms.extract(&value, low, 32), self.state.get(lane.cell(register), 32));
            while let Some((Prim::Ite, &[earlier, _, older])) = self.state.terms.as_prim(old)
                && self.logic.agree(self.state.terms, self.state.reached, [earlier, happens])
            {
                old = older;
            }
            let word = self.state.terms.merge(happens, new, old);
            self.state.set(lane.cell(register), word);
            if lane.word == IDLE_WORD && !self.idle_changes.contains(&register) {
                self.idle_changes.push(register);
            }
        }
    }

    /// Notes that any active lane may have changed these vector registers.
    pub fn overwrite(&mut self, operand: Operand) {
        for register in operand.registers() {
            for lane in self.lanes_written.get(&register).into_iter().flatten() {
                let any = self.state.guess(OTHER_LANES, 32);
                self.state.set(cell(LANES + u32::from(*lane), register), any);
            }
        }
    }

    /// The own lane's number, in as many bits as a mask has.
    pub fn lane_number(&mut self) -> Term {
        let terms = &mut *self.state.terms;
        let within = terms.extract(&self.own.place, 0, 5);
        let lane = terms.concat(&self.own.is_upper, &within);
        terms.zero_extend(&lane, self.limits.lanes())
    }

    /// A mask in which the own lane has `bit`, and the other lanes what they have in `others`.
    fn mask_with(&mut self, bit: Term, others: Term) -> Term {
        let lane = self.lane_number();
        let terms = &mut *self.state.terms;
        let one = terms.number(self.limits.lanes(), 1);
        let own = terms.binary(Prim::Shl, &one, &lane);
        let (with, rest) = (terms.or(&others, &own), terms.not(&own));
        let without = terms.and(&others, &rest);
        terms.ite(&bit, &with, &without)
    }

    /// Writes what a vector instruction finds in each active lane. `active` are the bits of EXEC, which is `exec`.
    pub fn write_mask(&mut self, operand: Operand, holds: MaskBits, exec: Term, active: MaskBits) {
        let lanes = self.limits.lanes();
        let alike = self.state.extended(holds.own, lanes, true);
        let mut mask = self.state.terms.and(&alike, &exec);
        if !(self.state.is_false(active.idle) && self.is_uniform(holds.own)) {
            // The other lanes can surely be given the same inputs as this one.
            let (others, if_alike) = (self.state.terms.fresh(lanes), mask);
            let all = self.mask_with(holds.own, others);
            mask = self.state.terms.and(&all, &exec);
            let is_possible = self.state.terms.equal(&mask, &if_alike);
            self.state.note_guess(OTHER_LANES, others, is_possible);
        }
        let (own, idle) =
            (self.state.terms.and(&holds.own, &active.own), self.state.terms.and(&holds.idle, &active.idle));
        self.write_scalar(operand, mask, Some(MaskBits { own, idle }));
    }

    /// `v_writelane`, which ignores EXEC.
    pub fn write_lane(&mut self, register: u16, index: u8, value: Term) {
        for lane in [self.own, self.idle] {
            let is_chosen = self.lane_bit(lane, Operand::Constant(1 << index));
            self.write_in_lane(lane, Operand::register(register), value, is_chosen);
        }
        let place = cell(LANES + u32::from(index), register);
        let written = self.lanes_written.entry(register).or_default();
        if !written.contains(&index) {
            written.push(index);
            // For the paths that do not come here.
            let any = self.state.guess(OTHER_LANES, 32);
            self.state.start(place, any);
        }
        self.state.set(place, value);
    }

    pub fn read_lane(&self, register: u16, index: u8) -> Option<Term> {
        self.state.written(cell(LANES + u32::from(index), register))
    }
}
