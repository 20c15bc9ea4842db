//! `truelow compile` honours or refuses each part of a module, and what each function asks of its code.

mod common;
use common::{Ran, Scratch};

const EMPTY: &str = "define void @f() {\n  ret void\n}\n";
const FAMILIES: [&str; 4] = ["x86-64-v2", "gfx900", "cypress", "sm_80"];

fn compile(text: &str, target: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("a.ll", text);
    scratch.truelow(&["compile", "a.ll", "--target", target, "--keep-going"])
}

/// A function that keeps a byte in an `alloca` of this type.
fn with_frame(ty: &str, attributes: &str) -> String {
    format!(
        "define i8 @f(i64 %i, i64 %j, i8 %x) {attributes} {{\n  %room = alloca {ty}\n  \
         %p = getelementptr i8, ptr %room, i64 %i\n  %q = getelementptr i8, ptr %room, i64 %j\n  \
         store i8 %x, ptr %p\n  %r = load i8, ptr %q\n  ret i8 %r\n}}\n"
    )
}

#[test]
fn a_part_that_cannot_be_written_is_named() {
    let list = "appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]";
    for (part, name) in [
        (&format!("@llvm.global_ctors = {list}")[..], "@llvm.global_ctors"),
        (&format!("@llvm.global_dtors = {list}"), "@llvm.global_dtors"),
        ("module asm \"nop\"", "@module asm"),
        ("@chosen = ifunc void (), ptr @f", "@chosen"),
        ("@own = thread_local global i32 1", "@own"),
        ("@hook = internal global i32 1, section \"hooks\"", "@hook"),
        ("@moved = alias i8, getelementptr (i8, ptr @f, i32 1)", "@moved"),
        ("@callback = global ptr @f", "@callback"),
        ("@placed = global i32 1 #0\nattributes #0 = { \"data-section\"=\"d\" }", "@placed"),
        ("!llvm.dependent-libraries = !{!0}\n!0 = !{!\"m\"}", "@llvm.dependent-libraries"),
    ] {
        let is_for_linkers = matches!(name, "@module asm" | "@placed" | "@llvm.dependent-libraries");
        for target in FAMILIES {
            if target.starts_with("x86") && !is_for_linkers {
                compile(&format!("{part}\n{EMPTY}"), target).expect(0, "f:");
                continue;
            }
            let ran = compile(&format!("{part}\n{EMPTY}"), target).expect(3, &format!("cannot compile {name}:"));
            assert!(ran.out.contains("f:") || ran.out.contains(" f("), "{target} has lost the function beside {name}");
        }
    }
    compile(&format!("$c = comdat any\n@c = global i32 1, comdat\n{EMPTY}"), "x86-64-v2").expect(0, "c,comdat");
}

#[test]
fn a_variable_is_written_if_another_file_can_need_it() {
    let text = format!(
        "@exported = addrspace(1) global i32 7\n@unused = internal addrspace(1) global i32 8\n\
         @kept = internal addrspace(1) global i32 9\n@declared = external addrspace(1) global i32\n\
         @llvm.compiler.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @kept to ptr)], \
         section \"llvm.metadata\"\n!llvm.linker.options = !{{}}\n{EMPTY}"
    );
    for target in FAMILIES {
        let ran = compile(&text, target).expect(0, "exported").expect(0, "kept");
        assert!(!ran.out.contains("declared") && (target.starts_with("x86") || !ran.out.contains("unused")));
    }
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[cfg_attr(not(feature = "tools"), ignore = "needs clang-22")]
fn variables_aliases_sections_and_groups_link_and_run() {
    let scratch = Scratch::new();
    let shared = "$once = comdat any\ndefine i32 @once() comdat {\n  ret i32 3\n}\n";
    let own = "@table = constant { i8, i32, [3 x i16] } { i8 1, i32 -2, [3 x i16] [i16 5, i16 0, i16 0] }, align 64
        @counter = global i64 7 @zeros = hidden global [9 x i32] zeroinitializer @tentative = common global i32 0
        @other_counter = alias i64, ptr @counter
        @other_name = weak alias i32 (i32), ptr @early
        define i32 @early(i32 %x) section \"first\" align 512 {
          ret i32 %x
        }\n";
    scratch.write("a.ll", [shared, own].concat());
    scratch.write("b.ll", shared);
    let main = "extern const struct { char a; int b; short c[3]; } table;
        extern long counter, other_counter; extern int zeros[9], tentative; extern char __start_first[];
        int early(int), other_name(int), once(void);
        int main(void) {
            volatile unsigned long code = (unsigned long)early, data = (unsigned long)&table;
            ++*(volatile long *)&counter; zeros[8]++; tentative++;
            return !(table.a == 1 && table.b == -2 && table.c[0] == 5 && table.c[2] == 0 && data % 64 == 0
                && *(volatile long *)&other_counter == 8 && zeros[8] == 1 && tentative == 1 && other_name(4) == 4
                && once() == 3 && code % 512 == 0 && code == (unsigned long)__start_first);
        }";
    scratch.write("main.c", main);
    let script = "for m in a b; do truelow compile $m.ll --target x86-64-v2 -o $m.s || exit; done
        clang-22 main.c a.s b.s -o main && ./main";
    scratch.shell(script).expect(0, "");
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llvm-mc-22")]
fn a_kernel_assembles_with_its_variables_and_required_size() {
    let scratch = Scratch::new();
    let text = "$k = comdat any $g = comdat any
        @version = weak_odr hidden addrspace(4) constant i32 600 @id = addrspace(1) global i8 0
        @h = alias void (), ptr @g
        define linkonce_odr void @g() comdat align 64 {\n ret void\n}
        define weak_odr amdgpu_kernel void @k() comdat !reqd_work_group_size !{i32 8, i32 4, i32 1} {\n ret void\n}";
    scratch.write("k.s", compile(text, "gfx900").expect(0, ".reqd_workgroup_size: [8, 4, 1]").out);
    let arguments = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-filetype=obj", "k.s", "-o", "k.o"];
    assert_eq!(scratch.tool("llvm-mc-22", &arguments).expect(0, "").err, "");
}

#[test]
fn the_address_of_a_copied_constant_is_not_shown() {
    let text = |qualifier: &str, body: &str| {
        format!(
            "@t = {qualifier} addrspace(4) constant [2 x i8] c\"ab\"\ndefine i64 @f(i64 %i) {{\n  \
             %p = getelementptr i8, ptr addrspace(4) @t, i64 %i\n  {body}\n  ret i64 %r\n}}\n"
        )
    };
    let shown = "%r = ptrtoint ptr addrspace(4) %p to i64";
    compile(&text("", shown), "gfx900").expect(3, "address of a constant");
    let alone = text("internal", shown);
    compile(&alone, "gfx900").expect(0, "");
    let other = "define ptr addrspace(4) @g() {\n  ret ptr addrspace(4) @t\n}";
    compile(&(alone + other), "gfx900").expect(3, "compiled 0 of 2");
    compile(&text("private unnamed_addr", shown), "gfx900").expect(0, "");
    compile(&text("", "%x = load i8, ptr addrspace(4) %p\n  %r = zext i8 %x to i64"), "gfx900").expect(0, "");
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn a_stack_protector_is_written_where_llc_writes_one() {
    let scratch = Scratch::new();
    let direct = "define i32 @f(i32 %x) ATTRIBUTE {\n  %p = alloca i32\n  store i32 %x, ptr %p\n  \
                  %r = load i32, ptr %p\n  ret i32 %r\n}\n";
    let frames = ["[7 x i8]", "[8 x i8]", "[8 x i32]", "{ i32, [16 x i8] }", "i64", "i8, i32 16"];
    for function in frames.map(|ty| with_frame(ty, "ATTRIBUTE")).iter().map(String::as_str).chain([direct]) {
        for attribute in ["ssp", "sspstrong", "sspreq", "ssp \"stack-protector-buffer-size\"=\"4\""] {
            let text = function.replace("ATTRIBUTE", attribute);
            scratch.write("a.ll", &text);
            let code =
                scratch.tool("llc-22", &["-O0", "-mtriple=x86_64-linux-gnu", "a.ll", "-o", "-"]).expect(0, "").out;
            let ours = compile(&text, "x86-64-v2").expect(0, "").out;
            assert_eq!(ours.contains("__stack_chk_fail"), code.contains("__stack_chk_fail"), "{text}");
        }
    }
}

#[test]
fn the_frame_is_as_the_attributes_ask() {
    let frame = |ty, attributes| compile(&with_frame(ty, attributes), "x86-64-v2");
    assert!(!frame("[16 x i8]", "").expect(0, "").out.contains("subq"));
    frame("[16 x i8]", "noredzone").expect(0, "subq $24, %rsp");
    frame("[16 x i8]", "\"probe-stack\"=\"probe\"").expect(0, "");
    frame("[16 x i8]", "\"stackrealign\"").expect(3, "realigning");
    frame("[16 x i8]", "\"patchable-function-entry\"=\"2\"").expect(3, "patchable-function-entry");
    let probed = frame("[10000 x i8]", "\"probe-stack\"=\"inline-asm\"").expect(0, "subq $1816, %rsp").out;
    assert_eq!(["subq $4096, %rsp", "movq %rsp, (%rsp)"].map(|line| probed.matches(line).count()), [2, 2]);
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[cfg_attr(not(feature = "tools"), ignore = "needs clang-22")]
fn every_kind_of_frame_runs() {
    let scratch = Scratch::new();
    // The seventh argument is on the stack. The result is that argument if the object is aligned.
    let function = |bytes: u32, attributes: &str| {
        format!(
            "define i64 @f(i64 %i, i64 %j, i64, i64, i64, i64, i64 %x) {attributes} {{
              %room = alloca [{bytes} x i8], align 16
              %p = getelementptr i8, ptr %room, i64 %i\n %q = getelementptr i8, ptr %room, i64 %j
              store i64 %x, ptr %p\n %r = load i64, ptr %q
              %address = ptrtoint ptr %room to i64\n %skew = and i64 %address, 15\n %s = add i64 %r, %skew
              ret i64 %s
            }}
            !llvm.module.flags = !{{!0, !1}}
            !0 = !{{i32 8, !\"cf-protection-branch\", i32 1}}\n!1 = !{{i32 8, !\"cf-protection-return\", i32 1}}\n"
        )
    };
    scratch.write(
        "main.c",
        "long f(long, long, long, long, long, long, long);\nint main(void) { return f(8, 8, 0, 0, 0, 0, 42); }",
    );
    scratch.tool("clang-22", &["-c", "main.c"]).expect(0, "");
    for bytes in [16, 112, 128, 9000] {
        for attributes in
            ["\"frame-pointer\"=\"all\" \"probe-stack\"=\"inline-asm\"", "\"frame-pointer\"=\"all\" noredzone"]
        {
            scratch.write("a.ll", function(bytes, attributes));
            scratch.write(
                "a.s",
                compile(&function(bytes, attributes), "x86-64-v2").expect(0, "endbr64\n\tpushq %rbp").out,
            );
            scratch.shell("clang-22 -c a.s && clang-22 main.o a.o -o main && ./main").expect(42, "");
            let arguments =
                ["run", "a.ll", "--target", "x86-64-v2", "--function", "f", "8", "8", "0", "0", "0", "0", "42"];
            scratch.truelow(&arguments).expect(0, "42");
        }
    }
    scratch.tool("llvm-readelf-22", &["-n", "a.o"]).expect(0, "IBT, SHSTK");
}

#[test]
fn a_function_has_its_own_features() {
    let sum = |attributes: &str, target| {
        let text = format!(
            "define <8 x float> @f(<8 x float> %a, <8 x float> %b) {attributes} {{\n  \
             %r = fadd <8 x float> %a, %b\n  ret <8 x float> %r\n}}\n"
        );
        compile(&text, target)
    };
    sum("\"target-features\"=\"+avx\"", "x86-64-v2").expect(0, "vaddps %ymm1, %ymm0, %ymm0");
    sum("\"target-cpu\"=\"haswell\"", "x86-64-v2").expect(0, "vaddps %ymm1, %ymm0, %ymm0");
    assert!(!sum("\"target-features\"=\"-avx\"", "x86-64-v4").expect(0, "addps %xmm3, %xmm1").out.contains("\tv"));
    sum("\"target-cpu\"=\"x86-64\"", "x86-64-v3").expect(0, "%xmm3");
    for feature in ["-sse2", "+soft-float", "+lvi-load-hardening", "+not-in-llvm"] {
        sum(&format!("\"target-features\"=\"{feature}\""), "x86-64-v3").expect(3, feature);
    }
    let wave32 = "define void @f() \"target-features\"=\"+wavefrontsize32\" {\n  ret void\n}\n";
    compile(wave32, "gfx900").expect(3, "+wavefrontsize32");
    compile(&EMPTY.replace("()", "() \"target-cpu\"=\"gfx1100\""), "gfx900").expect(3, "gfx1100");
    compile(&EMPTY.replace("()", "() \"target-cpu\"=\"tonga\""), "gfx900").expect(0, "");
}

#[test]
fn a_fence_gets_code_only_where_it_needs_some() {
    let (store, load) = ("store i32 1, ptr addrspace(1) %p", "%x = load i32, ptr addrspace(1) %q");
    let (near, far) = ("fence syncscope(\"workgroup\") acq_rel", "fence syncscope(\"agent\") acq_rel");
    let barrier = "call void @llvm.amdgcn.s.barrier()";
    let (open, close) = ("br label %loop\nloop:", "br i1 %c, label %loop, label %end\nend:");
    let kernel = |body: &[&str]| {
        let header = "define amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, i1 %c)";
        format!("{header} {{\n{}\nret void\n}}\n", body.join("\n"))
    };
    let again = "store i32 %x, ptr addrspace(1) %p";
    for (body, code) in [
        (vec![store, near, barrier, near, load, again], "store wait barrier load wait store"),
        (vec![store, near], "store wait"),
        (vec![store, far], "store wait wbinvl1"),
        (vec![store, near, load, again], "store wait load wait store"),
        (vec![store, far, barrier, load, again], "store wait wbinvl1 barrier load wait store"),
        (vec![far, load, again], "wbinvl1 load wait store"),
        (vec![open, load, again, near, close], "load wait store wait"),
    ] {
        let compiled = compile(&kernel(&body), "gfx900").expect(0, "");
        let marks = [
            ("global_store", "store"),
            ("global_load", "load"),
            ("vmcnt", "wait"),
            ("s_barrier", "barrier"),
            ("buffer_wbinvl1", "wbinvl1"),
        ];
        let mark = |line: &str| marks.iter().find(|(text, _)| line.contains(text)).map(|(_, mark)| *mark);
        assert_eq!(compiled.out.lines().filter_map(mark).collect::<Vec<_>>().join(" "), code, "{body:?}");
    }
    assert_eq!(compile(&kernel(&["fence syncscope(\"device\") acquire"]), "gfx900").status, 3);
}
