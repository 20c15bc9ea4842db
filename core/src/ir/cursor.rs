//! A position among the tokens of LLVM IR text.

use super::fault::{Fault, Parsed, Unsupported};
use super::lexer::{Kind, Token};
use super::vocabulary::Vocabulary;
use crate::function::Origin;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// A name or string without its sigil, colon, quotes and escapes. `%"1"` keeps its quotes, since it is not `%1`.
#[inline]
pub fn unquote(text: &str) -> Cow<'_, str> {
    match text.as_bytes() {
        [b'%' | b'@', .., last] if !matches!(last, b'"' | b':') => text[1..].into(),
        [b'!', rest @ ..] if rest.iter().all(u8::is_ascii_alphanumeric) => text.into(),
        _ => unquote_any(text),
    }
}

fn unquote_any(text: &str) -> Cow<'_, str> {
    let bare = text.strip_prefix(['%', '@']).unwrap_or(text);
    let bare = bare.strip_suffix(':').unwrap_or(bare);
    if bare.len() < text.len() && !bare.starts_with('"') {
        return bare.into();
    }
    let inner = bare.trim_matches('"');
    let name: Cow<'_, str> =
        if inner.contains('\\') { String::from_utf8_lossy(&unescape(inner)).into_owned().into() } else { inner.into() };
    let is_quoted_local = inner.len() < bare.len() && (text.starts_with('%') || text.ends_with(':'));
    if is_quoted_local && name.parse::<u32>().is_ok() { format!("\"{name}\"").into() } else { name }
}

/// `#007` names the group 7.
pub fn group_number(written: &str) -> &str {
    written.trim_start_matches(['#', '0'])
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
    pub vocabulary: &'static Vocabulary,
    pub position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, tokens: &'a [Token], vocabulary: &'static Vocabulary) -> Self {
        Self { text, tokens, vocabulary, position: 0 }
    }

    #[inline]
    pub fn moved_to(&self, position: usize) -> Self {
        Self { position, ..*self }
    }

    #[inline]
    pub fn ahead(&self, distance: usize) -> Self {
        self.moved_to((self.position + distance).min(self.tokens.len() - 1))
    }

    pub fn remaining(&self) -> usize {
        self.tokens.len() - self.position
    }

    #[inline]
    pub fn token(&self) -> Token {
        self.tokens[self.position]
    }

    #[inline]
    pub fn previous(&self) -> Token {
        self.tokens[self.position.saturating_sub(1)]
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        self.token().kind
    }

    #[inline]
    pub fn peek(&self) -> &'a str {
        &self.text[self.token().span.range()]
    }

    /// [`Self::peek`] for comparing with known words, which need not look for the bounds of characters.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.token().span.range()]
    }

    /// The text that the spans of all the tokens lie in.
    pub fn source(&self) -> &'a str {
        self.text
    }

    /// This token and all after it.
    pub fn rest(&self) -> &'a [Token] {
        &self.tokens[self.position..]
    }

    #[inline]
    pub fn origin(&self) -> Origin {
        // The end is shown at the last token.
        let shown = if self.kind() == Kind::End { self.previous() } else { self.token() };
        Origin { line: self.token().line, span: shown.span }
    }

    #[inline]
    pub fn advance(&mut self) -> &'a str {
        let text = self.peek();
        self.pass();
        text
    }

    /// [`Self::advance`] where the text is not wanted.
    #[inline]
    pub fn pass(&mut self) {
        self.position += usize::from(self.position + 1 < self.tokens.len());
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    #[inline]
    pub fn at(&self, text: &str) -> bool {
        let span = self.token().span;
        span.end.wrapping_sub(span.start) as usize == text.len()
            && self.text.as_bytes().get(span.start as usize..).is_some_and(|rest| rest.starts_with(text.as_bytes()))
    }

    pub fn malformed(&self, message: impl Into<String>) -> Fault {
        Fault::Malformed(self.origin().span, message.into())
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
        if self.eat(text) { Ok(()) } else { Err(self.missing(text)) }
    }

    #[cold]
    fn missing(&self, text: &str) -> Fault {
        self.expected(&format!("`{text}`"))
    }

    /// The next token, which must be of this kind, unquoted.
    pub fn name(&mut self, kind: Kind, what: &str) -> Parsed<Cow<'a, str>> {
        if self.kind() == kind { Ok(unquote(self.advance())) } else { Err(self.expected(what)) }
    }

    pub fn number(&mut self) -> Parsed<u64> {
        if let &[digit @ b'0'..=b'9'] = self.bytes() {
            self.pass();
            return Ok((digit - b'0').into());
        }
        let number = self.peek().parse().map_err(|_| self.expected("a number below 2^64"))?;
        self.pass();
        Ok(number)
    }

    /// How often each global symbol is named among all the tokens.
    pub fn mentions(&self) -> FxHashMap<String, usize> {
        let mut counts = FxHashMap::default();
        for token in self.tokens.iter().filter(|token| token.kind == Kind::Global) {
            *counts.entry(unquote(&self.text[token.span.range()]).into_owned()).or_default() += 1;
        }
        counts
    }

    /// Skips one token, or a whole bracketed group.
    pub fn skip(&mut self) {
        let mut depth = 0_i32;
        let is_last = |token: &Token| {
            depth = depth.wrapping_add(i32::from(token.kind == Kind::Open) - i32::from(token.kind == Kind::Close));
            depth <= 0
        };
        self.position += self.rest().iter().position(is_last).unwrap_or(0);
        self.pass();
    }
}
