//! How a function, or one call of it, passes its values.

use crate::error::CompileError;
use truelow_core::function::Parameter;
use truelow_semantics::ptx::convention::Passing;

pub struct Signature {
    pub parameters: Vec<Passing>,
    pub result: Option<Passing>,
}

impl Signature {
    pub fn new(parameters: &[Parameter], result: &Parameter, is_kernel: bool) -> Result<Self, CompileError> {
        let passing = |slot| Passing::new(slot, is_kernel).map_err(CompileError::unsupported);
        let result = (result.shape.count() > 0).then(|| passing(result)).transpose()?;
        Ok(Self { parameters: parameters.iter().map(passing).collect::<Result<_, _>>()?, result })
    }

    /// The header of a function named `name`, without its linkage.
    pub fn header(&self, keyword: &str, name: &str) -> String {
        let mut text = String::with_capacity(64 + name.len() + 40 * self.parameters.len());
        text.extend([keyword, " "]);
        if let Some(result) = &self.result {
            text.extend(["(", &result.declaration("$result"), ") "]);
        }
        text.extend([name, "("]);
        for (index, parameter) in self.parameters.iter().enumerate() {
            let declaration = parameter.declaration(&["$param", itoa::Buffer::new().format(index)].concat());
            text.extend([if index == 0 { "\n\t" } else { ",\n\t" }, &declaration]);
        }
        text + if self.parameters.is_empty() { ")" } else { "\n)" }
    }
}
