//! The pipeline: arguments, rewriting, selection, scheduling, allocation and text, each later pass checked.

use crate::allocate::{Allocated, Family, allocate};
use crate::check::{check_allocation, check_schedule};
use crate::error::{CompileError, InputError};
use crate::graph::Graph;
use crate::import::import;
use crate::machine::{MachineCode, Word};
use crate::matcher::{Firing, Match, Matcher};
use crate::module::{self, Compiled, Module};
use crate::observer::{Event, Observer};
use crate::rewrite::rewrite;
use crate::rulebook::RuleBook;
use crate::schedule::{Strategy, schedule};
use crate::{gcn::Gcn, ptx, r600::R600, select, x86};
use std::sync::{Arc, OnceLock};
use truelow_core::dag::NodeId;
use truelow_core::facts::Facts;
use truelow_core::function::{Block, Function, Terminator};
use truelow_core::ir::{self, Unread};
use truelow_core::lang::Definitions;
use truelow_core::mode::FloatMode;
use truelow_core::source::{Diagnostic, Source, Span};
use truelow_semantics::emulator::Program;
use truelow_semantics::frame::{Frame, Place, frame};
use truelow_semantics::ptx::statement::Instructions;
use truelow_semantics::target::Target;

/// Compiles functions for one target, by proven rules only. Make one and use it for many functions.
pub struct Compiler {
    target: Target,
    modes: Vec<FloatMode>,
    pub(crate) definitions: Definitions,
    matcher: Matcher,
    backend: Backend,
    pub(crate) explain: bool,
    pub(crate) observer: Option<Observer>,
}

/// What follows selection.
enum Backend {
    Amdgpu(Box<dyn Family>),
    /// With what the emulator needs.
    Ptx(OnceLock<Instructions>),
    X86(Box<x86::Table>),
}

impl Compiler {
    /// A compiler with the built-in rules.
    pub fn new(target: Target) -> Self {
        Self::with_book(target.clone(), RuleBook::built_in_for(&target))
    }

    /// The target that it compiles for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Whether to follow each instruction with a comment that names the rule that selected it.
    pub fn explain(self, explain: bool) -> Self {
        Self { explain, ..self }
    }

    /// The assembly of one function, in LLVM's syntax and calling convention. For AMDGPU and x86 the texts of several
    /// functions can be joined into one file. PTX is a whole file, with its header.
    pub fn compile(&self, function: &crate::Function) -> Result<String, CompileError> {
        self.compile_function(&function.0)
    }

    /// Compiles each function that the LLVM IR `text` defines, as [`Self::compile`] does. `file_name` is for error
    /// messages.
    ///
    /// ```
    /// let compiler = truelow_lowerings::Compiler::new("gfx803".parse()?);
    /// let text = "define i32 @f(i32 %a) {\n %r = xor i32 %a, -1\n ret i32 %r\n}";
    /// let functions = compiler.compile_ir("f.ll", text)?;
    /// assert!(functions[0].assembly.clone()?.contains("v_not_b32"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile_ir(&self, file_name: &str, text: &str) -> Result<Vec<Compiled>, InputError> {
        self.read_each(&Source::new(file_name, text), |_, functions| module::each_function(self, functions, None))
    }

    /// Compiles the LLVM IR `text` into one file, in which its functions can call each other and share its variables.
    ///
    /// ```
    /// let compiler = truelow_lowerings::Compiler::new("sm_80".parse()?);
    /// let text = "define void @f() {\n ret void\n}\ndefine ptx_kernel void @k() {\n call void @f()\n ret void\n}";
    /// let module = compiler.compile_module("k.ll", text)?;
    /// assert!(module.functions.iter().all(|function| function.assembly.is_ok()));
    /// assert!(module.assembly.contains(".target sm_80") && module.assembly.contains(".entry k("));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile_module(&self, file_name: &str, text: &str) -> Result<Module, InputError> {
        self.compile_source(&Source::new(file_name, text)).map(module::Parts::joined)
    }

    fn read_each<T>(
        &self,
        source: &Arc<Source>,
        consume: impl FnOnce(ir::Module, &[Unread<'_>]) -> Result<T, Diagnostic>,
    ) -> Result<T, InputError> {
        let target = &self.target;
        let read = ir::read_each(source, &self.definitions, target.triple(), target.has("nvptx"), |module, entries| {
            check_triple(&module, source, target).map_err(|error| error.0).and_then(|()| consume(module, entries))
        });
        read.map_err(InputError)
    }

    /// Starts on `function`, and gives the mode in which it runs, if rules are proven in it.
    pub(crate) fn begin(&self, function: &Function) -> Result<FloatMode, CompileError> {
        self.tell(Event::Function(&function.name));
        let mode = self.target.mode_for(function.mode);
        self.modes
            .contains(&mode)
            .then_some(mode)
            .ok_or_else(|| CompileError::unsupported(format!("the float mode ({mode})")))
    }

    #[cfg(test)]
    pub(crate) fn family(&self) -> &dyn Family {
        let Backend::Amdgpu(family) = &self.backend else { panic!("PTX has no register allocation") };
        &**family
    }

    pub(crate) fn select(&self, function: &Function, frame: &Frame) -> Result<MachineCode, CompileError> {
        let (graph, mut roots) = import(function, frame, self.begin(function)?, &self.target, &self.definitions)?;
        let mut graph = self.rewrite(graph, &mut roots)?;
        let matches = self.cover(&mut graph, &roots)?;
        Ok(select::write(&graph, &matches, &roots))
    }

    fn tell(&self, event: Event<'_>) {
        self.observer.iter().for_each(|observer| observer(&event));
    }

    pub(crate) fn rewrite(&self, graph: Graph, roots: &mut [NodeId]) -> Result<Graph, CompileError> {
        self.tell(Event::Read { dag: &graph.dag, roots });
        rewrite(&self.matcher, graph, roots, &mut |_| {})
    }

    pub(crate) fn cover(&self, graph: &mut Graph, roots: &[NodeId]) -> Result<Vec<(NodeId, Match<'_>)>, CompileError> {
        let matches = select::cover(&self.matcher, graph, roots, &self.target, &mut |_| {});
        self.tell(Event::Selected { dag: &graph.dag, roots, matches: matches.as_deref().unwrap_or_default() });
        matches
    }
}

/// Refuses a module that is for another architecture.
pub fn check_triple(module: &ir::Module, source: &Arc<Source>, target: &Target) -> Result<(), InputError> {
    let architecture = target.architecture();
    if let Some(triple) = module.triple.as_ref().filter(|it| !it.is_empty() && !it.starts_with(architecture)) {
        let start = source.text.find(&format!("\"{triple}\"")).unwrap_or(0);
        let message = format!("this module is for `{triple}`, and {} needs an `{architecture}` triple or none", target);
        return Err(InputError(source.error(Span::from(start..start + 1), message)));
    }
    Ok(())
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
    /// What each register holds on return.
    pub fn results(&self) -> impl Iterator<Item = (u16, Word)> {
        let registers = self.frame.results.places().filter_map(|place| match place {
            Place::Register(register) => Some(register),
            Place::Stack(_) => None,
        });
        registers.zip(self.code.results.iter().copied())
    }

    pub fn comment(&self, allocated: &Allocated) -> Option<&str> {
        allocated.origin.filter(|_| self.explain).map(|position| &self.code.ops[position].rule.name[..])
    }
}

#[doc(hidden)]
impl Compiler {
    /// A compiler that trusts every rule of `book`.
    pub fn with_book(target: Target, book: &RuleBook) -> Self {
        let definitions = book.definitions.clone();
        let backend = match target.architecture() {
            "r600" => Backend::Amdgpu(Box::new(R600::new(&definitions, &target))),
            "amdgcn" => Backend::Amdgpu(Box::new(Gcn::new(&definitions, &target))),
            "x86_64" => Backend::X86(x86::Table::new(&definitions, &target).into()),
            _ => Backend::Ptx(OnceLock::new()),
        };
        Self {
            matcher: Matcher::new(book, &target),
            modes: target.modes(),
            target,
            definitions,
            backend,
            explain: false,
            observer: None,
        }
    }

    pub fn observed(self, observer: impl Fn(&Event<'_>) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// Reads a module as this target's compiler does.
    pub fn read_ir(&self, source: &Arc<Source>) -> Result<ir::Module, InputError> {
        self.read_each(source, ir::Module::with_functions)
    }

    pub fn compile_source(&self, source: &Arc<Source>) -> Result<module::Parts, InputError> {
        self.read_each(source, |module, functions| module::compile(self, module, functions))
    }

    /// PTX's instructions, if that is the target.
    pub fn ptx_instructions(&self) -> Option<&Instructions> {
        let Backend::Ptx(instructions) = &self.backend else { return None };
        Some(instructions.get_or_init(|| Instructions::new(&self.definitions, &self.target)))
    }

    pub fn x86_instructions(&self) -> Option<&truelow_semantics::x86::assembly::Instructions> {
        if let Backend::X86(table) = &self.backend { Some(table.reader(&self.definitions)) } else { None }
    }

    pub fn matcher(&self) -> &Matcher {
        &self.matcher
    }

    pub fn read(&self, assembly: &str) -> Result<Program, String> {
        match &self.backend {
            Backend::Amdgpu(family) => family.read(assembly),
            Backend::Ptx(_) | Backend::X86(_) => Err(format!("{} has a reader of its own", self.target)),
        }
    }

    pub fn compile_function(&self, function: &Function) -> Result<String, CompileError> {
        let family = match &self.backend {
            Backend::Amdgpu(family) => &**family,
            Backend::X86(table) => return x86::compile(self, table, function),
            Backend::Ptx(_) => {
                let mut file = ptx::File::new(&self.target);
                let text = ptx::compile(self, function, &mut file)?;
                return Ok(file.preamble() + "\n" + &text);
            }
        };
        let frame = frame(function, &self.target).map_err(CompileError::unsupported)?;
        let code = self.select(function, &frame)?;
        let job = Job { function, frame: &frame, code: &code, explain: self.explain };
        let attempt = |strategy| {
            let order = schedule(&code, strategy);
            check_schedule(&code, &order)?;
            let body = allocate(&job, &order, family)?;
            check_allocation(&job, &order, &body, family).map(|()| body)
        };
        let body = match attempt(Strategy::DepthFirst) {
            Ok(first) if first.spills == 0 => first,
            Ok(first) => attempt(Strategy::Source)
                .map(|second| if second.code.len() < first.code.len() { second } else { first })?,
            Err(CompileError::OutOfRegisters { .. }) => attempt(Strategy::Source)?,
            Err(error) => return Err(error),
        };
        family.emit(&job, &body)
    }

    /// What the `combine` and `expand` rules make of a function of one block and no memory. It refines `function`.
    pub fn lowered(&self, function: &Function) -> Option<Function> {
        let [block @ Block { terminator: Terminator::Return(results), .. }] = &function.blocks[..] else { return None };
        (function.is_graph() && !function.dag.nodes().iter().any(|node| node.ty.is_memory())).then_some(())?;
        let facts = function.argument_types().into_iter().map(|ty| Facts::unknown(ty.width())).collect();
        let (mut graph, mut results) = (Graph::new(self.begin(function).ok()?, facts), results.clone());
        graph.dag = function.dag.clone();
        let Graph { dag, mode, .. } = self.rewrite(graph, &mut results).ok()?;
        let block = Block { end: dag.count(), terminator: Terminator::Return(results), ..block.clone() };
        let (parameters, result) = (function.parameters.clone(), function.result.clone());
        Some(Function { mode, ..Function::new(&function.name, parameters, result, dag, vec![block]) })
    }

    /// Rewrites and selects the graph under `roots` as compiling would, and reports each rule that fires.
    pub fn trace(&self, graph: Graph, roots: &[NodeId], on_fire: &mut dyn FnMut(&Firing)) -> Result<(), CompileError> {
        let mut roots = roots.to_vec();
        let mut graph = rewrite(&self.matcher, graph, &mut roots, on_fire)?;
        select::cover(&self.matcher, &mut graph, &roots, &self.target, on_fire).map(drop)
    }
}
