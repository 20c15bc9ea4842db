#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    truelow_fuzz::facts_hold_and_matches_are_first(data);
});
