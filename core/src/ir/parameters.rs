//! A function's parameters: the nodes of their scalars, and how each is passed.

use super::attributes::ValueAttributes;
use super::body::{Body, shown};
use super::cursor::{Cursor, unquote};
use super::fault::{Fault, Parsed};
use super::lexer::Kind;
use super::operand::{Lanes, Operand};
use super::shape::Shape;
use crate::dag::{Node, NodeKind};
use crate::function::{Area, Parameter};
use std::borrow::Cow;

impl<'a> Body<'a> {
    pub fn parameters(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Vec<Parameter>> {
        cursor.expect("(")?;
        let passes_in_memory = self.context.platform.calls.passes_in_memory;
        let mut parameters = Vec::new();
        while !cursor.eat(")") {
            if !parameters.is_empty() {
                cursor.expect(",")?;
            }
            if cursor.eat("...") {
                if !self.context.platform.is_linked {
                    return Err(cursor.unsupported("a variable number of arguments"));
                }
                self.linker.linked.is_variadic = true;
                cursor.expect(")")?;
                break;
            }
            let shape = cursor.value_shape(self.context)?;
            let attributes = cursor.value_attributes()?;
            self.origin = cursor.origin();
            let written = (cursor.kind() == Kind::Local).then(|| unquote(cursor.advance()));
            let mut passed = if passes_in_memory {
                self.passed(&shape, &attributes)?
            } else if self.context.platform.is_linked {
                self.linked_parameter(&shape, &attributes)?
            } else {
                attributes.parameter(shape.clone())
            };
            passed.name = self.parameter(written, &shape, &passed, &attributes)?;
            if self.is_kernel && !passes_in_memory {
                passed.in_memory = self.kernel_argument(&shape, &attributes)?;
            }
            parameters.push(passed);
        }
        Ok(parameters)
    }

    fn kernel_argument(&self, shape: &Shape, attributes: &ValueAttributes) -> Parsed<Option<(Area, Vec<u64>)>> {
        let layout = &self.context.layout;
        let Some(position) = attributes.referent.filter(|_| !attributes.is_by_value()) else {
            self.check_alignment(shape)?;
            return Ok(layout.in_memory(shape));
        };
        let referent = self.cursor.moved_to(position).shape(self.context)?;
        self.check_alignment(&referent)?;
        let alignment = attributes.alignment.unwrap_or_else(|| layout.alignment(&referent));
        Ok(Some((Area { size: layout.stride(&referent), alignment }, Vec::new())))
    }

    /// A parameter that is written with `shape`, and passed as `passed`.
    fn parameter(
        &mut self,
        name: Option<Cow<'a, str>>,
        shape: &Shape,
        passed: &Parameter,
        attributes: &ValueAttributes,
    ) -> Parsed<String> {
        if *shape == Shape::Void {
            return Err(Fault::Malformed(self.origin.span, "a parameter cannot be `void`".to_string()));
        }
        let mut lanes = Lanes::new();
        for ty in passed.shape.elements() {
            lanes.push(self.add(Node { kind: NodeKind::Argument(self.arguments), ty }));
            if matches!(passed.shape.lane(), Shape::Pointer { .. }) && !self.forgets_promises() {
                self.introduce_pointer(lanes[lanes.len() - 1], self.arguments, attributes.allowed);
            }
            self.arguments += 1;
        }
        if self.context.platform.calls.passes_in_memory && attributes.is_by_value() {
            let copy = self.received_copy(passed, &lanes, shape)?;
            return self.define(name, copy).map(|name| shown(&name));
        }
        let mut value = self.constrain(Operand { shape: shape.clone(), lanes }, attributes)?;
        if self.is_kernel {
            self.kernel_pointer(&mut value, attributes)?;
        }
        if attributes.returned {
            self.returned = Some(value.lanes.clone());
        }
        self.define(name, value).map(|name| shown(&name))
    }
}
