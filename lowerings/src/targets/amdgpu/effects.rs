//! Writes the instruction that ends a block: its branch, or its effect.

use super::chip::{Chip, Machine, constant_operand};
use super::cross_lane::write_cross_lane;
use super::matrix::{product_name, write_product};
use super::ordered;
use crate::claim::is_users;
use crate::error::CompileError;
use crate::machine::{InstId, Kind, Operand as Source, Origin, VReg, WordOpcode};
use crate::passes::lowered::{Lowered, LoweredBlock};
use crate::select::words::Writer;
use std::sync::Arc;
use truelow_core::effect::EffectKind;
use truelow_core::operation::Operation;
use truelow_core::types::Type;
use truelow_semantics::gcn::operands::Limits;
use truelow_semantics::instruction::ResultModifiers;
use truelow_semantics::target::Target;

/// The scalar comparison that a mask only spreads over the lanes, with its operands. A branch can do it again.
fn comparison<'a>(machine: &Machine<'a>, mask: Source) -> Option<(&'a Arc<Operation>, Vec<Source>, Origin<'a>)> {
    let maker = |operand: &Source| {
        let id = machine[operand.register()?].maker?;
        Some((id, machine[id].opcode.operation().filter(|op| !is_users(op))?))
    };
    let (spread, _) = maker(&mask).filter(|(_, op)| op.name == "s_cselect_b64")?;
    let [set, clear, scc] = machine.sources(spread) else { return None };
    let lanes = [set, clear].map(|operand| constant_operand(machine, operand, Type::Mask));
    let (id, op) = maker(scc).filter(|_| lanes == [Some(u64::MAX), Some(0)])?;
    let is_repeatable = op.results == [Type::Scc] && op.parameters.iter().all(|it| it.ty.width() > 1);
    is_repeatable.then(|| (op, machine.sources(id).to_vec(), machine[id].origin))
}

/// `exec` holds the active lanes.
pub fn write_branch<'a>(
    writer: &mut Writer<'a, '_>,
    chip: &'a dyn Chip,
    exec: Option<VReg>,
    condition: Source,
) -> Result<InstId, CompileError> {
    let (test, exec) = chip.branch_test().zip(exec).expect("other chips have refused the function");
    // The bits of inactive lanes are arbitrary.
    let in_active_lanes = || (test, vec![Source::of(exec), condition], Origin::Table);
    let (op, sources, origin) = comparison(&writer.builder.function, condition).unwrap_or_else(in_active_lanes);
    let setter = writer.push(op, ResultModifiers::default(), &sources, origin)?;
    let scc = writer.builder.function.results(setter)[op.results.len() - 1];
    Ok(writer.builder.push(WordOpcode::Branch, &[], &[scc], Origin::Table))
}

/// Also gives the private memory with the arguments that are passed there, if any are.
pub fn write_call<'a>(
    writer: &mut Writer<'a, '_>,
    chip: &'a dyn Chip,
    block: &LoweredBlock,
    operands: &[Source],
) -> Result<(InstId, Option<VReg>), CompileError> {
    let op = chip.table_instruction("call").ok_or_else(|| CompileError::unsupported("a call"))?;
    let words = operands.iter().flat_map(|operand| operand.registers().iter().copied());
    let (memories, words): (Vec<VReg>, Vec<VReg>) = words.partition(|word| writer.builder.function.is_memory(*word));
    let [sources, results] = [words, writer.input_words(block.outcomes.clone())]
        .map(|it| it.into_iter().map(Source::of).collect::<Vec<_>>());
    let call = writer.builder.push(WordOpcode::Defined(op, Default::default()), &results, &sources, Origin::Table);
    Ok((call, memories.first().copied()))
}

fn lacking(intrinsic: &str) -> CompileError {
    CompileError::unsupported(format!("the intrinsic `llvm.{intrinsic}`, on this chip or with these operands,"))
}

/// A fence, a product of matrices, or an effect that gives one value.
pub fn write_effect<'a>(
    writer: &mut Writer<'a, '_>,
    chip: &'a dyn Chip,
    target: &Target,
    kind: &EffectKind,
    block: &LoweredBlock,
    lowered: &Lowered,
    operands: &[Source],
) -> Result<InstId, CompileError> {
    if let EffectKind::Fence(_) = kind {
        let fence = chip.table_instruction("fence").ok_or_else(|| CompileError::unsupported("a `fence`"))?;
        return writer.push(fence, ResultModifiers::default(), &[], Origin::Table);
    }
    let is_in_words =
        |operand: &Source| operand.registers().iter().all(|it| writer.builder.function[*it].kind != Kind::Mask);
    let are_words = operands.iter().all(is_in_words);
    if let Some(name) = product_name(kind) {
        let is_whole = |result: usize| lowered.graph.arguments[result].known.width.is_multiple_of(32);
        let outcomes = Some(block.outcomes.clone()).filter(|it| are_words && it.clone().all(is_whole));
        let written = outcomes.and_then(|it| write_product(writer, chip, Limits::of(target), name, operands, it));
        return written.ok_or_else(|| lacking(&format!("amdgcn.{name}")));
    }
    let result = match block.outcomes.len() {
        1 => Some(block.outcomes.start).filter(|it| lowered.graph.arguments[*it].known.width > 1),
        _ => None,
    };
    let Some(result) = result.filter(|_| are_words) else {
        return Err(CompileError::unsupported("an effect on these types"));
    };
    let (width, result) = (lowered.graph.arguments[result].known.width, writer.inputs[result]);
    if let EffectKind::Intrinsic(name) = kind {
        return write_cross_lane(writer, chip, Limits::of(target), name, operands, result).ok_or_else(|| lacking(name));
    }
    let name = ordered::update_name(kind, width, target);
    let Some(op) = name.and_then(|name| chip.table_instruction(&name)) else {
        return Err(CompileError::unsupported(
            "an atomic update of other than 32 or 64 bits, or in memory that has none,",
        ));
    };
    ordered::write_update(writer, op, operands, result)
}
