//! The compilers that the properties share, and which `select` rules they have fired.

use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex, PoisonError};
use truelow_core::rule::RuleKind;
use truelow_lowerings::internal::{Event, RuleBook};
use truelow_lowerings::{Compiler, Target};

static FIRED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// One for each target. They share the whole book, so that they know the operations which its rule files define.
pub static COMPILERS: LazyLock<Vec<Compiler>> = LazyLock::new(|| {
    Target::all().into_iter().map(|target| Compiler::with_book(target, RuleBook::built_in()).observed(record)).collect()
});

fn record(event: &Event<'_>) {
    let Event::Selected { matches, .. } = event else { return };
    let mut fired = FIRED.lock().unwrap_or_else(PoisonError::into_inner);
    for name in matches.iter().map(|(_, found)| &found.firing.rule.name) {
        if !fired.contains(name) {
            fired.insert(name.clone());
        }
    }
}

/// The `select` rules that have fired in this process, and those that have not.
pub fn fired_and_unfired() -> (Vec<&'static str>, Vec<&'static str>) {
    let fired = FIRED.lock().unwrap_or_else(PoisonError::into_inner);
    let selecting = RuleBook::built_in().rules.iter().filter(|rule| rule.kind == RuleKind::Select);
    selecting.map(|rule| &rule.name[..]).partition(|name| fired.contains(*name))
}
