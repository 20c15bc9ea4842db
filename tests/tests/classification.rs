//! Every name that the installed LLVM gives to an attribute or a kind of metadata has a treatment, and triples and data
//! layouts mean what they do to LLVM.

mod common;
use common::Scratch;
use std::collections::BTreeSet;
use std::path::Path;
use truelow_core::ir::treatment::{self, Class, listed};

/// A file among the headers of LLVM 22, which CI installs.
fn header(name: &str) -> String {
    let folder = Scratch::new().tool("llvm-config-22", &["--includedir"]).expect(0, "").out;
    std::fs::read_to_string(Path::new(folder.trim()).join("llvm/IR").join(name)).unwrap()
}

fn first_string(text: &str) -> &str {
    text.split('"').nth(1).unwrap_or_else(|| panic!("no name in {text:?}"))
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs the headers of LLVM 22")]
fn every_attribute_of_llvm_is_classified_in_each_of_its_places() {
    let text = header("Attributes.td");
    let (mut count, mut missing) = (0, Vec::new());
    for record in text.split("\ndef ").skip(1).map(|rest| rest.split(';').next().unwrap()) {
        let class = record.split(':').nth(1).unwrap().trim_start().split('<').next().unwrap();
        let tables: Vec<&[Class]> = match class {
            "AttrProperty" | "CompatRule" | "CompatRuleStrAttr" | "MergeRule" => continue,
            "StrBoolAttr" | "ComplexStrAttr" => vec![treatment::STRINGS_OF_FUNCTIONS],
            _ => {
                let places = [
                    ("FnAttr", treatment::OF_FUNCTIONS),
                    ("ParamAttr", treatment::OF_VALUES),
                    ("RetAttr", treatment::OF_VALUES),
                ];
                places.into_iter().filter(|(place, _)| record.contains(place)).map(|(_, table)| table).collect()
            }
        };
        let name = first_string(record);
        assert!(!tables.is_empty(), "`{name}` has no place");
        count += 1;
        if tables.iter().any(|table| listed(table, name).is_none()) {
            missing.push(name);
        }
    }
    assert!(count > 100, "only {count} attributes were found");
    assert!(missing.is_empty(), "not classified: {missing:?}");
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs the headers of LLVM 22")]
fn every_kind_of_metadata_of_llvm_is_classified() {
    let text = header("FixedMetadataKinds.def");
    let names: Vec<&str> = text.split("\nLLVM_FIXED_MD_KIND(").skip(1).map(first_string).collect();
    assert!(names.len() > 40, "only {} kinds were found", names.len());
    let missing: Vec<_> = names.iter().filter(|name| listed(treatment::ATTACHMENTS, name).is_none()).collect();
    assert!(missing.is_empty(), "not classified: {missing:?}");
}

#[test]
fn no_name_has_two_treatments() {
    use treatment::*;
    let added = &truelow_semantics::dialect::VOCABULARY;
    let tables = [
        (OF_VALUES, &[][..]),
        (&[], added.strings_of_values),
        (OF_FUNCTIONS, &[]),
        (STRINGS_OF_FUNCTIONS, added.strings_of_functions),
        (ATTACHMENTS, added.attachments),
        (NAMED, added.named),
        (MODULE_FLAGS, added.module_flags),
        (CONVENTIONS, added.conventions),
    ];
    for (own, added) in tables {
        let mut seen = BTreeSet::new();
        for name in own.iter().chain(added).flat_map(|(_, _, names)| *names) {
            assert!(seen.insert(name), "`{name}` is listed twice");
        }
    }
}

#[test]
fn each_treatment_decides_for_each_command() {
    let scratch = Scratch::new();
    scratch.write("a.s", "f:\n\tmovl %edi, %eax\n\tretq\n");
    let flag = |name: &str| format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"{name}\", i32 8}}\n");
    for (suffix, rest, statuses) in [
        ("nounwind \"no-builtin-f\" \"use-soft-float\"=\"false\"", String::new(), [0, 0, 0]),
        ("speculatable", String::new(), [0, 0, 0]),
        ("safestack", String::new(), [0, 0, 3]),
        ("!kcfi_type !{i32 1}", String::new(), [0, 0, 3]),
        ("\"no_caller_saved_registers\"", String::new(), [0, 3, 3]),
        ("gc \"erlang\"", String::new(), [0, 3, 3]),
        ("naked", String::new(), [3, 3, 3]),
        ("\"nounwind\"", String::new(), [3, 3, 3]),
        ("\"amdgpu-ieee\"=\"no\"", String::new(), [3, 3, 3]),
        ("!not.in.llvm !{}", String::new(), [3, 3, 3]),
        ("", flag("wchar_size"), [0, 0, 0]),
        ("", flag("kcfi"), [0, 0, 3]),
        ("", flag("override-stack-alignment"), [0, 3, 3]),
        ("", flag("not in LLVM"), [3, 3, 3]),
        ("", "!not.in.llvm = !{!0}\n!0 = !{}\n".to_string(), [0, 0, 3]),
    ] {
        scratch.write("a.ll", format!("define i32 @f(i32 %x) {suffix} {{\n  ret i32 %x\n}}\n{rest}"));
        let found = [
            scratch.truelow(&["check", "a.ll", "a.ll"]),
            scratch.truelow(&["validate", "a.ll", "a.s", "--target", "x86-64-v2"]),
            scratch.truelow(&["compile", "a.ll", "--target", "x86-64-v2"]),
        ];
        assert_eq!(found.map(|ran| ran.status), statuses, "{suffix} {rest}");
    }
}

#[rustfmt::skip]
const PROBES: [&str; 18] = [
    "i1", "i16", "i24", "i64", "i128", "i256", "half", "double", "ptr", "ptr addrspace(3)", "ptr addrspace(6)",
    "ptr addrspace(270)", "<2 x i8>", "<3 x i16>", "<3 x i32>", "<20 x i1>", "{ i8 }", "<{ i8, i32 }>",
];

/// opt folds each offset to a number, and the result must be what truelow makes of the text before.
#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs opt-22")]
fn sizes_and_offsets_are_those_of_opt() {
    let scratch = Scratch::new();
    let function = |(number, ty): (usize, &&str)| {
        format!(
            "define i16 @f{number}(ptr %p) {{\n  %q = getelementptr {{ i8, [2 x {ty}], i8 }}, ptr %p, i32 1, i32 2\n  \
             %r = ptrtoint ptr %q to i16\n  ret i16 %r\n}}\n"
        )
    };
    let functions: String = PROBES.iter().enumerate().map(function).collect();
    for header in [
        "triple = \"x86_64-pc-windows-msvc\"",
        "triple = \"amdgcn-mesa-mesa3d\"",
        "triple = \"r600--\"",
        "triple = \"nvptx64-nvidia-cuda\"",
        "triple = \"arm64-apple-macos\"",
        "triple = \"riscv64-unknown-linux-gnu\"",
        "triple = \"powerpc64le-unknown-linux-gnu\"",
        "datalayout = \"e-a:64-v24:64-f16:32-i24:64-p:32:64\"",
    ] {
        scratch.write("a.ll", format!("target {header}\n{functions}"));
        scratch.tool("opt-22", &["-S", "-passes=instcombine", "a.ll", "-o", "b.ll"]).expect(0, "");
        assert!(!scratch.read("b.ll").contains("getelementptr {"), "opt has not folded every offset");
        scratch.truelow(&["check", "a.ll", "b.ll"]).expect(0, &format!("{} proven", PROBES.len()));
    }
}

#[test]
fn a_triple_or_layout_that_the_target_contradicts_is_refused() {
    let scratch = Scratch::new();
    let field = "define i64 @f(ptr %p) {\n  %q = getelementptr { i32, i64 }, ptr %p, i32 0, i32 1\n  \
                 %r = load i64, ptr %q, align 4\n  ret i64 %r\n}\n";
    let kernel = "define amdgpu_kernel void @f() {\n  ret void\n}\n";
    for (header, function, target, status, text) in [
        ("triple = \"x86_64-unknown-freebsd14.1\"", field, "x86-64-v2", 0, "8(%rdi)"),
        ("triple = \"x86_64-w64-mingw32\"", field, "x86-64-v2", 2, "calling convention"),
        ("triple = \"x86_64-uefi\"", field, "x86-64-v2", 2, "calling convention"),
        ("triple = \"x86_64-linux-gnux32\"", field, "x86-64-v2", 2, "calling convention"),
        ("triple = \"x86_64-apple-macosx13.0.0\"", field, "x86-64-v2", 2, "Mach-O"),
        ("triple = \"nvptx-nvidia-cuda\"", field, "sm_80", 2, "needs an `nvptx64` triple"),
        ("triple = \"amdgcn-amd-amdhsa\"", kernel, "gfx900", 0, ".amdhsa_kernel"),
        ("triple = \"amdgcn-mesa-mesa3d\"", kernel, "gfx900", 3, "another system"),
        ("triple = \"amdgcn--\"", kernel, "gfx900", 3, "another system"),
        ("datalayout = \"\"", field, "x86-64-v2", 0, "8(%rdi)"),
        ("datalayout = \"e-m:e-i64:64-f80:128-n8:16:32:64-S128\"", field, "x86-64-v2", 0, "8(%rdi)"),
        ("datalayout = \"e-i64:32\"", field, "x86-64-v2", 3, "contradicts"),
        ("datalayout = \"e-i64:32\"", field, "sm_80", 3, "contradicts"),
        ("datalayout = \"e-p:32:32-i64:64\"", field, "gfx900", 3, "pointers of 32 bits"),
        ("datalayout = \"E-i64:64\"", field, "sm_80", 2, "big-endian"),
        ("datalayout = \"e-z8\"", field, "x86-64-v2", 2, "`z8`"),
    ] {
        scratch.write("a.ll", format!("target {header}\n{function}"));
        scratch.truelow(&["compile", "a.ll", "--target", target]).expect(status, text);
    }
}

#[test]
fn an_unknown_architecture_gets_verdicts_only_where_it_cannot_matter() {
    let scratch = Scratch::new();
    for (function, status) in [
        ("i8 @f(i8 %x) {\n  %r = add i8 %x, 1\n  ret i8 %r", 0),
        ("i64 @f(ptr %p) {\n  %r = ptrtoint ptr %p to i64\n  ret i64 %r", 3),
        ("float @f(float %x) {\n  %r = fadd float %x, %x\n  ret float %r", 3),
    ] {
        scratch.write("a.ll", format!("target triple = \"sparc-sun-solaris\"\ndefine {function}\n}}\n"));
        scratch.truelow(&["check", "a.ll", "a.ll"]).expect(status, "");
    }
}
