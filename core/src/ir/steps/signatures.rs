//! The header of a definition or a declaration, with all its promises.

use super::promises::add_function_promises;
use crate::dag::{Node, NodeKind};
use crate::function::Parameter;
use crate::ir::attributes::ValueAttributes;
use crate::ir::body::{Body, shown};
use crate::ir::context::Context;
use crate::ir::cursor::{Cursor, unquote};
use crate::ir::fault::Parsed;
use crate::ir::lexer::Kind;
use crate::ir::operand::Operand;
use crate::ir::shape::Shape;
use crate::ir::treatment::{Objection, Treatment};
use crate::mode::{Denormals, FloatMode};
use crate::promise::Promises;
use std::borrow::Cow;

/// The attributes that the reader objects to elsewhere, and that have a meaning here.
const UNDERSTOOD: [&str; 6] = ["noreturn", "speculatable", "allockind", "allocsize", "alloc-family", "denormal_fpenv"];

/// What `denormal_fpenv` says of all types, and of `float`.
type Modes = Option<(Denormals, Denormals)>;

pub struct Header<'a> {
    pub signature: String,
    pub promises: Promises,
    result: Shape,
    parameters: Vec<(Shape, ValueAttributes, Option<Cow<'a, str>>)>,
    is_variadic: bool,
    /// Where each of the function's own attributes starts.
    attributes: Vec<Cursor<'a>>,
}

/// The text by which a call and its callee are compared.
pub fn signature(convention: &str, result: &Shape, parameters: &[Shape], is_variadic: bool) -> String {
    let parameters = parameters.iter().map(Shape::to_string).chain(is_variadic.then(|| "...".to_string()));
    format!("{convention} {result} ({})", parameters.collect::<Vec<_>>().join(", "))
}

impl<'a> Cursor<'a> {
    /// Reads a calling convention, if one comes next.
    pub(super) fn convention(&mut self) -> Option<String> {
        let word = self.peek();
        if word == "cc" {
            self.pass();
            return Some(format!("cc {}", self.advance()));
        }
        let is_known = word == "ccc" || self.vocabulary.convention(word) != Treatment::Refused;
        (self.kind() == Kind::Word && (is_known || word.ends_with("cc"))).then(|| self.advance().to_string())
    }

    /// Reads what follows `define` or `declare`.
    pub(super) fn header(&mut self, context: &Context<'a>) -> Parsed<Header<'a>> {
        let (mut promises, mut convention) = (Promises::default(), "ccc".to_string());
        while !self.at_type() && self.kind() != Kind::End {
            let start = self.position;
            if let Some(named) = self.convention() {
                convention = named;
            } else if self.at("extern_weak") {
                return Err(self.ahead(1).unsupported("a function that is `extern_weak`"));
            } else {
                promises.result = self.value_promises(context)?.0;
            }
            // Linkage, visibility and debug information say nothing of a call.
            if self.position == start {
                self.skip();
            }
        }
        let result = self.value_shape(context)?;
        self.name(Kind::Global, "the function's name")?;
        self.expect("(")?;
        let (mut parameters, mut is_variadic) = (Vec::new(), false);
        while !self.eat(")") {
            if !parameters.is_empty() {
                self.expect(",")?;
            }
            if self.eat("...") {
                is_variadic = true;
                continue;
            }
            let shape = self.value_shape(context)?;
            let (promised, common) = self.value_promises(context)?;
            promises.parameters.push(promised);
            parameters.push((shape, common, (self.kind() == Kind::Local).then(|| unquote(self.advance()))));
        }
        let attributes = self.header_attributes(context)?;
        add_function_promises(&attributes, &mut promises)?;
        let shapes: Vec<Shape> = parameters.iter().map(|(shape, ..)| shape.clone()).collect();
        let signature = signature(&convention, &result, &shapes, is_variadic);
        Ok(Header { signature, promises, result, parameters, is_variadic, attributes })
    }

    fn header_attributes(&mut self, context: &Context<'a>) -> Parsed<Vec<Cursor<'a>>> {
        let mut starts = Vec::new();
        loop {
            match self.peek() {
                "unnamed_addr" | "local_unnamed_addr" => _ = self.advance(),
                "section" | "partition" | "gc" | "align" | "addrspace" => {
                    self.pass();
                    self.skip();
                }
                _ if self.at_function_attribute() => starts.extend(self.function_attribute(context)?),
                _ => return Ok(starts),
            }
        }
    }
}

impl<'a> Body<'a> {
    /// Whether the steps' own reading of attributes has dealt with this.
    pub fn is_understood(&self, objection: &Objection) -> bool {
        self.steps.is_some() && UNDERSTOOD.iter().any(|name| objection.construct == format!("the attribute `{name}`"))
    }

    /// Reads the header that starts at `start`, and defines the parameters. Gives also what `denormal_fpenv` says.
    pub fn step_parameters(&mut self, start: &Cursor<'a>) -> Parsed<(Vec<Parameter>, Modes)> {
        let mut end = start.clone();
        let header = end.header(self.context)?;
        // What follows a comdat, a personality or metadata is not read here, so it must promise nothing.
        let is_late = |position: usize| end.moved_to(position).kind() == Kind::Hash;
        if (end.position..self.cursor.position).any(is_late) {
            return Err(self.unsupported("an attribute in this place"));
        }
        self.note_spaces(&header.result)?;
        let mut parameters = Vec::new();
        for (shape, attributes, name) in header.parameters {
            if shape == Shape::Void {
                return Err(self.invalid("a parameter cannot be `void`"));
            }
            self.note_spaces(&shape)?;
            let mut value = Operand { shape: shape.clone(), lanes: Default::default() };
            for ty in shape.elements() {
                value.lanes.push(self.add(Node { kind: NodeKind::Argument(self.arguments), ty }));
                self.arguments += 1;
            }
            parameters.push(Parameter { name: shown(&self.define(name, value)?), ..attributes.parameter(shape) });
        }
        let is_big_endian = self.context.layout.big_endian;
        let steps = self.steps();
        (steps.promises, steps.is_variadic, steps.is_big_endian) = (header.promises, header.is_variadic, is_big_endian);
        let Some(written) = header.attributes.iter().rfind(|it| it.at("denormal_fpenv")) else {
            return Ok((parameters, None));
        };
        let modes = written.ahead(2).denormal_modes().ok_or_else(|| self.unsupported("this `denormal_fpenv`"))?;
        Ok((parameters, Some(modes)))
    }

    /// Completes the steps once the body is read.
    pub fn finish_steps(&mut self, mode: &mut FloatMode, denormals: Modes) -> Parsed<()> {
        if let Some((other, single)) = denormals {
            (mode.other, mode.single) = (other, single);
        }
        self.steps().null_is_valid = self.null_is_valid;
        self.read_symbols()
    }
}
