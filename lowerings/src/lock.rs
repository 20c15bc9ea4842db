//! Lock files, which record what has been proven so that it can be checked without a solver.
//!
//! After the line `truelow-lock 1` comes a line for each rule: its name, its hash, and the targets on which it was
//! proven. The hash covers the rule's tokens, those of every definition that it reaches, and [`ENCODER_VERSION`].

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use truelow_core::lang::Definitions;
use truelow_core::rule::Rule;
use truelow_core::source::{Diagnostic, Source, Span};
use truelow_semantics::target::Target;

/// Raise this when a change to the code alters what a rule's proof means, or mends a fault that could prove a
/// wrong rule. Every lock and every cached proof then goes stale.
pub const ENCODER_VERSION: u32 = 1;

/// This clause of the prelude is false on every target but NVPTX, and a lock made without it names none of those.
/// Leaving it out of the hash keeps such a lock valid.
const NVPTX_NANS: &str = "|| any_nan_payload ( ) && bits ( n ) [ T . fraction_bits - 1 ] ";

const HEADER: &str = "truelow-lock 1";

#[derive(Default, PartialEq, Eq)]
pub struct Lock {
    entries: BTreeMap<String, Entry>,
}

#[derive(PartialEq, Eq)]
struct Entry {
    hash: String,
    targets: Vec<String>,
}

fn hash(rule: &Rule, definitions: &Definitions) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("encoder {ENCODER_VERSION}\n{}\n", rule.text()).as_bytes());
    let texts = definitions.texts_used(rule);
    for (name, text) in &texts {
        let is_prelude = definitions.is_first(name, text) && matches!(*name, "with_any_nan" | "with_quiet_nan");
        hasher.update(text.replace(if is_prelude { NVPTX_NANS } else { "\n" }, "").as_bytes()).update(b"\n");
    }
    // A lock whose hash lacks this vouches only for the modes with both bits set.
    let reads_bits = |text: &str| text.contains("ieee_mode") || text.contains("clamp_mode");
    if reads_bits(rule.text()) || texts.iter().any(|(_, text)| reads_bits(text)) {
        hasher.update(b"any IEEE and clamp bits");
    }
    hasher.finalize().to_hex()[..32].to_string()
}

impl Lock {
    pub fn parse(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let mut lock = Self::default();
        let (mut end, mut has_header) = (0, false);
        for line in source.text.split_inclusive('\n') {
            let span = Span::from(end..end + line.trim_end().len());
            end += line.len();
            match line.trim_start_matches('\u{feff}').split_whitespace().collect::<Vec<_>>()[..] {
                [] => {}
                [first, ..] if first.starts_with('#') => {}
                ["truelow-lock", "1"] => has_header = true,
                _ if !has_header => {
                    return Err(source.error(span, format!("this release reads locks that start `{HEADER}`")));
                }
                [name, hash, targets] => {
                    let entry =
                        Entry { hash: hash.to_string(), targets: targets.split(',').map(String::from).collect() };
                    lock.entries.insert(name.to_string(), entry);
                }
                _ => return Err(source.error(span, "expected a rule's name, its hash and its targets")),
            }
        }
        Ok(lock)
    }

    pub fn record(&mut self, rule: &Rule, definitions: &Definitions, target: &Target) {
        let fresh = || Entry { hash: hash(rule, definitions), targets: Vec::new() };
        self.entries.entry(rule.name.clone()).or_insert_with(fresh).targets.push(target.name().to_string());
    }

    /// Why this lock does not vouch for `rule` on `target`, if it does not. A rule that cannot fire needs no proof.
    pub fn objection(&self, rule: &Rule, definitions: &Definitions, target: &Target) -> Option<String> {
        if !rule.instances().iter().any(|instance| target.admits(instance)) {
            return None;
        }
        match self.entries.get(&rule.name) {
            None => Some(format!("`{}` has not been proven", rule.name)),
            Some(entry) if entry.hash != hash(rule, definitions) => Some(format!(
                "`{}`, a definition that it uses, or the prover has changed since it was proven",
                rule.name
            )),
            Some(entry) if !entry.targets.iter().any(|name| name == target.name()) => {
                Some(format!("`{}` has not been proven on {target}", rule.name))
            }
            Some(_) => None,
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{HEADER}\n# Written by `truelow verify --write-lock`. Do not edit.")?;
        self.entries
            .iter()
            .try_for_each(|(name, entry)| writeln!(out, "{name} {} {}", entry.hash, entry.targets.join(",")))
    }
}
