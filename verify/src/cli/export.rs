//! `truelow export`.

use super::verify::Names;
use super::{Failure, Features, Status, files, tell};
use crate::export::{lit, pair};
use clap::{Args, ValueEnum};
use std::collections::BTreeSet;
use std::path::PathBuf;
use truelow_core::mode::FloatMode;
use truelow_lowerings::Compiler;
use truelow_semantics::target::Target;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// @src and @tgt, for `truelow check` and Alive2
    Pair,
    /// A function with CHECK lines, for LLVM's lit
    Lit,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    Combine,
    Expand,
    Select,
}

#[derive(Args)]
pub struct Options {
    /// Rule files; the built-in rules if there are none
    rules: Vec<PathBuf>,
    /// What to write for each instance
    #[arg(long, value_enum, default_value = "pair", requires_if("lit", "target"))]
    format: Format,
    /// Only the instances that can fire on this target
    #[arg(long, value_name = "T")]
    target: Option<Target>,
    #[command(flatten)]
    features: Features,
    #[command(flatten)]
    names: Names,
    /// Only the rules of this kind
    #[arg(long, value_enum)]
    kind: Option<Kind>,
    /// Where to write the IR
    #[arg(long, short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

pub fn main(options: &Options) -> Result<Status, Failure> {
    let (book, _) = files::rule_book(&options.rules)?;
    let chips = super::verify::chips(&book, options.target.as_slice(), &options.features)?;
    let kind = options.kind.and_then(|kind| kind.to_possible_value());
    let compiler = chips.first().filter(|_| options.format == Format::Lit);
    let compiler = compiler.map(|chip| Compiler::with_book(chip.target().clone(), &book).explain(true));
    let mut text = compiler.as_ref().map_or(pair::HEADER.to_string(), |compiler| lit::header(compiler.target()));
    let (mut declarations, mut written, mut left_out) = (BTreeSet::new(), 0, 0);
    let given = if options.rules.is_empty() { &book.rules[..] } else { &book.rules[..book.added] };
    for rule in options.names.among(given) {
        if kind.as_ref().is_some_and(|kind| kind.get_name() != rule.kind.to_string()) {
            continue;
        }
        let hosts: Vec<_> = chips
            .chunk_by(|a, b| a.is_like(b))
            .map(|alike| (alike[0].instances(rule), alike[0].target().modes()))
            .collect();
        for (position, instance) in rule.instances().iter().enumerate() {
            let modes: Vec<FloatMode> =
                hosts.iter().filter(|it| it.0.contains(&position)).flat_map(|it| it.1.clone()).collect();
            if modes.is_empty() || compiler.as_ref().is_some_and(|compiler| !compiler.target().admits(instance)) {
                continue;
            }
            let name =
                if rule.instances().len() == 1 { rule.name.clone() } else { format!("{}.{}", rule.name, position + 1) };
            let mode = pair::first_mode(instance, &modes).ok_or_else(|| "its guard never holds".to_string());
            let functions = mode.and_then(|mode| match &compiler {
                Some(compiler) => {
                    lit::test(&name.replace('.', "_"), (rule, instance), mode, &book.definitions, compiler)
                }
                None => pair::pair(&name, instance, mode, &book.definitions),
            });
            let subject = if instance.label.is_empty() {
                rule.name.clone()
            } else {
                format!("{} with {}", rule.name, instance.label)
            };
            match functions {
                Ok(mut functions) => {
                    text += &format!("\n; {subject}\n{}", functions.text);
                    declarations.append(&mut functions.declarations);
                    written += 1;
                }
                Err(reason) => {
                    tell(format_args!("note: {subject} is left out: {reason}"));
                    left_out += 1;
                }
            }
        }
    }
    if written + left_out == 0 {
        return Err(Failure::Other(
            "nothing to export: there is no such rule that can fire on these targets".to_string(),
        ));
    }
    let declarations: String = declarations.iter().map(|line| format!("{line}\n")).collect();
    files::write(&options.output, &(text + if declarations.is_empty() { "" } else { "\n" } + &declarations))?;
    Ok(if left_out == 0 { Status::Success } else { Status::Incomplete })
}
