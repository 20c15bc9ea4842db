//! Instructions other than calls and terminators, with their flags, attributes and metadata.

use super::attributes::{INFINITE_CLASSES, NAN_CLASSES, ValueAttributes};
use super::body::Body;
use super::cursor::Cursor;
use super::fault::Parsed;
use super::lexer::Kind;
use super::operand::Operand;
use super::shape::Shape;
use super::treatment::Treatment;
use crate::bits::Bits;
use crate::dag::{Node, NodeId, NodeIds, NodeKind};
use crate::effect::Tail;
use crate::operation::Flags;
use crate::types::{FloatFormat, Type};
use num_bigint::BigInt;
use std::borrow::Cow;

#[rustfmt::skip]
const UNSUPPORTED: [&str; 15] = [
    "cmpxchg", "atomicrmw", "va_arg", "invoke", "callbr", "indirectbr", "resume", "landingpad",
    "catchswitch", "catchret", "catchpad", "cleanupret", "cleanuppad", "addrspacecast", "ptrtoaddr",
];

/// The operations on `float` that have a form with an error of this many ulps.
const LOOSE: [(&str, &str, f64); 2] = [("fdiv", "fdiv_within", 2.5), ("fsqrt", "fsqrt_within", 2.0)];

/// The flags that allow rewriting.
const REWRITING: [&str; 4] = ["arcp", "contract", "afn", "reassoc"];

/// The name of the operation. It is borrowed only if it is known to be one.
fn comparison(opcode: &str, predicate: &str) -> Cow<'static, str> {
    Cow::Borrowed(match (opcode, predicate) {
        ("icmp", "eq") => "icmp.eq",
        ("icmp", "ne") => "icmp.ne",
        ("icmp", "ult") => "icmp.ult",
        ("icmp", "ugt") => "icmp.ugt",
        ("icmp", "slt") => "icmp.slt",
        ("icmp", "sgt") => "icmp.sgt",
        _ => return [opcode, ".", predicate].concat().into(),
    })
}

/// The flags written on an instruction.
#[derive(Clone, Copy, Default)]
pub struct Modifiers {
    pub flags: Flags,
    pub no_signed_zeros: bool,
    /// The flag `afn`.
    pub approximates: bool,
    /// The flag `reassoc`.
    pub reassociates: bool,
    /// The flag `contract`, where the target makes use of it.
    pub contracts: bool,
    /// A bit for each of [`REWRITING`] that is written.
    pub rewrites: u8,
}

impl<'a> Body<'a> {
    pub fn modifiers(&mut self) -> Modifiers {
        let mut modifiers = Modifiers::default();
        loop {
            // Mostly the type follows.
            if matches!(self.cursor.bytes(), [b'i', b'0'..=b'9', ..] | b"ptr" | b"<") {
                return modifiers;
            }
            match self.cursor.peek() {
                "nsz" => modifiers.no_signed_zeros = true,
                word @ ("arcp" | "contract" | "afn" | "reassoc" | "fast") => {
                    if self.loose.is_none() {
                        self.note_loose(format!("the flag `{word}`"));
                    }
                    if word == "fast" {
                        (modifiers.flags, modifiers.no_signed_zeros) = (Flags::NNAN.with(Flags::NINF), true);
                    }
                    modifiers.rewrites |= REWRITING.iter().position(|flag| *flag == word).map_or(0xf, |bit| 1 << bit);
                    modifiers.reassociates |= matches!(word, "reassoc" | "fast");
                    modifiers.approximates |= matches!(word, "afn" | "fast");
                    modifiers.contracts |=
                        matches!(word, "contract" | "fast") && self.context.platform.arithmetic.contracts;
                }
                word if let Some(flag) = Flags::named(word) => modifiers.flags = modifiers.flags.with(flag),
                _ => return modifiers,
            }
            self.cursor.pass();
        }
    }

    /// A float with what fast-math flags allow for it: poison in an excluded class, and a zero of either sign.
    pub fn relax(&mut self, mut value: NodeId, modifiers: Modifiers) -> Parsed<NodeId> {
        if !matches!(self.dag[value].ty, Type::Float(_)) {
            return Ok(value);
        }
        let classes = |flag, classes| if modifiers.flags.contains(flag) { classes } else { 0 };
        value =
            self.exclude_classes(value, classes(Flags::NNAN, NAN_CLASSES) | classes(Flags::NINF, INFINITE_CLASSES))?;
        if modifiers.no_signed_zeros { self.op("either_zero", &[value]) } else { Ok(value) }
    }

    fn exclude_classes(&mut self, value: NodeId, classes: u32) -> Parsed<NodeId> {
        if classes == 0 {
            return Ok(value);
        }
        let classes = self.number(Type::I32, classes.into());
        self.op("not_in_class", &[value, classes])
    }

    /// The operation on scalars. Fast-math flags that it does not define itself are put on its operands and result.
    pub fn flagged(
        &mut self,
        name: &str,
        mut modifiers: Modifiers,
        args: &[NodeId],
        result: Option<Type>,
    ) -> Parsed<NodeId> {
        if modifiers.rewrites != 0 && self.steps.is_some() {
            self.note_rewritable(name, modifiers.rewrites, args);
            // `fmuladd` would lose what the other flags add.
            modifiers.contracts &= modifiers.flags == Flags::NONE && !modifiers.no_signed_zeros;
        }
        if modifiers.flags == Flags::NONE && !modifiers.no_signed_zeros && !modifiers.contracts {
            return self.op_with(name, Flags::NONE, args, result);
        }
        if let Some(fused) = self.contracted(name, modifiers, args)? {
            return Ok(fused);
        }
        let mut wrapped = Modifiers { flags: Flags::NONE, ..modifiers };
        if modifiers.flags.contains(Flags::NNAN) || modifiers.flags.contains(Flags::NINF) {
            let (types, mut recent) = (args.iter().map(|arg| self.dag[*arg].ty), self.context.operations.borrow_mut());
            let own = recent.find(self.context.definitions, name, types, result).map_or(Flags::NONE, |op| op.flags);
            let fast_math = [Flags::NNAN, Flags::NINF].into_iter().filter(|flag| modifiers.flags.contains(*flag));
            wrapped.flags = fast_math.fold(Flags::NONE, Flags::with).without(own);
        }
        let mut args = NodeIds::from_slice(args);
        for arg in &mut args {
            *arg = self.relax(*arg, wrapped)?;
        }
        let value = self.op_with(name, modifiers.flags.without(wrapped.flags), &args, result)?;
        let value = self.relax(value, wrapped)?;
        if name == "fmul" && modifiers.contracts {
            self.products.insert(value, [args[0], args[1]]);
        }
        Ok(value)
    }

    /// A sum that may be contracted, with a product that may be too, becomes `fmuladd`.
    fn contracted(&mut self, name: &str, modifiers: Modifiers, args: &[NodeId]) -> Parsed<Option<NodeId>> {
        let (&[a, b], "fadd" | "fsub", true) = (args, name, modifiers.contracts) else { return Ok(None) };
        let subtracted = |body: &mut Self, value| if name == "fsub" { body.op("fneg", &[value]) } else { Ok(value) };
        let operands = match (self.products.get(&a).copied(), self.products.get(&b).copied()) {
            (Some([x, y]), _) => [x, y, subtracted(self, b)?],
            (None, Some([x, y])) => [subtracted(self, x)?, y, a],
            (None, None) => return Ok(None),
        };
        self.op("fmuladd", &operands).map(Some)
    }

    /// The operation on each lane. A scalar operand serves every lane.
    pub fn lanewise(&mut self, name: &str, modifiers: Modifiers, args: &[Operand], shape: Shape) -> Parsed<Operand> {
        if matches!(args.first(), Some(Operand { shape: Shape::Wide(_), .. })) {
            return self.wide_operation(name, args, shape);
        }
        let lane_count = shape.count() as usize;
        let fits =
            |arg: &Operand| arg.shape.lane_type().is_some() && (arg.lanes.len() == lane_count || arg.lanes.len() == 1);
        if shape.lane_type().is_none() || !args.iter().all(fits) {
            return Err(
                self.invalid(format!("the operands and result of `{name}` are scalars, or vectors of one length"))
            );
        }
        let relaxes = modifiers.flags.contains(Flags::NNAN) || modifiers.flags.contains(Flags::NINF);
        let is_noted = modifiers.rewrites != 0 && self.steps.is_some();
        let is_one_node = !relaxes && !modifiers.no_signed_zeros && !modifiers.contracts && !is_noted;
        let mut first = None;
        let lanes = self.each_lane(lane_count, |body, lane| {
            let mut scalars = NodeIds::new();
            for arg in args {
                scalars.push(arg.lanes[lane.min(arg.lanes.len() - 1)]);
            }
            match first {
                Some(first) if is_one_node => Ok(body.add(body.dag[first].with_args(scalars))),
                _ => body.flagged(name, modifiers, &scalars, shape.lane_type()).inspect(|node| first = Some(*node)),
            }
        })?;
        if self.context.platform.arithmetic.paired.iter().any(|ty| shape.lane_type() == Some(*ty)) {
            self.vectors.pairs.extend(lanes.as_chunks().0);
        }
        Ok(Operand { lanes, shape })
    }

    /// `value` under its attributes.
    pub fn constrain(&mut self, mut value: Operand, attributes: &ValueAttributes) -> Parsed<Operand> {
        if self.forgets_promises() {
            return Ok(value);
        }
        self.aliasing.has_own_objects |= attributes.noalias;
        if self.unmodelled.is_none() && (attributes.has_other_promise || !self.is_related()) {
            self.unmodelled.clone_from(&attributes.unmodelled);
        }
        value.lanes = self.each_lane(value.lanes.len(), |body, lane| {
            let mut lane = body.constrain_pointer(value.lanes[lane], attributes)?;
            if let Some((low, high)) = &attributes.range {
                let ty = body.dag[lane].ty;
                let [low, high] =
                    [low, high].map(|end| body.add(Node::constant(ty, Bits::from_signed(ty.width(), end))));
                lane = body.op("in_range", &[lane, low, high])?;
            }
            lane = body.exclude_classes(lane, attributes.excluded_classes)?;
            if attributes.noundef && body.is_for_proof {
                body.op("noundef", &[lane])?;
            }
            Ok(lane)
        })?;
        Ok(value)
    }

    pub fn attached_metadata(&mut self, opcode: &str, mut value: Operand) -> Parsed<Operand> {
        if self.steps.is_some() {
            return self.step_metadata(opcode, value);
        }
        if !self.cursor.at(",") {
            return Ok(value);
        }
        let mut attributes = ValueAttributes::default();
        while self.cursor.eat(",") {
            let name = self.cursor.name(Kind::Metadata, "metadata, such as `!dbg`")?;
            let node = self.cursor.clone();
            self.cursor.skip_node()?;
            match &*name {
                "!dbg" if self.context.platform.is_linked => self.note_position(&node),
                "!prof" if self.context.platform.is_linked => self.linker.weights = Some(node.position),
                "!noundef" if opcode == "load" => attributes.noundef = true,
                // Of two nodes of one kind LLVM keeps the later.
                "!range"
                    if attributes.range.is_none()
                        && let Some(range) = self.interval(&node) =>
                {
                    attributes.range = Some(range);
                }
                "!tbaa" | "!tbaa.struct" if self.is_related() => self.aliasing.has_types = true,
                // A loop may promise to end, and a counterexample is a run that does.
                "!llvm.loop" if self.is_related() => {}
                "!fpmath" => self.note_loose("the metadata `!fpmath`".to_string()),
                name => {
                    let treatment = match self.context.vocabulary.attachment(&name[1..]) {
                        Treatment::Modelled => Treatment::Promise,
                        other => other,
                    };
                    self.treat(treatment, || format!("the metadata `{name}`"))?;
                    attributes.range.take_if(|_| name == "!range");
                }
            }
        }
        if attributes.noundef || attributes.range.is_some() {
            value = self.constrain(value, &attributes)?;
        }
        Ok(value)
    }

    /// The ends of a `!range` that has one interval.
    fn interval(&self, node: &Cursor<'a>) -> Option<(BigInt, BigInt)> {
        let [low, high] = &self.context.operands(node)?[..] else { return None };
        Some((low.ahead(1).integer().ok()?, high.ahead(1).integer().ok()?))
    }

    /// The node of the metadata `name`, on an instruction whose operands have been read.
    pub fn attached(&self, name: &str) -> Option<Cursor<'a>> {
        let (mut cursor, mut found) = (self.cursor.clone(), None);
        while cursor.eat(",") {
            if cursor.advance() == name {
                found = Some(cursor.clone());
            }
            cursor.skip_node().ok()?;
        }
        found
    }

    /// The error in ulps that the `!fpmath` on the rest of this instruction allows.
    fn allowed_error(&self) -> Option<f64> {
        let operands = self.context.operands(&self.attached("!fpmath")?)?;
        let bits = operands.first()?.ahead(1).float(FloatFormat::Single).ok()?;
        Some(f32::from_bits(bits.low() as u32).into())
    }

    /// The operation that a division or square root is, given the error that it is allowed. Call it after the operands.
    pub fn loosened<'n>(&self, name: &'n str, modifiers: Modifiers, shape: &Shape) -> &'n str {
        let Some((_, loose, error)) = LOOSE.iter().find(|(exact, ..)| *exact == name) else { return name };
        let is_allowed = modifiers.approximates || self.allowed_error().is_some_and(|allowed| allowed >= *error);
        if is_allowed && shape.lane_type() == Some(Type::F32) { loose } else { name }
    }

    fn two_operands(&mut self) -> Parsed<[Operand; 2]> {
        let first = self.operand()?;
        self.cursor.expect(",")?;
        let second = Operand { lanes: self.value(&first.shape)?, shape: first.shape.clone() };
        Ok([first, second])
    }

    pub fn instruction(&mut self) -> Parsed<Operand> {
        let at = self.cursor.clone();
        let mut opcode = self.cursor.advance();
        let tail = match opcode {
            "tail" => Tail::Allowed,
            "musttail" => Tail::Required,
            _ => Tail::Never,
        };
        if matches!(opcode, "tail" | "musttail" | "notail") {
            self.cursor.expect("call")?;
            opcode = "call";
        }
        if self.context.platform.is_linked
            && let Some(value) = self.linked_instruction(opcode, tail)?
        {
            return Ok(value);
        }
        if self.steps.is_some()
            && let Some(value) = self.step_instruction(opcode, tail != Tail::Never)?
        {
            return Ok(value);
        }
        if tail == Tail::Required {
            self.note_uncompilable("`musttail`".to_string());
        }
        let platform = &self.context.platform;
        match opcode {
            "load" => return self.load(),
            "store" => return self.store(),
            "getelementptr" => return self.element_address(false),
            "alloca" => return self.alloca(),
            "fence" if platform.threads.has_fences => return self.ordering_fence(),
            "atomicrmw" if platform.threads.has_ordered_effects => return self.read_modify_write(),
            "cmpxchg" if platform.threads.has_ordered_effects => return self.compare_exchange(),
            "addrspacecast" if platform.memory.generic.is_some() || !platform.memory.apertures.is_empty() => {
                return self.conversion(opcode, Modifiers::default());
            }
            "fence" => return self.fence(),
            "extractelement" => return self.extract_element(),
            "insertelement" => return self.insert_element(),
            "shufflevector" => return self.shuffle(),
            "extractvalue" => return self.extract_value(),
            "insertvalue" => return self.insert_value(),
            _ => {}
        }
        let modifiers = self.modifiers();
        match opcode {
            "call" => self.call(modifiers),
            "icmp" | "fcmp" => {
                let name = comparison(opcode, self.cursor.peek());
                if matches!(name, Cow::Owned(_)) && self.context.definitions.signature(&name).is_none() {
                    return Err(self.cursor.expected("a predicate, such as `eq` or `olt`"));
                }
                self.cursor.pass();
                let mut args = self.two_operands()?;
                if self.steps.is_some() {
                    let [left, right] = args;
                    args = [self.addresses(left, false)?, self.addresses(right, false)?];
                }
                args.iter().for_each(|arg| self.observe(arg));
                self.lanewise(&name, modifiers, &args, args[0].shape.with_lane(Type::I1))
            }
            "fneg" => {
                let arg = [self.operand()?];
                self.lanewise(opcode, modifiers, &arg, arg[0].shape.clone())
            }
            "freeze" => {
                let value = self.operand()?;
                self.expose(&value);
                let Operand { shape, lanes } = value;
                Ok(Operand { shape, lanes: self.each_lane(lanes.len(), |body, lane| body.op(opcode, &[lanes[lane]]))? })
            }
            "select" | "phi" => {
                let Operand { shape, lanes } = if opcode == "phi" { self.phi()? } else { self.select()? };
                Ok(Operand {
                    shape,
                    lanes: self.each_lane(lanes.len(), |body, lane| body.relax(lanes[lane], modifiers))?,
                })
            }
            "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr" | "and" | "or"
            | "xor" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => {
                let args = self.two_operands()?;
                self.lanewise(self.loosened(opcode, modifiers, &args[0].shape), modifiers, &args, args[0].shape.clone())
            }
            "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp" | "bitcast"
            | "ptrtoint" | "inttoptr" => self.conversion(opcode, modifiers),
            _ if UNSUPPORTED.contains(&opcode) => Err(self.unsupported(format!("`{opcode}`"))),
            _ => Err(at.malformed(format!("unknown instruction `{opcode}`"))),
        }
    }

    fn select(&mut self) -> Parsed<Operand> {
        let condition = self.operand()?;
        self.cursor.expect(",")?;
        let Operand { shape, lanes } = self.operand()?;
        self.cursor.expect(",")?;
        let otherwise = self.member(&shape)?;
        if condition.shape != Shape::Scalar(Type::I1) && condition.shape != shape.with_lane(Type::I1) {
            return Err(self.invalid(format!("`{}` cannot choose between values of `{shape}`", condition.shape)));
        }
        let mut first = None;
        let lane = |body: &mut Self, lane: usize| {
            let args = [condition.lanes[lane.min(condition.lanes.len() - 1)], lanes[lane], otherwise[lane]];
            let selected = match (first, &shape) {
                (Some(first), Shape::Vector(..)) => body.add(body.dag[first].with_args(args[..].into())),
                _ => *first.insert(body.op("select", &args)?),
            };
            if shape.has_pointer() && !body.context.platform.is_linked {
                body.select_pointer(selected, args)?;
            }
            Ok(selected)
        };
        Ok(Operand { lanes: self.each_lane(lanes.len(), lane)?, shape })
    }

    pub fn conversion(&mut self, opcode: &str, modifiers: Modifiers) -> Parsed<Operand> {
        let value = self.operand()?;
        self.cursor.expect("to")?;
        let shape = self.cursor.value_shape(self.context)?;
        if matches!(value.shape, Shape::Wide(_)) || matches!(shape, Shape::Wide(_)) {
            return self.wide_operation(opcode, &[value], shape);
        }
        match (opcode, shape.lane_type()) {
            ("addrspacecast", _) => Ok(Operand { lanes: self.cast_address(&value, &shape)?, shape }),
            ("bitcast", _) => Ok(Operand { lanes: self.bitcast(&value, &shape)?, shape }),
            (_, Some(ty)) if value.shape.with_lane(ty) == shape.with_lane(ty) && value.shape.lane_type().is_some() => {
                if !matches!(opcode, "ptrtoint" | "inttoptr") {
                    return self.lanewise(opcode, modifiers, &[value], shape);
                }
                self.observe(&value);
                if opcode == "inttoptr" {
                    self.note_unmodelled("`inttoptr`".to_string());
                }
                let resized = |body: &mut Self, lane: usize| {
                    let address = body.resize(value.lanes[lane], ty.width(), "zext")?;
                    // A node of its own keeps the address from being taken for a pointer into some object.
                    if body.is_related() { body.op("or", &[address, address]) } else { Ok(address) }
                };
                Ok(Operand { lanes: self.each_lane(value.lanes.len(), resized)?, shape })
            }
            _ => Err(self.invalid(format!("`{opcode}` cannot turn `{}` into `{shape}`", value.shape))),
        }
    }

    /// The current contents of an address space.
    pub fn memory(&mut self, space: crate::types::Space) -> &mut NodeId {
        let position = self.memories.iter().position(|(known, _)| *known == space).unwrap_or_else(|| {
            let entry = self.add(Node { kind: NodeKind::EntryMemory, ty: Type::Memory(space) });
            self.memories.push((space, entry));
            self.memories.len() - 1
        });
        &mut self.memories[position].1
    }
}
