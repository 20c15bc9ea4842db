//! What a module puts into its object file beside its functions. Each part is read, or given with its reason for
//! refusal. Only what no other file can need, and what nothing asks to keep, is left out.

use super::context::Context;
use super::cursor::{Cursor, unquote};
use super::fault::{Fault, Parsed, Unsupported};
use super::globals::Global;
use super::lexer::Kind;
use super::treatment::Treatment;
use crate::function::{Binding, Linkage, Visibility};
use crate::linked::{Data, Reference};
use crate::variable::Variable;
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use std::sync::Arc;

pub struct Part {
    pub name: String,
    pub line: u32,
    pub content: Result<Content, Unsupported>,
}

pub enum Content {
    Variable {
        variable: Arc<Variable>,
        visibility: Visibility,
        is_common: bool,
    },
    /// Another name for a symbol of the module.
    Alias {
        target: String,
        linkage: Linkage,
    },
    /// The rest are those of a linked file.
    Data(Box<Data>),
    /// A name for a place this far into another symbol, or for the function that the other gives when it is called.
    Offset {
        target: Arc<Reference>,
        offset: i64,
        linkage: Linkage,
        is_resolved: bool,
    },
    /// A symbol that must be linked in although nothing names it.
    Import,
}

pub fn refusal(line: u32, construct: impl Into<String>) -> Fault {
    Fault::Unsupported(Unsupported { construct: construct.into(), line })
}

impl<'a> Context<'a> {
    /// In the order of their lines.
    pub fn parts(&self) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        let kept: FxHashSet<_> = ["llvm.used", "llvm.compiler.used"].iter().flat_map(|it| self.listed(it)).collect();
        let mut globals: Vec<_> = self.items.globals.iter().collect();
        globals.sort_unstable_by_key(|(_, global)| global.shape);
        for (name, global) in globals {
            if self.platform.is_linked {
                self.add_linked_parts(name, global, &mut parts)?;
                continue;
            }
            let content = match self.content(name, global, kept.contains(name)) {
                Ok(None) => continue,
                Ok(Some(content)) => Ok(content),
                Err(Fault::Unsupported(found)) => Err(Unsupported { line: global.line, ..found }),
                Err(malformed) => return Err(malformed),
            };
            parts.push(Part { name: name.to_string(), line: global.line, content });
        }
        let mut assembly = self.items.assembly.iter().map(|position| self.outline.moved_to(*position));
        let unknown = assembly.find(|text| !self.add_imports(text, &mut parts));
        let mut refuse = |name: &str, at: &Cursor<'_>, construct: String| {
            let line = at.token().line;
            parts.push(Part { name: name.to_string(), line, content: Err(Unsupported { construct, line }) });
        };
        if let Some(text) = unknown {
            refuse("module asm", &text, "assembly at the top level".to_string());
        }
        for (name, position) in &self.items.named_metadata {
            let list = self.outline.moved_to(*position);
            let is_empty = list.tuple().is_some_and(|members| members.is_empty());
            if !is_empty && !matches!(self.vocabulary.named_metadata(name), Treatment::Modelled | Treatment::Harmless) {
                refuse(name, &list, format!("the named metadata `!{name}`"));
            }
        }
        parts.sort_by_key(|part| part.line);
        Ok(parts)
    }

    /// Whether this `module asm` says no more than that some symbols are imported, as libstdc++'s headers do.
    fn add_imports(&self, text: &Cursor<'a>, parts: &mut Vec<Part>) -> bool {
        let is_name = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        for line in unquote(text.peek()).lines().map(str::trim).filter(|line| !line.is_empty()) {
            let name = line.strip_prefix(".globl ").map(str::trim).filter(is_name);
            let Some(name) = name.filter(|name| self.platform.is_linked && !self.is_named(name)) else { return false };
            parts.push(Part { name: name.to_string(), line: text.token().line, content: Ok(Content::Import) });
        }
        true
    }

    /// The symbols in the value of the variable `name`.
    pub fn listed(&self, name: &str) -> Vec<Cow<'a, str>> {
        let Some(start) = self.items.globals.get(name).and_then(|global| global.value) else { return Vec::new() };
        let mut end = self.outline.moved_to(start);
        end.skip();
        let tokens = (start..end.position).map(|position| self.outline.moved_to(position));
        tokens.filter(|token| token.kind() == Kind::Global).map(|token| unquote(token.peek())).collect()
    }

    fn content(&self, name: &str, global: &Global<'a>, is_kept: bool) -> Parsed<Option<Content>> {
        let (line, linkage) = (global.line, global.symbol());
        let linking = &self.platform.linking;
        match name {
            // Every function is written, and each variable that is listed.
            "llvm.compiler.used" => return Ok(None),
            // These are for tools that read the IR.
            "llvm.global.annotations" => return Ok(None),
            "llvm.used" if linking.keeps_every_symbol => return Ok(None),
            "llvm.used" | "llvm.global_ctors" | "llvm.global_dtors" if self.listed(name).is_empty() => return Ok(None),
            "llvm.used" => return Err(refusal(line, "a symbol that the linker must keep")),
            "llvm.global_ctors" => return Err(refusal(line, "a constructor")),
            "llvm.global_dtors" => return Err(refusal(line, "a destructor")),
            _ if name.starts_with("llvm.") => return Err(refusal(line, "this special variable")),
            _ => {}
        }
        let mut demand = global.demand_alone();
        for number in &global.groups {
            demand = demand.or(self.group(number)?.first().map(|it| format!("the attribute `{}`", it.name)));
        }
        // The section of data that only tools of the IR read.
        let is_metadata = demand.as_deref() == Some("the section `llvm.metadata`");
        let is_per_kernel = linking.places_shared_variables && self.platform.memory.is_shared(global.space);
        let is_optional = linkage.binding == Binding::Local || global.linkage.starts_with("linkonce");
        let is_loaded =
            self.platform.memory.has_loader && (global.kind == "global" || global.is_externally_initialized);
        // Its definition names it too.
        let is_named = || is_loaded && !is_per_kernel && self.mentions(name).is_some_and(|count| count > 1);
        let is_needed = !is_optional || is_kept || demand.is_some() || is_named();
        if linkage.binding == Binding::Elsewhere || is_metadata || is_per_kernel || !is_needed {
            return Ok(None);
        }
        if let Some(construct) = demand.or(global.refusal_alone()) {
            return Err(refusal(line, construct));
        }
        if let Some(comdat) = &global.comdat
            && linking.resolves_comdats
            && linkage.binding == Binding::Global
        {
            return Err(refusal(line, format!("the comdat `{comdat}` on a variable that is not weak")));
        }
        if global.is_variable() {
            let (variable, _) = self.outline.named_variable(self, name, 0)?;
            let is_common = global.linkage == "common";
            return Ok(Some(Content::Variable { variable, visibility: global.visibility, is_common }));
        }
        let target = global.value.map(|position| self.outline.moved_to(position));
        match target.filter(|target| target.kind() == Kind::Global && global.kind == "alias") {
            Some(target) => Ok(Some(Content::Alias { target: unquote(target.peek()).into_owned(), linkage })),
            None => Err(refusal(line, format!("this `{}`", global.kind))),
        }
    }
}
