//! Chooses the form of a GCN instruction, and the order of its operands, that need the fewest copies.

use crate::machine::{Operand, RegClass, VReg};
use crate::regalloc::{Constraint, Constraints, Registers, ResultConstraint};
use crate::targets::amdgpu::{Selected, constant_operand};
use smallvec::{SmallVec, smallvec};
use truelow_core::spelling::Bank;
use truelow_core::types::Type;
use truelow_semantics::gcn::format::{Encoding, Row};
use truelow_semantics::gcn::operands::Limits;
use truelow_semantics::gcn::{EXEC, M0, REGISTERS, V0, VCC};
use truelow_semantics::instruction::{ResultModifiers, SourceModifiers, slots};

pub const VECTORS: RegClass = RegClass { first: V0, end: REGISTERS, step: 1 };
pub const SCALARS: RegClass = RegClass { first: 0, end: VCC, step: 1 };

pub fn masks(limits: Limits) -> RegClass {
    RegClass { first: 0, end: VCC + limits.mask_words, step: limits.mask_words }
}

/// A value that a vector instruction may take from outside the vector registers, or a scalar one as a literal.
#[derive(PartialEq)]
enum Shared<'a> {
    Scalar(&'a [VReg]),
    /// With whether its operand has 64 bits.
    Literal(u32, bool),
}

/// One form of one instruction.
struct Attempt<'a> {
    selected: &'a Selected<'a>,
    row: &'static Row,
    encoding: Encoding,
    limits: Limits,
    registers: &'a Registers<'a>,
    shared: SmallVec<[Shared<'a>; 2]>,
    reads_scalar: bool,
    copies: usize,
}

fn class_of(ty: Type, bank: Bank, limits: Limits) -> RegClass {
    match (ty, bank) {
        (Type::Mask, _) => masks(limits),
        (_, Bank::M0) => RegClass::exactly(M0, 1),
        (_, Bank::Scalar) => RegClass { step: limits.register_count(ty).next_power_of_two().min(4), ..SCALARS },
        _ => RegClass { step: limits.register_count(ty).min(limits.tuple_step), ..VECTORS },
    }
}

pub fn choose(selected: &Selected<'_>, row: &'static Row, limits: Limits, registers: &Registers<'_>) -> Constraints {
    let op = selected.op;
    let compulsory = || {
        op.parameters.iter().zip(selected.sources).find_map(|(parameter, source)| {
            match (parameter.ty, parameter.bank) {
                (Type::Mask, _) => Some(Shared::Scalar(source.registers())),
                (ty, Bank::Immediate) if row.forms[0].encoding != Encoding::Long => {
                    Some(Shared::Literal(constant_operand(selected.machine, source, ty)? as u32, false))
                }
                _ => None,
            }
        })
    };
    let lacks_registers = limits.has_short_halves() && slots(op).any(|(ty, _)| ty.width() == 16);
    let mut best: Option<(usize, Constraints)> = None;
    for (form, encoding) in row.forms.iter().map(|form| form.encoding).enumerate() {
        let is_short = encoding == Encoding::Short;
        if is_short && form + 1 < row.forms.len() && (lacks_registers || !suits_short_form(selected, registers)) {
            continue;
        }
        for swaps in [false, true].into_iter().take(1 + usize::from(is_short && op.commutes)) {
            let shared = compulsory().into_iter().collect();
            let mut attempt =
                Attempt { selected, row, encoding, limits, registers, shared, reads_scalar: false, copies: 0 };
            let constraints = attempt.constraints(form, swaps);
            if attempt.copies == 0 {
                return constraints;
            }
            if best.as_ref().is_none_or(|(fewest, _)| attempt.copies < *fewest) {
                best = Some((attempt.copies, constraints));
            }
        }
    }
    best.map(|(_, constraints)| constraints).unwrap_or_default()
}

/// Whether the instruction has no modifiers, and VCC is where its masks are and may go.
fn suits_short_form(selected: &Selected<'_>, registers: &Registers<'_>) -> bool {
    let in_vcc = registers.owner(VCC);
    let suits = |(ty, source): (Type, &Operand)| {
        source.modifiers() == SourceModifiers::NONE && (ty != Type::Mask || source.register() == in_vcc)
    };
    selected.modifiers == ResultModifiers::default()
        && selected.op.parameters.iter().map(|parameter| parameter.ty).zip(selected.sources).all(suits)
        && (!selected.op.results.contains(&Type::Mask) || in_vcc.is_none_or(|value| registers.dies(value)))
}

impl<'a> Attempt<'a> {
    fn constraints(&mut self, form: usize, swaps: bool) -> Constraints {
        let op = self.selected.op;
        let mut sources = smallvec![Constraint::None; op.parameters.len()];
        let mut tied = None;
        let shown = (0..op.parameters.len()).filter(|index| !op.parameters[*index].ty.is_memory());
        for (position, index) in shown.enumerate() {
            // What commutes has no memory.
            let index = if swaps && index < 2 { 1 - index } else { index };
            sources[index] = self.source(position, index);
            if self.row.tied == Some(position) {
                tied = Some(index);
            }
        }
        let result = |ty: &Type| match ty {
            Type::Memory(_) | Type::Scc => None,
            Type::Mask if self.encoding == Encoding::Short => ResultConstraint::within(self.only(VCC)),
            // Only VCC allows its users the short form.
            Type::Mask => Some(ResultConstraint { class: masks(self.limits), best: Some(VCC) }),
            _ => ResultConstraint::within(class_of(*ty, op.result_bank(), self.limits)),
        };
        let results = op.results.iter().map(result).collect();
        let is_early_clobber = self.limits.keeps_sources(op, self.row, self.reads_scalar);
        Constraints { form, swaps, sources, results, tied, is_early_clobber, clobbers: &[] }
    }

    fn share(&mut self, value: Shared<'a>) -> bool {
        if self.shared.contains(&value) {
            return true;
        }
        let room = if self.encoding == Encoding::Scalar { 1 } else { self.limits.constant_bus(self.selected.op) };
        let is_literal = |it: &Shared<'_>| matches!(it, Shared::Literal(..));
        if self.shared.len() == room || is_literal(&value) && self.shared.iter().any(is_literal) {
            return false;
        }
        self.shared.push(value);
        true
    }

    fn only(&self, mask: u16) -> RegClass {
        RegClass::exactly(mask, self.limits.mask_words)
    }

    fn missing(&self, values: &[VReg], class: RegClass) -> usize {
        self.registers.find(values, class).map_or(values.len(), |(_, missing)| missing)
    }

    /// The constraint on the operation's parameter `index`, as the instruction's source `position`.
    fn source(&mut self, position: usize, index: usize) -> Constraint {
        let (parameter, source) = (&self.selected.op.parameters[index], &self.selected.sources[index]);
        let (ty, bank, values) = (parameter.ty, parameter.bank, self.selected.machine.registers(source));
        let is_flexible = match self.encoding {
            Encoding::Short => position == 0 && ty != Type::Mask,
            Encoding::Long => ty != Type::Mask,
            Encoding::Scalar => true,
            Encoding::Fixed => false,
        };
        let is_plain = source.modifiers() == SourceModifiers::NONE;
        let constant = constant_operand(self.selected.machine, source, ty)
            .filter(|value| is_plain && !self.limits.is_ambiguous(self.selected.op, position, *value));
        if constant.is_some_and(|value| bank == Bank::Immediate || is_flexible && self.limits.is_inline(value, ty)) {
            return Constraint::None;
        }
        match ty {
            Type::Scc => return Constraint::None,
            Type::Mask if self.encoding == Encoding::Short || self.row.implies_vcc => {
                return Constraint::In(self.only(VCC));
            }
            Type::Mask if self.registers.owner(EXEC) == Some(values[0]) => {
                return Constraint::In(self.only(EXEC));
            }
            Type::Mask => return Constraint::In(masks(self.limits)),
            _ => {}
        }
        let (class, scalars) = (class_of(ty, bank, self.limits), class_of(ty, Bank::Scalar, self.limits));
        let missing = self.missing(values, class);
        if missing > 0 && is_flexible {
            if let Some(value) = constant.filter(|_| self.limits.takes_literal(self.encoding))
                && self
                    .limits
                    .literal(value, ty)
                    .is_some_and(|word| self.share(Shared::Literal(word, ty.width() == 64)))
            {
                return Constraint::None;
            }
            if class.first == V0 && self.missing(values, scalars) == 0 && self.share(Shared::Scalar(values)) {
                self.reads_scalar = true;
                return Constraint::In(scalars);
            }
        }
        self.copies += missing;
        Constraint::In(class)
    }
}
