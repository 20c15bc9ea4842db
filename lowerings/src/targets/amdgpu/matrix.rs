//! The intrinsics that multiply matrices. Each is an effect, and the instruction of its name.

use super::chip::{Chip, constant_operand};
use super::packed::join;
use crate::machine::{InstId, Operand, Origin, VReg, WordOpcode};
use crate::passes::import::Importer;
use crate::passes::maker::{Maker, field};
use crate::select::words::Writer;
use std::ops::Range;
use truelow_core::dag::NodeId;
use truelow_core::effect::EffectKind;
use truelow_core::spelling::Bank;
use truelow_core::types::Type;
use truelow_semantics::dialect::is_matrix_product;
use truelow_semantics::gcn::operands::{Generation, Limits};

/// The intrinsic's name without its family and its types, if it is one of these.
pub fn product_name(kind: &EffectKind) -> Option<&str> {
    let EffectKind::Intrinsic(name) = kind else { return None };
    name.strip_prefix("amdgcn.").filter(|name| is_matrix_product(name))?.split(".v").next()
}

/// The lanes with those of 16 bits joined in pairs, and then the truth values as words.
pub fn packed_operands(make: &mut Maker<'_>, mut lanes: &[NodeId]) -> Vec<NodeId> {
    let (mut operands, mut flags) = (Vec::new(), Vec::new());
    while let [first, rest @ ..] = lanes {
        lanes = rest;
        match (make.type_of(*first), rest) {
            (Type::I1, _) => flags.push(make.resized(*first, Type::I32, "zext")),
            (ty, [second, rest @ ..]) if ty.width() == 16 && make.type_of(*second) == ty => {
                operands.push(join(make, [*first, *second], Type::I32));
                lanes = rest;
            }
            _ => operands.push(*first),
        }
    }
    operands.extend(flags);
    operands
}

/// Adds an input for each lane of the result, or for each two of 16 bits.
pub fn unpacked_results(importer: &mut Importer<'_>, results: &[NodeId]) -> Vec<NodeId> {
    let mut lanes = Vec::new();
    while let Some(ty) = results.get(lanes.len()).map(|lane| importer.cfg.dag[*lane].ty) {
        if ty.width() == 16 {
            let word = importer.unknown_input(Type::I32);
            lanes.extend([0, 16].map(|low| field(&mut importer.make, word, low, ty)));
        } else {
            lanes.push(importer.unknown_input(ty));
        }
    }
    lanes
}

/// `None` if the chip has no instruction for these operands.
pub fn write_product<'a>(
    writer: &mut Writer<'a, '_>,
    chip: &'a dyn Chip,
    limits: Limits,
    name: &str,
    operands: &[Operand],
    outcomes: Range<usize>,
) -> Option<InstId> {
    let mut words: Vec<VReg> = operands.iter().flat_map(|operand| operand.registers()).copied().collect();
    let result = writer.input_words(outcomes);
    let machine = &mut writer.builder.function;
    let mut name = name.replace('.', "_");
    if name.contains("_iu") {
        let signs = words.len().checked_sub(3)?;
        name.push('_');
        for sign in words.drain(signs..signs + 2) {
            name.push(if machine.constant_words(&[sign])? == 0 { 'u' } else { 's' });
        }
    }
    if limits.is_rdna() {
        name += &format!("_{}_{}", if limits.generation == Generation::Gfx11 { 11 } else { 12 }, limits.lanes());
    }
    let op = chip.table_instruction(&name).filter(|op| op.result().width() as usize == 32 * result.len())?;
    let (mut sources, mut rest) = (Vec::new(), &words[..]);
    for parameter in &op.parameters {
        let own;
        (own, rest) = rest.split_at_checked(parameter.ty.width() as usize / 32)?;
        let source = machine.add_operand(own);
        if parameter.bank == Bank::Immediate {
            let most = if parameter.name == "abid" { 15 } else { 7 };
            constant_operand(machine, &source, parameter.ty).filter(|value| *value <= most)?;
        }
        sources.push(source);
    }
    // What is left would clamp, negate or choose halves.
    if rest.iter().any(|option| machine.constant_words(&[*option]) != Some(0)) {
        return None;
    }
    let result = machine.add_operand(&result);
    Some(writer.builder.push(WordOpcode::Defined(op, Default::default()), &[result], &sources, Origin::Table))
}
