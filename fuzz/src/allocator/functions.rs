//! Random functions for the made-up machine, with any graph of blocks, and constraints that can always be met.

use super::machine::{EXEC, FLAGS, Machine, SCALARS, Shape, V0, banks};
use crate::Choices;
use fastrand::Rng;
use smallvec::SmallVec;
use truelow_lowerings::internal::allocation::*;

/// Each kind of value, with its bytes.
const TYPES: [(Kind, u32); 6] =
    [(Kind::Vector, 4), (Kind::Vector, 4), (Kind::Vector, 4), (Kind::Vector, 16), (Kind::Scalar, 4), (Kind::Mask, 4)];

/// Fixed operands and clobbers keep to the first four registers of a bank.
const CLOBBERS: [&[u16]; 6] = [&[], &[], &[], &[], &[V0 + 2, V0 + 3], &[2, 3, V0 + 3]];

struct Generator {
    random: Rng,
    builder: Builder<'static, Shape>,
    constraints: Vec<Constraints>,
    banks: [Bank; 4],
    exec: VReg,
    /// The values that the current block may use.
    available: Vec<VReg>,
    /// How far back among those a use reaches, which sets the pressure.
    reach: usize,
}

/// The successors of each block. Each has a predecessor before it, and none leads to the first.
fn graph(choices: &mut Choices<'_>) -> Vec<Vec<usize>> {
    let count = 1 + choices.below(12);
    let mut successors = vec![Vec::new(); count];
    for block in 1..count {
        let open: Vec<usize> = (0..block).rev().filter(|from| successors[*from].len() < 2).take(3).collect();
        successors[choices.pick(&open)].push(block);
    }
    for edges in successors.iter_mut().filter(|_| count > 1) {
        for _ in edges.len()..choices.below(4).min(2) {
            edges.insert(choices.below(edges.len() + 1), 1 + choices.below(count - 1));
        }
    }
    successors
}

/// Whether every path from the first block to `block` passes `through`.
fn dominates(successors: &[Vec<usize>], through: usize, block: usize) -> bool {
    let (mut seen, mut pending) = (vec![through], vec![0]);
    while let Some(next) = pending.pop() {
        if !seen.contains(&next) {
            seen.push(next);
            pending.extend(&successors[next]);
        }
    }
    !seen.contains(&block)
}

impl Generator {
    fn any_type(&mut self) -> (Kind, u32) {
        TYPES[self.random.usize(..TYPES.len())]
    }

    fn fresh(&mut self, (kind, bytes): (Kind, u32)) -> VReg {
        self.builder.function.add_vreg(VRegInfo::new(kind, bytes))
    }

    fn value(&mut self, (kind, bytes): (Kind, u32)) -> VReg {
        let function = &self.builder.function;
        let alike =
            self.available.iter().rev().filter(|it| (function[**it].kind, function[**it].bytes) == (kind, bytes));
        let alike: Vec<VReg> = alike.take(self.reach).copied().collect();
        match self.random.choice(alike).filter(|_| self.random.u8(..12) > 0) {
            Some(value) => value,
            None => self.builder.constant(kind, bytes, u64::from(bytes) * 8 + self.random.u64(..3)),
        }
    }

    /// A type, a number of values side by side, and the registers that they may take.
    fn operand(&mut self, may_be_fixed: bool) -> ((Kind, u32), u16, RegClass) {
        let ty = self.any_type();
        let bank = self.banks[ty.0.bank().unwrap_or(0)];
        let longest = match ty {
            (Kind::Vector, 4) => 3,
            (Kind::Scalar, _) => 2,
            _ => 1,
        };
        let count = 1 << self.random.u16(..longest).min(self.random.u16(..longest));
        let registers = count * bank.width;
        if may_be_fixed && registers <= 2 && self.random.u8(..5) == 0 {
            return (ty, count, RegClass::exactly(bank.class.first, registers));
        }
        (ty, count, RegClass { step: registers, ..bank.class })
    }

    fn sources(&mut self, shape: &mut Constraints) -> Vec<Operand> {
        let mut sources = Vec::new();
        for index in 0..self.random.usize(..4) {
            let (ty, count, class) = self.operand(index == 0);
            let values: Tuple = (0..count).map(|_| self.value(ty)).collect();
            let is_constant = self.builder.function[values[0]].constant.is_some();
            shape.sources.push(match (count, ty.0, self.random.u8(..8)) {
                (1, Kind::Vector, 0) => Constraint::Memory,
                (1, _, 1..4) if is_constant => Constraint::None,
                (1, Kind::Scalar, 4) => Constraint::In(self.banks[0].class),
                _ => Constraint::In(class),
            });
            sources.push(Operand::plain(values));
        }
        if self.random.u8(..4) == 0 {
            shape.sources.push(Constraint::In(RegClass::exactly(EXEC, 2)));
            sources.push(Operand::of(self.exec));
        }
        sources
    }

    /// The type, length and class of a source, if a result can be tied to it.
    fn tied(&self, source: &Operand, constraint: Constraint) -> Option<((Kind, u32), u16, RegClass)> {
        let Constraint::In(class) = constraint else { return None };
        let VRegInfo { kind, bytes, .. } = self.builder.function[source.register()?];
        let is_own_bank = class.end == self.banks[kind.bank()?].class.end;
        is_own_bank.then_some(((kind, bytes), source.registers().len() as u16, class))
    }

    /// Adds an instruction. Gives its flags if it sets any.
    fn instruction(&mut self, sets_flags: bool) -> Option<Operand> {
        let clobbers = CLOBBERS[self.random.usize(..CLOBBERS.len())];
        let mut shape = Constraints { is_early_clobber: self.random.u8(..6) == 0, clobbers, ..Constraints::default() };
        let sources = self.sources(&mut shape);
        let mut results = Vec::new();
        for index in 0..self.random.usize(..3) {
            let at = self.random.usize(..6);
            let tied = sources.get(at).filter(|_| index == 0).and_then(|source| self.tied(source, shape.sources[at]));
            if tied.is_some() {
                shape.tied = Some(at);
            }
            let (ty, count, class) = tied.unwrap_or_else(|| self.operand(index == 1));
            results.push(Operand::plain((0..count).map(|_| self.fresh(ty)).collect()));
            shape.results.push(ResultConstraint::within(class));
        }
        self.available.extend(results.iter().flat_map(Operand::registers));
        let flags = sets_flags.then(|| Operand::of(self.fresh((Kind::Flags, 4))));
        results.extend(flags);
        shape.results.resize(results.len(), None);
        self.builder.push(Shape(Some(self.constraints.len())), &results, &sources, Origin::Table);
        self.constraints.push(shape);
        flags
    }

    fn edge(&mut self, to: usize, params: &[VReg]) -> Edge<Vec<VReg>> {
        let arg = |param: &VReg| {
            let VRegInfo { kind, bytes, .. } = self.builder.function[*param];
            self.value((kind, bytes))
        };
        Edge { to, args: params.iter().map(arg).collect() }
    }

    /// Adds the function's arguments, and gives their places.
    fn arguments(&mut self, count: usize) -> Vec<Location> {
        let mut places = vec![Location::Register(EXEC)];
        self.builder.function.arguments.push(self.exec);
        let (mut vectors, mut pairs) = (self.banks[0].class.starts(1), SCALARS.starts(2).step_by(2));
        for position in 0..count {
            let ty = self.any_type();
            let register = if ty.0 == Kind::Vector { vectors.next() } else { pairs.next() };
            places.push(register.map_or(Location::Stack(16 * position as i32), Location::Register));
            let argument = self.fresh(ty);
            self.builder.function.arguments.push(argument);
            self.available.push(argument);
        }
        places
    }
}

pub fn random_machine(choices: &mut Choices<'_>) -> Machine {
    let banks = banks(choices.pick(&[28, 32]));
    let mut builder = Builder::with_capacity(0);
    let exec = builder.function.add_vreg(VRegInfo::new(Kind::Mask, 4));
    let (random, reach) = (Rng::with_seed(choices.seed()), choices.pick(&[40, 4, 12, 200]));
    let mut made = Generator { random, builder, constraints: Vec::new(), banks, exec, available: Vec::new(), reach };
    let arguments = made.arguments(choices.below(60));
    let mut results: Vec<u16> = banks[0].class.starts(1).take(choices.below(25)).collect();
    made.random.shuffle(&mut results);

    let successors = graph(choices);
    let mut params = vec![Vec::new()];
    for _ in 1..successors.len() {
        let types: Vec<_> = (0..choices.pick(&[3, 0, 10, 50])).map(|_| made.any_type()).collect();
        params.push(types.into_iter().map(|ty| made.fresh(ty)).collect());
    }
    let mut defined: Vec<Vec<VReg>> = Vec::new();
    for (block, edges) in successors.iter().enumerate() {
        if let Some(dominator) = (0..block).rev().find(|earlier| dominates(&successors, *earlier, block)) {
            made.available.clone_from(&defined[dominator]);
        }
        made.available.extend(&params[block]);
        for _ in 0..choices.pick(&[8, 0, 2, 40]) {
            made.instruction(false);
        }
        let flags = if edges.len() == 2 { made.instruction(true) } else { None };
        let last = flags.map(|flags| made.builder.push(Shape(None), &[], &[flags], Origin::Table));
        let exit = match edges[..] {
            [] if choices.below(8) == 1 => Exit::Unreachable,
            [] => Exit::Return(results.iter().map(|_| made.value((Kind::Vector, 4))).collect()),
            [to] => Exit::Jump(made.edge(to, &params[to])),
            _ => Exit::Branch([edges[0], edges[1]].map(|to| made.edge(to, &params[to]))),
        };
        made.builder.end_block(params[block].clone(), last, SmallVec::new(), exit, 0);
        defined.push(made.available.clone());
    }

    // The last vector register is the caller's, though an argument may arrive in it.
    let is_allocatable =
        |register: u16| register < EXEC || register == FLAGS || (V0..banks[0].class.end - 1).contains(&register);
    let grows_down = choices.below(2) == 1;
    let file = RegisterFile {
        kept: &[],
        shares_slots: true,
        banks,
        is_allocatable: (0..banks[0].class.end).map(is_allocatable).collect(),
        flags: FLAGS,
        arguments,
        results,
        spills_start: if grows_down { 0 } else { 1024 },
        least_slot: 4,
        grows_down,
    };
    Machine { function: made.builder.function, constraints: made.constraints, file }
}
