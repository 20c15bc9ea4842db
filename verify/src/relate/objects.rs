//! The objects that a source names: which pointers surely point into each, and where each is.

use rustc_hash::FxHashSet;
use truelow_core::bits::Bits;
use truelow_core::dag::{Node, NodeId, NodeKind};
use truelow_core::function::{Area, Binding, Block, Function, Terminator};
use truelow_core::ir::Shape;
use truelow_core::term::{Domain, Prim, Term, Terms};
use truelow_core::types::Space;
use truelow_core::variable::StateSpace;
use truelow_semantics::exec::symbolic::Run;
use truelow_semantics::exec::symbolic::events::IN_THREAD;

/// What a pointer is derived from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Object(usize),
    /// By its position among the scalars.
    Argument(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An `alloca` that is only loaded and stored at fixed offsets, and never stored in a loop. It needs no address.
    Private,
    Stack,
    Variable,
    /// A function, a constant or an alias. It may overlap another, and a compiler may know what it holds.
    Other,
}

pub struct Object {
    /// Empty for an `alloca`.
    pub name: String,
    pub kind: Kind,
    /// Its least size.
    pub area: Area,
    pub space: StateSpace,
    /// What a constant surely holds, up to its last byte that is not zero.
    pub bytes: Option<Vec<u8>>,
}

/// The function's symbols, and then its references.
pub struct Objects {
    pub all: Vec<Object>,
    /// For each node: its base, and its distance from that if it is fixed.
    bases: Vec<Option<(Base, Option<i64>)>>,
}

/// Bytes of memory.
#[derive(Clone, Copy)]
pub struct Extent {
    pub space: Space,
    pub start: Term,
    pub size: u64,
}

impl Extent {
    /// Those of the arguments that are passed `byval`.
    pub fn of_copies(terms: &mut Terms, run: &Run) -> Vec<Self> {
        let mut copies = Vec::new();
        for frame in &run.frames {
            for lent in &frame.lent {
                let distance = terms.number(terms.width(frame.origin), lent.start as u128);
                let start = terms.binary(Prim::Add, &frame.origin, &distance);
                copies.push(Self { space: Space::Flat, start, size: (lent.end - lent.start) as u64 });
            }
        }
        copies
    }

    /// That of the argument at this position among the scalars, if it is one of those.
    pub fn of_copy(terms: &mut Terms, run: &Run, position: usize) -> Option<Self> {
        Self::of_copies(terms, run).into_iter().find(|copy| copy.start == run.arguments[position])
    }

    /// Whether any of so many bytes from `address` is one of them.
    pub fn overlaps(&self, terms: &mut Terms, address: Term, bytes: u64) -> Term {
        let width = terms.width(address);
        let [reach, span] = [bytes - 1, self.size + bytes - 1].map(|it| terms.number(width, it.into()));
        let last = terms.binary(Prim::Add, &address, &reach);
        let distance = terms.binary(Prim::Sub, &last, &self.start);
        terms.binary(Prim::Ult, &distance, &span)
    }

    /// Whether all of them are.
    pub fn contains(&self, terms: &mut Terms, address: Term, bytes: u64) -> Term {
        let places = terms.number(terms.width(address), (self.size + 1).saturating_sub(bytes).into());
        let distance = terms.binary(Prim::Sub, &address, &self.start);
        terms.binary(Prim::Ult, &distance, &places)
    }
}

/// The value of a node that is made of constants as `getelementptr` makes its offsets.
pub fn constant(function: &Function, node: NodeId) -> Option<i64> {
    let (node, width) = (&function.dag[node], function.dag[node].ty.width());
    let operand = |position: usize| constant(function, node.args()[position]);
    let is_shallow = || node.args().iter().all(|arg| function.dag[*arg].args().iter().all(|it| is_leaf(function, *it)));
    match (node.as_const(), node.operation().map(|op| &op.name[..])) {
        (Some(bits), _) if width <= 64 => Some(bits.sign_extend(64).low() as i64),
        (_, Some("sext")) if is_shallow() => operand(0),
        (_, Some("mul")) if is_shallow() => Some(operand(0)?.wrapping_mul(operand(1)?) << (64 - width) >> (64 - width)),
        _ => None,
    }
    .filter(|_| width <= 64)
}

fn is_leaf(function: &Function, node: NodeId) -> bool {
    function.dag[node].as_const().is_some()
}

fn named_objects(function: &Function) -> Vec<Object> {
    let symbols = function.symbols.iter().map(|variable| {
        let kind = match &variable.name[..] {
            "" => Kind::Private,
            _ if variable.is_constant || variable.area.size == 0 => Kind::Other,
            _ => Kind::Variable,
        };
        let is_final = matches!(variable.binding, Binding::Local | Binding::Global) && variable.addresses.is_empty();
        let bytes = (variable.is_constant && is_final).then(|| variable.bytes.clone());
        Object { name: variable.name.clone(), kind, area: variable.area, space: variable.space, bytes }
    });
    let references = function.linked.iter().flat_map(|linked| &linked.references).map(|reference| {
        let area = reference.area.unwrap_or(Area { size: 0, alignment: 1 });
        let kind = if reference.has_promises || area.size == 0 { Kind::Other } else { Kind::Variable };
        let area = if reference.is_optional { Area { size: 0, ..area } } else { area };
        let (name, kind) = match reference.thread_model {
            Some(_) => ([&reference.name, IN_THREAD].concat(), Kind::Other),
            None => (reference.name.clone(), kind),
        };
        Object { name, kind, area, space: StateSpace::Global, bytes: None }
    });
    symbols.chain(references).collect()
}

impl Objects {
    /// `looping` are the blocks that are in a loop.
    pub fn of(function: &Function, looping: &FxHashSet<usize>) -> Self {
        let mut objects = Self { all: named_objects(function), bases: Vec::new() };
        let are_pointers: Vec<bool> = (function.parameters.iter())
            .flat_map(|it| vec![matches!(it.shape, Shape::Pointer { .. }); it.shape.count() as usize])
            .collect();
        for (_, node) in function.dag.iter() {
            let base = match &node.kind {
                NodeKind::Symbol(number) => Some((Base::Object(*number), Some(0))),
                NodeKind::Reference(number) => Some((Base::Object(function.symbols.len() + number), Some(0))),
                NodeKind::Argument(number) if are_pointers[*number] => Some((Base::Argument(*number), Some(0))),
                NodeKind::Op { op, args, .. } => objects.derived(function, &op.name, args),
                _ => None,
            };
            objects.bases.push(base);
        }
        objects.find_escapes(function, looping);
        objects
    }

    fn derived(&self, function: &Function, name: &str, args: &[NodeId]) -> Option<(Base, Option<i64>)> {
        let (base, offset) = self.bases[args.first()?.index()]?;
        let moved = || offset?.checked_add(constant(function, args[1])?);
        match (name, base) {
            ("advance", _) => Some((base, moved())),
            // A constant expression may have gone through an integer, and so to another object.
            ("add", Base::Object(number)) => {
                moved().filter(|it| (0..self.all[number].area.size as i64).contains(it)).map(|it| (base, Some(it)))
            }
            ("add", Base::Argument(_)) => constant(function, args[1]).map(|_| (base, moved())),
            ("in_range" | "aligned", _) => Some((base, offset)),
            _ if args.len() == 1 && name.starts_with("nvptx.") => Some((base, offset)),
            _ => None,
        }
    }

    fn escape(&mut self, node: NodeId) {
        if let Some(Base::Object(number)) = self.base(node)
            && self.all[number].kind == Kind::Private
        {
            self.all[number].kind = Kind::Stack;
        }
    }

    fn find_escapes(&mut self, function: &Function, looping: &FxHashSet<usize>) {
        for (id, node) in function.dag.iter() {
            let is_looping = looping.contains(&function.blocks.partition_point(|block| block.end <= id.index()));
            let harmless = match node.operation() {
                Some(op) if let Some(used) = &op.memory => {
                    let is_inside = |(base, offset): (Base, Option<i64>)| match (base, offset) {
                        (Base::Object(it), Some(at @ 0..)) => {
                            at as u64 + u64::from(used.bytes) <= self.all[it].area.size
                        }
                        _ => false,
                    };
                    let is_fixed = node.args().get(1).and_then(|it| self.bases[it.index()]).is_some_and(is_inside);
                    (is_fixed && !(used.writes && is_looping)).then_some(1)
                }
                Some(op) if op.name == "noundef" || self.bases[id.index()].is_some() => Some(0),
                _ => None,
            };
            let args = node.args().iter().enumerate().filter(|(position, _)| Some(*position) != harmless);
            args.for_each(|(_, arg)| self.escape(*arg));
            if let NodeKind::Phi(incoming) = &node.kind {
                incoming.iter().for_each(|(_, value)| self.escape(*value));
            }
        }
        for block in &function.blocks {
            block.effects.iter().flat_map(|effect| &effect.args).for_each(|arg| self.escape(*arg));
            if let Terminator::Return(values) = &block.terminator {
                values.iter().for_each(|value| self.escape(*value));
            }
        }
    }

    /// Whether the function does nothing with an object's address but load through it.
    pub fn is_only_loaded(&self, function: &Function, number: usize) -> bool {
        let mut are_own: Vec<bool> = Vec::new();
        for (id, node) in function.dag.iter() {
            // The lanes of a vector are at such sums.
            let is_moved = node.operation().is_some_and(|op| op.name == "add") && are_own[node.args()[0].index()];
            are_own.push(self.base(id) == Some(Base::Object(number)) || is_moved && is_leaf(function, node.args()[1]));
        }
        let is_own = |node: &NodeId| are_own[node.index()];
        let is_harmless = |(id, node): (NodeId, &Node)| match (&node.kind, node.operation()) {
            (NodeKind::Phi(incoming), _) => !incoming.iter().any(|(_, value)| is_own(value)),
            (_, Some(op)) if op.memory.as_ref().is_some_and(|used| !used.writes) => true,
            _ => !node.args().iter().skip(usize::from(is_own(&id))).any(is_own),
        };
        let is_kept = |block: &Block| match &block.terminator {
            Terminator::Return(values) if values.iter().any(is_own) => false,
            Terminator::Switch { value, .. } if is_own(value) => false,
            _ => !block.effects.iter().flat_map(|effect| &effect.args).any(is_own),
        };
        function.dag.iter().all(is_harmless) && function.blocks.iter().all(is_kept)
    }

    pub fn base(&self, node: NodeId) -> Option<Base> {
        self.bases[node.index()].map(|(base, _)| base)
    }

    /// What a load of so many bytes gives, if it reads a constant at a fixed place.
    pub fn contents(&self, pointer: NodeId, bytes: u32) -> Option<Bits> {
        let (Base::Object(number), Some(start @ 0..)) = self.bases[pointer.index()]? else { return None };
        let (held, start) = (self.all[number].bytes.as_ref()?, start as usize);
        let byte = |index: usize| Bits::new(8, held.get(start + index).copied().unwrap_or(0).into());
        let is_inside = start as u64 + u64::from(bytes) <= self.all[number].area.size;
        (0..bytes as usize).map(byte).reduce(|lower, higher| higher.concat(&lower)).filter(|_| is_inside)
    }

    pub fn kind(&self, node: NodeId) -> Option<Kind> {
        if let Some(Base::Object(number)) = self.base(node) { Some(self.all[number].kind) } else { None }
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.all.iter().any(|object| object.kind == kind)
    }
}
