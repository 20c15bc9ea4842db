//! The variables and functions that a function names, and those whose addresses its constants hold.

use crate::function::{Block, Function, Parameter, Terminator};
use crate::ir::attributes::ValueAttributes;
use crate::ir::body::Body;
use crate::ir::context::Context;
use crate::ir::cursor::{Cursor, unquote};
use crate::ir::fault::Parsed;
use crate::ir::globals::Global;
use crate::ir::lexer::tokenize;
use crate::ir::outline::name_of;
use crate::ir::shape::{MAX_ELEMENTS, Shape};
use crate::source::Span;
use crate::step::{Contents, StepKind, Steps, Symbol, SymbolKind};

const MAX_SYMBOLS: usize = 1024;

fn named(steps: &Steps) -> impl Iterator<Item = String> {
    steps.blocks.iter().flatten().filter_map(|step| match &step.kind {
        StepKind::Symbol(name, _) => Some(name.clone()),
        _ => None,
    })
}

fn function_symbol<'a>(name: &str, start: &Cursor<'a>, context: &Context<'a>) -> Parsed<Symbol> {
    let (mut end, is_defined) = (start.ahead(1), start.at("define"));
    let header = end.header(context)?;
    let may_merge = start.text_until(end.position).contains(" unnamed_addr");
    let text = format!("{} {:?}", header.signature, header.promises);
    let kind = SymbolKind::Function { signature: header.signature, promises: header.promises.into(), is_defined };
    Ok(Symbol { name: name.to_string(), text, alignment: 1, may_merge, is_internal: false, kind })
}

impl<'a> Body<'a> {
    pub(super) fn read_symbols(&mut self) -> Parsed<()> {
        let mut pending: Vec<String> = named(self.steps()).collect();
        while let Some(name) = pending.pop() {
            if self.steps().symbols.iter().any(|known| known.name == name) {
                continue;
            }
            if self.steps().symbols.len() == MAX_SYMBOLS {
                return Err(self.unsupported(format!("a function that reaches more than {MAX_SYMBOLS} symbols")));
            }
            let symbol = match self.context.items.globals.get(&name[..]) {
                Some(global) => self.variable_symbol(&name, global)?,
                None => self.named_function(&name)?,
            };
            if let SymbolKind::Variable { contents: Contents::Value(function, _), .. } = &symbol.kind {
                pending.extend(function.steps.iter().flat_map(|steps| named(steps)));
            }
            self.steps().symbols.push(symbol);
        }
        Ok(())
    }

    fn named_function(&self, name: &str) -> Parsed<Symbol> {
        let context = self.context;
        let has_name = |position: usize| {
            name_of(&context.outline.moved_to(position)).is_ok_and(|named| unquote(named.peek()) == name)
        };
        if let Some(position) = context.items.declarations.iter().find(|position| has_name(**position)) {
            return function_symbol(name, &context.outline.moved_to(*position), context);
        }
        let Some((position, end)) = context.items.definitions.iter().find(|(position, _)| has_name(*position)) else {
            return Err(self.unsupported(format!("`@{name}`, which the file does not declare,")));
        };
        let first = context.outline.moved_to(*position).token();
        let tokens = tokenize(context.text, Span { start: first.span.start, end: *end }, first.line)?;
        function_symbol(name, &Cursor::new(context.text, &tokens, context.vocabulary), context)
    }

    fn variable_symbol(&mut self, name: &str, global: &Global<'a>) -> Parsed<Symbol> {
        if !global.is_variable() {
            return Err(self.unsupported(format!("the `{}` `@{name}`", global.kind)));
        }
        let linkage = matches!(global.linkage, "appending" | "extern_weak").then(|| format!("`{}`", global.linkage));
        if let Some(construct) = global.refusal_alone().or(linkage) {
            return Err(self.unsupported(format!("`@{name}`, a variable with {construct},")));
        }
        let (layout, outline) = (&self.context.layout, &self.context.outline);
        let shape = outline.moved_to(global.shape).shape(self.context)?;
        let (size, alignment) = (layout.stride(&shape), global.alignment.unwrap_or_else(|| layout.alignment(&shape)));
        let is_constant = global.kind == "constant";
        let mut text = format!("{} {} {size} {alignment} {}", global.kind, global.space, global.is_final());
        let mut contents = Contents::Unknown;
        if let Some(position) = global.value.filter(|_| is_constant && global.is_final()) {
            let (start, mut end) = (outline.moved_to(position), outline.moved_to(position));
            end.skip_constant()?;
            text += &format!(" {shape} {}", start.text_until(end.position));
            contents = self.contents(start, shape)?;
        }
        let may_be_larger = global.value.is_none() || matches!(global.linkage, "weak" | "linkonce" | "common");
        let kind = SymbolKind::Variable { size, may_be_larger, is_constant, contents };
        let is_internal = !is_constant && matches!(global.linkage, "internal" | "private");
        Ok(Symbol {
            name: name.to_string(),
            text,
            alignment,
            may_merge: is_constant && global.may_merge,
            is_internal,
            kind,
        })
    }

    fn contents(&mut self, start: Cursor<'a>, shape: Shape) -> Parsed<Contents> {
        if start.at("zeroinitializer") {
            return Ok(Contents::Zero);
        }
        if shape.count() > MAX_ELEMENTS || self.context.layout.stride(&shape) > 8 * MAX_ELEMENTS {
            return Ok(Contents::Unread);
        }
        let cells = self.cells(&shape)?;
        let mut body = Body::new(start, self.context, shape.clone(), ValueAttributes::default());
        let terminator = Terminator::Return(body.value(&shape)?.to_vec());
        for space in body.steps().spaces.clone() {
            if !self.steps().spaces.contains(&space) {
                self.steps().spaces.push(space);
            }
        }
        let (end, origin) = (body.dag.count(), body.origin);
        let block = Block { end, memories: Vec::new(), effects: Vec::new(), terminator, origin };
        let function = Function::new("", Vec::new(), Parameter::plain(shape), body.dag, vec![block]);
        let function = Function { origins: body.origins, undefs: body.undefs, steps: body.steps, ..function };
        Ok(Contents::Value(function.into(), cells))
    }
}
