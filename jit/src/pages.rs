//! A module's memory. It is writable while it is filled, and each page then gets its one final protection.
//!
//! It is a single mapping, so that all of a module lies within reach of a 32-bit displacement.

use memmap2::{MmapMut, MmapRaw};
use std::io;
use std::ops::Range;

/// The size of a page on x86-64.
pub const PAGE: usize = 4096;

/// Filled memory, which is unmapped when this is dropped.
#[derive(Debug)]
pub struct Pages(MmapRaw);

impl Pages {
    /// Makes `code` executable and `constants` read-only. Both are whole pages, and the rest stays writable.
    pub fn seal(memory: MmapMut, code: Range<usize>, constants: Range<usize>) -> io::Result<Self> {
        let pages = Self(memory.into());
        pages.protect(code, libc::PROT_READ | libc::PROT_EXEC)?;
        pages.protect(constants, libc::PROT_READ)?;
        Ok(pages)
    }

    // memmap2 changes the protection only of a whole mapping.
    #[allow(unsafe_code)]
    fn protect(&self, range: Range<usize>, protection: libc::c_int) -> io::Result<()> {
        assert!(range.end <= self.0.len(), "the range is a part of the mapping");
        let start = self.0.as_mut_ptr().wrapping_add(range.start);
        // SAFETY: the pages are this mapping's own, and no reference into it exists any more.
        let status = unsafe { libc::mprotect(start.cast(), range.len(), protection) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}
