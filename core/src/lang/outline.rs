//! Says where the parts of each rule stand in a file, for tools that edit its text.

use super::Result;
use super::items;
use super::lexer::{Kind, Token, tokenize};
use crate::source::{Source, Span};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct RuleOutline {
    /// Where its name stands, as in [`Rule::span`](crate::rule::Rule::span).
    pub name: Span,
    pub whole: Span,
    /// Each `if` with its condition.
    pub guards: Vec<Span>,
    /// What `&&` joins in those.
    pub clauses: Vec<Span>,
    /// The end of the pattern, where a guard may be put.
    pub pattern_end: u32,
    /// Each `for`: its variables, and its list.
    pub loops: Vec<(Vec<Span>, Span)>,
}

fn span_of(tokens: &[&Token<'_>]) -> Option<Span> {
    Some(Span { start: tokens.first()?.span.start, end: tokens.last()?.span.end })
}

/// The positions of the tokens that are in no brackets.
fn outermost(tokens: &[&Token<'_>]) -> Vec<usize> {
    let mut depth = 0;
    let is_outermost = |at: &usize| {
        depth += i32::from(["(", "[", "{"].contains(&&*tokens[*at].text));
        depth -= i32::from([")", "]", "}"].contains(&&*tokens[*at].text));
        depth == 0
    };
    (0..tokens.len()).filter(is_outermost).collect()
}

fn clauses(condition: &[&Token<'_>]) -> Vec<Span> {
    let outer = outermost(condition);
    let is_conjunction = outer.iter().all(|at| !condition[*at].is("||") && !condition[*at].is("if"));
    let ends = outer.into_iter().filter(|at| is_conjunction && condition[*at].is("&&")).chain([condition.len()]);
    let mut start = 0;
    ends.filter_map(|end| span_of(&condition[std::mem::replace(&mut start, end + 1)..end])).collect()
}

fn outline(source: &Arc<Source>, item: &[Token<'_>]) -> Result<Option<RuleOutline>> {
    let (mut body, mut loops, mut at) = (Vec::new(), Vec::new(), 0);
    while let Some(token) = item.get(at) {
        let length = if token.is("for") { items::for_clause_length(source, &item[at..])? } else { 1 };
        let clause = &item[at..at + length];
        match clause.iter().position(|token| token.is("in")).filter(|_| length > 1) {
            Some(within) => {
                let variables = clause[1..within].iter().filter(|token| token.kind == Kind::Name).map(|it| it.span);
                let list = Span { start: clause[within + 1].span.start, end: clause[length - 1].span.end };
                loops.push((variables.collect(), list));
            }
            None => body.push(token),
        }
        at += length;
    }
    let ends_value = |token: &Token<'_>| match token.kind {
        Kind::Symbol => [")", "]"].contains(&&*token.text),
        _ => !["if", "prefer", "then", "else"].contains(&&*token.text),
    };
    let is_keyword =
        |at: &usize| *at > 1 && ["if", "prefer", "=>"].contains(&&*body[*at].text) && ends_value(body[at - 1]);
    let keywords: Vec<usize> = outermost(&body).into_iter().filter(is_keyword).collect();
    let Some(arrow) = keywords.iter().position(|at| body[*at].is("=>")) else { return Ok(None) };
    let guards = || keywords[..=arrow].windows(2).map(|pair| &body[pair[0]..pair[1]]).filter(|part| part[0].is("if"));
    Ok(Some(RuleOutline {
        name: body[1].span,
        whole: Span { start: item[0].span.start, end: item[item.len() - 1].span.end },
        guards: guards().filter_map(span_of).collect(),
        clauses: guards().flat_map(|guard| clauses(&guard[1..])).collect(),
        pattern_end: body[keywords[0] - 1].span.end,
        loops,
    }))
}

/// The rules of a file that has been loaded without a fault.
pub fn rule_outlines(source: &Arc<Source>) -> Result<Vec<RuleOutline>> {
    let tokens = tokenize(source, &source.text)?;
    let is_rule = |item: &&[Token<'_>]| ["combine", "expand", "select"].contains(&&*item[0].text);
    items::split(source, &tokens)?
        .into_iter()
        .filter(is_rule)
        .filter_map(|it| outline(source, it).transpose())
        .collect()
}
