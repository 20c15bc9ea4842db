//! A generic operation or a machine instruction at fixed types, with its meaning as a formula.
//!
//! [`Operation::apply`] is the only code that gives an operation meaning. The interpreter, the constant folder,
//! the facts and the prover all call it, each on its own [`Domain`].

use crate::bits::Bits;
use crate::deferred::Deferred;
use crate::facts::{Abstract, Facts, Known};
use crate::memory::{Access, Memory};
use crate::mode::{FloatMode, ModeBit};
use crate::spelling::{Bank, Role, Spelling};
use crate::term::{Bound, Concrete, Domain, Node, Opaque, Program, Terms};
use crate::types::Type;
use smallvec::{SmallVec, smallvec};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A set of LLVM's poison-generating flags. A flag can only make a result poison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub(crate) u16);

const FLAG_NAMES: [&str; 9] = ["nsw", "nuw", "exact", "disjoint", "nneg", "samesign", "nnan", "ninf", "inbounds"];

impl Flags {
    pub const NONE: Self = Self(0);
    pub const NSW: Self = Self(1);
    pub const NUW: Self = Self(1 << 1);
    pub const NNAN: Self = Self(1 << 6);
    pub const NINF: Self = Self(1 << 7);
    pub const INBOUNDS: Self = Self(1 << 8);

    pub fn named(name: &str) -> Option<Self> {
        // Mostly it is the type that follows the flags.
        if name.len() < 3 || name.ends_with(|last: char| last.is_ascii_digit()) {
            return None;
        }
        FLAG_NAMES.iter().position(|known| *known == name).map(|bit| Self(1 << bit))
    }

    #[inline]
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Each flag of the set, with its name.
    pub fn each(self) -> impl Iterator<Item = (Self, &'static str)> {
        (0..).zip(FLAG_NAMES).map(|(bit, name)| (Self(1 << bit), name)).filter(move |(flag, _)| self.contains(*flag))
    }
}

/// What a variable of a [`Formula`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The bits of a parameter or, in a rule, of a node.
    Bits(usize),
    Poison(usize),
    Flag(Flags),
    Mode(ModeBit),
    /// A value that the definition leaves open.
    Choice(usize),
    Loaded,
    LoadedPoison,
}

/// A program whose variable i stands for `inputs[i]`.
#[derive(Clone, Debug)]
pub struct Formula {
    pub program: Program,
    pub inputs: Vec<Input>,
}

impl Formula {
    pub fn run<D: Domain>(
        &self,
        domain: &mut D,
        mut input: impl FnMut(&mut D, Input, u32) -> D::Value,
    ) -> SmallVec<[D::Value; 4]> {
        self.program.run(domain, |domain, id, width| input(domain, self.inputs[id as usize], width))
    }

    /// The same with the answers of `mode` filled in, if there is one, and in normal form again.
    pub fn specialised(&self, mode: Option<FloatMode>) -> Self {
        self.with_truths(|input| if let Input::Mode(bit) = input { Some(mode?.bit(bit)) } else { None })
    }

    /// The same with a constant for each input to which `truth` gives one.
    pub fn with_truths(&self, truth: impl Fn(Input) -> Option<bool>) -> Self {
        let mut terms = Terms::default();
        let outputs = self.program.run(&mut terms, |terms, id, width| match truth(self.inputs[id as usize]) {
            Some(value) => terms.truth(value),
            None => terms.variable(id, width),
        });
        Self { program: terms.program(&outputs), inputs: self.inputs.clone() }
    }

    /// The inputs that the outputs depend on.
    pub fn used_inputs(&self) -> impl Iterator<Item = Input> {
        self.program.nodes().iter().filter_map(|node| match node {
            Node::Var { id, .. } => Some(self.inputs[*id as usize]),
            _ => None,
        })
    }
}

/// Bits, and whether they are poison. The bits of a poison value mean nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scalar<V> {
    pub bits: V,
    pub poison: V,
}

#[derive(Clone)]
pub enum Value<V> {
    Scalar(Scalar<V>),
    Memory(Memory<V>),
}

impl<V: Clone> Scalar<V> {
    pub fn defined<D: Domain<Value = V>>(domain: &mut D, bits: V) -> Self {
        Self { bits, poison: domain.truth(false) }
    }

    pub fn choose<D: Domain<Value = V>>(domain: &mut D, condition: &V, then: &Self, otherwise: &Self) -> Self {
        Self {
            bits: domain.ite(condition, &then.bits, &otherwise.bits),
            poison: domain.ite(condition, &then.poison, &otherwise.poison),
        }
    }
}

impl<V> Value<V> {
    pub fn as_scalar(&self) -> Option<&Scalar<V>> {
        match self {
            Self::Scalar(scalar) => Some(scalar),
            Self::Memory(_) => None,
        }
    }

    /// For a value whose type is not memory.
    pub fn scalar(&self) -> &Scalar<V> {
        self.as_scalar().expect("types were checked: this value is not memory")
    }

    /// For a value whose type is memory.
    pub fn memory(&self) -> &Memory<V> {
        match self {
            Self::Memory(memory) => memory,
            Self::Scalar(_) => unreachable!("types were checked: this value is memory"),
        }
    }
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    /// Poison in this operand does not by itself make the result poison.
    pub lazy: bool,
    pub bank: Bank,
}

/// The one load or store of an operation. A write of no bytes is an exchange with other threads.
#[derive(Debug)]
pub struct MemoryUse {
    pub parameter: usize,
    pub address: Formula,
    pub bytes: u32,
    pub writes: bool,
    /// For a load that freezes each byte: the choice that stands in for the bytes that are poison.
    pub frozen_to: Option<usize>,
}

/// What every pass reads of it comes first, so that it shares a line of the cache with the count of its `Arc`.
#[derive(Debug)]
#[repr(C)]
pub struct Operation {
    /// A hash of its position and its types, which is the same in every process.
    pub key: u32,
    /// The first of `results`.
    pub(crate) result: Type,
    pub flags: Flags,
    /// Declared, and proven with each rule that relies on it: the first two operands can change places.
    pub commutes: bool,
    /// How many definitions came before its own.
    pub position: usize,
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// One type for a generic operation; one or more for an instruction.
    pub results: Vec<Type>,
    /// Where each result of an instruction is.
    pub result_banks: Vec<Bank>,
    /// Outputs: each result's bits, then whether the result is poison, then whether behaviour is undefined.
    /// For a store, the result's bits and poison are those of the stored value.
    /// Compiling matches many operations, and evaluates few.
    pub formula: Deferred<Formula>,
    pub memory: Option<MemoryUse>,
    /// The width of each value that the definition leaves open.
    pub choices: Vec<u32>,
    /// Empty for a generic operation.
    pub spellings: Vec<Spelling>,
    /// What the definition takes on trust.
    pub assumptions: Vec<String>,
    /// The lane instruction of which this is several lanes side by side.
    pub repeats: Option<Arc<Operation>>,
}

/// The circumstances of one application.
pub struct Invocation<'a, V> {
    pub args: &'a [&'a Value<V>],
    /// The flags that may be set, each with whether it is.
    pub flags: &'a [(Flags, V)],
    /// A value for each of [`Operation::choices`].
    pub choices: &'a [V],
    pub mode: FloatMode,
    /// Whether control reaches the operation.
    pub reached: &'a V,
}

pub struct Outcome<V> {
    pub values: SmallVec<[Value<V>; 1]>,
    pub undefined: V,
    pub access: Option<Access<V>>,
}

impl Operation {
    /// Its top bit is set, which leaves the small numbers for other uses.
    pub(crate) fn key_of(position: usize, parameters: &[Parameter], results: &[Type]) -> u32 {
        let mix = |hash: u32, word: u32| (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(15);
        let types = parameters.iter().map(|parameter| parameter.ty).chain(results.iter().copied());
        types.map(Type::number).fold(mix(0, position as u32), mix) | 1 << 31
    }

    #[inline]
    pub fn result(&self) -> Type {
        self.result
    }

    /// Where an instruction's results are, other than masks, SCC and flags.
    #[inline]
    pub fn result_bank(&self) -> Bank {
        self.result_banks[0]
    }

    /// Whether it is an instruction on one lane of any size, which a vector register repeats.
    pub fn is_lane_instruction(&self) -> bool {
        self.spellings.first().is_some_and(|spelling| spelling.is_for_lanes)
    }

    pub fn can_be_undefined(&self) -> bool {
        let nodes = self.formula.program.nodes();
        !matches!(self.formula.program.outputs(nodes).last(), Some(Node::Const(bits)) if bits.is_zero())
    }

    #[inline]
    pub fn is_instruction(&self) -> bool {
        !self.spellings.is_empty()
    }

    #[inline]
    pub fn role(&self) -> Role {
        self.spellings.first().map_or(Role::Plain, |spelling| spelling.format.role)
    }

    /// Whether `modifier` can stand on operand `index` of this instruction, or, with no index, on its result.
    pub fn takes(&self, modifier: &Self, index: Option<usize>) -> bool {
        let ty = index.map_or(self.result(), |index| self.parameters[index].ty);
        let is_allowed = match self.role() {
            Role::Negate => modifier.role() == Role::Magnitude,
            Role::Scale(_) => modifier.role() == Role::Clamp,
            _ => self.spellings.iter().all(|spelling| spelling.format.modifiers.contains(&modifier.role())),
        };
        let is_value = index.is_none_or(|index| self.parameters[index].bank == Bank::Vector);
        is_allowed && is_value && ty == modifier.result()
    }

    /// Everything that it computes: its results, and then its address.
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        [&*self.formula].into_iter().chain(self.memory.as_ref().map(|used| &used.address))
    }

    /// Whether two applications to the same operands can differ in `mode`.
    pub fn has_choice(&self, mode: FloatMode) -> bool {
        let chooses =
            |formula: &Formula| formula.specialised(Some(mode)).used_inputs().any(|it| matches!(it, Input::Choice(_)));
        let freezes = self.memory.as_ref().is_some_and(|used| used.frozen_to.is_some());
        !self.choices.is_empty() && (freezes || self.formulas().any(chooses))
    }

    pub fn opaque_functions(&self) -> impl Iterator<Item = &Arc<Opaque>> {
        self.formulas().flat_map(|formula| formula.program.nodes()).filter_map(|node| match node {
            Node::Call(function, _) => Some(function),
            _ => None,
        })
    }

    /// Whether its result comes from an approximation with no bound, of which nothing but its identity is known.
    pub fn is_undocumented(&self) -> bool {
        let is_unbounded = |bound: &Bound| bound.approximates && matches!(bound.ensures.nodes(), [Node::Const(_)]);
        self.opaque_functions().filter_map(|function| function.bound.as_ref()).any(is_unbounded)
    }

    pub fn apply<D: Domain>(&self, domain: &mut D, call: &Invocation<'_, D::Value>) -> Outcome<D::Value> {
        let input = |domain: &mut D, input: Input, loaded: Option<&Scalar<D::Value>>| match (input, loaded) {
            (Input::Bits(index), _) => call.args[index].scalar().bits.clone(),
            (Input::Poison(index), _) => call.args[index].scalar().poison.clone(),
            (Input::Flag(flag), _) => match call.flags.iter().find(|(listed, _)| *listed == flag) {
                Some((_, set)) => set.clone(),
                None => domain.truth(false),
            },
            (Input::Mode(bit), _) => domain.truth(call.mode.bit(bit)),
            (Input::Choice(index), _) => call.choices[index].clone(),
            (Input::Loaded, Some(loaded)) => loaded.bits.clone(),
            (Input::LoadedPoison, Some(loaded)) => loaded.poison.clone(),
            (Input::Loaded | Input::LoadedPoison, None) => unreachable!("only a load's result reads memory"),
        };
        let accessed = self.memory.as_ref().map(|used| {
            let memory = call.args[used.parameter].memory();
            let address = used.address.run(domain, |domain, wanted, _| input(domain, wanted, None)).swap_remove(0);
            let happens = call.reached.clone();
            (memory, Access { space: memory.space, writes: used.writes, happens, address, bytes: used.bytes })
        });
        let loaded = (accessed.iter()).find(|(_, access)| !access.writes).map(|(memory, access)| {
            match self.memory.as_ref().and_then(|used| used.frozen_to) {
                Some(choice) => memory.read_frozen(domain, &access.address, &call.choices[choice]),
                None => memory.read(domain, &access.address, access.bytes),
            }
        });
        let outputs = self.formula.run(domain, |domain, wanted, _| input(domain, wanted, loaded.as_ref()));
        let (results, status) = outputs.split_at(self.results.len());
        let scalar = |bits: &D::Value| Scalar { bits: bits.clone(), poison: status[0].clone() };
        let values = match &accessed {
            Some((memory, access)) if access.writes => {
                let mut memory = (*memory).clone();
                match access.bytes {
                    0 => memory.exchange(),
                    _ => memory.write(domain, call.reached, &access.address, &scalar(&results[0])),
                }
                smallvec![Value::Memory(memory)]
            }
            _ => results.iter().map(|bits| Value::Scalar(scalar(bits))).collect(),
        };
        Outcome { values, undefined: domain.and(call.reached, &status[1]), access: accessed.map(|(_, access)| access) }
    }

    /// The first allowed result on constant operands. Nothing that touches memory, is approximate or is undefined
    /// behaviour is folded.
    pub fn fold(&self, args: &[Value<Bits>], flags: Flags, mode: FloatMode) -> Option<Scalar<Bits>> {
        if self.memory.is_some() || self.opaque_functions().next().is_some() {
            return None;
        }
        let yes = Bits::from_bool(true);
        let call = Invocation {
            args: &args.iter().collect::<Vec<_>>(),
            flags: &flags.each().map(|(flag, _)| (flag, yes.clone())).collect::<Vec<_>>(),
            choices: &self.choices.iter().map(|width| Bits::zero(*width)).collect::<Vec<_>>(),
            mode,
            reached: &yes,
        };
        let outcome = self.apply(&mut Concrete::default(), &call);
        outcome.undefined.is_zero().then(|| outcome.values[0].scalar().clone())
    }

    /// The facts of the result, from those of the operands.
    ///
    /// An operand's known bits hold only where it is not poison. For a strict operand that is enough, since the
    /// result is then poison too. Lazy operands are tried both ways, and so are conditions, which lets a select
    /// keep the facts of its arms while a freeze loses those of its operand.
    pub fn facts(&self, args: &[Facts], flags: Flags, mode: FloatMode) -> Facts {
        if self.memory.is_some() {
            return Facts::unknown(self.result().width());
        }
        let has_lazy = self.parameters.iter().any(|parameter| parameter.lazy);
        let scalar = |bits, poison| Value::Scalar(Scalar { bits, poison: Abstract.truth(poison) });
        let alternatives = |(arg, parameter): (&Facts, &Parameter)| -> SmallVec<[Value<Known>; 3]> {
            let mut ways = smallvec![scalar(arg.known, false)];
            if has_lazy && arg.known == Known::anything(1) {
                ways = smallvec![scalar(Abstract.truth(false), false), scalar(Abstract.truth(true), false)];
            }
            if parameter.lazy && !arg.never_poison {
                ways.push(scalar(Known::anything(arg.known.width), true));
            }
            ways
        };
        let ways: SmallVec<[_; 3]> = args.iter().zip(&self.parameters).map(alternatives).collect();
        let Some(cases) = ways.iter().try_fold(1usize, |cases, ways| Some(cases * ways.len()).filter(|n| *n <= 64))
        else {
            return Facts::unknown(self.result().width());
        };
        let yes = Abstract.truth(true);
        let flags: SmallVec<[_; 2]> = flags.each().map(|(flag, _)| (flag, yes)).collect();
        let choices: SmallVec<[_; 2]> = self.choices.iter().map(|width| Known::anything(*width)).collect();
        let mut never_poison = args.iter().zip(&self.parameters).all(|(arg, used)| arg.never_poison || used.lazy);
        let mut known: Option<Known> = None;
        for mut case in 0..cases {
            let mut args = SmallVec::<[_; 3]>::new();
            for ways in &ways {
                args.push(&ways[case % ways.len()]);
                case /= ways.len();
            }
            let call = Invocation { args: &args, flags: &flags, choices: &choices, mode, reached: &yes };
            let result = self.apply(&mut Abstract, &call).values[0].scalar().clone();
            never_poison &= result.poison.is_false();
            if !result.poison.is_true() {
                known = Some(known.map_or(result.bits, |known| known.join(&result.bits)));
            }
        }
        Facts { known: known.unwrap_or(Known::anything(self.result().width())), never_poison }
    }
}

/// Each operation is made once for its types, so its address is its identity.
impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Operation {}

impl Hash for Operation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

/// The signature, as in `zext(i8) -> i32`.
impl fmt::Display for Operation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<String> = self.parameters.iter().map(|parameter| parameter.ty.to_string()).collect();
        let results: Vec<String> = self.results.iter().map(Type::to_string).collect();
        write!(out, "{}({}) -> {}", self.name, parameters.join(", "), results.join(", "))
    }
}
