//! The memory that a function brings with it: `alloca`s, local variables, and constants with their initializers.
//!
//! Each object gets the next aligned offset in its area. The graph knows the addresses but not the objects' bounds or
//! lifetimes, so a function that has any is `unmodelled`.

use super::Parsed;
use super::body::{Body, Operand};
use super::cursor::{Cursor, unescape, unquote};
use super::lexer::Kind;
use super::module::Context;
use super::shape::Shape;
use crate::bits::Bits;
use crate::dag::NodeId;
use crate::function::Area;
use crate::operation::Flags;
use crate::types::Type;
use crate::variable::StoredAddress;
use smallvec::smallvec;

/// The most that the objects of one area may take.
const MAX_AREA_BYTES: u64 = 1 << 24;

/// Words that mean that another object file may decide what a variable holds.
const NOT_FINAL: [&str; 7] =
    ["external", "extern_weak", "externally_initialized", "weak", "linkonce", "common", "appending"];

/// What a variable starts with.
pub struct Image {
    pub bytes: Vec<u8>,
    pub addresses: Vec<StoredAddress>,
    /// How many other variables are being read that hold this one's address.
    pub depth: usize,
}

impl<'a> Body<'a> {
    fn place(&mut self, area: fn(&mut Self) -> &mut Area, shape: &Shape, count: u64, alignment: u64) -> Parsed<u64> {
        let size = self.context.layout.stride(shape).saturating_mul(count);
        if shape.count() > MAX_AREA_BYTES || size.saturating_add(alignment + area(self).size) > MAX_AREA_BYTES {
            return Err(self.unsupported(format!("more than {MAX_AREA_BYTES} bytes of variables")));
        }
        // An empty object still has an address of its own.
        Ok(area(self).place(size.max(1), alignment))
    }

    fn based(&mut self, base: &str, width: u32, offset: u64) -> Parsed<NodeId> {
        let base = self.op_with(base, Flags::NONE, &[], Some(Type::Int(width)))?;
        self.displaced(base, offset)
    }

    pub fn alloca(&mut self) -> Parsed<Operand> {
        self.note_unmodelled("`alloca`".to_string());
        if !self.cursor.at_type() {
            return Err(self.unsupported("this kind of `alloca`"));
        }
        let (shape, mut count) = (self.cursor.shape(self.context)?, 1);
        if self.cursor.ahead(1).at_type() && self.cursor.eat(",") {
            let number = self.operand()?.lanes.first().and_then(|lane| self.dag[*lane].as_const().cloned());
            let number = number.ok_or_else(|| self.unsupported("an `alloca` of a varying size"))?;
            count = u64::try_from(number.unsigned()).unwrap_or(u64::MAX);
        }
        let alignment = self.alignment(&shape)?;
        let has_space = self.cursor.ahead(1).peek() == "addrspace" && self.cursor.eat(",");
        if self.context.is_nvptx {
            // The total only bounds the function's size: each variable is a symbol of its own.
            self.place(|body| &mut body.objects.private, &shape, count, alignment)?;
            let (size, space) = (self.context.layout.stride(&shape) * count, self.cursor.address_space()?);
            return self.local_variable(Area { size: size.max(1), alignment }, space);
        }
        if self.context.is_x86 && !has_space {
            let offset = self.place(|body| &mut body.objects.private, &shape, count, alignment)?;
            let address = self.based("frame_base", 64, offset)?;
            return Ok(Operand { shape: Shape::Pointer { space: 0, width: 64 }, lanes: smallvec![address] });
        }
        if !has_space || self.cursor.address_space()? != 5 || self.context.layout.pointer_width(5) != 32 {
            return Err(self.unsupported("an `alloca` outside private memory"));
        }
        // Private memory is allocated in whole dwords.
        let offset = self.place(|body| &mut body.objects.private, &shape, count, alignment.max(4))?;
        let address = self.based("private_base", 32, offset)?;
        Ok(Operand { shape: Shape::Pointer { space: 5, width: 32 }, lanes: smallvec![address] })
    }

    /// Reads the name of a global variable, as a pointer into `space`.
    pub fn global_address(&mut self, space: u32, width: u32) -> Parsed<NodeId> {
        let written = self.cursor.advance();
        let (name, construct) = (unquote(written), format!("the address of `{written}`"));
        self.note_unmodelled(construct.clone());
        let (home, offset) = match self.placed.get(&name) {
            Some(placed) => *placed,
            None => {
                let start = self.context.globals.get(&name).ok_or_else(|| self.unsupported(&construct))?;
                let definition = self.context.outline.moved_to(*start);
                let user = std::mem::replace(&mut self.cursor, definition);
                let placed = self.place_global();
                self.cursor = user;
                let placed = placed?.ok_or_else(|| self.unsupported(&construct))?;
                *self.placed.entry(name).or_insert(placed)
            }
        };
        match home {
            _ if home != space => Err(self.invalid(format!("`{written}` is in address space {home}"))),
            3 => Ok(self.number(Type::Int(width), offset.into())),
            _ if matches!(width, 32 | 64) => self.based("table_base", width, offset),
            _ => Err(self.unsupported(construct)),
        }
    }

    /// Reads a variable's definition, and gives its address space and offset if it is local or a constant.
    fn place_global(&mut self) -> Parsed<Option<(u32, u64)>> {
        let mut space = 0;
        while !matches!(self.cursor.peek(), "global" | "constant") {
            match self.cursor.peek() {
                "addrspace" => space = self.cursor.address_space()?,
                word if self.cursor.kind() != Kind::Word || NOT_FINAL.contains(&word) => return Ok(None),
                _ => self.cursor.skip(),
            }
        }
        let is_constant = self.cursor.advance() == "constant";
        let shape = self.cursor.shape(self.context)?;
        let mut initializer = self.cursor.clone();
        let is_local = space == 3 && matches!(initializer.peek(), "undef" | "poison");
        if !(is_local
            || is_constant
                && (matches!(space, 1 | 4) || space == 0 && self.context.is_x86)
                && !self.context.layout.big_endian)
        {
            return Ok(None);
        }
        while !self.cursor.starts_line() && self.cursor.kind() != Kind::End && self.cursor.ahead(1).peek() != "align" {
            self.cursor.skip();
        }
        let alignment = self.alignment(&shape)?;
        if is_local {
            return Ok(Some((space, self.place(|body| &mut body.objects.local, &shape, 1, alignment)?)));
        }
        let offset = self.place(|body| &mut body.objects.table, &shape, 1, alignment)?;
        let mut image = Image { bytes: std::mem::take(&mut self.objects.table_bytes), addresses: Vec::new(), depth: 0 };
        image.bytes.resize(self.objects.table.size as usize, 0);
        let is_plain = initializer.initializer(self.context, &shape, &mut image, offset)?;
        self.objects.table_bytes = image.bytes;
        Ok(is_plain.then_some((space, offset)))
    }
}

impl<'a> Cursor<'a> {
    /// Writes a constant `at` an offset in `image`, which starts as zeros. False if it is more than numbers and, on
    /// NVPTX, the addresses of variables.
    pub fn initializer(&mut self, context: &Context<'a>, shape: &Shape, image: &mut Image, at: u64) -> Parsed<bool> {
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
                let bytes = bits.unsigned().to_bytes_le();
                image.bytes[at as usize..][..bytes.len()].copy_from_slice(&bytes);
                return Ok(true);
            }
            Shape::Pointer { width: 64, .. } if context.is_nvptx && at.is_multiple_of(8) => {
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
                self.advance();
                image.bytes[at as usize..][..bytes.len()].copy_from_slice(&bytes);
                return Ok(true);
            }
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
                let members = (0..).zip(fields.iter()).map(|(index, field)| (field, layout.offset(shape, index)));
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
