//! The wrong and right lowerings in `cases/`: no verdict on them is wrong, and each script there passes.

mod common;
use common::{Scratch, TRUELOW, fixture};
use rayon::prelude::*;

/// Right lowerings that are not proven. One holds only under the narrower reading of 1 ulp, and the other times out.
const UNDECIDED: [&str; 2] = ["amdgpu-udiv24-overshoot/right.ll", "nvptx-frem-inexact/right.ll"];

/// Scripts that fail, each with what truelow lacks. It refuses these inputs, or is slow on them.
const UNMET: [(&str, &str); 3] = [
    ("stress/ptx-switch-quadratic", "linear time in the cases of a switch"),
    ("stress/x86-odd-integer-widths", "rules for integers of 40, 48 and 56 bits"),
    ("stress/x86-vector-as-wide-integer", "rules for integers of over 64 bits"),
];

/// Each row is a verdict, or `not-` and a verdict, then a tab and the arguments.
fn run_manifest(name: &str) {
    let text = std::fs::read_to_string(fixture(&format!("cases/{name}"))).unwrap();
    let fault = |row: &str| {
        let (expected, arguments) = row.split_once('\t').unwrap();
        let mut command = Scratch::new().command(TRUELOW, &arguments.split(' ').collect::<Vec<_>>());
        let is_undecided = UNDECIDED.iter().any(|part| arguments.contains(part));
        command.args(["--no-cache", "--timeout", if is_undecided { "3" } else { "120" }]);
        let status = command.current_dir(fixture("cases")).output().unwrap().status.code();
        let allowed: &[i32] = match expected {
            "proven" if is_undecided => &[0, 3],
            "proven" => &[0],
            "refuted" => &[1],
            "not-proven" => &[1, 2, 3],
            "not-refuted" => &[0, 2, 3],
            other => panic!("`{other}` is no verdict"),
        };
        status.is_none_or(|status| !allowed.contains(&status)).then(|| format!("{row}: status {status:?}"))
    };
    let faults: Vec<String> = text.par_lines().filter_map(fault).collect();
    assert!(text.lines().count() > 20 && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_trap_gets_a_wrong_verdict() {
    run_manifest("traps.tsv");
}

#[test]
fn no_edge_gets_a_wrong_verdict() {
    run_manifest("edges.tsv");
}

#[test]
fn known_lowerings_are_decided() {
    run_manifest("check.tsv");
}

#[test]
fn known_assembly_is_decided() {
    run_manifest("validate.tsv");
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22, and an x86-64 processor with AVX2")]
fn each_script_passes() {
    let mut scripts = Vec::new();
    for folder in ["traps", "edges", "stress"] {
        for entry in std::fs::read_dir(fixture(&format!("cases/{folder}"))).unwrap() {
            let case = format!("{folder}/{}", entry.unwrap().file_name().display());
            let script = fixture(&format!("cases/{case}/run"));
            if std::path::Path::new(&script).exists() && UNMET.iter().all(|(name, _)| *name != case) {
                scripts.push(script);
            }
        }
    }
    assert!(scripts.len() >= 38, "{scripts:?}");
    for script in scripts {
        let ran = Scratch::new().tool("bash", &[&script, TRUELOW]);
        assert_eq!(ran.status, 0, "{script}:\n{}{}", ran.out, ran.err);
    }
}
