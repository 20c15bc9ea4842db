//! What compiling a module gives: text or an object file, and the outcome of each part.

use super::functions::Compiled;

/// What became of a whole module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Module {
    /// One file with every function that compiled.
    pub assembly: String,
    /// Each function, with its part of that file or why it has none; then each other part that cannot be written, such
    /// as a variable or a constructor.
    pub functions: Vec<Compiled>,
}

/// What became of a module as an object file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Object {
    /// An ELF file with every part that compiled.
    pub bytes: Vec<u8>,
    /// As in a [`Module`], but the text of each function is empty.
    pub functions: Vec<Compiled>,
}

/// A [`Module`] before its texts are joined, which a large file is better without.
pub struct Parts {
    pub(super) header: String,
    pub functions: Vec<Compiled>,
    /// The variables and aliases of an ELF file.
    pub(super) trailer: String,
}

impl Parts {
    pub fn has_data(&self) -> bool {
        !self.trailer.is_empty()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let functions = self.functions.iter().flat_map(|function| &function.assembly);
        [&self.header[..]].into_iter().chain(functions.flat_map(|text| ["\n", text])).chain([&self.trailer[..]])
    }

    pub fn joined(self) -> Module {
        Module { assembly: self.texts().collect::<Vec<_>>().concat(), functions: self.functions }
    }
}
