//! Wrong rules are refuted, their right neighbours proven, and empty proofs reported.

mod common;
use common::{Scratch, fixture};
use truelow_lowerings::Target;

fn verify(file: &str, status: i32) -> Vec<serde_json::Value> {
    let target = if file.ends_with("ptx.tl") { "sm_80" } else { "gfx600" };
    let reports =
        Scratch::new().truelow(&["verify", &fixture(file), "--target", target, "--json"]).expect(status, "").reports();
    let text = std::fs::read_to_string(fixture(file)).unwrap();
    let rules =
        text.lines().filter(|line| ["combine ", "expand ", "select "].iter().any(|kind| line.starts_with(kind)));
    assert_eq!(reports.len(), rules.count());
    reports
}

#[test]
fn each_of_llvms_faults_is_refuted() {
    let reports = verify("refuted/llvm-faults.tl", 1);
    assert!(reports.iter().all(|report| report["verdict"] == "refuted"), "{reports:?}");
    let named = |name: &str| reports.iter().find(|report| report["name"] == name).unwrap();
    for (name, expected, actual) in [
        ("llvm_ftrunc", "2.0", "0.0"),
        ("llvm_fceil", "-0.0", "0.0"),
        ("llvm_ffloor", "-0.0", "0.0"),
        ("llvm_udiv24", "5592404", "5592405"),
        ("llvm_sdiv24", "289261", "289262"),
        ("llvm_udivrem_2014", "253", "252"),
        ("llvm_udivrem_22", "165", "331"),
    ] {
        let found = &named(name)["counterexample"];
        assert_eq!([&found["expected"]["value"], &found["actual"]["value"]], [expected, actual], "{name}");
    }
    for (name, depends) in
        [("llvm_udiv24", false), ("llvm_udivrem_2014", false), ("llvm_udivrem_22", true), ("llvm_sdiv24", true)]
    {
        assert_eq!(named(name)["depends_on_approximation"], depends, "{name}");
    }
}

#[test]
fn each_trap_is_refuted_for_the_reason_in_its_name() {
    for report in [verify("refuted/traps.tl", 1), verify("refuted/ptx.tl", 1)].concat() {
        let differs = report["counterexample"]["differs"].as_str().unwrap_or("not refuted");
        assert!(report["name"].as_str().unwrap().ends_with(differs), "{report}");
    }
}

#[test]
fn the_right_neighbours_are_proven() {
    let reports = verify("accepted/near-misses.tl", 0);
    let division = reports.iter().find(|report| report["name"] == "division_by_enumeration").unwrap();
    assert!(division["method"].as_str().unwrap().contains("enumeration"), "{division}");
    assert!(division["assumptions"].to_string().contains("within 1 ulp"), "{division}");
}

#[test]
fn the_standard_expansions_and_the_facts_about_target_nodes_are_proven() {
    verify("accepted/action-table.tl", 0);
    verify("accepted/ptx.tl", 0);
}

/// Each edit leaves a division that is nearly right. Testing seldom finds such a fault, so the proofs must not pass it.
#[test]
fn weakened_divisions_are_not_proven() {
    let rules = |name: &str| std::fs::read_to_string(fixture(&format!("../lowerings/rules/amdgpu/{name}.tl"))).unwrap();
    for (file, rule, from, to) in [
        ("float_division", "divide_significands_by_newton", "fma(fma(fneg(y), rough, x), inverse, rough)", "rough"),
        ("float_division", "divide_significands_by_newton", "fma(fneg(y), rough, x)", "fsub(x, fmul(y, rough))"),
        ("float_division", "fdiv_by_significands", "fcopysign(size, kind)", "fcopysign(size, a)"),
        ("float_division", "fsqrt_scaled", "0x90", "0x10"),
        ("division", "udiv_i64_round", "0x1.fffffp-1", "0x1.fffffep-1"),
        ("division", "udiv_i64_third_round", "0x1.fffffp-1", "0x1.ffffp-1"),
        (
            "division",
            "udiv_i64_last_round",
            "icmp.uge(sub(a, mul(estimate, b)), b)",
            "icmp.ugt(sub(a, mul(estimate, b)), b)",
        ),
    ] {
        let scratch = Scratch::new();
        assert!(rules(file).contains(from), "{from}");
        scratch.write("a.tl", rules(file).replace(from, to));
        let ran =
            scratch.truelow(&["verify", "a.tl", "--target", "gfx600", "--rule", rule, "--timeout", "4", "--json"]);
        assert_ne!(ran.reports()[0]["verdict"], "proven", "{to}");
    }
}

#[test]
fn a_proof_on_false_or_empty_premises_is_not_accepted() {
    for report in verify("unproven/premises.tl", 3) {
        let word = report["name"].as_str().unwrap().split('_').next().unwrap();
        assert!(report["verdict"] == "unknown" && report["reason"].as_str().unwrap().contains(word), "{report}");
    }
}

#[test]
fn a_counterexample_shows_every_value_in_hex_and_as_a_number() {
    let args = ["verify", &fixture("refuted/llvm-faults.tl"), "--target", "tahiti", "--rule", "*ceil"];
    let ran = Scratch::new().truelow(&args).expect(1, "refuted     llvm_fceil on gfx600: the value differs");
    for line in [
        "x: f64 = 0xbfe0000000000000 (-0.5)",
        "t = ftrunc(x): f64 = 0x8000000000000000 (-0.0)",
        "fcmp.one(x, t): i1 = 0x1 (true)",
    ] {
        assert!(ran.out.contains(line), "{}", ran.out);
    }
}

/// The verdict on each target of a rule that is wrong where `mode` holds, on one input that testing does not find.
fn verdicts_with_a_needle(mode: &str, targets: &[&str]) -> Vec<String> {
    let rule = format!(
        "combine needle
            fadd(a: f32, b)
         => let word = bitcast[i32](a)
            let is_hit = icmp.eq(xor(word, shl(word, 7)), 0x7654_3211)
            select(and(is_hit, {{{mode}}}), 1.5, fadd(b, a))"
    );
    let scratch = Scratch::new();
    scratch.write("a.tl", rule);
    let mut args = vec!["verify", "a.tl", "--json"];
    args.extend(targets.iter().flat_map(|target| ["--target", target]));
    let verdict = |report: &serde_json::Value| format!("{} {}", report["target"], report["verdict"]).replace('"', "");
    scratch.truelow(&args).reports().iter().map(verdict).collect()
}

#[test]
fn a_rule_that_is_wrong_in_one_mode_is_refuted_on_just_the_targets_that_have_it() {
    let bits = ["flushes_input(f32)", "flushes_output(f32)", "flushes_input(f64)", "flushes_output(f64)"];
    for mode in 0..16 {
        let literal = |at: usize| format!("{}{}", if mode >> at & 1 == 1 { "" } else { "!" }, bits[at]);
        assert_eq!(verdicts_with_a_needle(&[0, 1, 2, 3].map(literal).join(" && "), &["gfx900"]), ["gfx900 refuted"]);
    }
    let targets = ["gfx900", "cypress", "sm_80"];
    for (mode, verdicts) in [
        ("any_nan_payload()", ["gfx900 proven", "cypress proven", "sm_80 refuted"]),
        ("flushes_input(f32) && !flushes_output(f32)", ["gfx900 refuted", "cypress proven", "sm_80 proven"]),
    ] {
        assert_eq!(verdicts_with_a_needle(mode, &targets), verdicts);
    }
}

#[test]
fn a_later_rule_with_the_same_pattern_is_shadowed() {
    let scratch = Scratch::new();
    scratch.write("a.tl", "combine first\n xor(x: i32, x) => 0\ncombine second\n xor(x: i32, x) => sub(x, x)");
    scratch
        .truelow(&["verify", "a.tl"])
        .expect(3, "second on gfx600: shadowed: `first`")
        .expect(3, &format!("{} proven", Target::all().len()));
}

#[test]
fn a_rule_is_proven_in_every_mode() {
    let args = ["verify", &fixture("refuted/traps.tl"), "--target", "gfx803", "--rule", "adding_minus_zero*"];
    Scratch::new().truelow(&args).expect(1, "with f32 denormals preserve-sign");
}

/// Each of these changes to a built-in rule makes it wrong, and aims at the method that proves it.
#[test]
fn no_mutant_of_the_hard_rules_is_proven() {
    let mutants = [
        ("udiv24_short", "a <u 1 << 22", "a <u 1 << 24"),
        ("udiv24_short", "fcmp.oge(rest, y)", "fcmp.ogt(rest, y)"),
        ("sdiv24_short", "fits_signed(a, 23)", "fits_signed(a, 24)"),
        ("udiv24_full", "icmp.slt(rest, 0), -1", "icmp.slt(rest, 0), 0"),
        ("udivrem_quotient", "4294966272.0", "4294966784.0"),
        ("udivrem_quotient", "zext(icmp.uge(smaller_rest, b))", "0"),
        ("sdiv24_full", "abs(a, false), 0xff_ffff", "abs(a, false), 0x7f_ffff"),
        ("uint_to_fp_i64_f64", "0x1p32, uitofp", "0x1p32, sitofp"),
        ("uint_to_fp_i64_f32", "umin(trunc[i32](top), 1)", "umin(trunc[i32](top), 0)"),
        ("umulh_i64", "and(first, 0xffff_ffff)", "and(first, 0x7fff_ffff)"),
        ("smulh_i64", "ashr(b, 63)", "ashr(b, 62)"),
        ("odd_quotient_by_reciprocal", "inverse, 0.5)", "inverse, 0.0)"),
        ("odd_quotient_by_reciprocal", "0x1.fffffp24", "0x1p25"),
        ("odd_root_estimate", "0x1.6a09dcp12", "0x1.6a09e6p12"),
        ("odd_root_by_newton", "1))), 0.5)", "1))), 1.0)"),
        ("fdiv_exact_f32", "odd_quotient_f32(x, y)", "and(odd_quotient_f32(x, y), -2)"),
        ("fdiv_exact_f64", "exponent, -1076", "exponent, -1077"),
        ("fsqrt_exact_f32", "odd_root(x)", "and(odd_root(x), -2)"),
        ("mul24_unsigned", "fits_unsigned(a, 24)", "fits_unsigned(a, 25)"),
    ];
    for (name, from, to) in mutants {
        let items = truelow_lowerings::internal::RULE_FILES.iter().flat_map(|(_, text)| text.split("\n\n"));
        let rule = items
            .into_iter()
            .find(|item| item.split_whitespace().any(|word| word == name) && item.contains(from))
            .unwrap();
        let scratch = Scratch::new();
        scratch.write("mutant.tl", rule.replace(from, to));
        let ran = scratch.truelow(&["verify", "mutant.tl", "--target", "gfx600", "--timeout", "8", "--json"]);
        let report = &ran.reports()[0];
        let ran_out_of_time = report["reason"].as_str().is_some_and(|reason| reason.contains("time-out"));
        assert!(ran.status == 1 || ran_out_of_time, "{name} with {to}: {report}");
    }
}

#[cfg(feature = "z3")]
#[test]
fn the_in_process_solver_proves_and_refutes() {
    let scratch = Scratch::new().with("TRUELOW_Z3", "/nonexistent");
    let options = ["--target", "gfx600", "--solver", "in-process"];
    let rules = ["verify", "--rule", "{ftrunc_f64,udiv24_short,umulh_i64,bfe_from_*,store_byte*}"];
    scratch.truelow(&[&rules[..], &options].concat()).expect(0, "real relaxation").expect(0, "bit-blasting");
    scratch
        .truelow(&[&["verify", &fixture("refuted/traps.tl"), "--rule", "needle*"], &options[..]].concat())
        .expect(1, "refuted");
}
