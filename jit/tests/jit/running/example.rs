//! The example's language computes what it should.

#[path = "../../../examples/jit/language.rs"]
mod language;
#[path = "../../../examples/jit/translate.rs"]
mod translate;

use super::common::{compile, function, jit};

#[test]
fn the_examples_functions_are_right() {
    let program = language::parse(include_str!("../../../examples/jit/functions.txt")).unwrap();
    let module = compile(&mut jit(), &translate::translate(&program).unwrap());
    let call = |name, argument| function::<extern "C" fn(i64) -> i64>(&module, name)(argument);
    assert_eq!(call("fibonacci", 20), 6765);
    assert_eq!(call("count_primes", 10_000), 1229);
    assert_eq!(call("longest_collatz", 10_000), 6171);
    assert_eq!(call("coprime_pairs", 101), 3043);
    let step = |(state, sum): (i64, i64), _| {
        let state = (state * 1_103_515_245 + 12345) & 0x7fff_ffff;
        (state, ((sum * 31) ^ (state % 1000)) & 0xf_ffff)
    };
    assert_eq!(call("checksum", 1000), (0..1000).fold((0, 0), step).1);
}
