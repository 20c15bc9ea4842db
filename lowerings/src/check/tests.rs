//! Each checker refuses a damaged form of correct output.

use super::*;
use crate::Compiler;
use crate::allocate::{Body, allocate};
use crate::compiler::Job;
use crate::gcn::Gcn;
use crate::graph::Graph;
use crate::maker::Maker;
use crate::ptx::Held;
use crate::schedule::{Strategy, schedule};
use crate::select;
use truelow_core::dag::{Node, NodeKind};
use truelow_core::facts::Facts;
use truelow_core::ir::read_module;
use truelow_core::source::Source;
use truelow_core::types::Type;
use truelow_semantics::frame::frame;
use truelow_semantics::gcn::V0;
use truelow_semantics::gcn::assembly::Line;
use truelow_semantics::instruction::{Instruction, Operand};
use truelow_semantics::ptx::statement::{Class, Register};

const PROGRAM: &str = "define float @f(ptr addrspace(5) %p, i32 %a, i32 %b, [29 x i32] %unused, float %far) {
    %old = load i32, ptr addrspace(5) %p
    store i32 %a, ptr addrspace(5) %p
    %less = sub i32 %old, %b
    %product = mul i32 %less, 1000
    %float = bitcast i32 %product to float
    %negated = fneg float %far
    %r = fmul float %float, %negated
    ret float %r
}";

fn with_stages(test: impl FnOnce(&Compiler, &Job<'_>, &[usize], &Body)) {
    let compiler = Compiler::new("gfx600".parse().unwrap());
    let module = read_module(&Source::new("test.ll", PROGRAM), truelow_semantics::gpu_definitions(), "amdgcn").unwrap();
    let function = module.functions[0].function.as_ref().unwrap();
    let frame = &frame(function, compiler.target()).unwrap();
    let job = Job { function, frame, code: &compiler.select(function, frame).unwrap(), explain: true };
    let order = schedule(job.code, Strategy::DepthFirst);
    test(&compiler, &job, &order, &allocate(&job, &order, compiler.family()).unwrap());
}

fn gcn(target: &str) -> Gcn {
    Gcn::new(truelow_semantics::gpu_definitions(), &target.parse().unwrap())
}

#[test]
fn a_schedule_may_not_drop_repeat_or_reorder_dependent_instructions() {
    with_stages(|_, Job { code, .. }, order, _| {
        check_schedule(code, order).unwrap();
        let position = |name: &str| order.iter().position(|op| code.ops[*op].op.name == name).unwrap();
        for (first, second) in [("scratch_load_dword", "scratch_store_dword"), ("v_sub_co", "v_mul_lo_u32")] {
            let mut swapped = order.to_vec();
            swapped.swap(position(first), position(second));
            assert!(check_schedule(code, &swapped).is_err(), "{first} after {second}");
        }
        for index in 0..order.len() {
            assert!(check_schedule(code, &[&order[..index], &order[index + 1..]].concat()).is_err());
            assert!(check_schedule(code, &[&order[..=index], &order[index..]].concat()).is_err());
        }
    });
}

#[test]
fn any_other_source_slot_or_modifier_or_a_preserved_result_is_refused() {
    with_stages(|compiler, job, order, body| {
        let is_refused = |damage: &dyn Fn(&mut Body)| {
            let mut body = body.clone();
            damage(&mut body);
            check_allocation(job, order, &body, compiler.family()).is_err()
        };
        assert!(!is_refused(&|_| {}));
        for (index, allocated) in body.code.iter().enumerate() {
            for source in 0..allocated.instruction.sources.len() {
                for other in [Operand::register(V0 + 9), Operand::Constant(12)] {
                    assert!(is_refused(&|body| body.code[index].instruction.sources[source].0 = other));
                }
                assert!(is_refused(&|body| body.code[index].instruction.sources[source].1.negate ^= true));
            }
            assert!(is_refused(&|body| body.code[index].instruction.modifiers.clamp = true));
            assert!(is_refused(&|body| _ = body.code.remove(index)));
        }
        let sub = body.code.iter().position(|allocated| allocated.instruction.op.name == "v_sub_co").unwrap();
        assert!(is_refused(&|body| body.code[sub].instruction.sources.swap(0, 1)));
        assert!(is_refused(&|body| body.code[sub].instruction.results[1] = Operand::Registers { first: 30, count: 2 }));
    });
}

#[test]
fn text_that_differs_from_the_instructions_is_refused() {
    with_stages(|compiler, job, _, body| {
        let (text, gcn) = (compiler.family().emit(job, body).unwrap(), gcn("gfx600"));
        let reads_back = |text: &str| {
            let lines = gcn.reader.lines(text).unwrap_or_default();
            let found: Vec<&Instruction> = lines
                .iter()
                .filter_map(|line| if let Line::Instruction(it) = line { Some(it) } else { None })
                .collect();
            check_instructions(found.into_iter(), body.code.iter().map(|allocated| &allocated.instruction)).is_ok()
        };
        assert!(reads_back(&text));
        for (from, to) in [
            ("0x3e8", "0x3e9"),
            ("v_sub_i32", "v_add_i32"),
            ("v_sub_i32", "v_sub_u32"),
            (" offen", ""),
            ("-v", "v"),
            (":4", ":8"),
        ] {
            assert!(text.contains(from), "{from} in {text}");
            assert!(!reads_back(&text.replace(from, to)), "{from} as {to}");
        }
    });
}

/// Each case is right as it stands, and wrong without the line marked `!`, or with that line after `=>` for it.
#[test]
fn a_missing_or_short_wait_is_refused() {
    let (load, other) = ("buffer_load_dword v0, off, s[0:3], s32", "buffer_load_dword v1, off, s[0:3], s32");
    let store = "buffer_store_dword v0, off, s[0:3], s32";
    for (target, code) in [
        ("gfx600", format!("{load} / {other} / ! s_waitcnt vmcnt(1) => s_waitcnt vmcnt(2) / v_not_b32_e32 v2, v0")),
        ("gfx700", format!("{load} / ! s_waitcnt vmcnt(0) => s_waitcnt lgkmcnt(0) / v_mov_b32_e32 v0, 0")),
        ("gfx600", format!("{store} / ! s_waitcnt expcnt(0) / v_mov_b32_e32 v0, 0")),
        ("gfx803", format!("{store} / ! s_waitcnt vmcnt(0) / s_barrier")),
        ("gfx803", "s_load_dword s4, s[6:7], 0 / s_load_dword s5, s[6:7], 4 / ! s_waitcnt lgkmcnt(0) => s_waitcnt lgkmcnt(1) / s_mov_b32 s8, s4".into()),
        ("gfx803", "flat_load_dword v0, v[2:3] / ! s_waitcnt vmcnt(0) lgkmcnt(0) => s_waitcnt vmcnt(0) / v_not_b32_e32 v2, v0".into()),
        ("gfx803", "v_readfirstlane_b32 s4, v0 / ! s_nop 4 => s_nop 3 / buffer_load_dword v0, off, s[0:3], s4".into()),
        ("gfx600", "v_readfirstlane_b32 s4, v0 / ! s_nop 3 => s_nop 2 / s_load_dword s8, s[4:5], 0".into()),
        ("gfx700", "v_cmp_eq_u32_e32 vcc, 0, v0 / s_nop 1 / ! s_nop 1 => s_nop 0 / v_div_fmas_f32 v0, v1, v2, v3".into()),
        ("gfx900", "s_mov_b32 m0, s4 / ! s_nop 0 / v_interp_p1_f32 v0, v1, attr0.x".into()),
        ("gfx900", "global_load_dword v0, v[2:3], off / ! s_nop 0 / global_load_dword v2, v[4:5], off".into()),
    ] {
        let gcn = gcn(target);
        let is_accepted = |marked: &dyn Fn(&str) -> &str| {
            let lines: Vec<&str> = code.split(" / ").map(|line| line.strip_prefix("! ").map_or(line, marked)).collect();
            check_waits(&gcn.reader.lines(&(lines.join("\n") + "\ns_endpgm")).unwrap(), true, &gcn.timing).is_ok()
        };
        assert!(is_accepted(&|line| line.split(" => ").next().unwrap()), "{code}");
        assert!(!is_accepted(&|line| line.split(" => ").nth(1).unwrap_or("")), "{code}");
        assert!(!is_accepted(&|_| ""), "{code}");
    }
    let gcn = gcn("gfx700");
    let entry = Line::WAIT_FOR_ALL;
    for wrong in [format!("{entry}\n{store}\n{}", Line::Return), Line::Return.to_string(), entry.to_string()] {
        assert!(check_waits(&gcn.reader.lines(&wrong).unwrap(), false, &gcn.timing).is_err(), "{wrong}");
    }
}

#[test]
fn ptx_text_that_differs_from_the_selected_code_is_refused() {
    let compiler = Compiler::new("sm_70".parse().unwrap());
    let mut make = Maker::new(
        Graph::new(compiler.target().modes()[0], vec![Facts::unknown(32); 2]),
        truelow_semantics::gpu_definitions(),
    );
    let [a, b] = [0, 1].map(|index| make.graph.dag.intern(Node { kind: NodeKind::Argument(index), ty: Type::I32 }));
    let less = make.op("sub", &[a, b], Type::I32);
    let root = make.with_number("xor", less, 9);
    let matches = select::cover(compiler.matcher(), &mut make.graph, &[root], compiler.target(), &mut |_| {}).unwrap();
    let code = &select::write(&make.graph, &matches, &[root]);
    let [a, b, result] = [0, 1, 4].map(|number| Held::Register(Register { class: Class::B32, number }));
    let is_accepted = |text: &str| {
        let is_selected: Vec<bool> = text.lines().map(|line| !line.starts_with("mov")).collect();
        let (inputs, outputs) = (&[(Some(&a), 1), (Some(&b), 1)], &[(result.clone(), 1)]);
        let claim = Claim { text, code, order: &[0, 1], is_selected: &is_selected, inputs, outputs };
        RegisterChecker::default().check(&claim, compiler.target()).is_ok()
    };
    let text = "sub.s32 %r2, %r0, %r1;\nmov.b32 %r3, %r2;\nxor.b32 %r4, %r3, 9;\n";
    assert!(is_accepted(text));
    for (from, to) in [
        ("sub", "add"),
        ("%r0, %r1", "%r1, %r0"),
        ("9", "8"),
        ("9;\n", "9;\nexit;"),
        ("%r4", "%r5"),
        ("%r2", "%r0"),
        ("%r3, %r2", "%r3, %r1"),
        ("mov.b32 %r3, %r2;\n", ""),
        ("xor", "@%p0 xor"),
        ("xor.b32 %r4, %r3, 9", "mov.b32 %r4, %r3"),
    ] {
        assert!(!is_accepted(&text.replace(from, to)), "{from} as {to}");
    }
}
