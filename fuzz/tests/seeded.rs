//! Each property on a fixed series of inputs. `TRUELOW_ROUNDS=N` makes each series N times as long.

use quickcheck::{Arbitrary, Gen};
use truelow_fuzz::*;

fn outcomes<T>(count: u64, property: fn(&[u8]) -> T) -> Vec<T> {
    let input = |seed| {
        let mut generator = Gen::from_size_and_seed(100, seed);
        (0..512).map(|_| (u64::arbitrary(&mut generator) >> 24) as u8).collect::<Vec<u8>>()
    };
    let rounds: u64 = std::env::var("TRUELOW_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    (0..count * rounds).map(|seed| property(&input(seed))).collect()
}

/// Runs the property, which must reach its interesting case on at least half the inputs.
fn holds(count: u64, property: fn(&[u8]) -> bool) {
    let reached = outcomes(count, property).into_iter().filter(|reached| *reached).count();
    assert!(2 * reached as u64 >= count, "only {reached} of {count} inputs tested anything");
}

#[test]
fn compiled_functions_agree_with_the_interpreter() {
    holds(4000, compiled_code_agrees);
}

#[test]
fn vectors_agree_with_the_interpreter() {
    holds(1500, vector_code_agrees);
}

#[test]
fn branches_loops_and_effects_agree_with_the_interpreter() {
    holds(1000, control_flow_agrees);
}

#[test]
fn normalising_keeps_the_value() {
    holds(5000, normalising_keeps_values);
}

#[test]
fn the_solvers_agree_with_the_evaluator() {
    holds(250, solver_agrees_with_evaluator);
}

#[test]
fn damaged_files_are_refused_without_a_panic() {
    holds(3000, readers_survive);
}

#[test]
fn no_method_proves_a_false_claim() {
    let tallies = outcomes(200, methods_prove_nothing_false);
    assert!(tallies.iter().filter(|tally| tally.is_false).count() >= 20);
    for method in 0..4 {
        assert!(tallies.iter().any(|tally| tally.proved[method]), "method {method} proved nothing");
    }
}

#[test]
fn validation_agrees_with_the_emulator() {
    assert!(outcomes(300, validation_agrees_with_emulation).into_iter().filter(|reached| *reached).count() >= 60);
}
