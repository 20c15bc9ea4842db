//! Compiles a module's functions, and joins the texts into a file with its variables and aliases. Each part
//! that cannot be written is named.

mod functions;
mod gpu;
mod kernels;
mod output;
mod program;
mod threads;

pub use functions::Compiled;
pub use output::{Module, Object, Parts};

use crate::compiler::Compiler;
use crate::emit::amdhsa::CodeObject;
use crate::emit::loadable::link;
use crate::error::InputError;
use functions::{each_function, placed_text};
use program::Sink;
use std::sync::Arc;
use truelow_core::ir::{self, Unit, Unread};
use truelow_core::source::{Diagnostic, Source, Span};
use truelow_semantics::target::Target;

impl Compiler {
    /// Compiles each function that the LLVM IR `text` defines, as [`Self::compile`] does. `file_name` is for error
    /// messages. [`Self::compile_module`] also writes the module's variables and aliases, and names what it cannot write.
    ///
    /// ```
    /// let compiler = truelow_lowerings::Compiler::new("gfx803".parse()?);
    /// let text = "define i32 @f(i32 %a) {\n %r = xor i32 %a, -1\n ret i32 %r\n}";
    /// let functions = compiler.compile_ir("f.ll", text)?;
    /// assert!(functions[0].assembly.clone()?.contains("v_not_b32"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile_ir(&self, file_name: &str, text: &str) -> Result<Vec<Compiled>, InputError> {
        self.read_each(&Source::new(file_name, text), Unit::Function, |_, functions| {
            each_function(
                self,
                functions,
                |function| placed_text(function, self.compile_function(function)?),
                |_, text| Ok(text),
            )
        })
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
        self.compile_source(&Source::new(file_name, text)).map(Parts::joined)
    }

    /// Compiles the LLVM IR `text` into an object file, with no assembler. Only x86 and GCN have them.
    ///
    /// ```
    /// let compiler = truelow_lowerings::Compiler::new("x86-64-v3".parse()?);
    /// let object = compiler.compile_object("f.ll", "define i32 @f(i32 %a) {\n ret i32 %a\n}")?;
    /// assert!(object.bytes.starts_with(b"\x7fELF") && object.functions[0].assembly.is_ok());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile_object(&self, file_name: &str, text: &str) -> Result<Object, InputError> {
        self.assemble_source(&Source::new(file_name, text))
    }

    /// Compiles the LLVM IR `text` for GCN into the code object that a runtime loads, with no assembler and no linker.
    /// The module must define every function and variable that it uses.
    ///
    /// ```
    /// let compiler = truelow_lowerings::Compiler::new("gfx1100".parse()?);
    /// let object = compiler.compile_code_object("k.ll", "define amdgpu_kernel void @k() {\n ret void\n}")?;
    /// assert!(object.bytes.starts_with(b"\x7fELF") && object.functions[0].assembly.is_ok());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile_code_object(&self, file_name: &str, text: &str) -> Result<Object, InputError> {
        self.link_source(&Source::new(file_name, text))
    }

    #[doc(hidden)]
    pub fn link_source(&self, source: &Arc<Source>) -> Result<Object, InputError> {
        let refusal = |message: String| InputError(source.error(Span::default(), message));
        if !self.target().has("gcn") {
            return Err(refusal(format!("{} has no code objects", self.target())));
        }
        let object = self.assemble_source(source)?;
        // A part that was refused is the likely cause of a missing symbol.
        let refused = object.functions.iter().find_map(|it| Some((&it.name, it.assembly.as_ref().err()?)));
        let cause = refused.map(|(name, error)| format!("; cannot compile @{}: {error}", name.escape_debug()));
        let bytes = link(&object.bytes).map_err(|error| refusal(error.to_string() + &cause.unwrap_or_default()))?;
        Ok(Object { bytes, ..object })
    }

    #[doc(hidden)]
    pub fn assemble_source(&self, source: &Arc<Source>) -> Result<Object, InputError> {
        let refusal = |message: String| source.error(Span::default(), message);
        if !self.target().has("x86") && !self.target().has("gcn") {
            return Err(InputError(refusal(format!("truelow writes no object files for {}", self.target()))));
        }
        self.read_each(source, Unit::File, |module, functions| {
            if self.target().has("gcn") {
                let mut object = CodeObject::new(self.target(), &module.flags);
                let Parts { functions, .. } = gpu::compile(self, module, functions, Some(&mut object))?;
                return Ok(Object { bytes: object.finish().map_err(|error| refusal(error.to_string()))?, functions });
            }
            let mut sink = Sink::object(&module.flags);
            let functions = program::compile(self, &module.parts, functions, &mut sink)?;
            let Sink::Object(elf) = sink else { unreachable!("it was made so") };
            Ok(Object { bytes: elf.finish().map_err(|error| refusal(error.to_string()))?, functions })
        })
    }

    fn read_each<T>(
        &self,
        source: &Arc<Source>,
        unit: Unit,
        consume: impl FnOnce(ir::Module, &[Unread<'_>]) -> Result<T, Diagnostic>,
    ) -> Result<T, InputError> {
        let target = self.target();
        let read = ir::read_each(source, &self.selector.definitions, target.triple(), unit, |module, entries| {
            check_triple(&module, source, target).map_err(|error| error.0).and_then(|()| consume(module, entries))
        });
        read.map_err(InputError)
    }

    /// Reads a module as this target's compiler does.
    #[doc(hidden)]
    pub fn read_ir(&self, source: &Arc<Source>) -> Result<ir::Module, InputError> {
        self.read_each(source, Unit::Interpreted, ir::Module::with_functions)
    }

    #[doc(hidden)]
    pub fn compile_source(&self, source: &Arc<Source>) -> Result<Parts, InputError> {
        self.read_each(source, Unit::File, |module, functions| compile(self, module, functions))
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

fn compile(compiler: &Compiler, module: ir::Module, functions: &[Unread<'_>]) -> Result<Parts, Diagnostic> {
    let target = compiler.target();
    if target.has("x86") {
        let mut sink = Sink::text();
        let functions = program::compile(compiler, &module.parts, functions, &mut sink)?;
        let Sink::Text(_, trailer) = sink else { unreachable!("it was made so") };
        return Ok(Parts { header: program::header(compiler, &module.flags), functions, trailer });
    }
    gpu::compile(compiler, module, functions, None)
}
