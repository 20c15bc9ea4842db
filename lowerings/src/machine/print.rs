//! The text of a machine function, for `--print-after`. Nothing reads it back.

use super::allocation::{Allocation, Line};
use super::function::{Constant, InstId, Kind, MachineFunction, Opcode, Operand, VReg};
use std::fmt::Write;

fn register<O>(function: &MachineFunction<'_, O>, register: VReg) -> String {
    let info = &function[register];
    let letter = match (info.constant, info.kind) {
        (Some(Constant::Bits(bits)), _) => return format!("{bits:#x}"),
        (Some(Constant::Table(offset)), _) => return format!("[table+{offset}]"),
        (Some(Constant::Address(anchor, offset)), _) => return format!("{anchor:?}{offset:+}").to_lowercase(),
        (Some(Constant::Undefined), _) => return "_".to_string(),
        (None, Kind::Vector) => "v",
        (None, Kind::Scalar) => "s",
        (None, Kind::Mask) => "k",
        (None, Kind::Mmx) => "mm",
        (None, Kind::Flags) => "flags",
        (None, Kind::Memory(_)) => "memory",
    };
    format!("%{letter}{}", register.0)
}

fn list<O>(function: &MachineFunction<'_, O>, registers: &[VReg], separator: &str) -> String {
    registers.iter().map(|it| register(function, *it)).collect::<Vec<_>>().join(separator)
}

fn operands<O>(function: &MachineFunction<'_, O>, operands: &[Operand]) -> String {
    let show = |operand: &Operand| match operand {
        Operand::Registers(tuple, modifiers) => {
            let (before, after) = modifiers.brackets();
            format!("{before}{}{after}", list(function, tuple, ":"))
        }
        Operand::Long { .. } => list(function, function.registers(operand), ":"),
        Operand::Immediate(value) => value.to_string(),
        Operand::Address(anchor, offset) => format!("{anchor:?}{offset:+}").to_lowercase(),
        Operand::Undefined => "_".to_string(),
    };
    operands.iter().map(show).collect::<Vec<_>>().join(", ")
}

/// `insts` gives those of a block that are to be shown.
pub fn show_function<O: Opcode>(function: &MachineFunction<'_, O>, insts: impl Fn(usize) -> Vec<InstId>) -> String {
    let mut text = String::new();
    for (number, block) in function.blocks.iter().enumerate() {
        let params = if number == 0 { &function.arguments } else { &block.params };
        _ = writeln!(text, "b{number}({}):", list(function, params, ", "));
        for id in insts(number) {
            let results = operands(function, function.results(id));
            let sign = if results.is_empty() { "" } else { " = " };
            let (name, sources) = (function[id].opcode.name(), operands(function, function.sources(id)));
            let origin = function[id].origin.explanation().unwrap_or("(table)");
            _ = writeln!(text, "    {results}{sign}{name} {sources}  ; {origin}");
        }
        _ = writeln!(text, "    {}", block.exit.show(|values| list(function, values, ", ")));
    }
    text
}

pub fn show_allocation<I>(allocation: &Allocation<I>, show: impl Fn(&I) -> String) -> String {
    let line = |line: &Line<I>| match line {
        Line::Label(label) => format!("b{label}:\n"),
        Line::Selected(instruction, _) => format!("    {}\n", show(instruction)),
        Line::Copy(instruction) => format!("    {}  ; copy\n", show(instruction)),
        Line::Branch { if_taken: true, to, .. } => format!("    branch b{to} if taken\n"),
        Line::Branch { if_taken: false, to, .. } => format!("    branch b{to} unless taken\n"),
        Line::Jump(to) => format!("    jump b{to}\n"),
        Line::Fork(labels) => format!("    fork {labels:?}\n"),
        Line::Return => "    return\n".to_string(),
        Line::Unreachable => "    unreachable\n".to_string(),
    };
    allocation.lines.iter().map(line).collect()
}
