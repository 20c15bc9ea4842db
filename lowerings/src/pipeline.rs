//! The one way from a function to its text. A target fills in the [`Backend`] hooks.

use crate::check::check_schedule;
use crate::error::CompileError;
use crate::machine::{MachineFunction, Opcode, Schedule, find_live, remove_dead_params, show_function};
use crate::matcher::Match;
use crate::observer::{Event, Pass};
use crate::passes::atomics::expand_updates;
use crate::passes::cfg::Cfg;
use crate::passes::liveness::live_nodes;
use crate::passes::lowered::Lowered;
use crate::passes::order::order_blocks;
use crate::passes::print::{show_cfg, show_lowered};
use crate::schedule::{Strategy, schedule};
use crate::select::selector::Selector;
use truelow_core::dag::NodeId;
use truelow_core::effect::Effect;
use truelow_core::function::Function;
use truelow_core::mode::FloatMode;
use truelow_core::operation::Operation;

/// What one target does for one function.
pub trait Backend<'a> {
    type Opcode: Opcode;
    /// The code once it has its registers.
    type Allocated;

    /// What is made of the function.
    type Output;

    /// The second is tried only if the first spills.
    const STRATEGIES: &'static [Strategy];

    /// Whether [`Self::lower`] looks at which nodes are live. If not, it may be given none.
    const ASKS_FOR_LIVE_NODES: bool = true;

    /// Whether this atomic update must become a loop.
    fn needs_loop(&self, _: &Effect) -> bool {
        false
    }

    /// Whether a switch may become a table of jumps.
    fn has_tables(&self) -> bool {
        false
    }

    /// Changes the control flow before its blocks are ordered.
    fn prepare(&self, _: &mut Cfg<'a>) -> Result<(), CompileError> {
        Ok(())
    }

    /// Whether a library does this operation, which no rule covers. The node is then written as a call.
    fn takes_from_library(&mut self, _: NodeId, _: &Operation) -> bool {
        false
    }

    /// Turns the calling convention into operations of a graph.
    fn lower(&mut self, cfg: &Cfg<'a>, is_live: &[bool], mode: FloatMode) -> Result<Lowered, CompileError>;

    /// Draws conclusions from the rewritten graph. False if they change [`Self::needs_loop`], so that it starts again.
    fn settle(&mut self, _: &mut Lowered) -> bool {
        true
    }

    /// Writes out the instructions of the rules that cover the graph.
    fn write(
        &mut self,
        lowered: &Lowered,
        matches: &[(NodeId, Match<'a>)],
    ) -> Result<MachineFunction<'a, Self::Opcode>, CompileError>;

    /// Draws conclusions from the selected code. False if they change an earlier hook's work, so that it starts again.
    fn accept(&mut self, _: &MachineFunction<'a, Self::Opcode>) -> Result<bool, CompileError> {
        Ok(true)
    }

    /// Whether this load had best start at once.
    fn is_early_load(_: &Self::Opcode) -> bool {
        false
    }

    /// Changes the order before it is checked.
    fn improve_schedule(&self, _: &MachineFunction<'a, Self::Opcode>, _: &mut Schedule) {}

    /// Does what needs the order of the instructions, such as setting the flags again.
    fn finish_schedule(&self, _: &mut MachineFunction<'a, Self::Opcode>, _: &mut Schedule) -> Result<(), CompileError> {
        Ok(())
    }

    fn allocate(
        &self,
        function: &MachineFunction<'a, Self::Opcode>,
        schedule: &Schedule,
    ) -> Result<Self::Allocated, CompileError>;

    /// How long the code is, if it spills and another order might help.
    fn spilling_length(&self, _: &Self::Allocated) -> Option<usize>;

    fn show(&self, allocated: &Self::Allocated) -> String;

    /// Checks what `allocate` has not.
    fn check(
        &self,
        _: &MachineFunction<'a, Self::Opcode>,
        _: &Schedule,
        _: &Self::Allocated,
    ) -> Result<(), CompileError> {
        Ok(())
    }

    /// The function's code, which has been read back and checked.
    fn emit(
        &mut self,
        function: &MachineFunction<'a, Self::Opcode>,
        allocated: Self::Allocated,
    ) -> Result<Self::Output, CompileError>;

    fn show_output(output: &Self::Output) -> String;
}

pub fn compile<'a, B: Backend<'a>>(
    selector: &'a Selector,
    function: &'a Function,
    mut backend: B,
) -> Result<B::Output, CompileError> {
    let mut machine = select(selector, function, &mut backend)?;
    let (schedule, allocated) = allocate(selector, &mut machine, &backend)?;
    backend.check(&machine, &schedule, &allocated)?;
    selector.after(Pass::Check, &|| backend.show(&allocated));
    let output = backend.emit(&machine, allocated)?;
    selector.after(Pass::Emit, &|| B::show_output(&output));
    Ok(output)
}

fn lower<'a, B: Backend<'a>>(
    selector: &'a Selector,
    function: &'a Function,
    backend: &mut B,
) -> Result<Lowered, CompileError> {
    let mode = selector.mode(function)?;
    loop {
        let mut cfg = Cfg::new(function, &selector.definitions, backend.has_tables())?;
        selector.after(Pass::Read, &|| show_cfg(&cfg));
        expand_updates(&mut cfg, |effect| backend.needs_loop(effect))?;
        backend.prepare(&mut cfg)?;
        order_blocks(&mut cfg);
        let has_params = cfg.blocks.iter().any(|block| !block.params.is_empty());
        let is_live = if B::ASKS_FOR_LIVE_NODES || has_params { live_nodes(&mut cfg) } else { Vec::new() };
        let mut lowered = backend.lower(&cfg, &is_live, mode)?;
        selector.after(Pass::Abi, &|| show_lowered(&lowered));
        selector.rewrite(&mut lowered.graph, &mut lowered.roots)?;
        let is_settled = backend.settle(&mut lowered);
        selector.after(Pass::Rewrite, &|| show_lowered(&lowered));
        if is_settled {
            return Ok(lowered);
        }
    }
}

pub fn select<'a, B: Backend<'a>>(
    selector: &'a Selector,
    function: &'a Function,
    backend: &mut B,
) -> Result<MachineFunction<'a, B::Opcode>, CompileError> {
    selector.tell(Event::Function(&function.name));
    loop {
        let mut lowered = lower(selector, function, backend)?;
        let matches =
            selector.cover(&mut lowered.graph, &lowered.roots, &mut |id, op| backend.takes_from_library(id, op))?;
        let machine = backend.write(&lowered, &matches)?;
        let is_accepted = backend.accept(&machine)?;
        selector.after(Pass::Select, &|| show_function(&machine, |block| machine.blocks[block].ids().collect()));
        if is_accepted {
            return Ok(machine);
        }
    }
}

pub fn allocate<'a, B: Backend<'a>>(
    selector: &Selector,
    machine: &mut MachineFunction<'a, B::Opcode>,
    backend: &B,
) -> Result<(Schedule, B::Allocated), CompileError> {
    let live = find_live(machine);
    remove_dead_params(machine, &live);
    let mut attempt = |strategy: Strategy| {
        let mut schedule = schedule(machine, &live.insts, strategy, B::is_early_load);
        backend.improve_schedule(machine, &mut schedule);
        check_schedule(machine, &schedule)?;
        backend.finish_schedule(machine, &mut schedule)?;
        selector.after(Pass::Schedule, &|| show_function(machine, |block| schedule.of(block).to_vec()));
        let allocated = backend.allocate(machine, &schedule)?;
        selector.after(Pass::Allocate, &|| backend.show(&allocated));
        Ok((schedule, allocated))
    };
    let first = attempt(B::STRATEGIES[0]);
    let Some(&other) = B::STRATEGIES.get(1) else { return first };
    match first {
        Ok(first) if let Some(length) = backend.spilling_length(&first.1) => {
            let second = attempt(other)?;
            let is_better = backend.spilling_length(&second.1).is_none_or(|other| other < length);
            Ok(if is_better { second } else { first })
        }
        Err(CompileError::OutOfRegisters { .. }) => attempt(other),
        outcome => outcome,
    }
}
