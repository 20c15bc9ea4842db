//! Code and data in the process, which stay there as long as a handle or another module needs them.

use crate::link::{Export, Linked};
use crate::pages::Pages;
use crate::unwind::Frames;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Debug)]
pub struct Loaded {
    /// Before the pages, so that it is dropped while the table is still mapped.
    _frames: Option<Frames>,
    _pages: Pages,
    pub exports: HashMap<String, Export>,
    /// The modules whose symbols this one uses.
    used: Vec<Arc<Loaded>>,
}

impl Loaded {
    #[allow(unsafe_code)]
    pub fn new(Linked { pages, exports, frames }: Linked, used: Vec<Arc<Self>>) -> Self {
        // SAFETY: the compiler wrote the table and the linker ended it. It lies in `pages`, which are dropped later.
        let frames = frames.and_then(|table| unsafe { Frames::register(table) });
        Self { _frames: frames, _pages: pages, exports, used }
    }
}

/// Without recursion, since modules that each use the one before can make a long chain.
impl Drop for Loaded {
    fn drop(&mut self) {
        let mut used = std::mem::take(&mut self.used);
        while let Some(module) = used.pop() {
            if let Some(mut last) = Arc::into_inner(module) {
                used.append(&mut last.used);
            }
        }
    }
}

/// A module that is ready to run. It may outlive its [`Jit`](crate::Jit).
///
/// Its memory is freed when this handle and its clones are dropped and no later module that uses its symbols is left.
/// Every address from it dangles after that.
#[derive(Clone, Debug)]
#[must_use = "a module is freed when it is dropped"]
pub struct Module(pub(crate) Arc<Loaded>);

impl Module {
    /// The address of a function or a variable that the module exports.
    pub fn address(&self, name: &str) -> Option<*mut u8> {
        self.0.exports.get(name).map(|export| export.address as *mut u8)
    }

    /// A function that the module exports, as a pointer such as `extern "C" fn(i64) -> i64`.
    ///
    /// # Safety
    ///
    /// `F` is a function pointer with the function's signature, and with `"C-unwind"` if a panic may pass through it. The
    /// pointer is not called, or still running, once the module is freed. Unless `F` is itself `unsafe`, the function has
    /// no undefined behaviour on the arguments that it gets.
    #[allow(unsafe_code)]
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<usize>(), "`F` must be a function pointer") };
        let address = self.0.exports.get(name).filter(|export| export.is_function)?.address as *const u8;
        // SAFETY: the sizes agree, and the caller vouches for the type.
        Some(unsafe { std::mem::transmute_copy(&address) })
    }
}
