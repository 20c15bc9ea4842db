//! Each checker refuses a damaged form of correct output.

use super::amdgpu::AmdgpuBackend;
use super::gcn::Gcn;
use super::ptx::PtxBackend;
use super::x86::{Shuffles, Wanted, X86Backend};
use crate::check::{Claim, Masked, RegisterChecker, check_instructions, check_masks, check_schedule, check_waits};
use crate::compiler::Compiler;
use crate::machine::x86::{WriteMask, X86Opcode};
use crate::machine::{Allocation, InstId, Line as Code, Location, MachineFunction, Opcode, Schedule, WordOpcode};
use crate::pipeline::{Backend, allocate, select};
use truelow_core::function::Function;
use truelow_core::source::Source;
use truelow_semantics::gcn::V0;
use truelow_semantics::gcn::assembly::Line;
use truelow_semantics::instruction::{Instruction, Operand};
use truelow_semantics::ptx::statement::{Atom, Class, Register};
use truelow_semantics::x86::convention::{Vectors, own_layout};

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

/// The two values change places in each round.
const LOOP: &str = "define i32 @f(i32 %a, i32 %b) {
entry:
    br label %head
head:
    %i = phi i32 [ 0, %entry ], [ %next, %head ]
    %x = phi i32 [ %a, %entry ], [ %y, %head ]
    %y = phi i32 [ %b, %entry ], [ %x, %head ]
    %next = add i32 %i, 1
    %more = icmp ult i32 %next, 7
    br i1 %more, label %head, label %exit
exit:
    %r = sub i32 %x, %y
    ret i32 %r
}";

type Words<'a> = MachineFunction<'a, WordOpcode<'a>>;

fn read(target: &str, text: &str) -> (Compiler, Function) {
    let compiler = Compiler::new(target.parse().unwrap());
    let mut module = compiler.read_ir(&Source::new("test.ll", text)).unwrap();
    (compiler, module.functions.remove(0).function.unwrap())
}

fn gcn(target: &str) -> Gcn {
    Gcn::new(truelow_semantics::gpu_definitions(), &target.parse().unwrap())
}

fn with_stages(
    text: &str,
    test: impl for<'a> FnOnce(&mut AmdgpuBackend<'a>, &mut Words<'a>, &Schedule, &Allocation<Instruction>),
) {
    let ((compiler, function), chip) = (read("gfx600", text), gcn("gfx600"));
    let mut backend = AmdgpuBackend::new(&compiler.selector, &chip, &function, None, false).unwrap();
    let mut machine = select(&compiler.selector, &function, &mut backend).unwrap();
    let (schedule, allocated) = allocate(&compiler.selector, &mut machine, &backend).unwrap();
    test(&mut backend, &mut machine, &schedule, &allocated.allocation);
}

fn instruction<I>(allocation: &mut Allocation<I>, index: usize) -> Option<&mut I> {
    match &mut allocation.lines[index] {
        Code::Selected(instruction, _) | Code::Copy(instruction) => Some(instruction),
        _ => None,
    }
}

#[test]
fn a_schedule_may_not_drop_repeat_or_reorder_dependent_instructions() {
    with_stages(PROGRAM, |_, machine, Schedule { order, .. }, _| {
        let is_accepted =
            |order: Vec<InstId>| check_schedule(machine, &Schedule { ends: vec![order.len()], order }).is_ok();
        assert!(is_accepted(order.clone()));
        let position = |name: &str| order.iter().position(|id| machine[*id].opcode.name() == name).unwrap();
        for (first, second) in [("scratch_load_dword", "scratch_store_dword"), ("v_sub_co", "v_mul_lo_u32")] {
            let mut swapped = order.clone();
            swapped.swap(position(first), position(second));
            assert!(!is_accepted(swapped), "{first} after {second}");
        }
        for index in 0..order.len() {
            assert!(!is_accepted([&order[..index], &order[index + 1..]].concat()));
            assert!(!is_accepted([&order[..=index], &order[index..]].concat()));
        }
    });
}

#[test]
fn an_edge_may_pass_only_what_is_defined_on_every_path_and_fits() {
    with_stages(LOOP, |_, machine, schedule, _| {
        check_schedule(machine, schedule).unwrap();
        let right = machine.blocks[0].exit.edges()[0].args.clone();
        let (from_the_loop, divergent) = (machine.blocks[1].params[0], machine.arguments[0]);
        for wrong in [vec![from_the_loop, right[1], right[2]], vec![divergent, right[1], right[2]], right[..2].to_vec()]
        {
            machine.blocks[0].exit.edges_mut()[0].args = wrong;
            assert!(check_schedule(machine, schedule).is_err());
        }
    });
}

#[test]
fn any_other_source_slot_or_modifier_or_a_preserved_result_is_refused() {
    with_stages(PROGRAM, |backend, machine, schedule, allocation| {
        let is_refused = |index: usize, damage: &dyn Fn(&mut Instruction)| {
            let mut allocation = allocation.clone();
            damage(instruction(&mut allocation, index).unwrap());
            backend.check(machine, schedule, &allocation.into()).is_err()
        };
        assert!(!is_refused(1, &|_| {}));
        for index in 0..allocation.lines.len() {
            let Some(own) = instruction(&mut allocation.clone(), index).cloned() else { continue };
            for source in 0..own.sources.len() {
                for other in [Operand::register(V0 + 9), Operand::Constant(12)] {
                    assert!(is_refused(index, &|it| it.sources[source].0 = other));
                }
                assert!(is_refused(index, &|it| it.sources[source].1.negate ^= true));
            }
            assert!(is_refused(index, &|it| it.modifiers.clamp = true));
            if own.op.name == "v_sub_co" {
                assert!(is_refused(index, &|it| it.sources.swap(0, 1)));
                assert!(is_refused(index, &|it| it.results[1] = Operand::Registers { first: 30, count: 2 }));
            }
        }
    });
}

/// Damages each line and each claim in turn. `is_refused` runs the checker.
fn assert_control_flow_is_checked<I: Clone>(allocation: &Allocation<I>, is_refused: impl Fn(&Allocation<I>) -> bool) {
    assert!(!is_refused(allocation));
    assert!(allocation.lines.iter().any(|line| matches!(line, Code::Branch { .. })));
    for index in 0..allocation.lines.len() {
        let mut damaged = allocation.clone();
        damaged.lines.remove(index);
        assert!(is_refused(&damaged), "without line {index}");
        damaged = allocation.clone();
        match &mut damaged.lines[index] {
            Code::Branch { if_taken, .. } => *if_taken ^= true,
            Code::Jump(to) => *to = 0,
            _ => continue,
        }
        assert!(is_refused(&damaged), "with line {index} astray");
    }
    for (block, entry) in allocation.entries.iter().enumerate() {
        for index in 0..entry.len() {
            let mut damaged = allocation.clone();
            let Location::Register(register) = &mut damaged.entries[block][index].1 else { continue };
            *register += 2;
            assert!(is_refused(&damaged), "with claim {index} of block {block} moved");
        }
    }
}

#[test]
fn a_missing_line_a_wrong_branch_or_a_false_claim_is_refused() {
    with_stages(LOOP, |backend, machine, schedule, allocation| {
        assert_control_flow_is_checked(allocation, |damaged| {
            backend.check(machine, schedule, &damaged.clone().into()).is_err()
        });
    });
    with_x86("x86-64-v3", LOOP, |backend, machine| {
        let compiler = Compiler::new("x86-64-v3".parse().unwrap());
        let (schedule, allocation) = allocate(&compiler.selector, machine, backend).unwrap();
        assert_control_flow_is_checked(&allocation, |damaged| backend.check(machine, &schedule, damaged).is_err());
    });
}

#[test]
fn text_that_differs_from_the_instructions_is_refused() {
    with_stages(PROGRAM, |backend, machine, _, allocation| {
        let (text, gcn) = (backend.emit(machine, allocation.clone().into()).unwrap().text, gcn("gfx600"));
        let reads_back = |text: &str| {
            let lines = gcn.reader.lines(text).unwrap_or_default();
            check_instructions(lines.iter().filter_map(Line::instruction), allocation.instructions()).is_ok()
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
        ("gfx803", format!("{load} / s_cbranch_scc1 .Lf.b1 / {other} / .Lf.b1: / ! s_waitcnt vmcnt(0) => s_waitcnt vmcnt(1) / v_not_b32_e32 v2, v0")),
        ("gfx803", format!(".Lf.b1: / v_not_b32_e32 v2, v0 / {load} / ! s_waitcnt vmcnt(0) / s_cbranch_scc1 .Lf.b1")),
        ("gfx803", ".Lf.b1: / ! s_nop 3 => s_nop 2 / buffer_store_dword v0, off, s[0:3], s4 / v_readfirstlane_b32 s4, v0 / s_cbranch_scc1 .Lf.b1".into()),
        ("gfx803", format!("{store} / ! s_waitcnt vmcnt(0) / s_swappc_b64 s[30:31], s[16:17]")),
        ("gfx942", "global_store_dwordx4 v[4:5], v[0:3], off / ! s_nop 1 => s_nop 0 / v_mov_b32_e32 v1, 0".into()),
        ("gfx1030", "global_store_dword v[0:1], v2, off / ! s_waitcnt_vscnt null, 0x0 => s_waitcnt vmcnt(0) / s_barrier".into()),
        ("gfx1100", "v_rcp_f32_e32 v0, v1 / ! s_waitcnt_depctr 0xfff => s_nop 7 / v_not_b32_e32 v2, v0".into()),
        ("gfx1201", "s_load_b32 s4, s[6:7], 0 / ! s_wait_kmcnt 0x0 => s_wait_dscnt 0x0 / s_mov_b32 s8, s4".into()),
        ("gfx1201", "v_not_b32_e32 v0, s5 / s_mov_b32 s4, 0 / ! s_wait_alu 0xfffe => s_wait_alu 0xfffd / v_not_b32_e32 v0, s4".into()),
        ("gfx1201", "s_barrier_signal -1 / ! s_barrier_wait -1 => s_nop 0".into()),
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
    let entry = "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)";
    for wrong in [format!("{entry}\n{store}\n{}", Line::Return), Line::Return.to_string(), entry.to_string()] {
        assert!(check_waits(&gcn.reader.lines(&wrong).unwrap(), false, &gcn.timing).is_err(), "{wrong}");
    }
}

#[test]
fn ptx_text_that_differs_from_the_selected_code_is_refused() {
    let text = "define i32 @f(i32 %a, i32 %b) {\n %less = sub i32 %a, %b\n %r = xor i32 %less, 9\n ret i32 %r\n}";
    let (compiler, function) = read("sm_70", text);
    let mut backend = PtxBackend::new(&compiler.selector, &function).unwrap();
    let machine = select(&compiler.selector, &function, &mut backend).unwrap();
    let register = |number| Atom::Register(Register { class: Class::B32, number });
    let outputs = &[(register(4), Class::B32, &machine.blocks[0].exit.returned().unwrap()[..])];
    let checker = || {
        let mut checker = RegisterChecker::new(&machine, compiler.target());
        for (number, argument) in (0..).zip(&machine.arguments) {
            checker.assume(register(number), &[*argument]).unwrap();
        }
        checker
    };
    let is_accepted = |text: &str| {
        let is_selected: Vec<bool> = text.lines().map(|line| !line.starts_with("mov")).collect();
        checker().check(&Claim { text, order: &[InstId(0), InstId(1)], is_selected: &is_selected, outputs }).is_ok()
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

    // What one block has moved need not have run before another.
    let (first, second) = text.split_at(text.find("xor").unwrap());
    let mut checker = checker();
    checker.check(&Claim { text: first, order: &[InstId(0)], is_selected: &[true, false], outputs: &[] }).unwrap();
    assert!(checker.check(&Claim { text: second, order: &[InstId(1)], is_selected: &[true], outputs }).is_err());
}

fn with_x86(target: &str, text: &str, test: impl for<'a> FnOnce(&X86Backend<'a>, &mut MachineFunction<'a, X86Opcode>)) {
    let (compiler, function) = read(target, text);
    let shuffles = Shuffles::new(truelow_semantics::definitions(), compiler.target());
    let vectors = Vectors::of(&function, compiler.target()).unwrap();
    let layout = own_layout(&function, vectors).unwrap();
    let mut backend =
        X86Backend::new(&compiler.selector, &shuffles, &function, layout, vectors, Wanted::Object).unwrap();
    let mut machine = select(&compiler.selector, &function, &mut backend).unwrap();
    test(&backend, &mut machine);
}

#[test]
fn a_write_mask_that_differs_from_the_selected_one_is_refused() {
    let text = "define <16 x i32> @f(<16 x i32> %a, <16 x i32> %b, <16 x i32> %old) {
        %k = icmp ult <16 x i32> %a, %old
        %new = sub <16 x i32> %a, %b
        %r = select <16 x i1> %k, <16 x i32> %new, <16 x i32> %old
        ret <16 x i32> %r
    }";
    with_x86("x86-64-v4", text, |backend, machine| {
        let [right] = &backend.masked[..] else { panic!("one instruction takes a mask") };
        check_masks(machine, &backend.masked).unwrap();
        assert!(check_masks(machine, &[]).is_err());
        let form = machine[right.inst].opcode.lanes().unwrap().form.clone();
        assert!(check_masks(machine, &[Masked { form, ..right.clone() }]).is_err());
        let mut swapped = right.clone();
        swapped.sources.swap(0, 1);
        assert!(check_masks(machine, &[swapped]).is_err());
        let X86Opcode::Lanes(opcode) = &mut machine.insts[right.inst.index()].opcode else { panic!("it has a mask") };
        opcode.mask = WriteMask::Zeroing;
        assert!(check_masks(machine, &backend.masked).is_err());
    });
}
