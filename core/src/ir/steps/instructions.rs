//! Where the reader turns to steps: instructions, constants, uses of values, and rewrite-based flags.

use crate::dag::{Node, NodeId, NodeKind};
use crate::ir::body::Body;
use crate::ir::cursor::unquote;
use crate::ir::fault::Parsed;
use crate::ir::lexer::Kind;
use crate::ir::operand::{Lanes, Operand};
use crate::ir::shape::Shape;
use crate::promise::ValuePromises;
use crate::source::MAX_NESTING;
use crate::step::{Step, StepKind, Steps, TAG_BITS, scalars};
use crate::types::Type;

const CASTS: [&str; 6] = ["trunc", "bitcast", "ptrtoint", "ptrtoaddr", "inttoptr", "addrspacecast"];
const ARITHMETIC: [&str; 5] = ["add", "sub", "mul", "shl", "xor"];

impl Body<'_> {
    pub(super) fn steps(&mut self) -> &mut Steps {
        self.steps.get_or_insert_default()
    }

    /// Adds a step, and gives its results.
    pub(super) fn step(&mut self, kind: StepKind, args: &[NodeId], results: &[Type]) -> Lanes {
        let (end, block, origin) = (self.dag.count(), self.blocks.len(), self.origin);
        self.dag.seal();
        let outcome = |(index, ty): (usize, &Type)| self.add(Node { kind: NodeKind::Outcome(index), ty: *ty });
        let results: Lanes = results.iter().enumerate().map(outcome).collect();
        let blocks = &mut self.steps().blocks;
        blocks.resize_with(block + 1, Vec::new);
        blocks[block].push(Step { kind, args: args.to_vec(), results: results.to_vec(), end, origin });
        results
    }

    /// The address space of a pointer, or of a vector of them, and the bits of an address there.
    pub(super) fn space_of(&mut self, shape: &Shape) -> Parsed<(u32, u32)> {
        let Shape::Pointer { space, width } = *shape.lane() else {
            return Err(self.invalid(format!("expected a pointer, found `{shape}`")));
        };
        let (layout, bits) = (&self.context.layout, width - TAG_BITS);
        if !(8..=64).contains(&bits)
            || bits % 8 != 0
            || !layout.indexes_whole_pointer(space)
            || !layout.is_integral(space)
        {
            return Err(self.unsupported(format!("address space {space} in this data layout")));
        }
        if !self.steps().spaces.contains(&(space, bits)) {
            self.steps().spaces.push((space, bits));
        }
        Ok((space, bits))
    }

    pub(super) fn note_spaces(&mut self, shape: &Shape) -> Parsed<()> {
        for scalar in scalars(shape).iter().filter(|scalar| scalar.has_pointer()) {
            self.space_of(scalar)?;
        }
        Ok(())
    }

    pub fn note_pointers(&mut self, shape: &Shape, lanes: &[NodeId]) {
        let pointers = lanes.iter().copied().zip(scalars(shape)).filter(|(_, shape)| shape.has_pointer());
        self.steps().pointers.extend(pointers);
    }

    pub fn used(&mut self, shape: &Shape, lanes: &[NodeId]) -> Parsed<Lanes> {
        self.note_spaces(shape)?;
        let used = self.step(StepKind::Use, lanes, &shape.elements());
        for (lane, copy) in lanes.iter().zip(&used) {
            if let Some(factors) = self.products.get(lane).copied() {
                self.products.insert(*copy, factors);
            }
        }
        Ok(used)
    }

    pub(super) fn promised(&mut self, Operand { shape, lanes }: Operand, promises: ValuePromises) -> Parsed<Operand> {
        self.note_spaces(&shape)?;
        let lanes = self.step(StepKind::Promise(shape.clone(), promises.into()), &lanes, &shape.elements());
        Ok(Operand { shape, lanes })
    }

    pub fn note_rewritable(&mut self, name: &str, flags: u8, args: &[NodeId]) {
        self.step(StepKind::Rewritable(name.to_string(), flags), args, &[]);
        self.forget_loose_flags();
    }

    /// Takes back what the flags of the current instruction have noted.
    pub(super) fn forget_loose_flags(&mut self) {
        let start = self.origin.span.start;
        self.loose.take_if(|(construct, origin)| origin.span.start == start && construct.starts_with("the flag"));
    }

    /// The instruction whose opcode has been read, unless it is an operation on numbers.
    pub fn step_instruction(&mut self, opcode: &str, is_tail: bool) -> Parsed<Option<Operand>> {
        Ok(Some(match opcode {
            "alloca" => self.alloca_step()?,
            "load" => self.load_step()?,
            "store" => self.store_step()?,
            "atomicrmw" => self.update_step()?,
            "cmpxchg" => self.exchange_step()?,
            "fence" => self.fence_step()?,
            "getelementptr" => self.advance_step(false)?,
            "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast" => self.pointer_cast(opcode)?,
            "call" => self.call_step(is_tail)?,
            _ => return Ok(None),
        }))
    }

    /// The constant that comes next, if it is a symbol or an expression.
    pub fn step_constant(&mut self, shape: &Shape) -> Parsed<Option<Lanes>> {
        let word = self.cursor.peek();
        if self.cursor.kind() == Kind::Global {
            let (space, _) = self.space_of(shape)?;
            self.cursor.pass();
            return Ok(Some(self.step(StepKind::Symbol(unquote(word).into_owned(), space), &[], &shape.elements())));
        }
        if word != "getelementptr" && !CASTS.contains(&word) && !ARITHMETIC.contains(&word) {
            return Ok(None);
        }
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(self.cursor.malformed(format!("constants nest more than {MAX_NESTING} deep")));
        }
        self.cursor.pass();
        let value = if word == "getelementptr" { self.advance_step(true)? } else { self.constant_operation(word)? };
        self.nesting -= 1;
        if value.shape != *shape {
            return Err(self.invalid(format!("expected `{shape}`, found `{}`", value.shape)));
        }
        Ok(Some(value.lanes))
    }

    fn constant_operation(&mut self, opcode: &str) -> Parsed<Operand> {
        let modifiers = self.modifiers();
        self.cursor.expect("(")?;
        let value = match opcode {
            "trunc" | "bitcast" => self.conversion(opcode, modifiers)?,
            _ if CASTS.contains(&opcode) => self.pointer_cast(opcode)?,
            _ => {
                let first = self.operand()?;
                self.cursor.expect(",")?;
                let shape = first.shape.clone();
                let second = Operand { lanes: self.member(&shape)?, shape: shape.clone() };
                self.lanewise(opcode, modifiers, &[first, second], shape)?
            }
        };
        self.cursor.expect(")")?;
        Ok(value)
    }
}
