//! Runs any compiler's assembly on terms, from registers that hold anything that the calling convention allows.
//!
//! Each instruction means its definition. What has no definition, or cannot be followed exactly, is refused.

mod areas;
pub mod events;
mod gcn;
mod memory;
mod paths;
mod ptx;
mod state;
mod x86;

pub use gcn::{overlap, reprinted as reprinted_gcn, with_one_nan};
pub use x86::flags_of_comparison;

use crate::code::Unsupported;
use crate::gcn::reader::Reader;
use crate::listing::Listing;
use crate::target::Target;
use crate::x86::statement::Readers;
use events::{Changes, Event, Frame, Hints, Loop, Moment, Touch};
use std::collections::{BTreeMap, BTreeSet};
use truelow_core::function::Function;
use truelow_core::memory::{Access, Memory};
use truelow_core::term::{Term, Terms};
use truelow_core::types::Type;

/// Something that the code must not do, and the condition under which it does.
pub struct Fault {
    pub line: u32,
    pub what: String,
    pub happens: Term,
    /// Otherwise it only leaves what the definitions cover.
    pub is_certain: bool,
}

/// A value that the run takes to be arbitrary, though the chip may never give some of them.
pub struct Guess {
    pub line: u32,
    pub what: &'static str,
    pub variable: Term,
    /// Whether the value is one that the chip can surely give.
    pub is_possible: Term,
}

/// What one instruction wrote.
pub struct TraceEntry {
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

/// Where x86 has a value when a function starts or returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    General(u8),
    Vector(u8),
    /// The byte at this distance from the first argument there.
    Stack(i64),
}

#[derive(Default)]
pub struct Run {
    /// Each scalar of the arguments, as the function receives it.
    pub arguments: Vec<Term>,
    pub results: Vec<Returned>,
    /// On x86: what it has read of its state on entry, and the register and the byte at which each result starts.
    pub entry: Vec<(Home, Term)>,
    pub result_homes: Vec<(Home, u32)>,
    pub faults: Vec<Fault>,
    pub guesses: Vec<Guess>,
    /// The variables for what definitions leave open, with their lines.
    pub choices: Vec<(u32, Term)>,
    pub trace: Vec<TraceEntry>,
    /// Memory and accesses to it, other than the function's own stack and constants.
    pub memories: Vec<Memory<Term>>,
    pub accesses: Vec<Access<Term>>,
    /// Those that read through a cache which stores do not update, with their lines.
    pub cached: Vec<(u32, Access<Term>)>,
    /// Memory can be read wherever the source accesses it, in aligned blocks of two to this power bytes.
    pub page_bits: u32,
    pub assumptions: BTreeSet<String>,
    /// What holds of every launch, such as the bounds of a work-item's ids.
    pub premises: Vec<Term>,
    /// An instruction of which only the intended result is known. Its other results show no fault.
    pub unbounded: Option<Unsupported>,

    // Only a run with hints has the rest. Its memory is that of its moments.
    pub events: Vec<Event>,
    pub loops: Vec<Loop>,
    pub touches: Vec<Touch>,
    pub frames: Vec<Frame>,
    pub symbols: BTreeMap<String, Term>,
    /// Where it returns.
    pub end: Option<Moment>,
    /// When a loop needs more rounds than are followed.
    pub beyond: Vec<Term>,
    /// A sequentially consistent access is such a fence, and then an access that acquires or releases.
    pub leads_with_fence: bool,
    /// What any difference may rest on.
    pub caveat: Option<&'static str>,
    /// A kernel's descriptor sets another float mode than the source has.
    pub has_own_mode: bool,
    changes: BTreeMap<usize, Changes>,
}

enum Code<'a> {
    Gcn(Listing<'a>, Reader),
    Ptx(ptx::File<'a>),
    X86(Listing<'a>, Readers),
}

/// A file of assembly.
pub struct Assembly<'a> {
    target: &'a Target,
    code: Code<'a>,
}

impl<'a> Assembly<'a> {
    pub fn read(text: &'a str, target: &'a Target) -> Result<Self, String> {
        let code = match target.architecture() {
            "amdgcn" => Code::Gcn(Listing::read(text, target), Reader::new(crate::foreign_definitions(), target)),
            "x86_64" => Code::X86(Listing::read(text, target), Default::default()),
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

    /// The instructions on a line, if the file's reader can tell them from the rest of it.
    pub fn instructions_on(&self, line: u32) -> Option<String> {
        match &self.code {
            Code::Gcn(listing, _) | Code::X86(listing, _) => Some(listing.instructions_on(line).join("; ")),
            Code::Ptx(file) => file.instructions_on(line),
        }
    }

    /// A function as it was understood, as a file of plain assembly. For GCN and x86 it starts at the label `f`.
    pub fn printed(&self, symbol: &str) -> Result<String, Unsupported> {
        match &self.code {
            Code::Gcn(listing, reader) => gcn::printed(listing, reader, self.target, symbol),
            Code::Ptx(file) => file.printed(symbol),
            Code::X86(listing, readers) => x86::printed(listing, readers, self.target, symbol),
        }
    }

    /// For a function that is one graph.
    pub fn run(&self, symbol: &str, function: &Function, terms: &mut Terms) -> Result<Run, Unsupported> {
        self.run_once(symbol, function, terms, None)
    }

    /// For any function. `hints` gains what each loop changes.
    pub fn run_with(
        &self,
        symbol: &str,
        function: &Function,
        start: &Terms,
        hints: &mut Hints,
    ) -> Result<(Terms, Run), Unsupported> {
        // Each round but the last finds another cell that changes.
        loop {
            let mut terms = start.clone();
            let run = self.run_once(symbol, function, &mut terms, Some(hints))?;
            let known = |header: &usize| hints.changes.get(header).cloned().unwrap_or_default();
            if run.changes.iter().all(|(header, changes)| known(header) == *changes) {
                return Ok((terms, run));
            }
            hints.changes.extend(run.changes);
        }
    }

    fn run_once(
        &self,
        symbol: &str,
        function: &Function,
        terms: &mut Terms,
        hints: Option<&Hints>,
    ) -> Result<Run, Unsupported> {
        if function.is_kernel() && hints.is_none() && !self.target.has("gcn") {
            return Err("a kernel".to_string().into());
        }
        if !self.target.modes().contains(&function.mode) {
            return Err(format!("the float mode ({})", function.mode).into());
        }
        self.target.check_validatable(function)?;
        let state = state::State::new(terms, function.mode, hints);
        match &self.code {
            Code::Gcn(listing, reader) => gcn::run(state, listing, reader, self.target, symbol, function),
            Code::Ptx(file) => file.run(state, symbol, function),
            Code::X86(listing, reader) => x86::run(state, listing, reader, self.target, symbol, function),
        }
    }
}
