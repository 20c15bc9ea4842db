//! Printing and then reading is the identity: for types, floats, locks and instructions.

use crate::Choices;
use crate::compile::any_function;
use crate::terms::FORMATS;
use std::sync::LazyLock;
use truelow_core::bits::Bits;
use truelow_core::float;
use truelow_core::ir::{Shape, read_module};
use truelow_core::source::Source;
use truelow_core::types::Type;
use truelow_lowerings::Target;
use truelow_lowerings::internal::{Lock, Namer, RuleBook, claims_of};
use truelow_semantics::x86::statement::Readers;

static READERS: LazyLock<Readers> = LazyLock::new(Readers::default);

fn shape(choices: &mut Choices<'_>, depth: u32) -> Shape {
    let count = 1 + choices.below(4) as u64;
    match choices.below(if depth == 0 { 2 } else { 5 }) {
        0 => Shape::Scalar(Type::Int(1 + choices.below(128) as u32)),
        1 => Shape::Scalar(Type::Float(choices.pick(&FORMATS))),
        2 => Shape::Vector(count, shape(choices, 0).into()),
        3 => Shape::Array(count, shape(choices, depth - 1).into()),
        _ => Shape::Struct { packed: count == 2, fields: (0..count).map(|_| shape(choices, depth - 1)).collect() },
    }
}

pub fn printed_text_reads_back(data: &[u8]) -> bool {
    let mut choices = Choices::new(data);
    let (shape, format) = (shape(&mut choices, 3), choices.pick(&FORMATS));
    let source = Source::new("f.ll", format!("define void @f({shape} %a) {{\nret void\n}}"));
    let module = read_module(&source, truelow_semantics::definitions(), "amdgcn").unwrap_or_else(|it| panic!("{it}"));
    assert_eq!(module.functions[0].function.as_ref().ok().map(|it| &it.parameters[0].shape), Some(&shape));

    let bits = Bits::new(format.width(), choices.seed().into());
    assert!(float::is_nan(format, &bits) || float::parse(format, &float::show(format, &bits)) == Some(bits));

    let (book, mut lock) = (RuleBook::built_in(), Lock::default());
    let (rule, chip) = (choices.pick(&book.rules), choices.pick(&Target::all()));
    lock.record(&rule, &chip, &claims_of(&rule, &chip), &mut Namer::default());
    assert!(Lock::parse(&Source::new("a.lock", lock.to_string())).is_ok_and(|read| read == lock));

    // Compiling reads each instruction back as the one that was meant. The reader must also find it among all.
    let Some((compiler, function, _)) = any_function(choices) else { return false };
    let Ok(assembly) = compiler.compile_function(&function) else { return false };
    if compiler.target().has("x86") {
        let reader = READERS.of(compiler.target());
        let lines = assembly.lines().filter_map(|line| line.strip_prefix('\t'));
        for line in lines.filter(|it| it.contains(' ') && !it.starts_with(['.', 'j'])) {
            let printed = |text: &str| reader.read(text).unwrap_or_else(|why| panic!("{text}: {why}")).to_string();
            let plain = printed(line);
            assert_eq!(printed(&plain), plain);
            assert!(plain == line || line.contains('(') || line.contains('$'), "`{line}` is read as `{plain}`");
        }
    }
    true
}
