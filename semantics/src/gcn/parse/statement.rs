//! One instruction of GCN's assembly. What LLVM's assembler would refuse for the chip, or might read otherwise, is
//! refused.

use super::computation::{Computation, Written};
use super::encoding::{Constant, is_scalar};
use crate::code::Flow;
use crate::gcn::convention;
use crate::gcn::operands::Limits;
use crate::gcn::reader::Reader;
use crate::gcn::tokens::{integer, register_name, registers};
use crate::gcn::waits::JOINT_NAMES;
use crate::gcn::{EXEC, M0, SCC, V0, VCC};
use crate::instruction::Operand;
use crate::listing::first_word;
use crate::target::Target;
use truelow_core::types::Type;

pub const RETURN_ADDRESS: Operand = pair(convention::RETURN_ADDRESS);

/// What follows `s_cbranch_`, the registers that it tests, and whether it jumps if they are zero.
pub const TESTS: [(&str, Operand, bool); 6] = [
    ("scc0", Operand::register(SCC), true),
    ("scc1", Operand::register(SCC), false),
    ("vccz", pair(VCC), true),
    ("vccnz", pair(VCC), false),
    ("execz", pair(EXEC), true),
    ("execnz", pair(EXEC), false),
];

/// The scalar instructions that have a form with `saveexec`.
const EXEC_LOGIC: [&str; 10] =
    ["s_and", "s_or", "s_xor", "s_andn2", "s_orn2", "s_and_not1", "s_or_not1", "s_nand", "s_nor", "s_xnor"];

pub enum Statement {
    Compute(Computation),
    /// `logic` computes EXEC from its first source and EXEC, which is saved.
    SaveExec {
        saved: Operand,
        logic: Computation,
    },
    Swap([u16; 2]),
    WriteLane {
        to: u16,
        from: Operand,
        lane: u8,
    },
    ReadLane {
        to: u16,
        from: u16,
        lane: u8,
    },
    /// A limit for each of [`JOINT_NAMES`].
    Wait([Option<u8>; 3]),
    /// This many wait states.
    Idle(u8),
    Jump,
    /// By its position in [`TESTS`].
    Branch(usize),
    Return,
    Barrier,
    /// The end of a kernel.
    End,
}

pub const fn pair(first: u16) -> Operand {
    Operand::Registers { first, count: 2 }
}

/// The greatest limit that `s_waitcnt` can hold for each counter. It waits for nothing.
pub fn counter_ends(target: &Target) -> [u8; 3] {
    [if target.has("gfx9") { 63 } else { 15 }, 7, if target.has("gfx10") { 63 } else { 15 }]
}

pub fn flow(text: &str) -> Flow<&str> {
    match first_word(text) {
        ("s_branch", label) => Flow::Jump(label),
        ("s_setpc_b64" | "s_endpgm", _) => Flow::Return,
        (word, label) if word.starts_with("s_cbranch_") => Flow::Branch(label),
        _ => Flow::Next,
    }
}

fn read_wait(text: &str, target: &Target) -> Option<Statement> {
    if text == "0" {
        return Some(Statement::Wait([Some(0); 3]));
    }
    let mut limits = [None; 3];
    for group in text.split('&') {
        let mut words = group.split([' ', '\t']).filter(|word| !word.is_empty()).peekable();
        words.peek()?;
        for word in words {
            let (name, limit) = word.strip_suffix(')')?.split_once('(')?;
            let counter = JOINT_NAMES.iter().position(|known| *known == name)?;
            let limit = u8::try_from(integer(limit)?).ok()?;
            if limits[counter].is_some() || limit > counter_ends(target)[counter] {
                return None;
            }
            limits[counter] = Some(limit);
        }
    }
    Some(Statement::Wait(limits))
}

fn read_idle(text: &str, target: &Target) -> Option<Statement> {
    // Earlier chips heed only three bits.
    let end = if target.has("gfx9") { 16 } else { 8 };
    let extra = integer(text).filter(|extra| (0..end).contains(extra))?;
    Some(Statement::Idle(extra as u8 + 1))
}

/// The instructions that name a lane, or write two vector registers.
fn read_move(written: &Written<'_>, target: &Target) -> Option<Statement> {
    let limits = Limits::of(target);
    let single = |text: &str| registers(text).filter(|it| it.registers().len() == 1).map(|it| it.registers().start);
    let vector = |text: &str| single(text).filter(|register| *register >= V0);
    let scalar = |text: &str| single(text).filter(|register| is_scalar(*register, 1, limits));
    let lane =
        |text: &str| integer(text).filter(|lane| (0..limits.lanes().into()).contains(lane)).map(|lane| lane as u8);
    match (written.mnemonic, &written.operands[..], &written.options[..]) {
        ("v_swap_b32", [a, b], []) if target.has("gfx9") => Some(Statement::Swap([vector(a)?, vector(b)?])),
        ("v_writelane_b32", [to, from, index], []) => {
            let from = match scalar(from) {
                Some(register) => Operand::register(register),
                None => {
                    Operand::Constant(Constant::read(from, Type::I32, limits).filter(|it| it.literal.is_none())?.bits)
                }
            };
            Some(Statement::WriteLane { to: vector(to)?, from, lane: lane(index)? })
        }
        ("v_readlane_b32", [to, from, index], []) => {
            let to = scalar(to).filter(|register| *register < M0)?;
            Some(Statement::ReadLane { to, from: vector(from)?, lane: lane(index)? })
        }
        _ => None,
    }
}

fn read_save_exec(logic: &str, written: &Written<'_>, reader: &Reader, target: &Target) -> Option<Statement> {
    let ([saved, other], []) = (&written.operands[..], &written.options[..]) else { return None };
    let (limits, saved) = (Limits::of(target), registers(saved)?);
    let first = saved.registers().start;
    if saved != limits.mask(first) || first == EXEC || !is_scalar(first, limits.mask_words, limits) {
        return None;
    }
    let (mnemonic, exec) = (format!("{logic}_b{}", limits.lanes()), register_name(EXEC, limits.mask_words));
    let plain =
        Written { mnemonic: &mnemonic, operands: [&exec[..], other, &exec][..].into(), options: Default::default() };
    Some(Statement::SaveExec { saved, logic: Computation::read(&plain, reader, target).ok()? })
}

impl Statement {
    /// Where a branch goes is for the listing to read.
    pub fn read(text: &str, reader: &Reader, target: &Target) -> Result<Self, String> {
        let (mnemonic, rest) = first_word(text);
        let written = Written::split(mnemonic, rest);
        let test = TESTS.iter().position(|(name, ..)| mnemonic.strip_prefix("s_cbranch_") == Some(name));
        let suffix = if target.has("wave32") { "_saveexec_b32" } else { "_saveexec_b64" };
        let logic = mnemonic.strip_suffix(suffix).filter(|logic| EXEC_LOGIC.contains(logic));
        let statement = match mnemonic {
            "s_waitcnt" => read_wait(rest, target),
            "s_nop" => read_idle(rest, target),
            "s_setpc_b64" if registers(rest) == Some(RETURN_ADDRESS) => Some(Self::Return),
            "s_setpc_b64" => return Err("a call".to_string()),
            "s_barrier" if rest.is_empty() && !target.has("gfx12") => Some(Self::Barrier),
            "s_endpgm" if rest.is_empty() => Some(Self::End),
            "s_branch" => Some(Self::Jump),
            "v_swap_b32" | "v_writelane_b32" | "v_readlane_b32" => read_move(&written, target),
            _ if let Some(test) = test => Some(Self::Branch(test)),
            _ if let Some(logic) = logic => read_save_exec(logic, &written, reader, target),
            _ => return Computation::read(&written, reader, target).map(Self::Compute),
        };
        statement.ok_or_else(|| written.unreadable())
    }
}
