//! Pointers and symbols on a platform where every address space is a window in the one memory of generic addresses.

use super::attributes::{Effects, ValueAttributes};
use super::body::Body;
use super::fault::Parsed;
use super::operand::{Lanes, Operand};
use super::platform::{Cast, GenericSpace, Window};
use super::shape::Shape;
use crate::dag::{Node, NodeId, NodeKind};
use crate::effect::EffectKind;
use crate::function::Area;
use crate::types::Type;
use crate::variable::{StateSpace, Variable};
use smallvec::smallvec;
use std::sync::Arc;

/// Object numbers from here on are those of symbols.
const FIRST_SYMBOL: usize = 1 << 24;

impl Body<'_> {
    fn generic_space(&self) -> Parsed<&'static GenericSpace> {
        self.context.platform.memory.generic.ok_or_else(|| self.unsupported("a generic address"))
    }

    fn window(&self, generic: &GenericSpace, number: u32) -> Parsed<Window> {
        let space = self.context.platform.memory.state_space(number);
        space.map(generic.window).ok_or_else(|| self.unsupported(format!("this use of address space {number}")))
    }

    /// The generic address of a pointer into the address space `number`.
    pub fn generic_address(&mut self, generic: &GenericSpace, pointer: NodeId, number: u32) -> Parsed<NodeId> {
        if number == 0 {
            return Ok(pointer);
        }
        let window = self.window(generic, number)?;
        let whole = self.resize(pointer, 64, "zext")?;
        self.converted(window.to_generic, whole, pointer)
    }

    /// What the operation `name` makes of `address`, as a pointer into the object of `pointer`.
    fn converted(&mut self, name: &str, address: NodeId, pointer: NodeId) -> Parsed<NodeId> {
        let converted = self.op(name, &[address])?;
        self.derive_pointer(converted, pointer);
        Ok(converted)
    }

    /// `addrspacecast`. Null is an address like any other.
    pub fn cast_address(&mut self, value: &Operand, to: &Shape) -> Parsed<Lanes> {
        let (&Shape::Pointer { space: from, .. }, &Shape::Pointer { space, width }) = (value.shape.lane(), to.lane())
        else {
            return Err(self.invalid(format!("`addrspacecast` cannot turn `{}` into `{to}`", value.shape)));
        };
        if from == space || value.shape.count() != to.count() {
            return Err(self.invalid(format!("`addrspacecast` cannot turn `{}` into `{to}`", value.shape)));
        }
        if !self.context.platform.memory.apertures.is_empty() {
            return value.lanes.iter().map(|pointer| self.cast_by_aperture(*pointer, from, space, width)).collect();
        }
        let generic = self.generic_space()?;
        let listed = generic.casts.iter().find(|(source, target, _)| (*source, *target) == (from, space));
        let lane = |pointer: &NodeId| {
            let cast = match listed {
                Some((.., Cast::SameAddress)) => *pointer,
                Some((.., Cast::Effect(name))) => {
                    self.effect(EffectKind::Intrinsic(name.to_string()), &[*pointer], &[Type::I64])[0]
                }
                None if space == 0 => self.generic_address(generic, *pointer, from)?,
                None if from == 0 => self.op(self.window(generic, space)?.from_generic, &[*pointer])?,
                _ => return Err(self.unsupported(format!("a cast from address space {from} to {space}"))),
            };
            let cast = self.resize(cast, width, "zext")?;
            self.derive_pointer(cast, *pointer);
            Ok(cast)
        };
        value.lanes.iter().map(lane).collect()
    }

    /// A kernel's pointer argument. A generic one goes through the window of the space that it must point into.
    pub fn kernel_pointer(&mut self, value: &mut Operand, attributes: &ValueAttributes) -> Parsed<()> {
        let (&Shape::Pointer { space, .. }, Some(generic)) = (&value.shape, self.context.platform.memory.generic)
        else {
            return Ok(());
        };
        let pointer = value.lanes[0];
        if attributes.noalias && !attributes.allowed.covers(Effects::WRITE) {
            self.mark_invariant(pointer);
        }
        if space == 0 {
            let window = (generic.window)(generic.kernel_arguments);
            let inner = self.converted(window.from_generic, pointer, pointer)?;
            value.lanes[0] = self.converted(window.to_generic, inner, inner)?;
        }
        Ok(())
    }

    /// The address of `variable`, as a pointer into the address space `number`.
    pub fn symbol(&mut self, variable: &Arc<Variable>, number: u32) -> Parsed<NodeId> {
        let symbols = &mut self.symbols;
        let index = *self.symbol_numbers.entry(Arc::as_ptr(variable)).or_insert_with(|| {
            symbols.push(variable.clone());
            symbols.len() - 1
        });
        let width = if self.is_related_unplaced() { self.context.layout.pointer_width(number) } else { 64 };
        let mut address = self.add(Node { kind: NodeKind::Symbol(index), ty: Type::Int(width) });
        address = match number {
            0 => self.op((self.generic_space()?.window)(variable.space).to_generic, &[address])?,
            _ => self.resize(address, self.context.layout.pointer_width(number), "zext")?,
        };
        self.introduce_object(address, FIRST_SYMBOL + index);
        if variable.is_constant {
            self.mark_invariant(address);
        }
        Ok(address)
    }

    /// A pointer to new local memory.
    pub fn local_variable(&mut self, area: Area, number: u32) -> Parsed<Operand> {
        if number != 0 && self.context.platform.memory.state_space(number) != Some(StateSpace::Local) {
            return Err(self.unsupported("an `alloca` outside local memory"));
        }
        let shape = Shape::Pointer { space: number, width: self.context.layout.pointer_width(number) };
        Ok(Operand { shape, lanes: smallvec![self.symbol(&Arc::new(Variable::on_stack(area)), number)?] })
    }

    /// The address of an `alloca` that has no place yet.
    pub fn stack_symbol(&mut self, area: Area, width: u32) -> NodeId {
        self.symbols.push(Arc::new(Variable::on_stack(Area { size: area.size.max(1), ..area })));
        self.add(Node { kind: NodeKind::Symbol(self.symbols.len() - 1), ty: Type::Int(width) })
    }
}
