//! GCN's scalar loads go through a cache that stores do not update. So they may read only what the source loads from
//! the constant address space, in whole dwords.

use super::{Claim, paired};
use crate::pairs::claim::Pair;
use crate::prove::{NoSolver, Outcome, Query};
use crate::refinement::{CONSTANT_ASSUMPTION, stays_within};
use crate::report::{Finding, Report};
use truelow_core::memory::{Access, offset};
use truelow_core::term::{Domain, Term};
use truelow_core::types::Space;
use truelow_semantics::code::Unsupported;

fn as_constant(access: &Access<Term>) -> Access<Term> {
    Access { space: Space::Constant, ..access.clone() }
}

pub(super) fn constant_loads(pair: &Pair<'_>) -> Vec<Access<Term>> {
    // The interpreter notes one access for each of these nodes, in their order.
    let nodes = pair.function.dag.iter().filter(|(_, node)| node.operation().is_some_and(|op| op.memory.is_some()));
    let loads = nodes.zip(&pair.source.accesses).filter(|((id, _), _)| pair.function.constant_loads.contains(id));
    loads.map(|(_, access)| as_constant(access)).collect()
}

impl Claim<'_> {
    /// `proof` takes every load to see every store.
    pub(super) fn with_cache_checked(&self, mut proof: Report) -> Result<Report, NoSolver> {
        if self.run.cached.is_empty() {
            return Ok(proof);
        }
        let mut pair = paired(self.function, self.terms.clone(), self.run, true);
        let (permits, undefined) = (constant_loads(&pair), pair.source.is_undefined(&mut pair.terms));
        let terms = &mut pair.terms;
        for (line, access) in &self.run.cached {
            let is_constant = |byte: u32| {
                let address = offset(terms, &access.address, byte);
                stays_within(terms, Space::Constant, &address, &permits, &[as_constant(access)])
            };
            let bytes: Vec<Term> = (0..access.bytes).map(is_constant).collect();
            let query = Query { hypotheses: vec![terms.not(&undefined)], goal: terms.all(&bytes) };
            match self.prover.prove(terms, &query, &[])? {
                Outcome::Proven(_) => {}
                Outcome::Unknown(why) => return Ok(Report::new(&proof.name, Finding::Unknown(why), proof.seconds)),
                // The memory may be constant for a reason that is not modelled.
                Outcome::Refuted(_) => {
                    let construct = "a scalar load from outside the constant address space".to_string();
                    return Ok(self.unsupported(self.listing.complaint(Unsupported { line: Some(*line), construct })));
                }
            }
        }
        proof.assumptions.insert(CONSTANT_ASSUMPTION.to_string());
        Ok(proof)
    }
}
