//! Reads LLVM IR text, as LLVM 14 to 22 write it, into [`Function`](crate::function::Function)s.
//!
//! Malformed text is an error for the whole file. Well-formed text that truelow gives no meaning to makes only
//! its own function [`Unsupported`]. Vectors and aggregates become lists of scalars, and pointers integers.
//!
//! The reader knows no target. What depends on one it takes from a [`vocabulary::Vocabulary`], and from the
//! [`platform::Platform`] that this gives for the module's triple.

mod accesses;
mod address_spaces;
mod annotations;
mod apertures;
mod atomics;
mod attribute_lists;
mod attributes;
mod blocks;
mod body;
mod calls;
mod cfg;
mod constants;
mod context;
mod cursor;
mod dominators;
mod elementary;
mod fault;
mod fences;
mod function_attributes;
mod globals;
mod header;
mod initializers;
mod instructions;
mod intrinsics;
mod lanes;
mod layout;
mod lexer;
mod linked;
mod memory_intrinsics;
mod module;
mod objections;
mod objects;
mod operand;
mod outline;
mod parameters;
mod parts;
mod phis;
pub mod platform;
mod pointers;
mod protector;
mod provenance;
mod recipes;
mod reductions;
mod shape;
mod statements;
mod steps;
mod target_intrinsics;
mod threads;
pub mod treatment;
mod types;
mod values;
mod variables;
pub mod vocabulary;

pub use dominators::Dominators;
pub use fault::Unsupported;
pub use layout::Layout;
pub use module::{
    Entry, Module, Unit, Unread, read_each, read_module, read_pairs, read_program, read_related, read_steps,
};
pub use parts::{Content, Part};
pub use shape::{Shape, WideFloat};
