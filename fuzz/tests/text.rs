//! A sample of the fuzz target `text`. `truelow-fuzz text` runs more.

use rayon::prelude::*;
use truelow_fuzz::text::{Family, numbered_mutant};

fn sample(family: Family, count: u64) {
    let accepted = |number| numbered_mutant(family, number).unwrap_or_else(|disagreement| panic!("{disagreement}"));
    let accepted = (0..count).into_par_iter().filter(|number| accepted(*number)).count() as u64;
    assert!(accepted * 10 >= count, "only {accepted} of {count} mutants reached the assembler");
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22 and llvm-mc-22")]
fn llvm_mc_reads_gcn_as_truelow_does() {
    sample(Family::Gcn, 1000);
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22 and ptxas")]
fn ptxas_reads_ptx_as_truelow_does() {
    sample(Family::Ptx, 600);
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22 and llvm-mc-22")]
fn llvm_mc_reads_x86_as_truelow_does() {
    sample(Family::X86, 1000);
}
