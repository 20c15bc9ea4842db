//! Loads and stores. An access of a vector or aggregate is one for each scalar.

use super::Parsed;
use super::attributes::Effects;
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
    fn pieces(&mut self, shape: &Shape, effects: Effects) -> Parsed<Vec<Piece>> {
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
        let Some(offsets) = self.context.layout.dense_offsets(shape) else {
            return Err(self.unsupported(format!("`{shape}` in memory")));
        };
        if shape.has_pointer() {
            self.note_unmodelled("a pointer in memory".to_string());
        }
        self.dereference(pointer.lanes[0], number, self.context.layout.store_size(shape), effects)?;
        let piece = |(offset, ty): (u64, Type)| {
            let address = self.displaced(pointer.lanes[0], offset)?;
            let alignment = self.number(Type::I32, 1 << (alignment | offset).trailing_zeros().min(31));
            Ok(Piece { space, address, alignment, ty })
        };
        offsets.into_iter().zip(shape.elements()).map(piece).collect()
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
        for Piece { space, address, alignment, ty } in self.pieces(&shape, Effects::READ)? {
            let memory = *self.memory(space);
            lanes.push(self.op_with("load", Flags::NONE, &[memory, address, alignment], Some(ty))?);
        }
        Ok(Operand { shape, lanes })
    }

    pub fn store(&mut self) -> Parsed<Operand> {
        self.refuse_ordered_access("store")?;
        let value = self.operand()?;
        for (Piece { space, address, alignment, .. }, lane) in
            self.pieces(&value.shape, Effects::WRITE)?.into_iter().zip(value.lanes)
        {
            let memory = *self.memory(space);
            *self.memory(space) = self.op("store", &[memory, address, lane, alignment])?;
        }
        Ok(Operand::void())
    }
}
