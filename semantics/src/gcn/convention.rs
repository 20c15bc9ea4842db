//! LLVM's conventions for AMDGPU functions and for AMDHSA kernels, from its AMDGPU user guide.
//!
//! A function's scalars take the next one or two words: v0 to v30, then the stack. Its results are in v0 to v31. A
//! kernel's arguments are in constant memory. What would go elsewhere is refused.

use super::V0;
use super::operands::Limits;
use crate::call_layout::{CallLayout, Location, Packing, Passing, Place, Special, uses};
use crate::target::Target;
use truelow_core::facts::Facts;
use truelow_core::function::{Function, Parameter};
use truelow_core::ir::Shape;
use truelow_core::types::{FloatFormat, Type};

/// v31 carries the work-item ids.
const ARGUMENT_REGISTERS: u16 = 31;
const RESULT_REGISTERS: u16 = 32;

/// Before gfx942 it counts the bytes of all 64 lanes. It is a multiple of `STACK_ALIGNMENT` for each.
pub const STACK_POINTER: u16 = 32;
pub const LANE_BITS: u32 = 6;
const STACK_ALIGNMENT: u64 = 16;
const TABLE: u16 = 28;

/// In a kernel, the scalar registers after the scratch descriptor are these, and then the wave's scratch offset. From
/// gfx942 on the hardware keeps those two, and these come first.
const KERNEL_INPUTS: [(&str, u16); 5] = [
    ("amdgcn.dispatch_ptr", 4),
    ("amdgcn.kernarg_segment_ptr", KERNEL_ARGUMENTS),
    ("amdgcn.workgroup_id_x", 8),
    ("amdgcn.workgroup_id_y", 9),
    ("amdgcn.workgroup_id_z", 10),
];
const KERNEL_ARGUMENTS: u16 = 6;
const SCRATCH_DESCRIPTOR: u16 = 4;
pub const WAVE_OFFSET: u16 = 11;

const FUNCTION_INPUTS: [(&str, u16); 5] = [
    ("amdgcn.dispatch_ptr", 4),
    (IMPLICIT_ARGUMENTS, 8),
    ("amdgcn.workgroup_id_x", 12),
    ("amdgcn.workgroup_id_y", 13),
    ("amdgcn.workgroup_id_z", 14),
];

pub const WORK_ITEM_IDS: [&str; 3] = ["amdgcn.workitem_id_x", "amdgcn.workitem_id_y", "amdgcn.workitem_id_z"];
pub const GROUP_IDS: [&str; 3] = ["amdgcn.workgroup_id_x", "amdgcn.workgroup_id_y", "amdgcn.workgroup_id_z"];
pub const IMPLICIT_ARGUMENTS: &str = "amdgcn.implicitarg_ptr";
pub const IMPLICIT_BYTES: u64 = 256;

const HALF: Type = Type::Float(FloatFormat::Half);

/// Whether a function may change this register without restoring it. `s[0:3]` is the scratch descriptor, and `s[30:31]`
/// the return address. A kernel's work-group must fit the vector registers of one compute unit.
pub fn may_clobber(function: &Function, limits: Limits, register: u16) -> bool {
    match (register.checked_sub(V0), function.is_kernel()) {
        (Some(vector), true) => u32::from(vector) < limits.vector_file / function.group_size.div_ceil(256) / 4 * 4,
        (Some(vector), false) => vector < 40 || vector < 256 && vector % 16 < 8,
        (None, _) if register >= super::VCC => true,
        (None, true) => (4..80).contains(&register) && register != STACK_POINTER,
        (None, false) => (4..30).contains(&register),
    }
}

/// Whether any compiler's function must leave this register as it found it. LLVM 21 let it change every other eight
/// scalar registers from s40 on.
pub fn is_kept(register: u16) -> bool {
    match register.checked_sub(V0) {
        Some(vector) => vector >= 40 && vector % 16 >= 8,
        None => {
            matches!(register, 0..4 | 30..40 | 96..super::VCC | super::EXEC | 127)
                || (48..96).contains(&register) && register % 16 < 8
        }
    }
}

/// Whether a function may change this scalar register when it has no other left.
pub fn is_scratch(function: &Function, register: u16) -> bool {
    if function.is_kernel() { register >= 4 && register != STACK_POINTER } else { !is_kept(register) }
}

fn pass(passing: &mut Passing, slot: &Parameter, shape: &Shape, packs: bool, next: &mut impl FnMut() -> Place) {
    match (shape, shape.lane_type()) {
        (Shape::Array(length, element), _) if shape.count() > 0 => {
            (0..*length).for_each(|_| pass(passing, slot, element, packs, next))
        }
        (Shape::Struct { fields, .. }, _) => fields.iter().for_each(|field| pass(passing, slot, field, packs, next)),
        (Shape::Vector(length @ 2.., _), Some(ty)) if packs && ty.width() == 16 => {
            for lane in 0..*length as u32 {
                if lane % 2 == 0 {
                    passing.carry(Type::I32, Facts::unknown(32), &mut *next);
                }
                let packing = Packing::Field { low: 16 * (lane % 2), width: 16 };
                passing.scalars.push(Location { ty, carrier: passing.carriers.len() - 1, packing });
            }
        }
        (_, Some(HALF)) if !packs => {
            for _ in 0..shape.count() {
                let carrier = passing.carry(Type::F32, Facts::unknown(32), &mut *next);
                passing.scalars.push(Location { ty: HALF, carrier, packing: Packing::Widened });
            }
        }
        (_, Some(ty)) => (0..shape.count()).for_each(|_| passing.pass_whole(slot, ty, &mut *next)),
        (_, None) => {}
    }
}

/// The scalars of `slots` in `registers` vector registers and then on the stack, and how many bytes are there.
/// Those that are `inreg` take the scalar registers after the fixed inputs, while they last.
fn locate(slots: &[Parameter], registers: u16, target: &Target) -> (Passing, u32) {
    let (mut passing, mut words, mut scalars) = (Passing::default(), 0u32, 16..30);
    let mut next = |slot: &Parameter| {
        if let Some(scalar) = slot.passing.as_ref().and_then(|_| scalars.next()) {
            return Place::Register(scalar);
        }
        words += 1;
        (words - 1)
            .checked_sub(registers.into())
            .map_or(Place::Register(V0 + (words - 1).min(255) as u16), |beyond| Place::Stack(4 * beyond))
    };
    slots.iter().for_each(|slot| pass(&mut passing, slot, &slot.shape, target.has("vi"), &mut || next(slot)));
    (passing, 4 * words.saturating_sub(registers.into()))
}

fn provide_scalars(layout: &mut CallLayout, function: &Function, inputs: &[(&'static str, u16)]) {
    for (name, register) in inputs.iter().filter(|(name, _)| uses(function, name)) {
        let ty = if name.ends_with("_ptr") { Type::I64 } else { Type::I32 };
        let location = layout.arguments.register(ty, *register, u128::MAX);
        layout.provide(name, Some(location), 0);
    }
}

fn provide_packed_ids(layout: &mut CallLayout, function: &Function, register: u16) {
    for (axis, name) in (0..).zip(WORK_ITEM_IDS).filter(|(_, name)| uses(function, name)) {
        let ids = layout.arguments.register(Type::I32, register, u128::MAX);
        layout.provide(name, Some(Location { packing: Packing::Field { low: 10 * axis, width: 10 }, ..ids }), 0);
    }
}

fn kernel(function: &Function, target: &Target) -> Result<CallLayout, String> {
    let local_limit = match target.name() {
        "gfx600" => 32 << 10,
        "gfx950" => 160 << 10,
        _ => 64 << 10,
    };
    if function.objects.local.size > local_limit {
        return Err(format!("more than {local_limit} bytes of local variables"));
    }
    let mut layout =
        CallLayout { stack_bytes: function.objects.private.size.next_multiple_of(4) as u32, ..CallLayout::default() };
    let skipped = if target.has("gfx942") { SCRATCH_DESCRIPTOR } else { 0 };
    let segment = layout.arguments.register(Type::I64, KERNEL_ARGUMENTS - skipped, u128::MAX);
    for (ty, packing) in layout.lay_out_segment(function)? {
        layout.arguments.scalars.push(Location { ty, packing, ..segment });
    }
    if uses(function, IMPLICIT_ARGUMENTS) {
        let offset = layout.segment.1.place(IMPLICIT_BYTES, 8);
        layout.provide(IMPLICIT_ARGUMENTS, Some(segment), offset);
    }
    provide_scalars(&mut layout, function, &KERNEL_INPUTS.map(|(name, register)| (name, register - skipped)));
    if target.has("gfx90a") {
        provide_packed_ids(&mut layout, function, V0);
    } else {
        for (register, name) in (V0..).zip(WORK_ITEM_IDS).filter(|(_, name)| uses(function, name)) {
            let location = layout.arguments.register(Type::I32, register, 0x3ff);
            layout.provide(name, Some(location), 0);
        }
    }
    layout.provide("private_base", None, 0);
    Ok(layout)
}

fn callable(function: &Function, target: &Target) -> Result<CallLayout, String> {
    let (arguments, stack_bytes) = locate(&function.parameters, ARGUMENT_REGISTERS, target);
    let (results, 0) = locate(std::slice::from_ref(&function.result), RESULT_REGISTERS, target) else {
        return Err(format!("passing a result of more than {RESULT_REGISTERS} registers"));
    };
    let stack_shift = if target.has("gfx942") { 0 } else { LANE_BITS };
    let mut layout = CallLayout { arguments, results, stack_bytes, stack_shift, ..CallLayout::default() };
    provide_scalars(&mut layout, function, &FUNCTION_INPUTS);
    provide_packed_ids(&mut layout, function, V0 + ARGUMENT_REGISTERS);
    let private = function.objects.private;
    if private.size > 0 {
        let addresses = (1 << (32 - LANE_BITS)) - u128::from(STACK_ALIGNMENT);
        let pointer = layout.arguments.register(Type::I32, STACK_POINTER, addresses << stack_shift);
        let packing = Packing::Field { low: stack_shift, width: 32 - LANE_BITS };
        let location = Some(Location { packing, ..pointer });
        let addend = u64::from(stack_bytes).next_multiple_of(STACK_ALIGNMENT);
        let alignment = if private.alignment > STACK_ALIGNMENT { private.alignment } else { 1 };
        layout.specials.push(Special { name: "private_base", location, addend, alignment });
        layout.stack_bytes = (addend + alignment - 1 + private.size).next_multiple_of(4) as u32;
    }
    Ok(layout)
}

pub fn call_layout(function: &Function, target: &Target) -> Result<CallLayout, String> {
    let mut layout = if function.is_kernel() { kernel(function, target) } else { callable(function, target) }?;
    if function.objects.table.size > 0 {
        let location = layout.arguments.register(Type::I64, TABLE, u128::MAX);
        layout.provide("table_base", Some(location), 0);
        layout.table = Some(TABLE);
    }
    Ok(layout)
}
