//! Keeps the reports on proven rules in the cache, so that a repeated run need not even build their claims.
//!
//! They count only for the same program, byte for byte, with the same rule files and targets. Any other run falls back
//! on the proofs of single claims.

use super::Chip;
use crate::prove::{Cache, NoSolver};
use crate::report::{Report, Verdict};
use std::sync::Arc;
use truelow_core::rule::Rule;
use truelow_core::source::Source;

pub struct Earlier<'a> {
    cache: &'a Cache,
    run: blake3::Hasher,
}

impl<'a> Earlier<'a> {
    pub fn new(cache: &'a Cache, sources: &[Arc<Source>], chips: &[Chip<'_>]) -> Option<Self> {
        // Unlike the program's path, this cannot have become a newer build.
        let (program, mut run) = (std::fs::File::open("/proc/self/exe").ok()?, blake3::Hasher::new());
        let texts: Vec<_> = sources.iter().map(|source| blake3::hash(source.text.as_bytes())).collect();
        let chips: Vec<_> = chips.iter().map(|chip| (&chip.target, &chip.variants)).collect();
        run.update_reader(program).ok()?.update(format!("{texts:?} {chips:?}").as_bytes());
        Some(Self { cache, run })
    }

    pub fn reports(
        &self,
        rule: &Rule,
        verify: impl FnOnce() -> Result<Vec<Report>, NoSolver>,
    ) -> Result<Vec<Report>, NoSolver> {
        let name = self.run.clone().update(rule.name.as_bytes()).finalize();
        if let Some(reports) = self.cache.get(&name).and_then(|text| serde_json::from_str::<Vec<Report>>(&text).ok()) {
            return Ok(reports.into_iter().map(|report| Report { seconds: 0.0, ..report }).collect());
        }
        let reports = verify()?;
        if reports.iter().all(|report| report.verdict == Verdict::Proven) {
            serde_json::to_string(&reports).iter().for_each(|text| self.cache.put(&name, text));
        }
        Ok(reports)
    }
}
