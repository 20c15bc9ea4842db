//! Gives a mnemonic with its operands a meaning, if each operand has the form and the type that ptxas asks for.
//!
//! A literal is taken only where it needs no conversion: an integer that fits an integer operand, or the bits of a
//! float of the operand's own size.

use super::body::Machine;
use super::declaration::{Class, Scalar};
use super::effect::Effect;
use super::event::Event;
use super::scopes::Symbol;
use crate::instruction::{result_count, slots, spelling};
use crate::ptx::format::{Layout, layout};
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::variable::StateSpace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Named(Symbol),
    Integer(i128),
    Float {
        bits: u64,
        width: u32,
    },
    /// `_`, for a result that is not wanted.
    Sink,
}

#[derive(Clone, Debug)]
pub enum Operand {
    Single(Value),
    /// `{a, b}`
    Vector(Vec<Value>),
    /// `p|q`
    Pair([Value; 2]),
    /// `[base+offset]`
    Address(Symbol, i32),
}

/// The memory that a load or a store names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Generic,
    Parameters,
    Space(StateSpace),
}

#[derive(Clone, Debug)]
pub struct Transfer {
    pub is_load: bool,
    pub region: Region,
    pub ty: Scalar,
    pub base: Symbol,
    pub offset: i32,
    pub lanes: Vec<Value>,
}

#[derive(Clone)]
pub struct Computation<'a> {
    pub mnemonic: &'a str,
    pub op: Arc<Operation>,
    pub results: Vec<Value>,
    pub sources: Vec<Value>,
    /// The sources stand in braces.
    pub packs: bool,
    /// A result in a wider register is extended by its sign.
    pub is_signed: bool,
}

#[derive(Clone)]
pub enum Action<'a> {
    Return,
    /// To the instruction at this position.
    Branch {
        to: usize,
        is_uniform: bool,
    },
    /// Where `brx.idx` goes with an index that its table lacks.
    PastTable,
    Transfer(Transfer),
    Compute(Computation<'a>),
    Effect(Effect<'a>),
    Event(Event<'a>),
}

#[derive(Clone)]
pub struct Instruction<'a> {
    pub line: u32,
    /// A predicate register, and the value that it must have.
    pub guard: Option<(usize, bool)>,
    pub action: Action<'a>,
}

pub struct Decoder<'s> {
    pub machine: &'s Machine,
    pub registers: &'s [Scalar],
}

/// What a load's or store's mnemonic says. Orderings, cache operators and all other qualifiers are not known.
struct Movement {
    is_load: bool,
    region: Region,
    lanes: usize,
    ty: Scalar,
}

fn movement(mnemonic: &str) -> Option<Movement> {
    let words: Vec<&str> = mnemonic.split('.').collect();
    let [first @ ("ld" | "st"), middle @ .., last] = &words[..] else { return None };
    let (is_load, ty) = (*first == "ld", Scalar::named(last)?);
    let (lanes, middle) = match middle {
        [before @ .., "v2"] => (2, before),
        [before @ .., "v4"] => (4, before),
        _ => (1, middle),
    };
    let region = match middle {
        [] => Region::Generic,
        ["param"] => Region::Parameters,
        ["global"] => Region::Space(StateSpace::Global),
        ["shared"] => Region::Space(StateSpace::Shared),
        ["local"] => Region::Space(StateSpace::Local),
        ["const"] if is_load => Region::Space(StateSpace::Const),
        _ => return None,
    };
    let is_movable = ty.is_integer() && ty.bits <= 64 || ty.class == Class::Float && ty.bits > 16;
    (is_movable && ty.bits * lanes <= 128).then_some(Movement { is_load, region, lanes: lanes as usize, ty })
}

/// The type of each result and then of each source, as the manual's pages on the instructions give them.
fn operand_types(mnemonic: &str, op: &Operation) -> Vec<Scalar> {
    let named: Vec<Scalar> = mnemonic.split('.').filter_map(Scalar::named).collect();
    // `isspacep` names no type.
    let address = Scalar { class: Class::Unsigned, bits: 64 };
    let (first, last) = (*named.first().unwrap_or(&address), *named.last().unwrap_or(&address));
    let (name, results) = (mnemonic.split('.').next().unwrap_or(mnemonic), result_count(op));
    let ty = |(index, bits): (usize, u32)| match name {
        "cvt" if index < results => first,
        "cvt" => last,
        _ if bits == 1 => Scalar { class: Class::Predicate, bits },
        "mov" | "selp" => Scalar { bits, ..last },
        // A count or a position is an integer, even where the instruction's type is only a size.
        _ if last.is_integer() => Scalar { class: Class::Unsigned, bits },
        _ => last,
    };
    slots(op).map(|(ty, _)| ty.width()).enumerate().map(ty).collect()
}

fn has_repeated_register(results: &[Value]) -> bool {
    (1..results.len()).any(|index| results[index] != Value::Sink && results[..index].contains(&results[index]))
}

/// A bit field's position and length are the last two sources. As literals they must fit a byte.
fn has_field_beyond_a_byte(mnemonic: &str, sources: &[Value]) -> bool {
    let is_beyond = |value: &Value| matches!(value, Value::Integer(number) if !(0..=255).contains(number));
    (mnemonic.starts_with("bfe.") || mnemonic.starts_with("bfi.")) && sources.iter().rev().take(2).any(is_beyond)
}

impl Transfer {
    /// Those of all its lanes.
    pub fn bytes(&self) -> u32 {
        self.ty.bits / 8 * self.lanes.len() as u32
    }
}

impl Decoder<'_> {
    pub fn check_known(machine: &Machine, mnemonic: &str) -> Result<(), String> {
        // Such a load can miss any store of the kernel, the caller's too, which no function's IR rules out.
        if mnemonic.starts_with("ldu.") || mnemonic.starts_with("ld.") && mnemonic.contains(".nc.") {
            return Err(format!("`{mnemonic}`, which is not coherent with stores,"));
        }
        let is_defined = machine.instructions.named(mnemonic).iter().any(|op| op.memory.is_none());
        if mnemonic.starts_with('%') || !is_defined && movement(mnemonic).is_none() {
            return Err(format!("the instruction `{mnemonic}`"));
        }
        if !machine.dialect.has(mnemonic) {
            return Err(format!("`{mnemonic}`, which the file's `.version` or `.target` lacks,"));
        }
        Ok(())
    }

    pub fn decode<'a>(&self, mnemonic: &'a str, operands: &[Operand], is_guarded: bool) -> Result<Action<'a>, String> {
        let mut values = operands.iter().flat_map(|operand| match operand {
            Operand::Single(value) => std::slice::from_ref(value),
            Operand::Vector(values) => values,
            Operand::Pair(values) => values,
            Operand::Address(..) => &[],
        });
        let has_float = values.any(|value| matches!(value, Value::Float { .. }));
        let unreadable =
            || format!("`{mnemonic}` with these {}", if has_float { "operands or literals" } else { "operands" });
        if let Some(movement) = movement(mnemonic) {
            if is_guarded && movement.region == Region::Parameters {
                return Err(format!("`{mnemonic}` under a guard"));
            }
            return self.transfer(movement, operands).map(Action::Transfer).ok_or_else(unreadable);
        }
        let mut meanings = self.machine.instructions.named(mnemonic).iter();
        let computation = meanings.find_map(|op| self.computation(mnemonic, op, operands)).ok_or_else(unreadable)?;
        if computation.op.is_undocumented() {
            return Err(format!("`{mnemonic}`, whose results no manual bounds,"));
        }
        Ok(Action::Compute(computation))
    }

    /// A load or a store without qualifiers.
    pub fn movement(&self, mnemonic: &str, operands: &[Operand]) -> Option<Transfer> {
        self.transfer(movement(mnemonic)?, operands)
    }

    fn register(&self, value: Value) -> Option<Scalar> {
        if let Value::Named(Symbol::Register(number)) = value { Some(self.registers[number]) } else { None }
    }

    /// Loads, stores and conversions `may_widen`: they can have an integer in the low part of a wider register.
    pub(super) fn is_register_for(&self, value: Value, ty: Scalar, may_widen: bool) -> bool {
        let Some(register) = self.register(value) else { return false };
        if register.bits != ty.bits {
            return may_widen && ty.is_integer() && register.is_integer() && (ty.bits..=64).contains(&register.bits);
        }
        register.class == Class::Bits
            || register.class == ty.class
            || ty.class == Class::Bits
            || register.is_integer() && ty.is_integer()
    }

    pub(super) fn is_source_for(&self, value: Value, ty: Scalar, may_widen: bool) -> bool {
        match value {
            Value::Integer(number) if ty.class == Class::Predicate => (-1..=1).contains(&number),
            Value::Integer(number) => {
                ty.is_integer() && ty.bits <= 64 && (-(1 << (ty.bits - 1))..1 << ty.bits).contains(&number)
            }
            Value::Float { width, .. } => width == ty.bits && matches!(ty.class, Class::Float | Class::Bits),
            Value::Named(_) | Value::Sink => self.is_register_for(value, ty, may_widen),
        }
    }

    /// The lanes of a vector have one size, and are not integers beside floats.
    fn is_uniform(&self, lanes: &[Value]) -> bool {
        let mut sizes = lanes.iter().filter_map(|lane| self.register(*lane)).map(|register| register.bits);
        let size = sizes.next();
        let has = |classes: &[Class]| {
            let class = |lane: &Value| match lane {
                Value::Integer(_) => Some(Class::Signed),
                Value::Float { .. } => Some(Class::Float),
                _ => self.register(*lane).map(|register| register.class),
            };
            lanes.iter().filter_map(class).any(|class| classes.contains(&class))
        };
        sizes.all(|other| Some(other) == size) && !(has(&[Class::Float]) && has(&[Class::Signed, Class::Unsigned]))
    }

    fn is_base_for(&self, base: Symbol, Movement { is_load, region, .. }: &Movement) -> bool {
        match (base, region) {
            (Symbol::Parameter(_), Region::Parameters) => *is_load,
            (Symbol::Result, Region::Parameters) => !is_load,
            (Symbol::Local(_), Region::Space(StateSpace::Local)) => true,
            (Symbol::Passed(_), Region::Parameters) | (Symbol::Variable(_), Region::Space(_)) => true,
            // The address that `mov` takes of a parameter is one in local memory.
            (_, Region::Parameters) => false,
            (Symbol::Register(number), _) => {
                let may_be_short = matches!(region, Region::Space(StateSpace::Shared | StateSpace::Local));
                let register = self.registers[number];
                register.is_integer() && (register.bits == 64 || register.bits == 32 && may_be_short)
            }
            _ => false,
        }
    }

    fn transfer(&self, movement: Movement, operands: &[Operand]) -> Option<Transfer> {
        let Movement { is_load, region, ty, .. } = movement;
        let (data, base, offset) = match (is_load, operands) {
            (true, [data, Operand::Address(base, offset)]) | (false, [Operand::Address(base, offset), data]) => {
                (data, *base, *offset)
            }
            _ => return None,
        };
        let lanes = match data {
            Operand::Single(value) if movement.lanes == 1 => vec![*value],
            Operand::Vector(values) if movement.lanes > 1 && values.len() == movement.lanes => values.clone(),
            _ => return None,
        };
        let fits = if is_load { Self::is_register_for } else { Self::is_source_for };
        let is_right = self.is_base_for(base, &movement)
            && lanes.iter().all(|lane| fits(self, *lane, ty, true))
            && self.is_uniform(&lanes)
            && !(is_load && has_repeated_register(&lanes));
        is_right.then_some(Transfer { is_load, region, ty, base, offset, lanes })
    }

    /// The results and the sources, if the operands are grouped as `op` has them.
    fn ungrouped(op: &Operation, packs: bool, operands: &[Operand]) -> Option<(Vec<Value>, Vec<Value>)> {
        let (first, rest) = operands.split_first()?;
        let gives_predicates = op.results[0].width() == 1;
        let results = match first {
            Operand::Single(value) => vec![*value],
            Operand::Pair(values) if gives_predicates => values.to_vec(),
            Operand::Vector(values) if !gives_predicates && values.len() > 1 => values.clone(),
            _ => return None,
        };
        let single = |operand: &Operand| if let Operand::Single(value) = operand { Some(*value) } else { None };
        let sources = match rest {
            [Operand::Vector(values)] if packs => values.clone(),
            _ if packs => return None,
            _ => rest.iter().map(single).collect::<Option<_>>()?,
        };
        (results.len() == result_count(op) && sources.len() == op.parameters.len()).then_some((results, sources))
    }

    fn computation<'a>(&self, mnemonic: &'a str, op: &Arc<Operation>, operands: &[Operand]) -> Option<Computation<'a>> {
        let packs = match layout(spelling(op, &self.machine.target)?.1) {
            Layout::Plain => false,
            Layout::Pack => true,
            Layout::Load | Layout::Store | Layout::Special => return None,
        };
        let (results, sources) = Self::ungrouped(op, packs, operands)?;
        let types = operand_types(mnemonic, op);
        let (result_types, source_types) = types.split_at(results.len());
        let (converts, unpacks) = (mnemonic.starts_with("cvt."), mnemonic.starts_with("mov.") && results.len() > 1);
        let may_widen = converts && !mnemonic.contains("bf16");
        let may_sink = unpacks && self.machine.dialect.version >= 71 && results.iter().any(|it| *it != Value::Sink);
        let is_result = |(value, ty): (&Value, &Scalar)| {
            self.is_register_for(*value, *ty, may_widen) || may_sink && *value == Value::Sink
        };
        let is_move = matches!(mnemonic, "mov.b64" | "mov.u64") && !packs && !unpacks;
        let is_source = |(value, ty): (&Value, &Scalar)| match value {
            Value::Named(Symbol::Local(_)) => is_move || mnemonic == "cvta.local.u64",
            Value::Named(Symbol::Variable(_)) => is_move,
            _ => self.is_source_for(*value, *ty, may_widen),
        };
        let is_right = results.iter().zip(result_types).all(is_result)
            && sources.iter().zip(source_types).all(is_source)
            && !has_repeated_register(&results)
            && !has_field_beyond_a_byte(mnemonic, &sources)
            && (!packs || self.is_uniform(&sources))
            && (!unpacks || self.is_uniform(&results));
        let is_signed = converts && result_types[0].class == Class::Signed;
        is_right.then(|| Computation { mnemonic, op: op.clone(), results, sources, packs, is_signed })
    }
}
