//! An instruction in one encoding and register width: how many lanes it has, and where each operand may be.

use super::Class;
use super::format::{FormatFlag, FormatFlags, class};
use crate::target::Target;
use smallvec::SmallVec;
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::spelling::{Bank, Spelling};
use truelow_core::types::Type;

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub class: Class,
    pub bank: Bank,
    /// The bits of one lane.
    pub lane: u32,
    /// The bits of all its lanes, which is what it reads from memory.
    pub bits: u32,
    /// The one register that it can be.
    pub fixed: Option<u8>,
}

/// An operand in the text.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    Result,
    Source(usize),
    Address,
}

#[derive(Debug)]
pub struct Form {
    pub op: Arc<Operation>,
    pub flags: FormatFlags,
    pub mnemonic: String,
    /// It has neither VEX nor EVEX, so it keeps the bits above 128, and wants a vector in memory aligned.
    pub is_legacy: bool,
    pub lanes: u32,
    /// None for memory.
    pub results: SmallVec<[Slot; 2]>,
    /// The operation's operands other than memory; then a pack's second register, or a unary `ss`'s upper lanes.
    pub sources: SmallVec<[Slot; 4]>,
    /// The sources in the order of Intel's syntax.
    pub order: SmallVec<[usize; 5]>,
    pub tied: Option<usize>,
    /// The source that can be in memory.
    pub memory: Option<usize>,
    /// The source that gives the result's upper lanes.
    pub merged: Option<usize>,
    /// The result's bits for each bit of a mask, if it can be masked.
    pub mask_unit: Option<u32>,
    /// What the text shows, from left to right.
    pub fields: SmallVec<[Field; 5]>,
    widest: usize,
}

impl Slot {
    pub fn is_rounding(&self, form: &Form) -> bool {
        self.class == Class::Immediate && self.lane == 2 && !form.flags.has(FormatFlag::Address)
    }

    /// The bytes of the register that holds it.
    pub fn register_bytes(&self) -> usize {
        if self.class == Class::Vector { self.bits.max(128) as usize / 8 } else { 8 }
    }
}

/// The forms that `target` has of `op`: those with the fewest lanes first, and among them in the order written.
pub fn forms(op: &Arc<Operation>, target: &Target) -> Vec<Arc<Form>> {
    let mut forms: Vec<Arc<Form>> = each_form(op, target).map(Arc::new).collect();
    forms.sort_by_key(|form| form.lanes);
    forms
}

pub fn each_form(op: &Arc<Operation>, target: &Target) -> impl Iterator<Item = Form> {
    let spellings = op.spellings.iter().filter(|spelling| spelling.on.passes(|feature| target.has(feature)));
    spellings.flat_map(move |it| [128, 256, 512].into_iter().filter_map(move |width| Form::new(op, it, width, target)))
}

fn has_width(flags: FormatFlags, width: u32, target: &Target) -> bool {
    let only = [(FormatFlag::Xmm, 128), (FormatFlag::Ymm, 256), (FormatFlag::Zmm, 512)]
        .into_iter()
        .find(|(flag, _)| flags.has(*flag));
    let is_encoded = match width {
        _ if flags.has(FormatFlag::Evex) => {
            target.has("avx512f")
                && (width == 512 || target.has("avx512vl") || flags.any(&[FormatFlag::Ss, FormatFlag::Low]))
        }
        128 => true,
        256 => target.has(if flags.has(FormatFlag::Sse) { "avx2" } else { "avx" }),
        _ => false,
    };
    is_encoded && only.is_none_or(|(_, only)| only == width) && (width > 128 || !flags.has(FormatFlag::Wide))
}

impl Form {
    fn new(op: &Arc<Operation>, spelling: &Spelling, width: u32, target: &Target) -> Option<Self> {
        let flags = FormatFlags(spelling.format.row);
        let is_register = |(ty, _): &(Type, Bank)| !ty.is_memory();
        let results = op.results.iter().copied().zip(op.result_banks.iter().copied()).filter(is_register);
        let sources = op.parameters.iter().map(|it| (it.ty, it.bank)).filter(is_register);
        let vectors = results.clone().chain(sources.clone()).filter(|(ty, bank)| class(*ty, *bank) == Class::Vector);
        let widest = |shares: bool| {
            vectors
                .clone()
                .filter(|(_, bank)| shares || *bank != Bank::Shared)
                .map(|(ty, _)| ty.width())
                .max()
                .unwrap_or(0)
        };
        let is_single =
            flags.any(&[FormatFlag::One, FormatFlag::Low, FormatFlag::Ss, FormatFlag::Gpr, FormatFlag::Kmask]);
        let fits = if is_single { widest(true).max(128) == width } else { widest(true) <= width };
        (fits && has_width(flags, width, target)).then_some(())?;
        let lanes = match flags.unit() {
            Some(unit) if flags.has(FormatFlag::Kmask) => unit,
            _ if is_single => 1,
            _ => width / widest(false) * (1 + u32::from(flags.has(FormatFlag::Pack))),
        };
        let slot = |(ty, bank): (Type, Bank)| Slot {
            class: class(ty, bank),
            bank,
            lane: ty.width(),
            bits: match bank {
                Bank::Vector => (lanes * ty.width()).min(width.max(ty.width())),
                Bank::Shared => {
                    if ty.width() == 64 {
                        128
                    } else {
                        width
                    }
                }
                _ => ty.width(),
            },
            fixed: match bank {
                Bank::Fixed(number) => Some(number),
                Bank::Xmm0 | Bank::Flags => Some(0),
                _ => None,
            },
        };
        let is_vex = spelling.mnemonic.starts_with('v');
        let is_legacy = !(flags.any(&[FormatFlag::Gpr, FormatFlag::Kmask]) || is_vex && target.has("avx"));
        let mut form = Self {
            op: op.clone(),
            flags,
            mnemonic: spelling.mnemonic[usize::from(is_legacy && is_vex)..].to_string(),
            is_legacy,
            lanes,
            results: results.map(slot).collect(),
            sources: sources.map(slot).collect(),
            order: SmallVec::new(),
            tied: None,
            memory: None,
            merged: None,
            mask_unit: None,
            fields: SmallVec::new(),
            widest: 0,
        };
        form.place_operands();
        form.fields = form.shown_fields();
        let vectors = form.results.iter().chain(&form.sources).filter(|slot| slot.class == Class::Vector);
        form.widest = vectors.map(Slot::register_bytes).max().unwrap_or(0);
        Some(form)
    }

    fn place_operands(&mut self) {
        let (flags, result) = (self.flags, self.results.first().copied());
        let gives_vector = result.is_some_and(|result| result.class == Class::Vector);
        self.order = (0..self.sources.len()).collect();
        let values = self.sources.iter().filter(|slot| slot.class != Class::Immediate).count();
        if flags.has(FormatFlag::Pack) {
            self.order.push(1);
            self.sources.push(self.sources[0]);
        } else if flags.has(FormatFlag::Ss) && gives_vector && values == 1 {
            self.order.insert(0, self.sources.len());
            self.sources.extend(result);
        } else if flags.any(&[FormatFlag::Order132, FormatFlag::Order213, FormatFlag::Order231]) {
            let order = if flags.has(FormatFlag::Order132) {
                [0, 2, 1]
            } else if flags.has(FormatFlag::Order213) {
                [1, 0, 2]
            } else {
                [2, 0, 1]
            };
            self.order[..3].copy_from_slice(&order);
        } else if flags.has(FormatFlag::Four) && self.is_legacy {
            self.sources[2].fixed = Some(0);
        }
        let is_free = |index: &usize| {
            let slot = &self.sources[*index];
            slot.fixed.is_none() && slot.class != Class::Immediate && Some(*index) != self.written_mask()
        };
        let free: SmallVec<[usize; 4]> = self.order.iter().copied().filter(is_free).collect();
        let is_tied = flags.any(&[FormatFlag::Tied, FormatFlag::Order132, FormatFlag::Order213, FormatFlag::Order231])
            || self.is_legacy
                && gives_vector
                && result.is_some_and(|it| it.fixed.is_none())
                && !flags.has(FormatFlag::Address)
                && (free.len() > 1 || flags.has(FormatFlag::Shift));
        self.tied = free.first().copied().filter(|_| is_tied);
        self.merged = free.first().copied().filter(|_| flags.has(FormatFlag::Ss) && gives_vector);
        // The text would not show the size of a source that is wider than its result.
        let narrows =
            self.lanes > 1 && free.len() == 1 && result.is_some_and(|it| it.bits < self.sources[free[0]].bits);
        let is_in_registers = flags.any(&[FormatFlag::Reg, FormatFlag::Shift, FormatFlag::Address])
            || flags.has(FormatFlag::Kmask) && !flags.has(FormatFlag::Mem)
            || narrows
            || self.sources.iter().any(|slot| slot.is_rounding(self));
        let last = if flags.has(FormatFlag::Four) { free.get(1) } else { free.last() };
        self.memory = last.copied().filter(|last| !is_in_registers && Some(*last) != self.tied);
        let can_mask =
            flags.has(FormatFlag::Evex) && !flags.any(&[FormatFlag::Unmasked, FormatFlag::Masked, FormatFlag::Address]);
        let unit = result.filter(|it| can_mask && it.bank == Bank::Vector).map(|it| flags.unit().unwrap_or(it.lane));
        self.mask_unit = unit.filter(|unit| *unit <= 64);
    }

    fn shown_fields(&self) -> SmallVec<[Field; 5]> {
        let is_shown = |slot: &Slot| {
            slot.fixed.is_none() || slot.bank == Bank::Vector || slot.lane == 8 && slot.class == Class::General
        };
        let has_address = self.flags.has(FormatFlag::Address);
        let (mut fields, hidden) = (SmallVec::new(), [self.tied, self.written_mask()]);
        for &index in self.order.iter().skip(if has_address { 4 } else { 0 }).rev() {
            if is_shown(&self.sources[index]) && !hidden.contains(&Some(index)) {
                fields.push(Field::Source(index));
            }
        }
        if has_address {
            fields.push(Field::Address);
        }
        if self.results.first().is_some_and(is_shown) {
            fields.push(Field::Result);
        }
        fields
    }

    /// The source that is written as the mask.
    pub fn written_mask(&self) -> Option<usize> {
        self.flags.has(FormatFlag::Masked).then(|| self.sources.len() - 1)
    }

    /// Where operand `index` of lane `lane` lies: in which source, and as which of its lanes.
    pub fn place_of(&self, index: usize, lane: u32) -> (usize, u32) {
        let slot = &self.sources[index];
        match slot.bank {
            _ if self.flags.has(FormatFlag::Pack) => {
                let half = 128 / slot.lane;
                ((lane / half % 2) as usize, lane / (2 * half) * half + lane % half)
            }
            Bank::Vector => (index, lane),
            Bank::Shared if slot.lane > 64 => (index, lane * (slot.bits / self.lanes) / slot.lane),
            _ => (index, 0),
        }
    }

    /// How many bits of a result's register it settles. The others keep what they held.
    pub fn settled_bits(&self, slot: &Slot) -> u32 {
        match slot.class {
            Class::Vector if self.is_legacy => 128,
            Class::Vector => 512,
            Class::General if slot.bits < 32 => slot.bits,
            Class::Flags => 8,
            _ => 64,
        }
    }

    pub fn writes_flags(&self) -> bool {
        self.flags.has(FormatFlag::Clobbers) || self.results.iter().any(|slot| slot.class == Class::Flags)
    }

    /// The widest vector register that it names, in bytes.
    pub fn widest(&self) -> usize {
        self.widest
    }
}
