//! Builds a function from generic operations, loads and stores, and structured loops and choices.

use crate::error::BuildError;
use std::sync::atomic::{AtomicU64, Ordering};
use truelow_core::bits::Bits;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::function::{self, Block, Convention, Origin, Parameter, Terminator};
use truelow_core::ir::Shape;
use truelow_core::operation::Flags;
use truelow_core::types::{MAX_INT_WIDTH, Space, Type};
use truelow_semantics::dialect::ptx_parameter;

/// A function that is ready to compile.
#[derive(Clone, Debug)]
pub struct Function(pub(crate) function::Function);

/// A value in the function of one [`Builder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    builder: u64,
    /// The body in which it was made, which is the only one that it may be used in, with those inside it.
    scope: usize,
    node: NodeId,
}

/// Builds a function, one operation at a time. Operations have LLVM's meaning and the names that
/// `truelow list coverage` shows, such as `add`, `icmp.slt`, `fceil` and `amdgcn.ubfe`.
///
/// Loops and choices compile for NVPTX and x86, and for GCN where they are uniform. Kernels compile for NVPTX.
///
/// ```
/// use truelow_lowerings::{Builder, Compiler, Type};
///
/// // Stores the sum of the numbers below `count`.
/// let mut builder = Builder::kernel("triangle");
/// let (out, count) = (builder.argument(Type::I64)?, builder.argument(Type::I32)?);
/// let (zero, one) = (builder.constant(Type::I32, 0)?, builder.constant(Type::I32, 1)?);
/// let [_, total] = builder.repeat(
///     [zero, zero],
///     |builder, [i, _]| builder.op("icmp.ult", &[i, count]),
///     |builder, [i, total]| Ok([builder.op("add", &[i, one])?, builder.op("add", &[total, i])?]),
/// )?;
/// builder.store(out, total)?;
/// let ptx = Compiler::new("sm_80".parse()?).compile(&builder.finish(&[])?)?;
/// assert!(ptx.contains(".entry triangle(") && ptx.contains("bra"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Builder {
    identity: u64,
    name: String,
    is_kernel: bool,
    dag: Dag,
    parameters: Vec<Parameter>,
    /// Those that have ended.
    blocks: Vec<Block>,
    /// Memory as the current block has left it, if it has touched it.
    memory: Option<NodeId>,
    /// The bodies that are being built, the outermost first, and how many there have been.
    scopes: Vec<usize>,
    scope_count: usize,
    /// Why a loop or a choice was left half built.
    fault: Option<BuildError>,
}

fn value_type(ty: Type) -> Result<Type, BuildError> {
    if matches!(ty, Type::Int(1..=MAX_INT_WIDTH) | Type::Float(_)) { Ok(ty) } else { Err(BuildError::BadType(ty)) }
}

impl Builder {
    /// Starts a function with this symbol name and no arguments.
    pub fn new(name: impl Into<String>) -> Self {
        static BUILDERS: AtomicU64 = AtomicU64::new(0);
        let (identity, name) = (BUILDERS.fetch_add(1, Ordering::Relaxed), name.into());
        let (dag, parameters, blocks, memory, fault) = Default::default();
        Self {
            identity,
            name,
            is_kernel: false,
            dag,
            parameters,
            blocks,
            memory,
            scopes: vec![0],
            scope_count: 1,
            fault,
        }
    }

    /// Starts a kernel for NVPTX or GCN, which has no results. Operations such as `nvvm.tid_x` and
    /// `amdgcn.workitem_id_x` give its thread's ids.
    pub fn kernel(name: impl Into<String>) -> Self {
        Self { is_kernel: true, ..Self::new(name) }
    }

    fn value(&self, node: NodeId) -> Value {
        Value { builder: self.identity, scope: self.scopes[self.scopes.len() - 1], node }
    }

    fn add(&mut self, node: Node) -> Value {
        let node = self.dag.add(node);
        self.value(node)
    }

    fn nodes(&self, values: &[Value]) -> Result<Vec<NodeId>, BuildError> {
        let own = |value: &Value| match value.builder == self.identity {
            true => self.scopes.contains(&value.scope).then_some(value.node).ok_or(BuildError::OutOfScope),
            false => Err(BuildError::ForeignValue),
        };
        values.iter().map(own).collect()
    }

    /// Adds an argument after the others. A pointer is an `I64`.
    pub fn argument(&mut self, ty: Type) -> Result<Value, BuildError> {
        self.parameters.push(ptx_parameter(Shape::Scalar(value_type(ty)?)));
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
        self.operation(name, &self.nodes(operands)?, None)
    }

    /// An operation, such as `zext` or `fptosi`, that needs to be told its result's type.
    pub fn convert(&mut self, name: &str, operand: Value, to: Type) -> Result<Value, BuildError> {
        self.operation(name, &self.nodes(&[operand])?, Some(value_type(to)?))
    }

    fn operation(&mut self, name: &str, args: &[NodeId], result: Option<Type>) -> Result<Value, BuildError> {
        let types: Vec<Type> = args.iter().map(|arg| self.dag[*arg].ty).collect();
        match crate::rulebook::built_in_definitions().operation(name, &types, result).filter(|op| !op.is_instruction())
        {
            Some(op) => Ok(self.add(Node::op(&op, Flags::NONE, args))),
            None => {
                let types: Vec<String> = types.iter().map(Type::to_string).collect();
                let result = result.map(|ty| format!(" -> {ty}")).unwrap_or_default();
                Err(BuildError::NoSuchOperation(format!("{name}({}){result}", types.join(", "))))
            }
        }
    }

    /// The operands of an access of a `ty`, with `operands` between the memory and the alignment.
    fn access(&mut self, operands: &[Value], ty: Type) -> Result<Vec<NodeId>, BuildError> {
        let (operands, bytes) = (self.nodes(operands)?, ty.width().div_ceil(8).next_power_of_two());
        let entry = Node { kind: NodeKind::EntryMemory, ty: Type::Memory(Space::Flat) };
        let memory = *self.memory.get_or_insert_with(|| self.dag.add(entry));
        Ok([vec![memory], operands, vec![self.constant(Type::I32, bytes.into())?.node]].concat())
    }

    /// Loads from a generic address, which must be a multiple of the type's size.
    pub fn load(&mut self, ty: Type, address: Value) -> Result<Value, BuildError> {
        let args = self.access(&[address], value_type(ty)?)?;
        self.operation("load", &args, Some(ty))
    }

    /// Stores at a generic address, which must be a multiple of the value's size.
    pub fn store(&mut self, address: Value, value: Value) -> Result<(), BuildError> {
        let args = self.access(&[address, value], self.dag[self.nodes(&[value])?[0]].ty)?;
        self.memory = Some(self.operation("store", &args, None)?.node);
        Ok(())
    }

    /// Ends the current block, and gives its number.
    fn end_block(&mut self, terminator: Terminator) -> usize {
        let (memories, origin) =
            (self.memory.take().map(|node| (Space::Flat, node)).into_iter().collect(), Origin::default());
        self.blocks.push(Block { end: self.dag.count(), memories, effects: Vec::new(), terminator, origin });
        self.dag.seal();
        self.blocks.len() - 1
    }

    /// Ends the current block with a branch to the next one if `condition` holds. [`Self::land`] completes it.
    fn branch(&mut self, condition: Value) -> Result<usize, BuildError> {
        let value = self.nodes(&[condition])?[0];
        self.expect(value, Type::I1)?;
        let cases = vec![(Bits::from_bool(true), self.blocks.len() + 1)];
        Ok(self.end_block(Terminator::Switch { value, cases, default: 0 }))
    }

    /// Makes the current block the one to which the end of `block` goes, or goes otherwise.
    fn land(&mut self, block: usize) {
        let here = self.blocks.len();
        if let Terminator::Switch { default: next, .. } | Terminator::Jump(next) = &mut self.blocks[block].terminator {
            *next = here;
        }
    }

    fn expect(&self, node: NodeId, expected: Type) -> Result<(), BuildError> {
        let found = self.dag[node].ty;
        if found == expected { Ok(()) } else { Err(BuildError::WrongType { expected, found }) }
    }

    /// Builds a body that ends by going to `next`, and gives its last block and its results.
    fn body<const N: usize>(
        &mut self,
        next: usize,
        build: impl FnOnce(&mut Self) -> Result<[Value; N], BuildError>,
    ) -> Result<(usize, Vec<NodeId>), BuildError> {
        self.scopes.push(self.scope_count);
        self.scope_count += 1;
        let results = build(self).and_then(|results| self.nodes(&results));
        self.scopes.pop();
        Ok((self.end_block(Terminator::Jump(next)), results?))
    }

    fn open_phis<const N: usize>(&mut self, like: &[NodeId]) -> [Value; N] {
        std::array::from_fn(|index| self.add(Node { kind: NodeKind::Phi(Vec::new()), ty: self.dag[like[index]].ty }))
    }

    fn close_phis(&mut self, phis: &[Value], sides: [(usize, Vec<NodeId>); 2]) -> Result<(), BuildError> {
        for (index, phi) in phis.iter().enumerate() {
            self.expect(sides[1].1[index], self.dag[phi.node].ty)?;
            self.dag.set_incoming(phi.node, sides.iter().map(|(block, values)| (*block, values[index])).collect());
        }
        Ok(())
    }

    /// An error in the middle of `build` leaves blocks that lead nowhere, so [`Self::finish`] repeats it.
    fn structured<T>(&mut self, build: impl FnOnce(&mut Self) -> Result<T, BuildError>) -> Result<T, BuildError> {
        build(self).inspect_err(|error| self.fault = Some(error.clone()))
    }

    /// A `while` loop over `N` variables, which start as `initial`. As long as `condition` gives true for them, `body`
    /// gives their next values. The result is their values when it gives false.
    pub fn repeat<const N: usize>(
        &mut self,
        initial: [Value; N],
        condition: impl FnOnce(&mut Self, [Value; N]) -> Result<Value, BuildError>,
        body: impl FnOnce(&mut Self, [Value; N]) -> Result<[Value; N], BuildError>,
    ) -> Result<[Value; N], BuildError> {
        self.structured(|builder| {
            let (initial, header) = (builder.nodes(&initial)?, builder.blocks.len() + 1);
            let (before, variables) = (builder.end_block(Terminator::Jump(header)), builder.open_phis(&initial));
            let goes_on = condition(builder, variables)?;
            let (test, next) = (builder.branch(goes_on)?, builder.body(header, |builder| body(builder, variables))?);
            builder.land(test);
            builder.close_phis(&variables, [(before, initial), next]).map(|()| variables)
        })
    }

    /// Does `then` if `condition` is true and `otherwise` if not, and gives the `N` results of the one that was done.
    pub fn choose<const N: usize>(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Result<[Value; N], BuildError>,
        otherwise: impl FnOnce(&mut Self) -> Result<[Value; N], BuildError>,
    ) -> Result<[Value; N], BuildError> {
        self.structured(|builder| {
            let (test, first) = (builder.branch(condition)?, builder.body(0, then)?);
            builder.land(test);
            let second = builder.body(0, otherwise)?;
            [first.0, second.0].into_iter().for_each(|last| builder.land(last));
            let results = builder.open_phis(&first.1);
            builder.close_phis(&results, [first, second]).map(|()| results)
        })
    }

    /// Ends the function. Several results are returned as LLVM returns a struct of them.
    pub fn finish(mut self, results: &[Value]) -> Result<Function, BuildError> {
        let results = self.fault.take().map_or_else(|| self.nodes(results), Err)?;
        let shape = match results.iter().map(|node| Shape::Scalar(self.dag[*node].ty)).collect::<Vec<_>>()[..] {
            [ref only] => only.clone(),
            ref fields => Shape::Struct { fields: fields.into(), packed: false },
        };
        self.end_block(Terminator::Return(results));
        let function = function::Function::new(self.name, self.parameters, ptx_parameter(shape), self.dag, self.blocks);
        let convention = if self.is_kernel { Convention::kernel("ptx_kernel") } else { Convention::default() };
        Ok(Function(function::Function { convention, ..function }))
    }
}
