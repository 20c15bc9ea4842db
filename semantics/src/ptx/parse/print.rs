//! Writes a function as it was understood, with new names and no scopes. ptxas must make the same code of this as of
//! the text that was read, which a fuzz target checks.

use super::body::Body;
use super::dialect::Dialect;
use super::instruction::{Action, Computation, Instruction, Region, Transfer, Value};
use super::module::Header;
use super::scopes::Symbol;
use std::collections::BTreeSet;

fn name(symbol: Symbol) -> String {
    match symbol {
        Symbol::Register(number) => format!("%v{number}"),
        Symbol::Parameter(number) => format!("$parameter{number}"),
        Symbol::Result => "$result".to_string(),
        Symbol::Local(number) => format!("$local{number}"),
        Symbol::Passed(_) | Symbol::Variable(_) => unreachable!("only whole programs have these"),
    }
}

fn value(value: &Value) -> String {
    match value {
        Value::Named(symbol) => name(*symbol),
        Value::Integer(number) => number.to_string(),
        Value::Float { bits, width: 32 } => format!("0f{bits:08X}"),
        Value::Float { bits, .. } => format!("0d{bits:016X}"),
        Value::Sink => "_".to_string(),
    }
}

fn joined(values: &[Value], separator: &str) -> String {
    values.iter().map(value).collect::<Vec<_>>().join(separator)
}

fn vector(values: &[Value]) -> String {
    if let [only] = values { value(only) } else { format!("{{{}}}", joined(values, ", ")) }
}

fn transfer(Transfer { is_load, region, ty, base, offset, lanes }: &Transfer) -> String {
    let region = match region {
        Region::Generic => String::new(),
        Region::Parameters => ".param".to_string(),
        Region::Space(space) => format!(".{}", space.name()),
    };
    let count = if lanes.len() > 1 { format!(".v{}", lanes.len()) } else { String::new() };
    let (address, data) = (format!("[{}+{offset}]", name(*base)), vector(lanes));
    if *is_load {
        format!("ld{region}{count}{ty} {data}, {address}")
    } else {
        format!("st{region}{count}{ty} {address}, {data}")
    }
}

fn computation(Computation { mnemonic, op, results, sources, packs, .. }: &Computation<'_>) -> String {
    let results = if op.results[0].width() == 1 { joined(results, "|") } else { vector(results) };
    format!("{mnemonic} {results}, {}", if *packs { vector(sources) } else { joined(sources, ", ") })
}

fn instruction(Instruction { guard, action, .. }: &Instruction<'_>) -> String {
    let guard = match guard {
        Some((register, wanted)) => {
            format!("@{}{} ", if *wanted { "" } else { "!" }, name(Symbol::Register(*register)))
        }
        None => String::new(),
    };
    let action = match action {
        Action::Return => "ret".to_string(),
        Action::PastTable => "trap".to_string(),
        Action::Branch { to, is_uniform } => format!("bra{} $label{to}", if *is_uniform { ".uni" } else { "" }),
        Action::Transfer(it) => transfer(it),
        Action::Compute(it) => computation(it),
        Action::Effect(_) | Action::Event(_) => unreachable!("only whole programs have effects"),
    };
    format!("\t{guard}{action};\n")
}

/// A module with this one function.
pub fn module(dialect: &Dialect, symbol: &str, header: &Header<'_>, body: &Body<'_>) -> String {
    let result = header.result.as_ref().map(|it| format!("(.param {}) ", it.printed(&name(Symbol::Result))));
    let parameters = header.parameters.iter().enumerate();
    let parameters: Vec<String> =
        parameters.map(|(number, it)| format!(".param {}", it.printed(&name(Symbol::Parameter(number))))).collect();
    let (linkage, result, parameters) = (header.linkage, result.unwrap_or_default(), parameters.join(", "));
    let mut text = format!("{dialect}{linkage} .func {result}{symbol}({parameters})\n{{\n");
    for (number, variable) in body.locals.iter().enumerate() {
        text += &format!("\t.local {};\n", variable.printed(&name(Symbol::Local(number))));
    }
    for (number, ty) in body.registers.iter().enumerate() {
        text += &format!("\t.reg {ty} {};\n", name(Symbol::Register(number)));
    }
    let destination = |it: &Instruction<'_>| if let Action::Branch { to, .. } = it.action { Some(to) } else { None };
    let labels: BTreeSet<usize> = body.instructions.iter().filter_map(destination).collect();
    for position in 0..=body.instructions.len() {
        if labels.contains(&position) {
            text += &format!("$label{position}:\n");
        }
        text.extend(body.instructions.get(position).map(instruction));
    }
    text + "}\n"
}
