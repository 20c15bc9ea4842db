//! What must hold of a source and its code: the demands, what excuses them, and what keeps a counterexample in doubt.

use super::invariants::Obligation;
use super::objects::{Base, Extent};
use crate::pairs::claim::Open;
use rustc_hash::FxHashSet;
use truelow_core::dag::NodeId;
use truelow_core::effect::Order;
use truelow_core::memory::Access;
use truelow_core::operation::{Scalar, Value};
use truelow_core::term::{Domain, Term, Terms};
use truelow_core::types::Type;
use truelow_semantics::exec::symbolic::events::Cache;

/// What a demand is about.
#[derive(Clone)]
pub enum Subject {
    /// The code's fault of this number does not happen.
    Fault(usize),
    /// The code's loops need no more rounds than are followed, nor the source's.
    Rounds,
    /// The code does this next, where the source does it on this line.
    Step(String, u32),
    /// Something that a convention asks of the event of this number.
    Duty(usize),
    Value {
        name: String,
        ty: Type,
        allowed: Scalar<Term>,
        found: Scalar<Term>,
    },
    Byte {
        address: Term,
        allowed: Scalar<Term>,
        found: Scalar<Term>,
        when: String,
    },
    /// The two have written alike.
    Writes(String),
    /// The right to make the code's access of this number.
    Footprint(usize),
}

pub struct Demand {
    pub subject: Subject,
    pub holds: Term,
    /// How many of the source's undefined behaviours come before it.
    pub excuses: usize,
    pub later: Later,
}

/// Whether undefined behaviour that comes after a demand excuses it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Later {
    /// As far as it follows: each call that the code makes may be the end of the run.
    Excuses,
    /// The source may stop at this event, which the code need not have.
    DoesNot,
    /// Neither a proof nor a counterexample rests on it.
    May,
}

pub struct SourceAccess {
    pub access: Access<Term>,
    pub epoch: Term,
    pub base: Option<Base>,
    pub stored: Option<Term>,
    /// The most that a load of these bytes may count on.
    pub cache: Cache,
    /// For one that no event has been found for.
    pub order: Option<Order>,
}

/// What a walk has found.
#[derive(Default)]
pub struct Claim {
    pub demands: Vec<Demand>,
    /// The source is undefined where one of these holds, or the run is none that can happen.
    pub undefined: Vec<Term>,
    /// Where one of these holds, a difference may rest on something that is not modelled.
    pub doubts: Vec<Term>,
    /// What any difference may rest on.
    pub caveat: Option<String>,
    pub assumptions: Vec<&'static str>,
    pub obligations: Vec<Obligation>,
    pub open: Vec<Open>,
    pub values: Vec<Value<Term>>,
    /// Each value as it is computed, with whether it is.
    pub trace: Vec<(NodeId, Term, Scalar<Term>)>,
    pub accesses: Vec<SourceAccess>,
    /// For each atomic update: a read of its bytes, with which code may start.
    pub updates: Vec<SourceAccess>,
    /// The numbers of the code's events that may stand for an effect or a loop.
    pub paired: FxHashSet<usize>,
    /// Values of the source, each with the code's that must equal it.
    pub twins: Vec<(Term, Term)>,
    /// The address of each object, as the source's pointer has it, and its bytes.
    pub addresses: Vec<Term>,
    pub extents: Vec<Extent>,
    /// How many of the source's accesses to local memory the code does not seem to make.
    pub strays: usize,
}

impl Claim {
    /// Each undefined behaviour, where the code has had all the events that come before it.
    pub fn undefined_in_step(&self, terms: &mut Terms) -> Vec<Term> {
        let mut firm = self.demands.iter().filter(|it| it.later != Later::Excuses).peekable();
        let (mut is_in_step, mut found) = (terms.truth(true), Vec::new());
        for (position, when) in self.undefined.iter().enumerate() {
            while let Some(demand) = firm.next_if(|it| it.excuses <= position) {
                is_in_step = terms.and(&is_in_step, &demand.holds);
            }
            found.push(terms.and(when, &is_in_step));
        }
        found
    }

    /// Whether the code lacks an event that a compiler may have dropped for what follows it.
    pub fn may_be_excused(&self, terms: &mut Terms) -> Term {
        let holding: Vec<Term> = self.demands.iter().filter(|it| it.later == Later::May).map(|it| it.holds).collect();
        let (all_hold, is_undefined) = (terms.all(&holding), terms.any(&self.undefined));
        let fails = terms.not(&all_hold);
        terms.and(&fails, &is_undefined)
    }
}
