//! What every reader of assembly gives: lines with their flow of control, or the construct that it does not take.

/// Why a function cannot be read or run.
#[derive(Clone, Debug)]
pub struct Unsupported {
    /// In the assembly, if the cause is there.
    pub line: Option<u32>,
    pub construct: String,
}

/// Where control goes after a line.
#[derive(Clone, Copy)]
pub enum Flow<L> {
    Next,
    Jump(L),
    /// The instruction gives the condition.
    Branch(L),
    Return,
}

pub struct Line<S> {
    pub number: u32,
    /// A label that is not found leads past the end.
    pub flow: Flow<usize>,
    pub statement: Option<S>,
}

impl From<String> for Unsupported {
    fn from(construct: String) -> Self {
        Self { line: None, construct }
    }
}

impl<L> Flow<L> {
    pub fn resolved(self, position: impl Fn(L) -> Option<usize>) -> Flow<usize> {
        match self {
            Self::Next => Flow::Next,
            Self::Jump(label) => Flow::Jump(position(label).unwrap_or(usize::MAX)),
            Self::Branch(label) => Flow::Branch(position(label).unwrap_or(usize::MAX)),
            Self::Return => Flow::Return,
        }
    }
}
