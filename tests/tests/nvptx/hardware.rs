//! What the other tests here run in the emulator, on a GPU.

use crate::driver::Gpu;
use crate::job::Job;
use crate::{compilers, examples, instructions, programs};
use truelow_lowerings::Compiler;

#[test]
#[ignore = "needs an NVIDIA GPU of sm_70 or later"]
fn a_gpu_agrees_with_the_definitions() {
    let gpu = Gpu::open().unwrap_or_else(|reason| panic!("there is no NVIDIA GPU: {reason}"));
    assert!(gpu.capability >= 70, "the GPU is sm_{}", gpu.capability);
    let device = |_: &Compiler, ptx: &str, jobs: &[Job]| gpu.run(ptx, jobs).unwrap();
    for (compiler, _) in compilers().iter().zip([70, 80, 90]).filter(|(_, needed)| *needed <= gpu.capability) {
        let (count, faults) = instructions::faults(compiler, &device, 16);
        assert!(faults.is_empty(), "{}", faults.join("\n"));
        examples::check(compiler, &device);
        programs::check(compiler, &device);
        println!("{count} instructions of {} agree on an sm_{} GPU", compiler.target(), gpu.capability);
    }
}
