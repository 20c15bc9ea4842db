//! Makes the selector's graph from a function: its arguments are the convention's carriers, and so are its roots.
//!
//! Packing and unpacking become generic operations, which proven rules then select like any others.

use crate::error::CompileError;
use crate::graph::Graph;
use crate::maker::{Maker, merged_loads};
use rustc_hash::FxHashSet;
use truelow_core::bits::low_mask;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::function::{Extension, Function, Terminator};
use truelow_core::lang::Definitions;
use truelow_core::mode::FloatMode;
use truelow_core::types::{Space, Type};
use truelow_semantics::frame::{Frame, Location, Packing, Place, Special};
use truelow_semantics::gcn::V0;
use truelow_semantics::target::Target;

struct Importer<'a> {
    make: Maker<'a>,
    frame: &'a Frame,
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
        return Err(CompileError::Unsupported {
            construct: "control flow".to_string(),
            line: Some(block.origin.line).filter(|line| *line > 0),
        });
    };
    let carriers = &frame.arguments.carriers;
    let mut graph = Graph::new(mode, carriers.iter().map(|carrier| carrier.facts).collect());
    let is_scalar = |index: &usize| matches!(carriers[*index].places[0], Place::Register(..V0)) && target.has("gcn");
    graph.uniform_arguments = (0..carriers.len()).filter(is_scalar).collect();
    let mut importer = Importer { make: Maker::new(graph, definitions), frame };
    let constant_loads: FxHashSet<NodeId> =
        function.constant_loads.iter().copied().filter(|_| target.has("gcn")).collect();
    let merged = merged_loads(function, |space, bits, alignment| {
        let widest = if matches!(space, Type::Memory(Space::Private | Space::Global32)) { 32 } else { 64 };
        bits <= widest && 8 * alignment >= u128::from(bits).min(32)
    });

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
                if constant_loads.contains(&first) && importer.make.graph.dag[address].ty == Type::I64 {
                    memory = importer.constant_memory();
                }
                let mut loaded = importer.make.op(
                    if ty == node.ty { "load" } else { "load_lanes" },
                    &[memory, address, alignment],
                    ty,
                );
                loaded = if low > 0 { importer.make.with_number("lshr", loaded, low.into()) } else { loaded };
                importer.make.resized(loaded, node.ty, "zext")
            }
            NodeKind::Op { args, .. } => {
                args.iter_mut().for_each(|arg| *arg = images[arg.index()]);
                importer.make.graph.dag.intern(node)
            }
            _ => importer.make.graph.dag.intern(node),
        });
    }
    let mut roots: Vec<NodeId> = Vec::new();
    for (node, location) in returned.iter().zip(&frame.results.scalars) {
        let shares = roots.len() > location.carrier;
        let packed = importer.pack(images[node.index()], location, roots.pop_if(|_| shares));
        roots.push(packed);
    }
    roots.extend(block.memories.iter().map(|(_, node)| images[node.index()]));
    Ok((importer.make.graph, roots))
}

impl Importer<'_> {
    fn constant_memory(&mut self) -> NodeId {
        self.make.graph.dag.intern(Node { kind: NodeKind::EntryMemory, ty: Type::Memory(Space::Constant) })
    }

    fn unpack(&mut self, &Location { ty, carrier, packing }: &Location) -> NodeId {
        let carried = self.frame.arguments.carriers[carrier].ty;
        let mut value = self.make.graph.dag.intern(Node { kind: NodeKind::Argument(carrier), ty: carried });
        match packing {
            Packing::Whole(_) => {}
            Packing::Widened => return self.make.op("half_from_carrier", &[value], ty),
            Packing::Field { low, width } => {
                value = self.make.with_number("lshr", value, low.into());
                value = if width < ty.width() { self.make.with_number("and", value, low_mask(width)) } else { value };
            }
            Packing::Reference { offset, .. } => value = self.make.with_number("add", value, offset.into()),
            // The segment is read by whole dwords, which is all that the scalar unit can do.
            Packing::Behind(offset) => {
                let (address, alignment) =
                    (self.make.with_number("add", value, (offset & !3).into()), self.make.number(Type::I32, 4));
                let memory = self.constant_memory();
                value = self.make.op("load", &[memory, address, alignment], Type::Int(ty.width().next_multiple_of(32)));
                value = self.make.with_number("lshr", value, (8 * (offset & 3)).into());
            }
        }
        self.make.resized(value, ty, "zext")
    }

    fn special(&mut self, special: &Special, ty: Type) -> NodeId {
        let base = match &special.location {
            Some(location) => self.unpack(location),
            None => self.make.number(ty, 0),
        };
        let raised = self.make.with_number("add", base, (special.addend + special.alignment - 1).into());
        let aligned = self.make.with_number("and", raised, !u128::from(special.alignment - 1));
        self.make.resized(aligned, ty, "zext")
    }

    /// The carrier of a result. `lower` is the 16-bit lane below it, if there is one.
    fn pack(&mut self, value: NodeId, location: &Location, lower: Option<NodeId>) -> NodeId {
        let carried = self.frame.results.carriers[location.carrier].ty;
        match (location.packing, lower) {
            (Packing::Widened, _) => self.make.op("carrier_from_half", &[value], carried),
            (Packing::Whole(extension), _) => {
                self.make.resized(value, carried, if extension == Extension::Sign { "sext" } else { "zext" })
            }
            (_, None) => self.make.resized(value, Type::I16, "zext"),
            (_, Some(lower)) => {
                let upper = self.make.resized(value, Type::I16, "zext");
                self.make.op("join", &[lower, upper], carried)
            }
        }
    }
}
