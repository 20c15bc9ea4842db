//! Each property on a fixed series of inputs. `TRUELOW_ROUNDS=N` makes each series N times as long.

use quickcheck::{Arbitrary, Gen};
use truelow_fuzz::*;

fn outcomes<T>(count: u64, property: fn(&[u8]) -> T) -> Vec<T> {
    let input = |seed| {
        let mut generator = Gen::from_size_and_seed(100, seed);
        (0..512).map(|_| (u64::arbitrary(&mut generator) >> 24) as u8).collect::<Vec<u8>>()
    };
    let rounds: u64 = std::env::var("TRUELOW_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let outcome = |seed| std::panic::catch_unwind(|| property(&input(seed))).map_err(|_| seed);
    let (passed, failed): (Vec<_>, Vec<_>) = (0..count * rounds).map(outcome).partition(Result::is_ok);
    assert!(failed.is_empty(), "seeds {:?} failed", failed.into_iter().filter_map(Result::err).collect::<Vec<_>>());
    passed.into_iter().flatten().collect()
}

/// Runs the property, which must reach its interesting case on at least half the inputs.
fn holds(count: u64, property: fn(&[u8]) -> bool) {
    let reached = outcomes(count, property).into_iter().filter(|reached| *reached).count();
    assert!(2 * reached as u64 >= count, "only {reached} of {count} inputs tested anything");
}

#[test]
fn compiled_functions_agree_with_the_interpreter() {
    holds(12_000, compiled_code_agrees);
    let (fired, unfired) = coverage::fired_and_unfired();
    println!("{} select rules fired, and these {} did not: {unfired:?}", fired.len(), unfired.len());
    assert!(fired.len() >= 9 * unfired.len());
}

#[test]
fn facts_hold_and_the_matcher_agrees_with_a_naive_one() {
    holds(3000, facts_hold_and_matches_are_first);
}

#[test]
#[cfg(feature = "mpfr")]
fn float_primitives_agree_with_mpfr() {
    holds(10_000, floats_agree_with_mpfr);
}

#[test]
fn printing_and_reading_is_the_identity() {
    holds(1000, printed_text_reads_back);
}

#[test]
fn branches_loops_and_effects_agree_with_the_interpreter() {
    holds(350, control_flow_agrees);
}

#[test]
fn the_allocator_satisfies_its_checker() {
    holds(5000, allocation_is_accepted);
}

#[test]
fn normalising_keeps_the_value() {
    holds(5000, normalising_keeps_values);
    holds(3000, truelow_fuzz::canonical::canonical_forms_keep_values);
    holds(3000, truelow_fuzz::canonical::ranges_are_decided);
}

#[test]
fn reshaping_a_claim_keeps_its_meaning() {
    holds(500, steps::equations_keep_the_models);
    holds(1000, steps::joint_runs_are_the_runs);
    let verdicts = outcomes(300, steps::lanes_are_the_claim);
    for is_true in [false, true] {
        assert!(verdicts.iter().filter(|verdict| **verdict == Some(is_true)).count() >= 50);
    }
}

#[test]
fn the_solvers_agree_with_the_evaluator() {
    holds(250, solver_agrees_with_evaluator);
}

#[test]
fn the_circuits_agree_with_the_evaluator() {
    holds(2000, circuits_agree_with_evaluator);
}

#[test]
fn damaged_files_are_refused_without_a_panic() {
    holds(3000, readers_survive);
}

#[test]
fn no_method_proves_a_false_claim() {
    let tallies = outcomes(200, methods_prove_nothing_false);
    assert!(tallies.iter().filter(|tally| tally.is_false).count() >= 20);
    for method in 0..6 {
        assert!(tallies.iter().any(|tally| tally.proved[method]), "method {method} proved nothing");
    }
}

#[test]
fn validation_agrees_with_the_emulator() {
    assert!(outcomes(300, validation_agrees_with_emulation).into_iter().filter(|reached| *reached).count() >= 60);
}

#[test]
fn a_lock_vouches_only_for_what_is_still_proven() {
    let edits = outcomes(1500, locks_vouch_only_for_what_is_proven);
    let count = |is_it: fn(&Edited) -> bool| edits.iter().filter(|it| is_it(it)).count();
    let counts = [count(|it| it.vouched[0]), count(|it| it.vouched[1]), count(|it| it.fools_the_tokens)];
    println!("of {} edits, versions 1 and 2 vouched after, and the tokens were fooled by: {counts:?}", edits.len());
    assert!(counts[0] >= 100 && counts[1] >= 100 && counts[2] >= 20);
}

#[test]
fn code_from_random_proven_rules_is_right() {
    let validated = outcomes(200, proven_rules_compile_rightly);
    let count = validated.iter().filter(|it| **it).count();
    println!("of {} functions, {count} were changed by a rule and then proven", validated.len());
    assert!(count >= 30);
}

#[test]
fn no_wrong_mutant_of_a_rule_is_proven() {
    let (prover, rules) = (mutants::trusting_prover(1), &truelow_lowerings::internal::RuleBook::built_in().rules);
    let some =
        rules.iter().step_by(16).flat_map(|rule| mutants::mutants(rule, 1, 0).into_iter().map(move |it| (rule, it)));
    let fates: Vec<_> = some.map(|(rule, it)| (it.fate(rule, &prover), &rule.name, it.description)).collect();
    assert!(fates.iter().all(|(fate, ..)| *fate != mutants::Fate::FalselyProven), "{fates:?}");
    assert!(fates.iter().filter(|(fate, ..)| *fate == mutants::Fate::FailsATest).count() >= 40);
}

/// `findings/TARGET/` has the inputs on which that fuzz target once failed.
#[test]
fn past_findings_stay_fixed() {
    let entries = |folder: &std::path::Path| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for folder in entries(concat!(env!("CARGO_MANIFEST_DIR"), "/findings").as_ref()) {
        let property: fn(&[u8]) -> bool = match folder.file_name().unwrap().to_str().unwrap() {
            "allocator" => allocation_is_accepted,
            "assembly" => validation_agrees_with_emulation,
            "compile" => compiled_code_agrees,
            "control" => control_flow_agrees,
            "encode" => solver_agrees_with_evaluator,
            #[cfg(feature = "mpfr")]
            "floats" => floats_agree_with_mpfr,
            #[cfg(not(feature = "mpfr"))]
            "floats" => continue,
            "locks" => |data| locks_vouch_only_for_what_is_proven(data).fools_the_tokens,
            "matcher" => facts_hold_and_matches_are_first,
            "methods" => |data| methods_prove_nothing_false(data).is_false,
            "normalise" => normalising_keeps_values,
            "readers" => readers_survive,
            "text" => text::assemblers_agree_with_the_readers,
            "rules" => proven_rules_compile_rightly,
            other => panic!("there is no fuzz target `{other}`"),
        };
        for path in entries(&folder) {
            println!("{}", path.display());
            property(&std::fs::read(path).unwrap());
        }
    }
}
