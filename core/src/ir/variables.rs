//! Global variables as symbols with their initial bytes. Each is read once, after those whose addresses it holds.

use super::context::{Context, TargetLayout};
use super::cursor::{Cursor, unquote};
use super::fault::{Fault, Parsed};
use super::globals::Global;
use super::initializers::Image;
use super::lexer::Kind;
use super::shape::Shape;
use crate::function::{Area, Binding};
use crate::source::MAX_NESTING;
use crate::variable::{StateSpace, StoredAddress, Variable};
use std::sync::Arc;

/// The most that a variable with an initial value may take, and that any may.
const MAX_INITIALISED_BYTES: u64 = 1 << 24;
const MAX_BYTES: u64 = 1 << 40;

impl<'a> Cursor<'a> {
    /// Reads a variable's name, and gives it with the number of its address space. `depth` counts the variables and
    /// constants that are being read around it.
    pub fn variable(&mut self, context: &Context<'a>, depth: usize) -> Parsed<(Arc<Variable>, u32)> {
        let name = unquote(self.advance());
        self.named_variable(context, &name, depth)
    }

    pub fn named_variable(&self, context: &Context<'a>, name: &str, depth: usize) -> Parsed<(Arc<Variable>, u32)> {
        if let Some(known) = context.variables.borrow().get(name) {
            return known.clone().map_err(|construct| self.unsupported(construct));
        }
        let Some(global) = context.items.globals.get(name).filter(|_| depth <= MAX_NESTING) else {
            return Err(self.unsupported(format!("the address of `@{name}`")));
        };
        let in_itself = Err(format!("a variable that holds its own address, as `@{name}` does,"));
        context.variables.borrow_mut().insert(name.to_string(), in_itself);
        let read = match context.outline.moved_to(global.shape).definition(context, name, global, depth) {
            Ok(variable) => Ok((Arc::new(variable), global.space)),
            Err(Fault::Unsupported(found)) => Err(found.construct),
            Err(malformed) => return Err(malformed),
        };
        context.variables.borrow_mut().insert(name.to_string(), read.clone());
        read.map_err(|construct| self.unsupported(construct))
    }

    /// Reads the type and the value of `global`.
    fn definition(&mut self, context: &Context<'a>, name: &str, global: &Global<'a>, depth: usize) -> Parsed<Variable> {
        let refusal = |cursor: &Self, what: &str| cursor.unsupported(format!("`@{name}`, a variable {what},"));
        if !global.is_variable() {
            return Err(self.unsupported(format!("the `{}` `@{name}`", global.kind)));
        }
        if matches!(global.linkage, "appending" | "extern_weak") {
            return Err(refusal(self, &format!("that is `{}`", global.linkage)));
        }
        if let Some(construct) = global.refusal_alone().or(global.demand_alone()) {
            return Err(refusal(self, &format!("with {construct}")));
        }
        if let Some((key, _)) = context.annotations.get(name).and_then(|annotations| annotations.first()) {
            return Err(refusal(self, &format!("with the annotation `{key}`")));
        }
        let binding = global.symbol().binding;
        let is_constant = global.kind == "constant" && !global.is_externally_initialized;
        let space = context.platform.memory.state_space(global.space).filter(|space| *space != StateSpace::Local);
        let space = space.ok_or_else(|| refusal(self, &format!("in address space {}", global.space)))?;
        let shape = self.shape(context)?;
        if matches!(&context.target_layout, TargetLayout::Other(other) if !context.layout.agrees_on(&shape, other)) {
            return Err(refusal(self, "whose data layout contradicts the target's"));
        }
        let size = context.layout.stride(&shape);
        let is_blank = binding == Binding::Elsewhere || matches!(self.peek(), "undef" | "poison");
        let has_bytes = !is_blank && !matches!(self.peek(), "zeroinitializer" | "null");
        if size.max(shape.count()) > if has_bytes { MAX_INITIALISED_BYTES } else { MAX_BYTES } {
            return Err(refusal(self, "of this size"));
        }
        if space == StateSpace::Shared && !is_blank {
            return Err(refusal(self, "in shared memory with an initial value"));
        }
        let mut image = Image::new(vec![0; if has_bytes { size as usize } else { 0 }], depth);
        if has_bytes && !self.initializer(context, &shape, &mut image, 0)? {
            return Err(refusal(self, "with this initial value"));
        }
        let large = context.platform.linking.large_alignment;
        let least = if size >= large { large } else { 1 };
        let alignment = global.alignment.unwrap_or_else(|| context.layout.alignment(&shape).max(least));
        let Image { mut bytes, addresses, .. } = image;
        bytes.truncate(bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1));
        let (name, area) = (name.to_string(), Area { size, alignment });
        Ok(Variable { name, space, area, binding, is_constant, bytes, addresses })
    }

    /// A constant pointer that is a variable's address, perhaps moved and cast. `None` if it is anything else.
    pub fn stored_address(&mut self, context: &Context<'a>, depth: usize) -> Parsed<Option<StoredAddress>> {
        if self.kind() == Kind::Global {
            let (target, number) = self.variable(context, depth + 1)?;
            let is_addressable = target.space != StateSpace::Shared;
            return Ok(Some(StoredAddress { offset: 0, target, addend: 0, is_generic: number == 0 })
                .filter(|_| is_addressable));
        }
        let opcode = self.advance();
        while matches!(self.peek(), "inbounds" | "nuw" | "nusw") {
            self.pass();
        }
        if !matches!(opcode, "addrspacecast" | "bitcast" | "getelementptr") || !self.eat("(") {
            return Ok(None);
        }
        let mut outer = Shape::Void;
        if opcode == "getelementptr" {
            outer = Shape::Array(0, self.shape(context)?.into());
            self.expect(",")?;
        }
        self.shape(context)?;
        let Some(mut address) = self.stored_address(context, depth + 1)? else { return Ok(None) };
        if self.eat("to") {
            address.is_generic = matches!(self.shape(context)?, Shape::Pointer { space: 0, .. });
        }
        while self.eat(",") {
            self.shape(context)?;
            let Ok(index) = self.advance().parse::<i64>() else { return Ok(None) };
            let (step, inner) = match &outer {
                Shape::Array(_, element) => (index.wrapping_mul(context.layout.stride(element) as i64), &**element),
                _ if let Some((member, _)) = outer.member(index as u64) => {
                    (context.layout.offset(&outer, index as u64) as i64, member)
                }
                _ => return Ok(None),
            };
            (address.addend, outer) = (address.addend.wrapping_add(step), inner.clone());
        }
        self.expect(")").map(|()| Some(address))
    }
}
