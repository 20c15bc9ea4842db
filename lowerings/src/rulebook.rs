//! The rules in the order in which they are tried, with the definitions that they use.
//!
//! A book's rule names are unique and its `expand` rules form no cycle.

use crate::claim::Gap;
use crate::rule_files::{RULE_FILES, STAGES};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, LazyLock};
use truelow_core::lang::{Definitions, Prepared};
use truelow_core::operation::Operation;
use truelow_core::rule::{Instance, Rule, RuleKind};
use truelow_core::source::{Diagnostic, Source};
use truelow_semantics::target::Target;

static PREPARED: LazyLock<Prepared> =
    LazyLock::new(|| Prepared::new(include_bytes!(concat!(env!("OUT_DIR"), "/prepared.bin")), &STAGES));

/// The built-in definitions, with those of the rule files. Calling this before anything else needs a definition spares
/// the process from reading their text.
pub fn built_in_definitions() -> &'static Definitions {
    static ALL: LazyLock<Definitions> = LazyLock::new(|| {
        let is_prepared = truelow_semantics::use_prepared(&PREPARED);
        let mut definitions = truelow_semantics::definitions().clone();
        if is_prepared {
            return definitions.prepared(&PREPARED, STAGES.len() - 1);
        }
        definitions.load_built_in(RULE_FILES.iter().copied());
        definitions
    });
    &ALL
}

pub const BUILT_IN_LOCK: &str = include_str!("../proofs.lock");

/// The longest chain of `expand` rules, which bounds the selector's recursion.
const MAX_EXPANSION_DEPTH: usize = 64;

#[derive(Clone)]
pub struct RuleBook {
    pub definitions: Definitions,
    pub rules: Vec<Arc<Rule>>,
    /// How many rules, at the front, are not built in.
    pub added: usize,
    /// The claims of those rules that are not known to be proven. Firing one is an error.
    pub unproven: Vec<Gap>,
}

impl RuleBook {
    pub fn built_in() -> &'static Self {
        static ALL: LazyLock<RuleBook> = LazyLock::new(|| RuleBook::of_folders(|_| true));
        &ALL
    }

    /// The part of the built-in book that `target` needs, which loads sooner.
    pub fn built_in_for(target: &Target) -> &'static Self {
        static AMDGPU: LazyLock<RuleBook> = LazyLock::new(|| RuleBook::of_folders(|it| !matches!(it, "ptx" | "x86")));
        static PTX: LazyLock<RuleBook> = LazyLock::new(|| RuleBook::of_folders(|it| matches!(it, "generic" | "ptx")));
        static X86: LazyLock<RuleBook> = LazyLock::new(|| RuleBook::of_folders(|it| matches!(it, "generic" | "x86")));
        match target.architecture() {
            "x86_64" => &X86,
            "amdgcn" | "r600" => &AMDGPU,
            _ => &PTX,
        }
    }

    fn of_folders(is_wanted: fn(&str) -> bool) -> Self {
        let definitions = built_in_definitions();
        let rules = PREPARED.rules(definitions, |name| name.split('/').nth(1).is_some_and(is_wanted));
        Self { definitions: definitions.clone(), rules, added: 0, unproven: Vec::new() }
    }

    /// A book of exactly these files, not yet validated.
    pub fn load(mut definitions: Definitions, sources: &[Arc<Source>]) -> Result<Self, Diagnostic> {
        let mut rules = Vec::new();
        for source in sources {
            rules.extend(definitions.load(source)?.into_iter().map(Arc::new));
        }
        Ok(Self { definitions, rules, added: 0, unproven: Vec::new() })
    }

    /// This book with the rules of `sources` in front, so that they are tried first. One that has the name of a
    /// built-in rule replaces it.
    pub fn extended(&self, sources: &[Arc<Source>]) -> Result<Self, Diagnostic> {
        let mut book = Self::load(self.definitions.clone(), sources)?;
        sources.iter().try_for_each(|source| book.definitions.check_operations(source))?;
        book.added = book.rules.len();
        let names: FxHashSet<String> = book.rules.iter().map(|rule| rule.name.clone()).collect();
        book.rules.extend(self.rules.iter().filter(|rule| !names.contains(&rule.name)).cloned());
        book.validate()?;
        Ok(book)
    }

    pub fn validate(&self) -> Result<(), Diagnostic> {
        let mut seen = FxHashSet::default();
        if let Some(rule) = self.rules.iter().find(|rule| !seen.insert(&rule.name)) {
            return Err(rule.source.error(rule.span, format!("another rule is named `{}`", rule.name)));
        }
        let mut sides: Vec<Target> =
            Target::all().iter().flat_map(Target::variants).flat_map(|it| it.sides()).collect();
        sides.dedup();
        // A file that does not name x86 stays valid whatever x86's rules expand. If they undo it, the rewriter stops.
        let mut added = self.rules[..self.added].iter().flat_map(|rule| rule.instances());
        if self.added > 0 && !added.any(|instance| instance.on.0.contains(&("x86".to_string(), true))) {
            sides.retain(|side| !side.has("x86"));
        }
        sides.iter().try_for_each(|target| self.check_expansions_end(target))
    }

    fn check_expansions_end(&self, target: &Target) -> Result<(), Diagnostic> {
        let mut edges: Edges<'_> = FxHashMap::default();
        let mut roots = Vec::new();
        for (position, rule) in self.rules.iter().enumerate().filter(|(_, rule)| rule.kind == RuleKind::Expand) {
            // Splitting a misaligned access need not undo a user's rule that widens one. If it does, the rewriter
            // stops.
            let may_be_excused = self.added > 0 && position >= self.added;
            let counts = |instance: &&Instance| !may_be_excused || instance.root_operation().memory.is_none();
            for instance in rule
                .instances()
                .iter()
                .filter(|instance| instance.applies(|feature| target.has(feature)))
                .filter(counts)
            {
                let made = instance.replacement().filter_map(|(_, node)| node.operation());
                edges.entry(instance.root_operation()).or_default().extend(made.map(|op| (&**op, &**rule)));
                roots.push(&**instance.root_operation());
            }
        }
        let mut depths = FxHashMap::default();
        roots.into_iter().try_for_each(|root| expansion_depth(root, &edges, &mut Vec::new(), &mut depths).map(drop))
    }
}

/// For each operation, those that expanding it makes, and by which rule.
type Edges<'a> = FxHashMap<&'a Operation, Vec<(&'a Operation, &'a Rule)>>;

fn expansion_depth<'a>(
    op: &'a Operation,
    edges: &Edges<'a>,
    path: &mut Vec<(&'a Operation, &'a Rule)>,
    depths: &mut FxHashMap<&'a Operation, usize>,
) -> Result<usize, Diagnostic> {
    if let Some(depth) = depths.get(op) {
        return Ok(*depth);
    }
    let mut deepest = 0;
    for (made, rule) in edges.get(op).into_iter().flatten() {
        path.push((op, rule));
        if let Some(start) = path.iter().position(|(earlier, _)| earlier == made) {
            let names: Vec<&str> = path[start..].iter().map(|(_, rule)| &rule.name[..]).collect();
            let message = format!("expanding `{made}` never ends: it comes back through {}", names.join(", "));
            return Err(path[start].1.source.error(path[start].1.span, message));
        }
        if path.len() <= MAX_EXPANSION_DEPTH {
            deepest = deepest.max(1 + expansion_depth(made, edges, path, depths)?);
        }
        if path.len().max(deepest) > MAX_EXPANSION_DEPTH {
            return Err(rule.source.error(rule.span, format!("expansions nest more than {MAX_EXPANSION_DEPTH} deep")));
        }
        path.pop();
    }
    depths.insert(op, deepest);
    Ok(deepest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_targets_part_of_the_book_has_every_rule_that_applies_there() {
        for target in Target::all().iter().flat_map(Target::variants) {
            let applicable = |book: &'static RuleBook| -> Vec<&str> {
                let applies = |instance: &Instance| instance.applies(|feature| target.has(feature));
                book.rules.iter().filter(|rule| rule.instances().iter().any(applies)).map(|it| &it.name[..]).collect()
            };
            let (part, mut whole) = (applicable(RuleBook::built_in_for(&target)), applicable(RuleBook::built_in()));
            whole.retain(|name| !part.contains(name));
            assert!(whole.is_empty(), "{target} lacks {whole:?}");
        }
    }
}
