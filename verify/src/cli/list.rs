//! `truelow list`. Each row is a line, with tabs between its columns.

use super::{Failure, Features, Status, files};
use clap::{Args, ValueEnum};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use truelow_core::dag::{Node, NodeIds, NodeKind};
use truelow_core::facts::Facts;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Flags, Operation, Parameter};
use truelow_core::types::{FloatFormat, Space, Type};
use truelow_lowerings::Compiler;
use truelow_lowerings::internal::{Graph, RuleBook};
use truelow_semantics::evidence::evidence;
use truelow_semantics::instruction::spelling;
use truelow_semantics::target::Target;

#[rustfmt::skip]
const COMMON_TYPES: [Type; 14] = [
    Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::Float(FloatFormat::Half), Type::F32, Type::F64,
    Type::Memory(Space::Private), Type::Memory(Space::Local), Type::Memory(Space::Global),
    Type::Memory(Space::Constant), Type::Memory(Space::Flat), Type::Memory(Space::Global32),
];

#[derive(Args)]
pub struct Options {
    what: Subject,
    /// Only this target [default: all]
    #[arg(long = "target", value_name = "T")]
    targets: Vec<Target>,
    #[command(flatten)]
    features: Features,
    /// A rule file to list with the built-in ones
    #[arg(long = "rules", value_name = "FILE")]
    rules: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Subject {
    /// Name, other names, features
    Targets,
    /// Name, kind, targets, place
    Rules,
    /// Signature, mnemonics, targets, evidence
    Instructions,
    /// Target, operation, and `covered`, `guarded` (for some operands only) or `gap`
    Coverage,
}

fn names<'a>(targets: impl Iterator<Item = &'a Target>) -> String {
    targets.map(Target::name).collect::<Vec<_>>().join(",")
}

fn rules(book: &RuleBook, targets: &[Target]) -> Vec<String> {
    let row = |rule: &Arc<truelow_core::rule::Rule>| {
        let fires = |target: &&Target| rule.instances().iter().any(|instance| target.admits(instance));
        let (on, line) = (names(targets.iter().filter(fires)), rule.source.line(rule.span));
        (!on.is_empty()).then(|| format!("{}\t{}\t{on}\t{}:{line}", rule.name, rule.kind, rule.source.name))
    };
    book.rules.iter().filter_map(row).collect()
}

fn instructions(book: &RuleBook, targets: &[Target]) -> Vec<String> {
    let mut rows = Vec::new();
    for signature in book.definitions.signatures() {
        let Some(op) = signature.instruction() else { continue };
        let spelled: Vec<_> = targets.iter().filter_map(|target| Some((target, spelling(&op, target)?.1))).collect();
        let mut mnemonics: Vec<&str> = spelled.iter().map(|(_, spelling)| &spelling.mnemonic[..]).collect();
        mnemonics.dedup();
        let (on, evidence) = (names(spelled.iter().map(|(target, _)| *target)), evidence(&op, signature.evidence()));
        rows.extend((!on.is_empty()).then(|| format!("{op}\t{}\t{on}\t{evidence}", mnemonics.join(","))));
    }
    rows
}

/// Whether IR for `target` can have `op`. What only the rules of NVPTX and x86 make is left out.
fn can_occur(op: &Operation, target: &Target) -> bool {
    let is_foreign_memory = |parameter: &Parameter| matches!(parameter.ty, Type::Memory(space) if space != Space::Flat);
    match op.name.split_once('.').map_or("", |(family, _)| family) {
        "x86" | "nvptx" | "packed" => false,
        "nvvm" => target.has("nvptx"),
        "amdgcn" | "amdgpu" | "r600" => target.has("amdgpu"),
        _ => target.has("amdgpu") || !op.parameters.iter().any(is_foreign_memory),
    }
}

/// Tries to select the operation on operands of which nothing is known.
fn coverage(compiler: &Compiler, op: &Arc<Operation>) -> &'static str {
    let mut graph = Graph::new(
        compiler.target().mode_for(FloatMode::IEEE),
        op.parameters.iter().map(|parameter| Facts::unknown(parameter.ty.width())).collect(),
    );
    let operand = |(index, ty): (usize, Type)| {
        graph
            .dag
            .intern(Node { kind: if ty.is_memory() { NodeKind::EntryMemory } else { NodeKind::Argument(index) }, ty })
    };
    let args: NodeIds = op.parameters.iter().map(|parameter| parameter.ty).enumerate().map(operand).collect();
    let (root, mut has_fired) = (graph.dag.intern(Node::op(op, Flags::NONE, &args)), false);
    match compiler.trace(graph, &[root], &mut |_| has_fired = true) {
        Ok(()) => "covered",
        Err(_) if !has_fired && compiler.matcher().knows(op) => "guarded",
        Err(_) => "gap",
    }
}

pub fn main(options: &Options) -> Result<Status, Failure> {
    let targets = if options.targets.is_empty() { Target::all() } else { options.targets.clone() };
    let targets: Vec<Target> = targets.iter().map(|target| options.features.apply(target)).collect::<Result<_, _>>()?;
    let (book, _) = files::rule_book(&options.rules)?;
    let mut rows = Vec::new();
    match options.what {
        Subject::Targets => {
            rows.extend(
                targets
                    .iter()
                    .map(|target| format!("{target}\t{}\t{}", target.aliases().join(","), target.features().join(","))),
            );
        }
        Subject::Rules => rows = rules(&book, &targets),
        Subject::Instructions => rows = instructions(&book, &targets),
        Subject::Coverage => {
            let mut operations = Vec::new();
            for signature in
                book.definitions.signatures().into_iter().filter(|signature| signature.instruction().is_none())
            {
                operations.extend(signature.instances_over(&book.definitions, &COMMON_TYPES)?);
            }
            // These have no result to select: they only say that something is undefined behaviour.
            operations.retain(|op| !matches!(&op.name[..], "noundef" | "assume" | "dereference"));
            // The convention, not a rule, gives ids and base addresses.
            operations.retain(|op| !op.parameters.is_empty());
            for target in targets {
                let compiler = Compiler::with_book(target.clone(), &book);
                let relevant = operations.iter().filter(|op| can_occur(op, &target));
                rows.extend(relevant.map(|op| format!("{target}\t{op}\t{}", coverage(&compiler, op))));
            }
        }
    }
    rows.iter().try_for_each(|row| writeln!(io::stdout(), "{row}"))?;
    Ok(Status::Success)
}
