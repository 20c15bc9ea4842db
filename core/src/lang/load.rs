//! Loads files into [`Definitions`], and gives their rules.
//!
//! A user's file is read and checked at once. Of built-in definitions loading takes only the names, and the rest of each
//! is read, by the same code, when something first needs it.

use super::ast::{Item, Name};
use super::definitions::{Definition, DefinitionKind, Definitions, Meaning, Origin};
use super::expression::Evaluator;
use super::items::{self, Template};
use super::lexer::{Kind, Token, tokenize};
use super::syntax::Parser;
use super::{Result, Signature, VectorIntrinsic, rules};
use crate::rule::{Rule, RuleKind, Tokens};
use crate::source::{Diagnostic, Source};
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock};

/// The functions that only rules and `vector` items use, and no file can hide.
const KEYWORDS: [&str; 5] = ["known", "not_poison", "one_use", "pair", "pick"];

/// One copy of an item.
struct Parsed<'d> {
    item: Item,
    evaluator: Evaluator<'d>,
    text: String,
    mentions: Vec<String>,
    depends_on_layout: bool,
}

fn built_in_fault<T>(fault: Diagnostic) -> T {
    panic!("{fault}")
}

fn rule_kind(template: &Template<'_>) -> Option<RuleKind> {
    match &*template.body[0].text {
        "combine" => Some(RuleKind::Combine),
        "expand" => Some(RuleKind::Expand),
        "select" => Some(RuleKind::Select),
        _ => None,
    }
}

/// The tokens between an item's keyword and its first bracket.
fn header<'t, 'a>(template: &'t Template<'a>) -> &'t [Token<'a>] {
    template.body[1..].split(|token| token.is("(")).next().unwrap_or_default()
}

impl Definitions {
    /// Adds a file's definitions, and gives its rules.
    pub fn load(&mut self, source: &Arc<Source>) -> Result<Vec<Rule>> {
        let mut rules = Vec::new();
        self.each_item(source, &source.text, |this, template| match rule_kind(&template) {
            Some(kind) => this.rule(source, kind, &template, this.count()).map(|rule| rules.push(rule)),
            None => (0..template.count).try_for_each(|copy| this.define(source, &template, copy)),
        })?;
        Ok(rules)
    }

    /// Adds the definitions of built-in files, each a name and a text. Their rules are [`Prepared`](super::Prepared).
    pub fn load_built_in(&mut self, files: impl IntoIterator<Item = (&'static str, &'static str)>) {
        for (name, text) in files {
            self.name_items(&Source::built_in(name, text), text, |_, _, _| Ok(())).unwrap_or_else(built_in_fault);
        }
    }

    pub(super) fn name_items(
        &mut self,
        source: &Arc<Source>,
        text: &'static str,
        mut take_rule: impl FnMut(&Self, RuleKind, Template<'static>) -> Result<()>,
    ) -> Result<()> {
        self.each_item(source, text, |this, template| match rule_kind(&template) {
            Some(kind) => take_rule(this, kind, template),
            None => this.name_copies(source, template.into()),
        })
    }

    pub(super) fn read_built_in(&self, Definition { source, position, origin, .. }: &Definition) -> Meaning {
        let read = match origin {
            Origin::User => unreachable!("a user's definitions are read when they are loaded"),
            Origin::Text(template, copy) => self.meaning(source, template, *copy, *position, None),
            Origin::Prepared { template, copy, signature } => {
                self.meaning(source, &{ *template }.take(), *copy, *position, signature.as_ref())
            }
        };
        read.unwrap_or_else(built_in_fault).1
    }

    fn each_item<'a>(
        &mut self,
        source: &Arc<Source>,
        text: &'a str,
        mut take: impl FnMut(&mut Self, Template<'a>) -> Result<()>,
    ) -> Result<()> {
        self.take_prepared_sets();
        for item in items::split(source, &tokenize(source, text)?)? {
            match &*item[0].text {
                "truelow" => items::check_version(source, item)?,
                "set" => items::define_set(source, item, Arc::make_mut(&mut self.sets))?,
                _ => take(self, Template::new(source, item, &self.sets)?)?,
            }
        }
        Ok(())
    }

    fn parse(&self, source: &Arc<Source>, template: &Template<'_>, copy: usize, visible: usize) -> Result<Parsed<'_>> {
        let tokens: Vec<Token<'_>> = template.written_out(&template.body, copy).collect();
        let (mut parser, mut evaluator) =
            (Parser::new(source, &tokens, self.language.features), Evaluator::new(self, source, visible));
        let item = parser.item(&mut evaluator)?;
        let mut text = String::with_capacity(8 * tokens.len());
        for token in &tokens {
            text.push_str(&token.text);
            text.push(' ');
        }
        let depends_on_layout = self.notes_layout && self.has_another_layout(source, &tokens, visible);
        Ok(Parsed { item, evaluator, text, mentions: parser.mentions, depends_on_layout })
    }

    fn meaning(
        &self,
        source: &Arc<Source>,
        template: &Template<'_>,
        copy: usize,
        position: usize,
        prepared: Option<&Arc<Signature>>,
    ) -> Result<(Name, Meaning)> {
        let Parsed { item, evaluator, text, mentions, depends_on_layout } =
            self.parse(source, template, copy, position)?;
        let (name, kind) = match item {
            Item::Function(item) => (item.name.clone(), DefinitionKind::Function(item)),
            Item::Opaque(item) => (item.name.clone(), evaluator.opaque(&item)?),
            Item::Operation(item) if let Some(signature) = prepared => {
                (signature.item.get_or_init(|| item.into()).name.clone(), DefinitionKind::Operation(signature.clone()))
            }
            Item::Operation(item) => {
                (item.name.clone(), DefinitionKind::Operation(Signature::new(self, item, source, position)?.into()))
            }
            Item::Vector(item) => {
                let intrinsic = VectorIntrinsic { item, source: source.clone(), position, whole: OnceLock::new() };
                (intrinsic.item.name.clone(), DefinitionKind::Vector(intrinsic.into()))
            }
            Item::Rule(item) => return Err(source.error(item.name.span, "expected a definition")),
        };
        Ok((name, Meaning { kind, text, mentions, depends_on_layout }))
    }

    fn define(&mut self, source: &Arc<Source>, template: &Template<'_>, copy: usize) -> Result<()> {
        let position = self.count();
        let (name, meaning) = self.meaning(source, template, copy, position, None)?;
        let intrinsic =
            if let DefinitionKind::Operation(it) = &meaning.kind { it.item(self).intrinsic.clone() } else { None };
        let is_own = |definition: &Definition| Arc::ptr_eq(&definition.source, source);
        let fault = match &intrinsic {
            _ if KEYWORDS.contains(&&name.text[..]) => format!("`{}` is a part of the language", name.text),
            _ if self.versions(&name.text).any(is_own) => format!("`{}` is defined already", name.text),
            Some(taken) if self.of_intrinsic(taken).is_some_and(is_own) => {
                format!("another operation defines `{taken}` already")
            }
            _ => {
                let definition = Definition {
                    source: source.clone(),
                    position,
                    meaning: Box::new(meaning).into(),
                    origin: Origin::User,
                };
                self.add(&name.text, intrinsic.as_deref(), definition);
                return Ok(());
            }
        };
        Err(source.error(name.span, fault))
    }

    fn name_copies(&mut self, source: &Arc<Source>, template: Arc<Template<'static>>) -> Result<()> {
        let clause = template.body.windows(2).find(|pair| pair[0].is("intrinsic") && pair[1].kind != Kind::Symbol);
        let (named, mut name) = (header(&template), String::with_capacity(64));
        for copy in 0..template.count {
            name.clear();
            name.extend(template.written_out(named, copy).map(|token| token.text));
            let intrinsic = clause.and_then(|clause| template.written_out(clause, copy).last());
            let origin = Origin::Text(template.clone(), copy);
            let definition =
                Definition { source: source.clone(), position: self.count(), meaning: OnceLock::new(), origin };
            self.add(name.trim_matches('"'), intrinsic.as_ref().map(|token| token.text.trim_matches('"')), definition);
        }
        Ok(())
    }

    /// Reads and checks a rule that can see the first `visible` definitions.
    pub(super) fn rule(
        &self,
        source: &Arc<Source>,
        kind: RuleKind,
        template: &Template<'_>,
        visible: usize,
    ) -> Result<Rule> {
        let (mut first, mut instances, mut tokens) = (None::<Name>, Vec::new(), Tokens::default());
        for copy in 0..template.count {
            let Parsed { item: Item::Rule(item), evaluator, text, mentions, depends_on_layout } =
                self.parse(source, template, copy, visible)?
            else {
                return Err(source.error(template.body[0].span, "expected a rule"));
            };
            instances.push(rules::instance(evaluator, &item, template.label(copy))?);
            if first.get_or_insert_with(|| item.name.clone()).text != item.name.text {
                return Err(source.error(item.name.span, "all instances of a rule have one name"));
            }
            tokens.text += &text;
            tokens.mentions.extend(mentions);
            tokens.depends_on_layout |= depends_on_layout;
        }
        let Name { text: name, span } = first.expect("an item has at least one copy");
        let mut roots: SmallVec<_> = instances.iter().map(|it| it.root_operation().position).collect();
        roots.sort_unstable();
        roots.dedup();
        Ok(Rule {
            name,
            kind,
            source: source.clone(),
            span,
            roots,
            visible_definitions: visible,
            instances: instances.into(),
            tokens: tokens.into(),
            stored: None,
        })
    }
}
