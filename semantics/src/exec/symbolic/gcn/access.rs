//! Loads and stores: what each needs beside its operands, and which memory it reaches.

use super::execute::{Executor, Results};
use super::kernel::Kernel;
use super::wave::IDLE_STACK;
use crate::exec::symbolic::events::{Cache, Moment, Realm};
use crate::exec::symbolic::state::Cell;
use crate::gcn::convention::APERTURES;
use crate::gcn::format::{Row, Unit, row};
use crate::gcn::operands::Generation;
use crate::gcn::parse::computation::{Approach, Computation};
use crate::gcn::step::{memory_for, source, sources};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use truelow_core::memory::{Access, Memory, offset};
use truelow_core::operation::{Invocation, Operation, Scalar, Value};
use truelow_core::spelling::Bank;
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::{Space, Type};

const NOT_FLAT: &str =
    "a generic pointer may point into local or private memory, where only FLAT instructions follow it";
const GLOBAL_ARGUMENTS: &str = "a kernel's generic pointer arguments point into global memory";
const MISALIGNED: &str = "the HSA runtime lets an access be misaligned";
const UNDEFINED: &str = "an access on such operands";
const STALE: &str = "a scalar load of what the kernel has stored";
const SOME_ARGUMENT: &str = "this way of addressing the kernel's arguments";

#[derive(Default)]
pub struct Memories {
    /// The source has generic pointers, and so no others.
    pub has_flat: bool,
    /// The source has pointers into private memory.
    pub has_private: bool,
    pub allows_misalignment: bool,
    pub kernel: Option<Kernel>,
    /// The lines of the scalar loads that may be in flight, and what each line has loaded from memory that can change.
    pub in_flight: Vec<u32>,
    pub scalar_loads: FxHashMap<u32, Access<Term>>,
    /// With hints: global memory is still as the kernel has found it.
    pub is_unclobbered: bool,
    /// The addresses of the entries in the global offset table, with what they hold.
    pub entries: FxHashMap<Term, Term>,
    /// The addresses of the code's own constants, by their labels.
    pub pools: FxHashMap<String, Term>,
}

/// An instruction's access, before memory has answered.
pub struct Request {
    pub space: Space,
    pub address: Term,
    pub bytes: u32,
    pub stored: Option<Term>,
    is_undefined: Term,
    /// In terms of the bytes of [`blank`].
    results: Results,
}

fn blank() -> Memory<Term> {
    Memory::initial("nothing", Space::Flat).without_poison()
}

/// Whether both happen, and share a byte.
pub fn overlap(terms: &mut Terms, a: &Access<Term>, b: &Access<Term>) -> Term {
    let [ahead, behind] = [(a, b), (b, a)].map(|(first, second)| {
        let distance = terms.binary(Prim::Sub, &second.address, &first.address);
        let size = terms.number(terms.width(distance), first.bytes.into());
        terms.binary(Prim::Ult, &distance, &size)
    });
    let shares = terms.or(&ahead, &behind);
    terms.all(&[a.happens, b.happens, shares])
}

pub fn named(op: &Operation, args: &[Term], name: &str) -> Option<Term> {
    op.parameters[1..].iter().position(|it| it.name == name).map(|index| args[index])
}

impl Executor<'_> {
    pub fn request(&mut self, op: &Operation, args: &[Term]) -> Result<Request, String> {
        let state = &mut self.wave.state;
        let Some(Type::Memory(space)) = op.parameters.first().map(|it| it.ty) else {
            return Err("such an access".into());
        };
        let scalars = args.iter().map(|arg| Value::Scalar(Scalar::defined(state.terms, *arg)));
        let values: SmallVec<[_; 5]> = [Value::Memory(blank())].into_iter().chain(scalars).collect();
        let (args, yes) = (values.iter().collect::<SmallVec<[_; 5]>>(), state.terms.truth(true));
        let choices: Vec<Term> = op.choices.iter().map(|width| state.terms.fresh(*width)).collect();
        state.run.choices.extend(choices.iter().map(|choice| (state.line, *choice)));
        let call = Invocation { args: &args, flags: &[], choices: &choices, mode: state.mode, reached: &yes };
        let outcome = op.apply(state.terms, &call);
        let Access { address, bytes, writes, .. } = outcome.access.filter(|it| it.bytes > 0).ok_or("a barrier")?;
        let stored = writes.then(|| {
            let bytes: Vec<Term> = outcome.values[0].memory().writes().map(|(_, byte)| byte.bits).collect();
            state.joined(&bytes)
        });
        let results = outcome.values.iter().filter_map(|value| Some(value.as_scalar()?.bits)).collect();
        let space = memory_for(space, self.memories.has_flat);
        Ok(Request { space, address, bytes, stored, is_undefined: outcome.undefined, results })
    }

    /// The results, where memory has `loaded`.
    pub fn answer(&mut self, request: &Request, loaded: Term) -> Results {
        let (terms, blank) = (&mut *self.wave.state.terms, blank());
        let image = |byte: u32| {
            let address = offset(terms, &request.address, byte);
            (blank.read_byte(terms, &address).bits, terms.extract(&loaded, 8 * byte, 8))
        };
        let images: FxHashMap<Term, Term> = (0..request.bytes).map(image).collect();
        if request.results.len() == 1 && request.results[0] == blank.read(terms, &request.address, request.bytes).bits {
            return smallvec![loaded];
        }
        terms.substitute(&request.results, &images).into()
    }

    /// Whether any of these bits of `value` is set.
    fn has_bits(&mut self, value: Term, low: u32, width: u32) -> Term {
        let terms = &mut *self.wave.state.terms;
        let (bits, zero) = (terms.extract(&value, low, width), terms.number(width, 0));
        let is_zero = terms.equal(&bits, &zero);
        terms.not(&is_zero)
    }

    fn check_private(&mut self, op: &Operation, args: &[Term], row: &Row) {
        let (own, limits) = (self.wave.own, self.wave.limits);
        for register in (0..4).filter(|_| row.name() == "scratch") {
            let is_changed = match &self.memories.kernel {
                None => self.wave.state.is_changed(own.cell(register)),
                Some(Kernel { scratch: None, .. }) => self.wave.state.terms.truth(true),
                Some(Kernel { scratch: Some(words), .. }) => {
                    let word = self.wave.state.get(own.cell(register), 32);
                    let is_right = self.wave.state.terms.equal(&word, &words[usize::from(register)]);
                    self.wave.state.terms.not(&is_right)
                }
            };
            self.wave.state.doubt("an access through a changed scratch descriptor", is_changed);
        }
        let [stack, base, index, offset] = ["stack", "base", "index", "offset"].map(|name| named(op, args, name));
        if let Some(stack) = stack.filter(|_| row.name() == "scratch") {
            let is_askew = self.has_bits(stack, 0, limits.lanes().ilog2() + 2);
            self.wave.state.doubt("a stack pointer that is not at a dword", is_askew);
        }
        // Each register is taken for an unsigned number, so their sum does not wrap.
        let has_sum = index.is_some() || offset.is_some_and(|it| !self.wave.state.is_false(it));
        for part in [base, index].into_iter().flatten().filter(|_| has_sum) {
            let is_negative = self.has_bits(part, 31, 1);
            self.wave.state.doubt("a private address that is a sum with a negative register", is_negative);
        }
        // GFX11 swizzles wrongly after a carry out of the lowest two bits.
        if let (Some(base), Some(index), Some(offset), Generation::Gfx11) = (base, index, offset, limits.generation) {
            let terms = &mut *self.wave.state.terms;
            let scalar = terms.binary(Prim::Add, &base, &offset);
            let [a, b] = [scalar, index].map(|it| terms.extract(&it, 0, 2));
            let sum = terms.binary(Prim::Add, &a, &b);
            let carries = terms.binary(Prim::Ult, &sum, &a);
            self.wave.state.doubt("a private address with a carry into its dwords", carries);
        }
    }

    /// A flat address is sorted into its memory before the offset is added.
    fn check_aperture(&mut self, base: Term, address: Term) {
        if base == address {
            return;
        }
        let apertures = APERTURES.map(|(name, ..)| self.aperture(name));
        let terms = &mut *self.wave.state.terms;
        let crossings = apertures.map(|aperture| {
            let [from, to] = [base, address].map(|it| {
                let upper = terms.extract(&it, 32, 32);
                terms.equal(&upper, &aperture)
            });
            terms.binary(Prim::Xor, &from, &to)
        });
        let (crosses, what) = (terms.any(&crossings), "the offset of a flat access takes it into another aperture");
        if self.memories.has_flat { self.wave.state.fault(what, crosses) } else { self.wave.state.doubt(what, crosses) }
    }

    fn check_generic(&mut self, address: Term) {
        let state = &mut self.wave.state;
        let yes = state.terms.truth(true);
        let is_kernel = self.memories.kernel.is_some();
        // With hints the pointer may have been cast from a global one.
        if !is_kernel && state.hints.is_none() {
            return state.fault(NOT_FLAT, yes);
        }
        match is_kernel && state.summands(address).0.iter().any(|part| state.run.arguments.contains(part)) {
            true => state.assume(GLOBAL_ARGUMENTS),
            false => state.doubt("a generic pointer that is taken to point into global memory", yes),
        }
    }

    fn check_alignment(&mut self, op: &Operation, args: &[Term], unit: Unit, request: &Request) {
        if unit == Unit::ScalarMemory {
            // The chip may ignore the lowest bits of each part.
            let parts = op.parameters[1..].iter().zip(args).filter(|(it, _)| it.bank == Bank::Scalar);
            for (_, part) in parts.filter(|_| request.bytes >= 4) {
                let is_askew = self.has_bits(*part, 0, 2);
                self.wave.state.doubt("a scalar load from a misaligned base", is_askew);
            }
        } else if request.bytes > 1 && self.memories.allows_misalignment {
            self.wave.state.assume(MISALIGNED);
        } else if request.bytes > 1 {
            let size = if unit == Unit::Local { request.bytes.next_power_of_two() } else { request.bytes.min(4) };
            let is_askew = self.has_bits(request.address, 0, size.ilog2());
            self.wave.state.doubt(UNDEFINED, is_askew);
        }
    }

    /// An update stands only for one of the IR's, which is aligned.
    pub fn check_update(&mut self, request: &Request, unit: Unit, base: Term) {
        let is_torn = self.has_bits(request.address, 0, request.bytes.ilog2());
        let is_undefined = self.wave.state.terms.implies(&request.is_undefined, &is_torn);
        let is_undefined = self.wave.state.terms.not(&is_undefined);
        self.wave.state.doubt(UNDEFINED, is_undefined);
        match request.space {
            _ if unit == Unit::Flat => self.check_aperture(base, request.address),
            Space::Flat => self.check_generic(request.address),
            _ => {}
        }
        // The chip drops a wide update of private memory.
        if request.space == Space::Flat && request.bytes > 4 && unit == Unit::Flat {
            self.check_generic(request.address);
        }
    }

    /// Each lane that was active on entry answers for a scalar load where that lane is active, so one must be.
    fn answer_for_scalar_load(&mut self) {
        let (exec, active) =
            (self.wave.words(self.wave.own, self.wave.exec()), self.wave.mask_bits(self.wave.exec()).own);
        let terms = &mut *self.wave.state.terms;
        let (left, zero) = (terms.and(&exec, &self.wave.exec_on_entry), terms.number(self.wave.limits.lanes(), 0));
        let (is_empty, is_inactive) = (terms.equal(&left, &zero), terms.not(&active));
        let is_for_none = terms.and(&is_empty, &is_inactive);
        self.wave.state.doubt("a scalar load for no lane", is_for_none);
        self.wave.state.active = active;
    }

    /// It goes through a cache that stores do not update, and which is empty when a kernel starts.
    fn scalar_load(&mut self, &Request { space, address, bytes, .. }: &Request) -> Result<Term, String> {
        let state = &mut self.wave.state;
        if state.hints.is_some() && !self.memories.is_unclobbered {
            let own = Access { space, writes: false, happens: state.reached, address, bytes };
            let is_first = self.memories.kernel.is_some() && state.is_false(state.seen.epoch);
            let stores = state.seen.memory(space).written().map(|(happens, at)| (*happens, *at)).collect::<Vec<_>>();
            let mut misses = |(happens, address): (Term, Term)| {
                let hits = overlap(state.terms, &own, &Access { happens, address, bytes: 1, ..own.clone() });
                state.is_false(hits)
            };
            if !is_first || !stores.into_iter().all(&mut misses) {
                // Only a load of the source's from constant memory permits this.
                state.cache = Cache::ReadOnly;
                state.touch(Some(space), address, bytes, None, Realm::Anywhere);
                return Ok(Moment::start(state.terms).memory(space).read(state.terms, &address, bytes).bits);
            }
        }
        let (start, loaded) = (state.run.accesses.len(), state.load(Some(space), address, bytes)?);
        let Some(access) = state.run.accesses.get(start).cloned() else { return Ok(loaded) };
        if self.memories.kernel.is_none() {
            state.run.cached.push((state.line, access));
            return Ok(loaded);
        }
        let access = Access { happens: state.reached, ..access };
        self.memories.scalar_loads.insert(state.line, access.clone());
        let stores: Vec<_> = state.run.accesses.iter().filter(|it| it.writes && it.space == space).cloned().collect();
        if stores.is_empty() || state.hints.is_some() {
            return Ok(loaded);
        }
        let byte = |index: u32| {
            let byte = Access { address: offset(state.terms, &address, index), bytes: 1, ..access.clone() };
            let hits: Vec<Term> = stores.iter().map(|store| overlap(state.terms, store, &byte)).collect();
            let (is_stale, any) = (state.terms.any(&hits), state.terms.fresh(8));
            let (is_fresh, current) = (state.terms.not(&is_stale), state.terms.extract(&loaded, 8 * index, 8));
            state.note_guess(STALE, any, is_fresh);
            self.wave.uniformity.share(state.terms, any);
            state.terms.ite(&is_stale, &any, &current)
        };
        let bytes: Vec<Term> = (0..bytes).map(byte).collect();
        Ok(self.wave.state.joined(&bytes))
    }

    fn store(&mut self, &Request { space, address, bytes, .. }: &Request, value: Term) -> Result<(), String> {
        let state = &mut self.wave.state;
        let store = Access { space, writes: true, happens: state.terms.truth(true), address, bytes };
        for load in self.memories.in_flight.iter().filter_map(|line| self.memories.scalar_loads.get(line)) {
            if load.space == space {
                let overtakes = overlap(state.terms, load, &store);
                state.doubt("a store that may overtake a scalar load", overtakes);
            }
        }
        state.store(Some(space), address, value)
    }

    fn load_argument(&mut self, request: &Request) -> Result<Option<Term>, String> {
        let state = &mut self.wave.state;
        let is_global_load = request.stored.is_none() && matches!(request.space, Space::Global | Space::Flat);
        if let Some(symbol) = self.memories.entries.get(&request.address) {
            let is_whole = is_global_load && request.bytes == 8;
            return is_whole.then_some(Some(*symbol)).ok_or("such an access to the global offset table".to_string());
        }
        let Some(Kernel { segment, .. }) = self.memories.kernel.as_ref().filter(|_| is_global_load) else {
            return Ok(None);
        };
        let loaded = segment.load(state, request.address, request.bytes)?;
        if loaded.is_none() && segment.may_hold(state, request.address) {
            let no = state.terms.truth(false);
            state.note_guess(SOME_ARGUMENT, request.address, no);
        }
        Ok(loaded)
    }

    pub fn access(&mut self, op: &Operation, args: &[Term]) -> Result<Results, String> {
        let (row, request) = (row(&op.spellings[0]), self.request(op, args)?);
        if let Some(loaded) = self.load_argument(&request)? {
            if !self.memories.entries.contains_key(&request.address) {
                self.wave.state.doubt(UNDEFINED, request.is_undefined);
                self.check_alignment(op, args, row.unit, &request);
            }
            return Ok(self.answer(&request, loaded));
        }
        if row.unit == Unit::ScalarMemory {
            self.answer_for_scalar_load();
        }
        self.wave.state.doubt(UNDEFINED, request.is_undefined);
        self.check_alignment(op, args, row.unit, &request);
        match request.space {
            Space::Private
                if !self.memories.has_private
                    && self.wave.state.locate(Some(Space::Private), request.address)?.is_none() =>
            {
                return Err("this way of addressing the stack".to_string());
            }
            Space::Private => self.check_private(op, args, row),
            _ if row.unit == Unit::Flat => self.check_aperture(args[0], request.address),
            Space::Flat => self.check_generic(request.address),
            _ => {}
        }
        let events = self.wave.state.run.events.len();
        let loaded = match request.stored {
            Some(value) => return self.store(&request, value).map(|()| Results::new()),
            None if row.unit == Unit::ScalarMemory => self.scalar_load(&request)?,
            None => self.wave.state.load(Some(request.space), request.address, request.bytes)?,
        };
        // One instruction gives all its lanes the same, even where others may change it.
        let is_ordered = self.wave.state.run.events.len() > events;
        if is_ordered && matches!(request.space, Space::Global | Space::Local) && self.wave.is_uniform(request.address)
        {
            self.wave.uniformity.share(self.wave.state.terms, loaded);
        }
        // A scalar load has its results whichever lanes are active.
        if row.unit == Unit::ScalarMemory {
            self.wave.state.active = self.wave.state.terms.truth(true);
        }
        Ok(self.answer(&request, loaded))
    }

    /// The idle lane may only keep registers on the function's own stack.
    pub fn idle_access(&mut self, computation: &Computation, active: Term) -> Result<Results, String> {
        let (instruction, idle) = (&computation.instruction, self.wave.idle);
        let args = sources(instruction).map(|(operand, ty)| source(self, idle, operand, ty, Approach::default()));
        let args = args.collect::<Result<Vec<Term>, String>>()?;
        let request = self.request(&instruction.op, &args)?;
        let is_address = |name: &str| matches!(name, "base" | "index" | "address" | "offset");
        let varies = instruction.op.parameters.iter().any(|it| it.bank == Bank::Vector && is_address(&it.name));
        let wave = &mut self.wave;
        let place = match request.space {
            Space::Private if !varies => wave.state.locate(Some(Space::Private), request.address)?,
            _ => None,
        };
        let offset = match place.as_ref().map(|place| &place.offsets[..]) {
            Some(&[(offset, _)]) => u32::try_from(offset).ok(),
            _ => None,
        };
        if let Some(offset) = offset.filter(|offset| request.bytes == 4 && offset % 4 == 0) {
            let slot = Cell::Register(IDLE_STACK, offset);
            let old = wave.state.get(slot, 32);
            let Some(value) = request.stored else { return Ok(smallvec![old]) };
            let new = wave.state.terms.ite(&active, &value, &old);
            wave.state.set(slot, new);
            return Ok(Results::new());
        }
        let happens = wave.state.terms.and(&active, &wave.has_idle);
        // Registers that the function has not set may hold any address and value.
        if request.stored.is_some() && offset.is_none() && wave.idle_changes.is_empty() {
            wave.state.fault("a lane that was inactive on entry stores", happens);
        } else {
            wave.state.doubt("an access by a lane that was inactive on entry", happens);
        }
        Ok(instruction.results.iter().map(|it| wave.state.terms.fresh(32 * it.registers().len() as u32)).collect())
    }
}
