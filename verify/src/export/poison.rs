//! What poison in an operand does: in an operation's definition, and in the instructions that are written for it.
//!
//! IR cannot ask whether a value is poison, so only some definitions that do can be written out.

use super::writer::Refusal;
use rustc_hash::FxHashMap;
use truelow_core::bits::Bits;
use truelow_core::operation::{Input, Operation};
use truelow_core::term::{Domain, Node, Prim, Program, Term, Terms};

/// Each set of an operation's operands is tried.
const MAX_OPERANDS: usize = 10;

/// Whether poison in a variable reaches the first output, whatever the other values are.
pub fn is_strict(program: &Program, variable: usize) -> bool {
    let mut reaches: Vec<bool> = Vec::new();
    for node in program.nodes() {
        let of = |at: usize| reaches[node.operands()[at].index()];
        let second = || &program.nodes()[node.operands()[1].index()];
        let second_is = |test: fn(&Bits) -> bool| matches!(second(), Node::Const(it) if test(it));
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

/// Each set of some operands, but the empty one.
fn subsets(operands: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    let chosen = |bits: usize| (0..operands.len()).filter(move |at| bits >> at & 1 == 1).map(|at| operands[at]);
    (1..1 << operands.len()).map(move |bits| chosen(bits).collect())
}

/// The outputs of a definition if just these operands are poison, and the variables for their bits. Those are new ones
/// if `are_others`.
fn outputs(terms: &mut Terms, op: &Operation, poisoned: &[usize], are_others: bool) -> (Vec<Term>, Vec<Term>) {
    let (inputs, mut variables) = (&op.formula.inputs, Vec::new());
    let all = op.formula.program.run(terms, |terms, id, width| match inputs[id as usize] {
        Input::Poison(operand) => terms.truth(poisoned.contains(&operand)),
        Input::Bits(operand) if poisoned.contains(&operand) => {
            *variables.push_mut(terms.variable(if are_others { id + inputs.len() as u32 } else { id }, width))
        }
        _ => terms.variable(id, width),
    });
    (all.into_vec(), variables)
}

/// Those of `open` in which poison makes the behaviour undefined. In the others it must have no bearing on that.
pub fn fatal_operands(op: &Operation, open: &[usize]) -> Result<Vec<usize>, Refusal> {
    let refusal = || format!("IR cannot say when `{}` is undefined on poison", op.name);
    if open.len() > MAX_OPERANDS {
        return Err(refusal());
    }
    let mut terms = Terms::default();
    let always = terms.truth(true);
    let mut undefined = |poisoned: &[usize]| outputs(&mut terms, op, poisoned, true).0.pop();
    let fatal: Vec<usize> = open.iter().copied().filter(|at| undefined(&[*at]) == Some(always)).collect();
    let otherwise = undefined(&[]);
    let is_so = |set: Vec<usize>| {
        undefined(&set) == if set.iter().any(|at| fatal.contains(at)) { Some(always) } else { otherwise }
    };
    if subsets(open).all(is_so) { Ok(fatal) } else { Err(refusal()) }
}

/// When the instructions for `value` give poison, if just these variables are. `None` where that depends on how a
/// primitive is written.
fn spread(terms: &mut Terms, value: Term, variables: &[Term]) -> Option<Term> {
    let (yes, no) = (terms.truth(true), terms.truth(false));
    let mut poison: FxHashMap<Term, Term> = FxHashMap::default();
    for term in terms.reachable(&[value]) {
        let node = terms.node(term).clone();
        let given: Vec<Term> = node.operands().iter().map(|operand| poison[operand]).collect();
        let own = match node {
            _ if variables.contains(&term) => yes,
            _ if given.iter().all(|it| *it == no) => no,
            Node::Call(..) | Node::Prim(Prim::UDiv, _) => return None,
            Node::Prim(Prim::Shl | Prim::LShr, operands) => {
                let width = terms.width(operands[1]);
                let limit = terms.number(width, width.into());
                let is_within = terms.binary(Prim::Ult, &operands[1], &limit);
                let kept = terms.and(&is_within, &given[0]);
                terms.or(&given[1], &kept)
            }
            Node::Prim(Prim::Ite, operands) => {
                let chosen = terms.ite(&operands[0], &given[1], &given[2]);
                terms.or(&given[0], &chosen)
            }
            _ => terms.any(&given),
        };
        poison.insert(term, own);
    }
    Some(poison[&value])
}

/// Whether poison in these operands only makes the result poison, and just where it does in the instructions.
fn passes_as_in_ir(op: &Operation, poisoned: &[usize]) -> bool {
    let mut terms = Terms::default();
    let ((with, variables), (without, _)) =
        (outputs(&mut terms, op, poisoned, false), outputs(&mut terms, op, &[], false));
    let [value, poison, _] = without[..] else { return false };
    let is_apart = !terms.reachable(&[poison]).iter().any(|term| variables.contains(term));
    let spread = spread(&mut terms, value, &variables).filter(|_| is_apart && with[0] == value);
    spread.is_some_and(|spread| with[1] == terms.or(&poison, &spread))
}

/// Refuses lazy operands among `open` whose poison the instructions would treat in another way. `join` freezes its own,
/// and a store passes poison on.
pub fn check_lazy(op: &Operation, open: &[usize]) -> Result<(), Refusal> {
    let is_built_in = op.position < truelow_semantics::definitions().count();
    let is_known = is_built_in && (op.name == "join" || op.memory.is_some());
    let lazy: Vec<usize> = open.iter().copied().filter(|at| op.parameters[*at].lazy).collect();
    if is_known || subsets(&lazy).all(|set| op.choices.is_empty() && passes_as_in_ir(op, &set)) {
        return Ok(());
    }
    Err(format!("IR cannot say what `{}` does with poison in a lazy operand", op.name))
}
