//! The formats of x86. A format's name is an encoding and any number of flags, joined by `_`, as in `sse_one_reg`.

use super::Class;
use truelow_core::operation::Operation;
use truelow_core::spelling::{Bank, Format};
use truelow_core::types::{Space, Type};

/// The words with which the name of a format starts.
pub const ENCODINGS: [&str; 6] = ["sse", "ps", "ss", "evex", "gpr", "kmask"];

pub fn is_x86_format(name: &str) -> bool {
    name.split('_').next().is_some_and(|first| ENCODINGS.contains(&first))
}

macro_rules! flags {
    ($($(#[$doc:meta])* $variant:ident $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum FormatFlag { $($(#[$doc])* $variant,)* }
        const FLAGS: &[&str] = &[$($text,)*];
    };
}

flags! {
    /// 128 bits, and 256 with AVX2. With AVX the encoding is VEX, and without it the mnemonic loses its `v`.
    Sse "sse",
    /// The same, but AVX is enough for 256 bits.
    Ps "ps",
    /// The lowest lane alone. The others come from the first source, which a unary instruction has only for that.
    Ss "ss",
    /// 512 bits, and with AVX-512 VL also 128 and 256. It can be masked.
    Evex "evex",
    Gpr "gpr",
    Kmask "kmask",
    /// One lane, so the operands' types give the registers' widths.
    One "one",
    /// Like `one`, but in EVEX it needs no AVX-512 VL.
    Low "low",
    Xmm "xmm",
    Ymm "ymm",
    Zmm "zmm",
    /// Not 128 bits.
    Wide "wide",
    /// The result takes the first source's register.
    Tied "tied",
    /// Tied without VEX, and never from memory.
    Shift "shift",
    /// No operand can be in memory.
    Reg "reg",
    /// The last source can be in memory, where the encoding says otherwise.
    Mem "mem",
    /// The last source must be in memory.
    Memory "memory",
    /// The source is two registers. Each 128 bits of the result take the lanes of the first, then those of the second.
    Pack "pack",
    /// The third source is a register, and without VEX it is xmm0.
    Four "four",
    /// The last source can be a signed 32-bit constant.
    Imm "imm",
    /// It leaves anything in the flags.
    Clobbers "clobbers",
    /// The first four sources are a base, an index, the index's shift and an offset.
    Address "address",
    /// General registers are written by their 32-bit names.
    R32 "r32",
    /// Which of a * b + c is tied and which can be in memory: a and b, b and c, or c and b.
    Order132 "132",
    Order213 "213",
    Order231 "231",
    /// A mask has a bit for each this many bits; or, with `kmask`, this many lanes.
    By8 "by8",
    By16 "by16",
    By32 "by32",
    By64 "by64",
    Unmasked "unmasked",
    /// The last source is written as the mask.
    Masked "masked",
    /// With `{z}`.
    Zero "zero",
    /// All it does is to mask the source before the last, so that source's instruction can do it instead.
    Select "select",
    /// Its text has no operands.
    Bare "bare",
}

#[derive(Clone, Copy, Debug)]
pub struct FormatFlags(pub usize);

impl FormatFlags {
    pub fn has(self, flag: FormatFlag) -> bool {
        self.0 >> flag as usize & 1 == 1
    }

    pub fn any(self, flags: &[FormatFlag]) -> bool {
        flags.iter().any(|flag| self.has(*flag))
    }

    /// The number in its `byN`.
    pub fn unit(self) -> Option<u32> {
        let units = [(FormatFlag::By8, 8), (FormatFlag::By16, 16), (FormatFlag::By32, 32), (FormatFlag::By64, 64)];
        units.into_iter().find(|(flag, _)| self.has(*flag)).map(|(_, unit)| unit)
    }
}

pub fn class(ty: Type, bank: Bank) -> Class {
    match bank {
        Bank::General | Bank::Fixed(_) => Class::General,
        Bank::Immediate => Class::Immediate,
        Bank::Opmask => Class::Mask,
        Bank::Mmx => Class::Mmx,
        Bank::Flags => Class::Flags,
        _ if ty == Type::Mask => Class::Mask,
        _ => Class::Vector,
    }
}

/// Why this format cannot hold `op`, if it cannot.
fn objection(flags: FormatFlags, op: &Operation) -> Option<&'static str> {
    let results = op.results.iter().copied().zip(op.result_banks.iter().copied());
    let all: Vec<(Type, Bank)> = results.chain(op.parameters.iter().map(|it| (it.ty, it.bank))).collect();
    let sources: Vec<Class> =
        op.parameters.iter().filter(|it| !it.ty.is_memory()).map(|it| class(it.ty, it.bank)).collect();
    let is_operand = |(ty, bank): &(Type, Bank)| match (ty, bank) {
        (Type::Memory(space), _) => *space == Space::Flat && flags.has(FormatFlag::Address),
        (Type::Scc | &Type::I1, _) | (_, Bank::Scalar | Bank::M0) => false,
        (_, Bank::Vector) => *ty == Type::Mask || ty.width().is_power_of_two() && (8..=512).contains(&ty.width()),
        _ => true,
    };
    let is_single = flags.any(&[FormatFlag::One, FormatFlag::Low, FormatFlag::Ss, FormatFlag::Gpr, FormatFlag::Kmask]);
    let lanes = || all.iter().filter(|(ty, bank)| *bank == Bank::Vector && ty.width() > 1);
    let is_lane = |(_, bank): &(Type, Bank)| matches!(bank, Bank::Vector | Bank::Shared | Bank::Immediate);
    let registers = sources.iter().filter(|class| **class != Class::Immediate).count();
    let address = [Class::General, Class::General, Class::Immediate, Class::Immediate];
    let ties = flags.any(&[FormatFlag::Tied, FormatFlag::Shift]) && !op.result().is_memory();
    Some(match () {
        () if !all.iter().all(is_operand) => "an operand is a lane of 8 to 512 bits, `mask`, or one of x86's banks",
        () if op.result_banks.iter().any(|bank| matches!(bank, Bank::Immediate | Bank::Shared)) => {
            "a result is in a register of its own"
        }
        () if !is_single && (lanes().next().is_none() || !all.iter().all(is_lane) || op.memory.is_some()) => {
            "several lanes have only vectors, masks and immediates; add `_one`"
        }
        () if flags.has(FormatFlag::Address) && !sources.starts_with(&address) => "an address is `r64, r64, imm2, imm`",
        () if ties && sources.first() != Some(&class(op.result(), op.result_bank())) => {
            "a tied result and the first source have one bank"
        }
        () if flags.any(&[FormatFlag::Four, FormatFlag::Order132, FormatFlag::Order213, FormatFlag::Order231])
            && registers != 3 =>
        {
            "this format has three sources"
        }
        () if flags.has(FormatFlag::Pack)
            && (sources != [Class::Vector] || op.parameters[0].ty.width() != 2 * op.result().width()) =>
        {
            "a pack has one source, twice as wide as its result"
        }
        () if flags.any(&[FormatFlag::Masked, FormatFlag::Select])
            && (sources.len() < 2 || sources.last() != Some(&Class::Mask)) =>
        {
            "the last source must be the mask"
        }
        () if registers == 0 && !flags.has(FormatFlag::Gpr) => "it needs a source",
        () => return None,
    })
}

/// `None` if `name` is no format of x86's.
pub fn lookup(name: &str, op: &Operation) -> Option<Result<Format, String>> {
    let bit = |flag: &str| {
        let position = FLAGS.iter().position(|known| *known == flag);
        position
            .map(|position| 1 << position)
            .ok_or_else(|| format!("unknown trait `{flag}`; there are {}", FLAGS.join(", ")))
    };
    is_x86_format(name).then(|| {
        let row = name.split('_').try_fold(0, |row, flag| bit(flag).map(|bit: usize| row | bit))?;
        match objection(FormatFlags(row), op) {
            Some(why) => Err(format!("this format cannot hold `{op}`: {why}")),
            None => Ok(Format { row, feature: "x86", ..Format::default() }),
        }
    })
}
