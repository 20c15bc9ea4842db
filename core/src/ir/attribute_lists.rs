//! The text of the attributes of functions and calls. A group is read once, and shared by all that name it.

use super::context::Context;
use super::cursor::{Cursor, group_number, unquote};
use super::fault::Parsed;
use super::function_attributes::{Attribute, FunctionAttributes};
use super::lexer::Kind;
use std::borrow::Cow;
use std::rc::Rc;

/// The attributes of one function or call, before they are understood.
#[derive(Default)]
pub struct Written<'a> {
    own: Vec<Attribute<'a>>,
    groups: Vec<&'a str>,
}

impl<'a> Written<'a> {
    /// Reads one attribute, or the name of a group.
    pub fn read(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        if cursor.kind() == Kind::Hash {
            self.groups.push(group_number(cursor.advance()));
        } else {
            self.own.push(cursor.attribute()?);
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.groups.is_empty()
    }

    pub fn understood(mut self, context: &Context<'a>) -> Parsed<Rc<FunctionAttributes>> {
        let only_group = self.groups.first().filter(|_| self.own.is_empty() && self.groups.len() == 1);
        if let Some(known) = only_group.and_then(|number| context.groups.borrow().get(*number).cloned()) {
            return Ok(known);
        }
        // A group overrides what is written beside it.
        for number in &self.groups {
            self.own.extend(context.group(number)?);
        }
        let attributes = Rc::new(FunctionAttributes::new(&self.own, context.vocabulary));
        if let Some(number) = only_group {
            context.groups.borrow_mut().insert(number.to_string(), attributes.clone());
        }
        Ok(attributes)
    }
}

impl<'a> Context<'a> {
    /// LLVM reads a group that is never defined as empty.
    pub fn group(&self, number: &str) -> Parsed<Vec<Attribute<'a>>> {
        let Some(start) = self.items.attribute_groups.get(number) else { return Ok(Vec::new()) };
        let (mut cursor, mut attributes) = (self.outline.moved_to(*start + 1), Vec::new());
        while cursor.kind() != Kind::Close {
            attributes.push(cursor.attribute()?);
        }
        Ok(attributes)
    }
}

impl<'a> Cursor<'a> {
    pub fn attribute(&mut self) -> Parsed<Attribute<'a>> {
        let is_string = self.kind() == Kind::Text;
        let name = self.name(if is_string { Kind::Text } else { Kind::Word }, "an attribute")?;
        let mut value = Cow::Borrowed("");
        if self.eat("=") {
            value = self.name(if is_string { Kind::Text } else { Kind::Integer }, "the attribute's value")?;
        } else if !is_string && self.at("(") {
            value = if name == "memory" { self.ahead(1).argument_access()? } else { self.ahead(1).peek() }.into();
            self.skip();
        }
        Ok(Attribute { name, is_string, value })
    }

    /// Inside `memory(...)`: the access kind for `argmem`, or else that for no location in particular.
    fn argument_access(mut self) -> Parsed<&'a str> {
        let (mut general, mut arguments) = ("none", None);
        while self.kind() != Kind::Close {
            let mut location = None;
            if self.kind() == Kind::Label || self.ahead(1).at(":") {
                location = Some(unquote(self.advance()));
                self.eat(":");
            }
            if !matches!(self.peek(), "none" | "read" | "write" | "readwrite") {
                return Err(self.expected("an access kind, such as `read`"));
            }
            let kind = self.advance();
            match location.as_deref() {
                None => general = kind,
                Some("argmem") => arguments = Some(kind),
                // A function that reaches any other memory is unmodelled for that reason.
                Some(_) => {}
            }
            self.eat(",");
        }
        Ok(arguments.unwrap_or(general))
    }
}
