//! Cuts a file's tokens into items, and writes each item out once for every value of its `for` variables.
//!
//! A `for` variable stands for one token, so it can be a type, a number, an operator or a part of a name.

use super::lexer::{Kind, Token};
use super::{LANGUAGE_VERSION, Result};
use crate::source::Source;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::borrow::Cow;
use std::sync::Arc;

const ITEM_KEYWORDS: [&str; 10] =
    ["truelow", "set", "fn", "opaque", "op", "inst", "vector", "combine", "expand", "select"];
const MAX_INSTANCES: usize = 4096;
const MAX_EXPANDED_TOKENS: usize = 1 << 20;

/// The lists that `set` has named.
pub type Sets<'a> = FxHashMap<String, Vec<Member<'a>>>;

type Member<'a> = (Kind, Cow<'a, str>);

/// An item without its `for` clauses, which give it `count` copies.
pub struct Template<'a> {
    pub body: Vec<Token<'a>>,
    pub loops: Vec<Loop<'a>>,
    pub count: usize,
}

pub struct Loop<'a> {
    pub variables: Vec<Token<'a>>,
    /// Row after row.
    pub values: Vec<Member<'a>>,
}

/// An item starts with its keyword, first on a line. `select(` is the operation, not the keyword.
pub fn split<'t, 'a>(source: &Arc<Source>, tokens: &'t [Token<'a>]) -> Result<Vec<&'t [Token<'a>]>> {
    let starts_item = |index: usize| {
        let named = tokens.get(index + 1).is_none_or(|next| next.kind != Kind::Symbol);
        named && ITEM_KEYWORDS.contains(&&*tokens[index].text)
    };
    let mut starts: Vec<usize> =
        (0..tokens.len()).filter(|index| tokens[*index].starts_line && starts_item(*index)).collect();
    if let Some(first) = tokens.first().filter(|_| starts.first() != Some(&0)) {
        let expected =
            "expected `combine`, `expand`, `select`, `inst`, `vector`, `op`, `opaque`, `fn` or `set`, and a name";
        return Err(source.error(first.span, expected));
    }
    starts.push(tokens.len());
    Ok(starts.windows(2).map(|pair| &tokens[pair[0]..pair[1]]).collect())
}

pub fn check_version(source: &Arc<Source>, item: &[Token<'_>]) -> Result<()> {
    match item {
        [_, version] if version.text.parse() == Ok(LANGUAGE_VERSION) => Ok(()),
        [_, _, extra, ..] => Err(source.error(extra.span, "expected a definition or a rule")),
        _ => {
            let message = format!("this release reads version {LANGUAGE_VERSION} of the language");
            Err(source.error(item[item.len() - 1].span, message))
        }
    }
}

/// Reads `set NAME = a, b, c`, which holds for the items after it.
pub fn define_set(source: &Arc<Source>, item: &[Token<'_>], sets: &mut Sets<'static>) -> Result<()> {
    let mut reader = Reader { source, tokens: item, position: 1 };
    let name = reader.next()?;
    reader.expect("=")?;
    let members = reader.rows(1, sets)?.into_iter().map(|(kind, text)| (kind, text.into_owned().into())).collect();
    if let Some(extra) = item.get(reader.position) {
        return Err(source.error(extra.span, "expected `,` or the next item"));
    }
    sets.insert(name.text.to_string(), members);
    Ok(())
}

/// How many of these tokens the `for` clause has with which they start.
pub fn for_clause_length(source: &Arc<Source>, tokens: &[Token<'_>]) -> Result<usize> {
    let mut reader = Reader { source, tokens, position: 1 };
    reader.for_clause(&Sets::default()).map(|_| reader.position)
}

impl<'a> Template<'a> {
    pub fn new(source: &Arc<Source>, item: &[Token<'a>], sets: &Sets<'a>) -> Result<Self> {
        let mut reader = Reader { source, tokens: item, position: 0 };
        let (mut parts, mut loops) = (SmallVec::<[&[Token<'a>]; 4]>::new(), Vec::new());
        while let Some(length) = item[reader.position..].iter().position(|token| token.is("for")) {
            parts.push(&item[reader.position..][..length]);
            reader.position += length + 1;
            loops.push(reader.for_clause(sets)?);
        }
        parts.push(&item[reader.position..]);
        let body = parts.concat();
        let count = loops.iter().fold(1usize, |count, each| count.saturating_mul(each.rows()));
        if count > MAX_INSTANCES || count * body.len() > MAX_EXPANDED_TOKENS {
            let message =
                format!("an item may have {MAX_INSTANCES} instances, and {MAX_EXPANDED_TOKENS} tokens in all");
            return Err(source.error(item[0].span, message));
        }
        Ok(Self { body, loops, count })
    }

    /// Each variable with its value in one copy.
    fn bindings(&self, mut copy: usize) -> SmallVec<[(&str, &Member<'a>); 8]> {
        let mut bindings = SmallVec::new();
        for each in self.loops.iter().rev() {
            let row = &each.values[copy % each.rows() * each.variables.len()..];
            for (name, value) in each.variables.iter().zip(row).rev() {
                bindings.push((&*name.text, value));
            }
            copy /= each.rows();
        }
        bindings.reverse();
        bindings
    }

    /// The values of the variables, as in `T = i32`.
    pub fn label(&self, copy: usize) -> String {
        let bindings = self.bindings(copy);
        bindings.iter().flat_map(|(name, (_, value))| [", ", name, " = ", value]).skip(1).collect()
    }

    /// These tokens of the body, as one copy has them.
    pub fn written_out<'t>(&'t self, tokens: &'t [Token<'a>], copy: usize) -> impl Iterator<Item = Token<'t>> {
        let bindings = self.bindings(copy);
        tokens.iter().map(move |token| substitute(token, &bindings))
    }
}

impl Loop<'_> {
    fn rows(&self) -> usize {
        self.values.len() / self.variables.len()
    }
}

#[inline]
fn substitute<'t>(token: &'t Token<'_>, bindings: &[(&str, &'t Member<'_>)]) -> Token<'t> {
    if bindings.is_empty() || token.kind == Kind::Symbol {
        return Token { text: Cow::Borrowed(&token.text), ..*token };
    }
    substitute_in_word(token, bindings)
}

fn substitute_in_word<'t>(token: &'t Token<'_>, bindings: &[(&str, &'t Member<'_>)]) -> Token<'t> {
    if token.text.starts_with(|first: char| first.is_ascii_uppercase())
        && let Some((_, (kind, value))) = bindings.iter().find(|(variable, _)| token.is(variable))
    {
        return Token { kind: *kind, text: Cow::Borrowed(value), ..*token };
    }
    if !matches!(token.kind, Kind::Name | Kind::Text) || !token.text.bytes().any(|byte| byte == b'{') {
        return Token { text: Cow::Borrowed(&token.text), ..*token };
    }
    let mut text = token.text.to_string();
    for (variable, (_, value)) in bindings {
        let mut end = text.len();
        while let Some(at) = text.as_bytes()[..end].iter().rposition(|byte| *byte == b'{') {
            if text[at + 1..].strip_prefix(variable).is_some_and(|rest| rest.starts_with('}')) {
                text.replace_range(at..at + variable.len() + 2, value.trim_matches('"'));
            }
            end = at;
        }
    }
    Token { text: text.into(), ..*token }
}

struct Reader<'t, 'a> {
    source: &'t Arc<Source>,
    tokens: &'t [Token<'a>],
    position: usize,
}

impl<'t, 'a> Reader<'t, 'a> {
    fn next(&mut self) -> Result<&'t Token<'a>> {
        self.position += 1;
        let last = self.tokens[self.tokens.len() - 1].span;
        self.tokens.get(self.position - 1).ok_or_else(|| self.source.error(last, "the item ends too early"))
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.tokens.get(self.position).is_some_and(|token| token.is(text));
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        let token = self.next()?;
        if token.is(text) { Ok(()) } else { Err(self.source.error(token.span, format!("expected `{text}`"))) }
    }

    /// One token, or several in brackets.
    fn tuple(&mut self) -> Result<SmallVec<[Token<'a>; 4]>> {
        let bracketed = self.eat("(");
        let mut tokens = smallvec![self.next()?.clone()];
        while bracketed && self.eat(",") {
            tokens.push(self.next()?.clone());
        }
        if bracketed {
            self.expect(")")?;
        }
        Ok(tokens)
    }

    fn rows(&mut self, columns: usize, sets: &Sets<'a>) -> Result<Vec<Member<'a>>> {
        let mut rows = Vec::new();
        loop {
            let row = self.tuple()?;
            if row.len() != columns {
                return Err(self.source.error(row[0].span, format!("expected {columns} values, found {}", row.len())));
            }
            match sets.get(&*row[0].text).filter(|_| columns == 1) {
                Some(members) => rows.extend_from_slice(members),
                None => rows.extend(row.iter().map(|token| (token.kind, token.text.clone()))),
            }
            if rows.len() > MAX_INSTANCES * columns {
                return Err(self.source.error(row[0].span, format!("a list may have {MAX_INSTANCES} members")));
            }
            if !self.eat(",") {
                return Ok(rows);
            }
        }
    }

    fn for_clause(&mut self, sets: &Sets<'a>) -> Result<Loop<'a>> {
        let variables = self.tuple()?;
        if let Some(bad) = variables.iter().find(|name| !name.text.starts_with(|c: char| c.is_ascii_uppercase())) {
            return Err(self.source.error(bad.span, "the name of a `for` variable starts with a capital"));
        }
        self.expect("in")?;
        Ok(Loop { values: self.rows(variables.len(), sets)?, variables: variables.into_vec() })
    }
}
