//! Runs that are killed, share a cache, or find the disk full.

mod common;
use common::{Scratch, TRUELOW};
use std::process::Stdio;
use std::time::Duration;

const VERIFY: &str = "truelow verify a.tl --target gfx600";
const VERDICTS: &str = "12 proven, 1 refuted, 0 unknown";
const NO_SOLVERS: &str = "TRUELOW_Z3=none TRUELOW_BITWUZLA=none";

/// Rules that each need a solver, and one that is wrong.
fn with_rules() -> Scratch {
    let rule = |n| format!("combine r{n}\n icmp.ult(or(x: i64, {0}), {0}) => false\n", 0x1234_5678_9abc_u64 + n);
    let scratch = Scratch::new();
    scratch.write("a.tl", (0..12).map(rule).collect::<String>() + "combine wrong\n sub(x: i8, 1) => x");
    scratch
}

fn eventually(is_so: impl Fn() -> bool) -> bool {
    (0..3000).any(|_| {
        is_so() || {
            std::thread::sleep(Duration::from_millis(20));
            false
        }
    })
}

#[test]
fn a_killed_run_keeps_each_proof_that_it_has_printed() {
    for lines in [1, 3, 7] {
        let scratch = with_rules();
        let kill = format!("mkfifo out; {VERIFY} >out & head -n {lines} out >seen; kill -KILL $!; wait");
        scratch.shell(&kill);
        let seen: Vec<String> =
            scratch.read("seen").lines().map(|line| line.split_whitespace().nth(1).unwrap().into()).collect();
        let again = format!("{NO_SOLVERS} {VERIFY} --rule '{{{}}}'", seen.join(","));
        scratch.shell(&again).expect(0, &format!("{lines} proven"));
        scratch.shell(VERIFY).expect(1, VERDICTS);
    }
}

#[test]
fn a_killed_run_leaves_no_solver_and_no_temporary_file() {
    let scratch = with_rules();
    scratch.write("z3", "#!/bin/sh\ntrap '' INT TERM HUP\necho $$ >id.new; mv id.new id\nexec sleep 600\n");
    scratch.shell("chmod +x z3; mkdir tmp");
    let (solver, temporary) = (scratch.path("z3"), scratch.path("tmp"));
    let scratch = scratch.with("TRUELOW_Z3", solver).with("TRUELOW_BITWUZLA", "none").with("TMPDIR", &temporary);
    let mut run = scratch
        .command(TRUELOW, &["verify", "a.tl", "--jobs", "1", "--timeout", "600"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    assert!(eventually(|| scratch.path("id").exists()));
    let state = format!("/proc/{}/stat", scratch.read("id").trim());
    let has_ended = || std::fs::read_to_string(&state).ok().is_none_or(|state| state.contains(") Z "));
    assert!(!has_ended());
    run.kill().and_then(|()| run.wait()).unwrap();
    assert!(eventually(has_ended));
    assert!(eventually(|| temporary.read_dir().unwrap().next().is_none()));
}

#[test]
fn runs_share_a_cache() {
    let scratch = with_rules();
    scratch
        .shell(&format!("{VERIFY} >1 & {VERIFY} >2 & {VERIFY} >3; wait; cmp 1 2 && cmp 1 3 && cat 1"))
        .expect(0, VERDICTS);
    scratch.shell(&format!("{NO_SOLVERS} {VERIFY} --rule 'r*'")).expect(0, "12 proven");
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let scratch = with_rules();
    let first = scratch.shell(VERIFY).expect(1, VERDICTS).out;
    for damage in [
        "truncate -s 90 $f",
        "head -c 200 /dev/urandom >$f",
        "cp $f next; cp last $f; mv next last",
        "sed -i s/r1/r2/ $f",
    ] {
        scratch.shell(&format!(": >last; for f in cache/*/*; do {damage}; done"));
        assert_eq!(scratch.shell(VERIFY).expect(1, VERDICTS).out, first, "{damage}");
    }
}

/// With this limit files can be made, but nothing can be written in them.
#[test]
fn a_full_disk_changes_no_verdict_and_no_file() {
    let (scratch, full) = (with_rules(), "trap '' XFSZ; ulimit -f 0;");
    scratch.shell(&format!("{VERIFY} --rule 'r1*'")).expect(0, "3 proven");
    scratch.write("a.tl.lock", "earlier");
    scratch.shell(&format!("{full} {VERIFY}")).expect(1, VERDICTS).expect(1, "warning: cannot keep proofs in");
    scratch.shell(&format!("{full} {VERIFY} --write-lock")).expect(2, VERDICTS).expect(2, "cannot write a.tl.lock");
    scratch.shell(&format!("{NO_SOLVERS} {VERIFY} --rule 'r1*'")).expect(0, "3 proven");
    scratch.shell(&format!("{VERIFY} >/dev/full")).expect(2, "cannot write the output");

    scratch.write("a.ll", "define void @f() {\n ret void\n}");
    scratch.write("a.s", "earlier");
    scratch.shell(&format!("{full} truelow compile a.ll --target gfx600 -o a.s")).expect(2, "cannot write a.s");
    assert_eq!([scratch.read("a.s"), scratch.read("a.tl.lock")], ["earlier"; 2]);
}
