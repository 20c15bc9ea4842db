//! The `truelow` command.

fn main() -> std::process::ExitCode {
    truelow::cli::main()
}
