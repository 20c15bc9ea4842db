//! Reads what only a launch of a whole program can run: calls, atomic updates, the meetings of threads, special
//! registers, and accesses with qualifiers. `validate` takes only its calls.
//!
//! Types are checked no further than running needs.

use super::instruction::{Action, Computation, Decoder, Operand, Value};
use super::scopes::Symbol;
use crate::instruction::{result_count, slots};
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::spelling::Bank;
use truelow_core::types::Type;
use truelow_core::variable::StateSpace;

/// What orders an access, and changes nothing where threads take turns.
const ORDERING_WORDS: [&str; 11] =
    ["volatile", "mmio", "relaxed", "acquire", "release", "acq_rel", "weak", "cta", "cluster", "gpu", "sys"];

#[derive(Clone)]
pub struct Atomic<'a> {
    /// Such as `add` or `cas`.
    pub kind: &'a str,
    pub space: Option<StateSpace>,
    pub ty: Type,
    pub is_signed: bool,
    pub result: Value,
    pub base: Symbol,
    pub offset: i32,
    pub operands: Vec<Value>,
}

#[derive(Clone)]
pub enum Effect<'a> {
    /// The result and the arguments are the body's own `.param` variables.
    Call {
        result: Option<usize>,
        callee: &'a str,
        arguments: Vec<usize>,
    },
    Atomic(Atomic<'a>),
    /// A barrier, a shuffle or a vote.
    Meeting {
        mnemonic: &'a str,
        result: Option<Value>,
        sources: Vec<Value>,
    },
    /// A fence, or a pause.
    Nothing,
    Exit,
    Trap,
    /// Why it cannot be read. That matters only if a thread gets there.
    Unknown(String),
}

fn singles(operands: &[Operand]) -> Option<Vec<Value>> {
    let single = |operand: &Operand| match operand {
        Operand::Single(value) if *value != Value::Sink => Some(*value),
        _ => None,
    };
    operands.iter().map(single).collect()
}

/// `words` are those of the mnemonic after `atom`, without its ordering.
fn atomic<'a>(words: &[&'a str], operands: &[Operand]) -> Option<Atomic<'a>> {
    let space = StateSpace::ALL.into_iter().find(|space| words.first() == Some(&space.name()));
    let (kind, name) = (*words.get(usize::from(space.is_some()))?, *words.last()?);
    let ty = Type::named(name).or(Type::named(&name.replace(['s', 'u'], "i")))?;
    let &[Operand::Single(result), Operand::Address(base, offset), ref rest @ ..] = operands else { return None };
    let operands = singles(rest).filter(|operands| operands.len() == 1 + usize::from(kind == "cas"))?;
    Some(Atomic { kind, space, ty, is_signed: name.starts_with('s'), result, base, offset, operands })
}

fn meeting<'a>(mnemonic: &'a str, operands: &[Operand]) -> Option<Effect<'a>> {
    let mut sources = singles(operands).filter(|all| !all.is_empty())?;
    let result = if mnemonic.ends_with(".sync") { None } else { Some(sources.remove(0)) };
    Some(Effect::Meeting { mnemonic, result, sources })
}

impl Decoder<'_> {
    /// `op` on the operands as one flat list, in which an address is a base and an offset.
    pub fn by_definition<'a>(
        &self,
        mnemonic: &'a str,
        op: &Arc<Operation>,
        operands: &[Operand],
    ) -> Option<Action<'a>> {
        let mut results = Vec::new();
        for operand in operands {
            match operand {
                Operand::Single(value) => results.push(*value),
                Operand::Vector(values) => results.extend(values),
                Operand::Pair(values) => results.extend(values),
                Operand::Address(base, offset) => {
                    results.extend([Value::Named(*base), Value::Integer((*offset).into())])
                }
            }
        }
        let count = result_count(op);
        let fits = |(position, (value, (ty, bank))): (usize, (&Value, (Type, Bank)))| match value {
            Value::Named(Symbol::Register(it)) => self.registers[*it].bits == ty.width() && bank != Bank::Immediate,
            Value::Named(Symbol::Local(_) | Symbol::Variable(_)) => position >= count && ty == Type::I64,
            Value::Integer(_) | Value::Float { .. } => position >= count,
            Value::Named(_) | Value::Sink => false,
        };
        if results.len() != slots(op).count() || !results.iter().zip(slots(op)).enumerate().all(fits) {
            return None;
        }
        let sources = results.split_off(count);
        Some(Action::Compute(Computation {
            mnemonic,
            op: op.clone(),
            results,
            sources,
            packs: false,
            is_signed: false,
        }))
    }

    /// An instruction of a whole program. An access runs by its definition if it has one, as the rules have it.
    pub fn decode_in_program<'a>(&self, mnemonic: &'a str, operands: &[Operand]) -> Result<Action<'a>, String> {
        let words: Vec<&str> = mnemonic.split('.').filter(|word| !ORDERING_WORDS.contains(word)).collect();
        let unreadable = || format!("`{mnemonic}` with these operands");
        let defined = |name: &str| {
            self.machine.instructions.named(name).iter().find_map(|op| self.by_definition(mnemonic, op, operands))
        };
        let effect = match words[..] {
            ["exit"] => Effect::Exit,
            ["trap"] => Effect::Trap,
            ["fence" | "membar" | "nanosleep", ..] => Effect::Nothing,
            ["bar" | "barrier" | "shfl" | "vote", ..] => meeting(mnemonic, operands).ok_or_else(unreadable)?,
            ["atom", ref rest @ ..] => Effect::Atomic(atomic(rest, operands).ok_or_else(unreadable)?),
            ["ld" | "ldu" | "st", ..] => {
                let plain = words.join(".");
                let moved = || self.movement(&plain.replace(".nc", ""), operands).map(Action::Transfer);
                return defined(&plain).or_else(moved).ok_or_else(unreadable);
            }
            _ => return self.decode(mnemonic, operands, false).or_else(|why| defined(mnemonic).ok_or(why)),
        };
        Ok(Action::Effect(effect))
    }
}
