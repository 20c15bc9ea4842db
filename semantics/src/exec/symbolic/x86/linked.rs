//! Runs each line of a function: plain instructions, and those that name symbols or lock memory.

use super::Processor;
use super::stack::FLAT;
use crate::code::{Line, Unsupported};
use crate::evaluator::Evaluator;
use crate::exec::symbolic::areas::Area;
use crate::exec::symbolic::events::{Deed, IN_THREAD, Offer, Reach};
use crate::exec::symbolic::state::{Cell, Machine, State};
use crate::listing::Listing;
use crate::x86::linked::{Exchange, Linked, Source};
use crate::x86::operands::{Address, GOT, GUARD, THREAD, THREAD_GOT, THREAD_OFFSET};
use crate::x86::statement::{Computation, Reader, Statement};
use crate::x86::step::{Cpu, address, move_stack_pointer, plus, step};
use crate::x86::tables::{Entry, Index};
use crate::x86::{Class, RAX, RDX};
use truelow_core::effect::{Order, Ordering, Scope};
use truelow_core::term::{Domain, Prim, Term};
use truelow_core::types::{Space, Type};

/// Whether the stack pointer has been raised past one of the source's objects.
pub const HAS_LEFT_FRAME: Cell = Cell::Register(u32::MAX - 1, 0);

/// The kinds of the cells that say, for each load from a table of jumps, which entry it took and where that leads.
const INDEX: u32 = u32::MAX - 2;
const TARGET: u32 = u32::MAX - 3;

const SYMBOLS: &str = "each symbol is what the IR says it is; the data of variables is not compared";
const LOW_SYMBOLS: &str = "a symbol whose address the code holds in 32 bits lies in the first 2 GiB";
const LOCKED: Order =
    Order { ordering: Ordering::Sequential, scope: Scope::System, is_volatile: true, space: Space::Flat };

/// The load and the store of a locked instruction.
#[derive(Default)]
pub struct Update {
    pub address: Option<Term>,
    pub old: Option<Term>,
    pub new: Option<Term>,
}

pub fn lines<'a>(
    state: &State<'_>,
    reader: &Reader,
    listing: &'a Listing<'a>,
    symbol: &str,
) -> Result<Vec<Line<Linked<'a>>>, Unsupported> {
    if let Some(hints) = state.hints {
        return reader.linked_function(listing, symbol, &hints.final_callees);
    }
    let plain = |Line { number, flow, statement }: Line<Statement<'a>>| Line {
        number,
        flow,
        statement: statement.map(Linked::Plain),
    };
    Ok(reader.function(listing, symbol)?.into_iter().map(plain).collect())
}

impl Processor<'_, '_> {
    pub(super) fn address_bits(&mut self, name: &str) -> u32 {
        if !self.absolute.contains(name) {
            return 64;
        }
        self.state.assume(LOW_SYMBOLS);
        31
    }

    pub(super) fn symbol(&mut self, name: &str) -> Result<Term, String> {
        if !self.listing.is_plain_symbol(name) {
            return Err(format!("the symbol `{name}`"));
        }
        if self.copies.values().flatten().any(|copied| copied == name) {
            return Err(format!("`{name}` beside a copy of it"));
        }
        self.state.assume(SYMBOLS);
        let bits = self.address_bits(name);
        Ok(self.state.symbol(name, bits))
    }

    /// The address of a label, if it stands for some of the source's constants.
    fn copy(&mut self, label: &str) -> Option<Term> {
        let names = self.copies.get(label).filter(|names| !names.is_empty())?.clone();
        let bits = self.address_bits(label);
        let address = self.state.symbol(&names[0], bits);
        self.state.run.symbols.extend(names.into_iter().map(|name| (name, address)));
        Some(address)
    }

    /// Loads an entry of a table of jumps, and notes which one it is and where it leads.
    fn load_entry(&mut self, entry: &Entry<'_>) -> Result<(), String> {
        let (start, origin) = (self.value(entry.table)?, self.label(entry.origin)?);
        let [base, index] = [entry.base, entry.index].map(|number| self.register(Class::General, number));
        let (distance, terms) = (self.state.guess("an entry of a table of jumps", 32), &mut *self.state.terms);
        let count = terms.number(64, entry.count as u128);
        let conditions = [terms.equal(&base, &start), terms.binary(Prim::Ult, &index, &count)];
        let is_entry = terms.all(&conditions);
        let is_elsewhere = terms.not(&is_entry);
        self.state.doubt("a load beside a table of jumps", is_elsewhere);
        let distance = self.state.extended(distance, 64, true);
        let target = self.state.terms.binary(Prim::Add, &distance, &origin);
        self.set_register(Class::General, entry.result, distance);
        self.state.set(Cell::Register(INDEX, entry.number), index);
        self.state.set(Cell::Register(TARGET, entry.number), target);
        Ok(())
    }

    fn thread_offset(&mut self, name: &str) -> Result<Term, String> {
        if !self.listing.is_plain_symbol(name) {
            return Err(format!("the symbol `{name}`"));
        }
        self.state.assume(SYMBOLS);
        let (copy, thread) = (self.state.symbol(&[name, IN_THREAD].concat(), 64), self.label(THREAD_OFFSET)?);
        Ok(self.state.terms.binary(Prim::Sub, &copy, &thread))
    }

    /// The address of one of the source's symbols, or of the place that holds it.
    pub(super) fn linked_label(&mut self, name: &str) -> Result<Option<Term>, String> {
        let Some(hints) = self.state.hints else { return Ok(None) };
        let held = match name {
            THREAD_OFFSET => return Ok(Some(self.state.terms.fresh(64))),
            THREAD => self.label(THREAD_OFFSET)?,
            GUARD => self.state.terms.fresh(64),
            _ if let Some(held) = name.strip_suffix(GOT) => self.symbol(held)?,
            _ if let Some(held) = name.strip_suffix(THREAD_GOT) => self.thread_offset(held)?,
            _ if let Some(own) = name.strip_suffix(THREAD_OFFSET) => return self.thread_offset(own).map(Some),
            _ if let Some(copy) = self.copy(name) => return Ok(Some(copy)),
            _ if self.origins.contains(name) && self.listing.has_code(name) => {
                return Ok(Some(self.state.guess("the address of a label", 64)));
            }
            _ => return hints.symbols.contains_key(name).then(|| self.symbol(name)).transpose(),
        };
        let entry = self.state.some_address(64, 8);
        let area = self.state.reserve(Area { writable: 0..0, ..Area::new(FLAT, entry, 8, 0..8) });
        self.state.start_bytes(area, 0, held);
        Ok(Some(entry))
    }

    pub(super) fn value(&mut self, source: Source<'_>) -> Result<Term, String> {
        Ok(match source {
            Source::Number(number) => self.state.terms.number(64, number as u128),
            Source::Symbol(name, offset) => {
                let start = self.label(name)?;
                plus(self.state.terms, &start, offset.into())
            }
            Source::Register(number) => self.register(Class::General, number),
            Source::Memory(written) => {
                let address = address(self, written)?;
                self.load(&address, 64, None)?
            }
        })
    }

    /// Says whether a signal could now overwrite one of the source's objects.
    pub(super) fn note_protection(&mut self) -> Result<(), String> {
        let top = self.top()?;
        let (now, state) = (self.stack.leaves_objects(&self.state, top, None), &mut self.state);
        let (was_unprotected, has_left) = (state.get(Cell::IsUnprotected, 1), state.get(HAS_LEFT_FRAME, 1));
        let is_first = state.written(Cell::IsUnprotected).is_none();
        if !now {
            state.doubt("a frame that is set up again", has_left);
        } else if !is_first && !state.is_true(was_unprotected) {
            let yes = state.terms.truth(true);
            state.set(HAS_LEFT_FRAME, yes);
        }
        let now = state.terms.truth(now);
        state.set(Cell::IsUnprotected, now);
        Ok(())
    }

    /// Runs a statement whose load and store are one step.
    fn atomically(&mut self, statement: &Statement<'_>) -> Result<Update, String> {
        self.update = Some(Update::default());
        step(self, statement)?;
        Ok(self.update.take().unwrap_or_default())
    }

    fn finish_update(&mut self, update: Update) -> Result<(), String> {
        let Update { address: Some(address), old: Some(old), new: Some(new) } = update else {
            return Err("`lock` on this instruction".to_string());
        };
        let place = self.state.locate(FLAT, address)?;
        let bytes = self.state.terms.width(new) / 8;
        if place.is_some_and(|place| self.state.is_private(&place, bytes)) {
            // llc orders memory so: with an update of its own stack that changes nothing.
            if new != old {
                return Err("a locked update of the function's own stack".to_string());
            }
            return self.state.fence(LOCKED);
        }
        self.state.ordered_write(Space::Flat, address, Some(old), new, LOCKED)
    }

    /// Writes the low bits of a general register, as an instruction of that size does.
    fn written(&mut self, register: u8, value: Term) -> Term {
        let whole = self.register(Class::General, register);
        match self.state.terms.width(value) {
            32 => self.state.terms.zero_extend(&value, 64),
            _ => self.state.inserted(whole, 0, value),
        }
    }

    fn exchange(&mut self, kind: &Exchange<'_>, register: u8, bits: u32, place: Address<'_>) -> Result<(), String> {
        let (place, whole) = (address(self, place)?, self.register(Class::General, register));
        let operand = self.state.terms.extract(&whole, 0, bits);
        let mut update = match kind {
            Exchange::Plain => Update { old: Some(self.state.terms.fresh(bits)), new: Some(operand), address: None },
            Exchange::Add(statement) | Exchange::Compare(statement) => self.atomically(statement)?,
        };
        let old = update.old.ok_or("an exchange without a load")?;
        if let Exchange::Compare(_) = kind {
            let (accumulator, replaced) = (self.register(Class::General, RAX), self.written(RAX, old));
            let expected = self.state.terms.extract(&accumulator, 0, bits);
            let is_equal = self.state.terms.equal(&old, &expected);
            update.new = Some(self.state.terms.ite(&is_equal, &operand, &old));
            let left = self.state.terms.ite(&is_equal, &accumulator, &replaced);
            self.set_register(Class::General, RAX, left);
        } else {
            let replaced = self.written(register, old);
            self.set_register(Class::General, register, replaced);
        }
        self.finish_update(Update { address: Some(place), ..update })
    }

    /// Whether its operand in memory cannot fault: all of it lies in the file's read-only data, aligned if it must be.
    fn reads_a_constant(&self, computation: &Computation<'_>) -> bool {
        let Some((_, Address { label: Some(label), offset, base: None, index: None, is_in_thread: false, .. })) =
            computation.address
        else {
            return false;
        };
        let (Some(data), Some(bits), Ok(start)) =
            (self.listing.data(label), computation.bits_in_memory(), u64::try_from(offset))
        else {
            return false;
        };
        let bytes = u64::from(bits / 8);
        let is_aligned = data.alignment >= bytes && start.is_multiple_of(bytes);
        start + bytes <= data.bytes.len() as u64 && (is_aligned || !computation.must_be_aligned())
    }

    fn run(&mut self, line: &Linked<'_>) -> Result<Option<Term>, String> {
        match line {
            Linked::Plain(Statement::Compute(it)) if it.may_access_less() && !self.reads_a_constant(it) => {
                return Err("a masked access to memory".to_string());
            }
            Linked::Plain(Statement::Compute(it)) if it.drops_its_segment() => {
                return Err("`lea` with a segment".to_string());
            }
            Linked::Plain(Statement::Trap) => {
                let offer = Offer::new(Deed::Intrinsic("trap".to_string()));
                self.state.event("the instruction `ud2`".to_string(), vec![offer], Reach::Control)?;
                self.state.stop();
            }
            Linked::Plain(statement) => return step(self, statement),
            Linked::Call(callee, returns) => self.call(*callee, *returns)?,
            Linked::Push(source) => {
                let value = self.value(*source)?;
                let top = move_stack_pointer(self, -8);
                self.state.only_makes_room = !self.state.has_used_frame();
                self.store(&top, value)?;
                self.state.only_makes_room = false;
            }
            Linked::Locked(statement) => {
                let update = self.atomically(statement)?;
                self.finish_update(update)?;
            }
            Linked::Exchange { kind, register, bits, address } => self.exchange(kind, *register, *bits, *address)?,
            Linked::StoreHigh(register, written) => {
                let (place, whole) = (address(self, *written)?, self.register(Class::General, *register));
                let byte = self.state.terms.extract(&whole, 8, 8);
                self.store(&place, byte)?;
            }
            &Linked::Product { factor, bits, low, high } => {
                let factor = match factor {
                    Source::Memory(written) => {
                        address(self, written).and_then(|place| self.load(&place, bits, None))?
                    }
                    _ => self.value(factor)?,
                };
                let args =
                    [self.register(Class::General, RDX), factor].map(|it| self.state.terms.extract(&it, 0, bits));
                let op = crate::definitions().instruction(if bits == 32 { "mull_wide" } else { "mulq_wide" });
                let op = op.ok_or("the instruction `mulx`")?;
                let halves = self.apply(&op, &args)?;
                // One register for both gets the upper half.
                for (register, half) in [low, high].into_iter().zip(halves) {
                    let whole = self.written(register, half);
                    self.set_register(Class::General, register, whole);
                    self.show("", Type::Int(bits), &half);
                }
            }
            Linked::Fence => self.state.fence(LOCKED)?,
            Linked::LoadEntry(entry) => self.load_entry(entry)?,
            Linked::JumpToEntry { register, number } => {
                let target = self.state.get(Cell::Register(TARGET, *number), 64);
                let found = self.register(Class::General, *register);
                let is_there = self.state.terms.equal(&found, &target);
                let is_elsewhere = self.state.terms.not(&is_there);
                self.state.doubt("a jump that its table does not explain", is_elsewhere);
            }
            Linked::Case { index, values } => {
                let index = match *index {
                    Index::Register(number) => self.register(Class::General, number),
                    Index::Loaded(number) => self.state.get(Cell::Register(INDEX, number), 64),
                };
                let terms = &mut *self.state.terms;
                let is_chosen = |value: &u64| {
                    let value = terms.number(64, (*value).into());
                    terms.equal(&index, &value)
                };
                let cases: Vec<Term> = values.iter().map(is_chosen).collect();
                return Ok(Some(terms.any(&cases)));
            }
            Linked::PastTable => {
                self.state.doubt("an index past its table of jumps", self.state.reached);
                self.state.reached = self.state.terms.truth(false);
            }
        }
        Ok(None)
    }
}

impl<'t> Machine<'t, Linked<'_>> for Processor<'t, '_> {
    fn state(&mut self) -> &mut State<'t> {
        &mut self.state
    }

    fn step(&mut self, line: &Linked<'_>) -> Result<Option<Term>, String> {
        let before = self.top()?;
        let condition = self.run(line)?;
        let after = self.top()?;
        if after != before {
            self.stack.release(&mut self.state, before, after);
            self.note_protection()?;
        }
        Ok(condition)
    }
}
