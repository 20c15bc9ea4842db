//! The symbols that the process and its C libraries export. Compiled code calls some unasked, such as `memcpy` and `fmod`.

use std::ffi::{CStr, CString, c_void};
use std::sync::OnceLock;

/// A Rust program need not have loaded these. Each is opened when first searched, and never closed.
static LIBRARIES: [(&CStr, OnceLock<usize>); 2] =
    [(c"libm.so.6", OnceLock::new()), (c"libgcc_s.so.1", OnceLock::new())];

#[allow(unsafe_code)]
pub fn find(name: &str) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: the name ends in a zero, and the system's own libraries are safe to initialise.
    let open = |library: &CStr| unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_NOW) } as usize;
    let opened = LIBRARIES.iter().map(|(library, handle)| *handle.get_or_init(|| open(library)));
    let handles = opened.filter(|handle| *handle != 0).map(|handle| handle as *mut c_void);
    // SAFETY: each handle is the default one or still open, and the name ends in a zero.
    let search = |handle| unsafe { libc::dlsym(handle, name.as_ptr()) } as usize;
    [libc::RTLD_DEFAULT].into_iter().chain(handles).map(search).find(|address| *address != 0)
}
