//! The forms that one target has of each instruction, made when they are first needed.

use super::trace::Traced;
use crate::error::CompileError;
use std::sync::{Arc, OnceLock};
use truelow_core::lang::Definitions;
use truelow_core::operation::Operation;
use truelow_semantics::target::Target;
use truelow_semantics::x86::convention::widest_register;
use truelow_semantics::x86::form::{Form, forms};

pub struct Table {
    pub target: Target,
    /// The bytes of the widest register.
    pub widest: usize,
    /// The same among those whose bytes the target can shuffle.
    pub widest_bytes: usize,
    /// Moves use the built-in instructions, whatever a user's file defines.
    built_in: &'static Definitions,
    /// By the position of the instruction's definition.
    forms: Vec<OnceLock<Vec<Arc<Traced>>>>,
    copies: Vec<OnceLock<(&'static str, u32, Arc<Form>)>>,
}

impl Table {
    /// `definitions` extend the built-in ones.
    pub fn new(definitions: &Definitions, target: &Target) -> Self {
        Self {
            target: target.clone(),
            widest: widest_register(target) as usize,
            widest_bytes: 16 << (u32::from(target.has("avx2")) + u32::from(target.has("avx512bw"))),
            built_in: truelow_semantics::definitions(),
            forms: vec![OnceLock::new(); definitions.count()],
            copies: vec![OnceLock::new(); 61],
        }
    }

    /// Those with the fewest lanes come first.
    #[inline]
    pub fn forms(&self, op: &Arc<Operation>) -> &[Arc<Traced>] {
        let op = op.repeats.as_ref().unwrap_or(op);
        let make = || forms(op, &self.target).into_iter().map(|form| Traced::new(form).into()).collect();
        self.forms[op.position].get_or_init(make)
    }

    pub fn named(&self, name: &str) -> &[Arc<Traced>] {
        self.built_in.instruction(name).map_or(&[], |op| self.forms(&op))
    }

    /// The first form of a built-in instruction that has this many lanes.
    pub fn sized(&self, name: &str, lanes: usize) -> Result<&Traced, CompileError> {
        let found = self.named(name).iter().find(|traced| traced.form.lanes as usize == lanes);
        found
            .map(|traced| &**traced)
            .ok_or_else(|| CompileError::Gap { operation: name.to_string(), target: self.target.name() })
    }

    /// The same for the few instructions that copies use, which are remembered.
    pub fn for_copy(&self, name: &'static str, lanes: u32) -> Result<Arc<Form>, CompileError> {
        let start = (name.as_ptr().addr() + lanes as usize) % self.copies.len();
        for slot in self.copies[start..].iter().chain(&self.copies[..start]) {
            let (known, count, form) = match slot.get() {
                Some(entry) => entry,
                None => {
                    let form = self.sized(name, lanes as usize)?.form.clone();
                    slot.get_or_init(|| (name, lanes, form))
                }
            };
            if *count == lanes && (std::ptr::eq(*known, name) || *known == name) {
                return Ok(form.clone());
            }
        }
        Ok(self.sized(name, lanes as usize)?.form.clone())
    }

    pub fn single(&self, name: &str) -> Result<&Traced, CompileError> {
        self.sized(name, 1)
    }

    /// The forms that compute what `form` does, itself included.
    pub fn alternatives<'a>(&'a self, form: &'a Form) -> impl Iterator<Item = &'a Arc<Form>> {
        self.forms(&form.op).iter().map(|traced| &traced.form).filter(|other| other.lanes == form.lanes)
    }
}
