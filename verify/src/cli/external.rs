//! Runs another compiler on a file, with no shell. In its command `{input}` and `{output}` stand for the two files.

use super::{Failure, files};
use crate::process::kill_with_children;
use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

const INPUT: &str = "{input}";
const OUTPUT: &str = "{output}";

pub struct External {
    words: Vec<String>,
    limit: Duration,
}

pub struct NoAssembly {
    pub reason: String,
    /// All that the compiler wrote to standard error.
    pub errors: String,
    pub is_hang: bool,
}

impl External {
    pub fn new(words: Vec<String>, limit: Duration) -> Result<Self, Failure> {
        let has = |mark: &str| words.iter().skip(1).any(|word| word.contains(mark));
        if !has(INPUT) || !has(OUTPUT) {
            return Err(Failure::Other(format!("the compiler's command needs `{INPUT}` and `{OUTPUT}`")));
        }
        Ok(Self { words, limit })
    }

    /// The first of `llc` and its numbered releases that is installed.
    pub fn llc(limit: Duration) -> Result<Self, Failure> {
        let mut names = ["llc".to_string()].into_iter().chain((14..=22).rev().map(|release| format!("llc-{release}")));
        let name = names.find(|name| which::which(name).is_ok());
        let name =
            name.ok_or_else(|| Failure::Other("no `llc` is installed; give a command after `--`".to_string()))?;
        Self::new([&name, INPUT, "-o", OUTPUT].map(String::from).into(), limit)
    }

    fn command(&self, input: &Path, output: &Path) -> Command {
        // A name that starts with a dash would be an option.
        let input = Path::new(".").join(input);
        let argument = |word: &String| -> OsString {
            if word == INPUT {
                return input.clone().into();
            }
            word.replace(OUTPUT, &output.to_string_lossy()).replace(INPUT, &input.to_string_lossy()).into()
        };
        let mut command = Command::new(&self.words[0]);
        command.args(self.words[1..].iter().map(argument));
        command
    }

    /// The command for files of these names, as a shell would take it.
    pub fn shown(&self, input: &str, output: &str) -> String {
        let words: Vec<String> =
            self.words.iter().map(|word| word.replace(INPUT, input).replace(OUTPUT, output)).collect();
        let is_plain = |word: &str| word.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_=+,./:".contains(&it));
        let quoted = |word: &String| match shlex::try_quote(word) {
            Ok(quoted) if word.is_empty() || !is_plain(word) => quoted.into_owned(),
            _ => word.clone(),
        };
        words.iter().map(quoted).collect::<Vec<_>>().join(" ")
    }

    /// Gives no status if the command had to be stopped.
    fn wait_for(&self, command: &mut Command) -> std::io::Result<Option<ExitStatus>> {
        let mut child = command.stdin(Stdio::null()).spawn()?;
        let status = child.wait_timeout(self.limit)?;
        if status.is_none() {
            kill_with_children(child.id());
            _ = child.kill();
            child.wait()?;
        }
        Ok(status)
    }

    /// The first lines that the program prints for `--version`.
    pub fn version(&self) -> String {
        let ask = || {
            let said = tempfile::NamedTempFile::new().ok()?;
            let mut command = Command::new(&self.words[0]);
            command.arg("--version").stdout(said.reopen().ok()?).stderr(Stdio::null());
            self.wait_for(&mut command).ok()?.filter(ExitStatus::success)?;
            let text = files::read(said.path()).ok()?.text.lines().take(2).collect::<Vec<_>>().join("\n");
            Some(text).filter(|text| !text.trim().is_empty())
        };
        ask().unwrap_or_else(|| format!("unknown: `{} --version` gives none", self.words[0]))
    }

    /// Gives what it has written, or why this file has none. It fails only if the compiler cannot be run at all.
    pub fn compile(&self, input: &Path, flags: &[String]) -> Result<Result<Vec<u8>, NoAssembly>, Failure> {
        let cannot_run = |error: std::io::Error| Failure::Other(format!("cannot run `{}`: {error}", self.words[0]));
        let folder = tempfile::tempdir().map_err(cannot_run)?;
        let [output, errors] = ["output.s", "errors"].map(|name| folder.path().join(name));
        let mut command = self.command(input, &output);
        // LLVM would take seconds over the backtrace of each crash.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command.args(flags).stdout(Stdio::null()).stderr(File::create(&errors).map_err(cannot_run)?);
        let status = self.wait_for(&mut command).map_err(cannot_run)?;
        let errors = files::read(&errors).map(|it| it.text.to_string()).unwrap_or_default();
        let reason = match status {
            None => format!("the compiler ran for over {} s", self.limit.as_secs_f64()),
            Some(status) if !status.success() => {
                format!("the compiler failed with {status}: {}", errors.lines().next().unwrap_or_default())
            }
            Some(_) if let Ok((_, written)) = files::read_bytes(&output) => return Ok(Ok(written)),
            Some(_) => "the compiler wrote no file that can be read".to_string(),
        };
        Ok(Err(NoAssembly { reason, errors, is_hang: status.is_none() }))
    }
}
