//! Reads the `RUN` lines of one of LLVM's tests. Nothing in them is run: they only give flags from a fixed list.
//!
//! A flag that is not listed may change what the IR means, or have the compiler load or write a file.

use truelow_semantics::target::Target;

/// These have a value, after `=` or as the next word.
const WITH_VALUE: [&str; 6] = ["mtriple", "march", "mcpu", "mattr", "relocation-model", "frame-pointer"];

#[rustfmt::skip]
const SWITCHES: [&str; 13] = [
    "O0", "O1", "O2", "O3", "O", "global-isel", "global-isel-abort", "new-reg-bank-select", "fast-isel", "fast-isel-abort",
    "verify-machineinstrs", "asm-verbose", "show-mc-encoding",
];

/// One way to compile a test.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Run {
    pub flags: Vec<String>,
    /// The first word that is not understood.
    pub unknown: Option<String>,
}

/// Each command, with the lines that continue it.
fn commands(text: &str) -> Vec<String> {
    let (mut commands, mut pending) = (Vec::new(), String::new());
    for part in text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim())) {
        match part.strip_suffix('\\') {
            Some(start) => pending.extend([start, " "]),
            None => commands.push(std::mem::take(&mut pending) + part),
        }
    }
    commands
}

/// `None` unless it has `llc` compile the test itself.
fn read_command(command: &str) -> Option<Run> {
    let words = shlex::split(command.split('|').next()?)?;
    let (mut words, mut run) = (words.split_first().filter(|(program, _)| *program == "llc")?.1.iter(), Run::default());
    let mut reads_test = false;
    while let Some(word) = words.next() {
        let flag = word.strip_prefix("--").or(word.strip_prefix('-')).unwrap_or_default();
        let name = flag.split('=').next()?;
        match &word[..] {
            "%s" | "<%s" => reads_test = true,
            "<" | "2>&1" => {}
            "-o" | ">" => _ = words.next(),
            _ if WITH_VALUE.contains(&flag) => run.flags.push(format!("-{flag}={}", words.next()?)),
            _ if WITH_VALUE.contains(&name) || SWITCHES.contains(&name) => run.flags.push(format!("-{flag}")),
            _ => {
                run.unknown.get_or_insert_with(|| word.clone());
                run.flags.push(word.clone());
            }
        }
    }
    reads_test.then_some(run)
}

/// The different runs of `llc` that a test asks for.
pub fn runs(text: &str) -> Vec<Run> {
    let mut runs = Vec::new();
    for run in commands(text).iter().filter_map(|command| read_command(command)) {
        if !runs.contains(&run) {
            runs.push(run);
        }
    }
    runs
}

impl Run {
    fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.flags.iter().filter_map(move |flag| flag.strip_prefix('-')?.strip_prefix(name)?.strip_prefix('='))
    }

    /// The triple that replaces the module's own.
    pub fn triple(&self) -> Option<&str> {
        self.values("mtriple").last()
    }

    /// `named` is the chip that the assembly names.
    pub fn target(&self, named: Option<&str>) -> Result<Target, String> {
        let chip = self.values("mcpu").last().or(named).unwrap_or("x86-64");
        let target: Target = chip.parse().map_err(|_| format!("the chip `{chip}`"))?;
        if let Some(other) = self.values("march").find(|it| it.replace('-', "_") != target.architecture()) {
            return Err(format!("the architecture `{other}` with the chip `{chip}`"));
        }
        // The version of PTX is in the assembly.
        let features = self.values("mattr").flat_map(|list| list.split(',')).filter(|it| !it.starts_with("+ptx"));
        features.into_iter().try_fold(target, |target, feature| {
            let signed = if feature.starts_with(['+', '-']) { feature.to_string() } else { format!("+{feature}") };
            target.with_features(&signed).map_err(|_| format!("the feature `{feature}`"))
        })
    }
}
