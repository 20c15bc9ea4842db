//! Finds a body's blocks in its text, and the numbers that LLVM gives to the blocks and values that have no name.

use super::cursor::{Cursor, unquote};
use super::lexer::{Kind, Token};
use smallvec::SmallVec;
use std::borrow::Cow;

/// A block as it stands in the text.
pub struct Written<'a> {
    pub label: Cow<'a, str>,
    pub start: usize,
    /// The number of its first value that has no name.
    pub first_number: u64,
    /// Where the labels of its successors stand.
    pub targets: SmallVec<[usize; 2]>,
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

#[rustfmt::skip]
const TERMINATORS: [&[u8]; 11] = [
    b"br", b"ret", b"switch", b"unreachable", b"indirectbr", b"invoke", b"callbr", b"resume", b"catchswitch", b"catchret",
    b"cleanupret",
];

/// For each byte, a bit for the length of each bracket, terminator or `label` that starts with it.
const LANDMARKS: [u16; 256] = {
    let (mut table, mut brackets, mut words) = ([0; 256], b"([{<>}])".as_slice(), TERMINATORS.as_slice());
    while let [bracket, others @ ..] = brackets {
        table[*bracket as usize] = 1 << 1;
        brackets = others;
    }
    while let [word, others @ ..] = words {
        table[word[0] as usize] |= 1 << word.len();
        words = others;
    }
    table[b'l' as usize] |= 1 << "label".len();
    table
};

pub fn opcode(word: &str) -> Option<Opcode> {
    opcode_of(word.as_bytes())
}

#[inline]
fn opcode_of(word: &[u8]) -> Option<Opcode> {
    Some(match word {
        b"add" | b"sub" | b"mul" | b"udiv" | b"sdiv" | b"urem" | b"srem" | b"shl" | b"lshr" | b"ashr" | b"and"
        | b"or" | b"xor" | b"fadd" | b"fsub" | b"fmul" | b"fdiv" | b"frem" | b"fneg" | b"icmp" | b"fcmp"
        | b"select" | b"phi" | b"freeze" | b"trunc" | b"zext" | b"sext" | b"fptrunc" | b"fpext" | b"fptoui"
        | b"fptosi" | b"uitofp" | b"sitofp" | b"bitcast" | b"ptrtoint" | b"ptrtoaddr" | b"inttoptr"
        | b"addrspacecast" | b"extractelement" | b"insertelement" | b"shufflevector" | b"extractvalue"
        | b"insertvalue" | b"alloca" | b"load" | b"getelementptr" | b"cmpxchg" | b"atomicrmw" | b"va_arg"
        | b"landingpad" | b"catchpad" | b"cleanuppad" => Opcode::Value,
        b"call" | b"tail" | b"musttail" | b"notail" => Opcode::Call,
        b"store" | b"fence" => Opcode::Void,
        _ if TERMINATORS.contains(&word) => Opcode::Terminator,
        _ => return None,
    })
}

/// After the first word of an instruction: passes the other keywords before its first type, and says whether it has a
/// result. `None` if it is a constant expression, which has a bracket there.
fn pass_keywords(cursor: &mut Cursor<'_>, word: &[u8], opcode: Opcode) -> Option<bool> {
    let is_call = opcode == Opcode::Call || matches!(word, b"invoke" | b"callbr");
    if is_call {
        while !cursor.at_type() && !matches!(cursor.kind(), Kind::Close | Kind::End) {
            cursor.skip();
        }
        return Some(!cursor.at("void") || cursor.clone().typed_pointer().is_ok_and(|space| space.is_some()));
    }
    if opcode != Opcode::Value {
        return Some(word == b"catchswitch");
    }
    while cursor.kind() == Kind::Word && !cursor.at_type() {
        cursor.pass();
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
    /// `cursor` is just after the brace.
    fn new(cursor: &Cursor<'a>, next_number: u64) -> Self {
        let mut finder = Self { blocks: Vec::with_capacity(1 + cursor.remaining() / 64), next_number, is_open: false };
        if cursor.kind() != Kind::Label {
            finder.open(None, cursor.position);
        }
        finder
    }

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
    let first = body.ahead(1);
    numbered_blocks(&first, first_number).unwrap_or_else(|| any_blocks(first, first_number))
}

/// The blocks if each after the first has a number for its label, as in clang's output. Then no values need be counted.
fn numbered_blocks<'a>(first: &Cursor<'a>, first_number: u64) -> Option<Vec<Written<'a>>> {
    let (mut finder, mut depth, text) = (Finder::new(first, first_number), 0, first.source().as_bytes());
    let matters = |Token { kind, span, .. }: &Token| {
        let lengths = LANDMARKS[usize::from(text[span.start as usize])];
        (*kind == Kind::Label) | (lengths.wrapping_shr(span.end.wrapping_sub(span.start)) & 1 == 1)
    };
    let mut rest = first.rest().iter();
    while let Some(token) = rest.find(|token| matters(token)) {
        let at = first.moved_to(first.position + first.remaining() - rest.len() - 1);
        match (token.kind, at.bytes()) {
            (Kind::Open, _) => depth += 1,
            (Kind::Close, _) if depth == 0 => break,
            (Kind::Close, _) => depth -= 1,
            (Kind::Label, [digits @ .., _]) => {
                let is_number = digits.len() <= 9 && digits.iter().all(u8::is_ascii_digit);
                (is_number && depth == 0 && !finder.is_open).then_some(())?;
                finder.open(Some(at.peek()[..digits.len()].into()), at.position + 1);
            }
            (Kind::Word, b"label") if at.ahead(1).kind() == Kind::Local => {
                finder.blocks.last_mut()?.targets.push(at.position + 1);
            }
            (Kind::Word, word) if TERMINATORS.contains(&word) => {
                (depth == 0 && finder.is_open).then_some(())?;
                finder.is_open = false;
            }
            _ => {}
        }
    }
    Some(finder.blocks)
}

fn any_blocks(mut cursor: Cursor<'_>, first_number: u64) -> Vec<Written<'_>> {
    let (mut finder, mut depth, mut is_named) = (Finder::new(&cursor, first_number), 0, false);
    loop {
        // Most tokens are operands, which are read with their instruction.
        let rest = cursor.rest();
        let matters = |pair: &[Token]| match pair[0].kind {
            Kind::Word => pair[0].span.end - pair[0].span.start > 1,
            Kind::Local => pair[1].kind == Kind::Symbol,
            kind => matches!(kind, Kind::Open | Kind::Close | Kind::Label | Kind::Hash),
        };
        let Some(distance) = rest.windows(2).position(matters) else { break };
        let token = cursor.moved_to(cursor.position + distance);
        cursor.position = token.position + 1;
        match rest[distance].kind {
            Kind::Open => depth += 1,
            Kind::Close if depth == 0 => break,
            Kind::Close => depth -= 1,
            Kind::Word => match token.bytes() {
                [b'i', b'0'..=b'9', ..] | b"ptr" | b"align" => {}
                b"label" if cursor.kind() == Kind::Local => {
                    if let Some(block) = finder.blocks.last_mut() {
                        block.targets.push(cursor.position);
                    }
                }
                word if depth == 0
                    && let Some(opcode) = opcode_of(word)
                    && let Some(has_result) = pass_keywords(&mut cursor, word, opcode) =>
                {
                    finder.statement(token.position);
                    finder.next_number += u64::from(has_result && !is_named);
                    finder.is_open = opcode != Opcode::Terminator;
                    is_named = false;
                }
                _ => {}
            },
            _ if depth > 0 => {}
            Kind::Label => finder.open(Some(unquote(token.peek())), cursor.position),
            Kind::Hash if token.bytes().starts_with(b"#dbg_") => finder.statement(token.position),
            Kind::Local if cursor.at("=") => {
                finder.statement(token.position);
                finder.count(&token.peek()[1..]);
                is_named = true;
            }
            _ => {}
        }
    }
    finder.blocks
}
