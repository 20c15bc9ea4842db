//! `truelow report`, which joins the JSON of a run's shards. A job that none of them has keeps the status from being 0.

use super::gate::GateOptions;
use super::output::Output;
use super::{Failure, Status, files};
use crate::report::{Finding, Report, Verdict};
use clap::Args;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Args)]
pub struct Options {
    /// What `--json` printed
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    gate: GateOptions,
}

#[derive(Default)]
struct Run {
    /// How many jobs the shards say that there are.
    total: Option<usize>,
    /// By job. Those of no shard are under 0.
    reports: BTreeMap<usize, Vec<Report>>,
}

impl Run {
    fn add(&mut self, mut report: Report) -> Result<(), String> {
        let Some((job, total)) = report.job.take() else {
            self.reports.entry(0).or_default().push(report);
            return Ok(());
        };
        let known = self.reports.entry(job).or_default();
        let is_same_job = |first: &Report| report.name.trim_end_matches(" (reversed)") == first.name;
        if *self.total.get_or_insert(total) != total
            || !(1..=total).contains(&job)
            || !known.first().is_none_or(is_same_job)
        {
            return Err("this is from another run than the reports before it".to_string());
        }
        // A shard may have been run again. A refutation then stands, and a proof replaces a doubt.
        let rank = |report: &Report| (report.verdict == Verdict::Refuted, report.verdict == Verdict::Proven);
        match known.iter_mut().find(|known| (known.subject(), &known.target) == (report.subject(), &report.target)) {
            Some(earlier) if rank(earlier) < rank(&report) => *earlier = report,
            Some(_) => {}
            None => known.push(report),
        }
        Ok(())
    }
}

pub fn main(options: &Options) -> Result<Status, Failure> {
    let (mut run, gate) = (Run::default(), options.gate.read()?);
    for path in &options.files {
        files::read_reports(path, |report| run.add(report))?;
    }
    let (total, found) = (run.total.unwrap_or(0), run.reports.range(1..).count());
    let first_missing = (1..=total).find(|job| !run.reports.contains_key(job));
    let mut reports: Vec<Report> = run.reports.into_values().flatten().collect();
    if reports.is_empty() {
        return Err(Failure::Other("nothing to report: the files are empty".to_string()));
    }
    reports.extend(first_missing.map(|first| {
        let reason = format!("no file has {} of the {total} jobs; the first is number {first}", total - found);
        Report::new("(missing jobs)", Finding::Unknown(reason), 0.0)
    }));
    options.output.print(&reports)?;
    options.output.finish(&reports).map(|()| gate.status(&reports))
}
