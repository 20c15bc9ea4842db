//! Usage, exit statuses, locks and messages.

mod common;
use common::{Scratch, fixture, fixtures};
use truelow_lowerings::Target;

const DOUBLE: &str = "define i32 @double(i32 %x) {\n  %r = add i32 %x, %x\n  ret i32 %r\n}\n";
const REST: &str = "define double @rest(double %x) {\n  %r = frem double 7.0, %x\n  ret double %r\n}\n";
const SHIFT_RULE: &str = "truelow 1\n\ncombine double_by_shift\n    add(x: i32, x) => shl(x, 1)\n";

/// The files of `diagnostics/` hold cases between blank lines. A case marks its faulty line with `error: TEXT`.
#[test]
fn each_malformed_input_is_refused_with_its_line_and_cause() {
    for (extension, command) in [("tl", &["verify"][..]), ("ll", &["compile", "--target", "gfx600"])] {
        let text: String =
            fixtures("diagnostics", extension).iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
        for case in text.split("\n\n") {
            let (scratch, name) = (Scratch::new(), format!("case.{extension}"));
            let marked =
                case.lines().enumerate().find_map(|(index, line)| Some((index + 1, line.split_once("error: ")?.1)));
            let (line, cause) = marked.unwrap_or_else(|| panic!("no mark in {case}"));
            scratch.write(&name, case.replace(&format!("error: {cause}"), ""));
            scratch.truelow(&[command, &[&name]].concat()).expect(2, cause).expect(2, &format!("--> {name}:{line}:"));
        }
    }
}

#[test]
fn bad_usage_is_status_2() {
    let scratch = Scratch::new();
    scratch.write("a.ll", DOUBLE);
    scratch.write("empty", "");
    scratch.truelow(&["verify", "--target", "gfx601x"]).expect(2, "unknown target `gfx601x`; there are gfx600");
    scratch.truelow(&["compile", "a.ll", "--target", "gfx600", "--features", "+f64_rounding"]).expect(2, "cannot set");
    scratch.truelow(&["compile", "absent.ll", "--target", "gfx600"]).expect(2, "cannot read absent.ll");
    scratch
        .truelow(&["compile", "a.ll", "--target", "gfx600", "-o", "no/such/a.s"])
        .expect(2, "cannot write no/such/a.s");
    scratch.truelow(&["compile", "empty", "--target", "gfx600"]).expect(2, "defines no function");
    scratch.truelow(&["verify", "empty"]).expect(2, "nothing to verify");
    scratch.truelow(&["verify", "--rule", "no_such*"]).expect(2, "nothing to verify");
    scratch.truelow(&["verify", "--shard", "0/2"]).expect(2, "1 <= I <= N");
    scratch.truelow(&["run", "a.ll", "--function", "double"]).expect(2, "1 values, not 0");
    scratch.truelow(&["run", "a.ll", "--function", "double", "4294967296"]).expect(2, "not a value of type `i32`");
    scratch.truelow(&["run", "a.ll", "--function", "triple", "1"]).expect(2, "no function @triple");
}

#[test]
fn an_ordinary_file_reads_like_a_clean_one() {
    let scratch = Scratch::new();
    for (text, comment, command) in
        [(DOUBLE, ";", &["compile", "a", "--target", "gfx600"][..]), (SHIFT_RULE, "//", &["verify", "a"])]
    {
        scratch.write("a", text);
        let clean = scratch.truelow(command).expect(0, "").out;
        let messy = format!("\u{feff}{comment} café\n{}", text.trim_end()).replace('\n', "\r\n");
        for bytes in [
            messy.replace('\n', "").into_bytes(),
            messy.into_bytes(),
            [comment.as_bytes(), b" caf\xe9\n", text.as_bytes()].concat(),
        ] {
            scratch.write("a", bytes);
            assert_eq!(scratch.truelow(command).expect(0, "").out, clean);
        }
    }
}

#[test]
fn a_gap_is_named_and_leaves_the_output_alone_unless_told_to_keep_going() {
    let scratch = Scratch::new();
    scratch.write("a.ll", [REST, DOUBLE].concat());
    scratch.write("a.s", "earlier");
    let compile = ["compile", "a.ll", "--target", "gfx700", "-o", "a.s"];
    let gap = "a.ll:1: cannot compile @rest: no rule for `frem(f64, f64) -> f64` on gfx700";
    scratch.truelow(&compile).expect(3, gap);
    assert_eq!(scratch.read("a.s"), "earlier");
    scratch.truelow(&[&compile[..], &["--keep-going"]].concat()).expect(3, gap);
    assert!(scratch.read("a.s").contains("double:") && !scratch.read("a.s").contains("rest"));
}

#[test]
fn a_users_rules_run_only_with_a_fresh_lock_or_the_flag() {
    let scratch = Scratch::new();
    scratch.write("a.ll", DOUBLE);
    scratch.write("mine.tl", SHIFT_RULE);
    let compile = |target| ["compile", "a.ll", "--target", target, "--rules", "mine.tl"];
    scratch.truelow(&compile("gfx600")).expect(2, "`double_by_shift` has not been proven");
    scratch.truelow(&["verify", "mine.tl", "--target", "gfx600", "--write-lock"]).expect(0, "1 proven");
    scratch.truelow(&compile("gfx600")).expect(0, "v_lshlrev_b32_e32 v0, 1, v0");
    scratch.truelow(&compile("gfx803")).expect(2, "has not been proven on gfx803");
    scratch.write("mine.tl", SHIFT_RULE.replace("x, 1", "x, 2"));
    scratch.truelow(&compile("gfx600")).expect(2, "changed since it was proven");
    scratch.truelow(&["verify", "mine.tl", "--write-lock"]).expect(1, &format!("{} refuted", Target::all().len()));
    scratch.truelow(&compile("gfx600")).expect(2, "has not been proven");
    scratch.truelow(&[&compile("gfx600")[..], &["--allow-unproven"]].concat()).expect(0, "v_lshlrev_b32_e32 v0, 2, v0");
    scratch.write("mine.tl.lock", "truelow-lock 3\n");
    scratch.truelow(&compile("gfx600")).expect(2, "truelow-lock 1");
}

/// The files in `stored/` are never edited: every later release must still open them.
#[test]
fn stored_files_of_version_1_still_work() {
    let scratch = Scratch::new();
    scratch.write("a.ll", "define i32 @f(i32 %x) {\n %a = call i32 @llvm.umax.i32(i32 %x, i32 3)\n %r = call i32 @llvm.umin.i32(i32 %a, i32 9)\n ret i32 %r\n}");
    scratch
        .truelow(&["compile", "a.ll", "--target", "gfx803", "--rules", &fixture("stored/version-1.tl")])
        .expect(0, "v_med3_u32 v0, v0, 3, 9");
}

#[test]
fn run_interprets_and_emulates() {
    let (scratch, named) = (Scratch::new(), fixture("golden/named.ll"));
    for target in [&[][..], &["--target", "gfx600"], &["--target", "gfx803", "--features", "-f64_rounding"]] {
        let run = |function, args: &[&str]| {
            scratch.truelow(&[&["run", &named, "--function", function], target, args].concat())
        };
        run("ceil", &["-0.5"]).expect(0, "f64 0x8000000000000000 (-0.0)");
        run("ceil", &["-inf"]).expect(0, "(-inf)");
        run("udiv24", &["16777214", "3"]).expect(0, "i32 0x00555554 (5592404)");
        run("store_byte", &["0x13", "-2"]).expect(0, "private[0x00000013] = 0xfe");
    }
    scratch.truelow(&["run", &named, "--function", "udiv24", "1", "0"]).expect(3, "undefined behaviour: line");
    scratch.truelow(&["run", &named, "--function", "ceil", "poison"]).expect(0, "f64 poison");
    let branches = fixture("programs/branches.ll");
    scratch.truelow(&["run", &branches, "--function", "classify", "7"]).expect(0, "(49)");
    scratch.truelow(&["run", &branches, "--function", "count", "7"]).expect(0, "(7)");
    for (function, result) in [("classify", "(49)"), ("count", "(7)")] {
        scratch.truelow(&["run", &branches, "--function", function, "--target", "x86-64-v2", "7"]).expect(0, result);
    }
    scratch.truelow(&["run", &branches, "--function", "count", "--target", "cypress", "7"]).expect(3, "not supported");
}

#[test]
fn run_launches_a_grid_for_nvptx() {
    let (scratch, effects) = (Scratch::new(), fixture("nvptx/effects.ll"));
    for target in [&[][..], &["--target", "sm_80"]] {
        let launch = ["run", &effects, "--function", "count_under_a_lock", "--work-items", "5", "--groups", "2"];
        scratch.truelow(&[&launch, target, &["0", "0x1000"]].concat()).expect(0, "[0x0000000000001110] = 0x0f (15)");
    }
    scratch.write("a.ll", "define void @f() {\nentry:\nbr label %again\nagain:\nbr label %again\n}");
    scratch.truelow(&["run", "a.ll", "--function", "f", "--target", "sm_70"]).expect(3, "over 50000000 steps");
}

#[test]
fn list_shows_what_there_is_and_what_is_missing() {
    let list = |what| Scratch::new().truelow(&["list", what, "--target", "gfx600"]);
    list("targets").expect(0, "gfx600\ttahiti");
    list("instructions").expect(0, "v_add_co(i32, i32) -> i32, mask\tv_add_i32\tgfx600\tmanual only");
    let x86 = Scratch::new().truelow(&["list", "instructions", "--target", "bdver2", "--target", "knl"]).out;
    for (name, evidence) in
        [("vpavgb(", "hardware"), ("vpperm(", "cross-checked against SIMDe"), ("vexp2ps", "manual only")]
    {
        let row = x86.lines().find(|row| row.starts_with(name)).unwrap();
        assert!(row.rsplit('\t').next().unwrap().starts_with(evidence), "{row}");
    }
    let rules = list("rules").out;
    for word in "fceil ffloor ftrunc frint uint_to_fp sint_to_fp sdiv24 udiv24 udivrem store_byte load_byte bfe mul24"
        .split(' ')
    {
        assert!(rules.contains(word), "{word}");
    }
    let coverage = list("coverage").expect(0, "fceil(f64) -> f64\tcovered").expect(0, "frem(f64, f64) -> f64\tgap");
    coverage.expect(0, "udiv(i64, i64) -> i64\tcovered").expect(0, "load(local, i32, i32) -> i32\tguarded");
}

/// Otherwise a release that added a definition would break each file that had made its own.
#[test]
fn a_file_may_reuse_built_in_names_without_changing_what_they_mean_elsewhere() {
    let scratch = Scratch::new();
    scratch.write("a.ll", DOUBLE);
    let own = "set narrow = i32\nfn low_mask(x) = x\nfn popcount(x) = 1
        inst v_lshlrev_b32(amount: b32, a: b32) -> b32 on gcn as vop2 = low_mask(a) << (amount & 31)
        select double on gcn for T in narrow\n add(x: T, x) => v_lshlrev_b32({popcount(0)}, x)
        select field on gcn\n and(x: i32, 255) => v_bfe_u32(x, 0, 8)";
    scratch.write("mine.tl", own);
    scratch
        .truelow(&["verify", "mine.tl", "--write-lock"])
        .expect(0, &format!("{} proven", 2 * common::gcn_targets().count()));
    scratch
        .truelow(&["compile", "a.ll", "--target", "gfx600", "--rules", "mine.tl"])
        .expect(0, "v_lshlrev_b32_e32 v0, 1, v0");
    scratch.write("mine.tl", "op add(a: i32, b: i32) -> i32 = 0\ncombine zero\n add(a, b) => 0");
    scratch.truelow(&["verify", "mine.tl", "--write-lock"]).expect(0, &format!("{} proven", Target::all().len()));
    scratch.truelow(&["compile", "a.ll", "--target", "gfx600", "--rules", "mine.tl"]).expect(0, "v_add_i32");
    let other_reciprocal = "opaque rcp_f32(x: f32) -> r: f32 witness same = x ensures true
        inst v_fract_f32(a: f32) -> f32 on gcn as vop1 = flush(rcp_f32(flush(a)))
        select confused on gcn\n amdgcn.rcp(a: f32) => v_fract_f32(a)";
    scratch.write("mine.tl", other_reciprocal);
    scratch.truelow(&["verify", "mine.tl"]).expect(1, &format!("{} refuted", common::gcn_targets().count()));
}
