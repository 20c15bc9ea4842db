//! The pipeline: arguments, rewriting, selection, scheduling, allocation and text, each later pass checked.

use crate::allocate::{Allocated, Family, allocate};
use crate::check::{check_allocation, check_schedule};
use crate::error::{CompileError, InputError};
use crate::graph::Graph;
use crate::import::import;
use crate::machine::MachineCode;
use crate::matcher::{Firing, Matcher};
use crate::rewrite::rewrite;
use crate::rulebook::RuleBook;
use crate::schedule::{Strategy, schedule};
use crate::{gcn::Gcn, r600::R600, select};
use rustc_hash::FxHashSet;
use truelow_core::dag::NodeId;
use truelow_core::function::{Binding, Function};
use truelow_core::ir::read_module;
use truelow_core::lang::Definitions;
use truelow_core::source::{Source, Span};
use truelow_semantics::emulator::Program;
use truelow_semantics::frame::{Frame, frame};
use truelow_semantics::target::Target;

/// Clang gives each OpenCL kernel a twin with this prefix, for other kernels to call. Where only a kernel can do what
/// it does, such as have local variables, the twin is left out.
const KERNEL_TWIN: &str = "__clang_ocl_kern_imp_";

/// Compiles functions for one target, by proven rules only. Make one and use it for many functions.
pub struct Compiler {
    target: Target,
    definitions: Definitions,
    matcher: Matcher,
    pub(crate) family: Box<dyn Family>,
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
        if let Some(triple) =
            module.triple.filter(|triple| !triple.is_empty() && !triple.starts_with(self.target.architecture()))
        {
            let start = text.find(&format!("\"{triple}\"")).unwrap_or(0);
            let message = format!(
                "this module is for `{triple}`, and {} needs an `{}` triple or none",
                self.target,
                self.target.architecture()
            );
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
        let mut compiled: Vec<Compiled> = compiled.collect();
        let names: FxHashSet<String> =
            compiled.iter().filter(|it| it.assembly.is_ok()).map(|it| it.name.clone()).collect();
        compiled.retain(|it| {
            it.assembly.is_ok() || !it.name.strip_prefix(KERNEL_TWIN).is_some_and(|kernel| names.contains(kernel))
        });
        Ok(compiled)
    }

    pub(crate) fn select(&self, function: &Function, frame: &Frame) -> Result<MachineCode, CompileError> {
        let mode = self.target.mode_for(function.mode);
        if !self.target.modes().contains(&mode) {
            return Err(CompileError::unsupported(format!("the float mode ({mode})")));
        }
        let (graph, mut roots) = import(function, frame, mode, &self.target, &self.definitions)?;
        let mut graph = rewrite(&self.matcher, graph, &mut roots, &mut |_| {})?;
        let matches = select::cover(&self.matcher, &mut graph, &roots, &self.target, &mut |_| {})?;
        Ok(select::write(&graph, &matches, &roots, frame))
    }
}

/// A function on its way to text.
pub struct Job<'a> {
    pub function: &'a Function,
    pub frame: &'a Frame,
    pub code: &'a MachineCode,
    /// Whether each instruction is followed by the name of the rule that selected it.
    pub explain: bool,
}

impl Job<'_> {
    pub fn comment(&self, allocated: &Allocated) -> Option<&str> {
        allocated.origin.filter(|_| self.explain).map(|position| &self.code.ops[position].rule.name[..])
    }
}

#[doc(hidden)]
impl Compiler {
    /// A compiler that trusts every rule of `book`.
    pub fn with_book(target: Target, book: &RuleBook) -> Self {
        let definitions = book.definitions.clone();
        let family: Box<dyn Family> = match target.has("r600") {
            true => Box::new(R600::new(&definitions, &target)),
            false => Box::new(Gcn::new(&definitions, &target)),
        };
        Self { matcher: Matcher::new(book, &target), target, definitions, family, explain: false }
    }

    pub fn matcher(&self) -> &Matcher {
        &self.matcher
    }

    pub fn read(&self, assembly: &str) -> Result<Program, String> {
        self.family.read(assembly)
    }

    pub fn compile_function(&self, function: &Function) -> Result<String, CompileError> {
        let frame = frame(function, &self.target).map_err(CompileError::unsupported)?;
        let code = self.select(function, &frame)?;
        let job = Job { function, frame: &frame, code: &code, explain: self.explain };
        let attempt = |strategy| {
            let order = schedule(&code, strategy);
            check_schedule(&code, &order)?;
            let body = allocate(&job, &order, &*self.family)?;
            check_allocation(&job, &order, &body, &*self.family).map(|()| body)
        };
        let body = match attempt(Strategy::DepthFirst) {
            Ok(first) if first.spills == 0 => first,
            Ok(first) => attempt(Strategy::Source)
                .map(|second| if second.code.len() < first.code.len() { second } else { first })?,
            Err(CompileError::OutOfRegisters { .. }) => attempt(Strategy::Source)?,
            Err(error) => return Err(error),
        };
        self.family.emit(&job, &body)
    }

    /// Rewrites and selects the graph under `roots` as compiling would, and reports each rule that fires.
    pub fn trace(&self, graph: Graph, roots: &[NodeId], on_fire: &mut dyn FnMut(&Firing)) -> Result<(), CompileError> {
        let mut roots = roots.to_vec();
        let mut graph = rewrite(&self.matcher, graph, &mut roots, on_fire)?;
        select::cover(&self.matcher, &mut graph, &roots, &self.target, on_fire).map(drop)
    }
}
