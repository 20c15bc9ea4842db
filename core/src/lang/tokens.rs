//! What the tokens of a rule and its definitions settle. Locks of version 1 hash these, as a set and without layout.
//!
//! That loses the order of the definitions, which decides what a name means that has two, and the layout, which decides
//! where a `let` ends. Another file with the same hash may then mean something else, and this module says when.

use super::builtins::is_builtin;
use super::definitions::{Definition, DefinitionKind, Definitions};
use super::expression::Evaluator;
use super::lexer::{Kind, Token};
use super::syntax::Parser;
use crate::rule::Rule;
use crate::source::Source;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The most tokens that are parsed again for one item. Beyond that its layout is taken to matter.
const MAX_REPARSED_TOKENS: usize = 1 << 22;

/// A definition that a rule leads to.
pub struct Used<'a> {
    pub name: &'a str,
    /// Its tokens, without layout or comments.
    pub text: &'a str,
    pub mentions: &'a [String],
    pub is_built_in: bool,
    definition: &'a Definition,
    /// In how many ways the rule leads to it.
    paths: usize,
}

impl Definitions {
    /// From now on, each item of a user's file is tried in other layouts too.
    pub fn noting_layout(mut self) -> Self {
        self.notes_layout = true;
        self
    }

    /// Every definition that `rule` leads to, the last one first.
    pub fn used_by<'a>(&'a self, rule: &'a Rule) -> Vec<Used<'a>> {
        let mut pending: BTreeMap<usize, Used<'a>> = BTreeMap::new();
        let mut found = Vec::new();
        let (mut mentions, mut visible, mut paths) = (rule.mentions(), rule.visible_definitions, 1);
        loop {
            for name in mentions.iter().collect::<BTreeSet<_>>() {
                let Some(definition) = self.visible(name, visible) else { continue };
                let meaning = definition.meaning(self);
                let used = pending.entry(definition.position).or_insert(Used {
                    name,
                    text: &meaning.text,
                    mentions: &meaning.mentions,
                    is_built_in: definition.is_built_in(),
                    definition,
                    paths: 0,
                });
                used.paths = used.paths.saturating_add(paths);
            }
            let Some((position, used)) = pending.pop_last() else { return found };
            (mentions, visible, paths) = (used.mentions, position, used.paths);
            found.push(used);
        }
    }

    /// Whether these are the tokens of the first definition of `name`.
    pub fn is_first(&self, name: &str, text: &str) -> bool {
        self.versions(name).next().is_some_and(|first| first.meaning(self).text == text)
    }

    /// What the meaning of `rule` depends on beyond its tokens and those of the definitions that it leads to.
    pub fn beyond_tokens(&self, rule: &Rule) -> Option<String> {
        if rule.tokens().depends_on_layout {
            return Some("where a `let` of the rule ends".to_string());
        }
        let all = self.used_by(rule);
        for used in all.iter().filter(|used| !used.is_built_in) {
            let meaning = used.definition.meaning(self);
            if meaning.depends_on_layout {
                return Some(format!("where a `let` of `{}` ends", used.name));
            }
            if self.depends_on_order(used, &all, rule) {
                return Some(format!("which definition of `{}` each use means", used.name));
            }
            // A `vector` item takes the first operation of a name, and `fold` names one without calling it.
            if matches!(meaning.kind, DefinitionKind::Vector(_))
                && let Some(name) = used.text.replace(" . ", ".").split(' ').find(|it| self.is_users_operation(it))
            {
                return Some(format!("the definition of `{name}` in `{}`", used.name));
            }
        }
        None
    }

    fn is_users_operation(&self, name: &str) -> bool {
        self.versions(name).next().is_some_and(|first| !first.is_built_in() && first.signature(self).is_some())
    }

    /// Whether some use of the name of `own`, a user's definition, could mean another with the same set of tokens.
    fn depends_on_order(&self, own: &Used<'_>, all: &[Used<'_>], rule: &Rule) -> bool {
        let is_opaque = matches!(own.definition.meaning(self).kind, DefinitionKind::Opaque { .. });
        let others: Vec<&Used<'_>> =
            all.iter().filter(|it| it.name == own.name && it.definition.position != own.definition.position).collect();
        // The same tokens twice hash like once, and are yet two opaque functions.
        if is_opaque && others.iter().any(|other| other.text == own.text) {
            return true;
        }
        let rivals: Vec<&Used<'_>> = others.into_iter().filter(|other| other.text != own.text).collect();
        if rivals.is_empty() && !is_builtin(own.name) {
            return false;
        }
        if rivals.iter().any(|rival| !rival.is_built_in) {
            return true;
        }
        // The rule comes last, so it means the user's definition, and that one itself means the other. One further use
        // is settled only if nothing else would lead to the definition that it means.
        let names_it = |mentions: &[String]| mentions.iter().any(|name| name == own.name);
        let users = all.iter().filter(|used| used.name != own.name && names_it(used.mentions));
        match users.fold(0usize, |sum, used| sum.saturating_add(used.paths)) {
            0 => false,
            1 => names_it(rule.mentions()) && (rivals.is_empty() || names_it(own.mentions)),
            _ => true,
        }
    }

    /// Whether the tokens of an item also parse with the body of some `let` starting elsewhere.
    pub(super) fn has_another_layout(&self, source: &Arc<Source>, tokens: &[Token<'_>], visible: usize) -> bool {
        if !tokens.iter().any(|token| token.is("let")) {
            return false;
        }
        let mut reparsed = 0;
        let mut parses_with = |flipped: &[usize]| {
            let mut tokens = tokens.to_vec();
            for index in flipped {
                let token = &mut tokens[*index];
                token.starts_line = !token.starts_line;
                token.attached = !token.attached;
            }
            reparsed += tokens.len();
            let mut evaluator = Evaluator::new(self, source, visible);
            let parses = Parser::new(source, &tokens, self.language.features).item(&mut evaluator).is_ok();
            (reparsed <= MAX_REPARSED_TOKENS).then_some(parses)
        };
        // A body that starts with anything else starts there in every layout.
        let starts_body = |token: &Token<'_>| token.is("-") && token.starts_line || token.is("(") && !token.attached;
        let elsewhere: Vec<usize> = (1..tokens.len())
            .filter(|index| !starts_body(&tokens[*index]) && could_start_body(tokens, *index))
            .collect();
        for start in (0..tokens.len()).filter(|index| starts_body(&tokens[*index])) {
            match parses_with(&[start]) {
                None => return true,
                Some(true) => continue,
                Some(false) => {}
            }
            if elsewhere.iter().any(|other| parses_with(&[start, *other]) != Some(false)) {
                return true;
            }
        }
        false
    }
}

/// A bracket that is taken off a call leaves a name, which must be a value unless it is in an arm that is never read.
fn could_start_body(tokens: &[Token<'_>], index: usize) -> bool {
    let before = &tokens[index - 1];
    let is_value = |pair: &[Token<'_>]| pair[0].text == before.text && !(pair[1].is("(") && pair[1].attached);
    let is_function = before.kind == Kind::Name
        && !matches!(&*before.text, "true" | "false" | "inf" | "nan" | "lo" | "hi" | "bits")
        && !tokens.windows(2).any(is_value)
        && !tokens.iter().any(|token| token.is("else"));
    tokens[index].is("-") || tokens[index].is("(") && !is_function
}
