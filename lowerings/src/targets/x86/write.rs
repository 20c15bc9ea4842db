//! Writes out the instructions of a cover. Gathers, `part`, `pair` and `widen` only rearrange lists of bytes.

use super::bytes::{ByteSource, bits_of, name_units};
use super::code::{Code, Machine};
use super::frame::Needs;
use super::lanes::{Gather, Holder, Part};
use super::library;
use super::mover::Mover;
use super::pieces::Given;
use super::repeat::Lanewise;
use super::search::Shuffles;
use super::units::Units;
use super::value::{Value, Values};
use crate::check::Masked;
use crate::claim::is_users;
use crate::error::CompileError;
use crate::machine::x86::{Action, LaneOpcode, Template, WriteMask, X86Opcode};
use crate::machine::{InstId, Operand, Origin, VReg, find_live};
use crate::matcher::Match;
use crate::passes::lowered::{Lowered, Roots};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::rc::Rc;
use truelow_core::bits::Bits;
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::mode::FloatMode;
use truelow_core::rule::{Instance, RuleNodeKind};
use truelow_core::types::{Space, Type};
use truelow_semantics::x86::Class;
use truelow_semantics::x86::convention::{Carrier, Place, Vectors};

/// What stands behind the arguments of a graph.
pub struct Inputs<'a> {
    pub gathers: &'a [Gather],
    /// The first `arguments` are the function's, and the others its blocks'.
    pub carriers: &'a [Carrier],
    pub arguments: usize,
    pub returned: &'a [Carrier],
    /// What ends each block in the place of a branch.
    pub templates: &'a [Option<Rc<Template>>],
    /// The nodes that a library does, the last first.
    pub library: &'a [NodeId],
    pub vectors: Vectors,
    /// The function's own constants.
    pub table: &'a [u8],
}

pub struct Written<'a> {
    pub machine: Machine<'a>,
    pub constants: Vec<u8>,
    pub masked: Vec<Masked>,
}

struct Writer<'a, 'l> {
    mover: Mover<'a>,
    lowered: &'l Lowered,
    inputs: &'l Inputs<'l>,
    needs: &'l mut Needs,
    /// The register of each carrier.
    carriers: Vec<VReg>,
    values: Values,
    /// Room for the work of each gather, the place of each step of a replacement, and an instruction's results.
    units: Vec<ByteSource>,
    steps: Vec<usize>,
    results: Vec<Value>,
}

/// Only afterwards is it known whether an instruction that took a mask is also needed without it. If one with a choice
/// is, the function is written again.
pub fn write<'a>(
    shuffles: &'a Shuffles,
    lowered: &Lowered,
    inputs: &Inputs<'_>,
    matches: &[(NodeId, Match<'a>)],
    needs: &mut Needs,
) -> Result<Written<'a>, CompileError> {
    let mut attempt = |masks_no_choice: bool| {
        let mask_bytes = if shuffles.table.target.has("avx512bw") { 8 } else { 2 };
        let mut code = Code::new(8 + 2 * matches.len() + lowered.blocks.len(), inputs.table, mask_bytes);
        code.masks_no_choice = masks_no_choice;
        Writer::new(Mover::new(shuffles, code), lowered, inputs, needs).blocks(matches)
    };
    let first = attempt(false)?;
    if !first.masked.is_empty() && chooses_twice(&first.machine) { attempt(true) } else { Ok(first) }
}

/// Whether some instruction with a choice, as of a NaN, is needed twice: with a mask, and without it or with another.
fn chooses_twice(machine: &Machine<'_>) -> bool {
    let live = find_live(machine);
    let mut runs = FxHashMap::default();
    for id in (0..machine.insts.len() as u32).map(InstId).filter(|id| live.insts[id.index()]) {
        let Some(LaneOpcode { form, mask, .. }) = machine[id].opcode.lanes() else { continue };
        if form.op.choices.is_empty() {
            continue;
        }
        let is_masked = *mask != WriteMask::None;
        let earlier = runs.insert((&form.op, &machine.sources(id)[..form.sources.len()]), is_masked);
        if earlier.is_some_and(|was_masked| was_masked || is_masked) && form.op.has_choice(FloatMode::IEEE) {
            return true;
        }
    }
    false
}

/// Whether one operand of one instruction is all that sees node `spare`, so that its bits need not be settled.
fn is_seen_once(instance: &Instance, spare: usize) -> bool {
    let is_parent = |kind: &RuleNodeKind| matches!(kind, RuleNodeKind::Pair { high, .. } if *high == spare);
    let Some(parent) = instance.nodes.iter().position(|node| is_parent(&node.kind)) else { return false };
    let sightings = instance.replacement().map(|(_, node)| match &node.kind {
        RuleNodeKind::Op { args, .. } => args.iter().filter(|arg| **arg == parent).count(),
        RuleNodeKind::Word { pair: low @ high, .. } | RuleNodeKind::Pair { low, high } => {
            2 * usize::from([*low, *high].contains(&parent))
        }
        _ => 0,
    });
    instance.result != parent && sightings.sum::<usize>() == 1
}

impl<'a, 'l> Writer<'a, 'l> {
    fn new(mut mover: Mover<'a>, lowered: &'l Lowered, inputs: &'l Inputs<'l>, needs: &'l mut Needs) -> Self {
        let mut carriers = Vec::with_capacity(inputs.carriers.len());
        for (number, &Carrier { class, bytes, place }) in inputs.carriers.iter().enumerate() {
            let is_on_stack = number < inputs.arguments && matches!(place, Place::Stack(_));
            let bytes = bytes.max(if class == Class::Vector && !is_on_stack { 16 } else { 8 });
            carriers.push(mover.code.register(class, bytes, 8 * bytes));
        }
        mover.code.builder.function.blocks.reserve(lowered.blocks.len());
        mover.code.builder.function.arguments = carriers[..inputs.arguments].to_vec();
        let values = Values::with_capacity(lowered.graph.dag.count());
        Self {
            mover,
            lowered,
            inputs,
            needs,
            carriers,
            values,
            units: Vec::with_capacity(64),
            steps: Vec::with_capacity(16),
            results: Vec::new(),
        }
    }

    fn blocks(mut self, matches: &[(NodeId, Match<'a>)]) -> Result<Written<'a>, CompileError> {
        let graph = &self.lowered.graph;
        // Most constants are only matched, such as offsets and alignments.
        let mut is_read = vec![false; graph.dag.count()];
        for (_, found) in matches {
            found.firing.registers.iter().for_each(|bound| is_read[found.bound[*bound].index()] = true);
        }
        let library = self.inputs.library.iter().flat_map(|node| graph.dag[*node].args());
        self.lowered.roots.iter().chain(library).for_each(|node| is_read[node.index()] = true);
        let mut matches = matches.iter().peekable();
        let mut called = self.inputs.library.iter().rev().peekable();
        for number in 0..self.lowered.blocks.len() {
            self.mover.start_block();
            self.mover.code.memory = VReg::entry_memory(Space::Flat);
            for (id, node) in graph.dag.range(graph.nodes_of(number)) {
                self.mover.code.builder.line = graph.lines.get(id.index()).copied().unwrap_or(0);
                let place = match &node.kind {
                    NodeKind::Op { .. } if let Some((_, found)) = matches.next_if(|(root, _)| *root == id) => {
                        self.replacement(found)?
                    }
                    NodeKind::Op { op, args, .. } if called.next_if_eq(&&id).is_some() => {
                        let args: SmallVec<[&Value; 3]> = args.iter().map(|arg| &self.values[arg.index()]).collect();
                        let value = library::call(op, &args, self.inputs.vectors, &mut self.mover, self.needs)?;
                        drop(args);
                        self.values.add(value)
                    }
                    NodeKind::Argument(index) => self.gather(&self.inputs.gathers[*index])?,
                    NodeKind::Constant(bits) if is_read[id.index()] => self.values.add(Value::constant(node.ty, bits)),
                    NodeKind::Poison => self.values.add(Value::constant(node.ty, &Bits::zero(node.ty.width()))),
                    NodeKind::Link(value) => match graph.dag[*value].as_const() {
                        Some(bits) => self.values.add(Value::constant(node.ty, bits)),
                        None => self.values.places[value.index()],
                    },
                    NodeKind::EntryMemory => Values::ENTRY_MEMORY,
                    _ => Values::UNUSED,
                };
                self.values.places.push(place);
            }
            self.end_block(number)?;
        }
        let Code { builder, constants, masked, .. } = self.mover.code;
        Ok(Written { machine: builder.function, constants, masked })
    }

    fn end_block(&mut self, number: usize) -> Result<(), CompileError> {
        let (lowered, block) = (self.lowered, &self.lowered.blocks[number]);
        let memory = self.mover.code.memory;
        // Every store that was written is kept, so the final memory must be the one after them all.
        if lowered.nodes(&block.memories).iter().any(|root| self.values[root.index()].memory != Some(memory)) {
            return Err(CompileError::unsupported("a store that a rule leaves out of the final memory"));
        }
        self.mover.code.builder.line = block.line;
        self.mover.code.builder.is_cold = block.is_cold;
        let exit = block.exit.try_map(|to, roots| match to {
            Some(to) => self.passed(to, roots),
            None => self.returned(roots),
        })?;
        let last = match (&self.inputs.templates[number], lowered.nodes(&block.operands)) {
            (Some(template), operands) => Some(self.template(template, operands, block.outcomes.clone())?),
            (None, [condition]) => Some(self.branch(*condition)?),
            (None, _) => None,
        };
        let params = self.carriers[block.params.clone()].to_vec();
        self.mover.code.builder.end_block(params, last, smallvec![memory], exit, block.line);
        Ok(())
    }

    /// The register of `class` with the bytes of a carrier, unless all are open.
    fn carried(&mut self, class: Class, root: NodeId) -> Result<Option<VReg>, CompileError> {
        self.mover.register(class, &self.values[root.index()].units)
    }

    fn template(
        &mut self,
        template: &Rc<Template>,
        operands: &[NodeId],
        outcomes: std::ops::Range<usize>,
    ) -> Result<InstId, CompileError> {
        let mut sources = SmallVec::<[Operand; 8]>::new();
        for (source, root) in template.sources.iter().zip(operands) {
            let register = self.carried(source.class, *root)?;
            let bytes = if source.class == Class::Vector { 16 } else { 8 };
            sources.push(Operand::of(
                register.unwrap_or_else(|| self.mover.code.constant(source.class, &[0; 16][..bytes])),
            ));
        }
        let mut results = SmallVec::<[Operand; 4]>::new();
        self.carriers[outcomes].iter().for_each(|carrier| results.push(Operand::of(*carrier)));
        let origin = if matches!(template.action, Action::Plain) { Origin::Table } else { Origin::Control };
        Ok(self.mover.code.builder.push(X86Opcode::Template(template.clone()), &results, &sources, origin))
    }

    fn returned(&mut self, roots: &Roots) -> Result<Vec<VReg>, CompileError> {
        let mut registers = Vec::with_capacity(roots.len());
        for (carrier, root) in self.inputs.returned.iter().zip(self.lowered.nodes(roots)) {
            let register = self.carried(carrier.class, *root)?;
            registers.push(register.unwrap_or_else(|| self.mover.code.undefined(carrier.class)));
        }
        Ok(registers)
    }

    /// The arguments for the block `to`, each of its parameter's size.
    fn passed(&mut self, to: usize, roots: &Roots) -> Result<Vec<VReg>, CompileError> {
        let mut registers = Vec::with_capacity(roots.len());
        for (carrier, root) in self.lowered.blocks[to].params.clone().zip(self.lowered.nodes(roots)) {
            let (class, bytes) =
                (self.inputs.carriers[carrier].class, self.mover.code.machine()[self.carriers[carrier]].bytes);
            let register = self.carried(class, *root)?;
            let code = &mut self.mover.code;
            registers.push(match register {
                None => code.constant(class, &vec![0; bytes as usize]),
                Some(register) if code.machine()[register].bytes == bytes => register,
                Some(register) => {
                    let copy = LaneOpcode::plain(&self.mover.table.sized("vmovaps", bytes as usize)?.form);
                    let id = code.push(copy, smallvec![Operand::of(register)], Origin::CheckedMove);
                    code.result(id)
                }
            });
        }
        Ok(registers)
    }

    /// The form of the `setCC` that gives `truth`, and the flags that it reads.
    fn setter(&self, truth: ByteSource) -> Option<(LaneOpcode, Operand)> {
        let ByteSource::At(register, 0) = truth else { return None };
        let machine = self.mover.code.machine();
        let maker = machine[register].maker?;
        let form = &machine[maker].opcode.lanes()?.form;
        let reads_flags = matches!(form.sources[..], [only] if only.class == Class::Flags);
        let is_setter = reads_flags && form.op.name.starts_with("set") && !is_users(&form.op);
        is_setter.then(|| (LaneOpcode::plain(form), machine.sources(maker)[0]))
    }

    /// Branches on the flags from which a rule has made the condition, or else on a test of its bit.
    fn branch(&mut self, condition: NodeId) -> Result<InstId, CompileError> {
        let truth = self.values[condition.index()].bit(0);
        let (opcode, flags) = match self.setter(truth) {
            Some(setter) => setter,
            None => {
                let bit = self.mover.fetch(Class::General, &[truth])?.source;
                let (table, code) = (self.mover.table, &mut self.mover.code);
                let test = LaneOpcode::plain(&table.single("testb")?.form);
                let test = code.push(test, smallvec![bit, Operand::Immediate(1)], Origin::Control);
                (LaneOpcode::plain(&table.single("setne")?.form), Operand::of(code.result(test)))
            }
        };
        Ok(self.mover.code.builder.push(
            LaneOpcode { is_branch: true, ..opcode }.into(),
            &[],
            &[flags],
            Origin::Control,
        ))
    }

    fn register(&mut self, given: Given) -> VReg {
        match given {
            Given::Carrier(index) => self.carriers[index],
            Given::Address(anchor, offset) => self.mover.code.address(anchor, offset),
            Given::Memory => unreachable!("no gather takes bits from memory"),
        }
    }

    fn bit(&mut self, holder: Holder, low: u32) -> ByteSource {
        match holder {
            Holder::Given(given) => ByteSource::At(self.register(given), low as u16),
            Holder::Root(position) => self.values[self.lowered.roots[position].index()].bit(low),
        }
    }

    /// The bytes of `parts`, if each is whole bytes of its holder.
    fn whole_bytes(&mut self, parts: &[Part], poison: ByteSource, into: &mut Vec<ByteSource>) -> Option<()> {
        for (index, part) in parts.iter().enumerate() {
            let width = match part {
                Part::Of { holder: Holder::Root(position), low, width } => {
                    let value = &self.values[self.lowered.roots[*position].index()];
                    if low % 8 != 0 || value.is_mask {
                        return None;
                    }
                    let bytes = *low as usize / 8..(low + width).div_ceil(8) as usize;
                    match value.units.get(bytes.clone()) {
                        Some(units) => into.extend_from_slice(units),
                        None => into.extend(bytes.map(|at| value.units[at % value.units.len()])),
                    }
                    *width
                }
                Part::Of { holder: Holder::Given(given), low, width } => {
                    if low % 8 != 0 {
                        return None;
                    }
                    let register = self.register(*given);
                    into.extend(
                        (low / 8..(low + width).div_ceil(8)).map(|byte| ByteSource::At(register, (byte << 3) as u16)),
                    );
                    *width
                }
                Part::Constant(bits) => {
                    into.extend_from_slice(&Value::constant(Type::Int(bits.width()), bits).units);
                    bits.width()
                }
                Part::Poison(width) => {
                    into.extend(std::iter::repeat_n(poison, width.div_ceil(8) as usize));
                    *width
                }
            };
            if width % 8 != 0 && index + 1 < parts.len() {
                return None;
            }
        }
        Some(())
    }

    fn bits(&mut self, parts: &[Part], poison: ByteSource) -> Vec<ByteSource> {
        let mut bits = Vec::new();
        for part in parts {
            match part {
                Part::Of { holder, low, width } => bits.extend((*low..low + width).map(|low| self.bit(*holder, low))),
                Part::Constant(value) => {
                    bits.extend(&bits_of(&Value::constant(Type::I8, value).units)[..value.width() as usize])
                }
                Part::Poison(width) => bits.extend(std::iter::repeat_n(poison, *width as usize)),
            }
        }
        bits
    }

    /// Bytes that start with these bits, in registers, so that the spare bits are the same for every reader.
    fn packed(&mut self, bits: &[ByteSource], size: usize, into: &mut Vec<ByteSource>) -> Result<(), CompileError> {
        let end = into.len() + size;
        for word in bits.chunks(64) {
            let register = self.mover.fetch(Class::General, word)?.source.register();
            into.extend(register.map_or([ByteSource::Open; 8], |register| self.mover.code.expose(register)));
        }
        into.resize(end, ByteSource::Constant(0));
        Ok(())
    }

    fn bytes(
        &mut self,
        parts: &[Part],
        size: usize,
        poison: ByteSource,
        into: &mut Vec<ByteSource>,
    ) -> Result<(), CompileError> {
        let start = into.len();
        if self.whole_bytes(parts, poison, into).is_none() {
            into.truncate(start);
            let bits = self.bits(parts, poison);
            self.packed(&bits, size, into)?;
        }
        into.resize(start + size, ByteSource::Open);
        Ok(())
    }

    /// Poison becomes zero, since all the readers of a value must see the same bits.
    fn gather(&mut self, Gather { ty, lanes, is_carrier }: &Gather) -> Result<usize, CompileError> {
        if let [parts] = &lanes[..]
            && let [Part::Of { holder: Holder::Root(position), low: 0, width }] = parts[..]
            && let whole = &self.values[self.lowered.roots[position].index()]
            && !whole.is_mask
            && [ty.width(), width] == [8 * whole.units.len() as u32; 2]
        {
            if whole.size == whole.units.len() && whole.memory.is_none() {
                return Ok(self.values.places[self.lowered.roots[position].index()]);
            }
            return Ok(self.values.add(Value::new(*ty, whole.units.clone())));
        }
        if let ([parts], 8 | 16 | 32 | 64) = (&lanes[..], ty.width())
            && let [Part::Of { holder: Holder::Given(given), low: 0, width }] = parts[..]
            && width == ty.width()
        {
            let (register, place) =
                (self.register(given), self.values.add(Value::new(*ty, Units::open(width as usize / 8))));
            name_units(self.values.all[place].units.make_mut(), register, 0, 8);
            return Ok(place);
        }
        let poison = if *is_carrier { ByteSource::Open } else { ByteSource::Constant(0) };
        let mut units = std::mem::take(&mut self.units);
        for parts in lanes {
            match ty.width() {
                1 => units.push(self.bits(parts, ByteSource::Constant(0)).first().copied().unwrap_or(ByteSource::Open)),
                width => self.bytes(parts, width.div_ceil(8) as usize, poison, &mut units)?,
            }
        }
        let place = self.values.add(Value::new(*ty, units[..].into()));
        units.clear();
        self.units = units;
        Ok(place)
    }

    /// Gives the place of its result.
    fn replacement(&mut self, found: &Match<'a>) -> Result<usize, CompileError> {
        let instance = found.firing.instance();
        let mut places = std::mem::take(&mut self.steps);
        for (index, step) in instance.replacement() {
            let (ty, size) = (step.ty, || step.ty.width().div_ceil(8) as usize);
            let place = |node: usize| places[node - instance.root - 1];
            let made = match &step.kind {
                RuleNodeKind::Register(bound) => self.values.places[found.bound[*bound].index()],
                RuleNodeKind::Literal(bits) => self.values.add(Value::constant(ty, bits)),
                RuleNodeKind::Computed(formula) => {
                    self.values.add(Value::constant(ty, &found.compute(formula, &self.lowered.graph)))
                }
                RuleNodeKind::Spare => {
                    let unit = if is_seen_once(instance, index) { ByteSource::Open } else { ByteSource::Constant(0) };
                    self.values.add(Value::new(ty, std::iter::repeat_n(unit, size()).collect()))
                }
                RuleNodeKind::Word { pair, index } => {
                    let (whole, index, size) = (&self.values.all[place(*pair)], *index as usize, size());
                    let lanes = whole.units.chunks(whole.size);
                    let units = match ty {
                        Type::Mask => lanes.map(|lane| lane[index / 8].bit(index % 8)).collect(),
                        _ if whole.units.len() == whole.size => whole.units[index * size..][..size].into(),
                        _ => lanes.flat_map(|lane| &lane[index * size..][..size]).copied().collect(),
                    };
                    self.values.add(Value::new(ty, units))
                }
                RuleNodeKind::Pair { low, high } => self.pair(ty, place(*low), place(*high))?,
                // An instruction's results lie side by side.
                RuleNodeKind::Output { instruction, index } => place(*instruction) + index,
                RuleNodeKind::Op { op, args, .. } => {
                    let mut operands = SmallVec::<[&Value; 5]>::new();
                    for arg in args {
                        operands.push(&self.values.all[place(*arg)]);
                    }
                    Lanewise::new(op, &operands, &found.firing.rule).write(&mut self.mover, &mut self.results)?;
                    drop(operands);
                    let first = self.values.all.len();
                    // `append` would be a call, to move one value.
                    self.results.drain(..).for_each(|value| self.values.all.push(value));
                    first
                }
                RuleNodeKind::Leaf | RuleNodeKind::ConstantLeaf => unreachable!("leaves stand only in patterns"),
            };
            places.push(made);
        }
        let result = places[instance.result - instance.root - 1];
        places.clear();
        self.steps = places;
        Ok(result)
    }

    fn pair(&mut self, ty: Type, low: usize, high: usize) -> Result<usize, CompileError> {
        let (mut units, size) = (std::mem::take(&mut self.units), ty.width().div_ceil(8) as usize);
        for lane in 0..self.values.all[low].count().max(self.values.all[high].count()) {
            let (low, high) = (&self.values.all[low], &self.values.all[high]);
            if low.is_mask {
                self.packed(&Units::from(low.lane(lane)), size, &mut units)?;
            } else if low.lane(lane).iter().all(|unit| *unit == ByteSource::Open) {
                units.resize(units.len() + low.size + high.size, ByteSource::Open);
            } else {
                units.extend_from_slice(low.lane(lane));
                units.extend_from_slice(high.lane(lane));
            }
        }
        let place = self.values.add(Value::new(ty, units[..].into()));
        units.clear();
        self.units = units;
        Ok(place)
    }
}
