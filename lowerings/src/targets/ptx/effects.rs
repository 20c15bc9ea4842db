//! Writes ordered accesses, atomics and calls. Their operands come from proven rules; the instructions themselves come
//! from tables.

use super::emit::{Emitter, piece_wants};
use super::file::identifier;
use super::plan::{EffectPlan, atom};
use super::registers::{Address, Want};
use super::signature::Signature;
use crate::error::CompileError;
use truelow_core::effect::{EffectKind, Order};
use truelow_core::variable::StateSpace;
use truelow_semantics::ptx::ordering::{self, Access};
use truelow_semantics::ptx::statement::Class;

/// `.mmio` came with this version.
const MMIO: u32 = 82;

impl Emitter<'_> {
    /// Writes a block and the effect that ends it.
    pub fn effect(&mut self, plan: &EffectPlan<'_>) -> Result<(), CompileError> {
        match &plan.effect.kind {
            EffectKind::Load(order) => self.access(plan, Access::Load, *order),
            EffectKind::Store(order) => self.access(plan, Access::Store, *order),
            EffectKind::Update(_, order) | EffectKind::CompareExchange(order) => {
                self.access(plan, Access::Update, *order)
            }
            EffectKind::Fence(order) => {
                self.operands([])?;
                self.line(format_args!("{}", ordering::fence(*order, &self.selector.target)));
                Ok(())
            }
            EffectKind::Call(call) => {
                let signature = plan.signature.as_ref().expect("each call has its signature");
                self.call(&identifier(&call.callee), signature, plan.outcomes.start)
            }
            EffectKind::Assembly(assembly) => self.inline_assembly(assembly, plan),
            EffectKind::Intrinsic(name) => self.intrinsic(name, plan),
        }
    }

    fn access(&mut self, plan: &EffectPlan<'_>, access: Access, order: Order) -> Result<(), CompileError> {
        let target = &self.selector.target;
        let ty = plan.effect.results.first().map_or_else(|| plan.operands[1].0, |result| self.function.dag[*result].ty);
        let (place, bits) = (plan.places[0], ty.width());
        let ordered = ordering::access(access, order, place.space, target);
        let ordered =
            ordered.ok_or_else(|| CompileError::unsupported("an atomic update of local or constant memory"))?;
        let refusal = || CompileError::unsupported(format!("an atomic update of `{ty}`"));
        if access == Access::Update && !matches!(bits, 16 | 32 | 64) {
            return Err(refusal());
        }
        if access == Access::Store && place.space == Some(StateSpace::Const) {
            return Err(CompileError::unsupported("a store to constant memory"));
        }
        let class = if access == Access::Update { Class::of_operand(ty) } else { Class::of_value(ty) };
        let kind = if bits < class.bits() { 'u' } else { 'b' };
        let values = (1..plan.operands.len()).map(|position| (position, Want::register(class)));
        let held = self.operands([(0, Want::base_in(place.space))].into_iter().chain(values))?;
        let (address, qualifiers) = (Address(&held[0], place.offset), &ordered.qualifiers);
        if qualifiers.contains("mmio") {
            self.version = self.version.max(MMIO);
        }
        if let Some(fence) = &ordered.fence {
            self.line(format_args!("{fence}"));
        }
        if access == Access::Store {
            self.line(format_args!("st{qualifiers}.{kind}{bits} {address}, {}", held[1]));
            return Ok(());
        }
        let old = self.give_register(plan.outcomes.start, class)?;
        match plan.effect.kind {
            EffectKind::Update(update, _) => {
                let operation = atom(update, ty, target).ok_or_else(refusal)?;
                self.line(format_args!("atom{qualifiers}.{operation} {old}, {address}, {}", held[1]));
            }
            EffectKind::CompareExchange(_) => {
                self.line(format_args!("atom{qualifiers}.cas.b{bits} {old}, {address}, {}, {}", held[1], held[2]));
            }
            _ => self.line(format_args!("ld{qualifiers}.{kind}{bits} {old}, {address}")),
        }
        Ok(())
    }

    /// The pieces of the result are the inputs from `outcome` on.
    fn call(&mut self, callee: &str, signature: &Signature, outcome: usize) -> Result<(), CompileError> {
        let held = self.operands(signature.parameters.iter().flat_map(piece_wants).enumerate())?;
        let number = self.block;
        let names: Vec<String> =
            (0..signature.parameters.len()).map(|index| format!("$call{number}_{index}")).collect();
        let mut pieces = &held[..];
        self.namer.text.lines += "\t{\n";
        for (passing, name) in signature.parameters.iter().zip(&names) {
            self.line(format_args!("{}", passing.declaration(name)));
            self.store_pieces(passing, name, pieces.split_off(..passing.pieces.len()).unwrap_or_default());
        }
        if let Some(passing) = &signature.result {
            let result = format!("$call{number}_result");
            self.line(format_args!("{}", passing.declaration(&result)));
            self.line(format_args!("call ({result}), {callee}, ({})", names.join(", ")));
            self.load_pieces(passing, &result, outcome)?;
        } else {
            self.line(format_args!("call {callee}, ({})", names.join(", ")));
        }
        self.namer.text.lines += "\t}\n";
        self.called.push((callee.to_string(), signature.header(".func", callee)));
        Ok(())
    }
}
