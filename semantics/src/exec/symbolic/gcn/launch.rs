//! The values that the hardware and the runtime give a wave, as the code and the IR both see them.

use super::wave::Wave;
use crate::call_layout::uses;
use crate::gcn::TTMP0;
use crate::gcn::convention::{GROUP_IDS, WORK_ITEM_IDS};
use crate::launch::call_of;
use truelow_core::function::Function;
use truelow_core::term::{Domain, Prim, Term};

pub struct Launch<'a, 't> {
    pub wave: &'a mut Wave<'t>,
    pub function: &'a Function,
}

impl Launch<'_, '_> {
    /// The value of the IR's operation `name`. If the IR does not read it, a variable serves.
    pub fn value(&mut self, name: &str) -> Term {
        let (function, terms) = (call_of(name).0, &mut *self.wave.state.terms);
        let value = if uses(self.function, name) { terms.call(&function, &[]) } else { terms.fresh(function.width) };
        if !WORK_ITEM_IDS.contains(&name) {
            self.wave.uniformity.share(terms, value);
        }
        self.wave.launched.insert(name.to_string(), value);
        value
    }

    /// Gives the IR's operations that count lanes the number of the own one.
    pub fn number_lanes(&mut self) {
        let mut operations = self.function.dag.nodes().iter().filter_map(|node| node.operation());
        let counting = operations.find(|op| op.name.starts_with("amdgcn.mbcnt"));
        let Some(function) = counting.and_then(|op| op.opaque_functions().next()) else { return };
        let (lane, state) = (self.wave.lane_number(), &mut self.wave.state);
        let (lane, given) = (state.terms.extract(&lane, 0, function.width), state.terms.call(function, &[]));
        let is_equal = state.terms.equal(&given, &lane);
        state.run.premises.push(is_equal);
        state.terms.settle_as(&function.name, lane);
    }

    /// States that the IR's operation `name` gives `value`.
    pub fn equate(&mut self, name: &str, value: Term) -> Term {
        if uses(self.function, name) {
            let (function, state) = (call_of(name).0, &mut self.wave.state);
            let given = state.terms.call(&function, &[]);
            let is_equal = state.terms.equal(&given, &value);
            state.run.premises.push(is_equal);
            state.terms.settle_as(&function.name, value);
        }
        self.wave.launched.insert(name.to_string(), value);
        value
    }

    pub fn fix(&mut self, name: &str, number: u64) {
        let value = self.wave.state.terms.number(call_of(name).0.width, number.into());
        self.equate(name, value);
    }

    /// A launch value that is below `end`.
    pub fn bounded(&mut self, name: &str, end: u32) -> Term {
        let any = self.value(name);
        let terms = &mut *self.wave.state.terms;
        let value = match end.next_power_of_two().ilog2() {
            0 => terms.number(32, 0),
            bits => {
                let kept = terms.extract(&any, 0, bits);
                terms.zero_extend(&kept, 32)
            }
        };
        if !end.is_power_of_two() {
            let end = terms.number(32, end.into());
            let is_below = terms.binary(Prim::Ult, &value, &end);
            self.wave.state.run.premises.push(is_below);
        }
        self.equate(name, value)
    }

    /// An address that is a multiple of `alignment`.
    pub fn aligned(&mut self, name: &str, alignment: u64) -> Term {
        let (any, bits) = (self.value(name), alignment.ilog2());
        let terms = &mut *self.wave.state.terms;
        let (upper, zeros) = (terms.extract(&any, bits, 64 - bits), terms.number(bits, 0));
        let value = terms.concat(&upper, &zeros);
        self.equate(name, value)
    }

    pub fn work_item_ids(&mut self) -> [Term; 3] {
        let Function { required_group, group_size, .. } = *self.function;
        [0, 1, 2].map(|axis| {
            let size = required_group.map_or(group_size, |sizes| sizes[axis].clamp(1, group_size));
            self.bounded(WORK_ITEM_IDS[axis], size)
        })
    }

    /// Ten bits for each, and `top` above them.
    pub fn packed(&mut self, ids: [Term; 3], top: Term) -> Term {
        let terms = &mut *self.wave.state.terms;
        ids.iter().rev().fold(top, |upper, id| {
            let field = terms.extract(id, 0, 10);
            terms.concat(&upper, &field)
        })
    }

    /// GFX12 has the work-group's ids in two registers of the trap handler's.
    pub fn place_group_ids_in_ttmps(&mut self, are_wanted: [bool; 3]) {
        let x = self.value(GROUP_IDS[0]);
        self.wave.start(TTMP0 + 9, x);
        if are_wanted[1] || are_wanted[2] {
            let [y, z] = [1, 2].map(|axis| self.bounded(GROUP_IDS[axis], 1 << 16));
            let terms = &mut *self.wave.state.terms;
            let z = if are_wanted[2] { z } else { terms.number(32, 0) };
            let [y, z] = [y, z].map(|it| terms.extract(&it, 0, 16));
            let both = terms.concat(&z, &y);
            self.wave.start(TTMP0 + 7, both);
        }
    }
}
