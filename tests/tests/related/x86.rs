//! Calls, frames, symbols, atomics and loops on x86.

use super::Outcome::{self, Open, Proven, Refuted};
use crate::common::Scratch;
use truelow::prove::{Outcome as Answer, Query, blast};
use truelow_core::operation::{Invocation, Scalar, Value};
use truelow_core::term::{Domain, Terms};
use truelow_fuzz::{SOLVERS, after};
use truelow_semantics::exec::symbolic::flags_of_comparison;

fn check(ir: &str, code: &str, changes: &[(&str, &str, Outcome)]) {
    super::check("x86-64-v3", ir, code, changes);
}

#[test]
fn a_call_has_its_arguments_and_leaves_only_the_kept_registers() {
    let ir = "declare i32 @g(i32, i64) | declare i32 @h(i32, i64) | define i32 @f(i32 %a) { | \
              %r = call i32 @g(i32 %a, i64 7) | %s = add i32 %r, %a | ret i32 %s | }";
    let code = "f: | pushq %rbx | movl %edi, %ebx | movl $7, %esi | callq g@PLT | addl %ebx, %eax | popq %rbx | retq";
    let changes = [
        ("$7", "$8", Refuted("operand 2 of the call of `g`")),
        ("addl %ebx", "addl %edi", Refuted("the value differs")),
        ("callq g@PLT", "pushq %rax | callq g@PLT | popq %rcx", Refuted("misaligned")),
        ("callq g@PLT", "callq *g@GOTPCREL(%rip)", Proven),
        ("g@PLT", "h@PLT", Open("which the IR does not make")),
        ("callq g@PLT", "callq g@PLT | movl %ebx, %edi | movl $7, %esi | callq g@PLT", Refuted("calls or ordered")),
        (
            "callq g@PLT | addl %ebx,",
            "movl %edi, -8(%rsp) | callq g@PLT | addl -8(%rsp),",
            Refuted("the value differs"),
        ),
        ("f:", ".set g, h | f:", Open("the symbol `g`")),
    ];
    check(ir, code, &changes);
}

#[test]
fn undefined_behaviour_after_an_event_does_not_excuse_dropping_it() {
    let ir = "declare void @g() | define i32 @f(i32 %x) { | %c = icmp eq i32 %x, 0 | br i1 %c, label %no, label %ok | \
              no: | call void @g() | unreachable | ok: | ret i32 %x | }";
    let code = "f: | movl %edi, %eax | testl %edi, %edi | je .L1 | retq | .L1: | pushq %rax | callq g";
    let changes = [("je .L1 | retq | .L1: | pushq %rax | callq g", "retq", Open("the call of `g` is not found"))];
    check(ir, code, &changes);

    let twice = ir.replace("call void @g()", "call void @g() | call void @g()");
    check(
        &twice,
        &format!("{code} | callq g"),
        &[("callq g | callq g", "callq g | popq %rax | retq", Open("is not found"))],
    );

    let ir = "define void @f(ptr %p) { | store volatile i32 1, ptr %p | unreachable | }";
    check(
        ir,
        "f: | movl $1, (%rdi) | retq",
        &[("movl $1, (%rdi) |", "", Open("unknown")), ("$1", "$2", Open("unknown"))],
    );
}

#[test]
fn variable_arguments_that_are_passed_on_are_refused() {
    let scratch = super::Scratch::new();
    scratch.write("f.ll", "declare void @g(...)\ndefine void @f(...) {\nmusttail call void (...) @g(...)\nret void\n}");
    scratch.write("f.s", "f:\nxorl %eax, %eax\njmp g\n");
    scratch.truelow(&["validate", "f.ll", "f.s", "--target", "x86-64-v3"]).expect(3, "`musttail`");
}

#[test]
fn no_access_moves_across_a_call() {
    let ir = "declare void @g() | define i32 @f(ptr %p, ptr %q) { | store i32 1, ptr %p | call void @g() | \
              %r = load i32, ptr %q | ret i32 %r | }";
    let code = "f: | pushq %rbx | pushq %rbp | pushq %rax | movq %rdi, %rbp | movq %rsi, %rbx | movl $1, (%rbp) | \
                callq g | movl (%rbx), %eax | popq %rcx | popq %rbp | popq %rbx | retq";
    let changes = [
        ("movl $1, (%rbp) | callq g", "callq g | movl $1, (%rbp)", Refuted("memory differs")),
        ("callq g | movl (%rbx), %eax", "movl (%rbx), %ebx | callq g | movl %ebx, %eax", Refuted("refuted")),
        ("callq g", "movl (%rbx), %eax | callq g", Refuted("touches memory")),
    ];
    check(ir, code, &changes);
}

#[test]
fn undefined_behaviour_after_a_call_excuses_nothing_before_it() {
    let ir = "declare void @g(i32) | define void @f() { | call void @g(i32 1) | unreachable | }";
    check(ir, "f: | pushq %rax | movl $1, %edi | callq g", &[("$1", "$2", Refuted("operand 1"))]);
}

#[test]
fn no_fault_rests_on_an_access_outside_a_byval_argument() {
    let ir = |offset: i32| {
        format!(
            "define void @f(ptr byval(i64) %s, ptr byval(i64) %t, i32 %x) {{ | \
             %p = getelementptr i8, ptr %t, i64 {offset} | store i32 %x, ptr %p | ret void | }}"
        )
    };
    check(&ir(4), "f: | movl %edi, 20(%rsp) | retq", &[("20(%rsp)", "-4080(%rsp)", Refuted("red zone"))]);
    for offset in [8, -8, -4096] {
        let scratch = Scratch::new();
        scratch.write("f.ll", ir(offset).replace(" | ", "\n"));
        scratch.write("f.s", "f:\nmovl %edi, -4080(%rsp)\nretq\n");
        scratch.truelow(&["validate", "f.ll", "f.s", "--target", "x86-64-v3"]).expect(3, "1 unknown");
    }
}

#[test]
fn a_pointer_far_past_a_byval_argument_may_be_poison() {
    for (offset, outcome) in [(8, Refuted("the value differs")), (9, Open("unknown"))] {
        let ir = format!(
            "define ptr @f(ptr byval(i64) %s) {{ | %p = getelementptr inbounds i8, ptr %s, i64 {offset} | ret ptr %p | }}"
        );
        check(&ir, &format!("f: | leaq {}(%rsp), %rax | retq", 8 + offset), &[("retq", "incq %rax | retq", outcome)]);
    }
}

#[test]
fn a_tail_call_gives_up_the_frame() {
    let ir = "declare i64 @g(ptr byval(i64), i8 zeroext) | define i64 @f(ptr byval(i64) %s, i8 %c) { | \
              %r = tail call i64 @g(ptr byval(i64) %s, i8 zeroext %c) | ret i64 %r | }";
    let changes = [
        ("jmp", "movq 8(%rsp), %rax | movq %rax, (%rsp) | jmp", Refuted("return address")),
        ("jmp", "xorl %ebx, %ebx | jmp", Refuted("%rbx is not kept")),
        ("jmp", "incb 15(%rsp) | jmp", Open("unknown")),
        ("movzbl %dil, %edi", "nop", Open("operand 2")),
    ];
    check(ir, "f: | movzbl %dil, %edi | jmp g@PLT", &changes);
}

#[test]
fn a_variadic_call_counts_its_vector_registers() {
    let ir = "declare void @g(...) | define void @f(double %x) { | tail call void (...) @g(double %x) | ret void | }";
    check(ir, "f: | movb $1, %al | jmp g", &[("$1", "$0", Refuted("calling convention")), ("$1", "$8", Proven)]);
}

#[test]
fn an_escaped_stack_slot_may_change_and_must_stay_in_the_frame() {
    let ir = "declare void @g(ptr) | define i64 @f(i64 %a) { | %p = alloca i64 | store i64 %a, ptr %p | \
              call void @g(ptr %p) | %r = load i64, ptr %p | ret i64 %r | }";
    let code = "f: | subq $24, %rsp | movq %rdi, 8(%rsp) | movq %rdi, 16(%rsp) | leaq 8(%rsp), %rdi | callq g | \
                movq 8(%rsp), %rax | addq $24, %rsp | retq";
    let moved =
        |offset: &str| code.replace("8(%rsp)", &format!("{offset}(%rsp)")).replace("| movq %rdi, 16(%rsp) ", "");
    let (below, misaligned, on_return_address) = (moved("-16"), moved("4"), moved("24"));
    let changes = [
        ("movq 8(%rsp), %rax", "movq 16(%rsp), %rax", Open("result is not shown")),
        ("leaq 8(%rsp)", "leaq (%rsp)", Open("unknown")),
        (code, &below, Open("may overwrite an object")),
        (code, &misaligned, Open("unknown")),
        (code, &on_return_address, Open("unknown")),
    ];
    check(ir, code, &changes);
}

#[test]
fn two_allocas_do_not_share_a_place() {
    let ir = "declare void @g(ptr, ptr) | define void @f() { | %p = alloca i32 | %q = alloca i32 | \
              call void @g(ptr %p, ptr %q) | ret void | }";
    let code = "f: | pushq %rax | movq %rsp, %rdi | leaq 4(%rsp), %rsi | callq g | popq %rax | retq";
    check(ir, code, &[("4(%rsp)", "(%rsp)", Open("operand 2"))]);
}

#[test]
fn symbols_are_told_apart() {
    let ir = "@a = global [4 x i32] zeroinitializer | @b = external global i32 | define i32 @f(i64 %i) { | \
              %p = getelementptr i32, ptr @a, i64 %i | %r = load i32, ptr %p | store i32 %r, ptr @b | ret i32 %r | }";
    let code = "f: | movl a(,%rdi,4), %eax | movq b@GOTPCREL(%rip), %rcx | movl %eax, (%rcx) | retq";
    let changes = [
        ("movl a(,%rdi,4), %eax", "movl $a, %eax | movl (%rax,%rdi,4), %eax", Proven),
        ("a(,", "a+4(,", Refuted("refuted")),
        ("b@GOT", "a@GOT", Refuted("refuted")),
        ("retq", "retq | .set b, c | .comm b, 4, 4", Open("the symbol `b`")),
    ];
    check(ir, code, &changes);
}

#[test]
fn volatile_accesses_keep_their_number_and_order() {
    let ir = "define i32 @f(ptr %p) { | %a = load volatile i32, ptr %p | %b = load volatile i32, ptr %p | \
              %r = sub i32 %a, %b | ret i32 %r | }";
    let code = "f: | movl (%rdi), %eax | movl (%rdi), %ecx | subl %ecx, %eax | retq";
    let changes = [
        ("movl (%rdi), %ecx", "movl %eax, %ecx", Open("unknown")),
        ("%eax | movl (%rdi), %ecx", "%ecx | movl (%rdi), %eax", Open("unknown")),
        ("retq", "movl (%rdi), %edx | retq", Open("unknown")),
    ];
    check(ir, code, &changes);
}

#[test]
fn atomics_need_their_locks() {
    let ir = "define i32 @f(ptr %p, i32 %x) { | %r = atomicrmw add ptr %p, i32 %x seq_cst | \
              store atomic i32 %r, ptr %p seq_cst, align 4 | ret i32 %r | }";
    let code = "f: | lock xaddl %esi, (%rdi) | movl %esi, %eax | xchgl %esi, (%rdi) | retq";
    let changes = [
        ("lock xaddl", "xaddl", Open("xaddl")),
        ("xchgl", "movl", Open("unknown")),
        ("lock xaddl", "xchgl", Refuted("the value of a volatile or atomic access")),
    ];
    check(ir, code, &changes);
}

const SUM: &str = "define i64 @f(ptr %p, i64 %n) { | entry: | br label %loop | loop: | \
    %i = phi i64 [0, %entry], [%j, %loop] | %s = phi i64 [0, %entry], [%t, %loop] | \
    %q = getelementptr i64, ptr %p, i64 %i | %x = load i64, ptr %q | %t = add i64 %s, %x | %j = add i64 %i, 1 | \
    %c = icmp eq i64 %j, %n | br i1 %c, label %end, label %loop | end: | ret i64 %t | }";

#[test]
fn a_loop_is_proven_for_every_round() {
    let code = "f: | xorl %eax, %eax | .L1: | addq (%rdi), %rax | addq $8, %rdi | decq %rsi | jne .L1 | retq";
    let late = "xorl %eax, %eax | xorl %ecx, %ecx | .L1: | incq %rcx | cmpq $1000, %rcx | jne .L2 | incq %rax | .L2:";
    let changes = [
        ("xorl %eax, %eax | .L1:", late, Open("no fault within 4 rounds")),
        ("$8", "$16", Refuted("refuted")),
        ("xorl %eax, %eax", "movl $1, %eax", Refuted("the value differs")),
        // It no longer ends.
        ("jne", "jmp", Open("unknown")),
        ("retq", ".L3: | jmp .L3", Open("unknown")),
    ];
    check(SUM, code, &changes);
}

#[test]
fn what_a_loop_stores_is_seen_by_its_next_round() {
    let ir = "define void @f(ptr %p, ptr %q) { | entry: | br label %loop | loop: | %x = load i32, ptr %p | \
              %y = sub i32 %x, 1 | store i32 %y, ptr %q | %c = icmp eq i32 %y, 0 | br i1 %c, label %end, label %loop | \
              end: | ret void | }";
    let code = "f: | .L1: | movl (%rdi), %eax | decl %eax | movl %eax, (%rsi) | jne .L1 | retq";
    let hoisted = "movl (%rdi), %ecx | .L1: | movl %ecx, %eax";
    check(ir, code, &[(".L1: | movl (%rdi), %eax", hoisted, Open("unknown"))]);
}

#[test]
fn a_frozen_value_is_the_same_in_every_round() {
    let ir = "declare void @g(i32) | define void @f() { | entry: | %x = freeze i32 poison | br label %loop | loop: | \
              call void @g(i32 %x) | br label %loop | }";
    let code = "f: | pushq %rbx | xorl %ebx, %ebx | .L1: | movl %ebx, %edi | callq g | jmp .L1";
    check(ir, code, &[("jmp .L1", "incl %ebx | jmp .L1", Refuted("operand 1"))]);
}

#[test]
fn two_copies_of_an_undefined_phi_must_agree() {
    let ir = "declare void @g(i32, i32) | define void @f() { | entry: | br label %loop | loop: | \
              %u = phi i32 [poison, %entry], [%x, %loop] | %x = freeze i32 %u | call void @g(i32 %x, i32 %x) | br label %loop | }";
    let code = "f: | pushq %rbx | movl %ebx, %ebp | .L1: | movl %ebx, %edi | movl %ebp, %esi | callq g | \
                movl %ebx, %ebx | movl %ebp, %ebp | jmp .L1";
    check(ir, code, &[("movl %ebx, %ebp | ", "", Refuted("operand"))]);
}

#[test]
fn a_table_of_jumps_is_followed() {
    let ir = "define i32 @f(i1 zeroext %c) { | br i1 %c, label %a, label %b | a: | ret i32 5 | b: | ret i32 9 | }";
    let code = "f: | movl %edi, %eax | jmpq *.LJ(,%rax,8) | .L0: | movl $9, %eax | retq | .L1: | movl $5, %eax | retq | \
                .section .rodata | .LJ: | .quad .L0 | .quad .L1";
    let changes = [
        (".quad .L0 | .quad .L1", ".quad .L1 | .quad .L0", Refuted("the value differs")),
        (" | .quad .L1", "", Open("past its table")),
        (".section .rodata", ".data", Open("unsupported")),
    ];
    check(ir, code, &changes);
}

#[test]
fn the_flags_of_a_comparison_are_those_of_its_definition() {
    for (size, width) in [("b", 8), ("w", 16), ("l", 32), ("q", 64)] {
        for name in [format!("cmp{size}"), format!("sub{size}_flags")] {
            let (op, terms) = (truelow_semantics::definitions().instruction(&name).unwrap(), &mut Terms::default());
            let operands = [terms.fresh(width), terms.fresh(width)];
            let ([a, b], yes) = (operands.map(|it| Value::Scalar(Scalar::defined(terms, it))), terms.truth(true));
            let mode = truelow_core::mode::FloatMode::IEEE;
            let outcome =
                op.apply(terms, &Invocation { args: &[&a, &b], flags: &[], choices: &[], mode, reached: &yes });
            let flags = outcome.values.last().unwrap().scalar().bits;
            let rewritten = flags_of_comparison(terms, flags, operands[0], operands[1]);
            let query = Query { hypotheses: Vec::new(), goal: terms.equal(&flags, &rewritten) };
            assert!(matches!(blast(terms, &query, &SOLVERS, after(60)).unwrap(), Answer::Proven(_)), "{name}");
        }
    }
}

#[test]
fn a_table_of_distances_leads_where_its_entries_say() {
    let ir = "define i32 @f(i64 %x) { | switch i64 %x, label %d [i64 0, label %a i64 1, label %b i64 2, label %a] | \
              a: | ret i32 5 | b: | ret i32 6 | d: | ret i32 7 | }";
    let code = "f: | cmpq $2, %rdi | ja .Ld | leaq .Lt(%rip), %rcx | movslq (%rcx,%rdi,4), %rdx | addq %rcx, %rdx | \
                jmpq *%rdx | .La: | movl $5, %eax | retq | .Lb: | movl $6, %eax | retq | .Ld: | movl $7, %eax | retq | \
                .section .rodata | .Lt: | .long .La-.Lt | .long .Lb-.Lt | .long .La-.Lt";
    let changes = [
        (".Lb-.Lt", ".Ld-.Lt", Refuted("expected 0x00000006")),
        ("$2", "$3", Open("a load beside a table")),
        (".Lb-.Lt", ".Lb-.La", Open("a load beside a table")),
        ("addq %rcx, %rdx", "addq %rcx, %rdx | incq %rdx", Open("its table does not explain")),
        ("addq %rcx", "leaq .La(%rip), %rcx | addq %rcx", Open("unsupported")),
        ("movslq", "addq $4, %rcx | movslq", Open("beside a table")),
        ("addq %rcx", "movl $1, %edi | addq %rcx", Proven),
        (".section .rodata", ".data", Open("unsupported")),
    ];
    check(ir, code, &changes);
}

#[test]
fn a_constant_without_a_name_is_known_by_its_bytes() {
    let ir = "@s = private unnamed_addr constant [3 x i8] c\"ab\\00\", align 2 | declare void @g(ptr) | \
              define void @f() { | tail call void @g(ptr @s) | ret void | }";
    let code = "f: | leaq .Lx(%rip), %rdi | jmp g | .section .rodata | .balign 2 | .Lx: | .byte 97, 98, 0";
    let other = Open("operand 1 of the call");
    let changes = [
        ("98, 0", "98, 0, 5", Proven),
        ("98", "99", other),
        ("98, 0", "98", other),
        (".Lx:", ".byte 1 | .Lx:", other),
        (".Lx(", ".Lx+1(", other),
        (".section .rodata", ".data", Open("no read-only constant")),
        ("jmp g", "movq .Ls@GOTPCREL(%rip), %rsi | jmp g", Open("beside a copy of it")),
    ];
    check(ir, code, &changes);
    let scratch = super::Scratch::new();
    scratch.write("f.s", code.replace(" | ", "\n"));
    for (old, new) in [("unnamed_addr ", ""), ("constant", "global")] {
        scratch.write("f.ll", ir.replace(old, new).replace(" | ", "\n"));
        assert_ne!(scratch.truelow(&["validate", "f.ll", "f.s", "--target", "x86-64"]).status, 0, "{new}");
    }
}

#[test]
fn an_update_may_be_retried_until_it_succeeds() {
    let ir = "define i32 @f(ptr %p, i32 %x) { | %r = atomicrmw xor ptr %p, i32 %x seq_cst | ret i32 %r | }";
    let code = "f: | movl (%rdi), %eax | .L1: | movl %eax, %ecx | xorl %esi, %ecx | lock cmpxchgl %ecx, (%rdi) | \
                jne .L1 | retq";
    let changes = [
        ("xorl", "orl", Open("unknown")),
        ("jne", "je", Open("is not supported")),
        ("jne .L1 |", "", Open("unknown")),
        ("jne", "movl $0, %eax | jne", Open("may never end")),
        ("jne .L1", "jmp .L1", Open("unsupported")),
        (".L1: | movl %eax, %ecx", "movl %eax, %ecx | .L1:", Open("unknown")),
        ("jne", "movl $1, 4(%rdi) | jne", Open("such a loop")),
        ("movl (%rdi)", "movl 8192(%rdi)", Open("is not shown to make this access")),
    ];
    check(ir, code, &changes);
}

#[test]
fn a_load_sees_the_stores_that_may_overlap_it() {
    let ir = "declare void @g(i64) | define void @f(ptr %p, ptr %q, i1 %c) { | br i1 %c, label %a, label %b | \
              a: | store i64 1, ptr %p | br label %b | b: | store i32 2, ptr %q | %v = load i64, ptr %p | \
              tail call void @g(i64 %v) | ret void | }";
    let code = "f: | testb $1, %dl | je .L1 | movq $1, (%rdi) | .L1: | movl $2, (%rsi) | movq (%rdi), %rdi | jmp g";
    let changes = [
        ("movl $2, (%rsi) | movq (%rdi), %rdi", "movq (%rdi), %rdi | movl $2, (%rsi)", Refuted("operand 1")),
        ("je .L1 |", "", Refuted("refuted")),
        ("movl $2", "movq $2", Refuted("refuted")),
        ("movl $2, (%rsi)", "movw $2, (%rsi) | movw $0, 2(%rsi)", Proven),
    ];
    check(ir, code, &changes);
}

#[test]
fn a_value_takes_the_codes_term_only_where_the_two_are_equal() {
    let ir = "declare void @g(i32) | define void @f(ptr %p, i32 %i) { | %c = icmp sge i32 %i, 0 | \
              br i1 %c, label %a, label %b | a: | %q = getelementptr i32, ptr %p, i32 %i | %v = load i32, ptr %q | \
              tail call void @g(i32 %v) | ret void | b: | ret void | }";
    let code = "f: | testl %esi, %esi | js .L1 | movl %esi, %esi | movl (%rdi,%rsi,4), %edi | jmp g | .L1: | retq";
    check(ir, code, &[("movl %esi, %esi", "movzwl %si, %esi", Refuted("refuted"))]);
    let signed =
        code.replace("testl %esi, %esi | js", "cmpl $-2, %esi | jl").replace("movl %esi, %esi", "movslq %esi, %rsi");
    check(&ir.replace("%i, 0", "%i, -2"), &signed, &[("movslq %esi, %rsi", "movl %esi, %esi", Refuted("refuted"))]);
}

#[test]
fn a_quotient_may_come_from_a_product() {
    let ir = "declare void @g(i32) | define void @f(i32 %x) { | %q = udiv i32 %x, 5 | tail call void @g(i32 %q) | ret void | }";
    let code = "f: | movl %edi, %edx | movl $3435973837, %eax | mulxl %eax, %ecx, %edi | shrl $2, %edi | jmp g";
    let changes = [
        ("%ecx, %edi", "%edi, %edi", Proven),
        ("%ecx, %edi", "%edi, %ecx", Refuted("operand 1")),
        ("3435973837", "3435973838", Refuted("operand 1")),
    ];
    check(ir, code, &changes);
}

#[test]
fn a_thousand_stores_are_paired_one_by_one() {
    let (mut ir, mut code) = ("define void @f(ptr %p, ptr %q, i32 %x) {".to_string(), "f:".to_string());
    for index in 0..1000 {
        let (pointer, register) = if index % 7 < 3 { ("p", "rdi") } else { ("q", "rsi") };
        ir += &format!(" | %a{index} = getelementptr i32, ptr %{pointer}, i64 {index} | store i32 %x, ptr %a{index}");
        code += &format!(" | movl %edx, {}(%{register})", 4 * index);
    }
    check(&(ir + " | ret void | }"), &(code + " | retq"), &[]);
}

#[test]
fn a_volatile_object_is_not_taken_for_a_saved_register() {
    let ir = "declare void @g() | define i64 @f(i64 %x, i64 %y) { | %a = alloca i64 | store volatile i64 %x, ptr %a | \
              call void @g() | %v = load volatile i64, ptr %a | %r = add i64 %v, %y | ret i64 %r | }";
    let code = "f: | pushq %rbx | subq $16, %rsp | movq %rsi, %rbx | movq %rdi, (%rsp) | callq g | movq (%rsp), %rax | \
                addq %rbx, %rax | addq $16, %rsp | popq %rbx | retq";
    check(ir, code, &[("%rdi, (%rsp)", "%rsi, (%rsp)", Open("0 proven"))]);
}
