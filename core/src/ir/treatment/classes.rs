//! The treatments, and the form of the tables that give them to names.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// The reader or a target gives it its meaning.
    Modelled,
    /// It changes no result and asks nothing of the code.
    Harmless,
    /// It changes no result. `compile` does what it asks, or refuses the function.
    Honoured,
    /// It adds undefined behaviour or freedom. `compile` may forget it, and no counterexample may break it.
    Promise,
    /// It changes no result, and asks what `compile` cannot give.
    Demand,
    /// It changes the calling convention, so only `check` accepts it.
    Convention,
    Refused,
}

/// Names that are treated alike, with the reason.
pub type Class = (Treatment, &'static str, &'static [&'static str]);

/// A value, and the names that with this value are as if absent. Of many others LLVM asks only whether they are there.
pub type Idle = (&'static str, &'static [&'static str]);

pub fn says_nothing(table: &[Idle], name: &str, value: &str) -> bool {
    table.iter().any(|(idle, names)| *idle == value && names.contains(&name))
}

pub fn listed(table: &[Class], name: &str) -> Option<Treatment> {
    table.iter().find(|(_, _, names)| names.contains(&name)).map(|(treatment, ..)| *treatment)
}

pub fn treatment(table: &[Class], name: &str) -> Treatment {
    listed(table, name).unwrap_or(Treatment::Refused)
}

/// A construct that some command must refuse.
#[derive(Clone)]
pub struct Objection {
    pub treatment: Treatment,
    pub construct: String,
}

impl Objection {
    /// `None` if every command accepts what has this treatment.
    pub fn to(treatment: Treatment, construct: impl FnOnce() -> String) -> Option<Self> {
        match treatment {
            Treatment::Modelled | Treatment::Harmless | Treatment::Honoured => None,
            Treatment::Promise | Treatment::Demand | Treatment::Convention | Treatment::Refused => {
                Some(Self { treatment, construct: construct() })
            }
        }
    }
}
