//! The calling convention against llc's, on the processor and in both directions.
//!
//! For each random signature, llc's caller calls truelow's callee; a caller that truelow's frame lays out calls llc's
//! callee; and for a few of each batch, since that is slow, `validate` must not refute either callee. `TRUELOW_SIGNATURES`
//! says how many must run, and `TRUELOW_SEED` where they start.

use crate::common::{Scratch, fixture, functions_for};
use crate::native::host_runs;
use crate::signatures::{Cell, HALF, Signature};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::fmt::Write;
use truelow_core::bits::Bits;
use truelow_lowerings::{CompileError, Compiler, Target};
use truelow_semantics::x86::Class;
use truelow_semantics::x86::assembly::GENERAL;
use truelow_semantics::x86::convention::{CallLayout, Carrier, Place, call_layout, widest_register};

/// The chips with their features. The last two have 256 bits without AVX2, and 512 without VL and BW.
const CHIPS: [(&str, &str); 6] = [
    ("x86-64-v4", ""),
    ("x86-64-v3", ""),
    ("x86-64-v2", ""),
    ("x86-64-v4", ""),
    ("x86-64-v2", "+avx"),
    ("x86-64-v3", "+avx512f"),
];
const BATCH: usize = 250;
const VALIDATED: usize = 5;
const NO_RULE: &str = "no rule extends or truncates an odd integer, so only llc's callee ran";

// The parts of an image. It starts with the status of the call.
const ADDRESS: usize = 0x1000_0000;
const REGISTERS: usize = 64;
const BUFFER: usize = 4096;
const RESULT: usize = BUFFER + 2 * HALF;
const STACK: usize = RESULT + HALF;
const IMAGE: usize = STACK + 2 * HALF;

struct Case {
    name: String,
    signature: Signature,
    layout: CallLayout,
    /// Absent if truelow has a frame but no code for it. Only llc's callee is run then.
    assembly: Option<String>,
}

/// An image before a call, with the value of each argument's and each result's scalars.
struct Call {
    image: Vec<u8>,
    arguments: Vec<(Cell, Bits)>,
    results: Vec<(Cell, Bits)>,
}

#[derive(Default)]
struct Tally {
    ran: usize,
    refusals: BTreeMap<String, usize>,
    verdicts: BTreeMap<String, usize>,
    differences: Vec<String>,
}

fn register_offset(class: Class, number: u8) -> usize {
    REGISTERS + 64 * (usize::from(number) + if class == Class::Vector { 16 } else { 0 })
}

/// `call_from_image`, which knows nothing of the signature: it moves every register that could carry something.
fn trampoline(target: &Target) -> String {
    let (vector_move, vector) = match widest_register(target) {
        16 => ("movups", "xmm"),
        32 => ("vmovups", "ymm"),
        _ => ("vmovups", "zmm"),
    };
    let (mut loads, mut stores) = (String::new(), String::new());
    let general = [0, 1, 2, 6, 7, 8, 9].map(|number| (Class::General, number));
    for (class, number) in general.into_iter().chain((0..8).map(|number| (Class::Vector, number))) {
        let (mnemonic, register) = match class {
            Class::General => ("movq", GENERAL[3][usize::from(number)].to_string()),
            _ => (vector_move, format!("{vector}{number}")),
        };
        let offset = register_offset(class, number);
        writeln!(loads, "{mnemonic} {offset}(%rbx), %{register}").unwrap();
        writeln!(stores, "{mnemonic} %{register}, {offset}(%rbx)").unwrap();
    }
    let bytes = IMAGE - STACK;
    format!(
        ".text\n.globl call_from_image\ncall_from_image: pushq %rbp\nmovq %rsp, %rbp\npushq %rbx
        movq %rdi, %rbx\nmovq %rsi, %r11\nandq $-64, %rsp\nsubq ${bytes}, %rsp
        movq %rsp, %rdi\nleaq {STACK}(%rbx), %rsi\nmovl ${bytes}, %ecx\nrep movsb
        {loads}callq *%r11\n{stores}movq -8(%rbp), %rbx\nleave\nretq\n"
    )
}

fn address(offset: usize) -> Bits {
    Bits::new(64, (ADDRESS + offset) as u128)
}

impl Call {
    /// Everything but the buffer's first half is garbage, and `%rdi` points to the buffer.
    fn new(signature: &Signature, random: &mut Rng) -> Self {
        let mut image = vec![0; IMAGE];
        random.fill(&mut image);
        let mut draw = |cell: Cell| {
            let value = cell.draw(random);
            image[BUFFER + cell.offset..][..cell.bytes].copy_from_slice(&cell.image(&value));
            (cell, value)
        };
        let arguments = signature.parameters.iter().flat_map(|it| it.cells()).map(&mut draw).collect();
        let results = signature.result.cells().into_iter().map(draw).collect();
        image[register_offset(Class::General, 7)..][..8].copy_from_slice(&address(BUFFER).bytes());
        Self { image, arguments, results }
    }

    /// Puts the arguments where the frame has them, with garbage in all that it calls arbitrary.
    fn lay_out(&mut self, Case { signature, layout, .. }: &Case, random: &mut Rng) {
        let mut values: Vec<Bits> = self.arguments.iter().map(|(_, value)| value.clone()).collect();
        let before: u64 = signature.parameters[..signature.buffer].iter().map(|it| it.shape.count()).sum();
        values.insert(before as usize, address(BUFFER));
        let mut garbage = |width| Bits::from_bytes(width, &[(); 64].map(|()| random.u8(..)));
        let mut packed = layout.arguments.packed(&values, &mut garbage);
        if layout.result_offsets.is_some() {
            packed[..8].copy_from_slice(&address(RESULT).bytes());
        }
        let mut rest = &packed[..];
        for &Carrier { class, bytes, place } in &layout.arguments.carriers {
            let start = match place {
                Place::Register(number) => register_offset(class, number),
                Place::Stack(above_return_address) => STACK + above_return_address as usize - 8,
            };
            self.image[start..][..bytes as usize].copy_from_slice(rest.split_off(..bytes as usize).unwrap());
        }
    }

    fn check_copies(what: &str, cells: &[(Cell, Bits)], after: &[u8]) -> Result<(), String> {
        for (index, (cell, value)) in cells.iter().enumerate() {
            if after[BUFFER + HALF + cell.offset..][..cell.bytes] != cell.image(value) {
                return Err(format!("scalar {index} of the {what}, a `{}`, differs", cell.ty));
            }
        }
        Ok(())
    }

    fn check_arguments(&self, after: &[u8]) -> Result<(), String> {
        if after[..4] != [0; 4] {
            return Err("the call crashed".to_string());
        }
        Self::check_copies("arguments", &self.arguments, after)
    }

    /// Whether the result is where the frame has it.
    fn check_returned(&self, layout: &CallLayout, after: &[u8]) -> Result<(), String> {
        let register = |class, number| Bits::from_bytes(512, &after[register_offset(class, number)..]);
        let pointer = address(if layout.result_offsets.is_some() { RESULT } else { BUFFER });
        if layout.result_pointer.is_some() && register(Class::General, 0).extract(0, 64) != pointer {
            return Err("the pointer to the result is not returned".to_string());
        }
        let in_registers = layout.results.unpacked(register);
        for (index, (cell, value)) in self.results.iter().enumerate() {
            let found = match &layout.result_offsets {
                Some(offsets) => Bits::from_bytes(cell.ty.width(), &after[RESULT + offsets[index] as usize..]),
                None => in_registers[index].0.clone(),
            };
            if found != *value {
                return Err(format!("scalar {index} of the result, a `{}`, differs", cell.ty));
            }
        }
        Ok(())
    }
}

/// A refusal without the types that it names, but with the kind of type.
fn cause(refusal: &str) -> String {
    let Some((before, rest)) = refusal.split_once('`') else { return refusal.to_string() };
    let kind = match rest.split('`').next().unwrap() {
        _ if before.ends_with("returning ") => "in memory what is not whole bytes",
        ty if ty.starts_with('<') && ty.ends_with(" i1>") => "a long vector of `i1` that LLVM takes apart",
        ty if ty.starts_with('<') => "a vector of integers that are not 8, 16, 32 or 64 bits",
        _ if before.ends_with("passing ") => "an integer of over 64 bits other than `i128`",
        _ => return refusal.to_string(),
    };
    format!("{before}{kind}")
}

/// Draws signatures until `count` have compiled.
fn cases(compiler: &Compiler, count: usize, seed: &mut u64, tally: &mut Tally) -> Vec<Case> {
    let mut cases = Vec::new();
    let mut compiled = 0;
    while compiled < count {
        *seed += 1;
        let (signature, name) = (Signature::random(*seed), format!("f{seed}"));
        let function = &functions_for(&signature.callee(&name), compiler.target())[0];
        let layout = match call_layout(function, compiler.target()) {
            Ok(layout) => layout,
            Err(refusal) => {
                *tally.refusals.entry(cause(&refusal)).or_default() += 1;
                continue;
            }
        };
        let assembly = compiler.compile_function(function);
        match &assembly {
            Ok(_) => compiled += 1,
            Err(CompileError::Gap { .. }) if signature.has_odd_integer() => {
                *tally.refusals.entry(NO_RULE.to_string()).or_default() += 1;
            }
            Err(error) => tally.differences.push(format!("{error}: {}", signature.declaration(&name))),
        }
        cases.push(Case { name, signature, layout, assembly: assembly.ok() });
        assert!(tally.differences.len() < 100, "{}", tally.differences.join(""));
    }
    cases
}

/// Links `objects` with the driver, and gives the image after each call.
fn run(scratch: &Scratch, target: &Target, objects: &[&str], names: &[String], calls: &[Call]) -> Vec<u8> {
    let table = format!(".data\n.globl callees\ncallees: .quad {}\n", names.join(", "));
    scratch.write("trampoline.s", trampoline(target) + &table);
    let (address, bytes) = (format!("-DIMAGE_ADDRESS={ADDRESS}"), format!("-DIMAGE_BYTES={IMAGE}"));
    let common = [&fixture("x86/calls.c"), &address, &bytes, "trampoline.s", "-Wl,-z,noexecstack", "-o", "calls"];
    scratch.tool("cc", &[&common, objects].concat()).expect(0, "");
    scratch.write("before", calls.iter().map(|call| &call.image[..]).collect::<Vec<_>>().concat());
    scratch.shell("./calls <before >after").expect(0, "");
    let after = std::fs::read(scratch.path("after")).unwrap();
    assert_eq!(after.len(), IMAGE * calls.len());
    after
}

fn compare((chip, features): (&str, &str), target: &Target, cases: &[Case], tally: &mut Tally) {
    let (scratch, random) = (Scratch::new(), &mut Rng::with_seed(tally.ran as u64));
    let cases: Vec<&Case> = cases.iter().collect();
    let ours: Vec<&Case> = cases.iter().copied().filter(|case| case.assembly.is_some()).collect();
    let text = |cases: &[&Case], part: fn(&Case) -> String| cases.iter().copied().map(part).collect::<String>();
    scratch.write("ours.s", text(&ours, |case| case.assembly.clone().unwrap()));
    scratch.write("ours.ll", text(&ours, |case| case.signature.callee(&case.name)));
    scratch.write("callees.ll", text(&cases, |case| case.signature.callee(&case.name)));
    scratch.write("callers.ll", text(&ours, |case| case.signature.caller(&format!("call_{}", case.name), &case.name)));
    for file in ["callers.ll", "callees.ll"] {
        let (chip, features) = (format!("-mcpu={chip}"), format!("-mattr={features}"));
        scratch
            .tool("llc-22", &["-O1", "-mtriple=x86_64-linux-gnu", &chip, &features, "-relocation-model=pic", file])
            .expect(0, "");
    }
    let mut note = |direction: &str, case: &Case, outcome: Result<(), String>| {
        if let Err(what) = outcome {
            let signature = case.signature.declaration(&case.name);
            tally.differences.push(format!("{chip}{features}, {direction}: {what}: {signature}"));
        }
    };

    let calls: Vec<Call> = ours.iter().map(|case| Call::new(&case.signature, random)).collect();
    let names: Vec<String> = ours.iter().map(|case| format!("call_{}", case.name)).collect();
    let images = run(&scratch, target, &["callers.s", "ours.s"], &names, &calls);
    for ((case, call), after) in ours.iter().zip(&calls).zip(images.chunks(IMAGE)) {
        let outcome = call.check_arguments(after).and_then(|()| Call::check_copies("result", &call.results, after));
        note("llc calls truelow", case, outcome);
    }

    let mut calls: Vec<Call> = cases.iter().map(|case| Call::new(&case.signature, random)).collect();
    calls.iter_mut().zip(&cases).for_each(|(call, case)| call.lay_out(case, random));
    let names: Vec<String> = cases.iter().map(|case| case.name.clone()).collect();
    let images = run(&scratch, target, &["callees.s"], &names, &calls);
    for ((case, call), after) in cases.iter().zip(&calls).zip(images.chunks(IMAGE)) {
        let outcome = call.check_arguments(after).and_then(|()| call.check_returned(&case.layout, after));
        note("truelow calls llc", case, outcome);
    }

    for (whose, ir, file, cases) in
        [("llc's", "callees.ll", "callees.s", &cases), ("truelow's", "ours.ll", "ours.s", &ours)]
    {
        let step = cases.len().div_ceil(VALIDATED);
        let shard = format!("1/{step}");
        let target = ["--target", chip, "--features", features, "--shard", &shard];
        let options = ["validate", ir, file, "--json", "--no-cache", "--jobs", "1", "--timeout", "10"];
        let ran = scratch.truelow(&[&options[..], &target].concat());
        let reports = ran.reports();
        assert_eq!(reports.len(), cases.len().div_ceil(step), "{}", ran.err);
        for report in reports {
            let verdict = report["verdict"].as_str().unwrap();
            *tally.verdicts.entry(format!("{whose} callee is {verdict}")).or_default() += 1;
            if verdict == "refuted" {
                let case = cases.iter().find(|case| report["name"] == case.name).unwrap();
                note(&format!("validating {whose} callee"), case, Err(report["reason"].to_string()));
            }
        }
    }
    tally.ran += ours.len();
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22")]
fn random_signatures_call_and_are_called_by_llc() {
    let variable = |name, usual| std::env::var(name).map_or(usual, |number| number.parse::<usize>().unwrap());
    let (wanted, mut seed) = (variable("TRUELOW_SIGNATURES", 300), variable("TRUELOW_SEED", 0) as u64);
    let target = |(chip, features): (&str, &str)| chip.parse::<Target>().unwrap().with_features(features).unwrap();
    let (chips, absent): (Vec<_>, Vec<_>) = CHIPS.into_iter().partition(|chip| host_runs(&target(*chip)));
    if !absent.is_empty() {
        eprintln!("this processor cannot run {absent:?}");
    }
    assert!(!chips.is_empty());
    let mut tally = Tally::default();
    let rounds = wanted.div_ceil(BATCH * chips.len());
    for chip in chips.repeat(rounds) {
        let compiler = Compiler::new(target(chip));
        let cases = cases(&compiler, wanted.div_ceil(rounds * chips.len()), &mut seed, &mut tally);
        compare(chip, compiler.target(), &cases, &mut tally);
    }
    println!("{} signatures ran\nrefused: {:#?}\nvalidated: {:#?}", tally.ran, tally.refusals, tally.verdicts);
    assert!(tally.differences.is_empty(), "{} differences:\n{}", tally.differences.len(), tally.differences.join(""));
    assert!(tally.refusals.values().sum::<usize>() < tally.ran);
    assert!(tally.verdicts["llc's callee is proven"] >= rounds * chips.len());
}

#[test]
fn other_conventions_and_unreadable_widths_are_refused() {
    let target: Target = "x86-64-v4".parse().unwrap();
    let conventions = "fastcc coldcc tailcc ghccc swiftcc swifttailcc win64cc x86_regcallcc x86_vectorcallcc \
        preserve_mostcc preserve_allcc preserve_nonecc cxx_fast_tlscc intel_ocl_bicc";
    let mut headers: Vec<String> = conventions.split_whitespace().map(|it| format!("{it} void @f()")).collect();
    headers.push(r#"void @f() "min-legal-vector-width"="0400""#.to_string());
    headers.push(r#"void @f() "min-legal-vector-width"="0" "prefer-vector-width"="wide""#.to_string());
    for header in headers {
        let function = &functions_for(&format!("define {header} {{ ret void }}"), &target)[0];
        assert!(call_layout(function, &target).is_err(), "{header}");
    }
}
