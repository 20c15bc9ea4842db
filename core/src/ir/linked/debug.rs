//! Positions in the source, from `!dbg`. Code that was inlined stands at the outermost call that it came from.

use crate::ir::body::Body;
use crate::ir::context::Context;
use crate::ir::cursor::{Cursor, unquote};
use crate::ir::lexer::Kind;
use crate::linked::Position;
use std::sync::Arc;

/// The most nodes that are followed from one, since they may form a circle.
const LONGEST_CHAIN: usize = 1024;

impl<'a> Context<'a> {
    /// The node that `at` names.
    fn node(&self, at: &Cursor<'a>) -> Option<Cursor<'a>> {
        self.items.metadata.get(at.peek()).map(|start| self.outline.moved_to(*start))
    }

    /// The value of a field such as `line:`.
    fn field(node: &Cursor<'a>, label: &str) -> Option<Cursor<'a>> {
        let mut cursor = node.clone();
        cursor.eat("distinct");
        cursor.pass();
        if !cursor.eat("(") {
            return None;
        }
        while cursor.kind() != Kind::Close {
            if cursor.eat(label) {
                return Some(cursor);
            }
            cursor.skip();
        }
        None
    }

    fn follow(&self, node: &Cursor<'a>, label: &str) -> Option<Cursor<'a>> {
        self.node(&Self::field(node, label)?)
    }

    fn path(&self, file: &Cursor<'a>) -> Arc<str> {
        let text = |label| Self::field(file, label).map(|it| unquote(it.peek())).unwrap_or_default();
        let joined = || match (text("directory:"), text("filename:")) {
            (folder, name) if folder.is_empty() || name.starts_with('/') => name.into(),
            (folder, name) => format!("{folder}/{name}").into(),
        };
        self.symbols.files.borrow_mut().entry(file.position).or_insert_with(joined).clone()
    }

    fn read_position(&self, node: Cursor<'a>) -> Option<Position> {
        let calls = std::iter::successors(Some(node), |node| self.follow(node, "inlinedAt:"));
        let outermost = calls.take(LONGEST_CHAIN).last()?;
        let number = |label| Self::field(&outermost, label).and_then(|it| it.peek().parse().ok()).unwrap_or(0);
        let scopes = std::iter::successors(Some(outermost.clone()), |node| self.follow(node, "scope:"));
        let file = self.path(&scopes.take(LONGEST_CHAIN).find_map(|scope| self.follow(&scope, "file:"))?);
        let is_usable = number("line:") > 0 && !file.is_empty() && !file.contains('\0');
        is_usable.then(|| Position { file, line: number("line:"), column: number("column:") })
    }

    /// That of the location or subprogram that `at` names.
    pub fn position(&self, at: &Cursor<'a>) -> Option<Position> {
        let node = self.node(at)?;
        self.symbols.positions.borrow_mut().entry(node.position).or_insert_with(|| self.read_position(node)).clone()
    }
}

impl<'a> Body<'a> {
    pub fn note_position(&mut self, node: &Cursor<'a>) {
        self.linker.linked.positions.extend(self.context.position(node).map(|position| (self.origin.line, position)));
    }
}
