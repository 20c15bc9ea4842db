//! Walks the blocks, decides where the values are when each starts, and joins the blocks by their edges.

use super::allocator::Allocator;
use super::hints::{block_start, survey};
use super::hooks::Hooks;
use super::layout::{Layout, Way};
use super::liveness::{LOOP_EXIT, Liveness, Pressure};
use super::moves::{Move, Resolver};
use super::registers::{Hint, NEVER, PINNED, Registers};
use super::slots::Slots;
use crate::error::CompileError;
use crate::flow::{Edge, Exit, Predecessors, predecessors};
use crate::machine::{Allocation, Constant, Line, Location, MachineFunction, Overflow, RegisterFile, Schedule, VReg};
use smallvec::SmallVec;
use std::cmp::Reverse;

/// Past this many, there is room for a spill and two reloads with each instruction.
const FEW_INSTRUCTIONS: usize = 4096;

/// Where a live value is when a block ends.
#[derive(Clone, Copy)]
struct Left {
    value: VReg,
    home: Option<u16>,
    slot: Option<i32>,
}

struct Walk<'a, O, H: Hooks> {
    allocator: Allocator<'a, O, H>,
    schedule: &'a Schedule,
    liveness: Liveness,
    predecessors: Predecessors,
    /// Each is found when a loop needs it.
    pressures: Vec<Option<Pressure>>,
    live_at: Vec<u32>,
    entries: Vec<Vec<(VReg, Location)>>,
    /// One block after another, each in the order of the values, and where those of each start.
    exits: Vec<Left>,
    exit_starts: Vec<usize>,
    /// Room for the values that enter a block, and for the moves of an edge.
    live: Vec<VReg>,
    moves: Vec<Move>,
}

pub fn allocate<O, H: Hooks>(
    function: &MachineFunction<'_, O>,
    schedule: &Schedule,
    file: &RegisterFile,
    hooks: &H,
) -> Result<Allocation<H::Inst>, CompileError> {
    let liveness = Liveness::new(function, schedule, hooks);
    let mut registers = Registers::new(file, &function.vregs);
    survey(function, schedule, &liveness, hooks, &mut registers);
    // Moving a long list costs more than room that is never touched.
    let spills = 3 * schedule.order.len().saturating_sub(FEW_INSTRUCTIONS);
    let allocator = Allocator {
        function,
        file,
        hooks,
        registers,
        slots: Slots::new(file),
        lines: Vec::with_capacity(8 + schedule.order.len() * 3 / 2 + spills + 3 * function.blocks.len()),
        later_uses: Vec::with_capacity(64 + 4 * schedule.of(0).len()),
        is_at_fork: false,
    };
    let mut walk = Walk {
        allocator,
        schedule,
        liveness,
        predecessors: predecessors(function.blocks.iter().map(|block| &block.exit)),
        pressures: Vec::new(),
        entries: Vec::with_capacity(function.blocks.len()),
        live_at: Vec::new(),
        exits: Vec::with_capacity(8 * function.blocks.len()),
        exit_starts: Vec::with_capacity(function.blocks.len() + 1),
        live: Vec::new(),
        moves: Vec::new(),
    };
    walk.exit_starts.push(0);
    let mut ends = Vec::with_capacity(function.blocks.len());
    for block in 0..function.blocks.len() {
        walk.block(block)?;
        ends.push(walk.allocator.lines.len());
    }
    if function.blocks.len() > 1 {
        walk.join(&ends)?;
    }
    let Allocator { lines, slots, .. } = walk.allocator;
    Ok(Allocation { lines, entries: walk.entries, spill_bytes: slots.bytes })
}

impl<O, H: Hooks> Walk<'_, O, H> {
    fn block(&mut self, block: usize) -> Result<(), CompileError> {
        self.allocator.registers.position = block_start(self.schedule, block);
        self.find_next_uses(block);
        if block == 0 {
            self.enter_function();
        } else {
            self.enter_block(block);
        }
        self.allocator.lines.push(Line::Label(block));
        let function = self.allocator.function;
        self.allocator.is_at_fork = matches!(function.blocks[block].exit, Exit::Fork(_));
        if block == 0 {
            function.arguments.iter().try_for_each(|value| self.allocator.take_shelter(*value))?;
        }
        for id in self.schedule.of(block) {
            self.allocator.instruction(*id)?;
        }
        match &self.allocator.function.blocks[block].exit {
            Exit::Return(values) => self.leave_function(values)?,
            Exit::Unreachable => self.allocator.lines.push(Line::Unreachable),
            Exit::Jump(_) | Exit::Branch(_) | Exit::Fork(_) => {}
        }
        self.displace_for_successors(block)?;
        self.leave_block(block);
        Ok(())
    }

    /// Whether a block starts just as its one predecessor leaves things.
    fn has_no_copies(&self, block: usize) -> bool {
        self.allocator.function.blocks[block].params.is_empty() && self.predecessors[block].len() == 1
    }

    fn displace_for_successors(&mut self, block: usize) -> Result<(), CompileError> {
        let hooks = self.allocator.hooks;
        for edge in self.allocator.function.blocks[block].exit.edges() {
            if self.has_no_copies(edge.to) {
                for (value, _) in
                    self.liveness.live_in[edge.to].iter().filter(|it| hooks.enters_displaced(edge.to, it.0))
                {
                    self.allocator.overflow(*value)?;
                }
            }
        }
        Ok(())
    }

    fn find_next_uses(&mut self, block: usize) {
        let Allocator { function, registers, later_uses, .. } = &mut self.allocator;
        let mut position = block_start(self.schedule, block + 1) - 1;
        later_uses.clear();
        for (value, distance) in &self.liveness.live_out[block] {
            registers.values[value.index()].next_use = position + distance;
        }
        for &id in self.schedule.of(block).iter().rev() {
            position -= 1;
            for value in function.defs(id).rev() {
                later_uses.push(std::mem::replace(&mut registers.values[value.index()].next_use, NEVER));
            }
            for value in function.uses(id).rev() {
                later_uses.push(registers.values[value.index()].next_use);
            }
            function.uses(id).for_each(|value| registers.values[value.index()].next_use = position);
        }
    }

    fn enter_function(&mut self) {
        let Allocator { function, file, registers, .. } = &mut self.allocator;
        for (value, location) in function.arguments.iter().zip(&file.arguments) {
            match *location {
                _ if registers.dies(*value) => {}
                Location::Register(register) => registers.set_home(register, *value),
                Location::Stack(offset) => {
                    registers.values[value.index()].slot = Some(offset);
                    registers.values[value.index()].is_in_slot = true;
                }
                Location::Constant => {}
            }
        }
        self.entries.push(Vec::new());
    }

    fn exit(&self, block: usize) -> &[Left] {
        &self.exits[self.exit_starts[block]..self.exit_starts[block + 1]]
    }

    fn left(&self, block: usize, value: VReg) -> Option<Left> {
        let exit = self.exit(block);
        exit.binary_search_by_key(&value, |left| left.value).ok().map(|position| exit[position])
    }

    /// The earlier predecessor from which to start: one that is not cold and leaves the most in registers, or else the nearest.
    fn model(&self, earlier: &[(usize, usize)]) -> (usize, usize) {
        let blocks = &self.allocator.function.blocks;
        let has_calls = !self.allocator.file.kept.is_empty() && earlier.len() > 1;
        let merit = |(from, _): &&(usize, usize)| {
            let held = if has_calls { self.exit(*from).iter().filter(|left| left.home.is_some()).count() } else { 0 };
            (!blocks[*from].is_cold, held as isize - if has_calls { self.exit(*from).len() as isize } else { 0 })
        };
        *earlier.iter().max_by_key(merit).expect("a block comes after one of its predecessors")
    }

    /// Starts from what a predecessor has left.
    fn enter_block(&mut self, block: usize) {
        let function = self.allocator.function;
        // They are in the order of their blocks.
        let earlier = &self.predecessors[block];
        let earlier = &earlier[..earlier.partition_point(|(from, _)| *from < block)];
        let (nearest, edge) = if let [only] = earlier { *only } else { self.model(earlier) };
        let mut live = std::mem::take(&mut self.live);
        live.clear();
        live.extend(self.liveness.live_in[block].iter().map(|(value, _)| *value));
        self.allocator.registers.forget_all();
        let mut rest = &self.exits[self.exit_starts[nearest]..self.exit_starts[nearest + 1]];
        for &value in &live {
            while rest.first().is_some_and(|left| left.value < value) {
                rest = &rest[1..];
            }
            let (home, slot) =
                rest.first().filter(|left| left.value == value).map_or((None, None), |left| (left.home, left.slot));
            let is_stored = |(from, _): &(usize, usize)| {
                *from == nearest
                    || function.blocks[*from].is_cold && !function.blocks[block].is_cold
                    || self.left(*from, value).is_some_and(|it| it.slot.is_some())
            };
            let is_in_slot = home.is_none() || slot.is_some() && earlier.iter().all(is_stored);
            self.allocator.registers.values[value.index()].is_in_slot = is_in_slot;
            if let Some(home) = home {
                self.allocator.registers.set_home(home, value);
            }
        }
        let loop_end = self.liveness.loop_ends[block];
        if let Some(end) = loop_end {
            self.make_room_for_loop(block, end, &live);
        }
        let params = &function.blocks[block].params;
        self.place_params(params, nearest, &function.blocks[nearest].exit.edges()[edge].args);
        if loop_end.is_some() {
            self.load_for_loop(&live);
        }
        live.extend(params);
        for &value in &live {
            if self.allocator.hooks.enters_displaced(block, value) && self.allocator.overflow_of(value).is_some() {
                self.displace(value);
            }
        }
        let mut entry = Vec::with_capacity(live.len() + live.len() / 2);
        for &value in &live {
            let state = &self.allocator.registers.values[value.index()];
            if let Some(home) = state.home {
                entry.push((value, Location::Register(home)));
            }
            if let Some(slot) = state.slot.filter(|_| state.is_in_slot) {
                entry.push((value, Location::Stack(slot)));
            }
            if state.next_use == NEVER {
                self.allocator.registers.release(value);
            }
        }
        self.entries.push(entry);
        self.live = live;
    }

    fn is_used_in_loop(&self, value: VReg) -> bool {
        let registers = &self.allocator.registers;
        registers.values[value.index()].next_use < registers.position + LOOP_EXIT
    }

    /// Has the block start with `value` in its slot. The edges store it there.
    fn keep_in_slot(&mut self, value: VReg) {
        self.allocator.slot(value);
        self.allocator.registers.values[value.index()].is_in_slot = true;
    }

    /// Has the block start with `value` outside the registers of its own bank.
    fn displace(&mut self, value: VReg) {
        let Allocator { function, file, registers, .. } = &mut self.allocator;
        let home = registers.values[value.index()].home;
        registers.release(value);
        // Other edges will not bring it there.
        if let Some(home) = home {
            registers.forget(home);
        }
        if let Overflow::Into(other) = file.bank(function[value].kind).overflow
            && let Some(register) = registers.free(file.bank(other).class, 1, PINNED, 0)
        {
            registers.set_home(register, value);
        } else {
            self.keep_in_slot(value);
        }
    }

    fn pressure_of_loop(&mut self, header: usize, end: usize) -> Pressure {
        let Allocator { function, file, hooks, .. } = self.allocator;
        self.pressures.resize(function.blocks.len(), None);
        self.live_at.resize(function.vregs.len(), u32::MAX);
        let is_clobbered =
            |register: &u16| file.is_allocatable[usize::from(*register)] && !file.kept.contains(register);
        let mut clobbered = None;
        let mut most = Pressure::default();
        for block in header..=end {
            let own = *self.pressures[block].get_or_insert_with(|| {
                let count =
                    || file.banks.map(|bank| (bank.class.first..bank.class.end).filter(is_clobbered).count() as u32);
                let has_call = function.blocks[block].last.is_some_and(|id| hooks.is_call(id));
                let clobbered = has_call.then(|| *clobbered.get_or_insert_with(count));
                self.liveness.pressure(function, (block, self.schedule.of(block)), file, clobbered, &mut self.live_at)
            });
            most = std::array::from_fn(|bank| most[bank].max(own[bank]));
        }
        most
    }

    /// Spills before a loop what would else be spilled in each round.
    fn make_room_for_loop(&mut self, header: usize, end: usize, live: &[VReg]) {
        let (function, file) = (self.allocator.function, self.allocator.file);
        let pressure = self.pressure_of_loop(header, end);
        for (index, bank) in file.banks.iter().enumerate().filter(|(index, _)| pressure[*index] > 0) {
            let needed = pressure[index];
            let room = (bank.class.first..bank.class.end).filter(|it| file.is_allocatable[usize::from(*it)]).count();
            let mut excess = needed.saturating_sub(room as u32);
            if excess == 0 {
                continue;
            }
            let mut own: Vec<VReg> =
                live.iter().copied().filter(|it| function[*it].kind.bank() == Some(index)).collect();
            own.sort_by_key(|value| Reverse(self.allocator.registers.values[value.index()].next_use));
            for value in own {
                if excess == 0 {
                    break;
                }
                excess = excess.saturating_sub(bank.width.into());
                match self.allocator.registers.values[value.index()].home {
                    Some(home) if !file.is_allocatable[usize::from(home)] => {}
                    Some(home) if !self.is_used_in_loop(value) && bank.class.admits(home, 1) => self.displace(value),
                    Some(_) if bank.overflow == Overflow::Stack => self.keep_in_slot(value),
                    _ => {}
                }
            }
        }
    }

    /// Reloads before a loop what it uses, while there are free registers.
    fn load_for_loop(&mut self, live: &[VReg]) {
        for &value in live {
            let bank = self.allocator.file.bank(self.allocator.function[value].kind);
            if self.allocator.registers.values[value.index()].home.is_none()
                && self.is_used_in_loop(value)
                && let Some(register) = self.allocator.registers.free(bank.class, bank.width, PINNED, 0)
            {
                self.allocator.registers.set_home(register, value);
            }
        }
    }

    /// A parameter takes the register of its argument from the block `from` if it can.
    fn place_params(&mut self, params: &[VReg], from: usize, args: &[VReg]) {
        let (function, file) = (self.allocator.function, self.allocator.file);
        let mut unplaced = SmallVec::<[VReg; 8]>::new();
        for (param, arg) in params.iter().zip(args) {
            let bank = file.bank(function[*param].kind);
            let registers = &self.allocator.registers;
            let shelter = registers.shelter(*param, bank.class, bank.width, PINNED);
            let is_free = |it: &u16| {
                bank.class.admits(*it, bank.width)
                    && registers.are_free(*it, bank.width, PINNED)
                    && (shelter.is_none() || registers.is_kept(*it))
            };
            match self.left(from, *arg).and_then(|left| left.home).filter(is_free) {
                Some(home) => self.allocator.registers.set_home(home, *param),
                None => unplaced.push(*param),
            }
        }
        for param in unplaced {
            let bank = file.bank(function[param].kind);
            let registers = &mut self.allocator.registers;
            let preferred = registers.preferred(param, bank.class, bank.width, PINNED);
            match preferred.or_else(|| registers.free(bank.class, bank.width, PINNED, 0)) {
                Some(register) => registers.set_home(register, param),
                None => self.displace(param),
            }
        }
        for param in params {
            let state = &mut self.allocator.registers.values[param.index()];
            if let Some(home) = state.home {
                state.hint = Hint::Register(home);
            }
        }
    }

    fn resolve(&mut self, moves: &[Move]) -> Result<(), CompileError> {
        let Allocator { function, file, hooks, slots, lines, .. } = &mut self.allocator;
        Resolver { hooks: *hooks, file, infos: &function.vregs, slots, lines }.resolve(moves)
    }

    fn leave_function(&mut self, values: &[VReg]) -> Result<(), CompileError> {
        let allocator = &self.allocator;
        let mut moves = Vec::with_capacity(values.len());
        for (&value, &register) in values.iter().zip(&allocator.file.results) {
            let to = Location::Register(register);
            if allocator.registers.has(register, value) {
                moves.push(Move { value, from: to, to });
            } else if allocator.function[value].constant != Some(Constant::Undefined) {
                moves.push(Move { value, from: allocator.location(value), to });
            }
        }
        self.resolve(&moves)?;
        self.allocator.lines.push(Line::Return);
        Ok(())
    }

    /// Records where the live values are, and leaves none a home. The next block empties the registers.
    fn leave_block(&mut self, block: usize) {
        let registers = &mut self.allocator.registers;
        self.exits.extend(self.liveness.live_out[block].iter().map(|&(value, _)| {
            let state = &mut registers.values[value.index()];
            state.next_use = NEVER;
            Left { value, home: state.home.take(), slot: state.slot.filter(|_| state.is_in_slot) }
        }));
        self.exit_starts.push(self.exits.len());
    }

    /// The copies that take what `from` leaves to where the edge's block expects it.
    fn way(&mut self, from: usize, edge: &Edge<Vec<VReg>>) -> Result<Way<H::Inst>, CompileError> {
        let params = &self.allocator.function.blocks[edge.to].params;
        // The entry lists the parameters last, each in one place.
        let (live, received) = self.entries[edge.to].split_at(self.entries[edge.to].len() - params.len());
        let passed = edge.args.iter().zip(received).map(|(arg, (_, to))| (*arg, *to));
        if self.has_no_copies(edge.to) {
            return Ok(Way { to: edge.to, copies: Vec::new() });
        }
        let mut moves = std::mem::take(&mut self.moves);
        let copy = |value: VReg, left: Option<Left>, to: Location| {
            let from = match left {
                Some(Left { slot: Some(slot), .. }) if to == Location::Stack(slot) => to,
                Some(Left { home: Some(home), .. }) => Location::Register(home),
                Some(Left { slot: Some(slot), .. }) => Location::Stack(slot),
                _ => Location::Constant,
            };
            Move { value, from, to }
        };
        moves.clear();
        // Both lists are in the order of the values.
        let mut rest = self.exit(from);
        for &(value, to) in live {
            while rest.first().is_some_and(|left| left.value < value) {
                rest = &rest[1..];
            }
            moves.push(copy(value, rest.first().copied().filter(|left| left.value == value), to));
        }
        passed.for_each(|(arg, to)| moves.push(copy(arg, self.left(from, arg), to)));
        self.resolve(&moves)?;
        self.moves = moves;
        Ok(Way { to: edge.to, copies: std::mem::take(&mut self.allocator.lines) })
    }

    /// Puts the edges between the blocks, whose code ends at `ends` in the lines so far. The cold blocks go last.
    fn join(&mut self, ends: &[usize]) -> Result<(), CompileError> {
        let blocks = &self.allocator.function.blocks;
        let mut code = std::mem::take(&mut self.allocator.lines).into_iter();
        let mut layouts = [Layout::new(code.len() + code.len() / 4 + 3 * blocks.len()), Layout::new(0)];
        let mut labels = blocks.len()..;
        let mut start = 0;
        let mut following = vec![None; blocks.len()];
        let mut next = [blocks.iter().position(|block| block.is_cold), None];
        for (number, block) in blocks.iter().enumerate().rev() {
            following[number] = next[usize::from(block.is_cold)].replace(number);
        }
        for (number, (block, end)) in blocks.iter().zip(ends).enumerate() {
            let [warm, cold] = &mut layouts;
            let (layout, aside) = if block.is_cold { (cold, None) } else { (warm, Some(cold)) };
            layout.lines.extend(code.by_ref().take(end - start));
            start = *end;
            match (&block.exit, block.last) {
                (Exit::Jump(edge), _) => layout.jump(self.way(number, edge)?, following[number]),
                (Exit::Branch([taken, other]), Some(inst)) => {
                    let mut ways = [self.way(number, taken)?, self.way(number, other)?];
                    if let Some(aside) = aside {
                        ways =
                            ways.map(|way| if blocks[way.to].is_cold { aside.detour(way, &mut labels) } else { way });
                    }
                    layout.branch(inst, ways, following[number], &mut labels);
                }
                (Exit::Fork(edges), _) => {
                    let ways = edges.iter().map(|edge| self.way(number, edge)).collect::<Result<Vec<_>, _>>()?;
                    layout.fork(ways.into_iter(), &mut labels);
                }
                _ => {}
            }
        }
        let [warm, mut cold] = layouts;
        self.allocator.lines = warm.lines;
        self.allocator.lines.append(&mut cold.lines);
        self.allocator.lines.append(&mut cold.detours);
        Ok(())
    }
}
