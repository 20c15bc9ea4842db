//! Compares the two sides' memories where others can see them.

use super::claim::Subject;
use super::objects::{Base, Extent, Kind, constant};
use super::walk::{Path, Walk};
use crate::refinement::refines;
use truelow_core::dag::NodeId;
use truelow_core::memory::{Access, ByteWrite, Memory, offset};
use truelow_core::operation::{Invocation, Operation, Scalar, Value};
use truelow_core::term::{Domain, Prim, Term};
use truelow_core::types::{Space, Type};
use truelow_core::variable::StateSpace;
use truelow_semantics::evaluator::joined;
use truelow_semantics::exec::symbolic::events::{Cache, Moment};

/// How far apart the `alloca`s that need no address are taken to be, as a power of two. The first is not at null.
const PRIVATE_SPACING: u32 = 22;

/// The low bits that are zero where a window starts, in a counterexample.
const WINDOW_ALIGNMENT: u32 = 16;

impl Walk<'_> {
    /// Where a pointer into a state space leads in memory.
    fn in_memory(&mut self, pointer: Term, space: StateSpace) -> (Space, Term) {
        if self.terms.width(pointer) == 32 {
            return (if space == StateSpace::Shared { Space::Local } else { Space::Private }, pointer);
        }
        if self.setting.has_narrow_words {
            return (Space::Global, pointer);
        }
        let name = format!("nvptx.from_{}", space.name());
        let window =
            self.setting.has_windows.then(|| truelow_semantics::definitions().operation(&name, &[Type::I64], None));
        let Some(window) = window.flatten() else { return (Space::Flat, pointer) };
        (Space::Flat, self.unary(&window, pointer))
    }

    /// Whether the code reads a byte as it is on this path, and not as it was at the start.
    pub(super) fn is_read_now(&mut self, path: &Path, memory: Type, address: Term) -> bool {
        let Type::Memory(space) = memory else { return false };
        let [first, now] = [&Moment::start(self.terms), &path.moment]
            .map(|it| it.memory_at(self.terms, space, address).read_byte(self.terms, &address).bits);
        self.lemmas.code.has(now) && !self.lemmas.code.has(first)
    }

    /// GCN's constant memory has at any moment what it had at the start.
    pub(super) fn keep_constant(&mut self, access: &Access<Term>, moments: [&Moment; 2]) {
        let [first, now] =
            moments.map(|it| it.memory(access.space).read(self.terms, &access.address, access.bytes).bits);
        let is_same = self.terms.equal(&first, &now);
        let holds = self.terms.implies(&access.happens, &is_same);
        self.assume(holds);
        self.caveat("whether constant memory can change");
    }

    /// What a load may count on.
    pub(super) fn cache(&self, load: NodeId, pointer: NodeId) -> Cache {
        let mut node = &self.function.dag[pointer];
        loop {
            match node.operation().map(|op| &op.name[..]) {
                Some("nvptx.from_ldu") => return Cache::Uniform,
                Some("nvptx.invariant" | "nvptx.from_nc") => return Cache::ReadOnly,
                Some("add") if constant(self.function, node.args()[1]).is_some() => {
                    node = &self.function.dag[node.args()[0]]
                }
                _ if self.function.constant_loads.contains(&load) => return Cache::ReadOnly,
                _ => return Cache::Coherent,
            }
        }
    }

    /// An access through a pointer into a state space is undefined outside that space.
    pub(super) fn keep_in_window(&mut self, pointer: NodeId, reached: Term, address: Term, bytes: u32) {
        let Some(space) = self.setting.windows.get(pointer.index()).copied().flatten() else { return };
        let name = format!("ptx.isspacep_{}", space.name());
        let test = truelow_semantics::definitions().instruction(&name).expect("each state space has a test");
        let ends = [address, truelow_core::memory::offset(self.terms, &address, bytes.saturating_sub(1))];
        for end in ends {
            let is_inside = self.unary(&test, end);
            let holds = self.terms.implies(&reached, &is_inside);
            self.assume(holds);
        }
        // A window of a few bytes might lie between the two.
        let [first, last] = ends.map(|it| self.terms.extract(&it, WINDOW_ALIGNMENT, 64 - WINDOW_ALIGNMENT));
        let is_within = self.terms.equal(&first, &last);
        let crosses = self.terms.not(&is_within);
        self.claim.doubts.push(self.terms.and(&reached, &crosses));
    }

    /// On a chip a global address is also the generic one, and every window is aligned. No fault rests on other windows.
    pub(super) fn doubt_windows(&mut self) {
        let zero = self.terms.number(64, 0);
        for space in [StateSpace::Global, StateSpace::Shared, StateSpace::Local, StateSpace::Const] {
            let bits = if space == StateSpace::Global { 64 } else { WINDOW_ALIGNMENT };
            let (_, start) = self.in_memory(zero, space);
            let [low, none] = [start, zero].map(|it| self.terms.extract(&it, 0, bits));
            let is_usual = self.terms.equal(&low, &none);
            self.claim.doubts.push(self.terms.not(&is_usual));
        }
    }

    fn unary(&mut self, op: &Operation, operand: Term) -> Term {
        let (operand, yes) = (Value::Scalar(Scalar::defined(self.terms, operand)), self.terms.truth(true));
        let call = Invocation { args: &[&operand], flags: &[], choices: &[], mode: self.function.mode, reached: &yes };
        op.apply(self.terms, &call).values[0].scalar().bits
    }

    pub(super) fn place_objects(&mut self) {
        let mut private = 1u128 << PRIVATE_SPACING;
        for (number, object) in self.objects.all.iter().enumerate() {
            let (width, alignment) = (self.setting.pointer_width(number), object.area.alignment.max(1));
            let known = match (object.kind, self.plan.places.get(&number)) {
                (Kind::Private, _) => {
                    let start = private.next_multiple_of(alignment.into());
                    private = start + u128::from(object.area.size);
                    Some(self.terms.number(width, start))
                }
                (Kind::Stack, Some(&(frame, start))) => {
                    let start = self.terms.number(width, start as u128);
                    Some(self.terms.binary(Prim::Add, &self.run.frames[frame].origin, &start))
                }
                (Kind::Stack, None) => None,
                (Kind::Variable | Kind::Other, _) => self.run.symbols.get(&object.name).copied(),
            };
            let address = known.unwrap_or_else(|| {
                let (any, shift) = (self.terms.fresh(width), self.terms.number(width, alignment.ilog2().into()));
                self.terms.binary(Prim::Shl, &any, &shift)
            });
            let (space, start) = self.in_memory(address, object.space);
            self.claim.addresses.push(address);
            self.claim.extents.push(Extent { space, start, size: object.area.size });
        }
    }

    /// What nothing may read once the function has left.
    fn dead_extents(&mut self) -> Vec<Extent> {
        let objects = self.objects.all.iter().zip(&self.claim.extents);
        let mut dead: Vec<Extent> =
            objects.filter(|(it, _)| it.kind == Kind::Stack).map(|(_, extent)| *extent).collect();
        for copy in Extent::of_copies(self.terms, self.run) {
            let (space, start) = self.in_memory(copy.start, StateSpace::Local);
            dead.push(Extent { space, start, ..copy });
        }
        dead
    }

    /// No pointer reaches another object than its own, and none from the caller reaches an `alloca`.
    pub(super) fn keep_objects_apart(&mut self) {
        for position in 0..self.claim.accesses.len() {
            let (access, base) = (self.claim.accesses[position].access.clone(), self.claim.accesses[position].base);
            for (number, object) in self.objects.all.iter().enumerate() {
                let is_other = match (base, object.kind) {
                    (Some(Base::Argument(_)), kind) => kind == Kind::Stack,
                    (Some(Base::Object(own)), Kind::Stack) => own != number,
                    (Some(Base::Object(own)), Kind::Variable) => {
                        own != number && self.objects.all[own].kind != Kind::Other
                    }
                    _ => false,
                };
                let extent = self.claim.extents[number];
                if is_other && extent.space == access.space {
                    let overlaps = extent.overlaps(self.terms, access.address, access.bytes.into());
                    let strays = self.terms.and(&access.happens, &overlaps);
                    self.undefined(strays);
                    // That need not excuse an event before it, but no counterexample has it.
                    self.claim.doubts.push(strays);
                }
            }
        }
    }

    /// `inbounds` makes such a pointer poison, which is not modelled.
    pub(super) fn doubt_outside(&mut self, pointer: NodeId, reached: Term, bits: Term) {
        let extents = match self.objects.base(pointer) {
            Some(Base::Object(number)) => {
                let (own, general) = (self.claim.addresses[number], self.claim.extents[number]);
                [Extent { start: own, ..general }, general]
            }
            Some(Base::Argument(number)) if let Some(copy) = Extent::of_copy(self.terms, self.run, number) => [copy; 2],
            _ => return,
        };
        let inside = extents.map(|extent| extent.contains(self.terms, bits, 0));
        let is_inside = self.terms.any(&inside);
        let is_outside = self.terms.not(&is_inside);
        self.claim.doubts.push(self.terms.and(&reached, &is_outside));
    }

    pub(super) fn bytes_of(&mut self, value: &Scalar<Term>) -> Vec<Scalar<Term>> {
        let count = self.terms.width(value.bits) / 8;
        let byte = |index: u32| Scalar { bits: self.terms.extract(&value.bits, 8 * index, 8), poison: value.poison };
        (0..count).map(byte).collect()
    }

    pub(super) fn bytes_at(&mut self, path: &Path, space: Space, address: Term, bytes: u32) -> Vec<Scalar<Term>> {
        let memory = path.moment.memory_at(self.terms, space, address);
        let byte = |index: u32| {
            let address = offset(self.terms, &address, index);
            memory.read_byte(self.terms, &address)
        };
        (0..bytes).map(byte).collect()
    }

    pub(super) fn compare_bytes(&mut self, when: Term, name: &str, allowed: &[Scalar<Term>], found: Term) {
        if allowed.iter().all(|byte| byte.poison == allowed[0].poison) {
            let bits = joined(self.terms, &allowed.iter().map(|byte| byte.bits).collect::<Vec<_>>());
            let (whole, found) = (Scalar { bits, poison: allowed[0].poison }, Scalar::defined(self.terms, found));
            return self.compare(when, name.to_string(), Type::Int(8 * allowed.len() as u32), &whole, &found);
        }
        for (index, allowed) in (0..).zip(allowed) {
            let byte = self.terms.extract(&found, 8 * index, 8);
            let byte = Scalar::defined(self.terms, byte);
            self.compare(when, format!("byte {index} of {name}"), Type::I8, allowed, &byte);
        }
    }

    fn is_dead(&mut self, dead: &[Extent], space: Space, address: Term) -> Term {
        let each = dead.iter().filter(|it| it.space == space).map(|it| it.contains(self.terms, address, 1));
        let each: Vec<Term> = each.collect();
        self.terms.any(&each)
    }

    /// The writes that count, in an order that is the same for equal memories where that is easy. A write changes places
    /// only with others that are surely elsewhere, and is dropped only if it is surely dead or overwritten.
    fn ordered_writes(&mut self, memory: &Memory<Term>, dead: &[Extent]) -> Vec<ByteWrite<Term>> {
        let mut writes: Vec<ByteWrite<Term>> = Vec::new();
        for write in memory.byte_writes() {
            let is_dead = self.is_dead(dead, memory.space, write.address);
            if self.terms.as_const(is_dead).is_some_and(|it| it.is_true()) {
                continue;
            }
            let mut place = writes.len();
            for position in (0..writes.len()).rev() {
                let distance = self.terms.binary(Prim::Sub, &writes[position].address, &write.address);
                let Some(distance) = self.terms.as_const(distance) else { break };
                if distance.is_zero() && writes[position].happens == write.happens {
                    writes.remove(position);
                    place = position;
                } else if distance.is_zero() || distance.sign_extend(64).low() as i64 <= 0 {
                    break;
                } else {
                    place = position;
                }
            }
            writes.insert(place, write.clone());
        }
        writes
    }

    fn look_alike(&mut self, own: &[ByteWrite<Term>], theirs: &[ByteWrite<Term>]) -> bool {
        own.len() == theirs.len()
            && own.iter().zip(theirs).all(|(own, theirs)| {
                let is_same = |walk: &mut Self, a, b| a == b || walk.simulation.distance(walk.terms, a, b) == Some(0);
                is_same(self, own.address, theirs.address) && is_same(self, own.happens, theirs.happens)
            })
    }

    fn compare_at(&mut self, when: Term, sides: [&Memory<Term>; 2], address: Term, dead: &[Extent], at: &str) {
        let [allowed, found] = sides.map(|memory| memory.read_byte(self.terms, &address));
        let (holds, is_dead) = (refines(self.terms, &allowed, &found), self.is_dead(dead, sides[0].space, address));
        let holds = self.terms.or(&holds, &is_dead);
        self.demand(Subject::Byte { address, allowed, found, when: at.to_string() }, when, holds);
    }

    /// The two are of one epoch `when`, since they have had the same events.
    pub(super) fn compare_memory(&mut self, when: Term, own: &Moment, theirs: &Moment, has_left: bool, at: &str) {
        let dead = if has_left { self.dead_extents() } else { Vec::new() };
        let is_one_epoch = self.terms.equal(&own.epoch, &theirs.epoch);
        self.demand(Subject::Writes(at.to_string()), when, is_one_epoch);
        for space in own.spaces_with(theirs) {
            let sides = [&own.memory(space), &theirs.memory(space)];
            if self.plan.hints.has_versions {
                let [allowed, found] = sides.map(|memory| memory.version(self.terms));
                let is_same = self.terms.equal(&allowed, &found);
                self.demand(Subject::Writes(at.to_string()), when, is_same);
                continue;
            }
            let [allowed, found] = sides.map(|memory| self.ordered_writes(memory, &dead));
            if self.plan.is_exact {
                let mut addresses: Vec<Term> = allowed.iter().chain(&found).map(|write| write.address).collect();
                addresses.sort_unstable();
                addresses.dedup();
                addresses.into_iter().for_each(|address| self.compare_at(when, sides, address, &dead, at));
            } else if !self.plan.is_thorough && self.look_alike(&allowed, &found) {
                allowed.iter().zip(&found).for_each(|(allowed, found)| self.compare_writes(when, allowed, found, at));
            } else {
                // No choice of the source's can depend on this address, so it may stand for all.
                let any = self.terms.fresh(space.address_bits());
                self.compare_at(when, sides, any, &dead, at);
            }
        }
    }

    fn compare_writes(&mut self, when: Term, allowed: &ByteWrite<Term>, found: &ByteWrite<Term>, at: &str) {
        let together = self.terms.equal(&allowed.happens, &found.happens);
        self.demand(Subject::Writes(at.to_string()), when, together);
        let alike =
            [self.terms.equal(&allowed.address, &found.address), refines(self.terms, &allowed.byte, &found.byte)];
        let (is_written, is_alike) = (self.terms.and(&when, &allowed.happens), self.terms.all(&alike));
        self.demand(Subject::Writes(at.to_string()), is_written, is_alike);
    }

    pub(super) fn compare_results(&mut self, path: &Path) {
        let line = self.function.blocks.last().map_or(0, |block| block.origin.line);
        let Some(end) = &self.run.end else { return };
        let is_here = self.is_at(path, end);
        self.demand(Subject::Step("the return".to_string(), line), path.moment.reached, is_here);
        let types = self.function.result.shape.elements();
        for (lane, (allowed, found)) in path.phis.iter().zip(&self.run.results).enumerate() {
            let name = if types.len() == 1 { "result".to_string() } else { format!("result[{lane}]") };
            let found = Scalar { bits: found.bits, poison: self.terms.not(&found.is_extended) };
            self.compare(is_here, name, types[lane], allowed, &found);
        }
        let theirs = self.image_of(end);
        self.compare_memory(is_here, &path.moment, &theirs, true, "at the return");
    }
}
