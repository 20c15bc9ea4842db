//! What the instructions of GCN and R600 do to the registers, for the checker of the allocation.

use super::allocation::{Contents, Held, Semantics, State, Writes};
use crate::machine::{Constant, InstId, Kind, Location, MachineFunction, Operand as Source, VReg, WordOpcode};
use smallvec::{SmallVec, smallvec};
use truelow_core::operation::Operation;
use truelow_semantics::gcn::convention::{STACK_POINTER, is_kept};
use truelow_semantics::instruction::{Instruction, Operand, SourceModifiers};

/// The parts of a mask: its lower lanes, its upper lanes, and all of it as 0 or 1 in each lane of a vector register.
const LOWER: u8 = 0;
const UPPER: u8 = 1;
const SPILLED: u8 = 2;

/// What an instruction that the allocator adds does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveKind {
    /// The result is the source.
    Copy,
    /// The same, if every lane of the source has one value.
    CopyUniform,
    SpillMask,
    ReloadMask,
    Load,
    Store,
}

/// Where the convention has each word of a call's arguments, and of its results.
type CallRegisters = (Vec<u16>, Vec<u16>);

pub struct AmdgpuSemantics<'a> {
    pub function: &'a MachineFunction<'a, WordOpcode<'a>>,
    /// The first vector register, on a chip whose masks take `mask_words` of the registers below it.
    pub first_vector: Option<u16>,
    pub mask_words: usize,
    pub call: &'a dyn Fn(InstId) -> Option<CallRegisters>,
    pub may_write: &'a dyn Fn(u16) -> bool,
    pub move_kind: &'a dyn Fn(&Operation) -> Option<MoveKind>,
    pub show: &'a dyn Fn(&Instruction) -> String,
}

fn read(state: &State, operand: Operand, words: usize) -> Option<Contents> {
    match operand {
        Operand::Constant(value) => {
            Some((0..words.min(2)).map(|word| Held::Bits(value >> (32 * word) & 0xffff_ffff)).collect())
        }
        Operand::Registers { .. } => operand.registers().map(|register| state.register(register)).collect(),
    }
}

/// The stack offset that two operands make, of which one is the stack pointer.
fn slot(state: &State, operands: &[Operand]) -> Option<i32> {
    let stack = Operand::register(STACK_POINTER);
    let offset = match operands {
        [offset, other] | [other, offset] if *other == stack => *offset,
        _ => return None,
    };
    let [Held::Bits(offset)] = read(state, offset, 1)?[..] else { return None };
    i32::try_from(offset).ok().filter(|offset| offset % 4 == 0)
}

impl AmdgpuSemantics<'_> {
    fn parts(&self, mask: VReg) -> Contents {
        [LOWER, UPPER][..self.mask_words].iter().map(|part| Held::Value(mask, *part)).collect()
    }

    /// Whether the words hold one mask, and if so what that is in a vector register.
    fn spilled(&self, words: &[Held]) -> Option<Held> {
        match *words.first().filter(|_| words.len() == self.mask_words)? {
            Held::Value(mask, _) if self.function[mask].kind == Kind::Mask && *self.parts(mask) == *words => {
                Some(Held::Value(mask, SPILLED))
            }
            Held::Bits(lanes @ (0 | 0xffff_ffff)) if words.iter().all(|it| *it == words[0]) => {
                Some(Held::Bits(lanes & 1))
            }
            _ => None,
        }
    }

    /// The callee may also change the scratch descriptor's registers, where there is none, and the return address.
    fn called(&self, state: &mut State, meant: InstId, (sources, results): CallRegisters) -> Option<Writes> {
        let (passed, returned) = (self.function.sources(meant), self.function.results(meant));
        let is_passed = |(source, register): (&Source, &u16)| state.holds(*register, &self.operand(source));
        if passed.len() != sources.len()
            || returned.len() != results.len()
            || !passed.iter().zip(&sources).all(is_passed)
        {
            return None;
        }
        state.forget(|register| register < STACK_POINTER || !is_kept(register));
        let results: Vec<Operand> = results.into_iter().map(Operand::register).collect();
        written(&results, returned.iter().map(|result| self.operand(result)))
    }

    /// What an instruction's operand holds.
    fn operand(&self, operand: &Source) -> Contents {
        let contents = |value: &VReg| self.contents(*value, Location::Register(0));
        match self.function.registers(operand) {
            [only] => contents(only),
            several => several.iter().flat_map(contents).collect(),
        }
    }

    /// The operands that are not memory.
    fn shown<'o>(&self, operands: &'o [Source]) -> SmallVec<[&'o Source; 4]> {
        operands
            .iter()
            .filter(|it| self.function.registers(it).first().is_some_and(|first| !self.function.is_memory(*first)))
            .collect()
    }

    fn is_uniform(&self, held: Held) -> bool {
        match held {
            Held::Value(value, _) => self.function[value].kind == Kind::Scalar,
            Held::Bits(_) => true,
        }
    }

    fn moved(&self, state: &mut State, found: &Instruction) -> Option<Contents> {
        let sources: SmallVec<[Operand; 3]> = found.sources.iter().map(|(operand, _)| *operand).collect();
        let last = read(state, *sources.last()?, found.writes().count()).unwrap_or_default();
        Some(match ((self.move_kind)(&found.op)?, &sources[..], &last[..]) {
            (MoveKind::Copy, ..) => last,
            (MoveKind::CopyUniform, _, [held]) if self.is_uniform(*held) => last,
            (MoveKind::SpillMask, [Operand::Constant(0), Operand::Constant(1), _], words) => {
                smallvec![self.spilled(words)?]
            }
            (MoveKind::ReloadMask, [Operand::Constant(0), _], &[Held::Value(mask, SPILLED)]) => self.parts(mask),
            (MoveKind::Load, address, _) => smallvec![state.load(slot(state, address)?, 4)?],
            (MoveKind::Store, [value, address @ ..], _) => {
                let [held] = read(state, *value, 1)?[..] else { return None };
                state.store(slot(state, address)?, 4, held)?;
                Contents::new()
            }
            _ => return None,
        })
    }
}

fn written(results: &[Operand], contents: impl Iterator<Item = Contents>) -> Option<Writes> {
    let mut writes = Writes::new();
    for (result, contents) in results.iter().zip(contents) {
        if result.registers().len() != contents.len() {
            return None;
        }
        writes.extend(result.registers().zip(contents.into_iter().map(Some)));
    }
    Some(writes)
}

impl Semantics for AmdgpuSemantics<'_> {
    type Inst = Instruction;

    fn may_write(&self, register: u16) -> bool {
        (self.may_write)(register)
    }

    fn contents(&self, value: VReg, place: Location) -> Contents {
        let info = &self.function[value];
        let part = |part: u8| match info.constant {
            Some(Constant::Bits(bits)) => Held::Bits(if part == SPILLED { bits & 1 } else { bits }),
            _ => Held::Value(value, part),
        };
        match (self.first_vector.filter(|_| info.kind == Kind::Mask), place) {
            (None, _) => smallvec![part(LOWER)],
            (Some(first_vector), Location::Register(first)) if first < first_vector => {
                [LOWER, UPPER][..self.mask_words].iter().copied().map(part).collect()
            }
            (Some(_), _) => smallvec![part(SPILLED)],
        }
    }

    fn selected(&self, state: &mut State, found: &Instruction, meant: InstId) -> Option<Writes> {
        let WordOpcode::Defined(op, modifiers) = self.function[meant].opcode else { return None };
        if let Some(registers) = (self.call)(meant).filter(|_| found.op == *op) {
            return self.called(state, meant, registers);
        }
        let (results, sources) = (self.shown(self.function.results(meant)), self.shown(self.function.sources(meant)));
        let is_same = found.op == *op
            && found.modifiers == modifiers
            && found.sources.len() == sources.len()
            && found.results.len() == results.len();
        let reads_in_order = |swap: usize| {
            sources.iter().enumerate().all(|(index, source)| {
                let (operand, modifiers) = found.sources[if index < 2 { index ^ swap } else { index }];
                let wanted = self.operand(source);
                modifiers == source.modifiers() && read(state, operand, wanted.len()) == Some(wanted)
            })
        };
        if !(is_same && (reads_in_order(0) || op.commutes && reads_in_order(1))) {
            return None;
        }
        written(&found.results, results.into_iter().map(|result| self.operand(result)))
    }

    fn copy(&self, state: &mut State, found: &Instruction) -> Option<Writes> {
        let has_modifiers = found.modifiers != Default::default()
            || found.sources.iter().any(|(_, modifiers)| *modifiers != SourceModifiers::NONE);
        if has_modifiers || found.results.len() > 1 {
            return None;
        }
        written(&found.results, std::iter::once(self.moved(state, found)?))
    }

    fn show(&self, instruction: &Instruction) -> String {
        (self.show)(instruction)
    }
}
