//! Properties of the parts that proofs trust. Each takes bytes, builds an input from them, and panics if it fails.
//!
//! Each says whether its input reached the interesting case, so that a seeded test can tell that it tests something.

pub mod agreement;
mod allocator;
pub mod assembly;
pub mod canonical;
mod compile;
pub mod control;
pub mod coverage;
#[cfg(feature = "mpfr")]
mod floats;
mod functions;
pub mod host;
mod locks;
mod matcher;
mod methods;
pub mod mutants;
mod patterns;
mod readers;
mod round_trips;
mod rules;
pub mod steps;
pub mod terms;
pub mod text;
mod vectors;

pub use allocator::allocation_is_accepted;
pub use assembly::validation_agrees_with_emulation;
pub use compile::compiled_code_agrees;
pub use control::control_flow_agrees;
#[cfg(feature = "mpfr")]
pub use floats::floats_agree_with_mpfr;
pub use locks::{Edited, locks_vouch_only_for_what_is_proven};
pub use matcher::facts_hold_and_matches_are_first;
pub use methods::{Tally, methods_prove_nothing_false};
pub use readers::readers_survive;
pub use round_trips::printed_text_reads_back;
pub use rules::proven_rules_compile_rightly;
pub use terms::{circuits_agree_with_evaluator, normalising_keeps_values, solver_agrees_with_evaluator};

use arbitrary::Unstructured;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use truelow::prove::Prover;
use truelow::solver::{Selection, Solvers};

pub static SOLVERS: LazyLock<Solvers> = LazyLock::new(|| Solvers::locate(Selection::All));

/// One with no cache, and so many seconds for each claim.
pub fn prover(seconds: u64) -> Prover {
    Prover::new(Solvers::locate(Selection::All), None, Duration::from_secs(seconds))
}

pub fn after(seconds: u64) -> Instant {
    Instant::now() + Duration::from_secs(seconds)
}

/// Choices drawn from the fuzzer's bytes. When they run out, every choice is the first.
pub struct Choices<'a>(Unstructured<'a>);

impl<'a> Choices<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        Self(Unstructured::new(data))
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.choose_index(count).unwrap_or(0)
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn seed(&mut self) -> u64 {
        self.0.arbitrary().unwrap_or(0)
    }
}
