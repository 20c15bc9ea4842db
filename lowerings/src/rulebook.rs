//! The rules in the order in which they are tried, with the definitions that they use.
//!
//! A book's rule names are unique and its `expand` rules form no cycle.

use crate::claim::Gap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, LazyLock};
use truelow_core::lang::Definitions;
use truelow_core::operation::Operation;
use truelow_core::rule::{Instance, Rule, RuleKind};
use truelow_core::source::{Diagnostic, Source};
use truelow_semantics::target::Target;
use truelow_semantics::{definitions, gpu_definitions};

/// The built-in rule files, in order.
pub const RULE_FILES: &[(&str, &str)] = truelow_semantics::embed!("rules":
    "ptx/windows.tl",
    "generic/simplify.tl",
    "x86/idioms.tl",
    "x86/truth.tl",
    "x86/masks.tl",
    "x86/integer.tl",
    "x86/funnels.tl",
    "x86/shifts.tl",
    "x86/bits.tl",
    "x86/float.tl",
    "x86/conversion.tl",
    "x86/half.tl",
    "x86/shuffles.tl",
    "x86/wholes.tl",
    "x86/addresses.tl",
    "x86/shortcuts.tl",
    "x86/division.tl",
    "x86/baseline.tl",
    "x86/scalar.tl",
    "x86/memory.tl",
    "generic/integer.tl",
    "generic/rounding.tl",
    "generic/conversion.tl",
    "generic/half.tl",
    "generic/memory.tl",
    "generic/small.tl",
    "generic/updates.tl",
    "ptx/memory.tl",
    "ptx/bitfield.tl",
    "ptx/conversion.tl",
    "ptx/integer.tl",
    "ptx/wide.tl",
    "ptx/packed.tl",
    "ptx/float.tl",
    "ptx/half.tl",
    "ptx/intrinsics.tl",
    "generic/words.tl",
    "amdgpu/bitfield.tl",
    "amdgpu/division.tl",
    "generic/remainder.tl",
    "amdgpu/float_division.tl",
    "gcn/exact.tl",
    "amdgpu/nodes.tl",
    "amdgpu/words.tl",
    "gcn/scalar.tl",
    "gcn/private.tl",
    "gcn/triples.tl",
    "gcn/indexed.tl",
    "gcn/wide.tl",
    "gcn/packed.tl",
    "gcn/dot.tl",
    "gcn/global.tl",
    "gcn/local.tl",
    "gcn/bitfield.tl",
    "gcn/multiply.tl",
    "gcn/fused.tl",
    "gcn/integer.tl",
    "gcn/modifiers.tl",
    "gcn/float.tl",
    "gcn/half.tl",
    "gcn/nodes.tl",
    "r600/integer.tl",
    "r600/wide.tl",
    "r600/float.tl",
    "r600/half.tl",
    "r600/memory.tl",
);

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
        static ALL: LazyLock<RuleBook> = LazyLock::new(|| RuleBook::of_folders(definitions(), |_| true));
        &ALL
    }

    /// The part of the built-in book that `target` needs, which loads sooner.
    pub fn built_in_for(target: &Target) -> &'static Self {
        static AMDGPU: LazyLock<RuleBook> =
            LazyLock::new(|| RuleBook::of_folders(gpu_definitions(), |it| !matches!(it, "ptx" | "x86")));
        static PTX: LazyLock<RuleBook> =
            LazyLock::new(|| RuleBook::of_folders(gpu_definitions(), |it| matches!(it, "generic" | "ptx")));
        static X86: LazyLock<RuleBook> =
            LazyLock::new(|| RuleBook::of_folders(definitions(), |it| matches!(it, "generic" | "x86")));
        match target.architecture() {
            "x86_64" => &X86,
            "amdgcn" | "r600" => &AMDGPU,
            _ => &PTX,
        }
    }

    fn of_folders(definitions: &Definitions, is_wanted: fn(&str) -> bool) -> Self {
        let files = RULE_FILES.iter().filter(|(name, _)| name.split('/').nth(1).is_some_and(is_wanted));
        let mut definitions = definitions.clone();
        let rules = definitions.load_built_in(files.copied()).into_iter().map(Arc::new).collect();
        Self { definitions, rules, added: 0, unproven: Vec::new() }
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
    use truelow_core::rule::{RuleNodeKind, Sketch};

    #[test]
    fn some_sketch_covers_each_instance() {
        for rule in &RuleBook::built_in().rules {
            for instance in rule.instances() {
                let RuleNodeKind::Op { op, args, .. } = &instance.nodes[instance.root].kind else { unreachable!() };
                let operands = || args.iter().map(|arg| &instance.nodes[*arg]);
                let has =
                    |position: &usize| operands().filter_map(|it| it.operation()).any(|it| it.position == *position);
                let has_constant =
                    operands().any(|it| matches!(it.kind, RuleNodeKind::Literal(_) | RuleNodeKind::ConstantLeaf));
                let covers = |sketch: &Sketch| {
                    sketch.head.root == op.position
                        && instance.on.0.starts_with(&sketch.head.on.0)
                        && sketch.operands.iter().all(has)
                        && (has_constant || !sketch.needs_constant)
                };
                assert!(rule.sketches().iter().any(covers), "{} {}", rule.name, instance.label);
            }
        }
    }

    #[test]
    fn a_pattern_that_is_read_alone_is_that_of_its_instance() {
        let shown = |kind: &RuleNodeKind| match kind {
            RuleNodeKind::Op { op, flags, args } => format!("{:p} {flags:?} {args:?}", *op),
            other => format!("{other:?}"),
        };
        for rule in &RuleBook::of_folders(definitions(), |_| true).rules {
            let alone: Vec<_> = (0..rule.instance_heads().count()).map(|position| rule.pattern(position)).collect();
            assert_eq!(alone.len(), rule.instances().len());
            for (alone, instance) in alone.iter().zip(rule.instances()) {
                let whole = instance.pattern().iter().map(|node| shown(&node.kind));
                assert!(alone.iter().map(shown).eq(whole), "{} {}", rule.name, instance.label);
            }
        }
    }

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
