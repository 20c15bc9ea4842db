//! Where a function finds its arguments and leaves its results, on any target.
//!
//! A *carrier* is one or two words that the caller sets or reads. Each scalar is packed into one.

use crate::gcn::kernel::KernelInputs;
use crate::target::Target;
use crate::{gcn, r600};
use smallvec::SmallVec;
use truelow_core::bits::low_mask;
use truelow_core::facts::{Facts, Known};
use truelow_core::function::{Area, Extension, Function, Parameter};
use truelow_core::ir::Shape;
use truelow_core::types::{FloatFormat, Space, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(u16),
    /// This many bytes above the stack pointer.
    Stack(u32),
}

#[derive(Clone, Debug)]
pub struct Carrier {
    /// Bits of the words beyond this type are arbitrary.
    pub ty: Type,
    pub places: SmallVec<[Place; 2]>,
    pub facts: Facts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// The whole carrier, which is extended if it is wider.
    Whole(Extension),
    Field {
        low: u32,
        width: u32,
    },
    /// A `half` as the `float` of the same value.
    Widened,
    /// In constant memory, this far from the address in the carrier.
    Behind(u64),
    /// A pointer to these bytes after the address in the carrier, which are a copy of what the argument points to.
    Reference {
        offset: u64,
        size: u64,
    },
}

/// Where one scalar is passed.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub ty: Type,
    pub carrier: usize,
    pub packing: Packing,
}

/// The value of an operation without operands, such as a work-item's id: `addend` more than what is at `location`,
/// rounded up to `alignment`.
#[derive(Clone, Copy, Debug)]
pub struct Special {
    pub name: &'static str,
    pub location: Option<Location>,
    pub addend: u64,
    pub alignment: u64,
}

/// Some carriers, and the scalars in them.
#[derive(Clone, Debug, Default)]
pub struct Passing {
    pub carriers: Vec<Carrier>,
    pub scalars: Vec<Location>,
}

#[derive(Clone, Debug, Default)]
pub struct CallLayout {
    pub is_kernel: bool,
    /// The function uses address space 0, and so no other.
    pub has_flat: bool,
    pub arguments: Passing,
    pub results: Passing,
    /// Those that the function uses. Their carriers are among those of the arguments.
    pub specials: Vec<Special>,
    /// The register into which the function itself puts the address of its constants.
    pub table: Option<u16>,
    /// Where the stack is free, after the arguments and the `alloca`s.
    pub stack_bytes: u32,
    /// How far to the left an address stands in the stack pointer.
    pub stack_shift: u32,
    /// For a kernel: the offset of each parameter in the argument segment, and the segment that they make.
    pub segment: (Vec<u64>, Area),
    /// For a kernel on GCN: where the implicit arguments start in that segment, and what it gets in registers.
    pub implicit_offset: Option<u64>,
    pub kernel_inputs: KernelInputs,
    /// Where the function itself puts the address of the arguments that it passes on the stack, and their bytes.
    pub outgoing: Option<(Location, u32)>,
}

/// The most that a kernel can be given in one `byref` parameter.
const MAX_REFERENCE_BYTES: u64 = 1 << 16;

/// Whether this is a kernel's `byref` parameter, which is how clang passes a struct.
pub fn is_reference(slot: &Parameter) -> bool {
    slot.passing.as_deref() == Some("byref")
        && slot.shape == Shape::Pointer { space: 4, width: 64 }
        && slot.in_memory.is_some()
}

/// Where `function` takes its arguments and leaves its result, or the construct that prevents saying so.
pub fn call_layout(function: &Function, target: &Target) -> Result<CallLayout, String> {
    call_layout_allowing(function, target, None)
}

/// The same, but an argument may be `inreg`. That puts it into scalar registers if `is_honoured`.
pub fn call_layout_with_inreg(function: &Function, target: &Target, is_honoured: bool) -> Result<CallLayout, String> {
    let mut function = std::borrow::Cow::Borrowed(function);
    if !is_honoured && function.parameters.iter().any(|slot| slot.passing.is_some()) {
        function.to_mut().parameters.iter_mut().for_each(|slot| _ = slot.passing.take_if(|it| it == "inreg"));
    }
    call_layout_allowing(&function, target, function.result.passing.is_none().then_some("inreg"))
}

/// Whether its attribute only says what a pointer is for, where it is passed to a function on GCN.
pub fn is_plain_pointer(slot: &Parameter) -> bool {
    matches!(slot.passing.as_deref(), Some("sret" | "byref"))
}

/// Refuses a type that cannot be passed, and an attribute that changes the passing unless the slot `is_exempt`.
pub fn check_slot(slot: &Parameter, is_exempt: bool) -> Result<(), String> {
    if let Some(attribute) = slot.passing.as_ref().filter(|_| !is_exempt) {
        return Err(format!("the attribute `{attribute}`"));
    }
    let is_passable = |ty: &Type| ty.width() <= 64 && *ty != Type::Float(FloatFormat::BFloat);
    if slot.shape.elements().iter().all(is_passable) { Ok(()) } else { Err(format!("passing `{}`", slot.shape)) }
}

fn call_layout_allowing(function: &Function, target: &Target, allowed: Option<&str>) -> Result<CallLayout, String> {
    let is_known = |name: &&String| matches!(&name[..], "fastcc" | "coldcc" | "amdgpu_kernel");
    if let Some(convention) = function.convention.keyword.as_ref().filter(|name| !is_known(name)) {
        return Err(format!("the calling convention `{convention}`"));
    }
    for slot in function.parameters.iter().chain([&function.result]) {
        let is_exempt = slot.passing.as_deref() == allowed
            || target.has("gcn") && if function.is_kernel() { is_reference(slot) } else { is_plain_pointer(slot) };
        check_slot(slot, is_exempt)?;
    }
    if function.is_kernel() && function.result.shape != Shape::Void {
        return Err("a kernel with a result".to_string());
    }
    if !function.is_kernel() && (function.objects.local.size > 0 || function.objects.dynamic_alignment > 0) {
        return Err("a local variable outside a kernel".to_string());
    }
    let layout = if target.has("r600") {
        r600::convention::call_layout(function)
    } else {
        gcn::convention::call_layout(function, target)
    }?;
    let mut accesses = function.dag.nodes().iter().filter_map(|node| node.operation());
    let has_flat = !function.has_apertures
        && accesses.any(|op| {
            op.memory
                .as_ref()
                .is_some_and(|used| used.bytes > 0 && op.parameters[used.parameter].ty == Type::Memory(Space::Flat))
        });
    if has_flat && function.is_kernel() {
        return Err("address space 0 in a kernel".to_string());
    }
    Ok(CallLayout { is_kernel: function.is_kernel(), has_flat, ..layout })
}

/// Whether the graph has an operation of this name.
pub fn uses(function: &Function, name: &str) -> bool {
    function
        .dag
        .nodes()
        .iter()
        .filter_map(|node| node.operation())
        .any(|op| op.parameters.is_empty() && op.name == name)
}

impl Passing {
    /// Adds a carrier whose words `next` places, and gives its number.
    pub fn carry(&mut self, ty: Type, facts: Facts, next: impl FnMut() -> Place) -> usize {
        let places = std::iter::repeat_with(next).take(ty.width().div_ceil(32) as usize).collect();
        self.carriers.push(Carrier { ty, places, facts });
        self.carriers.len() - 1
    }

    /// Adds a scalar in words of its own. They are filled if the slot says how, and for a truth value, which
    /// has another kind of register elsewhere.
    pub fn pass_whole(&mut self, slot: &Parameter, ty: Type, next: impl FnMut() -> Place) {
        let extension =
            if matches!(slot.shape, Shape::Scalar(Type::Int(_))) { slot.extension } else { Extension::None };
        let (width, filled) = (ty.width(), ty.width().next_multiple_of(32));
        let (carried, known) = match extension {
            Extension::None if ty == Type::I1 => (Type::I32, Known::anything(32)),
            Extension::None => (ty, Known::anything(width)),
            Extension::Zero => (Type::Int(filled), Known::new(filled, !low_mask(width), 0, 1)),
            Extension::Sign => (Type::Int(filled), Known::new(filled, 0, 0, filled - width + 1)),
        };
        let carrier = self.carry(carried, Facts { known, never_poison: slot.noundef }, next);
        self.scalars.push(Location { ty, carrier, packing: Packing::Whole(extension) });
    }

    /// The carrier that starts in `register`, which is added unless it is there. Its bits outside `may_be_set` are 0.
    pub fn register(&mut self, ty: Type, register: u16, may_be_set: u128) -> Location {
        let found = self.carriers.iter().position(|carrier| carrier.places[0] == Place::Register(register));
        let carrier = found.unwrap_or_else(|| {
            let (facts, mut next) =
                (Facts { known: Known::new(ty.width(), !may_be_set, 0, 1), never_poison: true }, register);
            self.carry(ty, facts, || {
                next += 1;
                Place::Register(next - 1)
            })
        });
        Location { ty, carrier, packing: Packing::Whole(Extension::None) }
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.carriers.iter().flat_map(|carrier| carrier.places.iter().copied())
    }
}

impl CallLayout {
    pub fn provide(&mut self, name: &'static str, location: Option<Location>, addend: u64) {
        self.specials.push(Special { name, location, addend, alignment: 1 });
    }

    /// Lays out a kernel's parameters, and gives each scalar's type and place.
    pub fn lay_out_segment(&mut self, function: &Function) -> Result<Vec<(Type, Packing)>, String> {
        let mut scalars = Vec::new();
        for slot in &function.parameters {
            let refusal = || format!("passing `{}` to a kernel", slot.shape);
            let (area, offsets) = slot.in_memory.as_ref().ok_or_else(refusal)?;
            if is_reference(slot) && area.size > MAX_REFERENCE_BYTES {
                return Err(format!("a `byref` argument of more than {MAX_REFERENCE_BYTES} bytes"));
            }
            let start = self.segment.1.place(area.size, area.alignment);
            self.segment.0.push(start);
            if is_reference(slot) {
                scalars.push((Type::I64, Packing::Reference { offset: start, size: area.size }));
            }
            for (ty, offset) in slot.shape.elements().into_iter().zip(offsets) {
                let bytes = u64::from(ty.width().div_ceil(8).next_power_of_two());
                (start + offset).is_multiple_of(bytes.min(4)).then_some(()).ok_or_else(refusal)?;
                scalars.push((ty, Packing::Behind(start + offset)));
            }
        }
        Ok(scalars)
    }
}
