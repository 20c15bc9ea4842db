//! What a compiler tells an observer of its work: for drawing graphs, printing and timing passes, and counting the
//! rules that fire.

use crate::machine::Origin;
use crate::matcher::Match;
use truelow_core::dag::{Dag, NodeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Read,
    Abi,
    Rewrite,
    Select,
    Schedule,
    Allocate,
    Check,
    Emit,
}

pub enum Event<'a> {
    Function(&'a str),
    /// The graph before it is rewritten.
    Read {
        dag: &'a Dag,
        roots: &'a [NodeId],
    },
    /// The `combine` rules have been stopped at some node.
    OutOfFuel,
    Selected {
        dag: &'a Dag,
        roots: &'a [NodeId],
        matches: &'a [(NodeId, Match<'a>)],
    },
    /// A function's final instructions have been counted. Only x86 does that.
    Counted(Counts),
    /// A pass has ended. `print` gives the function as it has left it.
    Passed {
        pass: Pass,
        print: &'a dyn Fn() -> String,
    },
}

/// Instructions by why they are believed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub proven: u64,
    pub checked: u64,
    pub control: u64,
    pub trusted: u64,
}

impl Counts {
    pub fn add(&mut self, origin: Origin<'_>) {
        *match origin {
            Origin::Rule(_) => &mut self.proven,
            Origin::CheckedMove => &mut self.checked,
            Origin::Control => &mut self.control,
            Origin::Table => &mut self.trusted,
        } += 1;
    }
}

pub type Observer = std::sync::Arc<dyn Fn(&Event<'_>) + Send + Sync>;

impl Pass {
    /// In the order in which they run, each with its name.
    pub const ALL: [(Self, &'static str); 8] = [
        (Self::Read, "read"),
        (Self::Abi, "abi"),
        (Self::Rewrite, "rewrite"),
        (Self::Select, "select"),
        (Self::Schedule, "schedule"),
        (Self::Allocate, "allocate"),
        (Self::Check, "check"),
        (Self::Emit, "emit"),
    ];
}
