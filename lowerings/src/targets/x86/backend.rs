//! The hooks of the pipeline for x86.

use super::abi::Carriers;
use super::code::Machine;
use super::emit::Emitter;
use super::flags::restore_flags;
use super::forms::{Encoder, allocatable, banks};
use super::groups::group;
use super::lanes::{self, Gather};
use super::scalars::Flattener;
use super::search::Shuffles;
use super::write::{Inputs, Written, write};
use crate::check::{Masked, Semantics, X86Semantics, check_allocation, check_masks};
use crate::error::CompileError;
use crate::machine::{Allocation, LaneOpcode, Location, RegisterFile, Schedule, show_allocation};
use crate::matcher::Match;
use crate::passes::cfg::Cfg;
use crate::passes::lowered::Lowered;
use crate::pipeline::Backend;
use crate::regalloc::allocate;
use crate::schedule::Strategy;
use crate::select::selector::Selector;
use truelow_core::dag::NodeId;
use truelow_core::function::Function;
use truelow_core::mode::FloatMode;
use truelow_semantics::target::Target;
use truelow_semantics::x86::convention::{CallLayout, Carrier, Place, widest_register};
use truelow_semantics::x86::{Class, Instruction, RAX};

/// The most bytes that a function's `alloca`s may have, so that every offset fits an instruction.
const LARGEST_FRAME: u64 = 1 << 30;

pub struct X86Backend<'a> {
    selector: &'a Selector,
    shuffles: &'a Shuffles,
    function: &'a Function,
    layout: CallLayout,
    file: RegisterFile,
    /// The bytes below the stack pointer on entry that the `alloca`s take. The return address leaves 8 to skip.
    reserved: u32,
    /// Those of the function's arguments, and then of each block's parameters.
    carriers: Vec<Carrier>,
    /// What each argument of the graph is.
    gathers: Vec<Gather>,
    constants: Vec<u8>,
    pub masked: Vec<Masked>,
}

/// The chip to compile `function` for, if the target will not do: the function switches off one of its extensions, or
/// passes values in registers that it lacks.
pub fn subtarget(target: &Target, function: &Function, layout: &CallLayout) -> Result<Option<Target>, CompileError> {
    if function.attribute("target-cpu").is_none() && function.attribute("target-features").is_none() {
        return Ok(None);
    }
    let usable = target.usable_by(function).map_err(CompileError::unsupported)?;
    let mut carriers = layout.arguments.carriers.iter().chain(&layout.results.carriers);
    let will_do = target.features().iter().all(|feature| usable.has(feature))
        && carriers.all(|carrier| carrier.bytes <= widest_register(target));
    Ok(if will_do { None } else { Some(usable) })
}

fn location(carrier: &Carrier) -> Location {
    match carrier.place {
        Place::Register(number) => Location::Register(carrier.class.register(number)),
        Place::Stack(offset) => Location::Stack(offset as i32),
    }
}

/// The carriers that the function returns. A result in memory leaves its address.
fn returned(layout: &CallLayout) -> &[Carrier] {
    const POINTER: Carrier = Carrier { class: Class::General, bytes: 8, place: Place::Register(RAX) };
    if layout.result_pointer.is_some() { &[POINTER] } else { &layout.results.carriers }
}

impl<'a> X86Backend<'a> {
    pub fn new(
        selector: &'a Selector,
        shuffles: &'a Shuffles,
        function: &'a Function,
        layout: CallLayout,
    ) -> Result<Self, CompileError> {
        let area = function.objects.private;
        let bytes = area.size.next_multiple_of(16) + if area.alignment > 16 { area.alignment } else { 0 };
        if bytes > LARGEST_FRAME {
            return Err(CompileError::unsupported("a frame of over 1 GiB"));
        }
        let reserved = 8 + bytes as u32;
        let register = |carrier: &Carrier| if let Location::Register(it) = location(carrier) { Some(it) } else { None };
        let file = RegisterFile {
            banks: banks(),
            is_allocatable: allocatable(),
            flags: Class::Flags.register(0),
            arguments: layout.arguments.carriers.iter().map(location).collect(),
            results: returned(&layout).iter().filter_map(register).collect(),
            spills_start: -(reserved as i32),
            // Without VEX, a vector in memory must be aligned.
            least_slot: 16,
            grows_down: true,
        };
        Ok(Self {
            selector,
            shuffles,
            function,
            layout,
            file,
            reserved,
            carriers: Vec::new(),
            gathers: Vec::new(),
            constants: Vec::new(),
            masked: Vec::new(),
        })
    }
}

impl<'a> Backend<'a> for X86Backend<'a> {
    type Opcode = LaneOpcode;
    type Allocated = Allocation<Instruction>;

    const STRATEGIES: &'static [Strategy] = &[Strategy::Source, Strategy::DepthFirst];

    fn lower(&mut self, cfg: &Cfg<'a>, _: &[bool], _: FloatMode) -> Result<Lowered, CompileError> {
        let (definitions, widest) = (truelow_semantics::definitions(), self.shuffles.table.widest as u32);
        let carriers = Carriers::new(cfg, &self.layout, widest)?;
        let matcher = &self.selector.matcher;
        let flattener =
            Flattener { cfg, layout: &self.layout, carriers: &carriers, definitions, matcher, widest: 8 * widest };
        let scalars = flattener.flatten()?;
        let returns_vector = self.layout.results.carriers.iter().any(|carrier| carrier.bytes >= 16);
        let (lowered, gathers) = lanes::build(&scalars, &group(&scalars, returns_vector), definitions, &carriers.all);
        self.gathers = gathers;
        self.carriers = carriers.all;
        Ok(lowered)
    }

    fn write(&mut self, lowered: &Lowered, matches: &[(NodeId, Match<'a>)]) -> Result<Machine<'a>, CompileError> {
        let inputs = Inputs {
            gathers: &self.gathers,
            carriers: &self.carriers,
            arguments: self.layout.arguments.carriers.len(),
            returned: returned(&self.layout),
            frame: -(self.reserved as i32),
            table: &self.function.objects.table_bytes,
        };
        let Written { machine, constants, masked } = write(self.shuffles, lowered, &inputs, matches)?;
        self.constants = constants;
        self.masked = masked;
        Ok(machine)
    }

    fn restore_flags(&self, machine: &mut Machine<'a>, schedule: &mut Schedule) {
        restore_flags(machine, schedule);
    }

    fn allocate(&self, machine: &Machine<'a>, schedule: &Schedule) -> Result<Self::Allocated, CompileError> {
        let encoder = Encoder { machine, table: &self.shuffles.table, constants: &self.constants };
        allocate(machine, schedule, &self.file, &encoder)
    }

    fn spilling_length(allocation: &Self::Allocated) -> Option<usize> {
        Some(allocation.lines.len()).filter(|_| allocation.spill_bytes > 0)
    }

    fn show(&self, allocation: &Self::Allocated) -> String {
        let machine = Machine::with_capacity(0);
        show_allocation(allocation, |instruction| X86Semantics::new(&machine, &[]).show(instruction))
    }

    fn check(
        &self,
        machine: &Machine<'a>,
        schedule: &Schedule,
        allocation: &Self::Allocated,
    ) -> Result<(), CompileError> {
        check_masks(machine, &self.masked)?;
        check_allocation(machine, schedule, &self.file, allocation, &X86Semantics::new(machine, &self.constants))
    }

    fn emit(&mut self, machine: &Machine<'a>, allocation: Self::Allocated) -> Result<String, CompileError> {
        let emitter = Emitter {
            function: self.function,
            machine,
            constants: &self.constants,
            widest: self.shuffles.table.widest,
            reserved: self.reserved,
            explain: self.selector.explain,
            returns_wide: self.layout.results.carriers.iter().any(|carrier| carrier.bytes > 16),
        };
        emitter.emit(allocation)
    }
}
