//! Runs compiled x86 code on this processor, in a process of its own.

use crate::agreement::{Ending, agrees};
use std::fmt::Write;
use std::io;
use std::process::Command;
use tempfile::TempDir;
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::function::Function;
use truelow_core::ir::Shape;
use truelow_lowerings::Target;
use truelow_semantics::x86::Class;
use truelow_semantics::x86::assembly::GENERAL;
use truelow_semantics::x86::convention::{CallLayout, Carrier, Place};
use truelow_semantics::x86::features::EXTENSIONS;

/// The program reads an image onto its stack, and writes it back after the call. It starts with the arguments that are
/// passed on the stack, and ends with the buffer.
const RESULT: usize = 1 << 14;
const REGISTERS: usize = RESULT + 4096;
const BUFFER: usize = REGISTERS + 2 * 16 * 64;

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

/// The first `pointers` arguments point to the buffer.
fn harness(layout: &CallLayout, pointers: usize, buffer_bytes: usize) -> String {
    let image = BUFFER + buffer_bytes;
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
        .map(|call| format!("movl ${call}, %eax\nmovl %eax, %edi\nmovq %rsp, %rsi\nmovl ${image}, %edx\nsyscall"));
    let places = layout.result_offsets.iter().map(|_| RESULT).chain(std::iter::repeat_n(BUFFER, pointers));
    let pointer: String =
        places.zip(["rdi", "rsi", "rdx"]).map(|(place, to)| format!("leaq {place}(%rsp), %{to}\n")).collect();
    format!(
        ".text\n.globl _start\n_start: andq $-64, %rsp\nsubq ${image}, %rsp\n{read}\n{}{pointer}\ncallq f\n{}{write}
        movl $60, %eax\nmovl $0, %edi\nsyscall\n",
        moves(&layout.arguments.carriers, true),
        moves(&layout.results.carriers, false)
    )
}

fn output(command: &mut Command) -> io::Result<Vec<u8>> {
    let output = command.output()?;
    let failure = || io::Error::other(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)));
    if output.status.success() { Ok(output.stdout) } else { Err(failure()) }
}

/// A program that calls the function `f` once.
pub struct Native<'a> {
    folder: TempDir,
    function: &'a Function,
    layout: CallLayout,
}

impl<'a> Native<'a> {
    /// If there is a buffer, the function's first parameters, where they are pointers, point to it.
    pub fn link(
        function: &'a Function,
        layout: CallLayout,
        assembly: &str,
        buffer_bytes: usize,
    ) -> Result<Self, String> {
        let pointers =
            function.parameters.iter().take_while(|it| buffer_bytes > 0 && matches!(it.shape, Shape::Pointer { .. }));
        let text = harness(&layout, pointers.count(), buffer_bytes) + assembly;
        let link = || {
            let folder = tempfile::tempdir()?;
            std::fs::write(folder.path().join("f.s"), text)?;
            output(Command::new("cc").args(["-nostdlib", "-static", "f.s", "-o", "f"]).current_dir(&folder))
                .map(|_| folder)
        };
        Ok(Self { folder: link().map_err(|error| error.to_string())?, function, layout })
    }

    fn run(&self, image: &[u8]) -> io::Result<Vec<u8>> {
        let path = self.folder.path().join("image");
        std::fs::write(&path, image)?;
        output(Command::new(self.folder.path().join("f")).stdin(std::fs::File::open(path)?))
    }

    /// Gives each result, with whether it is extended as promised.
    pub fn call(
        &self,
        arguments: &[Bits],
        buffer: &mut [u8],
        values: &mut Values,
    ) -> Result<Vec<(Bits, bool)>, String> {
        let packed = self.layout.arguments.packed(arguments, &mut |width| values.uniform(width));
        let (mut image, mut rest) = (vec![0; BUFFER], &packed[..]);
        values.random.fill(&mut image);
        image.extend_from_slice(buffer);
        for &Carrier { class, bytes, place } in &self.layout.arguments.carriers {
            let start = match place {
                Place::Register(number) => offset(class, number),
                Place::Stack(above_return_address) => above_return_address as usize - 8,
            };
            image[start..][..bytes as usize].copy_from_slice(rest.split_off(..bytes as usize).unwrap_or_default());
        }
        let image = self.run(&image).map_err(|error| format!("on the processor: {error}"))?;
        buffer.copy_from_slice(&image[BUFFER..]);
        Ok(match &self.layout.result_offsets {
            Some(offsets) => (offsets.iter().zip(self.function.result.shape.elements()))
                .map(|(offset, ty)| (Bits::from_bytes(ty.width(), &image[RESULT + *offset as usize..]), true))
                .collect(),
            None => {
                self.layout.results.unpacked(|class, number| Bits::from_bytes(512, &image[offset(class, number)..]))
            }
        })
    }
}

/// Compares the processor with the interpreter, for a function `f` that touches no memory.
pub fn processor_agrees(function: &Function, layout: &CallLayout, assembly: &str, seed: u64) -> Result<usize, String> {
    let native = Native::link(function, layout.clone(), assembly, 0)?;
    agrees(function, None, seed, 4, |arguments, _, values| {
        Ok(Ending { results: native.call(arguments, &mut [], values)?, memories: Vec::new() })
    })
}
