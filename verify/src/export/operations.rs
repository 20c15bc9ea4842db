//! Writes the nodes of one side of an instance.

use super::poison::{self, is_strict};
use super::writer::{Operand, Refusal, Writer, spelled};
use crate::hunt::{CASTS, FLOAT_BINARY, INTEGER_BINARY};
use rustc_hash::FxHashMap;
use truelow_core::bits::Bits;
use truelow_core::lang::Definitions;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Flags, Formula, Input, Operation};
use truelow_core::rule::{Instance, RuleNodeKind};
use truelow_core::term::{Domain, Node, Prim, Program, Terms};
use truelow_core::types::{Space, Type};

/// The intrinsics whose names have a second type, with whose types they are: the result's, or an operand's.
#[rustfmt::skip]
const OVERLOADS: [(&str, &[Option<usize>]); 10] = [
    ("is.fpclass", &[Some(0)]), ("ldexp", &[None, Some(1)]), ("fptosi.sat", &[None, Some(0)]), ("fptoui.sat", &[None, Some(0)]),
    ("scmp", &[None, Some(0)]), ("ucmp", &[None, Some(0)]), ("lround", &[None, Some(0)]), ("llround", &[None, Some(0)]),
    ("lrint", &[None, Some(0)]), ("llrint", &[None, Some(0)]),
];

/// Those whose last operand must be a constant.
const WITH_IMMEDIATE: [&str; 4] = ["abs", "ctlz", "cttz", "is.fpclass"];

/// How addresses become pointers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// As offsets from the parameter `%memory`. A target's intrinsic is written out, since Alive2 knows few.
    Proof,
    /// By `inttoptr`.
    Test,
}

pub struct Side<'a> {
    pub writer: Writer,
    pub instance: &'a Instance,
    pub mode: FloatMode,
    pub definitions: &'a Definitions,
    pub purpose: Purpose,
    /// The results of each node that is written. A leaf is there from the start, and memory has none.
    pub values: FxHashMap<usize, Vec<Operand>>,
    /// The store that memory is now the result of.
    pub last_store: Option<usize>,
}

pub fn pointer_type(space: Space, purpose: Purpose) -> &'static str {
    match (space, purpose) {
        (_, Purpose::Proof) if space.address_bits() == 32 => "ptr addrspace(3)",
        (_, Purpose::Proof) | (Space::Flat, _) => "ptr",
        (Space::Local, _) => "ptr addrspace(3)",
        (Space::Constant, _) => "ptr addrspace(4)",
        (Space::Private, _) => "ptr addrspace(5)",
        _ => "ptr addrspace(1)",
    }
}

impl Side<'_> {
    fn value(&mut self, index: usize) -> Result<Operand, Refusal> {
        self.node(index)?.into_iter().next().ok_or_else(|| "memory stands where a value should".to_string())
    }

    /// A guard or a computed constant.
    pub fn formula(&mut self, formula: &Formula) -> Result<Operand, Refusal> {
        let formula = formula.specialised(Some(self.mode));
        let mut variables = Vec::new();
        for input in &formula.inputs {
            variables.push(match input {
                Input::Bits(node) if formula.used_inputs().any(|used| used == *input) => self.value(*node)?,
                _ => Operand::number(Type::I1, 0),
            });
        }
        Ok(self.writer.program(&formula.program, &variables)?.swap_remove(0))
    }

    /// The instruction or the intrinsic of LLVM that is this operation, if there is one.
    fn native(&mut self, op: &Operation, flags: Flags, args: &[Operand]) -> Option<Operand> {
        let (name, ty) = (&op.name[..], op.result());
        if self.definitions.signature(name).is_none()
            || op.is_instruction()
            || op.position >= truelow_semantics::definitions().count()
        {
            return None;
        }
        let flags: String = flags.each().map(|(_, flag)| format!("{flag} ")).collect();
        let list = args.iter().map(Operand::to_string).collect::<Vec<_>>().join(", ");
        let text = match (name.split_once('.'), args) {
            (Some((opcode @ ("icmp" | "fcmp"), predicate)), [a, b]) => {
                format!("{opcode} {flags}{predicate} {a}, {}", b.text)
            }
            (_, [a, b]) if INTEGER_BINARY.contains(&name) || FLOAT_BINARY.contains(&name) => {
                format!("{name} {flags}{a}, {}", b.text)
            }
            (_, [a]) if CASTS.contains(&name) => format!("{name} {flags}{a} to {}", spelled(ty)),
            _ if matches!(name, "select" | "freeze" | "fneg") => format!("{name} {flags}{list}"),
            _ => {
                let (whole, _) =
                    self.definitions.intrinsics().into_iter().find(|(_, position)| *position == op.position)?;
                let short = whole.strip_prefix("llvm.")?;
                // LLVM no longer has its own `ldexp` for GCN.
                if short != "amdgcn.ldexp"
                    && ["amdgcn.", "nvvm."].iter().any(|it| short.starts_with(it))
                    && self.purpose == Purpose::Test
                {
                    // LLVM works out the suffixes of an intrinsic that is not declared.
                    return Some(self.writer.emit(ty, format_args!("call {} @{whole}({list})", spelled(ty))));
                }
                let is_foreign = ["amdgcn.", "nvvm.", "x86.", "r600.", "AMDGPU.", "ptrmask", "assume"]
                    .iter()
                    .any(|it| short.starts_with(it));
                if is_foreign || WITH_IMMEDIATE.contains(&short) && args.last()?.constant.is_none() {
                    return None;
                }
                let overloads = OVERLOADS.iter().find(|(name, _)| *name == short).map_or(&[None][..], |it| it.1);
                let suffix: String =
                    overloads.iter().map(|at| format!(".{}", at.map_or(ty, |at| args[at].ty))).collect();
                self.writer.call_text(&format!("{whole}{suffix}"), spelled(ty), &flags, args)
            }
        };
        Some(self.writer.emit(ty, text))
    }

    fn pointer(&mut self, space: Space, address: &Operand) -> String {
        let ty = pointer_type(space, self.purpose);
        let made = match self.purpose {
            Purpose::Proof => self.writer.define(format_args!("getelementptr i8, {ty} %memory, {address}")),
            Purpose::Test => self.writer.define(format_args!("inttoptr {address} to {ty}")),
        };
        format!("{ty} {made}")
    }

    /// Runs one of an operation's formulas on terms, so that its constant operands fold. Gives the program with its
    /// variables. Its last output says that behaviour is defined, where the formula says the opposite.
    fn folded(
        &mut self,
        formula: &Formula,
        op: &Operation,
        flags: Flags,
        args: &[Operand],
        loaded: Option<&Operand>,
    ) -> (Program, Vec<Operand>) {
        let (mut terms, mut variables) = (Terms::default(), args.to_vec());
        let mut outputs = formula.run(&mut terms, |terms, input, width| match input {
            Input::Bits(at) if let Some(bits) = &args[at].constant => terms.constant(bits.clone()),
            Input::Bits(at) => terms.variable(at as u32, width),
            Input::Flag(flag) => terms.truth(flags.contains(flag)),
            Input::Mode(bit) => terms.truth(self.mode.bit(bit)),
            Input::Poison(_) | Input::LoadedPoison => terms.truth(false),
            Input::Choice(_) | Input::Loaded => {
                variables.push(Operand::named(
                    Type::Int(width),
                    if input == Input::Loaded { loaded.map_or("", |it| &it.text) } else { "" },
                ));
                terms.variable(variables.len() as u32 - 1, width)
            }
        });
        if let [_, _, .., undefined] = &mut outputs[..] {
            *undefined = terms.not(undefined);
        }
        let program = terms.program(&outputs);
        for node in program.nodes() {
            let Node::Var { id, .. } = node else { continue };
            let (at, variable) = (*id as usize, variables[*id as usize].clone());
            if variable.text.is_empty() {
                variables[at] = self.writer.any(variable.ty);
            } else if op.parameters.get(at).is_some_and(|it| it.lazy) && !op.choices.is_empty() {
                // What chooses for a lazy operand that is poison is a `freeze`.
                variables[at] = self.writer.emit(variable.ty, format_args!("freeze {variable}"));
            }
        }
        (program, variables)
    }

    /// Makes poison in an operand undefined where the definition does. An access does that itself.
    fn admit_poison(&mut self, op: &Operation, args: &[Operand]) -> Result<(), Refusal> {
        let is_open = |at: &usize| args[*at].constant.is_none() && !op.parameters[*at].ty.is_memory();
        let open: Vec<usize> = (0..args.len()).filter(is_open).collect();
        for at in poison::fatal_operands(op, &open)?.into_iter().filter(|_| op.memory.is_none()) {
            let is_value = self.writer.is_itself(&args[at]);
            self.writer.assume(&is_value);
        }
        poison::check_lazy(op, &open)
    }

    /// What the definition computes, with its poison and its undefined behaviour.
    fn written_out(&mut self, op: &Operation, flags: Flags, args: &[Operand]) -> Result<Vec<Operand>, Refusal> {
        self.writer.lines.push(format!("; {}", op.name));
        if self.purpose == Purpose::Proof && !op.is_instruction() {
            self.admit_poison(op, args)?;
        }
        let (mut place, mut loaded) = (None, None);
        if let Some((used, Type::Memory(space))) =
            op.memory.as_ref().map(|used| (used, op.parameters[used.parameter].ty))
        {
            if used.bytes == 0 || used.frozen_to.is_some() {
                return Err(format!("IR has nothing like `{}`", op.name));
            }
            let (program, variables) = self.folded(&used.address, op, flags, args, None);
            let address = self.writer.program(&program, &variables)?.swap_remove(0);
            let (pointer, ty) = (self.pointer(space, &address), Type::Int(8 * used.bytes));
            loaded = (!used.writes).then(|| self.writer.emit(ty, format_args!("load {ty}, {pointer}, align 1")));
            place = used.writes.then_some(pointer);
        }
        let (program, variables) = self.folded(&op.formula, op, flags, args, loaded.as_ref());
        let mut results = self.writer.program(&program, &variables)?;
        let [poison, is_defined] = &results.split_off(op.results.len())[..] else {
            return Err(format!("`{op}` has no status"));
        };
        self.writer.assume(is_defined);
        if let Some(pointer) = place {
            self.writer.lines.push(format!("store {}, {pointer}, align 1", results[0]));
            return Ok(Vec::new());
        }
        let mut result = results[0].clone();
        if !poison.constant.as_ref().is_some_and(Bits::is_zero) {
            result = self.writer.select(poison, &Operand::named(result.ty, "poison"), &result);
        }
        for (at, (arg, parameter)) in args.iter().zip(&op.parameters).enumerate().filter(|_| !op.is_instruction()) {
            if !parameter.lazy && !parameter.ty.is_memory() && arg.constant.is_none() && !is_strict(&program, at) {
                let is_value = self.writer.is_itself(arg);
                result = self.writer.select(&is_value, &result, &Operand::named(result.ty, "poison"));
            }
        }
        results[0] = result;
        Ok(results.iter().zip(&op.results).map(|(bits, ty)| self.writer.cast("bitcast", bits, *ty)).collect())
    }

    /// A plain access whose alignment is known, as a test needs it.
    fn access(&mut self, op: &Operation, args: &[Operand]) -> Option<Vec<Operand>> {
        let (Type::Memory(space), Purpose::Test) = (op.parameters.first()?.ty, self.purpose) else { return None };
        let align = args.last()?.constant.as_ref()?.low();
        if !matches!(&op.name[..], "load" | "store") || !align.is_power_of_two() {
            return None;
        }
        let pointer = self.pointer(space, &args[1]);
        if op.name == "load" {
            return Some(vec![
                self.writer.emit(op.result(), format_args!("load {}, {pointer}, align {align}", spelled(op.result()))),
            ]);
        }
        self.writer.lines.push(format!("store {}, {pointer}, align {align}", args[2]));
        Some(Vec::new())
    }

    /// A value in a wider register, whose other bits are anything.
    fn widened(&mut self, value: &Operand, ty: Type) -> Result<Operand, Refusal> {
        let bits = self.writer.bits(value);
        if ty.width() <= bits.ty.width() {
            return Ok(self.writer.cast("bitcast", &bits, ty));
        }
        let spare = self.writer.any(Type::Int(ty.width() - bits.ty.width()));
        self.writer.primitive(Prim::Concat, &[spare, bits])
    }

    /// The low bits of a register, as a value of this type.
    pub fn narrowed(&mut self, value: &Operand, ty: Type) -> Operand {
        if value.ty == ty {
            return value.clone();
        }
        let bits = self.writer.bits(value);
        let low = match &bits.constant {
            Some(bits) => Operand::constant(Type::Int(ty.width()), bits.extract(0, ty.width())),
            None => self.writer.cast("trunc", &bits, Type::Int(ty.width())),
        };
        self.writer.cast("bitcast", &low, ty)
    }

    fn operation(
        &mut self,
        index: usize,
        op: &Operation,
        flags: Flags,
        operands: &[usize],
    ) -> Result<Vec<Operand>, Refusal> {
        let (mut args, mut memory) = (Vec::new(), None);
        for (operand, parameter) in operands.iter().zip(&op.parameters) {
            if parameter.ty.is_memory() {
                self.node(*operand)?;
                memory = Some(*operand);
                args.push(Operand::number(Type::I1, 0));
            } else {
                let value = self.value(*operand)?;
                args.push(self.narrowed(&value, parameter.ty));
            }
        }
        let start = |mut node: usize| {
            if let RuleNodeKind::Register(of) = self.instance.nodes[node].kind {
                node = of;
            }
            self.instance.nodes[node].operation().map(|_| node)
        };
        if memory.is_some_and(|memory| start(memory) != self.last_store) {
            return Err("it reads memory as it was before a store".to_string());
        }
        if op.result().is_memory() {
            self.last_store = Some(index);
        }
        match self.access(op, &args).or_else(|| self.native(op, flags, &args).map(|value| vec![value])) {
            Some(values) => Ok(values),
            None => self.written_out(op, flags, &args),
        }
    }

    /// Writes a node, after all that it needs, unless that is done.
    pub fn node(&mut self, index: usize) -> Result<Vec<Operand>, Refusal> {
        if let Some(values) = self.values.get(&index) {
            return Ok(values.clone());
        }
        let node = &self.instance.nodes[index];
        let values = match &node.kind {
            RuleNodeKind::Op { op, flags, args } => {
                let mut values = self.operation(index, op, *flags, args)?;
                if let Some(first) = values.first_mut().filter(|first| first.ty.width() < node.ty.width()) {
                    *first = self.widened(first, node.ty)?;
                }
                values
            }
            _ if node.ty.is_memory() => Vec::new(),
            RuleNodeKind::Leaf | RuleNodeKind::ConstantLeaf => return Err("a leaf has no value".to_string()),
            RuleNodeKind::Literal(bits) => vec![Operand::constant(node.ty, bits.zero_extend(node.ty.width()))],
            RuleNodeKind::Computed(formula) => {
                let bits = self.formula(formula)?;
                vec![self.widened(&bits, node.ty)?]
            }
            RuleNodeKind::Output { instruction, index } => vec![self.node(*instruction)?.swap_remove(*index)],
            RuleNodeKind::Register(of) => {
                let value = self.value(*of)?;
                // A register holds something, whatever its value is.
                let is_sure =
                    value.constant.is_some() || matches!(self.instance.nodes[*of].kind, RuleNodeKind::ConstantLeaf);
                let frozen = if is_sure { value } else { self.writer.emit(value.ty, format_args!("freeze {value}")) };
                vec![self.widened(&frozen, node.ty)?]
            }
            RuleNodeKind::Word { pair, index } => {
                let (whole, width) = (self.value(*pair)?, node.ty.width());
                let whole = self.writer.bits(&whole);
                vec![self.writer.primitive(Prim::Extract { low: index * width, width }, &[whole])?]
            }
            RuleNodeKind::Pair { low, high } => {
                let parts = [self.value(*high)?, self.value(*low)?].map(|part| self.writer.bits(&part));
                vec![self.writer.primitive(Prim::Concat, &parts)?]
            }
            RuleNodeKind::Spare => vec![self.writer.any(node.ty)],
        };
        self.values.insert(index, values.clone());
        Ok(values)
    }

    /// Ends the function with the value of a node, and gives the type that it returns.
    pub fn finish(&mut self, index: usize) -> Result<String, Refusal> {
        let ty = self.instance.nodes[self.instance.root].ty;
        let result = self.node(index)?.first().map(|value| self.narrowed(value, ty));
        self.writer.lines.push(result.as_ref().map_or("ret void".to_string(), |result| format!("ret {result}")));
        Ok(result.map_or("void".to_string(), |_| spelled(ty).to_string()))
    }
}

/// The name of a leaf as a parameter.
pub fn parameter(instance: &Instance, index: usize) -> Operand {
    let node = &instance.nodes[index];
    let name = node.name.as_ref().filter(|name| *name != "memory");
    Operand::named(node.ty, name.map_or(format!("%leaf.{index}"), |name| format!("%{name}")))
}
