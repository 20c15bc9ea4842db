//! The definition of a global variable or alias, apart from its type and its value.

use super::cursor::{Cursor, group_number, unquote};
use super::fault::Parsed;
use super::lexer::Kind;
use super::treatment::Treatment;
use crate::function::{Binding, Linkage, Visibility};
use std::borrow::Cow;

pub struct Global<'a> {
    pub line: u32,
    /// `global`, `constant`, `alias` or `ifunc`.
    pub kind: &'a str,
    /// The keyword, which is empty for an exported definition.
    pub linkage: &'a str,
    pub visibility: Visibility,
    pub is_dso_local: bool,
    pub has_unnamed_address: bool,
    /// Its address means nothing, at least in this module.
    pub may_merge: bool,
    pub is_externally_initialized: bool,
    /// The model of a thread-local variable, which is empty for the most general.
    pub thread_model: Option<&'a str>,
    pub section: Option<Cow<'a, str>>,
    pub space: u32,
    /// The positions of its type and of its value. A declaration has no value.
    pub shape: usize,
    pub value: Option<usize>,
    pub alignment: Option<u64>,
    pub comdat: Option<Cow<'a, str>>,
    /// The numbers of its attribute groups.
    pub groups: Vec<&'a str>,
    /// What gives its address another meaning.
    pub refusal: Option<String>,
    /// What asks for a place or a record that truelow does not write.
    pub demand: Option<String>,
}

#[rustfmt::skip]
const LINKAGES: [&str; 11] = [
    "private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr", "common",
    "appending", "extern_weak", "external",
];

/// The `Binding` of a definition with this linkage.
pub fn binding(linkage: &str) -> Binding {
    match linkage {
        "private" | "internal" => Binding::Local,
        "linkonce" | "linkonce_odr" | "weak" | "weak_odr" | "common" => Binding::Weak,
        "available_externally" => Binding::Elsewhere,
        _ => Binding::Global,
    }
}

impl Global<'_> {
    pub fn symbol(&self) -> Linkage {
        let binding = if self.value.is_some() { binding(self.linkage) } else { Binding::Elsewhere };
        Linkage { binding, visibility: self.visibility }
    }

    /// What gives its address another meaning, where there is no linker.
    pub fn refusal_alone(&self) -> Option<String> {
        self.refusal.clone().or(self.thread_model.map(|_| "`thread_local`".to_string()))
    }

    /// What it asks for that only a linked file can give.
    pub fn demand_alone(&self) -> Option<String> {
        self.demand.clone().or(self.section.as_ref().map(|name| format!("the section `{name}`")))
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.kind, "global" | "constant")
    }

    /// Whether no other object file can decide what it starts with.
    pub fn is_final(&self) -> bool {
        self.value.is_some()
            && !self.is_externally_initialized
            && !matches!(self.linkage, "weak" | "linkonce" | "common" | "appending")
    }
}

impl<'a> Cursor<'a> {
    /// Reads what follows `name` and its `=`.
    pub fn global(&mut self, name: &Cursor<'a>) -> Parsed<Global<'a>> {
        let mut global = Global {
            line: name.token().line,
            kind: "",
            linkage: if LINKAGES.contains(&self.peek()) { self.advance() } else { "" },
            visibility: Visibility::Default,
            is_dso_local: false,
            has_unnamed_address: false,
            may_merge: false,
            is_externally_initialized: false,
            thread_model: None,
            section: None,
            space: 0,
            shape: 0,
            value: None,
            alignment: None,
            comdat: None,
            groups: Vec::new(),
            refusal: None,
            demand: None,
        };
        while !matches!(self.peek(), "global" | "constant" | "alias" | "ifunc") {
            self.qualifier(&mut global)?;
        }
        global.kind = self.advance();
        global.shape = self.position;
        self.skip_type()?;
        if !global.is_variable() {
            self.expect(",")?;
            if self.at_type() {
                self.skip_type()?;
            }
        }
        if !global.is_variable() || !matches!(global.linkage, "external" | "extern_weak") {
            global.value = Some(self.position);
            self.skip_constant()?;
        }
        while self.eat(",") {
            self.property(name, &mut global)?;
        }
        while matches!(self.kind(), Kind::Hash | Kind::Text) {
            if self.kind() == Kind::Hash {
                global.groups.push(group_number(self.advance()));
            } else {
                global.demand = Some(format!("the attribute `{}`", self.attribute()?.name));
            }
        }
        Ok(global)
    }

    fn qualifier(&mut self, global: &mut Global<'a>) -> Parsed<()> {
        let start = self.clone();
        match self.advance() {
            "hidden" => global.visibility = Visibility::Hidden,
            "protected" => global.visibility = Visibility::Protected,
            "dso_local" => global.is_dso_local = true,
            "unnamed_addr" => (global.has_unnamed_address, global.may_merge) = (true, true),
            "local_unnamed_addr" => global.may_merge = true,
            "externally_initialized" => global.is_externally_initialized = true,
            "default" | "dso_preemptable" | "dllimport" | "dllexport" => {}
            "thread_local" => {
                global.thread_model = Some("");
                if self.at("(") {
                    global.thread_model = Some(self.ahead(1).peek());
                    self.skip();
                }
            }
            "addrspace" if self.ahead(1).kind() == Kind::Text => {
                global.refusal = Some("a named address space".to_string());
                self.skip();
            }
            "addrspace" => {
                *self = start;
                global.space = self.address_space()?;
            }
            _ => return Err(start.expected("`global` or `constant`")),
        }
        Ok(())
    }

    fn property(&mut self, name: &Cursor<'a>, global: &mut Global<'a>) -> Parsed<()> {
        let start = self.clone();
        match self.advance() {
            "align" => global.alignment = Some(self.power_of_two()?),
            "comdat" => global.comdat = Some(self.comdat_name(unquote(name.peek()))?),
            "section" => global.section = Some(self.name(Kind::Text, "a string")?),
            word @ ("partition" | "code_model") => {
                global.demand = Some(format!("the {word} `{}`", self.name(Kind::Text, "a string")?));
            }
            "sanitize_memtag" => global.demand = Some("`sanitize_memtag`".to_string()),
            "no_sanitize_address" | "no_sanitize_hwaddress" | "sanitize_address_dyninit" => {}
            kind if start.kind() == Kind::Metadata => {
                let construct = Some(format!("the metadata `{kind}`"));
                match self.vocabulary.attachment(&kind[1..]) {
                    Treatment::Harmless => {}
                    Treatment::Demand => global.demand = construct,
                    _ => global.refusal = construct,
                }
                self.skip_node()?;
            }
            _ => return Err(start.expected("a property of a variable, such as `align`")),
        }
        Ok(())
    }

    /// What follows the word `comdat` on the symbol `own`.
    pub fn comdat_name(&mut self, own: Cow<'a, str>) -> Parsed<Cow<'a, str>> {
        if !self.eat("(") {
            return Ok(own);
        }
        if self.kind() != Kind::Sigil {
            return Err(self.expected("the name of a comdat"));
        }
        let name = unquote(&self.advance()[1..]);
        self.expect(")")?;
        Ok(name)
    }

    pub fn power_of_two(&mut self) -> Parsed<u64> {
        let start = self.clone();
        match self.number()? {
            bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => Ok(bytes),
            _ => Err(start.malformed("an alignment is a power of two, at most 2^32")),
        }
    }
}
