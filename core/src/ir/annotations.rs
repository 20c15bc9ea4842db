//! The named metadata that bears on functions: the module flags, and the annotations of kernels.

use super::context::{Annotation, Context, ModuleFlags};
use super::cursor::{Cursor, unquote};
use super::lexer::Kind;
use super::platform::Annotations;
use super::treatment::{IDLE_FLAGS, Objection, says_nothing};
use super::vocabulary::Directive;
use crate::function::Attributes;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

impl<'a> Context<'a> {
    /// The operands of the tuple that stands at `cursor`, or that is named there.
    pub fn operands(&self, cursor: &Cursor<'a>) -> Option<Vec<Cursor<'a>>> {
        match self.items.metadata.get(cursor.peek()) {
            Some(start) => self.outline.moved_to(*start).tuple(),
            None => cursor.tuple(),
        }
    }

    /// The same as the text of each string and typed number.
    pub fn words(&self, cursor: &Cursor<'a>) -> Vec<String> {
        let word = |it: &Cursor<'a>| it.metadata_string().map_or_else(|| it.ahead(1).peek().to_string(), String::from);
        self.operands(cursor).unwrap_or_default().iter().map(word).collect()
    }

    /// The version of OpenCL, as a description of each kernel.
    pub fn language(&self) -> Vec<(String, Vec<String>)> {
        const KIND: &str = "opencl.ocl.version";
        self.members(KIND).take(1).map(|version| (KIND.to_string(), self.words(&version))).collect()
    }

    /// The members of the named metadata `name`.
    fn members(&self, name: &str) -> impl Iterator<Item = Cursor<'a>> {
        let lists = self.items.named_metadata.iter().filter(move |(known, _)| known == name);
        lists.flat_map(|(_, start)| self.outline.moved_to(*start).tuple().unwrap_or_default())
    }

    pub fn read_module_flags(&self) -> ModuleFlags {
        let (mut entries, mut objections) = (Vec::new(), Vec::new());
        for member in self.members("llvm.module.flags") {
            let operands = self.operands(&member).unwrap_or_default();
            let line = operands.first().unwrap_or(&member).token().line;
            let key = operands.get(1).and_then(Cursor::metadata_string).unwrap_or_default();
            let value = operands.get(2).map_or("", |typed| typed.ahead(1).peek());
            if !says_nothing(IDLE_FLAGS, &key, value) {
                let objection = Objection::to(self.vocabulary.module_flag(&key), || format!("the module flag `{key}`"));
                objections.extend(objection.map(|objection| (objection, line)));
            }
            entries.push((key.into_owned(), value.to_string()));
        }
        ModuleFlags { all: Attributes::new(entries), objections }
    }

    /// What the nodes of the named metadata `name` say of each symbol.
    pub fn read_annotations(&self, name: &str) -> FxHashMap<Cow<'a, str>, Vec<Annotation<'a>>> {
        let mut annotations = FxHashMap::<_, Vec<_>>::default();
        for member in self.members(name) {
            let operands = self.operands(&member).unwrap_or_default();
            let Some((first, pairs)) = operands.split_first() else { continue };
            let mut symbol = first.clone();
            while !matches!(symbol.kind(), Kind::Global | Kind::Close) && !symbol.at(",") {
                symbol.skip();
            }
            // The optimiser leaves `null` for a symbol that it has removed.
            if symbol.kind() != Kind::Global {
                continue;
            }
            let entries = annotations.entry(unquote(symbol.peek())).or_default();
            for pair in pairs.chunks(2) {
                let number = pair.get(1).and_then(|typed| typed.ahead(1).peek().parse().ok());
                entries.push((pair[0].metadata_string().unwrap_or_default(), number));
            }
        }
        annotations
    }
}

/// Whether `name` is the annotation for the directive `key`, and for `axis` if that is not empty.
fn names(name: &str, key: &str, axis: &str) -> bool {
    name.strip_prefix(key).map(|rest| rest.trim_start_matches('_')) == Some(axis)
}

/// The first annotation of a function that truelow does not know, or that has two values. Versions of LLVM differ in
/// which of those they keep.
pub fn unknown_annotation<'s>(
    annotations: &'s [Annotation<'_>],
    known: &Annotations,
    directives: &[Directive],
) -> Option<&'s str> {
    let is_known = |(name, number): &&Annotation<'_>| {
        let is_directive =
            directives.iter().any(|it| ["", "x", "y", "z"].iter().any(|axis| names(name, it.annotation, axis)));
        let has_one_value = annotations.iter().all(|(other, value)| other != name || value == number);
        known.harmless_keys.contains(&&name[..])
            || number.is_some() && has_one_value && (name == known.kernel_key || is_directive)
    };
    annotations.iter().find(|annotation| !is_known(annotation)).map(|(name, _)| &name[..])
}

/// The directives that a function's annotations give. Sizes have one annotation for each axis.
pub fn annotated_directives(
    annotations: &[Annotation<'_>],
    directives: &[Directive],
) -> impl Iterator<Item = (&'static str, Vec<u32>)> {
    directives.iter().filter_map(|&Directive { name: directive, annotation: key, .. }| {
        let number = |axis: &str| annotations.iter().find(|(name, _)| names(name, key, axis))?.1;
        let sizes = ["x", "y", "z"].map(number);
        if sizes.iter().any(Option::is_some) {
            return Some((directive, sizes.map(|size| size.unwrap_or(1)).to_vec()));
        }
        Some((directive, vec![number("")?]))
    })
}
