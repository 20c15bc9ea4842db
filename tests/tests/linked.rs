//! Whole programs for x86-64, compiled, linked and run. Each must print what its own compiler's build prints.

mod common;

use common::{Scratch, TRUELOW, fixture};
use rayon::prelude::*;
use std::fmt::Write;
use truelow_lowerings::Target;

/// The targets whose code this processor runs, among some that differ much.
fn targets() -> Vec<&'static str> {
    let host: Target = "native".parse().unwrap();
    let runs = |name: &&str| name.parse::<Target>().unwrap().features().iter().all(|feature| host.has(feature));
    ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"].into_iter().filter(runs).collect()
}

/// Compiles `p.ll` to an object and to text, links each by `linker`, and compares what it prints with `./theirs`.
fn assert_agrees(scratch: &Scratch, target: &str, linker: &str) {
    let wanted = scratch.shell("./theirs").expect(0, "\n").out;
    for (kind, file) in [("obj", "p.o"), ("asm", "p.s")] {
        scratch.truelow(&["compile", "p.ll", "--target", target, "--emit", kind, "-o", file]).expect(0, "");
        let found =
            scratch.shell(&format!("cc {file} -o ours -Wl,--fatal-warnings {linker} && ./ours")).expect(0, "").out;
        let difference = found.lines().zip(wanted.lines()).find(|(found, wanted)| found != wanted);
        assert!(found == wanted, "{kind} for {target}: {difference:?}");
    }
}

fn assert_clang_agrees(file: &str, flags: &str, target: &str) -> Scratch {
    let (scratch, source, libraries) = (Scratch::new(), fixture(file), "-lstdc++ -lm");
    let script = format!(
        "clang-22 -w {flags} -march={target} -S -emit-llvm '{source}' -o p.ll && clang-22 -w p.ll -o theirs {libraries}"
    );
    scratch.shell(&script).expect(0, "");
    assert_agrees(&scratch, target, libraries);
    scratch
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs clang-22")]
fn a_c_program_runs_right_at_each_level_on_each_target() {
    let hardened =
        "-O2 -g -fPIC -fstack-protector-all -fstack-clash-protection -fno-omit-frame-pointer -fcf-protection";
    let cases: Vec<_> =
        targets().into_iter().flat_map(|target| ["-O0", "-O3", hardened].map(|it| (it, target))).collect();
    cases.par_iter().for_each(|(flags, target)| _ = assert_clang_agrees("linked/features.c", flags, target));
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs clang-22")]
fn intrinsics_wide_floats_and_aligned_arguments_run_right() {
    for (flags, target) in [("-O0", "x86-64"), ("-O2", targets().last().unwrap())] {
        assert_clang_agrees("linked/intrinsics.c", flags, target);
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs clang-22 and gdb")]
fn a_cpp_program_throws_through_three_frames_which_gdb_shows_with_their_lines() {
    for level in ["-O0", "-O2 -fcf-protection"] {
        let scratch = assert_clang_agrees("linked/exceptions.cpp", &format!("{level} -g -std=c++20"), "x86-64-v2");
        for file in ["p.o", "p.s"] {
            let script =
                format!("cc {file} -o ours -lstdc++ && gdb -nx -batch -ex 'break __cxa_throw' -ex run -ex bt ./ours");
            let trace = scratch.shell(&script).expect(0, "#3").out;
            for (frame, name, line) in [("#1", "third", 27), ("#2", "second", 35), ("#3", "first", 43)] {
                let found = trace.lines().find(|it| it.starts_with(frame)).unwrap();
                assert!(
                    found.contains(name) && found.ends_with(&format!("exceptions.cpp:{line}")),
                    "{level} {file}: {trace}"
                );
            }
        }
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs clang-22")]
fn a_shared_library_links_and_gold_keeps_its_handlers() {
    let scratch = Scratch::new();
    scratch.write(
        "l.cpp",
        "int n = 3; int f(int x) { throw x + n; } int (*g())(int) { return f; }
        int h() { try { return g()(1); } catch (int x) { return x; } }",
    );
    scratch.write("m.cpp", "int h(); int main() { return h() != 4; }");
    scratch.shell("clang-22 -O0 -fPIC -fno-semantic-interposition -S -emit-llvm l.cpp").expect(0, "");
    for (kind, file) in [("obj", "l.o"), ("asm", "l.s")] {
        scratch.truelow(&["compile", "l.ll", "--target", "x86-64", "--emit", kind, "-o", file]).expect(0, "");
        scratch.shell(&format!("c++ -shared {file} -o l.so && c++ m.cpp ./l.so -o m && ./m")).expect(0, "");
        scratch.shell(&format!("c++ -fuse-ld=gold -Wl,--gc-sections m.cpp {file} -o m && ./m")).expect(0, "");
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs an x86-64 processor")]
fn a_rust_program_catches_its_panic() {
    let scratch = Scratch::new();
    let folder = scratch.shell("rustc --print target-libdir").expect(0, "").out;
    let (source, folder) = (fixture("linked/panics.rs"), folder.trim());
    let flags = "-O --edition 2024 -C prefer-dynamic -C codegen-units=1 --emit llvm-ir=p.ll,link=theirs";
    scratch.shell(&format!("rustc {flags} -C link-arg=-Wl,-rpath,'{folder}' '{source}'")).expect(0, "");
    assert_agrees(&scratch, "x86-64-v2", &format!("'{folder}'/libstd-*.so -Wl,-rpath,'{folder}'"));
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs clang-22 and csmith")]
fn random_programs_give_clangs_checksums() {
    let args = ["--count", "20", "--targets", &targets().join(","), "--truelow", TRUELOW];
    Scratch::new().tool(&fixture("../tools/check-csmith"), &args).expect(0, "20 of 20 programs right");
}

/// Each leaves `%r` from `%a` and `%b`. `%n` is an amount to shift by, and `%d` a divisor, that nothing is undefined for.
fn operations(width: u32) -> Vec<String> {
    let mut all: Vec<String> = ["add", "sub", "mul", "and", "xor"].map(|op| format!("%r = {op} T %a, %b")).into();
    all.extend(["shl", "lshr", "ashr"].map(|op| format!("%r = {op} T %a, %n")));
    all.extend(["shl", "lshr", "ashr"].map(|op| format!("%r = {op} T %a, {}", width / 2)));
    all.extend(["udiv", "urem", "sdiv", "srem"].iter().filter(|_| width < 200).map(|op| format!("%r = {op} T %a, %d")));
    all.extend(
        ["eq", "ult", "uge", "slt", "sge"].map(|it| format!("%c = icmp {it} T %a, %b\n%r = select i1 %c, T %n, T %a")),
    );
    let binary = ["smin", "umax", "uadd.sat", "ssub.sat"].map(|name| (name, "T %a, T %b"));
    let others = [
        ("ctpop", "T %a"),
        ("ctlz", "T %a, i1 0"),
        ("cttz", "T %a, i1 0"),
        ("abs", "T %a, i1 0"),
        ("bitreverse", "T %a"),
        ("fshl", "T %a, T %b, T %n"),
        ("fshr", "T %a, T %b, T %b"),
    ];
    all.extend(binary.into_iter().chain(others).map(|(name, args)| format!("%r = call T @llvm.{name}.T({args})")));

    all.extend(["sadd", "usub", "umul", "smul"].map(|name| {
        format!("%o = call {{T, i1}} @llvm.{name}.with.overflow.T(T %a, T %b)\n%c = extractvalue {{T, i1}} %o, 1\n%r = zext i1 %c to T")
    }));
    all.push("store volatile T %a, ptr %out, align 1\n%r = load volatile T, ptr %out, align 1".into());
    // llc has no code for these.
    all.retain(|it| width <= 128 || !it.contains("llvm.fsh"));
    all
}

const WIDTHS_DRIVER: &str = r#"
#include <stdio.h>
#include <string.h>
extern struct { void (*run)(void *, void *, void *); char *name; } cases[];
int main(void) {
    unsigned long state = 1, operands[2][8], result[8];
    for (int each = 0; cases[each].run; each++) {
        unsigned long hash = 0;
        for (int round = 0; round < 300; round++) {
            for (int word = 0; word < 16; word++) {
                state = state * 6364136223846793005 + 1442695040888963407;
                unsigned long edges[] = {0, -1, 1UL << (state >> 40) % 64, -1UL << (state >> 40) % 64, state ^ state >> 29};
                operands[word / 8][word % 8] = edges[round % 3 ? (state >> 50) % 5 : 4];
            }
            cases[each].run(operands[0], operands[round % 16 > 0], result);
            for (int word = 0; word < 8; word++) hash = (hash ^ hash >> 31 ^ result[word]) * 1099511628211;
        }
        printf("%s %lx\n", cases[each].name, hash);
    }
}"#;

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn integers_of_odd_widths_give_what_llc_gives() {
    let (mut text, mut table) = (String::new(), Vec::new());
    for width in [3, 7, 8, 13, 16, 24, 31, 33, 48, 63, 64, 65, 96, 127, 128, 129, 192, 257] {
        for (number, operation) in operations(width).iter().enumerate() {
            let name = format!("i{width}.{number:02}");
            let function = format!(
                "define void @{name}(ptr %p, ptr %q, ptr %out) {{
                %wa = load i512, ptr %p, align 8\n%a = trunc i512 %wa to T\n%wb = load i512, ptr %q, align 8\n%b = trunc i512 %wb to T
                %low = trunc i512 %wb to i16\n%count = urem i16 %low, {width}\n%wn = zext i16 %count to i512\n%n = trunc i512 %wn to T
                %half = lshr T %b, 1\n%d = or T %half, 1\n{operation}
                %w = sext T %r to i512\nstore i512 %w, ptr %out, align 8\nret void\n}}"
            );
            writeln!(text, "{}", function.replace('T', &format!("i{width}"))).unwrap();
            writeln!(text, "@{name}.name = private constant [{} x i8] c\"{name}\\00\"", name.len() + 1).unwrap();
            table.push(format!("ptr @{name}, ptr @{name}.name, "));
        }
    }
    writeln!(text, "@cases = global [{} x ptr] [{}ptr null]", 2 * table.len() + 1, table.concat()).unwrap();
    let scratch = Scratch::new();
    scratch.write("p.ll", text);
    scratch.write("main.c", WIDTHS_DRIVER);
    let theirs = "llc-22 -O0 -mtriple=x86_64-linux -relocation-model=pic p.ll -o theirs.s && cc -c main.c && cc main.o theirs.s -o theirs";
    scratch.shell(theirs).expect(0, "");
    assert_agrees(&scratch, targets().last().unwrap(), "main.o");
}

#[test]
fn stats_count_every_instruction_once() {
    let scratch = Scratch::new();
    scratch.write(
        "p.ll",
        "define i32 @f(ptr %p, i32 %a) {\n %x = load volatile i32, ptr %p\n %r = mul i32 %x, %a\n ret i32 %r\n}",
    );
    let ran = scratch.truelow(&["compile", "p.ll", "--target", "x86-64-v3", "--stats"]).expect(0, "imull");
    let count = |name: &str| -> usize {
        ran.err.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok()).unwrap()
    };
    let instructions = ran.out.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t.")).count();
    assert_eq!(["proven rule", "trusted table", "control and frame"].map(count), [1; 3]);
    assert_eq!([count("total"), 3 + count("checked move")], [instructions; 2]);
    scratch.truelow(&["compile", "p.ll", "--target", "gfx900", "--stats"]).expect(2, "is for x86");
    scratch.truelow(&["compile", "p.ll", "--target", "sm_90", "--emit", "obj"]).expect(2, "is for x86 and GCN");
}
