//! `truelow verify`.

use super::output::status;
use super::proving::ProofOptions;
use super::{Failure, Features, Status, files, locks, tell};
use crate::rules::text::RuleText;
use crate::rules::{Chip, Earlier, Verifier};
use clap::Args;
use globset::Glob;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use truelow_core::rule::Rule;
use truelow_lowerings::internal::RuleBook;
use truelow_semantics::target::Target;

#[derive(Args)]
pub struct Names {
    /// Only the rules whose names match, such as '*div*'
    #[arg(long = "rule", value_name = "GLOB")]
    globs: Vec<Glob>,
}

impl Names {
    pub fn among<'a>(&self, rules: &'a [Arc<Rule>]) -> impl Iterator<Item = &'a Arc<Rule>> + use<'a> {
        let globs: Vec<_> = self.globs.iter().map(Glob::compile_matcher).collect();
        rules.iter().filter(move |rule| globs.is_empty() || globs.iter().any(|glob| glob.is_match(&rule.name)))
    }
}

#[derive(Args)]
pub struct Options {
    /// Rule files; the built-in rules if there are none
    rules: Vec<PathBuf>,
    /// A target to prove the rules on [default: all]
    #[arg(long = "target", value_name = "T")]
    targets: Vec<Target>,
    #[command(flatten)]
    features: Features,
    #[command(flatten)]
    names: Names,
    /// Record the proven rules: in FILE.lock beside each rule file, or for the built-in rules in ./proofs.lock
    #[arg(long, conflicts_with_all = ["globs", "shard", "list"])]
    write_lock: bool,
    /// Also check each `for` over integer types at every width from 1 to 64
    #[arg(long, conflicts_with = "write_lock")]
    all_widths: bool,
    #[command(flatten)]
    proof: ProofOptions,
}

/// All targets if none is named. Without `--features`, a rule is verified wherever some choice of features lets it fire.
pub fn chips<'a>(book: &'a RuleBook, named: &[Target], features: &Features) -> Result<Vec<Chip<'a>>, Failure> {
    let wanted = |target: &Target| named.is_empty() || named.iter().any(|it| it.name() == target.name());
    let chip = |target: Target| Ok(Chip::new(book, features.apply(&target)?, features.list.is_some()));
    Target::all().into_iter().filter(wanted).map(chip).collect()
}

pub fn main(options: &Options) -> Result<Status, Failure> {
    if options.write_lock && options.rules.iter().any(|path| files::is_standard(path)) {
        return Err(Failure::Other("a lock needs a rule file to stand beside, not standard input".to_string()));
    }
    let (book, sources) = files::rule_book(&options.rules)?;
    let chips = chips(&book, &options.targets, &options.features)?;
    let given = if options.rules.is_empty() { &book.rules[..] } else { &book.rules[..book.added] };
    let (rules, idle): (Vec<&Arc<Rule>>, Vec<_>) =
        options.names.among(given).partition(|rule| chips.iter().any(|chip| !chip.instances(rule).is_empty()));
    if rules.is_empty() {
        let cause = match (given, &idle[..]) {
            ([], _) => "the files hold no rule",
            (_, []) => "no rule's name matches",
            _ => "no rule can fire on these targets",
        };
        return Err(Failure::Other(format!("nothing to verify: {cause}")));
    }
    for rule in idle.iter().filter(|_| !options.rules.is_empty()) {
        tell(format_args!("note: `{}` was not verified, because it cannot fire on these targets", rule.name));
    }

    let prover = options.proof.prover_of_rules();
    let verifier = Verifier::new(&prover);
    let earlier = prover.cache.as_ref().and_then(|cache| Earlier::new(cache, &sources, &chips));
    let reports = options.proof.run(&rules, |rule| {
        if let Some(text) = options.all_widths.then(|| RuleText::new(rule, &book.definitions)).flatten() {
            return verifier.verify_at_all_widths(&text, &chips);
        }
        let verify = || verifier.verify_on_each(rule, &chips);
        earlier.as_ref().map_or_else(verify, |earlier| earlier.reports(rule, verify))
    })?;
    if options.write_lock && options.rules.is_empty() {
        locks::write(Path::new("proofs.lock"), given.iter(), &sources, &reports)?;
    }
    for (path, source) in options.rules.iter().zip(&sources).filter(|_| options.write_lock) {
        let own = given.iter().filter(|rule| Arc::ptr_eq(&rule.source, source));
        locks::write(&locks::path(path), own, &sources, &reports)?;
    }
    Ok(status(&reports))
}
