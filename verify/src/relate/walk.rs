//! Runs a source on terms beside its machine code, which has run already, and collects what must hold of the two.
//!
//! Where the source has an effect, it takes the results of the code's event that stands for it. Which one that is, it
//! chooses as it does its other open values, so a wrong choice only makes a demand fail.

use super::claim::{Claim, Demand, Later, SourceAccess, Subject};
use super::foresight::Foresight;
use super::invariants::Invariants;
use super::lemmas::{Lemmas, divides};
use super::objects::{Kind, Objects};
use super::{Plan, Setting};
use crate::prove::NoSolver;
use crate::simulation::Simulation;
use crate::validate::likeness::Guesser;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::function::{Function, Terminator};
use truelow_core::loops::Region;
use truelow_core::memory::{Access, Memory};
use truelow_core::operation::{Flags, Invocation, Operation, Scalar, Value};
use truelow_core::term::{Domain, Term, Terms};
use truelow_core::types::{Space, Type};
use truelow_semantics::exec::symbolic::events::{Cache, Moment, either};
use truelow_semantics::exec::symbolic::{Run, with_one_nan};

/// Why there is no verdict.
pub enum Halt {
    /// With a line of the source.
    Unsupported(u32, String),
    NoSolver(NoSolver),
}

/// The state on the way to some block.
#[derive(Clone)]
pub struct Path {
    pub moment: Moment,
    /// The `alloca`s that need no address.
    own: Vec<Memory<Term>>,
    /// The values of that block's phis.
    pub phis: Vec<Scalar<Term>>,
}

pub struct Walk<'a> {
    pub setting: &'a Setting<'a>,
    pub function: &'a Function,
    pub objects: &'a Objects,
    pub run: &'a Run,
    pub plan: &'a Plan,
    pub terms: &'a mut Terms,
    pub simulation: &'a mut Simulation,
    pub invariants: &'a mut Invariants,
    pub lemmas: &'a mut Lemmas,
    pub claim: Claim,
    /// What the code's premises and the variables of its loops stand for, and the images of other terms under that.
    pub definitions: FxHashMap<Term, Term>,
    pub images: FxHashMap<Term, Term>,
    /// For each of the code's loops, whether one of the source's has been paired with it.
    pub entered: Vec<bool>,
    /// The code's convergent events that an effect has been paired with, and how many effects have been paired.
    pub claimed: FxHashSet<usize>,
    pub passed: usize,
    pub foresight: Foresight,
    /// The invariants of some loop so far contradict each other on the samples.
    pub is_torn: bool,
    pub guesser: Option<Guesser<'a>>,
    /// Whether any of the claim's undefined behaviours so far happens.
    pub is_undefined: Term,
    /// The code's term that an operation has last taken for its result.
    pub last_twin: Option<Term>,
    pub arriving: FxHashMap<usize, Path>,
    /// For each block, whether it is reached in the current round of the loops around it.
    reached: Vec<Term>,
    returning: Option<Path>,
}

impl From<NoSolver> for Halt {
    fn from(missing: NoSolver) -> Self {
        Self::NoSolver(missing)
    }
}

impl Path {
    fn own(&self, space: Space) -> Memory<Term> {
        let used = self.own.iter().find(|memory| memory.space == space);
        used.cloned().unwrap_or_else(|| Memory::initial(UNINITIALISED, space).without_poison())
    }
}

/// In the name of the function that gives the bytes of an `alloca` before they are stored.
pub const UNINITIALISED: &str = "an uninitialised `alloca`";

impl<'a> Walk<'a> {
    pub fn new(
        setting: &'a Setting<'a>,
        plan: &'a Plan,
        run: &'a Run,
        terms: &'a mut Terms,
        simulation: &'a mut Simulation,
        invariants: &'a mut Invariants,
        lemmas: &'a mut Lemmas,
    ) -> Self {
        let (function, no) = (setting.function, terms.truth(false));
        let blank = Value::Scalar(Scalar { bits: no, poison: no });
        Self {
            setting,
            function,
            objects: &setting.objects,
            run,
            plan,
            terms,
            simulation,
            invariants,
            lemmas,
            claim: Claim { values: vec![blank; function.dag.count()], ..Claim::default() },
            definitions: FxHashMap::default(),
            images: FxHashMap::default(),
            entered: vec![false; run.loops.len()],
            claimed: FxHashSet::default(),
            passed: 0,
            foresight: Foresight::default(),
            is_torn: false,
            guesser: None,
            last_twin: None,
            is_undefined: no,
            arriving: FxHashMap::default(),
            reached: vec![no; function.blocks.len()],
            returning: None,
        }
    }

    pub fn finish(mut self) -> Result<Claim, Halt> {
        self.place_objects();
        for premise in &self.run.premises {
            self.assume(*premise);
            let yes = self.terms.truth(true);
            self.definitions.insert(*premise, yes);
        }
        self.images = self.definitions.clone();
        self.lemmas.start_walk();
        self.reveal_code();
        let moment = Moment { has_versions: self.plan.hints.has_versions, ..Moment::start(self.terms) };
        let start = Path { moment, own: Vec::new(), phis: Vec::new() };
        self.arriving.insert(0, start);
        self.regions(&self.setting.regions)?;
        if let Some(path) = self.returning.take() {
            self.compare_results(&path);
        }
        if self.plan.is_thorough {
            self.keep_objects_apart();
        }
        if self.setting.has_windows {
            self.doubt_windows();
        }
        if self.setting.has_layouts {
            let accesses = self.claim.accesses.iter().map(|it| &it.access);
            let local: Vec<Term> = accesses.filter(|it| it.space == Space::Local).map(|it| it.address).collect();
            self.claim.strays = local.into_iter().filter(|it| !self.seems_accessed(*it)).count();
        }
        // Only the last walk's claim is put to the prover.
        if !self.lemmas.is_trial && (self.claim.obligations.is_empty() || !self.invariants.is_lenient) {
            self.compare_footprints();
        }
        let has_accesses = self.run.events.iter().any(|event| event.offers.iter().any(|offer| offer.order.is_some()));
        if has_accesses && self.passed != self.run.events.len() || !self.plan.hints.ordered.is_empty() {
            self.caveat("the way in which a volatile or atomic access is made");
        }
        let others = self.claim.demands.len();
        for (number, fault) in self.run.faults.iter().enumerate() {
            let happens = self.image(fault.happens);
            self.forbid(Subject::Fault(number), happens);
        }
        // A fault says most about why a proof fails, so those come first.
        self.claim.demands.rotate_left(others);
        self.run.beyond.iter().for_each(|beyond| self.cut_short(*beyond));
        Ok(self.claim)
    }

    /// A term of the code's, under the definitions.
    pub fn image(&mut self, term: Term) -> Term {
        if self.definitions.is_empty() { term } else { self.terms.image(term, &mut self.images) }
    }

    pub fn image_of(&mut self, moment: &Moment) -> Moment {
        let [reached, last, epoch] = [moment.reached, moment.last, moment.epoch].map(|it| self.image(it));
        let memories = moment.memories.iter().map(|memory| memory.mapped(|it| self.image(*it))).collect();
        Moment { reached, last, epoch, memories, ..*moment }
    }

    pub fn is_false(&self, term: Term) -> bool {
        self.terms.as_const(term).is_some_and(|bits| bits.is_zero())
    }

    pub fn assume(&mut self, holds: Term) {
        let fails = self.terms.not(&holds);
        self.undefined(fails);
    }

    pub fn undefined(&mut self, when: Term) {
        if !self.is_false(when) {
            self.claim.undefined.push(when);
            self.is_undefined = self.terms.or(&self.is_undefined, &when);
        }
    }

    pub fn forbid(&mut self, subject: Subject, when: Term) {
        if !self.is_false(when) {
            let (holds, excuses) = (self.terms.not(&when), self.claim.undefined.len());
            self.claim.demands.push(Demand { subject, holds, excuses, later: Later::Excuses });
        }
    }

    /// `holds` must hold `when`.
    pub fn demand(&mut self, subject: Subject, when: Term, holds: Term) {
        let fails = self.terms.not(&holds);
        let is_broken = self.terms.and(&when, &fails);
        self.forbid(subject, is_broken);
    }

    pub fn caveat(&mut self, what: &str) {
        self.claim.caveat.get_or_insert_with(|| what.to_string());
    }

    fn cut_short(&mut self, when: Term) {
        self.claim.doubts.push(when);
        self.forbid(Subject::Rounds, when);
    }

    pub fn scalar(&self, node: NodeId) -> Scalar<Term> {
        self.claim.values[node.index()].scalar().clone()
    }

    pub fn define(&mut self, node: NodeId, reached: Term, value: Scalar<Term>) {
        if self.plan.is_exact {
            self.claim.trace.push((node, reached, value.clone()));
        }
        self.claim.values[node.index()] = Value::Scalar(value);
    }

    pub fn phis(&self, block: usize) -> Vec<NodeId> {
        self.setting.phis[block].clone()
    }

    pub fn regions(&mut self, regions: &[Region]) -> Result<(), Halt> {
        regions.iter().try_for_each(|region| match (region, self.plan.hints.rounds) {
            (Region::Point(block), _) => self.block(*block),
            (Region::Loop(body), None) => self.any_round(body),
            (Region::Loop(body), Some(rounds)) => self.first_rounds(body, rounds),
        })
    }

    /// What follows the loop sees each value as its last round has computed it.
    fn first_rounds(&mut self, body: &[Region], rounds: u32) -> Result<(), Halt> {
        let (blocks, no): (Vec<usize>, _) = (body.iter().flat_map(Region::points).collect(), self.terms.truth(false));
        let (mut left, mut ever) = (FxHashMap::<usize, Scalar<Term>>::default(), vec![no; blocks.len()]);
        for _ in 0..rounds {
            blocks.iter().for_each(|block| self.reached[*block] = no);
            self.regions(body)?;
            for (block, ever) in blocks.iter().zip(&mut ever) {
                let reached = self.reached[*block];
                *ever = self.terms.or(ever, &reached);
                for index in self.function.nodes_of(*block).filter(|_| reached != no) {
                    let Some(now) = self.claim.values[index].as_scalar() else { continue };
                    let last = left.get(&index).map(|before| Scalar::choose(self.terms, &reached, now, before));
                    left.insert(index, last.unwrap_or_else(|| now.clone()));
                }
            }
        }
        blocks.iter().zip(ever).for_each(|(block, ever)| self.reached[*block] = ever);
        left.into_iter().for_each(|(index, value)| self.claim.values[index] = Value::Scalar(value));
        if let Some(beyond) = self.arriving.remove(&body[0].first()) {
            self.cut_short(beyond.moment.reached);
        }
        Ok(())
    }

    fn met(&mut self, own: Path, other: Option<Path>) -> Path {
        let (Some(other), here) = (other, own.moment.reached) else { return own };
        let mut spaces: Vec<Space> = own.own.iter().chain(&other.own).map(|memory| memory.space).collect();
        spaces.sort_unstable_by_key(|space| *space as u8);
        spaces.dedup();
        let (cases, terms) = ([here, other.moment.reached], &mut *self.terms);
        let phi = |(own, other): (&Scalar<Term>, &Scalar<Term>)| Scalar {
            bits: either(terms, cases, [own.bits, other.bits], 0),
            poison: either(terms, cases, [own.poison, other.poison], 0),
        };
        Path {
            phis: own.phis.iter().zip(&other.phis).map(phi).collect(),
            own: spaces
                .into_iter()
                .map(|it| Memory::merged(terms, cases, [&own.own(it), &other.own(it)], None))
                .collect(),
            moment: own.moment.merged(terms, cases, &other.moment),
        }
    }

    fn go(&mut self, from: usize, to: usize, path: &Path, reached: Term) {
        if self.is_false(reached) {
            return;
        }
        // A loop's phi is given the code's value in the place of poison, which `undef` allows too.
        let is_cut = self.plan.hints.rounds.is_none() && self.setting.headers.contains(&to);
        let setting = self.setting;
        let incoming = |phi: &NodeId| {
            let NodeKind::Phi(incoming) = &self.function.dag[*phi].kind else { unreachable!("it is a phi") };
            let (_, node) = *incoming.iter().find(|(block, _)| *block == from).expect("each edge has a value");
            let value = self.scalar(node);
            let is_open = is_cut && self.function.undefs.contains(&node);
            if is_open { Scalar { poison: self.terms.truth(true), ..value } } else { value }
        };
        let phis = setting.phis[to].iter().map(incoming).collect();
        let path = Path { moment: Moment { reached, ..path.moment.clone() }, own: path.own.clone(), phis };
        let other = self.arriving.remove(&to);
        let path = self.met(path, other);
        self.arriving.insert(to, path);
    }

    fn block(&mut self, number: usize) -> Result<(), Halt> {
        let (Some(mut path), function) = (self.arriving.remove(&number), self.function) else { return Ok(()) };
        self.reached[number] = path.moment.reached;
        for (phi, value) in self.setting.phis[number].iter().zip(std::mem::take(&mut path.phis)) {
            let value = self.in_code_terms(path.moment.reached, value)?;
            self.define(*phi, path.moment.reached, value);
        }
        self.adopt_versions(&mut path)?;
        let (block, range) = (&function.blocks[number], function.nodes_of(number));
        let mut effects = block.effects.iter().enumerate().peekable();
        for (id, _) in function.dag.iter().skip(range.start).take(range.len()) {
            while let Some((position, effect)) = effects.next_if(|(_, effect)| effect.end <= id.index()) {
                self.effect(&mut path, (number, position), effect)?;
            }
            self.node(&mut path, id)?;
        }
        effects.try_for_each(|(position, effect)| self.effect(&mut path, (number, position), effect))?;
        self.terminator(number, path);
        Ok(())
    }

    fn terminator(&mut self, block: usize, mut path: Path) {
        let reached = path.moment.reached;
        match &self.function.blocks[block].terminator {
            Terminator::Return(values) => {
                let path = Path { phis: values.iter().map(|value| self.scalar(*value)).collect(), ..path };
                let other = self.returning.take();
                self.returning = Some(self.met(path, other));
            }
            Terminator::Jump(next) => self.go(block, *next, &path, reached),
            Terminator::Switch { value, cases, default } => {
                if self.setting.has_narrow_words {
                    path.moment.seal(self.terms);
                }
                let Scalar { bits, poison } = self.scalar(*value);
                let is_undefined = self.terms.and(&reached, &poison);
                self.undefined(is_undefined);
                let mut targets: Vec<(usize, Term)> = Vec::new();
                for (case, next) in cases {
                    let case = self.terms.constant(case.clone());
                    let matches = self.terms.equal(&bits, &case);
                    match targets.iter_mut().find(|(known, _)| known == next) {
                        Some((_, any)) => *any = self.terms.or(any, &matches),
                        None => targets.push((*next, matches)),
                    }
                }
                let is_matched = self.terms.any(&targets.iter().map(|(_, matches)| *matches).collect::<Vec<_>>());
                targets.push((*default, self.terms.not(&is_matched)));
                for (next, matches) in targets {
                    let taken = self.terms.and(&reached, &matches);
                    self.go(block, next, &path, taken);
                }
            }
            Terminator::Unreachable => self.undefined(reached),
        }
    }

    fn node(&mut self, path: &mut Path, id: NodeId) -> Result<(), Halt> {
        let node = &self.function.dag[id];
        let bits = match &node.kind {
            NodeKind::Op { op, flags, args } => return self.operation(path, id, op, *flags, args),
            NodeKind::Phi(_) | NodeKind::Outcome(_) => return Ok(()),
            NodeKind::EntryMemory if node.ty.is_memory() => return Ok(()),
            NodeKind::Poison | NodeKind::EntryMemory => {
                let poison = Scalar { bits: self.terms.number(node.ty.width(), 0), poison: self.terms.truth(true) };
                self.define(id, path.moment.reached, poison);
                return Ok(());
            }
            NodeKind::Argument(number) => self.run.arguments[*number],
            NodeKind::Constant(bits) => self.terms.constant(bits.clone()),
            NodeKind::Symbol(number) => self.claim.addresses[*number],
            NodeKind::Reference(number) => self.claim.addresses[self.function.symbols.len() + number],
            NodeKind::Link(_) => unreachable!("only a backend makes these"),
        };
        let value = Scalar::defined(self.terms, bits);
        self.define(id, path.moment.reached, value);
        Ok(())
    }

    fn operation(
        &mut self,
        path: &mut Path,
        id: NodeId,
        op: &Operation,
        flags: Flags,
        args: &[NodeId],
    ) -> Result<(), Halt> {
        if op.memory.as_ref().is_some_and(|used| used.bytes == 0) {
            return Err(Halt::Unsupported(self.function.origins[id.index()].line, "this barrier".to_string()));
        }
        let (reached, yes) = (path.moment.reached, self.terms.truth(true));
        let pointer = args.get(1).copied().filter(|_| op.memory.is_some());
        let is_own = pointer.is_some_and(|pointer| self.objects.kind(pointer) == Some(Kind::Private));
        let mut address = pointer.map(|pointer| self.scalar(pointer));
        if self.setting.has_lanes() && !self.plan.is_exact && !is_own {
            address = address.map(|address| self.as_address(reached, address)).transpose()?;
        }
        let is_constant = self.setting.has_narrow_words
            && self.function.constant_loads.contains(&id)
            && address.as_ref().is_some_and(|it| !self.is_read_now(path, self.function.dag[args[0]].ty, it.bits));
        let start = Moment::start(self.terms);
        let operand = |arg: &NodeId| match self.function.dag[*arg].ty {
            Type::Memory(space) if is_constant => Value::Memory(start.memory(space)),
            Type::Memory(space) if is_own => Value::Memory(path.own(space)),
            Type::Memory(space) => Value::Memory(match &address {
                Some(address) => path.moment.memory_at(self.terms, space, address.bits),
                None => path.moment.memory(space),
            }),
            _ => Value::Scalar(self.scalar(*arg)),
        };
        let mut values: SmallVec<[_; 4]> = args.iter().map(operand).collect();
        if let Some(address) = address {
            values[1] = Value::Scalar(address);
        }
        let operands: SmallVec<[_; 4]> = values.iter().collect();
        let twin =
            if self.takes_twins() && op.memory.is_none() { self.twin_of(id, op, &operands, reached)? } else { None };
        let choices = match twin {
            Some(_) => op.choices.iter().map(|width| self.terms.number(*width, 0)).collect(),
            None => self.choose(id, op, &operands),
        };
        // The bounds of objects are not those of the definitions.
        let flags =
            if self.plan.hints.has_versions && self.setting.offsets[id.index()] { Flags::default() } else { flags };
        let set: Vec<_> = flags.without(Flags::INBOUNDS).each().map(|(flag, _)| (flag, yes)).collect();
        let call =
            Invocation { args: &operands, flags: &set, choices: &choices, mode: self.function.mode, reached: &yes };
        let mut outcome = op.apply(self.terms, &call);
        let is_undefined = self.terms.and(&reached, &outcome.undefined);
        self.undefined(is_undefined);
        if let Some(access) = outcome.access.filter(|_| !is_own) {
            let stored = values.get(2).filter(|_| access.writes).map(|value| value.scalar().bits);
            let (access, base) = (Access { happens: reached, ..access }, pointer.and_then(|it| self.objects.base(it)));
            let cache = pointer.map_or(Cache::Coherent, |pointer| self.cache(id, pointer));
            pointer.into_iter().for_each(|pointer| self.keep_in_window(pointer, reached, access.address, access.bytes));
            if is_constant {
                self.keep_constant(&access, [&start, &path.moment]);
            }
            let epoch = path.moment.epoch;
            self.claim.accesses.push(SourceAccess { access, epoch, base, stored, cache, order: None });
        }
        match outcome.values.swap_remove(0) {
            Value::Memory(memory) if is_own => {
                path.own.retain(|other| other.space != memory.space);
                path.own.push(memory);
            }
            Value::Memory(memory) => path.moment.set_memory(memory),
            Value::Scalar(mut value) => {
                value.bits = twin.unwrap_or(value.bits);
                if self.setting.has_narrow_words && self.takes_twins() {
                    value.bits = with_one_nan(self.terms, value.bits);
                }
                if divides(op) && twin.is_none() {
                    let is_by_constant = self.terms.as_const(values[1].scalar().bits).is_some();
                    value = self.division_in_code_terms(reached, value, is_by_constant)?;
                } else if self.setting.sinks[id.index()] {
                    value = self.in_code_terms(reached, value)?;
                }
                if flags.contains(Flags::INBOUNDS) {
                    self.doubt_outside(id, reached, value.bits);
                }
                let bytes = self.terms.width(value.bits) / 8;
                if let Some(contents) = pointer.and_then(|pointer| self.objects.contents(pointer, bytes)) {
                    let contents = self.terms.constant(contents);
                    let is_held = self.terms.equal(&value.bits, &contents);
                    let holds = self.terms.implies(&reached, &is_held);
                    self.assume(holds);
                }
                self.define(id, reached, value);
            }
        }
        Ok(())
    }
}
