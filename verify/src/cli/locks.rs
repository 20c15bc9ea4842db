//! The locks beside rule files: what they let `compile` fire, and how `verify` brings them up to date.

use super::{Failure, files};
use crate::report::{Report, Verdict};
use crate::rules::is_evident;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use truelow_core::rule::Rule;
use truelow_core::source::Source;
use truelow_lowerings::internal::{Claim, Gap, Lock, Namer, Released, RuleBook, claims_of};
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

/// Where version 1 leaves an instance in doubt, normalisation alone often proves it again.
fn close_evident_gaps(gaps: &mut Vec<Gap>, chip: &Target) {
    let usual = chip.modes()[0];
    let doubted: Vec<usize> = gaps.iter().filter(|gap| gap.mode == usual).map(|gap| gap.instance).collect();
    gaps.retain(|gap| {
        let claim = Claim { instance: &gap.rule.instances()[gap.instance], mode: gap.mode, chip };
        !(doubted.contains(&gap.instance) && is_evident(claim))
    });
}

/// The claims of the rules of `sources` that their locks leave unproven, which must not fire. It is an error if that is
/// every claim that a rule makes on `target`, or if the rule has changed.
pub fn gaps(book: &RuleBook, paths: &[PathBuf], sources: &[Arc<Source>], target: &Target) -> Result<Vec<Gap>, Failure> {
    let (released, mut namer, mut all) = (Released::new(sources), Namer::default(), Vec::new());
    for (rules, source) in paths.iter().zip(sources) {
        let lock = read(&path(rules))?;
        let advice = format!("run `truelow verify --write-lock {}`, or pass --allow-unproven", source.name);
        for rule in book.rules.iter().filter(|rule| Arc::ptr_eq(&rule.source, source)) {
            let claims = claims_of(rule, target);
            let mut gaps = match lock.gaps(rule, target, &mut namer, &released) {
                Ok(mut gaps) if lock.is_version_1() => {
                    close_evident_gaps(&mut gaps, target);
                    gaps
                }
                Ok(gaps) => gaps,
                Err(reason) => {
                    let gap = |&(instance, mode)| Gap { rule: rule.clone(), instance, mode, reason: reason.clone() };
                    claims.iter().map(gap).collect()
                }
            };
            for gap in &mut gaps {
                gap.reason = format!("{}: {advice}", gap.reason);
            }
            let can_fire = |instance: usize| target.admits(&rule.instances()[instance]);
            let open: Vec<&Gap> = gaps.iter().filter(|gap| can_fire(gap.instance)).collect();
            if !open.is_empty() && open.len() == claims.iter().filter(|(instance, _)| can_fire(*instance)).count() {
                return Err(source.error(rule.span, &open[0].reason).into());
            }
            all.append(&mut gaps);
        }
    }
    Ok(all)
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
