//! The definitions and the example kernels on a device: a GPU, or the emulator, which tests these tests.

use crate::common::{Scratch, fixture, functions_for};
use crate::hip::Gpu;
use std::sync::Arc;
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Invocation, Operation, Scalar, Value};
use truelow_core::spelling::{Bank, Role};
use truelow_core::term::Concrete;
use truelow_core::types::Type;
use truelow_lowerings::{Compiler, Target};
use truelow_semantics::disassembly::disassemble;
use truelow_semantics::exec::concrete::Emulator;
use truelow_semantics::gcn::assembly::Text;
use truelow_semantics::gcn::format::{self, Unit};
use truelow_semantics::gcn::operands::Limits;
use truelow_semantics::gcn::tokens::register_name;
use truelow_semantics::gcn::{SCC, V0, VCC};
use truelow_semantics::grid::machine::defined;
use truelow_semantics::grid::{Ending, Launch, stepper};
use truelow_semantics::instruction::{Instruction, Operand, result_count, slots, spelling};
use truelow_semantics::launch;

/// Where a buffer lies for the emulator and the interpreter.
const BUFFER: u64 = 1 << 32;

/// Each work-group has one work-item, which passes its six words through `@probe`.
const PROBING: &str = "declare hidden <6 x i64> @probe(<6 x i64>)
define amdgpu_kernel void @k(ptr addrspace(1) %buffer) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %row = getelementptr [6 x i64], ptr addrspace(1) %buffer, i32 %group
  %sources = load <6 x i64>, ptr addrspace(1) %row, align 8
  %results = call <6 x i64> @probe(<6 x i64> %sources)
  store <6 x i64> %results, ptr addrspace(1) %row, align 8
  ret void
}";

/// One launch of a kernel whose pointers are all to one buffer, followed by `scalars`.
pub struct Job {
    ir: String,
    pub code: Vec<u8>,
    pub kernel: &'static str,
    pub groups: u32,
    pub work_items: u32,
    pub buffer: Vec<u8>,
    pointers: usize,
    scalars: Vec<u64>,
}

type Device<'a> = &'a dyn Fn(&Target, &Job) -> Vec<u8>;

impl Job {
    pub fn arguments(&self, address: u64) -> Vec<u64> {
        [&vec![address; self.pointers][..], &self.scalars].concat()
    }

    /// Interprets the IR, unless there is an emulator.
    fn run(&self, target: &Target, emulator: Option<&Emulator>) -> Vec<u8> {
        let module =
            Compiler::new(target.clone()).read_ir(&truelow_core::source::Source::new("k.ll", &self.ir[..])).unwrap();
        let callees: stepper::Callees =
            module.functions.iter().filter_map(|it| Some((&it.name[..], it.function.as_ref().ok()?))).collect();
        let (function, mut world) = (callees[self.kernel], Concrete::default());
        let sizes = Launch { blocks: [self.groups, 1, 1], threads: [self.work_items, 1, 1] };
        let typed = function.argument_types().into_iter().zip(self.arguments(BUFFER));
        let arguments: Vec<Bits> = typed.map(|(ty, bits)| Bits::new(ty.width(), bits.into())).collect();
        launch::fill_global(&mut world, BUFFER, &self.buffer);
        let ending = if let Some(emulator) = emulator {
            let text = disassemble(&self.code, target).unwrap().text;
            let program = emulator.load(&text, self.kernel, function).unwrap();
            launch::prepare(&mut world, function, program.call_layout(), sizes);
            program.run(&arguments, sizes, &mut world, &mut || 0xee)
        } else {
            launch::prepare(&mut world, function, None, sizes);
            stepper::interpret(
                function,
                &callees,
                &arguments.into_iter().map(defined).collect::<Vec<_>>(),
                sizes,
                &mut world,
            )
        };
        let (Ending { written, .. }, mut buffer) =
            (ending.unwrap_or_else(|halt| panic!("{halt}")), self.buffer.clone());
        for ((_, address), byte) in written.into_iter().filter(|((_, address), _)| *address >= BUFFER) {
            buffer[(address - BUFFER) as usize] = byte.bits.low() as u8;
        }
        buffer
    }
}

/// Those that compute on registers alone, and whose results the manual settles.
fn instructions(target: &Target) -> Vec<Arc<Operation>> {
    let is_testable = |op: &Arc<Operation>| {
        let unit = spelling(op, target).map(|(_, spelled)| format::row(spelled).unit);
        matches!(unit, Some(Unit::Vector | Unit::Scalar))
            && op.role() == Role::Plain
            && op.opaque_functions().next().is_none()
            && slots(op).all(|(ty, bank)| ty.width() <= 64 && !matches!(bank, Bank::Immediate | Bank::M0))
    };
    truelow_semantics::gpu_definitions().instructions_for("gcn").filter(is_testable).collect()
}

/// The text of `@probe`. Operand n comes in v[2n:2n+1], counting the results first, and a result goes back there.
fn probe(op: &Arc<Operation>, target: &Target) -> String {
    let (limits, (position, spelled)) = (Limits::of(target), spelling(op, target).unwrap());
    let (row, results) = (format::row(spelled), result_count(op));
    let (mut operands, mut before, mut after) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (ty, bank)) in slots(op).enumerate() {
        let place = if row.tied.is_some_and(|tied| results + tied == index) { 0 } else { index as u16 };
        let (from, scalar, count) = (2 * index as u16, 4 + 2 * place, limits.register_count(ty));
        let first = match (ty, bank) {
            (Type::Scc, _) => SCC,
            (Type::Mask, _) if row.implies_vcc => VCC,
            (Type::Mask, _) | (_, Bank::Scalar) => scalar,
            _ => V0 + 2 * place,
        };
        operands.push(Operand::Registers { first, count });
        let mask = register_name(first, count);
        for word in 0..if ty.width() == 1 { 1 } else { count } {
            let (own, passed) = (register_name(first + word, 1), from + word);
            match (ty, index < results) {
                (Type::Scc, true) => {
                    after.extend(["s_cselect_b32 s20, 1, 0".to_string(), format!("v_mov_b32_e32 v{passed}, s20")])
                }
                (Type::Scc, false) => {
                    before.extend([format!("v_readfirstlane_b32 s20, v{passed}"), "s_cmp_lg_u32 s20, 0".to_string()])
                }
                (Type::Mask, true) => after.push(format!("v_cndmask_b32_e64 v{passed}, 0, 1, {mask}")),
                (Type::Mask, false) => before.push(format!("v_cmp_ne_u32_e64 {mask}, 0, v{passed}")),
                (_, true) => after.push(format!("v_mov_b32_e32 v{passed}, {own}")),
                (_, false) if first < V0 => before.push(format!("v_readfirstlane_b32 {own}, v{passed}")),
                (_, false) => before.push(format!("v_mov_b32_e32 {own}, v{passed}")),
            }
        }
    }
    let instruction = Instruction { form: row.forms.len() - 1, ..Instruction::plain(op, position, &operands) };
    let lines =
        [before, vec![Text(&instruction).to_string()], after, vec!["s_setpc_b64 s[30:31]".to_string()]].concat();
    let pause = match () {
        () if target.has("gfx12") => "s_wait_alu 0",
        () if target.has("gfx10") => "s_waitcnt_depctr 0",
        () => "s_nop 7",
    };
    let body: String = lines.iter().map(|line| format!("{pause}\n{line}\n")).collect();
    format!(".text\n.p2align 2\n.type probe,@function\nprobe:\n{body}.size probe, .-probe\n")
}

/// Whether some choice makes the definition give `found`, or undefined.
/// A wide choice is a result, and the others are single bits.
fn allows(op: &Operation, sources: &[Bits], found: &[Bits], mode: FloatMode) -> bool {
    let args: Vec<Value<Bits>> = sources
        .iter()
        .map(|bits| Value::Scalar(Scalar { bits: bits.clone(), poison: Bits::from_bool(false) }))
        .collect();
    (0..1 << op.choices.len().min(10)).any(|bits: u128| {
        let choice = |(index, width): (usize, &u32)| {
            let result = found.iter().find(|it| it.width() >= *width && *width > 1);
            let low =
                if bits >> index & 1 == 1 && result.is_some_and(|it| it.width() == 2 * width) { *width } else { 0 };
            result.map_or(Bits::new(*width, bits >> index & 1), |it| it.extract(low, *width))
        };
        let choices: Vec<Bits> = op.choices.iter().enumerate().map(choice).collect();
        let call = Invocation {
            args: &args.iter().collect::<Vec<_>>(),
            flags: &[],
            choices: &choices,
            mode,
            reached: &Bits::from_bool(true),
        };
        let outcome = op.apply(&mut Concrete::default(), &call);
        outcome.undefined.is_true() || outcome.values.iter().map(|it| &it.scalar().bits).eq(found)
    })
}

fn linked(assembly: &str, target: &Target) -> Vec<u8> {
    let scratch = Scratch::new();
    scratch.write("a.s", assembly);
    let chip = format!("-mcpu={}", target.name());
    scratch
        .tool("llvm-mc-22", &["-triple=amdgcn-amd-amdhsa", &chip, "-filetype=obj", "a.s", "-o", "a.o"])
        .expect(0, "");
    scratch.tool("ld.lld-22", &["-shared", "a.o", "-o", "a.hsaco"]).expect(0, "");
    std::fs::read(scratch.path("a.hsaco")).unwrap()
}

/// The first input of each instruction on which the device gives what its definition does not allow.
fn faults(target: &Target, device: Device<'_>, ops: &[Arc<Operation>], inputs: u32) -> Vec<String> {
    let kernel = Compiler::new(target.clone()).compile_module("k.ll", PROBING).unwrap().assembly;
    let mode = target.mode_for(functions_for("define void @f() {\nret void\n}", target)[0].mode);
    let mut values = Values::new(1, Vec::new());
    let fault = |op: &Arc<Operation>| {
        let types: Vec<Type> = slots(op).map(|(ty, _)| ty).collect();
        let mut draw = |ty: &Type| {
            if let Type::Float(format) = ty { values.float(*format) } else { values.integer(ty.width(), &[]) }
        };
        let drawn = std::iter::repeat_with(|| types.iter().map(&mut draw).collect::<Vec<_>>());
        let is_defined = |row: &Vec<Bits>| !allows(op, &row[result_count(op)..], &[], mode);
        let rows: Vec<Vec<Bits>> = drawn.filter(is_defined).take(inputs as usize).collect();
        let words = rows.iter().flat_map(|row| (0..6).map(|index| row.get(index).map_or(0, |bits| bits.low() as u64)));
        let (code, buffer) =
            (linked(&(probe(op, target) + &kernel), target), words.flat_map(u64::to_le_bytes).collect());
        let job = Job {
            ir: PROBING.into(),
            code,
            kernel: "k",
            groups: inputs,
            work_items: 1,
            buffer,
            pointers: 1,
            scalars: Vec::new(),
        };
        rows.iter().zip(device(target, &job).chunks(48)).find_map(|(row, bytes)| {
            let (results, sources) = row.split_at(result_count(op));
            let result = |(bits, word): (&Bits, &[u8; 8])| Bits::new(bits.width(), u64::from_le_bytes(*word).into());
            let found: Vec<Bits> = results.iter().zip(bytes.as_chunks().0).map(result).collect();
            (!allows(op, sources, &found, mode)).then(|| format!("{} of {sources:?} gave {found:?}", op.name))
        })
    };
    ops.iter().filter_map(fault).collect()
}

fn example(target: &Target, ir: String, kernel: &'static str, pointers: usize, scalars: &[u64]) -> Job {
    let object = Compiler::new(target.clone()).compile_code_object("k.ll", &ir).unwrap();
    assert!(object.functions.iter().all(|function| function.assembly.is_ok()));
    let buffer = (0..70 * 32).map(|index: u32| (index * 37) as u8).collect();
    Job { ir, code: object.bytes, kernel, groups: 1, work_items: 70, buffer, pointers, scalars: scalars.to_vec() }
}

fn test_kernel(target: &Target, name: &str) -> Job {
    example(target, std::fs::read_to_string(fixture(&format!("kernels/{name}.ll"))).unwrap(), "k", 1, &[3])
}

fn check_examples(target: &Target, device: Device<'_>) {
    let (scratch, source, chip) =
        (Scratch::new(), fixture("../examples/scale-bytes.cl"), format!("-mcpu={}", target.name()));
    let options = ["--target=amdgcn-amd-amdhsa", &chip, "-nogpulib", "-O2", "-S", "-emit-llvm", &source, "-o", "k.ll"];
    scratch.tool("clang-22", &options).expect(0, "");
    let scaling = example(target, scratch.read("k.ll"), "scale_bytes", 2, &[1f32.to_bits().into(), 3]);
    for job in [scaling, test_kernel(target, "calls"), test_kernel(target, "spaces")] {
        assert!(device(target, &job) == job.run(target, None), "{}", job.ir);
    }
}

#[test]
#[ignore = "needs an AMD GPU of gfx900 or later, the HIP runtime and LLVM 22"]
fn a_gpu_agrees_with_the_definitions() {
    let gpu = Gpu::open().unwrap_or_else(|reason| panic!("there is no AMD GPU: {reason}"));
    let mut targets = crate::common::gcn_targets().filter(|target| target.has("gfx9"));
    let target =
        targets.find(|target| gpu.run(&test_kernel(target, "calls")).is_ok()).expect("the GPU runs no target's code");
    let (device, ops) = (|_: &Target, job: &Job| gpu.run(job).unwrap(), instructions(&target));
    let faults = faults(&target, &device, &ops, 1024);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    check_examples(&target, &device);
    println!("{} instructions of {target} agree with the GPU", ops.len());
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs LLVM 22")]
fn the_emulator_passes_the_gpu_s_test_and_a_faulty_one_fails() {
    for (first, name) in ["gfx942", "gfx1201"].into_iter().enumerate() {
        let target: Target = name.parse().unwrap();
        let emulator = Emulator::for_foreign_code(truelow_semantics::gpu_definitions(), &target);
        let device = |target: &Target, job: &Job| job.run(target, Some(&emulator));
        let step = if std::env::var_os("TRUELOW_SAMPLE").is_some() { 4 } else { 1 };
        let ops: Vec<_> = instructions(&target).into_iter().skip(first).step_by(step).collect();
        assert_eq!(faults(&target, &device, &ops, 16), [""; 0]);
        check_examples(&target, &device);
        let faulty = |target: &Target, job: &Job| device(target, job).into_iter().map(|byte| byte ^ 1).collect();
        assert_eq!(faults(&target, &faulty, &ops[..8], 16).len(), 8);
    }
}
