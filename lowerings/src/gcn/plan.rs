//! Chooses the form of a GCN instruction, and the order of its operands, that need the fewest copies.

use super::VECTOR;
use crate::allocate::{Need, Plan};
use crate::machine::{MachineOp, Source};
use crate::registers::{Class, Registers};
use smallvec::SmallVec;
use truelow_core::operation::Parameter;
use truelow_core::spelling::Bank;
use truelow_core::types::Type;
use truelow_semantics::gcn::format::{self, Encoding, Row};
use truelow_semantics::gcn::operands::{Limits, register_count};
use truelow_semantics::gcn::{M0, SCC, VCC};
use truelow_semantics::instruction::{ResultModifiers, SourceModifiers};

const ONLY_VCC: Class = Class::exactly(VCC, 2);
const MASKS: Class = Class { first: 0, end: VCC + 2, step: 2 };

/// The one value that a vector instruction may take from outside the vector registers, or a scalar one as a literal.
#[derive(PartialEq)]
enum Shared<'a> {
    Scalar(&'a Source),
    Literal(u32),
}

struct Planner<'a> {
    row: &'static Row,
    encoding: Encoding,
    limits: Limits,
    registers: &'a Registers,
    shared: Option<Shared<'a>>,
    copies: usize,
}

fn fixed_class(ty: Type, bank: Bank) -> Class {
    match (ty, bank) {
        (Type::Scc, _) => Class::exactly(SCC, 1),
        (Type::Mask, _) => MASKS,
        (_, Bank::M0) => Class::exactly(M0, 1),
        (_, Bank::Scalar) => Class { first: 0, end: VCC, step: register_count(ty).min(4) },
        _ => VECTOR,
    }
}

pub fn plan(op: &MachineOp, spelling: usize, limits: Limits, registers: &Registers) -> Plan {
    let row = format::row(&op.op.spellings[spelling]);
    let mut best: Option<(usize, Plan)> = None;
    for (form, encoding) in row.forms.iter().map(|form| form.encoding).enumerate() {
        let is_short = encoding == Encoding::Short;
        if is_short && form + 1 < row.forms.len() && !suits_short_form(op, registers) {
            continue;
        }
        for swaps in [false, true].into_iter().take(1 + usize::from(is_short && op.op.commutes)) {
            let mut sources: SmallVec<[_; 4]> = op.sources().collect();
            if swaps {
                sources.swap(0, 1);
            }
            let is_compulsory =
                |(parameter, _): &&(&Parameter, _)| parameter.ty == Type::Mask || parameter.bank == Bank::Immediate;
            let shared = sources.iter().find(is_compulsory).map(|(_, source)| Shared::Scalar(source));
            let mut planner = Planner { row, encoding, limits, registers, shared, copies: 0 };
            let sources = sources
                .iter()
                .enumerate()
                .map(|(index, (parameter, source))| planner.need(index, parameter, source))
                .collect();
            let result = |ty: &Type| match ty {
                Type::Mask if is_short => (ONLY_VCC, None),
                // Only VCC allows its users the short form.
                Type::Mask => (MASKS, Some(VCC)),
                _ => (fixed_class(*ty, op.op.result_bank()), None),
            };
            let results = op.op.results.iter().filter(|ty| !ty.is_memory()).map(result).collect();
            let plan =
                Plan { spelling, form, swaps, sources, results, tied: row.tied, keeps_sources: row.keeps_sources };
            if planner.copies == 0 {
                return plan;
            }
            best = best.filter(|(fewest, _)| *fewest <= planner.copies).or(Some((planner.copies, plan)));
        }
    }
    best.map(|(_, plan)| plan).unwrap_or_default()
}

/// Whether the instruction has no modifiers, and VCC is where its masks are and may go.
fn suits_short_form(op: &MachineOp, registers: &Registers) -> bool {
    let in_vcc = registers.owner(VCC);
    op.modifiers == ResultModifiers::default()
        && op.args.iter().all(|arg| arg.modifiers == SourceModifiers::NONE)
        && op.operands().all(|(ty, source)| ty != Type::Mask || in_vcc.is_some() && source.words[0].unit() == in_vcc)
        && (!op.op.results.contains(&Type::Mask) || in_vcc.is_none_or(|unit| registers.dies(unit)))
}

impl<'a> Planner<'a> {
    fn share(&mut self, value: Shared<'a>) -> bool {
        let is_same = |held: &Shared<'_>| match (held, &value) {
            (Shared::Scalar(held), Shared::Scalar(source)) => held.words == source.words,
            _ => *held == value,
        };
        let fits = self.shared.as_ref().is_none_or(is_same);
        self.shared.get_or_insert(value);
        fits
    }

    fn missing(&self, source: &Source, class: Class) -> usize {
        self.registers.find(&source.words, class).map_or(source.words.len(), |(_, missing)| missing)
    }

    fn need(&mut self, index: usize, &Parameter { ty, bank, .. }: &Parameter, source: &'a Source) -> Need {
        let is_flexible = match self.encoding {
            Encoding::Short => index == 0 && ty != Type::Mask,
            Encoding::Long => ty != Type::Mask,
            Encoding::Scalar => true,
            Encoding::Fixed => false,
        };
        let constant = source.constant(ty).filter(|_| source.modifiers == SourceModifiers::NONE);
        match (constant, ty) {
            (Some(value), _) if bank == Bank::Immediate || is_flexible && self.limits.is_inline(value, ty) => {
                return Need::Constant(value);
            }
            (_, Type::Mask) if self.encoding == Encoding::Short || self.row.implies_vcc => return Need::In(ONLY_VCC),
            (_, Type::Mask | Type::Scc) => return Need::In(fixed_class(ty, bank)),
            _ => {}
        }
        let (class, scalars) = (fixed_class(ty, bank), fixed_class(ty, Bank::Scalar));
        let missing = self.missing(source, class);
        if missing > 0 && is_flexible {
            if let Some(value) = constant.filter(|_| self.encoding != Encoding::Long)
                && self.limits.literal(value, ty).is_some_and(|word| self.share(Shared::Literal(word)))
            {
                return Need::Constant(value);
            }
            if class == VECTOR && self.missing(source, scalars) == 0 && self.share(Shared::Scalar(source)) {
                return Need::In(scalars);
            }
        }
        self.copies += missing;
        Need::In(class)
    }
}
