//! Writes ordered accesses, atomics and calls. Their operands come from proven rules; the instructions themselves come
//! from tables.

use super::Signature;
use super::emit::{Emitter, piece_wants};
use super::file::identifier;
use super::registers::{Address, Held, Want};
use super::segments::{Segment, ValueId};
use crate::error::CompileError;
use crate::graph::Graph;
use crate::maker::Maker;
use std::fmt::Write;
use std::ops::Range;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::effect::{Call, Effect, EffectKind, Order};
use truelow_core::facts::Facts;
use truelow_core::mode::ModeBit;
use truelow_core::types::{FloatFormat, Type};
use truelow_core::variable::StateSpace;
use truelow_semantics::ptx::ordering::{self, Access};
use truelow_semantics::ptx::statement::Class;

/// `.mmio` came with this version.
const MMIO: u32 = 82;

/// What the rules have made of an address.
pub struct Place {
    /// `None` for a generic address.
    pub space: Option<StateSpace>,
    pub base: NodeId,
    pub offset: i64,
}

impl Place {
    /// Only a plain load may use a read-only path, so here those are global memory like any other.
    pub fn of(graph: &Graph, address: NodeId) -> Self {
        let node = &graph.dag[address];
        let window = node.operation().and_then(|op| op.name.strip_prefix("nvptx.at_"));
        match (window, node.args().last().and_then(|offset| graph.dag[*offset].as_const())) {
            (Some(window), Some(offset)) => {
                let named = StateSpace::ALL.into_iter().find(|space| space.name() == window);
                let space = (window != "generic").then(|| named.unwrap_or(StateSpace::Global));
                Self { space, base: node.args()[0], offset: offset.low() as i64 }
            }
            _ => Self { space: None, base: address, offset: 0 },
        }
    }
}

impl Emitter<'_> {
    /// Writes a segment and the effect that ends it, which gives the values `outcomes`.
    pub fn effect(
        &mut self,
        effect: &Effect,
        outcomes: Range<ValueId>,
        segment: &mut Segment<'_>,
    ) -> Result<(), CompileError> {
        self.effects += 1;
        let written = match &effect.kind {
            EffectKind::Load(order) => self.access(effect, Access::Load, *order, outcomes.start, segment),
            EffectKind::Store(order) => self.access(effect, Access::Store, *order, outcomes.start, segment),
            EffectKind::Update(_, order) | EffectKind::CompareExchange(order) => {
                self.access(effect, Access::Update, *order, outcomes.start, segment)
            }
            EffectKind::Fence(order) => self.body(segment, &[]).map(|_| {
                self.text.line(format_args!("{}", ordering::fence(*order, self.compiler.target())));
            }),
            EffectKind::Call(call) => self.call(call, outcomes.start, segment),
            EffectKind::Assembly(assembly) => self.inline_assembly(assembly, outcomes, segment),
            EffectKind::Intrinsic(name) => self.intrinsic(name, outcomes, segment),
        };
        written.map_err(|error| match error {
            CompileError::Unsupported { construct, line: None } => {
                CompileError::Unsupported { construct, line: Some(effect.origin.line).filter(|line| *line > 0) }
            }
            other => other,
        })
    }

    /// The operation and type of the `atom` that does this update exactly, if there is one.
    fn atom(&self, update: &str, ty: Type, space: Option<StateSpace>) -> Option<String> {
        // The sum of two f32 values flushes in global memory and does not in shared memory.
        let flushes = self.function.mode.bit(ModeBit::FlushesInput(FloatFormat::Single));
        let right_space = if flushes { StateSpace::Global } else { StateSpace::Shared };
        let (operation, kind) = match (update, ty) {
            ("fadd", Type::F32) if space != Some(right_space) => return None,
            ("fadd", Type::Float(FloatFormat::BFloat)) if !self.compiler.target().has("sm90") => return None,
            ("fadd", _) => return Some(format!("add{}.{ty}", if ty.width() == 16 { ".noftz" } else { "" })),
            _ if ty.width() == 16 => return None,
            ("replace", _) => ("exch", 'b'),
            ("and" | "or" | "xor", _) => (update, 'b'),
            ("add", _) => (update, 'u'),
            ("umin" | "umax", _) => (&update[1..], 'u'),
            ("smin" | "smax", _) => (&update[1..], 's'),
            ("uinc_wrap" | "udec_wrap", Type::I32) => (&update[1..4], 'u'),
            _ => return None,
        };
        Some(format!("{operation}.{kind}{}", ty.width()))
    }

    fn access(
        &mut self,
        effect: &Effect,
        access: Access,
        order: Order,
        outcome: ValueId,
        segment: &mut Segment<'_>,
    ) -> Result<(), CompileError> {
        let ty = self.function.dag[*effect.results.first().unwrap_or(&effect.args[effect.args.len() - 1])].ty;
        let (place, bits) = (Place::of(&segment.graph, segment.operands[0]), ty.width());
        let ordered = ordering::access(access, order, place.space, self.compiler.target());
        let ordered =
            ordered.ok_or_else(|| CompileError::unsupported("an atomic update of local or constant memory"))?;
        if access == Access::Update && !matches!(bits, 16 | 32 | 64) {
            return Err(CompileError::unsupported(format!("an atomic update of `{ty}`")));
        }
        if access == Access::Store && place.space == Some(StateSpace::Const) {
            return Err(CompileError::unsupported("a store to constant memory"));
        }
        let class = if access == Access::Update { Class::of_operand(ty) } else { Class::of_value(ty) };
        let kind = if bits < class.bits() { 'u' } else { 'b' };
        let mut wants = vec![(place.base, Want::base_in(place.space))];
        wants.extend(segment.operands[1..].iter().map(|node| (*node, Want::register(class))));
        let held = self.body(segment, &wants)?;
        let (address, qualifiers) = (Address(&held[0], place.offset), &ordered.qualifiers);
        self.version = self.version.max(if qualifiers.contains("mmio") { MMIO } else { 0 });
        ordered.fence.iter().for_each(|fence| self.text.line(format_args!("{fence}")));
        if access == Access::Store {
            self.text.line(format_args!("st{qualifiers}.{kind}{bits} {address}, {}", held[1]));
            return Ok(());
        }
        let old = self.give_register(outcome, class);
        match effect.kind {
            EffectKind::Update(update, _) if let Some(operation) = self.atom(update, ty, place.space) => {
                self.text.line(format_args!("atom{qualifiers}.{operation} {old}, {address}, {}", held[1]));
            }
            // The first guess is wrong unless the old value is 0, and then costs one more round.
            EffectKind::Update(update, _) => {
                let (guess, name, label) = (Held::Register(self.text.fresh(class)), class.name(), self.effects);
                self.text.line(format_args!("mov.{name} {old}, 0"));
                _ = writeln!(self.text.lines, "$retry{label}:");
                self.text.line(format_args!("mov.{name} {guess}, {old}"));
                let new = self.apply(update, ty, [&guess, &held[1]], class)?;
                self.text.line(format_args!("atom{qualifiers}.cas.{name} {old}, {address}, {guess}, {new}"));
                let differs = self.apply("icmp.ne", Type::Int(bits), [&old, &guess], Class::Predicate)?;
                self.text.line(format_args!("@{differs} bra $retry{label}"));
            }
            EffectKind::CompareExchange(_) => {
                self.text.line(format_args!("atom{qualifiers}.cas.b{bits} {old}, {address}, {}, {}", held[1], held[2]));
            }
            _ => self.text.line(format_args!("ld{qualifiers}.{kind}{bits} {old}, {address}")),
        }
        Ok(())
    }

    /// Writes the generic operation `name` on two registers of type `ty`, by the rules.
    fn apply(&mut self, name: &str, ty: Type, operands: [&Held; 2], result: Class) -> Result<Held, CompileError> {
        let graph =
            Graph::new(self.compiler.target().mode_for(self.function.mode), vec![Facts::unknown(ty.width()); 2]);
        let mut make = Maker::new(graph, &self.compiler.definitions);
        let args = [0, 1].map(|index| make.graph.dag.intern(Node { kind: NodeKind::Argument(index), ty }));
        let mut roots = [make.op(name, &args, if result == Class::Predicate { Type::I1 } else { ty })];
        let mut graph = self.compiler.rewrite(make.graph, &mut roots)?;
        let inputs = operands.map(|held| Some(held.clone()));
        Ok(self.compute(&mut graph, &inputs, &[(roots[0], Want::register(result))], None)?.swap_remove(0))
    }

    fn call(&mut self, call: &Call, outcome: ValueId, segment: &mut Segment<'_>) -> Result<(), CompileError> {
        let (signature, callee) = (Signature::new(&call.parameters, &call.result, false)?, identifier(&call.callee));
        let wants: Vec<_> =
            segment.operands.iter().copied().zip(signature.parameters.iter().flat_map(piece_wants)).collect();
        let (held, number) = (self.body(segment, &wants)?, self.effects);
        let names: Vec<String> =
            (0..signature.parameters.len()).map(|index| format!("$call{number}_{index}")).collect();
        let (mut pieces, result) = (&held[..], format!("$call{number}_result"));
        self.text.lines += "\t{\n";
        for (passing, name) in signature.parameters.iter().zip(&names) {
            self.text.line(format_args!("{}", passing.declaration(name)));
            self.store_pieces(passing, name, pieces.split_off(..passing.pieces.len()).unwrap_or_default());
        }
        signature.result.iter().for_each(|passing| self.text.line(format_args!("{}", passing.declaration(&result))));
        let gives = signature.result.as_ref().map(|_| format!("({result}), ")).unwrap_or_default();
        self.text.line(format_args!("call {gives}{callee}, ({})", names.join(", ")));
        signature.result.iter().for_each(|passing| self.load_pieces(passing, &result, outcome));
        self.text.lines += "\t}\n";
        self.called.push((callee.to_string(), signature.header(".func", &callee)));
        Ok(())
    }
}
