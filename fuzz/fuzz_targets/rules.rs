#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    truelow_fuzz::proven_rules_compile_rightly(data);
});
