//! Compiles with truelow's proven rules into the running process, on x86-64 Linux.
//!
//! A [`Jit`] takes LLVM IR text, from [`build`] or from another compiler, and gives a [`Module`] of running code. No page
//! is ever writable and executable at once.
//!
//! ```
//! # #[cfg(all(target_arch = "x86_64", target_os = "linux"))] {
//! use truelow_jit::build::{Linkage, ModuleBuilder, Signature, Ty};
//! use truelow_jit::{Compiler, Jit};
//!
//! let mut builder = ModuleBuilder::new();
//! let square = builder.declare_function("square", Linkage::Export, &Signature::new(&[Ty::I64], &[Ty::I64]))?;
//! let mut f = builder.define_function(square)?;
//! let x = f.arguments()[0];
//! let product = f.mul(x, x)?;
//! f.ret(&[product])?;
//! f.finish()?;
//!
//! let mut jit = Jit::new(Compiler::new("x86-64-v2".parse()?))?;
//! let module = jit.compile("square.ll", &builder.finish()?)?;
//! // SAFETY: this is its signature, and `module` outlives the call.
//! let square: extern "C" fn(i64) -> i64 = unsafe { module.function("square") }.ok_or("no such function")?;
//! assert_eq!(square(12), 144);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod error;
mod host;
mod jit;
mod layout;
mod link;
mod module;
mod pages;
mod processor;
mod unwind;

pub use error::Error;
pub use jit::Jit;
pub use module::Module;
pub use truelow_lowerings::{Compiler, Target, build};
