//! Follows all paths through a function at once, and unrolls its loops.
//!
//! Each edge that is taken carries a state, and the states that wait at a block are joined before it runs. Any order of
//! blocks is sound. This one finishes a round of a loop before the next, so that few are run. What still waits at the
//! end has passed the bound.

use super::expr::Expr;
use super::machine::{Machine, Refusal, State};
use super::run::Visit;
use super::value::Value;
use std::collections::BTreeSet;
use std::rc::Rc;
use truelow_core::dag::NodeKind;
use truelow_core::function::{Function, Terminator};

/// The most rounds of one loop that are certain to come, and the most nodes of a run.
const MAX_CERTAIN_ROUNDS: u32 = 4096;
const MAX_WORK: usize = 100_000;

/// A state, with the values of the phis that it goes to, or those that it returns.
type Arrival<'p> = (State<'p>, Vec<Value<'p>>);

struct Control<'p> {
    waiting: Vec<Option<Arrival<'p>>>,
    returning: Option<Arrival<'p>>,
    /// For a block that heads a loop, the other blocks of that.
    loops: Vec<Option<BTreeSet<usize>>>,
}

fn loops(function: &Function) -> Vec<Option<BTreeSet<usize>>> {
    let mut predecessors = vec![Vec::new(); function.blocks.len()];
    for (number, block) in function.blocks.iter().enumerate() {
        block.terminator.successors().for_each(|next| predecessors[next].push(number));
    }
    let body = |header: usize| {
        let mut pending: Vec<usize> = predecessors[header].iter().copied().filter(|from| *from >= header).collect();
        let mut body = (!pending.is_empty()).then(BTreeSet::new)?;
        while let Some(block) = pending.pop() {
            if block > header && body.insert(block) {
                pending.extend(&predecessors[block]);
            }
        }
        Some(body)
    };
    (0..function.blocks.len()).map(body).collect()
}

impl<'p> Machine<'p> {
    /// Runs the body. If it can return, leaves the state in which it does, and gives the values.
    pub fn run_body(&mut self) -> Result<Option<Vec<Value<'p>>>, Refusal> {
        let function = self.run.function;
        let mut control =
            Control { waiting: vec![None; function.blocks.len()], returning: None, loops: loops(function) };
        control.waiting[0] = Some((self.state.clone(), Vec::new()));
        self.run.has_loops = control.loops.iter().any(Option::is_some);
        self.run_blocks(&mut control, &(0..function.blocks.len()).collect())?;
        self.run.is_cut_off |= self.pool.any(control.waiting.iter().flatten().map(|(state, _)| state.reached));
        Ok(control.returning.map(|(state, results)| {
            self.state = state;
            results
        }))
    }

    fn run_blocks(&mut self, control: &mut Control<'p>, blocks: &BTreeSet<usize>) -> Result<(), Refusal> {
        for block in blocks.iter().copied() {
            let Some(body) = control.loops[block].clone() else {
                self.visit(control, block)?;
                continue;
            };
            let (mut last, mut rounds, mut certain_rounds) = (None, 0, 0);
            while let Some((state, _)) = &control.waiting[block] {
                let is_certain = last.replace(state.reached.term).is_none_or(|last| last == state.reached.term);
                *if is_certain { &mut certain_rounds } else { &mut rounds } += 1;
                if rounds > self.plan.bound || certain_rounds > MAX_CERTAIN_ROUNDS || self.work > MAX_WORK {
                    self.run.is_cut_off |= state.reached;
                    self.run.is_exhausted |= rounds <= self.plan.bound;
                    control.waiting[block] = None;
                    break;
                }
                self.visit(control, block)?;
                self.run_blocks(control, &body)?;
            }
        }
        Ok(())
    }

    fn visit(&mut self, control: &mut Control<'p>, block: usize) -> Result<(), Refusal> {
        let Some((state, phis)) = control.waiting[block].take() else { return Ok(()) };
        let happens = state.reached;
        self.state = state;
        self.run_block(block, phis)?;
        self.run.visits.extend(self.state.values[block].clone().map(|values| Visit { happens, block, values }));
        match &self.run.function.blocks[block].terminator {
            Terminator::Return(results) => {
                let results = results.iter().map(|result| self.value(*result)).collect();
                self.arrive(&mut control.returning, State { values: Vec::new(), ..self.state.clone() }, results);
            }
            Terminator::Jump(next) => self.branch(control, block, *next, self.pool.truth(true)),
            Terminator::Switch { value, cases, default } => {
                let (bits, mut is_other) = (self.defined(&self.value(*value)), self.pool.truth(true));
                for (case, next) in cases {
                    let matches = bits.equals(self.pool.constant(case.clone()));
                    self.branch(control, block, *next, matches);
                    is_other &= !matches;
                }
                self.branch(control, block, *default, is_other);
            }
            Terminator::Unreachable => self.undefined_if(self.pool.truth(true)),
        }
        Ok(())
    }

    fn branch(&mut self, control: &mut Control<'p>, from: usize, to: usize, condition: Expr<'p>) {
        let function = self.run.function;
        let phis = function.dag.range(function.nodes_of(to)).filter_map(|(_, node)| match &node.kind {
            NodeKind::Phi(incoming) => incoming.iter().find(|(block, _)| *block == from).map(|(_, it)| self.value(*it)),
            _ => None,
        });
        let (phis, state) = (phis.collect(), State { reached: self.state.reached & condition, ..self.state.clone() });
        self.arrive(&mut control.waiting[to], state, phis);
    }

    fn arrive(&mut self, place: &mut Option<Arrival<'p>>, state: State<'p>, values: Vec<Value<'p>>) {
        let (is_new, no) = (state.reached, self.pool.truth(false));
        if is_new.is_never() {
            return;
        }
        let Some((old, old_values)) = place.take() else {
            *place = Some((state, values));
            return;
        };
        let either = |new: &[Value<'p>], old: &[Value<'p>]| -> Vec<Value<'p>> {
            new.iter().zip(old).map(|(new, old)| Value::choose(is_new, new, old)).collect()
        };
        let flags = |new: &[Expr<'p>], old: &[Expr<'p>]| {
            let at = |flags: &[Expr<'p>], index: usize| flags.get(index).copied().unwrap_or(no);
            (0..new.len().max(old.len())).map(|index| is_new.choose(at(new, index), at(old, index))).collect()
        };
        let of_block = |(new, old): (Option<Rc<Vec<_>>>, Option<Rc<Vec<_>>>)| {
            let (new, old) = new.zip(old)?;
            Some(if Rc::ptr_eq(&new, &old) { new } else { Rc::new(either(&new, &old)) })
        };
        let joined = State {
            reached: is_new.joined(old.reached),
            memory: self.run.memory.joined(is_new, state.memory, old.memory),
            count: is_new.choose(state.count, old.count),
            epoch: is_new.choose(state.epoch, old.epoch),
            escaped: flags(&state.escaped, &old.escaped),
            exposed: flags(&state.exposed, &old.exposed),
            values: state.values.into_iter().zip(old.values).map(of_block).collect(),
        };
        *place = Some((joined, either(&values, &old_values)));
    }
}
