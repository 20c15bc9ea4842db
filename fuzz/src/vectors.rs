//! Random functions on vectors for x86, written as LLVM IR.
//!
//! Its shuffles, casts and lane moves are what the backend's grouping and its search for shuffles must get right.

use crate::Choices;
use crate::coverage::COMPILERS;
use std::fmt::{self, Write};
use truelow::prove::sample::Values;
use truelow_core::function::Function;
use truelow_core::source::Source;
use truelow_lowerings::Compiler;

/// One lane is a scalar.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Vector {
    count: u32,
    bits: u32,
    is_float: bool,
}

impl fmt::Display for Vector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { count: 2.., .. } => write!(out, "<{} x {}>", self.count, self.with_count(1)),
            Self { is_float: true, bits, .. } => out.write_str(if bits == 32 { "float" } else { "double" }),
            Self { bits, .. } => write!(out, "i{bits}"),
        }
    }
}

impl Vector {
    fn with_count(self, count: u32) -> Self {
        Self { count, ..self }
    }

    fn truths(self) -> Self {
        Self { bits: 1, is_float: false, ..self }
    }
}

struct Writer<'a> {
    choices: Choices<'a>,
    values: Values,
    body: String,
    parameters: Vec<String>,
    made: Vec<Vector>,
}

impl Writer<'_> {
    fn word(&mut self, words: &'static str) -> &'static str {
        self.choices.pick(&words.split(' ').collect::<Vec<_>>())
    }

    fn vector(&mut self, count: u32) -> Vector {
        let (bits, is_float) =
            self.choices.pick(&[(32, false), (8, false), (16, false), (64, false), (32, true), (64, true)]);
        Vector { count, bits, is_float }
    }

    fn any_count(&mut self) -> u32 {
        self.choices.pick(&[4, 8, 2, 16, 3, 1, 32])
    }

    fn number(&mut self, ty: Vector) -> String {
        let bits = self.values.integer(ty.bits, &[]);
        if ty.is_float { format!("{:.2}", f64::from(bits.low() as i16) / 4.0) } else { bits.signed().to_string() }
    }

    fn constant(&mut self, ty: Vector) -> String {
        let lane = ty.with_count(1);
        match self.choices.below(2) {
            _ if ty.count == 1 => self.number(ty),
            0 => format!("splat ({lane} {})", self.number(ty)),
            _ => format!(
                "<{}>",
                (0..ty.count).map(|_| format!("{lane} {}", self.number(ty))).collect::<Vec<_>>().join(", ")
            ),
        }
    }

    /// Gives the value's name.
    fn define(&mut self, ty: Vector, text: &str) -> String {
        self.made.push(ty);
        _ = writeln!(self.body, "%v{} = {text}", self.made.len());
        format!("%v{}", self.made.len())
    }

    fn operand(&mut self, ty: Vector, depth: u32) -> String {
        let earlier: Vec<usize> = (1..=self.made.len()).filter(|number| self.made[number - 1] == ty).collect();
        match self.choices.below(8) {
            1..=4 if depth > 0 => self.operation(ty, depth - 1),
            1..=6 if !earlier.is_empty() => format!("%v{}", self.choices.pick(&earlier)),
            7 => self.constant(ty),
            _ if ty.bits == 1 => self.comparison(ty, 0),
            _ => {
                self.made.push(ty);
                self.parameters.push(format!("{ty} %v{}", self.made.len()));
                format!("%v{}", self.made.len())
            }
        }
    }

    fn typed(&mut self, ty: Vector, depth: u32) -> String {
        format!("{ty} {}", self.operand(ty, depth))
    }

    fn comparison(&mut self, ty: Vector, depth: u32) -> String {
        let of = self.vector(ty.count);
        let (name, predicates) = match of.is_float {
            true => ("fcmp", "olt oeq one ole ogt oge ord ueq une ult ule ugt uge uno"),
            false => ("icmp", "slt eq ne ult ule ugt uge sle sgt sge"),
        };
        let text = format!("{name} {} {}, {}", self.word(predicates), self.typed(of, depth), self.operand(of, depth));
        self.define(ty, &text)
    }

    fn call(&mut self, ty: Vector, names: &'static str, arity: usize, rest: &str, depth: u32) -> String {
        let operands: Vec<String> = (0..arity).map(|_| self.typed(ty, depth)).collect();
        format!("call {ty} @llvm.{}({}{rest})", self.word(names), operands.join(", "))
    }

    fn arithmetic(&mut self, ty: Vector, depth: u32) -> String {
        let names = match self.choices.below(8) {
            _ if ty.bits == 1 => "and or xor",
            0..=3 if ty.is_float => "fadd fsub fmul fdiv",
            4 | 5 if ty.is_float => return self.call(ty, "fabs floor ceil trunc rint round sqrt", 1, "", depth),
            _ if ty.is_float => return self.call(ty, "copysign minimumnum maximumnum minimum maximum", 2, "", depth),
            0..=2 => "add sub mul and or xor",
            3 => {
                let limit = if ty.count == 1 {
                    format!("{}", ty.bits - 1)
                } else {
                    format!("splat (i{} {})", ty.bits, ty.bits - 1)
                };
                let count = format!("and {}, {limit}", self.typed(ty, depth));
                return format!(
                    "{} {}, {}",
                    self.word("shl lshr ashr"),
                    self.typed(ty, depth),
                    self.define(ty, &count)
                );
            }
            4 => return self.call(ty, "smin smax umin umax sadd.sat ssub.sat uadd.sat usub.sat", 2, "", depth),
            5 => return self.call(ty, "abs ctlz cttz", 1, ", i1 false", depth),
            6 => {
                return self.call(
                    ty,
                    if ty.bits > 8 { "ctpop bitreverse bswap" } else { "ctpop bitreverse" },
                    1,
                    "",
                    depth,
                );
            }
            _ => return self.call(ty, "fshl fshr", 3, "", depth),
        };
        format!("{} {}, {}", self.word(names), self.typed(ty, depth), self.operand(ty, depth))
    }

    fn conversion(&mut self, ty: Vector, depth: u32) -> String {
        let from = if self.choices.below(4) == 1 { ty.truths() } else { self.vector(ty.count) };
        let names = match (from.is_float, ty.is_float, from.bits.cmp(&ty.bits)) {
            (true, false, _) if ty.bits > 1 => {
                return format!("call {ty} @llvm.{}({})", self.word("fptosi.sat fptoui.sat"), self.typed(from, depth));
            }
            (true, false, _) => "fptoui",
            (false, true, _) => "sitofp uitofp",
            (_, _, std::cmp::Ordering::Equal) => "bitcast",
            (true, _, order) => {
                if order.is_lt() {
                    "fpext"
                } else {
                    "fptrunc"
                }
            }
            (false, _, order) => {
                if order.is_lt() {
                    "zext sext"
                } else {
                    "trunc"
                }
            }
        };
        format!("{} {} to {ty}", self.word(names), self.typed(from, depth))
    }

    fn movement(&mut self, ty: Vector, depth: u32) -> String {
        let (from, lane) = (ty.with_count(self.any_count().max(2)), ty.with_count(1));
        let index = |writer: &mut Self, count: u32| match writer.choices.below(2) {
            0 => writer.choices.below(count as usize).to_string(),
            _ => {
                let word = Vector { count: 1, bits: 32, is_float: false };
                let text = format!("and {}, {}", writer.typed(word, 0), count.next_power_of_two() - 1);
                writer.define(word, &text)
            }
        };
        match self.choices.below(4) {
            0 | 1 if ty.count == 1 => {
                format!("extractelement {}, i32 {}", self.typed(from, depth), index(self, from.count))
            }
            _ if ty.count == 1 => {
                let names = if ty.is_float { "fmaximum fminimum" } else { "add and or xor smax umin" };
                format!("call {ty} @llvm.vector.reduce.{}({})", self.word(names), self.typed(from, depth))
            }
            0 => format!(
                "insertelement {}, {}, i32 {}",
                self.typed(ty, depth),
                self.typed(lane, depth),
                index(self, ty.count)
            ),
            style => {
                let (start, stride) = (self.choices.below(4) as u32, self.choices.below(3) as u32);
                let mut taken = |at: u32| if style == 1 { self.values.random.u32(..) } else { start + at * stride };
                let indices: Vec<String> =
                    (0..ty.count).map(|at| format!("i32 {}", taken(at) % (2 * from.count))).collect();
                let (a, b) = (self.typed(from, depth), self.typed(from, depth));
                format!("shufflevector {a}, {b}, <{} x i32> <{}>", ty.count, indices.join(", "))
            }
        }
    }

    fn operation(&mut self, ty: Vector, depth: u32) -> String {
        let (other, total) =
            (if self.choices.below(4) == 1 { ty.truths() } else { self.vector(1) }, ty.count * ty.bits);
        let text = match self.choices.below(8) {
            0 | 1 if ty.bits == 1 => return self.comparison(ty, depth),
            2 => {
                let condition = ty.truths().with_count(self.choices.pick(&[ty.count, ty.count, 1]));
                format!("select {}, {}, {}", self.typed(condition, depth), self.typed(ty, depth), self.typed(ty, depth))
            }
            3 => self.conversion(ty, depth),
            4 | 5 => self.movement(ty, depth),
            6 if total.is_power_of_two() && (1..=64).contains(&(total / other.bits)) => {
                format!("bitcast {} to {ty}", self.typed(other.with_count(total / other.bits), depth))
            }
            _ => self.arithmetic(ty, depth),
        };
        self.define(ty, &text)
    }
}

/// A function that must compile if its values can be passed, with its compiler and its text.
pub fn vector_function(mut choices: Choices<'_>) -> (&'static Compiler, Function, String) {
    let chips: Vec<&Compiler> = COMPILERS.iter().filter(|compiler| compiler.target().has("x86")).collect();
    let (seed, compiler) = (choices.seed(), choices.pick(&chips));
    let (body, parameters, made) = Default::default();
    let mut writer = Writer { choices, values: Values::new(seed, Vec::new()), body, parameters, made };
    let count = writer.any_count();
    let ty = writer.vector(count);
    let result = writer.operation(ty, 4);
    let text = format!("define {ty} @f({}) {{\n{}ret {ty} {result}\n}}\n", writer.parameters.join(", "), writer.body);
    let fail = |fault: &dyn fmt::Display| -> ! { panic!("on {}: {fault}\n{text}", compiler.target()) };
    let mut module = compiler.read_ir(&Source::new("f.ll", &text[..])).unwrap_or_else(|error| fail(&error));
    let function = module.functions.remove(0).function.unwrap_or_else(|found| fail(&found));
    (compiler, function, text)
}
