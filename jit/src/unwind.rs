//! Tells libgcc's unwinder of a module's frames, so that panics, exceptions and backtraces pass through them.
#![allow(unsafe_code)]

/// Other unwinders have functions of these names that take one entry, not a table.
const HAS_LIBGCC: bool = cfg!(all(target_os = "linux", target_env = "gnu"));

unsafe extern "C" {
    fn __register_frame(table: *const u8);
    fn __deregister_frame(table: *const u8);
}

/// The address of a table that is registered until this is dropped.
#[derive(Debug)]
pub struct Frames(usize);

impl Frames {
    /// # Safety
    ///
    /// `table` is the address of a relocated `.eh_frame` that ends in a zero word, and outlives the result.
    pub unsafe fn register(table: usize) -> Option<Self> {
        if !HAS_LIBGCC {
            return None;
        }
        // SAFETY: the caller vouches for the table.
        unsafe { __register_frame(table as *const u8) };
        Some(Self(table))
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        if HAS_LIBGCC {
            // SAFETY: it was registered once, and is still mapped.
            unsafe { __deregister_frame(self.0 as *const u8) };
        }
    }
}
