//! The `target datalayout` string: pointer widths, and the sizes and offsets of types in memory.

use super::shape::Shape;
use crate::function::Area;
use crate::types::Type;

/// A specification's letter, its key (a width or an address space), and its first two numbers.
type Spec = (char, u32, u32, u32);

#[derive(Default)]
pub struct Layout {
    pub big_endian: bool,
    /// The bits that a pointer has beside those in memory, where its provenance is kept.
    pub(super) tag_bits: u32,
    specs: Vec<Spec>,
    /// The least alignment of a struct that is not packed, in bytes.
    aggregate: u64,
    /// Address spaces whose offsets are narrower than their pointers.
    narrow_indices: Vec<u32>,
    /// Address spaces whose pointers are more than an address, or may change theirs.
    non_integral: Vec<u32>,
}

/// LLVM's defaults, which a layout string overrides.
const DEFAULTS: [Spec; 6] =
    [('p', 0, 64, 64), ('i', 1, 8, 0), ('i', 8, 8, 0), ('i', 16, 16, 0), ('i', 32, 32, 0), ('i', 64, 32, 0)];

impl Layout {
    /// An error is the entry that has no meaning here.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut layout = Self::default();
        for entry in text.split('-') {
            layout.add(entry).ok_or(entry)?;
        }
        Ok(layout)
    }

    /// The layout of a platform.
    pub fn known(text: &str) -> Self {
        Self::parse(text).expect("the built-in layouts are well formed")
    }

    fn add(&mut self, entry: &str) -> Option<()> {
        let (head, rest) = entry.split_once(':').unwrap_or((entry, ""));
        let (letter, key) = (head.chars().next()?, head.get(1..)?);
        if head == "m" {
            // The spelling of symbols, which llc takes from the triple.
            return matches!(rest, "e" | "l" | "m" | "o" | "x" | "w" | "a").then_some(());
        }
        let numbers = rest.split_terminator(':').map(|number| number.parse().ok()).collect::<Option<Vec<u32>>>()?;
        let is_alignment = |bits: u32| bits >= 8 && bits.is_power_of_two();
        match (letter, &numbers[..]) {
            ('e' | 'E', []) if key.is_empty() => self.big_endian = letter == 'E',
            ('n', spaces) if key == "i" => self.non_integral.extend(spaces),
            ('p', &[width @ 1..=512, alignment, ref more @ ..]) if is_alignment(alignment) && more.len() <= 2 => {
                let flagged = key.split_once('(').map_or(key, |(unnamed, _)| unnamed);
                let digits = flagged.trim_start_matches(['u', 'e']);
                let space = if digits.is_empty() { 0 } else { digits.parse().ok()? };
                self.specs.push(('p', space, width, alignment));
                self.narrow_indices.extend(more.get(1).filter(|index| **index != width).map(|_| space));
                self.non_integral.extend((digits != flagged).then_some(space));
            }
            ('i' | 'f' | 'v', &[alignment] | &[alignment, _]) if is_alignment(alignment) => {
                self.specs.push((letter, key.parse().ok()?, alignment, 0));
            }
            ('a', &[alignment] | &[alignment, _]) if alignment == 0 || is_alignment(alignment) => {
                self.aggregate = (alignment / 8).into();
            }
            // For the optimiser: native widths, the stack's alignment, and the address spaces of what it adds.
            ('n' | 'S' | 's' | 'A' | 'G' | 'P', _) => _ = key.parse::<u32>().ok()?,
            // The alignment of functions, whose addresses are refused.
            ('F', []) => _ = key.strip_prefix(['i', 'n'])?.parse::<u32>().ok()?,
            _ => return None,
        }
        Some(())
    }

    /// Takes over the pointers of 32 bits that `stated` has into any of `spaces`.
    pub fn adopt_short_pointers(&mut self, stated: &Self, spaces: &[u32]) {
        let is_short = |spec: &&Spec| matches!(spec, ('p', space, 32, 32) if spaces.contains(space));
        self.specs.extend(stated.specs.iter().filter(is_short));
    }

    /// Whether both give every type the same size and offsets. They can differ elsewhere only if they do at the key of
    /// some entry.
    pub fn is_same(&self, other: &Self) -> bool {
        let answer = |layout: &Self, &(letter, key, ..): &Spec| match letter {
            'p' => (layout.pointer(key).2, u64::from(layout.pointer(key).3)),
            'i' => (key, layout.integer_alignment(key)),
            _ => (key, layout.listed_alignment(letter, key.into())),
        };
        let mut specs = self.specs.iter().chain(&other.specs).chain(&DEFAULTS);
        (self.aggregate, self.big_endian) == (other.aggregate, other.big_endian)
            && specs.all(|spec| answer(self, spec) == answer(other, spec))
    }

    /// Whether the type has the same size and offsets in both layouts.
    pub fn agrees_on(&self, shape: &Shape, other: &Self) -> bool {
        let has_same_members = match shape {
            Shape::Array(_, element) => self.agrees_on(element, other),
            Shape::Struct { fields, .. } => {
                self.field_offsets(shape).eq(other.field_offsets(shape))
                    && fields.iter().all(|field| self.agrees_on(field, other))
            }
            _ => true,
        };
        has_same_members && self.stride(shape) == other.stride(shape)
    }

    pub fn is_integral(&self, space: u32) -> bool {
        !self.non_integral.contains(&space) && !self.non_integral.contains(&self.pointer(space).1)
    }

    fn specs(&self, letter: char) -> impl Iterator<Item = &Spec> {
        self.specs.iter().rev().chain(&DEFAULTS).filter(move |spec| spec.0 == letter)
    }

    fn pointer(&self, space: u32) -> &Spec {
        let of = |space| self.specs('p').find(|spec| spec.1 == space);
        of(space).or_else(|| of(0)).unwrap_or(&DEFAULTS[0])
    }

    pub fn pointer_width(&self, space: u32) -> u32 {
        self.pointer(space).2 + self.tag_bits
    }

    /// The bits in memory of a scalar, or of a vector's lane.
    fn lane_bits(&self, shape: &Shape) -> u32 {
        match shape.lane() {
            Shape::Pointer { width, .. } => width - self.tag_bits,
            lane => lane.lane_type().map_or(0, Type::width),
        }
    }

    pub fn indexes_whole_pointer(&self, space: u32) -> bool {
        !self.narrow_indices.contains(&self.pointer(space).1)
    }

    /// The bytes that a load or store of this type touches.
    pub fn store_size(&self, shape: &Shape) -> u64 {
        match shape {
            Shape::Array(length, element) => length.wrapping_mul(self.stride(element)),
            Shape::Wide(format) => u64::from(format.width() / 8),
            Shape::Struct { fields, packed } => round_up(
                self.offset(shape, fields.len() as u64),
                if *packed { 1 } else { self.greatest_alignment(fields) },
            ),
            _ => shape.count().wrapping_mul(self.lane_bits(shape).into()).div_ceil(8),
        }
    }

    /// The distance between the elements of an array of this type.
    pub fn stride(&self, shape: &Shape) -> u64 {
        round_up(self.store_size(shape), self.alignment(shape))
    }

    /// That of the narrowest listed type that is wide enough, or else of the widest.
    fn integer_alignment(&self, width: u32) -> u64 {
        let rank = |spec: &&Spec| (spec.1 < width, spec.1.abs_diff(width));
        let exact = self.specs('i').find(|spec| spec.1 == width);
        exact.or_else(|| self.specs('i').min_by_key(rank)).map_or(1, |spec| u64::from(spec.2 / 8))
    }

    /// A float or a vector that is not listed has the next power of two.
    fn listed_alignment(&self, letter: char, bits: u64) -> u64 {
        let listed = self.specs(letter).find(|spec| u64::from(spec.1) == bits);
        listed.map_or(bits.div_ceil(8).checked_next_power_of_two().unwrap_or(1), |spec| u64::from(spec.2 / 8))
    }

    pub fn alignment(&self, shape: &Shape) -> u64 {
        let natural = |letter| self.listed_alignment(letter, shape.count().wrapping_mul(self.lane_bits(shape).into()));
        let bytes = match shape {
            Shape::Scalar(Type::Int(width)) => self.integer_alignment(*width),
            Shape::Scalar(_) => natural('f'),
            Shape::Wide(_) => 16,
            Shape::Vector(..) => natural('v'),
            Shape::Pointer { space, .. } => u64::from(self.pointer(*space).3 / 8),
            Shape::Array(_, element) => self.alignment(element),
            Shape::Struct { fields, packed: false } => self.greatest_alignment(fields).max(self.aggregate),
            Shape::Struct { .. } | Shape::Void => 1,
        };
        bytes.max(1)
    }

    fn greatest_alignment(&self, fields: &[Shape]) -> u64 {
        fields.iter().map(|field| self.alignment(field)).fold(1, u64::max)
    }

    /// Where each scalar of a value lies, unless it has a vector whose lanes are not whole bytes.
    pub fn offsets(&self, shape: &Shape) -> Option<Vec<u64>> {
        let repeated = |length: u64, step: u64, inner: Vec<u64>| {
            (0..length).flat_map(|index| inner.iter().map(move |offset| index * step + offset)).collect()
        };
        Some(match shape {
            _ if shape.count() == 0 => Vec::new(),
            Shape::Wide(_) => vec![0, 8],
            Shape::Vector(length, lane) => {
                let width = Some(self.lane_bits(lane)).filter(|width| width % 8 == 0)?;
                repeated(*length, u64::from(width / 8), vec![0])
            }
            Shape::Array(length, element) => repeated(*length, self.stride(element), self.offsets(element)?),
            Shape::Struct { fields, .. } => {
                let mut offsets = Vec::new();
                for (start, field) in self.field_offsets(shape).zip(fields.iter()) {
                    offsets.extend(self.offsets(field)?.into_iter().map(|offset| start + offset));
                }
                offsets
            }
            _ => vec![0],
        })
    }

    /// The room that a value takes, and where each scalar lies in it.
    pub fn in_memory(&self, shape: &Shape) -> Option<(Area, Vec<u64>)> {
        Some((Area { size: self.stride(shape), alignment: self.alignment(shape) }, self.offsets(shape)?))
    }

    /// Where field `index` of a struct starts; for the index after the last, where the last ends.
    pub fn offset(&self, shape: &Shape, index: u64) -> u64 {
        self.field_offsets(shape).nth(index as usize).unwrap_or(0)
    }

    /// Where each field of a struct starts, and then where the last ends.
    pub(crate) fn field_offsets(&self, shape: &Shape) -> impl Iterator<Item = u64> {
        let (fields, is_packed) = match shape {
            Shape::Struct { fields, packed } => (&fields[..], *packed),
            _ => (&[][..], false),
        };
        let mut end = 0;
        fields.iter().map(Some).chain([None]).map(move |field| {
            let Some(field) = field else { return end };
            let start = round_up(end, if is_packed { 1 } else { self.alignment(field) });
            end = start.wrapping_add(self.stride(field));
            start
        })
    }
}

fn round_up(value: u64, alignment: u64) -> u64 {
    value.div_ceil(alignment).wrapping_mul(alignment)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layouts_are_the_same_if_their_entries_mean_the_same() {
        let is_same = |a: &str, b: &str| Layout::known(a).is_same(&Layout::known(b));
        for redundant in
            ["p:64:64", "p1:64:64", "v16:16", "v24:32", "v96:128", "f64:64", "i24:32", "i128:32", "v32:64-v32:32"]
        {
            assert!(is_same("e", redundant) && is_same(redundant, "e"), "{redundant}");
        }
        for other in ["E", "a:64", "p:32:32", "p3:32:32", "p3:64:32", "v24:8", "f64:32", "i24:8", "i64:64", "i128:128"]
        {
            assert!(!is_same("e", other) && !is_same(other, "e"), "{other}");
        }
        assert!(!is_same("p:32:32-p1:64:64", "p:32:32"));
    }
}
