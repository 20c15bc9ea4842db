//! What kernels compute, against values that are worked out here.

use crate::common::{Scratch, gcn_waves, target_options};
use crate::{launch, stored, with_kernels};
use rayon::prelude::*;
use truelow_lowerings::{Builder, Compiler, Type};

fn through_spaces(id: u32) -> [u32; 8] {
    let first = |id: u32| [id, 3, 1000][id as usize % 3];
    let (which, last) = (id % 3, |id: u32| 3 * first(id) + 5 + id % 3);
    let seen = |space: u32, value: u32| if which == space { 3 * value } else { value };
    let flags = [256 + 1024, 512, 0][which as usize] + 9;
    [
        seen(0, id),
        seen(1, 3),
        seen(2, 1000),
        3 * first(id),
        last(id),
        last(69 - id),
        if which == 0 { last(id) } else { id },
        flags,
    ]
}

#[test]
fn flat_pointers_reach_every_memory() {
    let expected: Vec<u32> = (0..70).flat_map(through_spaces).collect();
    let interpreted = launch(&with_kernels("spaces"), "k", &[]).expect(0, "@counts[8] = 0xbf");
    assert_eq!(stored(interpreted), expected);
    gcn_waves().into_par_iter().for_each(|target| {
        let ran = launch(&with_kernels("spaces"), "k", &target_options(&target));
        if target.has("gfx9") {
            assert_eq!(stored(ran.expect(0, "@counts[8] = 0xbf")), expected, "on {target}");
        } else {
            ran.expect(3, "before GFX9");
        }
    });
}

fn across_lanes(id: u32, lanes: u32) -> [u32; 8] {
    let (first, or_zero) = (id / lanes * lanes, |other: u32| if other < 70 { other + 100 } else { 0 });
    let ballot: u64 =
        (first..70.min(first + lanes)).filter(|other| other % 3 == 0).map(|other| 1 << (other - first)).sum();
    let is_masked = (id - first) / 16 == 1 || id % 16 >= 12;
    [
        ballot as u32,
        (ballot >> 32) as u32,
        first + 103,
        if id % 16 >= 2 { id + 98 } else { 7 },
        if is_masked { id } else { or_zero(id ^ 3) },
        if id % 16 < 15 { or_zero(id + 1) } else { 0 },
        or_zero(id ^ 4),
        or_zero(id ^ 5),
    ]
}

#[test]
fn lanes_read_each_other() {
    gcn_waves().into_par_iter().filter(|target| target.has("vi")).for_each(|target| {
        let (scratch, lanes) = (with_kernels("lanes"), if target.has("wave32") { 32 } else { 64 });
        let expected: Vec<u32> = (0..70).flat_map(|id| across_lanes(id, lanes)).collect();
        assert_eq!(stored(launch(&scratch, "k", &target_options(&target))), expected, "on {target}");
        let rows = launch(&scratch, "rows", &target_options(&target));
        if !target.has("gfx10") {
            rows.expect(3, "`llvm.amdgcn.permlane16`");
            return;
        }
        for (id, found) in (0..64).zip(stored(rows).chunks(3)) {
            let across = (id & !15 ^ 16) + if id % 8 == 0 { 3 } else { 0 };
            assert_eq!(found, [(id ^ 15) + 100, across + 100, lanes], "lane {id} on {target}");
        }
    });
}

#[test]
fn elementary_functions_are_close_to_the_real_ones() {
    let scratch = Scratch::new();
    type Real = fn(f64) -> f64;
    let cases: [(&str, Real, &[f32], f64); 4] = [
        ("exp2", f64::exp2, &[0.0, 3.0, -0.3, 127.5, -126.5, -140.25, -200.0, f32::NEG_INFINITY], 1.5e-45),
        ("log2", f64::log2, &[1.0, 10.0, 3e38, 1e-38, 1e-40, 1.5e-45], 0.0),
        ("sin", f64::sin, &[0.0, -0.0, -1e-20, 0.5, -2.0, 6.0, 20.0], 0.0),
        ("cos", f64::cos, &[0.0, 0.5, -2.0, 6.0, 20.0], 0.0),
    ];
    for (name, real, inputs, least) in cases {
        scratch.write(
            "f.ll",
            format!("define float @f(float %a) {{\n%r = call float @llvm.{name}.f32(float %a)\nret float %r\n}}"),
        );
        for (input, target) in inputs.iter().zip(["gfx600", "gfx942", "gfx1201"].into_iter().cycle()) {
            let ran = scratch.truelow(&[
                "run",
                "f.ll",
                "--function",
                "f",
                "--target",
                target,
                &format!("{:#x}", input.to_bits()),
            ]);
            let found = f32::from_bits(
                u32::from_str_radix(&ran.expect(0, "").out.split_once("0x").unwrap().1[..8], 16).unwrap(),
            );
            let (wanted, share) = (real((*input).into()), if name.ends_with('2') { 2.4e-7 } else { 1e-5 });
            assert!((f64::from(found) - wanted).abs() <= share * wanted.abs() + least, "{name}({input}) = {found}");
            assert_eq!(found.is_sign_negative(), wanted.is_sign_negative(), "{name}({input})");
        }
    }
}

#[test]
fn the_builder_makes_kernels() {
    let mut builder = Builder::kernel("k");
    let (out, factor) = (builder.argument(Type::I64).unwrap(), builder.argument(Type::I32).unwrap());
    let id = builder.op("amdgcn.workitem_id_x", &[]).unwrap();
    let (index, two) = (builder.convert("zext", id, Type::I64).unwrap(), builder.constant(Type::I64, 2).unwrap());
    let offset = builder.op("shl", &[index, two]).unwrap();
    let (address, product) = (builder.op("add", &[out, offset]).unwrap(), builder.op("mul", &[id, factor]).unwrap());
    builder.store(address, product).unwrap();
    let kernel = builder.finish(&[]).unwrap();
    for target in gcn_waves().into_iter().filter(|target| !target.has("si")) {
        let scratch = with_kernels("lanes");
        scratch.write("k.s", Compiler::new(target.clone()).compile(&kernel).unwrap());
        let ran = launch(&scratch, "k", &[&target_options(&target)[..], &["--code", "k.s"]].concat());
        assert_eq!(stored(ran), (0..70).map(|id| 3 * id).collect::<Vec<_>>(), "on {target}");
    }
}
