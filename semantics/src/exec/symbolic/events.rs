//! What code does that others can see before it returns: calls, ordered accesses, and the entry of each loop.
//!
//! The run only says what each of these could stand for. Whether the source does the same, in the same order, is for
//! the prover. So [`Hints`] are never believed: a wrong one makes a run that nothing refines.

use super::state::{Cell, State};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use truelow_core::effect::{Call, Order, Ordering};
use truelow_core::function::Area;
use truelow_core::memory::{Access, EPOCH_BITS, Memory};
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Term, Terms};
use truelow_core::types::Space;

/// What follows the name of a thread-local variable, among symbols.
pub const IN_THREAD: &str = " of this thread";

/// The number that no event has.
pub const NO_EVENT: u128 = (1 << EPOCH_BITS) - 1;

/// What the source tells of the code.
#[derive(Clone, Default)]
pub struct Hints {
    /// Each of its calls. A direct one has its callee's symbol.
    pub calls: Vec<Call>,
    /// The callees that it never expects to return.
    pub final_callees: BTreeSet<String>,
    /// The symbols that it names, each with its least size and alignment.
    pub symbols: BTreeMap<String, Area>,
    /// Those of them that any read-only copy of these bytes may stand for, in the order in which it names them.
    pub constants: Vec<(String, Vec<u8>)>,
    /// The plain loads and stores that stand for volatile or atomic ones, by their lines and whether they write.
    pub ordered: BTreeMap<(u32, bool), Order>,
    /// The parts of each [`Frame`] that hold its objects, and so are memory like any other.
    pub shared: Vec<(usize, Range<i64>)>,
    /// The variables of local memory lie in the order of their first uses, and not as llc has them.
    pub packs_locals: bool,
    /// Memory is in [versions](truelow_core::versions).
    pub has_versions: bool,
    /// How many rounds of each loop are followed. Without it, one arbitrary round is.
    pub rounds: Option<u32>,
    /// The headers of the loops that retry one atomic update, and the lines of the loads that give their first guesses.
    pub retrying: BTreeSet<usize>,
    pub guessing: BTreeSet<u32>,
    /// By the position of a loop's header. Runs find these themselves.
    pub changes: BTreeMap<usize, Changes>,
}

/// What a round of a loop may change.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Changes {
    /// Each with its width.
    pub cells: BTreeSet<(Cell, u32)>,
    pub memory: bool,
    /// Those of the cells that are not known to be the same in all the lanes that start a round.
    pub varying: BTreeSet<Cell>,
}

/// What others can see of a run at some point.
#[derive(Clone)]
pub struct Moment {
    pub reached: Term,
    /// The number of the last event, from 1, and that of the last one that let others change memory. 0 is the entry.
    pub last: Term,
    pub epoch: Term,
    /// The address spaces that have been used in this epoch.
    pub memories: Vec<Memory<Term>>,
    pub has_versions: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deed {
    /// That of this number among the hints. Its arguments follow the callee's address.
    Call(usize),
    /// So many bytes. Each has the address and what memory holds there; the last two also the new value. A load and
    /// an update give the old one.
    Load(Space, u32),
    Store(Space, u32),
    Update(Space, u32),
    Fence,
    /// By the name that the reader gives its effect.
    Intrinsic(String),
    /// The start of a round of the loop of this number.
    Round(usize),
}

/// One thing that an event can stand for.
#[derive(Clone)]
pub struct Offer {
    pub deed: Deed,
    /// The most that it guarantees.
    pub order: Option<Order>,
    /// One whose spare bits are not as the convention wants is poison.
    pub args: Vec<Scalar<Term>>,
    /// For each argument that stands for a copy of memory: its position, and the bytes.
    pub copies: Vec<(usize, Term)>,
    pub results: Vec<Term>,
    /// Unless this holds, the result is the source's own first argument, which the code need not have.
    pub unless: Option<Term>,
    /// What else the code must see to, and what it may count on afterwards.
    pub duties: Vec<Term>,
    pub promises: Vec<Term>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Other accesses may move across it.
    Itself,
    /// Others see all of memory, and may change it.
    Memory,
    /// The same, and they may never give control back.
    Control,
    /// The same, after the function has given up its frame.
    Tail,
}

pub struct Event {
    pub line: u32,
    /// What it is, for a reader.
    pub what: String,
    pub before: Moment,
    pub offers: Vec<Offer>,
    pub reach: Reach,
    /// Whether the run goes on after it.
    pub continues: Term,
    /// It is an update that has failed, and so has stored what it found. A later try stands for it.
    pub is_idle: Term,
    /// Other threads take part, so it must stand for one effect of the source's alone, and be its only copy.
    pub is_convergent: bool,
    /// How many of the run's faults come before it.
    pub faults: usize,
}

/// A load or a store that is no event.
pub struct Touch {
    pub line: u32,
    pub access: Access<Term>,
    pub epoch: Term,
    pub stored: Option<Term>,
    pub realm: Realm,
    pub cache: Cache,
}

/// What a load needs of the memory that it reads, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cache {
    Coherent,
    /// It does not change while the kernel runs.
    ReadOnly,
    /// The same, and all threads of a warp read one address.
    Uniform,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Realm {
    /// Spill slots and the like, which the source knows nothing of.
    Private,
    /// A fixed place in a shared part of a frame.
    Frame,
    Anywhere,
}

/// Where the code may keep the source's `alloca`s.
pub struct Frame {
    /// The address of its offset 0, as a pointer of the source has it, and what that is a multiple of.
    pub origin: Term,
    pub alignment: u64,
    pub room: Vec<Range<i64>>,
    /// The copies that the caller has made of arguments.
    pub lent: Vec<Range<i64>>,
    pub(super) area: usize,
}

/// Neighbouring cells that a loop changes.
pub struct Carried {
    /// A variable for what they hold at the start of a round.
    pub current: Term,
    pub on_entry: Term,
    pub next: Term,
    /// The place of the lowest bit in its memory or register file, where a value may start at any multiple of its width.
    /// `None` for a register whose value starts at its lowest bit.
    pub position: Option<i64>,
}

pub struct Loop {
    pub line: u32,
    /// Its position among the lines.
    pub header: usize,
    pub carried: Vec<Carried>,
    /// Whether a round starts.
    pub reached: Term,
    /// Where a round leads to another.
    pub again: Moment,
    /// The indices of the terms that the round has made.
    pub terms: Range<usize>,
    /// The numbers of its events, its own among them.
    pub events: Range<usize>,
}

impl Moment {
    pub fn start(terms: &mut Terms) -> Self {
        let zero = terms.number(EPOCH_BITS, 0);
        Self { reached: terms.truth(true), last: zero, epoch: zero, memories: Vec::new(), has_versions: false }
    }

    pub fn memory(&self, space: Space) -> Memory<Term> {
        let used = self.memories.iter().find(|memory| memory.space == space);
        used.cloned().unwrap_or_else(|| Memory::of_epoch(space, self.epoch))
    }

    /// The same, for an access at `address`.
    pub fn memory_at(&self, terms: &mut Terms, space: Space, address: Term) -> Memory<Term> {
        let always = terms.truth(true);
        self.memory_where(terms, space, address, always)
    }

    /// The same for one that only `happens` on some of these paths.
    fn memory_where(&self, terms: &mut Terms, space: Space, address: Term, happens: Term) -> Memory<Term> {
        if self.has_versions { self.memory(space).sealed_for(terms, address, happens) } else { self.memory(space) }
    }

    /// Lets no later access be held against the writes so far. A lane's branch does that, since its writes are masked.
    pub fn seal(&mut self, terms: &mut Terms) {
        for memory in self.memories.iter_mut().filter(|_| self.has_versions) {
            *memory = Memory::of_epoch(memory.space, memory.version(terms));
        }
    }

    pub fn set_memory(&mut self, memory: Memory<Term>) {
        self.memories.retain(|other| other.space != memory.space);
        self.memories.push(memory);
    }

    /// The address spaces that either has used.
    pub fn spaces_with(&self, other: &Self) -> Vec<Space> {
        let mut spaces: Vec<Space> = self.memories.iter().map(|memory| memory.space).collect();
        let more: Vec<Space> = other.memories.iter().map(|it| it.space).filter(|it| !spaces.contains(it)).collect();
        spaces.extend(more);
        spaces
    }

    /// Whether the two have memories that are written alike.
    pub fn has_same_memory(&self, other: &Self) -> bool {
        let is_same = |space: &Space| self.memory(*space).is_same(&other.memory(*space));
        self.epoch == other.epoch && self.spaces_with(other).iter().all(is_same)
    }

    /// This one where the first condition holds, and `other` where the second does.
    pub fn merged(&self, terms: &mut Terms, conditions: [Term; 2], other: &Self) -> Self {
        let [last, epoch] = [[self.last, other.last], [self.epoch, other.epoch]]
            .map(|values| either(terms, conditions, values, NO_EVENT));
        let memory = |space| match [self.memory(space), other.memory(space)] {
            [own, other] if !self.has_versions => Memory::merged(terms, conditions, [&own, &other], Some(epoch)),
            [own, other] if own.is_same(&other) => own,
            both => {
                let versions = both.map(|memory| memory.version(terms));
                Memory::of_epoch(space, either(terms, conditions, versions, NO_EVENT))
            }
        };
        let memories = self.spaces_with(other).into_iter().map(memory).collect();
        Self { memories, last, epoch, reached: terms.or(&self.reached, &other.reached), ..*self }
    }
}

/// The value where two paths meet. It is `neither` off both, so that it does not depend on which is named first.
pub fn either(terms: &mut Terms, [first, second]: [Term; 2], [a, b]: [Term; 2], neither: u128) -> Term {
    if a == b || terms.not(&first) == second {
        return terms.merge(first, a, b);
    }
    let neither = terms.number(terms.width(a), neither);
    let other = terms.merge(second, b, neither);
    terms.merge(first, a, other)
}

impl Offer {
    pub fn new(deed: Deed) -> Self {
        let (args, copies, results, duties, promises) = Default::default();
        Self { deed, order: None, args, copies, results, unless: None, duties, promises }
    }
}

impl Reach {
    pub fn of(order: Order) -> Self {
        if matches!(order.ordering, Ordering::NotAtomic | Ordering::Relaxed) { Self::Itself } else { Self::Memory }
    }
}

impl State<'_> {
    pub fn moment(&self) -> Moment {
        Moment { reached: self.reached, ..self.seen.clone() }
    }

    /// Memory for an access of the current instruction.
    pub(super) fn memory_at(&mut self, space: Space, address: Term) -> Memory<Term> {
        self.seen.memory_where(self.terms, space, address, self.active)
    }

    /// Adds an event at the current instruction, where that is active. With `may_stop` the run may end there.
    pub(super) fn add_event(
        &mut self,
        what: String,
        offers: Vec<Offer>,
        reach: Reach,
        may_stop: bool,
    ) -> Result<(), String> {
        if self.hints.is_none() {
            return Err(what);
        }
        if self.run.events.len() as u128 + 1 >= NO_EVENT {
            return Err("a function with so many calls and ordered accesses".to_string());
        }
        if reach != Reach::Tail {
            let is_unprotected = self.is_unprotected();
            self.doubt(&format!("{what}, while an object lies below the stack,"), is_unprotected);
        }
        let stops = if may_stop { self.terms.fresh(1) } else { self.terms.truth(false) };
        let continues = self.terms.not(&stops);
        let before = Moment { reached: self.terms.and(&self.reached, &self.active), ..self.moment() };
        let (line, faults) = (self.line, self.run.faults.len());
        let is_convergent =
            self.has_lanes && offers.iter().any(|offer| matches!(offer.deed, Deed::Call(_) | Deed::Intrinsic(_)));
        let is_idle = self.terms.truth(false);
        self.run.events.push(Event { line, what, before, offers, reach, continues, is_idle, is_convergent, faults });
        let last = self.terms.number(EPOCH_BITS, self.run.events.len() as u128);
        let mut after = Moment { last, ..self.moment() };
        if reach != Reach::Itself {
            after.epoch = last;
            after.memories.clear();
        }
        let cases = [self.active, self.terms.not(&self.active)];
        self.seen = if self.is_true(self.active) { after } else { after.merged(self.terms, cases, &self.seen) };
        let goes_on = self.terms.implies(&self.active, &continues);
        self.reached = self.terms.and(&self.reached, &goes_on);
        Ok(())
    }

    pub fn event(&mut self, what: String, offers: Vec<Offer>, reach: Reach) -> Result<(), String> {
        self.add_event(what, offers, reach, matches!(reach, Reach::Control | Reach::Tail))
    }

    /// The event that has just been added never gives control back.
    pub fn stop(&mut self) {
        self.reached = self.terms.truth(false);
        if let Some(event) = self.run.events.last_mut() {
            event.continues = self.reached;
        }
    }

    /// An offer on so many bytes at `address`, with its first two arguments.
    fn access_offer(&mut self, deed: Deed, (space, address, bytes): (Space, Term, u32), order: Order) -> Offer {
        let held = self.memory_at(space, address).read(self.terms, &address, bytes);
        Offer { order: Some(order), args: vec![Scalar::defined(self.terms, address), held], ..Offer::new(deed) }
    }

    /// The address must lie outside the function's private memory, which its source's does.
    pub fn ordered_load(&mut self, space: Space, address: Term, bytes: u32, order: Order) -> Result<Term, String> {
        self.enter_memory(address);
        let old = self.terms.fresh(8 * bytes);
        if self.is_guessing() && order.ordering == Ordering::Relaxed {
            self.touch(Some(space), address, bytes, None, Realm::Anywhere);
            return Ok(old);
        }
        let offer = self.access_offer(Deed::Load(space, bytes), (space, address, bytes), order);
        self.event("an ordered load".to_string(), vec![Offer { results: vec![old], ..offer }], Reach::of(order))?;
        Ok(old)
    }

    pub fn ordered_store(&mut self, space: Space, address: Term, value: Term, order: Order) -> Result<(), String> {
        self.ordered_write(space, address, None, value, order)
    }

    /// Stores `new` in one step with reading `old`, which is a variable that `new` may depend on. It can also stand for
    /// a store.
    pub fn ordered_write(
        &mut self,
        space: Space,
        address: Term,
        old: Option<Term>,
        new: Term,
        order: Order,
    ) -> Result<(), String> {
        self.enter_memory(address);
        let (bytes, new) = (self.terms.width(new) / 8, Scalar::defined(self.terms, new));
        let mut store = self.access_offer(Deed::Store(space, bytes), (space, address, bytes), order);
        store.args.push(new.clone());
        let update = old.map(|old| Offer { deed: Deed::Update(space, bytes), results: vec![old], ..store.clone() });
        let what = if old.is_some() { "an atomic update" } else { "an ordered store" };
        self.event(what.to_string(), update.into_iter().chain([store]).collect(), Reach::of(order))?;
        if Reach::of(order) == Reach::Itself {
            let mut memory = self.memory_at(space, address);
            memory.write(self.terms, &self.active, &address, &new);
            self.seen.set_memory(memory);
        }
        Ok(())
    }

    pub fn fence(&mut self, order: Order) -> Result<(), String> {
        self.event("a fence".to_string(), vec![Offer { order: Some(order), ..Offer::new(Deed::Fence) }], Reach::Memory)
    }

    /// The address of a symbol, which is `bits` wide in its lowest bits and zero above.
    pub fn symbol(&mut self, name: &str, bits: u32) -> Term {
        if let Some(known) = self.run.symbols.get(name) {
            return *known;
        }
        let alignment = self.hints.and_then(|hints| hints.symbols.get(name)).map_or(1, |area| area.alignment.max(1));
        let low = self.some_address(bits, alignment);
        let address = self.terms.zero_extend(&low, 64);
        *self.run.symbols.entry(name.to_string()).or_insert(address)
    }
}
