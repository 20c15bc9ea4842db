//! Floats of 80 and 128 bits. Their signs and classes are read from their bits. Arithmetic on 128 bits calls the compiler's
//! library, and on 80 it is an effect named `extended.` and the operation, which the target must know.

use crate::bits::Bits;
use crate::dag::NodeId;
use crate::effect::EffectKind;
use crate::ir::body::Body;
use crate::ir::cursor::Cursor;
use crate::ir::fault::Parsed;
use crate::ir::operand::{Lanes, Operand};
use crate::ir::shape::{Shape, WideFloat};
use crate::operation::Flags;
use crate::types::{FloatFormat, Type};

const QUADRUPLE: Shape = Shape::Wide(WideFloat::Quadruple);

/// The compiler's library's name for a type.
fn mode(shape: &Shape) -> Option<&'static str> {
    Some(match shape {
        Shape::Scalar(Type::Float(FloatFormat::Half)) => "hf",
        Shape::Scalar(Type::F32) => "sf",
        Shape::Scalar(Type::F64) => "df",
        Shape::Wide(WideFloat::Extended) => "xf",
        Shape::Wide(WideFloat::Quadruple) => "tf",
        Shape::Scalar(Type::I64) => "di",
        Shape::Scalar(Type::Int(128)) => "ti",
        _ => return None,
    })
}

impl Cursor<'_> {
    /// Of 80 bits the highest digits are written first, and of 128 the lower half.
    pub fn wide_float(&mut self, format: WideFloat) -> Parsed<Bits> {
        let (prefix, length) = if format == WideFloat::Extended { ("0xK", 20) } else { ("0xL", 32) };
        let digits = self.peek().strip_prefix(prefix).filter(|digits| digits.len() == length);
        let number = digits.and_then(|digits| u128::from_str_radix(digits, 16).ok());
        let number = number.ok_or_else(|| self.expected(&format!("`{prefix}` and {length} digits")))?;
        self.pass();
        Ok(Bits::new(format.width(), if format == WideFloat::Extended { number } else { number.rotate_left(64) }))
    }
}

impl Body<'_> {
    /// An instruction with a wide operand or result.
    pub fn wide_operation(&mut self, name: &str, args: &[Operand], shape: Shape) -> Parsed<Operand> {
        let value = match (name, args) {
            ("fneg", [value]) => Some(self.with_sign(value, "xor", false)?),
            ("bitcast", [value]) => Some(self.wide_bitcast(value, &shape)?),
            ("frem", _) => self.mathematical("fmod", args, &shape)?,
            ("fadd" | "fsub" | "fmul" | "fdiv", _) if shape == QUADRUPLE => {
                Some(self.call_library(&format!("__{}tf3", &name[1..]), args, QUADRUPLE)?)
            }
            ("fadd" | "fsub" | "fmul" | "fdiv", _) => Some(self.extended(name, args, shape.clone())),
            (_, [left, right]) if let Some(predicate) = name.strip_prefix("fcmp.") => {
                Some(self.wide_comparison(predicate, left, right)?)
            }
            (_, [value]) => self.wide_conversion(name, value, &shape)?,
            _ => None,
        };
        value
            .filter(|it| it.shape == shape)
            .ok_or_else(|| self.unsupported(format!("`{name}` from `{}` to `{shape}`", args[0].shape)))
    }

    fn extended(&mut self, name: &str, args: &[Operand], shape: Shape) -> Operand {
        let args: Lanes = args.iter().flat_map(|arg| arg.lanes.iter().copied()).collect();
        Operand {
            lanes: self.effect(EffectKind::Intrinsic(format!("extended.{name}")), &args, &shape.elements()),
            shape,
        }
    }

    /// `value` with `name` of its upper part and the sign bit, or all other bits.
    fn with_sign(&mut self, value: &Operand, name: &str, is_inverted: bool) -> Parsed<Operand> {
        let ty = self.dag[value.lanes[1]].ty;
        let sign = 1_u128 << (ty.width() - 1);
        let mask = self.number(ty, if is_inverted { sign - 1 } else { sign });
        let upper = self.op(name, &[value.lanes[1], mask])?;
        Ok(Operand { shape: value.shape.clone(), lanes: Lanes::from_slice(&[value.lanes[0], upper]) })
    }

    fn wide_bitcast(&mut self, value: &Operand, shape: &Shape) -> Parsed<Operand> {
        let mut whole = value.clone();
        if let Shape::Wide(format) = value.shape {
            let [low, high] = [
                self.resize(value.lanes[0], format.width(), "zext")?,
                self.resize(value.lanes[1], format.width(), "zext")?,
            ];
            let amount = self.number(Type::Int(format.width()), 64);
            let high = self.op("shl", &[high, amount])?;
            let joined = self.op("or", &[low, high])?;
            whole = self.scalar(joined);
        }
        let Shape::Wide(format) = shape else {
            return Ok(Operand { lanes: self.bitcast(&whole, shape)?, shape: shape.clone() });
        };
        let ty = Type::Int(format.width());
        let (bits, amount) = (self.bitcast(&whole, &Shape::Scalar(ty))?[0], self.number(ty, 64));
        let high = self.op("lshr", &[bits, amount])?;
        let lanes = [self.resize(bits, 64, "zext")?, self.resize(high, format.width() - 64, "zext")?];
        Ok(Operand { shape: shape.clone(), lanes: Lanes::from_slice(&lanes) })
    }

    fn compared(&mut self, predicate: &str, value: NodeId, number: u128) -> Parsed<NodeId> {
        let number = self.number(self.dag[value].ty, number);
        self.op(&format!("icmp.{predicate}"), &[value, number])
    }

    /// Whether the first is less than the second, equal, greater, or they are unordered.
    fn relations(&mut self, operands: &[Operand]) -> Parsed<[NodeId; 4]> {
        let word = Shape::Scalar(Type::I32);
        if operands[0].shape != QUADRUPLE {
            // The effect gives 1 for less, 2 for equal, 0 for greater and 3 for unordered.
            let order = self.extended("fcmp", operands, word).lanes[0];
            return Ok([
                self.compared("eq", order, 1)?,
                self.compared("eq", order, 2)?,
                self.compared("eq", order, 0)?,
                self.compared("eq", order, 3)?,
            ]);
        }
        // Both give the sign of the difference; for a NaN, the first is positive and the second negative.
        let below = self.call_library("__letf2", operands, word.clone())?.lanes[0];
        let above = self.call_library("__getf2", operands, word)?.lanes[0];
        let unordered = [self.compared("sgt", below, 0)?, self.compared("slt", above, 0)?];
        Ok([
            self.compared("slt", below, 0)?,
            self.compared("eq", below, 0)?,
            self.compared("sgt", above, 0)?,
            self.op("and", &unordered)?,
        ])
    }

    fn any_of(&mut self, truths: impl IntoIterator<Item = NodeId>) -> Parsed<Operand> {
        let none = self.number(Type::I1, 0);
        let any = truths.into_iter().try_fold(none, |any, truth| self.op("or", &[any, truth]))?;
        Ok(self.scalar(any))
    }

    fn wide_comparison(&mut self, predicate: &str, left: &Operand, right: &Operand) -> Parsed<Operand> {
        let relation = &predicate[1..];
        let is_total = matches!(predicate, "ord" | "true");
        let holds = [
            is_total || matches!(relation, "lt" | "le" | "ne"),
            is_total || matches!(relation, "eq" | "le" | "ge"),
            is_total || matches!(relation, "gt" | "ge" | "ne"),
            predicate.starts_with('u') || predicate == "true",
        ];
        let relations = self.relations(&[left.clone(), right.clone()])?;
        self.any_of(relations.into_iter().zip(holds).filter(|(_, holds)| *holds).map(|(truth, _)| truth))
    }

    fn wide_conversion(&mut self, name: &str, value: &Operand, shape: &Shape) -> Parsed<Option<Operand>> {
        let is_extended = |shape: &Shape| *shape == Shape::Wide(WideFloat::Extended);
        let is_plain = |shape: &Shape| matches!(shape, Shape::Scalar(Type::F32 | Type::F64));
        let library = |width: u32| {
            Shape::Scalar(Type::Int(if width < 64 || width == 64 && !name.contains('u') { 64 } else { 128 }))
        };
        let (from, to) = (mode(&value.shape).unwrap_or_default(), mode(shape).unwrap_or_default());
        Ok(Some(match (name, &value.shape, shape) {
            ("fpext" | "fptrunc", a, b) if is_extended(a) && is_plain(b) || is_plain(a) && is_extended(b) => {
                self.extended(name, std::slice::from_ref(value), shape.clone())
            }
            ("fpext" | "fptrunc", ..) if from.ends_with('f') && to.ends_with('f') && from != to => {
                let symbol = format!("__{}{from}{to}2", if name == "fpext" { "extend" } else { "trunc" });
                self.call_library(&symbol, std::slice::from_ref(value), shape.clone())?
            }
            // An integer goes through a signed one that holds it, or else an unsigned one of 128 bits.
            ("sitofp" | "uitofp", Shape::Scalar(Type::Int(width @ ..=128)), Shape::Wide(_)) => {
                let whole = library(*width);
                let wide = self.resize(
                    value.lanes[0],
                    whole.elements()[0].width(),
                    if name == "sitofp" { "sext" } else { "zext" },
                )?;
                if is_extended(shape) && whole == Shape::Scalar(Type::I64) {
                    return Ok(Some(self.extended("sitofp", &[self.scalar(wide)], shape.clone())));
                }
                let sign = if name == "uitofp" && *width == 128 { "un" } else { "" };
                self.call_library(
                    &format!("__float{sign}{}{to}", mode(&whole).unwrap_or_default()),
                    &[self.scalar(wide)],
                    shape.clone(),
                )?
            }
            ("fptosi" | "fptoui", Shape::Wide(_), Shape::Scalar(Type::Int(width @ ..=128))) => {
                let whole = library(*width);
                let sign = if name == "fptoui" && *width == 128 { "uns" } else { "" };
                let symbol = format!("__fix{sign}{from}{}", mode(&whole).unwrap_or_default());
                let wide = if is_extended(&value.shape) && whole == Shape::Scalar(Type::I64) {
                    self.extended("fptosi", std::slice::from_ref(value), whole)
                } else {
                    self.call_library(&symbol, std::slice::from_ref(value), whole)?
                };
                let narrow = self.resize(wide.lanes[0], *width, "zext")?;
                self.scalar(narrow)
            }
            _ => return Ok(None),
        }))
    }

    /// `None` if it is no intrinsic that bits can give.
    pub fn wide_intrinsic(&mut self, stem: &str, args: &[Operand]) -> Parsed<Option<Operand>> {
        let Shape::Wide(format) = args[0].shape else { return Ok(None) };
        let are_alike = args.iter().all(|arg| arg.shape == args[0].shape);
        Ok(Some(match (stem, args) {
            ("fabs", [value]) => self.with_sign(value, "and", true)?,
            ("copysign", [value, sign]) if are_alike => {
                let (mut value, sign) = (self.with_sign(value, "and", true)?, self.with_sign(sign, "and", false)?);
                value.lanes[1] = self.op("or", &[value.lanes[1], sign.lanes[1]])?;
                value
            }
            ("fmuladd", [_, _, addend]) if are_alike => {
                let product = self.wide_operation("fmul", &args[..2], addend.shape.clone())?;
                self.wide_operation("fadd", &[product, addend.clone()], addend.shape.clone())?
            }
            ("is.fpclass", [value, classes]) if let Some(classes) = self.constant_of(classes) => {
                self.is_in_class(value, format, classes)?
            }
            _ => return Ok(None),
        }))
    }

    /// The magnitudes of the classes follow each other in the order of their bits.
    fn is_in_class(&mut self, value: &Operand, format: WideFloat, classes: u128) -> Parsed<Operand> {
        let (width, ty) = (format.width(), Type::Int(format.width()));
        let bits = self.wide_bitcast(value, &Shape::Scalar(ty))?.lanes[0];
        let (sign, least_normal) = (1_u128 << (width - 1), 1_u128 << (width - 16));
        let leading = if format == WideFloat::Extended { 1 << 63 } else { 0 };
        let infinity = (sign - least_normal) | leading;
        let quiet = infinity | (if leading == 0 { least_normal } else { leading }) >> 1;
        let bounds = [0, 1, least_normal, infinity, infinity + 1, quiet, sign];
        // For each range, the class of its positive and of its negative members.
        let members = [[6, 5], [7, 4], [8, 3], [9, 2], [0, 0], [1, 1]];
        let mut truths = Vec::new();
        for (range, classes_here) in bounds.windows(2).zip(members) {
            for (class, start) in classes_here.into_iter().zip([range[0], sign | range[0]]) {
                if classes >> class & 1 == 1 {
                    let start = self.number(ty, start);
                    let distance = self.op_with("sub", Flags::NONE, &[bits, start], None)?;
                    truths.push(self.compared("ult", distance, range[1] - range[0])?);
                }
            }
        }
        self.any_of(truths)
    }
}
