//! Checks a rule at every integer width from 1 to 64, in place of those that its `for` clauses list.
//!
//! Each variable that stands for integer types is varied in turn, while the others keep their listed values. Only the
//! claims are proven: no selector need fire the rule at these widths, and no lock records them.

use super::text::{Edit, RuleText, bindings};
use super::{Chip, Verifier, claims};
use crate::prove::NoSolver;
use crate::report::{Finding, Report, Verdict, Widths};
use std::collections::{BTreeMap, BTreeSet};
use truelow_core::rule::Instance;
use truelow_core::source::Span;
use truelow_core::types::Type;
use truelow_lowerings::internal::Claim;

const WIDEST: u32 = 64;

/// As in `i1, i3 to i7`.
fn listed(widths: &[u32]) -> String {
    let run = |run: &[u32]| match run {
        [first, _, .., last] => format!("i{first} to i{last}"),
        _ => run.iter().map(|width| format!("i{width}")).collect::<Vec<_>>().join(", "),
    };
    widths.chunk_by(|a, b| a + 1 == *b).map(run).collect::<Vec<_>>().join(", ")
}

/// A `for` clause.
struct Loop<'a> {
    variables: Vec<&'a str>,
    list: Span,
    /// The values of the variables in each member of the list.
    rows: BTreeSet<Vec<&'a str>>,
}

fn is_integer_type(value: &str) -> bool {
    matches!(Type::named(value), Some(Type::Int(_)))
}

impl<'a> Loop<'a> {
    fn all(text: &'a RuleText<'_>) -> Vec<Self> {
        let (mut loops, mut first) = (Vec::new(), 0);
        for (names, list) in &text.outline.loops {
            let row = |it: &'a Instance| bindings(it).skip(first).take(names.len()).map(|(_, value)| value).collect();
            let variables = names.iter().map(|name| text.source().slice(*name)).collect();
            loops.push(Self { variables, list: *list, rows: text.rule.instances().iter().map(row).collect() });
            first += names.len();
        }
        loops
    }

    /// Its variable, if it has one, which stands only for integer types.
    fn varied(&self) -> Option<&'a str> {
        let [name] = self.variables[..] else { return None };
        self.rows.iter().flatten().all(|value| is_integer_type(value)).then_some(name)
    }

    /// Says so if it has integer types that are left as they are.
    fn warning(&self) -> Option<String> {
        let is_left = self.varied().is_none() && self.rows.iter().flatten().any(|value| is_integer_type(value));
        let names = self.variables.join(", ");
        is_left.then(|| format!("the types of {names} are not varied, which takes a list of integer types alone"))
    }

    /// Each of `choices` with each member alone, so that one that is ill-typed does not take the others with it.
    fn split(&self, choices: &[Vec<Edit>]) -> Vec<Vec<Edit>> {
        let alone = |row: &Vec<&str>| (self.list, format!("({})", row.join(", ")));
        choices.iter().flat_map(|edits| self.rows.iter().map(|row| [&edits[..], &[alone(row)]].concat())).collect()
    }
}

impl Verifier<'_> {
    /// None if no instance with these edits is well-typed and has its instructions on the chip.
    fn at_one_width(
        &self,
        text: &RuleText<'_>,
        choices: &[Vec<Edit>],
        chip: &Chip<'_>,
    ) -> Result<Option<Report>, NoSolver> {
        let rules: Vec<_> = choices.iter().flat_map(|edits| text.read(edits)).collect();
        if rules.iter().all(|rule| chip.instances(rule).is_empty()) {
            return Ok(None);
        }
        let prove = || {
            let mut finding = Finding::Proven(BTreeSet::new());
            for rule in &rules {
                for instance in chip.instances(rule).into_iter().map(|position| &rule.instances()[position]) {
                    for mode in claims::distinct_modes(instance, &chip.target().modes()) {
                        if !finding.is_refuted() {
                            finding = finding.and(self.prove(rule, Claim { instance, mode, chip: chip.target() })?);
                        }
                    }
                }
            }
            Ok(Report::new(&text.rule.name, finding, 0.0))
        };
        self.prover.job(&text.rule.name, None, prove).map(Some)
    }

    /// A report for each chip on which the rule can fire.
    pub fn verify_at_all_widths(&self, text: &RuleText<'_>, chips: &[Chip<'_>]) -> Result<Vec<Report>, NoSolver> {
        let mut reports = Vec::new();
        for alike in chips.chunk_by(Chip::is_like) {
            let Some(written) = self.verify_on_each(text.rule, &alike[..1])?.pop() else { continue };
            let report = self.at_all_widths(text, &alike[0], written)?;
            reports
                .extend(alike.iter().map(|chip| Report { target: Some(chip.target().to_string()), ..report.clone() }));
        }
        Ok(reports)
    }

    /// Extends the report on the rule as it is written to every width.
    fn at_all_widths(&self, text: &RuleText<'_>, chip: &Chip<'_>, mut report: Report) -> Result<Report, NoSolver> {
        let (loops, mut all, mut failures) = (Loop::all(text), BTreeMap::new(), Vec::new());
        let start = std::time::Instant::now();
        report.warnings.extend(loops.iter().filter_map(Loop::warning));
        for (name, list) in loops.iter().filter_map(|it| Some((it.varied()?, it.list))) {
            let mut widths = Widths::default();
            for width in 1..=WIDEST {
                let others = loops.iter().filter(|other| other.list != list);
                let choices = others.fold(vec![vec![(list, format!("i{width}"))]], |all, other| other.split(&all));
                let found = self.at_one_width(text, &choices, chip)?;
                match found.as_ref().map(|found| found.verdict) {
                    None => widths.skipped.push(width),
                    Some(Verdict::Proven) => widths.proven.push(width),
                    Some(Verdict::Refuted) => widths.refuted.push(width),
                    Some(_) => widths.unknown.push(width),
                }
                let is_worse = |found: &Report| match report.verdict {
                    Verdict::Proven => found.verdict != Verdict::Proven,
                    verdict => verdict != Verdict::Refuted && found.verdict == Verdict::Refuted,
                };
                if let Some(found) = found.filter(is_worse) {
                    let Report { target, instances, assumptions, warnings, seconds, .. } = report;
                    report = Report { target, instances, assumptions, warnings, seconds, ..found };
                }
            }
            for (what, list) in [("fails", &widths.refuted), ("is undecided", &widths.unknown)] {
                failures.extend((!list.is_empty()).then(|| format!("it {what} for {name} = {}", listed(list))));
            }
            if !widths.skipped.is_empty() {
                report.warnings.push(format!("it has no well-typed instance for {name} = {}", listed(&widths.skipped)));
            }
            all.insert(name.to_string(), widths);
        }
        report.reason = report.reason.map(|reason| [vec![reason], failures].concat().join("; "));
        report.seconds += start.elapsed().as_millis() as f64 / 1000.0;
        Ok(Report { widths: all, ..report })
    }
}
