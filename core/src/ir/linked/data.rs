//! The variables and aliases of a linked file, and the tables that LLVM's special variables stand for.

use super::expressions::Sum;
use crate::function::{Area, Binding};
use crate::ir::context::{Context, TargetLayout};
use crate::ir::fault::{Fault, Parsed, Unsupported};
use crate::ir::globals::Global;
use crate::ir::initializers::Image;
use crate::ir::parts::{Content, Part, refusal};
use crate::linked::{Data, Fixup, PRIVATE_PREFIX, Reference};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The most that a variable with an initial value may take, and that any may.
const MAX_INITIALISED_BYTES: u64 = 1 << 28;
const MAX_BYTES: u64 = 1 << 31;

/// The priority of a constructor that states none.
const LAST_PRIORITY: u64 = 65535;

/// A table of the addresses of `targets`.
fn table(name: String, section: String, targets: Vec<Arc<Reference>>) -> Data {
    let area = Area { size: 8 * targets.len() as u64, alignment: 8 };
    let fixup = |(index, target)| Fixup { offset: 8 * index, bytes: 8, target, addend: 0, is_relative: false };
    Data { section: Some(section), fixups: (0_u64..).zip(targets).map(fixup).collect(), ..Data::private(name, area) }
}

impl<'a> Context<'a> {
    pub fn add_linked_parts(&self, name: &str, global: &Global<'a>, parts: &mut Vec<Part>) -> Parsed<()> {
        let line = global.line;
        let is_optional = global.symbol().binding == Binding::Local || global.linkage.starts_with("linkonce");
        let part = |content| Part { name: name.to_string(), line, content };
        match self.linked_contents(name, global) {
            Ok(contents) => parts.extend(contents.into_iter().map(|content| part(Ok(content)))),
            // Its definition is all that names it.
            Err(Fault::Unsupported(_))
                if is_optional && global.demand_alone().is_none() && self.mentions(name) == Some(1) => {}
            Err(Fault::Unsupported(found)) => parts.push(part(Err(Unsupported { line, ..found }))),
            Err(malformed) => return Err(malformed),
        }
        Ok(())
    }

    fn linked_contents(&self, name: &str, global: &Global<'a>) -> Parsed<Vec<Content>> {
        let boxed = |tables: Vec<Data>| tables.into_iter().map(|table| Content::Data(table.into())).collect();
        match name {
            // Every symbol is written, and the annotations are for tools that read the IR.
            "llvm.compiler.used" | "llvm.global.annotations" => return Ok(Vec::new()),
            "llvm.used" => return self.retainer(global).map(boxed),
            "llvm.global_ctors" => return self.structors(global, ".init_array").map(boxed),
            "llvm.global_dtors" => return self.structors(global, ".fini_array").map(boxed),
            _ if name.starts_with("llvm.") => return Err(refusal(global.line, "this special variable")),
            _ => {}
        }
        if global.symbol().binding == Binding::Elsewhere || global.section.as_deref() == Some("llvm.metadata") {
            return Ok(Vec::new());
        }
        let mut demand = global.demand.clone().or(global.refusal.clone());
        for number in &global.groups {
            demand = demand.or(self.group(number)?.first().map(|it| format!("the attribute `{}`", it.name)));
        }
        // From 256 on, an address space is relative to a segment.
        if global.space >= 256 {
            demand = Some(format!("a variable in address space {}", global.space));
        }
        match (demand, global.value) {
            (Some(construct), _) => Err(refusal(global.line, construct)),
            (None, Some(value)) if global.is_variable() => {
                Ok(vec![Content::Data(self.data(name, global, value)?.into())])
            }
            (None, Some(value)) => Ok(vec![self.alias(global, value)?]),
            (None, None) => Ok(Vec::new()),
        }
    }

    fn alias(&self, global: &Global<'a>, value: usize) -> Parsed<Content> {
        match self.outline.moved_to(value).sum(self)? {
            Sum { added: Some(target), subtracted: None, number } if target.is_defined => Ok(Content::Offset {
                target,
                offset: number,
                linkage: global.symbol(),
                is_resolved: global.kind == "ifunc",
            }),
            _ => Err(refusal(global.line, format!("this `{}`", global.kind))),
        }
    }

    fn data(&self, name: &str, global: &Global<'a>, value: usize) -> Parsed<Data> {
        let refuse = |what: &str| Err(refusal(global.line, format!("`@{name}`, a variable {what},")));
        let (symbol, linkage) = (self.named_reference(name)?, global.symbol());
        let shape = self.outline.moved_to(global.shape).shape(self)?;
        if matches!(&self.target_layout, TargetLayout::Other(other) if !self.layout.agrees_on(&shape, other)) {
            return refuse("whose data layout contradicts the target's");
        }
        let mut initializer = self.outline.moved_to(value);
        let has_bytes = !matches!(initializer.peek(), "zeroinitializer" | "null" | "undef" | "poison");
        let size = self.layout.stride(&shape);
        if global.linkage == "appending" {
            return refuse("that is `appending`");
        }
        if size.max(shape.count()) > if has_bytes { MAX_INITIALISED_BYTES } else { MAX_BYTES } {
            return refuse("of this size");
        }
        let mut image = Image::new(vec![0; if has_bytes { size as usize } else { 0 }], 0);
        image.owner = Some(symbol.clone());
        if has_bytes && !initializer.initializer(self, &shape, &mut image, 0)? {
            return refuse("with this initial value");
        }
        let selection = global.comdat.as_ref().map(|comdat| (comdat, self.items.comdats.get(comdat).copied()));
        let has_own_group = match selection {
            None | Some((_, Some("nodeduplicate"))) => false,
            Some((comdat, Some("any"))) if comdat == name => linkage.binding != Binding::Local,
            // A weak or local one can do without another's group.
            Some((_, Some("any"))) if linkage.binding != Binding::Global => false,
            Some((comdat, _)) => return refuse(&format!("in the comdat `{comdat}`")),
        };
        let large = self.platform.linking.large_alignment;
        let least = if size >= large && global.section.is_none() { large } else { 1 };
        let Image { mut bytes, fixups, .. } = image;
        bytes.truncate(bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1));
        Ok(Data {
            symbol,
            linkage,
            area: Area {
                size,
                alignment: global.alignment.unwrap_or_else(|| self.layout.alignment(&shape).max(least)),
            },
            is_constant: global.kind == "constant" && !global.is_externally_initialized,
            is_common: global.linkage == "common" && global.thread_model.is_none(),
            is_retained: false,
            section: global.section.as_deref().filter(|name| !name.is_empty()).map(String::from),
            has_own_group,
            bytes,
            fixups,
        })
    }

    /// A table that the linker must keep, and with it the symbols of `llvm.used`.
    fn retainer(&self, global: &Global<'a>) -> Parsed<Vec<Data>> {
        let targets: Vec<_> =
            self.listed("llvm.used").iter().map(|name| self.named_reference(name)).collect::<Parsed<_>>()?;
        if targets.iter().any(|target| target.thread_model.is_some()) {
            return Err(refusal(global.line, "a thread-local variable that the linker must keep"));
        }
        let table = table(format!("{PRIVATE_PREFIX}{}", global.shape), ".data.rel.ro.used".to_string(), targets);
        Ok(if table.fixups.is_empty() { Vec::new() } else { vec![Data { is_retained: true, ..table }] })
    }

    /// One table for each priority. An entry that goes with a variable runs in every file that has that variable, and its
    /// guard keeps it from working twice.
    fn structors(&self, global: &Global<'a>, section: &str) -> Parsed<Vec<Data>> {
        let mut by_priority = BTreeMap::<u64, Vec<_>>::new();
        let Some(mut cursor) = global.value.map(|position| self.outline.moved_to(position)) else {
            return Ok(Vec::new());
        };
        if cursor.eat("[") {
            while !cursor.eat("]") {
                cursor.eat(",");
                cursor.skip_type()?;
                let mut entry = cursor.clone();
                cursor.skip();
                entry.expect("{")?;
                entry.expect("i32")?;
                let priority = entry.number()?.min(LAST_PRIORITY);
                entry.expect(",")?;
                by_priority.entry(priority).or_default().extend(entry.symbol_operand(self)?);
            }
        }
        let prioritised = |(priority, targets)| {
            let section =
                if priority == LAST_PRIORITY { section.to_string() } else { format!("{section}.{priority:05}") };
            table(format!("{PRIVATE_PREFIX}{}.{priority}", global.shape), section, targets)
        };
        Ok(by_priority.into_iter().map(prioritised).collect())
    }
}
