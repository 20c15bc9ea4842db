//! R600's conventions. A kernel has LLVM's: ids in T0 and T1, sizes and then arguments in the constant buffer.
//!
//! LLVM has no calls on R600, so a function's is truelow's own: each scalar takes the next one or two channels from
//! T0.X, and so does each of the result. A function with `alloca`s takes their address as one more argument.

use super::{CONSTANTS, GENERAL, PRIVATE_BASE, REGISTERS};
use crate::call_layout::{CallLayout, Location, Packing, Passing, Place, uses};
use truelow_core::facts::Facts;
use truelow_core::function::{Function, Parameter};
use truelow_core::types::{Space, Type};

pub const PRIVATE_BYTES: u64 = 4 * (GENERAL / 4 - PRIVATE_BASE) as u64;

/// The arguments follow the nine sizes.
const FIRST_ARGUMENT: u16 = CONSTANTS + 9;

#[rustfmt::skip]
const KERNEL_INPUTS: [(&str, u16); 15] = [
    ("r600.tidig_x", 0), ("r600.tidig_y", 1), ("r600.tidig_z", 2),
    ("r600.tgid_x", 4), ("r600.tgid_y", 5), ("r600.tgid_z", 6),
    ("r600.ngroups_x", CONSTANTS), ("r600.ngroups_y", CONSTANTS + 1), ("r600.ngroups_z", CONSTANTS + 2),
    ("r600.global_size_x", CONSTANTS + 3), ("r600.global_size_y", CONSTANTS + 4), ("r600.global_size_z", CONSTANTS + 5),
    ("r600.local_size_x", CONSTANTS + 6), ("r600.local_size_y", CONSTANTS + 7), ("r600.local_size_z", CONSTANTS + 8),
];

/// The registers below this may hold values. Private memory takes the others from a function that uses it.
pub fn value_registers(function: &Function) -> u16 {
    let has_private =
        function.blocks.iter().flat_map(|block| &block.memories).any(|(space, _)| *space == Space::Private);
    if has_private { 4 * PRIVATE_BASE } else { GENERAL }
}

/// The scalars of `slots` from T0.X up, and the next register.
fn locate(slots: &[Parameter], limit: u16, what: &str) -> Result<(Passing, u16), String> {
    let (mut passing, mut next) = (Passing::default(), 0);
    for slot in slots {
        for ty in slot.shape.elements() {
            passing.pass_whole(slot, ty, || {
                next += 1;
                Place::Register(next - 1)
            });
            if next > limit {
                return Err(format!("passing {what} of more than {limit} channels"));
            }
        }
    }
    Ok((passing, next))
}

fn kernel(function: &Function) -> Result<CallLayout, String> {
    let mut layout = CallLayout::default();
    let scalars = layout.lay_out_segment(function)?;
    let limit = 4 * u64::from(REGISTERS - FIRST_ARGUMENT);
    if layout.segment.1.size > limit {
        return Err(format!("more than {limit} bytes of kernel arguments"));
    }
    for (ty, packing) in scalars {
        let Packing::Behind(offset) = packing else { unreachable!("`byref` is refused on R600") };
        let (word, whole) = (FIRST_ARGUMENT + (offset / 4) as u16, Type::Int(ty.width().next_multiple_of(32)));
        let location = layout.arguments.register(whole, word, u128::MAX);
        layout.arguments.carriers[location.carrier].facts = Facts::unknown(whole.width());
        let packing = Packing::Field { low: 8 * (offset % 4) as u32, width: ty.width() };
        layout.arguments.scalars.push(Location { ty, packing, ..location });
    }
    for (name, register) in KERNEL_INPUTS.into_iter().filter(|(name, _)| uses(function, name)) {
        let location = layout.arguments.register(Type::I32, register, u128::MAX);
        layout.provide(name, Some(location), 0);
    }
    layout.provide("private_base", None, 0);
    Ok(layout)
}

pub fn call_layout(function: &Function) -> Result<CallLayout, String> {
    let (objects, limit) = (&function.objects, value_registers(function));
    if objects.private.size > PRIVATE_BYTES {
        return Err(format!("more than {PRIVATE_BYTES} bytes of private memory"));
    }
    let (mut layout, mut next) = if function.is_kernel() {
        (kernel(function)?, 8)
    } else {
        let (arguments, next) = locate(&function.parameters, limit - 2, "arguments")?;
        let (results, _) = locate(std::slice::from_ref(&function.result), limit - 2, "a result")?;
        (CallLayout { arguments, results, ..CallLayout::default() }, next)
    };
    if objects.private.size > 0 && !function.is_kernel() {
        let location = layout.arguments.register(Type::I32, next, u128::MAX);
        layout.provide("private_base", Some(location), 0);
        next += 1;
    }
    if objects.table.size > 0 {
        let location = layout.arguments.register(Type::I32, next, u128::MAX);
        layout.provide("table_base", Some(location), 0);
        layout.table = Some(next);
    }
    Ok(layout)
}
