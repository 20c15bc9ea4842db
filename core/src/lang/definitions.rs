//! The definitions loaded so far.
//!
//! A file defines a name once. A later file may define it again for its own use, so that new built-in names never
//! break a user's file; earlier definitions, and LLVM IR, keep the first meaning.
//!
//! A clone shares its definitions with the original, so an operation is the same
//! object in the built-in set and in a set that a user's file has extended.

use super::ast::FunctionItem;
use super::items::{Sets, Template};
use super::{Result, Signature, VectorIntrinsic};
use crate::ir::vocabulary::Vocabulary;
use crate::operation::Operation;
use crate::source::Source;
use crate::spelling::Language;
use crate::term::Opaque;
use crate::types::Type;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub struct Definitions {
    /// This and the next are shared between clones until one of them loads a file.
    pub(super) names: Arc<Names>,
    pub(super) sets: Arc<Sets<'static>>,
    pub(super) language: &'static Language,
    pub(super) vocabulary: &'static Vocabulary,
    pub(super) notes_layout: bool,
}

#[derive(Clone, Default)]
pub(super) struct Names {
    all: Vec<Arc<Definition>>,
    positions: FxHashMap<Arc<str>, SmallVec<[usize; 1]>>,
    by_intrinsic: FxHashMap<Arc<str>, usize>,
}

pub(super) struct Definition {
    pub source: Arc<Source>,
    /// How many definitions came before it.
    pub position: usize,
    pub meaning: OnceLock<Box<Meaning>>,
    /// For a built-in one, which is read when it is first needed: its item, and which copy of that it is.
    pub unread: Option<(Arc<Template<'static>>, usize)>,
}

pub(super) struct Meaning {
    pub kind: DefinitionKind,
    pub text: String,
    pub mentions: Vec<String>,
    pub depends_on_layout: bool,
}

pub(super) enum DefinitionKind {
    Function(FunctionItem),
    Opaque { function: Arc<Opaque>, parameters: Vec<Type>, result: Type },
    Operation(Box<Signature>),
    Vector(Box<VectorIntrinsic>),
}

impl Definitions {
    pub fn new(language: &'static Language, vocabulary: &'static Vocabulary) -> Self {
        Self { names: Arc::default(), sets: Arc::default(), language, vocabulary, notes_layout: false }
    }

    /// What the targets of these definitions add to LLVM IR.
    pub fn vocabulary(&self) -> &'static Vocabulary {
        self.vocabulary
    }

    pub(super) fn add(&mut self, name: &str, intrinsic: Option<&str>, definition: Definition) {
        let names = Arc::make_mut(&mut self.names);
        names.positions.entry(name.into()).or_default().push(definition.position);
        if let Some(intrinsic) = intrinsic {
            names.by_intrinsic.entry(intrinsic.into()).or_insert(definition.position);
        }
        names.all.push(definition.into());
    }

    /// Each definition of `name`, the first one first.
    pub(super) fn versions(&self, name: &str) -> impl DoubleEndedIterator<Item = &Definition> + use<'_> {
        self.names.positions.get(name).into_iter().flatten().map(|position| &*self.names.all[*position])
    }

    /// What `name` means to an item that can see the first `visible` definitions.
    pub(super) fn visible(&self, name: &str, visible: usize) -> Option<&Definition> {
        self.versions(name).rfind(|definition| definition.position < visible)
    }

    pub(super) fn of_intrinsic(&self, name: &str) -> Option<&Definition> {
        Some(&self.names.all[*self.names.by_intrinsic.get(name)?])
    }

    pub fn count(&self) -> usize {
        self.names.all.len()
    }

    /// The first operation of this name, which is the one that LLVM IR means.
    pub fn signature(&self, name: &str) -> Option<&Signature> {
        self.versions(name).next()?.signature(self)
    }

    /// The operation that defines an LLVM intrinsic, named without its type suffixes.
    pub fn intrinsic(&self, name: &str) -> Option<&Signature> {
        self.of_intrinsic(name)?.signature(self)
    }

    /// What defines the intrinsic `name`, whose `stems` lack more and more of its type suffixes. A user's file counts only
    /// where no built-in definition does, and the reader has no meaning of its own.
    pub fn defining<'n>(
        &self,
        name: &str,
        stems: impl Iterator<Item = &'n str>,
        reader_knows_it: bool,
    ) -> (Option<&Signature>, Option<&VectorIntrinsic>) {
        let operation = stems.filter_map(|stem| self.of_intrinsic(stem)).min_by_key(|it| it.unread.is_none());
        let vector = self.versions(name).next();
        let has_built_in = reader_knows_it || operation.iter().chain(&vector).any(|it| it.unread.is_some());
        let counts = |definition: &&Definition| definition.unread.is_some() || !has_built_in;
        let signature = operation.filter(counts).and_then(|it| it.signature(self));
        (signature, vector.filter(counts).and_then(|_| self.vector_intrinsic(name)))
    }

    /// The names that [`Self::intrinsic`] knows, each with the position of its definition.
    pub fn intrinsics(&self) -> BTreeSet<(&str, usize)> {
        self.names.by_intrinsic.iter().map(|(name, position)| (&**name, *position)).collect()
    }

    /// The first instruction of this name.
    pub fn instruction(&self, name: &str) -> Option<Arc<Operation>> {
        self.signature(name)?.instruction()
    }

    pub fn vector_intrinsic(&self, name: &str) -> Option<&VectorIntrinsic> {
        let kind = &self.versions(name).next()?.meaning(self).kind;
        if let DefinitionKind::Vector(intrinsic) = kind { Some(intrinsic) } else { None }
    }

    /// The names of the vector intrinsics, sorted.
    pub fn vector_intrinsics(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self
            .names
            .positions
            .keys()
            .map(|name| &**name)
            .filter(|name| self.vector_intrinsic(name).is_some())
            .collect();
        names.sort_unstable();
        names
    }

    /// Shorthand for [`Signature::resolve`].
    pub fn operation(&self, name: &str, args: &[Type], result: Option<Type>) -> Option<Arc<Operation>> {
        self.signature(name)?.resolve(self, args, result)
    }

    /// Every operation and instruction, in file order.
    pub fn signatures(&self) -> Vec<&Signature> {
        self.names.all.iter().filter_map(|definition| definition.signature(self)).collect()
    }

    /// The instructions of users' files, and of the built-in ones for `family`, in file order.
    pub fn instructions_for(&self, family: &str) -> impl Iterator<Item = Arc<Operation>> {
        let wanted = self.names.all.iter().filter(move |it| it.unread.is_none() || it.source.name.contains(family));
        wanted.filter_map(|definition| definition.signature(self)?.instruction())
    }

    /// Checks each operation of `source` at a few types. Operations are otherwise checked where they are used.
    pub fn check_operations(&self, source: &Arc<Source>) -> Result<()> {
        let own = self.names.all.iter().filter(|definition| Arc::ptr_eq(&definition.source, source));
        own.filter_map(|definition| definition.signature(self)).try_for_each(|signature| signature.check(self))
    }
}

impl Definition {
    /// `definitions` are any that have this one.
    pub fn meaning(&self, definitions: &Definitions) -> &Meaning {
        self.meaning.get_or_init(|| definitions.read_built_in(self).into())
    }

    pub fn signature(&self, definitions: &Definitions) -> Option<&Signature> {
        match &self.meaning(definitions).kind {
            DefinitionKind::Operation(signature) => Some(signature),
            _ => None,
        }
    }
}

/// Some of the operations that were asked for by name, since a function asks for the same ones again and again.
pub struct Recent<const SLOTS: usize> {
    ops: [Option<Arc<Operation>>; SLOTS],
}

impl<const SLOTS: usize> Default for Recent<SLOTS> {
    fn default() -> Self {
        Self { ops: [const { None }; SLOTS] }
    }
}

impl<const SLOTS: usize> Recent<SLOTS> {
    /// The same as [`Definitions::operation`].
    pub fn find(
        &mut self,
        definitions: &Definitions,
        name: &str,
        args: impl Iterator<Item = Type> + Clone,
        result: Option<Type>,
    ) -> Option<&Arc<Operation>> {
        let is_it = |op: &Arc<Operation>| {
            op.name.len() == name.len()
                && result.is_none_or(|ty| ty == op.result())
                && op.parameters.iter().map(|parameter| parameter.ty).eq(args.clone())
                && op.name == name
        };
        let key = (name, args.clone().last().map(Type::width), result.map(Type::width));
        let slot = &mut self.ops[FxBuildHasher.hash_one(key) as usize % SLOTS];
        if !slot.as_ref().is_some_and(is_it) {
            *slot = definitions.operation(name, &args.collect::<SmallVec<[Type; 4]>>(), result);
        }
        slot.as_ref()
    }
}
