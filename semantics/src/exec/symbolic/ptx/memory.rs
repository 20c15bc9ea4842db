//! Where a thread's loads and stores go.
//!
//! The IR of a function either uses generic pointers, or names the state space of each access. In the first case there
//! is one memory, in which each state space is a window. In the second each state space is a memory of its own.

use super::thread::Thread;
use crate::ptx::parse::instruction::{Region, Transfer};
use crate::ptx::parse::scopes::Symbol;
use crate::ptx::step::Thread as _;
use truelow_core::function::Function;
use truelow_core::term::{Domain, Prim, Term};
use truelow_core::types::Space;
use truelow_core::variable::StateSpace;

const SHORT: &str = "only the low 32 bits of an address in shared or local memory count";

/// Whether the function's accesses name their state spaces. The IR reader refuses a mix of the two kinds.
pub fn names_spaces(function: &Function) -> bool {
    function.blocks.iter().flat_map(|block| &block.memories).any(|(space, _)| *space != Space::Flat)
}

impl Thread<'_, '_> {
    /// The memory and the address of an access. Parameters are in no memory.
    pub fn destination(&mut self, transfer: &Transfer, bytes: u32) -> Result<(Option<Space>, Term), String> {
        let base = self.named(transfer.base);
        let offset = self.state.terms.number(self.state.terms.width(base), i128::from(transfer.offset) as u128);
        let address = self.state.terms.binary(Prim::Add, &base, &offset);
        match transfer.region {
            Region::Parameters => {
                let variable = match transfer.base {
                    Symbol::Parameter(number) => self.header.parameters.get(number),
                    Symbol::Passed(number) => self.body.passed.get(number),
                    _ => self.header.result.as_ref(),
                };
                // Parameters may travel in registers, so nothing says what such an access does.
                if variable.is_none_or(|it| !(it.alignment | transfer.offset as u64).is_multiple_of(u64::from(bytes))) {
                    return Err("a misaligned access to a parameter".to_string());
                }
                Ok((None, address))
            }
            Region::Generic => {
                if self.names_spaces && self.state.locate(Some(Space::Flat), address)?.is_none() {
                    return Err("a generic access, where the IR names state spaces,".to_string());
                }
                Ok((Some(Space::Flat), address))
            }
            Region::Space(space) if matches!(transfer.base, Symbol::Variable(it) if self.variable(it).1 != space) => {
                Err("an access to a variable through another state space".to_string())
            }
            Region::Space(space) => self.in_space(space, address),
        }
    }

    fn in_space(&mut self, space: StateSpace, address: Term) -> Result<(Option<Space>, Term), String> {
        let whole = self.state.terms.zero_extend(&address, 64);
        let generic = self.state.compute(&format!("ptx.cvta_{}_u64", space.name()), &[whole])?;
        if self.state.locate(Some(Space::Flat), generic)?.is_some() {
            if space != StateSpace::Local {
                return Err("an access to a local variable through another state space".to_string());
            }
            return Ok((Some(Space::Flat), generic));
        }
        if !self.names_spaces {
            let is_inside = self.state.compute(&format!("ptx.isspacep_{}", space.name()), &[generic])?;
            let is_outside = self.state.terms.not(&is_inside);
            self.state.fault(&format!("an address is not in {} memory", space.name()), is_outside);
            return Ok((Some(Space::Flat), generic));
        }
        let own = match space {
            StateSpace::Global => Space::Global,
            StateSpace::Const => Space::Constant,
            StateSpace::Shared => Space::Local,
            StateSpace::Local => Space::Private,
        };
        if own.address_bits() < self.state.terms.width(address) {
            self.state.assume(SHORT);
        }
        Ok((Some(own), self.state.terms.extract(&address, 0, own.address_bits())))
    }
}
