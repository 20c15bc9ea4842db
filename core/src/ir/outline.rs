//! The items at the top level of a module. Each is found by its tokens, wherever its lines break, and is read later.

use super::cursor::{Cursor, group_number, unquote};
use super::fault::Parsed;
use super::globals::Global;
use super::lexer::Kind;
use super::treatment::{OF_FUNCTIONS, listed};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// Positions are those of tokens.
#[derive(Default)]
pub struct Items<'a> {
    pub triple: Option<usize>,
    pub layout: Option<usize>,
    /// Where each function definition starts, and the byte at which it ends.
    pub definitions: Vec<(usize, u32)>,
    /// Where each `declare` stands.
    pub declarations: Vec<usize>,
    pub named_types: FxHashMap<Cow<'a, str>, usize>,
    pub globals: FxHashMap<Cow<'a, str>, Global<'a>>,
    /// By their numbers, as [`group_number`] gives them.
    pub attribute_groups: FxHashMap<&'a str, usize>,
    /// The numbered nodes.
    pub metadata: FxHashMap<&'a str, usize>,
    /// Each name without its `!`, and its list. A name that comes twice has both lists.
    pub named_metadata: Vec<(Cow<'a, str>, usize)>,
    /// The selection kind of each.
    pub comdats: FxHashMap<Cow<'a, str>, &'a str>,
    /// The strings of `module asm`.
    pub assembly: Vec<usize>,
}

impl<'a> Items<'a> {
    pub fn read(mut cursor: Cursor<'a>) -> Parsed<Self> {
        let mut items = Self::default();
        while cursor.kind() != Kind::End {
            if cursor.ahead(1).at("=") && cursor.kind() != Kind::Word {
                items.read_assignment(&mut cursor)?;
            } else {
                items.read_statement(&mut cursor)?;
            }
        }
        Ok(items)
    }

    fn read_statement(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        let start = cursor.clone();
        match cursor.advance() {
            "define" => {
                *cursor = body_start(&start)?;
                cursor.skip();
                self.definitions.push((start.position, cursor.previous().span.end));
            }
            "declare" => {
                self.declarations.push(start.position);
                cursor.skip_declaration()?;
            }
            "target" if cursor.eat("triple") => self.triple = Some(cursor.assigned_string()?),
            "target" => {
                cursor.expect("datalayout")?;
                self.layout = Some(cursor.assigned_string()?);
            }
            "source_filename" => _ = cursor.assigned_string()?,
            "module" => {
                cursor.expect("asm")?;
                self.assembly.push(cursor.position);
                cursor.name(Kind::Text, "a string")?;
            }
            "attributes" if cursor.kind() == Kind::Hash => {
                let number = group_number(cursor.advance());
                cursor.expect("=")?;
                cursor.clone().expect("{")?;
                if self.attribute_groups.insert(number, cursor.position).is_some() {
                    return Err(start.ahead(1).malformed("this group is defined twice"));
                }
                cursor.skip();
            }
            // The order of a value's uses changes nothing.
            "uselistorder" | "uselistorder_bb" => {
                while !(cursor.at(",") && cursor.ahead(1).at("{")) && cursor.kind() != Kind::End {
                    cursor.skip();
                }
                cursor.expect(",")?;
                cursor.skip();
            }
            _ => return Err(start.expected("`define`, `declare` or another top-level item")),
        }
        Ok(())
    }

    fn read_assignment(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        let (start, written) = (cursor.clone(), cursor.peek());
        *cursor = cursor.ahead(2);
        let is_new = match start.kind() {
            Kind::Local => {
                cursor.expect("type")?;
                let position = cursor.position;
                cursor.skip_type()?;
                self.named_types.insert(unquote(written), position).is_none()
            }
            Kind::Global => self.globals.insert(unquote(written), cursor.global(&start)?).is_none(),
            Kind::Metadata => {
                let position = cursor.position;
                cursor.eat("distinct");
                cursor.skip_node()?;
                if written[1..].starts_with(|c: char| c.is_ascii_digit()) {
                    self.metadata.insert(written, position).is_none()
                } else {
                    self.named_metadata.push((unquote(&written[1..]), position));
                    true
                }
            }
            Kind::Sigil if written.starts_with('$') => {
                cursor.expect("comdat")?;
                self.comdats.insert(unquote(&written[1..]), cursor.advance()).is_none()
            }
            // A summary for link-time optimisation.
            Kind::Sigil => {
                cursor.name(Kind::Label, "the kind of a summary entry")?;
                cursor.skip();
                true
            }
            _ => return Err(start.expected("`define`, `declare` or another top-level item")),
        };
        if is_new { Ok(()) } else { Err(start.malformed(format!("`{written}` is defined twice"))) }
    }
}

impl<'a> Cursor<'a> {
    /// Reads `= "text"`, and gives where the text is.
    fn assigned_string(&mut self) -> Parsed<usize> {
        self.expect("=")?;
        self.name(Kind::Text, "a string")?;
        Ok(self.position - 1)
    }

    /// Skips a reference to a metadata node, or one that is written out.
    pub fn skip_node(&mut self) -> Parsed<()> {
        if self.kind() != Kind::Metadata {
            return Err(self.expected("a metadata node, such as `!0`"));
        }
        let is_reference = self.bytes().get(1).is_some_and(u8::is_ascii_digit);
        self.pass();
        if !is_reference {
            self.skip();
        }
        Ok(())
    }

    /// Skips a type, whether or not truelow has it.
    pub fn skip_type(&mut self) -> Parsed<()> {
        if !self.at_type() {
            return Err(self.expected("a type"));
        }
        self.skip();
        while matches!(self.peek(), "(" | "*" | "addrspace") {
            self.skip();
        }
        Ok(())
    }

    /// Skips a constant without its type.
    pub fn skip_constant(&mut self) -> Parsed<()> {
        match self.peek() {
            "zeroinitializer" | "undef" | "poison" | "null" | "none" | "true" | "false" => {}
            "c" | "dso_local_equivalent" | "no_cfi" => _ = self.advance(),
            _ if self.kind() == Kind::Word => {
                let start = self.clone();
                while self.kind() == Kind::Word && !self.at_type() {
                    let is_range = self.advance() == "inrange";
                    if is_range {
                        self.skip();
                    }
                }
                if !self.at("(") {
                    return Err(start.expected("a constant"));
                }
            }
            _ if matches!(self.kind(), Kind::Integer | Kind::Float | Kind::Open | Kind::Global) => {}
            _ => return Err(self.expected("a constant")),
        }
        self.skip();
        Ok(())
    }

    /// LLVM gives an intrinsic its own attributes whatever is declared. Those of another function are promises, or are
    /// repeated on each call.
    pub fn skip_declaration(&mut self) -> Parsed<()> {
        while self.kind() != Kind::Global {
            if matches!(self.peek(), "define" | "declare" | "") {
                return Err(self.expected("the name of the declared function"));
            }
            self.skip();
        }
        self.pass();
        self.clone().expect("(")?;
        self.skip();
        loop {
            match self.peek() {
                "unnamed_addr" | "local_unnamed_addr" => _ = self.advance(),
                "section" | "partition" | "gc" | "align" | "addrspace" => {
                    self.pass();
                    self.skip();
                }
                "prefix" | "prologue" => {
                    self.pass();
                    self.skip_type()?;
                    self.skip_constant()?;
                }
                _ if self.kind() == Kind::Hash => _ = self.advance(),
                word if self.kind() == Kind::Text || listed(OF_FUNCTIONS, word).is_some() => _ = self.attribute()?,
                _ => return Ok(()),
            }
        }
    }

    /// The operands of the tuple that starts here, each at its first token. `None` for another kind of node.
    pub fn tuple(&self) -> Option<Vec<Cursor<'a>>> {
        let mut cursor = self.clone();
        cursor.eat("distinct");
        if !(cursor.eat("!") && cursor.eat("{")) {
            return None;
        }
        let mut operands = Vec::new();
        while cursor.kind() != Kind::Close {
            operands.push(cursor.clone());
            while cursor.kind() != Kind::Close && !cursor.eat(",") {
                cursor.skip();
            }
        }
        Some(operands)
    }

    /// The text of a metadata string, such as `!"kernel"`.
    pub fn metadata_string(&self) -> Option<Cow<'a, str>> {
        (self.at("!") && self.ahead(1).kind() == Kind::Text).then(|| unquote(self.ahead(1).peek()))
    }
}

pub fn name_of<'a>(define: &Cursor<'a>) -> Parsed<Cursor<'a>> {
    let mut cursor = define.ahead(1);
    while cursor.kind() != Kind::Global {
        if matches!(cursor.peek(), "define" | "declare" | "") {
            return Err(define.malformed("this function has no name, such as `@f`"));
        }
        cursor.skip();
    }
    Ok(cursor)
}

pub fn body_start<'a>(define: &Cursor<'a>) -> Parsed<Cursor<'a>> {
    let mut cursor = name_of(define)?;
    while cursor.kind() != Kind::Folded && !cursor.at("{") {
        match cursor.peek() {
            "define" | "declare" | "" => return Err(cursor.expected("`{` and the function's body")),
            "!" => cursor.skip_node()?,
            _ => cursor.skip(),
        }
    }
    Ok(cursor)
}
