//! `alloca`, loads and stores of every kind, atomic updates and fences.

use crate::ir::atomics::UPDATES;
use crate::ir::body::Body;
use crate::ir::fault::Parsed;
use crate::ir::lexer::Kind;
use crate::ir::operand::Operand;
use crate::ir::shape::Shape;
use crate::promise::Promises;
use crate::step::{Access, Call, Callee, StepKind, scalars};
use crate::types::{MAX_INT_WIDTH, Type};

const ORDERINGS: [&str; 6] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

/// The most bytes that one load or store may have.
const MAX_BYTES: u64 = 4096;

impl Body<'_> {
    pub(super) fn alloca_step(&mut self) -> Parsed<Operand> {
        if let word @ ("inalloca" | "swifterror") = self.cursor.peek() {
            return Err(self.unsupported(format!("an `alloca` with `{word}`")));
        }
        let element = self.cursor.shape(self.context)?;
        let mut count = self.number(Type::I32, 1);
        if self.cursor.ahead(1).at_type() && self.cursor.eat(",") {
            let Operand { shape: Shape::Scalar(Type::Int(_)), lanes } = self.operand()? else {
                return Err(self.invalid("an `alloca` counts its elements with an integer"));
            };
            count = lanes[0];
        }
        let alignment = self.alignment(&element)?;
        let has_space = self.cursor.ahead(1).at("addrspace") && self.cursor.eat(",");
        let space = if has_space { self.cursor.address_space()? } else { 0 };
        let shape = Shape::Pointer { space, width: self.context.layout.pointer_width(space) };
        self.space_of(&shape)?;
        let kind = StepKind::Alloca { space, stride: self.context.layout.stride(&element), alignment };
        Ok(Operand { lanes: self.step(kind, &[count], &shape.elements()), shape })
    }

    /// The text of an optional scope and of `count` orderings.
    fn orderings(&mut self, count: usize) -> Parsed<String> {
        let mut words = Vec::new();
        if self.cursor.eat("syncscope") {
            self.cursor.expect("(")?;
            words.push(format!("syncscope(\"{}\")", self.cursor.name(Kind::Text, "the name of a scope")?));
            self.cursor.expect(")")?;
        }
        for _ in 0..count {
            if !ORDERINGS.contains(&self.cursor.peek()) {
                return Err(self.cursor.expected("an ordering, such as `acquire`"));
            }
            words.push(self.cursor.advance().to_string());
        }
        Ok(words.join(" "))
    }

    /// The offset and the shape of each scalar in memory.
    pub(super) fn cells(&mut self, shape: &Shape) -> Parsed<Vec<(u64, Shape)>> {
        self.note_spaces(shape)?;
        let offsets = self.context.layout.offsets(shape);
        let offsets = offsets.ok_or_else(|| self.unsupported(format!("`{shape}` in memory")))?;
        Ok(offsets.into_iter().zip(scalars(shape)).collect())
    }

    /// The shape as which a value is in memory: a vector whose lanes are not whole bytes is one integer.
    fn stored_shape(&self, shape: &Shape) -> Shape {
        let lane = shape.lane_type().filter(|lane| lane.width() % 8 != 0 && shape.lane() != shape);
        let width = lane.map(|lane| shape.count() * u64::from(lane.width()));
        match width.filter(|width| *width <= MAX_INT_WIDTH.into()) {
            Some(width) => Shape::Scalar(Type::Int(width as u32)),
            None => shape.clone(),
        }
    }

    /// Reads what follows the operands of an access of `shape`, which has this many orderings.
    fn access(&mut self, pointer: &Operand, shape: &Shape, is_volatile: bool, orderings: usize) -> Parsed<Box<Access>> {
        if !matches!(pointer.shape, Shape::Pointer { .. }) {
            return Err(self.invalid(format!("expected a pointer, found `{}`", pointer.shape)));
        }
        let ordering = if orderings > 0 { Some(self.orderings(orderings)?) } else { None };
        let (space, _) = self.space_of(&pointer.shape)?;
        let (alignment, size) = (self.alignment(shape)?, self.context.layout.store_size(shape));
        if size > MAX_BYTES {
            return Err(self.unsupported(format!("an access of more than {MAX_BYTES} bytes")));
        }
        if self.context.platform.memory.space(space).is_some_and(|space| space.is_constant) {
            self.steps().constant_spaces.push(space);
        }
        let (cells, type_path) = (self.cells(&self.stored_shape(shape))?, self.type_path());
        Ok(Access { space, size, alignment, cells, is_volatile, ordering, is_weak: false, type_path }.into())
    }

    pub(super) fn load_step(&mut self) -> Parsed<Operand> {
        let (is_atomic, is_volatile) = self.access_qualifiers();
        let shape = self.cursor.value_shape(self.context)?;
        self.cursor.expect(",")?;
        let (pointer, stored) = (self.operand()?, self.stored_shape(&shape));
        let access = self.access(&pointer, &shape, is_volatile, is_atomic.into())?;
        let mut lanes = self.step(StepKind::Load(access), &pointer.lanes, &stored.elements());
        if stored != shape {
            lanes = self.bitcast(&Operand { shape: stored, lanes }, &shape)?;
        }
        Ok(Operand { shape, lanes })
    }

    pub(super) fn store_step(&mut self) -> Parsed<Operand> {
        let (is_atomic, is_volatile) = self.access_qualifiers();
        let value = self.operand()?;
        self.cursor.expect(",")?;
        let (pointer, stored) = (self.operand()?, self.stored_shape(&value.shape));
        let access = self.access(&pointer, &value.shape, is_volatile, is_atomic.into())?;
        let lanes = if stored == value.shape { value.lanes } else { self.bitcast(&value, &stored)? };
        self.step(StepKind::Store(access), &[&pointer.lanes[..], &lanes].concat(), &[]);
        Ok(Operand::void())
    }

    pub(super) fn update_step(&mut self) -> Parsed<Operand> {
        let (is_volatile, kind, pointer) = (self.cursor.eat("volatile"), self.cursor.advance(), self.operand()?);
        self.cursor.expect(",")?;
        let Operand { shape, lanes } = self.operand()?;
        let name = UPDATES.iter().find(|(known, _)| *known == kind).map(|(_, name)| *name);
        let operation = match (name, &shape.elements()[..]) {
            (Some(name), [ty]) if kind == "xchg" || !shape.has_pointer() => {
                self.context.definitions.operation(name, &[*ty, *ty], None)
            }
            _ => None,
        };
        let operation = operation.ok_or_else(|| self.unsupported(format!("`atomicrmw {kind}` on `{shape}`")))?;
        let kind = StepKind::Update(self.access(&pointer, &shape, is_volatile, 1)?, operation);
        Ok(Operand { lanes: self.step(kind, &[pointer.lanes[0], lanes[0]], &shape.elements()), shape })
    }

    pub(super) fn exchange_step(&mut self) -> Parsed<Operand> {
        let (is_weak, is_volatile, pointer) = (self.cursor.eat("weak"), self.cursor.eat("volatile"), self.operand()?);
        self.cursor.expect(",")?;
        let Operand { shape, lanes: expected } = self.operand()?;
        self.cursor.expect(",")?;
        let new = self.member(&shape)?;
        if !matches!(shape, Shape::Scalar(Type::Int(_)) | Shape::Pointer { .. }) {
            return Err(self.invalid(format!("`cmpxchg` does not apply to `{shape}`")));
        }
        let access = Access { is_weak, ..*self.access(&pointer, &shape, is_volatile, 2)? };
        let shape = Shape::Struct { fields: [shape, Shape::Scalar(Type::I1)].into(), packed: false };
        let args = [pointer.lanes[0], expected[0], new[0]];
        Ok(Operand { lanes: self.step(StepKind::CompareExchange(access.into()), &args, &shape.elements()), shape })
    }

    pub(super) fn fence_step(&mut self) -> Parsed<Operand> {
        let callee = Callee::Intrinsic(format!("fence {}", self.orderings(1)?));
        let keywords = ["nounwind", "willreturn", "nofree", "nocallback"].map(String::from).into();
        let promises = Promises { keywords, ..Promises::default() };
        let call = Call { callee, signature: String::new(), arguments: Vec::new(), result: Shape::Void, promises };
        self.step(StepKind::Call(call.into()), &[], &[]);
        Ok(Operand::void())
    }
}
