//! The intrinsics that multiply matrices: their instructions beside llc's, and the way of their operands.

use crate::common::{Scratch, gcn_waves, target_options};
use crate::objects::{contents, emit, llvm};
use crate::{launch, stored};
use rayon::prelude::*;
use truelow_lowerings::Target;
use truelow_semantics::gcn::format::{Pipe, row};
use truelow_semantics::gcn::tokens::registers;
use truelow_semantics::instruction::spelling;

struct Product {
    /// With `%a`, `%b` and `%c` as its operands.
    call: String,
    /// The type and the words of a factor, and of the result.
    factor: (String, u32),
    sum: (String, u32),
}

fn filling(element: &str, words: u32) -> (String, u32) {
    let (ty, bits) = match element {
        "f16" => ("half", 16),
        "bf16" => ("i16", 16),
        "bfloat" => ("bfloat", 16),
        "f32" => ("float", 32),
        "f64" => ("double", 64),
        "i64" => ("i64", 64),
        _ => ("i32", 32),
    };
    (if 32 * words == bits { ty.to_string() } else { format!("<{} x {ty}>", 32 * words / bits) }, words)
}

/// A call for each of the target's instructions.
fn products(target: &Target) -> Vec<Product> {
    let all = truelow_semantics::gpu_definitions().instructions_for("gcn/matrix");
    let own = all.filter(|op| spelling(op, target).is_some_and(|(_, it)| row(it).pipe == Pipe::Matrix));
    own.map(|op| {
        let (mut parts, words) = (op.name.split('_').collect::<Vec<_>>(), op.parameters[0].ty.width() / 32);
        let is_rdna = parts[0] == "wmma";
        parts.truncate(parts.len() - if is_rdna { 2 } else { 0 });
        let signs = parts.pop_if(|last| ["uu", "su", "us", "ss"].contains(last));
        let elements = parts[2..].join("_");
        let element = match ["bf16", "f16", "f32", "f64"].into_iter().find(|it| elements.contains(it)) {
            Some("bf16") if !is_rdna && words == 4 => "bfloat",
            None if !is_rdna && words == 2 => "i64",
            found => found.unwrap_or("i32"),
        };
        let (factor, sum) = (filling(element, words), filling(parts[1], op.result().width() / 32));
        let (a, c) = (&factor.0, &sum.0);
        let operands = match signs.map(|it| [it.starts_with('s'), it.ends_with('s')]) {
            Some([first, second]) => format!("i1 {first}, {a} %a, i1 {second}, {a} %b, {c} %c, i1 false"),
            None if is_rdna && parts[1].ends_with("f16") => format!("{a} %a, {a} %b, {c} %c, i1 false"),
            None if is_rdna => format!("{a} %a, {a} %b, {c} %c"),
            None if element == "f64" => format!("{a} %a, {a} %b, {c} %c, i32 0, i32 0, i32 0"),
            None => format!("{a} %a, {a} %b, {c} %c, i32 1, i32 2, i32 3"),
        };
        Product { call: format!("%d = call {c} @llvm.amdgcn.{}({operands})", parts.join(".")), factor, sum }
    })
    .collect()
}

/// Each work-item adds the product to what it has loaded, in a loop.
fn kernel(name: &str, Product { factor: (a, _), sum: (c, _), .. }: &Product, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @{name}(ptr addrspace(1) %all, i32 %rounds) {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr [128 x i32], ptr addrspace(1) %all, i32 %id
          %second = getelementptr i32, ptr addrspace(1) %own, i32 32
          %third = getelementptr i32, ptr addrspace(1) %own, i32 64
          %start = load {c}, ptr addrspace(1) %own
          br label %loop
        loop:
          %round = phi i32 [0, %entry], [%next, %loop]
          %c = phi {c} [%start, %entry], [%d, %loop]
          %first = getelementptr [8 x i32], ptr addrspace(1) %second, i32 %round
          %a = load {a}, ptr addrspace(1) %first
          %b = load {a}, ptr addrspace(1) %third
          {body}
          %next = add i32 %round, 1
          %again = icmp ult i32 %next, %rounds
          br i1 %again, label %loop, label %end
        end:
          store {c} %d, ptr addrspace(1) %own
          ret void
        }}\n"
    )
}

fn is_product(line: &str) -> bool {
    line.trim().starts_with("v_mfma") || line.trim().starts_with("v_wmma")
}

/// Each product with the sizes of its operands in the place of their registers.
fn shapes(assembly: &str) -> Vec<String> {
    let shape = |word: &str| match registers(&word.trim_end_matches(',').replacen('a', "v", 1)) {
        Some(operand) => operand.registers().len().to_string(),
        None => word.to_string(),
    };
    let lines = assembly.lines().filter(|line| is_product(line));
    lines.map(|line| line.split_whitespace().map(shape).collect::<Vec<_>>().join(" ")).collect()
}

fn with_products() -> impl ParallelIterator<Item = (Target, Vec<Product>)> {
    gcn_waves().into_par_iter().filter(|it| it.has("gfx90a") || it.has("gfx11")).map(|it| (it.clone(), products(&it)))
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llc-22 and llvm-mc-22")]
fn each_product_is_the_instruction_that_llc_selects() {
    with_products().for_each(|(target, products)| {
        let scratch = Scratch::new();
        let kernels = products.iter().enumerate().map(|(n, it)| kernel(&format!("k{n}"), it, &it.call));
        scratch.write("bare.ll", kernels.collect::<String>());
        scratch.tool("opt-22", &["-S", "-mtriple=amdgcn-amd-amdhsa", "bare.ll", "-o", "k.ll"]).expect(0, "");
        emit(&scratch, &target, "asm");
        emit(&scratch, &target, "obj");
        llvm(&scratch, "llvm-mc-22", &target, &["-triple=amdgcn-amd-amdhsa", "asm", "-o", "assembled"]);
        assert_eq!(contents(&scratch, "obj"), contents(&scratch, "assembled"), "on {target}");
        let wave = format!("-mattr=+wavefrontsize{}", if target.has("wave32") { 32 } else { 64 });
        scratch.tool("llc-22", &[&format!("-mcpu={}", target.name()), &wave, "k.ll", "-o", "theirs"]).expect(0, "");
        let ours = shapes(&scratch.read("asm"));
        assert!(ours.len() == products.len() && ours.len() >= 12);
        assert_eq!(ours, shapes(&scratch.read("theirs")), "on {target}");
    });
}

/// The product is replaced on both sides: each word of the sum gains one of `a`, and loses the bits of one of `b`.
#[test]
fn operands_and_results_keep_their_order() {
    with_products().for_each(|(target, products)| {
        for product in products.iter().step_by(3) {
            let (scratch, (a, words), (c, count)) = (Scratch::new(), &product.factor, &product.sum);
            let (few, many) = (format!("<{words} x i32>"), format!("<{count} x i32>"));
            let lanes: Vec<String> = (0..*count).map(|word| format!("i32 {}", word % words)).collect();
            let spread = |name: &str| {
                format!(
                    "%{name}1 = bitcast {a} %{name} to {few}
                     %{name}2 = shufflevector {few} %{name}1, {few} poison, {many} <{}>\n",
                    lanes.join(", ")
                )
            };
            let twin = spread("a")
                + &spread("b")
                + &format!(
                    "%c1 = bitcast {c} %c to {many}
                     %sum = add {many} %c1, %a2
                     %mixed = xor {many} %sum, %b2
                     %d = bitcast {many} %mixed to {c}"
                );
            let bytes: String = (0..70 * 512u32).map(|at| format!("{:02x}", at.wrapping_mul(at) % 251)).collect();
            let memory = format!("0x1000={bytes}");
            scratch.write("k.ll", kernel("k", product, &twin));
            let expected = stored(launch(&scratch, "k", &["--memory", &memory]));

            scratch.write("k.ll", kernel("k", product, &product.call));
            emit(&scratch, &target, "asm");
            let options = [&target_options(&target)[..], &["--memory", &memory]].concat();
            launch(&scratch, "k", &options).expect(3, "cannot be emulated");
            let add = if target.has("gfx10") { "v_add_nc_u32" } else { "v_add_u32" };
            let replaced = |line: &str| {
                let first =
                    |word: &str| u32::from(registers(word.trim_end_matches(','))?.registers().start).checked_sub(256);
                let found: Vec<u32> = line.split_whitespace().filter_map(first).collect();
                let (true, &[d, a, b, c]) = (is_product(line), &found[..]) else { return format!("{line}\n") };
                let step = |n: u32| {
                    let (d, a, b, c) = (d + n, a + n % words, b + n % words, c + n);
                    format!("{add} v{d}, v{c}, v{a}\nv_xor_b32 v{d}, v{d}, v{b}\n")
                };
                (0..*count).map(step).collect()
            };
            scratch.write("twin.s", scratch.read("asm").lines().map(replaced).collect::<String>());
            let found = stored(launch(&scratch, "k", &[&options[..], &["--code", "twin.s"]].concat()));
            assert!(found == expected, "{} on {target}", product.call);
        }
    });
}

#[test]
fn a_product_that_the_chip_lacks_is_refused() {
    let scratch = Scratch::new();
    for (target, call) in [
        ("gfx908", "mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %c, i32 0, i32 0, i32 0)"),
        ("gfx942", "mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %c, i32 8, i32 0, i32 0)"),
        ("gfx942", "mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %c, i32 %n, i32 0, i32 0)"),
        ("gfx942", "mfma.f32.4x4x1f32(float %a, <4 x float> %c)"),
        ("gfx942", "mfma.f32.32x32x2f32(float %a, float %a, <4 x float> %c, i32 0, i32 0, i32 0)"),
        ("gfx1100", "wmma.i32.16x16x16.iu8()"),
    ] {
        let header = "define <4 x float> @f(float %a, <4 x float> %c, i32 %n)";
        scratch
            .write("f.ll", format!("{header} {{\n%d = call <4 x float> @llvm.amdgcn.{call}\nret <4 x float> %d\n}}"));
        scratch.truelow(&["compile", "f.ll", "--target", target]).expect(3, "on this chip or with these operands");
    }
}
