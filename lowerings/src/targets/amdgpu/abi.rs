//! Lowers the conventions of GCN and R600. The graph's first arguments are the carriers, and so are its roots.

use super::accesses::{Accesses, has_offsets};
use super::calls::CallSite;
use super::matrix::{packed_operands, product_name, unpacked_results};
use super::mixed::mixed_products;
use super::packed::{join, worthwhile_pairs};
use crate::error::CompileError;
use crate::graph::Graph;
use crate::passes::cfg::Cfg;
use crate::passes::import::{Abi, Importer};
use crate::passes::lowered::Lowered;
use crate::passes::maker::{Maker, field, merged_loads};
use crate::passes::packed::packed_lane;
use crate::select::selector::Selector;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use truelow_core::bits::low_mask;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::effect::{Call, Effect, EffectKind};
use truelow_core::facts::Facts;
use truelow_core::function::Extension;
use truelow_core::mode::{Denormals, FloatMode};
use truelow_core::types::{Space, Type};
use truelow_semantics::call_layout::{
    CallLayout, Location, Packing, Passing, Place, Special, check_slot, is_plain_pointer,
};
use truelow_semantics::gcn::convention::{FUNCTION_INPUTS, GROUP_IDS, PACKED_IDS, WORK_ITEM_IDS, signature};

struct Convention<'a> {
    layout: &'a CallLayout,
    selector: &'a Selector,
    /// By block, and the results of the last.
    calls: BTreeMap<usize, CallSite>,
    call_results: Passing,
    /// The loads that the scalar unit may do.
    constant_loads: FxHashSet<NodeId>,
    merged_loads: FxHashMap<NodeId, (NodeId, Type, u32)>,
    accesses: Accesses,
    pairs: FxHashMap<NodeId, [NodeId; 2]>,
    mixed: FxHashMap<NodeId, [NodeId; 3]>,
    /// The dwords of a kernel's segment at which a live argument starts.
    read_dwords: BTreeSet<u64>,
}

/// The registers below `first_vector` are scalar. Also gives the call that ends each block that has one.
pub fn lower(
    cfg: &Cfg<'_>,
    is_live: &[bool],
    layout: &CallLayout,
    first_vector: Option<u16>,
    mode: FloatMode,
    selector: &Selector,
) -> Result<(Lowered, BTreeMap<usize, CallSite>), CompileError> {
    let carriers = &layout.arguments.carriers;
    let mut graph = Graph::new(mode, carriers.iter().map(|carrier| carrier.facts).collect());
    graph.dag = Dag::with_capacity(cfg.dag.count());
    let is_scalar =
        |index: &usize| matches!(carriers[*index].places[0], Place::Register(it) if Some(it) < first_vector);
    graph.uniform_arguments = (0..carriers.len()).filter(is_scalar).collect();
    let target = &selector.target;
    let reach = target.has("gfx9").then(|| if target.has("gfx10") && !target.has("gfx11") { 1 << 11 } else { 1 << 12 });
    let is_possible = |space: Type, bits: u32, alignment: u128| {
        let widest = if matches!(space, Type::Memory(Space::Private | Space::Global32)) { 32 } else { 64 };
        bits <= widest && 8 * alignment >= u128::from(bits).min(32) && !(reach.is_some() && has_offsets(space))
    };
    let constant_loads = cfg.function.constant_loads.iter().copied().filter(|_| first_vector.is_some()).collect();
    let read_dword = |(id, node): (NodeId, &Node)| match node.kind {
        NodeKind::Argument(index) if let Packing::Behind(offset) = layout.arguments.scalars[index].packing => {
            Some(offset / 4).filter(|_| is_live[id.index()] && first_vector.is_some())
        }
        _ => None,
    };
    let can_mix = target.has("gfx906") && mode.other == Denormals::KEPT;
    let mixed = if can_mix { mixed_products(cfg, is_live) } else { FxHashMap::default() };
    let mut pairs = worthwhile_pairs(cfg.function, target, mode);
    pairs.retain(|_, lanes| !lanes.iter().any(|lane| mixed.contains_key(lane)));
    let mut convention = Convention {
        layout,
        selector,
        calls: BTreeMap::new(),
        call_results: Passing::default(),
        accesses: reach.map(|reach| Accesses::new(cfg, is_live, &constant_loads, reach)).unwrap_or_default(),
        constant_loads,
        pairs,
        mixed,
        read_dwords: cfg.dag.iter().filter_map(read_dword).collect(),
        merged_loads: merged_loads(cfg.function, is_possible),
    };
    let lowered = Importer::new(Maker::new(graph, &selector.definitions), cfg, is_live).import(&mut convention)?;
    Ok((lowered, convention.calls))
}

fn constant_memory(make: &mut Maker<'_>) -> NodeId {
    make.intern(Node { kind: NodeKind::EntryMemory, ty: Type::Memory(Space::Constant) })
}

impl Abi for Convention<'_> {
    fn argument(&mut self, importer: &mut Importer<'_>, index: usize, _: Type) -> NodeId {
        let location = &self.layout.arguments.scalars[index];
        self.with_neighbours(importer, location).unwrap_or_else(|| self.unpack(importer, location))
    }

    fn node(&mut self, importer: &mut Importer<'_>, id: NodeId) -> Option<NodeId> {
        let node = &importer.cfg.dag[id];
        let op = node.operation()?;
        if op.parameters.is_empty() {
            let special = self.layout.specials.iter().find(|special| special.name == op.name)?;
            return Some(self.special(importer, special, node.ty));
        }
        self.accesses.import(importer, id);
        match &op.name[..] {
            "load" => Some(self.load(importer, id)),
            "store" => {
                let mut args = importer.images(node.args());
                args[1] = self.accesses.address(importer, id);
                Some(importer.make.op("store", &args, node.ty))
            }
            _ if let Some(args) = self.mixed.get(&id) => {
                let args = importer.images(args);
                Some(importer.make.op("mixed.fma", &args, node.ty))
            }
            _ => packed_lane(importer, &self.selector.matcher, id, *self.pairs.get(&id)?, join),
        }
    }

    fn effect_operands(&mut self, importer: &mut Importer<'_>, effect: &Effect) -> Result<Vec<NodeId>, CompileError> {
        let values = importer.images(&effect.args);
        let make = &mut importer.make;
        if product_name(&effect.kind).is_some() {
            return Ok(packed_operands(make, &values));
        }
        let in_word = |value: NodeId| {
            if make.type_of(value) == Type::I1 { make.resized(value, Type::I32, "zext") } else { value }
        };
        match &effect.kind {
            EffectKind::Call(call) => self.pass(importer, call, &values),
            EffectKind::Intrinsic(_) => Ok(values.into_iter().map(in_word).collect()),
            _ => Ok(values),
        }
    }

    fn outcomes(&mut self, importer: &mut Importer<'_>, effect: &Effect) -> Vec<NodeId> {
        match effect.kind {
            EffectKind::Load(_) => importer.images(&effect.args),
            EffectKind::Call(_) => {
                let (Passing { carriers, scalars }, first) = (&self.call_results, importer.input_count());
                carriers.iter().for_each(|it| _ = importer.add_input(Facts::unknown(it.ty.width())));
                let result = |location: &Location| {
                    let carrier = importer.input(first + location.carrier, carriers[location.carrier].ty);
                    unpacked(&mut importer.make, carrier, location)
                };
                scalars.iter().map(result).collect()
            }
            _ if product_name(&effect.kind).is_some() => unpacked_results(importer, &effect.results),
            _ => effect.results.iter().map(|old| importer.unknown_input(importer.cfg.dag[*old].ty)).collect(),
        }
    }

    fn returned(&mut self, importer: &mut Importer<'_>, values: &[NodeId]) -> Vec<NodeId> {
        packed(&mut importer.make, values, &self.layout.results)
    }
}

impl Convention<'_> {
    /// A kernel's argument as a part of 16 or 8 bytes of the segment, if both their halves are needed.
    fn with_neighbours(&self, importer: &mut Importer<'_>, location: &Location) -> Option<NodeId> {
        let Packing::Behind(offset) = location.packing else { return None };
        let own = u64::from(location.ty.width().div_ceil(8).next_power_of_two());
        let is_worthwhile = |bytes: &u64| {
            let (start, half) = (offset / bytes * bytes / 4, bytes / 8);
            let is_read = |first: u64| self.read_dwords.range(first..first + half).next().is_some();
            is_read(start)
                && is_read(start + half)
                && 4 * start + bytes <= self.layout.segment.1.size.next_multiple_of(4)
        };
        let bytes = [16, 8].into_iter().find(is_worthwhile).filter(|_| offset.is_multiple_of(own))?;
        let segment = importer.input(location.carrier, Type::I64);
        let make = &mut importer.make;
        let args = [
            constant_memory(make),
            make.with_number("add", segment, (offset / bytes * bytes).into()),
            make.number(Type::I32, 4),
        ];
        let loaded = make.op("load_lanes", &args, Type::Int(8 * bytes as u32));
        Some(field(make, loaded, 8 * (offset % bytes) as u32, location.ty))
    }

    /// It may be from constant memory, or a part of a wider load.
    fn load(&self, importer: &mut Importer<'_>, id: NodeId) -> NodeId {
        let dag = &importer.cfg.dag;
        let chunk = self.accesses.chunks.get(&id);
        let in_chunk = chunk.map(|(chunk, low)| (chunk.first, Type::Int(chunk.bits), *low));
        let (first, ty, low) = in_chunk.or(self.merged_loads.get(&id).copied()).unwrap_or((id, dag[id].ty, 0));
        let mut args = [0, 1, 2].map(|arg| importer.image(dag[first].args()[arg]));
        args[1] = self.accesses.address(importer, first);
        let make = &mut importer.make;
        if let Some((chunk, _)) = chunk {
            args[2] = make.number(Type::I32, chunk.alignment.into());
        }
        if self.constant_loads.contains(&first) && make.type_of(args[1]) == Type::I64 {
            args[0] = constant_memory(make);
        }
        let loaded = make.op(if ty == dag[id].ty && chunk.is_none() { "load" } else { "load_lanes" }, &args, ty);
        field(make, loaded, low, dag[id].ty)
    }

    fn unpack(&self, importer: &mut Importer<'_>, location: &Location) -> NodeId {
        let carrier = importer.input(location.carrier, self.layout.arguments.carriers[location.carrier].ty);
        unpacked(&mut importer.make, carrier, location)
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

    /// The work-item's ids as a function takes them, if it may need any.
    fn packed_ids(&self, importer: &mut Importer<'_>) -> Option<NodeId> {
        let mut packed = None;
        for (low, name) in (0..).step_by(10).zip(WORK_ITEM_IDS) {
            let Some(location) = self.layout.specials.iter().find(|it| it.name == name).and_then(|it| it.location)
            else {
                continue;
            };
            let id = importer.input(location.carrier, Type::I32);
            if matches!(location.packing, Packing::Field { .. }) {
                return Some(id);
            }
            let field = importer.make.with_number("shl", id, low);
            packed = Some(packed.map_or(field, |lower| importer.make.op("or", &[lower, field], Type::I32)));
        }
        packed
    }

    /// The launch values that a callee may need, each with its first register.
    fn inputs(&self, importer: &mut Importer<'_>) -> Vec<(NodeId, u16)> {
        let mut inputs = Vec::from_iter(self.packed_ids(importer).map(|ids| (ids, PACKED_IDS)));
        for (name, first) in FUNCTION_INPUTS {
            let is_id = GROUP_IDS.contains(&name);
            let special =
                self.layout.specials.iter().find(|it| it.name == name && !(is_id && self.selector.target.has("gfx12")));
            inputs.extend(
                special.map(|it| (self.special(importer, it, if is_id { Type::I32 } else { Type::I64 }), first)),
            );
        }
        inputs
    }

    /// Gives what goes into registers, and then the memory with the rest, if there is any.
    fn pass(
        &mut self,
        importer: &mut Importer<'_>,
        call: &Call,
        values: &[NodeId],
    ) -> Result<Vec<NodeId>, CompileError> {
        for slot in call.parameters.iter().chain([&call.result]) {
            check_slot(slot, is_plain_pointer(slot)).map_err(CompileError::unsupported)?;
        }
        let (arguments, results, _) =
            signature(&call.parameters, &call.result, &self.selector.target).map_err(CompileError::unsupported)?;
        let (mut operands, mut sources, mut memory) = (Vec::new(), Vec::new(), None);
        for (value, carrier) in packed(&mut importer.make, values, &arguments).into_iter().zip(&arguments.carriers) {
            if carrier.places.iter().all(|place| matches!(place, Place::Register(_))) {
                operands.push(value);
                sources.extend(registers(carrier.places.iter().copied()));
                continue;
            }
            for (index, place) in (0..).zip(&carrier.places) {
                let whole = importer.make.resized(value, Type::Int(32 * carrier.places.len() as u32), "zext");
                let word = field(&mut importer.make, whole, 32 * index, Type::I32);
                match *place {
                    Place::Stack(offset) => memory = Some(self.store_argument(importer, memory, offset, word)),
                    Place::Register(register) => {
                        operands.push(word);
                        sources.push(register);
                    }
                }
            }
        }
        for (value, first) in self.inputs(importer) {
            operands.push(value);
            sources.extend(first..first + (importer.make.type_of(value).width() / 32) as u16);
        }
        let site = CallSite {
            callee: call.callee.clone(),
            site: call.site,
            sources,
            results: registers(results.places()).collect(),
        };
        self.calls.insert(importer.make.lowered.blocks.len(), site);
        self.call_results = results;
        operands.extend(memory);
        Ok(operands)
    }

    fn store_argument(&self, importer: &mut Importer<'_>, memory: Option<NodeId>, offset: u32, word: NodeId) -> NodeId {
        let (outgoing, _) = self.layout.outgoing.expect("the layout has seen every call");
        let (start, ty) = (self.unpack(importer, &outgoing), Type::Memory(Space::Private));
        let make = &mut importer.make;
        let memory = memory.unwrap_or_else(|| make.intern(Node { kind: NodeKind::EntryMemory, ty }));
        let (address, alignment) = (make.with_number("add", start, offset.into()), make.number(Type::I32, 4));
        make.op("store", &[memory, address, word, alignment], ty)
    }
}

pub fn registers(places: impl Iterator<Item = Place>) -> impl Iterator<Item = u16> {
    places.filter_map(|place| if let Place::Register(register) = place { Some(register) } else { None })
}

/// The scalar that is in the carrier `value`.
fn unpacked(make: &mut Maker<'_>, mut value: NodeId, &Location { ty, packing, .. }: &Location) -> NodeId {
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

/// The carriers of these scalars.
fn packed(make: &mut Maker<'_>, values: &[NodeId], passing: &Passing) -> Vec<NodeId> {
    let mut carriers: Vec<NodeId> = Vec::new();
    for (&value, location) in values.iter().zip(&passing.scalars) {
        let lower = if carriers.len() > location.carrier { carriers.pop() } else { None };
        let carried = passing.carriers[location.carrier].ty;
        carriers.push(match (location.packing, lower) {
            (Packing::Widened, _) => make.op("carrier_from_half", &[value], carried),
            (Packing::Whole(Extension::Sign), _) => make.resized(value, carried, "sext"),
            (Packing::Whole(_), _) => make.resized(value, carried, "zext"),
            (_, None) => make.resized(value, Type::I16, "zext"),
            (_, Some(lower)) => {
                let upper = make.resized(value, Type::I16, "zext");
                make.op("join", &[lower, upper], carried)
            }
        });
    }
    carriers
}
