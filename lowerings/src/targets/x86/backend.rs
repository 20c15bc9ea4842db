//! The hooks of the pipeline for x86.

use super::abi::Carriers;
use super::assemble::assemble;
use super::calls::{align_stack_for_calls, can_be_tail};
use super::code::Machine;
use super::copies::Copier;
use super::flags::restore_flags;
use super::fold::Folder;
use super::forms::{Encoder, KEPT, allocatable, banks};
use super::frame::{Frame, Needs, Plan, is_hardened, is_set};
use super::groups::group;
use super::lanes::{self, Gather};
use super::listing::Lister;
use super::scalars::Flattener;
use super::search::Shuffles;
use super::upper::Upper;
use super::write::{Inputs, Written, write};
use super::{effects, emit, library};
use crate::check::{
    CodeClaim, Masked, X86Semantics, check_allocation, check_code, check_folds, check_masks, show_placed,
};
use crate::emit::text::Files;
use crate::emit::{Code, Listing, Output};
use crate::error::CompileError;
use crate::machine::x86::{Placed, Template, X86Opcode};
use crate::machine::{Allocation, Location, RegisterFile, Schedule, show_allocation};
use crate::matcher::Match;
use crate::observer::Event;
use crate::passes::cfg::Cfg;
use crate::passes::conditions::split_conditions;
use crate::passes::lowered::Lowered;
use crate::passes::tail_calls::find_tail_calls;
use crate::pipeline::Backend;
use crate::regalloc::allocate;
use crate::schedule::Strategy;
use crate::select::selector::Selector;
use std::rc::Rc;
use truelow_core::dag::NodeId;
use truelow_core::effect::Effect;
use truelow_core::function::Function;
use truelow_core::mode::FloatMode;
use truelow_core::operation::Operation;

use truelow_semantics::x86::convention::{ARGUMENTS, CallLayout, Carrier, Place, RED_ZONE, Vectors};
use truelow_semantics::x86::{Class, RAX};

/// With more blocks than this, no other order of the instructions is tried for fewer spills.
const FEW_BLOCKS: usize = 8;

/// What is wanted of a function.
pub enum Wanted<'a> {
    /// With the files that the text before it has named, if positions in them are wanted.
    Text(Option<&'a mut Files>),
    Object,
}

pub struct X86Backend<'a> {
    selector: &'a Selector,
    shuffles: &'a Shuffles,
    function: &'a Function,
    wanted: Wanted<'a>,
    layout: CallLayout,
    vectors: Vectors,
    file: RegisterFile,
    plan: Plan,
    needs: Needs,
    /// Those of the function's arguments, then of each block's parameters, and then of the effects' results.
    carriers: Vec<Carrier>,
    /// What each argument of the graph is.
    gathers: Vec<Gather>,
    templates: Vec<Option<Rc<Template>>>,
    library: Vec<NodeId>,
    constants: Vec<u8>,
    pub masked: Vec<Masked>,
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
    match layout.result_pointer {
        Some(_) => &[POINTER],
        None if layout.results.extended.is_empty() => &layout.results.carriers,
        None => &[],
    }
}

/// A variadic function also gets the registers that its own parameters leave.
fn arguments(function: &Function, layout: &CallLayout) -> Vec<Carrier> {
    let mut carriers = layout.arguments.carriers.clone();
    if function.linked.as_ref().is_some_and(|linked| linked.is_variadic) {
        let [general, vector, _] = layout.arguments.taken;
        let carrier = |class, bytes, number| Carrier { class, bytes, place: Place::Register(number) };
        carriers.extend(ARGUMENTS[general as usize..].iter().map(|number| carrier(Class::General, 8, *number)));
        carriers.extend((vector as u8..8).map(|number| carrier(Class::Vector, 16, number)));
    }
    carriers
}

/// A bit for each general register that the code changes.
fn written(allocation: &Allocation<Placed>) -> u16 {
    let mut written = 0;
    for placed in allocation.instructions() {
        match placed {
            Placed::Defined(it) => {
                let general = it.form.results.iter().zip(it.results).filter(|(slot, _)| slot.class == Class::General);
                general.for_each(|(_, number)| written |= 1 << number);
            }
            Placed::Template(template, registers) => {
                let general = template
                    .results
                    .iter()
                    .zip(&registers[template.sources.len()..])
                    .filter(|(it, _)| it.class == Class::General);
                general.for_each(|(_, number)| written |= 1 << number);
            }
        }
    }
    written
}

impl<'a> X86Backend<'a> {
    pub fn new(
        selector: &'a Selector,
        shuffles: &'a Shuffles,
        function: &'a Function,
        layout: CallLayout,
        vectors: Vectors,
        wanted: Wanted<'a>,
    ) -> Result<Self, CompileError> {
        let carriers = arguments(function, &layout);
        let plan = Plan::new(function, carriers.len())?;
        let register = |carrier: &Carrier| if let Location::Register(it) = location(carrier) { Some(it) } else { None };
        let file = RegisterFile {
            banks: banks(),
            is_allocatable: Vec::new(),
            kept: &KEPT,
            flags: Class::Flags.register(0),
            arguments: carriers.iter().map(location).collect(),
            results: returned(&layout).iter().filter_map(register).collect(),
            spills_start: plan.spills,
            least_slot: 8,
            grows_down: true,
            // When `setjmp` returns again, a slot must still hold what it held the first time.
            shares_slots: !function.linked.as_ref().is_some_and(|linked| linked.is_returned_to),
        };
        let symbols = function.linked.as_ref().map(|linked| linked.references.clone()).unwrap_or_default();
        Ok(Self {
            selector,
            shuffles,
            function,
            wanted,
            layout,
            vectors,
            file,
            plan,
            needs: Needs { symbols, ..Needs::default() },
            carriers,
            gathers: Vec::new(),
            templates: Vec::new(),
            library: Vec::new(),
            constants: Vec::new(),
            masked: Vec::new(),
        })
    }

    /// Gives `finish` the listing of the code, and what the checker of its bytes must be told.
    pub fn with_listing<T>(
        &mut self,
        machine: &Machine<'a>,
        allocation: &Allocation<Placed>,
        finish: impl FnOnce(&Listing<'_>, &CodeClaim<'_>) -> T,
    ) -> Result<T, CompileError> {
        let alarm = self.plan.has_guard.then(|| self.needs.library("__stack_chk_fail"));
        let frame =
            Frame::new(self.function, &self.plan, &mut self.needs, allocation.spill_bytes, written(allocation))?;
        let returns_wide = self.layout.results.carriers.iter().any(|carrier| carrier.bytes > 16);
        let (function, needs, explain) = (self.function, &self.needs, self.selector.explain);
        let upper = Upper::new(allocation, returns_wide);
        let lister =
            Lister { function, machine, frame: &frame, needs, constants: &self.constants, alarm, upper, explain };
        let claim = CodeClaim {
            machine,
            lines: &allocation.lines,
            symbols: &needs.symbols,
            constants: &self.constants,
            shift: frame.shift,
            lowest: i64::from(self.plan.spills) - i64::from(allocation.spill_bytes),
            outgoing: needs.outgoing,
            red_zone: if function.attribute("noredzone").is_some() { 0 } else { RED_ZONE },
            has_guard: self.plan.has_guard,
            returns_wide,
        };
        Ok(finish(&lister.list(allocation)?, &claim))
    }
}

impl<'a> Backend<'a> for X86Backend<'a> {
    type Opcode = X86Opcode;
    type Allocated = Allocation<Placed>;
    type Output = Output;

    const STRATEGIES: &'static [Strategy] = &[Strategy::AsWritten, Strategy::DepthFirst];
    const ASKS_FOR_LIVE_NODES: bool = false;

    fn needs_loop(&self, effect: &Effect) -> bool {
        effects::needs_loop(effect, &self.function.dag)
    }

    fn has_tables(&self) -> bool {
        let function = self.function;
        let is_forbidden =
            function.attribute("no-jump-tables") == Some("true") || is_set(function, "cf-protection-branch");
        function.linked.is_some() && function.blocks.len() > 1 && !is_forbidden && !is_hardened(function)
    }

    fn prepare(&self, cfg: &mut Cfg<'a>) -> Result<(), CompileError> {
        split_conditions(cfg);
        align_stack_for_calls(cfg, self.vectors)?;
        find_tail_calls(cfg, |call| can_be_tail(self.function, &self.layout, call, self.vectors))
    }

    fn lower(&mut self, cfg: &Cfg<'a>, _: &[bool], _: FloatMode) -> Result<Lowered, CompileError> {
        let (definitions, widest) = (truelow_semantics::definitions(), self.shuffles.table.widest as u32);
        let flattener = Flattener {
            cfg,
            layout: &self.layout,
            carriers: &Carriers::new(cfg, &self.carriers, widest),
            vectors: self.vectors,
            plan: &self.plan,
            definitions,
            matcher: &self.selector.matcher,
            widest: 8 * widest,
        };
        let (scalars, carriers) = flattener.flatten(&mut self.needs)?;
        let returns_vector = self.layout.results.carriers.iter().any(|carrier| carrier.bytes >= 16);
        let (lowered, gathers) = lanes::build(&scalars, &group(&scalars, returns_vector), definitions, &carriers);
        self.templates = scalars.blocks.into_iter().map(|block| block.effect.map(|effect| effect.template)).collect();
        self.gathers = gathers;
        self.carriers = carriers;
        Ok(lowered)
    }

    fn takes_from_library(&mut self, node: NodeId, op: &Operation) -> bool {
        let is_taken = self.function.linked.is_some() && library::symbol(op).is_some();
        self.library.extend(is_taken.then_some(node));
        is_taken
    }

    fn write(&mut self, lowered: &Lowered, matches: &[(NodeId, Match<'a>)]) -> Result<Machine<'a>, CompileError> {
        let inputs = Inputs {
            gathers: &self.gathers,
            carriers: &self.carriers,
            arguments: self.plan.argument_count,
            returned: returned(&self.layout),
            templates: &self.templates,
            library: &self.library,
            vectors: self.vectors,
            table: &self.function.objects.table_bytes,
        };
        let Written { machine, constants, masked } = write(self.shuffles, lowered, &inputs, matches, &mut self.needs)?;
        check_masks(&machine, &masked)?;
        self.needs.settle(self.function, &self.plan)?;
        self.file.is_allocatable = allocatable(self.needs.reserves_frame_pointer);
        self.constants = constants;
        self.masked = masked;
        Ok(machine)
    }

    fn finish_schedule(&self, machine: &mut Machine<'a>, schedule: &mut Schedule) -> Result<(), CompileError> {
        if !schedule.order.iter().any(|id| machine[*id].opcode.lanes().is_some_and(|it| it.form.op.memory.is_some())) {
            restore_flags(machine, schedule);
            return Ok(());
        }
        let folds = Folder::new(machine, schedule, Vec::new()).fold_updates(schedule);
        restore_flags(machine, schedule);
        let folds = Folder::new(machine, schedule, folds).fold_sources(schedule);
        check_folds(machine, schedule, &folds)
    }

    fn allocate(&self, machine: &Machine<'a>, schedule: &Schedule) -> Result<Self::Allocated, CompileError> {
        let (table, constants) = (&self.shuffles.table, &self.constants[..]);
        let mut allocation = allocate(machine, schedule, &self.file, &Encoder { machine, table, constants })?;
        Copier { table, constants }.clear_by_xor(&mut allocation.lines)?;
        Ok(allocation)
    }

    fn spilling_length(&self, allocation: &Self::Allocated) -> Option<usize> {
        let may_improve = !self.needs.has_calls && allocation.entries.len() <= FEW_BLOCKS;
        Some(allocation.lines.len()).filter(|_| allocation.spill_bytes > 0 && may_improve)
    }

    fn show(&self, allocation: &Self::Allocated) -> String {
        show_allocation(allocation, show_placed)
    }

    fn check(
        &self,
        machine: &Machine<'a>,
        schedule: &Schedule,
        allocation: &Self::Allocated,
    ) -> Result<(), CompileError> {
        check_allocation(machine, schedule, &self.file, allocation, &X86Semantics::new(machine, &self.constants))
    }

    fn emit(&mut self, machine: &Machine<'a>, allocation: Self::Allocated) -> Result<Output, CompileError> {
        let (function, selector, wanted) =
            (self.function, self.selector, std::mem::replace(&mut self.wanted, Wanted::Object));
        let least = if self.constants.is_empty() { 4 } else { self.shuffles.table.widest as u64 };
        let table_alignment = function.objects.table.alignment.max(least);
        self.with_listing(machine, &allocation, |listing, claim| {
            let assembled = assemble(listing);
            if let Ok(assembled) = &assembled {
                check_code(claim, assembled)?;
            }
            selector.tell(Event::Counted(listing.counts));
            match (wanted, assembled) {
                // Only an assembler knows the bytes of a user's own instruction.
                (Wanted::Text(_), Err(construct))
                    if !machine
                        .insts
                        .iter()
                        .any(|inst| inst.opcode.lanes().is_some_and(|it| crate::claim::is_users(&it.form.op))) =>
                {
                    Err(CompileError::unsupported(construct))
                }
                (Wanted::Text(files), _) => {
                    emit::text(function, listing, claim.symbols, table_alignment, files).map(Output::Text)
                }
                (Wanted::Object, Err(construct)) => Err(CompileError::unsupported(construct)),
                (Wanted::Object, Ok(assembled)) => {
                    Ok(Output::Code(Code { assembled, symbols: claim.symbols.to_vec(), table_alignment }.into()))
                }
            }
        })?
    }

    fn show_output(output: &Output) -> String {
        match output {
            Output::Text(text) => text.clone(),
            Output::Code(code) => code.assembled.bytes.chunks(16).map(|row| format!("    {row:02x?}\n")).collect(),
        }
    }
}
