//! Loads and stores. An access of a vector or aggregate is one for each scalar.

use super::attributes::Effects;
use super::body::Body;
use super::fault::Parsed;
use super::operand::{Lanes, Operand};
use super::shape::Shape;
use crate::dag::NodeId;
use crate::operation::Flags;
use crate::types::{Space, Type};

/// The most that the operations `load` and `store` can demand.
const LARGEST_ALIGNMENT: u64 = 1 << 31;

/// Where an access starts.
#[derive(Clone, Copy)]
pub struct Place {
    pub space: Space,
    is_constant: bool,
    /// The operation that marks each address, if a load from here reads what never changes.
    invariant: Option<&'static str>,
    pub address: NodeId,
    alignment: u64,
}

impl Body<'_> {
    fn refuse_ordered_access(&mut self, opcode: &str) -> Parsed<()> {
        match self.cursor.peek() {
            word @ ("volatile" | "atomic") if !self.context.platform.threads.has_ordered_effects => {
                Err(self.unsupported(format!("`{opcode} {word}`")))
            }
            _ => Ok(()),
        }
    }

    /// An optional `, align N`.
    pub fn alignment(&mut self, shape: &Shape) -> Parsed<u64> {
        if self.cursor.ahead(1).at("align") && self.cursor.eat(",") {
            self.cursor.pass();
            return self.cursor.power_of_two();
        }
        self.check_alignment(shape)?;
        Ok(self.context.layout.alignment(shape))
    }

    /// Where an access of `bytes` through `pointer` goes.
    pub fn destination(&mut self, pointer: &Operand, bytes: u64, alignment: u64, effects: Effects) -> Parsed<Place> {
        let Shape::Pointer { space: number, width } = pointer.shape else {
            return Err(self.invalid(format!("expected a pointer, found `{}`", pointer.shape)));
        };
        self.allocas.confine(pointer.lanes[0], bytes);
        self.access_after_fences();
        if alignment > LARGEST_ALIGNMENT {
            self.note_unmodelled(format!("an alignment of {alignment}"));
        }
        let memory = &self.context.platform.memory;
        let described = memory.space(number);
        let is_constant = described.is_some_and(|space| space.is_constant);
        if let Some(generic) = memory.generic {
            if is_constant && effects == Effects::WRITE {
                return Err(self.unsupported("a store to constant memory"));
            }
            self.dereference(pointer.lanes[0], number, bytes, effects)?;
            let is_invariant = effects == Effects::READ && self.is_invariant(pointer.lanes[0]);
            let invariant = is_invariant.then_some(generic.invariant);
            let address = self.generic_address(generic, pointer.lanes[0], number)?;
            return Ok(Place { space: Space::Flat, is_constant: false, invariant, address, alignment });
        }
        if is_constant && effects == Effects::WRITE {
            self.note_unmodelled("a store to constant memory".to_string());
            self.note_uncompilable("a store to constant memory".to_string());
        }
        let width = described.map_or(width, |space| width.min(space.address_bits));
        let memories = described.map_or(&[][..], |space| space.memories);
        let space = memories.iter().copied().find(|space| space.address_bits() == width);
        let Some(space) = space.filter(|_| !self.context.layout.big_endian) else {
            return Err(self.unsupported(format!("address space {number} in this data layout")));
        };
        self.pointers.mixes_spaces |= (*self.first_space.get_or_insert(space) == Space::Flat) != (space == Space::Flat);
        if self.pointers.mixes_spaces && memory.apertures.is_empty() {
            return Err(self.unsupported("address space 0 together with one that it may overlap"));
        }
        self.dereference(pointer.lanes[0], number, bytes, effects)?;
        let address = self.resize(pointer.lanes[0], width, "zext")?;
        Ok(Place { space, is_constant, invariant: None, address, alignment })
    }

    /// Reads the pointer and alignment of an access of `shape`. Gives also the offset and type of each scalar.
    fn pieces(&mut self, shape: &Shape, effects: Effects) -> Parsed<(Place, Vec<(u64, Type)>)> {
        self.cursor.expect(",")?;
        self.check_layout(shape)?;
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
            self.note_beyond_graph(|| "a pointer in memory".to_string());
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

    /// What the loader has put at an address among the function's constants.
    pub fn loaded_address(&mut self, address: NodeId) -> Parsed<NodeId> {
        self.pointers.mixes_spaces |= *self.first_space.get_or_insert(Space::Global) == Space::Flat;
        let place = Place { space: Space::Global, is_constant: true, invariant: None, address, alignment: 8 };
        self.load_scalar(place, 0, Type::I64)
    }

    /// The memory, address and alignment of a scalar.
    fn operands_at(&mut self, place: Place, offset: u64, effects: Effects) -> Parsed<[NodeId; 3]> {
        if !place.is_constant {
            self.order_access(place.space, effects);
        }
        let mut address = self.displaced(place.address, offset)?;
        if let Some(marker) = place.invariant {
            address = self.op(marker, &[address])?;
        }
        let alignment = self.number(Type::I32, 1 << (place.alignment | offset | LARGEST_ALIGNMENT).trailing_zeros());
        Ok([*self.memory(place.space), address, alignment])
    }

    pub fn load_scalar(&mut self, place: Place, offset: u64, ty: Type) -> Parsed<NodeId> {
        let (args, bits) = (self.operands_at(place, offset, Effects::READ)?, ty.width().next_multiple_of(8));
        let loaded =
            self.op_with("load", Flags::NONE, &args, Some(if bits == ty.width() { ty } else { Type::Int(bits) }))?;
        if place.is_constant {
            self.constant_loads.push(loaded);
        }
        self.resize(loaded, ty.width(), "zext")
    }

    /// Bytes as an integer. Poison in one, such as padding, does not reach the others.
    pub fn load_bytes(&mut self, place: Place, offset: u64, ty: Type) -> Parsed<NodeId> {
        let args = self.operands_at(place, offset, Effects::READ)?;
        self.op_with(if ty == Type::I8 { "load" } else { "load_lanes" }, Flags::NONE, &args, Some(ty))
    }

    pub fn store_scalar(&mut self, place: Place, offset: u64, value: NodeId) -> Parsed<()> {
        let value = self.resize(value, self.dag[value].ty.width().next_multiple_of(8), "zext")?;
        let [memory, address, alignment] = self.operands_at(place, offset, Effects::WRITE)?;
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
        if let Some(generic) = self.context.platform.memory.generic
            && self.attached("!invariant.load").is_some()
        {
            place.invariant = Some(generic.invariant);
        }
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
        self.expose(&value);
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
        if self.context.platform.arithmetic.keeps_vectors && matches!(value.shape, Shape::Vector(..)) {
            self.vectors.stores.push(stores);
        }
        Ok(Operand::void())
    }
}
