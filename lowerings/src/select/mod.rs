//! Instruction selection: the rules that cover a graph, and the instructions that they give.

pub mod cover;
pub mod selector;
pub mod uniform;
pub mod words;
