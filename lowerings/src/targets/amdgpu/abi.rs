//! Lowers the conventions of GCN and R600. The graph's first arguments are the carriers, and so are its roots.

use crate::error::CompileError;
use crate::graph::Graph;
use crate::passes::cfg::Cfg;
use crate::passes::import::{Abi, Importer};
use crate::passes::lowered::Lowered;
use crate::passes::maker::{Maker, merged_loads};
use rustc_hash::{FxHashMap, FxHashSet};
use truelow_core::bits::low_mask;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::effect::{Effect, EffectKind};
use truelow_core::function::Extension;
use truelow_core::lang::Definitions;
use truelow_core::mode::FloatMode;
use truelow_core::types::{Space, Type};
use truelow_semantics::call_layout::{CallLayout, Location, Packing, Place, Special};

struct Convention<'a> {
    layout: &'a CallLayout,
    /// The loads that the scalar unit may do.
    constant_loads: FxHashSet<NodeId>,
    merged_loads: FxHashMap<NodeId, (NodeId, Type, u32)>,
}

/// The registers below `first_vector` are scalar.
pub fn lower(
    cfg: &Cfg<'_>,
    is_live: &[bool],
    layout: &CallLayout,
    first_vector: Option<u16>,
    mode: FloatMode,
    definitions: &Definitions,
) -> Result<Lowered, CompileError> {
    let carriers = &layout.arguments.carriers;
    let mut graph = Graph::new(mode, carriers.iter().map(|carrier| carrier.facts).collect());
    graph.dag = Dag::with_capacity(cfg.dag.count());
    let is_scalar =
        |index: &usize| matches!(carriers[*index].places[0], Place::Register(it) if Some(it) < first_vector);
    graph.uniform_arguments = (0..carriers.len()).filter(is_scalar).collect();
    let is_possible = |space: Type, bits: u32, alignment: u128| {
        let widest = if matches!(space, Type::Memory(Space::Private | Space::Global32)) { 32 } else { 64 };
        bits <= widest && 8 * alignment >= u128::from(bits).min(32)
    };
    let mut convention = Convention {
        layout,
        constant_loads: cfg.function.constant_loads.iter().copied().filter(|_| first_vector.is_some()).collect(),
        merged_loads: merged_loads(cfg.function, is_possible),
    };
    Importer::new(Maker::new(graph, definitions), cfg, is_live).import(&mut convention)
}

fn constant_memory(make: &mut Maker<'_>) -> NodeId {
    make.intern(Node { kind: NodeKind::EntryMemory, ty: Type::Memory(Space::Constant) })
}

impl Abi for Convention<'_> {
    fn argument(&mut self, importer: &mut Importer<'_>, index: usize, _: Type) -> NodeId {
        self.unpack(importer, &self.layout.arguments.scalars[index])
    }

    fn node(&mut self, importer: &mut Importer<'_>, id: NodeId) -> Option<NodeId> {
        let node = &importer.cfg.dag[id];
        let op = node.operation()?;
        if op.parameters.is_empty() {
            let special = self.layout.specials.iter().find(|special| special.name == op.name)?;
            return Some(self.special(importer, special, node.ty));
        }
        let is_special =
            op.memory.is_some() && (self.merged_loads.contains_key(&id) || self.constant_loads.contains(&id));
        if is_special { Some(self.load(importer, id)) } else { None }
    }

    fn effect_operands(&mut self, importer: &mut Importer<'_>, effect: &Effect) -> Result<Vec<NodeId>, CompileError> {
        Ok(importer.images(&effect.args))
    }

    fn outcomes(&mut self, importer: &mut Importer<'_>, effect: &Effect) -> Vec<NodeId> {
        match effect.kind {
            EffectKind::Load(_) => importer.images(&effect.args),
            _ => effect.results.iter().map(|old| importer.unknown_input(importer.cfg.dag[*old].ty)).collect(),
        }
    }

    fn returned(&mut self, importer: &mut Importer<'_>, values: &[NodeId]) -> Vec<NodeId> {
        let mut carriers: Vec<NodeId> = Vec::new();
        for (value, location) in values.iter().zip(&self.layout.results.scalars) {
            let lower = if carriers.len() > location.carrier { carriers.pop() } else { None };
            carriers.push(self.pack(&mut importer.make, *value, location, lower));
        }
        carriers
    }
}

impl Convention<'_> {
    /// A load from constant memory, or a lane of a wider load.
    fn load(&self, importer: &mut Importer<'_>, id: NodeId) -> NodeId {
        let dag = &importer.cfg.dag;
        let (first, ty, low) = self.merged_loads.get(&id).copied().unwrap_or((id, dag[id].ty, 0));
        let mut args = [0, 1, 2].map(|arg| importer.image(dag[first].args()[arg]));
        let make = &mut importer.make;
        if self.constant_loads.contains(&first) && make.type_of(args[1]) == Type::I64 {
            args[0] = constant_memory(make);
        }
        let mut loaded = make.op(if ty == dag[id].ty { "load" } else { "load_lanes" }, &args, ty);
        if low > 0 {
            loaded = make.with_number("lshr", loaded, low.into());
        }
        make.resized(loaded, dag[id].ty, "zext")
    }

    fn unpack(&self, importer: &mut Importer<'_>, &Location { ty, carrier, packing }: &Location) -> NodeId {
        let mut value = importer.input(carrier, self.layout.arguments.carriers[carrier].ty);
        let make = &mut importer.make;
        match packing {
            Packing::Whole(_) => {}
            Packing::Widened => return make.op("half_from_carrier", &[value], ty),
            Packing::Field { low, width } => {
                value = make.with_number("lshr", value, low.into());
                if width < ty.width() {
                    value = make.with_number("and", value, low_mask(width));
                }
            }
            Packing::Reference { offset, .. } => value = make.with_number("add", value, offset.into()),
            // The segment is read by whole dwords, which is all that the scalar unit can do.
            Packing::Behind(offset) => {
                let address = make.with_number("add", value, (offset & !3).into());
                let alignment = make.number(Type::I32, 4);
                let memory = constant_memory(make);
                value = make.op("load", &[memory, address, alignment], Type::Int(ty.width().next_multiple_of(32)));
                value = make.with_number("lshr", value, (8 * (offset & 3)).into());
            }
        }
        make.resized(value, ty, "zext")
    }

    fn special(&self, importer: &mut Importer<'_>, special: &Special, ty: Type) -> NodeId {
        let base = match &special.location {
            Some(location) => self.unpack(importer, location),
            None => importer.make.number(ty, 0),
        };
        let make = &mut importer.make;
        let raised = make.with_number("add", base, (special.addend + special.alignment - 1).into());
        let aligned = make.with_number("and", raised, !u128::from(special.alignment - 1));
        make.resized(aligned, ty, "zext")
    }

    /// The carrier of a result. `lower` is the 16-bit lane below it, if there is one.
    fn pack(&self, make: &mut Maker<'_>, value: NodeId, location: &Location, lower: Option<NodeId>) -> NodeId {
        let carried = self.layout.results.carriers[location.carrier].ty;
        match (location.packing, lower) {
            (Packing::Widened, _) => make.op("carrier_from_half", &[value], carried),
            (Packing::Whole(Extension::Sign), _) => make.resized(value, carried, "sext"),
            (Packing::Whole(_), _) => make.resized(value, carried, "zext"),
            (_, None) => make.resized(value, Type::I16, "zext"),
            (_, Some(lower)) => {
                let upper = make.resized(value, Type::I16, "zext");
                make.op("join", &[lower, upper], carried)
            }
        }
    }
}
