//! Reads and checks the built-in definitions and rules, so that no process has to.

use std::path::PathBuf;
use std::process::ExitCode;

#[path = "src/rule_files.rs"]
mod rule_files;

fn main() -> ExitCode {
    // The files are embedded in this program, which Cargo runs again whenever it builds it again.
    println!("cargo::rerun-if-changed=build.rs");
    match truelow_core::lang::prepare(truelow_semantics::empty_definitions(), &rule_files::STAGES) {
        Ok(bytes) => {
            let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo runs this"));
            std::fs::write(folder.join("prepared.bin"), bytes).expect("Cargo has made the folder");
            ExitCode::SUCCESS
        }
        Err(fault) => {
            eprintln!("{fault}");
            ExitCode::FAILURE
        }
    }
}
