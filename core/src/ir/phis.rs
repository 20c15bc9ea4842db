//! Phis, in time that is linear in their text.
//!
//! Where loops are allowed, a phi's operand is read at the end of the block that it comes from, where it is defined
//! even on a branch backwards. The phi stays open, and gets its operands once all blocks have been read.

use super::body::Body;
use super::fault::{Fault, Parsed};
use super::lexer::Kind;
use super::operand::{Lanes, OpenPhi, Operand};
use super::shape::Shape;
use crate::dag::{Node, NodeId, NodeKind};

const MISPLACED: &str = "a phi stands first in its block, with a value from each block that branches there";

impl Body<'_> {
    pub fn phi(&mut self) -> Parsed<Operand> {
        if self.context.allows_loops { self.open_phi() } else { self.closed_phi() }
    }

    /// Only the lanes of a vector are numbered.
    fn phi_nodes(&mut self, shape: &Shape, mut make: impl FnMut(&mut Self, usize) -> NodeId) -> Parsed<Lanes> {
        let count = shape.count() as usize;
        match shape {
            Shape::Vector(..) => self.each_lane(count, |body, lane| Ok(make(body, lane))),
            _ => Ok((0..count).map(|lane| make(self, lane)).collect()),
        }
    }

    /// Passes one entry of a phi in `block`. Gives its predecessor's place and the position of its value, unless
    /// nothing reaches that block: then the value was never read, and cannot matter.
    fn phi_entry(&mut self, block: usize) -> Parsed<Option<(usize, usize)>> {
        let value = self.cursor.position + 1;
        self.cursor.clone().expect("[")?;
        self.cursor.skip();
        let end = self.cursor.position;
        self.cursor.position = end - 2;
        let edge = match self.block_named()? {
            Some(from) if let Some(edge) = self.cfg.edge(from, block) => Some(edge),
            Some(_) => return Err(self.invalid("this phi names a block that does not branch here")),
            None => None,
        };
        self.cursor.position = end;
        Ok(edge.map(|edge| (edge, value)))
    }

    fn has_another_entry(&mut self) -> bool {
        self.cursor.ahead(1).at("[") && self.cursor.eat(",")
    }

    /// Reads the value of an entry, as it is seen from the end of the block `from`.
    fn entry_value(&mut self, position: usize, from: usize, shape: &Shape) -> Parsed<Lanes> {
        let (resume, viewpoint) = (self.cursor.position, self.viewpoint);
        (self.cursor.position, self.viewpoint) = (position, from);
        let lanes = self.value(shape)?;
        self.cursor.expect(",")?;
        (self.cursor.position, self.viewpoint) = (resume, viewpoint);
        Ok(lanes)
    }

    /// A phi whose predecessors have all been read.
    fn closed_phi(&mut self) -> Parsed<Operand> {
        let shape = self.cursor.value_shape(self.context)?;
        let here = self.blocks.len();
        let mut incoming: Vec<(usize, Lanes)> = Vec::new();
        let mut is_missing = vec![true; self.cfg.predecessors[here].len()];
        loop {
            if let Some((edge, position)) = self.phi_entry(here)? {
                let from = self.cfg.predecessors[here][edge];
                incoming.push((from, self.entry_value(position, from, &shape)?));
                is_missing[edge] = false;
            }
            if !self.has_another_entry() {
                break;
            }
        }
        if here == 0 || is_missing.contains(&true) {
            return Err(self.invalid("a phi needs a value from each block that branches here"));
        }
        let types = shape.elements();
        let lanes = self.phi_nodes(&shape, |body, lane| {
            let operands = || incoming.iter().map(|(from, lanes)| (*from, lanes[lane]));
            let phi = body.add(Node { kind: NodeKind::Phi(operands().collect()), ty: types[lane] });
            body.merge_pointers(phi, operands());
            phi
        })?;
        Ok(Operand { shape, lanes })
    }

    /// Finds the entries of the phis of `block`, whose text is at `start`.
    fn find_phis(&mut self, block: usize, start: usize) -> Parsed<Vec<OpenPhi>> {
        let mut phis = Vec::new();
        self.cursor.position = start;
        loop {
            self.origin = self.cursor.origin();
            self.cursor = self.cursor.ahead(if self.cursor.kind() == Kind::Local { 2 } else { 0 });
            if !self.cursor.eat("phi") {
                return Ok(phis);
            }
            self.modifiers();
            let position = self.cursor.position;
            let shape = self.cursor.value_shape(self.context)?;
            let mut entries = vec![None; self.cfg.predecessors[block].len()];
            loop {
                if let Some((edge, value)) = self.phi_entry(block)? {
                    entries[edge].get_or_insert(value);
                }
                if !self.has_another_entry() {
                    break;
                }
            }
            let Some(entries) = entries.into_iter().collect() else {
                return Err(Fault::Malformed(self.origin.span, MISPLACED.to_string()));
            };
            let (text, origin) = (position..self.cursor.position, self.origin);
            let incoming = Vec::with_capacity(self.cfg.predecessors[block].len());
            phis.push(OpenPhi { text, origin, shape, entries, incoming, lanes: Lanes::new() });
            self.attached_metadata("phi", Operand::void())?;
        }
    }

    /// Reads what the phis of the block `next` take from the current block.
    pub fn pass_to_phis(&mut self, next: usize) -> Parsed<()> {
        let (here, resume, origin) = (self.blocks.len(), self.cursor.position, self.origin);
        let edge = self.cfg.edge(here, next).ok_or_else(|| self.invalid("this branch follows the end of its block"))?;
        if self.open_phis.is_empty() {
            self.open_phis.resize_with(self.cfg.predecessors.len(), Vec::new);
        }
        let mut phis = if edge == 0 {
            self.find_phis(next, self.cfg.starts[next])?
        } else {
            std::mem::take(&mut self.open_phis[next])
        };
        for phi in &mut phis {
            self.origin = phi.origin;
            let lanes = self.entry_value(phi.entries[edge], here, &phi.shape)?;
            if next <= here {
                self.carry_pointers(&phi.lanes, &lanes);
            }
            phi.incoming.push(lanes);
        }
        self.open_phis[next] = phis;
        (self.cursor.position, self.origin) = (resume, origin);
        Ok(())
    }

    fn open_phi(&mut self) -> Parsed<Operand> {
        let (here, position) = (self.blocks.len(), self.cursor.position);
        let mut phis = self.open_phis.get_mut(here).map(std::mem::take).unwrap_or_default();
        let Ok(index) = phis.binary_search_by_key(&position, |phi| phi.text.start) else {
            return Err(Fault::Malformed(self.origin.span, MISPLACED.to_string()));
        };
        let phi = &mut phis[index];
        let types = phi.shape.elements();
        phi.lanes = self.phi_nodes(&phi.shape, |body, lane| {
            let node = body.add(Node { kind: NodeKind::Phi(Vec::new()), ty: types[lane] });
            for lanes in &phi.incoming {
                body.inherit_copied(node, lanes[lane]);
            }
            node
        })?;
        self.cursor.position = phi.text.end;
        let value = Operand { shape: phi.shape.clone(), lanes: phi.lanes.clone() };
        self.open_phis[here] = phis;
        Ok(value)
    }

    pub fn close_phis(&mut self) -> Parsed<()> {
        for (phis, predecessors) in self.open_phis.iter().zip(&self.cfg.predecessors) {
            for phi in phis {
                if phi.incoming.len() != predecessors.len() {
                    return Err(Fault::Malformed(phi.origin.span, MISPLACED.to_string()));
                }
                for (lane, node) in phi.lanes.iter().enumerate() {
                    let values = phi.incoming.iter().map(|lanes| lanes[lane]);
                    self.dag.set_incoming(*node, predecessors.iter().copied().zip(values).collect());
                }
            }
        }
        Ok(())
    }
}
