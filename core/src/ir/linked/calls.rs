//! Calls through any address. The target's convention places the arguments, and copies what `byval` points to.

use super::addresses::POINTER;
use crate::dag::{NodeId, NodeKind};
use crate::effect::{Call, EffectKind, Site, Tail};
use crate::function::{Area, Parameter};
use crate::ir::attributes::ValueAttributes;
use crate::ir::body::Body;
use crate::ir::cursor::unquote;
use crate::ir::fault::Parsed;
use crate::ir::lexer::Kind;
use crate::ir::operand::Operand;
use crate::ir::shape::Shape;
use crate::types::Type;

impl Body<'_> {
    pub fn linked_parameter(&mut self, shape: &Shape, attributes: &ValueAttributes) -> Parsed<Parameter> {
        let mut parameter = attributes.parameter(shape.clone());
        if let Some(position) = attributes.referent.filter(|_| attributes.is_by_value()) {
            let referent = self.cursor.moved_to(position).shape(self.context)?;
            self.check_alignment(&referent)?;
            let alignment = attributes.alignment.unwrap_or_else(|| self.context.layout.alignment(&referent));
            parameter.in_memory = Some((Area { size: self.context.layout.stride(&referent), alignment }, Vec::new()));
        }
        Ok(parameter)
    }

    /// Reads what follows `call` or `invoke`, and of an `invoke` only up to its labels.
    pub fn linked_call(&mut self, tail: Tail, is_invoke: bool) -> Parsed<Operand> {
        let modifiers = self.modifiers();
        let mut attributes = self.cursor.value_attributes()?;
        if self.cursor.kind() == Kind::Word && !self.cursor.at_type() {
            let convention = self.cursor.advance();
            if convention != "ccc" && !self.context.platform.calls.conventions.contains(&convention) {
                return Err(self.unsupported(format!("a call with `{convention}`")));
            }
            attributes = self.cursor.value_attributes()?;
        }
        let shape = self.cursor.value_shape(self.context)?;
        let mut site = Site { tail, ..Site::default() };
        if self.cursor.at("(") {
            self.cursor.skip();
            site.is_variadic = self.cursor.moved_to(self.cursor.position - 2).at("...");
        }
        let is_intrinsic = self.cursor.kind() == Kind::Global && unquote(self.cursor.peek()).starts_with("llvm.");
        if is_intrinsic || self.cursor.at("asm") {
            if is_invoke || tail == Tail::Required {
                return Err(self.unsupported("an intrinsic or assembly under `invoke` or `musttail`"));
            }
            if !is_intrinsic {
                return self.inline_assembly(shape);
            }
            let name = unquote(self.cursor.advance());
            return match self.linked_intrinsic(&name, &shape)? {
                Some(value) => Ok(value),
                None => self.intrinsic(&name, modifiers, shape, &attributes),
            };
        }
        if tail == Tail::Required && site.is_variadic != self.linker.linked.is_variadic {
            return Err(self.invalid("a `musttail` call must be variadic exactly if its caller is"));
        }
        let mut args = vec![self.value(&POINTER)?[0]];
        let mut parameters = Vec::new();
        for (arg, attributes) in self.arguments(false)? {
            self.expose(&arg);
            parameters.push(self.linked_parameter(&arg.shape, &attributes)?);
            args.extend(arg.lanes);
        }
        self.note_callee(args[0], &mut site);
        if is_invoke {
            site.unwind = Some(self.enter_pad()?);
        }
        let mut result = attributes.parameter(shape.clone());
        if shape.count() > 1 {
            self.check_layout(&shape)?;
            result.in_memory = self.context.layout.in_memory(&shape);
        }
        let value = self.add_call(Call { callee: String::new(), parameters, result, site }, &args);
        self.constrain(value, &attributes)
    }

    fn note_callee(&mut self, callee: NodeId, site: &mut Site) {
        let linker = &mut self.linker;
        let has = |name: &str| linker.call_attributes.as_ref().is_some_and(|it| it.all.get(name).is_some());
        let (mut returns_twice, mut is_cold) = (has("returns_twice"), has("cold"));
        if let NodeKind::Reference(number) = self.dag[callee].kind {
            returns_twice |= linker.linked.references[number].returns_twice;
            is_cold |= linker.linked.references[number].is_cold;
            site.has_promises = linker.linked.references[number].has_promises;
        }
        linker.linked.is_returned_to |= returns_twice;
        site.has_promises |= linker.call_attributes.as_ref().is_some_and(|it| it.describe_callee());
        site.is_cold = is_cold;
    }

    fn add_call(&mut self, call: Call, args: &[NodeId]) -> Operand {
        let (shape, is_invoke) = (call.result.shape.clone(), call.site.unwind.is_some());
        let mut types = shape.elements();
        let count = types.len();
        if is_invoke {
            types.extend([Type::I64, Type::I32]);
        }
        let mut lanes = self.effect(EffectKind::Call(call), args, &types);
        if let [exception, selector] = lanes[count..] {
            self.linker.thrown.insert(self.blocks.len(), [exception, selector]);
        }
        lanes.truncate(count);
        Operand { shape, lanes }
    }

    /// Calls a function of the C library, or of the compiler's.
    pub fn call_library(&mut self, name: &str, operands: &[Operand], result: Shape) -> Parsed<Operand> {
        self.note_forgotten(|| format!("a call of `{name}` in the place of an operation"));
        let callee = self.context.named_reference(name)?;
        let mut args = vec![self.address_of(&callee)];
        for operand in operands {
            self.expose(operand);
            args.extend(&operand.lanes);
        }
        let parameters = operands.iter().map(|operand| Parameter::plain(operand.shape.clone())).collect();
        let call = Call { callee: String::new(), parameters, result: Parameter::plain(result), site: Site::default() };
        Ok(self.add_call(call, &args))
    }

    /// A node as an operand of its own type.
    pub fn scalar(&self, node: NodeId) -> Operand {
        Operand { shape: Shape::Scalar(self.dag[node].ty), lanes: [node].into_iter().collect() }
    }
}
