//! Whatever text `validate` accepts, the assembler accepts too, and makes of it the code that truelow read.
//!
//! The texts are llc's and truelow's code for the functions in `seeds/`, with a few edits. Needs `llc-22`, and
//! `llvm-mc-22` or `ptxas`.

mod assemblers;
mod edits;

use crate::Choices;
use std::sync::{LazyLock, OnceLock};
use truelow_core::function::Function;
use truelow_core::ir::read_module;
use truelow_core::source::Source;
use truelow_core::term::Terms;
use truelow_lowerings::{Compiler, Target};
use truelow_semantics::exec::symbolic::Assembly;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    Gcn,
    Ptx,
    X86,
}

/// Who writes the assembly of a seed.
#[derive(Clone, Copy)]
enum Writer {
    Llc(&'static str),
    Truelow,
}

struct Seed {
    target: Target,
    module: String,
    writer: Writer,
    /// `None` if truelow does not compile it.
    compiled: OnceLock<Option<(Function, String)>>,
}

static SEEDS: LazyLock<[Vec<Seed>; 3]> = LazyLock::new(|| Family::ALL.map(Family::seeds));

impl Family {
    pub const ALL: [Self; 3] = [Self::Gcn, Self::Ptx, Self::X86];

    /// Each paragraph of a seed file is a module that defines `@f`.
    fn seeds(self) -> Vec<Seed> {
        let (own, targets): (_, &[&str]) = match self {
            Self::Gcn => (include_str!("../seeds/gcn.ll"), &["gfx600", "gfx700", "gfx803", "gfx900"]),
            Self::Ptx => (include_str!("../seeds/ptx.ll"), &["sm_70", "sm_90"]),
            Self::X86 => (include_str!("../seeds/x86.ll"), &["x86-64-v2", "x86-64-v3", "x86-64-v4"]),
        };
        let paragraphs = [include_str!("../seeds/common.ll"), own].into_iter().flat_map(|text| text.split("\n\n"));
        let mut seeds = Vec::new();
        for paragraph in paragraphs.filter(|paragraph| paragraph.contains("@f(")) {
            for name in targets {
                let target: Target = name.parse().expect("a known target");
                // SI has no generic pointers.
                let pointer = if target.has("si") { "ptr addrspace(1) %" } else { "ptr %" };
                let paragraph = paragraph.replace("ptr %", pointer);
                for writer in [Writer::Llc("-O2"), Writer::Llc("-O0"), Writer::Truelow] {
                    let module = format!("target triple = \"{}\"\n{paragraph}\n", target.triple());
                    seeds.push(Seed { target: target.clone(), module, writer, compiled: OnceLock::new() });
                }
            }
        }
        seeds
    }
}

impl Seed {
    fn compile(&self) -> Option<(Function, String)> {
        let source = Source::new("seed.ll", &self.module[..]);
        let module = read_module(&source, truelow_semantics::definitions(), self.target.triple());
        let entry = module.unwrap_or_else(|error| panic!("{error}")).functions.swap_remove(0);
        let function = entry.function.unwrap_or_else(|found| panic!("{found}"));
        let assembly = match self.writer {
            Writer::Llc(level) => assemblers::llc(&self.module, &self.target, level),
            Writer::Truelow => {
                let compiled = Compiler::new(self.target.clone()).compile_module("seed.ll", &self.module).ok()?;
                compiled.functions.iter().all(|it| it.assembly.is_ok()).then_some(compiled.assembly)?
            }
        };
        Some((Function { mode: self.target.mode_for(function.mode), ..function }, assembly))
    }
}

/// The function as truelow read it, if `validate` would go on to a verdict.
fn accepted(text: &str, target: &Target, function: &Function) -> Option<Result<String, String>> {
    let assembly = Assembly::read(text, target).ok().filter(|assembly| assembly.defines("f"))?;
    assembly.run("f", function, &mut Terms::default()).ok()?;
    Some(assembly.printed("f").map_err(|refusal| format!("it runs, but is not printed: {}", refusal.construct)))
}

/// Tries one mutant, and says whether truelow accepted it. An error tells of a disagreement.
pub fn try_mutant(family: Family, choices: &mut Choices<'_>) -> Result<bool, String> {
    let seeds = &SEEDS[family as usize];
    let first = choices.below(seeds.len());
    let mut in_turn = seeds[first..].iter().chain(seeds);
    let found = in_turn.find_map(|seed| Some((seed, seed.compiled.get_or_init(|| seed.compile()).as_ref()?)));
    let (Seed { target, .. }, (function, original)) = found.expect("llc compiles every seed");
    let mutant = edits::mutant(original, family, choices);
    let Some(printed) = accepted(&mutant, target, function) else { return Ok(false) };
    printed.and_then(|printed| assemblers::compare(&mutant, &printed, target)).map(|()| true).map_err(|why| {
        let changed: Vec<&str> = mutant.split('\n').filter(|line| !original.lines().any(|old| old == *line)).collect();
        format!("{target}: {why}\nchanged lines: {changed:?}\n{mutant}")
    })
}

pub fn assemblers_agree_with_the_readers(data: &[u8]) -> bool {
    let mut choices = Choices::new(data);
    try_mutant(choices.pick(&Family::ALL), &mut choices).unwrap_or_else(|disagreement| panic!("{disagreement}"))
}

/// The outcome of the mutant with this number, in a fixed series.
pub fn numbered_mutant(family: Family, number: u64) -> Result<bool, String> {
    let mut data = [0; 96];
    fastrand::Rng::with_seed(number).fill(&mut data);
    try_mutant(family, &mut Choices::new(&data)).map_err(|why| format!("mutant {number} on {why}"))
}
