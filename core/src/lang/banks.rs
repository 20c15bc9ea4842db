//! Checks that the replacement of a `select` rule can be written down: each operand can reach the bank in which its
//! instruction wants it, and each modifier stands where a format has room for it.

use crate::rule::{RuleNode, RuleNodeKind};
use crate::source::Span;
use crate::spelling::{Bank, Role};

const FLAGS: &str = "flags go from one instruction straight to another that takes `flags`";

type Fault = (Span, String);

/// Gives the nodes of the pattern that must be uniform.
pub fn check(nodes: &[RuleNode], root: usize, result: usize) -> Result<Vec<usize>, Fault> {
    let mut uniform = Vec::new();
    let is_source_modifier = |index: usize| nodes[index].operation().is_some_and(|op| op.role().modifies_source());
    if are_flags(nodes, result) {
        return Err((nodes[result].span, FLAGS.to_string()));
    }
    for node in &nodes[root + 1..] {
        let (op, args) = match &node.kind {
            RuleNodeKind::Op { op, .. } if op.role().is_for_effects() => {
                return Err((
                    node.span,
                    format!("`{}` does more than its definition says, so no rule may use it", op.name),
                ));
            }
            RuleNodeKind::Op { op, args, .. } => (op, args),
            RuleNodeKind::Word { pair: low @ high, .. } | RuleNodeKind::Pair { low, high }
                if is_source_modifier(*low) || is_source_modifier(*high) =>
            {
                return Err((node.span, "a modifier gives no register".to_string()));
            }
            RuleNodeKind::Word { pair: low @ high, .. } | RuleNodeKind::Pair { low, high }
                if are_flags(nodes, *low) || are_flags(nodes, *high) =>
            {
                return Err((node.span, FLAGS.to_string()));
            }
            _ => continue,
        };
        for (index, (arg, parameter)) in args.iter().zip(&op.parameters).enumerate() {
            let fail = |why: &str| Err((nodes[*arg].span, format!("`{}` {why}", op.name)));
            match (nodes[*arg].operation(), parameter.bank) {
                (Some(inner), _) if inner.role().modifies_source() && !op.takes(inner, Some(index)) => {
                    return fail("cannot take this modifier");
                }
                (inner, _) if op.role().modifies_result() && !inner.is_some_and(|inner| inner.takes(op, None)) => {
                    return fail("must stand directly on an instruction that takes it");
                }
                (_, bank) if (bank == Bank::Flags) != are_flags(nodes, *arg) => {
                    return Err((nodes[*arg].span, FLAGS.to_string()));
                }
                (_, Bank::Immediate) if !is_constant(nodes, *arg) => return fail("needs a constant here"),
                (_, Bank::Scalar | Bank::M0) if !is_scalar(nodes, *arg, &mut uniform) => {
                    return fail("needs a uniform value here, and a vector instruction does not give one");
                }
                _ => {}
            }
        }
    }
    if is_source_modifier(result)
        && nodes[root + 1..].iter().filter_map(RuleNode::operation).any(|op| op.role() == Role::Plain)
    {
        return Err((nodes[result].span, "a rule that gives a modifier has no other instructions".to_string()));
    }
    uniform.sort_unstable();
    uniform.dedup();
    Ok(uniform)
}

fn are_flags(nodes: &[RuleNode], index: usize) -> bool {
    let (instruction, result) = match nodes[index].kind {
        RuleNodeKind::Output { instruction, index } => (instruction, index),
        _ => (index, 0),
    };
    nodes[instruction].operation().is_some_and(|op| op.result_banks[result] == Bank::Flags)
}

fn is_constant(nodes: &[RuleNode], index: usize) -> bool {
    match nodes[index].kind {
        RuleNodeKind::Register(bound) => is_constant(nodes, bound),
        RuleNodeKind::ConstantLeaf | RuleNodeKind::Literal(_) | RuleNodeKind::Computed(_) => true,
        _ => false,
    }
}

/// Whether a node of the replacement is a constant or in scalar registers, provided that the nodes of the pattern
/// that this adds to `needed` are.
pub fn is_scalar(nodes: &[RuleNode], index: usize, needed: &mut Vec<usize>) -> bool {
    match &nodes[index].kind {
        _ if is_constant(nodes, index) => true,
        RuleNodeKind::Register(bound) => {
            needed.push(*bound);
            true
        }
        RuleNodeKind::Word { pair: inner, .. } | RuleNodeKind::Output { instruction: inner, .. } => {
            is_scalar(nodes, *inner, needed)
        }
        RuleNodeKind::Pair { low, high } => is_scalar(nodes, *low, needed) && is_scalar(nodes, *high, needed),
        _ => nodes[index].operation().is_some_and(|op| op.result_bank() == Bank::Scalar),
    }
}
