//! What each of x86's statements does, on any [`Cpu`].

use super::form::{Form, Slot};
use super::format::FormatFlag;
use super::machine::{Applied, overlaid};
use super::operands::{Address, THREAD_OFFSET};
use super::statement::{Computation, Statement};
use super::{Class, Operand, RSP};
use crate::evaluator::{Evaluator, Value, joined};
use smallvec::SmallVec;
use truelow_core::memory::Memory;
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Prim};
use truelow_core::types::{Space, Type};

/// No verdict and no result may rest on flags that are arbitrary here and not on the chip.
pub const OPEN_FLAGS: &str = "a test of flags that have no definition";

/// A truth about the state that is in no register. None holds on entry.
#[derive(Clone, Copy)]
pub enum Mark {
    /// The carry is what some definition says.
    HasCarry,
    HasOtherFlags,
    /// An MMX register has been named since the last `emms`.
    IsInMmx,
}

/// The registers and the memory of a processor.
pub trait Cpu: Evaluator {
    /// The whole register, with the width that [`super::machine::FILES`] gives.
    fn register(&mut self, class: Class, number: u8) -> Value<Self>;
    fn set_register(&mut self, class: Class, number: u8, whole: Value<Self>);

    /// Whether the mark surely holds.
    fn is_marked(&mut self, mark: Mark) -> bool;
    fn mark(&mut self, mark: Mark, holds: bool);

    /// The address of the constants at a label. [`THREAD_OFFSET`] alone is the thread's own.
    fn label(&mut self, name: &str) -> Result<Value<Self>, String>;

    /// Without `when` it always happens. Where it does not, its value is of no account.
    fn load(&mut self, address: &Value<Self>, bits: u32, when: Option<Value<Self>>) -> Result<Value<Self>, String>;
    fn store(&mut self, address: &Value<Self>, value: Value<Self>) -> Result<(), String>;
    fn must_align(&mut self, address: &Value<Self>, bytes: u32) -> Result<(), String>;

    /// [`Form::apply`], with the machine's own choices. It deals with an instruction that is undefined.
    fn apply_form(
        &mut self,
        form: &Form,
        sources: &[Value<Self>],
        memory: Option<&Memory<Value<Self>>>,
    ) -> Result<Applied<Value<Self>>, String>;

    /// What an instruction leaves in the flags if its definition does not say.
    fn any_flags(&mut self) -> Value<Self>;

    /// Tells of a value that the instruction has written.
    fn show(&mut self, _name: &str, _ty: Type, _value: &Value<Self>) {}
}

/// The marks that say whether the flags that a condition tests are known.
fn tested_by(condition: &str) -> &'static [Mark] {
    match condition {
        "b" | "ae" => &[Mark::HasCarry],
        "be" | "a" => &[Mark::HasCarry, Mark::HasOtherFlags],
        _ => &[Mark::HasOtherFlags],
    }
}

/// The same for an instruction. One that only passes flags on tests none.
fn flags_tested(mnemonic: &str) -> &'static [Mark] {
    let stem = &mnemonic[..mnemonic.len() - 1];
    match mnemonic.strip_prefix("set").or_else(|| stem.strip_prefix("cmov")) {
        Some(condition) => tested_by(condition),
        None if stem == "adc" || stem == "sbb" => &[Mark::HasCarry],
        None => &[],
    }
}

fn require_flags(cpu: &mut impl Cpu, marks: &[Mark]) -> Result<(), String> {
    if marks.iter().all(|mark| cpu.is_marked(*mark)) { Ok(()) } else { Err(OPEN_FLAGS.to_string()) }
}

fn note_flags(cpu: &mut impl Cpu, computation: &Computation<'_>) {
    let form = &computation.instruction.form;
    let is_flags = |slot: &Slot| slot.class == Class::Flags;
    if !form.results.iter().any(is_flags) {
        let any = cpu.any_flags();
        cpu.set_register(Class::Flags, 0, any);
        cpu.mark(Mark::HasCarry, false);
        cpu.mark(Mark::HasOtherFlags, false);
        return;
    }
    let keeps_carry = form.mnemonic.starts_with("inc") || form.mnemonic.starts_with("dec");
    let passes_on = form.sources.iter().any(is_flags) && flags_tested(&form.mnemonic).is_empty();
    let count_mask = if form.results[0].bits == 64 { 63 } else { 31 };
    let shifts = matches!(computation.instruction.sources.last(), Some(Operand::Immediate(by)) if by & count_mask != 0);
    if !passes_on || shifts {
        cpu.mark(Mark::HasCarry, true);
    }
    if !passes_on || shifts || keeps_carry {
        // `bt` keeps the zero flag, which its definition leaves open.
        cpu.mark(Mark::HasOtherFlags, !form.mnemonic.starts_with("bt"));
    }
}

pub fn plus<D: Domain>(domain: &mut D, address: &D::Value, offset: i64) -> D::Value {
    let offset = domain.number(64, offset as u128);
    domain.binary(Prim::Add, address, &offset)
}

pub fn address<C: Cpu>(
    cpu: &mut C,
    Address { label, offset, base, index, is_in_thread, .. }: Address<'_>,
) -> Result<Value<C>, String> {
    let mut sum = match (label, base) {
        (Some(label), Some(base)) => {
            let (start, base) = (cpu.label(label)?, cpu.register(Class::General, base));
            cpu.domain().binary(Prim::Add, &start, &base)
        }
        (Some(label), _) => cpu.label(label)?,
        (_, Some(base)) => cpu.register(Class::General, base),
        _ => cpu.domain().number(64, 0),
    };
    if is_in_thread {
        let thread = cpu.label(THREAD_OFFSET)?;
        sum = cpu.domain().binary(Prim::Add, &sum, &thread);
    }
    if let Some((index, shift)) = index {
        let index = cpu.register(Class::General, index);
        let domain = cpu.domain();
        let shift = domain.number(64, shift.into());
        let scaled = domain.binary(Prim::Shl, &index, &shift);
        sum = domain.binary(Prim::Add, &sum, &scaled);
    }
    Ok(plus(cpu.domain(), &sum, offset.into()))
}

pub fn move_stack_pointer<C: Cpu>(cpu: &mut C, offset: i64) -> Value<C> {
    let old = cpu.register(Class::General, RSP);
    let new = plus(cpu.domain(), &old, offset);
    cpu.set_register(Class::General, RSP, new.clone());
    new
}

/// The lanes that the mask leaves out are not accessed.
fn masked_load<C: Cpu>(cpu: &mut C, address: &Value<C>, slot: &Slot, mask: u8) -> Result<Value<C>, String> {
    let (mask, mut lanes) = (cpu.register(Class::Mask, mask), Vec::new());
    for lane in 0..slot.bits / slot.lane {
        let address = plus(cpu.domain(), address, (lane * slot.lane / 8).into());
        let is_chosen = cpu.domain().extract(&mask, lane, 1);
        lanes.push(cpu.load(&address, slot.lane, Some(is_chosen))?);
    }
    Ok(joined(cpu.domain(), &lanes))
}

fn check_alignment<C: Cpu>(
    cpu: &mut C,
    computation: &Computation<'_>,
    slot: &Slot,
    address: &Value<C>,
) -> Result<(), String> {
    if slot.bits >= 128 && computation.must_be_aligned() { cpu.must_align(address, slot.bits / 8) } else { Ok(()) }
}

fn sources<C: Cpu>(
    cpu: &mut C,
    computation: &Computation<'_>,
    address: Option<&Value<C>>,
) -> Result<SmallVec<[Value<C>; 5]>, String> {
    let (instruction, mut sources) = (&computation.instruction, SmallVec::new());
    let form = &*instruction.form;
    let mask = form.written_mask().map(|index| instruction.sources[index]);
    for (slot, source) in form.sources.iter().zip(&instruction.sources) {
        let stands_in = |number| computation.stand_in.is_some_and(|it| (it.class, it.number) == (slot.class, number));
        sources.push(match (*source, address) {
            (Operand::Immediate(_), _) if let Some((name, offset)) = computation.symbol => {
                let start = cpu.label(name)?;
                let whole = plus(cpu.domain(), &start, offset.into());
                cpu.domain().extract(&whole, 0, slot.bits)
            }
            (Operand::Immediate(value), _) => cpu.domain().number(slot.bits, value as u128),
            (Operand::Register(number), _) if !stands_in(number) => cpu.register(slot.class, number),
            (_, None) => unreachable!("what is no register or constant is in memory"),
            (_, Some(address)) if form.flags.has(FormatFlag::Address) => address.clone(),
            (_, Some(address)) if let Some(count) = computation.broadcast => {
                let element = cpu.load(address, slot.bits / count, None)?;
                joined(cpu.domain(), &vec![element; count as usize])
            }
            (_, Some(address)) if let Some(Operand::Register(mask)) = mask => masked_load(cpu, address, slot, mask)?,
            (_, Some(address)) => {
                check_alignment(cpu, computation, slot, address)?;
                cpu.load(address, slot.bits, None)?
            }
        });
    }
    Ok(sources)
}

/// Runs a definition that names memory itself. A first run on blank memory tells what it accesses.
fn access<C: Cpu>(cpu: &mut C, form: &Form, sources: &[Value<C>]) -> Result<Applied<Value<C>>, String> {
    let mut memory = Memory::initial("nothing", Space::Flat).without_poison();
    let applied = cpu.apply_form(form, sources, Some(&memory))?;
    let access = applied.access.as_ref().filter(|access| access.bytes > 0).ok_or("a barrier")?;
    if let Some(written) = &applied.memory {
        let bytes: Vec<Value<C>> = written.writes().map(|(_, byte)| byte.bits.clone()).collect();
        let value = joined(cpu.domain(), &bytes);
        cpu.store(&access.address, value)?;
        return Ok(applied);
    }
    let loaded = cpu.load(&access.address, 8 * access.bytes, None)?;
    let loaded = Scalar::defined(cpu.domain(), loaded);
    memory.write(cpu.domain(), &access.happens, &access.address, &loaded);
    cpu.apply_form(form, sources, Some(&memory))
}

fn compute<C: Cpu>(cpu: &mut C, computation: &Computation<'_>) -> Result<(), String> {
    let instruction = &computation.instruction;
    let form = &*instruction.form;
    require_flags(cpu, flags_tested(&form.mnemonic))?;
    let address = computation.address.map(|(_, written)| address(cpu, written)).transpose()?;
    let sources = sources(cpu, computation, address.as_ref())?;
    let applied =
        if form.op.memory.is_some() { access(cpu, form, &sources)? } else { cpu.apply_form(form, &sources, None)? };
    if form.writes_flags() {
        note_flags(cpu, computation);
    }
    if form.results.iter().chain(&form.sources).any(|slot| slot.class == Class::Mmx) {
        cpu.mark(Mark::IsInMmx, true);
    }
    for (index, mut bits) in applied.results.into_iter().enumerate() {
        let (slot, number) = (&form.results[index], instruction.results[index]);
        let stand_in = computation.stand_in.filter(|it| (it.class, it.number) == (slot.class, number));
        if let Some((stand_in, address)) = stand_in.zip(address.as_ref()) {
            let stored = cpu.domain().extract(&bits, 0, stand_in.stored_bits.unwrap_or(slot.bits));
            check_alignment(cpu, computation, slot, address)?;
            cpu.store(address, stored)?;
            continue;
        }
        let old = cpu.register(slot.class, number);
        if let Some(masking) = instruction.masking {
            let mask = cpu.register(Class::Mask, masking.register);
            bits = form.masked(cpu.domain(), slot, &bits, &mask, Some(&old).filter(|_| !masking.zeroes));
        }
        let low = form.filled(cpu.domain(), slot, &bits, &sources);
        let whole = overlaid(cpu.domain(), &old, &low);
        cpu.set_register(slot.class, number, whole);
        let name = if slot.class == Class::Flags { "OF SF ZF PF CF" } else { "" };
        let ty = if form.lanes == 1 { form.op.results[index] } else { Type::Int(slot.bits) };
        cpu.show(name, ty, &bits);
    }
    Ok(())
}

/// Runs one statement, and gives the condition of a branch. Where control goes is for the driver.
pub fn step<C: Cpu>(cpu: &mut C, statement: &Statement<'_>) -> Result<Option<Value<C>>, String> {
    match *statement {
        Statement::Pass(_) => {}
        Statement::Trap => return Err("`ud2` is reached".to_string()),
        Statement::Branch(condition) => {
            require_flags(cpu, tested_by(condition))?;
            let flags = cpu.register(Class::Flags, 0);
            let holds = cpu.compute(&format!("set{condition}"), &[flags])?;
            return Ok(Some(cpu.domain().extract(&holds, 0, 1)));
        }
        Statement::Push(register) => {
            let value = cpu.register(Class::General, register);
            let address = move_stack_pointer(cpu, -8);
            cpu.store(&address, value)?;
        }
        Statement::Pop(register) => {
            let address = cpu.register(Class::General, RSP);
            let value = cpu.load(&address, 64, None)?;
            cpu.show("", Type::I64, &value);
            cpu.set_register(Class::General, register, value);
            move_stack_pointer(cpu, 8);
        }
        Statement::ZeroUpperLanes => {
            for number in 0..16 {
                let whole = cpu.register(Class::Vector, number);
                let low = cpu.domain().extract(&whole, 0, 128);
                let cleared = cpu.domain().zero_extend(&low, 512);
                cpu.set_register(Class::Vector, number, cleared);
            }
        }
        Statement::LeaveMmx => cpu.mark(Mark::IsInMmx, false),
        Statement::StorePart { register, low, bits, address: written, .. } => {
            let address = address(cpu, written)?;
            let whole = cpu.register(Class::Vector, register);
            let part = cpu.domain().extract(&whole, low, bits);
            cpu.store(&address, part)?;
        }
        Statement::Compute(ref computation) => compute(cpu, computation)?,
    }
    Ok(None)
}
