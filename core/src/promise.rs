//! What attributes and metadata promise of values, functions and calls. Breaking a promise gives poison or undefined
//! behaviour.

use num_bigint::BigInt;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permission {
    pub reads: bool,
    pub writes: bool,
}

impl Permission {
    pub const NONE: Self = Self { reads: false, writes: false };

    pub fn allows(self, writes: bool) -> bool {
        if writes { self.writes } else { self.reads }
    }

    /// What both allow.
    pub fn and(self, other: Self) -> Self {
        Self { reads: self.reads && other.reads, writes: self.writes && other.writes }
    }
}

impl Default for Permission {
    fn default() -> Self {
        Self { reads: true, writes: true }
    }
}

/// The attribute `memory`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Locations {
    pub arguments: Permission,
    pub inaccessible: Permission,
    pub errno: Permission,
    pub other: Permission,
}

impl Locations {
    pub fn all(permission: Permission) -> Self {
        Self { arguments: permission, inaccessible: permission, errno: permission, other: permission }
    }

    pub fn and(self, with: Self) -> Self {
        Self {
            arguments: self.arguments.and(with.arguments),
            inaccessible: self.inaccessible.and(with.inaccessible),
            errno: self.errno.and(with.errno),
            other: self.other.and(with.other),
        }
    }
}

/// How much of a pointer's address, or of its provenance, may be captured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Capture {
    None,
    /// `address_is_null`, or `read_provenance`.
    Part,
    #[default]
    Whole,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Captures {
    pub address: Capture,
    pub provenance: Capture,
}

impl Captures {
    pub const NONE: Self = Self { address: Capture::None, provenance: Capture::None };
}

/// The promises on a parameter, an argument, a result or a loaded value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValuePromises {
    pub noundef: bool,
    pub nonnull: bool,
    pub alignment: Option<u64>,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    /// If there are any, the value lies in one of these intervals, which may wrap.
    pub ranges: Vec<(BigInt, BigInt)>,
    /// Numbered as for `llvm.is.fpclass`.
    pub excluded_classes: u32,
    pub access: Permission,
    pub captures: Captures,
    pub captures_in_result: Captures,
    pub noalias: bool,
    pub returned: bool,
    pub writable: bool,
    /// The size of the copy that `byval` makes.
    pub by_value: Option<u64>,
    /// Its type.
    pub copied_type: Option<String>,
    pub initializes: Vec<(i64, i64)>,
    /// The bytes that `dead_on_return` covers; `u64::MAX` for all.
    pub dead_on_return: Option<u64>,
    /// The keywords that say how it is passed.
    pub passing: BTreeSet<String>,
    /// The text of each promise that has no field.
    pub others: BTreeSet<String>,
}

impl ValuePromises {
    /// The bytes that `writable` loads and stores back on entry.
    pub fn written_back(&self) -> u64 {
        if self.writable { self.dereferenceable.max(self.dereferenceable_or_null) } else { 0 }
    }

    /// What settles the alignment of a `byval` copy: `align`, or else its type, in a way that is up to the target.
    pub fn copy_alignment(&self) -> (Option<u64>, Option<&str>) {
        (self.alignment, self.copied_type.as_deref().filter(|_| self.alignment.is_none()))
    }
}

/// The promises on a function, a declaration or a call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Promises {
    pub parameters: Vec<ValuePromises>,
    pub result: ValuePromises,
    pub memory: Locations,
    /// The keywords that stand alone, such as `nounwind`.
    pub keywords: BTreeSet<String>,
    /// The words of `allockind`, and the arguments whose product `allocsize` names.
    pub allocation_kind: Vec<String>,
    pub allocation_size: Vec<usize>,
    /// The text of each promise that has no field.
    pub others: BTreeSet<String>,
}

impl Promises {
    pub fn has(&self, keyword: &str) -> bool {
        self.keywords.contains(keyword)
    }
}
