//! Atomic accesses of 16 bytes, a part of the trusted table.
//!
//! A chip with AVX makes an aligned `vmovdqa` at once, so there a load needs no right to write.

use super::passing::carrier;
use super::pieces::{ScalarEffect, Value};
use super::scalars::Work;
use super::templates::{GENERAL, fixed, template};
use crate::error::CompileError;
use crate::machine::x86::OperandClass;
use truelow_core::dag::Dag;
use truelow_core::effect::{Effect, EffectKind};
use truelow_core::types::Type;
use truelow_semantics::x86::Class;

/// `%rax` and `%rdx` have what is expected, and get what is found. `%rbx` and `%rcx` have the new value.
const EXCHANGE: [OperandClass; 5] = [GENERAL, fixed(0), fixed(2), fixed(3), fixed(1)];

/// Whether an access is of two words.
pub fn is_pair(effect: &Effect, dag: &Dag) -> bool {
    effect.results.iter().chain(&effect.args).any(|node| dag[*node].ty.width() == 128)
}

impl Work<'_> {
    pub fn access_pair(&mut self, effect: &Effect) -> Result<ScalarEffect, CompileError> {
        let (target, features) = (self.given.matcher.target(), self.given.cfg.function.attribute("target-features"));
        let switch = features.and_then(|list| list.rsplit(',').find(|entry| entry.ends_with("cx16")));
        if !switch.map_or(target.has("sse42"), |entry| entry.starts_with('+')) {
            return Err(CompileError::unsupported("an atomic access of 16 bytes without `cx16`"));
        }
        let mut operands = self.operands(&effect.args);
        let memory = self.memory_operand(&mut operands[0]);
        let (zero, exchange) = (Value::number(Type::Int(128), 0), format!("lock cmpxchg16b {memory}"));
        let (text, expected, new) = match (&effect.kind, &operands[..]) {
            (EffectKind::CompareExchange(_), [_, expected, new]) => (exchange, expected, new),
            (EffectKind::Store(_), [_, new]) => (format!("1:; {exchange}; jne 1"), &zero, new),
            _ if target.has("avx") => {
                let vector = OperandClass { class: Class::Vector, fixed: None };
                let load = template(&format!("vmovdqa {memory}, %#1.16"), &[GENERAL], &[vector]);
                return Ok(self.apply(load, operands.into_vec(), &effect.results));
            }
            // This writes only what is there already.
            _ => (exchange, &zero, &zero),
        };
        let words = [expected, new].into_iter().flat_map(|pair| [0, 64].map(|low| pair.slice(low, Type::I64)));
        let sources = [operands[0].clone()].into_iter().chain(words).collect();
        let applied = self.apply(template(&text, &EXCHANGE, &EXCHANGE[1..3]), sources, &[]);
        if let [found] = effect.results[..] {
            let halves: Vec<Value> = applied.outcomes.clone().map(|number| carrier(number, Type::I64)).collect();
            self.values[found.index()] = Value::joined(&halves);
        }
        Ok(applied)
    }
}
