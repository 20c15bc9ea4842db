//! GCN's instruction formats as data, and the operands that each form can encode.

use super::assembly::{Instruction, Operand};
use truelow_core::operation::{Operation, Spelling};
use truelow_core::types::{Space, Type};

/// Which operands a form can encode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// 32 bits: only the first source can be a constant, which may be a literal; every mask is VCC.
    Short,
    /// 64 bits: any source can be an inline constant, and a mask any scalar pair; no literal.
    Long,
    Scalar,
    /// Vector registers only.
    Buffer,
}

/// One way to write an instruction: `mnemonic suffix results, sources trailer`.
#[derive(Debug, PartialEq, Eq)]
pub struct Form {
    pub suffix: &'static str,
    pub trailer: &'static str,
    pub encoding: Encoding,
}

struct Format {
    name: &'static str,
    /// The shortest first.
    forms: &'static [Form],
    /// The allowed `results=sources`, with a letter for each: Vector, Mask, condition Code, Private memory.
    signatures: &'static [&'static str],
}

const SHORT_OR_LONG: &[Form] = &[
    Form { suffix: "_e32", trailer: "", encoding: Encoding::Short },
    Form { suffix: "_e64", trailer: "", encoding: Encoding::Long },
];

const FORMATS: [Format; 6] = [
    Format { name: "vop1", forms: SHORT_OR_LONG, signatures: &["V=V"] },
    Format { name: "vop2", forms: SHORT_OR_LONG, signatures: &["V=VV", "V=VVM", "VM=VV", "VM=VVM"] },
    Format { name: "vopc", forms: SHORT_OR_LONG, signatures: &["M=VV"] },
    Format {
        name: "vop3",
        forms: &[Form { suffix: "", trailer: "", encoding: Encoding::Long }],
        signatures: &["V=VV", "V=VVV"],
    },
    Format {
        name: "sop",
        forms: &[Form { suffix: "", trailer: "", encoding: Encoding::Scalar }],
        signatures: &["M=M", "MC=M", "MC=MM"],
    },
    Format {
        name: "scratch",
        forms: &[Form { suffix: "", trailer: ", s[0:3], 0 offen", encoding: Encoding::Buffer }],
        signatures: &["V=PV", "P=PVV"],
    },
];

/// The floats that are inline constants, beside the integers from -16 to 64.
pub const INLINE_FLOATS: [f64; 8] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0];

pub fn float_bits(value: f64, width: u32) -> u64 {
    if width == 64 { value.to_bits() } else { (value as f32).to_bits().into() }
}

/// `value`, a number of `width` bits, read as signed.
pub fn signed(value: u64, width: u32) -> i64 {
    (value << (64 - width)) as i64 >> (64 - width)
}

pub fn is_inline(value: u64, width: u32) -> bool {
    (-16..=64).contains(&signed(value, width)) || INLINE_FLOATS.iter().any(|float| float_bits(*float, width) == value)
}

/// The forms of a format that a definition has named.
pub fn forms(spelling: &Spelling) -> &'static [Form] {
    FORMATS.iter().find(|format| format.name == spelling.format).map_or(&[], |format| format.forms)
}

/// Whether a value of this type is written in assembly. Memory and SCC are operands, but implied ones.
pub fn is_written(ty: Type) -> bool {
    !matches!(ty, Type::Memory(_) | Type::Scc)
}

pub fn check_spelling(op: &Operation, spelling: &Spelling) -> Result<(), String> {
    let Some(format) = FORMATS.iter().find(|format| format.name == spelling.format) else {
        return Err(format!("unknown format; there are {}", FORMATS.map(|format| format.name).join(", ")));
    };
    if spelling.mnemonic.is_empty()
        || !spelling.mnemonic.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    {
        return Err("a mnemonic is letters, digits and `_`".to_string());
    }
    let letter = |ty: Type| match ty {
        Type::Mask => 'M',
        Type::Scc => 'C',
        Type::Memory(Space::Private) => 'P',
        Type::Memory(_) => '?',
        _ => 'V',
    };
    let sources = op.parameters.iter().map(|parameter| letter(parameter.ty));
    let signature: String = op.results.iter().copied().map(letter).chain(['=']).chain(sources).collect();
    if format.signatures.contains(&&signature[..]) {
        Ok(())
    } else {
        Err(format!("this format cannot hold the operands of `{op}`"))
    }
}

/// Why the hardware cannot encode `instruction`, if it cannot.
pub fn violation(instruction: &Instruction) -> Option<&'static str> {
    let encoding = instruction.form.encoding;
    let mut bus: Vec<Operand> = Vec::new();
    for (position, (operand, ty)) in instruction.typed_operands().enumerate() {
        let source = position.checked_sub(instruction.results.len());
        match (operand, ty == Type::Mask) {
            (Operand::Vector { first, count }, false)
                if u32::from(count) * 32 == ty.width() && first + count <= 256 => {}
            (Operand::Pair(_), true) if encoding == Encoding::Short => return Some("the short form's mask is VCC"),
            (Operand::Pair(first), true) if first % 2 == 0 && first < 102 => bus.extend(source.map(|_| operand)),
            (Operand::Vcc, true) => bus.extend(source.map(|_| operand)),
            (Operand::Constant(_), true) if source.is_some() && encoding == Encoding::Scalar => {}
            (Operand::Constant(value), false) if source.is_some() && encoding != Encoding::Buffer => {
                if encoding == Encoding::Short && source != Some(0) {
                    return Some("only the short form's first source can be a constant");
                }
                if !is_inline(value, ty.width()) {
                    if encoding != Encoding::Short || ty.width() != 32 {
                        return Some("only a 32-bit source of the short form can be a literal");
                    }
                    bus.push(operand);
                }
            }
            _ => return Some("an operand is of the wrong kind or size"),
        }
    }
    bus.dedup();
    (encoding != Encoding::Scalar && bus.len() > 1).then_some("more than one value is on the constant bus")
}
