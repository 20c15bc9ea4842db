//! Checks x86's allocated code against its steps, by following which value each register and place holds.

use crate::error::CompileError;
use crate::x86::{Body, Code, Source, Step, Virtual};
use rustc_hash::FxHashMap;
use truelow_semantics::x86::format::Word;
use truelow_semantics::x86::{Class, Instruction, Operand, SCRATCH};

const COPIES: [&str; 16] = [
    "movl",
    "movq",
    "movq_store",
    "vmovaps",
    "vmovups",
    "vmovq",
    "vmovups_storei128",
    "vmovups_storei256",
    "vmovups_storei512",
    "kmovw",
    "kmovq",
    "kmovw_store",
    "kmovq_store",
    "movq_mmx",
    "movq_store_mmx",
    "vxorps",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Value(Virtual),
    Number(u64),
    Zeros,
}

struct State<'a> {
    code: &'a Code,
    registers: [[Option<Content>; 16]; 5],
    /// What starts at each place in memory, with its bytes.
    memory: FxHashMap<Operand, (Content, u32)>,
}

impl State<'_> {
    fn content(&self, class: Class, operand: Operand, bits: u32) -> Option<Content> {
        match operand {
            Operand::Register(number) => self.registers[class as usize][usize::from(number)],
            Operand::Immediate(value) => Some(Content::Number(value as u64 & u64::MAX >> (64 - bits))),
            _ => self.memory.get(&operand).filter(|(_, bytes)| bits <= 8 * bytes).map(|(content, _)| *content),
        }
    }

    fn is(&self, content: Option<Content>, value: Virtual) -> bool {
        match (content, self.code[value].start) {
            (Some(Content::Number(number)), Some(Operand::Immediate(wanted))) => number == wanted as u64,
            (Some(Content::Zeros), Some(Operand::Constants(offset))) => {
                self.code.constants[offset as usize..][..self.code[value].bytes as usize].iter().all(|byte| *byte == 0)
            }
            _ => content == Some(Content::Value(value)),
        }
    }

    fn set(&mut self, class: Class, number: u8, content: Content) -> Option<()> {
        self.registers[class as usize][usize::from(number)] = Some(content);
        (class != Class::General || SCRATCH.contains(&number)).then_some(())
    }

    fn copy(&mut self, Instruction { form, results, sources, masking }: &Instruction, reserved: u32) -> Option<()> {
        let (slot, from) = (form.sources.last()?, *sources.last()?);
        (COPIES.contains(&&form.op.name[..]) && masking.is_none()).then_some(())?;
        if form.op.name == "vxorps" {
            return self.set(slot.class, results[0], Content::Zeros).filter(|()| sources[0] == from);
        }
        let content = self.content(slot.class, from, slot.bits)?;
        let is_whole = match content {
            Content::Value(value) if slot.class == Class::Mask => slot.bits >= self.code[value].own,
            Content::Value(value) => slot.bits >= 8 * self.code[value].bytes,
            Content::Number(number) => slot.bits == 64 || number >> slot.bits == 0,
            Content::Zeros => true,
        };
        is_whole.then_some(())?;
        match (&results[..], sources[0]) {
            ([number], _) => self.set(slot.class, *number, content),
            (_, Operand::Stack(start)) if start + slot.bits as i32 / 8 <= -(reserved as i32) => {
                for other in start - 64..start + slot.bits as i32 / 8 {
                    if self.memory.get(&Operand::Stack(other)).is_some_and(|(_, bytes)| other + *bytes as i32 > start) {
                        self.memory.remove(&Operand::Stack(other));
                    }
                }
                self.memory.insert(sources[0], (content, slot.bits / 8));
                Some(())
            }
            _ => None,
        }
    }

    fn step(&mut self, Instruction { form, results, sources, masking }: &Instruction, step: &Step) -> Option<()> {
        let is_pinned = step.results.first().is_some_and(|result| self.code[*result].is_pinned);
        let has = |index: usize, wanted: usize| match step.sources[wanted] {
            Source::Register(value) => {
                self.is(self.content(form.sources[index].class, sources[index], form.sources[index].bits), value)
            }
            Source::Fixed(operand) => sources[index] == operand,
            Source::Any => true,
        };
        let is_in_order = |swaps: bool| {
            (0..sources.len()).all(|index| has(index, if swaps && index < 2 { 1 - index } else { index }))
        };
        let is_placed = |index: usize| match (sources[index], form.sources[index].fixed) {
            (operand, Some(number)) => operand == Operand::Register(number),
            (operand, _) if form.tied == Some(index) => operand == Operand::Register(results[0]),
            (Operand::Stack(_) | Operand::Constants(_), _) => {
                form.memory == Some(index) || form.words.has(Word::Address)
            }
            _ => true,
        };
        let is_masked = match (step.mask, masking) {
            (Some(mask), Some(masking)) => {
                let holds = |class, number, value| self.is(self.content(class, Operand::Register(number), 0), value);
                let keeps = mask.old.map_or(masking.zeroes || form.results[0].class == Class::Mask, |old| {
                    !masking.zeroes && holds(Class::Vector, results[0], old)
                });
                keeps && form.mask_unit == step.form.mask_unit && holds(Class::Mask, masking.register, mask.register)
            }
            (mask, masking) => mask.is_none() && masking.is_none(),
        };
        let is_same =
            form.op == step.form.op && form.lanes == step.form.lanes && (!is_pinned || form.merged == step.form.merged);
        let is_read = is_in_order(false) || form.op.commutes && !is_pinned && is_in_order(true);
        (is_same && is_read && is_masked && (0..sources.len()).all(is_placed)).then_some(())?;
        if form.writes_flags() {
            self.registers[Class::Flags as usize][0] = None;
        }
        for ((slot, number), value) in form.results.iter().zip(results).zip(&step.results) {
            slot.fixed.is_none_or(|fixed| fixed == *number).then_some(())?;
            self.set(slot.class, *number, Content::Value(*value))?;
        }
        Some(())
    }
}

/// `reserved` bytes below the stack pointer on entry belong to the function's objects.
pub fn check_x86(code: &Code, steps: &[Step], body: &Body, reserved: u32) -> Result<(), CompileError> {
    let mut state = State { code, registers: Default::default(), memory: FxHashMap::default() };
    for (value, register) in (0..).map(Virtual).zip(&code.registers) {
        match register.start {
            Some(Operand::Register(number)) => _ = state.set(register.class, number, Content::Value(value)),
            Some(Operand::Immediate(_)) | None => {}
            Some(place) => _ = state.memory.insert(place, (Content::Value(value), register.bytes)),
        }
    }
    let fail = |reason: String| Err(CompileError::CheckFailed { pass: "allocation", reason });
    let accesses = |steps: &[Step]| -> Vec<_> {
        steps
            .iter()
            .filter(|step| step.form.op.memory.is_some())
            .map(|step| step.results.first().map(|result| code[*result].maker))
            .collect()
    };
    let (mut written, mut pending) = (accesses(&code.steps).into_iter(), steps.iter().enumerate());
    if !accesses(steps)
        .into_iter()
        .all(|access| written.find(|other| *other == access || other.is_none()) == Some(access))
        || written.any(|it| it.is_none())
    {
        return fail("the accesses to memory are not in their order".to_string());
    }
    for (instruction, origin) in &body.code {
        let outcome = match origin {
            Some(origin) => pending
                .next()
                .filter(|(position, _)| position == origin)
                .and_then(|(_, step)| state.step(instruction, step)),
            None => state.copy(instruction, reserved),
        };
        if outcome.is_none() {
            return fail(format!("`{}` does not have the operands that were selected", instruction.form.mnemonic));
        }
    }
    let is_returned = |(number, value): &(u8, Virtual)| {
        state.is(state.content(code[*value].class, Operand::Register(*number), 0), *value)
    };
    if pending.next().is_some() || !code.results.iter().all(is_returned) {
        return fail("an instruction or a result is missing".to_string());
    }
    Ok(())
}
