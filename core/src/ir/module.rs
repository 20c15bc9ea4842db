//! The top level of a module, and the header of each function.

use super::attributes::{DIRECTIVES, FunctionAttributes, ValueAttributes};
use super::body::Body;
use super::cursor::{Cursor, unquote};
use super::layout::{self, Layout};
use super::lexer::{Kind, Token, outline, tokenize};
use super::shape::Shape;
use super::{Entry, Fault, Module, Parsed, Unsupported};
use crate::function::{Area, Binding, Function, LARGEST_GROUP, Linkage, Origin, Slot, Visibility};
use crate::lang::Definitions;
use crate::source::{Diagnostic, Source, Span};
use crate::variable::Variable;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::Arc;

/// What functions may refer to. Positions are those of tokens in the outline.
pub struct Context<'a> {
    pub outline: Cursor<'a>,
    pub definitions: &'a Definitions,
    pub layout: Layout,
    pub named_types: FxHashMap<Cow<'a, str>, usize>,
    pub globals: FxHashMap<Cow<'a, str>, usize>,
    pub attribute_groups: FxHashMap<&'a str, usize>,
    pub metadata: FxHashMap<&'a str, usize>,
    pub allows_loops: bool,
    /// It is a program for NVPTX, and so may have effects and symbols.
    pub is_nvptx: bool,
    pub is_x86: bool,
    /// The variables read so far.
    pub variables: RefCell<FxHashMap<String, ReadVariable>>,
    /// For each function, the keys and numbers that `!nvvm.annotations` gives it.
    annotations: FxHashMap<Cow<'a, str>, Vec<(Cow<'a, str>, u32)>>,
}

/// A variable with the number of its address space, or the construct that keeps it from being read.
type ReadVariable = Result<(Arc<Variable>, u32), String>;

/// Reads every function that `source` defines, as one graph of values. `default_triple` serves a module that names
/// none.
pub fn read_module(
    source: &Arc<Source>,
    definitions: &Definitions,
    default_triple: &str,
) -> Result<Module, Diagnostic> {
    read_each(source, definitions, default_triple, false, Module::with_functions)
}

/// The same for functions that are to be run or compiled. They may have loops, and on NVPTX effects and symbols.
pub fn read_program(
    source: &Arc<Source>,
    definitions: &Definitions,
    default_triple: &str,
) -> Result<Module, Diagnostic> {
    read_each(source, definitions, default_triple, true, Module::with_functions)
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
    /// Its text before and after the name, if that alone gives its meaning.
    pub nameless_text: Option<[&'a str; 2]>,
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
        let read = |tokens: Vec<Token>| function(Cursor::new(text, &tokens).ahead(1), self.context, is_for_proof);
        let function = match tokenize(text, self.extent, self.first_line).and_then(read) {
            Ok(function) => Ok(function),
            Err(fault) => Err(fault.into_unsupported(self.source)?),
        };
        Ok(Entry { name: self.name.to_string(), origin: self.origin, function })
    }
}

/// Gives `consume` a module without its functions, and those to read as it needs them.
pub fn read_each<T>(
    source: &Arc<Source>,
    definitions: &Definitions,
    default_triple: &str,
    is_program: bool,
    consume: impl FnOnce(Module, &[Unread<'_>]) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    source.check_size()?;
    read(source, definitions, default_triple, is_program, consume).map_err(|fault| {
        match fault.into_unsupported(source) {
            Ok(unsupported) => source.error(Default::default(), unsupported.to_string()),
            Err(diagnostic) => diagnostic,
        }
    })?
}

fn read<T>(
    source: &Arc<Source>,
    definitions: &Definitions,
    default_triple: &str,
    is_program: bool,
    consume: impl FnOnce(Module, &[Unread<'_>]) -> T,
) -> Parsed<T> {
    let tokens = outline(&source.text)?;
    let mut cursor = Cursor::new(&source.text, &tokens);
    let (layout, named_types, globals, attribute_groups, metadata, variables, annotations) = Default::default();
    let mut context = Context {
        outline: cursor.clone(),
        definitions,
        layout,
        named_types,
        globals,
        attribute_groups,
        metadata,
        allows_loops: is_program,
        is_nvptx: false,
        is_x86: false,
        variables,
        annotations,
    };
    let (mut triple, mut layout, mut extents) = (None, None, Vec::new());
    while cursor.kind() != Kind::End {
        let (first, assigns) = (cursor.peek(), cursor.ahead(1).peek() == "=");
        match (first, cursor.kind()) {
            ("define", _) => {
                let define = cursor.clone();
                cursor = body_start(&cursor)?;
                cursor.skip();
                extents.push((define, cursor.previous().span.end));
                continue;
            }
            ("target", _) => {
                let mut line = cursor.ahead(2);
                line.expect("=")?;
                let value = Some(line.name(Kind::Text, "a string")?.into_owned());
                *if cursor.ahead(1).peek() == "triple" { &mut triple } else { &mut layout } = value;
            }
            ("attributes", _) => {
                let mut line = cursor.ahead(2);
                line.expect("=")?;
                line.clone().expect("{")?;
                context.attribute_groups.insert(cursor.ahead(1).peek(), line.position);
            }
            (_, Kind::Local) if assigns => {
                cursor.ahead(2).expect("type")?;
                context.named_types.insert(unquote(first), cursor.ahead(3).position);
            }
            (_, Kind::Metadata) if assigns => _ = context.metadata.insert(first, cursor.ahead(2).position),
            ("declare", _) => {
                while cursor.kind() != Kind::Global {
                    if matches!(cursor.peek(), "define" | "") {
                        return Err(cursor.expected("the name of the declared function"));
                    }
                    cursor.skip();
                }
            }
            (_, Kind::Global) if assigns => _ = context.globals.insert(unquote(first), cursor.ahead(2).position),
            (_, Kind::Sigil) if assigns => {}
            ("source_filename" | "module" | "uselistorder" | "uselistorder_bb", _) => {}
            _ => return Err(cursor.expected("`define`, `declare` or another top-level item")),
        }
        // A definition may follow on the same line, and must not be lost.
        cursor.skip();
        while !cursor.starts_line() && cursor.peek() != "define" && cursor.kind() != Kind::End {
            cursor.skip();
        }
    }
    let named = triple.as_deref().filter(|named| !is_program || !named.is_empty()).unwrap_or(default_triple);
    context.is_nvptx = is_program && named.starts_with("nvptx64");
    context.is_x86 = named.starts_with("x86_64");
    let implied = match named {
        _ if context.is_x86 => layout::X86,
        _ if context.is_nvptx => layout::NVPTX,
        "" => layout::WITHOUT_TRIPLE,
        named if named.starts_with("amdgcn") => layout::AMDGPU,
        named if named.starts_with("r600") => layout::R600,
        _ => "",
    };
    context.layout = Layout::parse(layout.as_deref().unwrap_or(implied));
    let mut variables = Vec::new();
    if context.is_nvptx {
        read_annotations(&cursor, &mut context);
        variables = visible_variables(&cursor, &context)?;
    }

    let (mut seen, mut functions) = (FxHashSet::default(), Vec::with_capacity(extents.len()));
    for (define, end) in extents {
        let named = name_of(&define)?;
        let (name, origin) = (unquote(named.peek()), named.origin());
        if !seen.insert(name.clone()) {
            return Err(named.malformed(format!("`{}` is defined twice", named.peek())));
        }
        let around = [define.token().span.start..origin.span.start, origin.span.end..end];
        let nameless_text = (!context.annotations.contains_key(&name))
            .then(|| around.map(|part| &source.text[part.start as usize..part.end as usize]));
        let (extent, first_line) = (Span { start: define.token().span.start, end }, define.token().line);
        functions.push(Unread { name, origin, nameless_text, extent, first_line, context: &context, source });
    }
    Ok(consume(Module { triple, functions: Vec::new(), variables }, &functions))
}

/// Before version 20, LLVM marks and tunes kernels by nodes such as `!{ptr @k, !"kernel", i32 1}`.
fn read_annotations<'a>(cursor: &Cursor<'a>, context: &mut Context<'a>) {
    let Some(mut list) = context.metadata.get("!nvvm.annotations").map(|start| cursor.moved_to(*start).ahead(2)) else {
        return;
    };
    while let Some(start) = context.metadata.get(list.advance()) {
        let mut node = cursor.moved_to(*start).ahead(2);
        while !matches!(node.kind(), Kind::Global | Kind::Close | Kind::End) {
            node.skip();
        }
        let entries = context.annotations.entry(unquote(node.advance())).or_default();
        while let (",", Ok(number)) = (node.peek(), node.ahead(5).peek().parse()) {
            entries.push((unquote(node.ahead(2).peek()), number));
            node = node.ahead(6);
        }
        list.eat(",");
    }
}

/// The directives that a function's annotations give. Sizes have one annotation for each axis.
fn annotated_directives(annotations: &[(Cow<'_, str>, u32)]) -> impl Iterator<Item = (&'static str, Vec<u32>)> {
    DIRECTIVES.into_iter().filter_map(|(key, directive)| {
        let number = |suffix: &str| {
            let is_it = |name: &str| name.strip_prefix(key).map(|rest| rest.trim_start_matches('_')) == Some(suffix);
            annotations.iter().find(|(name, _)| is_it(name)).map(|(_, number)| *number)
        };
        let sizes = ["x", "y", "z"].map(number);
        let sizes = sizes.iter().any(Option::is_some).then(|| sizes.map(|size| size.unwrap_or(1)).to_vec());
        Some((directive, sizes.or(number("").map(|number| vec![number]))?))
    })
}

type Visible = Result<Arc<Variable>, (String, Unsupported)>;

/// The linkages of variables that no other file can expect this one to define.
const ONLY_IF_USED: [&str; 7] =
    ["private", "internal", "linkonce", "linkonce_odr", "external", "extern_weak", "available_externally"];

fn visible_variables<'a>(cursor: &Cursor<'a>, context: &Context<'a>) -> Parsed<Vec<Visible>> {
    let mut starts: Vec<usize> =
        context.globals.iter().filter(|(name, _)| !name.starts_with("llvm.")).map(|(_, start)| *start).collect();
    starts.sort_unstable();
    let mut variables = Vec::new();
    for start in starts {
        let (mut name, linkage) = (cursor.moved_to(start - 2), cursor.moved_to(start).peek());
        let written = unquote(name.peek()).into_owned();
        if !ONLY_IF_USED.contains(&linkage) {
            variables.push(match name.variable(context, 0) {
                Ok((variable, _)) => Ok(variable),
                Err(Fault::Unsupported(found)) => Err((written, found)),
                Err(malformed) => return Err(malformed),
            });
        }
    }
    Ok(variables)
}

fn name_of<'a>(define: &Cursor<'a>) -> Parsed<Cursor<'a>> {
    let mut cursor = define.ahead(1);
    while cursor.kind() != Kind::Global {
        if matches!(cursor.peek(), "define" | "declare" | "") {
            return Err(define.malformed("this function has no name, such as `@f`"));
        }
        cursor.skip();
    }
    Ok(cursor)
}

fn body_start<'a>(define: &Cursor<'a>) -> Parsed<Cursor<'a>> {
    let mut cursor = name_of(define)?;
    let is_metadata = |before: Token| before.kind == Kind::Metadata && before.span.range().len() == 1;
    while cursor.kind() != Kind::Folded && (cursor.peek() != "{" || is_metadata(cursor.previous())) {
        if matches!(cursor.peek(), "define" | "declare" | "") {
            return Err(cursor.expected("`{` and the function's body"));
        }
        cursor.skip();
    }
    Ok(cursor)
}

fn function<'a>(mut cursor: Cursor<'a>, context: &'a Context<'a>, is_for_proof: bool) -> Parsed<Function> {
    let (mut linkage, mut convention, mut result_attributes) = (Linkage::default(), None, ValueAttributes::default());
    let (header, body_start) = (cursor.origin(), body_start(&cursor.moved_to(cursor.position - 1))?);
    while !cursor.at_type() {
        if cursor.value_attribute(&mut result_attributes)? {
            continue;
        }
        match cursor.peek() {
            "private" | "internal" => linkage.binding = Binding::Local,
            "linkonce" | "linkonce_odr" | "weak" | "weak_odr" => linkage.binding = Binding::Weak,
            "available_externally" => linkage.binding = Binding::Elsewhere,
            "hidden" => linkage.visibility = Visibility::Hidden,
            "protected" => linkage.visibility = Visibility::Protected,
            "external" | "default" | "dso_local" | "dso_preemptable" | "dllexport" | "ccc" => {}
            "cc" => convention = Some(format!("{} {}", cursor.advance(), cursor.peek())),
            word if cursor.kind() == Kind::Word && cursor.ahead(1).kind() != Kind::Global => {
                convention = Some(word.to_string());
            }
            _ => return Err(cursor.expected("a type")),
        }
        cursor.advance();
    }
    let mut result = result_attributes.slot(cursor.value_shape(context)?);
    let name = cursor.name(Kind::Global, "the function's name")?.into_owned();
    let mut body = Body::new(body_start.clone(), context, result.shape.clone(), result_attributes.clone());
    body.is_for_proof = is_for_proof;
    let annotations = context.annotations.get(&name[..]).map_or(&[][..], Vec::as_slice);
    if annotations.iter().any(|(key, number)| key == "kernel" && *number == 1) {
        convention = Some("ptx_kernel".to_string());
    }
    body.is_kernel = convention.as_deref() == Some(if context.is_nvptx { "ptx_kernel" } else { "amdgpu_kernel" });
    if context.is_nvptx {
        result = body.passed(&result.shape, &result_attributes)?;
    } else if context.is_x86 {
        result.in_memory = context.layout.in_memory(&result.shape);
    }

    cursor.expect("(")?;
    let mut parameters = Vec::new();
    while !cursor.eat(")") {
        if !parameters.is_empty() {
            cursor.expect(",")?;
        }
        if cursor.eat("...") {
            return Err(cursor.unsupported("a variable number of arguments"));
        }
        let shape = cursor.value_shape(context)?;
        let attributes = cursor.value_attributes()?;
        let origin = cursor.origin();
        let written = (cursor.kind() == Kind::Local).then(|| unquote(cursor.advance()));
        body.origin = origin;
        if context.is_nvptx {
            let slot = body.passed(&shape, &attributes)?;
            parameters.push(Slot { name: body.parameter(written, &shape, &slot, &attributes)?, ..slot });
            continue;
        }
        let slot = attributes.slot(shape.clone());
        let name = body.parameter(written, &shape, &slot, &attributes)?;
        let area = |shape: &Shape, alignment: Option<u64>| Area {
            size: context.layout.stride(shape),
            alignment: alignment.unwrap_or_else(|| context.layout.alignment(shape)),
        };
        let in_memory = match attributes.referent {
            _ if !body.is_kernel => None,
            Some(at) if !attributes.is_by_value() => {
                Some((area(&cursor.moved_to(at).shape(context)?, attributes.alignment), Vec::new()))
            }
            _ => context.layout.in_memory(&shape),
        };
        parameters.push(Slot { name, in_memory, ..slot });
    }
    let mut attributes = FunctionAttributes::default();
    while cursor.position < body_start.position {
        cursor.function_attribute(context, &mut attributes)?;
    }

    body.read_blocks()?;
    body.origin = header;
    body.check_pointer_uses(attributes.allowed);
    let mode = attributes.mode();
    attributes.unmodelled.into_iter().for_each(|construct| body.note_unmodelled(construct));
    body.nvptx.directives = attributes.directives.into_iter().chain(annotated_directives(annotations)).collect();
    body.nvptx.version = attributes.ptx_version;
    let Body {
        nvptx,
        dag,
        blocks,
        origins,
        names,
        unmodelled,
        loose,
        undefs,
        objects,
        constant_loads,
        vector_loads,
        vectors,
        ..
    } = body;
    Ok(Function {
        name,
        linkage,
        convention,
        parameters,
        result,
        mode,
        dag,
        blocks,
        origins,
        names,
        unmodelled,
        loose,
        undefs,
        objects,
        constant_loads,
        vector_loads,
        group_size: attributes.group_size.unwrap_or(LARGEST_GROUP).clamp(1, LARGEST_GROUP),
        nvptx,
        vectors,
    })
}
