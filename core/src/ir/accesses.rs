//! Loads and stores. An access of a vector or aggregate is one for each scalar.

use super::Parsed;
use super::attributes::Effects;
use super::body::{Body, Lanes, Operand};
use super::shape::Shape;
use crate::dag::NodeId;
use crate::operation::Flags;
use crate::types::{Space, Type};

/// Where an access starts.
#[derive(Clone, Copy)]
pub struct Place {
    space: Space,
    is_constant: bool,
    /// On NVPTX: a load from here reads what never changes.
    is_invariant: bool,
    pub address: NodeId,
    alignment: u64,
}

impl Body<'_> {
    fn refuse_ordered_access(&mut self, opcode: &str) -> Parsed<()> {
        match self.cursor.peek() {
            word @ ("volatile" | "atomic") if !self.context.is_nvptx => {
                Err(self.unsupported(format!("`{opcode} {word}`")))
            }
            _ => Ok(()),
        }
    }

    /// An optional `, align N`.
    pub fn alignment(&mut self, shape: &Shape) -> Parsed<u64> {
        let mut alignment = self.context.layout.alignment(shape);
        if self.cursor.ahead(1).peek() == "align" && self.cursor.eat(",") && self.cursor.eat("align") {
            alignment = self.cursor.number()?;
        }
        if !alignment.is_power_of_two() || alignment > 1 << 32 {
            return Err(self.invalid("an alignment is a power of two, at most 2^32"));
        }
        Ok(alignment)
    }

    /// Where an access of `bytes` through `pointer` goes.
    pub fn destination(&mut self, pointer: &Operand, bytes: u64, alignment: u64, effects: Effects) -> Parsed<Place> {
        let Shape::Pointer { space: number, width } = pointer.shape else {
            return Err(self.invalid(format!("expected a pointer, found `{}`", pointer.shape)));
        };
        if self.context.is_nvptx {
            if number == 4 && effects == Effects::WRITE {
                return Err(self.unsupported("a store to constant memory"));
            }
            self.dereference(pointer.lanes[0], number, bytes, effects)?;
            let is_invariant = effects == Effects::READ && self.is_invariant(pointer.lanes[0]);
            let address = self.generic_address(pointer.lanes[0], number)?;
            return Ok(Place { space: Space::Flat, is_constant: false, is_invariant, address, alignment });
        }
        let space = match number {
            0 => Some(Space::Flat),
            1 | 4 => Some(if width == 32 { Space::Global32 } else { Space::Global }),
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
        self.dereference(pointer.lanes[0], number, bytes, effects)?;
        Ok(Place { space, is_constant: number == 4, is_invariant: false, address: pointer.lanes[0], alignment })
    }

    /// Reads the pointer and alignment of an access of `shape`. Gives also the offset and type of each scalar.
    fn pieces(&mut self, shape: &Shape, effects: Effects) -> Parsed<(Place, Vec<(u64, Type)>)> {
        self.cursor.expect(",")?;
        let (pointer, layout) = (self.operand()?, &self.context.layout);
        let (alignment, size) = (self.alignment(shape)?, layout.store_size(shape));
        let Some(offsets) = layout.offsets(shape).filter(|offsets| !offsets.is_empty()) else {
            return Err(self.unsupported(format!("`{shape}` in memory")));
        };
        let types = shape.elements();
        // LLVM leaves padding undefined after a store, and so are the spare bits of a byte.
        if types.iter().map(|ty| u64::from(ty.width())).sum::<u64>() != size.saturating_mul(8) {
            self.note_unmodelled(format!("`{shape}` in memory"));
        }
        if shape.has_pointer() {
            self.note_unmodelled("a pointer in memory".to_string());
        }
        Ok((self.destination(&pointer, size, alignment, effects)?, offsets.into_iter().zip(types).collect()))
    }

    pub fn displaced(&mut self, address: NodeId, offset: u64) -> Parsed<NodeId> {
        if offset == 0 {
            return Ok(address);
        }
        let offset = self.number(self.dag[address].ty, offset.into());
        self.op("add", &[address, offset])
    }

    /// The memory, address and alignment of a scalar.
    fn operands_at(&mut self, place: Place, offset: u64) -> Parsed<[NodeId; 3]> {
        let mut address = self.displaced(place.address, offset)?;
        if place.is_invariant {
            address = self.op("nvptx.invariant", &[address])?;
        }
        let alignment = self.number(Type::I32, 1 << (place.alignment | offset).trailing_zeros().min(31));
        Ok([*self.memory(place.space), address, alignment])
    }

    pub fn load_scalar(&mut self, place: Place, offset: u64, ty: Type) -> Parsed<NodeId> {
        let (args, bits) = (self.operands_at(place, offset)?, ty.width().next_multiple_of(8));
        let loaded =
            self.op_with("load", Flags::NONE, &args, Some(if bits == ty.width() { ty } else { Type::Int(bits) }))?;
        self.constant_loads.extend(place.is_constant.then_some(loaded));
        self.resize(loaded, ty.width(), "zext")
    }

    /// Bytes as an integer. Poison in one, such as padding, does not reach the others.
    pub fn load_bytes(&mut self, place: Place, offset: u64, ty: Type) -> Parsed<NodeId> {
        let args = self.operands_at(place, offset)?;
        self.op_with(if ty == Type::I8 { "load" } else { "load_lanes" }, Flags::NONE, &args, Some(ty))
    }

    pub fn store_scalar(&mut self, place: Place, offset: u64, value: NodeId) -> Parsed<()> {
        let value = self.resize(value, self.dag[value].ty.width().next_multiple_of(8), "zext")?;
        let [memory, address, alignment] = self.operands_at(place, offset)?;
        *self.memory(place.space) = self.op("store", &[memory, address, value, alignment])?;
        Ok(())
    }

    /// The integer as which a vector is in memory, if its lanes are not whole bytes.
    fn packed(&mut self, shape: &Shape) -> Option<Shape> {
        let lane = shape.lane_type().filter(|lane| lane.width() % 8 != 0 && shape.lane() != shape)?;
        let width = u32::try_from(shape.count() * u64::from(lane.width())).ok().filter(|width| *width <= 64)?;
        self.note_unmodelled(format!("`{shape}` in memory"));
        Some(Shape::Scalar(Type::Int(width)))
    }

    pub fn load(&mut self) -> Parsed<Operand> {
        self.refuse_ordered_access("load")?;
        if let qualifiers @ ((true, _) | (_, true)) = self.access_qualifiers() {
            return self.ordered_load(qualifiers);
        }
        let shape = self.cursor.value_shape(self.context)?;
        let packed = self.packed(&shape);
        let (mut place, pieces) = self.pieces(packed.as_ref().unwrap_or(&shape), Effects::READ)?;
        place.is_invariant |= self.context.is_nvptx && self.attached("!invariant.load").is_some();
        let mut lanes: Lanes =
            self.each_lane(pieces.len(), |body, lane| body.load_scalar(place, pieces[lane].0, pieces[lane].1))?;
        if let Some(packed) = packed {
            lanes = self.bitcast(&Operand { shape: packed, lanes }, &shape)?;
        } else if matches!(shape, Shape::Vector(..)) {
            self.vector_loads.push(lanes.to_vec());
        }
        Ok(Operand { shape, lanes })
    }

    pub fn store(&mut self) -> Parsed<Operand> {
        self.refuse_ordered_access("store")?;
        if let qualifiers @ ((true, _) | (_, true)) = self.access_qualifiers() {
            return self.ordered_store(qualifiers);
        }
        let mut value = self.operand()?;
        if let Some(shape) = self.packed(&value.shape) {
            // Poison in one lane must not spread to the others.
            value.lanes = value.lanes.iter().map(|lane| self.op("freeze", &[*lane])).collect::<Parsed<_>>()?;
            value = Operand { lanes: self.bitcast(&value, &shape)?, shape };
        }
        let (place, pieces) = self.pieces(&value.shape, Effects::WRITE)?;
        let mut stores = Vec::new();
        for ((offset, _), lane) in pieces.into_iter().zip(value.lanes) {
            self.store_scalar(place, offset, lane)?;
            stores.push(*self.memory(place.space));
        }
        if self.context.is_x86 && matches!(value.shape, Shape::Vector(..)) {
            self.vectors.stores.push(stores);
        }
        Ok(Operand::void())
    }
}
