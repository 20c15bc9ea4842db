//! Writes terms as instructions. The primitives are total, so none of these makes poison or is undefined.

use super::writer::{Operand, Refusal, Writer, spelled};
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::float::{FloatOp, Rounding};
use truelow_core::term::{Node, Opaque, Prim, Program};
use truelow_core::types::{FloatFormat, Type};

/// The masks of `llvm.is.fpclass`.
const NAN: u32 = 0x3;
const INFINITE: u32 = 0x204;
const ZERO: u32 = 0x60;
const SUBNORMAL: u32 = 0x90;

impl Writer {
    /// The outputs, as integers. `variables` has the value of each variable, by its number.
    pub fn program(&mut self, program: &Program, variables: &[Operand]) -> Result<Vec<Operand>, Refusal> {
        let mut values: Vec<Operand> = Vec::new();
        for node in program.nodes() {
            let args: Vec<Operand> = node.operands().iter().map(|arg| values[arg.index()].clone()).collect();
            values.push(match node {
                Node::Const(bits) => Operand::constant(Type::Int(bits.width()), bits.clone()),
                Node::Var { id, .. } => self.bits(&variables[*id as usize]),
                Node::Prim(prim, _) => self.primitive(*prim, &args)?,
                Node::Call(function, _) => self.opaque(function, args)?,
            });
        }
        Ok(program.outputs(&values).cloned().collect())
    }

    /// A function with no effects, whose witness stands in where its result breaks the bound. To assume the bound would
    /// make a target undefined.
    fn opaque(&mut self, function: &Arc<Opaque>, mut args: Vec<Operand>) -> Result<Operand, Refusal> {
        if function.approximates() {
            return Err(format!("IR cannot state the bound of `{}`", function.name));
        }
        let (name, ty) =
            (function.name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"), Type::Int(function.width));
        let call = self.call_text(&format!("opaque.{name}"), format_args!("noundef {}", spelled(ty)), "", &args);
        let result = self.emit(ty, call);
        let Some(bound) = &function.bound else { return Ok(result) };
        let ideal = self.program(&bound.witness, &args)?;
        args.push(result.clone());
        let holds = self.program(&bound.ensures, &args)?;
        Ok(self.select(&holds[0], &result, &ideal[0]))
    }

    fn shift(&mut self, opcode: &str, a: &Operand, amount: &Operand) -> Operand {
        let (ty, width) = (a.ty, a.ty.width());
        if amount.constant.as_ref().is_some_and(|amount| amount.shift_amount() < width) {
            return self.binary(opcode, a, amount);
        }
        let top = Operand::number(ty, width - 1);
        let bounded = self.intrinsic("umin", &[amount.clone(), top.clone()]);
        let shifted = self.binary(opcode, a, &bounded);
        if opcode == "ashr" {
            return shifted;
        }
        let is_beyond = self.binary("icmp ugt", amount, &top);
        self.select(&is_beyond, &Operand::number(ty, 0), &shifted)
    }

    fn divide(&mut self, opcode: &str, a: &Operand, b: &Operand, by_zero: &Operand) -> Operand {
        if b.constant.as_ref().is_some_and(|b| !b.is_zero()) {
            return self.binary(opcode, a, b);
        }
        let is_zero = self.binary("icmp eq", b, &Operand::number(b.ty, 0));
        let frozen = self.emit(b.ty, format_args!("freeze {b}"));
        let divisor = self.intrinsic("umax", &[frozen, Operand::number(b.ty, 1)]);
        let result = self.binary(opcode, a, &divisor);
        self.select(&is_zero, by_zero, &result)
    }

    pub fn primitive(&mut self, prim: Prim, args: &[Operand]) -> Result<Operand, Refusal> {
        let (a, b) = (&args[0], args.get(1).unwrap_or(&args[0]));
        let (ones, no) = (Operand::constant(a.ty, Bits::ones(a.ty.width())), Operand::number(Type::I1, 0));
        Ok(match prim {
            Prim::Not => self.binary("xor", a, &ones),
            Prim::And => self.binary("and", a, b),
            Prim::Or => self.binary("or", a, b),
            Prim::Xor => self.binary("xor", a, b),
            Prim::Add => self.binary("add", a, b),
            Prim::Sub => self.binary("sub", a, b),
            Prim::Mul => self.binary("mul", a, b),
            Prim::UDiv => self.divide("udiv", a, b, &ones),
            Prim::URem => self.divide("urem", a, b, a),
            Prim::Shl => self.shift("shl", a, b),
            Prim::LShr => self.shift("lshr", a, b),
            Prim::AShr => self.shift("ashr", a, b),
            Prim::Eq => self.binary("icmp eq", a, b),
            Prim::Ult => self.binary("icmp ult", a, b),
            Prim::Slt => self.binary("icmp slt", a, b),
            Prim::Ite => self.select(a, b, &args[2]),
            Prim::Concat => {
                let ty = Type::Int(a.ty.width() + b.ty.width());
                let low = self.cast("zext", b, ty);
                if a.constant.as_ref().is_some_and(Bits::is_zero) {
                    return Ok(low);
                }
                let high = self.cast("zext", a, ty);
                let high = self.binary("shl", &high, &Operand::number(ty, b.ty.width()));
                self.binary("or", &high, &low)
            }
            Prim::Extract { low, width } => {
                let moved = if low == 0 { a.clone() } else { self.binary("lshr", a, &Operand::number(a.ty, low)) };
                self.cast("trunc", &moved, Type::Int(width))
            }
            Prim::SignExtend { width } => self.cast("sext", a, Type::Int(width)),
            Prim::Popcount => self.intrinsic("ctpop", args),
            Prim::LeadingZeros => self.intrinsic("ctlz", &[a.clone(), no]),
            Prim::TrailingZeros => self.intrinsic("cttz", &[a.clone(), no]),
            Prim::Root => return Err("IR has no square root of an integer".to_string()),
            Prim::Float(op, format) => {
                let result = self.float(op, format, args)?;
                self.bits(&result)
            }
        })
    }

    fn is_in_class(&mut self, a: &Operand, classes: u32) -> Operand {
        let call = self.call_text(
            &format!("llvm.is.fpclass.{}", a.ty),
            "i1",
            "",
            &[a.clone(), Operand::number(Type::I32, classes)],
        );
        self.emit(Type::I1, call)
    }

    /// IR's arithmetic chooses its NaN, and a primitive does not.
    fn with_default_nan(&mut self, result: &Operand) -> Operand {
        let Type::Float(format) = result.ty else { return result.clone() };
        let is_nan = self.is_in_class(result, NAN);
        self.select(&is_nan, &Operand::constant(result.ty, format.default_nan()), result)
    }

    fn float(&mut self, op: FloatOp, format: FloatFormat, bits: &[Operand]) -> Result<Operand, Refusal> {
        const NEAREST: Rounding = Rounding::NearestEven;
        let is_on_bits = op.keeps_nan_bits()
            || matches!(op, FloatOp::IsNan | FloatOp::IsInfinite | FloatOp::IsZero | FloatOp::IsSubnormal);
        if self.flushes && !is_on_bits {
            return Err("in its float mode IR has no arithmetic that keeps denormals".to_string());
        }
        let ty = Type::Float(format);
        let typed =
            |(at, arg): (usize, &Operand)| if op.takes_float(at) { self.cast("bitcast", arg, ty) } else { arg.clone() };
        let args: Vec<Operand> = bits.iter().enumerate().map(typed).collect();
        let (a, b) = (&args[0], args.get(1).unwrap_or(&args[0]));
        let result = match op {
            FloatOp::Add(NEAREST) => self.binary("fadd", a, b),
            FloatOp::Mul(NEAREST) => self.binary("fmul", a, b),
            FloatOp::Div(NEAREST) => self.binary("fdiv", a, b),
            FloatOp::Rem => self.binary("frem", a, b),
            FloatOp::Fma(NEAREST) => self.intrinsic("fma", &args),
            FloatOp::Sqrt(NEAREST) => self.intrinsic("sqrt", &args),
            FloatOp::ToIntegral(NEAREST) => self.intrinsic("roundeven", &args),
            FloatOp::ToIntegral(Rounding::NearestAway) => self.intrinsic("round", &args),
            FloatOp::ToIntegral(Rounding::Up) => self.intrinsic("ceil", &args),
            FloatOp::ToIntegral(Rounding::Down) => self.intrinsic("floor", &args),
            FloatOp::ToIntegral(Rounding::TowardZero) => self.intrinsic("trunc", &args),
            FloatOp::Scale => {
                let call = self.call_text(&format!("llvm.ldexp.{ty}.i32"), spelled(ty), "", &args);
                self.emit(ty, call)
            }
            FloatOp::Convert(to, _) if to.width() > format.width() => self.cast("fpext", a, Type::Float(to)),
            FloatOp::Convert(to, NEAREST) if to.width() < format.width() => self.cast("fptrunc", a, Type::Float(to)),
            FloatOp::FromInt { signed, rounding: NEAREST } => {
                return Ok(self.cast(if signed { "sitofp" } else { "uitofp" }, a, ty));
            }
            FloatOp::ToInt { signed, width } => {
                let name = format!("llvm.fpto{}i.sat.i{width}.{ty}", if signed { 's' } else { 'u' });
                let call = self.call_text(&name, Type::Int(width), "", &args);
                return Ok(self.emit(Type::Int(width), call));
            }
            _ => return self.exact_float(op, format, &args),
        };
        Ok(self.with_default_nan(&result))
    }

    fn exact_float(&mut self, op: FloatOp, format: FloatFormat, args: &[Operand]) -> Result<Operand, Refusal> {
        let (a, b) = (&args[0], args.get(1).unwrap_or(&args[0]));
        Ok(match op {
            FloatOp::Neg => self.emit(a.ty, format_args!("fneg {a}")),
            FloatOp::Abs => self.intrinsic("fabs", args),
            FloatOp::Flush => {
                let zero =
                    self.intrinsic("copysign", &[Operand::constant(a.ty, Bits::zero(format.width())), a.clone()]);
                let is_subnormal = self.is_in_class(a, SUBNORMAL);
                self.select(&is_subnormal, &zero, a)
            }
            FloatOp::WithNan => {
                let (first, second) = (self.is_in_class(a, NAN), self.is_in_class(b, NAN));
                let both = self.binary("and", &first, &second);
                self.select(&both, b, a)
            }
            FloatOp::Less => self.binary("fcmp olt", a, b),
            FloatOp::LessOrEqual => self.binary("fcmp ole", a, b),
            FloatOp::Equal => self.binary("fcmp oeq", a, b),
            FloatOp::IsNan => self.is_in_class(a, NAN),
            FloatOp::IsInfinite => self.is_in_class(a, INFINITE),
            FloatOp::IsZero => self.is_in_class(a, ZERO),
            FloatOp::IsSubnormal => self.is_in_class(a, SUBNORMAL),
            _ => return Err("IR has no arithmetic that rounds as one of its operations does".to_string()),
        })
    }
}
