//! The registers in which values arrive: those of the function's arguments, and those of each block's parameters.
//!
//! The lanes of a vector pass between blocks side by side, as they do between functions.

use crate::passes::cfg::Cfg;
use std::ops::Range;
use truelow_core::dag::NodeId;
use truelow_core::types::Type;
use truelow_semantics::x86::Class;
use truelow_semantics::x86::convention::{Carrier, Passing};

pub struct Carriers {
    pub all: Vec<Carrier>,
    pub blocks: Vec<Params>,
}

#[derive(Default)]
pub struct Params {
    pub passing: Passing,
    /// Its positions among all the carriers.
    pub carriers: Range<usize>,
    /// For each scalar that is passed, its position among the block's parameters. A lane that nothing needs has none.
    pub positions: Vec<Option<usize>>,
}

impl Carriers {
    /// `arguments` are the carriers of those, and `widest` is the bytes of the widest register.
    pub fn new(cfg: &Cfg<'_>, arguments: &[Carrier], widest: u32) -> Self {
        let lane = |param: &NodeId| usize::from(cfg.function.vectors.lanes.get(param.index()).copied().unwrap_or(0));
        let vector = |param: &NodeId| (param.index().checked_sub(lane(param)), cfg.dag[*param].ty);
        let mut carriers = Self { all: arguments.to_vec(), blocks: Vec::with_capacity(cfg.blocks.len()) };
        for block in &cfg.blocks {
            let mut params = Params::default();
            params.positions.reserve_exact(block.params.len());
            params.passing.carriers.reserve_exact(block.params.len());
            params.passing.scalars.reserve_exact(block.params.len());
            let mut positions = 0..;
            for lanes in block.params.chunk_by(|a, b| vector(a) == vector(b)) {
                let (ty, count) = (cfg.dag[lanes[0]].ty, lane(&lanes[lanes.len() - 1]) + 1);
                params.passing.add_local(ty, count as u32, widest);
                let first = params.positions.len();
                params.positions.resize(first + count, None);
                for param in lanes {
                    params.positions[first + lane(param)] = positions.next();
                }
            }
            params.carriers = carriers.all.len()..carriers.all.len() + params.passing.carriers.len();
            carriers.all.extend(&params.passing.carriers);
            carriers.blocks.push(params);
        }
        carriers
    }
}

/// The carrier in which the byte `start` lies, the bit at which it does, and the carrier's class.
pub fn carrier_at(passing: &Passing, start: u32) -> (usize, u32, Class) {
    let mut first = 0;
    for (index, carrier) in passing.carriers.iter().enumerate() {
        if start < first + carrier.bytes {
            return (index, 8 * (start - first), carrier.class);
        }
        first += carrier.bytes;
    }
    unreachable!("every scalar lies in a carrier")
}

/// The bytes of the lane of a vector in which scalar `index` of `passing` is a truth value.
pub fn truth_lane(passing: &Passing, index: usize) -> Option<u32> {
    let own = &passing.scalars[index];
    (own.ty == Type::I1 && carrier_at(passing, own.start).2 == Class::Vector).then_some(own.room)
}
