//! The command line. Results go to standard output; errors and progress to standard error.

mod check;
mod compile;
mod export;
mod external;
mod files;
mod gate;
mod hunt;
mod infer;
mod list;
mod locks;
mod output;
mod passes;
mod proving;
mod report;
mod run;
mod validate;
mod verify;

use clap::{Args, CommandFactory, Parser, Subcommand};
use std::io::{self, Write};
use std::process::ExitCode;
use truelow_core::source::Diagnostic;
use truelow_semantics::target::{Target, TargetError};

/// Proves or refutes lowerings for GPUs and x86, and compiles LLVM IR with the rules that it has proven.
#[derive(Parser)]
#[command(name = "truelow", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS: &str = "Exit status: 0 all proven or all compiled; 1 something refuted; 2 bad usage or bad input; \
                           3 nothing refuted, but something unknown, unsupported or not compiled.";

// Only the chosen command builds its options. A doc comment on a group of those would then replace its summary.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Prove rules; the built-in ones by default
    Verify(verify::Options),
    /// Give wrong rules the guards that make them right
    Infer(infer::Options),
    /// Write rules as LLVM IR, for Alive2 or for lit
    Export(export::Options),
    /// Decide whether @tgt refines @src
    Check(check::Options),
    /// Decide whether assembly implements LLVM IR
    Validate(validate::Options),
    /// Look for functions that a compiler miscompiles
    Hunt(hunt::Options),
    /// Join the JSON of several shards into one report
    Report(report::Options),
    /// Compile LLVM IR to assembly
    Compile(compile::Options),
    /// Interpret a function, or emulate its machine code
    Run(run::Options),
    /// List targets, rules, instructions or coverage
    List(list::Options),
    /// Install the pinned solvers for this user
    Setup,
    /// Print a shell's script for completing truelow's arguments
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Success = 0,
    Refuted = 1,
    BadInput = 2,
    Incomplete = 3,
}

/// What ends a command with [`Status::BadInput`].
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Text(#[from] Diagnostic),
    #[error(transparent)]
    Ir(#[from] truelow_lowerings::InputError),
    #[error("error: {0}")]
    Target(#[from] TargetError),
    #[error("error: {0}")]
    Solver(#[from] crate::prove::NoSolver),
    #[error("error: cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("error: {0}")]
    Other(String),
}

// `--features`, for the commands that take a target.
#[derive(Args)]
struct Features {
    /// Features to switch on or off, such as -f64_rounding,+mul24
    #[arg(long = "features", value_name = "LIST", allow_hyphen_values = true)]
    list: Option<String>,
}

impl Features {
    fn apply(&self, target: &Target) -> Result<Target, TargetError> {
        target.clone().with_features(self.list.as_deref().unwrap_or_default())
    }
}

/// Writes a line to standard error, which may be closed.
fn tell(message: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "{message}");
}

fn setup() -> Result<Status, Failure> {
    let lines = crate::solver::install::setup().map_err(Failure::Other)?;
    lines.iter().try_for_each(|line| writeln!(io::stdout(), "{line}"))?;
    Ok(Status::Success)
}

fn completions(shell: clap_complete::Shell) -> Result<Status, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "truelow", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Status::Success)
}

pub fn main() -> ExitCode {
    // Before anything can read them from their text.
    truelow_lowerings::internal::built_in_definitions();
    let outcome = match Cli::parse_from(std::env::args_os().map(run::shield_negative_value).map(check::accept_one_dash))
        .command
    {
        Command::Verify(options) => verify::main(&options),
        Command::Infer(options) => infer::main(&options),
        Command::Export(options) => export::main(&options),
        Command::Check(options) => check::main(&options),
        Command::Validate(options) => validate::main(&options),
        Command::Hunt(options) => hunt::main(&options),
        Command::Compile(options) => compile::main(&options),
        Command::Run(options) => run::main(&options),
        Command::List(options) => list::main(&options),
        Command::Report(options) => report::main(&options),
        Command::Setup => setup(),
        Command::Completions { shell } => completions(shell),
    };
    let status = outcome.unwrap_or_else(|failure| {
        // A reader that has seen enough, such as `head`, needs no message.
        if !matches!(&failure, Failure::Output(error) if error.kind() == io::ErrorKind::BrokenPipe) {
            tell(failure);
        }
        Status::BadInput
    });
    ExitCode::from(status as u8)
}
