//! The built-in files as a build has read and checked them, so that a process need not do that again.
//!
//! [`prepare`] writes the bytes and [`Prepared`] reads each part when it is first needed. The prover takes its rules from
//! here as the selector does. An operation at types that no rule names is made from its tokens, which are stored too.

mod codec;
mod write;

pub(super) use codec::{Reader, Stored, Writer};
pub use write::prepare;

use super::definitions::{Definition, Definitions, Origin};
use super::items::{Sets, Template};
use super::signature::Signature;
use crate::operation::Operation;
use crate::rule::{Head, Instance, InstanceReader, Rule, RuleNode, RuleNodeKind, Tokens};
use crate::source::Source;
use crate::spelling::FeatureTest;
use std::sync::{Arc, OnceLock};

/// Each is a name and a text.
pub type Files = &'static [(&'static str, &'static str)];

/// The words of a stored [`Head`]: its root, three operands, the rest of it, and where its instance is.
const HEAD_WORDS: usize = 6;

pub struct Prepared {
    bytes: &'static [u8],
    header: Header,
    sources: Vec<(&'static str, &'static str, OnceLock<Arc<Source>>)>,
    /// In chunks, since a process reads few.
    definitions: Vec<OnceLock<Box<Chunk>>>,
    tests: Vec<OnceLock<FeatureTest>>,
}

const CHUNK: usize = 32;
type Chunk = [OnceLock<Box<Definition>>; CHUNK];

struct Header {
    /// Where each definition is.
    records: Table,
    tests: Table,
    names: Index,
    intrinsics: Index,
    files: Vec<File>,
    /// How many definitions there are after each stage, and where its sets are.
    stages: Vec<(usize, usize)>,
}

struct File {
    definitions_end: usize,
    /// Where its list of rules is.
    rules: usize,
}

/// Words of 32 bits.
#[derive(Clone, Copy)]
struct Table {
    start: usize,
    count: usize,
}

/// A hash table from names to positions, with linear probing. A slot says where its entry is, or is 0.
#[derive(Clone, Copy)]
struct Index(Table);

/// FNV-1a, which is the same on the machine that builds and on the one that runs.
fn slot_of(name: &str, slots: usize) -> usize {
    let hash = name.bytes().fold(0x811c_9dc5, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    (hash ^ hash >> 16) as usize & (slots - 1)
}

impl Stored for Table {
    fn put(&self, writer: &mut Writer<'_>) {
        writer.put(&(self.start, self.count));
    }

    fn take(reader: &mut Reader<'_>) -> Self {
        Self { start: reader.take(), count: reader.take() }
    }
}

impl Stored for Header {
    fn put(&self, writer: &mut Writer<'_>) {
        writer.put(&((self.records, self.tests), (self.names.0, self.intrinsics.0)));
        writer.put(&Vec::from_iter(self.files.iter().map(|file| (file.definitions_end, file.rules))));
        writer.put(&self.stages);
    }

    fn take(reader: &mut Reader<'_>) -> Self {
        let ((records, tests), (names, intrinsics)) = reader.take();
        let files: Vec<_> = reader.take();
        let files = files.into_iter().map(|(definitions_end, rules)| File { definitions_end, rules }).collect();
        Self { records, tests, names: Index(names), intrinsics: Index(intrinsics), files, stages: reader.take() }
    }
}

impl Table {
    fn words(self, bytes: &[u8]) -> &[[u8; 4]] {
        bytes[self.start..][..4 * self.count].as_chunks().0
    }

    fn get(self, bytes: &[u8], index: usize) -> usize {
        u32::from_le_bytes(self.words(bytes)[index]) as usize
    }
}

fn reader_at(bytes: &'static [u8], offset: usize) -> Reader<'static> {
    Reader { rest: &bytes[offset..], text: "", definitions: None }
}

impl Prepared {
    /// `bytes` are what [`prepare`] made of `stages`.
    pub fn new(bytes: &'static [u8], stages: &[Files]) -> Self {
        let header: Header = reader_at(bytes, Table { start: bytes.len() - 4, count: 1 }.get(bytes, 0)).take();
        Self {
            bytes,
            sources: stages.iter().copied().flatten().map(|(name, text)| (*name, *text, OnceLock::new())).collect(),
            definitions: (0..header.records.count.div_ceil(CHUNK)).map(|_| OnceLock::new()).collect(),
            tests: (0..header.tests.count).map(|_| OnceLock::new()).collect(),
            header,
        }
    }

    fn source(&self, file: usize) -> &Arc<Source> {
        let (name, text, source) = &self.sources[file];
        source.get_or_init(|| Source::built_in(name, text))
    }

    fn file_of(&self, position: usize) -> usize {
        self.header.files.partition_point(|file| file.definitions_end <= position)
    }

    /// The positions of the definitions of each file, with its name.
    pub(super) fn files(&self) -> impl Iterator<Item = (&str, std::ops::Range<usize>)> {
        let ends = self.header.files.iter().map(|file| file.definitions_end);
        let ranges = [0].into_iter().chain(ends.clone()).zip(ends).map(|(start, end)| start..end);
        self.sources.iter().map(|(name, ..)| *name).zip(ranges)
    }

    pub(super) fn count(&self, stage: usize) -> usize {
        self.header.stages[stage].0
    }

    pub(super) fn sets(&self, stage: usize) -> Sets<'static> {
        reader_at(self.bytes, self.header.stages[stage].1).take::<Vec<_>>().into_iter().collect()
    }

    /// In the order in which they were added.
    fn look_up<'a>(&'a self, Index(slots): Index, name: &'a str) -> impl Iterator<Item = usize> + 'a {
        let offsets = (slot_of(name, slots.count)..).map(move |slot| slots.get(self.bytes, slot & (slots.count - 1)));
        offsets.take_while(|offset| *offset != 0).filter_map(move |offset| {
            let mut reader = reader_at(self.bytes, offset);
            Some(reader.take()).filter(|_| reader.bytes() == name.as_bytes())
        })
    }

    fn entries(&self, Index(slots): Index) -> impl Iterator<Item = (&str, usize)> {
        let offsets = (0..slots.count).map(move |slot| slots.get(self.bytes, slot)).filter(|offset| *offset != 0);
        offsets.map(|offset| reader_at(self.bytes, offset).take()).map(|(position, name)| (name, position))
    }

    pub(super) fn positions<'a>(&'a self, name: &'a str) -> impl Iterator<Item = usize> + 'a {
        self.look_up(self.header.names, name)
    }

    pub(super) fn of_intrinsic(&self, name: &str) -> Option<usize> {
        self.look_up(self.header.intrinsics, name).next()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = (&str, usize)> {
        self.entries(self.header.names)
    }

    pub(super) fn intrinsics(&self) -> impl Iterator<Item = (&str, usize)> {
        self.entries(self.header.intrinsics)
    }

    pub(super) fn definition(&self, position: usize) -> &Definition {
        let chunk = self.definitions[position / CHUNK].get_or_init(|| Box::new([const { OnceLock::new() }; CHUNK]));
        chunk[position % CHUNK].get_or_init(|| {
            let (file, start) = (self.file_of(position), self.header.records.get(self.bytes, position));
            let (source, mut reader) = (self.source(file).clone(), reader_at(self.bytes, start));
            let ((template, copy), is_operation): ((usize, _), bool) = reader.take();
            let signature = is_operation.then(|| Signature::take(&mut reader, self.bytes, &source, position).into());
            let template = Reader { text: self.sources[file].1, ..reader_at(self.bytes, template) };
            let origin = Origin::Prepared { template, copy, signature };
            Box::new(Definition { source, position, meaning: OnceLock::new(), origin })
        })
    }

    /// The rules of the files whose names are wanted. `definitions` are those of all the files.
    pub fn rules(&'static self, definitions: &'static Definitions, is_wanted: impl Fn(&str) -> bool) -> Vec<Arc<Rule>> {
        let mut rules = Vec::new();
        for file in (0..self.sources.len()).filter(|file| is_wanted(self.sources[*file].0)) {
            let mut reader = reader_at(self.bytes, self.header.files[file].rules);
            for _ in 0..reader.take::<usize>() {
                let (name, (kind, span), roots) = (reader.take(), reader.take(), reader.take());
                let (visible_definitions, (heads, template)) = reader.take();
                let stored = StoredRule { prepared: self, definitions, heads, file, template };
                rules.push(Arc::new(Rule {
                    name,
                    kind,
                    source: self.source(file).clone(),
                    span,
                    roots,
                    visible_definitions,
                    instances: OnceLock::new(),
                    tokens: OnceLock::new(),
                    stored: Some(Box::new(stored)),
                }));
            }
        }
        rules
    }
}

struct StoredRule {
    prepared: &'static Prepared,
    definitions: &'static Definitions,
    heads: Table,
    file: usize,
    template: usize,
}

impl StoredRule {
    fn reader(&self, position: usize) -> Reader<'static> {
        let offset = self.heads.get(self.prepared.bytes, HEAD_WORDS * position + HEAD_WORDS - 1);
        Reader { definitions: Some(self.definitions), ..reader_at(self.prepared.bytes, offset) }
    }
}

impl InstanceReader for StoredRule {
    fn count(&self) -> usize {
        self.heads.count / HEAD_WORDS
    }

    fn each_head(&self, root: &Operation, take: &mut dyn FnMut(Head<'_>)) {
        let Prepared { bytes, header, tests, .. } = self.prepared;
        for (position, words) in self.heads.words(bytes).as_chunks::<HEAD_WORDS>().0.iter().enumerate() {
            if u32::from_le_bytes(words[0]) == root.key {
                let [_, a, b, c, rest, _] = words.map(u32::from_le_bytes);
                let test = rest as usize >> 3;
                let on = tests[test].get_or_init(|| reader_at(bytes, header.tests.get(bytes, test)).take());
                take(Head {
                    position,
                    operands: [a, b, c],
                    on,
                    is_modifier: rest & 1 == 1,
                    uniform_operands: rest >> 1 & 3,
                });
            }
        }
    }

    fn pattern(&self, position: usize) -> Vec<RuleNodeKind> {
        let mut reader = self.reader(position);
        let (root, _count): (usize, usize) = reader.take();
        (0..root + 1).map(|_| reader.take::<RuleNode>().kind).collect()
    }

    fn instance(&self, position: usize) -> Instance {
        self.reader(position).take()
    }

    fn tokens(&self, rule: &Rule) -> Tokens {
        let text = self.prepared.sources[self.file].1;
        let template: Template<'static> = Reader { text, ..reader_at(self.prepared.bytes, self.template) }.take();
        let read = self.definitions.rule(&rule.source, rule.kind, &template, rule.visible_definitions);
        read.ok().and_then(|rule| rule.tokens.into_inner()).expect("it was read when it was stored")
    }
}
