//! `--emit obj` and `--emit hsaco`, beside llvm-mc, llc and lld, and `run --code` on objects.

use crate::common::{Scratch, fixture, gcn_waves, target_options};
use crate::{launch, stored, with_kernels};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use rayon::prelude::*;
use std::collections::BTreeMap;
use truelow_lowerings::Target;

fn kernels_for(target: &Target) -> impl Iterator<Item = &'static str> {
    [Some("calls"), target.has("gfx9").then_some("spaces"), target.has("gfx10").then_some("lanes")]
        .into_iter()
        .flatten()
}

pub fn emit(scratch: &Scratch, target: &Target, kind: &str) {
    scratch
        .truelow(&[&["compile", "k.ll", "--emit", kind, "-o", kind], &target_options(target)[..]].concat())
        .expect(0, "");
}

pub fn llvm(scratch: &Scratch, tool: &str, target: &Target, arguments: &[&str]) {
    let wave = if target.has("wave32") { 32 } else { 64 };
    let chip = [format!("-mcpu={}", target.name()), format!("-mattr=+wavefrontsize{wave},-real-true16")];
    scratch.tool(tool, &[&[&chip[0][..], &chip[1], "-filetype=obj"], arguments].concat()).expect(0, "");
}

/// The bytes of each function and variable, with its binding and visibility; and the header's flags.
pub fn contents(scratch: &Scratch, name: &str) -> BTreeMap<String, (Vec<u8>, String)> {
    let bytes = std::fs::read(scratch.path(name)).unwrap();
    let file = object::File::parse(&bytes[..]).unwrap();
    let symbols = file.symbols().filter(|it| matches!(it.kind(), SymbolKind::Text | SymbolKind::Data) && it.size() > 0);
    let entry = |symbol: object::Symbol<'_, '_>| {
        let section = file.section_by_index(symbol.section_index().unwrap()).unwrap();
        let own = section.data_range(symbol.address(), symbol.size()).unwrap().unwrap_or_default();
        (symbol.name().unwrap().to_string(), (own.to_vec(), format!("{:?}", symbol.flags())))
    };
    symbols.map(entry).chain([(String::new(), (Vec::new(), format!("{:?}", file.flags())))]).collect()
}

/// The lines of the kernels' metadata, as llvm-readobj prints them.
fn metadata(scratch: &Scratch, name: &str) -> Vec<String> {
    let ran = scratch.tool("llvm-readobj-22", &["--all", name]).expect(0, "amdhsa.kernels");
    assert_eq!(ran.err, "");
    let lines = ran.out.lines().map(|line| line.trim_start_matches([' ', '-']));
    lines.filter(|line| line.starts_with('.') && line.contains(':')).map(str::to_string).collect()
}

#[test]
fn objects_run_as_their_assembly_does() {
    gcn_waves().into_par_iter().for_each(|target| {
        for scratch in kernels_for(&target).map(with_kernels) {
            let expected = stored(launch(&scratch, "k", &target_options(&target)));
            for kind in ["obj", "hsaco"] {
                emit(&scratch, &target, kind);
                let ran = launch(&scratch, "k", &[&target_options(&target)[..], &["--code", kind]].concat());
                assert_eq!(stored(ran), expected, "{kind} on {target}");
            }
        }
    });
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llvm-mc-22 and ld.lld-22")]
fn an_object_is_what_llvm_makes_of_the_assembly() {
    gcn_waves().into_par_iter().for_each(|target| {
        for scratch in kernels_for(&target).map(with_kernels) {
            ["asm", "obj", "hsaco"].iter().for_each(|kind| emit(&scratch, &target, kind));
            llvm(&scratch, "llvm-mc-22", &target, &["-triple=amdgcn-amd-amdhsa", "asm", "-o", "theirs"]);
            let [mut ours, mut theirs] = ["obj", "theirs"].map(|name| contents(&scratch, name));
            // The assembler settles a call of a local function itself.
            if scratch.read("k.ll").contains("define internal") {
                ours.get_mut("k").unwrap().0.clear();
                theirs.get_mut("k").unwrap().0.clear();
            }
            assert_eq!(ours, theirs, "on {target}");
            assert_eq!(metadata(&scratch, "hsaco"), metadata(&scratch, "theirs"), "on {target}");
            scratch.tool("ld.lld-22", &["-shared", "--no-undefined", "obj", "-o", "linked"]).expect(0, "");
            let [ours, linked] = ["hsaco", "linked"]
                .map(|name| launch(&scratch, "k", &[&target_options(&target)[..], &["--code", name]].concat()));
            assert_eq!(stored(ours), stored(linked), "on {target}");
        }
    });
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs clang-22 and llc-22")]
fn descriptors_and_metadata_agree_with_llc() {
    gcn_waves().into_par_iter().for_each(|target| {
        let (scratch, source) = (Scratch::new(), fixture("../examples/scale-bytes.cl"));
        let mut options =
            vec!["--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-S", "-emit-llvm", "-cl-kernel-arg-info"];
        let chip = format!("-mcpu={}", target.name());
        options.extend([&chip[..], &source, "-o", "k.ll"]);
        options.extend((!target.has("wave32")).then_some("-mwavefrontsize64"));
        scratch.tool("clang-22", &options).expect(0, "");
        emit(&scratch, &target, "obj");
        llvm(&scratch, "llc-22", &target, &["k.ll", "-o", "theirs"]);
        let [ours, theirs] = ["obj", "theirs"].map(|name| {
            let mut descriptor = contents(&scratch, name).remove("scale_bytes.kd").unwrap();
            // These hold the counts of registers, and how much code to fetch ahead.
            descriptor.0[44..49].fill(0);
            descriptor.0[49] &= !3;
            let mut lines = metadata(&scratch, name);
            lines.retain(|line| !line.contains("gpr_"));
            (descriptor, lines)
        });
        assert_eq!(ours, theirs, "on {target}");
    });
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22 and ld.lld-22")]
fn llc_s_objects_run_as_truelow_s_code_does() {
    gcn_waves().into_par_iter().filter(|target| target.has("gfx9")).for_each(|target| {
        for scratch in kernels_for(&target).map(with_kernels) {
            let expected = stored(launch(&scratch, "k", &target_options(&target)));
            llvm(&scratch, "llc-22", &target, &["k.ll", "-o", "theirs"]);
            scratch.tool("ld.lld-22", &["-shared", "theirs", "-o", "linked"]).expect(0, "");
            for name in ["theirs", "linked"] {
                let ran = launch(&scratch, "k", &[&target_options(&target)[..], &["--code", name]].concat());
                assert_eq!(stored(ran), expected, "{name} on {target}");
            }
        }
    });
}

#[test]
fn bad_objects_are_refused() {
    let (scratch, target) = (with_kernels("spaces"), "gfx900".parse().unwrap());
    emit(&scratch, &target, "hsaco");
    launch(&scratch, "k", &["--target", "gfx942", "--code", "hsaco"]).expect(2, "it is not for gfx942");
    let (whole, mut random) = (std::fs::read(scratch.path("hsaco")).unwrap(), fastrand::Rng::with_seed(1));
    for _ in 0..3000 {
        let mut bytes = whole.clone();
        for _ in 0..20 {
            bytes[random.usize(..whole.len())] = random.u8(..);
        }
        let found = truelow_semantics::disassembly::disassemble(&bytes, &target);
        assert!(found.is_err() || found.is_ok_and(|it| it.text.len() < 100 * whole.len()));
    }
    scratch.write("k.ll", "declare void @other()\ndefine void @f() {\ncall void @other()\nret void\n}");
    scratch
        .truelow(&["compile", "k.ll", "--target", "gfx900", "--emit", "hsaco", "-o", "out"])
        .expect(2, "does not define `other`");
    scratch.truelow(&["compile", "k.ll", "--target", "sm_90", "--emit", "hsaco"]).expect(2, "is for GCN");
}

#[test]
fn a_refusal_names_its_cause() {
    let scratch = Scratch::new();
    let kernel = "define amdgpu_kernel void @k() {\nstore i32 1, ptr addrspace(1) @g\nret void\n}";
    let cases = [
        ("@g = addrspace(1) global i32 0\n@k.kd = addrspace(1) global i32 0", "asm", 3, "a second definition"),
        ("@g = addrspace(1) global i32 0\n@k.kd = addrspace(1) global i32 0", "obj", 3, "a second definition"),
        ("@g = addrspace(1) global i32 0\n@\"\\01g\" = addrspace(1) global i32 0", "asm", 3, "a second definition"),
        ("@g = addrspace(1) global i32 0, align 1048576", "hsaco", 2, "cannot compile @g: this size or alignment"),
    ];
    for (variables, kind, status, cause) in cases {
        scratch.write("k.ll", format!("{variables}\n{kernel}"));
        scratch.truelow(&["compile", "k.ll", "--target", "gfx900", "--emit", kind, "-o", "out"]).expect(status, cause);
    }
}
