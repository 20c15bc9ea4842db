//! What the builder makes computes what Rust does.

use super::common::{built, compile, function, jit};
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use truelow_jit::build::{
    Access, Data, Error, FloatTest, FunctionBuilder, IntTest, Linkage, ModuleBuilder, Passing, Signature, Ty, Update,
    Value,
};

type Binary = for<'a, 'm> fn(&'a mut FunctionBuilder<'m>, Value, Value) -> Result<Value, Error>;
type Case<T> = (Binary, fn(T, T) -> T);

fn binary<T>(ty: Ty, operation: Binary) -> extern "C" fn(T, T) -> T {
    built(&[ty, ty], &[ty], |f, x| {
        let result = operation(f, x[0], x[1])?;
        f.ret(&[result])
    })
}

#[test]
fn integer_operations() {
    let cases: [Case<i32>; 23] = [
        (|f, a, b| f.add(a, b), i32::wrapping_add),
        (|f, a, b| f.sub(a, b), i32::wrapping_sub),
        (|f, a, b| f.mul(a, b), i32::wrapping_mul),
        (|f, a, b| f.sdiv(a, b), |a, b| a / b),
        (|f, a, b| f.srem(a, b), |a, b| a % b),
        (|f, a, b| f.udiv(a, b), |a, b| (a as u32 / b as u32) as i32),
        (|f, a, b| f.urem(a, b), |a, b| (a as u32 % b as u32) as i32),
        (|f, a, b| f.shl(a, b), |a, b| a << b),
        (|f, a, b| f.ashr(a, b), |a, b| a >> b),
        (|f, a, b| f.lshr(a, b), |a, b| (a as u32 >> b) as i32),
        (|f, a, b| f.and(a, b), |a, b| a & b),
        (|f, a, b| f.or(a, b), |a, b| a | b),
        (|f, a, b| f.xor(a, b), |a, b| a ^ b),
        (|f, a, b| f.smin(a, b), i32::min),
        (|f, a, b| f.smax(a, b), i32::max),
        (|f, a, b| f.umin(a, b), |a, b| (a as u32).min(b as u32) as i32),
        (|f, a, b| f.umax(a, b), |a, b| (a as u32).max(b as u32) as i32),
        (|f, a, _| f.abs(a), |a, _| a.wrapping_abs()),
        (|f, a, _| f.ctpop(a), |a, _| a.count_ones() as i32),
        (|f, a, _| f.ctlz(a), |a, _| a.leading_zeros() as i32),
        (|f, a, _| f.cttz(a), |a, _| a.trailing_zeros() as i32),
        (|f, a, b| f.fshl(a, a, b), |a, b| a.rotate_left(b as u32)),
        (|f, a, b| f.fshr(a, a, b), |a, b| a.rotate_right(b as u32)),
    ];
    for (index, (operation, expected)) in cases.into_iter().enumerate() {
        let compiled = binary(Ty::I32, operation);
        for (a, b) in [(0, 1), (-1000, 7), (i32::MIN, 31), (123_456_789, 12)] {
            assert_eq!(compiled(a, b), expected(a, b), "case {index} on {a}, {b}");
        }
    }
}

#[test]
fn float_operations() {
    let cases: [Case<f64>; 15] = [
        (|f, a, b| f.fadd(a, b), |a, b| a + b),
        (|f, a, b| f.fsub(a, b), |a, b| a - b),
        (|f, a, b| f.fmul(a, b), |a, b| a * b),
        (|f, a, b| f.fdiv(a, b), |a, b| a / b),
        (|f, a, b| f.frem(a, b), |a, b| a % b),
        (|f, a, b| f.copysign(a, b), f64::copysign),
        (|f, a, b| f.minnum(a, b), f64::min),
        (|f, a, b| f.maxnum(a, b), f64::max),
        (|f, a, b| f.fma(a, b, a), |a, b| a.mul_add(b, a)),
        (|f, a, _| f.fneg(a), |a, _| -a),
        (|f, a, _| f.fabs(a), |a, _| a.abs()),
        (|f, _, b| f.sqrt(b), |_, b| b.sqrt()),
        (|f, a, _| f.floor(a), |a, _| a.floor()),
        (|f, a, _| f.ceil(a), |a, _| a.ceil()),
        (|f, a, _| f.roundeven(a), |a, _| a.round_ties_even()),
    ];
    for (index, (operation, expected)) in cases.into_iter().enumerate() {
        let compiled = binary::<f64>(Ty::F64, operation);
        for (a, b) in [(-0.5, 0.1), (2.5, 1e300), (-1e10, 3.0)] {
            assert_eq!(compiled(a, b).to_bits(), expected(a, b).to_bits(), "case {index} on {a}, {b}");
        }
    }
}

#[test]
fn conversions_and_comparisons() {
    let compiled: extern "C" fn(i64, f32) -> i64 = built(&[Ty::I64, Ty::F32], &[Ty::I64], |f, x| {
        let byte = f.trunc(x[0], Ty::I8)?;
        let (signed, wide) = (f.sitofp(byte, Ty::F64)?, f.fpext(x[1], Ty::F64)?);
        let product = f.fmul(signed, wide)?;
        let (whole, unsigned) = (f.fptosi(product, Ty::I32)?, f.zext(byte, Ty::I64)?);
        let (whole, is_number) = (f.sext(whole, Ty::I64)?, f.fcmp(FloatTest::Ord, wide, wide)?);
        let result = f.select(is_number, whole, unsigned)?;
        f.ret(&[result])
    });
    assert_eq!([compiled(0x1fd, 2.5), compiled(0x1fd, f32::NAN)], [-7, 0xfd]);
}

#[test]
fn constants_keep_their_bits() {
    let floats = [(Ty::F16, 0x3c01), (Ty::BF16, 0xbf81), (Ty::F32, 0x7f80_0001), (Ty::F32, 1), (Ty::F64, 1 << 63)];
    let wide = [(Ty::F80, 0x4000_c000_0000_0000_0001), (Ty::F128, 0x4000_8000 << 96 | 5)];
    for (ty, bits) in floats.into_iter().chain(wide) {
        let write: extern "C" fn(&mut u128) = built(&[Ty::PTR], &[], |f, x| {
            let constant = f.float_bits(ty, bits)?;
            f.store(x[0], constant)?;
            f.ret(&[])
        });
        let mut found = 0;
        write(&mut found);
        assert_eq!(found, bits, "{ty}");
    }
    for (ty, number, bits) in [(Ty::I8, 200, 200), (Ty::I16, -2, 0xfffe), (Ty::I128, -1, u128::MAX), (Ty::PTR, 48, 48)]
    {
        let write: extern "C" fn(&mut u128) = built(&[Ty::PTR], &[], |f, x| {
            let constant = f.int(ty, number)?;
            f.store(x[0], constant)?;
            f.ret(&[])
        });
        let mut found = 0;
        write(&mut found);
        assert_eq!(found, bits, "{ty}");
    }
}

#[test]
fn block_parameters_are_passed_all_at_once() {
    let swaps: extern "C" fn(i32, i32, i32) -> i32 = built(&[Ty::I32; 3], &[Ty::I32], |f, x| {
        let ((again, own), (done, result)) = (f.block_with(&[Ty::I32; 3])?, f.block_with(&[Ty::I32])?);
        let (one, last) = (f.int(Ty::I32, 1)?, f.block());
        f.jump(again, x)?;
        f.switch_to(done)?;
        f.ret(&result)?;
        f.switch_to(again)?;
        let (rest, goes_on) = (f.sub(own[2], one)?, f.icmp(IntTest::Sge, own[2], one)?);
        f.branch(goes_on, (again, &[own[1], own[0], rest]), (last, &[]))?;
        f.switch_to(last)?;
        let is_positive = f.icmp(IntTest::Sge, own[0], one)?;
        f.branch(is_positive, (done, &[own[0]]), (done, &[rest]))
    });
    assert_eq!([swaps(5, 7, 0), swaps(5, 7, 3), swaps(5, 7, 4), swaps(5, -7, 1)], [5, 7, 5, -1]);
}

/// Random graphs, irreducible ones too, whose blocks are filled backwards, against a direct run of each.
#[test]
fn variables_hold_what_was_last_set_on_any_graph() {
    const STEPS: u64 = 40;
    let mut state = 1_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    for round in 0..40 {
        let count = 2 + below(9);
        // Each block does `v[a] = v[b] * 3 + v[c]`, and goes on by two bits of that.
        let plan: Vec<([usize; 3], [usize; 3])> =
            (0..count).map(|_| ([(); 3].map(|()| below(4)), [(); 3].map(|()| below(count)))).collect();
        let compiled: extern "C" fn(u64, u64, u64, u64) -> u64 = built(&[Ty::I64; 4], &[Ty::I64], |f, x| {
            let (fuel, start) = (f.variable(Ty::I64)?, f.int(Ty::I64, STEPS.into())?);
            let (one, three, done) = (f.int(Ty::I64, 1)?, f.int(Ty::I64, 3)?, f.block());
            let variables = [(); 4].map(|()| f.variable(Ty::I64).unwrap());
            let blocks: Vec<_> = plan.iter().map(|_| f.block()).collect();
            f.set(fuel, start)?;
            variables.iter().zip(x).try_for_each(|(variable, value)| f.set(*variable, *value))?;
            f.jump(blocks[0], &[])?;
            for (block, ([a, b, c], next)) in blocks.iter().zip(&plan).rev() {
                f.switch_to(*block)?;
                let (b, c, left, choose) = (f.get(variables[*b])?, f.get(variables[*c])?, f.get(fuel)?, f.block());
                let product = f.mul(b, three)?;
                let (sum, rest, is_last) = (f.add(product, c)?, f.sub(left, one)?, f.icmp(IntTest::Eq, left, one)?);
                f.set(variables[*a], sum)?;
                f.set(fuel, rest)?;
                f.branch(is_last, (done, &[]), (choose, &[]))?;
                f.switch_to(choose)?;
                let shifted = f.lshr(sum, three)?;
                let key = f.and(shifted, three)?;
                f.switch(key, &[(0, blocks[next[0]]), (1, blocks[next[1]])], blocks[next[2]])?;
            }
            f.switch_to(done)?;
            let mut hash = one;
            for variable in variables {
                let (value, scaled) = (f.get(variable)?, f.mul(hash, three)?);
                hash = f.xor(scaled, value)?;
            }
            f.ret(&[hash])
        });
        let (mut values, mut block) = ([(); 4].map(|()| below(1 << 20) as u64), 0);
        let found = compiled(values[0], values[1], values[2], values[3]);
        for _ in 0..STEPS {
            let ([a, b, c], next) = plan[block];
            values[a] = values[b].wrapping_mul(3).wrapping_add(values[c]);
            block = next[(values[a] >> 3 & 3).min(2) as usize];
        }
        assert_eq!(found, values.iter().fold(1_u64, |hash, value| hash.wrapping_mul(3) ^ value), "{round}: {plan:?}");
    }
}

#[test]
fn a_dense_switch_reaches_each_case() {
    let squares: extern "C" fn(i32) -> i32 = built(&[Ty::I32], &[Ty::I32], |f, x| {
        let (cases, default): (Vec<_>, _) = ((-3..20).map(|case| (case, f.block())).collect(), f.block());
        f.switch(x[0], &cases, default)?;
        for (case, block) in cases.into_iter().chain([(100, default)]) {
            f.switch_to(block)?;
            let square = f.int(Ty::I32, case * case)?;
            f.ret(&[square])?;
        }
        Ok(())
    });
    for x in -5..25 {
        assert_eq!(squares(x), if (-3..20).contains(&x) { x * x } else { 10_000 });
    }
}

#[test]
fn vectors() {
    let ty = Ty::I32.vector(8);
    let compiled: extern "C" fn(&mut [i32; 8], i32) -> i32 = built(&[Ty::PTR, Ty::I32], &[Ty::I32], |f, x| {
        let (loaded, factor, floor) = (f.load(ty, x[0])?, f.splat(x[1], 8)?, f.int(ty, 10)?);
        let product = f.mul(loaded, factor)?;
        let is_small = f.icmp(IntTest::Slt, product, floor)?;
        let raised = f.select(is_small, floor, product)?;
        let mixed = f.shuffle(raised, loaded, &[7, 6, 5, 4, 3, 2, 1, 8])?;
        let two = f.int(Ty::I32, 2)?;
        let patched = f.insert(mixed, two, x[1])?;
        f.store(x[0], patched)?;
        let (sum, third) =
            (f.intrinsic("llvm.vector.reduce.add.v8i32", &[loaded], &[Ty::I32])?, f.extract(loaded, two)?);
        let result = f.sub(sum[0], third)?;
        f.ret(&[result])
    });
    let mut lanes = [1, 2, 3, 4, 5, 6, 7, 8];
    assert_eq!(compiled(&mut lanes, 4), 33);
    assert_eq!(lanes, [32, 28, 4, 20, 16, 12, 10, 1]);
}

#[test]
fn several_results() {
    #[repr(C)]
    struct Pair(i64, i64);
    let compiled: extern "C" fn(i64, i64) -> Pair = built(&[Ty::I64; 2], &[Ty::I64; 2], |f, x| {
        let sum = f.intrinsic("llvm.sadd.with.overflow.i64", x, &[Ty::I64, Ty::I1])?;
        let overflows = f.zext(sum[1], Ty::I64)?;
        f.ret(&[sum[0], overflows])
    });
    assert!(matches!([compiled(2, 3), compiled(i64::MAX, 1)], [Pair(5, 0), Pair(i64::MIN, 1)]));
}

#[test]
fn a_variadic_call_of_the_c_library() {
    let print: extern "C" fn(*mut c_char, f64) -> i32 = built(&[Ty::PTR, Ty::F64], &[Ty::I32], |f, x| {
        let signature = Signature::new(&[Ty::PTR, Ty::I64, Ty::PTR], &[Ty::I32]).variadic();
        let snprintf = f.module().declare_function("snprintf", Linkage::Import, &signature)?;
        let format = f.module().declare_data("format", Linkage::Local)?;
        f.module().define_data(format, &Data::read_only(1).bytes("\"%d\" \\ %.2f $\n").zeros(1))?;
        let arguments = [x[0], f.int(Ty::I64, 64)?, f.address(format)?, f.int(Ty::I32, -7)?, x[1]];
        let count = f.call(snprintf, &arguments)?;
        f.ret(&count)
    });
    let mut buffer = [0_u8; 64];
    assert_eq!(print(buffer.as_mut_ptr().cast(), 2.5), 14);
    assert_eq!(CStr::from_bytes_until_nul(&buffer).unwrap(), c"\"-7\" \\ 2.50 $\n");
}

#[test]
fn structs_pass_by_value_through_stack_slots() {
    #[repr(C)]
    struct Triple([i64; 3]);
    extern "C" fn scaled(triple: Triple, factor: i8) -> Triple {
        Triple(triple.0.map(|field| field * i64::from(factor)))
    }
    let compiled: extern "C" fn(*const u8, &[i64; 3]) -> i64 = built(&[Ty::PTR; 2], &[Ty::I64], |f, x| {
        let signature = Signature::new(&[Ty::PTR, Ty::PTR, Ty::I8], &[])
            .passing(0, Passing::ResultAddress)
            .passing(1, Passing::ByValue { size: 24, alignment: 8 })
            .passing(2, Passing::Signed);
        let (copy, result, size) = (f.stack_slot(24, 8)?, f.stack_slot(24, 8)?, f.int(Ty::I64, 24)?);
        let (factor, two) = (f.int(Ty::I8, -3)?, f.int(Ty::I32, 2)?);
        f.copy_bytes(copy, x[1], size)?;
        f.call_indirect(&signature, x[0], &[result, copy, factor])?;
        let last = f.offset(result, two, 8)?;
        let (first, last) = (f.load(Ty::I64, result)?, f.load(Ty::I64, last)?);
        let sum = f.add(first, last)?;
        f.ret(&[sum])
    });
    assert_eq!(compiled(scaled as *const u8, &[1, 10, 100]), -303);
}

#[test]
fn the_stack_grows_on_demand() {
    let compiled: extern "C" fn(u64, u8) -> u16 = built(&[Ty::I64, Ty::I8], &[Ty::I16], |f, x| {
        let (area, back) = (f.stack_allocate(x[0], 64)?, f.int(Ty::I64, -3)?);
        f.fill_bytes(area, x[1], x[0])?;
        let end = f.offset(area, x[0], 1)?;
        let place = f.offset(end, back, 1)?;
        let pair = f.load_with(Ty::I16, place, Access::default().aligned(1).volatile())?;
        f.ret(&[pair])
    });
    assert_eq!(compiled(1000, 0x5a), 0x5a5a);
}

#[test]
fn tail_calls_through_a_table_take_no_stack() -> Result<(), Error> {
    let (mut builder, signature) = (ModuleBuilder::new(), Signature::new(&[Ty::I64], &[Ty::I1]));
    let even = builder.declare_function("even", Linkage::Export, &signature)?;
    let odd = builder.declare_function("odd", Linkage::Local, &signature)?;
    let table = builder.declare_data("table", Linkage::Local)?;
    builder.define_data(table, &Data::read_only(8).address(odd, 0).address(even, 0))?;
    for (position, symbol) in [(0, even), (1, odd)] {
        let mut f = builder.define_function(symbol)?;
        let (n, one, done, more) = (f.arguments()[0], f.int(Ty::I64, 1)?, f.block(), f.block());
        let is_zero = f.icmp(IntTest::Ult, n, one)?;
        f.branch(is_zero, (done, &[]), (more, &[]))?;
        f.switch_to(done)?;
        let answer = f.int(Ty::I1, 1 - position)?;
        f.ret(&[answer])?;
        f.switch_to(more)?;
        let (start, index) = (f.address(table)?, f.int(Ty::I64, position)?);
        let entry = f.offset(start, index, 8)?;
        let (other, rest) = (f.load(Ty::PTR, entry)?, f.sub(n, one)?);
        f.tail_call(other, &[rest])?;
        f.finish()?;
    }
    let module = compile(&mut jit(), &builder.finish()?);
    let even: extern "C" fn(u64) -> bool = function(&module, "even");
    assert_eq!([even(5_000_000), even(5_000_001)], [true, false]);
    assert!(module.address("odd").is_none());
    Ok(())
}

#[test]
fn atomics_lose_no_update() {
    let count: extern "C" fn(&AtomicU64, &AtomicU32) = built(&[Ty::PTR; 2], &[], |f, x| {
        let (two, one, done) = (f.int(Ty::I64, 2)?, f.int(Ty::I32, 1)?, f.block());
        let (again, seen) = f.block_with(&[Ty::I32])?;
        f.atomic_update(Update::Add, x[0], two, Ordering::Relaxed)?;
        f.fence(Ordering::SeqCst)?;
        let first = f.load_with(Ty::I32, x[1], Access::default().atomic(Ordering::Acquire))?;
        f.jump(again, &[first])?;
        f.switch_to(again)?;
        let next = f.add(seen[0], one)?;
        let (found, has_stored) = f.compare_exchange(x[1], seen[0], next, Ordering::AcqRel)?;
        f.branch(has_stored, (done, &[]), (again, &[found]))?;
        f.switch_to(done)?;
        f.ret(&[])
    });
    let (wide, narrow) = (AtomicU64::new(0), AtomicU32::new(0));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..50_000).for_each(|_| count(&wide, &narrow)));
        }
    });
    assert_eq!((wide.into_inner(), narrow.into_inner()), (400_000, 200_000));
}

#[test]
fn each_atomic_update() {
    #[rustfmt::skip]
    let cases = [
        (Update::Exchange, 6), (Update::Add, 2), (Update::Sub, -10), (Update::And, 4), (Update::Nand, !4), (Update::Or, -2),
        (Update::Xor, -6), (Update::Min, -4), (Update::Max, 6), (Update::Umin, 6), (Update::Umax, -4),
    ];
    for (update, expected) in cases {
        let compiled: extern "C" fn(&mut i16, i16) -> i16 = built(&[Ty::PTR, Ty::I16], &[Ty::I16], |f, x| {
            let old = f.atomic_update(update, x[0], x[1], Ordering::SeqCst)?;
            f.ret(&[old])
        });
        let mut cell = -4;
        assert_eq!((compiled(&mut cell, 6), cell), (-4, expected), "{update:?}");
    }
}

#[test]
fn any_name_stays_a_name() -> Result<(), Error> {
    let names = ["a b", "0", "\"() { ret void }\n; $", "\\22", "grüße::<%x, @y>", "@x", "x:", "b0"];
    let (mut builder, mut previous) = (ModuleBuilder::new(), None);
    for name in names {
        let symbol = builder.declare_function(name, Linkage::Export, &Signature::new(&[], &[Ty::I32]))?;
        let mut f = builder.define_function(symbol)?;
        let one = f.int(Ty::I32, 1)?;
        let before = previous.map_or(Ok(vec![one]), |callee| f.call(callee, &[]))?;
        let sum = f.add(before[0], one)?;
        f.ret(&[sum])?;
        f.finish()?;
        previous = Some(symbol);
    }
    let module = compile(&mut jit(), &builder.finish()?);
    for (expected, name) in (2..).zip(names) {
        assert_eq!(function::<extern "C" fn() -> i32>(&module, name)(), expected, "{name}");
    }
    Ok(())
}
