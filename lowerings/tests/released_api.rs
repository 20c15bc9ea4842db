//! A program written against the public interface of the first release, on which it passes too. Never edit it.

use std::collections::HashSet;
use std::error::Error;
use truelow_lowerings::{
    BuildError, Builder, CompileError, Compiled, Compiler, FloatFormat, Function, InputError, Module, Target,
    TargetError, Type, Value,
};

type Outcome = Result<(), Box<dyn Error>>;

fn round_up() -> Result<Function, BuildError> {
    let mut builder = Builder::new(String::from("round_up"));
    let x: Value = builder.argument(Type::F64)?;
    let up = builder.op("fceil", &[x])?;
    builder.finish(&[up])
}

#[test]
fn types_keep_their_traits() {
    fn is_shared<T: Send + Sync + Unpin + 'static>() {}
    fn is_data<T: Send + Sync + Clone + std::fmt::Debug + std::panic::UnwindSafe>() {}
    fn is_key<T: Copy + Eq + std::hash::Hash + std::fmt::Debug>() {}
    fn is_error<T: Error + Clone + Send + Sync + 'static>() {}
    fn is_comparable<T: Eq>() {}
    is_shared::<(Compiler, Builder, Function)>();
    is_data::<(Target, Module, Compiled)>();
    is_key::<(Type, FloatFormat, Value)>();
    is_error::<BuildError>();
    is_error::<CompileError>();
    is_error::<InputError>();
    is_error::<TargetError>();
    is_comparable::<(Target, BuildError, CompileError)>();
}

#[test]
fn targets_are_named_and_take_features() -> Outcome {
    let names: HashSet<&'static str> = Target::all().iter().map(Target::name).collect();
    let released = "gfx600 gfx700 gfx803 gfx900 cypress sm_70 sm_80 sm_90 x86-64-v2 x86-64-v3 x86-64-v4 cannonlake \
        znver3 bdver2 knl";
    assert!(released.split(' ').all(|name| names.contains(name)));
    assert_eq!("tahiti".parse::<Target>()?.to_string(), "gfx600");
    assert!(matches!("z80".parse::<Target>(), Err(TargetError::UnknownTarget(name)) if name == "z80"));
    let refused = "gfx600".parse::<Target>()?.with_features("+f64_rounding");
    assert!(matches!(refused, Err(TargetError::UnknownFeature { target: "gfx600", .. })));

    let without = "gfx700".parse::<Target>()?.with_features("-f64_rounding")?;
    let compiler = Compiler::new(without.clone());
    assert_eq!(*compiler.target(), without);
    assert!(!compiler.compile(&round_up()?)?.contains("v_ceil_f64"));
    Ok(())
}

#[test]
fn one_compiler_serves_several_threads() -> Outcome {
    let function = round_up()?;
    for (target, instruction) in [("gfx700", "v_ceil_f64"), ("sm_80", "cvt.rpi.f64.f64"), ("x86-64-v3", "vroundsd")] {
        let compiler = Compiler::new(target.parse()?).explain(true);
        let [first, second] = std::thread::scope(|scope| {
            [(); 2].map(|()| scope.spawn(|| compiler.compile(&function.clone()))).map(|it| it.join().unwrap())
        });
        assert_eq!(first, second);
        assert!(first?.contains(instruction), "{target}");
    }
    Ok(())
}

#[test]
fn a_kernel_is_built_with_memory_a_loop_and_a_choice() -> Outcome {
    let mut builder = Builder::kernel("sum");
    let (data, count) = (builder.argument(Type::I64)?, builder.argument(Type::I32)?);
    let (zero, one) = (builder.constant(Type::I32, 0)?, builder.constant(Type::I32, 1)?);
    let [_, total] = builder.repeat(
        [zero, zero],
        |builder, [i, _]| builder.op("icmp.ult", &[i, count]),
        |builder, [i, total]| {
            let offset = builder.convert("zext", i, Type::I64)?;
            let address = builder.op("add", &[data, offset])?;
            let byte = builder.load(Type::I8, address)?;
            let word = builder.convert("zext", byte, Type::I32)?;
            Ok([builder.op("add", &[i, one])?, builder.op("add", &[total, word])?])
        },
    )?;
    let is_empty = builder.op("icmp.eq", &[count, zero])?;
    let [result] = builder.choose(is_empty, |_| Ok([one]), |_| Ok([total]))?;
    builder.store(data, result)?;
    let ptx = Compiler::new("sm_90".parse()?).compile(&builder.finish(&[])?)?;
    for part in [".target sm_90", ".entry sum(", "ld.u8", "bra", "st."] {
        assert!(ptx.contains(part), "{part} in {ptx}");
    }
    Ok(())
}

#[test]
fn misuse_of_a_builder_has_its_errors() -> Outcome {
    let mut builder = Builder::new("f");
    let x = builder.argument(Type::Float(FloatFormat::Half))?;
    let foreign = Builder::new("g").argument(Type::I1)?;
    assert!(matches!(builder.op("add", &[x, x]), Err(BuildError::NoSuchOperation(_))));
    assert_eq!(builder.argument(Type::Int(0)), Err(BuildError::BadType(Type::Int(0))));
    assert_eq!(builder.constant(Type::I8, 256), Err(BuildError::TooWide(256, Type::I8)));
    assert_eq!(builder.op("freeze", &[foreign]), Err(BuildError::ForeignValue));
    let chosen = builder.choose(x, |_| Ok([]), |_| Ok([]));
    assert!(matches!(chosen, Err(BuildError::WrongType { expected: Type::I1, .. })));
    assert_eq!([Type::I16.width(), Type::F32.width(), Type::Float(FloatFormat::BFloat).width()], [16, 32, 16]);
    assert_eq!(Type::Float(FloatFormat::Double).to_string(), "f64");
    Ok(())
}

#[test]
fn text_compiles_function_by_function_or_as_a_module() -> Outcome {
    let text = "define i32 @not(i32 %a) {\n %r = xor i32 %a, -1\n ret i32 %r\n}\n\
        define i2048 @wide(i2048 %a) {\n ret i2048 %a\n}\n";
    let compiler = Compiler::new("gfx803".parse()?);
    let functions: Vec<Compiled> = compiler.compile_ir("f.ll", text)?;
    assert_eq!(functions.iter().map(|it| (&it.name[..], it.line)).collect::<Vec<_>>(), [("not", 1), ("wide", 5)]);
    assert!(functions[0].assembly.clone()?.contains("v_not_b32"));
    match &functions[1].assembly {
        Err(CompileError::Unsupported { construct, .. }) => assert!(construct.contains("i2048")),
        Err(CompileError::Gap { operation, target, .. }) => panic!("a gap in {operation} on {target}"),
        Err(CompileError::OutOfRegisters { class, .. }) => panic!("too few {class} registers"),
        Err(CompileError::CheckFailed { pass, reason, .. }) => panic!("{pass}: {reason}"),
        other => panic!("{other:?}"),
    }
    let Module { assembly, functions, .. } = compiler.compile_module("f.ll", text)?;
    assert!(assembly.contains(functions[0].assembly.as_ref().unwrap()));

    let error: InputError = compiler.compile_ir("f.ll", "\ndefine i32 @f( {").unwrap_err();
    assert!(error.to_string().contains("f.ll:2"), "{error}");
    Ok(())
}
