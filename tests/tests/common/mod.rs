//! Runs the command in a scratch folder.
#![allow(dead_code, reason = "each test program uses a part of this")]

pub mod gaps;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use truelow_core::function::Function;
use truelow_core::ir::{Entry, read_module, read_program};
use truelow_core::source::Source;
use truelow_lowerings::{Compiler, Target};

pub const TRUELOW: &str = env!("CARGO_BIN_EXE_truelow-under-test");

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub struct Scratch {
    folder: TempDir,
    environment: Vec<(String, String)>,
}

/// A file of the tests' folder.
pub fn fixture(name: &str) -> String {
    format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn fixtures(folder: &str, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        std::fs::read_dir(fixture(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

/// The texts for `target` in `programs/` and `golden/`, and the workload's, each with whether it is the workload.
/// A name that ends in `.gcn.ll`, `.r600.ll`, `.ptx.ll` or `.x86.ll` is for that family alone, and one in `.amdgpu.ll` for the
/// first two. `TRUELOW_WORKLOAD` names the workload for GCN, and the others are beside it.
pub fn programs(target: &Target) -> Vec<(String, bool)> {
    let own = if target.has("nvptx") {
        "ptx.ll"
    } else if target.has("r600") {
        "r600.ll"
    } else if target.has("x86") {
        "x86.ll"
    } else {
        "gcn.ll"
    };
    let mut paths = fixtures("programs", "ll");
    paths.extend(fixtures("golden", "ll").into_iter().filter(|_| target.has("amdgpu")));
    let is_own = |family: &str| own.starts_with(family) || target.has(family);
    paths.retain(|path| path.with_extension("").extension().is_none_or(|family| is_own(family.to_str().unwrap())));
    let workload = std::env::var_os("TRUELOW_WORKLOAD").map(|path| (Path::new(&path).with_file_name(own), true));
    let paths = paths.into_iter().map(|path| (path, false)).chain(workload);
    let read = |(path, is_workload)| {
        let text = std::fs::read_to_string::<PathBuf>(path).unwrap();
        (if is_workload { sampled(&text, target) } else { text }, is_workload)
    };
    paths.map(read).collect()
}

/// With `TRUELOW_SAMPLE=N`, every Nth function. Targets start at different ones.
fn sampled(text: &str, target: &Target) -> String {
    let every: usize = std::env::var("TRUELOW_SAMPLE").map_or(1, |every| every.parse().unwrap());
    let (mut number, mut is_kept) = (Target::all().iter().position(|it| it.name() == target.name()).unwrap(), true);
    let keeps = |line: &&str| {
        if line.starts_with("define ") {
            (number, is_kept) = (number + 1, number.is_multiple_of(every));
        }
        let is_still_kept = is_kept || *line == "}\n";
        std::mem::replace(&mut is_kept, is_still_kept)
    };
    text.split_inclusive('\n').filter(keeps).collect()
}

#[track_caller]
pub fn assert_golden(name: &str, found: &str) {
    if std::env::var_os("TRUELOW_BLESS").is_some() {
        std::fs::write(fixture(name), found).unwrap();
    }
    let golden = std::fs::read_to_string(fixture(name)).unwrap();
    assert_eq!(found, golden, "if this is meant, run the tests with TRUELOW_BLESS=1");
}

pub fn gcn_targets() -> impl Iterator<Item = Target> {
    Target::all().into_iter().filter(|target| target.has("gcn"))
}

/// Each chip in each size of wave that it has.
pub fn gcn_waves() -> Vec<Target> {
    let wide = gcn_targets().filter(|it| it.has("gfx10")).map(|it| it.with_features("+wavefrontsize64").unwrap());
    gcn_targets().chain(wide).collect()
}

/// The options of the command for one of those.
pub fn target_options(target: &Target) -> [&str; 4] {
    [
        "--target",
        target.name(),
        "--features",
        if target.has("gfx10") && !target.has("wave32") { "+wavefrontsize64" } else { "+mul24" },
    ]
}

pub fn read_functions(text: &str, target: &Target) -> Vec<Entry> {
    let read_text = if target.has("nvptx") { read_program } else { read_module };
    read_text(&Source::new("program.ll", text), truelow_semantics::definitions(), target.triple()).unwrap().functions
}

fn each_read(entries: Vec<Entry>) -> Vec<Function> {
    entries.into_iter().map(|entry| entry.function.unwrap_or_else(|found| panic!("@{}: {found}", entry.name))).collect()
}

/// Every function must be read.
pub fn functions_for(text: &str, target: &Target) -> Vec<Function> {
    each_read(read_functions(text, target))
}

pub fn functions(text: &str) -> Vec<Function> {
    functions_for(text, &"gfx600".parse().unwrap())
}

/// Compiles `text` with the command into `a.s`, which must have each function that the library compiles.
#[track_caller]
pub fn compile_with_command(scratch: &Scratch, text: &str, target: &Target) {
    let (compiled, gaps) = gaps::compile_each(text, &Compiler::new(target.clone()));
    scratch.write("a.ll", text);
    let ran =
        scratch.truelow(&["compile", "a.ll", "--target", target.name(), "--keep-going", "--explain", "-o", "a.s"]);
    assert_eq!(ran.status, if gaps.is_empty() { 0 } else { 3 }, "{}", ran.err);
    let assembly = scratch.read("a.s");
    let labels: BTreeSet<&str> =
        assembly.lines().filter_map(|line| Some(line.strip_suffix(':')?.trim_matches('"'))).collect();
    for (Function { name, .. }, _) in &compiled {
        let symbol = name.trim_start_matches('\u{1}');
        assert!(labels.contains(symbol) || labels.contains(&format!(".L{symbol}")[..]), "{target} lacks @{name}");
    }
}

/// Whether other people's tools are installed, for a test that can do its main work without them.
pub const HAS_TOOLS: bool = cfg!(feature = "tools");

impl Scratch {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let cache = folder.path().join("cache").display().to_string();
        Self { folder, environment: vec![("TRUELOW_CACHE".to_string(), cache)] }
    }

    pub fn with(mut self, name: &str, value: impl AsRef<Path>) -> Self {
        self.environment.push((name.to_string(), value.as_ref().display().to_string()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.folder.path()).envs(self.environment.clone());
        command
    }

    /// Runs a script for Bash, to which the command is `truelow`.
    pub fn shell(&self, script: &str) -> Ran {
        _ = std::fs::create_dir(self.path("bin"))
            .map(|()| std::os::unix::fs::symlink(TRUELOW, self.path("bin/truelow")));
        self.tool("bash", &["-c", &format!("PATH=$PWD/bin:$PATH; {script}")])
    }

    pub fn tool(&self, program: &str, args: &[&str]) -> Ran {
        let output = self.command(program, args).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran { status: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
    }

    pub fn truelow(&self, args: &[&str]) -> Ran {
        self.tool(TRUELOW, args)
    }
}

impl Ran {
    /// Checks the exit status, and that the output or the errors hold `text`.
    #[track_caller]
    pub fn expect(self, status: i32, text: &str) -> Self {
        let is_right = self.status == status && (self.out.contains(text) || self.err.contains(text));
        assert!(
            is_right,
            "wanted status {status} and {text:?}; got {}:\n{:.4000}\n{:.4000}",
            self.status, self.out, self.err
        );
        self
    }

    pub fn reports(&self) -> Vec<serde_json::Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
