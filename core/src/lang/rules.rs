//! Type-checks one instance of a rule, and turns it into nodes, conditions and hints.
//!
//! Types flow both ways: an operation's type variables are settled by what its user expects and by whichever of
//! its operands can tell. In the replacement of a `select` rule every value is a register.

use super::Result;
use super::ast::{Expr, ExprKind, HintItem, Let, Name, RuleItem, feature_test};
use super::definitions::DefinitionKind;
use super::expression::Evaluator;
use super::signature::{Assignment, Signature};
use crate::bits::Bits;
use crate::operation::{Flags, Formula, Input, Operation};
use crate::rule::{Condition, Hint, Instance, RuleKind, RuleNode, RuleNodeKind};
use crate::source::Span;
use crate::spelling::Bank;
use crate::term::Node;
use crate::types::Type;
use std::sync::Arc;

/// Three words, which only an access to memory moves at once.
const TRIPLE: Type = Type::Int(96);

const MAX_NODES: usize = 2048;
const MAX_PATTERN_NODES: usize = 64;
const MAX_SPLIT_BITS: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Pattern,
    Generic,
    Machine,
}

pub(super) struct Builder<'d> {
    pub evaluator: Evaluator<'d>,
    pub nodes: Vec<RuleNode>,
    names: Vec<(String, usize)>,
    /// The types written on the pattern's names, which may stand after a use that needs them.
    annotations: Vec<(String, Type)>,
    side: Side,
    /// The rule is on the lane feature, so a register is one lane of any size.
    is_for_lanes: bool,
    pattern_size: usize,
    split_bits: u32,
}

/// A builder that has the nodes of a pattern, whose root is the last.
fn with_pattern<'d>(evaluator: Evaluator<'d>, on: &[(Name, bool)], pattern: &Expr) -> Result<Builder<'d>> {
    let lanes = evaluator.definitions.language.lane_feature;
    let mut builder = Builder {
        evaluator,
        nodes: Vec::with_capacity(8),
        names: vec![],
        annotations: vec![],
        side: Side::Pattern,
        is_for_lanes: on.iter().any(|(name, wanted)| name.text == lanes && *wanted),
        pattern_size: 0,
        split_bits: 0,
    };
    builder.note_annotations(pattern);
    let root = builder.node(pattern, None)?;
    if builder.nodes[root].operation().is_none() {
        return Err(builder.error(pattern.span, "a pattern starts with an operation, such as `add(x: i32, y)`"));
    }
    if root >= MAX_PATTERN_NODES {
        return Err(builder.error(pattern.span, format!("a pattern has at most {MAX_PATTERN_NODES} nodes")));
    }
    builder.pattern_size = root + 1;
    Ok(builder)
}

pub fn instance(evaluator: Evaluator<'_>, item: &RuleItem, label: String) -> Result<Instance> {
    let lanes = evaluator.definitions.language.lane_feature;
    let mut builder = with_pattern(evaluator, &item.on, &item.pattern)?;
    let root = builder.pattern_size - 1;
    let (mut guard, mut preferences) = (Vec::new(), Vec::new());
    item.guards.iter().try_for_each(|expr| builder.conditions(expr, false, &mut guard))?;
    item.preferences.iter().try_for_each(|expr| builder.conditions(expr, true, &mut preferences))?;

    builder.side = if item.kind == RuleKind::Select { Side::Machine } else { Side::Generic };
    let wanted = builder.carried(builder.nodes[root].ty, item.pattern.span)?;
    let result = builder.node(&item.replacement, Some(wanted))?;
    if result == root || builder.nodes[root + 1..].iter().any(|node| uses(node, root)) {
        return Err(builder.error(item.replacement.span, "a replacement cannot use the value that it replaces"));
    }
    let mut on = feature_test(&item.on);
    if item.kind == RuleKind::Select {
        if !builder.is_for_lanes {
            on.0.push((lanes.to_string(), false));
        }
        let uniform =
            super::banks::check(&builder.nodes, root, result).map_err(|(span, why)| builder.error(span, why))?;
        guard.splice(0..0, uniform.into_iter().map(Condition::Uniform));
    }
    let hints = item.hints.iter().map(|hint| builder.hint(hint)).collect::<Result<_>>()?;
    Ok(Instance { label, on, nodes: builder.nodes, root, result, guard, preferences, hints })
}

fn uses(node: &RuleNode, used: usize) -> bool {
    match &node.kind {
        RuleNodeKind::Op { args, .. } => args.contains(&used),
        RuleNodeKind::Register(index) => *index == used,
        _ => false,
    }
}

impl<'d> Builder<'d> {
    pub fn error(&self, span: Span, message: impl Into<String>) -> crate::source::Diagnostic {
        self.evaluator.error(span, message)
    }

    fn lookup(&self, name: &str) -> Option<usize> {
        self.names.iter().rev().find(|(bound, _)| bound == name).map(|(_, index)| *index)
    }

    fn note_annotations(&mut self, pattern: &Expr) {
        match &pattern.kind {
            ExprKind::Typed(inner, ty) if let ExprKind::Name(name) | ExprKind::Constant(name) = &inner.kind => {
                self.annotations.extend(Type::named(&ty.text).filter(|_| name != "_").map(|ty| (name.clone(), ty)));
            }
            ExprKind::Typed(inner, _) | ExprKind::Bind(_, inner) => self.note_annotations(inner),
            ExprKind::Call { args, .. } => args.iter().for_each(|arg| self.note_annotations(arg)),
            _ => {}
        }
    }

    /// Refuses a type that is not known, which would else seem to be missing.
    fn check_annotations(&self, expr: &Expr) -> Result<()> {
        match &expr.kind {
            ExprKind::Typed(_, ty) => self.evaluator.resolve_type(ty).map(drop),
            ExprKind::Bind(_, inner) => self.check_annotations(inner),
            ExprKind::Call { args, .. } => args.iter().try_for_each(|arg| self.check_annotations(arg)),
            _ => Ok(()),
        }
    }

    pub fn push(&mut self, kind: RuleNodeKind, ty: Type, span: Span) -> Result<usize> {
        if self.nodes.len() == MAX_NODES {
            return Err(self.error(span, format!("a rule has at most {MAX_NODES} nodes")));
        }
        self.nodes.push(RuleNode { kind, ty, name: None, span });
        Ok(self.nodes.len() - 1)
    }

    fn give_name(&mut self, name: &str, index: usize) {
        if name != "_" {
            self.nodes[index].name.get_or_insert_with(|| name.to_string());
            self.names.push((name.to_string(), index));
            self.evaluator.bind_input(name, index, self.nodes[index].ty);
        }
    }

    /// The type in which this side holds a value of type `ty`.
    fn carried(&self, ty: Type, span: Span) -> Result<Type> {
        match self.side {
            Side::Machine if self.is_for_lanes => Ok(ty.lane()),
            Side::Machine if ty == TRIPLE => Ok(ty),
            Side::Machine => ty.register().ok_or_else(|| self.error(span, format!("no register holds `{ty}`"))),
            _ => Ok(ty),
        }
    }

    fn signature(&self, name: &Name) -> Result<&'d Signature> {
        let signature = self.evaluator.definition(name)?.and_then(|it| it.signature(self.evaluator.definitions));
        let message = match (signature, self.side) {
            (Some(found), side) if found.instruction().is_some() == (side == Side::Machine) => return Ok(found),
            (Some(_), Side::Machine) => "is a generic operation, and a `select` rule gives instructions",
            (Some(_), Side::Generic) => "is an instruction, and only a `select` rule gives instructions",
            (Some(_), Side::Pattern) => "is an instruction, and a pattern matches generic operations",
            (None, Side::Machine) => "is not an instruction; a computed constant goes in braces",
            (None, Side::Generic) => "is not an operation; a computed constant goes in braces",
            (None, Side::Pattern) => "is not an operation",
        };
        Err(self.error(name.span, format!("`{}` {message}", name.text)))
    }

    /// The types that a call's brackets and operands settle.
    fn infer(&mut self, signature: &Signature, modifiers: &[Name], args: &[Expr], result: Option<Type>) -> Assignment {
        let mut assignment = signature.unassigned();
        let written = modifiers.iter().find_map(|modifier| Type::named(&modifier.text));
        signature.learn(signature.arity(), written, &mut assignment);
        for (index, arg) in args.iter().enumerate().take(signature.arity()) {
            if signature.type_at(index, &assignment).is_none() {
                signature.learn(index, self.guess(arg), &mut assignment);
            }
        }
        signature.learn(signature.arity(), result, &mut assignment);
        assignment
    }

    /// The type of `expr`, where it does not depend on its user.
    pub fn guess(&mut self, expr: &Expr) -> Option<Type> {
        match &expr.kind {
            ExprKind::Name(name) | ExprKind::Constant(name) => match self.lookup(name) {
                Some(index) => Some(self.nodes[index].ty),
                None if matches!(&name[..], "true" | "false") => Some(Type::I1),
                None => self.annotations.iter().find(|(annotated, _)| annotated == name).map(|(_, ty)| *ty),
            },
            ExprKind::Typed(_, ty) => Type::named(&ty.text),
            ExprKind::Bind(_, inner) => self.guess(inner),
            ExprKind::Computed(inner) => self.evaluator.evaluate(inner).ok()?.ty(),
            ExprKind::Call { name, modifiers, args } if self.moves_lanes(name) => self.moved_type(modifiers, args),
            ExprKind::Call { name, .. } if let Ok(Some(whole)) = self.whole(name) => Some(whole.result()),
            ExprKind::Call { modifiers, .. }
                if self.is_for_lanes && self.side == Side::Machine && !modifiers.is_empty() =>
            {
                Type::named(&modifiers[0].text)
            }
            ExprKind::Call { name, modifiers, args } => {
                let signature = self.signature(name).ok()?;
                signature.type_at(signature.arity(), &self.infer(signature, modifiers, args, None))
            }
            _ => None,
        }
    }

    pub fn node(&mut self, expr: &Expr, expected: Option<Type>) -> Result<usize> {
        let index = self.unchecked_node(expr, expected)?;
        match (self.nodes[index].ty, expected) {
            (found, Some(wanted)) if found != wanted => {
                Err(self.error(expr.span, format!("expected `{wanted}`, found `{found}`")))
            }
            _ => Ok(index),
        }
    }

    fn unchecked_node(&mut self, expr: &Expr, expected: Option<Type>) -> Result<usize> {
        let (span, side) = (expr.span, self.side);
        let untyped = |this: &Self| this.error(span, "the type of this is not settled: add one, as in `x: i32`");
        match &expr.kind {
            ExprKind::Name(name) | ExprKind::Constant(name) if let Some(index) = self.lookup(name) => {
                if side != Side::Machine || index >= self.pattern_size {
                    return Ok(index);
                }
                let bound = &self.nodes[index];
                if bound.ty.is_memory() && bound.operation().is_some() {
                    return Err(
                        self.error(span, "a `select` rule can use only the memory that its pattern starts from")
                    );
                }
                let same = |node: &RuleNode| matches!(node.kind, RuleNodeKind::Register(of) if of == index);
                match self.nodes.iter().position(same) {
                    Some(register) => Ok(register),
                    None => self.push(RuleNodeKind::Register(index), self.carried(bound.ty, span)?, span),
                }
            }
            ExprKind::Name(name) if matches!(&name[..], "true" | "false" | "inf" | "nan") => {
                let ty = expected.or(self.guess(expr)).ok_or_else(|| untyped(self))?;
                self.constant(expr, ty)
            }
            ExprKind::Name(name) | ExprKind::Constant(name) if side == Side::Pattern => {
                let ty = expected.ok_or_else(|| untyped(self))?;
                let kind = match expr.kind {
                    ExprKind::Name(_) => RuleNodeKind::Leaf,
                    _ if ty.is_memory() => return Err(self.error(span, "memory is never a constant")),
                    _ => RuleNodeKind::ConstantLeaf,
                };
                let index = self.push(kind, ty, span)?;
                self.give_name(name, index);
                Ok(index)
            }
            ExprKind::Name(name) | ExprKind::Constant(name) => Err(self.error(span, format!("unknown name `{name}`"))),
            ExprKind::Integer(_) | ExprKind::Decimal(_) | ExprKind::Unary(..) => {
                self.constant(expr, expected.ok_or_else(|| untyped(self))?)
            }
            ExprKind::Computed(inner) => {
                let ty = expected.or(self.guess(expr)).ok_or_else(|| untyped(self))?;
                self.constant(inner, ty)
            }
            ExprKind::Typed(inner, ty) => self.node(inner, Some(self.carried(self.evaluator.resolve_type(ty)?, span)?)),
            ExprKind::Bind(name, inner) if side == Side::Pattern => {
                let index = self.node(inner, expected)?;
                if self.lookup(&name.text).is_some() {
                    return Err(self.error(name.span, format!("`{}` is bound already", name.text)));
                }
                self.give_name(&name.text, index);
                Ok(index)
            }
            ExprKind::Block(lets, body) if side != Side::Pattern => {
                lets.iter().try_for_each(|binding| self.binding(binding))?;
                self.node(body, expected)
            }
            ExprKind::Call { name, modifiers, args } if self.moves_lanes(name) => {
                self.moved(name, modifiers, args, expected, span)
            }
            ExprKind::Field(pair, half) if side == Side::Machine && matches!(&half.text[..], "lo" | "hi") => {
                let (whole, [low, high]) = parts_of(self.guess(pair));
                let pair = self.node(pair, Some(whole))?;
                let (index, ty) = if half.text == "hi" { (low.width() / high.width(), high) } else { (0, low) };
                self.push(RuleNodeKind::Word { pair, index }, ty, span)
            }
            ExprKind::Call { name, args, .. } if side == Side::Machine && name.text == "pair" => {
                self.evaluator.check_arity(name, 2, args.len())?;
                let (whole, [low, high]) = parts_of(expected);
                let (low, high) = (self.node(&args[0], Some(low))?, self.node(&args[1], Some(high))?);
                self.push(RuleNodeKind::Pair { low, high }, whole, span)
            }
            ExprKind::Call { name, modifiers, args } => self.call(name, modifiers, args, expected, span),
            _ => {
                Err(self.error(span, "expected an operation, a name or a constant; a computed constant goes in braces"))
            }
        }
    }

    fn moves_lanes(&self, name: &Name) -> bool {
        self.is_for_lanes && self.side == Side::Machine && matches!(&name.text[..], "pair" | "part" | "widen")
    }

    /// A vector intrinsic as one operation, if that is what `name` is.
    fn whole(&self, name: &Name) -> Result<Option<Arc<Operation>>> {
        match self.evaluator.definition(name)?.map(|it| &it.meaning(self.evaluator.definitions).kind) {
            Some(DefinitionKind::Vector(intrinsic)) if self.side != Side::Machine => {
                intrinsic.whole(self.evaluator.definitions).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The operation that a call means.
    fn resolved(
        &mut self,
        name: &Name,
        modifiers: &[Name],
        args: &[Expr],
        result: Option<Type>,
    ) -> Result<Arc<Operation>> {
        if let Some(whole) = self.whole(name)? {
            return self.evaluator.check_arity(name, whole.parameters.len(), args.len()).map(|()| whole);
        }
        let signature = self.signature(name)?;
        self.evaluator.check_arity(name, signature.arity(), args.len())?;
        let assignment = self.infer(signature, modifiers, args, result);
        let Some(types) = assignment.into_iter().collect::<Option<Vec<Type>>>() else {
            args.iter().try_for_each(|arg| self.check_annotations(arg))?;
            let advice = format!("give an operand one, as in `x: i32`, or the result, as in `{}[i32](...)`", name.text);
            return Err(self.error(name.span, format!("the types of `{}` are not settled: {advice}", name.text)));
        };
        let Some(op) = signature.at(self.evaluator.definitions, &types)? else {
            let types: Vec<String> = types.iter().map(|ty| format!("`{ty}`")).collect();
            return Err(self.error(name.span, format!("`{}` is not defined for {}", name.text, types.join(" and "))));
        };
        if op.is_instruction() && op.is_lane_instruction() != self.is_for_lanes {
            let lanes = self.evaluator.definitions.language.lane_feature;
            let message = format!("a rule has {lanes}'s instructions if it is `on {lanes}`, and then no others");
            return Err(self.error(name.span, message));
        }
        match modifiers.first().and_then(|modifier| Type::named(&modifier.text)) {
            Some(ty) if op.is_lane_instruction() && ty != op.result() => (signature
                .repeated(self.evaluator.definitions, ty))
            .ok_or_else(|| self.error(name.span, format!("no number of lanes of `{op}` gives `{ty}`"))),
            _ => Ok(op),
        }
    }

    fn call(
        &mut self,
        name: &Name,
        modifiers: &[Name],
        args: &[Expr],
        result: Option<Type>,
        span: Span,
    ) -> Result<usize> {
        let op = self.resolved(name, modifiers, args, result)?;
        let mut flags = Flags::NONE;
        for modifier in modifiers.iter().filter(|modifier| Type::named(&modifier.text) != Some(op.result())) {
            match Flags::named(&modifier.text).filter(|flag| op.flags.contains(*flag)) {
                Some(flag) => flags = flags.with(flag),
                None => return Err(self.error(modifier.span, format!("`{op}` has no flag `{}`", modifier.text))),
            }
        }
        let mut operands = Vec::new();
        for (arg, parameter) in args.iter().zip(&op.parameters) {
            operands.push(
                if self.side == Side::Machine && matches!(parameter.ty, Type::Float(_)) && is_constant(arg) {
                    // A constant for a float operand is written as a float, and is then bits like any register.
                    let index = self.node(arg, Some(parameter.ty))?;
                    self.nodes[index].ty = self.carried(parameter.ty, span)?;
                    index
                } else if parameter.bank == Bank::Scalar {
                    self.node(arg, Some(parameter.ty))?
                } else {
                    self.node(arg, Some(self.carried(parameter.ty, span)?))?
                },
            );
        }
        let ty = self.carried(op.result(), span)?;
        self.push(RuleNodeKind::Op { op, flags, args: operands }, ty, span)
    }

    fn binding(&mut self, binding: &Let) -> Result<()> {
        let first = self.node(&binding.value, None)?;
        let results = self.nodes[first].operation().map_or(vec![self.nodes[first].ty], |op| op.results.clone());
        if binding.names.len() != 1 && binding.names.len() != results.len() {
            return Err(self.error(binding.value.span, format!("the number of results is {}", results.len())));
        }
        for (index, name) in binding.names.iter().enumerate() {
            let node = match index {
                0 => first,
                _ => {
                    let ty = self.carried(results[index], name.span)?;
                    self.push(RuleNodeKind::Output { instruction: first, index }, ty, name.span)?
                }
            };
            self.give_name(&name.text, node);
        }
        Ok(())
    }

    fn formula(&mut self, expr: &Expr, ty: Type) -> Result<Formula> {
        let term = self.evaluator.typed(expr, ty)?;
        let formula = self.evaluator.formula(&[term]);
        if formula.program.nodes().iter().any(|node| matches!(node, Node::Call(..))) {
            return Err(self.error(expr.span, "an opaque function has no value that a rule could compute"));
        }
        Ok(formula)
    }

    /// A formula that the selector can compute, because it reads only matched constants.
    fn constant_formula(&mut self, expr: &Expr, ty: Type, advice: &str) -> Result<Formula> {
        let formula = self.formula(expr, ty)?;
        for input in formula.used_inputs() {
            if let Input::Bits(index) = input
                && !matches!(self.nodes[index].kind, RuleNodeKind::ConstantLeaf | RuleNodeKind::Literal(_))
            {
                let name = self.nodes[index].name.as_deref().unwrap_or_default();
                return Err(self.error(expr.span, format!("`{name}` is not a matched constant: {advice}")));
            }
        }
        Ok(formula)
    }

    fn literal(formula: &Formula) -> Option<Bits> {
        if let [Node::Const(bits)] = formula.program.nodes() { Some(bits.clone()) } else { None }
    }

    fn constant(&mut self, expr: &Expr, ty: Type) -> Result<usize> {
        let formula = self.constant_formula(expr, ty, "bind it with `#`")?;
        let kind = match Self::literal(&formula) {
            Some(bits) => RuleNodeKind::Literal(bits),
            None if self.side == Side::Pattern => return Err(self.error(expr.span, "test this constant in the guard")),
            None => RuleNodeKind::Computed(formula),
        };
        self.push(kind, ty, expr.span)
    }

    fn named(&self, expr: &Expr, may_be_memory: bool) -> Result<usize> {
        match &expr.kind {
            ExprKind::Name(name) => {
                self.lookup(name).filter(|index| may_be_memory || !self.nodes[*index].ty.is_memory())
            }
            _ => None,
        }
        .ok_or_else(|| self.error(expr.span, "expected the name of a value in the pattern"))
    }

    fn conditions(&mut self, expr: &Expr, is_preference: bool, into: &mut Vec<Condition>) -> Result<()> {
        let condition = match &expr.kind {
            ExprKind::Binary(operator, left, right) if operator.text == "&&" => {
                self.conditions(left, is_preference, into)?;
                return self.conditions(right, is_preference, into);
            }
            ExprKind::Call { name, args, .. } if name.text == "known" && args.len() == 1 => {
                Condition::Holds(self.formula(&args[0], Type::I1)?)
            }
            ExprKind::Call { name, args, .. } if name.text == "not_poison" && args.len() == 1 => {
                Condition::NotPoison(self.named(&args[0], false)?)
            }
            ExprKind::Call { name, args, .. } if name.text == "one_use" && args.len() == 1 && is_preference => {
                Condition::OneUse(self.named(&args[0], true)?)
            }
            ExprKind::Call { name, args, .. }
                if name.text == "uniform" && args.len() == 1 && self.evaluator.definition(name)?.is_none() =>
            {
                Condition::Uniform(self.named(&args[0], false)?)
            }
            _ => Condition::Holds(self.constant_formula(expr, Type::I1, "ask the facts with `known(...)`")?),
        };
        into.push(condition);
        Ok(())
    }

    fn hint(&mut self, hint: &HintItem) -> Result<Hint> {
        match hint {
            HintItem::Lemma(expr) => self.formula(expr, Type::I1).map(Hint::Lemma),
            HintItem::Split(expr) => match self.evaluator.evaluate(expr)?.ty() {
                Some(Type::Int(width)) if self.split_bits + width <= MAX_SPLIT_BITS => {
                    self.split_bits += width;
                    self.formula(expr, Type::Int(width)).map(Hint::Split)
                }
                _ => Err(self.error(expr.span, format!("`split` takes integers, of {MAX_SPLIT_BITS} bits in all"))),
            },
            HintItem::Try(values) => {
                values.iter().map(|(name, expr)| self.seed(name, expr)).collect::<Result<_>>().map(Hint::Try)
            }
        }
    }

    fn seed(&mut self, name: &Name, expr: &Expr) -> Result<(usize, Bits)> {
        let is_it = |node: &RuleNode| {
            matches!(node.kind, RuleNodeKind::Leaf | RuleNodeKind::ConstantLeaf)
                && node.name.as_ref() == Some(&name.text)
        };
        let leaf =
            self.nodes.iter().position(is_it).ok_or_else(|| self.error(name.span, "expected a pattern's leaf"))?;
        let formula = self.formula(expr, self.nodes[leaf].ty)?;
        Ok((leaf, Self::literal(&formula).ok_or_else(|| self.error(expr.span, "expected a number"))?))
    }
}

fn is_constant(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Integer(_) | ExprKind::Decimal(_) | ExprKind::Unary(..) | ExprKind::Computed(_))
}

/// The type of a `pair` that should have type `wanted`, and the types of its lower and its upper part.
fn parts_of(wanted: Option<Type>) -> (Type, [Type; 2]) {
    match wanted {
        Some(whole @ Type::Int(128)) => (whole, [Type::I64; 2]),
        Some(TRIPLE) => (TRIPLE, [Type::I64, Type::I32]),
        _ => (Type::I64, [Type::I32; 2]),
    }
}
