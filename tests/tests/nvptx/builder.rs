//! Loops and choices made through the library.

use crate::job::{Job, bytes, emulator, row, words};
use crate::{assemble, compilers};
use truelow_lowerings::{BuildError, Builder, Compiler, Function, Type};

/// Replaces a number by how many steps Collatz's rule takes to bring it to 1.
fn collatz() -> Result<Function, BuildError> {
    let mut builder = Builder::kernel("collatz");
    let place = builder.argument(Type::I64)?;
    let [zero, one, three] = [0, 1, 3].map(|number| builder.constant(Type::I32, number).unwrap());
    let start = builder.load(Type::I32, place)?;
    let [_, steps] = builder.repeat(
        [start, zero],
        |builder, [n, _]| builder.op("icmp.ne", &[n, one]),
        |builder, [n, steps]| {
            let is_odd = builder.convert("trunc", n, Type::I1)?;
            let [next] = builder.choose(
                is_odd,
                |builder| builder.op("mul", &[n, three]).and_then(|tripled| Ok([builder.op("add", &[tripled, one])?])),
                |builder| Ok([builder.op("lshr", &[n, one])?]),
            )?;
            Ok([next, builder.op("add", &[steps, one])?])
        },
    )?;
    builder.store(place, steps)?;
    builder.finish(&[])
}

#[test]
fn a_choice_inside_a_loop_runs_on_nvptx_and_compiles_for_gcn() {
    let ([compiler, ..], function) = (compilers(), collatz().unwrap());
    let ptx = compiler.compile(&function).unwrap();
    assemble(&compiler, &ptx);
    let job =
        |start| Job { kernel: "collatz".into(), launch: row(1, 1), scalars: vec![], buffers: vec![bytes([start])] };
    assert_eq!(words(&emulator(&compiler, &ptx, &[1, 6, 27].map(job)).concat().concat()), [0, 8, 111]);
    assert!(Compiler::new("gfx900".parse().unwrap()).compile(&function).unwrap().contains(".amdhsa_kernel collatz"));
}

#[test]
fn a_value_stays_in_its_body_and_keeps_its_type() {
    let mut builder = Builder::new("f");
    let (truth, number, mut inner) = (builder.argument(Type::I1).unwrap(), builder.argument(Type::I8).unwrap(), None);
    let doubled = |builder: &mut Builder| Ok([*inner.insert(builder.op("add", &[number, number])?)]);
    builder.choose(truth, doubled, |_| Ok([number])).unwrap();
    assert!(matches!(builder.op("freeze", &[inner.unwrap()]), Err(BuildError::OutOfScope)));
    assert!(matches!(builder.choose(truth, |_| Ok([number]), |_| Ok([truth])), Err(BuildError::WrongType { .. })));
    assert!(matches!(builder.finish(&[number]), Err(BuildError::WrongType { .. })));
}
