//! `--print-after`, `--time-passes` and `--stats`: what the compiler's passes leave, and how long they take.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::fmt::Write;
use std::time::{Duration, Instant};
use truelow_lowerings::internal::{Counts, Event, Pass};

pub fn parser() -> impl TypedValueParser<Value = Pass> {
    let named = |name: String| Pass::ALL.into_iter().find(|(_, known)| *known == name).map(|(pass, _)| pass);
    PossibleValuesParser::new(Pass::ALL.map(|(_, name)| name)).try_map(move |name| named(name).ok_or("no such pass"))
}

pub struct Watch {
    printed: Vec<Pass>,
    function: String,
    /// When the last pass ended. What comes before a function's first pass counts as reading it.
    since: Instant,
    times: [Duration; Pass::ALL.len()],
    counts: Vec<Counts>,
}

impl Watch {
    pub fn new(printed: Vec<Pass>) -> Self {
        Self { printed, function: String::new(), since: Instant::now(), times: Default::default(), counts: Vec::new() }
    }

    /// Gives what is to be printed, if anything.
    pub fn observe(&mut self, event: &Event<'_>) -> Option<String> {
        if let Event::Function(name) = event {
            self.function = name.to_string();
        }
        if let Event::Counted(counts) = event {
            self.counts.push(*counts);
        }
        let Event::Passed { pass, print } = *event else { return None };
        let (_, name) = Pass::ALL[pass as usize];
        self.times[pass as usize] += self.since.elapsed();
        let heading = || format!("; @{} after {name}\n", self.function.escape_debug());
        let text = self.printed.contains(&pass).then(|| heading() + &print());
        self.since = Instant::now();
        text
    }

    /// How many instructions there are of each origin.
    pub fn origins(&self) -> String {
        let sum = |part: fn(&Counts) -> u64| self.counts.iter().map(part).sum::<u64>();
        let rows = [
            ("proven rule", sum(|it| it.proven)),
            ("checked move", sum(|it| it.checked)),
            ("control and frame", sum(|it| it.control)),
            ("trusted table", sum(|it| it.trusted)),
        ];
        let total: u64 = rows.iter().map(|(_, count)| count).sum();
        let mut text = format!("{:<18}{:>13}{:>8}\n", "origin", "instructions", "share");
        for (name, count) in rows.into_iter().chain([("total", total)]) {
            _ = writeln!(text, "{name:<18}{count:>13}{:>7.2}%", 100.0 * count as f64 / total.max(1) as f64);
        }
        text
    }

    pub fn table(&self) -> String {
        let total: Duration = self.times.iter().sum();
        let mut text = format!("{:<10}{:>10}{:>8}\n", "pass", "ms", "share");
        let rows = Pass::ALL.iter().map(|(_, name)| *name).zip(self.times).chain([("total", total)]);
        for (name, time) in rows {
            let share = 100.0 * time.as_secs_f64() / total.as_secs_f64().max(f64::MIN_POSITIVE);
            _ = writeln!(text, "{name:<10}{:>10.1}{share:>7.1}%", 1000.0 * time.as_secs_f64());
        }
        text
    }
}
