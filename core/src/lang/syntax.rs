//! Parses expressions. Patterns and replacements are expressions too.
//!
//! Operators bind as in Rust. No tree is deeper than [`MAX_NESTING`], so later stages may recurse.

use super::Result;
use super::ast::{Expr, ExprKind, Let, Name};
use super::lexer::{Kind, Token};
use crate::source::{Diagnostic, MAX_NESTING, Source, Span};
use num_bigint::BigInt;
use std::sync::Arc;

const RESERVED: [&str; 7] = ["let", "if", "then", "else", "is", "prefer", "on"];
const COMPARISON: u8 = 3;

pub struct Parser<'t, 'a> {
    pub source: &'t Arc<Source>,
    tokens: &'t [Token<'a>],
    position: usize,
    depth: usize,
    /// The features that targets can have.
    pub features: &'t [&'t str],
    /// Every name used in an expression.
    pub mentions: Vec<String>,
}

fn precedence(token: &Token<'_>) -> Option<u8> {
    if token.is("is") {
        return Some(COMPARISON);
    }
    if token.kind != Kind::Symbol {
        return None;
    }
    Some(match token.text.strip_suffix(['u', 's']).unwrap_or(&token.text) {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => COMPARISON,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "<<" | ">>" => 7,
        // First on its line, a minus starts the expression that follows a `let`.
        "-" if token.starts_line => return None,
        "+" | "-" => 8,
        "*" | "/" | "%" => 9,
        _ => return None,
    })
}

impl<'t, 'a> Parser<'t, 'a> {
    pub fn new(source: &'t Arc<Source>, tokens: &'t [Token<'a>], features: &'t [&'t str]) -> Self {
        Self { source, tokens, position: 0, depth: 0, features, mentions: Vec::new() }
    }

    pub fn peek(&self) -> Option<&'t Token<'a>> {
        self.tokens.get(self.position)
    }

    #[inline]
    pub fn at(&self, text: &str) -> bool {
        self.peek().is_some_and(|token| token.is(text))
    }

    fn at_attached(&self, text: &str) -> bool {
        self.peek().is_some_and(|token| token.is(text) && token.attached)
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    pub fn last_span(&self) -> Span {
        self.tokens[self.position.max(1) - 1].span
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        match self.peek() {
            Some(token) => self.source.error(token.span, format!("expected {what}, found `{}`", token.text)),
            None => self.source.error(self.last_span(), format!("expected {what} after this")),
        }
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn take(&mut self) -> Name {
        self.position += 1;
        Name { text: self.tokens[self.position - 1].text.to_string(), span: self.last_span() }
    }

    pub fn name(&mut self) -> Result<Name> {
        match self.peek() {
            Some(token) if token.kind == Kind::Name && token.text.bytes().any(|byte| byte == b'{') => {
                Err(self.source.error(token.span, "no `for` clause gives the part of this name in braces"))
            }
            Some(token) if token.kind == Kind::Name && !RESERVED.contains(&&*token.text) => Ok(self.take()),
            _ => Err(self.expected("a name")),
        }
    }

    /// A name such as `fcmp.olt`.
    pub fn dotted_name(&mut self) -> Result<Name> {
        let mut name = self.name()?;
        while self.eat(".") {
            let part = self.name()?;
            name.text.extend([".", &part.text]);
            name.span = name.span.to(part.span);
        }
        Ok(name)
    }

    pub fn text(&mut self) -> Result<String> {
        match self.peek() {
            Some(token) if token.kind == Kind::Text => Ok(self.take().text.trim_matches('"').to_string()),
            _ => Err(self.expected("a string")),
        }
    }

    /// Items separated by commas.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::with_capacity(4);
        items.push(item(self)?);
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Items separated by commas, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let items = if self.at(close) { Vec::new() } else { self.separated(item)? };
        if self.eat(close) { Ok(items) } else { Err(self.expected(&format!("`,` or `{close}`"))) }
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.source.error(self.last_span(), format!("nested more than {MAX_NESTING} deep")));
        }
        Ok(())
    }

    fn spanning(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: start.to(self.last_span()) }
    }

    /// What follows `let`.
    pub fn binding(&mut self) -> Result<Let> {
        let names = if self.eat("(") { self.list(")", Self::name)? } else { vec![self.name()?] };
        self.expect("=")?;
        Ok(Let { names, value: self.expression()? })
    }

    pub fn expression(&mut self) -> Result<Expr> {
        let start = self.peek().map_or(self.last_span(), |token| token.span);
        let depth = self.depth;
        self.descend()?;
        let mut lets = Vec::new();
        while self.eat("let") {
            lets.push(self.binding()?);
        }
        let mut expr = self.binary(1)?;
        if self.eat(":") {
            let ty = self.name()?;
            expr = self.spanning(expr.span, ExprKind::Typed(expr.into(), ty));
        }
        self.depth = depth;
        Ok(if lets.is_empty() { expr } else { self.spanning(start, ExprKind::Block(lets, expr.into())) })
    }

    fn binary(&mut self, weakest: u8) -> Result<Expr> {
        let depth = self.depth;
        let mut left = self.unary()?;
        while let Some(level) = self.peek().and_then(precedence).filter(|level| *level >= weakest) {
            self.descend()?;
            let operator = self.take();
            let right = self.binary(level + 1)?;
            if level == COMPARISON && self.peek().and_then(precedence) == Some(COMPARISON) {
                return Err(self.source.error(self.take().span, "comparisons do not chain: use `&&` or brackets"));
            }
            left = self.spanning(left.span, ExprKind::Binary(operator, left.into(), right.into()));
        }
        self.depth = depth;
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr> {
        if self.at("-") || self.at("!") || self.at("~") {
            self.descend()?;
            let operator = self.take();
            let operand = self.unary()?;
            return Ok(self.spanning(operator.span, ExprKind::Unary(operator, operand.into())));
        }
        let mut expr = self.primary()?;
        loop {
            let start = expr.span;
            let kind = if self.eat(".") {
                ExprKind::Field(expr.into(), self.name()?)
            } else if self.at_attached("[") && self.eat("[") {
                let low = self.expression()?.into();
                let end = if self.eat("..") { Some(self.expression()?.into()) } else { None };
                self.expect("]")?;
                ExprKind::Slice { value: expr.into(), low, end }
            } else {
                return Ok(expr);
            };
            self.descend()?;
            expr = self.spanning(start, kind);
        }
    }

    /// Whether `name.name[...](` comes next.
    fn at_call(&self) -> bool {
        let mut rest = &self.tokens[self.position + 1..];
        while let [dot, part, after @ ..] = rest
            && dot.is(".")
            && part.kind == Kind::Name
        {
            rest = after;
        }
        if rest.first().is_some_and(|token| token.is("[")) {
            let inside = rest[1..].iter().take_while(|token| token.kind == Kind::Name || token.is(",")).count();
            rest = if rest.get(inside + 1).is_some_and(|token| token.is("]")) { &rest[inside + 2..] } else { &[] };
        }
        rest.first().is_some_and(|token| token.is("(") && token.attached)
    }

    fn primary(&mut self) -> Result<Expr> {
        let Some(token) = self.peek() else { return Err(self.expected("an expression")) };
        let kind = match token.kind {
            Kind::Integer => {
                let digits = self.take().text.replace('_', "");
                let (digits, radix) = match digits.split_at_checked(2) {
                    Some(("0x", rest)) => (rest, 16),
                    Some(("0b", rest)) => (rest, 2),
                    _ => (&digits[..], 10),
                };
                let value = BigInt::parse_bytes(digits.as_bytes(), radix);
                ExprKind::Integer(value.ok_or_else(|| self.source.error(token.span, "this number has no digits"))?)
            }
            Kind::Decimal => ExprKind::Decimal(self.take().text),
            _ if self.eat("if") => {
                let condition = self.expression()?;
                self.expect("then")?;
                let then = self.expression()?;
                self.expect("else")?;
                ExprKind::If(Box::new([condition, then, self.expression()?]))
            }
            Kind::Name if self.at_call() => {
                let name = self.dotted_name()?;
                let modifiers = if self.eat("[") { self.list("]", Self::name)? } else { Vec::new() };
                self.expect("(")?;
                self.mentions.push(name.text.clone());
                ExprKind::Call { name, modifiers, args: self.list(")", Self::expression)? }
            }
            Kind::Text if self.tokens.get(self.position + 1).is_some_and(|next| next.is("(")) => {
                let name = Name { text: self.text()?, span: token.span };
                self.expect("(")?;
                self.mentions.push(name.text.clone());
                ExprKind::Call { name, modifiers: Vec::new(), args: self.list(")", Self::expression)? }
            }
            Kind::Name => {
                let name = self.name()?;
                if self.eat("@") { ExprKind::Bind(name, self.expression()?.into()) } else { ExprKind::Name(name.text) }
            }
            _ if self.eat("#") => ExprKind::Constant(self.name()?.text),
            _ if self.eat("{") => {
                let inner = self.expression()?;
                self.expect("}")?;
                ExprKind::Computed(inner.into())
            }
            _ if self.eat("(") => {
                let mut items = self.list(")", Self::expression)?;
                if items.len() == 1 { items.swap_remove(0).kind } else { ExprKind::Tuple(items) }
            }
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.spanning(token.span, kind))
    }
}
