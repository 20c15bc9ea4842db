//! Writes selected code with virtual registers, each of which is set once.
//!
//! Rules see every value as 32-bit words, and PTX's registers have a size. So a move is added wherever an operand's
//! words are not yet in a register of its own: to pack them, to unpack them, or to go between 16 and 32 bits.

use crate::machine::{MachineCode, MachineOp, Word, Words};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::fmt::{self, Write};
use std::sync::Arc;
use truelow_core::bits::low_mask;
use truelow_core::spelling::{Bank, Spelling};
use truelow_core::types::{FloatFormat, Type};
use truelow_core::variable::StateSpace;
use truelow_semantics::ptx::format::{Layout, layout};
use truelow_semantics::ptx::statement::{Class, Register};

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

pub struct Placer<'a> {
    text: &'a mut Text,
    /// For each unit: what holds it, and which word of that it is.
    homes: Vec<Option<(Held, usize)>>,
    moved: FxHashMap<(Words, Class), Register>,
    /// For each line, whether it is a selected instruction and not a move.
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

    fn class(&self) -> Class {
        if let Self::Register(register) = self { register.class } else { Class::B64 }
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

impl<'a> Placer<'a> {
    /// `inputs` hold the arguments, each with its number of words. One that is not needed has no register.
    pub fn new<'i>(
        text: &'a mut Text,
        code: &MachineCode,
        inputs: impl Iterator<Item = (Option<&'i Held>, usize)>,
    ) -> Self {
        let homes = inputs.flat_map(|(held, words)| (0..words).map(move |word| held.map(|held| (held.clone(), word))));
        let homes = homes.chain(std::iter::repeat(None)).take(code.units).collect();
        Self { text, homes, moved: FxHashMap::default(), is_selected: Vec::with_capacity(2 * code.ops.len()) }
    }

    fn add_move(&mut self, instruction: fmt::Arguments<'_>) {
        self.text.line(instruction);
        self.is_selected.push(false);
    }

    /// What holds `words` side by side, and the position of the first in it.
    fn home(&self, words: &[Word]) -> Option<(&Held, usize)> {
        let (held, first) = self.homes[words[0].unit()?].as_ref()?;
        let follows = |(index, word): (usize, &Word)| word.unit() == words[0].unit().map(|unit| unit + index);
        (first + words.len() <= word_count(held.class()) && words.iter().enumerate().all(follows))
            .then_some((held, *first))
    }

    pub fn place(&mut self, words: &[Word], want: Want) -> Held {
        let class = Class::of_operand(want.ty);
        let constant = words.iter().rev().try_fold(0, |upper: u64, word| match word {
            Word::Constant(word) if class != Class::B128 => Some(upper << 32 | u64::from(*word)),
            _ => None,
        });
        let constant = constant.map(|bits| bits & low_mask(class.bits()) as u64);
        let home = self.home(words);
        if let Some((Held::Register(register), _)) = home
            && register.class == class
        {
            return Held::Register(*register);
        }
        let home = home.map(|(held, first)| (held.clone(), first));
        match (&home, constant) {
            (_, Some(bits)) if want.takes_constant && class != Class::Predicate => {
                return Held::Constant(bits, want.ty);
            }
            (Some((held @ Held::Symbol(_, space), _)), _) if want.space == Some(*space) => return held.clone(),
            _ if let Some(register) = self.moved.get(&(words.into(), class)) => return Held::Register(*register),
            _ => {}
        }
        let (name, wider) = (class.name(), Class::ALL[(class as usize + 1).min(4)]);
        let (mnemonic, sources): (_, SmallVec<[Held; 2]>) = match (home, constant) {
            (_, Some(bits)) => (name, [Held::Constant(bits, Type::Int(class.bits()))].into_iter().collect()),
            (Some((held, _)), _) if held.class() == class => (name, [held].into_iter().collect()),
            (Some((held, _)), _) if held.class() == Class::B16 => ("u32.u16", [held].into_iter().collect()),
            _ if class == Class::B16 => ("u16.u32", [self.place(words, Want::register(wider))].into_iter().collect()),
            (Some((_, first)), _) if first.is_multiple_of(words.len()) => {
                return self.unpack(words, first, class, wider);
            }
            _ => {
                let half =
                    Want { takes_constant: class == Class::B64, ..Want::register(Class::ALL[class as usize - 1]) };
                (name, words.chunks(words.len() / 2).map(|words| self.place(words, half)).collect())
            }
        };
        let (register, verb) = (self.text.fresh(class), if mnemonic == name { "mov" } else { "cvt" });
        self.add_move(format_args!("{verb}.{mnemonic} {register}, {}", List(&sources)));
        self.moved.insert((words.into(), class), register);
        Held::Register(register)
    }

    /// Takes `words`, which start at word `first` of their home, and their neighbours out of a register twice as wide.
    fn unpack(&mut self, words: &[Word], first: usize, class: Class, wider: Class) -> Held {
        let (size, position) = (words.len(), first / words.len() % 2);
        let start = words[0].unit().unwrap_or_default() - position * size;
        let both: Words = (start..start + 2 * size).map(Word::Unit).collect();
        let (whole, halves) =
            (self.place(&both, Want::register(wider)), [class; 2].map(|class| self.text.fresh(class)));
        self.add_move(format_args!("mov.{} {}, {whole}", wider.name(), List(&halves.map(Held::Register))));
        self.moved.extend(both.chunks(size).zip(halves).map(|(words, register)| ((words.into(), class), register)));
        Held::Register(halves[position])
    }

    /// Writes a selected instruction, followed by `comment`.
    pub fn instruction(&mut self, op: &MachineOp, spelling: &Spelling, comment: Option<&str>) {
        let (layout, mnemonic) = (layout(spelling), &spelling.mnemonic);
        let is_access = matches!(layout, Layout::Load | Layout::Store);
        // 16-bit floats have no constants.
        let is_half = memchr::memchr_iter(b'6', mnemonic.as_bytes()).any(|last| mnemonic[..last].ends_with("f1"));
        let takes_constants = !is_half && op.op.results[0].width() <= 64;
        let mut sources = SmallVec::<[Held; 6]>::new();
        for (position, (parameter, source)) in op.sources().enumerate() {
            let takes_constant = takes_constants || parameter.bank == Bank::Immediate;
            let is_named = |space: &StateSpace| mnemonic.split('.').any(|word| word == space.name());
            let want = match position {
                0 if is_access => Want::base_in(StateSpace::ALL.into_iter().find(is_named)),
                _ => Want { ty: parameter.ty, takes_constant, space: None },
            };
            sources.push(self.place(&source.words, want));
        }
        let mut results = SmallVec::<[Held; 4]>::new();
        for (ty, units) in op.results().filter(|(ty, _)| !ty.is_memory()) {
            let held = Held::Register(self.text.fresh(Class::of_operand(ty)));
            units.enumerate().for_each(|(word, unit)| self.homes[unit] = Some((held.clone(), word)));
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
