//! Hashes of what elaborated operations and rules mean.
//!
//! Stored files hold these, so each part is written out by name, and a name here never changes. What does not bear on
//! the meaning is left out: layout, the names of definitions and values, the order of definitions and of commutative
//! operands, and how an instruction is spelled. Given a float mode, a formula is first specialised to it.

use crate::bits::Bits;
use crate::float::{FloatOp, Rounding};
use crate::mode::{FloatMode, ModeBit};
use crate::operation::{Flags, Formula, Input, Operation};
use crate::rule::{Condition, Hint, Instance, RuleNode, RuleNodeKind};
use crate::spelling::{Bank, Role};
use crate::term::{Node, Opaque, Prim, Program};
use crate::types::{FloatFormat, Type};
use crate::ulp::RealFunction;
use blake3::Hash;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

/// A list of fields, each with its length, so that no two lists have the same bytes.
#[derive(Default)]
pub struct Record {
    bytes: Vec<u8>,
    /// An opaque function that hides another has primes after its name. They count only where both occur, so that a new
    /// built-in name changes no hash.
    has_primes: bool,
}

impl Record {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend((bytes.len() as u32).to_le_bytes());
        self.bytes.extend(bytes);
        self
    }

    pub fn word(&mut self, word: &str) -> &mut Self {
        self.bytes(word.as_bytes())
    }

    pub fn hash(&mut self, hash: &Hash) -> &mut Self {
        self.bytes(hash.as_bytes())
    }

    pub fn finish(&self) -> Hash {
        blake3::hash(&self.bytes)
    }

    fn number(&mut self, number: impl Into<i64>) -> &mut Self {
        self.bytes(&number.into().to_le_bytes())
    }

    fn index(&mut self, index: usize) -> &mut Self {
        self.number(index as i64)
    }

    fn bits(&mut self, bits: &Bits) -> &mut Self {
        self.number(bits.width()).bytes(&bits.bytes())
    }

    /// Types and flags have the names that the rule language gives them.
    fn ty(&mut self, ty: Type) -> &mut Self {
        self.word(&ty.to_string())
    }

    fn format(&mut self, format: FloatFormat) -> &mut Self {
        self.ty(Type::Float(format))
    }

    fn flags(&mut self, flags: Flags) -> &mut Self {
        let mut names: Vec<&str> = flags.each().map(|(_, name)| name).collect();
        names.sort_unstable();
        self.word(&names.join(","))
    }

    fn bank(&mut self, bank: Bank) -> &mut Self {
        match bank {
            Bank::Vector => self.word("vector"),
            Bank::Scalar => self.word("scalar"),
            Bank::M0 => self.word("m0"),
            Bank::Immediate => self.word("immediate"),
            Bank::General => self.word("general"),
            Bank::Fixed(number) => self.word("fixed").number(number),
            Bank::Xmm0 => self.word("xmm0"),
            Bank::Opmask => self.word("opmask"),
            Bank::Mmx => self.word("mmx"),
            Bank::Shared => self.word("shared"),
            Bank::Flags => self.word("flags"),
        }
    }

    fn role(&mut self, role: Role) -> &mut Self {
        match role {
            Role::Plain => self.word("plain"),
            Role::Barrier => self.word("barrier"),
            Role::Ordering => self.word("ordering"),
            Role::Atomic => self.word("atomic"),
            Role::CrossLane => self.word("cross lane"),
            Role::Call => self.word("call"),
            Role::View => self.word("view"),
            Role::Negate => self.word("negate"),
            Role::Magnitude => self.word("magnitude"),
            Role::Clamp => self.word("clamp"),
            Role::Scale(power) => self.word("scale").number(power),
        }
    }

    fn input(&mut self, input: Input) -> &mut Self {
        match input {
            Input::Bits(index) => self.word("bits").index(index),
            Input::Poison(index) => self.word("poison").index(index),
            Input::Flag(flag) => self.word("flag").flags(flag),
            Input::Choice(index) => self.word("choice").index(index),
            Input::Loaded => self.word("loaded"),
            Input::LoadedPoison => self.word("loaded poison"),
            Input::Mode(ModeBit::FlushesInput(format)) => self.word("flushes input").format(format),
            Input::Mode(ModeBit::FlushesOutput(format)) => self.word("flushes output").format(format),
            Input::Mode(ModeBit::InputLosesSign(format)) => self.word("input loses sign").format(format),
            Input::Mode(ModeBit::OutputLosesSign(format)) => self.word("output loses sign").format(format),
            Input::Mode(ModeBit::Ieee) => self.word("ieee mode"),
            Input::Mode(ModeBit::Clamp) => self.word("clamp mode"),
            Input::Mode(ModeBit::AnyNanPayload) => self.word("any nan payload"),
        }
    }

    fn prim(&mut self, prim: Prim) -> &mut Self {
        match prim {
            Prim::Not => self.word("not"),
            Prim::And => self.word("and"),
            Prim::Or => self.word("or"),
            Prim::Xor => self.word("xor"),
            Prim::Add => self.word("add"),
            Prim::Sub => self.word("sub"),
            Prim::Mul => self.word("mul"),
            Prim::UDiv => self.word("udiv"),
            Prim::URem => self.word("urem"),
            Prim::Shl => self.word("shl"),
            Prim::LShr => self.word("lshr"),
            Prim::AShr => self.word("ashr"),
            Prim::Eq => self.word("eq"),
            Prim::Ult => self.word("ult"),
            Prim::Slt => self.word("slt"),
            Prim::Ite => self.word("ite"),
            Prim::Concat => self.word("concat"),
            Prim::Extract { low, width } => self.word("extract").number(low).number(width),
            Prim::SignExtend { width } => self.word("sign extend").number(width),
            Prim::Root => self.word("root"),
            Prim::Popcount => self.word("popcount"),
            Prim::LeadingZeros => self.word("leading zeros"),
            Prim::TrailingZeros => self.word("trailing zeros"),
            Prim::Float(op, format) => self.word("float").format(format).float_op(op),
        }
    }

    fn float_op(&mut self, op: FloatOp) -> &mut Self {
        match op {
            FloatOp::Add(rounding) => self.word("add").rounding(rounding),
            FloatOp::Mul(rounding) => self.word("mul").rounding(rounding),
            FloatOp::Div(rounding) => self.word("div").rounding(rounding),
            FloatOp::Fma(rounding) => self.word("fma").rounding(rounding),
            FloatOp::Sqrt(rounding) => self.word("sqrt").rounding(rounding),
            FloatOp::ReciprocalSqrt => self.word("reciprocal sqrt"),
            FloatOp::Rem => self.word("rem"),
            FloatOp::ToIntegral(rounding) => self.word("to integral").rounding(rounding),
            FloatOp::Scale => self.word("scale"),
            FloatOp::Convert(format, rounding) => self.word("convert").format(format).rounding(rounding),
            FloatOp::FromInt { signed, rounding } => self.word("from int").number(signed).rounding(rounding),
            FloatOp::ToInt { signed, width } => self.word("to int").number(signed).number(width),
            FloatOp::Neg => self.word("neg"),
            FloatOp::Abs => self.word("abs"),
            FloatOp::Flush => self.word("flush"),
            FloatOp::WithNan => self.word("with nan"),
            FloatOp::Less => self.word("less"),
            FloatOp::LessOrEqual => self.word("less or equal"),
            FloatOp::Equal => self.word("equal"),
            FloatOp::IsNan => self.word("is nan"),
            FloatOp::IsInfinite => self.word("is infinite"),
            FloatOp::IsZero => self.word("is zero"),
            FloatOp::IsSubnormal => self.word("is subnormal"),
            FloatOp::WithinUlps(function, ulps) => self.word("within ulps").real_function(function).number(ulps),
        }
    }

    fn rounding(&mut self, rounding: Rounding) -> &mut Self {
        self.word(match rounding {
            Rounding::NearestEven => "nearest",
            Rounding::NearestAway => "away",
            Rounding::Up => "up",
            Rounding::Down => "down",
            Rounding::TowardZero => "toward zero",
        })
    }

    fn real_function(&mut self, function: RealFunction) -> &mut Self {
        self.word(match function {
            RealFunction::Reciprocal => "reciprocal",
            RealFunction::Sqrt => "sqrt",
            RealFunction::ReciprocalSqrt => "reciprocal sqrt",
        })
    }

    /// The name is the function's identity, so it counts.
    fn opaque(&mut self, function: &Opaque) -> &mut Self {
        let name = if self.has_primes { &function.name } else { function.name.trim_end_matches('\'') };
        self.word(name).number(function.width);
        if let Some(bound) = &function.bound {
            self.word("bound").number(bound.approximates);
            self.program(&bound.ensures, Input::Bits).program(&bound.witness, Input::Bits);
        }
        self
    }

    /// Each step is hashed from the hashes of its operands, so the order of the steps does not count.
    fn program(&mut self, program: &Program, input: impl Fn(usize) -> Input) -> &mut Self {
        let mut hashes: Vec<Hash> = Vec::with_capacity(program.nodes().len());
        let mut step = Self { bytes: Vec::new(), has_primes: self.has_primes };
        for node in program.nodes() {
            step.bytes.clear();
            match node {
                Node::Const(bits) => step.word("constant").bits(bits),
                Node::Var { id, width } => step.word("variable").number(*width).input(input(*id as usize)),
                Node::Prim(prim, _) => step.word("primitive").prim(*prim),
                Node::Call(function, _) => step.word("call").opaque(function),
            };
            let mut operands: SmallVec<[Hash; 3]> = node.operands().iter().map(|it| hashes[it.index()]).collect();
            if matches!(node, Node::Prim(prim, _) if prim.commutes()) {
                operands[..2].sort_by_key(|hash| *hash.as_bytes());
            }
            for operand in &operands {
                step.hash(operand);
            }
            hashes.push(step.finish());
        }
        self.index(program.outputs(&hashes).count());
        for output in program.outputs(&hashes) {
            self.hash(output);
        }
        self
    }

    fn formula(&mut self, formula: &Formula, mode: Option<FloatMode>) -> &mut Self {
        let formula = formula.specialised(mode);
        self.program(&formula.program, |id| formula.inputs[id])
    }
}

/// What `op` means in `mode`, or without one in all modes.
pub fn of_operation(op: &Operation, mode: Option<FloatMode>) -> Hash {
    operation(op, mode, None, hides_a_function([op].into_iter()))
}

/// Whether these operations call two opaque functions that differ only in their primes.
fn hides_a_function<'a>(ops: impl Iterator<Item = &'a Operation>) -> bool {
    let names: Vec<&str> = ops.flat_map(Operation::opaque_functions).map(|function| &function.name[..]).collect();
    let hides =
        |name: &&str| names.iter().any(|it| it != name && it.trim_end_matches('\'') == name.trim_end_matches('\''));
    names.iter().filter(|name| name.ends_with('\'')).any(hides)
}

/// A one-bit choice of an operation, and its value.
type Decision = (usize, bool);

fn operation(op: &Operation, mode: Option<FloatMode>, decided: Option<Decision>, has_primes: bool) -> Hash {
    let mut record = Record { bytes: Vec::new(), has_primes };
    record.number(op.is_instruction()).number(op.is_lane_instruction()).role(op.role());
    record.number(op.commutes).flags(op.flags);
    for parameter in &op.parameters {
        record.word("parameter").ty(parameter.ty).bank(parameter.bank).number(parameter.lazy);
    }
    for (ty, bank) in op.results.iter().zip(&op.result_banks) {
        record.word("result").ty(*ty).bank(*bank);
    }

    // Only the choices that are left in this mode are numbered.
    let truth = |input| match input {
        Input::Mode(bit) => Some(mode?.bit(bit)),
        Input::Choice(choice) => decided.filter(|(index, _)| *index == choice).map(|(_, value)| value),
        _ => None,
    };
    let formulas: Vec<Formula> = op.formulas().map(|formula| formula.with_truths(truth)).collect();
    let frozen_to = op.memory.as_ref().and_then(|used| used.frozen_to);
    let is_made = |choice: &usize| {
        frozen_to == Some(*choice)
            || formulas.iter().flat_map(Formula::used_inputs).any(|it| it == Input::Choice(*choice))
    };
    let made: Vec<usize> = (0..op.choices.len()).filter(is_made).collect();
    let rank = |choice: usize| made.partition_point(|earlier| *earlier < choice);
    for formula in &formulas {
        record.word("formula").program(&formula.program, |id| match formula.inputs[id] {
            Input::Choice(choice) => Input::Choice(rank(choice)),
            other => other,
        });
    }
    if let Some(used) = &op.memory {
        record.word("memory").index(used.parameter).number(used.bytes).number(used.writes);
    }
    if let Some(choice) = frozen_to {
        record.word("frozen").index(rank(choice));
    }
    if let Some(lane) = &op.repeats {
        record.word("repeats").hash(&operation(lane, mode, None, has_primes));
    }
    record.finish()
}

/// A bit for each question that `op` asks of the mode.
fn answers(op: &Operation, mode: FloatMode) -> u64 {
    let inputs = op.formulas().flat_map(|formula| &formula.inputs);
    inputs.fold(0, |answers, input| match input {
        Input::Mode(bit) => answers << 1 | u64::from(mode.bit(*bit)),
        _ => answers,
    })
}

/// All that the hash of an operation depends on.
type Key = (Arc<Operation>, Option<u64>, Option<Decision>, bool);

/// Hashes instances, and remembers the hashes of their operations.
#[derive(Default)]
pub struct Meanings(FxHashMap<Key, Hash>);

impl Meanings {
    /// What `instance` means in `mode`, or without one in all modes. Its `on` says only where it is used.
    pub fn of_instance(&mut self, instance: &Instance, mode: Option<FloatMode>) -> Hash {
        self.instance(instance, mode, None)
    }

    /// What it means with one of its root's one-bit choices made in advance, for each way to do that. A root's choices
    /// may be made to suit, so a proof of any of these is a proof of the instance.
    pub fn of_stricter_roots(&mut self, instance: &Instance, mode: FloatMode) -> Vec<Hash> {
        let choices = instance.root_operation().choices.iter().enumerate().filter(|(_, width)| **width == 1);
        let decisions = choices.flat_map(|(choice, _)| [(choice, false), (choice, true)]);
        decisions.map(|decision| self.instance(instance, Some(mode), Some(decision))).collect()
    }

    fn instance(&mut self, instance: &Instance, mode: Option<FloatMode>, decided: Option<Decision>) -> Hash {
        let has_primes = hides_a_function(instance.operations().map(|op| &**op));
        let mut record = Record { bytes: Vec::new(), has_primes };
        record.index(instance.root).index(instance.result);
        for (index, node) in instance.nodes.iter().enumerate() {
            self.node(&mut record, node, mode, decided.filter(|_| index == instance.root));
        }
        for (clause, conditions) in [("if", &instance.guard), ("prefer", &instance.preferences)] {
            for condition in conditions {
                record.word(clause);
                match condition {
                    Condition::Holds(formula) => record.word("holds").formula(formula, mode),
                    Condition::NotPoison(node) => record.word("not poison").index(*node),
                    Condition::OneUse(node) => record.word("one use").index(*node),
                    Condition::Uniform(node) => record.word("uniform").index(*node),
                };
            }
        }
        for hint in &instance.hints {
            match hint {
                Hint::Lemma(formula) => _ = record.word("lemma").formula(formula, mode),
                Hint::Split(formula) => _ = record.word("split").formula(formula, mode),
                Hint::Try(values) => {
                    record.word("try").index(values.len());
                    for (leaf, bits) in values {
                        record.index(*leaf).bits(bits);
                    }
                }
            }
        }
        record.finish()
    }

    fn node(&mut self, record: &mut Record, node: &RuleNode, mode: Option<FloatMode>, decided: Option<Decision>) {
        record.word("node").ty(node.ty);
        match &node.kind {
            RuleNodeKind::Leaf => record.word("leaf"),
            RuleNodeKind::ConstantLeaf => record.word("constant leaf"),
            RuleNodeKind::Literal(bits) => record.word("literal").bits(bits),
            RuleNodeKind::Computed(formula) => record.word("computed").formula(formula, mode),
            RuleNodeKind::Op { op, flags, args } => {
                let key = (op.clone(), mode.map(|mode| answers(op, mode)), decided, record.has_primes);
                let meaning = self.0.entry(key).or_insert_with(|| operation(op, mode, decided, record.has_primes));
                record.word("operation").hash(meaning).flags(*flags);
                args.iter().fold(record, |record, arg| record.index(*arg))
            }
            RuleNodeKind::Output { instruction, index } => record.word("output").index(*instruction).index(*index),
            RuleNodeKind::Register(bound) => record.word("register").index(*bound),
            RuleNodeKind::Word { pair, index } => record.word("word").index(*pair).number(*index),
            RuleNodeKind::Pair { low, high } => record.word("pair").index(*low).index(*high),
            RuleNodeKind::Spare => record.word("spare"),
        };
    }
}
