//! Finds the fences that would need code, along every path.

use super::cfg::Cfg;
use crate::function::Origin;

/// A fence needs no code where it orders nothing that is not ordered anyway: by a barrier beside it, or by the waits on
/// entry and return. Those serve within the work-group, which shares its cache.
#[derive(Default)]
pub struct Fences {
    now: Pending,
    /// What was pending at the end of each earlier block.
    ends: Vec<Pending>,
}

/// What has happened on some path to a point.
#[derive(Clone, Copy, Default)]
struct Pending {
    /// Memory has been touched since the entry or the last barrier.
    has_accessed: bool,
    /// A fence within the work-group has followed such an access.
    near: Option<Origin>,
    /// A fence beyond the work-group has come. It would have to empty the cache before any later access.
    far: Option<Origin>,
}

impl Fences {
    /// Goes on to the next block. A branch backwards counts as an access, so no fence comes round a loop.
    pub fn enter(&mut self, block: usize, cfg: &Cfg<'_>) {
        if block == 0 {
            return;
        }
        self.ends.push(self.now);
        self.now = Pending { has_accessed: cfg.is_loop_header(block), near: None, far: None };
        for end in cfg.predecessors[block].iter().filter_map(|from| self.ends.get(*from)) {
            self.now.has_accessed |= end.has_accessed;
            self.now.near = self.now.near.or(end.near);
            self.now.far = self.now.far.or(end.far);
        }
    }

    pub fn access(&mut self) {
        self.now.has_accessed = true;
    }

    pub fn barrier(&mut self) {
        self.now = Pending { far: self.now.far, ..Pending::default() };
    }

    pub fn fence(&mut self, is_near: bool, origin: Origin) {
        if !is_near {
            self.now.far.get_or_insert(origin);
        } else if self.now.has_accessed {
            self.now.near.get_or_insert(origin);
        }
    }

    /// A fence that would need code if an access came next.
    pub fn pending(&self) -> Option<(&'static str, Origin)> {
        let near = self.now.near.map(|origin| ("a `fence` between two accesses, with no barrier,", origin));
        let far = self.now.far.map(|origin| ("a `fence` beyond the work-group, before an access,", origin));
        far.or(near)
    }
}
