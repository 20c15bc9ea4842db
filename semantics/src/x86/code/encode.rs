//! Encodes one instruction by the first row of the table that fits it. Source: Intel's manual, volume 2, chapter 2.

use super::table::{Role, Row, Scheme, rows, sort};
use super::{Address, Argument, Base, Encodable, File, Prefix, Register, Target};

/// Four bytes of an instruction that must become the distance from their own start to a target, plus `addend`.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub offset: usize,
    pub target: Target,
    pub addend: i64,
}

/// The operands, by where they go.
#[derive(Default)]
struct Parts {
    reg: u8,
    vvvv: u8,
    rm: Option<Argument>,
    in_opcode: u8,
    /// The bytes that end the instruction, and how many there are.
    tail: (u128, usize),
    distance: Option<Target>,
    /// The two bits that give the vectors' length or the rounding, and whether they give the rounding.
    length: u8,
    is_rounded: bool,
    /// It names one of the byte registers that exist only with a REX prefix.
    needs_rex: bool,
    has_quadword: bool,
}

fn fits(value: i64, role: Role, is_wide: bool) -> bool {
    match role {
        Role::SignedByte => i8::try_from(value).is_ok(),
        Role::Immediate(0) => (0..16).contains(&value),
        Role::Immediate(8) => true,
        Role::Immediate(4) if is_wide => i32::try_from(value).is_ok(),
        Role::Immediate(bytes) => (-(1 << (8 * bytes - 1))..1 << (8 * bytes)).contains(&value),
        _ => false,
    }
}

impl Parts {
    fn append(&mut self, value: i64, bytes: usize) {
        self.tail.0 |= u128::from(value as u64 & u64::MAX >> (64 - 8 * bytes)) << (8 * self.tail.1);
        self.tail.1 += bytes;
    }

    fn note(&mut self, Register { file, number, bytes }: Register) {
        self.has_quadword |= file == File::General && bytes == 8;
        self.needs_rex |= file == File::General && bytes == 1 && number >= 4;
        if file == File::Vector && !self.is_rounded {
            self.length = self.length.max(bytes / 32);
        }
    }

    /// `None` if the row does not fit.
    fn of(instruction: &Encodable<'_>, row: &Row) -> Option<Self> {
        let mut parts = Self { reg: row.digit, length: row.l.into(), ..Self::default() };
        let mut roles = row.roles.iter();
        for argument in &instruction.arguments {
            if let Argument::Rounding(mode) = *argument {
                parts.length = mode;
                parts.is_rounded = true;
                continue;
            }
            match (*roles.next()?, *argument) {
                (Role::Reg(file), Argument::Register(it)) if it.file == file => parts.reg = it.number,
                (Role::Vvvv(file), Argument::Register(it)) if it.file == file => parts.vvvv = it.number,
                (Role::InOpcode(file), Argument::Register(it)) if it.file == file => parts.in_opcode = it.number,
                (Role::Selector, Argument::Register(it)) if it.file == File::Vector => {
                    parts.append(i64::from(it.number) << 4, 1)
                }
                (Role::Fixed(file, number), Argument::Register(it)) if (it.file, it.number) == (file, number) => {}
                (Role::Rm(file, _), Argument::Register(it)) if Some(it.file) == file => parts.rm = Some(*argument),
                (Role::Rm(_, true), Argument::Memory(_)) => parts.rm = Some(*argument),
                (Role::Distance, Argument::Target(target)) => parts.distance = Some(target),
                (role, Argument::Immediate(value)) if fits(value, role, row.w) => match role {
                    Role::Immediate(0) => parts.tail.0 |= value as u128,
                    Role::Immediate(bytes) => parts.append(value, bytes.into()),
                    _ => parts.append(value, 1),
                },
                _ => return None,
            }
            if let Argument::Register(register) = *argument {
                parts.note(register);
            }
        }
        let needs_evex = instruction.masking.is_some() || parts.is_rounded || parts.length > 1;
        (roles.next().is_none() && (row.scheme == Scheme::Evex || !needs_evex)).then_some(parts)
    }

    /// The fourth bits of `reg`, the index and the base: R, X and B.
    fn extensions(&self) -> u8 {
        let (index, base) = match self.rm {
            Some(Argument::Register(register)) => (0, register.number),
            Some(Argument::Memory(Address { base, index, .. })) => {
                (index.map_or(0, |(number, _)| number), if let Base::Register(number) = base { number } else { 0 })
            }
            _ => (0, self.in_opcode),
        };
        (self.reg >> 3) << 2 | (index >> 3) << 1 | base >> 3
    }
}

fn write_prefixes(instruction: &Encodable<'_>, row: &Row, parts: &Parts, code: &mut Vec<u8>) {
    if instruction.prefix != Prefix::None {
        code.extend(instruction.prefix.bytes());
    }
    if let Some(Argument::Memory(Address { base: Base::Thread, .. })) = parts.rm {
        code.push(0x64);
    }
    let (extensions, w) = (parts.extensions(), u8::from(row.w || row.is_sized && parts.has_quadword));
    let implied = match row.prefixes.first() {
        None => 0,
        Some(0x66) => 1,
        Some(0xf3) => 2,
        Some(_) => 3,
    };
    let (inverted, vvvv) = ((!extensions & 7) << 5, (!parts.vvvv & 15) << 3);
    match row.scheme {
        Scheme::Plain => {
            for prefix in &row.prefixes {
                code.push(*prefix);
            }
            if w == 1 || extensions != 0 || parts.needs_rex {
                code.push(0x40 | w << 3 | extensions);
            }
            match row.map {
                0 => {}
                1 => code.push(0x0f),
                map => code.extend([0x0f, if map == 2 { 0x38 } else { 0x3a }]),
            }
        }
        Scheme::Vex if row.map == 1 && w == 0 && extensions & 3 == 0 => {
            code.extend([0xc5, inverted & 0x80 | vvvv | parts.length << 2 | implied]);
        }
        Scheme::Vex | Scheme::Xop => {
            let escape = if row.scheme == Scheme::Vex { 0xc4 } else { 0x8f };
            code.extend([escape, inverted | row.map, w << 7 | vvvv | parts.length << 2 | implied]);
        }
        Scheme::Evex => {
            let mask = instruction.masking.map_or(0, |it| u8::from(it.zeroes) << 7 | it.register);
            let last = mask | parts.length << 5 | u8::from(parts.is_rounded) << 4 | 8;
            code.extend([0x62, inverted | 0x10 | row.map, w << 7 | vvvv | 4 | implied, last]);
        }
    }
}

/// Writes ModRM and what belongs to it. EVEX would scale a displacement of one byte, so it gets only one of zero.
fn write_address(address: Address, reg: u8, is_evex: bool, code: &mut Vec<u8>) {
    let (index, shift) = address.index.unwrap_or((4, 0));
    let scaled = shift << 6 | (index & 7) << 3;
    let mut offset = address.offset;
    let bytes = match address.base {
        Base::Relative(_) => {
            code.push(reg | 5);
            offset = 0;
            4
        }
        Base::Thread => {
            code.extend([reg | 4, scaled | 5]);
            4
        }
        Base::Register(base) => {
            let (mode, bytes) = match offset {
                0 if base & 7 != 5 => (0, 0),
                -128..=127 if !is_evex || offset == 0 => (0x40, 1),
                _ => (0x80, 4),
            };
            if address.index.is_some() || base & 7 == 4 {
                code.extend([mode | reg | 4, scaled | base & 7]);
            } else {
                code.push(mode | reg | base & 7);
            }
            bytes
        }
    };
    match bytes {
        0 => {}
        1 => code.push(offset as u8),
        _ => code.extend(offset.to_le_bytes()),
    }
}

/// Appends the instruction, and gives the field that is still to be filled, if it has one. `Err` if no row fits.
pub fn encode(instruction: &Encodable<'_>, code: &mut Vec<u8>) -> Result<Option<Field>, String> {
    let sorts = instruction.arguments.iter().filter_map(sort).fold(0, |all, own| all << 8 | own);
    let found = rows(instruction.mnemonic)
        .iter()
        .filter(|row| sorts & !row.sorts == 0)
        .find_map(|row| Some((row, Parts::of(instruction, row)?)));
    let (row, parts) = found.ok_or_else(|| format!("encoding `{}` on these operands", instruction.mnemonic))?;
    write_prefixes(instruction, row, &parts, code);
    for byte in &row.opcode {
        code.push(*byte);
    }
    *code.last_mut().expect("there is an opcode") |= parts.in_opcode & 7;
    let (reg, mut field) = ((parts.reg & 7) << 3, None);
    match parts.rm {
        Some(Argument::Register(register)) => code.push(0xc0 | reg | register.number & 7),
        Some(Argument::Memory(address)) => {
            write_address(address, reg, row.scheme == Scheme::Evex, code);
            if let Base::Relative(target) = address.base {
                let addend = i64::from(address.offset) - 4 - parts.tail.1 as i64;
                field = Some(Field { offset: code.len() - 4, target, addend });
            }
        }
        _ => {}
    }
    if let Some(target) = parts.distance {
        field = Some(Field { offset: code.len(), target, addend: -4 });
        code.extend([0; 4]);
    }
    if parts.tail.1 > 0 {
        code.extend_from_slice(&parts.tail.0.to_le_bytes()[..parts.tail.1]);
    }
    Ok(field)
}
