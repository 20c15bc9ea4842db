//! Whenever a lock of either version still vouches for a claim of an edited rule file, that claim is still proven.

use crate::{Choices, prover};
use std::sync::{Arc, LazyLock};
use truelow::prove::Prover;
use truelow::report::Finding;
use truelow::rules::Verifier;
use truelow::rules::claims::distinct_modes;
use truelow_core::mode::FloatMode;
use truelow_core::rule::Rule;
use truelow_core::source::Source;
use truelow_lowerings::Target;
use truelow_lowerings::internal::{Claim, Lock, Namer, Released, RuleBook, claims_of};

/// Each a target and a file. An empty line parts two items, and a space two words that edits can change.
const FILES: [(&str, &str); 9] = [
    (
        "gfx900",
        "fn kept (count) = low_mask( count )\n\nfn low_mask (count) = low_mask( count ) >>u 1\n
select bits on gcn\n and( x: i32 , #M ) if is_low_mask( M ) prefer low_mask( popcount( M ) ) != 0
 => v_and_b32( { kept( popcount( M ) ) } , x )",
    ),
    (
        "sm_80",
        "fn turned (a, b) = let t = a - b\n - t\n\nop back (a: i32, b: i32) -> i32 = turned( a , b )\n
combine turn\n sub( b: i32 , a ) => back( a , b )",
    ),
    (
        "gfx600",
        "fn ones (k) = popcount( k )\n\nfn popcount (k) = k - 1\n
expand times\n mul( x: i32 , #K ) if is_power_of_two( K ) prefer popcount( K ) != 7 => shl( x , { ones( K - 1 ) } )",
    ),
    (
        "x86-64-v2",
        "inst step (a: r32, b: r32) -> r32 on x86, !avx as gpr_tied_clobbers(\"addl\") = a + b\n
select difference on x86, F for (F, I) in ( bmi , subl ) , ( bmi , step )\n sub( a: i32 , b ) => I( a , b )",
    ),
    (
        "gfx803",
        "fn keeps () = ! flushes_input( f32 )\n\ncombine same\n fmul( a: f32 , 1.0 ) if keeps() => a\n
select own on gcn\n fneg( a: f32 ) => v_xor_b32( 0x80000000 , a )",
    ),
    (
        "x86-64-v3",
        "op both (a: i8, b: i8) -> i8 = a + b\n
vector \"total\"(a: i8[2]) -> i8 = fold( both , (0:i8) , 2 , a[step] )\n
combine halves\n \"total\"( a ) => add( trunc[i8]( a ) , trunc[i8]( lshr( a , 8 ) ) )",
    ),
    (
        "gfx700",
        "inst mine (a: b32, b: b32) -> b32 on gcn as vop2( \"v_xor_b32\" ) commutes = a ^ b\n
select differ on gcn for T in i16 , i32\n xor( a: T , b ) => mine( a , b )",
    ),
    (
        "cypress",
        "opaque near (x: i32) -> r: i32 witness w = x ensures r == x\n\nop alike (a: i32) -> i32 = near( a )\n
combine nothing\n or( a: i32 , 0 ) => alike( a )",
    ),
    (
        "sm_70",
        "op picked (low_mask: i32, b: i32) -> i32 = let t = low_mask\n ( b ) + t - low_mask( b )\n
combine pick\n picked( a , 0 ) => a",
    ),
];

/// Words that can stand for each other.
const KINDS: [&[&str]; 9] = [
    &["0", "1", "2", "7", "8"],
    &["+", "-", "^", "&", ">>u", "<<"],
    &["==", "!="],
    &["a", "b", "t", "x"],
    &["i16", "i32", "f32", "f64"],
    &["bmi", "avx2", "avx", "!avx"],
    &["subl", "addl", "\"v_xor_b32\"", "\"v_or_b32\""],
    &["if", "prefer"],
    &["sub(", "add(", "xor(", "or(", "low_mask(", "popcount(", "kept(", "flushes_input(", "flushes_output("],
];

/// Some hide a built-in definition with other tokens, and some with the same.
const SHADOWS: [&str; 7] = [
    "fn low_mask(count: T) = (1 << count) - 1",
    "fn low_mask(count) = count",
    "fn is_low_mask(x) = true",
    "fn is_power_of_two(x) = x != 0 && x & (x - 1) == 0",
    "fn popcount(x) = x",
    "fn flushes_input(T) = false",
    "fn unused(x) = x",
];

/// What became of one pair of files.
#[derive(Clone, Copy, Default)]
pub struct Edited {
    /// A lock of each version vouched for some claim of a file that had changed.
    pub vouched: [bool; 2],
    /// A rule kept its hash of version 1, and yet has a claim that is not proven.
    pub fools_the_tokens: bool,
}

fn edit(items: &mut Vec<String>, choices: &mut Choices<'_>) {
    let (at, other) = (choices.below(items.len()), choices.below(items.len()));
    let mut words: Vec<String> = items[at].split_inclusive([' ', '\n']).map(String::from).collect();
    let places = |words: &[String], is_wanted: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (1..words.len()).filter(|place| is_wanted(words[*place].trim())).collect()
    };
    match choices.below(8) {
        0 | 1 => return items.swap(at, at.saturating_sub(1)),
        2 => return items.insert(other, choices.pick(&SHADOWS).to_string()),
        3 if items.len() > 1 => return drop(items.remove(at)),
        4 | 5 => {
            // Lays the item out anew, where layout can matter and where it cannot.
            for place in places(&words, &|word| matches!(word, "-" | "(" | "=>" | "=") || word.ends_with("mask(")) {
                let word = words[place].trim_end().to_string();
                let gap = choices.pick(&[" ", "\n", " ", " // é\r\n"]);
                let is_joined = word == "(" && choices.below(2) == 0;
                words[place - 1] = words[place - 1].trim_end().to_string() + if is_joined { "" } else { gap };
                if word.ends_with("mask(") && choices.below(2) == 0 {
                    words[place] = words[place].replace('(', " (");
                }
            }
        }
        _ => {
            let known = places(&words, &|word| KINDS.iter().any(|kind| kind.contains(&word)));
            if !known.is_empty() {
                let place = choices.pick(&known);
                let old = words[place].trim().to_string();
                let kind = KINDS.iter().find(|kind| kind.contains(&&old[..])).expect("the word was found there");
                words[place] = words[place].replace(&old, choices.pick(kind));
            }
        }
    }
    items[at] = words.concat();
}

fn load(items: &[String]) -> Option<(RuleBook, [Arc<Source>; 1])> {
    let sources = [Source::new("rules.tl", items.join("\n"))];
    let book = RuleBook::load(RuleBook::built_in().definitions.clone(), &sources).ok()?;
    Some((book, sources))
}

fn are_proven(verifier: &Verifier<'_>, rule: &Rule, chip: &Target, claims: &[(usize, FloatMode)]) -> bool {
    rule.instances().iter().enumerate().all(|(position, instance)| {
        let modes: Vec<FloatMode> = claims.iter().filter(|claim| claim.0 == position).map(|claim| claim.1).collect();
        distinct_modes(instance, &modes).into_iter().all(|mode| {
            let finding = verifier.prove(rule, Claim { instance, mode, chip });
            matches!(finding.unwrap_or_else(|error| panic!("{error}")), Finding::Proven(_))
        })
    })
}

pub fn locks_vouch_only_for_what_is_proven(data: &[u8]) -> Edited {
    static PROVER: LazyLock<Prover> = LazyLock::new(|| prover(30));
    let (mut choices, verifier, mut namer) = (Choices::new(data), Verifier::new(&PROVER), Namer::default());
    let (chip, text) = choices.pick(&FILES);
    let chip: Target = chip.parse().expect("the files name targets");
    let mut items: Vec<String> = text.split("\n\n").map(String::from).collect();
    for _ in 0..choices.pick(&[0, 0, 1, 2]) {
        edit(&mut items, &mut choices);
    }
    let mut outcome = Edited::default();
    let Some((before, old_sources)) = load(&items) else { return outcome };

    let (mut lock, mut version_1, released) =
        (Lock::default(), "truelow-lock 1\n".to_string(), Released::new(&old_sources));
    for rule in &before.rules {
        let mut claims = claims_of(rule, &chip);
        if are_proven(&verifier, rule, &chip, &claims) {
            lock.record(rule, &chip, &claims, &mut namer);
        }
        // The release of version 1 found fewer of x86's instances.
        claims.retain(|(at, _)| !chip.has("x86") || chip.fitted_from_above(&rule.instances()[*at]).is_some());
        if !claims.is_empty() && are_proven(&verifier, rule, &chip, &claims) {
            let hash = released.hash(&rule.name).expect("the files use only released names");
            version_1 += &format!("{} {hash} {chip}\n", rule.name);
        }
    }

    for _ in 0..choices.pick(&[1, 1, 2, 3]) {
        edit(&mut items, &mut choices);
    }
    let Some((after, sources)) = load(&items) else { return outcome };
    let released = Released::new(&sources);
    let (old, new) = (&old_sources[0].text, &sources[0].text);
    for rule in &after.rules {
        for (version, text) in [&version_1, &lock.to_string()].into_iter().enumerate() {
            let lock = Lock::parse(&Source::new("rules.tl.lock", text)).unwrap_or_else(|error| panic!("{error}"));
            let Ok(gaps) = lock.gaps(rule, &chip, &mut namer, &released) else { continue };
            let mut claims = claims_of(rule, &chip);
            claims.retain(|claim| gaps.iter().all(|gap| (gap.instance, gap.mode) != *claim));
            assert!(
                are_proven(&verifier, rule, &chip, &claims),
                "on {chip}, the lock\n{text}of\n{old}\nvouches for\n{new}"
            );
            outcome.vouched[version] |= !claims.is_empty() && old != new;
        }
        if released.hash(&rule.name).is_some_and(|hash| version_1.contains(&hash)) {
            outcome.fools_the_tokens |= !are_proven(&verifier, rule, &chip, &claims_of(rule, &chip));
        }
    }
    outcome
}
