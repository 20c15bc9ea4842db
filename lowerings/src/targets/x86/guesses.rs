//! The instructions that the search for shuffles tries, and the immediates that are worth trying for a demand.
//!
//! A wrong guess costs only time, since its effect is then read from the instruction's definition.

use super::bytes::{ByteSource, located};
use crate::machine::VReg;
use smallvec::{SmallVec, smallvec};

/// Sizes are in bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guess {
    /// It has no immediate.
    Fixed,
    /// Two bits for each of four lanes of this size, which start at this lane.
    Quad(usize, usize),
    /// A bit for each 64-bit lane, which takes the upper one of its pair.
    Pairs,
    /// A bit for each lane of this size, which takes the second source.
    Blend(usize),
    /// How far the bytes move down, or up, in steps of this many bits.
    Down(usize),
    Up(usize),
    /// A lane of this size, to take out or to replace.
    Extract(usize),
    Insert(usize),
    InsertFloat,
    Halves,
    /// `vpermq`, of an operand whose bytes stay in their 128 bits.
    Quadwords,
    /// By a vector: within each 128 bits, across the register, or across two.
    Bytes,
    Permute,
    TwoTables,
    /// Joins two operands that are zero wherever the other matters.
    Or,
    /// Clears the bytes that must be zero.
    And,
}

impl Guess {
    /// Where several are as cheap, the earliest is taken.
    pub fn by_instruction(has_blends: bool) -> Vec<(String, Self)> {
        let mut all = Vec::new();
        let mut add = |names: &str, guess| all.extend(names.split(' ').map(|name| (name.to_string(), guess)));
        add("vmovd_in vmovq_in vmovq vmovddup vmovsldup vmovshdup", Self::Fixed);
        add("vextracti128 vextracti32x4_512", Self::Extract(16));
        add("vextracti64x4_512", Self::Extract(32));
        add("vblendps_i128 vblendps_i256", Self::Blend(4));
        add("vpblendw", Self::Blend(2));
        add("vinserti128", Self::Insert(16));
        add("vinserti64x4_512", Self::Insert(32));
        for size in ["bw", "bd", "bq", "wd", "wq", "dq"] {
            add(&format!("vpmovzx{size}"), Self::Fixed);
        }
        for (size, bits) in ["q", "d", "w", "b"].into_iter().flat_map(|size| [128, 256, 512].map(|bits| (size, bits))) {
            add(&format!("vpbroadcast{size}_{bits} vpbroadcast{size}_general{bits}"), Self::Fixed);
        }
        for size in ["qdq", "dq", "wd", "bw"] {
            add(&format!("vpunpckl{size} vpunpckh{size}"), Self::Fixed);
        }
        add("vunpcklpd vunpckhpd vunpcklps vunpckhps vpmovqd vpmovqw vpmovqb vpmovdw vpmovdb vpmovwb", Self::Fixed);
        add("vpshufd vpermilps vshufps", Self::Quad(4, 0));
        add("vpshuflw", Self::Quad(2, 0));
        add("vpshufhw", Self::Quad(2, 4));
        add("vshufpd_i128 vshufpd_i256 vshufpd_i512", Self::Pairs);
        add("vpsrldq vpalignr", Self::Down(8));
        add("vpslldq", Self::Up(8));
        add("vpsrlq vpsrld vpsrlw", Self::Down(1));
        add("vpsllq vpslld vpsllw", Self::Up(1));
        add("valignd_i256 valignd_i512", Self::Down(32));
        add("vinsertps", Self::InsertFloat);
        [("q", 8), ("d", 4), ("w", 2), ("b", 1)]
            .into_iter()
            .for_each(|(name, size)| add(&format!("vpinsr{name}"), Self::Insert(size)));
        add("vpermq", Self::Quadwords);
        add("vperm2f128", Self::Halves);
        add("vshuff32x4", Self::Quad(16, 0));
        add("vpshufb", Self::Bytes);
        add("vpermq_512 vpermd_256 vpermd_512 vpermw_256 vpermw_512 vpermb_256 vpermb_512", Self::Permute);
        for size in ["q", "d", "w", "b"] {
            add(&format!("vpermi2{size}_128 vpermi2{size}_256 vpermi2{size}_512"), Self::TwoTables);
        }
        if !has_blends {
            add("vmovss vmovsd", Self::Fixed);
            add("vpand", Self::And);
        }
        add("vpor", Self::Or);
        all
    }

    /// Whether it is tried at the width of its sources, which may be more than that of the demand.
    pub fn crosses(self) -> bool {
        matches!(self, Self::Quadwords | Self::Permute | Self::TwoTables)
    }

    /// False if the bytes cannot come to their places straight from where they are in their registers.
    pub fn may_be_direct(self, wanted: &Wanted<'_>) -> bool {
        let Some(&(to, _, from)) = wanted.located.first() else { return true };
        let keeps_lanes = |size: usize| wanted.moved.is_multiple_of(size);
        match self {
            Self::Quad(size, _) | Self::Insert(size) => keeps_lanes(size),
            Self::Blend(_) => wanted.moved == 0,
            Self::InsertFloat | Self::Down(32) => keeps_lanes(4),
            Self::Pairs | Self::Quadwords => keeps_lanes(8),
            Self::Halves | Self::Extract(_) => keeps_lanes(16),
            Self::Down(_) | Self::Up(_) => wanted.located.iter().all(|it| (it.0 + from) % 16 == (it.2 + to) % 16),
            _ => true,
        }
    }

    pub fn immediates(self, wanted: &Wanted<'_>, width: usize) -> SmallVec<[u8; 4]> {
        let (demand, is_second, bytes) = (wanted.demand, &wanted.is_second, wanted.located.iter().copied());
        let packed = |field: &dyn Fn(usize, usize) -> usize| {
            bytes.clone().fold(0, |all, (to, _, from)| all | field(to, from)) as u8
        };
        let (first, last) = (bytes.clone().next(), bytes.clone().next_back());
        let (Some((to, _, from)), Some((last, ..))) = (first, last) else { return smallvec![] };
        let is_zero = |lane: &[ByteSource]| lane.contains(&ByteSource::Constant(0)) && located(lane).next().is_none();
        let zeros = |size: usize| {
            demand.chunks(size).enumerate().filter(move |(_, lane)| is_zero(lane)).map(|(index, _)| index)
        };
        match self {
            Self::Quad(size, start) => {
                let shift = size.ilog2();
                let is_shuffled = |to: usize| size != 2 || to / 2 % 8 / 4 == start / 4;
                smallvec![packed(&|to, from| if is_shuffled(to) {
                    ((from >> shift) % 4) << (2 * ((to >> shift) % 4))
                } else {
                    0
                })]
            }
            Self::Pairs => smallvec![packed(&|to, from| (from / 8 % 2) << (to / 8))],
            Self::Blend(size) => {
                let with_zeros = zeros(size).fold(0, |all, lane| all | 1 << (lane % 8));
                smallvec![packed(&|to, _| usize::from(is_second[to]) << (to / size % 8)), with_zeros]
            }
            Self::Down(32) => smallvec![((from + width - to) % width / 4) as u8],
            Self::Down(step) => smallvec![((from + 64 - to) % 16 * 8 / step) as u8],
            Self::Up(step) => smallvec![((to + 64 - from) % 16 * 8 / step) as u8],
            Self::Extract(size) => smallvec![(from / size).max(1) as u8],
            Self::Insert(16..) => smallvec![1],
            Self::Insert(size) => {
                let starts = bytes.filter(|(_, _, from)| *from == 0).map(|(to, ..)| to);
                let others = wanted.located.iter().filter(|_| size == 1).map(|(to, ..)| *to);
                let mut lanes = SmallVec::new();
                for lane in starts.chain([to, last]).chain(others).map(|to| (to / size) as u8) {
                    lanes.extend((!lanes.contains(&lane)).then_some(lane));
                }
                lanes
            }
            Self::InsertFloat => {
                let cleared = zeros(4).fold(0, |all, lane| all | 1 << lane);
                let lanes = demand
                    .chunks(4)
                    .enumerate()
                    .rev()
                    .filter_map(|(index, lane)| Some((index, located(lane).next()?.2)));
                lanes.map(|(index, from)| ((from / 4 % 4) << 6 | index << 4 | cleared) as u8).collect()
            }
            Self::Halves => {
                let cleared = zeros(16).fold(0, |all, half| all | 8 << (4 * half));
                smallvec![cleared | packed(&|to, from| (from / 16 % 2 + to / 16 * 2) << (to / 16 * 4))]
            }
            Self::Quadwords => {
                let lanes = allotted(demand, 8, width).unwrap_or_default();
                smallvec![
                    lanes
                        .iter()
                        .enumerate()
                        .fold(0, |all, (index, lane)| all | (lane.unwrap_or(0) % 4) << (2 * (index % 4)))
                        as u8
                ]
            }
            _ => smallvec![0],
        }
    }
}

/// A demand, with what every shuffle asks of it.
pub struct Wanted<'a> {
    pub demand: &'a [ByteSource],
    pub is_second: Vec<bool>,
    located: Vec<(usize, VReg, usize)>,
    /// The bits in which the place of some byte of a vector differs from its place there.
    moved: usize,
}

impl<'a> Wanted<'a> {
    pub fn new(demand: &'a [ByteSource], crosses: bool, is_vector: impl Fn(VReg) -> bool) -> Self {
        let mut bytes = Vec::with_capacity(demand.len());
        bytes.extend(located(demand));
        let moved = bytes.iter().filter(|byte| is_vector(byte.1)).fold(0, |all, (to, _, from)| all | to ^ from);
        Self { demand, is_second: second_set(demand, crosses), located: bytes, moved }
    }
}

/// Splits the sources of a demand in two, and says which bytes come from the second set. Constants are kept apart first,
/// then the bytes that come from the lowest 128 bits of their registers.
fn second_set(demand: &[ByteSource], crosses: bool) -> Vec<bool> {
    let source = |unit: &ByteSource| {
        if let ByteSource::At(register, low) = unit {
            Some((if crosses { low / 128 } else { 0 }, *register))
        } else {
            None
        }
    };
    let mut sources = SmallVec::<[(u16, VReg); 8]>::new();
    for found in demand.iter().filter_map(source) {
        if !sources.contains(&found) {
            sources.push(found);
        }
    }
    sources.sort_unstable();
    if demand.iter().any(|unit| matches!(unit, ByteSource::Constant(1..))) {
        return demand.iter().map(|unit| unit.register().is_none()).collect();
    }
    let registers = |index: usize| sources[index].1;
    let other = (0..sources.len()).find(|index| registers(*index) != registers(0));
    if let Some(other) = other
        .filter(|other| (0..sources.len()).all(|index| [registers(0), registers(*other)].contains(&registers(index))))
    {
        return demand.iter().map(|unit| unit.register() == Some(registers(other))).collect();
    }
    let blocks = sources.iter().position(|(block, _)| *block != sources[0].0);
    let boundary = sources.get(blocks.unwrap_or(sources.len() / 2)).copied();
    demand.iter().map(|unit| source(unit) >= boundary).collect()
}

/// For each lane of `size` bytes, a lane of a register of `width` bytes where it can be put together without a byte
/// leaving its 128 bits. It is the lane that it has, if that is free.
pub fn allotted(demand: &[ByteSource], size: usize, width: usize) -> Option<Vec<Option<usize>>> {
    let mut owners: Vec<Option<&[ByteSource]>> = vec![None; width / size];
    let allot = |lane| {
        let Some((_, _, from)) = located(lane).next() else { return Some(None) };
        let block = from / 16 * 16 / size..(from / 16 + 1) * 16 / size;
        let found = [from / size]
            .into_iter()
            .chain(block)
            .find(|at| owners.get(*at).is_some_and(|it| it.is_none_or(|it| it == lane)))?;
        owners[found] = Some(lane);
        Some(Some(found))
    };
    demand.chunks(size).map(allot).collect()
}
