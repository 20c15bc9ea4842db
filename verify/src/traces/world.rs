//! What both functions of a pair find when they are called: the arguments, the symbols, and the objects outside.
//!
//! An object is a number. Its size, its address and its first contents are unknown functions of that number, so
//! pointers from outside may share an object or not, in any way.

use super::expr::{Expr, Pool};
use super::value::{ANY_OBJECT, Byte, FIRST_SYMBOL, NO_OBJECT, OBJECT_BITS, ORIGIN_BITS, Pointer};
use std::cell::OnceCell;
use truelow_core::function::Function;
use truelow_core::promise::{Locations, ValuePromises};
use truelow_core::step::{Contents, StepKind, Steps, Symbol, SymbolKind, TAG_BITS};
use truelow_core::term::Term;

/// The names of the unknown functions whose calls the premises are about.
pub const ADDRESS: &str = "the address of object";
pub const OWNER: &str = "the object at address";

pub struct World<'s> {
    pub pool: Pool,
    pub symbols: Vec<&'s Symbol>,
    /// The bytes of each constant whose value is known.
    pub constants: OnceCell<Vec<Option<Vec<[Term; 4]>>>>,
    /// Each address space with the bits of its addresses, and the most of those.
    spaces: Vec<(u32, u32)>,
    pub width: u32,
    pub null_is_valid: bool,
    pub is_big_endian: bool,
    pub takes_poison: bool,
    /// Some pointer comes from an integer.
    has_casts: bool,
    /// For each parameter, whether one of the functions cares which pointers are based on it.
    pub origins: Vec<bool>,
}

pub fn steps(function: &Function) -> &Steps {
    function.steps.as_deref().expect("the function was read with its steps")
}

/// Whether these promises of a parameter reach beyond its value on entry.
fn binds_derived(promises: &ValuePromises) -> bool {
    let ValuePromises { access, captures, captures_in_result, noalias, initializes, dead_on_return, others, .. } =
        promises;
    (*access, *captures, *captures_in_result) != Default::default()
        || *noalias
        || !initializes.is_empty()
        || dead_on_return.is_some()
        || !others.is_empty()
}

impl<'s> World<'s> {
    /// An error is what the two functions disagree on.
    pub fn new(functions: [&'s Function; 2], takes_poison: bool) -> Result<Self, String> {
        let [source, target] = functions.map(steps);
        let mut symbols: Vec<&Symbol> = source.symbols.iter().collect();
        for symbol in &target.symbols {
            match symbols.iter().find(|known| known.name == symbol.name) {
                Some(known) if known.text != symbol.text => {
                    return Err(format!("a second meaning of `@{}`", symbol.name));
                }
                Some(_) => {}
                None => symbols.push(symbol),
            }
        }
        let mut spaces = [&source.spaces[..], &target.spaces].concat();
        spaces.sort_unstable();
        spaces.dedup();
        if spaces.windows(2).any(|two| two[0].0 == two[1].0) || source.is_big_endian != target.is_big_endian {
            return Err("a data layout other than the source's".to_string());
        }
        if source.null_is_valid != target.null_is_valid {
            return Err("`null_pointer_is_valid` on one side only".to_string());
        }
        let initializers = symbols.iter().filter_map(|symbol| match &symbol.kind {
            SymbolKind::Variable { contents: Contents::Value(function, _), .. } => Some(steps(function)),
            _ => None,
        });
        let mut all_steps = initializers.chain([source, target]).flat_map(|steps| steps.blocks.iter().flatten());
        let has_casts = all_steps.any(|step| matches!(step.kind, StepKind::FromAddress(_)));
        let is_bound = |position: usize, steps: &Steps| {
            steps.promises.memory != Locations::default() || binds_derived(&steps.promises.parameters[position])
        };
        let origins =
            (0..functions[0].parameters.len()).map(|it| is_bound(it, source) || is_bound(it, target)).collect();
        Ok(Self {
            pool: Pool::default(),
            symbols,
            constants: OnceCell::new(),
            width: spaces.iter().map(|(_, bits)| *bits).max().unwrap_or(64),
            spaces,
            null_is_valid: source.null_is_valid,
            is_big_endian: source.is_big_endian,
            takes_poison,
            has_casts,
            origins,
        })
    }

    pub fn has_many_spaces(&self) -> bool {
        self.spaces.len() > 1
    }

    pub fn bits_of(&self, space: u32) -> u32 {
        self.spaces.iter().find(|(known, _)| *known == space).map_or(self.width, |(_, bits)| *bits)
    }

    /// Whether an object may lie at address 0 of this space.
    pub fn has_valid_null(&self, space: u32) -> bool {
        self.null_is_valid || space != 0
    }

    /// The same for any space of the pair.
    pub fn has_any_valid_null(&self) -> bool {
        self.spaces.iter().any(|(space, _)| self.has_valid_null(*space))
    }

    pub fn object(&self, number: u128) -> Expr<'_> {
        self.pool.number(OBJECT_BITS, number)
    }

    pub fn offset(&self, bytes: u64) -> Expr<'_> {
        self.pool.number(self.width, bytes.into())
    }

    /// The start of an object.
    pub fn start_of<'p>(&'p self, object: Expr<'p>, space: u32) -> Pointer<'p> {
        Pointer { origin: self.pool.number(ORIGIN_BITS, 0), object, offset: self.offset(0), space }
    }

    pub fn pointer<'p>(&'p self, bits: Expr<'p>, space: u32) -> Pointer<'p> {
        let width = bits.width() - TAG_BITS;
        let (object, origin) = (bits.field(width, OBJECT_BITS), bits.field(width + OBJECT_BITS, ORIGIN_BITS));
        Pointer { origin, object, offset: bits.field(0, width).signed(self.width), space }
    }

    pub fn packed<'p>(&'p self, pointer: Pointer<'p>) -> Expr<'p> {
        pointer.tag().above(pointer.offset.resized(self.bits_of(pointer.space)))
    }

    /// Whether a pointer reaches whatever lies at its address.
    pub fn is_wild<'p>(&'p self, pointer: Pointer<'p>) -> Expr<'p> {
        pointer.has_object(ANY_OBJECT).only_if(self.has_casts)
            | pointer.has_object(NO_OBJECT).only_if(self.has_valid_null(pointer.space))
    }

    /// Each symbol, with its object.
    pub fn numbered_symbols(&self) -> impl Iterator<Item = (Expr<'_>, &'s Symbol)> {
        (FIRST_SYMBOL..).zip(&self.symbols).map(|(number, symbol)| (self.object(number), *symbol))
    }

    /// Whether `object` is a symbol that passes the test.
    pub fn is_symbol<'p>(&'p self, object: Expr<'p>, test: impl Fn(&Symbol) -> bool) -> Expr<'p> {
        self.pool.any(self.numbered_symbols().filter(|(_, symbol)| test(symbol)).map(|(own, _)| object.is(own)))
    }

    /// Whether the number is that of no object at all.
    pub fn is_nothing<'p>(&'p self, object: Expr<'p>) -> Expr<'p> {
        object.is(self.object(NO_OBJECT)) | object.is(self.object(ANY_OBJECT))
    }

    /// An unknown property of the objects outside, which no symbol has.
    fn of_others<'p>(&'p self, name: &str, object: Expr<'p>) -> Expr<'p> {
        self.pool.unknown(name, 1, &[object]) & !self.is_symbol(object, |_| true)
    }

    pub fn is_dead_on_entry<'p>(&'p self, object: Expr<'p>) -> Expr<'p> {
        self.of_others("freed before the call: object", object)
    }

    /// Whether an object outside may be freed, or be made by a callee.
    pub fn is_mortal<'p>(&'p self, object: Expr<'p>) -> Expr<'p> {
        self.of_others("on the heap: object", object)
    }

    pub fn is_constant<'p>(&'p self, object: Expr<'p>) -> Expr<'p> {
        self.is_symbol(object, |symbol| !matches!(symbol.kind, SymbolKind::Variable { is_constant: false, .. }))
    }

    pub fn is_read_only<'p>(&'p self, object: Expr<'p>) -> Expr<'p> {
        self.of_others("read-only: object", object) | self.is_constant(object)
    }

    /// That of an object outside, which is at most the greatest signed number.
    pub fn size<'p>(&'p self, object: Expr<'p>) -> Expr<'p> {
        let unknown = |object| self.pool.unknown("the size of object", self.width - 1, &[object]).resized(self.width);
        let mut size = self.is_nothing(object).choose(self.offset(0), unknown(object));
        for (own, symbol) in self.numbered_symbols() {
            let own_size = match symbol.kind {
                SymbolKind::Variable { size, may_be_larger: false, .. } => self.offset(size),
                SymbolKind::Variable { size, .. } => {
                    unknown(own).is_below(self.offset(size)).choose(self.offset(size), unknown(own))
                }
                SymbolKind::Function { .. } => unknown(own) | self.offset(1),
            };
            size = object.is(own).choose(own_size, size);
        }
        size
    }

    /// `address` without its bits below `alignment`.
    pub fn aligned<'p>(&'p self, address: Expr<'p>, alignment: u64) -> Expr<'p> {
        match alignment.trailing_zeros().min(address.width() - 1) {
            0 => address,
            zeros => address.slice(zeros, address.width() - zeros).above(self.pool.number(zeros, 0)),
        }
    }

    /// Where an object outside starts.
    pub fn base<'p>(&'p self, object: Expr<'p>) -> Expr<'p> {
        let unknown = |object| self.pool.unknown(ADDRESS, self.width, &[object]);
        let other = self.is_nothing(object).choose(self.offset(0), unknown(object));
        let or_symbol = |other, (own, symbol): (Expr<'p>, &Symbol)| {
            object.is(own).choose(self.aligned(unknown(own), symbol.alignment), other)
        };
        self.numbered_symbols().fold(other, or_symbol)
    }

    /// An unknown byte, which is no `undef`. `tag_bits` of its tag are unknown too.
    pub fn unknown_byte<'p>(&'p self, name: &str, args: &[Expr<'p>], tag_bits: u32) -> Byte<'p> {
        let part = |what: &str, width| self.pool.unknown(&format!("{what} {name}"), width, args);
        let tag = part("the provenance of the byte", tag_bits).resized(TAG_BITS);
        Byte { tag, ..Byte::plain(part("the byte", 8), part("poison in the byte", 1)) }
    }

    pub fn undef_byte(&self) -> Byte<'_> {
        Byte { undef: self.pool.truth(true), ..Byte::plain(self.pool.number(8, 0), self.pool.truth(false)) }
    }

    /// What the caller has left in an object.
    pub fn first_byte<'p>(&'p self, object: Expr<'p>, offset: Expr<'p>) -> Byte<'p> {
        let unknown = self.unknown_byte("on entry at", &[object, offset], OBJECT_BITS - 1);
        let mut byte = Byte { poison: unknown.poison.only_if(self.takes_poison), ..unknown };
        for ((own, _), bytes) in self.numbered_symbols().zip(self.constants.get().into_iter().flatten()) {
            if let Some(bytes) = bytes.as_ref().filter(|bytes| !bytes.is_empty() && !object.is(own).is_never()) {
                let bytes: Vec<Byte<'p>> =
                    bytes.iter().map(|parts| Byte::of_parts(parts.map(|it| self.pool.expr(it)))).collect();
                byte = Byte::choose(object.is(own), Byte::pick(&bytes, offset), byte);
            }
        }
        byte
    }
}
