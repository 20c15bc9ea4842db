#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    truelow_fuzz::circuits_agree_with_evaluator(data);
    truelow_fuzz::solver_agrees_with_evaluator(data);
});
