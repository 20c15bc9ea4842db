//! The `truelow` command, built for these tests.

fn main() -> std::process::ExitCode {
    truelow::cli::main()
}
