//! A user's rules fire in the library only under their lock.

use truelow_lowerings::{Compiler, RuleFile};

const RULES: &str = include_str!("doubled.tl");

/// From `truelow verify --write-lock doubled.tl --target x86-64-v2`.
const LOCK: &str = include_str!("doubled.tl.lock");

fn compile(target: &str, rules: &str, lock: &str, ty: &str) -> Result<String, String> {
    let compiler = Compiler::with_rules(target.parse().unwrap(), &[RuleFile::new("doubled.tl", rules, lock)]);
    let text = format!("define {ty} @f({ty} %x) {{\n %r = shl {ty} %x, 1\n ret {ty} %r\n}}");
    let mut functions = compiler.map_err(|error| error.to_string())?.explain(true).compile_ir("f.ll", &text).unwrap();
    functions.remove(0).assembly.map_err(|error| error.to_string())
}

#[test]
fn a_proven_rule_fires() {
    let assembly = compile("x86-64-v2", RULES, LOCK, "i64").unwrap();
    assert!(assembly.contains("# doubled"), "{assembly}");
}

#[test]
fn a_rule_that_its_lock_does_not_cover_is_refused() {
    for (target, rules, lock, expected) in [
        ("x86-64-v2", RULES, "", "`doubled` has not been proven: run `truelow verify --write-lock doubled.tl`"),
        ("x86-64-v3", RULES, LOCK, "`doubled` has not been proven on x86-64-v3"),
        ("x86-64-v2", &RULES.replace("T, 1", "T, 2"), LOCK, "has changed"),
        ("x86-64-v2", RULES, "nonsense", "doubled.tl.lock"),
        ("x86-64-v2", "truelow 1\nselect", LOCK, "doubled.tl"),
    ] {
        let message = compile(target, rules, lock, "i64").unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn only_the_proven_instances_of_a_rule_fire() {
    let claims = LOCK.trim_end().rsplit_once(' ').unwrap().1;
    let half = claims.split(',').take(claims.split(',').count() / 2).collect::<Vec<_>>().join(",");
    let lock = LOCK.replace(claims, &half);
    let outcomes = ["i32", "i64"].map(|ty| compile("x86-64-v2", RULES, &lock, ty));
    let refusals: Vec<&String> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    assert!(matches!(refusals[..], [refusal] if refusal.contains("has not been proven")), "{outcomes:?}");
}
