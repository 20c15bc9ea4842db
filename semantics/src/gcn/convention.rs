//! LLVM's conventions for AMDGPU functions and for AMDHSA kernels, from its AMDGPU user guide.
//!
//! A function's scalars take the next one or two words: v0 to v30, then the stack. Its results are in v0 to v31. A
//! kernel's arguments are in constant memory. What would go elsewhere is refused.

use super::kernel::KernelInputs;
use super::operands::{Generation, Limits};
use super::{TTMP0, V0};
use crate::call_layout::{CallLayout, Location, Packing, Passing, Place, Special, uses};
use crate::dialect::promise_not_to_read;
use crate::target::Target;
use std::ops::Range;
use truelow_core::dag::Dag;
use truelow_core::effect::{Call, Effect, EffectKind};
use truelow_core::facts::Facts;
use truelow_core::function::{Function, Parameter};
use truelow_core::ir::Shape;
use truelow_core::types::{FloatFormat, Space, Type};

/// v31 carries the work-item ids.
const ARGUMENT_REGISTERS: u16 = 31;
const RESULT_REGISTERS: u16 = 32;

/// Unless the hardware sets up private memory, it counts the bytes of all lanes. It is a multiple of `STACK_ALIGNMENT`
/// for each.
pub const STACK_POINTER: u16 = 32;
/// Of a wave of 64.
pub const LANE_BITS: u32 = 6;
pub const STACK_ALIGNMENT: u64 = 16;
pub const RETURN_ADDRESS: u16 = 30;
/// A function that passes arguments on the stack keeps their address here.
pub const OUTGOING: u16 = 33;
const TABLE: u16 = 28;

/// The operation for each aperture, the register that has it, and the pair into which a function copies that.
pub const APERTURES: [(&str, u16, u16); 2] =
    [("shared_aperture", super::SHARED_APERTURE, 24), ("private_aperture", super::PRIVATE_APERTURE, 26)];

/// What a caller passes in scalar registers. On GFX12 the ids stay where the hardware has put them.
pub const FUNCTION_INPUTS: [(&str, u16); 7] = [
    ("amdgcn.dispatch_ptr", 4),
    ("amdgcn.queue_ptr", 6),
    (IMPLICIT_ARGUMENTS, 8),
    ("amdgcn.dispatch_id", 10),
    ("amdgcn.workgroup_id_x", 12),
    ("amdgcn.workgroup_id_y", 13),
    ("amdgcn.workgroup_id_z", 14),
];
/// It has ten bits for each axis.
pub const PACKED_IDS: u16 = V0 + ARGUMENT_REGISTERS;

pub const WORK_ITEM_IDS: [&str; 3] = ["amdgcn.workitem_id_x", "amdgcn.workitem_id_y", "amdgcn.workitem_id_z"];
pub const GROUP_IDS: [&str; 3] = ["amdgcn.workgroup_id_x", "amdgcn.workgroup_id_y", "amdgcn.workgroup_id_z"];
pub const IMPLICIT_ARGUMENTS: &str = "amdgcn.implicitarg_ptr";
pub const IMPLICIT_BYTES: u64 = 256;

const HALF: Type = Type::Float(FloatFormat::Half);

fn calls(function: &Function) -> impl Iterator<Item = &Call> {
    let effects = function.blocks.iter().flat_map(|block| &block.effects);
    effects.filter_map(|effect| if let EffectKind::Call(call) = &effect.kind { Some(call) } else { None })
}

/// The chip cannot do such an update at a private address.
pub fn is_wide_flat_update(effect: &Effect, dag: &Dag) -> bool {
    matches!(effect.kind, EffectKind::Update(_, order) | EffectKind::CompareExchange(order) if order.space == Space::Flat)
        && dag[effect.results[0]].ty.width() == 64
}

fn needs_aperture(function: &Function, name: &str) -> bool {
    let mut effects = function.blocks.iter().flat_map(|block| &block.effects);
    uses(function, name) || name == "private_aperture" && effects.any(|it| is_wide_flat_update(it, &function.dag))
}

pub fn has_calls(function: &Function) -> bool {
    calls(function).next().is_some()
}

/// Whether it reads this launch value, or does not promise that nothing that it runs will.
pub fn may_read(function: &Function, name: &str) -> bool {
    promise_not_to_read(name).is_none_or(|promise| function.attribute(&promise).is_none()) || uses(function, name)
}

/// Whether it reads this launch value, or must pass it on.
fn needs(function: &Function, name: &str) -> bool {
    uses(function, name) || has_calls(function) && may_read(function, name)
}

/// The vector registers of a kernel whose work-group must fit one compute unit.
pub fn vector_budget(group_size: u32, limits: Limits) -> u16 {
    let granule = if limits.is_rdna() { 16 } else { 4 };
    (limits.vector_file / group_size.div_ceil(256) / granule * granule).min(256) as u16
}

/// Whether a function may change this register without restoring it. `s[0:3]` may be the scratch descriptor, and
/// `s[30:31]` is the return address. Before RDNA, more than 80 scalar registers would leave room for fewer waves.
pub fn may_clobber(function: &Function, limits: Limits, register: u16) -> bool {
    match (register.checked_sub(V0), function.is_kernel()) {
        (Some(vector), true) => vector < vector_budget(function.group_size, limits),
        (Some(vector), false) => vector < 40 || vector < 256 && vector % 16 < 8,
        (None, _) if register >= super::VCC => true,
        (None, true) => {
            (register >= 4 || limits.has_flat_scratch)
                && (register < 80 || limits.is_rdna())
                && register != STACK_POINTER
        }
        (None, false) => (4..30).contains(&register),
    }
}

/// Whether any compiler's function must leave this register as it found it, where `s[0:3]` is the scratch descriptor.
/// LLVM 21 let it change every other eight scalar registers from s40 on.
pub fn is_kept(register: u16) -> bool {
    match register.checked_sub(V0) {
        Some(vector) => vector >= 40 && vector % 16 >= 8,
        None => {
            matches!(register, 0..4 | 30..40 | 96..super::VCC | TTMP0..super::M0 | super::EXEC | 127)
                || (48..96).contains(&register) && register % 16 < 8
        }
    }
}

/// Whether a call leaves this register as it was, on this target.
pub fn outlasts_call(register: u16, limits: Limits) -> bool {
    is_kept(register) && register & !1 != RETURN_ADDRESS && !(register < 4 && limits.has_flat_scratch)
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
/// Those that are `inreg` take the scalar registers that the fixed inputs leave, while they last.
fn locate(slots: &[Parameter], registers: u16, target: &Target) -> (Passing, u32) {
    let free = if target.has("flat_scratch") { 4 } else { 0 };
    let (mut passing, mut words, mut scalars) = (Passing::default(), 0u32, (0..free).chain(16..30));
    let mut next = |slot: &Parameter| {
        if let Some(scalar) = slot.passing.as_ref().filter(|it| *it == "inreg").and_then(|_| scalars.next()) {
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

/// Where a function with these slots takes its arguments and leaves its result, and how many bytes are on the stack.
pub fn signature(
    parameters: &[Parameter],
    result: &Parameter,
    target: &Target,
) -> Result<(Passing, Passing, u32), String> {
    let (arguments, stack_bytes) = locate(parameters, ARGUMENT_REGISTERS, target);
    let (results, 0) = locate(std::slice::from_ref(result), RESULT_REGISTERS, target) else {
        return Err(format!("passing a result of more than {RESULT_REGISTERS} registers"));
    };
    Ok((arguments, results, stack_bytes))
}

fn provide_scalar(layout: &mut CallLayout, function: &Function, name: &'static str, register: Option<u16>) {
    if let Some(register) = register.filter(|_| needs(function, name)) {
        let ty = if GROUP_IDS.contains(&name) { Type::I32 } else { Type::I64 };
        let location = layout.arguments.register(ty, register, u128::MAX);
        layout.provide(name, Some(location), 0);
    }
}

fn provide_field(layout: &mut CallLayout, function: &Function, name: &'static str, register: u16, bits: Range<u32>) {
    if needs(function, name) {
        let word = layout.arguments.register(Type::I32, register, u128::MAX);
        let packing = Packing::Field { low: bits.start, width: bits.len() as u32 };
        layout.provide(name, Some(Location { packing, ..word }), 0);
    }
}

fn provide_packed_ids(layout: &mut CallLayout, function: &Function, register: u16) {
    for (low, name) in (0..).step_by(10).zip(WORK_ITEM_IDS) {
        provide_field(layout, function, name, register, low..low + 10);
    }
}

/// `register` gives the place of each axis before GFX12.
fn provide_group_ids(layout: &mut CallLayout, function: &Function, limits: Limits, register: impl Fn(usize) -> u16) {
    if limits.generation == Generation::Gfx12 {
        provide_scalar(layout, function, GROUP_IDS[0], Some(TTMP0 + 9));
        provide_field(layout, function, GROUP_IDS[1], TTMP0 + 7, 0..16);
        provide_field(layout, function, GROUP_IDS[2], TTMP0 + 7, 16..32);
        return;
    }
    for (axis, name) in GROUP_IDS.into_iter().enumerate() {
        provide_scalar(layout, function, name, Some(register(axis)));
    }
}

pub fn has_packed_ids(target: &Target) -> bool {
    target.has("gfx90a") || target.has("gfx11")
}

fn kernel(function: &Function, target: &Target) -> Result<CallLayout, String> {
    let local_limit = match target.name() {
        "gfx600" => 32 << 10,
        "gfx950" => 160 << 10,
        _ => 64 << 10,
    };
    if function.objects.local_end() > local_limit {
        return Err(format!("more than {local_limit} bytes of local variables"));
    }
    let mut layout =
        CallLayout { stack_bytes: function.objects.private.size.next_multiple_of(4) as u32, ..CallLayout::default() };
    let scalars = layout.lay_out_segment(function)?;
    if may_read(function, IMPLICIT_ARGUMENTS) {
        layout.implicit_offset = Some(layout.segment.1.place(IMPLICIT_BYTES, 8));
    }
    let inputs = KernelInputs::new(function, target, layout.segment.1.size > 0 || !scalars.is_empty());
    if let Some(register) = inputs.named("kernarg_segment_ptr") {
        let segment = layout.arguments.register(Type::I64, register, u128::MAX);
        layout.arguments.scalars.extend(scalars.into_iter().map(|(ty, packing)| Location { ty, packing, ..segment }));
        if let Some(offset) = layout.implicit_offset.filter(|_| needs(function, IMPLICIT_ARGUMENTS)) {
            layout.provide(IMPLICIT_ARGUMENTS, Some(segment), offset);
        }
        if uses(function, "amdgcn.kernarg_segment_ptr") {
            layout.provide("amdgcn.kernarg_segment_ptr", Some(segment), 0);
        }
    }
    for name in ["amdgcn.dispatch_ptr", "amdgcn.queue_ptr", "amdgcn.dispatch_id"] {
        provide_scalar(&mut layout, function, name, inputs.named(&name["amdgcn.".len()..]));
    }
    provide_group_ids(&mut layout, function, Limits::of(target), |axis| inputs.group_id(axis));
    if has_packed_ids(target) {
        provide_packed_ids(&mut layout, function, V0);
    } else {
        for (register, name) in (V0..).zip(WORK_ITEM_IDS).filter(|(_, name)| needs(function, name)) {
            let location = layout.arguments.register(Type::I32, register, 0x3ff);
            layout.provide(name, Some(location), 0);
        }
    }
    layout.provide("private_base", None, 0);
    if function.objects.dynamic_alignment > 0 {
        layout.provide("dynamic_local_base", None, function.objects.local_end());
    }
    Ok(CallLayout { kernel_inputs: inputs, ..layout })
}

/// The addresses that a stack pointer can stand for.
const STACK_ADDRESSES: u128 = (1 << (32 - LANE_BITS)) - STACK_ALIGNMENT as u128;

fn callable(function: &Function, target: &Target, stack_shift: u32) -> Result<CallLayout, String> {
    let (arguments, results, stack_bytes) = signature(&function.parameters, &function.result, target)?;
    let mut layout = CallLayout { arguments, results, stack_bytes, ..CallLayout::default() };
    let (pointers, ids) = FUNCTION_INPUTS.split_at(FUNCTION_INPUTS.len() - GROUP_IDS.len());
    for (name, register) in pointers {
        provide_scalar(&mut layout, function, name, Some(*register));
    }
    provide_group_ids(&mut layout, function, Limits::of(target), |axis| ids[axis].1);
    provide_packed_ids(&mut layout, function, PACKED_IDS);
    let private = function.objects.private;
    if private.size > 0 {
        let pointer = layout.arguments.register(Type::I32, STACK_POINTER, STACK_ADDRESSES << stack_shift);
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
    let limits = Limits::of(target);
    let stack_shift = if limits.has_flat_scratch { 0 } else { limits.lanes().ilog2() };
    let layout = if function.is_kernel() { kernel(function, target) } else { callable(function, target, stack_shift) }?;
    let mut layout = CallLayout { stack_shift, ..layout };
    if function.objects.table.size > 0 {
        let location = layout.arguments.register(Type::I64, TABLE, u128::MAX);
        layout.provide("table_base", Some(location), 0);
        layout.table = Some(TABLE);
    }
    for (name, _, pair) in APERTURES.into_iter().filter(|(name, ..)| needs_aperture(function, name)) {
        if limits.generation < Generation::Gfx9 {
            return Err("before GFX9, a flat address of local or private memory, or a flat atomic update of 64 bits,"
                .to_string());
        }
        let location = layout.arguments.register(Type::I32, pair + 1, u128::MAX);
        layout.provide(name, Some(location), 0);
    }
    if uses(function, "amdgcn.wavefrontsize") {
        layout.provide("amdgcn.wavefrontsize", None, limits.lanes().into());
    }
    let bytes = calls(function).map(|call| locate(&call.parameters, ARGUMENT_REGISTERS, target).1).max();
    if let Some(bytes) = bytes.filter(|bytes| *bytes > 0) {
        layout.outgoing = Some((layout.arguments.register(Type::I32, OUTGOING, STACK_ADDRESSES), bytes));
    }
    Ok(layout)
}
