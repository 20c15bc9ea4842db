//! Loads, stores and address arithmetic. A pointer is its address; an access of a vector is one for each lane.

use super::Parsed;
use super::body::{Body, Lanes, Operand};
use super::shape::Shape;
use crate::dag::NodeId;
use crate::operation::Flags;
use crate::types::{Space, Type};

/// Where one scalar of an access lies.
struct Piece {
    space: Space,
    address: NodeId,
    alignment: NodeId,
    ty: Type,
}

impl Body<'_> {
    fn refuse_ordered_access(&mut self, opcode: &str) -> Parsed<()> {
        match self.cursor.peek() {
            word @ ("volatile" | "atomic") => Err(self.unsupported(format!("`{opcode} {word}`"))),
            _ => Ok(()),
        }
    }

    /// Reads the pointer and alignment of an access of `shape`.
    fn pieces(&mut self, shape: &Shape) -> Parsed<Vec<Piece>> {
        self.cursor.expect(",")?;
        let pointer = self.operand()?;
        let mut alignment = self.context.layout.alignment(shape);
        if self.cursor.ahead(1).peek() == "align" && self.cursor.eat(",") && self.cursor.eat("align") {
            alignment = self.cursor.number()?;
        }
        if !alignment.is_power_of_two() || alignment > 1 << 32 {
            return Err(self.invalid("an alignment is a power of two, at most 2^32"));
        }
        let Shape::Pointer { space: number, width } = pointer.shape else {
            return Err(self.invalid(format!("expected a pointer, found `{}`", pointer.shape)));
        };
        let space = match number {
            0 => Some(Space::Flat),
            1 | 4 => Some(Space::Global),
            3 => Some(Space::Local),
            5 => Some(Space::Private),
            _ => None,
        };
        let Some(space) = space.filter(|space| space.address_bits() == width && !self.context.layout.big_endian) else {
            return Err(self.unsupported(format!("address space {number} in this data layout")));
        };
        if (*self.first_space.get_or_insert(space) == Space::Flat) != (space == Space::Flat) {
            return Err(self.unsupported("address space 0 together with one that it may overlap"));
        }
        let Some(ty) = shape.lane_type().filter(|ty| ty.width() % 8 == 0) else {
            return Err(self.unsupported(format!("`{shape}` in memory")));
        };
        if matches!(shape.lane(), Shape::Pointer { .. }) {
            self.note_unmodelled("a pointer in memory".to_string());
        }
        let piece = |lane: u64| {
            let offset = lane * u64::from(ty.width() / 8);
            let address = self.displaced(pointer.lanes[0], offset)?;
            let alignment = self.number(Type::I32, 1 << (alignment | offset).trailing_zeros().min(31));
            Ok(Piece { space, address, alignment, ty })
        };
        (0..shape.count()).map(piece).collect()
    }

    fn displaced(&mut self, address: NodeId, offset: u64) -> Parsed<NodeId> {
        if offset == 0 {
            return Ok(address);
        }
        let offset = self.number(self.dag[address].ty, offset.into());
        self.op("add", &[address, offset])
    }

    pub fn load(&mut self) -> Parsed<Operand> {
        self.refuse_ordered_access("load")?;
        let shape = self.cursor.value_shape(self.context)?;
        let mut lanes = Lanes::new();
        for Piece { space, address, alignment, ty } in self.pieces(&shape)? {
            let memory = *self.memory(space);
            lanes.push(self.op_with("load", Flags::NONE, &[memory, address, alignment], Some(ty))?);
        }
        Ok(Operand { shape, lanes })
    }

    pub fn store(&mut self) -> Parsed<Operand> {
        self.refuse_ordered_access("store")?;
        let value = self.operand()?;
        for (Piece { space, address, alignment, .. }, lane) in self.pieces(&value.shape)?.into_iter().zip(value.lanes) {
            let memory = *self.memory(space);
            *self.memory(space) = self.op("store", &[memory, address, lane, alignment])?;
        }
        Ok(Operand::void())
    }

    pub fn element_address(&mut self) -> Parsed<Operand> {
        while let flag @ ("inbounds" | "nusw" | "nuw") = self.cursor.peek() {
            self.note_unmodelled(format!("`getelementptr {flag}`"));
            self.cursor.advance();
        }
        let mut outer = Shape::Array(0, self.cursor.shape(self.context)?.into());
        self.cursor.expect(",")?;
        let mut pointer = self.operand()?;
        let Shape::Pointer { width, space } = pointer.shape else {
            return Err(self.unsupported("a vector of addresses"));
        };
        if width > 64 || !self.context.layout.indexes_whole_pointer(space) {
            return Err(self.unsupported(format!("address arithmetic in address space {space}")));
        }
        while self.cursor.ahead(1).at_type() && self.cursor.eat(",") {
            let Operand { shape: Shape::Scalar(Type::Int(_)), lanes: index } = self.operand()? else {
                return Err(self.unsupported("a vector of addresses"));
            };
            let layout = &self.context.layout;
            outer = match &outer {
                Shape::Array(_, element) | Shape::Vector(_, element) => {
                    let stride = self.number(Type::Int(width), layout.stride(element).into());
                    let index = self.resize(index[0], width, "sext")?;
                    let offset = self.op("mul", &[index, stride])?;
                    pointer.lanes[0] = self.op("add", &[pointer.lanes[0], offset])?;
                    Shape::clone(element)
                }
                _ => {
                    let field = self.dag[index[0]].as_const().map_or(u64::MAX, |bits| bits.low() as u64);
                    let (member, _) =
                        outer.member(field).ok_or_else(|| self.invalid(format!("`{outer}` has no such member")))?;
                    pointer.lanes[0] = self.displaced(pointer.lanes[0], layout.offset(&outer, field))?;
                    member.clone()
                }
            };
        }
        Ok(pointer)
    }
}
