//! Memory in which a write that may overlap another is forgotten, so that only the same writes give the same contents.
//!
//! The unknown bytes of an epoch are then those of a version: a number that an unknown function makes of an earlier
//! version and a write. Real memory is one reading of those functions, so what is proven of them holds for it. A byte
//! that is poison becomes its bits, which refines a source. No difference here is a counterexample.

use crate::memory::{ByteWrite, EPOCH_BITS, Memory};
use crate::term::{Domain, Opaque, Prim, Term, Terms};
use crate::types::Type;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The most bytes of one write.
const WIDEST: usize = 8;

fn distance(terms: &mut Terms, address: Term, from: Term) -> Option<i64> {
    let distance = terms.binary(Prim::Sub, &address, &from);
    terms.as_const(distance).map(|it| it.sign_extend(64).low() as i64)
}

impl Memory<Term> {
    /// The version after writes that all happen or not, at fixed distances from each other.
    fn after(&self, terms: &mut Terms, before: Term, writes: &[(i64, &ByteWrite<Term>)]) -> Term {
        let last: Vec<(i64, &ByteWrite<Term>)> =
            writes.iter().copied().collect::<BTreeMap<_, _>>().into_iter().collect();
        let mut version = before;
        for run in last.chunk_by(|a, b| a.0 + 1 == b.0).flat_map(|run| run.chunks(WIDEST)) {
            let value = run[1..].iter().fold(run[0].1.byte.bits, |lower, (_, it)| terms.concat(&it.byte.bits, &lower));
            let name = format!("{} memory after a write of {} bytes", Type::Memory(self.space), run.len());
            let parameter_widths = vec![EPOCH_BITS, self.space.address_bits(), terms.width(value)];
            let function = Arc::new(Opaque { name, parameter_widths, width: EPOCH_BITS, bound: None });
            version = terms.call(&function, &[version, run[0].1.address, value]);
        }
        terms.merge(writes[0].1.happens, version, before)
    }

    /// The version that has all its writes. It must have an epoch.
    pub fn version(&self, terms: &mut Terms) -> Term {
        let (mut version, mut rest) = (*self.epoch().expect("only an epoch has versions"), self.byte_writes());
        while let Some(first) = rest.first() {
            let beside = |write| {
                let write: &ByteWrite<Term> = write;
                Some((distance(terms, write.address, first.address).filter(|_| write.happens == first.happens)?, write))
            };
            let group: Vec<_> = rest.iter().map_while(beside).collect();
            version = self.after(terms, version, &group);
            rest = &rest[group.len()..];
        }
        version
    }

    /// The same contents, with no write that may or may not overlap an access at `address`, where that `happens`.
    pub fn sealed_for(self, terms: &mut Terms, address: Term, happens: Term) -> Self {
        let is_known =
            |write: &ByteWrite<Term>| write.happens == happens && distance(terms, write.address, address).is_some();
        // The earlier ones have been held against the last.
        if self.byte_writes().last().is_none_or(is_known) {
            self
        } else {
            Self::of_epoch(self.space, self.version(terms))
        }
    }
}
