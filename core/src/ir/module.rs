//! A module: its triple and data layout, and its functions, each of which is read when it is asked for.

use super::context::Symbols;
use super::context::{Context, ModuleFlags, Purpose, TargetLayout};
use super::cursor::{Cursor, unquote};
use super::fault::{Parsed, Unsupported};
use super::header::function;
use super::layout::Layout;
use super::lexer::{Token, outline, tokenize};
use super::outline::{Items, name_of};
use super::parts::Part;
use super::platform::{Platform, Reading};
use super::shape::{COMMON_SCALARS, Shape};
use crate::function::{Attributes, Function, Origin};
use crate::lang::Definitions;
use crate::source::{Diagnostic, Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

pub struct Module {
    pub triple: Option<String>,
    pub functions: Vec<Entry>,
    /// What else goes into its object file, if it is read to be compiled.
    pub parts: Vec<Part>,
    pub flags: Attributes,
}

/// What must be able to stand alone once it is compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Each function, which is what [`read_program`] gives.
    Interpreted,
    /// Each function, with its own copies of the constants that it reads.
    Function,
    File,
}

/// A function definition.
pub struct Entry {
    pub name: String,
    pub origin: Origin,
    pub function: Result<Function, Unsupported>,
}

#[derive(Clone, Copy)]
struct Request<'a> {
    definitions: &'a Definitions,
    /// It serves a module that names none.
    default_triple: &'a str,
    purpose: Purpose,
    reading: Reading,
    copies_constants: bool,
    has_steps: bool,
}

/// Reads every function that `source` defines, as one graph of values, for the target whose triple is
/// `default_triple`. That serves a module that names none.
pub fn read_module(
    source: &Arc<Source>,
    definitions: &Definitions,
    default_triple: &str,
) -> Result<Module, Diagnostic> {
    let request = Request {
        definitions,
        default_triple,
        purpose: Purpose::Machine,
        reading: Reading::Graph,
        copies_constants: true,
        has_steps: false,
    };
    read_as(source, request, Module::with_functions)
}

/// The same for functions that are only compared with each other, so that any triple and data layout will do.
pub fn read_pairs(source: &Arc<Source>, definitions: &Definitions, default_triple: &str) -> Result<Module, Diagnostic> {
    let request = Request {
        definitions,
        default_triple,
        purpose: Purpose::Meaning,
        reading: Reading::Graph,
        copies_constants: true,
        has_steps: false,
    };
    read_as(source, request, Module::with_functions)
}

/// The same with loops, and with [steps](crate::step) for all that is done with objects, pointers and other functions.
pub fn read_steps(source: &Arc<Source>, definitions: &Definitions, default_triple: &str) -> Result<Module, Diagnostic> {
    let request = Request {
        definitions,
        default_triple,
        purpose: Purpose::Meaning,
        reading: Reading::Graph,
        copies_constants: false,
        has_steps: true,
    };
    read_as(source, request, Module::with_functions)
}

/// The same for functions that are to be interpreted. They may have loops, and whatever effects and symbols the
/// platform has.
pub fn read_program(
    source: &Arc<Source>,
    definitions: &Definitions,
    default_triple: &str,
) -> Result<Module, Diagnostic> {
    let request = Request {
        definitions,
        default_triple,
        purpose: Purpose::Meaning,
        reading: Reading::Program,
        copies_constants: true,
        has_steps: false,
    };
    read_as(source, request, Module::with_functions)
}

/// Gives `consume` the functions to read as it needs them, for relating each to its machine code. They may have loops,
/// effects and symbols.
pub fn read_related<T>(
    source: &Arc<Source>,
    definitions: &Definitions,
    default_triple: &str,
    consume: impl FnOnce(Module, &[Unread<'_>]) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let (purpose, reading) = (Purpose::Relation, Reading::Linked);
    read_as(
        source,
        Request { definitions, default_triple, purpose, reading, copies_constants: false, has_steps: false },
        consume,
    )
}

/// Gives `consume` a module that is to be compiled without its functions, and those to read as it needs them.
pub fn read_each<T>(
    source: &Arc<Source>,
    definitions: &Definitions,
    default_triple: &str,
    unit: Unit,
    consume: impl FnOnce(Module, &[Unread<'_>]) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let reading = if unit == Unit::Interpreted { Reading::Program } else { Reading::Linked };
    let copies_constants = unit != Unit::File;
    read_as(
        source,
        Request { definitions, default_triple, purpose: Purpose::Compile, reading, copies_constants, has_steps: false },
        consume,
    )
}

impl Module {
    pub fn with_functions(self, functions: &[Unread<'_>]) -> Result<Self, Diagnostic> {
        Ok(Self { functions: functions.iter().map(Unread::read).collect::<Result<_, _>>()?, ..self })
    }
}

/// A function definition that has been found, but not read.
pub struct Unread<'a> {
    pub name: Cow<'a, str>,
    pub origin: Origin,
    extent: Span,
    first_line: u32,
    context: &'a Context<'a>,
    source: &'a Arc<Source>,
}

impl Unread<'_> {
    pub fn read(&self) -> Result<Entry, Diagnostic> {
        self.read_with(true)
    }

    /// The same without the `noundef` checks, which no result depends on. It can only be more defined.
    pub fn read_to_compile(&self) -> Result<Entry, Diagnostic> {
        self.read_with(false)
    }

    fn read_with(&self, is_for_proof: bool) -> Result<Entry, Diagnostic> {
        let text = &self.source.text;
        let read = |tokens: Vec<Token>| {
            let define = Cursor::new(text, &tokens, self.context.vocabulary);
            function(define.ahead(1), self.context, is_for_proof)
        };
        let function = match tokenize(text, self.extent, self.first_line).and_then(read) {
            Ok(function) => Ok(function),
            Err(fault) => Err(fault.into_unsupported(self.source)?),
        };
        Ok(Entry { name: self.name.to_string(), origin: self.origin, function })
    }
}

fn read_as<T>(
    source: &Arc<Source>,
    request: Request<'_>,
    consume: impl FnOnce(Module, &[Unread<'_>]) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    source.check_size()?;
    read(source, request, consume).map_err(|fault| match fault.into_unsupported(source) {
        Ok(unsupported) => source.error(Default::default(), unsupported.to_string()),
        Err(diagnostic) => diagnostic,
    })?
}

fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or_default()
}

/// Refuses a triple of the target's architecture for which its code would be wrong.
fn check_system(stated: &Cursor<'_>, triple: &str, platform: &Platform, request: Request<'_>) -> Parsed<()> {
    if request.purpose == Purpose::Meaning || !triple.starts_with(architecture(request.default_triple)) {
        return Ok(());
    }
    if !platform.system.has_known_convention {
        return Err(stated.malformed(format!("the calling convention of `{triple}` is not supported")));
    }
    if request.purpose == Purpose::Compile && platform.system.is_darwin {
        return Err(stated.malformed(format!("`{triple}` needs Mach-O, and truelow writes assembly for ELF")));
    }
    Ok(())
}

/// The layout in which a module is read, and that of its target.
fn layouts(
    stated: Option<Cursor<'_>>,
    triple: &str,
    platform: &Platform,
    request: Request<'_>,
) -> Parsed<(Layout, TargetLayout)> {
    let implied = platform.layout.map(Layout::known);
    let Some(stated) = stated else {
        return Ok(match implied {
            Some(layout) => (layout, TargetLayout::Same),
            None => (Layout::default(), TargetLayout::Unknown),
        });
    };
    let layout = Layout::parse(&unquote(stated.peek()))
        .map_err(|entry| stated.malformed(format!("`{entry}` in this data layout is not supported")))?;
    let is_for_target = architecture(triple) == architecture(request.default_triple);
    let Some(mut implied) = implied.filter(|_| request.purpose != Purpose::Meaning && is_for_target) else {
        return Ok((layout, TargetLayout::Same));
    };
    if layout.big_endian {
        return Err(stated.malformed("this data layout is big-endian, and the target is not"));
    }
    implied.adopt_short_pointers(&layout, platform.short_pointer_spaces);
    let target = if layout.is_same(&implied) { TargetLayout::Same } else { TargetLayout::Other(implied) };
    Ok((layout, target))
}

fn read<T>(source: &Arc<Source>, request: Request<'_>, consume: impl FnOnce(Module, &[Unread<'_>]) -> T) -> Parsed<T> {
    let tokens = outline(&source.text)?;
    let vocabulary = request.definitions.vocabulary();
    let cursor = Cursor::new(&source.text, &tokens, vocabulary);
    let items = Items::read(cursor.clone())?;
    // An empty string states nothing.
    let stated = |position: Option<usize>| position.map(|at| cursor.moved_to(at)).filter(|text| !text.at("\"\""));
    let named = stated(items.triple).map(|text| unquote(text.peek()));
    let triple = named.as_deref().unwrap_or(request.default_triple);
    let mut platform = (vocabulary.platform)(triple, request.reading);
    if let Some(text) = stated(items.triple) {
        check_system(&text, triple, &platform, request)?;
    } else {
        // A module with no triple is for the target's own system.
        platform.system.foreign_kernel = None;
    }
    let (mut layout, target_layout) = layouts(stated(items.layout), triple, &platform, request)?;
    if request.has_steps {
        (layout.tag_bits, platform.arithmetic.contracts) = (crate::step::TAG_BITS, true);
    }
    let mut context = Context {
        outline: cursor.clone(),
        items,
        definitions: request.definitions,
        purpose: request.purpose,
        layout,
        target_layout,
        platform,
        vocabulary,
        allows_loops: request.reading != Reading::Graph || request.has_steps,
        copies_constants: request.copies_constants,
        named_shapes: RefCell::default(),
        common_scalars: COMMON_SCALARS.map(|ty| Shape::Scalar(ty).into()),
        operations: RefCell::default(),
        symbols: Symbols::default(),
        flags: ModuleFlags::default(),
        annotations: FxHashMap::default(),
        variables: RefCell::default(),
        groups: RefCell::default(),
        text: &source.text,
        mentions: OnceCell::new(),
    };
    context.flags = context.read_module_flags();
    if let Some(annotations) = context.platform.threads.annotations {
        context.annotations = context.read_annotations(annotations.name);
    }
    let parts = if request.purpose == Purpose::Compile { context.parts()? } else { Vec::new() };

    let (mut seen, mut functions) = (FxHashSet::default(), Vec::with_capacity(context.items.definitions.len()));
    for &(position, end) in &context.items.definitions {
        let define = cursor.moved_to(position);
        let named = name_of(&define)?;
        let (name, origin) = (unquote(named.peek()), named.origin());
        if !seen.insert(name.clone()) || context.items.globals.contains_key(&name) {
            return Err(named.malformed(format!("`{}` is defined twice", named.peek())));
        }
        let (extent, first_line) = (Span { start: define.token().span.start, end }, define.token().line);
        functions.push(Unread { name, origin, extent, first_line, context: &context, source });
    }
    let (triple, flags) = (named.as_deref().map(String::from), context.flags.all.clone());
    Ok(consume(Module { triple, functions: Vec::new(), parts, flags }, &functions))
}
