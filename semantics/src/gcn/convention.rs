//! LLVM's calling convention for AMDGPU functions that are not kernels, from its AMDGPU user guide.
//!
//! Each scalar of the arguments takes the next one or two vector registers from v0, and so does each of the result.
//! Whatever would go elsewhere (the stack, scalar registers, half a register) is refused.

use crate::target::Target;
use truelow_core::function::{Extension, Function, Slot};
use truelow_core::ir::Shape;
use truelow_core::types::{FloatFormat, Type};

/// v31 carries the work-item id.
const ARGUMENT_REGISTERS: u16 = 31;
const RESULT_REGISTERS: u16 = 32;

/// Where one scalar is passed.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub ty: Type,
    pub first: u16,
    pub count: u16,
    pub extension: Extension,
    pub noundef: bool,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub arguments: Vec<Location>,
    pub results: Vec<Location>,
}

/// Whether a function may change this vector register without restoring it.
pub fn may_clobber_vector(register: u16) -> bool {
    register < 40 || register < 256 && register % 16 < 8
}

/// The same for a scalar register. s[0:3] is the scratch descriptor and s[30:31] the return address.
pub fn may_clobber_scalar(register: u16) -> bool {
    (4..30).contains(&register)
}

fn has_plain_registers(shape: &Shape, target: &Target) -> bool {
    match shape {
        Shape::Void => true,
        Shape::Scalar(Type::Float(FloatFormat::Half | FloatFormat::BFloat)) => false,
        Shape::Scalar(_) | Shape::Pointer { .. } => shape.lane_type().is_some_and(|ty| ty.width() <= 64),
        Shape::Vector(_, lane) => match lane.lane_type().map(Type::width) {
            Some(8 | 32 | 64) => true,
            // VI packs 16-bit lanes in pairs.
            Some(16) => has_plain_registers(lane, target) && !target.has("vi"),
            _ => false,
        },
        Shape::Array(_, element) => has_plain_registers(element, target),
        Shape::Struct { fields, .. } => fields.iter().all(|field| has_plain_registers(field, target)),
    }
}

fn locate(slots: &[Slot], available: u16, what: &str, target: &Target) -> Result<Vec<Location>, String> {
    let (mut locations, mut first) = (Vec::new(), 0);
    for slot in slots {
        if let Some(attribute) = &slot.passing {
            return Err(format!("the attribute `{attribute}`"));
        }
        if !has_plain_registers(&slot.shape, target) {
            return Err(format!("passing `{}`", slot.shape));
        }
        let extension =
            if matches!(slot.shape, Shape::Scalar(Type::Int(_))) { slot.extension } else { Extension::None };
        for ty in slot.shape.elements() {
            let count = ty.width().div_ceil(32) as u16;
            locations.push(Location { ty, first, count, extension, noundef: slot.noundef });
            first += count;
            if first > available {
                return Err(format!("passing {what} of more than {available} registers"));
            }
        }
    }
    Ok(locations)
}

/// Where `function` takes its arguments and leaves its result, or the construct that prevents saying so.
pub fn frame(function: &Function, target: &Target) -> Result<Frame, String> {
    if let Some(convention) = function.convention.as_ref().filter(|name| !matches!(&name[..], "fastcc" | "coldcc")) {
        return Err(format!("the calling convention `{convention}`"));
    }
    Ok(Frame {
        arguments: locate(&function.parameters, ARGUMENT_REGISTERS, "arguments", target)?,
        results: locate(std::slice::from_ref(&function.result), RESULT_REGISTERS, "a result", target)?,
    })
}
