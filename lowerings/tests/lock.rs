//! Only proven rules run: `proofs.lock` must vouch for every built-in rule. These tests need no solver.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};
use truelow_core::operation::Operation;
use truelow_core::rule::{Head, Instance, Rule, RuleNodeKind};
use truelow_core::source::Source;
use truelow_lowerings::Target;
use truelow_lowerings::internal::{BUILT_IN_LOCK, Lock, Namer, RULE_FILES, Released, RuleBook, claims_of};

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

/// The rules of `book` for which `lock` does not vouch on each of `chips`.
fn unlocked<'a>(book: &'a RuleBook, lock: &Lock, chips: &[Target]) -> Vec<&'a str> {
    let mut namer = Namer::default();
    let is_unlocked = |rule: &&Arc<Rule>| chips.iter().any(|chip| lock.objection(rule, chip, &mut namer).is_some());
    book.rules.iter().filter(is_unlocked).map(|rule| &rule.name[..]).collect()
}

/// The rules of `book` that a lock of the built-in book would not vouch for, on the oldest chip of each family.
fn stale(book: &RuleBook) -> Vec<&str> {
    static FRESH: LazyLock<(Lock, [Target; 4])> = LazyLock::new(|| {
        let chips = ["gfx600", "cypress", "sm_70", "x86-64-v2"].map(|name| name.parse().unwrap());
        let (mut lock, mut namer) = (Lock::default(), Namer::default());
        for rule in &RuleBook::built_in().rules {
            for chip in &chips {
                lock.record(rule, chip, &claims_of(rule, chip), &mut namer);
            }
        }
        (lock, chips)
    });
    unlocked(book, &FRESH.0, &FRESH.1)
}

#[test]
fn every_built_in_rule_is_locked() {
    let book = RuleBook::built_in();
    let advice = "prove them again: in lowerings/, run `cargo run --release -p truelow -- verify --write-lock`";
    assert_eq!(unlocked(book, &lock(), &Target::all()), [""; 0], "{advice}");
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

/// All of an instance or an operation, since a derived `Debug` leaves out no field.
fn shown(it: &impl std::fmt::Debug) -> String {
    format!("{it:?}")
}

/// An instance in full, but for the operations that have been `seen`.
fn outline(instance: &Instance, seen: &mut HashSet<Arc<Operation>>) -> String {
    let mut text = shown(&Instance { nodes: Vec::new(), ..instance.clone() });
    for node in &instance.nodes {
        text += &match &node.kind {
            RuleNodeKind::Op { op, flags, args } if !seen.insert(op.clone()) => {
                shown(&(op.to_string(), flags, args, node.ty, &node.name, node.span))
            }
            _ => shown(node),
        };
    }
    text
}

#[test]
fn what_the_build_has_prepared_is_what_the_text_gives() {
    let (lazy, mut eager) = (RuleBook::built_in(), edited("\n", "\n"));
    assert_eq!((lazy.definitions.count(), lazy.rules.len()), (eager.definitions.count(), eager.rules.len()));
    assert_eq!(lazy.definitions.vector_intrinsics(), eager.definitions.vector_intrinsics());
    assert_eq!(lazy.definitions.intrinsics(), eager.definitions.intrinsics());
    for (own, signature) in lazy.definitions.signatures().into_iter().zip(eager.definitions.signatures()) {
        assert_eq!(lazy.definitions.signature(signature.name()).map(|it| it.name()), Some(signature.name()));
        assert_eq!(
            shown(&(own.evidence(), own.instruction())),
            shown(&(signature.evidence(), signature.instruction()))
        );
    }
    let (mut seen, mut seen_in_text) = Default::default();
    for (lazy, eager) in lazy.rules.iter().zip(&eager.rules) {
        assert_eq!((&lazy.name, lazy.kind, lazy.text()), (&eager.name, eager.kind, eager.text()));
        assert_eq!((&lazy.roots, lazy.instances().len()), (&eager.roots, eager.instances().len()));
        for (position, (own, instance)) in lazy.instances().iter().zip(eager.instances()).enumerate() {
            assert!(outline(own, &mut seen) == outline(instance, &mut seen_in_text), "{} {}", lazy.name, own.label);
            let mut is_listed = false;
            lazy.each_head(own.root_operation(), &mut |head| is_listed |= head == Head::of(instance, position));
            assert!(is_listed && lazy.pattern(position).len() == own.pattern().len(), "{} {}", lazy.name, own.label);
        }
    }
    for (name, text) in truelow_semantics::EXECUTOR_FILES {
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

#[test]
fn a_new_encoding_or_generation_of_an_instruction_does_not_count() {
    let gained = edited("-> b32 on gcn as vop3\n", "-> b32 on gcn as vop3(\"renamed\") on si as vop3\n");
    assert_eq!(stale(&gained), [""; 0]);
}

#[test]
fn the_names_and_positions_of_definitions_do_not_count() {
    let moved = edited("fn least_signed(x: T)", "fn first_of_all(x) = x\nfn least_signed(x: T)");
    let (mut namer, built_in) = (Namer::default(), RuleBook::built_in());
    for book in [moved, edited("is_power_of_two", "has_one_bit")] {
        for (rule, original) in book.rules.iter().zip(&built_in.rules) {
            assert_eq!(namer.rule(rule), namer.rule(original), "{}", rule.name);
        }
    }
}

/// It is read on demand, so a fault in it would otherwise show only when some user's lock needs that item.
#[test]
fn the_copy_of_the_released_definitions_is_unedited_and_still_loads() {
    let text = include_str!("../released/definitions.tl");
    assert_eq!(&blake3::hash(text.as_bytes()).to_hex()[..16], "a1067e7825caf73c");
    let mut eager = truelow_semantics::empty_definitions();
    // An empty line stands between the files that were joined.
    for file in text.split("\n\n") {
        let source = Source::new("definitions.tl", file);
        eager.load(&source).unwrap_or_else(|error| panic!("{error}"));
        eager.check_operations(&source).unwrap_or_else(|error| panic!("{error}"));
    }
    assert_eq!(eager.count(), Released::definitions().count());
}
