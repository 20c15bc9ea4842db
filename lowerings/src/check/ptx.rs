//! Checks the PTX text of each block against its selected code: each instruction is the next of the schedule or a plain
//! move, reads registers that hold its operands, and writes registers that nothing else writes.
//!
//! What a move makes is forgotten when its block ends. Any other register is set where its value is defined, which the
//! schedule's checker has found to come before each use.

use super::require::require;
use crate::error::CompileError;
use crate::machine::{Constant, InstId, MachineFunction, VReg, WordOpcode};
use memchr::{memchr, memchr_iter};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use truelow_semantics::instruction::result_count;
use truelow_semantics::ptx::statement::{Atom, Class, Register, Statement};
use truelow_semantics::target::Target;

const PASS: &str = "register";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Word {
    Constant(u32),
    Value(VReg),
}

/// A 16-bit register has the low half of its word.
type Words = SmallVec<[Word; 2]>;

/// The words of each register that an instruction writes.
type Results = SmallVec<[Words; 2]>;

/// What the emitter says of a block's text, up to its effect or its exit.
pub struct Claim<'a> {
    pub text: &'a str,
    pub order: &'a [InstId],
    /// For each line, whether it is a selected instruction.
    pub is_selected: &'a [bool],
    /// The operands that then hold what the effect or the exit needs.
    pub outputs: &'a [(Atom<'a>, Class, &'a [VReg])],
}

/// One function's checker.
pub struct RegisterChecker<'a> {
    function: &'a MachineFunction<'a, WordOpcode<'a>>,
    target: &'a Target,
    /// By class and number, for each register that has been set. It is empty once it is forgotten.
    registers: [Vec<Option<Words>>; Class::ALL.len()],
    symbols: FxHashMap<String, Words>,
    /// For each value, whether the upper half of its word means nothing.
    is_narrow: Vec<bool>,
}

fn constant(value: u64, class: Class) -> Words {
    if class == Class::Predicate {
        return smallvec![Word::Constant(if value == 0 { 0 } else { u32::MAX })];
    }
    let words = [value, value >> 32].map(|word| Word::Constant(word as u32));
    words.into_iter().take(class.bits().div_ceil(32) as usize).collect()
}

impl<'a> RegisterChecker<'a> {
    pub fn new(function: &'a MachineFunction<'a, WordOpcode<'a>>, target: &'a Target) -> Self {
        let is_narrow = vec![false; function.vregs.len()];
        Self { function, target, registers: Default::default(), symbols: FxHashMap::default(), is_narrow }
    }

    fn word(&self, value: VReg) -> Word {
        match self.function[value].constant {
            Some(Constant::Bits(bits)) => Word::Constant(bits as u32),
            _ => Word::Value(value),
        }
    }

    fn contents(&self, register: Register) -> Option<&Words> {
        self.registers[register.class as usize].get(register.number as usize)?.as_ref().filter(|it| !it.is_empty())
    }

    /// Records what `register` holds, and says whether it was unset.
    fn set(&mut self, Register { class, number }: Register, words: Words) -> bool {
        let registers = &mut self.registers[class as usize];
        if registers.len() <= number as usize {
            registers.resize_with(2 * number as usize + 16, || None);
        }
        registers[number as usize].replace(words).is_none()
    }

    /// Takes on trust that a parameter, a symbol or an effect has given `atom` these values.
    pub fn assume(&mut self, atom: Atom<'_>, values: &[VReg]) -> Result<(), CompileError> {
        let words = values.iter().copied().map(Word::Value).collect();
        let is_new = match atom {
            Atom::Register(register) => {
                self.is_narrow[values[0].index()] = register.class == Class::B16;
                self.set(register, words)
            }
            Atom::Name(name) => self.symbols.insert(name.to_string(), words).is_none(),
            Atom::Constant(_) => false,
        };
        require(is_new, PASS, || "two values share a register".to_string())
    }

    fn read(&self, atom: &Atom<'_>, class: Class) -> Option<Words> {
        match atom {
            Atom::Register(register) => self.contents(*register).filter(|_| register.class == class).cloned(),
            Atom::Constant(value) => Some(constant(*value, class)),
            Atom::Name(name) => self.symbols.get(*name).filter(|_| class == Class::B64).cloned(),
        }
    }

    fn holds(&self, atom: &Atom<'_>, class: Class, values: &[VReg]) -> bool {
        let meant = || values.iter().map(|value| self.word(*value));
        if let Atom::Register(register) = atom
            && register.class == class
            && self.contents(*register).is_some_and(|found| found.iter().copied().eq(meant()))
        {
            return true;
        }
        let Some(found) = self.read(atom, class) else { return false };
        match (&found[..], &meant().collect::<Words>()[..], class) {
            ([Word::Constant(found)], [Word::Constant(meant)], Class::B16) => *found as u16 == *meant as u16,
            ([Word::Constant(found)], [Word::Constant(meant)], Class::Predicate) => found & 1 == meant & 1,
            (found, meant, _) => found == meant,
        }
    }

    /// The words of each result, if the instruction is `meant` on its operands.
    fn selected(&mut self, statement: &Statement<'_>, meant: InstId) -> Option<Results> {
        let function = self.function;
        let op = function[meant].opcode.operation()?;
        let atoms = statement.operands_as(op, self.target)?;
        let sources = op.parameters.iter().zip(function.sources(meant)).filter(|(it, _)| !it.ty.is_memory());
        for ((parameter, source), atom) in sources.zip(&atoms[result_count(op)..]) {
            if !self.holds(atom, Class::of_operand(parameter.ty), source.registers()) {
                return None;
            }
        }
        let mut results = Results::new();
        for (ty, result) in op.results.iter().zip(function.results(meant)).filter(|(ty, _)| !ty.is_memory()) {
            self.is_narrow[result.registers()[0].index()] = ty.width() == 16;
            results.push(result.registers().iter().copied().map(Word::Value).collect());
        }
        Some(results)
    }

    fn moved(&self, statement: &Statement<'_>) -> Option<Results> {
        let Some(Atom::Register(first)) = statement.atoms.first() else { return None };
        let whole = Class::ALL.into_iter().find(|class| statement.mnemonic.strip_prefix("mov.") == Some(class.name()));
        let half = whole.filter(|whole| whole.bits() >= 64).map(|whole| Class::ALL[whole as usize - 1]);
        let is_narrow = |words: &Words| matches!(words[0], Word::Value(value) if self.is_narrow[value.index()]);
        let words = match (statement.mnemonic, &statement.atoms[1..], first.class) {
            ("cvt.u16.u32", [source], Class::B16) => self.read(source, Class::B32)?,
            ("cvt.u32.u16", [source], Class::B32) => self.read(source, Class::B16).filter(is_narrow)?,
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

    pub fn check(&mut self, claim: &Claim<'_>) -> Result<(), CompileError> {
        let (mut order, mut is_selected) = (claim.order.iter(), claim.is_selected.iter());
        let (mut moved, mut statement) = (Vec::new(), Statement::parse(""));
        let mut start = 0;
        for end in memchr_iter(b'\n', claim.text.as_bytes()) {
            let line = &claim.text[start..end];
            start = end + 1;
            statement.read(&line[..memchr(b';', line.as_bytes()).unwrap_or(0)]);
            let is_move = is_selected.next() != Some(&true);
            let results = if is_move {
                self.moved(&statement)
            } else {
                order.next().and_then(|id| self.selected(&statement, *id))
            };
            let results = results.filter(|_| statement.guard.is_none());
            require(results.is_some(), PASS, || format!("`{}` is not what was meant", line.trim()))?;
            for (atom, words) in statement.atoms.iter().zip(results.unwrap_or_default()) {
                let is_new = matches!(*atom, Atom::Register(register) if self.set(register, words));
                require(is_new, PASS, || format!("`{}` writes a register twice", line.trim()))?;
                if let (Atom::Register(register), true) = (atom, is_move) {
                    moved.push(*register);
                }
            }
        }
        let is_whole = claim.outputs.iter().all(|(atom, class, values)| self.holds(atom, *class, values))
            && order.next().is_none()
            && start == claim.text.len();
        for register in moved {
            self.set(register, Words::new());
        }
        require(is_whole, PASS, || "an instruction or a result is missing".to_string())
    }
}
