//! How a parameter or a result is passed on NVPTX, which is as LLVM and NVIDIA's compiler pass it.
//!
//! Each is a variable in the parameter space. A *piece* is what one register moves in or out of it.

use std::ops::Range;
use truelow_core::function::{Area, Extension, Parameter};
use truelow_core::ir::Shape;
use truelow_core::types::Type;

const MAX_ALIGNMENT: u64 = 128;

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub offset: u64,
    pub bytes: u64,
    /// What its register holds. An integer of fewer bytes fills an `i32` on the way in.
    pub ty: Type,
    pub is_signed: bool,
}

/// Where one scalar is.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    Whole(usize),
    /// A 16-bit float that shares this piece with its neighbour: lane 0 or 1.
    Lane(usize, u32),
    /// An `i128`: this piece and the next.
    Halves(usize),
}

#[derive(Clone, Debug)]
pub struct Passing {
    pub area: Area,
    /// It is declared as a number, not as an array of bytes.
    pub is_number: bool,
    pub pieces: Vec<Piece>,
    pub scalars: Vec<(Type, Part)>,
}

impl Passing {
    /// How `slot` is passed to a kernel or a function, or the construct that prevents saying so.
    pub fn new(slot: &Parameter, is_kernel: bool) -> Result<Self, String> {
        let refusal = || format!("passing `{}`", slot.shape);
        if let Some(attribute) = &slot.passing {
            return Err(format!("the attribute `{attribute}`"));
        }
        let (area, offsets) = slot.in_memory.as_ref().ok_or_else(refusal)?;
        let is_number = match slot.shape {
            Shape::Scalar(Type::Int(width)) => width <= 64,
            Shape::Scalar(ty) => ty.width() > 16,
            _ => matches!(slot.shape, Shape::Pointer { .. }),
        };
        let size = if is_number && !is_kernel { area.size.max(4) } else { area.size };
        let area = Area { size, alignment: area.alignment.min(MAX_ALIGNMENT) };
        let mut passing = Self { area, is_number, pieces: Vec::new(), scalars: Vec::new() };
        let has_pairs = matches!(slot.shape, Shape::Vector(length, _) if length.is_multiple_of(2));
        for (ty, offset) in slot.shape.elements().into_iter().zip(offsets.iter().copied()) {
            let (next, bytes) = (passing.pieces.len(), u64::from(ty.width().div_ceil(8).next_power_of_two()));
            let piece = |offset, bytes, ty| Piece { offset, bytes, ty, is_signed: slot.extension == Extension::Sign };
            let (part, pieces) = match ty {
                Type::Int(128) => (Part::Halves(next), [0, 8].map(|more| piece(offset + more, 8, Type::I64)).to_vec()),
                Type::Int(33..=63 | 65..) => return Err(refusal()),
                Type::Int(..=31) => (Part::Whole(next), vec![piece(offset, bytes, Type::I32)]),
                _ if bytes == 2 && has_pairs && offset % 4 == 2 => (Part::Lane(next - 1, 1), Vec::new()),
                _ if bytes == 2 && has_pairs => (Part::Lane(next, 0), vec![piece(offset, 4, Type::I32)]),
                _ => (Part::Whole(next), vec![piece(offset, bytes, ty)]),
            };
            passing.scalars.push((ty, part));
            passing.pieces.extend(pieces);
        }
        let is_inside =
            |it: &Piece| (it.offset | area.alignment).is_multiple_of(it.bytes) && it.offset + it.bytes <= size;
        passing.pieces.iter().all(is_inside).then_some(passing).ok_or_else(refusal)
    }

    /// The pieces, in runs of one, two or four that an instruction can move together.
    pub fn runs(&self) -> Vec<Range<usize>> {
        let (mut runs, mut start) = (Vec::new(), 0);
        while let [first, ..] = self.pieces[start..] {
            let fits = |count: &usize| {
                let bytes = first.bytes * *count as u64;
                let follows = |(index, piece): (u64, &Piece)| {
                    (piece.offset, piece.bytes, piece.ty.width())
                        == (first.offset + index * first.bytes, first.bytes, first.ty.width())
                };
                let run = self.pieces.get(start..start + count);
                bytes <= 16
                    && (first.offset | self.area.alignment).is_multiple_of(bytes)
                    && run.is_some_and(|run| (0..).zip(run).all(follows))
            };
            let count = [4, 2].into_iter().find(fits).unwrap_or(1);
            runs.push(start..start + count);
            start += count;
        }
        runs
    }

    pub fn declaration(&self, name: &str) -> String {
        match self.is_number {
            true => format!(".param .b{} {name}", 8 * self.area.size),
            false => format!(".param .align {} .b8 {name}[{}]", self.area.alignment, self.area.size.max(1)),
        }
    }
}
