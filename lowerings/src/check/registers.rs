//! Checks the PTX text of a segment against its selected code: each instruction is the next of the schedule or a plain
//! move, reads registers that hold its operands, and writes registers that nothing else writes.

use super::require;
use crate::error::CompileError;
use crate::machine::{MachineCode, MachineOp, Word, Words, unit_words};
use crate::ptx::Held;
use memchr::{memchr, memchr_iter};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use truelow_core::types::Type;
use truelow_semantics::instruction::result_count;
use truelow_semantics::ptx::statement::{Atom, Class, Register, Statement};
use truelow_semantics::target::Target;

/// The words of each register that an instruction writes.
type Results = SmallVec<[Words; 2]>;

const PASS: &str = "register";

/// What the emitter says of a segment's text.
pub struct Claim<'a> {
    pub text: &'a str,
    pub code: &'a MachineCode,
    pub order: &'a [usize],
    /// For each line, whether it is a selected instruction.
    pub is_selected: &'a [bool],
    /// What holds each argument that is needed, and how many words it has.
    pub inputs: &'a [(Option<&'a Held>, usize)],
    /// What holds each root afterwards, and how many words it has.
    pub outputs: &'a [(Held, usize)],
}

/// One function's checker.
#[derive(Default)]
pub struct RegisterChecker {
    /// Whether each register, by class and number, has been written or was an input.
    is_set: [Vec<bool>; Class::ALL.len()],
}

/// The words in each register and behind each symbol. A 16-bit register has the low half of its word.
#[derive(Default)]
struct State<'a> {
    registers: FxHashMap<Register, Words>,
    symbols: FxHashMap<&'a str, Words>,
    /// The units whose upper half means nothing.
    narrow: FxHashSet<Word>,
}

fn constant(value: u64, class: Class) -> Words {
    match class {
        Class::Predicate => [Word::Constant(if value == 0 { 0 } else { u32::MAX })].into_iter().collect(),
        _ => [value, value >> 32]
            .into_iter()
            .take(class.bits().div_ceil(32) as usize)
            .map(|it| Word::Constant(it as u32))
            .collect(),
    }
}

fn atom(held: &Held) -> Atom<'_> {
    match held {
        Held::Register(register) => Atom::Register(*register),
        Held::Constant(value, _) => Atom::Constant(*value),
        Held::Symbol(name, _) => Atom::Name(name),
    }
}

impl State<'_> {
    fn read(&self, atom: &Atom<'_>, class: Class) -> Option<Words> {
        match atom {
            Atom::Register(register) => self.registers.get(register).filter(|_| register.class == class).cloned(),
            Atom::Constant(value) => Some(constant(*value, class)),
            Atom::Name(name) => self.symbols.get(name).filter(|_| class == Class::B64).cloned(),
        }
    }

    fn holds(&self, atom: &Atom<'_>, class: Class, words: &[Word]) -> bool {
        if let Atom::Register(register) = atom
            && register.class == class
            && self.registers.get(register).is_some_and(|found| found[..] == *words)
        {
            return true;
        }
        match (self.read(atom, class).as_deref(), words, class) {
            (Some([Word::Constant(found)]), [Word::Constant(meant)], Class::B16) => *found as u16 == *meant as u16,
            (Some([Word::Constant(found)]), [Word::Constant(meant)], Class::Predicate) => found & 1 == meant & 1,
            (found, ..) => found == Some(words),
        }
    }

    /// The words of each result, if the instruction is `op` on its operands.
    fn selected(&mut self, statement: &Statement<'_>, op: &MachineOp, target: &Target) -> Option<Results> {
        let atoms = statement.operands_as(&op.op, target)?;
        let mut sources = op.sources().zip(&atoms[result_count(&op.op)..]);
        sources.all(|((it, source), atom)| self.holds(atom, Class::of_operand(it.ty), &source.words)).then_some(())?;
        self.narrow.extend(op.results().filter(|(ty, _)| ty.width() == 16).map(|(_, units)| Word::Unit(units.start)));
        let results = op.results().filter(|(ty, _)| !matches!(ty, Type::Memory(_)));
        let mut words = Results::new();
        results.for_each(|(_, units)| words.push(unit_words(units)));
        Some(words)
    }

    fn moved(&self, statement: &Statement<'_>) -> Option<Results> {
        let Some(Atom::Register(first)) = statement.atoms.first() else { return None };
        let whole = Class::ALL.into_iter().find(|class| statement.mnemonic.strip_prefix("mov.") == Some(class.name()));
        let half = whole.filter(|whole| whole.bits() >= 64).map(|whole| Class::ALL[whole as usize - 1]);
        let words = match (statement.mnemonic, &statement.atoms[1..], first.class) {
            ("cvt.u16.u32", [source], Class::B16) => self.read(source, Class::B32)?,
            ("cvt.u32.u16", [source], Class::B32) => {
                self.read(source, Class::B16).filter(|it| self.narrow.contains(&it[0]))?
            }
            (_, [source], class) if whole == Some(class) => self.read(source, class)?,
            (_, [low, high], class) if whole == Some(class) => {
                [self.read(low, half?)?, self.read(high, half?)?].concat().into()
            }
            (_, [Atom::Register(second), source], class) if half == Some(class) && second.class == class => {
                let words = self.read(source, whole?)?;
                return Some(words.chunks(words.len() / 2).map(Words::from).collect());
            }
            _ => return None,
        };
        Some(smallvec![words])
    }
}

impl RegisterChecker {
    /// Marks `register` as set, and says whether it was before.
    fn set(&mut self, Register { class, number }: Register) -> bool {
        let flags = &mut self.is_set[class as usize];
        flags.resize(flags.len().max(number as usize + 1), false);
        std::mem::replace(&mut flags[number as usize], true)
    }

    pub fn check(&mut self, claim: &Claim<'_>, target: &Target) -> Result<(), CompileError> {
        let (mut state, mut units) = (State::default(), 0..);
        state.registers.reserve(claim.inputs.len() + claim.is_selected.len());
        for (held, count) in claim.inputs {
            let words: Words = units.by_ref().take(*count).map(Word::Unit).collect();
            match held {
                Some(Held::Register(register)) => {
                    self.set(*register);
                    state.narrow.extend((register.class == Class::B16).then_some(words[0]));
                    state.registers.insert(*register, words);
                }
                Some(Held::Symbol(name, _)) => _ = state.symbols.insert(name, words),
                Some(Held::Constant(..)) | None => {}
            }
        }
        let (mut ops, mut is_selected) =
            (claim.order.iter().map(|position| &claim.code.ops[*position]), claim.is_selected.iter());
        let mut start = 0;
        for end in memchr_iter(b'\n', claim.text.as_bytes()) {
            let line = &claim.text[std::mem::replace(&mut start, end + 1)..end];
            let statement = Statement::parse(&line[..memchr(b';', line.as_bytes()).unwrap_or(0)]);
            let results = match is_selected.next() {
                Some(true) => ops.next().and_then(|op| state.selected(&statement, op, target)),
                _ => state.moved(&statement),
            };
            let results = results.filter(|_| statement.guard.is_none());
            require(results.is_some(), PASS, || format!("`{}` is not what was meant", line.trim()))?;
            for (atom, words) in statement.atoms.iter().zip(results.unwrap_or_default()) {
                let is_new = match atom {
                    Atom::Register(it) => !self.set(*it) && state.registers.insert(*it, words).is_none(),
                    _ => false,
                };
                require(is_new, PASS, || format!("`{}` writes a register twice", line.trim()))?;
            }
        }
        let mut results = &claim.code.results[..];
        let mut is_delivered = |(held, count): &(Held, usize)| {
            let class = match held {
                Held::Register(register) => register.class,
                Held::Constant(_, ty) => Class::of_operand(*ty),
                Held::Symbol(..) => Class::B64,
            };
            results.split_off(..*count).is_some_and(|words| state.holds(&atom(held), class, words))
        };
        let is_whole = claim.outputs.iter().all(&mut is_delivered)
            && results.is_empty()
            && ops.next().is_none()
            && start == claim.text.len();
        require(is_whole, PASS, || "an instruction or a result is missing".to_string())
    }
}
