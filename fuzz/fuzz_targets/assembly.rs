#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    truelow_fuzz::validation_agrees_with_emulation(data);
});
