//! Whole kernels on GCN: code objects, address spaces, operations across lanes, and a GPU.

#[path = "../common/mod.rs"]
mod common;
mod hardware;
mod hip;
mod kernels;
mod matrices;
mod objects;
mod packing;

use common::{Ran, Scratch, fixture};

/// With a file of `tests/kernels/` as `k.ll`.
fn with_kernels(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("k.ll", std::fs::read_to_string(fixture(&format!("kernels/{name}.ll"))).unwrap());
    scratch
}

fn launch(scratch: &Scratch, kernel: &str, options: &[&str]) -> Ran {
    scratch.truelow(&[&["run", "k.ll", "--function", kernel, "--work-items", "70", "0x1000", "3"], options].concat())
}

/// The words that a launch has stored in global memory.
fn stored(ran: Ran) -> Vec<u32> {
    let byte = |line: &str| u8::from_str_radix(&line.strip_prefix("global")?.split_once("= 0x")?.1[..2], 16).ok();
    let bytes: Vec<u8> = ran.expect(0, "").out.lines().filter_map(byte).collect();
    assert!(!bytes.is_empty());
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}
