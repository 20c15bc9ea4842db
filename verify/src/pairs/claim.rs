//! What a target must do to refine a source, as a list of demands on one run of each.

use crate::refinement::{refines, shares_page, stays_within};
use rustc_hash::FxHashMap;
use truelow_core::dag::NodeId;
use truelow_core::function::Function;
use truelow_core::memory;
use truelow_core::operation::Scalar;
use truelow_core::term::{Domain, Term, Terms};
use truelow_core::types::{Space, Type};
use truelow_semantics::interpreter::{Choice, Execution, Start, execute};

/// What a demand is about.
#[derive(Clone)]
pub enum Subject<V> {
    /// The target has no undefined behaviour.
    Behaviour,
    /// This scalar of the result.
    Result(usize),
    /// The final contents of a byte that either side may write.
    Byte(Space, V),
    /// The target's right to touch a byte.
    Footprint(Space, V),
}

/// Each thing that must hold where the source is defined.
pub fn demands<D: Domain>(
    domain: &mut D,
    source: &Execution<D::Value>,
    target: &Execution<D::Value>,
) -> Vec<(Subject<D::Value>, D::Value)> {
    let undefined = target.is_undefined(domain);
    let mut demands = vec![(Subject::Behaviour, domain.not(&undefined))];
    for (index, (allowed, found)) in source.results.iter().zip(&target.results).enumerate() {
        demands.push((Subject::Result(index), refines(domain, allowed, found)));
    }
    for (accesses, is_target) in [(&source.accesses, false), (&target.accesses, true)] {
        for (access, byte) in accesses.iter().flat_map(|access| (0..access.bytes).map(move |byte| (access, byte))) {
            let (space, address) = (access.space, memory::offset(domain, &access.address, byte));
            if access.writes {
                let [allowed, found] = [source, target].map(|run| run.memory(space).read_byte(domain, &address));
                demands.push((Subject::Byte(space, address.clone()), refines(domain, &allowed, &found)));
            }
            if is_target {
                let mut is_permitted =
                    stays_within(domain, space, &address, &source.accesses, std::slice::from_ref(access));
                if target.page_bits > 0 && !access.writes {
                    let is_mapped = shares_page(domain, space, &address, &source.accesses, target.page_bits);
                    is_permitted = domain.or(&is_permitted, &is_mapped);
                }
                demands.push((Subject::Footprint(space, address), is_permitted));
            }
        }
    }
    demands
}

/// A value that the source leaves open.
#[derive(Clone)]
pub struct Open {
    pub variable: Term,
    pub node: NodeId,
    /// What the target seems to have chosen there, or else zero.
    pub first_guess: Term,
}

/// A source and a target, run on the same symbolic arguments.
pub struct Pair<'a> {
    pub function: &'a Function,
    pub terms: Terms,
    pub arguments: Vec<Scalar<Term>>,
    /// What the target computes on its way, the latest first.
    pub landmarks: Vec<(Term, Type)>,
    pub open: Vec<Open>,
    pub source: Execution<Term>,
    pub target: Execution<Term>,
    /// What must hold beside the [`demands`] on those two.
    pub further: Vec<Term>,
}

impl<'a> Pair<'a> {
    /// Also gives the variables for the target's choices.
    pub fn of_functions(functions: [&'a Function; 2], takes_poison: bool) -> (Self, Vec<Term>) {
        let mut terms = Terms::default();
        let argument = |ty: Type| Scalar {
            bits: terms.fresh(ty.width()),
            poison: if takes_poison { terms.fresh(1) } else { terms.truth(false) },
        };
        let arguments: Vec<Scalar<Term>> = functions[0].argument_types().into_iter().map(argument).collect();
        let start = Start { arguments: &arguments, has_poison_in_memory: takes_poison };
        let key = |function: &Function, choice: &Choice<'_, Term>| {
            let op = function.dag[choice.node].operation().cloned();
            let bits = choice.operands.iter().filter_map(|operand| Some(operand.as_scalar()?.bits));
            (op, bits.collect::<Vec<_>>(), choice.index)
        };
        let (mut target_choices, mut twins) = (Vec::new(), FxHashMap::<_, Vec<Term>>::default());
        let target = execute(functions[1], &mut terms, &start, |terms, choice| {
            let variable = terms.fresh(choice.width);
            target_choices.push(variable);
            twins.entry(key(functions[1], choice)).or_default().push(variable);
            variable
        });
        let mut first_guesses = Vec::new();
        execute(functions[0], &mut terms, &start, |terms, choice| {
            // Equal operations are paired off in order, and the last serves any that are left.
            let twin = twins
                .get_mut(&key(functions[0], choice))
                .map(|left| if left.len() > 1 { left.remove(0) } else { left[0] });
            first_guesses.push(twin.unwrap_or_else(|| terms.number(choice.width, 0)));
            first_guesses[first_guesses.len() - 1]
        });
        let values = target.values.iter().zip(functions[1].dag.nodes()).rev();
        let landmarks = values.filter_map(|(value, node)| Some((value.as_scalar()?.bits, node.ty))).collect();
        (Self::new(functions[0], terms, &start, &first_guesses, target, landmarks), target_choices)
    }

    pub fn first_guesses(&self) -> Vec<Term> {
        self.open.iter().map(|open| open.first_guess).collect()
    }

    /// Runs the source beside a target that has run. `first_guesses` has a term for each of the source's choices.
    pub fn new(
        function: &'a Function,
        mut terms: Terms,
        start: &Start<'_, Term>,
        first_guesses: &[Term],
        target: Execution<Term>,
        landmarks: Vec<(Term, Type)>,
    ) -> Self {
        let mut open = Vec::new();
        let source = execute(function, &mut terms, start, |terms, choice| {
            open.push(Open {
                variable: terms.fresh(choice.width),
                node: choice.node,
                first_guess: first_guesses[open.len()],
            });
            open[open.len() - 1].variable
        });
        Self {
            function,
            terms,
            arguments: start.arguments.to_vec(),
            landmarks,
            open,
            source,
            target,
            further: Vec::new(),
        }
    }
}
