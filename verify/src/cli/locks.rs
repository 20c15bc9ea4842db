//! The locks beside rule files: what they let `compile` fire, and how `verify` brings them up to date.

use super::{Failure, files};
use crate::report::{Report, Verdict};
use crate::rules::is_evident;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use truelow_core::rule::Rule;
use truelow_core::source::Source;
use truelow_lowerings::internal::{Gap, Lock, Namer, Released, RuleBook, claims_of, unproven};
use truelow_semantics::target::Target;

/// Where the lock of a rule file is kept.
pub fn path(rules: &Path) -> PathBuf {
    rules.with_added_extension("lock")
}

fn read(path: &Path) -> Result<Lock, Failure> {
    if !path.exists() {
        return Ok(Lock::default());
    }
    Ok(Lock::parse(&files::read(path)?)?)
}

/// The claims of the rules of `sources` that the locks beside `paths` leave unproven, which must not fire.
pub fn gaps(book: &RuleBook, paths: &[PathBuf], sources: &[Arc<Source>], target: &Target) -> Result<Vec<Gap>, Failure> {
    let locks: Vec<Lock> = paths.iter().map(|rules| read(&path(rules))).collect::<Result<_, _>>()?;
    Ok(unproven(book, sources, &locks, target, is_evident, ", or pass --allow-unproven")?)
}

/// Records what `reports` have proven, each on its target with any features. On the other targets it keeps what the
/// earlier lock still vouches for.
pub fn write<'a>(
    path: &Path,
    rules: impl Iterator<Item = &'a Arc<Rule>>,
    sources: &[Arc<Source>],
    reports: &[Report],
) -> Result<(), Failure> {
    // A damaged lock vouches for nothing, and writing it again is the remedy.
    let earlier = if path.is_file() { read(path).unwrap_or_default() } else { Lock::default() };
    let (released, mut namer, mut lock) = (Released::new(sources), Namer::default(), Lock::default());
    let targets = Target::all();
    for rule in rules {
        for target in &targets {
            let is_it = |report: &&Report| report.name == rule.name && report.target.as_deref() == Some(target.name());
            let mut claims = claims_of(rule, target);
            match reports.iter().find(is_it) {
                Some(report) if report.verdict == Verdict::Proven => {}
                Some(_) => continue,
                None => {
                    let Ok(gaps) = earlier.gaps(rule, target, &mut namer, &released) else { continue };
                    claims.retain(|claim| gaps.iter().all(|gap| (gap.instance, gap.mode) != *claim));
                }
            }
            lock.record(rule, target, &claims, &mut namer);
        }
    }
    files::write(path, &lock.to_string())
}
