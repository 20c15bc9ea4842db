//! What each of PTX's instructions does in one thread, on any [`Thread`].

use super::parse::declaration::Class;
use super::parse::instruction::{self, Action, Computation, Instruction, Transfer};
use super::parse::scopes::Symbol;
use crate::evaluator::{Evaluator, Value, extended, joined};
use truelow_core::term::Domain;
use truelow_core::types::Type;

/// The registers of a thread, and the memory that it sees.
pub trait Thread: Evaluator {
    /// A register's bits, or a variable's address in its own state space.
    fn named(&mut self, symbol: Symbol) -> Value<Self>;
    fn register_bits(&self, register: usize) -> u32;
    fn set_register(&mut self, register: usize, whole: Value<Self>);

    /// Lets the instruction have an effect only where `holds`. Gives false if the rest of it is to be skipped.
    fn guard(&mut self, holds: &Value<Self>) -> bool;

    /// All the lanes of a transfer, whose address must be a multiple of their size.
    fn load(&mut self, transfer: &Transfer) -> Result<Value<Self>, String>;
    fn store(&mut self, transfer: &Transfer, value: Value<Self>) -> Result<(), String>;

    /// An instruction's first result, which is `value` unless ptxas fuses it with an earlier one.
    fn fused(&mut self, _mnemonic: &str, _args: &[Value<Self>], value: Value<Self>) -> Value<Self> {
        value
    }

    /// Tells of a value that the instruction has written.
    fn show(&mut self, _ty: Type, _value: &Value<Self>) {}
}

/// An operand of `width` bits. A definition may take 8 or 16 bits in a wider operand than the register, and then does
/// not look at the rest.
pub fn read<T: Thread>(thread: &mut T, operand: instruction::Value, width: u32) -> Value<T> {
    match operand {
        instruction::Value::Named(symbol) => {
            let whole = thread.named(symbol);
            let domain = thread.domain();
            let wide = domain.zero_extend(&whole, width.max(domain.width_of(&whole)));
            domain.extract(&wide, 0, width)
        }
        instruction::Value::Integer(number) => thread.domain().number(width, number as u128),
        instruction::Value::Float { bits, .. } => thread.domain().number(width, bits.into()),
        instruction::Value::Sink => unreachable!("a sink is no source"),
    }
}

/// Writes a result, which is extended to its register, or cut to it where the definition has extended it further.
pub fn write<T: Thread>(thread: &mut T, to: instruction::Value, ty: Type, value: Value<T>, is_signed: bool) {
    let instruction::Value::Named(Symbol::Register(register)) = to else { return };
    let bits = thread.register_bits(register);
    let wide = extended(thread.domain(), value.clone(), bits.max(ty.width()), is_signed);
    let whole = thread.domain().extract(&wide, 0, bits);
    thread.set_register(register, whole);
    thread.show(ty, &value);
}

pub fn transfer<T: Thread>(thread: &mut T, transfer: &Transfer) -> Result<(), String> {
    let Transfer { ty, lanes, .. } = transfer;
    if !transfer.is_load {
        let lanes: Vec<Value<T>> = lanes.iter().map(|lane| read(thread, *lane, ty.bits)).collect();
        let value = joined(thread.domain(), &lanes);
        thread.show(Type::Int(8 * transfer.bytes()), &value);
        return thread.store(transfer, value);
    }
    let loaded = thread.load(transfer)?;
    for (index, lane) in (0..).zip(lanes) {
        let value = thread.domain().extract(&loaded, index * ty.bits, ty.bits);
        write(thread, *lane, Type::Int(ty.bits), value, ty.class == Class::Signed);
    }
    Ok(())
}

fn compute<T: Thread>(thread: &mut T, computation: &Computation<'_>) -> Result<(), String> {
    let Computation { mnemonic, op, results, sources, is_signed, .. } = computation;
    let typed = sources.iter().zip(op.parameters.iter().filter(|parameter| !parameter.ty.is_memory()));
    let args: Vec<Value<T>> = typed.map(|(source, parameter)| read(thread, *source, parameter.ty.width())).collect();
    let mut values = thread.apply(op, &args)?;
    if let Some(first) = values.first_mut() {
        *first = thread.fused(mnemonic, &args, first.clone());
    }
    for ((result, ty), value) in results.iter().zip(&op.results).zip(values) {
        write(thread, *result, *ty, value, *is_signed);
    }
    Ok(())
}

/// Runs one instruction, and gives whether its guard holds, if it has one. Where control goes is for the driver, as are
/// calls and all that involves other threads.
pub fn step<T: Thread>(thread: &mut T, instruction: &Instruction<'_>) -> Result<Option<Value<T>>, String> {
    let holds = instruction.guard.map(|(predicate, wanted)| {
        let truth = thread.named(Symbol::Register(predicate));
        if wanted { truth } else { thread.domain().not(&truth) }
    });
    if holds.as_ref().is_none_or(|holds| thread.guard(holds)) {
        match &instruction.action {
            Action::Transfer(it) => transfer(thread, it)?,
            Action::Compute(it) => compute(thread, it)?,
            Action::Branch { .. } | Action::Return | Action::PastTable | Action::Effect(_) | Action::Event(_) => {}
        }
    }
    Ok(holds)
}
