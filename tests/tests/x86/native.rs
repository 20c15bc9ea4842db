//! Builds machine code for this processor, and calls it.
#![expect(unsafe_code, reason = "the code under test is machine code")]

use crate::common::Scratch;
use libloading::Library;
pub use truelow_fuzz::host::{host, host_runs};

/// A shared library of functions that take a pointer to bytes and a number.
pub struct Code(Library);

impl Code {
    /// `arguments` are for the C compiler, which also runs GNU as.
    pub fn link(scratch: &Scratch, arguments: &[&str]) -> Self {
        let common = ["-shared", "-fPIC", "-Wl,-z,noexecstack", "-o", "code.so"];
        scratch.tool("cc", &[&common, arguments].concat()).expect(0, "");
        // SAFETY: the library has no initialisers.
        Self(unsafe { Library::new(scratch.path("code.so")) }.unwrap())
    }

    pub fn function(&self, name: &str) -> impl Fn(&mut [u8], usize) + use<'_> {
        // SAFETY: each test writes its functions with this signature, to touch only the bytes that it passes.
        let function = unsafe { self.0.get::<unsafe extern "C" fn(*mut u8, usize)>(name.as_bytes()) }.unwrap();
        move |bytes, number| unsafe { function(bytes.as_mut_ptr(), number) }
    }
}
