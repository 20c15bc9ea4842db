//! Reads the text of a type as a [`Shape`].

use super::context::{Context, TargetLayout};
use super::cursor::{Cursor, unquote};
use super::fault::Parsed;
use super::lexer::Kind;
use super::shape::{COMMON_SCALARS, FLOAT_NAMES, MAX_ELEMENTS, Shape, WideFloat};
use crate::source::MAX_NESTING;
use crate::types::{MAX_INT_WIDTH, Type};
use std::sync::Arc;

/// The most types that may be written inside one type, with its named types written out.
const MAX_TYPE_PARTS: usize = 1 << 16;

const FOREIGN_TYPES: [&str; 6] = ["fp128", "label", "token", "metadata", "target", "opaque"];

/// A position among [`COMMON_SCALARS`].
#[inline]
fn common_scalar(word: &[u8]) -> Option<usize> {
    Some(match word {
        b"i1" => 0,
        b"i8" => 1,
        b"i16" => 2,
        b"i32" => 3,
        b"i64" => 4,
        b"float" => 5,
        b"double" => 6,
        _ => return None,
    })
}

fn integer_width(word: &str) -> Option<&str> {
    word.strip_prefix('i').filter(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

impl Cursor<'_> {
    pub fn at_type(&self) -> bool {
        match self.bytes() {
            b"void" | b"ptr" | b"<" | b"[" | b"{" | [b'%', ..] => true,
            [b'i', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => true,
            [b'a'..=b'z', ..] => {
                let word = self.peek();
                FLOAT_NAMES.iter().any(|(name, _)| *name == word)
                    || FOREIGN_TYPES.contains(&word)
                    || self.vocabulary.types.contains(&word)
            }
            _ => false,
        }
    }

    /// An optional `addrspace(N)`.
    pub fn address_space(&mut self) -> Parsed<u32> {
        if !self.eat("addrspace") {
            return Ok(0);
        }
        self.expect("(")?;
        if self.kind() == Kind::Text {
            return Err(self.unsupported("a named address space"));
        }
        let space = u32::try_from(self.number()?).map_err(|_| self.malformed("the address space is too large"))?;
        self.expect(")")?;
        Ok(space)
    }

    /// Any type, of whatever size.
    pub fn shape(&mut self, context: &Context<'_>) -> Parsed<Shape> {
        // Nearly every type is one of these, with nothing after it that could make it a pointer.
        let plain = match self.bytes() {
            b"<" => self.common_vector(context).map(|vector| (vector, 5)),
            b"ptr" if self.ahead(1).kind() != Kind::Word || !self.ahead(1).at("addrspace") => {
                self.pointer(context, 0).ok().map(|pointer| (pointer, 1))
            }
            b"ptr" => self.common_pointer(context).map(|pointer| (pointer, 5)),
            word => common_scalar(word).map(|index| (Shape::Scalar(COMMON_SCALARS[index]), 1)),
        };
        if let Some((plain, tokens)) = plain
            && let next = self.ahead(tokens)
            && (matches!(next.kind(), Kind::Local | Kind::Integer)
                || !matches!(next.bytes(), b"(" | b"*" | b"addrspace"))
        {
            *self = next;
            return Ok(plain);
        }
        self.nested_shape(context, 0, &mut 0)
    }

    /// The vector of a common scalar that starts here, if one does.
    fn common_vector(&self, context: &Context<'_>) -> Option<Shape> {
        let length = self.ahead(1).peek().parse().ok().filter(|length| *length > 0)?;
        let element = &context.common_scalars[common_scalar(self.ahead(3).bytes())?];
        (self.ahead(2).at("x") && self.ahead(4).at(">")).then(|| Shape::Vector(length, element.clone()))
    }

    /// The `ptr addrspace(N)` that starts here, if one does.
    fn common_pointer(&self, context: &Context<'_>) -> Option<Shape> {
        let &[digit @ b'0'..=b'9'] = self.ahead(3).bytes() else { return None };
        let is_whole = self.ahead(2).at("(") && self.ahead(4).at(")");
        is_whole.then(|| self.pointer(context, (digit - b'0').into()).ok())?
    }

    /// The type of a value.
    pub fn value_shape(&mut self, context: &Context<'_>) -> Parsed<Shape> {
        let shape = self.shape(context)?;
        if !matches!(shape, Shape::Scalar(_) | Shape::Pointer { .. }) && shape.count() > MAX_ELEMENTS {
            return Err(self.unsupported(format!("a value of more than {MAX_ELEMENTS} elements")));
        }
        Ok(shape)
    }

    /// Skips a type, and gives the address space if it is a typed pointer: what it points to does not matter.
    pub fn typed_pointer(&mut self) -> Parsed<Option<u32>> {
        self.skip();
        let mut space = None;
        loop {
            let mut next = self.clone();
            if next.at("(") {
                next.skip();
            }
            let found = next.address_space()?;
            if !next.eat("*") {
                return Ok(space);
            }
            (*self, space) = (next, Some(found));
        }
    }

    fn pointer(&self, context: &Context<'_>, space: u32) -> Parsed<Shape> {
        let width = context.layout.pointer_width(space);
        match &context.target_layout {
            TargetLayout::Unknown => Err(self.unsupported("a pointer, under this triple without a data layout,")),
            TargetLayout::Other(other) if other.pointer_width(space) != width => Err(self.unsupported(format!(
                "a data layout with pointers of {width} bits into address space {space}, unlike the target's,"
            ))),
            _ => Ok(Shape::Pointer { space, width }),
        }
    }

    /// One that stands inside another is read again, so that the limit on depth holds.
    fn named_shape(&mut self, context: &Context<'_>, depth: usize, parts: &mut usize) -> Parsed<Shape> {
        let (position, before) = (self.position, *parts);
        if depth <= 2
            && let Some((shape, own)) = context.named_shapes.borrow().get(&position)
            && before + own <= MAX_TYPE_PARTS
        {
            *parts += own;
            return Ok(shape.clone());
        }
        let shape = self.nested_shape(context, depth, parts)?;
        context.named_shapes.borrow_mut().insert(position, (shape.clone(), *parts - before));
        Ok(shape)
    }

    fn nested_shape(&mut self, context: &Context<'_>, depth: usize, parts: &mut usize) -> Parsed<Shape> {
        if !self.at_type() {
            return Err(self.expected("a type"));
        }
        *parts += 1;
        if depth > MAX_NESTING || *parts > MAX_TYPE_PARTS {
            return Err(self.malformed("this type contains itself, or is too large"));
        }
        let mut after = self.clone();
        if let Some(space) = after.typed_pointer()? {
            *self = after;
            return self.pointer(context, space);
        }
        let start = self.clone();
        let word = self.advance();
        match word {
            "void" if depth == 0 => Ok(Shape::Void),
            "ptr" => {
                let space = self.address_space()?;
                self.pointer(context, space)
            }
            "<" if self.peek() == "vscale" => Err(self.unsupported("a scalable vector")),
            "<" | "{" if word == "{" || self.eat("{") => {
                let mut fields = Vec::new();
                while !self.eat("}") {
                    if !fields.is_empty() {
                        self.expect(",")?;
                    }
                    fields.push(self.nested_shape(context, depth + 1, parts)?);
                }
                if word == "<" {
                    self.expect(">")?;
                }
                Ok(Shape::Struct { fields: fields.into(), packed: word == "<" })
            }
            "<" | "[" => {
                let length = self.number()?;
                self.expect("x")?;
                let element = Arc::new(self.nested_shape(context, depth + 1, parts)?);
                self.expect(if word == "<" { ">" } else { "]" })?;
                match *element {
                    _ if word == "[" => Ok(Shape::Array(length, element)),
                    Shape::Wide(_) => Err(self.unsupported("a vector of floats of over 64 bits")),
                    Shape::Scalar(_) | Shape::Pointer { .. } if length > 0 => Ok(Shape::Vector(length, element)),
                    _ => Err(start.malformed("a vector has at least one lane, of a scalar type")),
                }
            }
            _ if start.kind() == Kind::Local => match context.items.named_types.get(&unquote(word)) {
                Some(position) => context.outline.moved_to(*position).named_shape(context, depth + 1, parts),
                None => Err(start.malformed(format!("expected a type, found `{word}`, which names none"))),
            },
            "fp128" if context.platform.is_linked => Ok(Shape::Wide(WideFloat::Quadruple)),
            _ if context.platform.is_linked && word == self.vocabulary.extended_type => {
                Ok(Shape::Wide(WideFloat::Extended))
            }
            _ if let Some(digits) = integer_width(word) => match digits.parse() {
                Ok(width @ 1..=MAX_INT_WIDTH) => Ok(Shape::Scalar(Type::Int(width))),
                Ok(1..=0x80_0000) => Err(self.unsupported(format!("an integer of more than {MAX_INT_WIDTH} bits"))),
                _ => Err(start.malformed("an integer type has 1 to 2^23 bits")),
            },
            _ => match FLOAT_NAMES.iter().find(|(name, _)| *name == word) {
                Some((_, format)) => Ok(Shape::Scalar(Type::Float(*format))),
                None if word == "void" => Err(start.malformed("`void` cannot be part of another type")),
                None => Err(self.unsupported(format!("the type `{word}`"))),
            },
        }
    }
}
