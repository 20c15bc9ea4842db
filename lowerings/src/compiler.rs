//! The pipeline: arguments, rewriting, selection, scheduling, allocation and text, each later pass checked.

use crate::allocate::{Copies, allocate};
use crate::check::{check_allocation, check_assembly, check_schedule};
use crate::emit::emit;
use crate::error::{CompileError, InputError};
use crate::graph::Graph;
use crate::machine::MachineCode;
use crate::matcher::{Firing, Matcher};
use crate::rewrite::rewrite;
use crate::rulebook::RuleBook;
use crate::schedule::{Strategy, schedule};
use crate::select;
use truelow_core::bits::low_mask;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::facts::{Facts, Known};
use truelow_core::function::{Binding, Extension, Function, Terminator};
use truelow_core::ir::read_module;
use truelow_core::lang::Definitions;
use truelow_core::operation::Flags;
use truelow_core::source::{Source, Span};
use truelow_core::types::{Space, Type};
use truelow_semantics::gcn::assembly::Reader;
use truelow_semantics::gcn::convention::{self, Frame, Location};
use truelow_semantics::target::Target;

/// Compiles functions for one target, by proven rules only. Make one and use it for many functions.
pub struct Compiler {
    target: Target,
    definitions: Definitions,
    matcher: Matcher,
    pub(crate) copies: Copies,
    pub(crate) reader: Reader,
    explain: bool,
}

/// What became of one function of a module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The function's name, without the `@`.
    pub name: String,
    /// The line on which its definition starts.
    pub line: u32,
    /// Its assembly, or why there is none.
    pub assembly: Result<String, CompileError>,
}

/// The type in which the convention passes a scalar: a whole register if it says anything of the spare bits.
/// A truth value is passed in a vector register too, although a mask holds it elsewhere.
fn passed_type(location: &Location) -> Type {
    let is_widened = location.extension != Extension::None || location.ty == Type::I1;
    if is_widened { Type::Int(32 * u32::from(location.count)) } else { location.ty }
}

fn argument_facts(location: &Location) -> Facts {
    let (width, passed) = (location.ty.width(), passed_type(location).width());
    let known = match location.extension {
        Extension::None => Known::anything(passed),
        Extension::Zero => Known::new(passed, !low_mask(width), 0, 1),
        Extension::Sign => Known::new(passed, 0, 0, passed - width + 1),
    };
    Facts { known, never_poison: location.noundef }
}

impl Compiler {
    /// A compiler with the built-in rules.
    pub fn new(target: Target) -> Self {
        Self::with_book(target, RuleBook::built_in())
    }

    /// The target that it compiles for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Whether to follow each instruction with a comment that names the rule that selected it.
    pub fn explain(self, explain: bool) -> Self {
        Self { explain, ..self }
    }

    /// The assembly of one function, in LLVM's syntax and calling convention. The texts of several functions can be
    /// joined into one file.
    pub fn compile(&self, function: &crate::Function) -> Result<String, CompileError> {
        self.compile_function(&function.0)
    }

    /// Compiles each function that the LLVM IR `text` defines. `file_name` is for error messages.
    ///
    /// ```
    /// let compiler = truelow_lowerings::Compiler::new("gfx803".parse()?);
    /// let text = "define i32 @f(i32 %a) {\n %r = xor i32 %a, -1\n ret i32 %r\n}";
    /// let functions = compiler.compile_ir("f.ll", text)?;
    /// assert!(functions[0].assembly.clone()?.contains("v_not_b32"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile_ir(&self, file_name: &str, text: &str) -> Result<Vec<Compiled>, InputError> {
        let source = Source::new(file_name, text);
        let module = read_module(&source, &self.definitions, self.target.triple()).map_err(InputError)?;
        if let Some(triple) = module.triple.filter(|triple| !triple.is_empty() && !triple.starts_with("amdgcn")) {
            let start = text.find(&format!("\"{triple}\"")).unwrap_or(0);
            let message =
                format!("this module is for `{triple}`, and {} needs an `amdgcn` triple or none", self.target);
            return Err(InputError(source.error(Span::from(start..start + 1), message)));
        }
        let is_defined_here = |function: &Function| function.linkage.binding != Binding::Elsewhere;
        let entries =
            module.functions.into_iter().filter(|entry| entry.function.as_ref().map_or(true, is_defined_here));
        let compiled = entries.map(|entry| {
            let function = entry
                .function
                .map_err(|found| CompileError::Unsupported { construct: found.construct, line: Some(found.line) });
            Compiled {
                name: entry.name,
                line: entry.origin.line,
                assembly: function.and_then(|function| self.compile_function(&function)),
            }
        });
        Ok(compiled.collect())
    }

    fn resize(&self, graph: &mut Graph, node: NodeId, name: &str, to: Type) -> NodeId {
        match self.definitions.operation(name, &[graph.dag[node].ty], Some(to)) {
            Some(op) => graph.dag.intern(Node::op(&op, Flags::NONE, &[node])),
            None => node,
        }
    }

    /// The function's graph with arguments and results as the convention passes them, and its roots.
    fn import(&self, function: &Function, frame: &Frame) -> Result<(Graph, Vec<NodeId>), CompileError> {
        let block = &function.blocks[0];
        let Terminator::Return(returned) = &block.terminator else {
            return Err(CompileError::Unsupported {
                construct: "control flow".to_string(),
                line: Some(block.origin.line),
            });
        };
        let mut graph = Graph::new(function.mode, frame.arguments.iter().map(argument_facts).collect());
        let mut images = Vec::with_capacity(function.dag.count());
        for (_, node) in function.dag.iter() {
            let (mut node, ty) = (node.clone(), node.ty);
            match &mut node.kind {
                NodeKind::Op { args, .. } => args.iter_mut().for_each(|arg| *arg = images[arg.index()]),
                NodeKind::Argument(index) => node.ty = passed_type(&frame.arguments[*index]),
                _ => {}
            }
            let (passed, id) = (node.ty, graph.dag.intern(node));
            images.push(if passed == ty { id } else { self.resize(&mut graph, id, "trunc", ty) });
        }
        let mut roots = Vec::new();
        for (node, location) in returned.iter().zip(&frame.results) {
            let extend = if location.extension == Extension::Sign { "sext" } else { "zext" };
            let (node, passed) = (images[node.index()], passed_type(location));
            roots.push(if passed == location.ty { node } else { self.resize(&mut graph, node, extend, passed) });
        }
        for (space, node) in &block.memories {
            if *space != Space::Private {
                return Err(CompileError::unsupported(format!("{} memory", Type::Memory(*space))));
            }
            roots.push(images[node.index()]);
        }
        Ok((graph, roots))
    }

    pub(crate) fn select(&self, function: &Function) -> Result<MachineCode, CompileError> {
        if !self.target.modes().contains(&function.mode) {
            return Err(CompileError::unsupported(format!("the float mode ({})", function.mode)));
        }
        let frame = convention::frame(function, &self.target).map_err(CompileError::unsupported)?;
        let (graph, mut roots) = self.import(function, &frame)?;
        let mut graph = rewrite(&self.matcher, graph, &mut roots, &mut |_| {})?;
        let matches = select::cover(&self.matcher, &mut graph, &roots, &self.target, &mut |_| {})?;
        let end = frame.arguments.last().map_or(0, |last| last.first + last.count);
        let registers: Vec<usize> =
            frame.arguments.iter().map(|location| location.first).chain([end]).map(usize::from).collect();
        Ok(select::write(&graph, &matches, &roots, &registers))
    }
}

#[doc(hidden)]
impl Compiler {
    /// A compiler that trusts every rule of `book`.
    pub fn with_book(target: Target, book: &RuleBook) -> Self {
        let definitions = book.definitions.clone();
        let copy =
            |name| definitions.signature(name).and_then(|found| found.instruction()).expect("GCN defines its copies");
        let copies = Copies { vector: copy("v_mov_b32"), mask: copy("s_mov_b64") };
        let (matcher, reader) = (Matcher::new(book, &target), Reader::new(&definitions, &target));
        Self { target, definitions, matcher, copies, reader, explain: false }
    }

    pub fn matcher(&self) -> &Matcher {
        &self.matcher
    }

    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    pub fn compile_function(&self, function: &Function) -> Result<String, CompileError> {
        let code = self.select(function)?;
        let attempt = |strategy| {
            let order = schedule(&code, strategy);
            check_schedule(&code, &order)?;
            let body = allocate(&code, &order, &self.target, &self.copies)?;
            check_allocation(&code, &order, &body, &self.copies).map(|()| body)
        };
        let body = match attempt(Strategy::DepthFirst) {
            Err(CompileError::OutOfRegisters { .. }) => attempt(Strategy::Source),
            other => other,
        }?;
        let text = emit(function, &code, &body, self.explain)?;
        check_assembly(&text, &body, &self.reader)?;
        Ok(text)
    }

    /// Rewrites and selects the graph under `root` as compiling would, and reports each rule that fires.
    pub fn trace(&self, graph: Graph, root: NodeId, on_fire: &mut dyn FnMut(&Firing)) -> Result<(), CompileError> {
        let mut roots = [root];
        let mut graph = rewrite(&self.matcher, graph, &mut roots, on_fire)?;
        select::cover(&self.matcher, &mut graph, &roots, &self.target, on_fire).map(drop)
    }
}
