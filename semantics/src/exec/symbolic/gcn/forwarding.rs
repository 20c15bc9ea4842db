//! The faults by which RDNA and CDNA pass a result on wrongly, found with the tracker that checks truelow's own code.
//!
//! Its rules are cautious, and it does not know which paths can be taken. So what it finds only prevents a proof.

use super::read::Read;
use super::timing::successors;
use crate::code::{Flow, Line};
use crate::gcn::hazards::Timing;
use crate::gcn::parse::action::Action;
use crate::gcn::parse::statement::Statement;
use crate::gcn::tracker::Tracker;
use crate::target::Target;
use std::collections::BTreeSet;

/// For each line, how it comes too soon on some path.
pub fn faults(lines: &[Line<Read<'_>>], target: &Target, is_kernel: bool) -> Vec<Option<&'static str>> {
    let timing = Timing { hazards: Vec::new(), wide_store_cycles: 0, ..Timing::of(target) };
    let (mut faults, mut trackers) = (vec![None; lines.len()], vec![None::<Tracker>; lines.len()]);
    if lines.is_empty() || !target.has("gfx11") && !timing.has_late_results {
        return faults;
    }
    trackers[0] = Some(if is_kernel { Tracker::default() } else { Tracker::after_other_code(&timing) });
    let mut pending = BTreeSet::from([0]);
    while let Some(at) = pending.pop_first() {
        let mut tracker = trackers[at].clone().unwrap_or_default();
        match lines[at].statement.as_ref().map(|it| (&it.action, it.action.footprint())) {
            Some((_, Some(footprint))) => faults[at] = faults[at].or(tracker.run(&footprint, &timing).err()),
            Some((Action::Wait(wait), _)) => tracker.wait(*wait, &timing),
            Some((Action::Step(Statement::Idle(cycles)), _)) => tracker.idle(*cycles, &timing),
            Some(_) => tracker.idle(1, &timing),
            None => {}
        }
        tracker.forget_accesses();
        let action = lines[at].statement.as_ref().map(|it| &it.action);
        let is_call = matches!(action, Some(Action::Transfer { to: Some(_), .. }));
        if (is_call || matches!(lines[at].flow, Flow::Return) && !is_kernel) && !tracker.has_settled_scalars() {
            faults[at] = Some("leaves a scalar register for another function to wait for");
        }
        if is_call {
            tracker = Tracker::after_other_code(&timing);
        }
        for next in successors(lines, at) {
            let is_news = match &mut trackers[next] {
                Some(known) => known.join(&tracker),
                unseen => unseen.replace(tracker.clone()).is_none(),
            };
            if is_news {
                pending.insert(next);
            }
        }
    }
    faults
}
