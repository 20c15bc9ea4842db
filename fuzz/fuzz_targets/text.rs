#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    truelow_fuzz::text::assemblers_agree_with_the_readers(data);
});
