//! The intrinsics of a target that no one operation defines: loads, atomics and effects.

use super::attributes::Effects;
use super::body::Body;
use super::fault::Parsed;
use super::operand::{Lanes, Operand};
use super::platform::Intrinsic;
use super::shape::Shape;
use crate::dag::NodeId;
use crate::effect::{EffectKind, InlineAssembly, Order, Ordering, Scope};
use crate::types::{Space, Type};
use smallvec::smallvec;

fn relaxed(scope: Scope) -> Order {
    Order { ordering: Ordering::Relaxed, scope, is_volatile: false, space: Space::Flat }
}

impl Body<'_> {
    /// `name` has no `llvm.` and no type suffixes.
    pub fn target_intrinsic(&mut self, kind: Intrinsic, name: &str, args: &[Operand], shape: Shape) -> Parsed<Operand> {
        let lanes = match (kind, args) {
            (Intrinsic::Load { what, steps }, [pointer, alignment]) => {
                self.read_only_load(what, steps, pointer, alignment, &shape)?
            }
            (Intrinsic::Update(kind, scope), [pointer, values @ ..]) => {
                let [address, value] = self.atomic_operands(pointer, values, &shape)?;
                smallvec![self.update(&kind, address, value, relaxed(scope))?]
            }
            (Intrinsic::CompareExchange(scope), [pointer, values @ ..]) => {
                let args: [NodeId; 3] = self.atomic_operands(pointer, values, &shape)?;
                self.effect(EffectKind::CompareExchange(relaxed(scope)), &args, &shape.elements())
            }
            (Intrinsic::Assembly(template, constraints), _) => {
                let assembly = InlineAssembly {
                    template: template.into(),
                    constraints: constraints.into(),
                    ..InlineAssembly::default()
                };
                return self.assembly_effect(assembly, args, shape);
            }
            (Intrinsic::Masked(roles), _) => {
                let lanes = self.masked_by_signs(roles, args, &shape)?;
                lanes.ok_or_else(|| self.unsupported(format!("the intrinsic `llvm.{name}` on these operands")))?
            }
            (Intrinsic::Elementary(reduction, operation), [arg]) if arg.shape == shape => {
                arg.lanes.iter().map(|lane| self.elementary(reduction, operation, *lane)).collect::<Parsed<_>>()?
            }
            (Intrinsic::InAperture(number), [Operand { shape: Shape::Pointer { space: 0, .. }, lanes }])
                if shape == Shape::Scalar(Type::I1) =>
            {
                smallvec![self.is_in_aperture(lanes[0], number)?]
            }
            (Intrinsic::Value(operation), []) if shape == Shape::Scalar(Type::I32) => {
                smallvec![self.op(operation, &[])?]
            }
            (Intrinsic::Separator, _) if shape == Shape::Void => {
                if self.is_related() {
                    self.note_unmodelled(format!("the intrinsic `llvm.{name}`"));
                } else {
                    self.separator();
                }
                Lanes::new()
            }
            (Intrinsic::VectorEffect, _) => {
                let args: Vec<NodeId> = args.iter().flat_map(|arg| &arg.lanes).copied().collect();
                self.effect(EffectKind::Intrinsic(name.to_string()), &args, &shape.elements())
            }
            _ if args.iter().all(|arg| arg.lanes.len() == 1) => {
                let args: Vec<NodeId> = args.iter().map(|arg| arg.lanes[0]).collect();
                self.effect(EffectKind::Intrinsic(name.to_string()), &args, &shape.elements())
            }
            _ => return Err(self.unsupported(format!("the intrinsic `llvm.{name}`"))),
        };
        Ok(Operand { shape, lanes })
    }

    fn read_only_load(
        &mut self,
        what: &str,
        steps: &[&str],
        pointer: &Operand,
        alignment: &Operand,
        shape: &Shape,
    ) -> Parsed<Lanes> {
        let alignment = alignment.lanes.first().and_then(|lane| self.dag[*lane].as_const());
        let alignment = alignment.map(|bits| bits.low() as u64).filter(|bytes| bytes.is_power_of_two());
        let (Some(alignment), Some(offsets)) = (alignment, self.context.layout.offsets(shape)) else {
            return Err(self.unsupported(format!("this {what} of `{shape}`")));
        };
        let mut place = self.destination(pointer, self.context.layout.store_size(shape), alignment, Effects::READ)?;
        for step in steps {
            place.address = self.op(step, &[place.address])?;
        }
        let pieces = offsets.into_iter().zip(shape.elements());
        let lanes: Lanes = pieces.map(|(offset, ty)| self.load_scalar(place, offset, ty)).collect::<Parsed<_>>()?;
        if matches!(shape, Shape::Vector(..)) {
            self.vector_loads.push(lanes.to_vec());
        }
        Ok(lanes)
    }

    /// The generic address, and then the values, which must all have the result's type.
    fn atomic_operands<const N: usize>(
        &mut self,
        pointer: &Operand,
        values: &[Operand],
        shape: &Shape,
    ) -> Parsed<[NodeId; N]> {
        let fits = values.len() + 1 == N && values.iter().all(|value| value.shape == *shape);
        let (Shape::Scalar(ty), true) = (shape, fits) else {
            return Err(self.invalid("the operands of this atomic intrinsic do not fit its result"));
        };
        let bytes = ty.width().div_ceil(8).into();
        let mut address = self.destination(pointer, bytes, bytes, Effects::WRITE)?.address;
        if self.is_related() {
            let alignment = self.number(self.dag[address].ty, bytes.into());
            address = self.op("aligned", &[address, alignment])?;
        }
        Ok(std::array::from_fn(|index| if index == 0 { address } else { values[index - 1].lanes[0] }))
    }
}
