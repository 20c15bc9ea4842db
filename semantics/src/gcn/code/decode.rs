//! Turns words into the text of their instruction, in LLVM's syntax. Words with a bit that the text would not show are
//! no instruction.

use super::table::{self, Form, Format, HARDWARE_REGISTERS, LITERAL, NAMED_VALUES, Size, Slot, Table};
use crate::gcn::assembly::CHANNELS;
use crate::gcn::operands::{Generation, INLINE_FLOATS, signed};
use crate::gcn::parse::computation::{RESTS, SELECTIONS};
use crate::gcn::parse::dpp::control_name;
use crate::gcn::tokens::register_name;
use crate::gcn::waits::JOINT_NAMES;
use crate::gcn::{EXEC, FLAT_SCRATCH, M0, NULL, PRIVATE_APERTURE, SHARED_APERTURE, TTMP0, V0, VCC};

/// The operand of `s_sendmsg` by which a wave gives up its vector registers.
const DEALLOCATE: u32 = 3;

pub struct Decoded {
    /// A branch lacks its label.
    pub text: String,
    pub bytes: usize,
    /// How many bytes a branch's target lies after the branch's end.
    pub distance: Option<i64>,
    pub literal: Option<u32>,
}

struct Decoder<'w> {
    table: Table,
    format: &'static Format,
    mnemonic: &'static str,
    /// The bits that have not been understood yet.
    left: u128,
    after: &'w [u32],
    literal: Option<u32>,
    distance: Option<i64>,
    /// The letter after each field's name in the second half of a dual instruction.
    half: &'static str,
}

fn list(bits: u32, count: usize) -> String {
    let digits: Vec<String> = (0..count).map(|index| (bits >> index & 1).to_string()).collect();
    format!("[{}]", digits.join(","))
}

impl Decoder<'_> {
    fn peek(&self, name: &str) -> Option<u32> {
        self.format.field(name).map(|field| ((self.left & field.mask()) >> field.low) as u32)
    }

    fn take(&mut self, name: &str) -> Option<u32> {
        let value = self.peek(name)?;
        self.left &= !self.format.field(name)?.mask();
        Some(value)
    }

    fn take_flag(&mut self, name: &str) -> bool {
        self.take(name) == Some(1)
    }

    fn take_literal(&mut self) -> Option<u32> {
        self.literal = Some(*self.after.first()?);
        self.literal
    }

    fn count(&self, size: Size) -> u16 {
        match size {
            Size::Registers(count) => count,
            Size::Spread(count) => count / self.table.limits.mask_words,
            Size::Mask => self.table.limits.mask_words,
            Size::Half | Size::Short => 1,
        }
    }

    fn scalar(&self, number: u32, size: Size) -> Option<String> {
        let moved = self.table.moved_registers().iter().find(|(_, own)| *own == number);
        let (first, count, limits) =
            (moved.map_or(number as u16, |(first, _)| *first), self.count(size), self.table.limits);
        let has_gfx9_names = limits.generation >= Generation::Gfx9;
        let exists = match first {
            NULL => return Some("null".to_string()),
            SHARED_APERTURE | PRIVATE_APERTURE => moved.is_some() && count == 2,
            VCC | EXEC => count <= 2,
            _ if first == M0 || [VCC, EXEC].contains(&(first & !1)) => count == 1,
            _ if first & !1 == FLAT_SCRATCH => moved.is_some() && count == 1,
            TTMP0..M0 => has_gfx9_names && first + count <= M0,
            _ => first + count <= limits.scalar_registers(),
        };
        exists.then(|| register_name(first, count))
    }

    fn vector(&self, number: u32, size: Size) -> Option<String> {
        let (first, count) = (V0 + number as u16, self.count(size));
        let is_short_form = self.format.words == 1 || self.format.name.ends_with("dpp");
        if matches!(size, Size::Half | Size::Short)
            && is_short_form
            && self.table.limits.has_short_halves()
            && number >= 128
        {
            return Some(format!("v{}.h", number - 128));
        }
        (first + count <= 2 * V0).then(|| register_name(first, count))
    }

    fn source(&mut self, number: u32, size: Size) -> Option<String> {
        let is_wide = self.count(size) == 2;
        Some(match number {
            256.. => self.vector(number - 256, size)?,
            table::ZERO..table::MINUS_ONE => (number - table::ZERO).to_string(),
            table::MINUS_ONE..=208 => format!("-{}", number - table::MINUS_ONE + 1),
            table::HALF..table::TURN => format!("{:?}", INLINE_FLOATS[(number - table::HALF) as usize].0),
            table::TURN if self.table.limits.generation < Generation::Vi => return None,
            table::TURN => if is_wide { "0.15915494309189532" } else { "0.15915494" }.to_string(),
            LITERAL => match self.take_literal()? {
                // Written as a number, it would be an inline one, which is extended otherwise.
                word @ ..=64 if is_wide => format!("lit({word:#x})"),
                word if matches!(size, Size::Half | Size::Short) && self.format.name != "vop3p" => {
                    format!("{:#x}", word as u16)
                }
                word => format!("{word:#x}"),
            },
            _ => self.scalar(number, size)?,
        })
    }

    fn with_modifiers(&mut self, mut text: String, letter: char) -> String {
        let Some(index) = "abc".find(letter).filter(|_| !self.mnemonic.contains("bitop3")) else { return text };
        let is_number = text.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        let has_magnitude = self.take_flag(&format!("abs{index}"));
        if has_magnitude {
            text = format!("|{text}|");
        }
        if self.take_flag(&format!("neg{index}")) {
            text = if is_number && !has_magnitude { format!("neg({text})") } else { format!("-{text}") };
        }
        if self.take_flag(&format!("sext{index}")) { format!("sext({text})") } else { text }
    }

    fn plain_operand(&mut self, Slot { letter, is_scalar, size }: Slot) -> Option<String> {
        let name = format!("{}{}", if letter == 'r' { 'd' } else { letter }, self.half);
        let is_comparison_into_vcc = letter == 'd' && self.take("sd") == Some(0);
        let Some(field) = self.format.field(&name).filter(|_| !is_comparison_into_vcc) else {
            return self.scalar(VCC.into(), size).filter(|_| size == Size::Mask);
        };
        let number = self.take(&name)?;
        let is_general = field.width == 9 || is_scalar || self.take_flag(&format!("s{letter}"));
        let text = if is_general { self.source(number, size)? } else { self.vector(number, size)? };
        Some(self.with_modifiers(text, letter))
    }

    fn address(&mut self, slot: Slot) -> Option<String> {
        let count = match self.format.name {
            "mubuf" | "mtbuf" => {
                let [index, offset, whole] = ["idxen", "offen", "addr64"].map(|name| self.peek(name).unwrap_or(0));
                (index + offset).max(2 * whole) as u16
            }
            "global" if self.peek("q")? != self.table.no_base() => 1,
            "scratch" => self.take("sve").map_or(self.peek("q")? == self.table.no_base(), |bit| bit == 1).into(),
            _ => self.count(slot.size),
        };
        if count == 0 {
            Some("off".to_string())
        } else {
            self.plain_operand(Slot { size: Size::Registers(count), ..slot })
        }
    }

    fn base(&mut self, size: Size) -> Option<String> {
        match (self.take("q")?, self.format.name) {
            (number, "smem") => self.scalar(2 * number, size),
            (number, "mubuf" | "mtbuf") => self.scalar(4 * number, size),
            (number, _) if number == self.table.no_base() => Some("off".to_string()),
            (number, _) => self.scalar(number, size),
        }
    }

    fn take_offset(&mut self) -> Option<i64> {
        let generation = self.table.limits.generation;
        let is_signed = match self.format.name {
            "global" | "scratch" => true,
            "smem" => generation >= Generation::Gfx9,
            name => name == "flat" && generation == Generation::Gfx12,
        };
        let (width, value) = (self.format.field("offset")?.width, self.take("offset")?);
        Some(if is_signed { signed(value.into(), width) } else { value.into() })
    }

    /// Where there is a register too, the constant is left for the options.
    fn scalar_load_offset(&mut self, size: Size) -> Option<String> {
        if self.take("imm") == Some(0) {
            return match self.take("offset")? {
                LITERAL if self.table.limits.generation == Generation::Ci => Some(self.take_literal()?.to_string()),
                register => self.scalar(register, size),
            };
        }
        let has_register = self.take_flag("soe") || self.table.limits.is_rdna();
        let register = if has_register { self.take("o") } else { None };
        match register.filter(|number| *number != self.table.no_base()) {
            Some(register) => self.scalar(register, size),
            None => Some(self.take_offset()?.to_string()),
        }
    }

    fn counters(&mut self) -> Option<String> {
        let (operand, masks) = (self.take("i")?, self.table.counter_masks());
        let is_idle = masks.iter().all(|mask| operand & mask == *mask);
        let shown = JOINT_NAMES.iter().zip(masks).filter(|(_, mask)| is_idle || operand & mask != *mask);
        let words: Vec<String> = shown
            .map(|(name, mask)| {
                let places = (0..16).rev().filter(|place| mask >> place & 1 == 1);
                format!("{name}({})", places.fold(0, |upper, place| upper << 1 | operand >> place & 1))
            })
            .collect();
        Some(words.join(" "))
    }

    fn operand(&mut self, slot: Slot) -> Option<String> {
        Some(match slot.letter {
            'k' => format!("{:#x}", self.take_literal()?),
            'i' => (self.take("i")? as i16).to_string(),
            'u' => match self.take("i")? {
                DEALLOCATE if self.mnemonic == "s_sendmsg" && self.table.limits.generation >= Generation::Gfx11 => {
                    "sendmsg(MSG_DEALLOC_VGPRS)".to_string()
                }
                number => number.to_string(),
            },
            'l' => {
                self.distance = Some(4 * i64::from(self.take("i")? as i16));
                String::new()
            }
            'w' => self.counters()?,
            'h' => {
                let number = self.take("i")?;
                let is_named = self.table.limits.is_rdna();
                let named = HARDWARE_REGISTERS.iter().find(|(_, known)| is_named && *known == number);
                named.map_or(number.to_string(), |(name, _)| name.to_string())
            }
            't' => self.take("t").map(|both| format!("attr{}.{}", both / 4, CHANNELS[both as usize % 4]))?,
            'p' => self.address(slot)?,
            'q' => self.base(slot.size)?,
            'o' if self.format.name == "smem" => self.scalar_load_offset(slot.size)?,
            _ => self.plain_operand(slot)?,
        })
    }

    fn operands(&mut self, form: Form) -> Option<Vec<String>> {
        let returns = ["glc", "sc0", "th"].iter().any(|name| self.peek(name).is_some_and(|bits| bits & 1 == 1));
        form.slots().filter(|slot| slot.letter != 'r' || returns).map(|slot| self.operand(slot)).collect()
    }

    /// The text of the option in this field, which is empty where the field has its default.
    fn option(&mut self, name: &str, sources: usize) -> Option<String> {
        let all = (1 << sources) - 1;
        let value = self.peek(name)?;
        let text = match name {
            "offset" => {
                return self.take_offset().map(|it| if it == 0 { String::new() } else { format!("offset:{it}") });
            }
            "op_sel_hi" => {
                let bits = (value | self.take("op_sel_hi2")? << 2) & all;
                let usual = if self.mnemonic.contains("_mix") { 0 } else { all };
                if bits == usual { String::new() } else { format!("op_sel_hi:{}", list(bits, sources)) }
            }
            // The parts of a register are listed in another order than they are numbered.
            "dst_sel" | "src0_sel" | "src1_sel" => {
                format!("{name}:{}", SELECTIONS[*[3, 4, 5, 6, 1, 2, 0].get(value as usize)?].0)
            }
            "dst_unused" => format!("{name}:{}", RESTS.get(value as usize)?.0),
            "dpp" => control_name(value)?,
            "row_mask" | "bank_mask" => format!("{name}:{value:#x}"),
            _ if value == 0 => String::new(),
            "op_sel" if self.mnemonic.contains("permlane") && value < 4 => format!("op_sel:{}", list(value, 2)),
            "op_sel" if self.format.name == "vop3" && value & 7 <= all => {
                format!("op_sel:{}", list(value & all | value >> 3 << sources, sources + 1))
            }
            "op_sel" | "neg_lo" | "neg_hi" if value <= all => format!("{name}:{}", list(value, sources)),
            _ if let Some((.., text)) = NAMED_VALUES.iter().find(|it| (it.0, it.1) == (name, value)) => {
                text.to_string()
            }
            "glc" | "slc" | "dlc" | "sc0" | "sc1" | "nt" | "clamp" | "offen" | "idxen" | "addr64" => name.to_string(),
            "offset0" | "offset1" | "th" | "format" | "bound_ctrl" | "fi" | "cbsz" | "abid" | "blgp" => {
                format!("{name}:{value}")
            }
            _ => return None,
        };
        self.take(name).map(|_| text)
    }

    fn truth_table(&mut self) -> Option<String> {
        let lower = ["abs2", "abs1", "abs0", "neg2", "neg1", "neg0"];
        let table =
            lower.into_iter().try_fold(self.take("omod")?, |upper, name| Some(upper << 1 | self.take(name)?))?;
        Some(format!("bitop3:{table:#x}"))
    }

    /// Takes the fields that mean nothing to this instruction, where they have the values that assemblers give them.
    fn take_unused(&mut self) {
        let is_long = self.format.name.starts_with("vop3");
        if is_long && self.mnemonic.starts_with("v_cmpx") && self.peek("d") == Some(EXEC.into()) {
            self.take("d");
        }
        for name in ["a", "b", "c"] {
            if is_long && self.peek(name) == Some(table::ZERO) {
                self.take(name);
            }
        }
    }

    fn single(&mut self, form: Form) -> Option<String> {
        let mut words = vec![[form.mnemonic, form.suffix].concat(), self.operands(form)?.join(", ")];
        if form.mnemonic.contains("bitop3") {
            words.push(self.truth_table()?);
        }
        if self.format.name == "global" && form.slots().all(|slot| slot.letter != 'q') {
            self.take("q").filter(|base| *base == self.table.no_base())?;
        }
        self.take_unused();
        let sources = form.slots().filter(|slot| "abc".contains(slot.letter)).count();
        for (name, _) in self.format.fields.iter().filter(|(name, _)| name.len() > 1) {
            words.push(self.option(name, sources)?);
        }
        words.retain(|word| !word.is_empty());
        Some(words.join(" "))
    }

    /// The two results of a dual instruction are in banks of different parity.
    fn dual(&mut self, first: Form) -> Option<String> {
        let second = self.table.form(first.format, self.take("op2")?)?;
        let result = self.take("d2")? << 1 | !self.peek("d")? & 1;
        let earlier = self.operands(first)?;
        self.half = "2";
        let mut later = self.operands(second)?;
        later[0] = format!("v{result}");
        Some(format!("{} {} :: {} {}", first.mnemonic, earlier.join(", "), second.mnemonic, later.join(", ")))
    }
}

/// The instruction that `words` start with.
pub fn decode(words: &[u32], table: Table) -> Option<Decoded> {
    let (mut decoder, form) = table.formats().iter().enumerate().find_map(|(number, format)| {
        let (own, after) = words.split_at_checked(format.words)?;
        let bits = own.iter().rev().fold(0, |upper, word| upper << 32 | u128::from(*word));
        (bits & format.mask == format.bits).then_some(())?;
        let left = bits & !format.mask;
        let mut decoder = Decoder { table, format, mnemonic: "", left, after, literal: None, distance: None, half: "" };
        let form = table.form(number, decoder.take("op")?)?;
        Some((Decoder { mnemonic: form.mnemonic, ..decoder }, form))
    })?;
    let text = if decoder.format.name == "vopd" { decoder.dual(form)? } else { decoder.single(form)? };
    let Decoder { left: 0, format, literal, distance, .. } = decoder else { return None };
    Some(Decoded { text, bytes: 4 * (format.words + usize::from(literal.is_some())), distance, literal })
}
