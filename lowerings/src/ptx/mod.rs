//! NVPTX after the rules. A function is cut into *segments* at its branches and effects, and each segment is one graph
//! that is rewritten and selected like a whole function on the other targets.
//!
//! `import` makes those graphs and `segments` links them. `registers` gives selected code its virtual registers, `emit`
//! writes the function around it, `effects` and `inline` the effects, and `file` what stands before the functions.

mod effects;
mod emit;
mod file;
mod import;
mod inline;
mod registers;
mod segments;

pub use file::{File, identifier};
pub use registers::Held;

use crate::compiler::Compiler;
use crate::error::CompileError;
use truelow_core::function::{Function, Slot};
use truelow_semantics::ptx::convention::Passing;

/// How a function, or one call of it, passes its values.
struct Signature {
    parameters: Vec<Passing>,
    result: Option<Passing>,
}

impl Signature {
    fn new(parameters: &[Slot], result: &Slot, is_kernel: bool) -> Result<Self, CompileError> {
        let passing = |slot| Passing::new(slot, is_kernel).map_err(CompileError::unsupported);
        let result = (result.shape.count() > 0).then(|| passing(result)).transpose()?;
        Ok(Self { parameters: parameters.iter().map(passing).collect::<Result<_, _>>()?, result })
    }

    /// The header of a function named `name`, without its linkage.
    fn header(&self, keyword: &str, name: &str) -> String {
        let mut text = String::with_capacity(64 + name.len() + 40 * self.parameters.len());
        text.extend([keyword, " "]);
        self.result.iter().for_each(|result| text.extend(["(", &result.declaration("$result"), ") "]));
        text.extend([name, "("]);
        for (index, parameter) in self.parameters.iter().enumerate() {
            let declaration = parameter.declaration(&["$param", itoa::Buffer::new().format(index)].concat());
            text.extend([if index == 0 { "\n\t" } else { ",\n\t" }, &declaration]);
        }
        text + if self.parameters.is_empty() { ")" } else { "\n)" }
    }
}

/// The text of `function`. What must be declared before it is added to `file`.
pub fn compile(compiler: &Compiler, function: &Function, file: &mut File) -> Result<String, CompileError> {
    let is_known = |name: &&String| matches!(&name[..], "fastcc" | "coldcc" | "ptx_kernel" | "ptx_device");
    if let Some(convention) = function.convention.as_ref().filter(|name| !is_known(name)) {
        return Err(CompileError::unsupported(format!("the calling convention `{convention}`")));
    }
    if function.is_kernel() && function.result.shape.count() > 0 {
        return Err(CompileError::unsupported("a kernel with a result"));
    }
    let signature = Signature::new(&function.parameters, &function.result, function.is_kernel())?;
    let program = segments::cut(compiler, function, &signature)?;
    emit::function(compiler, function, &signature, program, file)
}
