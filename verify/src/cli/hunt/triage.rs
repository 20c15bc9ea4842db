//! Takes a case that was refuted, or that the compiler failed on, to a reduced one in the folder.

use super::bench::{Effort, INPUT, OUTPUT};
use super::{Hunt, report};
use crate::cli::external::NoAssembly;
use crate::cli::{Failure, files};
use crate::hunt::case::{Case, module};
use crate::hunt::cause::{Cause, symptom};
use crate::hunt::reduce::{reduce, standardise};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// How long one case may be reduced, and how far past the end of the hunt.
const MAX_REDUCTION: Duration = Duration::from_secs(300);
const GRACE: Duration = Duration::from_secs(20);

/// The candidates of a reduction that are compiled together.
const CHUNK: usize = 16;

/// What a failure of the compiler has in common with others of its cause: its first line and the pass that it names,
/// without the particulars.
fn signature(failure: &NoAssembly) -> String {
    let mut lines = failure.errors.lines();
    let (first, pass) = (lines.next(), lines.rfind(|line| line.contains("Running pass")));
    let first = first.and_then(|line| line.split(['<', '(']).next());
    let words = first.into_iter().chain(pass).flat_map(str::split_whitespace);
    let is_general = |word: &&str| !word.contains(|it: char| it.is_ascii_digit() || "/@%".contains(it));
    words.filter(is_general).take(24).collect::<Vec<_>>().join(" ")
}

/// The reduction of one case.
struct Search<'a> {
    hunt: &'a Hunt<'a>,
    wanted: &'a str,
    known: &'a [Cause],
    end: Instant,
    /// The cases that do not fail.
    tried: BTreeSet<String>,
    /// It has come to a known finding, so nothing more is tried.
    is_explained: bool,
}

impl Search<'_> {
    fn first(&mut self, cases: &[Case], effort: Effort) -> Result<Option<usize>, Failure> {
        let mut pending = cases.iter().enumerate();
        while !self.is_explained && Instant::now() < self.end {
            let is_open =
                |(_, case): &(usize, &Case)| self.tried.insert(case.text("")) && self.hunt.bench.is_valid(case);
            let (positions, chunk): (Vec<usize>, Vec<Case>) =
                pending.by_ref().filter(is_open).take(CHUNK).map(|(at, case)| (at, case.clone())).unzip();
            if chunk.is_empty() {
                break;
            }
            if let Some(found) = self.hunt.first_refuted(&chunk, self.wanted, effort, self.end)? {
                chunk[found..].iter().for_each(|untried| _ = self.tried.remove(&untried.text("")));
                self.is_explained = self.known.iter().any(|cause| cause.explains(&chunk[found], self.wanted));
                return Ok(Some(positions[found]));
            }
        }
        Ok(None)
    }
}

impl Hunt<'_> {
    fn end_of_reduction(&self) -> Instant {
        let own = Instant::now() + MAX_REDUCTION;
        self.end.map_or(own, |end| own.min(end + GRACE))
    }

    /// The first of the cases that is refuted with this symptom.
    fn first_refuted(
        &self,
        cases: &[Case],
        wanted: &str,
        effort: Effort,
        end: Instant,
    ) -> Result<Option<usize>, Failure> {
        let mut found = None;
        match self.bench.compile(cases)? {
            Ok(compiled) => self.bench.validate(&compiled, effort, |position, report| {
                found = Some(position).filter(|_| symptom(&report).as_deref() == Some(wanted));
                found.is_some() || Instant::now() > end
            })?,
            Err(_) if cases.len() == 1 => {}
            Err(_) => {
                for (position, case) in cases.chunks(1).enumerate().take_while(|_| Instant::now() < end) {
                    if self.first_refuted(case, wanted, effort, end)?.is_some() {
                        return Ok(Some(position));
                    }
                }
            }
        }
        Ok(found)
    }

    fn cause(&self, case: &Case, wanted: &str) -> Result<Option<(Cause, [String; 3])>, Failure> {
        let Some((compiled, verdict)) = self.bench.alone(case)? else { return Ok(None) };
        if symptom(&verdict).as_deref() != Some(wanted) {
            return Ok(None);
        }
        let cause = Cause::new(case, wanted.to_string(), &compiled.assembly, &verdict);
        let setting = (&self.version.get_or_init(|| self.bench.compiler.version())[..], self.features);
        let markdown = report::markdown(&self.bench, setting, &compiled, &cause, &verdict);
        Ok(markdown.map(|markdown| (cause, [compiled.source.text.to_string(), compiled.assembly, markdown])))
    }

    /// Reduces the case, unless a known finding comes to explain it, and files it.
    pub(super) fn take_refuted(&self, case: &Case, wanted: &str, effort: Effort) -> Result<(), Failure> {
        let known: Vec<Cause> = self.folder.findings().into_iter().flat_map(|(_, causes)| causes).collect();
        let is_named = !wanted.starts_with("a wrong value") && known.iter().any(|cause| cause.symptom == wanted);
        if is_named || known.iter().any(|cause| cause.explains(case, wanted)) {
            return Ok(());
        }
        let mut search = Search {
            hunt: self,
            wanted,
            known: &known,
            end: self.end_of_reduction(),
            tried: BTreeSet::new(),
            is_explained: false,
        };
        let mut reduced = reduce(case.clone(), &mut |cases| search.first(cases, Effort::Test))?;
        // A fault that tests have found, they nearly always find in the smaller cases too.
        let needs_solver = effort == Effort::Solve
            && self.first_refuted(&[reduced.clone()], wanted, Effort::Test, search.end)?.is_none();
        let effort = if needs_solver { Effort::Solve } else { Effort::Test };
        if needs_solver {
            search.tried.clear();
            reduced = reduce(reduced, &mut |cases| search.first(cases, effort))?;
        }
        if search.is_explained {
            return Ok(());
        }
        let standard = standardise(reduced.clone(), &mut |cases| search.first(cases, effort))?;
        // What is filed has been refuted in a module of its own, just as it is written.
        let mut confirmed = Vec::new();
        for case in [&standard, &reduced, case] {
            if confirmed.len() < 2 {
                confirmed.extend(self.cause(case, wanted)?);
            }
        }
        let Some(((cause, [input, assembly, markdown]), (variant, _))) = confirmed.first().zip(confirmed.last()) else {
            return Ok(());
        };
        let contents = [(INPUT, &input[..]), (OUTPUT, assembly), ("report.md", markdown)];
        match self.folder.file(cause.clone(), variant.clone(), &contents)? {
            Some(path) => self.announce_finding(&path, cause),
            None => Ok(()),
        }
    }

    /// Keeps one case for each message of a crash, reduced, and the first that hangs.
    pub(super) fn take_failure(&self, case: &Case, failure: &NoAssembly) -> Result<(), Failure> {
        let wanted = signature(failure);
        let name = match failure.is_hang {
            true => "hang.ll".to_string(),
            false => format!("crash-{:.6}.ll", blake3::hash(wanted.as_bytes()).to_hex().as_str()),
        };
        let (path, end) = (self.folder.path.join(name), self.end_of_reduction());
        if path.exists() {
            return Ok(());
        }
        let mut test = |cases: &[Case]| -> Result<Option<usize>, Failure> {
            for (position, case) in cases.iter().enumerate().take_while(|_| !failure.is_hang && Instant::now() < end) {
                if self.bench.is_valid(case)
                    && self
                        .bench
                        .compile(std::slice::from_ref(case))?
                        .is_err_and(|it| !it.is_hang && signature(&it) == wanted)
                {
                    return Ok(Some(position));
                }
            }
            Ok(None)
        };
        let reduced = module(self.bench.target.triple(), &[reduce(case.clone(), &mut test)?]);
        let command = self.bench.compiler.shown(&path.file_name().unwrap_or_default().to_string_lossy(), OUTPUT);
        let notes = [&command[..], &failure.reason].into_iter().chain(failure.errors.lines().skip(1).take(3));
        files::write(&path, &(notes.map(|line| format!("; {line:.200}\n")).collect::<String>() + &reduced))?;
        self.announce(format_args!("{}: {:.200}", path.display(), failure.reason))
    }
}
