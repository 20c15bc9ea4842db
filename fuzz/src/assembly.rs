//! `validate` proves no assembly that the emulator shows to be wrong, and refutes none that the compiler made.

use crate::agreement::emulation_agrees;
use crate::functions::random_function;
use crate::{Choices, prover};
use truelow::pairs::Side;
use truelow::prove::Prover;
use truelow::report::{Report, Verdict};
use truelow::validate::{Listing, validate};
use truelow_core::function::Function;
use truelow_core::ir::Entry;
use truelow_core::source::Source;
use truelow_lowerings::Compiler;
use truelow_semantics::x86::step::OPEN_FLAGS;

/// A function as truelow compiles it.
pub struct Compiled<'a> {
    pub compiler: &'a Compiler,
    pub function: &'a Function,
    pub assembly: String,
}

/// What became of one mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fate {
    /// The emulator ran it, and it broke what the source promises.
    pub differs: bool,
    pub verdict: Verdict,
}

fn is_instruction(line: &str) -> bool {
    line.starts_with(char::is_whitespace) && line.trim_start().starts_with(char::is_alphabetic)
}

/// Words of one kind can stand for each other: numbers, or the registers of a bank.
fn kind(word: &str) -> &str {
    word.split(|c: char| c.is_ascii_digit() || c == '-').next().filter(|stem| stem.len() < word.len()).unwrap_or("%")
}

/// Changes an opcode, a register or an immediate, or drops an instruction. `donors` has more opcodes.
pub fn mutant(assembly: &str, donors: &str, choices: &mut Choices<'_>) -> String {
    let mut lines: Vec<&str> = assembly.lines().collect();
    let places: Vec<usize> = (0..lines.len()).filter(|at| is_instruction(lines[*at])).collect();
    let at = choices.pick(&places);
    let words = |line| -> Vec<&str> {
        str::split(line, |c: char| c.is_whitespace() || ",;(){}".contains(c)).filter(|it| !it.is_empty()).collect()
    };
    let own = words(lines[at]);
    let old = if choices.below(3) == 0 { own[0] } else { choices.pick(&own) };
    let mut options: Vec<String> = if old == own[0] {
        let alike = donors.lines().filter(|line| is_instruction(line)).map(words).filter(|it| it.len() == own.len());
        let alike = alike.filter(|other| other.iter().zip(&own).skip(1).all(|(a, b)| kind(a) == kind(b)));
        alike.map(|other| other[0].to_string()).collect()
    } else if matches!(kind(old), "" | "$") {
        let (stem, last) = old.split_at(old.len() - 1);
        ["0", "1", "4", "7"].into_iter().filter(|it| *it != last).map(|digit| format!("{stem}{digit}")).collect()
    } else {
        let operands = places.iter().flat_map(|at| words(lines[*at]).into_iter().skip(1));
        operands.filter(|word| kind(word) == kind(old)).map(str::to_string).collect()
    };
    options.retain(|new| new != old);
    let start = old.as_ptr().addr() - lines[at].as_ptr().addr();
    let changed = (!options.is_empty() && choices.below(5) > 0)
        .then(|| [&lines[at][..start], &choices.pick(&options), &lines[at][start + old.len()..]].concat());
    lines[at] = changed.as_deref().unwrap_or("");
    lines.join("\n")
}

impl Compiled<'_> {
    pub fn validated(&self, prover: &Prover, assembly: &str) -> Option<Report> {
        let (target, function) = (self.compiler.target(), self.function.clone());
        let entry = Entry { name: function.name.clone(), origin: Default::default(), function: Ok(function) };
        let listing = Listing::read("f.s", assembly, target).ok()?;
        let side = Side { entry: &entry, text: &Source::new("f.ll", "") };
        Some(validate(prover, &side, &listing).unwrap_or_else(|error| panic!("{error}")))
    }

    pub fn mutant(&self, donors: &str, choices: &mut Choices<'_>) -> String {
        mutant(&self.assembly, donors, choices)
    }

    pub fn fate(&self, prover: &Prover, mutant: &str) -> Fate {
        // A fault on some input starts with the call. Any other error is one of reading.
        let is_shown = |fault: &String| fault.starts_with('@') && !fault.contains(OPEN_FLAGS);
        let fault = emulation_agrees(self.compiler, self.function, mutant, 1, 48).err().filter(is_shown);
        let verdict = self.validated(prover, mutant).map_or(Verdict::Unsupported, |report| report.verdict);
        assert!(fault.is_none() || verdict != Verdict::Proven, "{fault:?}, yet this is proven:\n{mutant}");
        Fate { differs: fault.is_some(), verdict }
    }
}

pub fn validation_agrees_with_emulation(data: &[u8]) -> bool {
    let mut choices = Choices::new(data);
    let changes: Vec<u8> = (0..4).flat_map(|_| choices.seed().to_le_bytes()).collect();
    let ((compiler, function), prover) = (random_function(choices), prover(1));
    let Ok(assembly) = compiler.compile_function(&function) else { return false };
    let compiled = Compiled { compiler, function: &function, assembly };
    let Some(report) = compiled.validated(&prover, &compiled.assembly) else { return false };
    assert!(report.verdict != Verdict::Refuted, "{report:?}\n{}", compiled.assembly);
    if report.verdict == Verdict::Proven {
        compiled.fate(&prover, &compiled.mutant(&compiled.assembly, &mut Choices::new(&changes)));
    }
    report.verdict == Verdict::Proven
}
