//! Tells where RDNA needs a wait for its ALUs, so that no result is passed on wrongly. It errs on the side of waiting.

use truelow_semantics::gcn::VCC;
use truelow_semantics::gcn::footprint::{Footprint, scalar_bits, whole_pairs};
use truelow_semantics::gcn::format::Unit;
use truelow_semantics::gcn::hazards::{Forwarding, TRANSCENDENTAL_REACH, is_transcendental};
use truelow_semantics::gcn::waits::{MASK_RESULTS, SCALAR_RESULTS, VCC_RESULTS, VECTOR_RESULTS};

const IN_VCC: u128 = 3 << VCC;

#[derive(Clone, Default)]
pub struct Alus {
    /// A bit for each scalar register: the vector unit may have read its pair; and since then, either unit has written it.
    exposed: u128,
    from_scalar_unit: u128,
    from_vector_unit: u128,
    /// Transcendental results, each with how many more vector instructions could get it too soon.
    slow: Vec<(u16, u8)>,
    /// The vector unit may have results on their way, and EXEC has changed since.
    has_results: bool,
    straddles_exec: bool,
}

impl Alus {
    pub fn merge(&mut self, other: &Self) {
        self.exposed |= other.exposed;
        self.from_scalar_unit |= other.from_scalar_unit;
        self.from_vector_unit |= other.from_vector_unit;
        self.slow.extend(&other.slow);
        self.slow.sort_unstable();
        self.slow.dedup();
        self.has_results |= other.has_results;
        self.straddles_exec |= other.straddles_exec;
    }

    /// Code has run that has waited for all its results, and whose vector unit has read these scalar registers.
    pub fn after_unknown(&mut self, read: u128, forwarding: Forwarding) {
        if forwarding.scalars || forwarding.masks {
            self.exposed |= whole_pairs(read);
        }
        self.has_results |= forwarding.around_exec;
    }

    /// The operand of the wait that `next` needs, which is then taken to have run. `None` stands for any instruction.
    pub fn wait_before(&mut self, next: Option<&Footprint<'_>>) -> Option<u16> {
        let is_on = |unit: Unit| next.is_none_or(|it| it.unit == unit);
        let read = next.map_or(u128::MAX, |it| scalar_bits(it.reads.iter().copied()));
        let mut fields = 0;
        if self.from_scalar_unit & read != 0 && (is_on(Unit::Scalar) || is_on(Unit::Vector)) {
            fields |= SCALAR_RESULTS;
            self.from_scalar_unit = 0;
        }
        for (field, registers) in [(VCC_RESULTS, IN_VCC), (MASK_RESULTS, !IN_VCC)] {
            if is_on(Unit::Vector) && self.from_vector_unit & read & registers != 0 {
                fields |= field;
                self.from_vector_unit &= !registers;
            }
        }
        let reads_slow = self.slow.iter().any(|(register, _)| next.is_none_or(|it| it.reads.contains(register)));
        if is_on(Unit::Vector) && (reads_slow || self.straddles_exec) {
            fields |= VECTOR_RESULTS;
            self.slow.clear();
            self.has_results = false;
            self.straddles_exec = false;
        }
        (fields != 0).then_some(!fields)
    }

    pub fn record(&mut self, footprint: &Footprint<'_>, forwarding: Forwarding) {
        let written = scalar_bits(footprint.writes.iter().copied());
        self.from_scalar_unit &= !written;
        self.from_vector_unit &= !written;
        if footprint.unit == Unit::Scalar {
            self.from_scalar_unit |= written & self.exposed;
            self.straddles_exec |= self.has_results && footprint.sets_exec();
        }
        if footprint.unit != Unit::Vector {
            return;
        }
        if forwarding.scalars || forwarding.masks && footprint.masks().next().is_some() {
            self.exposed |= whole_pairs(scalar_bits(footprint.reads.iter().copied()));
        }
        self.from_vector_unit |= written & self.exposed;
        self.has_results |= forwarding.around_exec;
        self.slow.retain_mut(|(register, left)| {
            *left -= 1;
            *left > 0 && !footprint.writes.contains(register)
        });
        if forwarding.transcendentals && footprint.instruction.is_some_and(is_transcendental) {
            self.slow.extend(footprint.writes.iter().map(|register| (*register, TRANSCENDENTAL_REACH)));
        }
    }
}
