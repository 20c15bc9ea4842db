//! Reads a body block by block: each statement, and the terminator that ends the block.
//!
//! Blocks are read in an order that puts each after its predecessors, other than along a loop, so every value is
//! defined before it is used. Blocks that nothing reaches are not read.

use super::blocks::find_blocks;
use super::body::Body;
use super::cfg::Cfg;
use super::cursor::unquote;
use super::fault::Parsed;
use super::lexer::Kind;
use super::operand::Operand;
use super::shape::Shape;
use crate::bits::Bits;
use crate::function::{Block, Terminator};
use crate::types::Type;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

impl Body<'_> {
    pub fn read_blocks(&mut self) -> Parsed<()> {
        let written = find_blocks(&self.cursor, self.next_number);
        let (cfg, order) = Cfg::new(&self.cursor, &written, self.context.allows_loops)?;
        self.cfg = cfg;
        self.blocks.reserve(order.len());

        for position in order.iter().copied() {
            self.cursor.position = written[position].start;
            self.next_number = written[position].first_number;
            self.viewpoint = self.blocks.len();
            self.fences.enter(self.viewpoint, &self.cfg);
            let terminator = loop {
                if let Some(terminator) = self.statement()? {
                    break terminator;
                }
            };
            let is_at_next = written.get(position + 1).is_some_and(|next| next.start == self.cursor.position);
            if !is_at_next
                && !matches!(self.cursor.kind(), Kind::Label | Kind::Close)
                && !self.cursor.at("uselistorder")
            {
                return Err(self.cursor.expected("a label or `}` after the end of the block"));
            }
            if self.context.allows_loops {
                let mut successors = SmallVec::<[usize; 4]>::new();
                terminator.successors().for_each(|next| successors.push(next));
                successors.sort_unstable();
                successors.dedup();
                for next in successors {
                    self.pass_to_phis(next)?;
                }
            }
            if terminator.successors().any(|next| next <= self.blocks.len()) {
                // The next round of the loop may begin with an access.
                self.settle_fences();
            }
            let (memories, effects) = (std::mem::take(&mut self.memories), std::mem::take(&mut self.effects));
            self.blocks.push(Block { end: self.dag.count(), memories, effects, terminator, origin: self.origin });
            self.dag.seal();
        }
        self.close_pads()?;
        self.close_phis()
    }

    /// Reads one instruction, and gives it if it ends the block.
    fn statement(&mut self) -> Parsed<Option<Terminator>> {
        self.origin = self.cursor.origin();
        if self.cursor.kind() == Kind::Hash && self.cursor.peek().starts_with("#dbg_") {
            self.cursor.pass();
            self.cursor.skip();
            return Ok(None);
        }
        let name = (self.cursor.kind() == Kind::Local).then(|| unquote(self.cursor.advance()));
        if name.is_some() {
            self.cursor.expect("=")?;
        }
        if self.cursor.kind() != Kind::Word {
            return Err(self.cursor.expected("an instruction"));
        }
        let first_node = self.dag.count();
        let opcode = self.cursor.peek();
        let (value, terminator) = match opcode {
            "ret" | "br" | "switch" | "unreachable" => (Operand::void(), Some(self.terminator()?)),
            "invoke" | "resume" | "indirectbr" if self.context.platform.is_linked => {
                self.linked_terminator().map(|(value, terminator)| (value, Some(terminator)))?
            }
            _ => (self.instruction()?, None),
        };
        let value = self.attached_metadata(opcode, value)?;
        if let Some(weights) = self.linker.weights.take()
            && let Some(terminator) = &terminator
        {
            self.note_weights(weights, opcode, terminator);
        }
        self.origin.span = self.origin.span.to(self.cursor.previous().span);
        self.origins[first_node..].fill(self.origin);
        match value.shape {
            Shape::Void if name.is_some() => return Err(self.invalid("this instruction has no result to name")),
            Shape::Void => {}
            _ => _ = self.define(name, value)?,
        }
        Ok(terminator)
    }

    pub fn block_named(&mut self) -> Parsed<Option<usize>> {
        if self.cursor.kind() != Kind::Local {
            return Err(self.cursor.expected("a block's label"));
        }
        let unknown = || self.cursor.malformed(format!("no block is labelled `%{}`", unquote(self.cursor.peek())));
        let block = *self.cfg.labels.at(&self.cursor).ok_or_else(unknown)?;
        self.cursor.pass();
        Ok(block)
    }

    pub fn target(&mut self) -> Parsed<usize> {
        self.cursor.expect("label")?;
        self.block_named()?.ok_or_else(|| self.invalid("this branch follows the end of its block"))
    }

    fn terminator(&mut self) -> Parsed<Terminator> {
        match self.cursor.advance() {
            "ret" => {
                let (shape, attributes) = self.result.clone();
                let value = if self.cursor.eat("void") { Operand::void() } else { self.operand()? };
                if value.shape != shape {
                    return Err(self.invalid(format!("the function returns `{shape}`, not `{}`", value.shape)));
                }
                if self.steps.is_some() {
                    return Ok(Terminator::Return(value.lanes.to_vec()));
                }
                if self.returned.as_ref().is_some_and(|lanes| *lanes != value.lanes) {
                    self.note_unmodelled("the attribute `returned` on another value than is returned".to_string());
                }
                if shape.has_pointer() {
                    self.note_beyond_graph(|| "a returned pointer".to_string());
                    self.expose(&value);
                }
                Ok(Terminator::Return(self.constrain(value, &attributes)?.lanes.to_vec()))
            }
            "br" if self.cursor.peek() == "label" => self.target().map(Terminator::Jump),
            keyword @ ("br" | "switch") => {
                let Operand { shape, lanes } = self.operand()?;
                match shape {
                    Shape::Scalar(Type::Int(width)) if width == 1 || keyword == "switch" => {}
                    _ => return Err(self.invalid(format!("`{keyword}` cannot choose by `{shape}`"))),
                }
                self.cursor.expect(",")?;
                let (default, mut cases) = (self.target()?, Vec::new());
                if keyword == "br" {
                    self.cursor.expect(",")?;
                    cases.push((Bits::from_bool(false), self.target()?));
                } else {
                    self.cursor.expect("[")?;
                }
                let mut seen = FxHashSet::default();
                while keyword == "switch" && !self.cursor.eat("]") {
                    let case = self.operand()?;
                    let bits = (case.shape == shape).then(|| self.dag[case.lanes[0]].as_const().cloned()).flatten();
                    let bits = bits.filter(|bits| seen.insert(bits.clone()));
                    let bits =
                        bits.ok_or_else(|| self.invalid(format!("each case is a different `{shape}` constant")))?;
                    self.cursor.expect(",")?;
                    cases.push((bits, self.target()?));
                }
                Ok(Terminator::Switch { value: lanes[0], cases, default })
            }
            _ => Ok(Terminator::Unreachable),
        }
    }
}
