//! One instruction of x86's assembly, as one of the forms that the target has.
//!
//! A form has a place for one source in memory. For the instructions listed here, a register that the text does not
//! name stands in for another operand there.

use super::assembly::{GENERAL, read_as};
use super::form::{Form, Slot, forms};
use super::format::{FormatFlag, FormatFlags};
use super::operands::{Address, Operands, Written, general_register};
use super::synonyms::{self, Synonym, synonyms};
use super::{Class, Instruction, Masking, Operand, RSP};
use crate::code::{Flow, Line, Unsupported};
use crate::listing::{Listing, first_word};
use crate::target::Target;
use rustc_hash::FxHashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use truelow_core::lang::Definitions;
use truelow_core::operation::Operation;
use truelow_core::spelling::Bank;

pub const NO_CONSTANT: &str = "a symbol that is no read-only constant of this file";

const IN_MEMORY: &str = "0(%rsp)";

#[rustfmt::skip]
const PREDICATES: [&str; 32] = [
    "eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord", "eq_uq", "nge", "ngt", "false", "neq_oq", "ge", "gt", "true",
    "eq_os", "lt_oq", "le_oq", "unord_s", "neq_us", "nlt_uq", "nle_uq", "ord_s", "eq_us", "nge_uq", "ngt_uq", "false_os",
    "neq_os", "ge_oq", "gt_oq", "true_us",
];
const INTEGER_TYPES: [&str; 8] = ["b", "w", "d", "q", "ub", "uw", "ud", "uq"];

/// The comparisons that can have their predicate in their name: each with its predicates, and what may follow one.
const COMPARISONS: [(&str, &[&str], &[&str]); 4] = [
    ("cmp", PREDICATES.split_at(8).0, &["ps", "pd", "ss", "sd"]),
    ("vcmp", &PREDICATES, &["ps", "pd", "ss", "sd"]),
    ("vpcmp", &["eq", "lt", "le", "", "neq", "nlt", "nle"], &INTEGER_TYPES),
    ("vpcom", &["lt", "le", "gt", "ge", "eq", "neq"], &INTEGER_TYPES),
];

/// How the mnemonics start that have lanes of 32 or 64 bits in memory, and yet no broadcast.
const WITHOUT_BROADCAST: [&str; 6] = ["vmov", "vpmov", "vinsert", "vpbroadcast", "vpmaddwd", "vpsadbw"];

const SHIFTS: [&str; 5] = ["shl", "shr", "sar", "rol", "ror"];

/// Without their size: the instructions on general registers whose last operand means the same in memory.
#[rustfmt::skip]
const GENERAL_IN_MEMORY: [&str; 22] = [
    "mov", "add", "adc", "sub", "sbb", "and", "or", "xor", "not", "neg", "inc", "dec", "cmp", "test", "shl", "shr", "sar",
    "rol", "ror", "shld", "shrd", "bt",
];

/// The same for the operand in the middle.
const MIDDLE_IN_MEMORY: [&str; 5] = ["shlx", "shrx", "sarx", "bzhi", "bextr"];

/// Without their `v`: the other instructions that can store their result, with its bits if those are not all stored.
#[rustfmt::skip]
const STORES: [(&str, Option<u32>); 19] = [
    ("movaps", None), ("movapd", None), ("movups", None), ("movd", None), ("pextrb", Some(8)), ("pextrw", Some(16)), ("pextrd", None),
    ("pextrq", None), ("extracti128", None), ("extractf128", None), ("extracti32x4", None), ("extracti64x4", None),
    ("cvtps2ph", None), ("kmovw", Some(16)), ("kmovd", None), ("kmovq", None), ("movdqu8", None), ("movdqu16", None),
    ("kmovb", Some(8)),
];

/// A register that stands for the operand in memory.
#[derive(Clone, Copy)]
pub struct StandIn {
    pub class: Class,
    pub number: u8,
    /// The bits that are stored, where they are fewer than the register's.
    pub stored_bits: Option<u32>,
}

#[derive(Clone)]
pub struct Computation<'a> {
    pub instruction: Instruction,
    /// The operand in memory, and its position in the text.
    pub address: Option<(usize, Address<'a>)>,
    /// That operand is one element, which is repeated this many times.
    pub broadcast: Option<u32>,
    pub stand_in: Option<StandIn>,
    /// What its immediate stands for.
    pub symbol: Option<(&'a str, i32)>,
    /// The mnemonic as it is written, where that is a synonym with an encoding of its own.
    synonym: Option<&'a str>,
}

pub enum Statement<'a> {
    /// It changes nothing but where control goes: `nop`, `endbr64`, `jmp` or `ret`.
    Pass(&'a str),
    /// `ud2`.
    Trap,
    /// With its condition, such as `ne`.
    Branch(&'a str),
    Push(u8),
    Pop(u8),
    /// `vzeroupper`.
    ZeroUpperLanes,
    /// `emms`.
    LeaveMmx,
    /// Stores so many bits of a vector register, from this one on.
    StorePart {
        mnemonic: &'a str,
        register: u8,
        low: u32,
        bits: u32,
        address: Address<'a>,
    },
    Compute(Computation<'a>),
}

/// The forms of one target, by mnemonic.
pub struct Reader {
    target: Target,
    forms: FxHashMap<String, Vec<Arc<Form>>>,
}

/// A reader for each set of features that a file's functions have.
#[derive(Default)]
pub struct Readers {
    /// The instructions of a user's files.
    added: Vec<Arc<Operation>>,
    made: Mutex<Vec<Arc<Reader>>>,
}

/// One way to read a mnemonic.
struct Reading {
    mnemonic: String,
    /// An immediate that the written mnemonic implies.
    first: Option<i128>,
    is_synonym: bool,
    is_evex: bool,
}

pub fn flow(text: &str) -> Flow<&str> {
    match first_word(text) {
        ("jmp", label) => Flow::Jump(label),
        ("ret" | "retq", "") => Flow::Return,
        (word, label) if word.starts_with('j') => Flow::Branch(label),
        _ => Flow::Next,
    }
}

fn without_size(mnemonic: &str) -> Option<&str> {
    mnemonic.strip_suffix(['b', 'w', 'l', 'q'])
}

/// `value` as the immediate of source `index`, if an encoding holds it.
fn immediate(instruction: &Instruction, index: usize, value: i128) -> Option<i64> {
    let form = &instruction.form;
    let slot = &form.sources[index];
    let below = |end: u32| (0..end.into()).contains(&value).then_some(value as i64);
    let bits = match slot.class {
        Class::General if form.mnemonic.starts_with("bt") => return below(slot.bits),
        Class::Immediate if form.mnemonic.starts_with("vpermil2") => return below(16),
        Class::Immediate if slot.lane == 8 => return (-128..256).contains(&value).then_some(value as i64 & 255),
        Class::Immediate => form.results.first()?.bits,
        _ => slot.bits,
    };
    let spare = 128 - bits;
    let signed = (value << spare >> spare) as i64;
    let fits_field = i32::try_from(signed).is_ok() || form.op.name == "movq";
    ((-(1 << (bits - 1))..1 << bits).contains(&value) && fits_field).then_some(signed)
}

/// Reads the operands as those of `form`, with `memory` in the place of the one that is there.
fn fitted(form: &Arc<Form>, list: &[Written<'_>], masking: Option<Masking>, memory: &str) -> Option<Instruction> {
    // Each immediate is first its own position, to see which source it is.
    let word = |(position, operand): (usize, &Written<'_>)| match operand {
        Written::Word(word) => word.to_string(),
        Written::Immediate(_) => format!("${position}"),
        Written::Memory(_) => memory.to_string(),
    };
    let mut text = format!("{} {}", form.mnemonic, list.iter().enumerate().map(word).collect::<Vec<_>>().join(", "));
    if let Some(Masking { register, zeroes }) = masking {
        text += &format!(" {{%k{register}}}{}", if zeroes { " {z}" } else { "" });
    }
    let mut instruction = read_as(form, &text).filter(|_| list.is_empty() == form.flags.has(FormatFlag::Bare))?;
    for (index, slot) in form.sources.iter().enumerate().filter(|_| !form.flags.has(FormatFlag::Address)) {
        if let Operand::Immediate(position) = instruction.sources[index]
            && !slot.is_rounding(form)
        {
            let Written::Immediate(value) = list[position as usize] else { return None };
            instruction.sources[index] = Operand::Immediate(immediate(&instruction, index, value)?);
        }
    }
    let zeroes_a_mask = masking.is_some_and(|it| it.zeroes) && form.results.first()?.class == Class::Mask;
    (!zeroes_a_mask).then_some(instruction)
}

/// Whether its source in memory can be one element for `count` lanes.
fn broadcasts(form: &Form, count: u32) -> bool {
    let Some(slot) = form.memory.map(|index| &form.sources[index]) else { return false };
    let element = form.flags.unit().filter(|unit| *unit >= 32).unwrap_or(slot.lane);
    let is_count = slot.bank == Bank::Shared && slot.lane == 64;
    form.flags.has(FormatFlag::Evex)
        && matches!(element, 32 | 64)
        && slot.bits == count * element
        && !is_count
        && !WITHOUT_BROADCAST.iter().any(|start| form.mnemonic.starts_with(start))
}

/// Whether its immediate has 32 bits or more.
fn takes_symbol(instruction: &Instruction) -> bool {
    let mut sources = instruction.form.sources.iter().zip(&instruction.sources);
    let is_wide = |slot: &Slot| slot.class == Class::General && slot.bits >= 32;
    sources.any(|(slot, source)| matches!(source, Operand::Immediate(_)) && is_wide(slot))
}

impl Readers {
    /// `definitions` extend the built-in ones.
    pub fn with(definitions: &Definitions) -> Self {
        let added =
            definitions.instructions_for("x86").filter(|op| op.is_lane_instruction() && !crate::is_built_in(op));
        Self { added: added.collect(), made: Mutex::default() }
    }

    pub fn of(&self, target: &Target) -> Arc<Reader> {
        let mut readers = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(reader) = readers.iter().find(|reader| reader.target == *target) {
            return reader.clone();
        }
        let reader = Arc::new(Reader::new(target, &self.added));
        readers.push(reader.clone());
        reader
    }
}

impl Reader {
    /// A definition comes first if it says what becomes of the flags, or is for an operand in memory alone. Those that
    /// a user has `added` come last.
    fn new(target: &Target, added: &[Arc<Operation>]) -> Self {
        let all = crate::definitions().signatures().into_iter().filter_map(|signature| signature.instruction());
        let mut all: Vec<_> = all.filter(|op| op.is_lane_instruction() && op.memory.is_none()).collect();
        let is_for_memory =
            |op: &Operation| op.spellings.iter().any(|it| FormatFlags(it.format.row).has(FormatFlag::Memory));
        all.sort_by_key(|op| !op.result_banks.contains(&Bank::Flags) && !is_for_memory(op));
        all.extend_from_slice(added);
        let mut reader = Self { target: target.clone(), forms: FxHashMap::default() };
        // A chip with AVX still has the encodings from before it.
        let older = target.has("avx").then(|| target.clone().switched("avx", false));
        let legacy = older.iter().flat_map(|older| all.iter().flat_map(|op| forms(op, older)));
        for form in all.iter().flat_map(|op| forms(op, target)).chain(legacy.filter(|form| form.is_legacy)) {
            reader.forms.entry(form.mnemonic.clone()).or_default().push(form);
        }
        reader
    }

    pub(super) fn has(&self, feature: &str) -> bool {
        self.target.has(feature)
    }

    /// Every mnemonic that it may read, and more.
    pub fn mnemonics(&self) -> Vec<String> {
        let mut all: Vec<String> = self.forms.keys().cloned().collect();
        all.extend(synonyms::pairs().flat_map(|(name, _)| [name.to_string(), format!("v{name}")]));
        for (start, predicates, types) in COMPARISONS {
            all.extend(predicates.iter().flat_map(|it| types.iter().map(move |ty| format!("{start}{it}{ty}"))));
        }
        let conversions = self.forms.keys().filter(|name| name.contains("cvt"));
        all.extend(conversions.flat_map(|it| [format!("{it}x"), format!("{it}y"), it[..it.len() - 1].to_string()]));
        all.extend(["pushq", "popq", "nop", "ud2", "emms", "endbr64", "vzeroupper"].map(String::from));
        all.sort_unstable();
        all.dedup();
        all
    }

    fn readings(&self, mnemonic: &str, operands: &Operands<'_>, stand_in: &str) -> Vec<Reading> {
        let plain =
            |mnemonic: String, first: Option<i128>| Reading { mnemonic, first, is_synonym: false, is_evex: false };
        let mut all = vec![plain(mnemonic.to_string(), None)];
        for Synonym { mnemonic, is_evex } in synonyms(&self.target, mnemonic, operands, stand_in) {
            all.push(Reading { mnemonic, first: None, is_synonym: true, is_evex });
        }
        for (start, predicates, types) in COMPARISONS {
            for (number, predicate) in (0..).zip(predicates).filter(|(_, predicate)| !predicate.is_empty()) {
                let ty = mnemonic.strip_prefix(start).and_then(|rest| rest.strip_prefix(predicate));
                all.extend(ty.filter(|ty| types.contains(ty)).map(|ty| plain(format!("{start}{ty}"), Some(number))));
            }
        }
        if mnemonic.contains("si2s") && operands.address().is_none() {
            all.extend(["l", "q"].map(|size| plain(format!("{mnemonic}{size}"), None)));
        }
        if operands.list.len() == 1 && without_size(mnemonic).is_some_and(|stem| SHIFTS.contains(&stem)) {
            all.push(plain(mnemonic.to_string(), Some(1)));
        }
        all
    }

    /// `memory` is the text that takes the place of the operand there.
    fn computation<'a>(&self, mnemonic: &'a str, operands: &Operands<'a>, memory: &str) -> Option<Computation<'a>> {
        self.readings(mnemonic, operands, memory).into_iter().find_map(|reading| {
            let list: Vec<_> = reading.first.map(Written::Immediate).into_iter().chain(operands.list.clone()).collect();
            let is_meant = |form: &&Arc<Form>| {
                (!reading.is_evex || form.flags.has(FormatFlag::Evex))
                    && operands.broadcast.is_none_or(|count| broadcasts(form, count))
            };
            let mut forms = self.forms.get(&reading.mnemonic)?.iter().filter(is_meant);
            let instruction = forms.find_map(|form| fitted(form, &list, operands.masking, memory))?;
            let shift = list.len() - operands.list.len();
            let address = operands.address().map(|(position, address)| (position + shift, address));
            let (symbol, synonym) = (operands.symbol, reading.is_synonym.then_some(mnemonic));
            (symbol.is_none() || takes_symbol(&instruction)).then_some(Computation {
                instruction,
                address,
                broadcast: operands.broadcast,
                stand_in: None,
                symbol,
                synonym,
            })
        })
    }

    /// An instruction whose last operand is in memory, or a conversion whose suffix gives the size of its source there.
    fn with_stand_in<'a>(&self, mnemonic: &'a str, operands: &Operands<'a>) -> Option<Computation<'a>> {
        let (position, _) = operands.address().filter(|_| operands.is_plain())?;
        let is_named = |number: &u8| {
            let names = |word: &str| word.contains(&number.to_string());
            operands.list.iter().any(|operand| matches!(operand, Written::Word(word) if names(word)))
        };
        let number = (8..16).find(|number| !is_named(number))?;
        let try_with = |mnemonic: &'a str, class: Class, name: String| {
            let found = self.computation(mnemonic, operands, &name)?;
            Some(Computation { stand_in: Some(StandIn { class, number, stored_bits: None }), ..found })
        };
        if position == 1
            && operands.list.len() == 3
            && without_size(mnemonic).is_some_and(|it| MIDDLE_IN_MEMORY.contains(&it))
        {
            let mut names = GENERAL.iter().map(|names| format!("%{}", names[usize::from(number)]));
            return names.find_map(|name| try_with(mnemonic, Class::General, name));
        }
        if position + 1 < operands.list.len() {
            let (stem, size) = mnemonic.split_at_checked(mnemonic.len() - 1).filter(|_| position == 0)?;
            let found = try_with(stem, Class::Vector, format!("%{size}mm{number}"))?;
            let form = &found.instruction.form;
            let narrows = form.lanes > 1 && form.results[0].bits < form.sources[0].bits;
            return (stem.starts_with("vcvt") && size != "z" && narrows).then_some(found);
        }
        let general = GENERAL.iter().map(|names| (Class::General, format!("%{}", names[usize::from(number)])));
        let vectors = ["x", "y", "z"].map(|size| (Class::Vector, format!("%{size}mm{number}")));
        let mut found = general.chain(vectors).find_map(|(class, name)| try_with(mnemonic, class, name))?;
        found.stand_in.as_mut()?.stored_bits = found.stored_bits()?;
        // SSE2's encoding of it takes only a register.
        (mnemonic != "pextrw" || self.target.has("sse41")).then_some(found)
    }

    fn partial_store<'a>(&self, mnemonic: &'a str, operands: &Operands<'a>) -> Option<Statement<'a>> {
        let stem = mnemonic.strip_prefix('v').filter(|_| self.target.has("avx")).unwrap_or(mnemonic);
        let (low, bits) = match stem {
            "movss" | "movd" => (0, 32),
            "movsd" | "movq" | "movlps" | "movlpd" => (0, 64),
            "movhps" | "movhpd" => (64, 64),
            _ => return None,
        };
        let [Written::Word(from), Written::Memory(address)] = operands.list[..] else { return None };
        let register = (0..16).find(|number| from == format!("%xmm{number}")).filter(|_| operands.is_plain())?;
        Some(Statement::StorePart { mnemonic, register, low, bits, address })
    }

    fn is_known(&self, mnemonic: &str) -> bool {
        let stem = mnemonic.trim_start_matches('v');
        let is_synonym = |(name, other)| name == stem && self.forms.contains_key(&mnemonic.replace(name, other));
        self.readings(mnemonic, &Operands::default(), "").iter().any(|it| self.forms.contains_key(&it.mnemonic))
            || synonyms::pairs().any(is_synonym)
    }

    pub fn read<'a>(&self, text: &'a str) -> Result<Statement<'a>, String> {
        self.read_as(text, false)
    }

    /// An instruction that is neither a jump nor one of the few with a statement of their own.
    pub(super) fn on_operands<'a>(&self, mnemonic: &'a str, operands: &Operands<'a>) -> Option<Statement<'a>> {
        let computed = || self.computation(mnemonic, operands, IN_MEMORY);
        let stood_in = || self.with_stand_in(mnemonic, operands);
        self.partial_store(mnemonic, operands).or_else(|| computed().or_else(stood_in).map(Statement::Compute))
    }

    /// With `has_linker`, operands may name any symbol.
    pub(super) fn read_as<'a>(&self, text: &'a str, has_linker: bool) -> Result<Statement<'a>, String> {
        let (mnemonic, rest) = first_word(text);
        let saved = || general_register(rest).filter(|register| *register != RSP);
        let found = match (mnemonic, rest) {
            ("jmp", _) | ("nop" | "endbr64" | "ret" | "retq", "") => Some(Statement::Pass(mnemonic)),
            ("ud2", "") => Some(Statement::Trap),
            ("emms", "") => Some(Statement::LeaveMmx),
            ("vzeroupper", "") if self.target.has("avx") => Some(Statement::ZeroUpperLanes),
            ("pushq", _) => saved().map(Statement::Push),
            ("popq", _) => saved().map(Statement::Pop),
            _ if let Some(condition) = mnemonic.strip_prefix('j') => {
                self.forms.contains_key(&format!("set{condition}")).then_some(Statement::Branch(condition))
            }
            _ => Operands::read(rest)
                .filter(|operands| has_linker || !operands.needs_linker())
                .and_then(|operands| self.on_operands(mnemonic, &operands)),
        };
        found.ok_or_else(|| match self.is_known(mnemonic) {
            true => format!("`{mnemonic}` with these operands"),
            false => format!("the instruction `{mnemonic}`"),
        })
    }

    /// Every line of a function, whether control can reach it or not.
    pub fn function<'a>(&self, listing: &Listing<'a>, symbol: &str) -> Result<Vec<Line<Statement<'a>>>, Unsupported> {
        let checked = |text: &'a str| match self.read(text)? {
            statement if statement.label().is_some_and(|label| listing.data(label).is_none()) => {
                Err(NO_CONSTANT.to_string())
            }
            statement => Ok(statement),
        };
        let read = |Line { number, flow, statement }: Line<&'a str>| {
            let statement = statement.map(checked).transpose();
            Ok(Line {
                number,
                flow,
                statement: statement.map_err(|construct| Unsupported { line: Some(number), construct })?,
            })
        };
        listing.body(symbol, flow)?.into_iter().map(read).collect()
    }
}

/// An instruction whose operand in memory, if it has one, is on the stack.
impl From<Instruction> for Statement<'_> {
    fn from(instruction: Instruction) -> Self {
        let on_stack = |source: &Operand| match *source {
            Operand::Stack(offset) => Some((
                0,
                Address { label: None, is_absolute: false, is_in_thread: false, offset, base: Some(RSP), index: None },
            )),
            _ => None,
        };
        let address = instruction.sources.iter().find_map(on_stack);
        Self::Compute(Computation {
            instruction,
            address,
            broadcast: None,
            stand_in: None,
            symbol: None,
            synonym: None,
        })
    }
}

impl Computation<'_> {
    /// Whether it is a `lea` with a segment, which the processor leaves out.
    pub fn drops_its_segment(&self) -> bool {
        let has_segment = |it: Address<'_>| it.is_in_thread || it.label.is_some_and(|label| label.starts_with('%'));
        self.instruction.form.flags.has(FormatFlag::Address) && self.address.is_some_and(|(_, it)| has_segment(it))
    }

    /// Whether the chip may leave out a part of the access that `step` makes.
    pub fn may_access_less(&self) -> bool {
        let is_mask_written = self.instruction.form.written_mask().is_some();
        self.address.is_some() && (self.instruction.masking.is_some() || is_mask_written && self.broadcast.is_some())
    }

    /// Whether an operand of 128 bits or more in memory must be aligned to its size.
    pub fn must_be_aligned(&self) -> bool {
        let form = &self.instruction.form;
        let written = self.synonym.unwrap_or(&form.mnemonic).trim_start_matches('v');
        written.starts_with("mova")
            || written.starts_with("movdqa")
            || form.is_legacy && !form.mnemonic.contains("movu") && !form.mnemonic.contains("str")
    }

    pub fn is_written_as(&self, synonym: &str) -> bool {
        self.synonym == Some(synonym)
    }

    /// `None` unless the instruction has a form with its last operand in memory, which does the same.
    fn stored_bits(&self) -> Option<Option<u32>> {
        let Instruction { form, sources, .. } = &self.instruction;
        let mnemonic = &form.mnemonic[..];
        let is_wide = |source: &Operand| matches!(source, Operand::Immediate(value) if i32::try_from(*value).is_err());
        if form.flags.has(FormatFlag::Address) || sources.iter().any(is_wide) {
            return None;
        }
        if form.flags.has(FormatFlag::Gpr) && mnemonic != "movd" {
            let stem = without_size(mnemonic).filter(|stem| GENERAL_IN_MEMORY.contains(stem));
            // With a register, `bt` on memory indexes a string of bits.
            let is_bit_string = stem == Some("bt") && !matches!(sources[1], Operand::Immediate(_));
            return (mnemonic.starts_with("set") || stem.is_some() && !is_bit_string).then_some(None);
        }
        let stem = mnemonic.trim_start_matches('v');
        let (result, source) = (&form.results[0], &form.sources[0]);
        if stem.starts_with("pmov") && result.class == Class::Vector && result.lane < source.lane {
            return Some(None);
        }
        let (_, bits) = STORES.iter().find(|(name, _)| *name == stem)?;
        (source.class != Class::General).then_some(*bits)
    }

    /// The bits that it reads from memory or writes there.
    pub fn bits_in_memory(&self) -> Option<u32> {
        let Instruction { form, results, sources, .. } = &self.instruction;
        let Some(StandIn { class, number, stored_bits }) = self.stand_in else {
            let index = sources.iter().position(|source| matches!(source, Operand::Stack(_)));
            return index
                .filter(|_| !form.flags.has(FormatFlag::Address))
                .map(|index| form.sources[index].bits / self.broadcast.unwrap_or(1));
        };
        let results = form.results.iter().zip(results.iter().map(|number| Operand::Register(*number)));
        let mut operands = results.chain(form.sources.iter().zip(sources.iter().copied()));
        let (slot, _) =
            operands.find(|(slot, operand)| slot.class == class && *operand == Operand::Register(number))?;
        Some(stored_bits.unwrap_or(slot.bits))
    }
}

impl<'a> Statement<'a> {
    /// The symbol that its operand in memory names.
    pub fn label(&self) -> Option<&'a str> {
        match self {
            Self::StorePart { address, .. } | Self::Compute(Computation { address: Some((_, address)), .. }) => {
                address.label
            }
            _ => None,
        }
    }
}

/// The instruction as it was understood. A jump or a branch lacks its target.
impl fmt::Display for Statement<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pass(mnemonic) => out.write_str(mnemonic),
            Self::Branch(condition) => write!(out, "j{condition}"),
            Self::Push(register) => write!(out, "pushq %{}", GENERAL[3][usize::from(*register)]),
            Self::Pop(register) => write!(out, "popq %{}", GENERAL[3][usize::from(*register)]),
            Self::ZeroUpperLanes => out.write_str("vzeroupper"),
            Self::Trap => out.write_str("ud2"),
            Self::LeaveMmx => out.write_str("emms"),
            Self::StorePart { mnemonic, register, address, .. } => write!(out, "{mnemonic} %xmm{register}, {address}"),
            Self::Compute(computation) => {
                let mut text = String::new();
                computation.instruction.print(&mut text, "");
                let (mnemonic, operands) = first_word(&text);
                let mut operands: Vec<String> = operands.split(", ").map(String::from).collect();
                let mut suffix = "";
                if let Some((position, address)) = &computation.address {
                    if computation.stand_in.is_some_and(|it| it.class == Class::Vector) && position + 1 < operands.len()
                    {
                        suffix = if operands[*position].starts_with("%x") { "x" } else { "y" };
                    }
                    operands[*position] = match computation.broadcast {
                        Some(count) => format!("{address}{{1to{count}}}"),
                        None => address.to_string(),
                    };
                }
                write!(out, "{}{suffix} {}", computation.synonym.unwrap_or(mnemonic), operands.join(", "))
            }
        }
    }
}
