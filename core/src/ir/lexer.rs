//! The tokens of LLVM IR text. A list of them ends in [`Kind::End`], and its brackets are balanced and nested no deeper
//! than [`MAX_NESTING`].
//!
//! A module is outlined first, and each function is split into tokens only when it is read.

use super::fault::{Fault, Parsed};
use crate::source::{MAX_NESTING, Span, line_ends};
use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\u{feff}]+")]
#[logos(skip(r";[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub enum Kind {
    #[regex(r#"%([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Global,
    #[regex(r#"([-a-zA-Z$._0-9]+|"[^"]*"):"#)]
    Label,
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_.]*")]
    Word,
    #[regex(r"-?[0-9]+|[us]0x[0-9a-fA-F]+", priority = 5)]
    Integer,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?|0x[KLMHR]?[0-9a-fA-F]+")]
    Float,
    #[regex(r#""[^"]*""#)]
    Text,
    #[regex(r"![-a-zA-Z$._0-9\\]*")]
    Metadata,
    /// An attribute group, or a debug record.
    #[regex(r"#[a-z_0-9]+")]
    Hash,
    /// A comdat or a summary entry.
    #[regex(r#"[$^]([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Sigil,
    #[regex(r"[(\[{<]")]
    Open,
    #[regex(r"[)\]}>]")]
    Close,
    #[regex(r"[=,*|:]|\.\.\.")]
    Symbol,
    /// In an outline, the last brace of a definition, which stands for all that follows the name.
    Folded,
    End,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    pub line: u32,
}

/// The tokens of a module, with its definitions folded as far as their ends are plain to see.
pub fn outline(text: &str) -> Parsed<Vec<Token>> {
    if text.starts_with("BC\u{fffd}") || text.starts_with("\u{fffd}\u{fffd}\u{17}\u{b}") {
        let message = "this is LLVM bitcode; convert it to text with `llvm-dis FILE.bc -o FILE.ll`";
        return Err(Fault::Malformed(Span::default(), message.to_string()));
    }
    lex(text, 0, 1, true)
}

/// All the tokens in `extent`, which starts on `line`.
pub fn tokenize(text: &str, extent: Span, line: u32) -> Parsed<Vec<Token>> {
    lex(&text[..extent.end as usize], extent.start as usize, line, false)
}

/// The bytes that [`definition_end`] looks at.
const IS_STRUCTURAL: [bool; 256] = {
    let (mut table, mut rest) = ([false; 256], b"\";/!()[]{}<>".as_slice());
    while let [byte, others @ ..] = rest {
        table[*byte as usize] = true;
        rest = others;
    }
    table
};

/// Where the definition ends whose name ends at `start`.
fn definition_end(text: &str, start: usize) -> Option<usize> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), start, 0_usize);
    loop {
        at += bytes[at..].iter().position(|byte| IS_STRUCTURAL[usize::from(*byte)])? + 1;
        let byte = bytes[at - 1];
        match byte {
            b'"' => at += memchr::memchr(b'"', &bytes[at..])? + 1,
            b';' | b'/' => at = comment_end(text, at)?,
            // Metadata may start like a body.
            b'!' if depth == 0 && !bytes.get(at)?.is_ascii_alphanumeric() => return None,
            b'{' if depth == 0 => return body_end(text, at),
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
}

/// Where the braces end that open before `at`. Whether other brackets match is seen when the function is read.
fn body_end(text: &str, mut at: usize) -> Option<usize> {
    let (bytes, mut depth) = (text.as_bytes(), 1_usize);
    loop {
        let next = at + memchr::memchr3(b'{', b'}', b'"', &bytes[at..])?;
        while let Some(distance) = bytes.get(at..next).and_then(|gap| memchr::memchr2(b';', b'/', gap)) {
            at = comment_end(text, at + distance + 1)?;
        }
        if at > next {
            continue;
        }
        at = next + 1;
        match bytes[next] {
            b'"' => at += memchr::memchr(b'"', &bytes[at..])? + 1,
            b'{' => depth += 1,
            _ if depth == 1 => return Some(at),
            _ => depth -= 1,
        }
    }
}

/// Where the comment ends whose first character ends at `at`.
fn comment_end(text: &str, at: usize) -> Option<usize> {
    match text.as_bytes()[at - 1] {
        b';' => Some(at + memchr::memchr2(b'\n', b'\r', &text.as_bytes()[at..])?),
        _ => Some(at + text[at..].strip_prefix('*')?.find("*/")? + 3),
    }
}

fn lex(text: &str, start: usize, mut line: u32, mut folds: bool) -> Parsed<Vec<Token>> {
    let mut tokens = Vec::with_capacity((text.len() - start) / if folds { 64 } else { 4 });
    let mut open: Vec<Span> = Vec::new();
    let (mut lexer, mut is_in_header) = (Kind::lexer(text), false);
    lexer.bump(start);
    while let Some(kind) = lexer.next() {
        let range = lexer.span();
        let span = Span::from(range.clone());
        let fail = |message: String| Err(Fault::Malformed(span, message));
        let first = text.as_bytes()[range.start];
        let kind = match kind {
            Ok(kind) => kind,
            Err(()) if first == b'"' => return fail("this string has no closing quote".to_string()),
            Err(()) => return fail("this character cannot appear here in LLVM IR text".to_string()),
        };
        match kind {
            Kind::Open if open.len() == MAX_NESTING => return fail(format!("nested more than {MAX_NESTING} deep")),
            Kind::Open => open.push(span),
            Kind::Close => match open.pop().map(|opener| (opener, text.as_bytes()[opener.start as usize])) {
                Some((_, opener)) if [b"()", b"[]", b"{}", b"<>"].contains(&&[opener, first]) => {}
                Some((opener, _)) => return Err(Fault::Malformed(opener, "this bracket is never closed".to_string())),
                None => return fail("this bracket closes nothing".to_string()),
            },
            _ => {}
        }
        tokens.push(Token { kind, span, line });
        if folds && open.is_empty() {
            is_in_header |= lexer.slice() == "define";
            if kind == Kind::Global && std::mem::take(&mut is_in_header) {
                let end = definition_end(text, range.end);
                // Another search could cross the same text again.
                folds = end.is_some();
                lexer.bump(end.map_or(0, |end| end - range.end));
                tokens.extend(end.map(|end| Token { kind: Kind::Folded, span: Span::from(end - 1..end), line }));
            }
        }
    }
    if let Some(opener) = open.pop() {
        return Err(Fault::Malformed(opener, "this bracket is never closed; is the file cut short?".to_string()));
    }
    let mut unplaced = tokens.iter_mut().peekable();
    for end in line_ends(&text[start..]).chain([text.len()]) {
        while let Some(token) = unplaced.next_if(|token| token.span.start as usize <= start + end) {
            token.line = line;
        }
        line += 1;
    }
    let span = tokens.last().map_or(Span::default(), |last: &Token| last.span);
    tokens.push(Token { kind: Kind::End, span, line });
    Ok(tokens)
}
