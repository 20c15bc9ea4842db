//! What the locks of a user's rule files leave unproven on one target.

use super::file::Lock;
use super::version_1::Released;
use crate::claim::{Claim, Gap, Namer, claims_of};
use crate::rulebook::RuleBook;
use std::sync::Arc;
use truelow_core::source::{Diagnostic, Source};
use truelow_semantics::target::Target;

/// Where version 1 leaves an instance in doubt, normalisation alone often proves it again.
fn close_evident_gaps(gaps: &mut Vec<Gap>, chip: &Target, is_evident: fn(Claim<'_>) -> bool) {
    let usual = chip.modes()[0];
    let doubted: Vec<usize> = gaps.iter().filter(|gap| gap.mode == usual).map(|gap| gap.instance).collect();
    gaps.retain(|gap| {
        let claim = Claim { instance: &gap.rule.instances()[gap.instance], mode: gap.mode, chip };
        !(doubted.contains(&gap.instance) && is_evident(claim))
    });
}

/// The claims of the rules of `sources` that their `locks` leave unproven, which must not fire. It is an error if that is
/// every claim that a rule makes on `target`, or if the rule has changed. `other_remedy` ends each gap's advice.
pub fn unproven(
    book: &RuleBook,
    sources: &[Arc<Source>],
    locks: &[Lock],
    target: &Target,
    is_evident: fn(Claim<'_>) -> bool,
    other_remedy: &str,
) -> Result<Vec<Gap>, Diagnostic> {
    assert_eq!(sources.len(), locks.len(), "a file without a lock would pass unchecked");
    let (released, mut namer, mut all) = (Released::new(sources), Namer::default(), Vec::new());
    for (source, lock) in sources.iter().zip(locks) {
        let advice = format!("run `truelow verify --write-lock {}`{other_remedy}", source.name);
        for rule in book.rules.iter().filter(|rule| Arc::ptr_eq(&rule.source, source)) {
            let claims = claims_of(rule, target);
            let mut gaps = match lock.gaps(rule, target, &mut namer, &released) {
                Ok(mut gaps) if lock.is_version_1() => {
                    close_evident_gaps(&mut gaps, target, is_evident);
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
                return Err(source.error(rule.span, &open[0].reason));
            }
            all.append(&mut gaps);
        }
    }
    Ok(all)
}
