//! Lowers NVPTX's convention. Passing values, wide loads and packed lanes become generic operations.

use super::plan::{BlockPlan, EffectPlan, Plan, is_address};
use super::signature::Signature;
use crate::error::CompileError;
use crate::graph::Graph;
use crate::matcher::Matcher;
use crate::passes::cfg::Cfg;
use crate::passes::import::{Abi, Importer};
use crate::passes::lowered::Lowered;
use crate::passes::maker::{Maker, field, merged_loads};
use crate::passes::packed::{packed_lane, pairs};
use crate::select::selector::Selector;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use truelow_core::bits::low_mask;
use truelow_core::dag::{Dag, Node, NodeId, NodeKind};
use truelow_core::effect::{Effect, EffectKind};
use truelow_core::facts::{Facts, Known};
use truelow_core::mode::FloatMode;
use truelow_core::types::Type;
use truelow_semantics::ptx::convention::{Part, Passing};

struct Convention<'a> {
    matcher: &'a Matcher,
    signature: &'a Signature,
    /// For each scalar argument: how its parameter is passed, the input of that one's first piece, and its part.
    arguments: Vec<(&'a Passing, usize, Part)>,
    first_symbol: usize,
    merged_loads: FxHashMap<NodeId, (NodeId, Type, u32)>,
    /// For each lane that may share a packed operation: both lanes.
    pairs: FxHashMap<NodeId, [NodeId; 2]>,
    /// That of each call so far.
    called: VecDeque<Signature>,
}

pub fn lower<'a>(
    cfg: &Cfg<'a>,
    is_live: &[bool],
    signature: &Signature,
    mode: FloatMode,
    selector: &Selector,
) -> Result<(Lowered, Plan<'a>), CompileError> {
    let function = cfg.function;
    let mut graph = Graph::new(mode, Vec::new());
    graph.dag = Dag::with_capacity(cfg.dag.count() * 3 / 2);
    let mut importer = Importer::new(Maker::new(graph, &selector.definitions), cfg, is_live);
    let mut plan = Plan::default();
    let mut arguments = Vec::new();
    for (passing, parameter) in signature.parameters.iter().zip(&function.parameters) {
        let first = add_pieces(&mut importer, passing, parameter.noundef);
        arguments.extend(passing.scalars.iter().map(|(_, part)| (passing, first, *part)));
        plan.parameters.push(first);
    }
    let first_symbol = importer.input_count();
    for _ in &function.symbols {
        importer.add_input(Facts::unknown(64));
    }
    plan.symbols = first_symbol..importer.input_count();
    let mut convention = Convention {
        matcher: &selector.matcher,
        signature,
        arguments,
        first_symbol,
        merged_loads: merged_loads(function, |_, bits, alignment| 8 * alignment >= bits.into()),
        pairs: pairs(function),
        called: VecDeque::new(),
    };
    let lowered = importer.import(&mut convention)?;
    for (block, own) in cfg.blocks.iter().zip(&lowered.blocks) {
        let effect = block.effect.clone().map(|effect| {
            let signature =
                if matches!(effect.kind, EffectKind::Call(_)) { convention.called.pop_front() } else { None };
            EffectPlan { effect, signature, outcomes: own.outcomes.clone(), operands: Vec::new(), places: Vec::new() }
        });
        let params = own.params.clone().zip(block.params.iter().map(|param| cfg.dag[*param].ty)).collect();
        plan.blocks.push(BlockPlan { params, table: block.table.clone(), effect });
    }
    Ok((lowered, plan))
}

/// Adds an input for each piece, as its load extends it, and gives the first.
fn add_pieces(importer: &mut Importer<'_>, passing: &Passing, never_poison: bool) -> usize {
    let first = importer.input_count();
    for piece in &passing.pieces {
        let (width, loaded) = (piece.ty.width(), 8 * piece.bytes as u32);
        let known = match piece.is_signed {
            true => Known::new(width, 0, 0, width - loaded + 1),
            false => Known::new(width, !low_mask(loaded), 0, 1),
        };
        importer.add_input(Facts { known, never_poison });
    }
    first
}

/// A scalar of something passed, whose pieces are the inputs from `first` on.
fn unpack(importer: &mut Importer<'_>, passing: &Passing, first: usize, part: Part, ty: Type) -> NodeId {
    let mut piece = |index: usize| importer.input(first + index, passing.pieces[index].ty);
    match part {
        Part::Halves(low) => {
            let halves = [piece(low), piece(low + 1)];
            importer.make.op("join", &halves, ty)
        }
        Part::Whole(index) => {
            let whole = piece(index);
            importer.make.resized(whole, ty, "zext")
        }
        Part::Lane(index, lane) => {
            let both = piece(index);
            field(&mut importer.make, both, 16 * lane, ty)
        }
    }
}

/// The pieces in which `scalars` are passed. A narrow integer that is passed alone fills its word.
fn pack(make: &mut Maker<'_>, passings: &[Passing], scalars: &[NodeId]) -> Vec<NodeId> {
    let parts = passings.iter().flat_map(|passing| passing.scalars.iter().map(move |(ty, part)| (passing, *ty, *part)));
    let mut pieces: Vec<NodeId> = Vec::new();
    for ((passing, ty, part), &value) in parts.zip(scalars) {
        let piece = match part {
            Part::Halves(_) => {
                pieces.push(field(make, value, 0, Type::I64));
                field(make, value, 64, Type::I64)
            }
            Part::Lane(_, 1) if let Some(low) = pieces.pop() => make.op("join", &[low, value], Type::I32),
            Part::Whole(piece) if ty.width() < 32 && passing.is_number || ty.width() < 8 => {
                make.resized(value, Type::I32, if passing.pieces[piece].is_signed { "sext" } else { "zext" })
            }
            _ => value,
        };
        pieces.push(piece);
    }
    pieces
}

fn address(importer: &mut Importer<'_>, id: NodeId) -> NodeId {
    let image = importer.image(id);
    importer.make.op("nvptx.address", &[image], Type::I64)
}

impl Convention<'_> {
    fn access(&self, importer: &mut Importer<'_>, id: NodeId) -> Option<NodeId> {
        let dag = &importer.cfg.dag;
        let merged = self.merged_loads.get(&id);
        let first = &dag[merged.map_or(id, |(first, ..)| *first)];
        let NodeKind::Op { op, flags, args } = &first.kind else { return None };
        let operand =
            |(index, arg): (usize, &NodeId)| if index == 1 { address(importer, *arg) } else { importer.image(*arg) };
        let args: truelow_core::dag::NodeIds = args.iter().enumerate().map(operand).collect();
        let Some(&(_, ty, low)) = merged else { return Some(importer.make.intern(Node::op(op, *flags, &args))) };
        let name = if first.ty.width() == 64 { "load_wide_lanes" } else { "load_lanes" };
        let loaded = importer.make.op(name, &args, ty);
        Some(field(&mut importer.make, loaded, low, first.ty))
    }
}

impl Abi for Convention<'_> {
    fn argument(&mut self, importer: &mut Importer<'_>, index: usize, ty: Type) -> NodeId {
        let (passing, first, part) = self.arguments[index];
        unpack(importer, passing, first, part, ty)
    }

    fn node(&mut self, importer: &mut Importer<'_>, id: NodeId) -> Option<NodeId> {
        match &importer.cfg.dag[id].kind {
            NodeKind::Symbol(index) => Some(importer.input(self.first_symbol + index, Type::I64)),
            NodeKind::Op { op, .. } if op.memory.is_some() => self.access(importer, id),
            _ => packed_lane(importer, self.matcher, id, *self.pairs.get(&id)?, |make, halves, ty| {
                make.op("join", &halves, ty)
            }),
        }
    }

    fn returned(&mut self, importer: &mut Importer<'_>, values: &[NodeId]) -> Vec<NodeId> {
        pack(&mut importer.make, self.signature.result.as_slice(), values)
    }

    fn effect_operands(&mut self, importer: &mut Importer<'_>, effect: &Effect) -> Result<Vec<NodeId>, CompileError> {
        if let EffectKind::Call(call) = &effect.kind {
            let called = Signature::new(&call.parameters, &call.result, false)?;
            let args = importer.images(&effect.args);
            let pieces = pack(&mut importer.make, &called.parameters, &args);
            self.called.push_back(called);
            return Ok(pieces);
        }
        let mut operands = Vec::with_capacity(effect.args.len());
        for (position, arg) in effect.args.iter().enumerate() {
            operands.push(match importer.cfg.dag[*arg].ty {
                Type::I64 if is_address(effect, position) => address(importer, *arg),
                ty if ty.register().is_none() => {
                    return Err(CompileError::unsupported(format!("an operand of type `{ty}`")));
                }
                _ => importer.image(*arg),
            });
        }
        Ok(operands)
    }

    fn outcomes(&mut self, importer: &mut Importer<'_>, effect: &Effect) -> Vec<NodeId> {
        let types = effect.results.iter().map(|result| importer.cfg.dag[*result].ty);
        let called = self.called.back().filter(|_| matches!(effect.kind, EffectKind::Call(_)));
        let Some(passing) = called.and_then(|called| called.result.as_ref()) else {
            return types.collect::<Vec<_>>().into_iter().map(|ty| importer.unknown_input(ty)).collect();
        };
        let first = add_pieces(importer, passing, false);
        passing.scalars.iter().map(|(ty, part)| unpack(importer, passing, first, *part, *ty)).collect()
    }
}
