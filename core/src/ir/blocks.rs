//! Finds a body's blocks in its text, and the numbers that LLVM gives to the blocks and values that have no name.

use super::cursor::{Cursor, unquote};
use super::lexer::Kind;
use smallvec::SmallVec;
use std::borrow::Cow;

/// A block as it stands in the text.
pub struct Written<'a> {
    pub label: Cow<'a, str>,
    pub start: usize,
    /// The number of its first value that has no name.
    pub first_number: u64,
    pub targets: SmallVec<[Cursor<'a>; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opcode {
    /// It gives a value. Most of these words may also start a constant expression.
    Value,
    /// It gives a value unless its type is `void`.
    Call,
    Void,
    Terminator,
}

pub fn opcode(word: &str) -> Option<Opcode> {
    Some(match word {
        "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr" | "and" | "or" | "xor"
        | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "fneg" | "icmp" | "fcmp" | "select" | "phi" | "freeze"
        | "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp" | "bitcast"
        | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast" | "extractelement" | "insertelement"
        | "shufflevector" | "extractvalue" | "insertvalue" | "alloca" | "load" | "getelementptr" | "cmpxchg"
        | "atomicrmw" | "va_arg" | "landingpad" | "catchpad" | "cleanuppad" => Opcode::Value,
        "call" | "tail" | "musttail" | "notail" => Opcode::Call,
        "store" | "fence" => Opcode::Void,
        "ret" | "br" | "switch" | "unreachable" | "indirectbr" | "invoke" | "callbr" | "resume" | "catchswitch"
        | "catchret" | "cleanupret" => Opcode::Terminator,
        _ => return None,
    })
}

/// After the first word of an instruction: passes the other keywords before its first type, and says whether it has a
/// result. `None` if it is a constant expression, which has a bracket there.
fn pass_keywords(cursor: &mut Cursor<'_>, word: &str, opcode: Opcode) -> Option<bool> {
    let is_call = opcode == Opcode::Call || matches!(word, "invoke" | "callbr");
    if is_call {
        while !cursor.at_type() && !matches!(cursor.kind(), Kind::Close | Kind::End) {
            cursor.skip();
        }
        let is_pointer = cursor.clone().typed_pointer().is_ok_and(|space| space.is_some());
        return Some(!cursor.at("void") || is_pointer);
    }
    if opcode != Opcode::Value {
        return Some(word == "catchswitch");
    }
    while cursor.kind() == Kind::Word && !cursor.at_type() {
        cursor.advance();
    }
    (!cursor.at("(")).then_some(true)
}

struct Finder<'a> {
    blocks: Vec<Written<'a>>,
    next_number: u64,
    /// The last block has no terminator yet.
    is_open: bool,
}

impl<'a> Finder<'a> {
    fn count(&mut self, name: &str) {
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = u64::from(number) + 1;
        }
    }

    fn open(&mut self, label: Option<Cow<'a, str>>, start: usize) {
        let label = label.unwrap_or_else(|| self.next_number.to_string().into());
        self.count(&label);
        self.blocks.push(Written { label, start, first_number: self.next_number, targets: SmallVec::new() });
        self.is_open = true;
    }

    fn statement(&mut self, start: usize) {
        if !self.is_open {
            self.open(None, start);
        }
    }
}

/// The blocks of the body whose brace is at `body`, of which there is at least one. The parameters have the numbers
/// before `first_number`.
pub fn find_blocks<'a>(body: &Cursor<'a>, first_number: u64) -> Vec<Written<'a>> {
    let mut finder = Finder { blocks: Vec::new(), next_number: first_number, is_open: false };
    let (mut cursor, mut depth, mut is_named) = (body.ahead(1), 0, false);
    if cursor.kind() != Kind::Label {
        finder.open(None, cursor.position);
    }
    while depth > 0 || cursor.kind() != Kind::Close {
        let token = cursor.clone();
        cursor.position += 1;
        match token.kind() {
            Kind::Open => depth += 1,
            Kind::Close => depth -= 1,
            Kind::Word if cursor.kind() == Kind::Local && token.at("label") => {
                if let Some(block) = finder.blocks.last_mut() {
                    block.targets.push(cursor.clone());
                }
            }
            _ if depth > 0 => {}
            Kind::Label => finder.open(Some(unquote(token.peek())), cursor.position),
            Kind::Hash if token.peek().starts_with("#dbg_") => finder.statement(token.position),
            Kind::Local if cursor.at("=") => {
                finder.statement(token.position);
                finder.count(&token.peek()[1..]);
                is_named = true;
            }
            Kind::Word if let Some(opcode) = opcode(token.peek()) => {
                let Some(has_result) = pass_keywords(&mut cursor, token.peek(), opcode) else { continue };
                finder.statement(token.position);
                finder.next_number += u64::from(has_result && !is_named);
                finder.is_open = opcode != Opcode::Terminator;
                is_named = false;
            }
            // An operand, which is read with its instruction.
            _ => {}
        }
    }
    finder.blocks
}
