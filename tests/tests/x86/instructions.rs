//! Each instruction that this processor has against its definition: in each encoding and width, with each way of
//! masking and each immediate, and with an operand in memory. Whole registers are compared, and the flags.

use crate::common::{Scratch, assert_golden, fixture};
use crate::inputs::{Drawer, immediates, instructions, lane_types, wanted};
use crate::native::{Code, host};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::memory::Memory;
use truelow_core::operation::{Operation, Scalar};
use truelow_core::term::Concrete;
use truelow_core::types::Space;
use truelow_lowerings::Target;
use truelow_semantics::evaluator::{Evaluator, Results};
use truelow_semantics::evidence;
use truelow_semantics::interpreter::initial_memory;
use truelow_semantics::launch;
use truelow_semantics::x86::convention::widest_register;
use truelow_semantics::x86::form::{Form, forms};
use truelow_semantics::x86::format::FormatFlag;
use truelow_semantics::x86::machine::{Applied, FILES};
use truelow_semantics::x86::step::{Cpu, Mark, step};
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
        let last = form.order.last().copied().filter(|_| form.flags.has(FormatFlag::Imm));
        let constants = last.into_iter().flat_map(|last| [1, -1, 100, -128].map(|it| (last, Operand::Immediate(it))));
        // The return address is between the stack pointer and the memory.
        let others = form.memory.map(|index| (index, Operand::Stack(8 + 64))).into_iter().chain(constants);
        for (index, operand) in others {
            all.push(instruction.clone());
            all.last_mut().unwrap().sources[index] = operand;
        }
        if !form.flags.has(FormatFlag::Memory) {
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

/// What the definitions leave. Where that is open it takes a part of the processor's lane, in either order.
struct Model<'a> {
    world: &'a mut Concrete,
    run: &'a Run<'a>,
    is_reversed: bool,
    registers: [Vec<Bits>; FILES.len()],
    memory: Memory<Bits>,
}

impl Evaluator for Model<'_> {
    type Domain = Concrete;

    fn domain(&mut self) -> &mut Concrete {
        self.world
    }

    fn apply(&mut self, _: &Operation, _: &[Bits]) -> Result<Results<Self>, String> {
        unreachable!("nothing here branches")
    }
}

impl Cpu for Model<'_> {
    fn register(&mut self, class: Class, number: u8) -> Bits {
        self.registers[class as usize][usize::from(number)].clone()
    }

    fn set_register(&mut self, class: Class, number: u8, whole: Bits) {
        self.registers[class as usize][usize::from(number)] = whole;
    }

    fn is_marked(&mut self, _: Mark) -> bool {
        true
    }

    fn mark(&mut self, _: Mark, _: bool) {}

    fn label(&mut self, _: &str) -> Result<Bits, String> {
        unreachable!("nothing here has constants")
    }

    fn load(&mut self, address: &Bits, bits: u32, _: Option<Bits>) -> Result<Bits, String> {
        Ok(self.memory.read(self.world, address, bits / 8).bits)
    }

    fn store(&mut self, address: &Bits, value: Bits) -> Result<(), String> {
        let value = Scalar::defined(self.world, value);
        self.memory.write(self.world, &Bits::from_bool(true), address, &value);
        Ok(())
    }

    fn must_align(&mut self, address: &Bits, bytes: u32) -> Result<(), String> {
        assert!(address.low().is_multiple_of(bytes.into()));
        Ok(())
    }

    fn apply_form(
        &mut self,
        form: &Form,
        sources: &[Bits],
        memory: Option<&Memory<Bits>>,
    ) -> Result<Applied<Bits>, String> {
        let (class, number) = self.run.registers().next().unwrap();
        let (found, mut parts) = (register(self.run.after, class, number), 0..);
        let mut choose = |_: &mut Concrete, lane: u32, width: u32| match form.results.first() {
            _ if width == 8 && form.results.last().is_some_and(|slot| slot.class == Class::Flags) => {
                register(self.run.after, Class::Flags, 0)
            }
            Some(slot) if width > 1 && width <= slot.lane => {
                let part = parts.next().unwrap() % (slot.lane / width);
                let low = if self.is_reversed { slot.lane - width - part * width } else { part * width };
                found.extract(lane * slot.lane + low, width)
            }
            _ => Bits::zero(width),
        };
        let applied = form.apply(self.world, sources, memory, &mut choose);
        if applied.undefined.is_true() { Err("it is undefined".to_string()) } else { Ok(applied) }
    }

    fn any_flags(&mut self) -> Bits {
        register(self.run.after, Class::Flags, 0)
    }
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

    /// `None` where the instruction is undefined.
    fn model<'a>(&'a self, world: &'a mut Concrete, is_reversed: bool) -> Option<Model<'a>> {
        if self.has_memory() {
            launch::fill(world, Space::Flat, self.address + MEMORY.start as u64, &self.before.0[MEMORY]);
        }
        let registers = FILES.map(|(count, width)| vec![Bits::zero(width.min(128)); count]);
        let memory = initial_memory(Space::Flat).without_poison();
        let mut model = Model { world, run: self, is_reversed, registers, memory };
        for (class, number) in self.registers().chain([(Class::Mask, MASK)]) {
            model.set_register(class, number, register(self.before, class, number));
        }
        model.set_register(Class::General, RSP, Bits::new(64, (self.address + MEMORY.start as u64 - 8).into()));
        step(&mut model, &self.instruction.clone().into()).ok()?;
        Some(model)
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

    fn difference(&self, world: &mut Concrete, is_reversed: bool) -> Option<String> {
        let mut machine = self.model(world, is_reversed).expect("only what is defined is run");
        for (class, number) in self.registers() {
            let width = match class {
                Class::Vector => 8 * widest_register(self.host),
                Class::Mask if !self.host.has("avx512bw") => 16,
                _ => machine.register(class, number).width(),
            };
            let [wanted, found] =
                [machine.register(class, number), register(self.after, class, number)].map(|it| it.extract(0, width));
            if wanted != found {
                return Some(format!("{class:?} {number} is {found}, not {wanted}"));
            }
        }
        let start = Bits::new(64, (self.address + MEMORY.start as u64).into());
        let stores = self.instruction.form.op.result().is_memory();
        let wanted = if stores {
            machine.memory.read(machine.world, &start, MEMORY.len() as u32).bits.bytes()
        } else {
            self.before.0[MEMORY].into()
        };
        (wanted != self.after.0[MEMORY]).then(|| "memory differs".to_string())
    }

    fn fault(&self) -> Option<String> {
        let world = &mut Concrete::default();
        self.difference(world, false)?;
        if !self.instruction.form.op.assumptions.is_empty() {
            self.approximate(world);
        }
        let [first, second] = [false, true].map(|is_reversed| self.difference(world, is_reversed));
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
            if instruction.form.op.can_be_undefined() && trial.model(&mut Concrete::default(), false).is_none() {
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
#[cfg_attr(not(target_arch = "x86_64"), ignore = "needs an x86-64 processor")]
fn x86_instructions_agree_with_the_processor() {
    let host = host().expect("an x86-64-v2 processor");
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
        instructions().into_iter().filter(move |op| of_both(op).is_empty() != has_run).map(|op| evidence::line(&op))
    };
    // What other processors have run stays on the list, while its definition means the same.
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
