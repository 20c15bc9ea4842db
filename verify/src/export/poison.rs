//! What poison in an operand does: in an operation's definition, and in the instructions that are written for it.
//!
//! IR cannot ask whether a value is poison, so only some definitions that do can be written out.

use super::writer::Refusal;
use truelow_core::bits::Bits;
use truelow_core::operation::{Input, Operation};
use truelow_core::term::{Domain, Node, Prim, Program, Terms};

/// Whether poison in a variable reaches the first output, whatever the other values are.
pub fn is_strict(program: &Program, variable: usize) -> bool {
    let mut reaches: Vec<bool> = Vec::new();
    for node in program.nodes() {
        let of = |at: usize| reaches[node.operands()[at].index()];
        let second_is = |test: fn(&Bits) -> bool| matches!(&program.nodes()[node.operands()[1].index()], Node::Const(it) if test(it));
        reaches.push(match node {
            Node::Var { id, .. } => *id as usize == variable,
            Node::Prim(Prim::Ite, _) => of(0) || of(1) && of(2),
            // These are written with a `select` on their second operand.
            Node::Prim(Prim::Shl | Prim::LShr, _) => of(1) || of(0) && second_is(|it| it.shift_amount() < it.width()),
            Node::Prim(Prim::UDiv, _) => of(1) || of(0) && second_is(|it| !it.is_zero()),
            Node::Prim(_, args) => (0..args.len()).any(of),
            _ => false,
        });
    }
    program.outputs(&reaches).next() == Some(&true)
}

/// Whether poison in operand `at` makes the behaviour undefined. It must do that, or have no bearing on it.
pub fn is_undefined(op: &Operation, at: usize) -> Result<bool, Refusal> {
    let (formula, mut terms) = (&op.formula, Terms::default());
    let mut undefined_if = |is_poison: bool| {
        let outputs = formula.program.run(&mut terms, |terms, id, width| match formula.inputs[id as usize] {
            Input::Poison(operand) => terms.truth(is_poison && operand == at),
            Input::Bits(operand) if is_poison && operand == at => terms.variable(formula.inputs.len() as u32, width),
            _ => terms.variable(id, width),
        });
        outputs[outputs.len() - 1]
    };
    let (with, without) = (undefined_if(true), undefined_if(false));
    match terms.as_const(with).is_some_and(Bits::is_true) {
        false if with != without => Err(format!("IR cannot say when `{}` is undefined on poison", op.name)),
        is_undefined => Ok(is_undefined),
    }
}

/// Refuses a lazy operand that the definition looks at. `join` freezes its own, and a store passes poison on.
pub fn check_lazy(op: &Operation, at: usize) -> Result<(), Refusal> {
    let is_built_in = op.position < truelow_semantics::definitions().count();
    let is_known = is_built_in && (op.name == "join" || op.memory.is_some());
    let is_looked_at = op.formula.used_inputs().any(|input| [Input::Bits(at), Input::Poison(at)].contains(&input));
    if op.parameters[at].lazy && is_looked_at && !is_known {
        return Err(format!("IR cannot say what `{}` does with poison in a lazy operand", op.name));
    }
    Ok(())
}
