//! A function that repeats another's text gets the assembly that it would get by itself.

use truelow_lowerings::Compiler;

const NAMES: [&str; 8] = ["f", "a_longer_name", "ret", "rax", "\"two words\"", "\"\\01g\"", "\".dot\"", "size"];
const FUNCTIONS: [&str; 3] = [
    "define <4 x i32> @NAME(<4 x i32> %x) {PAD\n %r = add <4 x i32> %x, <i32 1, i32 5, i32 7, i32 9>\n ret <4 x i32> %r\n}",
    "define internal void @NAME() {PAD\n ret void\n}",
    "define weak hidden i32 @NAME(i32 %x) {PAD\n %r = xor i32 %x, 7\n ret i32 %r\n}",
];
const CALLER: &str = "define internal void @NAME() {PAD\n call void @a_longer_name()\n call void @ret()\n ret void\n}";

fn outcome(target: &str, function: &str, rest: &str, is_repeated: bool) -> (String, Vec<String>) {
    let pad = |number: usize| " ".repeat(if is_repeated { 0 } else { number });
    let define = |(number, name): (usize, &str)| function.replace("NAME", name).replace("PAD", &pad(number)) + "\n";
    let text = NAMES.into_iter().enumerate().map(define).collect::<String>() + rest;
    let module = Compiler::new(target.parse().unwrap()).explain(true).compile_module("m.ll", &text).unwrap();
    assert!(module.functions[..4].iter().all(|function| function.assembly.is_ok()));
    (module.assembly, module.functions.iter().map(|function| format!("{function:?}")).collect())
}

#[test]
fn an_alias_compiles_as_it_would_alone() {
    for (target, function) in ["sm_90", "x86-64-v3", "gfx900"].into_iter().flat_map(|it| FUNCTIONS.map(|f| (it, f))) {
        assert_eq!(outcome(target, function, "", true), outcome(target, function, "", false));
    }
    assert_eq!(outcome("sm_90", CALLER, "", true), outcome("sm_90", CALLER, "", false));
}

#[test]
fn an_annotation_belongs_to_one_name() {
    let annotation = "!nvvm.annotations = !{!0}\n!0 = !{ptr @rax, !\"kernel\", i32 1}";
    let (assembly, _) = outcome("sm_90", FUNCTIONS[1], annotation, true);
    assert!(assembly.contains(".entry rax(") && assembly.matches(".entry").count() == 1);
}
