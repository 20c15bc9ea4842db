//! Runs a function on terms: the state along a path, and the nodes of a block.

use super::expr::{Expr, Pool};
use super::memory::{Change, KEY_BITS, Memory, Reach, Version};
use super::run::{Breach, Choice, Exit, Rewritable, Run, Sample};
use super::value::{FIRST_LOCAL, ORIGIN_BITS, Pointer, Value};
use super::world::{World, steps};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use truelow_core::dag::{NodeId, NodeKind};
use truelow_core::function::{Function, Origin};
use truelow_core::ir::Shape;
use truelow_core::operation::{self, Flags, Invocation, Operation, Scalar};
use truelow_core::step::{Step, StepKind, Steps};
use truelow_core::term::Term;

/// The most variables for `undef` that one value may have.
const MAX_UNDEFS: usize = 256;

/// What is not supported, and on which line.
pub type Refusal = (String, u32);

/// How one side of a pair is to be run.
#[derive(Clone, Default)]
pub struct Plan {
    pub is_source: bool,
    /// How many rounds of a loop are followed, not counting those that are certain to come.
    pub bound: u32,
    /// For each local object that has a twin on the other side, by position: the number that both have.
    pub twins: FxHashMap<usize, u128>,
}

#[derive(Clone)]
pub struct State<'p> {
    pub reached: Expr<'p>,
    pub memory: Version,
    /// How many events there have been, and how many of them may have synchronised.
    pub count: Expr<'p>,
    pub epoch: Expr<'p>,
    /// For each local object, whether callees can reach it, and whether `inttoptr` can. Missing ones are false.
    pub escaped: Vec<Expr<'p>>,
    pub exposed: Vec<Expr<'p>>,
    /// The values of each block as it was last run.
    pub values: Vec<Option<Rc<Vec<Value<'p>>>>>,
}

/// A pointer to a local object that has been stored.
#[derive(Clone, Copy)]
pub struct Holding<'p> {
    pub happens: Expr<'p>,
    pub place: Pointer<'p>,
    pub held: Expr<'p>,
}

pub struct Machine<'p> {
    pub world: &'p World<'p>,
    pub pool: &'p Pool,
    pub steps: &'p Steps,
    pub plan: Plan,
    pub run: Run<'p>,
    pub state: State<'p>,
    pub arguments: Vec<Value<'p>>,
    pub holdings: Vec<Holding<'p>>,
    /// The origins of the pointers that a later callee may find and use, each with whether it may.
    pub lent: Vec<(Expr<'p>, Expr<'p>)>,
    /// The instruction being run, its block, and the values of that so far.
    pub origin: Origin,
    block: usize,
    current: Vec<Value<'p>>,
    undefs: FxHashSet<NodeId>,
    pointers: FxHashSet<NodeId>,
    /// How many nodes have been run.
    pub work: usize,
}

impl<'p> Machine<'p> {
    pub fn new(world: &'p World<'p>, function: &'p Function, plan: Plan) -> Self {
        let pool = &world.pool;
        let (no, zero) = (pool.truth(false), pool.number(KEY_BITS - 1, 0));
        let visible = Reach { outside: no, objects: Vec::new() };
        let run = Run {
            function,
            memory: Memory::new(world),
            choices: Vec::new(),
            undefined: Vec::new(),
            doubts: Vec::new(),
            breaches: Vec::new(),
            is_cut_off: no,
            has_loops: false,
            events: Vec::new(),
            queries: Vec::new(),
            touches: Vec::new(),
            rewritables: Vec::new(),
            exit: Exit { happens: no, results: Vec::new(), memory: Version::default(), visible },
            visits: Vec::new(),
            received: Vec::new(),
            shown: Vec::new(),
            compared: Vec::new(),
            publishes: no,
            pointers: Vec::new(),
            frees: false,
            is_exhausted: false,
            assumptions: Default::default(),
        };
        let state = State {
            reached: !no,
            memory: Version::default(),
            count: zero,
            epoch: zero,
            escaped: Vec::new(),
            exposed: Vec::new(),
            values: vec![None; function.blocks.len()],
        };
        Self {
            world,
            pool,
            steps: steps(function),
            plan,
            run,
            state,
            arguments: Vec::new(),
            holdings: Vec::new(),
            lent: Vec::new(),
            origin: function.origins.first().copied().unwrap_or_default(),
            block: 0,
            current: Vec::new(),
            undefs: function.undefs.iter().copied().collect(),
            pointers: steps(function).pointers.iter().map(|(node, _)| *node).collect(),
            work: 0,
        }
    }

    pub fn refusal(&self, construct: impl Into<String>) -> Refusal {
        (construct.into(), self.origin.line)
    }

    pub fn undefined_if(&mut self, condition: Expr<'p>) {
        let happens = self.state.reached & condition;
        if !happens.is_never() {
            self.run.undefined.push((happens, self.origin));
        }
    }

    /// No counterexample may pass here with `condition` true.
    pub fn doubt_if(&mut self, condition: Expr<'p>, what: &str) {
        let happens = self.state.reached & condition;
        if !happens.is_never() {
            self.run.doubts.push((happens, what.to_string()));
        }
    }

    /// Where `condition` holds, the function may do more than the model has it do.
    pub fn breach_if(&mut self, condition: Expr<'p>, what: &str, is_excusable: bool) {
        self.breach_of(condition, what, is_excusable.then(String::new));
    }

    /// The same where `what` does not say all of the promise.
    pub fn breach_of(&mut self, condition: Expr<'p>, what: &str, excuse: Option<String>) {
        let happens = self.state.reached & condition;
        if !happens.is_never() {
            self.run.breaches.push(Breach { happens, what: what.to_string(), excuse });
        }
    }

    pub fn assume(&mut self, assumption: &str) {
        self.run.assumptions.insert(assumption.to_string());
    }

    pub fn change(&mut self, change: Change<'p>) {
        self.state.memory = self.run.memory.changed(self.state.memory, change);
    }

    /// The number of the next local object. Those without a twin differ between the sides.
    pub fn next_local(&self) -> Expr<'p> {
        let position = self.run.memory.locals.len();
        let own = FIRST_LOCAL + FIRST_LOCAL / 2 + 2 * position as u128 + u128::from(self.plan.is_source);
        self.world.object(self.plan.twins.get(&position).copied().unwrap_or(own))
    }

    pub fn choice(&mut self, width: u32, kind: &str, operands: &[Expr<'p>]) -> Expr<'p> {
        let (variable, operands) = (self.pool.fresh(width), operands.iter().map(|operand| operand.term).collect());
        self.run.choices.push(Choice { variable: variable.term, kind: kind.to_string(), operands });
        variable
    }

    pub fn undef(&mut self, width: u32) -> Value<'p> {
        let bits = self.choice(width, "undef", &[]);
        Value { undefs: vec![bits.term], open: Some(!bits.like(0)), ..Value::defined(bits) }
    }

    /// Any pointer that is based on no parameter and on no local object, which is more than `undef` may be.
    pub fn undef_pointer(&mut self, width: u32) -> Value<'p> {
        let Value { bits, undefs, .. } = self.undef(width - ORIGIN_BITS - 1);
        Value { undefs, open: Some(!bits.resized(width).like(0)), ..Value::defined(bits.resized(width)) }
    }

    fn frozen_pointer(&mut self, value: &Value<'p>) -> Value<'p> {
        let width = value.bits.width();
        let other = self.choice(width - ORIGIN_BITS - 1, "freeze", &[value.bits]).resized(width);
        Value::defined(value.poison.choose(other, value.bits))
    }

    /// The scalars of one value as another use finds them.
    pub fn used_again(&mut self, values: &[Value<'p>]) -> Vec<Value<'p>> {
        let mut images = FxHashMap::<Term, Term>::default();
        for undef in values.iter().flat_map(|value| &value.undefs) {
            if !images.contains_key(undef) {
                images.insert(*undef, self.choice(self.pool.expr(*undef).width(), "undef", &[]).term);
            }
        }
        let again = |value: &Value<'p>| {
            if value.undefs.is_empty() {
                return value.clone();
            }
            let terms = self.pool.terms.borrow_mut().substitute(&[value.bits.term, value.poison.term], &images);
            let undefs = value.undefs.iter().map(|undef| images[undef]).collect();
            Value { bits: self.pool.expr(terms[0]), poison: self.pool.expr(terms[1]), undefs, open: value.open }
        };
        values.iter().map(again).collect()
    }

    pub fn sample(&mut self, value: &Value<'p>, shape: &Shape) -> Sample<'p> {
        let again = self.used_again(std::slice::from_ref(value)).swap_remove(0);
        Sample { shape: shape.clone(), values: [value.clone(), again] }
    }

    /// The bits in which two uses of a value differ; all of them if only one finds poison.
    pub fn variation(&mut self, value: &Value<'p>) -> Expr<'p> {
        let again = self.used_again(std::slice::from_ref(value)).swap_remove(0);
        let none = value.bits.like(0);
        (value.poison ^ again.poison).choose(!none, value.poison.choose(none, value.bits ^ again.bits))
    }

    /// Whether a value is poison, or has a bit that is `undef`.
    pub fn is_ill_defined(&mut self, value: &Value<'p>) -> Expr<'p> {
        if value.undefs.is_empty() {
            return value.poison;
        }
        let again = self.used_again(std::slice::from_ref(value)).swap_remove(0);
        value.poison | again.poison | !value.bits.equals(again.bits)
    }

    /// The bits of a value that must be well defined.
    pub fn defined(&mut self, value: &Value<'p>) -> Expr<'p> {
        let is_ill_defined = self.is_ill_defined(value);
        self.undefined_if(is_ill_defined);
        value.bits
    }

    pub fn value(&self, node: NodeId) -> Value<'p> {
        let function = self.run.function;
        let block = function.blocks.partition_point(|block| block.end <= node.index());
        let values = if block == self.block { Some(&self.current) } else { self.state.values[block].as_deref() };
        values.expect("a definition dominates its uses")[node.index() - function.nodes_of(block).start].clone()
    }

    pub fn apply(&mut self, op: &Operation, flags: Flags, args: &[Value<'p>]) -> Value<'p> {
        let (yes, bits): (Term, Vec<Expr<'p>>) = (self.pool.truth(true).term, args.iter().map(|it| it.bits).collect());
        let choice = |(index, width): (usize, &u32)| self.choice(*width, &format!("{} {index}", op.name), &bits).term;
        let choices: Vec<Term> = op.choices.iter().enumerate().map(choice).collect();
        let scalar =
            |arg: &Value<'p>| operation::Value::Scalar(Scalar { bits: arg.bits.term, poison: arg.poison.term });
        let scalars: Vec<_> = args.iter().map(scalar).collect();
        let call = Invocation {
            args: &scalars.iter().collect::<Vec<_>>(),
            flags: &flags.each().map(|(flag, _)| (flag, yes)).collect::<Vec<_>>(),
            choices: &choices,
            mode: self.run.function.mode,
            reached: &yes,
        };
        let outcome = op.apply(&mut *self.pool.terms.borrow_mut(), &call);
        self.undefined_if(self.pool.expr(outcome.undefined));
        self.run.assumptions.extend(op.assumptions.iter().cloned());
        let Scalar { bits, poison } = outcome.values[0].scalar();
        let result = Value::new(self.pool.expr(*bits), self.pool.expr(*poison));
        match (&op.name[..], args) {
            ("freeze", _) => result,
            ("noundef" | "assume", [arg]) => Value::defined(self.defined(arg)),
            ("bitcast", [arg]) => Value { open: arg.open, ..result.inheriting(args) },
            ("select", [condition, a, b]) if condition.undefs.is_empty() => {
                Value { open: Value::choose(condition.bits, a, b).open, ..result.inheriting(args) }
            }
            _ => result.inheriting(args),
        }
    }

    fn step(&mut self, step: &'p Step) -> Result<Vec<Value<'p>>, Refusal> {
        self.origin = step.origin;
        let args: Vec<Value<'p>> = step.args.iter().map(|arg| self.value(*arg)).collect();
        let result = match &step.kind {
            StepKind::Use if args.iter().any(|arg| arg.undefs.len() > MAX_UNDEFS) => {
                return Err(self.refusal(format!("a value that is made from more than {MAX_UNDEFS} uses of `undef`")));
            }
            StepKind::Use => return Ok(self.used_again(&args)),
            StepKind::Promise(shape, promises) => {
                return Ok(self.promised(args, shape, &[(self.pool.truth(true), promises)]));
            }
            StepKind::Rewritable(name, flags) => {
                let operands = args.iter().map(|arg| arg.bits).collect();
                self.run.rewritables.push(Rewritable { happens: self.state.reached, name, flags: *flags, operands });
                self.doubt_if(self.pool.truth(true), "a fast-math flag that allows rewriting");
                return Ok(Vec::new());
            }
            StepKind::Symbol(name, space) => {
                let found = self.world.numbered_symbols().find(|(_, symbol)| symbol.name == *name);
                let (object, _) = found.expect("the reader lists each symbol that it names");
                Value::defined(self.world.packed(self.world.start_of(object, *space)))
            }
            StepKind::Alloca { space, stride, alignment } => {
                self.alloca(step, &args[0], *space, *stride, *alignment)?
            }
            StepKind::Lifetime { starts } => return self.lifetime(step, *starts).map(|()| Vec::new()),
            StepKind::Advance(space, flags) => self.advance(&args, *space, *flags).inheriting(&args),
            StepKind::Address { space, exposes } => self.address_of(&args[0], *space, *exposes).inheriting(&args),
            StepKind::FromAddress(space) => self.pointer_at(&args[0], *space).inheriting(&args),
            StepKind::Cast(from, to) => self.cast(&args[0], *from, *to).inheriting(&args),
            StepKind::Mask(space) => self.masked(&args[0], &args[1], *space).inheriting(&args),
            StepKind::Load(access) => return Ok(self.load(access, &args[0])),
            StepKind::Update(access, operation) => self.update(access, operation, &args),
            StepKind::CompareExchange(access) => return Ok(self.compare_exchange(access, &args)),
            StepKind::Call(call) => return self.call(call, &args),
            kind => {
                match kind {
                    StepKind::AssumeAligned(space) => self.assume_aligned(&args, *space),
                    StepKind::Store(access) => self.store(access, &args[0], &args[1..]),
                    StepKind::Copy { spaces, may_overlap } => self.copy(&args, *spaces, *may_overlap),
                    StepKind::Fill(space) => self.fill(&args, *space),
                    StepKind::Tail => self.avoid_frame(&args),
                    _ => unreachable!("the other steps have results"),
                }
                return Ok(Vec::new());
            }
        };
        Ok(vec![result])
    }

    /// Runs the nodes and steps of a block, whose phis have these values.
    pub fn run_block(&mut self, block: usize, phis: Vec<Value<'p>>) -> Result<(), Refusal> {
        let (function, all_steps) = (self.run.function, self.steps);
        let mut steps = all_steps.blocks.get(block).into_iter().flatten().peekable();
        let (mut phis, mut outcomes) = (phis.into_iter(), Vec::new());
        self.block = block;
        self.current.clear();
        for (id, node) in function.dag.range(function.nodes_of(block)) {
            while let Some(step) = steps.next_if(|step| step.end <= id.index()) {
                outcomes = self.step(step)?;
            }
            self.origin = function.origins[id.index()];
            let value = match &node.kind {
                NodeKind::Argument(index) => self.arguments[*index].clone(),
                NodeKind::Constant(bits) => Value::defined(self.pool.constant(bits.clone())),
                NodeKind::Poison => Value::new(self.pool.number(node.ty.width(), 0), self.pool.truth(true)),
                NodeKind::Phi(_) => phis.next().expect("each edge gives each phi a value"),
                NodeKind::Outcome(index) => outcomes[*index].clone(),
                NodeKind::Op { op, args, .. } if op.name == "freeze" && self.pointers.contains(&id) => {
                    match self.undefs.contains(&id) {
                        true => self.undef_pointer(node.ty.width()),
                        false => self.frozen_pointer(&self.value(args[0])),
                    }
                }
                NodeKind::Op { .. } if self.undefs.contains(&id) => self.undef(node.ty.width()),
                NodeKind::Op { op, flags, args } if op.memory.is_none() => {
                    self.apply(op, *flags, &args.iter().map(|arg| self.value(*arg)).collect::<Vec<_>>())
                }
                _ => return Err(self.refusal("this operation on memory")),
            };
            self.current.push(value);
        }
        for step in steps {
            self.step(step)?;
        }
        self.work += 1 + self.current.len();
        self.origin = function.blocks[block].origin;
        self.state.values[block] = Some(Rc::new(self.current.clone()));
        Ok(())
    }
}
