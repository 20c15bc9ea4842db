//! Addresses as plain sums, the accesses of scalars through them, and the stack.

use crate::dag::NodeId;
use crate::effect::EffectKind;
use crate::function::Area;
use crate::ir::attributes::Effects;
use crate::ir::body::Body;
use crate::ir::fault::{Fault, Parsed};
use crate::ir::lexer::Kind;
use crate::ir::operand::{Lanes, Operand, one_lane};
use crate::ir::shape::Shape;
use crate::types::Type;
use smallvec::smallvec;

pub const POINTER: Shape = Shape::Pointer { space: 0, width: 64 };

/// The alignment of the stack. An object that needs more gets room in which to find it.
const STACK_ALIGNMENT: u64 = 16;
const MAX_FRAME_BYTES: u64 = 1 << 30;
const SCRATCH_BYTES: u64 = 16;

impl Body<'_> {
    pub fn pointer_operand(&mut self) -> Parsed<NodeId> {
        match self.operand()? {
            Operand { shape: POINTER, lanes } => Ok(lanes[0]),
            other => Err(self.invalid(format!("expected a pointer, found `{}`", other.shape))),
        }
    }

    fn scaled(&mut self, index: NodeId, stride: u64) -> Parsed<NodeId> {
        let index = self.resize(index, 64, "sext")?;
        let (name, factor) = match stride {
            1 => return Ok(index),
            _ if stride.is_power_of_two() => ("shl", stride.ilog2().into()),
            _ => ("mul", stride),
        };
        let factor = self.number(Type::I64, factor.into());
        self.op(name, &[index, factor])
    }

    /// Reads an index if it is written as a number.
    fn literal_index(&mut self) -> Option<i64> {
        let value = self.cursor.ahead(1);
        let number: i64 = value.peek().parse().ok().filter(|_| value.kind() == Kind::Integer)?;
        let number = match self.cursor.peek() {
            "i64" => number,
            "i32" => (number as i32).into(),
            _ => return None,
        };
        self.cursor = value.ahead(1);
        Some(number)
    }

    /// `getelementptr`, with all that is constant added last.
    pub fn plain_address(&mut self) -> Parsed<Operand> {
        self.cursor.skip_address_flags();
        let mut element = self.cursor.shape(self.context)?;
        self.check_layout(&element)?;
        self.cursor.expect(",")?;
        let Operand { mut shape, mut lanes } = self.operand()?;
        if !shape.lane().is(&POINTER) {
            return Err(self.unsupported(format!("address arithmetic on `{shape}`")));
        }
        let (mut offset, mut is_first) = (0_u64, true);
        while self.cursor.at(",") && self.cursor.ahead(1).kind() != Kind::Metadata {
            self.cursor.pass();
            let literal = self.literal_index();
            let index = if literal.is_none() { Some(self.operand()?) } else { None };
            let (stride, inner) = match &element {
                _ if is_first => (self.context.layout.stride(&element), element.clone()),
                Shape::Array(_, inner) | Shape::Vector(_, inner) => {
                    (self.element_stride(&element, inner)?, Shape::clone(inner))
                }
                _ => {
                    let written = index.as_ref().and_then(|it| self.dag[*it.lanes.first()?].as_const());
                    let field =
                        literal.map(|it| it as u64).or(written.map(|bits| bits.low() as u64)).unwrap_or(u64::MAX);
                    let (member, _) =
                        element.member(field).ok_or_else(|| self.invalid(format!("`{element}` has no such member")))?;
                    offset = offset.wrapping_add(self.context.layout.offset(&element, field));
                    (0, member.clone())
                }
            };
            element = inner;
            is_first = false;
            offset = offset.wrapping_add(stride.wrapping_mul(literal.unwrap_or(0) as u64));
            let Some(index) = index else { continue };
            if let Shape::Vector(length, _) = &index.shape
                && shape == POINTER
            {
                lanes = smallvec![lanes[0]; *length as usize];
                shape = Shape::Vector(*length, POINTER.into());
            }
            if !matches!(index.shape.lane(), Shape::Scalar(Type::Int(_)))
                || ![1, lanes.len()].contains(&index.lanes.len())
            {
                return Err(self.invalid(format!("`{}` is no index for `{shape}`", index.shape)));
            }
            if stride != 0 {
                lanes = self.each_lane(lanes.len(), |body, lane| {
                    let step = body.scaled(index.lanes[lane % index.lanes.len()], stride)?;
                    body.op("add", &[lanes[lane], step])
                })?;
            }
        }
        Ok(Operand { lanes: self.each_lane(lanes.len(), |body, lane| body.displaced(lanes[lane], offset))?, shape })
    }

    /// `getelementptr` with the poison of its flags, unless it is of a kind that only a plain sum can stand for.
    pub fn checked_address(&mut self) -> Parsed<Operand> {
        let start = self.cursor.position;
        match self.element_address(false) {
            Err(Fault::Unsupported(found)) => self.note_unmodelled(found.construct),
            read => return read,
        }
        self.cursor.position = start;
        self.plain_address()
    }

    /// Whether an access is of an ordinary scalar of a common type.
    fn at_plain_access(&self) -> bool {
        matches!(self.cursor.bytes(), b"ptr" | b"i64" | b"i32" | b"i16" | b"i8" | b"float" | b"double")
            && !matches!(self.cursor.ahead(1).bytes(), b"(" | b"*" | b"addrspace")
    }

    fn plain_place(&mut self, shape: &Shape, ty: Type, effects: Effects) -> Parsed<crate::ir::accesses::Place> {
        self.cursor.expect(",")?;
        let pointer = self.operand()?;
        let alignment = self.alignment(shape)?;
        self.destination(&pointer, (ty.width() / 8).into(), alignment, effects)
    }

    pub fn plain_load(&mut self) -> Parsed<Option<Operand>> {
        if !self.at_plain_access() {
            return Ok(None);
        }
        let shape = self.cursor.shape(self.context)?;
        let ty = shape.lane_type().expect("it is a scalar");
        let place = self.plain_place(&shape, ty, Effects::READ)?;
        Ok(Some(Operand { shape, lanes: one_lane(self.load_scalar(place, 0, ty)?) }))
    }

    pub fn plain_store(&mut self) -> Parsed<Option<Operand>> {
        if !self.at_plain_access() {
            return Ok(None);
        }
        let value = self.operand()?;
        self.expose(&value);
        let place = self.plain_place(&value.shape, self.dag[value.lanes[0]].ty, Effects::WRITE)?;
        self.store_scalar(place, 0, value.lanes[0])?;
        Ok(Some(Operand::void()))
    }

    /// The next multiple of `alignment`, a power of two.
    fn rounded_up(&mut self, value: NodeId, alignment: u64) -> Parsed<NodeId> {
        let raised = self.displaced(value, alignment - 1)?;
        let mask = self.number(Type::I64, alignment.wrapping_neg().into());
        self.op("and", &[raised, mask])
    }

    /// The address of a few bytes that hold nothing between two instructions.
    pub fn scratch(&mut self) -> Parsed<NodeId> {
        if self.is_related() {
            return Ok(self.stack_symbol(Area { size: SCRATCH_BYTES, alignment: 1 }, 64));
        }
        let offset =
            *self.linker.scratch.get_or_insert_with(|| self.objects.private.place(SCRATCH_BYTES, STACK_ALIGNMENT));
        self.based("frame_base", 64, offset)
    }

    pub fn linked_alloca(&mut self) -> Parsed<Operand> {
        if !self.cursor.at_type() {
            return Err(self.unsupported("this kind of `alloca`"));
        }
        let shape = self.cursor.shape(self.context)?;
        self.check_layout(&shape)?;
        let mut count = self.number(Type::I64, 1);
        if self.cursor.ahead(1).at_type() && self.cursor.eat(",") {
            let Operand { shape: Shape::Scalar(Type::Int(_)), lanes } = self.operand()? else {
                return Err(self.invalid("the count of an `alloca` is an integer"));
            };
            count = lanes[0];
        }
        let alignment = self.alignment(&shape)?;
        if self.cursor.at(",") && self.cursor.ahead(1).at("addrspace") {
            return Err(self.unsupported("an `alloca` outside address space 0"));
        }
        let (stride, slack) = (self.context.layout.stride(&shape), alignment.saturating_sub(STACK_ALIGNMENT));
        let fixed = self.dag[count].as_const().map(|bits| u64::try_from(bits.unsigned()).unwrap_or(u64::MAX));
        // Each round of a loop needs an object of its own.
        let fixed = fixed.filter(|_| self.blocks.is_empty() || !self.cfg.has_loops);
        let room = match fixed {
            Some(count) => {
                // An empty object still has an address of its own.
                let size = stride.saturating_mul(count).max(1).saturating_add(slack);
                if shape.count().max(size.saturating_add(self.objects.private.size)) > MAX_FRAME_BYTES {
                    return Err(self.unsupported("a frame of over 1 GiB"));
                }
                if self.is_related() {
                    let address = self.stack_symbol(Area { size: size - slack, alignment }, 64);
                    return Ok(Operand { shape: POINTER, lanes: smallvec![address] });
                }
                let offset = self.objects.private.place(size, alignment.min(STACK_ALIGNMENT));
                self.based("frame_base", 64, offset)?
            }
            None => {
                let count = self.resize(count, 64, "zext")?;
                let size = self.scaled(count, stride)?;
                let size = self.displaced(size, slack)?;
                let size = self.rounded_up(size, STACK_ALIGNMENT)?;
                self.effect(EffectKind::Intrinsic("alloca".to_string()), &[size], &[Type::I64])[0]
            }
        };
        let address = if slack > 0 { self.rounded_up(room, alignment)? } else { room };
        match fixed {
            Some(count) => self.allocas.add(address, &shape, count, stride * count),
            None => self.allocas.add_dynamic(),
        }
        Ok(Operand { shape: POINTER, lanes: Lanes::from_slice(&[address]) })
    }
}
