//! Builds a function of one block from generic operations.

use crate::error::BuildError;
use std::sync::atomic::{AtomicU64, Ordering};
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::function::{self, Block, Origin, Slot, Terminator};
use truelow_core::ir::Shape;
use truelow_core::operation::Flags;
use truelow_core::types::{MAX_INT_WIDTH, Type};

/// A function that is ready to compile.
#[derive(Clone, Debug)]
pub struct Function(pub(crate) function::Function);

/// A value in the function of one [`Builder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    builder: u64,
    node: NodeId,
}

/// Builds a function, one operation at a time. Operations have LLVM's meaning and the names that
/// `truelow list coverage` shows, such as `add`, `icmp.slt`, `fceil` and `amdgcn.ubfe`.
#[derive(Debug)]
pub struct Builder {
    identity: u64,
    name: String,
    dag: Dag,
    parameters: Vec<Slot>,
}

fn value_type(ty: Type) -> Result<Type, BuildError> {
    if matches!(ty, Type::Int(1..=MAX_INT_WIDTH) | Type::Float(_)) { Ok(ty) } else { Err(BuildError::BadType(ty)) }
}

impl Builder {
    /// Starts a function with this symbol name and no arguments.
    pub fn new(name: impl Into<String>) -> Self {
        static BUILDERS: AtomicU64 = AtomicU64::new(0);
        let identity = BUILDERS.fetch_add(1, Ordering::Relaxed);
        Self { identity, name: name.into(), dag: Dag::default(), parameters: Vec::new() }
    }

    fn add(&mut self, node: Node) -> Value {
        Value { builder: self.identity, node: self.dag.add(node) }
    }

    fn nodes(&self, values: &[Value]) -> Result<Vec<NodeId>, BuildError> {
        let own =
            |value: &Value| (value.builder == self.identity).then_some(value.node).ok_or(BuildError::ForeignValue);
        values.iter().map(own).collect()
    }

    /// Adds an argument after the others.
    pub fn argument(&mut self, ty: Type) -> Result<Value, BuildError> {
        self.parameters.push(Slot::plain(Shape::Scalar(value_type(ty)?)));
        Ok(self.add(Node { kind: NodeKind::Argument(self.parameters.len() - 1), ty }))
    }

    /// A constant with these bits. For a float, pass `value.to_bits().into()`.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Result<Value, BuildError> {
        let constant = Bits::new(value_type(ty)?.width(), bits);
        if constant.low() != bits {
            return Err(BuildError::TooWide(bits, ty));
        }
        Ok(self.add(Node::constant(ty, constant)))
    }

    /// An operation whose operands settle its type.
    pub fn op(&mut self, name: &str, operands: &[Value]) -> Result<Value, BuildError> {
        self.operation(name, operands, None)
    }

    /// An operation, such as `zext` or `fptosi`, that needs to be told its result's type.
    pub fn convert(&mut self, name: &str, operand: Value, to: Type) -> Result<Value, BuildError> {
        self.operation(name, &[operand], Some(value_type(to)?))
    }

    fn operation(&mut self, name: &str, operands: &[Value], result: Option<Type>) -> Result<Value, BuildError> {
        let args = self.nodes(operands)?;
        let types: Vec<Type> = args.iter().map(|arg| self.dag[*arg].ty).collect();
        match truelow_semantics::definitions().operation(name, &types, result).filter(|op| !op.is_instruction()) {
            Some(op) => Ok(self.add(Node::op(&op, Flags::NONE, &args))),
            None => {
                let types: Vec<String> = types.iter().map(Type::to_string).collect();
                let result = result.map(|ty| format!(" -> {ty}")).unwrap_or_default();
                Err(BuildError::NoSuchOperation(format!("{name}({}){result}", types.join(", "))))
            }
        }
    }

    /// Ends the function. Several results are returned as LLVM returns a struct of them.
    pub fn finish(self, results: &[Value]) -> Result<Function, BuildError> {
        let results = self.nodes(results)?;
        let fields = results.iter().map(|node| Shape::Scalar(self.dag[*node].ty)).collect();
        let terminator = Terminator::Return(results);
        let block = Block { end: self.dag.count(), memories: Vec::new(), terminator, origin: Origin::default() };
        let result = Slot::plain(Shape::Struct { fields, packed: false });
        Ok(Function(function::Function::new(self.name, self.parameters, result, self.dag, vec![block])))
    }
}
