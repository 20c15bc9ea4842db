//! The straight-line part of a random function: typed values, and the instructions that make more of them.
//!
//! Nothing here is poison or undefined, and no NaN's payload reaches an integer or memory, so a function has one outcome.

use crate::Choices;
use std::fmt::{self, Write};

/// The bytes of each place in the buffer, and how many of the first places are both read and written.
pub const SLOT: usize = 64;
pub const SCRATCH_SLOTS: usize = 8;

const PAIR: Ty = int(64).times(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Ptx,
    X86,
    Gcn,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty {
    /// 1 for a scalar.
    pub lanes: usize,
    pub bits: u32,
    pub is_float: bool,
}

#[derive(Clone)]
pub struct Value {
    pub ty: Ty,
    pub name: String,
    /// A branch may depend on it. On GCN it is the same in every work-item.
    pub is_uniform: bool,
}

/// Writes one block.
pub struct Writer<'a, 'c> {
    pub family: Family,
    pub choices: &'a mut Choices<'c>,
    /// The start of the names that it gives.
    pub prefix: String,
    pub text: String,
    /// Those that it and its dominators define.
    pub values: Vec<Value>,
}

pub const fn int(bits: u32) -> Ty {
    Ty { lanes: 1, bits, is_float: false }
}

pub const fn float(bits: u32) -> Ty {
    Ty { lanes: 1, bits, is_float: true }
}

impl Ty {
    pub const fn times(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    /// The same number of integers, of so many bits.
    fn as_ints(self, bits: u32) -> Self {
        int(bits).times(self.lanes)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.is_float, self.bits) {
            (2.., ..) => write!(out, "<{} x {}>", self.lanes, self.times(1)),
            (_, false, bits) => write!(out, "i{bits}"),
            (_, true, 16) => out.write_str("half"),
            (_, true, 32) => out.write_str("float"),
            (_, true, _) => out.write_str("double"),
        }
    }
}

/// With its type.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}

impl Family {
    /// Whether the target passes, loads and stores this type, but computes nothing in it.
    fn only_moves(self, ty: Ty) -> bool {
        self == Self::X86 && ty.bits > 64
    }

    /// The type of the pointer to the buffer.
    pub fn pointer(self) -> &'static str {
        if self == Self::Gcn { "ptr addrspace(1)" } else { "ptr" }
    }
}

impl Writer<'_, '_> {
    fn name(&mut self, text: &str) -> String {
        let name = format!("%{}.{}", self.prefix, self.text.len());
        _ = writeln!(self.text, "  {name} = {text}");
        name
    }

    /// A value that later instructions may use. It is uniform if all its `operands` are.
    pub fn define(&mut self, ty: Ty, operands: &[&Value], text: &str) -> Value {
        let value = Value { ty, name: self.name(text), is_uniform: operands.iter().all(|it| it.is_uniform) };
        self.values.push(value.clone());
        value
    }

    pub fn binary(&mut self, name: &str, a: &Value, b: &Value) -> Value {
        self.define(a.ty, &[a, b], &format!("{name} {a}, {}", b.name))
    }

    pub fn compare(&mut self, name: &str, a: &Value, b: &Value) -> Value {
        self.define(a.ty.as_ints(1), &[a, b], &format!("{name} {a}, {}", b.name))
    }

    pub fn select(&mut self, condition: &Value, a: &Value, b: &Value) -> Value {
        self.define(a.ty, &[condition, a, b], &format!("select {condition}, {a}, {b}"))
    }

    fn cast(&mut self, name: &str, value: &Value, ty: Ty) -> Value {
        self.define(ty, &[value], &format!("{name} {value} to {ty}"))
    }

    /// `number` in the first lane, and `step` more in each next one.
    fn series(ty: Ty, number: i64, step: i64) -> Value {
        let spare = 64 - ty.bits.min(64);
        let lane = |index: usize| match number.wrapping_add(step * index as i64) {
            number if ty.is_float => format!("{}.5", number % 500),
            number => (number << spare >> spare).to_string(),
        };
        let lanes: Vec<String> = (0..ty.lanes).map(|index| format!("{} {}", ty.times(1), lane(index))).collect();
        Value { ty, name: if ty.lanes == 1 { lane(0) } else { format!("<{}>", lanes.join(", ")) }, is_uniform: true }
    }

    pub fn constant(ty: Ty, number: i64) -> Value {
        Self::series(ty, number, 0)
    }

    fn any_constant(&mut self, ty: Ty) -> Value {
        let number = self.choices.pick(&[0, 1, -1, 7, 100, -129, 0x1234_5678, 0x1234_5678_9abc_def1]);
        Self::series(ty, number, self.choices.pick(&[0, 3]))
    }

    /// `value` with 0.5 in the place of each NaN.
    fn settled(&mut self, value: &Value) -> Value {
        if !value.ty.is_float {
            return value.clone();
        }
        let is_nan = self.compare("fcmp uno", value, value);
        self.select(&is_nan, &Self::constant(value.ty, 0), value)
    }

    /// `ty` has as many lanes as `value`.
    fn converted(&mut self, value: Value, ty: Ty) -> Value {
        if value.ty == ty {
            value
        } else if self.family.only_moves(value.ty) {
            let (pair, half) = (self.cast("bitcast", &value, PAIR), self.choices.below(2));
            let word = self.define(int(64), &[&pair], &format!("extractelement {pair}, i32 {half}"));
            self.converted(word, ty)
        } else if self.family.only_moves(ty) {
            let (word, other, half) = (self.converted(value, int(64)), self.any_constant(PAIR), self.choices.below(2));
            let pair = self.define(PAIR, &[&word], &format!("insertelement {other}, {word}, i32 {half}"));
            self.cast("bitcast", &pair, ty)
        } else if value.ty.is_float {
            let settled = self.settled(&value);
            let bits = self.cast("bitcast", &settled, ty.as_ints(value.ty.bits));
            self.converted(bits, ty)
        } else if ty.is_float {
            let short = self.converted(value, ty.as_ints(ty.bits.min(32) / 2));
            self.cast("sitofp", &short, ty)
        } else {
            let name = if value.ty.bits > ty.bits { "trunc" } else { self.choices.pick(&["zext", "sext"]) };
            self.cast(name, &value, ty)
        }
    }

    /// One of the values that `fits`. The latest few are likelier.
    fn find(&mut self, must_be_uniform: bool, fits: impl Fn(Ty) -> bool) -> Option<Value> {
        let found: Vec<&Value> =
            self.values.iter().rev().filter(|it| fits(it.ty) && (it.is_uniform || !must_be_uniform)).collect();
        let among = self.choices.pick(&[4, usize::MAX]).min(found.len());
        found.get(self.choices.below(among)).map(|value| (*value).clone())
    }

    pub fn operand(&mut self, ty: Ty, must_be_uniform: bool) -> Value {
        let found = match self.choices.below(8) {
            1 => None,
            2 | 3 => self.find(must_be_uniform, |_| true),
            _ => self.find(must_be_uniform, |it| it == ty).or_else(|| self.find(must_be_uniform, |_| true)),
        };
        let Some(mut value) = found else { return self.any_constant(ty) };
        if value.ty.lanes > 1 && value.ty.lanes != ty.lanes {
            let lane = self.choices.below(value.ty.lanes);
            value = self.define(value.ty.times(1), &[&value], &format!("extractelement {value}, i32 {lane}"));
        }
        if value.ty.lanes == ty.lanes {
            return self.converted(value, ty);
        }
        let element = self.converted(value, ty.times(1));
        let whole = self.find(must_be_uniform, |it| it == ty).unwrap_or_else(|| self.any_constant(ty));
        let lane = self.choices.below(ty.lanes);
        self.define(ty, &[&whole, &element], &format!("insertelement {whole}, {element}, i32 {lane}"))
    }

    /// A pointer, with its type, to so many bytes into the buffer.
    fn place(&mut self, offset: &Value) -> String {
        let (pointer, base) = (self.family.pointer(), self.choices.pick(&["%buffer", "%same"]));
        format!("{pointer} {}", self.name(&format!("getelementptr i8, {pointer} {base}, {offset}")))
    }

    /// The offset of a slot whose number is a sum with a constant.
    fn displaced_slot(&mut self) -> Value {
        let any = self.operand(int(32), false);
        let mut index = self.binary("and", &any, &Self::constant(int(32), 2));
        let steps: &[(&str, i64)] = self.choices.pick(&[
            &[("or disjoint", 5)][..],
            &[("add nuw", 3)],
            &[("add", 1), ("add nsw", 2)],
            &[("add nsw", -4), ("add", 5)],
            &[("add nuw nsw", 4), ("add nsw", -3)],
        ]);
        for (name, addend) in steps {
            index = self.binary(name, &index, &Self::constant(int(32), *addend));
        }
        let extension = self.choices.pick(&["zext", "sext", "zext nneg"]);
        let wide = self.cast(extension, &index, int(64));
        self.binary("mul", &wide, &Self::constant(int(64), SLOT as i64))
    }

    fn scratch_place(&mut self) -> String {
        let last = Self::constant(int(64), ((SCRATCH_SLOTS - 1) * SLOT) as i64);
        let offset = match self.choices.below(3) {
            0 => Self::constant(int(64), (self.choices.below(SCRATCH_SLOTS) * SLOT) as i64),
            1 => self.displaced_slot(),
            _ => {
                let any = self.operand(int(64), false);
                self.binary("and", &any, &last)
            }
        };
        self.place(&offset)
    }

    fn qualifier(&mut self, ty: Ty) -> &'static str {
        if self.family != Family::X86 && ty.bits <= 64 { self.choices.pick(&["", "", "volatile "]) } else { "" }
    }

    fn load(&mut self, ty: Ty, place: &str) -> Value {
        let (held, qualifier) = (if ty.bits == 1 { ty.as_ints(8) } else { ty }, self.qualifier(ty));
        let name = self.name(&format!("load {qualifier}{held}, {place}, align {}", held.bits / 8));
        let value = Value { ty: held, name, is_uniform: self.family != Family::Gcn };
        self.values.push(value.clone());
        self.converted(value, ty)
    }

    /// Loads from the part of the buffer that is also written, so that the load cannot be done again later.
    pub fn load_numbered(&mut self, ty: Ty, number: usize) -> Value {
        let offset = number * ty.bits.div_ceil(8) as usize % ((SCRATCH_SLOTS - 1) * SLOT);
        let place = self.place(&Self::constant(int(64), offset as i64));
        self.load(ty, &place)
    }

    fn store(&mut self, value: &Value, place: &str) {
        let value =
            if value.ty.bits == 1 { self.cast("zext", value, value.ty.as_ints(8)) } else { self.settled(value) };
        let qualifier = self.qualifier(value.ty);
        _ = writeln!(self.text, "  store {qualifier}{value}, {place}, align {}", value.ty.bits / 8);
    }

    /// Stores `value` where nothing else is stored, if each call has a `number` of its own.
    pub fn output(&mut self, value: &Value, number: usize) {
        let place = self.place(&Self::constant(int(64), ((SCRATCH_SLOTS + number) * SLOT) as i64));
        self.store(value, &place);
    }

    pub fn result(&mut self, ty: Ty) -> Value {
        let value = self.operand(ty, false);
        self.settled(&value)
    }

    pub fn comparison(&mut self, ty: Ty, must_be_uniform: bool) -> Value {
        let ty = if self.family.only_moves(ty) { int(64) } else { ty };
        let [a, b] = [(); 2].map(|()| self.operand(ty, must_be_uniform));
        let floats = ["fcmp olt", "fcmp uge", "fcmp oeq", "fcmp une", "fcmp ogt", "fcmp ord"];
        let ints = ["icmp ult", "icmp sgt", "icmp eq", "icmp ne", "icmp sle", "icmp uge"];
        let name = self.choices.pick(if ty.is_float { &floats } else { &ints });
        self.compare(name, &a, &b)
    }

    fn arithmetic(&mut self, ty: Ty, must_be_uniform: bool) {
        let [a, mut b] = [(); 2].map(|()| self.operand(ty, must_be_uniform));
        let divides = self.family == Family::X86 && ty.lanes == 1 && ty.bits <= 64;
        let name = match (self.choices.below(8), ty.bits) {
            _ if ty.is_float => self.choices.pick(&["fadd", "fsub", "fmul"]),
            (_, 1) | (0, _) => self.choices.pick(&["xor", "and", "or"]),
            (1, _) => {
                b = self.binary("and", &b, &Self::constant(ty, i64::from(ty.bits) - 1));
                self.choices.pick(&["shl", "lshr", "ashr"])
            }
            (2, _) if divides => {
                b = self.binary("or", &b, &Self::constant(ty, 1));
                self.choices.pick(&["udiv", "urem"])
            }
            _ => self.choices.pick(&["add", "sub", "mul", "xor"]),
        };
        self.binary(name, &a, &b);
    }

    /// A call or an atomic update.
    fn effect(&mut self) {
        let widths: &[u32] = if self.family == Family::Ptx { &[32, 16, 64] } else { &[32, 64] };
        let (place, ty) = (self.scratch_place(), int(self.choices.pick(widths)));
        if self.family == Family::Gcn && self.choices.below(4) == 0 {
            let argument = self.operand(int(64), false);
            self.define(PAIR, &[], &format!("call {PAIR} @crowded([30 x i32] zeroinitializer, {argument}, {place})"));
        } else if self.family != Family::X86 && self.choices.below(2) == 0 {
            let argument = self.operand(int(64), false);
            self.define(int(8), &[], &format!("call signext i8 @helper({argument}, {place})"));
        } else {
            let (name, operand) = (self.choices.pick(&["add", "nand"]), self.operand(ty, false));
            self.define(ty, &[], &format!("atomicrmw {name} {place}, {operand} monotonic"));
        }
    }

    pub fn instruction(&mut self, ty: Ty) {
        let must_be_uniform = self.choices.below(3) == 0;
        match self.choices.below(if self.family.only_moves(ty) { 2 } else { 10 }) {
            0 => {
                let (value, place) = (self.operand(ty, false), self.scratch_place());
                self.store(&value, &place);
            }
            1 => {
                let place = self.scratch_place();
                self.load(ty, &place);
            }
            2 => _ = self.comparison(ty, must_be_uniform),
            3 => {
                let condition = self.choices.pick(&[int(1), ty.as_ints(1)]);
                let [condition, a, b] = [condition, ty, ty].map(|ty| self.operand(ty, must_be_uniform));
                self.select(&condition, &a, &b);
            }
            4 if ty.lanes > 1 => {
                let [a, b] = [(); 2].map(|()| self.operand(ty, must_be_uniform));
                let lanes: Vec<String> =
                    (0..ty.lanes).map(|_| format!("i32 {}", self.choices.below(2 * ty.lanes))).collect();
                self.define(
                    ty,
                    &[&a, &b],
                    &format!("shufflevector {a}, {b}, {} <{}>", ty.as_ints(32), lanes.join(", ")),
                );
            }
            4 | 5 if self.family != Family::X86 => self.effect(),
            _ => self.arithmetic(ty, must_be_uniform),
        }
    }
}
