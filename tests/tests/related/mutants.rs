//! No mutant of llc's code for loops and calls is proven if the processor tells it apart.

use super::common::{Scratch, fixture};
use rayon::prelude::*;
use std::collections::BTreeMap;
use truelow_fuzz::Choices;
use truelow_fuzz::assembly::mutant;

const FUNCTIONS: [&str; 8] = ["total", "reverse", "search", "each", "escapes", "chooses", "nested", "atomics"];

/// What the driver prints with this code for the function, if it is put together and ends well.
fn digest(scratch: &Scratch, built: &Scratch, name: &str, code: &str) -> Option<Vec<u8>> {
    scratch.write("run.s", code);
    let driver = built.path(&format!("{name}.o"));
    let linked = scratch.command("cc", &["-no-pie", driver.to_str().unwrap(), "run.s", "-o", "run"]).output().unwrap();
    let ran = linked
        .status
        .success()
        .then(|| scratch.command(scratch.path("run").to_str().unwrap(), &[]).output().unwrap())?;
    ran.status.success().then_some(ran.stdout)
}

fn verdict(scratch: &Scratch, built: &Scratch, name: &str, code: &str, seconds: &str) -> String {
    scratch.write("f.s", code);
    let ir = built.path("functions.ll");
    let options = ["--target", "x86-64", "--function", name, "--timeout", seconds, "--jobs", "1", "--json"];
    let reports = scratch.truelow(&[&["validate", ir.to_str().unwrap(), "f.s"], &options[..]].concat()).reports();
    reports.first().map_or("refused", |report| report["verdict"].as_str().unwrap()).to_string()
}

/// `TRUELOW_MUTANTS` is their number.
#[test]
#[cfg_attr(
    not(all(feature = "tools", target_arch = "x86_64")),
    ignore = "needs clang-22, llc-22 and an x86-64 processor"
)]
fn no_mutant_that_the_processor_tells_apart_is_proven() {
    let count: u64 = std::env::var("TRUELOW_MUTANTS").map_or(32, |count| count.parse().unwrap());
    let (built, source) = (Scratch::new(), fixture("related/functions.c"));
    let plain = ["-O2", "-fwrapv", "-fno-pic", "-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize"];
    built.tool("clang-22", &[&plain[..], &["-S", "-emit-llvm", &source]].concat()).expect(0, "");
    built.tool("llc-22", &["-O2", "functions.ll"]).expect(0, "");
    let code = built.read("functions.s");
    let original = |name: &&str| {
        let (scratch, define) = (Scratch::new(), format!("-DFUNCTION={name}"));
        built.tool("cc", &["-c", &define, &fixture("related/driver.c"), "-o", &format!("{name}.o")]).expect(0, "");
        assert_eq!(verdict(&scratch, &built, name, &code, "60"), "proven", "{name}");
        digest(&scratch, &built, name, &code).unwrap()
    };
    let digests: Vec<Vec<u8>> = FUNCTIONS.par_iter().map(original).collect();
    let fate = |seed: u64| {
        let (scratch, position) = (Scratch::new(), seed as usize % FUNCTIONS.len());
        let (name, mut random) = (FUNCTIONS[position], fastrand::Rng::with_seed(seed));
        let start = code.find(&format!("\n{name}:")).unwrap();
        let end = start + code[start..].find("\n.Lfunc_end").unwrap();
        let bytes: Vec<u8> = (0..32).map(|_| random.u8(..)).collect();
        let changed =
            [&code[..start], &mutant(&code[start..end], &code, &mut Choices::new(&bytes)), &code[end..]].concat();
        let found = verdict(&scratch, &built, name, &changed, "2");
        let is_right =
            found != "proven" || digest(&scratch, &built, name, &changed).as_ref() == Some(&digests[position]);
        assert!(is_right, "this is proven for {name}:\n{changed}");
        found
    };
    let mut fates = BTreeMap::new();
    for found in (0..count).into_par_iter().map(fate).collect::<Vec<_>>() {
        *fates.entry(found).or_insert(0u64) += 1;
    }
    println!("{fates:?}");
    assert!(fates.get("refuted").is_some_and(|refuted| 8 * refuted >= count), "{fates:?}");
}
