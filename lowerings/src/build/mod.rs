//! Builds a whole module: functions with blocks, variables and calls, and the data that they share.
//!
//! The result is LLVM IR text, for [`Compiler::compile_object`](crate::Compiler::compile_object),
//! [`Compiler::compile_module`](crate::Compiler::compile_module) or the crate `truelow-jit`. So every operation has
//! LLVM's meaning, with its poison and undefined behaviour, and goes through the one reader.
//!
//! ```
//! use truelow_lowerings::build::{IntTest, Linkage, ModuleBuilder, Signature, Ty};
//!
//! let mut module = ModuleBuilder::new();
//! let triangle = module.declare_function("triangle", Linkage::Export, &Signature::new(&[Ty::I64], &[Ty::I64]))?;
//!
//! let mut f = module.define_function(triangle)?;
//! let (count, total) = (f.variable(Ty::I64)?, f.variable(Ty::I64)?);
//! let (zero, one) = (f.int(Ty::I64, 0)?, f.int(Ty::I64, 1)?);
//! let (again, done) = (f.block(), f.block());
//! f.set(count, f.arguments()[0])?;
//! f.set(total, zero)?;
//! f.jump(again, &[])?;
//!
//! f.switch_to(again)?;
//! let (n, before) = (f.get(count)?, f.get(total)?);
//! let (sum, rest) = (f.add(before, n)?, f.sub(n, one)?);
//! f.set(total, sum)?;
//! f.set(count, rest)?;
//! let goes_on = f.icmp(IntTest::Sgt, rest, zero)?;
//! f.branch(goes_on, (again, &[]), (done, &[]))?;
//!
//! f.switch_to(done)?;
//! f.ret(&[sum])?;
//! f.finish()?;
//!
//! let compiler = truelow_lowerings::Compiler::new("x86-64-v3".parse()?);
//! let object = compiler.compile_object("triangle.ll", &module.finish()?)?;
//! assert!(object.functions[0].assembly.is_ok());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arithmetic;
mod body;
mod calls;
mod constants;
mod control;
mod data;
mod error;
mod function;
mod handles;
mod memory;
mod module;
mod print;
mod reach;
mod signature;
mod ty;
mod variables;
mod vectors;

pub use arithmetic::{FloatTest, IntTest};
pub use data::Data;
pub use error::Error;
pub use function::FunctionBuilder;
pub use handles::{Block, Symbol, Value, Variable};
pub use memory::{Access, Update};
pub use module::{Linkage, ModuleBuilder};
pub use signature::{Passing, Signature};
pub use ty::Ty;
