//! Prints an instruction in AT&T's syntax, for GNU as and `llvm-mc`.

use super::{Address, Argument, Base, Encodable, File, Prefix, Register, Target};
use crate::x86::assembly::{GENERAL, NUMBERS, ROUNDINGS};

fn print_register(text: &mut String, Register { file, number, bytes }: Register) {
    // Texts of a known length are copied without a call.
    match (file, bytes) {
        (File::General, _) => {
            text.push('%');
            return text.push_str(GENERAL[bytes.ilog2() as usize][usize::from(number)]);
        }
        (File::Vector, 16) => text.push_str("%xmm"),
        (File::Vector, 32) => text.push_str("%ymm"),
        (File::Vector, _) => text.push_str("%zmm"),
        (File::Mask, _) => text.push_str("%k"),
        (File::Mmx, _) => text.push_str("%mm"),
        (File::Float, _) => return text.extend(["%st(", NUMBERS[usize::from(number)], ")"]),
    }
    print_byte(text, number);
}

/// In decimal.
#[inline]
pub fn print_byte(text: &mut String, byte: u8) {
    let digit = |value: u8| char::from(b'0' | (value % 10));
    if byte >= 100 {
        text.push(digit(byte / 100));
    }
    if byte >= 10 {
        text.push(digit(byte / 10));
    }
    text.push(digit(byte));
}

fn print_address(text: &mut String, Address { base, index, offset }: Address, name: &impl Fn(&mut String, Target)) {
    let mut digits = itoa::Buffer::new();
    match base {
        Base::Thread => text.extend(["%fs:", digits.format(offset)]),
        Base::Relative(target) => {
            name(text, target);
            if offset != 0 || target == Target::Table {
                text.extend([if offset < 0 { "" } else { "+" }, digits.format(offset)]);
            }
            text.push_str("(%rip)");
        }
        Base::Register(base) => {
            if offset != 0 {
                text.push_str(digits.format(offset));
            }
            text.extend(["(%", GENERAL[3][usize::from(base)]]);
            if let Some((index, shift)) = index {
                text.extend([",%", GENERAL[3][usize::from(index)], ",", NUMBERS[1 << shift]]);
            }
            text.push(')');
        }
    }
}

impl Encodable<'_> {
    /// `name` writes a label or a symbol.
    pub fn print(&self, text: &mut String, name: impl Fn(&mut String, Target)) {
        match self.prefix {
            Prefix::None => {}
            Prefix::Lock => text.push_str("lock "),
            Prefix::Repeat => text.push_str("rep "),
            Prefix::AddressPadding | Prefix::CallPadding => self
                .prefix
                .bytes()
                .iter()
                .for_each(|byte| text.extend([".byte ", itoa::Buffer::new().format(*byte), "\n\t"])),
        }
        text.push_str(self.mnemonic);
        for (position, argument) in self.arguments.iter().rev().enumerate() {
            if position > 0 {
                text.push(',');
            }
            text.push(' ');
            if matches!(self.mnemonic, "callq" | "jmpq") && !matches!(argument, Argument::Target(_)) {
                text.push('*');
            }
            match *argument {
                Argument::Register(register) => print_register(text, register),
                Argument::Immediate(value) => text.extend(["$", itoa::Buffer::new().format(value)]),
                Argument::Memory(address) => print_address(text, address, &name),
                Argument::Rounding(mode) => text.push_str(ROUNDINGS[usize::from(mode)]),
                Argument::Target(target) => name(text, target),
            }
        }
        if let Some(masking) = self.masking {
            text.extend([" {%k", NUMBERS[usize::from(masking.register)], if masking.zeroes { "} {z}" } else { "}" }]);
        }
    }
}
