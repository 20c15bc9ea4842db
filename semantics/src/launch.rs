//! What a caller or a runtime does before a function starts: it fills memory and the carriers.
//!
//! The interpreter and the emulator take ids, base addresses and initial bytes from one [`Concrete`] world, so that
//! they agree on them.

use crate::call_layout::{CallLayout, Carrier, Location, Packing, Passing, Place};
use crate::gcn::convention::{APERTURES, GROUP_IDS, IMPLICIT_ARGUMENTS, WORK_ITEM_IDS, has_calls};
use crate::grid::{Launch, position};
use crate::interpreter::initial_memory;
use truelow_core::bits::{Bits, low_mask};
use truelow_core::function::{Extension, Function};
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Scalar, Value};
use truelow_core::term::{Call, Concrete, Domain};
use truelow_core::types::{Space, Type};

/// The call behind an operation without operands.
pub(crate) fn call_of(name: &str) -> Call {
    let definitions = crate::gpu_definitions();
    let op = definitions.operation(name, &[], None).or_else(|| definitions.operation(name, &[], Some(Type::I64)));
    (
        op.and_then(|op| op.opaque_functions().next().cloned()).expect("each launch value is an opaque function"),
        Vec::new(),
    )
}

pub fn special(world: &mut Concrete, name: &str) -> u64 {
    world.call(&call_of(name).0, &[]).low() as u64
}

pub fn set_special(world: &mut Concrete, name: &str, value: u64) {
    let call = call_of(name);
    let bits = Bits::new(call.0.width, value.into());
    world.calls.insert(call, bits);
}

/// Makes this work-item the one that runs next.
pub fn set_work_item(world: &mut Concrete, id: u32) {
    [WORK_ITEM_IDS[0], "r600.tidig_x"].iter().for_each(|name| set_special(world, name, id.into()));
}

/// Makes this work-item of this group of a launch the one that starts next. An axis of size 1 keeps its ids.
pub fn set_ids(world: &mut Concrete, launch: Launch, group: u32, work_item: u32) {
    for (names, number, sizes) in [(WORK_ITEM_IDS, work_item, launch.threads), (GROUP_IDS, group, launch.blocks)] {
        for axis in (0..3).filter(|axis| sizes[*axis] > 1) {
            set_special(world, names[axis], position(number, sizes)[axis].into());
        }
    }
}

/// The private addresses of a function's own frame, which are of no interest once it has returned.
pub fn stack(world: &mut Concrete) -> std::ops::Range<u128> {
    let base = u128::from(special(world, "private_base"));
    base..base + (1 << 25)
}

/// Tells which addresses of `space` still matter once `function` has returned.
pub fn outliving(world: &mut Concrete, function: &Function, space: Space) -> impl Fn(&Bits) -> bool + use<> {
    let (stack, is_kernel) = (stack(world), function.is_kernel());
    let has_flat_stack = space == Space::Flat && function.objects.private.size > 0 && function.symbols.is_empty();
    move |address| match space {
        Space::Private => !is_kernel && !stack.contains(&address.low()),
        _ => !has_flat_stack || !stack.contains(&address.low()),
    }
}

/// Sets initial bytes of an address space.
pub fn fill(world: &mut Concrete, space: Space, address: u64, bytes: &[u8]) {
    let memory = initial_memory::<Bits>(space);
    for (offset, byte) in (0..).zip(bytes) {
        let address = Bits::new(space.address_bits(), address.wrapping_add(offset).into());
        world.calls.insert((memory.initial_bytes().clone(), vec![address]), Bits::new(8, (*byte).into()));
    }
}

/// The same for global memory, by whichever space a target reaches it.
pub fn fill_global(world: &mut Concrete, address: u64, bytes: &[u8]) {
    for space in [Space::Global, Space::Global32, Space::Flat] {
        fill(world, space, address, bytes);
    }
}

/// Puts a function's constants into memory, and describes the launch there.
pub fn prepare(world: &mut Concrete, function: &Function, layout: Option<&CallLayout>, launch: Launch) {
    let table = special(world, "table_base");
    fill_global(world, table, &function.objects.table_bytes);
    let reads_launch =
        function.dag.nodes().iter().filter_map(|node| node.operation()).any(|op| op.parameters.is_empty());
    if !reads_launch && !has_calls(function) {
        return;
    }
    if function.objects.dynamic_alignment > 0 {
        set_special(world, "dynamic_local_base", function.objects.local_end());
    }
    for given in layout.iter().flat_map(|layout| &layout.specials).filter(|_| function.is_kernel()) {
        match given.name {
            "private_base" => set_special(world, given.name, given.addend),
            IMPLICIT_ARGUMENTS => {
                let segment = special(world, "amdgcn.kernarg_segment_ptr");
                set_special(world, given.name, segment + given.addend);
            }
            _ => {}
        }
    }
    let Launch { blocks, threads } = launch;
    let group_sizes = threads.map(|size| (size as u16).to_le_bytes()).concat();
    let grid_sizes = [0, 1, 2].map(|axis| blocks[axis] * threads[axis]);
    let axes = grid_sizes.iter().rposition(|size| *size > 1).map_or(1, |last| last as u16 + 1).to_le_bytes();
    // The offsets are those of a code object of version 5, and of HSA's dispatch packet.
    let (implicit, packet) = (special(world, IMPLICIT_ARGUMENTS), special(world, "amdgcn.dispatch_ptr"));
    fill(world, Space::Global, implicit, &blocks.map(u32::to_le_bytes).concat());
    fill(world, Space::Global, implicit + 12, &group_sizes);
    fill(world, Space::Global, implicit + 64, &axes);
    fill(world, Space::Global, packet + 2, &[&axes[..], &group_sizes, &[0; 2]].concat());
    fill(world, Space::Global, packet + 12, &grid_sizes.map(u32::to_le_bytes).concat());
    for name in ["r600.local_size_x", "r600.global_size_x"] {
        set_special(world, name, threads[0].into());
    }
}

/// What a chip without 16-bit registers makes of `value` when it converts it by instruction `name`.
fn converted(name: &str, value: &Bits, mode: FloatMode) -> Bits {
    let op = crate::gpu_definitions().instruction(name);
    let arg = Value::Scalar(Scalar { bits: value.clone(), poison: Bits::from_bool(false) });
    op.and_then(|op| op.fold(&[arg], Default::default(), mode)).expect("a conversion is a plain function").bits
}

impl Location {
    /// `carrier` with `value` packed into it.
    fn pack(&self, carrier: u64, value: &Bits, world: &mut Concrete) -> u64 {
        let with_field = |low: u32, width: u32| {
            (u128::from(carrier) & !(low_mask(width) << low) | (value.low() & low_mask(width)) << low) as u64
        };
        match self.packing {
            Packing::Whole(Extension::None) => with_field(0, self.ty.width()),
            Packing::Whole(Extension::Zero) => value.low() as u64,
            Packing::Whole(Extension::Sign) => value.sign_extend(64).low() as u64,
            Packing::Field { low, width } => with_field(low, width),
            Packing::Widened => converted("v_cvt_f32_f16", value, FloatMode::IEEE).low() as u64,
            Packing::Behind(offset) => {
                let (bytes, segment) = (value.low().to_le_bytes(), special(world, "amdgcn.kernarg_segment_ptr"));
                fill(world, Space::Global, segment + offset, &bytes[..self.ty.width().div_ceil(8) as usize]);
                segment
            }
            Packing::Reference { offset, size } => {
                let (memory, segment) = (initial_memory(Space::Global), special(world, "amdgcn.kernarg_segment_ptr"));
                let byte = |index: u64| {
                    let address = Bits::new(64, (value.low() as u64).wrapping_add(index).into());
                    memory.read_byte(world, &address).bits.low() as u8
                };
                let bytes: Vec<u8> = (0..size).map(byte).collect();
                fill(world, Space::Global, segment + offset, &bytes);
                segment
            }
        }
    }

    fn unpack(&self, carrier: u64) -> Bits {
        match self.packing {
            Packing::Field { low, .. } => Bits::new(self.ty.width(), (carrier >> low).into()),
            Packing::Widened => converted("v_cvt_f16_f32", &Bits::new(32, carrier.into()), FloatMode::IEEE),
            _ => Bits::new(self.ty.width(), carrier.into()),
        }
    }

    /// `value` as the function receives it. Passing a `half` as a `float` quiets it, and a reference is to a copy.
    pub fn received(&self, value: &Bits) -> Bits {
        let world = &mut Concrete::default();
        match self.packing {
            Packing::Widened => self.unpack(self.pack(0, value, world)),
            Packing::Reference { offset, .. } => {
                Bits::new(64, (special(world, "amdgcn.kernarg_segment_ptr") + offset).into())
            }
            _ => value.clone(),
        }
    }
}

impl CallLayout {
    /// The address in private memory that the stack pointer stands for.
    pub fn stack_start(&self, world: &mut Concrete) -> u32 {
        let addend = self.specials.iter().find(|given| given.name == "private_base").map_or(0, |given| given.addend);
        (special(world, "private_base") - addend) as u32
    }

    /// Each word that is set on entry. Every bit that the convention leaves open comes from `garbage`.
    pub fn enter(
        &self,
        arguments: &[Bits],
        world: &mut Concrete,
        garbage: &mut dyn FnMut() -> u32,
    ) -> Vec<(Place, u32)> {
        let Passing { carriers, scalars } = &self.arguments;
        let open =
            |carrier: &Carrier| (u64::from(garbage()) << 32 | u64::from(garbage())) & !carrier.facts.known.zeros as u64;
        let mut values: Vec<u64> = carriers.iter().map(open).collect();
        let given = self.specials.iter().filter_map(|given| {
            let location = given.location?;
            Some((location, Bits::new(location.ty.width(), (special(world, given.name) - given.addend).into())))
        });
        for (location, value) in
            given.collect::<Vec<_>>().into_iter().chain(scalars.iter().copied().zip(arguments.iter().cloned()))
        {
            values[location.carrier] = location.pack(values[location.carrier], &value, world);
        }
        let is_own = |register: u16| {
            self.table == Some(register)
                || APERTURES
                    .iter()
                    .any(|(name, _, pair)| pair + 1 == register && self.specials.iter().any(|it| it.name == *name))
        };
        let is_callers =
            |(carrier, _): &(&Carrier, u64)| !matches!(carrier.places[0], Place::Register(it) if is_own(it));
        let words = |(carrier, value): (&Carrier, u64)| {
            carrier.places.clone().into_iter().zip([value as u32, (value >> 32) as u32])
        };
        carriers.iter().zip(values).filter(is_callers).flat_map(words).collect()
    }

    /// The value of GCN's stack pointer on entry to a function.
    pub fn stack_pointer(&self, world: &mut Concrete) -> u32 {
        self.stack_start(world) << self.stack_shift
    }

    /// Each result, and whether its spare bits are as the convention promises.
    pub fn leave(&self, register: impl Fn(Place) -> u32) -> Vec<(Bits, bool)> {
        let result = |location: &Location| {
            let places = &self.results.carriers[location.carrier].places;
            let carrier = places.iter().rev().fold(0, |upper, place| upper << 32 | u64::from(register(*place)));
            let value = location.unpack(carrier);
            let differences = location.pack(carrier, &value, &mut Concrete::default()) ^ carrier;
            (value, u128::from(differences) & low_mask(32 * places.len() as u32) == 0)
        };
        self.results.scalars.iter().map(result).collect()
    }
}
