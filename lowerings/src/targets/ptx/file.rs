//! What stands in a PTX file before its functions: the header, the prototypes of those that are called, and variables.

use crate::error::CompileError;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;
use truelow_core::function::Binding;
use truelow_core::variable::{StoredAddress, Variable};
use truelow_semantics::ptx::parse::dialect::first_version;
use truelow_semantics::target::Target;

/// Of PTX, in tenths.
const LEAST_VERSION: u32 = 63;

pub struct File {
    target: &'static str,
    /// Ten times the version of PTX that the functions so far need.
    version: u32,
    declared: FxHashSet<String>,
    variables: String,
    /// The header of each function that is defined, and of each that is called as its caller sees it.
    defined: FxHashMap<String, String>,
    called: BTreeMap<String, String>,
}

/// A function's text, and what that needs of its file.
pub struct Definition {
    pub name: String,
    pub header: String,
    pub text: String,
    pub symbols: Vec<Arc<Variable>>,
    pub version: u32,
    /// The functions that it calls, each with its header.
    pub called: Vec<(String, String)>,
}

/// A name as PTX can spell it. One that it cannot gets a leading `$`, as truelow's own names have, and escapes.
pub fn identifier(name: &str) -> Cow<'_, str> {
    // A leading \01 tells LLVM not to mangle the rest.
    let name = name.strip_prefix('\u{1}').unwrap_or(name);
    let starts_well =
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !matches!(name, "_" | "WARP_SZ");
    if starts_well && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte)) {
        return name.into();
    }
    let escape =
        |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).to_string() } else { format!("_{byte:02x}") };
    format!("$${}", name.bytes().map(escape).collect::<String>()).into()
}

/// The linkage directive and the name of a symbol. Only a name that no other file needs may be respelled.
pub fn linked(name: &str, binding: Binding) -> Result<(&'static str, Cow<'_, str>), CompileError> {
    let spelled = identifier(name);
    match binding {
        Binding::Local => Ok(("", spelled)),
        _ if spelled.starts_with('$') => Err(CompileError::unsupported(format!("the symbol name {name:?}"))),
        Binding::Global => Ok((".visible ", spelled)),
        Binding::Weak => Ok((".weak ", spelled)),
        Binding::Elsewhere => Ok((".extern ", spelled)),
    }
}

/// The elements of a variable's initial value, and their size. One that holds addresses is an array of them.
fn elements(variable: &Variable) -> (Vec<String>, u64) {
    let Some(last) = variable.addresses.iter().map(|address| address.offset).max() else {
        return (variable.bytes.iter().map(u8::to_string).collect(), 1);
    };
    let mut bytes = variable.bytes.clone();
    bytes.resize(bytes.len().max(last as usize + 8).next_multiple_of(8), 0);
    let mut words: Vec<String> = bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word).to_string()).collect();
    for StoredAddress { offset, target, addend, is_generic } in &variable.addresses {
        let name = identifier(&target.name);
        let base = if *is_generic { format!("generic({name})") } else { name.into_owned() };
        words[*offset as usize / 8] = if *addend == 0 { base } else { format!("{base}+{addend}") };
    }
    (words, 8)
}

impl File {
    pub fn new(target: &Target) -> Self {
        let (declared, variables, defined, called) = Default::default();
        Self {
            target: target.name(),
            version: first_version(target).unwrap_or_default().max(LEAST_VERSION),
            declared,
            variables,
            defined,
            called,
        }
    }

    /// Declares a variable, after those whose addresses it holds.
    pub fn declare(&mut self, variable: &Variable) -> Result<(), CompileError> {
        let (linkage, name) = linked(&variable.name, variable.binding)?;
        if self.declared.contains(&*name) {
            return Ok(());
        }
        variable.addresses.iter().try_for_each(|address| self.declare(&address.target))?;
        let (elements, size) = elements(variable);
        let length = match variable.area.size.div_ceil(size) {
            0 if variable.binding == Binding::Elsewhere => String::new(),
            length => length.max(1).to_string(),
        };
        let (space, alignment) = (variable.space.name(), variable.area.alignment.max(size));
        let ty = if size == 1 { "b8" } else { "u64" };
        let value = if elements.is_empty() { String::new() } else { format!(" = {{{}}}", elements.join(", ")) };
        _ = writeln!(self.variables, "{linkage}.{space} .align {alignment} .{ty} {name}[{length}]{value};");
        self.declared.insert(name.into_owned());
        Ok(())
    }

    /// Gives the function's text.
    pub fn define(&mut self, definition: Definition) -> Result<String, CompileError> {
        let Definition { name, header, text, symbols, version, called } = definition;
        symbols.iter().try_for_each(|variable| self.declare(variable))?;
        self.version = self.version.max(version);
        self.defined.insert(name, header);
        self.called.extend(called);
        Ok(text)
    }

    pub fn preamble(&self) -> String {
        let (major, minor) = (self.version / 10, self.version % 10);
        let mut text = format!(".version {major}.{minor}\n.target {}\n.address_size 64\n", self.target);
        for (name, as_called) in &self.called {
            _ = match self.defined.get(name) {
                Some(header) => writeln!(text, "{header};"),
                None => writeln!(text, ".extern {as_called};"),
            };
        }
        text + &self.variables
    }
}
