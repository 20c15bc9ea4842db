//! Compiles a module for x86 as one part of a linked program, into assembly text or into an object file.

use super::functions::{Compiled, each_function, placed_text};
use crate::compiler::Compiler;
use crate::emit::Output;
use crate::emit::elf::Elf;
use crate::emit::sections::{Section, is_written};
use crate::emit::text::{self, Files};
use crate::error::CompileError;
use crate::targets::x86::{Wanted, notes, protections};
use rustc_hash::FxHashSet;
use truelow_core::function::{Attributes, Function, Linkage};
use truelow_core::ir::{Content, Part, Unread};
use truelow_core::linked::{Data, Reference};
use truelow_core::source::Diagnostic;

/// The file that is being made.
pub enum Sink {
    /// With what follows the functions.
    Text(Files, String),
    Object(Box<Elf>),
}

impl Sink {
    pub fn text() -> Self {
        Self::Text(Files::default(), String::new())
    }

    pub fn object(flags: &Attributes) -> Self {
        Self::Object(Elf::new(protections(flags)).into())
    }

    /// Gives the function's text, which is empty in an object. `output` is what [`compile_apart`] has given.
    fn add_function(
        &mut self,
        compiler: &Compiler,
        function: &Function,
        output: Option<Output>,
    ) -> Result<String, CompileError> {
        let output = match (output, &mut *self) {
            (Some(output), _) => output,
            (None, Self::Text(files, _)) => compiler.compile_for_x86(function, Wanted::Text(Some(files)))?,
            (None, Self::Object(_)) => unreachable!("only a text numbers its files in order"),
        };
        match (output, self) {
            (Output::Text(text), _) => placed_text(function, text),
            (Output::Code(code), Self::Object(elf)) => elf.add_function(function, &code).map(|()| String::new()),
            (Output::Code(_), Self::Text(..)) => unreachable!("text was wanted"),
        }
    }

    fn add_data(&mut self, data: &Data, section: &Section) -> Result<(), CompileError> {
        match self {
            Self::Text(_, trailer) => trailer.extend(["\n", &text::data(data, section)?]),
            Self::Object(elf) => elf.file.add_data(data, section)?,
        }
        Ok(())
    }

    fn add_alias(
        &mut self,
        name: &str,
        linkage: Linkage,
        target: &str,
        offset: i64,
        is_resolved: bool,
    ) -> Result<(), CompileError> {
        match self {
            Self::Text(_, trailer) => trailer.extend(["\n", &text::alias(name, linkage, target, offset, is_resolved)?]),
            Self::Object(elf) => elf.file.add_alias(name, linkage, target, offset, is_resolved)?,
        }
        Ok(())
    }

    fn add_import(&mut self, name: &str) {
        match self {
            Self::Text(_, trailer) => trailer.extend(["\t.globl ", name, "\n"]),
            Self::Object(elf) => _ = elf.file.import(&Reference::external(name)),
        }
    }
}

pub fn header(compiler: &Compiler, flags: &Attributes) -> String {
    format!("# Compiled by truelow for {}.\n{}", compiler.target(), notes(flags))
}

/// `None` for a text that names source files, since their numbers depend on the functions before it.
fn compile_apart(compiler: &Compiler, function: &Function, is_text: bool) -> Result<Option<Output>, CompileError> {
    if is_text && function.linked.as_ref().is_some_and(|linked| linked.start.is_some() || !linked.positions.is_empty())
    {
        return Ok(None);
    }
    compiler.compile_for_x86(function, if is_text { Wanted::Text(None) } else { Wanted::Object }).map(Some)
}

fn unmangled(name: &str) -> &str {
    name.strip_prefix('\u{1}').unwrap_or(name)
}

/// Gives each function, and then each other part that cannot be written.
pub fn compile(
    compiler: &Compiler,
    parts: &[Part],
    functions: &[Unread<'_>],
    sink: &mut Sink,
) -> Result<Vec<Compiled>, Diagnostic> {
    let is_text = matches!(sink, Sink::Text(..));
    let apart = |function: &Function| compile_apart(compiler, function, is_text);
    let compiled =
        each_function(compiler, functions, apart, |function, output| sink.add_function(compiler, function, output))?;
    let variables =
        parts.iter().filter_map(|part| if let Ok(Content::Data(data)) = &part.content { Some(data) } else { None });
    let written: FxHashSet<&str> =
        variables.filter(|data| is_written(data)).filter_map(|data| data.section.as_deref()).collect();
    let mut defined: FxHashSet<&str> =
        compiled.iter().filter(|it| it.assembly.is_ok()).map(|it| unmangled(&it.name)).collect();
    let (mut pending, mut failures): (Vec<&Part>, _) = (parts.iter().collect(), Vec::new());
    // An alias waits for its target, which may be another.
    loop {
        let is_waiting = |part: &&Part| matches!(&part.content, Ok(Content::Offset { target, .. }) if !defined.contains(&target.name[..]));
        let (waiting, ready): (Vec<&Part>, Vec<&Part>) = pending.into_iter().partition(is_waiting);
        pending = waiting;
        if ready.is_empty() {
            break;
        }
        for part in ready {
            let name = unmangled(&part.name);
            let added = match &part.content {
                Err(found) => Err(found.clone().into()),
                Ok(Content::Data(data)) => Section::of(data, &written)
                    .and_then(|section| sink.add_data(data, &section))
                    .map(|()| &data.symbol.name[..]),
                Ok(Content::Offset { target, offset, linkage, is_resolved }) => {
                    sink.add_alias(name, *linkage, &target.name, *offset, *is_resolved).map(|()| name)
                }
                Ok(Content::Import) => {
                    sink.add_import(name);
                    continue;
                }
                Ok(Content::Variable { .. } | Content::Alias { .. }) => {
                    Err(CompileError::unsupported("a variable under this triple"))
                }
            };
            match added {
                Ok(name) => _ = defined.insert(name),
                Err(error) => failures.push((part, error)),
            }
        }
    }
    failures
        .extend(pending.into_iter().map(|part| (part, CompileError::unsupported("an alias of what is not written"))));
    failures.sort_by_key(|(part, _)| part.line);
    let failures: Vec<Compiled> = failures
        .into_iter()
        .map(|(part, error)| Compiled { name: part.name.clone(), line: part.line, assembly: Err(error) })
        .collect();
    Ok(compiled.into_iter().chain(failures).collect())
}
