//! The reports that go with fuzzing.

use clap::Parser;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use truelow_fuzz::coverage::fired_and_unfired;
use truelow_fuzz::mutants::{Change, Fate, mutants, trusting_prover};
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

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().stack_size(truelow::prove::STACK_BYTES).build_global()?;
    let holds = match Command::parse() {
        Command::Coverage { corpus } => coverage(corpus)?,
        Command::Mutants { each, seed, timeout } => mutate(each, seed, timeout),
    };
    Ok(if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
