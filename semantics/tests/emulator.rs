//! The emulator follows loops, and stops code that breaks its calling convention.

use truelow_core::bits::Bits;
use truelow_core::ir::read_module;
use truelow_core::source::Source;
use truelow_core::term::Concrete;
use truelow_semantics::exec::concrete::Emulator;
use truelow_semantics::grid::Launch;
use truelow_semantics::target::Target;

/// The result of `i32 @f(i32 5)` with this code, or why there is none.
fn outcome(target: &str, code: &str) -> String {
    let target: Target = target.parse().unwrap();
    let source = Source::new("f.ll", "define i32 @f(i32 %a) {\nret i32 %a\n}");
    let module = read_module(&source, truelow_semantics::definitions(), target.triple()).unwrap();
    let (emulator, text) = (Emulator::built_in(&target), format!("f:\n{}\n", code.replace("; ", "\n")));
    let mut program = emulator.load(&text, "f", module.functions[0].function.as_ref().unwrap()).unwrap();
    program.limit = 1000;
    match program.run(&[Bits::new(32, 5)], Launch::ALONE, &mut Concrete::default(), &mut || 0xdead_beef) {
        Ok(ending) => format!("gives {}", ending.results[0].0.bits.low()),
        Err(halt) => halt.to_string(),
    }
}

fn expect(target: &str, cases: &[(&str, &str)]) {
    for (code, wanted) in cases {
        let found = outcome(target, code);
        assert!(found.contains(wanted), "{code}: {found}");
    }
}

#[test]
fn x86() {
    let cases = [
        ("xorl %eax, %eax; .L1: addl %edi, %eax; decl %edi; jne .L1; retq", "gives 15"),
        (".L1: jmp .L1", "over 1000 steps"),
        ("ud2", "`ud2` is reached"),
        ("movl %edi, %eax", "does not return"),
        ("movq %rdi, %rax; shrq $32, %rax; retq", "gives 3735928559"),
        ("movl %edi, %ebx; retq", "%rbx is not kept"),
        ("pushq %rbx; movl %edi, %ebx; movl %ebx, %eax; popq %rbx; retq", "gives 5"),
        ("movl %edi, -128(%rsp); movl -128(%rsp), %eax; retq", "gives 5"),
        ("movq %rsp, %rax; movl %edi, -129(%rax); retq", "red zone"),
        ("movl %edi, 4(%rsp); retq", "return address"),
        ("movaps (%rsp), %xmm0; retq", "misaligned"),
        ("popcntl %edi, %eax; sete %al; retq", "flags that have no definition"),
    ];
    expect("x86-64-v2", &cases);
}

#[test]
fn gcn() {
    let cases = [
        (
            "s_mov_b32 s4, 3; .L1: v_add_u32 v0, s4, v0; s_sub_u32 s4, s4, 1; v_cmp_ne_u32_e64 s[6:7], s4, 0; \
             s_and_b64 s[6:7], exec, s[6:7]; s_cbranch_scc1 .L1; s_setpc_b64 s[30:31]",
            "gives 11",
        ),
        (".L1: s_branch .L1", "over 1000 steps"),
        ("s_and_saveexec_b64 s[4:5], 0; v_mov_b32 v0, 9; s_mov_b64 exec, s[4:5]; s_setpc_b64 s[30:31]", "gives 5"),
        ("v_mov_b32 v40, 0; s_setpc_b64 s[30:31]", "v40 is not kept"),
        ("s_mov_b64 exec, 0; s_setpc_b64 s[30:31]", "exec_lo is not kept"),
        ("v_writelane_b32 v1, 7, 9; s_setpc_b64 s[30:31]", "v1 is not kept"),
        ("s_endpgm", "a function ends its wave"),
    ];
    expect("gfx900", &cases);
}
