//! One solver process, driven through easy-smt on a thread of its own, so that its user can always walk away.
//!
//! easy-smt keeps the child's handle to itself. The solver is therefore started through a shell that records its
//! process id and then becomes the solver. A second shell kills it if this process ends first, however that happens.

use super::{Answer, Kind, Program, Script, read_bits};
use crate::process::kill_with_children;
use easy_smt::{Context, ContextBuilder, SExpr};
use std::borrow::Borrow;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// The id is the name of an empty file, for which even a full disk has room. The solver gets 4 GiB, or less if that is
/// all that this process may have.
const WRAPPER: &str = r#"ulimit -d 4194304 2>/dev/null; : >"$0/$$" && exec "$@" 2>"$0/stderr""#;

/// Its input ends only when this process does.
const WATCHDOG: &str =
    r#"read -r _; cd "$0" && for id in [0-9]*; do pkill -KILL -P "$id"; kill -KILL "$id"; done; rm -r "$0""#;

/// Between two scripts, Bitwuzla forgets all that it was told, with the options that easy-smt has set.
const RESET: [&str; 3] = ["(reset)", "(set-option :print-success true)", "(set-option :produce-models true)"];

const BATCH: usize = 256;

pub struct Reply {
    pub kind: Kind,
    pub answer: Result<Answer, String>,
}

struct Job {
    script: Arc<Script>,
    deadline: Instant,
    reply: Sender<Reply>,
}

pub struct Session {
    kind: Kind,
    jobs: Option<Sender<Job>>,
    thread: Option<JoinHandle<()>>,
    folder: TempDir,
    watchdog: Child,
    is_busy: bool,
}

impl Session {
    pub fn new(program: Arc<Program>) -> io::Result<Self> {
        let (folder, kind) = (tempfile::Builder::new().prefix("truelow-solver").tempdir()?, program.kind);
        let mut shell = Command::new("/bin/sh");
        // In a group of its own, it outlives an interrupt from the terminal.
        shell.args(["-c", WATCHDOG]).arg(std::path::absolute(folder.path())?).process_group(0);
        let watchdog = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let (jobs, received) = channel();
        let path = folder.path().to_path_buf();
        let thread = std::thread::Builder::new().spawn(move || serve(&program, &path, &received))?;
        Ok(Self { kind, jobs: Some(jobs), thread: Some(thread), folder, watchdog, is_busy: false })
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn ask(mut self, script: Arc<Script>, deadline: Instant, reply: Sender<Reply>) -> Self {
        // If the thread has gone no reply comes, and the deadline passes.
        self.jobs.iter().for_each(|jobs| _ = jobs.send(Job { script: script.clone(), deadline, reply: reply.clone() }));
        self.is_busy = true;
        self
    }

    /// The session after it has replied.
    pub fn rested(mut self) -> Self {
        self.is_busy = false;
        self
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let Some(thread) = self.thread.take() else { return };
        let patience = Instant::now() + Duration::from_secs(2);
        // The thread reaps the process only once `jobs` is closed, so until then the id is still the solver's.
        while self.is_busy && Instant::now() < patience {
            if let Some(id) = recorded_id(self.folder.path()) {
                kill_with_children(id);
                break;
            }
            if self.folder.path().join("unstarted").exists() {
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        _ = self.watchdog.kill().and_then(|()| self.watchdog.wait());
        self.jobs = None;
        while !thread.is_finished() && Instant::now() < patience {
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}

fn recorded_id(folder: &Path) -> Option<u32> {
    std::fs::read_dir(folder).ok()?.find_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

fn serve(program: &Program, folder: &Path, jobs: &Receiver<Job>) {
    let mut context = start(program, folder);
    if context.is_err() {
        // There is no process, or easy-smt has reaped it and its id may be reused.
        _ = recorded_id(folder).map(|id| std::fs::remove_file(folder.join(id.to_string())));
        _ = std::fs::write(folder.join("unstarted"), "");
    }
    for (earlier, job) in jobs.iter().enumerate() {
        let answer = match &mut context {
            Ok(context) => {
                commands(context, if program.kind == Kind::Bitwuzla && earlier > 0 { &RESET } else { &[][..] })
                    .and_then(|()| solve(context, program.kind, &job))
                    .map_err(|error| describe(program, folder, &error))
            }
            Err(reason) => Err(reason.clone()),
        };
        _ = job.reply.send(Reply { kind: program.kind, answer });
    }
}

fn describe(program: &Program, folder: &Path, error: &io::Error) -> String {
    let said = std::fs::read_to_string(folder.join("stderr")).unwrap_or_default();
    let said = said.lines().last().map(|line| format!(": {line:.200}")).unwrap_or_default();
    match error.kind() {
        io::ErrorKind::InvalidData => {
            format!("the solver {} answered `{:.200}`", program.path.display(), error.to_string())
        }
        _ => format!("the solver {} died{said}", program.path.display()),
    }
}

fn start(program: &Program, folder: &Path) -> Result<Context, String> {
    let wrapper: [OsString; 4] = ["-c".into(), WRAPPER.into(), folder.into(), program.path.clone().into()];
    let arguments = wrapper.into_iter().chain(program.arguments.iter().map(OsString::from));
    ContextBuilder::new()
        .solver("/bin/sh")
        .solver_args(arguments)
        .build()
        .map_err(|error| describe(program, folder, &error))
}

fn unexpected(context: &Context, response: SExpr) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, context.display(response).to_string())
}

fn request(context: &mut Context, text: &str) -> io::Result<SExpr> {
    context.raw_send(context.atom(text))?;
    context.raw_recv()
}

/// Each must succeed. They go in batches, whose answers fit in a pipe.
fn commands(context: &mut Context, texts: &[impl Borrow<str>]) -> io::Result<()> {
    for batch in texts.chunks(BATCH) {
        context.raw_send(context.atom(batch.join("\n")))?;
        for _ in batch {
            let response = context.raw_recv()?;
            if response != context.atoms().success {
                return Err(unexpected(context, response));
            }
        }
    }
    Ok(())
}

fn solve(context: &mut Context, kind: Kind, Job { script, deadline, .. }: &Job) -> io::Result<Answer> {
    let milliseconds = deadline.saturating_duration_since(Instant::now()).as_millis().clamp(1, i32::MAX as u128);
    let (preamble, check) = match kind {
        Kind::Z3 => (
            [format!("(set-option :timeout {milliseconds})"), "(push 1)".to_string()],
            format!("(check-sat-using (then skip {}))", script.logic.z3_tactics().join(" ")),
        ),
        Kind::Bitwuzla => (
            [format!("(set-option :time-limit-per {milliseconds})"), format!("(set-logic {})", script.logic.name())],
            "(check-sat)".to_string(),
        ),
    };
    commands(context, &preamble)?;
    commands(context, &script.commands)?;
    let response = request(context, &check)?;
    let answer = match context.get_atom(response) {
        Some("unsat") => Answer::Unsat,
        Some("unknown") => Answer::Unknown,
        Some("sat") => Answer::Sat(model(context, script)?),
        _ if Instant::now() + super::GRACE >= *deadline => Answer::Unknown,
        _ => return Err(unexpected(context, response)),
    };
    if kind == Kind::Z3 {
        commands(context, &["(set-option :timeout 4294967295)", "(pop 1)"])?;
    }
    Ok(answer)
}

fn model(context: &mut Context, script: &Script) -> io::Result<Vec<truelow_core::bits::Bits>> {
    if script.wanted.is_empty() {
        return Ok(Vec::new());
    }
    let names: Vec<&str> = script.wanted.iter().map(|(name, _)| &name[..]).collect();
    let response = request(context, &format!("(get-value ({}))", names.join(" ")))?;
    let value = |(pair, (_, width)): (&SExpr, &(String, u32))| {
        read_bits(context.get_atom(*context.get_list(*pair)?.get(1)?)?, *width)
    };
    let pairs = context.get_list(response).filter(|pairs| pairs.len() == names.len());
    pairs
        .and_then(|pairs| pairs.iter().zip(&script.wanted).map(value).collect())
        .ok_or_else(|| unexpected(context, response))
}
