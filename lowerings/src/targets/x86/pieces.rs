//! A function as operations on scalars, with everything that only moves bits taken out.
//!
//! Each operand is a list of pieces of earlier results, so arguments, casts between lane sizes and shuffles cost
//! nothing here. A value is poison, or its pieces hold its bits.

use crate::flow::Exit;
use crate::machine::Anchor;
use crate::machine::x86::Template;
use smallvec::SmallVec;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use truelow_core::bits::Bits;
use truelow_core::operation::{Flags, Operation};
use truelow_core::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Given {
    Carrier(usize),
    /// The address this many bytes from an anchor.
    Address(Anchor, i32),
    Memory,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Of { source: Source, low: u32, width: u32 },
    Constant(Bits),
    Poison(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Given(Given),
    Op(usize),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: Type,
    /// The lowest first.
    pub pieces: SmallVec<[Piece; 1]>,
}

#[derive(Clone)]
pub struct ScalarOp {
    pub op: Arc<Operation>,
    pub flags: Flags,
    pub ty: Type,
    /// Positions among the values.
    pub args: SmallVec<[u32; 4]>,
    /// The instruction of the IR that it belongs to, and which lane of it.
    pub instruction: u32,
    pub lane: u16,
    pub block: u32,
    pub line: u32,
}

pub struct Scalars {
    /// Operands come first, and accesses to memory are in order.
    pub ops: Vec<ScalarOp>,
    pub values: Vec<Value>,
    pub blocks: Vec<ScalarBlock>,
    /// The lines of the text lead to positions in a source.
    pub has_positions: bool,
}

pub struct ScalarBlock {
    /// The carriers of its parameters.
    pub params: Range<usize>,
    pub memory: Value,
    pub condition: Option<Value>,
    pub effect: Option<ScalarEffect>,
    /// With the bytes of each carrier that it sets.
    pub exit: Exit<Vec<Value>>,
    pub line: u32,
    pub is_cold: bool,
}

/// A template that ends a block.
pub struct ScalarEffect {
    pub template: Rc<Template>,
    /// The bytes of each source.
    pub operands: Vec<Value>,
    /// The carriers of its results.
    pub outcomes: Range<usize>,
}

/// Whether rules serve every operation on this type.
#[inline]
pub fn is_legal(ty: Type) -> bool {
    !matches!(ty, Type::Int(width) if !matches!(width, 1 | 8 | 16 | 32 | 64))
}

impl ScalarOp {
    #[inline]
    pub fn arg<'v>(&self, index: usize, values: &'v [Value]) -> &'v Value {
        &values[self.args[index] as usize]
    }

    #[inline]
    pub fn args<'v>(&self, values: &'v [Value]) -> impl Iterator<Item = &'v Value> {
        self.args.iter().map(|arg| &values[*arg as usize])
    }
}

impl ScalarBlock {
    /// What is needed when it ends.
    pub fn roots(&self) -> impl Iterator<Item = &Value> {
        let operands = self.effect.iter().flat_map(|effect| &effect.operands);
        self.exit.lists().flatten().chain(&self.condition).chain(operands).chain([&self.memory])
    }
}

impl Piece {
    #[inline]
    pub fn width(&self) -> u32 {
        match self {
            Self::Of { width, .. } | Self::Poison(width) => *width,
            Self::Constant(bits) => bits.width(),
        }
    }
}

#[inline(never)]
fn cloned_pieces(pieces: &[Piece]) -> SmallVec<[Piece; 1]> {
    pieces.into()
}

/// Nearly every value has one piece, for which a `SmallVec`'s own cloning is slow.
impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        let pieces = match self.pieces[..] {
            [Piece::Of { source, low, width }] => [Piece::Of { source, low, width }].into(),
            [Piece::Constant(ref bits)] => [Piece::Constant(bits.clone())].into(),
            _ => cloned_pieces(&self.pieces),
        };
        Self { ty: self.ty, pieces }
    }
}

impl Value {
    #[inline]
    pub fn of(source: Source, ty: Type) -> Self {
        Self { ty, pieces: [Piece::Of { source, low: 0, width: ty.width() }].into() }
    }

    pub fn number(ty: Type, value: u128) -> Self {
        Self { ty, pieces: [Piece::Constant(Bits::new(ty.width(), value))].into() }
    }

    pub fn address(anchor: Anchor, offset: i32) -> Self {
        Self::of(Source::Given(Given::Address(anchor, offset)), Type::I64)
    }

    #[inline]
    pub fn as_address(&self) -> Option<(Anchor, i32)> {
        match self.pieces[..] {
            [Piece::Of { source: Source::Given(Given::Address(anchor, offset)), low: 0, width: 64 }] => {
                Some((anchor, offset))
            }
            _ => None,
        }
    }

    pub fn is_zero(&self) -> bool {
        self.as_const().is_some_and(Bits::is_zero)
    }

    #[inline]
    pub fn poison(ty: Type) -> Self {
        Self { ty, pieces: [Piece::Poison(ty.width())].into() }
    }

    #[inline]
    pub fn as_const(&self) -> Option<&Bits> {
        if let [Piece::Constant(bits)] = &self.pieces[..] { Some(bits) } else { None }
    }

    pub fn append(&mut self, piece: Piece) {
        self.ty = Type::Int(self.ty.width() + piece.width());
        match (self.pieces.last_mut(), piece) {
            (Some(Piece::Of { source, low, width }), Piece::Of { source: next, low: from, width: more })
                if *source == next && *low + *width == from =>
            {
                *width += more;
            }
            (Some(Piece::Constant(bits)), Piece::Constant(more)) => *bits = more.concat(bits),
            (Some(Piece::Poison(width)), Piece::Poison(more)) => *width += more,
            (_, piece) if piece.width() == 0 => {}
            (_, piece) => self.pieces.push(piece),
        }
    }

    pub fn extend(&mut self, value: &Self) {
        for piece in &value.pieces {
            self.append(piece.clone());
        }
    }

    pub fn joined<'a>(values: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut whole = Self { ty: Type::Int(0), pieces: SmallVec::new() };
        for value in values {
            whole.extend(value);
        }
        whole
    }

    pub fn slice(&self, first: u32, ty: Type) -> Self {
        let (mut pieces, mut end) = (SmallVec::new(), 0);
        for piece in &self.pieces {
            let start = end;
            end += piece.width();
            let (from, width) =
                (first.saturating_sub(start), end.min(first + ty.width()).saturating_sub(start.max(first)));
            if width == 0 {
                continue;
            }
            pieces.push(match piece {
                Piece::Of { source, low, .. } => Piece::Of { source: *source, low: low + from, width },
                Piece::Constant(bits) => Piece::Constant(bits.extract(from, width)),
                Piece::Poison(_) => Piece::Poison(width),
            });
        }
        Self { ty, pieces }
    }
}
