//! The tokens of LLVM IR text. A list of them ends in [`Kind::End`], and its brackets are balanced and nested no deeper
//! than [`MAX_NESTING`].
//!
//! A module is outlined first, and each function is split into tokens only when it is read.

use super::fault::{Fault, Parsed};
use crate::source::{MAX_NESTING, Span, line_ends};
use logos::Logos;
use smallvec::SmallVec;
use std::ops::RangeInclusive;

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
    /// Its span is empty.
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

/// For each byte, which of the following it is.
const CLASSES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = match byte {
            b'0'..=b'9' => DIGIT | IN_WORD | IN_NAME,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' => IN_WORD | IN_NAME,
            b'-' | b'$' => IN_NAME,
            _ => 0,
        };
        byte += 1;
    }
    table
};
const DIGIT: u8 = 1;
const IN_WORD: u8 = 2;
const IN_NAME: u8 = 4;

/// The top bit of each byte of `word` that is in `range`. It is right up to the first that is not ASCII.
#[inline(always)]
fn bytes_in(word: u64, range: RangeInclusive<u8>) -> u64 {
    let at_least = |least: u8| word.wrapping_add(u64::from_ne_bytes([0x80 - least; 8]));
    at_least(*range.start()) & !at_least(*range.end() + 1) & !word
}

/// How many of the eight bytes from `at` on pass `test` in a row. A loop would end in a branch that is hard to predict.
#[inline(always)]
fn leading(bytes: &[u8], at: usize, test: impl Fn(u64) -> u64) -> usize {
    let Some(word) = bytes.get(at..).and_then(<[u8]>::first_chunk) else { return 0 };
    (!test(u64::from_le_bytes(*word)) & u64::from_ne_bytes([0x80; 8])).trailing_zeros() as usize / 8
}

/// The kind and the end of the token that starts at `start`, if it is one of the commonest. This is quicker than
/// [`Kind`]'s own lexer, and must agree with that.
#[inline(always)]
fn common_token(bytes: &[u8], start: usize) -> Option<(Kind, usize)> {
    let is = |at: usize, class: u8| bytes.get(at).is_some_and(|byte| CLASSES[usize::from(*byte)] & class != 0);
    let run = |class: u8| {
        let letters = |word: u64| if class == DIGIT { 0 } else { bytes_in(word, b'a'..=b'z') };
        let mut end = start + 1 + leading(bytes, start + 1, |word| bytes_in(word, b'0'..=b'9') | letters(word));
        while is(end, class) {
            end += 1;
        }
        end
    };
    // Whatever else could be a part of a label is left to the other lexer.
    let unless_label = |kind: Kind, end: usize| match bytes.get(end) {
        Some(b':') => Some((Kind::Label, end + 1)),
        Some(next) if CLASSES[usize::from(*next)] & IN_NAME != 0 => None,
        _ => Some((kind, end)),
    };
    match bytes[start] {
        b',' | b'=' => Some((Kind::Symbol, start + 1)),
        b'(' | b'[' | b'{' | b'<' => Some((Kind::Open, start + 1)),
        b')' | b']' | b'}' | b'>' => Some((Kind::Close, start + 1)),
        b'%' if is(start + 1, IN_NAME) => Some((Kind::Local, run(IN_NAME))),
        b'@' if is(start + 1, IN_NAME) => Some((Kind::Global, run(IN_NAME))),
        b'!' => Some((Kind::Metadata, run(IN_NAME))).filter(|(_, end)| bytes.get(*end) != Some(&b'\\')),
        b'0'..=b'9' => unless_label(Kind::Integer, run(DIGIT)),
        b'-' if is(start + 1, DIGIT) => unless_label(Kind::Integer, run(DIGIT)),
        b'#' if is(start + 1, DIGIT) => Some((Kind::Hash, run(DIGIT))).filter(|(_, end)| !is(*end, IN_WORD)),
        b'u' | b's' if is(start + 1, DIGIT) => None,
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => unless_label(Kind::Word, run(IN_WORD)),
        _ => None,
    }
}

/// A place in a text, with its line.
struct Scanner<'a> {
    text: &'a str,
    at: usize,
    line: u32,
}

impl Scanner<'_> {
    fn pass_to(&mut self, end: usize) {
        let passed = &self.text[self.at..end];
        self.line += match memchr::memchr(b'\r', passed.as_bytes()) {
            Some(_) => line_ends(passed).count(),
            None => memchr::memchr_iter(b'\n', passed.as_bytes()).count(),
        } as u32;
        self.at = end;
    }

    /// Adds the commonest tokens up to the next bracket, or whatever else needs [`Self::token`].
    #[inline(never)]
    fn plain_tokens(&mut self, tokens: &mut Vec<Token>) {
        let (bytes, mut at, mut line) = (self.text.as_bytes(), self.at, self.line);
        while let Some(&byte) = bytes.get(at) {
            if byte <= b' ' {
                if byte != b' ' && byte != b'\n' {
                    break;
                }
                line = line.wrapping_add(u32::from(byte == b'\n'));
                at += 1 + leading(bytes, at + 1, |word| bytes_in(word, b' '..=b' '));
                continue;
            }
            let Some((kind, end)) = common_token(bytes, at) else { break };
            if matches!(kind, Kind::Open | Kind::Close) {
                break;
            }
            tokens.push(Token { kind, span: Span::from(at..end), line });
            // A space mostly follows, and passing it here spares a branch that is hard to predict.
            at = end + usize::from(bytes.get(end) == Some(&b' '));
        }
        (self.at, self.line) = (at, line);
    }

    /// The next token. Where there is none, it has the kind [`Kind::End`].
    #[inline(always)]
    fn token(&mut self) -> Parsed<Token> {
        let (bytes, mut at) = (self.text.as_bytes(), self.at);
        loop {
            while bytes.get(at) == Some(&b' ') {
                at += 1;
            }
            match bytes.get(at) {
                Some(b'\n') => (self.line, at) = (self.line + 1, at + 1),
                Some(b';') => at += memchr::memchr2(b'\n', b'\r', &bytes[at..]).unwrap_or(bytes.len() - at),
                Some(_) if let Some((kind, end)) = common_token(bytes, at) => {
                    self.at = end;
                    return Ok(Token { kind, span: Span::from(at..end), line: self.line });
                }
                _ => break,
            }
        }
        self.at = at;
        self.any_token()
    }

    #[inline(never)]
    fn any_token(&mut self) -> Parsed<Token> {
        let mut lexer = Kind::lexer(self.text);
        lexer.bump(self.at);
        let Some(kind) = lexer.next() else {
            self.pass_to(self.text.len());
            return Ok(Token { kind: Kind::End, span: Span::default(), line: self.line });
        };
        let range = lexer.span();
        let span = Span::from(range.clone());
        let kind = kind.map_err(|()| match self.text.as_bytes()[range.start] {
            b'"' => Fault::Malformed(span, "this string has no closing quote".to_string()),
            _ => Fault::Malformed(span, "this character cannot appear here in LLVM IR text".to_string()),
        })?;
        if self.at < range.start {
            self.pass_to(range.start);
        }
        let line = self.line;
        // Only a string can span lines.
        if lexer.slice().contains('"') {
            self.pass_to(range.end);
        }
        self.at = range.end;
        Ok(Token { kind, span, line })
    }
}

fn lex(text: &str, start: usize, line: u32, mut folds: bool) -> Parsed<Vec<Token>> {
    let mut tokens = Vec::with_capacity(8 + (text.len() - start) / if folds { 64 } else { 4 });
    let mut open: SmallVec<[Span; 8]> = SmallVec::new();
    let (mut scanner, mut is_in_header) = (Scanner { text, at: start, line }, false);
    loop {
        if !folds {
            scanner.plain_tokens(&mut tokens);
        }
        let token @ Token { kind, span, .. } = scanner.token()?;
        let fail = |message: String| Err(Fault::Malformed(span, message));
        let first = |span: Span| text.as_bytes()[span.start as usize];
        match kind {
            Kind::End => break,
            Kind::Open if open.len() == MAX_NESTING => return fail(format!("nested more than {MAX_NESTING} deep")),
            Kind::Open => open.push(span),
            Kind::Close => match open.pop() {
                Some(opener) if [b"()", b"[]", b"{}", b"<>"].contains(&&[first(opener), first(span)]) => {}
                Some(opener) => return Err(Fault::Malformed(opener, "this bracket is never closed".to_string())),
                None => return fail("this bracket closes nothing".to_string()),
            },
            _ => {}
        }
        tokens.push(token);
        if folds && open.is_empty() {
            is_in_header |= kind == Kind::Word && &text[span.range()] == "define";
            if kind == Kind::Global && std::mem::take(&mut is_in_header) {
                let end = definition_end(text, span.end as usize);
                // Another search could cross the same text again.
                folds = end.is_some();
                if let Some(end) = end {
                    scanner.pass_to(end);
                    tokens.push(Token { kind: Kind::Folded, span: Span::from(end - 1..end), line: scanner.line });
                }
            }
        }
    }
    if let Some(opener) = open.pop() {
        return Err(Fault::Malformed(opener, "this bracket is never closed; is the file cut short?".to_string()));
    }
    tokens.push(Token { kind: Kind::End, span: Span::default(), line: scanner.line + 1 });
    Ok(tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commonest_tokens_are_read_as_any_other() {
        let letters = b"%@!#\"\\:-$._,(>+0x9usaFe\n\r; ";
        let short = |number: usize| -> String {
            (0..4).map(|place| char::from(letters[number / letters.len().pow(place) % letters.len()])).collect()
        };
        // Eight bytes are read at once only where there are so many.
        let texts = |short: String| [format!("{short}z09/:`{{é      "), format!("%a{short}é0000000"), short];
        for text in (0..letters.len().pow(4)).map(short).flat_map(texts) {
            let [mut quick, mut slow] = [(); 2].map(|()| Scanner { text: &text, at: 0, line: 1 });
            loop {
                let parts = |token: Parsed<Token>| token.ok().map(|it| (it.kind, it.span, it.line));
                let mut plain = Vec::new();
                quick.plain_tokens(&mut plain);
                for token in plain {
                    assert_eq!(parts(Ok(token)), parts(slow.any_token()), "{text:?}");
                }
                let found = parts(quick.token());
                assert_eq!(found, parts(slow.any_token()), "{text:?}");
                let Some((_, span, line)) = found.filter(|(kind, ..)| *kind != Kind::End) else { break };
                assert_eq!(line as usize, 1 + line_ends(&text[..span.start as usize]).count(), "{text:?}");
            }
        }
    }
}
