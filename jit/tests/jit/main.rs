//! Tests of the module builder, of the JIT, and of users' rules in the library.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod misuse;
mod rules;

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod running {
    mod building;
    mod common;
    mod example;
    mod loading;
}
