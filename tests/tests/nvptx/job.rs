//! One launch of a kernel, and the ways to run it that need no GPU. Each gives the buffers as the launch leaves them.

use crate::common::functions_for;
use truelow_core::bits::Bits;
use truelow_core::term::Concrete;
use truelow_core::types::Space;
use truelow_lowerings::Compiler;
use truelow_semantics::exec::concrete::Emulator;
use truelow_semantics::grid::machine::{Machine, defined};
use truelow_semantics::grid::{Ending, Launch, stepper};
use truelow_semantics::launch::fill;

pub type Buffers = Vec<Vec<u8>>;

/// Loads a PTX file and runs each job on it.
pub type Device<'a> = &'a (dyn Fn(&Compiler, &str, &[Job]) -> Vec<Buffers> + Sync);

/// The kernel takes the scalars, and then a pointer to each buffer.
pub struct Job {
    pub kernel: String,
    pub launch: Launch,
    pub scalars: Vec<Bits>,
    pub buffers: Buffers,
}

pub fn row(blocks: u32, threads: u32) -> Launch {
    Launch { blocks: [blocks, 1, 1], threads: [threads, 1, 1] }
}

pub fn bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

pub fn noise(count: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| random.u8(..)).collect()
}

fn address(buffer: usize) -> u64 {
    (buffer as u64 + 1) << 32
}

impl Job {
    fn run(&self, run: impl FnOnce(&[Bits], &mut Concrete) -> Ending) -> Buffers {
        let (mut world, mut arguments) = (Concrete::default(), self.scalars.clone());
        for (number, buffer) in self.buffers.iter().enumerate() {
            fill(&mut world, Space::Flat, address(number), buffer);
            arguments.push(Bits::new(64, address(number).into()));
        }
        let (ending, mut buffers) = (run(&arguments, &mut world), self.buffers.clone());
        for ((_, at), byte) in ending.written {
            assert!(byte.poison.is_zero(), "@{} stores poison", self.kernel);
            buffers[(at >> 32) as usize - 1][at as u32 as usize] = byte.bits.low() as u8;
        }
        buffers
    }

    pub fn interpret(&self, compiler: &Compiler, ir: &str) -> Buffers {
        let functions = functions_for(ir, compiler.target());
        let callees: stepper::Callees = functions.iter().map(|function| (&function.name[..], function)).collect();
        self.run(|arguments, world| {
            let arguments: Vec<_> = arguments.iter().cloned().map(defined).collect();
            stepper::interpret(callees[&self.kernel[..]], &callees, &arguments, self.launch, world)
                .unwrap_or_else(|halt| panic!("@{}: {halt}", self.kernel))
        })
    }
}

pub fn emulator(compiler: &Compiler, ptx: &str, jobs: &[Job]) -> Vec<Buffers> {
    let code = Emulator::built_in(compiler.target()).load_ptx(ptx).unwrap();
    let emulate = |job: &Job| {
        job.run(|arguments, world| {
            let types: Vec<String> = arguments.iter().map(|bits| format!("i{}", bits.width())).collect();
            let signature = format!("define ptx_kernel void @k({}) {{\nret void\n}}", types.join(", "));
            let function = &functions_for(&signature, compiler.target())[0];
            let ending =
                code.run(&job.kernel, function, arguments, Machine::new(world, job.launch, false), &mut || 0xee);
            ending.unwrap_or_else(|halt| panic!("{}: {halt}", job.kernel))
        })
    };
    jobs.iter().map(emulate).collect()
}
