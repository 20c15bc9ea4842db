//! PTX's tokens. Comments are white space, and a line break is no more than that.
//!
//! A mnemonic is one word with its dots. ptxas would also take it apart by spaces, which the parser refuses.

use crate::code::Unsupported;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier, or a mnemonic.
    Word,
    /// A word after a dot.
    Directive,
    Number,
    String,
    Mark,
    End,
}

/// What stands between a token and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Blanks,
    /// There is a comment or a line break in it.
    Wide,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: u32,
    pub gap: Gap,
}

/// A place among tokens.
#[derive(Clone)]
pub struct Cursor<'s, 'a> {
    pub tokens: &'s [Token<'a>],
    pub position: usize,
}

pub fn refusal<T>(line: u32, construct: impl Into<String>) -> Result<T, Unsupported> {
    Err(Unsupported { line: Some(line), construct: construct.into() })
}

fn follows(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// The bytes of the token that starts with the first, and goes on while `is_part` holds.
fn run_of(bytes: &[u8], is_part: impl Fn(&u8) -> bool) -> usize {
    1 + bytes[1..].iter().take_while(|byte| is_part(byte)).count()
}

/// The bytes of the string at the start of `text`. ptxas knows no escapes, so one of a quote would be misread.
fn string_length(text: &str) -> Option<usize> {
    let (inner, _) = text[1..].split_once('"')?;
    (!inner.contains('\n') && !inner.ends_with('\\')).then_some(inner.len() + 2)
}

/// The tokens of `text`, of which the last is its end.
pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, Unsupported> {
    let mut rest = text.strip_prefix('\u{feff}').unwrap_or(text);
    let (mut tokens, mut line, mut gap) = (Vec::new(), 1, Gap::None);
    while !rest.is_empty() {
        let bytes = rest.as_bytes();
        let (kind, length) = match bytes {
            [b' ' | b'\t' | b'\r' | b'\n', ..] => (None, 1),
            [b'/', b'/', ..] => (None, run_of(bytes, |byte| *byte != b'\n')),
            [b'/', b'*', ..] => match rest[2..].find("*/") {
                Some(inner) => (None, inner + 4),
                None => return refusal(line, "a comment that does not end"),
            },
            [b'"', ..] => match string_length(rest) {
                Some(length) => (Some(Kind::String), length),
                None => return refusal(line, "a string that does not end plainly on its line"),
            },
            [b'#', ..] => return refusal(line, "a line for the preprocessor"),
            [b'.', next, ..] if follows(next) => (Some(Kind::Directive), run_of(bytes, follows)),
            [b'0'..=b'9', ..] => (Some(Kind::Number), run_of(bytes, |byte| follows(byte) || *byte == b'.')),
            [first, ..] if follows(first) || *first == b'%' => {
                (Some(Kind::Word), run_of(bytes, |byte| follows(byte) || *byte == b'.'))
            }
            [first, ..] if first.is_ascii_punctuation() => (Some(Kind::Mark), 1),
            _ => return refusal(line, format!("the character {:?}", rest.chars().next().unwrap_or_default())),
        };
        let text;
        (text, rest) = rest.split_at(length);
        // ptxas reads no further than a zero byte, even in a comment.
        if text.contains('\0') {
            return refusal(line, "a zero byte");
        }
        match kind {
            Some(kind) => tokens.push(Token { kind, text, line, gap }),
            None => line += text.bytes().filter(|byte| *byte == b'\n').count() as u32,
        }
        gap = match (kind, text) {
            (Some(_), _) => Gap::None,
            (None, " " | "\t" | "\r") => gap.max(Gap::Blanks),
            (None, _) => Gap::Wide,
        };
    }
    tokens.push(Token { kind: Kind::End, text: "", line, gap });
    Ok(tokens)
}

/// The value of a decimal, hexadecimal, octal or binary literal of at most 64 bits.
pub fn integer(text: &str) -> Option<u64> {
    let text = text.strip_suffix('U').unwrap_or(text);
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}

/// The bits and the width of a float that is written in hexadecimal.
pub fn float(text: &str) -> Option<(u64, u32)> {
    let width = match text.as_bytes() {
        [b'0', b'f' | b'F', digits @ ..] if digits.len() == 8 => 32,
        [b'0', b'd' | b'D', digits @ ..] if digits.len() == 16 => 64,
        _ => return None,
    };
    Some((u64::from_str_radix(&text[2..], 16).ok()?, width))
}

impl<'a> Cursor<'_, 'a> {
    pub fn ahead(&self, count: usize) -> Token<'a> {
        self.tokens[(self.position + count).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += 1;
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek().text == text;
        self.position += usize::from(is_there);
        is_there
    }

    pub fn refuse<T>(&self, construct: impl Into<String>) -> Result<T, Unsupported> {
        refusal(self.peek().line, construct)
    }

    pub fn expected<T>(&self, what: &str) -> Result<T, Unsupported> {
        match self.peek() {
            Token { kind: Kind::End, .. } => self.refuse(format!("the file's end in the place of {what}")),
            token => self.refuse(format!("`{}` in the place of {what}", token.text)),
        }
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Unsupported> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn identifier(&mut self) -> Result<&'a str, Unsupported> {
        let Token { kind, text, .. } = self.peek();
        let is_reserved = matches!(text, "_" | "$" | "%" | "WARP_SZ" | "function_name" | "inlined_at");
        if kind != Kind::Word || is_reserved || text.contains('.') {
            return self.expected("a name");
        }
        Ok(self.advance().text)
    }

    /// An integer literal of at most `most`.
    pub fn number(&mut self, most: u64) -> Result<u64, Unsupported> {
        let token = self.peek();
        let Some(value) = integer(token.text).filter(|value| token.kind == Kind::Number && *value <= most) else {
            return self.expected(&format!("an integer of at most {most}"));
        };
        self.advance();
        Ok(value)
    }

    pub fn string(&mut self) -> Result<&'a str, Unsupported> {
        if self.peek().kind != Kind::String {
            return self.expected("a string");
        }
        Ok(self.advance().text.trim_matches('"'))
    }

    /// Reads items with commas between them.
    pub fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Unsupported>,
    ) -> Result<Vec<T>, Unsupported> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Passes a `{`, and all up to its `}`.
    pub fn skip_block(&mut self) -> Result<(), Unsupported> {
        self.expect("{")?;
        let mut depth = 1usize;
        while depth > 0 {
            match self.advance().text {
                "{" => depth += 1,
                "}" => depth -= 1,
                "" => return self.expected("`}`"),
                _ => continue,
            }
        }
        Ok(())
    }
}
