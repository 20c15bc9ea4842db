//! A claim: one instance of a rule, in one float mode, on one chip. It is what the prover proves, what a lock names, and
//! what the selector fires.
//!
//! A claim holds when its replacement refines its pattern, and each of its [`Premise`]s is true. What a proof assumes of
//! the function being compiled is in `check/cover.rs`.

use std::sync::Arc;
use truelow_core::meaning::{Meanings, Record};
use truelow_core::mode::FloatMode;
use truelow_core::operation::Operation;
use truelow_core::rule::{Instance, Rule};
use truelow_core::spelling::{Role, Spelling};
use truelow_core::term::Opaque;
use truelow_semantics::target::Target;
use truelow_semantics::x86::format::{FormatFlag, FormatFlags};

/// Raise this when a change to the code alters what a rule's proof means, or mends a fault that could prove a
/// wrong rule. Every lock and every cached proof then goes stale.
pub const ENCODER_VERSION: u32 = 1;

#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub instance: &'a Instance,
    pub mode: FloatMode,
    pub chip: &'a Target,
}

/// What the proof or the backend takes from a definition, and which must therefore be proven too.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Premise {
    /// The matcher and the allocators exchange its first two operands.
    Commutes(Arc<Operation>),
    /// The witness meets the bound, so that assuming the bound is no contradiction.
    BoundIsMet(Arc<Opaque>),
    /// It does just what an AVX-512 write mask does, so the instruction that gives its operand can take the mask instead.
    IsWriteMask(Arc<Operation>),
    /// A user's instruction is written like a built-in one, so the claim must not rest on contradicting that one.
    Agrees { own: Arc<Operation>, built_in: Arc<Operation> },
}

/// A claim of a rule that its lock does not vouch for.
#[derive(Clone)]
pub struct Gap {
    pub rule: Arc<Rule>,
    pub instance: usize,
    pub mode: FloatMode,
    /// A sentence that names the rule.
    pub reason: String,
}

impl Gap {
    pub(crate) fn new(rule: &Arc<Rule>, instance: usize, mode: FloatMode, cause: &str) -> Self {
        let reason = match &rule.instances()[instance].label[..] {
            "" => format!("`{}` {cause}", rule.name),
            label => format!("`{}` with {label} {cause}", rule.name),
        };
        Self { rule: rule.clone(), instance, mode, reason }
    }
}

/// Each instance that can fire on `chip` under some choice of features, with each of the chip's modes.
pub fn claims_of(rule: &Rule, chip: &Target) -> Vec<(usize, FloatMode)> {
    let modes = chip.modes();
    let hosted = rule.instances().iter().enumerate().filter(|(_, instance)| !chip.hosts(instance).is_empty());
    hosted.flat_map(|(position, _)| modes.iter().map(move |mode| (position, *mode))).collect()
}

/// Whether `instruction` comes from a user's file, in a book that extends the built-in one.
pub fn is_users(instruction: &Operation) -> bool {
    // The first test spares a GPU the loading of x86's definitions.
    instruction.position >= truelow_semantics::gpu_definitions().count()
        && instruction.is_instruction()
        && instruction.position >= truelow_semantics::definitions().count()
}

pub fn is_write_mask(op: &Operation) -> bool {
    op.is_lane_instruction()
        && op.spellings.iter().any(|spelling| FormatFlags(spelling.format.row).has(FormatFlag::Select))
}

/// The operations of `instance`, and the single lanes of which some are made.
pub fn operations(instance: &Instance) -> impl Iterator<Item = &Arc<Operation>> {
    instance.operations().flat_map(|op| [op].into_iter().chain(&op.repeats))
}

/// The ways in which `chip` may write `op`, under any choice of its features.
fn spellings<'a>(op: &'a Operation, chip: &Target) -> Vec<&'a Spelling> {
    if chip.has("x86") {
        return op.spellings.iter().collect();
    }
    let spelled = |variant: &Target| Some(truelow_semantics::instruction::spelling(op, variant)?.1);
    let mut used: Vec<&Spelling> = chip.variants().iter().filter_map(spelled).collect();
    used.dedup_by(|a, b| std::ptr::eq(*a, *b));
    used
}

/// The built-in instructions that `chip` writes as it does `own`, with operands of the same sizes in the same places.
fn namesakes(own: &Operation, chip: &Target) -> Vec<Arc<Operation>> {
    let shape = |op: &Operation| {
        let results = op.results.iter().zip(&op.result_banks).map(|(ty, bank)| (ty.width(), *bank));
        (results.collect::<Vec<_>>(), op.parameters.iter().map(|it| (it.ty.width(), it.bank)).collect::<Vec<_>>())
    };
    let is_part = own.role() != Role::Plain;
    let signatures = truelow_semantics::definitions().signatures();
    let mut alike: Vec<Arc<Operation>> = signatures.into_iter().filter_map(|it| it.instruction()).collect();
    alike.retain(|other| other.role() == own.role() && shape(other) == shape(own));
    let mut found = Vec::new();
    for written in spellings(own, chip) {
        let is_written = |other: &Arc<Operation>, needs_format: bool| {
            spellings(other, chip).iter().any(|it| {
                (is_part || it.mnemonic == written.mnemonic)
                    && it.format.feature == written.format.feature
                    && (!needs_format || it.format.row == written.format.row)
            })
        };
        // Several definitions may share a mnemonic. Then only the format can tell which is meant.
        let needs_format = alike.iter().filter(|other| is_written(other, false)).count() > 1;
        if let [only] = &alike.iter().filter(|other| is_written(other, needs_format)).collect::<Vec<_>>()[..] {
            found.push(Arc::clone(only));
        }
    }
    found
}

impl Claim<'_> {
    pub fn premises(&self) -> Vec<Premise> {
        let mut premises = Vec::new();
        for op in operations(self.instance) {
            if op.commutes {
                premises.push(Premise::Commutes(op.clone()));
            }
            premises.extend(op.opaque_functions().cloned().map(Premise::BoundIsMet));
            if op.repeats.is_some() {
                continue;
            }
            if is_write_mask(op) {
                premises.push(Premise::IsWriteMask(op.clone()));
            }
            if is_users(op) {
                let agrees = |built_in| Premise::Agrees { own: op.clone(), built_in };
                premises.extend(namesakes(op, self.chip).into_iter().map(agrees));
            }
        }
        premises
    }
}

/// Gives claims and rules the names by which a lock knows them.
#[derive(Default)]
pub struct Namer {
    pub(crate) meanings: Meanings,
}

fn shortened(record: &Record) -> String {
    record.finish().to_hex()[..16].to_string()
}

impl Namer {
    /// How a built-in instruction is spelled is no part of a claim. A user's definition, though, is right only for the
    /// mnemonic that it was written for, and for the chip on which it was held against the built-in ones.
    pub fn claim(&mut self, Claim { instance, mode, chip }: Claim<'_>) -> String {
        let mut record = Record::default();
        record.word(&format!("encoder {ENCODER_VERSION}")).hash(&self.meanings.of_instance(instance, Some(mode)));
        for op in operations(instance).filter(|op| is_users(op)) {
            record.word("instruction").word(chip.name());
            for spelling in spellings(op, chip) {
                record.word(&spelling.format_name).word(&spelling.mnemonic);
            }
        }
        shortened(&record)
    }

    /// The meaning of all its instances in all modes.
    pub fn rule(&mut self, rule: &Rule) -> String {
        let mut record = Record::default();
        record.word(&format!("encoder {ENCODER_VERSION}")).word(&rule.kind.to_string());
        for instance in rule.instances() {
            record.hash(&self.meanings.of_instance(instance, None));
        }
        shortened(&record)
    }
}
