//! The functions of `programs/` and `golden/` that a target does not compile. `gaps.tsv` names each, with its reason.

use super::{fixture, read_functions};
use truelow_core::function::Function;
use truelow_core::ir::read_program;
use truelow_core::source::Source;
use truelow_lowerings::{Compiler, Target};
use truelow_semantics::definitions;

/// A function that does not compile, and why.
pub type Gap = (String, String);

pub fn listed(target: &Target) -> Vec<Gap> {
    let text = std::fs::read_to_string(fixture("gaps.tsv")).unwrap();
    let gap = |row: &str| {
        let [name, targets, reason] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        targets.split(',').any(|it| it == target.name()).then(|| (name.to_string(), reason.to_string()))
    };
    text.lines().filter(|row| !row.starts_with('#')).filter_map(gap).collect()
}

/// Each function of `text` that compiles, with its assembly, and each that does not.
pub fn compile_each(text: &str, compiler: &Compiler) -> (Vec<(Function, String)>, Vec<Gap>) {
    let (mut compiled, mut gaps) = (Vec::new(), Vec::new());
    let source = Source::new("program.ll", text);
    for entry in read_program(&source, definitions(), compiler.target().triple()).unwrap().functions {
        let function = entry.function.map_err(|found| found.construct);
        let outcome = function.and_then(|it| match compiler.compile_function(&it) {
            Ok(assembly) => Ok((it, assembly)),
            Err(error) => Err(error.to_string()),
        });
        match outcome {
            Ok(both) => compiled.push(both),
            Err(reason) => gaps.push((entry.name, reason)),
        }
    }
    (compiled, gaps)
}

/// The same, where each gap must be listed. The workload is not the project's, so it may have a share of gaps.
#[track_caller]
pub fn compiled(text: &str, is_workload: bool, compiler: &Compiler) -> Vec<(Function, String)> {
    let (target, (compiled, gaps)) = (compiler.target(), compile_each(text, compiler));
    if is_workload {
        println!("{target} does not compile {:?}", gaps.iter().map(|(name, _)| name).collect::<Vec<_>>());
        assert!(gaps.len() * 19 <= compiled.len(), "{target}: {} gaps beside {}", gaps.len(), compiled.len());
    } else {
        let listed = listed(target);
        let unlisted: Vec<&Gap> = gaps.iter().filter(|gap| !listed.contains(gap)).collect();
        assert!(unlisted.is_empty(), "gaps.tsv lacks, for {target}: {unlisted:#?}");
    }
    compiled
}

/// The functions that can be read for proofs on gfx600. Each other one has a loop, or must be listed.
#[track_caller]
pub fn readable(text: &str) -> Vec<Function> {
    let target = "gfx600".parse().unwrap();
    let (listed, mut functions) = (listed(&target), Vec::new());
    for entry in read_functions(text, &target) {
        match entry.function {
            Ok(function) => functions.push(function),
            Err(found) if found.construct == "a loop" => {}
            Err(found) => assert!(listed.contains(&(entry.name, found.construct.clone())), "{found}"),
        }
    }
    functions
}
