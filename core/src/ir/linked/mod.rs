//! What only the parts of a linked program have: symbols and their data, calls that go anywhere, exceptions, a stack that
//! grows, and positions in the source.
//!
//! Where such a function is compiled, its promises are forgotten, and a pointer is a plain integer.

mod addresses;
mod bulk;
mod calls;
mod data;
mod debug;
mod exceptions;
mod expressions;
mod intrinsics;
mod library;
mod masked;
mod symbols;
mod wide;

use super::body::Body;
use super::fault::Parsed;
use super::operand::Operand;
use crate::bits::Bits;
use crate::effect::Tail;
use crate::function::Terminator;
use crate::types::Type;

/// An edge is unlikely if it has less than one part in this many of its block's weights.
const UNLIKELY: u64 = 64;

impl Body<'_> {
    /// Reads the rest of an instruction, unless it is read as in any other function.
    pub fn linked_instruction(&mut self, opcode: &str, tail: Tail) -> Parsed<Option<Operand>> {
        match opcode {
            "getelementptr" if self.is_related() => self.checked_address().map(Some),
            "getelementptr" => self.plain_address().map(Some),
            "load" => self.plain_load(),
            "store" => self.plain_store(),
            "call" => self.linked_call(tail, false).map(Some),
            "alloca" => self.linked_alloca().map(Some),
            "landingpad" => self.landing_pad().map(Some),
            _ => Ok(None),
        }
    }

    pub fn linked_terminator(&mut self) -> Parsed<(Operand, Terminator)> {
        match self.cursor.advance() {
            word @ ("invoke" | "resume") if self.is_related() => Err(self.unsupported(format!("`{word}`"))),
            "invoke" => self.invoke(),
            "resume" => self.resume().map(|()| (Operand::void(), Terminator::Unreachable)),
            _ => self.indirect_branch().map(|terminator| (Operand::void(), terminator)),
        }
    }

    /// A block's address is a small number, so this is a switch.
    fn indirect_branch(&mut self) -> Parsed<Terminator> {
        if self.is_related() {
            return Err(self.unsupported("`indirectbr`"));
        }
        let address = self.pointer_operand()?;
        self.cursor.expect(",")?;
        self.cursor.expect("[")?;
        let mut cases = Vec::new();
        while !self.cursor.eat("]") {
            if !cases.is_empty() {
                self.cursor.expect(",")?;
            }
            let label = super::cursor::unquote(self.cursor.ahead(1).peek());
            let number = self.context.block_number(&self.linker.name, &label);
            cases.push((Bits::new(Type::I64.width(), number.into()), self.target()?));
        }
        cases.sort_by_key(|(number, _)| number.low());
        cases.dedup();
        Ok(match cases.pop() {
            Some((_, default)) => Terminator::Switch { value: address, cases, default },
            None => Terminator::Unreachable,
        })
    }

    /// The weights at `position` are those of the default, or of the truth, and then of each case.
    pub fn note_weights(&mut self, position: usize, opcode: &str, terminator: &Terminator) {
        let (Terminator::Switch { cases, default, .. }, "br" | "switch") = (terminator, opcode) else { return };
        let operands = self.context.operands(&self.cursor.moved_to(position)).unwrap_or_default();
        let weights: Vec<u64> =
            operands.iter().filter_map(|it| it.ahead(1).peek().parse::<u32>().ok()).map(u64::from).collect();
        let total: u64 = weights.iter().sum();
        let targets = [*default].into_iter().chain(cases.iter().map(|(_, next)| *next));
        let shares = UNLIKELY * (weights.len() as u64).saturating_sub(1);
        let seldom = targets.zip(&weights).filter(|(_, weight)| **weight * shares < total);
        self.linker.linked.unlikely.extend(seldom.map(|(next, _)| (self.blocks.len(), next)));
    }
}
