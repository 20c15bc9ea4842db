#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    truelow_fuzz::allocation_is_accepted(data);
});
