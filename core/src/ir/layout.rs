//! The `target datalayout` string: pointer widths, and the sizes and offsets of types in memory.

use super::shape::Shape;
use crate::function::{Area, Slot};
use crate::types::Type;

/// A specification's letter, its key (a width or an address space), and its first two numbers.
type Spec = (char, u32, u32, u32);

#[derive(Default)]
pub struct Layout {
    pub big_endian: bool,
    specs: Vec<Spec>,
    /// Address spaces whose offsets are narrower than their pointers.
    narrow_indices: Vec<u32>,
}

/// LLVM's defaults, which a layout string overrides.
const DEFAULTS: [Spec; 6] =
    [('p', 0, 64, 64), ('i', 1, 8, 0), ('i', 8, 8, 0), ('i', 16, 16, 0), ('i', 32, 32, 0), ('i', 64, 32, 0)];

/// What matters here of the layout that llc gives an AMDGPU module that states none.
pub const AMDGPU: &str = "e-p2:32:32-p3:32:32-p5:32:32-p6:32:32-i64:64";

/// The same for R600.
pub const R600: &str = "e-p:32:32-i64:64";

pub const X86: &str = "e-i64:64-i128:128";
pub const NVPTX: &str = "e-i64:64-i128:128-v16:16-v32:32";

/// A parameter or result with no attributes, laid out as NVPTX passes it.
pub fn nvptx_slot(shape: Shape) -> Slot {
    Slot { in_memory: Layout::parse(NVPTX).in_memory(&shape), ..Slot::plain(shape) }
}

/// LLVM's default, except that local and private pointers are as on AMDGPU, whose address spaces truelow uses.
pub const WITHOUT_TRIPLE: &str = "p3:32:32-p5:32:32";

impl Layout {
    pub fn parse(text: &str) -> Self {
        let spec = |part: &str| {
            let letter = part.chars().next().filter(|letter| "pifv".contains(*letter))?;
            let mut numbers = part[1..].split(':').map(|number| number.parse().unwrap_or(0));
            Some((letter, numbers.next()?, numbers.next()?, numbers.next().unwrap_or(0)))
        };
        let narrow_index = |part: &str| {
            let (letter, space, width, _) = spec(part)?;
            (letter == 'p' && part.split(':').nth(4)?.parse() != Ok(width)).then_some(space)
        };
        Self {
            big_endian: text.split('-').any(|part| part == "E"),
            specs: text.split('-').filter_map(spec).collect(),
            narrow_indices: text.split('-').filter_map(narrow_index).collect(),
        }
    }

    fn specs(&self, letter: char) -> impl Iterator<Item = &Spec> {
        self.specs.iter().rev().chain(&DEFAULTS).filter(move |spec| spec.0 == letter)
    }

    fn pointer(&self, space: u32) -> &Spec {
        let of = |space| self.specs('p').find(|spec| spec.1 == space);
        of(space).or(of(0)).unwrap_or(&DEFAULTS[0])
    }

    pub fn pointer_width(&self, space: u32) -> u32 {
        self.pointer(space).2.clamp(1, 512)
    }

    pub fn indexes_whole_pointer(&self, space: u32) -> bool {
        !self.narrow_indices.contains(&self.pointer(space).1)
    }

    /// The bytes that a load or store of this type touches.
    pub fn store_size(&self, shape: &Shape) -> u64 {
        match shape {
            Shape::Array(length, element) => length.wrapping_mul(self.stride(element)),
            Shape::Struct { fields, .. } => round_up(self.offset(shape, fields.len() as u64), self.alignment(shape)),
            _ => shape.count().wrapping_mul(shape.lane_type().map_or(0, Type::width).into()).div_ceil(8),
        }
    }

    /// The distance between the elements of an array of this type.
    pub fn stride(&self, shape: &Shape) -> u64 {
        round_up(self.store_size(shape), self.alignment(shape))
    }

    pub fn alignment(&self, shape: &Shape) -> u64 {
        let natural = |letter| {
            let bytes = self.store_size(shape);
            let listed = self.specs(letter).find(|spec| u64::from(spec.1).div_ceil(8) == bytes);
            listed.map_or(bytes.checked_next_power_of_two().unwrap_or(1), |spec| u64::from(spec.2 / 8))
        };
        let bytes = match shape {
            Shape::Scalar(Type::Int(width)) => {
                // The narrowest listed type that is wide enough, or else the widest.
                let rank = |spec: &&Spec| (spec.1 < *width, spec.1.abs_diff(*width));
                self.specs('i').min_by_key(rank).map_or(1, |spec| u64::from(spec.2 / 8))
            }
            Shape::Scalar(_) => natural('f'),
            Shape::Vector(..) => natural('v'),
            Shape::Pointer { space, .. } => u64::from(self.pointer(*space).3 / 8),
            Shape::Array(_, element) => self.alignment(element),
            Shape::Struct { fields, packed: false } => {
                fields.iter().map(|field| self.alignment(field)).fold(1, u64::max)
            }
            Shape::Struct { .. } | Shape::Void => 1,
        };
        bytes.max(1)
    }

    /// Where each scalar of a value lies, unless it has a vector whose lanes are not whole bytes.
    pub fn offsets(&self, shape: &Shape) -> Option<Vec<u64>> {
        let repeated = |length: u64, step: u64, inner: Vec<u64>| {
            (0..length).flat_map(|index| inner.iter().map(move |offset| index * step + offset)).collect()
        };
        Some(match shape {
            _ if shape.count() == 0 => Vec::new(),
            Shape::Vector(length, lane) => {
                let width = lane.lane_type().map(Type::width).filter(|width| width % 8 == 0)?;
                repeated(*length, u64::from(width / 8), vec![0])
            }
            Shape::Array(length, element) => repeated(*length, self.stride(element), self.offsets(element)?),
            Shape::Struct { fields, .. } => {
                let mut offsets = Vec::new();
                for (index, field) in (0..).zip(fields.iter()) {
                    let start = self.offset(shape, index);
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
        let Shape::Struct { fields, packed } = shape else { return 0 };
        let mut offset = 0;
        for (position, field) in (0..=index).zip(fields.iter()) {
            offset = round_up(offset, if *packed { 1 } else { self.alignment(field) });
            if position < index {
                offset = offset.wrapping_add(self.stride(field));
            }
        }
        offset
    }
}

fn round_up(value: u64, alignment: u64) -> u64 {
    value.div_ceil(alignment).wrapping_mul(alignment)
}
