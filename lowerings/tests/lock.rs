//! Only proven rules run: `proofs.lock` must vouch for every built-in rule. These tests need no solver.

use std::sync::Arc;
use truelow_core::rule::Head;
use truelow_core::source::Source;
use truelow_lowerings::Target;
use truelow_lowerings::internal::{BUILT_IN_LOCK, Lock, RULE_FILES, RuleBook};

/// The built-in book, with one edit to its files.
fn edited(from: &str, to: &str) -> RuleBook {
    let sources = |files: &[(&str, &str)]| -> Vec<Arc<Source>> {
        files.iter().map(|(name, text)| Source::new(*name, text.replace(from, to))).collect()
    };
    assert!(truelow_semantics::FILES.iter().chain(RULE_FILES).any(|(_, text)| text.contains(from)));
    let all = [truelow_semantics::FILES, truelow_semantics::X86_FILES, RULE_FILES].map(sources).concat();
    RuleBook::load(truelow_semantics::empty_definitions(), &all).unwrap()
}

fn lock() -> Lock {
    Lock::parse(&Source::new("proofs.lock", BUILT_IN_LOCK)).unwrap()
}

fn stale(book: &RuleBook) -> Vec<&str> {
    let (lock, targets) = (lock(), Target::all().iter().flat_map(Target::variants).collect::<Vec<_>>());
    let rules = book
        .rules
        .iter()
        .filter(|rule| targets.iter().any(|target| lock.objection(rule, &book.definitions, target).is_some()));
    rules.map(|rule| &rule.name[..]).collect()
}

#[test]
fn every_built_in_rule_is_locked() {
    let book = RuleBook::built_in();
    let advice = "prove them again: in lowerings/, run `cargo run --release -p truelow -- verify --write-lock`";
    assert_eq!(stale(book), [""; 0], "{advice}");
    assert_eq!(lock().names().count(), book.rules.len(), "{advice}");
}

#[test]
fn the_built_in_book_is_valid() {
    let book = RuleBook::built_in();
    book.validate().unwrap();
    for signature in book.definitions.signatures() {
        use truelow_lowerings::{FloatFormat, Type};
        let types =
            [Type::I1, Type::I8, Type::I32, Type::Int(128), Type::Float(FloatFormat::BFloat), Type::F32, Type::F64];
        signature.instances_over(&book.definitions, &types).unwrap_or_else(|error| panic!("{error}"));
    }
}

/// Built-in files are read on demand, so nothing else would find a fault in an item that no function needs.
#[test]
fn reading_on_demand_gives_what_reading_at_once_does() {
    let (lazy, mut eager) = (RuleBook::built_in(), edited("\n", "\n"));
    assert_eq!((lazy.definitions.count(), lazy.rules.len()), (eager.definitions.count(), eager.rules.len()));
    assert_eq!(lazy.definitions.vector_intrinsics(), eager.definitions.vector_intrinsics());
    assert_eq!(lazy.definitions.intrinsics(), eager.definitions.intrinsics());
    for signature in eager.definitions.signatures() {
        assert_eq!(lazy.definitions.signature(signature.name()).map(|it| it.name()), Some(signature.name()));
    }
    for (lazy, eager) in lazy.rules.iter().zip(&eager.rules) {
        assert_eq!((&lazy.name, lazy.kind, lazy.text()), (&eager.name, eager.kind, eager.text()));
        for own in &eager.heads {
            let covers = |head: &Head| head.root == own.root && own.on.0.starts_with(&head.on.0);
            assert!(lazy.heads.iter().any(covers), "{}", lazy.name);
        }
    }
    for (name, text) in truelow_semantics::FOREIGN_FILES {
        eager.definitions.load(&Source::new(*name, *text)).unwrap();
    }
}

#[test]
fn editing_a_rule_makes_it_stale() {
    assert_eq!(stale(&edited("fadd(t, -1.0)", "fadd(t, -2.0)")), ["ffloor_f64"]);
}

#[test]
fn editing_an_instruction_makes_its_users_stale() {
    assert_eq!(
        stale(&edited("= reverse(a, 1)\n\ninst", "= reverse(a, 8)\n\ninst")),
        ["brev", "cttz_i64_by_reversing", "bitreverse"]
    );
}

#[test]
fn editing_a_bound_or_a_helper_reaches_the_rules_behind_it() {
    let loosened = edited("(f32, 1), (f64", "(f32, 2), (f64");
    assert!(stale(&loosened).contains(&"udivrem_quotient") && !stale(&loosened).contains(&"mul_i64"));
    assert!(stale(&edited("(1 << count) - 1", "(2 << count) - 1")).contains(&"bfe_from_shift_and_mask"));
}

#[test]
fn comments_and_line_ends_do_not_count() {
    assert_eq!(stale(&edited("\n", " // é\r\n")), [""; 0]);
}
