//! Reads final bytes with iced-x86, which shares nothing with the encoder, and says whether the next instruction is a given one.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register as Decoded, RoundingControl};
use std::sync::OnceLock;
use truelow_semantics::x86::code::{Address, Argument, Base, Encodable, Field, File, Prefix, Register, Target};

pub struct Reader<'a> {
    decoder: Decoder<'a>,
    /// The next instruction, and the relocation in it.
    pub next: Instruction,
    field: Option<Field>,
    fields: &'a [Field],
    /// Each label that an instruction names, with the offset that it names in fact.
    pub named: Vec<(u32, u64)>,
}

/// Intel's name, in small letters.
fn name(mnemonic: Mnemonic) -> &'static str {
    static NAMES: [OnceLock<Box<str>>; 2048] = [const { OnceLock::new() }; 2048];
    NAMES.get(mnemonic as usize).map_or("", |known| known.get_or_init(|| format!("{mnemonic:?}").to_lowercase().into()))
}

/// Intel's name where AT&T's is not that with a size, and the bytes of memory that AT&T's says.
fn renamed(mnemonic: &str) -> Option<(&'static str, usize)> {
    Some(match mnemonic {
        "movzbw" | "movzbl" | "movzbq" => ("movzx", 1),
        "movzwl" | "movzwq" => ("movzx", 2),
        "movsbw" | "movsbl" | "movsbq" => ("movsx", 1),
        "movswl" | "movswq" => ("movsx", 2),
        "movslq" => ("movsxd", 4),
        "cwtl" => ("cwde", 0),
        "cltq" => ("cdqe", 0),
        "cltd" => ("cdq", 0),
        "cqto" => ("cqo", 0),
        "flds" => ("fld", 4),
        "fldl" => ("fld", 8),
        "fldt" => ("fld", 10),
        "fstps" => ("fstp", 4),
        "fstpl" => ("fstp", 8),
        "fstpt" => ("fstp", 10),
        "fildll" => ("fild", 8),
        "fistpll" => ("fistp", 8),
        "fsubp" => ("fsubrp", 0),
        "fdivp" => ("fdivrp", 0),
        _ => return None,
    })
}

fn register(decoded: Decoded) -> Option<Register> {
    const RUNS: [(Decoded, u8, File, u8, u8); 11] = [
        (Decoded::RAX, 16, File::General, 8, 0),
        (Decoded::EAX, 16, File::General, 4, 0),
        (Decoded::XMM0, 16, File::Vector, 16, 0),
        (Decoded::YMM0, 16, File::Vector, 32, 0),
        (Decoded::AL, 4, File::General, 1, 0),
        (Decoded::SPL, 12, File::General, 1, 4),
        (Decoded::AX, 16, File::General, 2, 0),
        (Decoded::ZMM0, 16, File::Vector, 64, 0),
        (Decoded::K0, 8, File::Mask, 8, 0),
        (Decoded::MM0, 8, File::Mmx, 8, 0),
        (Decoded::ST0, 8, File::Float, 8, 0),
    ];
    RUNS.iter().find_map(|&(first, count, file, bytes, start)| {
        let position = (decoded as u8).wrapping_sub(first as u8);
        (position < count).then(|| Register { file, number: start + position, bytes })
    })
}

fn is_general(decoded: Decoded, number: u8) -> bool {
    register(decoded) == Some(Register { file: File::General, number, bytes: 8 })
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], fields: &'a [Field]) -> Self {
        let decoder = Decoder::with_ip(64, bytes, 0, DecoderOptions::NONE);
        let mut reader = Self { decoder, next: Instruction::default(), field: None, fields, named: Vec::new() };
        reader.advance();
        reader
    }

    pub fn offset(&self) -> u64 {
        self.next.ip()
    }

    pub fn is_at_end(&self, length: usize) -> bool {
        self.offset() == length as u64 && self.fields.is_empty() && self.field.is_none()
    }

    fn advance(&mut self) {
        self.decoder.decode_out(&mut self.next);
        let is_inside = self.fields.first().is_some_and(|field| (field.offset as u64) < self.next.next_ip());
        self.field = if is_inside { self.fields.split_off_first().copied() } else { None };
    }

    pub fn skip_nops(&mut self) {
        while self.next.mnemonic() == Mnemonic::Nop && self.field.is_none() {
            self.advance();
        }
    }

    /// The next instruction's relocation, with the offset from its target that the instruction then names.
    pub fn relocation(&self) -> Option<(Target, i64)> {
        let field = self.field?;
        let offsets = self.decoder.get_constant_offsets(&self.next);
        let (start, size, named) = match self.next.is_ip_rel_memory_operand() {
            true => (offsets.displacement_offset(), offsets.displacement_size(), self.next.memory_displacement64()),
            false => (offsets.immediate_offset(), offsets.immediate_size(), self.next.near_branch_target()),
        };
        let is_blank = size == 4 && named == self.next.next_ip() && field.offset as u64 == self.offset() + start as u64;
        is_blank.then_some((field.target, field.addend + (self.next.len() - start) as i64))
    }

    fn is_target(&mut self, target: Target, offset: i32, named: u64) -> bool {
        let Target::Label(label) = target else { return self.relocation() == Some((target, offset.into())) };
        self.named.push((label, named.wrapping_sub(offset as u64)));
        self.field.is_none()
    }

    fn is_memory(&mut self, Address { base, index, offset }: Address) -> bool {
        let next = &self.next;
        let has_index = match index {
            Some((number, shift)) => is_general(next.memory_index(), number) && next.memory_index_scale() == 1 << shift,
            None => next.memory_index() == Decoded::None,
        };
        let has_offset = next.memory_displacement64() == offset as u64 && self.field.is_none();
        let segment = if base == Base::Thread { Decoded::FS } else { Decoded::None };
        let has_base = match base {
            Base::Register(number) => is_general(next.memory_base(), number) && has_offset,
            Base::Thread => next.memory_base() == Decoded::None && has_offset,
            Base::Relative(target) => {
                next.memory_base() == Decoded::RIP && self.is_target(target, offset, next.memory_displacement64())
            }
        };
        has_base && has_index && self.next.segment_prefix() == segment && !self.next.is_broadcast()
    }

    fn is_operand(&mut self, position: u32, meant: Argument) -> bool {
        let bits = match (self.next.op_kind(position), meant) {
            (OpKind::Register, Argument::Register(meant)) => {
                return register(self.next.op_register(position)) == Some(meant);
            }
            (OpKind::Memory, Argument::Memory(address)) => return self.is_memory(address),
            (OpKind::NearBranch64, Argument::Target(target)) => {
                return self.is_target(target, 0, self.next.near_branch_target());
            }
            (OpKind::Immediate8 | OpKind::Immediate8_2nd, _) => 8,
            (OpKind::Immediate16 | OpKind::Immediate8to16, _) => 16,
            (OpKind::Immediate32 | OpKind::Immediate8to32, _) => 32,
            (OpKind::Immediate64 | OpKind::Immediate8to64 | OpKind::Immediate32to64, _) => 64,
            _ => return false,
        };
        let unsigned = self.next.immediate(position) << (64 - bits) >> (64 - bits);
        let signed = (unsigned as i64) << (64 - bits) >> (64 - bits);
        meant == Argument::Immediate(signed) || meant == Argument::Immediate(unsigned as i64)
    }

    /// Whether it has the mnemonic, and the size of memory that this or `bytes` says.
    fn is_named(&self, mnemonic: &str, has_memory: bool, bytes: Option<usize>) -> bool {
        let own = name(self.next.mnemonic());
        let said = match mnemonic.strip_prefix(own).filter(|_| own != "fld" && own != "fstp" || mnemonic == own) {
            Some("") => None,
            Some("b") => Some(1),
            Some("w") => Some(2),
            Some("l") => Some(4),
            Some("q") => Some(8),
            _ => match renamed(mnemonic) {
                Some((intel, bytes)) if intel == own => Some(bytes),
                _ => return false,
            },
        };
        let size = self.next.memory_size().size();
        !has_memory || own == "lea" || said.is_none_or(|said| said == size) && bytes.is_none_or(|bytes| bytes == size)
    }

    fn is_next(&mut self, meant: &Encodable<'_>, bytes: Option<usize>) -> bool {
        let (mut position, mut rounding, mut has_memory) = (0, RoundingControl::None, false);
        for argument in &meant.arguments {
            match *argument {
                Argument::Rounding(mode) => {
                    rounding = [
                        RoundingControl::RoundToNearest,
                        RoundingControl::RoundDown,
                        RoundingControl::RoundUp,
                        RoundingControl::RoundTowardZero,
                    ][usize::from(mode)];
                    continue;
                }
                // Without VEX, a blend's mask is in no field.
                Argument::Register(Register { file: File::Vector, number: 0, .. })
                    if position == 2 && meant.mnemonic.contains("blendv") && !meant.mnemonic.starts_with('v') =>
                {
                    continue;
                }
                _ if position >= self.next.op_count() || !self.is_operand(position, *argument) => return false,
                _ => {}
            }
            has_memory |= matches!(argument, Argument::Memory(_));
            position += 1;
        }
        let next = &self.next;
        let is_implied = |position: u32| {
            meant.arguments.is_empty()
                && (matches!(next.op_register(position), Decoded::ST0 | Decoded::ST1) || next.is_string_instruction())
        };
        let mask = meant.masking.map_or((Decoded::None, false), |it| (Decoded::K0 + u32::from(it.register), it.zeroes));
        (position..next.op_count()).all(is_implied)
            && (self.field.is_none() || meant.target().is_some())
            && (next.op_mask(), next.zeroing_masking()) == mask
            && (next.rounding_control(), next.suppress_all_exceptions()) == (rounding, false)
            && (next.has_lock_prefix(), next.has_rep_prefix(), next.has_repne_prefix())
                == (meant.prefix == Prefix::Lock, meant.prefix == Prefix::Repeat, false)
            && self.is_named(meant.mnemonic, has_memory, bytes)
    }

    /// Passes the next instruction if it is `meant`. `bytes` is how much memory that touches, where its name does not say.
    pub fn take(&mut self, meant: &Encodable<'_>, bytes: Option<usize>) -> bool {
        let (count, is_it) = (self.named.len(), self.is_next(meant, bytes));
        if is_it {
            self.advance()
        } else {
            self.named.truncate(count)
        }
        is_it
    }

    pub fn eat(&mut self, mnemonic: &str, arguments: &[Argument]) -> bool {
        // Many are asked for that are seldom there, and every name for an instruction starts as Intel's does.
        if name(self.next.mnemonic()).as_bytes().first() != mnemonic.as_bytes().first() {
            return false;
        }
        self.take(&Encodable::new(mnemonic, arguments), None)
    }

    /// The next instruction's first operand, if that is a general register of 64 bits.
    pub fn first_register(&self) -> Option<u8> {
        register(self.next.op0_register()).filter(|it| (it.file, it.bytes) == (File::General, 8)).map(|it| it.number)
    }
}
