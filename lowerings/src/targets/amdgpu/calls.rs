//! A call on GCN is one instruction whose sources and results are single words in the registers of the convention. The
//! emitter writes what finds the callee and moves the stack pointer.

use crate::machine::lanes::{LaneBlock, Step};
use crate::machine::{Line, RegClass};
use crate::regalloc::{Constraint, Constraints, ResultConstraint};
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};
use truelow_core::effect::Site;
use truelow_core::operation::Operation;
use truelow_core::spelling::Role;
use truelow_semantics::gcn::convention::{STACK_POINTER, is_kept};
use truelow_semantics::gcn::{M0, REGISTERS, V0, VCC};
use truelow_semantics::instruction::{Instruction, Operand, SourceModifiers};

/// The registers whose values outlast a call on every chip, and those of the others that can hold a value.
pub static KEPT: LazyLock<Vec<u16>> = LazyLock::new(|| (STACK_POINTER..REGISTERS).filter(|it| is_kept(*it)).collect());
static LOST: LazyLock<Vec<u16>> =
    LazyLock::new(|| (0..VCC + 2).chain([M0]).chain(V0..REGISTERS).filter(|it| !KEPT.contains(it)).collect());

/// The scalar registers that a callee may change, and that this `call` must therefore save and restore.
pub fn preserved_by(call: &Instruction) -> Vec<u16> {
    LOST.iter().copied().filter(|register| *register < V0 && !call.writes().any(|it| it == *register)).collect()
}

/// Has each call preserve the masks of waiting lanes that `program` sets.
pub fn preserve_masks(blocks: &mut [LaneBlock], program: &[Line<Step>], free: &[Operand]) {
    let steps =
        program.iter().filter_map(|line| if let Line::Copy(Step::Mask(step)) = line { Some(step) } else { None });
    let masks: BTreeSet<u16> =
        steps.map(|step| step.results[0]).filter(|it| free.contains(it)).flat_map(Operand::registers).collect();
    for line in blocks.iter_mut().flat_map(|block| &mut block.body) {
        if let Line::Selected(call, _) = line
            && call.op.role() == Role::Call
        {
            call.results.retain(|result| !masks.contains(&result.registers().start));
        }
    }
}

#[derive(Clone)]
pub struct CallSite {
    pub callee: String,
    pub site: Site,
    /// The register of each word.
    pub sources: Vec<u16>,
    pub results: Vec<u16>,
}

impl CallSite {
    pub fn constraints(&self) -> Constraints {
        Constraints {
            sources: self.sources.iter().map(|it| Constraint::In(RegClass::exactly(*it, 1))).collect(),
            results: self.results.iter().map(|it| ResultConstraint::within(RegClass::exactly(*it, 1))).collect(),
            clobbers: &LOST,
            ..Constraints::default()
        }
    }

    /// After its results come the scalar registers that it may change, since other lanes share those.
    pub fn instruction(&self, op: &Arc<Operation>) -> Instruction {
        let written = self.results.iter().chain(LOST.iter().filter(|it| **it < V0));
        Instruction {
            op: op.clone(),
            spelling: 0,
            form: 0,
            results: written.copied().map(Operand::register).collect(),
            sources: self.sources.iter().map(|it| (Operand::register(*it), SourceModifiers::NONE)).collect(),
            modifiers: Default::default(),
        }
    }
}
