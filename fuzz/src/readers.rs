//! The readers of rules, IR, locks and assembly give a result or an error, and never panic, on damaged real files.

use crate::compile::any_function;
use crate::{Choices, printed_text_reads_back};
use std::sync::LazyLock;
use truelow_core::source::Source;
use truelow_core::term::Terms;
use truelow_lowerings::Compiler;
use truelow_lowerings::internal::{Lock, RULE_FILES, RuleBook};
use truelow_semantics::exec::concrete::Emulator;
use truelow_semantics::exec::symbolic::Assembly;
use truelow_semantics::gcn::reader::Reader;

/// In the tests' folder.
const PROGRAMS: [&str; 9] = [
    "programs/aggregates.ll",
    "programs/memory.amdgpu.ll",
    "programs/branches.ll",
    "golden/named.gfx600.s",
    "pairs/x86.ll",
    "programs/idioms.x86.ll",
    "nvptx/control.ll",
    "nvptx/effects.ll",
    "golden/memory.sm_90.ptx",
];

#[rustfmt::skip]
const INSERTIONS: [&str; 32] = [
    "(", ")", "[", "]", "{", "}", "<", ">", ",", "=", "\"", "\n", "0", "-1", "4294967296", "1.0", "i1", "i64", "i128",
    "void", "ptr", "double", "f64", "mask", "private", "undef", "poison", "label", "%0", "#", "é", "for",
];

static GCN: LazyLock<Compiler> = LazyLock::new(|| compiler("gfx600"));
static X86: LazyLock<Compiler> = LazyLock::new(|| compiler("x86-64-v4"));
static GCN_READER: LazyLock<Reader> = LazyLock::new(|| Reader::new(truelow_semantics::gpu_definitions(), GCN.target()));
static NVPTX: LazyLock<Compiler> = LazyLock::new(|| compiler("sm_90"));

fn compiler(target: &str) -> Compiler {
    Compiler::new(target.parse().expect("a known target"))
}

fn damaged(choices: &mut Choices<'_>, text: &str) -> String {
    let mut words: Vec<&str> = text.split_inclusive([' ', '\n', '(', ',']).collect();
    for _ in 0..=choices.below(3) {
        let (at, other) = (choices.below(words.len()), choices.pick(&words));
        match choices.below(8) {
            0 | 1 => words[at] = "",
            2 | 3 => words[at] = other,
            4 => words.truncate(at + 1),
            _ => _ = words.splice(at..=at, [choices.pick(&INSERTIONS), " "]),
        }
    }
    words.concat()
}

/// The reader of `validate`, up to where the prover takes over.
fn assembly_reader_survives(mut choices: Choices<'_>) -> bool {
    let damage: Vec<u8> = (0..4).flat_map(|_| choices.seed().to_le_bytes()).collect();
    let Some((compiler, function, _)) = any_function(choices) else { return false };
    let Ok(assembly) = compiler.compile_function(&function) else { return false };
    let text = damaged(&mut Choices::new(&damage), &assembly);
    let read = Assembly::read(&text, compiler.target());
    read.is_ok_and(|read| read.defines("f") && read.run("f", &function, &mut Terms::default()).is_err())
}

pub fn readers_survive(data: &[u8]) -> bool {
    let mut choices = Choices::new(data);
    let text = match choices.below(12) {
        8 => return printed_text_reads_back(data.get(1..).unwrap_or_default()),
        9.. => return assembly_reader_survives(choices),
        0 => String::from_utf8_lossy(data).into_owned(),
        1 => {
            // Definitions need names of their own.
            let (_, text) = choices.pick(truelow_semantics::FILES);
            damaged(
                &mut choices,
                &text.replace("\nop ", "\nop my.").replace("\ninst ", "\ninst my.").replace("\nfn ", "\nfn my_"),
            )
        }
        2 | 3 => {
            let (_, text) = choices.pick(RULE_FILES);
            damaged(&mut choices, &text.replace("\nset ", "\nset my_").replace("\nfn ", "\nfn my_"))
        }
        _ => {
            let path = [env!("CARGO_MANIFEST_DIR"), "/../tests/", choices.pick(&PROGRAMS)].concat();
            damaged(&mut choices, &std::fs::read_to_string(path).expect("the checkout has its tests"))
        }
    };
    let source = Source::new("damaged", &text);
    let outcomes = [
        RuleBook::built_in().extended(std::slice::from_ref(&source)).map(drop).map_err(|error| error.to_string()),
        GCN.compile_ir("damaged", &text).map(drop).map_err(|error| error.to_string()),
        NVPTX.compile_module("damaged", &text).map(drop).map_err(|error| error.to_string()),
        X86.compile_module("damaged", &text).map(drop).map_err(|error| error.to_string()),
        Lock::parse(&source).map(drop).map_err(|error| error.to_string()),
        GCN_READER.lines(&text).map(drop),
    ];
    _ = Emulator::built_in(NVPTX.target()).load_ptx(&text);
    outcomes.iter().all(Result::is_err)
}
