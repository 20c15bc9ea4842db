//! What a function's body may refer to in its module, and what is wanted of that module.

use super::cursor::Cursor;
use super::function_attributes::FunctionAttributes;
use super::layout::Layout;
use super::lexer::tokenize;
use super::outline::Items;
use super::platform::Platform;
use super::shape::{COMMON_SCALARS, Shape};
use super::treatment::Objection;
use super::vocabulary::Vocabulary;
use crate::function::Attributes;
use crate::lang::{Definitions, Recent};
use crate::linked::{Position, Reference};
use crate::source::Span;
use crate::variable::Variable;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

/// The key of an annotation, with its value if that is a number.
pub type Annotation<'a> = (Cow<'a, str>, Option<u32>);

#[derive(Default)]
pub struct ModuleFlags {
    pub all: Attributes,
    /// Each with its line.
    pub objections: Vec<(Objection, u32)>,
}

/// What is wanted of a module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Only what its functions compute, on whatever architecture.
    Meaning,
    /// Also how they are called on the target.
    Machine,
    /// The same, for a proof that follows effects, loops and objects. Each `alloca` is a symbol.
    Relation,
    /// Also all else that goes into its object file.
    Compile,
}

/// The data layout of the module's target, beside the one in which the module is read.
pub enum TargetLayout {
    /// The same, or it does not matter.
    Same,
    Other(Layout),
    /// The module states none, and truelow does not know that of its triple.
    Unknown,
}

/// What has been found out of a linked module's symbols and positions so far.
#[derive(Default)]
pub struct Symbols {
    /// Where each function's `define` or `declare` stands.
    pub functions: OnceCell<FxHashMap<String, usize>>,
    pub references: RefCell<FxHashMap<String, Arc<Reference>>>,
    /// For each function, the number of each block whose address is taken.
    pub blocks: RefCell<FxHashMap<String, FxHashMap<String, u32>>>,
    /// By the position of a metadata node.
    pub positions: RefCell<FxHashMap<usize, Option<Position>>>,
    pub files: RefCell<FxHashMap<usize, Arc<str>>>,
}

/// What functions may refer to. Positions are those of tokens in the outline.
pub struct Context<'a> {
    pub outline: Cursor<'a>,
    pub items: Items<'a>,
    pub definitions: &'a Definitions,
    pub purpose: Purpose,
    pub layout: Layout,
    pub target_layout: TargetLayout,
    pub platform: Platform,
    pub vocabulary: &'static Vocabulary,
    pub allows_loops: bool,
    /// A function gets its own copy of a constant where it can.
    pub copies_constants: bool,
    pub flags: ModuleFlags,
    /// For each symbol, what the platform's annotations say of it.
    pub annotations: FxHashMap<Cow<'a, str>, Vec<Annotation<'a>>>,
    /// The variables and the attribute groups read so far.
    pub variables: RefCell<FxHashMap<String, ReadVariable>>,
    pub groups: RefCell<FxHashMap<String, Rc<FunctionAttributes>>>,
    /// By the position of the definition, each with the number of its parts.
    pub named_shapes: RefCell<FxHashMap<usize, (Shape, usize)>>,
    /// The elements that most vectors share.
    pub common_scalars: [Arc<Shape>; COMMON_SCALARS.len()],
    pub symbols: Symbols,
    pub operations: RefCell<Recent<512>>,
    pub text: &'a str,
    pub mentions: OnceCell<FxHashMap<String, usize>>,
}

impl Context<'_> {
    /// How often the whole module names a global symbol. The first call splits every function into tokens.
    pub fn mentions(&self, name: &str) -> Option<usize> {
        let count = || match tokenize(self.text, Span::from(0..self.text.len()), 1) {
            Ok(tokens) => Cursor::new(self.text, &tokens, self.vocabulary).mentions(),
            // The fault is reported when its function is read.
            Err(_) => FxHashMap::default(),
        };
        self.mentions.get_or_init(count).get(name).copied()
    }
}

/// A variable with the number of its address space, or the construct that keeps it from being read.
type ReadVariable = Result<(Arc<Variable>, u32), String>;
