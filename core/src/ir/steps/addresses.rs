//! `getelementptr`, and the casts from and to pointers.

use crate::dag::NodeId;
use crate::ir::body::Body;
use crate::ir::fault::Parsed;
use crate::ir::operand::{Lanes, Operand};
use crate::ir::shape::Shape;
use crate::operation::Flags;
use crate::step::StepKind;
use crate::types::Type;

/// What an index adds to an address.
enum Stride {
    Element(u64),
    Field(u64),
}

impl Body<'_> {
    /// As a constant it has its operands in brackets.
    pub(super) fn advance_step(&mut self, is_constant: bool) -> Parsed<Operand> {
        let flags = self.address_flags()?;
        if is_constant {
            self.cursor.expect("(")?;
        }
        let mut outer = Shape::Array(0, self.cursor.shape(self.context)?.into());
        self.cursor.expect(",")?;
        let pointer = self.operand()?;
        let (space, width) = self.space_of(&pointer.shape)?;
        let (mut shape, mut indices) = (pointer.shape.clone(), Vec::new());
        while self.cursor.ahead(1).at_type() && self.cursor.eat(",") {
            let index = self.operand()?;
            if let Shape::Vector(length, _) = index.shape {
                shape = Shape::Vector(length, pointer.shape.lane().clone().into());
            }
            let (stride, inner) = self.stride_of(&outer, &index)?;
            let (Stride::Element(bytes) | Stride::Field(bytes)) = stride;
            if flags != Flags::NONE && bytes >> (width - 1) != 0 {
                return Err(self.unsupported(format!("a `getelementptr` with flags and a step of {bytes} bytes")));
            }
            outer = inner;
            indices.push((index, stride));
        }
        if self.cursor.at(",") && self.cursor.ahead(1).at("inrange") {
            return Err(self.unsupported("`inrange`"));
        }
        if is_constant {
            self.cursor.expect(")")?;
        }
        let count = shape.count() as usize;
        if indices.iter().map(|(index, _)| index).chain([&pointer]).any(|it| ![1, count].contains(&it.lanes.len())) {
            return Err(self.invalid("the vectors of a `getelementptr` have one length"));
        }
        let (ty, wraps, mut lanes) = (Type::Int(width), flags.without(Flags::INBOUNDS), Lanes::new());
        for lane in 0..count {
            let (mut args, mut total) = (vec![pointer.lanes[lane % pointer.lanes.len()]], self.number(ty, 0));
            for (index, stride) in &indices {
                let index = index.lanes[lane % index.lanes.len()];
                let offset = self.offset_of(index, stride, ty, wraps)?;
                total = self.op_with("add", wraps, &[total, offset], None)?;
                args.extend([index, offset, total]);
            }
            lanes.extend(self.step(StepKind::Advance(space, flags), &args, &shape.lane().elements()));
        }
        Ok(Operand { shape, lanes })
    }

    /// Gives also the type that the index leads to.
    fn stride_of(&self, outer: &Shape, index: &Operand) -> Parsed<(Stride, Shape)> {
        if !matches!(index.shape.lane(), Shape::Scalar(Type::Int(_))) {
            return Err(self.invalid(format!("an index is an integer, not `{}`", index.shape)));
        }
        match outer {
            Shape::Vector(_, element) if element.has_pointer() => {
                Ok((Stride::Element(self.context.layout.store_size(element)), Shape::clone(element)))
            }
            Shape::Array(_, element) | Shape::Vector(_, element) => {
                Ok((Stride::Element(self.element_stride(outer, element)?), Shape::clone(element)))
            }
            _ => {
                let is_uniform = index.lanes.iter().all(|lane| *lane == index.lanes[0]);
                let field = self.dag[index.lanes[0]].as_const().filter(|_| is_uniform);
                let field = field.map_or(u64::MAX, |bits| bits.low() as u64);
                let (member, _) =
                    outer.member(field).ok_or_else(|| self.invalid(format!("`{outer}` has no such member")))?;
                Ok((Stride::Field(self.context.layout.offset(outer, field)), member.clone()))
            }
        }
    }

    fn offset_of(&mut self, index: NodeId, stride: &Stride, ty: Type, wraps: Flags) -> Parsed<NodeId> {
        match *stride {
            Stride::Field(offset) => Ok(self.number(ty, offset.into())),
            Stride::Element(bytes) => {
                let index = match self.dag[index].ty.width() > ty.width() {
                    true => self.op_with("trunc", wraps, &[index], Some(ty))?,
                    false => self.resize(index, ty.width(), "sext")?,
                };
                let bytes = self.number(ty, bytes.into());
                self.op_with("mul", wraps, &[index, bytes], None)
            }
        }
    }

    /// The addresses of the pointers in `value`, which is left as it is if it has none.
    pub fn addresses(&mut self, value: Operand, exposes: bool) -> Parsed<Operand> {
        if !value.shape.has_pointer() {
            return Ok(value);
        }
        let (space, width) = self.space_of(&value.shape)?;
        let address = |lane: &NodeId| self.step(StepKind::Address { space, exposes }, &[*lane], &[Type::Int(width)])[0];
        Ok(Operand { lanes: value.lanes.iter().map(address).collect(), shape: value.shape.with_lane(Type::Int(width)) })
    }

    pub(super) fn pointer_cast(&mut self, opcode: &str) -> Parsed<Operand> {
        let value = self.operand()?;
        self.cursor.expect("to")?;
        let shape = self.cursor.value_shape(self.context)?;
        let fits = |shape: &Shape, is_pointer: bool| match shape.lane() {
            Shape::Pointer { .. } => is_pointer,
            lane => !is_pointer && matches!(lane, Shape::Scalar(Type::Int(_))),
        };
        let is_valid = fits(&value.shape, opcode != "inttoptr")
            && fits(&shape, !opcode.starts_with("ptrto"))
            && value.shape.with_lane(Type::I1) == shape.with_lane(Type::I1);
        let Some(ty) = shape.lane_type().filter(|_| is_valid) else {
            return Err(self.invalid(format!("`{opcode}` cannot turn `{}` into `{shape}`", value.shape)));
        };
        let mut lanes = Lanes::new();
        match opcode {
            "inttoptr" => {
                let (space, width) = self.space_of(&shape)?;
                for lane in value.lanes {
                    let address = self.resize(lane, width, "zext")?;
                    lanes.extend(self.step(StepKind::FromAddress(space), &[address], &[ty]));
                }
            }
            "addrspacecast" => {
                let (from, to) = (self.space_of(&value.shape)?.0, self.space_of(&shape)?.0);
                for lane in value.lanes {
                    lanes.extend(self.step(StepKind::Cast(from, to), &[lane], &[ty]));
                }
            }
            _ => {
                for address in self.addresses(value, opcode == "ptrtoint")?.lanes {
                    lanes.push(self.resize(address, ty.width(), "zext")?);
                }
            }
        }
        Ok(Operand { shape, lanes })
    }
}
