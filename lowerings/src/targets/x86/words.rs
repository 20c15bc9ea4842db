//! Chooses the instructions that put wanted bits into a general, mask or MMX register.
//!
//! Each run of bits is brought into a general register, shifted and masked, and the runs are joined.

use super::bytes::{ByteSource, constant_units, satisfies};
use super::mover::{Held, Mover};
use crate::error::CompileError;
use crate::machine::VReg;
use truelow_semantics::x86::Class;

type Moved = Result<Held, CompileError>;

/// What the bits of one run have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Run {
    /// They lie this far above their places, in this word of a register.
    Shifted(VReg, i32, u16),
    /// Each is the sign of a byte of a vector, and they fall in this stretch of the demand.
    Signs(usize),
}

fn number(bits: impl DoubleEndedIterator<Item = bool>) -> u64 {
    bits.rfold(0, |value, bit| value << 1 | u64::from(bit))
}

fn suffix(bits: usize) -> &'static str {
    if bits <= 32 { "l" } else { "q" }
}

impl Mover<'_> {
    fn single(&mut self, name: &str, operands: &[&Held]) -> Moved {
        Ok(self.apply(self.table.single(name)?, operands))
    }

    fn number(&mut self, value: u64, width: usize) -> Held {
        match i32::try_from(value as i64).ok().or((width <= 32).then_some(value as i32)) {
            Some(short) => Held::immediate(short.into(), 64),
            None => self.constant(Class::General, value.to_le_bytes().into()),
        }
    }

    /// The letter of the widest moves of a mask register.
    fn mask_suffix(&self) -> &'static str {
        if self.table.target.has("avx512bw") { "q" } else { "w" }
    }

    pub fn word(&mut self, class: Class, demand: &[ByteSource]) -> Moved {
        if class == Class::General {
            return self.general(demand);
        }
        if let Some((position, ByteSource::At(register, low))) =
            demand.iter().copied().enumerate().find(|(_, it)| it.register().is_some())
            && (class, self.code[register].class) == (Class::Mask, Class::Mask)
        {
            let (source, by) = (self.held(register, &[]), i64::from(low) - position as i64);
            let name = format!("kshift{}{}", if by < 0 { "l" } else { "r" }, self.mask_suffix());
            let shifted = self.single(&name, &[&source, &Held::immediate(by.abs(), 8)])?;
            if satisfies(&shifted.contents, demand) {
                return Ok(shifted);
            }
        }
        let general = self.fetch(Class::General, demand)?;
        let name = match demand.len() {
            _ if class == Class::Mmx => "movq_to_mmx",
            ..=16 => "kmovw_in",
            17..=32 => "kmovd_in",
            _ => "kmovq_in",
        };
        self.single(name, &[&general])
    }

    fn run(&self, demand: &[ByteSource], position: usize) -> Option<Run> {
        let ByteSource::At(register, low) = demand[position] else { return None };
        let follows = position > 0 && low > 0 && demand[position - 1] == ByteSource::At(register, low - 1);
        let is_sign = self.code[register].class == Class::Vector && low % 8 == 7 && !follows;
        Some(if is_sign {
            Run::Signs(position / self.signs_at_once())
        } else {
            Run::Shifted(register, i32::from(low) - position as i32, low / 64)
        })
    }

    fn signs_at_once(&self) -> usize {
        if self.table.target.has("avx2") { 32 } else { 16 }
    }

    fn general(&mut self, demand: &[ByteSource]) -> Moved {
        if let Some(bits) = constant_units(demand) {
            return Ok(self.constant(Class::General, number(bits.iter().map(|bit| *bit == 1)).to_le_bytes().into()));
        }
        let runs: Vec<Option<Run>> = (0..demand.len()).map(|position| self.run(demand, position)).collect();
        let last = runs.iter().copied().flatten().next_back();
        let is_in_vectors =
            demand.iter().filter_map(|bit| bit.register()).all(|it| self.code[it].class == Class::Vector);
        let part = |is_last: bool| -> Vec<ByteSource> {
            let kept = |(bit, run): (&ByteSource, &Option<Run>)| {
                if *bit == ByteSource::Open || (*run == last) == is_last { *bit } else { ByteSource::Constant(0) }
            };
            demand.iter().zip(&runs).map(kept).collect()
        };
        let (own, rest) = (part(true), part(false));
        if own == demand {
            return self.placed(demand, last);
        }
        if is_in_vectors
            && let Some(bytes) = demand.chunks(8).map(ByteSource::byte).collect::<Option<Vec<ByteSource>>>()
        {
            let vector = self.fetch(Class::Vector, &bytes)?;
            return self.single(if bytes.len() <= 4 { "vmovd_out" } else { "vmovq_out" }, &[&vector]);
        }
        let own = self.fetch(Class::General, &own)?;
        let rest = match constant_units(&rest) {
            Some(bits) => self.number(number(bits.iter().map(|bit| *bit == 1)), demand.len()),
            None => self.fetch(Class::General, &rest)?,
        };
        self.single(&format!("or{}", suffix(demand.len())), &[&own, &rest])
    }

    /// One run, with zeros wherever else a bit matters.
    fn placed(&mut self, demand: &[ByteSource], run: Option<Run>) -> Moved {
        let bits: Vec<(usize, ByteSource)> =
            demand.iter().copied().enumerate().filter(|(_, bit)| bit.register().is_some()).collect();
        let ((first, lowest), (last, highest)) = (bits[0], bits[bits.len() - 1]);
        let (mut held, by) = match (run, lowest, highest) {
            (Some(Run::Shifted(register, ..)), ByteSource::At(_, low), ByteSource::At(_, high)) => {
                let (held, start) = self.word_with(register, low, high, demand.contains(&ByteSource::Constant(0)))?;
                (held, i64::from(low - start) - first as i64)
            }
            _ => {
                let start = if last < self.signs_at_once() { 0 } else { first };
                (self.signs(&demand[start..=last])?, -(start as i64))
            }
        };
        if by != 0 {
            let (name, width) = (if by < 0 { "shl" } else { "shr" }, demand.len().max((last as i64 + by + 1) as usize));
            held = self.single(&format!("{name}{}", suffix(width)), &[&held, &Held::immediate(by.abs(), 8)])?;
        }
        match (first, bits.len()) {
            _ if satisfies(&held.contents, demand) => Ok(held),
            (0, count @ (8 | 16 | 32)) if count == last + 1 => {
                self.single(["movzbl", "movzwl", "movl"][count / 16], &[&held])
            }
            _ => {
                let mask = self.number(number(demand.iter().map(|bit| bit.register().is_some())), last + 1);
                self.single(&format!("and{}", suffix(last + 1)), &[&held, &mask])
            }
        }
    }

    /// A general register with bits `low` to `high` of `register`, and the bit of that at which it starts.
    fn word_with(
        &mut self,
        register: VReg,
        low: u16,
        high: u16,
        wants_zeros: bool,
    ) -> Result<(Held, u16), CompileError> {
        let whole = self.held(register, &[]);
        let name = match self.code[register].class {
            Class::General => return Ok((whole, 0)),
            Class::Mask => ["kmovw_out", "kmovd_out", "kmovq_out"][usize::from(high / 16).min(2)],
            Class::Mmx => "movq_from_mmx",
            _ => {
                // Before SSE4.1 only 16 bits can be extracted. A wider lane is moved to the bottom first.
                let extracts_any = self.table.target.has("sse41");
                let least = if extracts_any { 8 } else { 16 };
                let smallest = if low.is_multiple_of(128) && !wants_zeros { 32 } else { least };
                let size =
                    [8, 16, 32].into_iter().find(|size| *size >= smallest && low / size == high / size).unwrap_or(64);
                let span = if extracts_any || size == 16 { 128 } else { size };
                let block = (low / span * span..).step_by(8).take(usize::from(span / 8));
                let end = self.code[register].own as u16;
                let block: Vec<ByteSource> =
                    block.map(|at| if at < end { ByteSource::At(register, at) } else { ByteSource::Open }).collect();
                let (block, index) = (self.fetch(Class::Vector, &block)?, low % span / size);
                let letter = ["b", "w", "d", "q"][size.ilog2() as usize - 3];
                let moved = match (index, size) {
                    (0, 32 | 64) => self.single(&format!("vmov{letter}_out"), &[&block]),
                    _ => self.single(&format!("vpextr{letter}"), &[&block, &Held::immediate(index.into(), 8)]),
                };
                return Ok((moved?, low / size * size));
            }
        };
        Ok((self.single(name, &[&whole])?, 0))
    }

    fn signs(&mut self, bits: &[ByteSource]) -> Moved {
        let spread = |stride: usize| -> Vec<ByteSource> {
            let byte = |bit: &ByteSource| {
                if let ByteSource::At(register, low) = *bit {
                    ByteSource::At(register, low - 7)
                } else {
                    ByteSource::Open
                }
            };
            bits.iter().flat_map(|bit| std::iter::repeat_n(ByteSource::Open, stride - 1).chain([byte(bit)])).collect()
        };
        let is_ready = |(_, stride): &(&str, usize)| {
            bits.len() * stride <= 32 && self.holder(Class::Vector, &spread(*stride)).is_some()
        };
        let (name, stride) =
            [("vmovmskps", 4), ("vmovmskpd", 8)].into_iter().find(is_ready).unwrap_or(("vpmovmskb", 1));
        let vector = self.fetch(Class::Vector, &spread(stride))?;
        self.single(&format!("{name}_{}", if bits.len() * stride <= 16 { 128 } else { 256 }), &[&vector])
    }
}
