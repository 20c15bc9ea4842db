//! Runs any compiler's assembly on terms, from registers that hold anything that the calling convention allows.
//!
//! Each instruction means its definition. What has no definition, or cannot be followed exactly, is refused.

mod areas;
mod gcn;
mod gcn_statement;
mod listing;
mod ptx;
mod walk;
mod x86;
mod x86_statement;

use crate::target::Target;
use listing::Listing;
use std::collections::BTreeSet;
use truelow_core::function::Function;
use truelow_core::memory::{Access, Memory};
use truelow_core::term::{Term, Terms};
use truelow_core::types::Type;

/// Why a function cannot be run.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// In the assembly, if the cause is there.
    pub line: Option<u32>,
    pub construct: String,
}

/// Something that the code must not do, and the condition under which it does.
pub struct Fault {
    pub line: u32,
    pub what: String,
    pub happens: Term,
    /// Otherwise it only leaves what the definitions cover.
    pub is_certain: bool,
}

/// What one instruction wrote.
pub struct Step {
    pub line: u32,
    pub reached: Term,
    pub written: Vec<(String, Type, Term)>,
}

pub struct Returned {
    pub bits: Term,
    /// Its spare bits are as the convention promises.
    pub is_extended: Term,
    /// It travels in another format, so a NaN is only some NaN.
    pub is_converted: bool,
}

#[derive(Default)]
pub struct Run {
    /// Each scalar of the arguments, as the function receives it.
    pub arguments: Vec<Term>,
    pub results: Vec<Returned>,
    pub faults: Vec<Fault>,
    pub steps: Vec<Step>,
    /// Memory and accesses to it, other than the function's own stack and constants.
    pub memories: Vec<Memory<Term>>,
    pub accesses: Vec<Access<Term>>,
    pub assumptions: BTreeSet<String>,
    /// An instruction of which only the intended result is known. Its other results show no fault.
    pub unbounded: Option<Refusal>,
}

enum Code<'a> {
    Gcn(Listing<'a>, crate::gcn::reader::Reader),
    Ptx(ptx::File<'a>),
    X86(Listing<'a>, x86_statement::Reader),
}

/// A file of assembly.
pub struct Assembly<'a> {
    target: &'a Target,
    code: Code<'a>,
}

impl From<String> for Refusal {
    fn from(construct: String) -> Self {
        Self { line: None, construct }
    }
}

impl<'a> Assembly<'a> {
    /// What [`Self::read`] takes: `text` with the same lines, but without comments.
    pub fn uncommented(text: &str, target: &Target) -> String {
        let marks: &[&str] = match target.architecture() {
            "x86_64" => &["#"],
            "amdgcn" => &[";", "//"],
            _ => &["//"],
        };
        let code = |line| listing::before_comment(line, marks);
        text.trim_start_matches('\u{feff}').lines().flat_map(|line| [code(line), "\n"]).collect()
    }

    pub fn read(text: &'a str, target: &'a Target) -> Result<Self, String> {
        let definitions = crate::foreign_definitions();
        let code = match target.architecture() {
            "amdgcn" => Code::Gcn(Listing::read(text), crate::gcn::reader::Reader::new(definitions, target)),
            "x86_64" => Code::X86(Listing::read(text), x86_statement::Reader::new(target)),
            "r600" => return Err("R600 has no assembler syntax to read".to_string()),
            _ => Code::Ptx(ptx::File::read(text, target)?),
        };
        Ok(Self { target, code })
    }

    /// `symbol` is the function's name in the file.
    pub fn defines(&self, symbol: &str) -> bool {
        match &self.code {
            Code::Gcn(listing, _) | Code::X86(listing, _) => listing.defines(symbol),
            Code::Ptx(file) => file.defines(symbol),
        }
    }

    pub fn run(&self, symbol: &str, function: &Function, terms: &mut Terms) -> Result<Run, Refusal> {
        if function.is_kernel() {
            return Err("a kernel".to_string().into());
        }
        if !self.target.modes().contains(&function.mode) {
            return Err(format!("the float mode ({})", function.mode).into());
        }
        let walk = walk::Walk::new(terms, function.mode);
        match &self.code {
            Code::Gcn(listing, reader) => gcn::run(walk, listing, reader, self.target, symbol, function),
            Code::Ptx(file) => file.run(walk, symbol, function),
            Code::X86(listing, reader) => x86::run(walk, listing, reader, self.target, symbol, function),
        }
    }
}
