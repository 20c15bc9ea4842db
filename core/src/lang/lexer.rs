//! Splits a rule file into tokens. Comments, layout and a byte-order mark are dropped.

use super::Result;
use crate::source::{Source, Span};
use logos::Logos;
use std::borrow::Cow;
use std::sync::Arc;

const MAX_TOKEN_BYTES: usize = 4096;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\u{feff}]+")]
#[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
pub enum Kind {
    #[regex(r"([A-Za-z_]|\{[A-Z][A-Z0-9_]*\}([A-Za-z0-9_]|\{[A-Z][A-Z0-9_]*\}))([A-Za-z0-9_]|\{[A-Z][A-Z0-9_]*\})*")]
    Name,
    #[regex(r"[0-9][0-9_]*|0x[0-9a-fA-F_]+|0b[01_]+")]
    Integer,
    #[regex(r"[0-9]+\.[0-9]+(e[+-]?[0-9]{1,4})?|0x[0-9a-fA-F]+(\.[0-9a-fA-F]+)?p[+-]?[0-9]{1,4}")]
    Decimal,
    #[regex(r#""[^"\n]*""#)]
    Text,
    #[regex(r"[()\[\]{},:.#@=+\-*/&|^~!<>]|=>|->|\.\.|==|!=|<=|>=|&&|\|\||<<|>>")]
    #[regex(r"(<|<=|>|>=|>>|/|%)[us]")]
    Symbol,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: Cow<'a, str>,
    pub span: Span,
    pub starts_line: bool,
    /// No space separates it from the token before.
    pub attached: bool,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }
}

/// `text` is that of `source`, from wherever it lives longest.
pub fn tokenize<'a>(source: &Arc<Source>, text: &'a str) -> Result<Vec<Token<'a>>> {
    source.check_size()?;
    // Enough for a built-in file. A huge one must not exhaust memory before its first fault is found.
    let mut tokens = Vec::with_capacity((text.len() / 3).min(1 << 17));
    let mut end = 0;
    for (kind, range) in Kind::lexer(text).spanned() {
        let span = Span::from(range.clone());
        let kind = kind.map_err(|()| match text.as_bytes()[range.start] {
            b'"' => source.error(span, "this string has no closing quote"),
            b'%' => source.error(span, "a remainder needs its signedness: write `%u`"),
            _ => source.error(span, "this character is not part of the language"),
        })?;
        if range.len() > MAX_TOKEN_BYTES {
            return Err(source.error(span, format!("this token is longer than {MAX_TOKEN_BYTES} bytes")));
        }
        let gap = &text.as_bytes()[end..range.start];
        // From the end, since a comment may come first.
        let starts_line = end == 0 || gap.iter().rev().any(|byte| matches!(byte, b'\n' | b'\r'));
        end = range.end;
        tokens.push(Token { kind, text: text[range].into(), span, starts_line, attached: gap.is_empty() });
    }
    Ok(tokens)
}
