//! The reports that go with fuzzing.

use clap::Parser;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use truelow_fuzz::control::{self, Fault, TARGETS};
use truelow_fuzz::coverage::fired_and_unfired;
use truelow_fuzz::mutants::{Change, Fate, mutants, trusting_prover};
use truelow_fuzz::text::{Family, numbered_mutant};
use truelow_lowerings::Target;
use truelow_lowerings::internal::RuleBook;

#[derive(Parser)]
enum Command {
    /// Replay a corpus of the `compile` target, and list the `select` rules that it does not fire
    Coverage { corpus: PathBuf },
    /// Mutate every built-in rule, and list the mutants that are proven. Fails if a test shows one of them to be wrong
    Mutants {
        /// The most changed constants, and the most swaps of operands, for each rule
        #[arg(long, default_value_t = 2)]
        each: usize,
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// Seconds for each claim
        #[arg(long, default_value_t = 1)]
        timeout: u64,
    },
    /// Edit assembly text, and list the mutants that `validate` reads otherwise than the assembler does
    Text {
        family: Family,
        #[arg(long, default_value_t = 20_000)]
        count: u64,
        /// The number of the first mutant
        #[arg(long, default_value_t = 0)]
        first: u64,
    },
    /// Compile random control flow, and list the functions whose code is wrong. Each is written to FOLDER
    Control {
        #[arg(value_parser = control::target_named)]
        target: Target,
        folder: PathBuf,
        #[arg(long, default_value_t = 1000)]
        count: u64,
        /// The number of the first function
        #[arg(long, default_value_t = 0)]
        first: u64,
    },
    /// Check one such function again, as llvm-reduce needs it
    Replay {
        #[arg(value_parser = control::target_named)]
        target: Target,
        file: PathBuf,
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// Check this code, such as another compiler's, instead of truelow's
        #[arg(long)]
        assembly: Option<PathBuf>,
    },
}

/// A panic is a fault of the compiler's too.
fn check_control(target: &Target, text: &str, assembly: Option<String>, seed: u64) -> Result<(), Fault> {
    let compiler =
        control::compiler_for(target).ok_or_else(|| Fault::Source(format!("the targets are {TARGETS:?}")))?;
    let check =
        || control::check(compiler, text, &assembly.map_or_else(|| control::compiled(compiler, text), Ok)?, seed);
    catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|_| Err(Fault::Compiler("a panic".to_string())))
}

fn fuzz_control(target: &Target, folder: &Path, first: u64, count: u64) -> std::io::Result<bool> {
    std::fs::create_dir_all(folder)?;
    let faults = (first..first + count).into_par_iter().filter_map(|seed| {
        let text = control::case(target, seed, &[]);
        let fault = check_control(target, &text, None, seed).err()?;
        println!("{target} {seed}: {fault:?}");
        Some(std::fs::write(folder.join(format!("{target}-{seed}.ll")), text))
    });
    let faults = faults.collect::<std::io::Result<Vec<()>>>()?.len();
    println!("{count} functions, {faults} faults");
    Ok(faults == 0)
}

fn coverage(corpus: PathBuf) -> std::io::Result<bool> {
    let replay = |entry: std::io::Result<std::fs::DirEntry>| {
        std::fs::read(entry?.path()).map(|input| _ = truelow_fuzz::compiled_code_agrees(&input))
    };
    std::fs::read_dir(corpus)?.par_bridge().try_for_each(replay)?;
    let (fired, unfired) = fired_and_unfired();
    unfired.iter().for_each(|name| println!("not fired: {name}"));
    println!("{} of {} select rules fired", fired.len(), fired.len() + unfired.len());
    Ok(true)
}

fn mutate(each: usize, seed: u64, timeout: u64) -> bool {
    let (prover, rules) = (trusting_prover(timeout), &RuleBook::built_in().rules);
    let all =
        (seed..).zip(rules).flat_map(|(seed, rule)| mutants(rule, each, seed).into_iter().map(move |it| (rule, it)));
    let judged = all.par_bridge().map(|(rule, it)| (it.fate(rule, &prover), it.change, &rule.name, it.description));
    let (mut judged, mut counts): (Vec<_>, BTreeMap<_, usize>) = (judged.collect(), BTreeMap::new());
    judged.sort();
    for (fate, change, name, description) in &judged {
        *counts.entry((fate, change)).or_default() += 1;
        match (fate, change) {
            (Fate::Survives, Change::Guard) => println!("no proof needs it: {name}: {description}"),
            (Fate::Survives, _) => println!("survives: {name}: {description}"),
            (Fate::FalselyProven, _) => println!("PROVEN, BUT WRONG: {name}: {description}"),
            _ => {}
        }
    }
    counts.iter().for_each(|((fate, change), count)| println!("{fate:?}\t{change:?}\t{count}"));
    println!("{} mutants", judged.len());
    judged.iter().all(|(fate, ..)| *fate != Fate::FalselyProven)
}

fn edit_text(family: Family, first: u64, count: u64) -> bool {
    let outcomes: Vec<_> = (first..first + count).into_par_iter().map(|it| numbered_mutant(family, it)).collect();
    let disagreements: Vec<&String> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    disagreements.iter().for_each(|disagreement| println!("{disagreement}\n"));
    let agreed = outcomes.iter().filter(|outcome| **outcome == Ok(true)).count();
    println!("{count} mutants: {agreed} accepted and read alike, {} disagreements", disagreements.len());
    disagreements.is_empty()
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().stack_size(truelow::prove::STACK_BYTES).build_global()?;
    let holds = match Command::parse() {
        Command::Coverage { corpus } => coverage(corpus)?,
        Command::Mutants { each, seed, timeout } => mutate(each, seed, timeout),
        Command::Text { family, count, first } => edit_text(family, first, count),
        Command::Control { target, folder, count, first } => fuzz_control(&target, &folder, first, count)?,
        Command::Replay { target, file, seed, assembly } => {
            let assembly = assembly.map(std::fs::read_to_string).transpose()?;
            let outcome = check_control(&target, &std::fs::read_to_string(file)?, assembly, seed);
            outcome.inspect_err(|fault| println!("{fault:?}")).is_ok()
        }
    };
    Ok(if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
