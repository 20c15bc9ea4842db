//! `infer`, and `verify --all-widths`.

use crate::common::{Ran, Scratch};
use std::time::Instant;
use truelow::prove::{Outcome, Query};
use truelow::rules::claims::{Symbolic, distinct_modes};
use truelow::rules::text::{RuleText, edited};
use truelow_core::rule::Rule;
use truelow_core::source::Source;
use truelow_core::term::Domain;
use truelow_lowerings::Target;
use truelow_lowerings::internal::RuleBook;

fn infer(text: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("a.tl", text);
    scratch.truelow(&["infer", "a.tl", "--target", "gfx900"])
}

#[test]
fn each_kind_of_guard_is_found() {
    let cases = [
        ("mul(x: i16, #C) => shl(x, {trailing_zeros(C)})", "if is_power_of_two(C) =>", "weakest on its constants"),
        ("and(x: i32, #MASK) => x", "if known(x & ~MASK == 0) =>", "weakest on its operands"),
        (
            "for T in i8, i16 zext[i32](trunc[T](x: i32)) => x",
            "if known(fits_unsigned(x, T.bits)) =>",
            "proven weakest",
        ),
        ("freeze(x: i32) => x", "if not_poison(x) =>", "repaired"),
        ("icmp.slt(add(x: i8, y), x) => icmp.slt(y, 0)", "(add[nsw](x: i8, y), x) =>", "for `add[nsw]`"),
        ("fcmp.oeq(x: f32, #C) => icmp.eq(bitcast[i32](x), {bits(C)})", "!is_nan(C)", "repaired"),
    ];
    for (rule, guard, note) in cases {
        infer(&format!("// kept\ncombine r {rule} // too\n")).expect(0, guard).expect(0, note).expect(0, "// too\n");
    }
}

#[test]
fn a_right_rule_loses_what_no_proof_needs_and_a_hopeless_one_stays() {
    let file = |guard: &str| format!("combine a\n    lshr(shl(x: i8, #N), N){guard}\n => and(x, {{-1 >>u N}})\n");
    assert_eq!(infer(&file("\n    if N <u 8 && N != 3")).expect(0, "no proof needs `N <u 8`, `N != 3`").out, file(""));

    let needed = "combine b and(x: i8, #M) if M != 0 && M == -1 prefer one_use(x) => x\n";
    assert_eq!(infer(needed).expect(0, "trimmed").out, needed.replace("M != 0 && ", ""));

    let hopeless = "combine c add(x: i8, 1) => x\n";
    assert_eq!(infer(hopeless).expect(1, "no guard was found").out, hopeless);
    infer("fn f(x) = x\n").expect(2, "nothing to infer");
}

#[test]
fn the_widths_that_fail_are_named() {
    let scratch = Scratch::new();
    scratch.write(
        "a.tl",
        "combine top for T in i32 lshr(x: T, 31) => zext(icmp.slt(x, 0))\ncombine none for T in i8 sub(x: T, x) => 0",
    );
    let verify = |more: &[&str]| scratch.truelow(&[&["verify", "a.tl", "--target", "gfx900"], more].concat());
    verify(&[]).expect(0, "2 proven");
    let reports = verify(&["--all-widths", "--json"]).expect(1, "it fails for T = i33 to i64").reports();
    let count = |rule: usize, verdict: &str| reports[rule]["widths"]["T"][verdict].as_array().unwrap().len();
    assert_eq!([count(0, "refuted"), count(0, "skipped"), count(1, "proven")], [32, 4, 64]);
}

#[test]
fn an_ill_typed_instance_hides_no_other_of_its_width() {
    for (list, value) in [("N in 1, 200", "N"), ("(N, M) in (1, 1), (200, 200)", "M"), ("N in 1 for N in 1", "N")] {
        let scratch = Scratch::new();
        let rule = format!("udiv(x: T, N) => udiv(x, {{if T.bits == 4 then 2 else {value}}})");
        scratch.write("a.tl", format!("combine two for T in i16 for {list}\n    {rule}"));
        scratch.truelow(&["verify", "a.tl", "--target", "gfx900", "--all-widths"]).expect(1, "it fails for T = i4");
    }
}

#[test]
fn types_that_are_not_varied_are_named() {
    let scratch = Scratch::new();
    scratch.write("a.tl", "combine back for (T, U) in (i8, i16) trunc[T](sext[U](x: T)) => x");
    scratch.truelow(&["verify", "a.tl", "--target", "gfx900", "--all-widths"]).expect(0, "of T, U are not varied");
}

/// Whether `new`'s guard holds wherever `old`'s does and the source is defined.
fn is_as_weak(old: &Rule, new: &Rule, target: &Target) -> bool {
    let prover = truelow_fuzz::prover(20);
    let mut instances = old.instances().iter().zip(new.instances()).filter(|(old, _)| !target.hosts(old).is_empty());
    instances.all(|(old, new)| {
        let both = truelow_core::rule::Instance { preferences: new.guard.clone(), ..old.clone() };
        distinct_modes(&both, &target.modes()).into_iter().all(|mode| {
            let Symbolic { terms, comparison, .. } = &mut Symbolic::new(old, mode);
            let clauses: Vec<_> = new.guard.iter().map(|it| comparison.assumed(terms, mode, it)).collect();
            let query = Query { hypotheses: comparison.hypotheses(terms, old, mode), goal: terms.all(&clauses) };
            matches!(prover.prove(terms, &query, &[]), Ok(Outcome::Proven(_)))
        })
    })
}

/// It takes 100 of the guarded rules, evenly spread.
#[test]
#[ignore = "takes a quarter of an hour, and a share of a small sample says nothing"]
fn built_in_guards_are_found_again() {
    let book = RuleBook::built_in();
    let texts = book.rules.iter().filter_map(|rule| RuleText::new(rule, &book.definitions));
    let guarded: Vec<RuleText> = texts.filter(|text| !text.outline.guards.is_empty()).collect();
    let count = 100;
    let targets: Vec<Target> =
        ["gfx900", "sm_90", "x86-64-v4"].map(|it| it.parse().unwrap()).into_iter().chain(Target::all()).collect();
    let is_found = |text: &&RuleText| {
        let target =
            targets.iter().find(|target| text.rule.instances().iter().any(|it| !target.hosts(it).is_empty())).unwrap();
        let (scratch, start) = (Scratch::new(), Instant::now());
        scratch.write("a.tl", edited(text.source(), text.outline.whole, &text.with_guard(&[])));
        let ran = scratch.truelow(&["infer", "a.tl", "--target", target.name(), "--jobs", "1"]);
        let (time, new) = (start.elapsed(), book.definitions.clone().load(&Source::new("a.tl", &ran.out)));
        // A new flag in the pattern is no guard.
        let is_proven = ran.status == 0 && !ran.err.contains("it is proven for");
        let is_found = is_proven && is_as_weak(text.rule, &new.unwrap()[0], target);
        println!("{is_found} {:.0} s {} (was `{}`)", time.as_secs_f64(), ran.err.trim(), text.clauses().join(" && "));
        is_found
    };
    let found = (0..count).map(|at| &guarded[at * guarded.len() / count]).filter(is_found).count();
    println!("{found} of {count}, from {} guarded rules", guarded.len());
    assert!(found * 5 >= count * 4);
}
