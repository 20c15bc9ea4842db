//! Runs a grid of PTX threads on constants. Parameters, calls, atomic updates and the meetings of threads are done here.

use super::{Garbage, apply, unreadable};
use crate::code::Unsupported;
use crate::evaluator::{Evaluator, Results};
use crate::grid::machine::{Machine, STACK_START, defined};
use crate::grid::meeting::Meeting;
use crate::grid::{self, Ending, Halt, MAX_CALL_DEPTH, Pause};
use crate::ptx::parse::Contents;
use crate::ptx::parse::body::Body;
use crate::ptx::parse::effect::{Atomic, Effect};
use crate::ptx::parse::instruction::{Action, Region, Transfer, Value};
use crate::ptx::parse::module::{Global, Header};
use crate::ptx::parse::scopes::Symbol;
use crate::ptx::statement::Instructions;
use crate::ptx::step::{Thread, read, step, write};
use crate::target::Target;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::function::{Area, Extension, Function, Parameter};
use truelow_core::ir::Shape;
use truelow_core::mode::{Denormals, FloatMode};
use truelow_core::operation::{Operation, Scalar};
use truelow_core::term::Concrete;
use truelow_core::types::{Space, Type};
use truelow_core::variable::StateSpace;

/// What a register or a parameter holds before it is set.
const NOISE: u8 = 0xa5;

/// A whole file.
pub struct Code<'a> {
    variables: Vec<Global<'a>>,
    /// Those with a body. One that cannot be read matters only if it is called.
    functions: FxHashMap<&'a str, Result<Routine<'a>, Unsupported>>,
}

struct Routine<'a> {
    header: Header<'a>,
    body: Body<'a>,
}

struct Frame<'a> {
    routine: &'a Routine<'a>,
    next: usize,
    registers: Vec<u128>,
    parameters: Vec<Vec<u8>>,
    result: Vec<u8>,
    /// The parameters and results of the calls that it makes.
    passed: Vec<Vec<u8>>,
    locals: Vec<u64>,
    /// The local memory in use, by this frame and those below it.
    stack: Area,
}

/// A frame while it runs.
struct Running<'a, 'f, 'w> {
    frame: &'f mut Frame<'a>,
    machine: &'f mut Machine<'w>,
    /// The address of each of the file's variables.
    variables: &'f [u64],
}

struct Emulated<'a> {
    code: &'a Code<'a>,
    variables: &'a [u64],
    /// The source of its first function, which gives the layout of the result.
    function: &'a Function,
    frames: Vec<Frame<'a>>,
    result: Vec<u8>,
    /// Where the answer of the meeting that it waits for goes.
    awaited: Option<Value>,
}

fn stopped(reason: &str) -> Halt {
    Halt::Stopped(reason.to_string())
}

fn number(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |upper, byte| upper << 8 | u128::from(*byte))
}

/// A value as its parameter holds it: in whole bytes, and extended where the parameter promises that.
fn as_passed(parameter: &Parameter, value: &Bits, size: u64) -> Bits {
    let is_alone = matches!(parameter.shape, Shape::Scalar(Type::Int(_)));
    match parameter.extension {
        Extension::Sign if is_alone => value.sign_extend(8 * size as u32),
        Extension::Zero if is_alone => value.zero_extend(8 * size as u32),
        _ => value.zero_extend(value.width().next_multiple_of(8)),
    }
}

fn offsets(parameter: &Parameter) -> impl Iterator<Item = usize> {
    parameter.in_memory.iter().flat_map(|(_, offsets)| offsets).map(|offset| *offset as usize)
}

impl<'a> Code<'a> {
    pub(super) fn read(text: &'a str, instructions: &Arc<Instructions>, target: &Target) -> Result<Self, Unsupported> {
        let contents = Contents::of_program(text, target, instructions.clone())?;
        let mut functions = FxHashMap::default();
        for (name, header) in &contents.module.functions {
            if let Some(body) = contents.body(header) {
                functions.insert(*name, body.map(|body| Routine { header: header.clone(), body }));
            }
        }
        Ok(Self { variables: contents.module.globals, functions })
    }

    fn routine(&self, name: &str) -> Result<&Routine<'a>, Halt> {
        let found =
            self.functions.get(name).ok_or_else(|| Halt::Stopped(format!("the file does not define `{name}`")))?;
        found.as_ref().map_err(|refusal| Halt::Stopped(unreadable(refusal.clone())))
    }

    /// Gives each variable its address and its first contents. An initializer may name only an earlier one.
    fn place_variables(&self, machine: &mut Machine<'_>) -> Option<Vec<u64>> {
        let mut addresses: Vec<u64> = Vec::new();
        for Global { variable, space, elements } in &self.variables {
            let mut bytes = Vec::new();
            for element in elements {
                let mut value = element.addend;
                if let Some(name) = element.symbol {
                    let position = self.variables.iter().position(|other| other.variable.name == name)?;
                    let window = element.is_generic.then_some(self.variables[position].space);
                    value = machine.generic(window, *addresses.get(position)?).wrapping_add(value);
                }
                value = (value & element.mask).checked_shr(element.mask.trailing_zeros())?;
                bytes.extend(value.to_le_bytes().get(..variable.element.bits as usize / 8)?);
            }
            let size = variable.area().size.max(bytes.len() as u64);
            addresses.push(machine.place(variable.name, *space, Area { size, ..variable.area() }, &bytes));
        }
        Some(addresses)
    }

    /// Launches the function `name`. Its source `function` gives the layout of its arguments and its result.
    pub fn run(
        &self,
        name: &str,
        function: &Function,
        arguments: &[Bits],
        mut machine: Machine<'_>,
        garbage: Garbage<'_>,
    ) -> Result<Ending, Halt> {
        let (routine, mut values, mut passed) = (self.routine(name)?, arguments.iter(), Vec::new());
        for (parameter, declared) in function.parameters.iter().zip(&routine.header.parameters) {
            let mut bytes: Vec<u8> = (0..declared.area().size).map(|_| garbage() as u8).collect();
            for (offset, value) in offsets(parameter).zip(&mut values) {
                let value = as_passed(parameter, value, declared.area().size).bytes();
                let room = bytes.get_mut(offset..offset + value.len());
                room.ok_or_else(|| stopped("a parameter is too small"))?.copy_from_slice(&value);
            }
            passed.push(bytes);
        }
        let variables = &self.place_variables(&mut machine).ok_or_else(|| stopped("a variable cannot be read"))?;
        grid::run(machine, |_| {
            let frames = vec![Frame::new(routine, passed.clone(), Area::default())?];
            Ok(Emulated { code: self, variables, function, frames, result: Vec::new(), awaited: None })
        })
    }
}

impl<'a> Frame<'a> {
    fn new(routine: &'a Routine<'a>, parameters: Vec<Vec<u8>>, mut stack: Area) -> Result<Self, Halt> {
        let Routine { header, body } = routine;
        if !parameters.iter().map(|bytes| bytes.len() as u64).eq(header.parameters.iter().map(|it| it.area().size)) {
            return Err(Halt::Undefined("a call's arguments do not fit the function".to_string()));
        }
        let noise = |area: Area| vec![NOISE; area.size as usize];
        Ok(Self {
            routine,
            next: 0,
            registers: vec![u128::from_le_bytes([NOISE; 16]); body.registers.len()],
            parameters,
            result: header.result.as_ref().map(|it| noise(it.area())).unwrap_or_default(),
            passed: body.passed.iter().map(|it| noise(it.area())).collect(),
            locals: body.locals.iter().map(|it| STACK_START + stack.place(it.area().size, it.alignment)).collect(),
            stack,
        })
    }

    /// The bytes of a parameter that a transfer names.
    fn parameter(&mut self, transfer: &Transfer) -> Result<&mut [u8], String> {
        let bytes = match transfer.base {
            Symbol::Parameter(number) => &mut self.parameters[number],
            Symbol::Passed(number) => &mut self.passed[number],
            _ => &mut self.result,
        };
        let (start, size) = (transfer.offset as u32 as usize, transfer.bytes() as usize);
        let room = bytes.get_mut(start..start + size).filter(|_| start.is_multiple_of(size));
        room.ok_or_else(|| "an access to a parameter is misaligned or outside it".to_string())
    }
}

impl Evaluator for Running<'_, '_, '_> {
    type Domain = Concrete;

    fn domain(&mut self) -> &mut Concrete {
        self.machine.world
    }

    fn apply(&mut self, op: &Operation, args: &[Bits]) -> Result<Results<Self>, String> {
        apply(self.machine, op, FloatMode::IEEE, args, |space| space)
    }
}

impl Thread for Running<'_, '_, '_> {
    fn named(&mut self, symbol: Symbol) -> Bits {
        match symbol {
            Symbol::Register(number) => Bits::new(self.register_bits(number), self.frame.registers[number]),
            Symbol::Local(number) => Bits::new(64, self.frame.locals[number].into()),
            Symbol::Variable(number) => Bits::new(64, self.variables[number].into()),
            // A parameter is in no memory here, so its address leads nowhere.
            Symbol::Parameter(_) | Symbol::Passed(_) | Symbol::Result => Bits::ones(64),
        }
    }

    fn register_bits(&self, register: usize) -> u32 {
        self.frame.routine.body.registers[register].bits
    }

    fn set_register(&mut self, register: usize, whole: Bits) {
        self.frame.registers[register] = whole.low();
    }

    fn guard(&mut self, holds: &Bits) -> bool {
        holds.is_true()
    }

    fn load(&mut self, transfer: &Transfer) -> Result<Bits, String> {
        match self.address(transfer)? {
            Some(address) => Ok(self.machine.read(Space::Flat, address, transfer.bytes())),
            None => Ok(Bits::from_bytes(8 * transfer.bytes(), self.frame.parameter(transfer)?)),
        }
    }

    fn store(&mut self, transfer: &Transfer, value: Bits) -> Result<(), String> {
        match self.address(transfer)? {
            Some(address) => self.machine.write(Space::Flat, address, &value),
            None => self.frame.parameter(transfer)?.copy_from_slice(&value.bytes()),
        }
        Ok(())
    }
}

impl Running<'_, '_, '_> {
    fn generic(&mut self, space: Option<StateSpace>, base: Symbol, offset: i32) -> u64 {
        let address = (self.named(base).low() as u64).wrapping_add_signed(offset.into());
        self.machine.generic(space, address)
    }

    /// The generic address of a transfer, unless that is to a parameter.
    fn address(&mut self, transfer: &Transfer) -> Result<Option<u64>, String> {
        let space = match transfer.region {
            Region::Parameters => return Ok(None),
            Region::Generic => None,
            Region::Space(space) => Some(space),
        };
        let address = self.generic(space, transfer.base, transfer.offset);
        if address.is_multiple_of(transfer.bytes().into()) {
            Ok(Some(address))
        } else {
            Err("an access is misaligned".to_string())
        }
    }

    /// `None` where it is undefined, or of an unknown kind.
    fn update(&mut self, atomic: &Atomic<'_>) -> Option<()> {
        let &Atomic { kind, space, ty, is_signed, result, base, offset, ref operands } = atomic;
        let operands: Vec<_> = operands.iter().map(|operand| defined(read(self, *operand, ty.width()))).collect();
        let generic = self.generic(space, base, offset);
        let (address, mut mode) = (defined(Bits::new(64, generic.into())), FloatMode::IEEE);
        // On global memory the sum of two f32 values flushes.
        if self.machine.space_of(generic) == StateSpace::Global {
            mode.single = Denormals::FLUSHED;
        }
        let operation = match kind {
            "add" if matches!(ty, Type::Float(_)) => "fadd".to_string(),
            "min" | "max" => format!("{}{kind}", if is_signed { 's' } else { 'u' }),
            "inc" | "dec" => format!("u{kind}_wrap"),
            "exch" | "cas" => "replace".to_string(),
            other => other.to_string(),
        };
        let old = self.machine.load(Space::Flat, ty, &address)?;
        if kind != "cas" || old == operands[0] {
            let new = self.machine.compute(&operation, ty, mode, [old.clone(), operands.last()?.clone()])?;
            self.machine.store(Space::Flat, ty, &address, new)?;
        }
        write(self, result, ty, old.bits, false);
        Some(())
    }
}

impl<'a> Emulated<'a> {
    fn running<'f, 'w>(&'f mut self, machine: &'f mut Machine<'w>) -> Running<'a, 'f, 'w> {
        let frame = self.frames.last_mut().expect("a thread that is not done has a frame");
        Running { frame, machine, variables: self.variables }
    }

    fn call(&mut self, callee: &str, arguments: &[usize]) -> Result<(), Halt> {
        if self.frames.len() == MAX_CALL_DEPTH {
            return Err(Halt::Stopped(format!("calls nest more than {MAX_CALL_DEPTH} deep")));
        }
        let caller = &self.frames[self.frames.len() - 1];
        let arguments = arguments.iter().map(|number| caller.passed[*number].clone()).collect();
        self.frames.push(Frame::new(self.code.routine(callee)?, arguments, caller.stack)?);
        Ok(())
    }

    fn leave(&mut self) {
        let returned = self.frames.pop().map(|frame| frame.result).unwrap_or_default();
        let Some(caller) = self.frames.last_mut() else {
            self.result = returned;
            return;
        };
        let call = &caller.routine.body.instructions[caller.next - 1].action;
        if let Action::Effect(Effect::Call { result: Some(number), .. }) = call {
            caller.passed[*number] = returned;
        }
    }

    fn effect(&mut self, effect: &Effect<'_>, machine: &mut Machine<'_>) -> Result<Option<Pause>, Halt> {
        let unknown = |mnemonic: &str| Halt::Stopped(format!("`{mnemonic}` cannot be emulated with these operands"));
        match effect {
            Effect::Call { callee, arguments, .. } => self.call(callee, arguments)?,
            Effect::Atomic(atomic) => self.running(machine).update(atomic).ok_or_else(|| unknown("atom"))?,
            Effect::Meeting { mnemonic, result, sources } => {
                self.awaited = *result;
                let mut running = self.running(machine);
                let sources: Vec<u32> = sources.iter().map(|it| read(&mut running, *it, 32).low() as u32).collect();
                return Ok(Some(Pause::Waits(Meeting::at(mnemonic, &sources).ok_or_else(|| unknown(mnemonic))?)));
            }
            Effect::Nothing => {}
            Effect::Exit => return Ok(Some(Pause::Done)),
            Effect::Trap => return Err(stopped("it traps")),
            Effect::Unknown(construct) => return Err(Halt::Stopped(unreadable(construct.clone().into()))),
        }
        Ok(None)
    }
}

impl grid::Thread for Emulated<'_> {
    fn advance(&mut self, machine: &mut Machine<'_>, answer: Option<u32>) -> Result<Pause, Halt> {
        if let Some((answer, result)) = answer.zip(self.awaited) {
            write(&mut self.running(machine), result, Type::I32, Bits::new(32, answer.into()), false);
        }
        while !self.frames.is_empty() {
            machine.count_step()?;
            let mut running = self.running(machine);
            let instruction = running.frame.routine.body.instructions.get(running.frame.next);
            let instruction = instruction.ok_or_else(|| Halt::Undefined("a function does not return".to_string()))?;
            running.frame.next += 1;
            if step(&mut running, instruction).map_err(Halt::Undefined)?.is_some_and(|holds| holds.is_zero()) {
                continue;
            }
            match &instruction.action {
                Action::PastTable => return Err(Halt::Undefined("an index lies past its table".to_string())),
                Action::Branch { to, .. } => {
                    running.frame.next = *to;
                    return Ok(Pause::Branched);
                }
                Action::Return => self.leave(),
                Action::Effect(effect) => {
                    if let Some(pause) = self.effect(effect, machine)? {
                        return Ok(pause);
                    }
                }
                Action::Event(_) => unreachable!("only a strict reading has events"),
                Action::Transfer(_) | Action::Compute(_) => {}
            }
        }
        Ok(Pause::Done)
    }

    fn results(&self) -> Vec<(Scalar<Bits>, bool)> {
        let parameter = &self.function.result;
        let result = |(offset, ty): (usize, Type)| {
            let rest = self.result.get(offset..).unwrap_or_default();
            let held = number(&rest[..rest.len().min(16)]);
            let value = Bits::new(ty.width(), held);
            let passed = as_passed(parameter, &value, (self.result.len() as u64).max(ty.width().div_ceil(8).into()));
            (defined(value), Bits::new(passed.width(), held) == passed)
        };
        offsets(parameter).zip(parameter.shape.elements()).map(result).collect()
    }
}
