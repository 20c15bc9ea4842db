//! Each misuse of the module builder is an error that says what is wrong.

use std::sync::atomic::Ordering;
use truelow_jit::build::{
    Access, Data, Error, FunctionBuilder, Linkage, ModuleBuilder, Passing, Signature, Ty, Update, Value,
};

/// Builds a function of an `i32`, a `double`, a pointer and an `i1`, with no results.
fn text(build: impl FnOnce(&mut FunctionBuilder<'_>, [Value; 4]) -> Result<(), Error>) -> Result<String, Error> {
    let (mut module, signature) = (ModuleBuilder::new(), Signature::new(&[Ty::I32, Ty::F64, Ty::PTR, Ty::I1], &[]));
    let symbol = module.declare_function("f", Linkage::Export, &signature)?;
    let mut f = module.define_function(symbol)?;
    let arguments = f.arguments().try_into().unwrap();
    build(&mut f, arguments)?;
    f.finish()?;
    module.finish()
}

#[track_caller]
fn refused<T>(result: Result<T, Error>, expected: &str) {
    let message = result.err().expect("it is refused").to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_refused_instruction_leaves_nothing_behind() {
    let after = text(|f, [int, float, pointer, truth]| {
        let (block, _) = f.block_with(&[Ty::I32])?;
        let (plain, entry, variable) = (f.block(), f.current_block(), f.variable(Ty::I32)?);
        let pair = f.int(Ty::I32.vector(2), 0)?;
        refused(f.add(int, float), "`add` needs integers of one type, and was given [i32, double]");
        refused(f.fadd(int, int), "floats of one type");
        refused(f.sqrt(int), "floats of one type");
        refused(f.zext(int, Ty::I8), "a wider type");
        refused(f.sext(pair, Ty::I128), "as many lanes");
        refused(f.bitcast(int, Ty::F64), "the same size");
        refused(f.select(int, int, int), "a condition");
        refused(f.load(Ty::I32, int), "[ptr]");
        refused(f.load(Ty::int(0), pointer), "too few or too many");
        refused(f.splat(int, u32::MAX), "too few or too many");
        refused(f.vector(&[]), "scalars of one type");
        refused(f.shuffle(pair, pair, &[4]), "no lane 4");
        refused(f.int(Ty::I8, 256), "256 does not fit in `i8`");
        refused(f.int(Ty::I8, -129), "does not fit");
        refused(f.float_bits(Ty::F16, 1 << 16), "does not fit");
        refused(f.stack_slot(8, 3), "the alignment 3");
        refused(f.store_with(pointer, int, Access::default().atomic(Ordering::Acquire)), "ordering Acquire");
        refused(f.atomic_update(Update::Xor, pointer, float, Ordering::SeqCst), "that Xor applies to");
        refused(f.fence(Ordering::Relaxed), "ordering Relaxed");
        refused(f.set(variable, float), "`set` needs [i32]");
        refused(f.call_indirect(&Signature::new(&[Ty::I32], &[]), pointer, &[int, int]), "`call` needs [i32]");
        refused(f.call_indirect(&Signature::new(&[Ty::I32], &[]).variadic(), pointer, &[]), "`call` needs [i32]");
        refused(f.intrinsic("puts", &[], &[]), "no intrinsic");
        refused(f.jump(block, &[]), "`jump` needs [i32], and was given []");
        refused(f.jump(entry, &[]), "the entry block");
        refused(f.branch(int, (plain, &[]), (plain, &[])), "`branch` needs [i1]");
        refused(f.switch(truth, &[(1, plain), (-1, plain)], plain), "twice");
        refused(f.ret(&[int]), "`ret` needs []");
        f.ret(&[])?;
        refused(f.add(int, int), "block 0 has already ended");
        refused(f.get(variable), "block 0 has already ended");
        Ok(())
    });
    assert_eq!(after.unwrap(), text(|f, _| f.ret(&[])).unwrap());
}

#[test]
fn what_another_builder_made_is_refused() {
    let mut others = None;
    text(|f, [int, ..]| {
        others = Some((int, f.block(), f.variable(Ty::I32)?, f.module().declare_data("d", Linkage::Import)?));
        f.ret(&[])
    })
    .unwrap();
    let (value, block, variable, symbol) = others.unwrap();
    refused(text(|f, [int, ..]| f.add(int, value).map(drop)), "the value belongs to another builder");
    refused(text(|f, _| f.jump(block, &[])), "the block belongs");
    refused(text(|f, _| f.switch_to(block)), "the block belongs");
    refused(text(|f, _| f.get(variable).map(drop)), "the variable belongs");
    refused(text(|f, _| f.address(symbol).map(drop)), "the symbol belongs");
}

#[test]
fn faults_of_the_graph_are_found_at_the_end() {
    assert_eq!(text(|_, _| Ok(())), Err(Error::Unterminated(0)));
    let jump_to_nothing = |f: &mut FunctionBuilder<'_>, _| {
        let empty = f.block();
        f.jump(empty, &[])
    };
    assert_eq!(text(jump_to_nothing), Err(Error::Unterminated(1)));

    // Only one of two paths passes the block that makes a value and sets a variable.
    let bypass = |uses: fn(&mut FunctionBuilder<'_>, Value, _) -> Result<(), Error>| {
        text(|f, [int, _, _, truth]| {
            let (side, join, variable) = (f.block(), f.block(), f.variable(Ty::I32)?);
            f.branch(truth, (side, &[]), (join, &[]))?;
            f.switch_to(side)?;
            let sum = f.add(int, int)?;
            f.set(variable, sum)?;
            f.jump(join, &[])?;
            f.switch_to(join)?;
            uses(f, sum, variable)?;
            f.ret(&[])
        })
    };
    refused(bypass(|f, sum, _| f.freeze(sum).map(drop)), "block 2 uses a value of block 1");
    refused(bypass(|f, sum, variable| f.set(variable, sum)), "block 2 uses a value of block 1");
    assert_eq!(bypass(|f, _, variable| f.get(variable).map(drop)), Err(Error::Unset(0)));
    assert!(bypass(|_, _, _| Ok(())).is_ok());
}

#[test]
fn a_variable_that_a_loop_leaves_alone_needs_no_phi() {
    let built = text(|f, [int, _, pointer, truth]| {
        let (outer, inner, latch, done, variable) = (f.block(), f.block(), f.block(), f.block(), f.variable(Ty::I32)?);
        f.set(variable, int)?;
        f.jump(outer, &[])?;
        f.switch_to(outer)?;
        f.jump(inner, &[])?;
        f.switch_to(inner)?;
        let value = f.get(variable)?;
        f.store(pointer, value)?;
        f.branch(truth, (inner, &[]), (latch, &[]))?;
        f.switch_to(latch)?;
        f.branch(truth, (outer, &[]), (done, &[]))?;
        f.switch_to(done)?;
        f.trap()
    });
    let built = built.unwrap();
    assert!(!built.contains("phi") && built.contains("store i32 %v0"), "{built}");
}

#[test]
fn symbols_are_declared_one_way_and_defined_once() {
    let (mut module, signature, data) = (ModuleBuilder::new(), Signature::new(&[Ty::F32], &[]), Data::writable(1));
    for name in ["", "a\0b", "llvm.trap", ".L.g1", "\u{1}x"] {
        refused(module.declare_data(name, Linkage::Local), "has a name that");
    }
    refused(module.declare_function("f", Linkage::Local, &signature.clone().passing(0, Passing::Signed)), "argument 0");
    let function = module.declare_function("f", Linkage::Local, &signature).unwrap();
    assert_eq!(module.declare_function("f", Linkage::Local, &signature), Ok(function));
    refused(module.declare_function("f", Linkage::Local, &signature.variadic()), "already declared in another way");
    refused(module.define_data(function, &data), "is a function");
    let [own, imported] = [("own", Linkage::Weak), ("imported", Linkage::Import)]
        .map(|(name, linkage)| module.declare_data(name, linkage).unwrap());
    refused(module.define_function(own), "is data");
    refused(module.define_data(imported, &data), "is imported");
    module.define_data(own, &data).unwrap();
    refused(module.define_data(own, &data), "already defined");
    refused(module.finish(), "the symbol \"f\" is declared, and neither imported nor defined");
}
