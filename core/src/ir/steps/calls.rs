//! Calls of functions and of inline assembly, and the intrinsics that deal with pointers or that the world can see.

use super::promises::add_function_promises;
use super::signatures::signature;
use crate::ir::attribute_lists::Written;
use crate::ir::body::Body;
use crate::ir::cursor::unquote;
use crate::ir::fault::Parsed;
use crate::ir::instructions::Modifiers;
use crate::ir::intrinsics::stems;
use crate::ir::lexer::Kind;
use crate::ir::operand::{Lanes, Operand};
use crate::ir::platform::Intrinsic;
use crate::ir::shape::Shape;
use crate::promise::{Captures, Locations, Permission, Promises, ValuePromises};
use crate::step::{Call, Callee, StepKind};
use crate::types::Type;

/// Those that take a pointer.
#[rustfmt::skip]
const ON_POINTERS: [&str; 9] = [
    "llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove", "llvm.memset", "llvm.memset.inline", "llvm.lifetime.start",
    "llvm.lifetime.end", "llvm.ptrmask", "llvm.assume",
];

/// Those that the world can see, with what they promise.
const EVENTS: [(&str, &[&str]); 4] = [
    ("llvm.trap", &["nounwind", "nofree", "nosync", "nocallback", "noreturn"]),
    ("llvm.ubsantrap", &["nounwind", "nofree", "nosync", "nocallback", "noreturn"]),
    ("llvm.debugtrap", &["nounwind", "nofree", "nosync", "nocallback"]),
    ("llvm.sideeffect", &["nounwind", "nofree", "nosync", "nocallback", "willreturn", "speculatable"]),
];

const OF_BARRIERS: &[&str] = &["nounwind", "nofree", "nocallback", "willreturn", "convergent"];

impl Body<'_> {
    pub(super) fn call_step(&mut self, is_tail: bool) -> Parsed<Operand> {
        let start = self.cursor.clone();
        let modifiers = self.modifiers();
        let convention = self.cursor.convention().unwrap_or_else(|| "ccc".to_string());
        let mut promises = Promises { result: self.cursor.value_promises(self.context)?.0, ..Promises::default() };
        promises.keywords.extend(is_tail.then(|| "tail".to_string()));
        let space = self.cursor.address_space()?;
        let result = self.cursor.value_shape(self.context)?;
        let fixed = self.fixed_parameters()?;
        let (mut args, name) = (Lanes::new(), unquote(self.cursor.peek()));
        let stem = stems(&name).last().unwrap_or_default();
        let callee = if self.cursor.kind() == Kind::Global && name.starts_with("llvm.") {
            if !self.describe_intrinsic(stem, &mut promises) {
                return self.numeric_intrinsic(start.position, &name, &result);
            }
            self.cursor.pass();
            Callee::Intrinsic(stem.to_string())
        } else if self.cursor.at("asm") {
            let start = self.cursor.clone();
            while !matches!(self.cursor.kind(), Kind::Open | Kind::End) {
                self.cursor.pass();
            }
            Callee::Assembly(start.text_until(self.cursor.position))
        } else {
            args = self.value(&Shape::Pointer { space, width: self.context.layout.pointer_width(space) })?;
            Callee::Pointer(space)
        };
        let operands = self.promised_arguments(&mut promises)?;
        if matches!(callee, Callee::Intrinsic(_)) && ON_POINTERS.contains(&stem) {
            return self.pointer_intrinsic(stem, operands, promises, result);
        }
        if self.cursor.at("[") {
            return Err(self.unsupported(format!("the operand bundle `{}`", unquote(self.cursor.ahead(1).peek()))));
        }
        // The range must have made its poison before `noundef` looks at the result.
        let ranges = self.attached_ranges();
        if !promises.result.ranges.is_empty() && !ranges.is_empty() {
            self.note_unmodelled("`!range` beside `range`".to_string());
        } else if !ranges.is_empty() {
            promises.result.ranges = ranges;
        }
        self.note_spaces(&result)?;
        args.extend(operands.iter().flat_map(|operand| operand.lanes.iter().copied()));
        let arguments: Vec<Shape> = operands.into_iter().map(|operand| operand.shape).collect();
        let signature = signature(
            &convention,
            &result,
            &arguments[..fixed.unwrap_or(usize::MAX).min(arguments.len())],
            fixed.is_some(),
        );
        let call = Call { callee, signature, arguments, result: result.clone(), promises };
        let lanes = self.step(StepKind::Call(call.into()), &args, &result.elements());
        self.relaxed_result(Operand { shape: result, lanes }, modifiers)
    }

    fn relaxed_result(&mut self, mut value: Operand, modifiers: Modifiers) -> Parsed<Operand> {
        if modifiers.flags != Default::default() || modifiers.no_signed_zeros {
            // The flags bear on the arguments too.
            self.note_unmodelled("a fast-math flag on the call of a function".to_string());
        }
        value.lanes = value.lanes.iter().map(|lane| self.relax(*lane, modifiers)).collect::<Parsed<_>>()?;
        Ok(value)
    }

    /// Reads the parameters of a function type, if they are written. Gives their number if more may follow.
    fn fixed_parameters(&mut self) -> Parsed<Option<usize>> {
        if !self.cursor.eat("(") {
            return Ok(None);
        }
        let (mut count, mut is_variadic) = (0, false);
        while !self.cursor.eat(")") {
            if self.cursor.eat("...") {
                is_variadic = true;
            } else {
                self.cursor.skip_type()?;
                self.cursor.eat(",");
                count += 1;
            }
        }
        Ok(is_variadic.then_some(count))
    }

    /// Reads the arguments, and the attributes after them.
    fn promised_arguments(&mut self, promises: &mut Promises) -> Parsed<Vec<Operand>> {
        self.cursor.expect("(")?;
        let mut operands = Vec::new();
        while !self.cursor.eat(")") {
            if !operands.is_empty() {
                self.cursor.expect(",")?;
            }
            if self.cursor.at("...") {
                return Err(self.unsupported("passing on a variable number of arguments"));
            }
            let shape = self.cursor.value_shape(self.context)?;
            self.note_spaces(&shape)?;
            promises.parameters.push(self.cursor.value_promises(self.context)?.0);
            operands.push(Operand { lanes: self.value(&shape)?, shape });
        }
        let (mut starts, mut written) = (Vec::new(), Written::default());
        while self.cursor.at_function_attribute() {
            written.read(&mut self.cursor.clone())?;
            starts.extend(self.cursor.function_attribute(self.context)?);
        }
        for objection in &written.understood(self.context)?.objections {
            self.raise(objection)?;
        }
        add_function_promises(&starts, promises)?;
        Ok(operands)
    }

    /// Whether an intrinsic is a step. If the world can see it, adds what it promises.
    fn describe_intrinsic(&self, stem: &str, promises: &mut Promises) -> bool {
        let keywords = match EVENTS.iter().find(|(name, _)| *name == stem) {
            Some((_, keywords)) => {
                promises.memory = Locations { inaccessible: Permission::default(), ..Locations::all(Permission::NONE) };
                keywords
            }
            None if matches!((self.context.platform.calls.intrinsic)(stem), Some(Intrinsic::Barrier)) => OF_BARRIERS,
            None => return ON_POINTERS.contains(&stem),
        };
        promises.keywords.extend(keywords.iter().map(|keyword| keyword.to_string()));
        true
    }

    /// Reads the call at `start` again, as operations of the graph.
    fn numeric_intrinsic(&mut self, start: usize, name: &str, result: &Shape) -> Parsed<Operand> {
        let (first, mut end) = (self.cursor.ahead(1), self.cursor.ahead(1));
        end.skip();
        let takes_pointer = (first.position..end.position).any(|at| matches!(first.moved_to(at).peek(), "ptr" | "*"));
        if (takes_pointer || result.has_pointer()) && !name.starts_with("llvm.dbg.") {
            return Err(self.unsupported(format!("the intrinsic `{name}`")));
        }
        self.cursor.position = start;
        let modifiers = self.modifiers();
        let value = self.call(modifiers)?;
        if self.attached("!range").is_some() && (start..first.position).any(|at| first.moved_to(at).at("noundef")) {
            return self.promised(
                value,
                ValuePromises { noundef: true, ranges: self.attached_ranges(), ..Default::default() },
            );
        }
        if !self.effects.is_empty() || !self.memories.is_empty() {
            return Err(self.unsupported(format!("the intrinsic `{name}`")));
        }
        Ok(value)
    }

    fn pointer_intrinsic(
        &mut self,
        stem: &str,
        mut args: Vec<Operand>,
        mut promises: Promises,
        shape: Shape,
    ) -> Parsed<Operand> {
        let constant = |body: &Self, arg: &Operand| Some(body.dag[*arg.lanes.first()?].as_const()?.low() as u64);
        if stem.starts_with("llvm.mem") && args.len() == 5 {
            // Before LLVM 7 the alignment was an operand.
            let alignment = constant(self, &args.remove(3)).filter(|bytes| bytes.is_power_of_two());
            promises.parameters.remove(3);
            let count = if stem == "llvm.memset" { 1 } else { 2 };
            promises.parameters[..count].iter_mut().for_each(|promised| promised.alignment = alignment);
        }
        self.check_intrinsic_promises(stem, &promises, &args);
        let mut operands = Vec::new();
        for (arg, promised) in args.iter().zip(promises.parameters) {
            operands.push(self.promised(arg.clone(), promised)?);
        }
        let is_integer = |arg: &Operand| matches!(arg.shape, Shape::Scalar(Type::Int(_)));
        let is_pointer = |arg: &Operand| matches!(arg.shape, Shape::Pointer { .. });
        let (kind, count) = match (stem.trim_end_matches(".inline"), &operands[..]) {
            ("llvm.memcpy" | "llvm.memmove" | "llvm.memset", [.., _])
                if constant(self, &args[args.len() - 1]) != Some(0) =>
            {
                return Err(self.unsupported(format!("a volatile `{stem}`")));
            }
            ("llvm.memcpy" | "llvm.memmove", [to, from, length, _])
                if is_pointer(to) && is_pointer(from) && is_integer(length) =>
            {
                let spaces = [self.space_of(&to.shape)?.0, self.space_of(&from.shape)?.0];
                (StepKind::Copy { spaces, may_overlap: stem == "llvm.memmove" }, 0..3)
            }
            ("llvm.memset", [to, byte, length, _])
                if is_pointer(to) && byte.shape == Shape::Scalar(Type::I8) && is_integer(length) =>
            {
                (StepKind::Fill(self.space_of(&to.shape)?.0), 0..3)
            }
            // Before LLVM 22 a size came first.
            ("llvm.lifetime.start" | "llvm.lifetime.end", [_, pointer] | [pointer]) if is_pointer(pointer) => {
                (StepKind::Lifetime { starts: stem.ends_with("start") }, operands.len() - 1..operands.len())
            }
            ("llvm.ptrmask", [pointer, mask]) if pointer.shape == shape => {
                let masked = self.masked_pointer(pointer, mask)?;
                return self.promised(masked, promises.result);
            }
            ("llvm.assume", [condition]) if condition.shape == Shape::Scalar(Type::I1) => {
                self.op("assume", &condition.lanes)?;
                return self.assumed_bundles().map(|()| Operand::void());
            }
            _ => return Err(self.unsupported(format!("the intrinsic `{stem}` at these types"))),
        };
        let lanes: Lanes = operands[count].iter().map(|operand| operand.lanes[0]).collect();
        self.step(kind, &lanes, &[]);
        Ok(Operand::void())
    }

    /// Notes each promise on a call that the intrinsic does not plainly keep.
    fn check_intrinsic_promises(&mut self, stem: &str, promises: &Promises, args: &[Operand]) {
        let is_bulk = stem.starts_with("llvm.mem");
        let keeps = |(position, promised): (usize, &ValuePromises)| {
            let keeps_captures = stem != "llvm.ptrmask" || promised.captures_in_result == Captures::default();
            let keeps_access = !is_bulk || position > 1 || promised.access.allows(position == 0);
            let is_plain =
                promised.initializes.is_empty() && promised.dead_on_return.is_none() && promised.others.is_empty();
            keeps_captures
                && keeps_access
                && is_plain
                && !promised.returned
                && !promised.noalias
                && !promised.writable
                && promised.passing.is_empty()
        };
        let keeps_all = promises.parameters.iter().enumerate().all(keeps)
            && promises.memory == Locations::default()
            && promises.others.is_empty()
            && !promises.has("noreturn");
        if !keeps_all {
            self.note_unmodelled(format!("a promise about what `{stem}` does"));
        }
        if is_bulk && promises.has("tail") {
            let pointers = args.iter().filter(|arg| arg.shape.has_pointer()).map(|arg| arg.lanes[0]);
            self.step(StepKind::Tail, &pointers.collect::<Lanes>(), &[]);
        }
    }

    fn masked_pointer(&mut self, pointer: &Operand, mask: &Operand) -> Parsed<Operand> {
        let (space, width) = self.space_of(&pointer.shape)?;
        if mask.shape != pointer.shape.with_lane(Type::Int(width)) {
            return Err(self.unsupported("the intrinsic `llvm.ptrmask` at these types"));
        }
        let mut lanes = Lanes::new();
        for (lane, mask) in pointer.lanes.iter().zip(&mask.lanes) {
            lanes.extend(self.step(StepKind::Mask(space), &[*lane, *mask], &pointer.shape.lane().elements()));
        }
        Ok(Operand { shape: pointer.shape.clone(), lanes })
    }

    fn assumed_bundles(&mut self) -> Parsed<()> {
        if !self.cursor.eat("[") {
            return Ok(());
        }
        while !self.cursor.eat("]") {
            self.cursor.eat(",");
            let tag = self.cursor.name(Kind::Text, "the tag of an operand bundle")?;
            self.cursor.expect("(")?;
            let mut args = Vec::new();
            while !self.cursor.eat(")") {
                args.push(self.operand()?);
                self.cursor.eat(",");
            }
            self.assumed_bundle(&tag, &args)?;
        }
        Ok(())
    }

    fn assumed_bundle(&mut self, tag: &str, args: &[Operand]) -> Parsed<()> {
        let is_pointer = args.first().is_some_and(|first| matches!(first.shape, Shape::Pointer { .. }));
        let has_integers = args.iter().skip(1).all(|arg| matches!(arg.shape, Shape::Scalar(Type::Int(_))));
        let defined = ValuePromises { noundef: true, ..ValuePromises::default() };
        let promises = match (tag, args) {
            ("ignore", _) | ("cold", []) => return Ok(()),
            ("noundef", [_]) => defined,
            ("nonnull", [_]) if is_pointer => ValuePromises { nonnull: true, ..defined },
            ("dereferenceable", [_, bytes])
                if is_pointer
                    && has_integers
                    && let Some(bytes) = self.dag[bytes.lanes[0]].as_const().filter(|bits| bits.width() <= 64) =>
            {
                ValuePromises { dereferenceable: bytes.low() as u64, ..ValuePromises::default() }
            }
            ("align", [pointer, _] | [pointer, _, _]) if is_pointer && has_integers => {
                let (space, _) = self.space_of(&pointer.shape)?;
                self.step(StepKind::AssumeAligned(space), &args.iter().map(|arg| arg.lanes[0]).collect::<Lanes>(), &[]);
                return Ok(());
            }
            _ => return Err(self.unsupported(format!("the operand bundle `{tag}`"))),
        };
        self.promised(args[0].clone(), promises).map(drop)
    }
}
