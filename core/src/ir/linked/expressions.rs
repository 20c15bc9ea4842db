//! Constant expressions over addresses, each as one symbol less another and a number.

use crate::bits::Bits;
use crate::dag::Node;
use crate::ir::body::Body;
use crate::ir::context::{Context, Purpose};
use crate::ir::cursor::{Cursor, unquote};
use crate::ir::fault::Parsed;
use crate::ir::initializers::Image;
use crate::ir::lexer::Kind;
use crate::ir::operand::Lanes;
use crate::ir::shape::Shape;
use crate::linked::{Fixup, Reference};
use crate::types::Type;
use smallvec::smallvec;
use std::sync::Arc;

/// It is right in as many bits as its type has.
#[derive(Default)]
pub struct Sum {
    pub added: Option<Arc<Reference>>,
    pub subtracted: Option<Arc<Reference>>,
    pub number: i64,
}

impl Sum {
    fn of(number: i64) -> Self {
        Self { number, ..Self::default() }
    }

    fn negated(self) -> Self {
        Self { added: self.subtracted, subtracted: self.added, number: self.number.wrapping_neg() }
    }

    fn plus(self, other: Self) -> Option<Self> {
        let clashes =
            self.added.is_some() && other.added.is_some() || self.subtracted.is_some() && other.subtracted.is_some();
        let (added, subtracted) = (self.added.or(other.added), self.subtracted.or(other.subtracted));
        (!clashes).then_some(Self { added, subtracted, number: self.number.wrapping_add(other.number) })
    }
}

fn width(shape: &Shape) -> Option<u32> {
    match shape {
        Shape::Scalar(Type::Int(width @ ..=64)) | Shape::Pointer { space: 0, width } => Some(*width),
        _ => None,
    }
}

impl<'a> Cursor<'a> {
    /// Reads a type and a constant. Gives the type's width too.
    fn typed_sum(&mut self, context: &Context<'a>) -> Parsed<(Sum, u32)> {
        let shape = self.shape(context)?;
        let width = width(&shape).ok_or_else(|| self.unsupported(format!("a constant expression on `{shape}`")))?;
        Ok((self.sum(context)?, width))
    }

    /// The lexer bounds how deep brackets nest, and so this recursion.
    pub fn sum(&mut self, context: &Context<'a>) -> Parsed<Sum> {
        if self.kind() == Kind::Global {
            let added = Some(context.reference(self)?);
            self.pass();
            return Ok(Sum { added, ..Sum::default() });
        }
        if self.kind() == Kind::Integer || matches!(self.peek(), "true" | "false") {
            return Ok(Sum::of(Bits::from_signed(64, &self.integer()?).low() as i64));
        }
        let opcode = self.name(Kind::Word, "a constant")?;
        match &*opcode {
            "null" | "undef" | "poison" | "zeroinitializer" => return Ok(Sum::default()),
            "no_cfi" if self.kind() == Kind::Global => return self.sum(context),
            _ => {}
        }
        self.skip_address_flags();
        let refusal = self.unsupported(format!("this constant `{opcode}`"));
        if !self.eat("(") {
            return Err(refusal);
        }
        let sum = match &*opcode {
            "blockaddress" if context.purpose != Purpose::Relation => self.block_address(context).map(Some)?,
            "getelementptr" => self.element_sum(context)?,
            "bitcast" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "trunc" => self.cast_sum(context)?,
            "add" | "sub" => {
                let (left, _) = self.typed_sum(context)?;
                self.expect(",")?;
                let (right, _) = self.typed_sum(context)?;
                left.plus(if opcode == "sub" { right.negated() } else { right })
            }
            _ => None,
        };
        let sum = sum.ok_or(refusal)?;
        self.expect(")")?;
        Ok(sum)
    }

    /// Each only makes more values poison.
    pub fn skip_address_flags(&mut self) {
        while matches!(self.bytes(), b"inbounds" | b"nuw" | b"nusw" | b"nsw" | b"inrange") {
            let has_range = self.at("inrange");
            self.pass();
            if has_range && self.at("(") {
                self.skip();
            }
        }
    }

    fn block_address(&mut self, context: &Context<'a>) -> Parsed<Sum> {
        let function = self.name(Kind::Global, "a function")?;
        self.expect(",")?;
        let label = self.name(Kind::Local, "a block's label")?;
        Ok(Sum::of(context.block_number(&function, &label).into()))
    }

    fn cast_sum(&mut self, context: &Context<'a>) -> Parsed<Option<Sum>> {
        let (sum, from) = self.typed_sum(context)?;
        self.expect("to")?;
        Ok(match width(&self.shape(context)?) {
            Some(to) if to <= from => Some(sum),
            Some(_) if sum.added.is_none() && sum.subtracted.is_none() => Some(Sum::of(sum.number & ((1 << from) - 1))),
            _ => None,
        })
    }

    fn element_sum(&mut self, context: &Context<'a>) -> Parsed<Option<Sum>> {
        let mut outer = Shape::Array(0, self.shape(context)?.into());
        self.expect(",")?;
        let (mut sum, _) = self.typed_sum(context)?;
        while self.eat(",") {
            self.eat("inrange");
            let (Sum { added: None, subtracted: None, number }, width) = self.typed_sum(context)? else {
                return Ok(None);
            };
            let index = number << (64 - width) >> (64 - width);
            let (step, inner) = match &outer {
                Shape::Array(_, element) => (index.wrapping_mul(context.layout.stride(element) as i64), &**element),
                _ if let Some((member, _)) = outer.member(index as u64) => {
                    (context.layout.offset(&outer, index as u64) as i64, member)
                }
                _ => return Ok(None),
            };
            sum.number = sum.number.wrapping_add(step);
            outer = inner.clone();
        }
        Ok(Some(sum))
    }

    /// Reads a type and a constant that is a symbol or null.
    pub fn symbol_operand(&mut self, context: &Context<'a>) -> Parsed<Option<Arc<Reference>>> {
        self.shape(context)?;
        self.symbol(context)
    }

    /// The same after its type.
    pub fn symbol(&mut self, context: &Context<'a>) -> Parsed<Option<Arc<Reference>>> {
        match self.sum(context)? {
            Sum { added, subtracted: None, number: 0 } => Ok(added),
            _ => Err(self.unsupported("this constant in the place of a symbol")),
        }
    }

    /// Writes a constant expression `at` an offset in `image`. False if no relocation can give it.
    pub fn fixup(&mut self, context: &Context<'a>, shape: &Shape, image: &mut Image, at: u64) -> Parsed<bool> {
        let Some(width @ (8 | 16 | 32 | 64)) = width(shape) else { return Ok(false) };
        let Sum { added, subtracted, number } = self.sum(context)?;
        let bytes = (width / 8) as u8;
        let is_relative = subtracted.is_some();
        let is_from_owner =
            subtracted.zip(image.owner.as_ref()).is_some_and(|(it, owner)| Arc::ptr_eq(&it, owner) && it.is_near);
        match added {
            None if !is_relative => {
                image.bytes[at as usize..][..bytes.into()].copy_from_slice(&number.to_le_bytes()[..bytes.into()])
            }
            Some(target)
                if target.thread_model.is_none()
                    && if is_relative { is_from_owner && bytes >= 4 } else { bytes == 8 } =>
            {
                let addend = if is_relative { number.wrapping_add(at as i64) } else { number };
                image.fixups.push(Fixup { offset: at, bytes, target, addend, is_relative });
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Body<'_> {
    /// Reads a constant, unless it is read as in any other function.
    pub fn linked_constant(&mut self, shape: &Shape) -> Parsed<Option<Lanes>> {
        if let Shape::Wide(format) = shape {
            let bits = self.cursor.wide_float(*format)?;
            let parts = [bits.extract(0, 64), bits.extract(64, format.width() - 64)];
            return Ok(Some(
                parts.into_iter().map(|part| self.add(Node::constant(Type::Int(part.width()), part))).collect(),
            ));
        }
        let is_expression = match self.cursor.kind() {
            Kind::Global => true,
            Kind::Word => self.at_constant_expression(),
            _ => false,
        };
        let is_computed = matches!(self.cursor.peek(), "xor" | "add" | "sub" | "trunc" | "ptrtoint" | "inttoptr");
        if is_computed && (width(shape).is_none() || self.cursor.clone().sum(self.context).is_err()) {
            return self.computed_constant(shape).map(Some);
        }
        let Some(width) = width(shape).filter(|_| is_expression) else { return Ok(None) };
        if self.context.copies_constants && self.names_plain_constant() {
            return Ok(None);
        }
        let Sum { added, subtracted, number } = self.cursor.sum(self.context)?;
        let mut value = match added {
            Some(symbol) => {
                let address = self.address_of(&symbol);
                self.displaced(address, number as u64)?
            }
            None => self.number(Type::I64, number as u128),
        };
        if let Some(symbol) = subtracted {
            let address = self.address_of(&symbol);
            value = self.op("sub", &[value, address])?;
        }
        Ok(Some(smallvec![self.resize(value, width, "zext")?]))
    }

    /// An expression on scalars that no relocation can give, as instructions.
    fn computed_constant(&mut self, shape: &Shape) -> Parsed<Lanes> {
        let opcode = self.cursor.advance();
        self.cursor.skip_address_flags();
        self.cursor.expect("(")?;
        let first = self.operand()?;
        let value = match (&first.lanes[..], shape, shape.lane_type()) {
            (&[left], Shape::Scalar(Type::Int(_)), _)
                if matches!(opcode, "xor" | "add" | "sub") && first.shape == *shape =>
            {
                self.cursor.expect(",")?;
                let right = self.member(shape)?[0];
                self.op(opcode, &[left, right])?
            }
            (&[value], Shape::Scalar(_) | Shape::Pointer { .. }, Some(Type::Int(width)))
                if matches!(self.dag[value].ty, Type::Int(_))
                    && self.cursor.eat("to")
                    && self.cursor.shape(self.context)? == *shape =>
            {
                self.resize(value, width, "zext")?
            }
            _ => return Err(self.unsupported(format!("this constant `{opcode}`"))),
        };
        self.cursor.expect(")")?;
        Ok(smallvec![value])
    }

    /// Whether the operand is the address of a constant, or of a place in one, that holds no address itself.
    fn names_plain_constant(&self) -> bool {
        let symbols = |start: Cursor<'_>| {
            let mut end = start.clone();
            _ = end.skip_constant();
            (start.position..end.position).find(|position| start.moved_to(*position).kind() == Kind::Global)
        };
        if self.cursor.kind() != Kind::Global && !self.cursor.at("getelementptr") {
            return false;
        }
        let name = symbols(self.cursor.clone()).map(|position| unquote(self.cursor.moved_to(position).peek()));
        name.and_then(|name| self.context.items.globals.get(&name)).is_some_and(|global| {
            let value = global
                .value
                .filter(|_| global.kind == "constant" && global.is_final() && global.thread_model.is_none());
            value.is_some_and(|position| symbols(self.context.outline.moved_to(position)).is_none())
        })
    }
}
