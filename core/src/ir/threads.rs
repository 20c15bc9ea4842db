//! Barriers and fences. Neither is modelled for `check`, which knows one thread.

use super::body::Body;
use super::fault::Parsed;
use super::operand::Operand;
use crate::effect::{EffectKind, Order, Ordering, Scope};
use crate::types::Space;

impl Body<'_> {
    pub fn access_after_fences(&mut self) {
        self.settle_fences();
        self.fences.access();
    }

    /// An access may come next.
    pub fn settle_fences(&mut self) {
        let Some((construct, origin)) = self.fences.pending() else { return };
        if self.context.platform.threads.has_ordered_effects {
            let order =
                Order { ordering: Ordering::Sequential, scope: Scope::Block, is_volatile: false, space: Space::Flat };
            self.effect(EffectKind::Fence(order), &[], &[]);
            self.fences.barrier();
        } else {
            self.uncompilable.get_or_insert_with(|| (construct.to_string(), origin));
        }
    }

    /// One `barrier` on each address space that threads share, side by side and local memory last.
    pub fn barrier(&mut self, name: &str) -> Parsed<()> {
        if self.is_related_unplaced() {
            self.effect(EffectKind::Intrinsic(name.to_string()), &[], &[]);
            return Ok(());
        }
        for space in [Space::Flat, Space::Global, Space::Local] {
            let memory = *self.memory(space);
            *self.memory(space) = self.op("barrier", &[memory])?;
        }
        self.fences.barrier();
        Ok(())
    }

    pub fn fence(&mut self) -> Parsed<Operand> {
        let start = self.cursor.position;
        let is_near = self.scope()? <= Scope::Block;
        if !is_near && self.context.platform.threads.has_ordered_effects || self.is_related_unplaced() {
            self.cursor.position = start;
            self.fences.barrier();
            return self.ordering_fence();
        }
        if !self.is_kernel && !is_near {
            return Err(self.unsupported("a `fence` beyond the work-group, outside a kernel,"));
        }
        if !["acquire", "release", "acq_rel", "seq_cst"].iter().any(|ordering| self.cursor.eat(ordering)) {
            return Err(self.cursor.expected("an ordering, such as `acquire`"));
        }
        self.fences.fence(is_near, self.origin);
        self.note_unmodelled("`fence`".to_string());
        Ok(Operand::void())
    }
}
