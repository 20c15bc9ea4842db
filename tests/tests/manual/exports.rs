//! `export`.

use crate::common::{HAS_TOOLS, Scratch};

/// Exports with these options, and checks that share of the pairs.
fn checked(scratch: &Scratch, options: &[&str], status: i32, shard: &str) -> crate::common::Ran {
    scratch.truelow(&[&["export", "-o", "pairs.ll"], options].concat()).expect(status, "");
    if HAS_TOOLS {
        scratch.tool("opt-22", &["-passes=verify", "-disable-output", "pairs.ll"]).expect(0, "");
    }
    scratch.truelow(&["check", "pairs.ll", "--shard", shard])
}

#[test]
fn a_sample_of_the_pairs_of_the_built_in_combine_rules_is_proven() {
    // One rule rounds toward zero, and is left out.
    checked(&Scratch::new(), &["--kind", "combine"], 3, "1/47").expect(0, " 0 refuted, 0 unknown, 0 unsupported");
}

#[test]
fn the_pair_of_a_wrong_rule_is_refuted() {
    let rules = [
        "combine a and(x: i32, #MASK) if MASK <u 256 => x",
        "combine b add(x: i8, y) => add[nsw](x, y)",
        "combine c freeze(x: i8) => x",
        "combine d on amdgpu mul(x: i32, 0) => amdgcn.ubfe(x, 0, 1)",
        "combine e on amdgpu select(false, x: i32, 0) => amdgcn.ubfe(x, 0, 0)",
        "select f on gcn and(ashr(x: i32, #SHIFT), 31) => v_bfe_u32(x, SHIFT, 5)",
        "select g on gcn lshr(x: i8, 1) => v_lshrrev_b32(1, x)",
        "select i on gcn icmp.ult(x: i32, y) => v_cmp_le_u32(x, y)",
        "combine j select(c, y: i8, 0) if known(y <u 2) => and(sext[i8](c), y)",
        "combine k select(c, s @ add[nuw](x: i8, 1), 1) if known(s == 1) => s",
        "combine h on gcn store(memory: local, p: i32, x: i16, #ALIGN) => store(memory, p, trunc[i8](x), ALIGN)",
    ];
    let scratch = Scratch::new();
    scratch.write("a.tl", rules.join("\n"));
    checked(&scratch, &["a.tl"], 0, "1/1").expect(1, "0 proven, 11 refuted");
}

#[test]
fn a_pair_has_the_poison_of_its_rule() {
    let operations = "op shift(a: i8, n: i8) -> i8 = a << n\nop quotient(a: i8, n: i8) -> i8 = a /u n\n\
                      op sure(a: i8) -> i8\n    undefined if is_poison(a)\n    = a\n\
                      op either(c: i1, lazy a: i8) -> i8\n    poison if c && is_poison(a)\n    = if c then a else 0\n\
                      opaque below(x: i8) -> r: i8\n    witness exact = x\n    ensures r <=u x\n\
                      op less(a: i8) -> i8 = below(a)\n\
                      op both(a: i8, b: i8) -> i8\n    undefined if is_poison(a) && is_poison(b)\n    = a + b\n\
                      op guarded(lazy a: i8) -> i8 = if is_poison(a) then 0 else a\n";
    let cases = [
        ("shift(x, #C) if C >=u 8 => and(x, 0)", 0),
        ("quotient(x, #C) if C == 0 || C == 1 => or(x, {C - 1})", 0),
        ("freeze(and(x: i8, #C)) if C == 0 => shift(x, {C + 9})", 1),
        ("add(less(x), 0) => less(x)", 0),
        ("select(c, x: i8, 0) => either(c, x)", 0),
        ("either(c, x) => and(sext[i8](c), x)", 1),
        ("freeze(and(x: i8, 1)) => freeze(and(sure(x), 1))", 1),
    ];
    let scratch = Scratch::new();
    for (rule, status) in cases {
        scratch.write("a.tl", format!("{operations}combine r {rule}"));
        scratch.truelow(&["verify", "a.tl", "--target", "gfx900"]).expect(status, "");
        checked(&scratch, &["a.tl"], 0, "1/1").expect(status, "");
    }
    scratch.write("a.tl", format!("{operations}combine r less(x) => less(sure(x))"));
    assert_ne!(checked(&scratch, &["a.tl"], 0, "1/1").status, 0);
    for (rule, reason) in [
        ("guarded(x) => freeze(x)", "a lazy operand"),
        ("and(x: i8, 0) => and(less(x), 0)", "an opaque function"),
        ("add(x: i8, y) => both(x, y)", "undefined on poison"),
    ] {
        scratch.write("a.tl", format!("{operations}combine r {rule}"));
        scratch.truelow(&["export", "a.tl"]).expect(3, reason);
    }
}

#[test]
fn what_ir_cannot_say_is_named() {
    let scratch = Scratch::new();
    scratch.write("a.tl", "select r on gcn amdgcn.rcp(x: f32) => v_rcp_f32(x)");
    scratch.truelow(&["export", "a.tl"]).expect(3, "r is left out");
    scratch.truelow(&["export", "a.tl", "--format", "lit"]).expect(2, "--target");
}

#[test]
fn a_lit_test_expects_the_rules_instruction() {
    let scratch = Scratch::new();
    scratch.write("a.tl", "select m on gcn and(ashr(x: i32, #SHIFT), 31) if SHIFT <=u 27 => v_bfe_u32(x, SHIFT, 5)");
    scratch.truelow(&["export", "a.tl", "--format", "lit", "--target", "gfx900", "-o", "t.ll"]).expect(0, "");
    assert!(scratch.read("t.ll").contains("; CHECK-DAG: v_bfe_u32\n"), "{}", scratch.read("t.ll"));
    if HAS_TOOLS {
        scratch.shell("llc-22 -mcpu=gfx900 <t.ll | FileCheck-22 t.ll").expect(0, "");
    }
}
