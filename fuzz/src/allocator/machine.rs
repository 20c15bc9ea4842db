//! The made-up machine: its registers, its hooks for the allocator, and what its instructions do.

use smallvec::smallvec;
use truelow_lowerings::CompileError;
use truelow_lowerings::internal::allocation::*;

/// Scalars and masks share the registers below EXEC.
pub const EXEC: u16 = 14;
pub const FLAGS: u16 = 16;
pub const V0: u16 = 20;
pub const SCALARS: RegClass = RegClass { first: 0, end: EXEC, step: 1 };

/// What an instruction asks of its operands. One without constraints is a branch.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape(pub Option<usize>);

pub struct Machine {
    pub function: MachineFunction<'static, Shape>,
    pub constraints: Vec<Constraints>,
    pub file: RegisterFile,
}

#[derive(Clone, Debug)]
pub enum Inst {
    Selected { results: Vec<Option<u16>>, sources: Vec<Option<Location>> },
    Copy { kind: Kind, bytes: u32, constant: Option<Constant>, from: Location, to: Location },
}

impl Opcode for Shape {
    fn name(&self) -> &str {
        if self.0.is_some() { "op" } else { "branch" }
    }
}

pub fn banks(vectors: u16) -> [Bank; 4] {
    let class = RegClass { first: V0, end: V0 + vectors, step: 1 };
    let vector = Bank { name: "vector", class, width: 1, pair_step: 2, overflow: Overflow::Stack };
    let scalar = Bank { name: "scalar", class: SCALARS, overflow: Overflow::Into(Kind::Vector), ..vector };
    [vector, scalar, Bank { class: RegClass { step: 2, ..SCALARS }, width: 2, ..scalar }, Bank::NONE]
}

/// How many registers a value of this kind takes at `place`.
fn width(kind: Kind, place: Location) -> u16 {
    if kind == Kind::Mask && matches!(place, Location::Register(..V0)) { 2 } else { 1 }
}

impl Machine {
    fn shape(&self, id: InstId) -> Option<&Constraints> {
        Some(&self.constraints[self.function[id].opcode.0?])
    }

    fn operand(&self, operand: &Operand, first: u16) -> Contents {
        operand.registers().iter().flat_map(|value| self.contents(*value, Location::Register(first))).collect()
    }

    /// Gives the registers that it reads, if `place` is allowed and holds `source`.
    fn read(
        &self,
        state: &State,
        source: &Operand,
        constraint: Constraint,
        place: Option<Location>,
    ) -> Option<Vec<u16>> {
        let value = source.register()?;
        let is_right = match (constraint, place) {
            (Constraint::In(class), Some(Location::Register(first))) => {
                let contents = self.operand(source, first);
                let is_right = class.admits(first, contents.len() as u16) && state.holds(first, &contents);
                return is_right.then(|| (first..).take(contents.len()).collect());
            }
            (Constraint::Memory, Some(Location::Stack(offset))) => {
                state.load(offset, self.function[value].bytes) == Some(Held::Value(value, 0))
            }
            (Constraint::Memory, Some(Location::Constant)) | (Constraint::None, None) => {
                self.function[value].constant.is_some()
            }
            _ => false,
        };
        is_right.then(Vec::new)
    }
}

impl Hooks for Machine {
    type Inst = Inst;

    fn preference(&self, id: InstId, source: usize) -> Option<Preference> {
        (self.shape(id)?.tied == Some(source)).then_some(Preference::LikeResult)
    }

    fn constraints(&self, id: InstId, _: &Registers<'_>) -> Option<Constraints> {
        self.shape(id).cloned()
    }

    fn instruction(&self, _: InstId, _: &Constraints, results: &[Option<u16>], sources: &[Option<Location>]) -> Inst {
        Inst::Selected { results: results.to_vec(), sources: sources.to_vec() }
    }

    fn copy(&self, value: VReg, from: Location, to: Location, emit: &mut dyn FnMut(Inst)) -> Result<(), CompileError> {
        let VRegInfo { kind, bytes, constant, .. } = self.function[value];
        emit(Inst::Copy { kind, bytes, constant, from, to });
        Ok(())
    }
}

impl Semantics for Machine {
    type Inst = Inst;

    fn may_write(&self, register: u16) -> bool {
        self.file.is_allocatable[usize::from(register)]
    }

    fn contents(&self, value: VReg, place: Location) -> Contents {
        let part = |part: u16| match self.function[value].constant {
            Some(Constant::Bits(bits)) => Held::Bits(bits),
            _ => Held::Value(value, part as u8),
        };
        (0..width(self.function[value].kind, place)).map(part).collect()
    }

    fn selected(&self, state: &mut State, found: &Inst, meant: InstId) -> Option<Writes> {
        let (Inst::Selected { results, sources }, Some(shape)) = (found, self.shape(meant)) else { return None };
        let mut protected = Vec::new();
        for (index, source) in self.function.sources(meant).iter().enumerate() {
            let read = self.read(state, source, shape.sources[index], sources[index])?;
            if shape.is_early_clobber && shape.tied != Some(index) {
                protected.extend(read);
            }
        }
        if shape.tied.is_some_and(|tied| sources[tied] != results[0].map(Location::Register)) {
            return None;
        }
        let mut writes: Writes = shape.clobbers.iter().map(|register| (*register, None)).collect();
        for ((result, constraint), place) in self.function.results(meant).iter().zip(&shape.results).zip(results) {
            let Some(constraint) = constraint else {
                writes.push((FLAGS, Some(Held::Value(result.register()?, 0))));
                continue;
            };
            let (first, contents) = ((*place)?, self.operand(result, (*place)?));
            let count = contents.len() as u16;
            let is_fixed = constraint.class.end - constraint.class.first == count;
            let is_clear = is_fixed || (first..first + count).all(|register| !protected.contains(&register));
            if !constraint.class.admits(first, count) || !is_clear {
                return None;
            }
            writes.extend((first..).zip(contents.into_iter().map(Some)));
        }
        Some(writes)
    }

    fn copy(&self, state: &mut State, found: &Inst) -> Option<Writes> {
        let &Inst::Copy { kind, bytes, constant, from, to } = found else { return None };
        let held = match (from, to, constant) {
            (Location::Constant, Location::Register(_), Some(Constant::Bits(bits))) => Held::Bits(bits),
            (Location::Stack(offset), Location::Register(V0..), _) => state.load(offset, bytes)?,
            (Location::Register(first), Location::Register(_), _) | (Location::Register(first @ V0..), _, _) => {
                let held = state.register(first)?;
                let upper = if let Held::Value(value, _) = held { Held::Value(value, 1) } else { held };
                Some(held).filter(|_| width(kind, from) == 1 || state.register(first + 1) == Some(upper))?
            }
            _ => return None,
        };
        let is_whole = match held {
            Held::Value(value, part) => {
                part == 0 && self.function[value].kind == kind && self.function[value].bytes == bytes
            }
            Held::Bits(_) => true,
        };
        match (to, held) {
            _ if !is_whole => None,
            (Location::Stack(offset), _) => state.store(offset, bytes, held).map(|()| Writes::new()),
            (Location::Register(first), Held::Value(value, _)) => {
                Some((first..).zip(self.contents(value, to).into_iter().map(Some)).collect())
            }
            (Location::Register(first), _) if width(kind, to) == 2 => {
                Some(smallvec![(first, Some(held)), (first + 1, Some(held))])
            }
            (Location::Register(first), _) => Some(smallvec![(first, Some(held))]),
            (Location::Constant, _) => None,
        }
    }

    fn show(&self, instruction: &Inst) -> String {
        format!("{instruction:?}")
    }
}
