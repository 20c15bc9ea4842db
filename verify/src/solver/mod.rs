//! Runs SMT-LIB scripts on the installed solvers.
//!
//! Only an explicit `unsat` from a solver that accepted every command is [`Answer::Unsat`]. A solver process that
//! passes its deadline is killed, with its children.

#[cfg(feature = "z3")]
mod in_process;
pub mod install;
mod session;

use session::{Reply, Session};
use std::path::PathBuf;
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use truelow_core::bits::Bits;

/// How long Bitwuzla works alone before Z3 joins it. On floats, where Z3 seldom wins, it has a third of the time if that
/// is more.
const HEAD_START: Duration = Duration::from_secs(2);

/// How long a solver has, past its deadline, to give up by itself.
const GRACE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    Bits,
    /// Bits and floats. `standard` is false where a format is not one of IEEE's, which Bitwuzla refuses.
    Floats {
        standard: bool,
    },
    Integers,
    Reals,
}

/// Declarations and assertions, to be checked together.
#[derive(Clone, Debug)]
pub struct Script {
    pub logic: Logic,
    pub commands: Vec<String>,
    /// The bit-vector constants whose values a model should give, with their widths.
    pub wanted: Vec<(String, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Unsat,
    Sat(Vec<Bits>),
    /// The solver gave up, or time ran out.
    Unknown,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum SolverError {
    #[error("{0}")]
    Missing(String),
    #[error("{0}")]
    Failed(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Selection {
    /// Z3, and Bitwuzla where it is installed
    #[default]
    All,
    /// Z3 alone
    Z3,
    /// The Z3 library, in a build with the `z3` feature
    InProcess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Z3,
    Bitwuzla,
}

/// A solver program.
#[derive(Debug)]
struct Program {
    kind: Kind,
    path: PathBuf,
    arguments: Vec<&'static str>,
}

pub struct Solvers {
    selection: Selection,
    programs: Vec<Arc<Program>>,
    /// Where to keep a copy of each script.
    pub dump: Option<PathBuf>,
    /// Processes between scripts.
    idle: Mutex<Vec<Session>>,
}

/// A file that any SMT-LIB solver can check.
impl std::fmt::Display for Script {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(out, "(set-logic {})\n{}\n(check-sat)", self.logic.name(), self.commands.join("\n"))
    }
}

impl Logic {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bits => "QF_BV",
            Self::Floats { .. } => "QF_BVFP",
            Self::Integers => "QF_LIA",
            Self::Reals => "QF_NRA",
        }
    }

    /// Applied in turn. Naming them keeps Z3 from its incremental core, which is slower, between `push` and `pop`.
    fn z3_tactics(self) -> &'static [&'static str] {
        match self {
            Self::Bits => &["qfbv"],
            Self::Floats { .. } => &["qffpbv"],
            Self::Integers => &["simplify", "solve-eqs", "smt"],
            Self::Reals => &["qfnra-nlsat"],
        }
    }
}

/// The value of a bit-vector literal.
fn read_bits(text: &str, width: u32) -> Option<Bits> {
    let (digits, radix) =
        text.strip_prefix("#x").map(|hex| (hex, 16)).or(text.strip_prefix("#b").map(|bits| (bits, 2)))?;
    Some(Bits::from_unsigned(width, num_bigint::BigUint::parse_bytes(digits.as_bytes(), radix)?))
}

impl Solvers {
    /// Finds the solvers, and starts none.
    pub fn locate(selection: Selection) -> Self {
        let bitwuzla = install::find_bitwuzla().filter(|_| selection == Selection::All);
        let programs = install::find_z3().into_iter().chain(bitwuzla).map(Arc::new).collect();
        Self { selection, programs, dump: None, idle: Mutex::default() }
    }

    pub fn solve(&self, script: Script, deadline: Instant) -> Result<Answer, SolverError> {
        if let Some(folder) = &self.dump {
            let text = script.to_string();
            let path = folder.join(format!("step-{:.16}.smt2", blake3::hash(text.as_bytes()).to_hex()));
            std::fs::write(&path, text)
                .map_err(|error| SolverError::Failed(format!("cannot write {}: {error}", path.display())))?;
        }
        if self.selection == Selection::InProcess {
            #[cfg(feature = "z3")]
            return in_process::solve(&script, deadline);
            #[cfg(not(feature = "z3"))]
            return Err(SolverError::Missing("this build has no in-process solver; build with `--features z3`".into()));
        }
        let takes = |program: &&Arc<Program>| {
            program.kind == Kind::Z3 || matches!(script.logic, Logic::Bits | Logic::Floats { standard: true })
        };
        let waiting: Vec<&Arc<Program>> = self.programs.iter().filter(takes).collect();
        if waiting.is_empty() {
            return Err(SolverError::Missing(install::HOW_TO_INSTALL.to_string()));
        }
        self.race(waiting, &Arc::new(script), deadline)
    }

    /// The last of `waiting` starts first.
    fn race(
        &self,
        mut waiting: Vec<&Arc<Program>>,
        script: &Arc<Script>,
        deadline: Instant,
    ) -> Result<Answer, SolverError> {
        let (sender, replies) = channel::<Reply>();
        let mut running: Vec<Session> = Vec::new();
        let mut outcome = None;
        let head_start = match script.logic {
            Logic::Floats { .. } => HEAD_START.max(deadline.saturating_duration_since(Instant::now()) / 3),
            _ => HEAD_START,
        };
        loop {
            if Instant::now() < deadline
                && let Some(program) = waiting.pop()
            {
                running.push(self.start(program, script, deadline, &sender)?);
            }
            let until =
                if waiting.is_empty() { deadline + GRACE } else { (Instant::now() + head_start).min(deadline + GRACE) };
            if running.is_empty() {
                return outcome.unwrap_or(Ok(Answer::Unknown));
            }
            let Ok(reply) = replies.recv_timeout(until.saturating_duration_since(Instant::now())) else {
                if Instant::now() < deadline {
                    continue;
                }
                // Dropping a session that is still at work kills it.
                return outcome.unwrap_or(Ok(Answer::Unknown));
            };
            let finished = running.extract_if(.., |session| session.kind() == reply.kind).next();
            if let (Some(session), Ok(_)) = (finished, &reply.answer) {
                self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(session.rested());
            }
            match reply.answer {
                Ok(Answer::Unknown) => outcome = Some(Ok(Answer::Unknown)),
                Ok(answer) => return Ok(answer),
                Err(reason) => _ = outcome.get_or_insert(Err(SolverError::Failed(reason))),
            }
        }
    }

    fn start(
        &self,
        program: &Arc<Program>,
        script: &Arc<Script>,
        deadline: Instant,
        reply: &std::sync::mpsc::Sender<Reply>,
    ) -> Result<Session, SolverError> {
        let is_wanted = |session: &mut Session| session.kind() == program.kind;
        let rested = self.idle.lock().unwrap_or_else(PoisonError::into_inner).extract_if(.., is_wanted).next();
        let session = rested.map_or_else(|| Session::new(program.clone()), Ok);
        let session = session
            .map_err(|error| SolverError::Failed(format!("cannot start {}: {error}", program.path.display())))?;
        Ok(session.ask(script.clone(), deadline, reply.clone()))
    }
}
