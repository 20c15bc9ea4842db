//! Phis in a function that may have loops.
//!
//! A phi's operand is read at the end of the block that it comes from, where it is defined even on a branch backwards.
//! The phi gets its operands once all blocks have been read.

use super::Parsed;
use super::body::{Body, Lanes, Operand};
use super::cursor::unquote;
use super::lexer::Kind;
use crate::dag::{Node, NodeKind};
use crate::function::Origin;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct OpenPhis {
    /// By the position of a phi's type: each predecessor so far, with its value.
    incoming: FxHashMap<usize, Vec<(usize, Lanes)>>,
    /// Each phi's position, block, nodes and origin.
    read: Vec<(usize, usize, Lanes, Origin)>,
}

impl Body<'_> {
    /// Reads what the phis of the block at `start` take from the current block, whose label is `label`.
    pub fn pass_to_phis(&mut self, start: usize, label: &str) -> Parsed<()> {
        let (resume, origin) = (self.cursor.clone(), self.origin);
        self.cursor.position = start;
        loop {
            self.origin = self.cursor.origin();
            self.cursor = self.cursor.ahead(if self.cursor.kind() == Kind::Local { 2 } else { 0 });
            if !self.cursor.eat("phi") {
                break;
            }
            self.modifiers();
            let (position, shape) = (self.cursor.position, self.cursor.value_shape(self.context)?);
            let mut is_found = false;
            for (entry, after) in self.phi_entries()? {
                if unquote(self.cursor.moved_to(after - 2).peek()) == label && !std::mem::replace(&mut is_found, true) {
                    let end = std::mem::replace(&mut self.cursor.position, entry + 1);
                    let value = (self.blocks.len(), self.value(&shape)?);
                    self.cursor.expect(",")?;
                    self.open_phis.incoming.entry(position).or_default().push(value);
                    self.cursor.position = end;
                }
            }
            self.attached_metadata(Operand::void())?;
        }
        (self.cursor, self.origin) = (resume, origin);
        Ok(())
    }

    /// Skips a phi's list, and gives where each entry starts and ends.
    fn phi_entries(&mut self) -> Parsed<Vec<(usize, usize)>> {
        let mut entries = Vec::new();
        while entries.is_empty() || self.cursor.ahead(1).peek() == "[" && self.cursor.eat(",") {
            let start = self.cursor.position;
            self.cursor.clone().expect("[")?;
            self.cursor.skip();
            entries.push((start, self.cursor.position));
        }
        Ok(entries)
    }

    pub fn open_phi(&mut self) -> Parsed<Operand> {
        let (position, shape) = (self.cursor.position, self.cursor.value_shape(self.context)?);
        for (_, after) in self.phi_entries()? {
            let end = std::mem::replace(&mut self.cursor.position, after - 2);
            if self.block_named()?.is_some_and(|from| !self.predecessors[self.blocks.len()].contains(&from)) {
                return Err(self.invalid("this phi names a block that does not branch here"));
            }
            self.cursor.position = end;
        }
        let lanes: Lanes =
            shape.elements().into_iter().map(|ty| self.add(Node { kind: NodeKind::Phi(Vec::new()), ty })).collect();
        self.open_phis.read.push((position, self.blocks.len(), lanes.clone(), self.origin));
        Ok(Operand { shape, lanes })
    }

    pub fn close_phis(&mut self) -> Parsed<()> {
        let OpenPhis { mut incoming, read } = std::mem::take(&mut self.open_phis);
        for (position, block, lanes, origin) in read {
            let incoming = incoming.remove(&position).unwrap_or_default();
            // Both lists are in the order of the blocks, and have each block once.
            if block == 0 || !incoming.iter().map(|(from, _)| from).eq(&self.predecessors[block]) {
                let message = "a phi stands first in its block, with a value from each block that branches there";
                return Err(super::Fault::Malformed(origin.span, message.to_string()));
            }
            for (lane, phi) in lanes.into_iter().enumerate() {
                self.dag.set_incoming(phi, incoming.iter().map(|(from, lanes)| (*from, lanes[lane])).collect());
            }
        }
        Ok(())
    }
}
