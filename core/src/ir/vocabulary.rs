//! The names that targets add to LLVM IR. They mean the same under every triple.

use super::platform::{Platform, Reading};
use super::treatment::{self, Class, Idle, Treatment, listed};

pub struct Vocabulary {
    /// Describes a triple. Only what is read as a program may be given effects or symbols.
    pub platform: fn(triple: &str, Reading) -> Platform,
    /// More rows for the tables of [`treatment`].
    pub strings_of_values: &'static [Class],
    pub strings_of_functions: &'static [Class],
    pub idle_strings: &'static [Idle],
    pub attachments: &'static [Class],
    pub named: &'static [Class],
    pub module_flags: &'static [Class],
    pub conventions: &'static [Class],
    /// Those of the conventions that a kernel has.
    pub kernel_conventions: &'static [&'static str],
    /// The keywords of types that truelow does not have.
    pub types: &'static [&'static str],
    /// The one of those that a linked function has, as its float of 80 bits.
    pub extended_type: &'static str,
    /// The attributes that set the bits `ieee` and `clamp` of the float mode.
    pub ieee_attribute: &'static str,
    pub clamp_attribute: &'static str,
    pub launch: Launch,
    pub intrinsics: Intrinsics,
}

pub struct Launch {
    /// The attribute with the least and the greatest size of a work-group.
    pub group_size_attribute: &'static str,
    /// The attribute that bounds the number of work-groups.
    pub group_count_attribute: &'static str,
    pub directives: &'static [Directive],
    /// The starts of the names of the operations that read how a kernel was launched.
    pub values: &'static [&'static str],
    /// The attribute by which a function promises not to read the launch value of this name.
    pub promise_not_to_read: fn(&str) -> Option<String>,
}

/// A directive that tunes a kernel, with the attribute and the annotation that ask for it.
pub struct Directive {
    pub name: &'static str,
    pub attribute: &'static str,
    pub annotation: &'static str,
}

pub struct Intrinsics {
    /// The name under which an intrinsic is defined, where that is another. It gets the name with and without its type
    /// suffixes.
    pub synonym: fn(name: &str, stem: &str) -> Option<String>,
    /// The intrinsics that have two results, with the operation behind each.
    pub two_results: &'static [(&'static str, [&'static str; 2])],
    /// The starts of the names of the operations that give a vector of two lanes as its 32 bits.
    pub packing: &'static [&'static str],
}

fn either(own: &[Class], added: &[Class], name: &str) -> Treatment {
    listed(own, name).or_else(|| listed(added, name)).unwrap_or(Treatment::Refused)
}

impl Vocabulary {
    pub fn string_of_value(&self, name: &str) -> Treatment {
        treatment::treatment(self.strings_of_values, name)
    }

    pub fn string_of_function(&self, name: &str) -> Treatment {
        either(treatment::STRINGS_OF_FUNCTIONS, self.strings_of_functions, name)
    }

    /// Whether a function's string attribute with this value is as if absent.
    pub fn is_idle(&self, name: &str, value: &str) -> bool {
        [treatment::IDLE_STRINGS, self.idle_strings].iter().any(|table| treatment::says_nothing(table, name, value))
    }

    pub fn attachment(&self, name: &str) -> Treatment {
        either(treatment::ATTACHMENTS, self.attachments, name)
    }

    pub fn named_metadata(&self, name: &str) -> Treatment {
        either(treatment::NAMED, self.named, name)
    }

    pub fn module_flag(&self, name: &str) -> Treatment {
        either(treatment::MODULE_FLAGS, self.module_flags, name)
    }

    pub fn convention(&self, name: &str) -> Treatment {
        either(treatment::CONVENTIONS, self.conventions, name)
    }
}
