//! `invoke`, `landingpad` and `resume`. What a pad gives is a phi of the last two results of each call that unwinds to it.

use super::addresses::POINTER;
use crate::dag::{Node, NodeKind};
use crate::effect::Tail;
use crate::function::Terminator;
use crate::ir::body::Body;
use crate::ir::fault::Parsed;
use crate::ir::operand::{Lanes, Operand};
use crate::ir::shape::Shape;
use crate::linked::{Clause, Pad, Reference};
use crate::types::Type;
use std::sync::Arc;

impl Body<'_> {
    pub fn invoke(&mut self) -> Parsed<(Operand, Terminator)> {
        let value = self.linked_call(Tail::Never, true)?;
        self.cursor.expect("to")?;
        let next = self.target()?;
        self.cursor.expect("unwind")?;
        if self.target()? == next {
            return Err(self.invalid("an `invoke` cannot return to its pad"));
        }
        Ok((value, Terminator::Jump(next)))
    }

    /// Looks ahead for the pad of an `invoke`, and reads what its phis take: that must be ready before the call.
    pub fn enter_pad(&mut self) -> Parsed<usize> {
        let labels = self.cursor.position;
        self.cursor.expect("to")?;
        self.target()?;
        self.cursor.expect("unwind")?;
        let pad = self.target()?;
        self.cursor.position = labels;
        self.pass_to_phis(pad)?;
        Ok(pad)
    }

    /// Reads a type of exception, and gives its selector.
    fn selector(&mut self) -> Parsed<u32> {
        let named = self.cursor.symbol_operand(self.context)?;
        Ok(self.selector_of(named))
    }

    pub fn selector_of(&mut self, named: Option<Arc<Reference>>) -> u32 {
        let types = &mut self.linker.linked.exception_types;
        let known = types.iter().position(|it| it.as_ref().map(Arc::as_ptr) == named.as_ref().map(Arc::as_ptr));
        if known.is_none() {
            types.push(named);
        }
        known.map_or(types.len(), |position| position + 1) as u32
    }

    fn filter(&mut self) -> Parsed<Vec<u32>> {
        let Shape::Array(length @ ..=0xffff, _) = self.cursor.shape(self.context)? else {
            return Err(self.invalid("a filter is an array of types"));
        };
        let mut selectors = Vec::new();
        if length == 0 {
            return self.cursor.skip_constant().map(|()| selectors);
        }
        if !self.cursor.eat("[") {
            return Err(self.unsupported("this filter"));
        }
        while !self.cursor.eat("]") {
            self.cursor.eat(",");
            selectors.push(self.selector()?);
        }
        Ok(selectors)
    }

    pub fn landing_pad(&mut self) -> Parsed<Operand> {
        let shape = self.cursor.value_shape(self.context)?;
        if !matches!(&shape, Shape::Struct { fields, .. } if fields[..] == [POINTER, Shape::Scalar(Type::I32)]) {
            return Err(self.unsupported(format!("a `landingpad` of `{shape}`")));
        }
        if self.linker.linked.personality.is_none() {
            return Err(self.invalid("a `landingpad` needs its function to have a personality"));
        }
        let mut pad = Pad { clauses: Vec::new(), is_cleanup: self.cursor.eat("cleanup") };
        loop {
            if self.cursor.eat("catch") {
                pad.clauses.push(Clause::Catch(self.selector()?));
            } else if self.cursor.eat("filter") {
                pad.clauses.push(Clause::Filter(self.filter()?));
            } else {
                break;
            }
        }
        let block = self.blocks.len();
        if self.linker.linked.pads.insert(block, pad).is_some() {
            return Err(self.invalid("a block has at most one `landingpad`"));
        }
        let phi = |ty| self.add(Node { kind: NodeKind::Phi(Vec::new()), ty });
        let lanes: Lanes = [Type::I64, Type::I32].into_iter().map(phi).collect();
        self.linker.caught.push((block, lanes.clone()));
        Ok(Operand { shape, lanes })
    }

    pub fn resume(&mut self) -> Parsed<()> {
        let Operand { lanes, .. } = self.operand()?;
        let exception = lanes.first().filter(|first| self.dag[**first].ty == Type::I64);
        let exception = self.scalar(*exception.ok_or_else(|| self.unsupported("this `resume`"))?);
        self.call_library("_Unwind_Resume", &[exception], Shape::Void).map(drop)
    }

    /// Gives each pad its operands, once all blocks have been read.
    pub fn close_pads(&mut self) -> Parsed<()> {
        let mut edges = 0;
        for (block, lanes) in std::mem::take(&mut self.linker.caught) {
            let is_unwinding = |from: &usize| !self.blocks[*from].terminator.successors().any(|next| next == block);
            for (lane, phi) in lanes.into_iter().enumerate() {
                let thrown =
                    |from: &usize| Some((*from, self.linker.thrown.get(from).filter(|_| is_unwinding(from))?[lane]));
                let incoming = self.cfg.predecessors[block].iter().map(thrown).collect::<Option<Vec<_>>>();
                let incoming = incoming
                    .filter(|it| !it.is_empty())
                    .ok_or_else(|| self.invalid("only unwinding may reach a `landingpad`"))?;
                self.dag.set_incoming(phi, incoming);
            }
            edges += self.cfg.predecessors[block].len();
        }
        if edges != self.linker.thrown.len() {
            return Err(self.invalid("an `invoke` must unwind to a `landingpad`"));
        }
        Ok(())
    }
}
