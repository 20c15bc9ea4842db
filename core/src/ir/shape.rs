//! LLVM's types, and the scalars that make them up.

use super::Parsed;
use super::cursor::{Cursor, unquote};
use super::lexer::Kind;
use super::module::Context;
use crate::source::MAX_NESTING;
use crate::types::{FloatFormat, MAX_INT_WIDTH, Type};
use std::fmt;
use std::sync::Arc;

/// The most scalars that one value may have.
pub const MAX_ELEMENTS: u64 = 4096;

/// The most types that may be written inside one type, with its named types written out.
const MAX_TYPE_PARTS: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Void,
    Scalar(Type),
    /// `space` is LLVM's number for the address space.
    Pointer {
        space: u32,
        width: u32,
    },
    Vector(u64, Arc<Shape>),
    Array(u64, Arc<Shape>),
    Struct {
        fields: Arc<[Shape]>,
        packed: bool,
    },
}

impl Shape {
    /// The number of scalars.
    pub fn count(&self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Scalar(_) | Self::Pointer { .. } => 1,
            Self::Vector(length, element) | Self::Array(length, element) => length.saturating_mul(element.count()),
            Self::Struct { fields, .. } => fields.iter().map(Self::count).fold(0, u64::saturating_add),
        }
    }

    /// The type of each scalar, in order.
    pub fn elements(&self) -> Vec<Type> {
        match self {
            _ if self.count() == 0 => Vec::new(),
            Self::Vector(length, element) | Self::Array(length, element) => element.elements().repeat(*length as usize),
            Self::Struct { fields, .. } => fields.iter().flat_map(Self::elements).collect(),
            _ => self.lane_type().into_iter().collect(),
        }
    }

    pub fn has_pointer(&self) -> bool {
        match self {
            Self::Vector(_, element) | Self::Array(_, element) => element.has_pointer(),
            Self::Struct { fields, .. } => fields.iter().any(Self::has_pointer),
            _ => matches!(self, Self::Pointer { .. }),
        }
    }

    /// A vector's element, or the shape itself.
    pub fn lane(&self) -> &Self {
        if let Self::Vector(_, element) = self { element } else { self }
    }

    /// The type of a scalar or of a vector's lanes.
    pub fn lane_type(&self) -> Option<Type> {
        match self.lane() {
            Self::Scalar(ty) => Some(*ty),
            Self::Pointer { width, .. } => Some(Type::Int(*width)),
            _ => None,
        }
    }

    /// As many lanes as this has, each of type `ty`.
    pub fn with_lane(&self, ty: Type) -> Self {
        match self {
            Self::Vector(length, _) => Self::Vector(*length, Arc::new(Self::Scalar(ty))),
            _ => Self::Scalar(ty),
        }
    }

    /// An aggregate's member, and how many scalars come before it.
    pub(super) fn member(&self, index: u64) -> Option<(&Self, u64)> {
        match self {
            Self::Array(length, element) if index < *length => Some((element, index.saturating_mul(element.count()))),
            Self::Struct { fields, .. } => {
                let (before, rest) = fields.split_at_checked(usize::try_from(index).ok()?)?;
                Some((rest.first()?, before.iter().map(Self::count).fold(0, u64::saturating_add)))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => out.write_str("void"),
            Self::Scalar(ty) => match FLOAT_NAMES.iter().find(|(_, format)| Type::Float(*format) == *ty) {
                Some((name, _)) => out.write_str(name),
                None => ty.fmt(out),
            },
            Self::Pointer { space: 0, .. } => out.write_str("ptr"),
            Self::Pointer { space, .. } => write!(out, "ptr addrspace({space})"),
            Self::Vector(length, element) => write!(out, "<{length} x {element}>"),
            Self::Array(length, element) => write!(out, "[{length} x {element}]"),
            Self::Struct { fields, packed } => {
                let fields = fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                if *packed { write!(out, "<{{ {fields} }}>") } else { write!(out, "{{ {fields} }}") }
            }
        }
    }
}

const FLOAT_NAMES: [(&str, FloatFormat); 4] = [
    ("half", FloatFormat::Half),
    ("bfloat", FloatFormat::BFloat),
    ("float", FloatFormat::Single),
    ("double", FloatFormat::Double),
];

const FOREIGN_TYPES: [&str; 10] =
    ["fp128", "x86_fp80", "ppc_fp128", "x86_mmx", "x86_amx", "label", "token", "metadata", "target", "opaque"];

fn integer_width(word: &str) -> Option<&str> {
    word.strip_prefix('i').filter(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

impl Cursor<'_> {
    pub fn at_type(&self) -> bool {
        let word = self.peek();
        matches!(word, "void" | "ptr" | "<" | "[" | "{")
            || self.kind() == Kind::Local
            || integer_width(word).is_some()
            || FLOAT_NAMES.iter().any(|(name, _)| *name == word)
            || FOREIGN_TYPES.contains(&word)
    }

    /// An optional `addrspace(N)`.
    pub fn address_space(&mut self) -> Parsed<u32> {
        if !self.eat("addrspace") {
            return Ok(0);
        }
        self.expect("(")?;
        let space = u32::try_from(self.number()?).map_err(|_| self.malformed("the address space is too large"))?;
        self.expect(")")?;
        Ok(space)
    }

    /// Any type, of whatever size.
    pub fn shape(&mut self, context: &Context<'_>) -> Parsed<Shape> {
        self.nested_shape(context, 0, &mut 0)
    }

    /// The type of a value.
    pub fn value_shape(&mut self, context: &Context<'_>) -> Parsed<Shape> {
        let shape = self.shape(context)?;
        if shape.count() > MAX_ELEMENTS {
            return Err(self.unsupported(format!("a value of more than {MAX_ELEMENTS} elements")));
        }
        Ok(shape)
    }

    /// Skips a type, and gives the address space if it is a typed pointer: what it points to does not matter.
    fn typed_pointer(&mut self) -> Parsed<Option<u32>> {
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

    fn nested_shape(&mut self, context: &Context<'_>, depth: usize, parts: &mut usize) -> Parsed<Shape> {
        if !self.at_type() {
            return Err(self.expected("a type"));
        }
        *parts += 1;
        if depth > MAX_NESTING || *parts > MAX_TYPE_PARTS {
            return Err(self.malformed("this type contains itself, or is too large"));
        }
        let pointer = |space| Shape::Pointer { space, width: context.layout.pointer_width(space) };
        let mut after = self.clone();
        if let Some(space) = after.typed_pointer()? {
            *self = after;
            return Ok(pointer(space));
        }
        let start = self.clone();
        let word = self.advance();
        match word {
            "void" if depth == 0 => Ok(Shape::Void),
            "ptr" => self.address_space().map(pointer),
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
                    Shape::Scalar(_) | Shape::Pointer { .. } if length > 0 => Ok(Shape::Vector(length, element)),
                    _ => Err(start.malformed("a vector has at least one lane, of a scalar type")),
                }
            }
            _ if start.kind() == Kind::Local => match context.named_types.get(&unquote(word)) {
                Some(position) => context.outline.moved_to(*position).nested_shape(context, depth + 1, parts),
                None => Err(start.malformed(format!("expected a type, found `{word}`, which names none"))),
            },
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
