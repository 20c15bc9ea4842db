//! The basic operations on integers of several limbs of 64 bits, the lowest first.

use super::pieces::Value;
use super::scalars::Work;
use super::widths::zero_extended;
use truelow_core::types::Type;

/// Long division is written out, a bit at a time, up to this width.
const WIDEST_DIVISION: u32 = 1024;

fn limbs(value: &Value) -> Vec<Value> {
    (0..value.ty.width()).step_by(64).map(|low| value.slice(low, Type::I64)).collect()
}

fn zero() -> Value {
    Value::number(Type::I64, 0)
}

impl Work<'_> {
    /// One operation on two limbs or truth values, unless a zero settles it.
    fn limb(&mut self, name: &str, a: &Value, b: &Value) -> Value {
        match name {
            "add" | "sub" | "or" | "xor" if b.is_zero() => a.clone(),
            "add" | "or" | "xor" if a.is_zero() => b.clone(),
            "and" | "mul" | "umulh" if a.is_zero() || b.is_zero() => Value::number(a.ty, 0),
            "icmp.ult" if b.is_zero() || a == b => Value::number(Type::I1, 0),
            _ => self.integer(name, &[a, b]),
        }
    }

    fn as_limb(&mut self, truth: &Value) -> Value {
        if truth.is_zero() { zero() } else { self.named("zext", std::slice::from_ref(truth), Type::I64) }
    }

    /// `None` if it is too wide.
    pub fn on_limbs(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        let (a, b) = (limbs(&args[usize::from(name == "select")]), limbs(&args[args.len() - 1]));
        let result = match name {
            "and" | "or" | "xor" => a.iter().zip(&b).map(|(a, b)| self.limb(name, a, b)).collect(),
            "select" => a.iter().zip(&b).map(|(a, b)| self.choice(&args[0], a, b)).collect(),
            "freeze" => a.iter().map(|limb| self.integer(name, &[limb])).collect(),
            "add" | "sub" => self.carried(name, &a, &b),
            "mul" => self.product(&a, &b),
            "shl" | "lshr" | "ashr" => self.shifted(name, a, &b[0]),
            "udiv" | "urem" | "sdiv" | "srem" if a.len() == 2 => return self.undivided(name, args),
            "udiv" | "urem" | "sdiv" | "srem" => {
                return (args[0].ty.width() <= WIDEST_DIVISION).then(|| self.divided(name, args));
            }
            _ => return Some(self.compared(&name["icmp.".len()..], &a, &b)),
        };
        Some(Value::joined(&result))
    }

    fn choice(&mut self, condition: &Value, a: &Value, b: &Value) -> Value {
        if a == b { a.clone() } else { self.integer("select", &[condition, a, b]) }
    }

    fn carried(&mut self, name: &str, a: &[Value], b: &[Value]) -> Vec<Value> {
        let (mut result, mut carry) = (Vec::new(), zero());
        for (index, (a, b)) in a.iter().zip(b).enumerate().map(|(index, pair)| (a.len() - index, pair)) {
            let first = self.limb(name, a, b);
            let second = self.limb(name, &first, &carry);
            if index > 1 {
                let pairs = if name == "add" { [[&first, b], [&second, &carry]] } else { [[a, b], [&first, &carry]] };
                let [one, other] = pairs.map(|[low, high]| self.limb("icmp.ult", low, high));
                let either = self.limb("or", &one, &other);
                carry = self.as_limb(&either);
            }
            result.push(second);
        }
        result
    }

    /// Whether the second of two limbs only repeats the sign of the first.
    fn is_extended(&self, limbs: &[Value]) -> bool {
        let [low, high] = limbs else { return false };
        if let Some((low, high)) = low.as_const().zip(high.as_const()) {
            return low.ashr(63) == *high;
        }
        self.maker(high)
            .is_some_and(|it| it.op.name == "ashr" && it.args(&self.values).eq([low, &Value::number(Type::I64, 63)]))
    }

    fn product(&mut self, a: &[Value], b: &[Value]) -> Vec<Value> {
        if self.is_extended(a) && self.is_extended(b) {
            return vec![self.limb("mul", &a[0], &b[0]), self.integer("smulh", &[&a[0], &b[0]])];
        }
        let mut total = vec![zero(); a.len()];
        for (shift, factor) in b.iter().enumerate().filter(|(_, factor)| !factor.is_zero()) {
            for (name, start) in [("mul", shift), ("umulh", shift + 1)] {
                let row: Vec<Value> = a[..a.len() - start].iter().map(|limb| self.limb(name, limb, factor)).collect();
                let sum = self.carried("add", &total[start..], &row);
                total.splice(start.., sum);
            }
        }
        total
    }

    fn compared(&mut self, relation: &str, a: &[Value], b: &[Value]) -> Value {
        if matches!(relation, "eq" | "ne") {
            let differences: Vec<Value> = a.iter().zip(b).map(|(a, b)| self.limb("xor", a, b)).collect();
            let any = differences.iter().fold(zero(), |any, limb| self.limb("or", &any, limb));
            return self.with_number(&format!("icmp.{relation}"), &any, 0);
        }
        let mut holds = self.integer(&format!("icmp.u{}", &relation[1..]), &[&a[0], &b[0]]);
        for index in 1..a.len() {
            let sign = if index + 1 == a.len() { &relation[..1] } else { "u" };
            let decides = self.integer(&format!("icmp.{sign}{}t", &relation[1..2]), &[&a[index], &b[index]]);
            let is_equal = self.integer("icmp.eq", &[&a[index], &b[index]]);
            let lower = self.limb("and", &is_equal, &holds);
            holds = self.limb("or", &decides, &lower);
        }
        holds
    }

    /// Moves whole limbs by each upper bit of the amount, and then bits from each limb into the next.
    fn shifted(&mut self, name: &str, mut limbs: Vec<Value>, amount: &Value) -> Vec<Value> {
        let fill = if name == "ashr" { self.with_number(name, &limbs[limbs.len() - 1], 63) } else { zero() };
        // Either way the limbs then move toward the first.
        if name == "shl" {
            limbs.reverse();
        }
        for step in (0..).map(|power| 1_usize << power).take_while(|step| *step < limbs.len()).collect::<Vec<_>>() {
            let bit = self.with_number("and", amount, 64 * step as u128);
            let is_set = self.with_number("icmp.ne", &bit, 0);
            limbs = (0..limbs.len())
                .map(|index| self.choice(&is_set, limbs.get(index + step).unwrap_or(&fill), &limbs[index]))
                .collect();
        }
        let (own, other) = if name == "shl" { ("shl", "lshr") } else { ("lshr", "shl") };
        let bits = self.with_number("and", amount, 63);
        let rest = self.with_number("xor", &bits, 63);
        let mut result = Vec::new();
        for (index, limb) in limbs.iter().enumerate() {
            result.push(match limbs.get(index + 1) {
                Some(next) => {
                    let (kept, once) = (self.integer(own, &[limb, &bits]), self.with_number(other, next, 1));
                    let gained = self.integer(other, &[&once, &rest]);
                    self.limb("or", &kept, &gained)
                }
                None => self.integer(name, &[limb, &bits]),
            });
        }
        if name == "shl" {
            result.reverse();
        }
        result
    }

    /// `value`, or its negation if `sign` is negative.
    fn signed_as(&mut self, value: &Value, sign: &Value) -> Value {
        let ones = self.with_number("ashr", sign, (sign.ty.width() - 1).into());
        let flipped = self.integer("xor", &[value, &ones]);
        self.integer("sub", &[&flipped, &ones])
    }

    fn divided(&mut self, name: &str, args: &[Value]) -> Value {
        if name.starts_with('s') {
            let sizes = [self.signed_as(&args[0], &args[0]), self.signed_as(&args[1], &args[1])];
            let size = self.divided(&name.replacen('s', "u", 1), &sizes);
            let sign = if name == "sdiv" { self.integer("xor", &[&args[0], &args[1]]) } else { args[0].clone() };
            return self.signed_as(&size, &sign);
        }
        // The remainder stands above what is left of the dividend, and the quotient's bits come in below.
        let (ty, width) = (args[0].ty, args[0].ty.width());
        let (mut rest, mut quotient) = (Value::number(ty, 0), args[0].clone());
        let divisor = zero_extended(&args[1], width + 64);
        for _ in 0..width {
            let raised = zero_extended(&Value::joined([&quotient.slice(width - 1, Type::I1), &rest]), width + 64);
            let (fits, less) =
                (self.integer("icmp.uge", &[&raised, &divisor]), self.integer("sub", &[&raised, &divisor]));
            rest = self.integer("select", &[&fits, &less.slice(0, ty), &raised.slice(0, ty)]);
            let (doubled, bit) = (self.integer("add", &[&quotient, &quotient]), self.as_limb(&fits));
            quotient = self.integer("or", &[&doubled, &zero_extended(&bit, width)]);
        }
        if name == "udiv" { quotient } else { rest }
    }
}
