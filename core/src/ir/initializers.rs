//! The initial value of a variable, as bytes and as the addresses of other variables.

use super::context::Context;
use super::cursor::{Cursor, unescape};
use super::fault::Parsed;
use super::lexer::Kind;
use super::shape::Shape;
use crate::bits::Bits;
use crate::linked::{Fixup, Reference};
use crate::types::Type;
use crate::variable::StoredAddress;
use std::sync::Arc;

/// The most that the objects of one area may take.
pub const MAX_AREA_BYTES: u64 = 1 << 24;

/// What a variable starts with.
pub struct Image {
    pub bytes: Vec<u8>,
    pub addresses: Vec<StoredAddress>,
    /// How many other variables are being read that hold this one's address.
    pub depth: usize,
    /// In a linked file: the variable itself, and the addresses in it.
    pub owner: Option<Arc<Reference>>,
    pub fixups: Vec<Fixup>,
}

impl Image {
    pub fn new(bytes: Vec<u8>, depth: usize) -> Self {
        Self { bytes, addresses: Vec::new(), depth, owner: None, fixups: Vec::new() }
    }
}

impl<'a> Cursor<'a> {
    /// Writes a constant `at` an offset in `image`, which starts as zeros. False if it is more than numbers and, where
    /// variables are symbols, the addresses of those.
    pub fn initializer(&mut self, context: &Context<'a>, shape: &Shape, image: &mut Image, at: u64) -> Parsed<bool> {
        if let (Shape::Scalar(Type::Int(width @ (8 | 16 | 32 | 64))), Kind::Integer) = (shape, self.kind())
            && let Ok(small) = self.peek().parse::<i64>()
        {
            let size = *width as usize / 8;
            image.bytes[at as usize..][..size].copy_from_slice(&small.to_le_bytes()[..size]);
            self.pass();
            return Ok(true);
        }
        if ["zeroinitializer", "undef", "poison", "null"].iter().any(|word| self.eat(word)) {
            return Ok(true);
        }
        let layout = &context.layout;
        let (brackets, members): (&[&str], Vec<(&Shape, u64)>) = match shape {
            Shape::Scalar(ty) if self.kind() != Kind::Word || matches!(self.peek(), "true" | "false") => {
                let bits = match ty {
                    Type::Float(format) => self.float(*format)?,
                    _ => Bits::from_signed(ty.width(), &self.integer()?),
                };
                let bytes = bits.bytes();
                image.bytes[at as usize..][..bytes.len()].copy_from_slice(&bytes);
                return Ok(true);
            }
            Shape::Scalar(_) | Shape::Pointer { .. } if image.owner.is_some() => {
                return self.fixup(context, shape, image, at);
            }
            Shape::Wide(format) => {
                let bytes = self.wide_float(*format)?.bytes();
                image.bytes[at as usize..][..bytes.len()].copy_from_slice(&bytes);
                return Ok(true);
            }
            Shape::Pointer { width: 64, .. } if context.platform.memory.has_symbols && at.is_multiple_of(8) => {
                let address = self.stored_address(context, image.depth)?;
                return Ok(address
                    .map(|address| image.addresses.push(StoredAddress { offset: at, ..address }))
                    .is_some());
            }
            Shape::Array(length, element) if **element == Shape::Scalar(Type::I8) && self.eat("c") => {
                let bytes = unescape(self.peek().trim_matches('"'));
                if bytes.len() as u64 != *length {
                    return Err(self.malformed(format!("this string does not have the type `{shape}`")));
                }
                self.pass();
                image.bytes[at as usize..][..bytes.len()].copy_from_slice(&bytes);
                return Ok(true);
            }
            // A constant expression.
            _ if self.kind() == Kind::Word && !self.at("splat") => return Ok(false),
            Shape::Array(length @ ..=MAX_AREA_BYTES, element) => {
                let stride = layout.stride(element);
                (&["[", "]"], (0..*length).map(|index| (&**element, index * stride)).collect())
            }
            Shape::Vector(_, lane) if let Some(offsets) = layout.offsets(shape) => {
                if self.eat("splat") {
                    self.expect("(")?;
                    let mut lanes = offsets.iter().map(|offset| self.clone().member(context, lane, image, at + offset));
                    let is_plain = lanes.try_fold(true, |all, is_plain| is_plain.map(|is_plain| all && is_plain));
                    *self = self.moved_to(self.position - 1);
                    self.skip();
                    return is_plain;
                }
                (&["<", ">"], offsets.into_iter().map(|offset| (&**lane, offset)).collect())
            }
            Shape::Struct { fields, packed } => {
                let members = fields.iter().zip(layout.field_offsets(shape));
                (if *packed { &["<", "{", "}", ">"] } else { &["{", "}"] }, members.collect())
            }
            _ => return Ok(false),
        };
        let (open, close) = brackets.split_at(brackets.len() / 2);
        open.iter().try_for_each(|bracket| self.expect(bracket))?;
        for (index, (member, offset)) in members.into_iter().enumerate() {
            if index > 0 {
                self.expect(",")?;
            }
            if !self.member(context, member, image, at + offset)? {
                return Ok(false);
            }
        }
        close.iter().try_for_each(|bracket| self.expect(bracket)).map(|()| true)
    }

    /// A type, which must be `shape`, and an initializer.
    fn member(&mut self, context: &Context<'a>, shape: &Shape, image: &mut Image, at: u64) -> Parsed<bool> {
        let start = self.clone();
        match self.shape(context)? {
            found if found == *shape => self.initializer(context, shape, image, at),
            found => Err(start.malformed(format!("expected `{shape}`, found `{found}`"))),
        }
    }
}
