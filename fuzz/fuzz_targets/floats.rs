#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    truelow_fuzz::floats_agree_with_mpfr(data);
});
