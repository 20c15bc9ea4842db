//! Whether a function's header is the one that its callers expect, and where each scalar is in it.
//!
//! A caller declares the function by its IR type, so each parameter must have the size and alignment that llc gives it.

use crate::dialect::ptx_parameter;
use crate::ptx::parse::declaration::{Class, Variable};
use crate::ptx::parse::module::Header;
use truelow_core::function::{Binding, Extension, Function, Parameter};
use truelow_core::ir::Shape;
use truelow_core::types::Type;

const MAX_ALIGNMENT: u64 = 128;

/// A scalar of a parameter or of the result.
pub struct Field {
    pub ty: Type,
    pub offset: i64,
    /// The bits that it is extended to.
    pub bits: u32,
    pub is_signed: bool,
}

/// The fields of each parameter, and those of the result.
pub struct Passing {
    pub parameters: Vec<Vec<Field>>,
    pub result: Vec<Field>,
}

/// llc may align the aggregates of a function further if it `is_private` to the module.
fn fields(slot: &Parameter, declared: &Variable<'_>, is_private: bool) -> Result<Vec<Field>, String> {
    let refusal = || format!("passing `{}` as `{}` is declared", slot.shape, declared.name);
    if let Some(attribute) = &slot.passing {
        return Err(format!("the attribute `{attribute}`"));
    }
    let (wanted, offsets) = ptx_parameter(slot.shape.clone()).in_memory.ok_or_else(refusal)?;
    let found = declared.area();
    let is_number = matches!(slot.shape, Shape::Scalar(_) | Shape::Pointer { .. }) && wanted.size <= 8;
    let is_right = if declared.length.is_none() {
        let size =
            if let Shape::Pointer { width, .. } = slot.shape { u64::from(width / 8) } else { wanted.size.max(4) };
        is_number && found.size == size && found.alignment == size
    } else {
        // A 16-bit float is an array in newer versions of LLVM, and a word in older ones.
        let may_be_array = !is_number || matches!(slot.shape, Shape::Scalar(Type::Float(it)) if it.width() == 16);
        let alignment = wanted.alignment.min(MAX_ALIGNMENT);
        may_be_array
            && (declared.element.class, declared.element.bits) == (Class::Bits, 8)
            && found.size == wanted.size
            && found.size > 0
            && (found.alignment == alignment || is_private && found.alignment == alignment.max(16))
    };
    if !is_right {
        return Err(refusal());
    }
    let is_extended = slot.extension != Extension::None && matches!(slot.shape, Shape::Scalar(Type::Int(_)));
    let mut fields = Vec::new();
    for (ty, offset) in slot.shape.elements().into_iter().zip(offsets) {
        let bits = if is_extended { ty.width().next_multiple_of(32) } else { ty.width() };
        if offset + u64::from(bits.div_ceil(8)) > found.size {
            return Err(refusal());
        }
        fields.push(Field { ty, offset: offset as i64, bits, is_signed: slot.extension == Extension::Sign });
    }
    Ok(fields)
}

impl Passing {
    pub fn new(function: &Function, header: &Header<'_>) -> Result<Self, String> {
        if let Some(convention) =
            function.convention.keyword.as_deref().filter(|it| !matches!(*it, "ptx_device" | "fastcc" | "coldcc"))
        {
            return Err(format!("the calling convention `{convention}`"));
        }
        if header.parameters.len() != function.parameters.len()
            || header.result.is_some() != (function.result.shape != Shape::Void)
        {
            return Err("a signature other than the IR's".to_string());
        }
        let is_private = function.linkage.binding == Binding::Local;
        let pairs = function.parameters.iter().zip(&header.parameters);
        let parameters = pairs.map(|(slot, declared)| fields(slot, declared, is_private)).collect::<Result<_, _>>()?;
        let result = match &header.result {
            Some(declared) => fields(&function.result, declared, is_private)?,
            None => Vec::new(),
        };
        Ok(Self { parameters, result })
    }
}
