//! The built-in `combine` rules come to an end by themselves, before their fuel does.

mod common;
use common::{Scratch, gaps, programs};
use rayon::prelude::*;
use std::fmt::Write;
use std::sync::{Arc, Mutex};
use truelow_core::source::Source;
use truelow_lowerings::internal::{Event, RuleBook};
use truelow_lowerings::{Compiler, Target};

/// The functions of `text` in which some node uses up its fuel.
fn endless(compiler: Compiler, text: &str) -> Vec<String> {
    let seen = Arc::new(Mutex::new((String::new(), Vec::new())));
    let noted = seen.clone();
    let compiler = compiler.observed(move |event| {
        let (current, endless) = &mut *noted.lock().unwrap();
        match event {
            Event::Function(name) => *current = name.to_string(),
            Event::OutOfFuel => endless.push(current.clone()),
            _ => {}
        }
    });
    gaps::compile_each(text, &compiler);
    let (last, endless) = std::mem::take(&mut *seen.lock().unwrap());
    assert!(!last.is_empty(), "no function has been looked at");
    endless
}

/// Each pair of operations with constants, one after the other, and then a sum.
fn chains() -> String {
    const OPERATIONS: [&str; 9] = ["add", "sub", "mul", "shl", "lshr", "and", "or", "or disjoint", "xor"];
    let mut text = String::new();
    for ty in ["i32", "i64"] {
        for (first, second) in OPERATIONS.into_iter().flat_map(|first| OPERATIONS.map(|second| (first, second))) {
            let name = format!("{first}_{second}_{ty}").replace(' ', "_");
            let body = format!("%a = {first} {ty} %x, 4\n%b = {second} {ty} %a, 8\n%c = add {ty} %b, %y");
            writeln!(text, "define {ty} @{name}({ty} %x, {ty} %y) {{\n{body}\nret {ty} %c\n}}").unwrap();
        }
    }
    text
}

#[test]
fn no_built_in_rules_undo_each_other() {
    ["gfx600", "gfx942", "gfx1201", "cypress", "sm_90", "x86-64", "x86-64-v4"].into_par_iter().for_each(|name| {
        let target: Target = name.parse().unwrap();
        for text in programs(&target).into_iter().map(|(text, _)| text).chain([chains()]) {
            assert_eq!(endless(Compiler::new(target.clone()), &text), [""; 0], "{name}");
        }
    });
}

#[test]
fn rules_that_undo_each_other_are_noticed() {
    let rules = Source::new("a.tl", "combine swap xor(x: i32, y) => xor(y, x)");
    let book = RuleBook::built_in().extended(&[rules]).unwrap();
    let found = endless(Compiler::with_book("gfx900".parse().unwrap(), &book), &chains());
    assert!(found.contains(&"add_xor_i32".to_string()) && !found.contains(&"add_add_i32".to_string()));
}

#[test]
fn two_offsets_become_one_on_nvptx() {
    let scratch = Scratch::new();
    scratch.write("a.ll", "define i64 @f(i64 %x) {\n%a = add i64 %x, 4\n%b = add i64 %a, 8\nret i64 %b\n}");
    let compiled = scratch.truelow(&["compile", "a.ll", "--target", "sm_90"]).expect(0, ", 12;");
    assert_eq!(compiled.out.matches("add.s64").count(), 1);
}
