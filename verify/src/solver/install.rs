//! Where the solvers are, and how `truelow setup` puts them there.
//!
//! A solver is looked for in its environment variable, then where `setup` installs it, then on the `PATH`.

use super::{Kind, Program};
use std::path::{Path, PathBuf};
use std::process::Command;

const Z3_PACKAGE: &str = "z3-solver==5.5.0.0";
const BITWUZLA_PACKAGE: &str = "bitwuzla==0.10.0";

/// Bitwuzla's package has no program, but its parser is one.
const BITWUZLA_MAIN: &str = "import bitwuzla as b; b.Parser(b.TermManager(), b.Options()).parse('<stdin>')";

pub const HOW_TO_INSTALL: &str =
    "Z3 was not found. Run `truelow setup` to install it, or put `z3` on the PATH, or name it in TRUELOW_Z3";

/// The Python environment that holds the pinned solvers.
pub fn folder() -> Option<PathBuf> {
    std::env::var_os("TRUELOW_SOLVERS").map(PathBuf::from).or_else(|| Some(dirs::data_dir()?.join("truelow/solvers")))
}

/// The file that says that a package was installed whole.
fn receipt(folder: &Path, package: &str) -> PathBuf {
    folder.join(format!("{package}.installed"))
}

fn installed(package: &str, program: &str) -> Option<PathBuf> {
    let folder = folder()?;
    Some(folder.join("bin").join(program)).filter(|path| path.exists() && receipt(&folder, package).exists())
}

pub(super) fn find_z3() -> Option<Program> {
    let path = match std::env::var_os("TRUELOW_Z3") {
        Some(named) => which::which(named).ok(),
        None => installed(Z3_PACKAGE, "z3").or_else(|| which::which("z3").ok()),
    };
    Some(Program { kind: Kind::Z3, path: path?, arguments: vec!["-smt2", "-in"] })
}

pub(super) fn find_bitwuzla() -> Option<Program> {
    let (path, arguments) = match (std::env::var_os("TRUELOW_BITWUZLA"), installed(BITWUZLA_PACKAGE, "python")) {
        (None, Some(python)) => (python, vec!["-I", "-c", BITWUZLA_MAIN]),
        (named, _) => (which::which(named.unwrap_or("bitwuzla".into())).ok()?, Vec::new()),
    };
    Some(Program { kind: Kind::Bitwuzla, path, arguments })
}

fn run(command: &mut Command) -> Result<(), String> {
    let name = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {name}: {error}"))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(()) } else { Err(format!("{name} failed:\n{}", said.trim_end())) }
}

fn install(folder: &Path, package: &str) -> Result<(), String> {
    let python = folder.join("bin/python");
    if receipt(folder, package).exists() && python.exists() {
        return Ok(());
    }
    if !python.exists() || !folder.join("bin/pip").exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
    }
    run(Command::new(python).args(["-m", "pip", "install", "--quiet", "--only-binary", ":all:", package]))?;
    std::fs::write(receipt(folder, package), "")
        .map_err(|error| format!("cannot write in {}: {error}", folder.display()))
}

/// Installs what is missing, and gives a line to show for each solver. Bitwuzla is optional.
pub fn setup() -> Result<[String; 2], String> {
    let folder = folder().ok_or("there is no home folder; name one for the solvers in TRUELOW_SOLVERS")?;
    install(&folder, Z3_PACKAGE).map_err(|reason| format!("cannot install {Z3_PACKAGE}: {reason}"))?;
    let place = |package: &str| format!("{package} is installed in {}", folder.display());
    let bitwuzla = match install(&folder, BITWUZLA_PACKAGE) {
        Ok(()) => place(BITWUZLA_PACKAGE),
        Err(reason) => format!("{BITWUZLA_PACKAGE} was not installed, so proofs about floats will be slower: {reason}"),
    };
    Ok([place(Z3_PACKAGE), bitwuzla])
}
