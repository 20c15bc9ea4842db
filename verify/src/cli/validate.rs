//! `truelow validate`.

use super::output::status;
use super::proving::ProofOptions;
use super::{Failure, Features, Status, files};
use crate::pairs::Side;
use crate::report::{Report, Verdict};
use crate::validate::{Listing, validate};
use clap::Args;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use truelow_core::function::Binding;
use truelow_core::ir::{Entry, read_module};
use truelow_lowerings::internal::check_triple;
use truelow_semantics::target::Target;

#[derive(Args)]
pub struct Options {
    /// LLVM IR text
    file: PathBuf,
    /// What a compiler has made of it
    assembly: PathBuf,
    /// The chip that the assembly is for
    #[arg(long, value_name = "T")]
    target: Target,
    #[command(flatten)]
    features: Features,
    /// Only the function with this name
    #[arg(long = "function", visible_alias = "func", value_name = "F", value_delimiter = ',')]
    functions: Vec<String>,
    #[command(flatten)]
    proof: ProofOptions,
}

/// How many functions are unsupported for each cause, the commonest first.
fn print_causes(reports: &[Report]) -> io::Result<()> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for reason in reports.iter().filter(|it| it.verdict == Verdict::Unsupported).filter_map(|it| it.reason.as_deref()) {
        let cause = reason.split_once(": ").map_or(reason, |(_, cause)| cause);
        *counts.entry(cause.trim_end_matches(" is not supported")).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.into_iter().try_for_each(|(cause, count)| writeln!(io::stdout(), "  {count} unsupported: {cause}"))
}

/// What the proofs rest on, and how many do. The JSON has it for each function.
fn print_assumptions(reports: &[Report]) -> io::Result<()> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for assumption in reports.iter().filter(|it| it.verdict == Verdict::Proven).flat_map(|it| &it.assumptions) {
        *counts.entry(assumption).or_default() += 1;
    }
    counts.into_iter().try_for_each(|(assumption, count)| writeln!(io::stdout(), "  assumed for {count}: {assumption}"))
}

pub fn main(options: &Options) -> Result<Status, Failure> {
    if files::is_standard(&options.file) && files::is_standard(&options.assembly) {
        return Err(Failure::Other("only one of the two files can be standard input".to_string()));
    }
    let (target, source, written) =
        (&options.features.apply(&options.target)?, files::read(&options.file)?, files::read(&options.assembly)?);
    let module = read_module(&source, truelow_semantics::definitions(), target.triple())?;
    check_triple(&module, &source, target)?;
    let listing = Listing::read(&written.name, &written.text, target).map_err(Failure::Other)?;

    let is_named = |entry: &Entry, name: &String| {
        [&entry.name, entry.name.trim_start_matches('\u{1}')].contains(&name.trim_start_matches('@'))
    };
    if let Some(name) =
        options.functions.iter().find(|name| !module.functions.iter().any(|entry| is_named(entry, name)))
    {
        return Err(Failure::Other(format!("{} defines no function `{name}`", source.name)));
    }
    let is_wanted = |entry: &&Entry| {
        entry.function.as_ref().map_or(true, |function| function.linkage.binding != Binding::Elsewhere)
            && (options.functions.is_empty() || options.functions.iter().any(|name| is_named(entry, name)))
    };
    let entries: Vec<&Entry> = module.functions.iter().filter(is_wanted).collect();
    if entries.iter().all(|entry| listing.symbols(entry).is_empty()) {
        return Err(Failure::Other(format!("nothing to check: {} has no function of {}", written.name, source.name)));
    }
    let prover = options.proof.prover(None, None);
    let reports = options.proof.run(&entries, |entry| {
        let side = Side { entry, text: &source };
        Ok(vec![prover.job(&entry.name, Some(target), || validate(&prover, &side, &listing))?])
    })?;
    if !options.proof.output.json {
        print_causes(&reports)?;
        print_assumptions(&reports)?;
    }
    Ok(status(&reports))
}
