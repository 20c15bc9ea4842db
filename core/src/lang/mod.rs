//! The front end of the rule language, which `docs/language.md` describes.
//!
//! Text becomes tokens (`lexer`), tokens become items with their `for` clauses written out (`items`), and items
//! become syntax trees (`parser`). Expressions are then evaluated to terms (`expression`, `builtins`), definitions
//! to [`Operation`](crate::operation::Operation)s (`signature`, `operations`) and rules to
//! [`Rule`](crate::rule::Rule)s (`rules`, `banks`). `load` drives it all, and `definitions` keeps the result. `prepared`
//! stores that for the built-in files, `tokens` serves locks of version 1, and `outline` the tools that edit rules.

mod ast;
mod banks;
mod builtins;
mod definitions;
mod expression;
mod items;
mod lanes;
mod lexer;
mod load;
mod operations;
mod operators;
mod outline;
mod parser;
mod prepared;
mod recent;
mod rules;
mod signature;
mod syntax;
mod tokens;
mod value;
mod vectors;
mod wholes;

pub use banks::is_scalar;
pub use definitions::Definitions;
pub use outline::{RuleOutline, rule_outlines};
pub use prepared::{Files, Prepared, prepare};
pub use recent::Recent;
pub use signature::Signature;
pub use vectors::{Recipe, VectorIntrinsic};

/// The version that a file may state as `truelow 1`.
pub const LANGUAGE_VERSION: u32 = 1;

type Result<T> = std::result::Result<T, crate::source::Diagnostic>;
