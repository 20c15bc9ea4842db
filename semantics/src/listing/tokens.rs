//! Numbers, symbols, strings and expressions, as they stand in the operands of GNU as.

use super::statements::{is_blank, string_length};

/// The deepest nesting of an expression.
const MAX_DEPTH: u32 = 128;

/// The functions that llvm-mc has for AMDGPU's resource counts.
const FUNCTIONS: [&str; 6] = ["max", "or", "alignto", "extrasgprs", "totalnumvgprs", "occupancy"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    /// Without its quotes, and with its escapes.
    Quoted(&'a str),
    Number(u128),
    /// `1b` or `1f`.
    NumberedLabel,
    Mark(char),
}

fn unsigned(text: &str) -> Option<u128> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', _, ..] => (8, &text[1..]),
        _ => (10, text),
    };
    // `from_str_radix` would take a sign.
    u128::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

/// An integer of up to 64 bits with an optional `-`. A leading zero makes it octal.
pub fn number(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    Some(sign * i128::from(u64::try_from(unsigned(digits)?).ok()?))
}

fn word_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte)).count()
}

/// The symbol that `text` starts with, bare or quoted, and the rest.
pub fn leading_symbol(text: &str) -> Option<(&str, &str)> {
    if let Some(length) = string_length(text) {
        return Some((&text[1..length - 1], &text[length..])).filter(|(name, _)| !matches!(*name, "" | "."));
    }
    let (name, rest) = text.split_at(word_length(text));
    // `.5` is a number, and `.` the current place.
    let is_name = name.strip_prefix('.').unwrap_or(name).starts_with(|c: char| !c.is_ascii_digit());
    Some((name, rest)).filter(|_| is_name && !name.starts_with('$'))
}

pub fn tokenize(mut text: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start_matches(is_blank);
        let Some(first) = text.chars().next() else { return Some(tokens) };
        let word = &text[..word_length(text)];
        let (token, length) = match first {
            '"' => {
                let length = string_length(text)?;
                (Token::Quoted(&text[1..length - 1]), length)
            }
            '0'..='9' if let Some(value) = unsigned(word) => (Token::Number(value), word.len()),
            '0'..='9' => {
                word.strip_suffix(['b', 'f'])?.parse::<u16>().ok()?;
                (Token::NumberedLabel, word.len())
            }
            _ if word.is_empty() || word == "." => (Token::Mark(first), first.len_utf8()),
            _ => (Token::Name(leading_symbol(word)?.0), word.len()),
        };
        tokens.push(token);
        text = &text[length..];
    }
}

impl<'a> Token<'a> {
    pub fn symbol(self) -> Option<&'a str> {
        match self {
            Self::Name(name) | Self::Quoted(name) if !matches!(name, "" | ".") => Some(name),
            _ => None,
        }
    }
}

/// The value of tokens that are one integer of up to 64 bits.
pub fn literal(tokens: &[Token<'_>]) -> Option<i128> {
    match *tokens {
        [Token::Number(value)] => Some(u64::try_from(value).ok()?.into()),
        [Token::Mark('-'), Token::Number(value)] => Some(-i128::from(u64::try_from(value).ok()?)),
        _ => None,
    }
}

/// The bytes of a string. `None` for an escape that the assemblers do not share.
pub fn unescaped(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let digits = escape.bytes().take(3).take_while(u8::is_ascii_digit).count();
        bytes.push(match escape.chars().next()? {
            _ if digits > 0 => u8::from_str_radix(&escape[..digits], 8).ok()?,
            'b' => 8,
            'f' => 12,
            'n' => b'\n',
            'r' => b'\r',
            't' => b'\t',
            c @ ('"' | '\\') => c as u8,
            _ => return None,
        });
        rest = &escape[digits.max(1)..];
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}

/// Checks the syntax of expressions whose values do not matter, and collects the symbols that they name.
pub struct Expression<'t, 'a> {
    rest: &'t [Token<'a>],
    symbols: Vec<&'a str>,
}

impl<'t, 'a> Expression<'t, 'a> {
    /// `None` unless `tokens` are one expression.
    pub fn symbols(tokens: &'t [Token<'a>]) -> Option<Vec<&'a str>> {
        let mut expression = Self { rest: tokens, symbols: Vec::new() };
        expression.operation(0)?;
        expression.rest.is_empty().then_some(expression.symbols)
    }

    fn takes(&mut self, mark: char) -> bool {
        let is_next = self.rest.first() == Some(&Token::Mark(mark));
        if is_next {
            self.rest = &self.rest[1..];
        }
        is_next
    }

    fn operation(&mut self, depth: u32) -> Option<()> {
        loop {
            self.operand(depth)?;
            let length = match *self.rest {
                [Token::Mark(a @ ('<' | '>' | '&' | '|' | '=')), Token::Mark(b), ..] if a == b => 2,
                [Token::Mark('<' | '>' | '!'), Token::Mark('='), ..] => 2,
                [Token::Mark('+' | '-' | '*' | '/' | '&' | '|' | '^' | '<' | '>'), ..] => 1,
                _ => return Some(()),
            };
            self.rest = &self.rest[length..];
        }
    }

    fn operand(&mut self, depth: u32) -> Option<()> {
        let (first, rest) = self.rest.split_first().filter(|_| depth < MAX_DEPTH)?;
        self.rest = rest;
        match *first {
            Token::Mark('-' | '~' | '!') => self.operand(depth + 1),
            Token::Mark('(') => {
                self.operation(depth + 1)?;
                self.takes(')').then_some(())
            }
            Token::Mark('.') | Token::NumberedLabel => Some(()),
            Token::Number(value) => u64::try_from(value).is_ok().then_some(()),
            Token::Name(name) if FUNCTIONS.contains(&name) && self.takes('(') => {
                self.operation(depth + 1)?;
                while self.takes(',') {
                    self.operation(depth + 1)?;
                }
                self.takes(')').then_some(())
            }
            symbol => {
                self.symbols.push(symbol.symbol()?);
                while let [Token::Mark('@'), Token::Name(_), rest @ ..] = self.rest {
                    self.rest = rest;
                }
                Some(())
            }
        }
    }
}
