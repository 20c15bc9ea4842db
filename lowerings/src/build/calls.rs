//! Calls: of a symbol, through a pointer, in place of a return, and of any intrinsic.

use super::error::{Error, require, require_types};
use super::function::{FunctionBuilder, types};
use super::handles::{Symbol, Value};
use super::module::quoted;
use super::signature::{Signature, result_type};
use super::ty::Ty;

/// What follows `call`, with holes for the arguments. `callee` is a name or a hole.
fn call_text(signature: &Signature, callee: &str, arguments: &[Value]) -> Result<String, Error> {
    let found = types(arguments);
    let fixed = if signature.is_variadic { signature.parameters.len().min(found.len()) } else { found.len() };
    require_types("call", &signature.parameters, &found[..fixed])?;
    let list = found.iter().enumerate().map(|(index, ty)| format!("{ty}{} $", signature.attribute(index)));
    let shape = if signature.is_variadic { signature.parameter_text(|_| String::new()) } else { String::new() };
    Ok(format!("{}{shape} {callee}({})", signature.result_text(), list.collect::<Vec<_>>().join(", ")))
}

impl FunctionBuilder<'_> {
    /// Calls a declared function, and gives its results.
    pub fn call(&mut self, callee: Symbol, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        let declared = self.module.declared(callee)?;
        let signature = declared.signature()?;
        let text = call_text(&signature, &declared.spelling, arguments)?;
        self.add_call(&text, &signature.results, arguments)
    }

    /// Calls the function at `address`, which must have this signature.
    pub fn call_indirect(
        &mut self,
        signature: &Signature,
        address: Value,
        arguments: &[Value],
    ) -> Result<Vec<Value>, Error> {
        signature.check()?;
        require(address.ty == Ty::PTR, "call_indirect", "a pointer to call", &[address.ty])?;
        self.add_call(&call_text(signature, "$", arguments)?, &signature.results, &[&[address], arguments].concat())
    }

    /// Ends the block by jumping to the function at `address`, which must have this function's signature and returns in
    /// its place. The stack does not grow, and this function's stack slots are gone.
    pub fn tail_call(&mut self, address: Value, arguments: &[Value]) -> Result<(), Error> {
        require(address.ty == Ty::PTR, "tail_call", "a pointer to call", &[address.ty])?;
        if self.signature.is_variadic {
            return Err(Error::Invalid("a variadic function cannot make a tail call".to_string()));
        }
        let (text, operands) = (call_text(&self.signature, "$", arguments)?, [&[address], arguments].concat());
        if self.signature.results.is_empty() {
            self.effect(format_args!("musttail call{text}"), &operands)?;
            return self.ret(&[]);
        }
        let shape = result_type(&self.signature.results);
        let whole = self.compute(Ty::I1, format_args!("musttail call{text}"), &operands)?;
        self.end(format_args!("ret {shape} $"), &[whole], Vec::new())
    }

    /// Calls an intrinsic by its full name, such as `llvm.sadd.with.overflow.i32` or `llvm.x86.sse2.pmadd.wd`.
    /// Whether it exists at these types is found when the module is compiled.
    pub fn intrinsic(&mut self, name: &str, arguments: &[Value], results: &[Ty]) -> Result<Vec<Value>, Error> {
        if !name.starts_with("llvm.") {
            return Err(Error::Invalid(format!("{name:?} is no intrinsic, since it does not start with `llvm.`")));
        }
        Signature::new(&[], results).check()?;
        let list = arguments.iter().map(|argument| format!("{} $", argument.ty)).collect::<Vec<_>>().join(", ");
        self.add_call(&format!(" {} @{}({list})", result_type(results), quoted(name.as_bytes())), results, arguments)
    }

    fn add_call(&mut self, text: &str, results: &[Ty], operands: &[Value]) -> Result<Vec<Value>, Error> {
        match results {
            [] => self.effect(format_args!("call{text}"), operands).map(|()| Vec::new()),
            [only] => Ok(vec![self.compute(*only, format_args!("call{text}"), operands)?]),
            _ => self.compute_fields(results, format_args!("call{text}"), operands),
        }
    }
}
