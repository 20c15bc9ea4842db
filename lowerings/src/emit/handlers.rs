//! The table from which a personality learns where an exception lands: GCC's language-specific data area.
//!
//! Its types are whole addresses, so it lies in data that the loader relocates.

use super::Blob;
use gimli::leb128::write::{signed, sleb128_size, uleb128_size, unsigned};
use rustc_hash::FxHashMap;
use std::ops::Range;
use truelow_core::linked::{Clause, Linked, Pad};

/// A call that may unwind to the label `landing`, for the function's block `pad`.
pub struct CallRange {
    pub labels: Range<u32>,
    pub landing: u32,
    pub pad: usize,
}

/// Appends the chain of a pad's clauses, and gives 1 more than its offset, or 0 if it only cleans up.
fn add_actions(pad: &Pad, actions: &mut Vec<u8>, filters: &mut Vec<u8>) -> u64 {
    if pad.clauses.is_empty() {
        return 0;
    }
    let mut number = |clause: &Clause| match clause {
        Clause::Catch(selector) => i64::from(*selector),
        Clause::Filter(selectors) => {
            let number = -1 - filters.len() as i64;
            selectors.iter().chain(&[0]).for_each(|selector| _ = unsigned(filters, (*selector).into()));
            number
        }
    };
    let numbers: Vec<i64> = pad.clauses.iter().map(&mut number).chain(pad.is_cleanup.then_some(0)).collect();
    let first = actions.len() as u64 + 1;
    for (position, number) in numbers.iter().enumerate() {
        _ = signed(actions, *number);
        // The next record follows the one byte that points to it.
        _ = signed(actions, if position + 1 < numbers.len() { sleb128_size(1) as i64 } else { 0 });
    }
    first
}

/// `function` has the labels at which the code starts and ends.
pub fn handlers(linked: &Linked, calls: &[CallRange], function: Range<u32>) -> Blob {
    let (mut actions, mut filters, mut known) = (Vec::new(), Vec::new(), FxHashMap::default());
    // A call that is in no range would end the program, so what lies between two gets one that lands nowhere.
    let (mut sites, mut done) = (Vec::new(), function.start);
    for call in calls {
        let action =
            *known.entry(call.pad).or_insert_with(|| add_actions(&linked.pads[&call.pad], &mut actions, &mut filters));
        sites.extend([(done..call.labels.start, function.start, 0), (call.labels.clone(), call.landing, action)]);
        done = call.labels.end;
    }
    sites.push((done..function.end, function.start, 0));
    let site_bytes: usize = sites.iter().map(|(_, _, action)| 12 + uleb128_size(*action)).sum();
    let to_types = 1 + uleb128_size(site_bytes as u64) + site_bytes + actions.len() + 8 * linked.exception_types.len();
    let mut blob = Blob::default();
    blob.add_address(linked.personality.as_ref());
    // Landings count from the function's start, types are plain addresses, and a range is words of four bytes.
    blob.bytes.extend([gimli::DW_EH_PE_omit.0, gimli::DW_EH_PE_absptr.0]);
    _ = unsigned(&mut blob.bytes, to_types as u64);
    blob.bytes.push(gimli::DW_EH_PE_udata4.0);
    _ = unsigned(&mut blob.bytes, site_bytes as u64);
    for (range, landing, action) in sites {
        blob.add_distance(function.start, range.start);
        blob.add_distance(range.start, range.end);
        blob.add_distance(function.start, landing);
        _ = unsigned(&mut blob.bytes, action);
    }
    blob.bytes.extend(actions);
    linked.exception_types.iter().rev().for_each(|target| blob.add_address(target.as_ref()));
    blob.bytes.extend(filters);
    blob
}
