//! Every instruction that `validate` reads on x86, in every shape that it takes, against the two assemblers.

mod common;

use common::Scratch;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::sync::LazyLock;
use truelow_lowerings::Target;
use truelow_semantics::x86::features::EXTENSIONS;
use truelow_semantics::x86::statement::{Readers, Statement};

const MEMORY: &str = "64(%rdi)";
const PLACES: [&str; 10] = ["%cl", "%cx", "%ecx", "%rcx", "%xmm1", "%ymm1", "%zmm1", "%k2", "%mm1", MEMORY];
const BROADCASTS: [&str; 4] = ["64(%rdi){1to2}", "64(%rdi){1to4}", "64(%rdi){1to8}", "64(%rdi){1to16}"];
const VECTORS: [&str; 3] = ["%xmm1", "%ymm1", "%zmm1"];

#[rustfmt::skip]
const IMMEDIATES: [&str; 12] = [
    "$-1", "$-128", "$-129", "$255", "$256", "$65535", "$65536", "$-0x80000000", "$0x80000000", "$0xffffffff",
    "$0x100000000", "$0xffffffffffffffff",
];

fn chip(features: &str) -> Target {
    "x86-64".parse::<Target>().unwrap().with_features(features).unwrap()
}

fn richest() -> Target {
    EXTENSIONS.iter().fold(chip(""), |target, (name, _)| target.switched(name, true))
}

/// Enough lists of operands to find each instruction in some form.
fn first_shapes() -> Vec<Vec<&'static str>> {
    let mut shapes = vec![vec![]];
    for last in PLACES {
        shapes.push(vec![last]);
        for first in PLACES.into_iter().chain(["$1"]) {
            shapes.extend([vec![first, last], vec![first, last, last]]);
        }
        for middle in ["%ecx", "%rcx", "%xmm1", "%ymm1", "%zmm1", MEMORY].into_iter().filter(|it| *it != last) {
            shapes.extend([vec!["$1", middle, last], vec!["$1", middle, last, last]]);
        }
    }
    for vector in VECTORS {
        for first in ["$1", "{rn-sae}", "%xmm0", vector] {
            shapes.extend([
                vec![first, vector, vector, vector],
                vec![first, vector, vector, "%k2"],
                vec![first, vector, vector],
            ]);
        }
        shapes.extend([vec![vector, vector, "%k2"], vec!["$1", vector, vector, vector, vector]]);
    }
    shapes.extend([vec!["$1", "$2", "%xmm1"], vec!["$1", "$2", "%xmm1", "%xmm1"], vec!["{rn-sae}", "%xmm1", "%ecx"]]);
    shapes.extend([vec!["{rn-sae}", "%zmm1", "%ymm1"], vec!["%rcx", "{rn-sae}", "%xmm1", "%xmm1"]]);
    shapes
}

/// The shape itself, and with another operand in each place.
fn neighbours(shape: &[&'static str]) -> Vec<String> {
    let mut all = vec![shape.join(", ")];
    for (position, old) in shape.iter().enumerate() {
        let immediates = IMMEDIATES.into_iter().filter(|_| old.starts_with('$'));
        let broadcasts = BROADCASTS.into_iter().filter(|_| position < 2 && old.contains("mm"));
        for new in PLACES.into_iter().chain(["$1"]).chain(immediates).chain(broadcasts) {
            let mut changed = shape.to_vec();
            changed[position] = new;
            all.push(changed.join(", "));
        }
    }
    all
}

/// What the reader takes for a chip with every extension.
static LINES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let (reader, shapes) = (Readers::default().of(&richest()), first_shapes());
    let of_mnemonic = |mnemonic: String| {
        let line = |operands: &str| format!("{mnemonic} {operands}").trim().to_string();
        let is_read = |line: &String| reader.read(line).is_ok();
        let masked = |line: String| [format!("{line} {{%k1}}"), format!("{line} {{%k1}} {{z}}"), line];
        let is_found = |shape: &&Vec<&str>| {
            let line = line(&shape.join(", "));
            is_read(&line) || mnemonic.contains("blendm") && is_read(&masked(line)[0])
        };
        let near: BTreeSet<String> = shapes.iter().filter(is_found).flat_map(|shape| neighbours(shape)).collect();
        near.iter().flat_map(|operands| masked(line(operands))).filter(is_read).collect::<Vec<_>>()
    };
    let lines: Vec<String> = reader.mnemonics().into_iter().flat_map(of_mnemonic).collect();
    assert!(lines.len() > 12_000, "{}", lines.len());
    assert!(lines.iter().filter(|line| line.contains("{1to")).count() > 1000);
    lines
});

/// What llvm-mc prints for each line: the instruction in Intel's syntax, and its bytes.
fn encoded(scratch: &Scratch, lines: &[String]) -> Vec<String> {
    scratch.write("all.s", lines.join("\n"));
    let ran = scratch.tool("llvm-mc-22", &["-triple=x86_64", "-show-encoding", "-output-asm-variant=1", "all.s"]);
    let refused: Vec<&str> = ran.err.lines().filter(|line| !line.trim_start().starts_with(['^', '~'])).collect();
    assert!(ran.status == 0, "{}", refused[..refused.len().min(120)].join("\n"));
    let printed: Vec<String> = ran.out.lines().filter(|line| line.contains("encoding:")).map(String::from).collect();
    assert_eq!(printed.len(), lines.len());
    printed
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llvm-mc-22")]
fn llvm_mc_makes_of_each_what_was_read_with_the_same_size_in_memory() {
    let (scratch, reader) = (Scratch::new(), Readers::default().of(&richest()));
    let statements: Vec<Statement<'_>> = LINES.iter().map(|line| reader.read(line).unwrap()).collect();
    let plain: Vec<String> = statements.iter().map(ToString::to_string).collect();
    let sizes =
        [("byte", 8), ("word", 16), ("dword", 32), ("qword", 64), ("xmmword", 128), ("ymmword", 256), ("zmmword", 512)];
    let (made, meant, mut wrong) = (encoded(&scratch, &LINES), encoded(&scratch, &plain), Vec::new());
    for (index, statement) in statements.iter().enumerate() {
        let bytes = |line: &str| line.rsplit_once("encoding:").unwrap().1.to_string();
        let size = made[index].split_once(" ptr ").map(|(before, _)| before.rsplit([' ', '\t']).next().unwrap());
        let size = size.map(|size| sizes.iter().find(|(name, _)| *name == size).unwrap().1);
        let read_size = match statement {
            Statement::Compute(computation) => computation.bits_in_memory(),
            Statement::StorePart { bits, .. } => Some(*bits),
            _ => None,
        };
        if bytes(&made[index]) != bytes(&meant[index]) || size != read_size {
            wrong.push(format!("{}: read as {} with {read_size:?}, not {size:?}", LINES[index], plain[index]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong[..wrong.len().min(60)].join("\n"));
}

/// Unlike llvm-mc, GNU as refuses what a chip lacks.
#[test]
#[cfg_attr(not(all(target_arch = "x86_64", feature = "tools")), ignore = "needs GNU as for x86-64")]
fn no_chip_is_given_an_instruction_that_it_lacks() {
    LazyLock::force(&LINES);
    let singles = EXTENSIONS.map(|(name, _)| format!("+{name}"));
    let others = ["", "+avx512vl,+avx512bw", "+avx512vl,+avx512dq"].map(String::from);
    singles.into_par_iter().chain(others).for_each(|features| {
        let (scratch, target) = (Scratch::new(), chip(&features));
        let reader = Readers::default().of(&target);
        let lines: Vec<&str> = LINES.iter().map(String::as_str).filter(|line| reader.read(line).is_ok()).collect();
        scratch.write("all.s", lines.join("\n") + "\n");
        let extensions = EXTENSIONS.iter().map(|(name, _)| *name).filter(|name| target.has(name));
        let spelled = |name| match name {
            "sse41" => "sse4.1",
            "sse42" | "crc32" => "sse4.2",
            "avx512vbmi2" => "avx512_vbmi2",
            _ => name,
        };
        let march =
            ["-march=generic64", "ibt"].into_iter().chain(extensions.map(spelled)).collect::<Vec<_>>().join("+");
        let ran = scratch.tool("as", &[&march, "all.s", "-o", "all.o"]);
        let culprit =
            |error: &str| Some(format!("{}: {error}", lines[error.split(':').nth(1)?.parse::<usize>().ok()? - 1]));
        let refused: Vec<String> = ran.err.lines().filter_map(culprit).take(25).collect();
        assert!(ran.status == 0 && ran.err.is_empty(), "with `{features}`:\n{}", refused.join("\n"));
    });
}
