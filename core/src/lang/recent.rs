//! Some of the operations that were asked for by name, since a function asks for the same ones again and again.

use super::Definitions;
use crate::operation::Operation;
use crate::types::Type;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::hash::BuildHasher;
use std::sync::Arc;

pub struct Recent<const SLOTS: usize> {
    slots: [(Request, Option<Arc<Operation>>); SLOTS],
}

/// All of a request: two words that overlap to cover its name, and then the length of that and 16 bits for each type.
type Request = [u64; 4];

/// No request is this one.
const NONE: Request = [0; 4];

/// `None` if it does not fit.
#[inline]
fn request(name: &[u8], args: impl Iterator<Item = Type>, result: Option<Type>) -> Option<Request> {
    let [start, end] = match (name.first_chunk().zip(name.last_chunk()), name.first_chunk().zip(name.last_chunk())) {
        _ if name.is_empty() || name.len() > 16 => return None,
        (Some((start, end)), _) => [*start, *end].map(u64::from_le_bytes),
        (_, Some((start, end))) => [*start, *end].map(|half| u32::from_le_bytes(half).into()),
        _ => [u64::from(name[0]) << 8 | u64::from(name[name.len() / 2]), name[name.len() - 1].into()],
    };
    let number = |ty: Type| u16::try_from(ty.number()).ok().map(u128::from);
    let mut types = (name.len() as u128) << 16 | result.map_or(Some(0), number)?;
    for ty in args {
        types = Some(types).filter(|types| types >> 112 == 0)? << 16 | number(ty)?;
    }
    Some([start, end, types as u64, (types >> 64) as u64])
}

impl<const SLOTS: usize> Default for Recent<SLOTS> {
    fn default() -> Self {
        Self { slots: [const { (NONE, None) }; SLOTS] }
    }
}

impl<const SLOTS: usize> Recent<SLOTS> {
    /// The same as [`Definitions::operation`].
    #[inline]
    pub fn find(
        &mut self,
        definitions: &Definitions,
        name: &str,
        args: impl Iterator<Item = Type> + Clone,
        result: Option<Type>,
    ) -> Option<&Arc<Operation>> {
        let request = request(name.as_bytes(), args.clone(), result).unwrap_or(NONE);
        let hash = FxBuildHasher.hash_one((request[0], request[1], request[2], request[3]));
        let (known, op) = &mut self.slots[hash as usize % SLOTS];
        if *known != request || request == NONE {
            (*known, *op) = (request, definitions.operation(name, &args.collect::<SmallVec<[Type; 4]>>(), result));
        }
        op.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn no_two_requests_are_alike() {
        let mut names: Vec<Vec<u8>> = (1..=16).map(|length| vec![b'a'; length]).collect();
        for name in names.clone() {
            names.extend((0..name.len()).map(|at| [&name[..at], b"b", &name[at + 1..]].concat()));
        }
        let types = [Type::I1, Type::I32, Type::F32, Type::Mask, Type::Int(2048)];
        let mut seen = HashSet::from([NONE]);
        for (name, ty) in names.iter().flat_map(|name| types.map(|ty| (name, ty))) {
            for count in 1..=6 {
                let args = || std::iter::repeat_n(ty, count);
                assert!(
                    [None, Some(ty)].map(|result| seen.insert(request(name, args(), result).unwrap())) == [true; 2]
                );
            }
        }
        assert_eq!(request(&[b'a'; 17], [].into_iter(), None), None);
        assert_eq!(request(b"add", [Type::I1; 7].into_iter(), None), None);
    }
}
