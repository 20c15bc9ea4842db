//! Rules after type checking: the one form that both the prover and the selector read.

use crate::bits::Bits;
use crate::facts::{Abstract, Facts, Known};
use crate::mode::FloatMode;
use crate::operation::{Flags, Formula, Input, Operation};
use crate::source::{Source, Span};
use crate::spelling::{Bank, FeatureTest};
use crate::term::{Domain, Node};
use crate::types::Type;
use smallvec::SmallVec;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleKind {
    /// Generic to generic, to improve code. Runs on fuel.
    Combine,
    /// Generic to generic, to remove an operation. These rules form no cycle.
    Expand,
    /// Generic to machine.
    Select,
}

pub struct Rule {
    pub name: String,
    pub kind: RuleKind,
    pub source: Arc<Source>,
    /// Where the name stands.
    pub span: Span,
    /// The [`Operation::position`] of each root of its instances.
    pub roots: SmallVec<[usize; 2]>,
    /// How many definitions came before it.
    pub visible_definitions: usize,
    pub(crate) instances: OnceLock<Vec<Instance>>,
    pub(crate) tokens: OnceLock<Tokens>,
    /// A built-in rule has one, and then the two above are empty until they are needed.
    pub(crate) stored: Option<Box<dyn InstanceReader>>,
}

/// Reads the parts of a built-in rule.
pub(crate) trait InstanceReader: Send + Sync + UnwindSafe + RefUnwindSafe {
    fn count(&self) -> usize;
    fn each_head(&self, root: &Operation, take: &mut dyn FnMut(Head<'_>));
    fn pattern(&self, position: usize) -> Vec<RuleNodeKind>;
    fn instance(&self, position: usize) -> Instance;
    fn tokens(&self, rule: &Rule) -> Tokens;
}

/// Where an instance may fire, which is known without reading it.
#[derive(Debug, PartialEq, Eq)]
pub struct Head<'a> {
    /// Among the instances of its rule.
    pub position: usize,
    /// What the first operands of its root must be: an [`Operation::key`], [`Self::ANY`] or [`Self::CONSTANT`].
    pub operands: [u32; 3],
    pub on: &'a FeatureTest,
    pub is_modifier: bool,
    /// How many of those operands its conditions want uniform.
    pub uniform_operands: u32,
}

impl<'a> Head<'a> {
    pub const ANY: u32 = 0;
    pub const CONSTANT: u32 = 2;

    pub fn of(instance: &'a Instance, position: usize) -> Self {
        let RuleNodeKind::Op { args, .. } = &instance.nodes[instance.root].kind else {
            unreachable!("a pattern's root is an operation")
        };
        let operands = std::array::from_fn(|index| match args.get(index).map(|arg| &instance.nodes[*arg].kind) {
            Some(RuleNodeKind::Op { op, .. }) => op.key,
            Some(RuleNodeKind::ConstantLeaf | RuleNodeKind::Literal(_)) => Self::CONSTANT,
            _ => Self::ANY,
        });
        let conditions = || instance.guard.iter().chain(&instance.preferences);
        let is_uniform = |arg: &&usize| conditions().any(|it| matches!(it, Condition::Uniform(node) if node == *arg));
        let uniform_operands = args.iter().take(3).filter(is_uniform).count() as u32;
        Self { position, operands, on: &instance.on, is_modifier: instance.is_modifier(), uniform_operands }
    }
}

#[derive(Default)]
pub(crate) struct Tokens {
    pub text: String,
    pub mentions: Vec<String>,
    pub depends_on_layout: bool,
}

impl Rule {
    fn reader(&self) -> &dyn InstanceReader {
        self.stored.as_deref().expect("a rule that is not stored has been read")
    }

    pub fn instances(&self) -> &[Instance] {
        self.instances.get_or_init(|| (0..self.reader().count()).map(|it| self.reader().instance(it)).collect())
    }

    /// Gives `take` the head of each instance whose root has the key of `root`. This and the next two read no more of
    /// the rule than they must.
    pub fn each_head(&self, root: &Operation, take: &mut dyn FnMut(Head<'_>)) {
        if let Some(stored) = &self.stored {
            return stored.each_head(root, take);
        }
        for (position, instance) in self.instances().iter().enumerate() {
            if instance.root_operation().key == root.key {
                take(Head::of(instance, position));
            }
        }
    }

    /// The nodes of the pattern of the instance at `position`.
    pub fn pattern(&self, position: usize) -> Vec<RuleNodeKind> {
        match &self.stored {
            Some(stored) => stored.pattern(position),
            None => self.instances()[position].pattern().iter().map(|node| node.kind.clone()).collect(),
        }
    }

    pub fn instance(&self, position: usize) -> Instance {
        self.stored.as_ref().map_or_else(|| self.instances()[position].clone(), |stored| stored.instance(position))
    }

    pub(crate) fn tokens(&self) -> &Tokens {
        self.tokens.get_or_init(|| self.reader().tokens(self))
    }

    /// Its tokens, without layout or comments.
    pub fn text(&self) -> &str {
        &self.tokens().text
    }

    /// Every name that it mentions.
    pub fn mentions(&self) -> &[String] {
        &self.tokens().mentions
    }
}

/// A rule with a value for each of its `for` variables.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The values of the `for` variables, as in `T = i32`.
    pub label: String,
    pub on: FeatureTest,
    /// The pattern up to and including `root`, then the replacement. Operands come before their users.
    pub nodes: Vec<RuleNode>,
    pub root: usize,
    /// The node that replaces the root.
    pub result: usize,
    /// Needed for correctness, and assumed by the proof.
    pub guard: Vec<Condition>,
    /// Needed for profit only, and hidden from the proof.
    pub preferences: Vec<Condition>,
    pub hints: Vec<Hint>,
}

#[derive(Clone, Debug)]
pub struct RuleNode {
    pub kind: RuleNodeKind,
    /// In the replacement of a `select` rule, the type of the register.
    pub ty: Type,
    /// The name that the rule gives it.
    pub name: Option<String>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum RuleNodeKind {
    /// Matches any value.
    Leaf,
    /// Matches any constant.
    ConstantLeaf,
    Literal(Bits),
    /// A constant computed from the matched constants.
    Computed(Formula),
    /// In a pattern, matches a node with at least these flags. An instruction stands for its first result.
    Op {
        op: Arc<Operation>,
        flags: Flags,
        args: Vec<usize>,
    },
    /// A later result of an instruction.
    Output {
        instruction: usize,
        index: usize,
    },
    /// The register that represents a node of the pattern.
    Register(usize),
    /// One of the parts of a register that have this node's type: 0 is the lowest.
    Word {
        pair: usize,
        index: u32,
    },
    Pair {
        low: usize,
        high: usize,
    },
    /// Bits that may be anything.
    Spare,
}

#[derive(Clone, Debug)]
pub enum Condition {
    /// True of the matched constants and the float mode; or, under `known`, the facts show that it is true unless
    /// one of the values that it reads is poison.
    Holds(Formula),
    NotPoison(usize),
    OneUse(usize),
    /// The value is a constant, or in scalar registers.
    Uniform(usize),
}

/// What a rule may ask of a node beyond its value.
#[derive(Clone, Copy)]
pub struct Standing {
    pub uses: u32,
    pub is_uniform: bool,
}

/// Help for the prover. No hint is believed.
#[derive(Clone, Debug)]
pub enum Hint {
    /// Prove this first, then assume it.
    Lemma(Formula),
    /// Prove the rule apart for each value of a narrow expression.
    Split(Formula),
    /// Test with these values for some leaves.
    Try(Vec<(usize, Bits)>),
}

impl Instance {
    pub fn pattern(&self) -> &[RuleNode] {
        &self.nodes[..=self.root]
    }

    pub fn replacement(&self) -> impl Iterator<Item = (usize, &RuleNode)> {
        (self.root + 1..self.nodes.len()).zip(&self.nodes[self.root + 1..])
    }

    pub fn root_operation(&self) -> &Arc<Operation> {
        self.nodes[self.root].operation().expect("a pattern's root is an operation")
    }

    pub fn operations(&self) -> impl Iterator<Item = &Arc<Operation>> {
        self.nodes.iter().filter_map(RuleNode::operation)
    }

    /// Every formula in it: those of its operations, constants, conditions and hints.
    pub fn formulas(&self) -> Vec<&Formula> {
        let mut formulas = Vec::new();
        for node in &self.nodes {
            match &node.kind {
                RuleNodeKind::Op { op, .. } => formulas.extend(op.formulas()),
                RuleNodeKind::Computed(formula) => formulas.push(formula),
                _ => {}
            }
        }
        for condition in self.guard.iter().chain(&self.preferences) {
            if let Condition::Holds(formula) = condition {
                formulas.push(formula);
            }
        }
        for hint in &self.hints {
            if let Hint::Lemma(formula) | Hint::Split(formula) = hint {
                formulas.push(formula);
            }
        }
        formulas
    }

    /// If the root is a store: the stores of the pattern that the replacement does not build on, each with how often the
    /// pattern uses it.
    pub fn inner_stores(&self) -> Vec<(usize, u32)> {
        let uses = |store: usize, nodes: &[RuleNode]| {
            let args = nodes
                .iter()
                .flat_map(|node| if let RuleNodeKind::Op { args, .. } = &node.kind { &args[..] } else { &[] });
            args.filter(|arg| **arg == store).count() as u32
        };
        let is_store = |index: &usize| self.nodes[*index].ty.is_memory() && self.nodes[*index].operation().is_some();
        if !is_store(&self.root) {
            return Vec::new();
        }
        // The replacement keeps the memory that its own stores start from, and all before that.
        let mut kept = Vec::new();
        let mut memory = Some(self.result);
        while let Some(index) = memory {
            kept.push(index);
            memory = match &self.nodes[index].kind {
                RuleNodeKind::Op { op, args, .. } => op.memory.as_ref().map(|used| args[used.parameter]),
                _ => None,
            };
        }
        let dropped = (0..self.root).filter(is_store).filter(|store| !kept.contains(store));
        dropped.map(|store| (store, uses(store, self.pattern()))).collect()
    }

    /// How often the replacement reads the value of its node `index`. Being the result counts once.
    pub fn readers(&self, index: usize) -> usize {
        let reads = |(user, node): (usize, &RuleNode)| match &node.kind {
            RuleNodeKind::Op { op, args, .. } => {
                // A source modifier is applied again by each instruction that reads it.
                let times = if op.role().modifies_source() { self.readers(user) } else { 1 };
                times * args.iter().filter(|arg| **arg == index).count()
            }
            RuleNodeKind::Word { pair, .. } => usize::from(*pair == index),
            RuleNodeKind::Pair { low, high } => usize::from(*low == index) + usize::from(*high == index),
            _ => 0,
        };
        self.replacement().skip_while(|(user, _)| *user <= index).map(reads).sum::<usize>()
            + usize::from(self.result == index)
    }

    /// Whether node `index` is an instruction with a choice that the backend may run again for one of its readers: one
    /// that takes its flags, which are never saved, or a modifier of its result.
    pub fn may_choose_twice(&self, index: usize) -> bool {
        let Some(op) = self.nodes[index].operation().filter(|op| op.is_instruction() && !op.choices.is_empty()) else {
            return false;
        };
        let is_output = |node: usize| matches!(self.nodes[node].kind, RuleNodeKind::Output { instruction, .. } if instruction == index);
        let results = (index..self.nodes.len()).filter(|node| *node == index || is_output(*node));
        let modifies_it = |node: &RuleNode| matches!(&node.kind, RuleNodeKind::Op { op, args, .. } if op.role().modifies_result() && args[0] == index);
        let may_run_again = op.result_banks.contains(&Bank::Flags) || self.nodes.iter().any(modifies_it);
        may_run_again && results.map(|node| self.readers(node)).sum::<usize>() > 1
    }

    /// Whether the replacement is a source modifier, which only some users of the root can take.
    pub fn is_modifier(&self) -> bool {
        self.nodes[self.result].operation().is_some_and(|op| op.role().modifies_source())
    }

    /// Whether a target with these features passes the rule's `on`, and has all its instructions.
    pub fn applies(&self, has: impl Fn(&str) -> bool + Copy) -> bool {
        let spelled = |op: &Arc<Operation>| op.spellings.iter().any(|spelling| spelling.on.passes(has));
        self.on.passes(has) && self.operations().filter(|op| op.is_instruction()).all(spelled)
    }
}

impl RuleNode {
    pub fn operation(&self) -> Option<&Arc<Operation>> {
        match &self.kind {
            RuleNodeKind::Op { op, .. } => Some(op),
            _ => None,
        }
    }
}

/// The value of a rule's formula, given the bits of its nodes.
pub fn evaluate<D: Domain>(
    formula: &Formula,
    domain: &mut D,
    mode: FloatMode,
    mut bits: impl FnMut(usize) -> D::Value,
) -> D::Value {
    let outputs = formula.run(domain, |domain, input, _| match input {
        Input::Bits(node) => bits(node),
        Input::Mode(bit) => domain.truth(mode.bit(bit)),
        _ => unreachable!("a rule's formulas read only nodes and the mode"),
    });
    outputs[0].clone()
}

/// The same on constants, which the selector does at many nodes. `None` if a node that it reads is not one.
pub fn compute<'a>(formula: &Formula, mode: FloatMode, constant: impl Fn(usize) -> Option<&'a Bits>) -> Option<Bits> {
    let mut values = SmallVec::<[Bits; 16]>::new();
    for node in formula.program.nodes() {
        let value = match node {
            Node::Const(bits) => bits.clone(),
            Node::Var { id, .. } => match formula.inputs[*id as usize] {
                Input::Bits(node) => constant(node)?.clone(),
                Input::Mode(bit) => Bits::from_bool(mode.bit(bit)),
                _ => unreachable!("a rule's formulas read only nodes and the mode"),
            },
            Node::Prim(prim, args) => match (&args[..], &values[..]) {
                ([a], values) => prim.evaluate(&[&values[a.index()]]),
                ([a, b], values) => prim.evaluate(&[&values[a.index()], &values[b.index()]]),
                (args, values) => {
                    prim.evaluate(&args.iter().map(|arg| &values[arg.index()]).collect::<SmallVec<[_; 3]>>())
                }
            },
            Node::Call(..) => unreachable!("a rule's formulas have no opaque function"),
        };
        values.push(value);
    }
    formula.program.outputs(&values).next().cloned()
}

/// [`evaluate`] on [`Abstract`], without its copies of each value.
fn is_known(formula: &Formula, mode: FloatMode, mut known: impl FnMut(usize) -> Known) -> bool {
    let mut values = SmallVec::<[Known; 24]>::new();
    for node in formula.program.nodes() {
        let value = match node {
            Node::Const(bits) => Known::exactly(bits),
            Node::Var { id, .. } => match formula.inputs[*id as usize] {
                Input::Bits(node) => known(node),
                Input::Mode(bit) => Abstract.truth(mode.bit(bit)),
                _ => unreachable!("a rule's formulas read only nodes and the mode"),
            },
            Node::Prim(prim, args) => match args[..] {
                [a] => Known::transfer(*prim, &values[a.index()..=a.index()]),
                [a, b] => Known::transfer(*prim, &[values[a.index()], values[b.index()]]),
                _ => Known::transfer(*prim, &args.iter().map(|arg| values[arg.index()]).collect::<SmallVec<[_; 3]>>()),
            },
            Node::Call(..) => unreachable!("a rule's formulas have no opaque function"),
        };
        values.push(value);
    }
    formula.program.outputs(&values).next().is_some_and(Known::is_true)
}

impl Condition {
    /// Whether the selector can see that this is met, from each pattern node's facts and standing.
    pub fn is_met(
        &self,
        mode: FloatMode,
        mut facts: impl FnMut(usize) -> Facts,
        standing: impl Fn(usize) -> Standing,
    ) -> bool {
        match self {
            Self::Holds(formula) => is_known(formula, mode, |node| facts(node).known),
            Self::NotPoison(node) => facts(*node).never_poison,
            Self::OneUse(node) => standing(*node).uses <= 1,
            Self::Uniform(node) => standing(*node).is_uniform,
        }
    }
}

impl fmt::Display for RuleKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Combine => "combine",
            Self::Expand => "expand",
            Self::Select => "select",
        })
    }
}
