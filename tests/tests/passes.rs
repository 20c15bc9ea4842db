//! The backend as the command line shows it: the passes, and which branches each family takes.

mod common;
use common::{Ran, Scratch};

const PASSES: [&str; 8] = ["read", "abi", "rewrite", "select", "schedule", "allocate", "check", "emit"];
const FAMILIES: [&str; 4] = ["x86-64-v3", "gfx900", "cypress", "sm_90"];
const SUM: &str = "define i32 @sum(i32 %x, i32 %y) {\n  %s = add i32 %x, %y\n  ret i32 %s\n}\n";

fn compile(text: &str, target: &str, flags: &[&str]) -> Ran {
    let scratch = Scratch::new();
    scratch.write("a.ll", text);
    scratch.truelow(&[&["compile", "a.ll", "--target", target], flags].concat())
}

/// A function that goes round a loop until a counter reaches `bound`.
fn counting(name: &str, bound: &str) -> String {
    format!(
        "define float @{name}(i32 %n, float %x) {{
        entry:
          br label %round
        round:
          %i = phi i32 [ 0, %entry ], [ %next, %round ]
          %y = phi float [ %x, %entry ], [ %z, %round ]
          %z = fadd float %y, 1.5
          %next = add i32 %i, 1
          %again = icmp ult i32 %next, {bound}
          br i1 %again, label %round, label %done
        done:
          ret float %z
        }}\n"
    )
}

#[test]
fn every_family_goes_through_the_same_passes_and_printing_changes_no_code() {
    let flags = PASSES.map(|pass| ["--print-after", pass]).concat();
    for target in FAMILIES {
        let shown = compile(SUM, target, &flags).expect(0, "");
        let headings: Vec<_> = shown.err.lines().filter_map(|line| line.strip_prefix("; @sum after ")).collect();
        assert_eq!(headings, PASSES, "{target}");
        for listing in shown.err.split("; @sum after ").skip(1) {
            assert!(listing.to_lowercase().contains("add") || listing.contains("lea"), "{target}: {listing}");
        }
        assert_eq!(shown.out, compile(SUM, target, &[]).out);
    }
    compile(SUM, "gfx900", &["--print-after", "lunch"]).expect(2, "allocate");
}

#[test]
fn the_table_of_times_has_each_pass() {
    let timed = compile(SUM, "gfx900", &["--time-passes"]).expect(0, "100.0%");
    let names: Vec<_> = timed.err.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, [&["pass"], &PASSES[..], &["total"]].concat());
}

#[test]
fn gcn_switches_lanes_off_only_for_a_branch_that_may_diverge() {
    let uniform = compile(&counting("f", "100"), "gfx900", &[]).expect(0, "s_cbranch");
    assert!(!uniform.out.contains("s_andn2_b64 exec"));
    compile(&counting("f", "%n"), "gfx900", &[]).expect(0, "s_andn2_b64 exec");
}

#[test]
fn a_default_that_no_value_reaches_is_dropped_with_its_loads() {
    let text = "define <2 x i32> @f(i1 %c, ptr %p) {
        entry:
          switch i1 %c, label %default [ i1 0, label %both i1 1, label %both ]
        default:
          %address = phi ptr [ %p, %entry ]
          %lanes = load <2 x i32>, ptr %address
          ret <2 x i32> %lanes
        both:
          ret <2 x i32> zeroinitializer
        }";
    for target in ["x86-64-v2", "sm_90"] {
        compile(text, target, &[]).expect(0, "ret");
    }
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[cfg_attr(not(feature = "tools"), ignore = "needs as and clang-22")]
fn a_name_like_a_relocation_stays_a_name() {
    let scratch = Scratch::new();
    scratch.write("a.ll", counting("\"f@GOTPCREL\"", "%n"));
    scratch.write("main.c", "float f(int, float);\nint main(void) { return f(4, 1) != 7; }\n");
    let script = "truelow compile a.ll --target x86-64-v2 -o a.s && as a.s -o a.o &&
        objcopy --redefine-sym f@GOTPCREL=f a.o && clang-22 main.c a.o -o main && ./main";
    scratch.shell(script).expect(0, "");
}

/// Functions that name their source files, which a text numbers in the order of their first use.
fn with_positions(count: usize) -> String {
    let function = |number: usize| {
        let [file, scope, place] = [0, 1, 2].map(|offset| 3 * number + offset);
        format!(
            "define i32 @f{number}(i32 %x) !dbg !{scope} {{\n  %y = mul i32 %x, {number}, !dbg !{place}\n  ret i32 %y\n}}
            !{file} = !DIFile(filename: \"f{}.c\", directory: \"/\")
            !{scope} = distinct !DISubprogram(name: \"f\", file: !{file}, line: 1)
            !{place} = !DILocation(line: 2, column: 1, scope: !{scope})\n",
            number % 7
        )
    };
    (0..count).map(function).collect()
}

#[test]
fn the_output_is_the_same_for_any_number_of_jobs() {
    let kinds = [("x86-64-v3", "asm"), ("x86-64-v3", "obj"), ("gfx942", "asm"), ("gfx942", "obj"), ("sm_90", "asm")];
    let read = |name: &str| std::fs::read_to_string(common::fixture(name)).unwrap();
    let loops: String = (0..150).map(|number| counting(&format!("f{number}"), &number.to_string())).collect();
    for (target, kind) in kinds {
        let own = match target {
            "gfx942" => read("kernels/calls.ll"),
            "sm_90" => read("nvptx/memory.ll"),
            _ => with_positions(100),
        };
        for text in [own, loops.clone() + "define void @refused() gc \"shadow-stack\" {\n ret void\n}\n"] {
            let scratch = Scratch::new();
            scratch.write("a.ll", text);
            let outcome = |jobs: &str| {
                let flags = ["--target", target, "--emit", kind, "--keep-going", "--jobs", jobs, "-o", jobs];
                let ran = scratch.truelow(&[&["compile", "a.ll"], &flags[..]].concat());
                (ran.status, ran.err, std::fs::read(scratch.path(jobs)).unwrap())
            };
            let alone = outcome("1");
            assert!(matches!(alone.0, 0 | 3) && alone.2.len() > 1000, "{target}: {}", alone.1);
            assert!(alone == outcome("2") && alone == outcome("5"), "{target} {kind}");
        }
    }
    compile(&with_positions(9), "x86-64-v3", &["--jobs", "3"]).expect(0, ".file 7 ");
    compile(SUM, "gfx900", &["--jobs", "0"]).expect(2, "--jobs");
}

/// The backend guesses from the IR that lanes will part, before any rule has run.
#[test]
fn a_branch_that_only_seems_to_diverge_stays_uniform() {
    let kernel = |value: &str| {
        format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {{
              %id = call i32 @llvm.amdgcn.workitem.id.x()
              %same = select i1 false, i32 {value}, i32 %n
              %sum = add i32 %n, %same
              %c = icmp eq i32 %sum, 7
              br i1 %c, label %then, label %end
            then:
              store i32 %id, ptr addrspace(1) %p
              ret void
            end:
              ret void
            }}"
        )
    };
    let [seeming, plain] = ["%id", "%n"].map(|value| compile(&kernel(value), "gfx900", &[]));
    assert_eq!(seeming.expect(0, "s_cbranch_scc").out, plain.out);
}
