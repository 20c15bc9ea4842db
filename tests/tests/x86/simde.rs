//! XOP and AVX-512 against SIMDe's portable C, which needs no such processor. `x86/simde.tsv` pairs them.

use crate::common::{Scratch, assert_golden, fixture};
use crate::inputs::{Drawer, immediates, lane_types, wanted};
use crate::native::Code;
use rayon::prelude::*;
use std::fmt::Write;
use std::sync::Arc;
use truelow::prove::sample::Values;
use truelow_core::bits::Bits;
use truelow_core::float::is_nan;
use truelow_core::term::Concrete;
use truelow_core::types::Type;
use truelow_lowerings::Target;
use truelow_semantics::x86::Class;
use truelow_semantics::x86::form::{Form, forms};

const HEADER: &str = "
#define SIMDE_NO_NATIVE
#define SIMDE_NO_CHECK_IMMEDIATE_CONSTANT
#include <string.h>
#include <simde/x86/avx512.h>
#include <simde/x86/xop.h>
typedef union {
    simde__m512i i; simde__m512 f; simde__m512d d; simde__m256i y; simde__m128i x; simde__m128 xf; simde__m128d xd;
    uint64_t k;
} V;
#define r v[0]
#define a v[1]
#define b v[2]
#define c v[3]
#define COMPARE(T) (simde__m128i[]){COM(lt, T), COM(le, T), COM(gt, T), COM(ge, T), COM(eq, T), COM(neq, T), \\
    COM(false, T), COM(true, T)}[imm & 7]
#define COM(P, T) simde_mm_com##P##_##T(a.x, b.x)
";

/// Each instruction's name with its statement. `{b:8,w:16}` repeats a row, with `#` in the statement as the number.
fn rows() -> Vec<(String, String)> {
    let (table, mut rows) = (std::fs::read_to_string(fixture("x86/simde.tsv")).unwrap(), Vec::new());
    for (name, statement) in table.lines().filter(|row| !row.starts_with('#')).map(|row| row.split_once('\t').unwrap())
    {
        let Some((stem, (sizes, end))) = name.split_once('{').map(|(stem, rest)| (stem, rest.split_once('}').unwrap()))
        else {
            rows.push((name.to_string(), statement.to_string()));
            continue;
        };
        for (letter, number) in sizes.split(',').map(|size| size.split_once(':').unwrap()) {
            rows.push((format!("{stem}{letter}{end}"), statement.replace('#', number)));
        }
    }
    rows
}

/// XOP in 128 bits, and AVX-512 in 512.
fn form(name: &str) -> Arc<Form> {
    let op = truelow_semantics::definitions().instruction(name).unwrap_or_else(|| panic!("{name}"));
    let [xop, avx512] = ["bdver2", "cannonlake"].map(|chip| forms(&op, &chip.parse::<Target>().unwrap()));
    avx512.last().unwrap_or_else(|| &xop[0]).clone()
}

fn compare(name: &str, run: impl Fn(&mut [u8], usize)) -> Result<usize, String> {
    let (form, mut values) = (form(name), Values::new(name.len() as u64, Vec::new()));
    let (mut all, result) = (immediates(&form), form.results[0]);
    // SIMDe asks for immediates in range, and takes a whole lane as XOP's count, where the chip takes its low byte.
    let limit = match name {
        _ if name.starts_with("vpermil2") => 4,
        _ if name.starts_with("vprot") => i64::from(result.lane),
        _ => 256,
    };
    all.retain(|it| it.iter().all(|value| *value < limit));
    let has_count = ["vpshl", "vpsha", "vprot"].iter().any(|stem| name.starts_with(stem));
    let count = wanted().max(all.len());
    for immediates in all.iter().cycle().take(count) {
        let (mut buffer, mut sources, immediate) = ([0; 4 * 64], Vec::new(), immediates.first().copied().unwrap_or(0));
        let counts: Vec<i128> =
            (0..16).map(|_| values.random.i128(1 - i128::from(result.lane)..result.lane.into())).collect();
        let (mut drawer, mut rooms) = (Drawer::new(&mut values), buffer.chunks_mut(64).skip(1));
        for (slot, ty) in form.sources.iter().zip(lane_types(&form)) {
            if slot.class == Class::Immediate {
                sources.push(Bits::new(slot.bits, immediate as u128));
                continue;
            }
            let room = rooms.next().unwrap();
            drawer.fill(room, ty);
            for (lane, count) in room
                .chunks_mut(result.lane.div_ceil(8) as usize)
                .zip(&counts)
                .filter(|_| has_count && sources.len() == 1)
            {
                lane.copy_from_slice(&count.to_le_bytes()[..lane.len()]);
            }
            sources.push(Bits::from_bytes(512, room));
        }
        run(&mut buffer, immediate as usize);
        let wanted = form
            .apply(&mut Concrete::default(), &sources, None, &mut |_, _, width| Bits::zero(width))
            .results
            .remove(0);
        let found = Bits::from_bytes(wanted.width(), &buffer);
        // C says nothing of which NaN a result is.
        let differs = |lane: u32| {
            let pair = [&wanted, &found].map(|bits| bits.extract(lane * result.lane, result.lane));
            pair[0] != pair[1]
                && !matches!(form.op.result(), Type::Float(format) if pair.iter().all(|it| is_nan(format, it)))
        };
        if let Some(lane) = (0..form.lanes).find(|lane| differs(*lane)) {
            let of = |bits: &Bits| {
                bits.extract((lane * result.lane) % bits.width(), result.lane.min(bits.width())).to_string()
            };
            return Err(format!(
                "{name}: lane {lane} is {}, not {}, on {:?}",
                of(&found),
                of(&wanted),
                sources.iter().map(of).collect::<Vec<_>>()
            ));
        }
    }
    Ok(count)
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs SIMDe")]
fn xop_and_avx512_agree_with_simde() {
    let (scratch, rows, mut text) = (Scratch::new(), rows(), HEADER.to_string());
    let is_paired = |name: &String| rows.iter().any(|(paired, _)| paired == name);
    let claiming = truelow_semantics::definitions()
        .signatures()
        .into_iter()
        .filter(|it| it.evidence().is_some_and(|it| it.contains("SIMDe")));
    assert_eq!(
        claiming.map(|it| it.instruction().unwrap().name.clone()).filter(|name| !is_paired(name)).collect::<Vec<_>>(),
        [""; 0]
    );
    for (name, statement) in &rows {
        let body = format!("V v[4]; memcpy(v, bytes, sizeof v); {statement}; memcpy(bytes, v, sizeof r);");
        writeln!(text, "void {name}(char *bytes, size_t imm) {{ {body} }}").unwrap();
    }
    scratch.write("a.c", text);
    let code = Code::link(&scratch, &["-w", "-fwrapv", "a.c", "-lm"]);
    let outcomes: Vec<_> = rows.par_iter().map(|(name, _)| compare(name, code.function(name))).collect();
    let faults: Vec<&str> = outcomes.iter().filter_map(|outcome| Some(&outcome.as_ref().err()?[..])).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let line =
        |name: &str| truelow_semantics::evidence::line(&truelow_semantics::definitions().instruction(name).unwrap());
    let names: std::collections::BTreeSet<String> = rows.iter().map(|(name, _)| line(name) + "\n").collect();
    assert_golden("../semantics/evidence/simde.txt", &names.into_iter().collect::<String>());
    println!("{} instructions agree on {} inputs", rows.len(), outcomes.iter().flatten().sum::<usize>());
}
