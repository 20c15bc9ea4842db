//! What a function's attributes make of the target. A program's functions mostly have the same ones, and they take long to
//! read, so the answers are kept.

use crate::error::CompileError;
use std::sync::{Arc, Mutex, PoisonError};
use truelow_core::function::{Attributes, Function};
use truelow_semantics::target::Target;
use truelow_semantics::x86::convention::{CallLayout, Vectors, widest_register};

/// How many answers are kept.
const KEPT: usize = 64;

pub struct Chip {
    attributes: Attributes,
    is_linked: bool,
    pub vectors: Vectors,
    usable: Target,
    /// Whether that has every feature of the target, and the bytes of the widest register of each.
    has_all: bool,
    widest: u32,
    widest_of_target: u32,
}

#[derive(Default)]
pub struct Chips(Mutex<Vec<Arc<Chip>>>);

impl Chips {
    /// All calls must name one target.
    pub fn of(&self, function: &Function, target: &Target) -> Result<Arc<Chip>, CompileError> {
        let (attributes, is_linked) = (function.attributes.entries(), function.linked.is_some());
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |own: &[(String, String)]| std::ptr::eq(own, attributes) || own == attributes;
        if let Some(chip) = known.iter().rfind(|chip| chip.is_linked == is_linked && is_same(chip.attributes.entries()))
        {
            return Ok(chip.clone());
        }
        target.check_compilable(function).map_err(CompileError::unsupported)?;
        let vectors = Vectors::of(function, target).map_err(CompileError::unsupported)?;
        let usable = target.usable_by(function).map_err(CompileError::unsupported)?;
        let chip = Arc::new(Chip {
            attributes: function.attributes.clone(),
            is_linked,
            vectors,
            has_all: target.features().iter().all(|feature| usable.has(feature)),
            widest: widest_register(&usable),
            widest_of_target: widest_register(target),
            usable,
        });
        if known.len() == KEPT {
            known.remove(0);
        }
        known.push(chip.clone());
        Ok(chip)
    }
}

impl Chip {
    /// The chip to compile `function` for, if the target will not do: the function switches off one of its extensions,
    /// passes values in registers that it lacks, or has wider registers of its own, which its intrinsics may need.
    pub fn subtarget(&self, target: &Target, function: &Function, layout: &CallLayout) -> Option<&Target> {
        let usable = &self.usable;
        let mut carriers = layout.arguments.carriers.iter().chain(&layout.results.carriers);
        let has_effects = || function.blocks.iter().any(|block| !block.effects.is_empty());
        let is_needy = !function.vectors.calls.is_empty() || self.widest > self.widest_of_target && has_effects();
        let will_do = self.has_all
            && carriers.all(|carrier| carrier.bytes <= self.widest_of_target)
            && (!is_needy || usable.features().len() == target.features().len());
        (!will_do).then_some(usable)
    }
}
