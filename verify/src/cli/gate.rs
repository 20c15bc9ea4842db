//! Which verdicts fail a run: those from `--fail-on` on that are worse than in the baseline.

use super::output::status;
use super::{Failure, Status, files, tell};
use crate::report::{Report, Verdict};
use clap::{Args, ValueEnum};
use rustc_hash::FxHashMap;
use std::path::PathBuf;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Severity {
    #[value(skip)]
    Proven,
    #[default]
    Unsupported,
    Unknown,
    Refuted,
}

#[derive(Args)]
pub struct GateOptions {
    /// The mildest verdict that makes the exit status other than 0
    #[arg(long, value_enum, value_name = "VERDICT", default_value_t)]
    fail_on: Severity,
    /// What `--json` printed on an earlier run; only a verdict that is worse than there counts
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

pub struct Gate {
    fail_on: Severity,
    /// By subject and target.
    baseline: Option<FxHashMap<(String, Option<String>), Severity>>,
}

fn severity(report: &Report) -> Severity {
    match report.verdict {
        Verdict::Proven => Severity::Proven,
        Verdict::Unsupported => Severity::Unsupported,
        Verdict::Unknown => Severity::Unknown,
        Verdict::Refuted => Severity::Refuted,
    }
}

impl GateOptions {
    pub fn read(&self) -> Result<Gate, Failure> {
        let Some(path) = &self.baseline else { return Ok(Gate { fail_on: self.fail_on, baseline: None }) };
        let mut known = FxHashMap::default();
        files::read_reports(path, |report| {
            known.insert((report.subject(), report.target.clone()), severity(&report));
            Ok(())
        })?;
        Ok(Gate { fail_on: self.fail_on, baseline: Some(known) })
    }
}

impl Gate {
    /// With a baseline, it also names the news on standard error.
    pub fn status(&self, reports: &[Report]) -> Status {
        let earlier =
            |report: &Report| self.baseline.as_ref()?.get(&(report.subject(), report.target.clone())).copied();
        let counts = |report: &&Report| severity(report) >= self.fail_on && Some(severity(report)) > earlier(report);
        let news: Vec<Report> = reports.iter().filter(counts).cloned().collect();
        for report in news.iter().filter(|_| self.baseline.is_some()) {
            tell(format_args!("newly {}: {}", report.verdict, report.subject().escape_debug()));
        }
        status(&news)
    }
}
