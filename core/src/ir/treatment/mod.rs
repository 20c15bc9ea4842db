//! What truelow does with each name that may qualify IR: an attribute, a kind of metadata, a module flag and so on.
//!
//! Targets add rows through their [`Vocabulary`](super::vocabulary::Vocabulary). A name that no table lists is refused.

mod attributes;
mod classes;
mod metadata;

pub use attributes::{IDLE_STRINGS, OF_FUNCTIONS, OF_VALUES, STRINGS_OF_FUNCTIONS};
pub use classes::{Class, Idle, Objection, Treatment, listed, says_nothing, treatment};
pub use metadata::{ATTACHMENTS, BUNDLES, CONVENTIONS, IDLE_FLAGS, MODULE_FLAGS, NAMED};
