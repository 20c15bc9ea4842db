#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    truelow_fuzz::locks_vouch_only_for_what_is_proven(data);
});
