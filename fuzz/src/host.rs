//! Runs compiled x86 code on this processor, in a process of its own.

use crate::agreement::agrees;
use std::fmt::Write;
use std::io;
use std::path::Path;
use std::process::Command;
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::function::Function;
use truelow_lowerings::Target;
use truelow_semantics::emulator::Ending;
use truelow_semantics::x86::Class;
use truelow_semantics::x86::assembly::GENERAL;
use truelow_semantics::x86::convention::{Carrier, Frame, Place};
use truelow_semantics::x86::features::EXTENSIONS;

/// The program reads an image onto its stack, and writes it back after the call. It starts with the arguments that are
/// passed on the stack.
const RESULT: usize = 1 << 14;
const REGISTERS: usize = RESULT + 4096;
const IMAGE: usize = REGISTERS + 2 * 16 * 64;

/// The chip that runs the tests, if it is one that truelow compiles for.
pub fn host() -> Option<Target> {
    let text = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let has = |name: &str| text.split_whitespace().any(|flag| flag == name);
    let flag = |name| match name {
        "bmi" => "bmi1",
        "lzcnt" => "abm",
        other => other,
    };
    let present = EXTENSIONS.iter().map(|(name, _)| *name).filter(|name| has(flag(name)));
    has("sse4_2").then(|| {
        present.fold("x86-64-v2".parse().expect("a known target"), |chip: Target, name| chip.switched(name, true))
    })
}

pub fn host_runs(target: &Target) -> bool {
    host().is_some_and(|host| EXTENSIONS.iter().all(|(name, _)| host.has(name) || !target.has(name)))
}

fn offset(class: Class, number: u8) -> usize {
    REGISTERS + 64 * (usize::from(number) + if class == Class::Vector { 16 } else { 0 })
}

fn harness(frame: &Frame) -> String {
    let moves = |carriers: &[Carrier], is_load: bool| {
        let mut text = String::new();
        for &Carrier { class, bytes, place } in carriers {
            let Place::Register(number) = place else { continue };
            let (name, register) = match (class, bytes) {
                (Class::General, _) => ("movq", GENERAL[3][usize::from(number)].to_string()),
                (_, ..=16) => ("movups", format!("xmm{number}")),
                _ => ("vmovups", format!("{}mm{number}", if bytes == 32 { 'y' } else { 'z' })),
            };
            let mut operands = [format!("%{register}"), format!("{}(%rsp)", offset(class, number))];
            operands.rotate_left(is_load.into());
            _ = writeln!(text, "{name} {}", operands.join(", "));
        }
        text
    };
    // The numbers of `read` and `write` are also those of their files.
    let [read, write] = [0, 1]
        .map(|call| format!("movl ${call}, %eax\nmovl %eax, %edi\nmovq %rsp, %rsi\nmovl ${IMAGE}, %edx\nsyscall"));
    let pointer = frame.result_offsets.as_ref().map(|_| format!("leaq {RESULT}(%rsp), %rdi")).unwrap_or_default();
    format!(
        ".text\n.globl _start\n_start: andq $-64, %rsp\nsubq ${IMAGE}, %rsp\n{read}\n{}{pointer}\ncallq f\n{}{write}
        movl $60, %eax\nmovl $0, %edi\nsyscall\n",
        moves(&frame.arguments.carriers, true),
        moves(&frame.results.carriers, false)
    )
}

fn output(command: &mut Command) -> io::Result<Vec<u8>> {
    let output = command.output()?;
    let failure = || io::Error::other(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)));
    if output.status.success() { Ok(output.stdout) } else { Err(failure()) }
}

fn run(
    folder: &Path,
    function: &Function,
    frame: &Frame,
    arguments: &[Bits],
    values: &mut Values,
) -> io::Result<Ending> {
    let (packed, mut image) = (frame.arguments.packed(arguments, &mut |width| values.uniform(width)), vec![0; IMAGE]);
    values.random.fill(&mut image);
    let mut rest = &packed[..];
    for &Carrier { class, bytes, place } in &frame.arguments.carriers {
        let start = match place {
            Place::Register(number) => offset(class, number),
            Place::Stack(above_return_address) => above_return_address as usize - 8,
        };
        image[start..][..bytes as usize].copy_from_slice(rest.split_off(..bytes as usize).unwrap_or_default());
    }
    std::fs::write(folder.join("image"), image)?;
    let image = output(Command::new(folder.join("f")).stdin(std::fs::File::open(folder.join("image"))?))?;
    let results = match &frame.result_offsets {
        Some(offsets) => (offsets.iter().zip(function.result.shape.elements()))
            .map(|(offset, ty)| (Bits::from_bytes(ty.width(), &image[RESULT + *offset as usize..]), true))
            .collect(),
        None => frame.results.unpacked(|class, number| Bits::from_bytes(512, &image[offset(class, number)..])),
    };
    Ok(Ending { results, memories: Vec::new() })
}

/// Compares the processor with the interpreter, for a function `f` that touches no memory.
pub fn processor_agrees(function: &Function, frame: &Frame, assembly: &str, seed: u64) -> Result<usize, String> {
    let link = || {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("f.s"), harness(frame) + assembly)?;
        output(Command::new("cc").args(["-nostdlib", "-static", "f.s", "-o", "f"]).current_dir(&folder)).map(|_| folder)
    };
    let folder = link().map_err(|error| error.to_string())?;
    agrees(function, None, seed, 4, |arguments, _, values| {
        run(folder.path(), function, frame, arguments, values).map_err(|error| format!("on the processor: {error}"))
    })
}
