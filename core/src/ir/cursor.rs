//! The tokens of an LLVM IR file, and a position among them.

use super::{Fault, Parsed, Unsupported};
use crate::function::Origin;
use crate::source::{MAX_NESTING, Span, line_ends};
use logos::Logos;
use std::borrow::Cow;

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
    End,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    pub line: u32,
}

/// The tokens, ending in [`Kind::End`]. Brackets are balanced and nested no deeper than [`MAX_NESTING`].
pub fn tokenize(text: &str) -> Parsed<Vec<Token>> {
    if text.starts_with("BC\u{fffd}") || text.starts_with("\u{fffd}\u{fffd}\u{17}\u{b}") {
        let message = "this is LLVM bitcode; convert it to text with `llvm-dis FILE.bc -o FILE.ll`";
        return Err(Fault::Malformed(Span::default(), message.to_string()));
    }
    let mut tokens = Vec::with_capacity(text.len() / 4);
    let mut open: Vec<Span> = Vec::new();
    let (mut line, mut ends) = (1, line_ends(text).peekable());
    for (kind, range) in Kind::lexer(text).spanned() {
        let span = Span::from(range.clone());
        let fail = |message: String| Err(Fault::Malformed(span, message));
        let first = text.as_bytes()[range.start];
        match kind {
            Err(()) if first == b'"' => return fail("this string has no closing quote".to_string()),
            Err(()) => return fail("this character cannot appear here in LLVM IR text".to_string()),
            Ok(Kind::Open) if open.len() == MAX_NESTING => return fail(format!("nested more than {MAX_NESTING} deep")),
            Ok(Kind::Open) => open.push(span),
            Ok(Kind::Close) => match open.pop().map(|opener| (opener, text.as_bytes()[opener.start as usize])) {
                Some((_, opener)) if [b"()", b"[]", b"{}", b"<>"].contains(&&[opener, first]) => {}
                Some((opener, _)) => return Err(Fault::Malformed(opener, "this bracket is never closed".to_string())),
                None => return fail("this bracket closes nothing".to_string()),
            },
            Ok(_) => {}
        }
        while ends.next_if(|end| *end < range.start).is_some() {
            line += 1;
        }
        tokens.extend(kind.map(|kind| Token { kind, span, line }));
    }
    if let Some(opener) = open.pop() {
        return Err(Fault::Malformed(opener, "this bracket is never closed; is the file cut short?".to_string()));
    }
    let span = tokens.last().map_or(Span::default(), |last: &Token| last.span);
    tokens.push(Token { kind: Kind::End, span, line: line + 1 });
    Ok(tokens)
}

/// A name or string without its sigil, colon, quotes and escapes.
pub fn unquote(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches(['%', '@']);
    let text = text.strip_suffix(':').unwrap_or(text).trim_matches('"');
    if text.bytes().any(|byte| byte == b'\\') {
        String::from_utf8_lossy(&unescape(text)).into_owned().into()
    } else {
        text.into()
    }
}

pub fn unescape(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    while let [first, after @ ..] = rest {
        let escaped = after.get(..2).and_then(|hex| u8::from_str_radix(std::str::from_utf8(hex).ok()?, 16).ok());
        let (byte, length) = match (first, escaped) {
            (b'\\', Some(byte)) => (byte, 3),
            (b'\\', None) if after.first() == Some(&b'\\') => (b'\\', 2),
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

#[derive(Clone)]
pub struct Cursor<'a> {
    text: &'a str,
    tokens: &'a [Token],
    pub position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, tokens: &'a [Token]) -> Self {
        Self { text, tokens, position: 0 }
    }

    pub fn moved_to(&self, position: usize) -> Self {
        Self { position, ..*self }
    }

    pub fn ahead(&self, distance: usize) -> Self {
        self.moved_to((self.position + distance).min(self.tokens.len() - 1))
    }

    pub fn token(&self) -> Token {
        self.tokens[self.position]
    }

    pub fn previous(&self) -> Token {
        self.tokens[self.position.saturating_sub(1)]
    }

    pub fn kind(&self) -> Kind {
        self.token().kind
    }

    pub fn peek(&self) -> &'a str {
        let Token { kind, span, .. } = self.token();
        if kind == Kind::End { "" } else { &self.text[span.range()] }
    }

    pub fn origin(&self) -> Origin {
        Origin { line: self.token().line, span: self.token().span }
    }

    pub fn starts_line(&self) -> bool {
        self.position == 0 || self.previous().line != self.token().line
    }

    pub fn advance(&mut self) -> &'a str {
        let text = self.peek();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        text
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    #[inline]
    pub fn at(&self, text: &str) -> bool {
        let Token { kind, span, .. } = self.token();
        kind != Kind::End && self.text.as_bytes().get(span.range()) == Some(text.as_bytes())
    }

    pub fn malformed(&self, message: impl Into<String>) -> Fault {
        Fault::Malformed(self.token().span, message.into())
    }

    pub fn expected(&self, what: &str) -> Fault {
        match self.kind() {
            Kind::End => self.malformed(format!("expected {what} after this; is the file cut short?")),
            _ => self.malformed(format!("expected {what}, found `{:.40}`", self.peek())),
        }
    }

    /// A fault on the line of the token just read.
    pub fn unsupported(&self, construct: impl Into<String>) -> Fault {
        Fault::Unsupported(Unsupported { construct: construct.into(), line: self.previous().line })
    }

    #[inline]
    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The next token, which must be of this kind, unquoted.
    pub fn name(&mut self, kind: Kind, what: &str) -> Parsed<Cow<'a, str>> {
        if self.kind() == kind { Ok(unquote(self.advance())) } else { Err(self.expected(what)) }
    }

    pub fn number(&mut self) -> Parsed<u64> {
        let number = self.peek().parse().map_err(|_| self.expected("a number below 2^64"))?;
        self.advance();
        Ok(number)
    }

    /// Skips one token, or a whole bracketed group.
    pub fn skip(&mut self) {
        let mut depth = 0;
        loop {
            let kind = self.kind();
            depth += i32::from(kind == Kind::Open) - i32::from(kind == Kind::Close);
            self.position += usize::from(kind != Kind::End);
            if depth <= 0 {
                return;
            }
        }
    }
}
