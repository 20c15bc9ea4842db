//! The compiler for one target, which sends each function down the pipeline with that target's hooks.

use crate::emit::Output;
use crate::error::CompileError;
use crate::graph::Graph;
use crate::matcher::{Firing, Matcher};
use crate::observer::Event;
use crate::passes::rewrite::rewrite;
use crate::pipeline::compile;
use crate::rulebook::RuleBook;
use crate::select::cover::cover;
use crate::select::selector::Selector;
use crate::targets::amdgpu::{AmdgpuBackend, Chip, Emitted};
use crate::targets::gcn::Gcn;
use crate::targets::ptx::{Definition, File, PtxBackend};
use crate::targets::r600::R600;
use crate::targets::x86::{Chips, Shuffles, Wanted, X86Backend};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};
use truelow_core::dag::NodeId;
use truelow_core::facts::Facts;
use truelow_core::function::{Block, Convention, Function, Terminator};
use truelow_core::ir::Shape;
use truelow_semantics::target::Target;
use truelow_semantics::x86::convention::own_layout;

/// Compiles functions for one target, by proven rules only. Make one and use it for many functions.
pub struct Compiler {
    pub(crate) selector: Selector,
    tables: Tables,
    jobs: NonZeroUsize,
}

/// What a target keeps from one function to the next.
enum Tables {
    Amdgpu(Box<dyn Chip>),
    Ptx,
    /// With a compiler for each other chip that a function has asked for.
    X86(Box<Shuffles>, Chips, Mutex<Vec<Arc<Compiler>>>),
}

/// Refuses a function in which the reader has met something that no target compiles.
fn check_read(function: &Function) -> Result<(), CompileError> {
    match &function.uncompilable {
        Some((construct, origin)) => Err(CompileError::unsupported(construct).on_line(origin.line)),
        None => Ok(()),
    }
}

impl Compiler {
    /// A compiler with the built-in rules.
    pub fn new(target: Target) -> Self {
        Self::with_book(target.clone(), RuleBook::built_in_for(&target))
    }

    /// The target that it compiles for.
    pub fn target(&self) -> &Target {
        &self.selector.target
    }

    /// Whether to follow each instruction with a comment that names the rule that selected it.
    pub fn explain(mut self, explain: bool) -> Self {
        self.selector.explain = explain;
        self
    }

    /// How many of a module's functions to compile at once, each on a thread. The output does not depend on it. By
    /// default no thread is started.
    pub fn jobs(mut self, jobs: NonZeroUsize) -> Self {
        self.jobs = jobs;
        self
    }

    /// The assembly of one function, in LLVM's syntax and calling convention. For AMDGPU and x86 the texts of several
    /// functions can be joined into one file. PTX is a whole file, with its header.
    pub fn compile(&self, function: &crate::builder::Function) -> Result<String, CompileError> {
        if !function.0.is_kernel() || !self.target().has("gcn") {
            return self.compile_function(&function.0);
        }
        let mut kernel =
            Function { convention: Convention::kernel("amdgpu_kernel"), has_apertures: true, ..function.0.clone() };
        if kernel.result.shape.count() == 0 {
            kernel.result.shape = Shape::Void;
        }
        self.compile_function(&kernel)
    }

    /// Refuses a function that asks for what its code would lack on any target.
    fn check_demands(&self, function: &Function) -> Result<(), CompileError> {
        check_read(function)?;
        self.target().check_compilable(function).map_err(CompileError::unsupported)
    }

    pub(crate) fn compile_for_ptx(&self, function: &Function) -> Result<Definition, CompileError> {
        self.check_demands(function)?;
        compile(&self.selector, function, PtxBackend::new(&self.selector, function)?)
    }

    /// An observer is told of one function after another.
    pub(crate) fn threads(&self) -> usize {
        if self.selector.observer.is_some() { 1 } else { self.jobs.get() }
    }

    /// It has only the built-in rules, since a user's are known to be proven only for the user's target.
    fn for_subtarget(&self, target: Target, known: &Mutex<Vec<Arc<Self>>>) -> Arc<Self> {
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        let is_it = |other: &&Arc<Self>| *other.target() == target && other.selector.explain == self.selector.explain;
        if let Some(found) = known.iter().find(is_it) {
            return found.clone();
        }
        let mut made = Self::new(target).explain(self.selector.explain);
        made.selector.observer.clone_from(&self.selector.observer);
        let made = Arc::new(made);
        known.push(made.clone());
        made
    }

    pub(crate) fn compile_for_amdgpu(
        &self,
        function: &Function,
        most_vectors: Option<u16>,
        wants_code: bool,
    ) -> Result<Emitted, CompileError> {
        let Tables::Amdgpu(chip) = &self.tables else { unreachable!("the caller has looked at the target") };
        self.check_demands(function)?;
        compile(
            &self.selector,
            function,
            AmdgpuBackend::new(&self.selector, &**chip, function, most_vectors, wants_code)?,
        )
    }

    pub(crate) fn compile_for_x86(&self, function: &Function, wanted: Wanted<'_>) -> Result<Output, CompileError> {
        let Tables::X86(_, chips, others) = &self.tables else { unreachable!("the caller has looked at the target") };
        check_read(function)?;
        let chip = chips.of(function, self.target())?;
        let layout = own_layout(function, chip.vectors).map_err(CompileError::unsupported)?;
        let other =
            chip.subtarget(self.target(), function, &layout).map(|target| self.for_subtarget(target.clone(), others));
        let Self { selector, tables: Tables::X86(shuffles, ..), .. } = other.as_deref().unwrap_or(self) else {
            unreachable!("a subtarget is of the same family")
        };
        compile(selector, function, X86Backend::new(selector, shuffles, function, layout, chip.vectors, wanted)?)
    }
}

#[doc(hidden)]
impl Compiler {
    /// A compiler that trusts every rule of `book`.
    pub fn with_book(target: Target, book: &RuleBook) -> Self {
        let definitions = &book.definitions;
        let tables = match target.architecture() {
            "r600" => Tables::Amdgpu(Box::new(R600::new(definitions, &target))),
            "amdgcn" => Tables::Amdgpu(Box::new(Gcn::new(definitions, &target))),
            "x86_64" => Tables::X86(Box::new(Shuffles::new(definitions, &target)), Chips::default(), Mutex::default()),
            _ => Tables::Ptx,
        };
        Self { selector: Selector::new(target, book), tables, jobs: NonZeroUsize::MIN }
    }

    pub fn observed(mut self, observer: impl Fn(&Event<'_>) + Send + Sync + 'static) -> Self {
        self.selector.observer = Some(Arc::new(observer));
        self
    }

    pub fn matcher(&self) -> &Matcher {
        &self.selector.matcher
    }

    pub fn compile_function(&self, function: &Function) -> Result<String, CompileError> {
        match &self.tables {
            Tables::Amdgpu(_) => self.compile_for_amdgpu(function, None, false)?.alone(),
            Tables::X86(..) => match self.compile_for_x86(function, Wanted::Text(None))? {
                Output::Text(text) => Ok(text),
                Output::Code(_) => unreachable!("text was wanted"),
            },
            Tables::Ptx => {
                let mut file = File::new(self.target());
                let text = file.define(self.compile_for_ptx(function)?)?;
                Ok(file.preamble() + "\n" + &text)
            }
        }
    }

    /// What the `combine` and `expand` rules make of a function of one block and no memory. It refines `function`.
    pub fn lowered(&self, function: &Function) -> Option<Function> {
        let [block @ Block { terminator: Terminator::Return(results), .. }] = &function.blocks[..] else { return None };
        if !function.is_graph() || function.dag.nodes().iter().any(|node| node.ty.is_memory()) {
            return None;
        }
        let facts = function.argument_types().into_iter().map(|ty| Facts::unknown(ty.width())).collect();
        let mut graph = Graph::new(self.selector.mode(function).ok()?, facts);
        graph.dag = function.dag.clone();
        let mut results = results.clone();
        self.selector.rewrite(&mut graph, &mut results).ok()?;
        let block = Block { end: graph.dag.count(), terminator: Terminator::Return(results), ..block.clone() };
        let (parameters, result) = (function.parameters.clone(), function.result.clone());
        Some(Function { mode: graph.mode, ..Function::new(&function.name, parameters, result, graph.dag, vec![block]) })
    }

    /// Rewrites and selects the graph under `roots` as compiling would, and reports each rule that fires.
    pub fn trace(
        &self,
        mut graph: Graph,
        roots: &[NodeId],
        on_fire: &mut dyn FnMut(&Firing),
    ) -> Result<(), CompileError> {
        let mut roots = roots.to_vec();
        rewrite(self.matcher(), &mut graph, &mut roots, on_fire)?;
        cover(self.matcher(), &mut graph, &roots, self.target(), on_fire, &mut |_, _| false).map(drop)
    }
}
