//! A call as a template on the carriers of its arguments. What goes on the stack gets there by ordinary stores.

use super::extended;
use super::passing::carrier;
use super::pieces::{Piece, ScalarEffect, Value};
use super::scalars::{Arrival, Work};
use super::templates::{GENERAL, fixed, steps};
use crate::error::CompileError;
use crate::machine::Anchor;
use crate::machine::x86::{Action, CallSite, OperandClass, Template};
use crate::passes::cfg::{Block, Cfg};
use smallvec::SmallVec;
use truelow_core::effect::{Call, Effect, EffectKind, Tail};
use truelow_core::function::{Extension, Function, Parameter};
use truelow_core::ir::Shape;
use truelow_core::types::Type;
use truelow_semantics::x86::convention::{CallLayout, Carrier, Place, Vectors, signature_layout};
use truelow_semantics::x86::{Class, RAX};

const RDX: u8 = 2;
/// No argument is passed in it, and no epilogue restores it.
const R11: u8 = 11;

/// The intrinsic that aligns the stack for the widest vector.
pub const ALIGN_STACK: &str = "align_stack";
pub const WIDEST_ALIGNMENT: u32 = 64;

pub fn operand_class(carrier: &Carrier) -> Option<OperandClass> {
    let Place::Register(number) = carrier.place else { return None };
    Some(OperandClass { class: carrier.class, fixed: Some(number) })
}

/// What the arguments on the stack and a result in memory need of the stack pointer.
fn stack_alignment(call: &Call, layout: &CallLayout) -> u64 {
    let passing = &layout.arguments;
    let of_argument =
        |(number, carrier): (usize, &Carrier)| match passing.copies.iter().find(|(copy, _)| *copy == number) {
            Some((_, area)) => area.alignment,
            None if matches!(carrier.place, Place::Stack(_)) => carrier.bytes.into(),
            None => 0,
        };
    let result = call.result.in_memory.as_ref().filter(|_| layout.result_offsets.is_some());
    passing
        .carriers
        .iter()
        .enumerate()
        .map(of_argument)
        .chain(result.map(|(area, _)| area.alignment))
        .fold(16, u64::max)
}

/// Puts a block that aligns the stack before each call that needs more than the usual 16 bytes.
pub fn align_stack_for_calls(cfg: &mut Cfg<'_>, vectors: Vectors) -> Result<(), CompileError> {
    for number in 0..cfg.blocks.len() {
        let Some(Effect { kind: EffectKind::Call(call), origin, end, .. }) = cfg.blocks[number].effect.as_deref()
        else {
            continue;
        };
        let is_plain = |it: &Parameter| it.in_memory.is_none() && it.shape.count() <= 1;
        if is_plain(&call.result) && call.parameters.iter().all(is_plain) {
            continue;
        }
        let layout = signature_layout(&call.parameters, &call.result, vectors).map_err(CompileError::unsupported)?;
        match stack_alignment(call, &layout) {
            16 => continue,
            alignment if alignment <= WIDEST_ALIGNMENT.into() => {}
            alignment => {
                return Err(CompileError::unsupported(format!("passing a value that is aligned to {alignment} bytes")));
            }
        }
        let kind = EffectKind::Intrinsic(ALIGN_STACK.to_string());
        let aligning = Effect {
            kind,
            args: Vec::new(),
            results: Vec::new(),
            end: *end,
            memories: Default::default(),
            origin: *origin,
        };
        cfg.insert_effect(number, aligning);
    }
    Ok(())
}

/// Whether the callee can return to the caller of `function`, whose layout is `own`.
pub fn can_be_tail(function: &Function, own: &CallLayout, call: &Call, vectors: Vectors) -> bool {
    let Ok(layout) = signature_layout(&call.parameters, &call.result, vectors) else { return false };
    let is_returned_to = function.linked.as_ref().is_some_and(|linked| linked.is_returned_to);
    let is_same = call.result.shape == function.result.shape
        && [Extension::None, call.result.extension].contains(&function.result.extension);
    let is_unused = function.result.shape == Shape::Void && layout.results.extended.is_empty();
    let fits = match call.site.tail {
        Tail::Required => layout.arguments.taken == own.arguments.taken && layout.result_pointer == own.result_pointer,
        _ => {
            layout.arguments.taken[2] == 0
                && own.result_pointer.is_none()
                && function.attribute("disable-tail-calls") != Some("true")
        }
    };
    fits && (is_same || is_unused) && !is_returned_to && layout.result_offsets.is_none()
}

impl<'a> Work<'a> {
    /// Stores the bits of a carrier that matter.
    fn pass_on_stack(&mut self, bytes: &Value, offset: u32) {
        let mut value = Value::joined([]);
        let end = bytes.pieces.iter().rposition(|piece| !matches!(piece, Piece::Poison(_)));
        let Some(end) = end else { return };
        bytes.pieces[..=end].iter().for_each(|piece| value.append(piece.clone()));
        value.append(Piece::Poison(value.ty.width().next_power_of_two() - value.ty.width()));
        self.store(&Value::address(Anchor::Outgoing, 0), offset, value);
    }

    fn copy_to_stack(&mut self, from: &Value, size: u32, offset: u32) {
        let mut start = 0;
        while start < size {
            let bytes = if size - start >= 16 { 16 } else { 1 << (size - start).ilog2() };
            let chunk = self.load(from, start, Type::Int(8 * bytes));
            self.store(&Value::address(Anchor::Outgoing, 0), offset + start, chunk);
            start += bytes;
        }
    }

    /// Stores the arguments that go on the stack, and gives the others.
    fn pass(&mut self, layout: &CallLayout, carriers: Vec<Value>) -> (SmallVec<[OperandClass; 8]>, Vec<Value>) {
        let (mut sources, mut operands) = (SmallVec::new(), Vec::with_capacity(carriers.len() + 2));
        for (number, (own, bytes)) in layout.arguments.carriers.iter().zip(carriers).enumerate() {
            let copy = layout.arguments.copies.iter().find(|(copy, _)| *copy == number).map(|(_, area)| area);
            match (own.place, copy) {
                (Place::Stack(offset), Some(area)) => self.copy_to_stack(&bytes, area.size as u32, offset - 8),
                (Place::Stack(offset), None) => self.pass_on_stack(&bytes, offset - 8),
                (Place::Register(_), _) => {
                    sources.extend(operand_class(own));
                    operands.push(bytes);
                }
            }
        }
        (sources, operands)
    }

    pub fn call(&mut self, effect: &'a Effect, call: &Call, block: &Block<'_>) -> Result<ScalarEffect, CompileError> {
        let layout =
            signature_layout(&call.parameters, &call.result, self.given.vectors).map_err(CompileError::unsupported)?;
        let values = self.operands(&effect.args);
        let mut carriers = self.sent(&layout.arguments, &values[1..]);
        let [_, mut vectors, mut stack] = layout.arguments.taken;
        let mut buffer = Value::address(Anchor::Outgoing, 0);
        if let Some((area, _)) = call.result.in_memory.as_ref().filter(|_| layout.result_offsets.is_some()) {
            let start = stack.next_multiple_of(area.alignment.max(16) as u32);
            buffer = Value::address(Anchor::Outgoing, start as i32);
            carriers[0] = buffer.clone();
            stack = start + area.size as u32;
        }
        self.needs.outgoing = self.needs.outgoing.max(stack);
        let (mut sources, mut operands) = self.pass(&layout, carriers);
        if call.site.is_variadic && call.site.tail == Tail::Required {
            // The caller's variable arguments go on in the registers in which they came, and stay on the stack.
            for number in self.given.layout.arguments.carriers.len()..self.given.plan.argument_count {
                sources.extend(operand_class(&self.carriers[number]));
                operands.push(carrier(number, Type::Int(8 * self.carriers[number].bytes)));
            }
            vectors = 8;
        }
        if call.site.is_variadic {
            sources.push(fixed(RAX));
            operands.push(Value::number(Type::I32, vectors.into()));
        }
        let callee = match values[0].as_address() {
            Some((Anchor::Symbol(number) | Anchor::Got(number), 0)) => Some(number),
            _ => None,
        };
        if callee.is_none() {
            sources.push(if block.is_tail_call { fixed(R11) } else { GENERAL });
            operands.push(values[0].clone());
        }
        let is_wide = |carrier: &Carrier| carrier.bytes > 16;
        let site = CallSite {
            callee,
            is_tail: block.is_tail_call,
            pad: call.site.unwind,
            thread_local: None,
            passes_wide: layout.arguments.carriers.iter().any(is_wide),
            returns_wide: layout.results.carriers.iter().any(is_wide),
        };
        let (action, results) = (Action::Call(site), SmallVec::new());
        let mut template =
            Template { action, sources, results, tied: None, is_early_clobber: false, steps: Vec::new() };
        let first_carrier = self.carriers.len();
        if block.is_tail_call {
            // Its own arguments are needed until now, so the callee's replace them last.
            let copy = |offset: u32| steps(&format!("movq {offset}(%rsp), %r10; movq %r10, {}(%entry)", offset + 8));
            template.steps = (0..stack).step_by(8).flat_map(copy).collect();
        } else {
            self.carriers.extend(&layout.results.carriers);
            self.take_exception(effect, call, first_carrier);
            template.results = self.carriers[first_carrier..].iter().filter_map(operand_class).collect();
            for first in &layout.results.extended {
                self.needs.use_scratch();
                template.steps.extend(steps(&extended::pop(template.sources.len() + first)));
            }
            let results = &effect.results[..call.result.shape.count() as usize];
            self.arrivals.insert(block.exit.edges()[0].to, Arrival { results, layout, first_carrier, buffer });
        }
        self.needs.note(&template);
        Ok(ScalarEffect { template: template.into(), operands, outcomes: first_carrier..self.carriers.len() })
    }

    /// A pad finds the exception and its selector where the first two results would be.
    fn take_exception(&mut self, effect: &Effect, call: &Call, first_carrier: usize) {
        let (Some(_), [.., exception, selector]) = (call.site.unwind, &effect.results[..]) else { return };
        for (node, register, ty) in [(exception, RAX, Type::I64), (selector, RDX, Type::I32)] {
            let wanted = Carrier { class: Class::General, bytes: 8, place: Place::Register(register) };
            let is_it = |own: &Carrier| (own.class, own.place) == (wanted.class, wanted.place);
            let position =
                self.carriers[first_carrier..].iter().position(is_it).map(|position| first_carrier + position);
            self.values[node.index()] = carrier(position.unwrap_or(self.carriers.len()), ty);
            if position.is_none() {
                self.carriers.push(wanted);
            }
        }
    }

    pub fn arrive(&mut self, Arrival { results, layout, first_carrier, buffer }: &Arrival<'_>) {
        for (index, node) in results.iter().enumerate() {
            self.values[node.index()] = match &layout.result_offsets {
                Some(offsets) => {
                    self.next_instruction();
                    let args =
                        [self.memory.clone(), self.offset(buffer, offsets[index] as u32), Value::number(Type::I32, 1)];
                    self.named("load", &args, self.given.cfg.dag[*node].ty)
                }
                None => self.received(&layout.results, *first_carrier, index),
            };
        }
    }
}
