//! What a function's own attributes, and those on its values, demand of a run.
//!
//! Where LLVM says that breaking a promise is undefined or gives poison, that is what happens here. Elsewhere it is a
//! breach: no counterexample may have one in the source, and no proof one in the target that the source lacks.

use super::expr::Expr;
use super::machine::Machine;
use super::memory::Storage;
use super::run::Touch;
use super::value::{ANY_ORIGIN, OBJECT_BITS, Pointer, Value};
use truelow_core::bits::Bits;
use truelow_core::ir::Shape;
use truelow_core::operation::Flags;
use truelow_core::promise::{Capture, Locations, Permission, ValuePromises};
use truelow_core::step::{TAG_BITS, scalars};
use truelow_core::types::Type;

/// Promises, each with whether it is made.
pub type Made<'m, 'p> = [(Expr<'p>, &'m ValuePromises)];

/// The longest range of `initializes` that is followed.
const MAX_INITIALISED: i64 = 1024;

impl<'p> Machine<'p> {
    fn is_broken(&mut self, value: &Value<'p>, shape: &Shape, promises: &ValuePromises) -> Expr<'p> {
        match *shape {
            Shape::Pointer { space, .. } => {
                let (pointer, memory) = (self.world.pointer(value.bits, space), &self.run.memory);
                memory.is_null(pointer).only_if(promises.nonnull)
                    | !memory.is_aligned(pointer, promises.alignment.unwrap_or(1))
            }
            Shape::Scalar(Type::Int(width)) if !promises.ranges.is_empty() => {
                let ends = |(low, end): &(_, _)| [low, end].map(|it| self.pool.constant(Bits::from_signed(width, it)));
                !self
                    .pool
                    .any(promises.ranges.iter().map(ends).map(|[low, end]| (value.bits - low).is_below(end - low)))
            }
            Shape::Scalar(ty @ Type::Float(_)) if promises.excluded_classes != 0 => {
                let test = truelow_semantics::definitions().operation("is_fpclass", &[ty, Type::I32], None);
                let classes = Value::defined(self.pool.number(32, promises.excluded_classes.into()));
                self.apply(&test.expect("each float has a class"), Flags::NONE, &[value.clone(), classes]).bits
            }
            _ => self.pool.truth(false),
        }
    }

    fn demand_dereferenceable(&mut self, pointer: Pointer<'p>, is_made: Expr<'p>, promises: &ValuePromises) {
        let always = promises.dereferenceable.max(promises.by_value.unwrap_or(0));
        let is_null = self.run.memory.is_null(pointer);
        for (bytes, applies) in [(always, is_made), (promises.dereferenceable_or_null, is_made & !is_null)] {
            if bytes > 0 {
                let start = self.resolved(pointer);
                let fits = self.pool.truth(bytes.ilog2() < self.world.width - 1);
                let is_fixed = self.run.memory.is_read_only(start.object).only_if(promises.writable);
                self.undefined_if(
                    applies & (!(fits & self.is_dereferenceable(start, self.world.offset(bytes))) | is_fixed),
                );
            }
        }
    }

    /// The scalars of a value of this shape, under all of `made` together.
    pub fn promised(&mut self, mut values: Vec<Value<'p>>, shape: &Shape, made: &Made<'_, 'p>) -> Vec<Value<'p>> {
        for (value, shape) in values.iter_mut().zip(scalars(shape)) {
            let mut must_be_defined = self.pool.truth(false);
            for (is_made, promises) in made {
                let is_broken = self.is_broken(value, &shape, promises);
                if !is_broken.is_never() {
                    (value.poison, value.open) = (value.poison | *is_made & is_broken, None);
                }
                let is_accessed =
                    promises.dereferenceable.max(promises.dereferenceable_or_null) > 0 || promises.by_value.is_some();
                must_be_defined |= is_made.only_if(promises.noundef || is_accessed);
                if let Shape::Pointer { space, .. } = shape {
                    self.demand_dereferenceable(self.world.pointer(value.bits, space), *is_made, promises);
                }
            }
            if must_be_defined.is_always() {
                *value = Value::defined(self.defined(value));
            } else if !must_be_defined.is_never() {
                let is_ill_defined = self.is_ill_defined(value);
                self.undefined_if(must_be_defined & is_ill_defined);
            }
        }
        values
    }

    /// Each parameter that `pointer` may be based on: its position, whether it is, and its promises.
    fn parameters_of(&self, pointer: Pointer<'p>) -> Vec<(usize, Expr<'p>, &'p ValuePromises)> {
        let steps = self.steps;
        let parameters =
            steps.promises.parameters.iter().enumerate().filter(|(position, _)| self.world.origins[*position]);
        let based = parameters.map(|(position, promises)| {
            (position, pointer.origin.is(pointer.origin.like(position as u128 + 1)), promises)
        });
        based.filter(|(_, is_based, _)| !is_based.is_never()).collect()
    }

    /// A read where only writes are allowed gives poison, unless it follows one.
    pub fn demand_permission(&mut self, allowed: Permission, writes: bool, condition: Expr<'p>) {
        if !writes && !allowed.reads && allowed.writes {
            self.breach_if(condition, "a read of memory that is only to be written", false);
        } else {
            self.undefined_if(condition.only_if(!allowed.allows(writes)));
        }
    }

    /// The same for an object outside that is not reached through a parameter.
    pub fn demand_other(&mut self, writes: bool, condition: Expr<'p>) {
        let Locations { other, errno, .. } = self.steps.promises.memory;
        if other.allows(writes) != errno.allows(writes) {
            let promised = other.allows(writes).then(|| writes.to_string());
            self.breach_of(condition, "an access that may or may not be one of `errno`", promised);
        } else {
            self.demand_permission(other, writes, condition);
        }
    }

    /// Holds an access through `pointer`, by the function or a callee, against the function's attributes.
    pub fn permit(&mut self, pointer: Pointer<'p>, writes: bool, happens: Expr<'p>) {
        let allowed = self.steps.promises.memory;
        let (memory, object) = (&self.run.memory, pointer.object);
        let (is_stack, is_heap) = (memory.is_in(object, Storage::Stack), memory.is_in(object, Storage::Heap));
        // Any function may read a constant, also one that the module does not name.
        let is_constant = memory.is_read_only(object);
        let counts = happens & !is_stack & !is_constant;
        let is_copy = memory.is_in(object, Storage::Argument);
        let (is_unknown, is_other) =
            (pointer.origin.is(pointer.origin.like(ANY_ORIGIN)), pointer.origin.is(pointer.origin.like(0)));
        for (_, is_based, promises) in self.parameters_of(pointer) {
            self.demand_permission(promises.access, writes, happens & is_based);
            // The copy of `byval` is the caller's, but the caller cannot see it.
            self.demand_permission(allowed.arguments, writes, counts & is_based & !is_copy.only_if(!writes));
        }
        let is_denied =
            is_other.choose(self.pool.truth(!allowed.other.reads), self.pool.truth(!allowed.arguments.reads));
        let is_unnamed = is_constant & !self.world.is_constant(object);
        self.doubt_if(happens & is_unnamed & is_denied, "whether what is read under `memory` is a constant");
        let is_bound = self.world.origins.contains(&true) || allowed != Locations::default();
        self.breach_if(counts & is_unknown.only_if(is_bound), "an access that may be based on any parameter", false);
        // An allocator may hand out memory that was inaccessible.
        let may_be_new = is_heap | !self.state.count.is_zero() & self.run.memory.can_be_freed(object);
        let is_restricted = !allowed.other.allows(writes) || !allowed.errno.allows(writes);
        let promised = Some(format!("{allowed:?} {writes}"));
        self.breach_of(
            counts & is_other & may_be_new.only_if(is_restricted),
            "an access of new memory under `memory`",
            promised,
        );
        self.demand_other(writes, counts & is_other & !may_be_new);
    }

    /// The address of `pointer` is looked at, and perhaps its provenance is kept, in the result or elsewhere.
    pub fn capture(&mut self, pointer: Pointer<'p>, happens: Expr<'p>, keeps_provenance: bool, is_result: bool) {
        for (position, is_based, promises) in self.parameters_of(pointer) {
            let allowed = if is_result { promises.captures_in_result } else { promises.captures };
            let is_forbidden =
                allowed.address < Capture::Whole || keeps_provenance && allowed.provenance < Capture::Whole;
            if is_result && allowed.provenance == Capture::None {
                self.undefined_if(happens & is_based);
            } else if is_forbidden {
                let part = if keeps_provenance { "the provenance" } else { "the address" };
                let what = format!("a capture of {part} of parameter {}, which `captures` may forbid", position + 1);
                self.breach_of(happens & is_based, &what, Some(format!("{allowed:?}")));
            }
        }
        if keeps_provenance && !is_result {
            self.lent.push((self.state.reached & happens, pointer.origin));
        }
    }

    /// A callee runs that may use the pointers that were kept, and is given `arguments`.
    pub fn check_lent(&mut self, arguments: &[Pointer<'p>]) {
        let given = arguments.iter().map(|pointer| (self.pool.truth(true), pointer.origin, true));
        let kept = self.lent.iter().map(|(happens, origin)| (*happens, *origin, false));
        for (happens, origin, is_given) in given.chain(kept).collect::<Vec<_>>() {
            let pointer = Pointer { origin, ..self.world.start_of(self.world.object(0), 0) };
            for (position, is_based, promises) in self.parameters_of(pointer) {
                let ValuePromises { access, captures, initializes, dead_on_return, .. } = promises;
                let is_followed = is_given || (*access, *captures) == Default::default();
                if !is_followed || !initializes.is_empty() || dead_on_return.is_some() {
                    let promised = format!("{access:?} {captures:?} {initializes:?} {dead_on_return:?}");
                    let what = format!("whether a callee keeps the promises of parameter {}", position + 1);
                    self.breach_of(happens & is_based, &what, Some(promised));
                }
            }
        }
    }

    /// Whether the byte at this offset from a parameter has been written through it, or a callee may have done that.
    fn is_initialised(&self, position: usize, byte: Pointer<'p>) -> Expr<'p> {
        let is_based = |origin: Expr<'p>| origin.is(origin.like(position as u128 + 1));
        let writes = self.run.touches.iter().filter(|touch| touch.writes);
        let is_written =
            self.pool.any(writes.map(|touch| is_based(touch.start.origin) & touch.covers(byte.object, byte.offset)));
        let calls =
            self.run.events.iter().flat_map(|event| event.arguments.iter().map(move |argument| (event, argument)));
        is_written
            | self.pool.any(calls.filter_map(|(event, argument)| match argument.shape {
                Shape::Pointer { space, .. } => {
                    Some(event.happens & is_based(self.world.pointer(argument.values[0].bits, space).origin))
                }
                _ => None,
            }))
    }

    /// Whether a byte that `initializes` names and that passes the test has not been written yet.
    fn is_any_unwritten(&self, test: impl Fn(usize, Pointer<'p>) -> Expr<'p>) -> Expr<'p> {
        let mut found = self.pool.truth(false);
        for (position, pointer) in &self.run.pointers {
            for (low, high) in &self.steps.promises.parameters[*position].initializes {
                found |= self.pool.truth(high.saturating_sub(*low) > MAX_INITIALISED);
                for byte in (*low..*high).take(MAX_INITIALISED as usize).map(|offset| pointer.moved(offset as u64)) {
                    let matters = test(*position, byte);
                    if !matters.is_never() {
                        found |= matters & !self.is_initialised(*position, byte);
                    }
                }
            }
        }
        found
    }

    pub fn check_initialised(&mut self, touch: &Touch<'p>) {
        let origin = touch.start.origin;
        let is_read = |position: usize, byte: Pointer<'p>| {
            origin.is(origin.like(position as u128 + 1)) & touch.covers(byte.object, byte.offset)
        };
        if !touch.writes {
            self.breach_if(
                self.is_any_unwritten(is_read),
                "a read before the write that `initializes` promises",
                false,
            );
        }
    }

    pub fn check_all_initialised(&mut self) {
        let is_unwritten = self.is_any_unwritten(|_, _| self.pool.truth(true));
        self.breach_if(is_unwritten, "a return without the write that `initializes` promises", false);
    }

    /// Holds a volatile or atomic access against the function's attributes.
    pub fn check_ordered(&mut self, pointer: Pointer<'p>, is_volatile: bool, synchronises: bool) {
        let promises = &self.steps.promises;
        let (is_restricted, has_nosync) = (promises.memory != Locations::default(), promises.has("nosync"));
        let promised = Some(format!("{:?}", promises.memory));
        self.breach_of(self.pool.truth(is_restricted), "a volatile or atomic access under `memory`", promised);
        self.breach_if(
            self.pool.truth(has_nosync && (is_volatile || synchronises)),
            "synchronisation under `nosync`",
            true,
        );
        self.check_lent(&[pointer]);
        if is_volatile {
            self.capture(pointer, self.pool.truth(true), false, false);
        }
    }

    /// LLVM takes a `dereferenceable` parameter to stay so, though it does not say that.
    pub fn check_frees(&mut self) {
        for (position, pointer) in self.run.pointers.clone() {
            let promises = &self.steps.promises.parameters[position];
            let bytes = promises.dereferenceable.max(promises.dereferenceable_or_null);
            let kinds = [(bytes > 0, "dereferenceable"), (promises.others.contains("nofree"), "nofree")];
            for (_, kind) in kinds.into_iter().filter(|(is_made, _)| *is_made) {
                let is_freed = !self.run.memory.is_alive(self.state.memory, pointer.object)
                    & !self.world.is_dead_on_entry(pointer.object);
                self.breach_if(
                    is_freed,
                    &format!("freeing the object of parameter {}, which is `{kind}`", position + 1),
                    true,
                );
            }
        }
    }

    /// The promise of `tail` on an intrinsic.
    pub fn avoid_frame(&mut self, pointers: &[Value<'p>]) {
        for pointer in pointers {
            let object = pointer.bits.field(pointer.bits.width() - TAG_BITS, OBJECT_BITS);
            let memory = &self.run.memory;
            let is_in_frame = memory.is_in(object, Storage::Stack) | memory.is_in(object, Storage::Argument);
            self.breach_if(is_in_frame, "a `tail` call that is given an object of the frame", true);
        }
    }

    /// Makes it undefined for two accesses to overlap where `noalias` or `!tbaa` says that they do not.
    pub fn check_aliasing(&mut self) {
        let touches = self.run.touches.clone();
        let exclusive: Vec<u128> =
            (1..).zip(&self.steps.promises.parameters).filter(|(_, it)| it.noalias).map(|(it, _)| it).collect();
        if exclusive.is_empty() && touches.iter().all(|touch| touch.type_path.is_empty()) {
            return;
        }
        for (index, later) in touches.iter().enumerate() {
            for earlier in touches[..index].iter().filter(|earlier| earlier.writes || later.writes) {
                let [a, b] = [earlier, later].map(|touch| touch.start.origin);
                let is_known = !a.is(a.like(ANY_ORIGIN)) & !b.is(b.like(ANY_ORIGIN));
                let are_apart =
                    is_known & self.pool.any(exclusive.iter().map(|it| a.is(a.like(*it)) ^ b.is(b.like(*it))));
                let are_apart = are_apart | self.pool.truth(have_other_types(earlier.type_path, later.type_path));
                let conflict = if are_apart.is_never() { are_apart } else { are_apart & earlier.overlaps(later) };
                if !conflict.is_never() {
                    self.run.undefined.push((conflict, later.origin));
                }
            }
        }
    }
}

/// Whether two paths of `!tbaa` end at one root, and neither starts on the other.
fn have_other_types(a: &[(String, u64)], b: &[(String, u64)]) -> bool {
    let leads_to = |path: &[(String, u64)], other: &[(String, u64)]| {
        path.iter().any(|(ty, offset)| *ty == other[0].0 && *offset == other[0].1)
    };
    a.last().zip(b.last()).is_some_and(|(root, other)| root.0 == other.0) && !leads_to(a, b) && !leads_to(b, a)
}
