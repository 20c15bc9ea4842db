//! Integers that fill no register exactly. One is extended to the next width that does, or to whole limbs of 64 bits, and
//! the operations that are not basic are written in those that are. Each result refines the operation that it stands for.

use super::pieces::{Given, Piece, Source, Value, is_legal};
use super::scalars::Work;
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::operation::{Flags, Operation};
use truelow_core::types::{FloatFormat, Type};
use truelow_semantics::x86::Class;

/// The width at which one of `width` bits is computed.
fn promoted(width: u32) -> u32 {
    if width <= 32 { 32 } else { width.next_multiple_of(64) }
}

pub fn constant(bits: Bits) -> Value {
    Value { ty: Type::Int(bits.width()), pieces: [Piece::Constant(bits)].into() }
}

pub fn zero_extended(value: &Value, width: u32) -> Value {
    let mut wide = Value::joined([&value.slice(0, Type::Int(width.min(value.ty.width())))]);
    if width > value.ty.width() {
        wide.append(Piece::Constant(Bits::zero(width - value.ty.width())));
    }
    wide
}

fn sign_bit(width: u32) -> Bits {
    Bits::new(width, 1).shl(width - 1)
}

impl Work<'_> {
    /// What stands for `op`, if it has a type that rules do not serve.
    pub fn legalised(&mut self, op: &Arc<Operation>, args: &[Value]) -> Option<Value> {
        let types = || args.iter().map(|arg| arg.ty).chain([op.result()]);
        if types().all(is_legal) || types().all(|ty| ty.width() <= 64) && self.given.matcher.always_covers(op) {
            return None;
        }
        let is_equality = matches!(&op.name[..], "icmp.eq" | "icmp.ne");
        if is_equality && args.iter().any(|arg| self.is_in_vectors(arg)) && self.given.matcher.always_covers(op) {
            return None;
        }
        self.at_any_width(&op.name, args, op.result())
    }

    /// Whether a wide integer is made of a vector's lanes.
    fn is_in_vectors(&self, value: &Value) -> bool {
        let is_carried = |piece: &Piece| matches!(piece, Piece::Of { source: Source::Given(Given::Carrier(number)), .. } if self.carriers[*number].class == Class::Vector);
        value.ty.width() >= 128
            && (value.pieces.len() as u32 > value.ty.width() / 64 + 1
                || value.pieces.iter().any(is_carried)
                || self.maker(value).is_some_and(|scalar| scalar.op.name == "load_lanes"))
    }

    /// An operation whose result has the type of its last operand, or is a truth value.
    pub fn integer(&mut self, name: &str, args: &[&Value]) -> Value {
        let args: Vec<Value> = args.iter().copied().cloned().collect();
        let ty = if name.starts_with("icmp.") { Type::I1 } else { args[args.len() - 1].ty };
        let lowered = if args.iter().all(|arg| is_legal(arg.ty)) { None } else { self.at_any_width(name, &args, ty) };
        lowered.unwrap_or_else(|| self.named(name, &args, ty))
    }

    pub fn with_number(&mut self, name: &str, value: &Value, number: u128) -> Value {
        self.integer(name, &[value, &Value::number(value.ty, number)])
    }

    pub fn sign_extended(&mut self, value: &Value, width: u32) -> Value {
        let from = value.ty.width();
        if let Some(bits) = value.as_const().filter(|_| width > from) {
            return constant(bits.sign_extend(width));
        }
        if width <= from {
            return value.slice(0, Type::Int(width));
        }
        let (low, word) = ((from - 1) / 64 * 64, if width <= 32 { 32 } else { 64 });
        let top = value.slice(low, Type::Int(from - low));
        let top = match word - top.ty.width() {
            0 => top,
            _ if is_legal(top.ty) => self.named("sext", &[top], Type::Int(word)),
            spare => {
                let raised = self.with_number("shl", &zero_extended(&top, word), spare.into());
                self.with_number("ashr", &raised, spare.into())
            }
        };
        let mut wide = Value::joined([&value.slice(0, Type::Int(low)), &top]);
        if wide.ty.width() < width {
            let sign = self.with_number("ashr", &top, 63);
            (wide.ty.width()..width).step_by(64).for_each(|_| wide.extend(&sign));
        }
        wide.slice(0, Type::Int(width))
    }

    fn resized(&mut self, value: &Value, width: u32, is_signed: bool) -> Value {
        if is_signed { self.sign_extended(value, width) } else { zero_extended(value, width) }
    }

    /// `None` leaves it to the rules or to the library.
    fn at_any_width(&mut self, name: &str, args: &[Value], ty: Type) -> Option<Value> {
        let width = ty.width();
        Some(match (name, args) {
            ("trunc" | "zext", [value]) => zero_extended(value, width),
            ("sext", [value]) => self.sign_extended(value, width),
            ("in_range" | "expect", [value, ..]) => value.clone(),
            ("bswap", [value]) => {
                Value::joined(&(0..width / 8).rev().map(|byte| value.slice(8 * byte, Type::I8)).collect::<Vec<_>>())
            }
            ("shl" | "lshr" | "ashr", [value, amount])
                if width > 64
                    && let Some(amount) = amount.as_const() =>
            {
                match amount.shift_amount() {
                    amount if amount >= width => Value::poison(ty),
                    0 => value.clone(),
                    amount if name == "shl" => {
                        Value::joined([&constant(Bits::zero(amount)), &value.slice(0, Type::Int(width - amount))])
                    }
                    amount => self.resized(&value.slice(amount, Type::Int(width - amount)), width, name == "ashr"),
                }
            }
            ("load", [memory, address, _]) => self.load_in_parts(memory, address, width),
            ("store", [memory, address, value, _]) => self.store_in_parts(memory, address, value)?,
            ("sitofp" | "uitofp" | "fptosi" | "fptoui" | "fptosi_sat" | "fptoui_sat", [value]) => {
                self.converted(name, value, ty)?
            }
            _ if let Some(value) = self.derived(name, args, ty) => value,
            ("ctlz" | "cttz" | "ctpop" | "bitreverse", [value, ..]) => self.of_bits(name, value),
            ("select", [condition, a, b]) if width != promoted(width) => {
                let (a, b) = (zero_extended(a, promoted(width)), zero_extended(b, promoted(width)));
                self.integer(name, &[condition, &a, &b]).slice(0, ty)
            }
            _ => self.basic(name, args, ty)?,
        })
    }

    fn basic(&mut self, name: &str, args: &[Value], ty: Type) -> Option<Value> {
        let is_signed = matches!(name, "sdiv" | "srem" | "ashr") || name.starts_with("icmp.s");
        let is_unsigned = matches!(
            name,
            "add" | "sub" | "mul" | "and" | "or" | "xor" | "shl" | "lshr" | "udiv" | "urem" | "select" | "freeze"
        );
        let width = args.last().filter(|_| is_signed || is_unsigned || name.starts_with("icmp."))?.ty.width();
        if width == promoted(width) {
            return self.on_limbs(name, args);
        }
        // An amount is no negative number, or the result is poison.
        let wide = |(index, arg)| self.resized(arg, promoted(width), is_signed && (name, index) != ("ashr", 1));
        let args: Vec<Value> = args.iter().enumerate().map(wide).collect();
        Some(self.integer(name, &args.iter().collect::<Vec<_>>()).slice(0, ty))
    }

    /// The offset and the size of each part, in bits.
    fn parts(width: u32) -> impl Iterator<Item = (u32, u32)> {
        let part = move |low: u32| (low < width).then(|| (low, 1 << (width - low).min(64).ilog2()));
        std::iter::successors(part(0), move |(low, size)| part(low + size))
    }

    fn load_in_parts(&mut self, memory: &Value, address: &Value, width: u32) -> Value {
        let mut whole = Value::joined([]);
        for (low, size) in Self::parts(width) {
            let args = [memory.clone(), self.offset(address, low / 8), Value::number(Type::I32, 1)];
            whole.extend(&self.named("load", &args, Type::Int(size)));
        }
        whole
    }

    /// What a vector register has as it is, or can load at once, is stored from there.
    fn store_in_parts(&mut self, memory: &Value, address: &Value, value: &Value) -> Option<Value> {
        let is_loaded = self.maker(value).is_some_and(|scalar| scalar.op.name == "load_lanes");
        if value.ty.width() == 128 && (is_loaded || value.as_const().is_some()) {
            return None;
        }
        let mut memory = memory.clone();
        for (low, size) in Self::parts(value.ty.width()) {
            let args =
                [memory, self.offset(address, low / 8), value.slice(low, Type::Int(size)), Value::number(Type::I32, 1)];
            memory = self.named("store", &args, args[0].ty);
        }
        Some(memory)
    }

    fn converted(&mut self, name: &str, value: &Value, ty: Type) -> Option<Value> {
        let is_signed = name.starts_with("si") || name.starts_with("fptosi");
        let (from, width) = (value.ty.width(), ty.width());
        if let Type::Float(_) = ty {
            let wide = self.resized(value, promoted(from), is_signed);
            return (from != promoted(from) && from < 128).then(|| self.named("sitofp", &[wide], ty));
        }
        if matches!(value.ty, Type::Float(FloatFormat::Half | FloatFormat::BFloat)) {
            let single = self.named("fpext", std::slice::from_ref(value), Type::F32);
            return Some(self.named(name, &[single], ty));
        }
        let Some(plain) = name.strip_suffix("_sat").filter(|_| width <= 128) else {
            return (width != promoted(width) && width < 128)
                .then(|| self.named("fptosi", std::slice::from_ref(value), Type::Int(promoted(width))).slice(0, ty));
        };
        let double = if value.ty == Type::F64 {
            value.clone()
        } else {
            self.named("fpext", std::slice::from_ref(value), Type::F64)
        };
        let power = 2_f64.powi((width - u32::from(is_signed)) as i32);
        let least = if is_signed { sign_bit(width) } else { Bits::zero(width) };
        let mut result = self.named(plain, std::slice::from_ref(&double), ty);
        let edges = [
            ("fcmp.oge", power, least.not()),
            ("fcmp.olt", if is_signed { -power } else { 0.0 }, least),
            ("fcmp.uno", 0.0, Bits::zero(width)),
        ];
        for (relation, bound, edge) in edges {
            let is_beyond =
                self.named(relation, &[double.clone(), Value::number(Type::F64, bound.to_bits().into())], Type::I1);
            result = self.integer("select", &[&is_beyond, &constant(edge), &result]);
        }
        Some(result)
    }

    fn of_bits(&mut self, name: &str, value: &Value) -> Value {
        let (width, wide) = (value.ty.width(), promoted(value.ty.width()));
        let mut padded = zero_extended(value, wide);
        if name == "cttz" && wide > width {
            padded = Value::joined([value, &constant(Bits::ones(wide - width))]);
        }
        let size = wide.min(64);
        let mut limbs: Vec<Value> = (0..wide).step_by(64).map(|low| padded.slice(low, Type::Int(size))).collect();
        if name == "bitreverse" {
            let reversed: Vec<Value> = limbs.iter().rev().map(|limb| self.integer(name, &[limb])).collect();
            return Value::joined(&reversed).slice(wide - width, value.ty);
        }
        if name == "cttz" {
            limbs.reverse();
        }
        // The limb that is counted last is the first to be looked at.
        let mut total: Option<Value> = None;
        for limb in &limbs {
            let own = if name == "ctpop" {
                self.integer(name, &[limb])
            } else {
                self.named(name, &[limb.clone(), Value::number(Type::I1, 0)], limb.ty)
            };
            total = Some(match total {
                None => own,
                Some(rest) if name == "ctpop" => self.integer("add", &[&own, &rest]),
                Some(rest) => {
                    let (is_empty, further) =
                        (self.with_number("icmp.eq", limb, 0), self.with_number("add", &rest, 64));
                    self.integer("select", &[&is_empty, &further, &own])
                }
            });
        }
        let mut total = total.expect("there is a limb");
        if name == "ctlz" {
            total = self.with_number("sub", &total, (wide - width).into());
        }
        zero_extended(&total, width)
    }

    /// Whether the exact result of `name` differs from the one that wraps, and that exact result.
    fn overflow(&mut self, name: &str, [a, b]: [&Value; 2], is_signed: bool) -> (Value, Value) {
        let width = a.ty.width();
        let wide = promoted(if matches!(name, "add" | "sub") { width + 1 } else { 2 * width });
        let (a, b) = (self.resized(a, wide, is_signed), self.resized(b, wide, is_signed && name != "shl"));
        let exact = self.integer(name, &[&a, &b]);
        let wrapped = self.resized(&exact.slice(0, Type::Int(width)), wide, is_signed);
        (self.integer("icmp.ne", &[&exact, &wrapped]), exact)
    }

    fn derived(&mut self, name: &str, args: &[Value], ty: Type) -> Option<Value> {
        let (is_signed, width) = (name.starts_with('s'), args.first()?.ty.width());
        let less = if is_signed { "icmp.slt" } else { "icmp.ult" };
        Some(match (&name[1..], args) {
            ("min" | "max", [a, b]) if matches!(ty, Type::Int(_)) => {
                let is_less = self.integer(less, &[a, b]);
                self.integer("select", &if name.ends_with("min") { [&is_less, a, b] } else { [&is_less, b, a] })
            }
            ("bs", [a, _]) => {
                let zero = Value::number(ty, 0);
                let (is_negative, negated) = (self.integer("icmp.slt", &[a, &zero]), self.integer("sub", &[&zero, a]));
                self.integer("select", &[&is_negative, &negated, a])
            }
            ("cmp", [a, b]) => {
                let [below, above] = [[a, b], [b, a]].map(|pair| zero_extended(&self.integer(less, &pair), 32));
                let difference = self.integer("sub", &[&above, &below]);
                self.sign_extended(&difference, ty.width())
            }
            ("add_overflow" | "sub_overflow" | "mul_overflow", [a, b]) => {
                self.overflow(&name[1..4], [a, b], is_signed).0
            }
            ("mulh", [a, b]) => self.overflow("mul", [a, b], is_signed).1.slice(width, ty),
            ("add_sat" | "sub_sat" | "shl_sat", [a, b]) => {
                let (overflows, exact) = self.overflow(&name[1..4], [a, b], is_signed);
                let edge = if is_signed {
                    let is_negative = self.with_number("icmp.slt", &exact, 0);
                    self.integer(
                        "select",
                        &[&is_negative, &constant(sign_bit(width)), &constant(sign_bit(width).not())],
                    )
                } else {
                    constant(if name == "usub_sat" { Bits::zero(width) } else { Bits::ones(width) })
                };
                self.integer("select", &[&overflows, &edge, &exact.slice(0, ty)])
            }
            ("shl" | "shr", [high, low, amount]) => {
                let amount = match amount.as_const() {
                    Some(bits) => constant(bits.urem(&Bits::new(width, width.into()))),
                    None if width.is_power_of_two() => self.with_number("and", amount, (width - 1).into()),
                    None => self.with_number("urem", amount, width.into()),
                };
                let (both, amount) = (Value::joined([low, high]), zero_extended(&amount, 2 * width));
                let shifted = self.integer(if name == "fshl" { "shl" } else { "lshr" }, &[&both, &amount]);
                shifted.slice(if name == "fshl" { width } else { 0 }, ty)
            }
            _ => return None,
        })
    }

    /// The operation as it is, for the library.
    pub fn undivided(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        let op = self.given.definitions.operation(name, &[args[0].ty; 2], None)?;
        Some(self.strict(&op, Flags::NONE, args.into()))
    }
}
