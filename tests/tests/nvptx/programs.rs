//! The kernels in `nvptx/` and every atomic update against the interpreter, and all PTX output against ptxas.

use crate::common::{fixture, fixtures, functions_for, programs};
use crate::job::{Device, Job, emulator, noise, row, words};
use crate::{assemble, compile, compilers};
use rayon::prelude::*;
use std::fmt::Write;
use truelow_lowerings::Compiler;

fn job(kernel: &str) -> Job {
    Job { kernel: kernel.to_string(), launch: row(2, 64), scalars: Vec::new(), buffers: vec![noise(4096), noise(4097)] }
}

/// Each thread updates a place of its own twice, in global and in shared memory, and keeps all that it sees.
fn atomic_updates() -> String {
    let integers = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat cmpxchg";
    let mut text = "@own = internal addrspace(3) global [64 x i64] undef\n".to_string();
    for (updates, ty, bits) in [(integers, "i16", 16), (integers, "i32", 32), (integers, "i64", 64)].into_iter().chain(
        [("half", 16), ("bfloat", 16), ("float", 32), ("double", 64)]
            .map(|(ty, bits)| ("xchg fadd fsub fmin fmax", ty, bits)),
    ) {
        for (update, space) in updates.split(' ').flat_map(|update| [(update, 0), (update, 3)]) {
            let place = if space == 0 { "ptr %last" } else { "ptr addrspace(3) %shared" };
            let apply = |result: &str, operand: &str| match update {
                "cmpxchg" => format!(
                    "{result}.pair = cmpxchg {place}, {ty} {operand}, {ty} 7 acq_rel acquire
                     {result} = extractvalue {{ {ty}, i1 }} {result}.pair, 0"
                ),
                _ => format!("{result} = atomicrmw {update} {place}, {ty} {operand} monotonic"),
            };
            // Without the top bit of its exponent no float is a NaN, and one in eight is a denormal.
            let kept = match ty {
                "float" | "bfloat" => !(0b111110u64 << (bits - 7)),
                "half" | "double" => !(1 << (bits - 2)),
                _ => u64::MAX,
            } as i64;
            let kept = kept << (64 - bits) >> (64 - bits);
            writeln!(
                text,
                "define ptx_kernel void @{update}_{ty}_{space}(ptr %in, ptr %out) {{
                %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
                %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
                %from = getelementptr [64 x [4 x i64]], ptr %in, i32 %block, i32 %thread
                %to = getelementptr [64 x [4 x i64]], ptr %out, i32 %block, i32 %thread
                %shared = getelementptr i64, ptr addrspace(3) @own, i32 %thread
                %raw = load <2 x i{bits}>, ptr %from
                %tame = and <2 x i{bits}> %raw, splat (i{bits} {kept})
                %both = bitcast <2 x i{bits}> %tame to <2 x {ty}>
                %a = extractelement <2 x {ty}> %both, i32 0
                %b = extractelement <2 x {ty}> %both, i32 1
                %second = getelementptr i64, ptr %to, i32 1
                %last = getelementptr i64, ptr %to, i32 2
                store {ty} %a, {place}\n{}\n{}
                %end = load {ty}, {place}
                store {ty} %first.old, ptr %to
                store {ty} %second.old, ptr %second
                store {ty} %end, ptr %last
                ret void\n}}",
                apply("%first.old", "%b"),
                apply("%second.old", "%a"),
            )
            .unwrap();
        }
    }
    text
}

pub fn check(compiler: &Compiler, device: Device) {
    let files = fixtures("nvptx", "ll").into_iter().map(|path| std::fs::read_to_string(path).unwrap());
    for text in files.chain([atomic_updates()]) {
        let (ptx, functions) = (compile(compiler, &text), functions_for(&text, compiler.target()));
        assemble(compiler, &ptx);
        let jobs: Vec<Job> = functions.iter().filter(|it| it.is_kernel()).map(|it| job(&it.name)).collect();
        for (job, found) in jobs.iter().zip(device(compiler, &ptx, &jobs)) {
            let expected = job.interpret(compiler, &text);
            assert!(expected != job.buffers, "@{} does nothing", job.kernel);
            let difference = found.concat().into_iter().zip(expected.concat()).position(|(a, b)| a != b);
            assert_eq!(difference, None, "@{} on {}", job.kernel, compiler.target());
        }
    }
}

#[test]
fn whole_programs_agree_with_the_interpreter() {
    compilers().par_iter().for_each(|compiler| check(compiler, &emulator));
}

/// The interpreter and the emulator share how threads meet, so these are worked out from the manual.
#[test]
fn threads_meet_as_the_manual_says() {
    let [compiler, ..] = compilers();
    let ptx = compile(&compiler, &std::fs::read_to_string(fixture("nvptx/effects.ll")).unwrap());
    let ran = emulator(&compiler, &ptx, &[job("warp"), job("count_under_a_lock")]);
    let warp = words(&ran[0][1]);
    assert_eq!(warp[8 * 9..][..8], [12, 9, 12, 2, u32::MAX, 1, 1, 37]);
    assert_eq!(warp[8 * 62..][..8], [62, 60, 59, 50, 0b11111, 0, 1, 37]);
    assert_eq!(warp[8 * 64..][..8], [67, 64, 69, 66, 0, 0, 0, 0]);
    assert_eq!(words(&ran[1][1])[..128], [192; 128]);
}

#[test]
fn ptxas_accepts_the_test_programs_and_the_workload() {
    compilers().par_iter().for_each(|compiler| {
        for (text, _) in programs(compiler.target()) {
            assemble(compiler, &compiler.compile_module("a.ll", &text).unwrap().assembly);
        }
    });
}

#[test]
fn ptxas_accepts_random_control_flow() {
    let program = |seed: usize| {
        let text = truelow_fuzz::control::case(&"sm_80".parse().unwrap(), seed as u64, &[]);
        text.replace("@f", &format!("@f{seed}")).replace("@helper", &format!("@helper{seed}"))
    };
    let [compiler, ..] = compilers();
    assemble(&compiler, &compile(&compiler, &(0..100).map(program).collect::<String>()));
}

#[test]
fn the_golden_ptx_is_unchanged() {
    let [.., compiler] = compilers();
    let found = compile(&compiler, &std::fs::read_to_string(fixture("nvptx/memory.ll")).unwrap());
    crate::common::assert_golden("golden/memory.sm_90.ptx", &found);
}
