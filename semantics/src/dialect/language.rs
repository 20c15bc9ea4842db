//! What the targets add to the rule language: features, banks, formats, mnemonics, and the lanes of x86.

use crate::x86::format::is_x86_format;
use crate::{formats, target};
use truelow_core::operation::Parameter;
use truelow_core::spelling::{Bank, Language};
use truelow_core::types::Type;

pub static LANGUAGE: Language = Language {
    features: target::FEATURES,
    banks: BANKS,
    formats: formats::lookup,
    mnemonic,
    are_registers,
    lane_feature: "x86",
    lane_prefix: "x86.",
};

const BANKS: &[(&str, Bank, Type)] = &[
    ("s32", Bank::Scalar, Type::I32),
    ("s64", Bank::Scalar, Type::I64),
    ("s96", Bank::Scalar, Type::Int(96)),
    ("s128", Bank::Scalar, Type::Int(128)),
    ("s256", Bank::Scalar, Type::Int(256)),
    ("s512", Bank::Scalar, Type::Int(512)),
    ("m0", Bank::M0, Type::I32),
    ("imm", Bank::Immediate, Type::I32),
    ("imm2", Bank::Immediate, Type::Int(2)),
    ("imm8", Bank::Immediate, Type::I8),
    ("r8", Bank::General, Type::I8),
    ("r16", Bank::General, Type::I16),
    ("r32", Bank::General, Type::I32),
    ("r64", Bank::General, Type::I64),
    ("k8", Bank::Opmask, Type::I8),
    ("k16", Bank::Opmask, Type::I16),
    ("k32", Bank::Opmask, Type::I32),
    ("k64", Bank::Opmask, Type::I64),
    ("table128", Bank::Shared, Type::Int(128)),
    ("table256", Bank::Shared, Type::Int(256)),
    ("table512", Bank::Shared, Type::Int(512)),
    ("count", Bank::Shared, Type::I64),
    ("eax", Bank::Fixed(0), Type::I32),
    ("rax", Bank::Fixed(0), Type::I64),
    ("cl", Bank::Fixed(1), Type::I8),
    ("ecx", Bank::Fixed(1), Type::I32),
    ("edx", Bank::Fixed(2), Type::I32),
    ("rdx", Bank::Fixed(2), Type::I64),
    ("xmm0", Bank::Xmm0, Type::Int(128)),
    ("mm", Bank::Mmx, Type::I64),
    // CF, PF, ZF, SF and OF, from bit 0 up.
    ("flags", Bank::Flags, Type::I8),
];

fn is_ptx_format(name: &str) -> bool {
    name.starts_with("ptx")
}

fn mnemonic(format: &str, instruction: &str, written: &str) -> Result<String, String> {
    let mnemonic = if is_ptx_format(format) && written == instruction {
        // `ptx.add_rn_f32` is written `add.rn.f32`.
        written.trim_start_matches("ptx.").replace('_', ".")
    } else if is_x86_format(format) {
        // What follows an underscore tells apart the definitions of one mnemonic.
        written.split('_').next().unwrap_or_default().to_string()
    } else {
        written.to_string()
    };
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.' && is_ptx_format(format);
    if mnemonic.is_empty() || !mnemonic.chars().all(is_allowed) {
        return Err("a mnemonic is letters, digits and `_`, and in PTX also `.`".to_string());
    }
    Ok(mnemonic)
}

fn are_registers(formats: &[&str], parameters: &[Parameter], results: &[Type]) -> bool {
    let is_register = |ty: Type| matches!(ty.width(), 0 | 1 | 16 | 32 | 64);
    if formats.iter().all(|format| is_x86_format(format)) {
        return true;
    }
    // PTX's registers have types, so any operand can be one of 16 or 128 bits.
    if formats.iter().all(|format| is_ptx_format(format)) {
        let mut types = parameters.iter().map(|parameter| parameter.ty).chain(results.iter().copied());
        return types.all(|ty| is_register(ty) || ty.width() == 128);
    }
    // An exchange of 64 bits takes both its values as one operand, and a matrix has up to 32 registers.
    if formats.iter().all(|format| format.starts_with("atomic_") || format.starts_with("matrix")) {
        return true;
    }
    let is_access = parameters.iter().any(|parameter| parameter.ty.is_memory());
    let is_register = |ty: Type| is_register(ty) || is_access && matches!(ty.width(), 96 | 128 | 256 | 512);
    results.iter().enumerate().all(|(index, ty)| is_register(*ty) && (index == 0 || ty.width() != 16))
        && parameters.iter().all(|parameter| is_register(parameter.ty) || parameter.bank == Bank::Scalar)
}
