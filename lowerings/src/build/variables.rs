//! Turns variables into SSA values, once the whole graph is known, so that no block has to be sealed.
//!
//! A variable gets a phi in each block at whose start it is live. A phi of only one other value then becomes that value.

use super::body::{Body, Inherited, Source};
use super::error::Error;
use super::reach::Reach;

pub struct Phi {
    pub block: usize,
    pub value: usize,
    /// In the order of the block's entries.
    pub incoming: Vec<usize>,
}

/// The phis that the variables need.
pub fn phis(body: &mut Body, reach: &Reach) -> Result<Vec<Phi>, Error> {
    let mut phis = Vec::new();
    while let Some(Inherited { block, variable, value }) = body.inherited.pop() {
        if block == 0 {
            return Err(Error::Unset(variable));
        }
        if reach.numbers[block].is_some() {
            let incoming = reach.entries[block].iter().map(|(from, _)| body.read(*from, variable)).collect();
            phis.push(Phi { block, value, incoming });
        }
    }
    // With most operands settled before their users, few rounds are needed.
    phis.sort_by_key(|phi| reach.numbers[phi.block]);
    loop {
        let count = phis.len();
        phis.retain(|phi| !absorb(body, phi));
        if phis.len() == count {
            return Ok(phis);
        }
    }
}

/// Makes `phi` stand for its only other operand, if it has just one.
fn absorb(body: &mut Body, phi: &Phi) -> bool {
    let mut others = phi.incoming.iter().map(|value| body.resolve(*value)).filter(|value| *value != phi.value);
    let Some(first) = others.next() else { return false };
    let is_trivial = others.all(|other| other == first);
    if is_trivial {
        body.values[phi.value].source = Source::Same(first);
    }
    is_trivial
}
