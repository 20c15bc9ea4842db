//! Runs assembly on constants. It follows branches and loops under a limit of steps, and runs work-groups across their
//! barriers. Every bit that the calling convention leaves open starts as garbage.

mod gcn;
pub mod ptx;
mod r600;
pub mod trial;
mod x86;

use crate::call_layout::{CallLayout, call_layout};
use crate::code::{Flow, Line, Unsupported};
use crate::grid::machine::{Machine, defined};
use crate::grid::{Ending, Halt, Launch, MAX_STEPS};
use crate::listing::Listing;
use crate::ptx::statement::Instructions;
use crate::target::Target;
use crate::x86::statement::Readers;
use smallvec::SmallVec;
use std::sync::{Arc, Mutex, PoisonError};
use truelow_core::bits::Bits;
use truelow_core::function::Function;
use truelow_core::lang::Definitions;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Flags, Operation};
use truelow_core::term::Concrete;
use truelow_core::types::Space;

/// Gives arbitrary words.
pub type Garbage<'a> = &'a mut dyn FnMut() -> u32;

enum Reader {
    /// That of the built-in instructions, and then that of a user's.
    Gcn(Box<[crate::gcn::reader::Reader; 2]>),
    Ptx(Arc<Instructions>),
    R600(crate::r600::listing::Reader),
    X86(Readers),
}

/// Reads the assembly of one target. Make one and use it for many functions.
pub struct Emulator {
    target: Target,
    reader: Reader,
    is_foreign: bool,
}

enum Code<'a> {
    Gcn(gcn::Code<'a>, CallLayout),
    Ptx(ptx::Code<'a>, &'a str),
    R600(Vec<crate::r600::listing::Line>, CallLayout),
    X86(x86::Code<'a>),
}

/// A function that is ready to run.
pub struct Program<'a> {
    function: &'a Function,
    mode: FloatMode,
    code: Code<'a>,
    /// The most operations that one run may do.
    pub limit: u64,
}

/// One call of a function, or one launch of a kernel.
struct Start<'a, 'g> {
    function: &'a Function,
    mode: FloatMode,
    arguments: &'a [Bits],
    /// On GCN, the arguments of each work-item, where they differ.
    by_lane: &'a [Vec<Bits>],
    garbage: Garbage<'g>,
}

fn unreadable(Unsupported { line, construct }: Unsupported) -> String {
    let place = line.map(|line| format!("line {line} of the assembly: ")).unwrap_or_default();
    format!("{place}{construct} cannot be emulated")
}

fn arbitrary(width: u32, garbage: Garbage<'_>) -> Bits {
    let bytes: Vec<u8> = (0..width.div_ceil(32)).flat_map(|_| garbage().to_le_bytes()).collect();
    Bits::from_bytes(width, &bytes)
}

/// The position of the line after the one at `position`, or `None` after a return.
fn successor<S>(lines: &[Line<S>], position: usize, taken: Option<Bits>) -> Option<usize> {
    match lines[position].flow {
        Flow::Jump(to) => Some(to),
        Flow::Branch(to) if taken.is_some_and(|taken| taken.is_true()) => Some(to),
        Flow::Next | Flow::Branch(_) => Some(position + 1),
        Flow::Return => None,
    }
}

fn line_at<S>(lines: &[Line<S>], position: usize) -> Result<&Line<S>, Halt> {
    lines.get(position).ok_or_else(|| Halt::Undefined("the function does not return".to_string()))
}

/// Runs an instruction's definition. `space` says which memory the definition's stands for.
fn apply(
    machine: &mut Machine<'_>,
    op: &Operation,
    mode: FloatMode,
    args: &[Bits],
    space: impl Fn(Space) -> Space,
) -> Result<SmallVec<[Bits; 2]>, String> {
    let results = machine.apply_in(op, Flags::NONE, mode, args.iter().cloned().map(defined), space);
    let results = results.ok_or_else(|| format!("`{}` is undefined here", op.spellings[0].mnemonic))?;
    Ok(results.into_iter().map(|result| result.bits).collect())
}

/// Where the constants at each label lie. The first are where the interpreter has the function's own.
#[derive(Default)]
struct Constants {
    addresses: Vec<(String, u64)>,
    end: Option<u64>,
    /// The global offset table.
    pointers: Vec<u64>,
}

impl Constants {
    const OFFSET_TABLE: u64 = 0x7d00_0000_0000;

    fn pointer_to(&mut self, address: u64, world: &mut Concrete) -> u64 {
        let index = self.pointers.iter().position(|known| *known == address).unwrap_or(self.pointers.len());
        let entry = Self::OFFSET_TABLE + 8 * index as u64;
        if index == self.pointers.len() {
            self.pointers.push(address);
            for space in [Space::Flat, Space::Global] {
                crate::launch::fill(world, space, entry, &address.to_le_bytes());
            }
        }
        entry
    }

    /// The same for data that may be written, or hold the addresses of other such data.
    fn variable(listing: &Listing<'_>, label: &str, machine: &mut Machine<'_>) -> Result<u64, String> {
        let place = |name: &str, machine: &mut Machine<'_>| {
            let found = listing.variable(name).ok_or_else(|| {
                format!("`{name}` is no function of the file, and no variable that is small and plain enough")
            })?;
            Ok::<_, String>((machine.global_variable(name, found.area, found.bytes), found.addresses))
        };
        if let Some(address) = machine.address_of(label) {
            return Ok(address);
        }
        let mut pending = vec![place(label, machine)?];
        while let Some((start, addresses)) = pending.pop() {
            for (offset, target) in addresses {
                if machine.address_of(target).is_none() {
                    pending.push(place(target, machine)?);
                }
                let address = machine.address_of(target).expect("it has been placed");
                crate::launch::fill_global(machine.world, start + offset, &address.to_le_bytes());
            }
        }
        Ok(machine.address_of(label).expect("it has been placed"))
    }

    fn address(&mut self, listing: &Listing<'_>, label: &str, world: &mut Concrete) -> Result<u64, String> {
        if let Some((_, address)) = self.addresses.iter().find(|(known, _)| known == label) {
            return Ok(*address);
        }
        let data = listing
            .data(label)
            .ok_or_else(|| format!("`{label}` is no function and no read-only constant of the file"))?;
        let start = self.end.unwrap_or_else(|| crate::launch::special(world, "table_base"));
        let address = start.next_multiple_of(data.alignment);
        for space in [Space::Flat, Space::Global] {
            crate::launch::fill(world, space, address, data.bytes);
        }
        self.end = Some(address + data.bytes.len() as u64);
        self.addresses.push((label.to_string(), address));
        Ok(address)
    }
}

impl Emulator {
    /// `definitions` extend the built-in ones.
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        let reader = match target.architecture() {
            "amdgcn" => Reader::Gcn(Box::new(
                [crate::executor_definitions(), definitions].map(|it| crate::gcn::reader::Reader::new(it, target)),
            )),
            "r600" => Reader::R600(crate::r600::listing::Reader::new(definitions, target)),
            "x86_64" => Reader::X86(Readers::with(definitions)),
            _ => Reader::Ptx(Instructions::new(definitions, target).into()),
        };
        Self { target: target.clone(), reader, is_foreign: false }
    }

    /// The same for the code of another compiler, which on GCN has more instructions and more liberties.
    pub fn for_foreign_code(definitions: &Definitions, target: &Target) -> Self {
        let mut emulator = Self { is_foreign: true, ..Self::new(definitions, target) };
        if let Reader::Gcn(readers) = &mut emulator.reader {
            readers[0] = crate::gcn::reader::Reader::new(crate::foreign_definitions(), target);
        }
        emulator
    }

    /// The one for the built-in definitions, which is made once for each target.
    pub fn built_in(target: &Target) -> Arc<Self> {
        static MADE: Mutex<Vec<Arc<Emulator>>> = Mutex::new(Vec::new());
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = made.iter().find(|it| it.target == *target) {
            return found.clone();
        }
        let definitions = if target.has("x86") { crate::definitions() } else { crate::gpu_definitions() };
        let emulator = Arc::new(Self::new(definitions, target));
        made.push(emulator.clone());
        emulator
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Reads a file of PTX once, to launch many of its functions.
    pub fn load_ptx<'a>(&self, assembly: &'a str) -> Result<ptx::Code<'a>, String> {
        let Reader::Ptx(instructions) = &self.reader else { return Err(format!("{} runs no PTX", self.target)) };
        ptx::Code::read(assembly, instructions, &self.target).map_err(unreadable)
    }

    /// Reads the function that `assembly` defines as `symbol`. Its source `function` says how it is called.
    pub fn load<'a>(
        &'a self,
        assembly: &'a str,
        symbol: &'a str,
        function: &'a Function,
    ) -> Result<Program<'a>, String> {
        let target = &self.target;
        let code = match &self.reader {
            Reader::Gcn(readers) => {
                let language = gcn::Language { target, readers, is_foreign: self.is_foreign };
                let code = gcn::Code::read(Listing::read(assembly, target), symbol, function.is_kernel(), &language);
                let code = code.map_err(unreadable)?;
                Code::Gcn(code, call_layout(function, target)?)
            }
            Reader::Ptx(_) => Code::Ptx(self.load_ptx(assembly)?, symbol),
            Reader::R600(reader) => Code::R600(reader.lines(assembly)?, call_layout(function, target)?),
            Reader::X86(readers) => {
                let listing = Listing::read(assembly, target);
                Code::X86(x86::Code::read(listing, readers, target, symbol, function).map_err(unreadable)?)
            }
        };
        Ok(Program { function, mode: target.mode_for(function.mode), code, limit: MAX_STEPS })
    }
}

impl Program<'_> {
    /// Where an AMDGPU function finds its arguments. [`crate::launch::prepare`] needs it.
    pub fn call_layout(&self) -> Option<&CallLayout> {
        match &self.code {
            Code::Gcn(_, layout) | Code::R600(_, layout) => Some(layout),
            Code::Ptx(..) | Code::X86(_) => None,
        }
    }

    /// On AMDGPU `world` has been through [`crate::launch::prepare`]. On R600 the launch is one row of work-items, and on
    /// x86 one thread.
    pub fn run(
        &self,
        arguments: &[Bits],
        launch: Launch,
        world: &mut Concrete,
        garbage: Garbage<'_>,
    ) -> Result<Ending, Halt> {
        let function = self.function;
        let start = Start { function, mode: self.mode, arguments, by_lane: &[], garbage };
        let mut machine = Machine::new(world, launch, false).starting(function);
        machine.limit = self.limit;
        match &self.code {
            Code::Gcn(code, layout) => gcn::run(code, layout, start, machine),
            Code::Ptx(code, name) => code.run(name, function, arguments, machine, start.garbage),
            Code::R600(lines, layout) => r600::run(lines, layout, start, machine),
            Code::X86(code) => x86::run(code, start, machine),
        }
    }
}
