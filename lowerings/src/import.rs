//! Makes the selector's graph from a function: its arguments are the convention's carriers, and so are its roots.
//!
//! Packing and unpacking become generic operations, which proven rules then select like any others.

use crate::error::CompileError;
use crate::graph::Graph;
use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::bits::{Bits, low_mask};
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::function::{Extension, Function, Terminator};
use truelow_core::lang::Definitions;
use truelow_core::mode::FloatMode;
use truelow_core::operation::Flags;
use truelow_core::types::{Space, Type};
use truelow_semantics::frame::{Frame, Location, Packing, Place, Special};
use truelow_semantics::gcn::V0;
use truelow_semantics::target::Target;

struct Importer<'a> {
    graph: Graph,
    frame: &'a Frame,
    definitions: &'a Definitions,
}

/// For each lane of a vector load that shares a wider load with its neighbours: the first of them, the type of them
/// all, and the lane's first bit there.
fn merged_loads(function: &Function) -> FxHashMap<NodeId, (NodeId, Type, u32)> {
    let (dag, mut merged) = (&function.dag, FxHashMap::default());
    for mut lanes in function.vector_loads.iter().map(Vec::as_slice) {
        while let [first, ..] = *lanes {
            let (width, args) = (dag[first].ty.width(), dag[first].args());
            let (alignment, space) = (dag[args[2]].as_const().map_or(1, Bits::low), dag[args[0]].ty);
            let widest = if matches!(space, Type::Memory(Space::Private | Space::Global32)) { 32 } else { 64 };
            let fits = |bits: &u32| {
                *bits <= widest.min(width * lanes.len() as u32)
                    && bits.is_multiple_of(width)
                    && 8 * alignment >= u128::from(*bits).min(32)
            };
            let chunk;
            let bits = [64, 32, 16].into_iter().find(fits).unwrap_or(width);
            (chunk, lanes) = lanes.split_at((bits / width) as usize);
            // A lane that was loaded before comes too early for the first one's operands.
            let later = (0..).zip(chunk).filter(|(_, lane)| bits > width && **lane >= first);
            merged.extend(later.map(|(index, lane)| (*lane, (first, Type::Int(bits), index * width))));
        }
    }
    merged
}

/// The graph, and its roots: the carriers of the result, then each address space that the function touches.
pub fn import(
    function: &Function,
    frame: &Frame,
    mode: FloatMode,
    target: &Target,
    definitions: &Definitions,
) -> Result<(Graph, Vec<NodeId>), CompileError> {
    let block = &function.blocks[0];
    let Terminator::Return(returned) = &block.terminator else {
        return Err(CompileError::Unsupported { construct: "control flow".to_string(), line: Some(block.origin.line) });
    };
    let carriers = &frame.arguments.carriers;
    let mut graph = Graph::new(mode, carriers.iter().map(|carrier| carrier.facts).collect());
    let is_scalar = |index: &usize| matches!(carriers[*index].places[0], Place::Register(..V0)) && target.has("gcn");
    graph.uniform_arguments = (0..carriers.len()).filter(is_scalar).collect();
    let mut importer = Importer { graph, frame, definitions };
    let constant_loads: FxHashSet<NodeId> =
        function.constant_loads.iter().copied().filter(|_| target.has("gcn")).collect();
    let merged = merged_loads(function);

    let mut images: Vec<NodeId> = Vec::with_capacity(function.dag.count());
    for (id, node) in function.dag.iter() {
        let mut node = node.clone();
        images.push(match &mut node.kind {
            NodeKind::Argument(index) => importer.unpack(&frame.arguments.scalars[*index]),
            NodeKind::Op { op, args, .. }
                if args.is_empty()
                    && let Some(special) = frame.specials.iter().find(|special| special.name == op.name) =>
            {
                importer.special(special, node.ty)
            }
            NodeKind::Op { .. } if merged.contains_key(&id) || constant_loads.contains(&id) => {
                let (first, ty, low) = merged.get(&id).copied().unwrap_or((id, node.ty, 0));
                let [mut memory, address, alignment] =
                    [0, 1, 2].map(|arg| images[function.dag[first].args()[arg].index()]);
                if constant_loads.contains(&first) && importer.graph.dag[address].ty == Type::I64 {
                    memory = importer.constant_memory();
                }
                let mut loaded =
                    importer.op(if ty == node.ty { "load" } else { "load_lanes" }, &[memory, address, alignment], ty);
                loaded = if low > 0 { importer.with_number("lshr", loaded, low.into()) } else { loaded };
                importer.resized(loaded, node.ty, "zext")
            }
            NodeKind::Op { args, .. } => {
                args.iter_mut().for_each(|arg| *arg = images[arg.index()]);
                importer.graph.dag.intern(node)
            }
            _ => importer.graph.dag.intern(node),
        });
    }
    let mut roots: Vec<NodeId> = Vec::new();
    for (node, location) in returned.iter().zip(&frame.results.scalars) {
        let shares = roots.len() > location.carrier;
        let packed = importer.pack(images[node.index()], location, roots.pop_if(|_| shares));
        roots.push(packed);
    }
    roots.extend(block.memories.iter().map(|(_, node)| images[node.index()]));
    Ok((importer.graph, roots))
}

impl Importer<'_> {
    fn op(&mut self, name: &str, args: &[NodeId], result: Type) -> NodeId {
        let types: Vec<Type> = args.iter().map(|arg| self.graph.dag[*arg].ty).collect();
        let op =
            self.definitions.operation(name, &types, Some(result)).expect("the conventions use generic operations");
        self.graph.dag.intern(Node::op(&op, Flags::NONE, args))
    }

    fn number(&mut self, ty: Type, value: u128) -> NodeId {
        self.graph.dag.intern(Node::constant(ty, Bits::new(ty.width(), value)))
    }

    fn with_number(&mut self, name: &str, value: NodeId, number: u128) -> NodeId {
        let ty = self.graph.dag[value].ty;
        let number = self.number(ty, number);
        self.op(name, &[value, number], ty)
    }

    /// The low bits of `value` as `ty`, extended by `extend` if that is wider.
    fn resized(&mut self, value: NodeId, ty: Type, extend: &str) -> NodeId {
        match (self.graph.dag[value].ty, ty) {
            (from, to) if from == to => value,
            (from, to) if from.width() == to.width() => self.op("bitcast", &[value], to),
            (from @ Type::Float(_), _) | (_, from @ Type::Float(_)) => {
                let bits = self.resized(value, Type::Int(from.width()), extend);
                self.resized(bits, ty, extend)
            }
            (from, to) => self.op(if from.width() < to.width() { extend } else { "trunc" }, &[value], to),
        }
    }

    fn constant_memory(&mut self) -> NodeId {
        self.graph.dag.intern(Node { kind: NodeKind::EntryMemory, ty: Type::Memory(Space::Constant) })
    }

    fn unpack(&mut self, &Location { ty, carrier, packing }: &Location) -> NodeId {
        let carried = self.frame.arguments.carriers[carrier].ty;
        let mut value = self.graph.dag.intern(Node { kind: NodeKind::Argument(carrier), ty: carried });
        match packing {
            Packing::Whole(_) => {}
            Packing::Widened => return self.op("half_from_carrier", &[value], ty),
            Packing::Field { low, width } => {
                value = self.with_number("lshr", value, low.into());
                value = if width < ty.width() { self.with_number("and", value, low_mask(width)) } else { value };
            }
            Packing::Reference { offset, .. } => value = self.with_number("add", value, offset.into()),
            // The segment is read by whole dwords, which is all that the scalar unit can do.
            Packing::Behind(offset) => {
                let (address, alignment) =
                    (self.with_number("add", value, (offset & !3).into()), self.number(Type::I32, 4));
                let memory = self.constant_memory();
                value = self.op("load", &[memory, address, alignment], Type::Int(ty.width().next_multiple_of(32)));
                value = self.with_number("lshr", value, (8 * (offset & 3)).into());
            }
        }
        self.resized(value, ty, "zext")
    }

    fn special(&mut self, special: &Special, ty: Type) -> NodeId {
        let base = match &special.location {
            Some(location) => self.unpack(location),
            None => self.number(ty, 0),
        };
        let raised = self.with_number("add", base, (special.addend + special.alignment - 1).into());
        let aligned = self.with_number("and", raised, !u128::from(special.alignment - 1));
        self.resized(aligned, ty, "zext")
    }

    /// The carrier of a result. `lower` is the 16-bit lane below it, if there is one.
    fn pack(&mut self, value: NodeId, location: &Location, lower: Option<NodeId>) -> NodeId {
        let carried = self.frame.results.carriers[location.carrier].ty;
        match (location.packing, lower) {
            (Packing::Widened, _) => self.op("carrier_from_half", &[value], carried),
            (Packing::Whole(extension), _) => {
                self.resized(value, carried, if extension == Extension::Sign { "sext" } else { "zext" })
            }
            (_, None) => self.resized(value, Type::I16, "zext"),
            (_, Some(lower)) => {
                let upper = self.resized(value, Type::I16, "zext");
                self.op("join", &[lower, upper], carried)
            }
        }
    }
}
