//! Lock files, which record what has been proven so that it can be checked without a solver.
//!
//! After the line `truelow-lock 2` comes a line for each rule: its name, the hash of its whole meaning, the targets on
//! which it was proven, and the name of each [`Claim`] that was proven. Only those names let anything fire. The hash
//! tells a rule that has changed from one that has only met a new mode or feature. `version_1` reads the older form.

use super::version_1::{Released, changed};
use crate::claim::{Claim, Gap, Namer, claims_of};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;
use truelow_core::mode::FloatMode;
use truelow_core::rule::Rule;
use truelow_core::source::{Diagnostic, Source, Span};
use truelow_semantics::target::Target;

#[derive(Default, PartialEq, Eq)]
pub struct Lock {
    is_version_1: bool,
    entries: BTreeMap<String, Entry>,
}

#[derive(Default, PartialEq, Eq)]
struct Entry {
    hash: String,
    targets: Vec<String>,
    /// Version 1 has none.
    claims: BTreeSet<String>,
}

impl Lock {
    pub fn parse(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let (mut entries, mut version, mut end) = (BTreeMap::new(), None, 0);
        let list = |text: &str| text.split(',').map(String::from).collect::<Vec<_>>();
        for line in source.text.split_inclusive('\n') {
            let span = Span::from(end..end + line.trim_end().len());
            end += line.len();
            let words: Vec<&str> = line.trim_start_matches('\u{feff}').split_whitespace().collect();
            let (name, hash, targets, claims) = match (version, &words[..]) {
                (_, []) => continue,
                (_, [first, ..]) if first.starts_with('#') => continue,
                (_, ["truelow-lock", found @ ("1" | "2")]) if version.is_none_or(|known| known == *found) => {
                    version = Some(*found);
                    continue;
                }
                (None, _) => {
                    let message = "this release reads locks that start `truelow-lock 1` or `truelow-lock 2`";
                    return Err(source.error(span, message));
                }
                (Some("1"), [name, hash, targets]) => (name, hash, targets, Vec::new()),
                (Some("2"), [name, hash, targets, claims]) => (name, hash, targets, list(claims)),
                (Some("1"), _) => return Err(source.error(span, "expected a rule's name, its hash and its targets")),
                _ => return Err(source.error(span, "expected a rule's name, its hash, its targets and its claims")),
            };
            let entry = Entry { hash: hash.to_string(), targets: list(targets), claims: claims.into_iter().collect() };
            entries.insert(name.to_string(), entry);
        }
        Ok(Self { is_version_1: version == Some("1"), entries })
    }

    pub fn is_version_1(&self) -> bool {
        self.is_version_1
    }

    /// Adds claims of `rule`, each an instance and a mode, to a lock that is being made.
    pub fn record(&mut self, rule: &Rule, chip: &Target, claims: &[(usize, FloatMode)], namer: &mut Namer) {
        if claims.is_empty() {
            return;
        }
        let fresh = || Entry { hash: namer.rule(rule), ..Entry::default() };
        let entry = self.entries.entry(rule.name.clone()).or_insert_with(fresh);
        if !entry.targets.iter().any(|name| name == chip.name()) {
            entry.targets.push(chip.name().to_string());
        }
        for (instance, mode) in claims {
            entry.claims.insert(namer.claim(Claim { instance: &rule.instances()[*instance], mode: *mode, chip }));
        }
    }

    /// The claims of `rule` on `chip` that this lock leaves unproven, or why it says nothing of the rule as it is now.
    pub fn gaps(
        &self,
        rule: &Arc<Rule>,
        chip: &Target,
        namer: &mut Namer,
        released: &Released<'_>,
    ) -> Result<Vec<Gap>, String> {
        let Some(entry) = self.entries.get(&rule.name) else {
            return Err(format!("`{}` has not been proven", rule.name));
        };
        if !entry.targets.iter().any(|name| name == chip.name()) {
            return Err(format!("`{}` has not been proven on {chip}", rule.name));
        }
        if self.is_version_1 {
            return released.gaps(rule, &entry.hash, chip, namer);
        }
        let mut gaps = Vec::new();
        for (position, mode) in claims_of(rule, chip) {
            if !entry.claims.contains(&namer.claim(Claim { instance: &rule.instances()[position], mode, chip })) {
                let cause = "has not been proven as it is, with these features and in this float mode";
                gaps.push(Gap::new(rule, position, mode, cause));
            }
        }
        if !gaps.is_empty() && entry.hash != namer.rule(rule) {
            return Err(changed(rule));
        }
        Ok(gaps)
    }

    /// Why this lock does not vouch for every claim of a built-in rule on `chip`. One that cannot fire needs no proof.
    pub fn objection(&self, rule: &Arc<Rule>, chip: &Target, namer: &mut Namer) -> Option<String> {
        if claims_of(rule, chip).is_empty() {
            return None;
        }
        match self.gaps(rule, chip, namer, &Released::new(&[])) {
            Ok(gaps) => gaps.into_iter().next().map(|gap| gap.reason),
            Err(objection) => Some(objection),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = if self.is_version_1 { 1 } else { 2 };
        writeln!(out, "truelow-lock {version}\n# Written by `truelow verify --write-lock`. Do not edit.")?;
        for (name, entry) in &self.entries {
            write!(out, "{name} {} {}", entry.hash, entry.targets.join(","))?;
            for (index, claim) in entry.claims.iter().enumerate() {
                write!(out, "{}{claim}", if index == 0 { ' ' } else { ',' })?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
