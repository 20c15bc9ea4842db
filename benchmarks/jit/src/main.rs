//! Builds the JIT example's functions with truelow-jit and with cranelift-jit, and prints a table of the times.
//!
//! Compiling is timed from the syntax tree to code that can be called. The sides take turns, each figure is the least
//! of its rounds, and all must compute the same results. An argument names truelow's target. Each round of starting up
//! has a process of its own.

mod cranelift;
#[path = "../../../jit/examples/jit/language.rs"]
mod language;
#[path = "../../../jit/examples/jit/translate.rs"]
mod translate;

use language::Function;
use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};
use truelow_jit::{Compiler, Jit};

type Failure = Box<dyn Error>;
type Entry = extern "C" fn(i64) -> i64;

const COMPILE_ROUNDS: usize = 200;
const START_ROUNDS: usize = 20;
const RUN_ROUNDS: usize = 9;
const OPT_LEVELS: [&str; 2] = ["none", "speed"];

/// Set for a process that only starts up one side, and prints the nanoseconds.
const SIDE: &str = "JIT_BENCHMARK_SIDE";

const CALLS: [(&str, i64); 5] = [
    ("fibonacci", 35),
    ("coprime_pairs", 1500),
    ("longest_collatz", 200_000),
    ("count_primes", 500_000),
    ("checksum", 20_000_000),
];

fn timed<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<(T, Duration), Failure> {
    let start = Instant::now();
    let result = work()?;
    Ok((result, start.elapsed()))
}

fn row(name: &str, times: &[Duration]) {
    let cells: Vec<String> = times.iter().map(|time| format!("{:.2}", time.as_secs_f64() * 1e3)).collect();
    println!("| {name} | {} |", cells.join(" | "));
}

/// Makes the compiler of one side, 0 for truelow, and compiles `program`.
fn start(side: usize, target: &str, program: &[Function<'_>]) -> Result<Duration, Failure> {
    let Some(level) = side.checked_sub(1) else {
        let (_compiled, time) = timed(|| {
            let mut jit = Jit::new(Compiler::new(target.parse()?))?;
            Ok((jit.compile("functions", &translate::translate(program)?)?, jit))
        })?;
        return Ok(time);
    };
    let (_module, time) = timed(|| {
        let mut module = cranelift::module(OPT_LEVELS[level])?;
        cranelift::compile(&mut module, program)?;
        Ok(module)
    })?;
    Ok(time)
}

fn time_starting(target: &str) -> Result<[Duration; 3], Failure> {
    let mut least = [Duration::MAX; 3];
    for _ in 0..START_ROUNDS {
        for (side, least) in least.iter_mut().enumerate() {
            let output = Command::new(std::env::current_exe()?).arg(target).env(SIDE, side.to_string()).output()?;
            *least = Duration::from_nanos(String::from_utf8(output.stdout)?.parse()?).min(*least);
        }
    }
    Ok(least)
}

fn time_compiling(jit: &mut Jit, program: &[Function<'_>]) -> Result<[Duration; 3], Failure> {
    let mut least = [Duration::MAX; 3];
    for _ in 0..COMPILE_ROUNDS {
        let (_module, time) = timed(|| Ok(jit.compile("functions", &translate::translate(program)?)?))?;
        least[0] = least[0].min(time);
        for (least, level) in least[1..].iter_mut().zip(OPT_LEVELS) {
            let mut module = cranelift::module(level)?;
            let (_, time) = timed(|| cranelift::compile(&mut module, program))?;
            *least = time.min(*least);
            // SAFETY: none of its code was given out.
            unsafe { module.free_memory() };
        }
    }
    Ok(least)
}

fn time_running(name: &str, argument: i64, sides: &[*const u8]) -> Result<Vec<Duration>, Failure> {
    let (mut least, mut expected) = (vec![Duration::MAX; sides.len()], None);
    for _ in 0..RUN_ROUNDS {
        for (least, address) in least.iter_mut().zip(sides) {
            // SAFETY: each function in `CALLS` has this signature, and its module is alive.
            let entry = unsafe { std::mem::transmute::<*const u8, Entry>(*address) };
            let (result, time) = timed(|| Ok(entry(argument)))?;
            if result != *expected.get_or_insert(result) {
                return Err(format!("the compilers disagree on {name}({argument})").into());
            }
            *least = time.min(*least);
        }
    }
    Ok(least)
}

fn main() -> Result<(), Failure> {
    let target = std::env::args().nth(1).unwrap_or("x86-64-v3".to_string());
    let program = language::parse(include_str!("../../../jit/examples/jit/functions.txt"))?;
    if let Ok(side) = std::env::var(SIDE) {
        print!("{}", start(side.parse()?, &target, &program[..1])?.as_nanos());
        return Ok(());
    }
    let mut jit = Jit::new(Compiler::new(target.parse()?))?;
    let (ours, mut theirs) = (jit.compile("functions", &translate::translate(&program)?)?, Vec::new());
    for level in OPT_LEVELS {
        let mut module = cranelift::module(level)?;
        let ids = cranelift::compile(&mut module, &program)?;
        theirs.push((module, ids));
    }
    println!("| milliseconds | truelow | Cranelift, `none` | Cranelift, `speed` |\n|---|---|---|---|");
    row("make a compiler, and compile the first function", &time_starting(&target)?);
    row(&format!("compile the {} functions", program.len()), &time_compiling(&mut jit, &program)?);

    for (name, argument) in CALLS {
        let mut sides = vec![ours.address(name).ok_or("a function is missing")?.cast_const()];
        sides.extend(theirs.iter().map(|(module, ids)| module.get_finalized_function(ids[name])));
        row(&format!("run `{name}({argument})`"), &time_running(name, argument, &sides)?);
    }
    Ok(())
}
