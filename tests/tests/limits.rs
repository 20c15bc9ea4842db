//! Hostile and huge input, under a cap of 2 GB on memory.

mod common;
use common::{Ran, Scratch};

const FOR_IR: [&str; 6] = [
    "check a.ll",
    "validate a.ll a.s --target gfx900",
    "compile a.ll --target gfx900",
    "compile a.ll --target sm_90",
    "compile a.ll --target x86-64-v3",
    "run a.ll --function src",
];
const FOR_RULES: [&str; 3] = ["verify a.tl", "list rules --rules a.tl", "compile a.ll --target gfx900 --rules a.tl"];

fn capped(scratch: &Scratch, command: &str) -> Ran {
    scratch.shell(&format!("ulimit -v 2097152; truelow {command}"))
}

fn pair(ty: &str) -> String {
    ["src", "tgt"].map(|name| format!("define {ty} @{name}() {{\n ret {ty} zeroinitializer\n}}\n")).concat()
}

#[test]
fn each_command_refuses_bad_ir_with_its_cause() {
    let scratch = Scratch::new();
    scratch.write("a.s", "src:\n s_setpc_b64 s[30:31]\n");
    for (bytes, cause) in [
        (pair("i8")[..30].into(), "cut short"),
        (b"\x7fELF\x02\x01".to_vec(), "cannot appear"),
        (b"BC\xc0\xde\x35\x14".to_vec(), "llvm-dis"),
        (b"[".repeat(100_000), "nested more than"),
        (pair("i8388607").into(), "more than 2048 bits"),
        (pair("i99999999999999999999").into(), "1 to 2^23 bits"),
        (pair("<4294967295 x i8>").into(), "4096"),
        (pair("[4096 x [4096 x [4096 x i8]]]").into(), "4096"),
        (format!("%t = type {{ %t }}\n{}", pair("%t")).into(), "contains itself"),
    ] {
        scratch.write("a.ll", &bytes);
        for command in FOR_IR {
            let Ran { status, out, err } = capped(&scratch, command);
            assert!(
                matches!(status, 2 | 3) && [&out, &err].iter().any(|it| it.contains(cause)),
                "{command}, {cause}: {status} {out} {err:.900}"
            );
        }
    }
}

#[test]
fn each_command_refuses_bad_rules_with_their_cause() {
    let scratch = Scratch::new();
    scratch.write("a.ll", pair("i8"));
    let doubling: String = (1..40).map(|n| format!("fn f{n}(x) = f{0}(x) + f{0}(x + 1)\n", n - 1)).collect();
    let using = |name: &str| format!("combine big\n add(x: i32, #C) if {name}(C) == 0 => x");
    for (text, cause) in [
        ("combine short\n add(x: i32,".to_string(), "expected an expression after this"),
        ("\x7fELF\x02\x01".to_string(), "not part of the language"),
        (format!("combine deep\n{}", "(".repeat(100_000)), "nested more than"),
        (format!("fn long(x) = x{}", " + x".repeat(100_000)), "nested more than"),
        (format!("fn f0(x) = x\n{doubling}{}", using("f39")), "takes over"),
        (format!("fn again(x) = again(x)\n{}", using("again")), "no recursion"),
        ("combine wide\n add(x: i4000000000, 0) => x".to_string(), "i4000000000"),
        ("vector \"llvm.many\"(a: i8[4000000000]) -> i8 = a[0]".to_string(), "1 to 256"),
    ] {
        scratch.write("a.tl", text);
        FOR_RULES.iter().for_each(|command| _ = capped(&scratch, command).expect(2, cause));
    }
}

#[test]
fn bad_assembly_is_never_proven() {
    let scratch = Scratch::new();
    for target in ["gfx900", "sm_90", "x86-64-v3"] {
        scratch.write("a.ll", "define i32 @f(i32 %x) {\n %r = mul i32 %x, 55\n ret i32 %r\n}");
        let whole = scratch.truelow(&["compile", "a.ll", "--target", target]).expect(0, "55").out;
        let cut = &whole[..whole.find("55").unwrap()];
        for text in [cut.to_string(), format!("{cut}{}", "([{".repeat(100_000)), "\x7fELF\0\0".to_string()] {
            scratch.write("a.s", text);
            let ran = capped(&scratch, &format!("validate a.ll a.s --target {target}"));
            assert!(matches!(ran.status, 2 | 3), "{target}: {:.900} {:.900}", ran.out, ran.err);
        }
    }
}

#[test]
fn a_chain_of_100_000_instructions_compiles() {
    let (scratch, length) = (Scratch::new(), 100_000);
    let step = |n: usize| format!("%v{} = {} i32 %v{n}, %b\n", n + 1, ["add", "mul", "or"][n % 3]);
    let body: String = (0..length).map(step).collect();
    scratch.write("a.ll", format!("define i32 @f(i32 %v0, i32 %b) {{\n{body}ret i32 %v{length}\n}}"));
    for target in ["gfx900", "cypress", "sm_90", "x86-64-v3"] {
        assert!(
            capped(&scratch, &format!("compile a.ll --target {target}")).expect(0, "").out.lines().count() > length
        );
    }
    capped(&scratch, "run a.ll --function f 0 0").expect(0, "(0)");
}

/// Its terms grow with the square of its lanes.
fn many_stores() -> String {
    let function = |name: &str, operands: &str| {
        format!(
            "define void @{name}(ptr %p, ptr %q) {{\n%a = load <4000 x i32>, ptr %p\n%b = load <4000 x i32>, ptr %q
            %s = add <4000 x i32> {operands}\nstore <4000 x i32> %s, ptr %p\nret void\n}}\n"
        )
    };
    function("src", "%a, %b") + &function("tgt", "%b, %a")
}

#[test]
fn a_verdict_ends_at_its_limits_and_the_next_is_still_given() {
    let scratch = Scratch::new();
    scratch.write("a.ll", many_stores() + &pair("i8").replace("src", "src_small").replace("tgt", "tgt_small"));
    let check = |limit: &str| scratch.shell(&format!("ulimit -v 4000000; truelow check a.ll --jobs 1 {limit}"));
    check("--timeout 0.5").expect(3, "timed out after 500ms").expect(3, "1 proven");
    check("--timeout 600 --max-memory 64").expect(3, "over 64 MiB").expect(3, "1 proven");
}
