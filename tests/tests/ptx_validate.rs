//! `truelow validate` on PTX: text that ptxas reads in a way of its own, state spaces, parameters, and what the manual
//! leaves open.

mod common;
use common::{Ran, Scratch};

const PROVEN: i32 = 0;
const REFUTED: i32 = 1;
const UNKNOWN: i32 = 2;
const REFUSED: i32 = 3;

const TRIPLE: &str = "target triple = \"nvptx64-nvidia-cuda\"\n";
const HEAD: &str = ".version 8.0\n.target sm_80\n.address_size 64\n";
const REGISTERS: &str = ".reg .b32 %r<4>; .reg .b64 %rd<4>; .reg .pred %p<2>;";

fn validated(ir: &str, ptx: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("f.ll", format!("{TRIPLE}{ir}"));
    scratch.write("f.ptx", ptx);
    scratch.truelow(&["validate", "f.ll", "f.ptx", "--target", "sm_80", "--jobs", "1"])
}

/// A function from a parameter of `bits` to a result of 32. `%r1` or `%rd1` has the one, and `%r2` the other.
fn function(name: &str, bits: u32, code: &str) -> String {
    let argument = if bits == 64 { "%rd1" } else { "%r1" };
    format!(
        ".visible .func (.param .b32 r) {name}(.param .b{bits} a)\n{{\n{REGISTERS}\nld.param.b{bits} {argument}, [a];
        {code}\nst.param.b32 [r], %r2;\nret;\n}}\n"
    )
}

/// Validates each code against `ir`, in one run. Each gives its status, and a report with its text.
#[track_caller]
fn check(ir: &str, bits: u32, cases: &[(&str, i32, &str)]) {
    let (scratch, numbered) = (Scratch::new(), || cases.iter().enumerate());
    let functions: String = numbered().map(|(number, _)| ir.replace("@f(", &format!("@f{number}(")) + "\n").collect();
    let code: String = numbered().map(|(number, (code, ..))| function(&format!("f{number}"), bits, code)).collect();
    scratch.write("f.ll", format!("{TRIPLE}{functions}"));
    scratch.write("f.ptx", format!("{HEAD}{code}"));
    let ran = scratch.truelow(&["validate", "f.ll", "f.ptx", "--target", "sm_80", "--json", "--jobs", "1"]);
    assert_eq!(ran.reports().len(), cases.len(), "{}", ran.err);
    for (report, (code, status, text)) in ran.reports().iter().zip(cases) {
        let verdict = ["proven", "refuted", "unknown", "unsupported"][*status as usize];
        assert!(report["verdict"] == verdict && report.to_string().contains(text), "{code}: {report}");
    }
}

const PLUS_TEN: &str = "define i32 @f(i32 %a) {\n%s = add i32 %a, 10\nret i32 %s\n}";
const ADD: &str = "add.s32 %r2, %r1, 10;";

#[test]
fn literals_comments_and_separators() {
    let cases = [
        ("add.s32 %r2,%r1,0b1010;", PROVEN, ""),
        ("add.s32 %r2, %r1, 0XAU;", PROVEN, ""),
        ("add.s32\n%r2\n,%r1, 012\n;", PROVEN, ""),
        ("sub.s32 %r2, %r1, - 10;", PROVEN, ""),
        ("add.s32 %r2, %r1, 010;", REFUTED, "value"),
        ("add.s32 %r2, %r1, 5+5;", REFUSED, "`+`"),
        ("add.s32 %r2, %r1, (10);", REFUSED, "`(`"),
        ("add.s32 %r2, %r1, --10;", REFUSED, "`-`"),
        ("add.s32 %r2, %r1, 10UU;", REFUSED, "10UU"),
        ("add.s32 %r2, %r1, 0x10000000A;", REFUSED, "operands"),
        ("add.s32 %r2, %r1, 0f0000000A;", REFUSED, "literal"),
        ("add.s32 %r2 %r1 10;", REFUSED, "operands"),
        ("add.s32 %r2, {%r1, 10};", REFUSED, "operands"),
        ("add.s32 %r2, [%r1+10];", REFUSED, "operands"),
        ("add.s32 %r2, %r1, 10;;", REFUSED, "`;`"),
        ("add.s32 %r2, %r1, 10; /* ; mov.b32 %r2, 0; */", PROVEN, ""),
        ("mov.b32 %r2, 0; /* ;\nadd.s32 %r2, %r1, 10; // */", REFUTED, "value"),
        ("add.s32 %r2, %r1, 10; /* // */ mov.b32 %r2, 0;", REFUTED, "value"),
        ("add.s32 %r2, %r1, 10; // \r mov.b32 %r2, 0;", PROVEN, ""),
        ("add.s32 %r2, %r1, 10;\n.loc 1 2 3 mov.b32 %r2, 0;\n", REFUTED, "value"),
        ("add.s32 %r2, %r1, 10; .pragma \"nounroll\";", PROVEN, ""),
        (".pragma \"used_bytes_mask 1\"; add.s32 %r2, %r1, 10;", REFUSED, "pragma"),
        ("add.cc.s32 %r2, %r1, 10;", REFUSED, "add.cc.s32"),
    ];
    check(PLUS_TEN, 32, &cases);
    let cases = [
        ("mov.f32 %r2, 0F3F800000;", PROVEN, ""),
        ("mov.f32 %r2, -0f3F800000;", REFUSED, "0f3F800000"),
        ("mov.f32 %r2, 1065353216;", REFUSED, "operands"),
        ("mov.f32 %r2, 0D000000003F800000;", REFUSED, "literal"),
        ("mov.f32 %r2, 1.0;", REFUSED, "1.0"),
    ];
    check("define float @f(i32 %a) {\nret float 1.0\n}", 32, &cases);
}

#[test]
fn tables_of_branch_targets() {
    let code = |mask: u32, labels: &str| {
        format!(
            "and.b32 %r3, %r1, {mask}; T: .branchtargets {labels}; brx.idx %r3, T;
             Even: or.b32 %r2, %r1, 1; add.s32 %r2, %r2, 9; bra End; Odd: {ADD} End:"
        )
    };
    let texts = [code(1, "Even, Odd"), code(1, "Odd, Even"), code(3, "Even, Odd, Even"), code(1, "Even, T")];
    let verdicts = [(PROVEN, ""), (REFUTED, "value"), (REFUTED, "past its table"), (REFUSED, "no label")];
    let cases: Vec<_> = texts.iter().zip(verdicts).map(|(code, (status, text))| (&code[..], status, text)).collect();
    check(PLUS_TEN, 32, &cases);
}

#[test]
fn scopes_labels_and_guards() {
    let cases = [
        ("{ .reg .b32 t; mov.b32 t, 10; add.s32 %r2, %r1, t; }", PROVEN, ""),
        ("{ .reg .b32 %r2; add.s32 %r2, %r1, 10; }", REFUTED, "value"),
        ("{ .reg .b32 %r<3>; add.s32 %r2, %r1, 10; }", REFUTED, "value"),
        ("{ .reg .b32 t; mov.b32 t, 10; } { .reg .b32 t; add.s32 %r2, %r1, t; }", REFUTED, "value"),
        ("{ add.s32 %r2, %r1, 10; .reg .b32 %r2; }", REFUSED, "second meaning"),
        ("{ .reg .b32 t; mov.b32 t, 10; } add.s32 %r2, %r1, t;", REFUSED, "does not declare"),
        ("mov.b32 %r4, 10; add.s32 %r2, %r1, %r4;", REFUSED, "does not declare"),
        ("add.s32 %r02, %r1, 10;", REFUSED, "does not declare"),
        (".reg .f32 t; mov.b32 t, 10; add.s32 %r2, %r1, t;", REFUSED, "operands"),
        (".reg .b32 a; add.s32 %r2, %r1, 10;", REFUSED, "second meaning"),
        ("add.s32 %r2, %r1, 10; bra.uni L; mov.b32 %r2, 0; L:", PROVEN, ""),
        ("add.s32 %r2, %r1, 10; bra L; L: mov.b32 %r2, 0; { L: }", REFUSED, "second meaning"),
        ("add.s32 %r2, %r1, 10; bra L; { L: }", REFUSED, "no label"),
        ("add.s32 %r2, %r1, 10; bra L; frob; L:", REFUSED, "frob"),
        ("add.s32 %r2, %r1, 10; setp.eq.b32 %p1, %r1, 0; @%p1 bra.uni L; L:", REFUSED, "guard"),
        ("add.s32 %r2, %r1, 10; mov.pred %p1, 1; @!%p1 mov.b32 %r2, 0;", PROVEN, ""),
        ("add.s32 %r2, %r1, 10; mov.pred %p1, 2; @%p1 mov.b32 %r2, 0;", REFUSED, "operands"),
        ("add.s32 %r2, %r1, 10; mov.pred %p1, 1; @!!%p1 mov.b32 %r2, 0;", REFUSED, "`!`"),
        ("mov.b64 %rd1, {10, 10}; mov.b64 {%r3, %r3}, %rd1; add.s32 %r2, %r1, %r3;", REFUSED, "operands"),
        ("add.s32 %r2, %r1, 10; xor.b32 %r0, %r3, %r3; or.b32 %r2, %r2, %r0;", PROVEN, "has not been written"),
    ];
    check(PLUS_TEN, 32, &cases);
}

#[test]
fn the_module_and_the_header() {
    let code = format!("{HEAD}{}", function("f", 32, ADD));
    let wrong = function("f", 32, "mov.b32 %r2, 0;");
    let changes = [
        (".version", "\u{feff}// déjà vu\r\n.version", PROVEN, "1 proven"),
        (".visible", ".file 1 \"a//b/*\"\n.global .b8 t[2] = {1, 2};\n.visible", PROVEN, "1 proven"),
        (".visible", &format!("/*{wrong}*/.visible"), PROVEN, "1 proven"),
        (".visible", &format!("{wrong}.visible"), REFUSED, "second meaning"),
        (".visible", "#define ret exit\n.visible", REFUSED, "f.ptx:4: a line for the preprocessor"),
        (".visible", "// \0\n.visible", REFUSED, "zero byte"),
        (".visible", ".extern", REFUSED, ".extern"),
        (".func (.param .b32 r)", ".entry", REFUSED, "`r`, which the function does not declare"),
        (".version 8.0", "", REFUSED, ".version"),
        ("8.0", "\n8.0", REFUSED, "line break"),
        ("8.0", "/**/8.0", REFUSED, "comment"),
        ("8.0", "6.5", REFUSED, "sm_80"),
        ("sm_80", "sm_90", REFUSED, "sm_90"),
        ("sm_80", "sm_80, map_f64_to_f32", REFUSED, "map_f64_to_f32"),
        ("size 64", "size 32", REFUSED, "`32`"),
        (".b32 a", ".b64 a", REFUSED, "declared"),
        (".b32 r", ".b64 r", REFUSED, "declared"),
        (".b32 a", ".align 4 .b8 a[4]", REFUSED, "declared"),
        (".param .b32 a", ".reg .b32 a", REFUSED, "parameter"),
        (ADD, "add.s32 %r2, %r1, 10; st.param.b32 [a], %r1;", REFUSED, "operands"),
        (ADD, "add.s32 %r2, %r1, 10; ld.param.b32 %r3, [r];", REFUSED, "operands"),
        (ADD, "mov.b64 %rd1, a; ld.param.b32 %r1, [%rd1]; add.s32 %r2, %r1, 10;", REFUSED, "operands"),
        ("st.param", "mov.pred %p1, 1; @%p1 st.param", REFUSED, "guard"),
    ];
    for (old, new, status, text) in changes {
        assert!(code.contains(old), "{old}");
        validated(PLUS_TEN, &code.replacen(old, new, 1)).expect(status, text);
    }
}

fn load_from(space: u32) -> String {
    format!("define i32 @f(ptr addrspace({space}) %p) {{\n%r = load i32, ptr addrspace({space}) %p\nret i32 %r\n}}")
}

#[test]
fn each_state_space_is_a_memory_of_its_own() {
    let spaces = [(0, ""), (1, ".global"), (3, ".shared"), (4, ".const"), (5, ".local")];
    let loads = spaces.map(|(_, name)| format!("ld{name}.b32 %r2, [%rd1];"));
    for (number, _) in spaces {
        let status = |other| match other {
            _ if other == number => PROVEN,
            0 if number == 1 => UNKNOWN,
            _ => REFUTED,
        };
        let mut cases: Vec<_> = spaces.iter().zip(&loads).map(|((it, _), code)| (&code[..], status(*it), "")).collect();
        cases.push(("ld.global.nc.b32 %r2, [%rd1];", UNKNOWN, "through a cache"));
        cases.push(("ldu.global.b32 %r2, [%rd1];", UNKNOWN, "through a cache"));
        cases.push(("ld.global.lu.b32 %r2, [%rd1];", REFUSED, "ld.global.lu"));
        check(&load_from(number), 64, &cases);
    }
    let outside = "cvta.shared.u64 %rd2, 0; sub.s64 %rd1, %rd1, %rd2; ld.shared.b32 %r2, [%rd1];";
    check(&load_from(0), 64, &[(outside, REFUTED, "not in shared memory")]);
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn llc_moves_data_between_state_spaces() {
    let ir = "define i32 @f(ptr addrspace(1) %g, ptr addrspace(3) %s, ptr addrspace(4) %c, ptr addrspace(5) %l) {
        %a = load i32, ptr addrspace(4) %c\nstore i32 %a, ptr addrspace(3) %s\nstore i32 7, ptr addrspace(1) %g
        %q = getelementptr i32, ptr addrspace(5) %l, i64 -1\nstore i32 %a, ptr addrspace(5) %q
        %b = load i32, ptr addrspace(3) %s\n%d = load i32, ptr addrspace(4) %c\n%r = add i32 %b, %d\nret i32 %r\n}";
    let scratch = Scratch::new();
    scratch.write("f.ll", format!("{TRIPLE}{ir}"));
    for level in ["-O0", "-O2"] {
        let code = scratch.tool("llc-22", &[level, "-mcpu=sm_80", "f.ll", "-o", "-"]).expect(0, "").out;
        validated(ir, &code).expect(PROVEN, "1 proven");
    }
}

#[test]
fn arithmetic_without_a_rounding_may_be_fused() {
    let ir = "define float @f(float %a) {\n%p = fmul float %a, %a\n%s = fadd float %p, %a\nret float %s\n}";
    let unrounded = "mul.f32 %r3, %r1, %r1; add.f32 %r2, %r3, %r1;";
    check(ir, 32, &[("mul.rn.f32 %r3, %r1, %r1; add.f32 %r2, %r3, %r1;", PROVEN, ""), (unrounded, REFUSED, "fuse")]);
    check(ir, 32, &[("mul.f32 %r3, %r1, %r1; sub.f32 %r2, %r3, %r1;", REFUTED, "value")]);
    let contracted = ir.replace("fmul", "fmul contract").replace("fadd", "fadd contract");
    check(&contracted, 32, &[(unrounded, PROVEN, "")]);
    let difference = "mul.f32 %r3, %r1, %r1; sub.f32 %r2, %r1, %r3;";
    check(
        &contracted.replace("fadd contract float %p, %a", "fsub contract float %a, %p"),
        32,
        &[(difference, PROVEN, "")],
    );
    check(&ir.replace("fadd", "fadd contract"), 32, &[(unrounded, REFUSED, "contract")]);
}

#[test]
fn a_refutation_says_if_it_rests_on_an_open_nan() {
    let ir = "define float @f(float %a) {\n%n = fneg float %a\nret float %n\n}";
    let with = |code| validated(ir, &format!("{HEAD}{}", function("f", 32, code)));
    with("neg.f32 %r2, %r1;").expect(REFUTED, "a chip may give another");
    assert!(!with("mov.b32 %r2, %r1;").expect(REFUTED, "value").out.contains("a chip may give another"));
}

#[test]
fn code_for_one_architecture_is_refused_on_later_chips() {
    let scratch = Scratch::new();
    scratch.write("f.ll", format!("{TRIPLE}define i32 @f(i32 %a) {{\nret i32 %a\n}}"));
    for (written, chip, status) in [
        ("sm_90a", "sm_90a", PROVEN),
        ("sm_90", "sm_120", PROVEN),
        ("sm_90a", "sm_100", REFUSED),
        ("sm_90a", "sm_120", REFUSED),
        ("sm_86", "sm_80", REFUSED),
    ] {
        scratch.write("f.ptx", HEAD.replace("sm_80", written) + &function("f", 32, "mov.b32 %r2, %r1;"));
        scratch.truelow(&["validate", "f.ll", "f.ptx", "--target", chip]).expect(status, "");
    }
}

#[test]
fn a_widened_load_is_not_refuted_but_a_stray_one_is() {
    let ir = "define i32 @f(ptr %p) {\n%x = load i24, ptr %p, align 4\n%r = zext i24 %x to i32\nret i32 %r\n}";
    let verdict = |code: &str| validated(ir, &format!("{HEAD}{}", function("f", 64, code)));
    verdict("ld.b32 %r1, [%rd1]; and.b32 %r2, %r1, 16777215;").expect(REFUSED, "wider than the source's");
    verdict("ld.b32 %r1, [%rd1]; and.b32 %r2, %r1, 16777215; ld.b32 %r3, [%rd1+4];").expect(REFUTED, "touches memory");
    verdict("ld.b32 %r1, [%rd1]; and.b32 %r2, %r1, 16777215; st.b32 [%rd1], %r1;").expect(REFUTED, "1 refuted");
    verdict("ld.b32 %r1, [%rd1]; and.b32 %r2, %r1, 65535;").expect(REFUTED, "the value differs");
    let seldom = "ld.b32 %r1, [%rd1]; and.b32 %r2, %r1, 16777215; setp.eq.u32 %p1, %r2, 77; @%p1 st.b8 [%rd1+64], %r1;";
    verdict(seldom).expect(REFUTED, "1 refuted");
}
