//! Reads a function with all that it says of objects, pointers and calls, as [steps](crate::step) beside its graph.
//!
//! Operations on numbers are read as always. The reader hands the rest to these modules, if its body has `steps`.

mod accesses;
mod addresses;
mod calls;
mod instructions;
mod metadata;
mod promises;
mod signatures;
mod symbols;
