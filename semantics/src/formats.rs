//! Finds the format that an `inst` names, among those of every family and the modifiers that they share.

use crate::{gcn, ptx, r600, x86};
use truelow_core::operation::Operation;
use truelow_core::spelling::{Bank, Format, Role};
use truelow_core::types::{Space, Type};

/// What takes no room of its own in the code.
const PARTS: [(&str, Role); 7] = [
    ("neg", Role::Negate),
    ("abs", Role::Magnitude),
    ("clamp", Role::Clamp),
    ("mul2", Role::Scale(1)),
    ("mul4", Role::Scale(2)),
    ("div2", Role::Scale(-1)),
    ("view", Role::View),
];

pub fn lookup(name: &str, op: &Operation) -> Result<Format, String> {
    if let Some(found) = x86::format::lookup(name, op) {
        return found;
    }
    let signature = signature(op);
    let found = match PARTS.iter().find(|(known, _)| *known == name) {
        Some((_, Role::View)) => Some(Format { feature: "r600", role: Role::View, ..Format::default() }).filter(|_| {
            matches!(&signature[..], "M=V" | "V=M") && op.result().width() + op.parameters[0].ty.width() == 33
        }),
        Some((_, role)) => Some(Format { feature: "amdgpu", role: *role, ..Format::default() })
            .filter(|_| signature == "V=V" && matches!(op.result(), ty @ Type::Float(_) if ty == op.parameters[0].ty)),
        None => gcn::format::lookup(name, &signature)
            .or_else(|| r600::format::lookup(name, &signature, op))
            .or_else(|| ptx::format::lookup(name, op)),
    };
    found.ok_or_else(|| {
        let mut names: Vec<&str> =
            gcn::format::names().chain(r600::format::names()).chain(ptx::format::names()).collect();
        names.extend(PARTS.map(|(name, _)| name));
        names.extend(x86::format::ENCODINGS);
        names.sort_unstable();
        names.dedup();
        match names.contains(&name) {
            true => format!("this format cannot hold the operands of `{op}`"),
            false => format!("unknown format; there are {}", names.join(", ")),
        }
    })
}

/// An instruction's `results=operands`, with a letter for each: Vector, Scalar, Immediate, Mask, condition Code,
/// Z for M0, Private, Local or Global memory, and X for what only x86 has.
fn signature(op: &Operation) -> String {
    let letter = |ty: Type, bank: Bank| match (ty, bank) {
        (Type::Mask, _) => 'M',
        (Type::Scc, _) => 'C',
        (Type::Memory(Space::Private), _) => 'P',
        (Type::Memory(Space::Local), _) => 'L',
        (Type::Memory(_), _) => 'G',
        (_, Bank::Vector) => 'V',
        (_, Bank::Scalar) => 'S',
        (_, Bank::M0) => 'Z',
        (_, Bank::Immediate) if ty == Type::I32 => 'I',
        _ => 'X',
    };
    let operands = op.parameters.iter().map(|parameter| letter(parameter.ty, parameter.bank));
    op.results.iter().map(|ty| letter(*ty, op.result_bank())).chain(['=']).chain(operands).collect()
}
