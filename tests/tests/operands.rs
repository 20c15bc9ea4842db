//! GCN's operand rules and encodings against LLVM's assembler: every instruction, in every form, on every mix of operands.

mod common;
use common::{Scratch, gcn_waves};
use object::{Object, ObjectSection};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use truelow_core::spelling::{Bank, Role};
use truelow_core::types::Type;
use truelow_lowerings::Target;
use truelow_semantics::gcn::assembly::Text;
use truelow_semantics::gcn::code::{Table, decode, encode};
use truelow_semantics::gcn::format::{self, Encoding, Row};
use truelow_semantics::gcn::operands::{INLINE_FLOATS, Limits, constant_width, float_bits};
use truelow_semantics::gcn::reader::Reader;
use truelow_semantics::gcn::{M0, SCC, V0, VCC};
use truelow_semantics::instruction::{
    Instruction, Operand, ResultModifiers, SourceModifiers, result_count, slots, spelling,
};

/// Operands to try at one position, legal and not.
fn candidates(
    position: usize,
    (ty, bank): (Type, Bank),
    is_result: bool,
    row: &Row,
    immediate: usize,
    limits: Limits,
) -> Vec<Operand> {
    let (count, width) = (limits.register_count(ty), constant_width(ty).min(64));
    let registers = |first: u16| Operand::Registers { first, count };
    let constant = |value: i64| Operand::Constant(value as u64 & u64::MAX >> (64 - width));
    let (vector, scalar) =
        (registers(V0 + limits.tuple_step + 2 * position as u16), registers(4 + 4 * position as u16));
    let mut options = match (ty, bank) {
        (Type::Scc, _) => return vec![Operand::register(SCC)],
        (_, Bank::M0) => return vec![Operand::register(M0)],
        (_, Bank::Immediate) => {
            let range = limits.immediate(row, immediate);
            return [*range.start(), *range.end(), range.end() + 1].map(constant).into();
        }
        _ if is_result => return vec![vector, registers(V0 + 256 - count), scalar, registers(VCC), registers(5)],
        (Type::Mask, _) => return vec![scalar, registers(VCC), registers(5), constant(-1)],
        // The same scalar at two positions counts once on the constant bus.
        _ => vec![
            vector,
            registers(V0 + 1 + 2 * position as u16),
            scalar,
            registers((limits.scalar_registers() - count) / count * count),
            registers(if count == 1 { M0 } else { VCC }),
        ],
    };
    let (turn, literal) = match width {
        16 => (0x3118, 0x8000),
        32 => (0x3e22_f983, 0x8000_0000),
        _ => (0x3fc4_5f30_6dc9_c882, if ty == Type::F64 { 0x4009_0000 << 32 } else { 0x7fff_ffff }),
    };
    options.extend([-16, 64, 65, turn, literal].map(constant));
    options.extend(float_bits(&INLINE_FLOATS[(position * 3) % 8], ty).map(Operand::Constant));
    options.dedup();
    options
}

/// A fence only holds a place, and a ballot has the wave's size.
fn is_unwritten(name: &str, limits: Limits) -> bool {
    name == "fence" || name.strip_prefix("ballot_").is_some_and(|lanes| lanes != limits.lanes().to_string())
}

/// Every instruction of the target with every mix of candidates, and those that are legal also with each modifier.
fn instructions(target: &Target) -> Vec<Instruction> {
    let (limits, mut all) = (Limits::of(target), Vec::new());
    for op in truelow_semantics::definitions().signatures().into_iter().filter_map(|signature| signature.instruction())
    {
        let Some((position, spelled)) = spelling(&op, target)
            .filter(|_| !is_unwritten(&op.name, limits))
            .filter(|_| matches!(op.role(), Role::Plain | Role::Barrier | Role::Atomic | Role::CrossLane))
        else {
            continue;
        };
        let (row, results, mut mixes, mut immediates) = (format::row(spelled), result_count(&op), vec![Vec::new()], 0);
        for (index, slot) in slots(&op).enumerate() {
            let options = candidates(index, slot, index < results, row, immediates, limits);
            immediates += usize::from(slot.1 == Bank::Immediate);
            let longer = |mix: &Vec<Operand>| match row.tied.is_some_and(|tied| results + tied == index) {
                true => vec![[&mix[..], &mix[..1]].concat()],
                false => options.iter().map(|option| [&mix[..], &[*option]].concat()).collect(),
            };
            mixes = mixes.iter().flat_map(longer).collect();
        }
        let start = all.len();
        for (form, mix) in (0..row.forms.len()).flat_map(|form| mixes.iter().map(move |mix| (form, mix))) {
            let plain = Instruction { form, ..Instruction::plain(&op, position, mix) };
            if limits.violation(&plain).is_none()
                && plain.sources.iter().all(|(source, _)| !source.registers().is_empty())
            {
                for (source, bits) in (0..plain.sources.len()).flat_map(|source| (1..4).map(move |bits| (source, bits)))
                {
                    all.push(plain.clone());
                    all.last_mut().unwrap().sources[source].1 =
                        SourceModifiers { negate: bits & 1 != 0, magnitude: bits & 2 != 0 };
                }
                let modified = |(scale, clamp)| Instruction {
                    modifiers: ResultModifiers { scale, clamp, ..ResultModifiers::default() },
                    ..plain.clone()
                };
                all.extend([(0, true), (1, false), (2, true), (-1, false)].map(modified));
            }
            all.push(plain);
        }
        let legal_forms: BTreeSet<usize> =
            all[start..].iter().filter(|it| limits.violation(it).is_none()).map(|it| it.form).collect();
        assert_eq!(legal_forms.len(), row.forms.len(), "{op} on {target}");
    }
    all
}

/// The lines that llvm-mc refuses, with its reasons. Its object is `a.o`.
fn refused(scratch: &Scratch, target: &Target, lines: &[String]) -> BTreeMap<usize, String> {
    scratch.write("a.s", lines.join("\n") + "\n");
    let wave = if target.has("wave32") { "-mattr=+wavefrontsize32" } else { "-mattr=+wavefrontsize64" };
    let ran = scratch.tool(
        "llvm-mc-22",
        &["-triple=amdgcn-amd-amdhsa", &format!("-mcpu={}", target.name()), wave, "-filetype=obj", "a.s", "-o", "a.o"],
    );
    let complaint = |line: &str| {
        let (number, reason) = line.strip_prefix("a.s:")?.split_once(':')?;
        Some((number.parse::<usize>().ok()? - 1, reason.to_string()))
    };
    let complaints: BTreeMap<usize, String> = ran.err.lines().filter_map(complaint).collect();
    assert!(ran.status == 0 || !complaints.is_empty(), "{:.2000}", ran.err);
    complaints
}

/// Each line's words are those in llvm-mc's object, and are decoded as the same instruction.
fn assert_same_bytes<'a>(
    scratch: &Scratch,
    target: &Target,
    reader: &Reader,
    lines: impl Iterator<Item = (&'a String, &'a Instruction)>,
) {
    let (file, table) = (std::fs::read(scratch.path("a.o")).unwrap(), Table::of(target));
    let code = object::File::parse(&file[..]).unwrap().section_by_name(".text").unwrap().data().unwrap();
    let all: Vec<u32> = code.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes)).collect();
    let (mut rest, mut faults) = (&all[..], BTreeMap::new());
    for (text, meant) in lines {
        let decoded = decode(rest, table)
            .unwrap_or_else(|| panic!("`{text}` on {target}: {:x?}, after {faults:#?}", rest.get(..3)));
        let theirs = rest.split_off(..decoded.bytes / 4).unwrap();
        let shown = match format::form_of(meant).suffix {
            "" if !text.contains("_e64") => decoded.text.replacen("_e32", "", 1).replacen("_e64", "", 1),
            _ => decoded.text,
        };
        let read = reader.lines_like(&shown, [meant].into_iter());
        let ours = encode(text, table);
        if ours.as_deref() != Some(theirs)
            || !read.is_ok_and(|it| it[0].instruction().is_some_and(|it| it.is_same_code(meant)))
        {
            faults
                .entry(&meant.spelled().mnemonic)
                .or_insert(format!("`{text}`: {ours:x?}, not {theirs:x?}, `{shown}`"));
        }
    }
    assert!(faults.is_empty() && rest.is_empty(), "on {target}: {faults:#?}");
}

/// truelow also refuses forms whose meaning is unsourced. These are the ones that it says cannot be encoded at all.
fn is_surely_illegal(instruction: &Instruction, reason: &str, limits: Limits) -> bool {
    let (row, form) = (format::row(instruction.spelled()), format::form_of(instruction));
    let has = |operand: Operand| instruction.operands().any(|(found, _)| found == operand);
    match reason {
        "too many values are on the constant bus" | "there is room for one literal" => true,
        "this constant is not inline, and cannot be a literal here" => {
            form.encoding == Encoding::Long && has(Operand::Constant(65)) && !limits.is_rdna()
        }
        "an immediate is out of range" => matches!(row.name(), "ds" | "smem" | "global" | "flat"),
        "an operand is of the wrong kind or size" => {
            has(Operand::Registers { first: 5, count: 2 }) && form.suffix == "_e64"
                || form.encoding == Encoding::Scalar && instruction.reads().any(|register| register >= V0)
        }
        "this operand cannot be a constant" => form.suffix == "_e32",
        "this operand cannot have this modifier" => form.suffix == "_e32" && row.tied.is_none(),
        _ => false,
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llvm-mc-22")]
fn llvm_accepts_every_legal_form_and_refuses_the_illegal_ones() {
    gcn_waves().into_par_iter().for_each(|target| {
        let scratch = Scratch::new();
        let (limits, reader) = (Limits::of(&target), Reader::new(truelow_semantics::definitions(), &target));
        let (mut legal, mut illegal) = (BTreeMap::new(), BTreeMap::<_, Vec<String>>::new());
        for instruction in instructions(&target) {
            match limits.violation(&instruction) {
                None => {
                    let text = Text(&instruction).to_string();
                    // In a wave of 32, logic on masks and on words has one text, and so have a ballot and a comparison.
                    let meant = Some(&instruction).filter(|_| {
                        target.has("wave32") && text.starts_with("s_") || instruction.op.role().is_for_effects()
                    });
                    let read = reader.lines_like(&text, meant.into_iter()).unwrap();
                    assert!(read[0].instruction().unwrap().is_same_code(&instruction), "{text}");
                    legal.insert(text, instruction);
                }
                Some(reason) if is_surely_illegal(&instruction, reason, limits) => {
                    illegal.entry(reason).or_default().push(Text(&instruction).to_string())
                }
                Some(_) => {}
            }
        }
        let (legal, meant): (Vec<String>, Vec<Instruction>) = legal.into_iter().unzip();
        let wrongly: Vec<String> =
            refused(&scratch, &target, &legal).iter().map(|(line, why)| format!("{}: {why}", legal[*line])).collect();
        assert!(
            wrongly.is_empty(),
            "{} on {target}, such as {:#?}",
            wrongly.len(),
            wrongly.iter().step_by(wrongly.len() / 20 + 1).collect::<Vec<_>>()
        );
        assert_same_bytes(&scratch, &target, &reader, legal.iter().zip(&meant));

        // RDNA has a literal in every form.
        assert_eq!(illegal.len(), if limits.is_rdna() { 6 } else { 7 }, "{:?}", illegal.keys());
        let sample: Vec<String> =
            illegal.values().flat_map(|texts| texts.iter().step_by(texts.len() / 300 + 1).cloned()).collect();
        let refusals = refused(&scratch, &target, &sample);
        let accepted: Vec<&String> =
            sample.iter().enumerate().filter(|(line, _)| !refusals.contains_key(line)).map(|(_, text)| text).collect();
        assert!(
            accepted.is_empty(),
            "{} on {target}, such as {:#?}",
            accepted.len(),
            &accepted[..accepted.len().min(20)]
        );
        println!("{target}: {} legal forms are accepted, and {} illegal ones refused", legal.len(), sample.len());
    });
}
