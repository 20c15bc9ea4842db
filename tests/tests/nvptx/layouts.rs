//! Table checks, which are no proofs: where operands stand in bulk copies, inline assembly, addresses and parameters.

use crate::common::{HAS_TOOLS, Scratch};
use crate::{assemble, compile, compilers, instructions, try_compile};
use std::collections::HashMap;
use truelow_semantics::ptx::bulk::REDUCTIONS;
use truelow_semantics::ptx::intrinsics::entries;

fn llc(text: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("a.ll", text);
    scratch.tool("llc-22", &["-mtriple=nvptx64", "-mcpu=sm_90", "-mattr=+ptx83", "a.ll", "-o", "-"]).expect(0, "").out
}

/// What may follow a register.
const ENDS: [char; 8] = [' ', '\t', ',', '+', '[', ']', '{', '}'];

/// Each instruction that starts with `start`, with the number of the parameter from which each register comes.
fn by_parameters(ptx: &str, start: &str) -> Vec<String> {
    let (mut origins, mut found) = (HashMap::<&str, String>::new(), Vec::new());
    for line in instructions(ptx) {
        let words: Vec<&str> = line.split([' ', '\t', ',', '[', ']']).filter(|word| !word.is_empty()).collect();
        if line.starts_with("ld.param") {
            origins.insert(words[1], format!("#{}", words[2].rsplit(['m', '_']).next().unwrap()));
        } else if line.starts_with(start) {
            let rename = |piece: &str| {
                let register = piece.trim_end_matches(ENDS);
                piece.replacen(register, origins.get(register).map_or(register, |origin| origin), 1)
            };
            let renamed: String = line.split_inclusive(ENDS).map(rename).collect();
            found.push(renamed.split_whitespace().collect::<Vec<_>>().join(" "));
        } else if line.starts_with("cvt") {
            origins.insert(words[1], origins[words[2]].clone());
        }
    }
    found
}

/// A function that passes its parameters, of these types, and then `constants`, to an intrinsic.
fn calling(number: usize, name: &str, types: &[&str], constants: &[String]) -> String {
    let parameters: Vec<String> = types.iter().enumerate().map(|(index, ty)| format!("{ty} %a{index}")).collect();
    let arguments = [&parameters[..], constants].concat().join(", ");
    format!(
        "define void @f{number}({}) {{\ncall void @llvm.nvvm.{name}({arguments})\nret void\n}}\n",
        parameters.join(", ")
    )
}

#[test]
fn bulk_copies_keep_an_operand_exactly_when_its_flag_is_set() {
    let (global, shared, cluster) = ("ptr addrspace(1)", "ptr addrspace(3)", "ptr addrspace(7)");
    let mut forms = vec![
        ("global.to.shared.cluster".to_string(), vec![cluster, shared, global, "i32"]),
        ("shared.cta.to.global".to_string(), vec![global, shared, "i32"]),
        ("prefetch.L2".to_string(), vec![global, "i32"]),
    ];
    for (mode, dimensions) in (1..=5).map(|count| ("tile", count)).chain((3..=5).map(|count| ("im2col", count))) {
        let (coordinates, offsets) =
            (vec!["i32"; dimensions], vec!["i16"; if mode == "tile" { 0 } else { dimensions - 2 }]);
        let name = |kind: &str| format!("tensor.{kind}.{mode}.{dimensions}d");
        forms.push((name("g2s"), [&[cluster, shared, "ptr"][..], &coordinates, &offsets].concat()));
        forms.push((name("prefetch"), [&["ptr"][..], &coordinates, &offsets].concat()));
        let stores = REDUCTIONS.map(|it| format!("reduce.{it}")).into_iter().chain(["s2g".to_string()]);
        forms.extend(stores.map(|kind| (name(&kind), [&[shared, "ptr"][..], &coordinates].concat())));
    }
    let (mut text, mut kept) = (String::new(), Vec::new());
    for (name, fixed) in &forms {
        let optional: &[&str] = if fixed[0] == cluster { &["i16", "i64"] } else { &["i64"] };
        for flags in 0..1 << optional.len() {
            let is_set = |position: &usize| flags >> position & 1 == 1;
            let mut constants: Vec<String> = (0..optional.len()).map(|it| format!("i1 {}", is_set(&it))).collect();
            constants.extend(name.contains("g2s").then(|| "i32 0".to_string()));
            text += &calling(kept.len(), &format!("cp.async.bulk.{name}"), &[fixed, optional].concat(), &constants);
            let set = (0..optional.len()).filter(is_set).map(|position| fixed.len() + position);
            kept.push((0..fixed.len()).chain(set).collect::<Vec<usize>>());
        }
    }
    let [_, older, hopper] = compilers();
    let ptx = compile(&hopper, &text);
    let found = by_parameters(&ptx, "cp.");
    assert_eq!(found.len(), kept.len());
    for (line, kept) in found.iter().zip(&kept) {
        let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
        let mut used: Vec<usize> = line.split('#').skip(1).map(number).collect();
        used.sort_unstable();
        assert_eq!(&used, kept, "{line}");
    }
    println!("table check: {} bulk copies", found.len());
    assemble(&hopper, &ptx);
    assert!(try_compile(&older, &text).unwrap_err().contains("on sm_80"));
    if HAS_TOOLS {
        assert_eq!(found, by_parameters(&llc(&text), "cp."));
    }
}

#[test]
fn ptxas_accepts_every_intrinsic_in_the_table() {
    let ty = |letter| ["i1", "i16", "i32", "i32", "i64", "ptr addrspace(3)"]["phrnla".find(letter).unwrap()];
    for compiler in compilers() {
        let entries = entries().filter(|(name, _, it)| compiler.target().has(it.needs.0) && !name.starts_with("to."));
        let function = |(number, (name, signature, _)): (usize, (String, &str, _))| {
            let (gives, takes) = signature.split_once('=').unwrap();
            let parameters: Vec<String> = takes.char_indices().map(|(at, it)| format!("{} %a{at}", ty(it))).collect();
            let (parameters, result) = (parameters.join(", "), gives.chars().next().map_or("void", ty));
            let arguments = if takes == "n" { "i32 1" } else { &parameters };
            format!("define void @f{number}({parameters}) {{\ncall {result} @llvm.{name}({arguments})\nret void\n}}\n")
        };
        assemble(&compiler, &compile(&compiler, &entries.enumerate().map(function).collect::<String>()));
    }
}

/// Pointers, each with the operand that reaches it.
const ADDRESSES: [(&str, &str); 8] = [
    ("getelementptr i8, ptr addrspace(1) @g, i64 0", "[g]"),
    (
        "getelementptr [9 x i32], ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @g, i64 4), i64 0, i64 2",
        "[g+12]",
    ),
    ("getelementptr i8, ptr addrspace(1) %p, i64 0", "[#0]"),
    ("getelementptr i8, ptr addrspace(1) %p, i64 2147483644", "[#0+2147483644]"),
    ("getelementptr i8, ptr addrspace(1) %p, i64 -2147483648", "[#0+-2147483648]"),
    ("getelementptr i8, ptr addrspace(1) %p, i64 2147483648", "[%rd"),
    ("inttoptr i64 %disjoint to ptr addrspace(1)", "[#1+8]"),
    ("inttoptr i64 %overlapping to ptr addrspace(1)", "[%rd"),
];

fn using_address(address: &str, user: &str) -> String {
    format!(
        "@g = addrspace(1) global [9 x i32] zeroinitializer\ndefine i32 @f(ptr addrspace(1) %p, i64 %n) {{
        %disjoint = or disjoint i64 %n, 8\n%overlapping = or i64 %n, 8\n%a = {address}\n%v = {user}\nret i32 %v\n}}"
    )
}

#[test]
fn an_address_is_a_symbol_or_a_register_with_an_offset_of_32_bits() {
    let [compiler, ..] = compilers();
    for (address, operand) in ADDRESSES {
        for load in ["load", "load volatile"] {
            let ptx = compile(&compiler, &using_address(address, &format!("{load} i32, ptr addrspace(1) %a")));
            assert!(by_parameters(&ptx, "ld.")[0].contains(operand), "{address}: {ptx}");
            assemble(&compiler, &ptx);
        }
    }
}

#[test]
fn a_memory_operand_of_inline_assembly_is_an_address() {
    let [compiler, ..] = compilers();
    for (address, operand) in ADDRESSES {
        let call = |letter| {
            format!(r#"call i32 asm "ld.global.b32 $0, $1;", "=r,*{letter}"(ptr addrspace(1) elementtype(i32) %a)"#)
        };
        let ptx = compile(&compiler, &using_address(address, &call("m")));
        // The text may use any state space, so a symbol's address comes in a register.
        assert!(by_parameters(&ptx, "ld.global")[0].contains(&operand.replace("[g", "[%rd0")), "{address}: {ptx}");
        assemble(&compiler, &ptx);
        for letter in ["o", "V", "p", "Q"] {
            assert!(try_compile(&compiler, &using_address(address, &call(letter))).unwrap_err().contains("constraint"));
        }
    }
}

#[test]
fn inline_assembly_takes_each_kind_of_register() {
    let text = r#"define i128 @f(i128 %q, i64 %l, i16 %h, float %f, i1 %b) {
        %wide = call i128 asm "mov.b128 $0, $1;", "=q,q"(i128 %q)
        %tied = call i64 asm "@$4 add.s64 $0, $0, $5; // $2 $3 $$", "=l,0,h,f,b,n"(i64 %l, i16 %h, float %f, i1 %b, i32 -4)
        %more = zext i64 %tied to i128
        %both = xor i128 %wide, %more
        ret i128 %both
    }"#;
    for compiler in compilers() {
        let ptx = compile(&compiler, text);
        assert!(ptx.contains("mov.b128 %rq1, %rq0;") && ptx.contains(", -4; // %rs"), "{ptx}");
        assemble(&compiler, &ptx);
    }
}

#[test]
fn a_cast_between_two_state_spaces_is_refused() {
    let [compiler, ..] = compilers();
    for (from, to) in [0, 1, 3, 4, 5].into_iter().flat_map(|from| [0, 1, 3, 4, 5].map(|to| (from, to))) {
        let [a, b] = [from, to].map(|space| format!("ptr addrspace({space})"));
        let text = format!("define {b} @f({a} %p) {{\n%q = addrspacecast {a} %p to {b}\nret {b} %q\n}}");
        match try_compile(&compiler, &text) {
            _ if from == to => {}
            Ok(ptx) => assert!(from * to == 0 && ptx.contains(if to == 0 { "cvta." } else { "cvta.to." }), "{ptx}"),
            Err(error) => assert!(from * to != 0, "{error}"),
        }
    }
}

/// The size and the alignment of each parameter and result.
fn declared(ptx: &str) -> Vec<(u32, u32)> {
    let declaration = |text: &str| {
        let words: Vec<&str> = text.split([',', ')']).next().unwrap().split([' ', '[', ']']).collect();
        let element =
            words.iter().find_map(|word| word.get(2..).filter(|_| word.starts_with('.'))?.parse::<u32>().ok());
        let mut numbers = words.iter().filter_map(|word| word.parse().ok());
        match (numbers.next(), numbers.next()) {
            (Some(alignment), Some(count)) => (count, alignment),
            _ => (element.unwrap() / 8, element.unwrap() / 8),
        }
    };
    ptx.split(".param ").skip(1).map(declaration).collect()
}

/// What others compile must be able to call these functions, so llc is the reference.
#[test]
fn parameters_and_results_are_declared_as_llc_declares_them() {
    let types = "i1|i8|i16|i32|i64|i128|half|bfloat|float|double|ptr|ptr addrspace(3)|<2 x half>|<4 x i8>|<3 x i16>|\
                 <4 x float>|<4 x i64>|{ i8, double }|[3 x i16]";
    let mut text = String::new();
    for (number, ty) in types.split('|').enumerate() {
        text += &format!("define {ty} @f{number}({ty} %a) {{\nret {ty} %a\n}}\n");
        text += &format!("define ptx_kernel void @k{number}({ty} %a, ptr byval({ty}) align 32 %b) {{\nret void\n}}\n");
    }
    let [.., compiler] = compilers();
    let ptx = compile(&compiler, &text);
    assemble(&compiler, &ptx);
    if HAS_TOOLS {
        assert_eq!(declared(&ptx), declared(&llc(&text)));
    }
}
