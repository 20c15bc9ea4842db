//! The CUDA examples from clang to a cubin, the builder's example, and what they compute.

use crate::common::{HAS_TOOLS, Scratch, fixture};
use crate::job::{Device, Job, bytes, emulator, noise, row, words};
use crate::{assemble, compilers};
use truelow_core::bits::Bits;
use truelow_lowerings::Compiler;
use truelow_semantics::grid::Launch;

#[expect(dead_code, reason = "its `main`")]
#[path = "../../../lowerings/examples/saxpy.rs"]
mod built;

/// Small whole numbers, whose sums are exact whether or not products are fused.
fn numbers(count: usize) -> Vec<f32> {
    noise(count).into_iter().map(|byte| f32::from(byte as i8)).collect()
}

fn floats(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    bytes(values.into_iter().map(f32::to_bits))
}

/// Each example's job, and what its last buffer must hold afterwards. No size is a multiple of the block's.
fn jobs() -> [(Job, Vec<u8>); 4] {
    let job = |kernel: &str, launch, scalars, buffers| Job { kernel: kernel.to_string(), launch, scalars, buffers };
    let word = |value: u32| Bits::new(32, value.into());

    let (x, y) = (numbers(333), numbers(340));
    let updated = y.iter().enumerate().map(|(i, y)| y + x.get(i).map_or(0.0, |x| 2.5 * x));
    let scalars = vec![word(333), word(2.5f32.to_bits())];
    let saxpy = (job("saxpy", row(3, 32), scalars, vec![floats(x.clone()), floats(y.clone())]), floats(updated));

    let values: Vec<u32> = noise(300).into_iter().map(|byte| (i32::from(byte as i8) * 1001) as u32).collect();
    let sums = bytes(values.chunks(128).map(|part| part.iter().fold(0u32, |sum, value| sum.wrapping_add(*value))));
    let reduction = (job("reduction", row(3, 128), vec![word(300)], vec![bytes(values), noise(12)]), sums);

    let (size, a, b) = (19, numbers(361), numbers(362));
    let entry = |at: usize| (0..size).fold(0.0, |sum, k| sum + a[at / size * size + k] * b[k * size + at % size]);
    let (product, tiles) = (floats((0..361).map(entry)), Launch { blocks: [3, 3, 1], threads: [8, 8, 1] });
    let matmul = (job("matmul", tiles, vec![word(19)], vec![floats(a), floats(b), noise(4 * 361)]), product);

    let counts = bytes((0..=255).map(|bin| 5 + noise(1500).iter().filter(|byte| **byte == bin).count() as u32));
    let buffers = vec![noise(1500), bytes([5; 256])];
    [saxpy, reduction, matmul, (job("histogram", row(2, 96), vec![Bits::new(64, 1500)], buffers), counts)]
}

pub fn check(compiler: &Compiler, device: Device) {
    let (scratch, target) = (Scratch::new(), compiler.target().name());
    let [(job, expected), ..] = jobs();
    let ptx = compiler.compile(&built::saxpy().unwrap()).unwrap();
    assemble(compiler, &ptx);
    assert_eq!(words(&device(compiler, &ptx, &[job])[0][1]), words(&expected));

    for level in ["-O2", "-O0"].into_iter().filter(|_| HAS_TOOLS) {
        for (job, expected) in jobs() {
            let (source, name) = (fixture(&format!("../examples/{}.cu", job.kernel)), job.kernel.clone());
            let flags = format!(
                "-x cuda --cuda-device-only --cuda-gpu-arch={target} --cuda-feature=+ptx80 -nocudainc -nocudalib \
                 {level} -S -emit-llvm -o k.ll"
            );
            scratch.tool("clang-22", &flags.split(' ').chain([&source[..]]).collect::<Vec<_>>()).expect(0, "");
            scratch.truelow(&["compile", "k.ll", "--target", target, "-o", "k.ptx"]).expect(0, "");
            assemble(compiler, &scratch.read("k.ptx"));
            assert_eq!(job.interpret(compiler, &scratch.read("k.ll")).last(), Some(&expected), "{name} interpreted");
            let found = device(compiler, &scratch.read("k.ptx"), &[job]).remove(0).pop().unwrap();
            assert_eq!(words(&found), words(&expected), "{name} {level} on {target}");
        }
    }
}

#[test]
fn the_examples_become_cubins_and_give_the_right_results() {
    compilers().iter().for_each(|compiler| check(compiler, &emulator));
}
