//! Drops the instructions that nothing needs, and orders the rest.
//!
//! Flags are never saved: whatever sets them is done again, just before a user that no longer finds them.

use super::code::{Code, Source, Step, Virtual};
use truelow_semantics::x86::Class;

/// The needed instructions, in the order in which they were written.
pub fn as_written(code: &Code) -> Vec<usize> {
    let mut is_needed = vec![false; code.registers.len()];
    code.results.iter().for_each(|(_, register)| is_needed[register.0 as usize] = true);
    let mut order = Vec::with_capacity(code.steps.len());
    for (position, step) in code.steps.iter().enumerate().rev() {
        if step.stores() || step.results.iter().any(|result| is_needed[result.0 as usize]) {
            step.reads().for_each(|source| is_needed[source.0 as usize] = true);
            order.push(position);
        }
    }
    order.reverse();
    order
}

/// The same instructions, each as late as its first user allows. This finishes one register of a long vector before it
/// starts the next. Accesses to memory keep their order.
pub fn depth_first(code: &Code, written: &[usize]) -> Vec<usize> {
    let accesses = written.iter().copied().filter(|position| code.steps[*position].form.op.memory.is_some());
    let roots = accesses.chain(code.results.iter().filter_map(|(_, register)| code[*register].maker));
    let (mut order, mut is_placed) = (Vec::new(), vec![false; code.steps.len()]);
    for root in roots {
        let mut pending = vec![root];
        while let Some(&position) = pending.last() {
            let makers = code.steps[position].reads().filter_map(|source| code[source].maker);
            match makers.filter(|maker| !is_placed[*maker]).min() {
                Some(maker) => pending.push(maker),
                None => {
                    pending.pop();
                    order.extend((!std::mem::replace(&mut is_placed[position], true)).then_some(position));
                }
            }
        }
    }
    order
}

/// The instructions of `order`, with each user of flags directly served.
pub fn with_flags(code: &mut Code, order: &[usize]) -> Vec<Step> {
    let (mut steps, mut current) = (Vec::with_capacity(order.len()), None);
    for position in order {
        let is_flags = |register: &Virtual| code[*register].class == Class::Flags;
        let step = code.steps[*position].clone();
        if matches!(step.results[..], [only] if is_flags(&only)) {
            continue;
        }
        let (wanted, made) = (step.reads().find(is_flags), step.results.iter().copied().find(is_flags));
        if let Some(maker) = wanted.filter(|_| wanted != current).and_then(|flags| code[flags].maker) {
            let mut again = code.steps[maker].clone();
            for result in again.results.iter_mut().filter(|result| Some(**result) != wanted) {
                *result = code.register(code[*result].class, code[*result].bytes, 0, None);
            }
            steps.push(again);
            current = wanted;
        }
        current = if step.form.writes_flags() { made } else { current };
        steps.push(step);
    }
    steps
}

impl Source {
    pub fn register(self) -> Option<Virtual> {
        if let Self::Register(register) = self { Some(register) } else { None }
    }
}
