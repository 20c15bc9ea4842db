//! A module's symbols and its text. A user's name reaches the text only through [`quoted`].

use super::data::{Data, Piece};
use super::error::{Error, check_alignment};
use super::handles::{Owner, Symbol};
use super::signature::Signature;
use rustc_hash::FxHashMap;
use std::fmt::Write;
use std::sync::Arc;

/// Where a symbol is defined, and who sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// Another module, a library or the host defines it.
    Import,
    /// This module defines it, and no other sees it.
    Local,
    /// This module defines it for all.
    Export,
    /// This module defines it for all, and a linker may take another's definition in its place.
    Weak,
}

impl Linkage {
    pub(super) fn keyword(self) -> &'static str {
        match self {
            Self::Import => "external",
            Self::Local => "internal",
            Self::Export => "dso_local",
            Self::Weak => "weak",
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Kind {
    Function(Arc<Signature>),
    Data,
    ThreadLocal,
}

#[derive(Debug)]
pub struct Declared {
    name: String,
    /// As the text spells it, with the `@`.
    pub spelling: String,
    pub linkage: Linkage,
    pub kind: Kind,
    is_defined: bool,
}

impl Declared {
    pub fn fault(&self, fault: &'static str) -> Error {
        Error::Symbol { name: self.name.clone(), fault }
    }

    pub fn signature(&self) -> Result<Arc<Signature>, Error> {
        if let Kind::Function(signature) = &self.kind { Ok(signature.clone()) } else { Err(self.fault("is data")) }
    }

    pub fn check_definable(&self) -> Result<(), Error> {
        match (self.linkage, self.is_defined) {
            (Linkage::Import, _) => Err(self.fault("is imported, so it cannot be defined")),
            (_, true) => Err(self.fault("is already defined")),
            (_, false) => Ok(()),
        }
    }

    /// What starts a variable's line.
    fn data_head(&self) -> String {
        let threads = if self.kind == Kind::ThreadLocal { " thread_local" } else { "" };
        format!("{} = {}{threads}", self.spelling, self.linkage.keyword())
    }
}

/// `bytes` between quotes, with each one escaped that could mean something else there.
pub fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        if byte.is_ascii_alphanumeric() || b"_. ".contains(&byte) {
            text.push(byte.into());
        } else {
            _ = write!(text, "\\{byte:02X}");
        }
    }
    text + "\""
}

/// Builds a module. Declare each symbol, define those that are not imported in any order, and [`finish`](Self::finish).
#[derive(Debug)]
pub struct ModuleBuilder {
    owner: Owner,
    symbols: Vec<Declared>,
    by_name: FxHashMap<String, usize>,
    /// The definitions so far.
    text: String,
}

impl Default for ModuleBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl ModuleBuilder {
    /// An empty module.
    pub fn new() -> Self {
        Self { owner: Owner::fresh(), symbols: Vec::new(), by_name: FxHashMap::default(), text: String::new() }
    }

    /// Declares a function. The same declaration again gives the same symbol.
    pub fn declare_function(&mut self, name: &str, linkage: Linkage, signature: &Signature) -> Result<Symbol, Error> {
        signature.check()?;
        self.declare(name, linkage, Kind::Function(Arc::new(signature.clone())))
    }

    /// Declares a global variable.
    pub fn declare_data(&mut self, name: &str, linkage: Linkage) -> Result<Symbol, Error> {
        self.declare(name, linkage, Kind::Data)
    }

    /// Declares a global variable of which each thread has its own copy.
    pub fn declare_thread_local(&mut self, name: &str, linkage: Linkage) -> Result<Symbol, Error> {
        self.declare(name, linkage, Kind::ThreadLocal)
    }

    fn declare(&mut self, name: &str, linkage: Linkage, kind: Kind) -> Result<Symbol, Error> {
        let spelling = format!("@{}", quoted(name.as_bytes()));
        let declared = Declared { name: name.to_string(), spelling, linkage, kind, is_defined: false };
        if name.is_empty() || name.contains(['\0', '\u{fffd}']) {
            return Err(declared.fault("has a name that an object file cannot hold"));
        }
        if ["llvm.", ".", "\u{1}"].iter().any(|start| name.starts_with(start)) {
            return Err(declared.fault("has a name that is reserved for the compiler"));
        }
        let index = *self.by_name.entry(name.to_string()).or_insert(self.symbols.len());
        match self.symbols.get(index) {
            None => self.symbols.push(declared),
            Some(known) if known.linkage == linkage && known.kind == declared.kind => {}
            Some(known) => return Err(known.fault("is already declared in another way")),
        }
        Ok(Symbol(self.owner.handle(index)))
    }

    /// Gives a global variable its contents.
    pub fn define_data(&mut self, symbol: Symbol, data: &Data) -> Result<(), Error> {
        let declared = self.declared(symbol)?;
        if matches!(declared.kind, Kind::Function(_)) {
            return Err(declared.fault("is a function"));
        }
        declared.check_definable()?;
        check_alignment(data.alignment)?;
        let pieces: Vec<_> = data.pieces.iter().map(|piece| self.piece(piece)).collect::<Result<_, _>>()?;
        let types = pieces.iter().map(|(ty, _)| &ty[..]).collect::<Vec<_>>().join(", ");
        let contents = if data.pieces.iter().all(|piece| matches!(piece, Piece::Zeros(_))) {
            "zeroinitializer".to_string()
        } else {
            let fields: Vec<String> = pieces.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
            format!("<{{ {} }}>", fields.join(", "))
        };
        let (head, kind) = (declared.data_head(), if data.is_writable { "global" } else { "constant" });
        self.add_definition(symbol, &format!("{head} {kind} <{{ {types} }}> {contents}, align {}\n", data.alignment))
    }

    /// Its type and its value.
    fn piece(&self, piece: &Piece) -> Result<(String, String), Error> {
        Ok(match piece {
            Piece::Bytes(bytes) => (format!("[{} x i8]", bytes.len()), format!("c{}", quoted(bytes))),
            Piece::Zeros(count) => (format!("[{count} x i8]"), "zeroinitializer".to_string()),
            Piece::Address(symbol, offset) => {
                let target = self.declared(*symbol)?;
                if target.kind == Kind::ThreadLocal {
                    return Err(target.fault("is thread-local, so data cannot hold its address"));
                }
                ("ptr".to_string(), format!("getelementptr (i8, ptr {}, i64 {offset})", target.spelling))
            }
        })
    }

    pub(super) fn declared(&self, symbol: Symbol) -> Result<&Declared, Error> {
        Ok(&self.symbols[self.owner.index(symbol.0, "symbol")?])
    }

    pub(super) fn add_definition(&mut self, symbol: Symbol, text: &str) -> Result<(), Error> {
        let declared = &mut self.symbols[self.owner.index(symbol.0, "symbol")?];
        declared.check_definable()?;
        declared.is_defined = true;
        self.text += text;
        Ok(())
    }

    /// The module as LLVM IR text.
    pub fn finish(mut self) -> Result<String, Error> {
        for declared in self.symbols.iter().filter(|declared| !declared.is_defined) {
            self.text += &match (declared.linkage, &declared.kind) {
                (Linkage::Import, Kind::Function(signature)) => {
                    let parameters = signature.parameter_text(|index| signature.attribute(index));
                    format!("declare{} {}{parameters}\n", signature.result_text(), declared.spelling)
                }
                (Linkage::Import, _) => format!("{} global [0 x i8]\n", declared.data_head()),
                _ => return Err(declared.fault("is declared, and neither imported nor defined")),
            };
        }
        Ok(self.text)
    }
}
