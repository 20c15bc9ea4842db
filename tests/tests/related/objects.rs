//! Object files in the place of assembly, and `compile --validate`.

use super::common::{Scratch, fixture};

const SWITCH: &str = "@s = private unnamed_addr constant [3 x i8] c\"ab\\00\"
@count = internal global i32 0
declare i32 @g(ptr, i32)
define i32 @f(i32 %x) {
  switch i32 %x, label %d [i32 0, label %a i32 1, label %b i32 2, label %c i32 3, label %e i32 4, label %b i32 5, label %c]
a:
  %r = call i32 @g(ptr @s, i32 305419896)
  ret i32 %r
b:
  store i32 %x, ptr @count
  ret i32 1
c:
  %v = load i32, ptr @count
  ret i32 %v
e:
  %t = tail call i32 @g(ptr null, i32 %x)
  ret i32 %t
d:
  ret i32 9
}
define float @h(float %x) {
  %r = fmul float %x, 3.0
  ret float %r
}";

fn with_switch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("f.ll", SWITCH);
    scratch
}

#[test]
fn compile_validates_what_it_writes() {
    let scratch = with_switch();
    for kind in ["asm", "obj"] {
        let compile = ["compile", "f.ll", "--target", "x86-64-v3", "--emit", kind, "-o"];
        scratch
            .truelow(&[&compile[..], &["proven", "--validate"]].concat())
            .expect(0, "validated 2 of 2 functions (100.0%)");
        scratch.truelow(&[&compile[..], &["plain"]].concat()).expect(0, "");
        assert_eq!(std::fs::read(scratch.path("proven")).unwrap(), std::fs::read(scratch.path("plain")).unwrap());
    }
    let reports = scratch.truelow(&["compile", "f.ll", "--target", "x86-64", "--validate", "--json"]).reports();
    assert_eq!(reports.iter().map(|it| it["verdict"].as_str().unwrap()).collect::<Vec<_>>(), ["proven"; 2]);
    scratch.truelow(&["compile", "f.ll", "--target", "x86-64", "--json"]).expect(2, "need --validate");
}

#[test]
fn compile_validates_kernels_and_writes_no_wrong_code() {
    let scratch = Scratch::new();
    scratch.write(
        "k.ll",
        "define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x) {\nstore i32 %x, ptr addrspace(1) %p\nret void\n}",
    );
    for kind in ["asm", "obj", "hsaco"] {
        scratch
            .truelow(&["compile", "k.ll", "--target", "gfx942", "--emit", kind, "--validate", "-o", kind])
            .expect(0, "1 of 1");
        scratch.truelow(&["validate", "k.ll", kind, "--target", "gfx942"]).expect(0, "1 proven");
    }
    scratch.write("other.ll", scratch.read("k.ll").replace("i32 %x)", "i32 %y, i32 %x)"));
    assert_ne!(scratch.truelow(&["validate", "other.ll", "hsaco"]).status, 0);

    scratch.write("f.ll", "define i32 @f(i32 %x, i32 %y) {\n%r = sub i32 %x, %y\nret i32 %r\n}");
    scratch.write("wrong.tl", "combine wrong on x86 sub(a: i32, b) => add(a, b)");
    let wrong = ["--rules", "wrong.tl", "--allow-unproven", "--validate", "-o", "out"];
    scratch
        .truelow(&[&["compile", "f.ll", "--target", "x86-64"], &wrong[..]].concat())
        .expect(1, "nothing was written");
    assert!(!scratch.path("out").exists());
}

#[test]
fn a_changed_object_is_not_proven_and_a_broken_one_is_refused() {
    let scratch = with_switch();
    scratch.truelow(&["compile", "f.ll", "--target", "x86-64-v3", "--emit", "obj", "-o", "f.o"]).expect(0, "");
    let whole = std::fs::read(scratch.path("f.o")).unwrap();
    for old in [&305419896_u32.to_le_bytes()[..], b"ab\0", &3.0_f32.to_le_bytes()] {
        let mut bytes = whole.clone();
        bytes[whole.windows(old.len()).position(|it| it == old).unwrap()] ^= 1;
        scratch.write("changed.o", bytes);
        let ran = scratch.truelow(&["validate", "f.ll", "changed.o", "--target", "x86-64-v3"]);
        assert!(ran.out.contains("1 proven"), "{}", ran.out);
    }
    scratch.truelow(&["validate", "f.ll", "f.o", "--target", "x86-64"]).expect(3, "has an encoding that x86-64 lacks");
    scratch.truelow(&["validate", "f.ll", "f.o", "--target", "gfx900"]).expect(2, "");
    let (target, mut random) = ("x86-64-v3".parse().unwrap(), fastrand::Rng::with_seed(1));
    for _ in 0..3000 {
        let mut bytes = whole.clone();
        (0..8).for_each(|_| bytes[random.usize(..whole.len())] = random.u8(..));
        let found = truelow_semantics::disassembly::disassemble(&bytes, &target);
        assert!(found.is_err() || found.is_ok_and(|it| it.text.len() < 100 * whole.len()));
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs clang-22 and llc-22")]
fn llcs_objects_are_proven_as_its_assembly_is() {
    let scratch = with_switch();
    let plain = ["-O2", "-fno-unroll-loops", "-fno-vectorize", "-fwrapv", "-S", "-emit-llvm", "-o", "g.ll"];
    scratch
        .tool("clang-22", &[&plain[..], &["--target=x86_64-linux-gnu", &fixture("related/functions.c")]].concat())
        .expect(0, "");
    for (model, kind) in [("static", "obj"), ("pic", "obj"), ("pic", "asm")] {
        let (model, kind) = (format!("-relocation-model={model}"), format!("-filetype={kind}"));
        let llc = ["llc-22", "-mtriple=x86_64-linux-gnu", &model, &kind, "{input}", "-o", "{output}"];
        let own = ["validate", "f.ll", "g.ll", "--function", "f,h,total,escapes,atomics", "--target", "x86-64", "--"];
        scratch.truelow(&[&own[..], &llc].concat()).expect(0, "5 proven");
    }
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "needs binutils for x86-64")]
fn a_name_leads_where_the_linker_takes_it() {
    let scratch = Scratch::new();
    let function = |name: &str, body: &str| format!(".type {name},@function\n{name}: {body}\n.size {name},.-{name}\n");
    let validated = || scratch.truelow(&["validate", "f.ll", "f.o", "--target", "x86-64", "--function", "f"]);

    scratch.write("f.ll", "define i32 @f(i32 %x) {\nret i32 %x\n}");
    scratch.write("local.s", function("f", "movl %edi, %eax\nret"));
    scratch.write("public.s", function("f", "leal 1(%rdi), %eax\nret") + ".globl f\n");
    scratch.shell("cc -c local.s public.s && cc -r -nostdlib local.o public.o -o f.o").expect(0, "");
    validated().expect(1, "1 refuted");

    scratch.write(
        "f.ll",
        "define internal i32 @g() {\nret i32 1\n}\ndefine i32 @f() {\n%r = call i32 @g()\nret i32 %r\n}",
    );
    for (kind, status) in [("function", 0), ("gnu_indirect_function", 3)] {
        let alias = format!(".set h,g\n.type h,@{kind}\n.size h,0\n.globl f\n");
        scratch.write("f.s", function("g", "movl $1, %eax\nret") + &alias + &function("f", "jmp h@PLT"));
        scratch.shell("cc -c f.s").expect(0, "");
        validated().expect(status, "");
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22 and llvm-mc-22")]
fn an_object_for_gcn_keeps_its_symbols_and_its_modes() {
    let scratch = Scratch::new();
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
@y = protected addrspace(1) global half 0.0
@z = protected addrspace(1) global half 0.0
define amdgpu_kernel void @f(half %a) {\nstore half %a, ptr addrspace(1) @z\nret void\n}";
    scratch.write("f.ll", ir);
    for chip in ["-mcpu=gfx900", "-mcpu=gfx942", "-mcpu=gfx1100", "-mcpu=gfx1201"] {
        scratch.tool("llc-22", &[chip, "f.ll"]).expect(0, "");
        let changes = [("", ""), ("z@rel32", "y@rel32"), ("fp16_overflow 0", "fp16_overflow 1")];
        for (old, new) in changes {
            scratch.write("g.s", scratch.read("f.s").replace(old, new));
            let options = ["-triple=amdgcn-amd-amdhsa", chip, "-filetype=obj", "g.s", "-o", "g.o"];
            scratch.tool("llvm-mc-22", &options).expect(0, "");
            let ran = scratch.truelow(&["validate", "f.ll", "g.o"]);
            assert_eq!(ran.status == 0, old == new, "{chip} {new}: {}", ran.out);
        }
    }
}

#[test]
fn a_string_and_its_tail_are_one_constant() {
    let ir = |offset: u32| {
        format!(
            "@s = private unnamed_addr constant [7 x i8] c\"ab_cde\\00\"\ndeclare void @g(ptr, ptr)\n\
             define void @f() {{\ncall void @g(ptr @s, ptr getelementptr (i8, ptr @s, i64 {offset}))\nret void\n}}"
        )
    };
    let scratch = Scratch::new();
    scratch.write("f.ll", ir(3));
    scratch.truelow(&["compile", "f.ll", "--target", "x86-64", "--emit", "obj", "-o", "f.o"]).expect(0, "");
    let validate = ["validate", "f.ll", "f.o", "--target", "x86-64"];
    scratch.truelow(&validate).expect(0, "1 proven");
    scratch.write("f.ll", ir(4));
    scratch.truelow(&validate).expect(3, "0 proven");
}
