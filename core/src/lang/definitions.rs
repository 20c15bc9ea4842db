//! The definitions loaded so far.
//!
//! A file defines a name once. A later file may define it again for its own use, so that new built-in names never
//! break a user's file; earlier definitions, and LLVM IR, keep the first meaning.
//!
//! A clone shares its definitions with the original, so an operation is the same
//! object in the built-in set and in a set that a user's file has extended.

use super::ast::FunctionItem;
use super::items::{Sets, Template};
use super::prepared::{Prepared, Reader};
use super::{Result, Signature, VectorIntrinsic};
use crate::ir::vocabulary::Vocabulary;
use crate::operation::Operation;
use crate::source::Source;
use crate::spelling::Language;
use crate::term::Opaque;
use crate::types::Type;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub struct Definitions {
    /// Has the first definitions, if any are prepared.
    prepared: Option<&'static Prepared>,
    prepared_count: usize,
    /// The stage of `prepared` whose sets are still to be read.
    unread_sets: Option<usize>,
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
    pub origin: Origin,
}

/// A built-in definition is one copy of an item, which is read when it is first needed.
pub(super) enum Origin {
    User,
    Text(Arc<Template<'static>>, usize),
    Prepared { template: Reader<'static>, copy: usize, signature: Option<Arc<Signature>> },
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
    Operation(Arc<Signature>),
    Vector(Box<VectorIntrinsic>),
}

impl Definitions {
    pub fn new(language: &'static Language, vocabulary: &'static Vocabulary) -> Self {
        let (names, sets) = Default::default();
        Self {
            prepared: None,
            prepared_count: 0,
            unread_sets: None,
            names,
            sets,
            language,
            vocabulary,
            notes_layout: false,
        }
    }

    /// The same as loading the files of `prepared` up to and with this stage into a new set.
    pub fn prepared(&self, prepared: &'static Prepared, stage: usize) -> Self {
        let empty = Self::new(self.language, self.vocabulary);
        Self { prepared: Some(prepared), prepared_count: prepared.count(stage), unread_sets: Some(stage), ..empty }
    }

    pub(super) fn take_prepared_sets(&mut self) {
        if let Some((prepared, stage)) = self.prepared.zip(self.unread_sets.take()) {
            self.sets = prepared.sets(stage).into();
        }
    }

    pub(super) fn at(&self, position: usize) -> &Definition {
        match self.prepared.filter(|_| position < self.prepared_count) {
            Some(prepared) => prepared.definition(position),
            None => &self.names.all[position - self.prepared_count],
        }
    }

    /// The name of each definition, with its position.
    pub(super) fn names(&self) -> Vec<(&str, usize)> {
        let prepared = self.prepared.into_iter().flat_map(Prepared::names).filter(|(_, it)| *it < self.prepared_count);
        let own = self.names.positions.iter().flat_map(|(name, all)| all.iter().map(|position| (&**name, *position)));
        prepared.chain(own).collect()
    }

    /// What the targets of these definitions add to LLVM IR.
    pub fn vocabulary(&self) -> &'static Vocabulary {
        self.vocabulary
    }

    pub(super) fn add(&mut self, name: &str, intrinsic: Option<&str>, definition: Definition) {
        let intrinsic = intrinsic.filter(|name| self.of_intrinsic(name).is_none());
        let names = Arc::make_mut(&mut self.names);
        names.positions.entry(name.into()).or_default().push(definition.position);
        if let Some(intrinsic) = intrinsic {
            names.by_intrinsic.insert(intrinsic.into(), definition.position);
        }
        names.all.push(definition.into());
    }

    /// Each definition of `name`, the first one first.
    pub(super) fn versions<'d, 'n>(&'d self, name: &'n str) -> impl Iterator<Item = &'d Definition> + use<'d, 'n> {
        let prepared = self.prepared.into_iter().flat_map(|prepared| prepared.positions(name));
        let own = self.names.positions.get(name).into_iter().flatten().copied();
        prepared.filter(|position| *position < self.prepared_count).chain(own).map(|position| self.at(position))
    }

    /// What `name` means to an item that can see the first `visible` definitions.
    pub(super) fn visible(&self, name: &str, visible: usize) -> Option<&Definition> {
        self.versions(name).take_while(|definition| definition.position < visible).last()
    }

    pub(super) fn of_intrinsic(&self, name: &str) -> Option<&Definition> {
        let prepared = self.prepared.and_then(|it| it.of_intrinsic(name)).filter(|it| *it < self.prepared_count);
        prepared.or_else(|| self.names.by_intrinsic.get(name).copied()).map(|position| self.at(position))
    }

    pub fn count(&self) -> usize {
        self.prepared_count + self.names.all.len()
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
        let operation = stems.filter_map(|stem| self.of_intrinsic(stem)).min_by_key(|it| !it.is_built_in());
        let vector = self.versions(name).next();
        let has_built_in = reader_knows_it || operation.iter().chain(&vector).any(|it| it.is_built_in());
        let counts = |definition: &&Definition| definition.is_built_in() || !has_built_in;
        let signature = operation.filter(counts).and_then(|it| it.signature(self));
        (signature, vector.filter(counts).and_then(|_| self.vector_intrinsic(name)))
    }

    /// The names that [`Self::intrinsic`] knows, each with the position of its definition.
    pub fn intrinsics(&self) -> BTreeSet<(&str, usize)> {
        let prepared = self.prepared.into_iter().flat_map(Prepared::intrinsics);
        let own = self.names.by_intrinsic.iter().map(|(name, position)| (&**name, *position));
        prepared.filter(|(_, position)| *position < self.prepared_count).chain(own).collect()
    }

    /// The first instruction of this name.
    pub fn instruction(&self, name: &str) -> Option<Arc<Operation>> {
        self.signature(name)?.instruction()
    }

    /// Each instruction of this name, the first one first, with the name of its file.
    pub fn instructions_named(&self, name: &str) -> impl Iterator<Item = (&str, &Arc<Operation>)> {
        self.versions(name).filter_map(|it| Some((&it.source.name[..], it.signature(self)?.instruction.as_ref()?)))
    }

    pub fn vector_intrinsic(&self, name: &str) -> Option<&VectorIntrinsic> {
        let kind = &self.versions(name).next()?.meaning(self).kind;
        if let DefinitionKind::Vector(intrinsic) = kind { Some(intrinsic) } else { None }
    }

    /// The names of the vector intrinsics, sorted.
    pub fn vector_intrinsics(&self) -> Vec<&str> {
        let names = self.names().into_iter().map(|(name, _)| name);
        let mut names: Vec<&str> = names.filter(|name| self.vector_intrinsic(name).is_some()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Shorthand for [`Signature::resolve`].
    pub fn operation(&self, name: &str, args: &[Type], result: Option<Type>) -> Option<Arc<Operation>> {
        self.signature(name)?.resolve(self, args, result)
    }

    /// Every operation and instruction, in file order.
    pub fn signatures(&self) -> Vec<&Signature> {
        (0..self.count()).filter_map(|position| self.at(position).signature(self)).collect()
    }

    /// The instructions of users' files, and of the built-in ones for `family`, in file order.
    pub fn instructions_for(&self, family: &str) -> impl Iterator<Item = Arc<Operation>> {
        let files = self.prepared.into_iter().flat_map(Prepared::files).filter(move |(name, _)| name.contains(family));
        let prepared = files.flat_map(|(_, positions)| positions).filter(|position| *position < self.prepared_count);
        let own = self.names.all.iter().filter(move |it| !it.is_built_in() || it.source.name.contains(family));
        prepared
            .map(|position| self.at(position))
            .chain(own.map(|it| &**it))
            .filter_map(|definition| definition.signature(self)?.instruction())
    }

    /// Checks each operation of `source` at a few types. Operations are otherwise checked where they are used.
    pub fn check_operations(&self, source: &Arc<Source>) -> Result<()> {
        let own = self.names.all.iter().filter(|definition| Arc::ptr_eq(&definition.source, source));
        own.filter_map(|definition| definition.signature(self)).try_for_each(|signature| signature.check(self))
    }
}

impl Definition {
    pub fn is_built_in(&self) -> bool {
        !matches!(self.origin, Origin::User)
    }

    /// `definitions` are any that have this one.
    pub fn meaning(&self, definitions: &Definitions) -> &Meaning {
        self.meaning.get_or_init(|| definitions.read_built_in(self).into())
    }

    pub fn signature(&self, definitions: &Definitions) -> Option<&Signature> {
        if let Origin::Prepared { signature, .. } = &self.origin {
            return signature.as_deref();
        }
        match &self.meaning(definitions).kind {
            DefinitionKind::Operation(signature) => Some(signature),
            _ => None,
        }
    }
}
