//! Calls of intrinsics. An intrinsic means what the operation that names it with `intrinsic` means, lane by lane.

use super::Parsed;
use super::attributes::{FunctionAttributes, ValueAttributes};
use super::body::{Body, Lanes, Operand};
use super::instructions::Modifiers;
use super::lexer::Kind;
use super::nvvm;
use super::shape::Shape;
use crate::dag::Node;
use crate::lang::Signature;
use crate::types::Type;

/// The name without the last of its suffixes that spell types, such as `.v4f32`.
fn without_type_suffix(name: &str) -> Option<&str> {
    let (stem, suffix) = name.rsplit_once('.')?;
    let lane = suffix.strip_prefix('v').map_or(suffix, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    let is_pointer = lane.strip_prefix('p').is_some_and(|space| space.starts_with(|c: char| c.is_ascii_digit()));
    let is_number =
        matches!(Type::named(lane), Some(Type::Float(_))) || lane.starts_with('i') && Type::named(lane).is_some();
    (is_pointer || is_number).then_some(stem)
}

fn stems(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| without_type_suffix(name))
}

/// The operation behind each result of an intrinsic that has two.
fn halves(stem: &str) -> Option<[String; 2]> {
    if stem == "llvm.frexp" {
        return Some(["frexp_fraction", "frexp_exponent"].map(String::from));
    }
    if stem == "llvm.amdgcn.div.scale" {
        return Some(["amdgcn.div_scale", "amdgcn.div_scale_flag"].map(String::from));
    }
    let name = stem.strip_prefix("llvm.")?.strip_suffix(".with.overflow")?;
    Some([name.get(1..)?.to_string(), format!("{name}_overflow")])
}

impl Body<'_> {
    pub fn call(&mut self, modifiers: Modifiers) -> Parsed<Operand> {
        let mut result_attributes = self.cursor.value_attributes()?;
        if self.cursor.kind() == Kind::Word && !self.cursor.at_type() {
            let convention = self.cursor.advance();
            if convention != "ccc"
                && !(self.context.is_nvptx && matches!(convention, "fastcc" | "coldcc" | "ptx_device"))
            {
                return Err(self.unsupported(format!("a call with `{convention}`")));
            }
            result_attributes = self.cursor.value_attributes()?;
        }
        let shape = self.cursor.value_shape(self.context)?;
        if self.cursor.peek() == "(" {
            self.cursor.skip();
            if self.context.is_nvptx && self.cursor.moved_to(self.cursor.position - 2).peek() == "..." {
                return Err(self.unsupported("a call with a variable number of arguments"));
            }
        }
        let name = match self.cursor.kind() {
            Kind::Global => self.cursor.name(Kind::Global, "a function")?,
            Kind::Word if self.cursor.peek() == "asm" && self.context.is_nvptx => return self.inline_assembly(shape),
            Kind::Word if self.cursor.peek() == "asm" => return Err(self.unsupported("inline assembly")),
            Kind::Word | Kind::Local => return Err(self.unsupported("an indirect call")),
            _ => return Err(self.cursor.expected("a function")),
        };
        if !name.starts_with("llvm.") && self.context.is_nvptx {
            return self.call_function(name.into_owned(), shape, &result_attributes);
        }
        if !name.starts_with("llvm.") {
            return Err(self.unsupported(format!("the call of `@{name}`")));
        }
        self.cursor.clone().expect("(")?;
        let is_promise = name == "llvm.experimental.noalias.scope.decl";
        if is_promise {
            self.note_unmodelled(format!("the intrinsic `{name}`"));
        }
        if is_promise || name.starts_with("llvm.dbg.") || name == "llvm.donothing" {
            self.cursor.skip();
            self.call_attributes()?;
            return Ok(Operand::void());
        }
        let definitions = self.context.definitions;
        let stem = stems(&name).last().unwrap_or(&name);
        let signature = stems(&name).find_map(|stem| definitions.intrinsic(stem));
        let signature = signature.or_else(|| definitions.intrinsic(&nvvm::synonym(&name, stem)?));
        let vector = definitions.vector_intrinsic(&name);
        let halves = halves(stem).filter(|[_, second]| definitions.signature(second).is_some());
        let is_effect = matches!(stem, "llvm.memcpy" | "llvm.memmove" | "llvm.memset")
            || stem == "llvm.amdgcn.s.barrier" && !self.context.is_nvptx
            || stem.starts_with("llvm.lifetime.");
        let is_defined = signature.is_some() || vector.is_some() || halves.is_some();
        let is_nvvm = self.context.is_nvptx && (stem.starts_with("llvm.nvvm.") || stem == "llvm.trap");
        if !is_defined && !is_nvvm && !is_effect && !stem.starts_with("llvm.vector.reduce.") {
            return Err(self.unsupported(format!("the intrinsic `{name}`")));
        }

        let aligned = |(arg, attributes): (Operand, ValueAttributes)| (arg, attributes.alignment.unwrap_or(1));
        let (args, alignments): (Vec<Operand>, Vec<u64>) = self.arguments()?.into_iter().map(aligned).unzip();
        let first_node = self.dag.count();
        let result = match signature {
            None if is_effect => {
                self.note_unmodelled(format!("the intrinsic `{name}`"));
                match stem {
                    "llvm.amdgcn.s.barrier" => self.barrier()?,
                    _ if stem.starts_with("llvm.mem") => self.transfer(stem, &args, &alignments)?,
                    _ => {}
                }
                return Ok(Operand::void());
            }
            Some(signature) => self.defined_intrinsic(signature, modifiers, &args, shape)?,
            None if let Some(vector) = vector => self.vector_intrinsic(vector, modifiers, &args, shape)?,
            None if let Some(halves) = halves => self.two_results(&halves, modifiers, &args, shape)?,
            None if is_nvvm => Some(self.nvvm_intrinsic(&stem["llvm.".len()..], &args, shape)?),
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
        self.constrain(result, &result_attributes)
    }

    /// Reads a call's arguments, and the attributes after them.
    pub fn arguments(&mut self) -> Parsed<Vec<(Operand, ValueAttributes)>> {
        self.cursor.expect("(")?;
        let mut args = Vec::new();
        while !self.cursor.eat(")") {
            if !args.is_empty() {
                self.cursor.expect(",")?;
            }
            let shape = self.cursor.value_shape(self.context)?;
            let attributes = self.cursor.value_attributes()?;
            let arg = Operand { lanes: self.value(&shape)?, shape };
            args.push((self.constrain(arg, &attributes)?, attributes));
        }
        self.call_attributes().map(|()| args)
    }

    fn call_attributes(&mut self) -> Parsed<()> {
        let mut attributes = FunctionAttributes::default();
        loop {
            let word = self.cursor.peek();
            let known = matches!(
                word,
                "nounwind" | "readnone" | "willreturn" | "memory" | "strictfp" | "noreturn" | "convergent"
            );
            match self.cursor.kind() {
                Kind::Open if word == "[" => return self.bundles(),
                Kind::Hash if word.starts_with("#dbg_") => break,
                Kind::Hash | Kind::Text => {}
                Kind::Word if known => {}
                _ => break,
            }
            self.cursor.function_attribute(self.context, &mut attributes)?;
            attributes.unmodelled.take().into_iter().for_each(|construct| self.note_unmodelled(construct));
        }
        Ok(())
    }

    /// The operand bundles of `llvm.assume`, of which only `noundef` is modelled.
    fn bundles(&mut self) -> Parsed<()> {
        self.cursor.expect("[")?;
        while !self.cursor.eat("]") {
            self.cursor.eat(",");
            let tag = self.cursor.name(Kind::Text, "the tag of an operand bundle")?;
            if tag != "noundef" {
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
        if signature.name().starts_with("nvvm.") && shape.count() == 2 && args.iter().all(|arg| arg.lanes.len() == 1) {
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
