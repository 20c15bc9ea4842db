//! Runs a function on terms, as one thread does.

use super::fusion::Fusion;
use super::memory::names_spaces;
use super::passing::{Field, Passing};
use crate::code::{Flow, Line, Unsupported};
use crate::evaluator::{Evaluator, Results};
use crate::exec::symbolic::areas::Area;
use crate::exec::symbolic::state::{Cell, Machine, State, follow};
use crate::exec::symbolic::{Returned, Run};
use crate::ptx::parse::body::Body;
use crate::ptx::parse::declaration::{Scalar, Variable};
use crate::ptx::parse::effect::Effect;
use crate::ptx::parse::instruction::{Action, Instruction, Region, Transfer};
use crate::ptx::parse::module::{Header, Module};
use crate::ptx::parse::scopes::Symbol;
use crate::ptx::step;
use rustc_hash::FxHashMap;
use truelow_core::effect::Order;
use truelow_core::function::Function;
use truelow_core::operation::Operation;
use truelow_core::term::{Domain, Term, Terms};
use truelow_core::types::{Space, Type};
use truelow_core::variable::StateSpace;

/// The kinds of cell: a register's bits, and whether it has been written.
const BITS: u32 = 0;
const IS_WRITTEN: u32 = 1;

const UNWRITTEN: &str = "a register that has not been written holds one value, which is arbitrary";

pub struct Thread<'t, 's> {
    pub state: State<'t>,
    pub header: &'s Header<'s>,
    pub module: &'s Module<'s>,
    pub body: &'s Body<'s>,
    /// The address and the area of each parameter and result of its calls.
    pub passed: Vec<(Term, usize)>,
    /// The addresses of the module's variables that it names.
    pub variables: FxHashMap<usize, Term>,
    /// That of the current instruction's access.
    pub order: Option<Order>,
    pub names_spaces: bool,
    registers: &'s [Scalar],
    /// The address of each parameter, of the result and of each local variable, in its own space.
    parameters: Vec<Term>,
    result: Option<Term>,
    locals: Vec<Term>,
    fusion: Fusion,
}

pub fn run<'s>(
    mut state: State<'_>,
    module: &'s Module<'s>,
    header: &'s Header<'s>,
    body: &'s Body<'s>,
    function: &Function,
) -> Result<Run, Unsupported> {
    let passing =
        Passing::new(function, header).map_err(|construct| Unsupported { line: Some(header.line), construct })?;
    state.has_lanes = true;
    state.run.leads_with_fence = true;
    let mut thread = Thread {
        state,
        module,
        body,
        passed: Vec::new(),
        variables: FxHashMap::default(),
        order: None,
        header,
        names_spaces: names_spaces(function),
        registers: &body.registers,
        parameters: Vec::new(),
        result: None,
        locals: Vec::new(),
        fusion: Fusion::new(function.loose.is_some()),
    };
    let result_area = thread.enter(&passing, body)?;
    thread.enter_program(function)?;
    let line = |instruction: &'s Instruction<'s>| {
        let flow = match (&instruction.action, instruction.guard) {
            (Action::Branch { to, .. }, None) => Flow::Jump(*to),
            (Action::Branch { to, .. }, Some(_)) => Flow::Branch(*to),
            (Action::Return | Action::PastTable, _) => Flow::Return,
            (Action::Transfer(_) | Action::Compute(_) | Action::Effect(_) | Action::Event(_), _) => Flow::Next,
        };
        Line { number: instruction.line, flow, statement: Some(instruction) }
    };
    follow(&mut thread, &body.instructions.iter().map(line).collect::<Vec<_>>())?;
    if header.never_returns {
        thread.state.doubt("a return from a function that is `.noreturn`", thread.state.reached);
    }
    if let Some(area) = result_area {
        thread.state.run.results = passing.result.iter().map(|field| thread.field(area, field)).collect();
    }
    Ok(thread.state.finish())
}

impl Thread<'_, '_> {
    pub fn field(&mut self, area: usize, field: &Field) -> Returned {
        let state = &mut self.state;
        let bytes = state.bytes_at(area, field.offset, field.bits.div_ceil(8));
        let [found, value] = [field.bits, field.ty.width()].map(|bits| state.terms.extract(&bytes, 0, bits));
        let promised = state.extended(value, field.bits, field.is_signed);
        Returned { bits: value, is_extended: state.terms.equal(&found, &promised), is_converted: false }
    }

    /// Gives a parameter or the result its address and its area.
    pub fn declare(&mut self, variable: &Variable<'_>) -> (Term, usize) {
        let address = self.state.some_address(64, variable.alignment);
        (address, self.state.reserve(Area::new(None, address, variable.alignment, 0..variable.area().size as i64)))
    }

    /// Sets up the state on entry, and gives the area of the result.
    fn enter(&mut self, passing: &Passing, body: &Body<'_>) -> Result<Option<usize>, String> {
        for (variable, fields) in self.header.parameters.iter().zip(&passing.parameters) {
            let (address, area) = self.declare(variable);
            self.parameters.push(address);
            for field in fields {
                let value = self.state.terms.fresh(field.ty.width());
                let spare = self.state.terms.fresh(field.bits.next_multiple_of(8));
                let extended = self.state.extended(value, field.bits, field.is_signed);
                let bytes = self.state.inserted(spare, 0, extended);
                self.state.start_bytes(area, field.offset, bytes);
                self.state.run.arguments.push(value);
            }
        }
        let result = self.header.result.as_ref().map(|variable| self.declare(variable));
        self.result = result.map(|(address, _)| address);
        for variable in &body.locals {
            let address = self.state.some_address(64, variable.alignment);
            let generic = self.state.compute("ptx.cvta_local_u64", &[address])?;
            let extent = 0..variable.area().size as i64;
            let area = self.state.reserve(Area::new(Some(Space::Flat), generic, variable.alignment, extent));
            self.state.add_frame(area, address, 0..0, Vec::new());
            self.locals.push(address);
        }
        let no = self.state.terms.truth(false);
        (0..self.registers.len()).for_each(|number| self.state.start(Cell::Register(IS_WRITTEN, number as u32), no));
        Ok(result.map(|(_, area)| area))
    }

    pub fn aligned_destination(&mut self, transfer: &Transfer) -> Result<(Option<Space>, Term), String> {
        let (space, address) = self.destination(transfer, transfer.bytes())?;
        self.state.must_align(space, address, transfer.bytes())?;
        // No other thread can see these, and PTX has no volatile access of them.
        self.state.plain_is_volatile = matches!(transfer.region, Region::Space(StateSpace::Local | StateSpace::Const));
        Ok((space, address))
    }
}

impl Evaluator for Thread<'_, '_> {
    type Domain = Terms;

    fn domain(&mut self) -> &mut Terms {
        self.state.terms
    }

    fn apply(&mut self, op: &Operation, args: &[Term]) -> Result<Results<Self>, String> {
        self.state.apply(op, args, |space| space)
    }
}

impl step::Thread for Thread<'_, '_> {
    fn named(&mut self, symbol: Symbol) -> Term {
        match symbol {
            Symbol::Register(number) => {
                let is_written = self.state.get(Cell::Register(IS_WRITTEN, number as u32), 1);
                if !self.state.is_true(is_written) {
                    self.state.assume(UNWRITTEN);
                }
                self.state.get(Cell::Register(BITS, number as u32), self.registers[number].bits)
            }
            Symbol::Parameter(number) => self.parameters[number],
            Symbol::Result => self.result.expect("only a function with a result has its name"),
            Symbol::Local(number) => self.locals[number],
            Symbol::Passed(number) => self.passed[number].0,
            Symbol::Variable(number) => self.variables[&number],
        }
    }

    fn register_bits(&self, register: usize) -> u32 {
        self.registers[register].bits
    }

    fn set_register(&mut self, register: usize, whole: Term) {
        let active = self.state.active;
        for (kind, mut new) in [(BITS, whole), (IS_WRITTEN, self.state.terms.truth(true))] {
            let cell = Cell::Register(kind, register as u32);
            if !self.state.is_true(active) {
                let old = self.state.get(cell, self.state.terms.width(new));
                new = self.state.terms.merge(active, new, old);
            }
            self.state.set(cell, new);
        }
    }

    fn guard(&mut self, holds: &Term) -> bool {
        self.state.active = *holds;
        true
    }

    fn load(&mut self, transfer: &Transfer) -> Result<Term, String> {
        let (space, address) = self.aligned_destination(transfer)?;
        match self.order {
            Some(order) => self.state.ordered_load(Space::Flat, address, transfer.bytes(), order),
            None => self.state.load(space, address, transfer.bytes()),
        }
    }

    fn store(&mut self, transfer: &Transfer, value: Term) -> Result<(), String> {
        let (space, address) = self.aligned_destination(transfer)?;
        match self.order {
            Some(order) => self.state.ordered_store(Space::Flat, address, value, order),
            None => self.state.store(space, address, value),
        }
    }

    fn fused(&mut self, mnemonic: &str, args: &[Term], value: Term) -> Term {
        self.fusion.result(&mut self.state, mnemonic, args, value)
    }

    fn show(&mut self, ty: Type, value: &Term) {
        self.state.show(String::new(), ty, *value);
    }
}

impl<'t> Machine<'t, &Instruction<'_>> for Thread<'t, '_> {
    fn state(&mut self) -> &mut State<'t> {
        &mut self.state
    }

    fn step(&mut self, instruction: &&Instruction<'_>) -> Result<Option<Term>, String> {
        if let Action::PastTable = instruction.action {
            let always = self.state.terms.truth(true);
            self.state.fault("an index lies past its table of branch targets", always);
        }
        let taken = step::step(self, instruction)?;
        match &instruction.action {
            Action::Event(event) => self.event(event)?,
            Action::Effect(Effect::Call { result, callee, arguments }) => self.call(callee, arguments, *result)?,
            Action::Effect(_) => unreachable!("a strict reading has no other effects"),
            _ => {}
        }
        Ok(taken)
    }
}
