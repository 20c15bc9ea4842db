//! Operands: named values and constants.

use super::body::Body;
use super::cursor::{Cursor, unescape};
use super::fault::Parsed;
use super::lexer::Kind;
use super::operand::{Lanes, Operand, one_lane};
use super::shape::Shape;
use crate::bits::Bits;
use crate::dag::{Node, NodeId, NodeKind};
use crate::float::{self, Rounding};
use crate::operation::Flags;
use crate::source::MAX_NESTING;
use crate::types::{FloatFormat, Type};
use num_bigint::BigInt;
use smallvec::smallvec;

const MAX_DIGITS: usize = 4096;

const CASTS: [&str; 4] = ["addrspacecast", "bitcast", "ptrtoint", "inttoptr"];

impl Cursor<'_> {
    pub fn integer(&mut self) -> Parsed<BigInt> {
        let text = self.peek();
        let value = match text {
            "true" | "false" => Some(u8::from(text == "true").into()),
            _ if self.kind() != Kind::Integer || text.len() > MAX_DIGITS => None,
            _ if let Some(hex) = text.strip_prefix("u0x") => BigInt::parse_bytes(hex.as_bytes(), 16),
            _ if text.starts_with('s') => return Err(self.ahead(1).unsupported("a signed hexadecimal constant")),
            _ if let Ok(small) = text.parse::<i64>() => Some(small.into()),
            _ => text.parse().ok(),
        };
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.pass();
        Ok(value)
    }

    /// LLVM writes every float as a double, which must convert exactly; or as the bits of a half or bfloat.
    pub fn float(&mut self, format: FloatFormat) -> Parsed<Bits> {
        let text = self.peek();
        let hex = |digits: &str, width| {
            let value = u128::from_str_radix(digits, 16).ok()?;
            (value >> width == 0).then(|| Bits::new(width, value))
        };
        let bits = match (text.split_at_checked(3), format) {
            _ if self.kind() != Kind::Float => return Err(self.expected("a float, such as `1.0`")),
            (Some(("0xH", digits)), FloatFormat::Half) | (Some(("0xR", digits)), FloatFormat::BFloat) => {
                hex(digits, 16)
            }
            _ => match text.strip_prefix("0x") {
                Some(digits) => hex(digits, 64),
                None => text.parse().ok().map(|value: f64| Bits::new(64, value.to_bits().into())),
            }
            .and_then(|double| narrow_exactly(&double, format)),
        };
        let shape = Shape::Scalar(Type::Float(format));
        let bits = bits.ok_or_else(|| self.malformed(format!("`{shape}` cannot hold this number exactly")))?;
        self.pass();
        Ok(bits)
    }
}

fn narrow_exactly(double: &Bits, format: FloatFormat) -> Option<Bits> {
    let wide = FloatFormat::Double;
    if float::is_nan(wide, double) {
        let dropped = wide.fraction_bits() - format.fraction_bits();
        let payload = double.extract(dropped, format.fraction_bits()).zero_extend(format.width());
        let sign = if double.is_negative() { format.sign_bit() } else { Bits::zero(format.width()) };
        return (double.trailing_zeros() >= dropped).then(|| format.infinity().or(&payload).or(&sign));
    }
    let value = f64::from_bits(double.low() as u64);
    match format {
        FloatFormat::Double => return Some(double.clone()),
        // The host might flush a denormal.
        FloatFormat::Single if (value as f32).is_normal() => {
            return (f64::from(value as f32) == value).then(|| Bits::new(32, (value as f32).to_bits().into()));
        }
        _ => {}
    }
    let narrow = float::convert(wide, format, double, Rounding::NearestEven);
    (float::convert(format, wide, &narrow, Rounding::NearestEven) == *double).then_some(narrow)
}

impl Body<'_> {
    pub fn number(&mut self, ty: Type, value: u128) -> NodeId {
        self.add(Node::constant(ty, Bits::new(ty.width(), value)))
    }

    pub fn poison(&mut self, ty: Type) -> NodeId {
        self.add(Node { kind: NodeKind::Poison, ty })
    }

    /// A type and a value of that type.
    pub fn operand(&mut self) -> Parsed<Operand> {
        let shape = self.cursor.value_shape(self.context)?;
        Ok(Operand { lanes: self.value(&shape)?, shape })
    }

    pub fn value(&mut self, shape: &Shape) -> Parsed<Lanes> {
        if matches!(shape, Shape::Void) {
            return Err(self.invalid("no value has type `void`"));
        }
        if self.cursor.kind() == Kind::Local {
            return self.local(shape);
        }
        let word = self.cursor.peek();
        if let (Shape::Scalar(ty @ Type::Int(width @ ..=128)), Kind::Integer) = (shape, self.cursor.kind())
            && let Ok(small) = word.parse::<i64>()
        {
            self.cursor.pass();
            return Ok(one_lane(self.add(Node::constant(*ty, Bits::new(*width, small as u128)))));
        }
        if matches!(word, "zeroinitializer" | "poison" | "undef")
            || word == "null" && matches!(shape, Shape::Pointer { .. })
        {
            self.cursor.pass();
            if let Some(ty) = shape.lane_type().filter(|_| word != "undef") {
                let lane = if word == "poison" { self.poison(ty) } else { self.number(ty, 0) };
                return Ok(smallvec![lane; shape.count() as usize]);
            }
            let lane = |ty| match word {
                "poison" => Ok(self.poison(ty)),
                // Each use of `undef` is a frozen poison of its own.
                "undef" => {
                    let poison = self.poison(ty);
                    self.op("freeze", &[poison]).inspect(|undef| self.undefs.push(*undef))
                }
                _ => Ok(self.number(ty, 0)),
            };
            let lanes: Lanes = shape.elements().into_iter().map(lane).collect::<Parsed<_>>()?;
            if word == "undef" && self.steps.is_some() {
                self.note_pointers(shape, &lanes);
            }
            return Ok(lanes);
        }
        if self.context.platform.is_linked
            && let Some(lanes) = self.linked_constant(shape)?
        {
            return Ok(lanes);
        }
        if self.steps.is_some()
            && let Some(lanes) = self.step_constant(shape)?
        {
            return Ok(lanes);
        }
        let has_symbols = self.context.platform.memory.has_symbols;
        match (shape, self.cursor.kind()) {
            (Shape::Pointer { space, .. }, Kind::Global) if has_symbols => {
                match self.cursor.variable(self.context, 0)? {
                    (variable, home) if home == *space => Ok(smallvec![self.symbol(&variable, home)?]),
                    (_, home) => Err(self.invalid(format!("`{word}` is in address space {home}"))),
                }
            }
            (_, Kind::Word) if (has_symbols || self.context.platform.memory.has_loader) && CASTS.contains(&word) => {
                self.cursor.pass();
                self.cursor.expect("(")?;
                let cast = self.conversion(word, Default::default())?;
                if cast.shape != *shape {
                    return Err(self.invalid(format!("expected `{shape}`, found `{}`", cast.shape)));
                }
                self.cursor.expect(")").map(|()| cast.lanes)
            }
            (Shape::Pointer { space, width }, Kind::Global) => Ok(smallvec![self.global_address(*space, *width)?]),
            (Shape::Pointer { .. }, _) if self.cursor.eat("getelementptr") => {
                self.nesting += 1;
                if self.nesting > MAX_NESTING {
                    return Err(self.cursor.malformed(format!("constants nest more than {MAX_NESTING} deep")));
                }
                let address = self.element_address(true)?;
                self.nesting -= 1;
                if address.shape != *shape {
                    return Err(self.invalid(format!("expected `{shape}`, found `{}`", address.shape)));
                }
                Ok(address.lanes)
            }
            (Shape::Vector(length, element), _) if self.cursor.eat("splat") => {
                self.cursor.expect("(")?;
                let lane = self.member(element)?[0];
                self.cursor.expect(")")?;
                Ok(smallvec![lane; *length as usize])
            }
            (Shape::Array(length, element), _) if **element == Shape::Scalar(Type::I8) && self.cursor.eat("c") => {
                let bytes = unescape(self.cursor.advance().trim_matches('"'));
                if bytes.len() as u64 != *length {
                    return Err(self.invalid(format!("this string does not have the type `{shape}`")));
                }
                Ok(bytes.into_iter().map(|byte| self.number(Type::I8, byte.into())).collect())
            }
            (_, Kind::Word) if self.at_constant_expression() => Err(self.unsupported(format!("the constant `{word}`"))),
            (Shape::Scalar(Type::Float(format)), _) => {
                let bits = self.cursor.float(*format)?;
                Ok(smallvec![self.add(Node::constant(Type::Float(*format), bits))])
            }
            (Shape::Scalar(ty), _) => {
                // LLVM wraps a constant that is too wide for its type.
                let bits = Bits::from_signed(ty.width(), &self.cursor.integer()?);
                Ok(smallvec![self.add(Node::constant(*ty, bits))])
            }
            (Shape::Vector(length, element), _) => self.members(&["<", ">"], (0..*length).map(|_| &**element)),
            (Shape::Array(length, element), _) => self.members(&["[", "]"], (0..*length).map(|_| &**element)),
            (Shape::Struct { fields, packed: true }, _) => self.members(&["<", "{", "}", ">"], fields.iter()),
            (Shape::Struct { fields, .. }, _) => self.members(&["{", "}"], fields.iter()),
            _ => Err(self.cursor.expected("a value")),
        }
    }

    pub fn at_constant_expression(&self) -> bool {
        !matches!(self.cursor.peek(), "true" | "false" | "null") && self.cursor.clone().skip_constant().is_ok()
    }

    /// A type, which must be `shape`, and a value.
    pub fn member(&mut self, shape: &Shape) -> Parsed<Lanes> {
        let at = self.cursor.clone();
        let found = self.operand()?;
        if found.shape == *shape {
            Ok(found.lanes)
        } else {
            Err(at.malformed(format!("expected `{shape}`, found `{}`", found.shape)))
        }
    }

    fn members<'s>(&mut self, brackets: &[&str], shapes: impl Iterator<Item = &'s Shape>) -> Parsed<Lanes> {
        let (open, close) = brackets.split_at(brackets.len() / 2);
        open.iter().try_for_each(|bracket| self.cursor.expect(bracket))?;
        let mut lanes = Lanes::new();
        for (index, shape) in shapes.enumerate() {
            if index > 0 {
                self.cursor.expect(",")?;
            }
            lanes.extend(self.member(shape)?);
        }
        close.iter().try_for_each(|bracket| self.cursor.expect(bracket))?;
        Ok(lanes)
    }

    /// Adds the generic operation `name`, without flags.
    pub fn op(&mut self, name: &str, args: &[NodeId]) -> Parsed<NodeId> {
        self.op_with(name, Flags::NONE, args, None)
    }

    pub fn op_with(&mut self, name: &str, flags: Flags, args: &[NodeId], result: Option<Type>) -> Parsed<NodeId> {
        let types = || args.iter().map(|arg| self.dag[*arg].ty);
        let mut recent = self.context.operations.borrow_mut();
        let Some(op) = recent.find(self.context.definitions, name, types(), result) else {
            let types: Vec<String> = types().chain(result).map(|ty| Shape::Scalar(ty).to_string()).collect();
            return Err(self.invalid(format!("`{name}` does not apply to the types {}", types.join(", "))));
        };
        let (node, extra) = (Node::op(op, flags, args), flags.without(op.flags));
        if extra != Flags::NONE
            && let Some((_, flag)) = extra.each().next()
        {
            return Err(self.invalid(format!("`{name}` cannot have the flag `{flag}`")));
        }
        Ok(self.add(node))
    }
}
