//! `validate` where it runs the compiler, and the options that decide its exit status.

mod common;
use common::{Ran, Scratch};

const ADD: &str = "define i32 @f(i32 %a) {\n%r = add i32 %a, 5\nret i32 %r\n}\n";
const LOOP: &str = "define void @g() {\nbr label %again\nagain:\nbr label %again\n}\n";

/// Its compiler copies the file beside the input, and notes its flags.
fn folder() -> Scratch {
    let scratch = Scratch::new();
    scratch.shell("mkdir -p t/deep").expect(0, "");
    scratch.write("cc", "in=$1 out=$2; shift 2; echo \"$@\" >>flags; cp \"$in.s\" \"$out\"");
    scratch
}

fn add_test(scratch: &Scratch, name: &str, text: &str, addend: u32) {
    scratch.write(name, text);
    scratch.write(&format!("{name}.s"), format!("f:\nleal {addend}(%rdi), %eax\nretq\ng:\njmp g\n"));
}

fn validate(scratch: &Scratch, options: &[&str]) -> Ran {
    scratch.truelow(&[&["validate"], options, &["--", "sh", "cc", "{input}", "{output}"]].concat())
}

fn verdicts(ran: &Ran) -> Vec<String> {
    let line = |it: &serde_json::Value| ["file", "name", "verdict"].map(|key| it[key].as_str().unwrap()).join(" ");
    ran.reports().iter().map(line).collect()
}

#[test]
fn each_file_below_a_folder_gets_its_verdicts() {
    let scratch = folder();
    add_test(&scratch, "t/a $(b) {output}.ll", ADD, 5);
    add_test(&scratch, "t/deep/wrong.ll", ADD, 6);
    add_test(&scratch, "t/garbled.ll", "define", 5);
    scratch.write("t/uncompiled.ll", ADD);
    let ran = validate(&scratch, &["t", "--target", "x86-64", "--json"]).expect(1, "the compiler failed");
    let expected = [
        "t/a $(b) {output}.ll f proven",
        "t/deep/wrong.ll f refuted",
        "t/garbled.ll (file) unsupported",
        "t/uncompiled.ll (file) unknown",
    ];
    assert_eq!(verdicts(&ran), expected);
    validate(&scratch, &["t/deep", "--target", "x86-64"]).expect(1, "refuted     f in t/deep/wrong.ll on x86-64");
}

#[test]
fn a_compiler_that_hangs_or_is_missing_is_named() {
    let scratch = folder();
    add_test(&scratch, "t/a.ll", ADD, 5);
    let start = ["validate", "t", "--target", "x86-64", "--compile-timeout", "0.2", "--"];
    let run = |command: &[&str]| scratch.truelow(&[&start[..], command].concat());
    run(&["sh", "-c", "sleep 60", "{input}", "{output}"]).expect(3, "the compiler ran for over 0.2 s");
    run(&["true", "{input}", "{output}"]).expect(3, "the compiler wrote no file");
    run(&["no-such-compiler", "{input}", "{output}"]).expect(2, "cannot run `no-such-compiler`");
    run(&["true", "{input}"]).expect(2, "needs `{input}` and `{output}`");
    validate(&scratch, &["t/deep", "--target", "x86-64"]).expect(2, "nothing to check");
    validate(&scratch, &["t"]).expect(2, "names no chip");
    scratch.truelow(&["validate", "t"]).expect(2, "a compiler's command");
}

#[test]
fn only_news_fail_against_a_baseline() {
    let scratch = folder();
    add_test(&scratch, "t/a.ll", &[ADD, LOOP].concat(), 5);
    let run = |options: &[&str]| validate(&scratch, &[&["t", "--target", "x86-64"], options].concat());
    run(&[]).expect(3, "1 proven, 0 refuted, 0 unknown, 1 unsupported");
    run(&["--fail-on", "refuted"]).expect(0, "1 unsupported");
    add_test(&scratch, "t/b.ll", ADD, 6);
    scratch.write("known.json", run(&["--json", "--fail-on", "refuted"]).expect(1, "").out);
    run(&["--baseline", "known.json"]).expect(0, "1 refuted");
    add_test(&scratch, "t/a.ll", &[ADD, LOOP].concat(), 7);
    let ran = run(&["--baseline", "known.json", "--json"]).expect(1, "");
    assert_eq!(ran.err, "newly refuted: f in t/a.ll\n");
    scratch.write("now.json", ran.out);
    scratch.truelow(&["report", "now.json", "--baseline", "known.json"]).expect(1, "newly refuted");
    scratch.truelow(&["report", "known.json", "--baseline", "now.json"]).expect(0, "");
    run(&["--baseline", "cc"]).expect(2, "cc:1: this is no report");
}

#[test]
fn run_lines_give_flags_and_nothing_else() {
    let scratch = folder();
    let lines = "; RUN: llc < %s -mtriple=x86_64-unknown-linux-gnu -mattr=+avx2 | FileCheck %s; touch ran
        ; RUN: llc -mtriple x86_64-unknown-linux-gnu \\\r
        ; RUN:   -O0 %s -o stolen
        ; RUN: llc < %s -mtriple=x86_64-unknown-linux-gnu -mattr=+avx2 | FileCheck --check-prefix=AGAIN %s
        ; RUN: llc -load plugin.so %s
        ; RUN: llc -mtriple=x86_64-pc-windows-msvc %s
        ; RUN: llc -mtriple=i686-unknown-linux-gnu %s
        ; RUN: not llc -mcpu=none %s\n";
    add_test(&scratch, "t/a.ll", &[lines, ADD].concat(), 5);
    add_test(&scratch, "t/b.ll", ADD, 5);
    let ran = validate(&scratch, &["t", "--lit", "--json", "--jobs", "1"]).expect(3, "`-load` in a `RUN` line");
    let found = verdicts(&ran);
    assert_eq!(found[..2], ["t/a.ll f proven", "t/a.ll f proven"]);
    assert!(found.len() == 6 && found[2..].iter().all(|it| it.ends_with("unsupported")), "{found:?}");
    let linux = "-mtriple=x86_64-unknown-linux-gnu";
    assert!(scratch.read("flags").starts_with(&format!("{linux} -mattr=+avx2\n{linux} -O0\n-mtriple=x86_64-pc")));
    assert!(!scratch.path("ran").exists() && !scratch.path("stolen").exists());
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn llc_names_its_chip() {
    let scratch = folder();
    let lines =
        "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s\n; RUN: llc -mtriple=nvptx64 -mcpu=sm_80 < %s\n";
    scratch.write("t/a.ll", [lines, ADD].concat());
    let llc = ["--", "llc-22", "{input}", "-o", "{output}"];
    scratch.truelow(&[&["validate", "t", "--lit"], &llc[..]].concat()).expect(0, "2 proven");
    for (triple, chip) in [("amdgcn-amd-amdhsa", "gfx803"), ("nvptx64", "sm_90")] {
        let flags = [format!("-mtriple={triple}"), format!("-mcpu={chip}")];
        let ran = scratch.truelow(&[&["validate", "t"], &llc[..], &[&flags[0], &flags[1]]].concat());
        ran.expect(0, &format!("f in t/a.ll on {chip}"));
    }
}
