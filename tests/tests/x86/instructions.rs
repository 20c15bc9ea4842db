//! Each instruction that this processor has against its definition: in each encoding and width, with each way of
//! masking and each immediate, and with an operand in memory. Whole registers are compared, and the flags.

use crate::common::{Scratch, assert_golden, fixture, has_tools};
use crate::inputs::{Drawer, immediates, instructions, lane_types, wanted};
use crate::native::{Code, host};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::operation::Operation;
use truelow_core::term::Concrete;
use truelow_core::types::Space;
use truelow_lowerings::Target;
use truelow_semantics::interpreter::initial_memory;
use truelow_semantics::launch;
use truelow_semantics::x86::convention::widest_register;
use truelow_semantics::x86::form::{Form, forms};
use truelow_semantics::x86::format::Word;
use truelow_semantics::x86::machine::Machine;
use truelow_semantics::x86::{Class, Instruction, Masking, Operand, RSP};

/// The registers of each class that the code uses. The first is for the result, or for the mask; sources follow.
const USED: [(Class, &[u8]); 4] = [
    (Class::General, &[11, 6, 8, 9, 0, 1, 2]),
    (Class::Vector, &[13, 1, 10, 3, 0]),
    (Class::Mask, &[5, 2, 3, 1]),
    (Class::Mmx, &[2, 1]),
];
const GENERAL: [&str; 12] = ["rax", "rcx", "rdx", "", "", "", "rsi", "", "r8", "r9", "", "r11"];
const MASK: u8 = 1;
/// Where CF, PF, ZF, SF and OF are in RFLAGS.
const FLAGS: [usize; 5] = [0, 2, 6, 7, 11];
/// The bytes of a state that serve as memory. The stack is below them, and the registers follow.
const MEMORY: Range<usize> = 64..256;

#[derive(Clone)]
#[repr(align(64))]
struct State([u8; 256 + 5 * 16 * 64]);

fn place(class: Class, number: u8) -> Range<usize> {
    let start = MEMORY.end + 64 * (16 * class as usize + usize::from(number));
    start..start + if class == Class::Vector { 64 } else { 8 }
}

/// `run` loads a state, calls the instruction of a number, and stores the state. Each instruction has 16 bytes.
fn harness(host: &Target) -> String {
    let (mut loads, mut stores) = (String::new(), String::new());
    for (class, number) in USED.into_iter().flat_map(|(class, numbers)| numbers.iter().map(move |it| (class, *it))) {
        let (name, register) = match (class, widest_register(host)) {
            (Class::General, _) => ("movq", GENERAL[usize::from(number)].to_string()),
            (Class::Vector, 16) => ("movups", format!("xmm{number}")),
            (Class::Vector, bytes) => ("vmovups", format!("{}mm{number}", if bytes == 32 { 'y' } else { 'z' })),
            (Class::Mask, 64) => (if host.has("avx512bw") { "kmovq" } else { "kmovw" }, format!("k{number}")),
            (Class::Mmx, _) => ("movq", format!("mm{number}")),
            _ => continue,
        };
        writeln!(loads, "{name} {}(%rdi), %{register}", place(class, number).start).unwrap();
        writeln!(stores, "{name} %{register}, {}(%rdi)", place(class, number).start).unwrap();
    }
    let (flags, stack) = (place(Class::Flags, 0).start, MEMORY.start);
    // A signal would need more stack than a state has, and the tests get none.
    format!(
        ".globl run\nrun: pushq %rbx\nmovq %rsp, %rbx\nshlq $4, %rsi\nleaq each(%rip), %r10\naddq %rsi, %r10
        leaq {stack}(%rdi), %rsp\n{loads}pushq {flags}(%rdi)\npopfq\ncallq *%r10\npushfq\npopq {flags}(%rdi)
        {stores}emms\nmovq %rbx, %rsp\npopq %rbx\nretq\n.p2align 4\neach:\n"
    )
}

fn variants(form: &Arc<Form>) -> Vec<Instruction> {
    let results =
        form.results.iter().map(|slot| slot.fixed.unwrap_or_else(|| USED[slot.class as usize].1[0])).collect();
    let plain = Instruction { form: form.clone(), results, sources: Default::default(), masking: None };
    let mut all = Vec::new();
    for immediates in immediates(form) {
        let (mut instruction, mut immediates, mut taken) = (plain.clone(), immediates.into_iter(), [0; 4]);
        for (index, slot) in form.sources.iter().enumerate() {
            instruction.sources.push(match (slot.class, slot.fixed) {
                (Class::Immediate, _) => Operand::Immediate(immediates.next().unwrap()),
                (_, Some(number)) => Operand::Register(number),
                _ if form.tied == Some(index) => Operand::Register(plain.results[0]),
                (class, _) => {
                    taken[class as usize] += 1;
                    Operand::Register(USED[class as usize].1[taken[class as usize]])
                }
            });
        }
        let last = form.order.last().copied().filter(|_| form.words.has(Word::Imm));
        let constants = last.into_iter().flat_map(|last| [1, -1, 100, -128].map(|it| (last, Operand::Immediate(it))));
        // The return address is between the stack pointer and the memory.
        let others = form.memory.map(|index| (index, Operand::Stack(8 + 64))).into_iter().chain(constants);
        for (index, operand) in others {
            all.push(instruction.clone());
            all.last_mut().unwrap().sources[index] = operand;
        }
        if !form.words.has(Word::Memory) {
            let ways = if form.mask_unit.is_none() {
                0
            } else if form.results[0].class == Class::Mask {
                1
            } else {
                2
            };
            let maskings = [false, true].into_iter().take(ways).map(|zeroes| Some(Masking { register: MASK, zeroes }));
            all.extend(maskings.chain([None]).map(|masking| Instruction { masking, ..instruction.clone() }));
        }
    }
    all
}

fn draw(instruction: &Instruction, state: &mut State, values: &mut Values) {
    let (form, start) = (&instruction.form, state.0.as_ptr() as u64);
    USED.iter().for_each(|(class, all)| all.iter().for_each(|it| values.random.fill(&mut state.0[place(*class, *it)])));
    values.random.fill(&mut state.0[MEMORY]);
    let flags: u64 = FLAGS.iter().map(|bit| u64::from(values.random.bool()) << bit).sum();
    state.0[place(Class::Flags, 0)].copy_from_slice(&flags.to_le_bytes());
    let (index, mut drawer) = (values.random.u64(..4), Drawer::new(values));
    for ((slot, source), ty) in form.sources.iter().zip(&instruction.sources).zip(lane_types(form)) {
        let bytes = match *source {
            Operand::Register(number) if slot.class != Class::Flags => &mut state.0[place(slot.class, number)],
            Operand::Stack(_) => &mut state.0[MEMORY.start + 64..],
            _ => continue,
        };
        drawer.fill(&mut bytes[..if slot.class == Class::Vector { slot.bits as usize / 8 } else { 8 }], ty);
    }
    if let (Some(_), [Operand::Register(base), Operand::Register(scaled), ..]) =
        (&form.op.memory, &instruction.sources[..])
    {
        state.0[place(Class::General, *base)].copy_from_slice(&(start + MEMORY.start as u64 + 33).to_le_bytes());
        state.0[place(Class::General, *scaled)].copy_from_slice(&index.to_le_bytes());
    }
}

fn register(state: &State, class: Class, number: u8) -> Bits {
    let bytes = &state.0[place(class, number)];
    let flag = |(index, bit): (usize, &usize)| u128::from(bytes[bit / 8] >> (bit % 8) & 1) << index;
    match class {
        Class::Flags => Bits::new(8, FLAGS.iter().enumerate().map(flag).sum()),
        _ => Bits::from_bytes(8 * bytes.len() as u32, bytes),
    }
}

/// One run of an instruction on the processor.
struct Run<'a> {
    instruction: &'a Instruction,
    host: &'a Target,
    /// Where the state was.
    address: u64,
    before: &'a State,
    after: &'a State,
}

impl Run<'_> {
    fn registers(&self) -> impl Iterator<Item = (Class, u8)> {
        let Instruction { form, results, sources, .. } = self.instruction;
        let read = form.sources.iter().zip(sources).filter_map(|(slot, source)| match source {
            Operand::Register(number) => Some((slot.class, *number)),
            _ => None,
        });
        let written = form.results.iter().map(|slot| slot.class).zip(results.iter().copied());
        written.chain([(Class::Flags, 0)]).chain(read)
    }

    /// What the definition leaves. Where that is open it takes a part of the processor's lane, in either order.
    fn model(&self, world: &mut Concrete, is_reversed: bool) -> Machine<Bits> {
        let (form, memory) = (&self.instruction.form, initial_memory(Space::Flat).without_poison());
        let mut machine = Machine::new(world, memory, Bits::zero(64), |_, width| Bits::new(width.min(128), 0));
        for (class, number) in self.registers().chain([(Class::Mask, MASK)]) {
            *machine.register(class, number) = register(self.before, class, number);
        }
        *machine.register(Class::General, RSP) = Bits::new(64, (self.address + MEMORY.start as u64 - 8).into());
        if self.has_memory() {
            launch::fill(world, Space::Flat, self.address + MEMORY.start as u64, &self.before.0[MEMORY]);
        }
        let found = self.registers().next().map(|(class, number)| register(self.after, class, number)).unwrap();
        let mut parts = 0..;
        let mut choose = |_: &mut Concrete, lane: u32, width: u32| match form.results.first() {
            _ if lane == u32::MAX => register(self.after, Class::Flags, 0),
            Some(slot) if width > 1 && width <= slot.lane => {
                let part = parts.next().unwrap() % (slot.lane / width);
                found.extract(
                    lane * slot.lane + if is_reversed { slot.lane - width - part * width } else { part * width },
                    width,
                )
            }
            _ => Bits::zero(width),
        };
        machine.step(world, self.instruction, &mut choose);
        machine
    }

    fn has_memory(&self) -> bool {
        self.instruction.form.op.memory.is_some()
            || self.instruction.sources.iter().any(|it| matches!(it, Operand::Stack(_)))
    }

    /// Gives each approximation the processor's value, where its bound admits that.
    fn approximate(&self, world: &mut Concrete) {
        let Instruction { form, results, sources, masking } = self.instruction;
        let (width, found) = (form.results[0].lane, register(self.after, Class::Vector, results[0]));
        let operand = match sources[0] {
            Operand::Register(number) => register(self.before, Class::Vector, number),
            _ => Bits::from_bytes(512, &self.before.0[MEMORY.start + 64..][..64]),
        };
        let mask = register(self.before, Class::Mask, MASK).low();
        for lane in (0..form.lanes).filter(|lane| masking.is_none() || mask >> lane & 1 == 1) {
            let (argument, found) = (operand.extract(lane * width, width), found.extract(lane * width, width));
            for ((opaque, args), value) in world.calls.iter_mut().filter(|((_, args), _)| args[0] == argument) {
                if opaque.bound.as_ref().is_some_and(|it| it.admits(&mut Concrete::default(), args, &found).is_true()) {
                    *value = found.clone();
                }
            }
        }
    }

    fn difference(&self, world: &mut Concrete, mut machine: Machine<Bits>) -> Option<String> {
        for (class, number) in self.registers() {
            let width = match class {
                Class::Vector => 8 * widest_register(self.host),
                Class::Mask if !self.host.has("avx512bw") => 16,
                _ => machine.register(class, number).width(),
            };
            let [wanted, found] = [machine.register(class, number), &mut register(self.after, class, number)]
                .map(|it| it.extract(0, width));
            if wanted != found {
                return Some(format!("{class:?} {number} is {found}, not {wanted}"));
            }
        }
        let start = Bits::new(64, (self.address + MEMORY.start as u64).into());
        let stores = self.instruction.form.op.result().is_memory();
        let wanted = if stores {
            machine.memory.read(world, &start, MEMORY.len() as u32).bits.bytes()
        } else {
            self.before.0[MEMORY].into()
        };
        (wanted != self.after.0[MEMORY]).then(|| "memory differs".to_string())
    }

    fn fault(&self) -> Option<String> {
        let world = &mut Concrete::default();
        let machine = self.model(world, false);
        self.difference(world, machine)?;
        if !self.instruction.form.op.assumptions.is_empty() {
            self.approximate(world);
        }
        let [first, second] = [false, true].map(|is_reversed| {
            let machine = self.model(world, is_reversed);
            self.difference(world, machine)
        });
        let operands = self
            .registers()
            .map(|(class, number)| format!("{class:?} {number} = {}", register(self.before, class, number)));
        second.and(first).map(|fault| format!("{fault}, from {}", operands.collect::<Vec<_>>().join(", ")))
    }
}

/// Runs instructions that are numbered from `first`, and gives how many runs were defined.
fn compare(
    run: impl Fn(&mut [u8], usize),
    host: &Target,
    first: usize,
    variants: &[Instruction],
) -> Result<usize, String> {
    let (mut values, mut runs) = (Values::new(first as u64, Vec::new()), 0);
    let mut state = Box::new(State([0; _]));
    let address = state.0.as_ptr() as u64;
    for _ in 0..100 * wanted() {
        for (number, instruction) in variants.iter().enumerate() {
            draw(instruction, &mut state, &mut values);
            let before = &state.clone();
            let trial = Run { instruction, host, address, before, after: before };
            if instruction.form.op.can_be_undefined()
                && trial.model(&mut Concrete::default(), false).undefined.is_true()
            {
                continue;
            }
            run(&mut state.0, first + number);
            if let Some(fault) = (Run { after: &state, ..trial }).fault() {
                let mut text = String::new();
                instruction.print(&mut text, "");
                return Err(format!("{}: `{text}`: {fault}", instruction.form.op.name));
            }
            runs += 1;
        }
        if runs >= wanted() {
            return Ok(runs);
        }
    }
    Err(format!("{} is seldom defined", variants[0].form.op.name))
}

const EVIDENCE: &str = "../semantics/evidence/hardware.txt";

#[test]
fn x86_instructions_agree_with_the_processor() {
    let Some(host) = host().filter(|_| has_tools(&["cc"])) else { return };
    let without_vex = host.clone().switched("avx", false);
    let of_both = |op: &Arc<Operation>| [&host, &without_vex].map(|chip| forms(op, chip)).concat();
    let outcomes = instructions()
        .par_chunks(16)
        .flat_map_iter(|chunk| {
            let each = chunk.iter().map(|op| of_both(op).iter().flat_map(variants).collect::<Vec<_>>());
            let (each, mut text) = (each.filter(|variants| !variants.is_empty()).collect::<Vec<_>>(), harness(&host));
            for instruction in each.iter().flatten() {
                instruction.print(&mut text, "");
                text.push_str("\nretq\n.p2align 4\n");
            }
            let scratch = Scratch::new();
            scratch.write("a.s", text);
            let (code, mut first) = (Code::link(&scratch, &["a.s"]), 0);
            let outcome = |variants: &Vec<Instruction>| {
                first += variants.len();
                compare(code.function("run"), &host, first - variants.len(), variants)
            };
            each.iter().map(outcome).collect::<Vec<_>>()
        })
        .collect::<Vec<_>>();
    let faults: Vec<&str> = outcomes.iter().filter_map(|outcome| Some(&outcome.as_ref().err()?[..])).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let names = |has_run: bool| {
        instructions().into_iter().filter(move |op| of_both(op).is_empty() != has_run).map(|op| op.name.clone())
    };
    // What other processors have run stays on the list.
    let listed = std::fs::read_to_string(fixture(EVIDENCE)).unwrap();
    let all: BTreeSet<String> =
        names(true).chain(names(false).filter(|name| listed.lines().any(|it| it == name))).collect();
    assert_golden(EVIDENCE, &all.into_iter().map(|name| name + "\n").collect::<String>());
    println!(
        "{} of {} instructions agree on {} inputs",
        outcomes.len(),
        instructions().len(),
        outcomes.iter().flatten().sum::<usize>()
    );
}
