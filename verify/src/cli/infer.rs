//! `truelow infer`.

use super::proving::{progress_bar, seconds};
use super::verify::Names;
use super::{Failure, Features, Status, files, tell};
use crate::infer::{Inference, Repair};
use crate::job::Limits;
use crate::prove::{Cache, NoSolver, Prover, STACK_BYTES};
use crate::report::Verdict;
use crate::rules::text::{Edit, RuleText, edited};
use crate::rules::{Chip, Verifier};
use crate::solver::{Selection, Solvers};
use clap::Args;
use rayon::prelude::*;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use truelow_core::rule::Rule;
use truelow_core::source::{Source, Span};
use truelow_lowerings::internal::RuleBook;
use truelow_semantics::target::Target;

const MAX_MEMORY_MIB: usize = 1536;

#[derive(Args)]
pub struct Options {
    /// A rule file
    rules: PathBuf,
    /// A target on which the rules must hold [default: all]
    #[arg(long = "target", value_name = "T")]
    targets: Vec<Target>,
    #[command(flatten)]
    features: Features,
    #[command(flatten)]
    names: Names,
    /// Where to write the file; it may be the one that is read
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Time allowed for each rule
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "55")]
    timeout: Duration,
    /// Rules to work on at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Neither use nor keep earlier proofs
    #[arg(long)]
    no_cache: bool,
}

struct Outcome {
    name: String,
    repair: Repair,
    edits: Vec<Edit>,
}

impl Options {
    fn chips<'a>(&self, book: &'a RuleBook) -> Result<Vec<Chip<'a>>, Failure> {
        super::verify::chips(book, &self.targets, &self.features)
    }

    fn infer(&self, prover: &Prover, book: &RuleBook, chips: &[Chip<'_>], rule: &Rule) -> Result<Outcome, NoSolver> {
        let (end, chips) = (Instant::now() + self.timeout, chips.iter().collect::<Vec<_>>());
        let (repair, edits) = match RuleText::new(rule, &book.definitions) {
            Some(text) => Inference { prover, text: &text, chips: &chips, end }.run()?,
            None => (Repair::Unchanged(Verdict::Unknown), Vec::new()),
        };
        Ok(Outcome { name: rule.name.clone(), repair, edits })
    }

    /// Why each rule that should now be proven is not, in the file as it will be printed. A weaker guard may have let a
    /// rule shadow a later one.
    fn doubts(
        &self,
        prover: &Prover,
        source: &Arc<Source>,
        outcomes: &[Outcome],
    ) -> Result<Vec<Option<String>>, Failure> {
        let book = RuleBook::built_in().extended(std::slice::from_ref(source))?;
        let (chips, verifier) = (self.chips(&book)?, Verifier::new(prover));
        let doubt = |outcome: &Outcome| {
            let is_settled = matches!(outcome.repair, Repair::Unchanged(verdict) if verdict != Verdict::Proven);
            let Some(rule) = book.rules.iter().find(|rule| rule.name == outcome.name && !is_settled) else {
                return Ok(None);
            };
            Ok(verifier.verify_on_each(rule, &chips)?.into_iter().find_map(|report| report.reason))
        };
        outcomes.par_iter().map(doubt).collect()
    }
}

fn rewritten(source: &Source, outcomes: &[Outcome]) -> Arc<Source> {
    let edits: Vec<Edit> = outcomes.iter().flat_map(|outcome| outcome.edits.clone()).collect();
    Source::new(source.name.clone(), edited(source, Span { start: 0, end: source.text.len() as u32 }, &edits))
}

fn describe(Outcome { name, repair, .. }: &Outcome, doubt: Option<&String>) -> (Status, String) {
    let quoted = |parts: &[String]| parts.iter().map(|part| format!("`{part}`")).collect::<Vec<_>>().join(", ");
    let (status, word, what) = match repair {
        _ if let Some(doubt) = doubt => (Status::Incomplete, "unknown", doubt.clone()),
        Repair::Unchanged(Verdict::Proven) => (Status::Success, "proven", "it needs all that it has".to_string()),
        Repair::Unchanged(Verdict::Refuted) => {
            (Status::Refuted, "refuted", "no guard was found and proven".to_string())
        }
        Repair::Unchanged(_) => {
            (Status::Incomplete, "unknown", "it was not decided, and no guard was found".to_string())
        }
        Repair::Trimmed(clauses) => (Status::Success, "trimmed", format!("no proof needs {}", quoted(clauses))),
        Repair::Flagged(flags) => {
            (Status::Success, "repaired", format!("it is proven for {}; not shown to be weakest", quoted(flags)))
        }
        Repair::Guarded { guard, weakest_on: Some(on) } => {
            (Status::Success, "repaired", format!("`{guard}` is proven weakest on {on}"))
        }
        Repair::Guarded { guard, .. } => {
            (Status::Success, "repaired", format!("`{guard}` is proven, but not shown to be weakest"))
        }
    };
    (status, format!("{word:<11} {name}: {what}"))
}

fn run(options: &Options) -> Result<Status, Failure> {
    let (book, sources) = files::rule_book(std::slice::from_ref(&options.rules))?;
    let chips = options.chips(&book)?;
    let can_fire = |rule: &&Arc<Rule>| chips.iter().any(|chip| !chip.instances(rule).is_empty());
    let (rules, idle): (Vec<_>, Vec<_>) = options.names.among(&book.rules[..book.added]).partition(can_fire);
    if rules.is_empty() {
        return Err(Failure::Other("nothing to infer: no such rule of the file can fire on these targets".to_string()));
    }
    idle.iter().for_each(|rule| {
        tell(format_args!("note: `{}` is left as it is, because it cannot fire on these targets", rule.name))
    });
    let mut prover = Prover::new(
        Solvers::locate(Selection::default()),
        Cache::locate().filter(|_| !options.no_cache),
        options.timeout,
    );
    prover.limits = Some(Limits::new(options.timeout, MAX_MEMORY_MIB));
    let progress = progress_bar(rules.len());
    let each = |rule: &&Arc<Rule>| options.infer(&prover, &book, &chips, rule).inspect(|_| progress.inc(1));
    let outcomes: Result<Vec<Outcome>, NoSolver> = rules.par_iter().with_max_len(1).map(each).collect();
    progress.finish_and_clear();

    let mut outcomes = outcomes?;
    let mut doubts = options.doubts(&prover, &rewritten(&sources[0], &outcomes), &outcomes)?;
    let shadows =
        |outcome: &Outcome| doubts.iter().flatten().any(|it| it.starts_with(&format!("shadowed: `{}`", outcome.name)));
    let mut too_wide =
        outcomes.iter_mut().filter(|it| matches!(it.repair, Repair::Trimmed(_)) && shadows(it)).peekable();
    if too_wide.peek().is_some() {
        too_wide.for_each(|outcome| (outcome.repair, outcome.edits) = (Repair::Unchanged(Verdict::Proven), Vec::new()));
        doubts = options.doubts(&prover, &rewritten(&sources[0], &outcomes), &outcomes)?;
    }
    files::write(&options.output, &rewritten(&sources[0], &outcomes).text)?;
    let (statuses, lines): (Vec<Status>, Vec<String>) =
        outcomes.iter().zip(&doubts).map(|(it, doubt)| describe(it, doubt.as_ref())).unzip();
    lines.iter().for_each(tell);
    Ok([Status::Refuted, Status::Incomplete]
        .into_iter()
        .find(|status| statuses.contains(status))
        .unwrap_or(Status::Success))
}

pub fn main(options: &Options) -> Result<Status, Failure> {
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(options.jobs.map_or(0, NonZeroUsize::get)).stack_size(STACK_BYTES);
    pool.build().map_err(|error| Failure::Other(format!("cannot start the threads: {error}")))?.install(|| run(options))
}
