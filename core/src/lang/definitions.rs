//! The definitions loaded so far, and the loading of a file into them.
//!
//! A file defines a name once. A later file may define it again for its own use, so that new built-in names never
//! break a user's file; earlier definitions, and LLVM IR, keep the first meaning.
//!
//! A clone shares its definitions with the original, so an operation is the same
//! object in the built-in set and in a set that a user's file has extended.

use super::ast::{FunctionItem, Item, Name, OperationItem};
use super::expression::Evaluator;
use super::items::{self, Sets};
use super::lexer::{Token, tokenize};
use super::syntax::Parser;
use super::{Result, VectorIntrinsic, rules};
use crate::operation::Operation;
use crate::rule::Rule;
use crate::source::{Source, Span};
use crate::spelling::{Bank, FormatLookup};
use crate::term::Opaque;
use crate::types::{Space, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError, RwLock};

/// The functions that only rules and `vector` items use, and no file can hide.
const KEYWORDS: [&str; 5] = ["known", "not_poison", "one_use", "pair", "pick"];

#[derive(Clone)]
pub struct Definitions {
    by_name: FxHashMap<String, SmallVec<[Arc<Definition>; 1]>>,
    count: usize,
    by_intrinsic: FxHashMap<String, Arc<Definition>>,
    sets: Sets,
    features: &'static [&'static str],
    pub(super) formats: FormatLookup,
}

pub(super) struct Definition {
    pub source: Arc<Source>,
    /// How many definitions came before it.
    pub position: usize,
    pub kind: DefinitionKind,
    text: String,
    mentions: Vec<String>,
}

pub(super) enum DefinitionKind {
    Function(FunctionItem),
    Opaque { function: Arc<Opaque>, parameters: Vec<Type>, result: Type },
    Operation(Box<Signature>),
    Vector(Box<VectorIntrinsic>),
}

/// An operation for all its types, or an instruction.
pub struct Signature {
    item: OperationItem,
    source: Arc<Source>,
    position: usize,
    instances: RwLock<FxHashMap<SmallVec<[Type; 3]>, Arc<Operation>>>,
}

/// A type for each type variable of a [`Signature`], where it is known yet.
pub(super) type Assignment = SmallVec<[Option<Type>; 3]>;

fn sample_types(class: &str) -> Option<&'static [Type]> {
    match class {
        "int" | "value" => Some(&[Type::I32, Type::I64, Type::I16]),
        "float" => Some(&[Type::F32, Type::F64]),
        "memory" => Some(&[Type::Memory(Space::Private)]),
        _ => None,
    }
}

fn joined(tokens: &[Token<'_>]) -> String {
    tokens.iter().flat_map(|token| [&token.text, " "]).collect()
}

impl Signature {
    pub fn name(&self) -> &str {
        &self.item.name.text
    }

    pub fn arity(&self) -> usize {
        self.item.params.len()
    }

    /// What an instruction's definition has been checked against, beyond a manual.
    pub fn evidence(&self) -> Option<&str> {
        self.item.evidence.as_deref()
    }

    pub fn instruction(&self) -> Option<Arc<Operation>> {
        let instances = self.instances.read().unwrap_or_else(PoisonError::into_inner);
        instances.get(&[][..]).filter(|op| op.is_instruction()).cloned()
    }

    /// This x86 instruction on as many lanes as give a result of type `ty`.
    pub(super) fn repeated(&self, definitions: &Definitions, ty: Type) -> Option<Arc<Operation>> {
        let lane = self.instruction()?;
        let mut instances = self.instances.write().unwrap_or_else(PoisonError::into_inner);
        if !instances.contains_key(&[ty][..]) {
            let op = Evaluator::new(definitions, &self.source, self.position).repeated(lane, ty)?;
            instances.insert([ty][..].into(), op.into());
        }
        instances.get(&[ty][..]).cloned()
    }

    pub(super) fn unassigned(&self) -> Assignment {
        self.item.variables.iter().map(|_| None).collect()
    }

    /// The type written for parameter `index`, or for the result when `index` is the arity.
    fn written_type(&self, index: usize) -> &str {
        let name = self.item.params.get(index).map_or(self.item.results.first(), |param| param.ty.as_ref());
        name.map_or("", |name| &name.text)
    }

    fn variable(&self, index: usize) -> Option<usize> {
        self.item.variables.iter().position(|(name, _)| name.text == self.written_type(index))
    }

    /// The type of parameter `index`, or of the result when `index` is the arity.
    pub(super) fn type_at(&self, index: usize, assignment: &Assignment) -> Option<Type> {
        let name = self.written_type(index);
        let fixed = || Type::named(name).or(Bank::named(name).map(|(_, ty)| ty));
        self.variable(index).map_or_else(fixed, |variable| assignment[variable])
    }

    /// Records that position `index` has type `ty`, unless its type is settled already.
    pub(super) fn learn(&self, index: usize, ty: Option<Type>, assignment: &mut Assignment) {
        if let Some(variable) = self.variable(index) {
            assignment[variable] = assignment[variable].or(ty);
        }
    }

    pub(super) fn at(&self, definitions: &Definitions, types: &[Type]) -> Result<Option<Arc<Operation>>> {
        if let Some(op) = self.instances.read().unwrap_or_else(PoisonError::into_inner).get(types) {
            return Ok(Some(op.clone()));
        }
        let fits = |((_, class), ty): (&(Name, Name), &Type)| {
            matches!(
                (&class.text[..], ty),
                ("int" | "value", Type::Int(_)) | ("float" | "value", Type::Float(_)) | ("memory", Type::Memory(_))
            )
        };
        if !self.item.variables.iter().zip(types).all(fits) {
            return Ok(None);
        }
        let op = Evaluator::new(definitions, &self.source, self.position).operation(&self.item, types)?;
        let mut instances = self.instances.write().unwrap_or_else(PoisonError::into_inner);
        Ok(op.map(|op| instances.entry(types.into()).or_insert_with(|| Arc::new(op)).clone()))
    }

    /// The operation on operands of these types. `result` is needed only where the operands do not settle it.
    pub fn resolve(&self, definitions: &Definitions, args: &[Type], result: Option<Type>) -> Option<Arc<Operation>> {
        if args.len() != self.arity() {
            return None;
        }
        let mut assignment = self.unassigned();
        args.iter().enumerate().for_each(|(index, ty)| self.learn(index, Some(*ty), &mut assignment));
        self.learn(args.len(), result, &mut assignment);
        let types: SmallVec<[Type; 3]> = assignment.into_iter().collect::<Option<_>>()?;
        let op = self.at(definitions, &types).ok()??;
        let agrees = op.parameters.iter().map(|parameter| parameter.ty).eq(args.iter().copied());
        (agrees && result.is_none_or(|ty| ty == op.result())).then_some(op)
    }

    /// The operation at every choice of its type variables from `types`.
    pub fn instances_over(&self, definitions: &Definitions, types: &[Type]) -> Result<Vec<Arc<Operation>>> {
        self.instances_where(definitions, |_| types)
    }

    fn instances_where<'t>(
        &self,
        definitions: &Definitions,
        types_of: impl Fn(&str) -> &'t [Type],
    ) -> Result<Vec<Arc<Operation>>> {
        let mut choices = vec![Vec::new()];
        for (_, class) in &self.item.variables {
            let longer = |choice: &Vec<Type>| {
                types_of(&class.text).iter().map(|ty| [&choice[..], &[*ty]].concat()).collect::<Vec<_>>()
            };
            choices = choices.iter().flat_map(longer).collect();
        }
        choices.iter().filter_map(|types| self.at(definitions, types).transpose()).collect()
    }
}

impl Definitions {
    pub fn new(features: &'static [&'static str], formats: FormatLookup) -> Self {
        Self {
            by_name: FxHashMap::default(),
            count: 0,
            by_intrinsic: FxHashMap::default(),
            sets: Sets::default(),
            features,
            formats,
        }
    }

    /// Each definition of `name`, the first one first.
    pub(super) fn versions(&self, name: &str) -> &[Arc<Definition>] {
        self.by_name.get(name).map_or(&[], |versions| versions)
    }

    /// What `name` means to an item that can see the first `visible` definitions.
    pub(super) fn visible(&self, name: &str, visible: usize) -> Option<&Arc<Definition>> {
        self.versions(name).iter().rfind(|definition| definition.position < visible)
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// The first operation of this name, which is the one that LLVM IR means.
    pub fn signature(&self, name: &str) -> Option<&Signature> {
        self.versions(name).first()?.signature()
    }

    /// The operation that defines an LLVM intrinsic, named without its type suffixes.
    pub fn intrinsic(&self, name: &str) -> Option<&Signature> {
        self.by_intrinsic.get(name)?.signature()
    }

    /// The first instruction of this name.
    pub fn instruction(&self, name: &str) -> Option<Arc<Operation>> {
        self.signature(name)?.instruction()
    }

    pub fn vector_intrinsic(&self, name: &str) -> Option<&VectorIntrinsic> {
        if let DefinitionKind::Vector(intrinsic) = &self.versions(name).first()?.kind { Some(intrinsic) } else { None }
    }

    /// The names of the vector intrinsics, sorted.
    pub fn vector_intrinsics(&self) -> Vec<&str> {
        let mut names: Vec<&str> =
            self.by_name.keys().map(String::as_str).filter(|name| self.vector_intrinsic(name).is_some()).collect();
        names.sort_unstable();
        names
    }

    /// Shorthand for [`Signature::resolve`].
    pub fn operation(&self, name: &str, args: &[Type], result: Option<Type>) -> Option<Arc<Operation>> {
        self.signature(name)?.resolve(self, args, result)
    }

    /// Every operation and instruction, in file order.
    pub fn signatures(&self) -> Vec<&Signature> {
        let mut signatures: Vec<&Signature> =
            self.by_name.values().flatten().filter_map(|found| found.signature()).collect();
        signatures.sort_by_key(|signature| signature.position);
        signatures
    }

    /// Whether these are the tokens of the first definition of `name`.
    pub fn is_first(&self, name: &str, text: &str) -> bool {
        self.versions(name).first().is_some_and(|first| first.text == text)
    }

    /// The name and tokens of every definition that `rule` leads to.
    pub fn texts_used<'a>(&'a self, rule: &'a Rule) -> BTreeSet<(&'a str, &'a str)> {
        let (mut texts, mut seen) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = vec![(&rule.mentions, rule.visible_definitions)];
        while let Some((names, visible)) = pending.pop() {
            for (name, definition) in names.iter().filter_map(|name| Some((name, self.visible(name, visible)?))) {
                if seen.insert(definition.position) {
                    texts.insert((&name[..], &definition.text[..]));
                    pending.push((&definition.mentions, definition.position));
                }
            }
        }
        texts
    }

    /// Adds a file's definitions, and gives its rules.
    pub fn load(&mut self, source: &Arc<Source>) -> Result<Vec<Rule>> {
        let tokens = tokenize(source)?;
        let mut rules = Vec::new();
        for item in items::split(source, &tokens)? {
            match &*item[0].text {
                "truelow" => items::check_version(source, item)?,
                "set" => items::define_set(source, item, &mut self.sets)?,
                _ => rules.extend(self.load_item(source, item)?),
            }
        }
        Ok(rules)
    }

    fn load_item(&mut self, source: &Arc<Source>, tokens: &[Token<'_>]) -> Result<Option<Rule>> {
        let mut rule: Option<Rule> = None;
        for copy in items::expand(source, tokens, &self.sets)? {
            let mut parser = Parser::new(source, &copy.tokens, self.features);
            let position = self.count();
            let mut evaluator = Evaluator::new(self, source, position);
            let (item, text, mentions) = (parser.item(&mut evaluator)?, joined(&copy.tokens), parser.mentions);
            let (name, kind) = match item {
                Item::Function(item) => (item.name.clone(), DefinitionKind::Function(item)),
                Item::Opaque(item) => (item.name.clone(), evaluator.opaque(&item)?),
                Item::Operation(item) => {
                    let signature = Signature { item, source: source.clone(), position, instances: RwLock::default() };
                    (signature.item.name.clone(), DefinitionKind::Operation(signature.into()))
                }
                Item::Vector(item) => {
                    let intrinsic = VectorIntrinsic { item, source: source.clone(), whole: Default::default() };
                    (intrinsic.item.name.clone(), DefinitionKind::Vector(intrinsic.into()))
                }
                Item::Rule(item) => {
                    let instance = rules::instance(evaluator, &item, copy.label)?;
                    let Name { text: name, span } = item.name;
                    let rule = rule.get_or_insert_with(|| {
                        let (instances, text, mentions) = Default::default();
                        Rule {
                            name: name.clone(),
                            kind: item.kind,
                            source: source.clone(),
                            span,
                            instances,
                            text,
                            mentions,
                            visible_definitions: position,
                        }
                    });
                    if rule.name != name {
                        return Err(source.error(span, "all instances of a rule have one name"));
                    }
                    rule.instances.push(instance);
                    rule.text += &text;
                    rule.mentions.extend(mentions);
                    continue;
                }
            };
            self.define(&name, Definition { source: source.clone(), position, kind, text, mentions })?;
        }
        Ok(rule)
    }

    fn define(&mut self, name: &Name, definition: Definition) -> Result<()> {
        let definition = Arc::new(definition);
        let fail = |span: Span, message: String| Err(definition.source.error(span, message));
        let versions = self.by_name.entry(name.text.clone()).or_default();
        if KEYWORDS.contains(&&name.text[..]) {
            return fail(name.span, format!("`{}` is a part of the language", name.text));
        }
        if versions.last().is_some_and(|last| Arc::ptr_eq(&last.source, &definition.source)) {
            return fail(name.span, format!("`{}` is defined already", name.text));
        }
        versions.push(definition.clone());
        self.count += 1;
        let Some(signature) = definition.signature() else { return Ok(()) };
        if let Some((_, class)) = signature.item.variables.iter().find(|(_, class)| sample_types(&class.text).is_none())
        {
            return fail(class.span, "expected `int`, `float`, `value` or `memory`".to_string());
        }
        if signature.item.variables.len() > 3 {
            return fail(name.span, "an operation has at most three type variables".to_string());
        }
        if let Some(intrinsic) = &signature.item.intrinsic
            && let first = self.by_intrinsic.entry(intrinsic.clone()).or_insert_with(|| definition.clone())
            && first.position != definition.position
            && Arc::ptr_eq(&first.source, &definition.source)
        {
            return fail(name.span, format!("another operation defines `{intrinsic}` already"));
        }
        if !signature.item.spellings.is_empty() {
            signature.at(self, &[])?;
        }
        Ok(())
    }

    /// Checks each operation of `source` at a few types. Operations are otherwise checked where they are used.
    pub fn check_operations(&self, source: &Arc<Source>) -> Result<()> {
        for signature in self.signatures().into_iter().filter(|signature| Arc::ptr_eq(&signature.source, source)) {
            signature.instances_where(self, |class| sample_types(class).unwrap_or_default())?;
        }
        Ok(())
    }
}

impl Definition {
    pub fn signature(&self) -> Option<&Signature> {
        match &self.kind {
            DefinitionKind::Operation(signature) => Some(signature),
            _ => None,
        }
    }
}
