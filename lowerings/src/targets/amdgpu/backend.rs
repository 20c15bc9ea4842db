//! The hooks of the pipeline for GCN and R600.

use super::abi;
use super::calls::{CallSite, KEPT, preserve_masks};
use super::chip::{Chip, Job, Machine};
use super::divergence::{Divergence, seems_to_part};
use super::effects::{write_branch, write_call, write_effect};
use super::encoder::Encoder;
use super::hoist::hoist_loads;
use super::link::Emitted;
use super::ordered;
use super::priority::Priorities;
use super::private::expand_private_updates;
use super::shared::Shared;
use super::wave::{wave_program, write_out};
use crate::check::{AmdgpuSemantics, Conflict, check_allocation, check_wave};
use crate::error::CompileError;
use crate::flow::Exit;
use crate::machine::lanes::{LaneBlock, Step, lane_blocks};
use crate::machine::{
    Allocation, InstId, Kind, Line, Location, RegisterFile, Schedule, VReg, WordOpcode, show_allocation,
};
use crate::matcher::Match;
use crate::passes::cfg::Cfg;
use crate::passes::converge::add_meeting_points;
use crate::passes::lowered::Lowered;
use crate::pipeline::Backend;
use crate::regalloc::allocate;
use crate::schedule::Strategy;
use crate::select::selector::Selector;
use crate::select::uniform::find_uniform_params;
use crate::select::words::Writer;
use std::collections::{BTreeMap, BTreeSet};
use truelow_core::dag::NodeId;
use truelow_core::effect::{Effect, EffectKind, Order};
use truelow_core::function::Function;
use truelow_core::mode::FloatMode;
use truelow_core::spelling::{Bank, Role};
use truelow_semantics::call_layout::{CallLayout, Place, call_layout};
use truelow_semantics::gcn::convention::has_calls;
use truelow_semantics::gcn::{EXEC, SCC};
use truelow_semantics::instruction::{Instruction, Operand};

/// After this many allocations in which waiting lanes lose a value, they take every value along.
const MOST_ATTEMPTS: usize = 8;

/// The scalar registers below this are never reserved for waiting lanes.
const FEWEST_SCALARS: u16 = 20;

pub struct AmdgpuBackend<'a> {
    selector: &'a Selector,
    chip: &'a dyn Chip,
    function: &'a Function,
    layout: CallLayout,
    wants_code: bool,
    file: RegisterFile,
    /// For a stack slot that no offset reaches.
    spare: u16,
    /// The effect that ends each block, and the instructions that stand for those.
    effects: Vec<Option<EffectKind>>,
    orders: BTreeMap<InstId, Order>,
    has_calls: bool,
    /// By block, and then by instruction.
    sites: BTreeMap<usize, CallSite>,
    calls: BTreeMap<InstId, CallSite>,
    /// The argument that holds the active lanes, if the function branches.
    exec: Option<VReg>,
    /// Each scalar parameter of a block, with its number among the graph's arguments.
    scalar_params: Vec<(VReg, usize)>,
    /// What earlier attempts have found: that some branch may diverge, and the parameters that may.
    divergence: Option<Divergence>,
    /// It is only guessed that some branch diverges.
    seems_to_part: bool,
    divergent_params: BTreeSet<usize>,
}

/// The lanes' blocks, and the program by which a wave runs them.
struct Wave {
    blocks: Vec<LaneBlock>,
    program: Vec<Line<Step>>,
    conflicts: BTreeSet<Conflict>,
}

/// Allocated code, with its wave if that has been made and checked on the way.
pub struct Allocated {
    pub allocation: Allocation<Instruction>,
    wave: Option<Wave>,
}

impl From<Allocation<Instruction>> for Allocated {
    fn from(allocation: Allocation<Instruction>) -> Self {
        Self { allocation, wave: None }
    }
}

impl<'a> AmdgpuBackend<'a> {
    /// A caller may have room for only `most_vectors` vector registers.
    pub fn new(
        selector: &'a Selector,
        chip: &'a dyn Chip,
        function: &'a Function,
        most_vectors: Option<u16>,
        wants_code: bool,
    ) -> Result<Self, CompileError> {
        let layout = call_layout(function, &selector.target).map_err(CompileError::unsupported)?;
        let (banks, has_calls) = (chip.banks(), has_calls(function));
        let end = most_vectors.map_or(u16::MAX, |most| banks[0].class.first + most);
        let may_use = |register: u16| register < end && chip.may_write(function, has_calls, register);
        let mut is_allocatable: Vec<bool> = (0..chip.register_count()).map(may_use).collect();
        let spare =
            (0..banks[0].class.end).rfind(|register| is_allocatable[usize::from(*register)]).unwrap_or_default();
        is_allocatable[usize::from(spare)] = false;
        let location = |place: Place| match place {
            Place::Register(register) => Location::Register(register),
            Place::Stack(offset) => Location::Stack(offset as i32),
        };
        let file = RegisterFile {
            kept: if has_calls { &KEPT } else { &[] },
            shares_slots: true,
            banks,
            is_allocatable,
            flags: SCC,
            arguments: layout.arguments.places().map(location).collect(),
            results: abi::registers(layout.results.places()).collect(),
            spills_start: layout.stack_bytes as i32,
            least_slot: 4,
            grows_down: false,
        };
        Ok(Self {
            selector,
            chip,
            function,
            layout,
            wants_code,
            file,
            spare,
            effects: Vec::new(),
            orders: BTreeMap::new(),
            has_calls,
            sites: BTreeMap::new(),
            calls: BTreeMap::new(),
            exec: None,
            scalar_params: Vec::new(),
            divergence: None,
            seems_to_part: chip.branch_test().is_some() && seems_to_part(function),
            divergent_params: BTreeSet::new(),
        })
    }

    /// Adds the argument that holds the active lanes, and notes which parameters are scalar.
    fn add_exec(&mut self, writer: &mut Writer<'a, '_>, lowered: &Lowered) -> Result<(), CompileError> {
        let exec = writer.fresh(Kind::Mask, 1)?[0];
        writer.builder.function.arguments.push(exec);
        self.file.arguments.resize(writer.builder.function.arguments.len(), Location::Register(EXEC));
        self.exec = Some(exec);
        let params = lowered.blocks.iter().flat_map(|block| block.params.clone());
        let scalars = params.filter(|param| lowered.graph.uniform_arguments.contains(param));
        self.scalar_params =
            scalars.flat_map(|param| writer.inputs[param].iter().map(move |word| (*word, param))).collect();
        Ok(())
    }

    fn mask_at(&self, first: u16) -> Operand {
        Operand::Registers { first, count: self.file.bank(Kind::Mask).width }
    }

    /// The masks that can hold waiting lanes, from this register on.
    fn lane_masks(&self, from: u16) -> Vec<Operand> {
        let may_hold = |register: u16| self.chip.may_hold_lanes(self.function, self.has_calls, register);
        let masks = (from..EXEC).step_by(self.file.bank(Kind::Mask).width.into()).map(|first| self.mask_at(first));
        masks.filter(|mask| mask.registers().all(may_hold)).collect()
    }

    fn is_lost_in_calls(&self, mask: &Operand) -> bool {
        self.has_calls && !KEPT.contains(&mask.registers().start)
    }

    /// Keeps the allocator from the highest of those.
    fn reserve_masks(&mut self, count: usize) {
        let mut masks = self.lane_masks(FEWEST_SCALARS);
        masks.sort_by_key(|mask| !self.is_lost_in_calls(mask));
        for register in masks.iter().rev().take(count).flat_map(|mask| mask.registers()) {
            self.file.is_allocatable[usize::from(register)] = false;
        }
    }

    fn wave(
        &self,
        machine: &Machine<'a>,
        divergence: &Divergence,
        allocation: &Allocation<Instruction>,
    ) -> Result<Wave, CompileError> {
        let parting = (0..machine.blocks.len()).filter(|block| divergence.parts_after(machine, *block));
        let branches: BTreeSet<InstId> = parting.filter_map(|block| machine.blocks[block].last).collect();
        let order = divergence.priorities.as_ref().map(|it| &it.order[..]);
        let mut blocks = lane_blocks(&allocation.lines, order, |branch| branches.contains(&branch))?;
        let own = allocation.instructions().filter(|it| it.op.role() != Role::Call);
        let mut is_used = vec![false; self.chip.register_count().into()];
        own.flat_map(|it| it.reads().chain(it.writes())).for_each(|register| is_used[usize::from(register)] = true);
        let mut free = self.lane_masks(0);
        free.retain(|mask| !mask.registers().any(|register| is_used[usize::from(register)]));
        free.sort_by_key(|mask| self.is_lost_in_calls(mask));
        let program = wave_program(self.selector, &blocks, &free)?;
        preserve_masks(&mut blocks, &program, &free);
        Ok(Wave { conflicts: check_wave(&blocks, &program, self.mask_at(EXEC))?, blocks, program })
    }
}

impl<'a> Backend<'a> for AmdgpuBackend<'a> {
    type Opcode = WordOpcode<'a>;
    type Allocated = Allocated;

    type Output = Emitted;

    const STRATEGIES: &'static [Strategy] = &[Strategy::DepthFirst, Strategy::Source];

    fn needs_loop(&self, effect: &Effect) -> bool {
        ordered::needs_loop(effect)
    }

    fn prepare(&self, cfg: &mut Cfg<'a>) -> Result<(), CompileError> {
        expand_private_updates(cfg)?;
        ordered::isolate_accesses(cfg)?;
        if self.seems_to_part || self.divergence.is_some() {
            add_meeting_points(cfg);
        }
        Ok(())
    }

    fn lower(&mut self, cfg: &Cfg<'a>, is_live: &[bool], mode: FloatMode) -> Result<Lowered, CompileError> {
        let first = &cfg.blocks[0];
        if self.chip.branch_test().is_none() && first.exit.returned().is_none() {
            return Err(CompileError::unsupported("control flow").on_line(first.line));
        }
        self.effects = cfg.blocks.iter().map(|block| block.effect.as_ref().map(|effect| effect.kind.clone())).collect();
        let lowered;
        (lowered, self.sites) = abi::lower(cfg, is_live, &self.layout, self.chip.first_vector(), mode, self.selector)?;
        Ok(lowered)
    }

    fn settle(&mut self, lowered: &mut Lowered) -> bool {
        find_uniform_params(&self.selector.matcher, lowered, &self.divergent_params);
        true
    }

    fn write(&mut self, lowered: &Lowered, matches: &[(NodeId, Match<'a>)]) -> Result<Machine<'a>, CompileError> {
        let mut writer = Writer::new(lowered, matches.len())?;
        writer.builder.function.arguments = writer.input_words(0..self.layout.arguments.carriers.len());
        let has_branches = lowered.blocks.iter().any(|block| matches!(block.exit, Exit::Branch(_)));
        if has_branches {
            self.add_exec(&mut writer, lowered)?;
        }
        let (mut loaded, mut stored) = (Vec::new(), Vec::new());
        let mut machine = writer.write(matches, |writer, block, operands| match (&self.effects[block], operands) {
            (Some(EffectKind::Load(_) | EffectKind::Store(_)), _) => {
                loaded.extend(operands.iter().map(|value| (block, value.registers().to_vec())));
                Ok(None)
            }
            (Some(EffectKind::Call(_)), _) => {
                let (call, memory) = write_call(writer, self.chip, &lowered.blocks[block], operands)?;
                stored.extend(memory.map(|memory| (block, memory)));
                Ok(Some(call))
            }
            (Some(kind), _) => {
                let block = &lowered.blocks[block];
                let written = write_effect(writer, self.chip, &self.selector.target, kind, block, lowered, operands);
                written.map(Some).map_err(|error| error.on_line(block.line))
            }
            (None, [condition]) => write_branch(writer, self.chip, self.exec, *condition).map(Some),
            (None, _) => Ok(None),
        })?;
        for (block, words) in loaded {
            machine.blocks[block].observed = words;
        }
        for (block, memory) in stored {
            machine.blocks[block].memories.push(memory);
        }
        self.calls =
            self.sites.iter().filter_map(|(block, site)| Some((machine.blocks[*block].last?, site.clone()))).collect();
        self.orders = ordered::accesses(&machine, &self.effects)?;
        Ok(machine)
    }

    fn accept(&mut self, machine: &Machine<'a>) -> Result<bool, CompileError> {
        let was_guessed = std::mem::take(&mut self.seems_to_part);
        let Some(exec) = self.exec else { return Ok(!was_guessed) };
        let divergence = Divergence::new(machine, exec, self.selector.target.has("gfx10"))?;
        if was_guessed && divergence.priorities.is_none() {
            return Ok(false);
        }
        if !was_guessed && self.divergence.is_none() {
            self.divergence = Some(divergence).filter(|found| found.priorities.is_some());
            return Ok(self.divergence.is_none());
        }
        let known = self.divergent_params.len();
        let divergent = self.scalar_params.iter().filter(|(word, _)| divergence.is_divergent(*word));
        self.divergent_params.extend(divergent.map(|(_, param)| param));
        self.reserve_masks(divergence.priorities.as_ref().map_or(0, Priorities::mask_count));
        self.divergence = Some(divergence);
        Ok(self.divergent_params.len() == known)
    }

    fn is_early_load(opcode: &WordOpcode<'a>) -> bool {
        opcode.operation().is_some_and(|op| op.memory.is_some() && op.result_bank() == Bank::Scalar)
    }

    fn improve_schedule(&self, machine: &Machine<'a>, schedule: &mut Schedule) {
        if self.selector.target.has("gfx9") {
            hoist_loads(machine, schedule);
        }
    }

    fn allocate(&self, machine: &Machine<'a>, schedule: &Schedule) -> Result<Self::Allocated, CompileError> {
        let (target, file) = (&self.selector.target, &self.file);
        let attempt = |shared: &Shared| {
            let encoder =
                Encoder { target, chip: self.chip, file, spare: self.spare, machine, shared, calls: &self.calls };
            allocate(machine, schedule, file, &encoder)
        };
        let Some(divergence) = &self.divergence else { return attempt(&Shared::default()).map(Allocated::from) };
        let mut shared = Shared::new(machine, divergence);
        for _ in 0..MOST_ATTEMPTS {
            let allocation = attempt(&shared)?;
            let wave = self.wave(machine, divergence, &allocation)?;
            if wave.conflicts.is_empty() {
                return Ok(Allocated { allocation, wave: Some(wave) });
            }
            shared.avoid(&wave.conflicts, &allocation);
        }
        shared.avoid_all(machine);
        attempt(&shared).map(Allocated::from)
    }

    fn show_output(output: &Emitted) -> String {
        output.text.clone()
    }

    fn spilling_length(&self, Allocated { allocation, .. }: &Allocated) -> Option<usize> {
        Some(allocation.lines.len()).filter(|_| allocation.spill_bytes > 0)
    }

    fn show(&self, Allocated { allocation, .. }: &Allocated) -> String {
        show_allocation(allocation, |instruction| self.chip.show(instruction))
    }

    fn check(
        &self,
        machine: &Machine<'a>,
        schedule: &Schedule,
        Allocated { allocation, .. }: &Allocated,
    ) -> Result<(), CompileError> {
        let semantics = AmdgpuSemantics {
            function: machine,
            first_vector: self.chip.first_vector(),
            mask_words: self.file.bank(Kind::Mask).width.into(),
            call: &|id| self.calls.get(&id).map(|call| (call.sources.clone(), call.results.clone())),
            may_write: &|register| self.chip.may_write(self.function, self.has_calls, register),
            move_kind: &|op| self.chip.move_kind(op),
            show: &|instruction| self.chip.show(instruction),
        };
        check_allocation(machine, schedule, &self.file, allocation, &semantics)
    }

    fn emit(&mut self, machine: &Machine<'a>, allocated: Allocated) -> Result<Emitted, CompileError> {
        let Allocated { mut allocation, wave } = allocated;
        if let Some(divergence) = &self.divergence {
            let Wave { blocks, program, conflicts } =
                wave.map_or_else(|| self.wave(machine, divergence, &allocation), Ok)?;
            if let Some((block, register)) = conflicts.first() {
                let reason = format!("s{register} changes while lanes wait with it at block {block}");
                return Err(CompileError::CheckFailed { pass: "wave", reason });
            }
            write_out(program, blocks, &mut allocation.lines);
        }
        let job = Job {
            function: self.function,
            layout: &self.layout,
            machine,
            orders: &self.orders,
            calls: &self.calls,
            explain: self.selector.explain,
            wants_code: self.wants_code,
        };
        self.chip.emit(&job, allocation)
    }
}
