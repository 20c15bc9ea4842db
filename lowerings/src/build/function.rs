//! A function's builder: its blocks and variables, and the one way in which an instruction is added.

use super::body::{Body, Source};
use super::error::{Error, check_type, require_types};
use super::handles::{Block, Owner, Symbol, Value, Variable};
use super::module::ModuleBuilder;
use super::print::print;
use super::signature::{Signature, result_type};
use super::ty::Ty;
use std::fmt::{self, Write};
use std::sync::Arc;

/// In an instruction's text, the place of the next operand. Quoted names never have one.
const HOLE: char = '$';

/// Builds one function, by adding instructions to the end of the current block. That is the entry at first.
///
/// Blocks may be filled in any order, and those that nothing reaches are left out. If it is dropped before
/// [`finish`](Self::finish), the function stays undefined.
#[derive(Debug)]
pub struct FunctionBuilder<'m> {
    pub(super) module: &'m mut ModuleBuilder,
    pub(super) signature: Arc<Signature>,
    pub(super) owner: Owner,
    pub(super) body: Body,
    pub(super) block: usize,
    symbol: Symbol,
    arguments: Vec<Value>,
}

impl ModuleBuilder {
    /// Starts the body of a declared function.
    pub fn define_function(&mut self, symbol: Symbol) -> Result<FunctionBuilder<'_>, Error> {
        let declared = self.declared(symbol)?;
        let signature = declared.signature()?;
        declared.check_definable()?;
        let (owner, mut body) = (Owner::fresh(), Body::default());
        let block = body.add_block();
        let argument = |&ty: &Ty| Value { handle: owner.handle(body.add_value(ty, Source::Block(block))), ty };
        let arguments = signature.parameters.iter().map(argument).collect();
        Ok(FunctionBuilder { module: self, signature, owner, body, block, symbol, arguments })
    }
}

pub fn types(values: &[Value]) -> Vec<Ty> {
    values.iter().map(|value| value.ty).collect()
}

impl FunctionBuilder<'_> {
    /// The module, to declare or define more in it meanwhile.
    pub fn module(&mut self) -> &mut ModuleBuilder {
        self.module
    }

    /// The function's arguments.
    pub fn arguments(&self) -> &[Value] {
        &self.arguments
    }

    /// A new block with no parameters.
    pub fn block(&mut self) -> Block {
        Block(self.owner.handle(self.body.add_block()))
    }

    /// A new block, and its parameters. Each jump to it gives their values.
    pub fn block_with(&mut self, types: &[Ty]) -> Result<(Block, Vec<Value>), Error> {
        types.iter().try_for_each(|ty| check_type(*ty))?;
        let (block, first) = (self.body.add_block(), self.body.values.len());
        let parameters = types.iter().map(|ty| self.add_value(*ty, Source::Block(block))).collect();
        self.body.blocks[block].parameters.extend(first..first + types.len());
        Ok((Block(self.owner.handle(block)), parameters))
    }

    /// The block to which instructions are being added.
    pub fn current_block(&self) -> Block {
        Block(self.owner.handle(self.block))
    }

    /// Makes `block` the current one.
    pub fn switch_to(&mut self, block: Block) -> Result<(), Error> {
        self.block = self.owner.index(block.0, "block")?;
        Ok(())
    }

    /// A new variable. Every path must [`set`](Self::set) it before it reads it.
    pub fn variable(&mut self, ty: Ty) -> Result<Variable, Error> {
        check_type(ty)?;
        self.body.variables.push(ty);
        Ok(Variable(self.owner.handle(self.body.variables.len() - 1)))
    }

    /// What the variable holds here.
    pub fn get(&mut self, variable: Variable) -> Result<Value, Error> {
        let variable = self.owner.index(variable.0, "variable")?;
        self.check_usable(&[])?;
        let value = self.body.read(self.block, variable);
        Ok(Value { handle: self.owner.handle(value), ty: self.body.variables[variable] })
    }

    /// Gives the variable a new value from here on.
    pub fn set(&mut self, variable: Variable, value: Value) -> Result<(), Error> {
        let (variable, index) = (self.owner.index(variable.0, "variable")?, self.index(value)?);
        require_types("set", &[self.body.variables[variable]], &[value.ty])?;
        self.check_usable(&[])?;
        self.body.current.insert((self.block, variable), index);
        self.body.blocks[self.block].assigned.push(index);
        Ok(())
    }

    /// Checks that every block ends and that every value is defined where it is used, and adds the function to the module.
    pub fn finish(self) -> Result<(), Error> {
        let (declared, signature) = (self.module.declared(self.symbol)?, &self.signature);
        // The arguments are the first values.
        let parameters = signature.parameter_text(|index| format!("{} %v{index}", signature.attribute(index)));
        let (linkage, result) = (declared.linkage.keyword(), signature.result_text());
        let mut text = format!("define {linkage}{result} {}{parameters} {{\n", declared.spelling);
        print(self.body, &mut text)?;
        text += "}\n";
        self.module.add_definition(self.symbol, &text)
    }

    pub(super) fn index(&self, value: Value) -> Result<usize, Error> {
        self.owner.index(value.handle, "value")
    }

    pub(super) fn add_value(&mut self, ty: Ty, source: Source) -> Value {
        Value { handle: self.owner.handle(self.body.add_value(ty, source)), ty }
    }

    /// Whether an instruction on `operands` may be added. What adds several asks first, so as to add all or none.
    pub(super) fn check_usable(&self, operands: &[Value]) -> Result<(), Error> {
        operands.iter().try_for_each(|operand| self.index(*operand).map(drop))?;
        if self.body.blocks[self.block].exits.is_some() { Err(Error::Ended(self.block)) } else { Ok(()) }
    }

    /// Adds an instruction with no result. `text` has a [`HOLE`] for each operand.
    pub(super) fn effect(&mut self, text: fmt::Arguments<'_>, operands: &[Value]) -> Result<(), Error> {
        self.check_usable(operands)?;
        let (owner, block) = (self.owner, &mut self.body.blocks[self.block]);
        let mut start = block.text.len();
        _ = writeln!(block.text, "  {text}");
        for operand in operands {
            start += block.text[start..].find(HOLE).expect("each operand has a hole");
            block.text.remove(start);
            block.holes.push((start, owner.index(operand.handle, "value")?));
        }
        Ok(())
    }

    /// Adds an instruction that gives a `ty`.
    pub(super) fn compute(&mut self, ty: Ty, text: fmt::Arguments<'_>, operands: &[Value]) -> Result<Value, Error> {
        let number = self.body.values.len();
        self.effect(format_args!("%v{number} = {text}"), operands)?;
        Ok(self.add_value(ty, Source::Block(self.block)))
    }

    /// Adds an instruction that gives a struct, and those that take it apart. The struct is a value only in the text.
    pub(super) fn compute_fields(
        &mut self,
        fields: &[Ty],
        text: fmt::Arguments<'_>,
        operands: &[Value],
    ) -> Result<Vec<Value>, Error> {
        let (whole, shape) = (self.compute(Ty::I1, text, operands)?, result_type(fields));
        let field =
            |(index, ty): (usize, &Ty)| self.compute(*ty, format_args!("extractvalue {shape} $, {index}"), &[whole]);
        fields.iter().enumerate().map(field).collect()
    }
}
