//! Loads files into [`Definitions`], and gives their rules.
//!
//! A user's file is read and checked at once. Of the built-in ones, which the tests read in that way too, loading takes
//! only the names. The rest of each item is read, by the same code, when something first needs it.

use super::ast::{Item, Name};
use super::definitions::{Definition, DefinitionKind, Definitions, Meaning};
use super::expression::Evaluator;
use super::items::{self, Template};
use super::lexer::{Kind, Token, tokenize};
use super::syntax::Parser;
use super::{Result, Signature, VectorIntrinsic, rules};
use crate::rule::{Body, Head, Instance, InstanceReader, Rule, RuleKind, RuleNodeKind, Sketch};
use crate::source::{Diagnostic, Source};
use smallvec::SmallVec;
use std::sync::{Arc, LazyLock, OnceLock};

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

/// A built-in rule, and what is needed to read it.
struct UnreadRule {
    loaded: Arc<OnceLock<Definitions>>,
    source: Arc<Source>,
    template: Template<'static>,
    visible: usize,
}

impl UnreadRule {
    fn sketches(&self) -> Vec<Sketch> {
        self.loaded.wait().sketches(&self.source, &self.template, self.visible).unwrap_or_else(built_in_fault)
    }

    fn body(&self) -> Body {
        self.loaded.wait().body(&self.source, &self.template, self.visible).unwrap_or_else(built_in_fault).1
    }
}

impl InstanceReader for UnreadRule {
    fn count(&self) -> usize {
        self.template.count
    }

    fn pattern(&self, copy: usize) -> Vec<RuleNodeKind> {
        self.loaded.wait().pattern(&self.source, &self.template, copy, self.visible).unwrap_or_else(built_in_fault)
    }

    fn instance(&self, copy: usize) -> Instance {
        self.loaded.wait().instance(&self.source, &self.template, copy, self.visible).unwrap_or_else(built_in_fault)
    }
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

/// The first tokens of each operand of a rule's root. Those of a call end with its bracket.
fn operand_starts<'t, 'a>(template: &'t Template<'a>) -> SmallVec<[&'t [Token<'a>]; 4]> {
    let tokens = &template.body[2 + header(template).len()..];
    let (mut starts, mut start, mut depth) = (SmallVec::new(), Some(0), 1);
    for (at, token) in tokens.iter().enumerate() {
        if depth == 1 && (token.is("(") || token.is(",") || token.is(")")) {
            starts.extend(start.map(|start| &tokens[start..=at]));
            start = token.is(",").then_some(at + 1);
        }
        match &*token.text {
            "(" | "[" | "{" => depth += 1,
            ")" if depth == 1 => break,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
    }
    starts
}

impl Definitions {
    /// Adds a file's definitions, and gives its rules.
    pub fn load(&mut self, source: &Arc<Source>) -> Result<Vec<Rule>> {
        let mut rules = Vec::new();
        self.each_item(source, &source.text, |this, template| match rule_kind(&template) {
            Some(kind) => this.rule(source, kind, &template).map(|rule| rules.push(rule)),
            None => (0..template.count).try_for_each(|copy| this.define(source, &template, copy)),
        })?;
        Ok(rules)
    }

    /// The same for the built-in files, each a name and a text.
    pub fn load_built_in(&mut self, files: impl IntoIterator<Item = (&'static str, &'static str)>) -> Vec<Rule> {
        let (mut rules, loaded) = (Vec::new(), Arc::new(OnceLock::<Self>::new()));
        for (name, text) in files {
            let source = &Source::new(name, text);
            let outcome = self.each_item(source, text, |this, template| {
                let Some(kind) = rule_kind(&template) else { return this.name_copies(source, template.into()) };
                let ((Name { text: name, span }, heads), visible) = (this.heads(source, &template)?, this.count());
                let unread = Arc::new(UnreadRule { loaded: loaded.clone(), source: source.clone(), template, visible });
                let (same, again) = (unread.clone(), unread.clone());
                let sketches = LazyLock::new(Box::new(move || same.sketches()) as _);
                let body = LazyLock::new(Box::new(move || again.body()) as _);
                let (source, unread, visible_definitions) = (source.clone(), Some(unread as _), visible);
                rules.push(Rule { name, kind, source, span, heads, visible_definitions, sketches, body, unread });
                Ok(())
            });
            outcome.unwrap_or_else(built_in_fault);
        }
        loaded.get_or_init(|| self.clone());
        rules
    }

    pub(super) fn read_built_in(&self, Definition { source, position, unread, .. }: &Definition) -> Meaning {
        let (template, copy) = unread.as_ref().expect("other definitions are read when they are loaded");
        self.meaning(source, template, *copy, *position).unwrap_or_else(built_in_fault).1
    }

    fn each_item<'a>(
        &mut self,
        source: &Arc<Source>,
        text: &'a str,
        mut take: impl FnMut(&mut Self, Template<'a>) -> Result<()>,
    ) -> Result<()> {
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
    ) -> Result<(Name, Meaning)> {
        let Parsed { item, evaluator, text, mentions, depends_on_layout } =
            self.parse(source, template, copy, position)?;
        let (name, kind) = match item {
            Item::Function(item) => (item.name.clone(), DefinitionKind::Function(item)),
            Item::Opaque(item) => (item.name.clone(), evaluator.opaque(&item)?),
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
        let (name, meaning) = self.meaning(source, template, copy, position)?;
        let intrinsic =
            if let DefinitionKind::Operation(it) = &meaning.kind { it.item.intrinsic.clone() } else { None };
        let is_own = |definition: &Definition| Arc::ptr_eq(&definition.source, source);
        let fault = match &intrinsic {
            _ if KEYWORDS.contains(&&name.text[..]) => format!("`{}` is a part of the language", name.text),
            _ if self.versions(&name.text).any(is_own) => format!("`{}` is defined already", name.text),
            Some(taken) if self.of_intrinsic(taken).is_some_and(is_own) => {
                format!("another operation defines `{taken}` already")
            }
            _ => {
                let definition =
                    Definition { source: source.clone(), position, meaning: Box::new(meaning).into(), unread: None };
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
            let unread = Some((template.clone(), copy));
            let definition =
                Definition { source: source.clone(), position: self.count(), meaning: OnceLock::new(), unread };
            self.add(name.trim_matches('"'), intrinsic.as_ref().map(|token| token.text.trim_matches('"')), definition);
        }
        Ok(())
    }

    fn pattern(
        &self,
        source: &Arc<Source>,
        template: &Template<'_>,
        copy: usize,
        visible: usize,
    ) -> Result<Vec<RuleNodeKind>> {
        let start = template.body[1..].split(|token| token.is("=>")).next().unwrap_or_default();
        let tokens: Vec<Token<'_>> = template.written_out(start, copy).collect();
        let (_, on, pattern) = Parser::new(source, &tokens, self.language.features).rule_start()?;
        rules::pattern(Evaluator::new(self, source, visible), &on, &pattern)
    }

    fn instance(&self, source: &Arc<Source>, template: &Template<'_>, copy: usize, visible: usize) -> Result<Instance> {
        let tokens: Vec<Token<'_>> = template.written_out(&template.body, copy).collect();
        let mut evaluator = Evaluator::new(self, source, visible);
        match Parser::new(source, &tokens, self.language.features).item(&mut evaluator)? {
            Item::Rule(item) => rules::instance(evaluator, &item, template.label(copy)),
            _ => Err(source.error(template.body[0].span, "expected a rule")),
        }
    }

    fn body(&self, source: &Arc<Source>, template: &Template<'_>, visible: usize) -> Result<(Name, Body)> {
        let (mut first, mut body) = (None::<Name>, Body::default());
        for copy in 0..template.count {
            let Parsed { item: Item::Rule(item), evaluator, text, mentions, depends_on_layout } =
                self.parse(source, template, copy, visible)?
            else {
                return Err(source.error(template.body[0].span, "expected a rule"));
            };
            body.instances.push(rules::instance(evaluator, &item, template.label(copy))?);
            if first.get_or_insert_with(|| item.name.clone()).text != item.name.text {
                return Err(source.error(item.name.span, "all instances of a rule have one name"));
            }
            body.text += &text;
            body.mentions.extend(mentions);
            body.depends_on_layout |= depends_on_layout;
        }
        Ok((first.expect("an item has at least one copy"), body))
    }

    fn rule(&self, source: &Arc<Source>, kind: RuleKind, template: &Template<'_>) -> Result<Rule> {
        let (Name { text: name, span }, body) = self.body(source, template, self.count())?;
        let head = |it: &Instance| Head { root: it.root_operation().position, on: it.on.clone() };
        let heads = body.instances.iter().map(head).collect();
        let sketch = |it: &Instance| Sketch { head: head(it), operands: Vec::new(), needs_constant: false };
        let sketches: Vec<Sketch> = body.instances.iter().map(sketch).collect();
        let (sketches, body) = (LazyLock::new(Box::new(|| sketches) as _), LazyLock::new(Box::new(|| body) as _));
        let (source, visible_definitions) = (source.clone(), self.count());
        Ok(Rule { name, kind, source, span, heads, visible_definitions, sketches, body, unread: None })
    }

    /// A rule's name and heads, from what stands before its first bracket.
    fn heads(&self, source: &Arc<Source>, template: &Template<'_>) -> Result<(Name, Vec<Head>)> {
        let (header, mut first, mut heads) = (header(template), None, Vec::new());
        let mut last = SmallVec::<[Token<'_>; 16]>::new();
        for copy in 0..if template.varies(header) { template.count } else { 1 } {
            let tokens: SmallVec<[_; 16]> = template.written_out(header, copy).collect();
            if tokens.iter().map(|token| &token.text).eq(last.iter().map(|token| &token.text)) {
                continue;
            }
            let (name, on, root) = Parser::new(source, &tokens, self.language.features).head()?;
            let root = self.visible(&root.text, self.count()).ok_or_else(|| source.error(root.span, "unknown name"))?;
            heads.push(Head { root: root.position, on });
            (first, last) = (first.or(Some(name)), tokens);
        }
        Ok((first.expect("an item has at least one copy"), heads))
    }

    fn sketches(&self, source: &Arc<Source>, template: &Template<'_>, visible: usize) -> Result<Vec<Sketch>> {
        let (header, operands) = (header(template), operand_starts(template));
        let varies = template.varies(header) || operands.iter().any(|operand| template.varies(operand));
        let position = |name: &Name| self.visible(&name.text, visible).map(|definition| definition.position);
        let sketch = |copy: usize| {
            let mut tokens: SmallVec<[_; 16]> = template.written_out(header, copy).collect();
            let (_, on, root) = Parser::new(source, &tokens, self.language.features).head()?;
            let root = position(&root).ok_or_else(|| source.error(root.span, "unknown name"))?;
            let mut sketch = Sketch { head: Head { root, on }, operands: Vec::new(), needs_constant: false };
            for operand in &operands {
                tokens.clear();
                tokens.extend(template.written_out(operand, copy));
                if operand[operand.len() - 1].is("(") {
                    sketch.operands.extend(position(&Parser::new(source, &tokens, self.language.features).callee()?));
                } else {
                    sketch.needs_constant |=
                        tokens[0].is("#") || tokens[0].text.starts_with(|c: char| c.is_ascii_digit());
                }
            }
            Ok(sketch)
        };
        (0..if varies { template.count } else { 1 }).map(sketch).collect()
    }
}
