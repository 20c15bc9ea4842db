//! Compiles modules, and binds the names that they import.

use crate::error::Error;
use crate::link::link;
use crate::module::{Loaded, Module};
use crate::{host, processor};
use std::collections::HashMap;
use std::sync::{Arc, Weak};
use truelow_lowerings::Compiler;

/// Compiles modules into this process. Make one and use it for many.
///
/// A name that a module imports is sought in the newest live module that exports it, then among the
/// [host symbols](Self::define_symbol), then in the process and the C libraries. It is bound once, when the module is
/// compiled. A module always uses its own definitions.
pub struct Jit {
    compiler: Compiler,
    symbols: HashMap<String, usize>,
    /// The modules that export each name, the oldest first. Some may have been freed.
    exporters: HashMap<String, Vec<Weak<Loaded>>>,
    /// How many more entries those lists may get before the freed ones are swept out.
    allowance: usize,
}

impl Jit {
    /// Refuses a compiler whose target this machine cannot run.
    pub fn new(compiler: Compiler) -> Result<Self, Error> {
        processor::check(compiler.target())?;
        Ok(Self { compiler, symbols: HashMap::new(), exporters: HashMap::new(), allowance: 0 })
    }

    /// Names a function or a variable of the host, for the modules that are compiled from now on.
    pub fn define_symbol(&mut self, name: impl Into<String>, address: *const u8) {
        self.symbols.insert(name.into(), address as usize);
    }

    /// Compiles all of the LLVM IR `text` and loads it. None of its code runs. `file_name` is for error messages.
    pub fn compile(&mut self, file_name: &str, text: &str) -> Result<Module, Error> {
        let object = self.compiler.compile_object(file_name, text)?;
        for part in object.functions {
            part.assembly.map_err(|error| Error::Compile { name: part.name, error })?;
        }
        let mut used = Vec::new();
        let linked = link(&object.bytes, |name| self.find(name, &mut used))?;
        used.sort_unstable_by_key(Arc::as_ptr);
        used.dedup_by_key(|module| Arc::as_ptr(module));
        let loaded = Arc::new(Loaded::new(linked, used));
        self.publish(&loaded);
        Ok(Module(loaded))
    }

    /// The address of `name`. If a module has it, that one is added to `used`.
    fn find(&self, name: &str, used: &mut Vec<Arc<Loaded>>) -> Option<usize> {
        let Some(module) = self.exporters.get(name).and_then(|modules| modules.iter().rev().find_map(Weak::upgrade))
        else {
            return self.symbols.get(name).copied().or_else(|| host::find(name));
        };
        let address = module.exports[name].address;
        used.push(module);
        Some(address)
    }

    fn publish(&mut self, module: &Arc<Loaded>) {
        for name in module.exports.keys() {
            self.exporters.entry(name.clone()).or_default().push(Arc::downgrade(module));
        }
        self.allowance = self.allowance.checked_sub(module.exports.len()).unwrap_or_else(|| self.sweep());
    }

    /// Forgets the freed modules, and counts the entries that are left.
    fn sweep(&mut self) -> usize {
        self.exporters.retain(|_, modules| {
            modules.retain(|module| module.strong_count() > 0);
            !modules.is_empty()
        });
        self.exporters.values().map(Vec::len).sum()
    }
}
