//! Reads the text of inline assembly, in which the operands have been put in, as the steps of a template.

use super::templates::jump;
use crate::machine::x86::Step;
use truelow_semantics::x86::RSP;
use truelow_semantics::x86::code::{Argument, Base, ENTRY, FREE, File, encode, parse, register_named};

/// Each statement without comments. A prefix stays with its instruction.
pub fn statements(template: &str) -> Vec<String> {
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once("/*")
        && let Some((_, after)) = after.split_once("*/").filter(|_| !before.contains('#'))
    {
        text.extend([before, " "]);
        rest = after;
    }
    text.push_str(rest);
    let lines = text.lines().map(|line| line.split_once('#').map_or(line, |(code, _)| code));
    let lines = lines.map(|line| line.replace("lock;", "lock ").replace("rep;", "rep "));
    lines.flat_map(|line| line.split(';').map(|it| it.trim().to_string()).collect::<Vec<_>>()).collect()
}

/// A statement of Intel's syntax in AT&T's, if it has only registers and numbers. x87's names differ in meaning.
pub fn from_intel(statement: &str) -> Option<String> {
    let Some((word, operands)) = statement.split_once([' ', '\t']).filter(|(word, _)| !word.starts_with('j')) else {
        return (!statement.starts_with('f')).then(|| statement.to_string());
    };
    let converted = |operand: &str| match operand.as_bytes() {
        [b'$', ..] => Some(operand.to_string()),
        [b'0'..=b'9' | b'-', ..] => Some(format!("$${operand}")),
        _ => register_named(operand).map(|_| format!("%{operand}")),
    };
    let operands: Vec<String> = operands.rsplit(',').map(str::trim).map(converted).collect::<Option<_>>()?;
    (!word.starts_with('f')).then(|| format!("{word} {}", operands.join(", ")))
}

/// An instruction that can be encoded, and that leaves the stack and the frame alone.
fn instruction(statement: &str) -> Option<Step> {
    let mut code = parse(statement)
        .filter(|code| !matches!(code.mnemonic, "pushq" | "popq" | "callq" | "jmpq" | "retq" | "leave"))?;
    let is_shift =
        ["shl", "shr", "sal", "sar", "rol", "ror", "rcl", "rcr"].iter().any(|it| code.mnemonic.starts_with(it));
    if is_shift && code.arguments.len() == 1 {
        code.arguments.push(Argument::Immediate(1));
    }
    // Both orders have one encoding.
    if code.mnemonic.starts_with("xchg") && matches!(code.arguments[..], [_, Argument::Memory(_)]) {
        code.arguments.swap(0, 1);
    }
    let mut sample = code.clone();
    for argument in &mut sample.arguments {
        let numbers = match argument {
            Argument::Register(register) => [Some(&mut register.number), None],
            Argument::Memory(address) => [
                if let Base::Register(base) = &mut address.base { Some(base) } else { None },
                address.index.as_mut().map(|(index, _)| index),
            ],
            _ => continue,
        };
        for number in numbers.into_iter().flatten() {
            if [ENTRY, FREE].contains(number) {
                return None;
            }
            // Any operand may turn out to be the count's register.
            *number = if *number < 16 { *number } else { 1 };
        }
    }
    let changed = if code.mnemonic.starts_with('x') { 2 } else { 1 };
    let names_stack = code
        .arguments
        .iter()
        .take(changed)
        .any(|it| matches!(it, Argument::Register(it) if (it.file, it.number) == (File::General, RSP)));
    (!names_stack && encode(&sample, &mut Vec::new()).is_ok()).then_some(Step::Code(code))
}

/// A label is a number that stands once, and a jump names it with `f` or `b`.
pub fn statement_steps(mut statement: &str, steps: &mut Vec<Step>) -> Option<()> {
    if let Some((label, rest)) = statement.split_once(':')
        && let Ok(label @ 0..100) = label.parse()
    {
        let is_new = !steps.iter().any(|step| matches!(step, Step::Label(known) if *known == label));
        steps.push(is_new.then_some(Step::Label(label))?);
        statement = rest.trim();
    }
    let (word, rest) = statement.split_once([' ', '\t']).map_or((statement, ""), |(word, rest)| (word, rest.trim()));
    steps.push(match word {
        "" => return Some(()),
        ".p2align" => Step::Align(rest.parse().ok().filter(|power| *power <= 12)?),
        "jz" | "jnz" | "jc" | "jnc" => {
            let plain =
                ["je", "jne", "jb", "jae"][["jz", "jnz", "jc", "jnc"].iter().position(|known| *known == word)?];
            jump(plain, rest.strip_suffix(['f', 'b'])?.parse().ok()?)?
        }
        "rep" if rest == "nop" => instruction("pause")?,
        "rep" if let Some(rest) = rest.strip_prefix("bsf") => instruction(&format!("tzcnt{rest}"))?,
        _ if word.starts_with('j') => jump(word, rest.strip_suffix(['f', 'b'])?.parse().ok()?)?,
        _ => instruction(statement)?,
    });
    Some(())
}
