//! An instance as `@src` and `@tgt`. Its matched constants are parameters, and the source assumes the guard,
//! but for its clauses under `known`.

use super::operations::{Purpose, Side, parameter, pointer_type};
use super::writer::{Operand, Refusal, Writer, attributes, spelled};
use std::collections::BTreeSet;
use truelow_core::lang::Definitions;
use truelow_core::mode::FloatMode;
use truelow_core::operation::{Formula, Input};
use truelow_core::rule::{Condition, Instance, RuleNodeKind};
use truelow_core::term::{Node, Prim, Term, Terms};
use truelow_core::types::Type;

/// Arguments are never `undef` in a rule's proof, and addresses may have 32 bits.
pub const HEADER: &str = "; TEST-ARGS: -disable-undef-input\ntarget datalayout = \"p3:32:32\"\n";

pub struct Functions {
    pub text: String,
    pub declarations: BTreeSet<String>,
}

/// The first of the modes in which the guard can hold.
pub fn first_mode(instance: &Instance, modes: &[FloatMode]) -> Option<FloatMode> {
    let is_false = |condition: &Condition, mode: FloatMode| match condition {
        Condition::Holds(formula) => {
            matches!(formula.specialised(Some(mode)).program.nodes(), [Node::Const(bits)] if bits.is_zero())
        }
        _ => false,
    };
    modes.iter().copied().find(|mode| !instance.guard.iter().any(|condition| is_false(condition, *mode)))
}

/// The constant that a clause such as `NEXT == AT + 4` fixes, and its value. The pair then needs no such parameter.
fn equation(condition: &Condition, instance: &Instance) -> Option<(usize, Formula)> {
    let Condition::Holds(formula) = condition else { return None };
    let mut terms = Terms::default();
    let whole = formula.program.value(&mut terms, |terms, id, width| terms.variable(id, width));
    let (Prim::Eq, &[a, b]) = terms.as_prim(whole)? else { return None };
    let is_constant =
        |input| matches!(input, Input::Bits(node) if matches!(instance.nodes[node].kind, RuleNodeKind::ConstantLeaf));
    let solved = |(variable, value): (Term, Term)| {
        let Node::Var { id, .. } = terms.node(variable) else { return None };
        let Input::Bits(leaf) = formula.inputs[*id as usize] else { return None };
        let is_free = formula.used_inputs().all(is_constant) && !terms.reachable(&[value]).contains(&variable);
        is_free.then(|| (leaf, Formula { program: terms.program(&[value]), inputs: formula.inputs.clone() }))
    };
    [(a, b), (b, a)].into_iter().find_map(solved)
}

/// The values other than constants that a clause reads. It holds wherever one of them is poison.
fn known_values(formula: &Formula, instance: &Instance) -> Vec<usize> {
    let varies =
        |node: usize| !matches!(instance.nodes[node].kind, RuleNodeKind::ConstantLeaf | RuleNodeKind::Computed(_));
    let value = |input| if let Input::Bits(node) = input { Some(node) } else { None };
    formula.used_inputs().filter_map(value).filter(|node| varies(*node)).collect()
}

/// Lets the target repeat the source where a clause under `known` is false. To assume one would shut out poison too.
fn branch_on_known(side: &mut Side<'_>) -> Result<(), Refusal> {
    let mut all: Option<Operand> = None;
    for condition in &side.instance.guard {
        let Condition::Holds(formula) = condition else { continue };
        let values = known_values(formula, side.instance);
        if values.is_empty() {
            continue;
        }
        let mut holds = side.formula(formula)?;
        for node in values {
            let value = side.node(node)?.swap_remove(0);
            let is_itself = side.writer.is_itself(&value);
            holds = side.writer.binary("and", &holds, &is_itself);
        }
        holds = side.writer.emit(Type::I1, format_args!("freeze {holds}"));
        all = Some(all.map_or(holds.clone(), |all| side.writer.binary("and", &all, &holds)));
    }
    let Some(all) = all else { return Ok(()) };
    side.writer.lines.push(format!("br {all}, label %rule.fires, label %rule.waits"));
    let before = (side.values.clone(), side.last_store);
    side.writer.lines.push("rule.waits:".to_string());
    side.finish(side.instance.root)?;
    (side.values, side.last_store) = before;
    side.writer.lines.push("rule.fires:".to_string());
    Ok(())
}

fn assume_guard(side: &mut Side<'_>) -> Result<(), Refusal> {
    for condition in &side.instance.guard {
        let holds = match condition {
            Condition::Holds(formula) if !known_values(formula, side.instance).is_empty() => continue,
            Condition::Holds(formula) => side.formula(formula)?,
            Condition::NotPoison(node) => {
                let value = side.node(*node)?.swap_remove(0);
                side.writer.is_itself(&value)
            }
            Condition::OneUse(_) | Condition::Uniform(_) => continue,
        };
        side.writer.assume(&holds);
    }
    Ok(())
}

pub fn pair(name: &str, instance: &Instance, mode: FloatMode, definitions: &Definitions) -> Result<Functions, Refusal> {
    // A rule's proof does not depend on what the target allows of NaNs, unless the triple says so, and a pair has none.
    let mode = FloatMode { any_nan_payload: false, ..mode };
    let mut solved = instance.clone();
    let fixed = solved.guard.iter().enumerate().find_map(|(at, condition)| Some((at, equation(condition, instance)?)));
    if let Some((at, (leaf, value))) = fixed {
        solved.guard.remove(at);
        solved.nodes[leaf].kind = RuleNodeKind::Computed(value);
    }
    let instance = &solved;
    let (mut parameters, mut leaves) = (Vec::new(), Vec::new());
    for (index, node) in instance.pattern().iter().enumerate() {
        match (&node.kind, node.ty) {
            (RuleNodeKind::Leaf, Type::Memory(space)) => {
                parameters.push(format!("{} %memory", pointer_type(space, Purpose::Proof)))
            }
            (kind @ (RuleNodeKind::Leaf | RuleNodeKind::ConstantLeaf), ty) => {
                let (value, promise) =
                    (parameter(instance, index), if matches!(kind, RuleNodeKind::Leaf) { "" } else { " noundef" });
                parameters.push(format!("{}{promise} {}", spelled(ty), value.text));
                leaves.push((index, vec![value]));
            }
            _ => {}
        }
    }
    if parameters.iter().filter(|it| it.ends_with(" %memory")).count() > 1 {
        return Err("it has two states of memory to start from".to_string());
    }
    let mut functions = Functions { text: String::new(), declarations: BTreeSet::new() };
    for (prefix, result) in [("src", instance.root), ("tgt", instance.result)] {
        let values = leaves.iter().cloned().collect();
        let mut side = Side {
            writer: Writer::new(mode),
            instance,
            mode,
            definitions,
            purpose: Purpose::Proof,
            values,
            last_store: None,
        };
        if prefix == "src" {
            assume_guard(&mut side)?;
        } else {
            branch_on_known(&mut side)?;
        }
        let (ty, parameters) = (side.finish(result)?, parameters.join(", "));
        // IR has no way to say that a function is always defined, but to call it in the source.
        let is_new = |it: &String| it.contains("@opaque.") && !functions.declarations.contains(it);
        if prefix == "tgt" && side.writer.declarations.iter().any(is_new) {
            return Err("only its replacement has an opaque function".to_string());
        }
        functions.text +=
            &format!("define {ty} @{prefix}_{name}({parameters}){} {{\n{}}}\n", attributes(mode), side.writer.body());
        functions.declarations.append(&mut side.writer.declarations);
    }
    Ok(functions)
}
