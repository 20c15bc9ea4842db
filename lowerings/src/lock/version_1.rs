//! Reads a lock of version 1, which hashes the tokens of a rule and of the definitions that it leads to.
//!
//! The user's files are loaded again, over a frozen copy of the definitions of the release that wrote such locks. If
//! the hash fits, and the tokens settle the meaning, that gives the claims which that release proved. The lock vouches
//! for each of today's claims that means the same as one of those, or differs only in that its root has gained a choice.

use crate::claim::{self, Gap, Namer, claims_of};
use crate::rulebook::RuleBook;
use rustc_hash::FxHashSet;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};
use truelow_core::lang::Definitions;
use truelow_core::mode::{Denormals, FloatMode};
use truelow_core::operation::Operation;
use truelow_core::rule::{Instance, Rule};
use truelow_core::source::Source;
use truelow_core::term::Node;
use truelow_semantics::target::Target;

/// The hash leaves out this clause of two functions of the prelude. It is false on every target but NVPTX.
const NVPTX_NANS: &str = "|| any_nan_payload ( ) && bits ( n ) [ T . fraction_bits - 1 ] ";

const CANNOT_TELL: &str = "has a lock of version 1, which cannot tell";

/// A user's files as the release of version 1 read them. They are loaded when such a lock is first met.
pub struct Released<'a> {
    sources: &'a [Arc<Source>],
    book: OnceCell<RuleBook>,
}

fn has_nvptx_nans(name: &str) -> bool {
    matches!(name, "with_any_nan" | "with_quiet_nan")
}

fn hash(rule: &Rule, definitions: &Definitions) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("encoder 1\n{}\n", rule.text()).as_bytes());
    let texts: BTreeSet<(&str, &str)> = definitions.used_by(rule).iter().map(|used| (used.name, used.text)).collect();
    for (name, text) in &texts {
        let is_prelude = definitions.is_first(name, text) && has_nvptx_nans(name);
        hasher.update(text.replace(if is_prelude { NVPTX_NANS } else { "\n" }, "").as_bytes()).update(b"\n");
    }
    let reads_bits = |text: &str| text.contains("ieee_mode") || text.contains("clamp_mode");
    if reads_bits(rule.text()) || texts.iter().any(|(_, text)| reads_bits(text)) {
        hasher.update(b"any IEEE and clamp bits");
    }
    hasher.finalize().to_hex()[..32].to_string()
}

/// Whether a user's copy of a function without [`NVPTX_NANS`] could have given the same hash.
fn may_hide_nvptx_nans(rule: &Rule, definitions: &Definitions) -> bool {
    let mut own = definitions.used_by(rule).into_iter().filter(|used| !used.is_built_in);
    own.any(|used| has_nvptx_nans(used.name) || used.mentions.iter().any(|name| has_nvptx_nans(name)))
}

/// The modes in which that release proved rules.
fn modes(chip: &Target) -> Vec<FloatMode> {
    let denormals = |is_flushed| if is_flushed { Denormals::FLUSHED } else { Denormals::KEPT };
    let mode = |bits: u8| FloatMode {
        single: denormals(bits & 1 != 0),
        other: denormals(bits & 2 != 0),
        ieee: bits & 4 == 0,
        clamp: bits & 8 == 0,
        any_nan_payload: chip.has("nvptx"),
    };
    let numbers = match chip.architecture() {
        "x86_64" => 0..1,
        "r600" => 1..2,
        "nvptx64" => 0..2,
        _ => 0..16,
    };
    numbers.map(mode).collect()
}

/// Whether the proof of `instance` rests on something that the release did not check.
fn has_unchecked_premise(instance: &Instance) -> bool {
    let is_users = |op: &Operation| op.position >= Released::definitions().count();
    let in_results = |name: &str| {
        let mut nodes = instance.operations().flat_map(|op| op.formula.program.nodes());
        nodes.any(|node| matches!(node, Node::Call(function, _) if function.name == name))
    };
    let has_unchecked_bound = |op: &Operation| {
        op.opaque_functions().any(|function| {
            let is_empty = |nodes: &[Node]| matches!(nodes, [Node::Const(bits)] if bits.is_true());
            !in_results(&function.name) && function.bound.as_ref().is_some_and(|it| !is_empty(it.ensures.nodes()))
        })
    };
    let is_unchecked = |op: &Arc<Operation>| {
        let lane_commutes = op.repeats.as_ref().is_some_and(|lane| lane.commutes);
        has_unchecked_bound(op) || is_users(op) && (lane_commutes || claim::is_write_mask(op))
    };
    instance.operations().any(is_unchecked) || (0..instance.nodes.len()).any(|node| instance.may_choose_twice(node))
}

/// Why the release wrote a rule's line without proving this instance, if it did.
fn doubt(instance: &Instance, chip: &Target) -> Option<&'static str> {
    let was_verified =
        if chip.has("x86") { chip.fitted_from_above(instance).is_some() } else { !chip.hosts(instance).is_empty() };
    if !was_verified {
        return Some("left this instance out");
    }
    has_unchecked_premise(instance).then_some("did not check each premise")
}

fn follows_from(proven: &FxHashSet<blake3::Hash>, instance: &Instance, mode: FloatMode, namer: &mut Namer) -> bool {
    if proven.contains(&namer.meanings.of_instance(instance, Some(mode))) {
        return true;
    }
    // The `commutes` of a user's operation would have to be proven again.
    instance.root_operation().position < truelow_semantics::definitions().count()
        && namer.meanings.of_stricter_roots(instance, mode).iter().any(|meaning| proven.contains(meaning))
}

impl<'a> Released<'a> {
    pub fn new(sources: &'a [Arc<Source>]) -> Self {
        Self { sources, book: OnceCell::new() }
    }

    pub fn definitions() -> &'static Definitions {
        static FROZEN: LazyLock<Definitions> = LazyLock::new(|| {
            let mut definitions = truelow_semantics::empty_definitions();
            definitions.load_built_in([("released/definitions.tl", include_str!("../../released/definitions.tl"))]);
            definitions.noting_layout()
        });
        &FROZEN
    }

    /// A file that the release could not read has no lock of its making, and is left out.
    fn load(&self) -> RuleBook {
        let mut book =
            RuleBook { definitions: Self::definitions().clone(), rules: Vec::new(), added: 0, unproven: Vec::new() };
        for source in self.sources {
            if let Ok(more) = RuleBook::load(book.definitions.clone(), std::slice::from_ref(source)) {
                book.definitions = more.definitions;
                book.rules.extend(more.rules);
            }
        }
        book
    }

    fn rule(&self, name: &str) -> Option<(&Rule, &Definitions)> {
        let book = self.book.get_or_init(|| self.load());
        Some((book.rules.iter().find(|rule| rule.name == name)?, &book.definitions))
    }

    /// What the release wrote as the hash of this rule.
    pub fn hash(&self, name: &str) -> Option<String> {
        self.rule(name).map(|(rule, definitions)| hash(rule, definitions))
    }

    pub(super) fn gaps(
        &self,
        rule: &Arc<Rule>,
        locked: &str,
        chip: &Target,
        namer: &mut Namer,
    ) -> Result<Vec<Gap>, String> {
        let found = self.rule(&rule.name).filter(|(old, definitions)| hash(old, definitions) == locked);
        let Some((old, definitions)) = found else { return Err(changed(rule)) };
        if let Some(lost) = definitions.beyond_tokens(old) {
            return Err(format!("`{}` {CANNOT_TELL} {lost}", rule.name));
        }
        if chip.has("nvptx") && may_hide_nvptx_nans(old, definitions) {
            return Err(format!("`{}` {CANNOT_TELL} which NaNs its proof allowed", rule.name));
        }

        let (modes, claims, mut gaps) = (modes(chip), claims_of(rule, chip), Vec::new());
        for claims in claims.chunk_by(|a, b| a.0 == b.0) {
            let instance = &rule.instances()[claims[0].0];
            let earlier = old.instances().iter().find(|earlier| earlier.label == instance.label);
            let doubt = earlier.map_or(Some("left this instance out"), |earlier| doubt(earlier, chip));
            let mut proven = FxHashSet::default();
            if let (Some(earlier), None) = (earlier, doubt) {
                proven.extend(modes.iter().map(|mode| namer.meanings.of_instance(earlier, Some(*mode))));
            }
            for &(position, mode) in claims.iter().filter(|(_, mode)| !follows_from(&proven, instance, *mode, namer)) {
                let cause = match doubt {
                    Some(doubt) => format!("has a lock of version 1, from a proof that {doubt}"),
                    None if modes.contains(&mode) => {
                        "uses a built-in definition that has changed since its proof".into()
                    }
                    None => "has not been proven in this float mode".into(),
                };
                gaps.push(Gap::new(rule, position, mode, &cause));
            }
        }
        Ok(gaps)
    }
}

/// Why a lock of any version says nothing of `rule`.
pub fn changed(rule: &Rule) -> String {
    format!("`{}`, a definition that it uses, or the prover has changed since it was proven", rule.name)
}
