//! Writes selected code with PTX's registers, each of which is set once.
//!
//! Rules see every value as 32-bit words, and PTX's registers have a size. So a move is added wherever an operand's
//! words are not yet in a register of its own: to pack them, to unpack them, or to go between 16 and 32 bits.

use crate::machine::{InstId, MachineFunction, Tuple, VReg, WordOpcode};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::fmt::{self, Write};
use std::sync::Arc;
use truelow_core::bits::low_mask;
use truelow_core::operation::Operation;
use truelow_core::spelling::{Bank, Spelling};
use truelow_core::types::{FloatFormat, Type};
use truelow_core::variable::StateSpace;
use truelow_semantics::ptx::format::{Layout, layout};
use truelow_semantics::ptx::statement::{Atom, Class, Register};

/// An operand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Held {
    Register(Register),
    /// Its type says how it is written.
    Constant(u64, Type),
    /// The address of a variable in its state space.
    Symbol(Arc<str>, StateSpace),
}

/// What an operand may be, beside a register of this type's class.
#[derive(Clone, Copy)]
pub struct Want {
    pub ty: Type,
    pub takes_constant: bool,
    /// It is the base of an address in this space, and so can be a variable of it.
    pub space: Option<StateSpace>,
}

/// A function's instructions so far, and how many registers of each class they use.
#[derive(Default)]
pub struct Text {
    pub lines: String,
    pub counts: [u32; Class::ALL.len()],
}

pub struct Namer<'a> {
    machine: &'a MachineFunction<'a, WordOpcode<'a>>,
    pub text: Text,
    /// For each word: what holds it, and which word of that it is.
    homes: Vec<Option<(Held, usize)>>,
    /// What the moves of the current block have made.
    moved: FxHashMap<(Tuple, Class), Register>,
    /// For each line of the current block, whether it is a selected instruction and not a move.
    pub is_selected: Vec<bool>,
}

impl fmt::Display for Held {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(out)
    }
}

impl Held {
    fn write(&self, out: &mut impl Write) -> fmt::Result {
        match self {
            Self::Register(register) => register.write(out),
            Self::Constant(bits, Type::Float(FloatFormat::Single)) => write!(out, "0f{bits:08X}"),
            Self::Constant(bits, Type::Float(FloatFormat::Double)) => write!(out, "0d{bits:016X}"),
            Self::Constant(bits, ty) if ty.width() == 1 => write!(out, "{bits}"),
            Self::Constant(bits, ty) => {
                out.write_str(itoa::Buffer::new().format((*bits << (64 - ty.width())) as i64 >> (64 - ty.width())))
            }
            Self::Symbol(name, _) => out.write_str(name),
        }
    }

    pub fn class(&self) -> Class {
        match self {
            Self::Register(register) => register.class,
            Self::Constant(_, ty) => Class::of_operand(*ty),
            Self::Symbol(..) => Class::B64,
        }
    }

    pub fn atom(&self) -> Atom<'_> {
        match self {
            Self::Register(register) => Atom::Register(*register),
            Self::Constant(value, _) => Atom::Constant(*value),
            Self::Symbol(name, _) => Atom::Name(name),
        }
    }
}

impl Want {
    pub fn register(class: Class) -> Self {
        Self { ty: Type::Int(class.bits()), takes_constant: false, space: None }
    }

    pub fn or_constant(class: Class) -> Self {
        Self { takes_constant: true, ..Self::register(class) }
    }

    pub fn base_in(space: Option<StateSpace>) -> Self {
        Self { space, ..Self::register(Class::B64) }
    }
}

/// Several operands stand in braces.
pub struct List<'a>(pub &'a [Held]);

impl fmt::Display for List<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(out)
    }
}

impl List<'_> {
    fn write(&self, out: &mut impl Write) -> fmt::Result {
        let [first, rest @ ..] = self.0 else { return Ok(()) };
        if rest.is_empty() {
            return first.write(out);
        }
        out.write_char('{').and(first.write(out))?;
        rest.iter().try_for_each(|held| out.write_str(", ").and(held.write(out)))?;
        out.write_char('}')
    }
}

/// A base and an offset, in their brackets.
pub struct Address<B>(pub B, pub i64);

impl<B: fmt::Display> fmt::Display for Address<B> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.1 == 0 { write!(out, "[{}]", self.0) } else { write!(out, "[{}+{}]", self.0, self.1) }
    }
}

impl Text {
    pub fn fresh(&mut self, class: Class) -> Register {
        self.counts[class as usize] += 1;
        Register { class, number: self.counts[class as usize] - 1 }
    }

    pub fn line(&mut self, instruction: fmt::Arguments<'_>) {
        // Writing to a string cannot fail.
        self.lines.push('\t');
        _ = self.lines.write_fmt(instruction);
        self.lines.push_str(";\n");
    }
}

fn word_count(class: Class) -> usize {
    class.bits().div_ceil(32) as usize
}

fn tuple(words: &[VReg]) -> Tuple {
    words.iter().copied().collect()
}

impl<'a> Namer<'a> {
    pub fn new(machine: &'a MachineFunction<'a, WordOpcode<'a>>) -> Self {
        Self {
            machine,
            text: Text { lines: String::with_capacity(128 + 40 * machine.insts.len()), ..Text::default() },
            homes: vec![None; machine.vregs.len()],
            moved: FxHashMap::default(),
            is_selected: Vec::with_capacity(2 * machine.blocks[0].insts.len()),
        }
    }

    /// Forgets the moves so far, which need not have run. Gives where the block's text starts.
    pub fn start_block(&mut self) -> usize {
        self.moved = FxHashMap::default();
        self.is_selected.clear();
        self.text.lines.len()
    }

    pub fn set(&mut self, words: &[VReg], held: &Held) {
        for (position, word) in words.iter().enumerate() {
            self.homes[word.index()] = Some((held.clone(), position));
        }
    }

    fn add_move(&mut self, instruction: fmt::Arguments<'_>) {
        self.text.line(instruction);
        self.is_selected.push(false);
    }

    /// What holds `words` side by side, and the position of the first in it.
    fn home(&self, words: &[VReg]) -> Option<(&Held, usize)> {
        let (held, first) = self.homes[words[0].index()].as_ref()?;
        let follow = words.iter().zip(words[0].0..).all(|(word, next)| word.0 == next);
        (follow && first + words.len() <= word_count(held.class())).then_some((held, *first))
    }

    pub fn place(&mut self, words: &[VReg], want: Want) -> Held {
        let class = Class::of_operand(want.ty);
        let home = self.home(words);
        if let Some((Held::Register(register), _)) = home
            && register.class == class
        {
            return Held::Register(*register);
        }
        let home = home.map(|(held, first)| (held.clone(), first));
        let constant = self.machine.constant_words(words).map(|bits| bits & low_mask(class.bits()) as u64);
        match (&home, constant) {
            (_, Some(bits)) if want.takes_constant && class != Class::Predicate => {
                return Held::Constant(bits, want.ty);
            }
            (Some((held @ Held::Symbol(_, space), _)), _) if want.space == Some(*space) => return held.clone(),
            _ if let Some(register) = self.moved.get(&(tuple(words), class)) => return Held::Register(*register),
            _ => {}
        }
        let (name, wider) = (class.name(), Class::ALL[(class as usize + 1).min(4)]);
        let (mnemonic, sources): (_, SmallVec<[Held; 2]>) = match (home, constant) {
            (_, Some(bits)) => (name, smallvec![Held::Constant(bits, Type::Int(class.bits()))]),
            (Some((held, _)), _) if held.class() == class => (name, smallvec![held]),
            (Some((held, _)), _) if held.class() == Class::B16 => ("u32.u16", smallvec![held]),
            _ if class == Class::B16 => ("u16.u32", smallvec![self.place(words, Want::register(wider))]),
            (Some((_, first)), _) if first.is_multiple_of(words.len()) => {
                return self.unpack(words, first, class, wider);
            }
            _ => {
                let half =
                    Want { takes_constant: class == Class::B64, ..Want::register(Class::ALL[class as usize - 1]) };
                (name, words.chunks(words.len() / 2).map(|words| self.place(words, half)).collect())
            }
        };
        let register = self.text.fresh(class);
        let verb = if mnemonic == name { "mov" } else { "cvt" };
        self.add_move(format_args!("{verb}.{mnemonic} {register}, {}", List(&sources)));
        self.moved.insert((tuple(words), class), register);
        Held::Register(register)
    }

    /// Takes `words`, which start at word `first` of their home, and their neighbours out of a register twice as wide.
    fn unpack(&mut self, words: &[VReg], first: usize, class: Class, wider: Class) -> Held {
        let (size, position) = (words.len(), first / words.len() % 2);
        let start = words[0].0 - (position * size) as u32;
        let both: Tuple = (start..).take(2 * size).map(VReg).collect();
        let whole = self.place(&both, Want::register(wider));
        let halves = [class; 2].map(|class| self.text.fresh(class));
        self.add_move(format_args!("mov.{} {}, {whole}", wider.name(), List(&halves.map(Held::Register))));
        self.moved.extend(both.chunks(size).zip(halves).map(|(words, register)| ((tuple(words), class), register)));
        Held::Register(halves[position])
    }

    /// Writes a selected instruction, followed by `comment`.
    pub fn instruction(&mut self, id: InstId, op: &Operation, spelling: &Spelling, comment: Option<&str>) {
        let (machine, layout, mnemonic) = (self.machine, layout(spelling), &spelling.mnemonic);
        let is_access = matches!(layout, Layout::Load | Layout::Store);
        // 16-bit floats have no constants.
        let is_half = mnemonic.as_bytes().windows(3).any(|letters| letters == b"f16");
        let takes_constants = !is_half && op.results[0].width() <= 64;
        let mut sources = SmallVec::<[Held; 6]>::new();
        let shown = op.parameters.iter().zip(machine.sources(id)).filter(|(parameter, _)| !parameter.ty.is_memory());
        for (position, (parameter, source)) in shown.enumerate() {
            let takes_constant = takes_constants || parameter.bank == Bank::Immediate;
            let is_named = |space: &StateSpace| mnemonic.split('.').any(|word| word == space.name());
            let want = match position {
                0 if is_access => Want::base_in(StateSpace::ALL.into_iter().find(is_named)),
                _ => Want { ty: parameter.ty, takes_constant, space: None },
            };
            sources.push(self.place(source.registers(), want));
        }
        let mut results = SmallVec::<[Held; 4]>::new();
        for (ty, result) in op.results.iter().zip(machine.results(id)).filter(|(ty, _)| !ty.is_memory()) {
            let held = Held::Register(self.text.fresh(Class::of_operand(*ty)));
            self.set(result.registers(), &held);
            results.push(held);
        }
        let address = || match &sources[..] {
            [base, Held::Constant(offset, _), ..] => Address(base, (*offset as i32).into()),
            _ => unreachable!("an access has a base and a constant"),
        };
        let lines = &mut self.text.lines;
        _ = match (layout, &results[..]) {
            (Layout::Special, _) => write!(lines, "\tmov.u32 {}, %{mnemonic}", List(&results)),
            (Layout::Load, _) => write!(lines, "\t{mnemonic} {}, {}", List(&results), address()),
            (Layout::Store, _) => write!(lines, "\t{mnemonic} {}, {}", address(), List(&sources[2..])),
            (Layout::Pack, _) => write!(lines, "\t{mnemonic} {}, {}", List(&results), List(&sources)),
            (Layout::Plain, [first, second]) if first.class() == Class::Predicate => {
                write!(lines, "\t{mnemonic} {first}|{second}")
            }
            (Layout::Plain, _) => {
                lines.push('\t');
                lines.push_str(mnemonic);
                lines.push(' ');
                List(&results).write(lines)
            }
        };
        for source in sources.iter().filter(|_| layout == Layout::Plain) {
            lines.push_str(", ");
            _ = source.write(lines);
        }
        match comment {
            Some(comment) => lines.extend(["; // ", comment, "\n"]),
            None => lines.push_str(";\n"),
        }
        self.is_selected.push(true);
    }
}
