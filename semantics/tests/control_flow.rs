//! What the reader makes of branches and loops in a function that is to be compiled.

use truelow_core::dag::NodeKind;
use truelow_core::function::Function;
use truelow_core::ir::{Module, Unit, read_each};
use truelow_core::source::Source;

const X86: &str = "x86_64-unknown-linux-gnu";
const GCN: &str = "amdgcn-amd-amdhsa";
const PTX: &str = "nvptx64-nvidia-cuda";

fn read(text: &str, triple: &str) -> Result<Function, String> {
    let source = Source::new("test.ll", text.replace(" | ", "\n"));
    let module =
        read_each(&source, truelow_semantics::definitions(), triple, Unit::Interpreted, Module::with_functions);
    module.map_err(|error| error.to_string())?.functions.remove(0).function.map_err(|error| error.to_string())
}

fn objection(text: &str, triple: &str) -> String {
    read(text, triple).unwrap().uncompilable.map(|(construct, _)| construct).unwrap_or_default()
}

#[test]
fn a_fence_is_followed_along_every_path() {
    let kernel = |body: &str| {
        let body = body
            .replace("STORE", "store i32 0, ptr addrspace(1) %p")
            .replace("NEAR", "fence syncscope(\"workgroup\") release")
            .replace("FAR", "fence release")
            .replace("BARRIER", "call void @llvm.amdgcn.s.barrier()");
        let text = format!("define amdgpu_kernel void @f(ptr addrspace(1) %p, i1 %c) {{ {body} | ret void }}");
        let objection =
            read(&text, "r600--").map_or_else(|why| why, |it| it.uncompilable.map(|(why, _)| why).unwrap_or_default());
        assert!(objection.is_empty() || objection.contains("`fence`"), "{objection}");
        !objection.is_empty()
    };
    for body in [
        "STORE | NEAR | br i1 %c, label %a, label %b | a: | BARRIER | br label %b | b: | STORE",
        "STORE | br i1 %c, label %a, label %b | a: | BARRIER | br label %b | b: | NEAR | STORE",
        "br label %a | a: | STORE | NEAR | br i1 %c, label %a, label %b | b:",
        "br label %a | a: | NEAR | STORE | br i1 %c, label %a, label %b | b:",
        "br label %a | a: | STORE | FAR | BARRIER | br i1 %c, label %a, label %b | b:",
    ] {
        assert!(kernel(body), "{body}");
    }
    for body in [
        "br label %a | a: | STORE | NEAR | BARRIER | NEAR | STORE | br i1 %c, label %a, label %b | b:",
        "br label %a | a: | STORE | br i1 %c, label %a, label %b | b: | NEAR",
    ] {
        assert!(!kernel(body), "{body}");
    }
}

#[test]
fn the_address_of_a_copied_constant_is_followed_through_phis() {
    let looping = |first: &str, inside: &str, next: &str| {
        let text = format!(
            "@shared = constant i32 1 | @own = internal constant i32 2 | define void @f(ptr %p, i1 %c) {{ \
             e: | br label %a | a: | %q = phi ptr [{first}, %e], [{next}, %a] | {inside} | \
             %n = getelementptr i8, ptr %q, i64 1 | br i1 %c, label %a, label %b | b: | ret void }}"
        );
        objection(&text, X86)
    };
    for (first, next) in [("@shared", "%n"), ("%p", "@shared"), ("@own", "@shared")] {
        assert!(looping(first, "store ptr %q, ptr %p", next).contains("showing the address"), "{first}, {next}");
    }
    assert_eq!(looping("@shared", "%v = load i8, ptr %q", "%n"), "");
    assert_eq!(looping("@own", "store ptr %q, ptr %p", "%n"), "");
}

#[test]
fn an_address_in_a_phi_is_due_a_protector() {
    let text = "define void @f(ptr %p) sspstrong { e: | %s = alloca i32 | br label %a | \
                a: | %q = phi ptr [%p, %e], [%s, %a] | store i32 0, ptr %q | br label %a }";
    assert_eq!(objection(text, X86), "a stack protector");
}

#[test]
fn an_alloca_in_a_loop_is_refused() {
    for (triple, space) in [(X86, ""), (GCN, ", addrspace(5)"), (PTX, "")] {
        let text = format!("define void @f() {{ br label %a | a: | %s = alloca i32{space} | br label %a }}");
        assert!(read(&text, triple).unwrap_err().contains("an `alloca` after the first block"), "{triple}");
    }
}

#[test]
fn a_second_way_into_a_loop_counts_against_a_definition() {
    let text = "define i32 @f(i1 %c) { br i1 %c, label %a, label %d | a: | %x = add i32 1, 2 | br label %b | \
                b: | %y = add i32 %x, 1 | br label %d | d: | br label %b }";
    for text in [text.to_string(), text.replace("label %a, label %d", "label %d, label %a")] {
        assert!(read(&text, X86).unwrap_err().contains("not defined on every path"));
    }
}

#[test]
fn only_the_phis_of_a_vector_have_lanes() {
    let text = "define void @f(<3 x i32> %v, [2 x i32] %s) { e: | br label %a | a: | \
                %x = phi <3 x i32> [%v, %e], [%x, %a] | %y = phi [2 x i32] [%s, %e], [%y, %a] | br label %a }";
    let function = read(text, X86).unwrap();
    let phis = function.dag.iter().filter(|(_, node)| matches!(node.kind, NodeKind::Phi(_)));
    assert_eq!(phis.map(|(id, _)| function.vectors.lanes[id.index()]).collect::<Vec<_>>(), [0, 1, 2, 0, 0]);
}

#[test]
fn a_long_ladder_is_read() {
    const RUNGS: usize = 20_000;
    let rung = |i: usize| format!("b{i}: | %w{i} = add i32 %x, {i} | br i1 %c, label %b{}, label %j | ", i + 1);
    let rungs: String = (0..RUNGS).map(rung).collect();
    let entries: String = (0..RUNGS).map(|i| format!(", [%w{i}, %b{i}]")).collect();
    let text = format!(
        "define i32 @f(i32 %a, i1 %c) {{ br label %s | s: | %x = add i32 %a, 1 | br label %b0 | {rungs}\
         b{RUNGS}: | br label %j | j: | %r = phi i32 [0, %b{RUNGS}]{entries} | ret i32 %r }}"
    );
    assert_eq!(read(&text, X86).unwrap().blocks.len(), RUNGS + 4);
}
