//! The global variables of a module for NVPTX. Each is read once, after those whose addresses it holds.

use super::cursor::{Cursor, unquote};
use super::lexer::Kind;
use super::module::Context;
use super::objects::Image;
use super::shape::Shape;
use super::{Fault, Parsed};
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
        let written = self.advance();
        let name = unquote(written);
        if let Some(known) = context.variables.borrow().get(&*name) {
            return known.clone().map_err(|construct| self.unsupported(construct));
        }
        let Some(start) = context.globals.get(&name).filter(|_| depth <= MAX_NESTING) else {
            return Err(self.unsupported(format!("the address of `{written}`")));
        };
        let in_itself = Err(format!("a variable that holds its own address, as `{written}` does,"));
        context.variables.borrow_mut().insert(name.to_string(), in_itself);
        let read = match context.outline.moved_to(*start).definition(context, &name, depth) {
            Ok(read) => Ok(read),
            Err(Fault::Unsupported(found)) => Err(found.construct),
            Err(malformed) => return Err(malformed),
        };
        context.variables.borrow_mut().insert(name.to_string(), read.clone());
        read.map_err(|construct| self.unsupported(construct))
    }

    fn definition(&mut self, context: &Context<'a>, name: &str, depth: usize) -> Parsed<(Arc<Variable>, u32)> {
        let (mut number, mut binding, mut may_change) = (0, Binding::Global, false);
        while !matches!(self.peek(), "global" | "constant") {
            match self.peek() {
                "addrspace" => {
                    number = self.address_space()?;
                    continue;
                }
                "private" | "internal" => binding = Binding::Local,
                "linkonce" | "linkonce_odr" | "weak" | "weak_odr" | "common" => binding = Binding::Weak,
                "external" | "available_externally" => binding = Binding::Elsewhere,
                "externally_initialized" => may_change = true,
                word @ ("thread_local" | "alias" | "ifunc" | "appending" | "extern_weak") => {
                    return Err(self.unsupported(format!("the `{word}` variable `@{name}`")));
                }
                _ if self.kind() != Kind::Word => return Err(self.expected("`global` or `constant`")),
                _ => {}
            }
            self.advance();
        }
        let is_constant = self.advance() == "constant" && !may_change;
        let refusal = |cursor: &Self, what: &str| cursor.unsupported(format!("`@{name}`, a variable {what},"));
        let space = StateSpace::numbered(number.max(1)).filter(|space| *space != StateSpace::Local);
        let space = space.ok_or_else(|| refusal(self, &format!("in address space {number}")))?;
        let shape = self.shape(context)?;
        let size = context.layout.stride(&shape);
        let is_blank = binding == Binding::Elsewhere || matches!(self.peek(), "undef" | "poison");
        let has_bytes = !is_blank && !matches!(self.peek(), "zeroinitializer" | "null");
        if size.max(shape.count()) > if has_bytes { MAX_INITIALISED_BYTES } else { MAX_BYTES } {
            return Err(refusal(self, "of this size"));
        }
        if space == StateSpace::Shared && !is_blank {
            return Err(refusal(self, "in shared memory with an initial value"));
        }
        let mut image =
            Image { bytes: vec![0; if has_bytes { size as usize } else { 0 }], addresses: Vec::new(), depth };
        if has_bytes && !self.initializer(context, &shape, &mut image, 0)? {
            return Err(refusal(self, "with this initial value"));
        }
        let mut alignment = context.layout.alignment(&shape);
        while !self.starts_line() && self.kind() != Kind::End {
            if self.eat("align") { alignment = self.number()? } else { self.skip() }
        }
        if !alignment.is_power_of_two() || alignment > 1 << 32 {
            return Err(self.moved_to(self.position - 1).malformed("an alignment is a power of two, at most 2^32"));
        }
        let Image { mut bytes, addresses, .. } = image;
        bytes.truncate(bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1));
        let (name, area) = (name.to_string(), Area { size, alignment });
        Ok((Arc::new(Variable { name, space, area, binding, is_constant, bytes, addresses }), number))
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
            self.advance();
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
