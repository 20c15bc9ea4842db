//! Calls of intrinsics. An intrinsic means what the operation that names it with `intrinsic` means, lane by lane.

use super::attribute_lists::Written;
use super::attributes::{Effects, ValueAttributes};
use super::blocks::opcode;
use super::body::Body;
use super::fault::Parsed;
use super::instructions::Modifiers;
use super::lexer::Kind;
use super::operand::{Lanes, Operand};
use super::platform::Intrinsic;
use super::shape::Shape;
use super::treatment::{BUNDLES, OF_FUNCTIONS, listed};
use super::vocabulary::Intrinsics;
use crate::dag::Node;
use crate::lang::Signature;
use crate::types::{FloatFormat, Type};

/// The name without the last of its suffixes that spell types, such as `.v4f32`.
fn without_type_suffix(name: &str) -> Option<&str> {
    let dot = name.bytes().rposition(|byte| byte == b'.')?;
    let (stem, suffix) = (&name[..dot], &name[dot + 1..]);
    if !suffix.ends_with(|c: char| c.is_ascii_digit()) && !suffix.starts_with(['p', 'v']) {
        return None;
    }
    let lane = suffix.strip_prefix('v').map_or(suffix, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    let is_pointer = lane.strip_prefix('p').is_some_and(|space| space.starts_with(|c: char| c.is_ascii_digit()));
    let is_number =
        matches!(lane, "f16" | "bf16" | "f32" | "f64") || lane.starts_with('i') && Type::named(lane).is_some();
    (is_pointer || is_number || matches!(lane, "f80" | "f128")).then_some(stem)
}

pub fn stems(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| without_type_suffix(name))
}

/// The operation behind each result of an intrinsic that has two.
fn halves(stem: &str, added: &Intrinsics) -> Option<[String; 2]> {
    if stem == "llvm.frexp" {
        return Some(["frexp_fraction", "frexp_exponent"].map(String::from));
    }
    if let Some((_, names)) = added.two_results.iter().find(|(known, _)| *known == stem) {
        return Some(names.map(String::from));
    }
    let name = stem.strip_prefix("llvm.")?.strip_suffix(".with.overflow")?;
    Some([name.get(1..)?.to_string(), format!("{name}_overflow")])
}

impl Body<'_> {
    pub fn call(&mut self, modifiers: Modifiers) -> Parsed<Operand> {
        let calls = &self.context.platform.calls;
        let (mut result_attributes, mut named) = (self.cursor.value_attributes()?, None);
        if self.cursor.kind() == Kind::Word && !self.cursor.at_type() {
            let convention = self.cursor.advance();
            // The optimiser leaves this on calls of intrinsics, where it has inlined a library. No convention passes their values.
            if convention == "fastcc" && !calls.has_calls {
                self.note_unmodelled("an intrinsic that is called with `fastcc`".to_string());
            } else if convention != "ccc" && !calls.conventions.contains(&convention) {
                return Err(self.unsupported(format!("a call with `{convention}`")));
            }
            named = calls.conventions.iter().copied().find(|known| *known == convention && *known != "ccc");
            result_attributes = self.cursor.value_attributes()?;
        }
        let shape = self.cursor.value_shape(self.context)?;
        if self.cursor.peek() == "(" {
            self.cursor.skip();
            if calls.has_calls && self.cursor.moved_to(self.cursor.position - 2).peek() == "..." {
                return Err(self.unsupported("a call with a variable number of arguments"));
            }
        }
        let name = match self.cursor.kind() {
            Kind::Global => self.cursor.name(Kind::Global, "a function")?,
            Kind::Word if self.cursor.peek() == "asm" && calls.has_inline_assembly => {
                return self.inline_assembly(shape);
            }
            Kind::Word if self.cursor.peek() == "asm" => return Err(self.unsupported("inline assembly")),
            Kind::Word | Kind::Local => return Err(self.unsupported("an indirect call")),
            _ => return Err(self.cursor.expected("a function")),
        };
        if !name.starts_with("llvm.") && calls.has_calls && !self.context.items.globals.contains_key(&name) {
            return self.call_function(name.into_owned(), shape, &result_attributes, named);
        }
        if !name.starts_with("llvm.") {
            return Err(self.unsupported(format!("the call of `@{name}`")));
        }
        self.intrinsic(&name, modifiers, shape, &result_attributes)
    }

    /// Reads the arguments of the intrinsic `name`, and gives its result.
    pub fn intrinsic(
        &mut self,
        name: &str,
        modifiers: Modifiers,
        shape: Shape,
        result_attributes: &ValueAttributes,
    ) -> Parsed<Operand> {
        self.cursor.clone().expect("(")?;
        let is_promise = name == "llvm.experimental.noalias.scope.decl";
        if is_promise {
            self.note_unmodelled(format!("the intrinsic `{name}`"));
        }
        if is_promise || name.starts_with("llvm.dbg.") || name == "llvm.donothing" {
            self.cursor.skip();
            self.call_attributes(false)?;
            return Ok(Operand::void());
        }
        if let Some(kind) = name.strip_prefix("llvm.experimental.vector.reduce.").filter(|kind| !kind.starts_with('f'))
        {
            // The name that the reductions of integers had before LLVM 12.
            return self.intrinsic(&format!("llvm.vector.reduce.{kind}"), modifiers, shape, result_attributes);
        }
        if let Some(stem @ ("llvm.convert.from.fp16" | "llvm.convert.to.fp16")) = stems(name).last() {
            return self.half_conversion(stem.contains(".to."), shape);
        }
        let (definitions, added) = (self.context.definitions, &self.context.vocabulary.intrinsics);
        let stem = stems(name).last().unwrap_or(name);
        let of_target = (self.context.platform.calls.intrinsic)(stem);
        let is_barrier = matches!(of_target, Some(Intrinsic::Barrier));
        let halves = halves(stem, added).filter(|[_, second]| definitions.signature(second).is_some());
        let is_effect = matches!(stem, "llvm.memcpy" | "llvm.memmove" | "llvm.memset")
            || is_barrier
            || stem.starts_with("llvm.lifetime.");
        let is_built_in =
            is_effect || halves.is_some() || stem.starts_with("llvm.vector.reduce.") || stem == "llvm.trap";
        let (signature, vector) = definitions.defining(name, stems(name), is_built_in);
        let signature = signature.or_else(|| definitions.intrinsic(&(added.synonym)(name, stem)?));
        let is_defined = signature.is_some() || vector.is_some() || halves.is_some();
        if !is_defined && of_target.is_none() && !is_effect && !stem.starts_with("llvm.vector.reduce.") {
            return Err(self.unsupported(format!("the intrinsic `{name}`")));
        }

        let (mut args, mut alignments) = (Vec::new(), Vec::new());
        for (arg, attributes) in self.arguments(name == "llvm.assume")? {
            if attributes.returned || attributes.allowed != Effects::default() {
                self.note_unmodelled(format!("a promise about what `{name}` does with its argument"));
            }
            args.push(arg);
            alignments.push(attributes.alignment.unwrap_or(1));
        }
        let first_node = self.dag.count();
        let result = match signature {
            None if is_effect => {
                self.note_unmodelled(format!("the intrinsic `{name}`"));
                match stem {
                    _ if is_barrier => self.barrier(&stem["llvm.".len()..])?,
                    _ if stem.starts_with("llvm.mem") => self.memory_intrinsic(stem, &args, &alignments)?,
                    // A lifetime only adds undefined behaviour.
                    _ => args.iter().flat_map(|arg| arg.lanes.first()).for_each(|it| self.allocas.confine(*it, 0)),
                }
                return Ok(Operand::void());
            }
            Some(signature) => self.defined_intrinsic(signature, modifiers, &args, shape)?,
            None if let Some(vector) = vector => self.vector_intrinsic(vector, modifiers, &args, shape)?,
            None if let Some(halves) = halves => self.two_results(&halves, modifiers, &args, shape)?,
            None if let Some(kind) = of_target => {
                let name = if matches!(kind, Intrinsic::VectorEffect) { name } else { stem };
                Some(self.target_intrinsic(kind, &name["llvm.".len()..], &args, shape)?)
            }
            None => self.reduction(stem, modifiers, &args, shape)?,
        };
        let result = result.ok_or_else(|| self.unsupported(format!("the intrinsic `{name}` at these types")))?;
        if self.dag.nodes()[first_node..].iter().filter_map(Node::operation).any(|op| op.is_undocumented()) {
            self.note_unmodelled(format!("`{name}`, whose results no manual bounds,"));
        }
        if name.starts_with("llvm.ptrmask") {
            result
                .lanes
                .iter()
                .zip(&args[0].lanes)
                .for_each(|(masked, address)| self.derive_pointer(*masked, *address));
        }
        self.constrain(result, result_attributes)
    }

    /// A conversion to or from the bits of a `half`.
    fn half_conversion(&mut self, is_to_half: bool, shape: Shape) -> Parsed<Operand> {
        let (half, bits) = (Shape::Scalar(Type::Float(FloatFormat::Half)), Shape::Scalar(Type::I16));
        let args: Vec<Operand> = self.arguments(false)?.into_iter().map(|(arg, _)| arg).collect();
        match &args[..] {
            [_] if is_to_half && shape == bits => {
                let narrow = self.lanewise("fptrunc", Modifiers::default(), &args, half)?;
                Ok(Operand { lanes: self.bitcast(&narrow, &bits)?, shape })
            }
            [arg] if !is_to_half && arg.shape == bits => {
                let narrow = Operand { lanes: self.bitcast(arg, &half)?, shape: half };
                self.lanewise("fpext", Modifiers::default(), &[narrow], shape)
            }
            _ => Err(self.unsupported("such a conversion of a `half`")),
        }
    }

    /// Reads a call's arguments, and the attributes after them. Only an assumption may have operand bundles.
    pub fn arguments(&mut self, is_assumption: bool) -> Parsed<Vec<(Operand, ValueAttributes)>> {
        self.cursor.expect("(")?;
        let mut args = Vec::new();
        while !self.cursor.eat(")") {
            if !args.is_empty() {
                self.cursor.expect(",")?;
            }
            // A `musttail` passes on its own variable arguments.
            if self.linker.linked.is_variadic && self.cursor.at("...") && self.cursor.ahead(1).at(")") {
                self.cursor.pass();
                continue;
            }
            let shape = self.cursor.value_shape(self.context)?;
            let attributes = self.cursor.value_attributes()?;
            let arg = Operand { lanes: self.value(&shape)?, shape };
            args.push((self.constrain(arg, &attributes)?, attributes));
        }
        self.call_attributes(is_assumption)?;
        Ok(args)
    }

    pub fn call_attributes(&mut self, is_assumption: bool) -> Parsed<()> {
        let mut written = Written::default();
        loop {
            let word = self.cursor.peek();
            let is_attribute = match self.cursor.kind() {
                Kind::Hash => !word.starts_with("#dbg_"),
                Kind::Word => opcode(word).is_none() && listed(OF_FUNCTIONS, word).is_some(),
                kind => kind == Kind::Text,
            };
            if !is_attribute {
                break;
            }
            written.read(&mut self.cursor)?;
        }
        self.linker.call_attributes = None;
        if !written.is_empty() {
            let attributes = written.understood(self.context)?;
            for objection in &attributes.objections {
                self.raise(objection)?;
            }
            self.linker.call_attributes = Some(attributes);
        }
        if self.cursor.at("[") { self.bundles(is_assumption) } else { Ok(()) }
    }

    fn bundles(&mut self, is_assumption: bool) -> Parsed<()> {
        if is_assumption && self.context.platform.is_linked {
            self.cursor.skip();
            return Ok(());
        }
        self.cursor.expect("[")?;
        while !self.cursor.eat("]") {
            self.cursor.eat(",");
            let tag = self.cursor.name(Kind::Text, "the tag of an operand bundle")?;
            if !is_assumption || listed(BUNDLES, &tag).is_none() {
                return Err(self.unsupported(format!("the operand bundle `{tag}`")));
            }
            self.cursor.expect("(")?;
            let value = self.operand()?;
            self.constrain(value, &ValueAttributes { noundef: true, ..ValueAttributes::default() })?;
            self.cursor.expect(")")?;
        }
        Ok(())
    }

    fn defined_intrinsic(
        &mut self,
        signature: &Signature,
        modifiers: Modifiers,
        args: &[Operand],
        shape: Shape,
    ) -> Parsed<Option<Operand>> {
        let Some(types) = args.iter().map(|arg| arg.shape.lane_type()).collect::<Option<Vec<Type>>>() else {
            return Ok(None);
        };
        // An intrinsic that packs two conversions is defined to give their bits.
        let may_pack =
            || self.context.vocabulary.intrinsics.packing.iter().any(|start| signature.name().starts_with(start));
        if shape.count() == 2 && args.iter().all(|arg| arg.lanes.len() == 1) && may_pack() {
            let packed = self.defined_intrinsic(signature, modifiers, args, Shape::Scalar(Type::I32))?;
            return packed.map(|packed| Ok(Operand { lanes: self.bitcast(&packed, &shape)?, shape })).transpose();
        }
        match signature.resolve(self.context.definitions, &types, shape.lane_type()) {
            // An intrinsic without a result is there for its undefined behaviour alone.
            Some(op) if shape == Shape::Void => {
                self.lanewise(&op.name, modifiers, args, Shape::Scalar(op.result())).map(|_| Some(Operand::void()))
            }
            Some(op) => self.lanewise(self.loosened(&op.name, modifiers, &shape), modifiers, args, shape).map(Some),
            None => Ok(None),
        }
    }

    fn two_results(
        &mut self,
        names: &[String; 2],
        modifiers: Modifiers,
        args: &[Operand],
        shape: Shape,
    ) -> Parsed<Option<Operand>> {
        let Shape::Struct { fields, .. } = &shape else { return Ok(None) };
        let types: Vec<Type> = args.iter().filter_map(|arg| arg.shape.lane_type()).collect();
        let exists = |(name, field): (&String, &Shape)| {
            self.context.definitions.operation(name, &types, field.lane_type()).is_some()
        };
        if fields.len() != 2 || !names.iter().zip(fields.iter()).all(exists) {
            return Ok(None);
        }
        let mut lanes = Lanes::new();
        for (name, field) in names.iter().zip(fields.iter()) {
            lanes.extend(self.lanewise(name, modifiers, args, field.clone())?.lanes);
        }
        Ok(Some(Operand { shape, lanes }))
    }
}
