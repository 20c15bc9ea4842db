//! The contents of a global variable.

use super::handles::Symbol;

/// What a global variable holds at first: pieces that follow each other with no padding.
#[derive(Clone, Debug)]
pub struct Data {
    pub(super) pieces: Vec<Piece>,
    pub(super) alignment: u64,
    pub(super) is_writable: bool,
}

#[derive(Clone, Debug)]
pub enum Piece {
    Bytes(Vec<u8>),
    Zeros(u64),
    Address(Symbol, i64),
}

impl Data {
    /// Empty data that nothing may write.
    pub fn read_only(alignment: u64) -> Self {
        Self { pieces: Vec::new(), alignment, is_writable: false }
    }

    /// Empty data that code may write.
    pub fn writable(alignment: u64) -> Self {
        Self { is_writable: true, ..Self::read_only(alignment) }
    }

    /// Appends these bytes.
    pub fn bytes(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.with(Piece::Bytes(bytes.into()))
    }

    /// Appends `count` zero bytes.
    pub fn zeros(self, count: u64) -> Self {
        self.with(Piece::Zeros(count))
    }

    /// Appends the address that lies `offset` bytes after a function or a variable.
    pub fn address(self, symbol: Symbol, offset: i64) -> Self {
        self.with(Piece::Address(symbol, offset))
    }

    fn with(mut self, piece: Piece) -> Self {
        self.pieces.push(piece);
        self
    }
}
