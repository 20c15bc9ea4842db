//! Makes templates from their text.

use crate::machine::x86::{Action, OperandClass, Step, Template};
use truelow_semantics::x86::Class;
use truelow_semantics::x86::code::{Argument, Encodable, Target, parse};

pub const GENERAL: OperandClass = OperandClass { class: Class::General, fixed: None };

/// `jCC` for each condition, in the order of their opcodes. Source: Intel's manual, volume 1, appendix B.
#[rustfmt::skip]
pub const JUMPS: [&str; 16] =
    ["jo", "jno", "jb", "jae", "je", "jne", "jbe", "ja", "js", "jns", "jp", "jnp", "jl", "jge", "jle", "jg"];

pub const fn fixed(number: u8) -> OperandClass {
    OperandClass { class: Class::General, fixed: Some(number) }
}

pub fn jump(mnemonic: &str, label: u32) -> Option<Step> {
    let known = JUMPS.iter().chain(&["jmp"]).find(|known| **known == mnemonic)?;
    Some(Step::Code(Encodable::new(known, &[Argument::Target(Target::Label(label))])))
}

/// Statements end in `;`. A label is a number, which a jump names as it is.
pub fn steps(text: &str) -> Vec<Step> {
    let step = |statement: &str| match (statement.strip_suffix(':'), statement.split_once(' ')) {
        (Some(label), _) => label.parse().ok().map(Step::Label),
        (_, Some((mnemonic, label))) if mnemonic.starts_with('j') => jump(mnemonic, label.parse().ok()?),
        _ => parse(statement).map(Step::Code),
    };
    let statements = text.split(';').map(str::trim).filter(|statement| !statement.is_empty());
    statements.map(|statement| step(statement).expect("the built-in templates are well formed")).collect()
}

pub fn template(text: &str, sources: &[OperandClass], results: &[OperandClass]) -> Template {
    Template {
        action: Action::Plain,
        sources: sources.into(),
        results: results.into(),
        tied: None,
        is_early_clobber: false,
        steps: steps(text),
    }
}
