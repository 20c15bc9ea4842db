//! Every instruction that `validate` reads on GCN, with many operands and modifiers, against LLVM's assembler.
//! `TRUELOW_ROUNDS=5` tries every variant.

mod common;

use common::{Scratch, gcn_targets};
use rayon::prelude::*;
use std::collections::BTreeSet;
use truelow_core::operation::Operation;
use truelow_core::spelling::{Bank, Spelling};
use truelow_core::types::Type;
use truelow_lowerings::Target;
use truelow_semantics::exec::symbolic::reprinted_gcn;
use truelow_semantics::foreign_definitions;
use truelow_semantics::gcn::assembly::{Piece, is_shown, pieces};
use truelow_semantics::gcn::format;
use truelow_semantics::gcn::reader::Reader;
use truelow_semantics::instruction::slots;

#[rustfmt::skip]
const OPERANDS: &[&str] = &[
    "v255", "v[254:255]", "v[255:256]", "v[010:011]", "s8", "s101", "s102", "s104", "s[8:9]", "s[9:10]", "s[102:103]",
    "s[6:9]", "vcc", "vcc_hi", "exec", "exec_lo", "m0", "scc", "-v1", "|v1|", "-|v[2:3]|", "neg(s8)", "sext(v1)",
    "sext(-1)", "neg(1.0)", "|-1|", "neg(0x3ff00000)", "--1", "+1", "010", "0b11", "08", "1+1", "-16", "-17", "64", "65",
    "255", "256", "4095", "4096", "-4096", "-4097", "-32768", "-32769", "0x3c00", "0x3118", "0x8000", "0xffff", "0x10000",
    "0x100000", "0x3f800000", "0x3e22f983", "0x3ff00000", "0x80000000", "0xffff8000", "0xffffffff", "0x100000000",
    "0x3ff0000000000000", "0x4059000000000000", "0xffffffffffffffff", "-4.0", "1.5", "0.15915494", "0.15915494309189532",
];

/// Two of these at once try the constant bus and the one literal.
const SCALARS: [&str; 5] = ["s8", "s[8:9]", "vcc_lo", "0x1234", "0x1235"];

#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "clamp", "clamp clamp", "mul:2", "div:2", "mul:3", "clamp mul:4", "mul:4 clamp", "mul:2 div:2", "op_sel:[1]",
    "op_sel:[0,1]", "op_sel:[1,0,1]", "op_sel:[0,1,0,1]", "op_sel:[0,0,0,0,0]", "op_sel:[2]", "op_sel:[1] clamp",
    "clamp op_sel:[1]", "op_sel:[1] op_sel:[0]", "op_sel_hi:[1]", "op_sel_hi:[0,1]", "op_sel_hi:[1,1,0]",
    "op_sel_hi:[0] op_sel:[1]", "neg_lo:[1]", "neg_hi:[0,1]", "neg_hi:[0,0,1]", "neg_hi:[1] neg_lo:[1]", "dst_sel:BYTE_2",
    "dst_sel:WORD_2", "dst_unused:UNUSED_SEXT", "dst_unused:0", "src0_sel:WORD_1", "src1_sel:BYTE_3", "src2_sel:WORD_1",
    "clamp dst_sel:WORD_1 dst_unused:UNUSED_PAD", "dst_sel:DWORD clamp", "src1_sel:WORD_1 src0_sel:WORD_1", "glc", "slc",
    "gds", "lds", "tfe", "offset:4", "row_shr:1",
];

/// Those that have no definition. Each `{}` is an operand.
const OTHERS: [(&str, &[&str]); 9] = [
    ("v_swap_b32 {}, {}", &["v1", "v2"]),
    ("v_writelane_b32 {}, {}, {}", &["v1", "s4", "1"]),
    ("v_readlane_b32 {}, {}, {}", &["s4", "v1", "1"]),
    ("s_and_saveexec_b64 {}, {}", &["s[4:5]", "vcc"]),
    ("s_xnor_saveexec_b64 {}, {}", &["s[4:5]", "vcc"]),
    ("s_nop {}", &["7"]),
    ("s_waitcnt vmcnt({})", &["15"]),
    ("s_waitcnt expcnt({}) & lgkmcnt({})", &["7", "15"]),
    ("s_setpc_b64 {}", &["s[30:31]"]),
];

/// A line with `{}` for each operand, and operands that it may well take.
type Shape = (String, Vec<&'static str>);

fn sample((ty, bank): (Type, Bank)) -> &'static str {
    match (bank, ty.width()) {
        _ if ty == Type::Mask => "vcc",
        (Bank::Immediate, _) => "4",
        (Bank::Scalar, 128) => "s[4:7]",
        (Bank::Scalar, 64) => "s[4:5]",
        (Bank::Scalar, _) => "s4",
        (_, 64) => "v[2:3]",
        _ => "v1",
    }
}

fn shapes_of(op: &Operation, spelling: &Spelling) -> Vec<Shape> {
    let (slots, template): (Vec<_>, _) = (slots(op).collect(), format::row(spelling).forms[0].template);
    let (mut text, mut operands) = (String::new(), Vec::new());
    if template.is_empty() {
        operands.extend(slots.iter().copied().filter(|slot| is_shown(*slot)).map(sample));
        text = vec!["{}"; operands.len()].join(", ");
    }
    for piece in pieces(template) {
        let (before, index) = match piece {
            Piece::Text(fixed) => (fixed, None),
            Piece::Operand { index, .. } => ("", Some(index)),
            Piece::Optional(before, index) => (before, Some(index)),
        };
        text += before;
        if let Some(index) = index {
            text += "{}";
            operands.push(sample(slots[index]));
        }
    }
    let name = spelling.mnemonic.trim_end_matches("_clamp");
    let mut names =
        ["", "_e32", "_e64", "_sdwa", "_dpp", "_clamp", "_e32_e64"].map(|it| format!("{name}{it}")).to_vec();
    names.push(name.replacen("v_", "v_pk_", 1));
    names.into_iter().map(|name| (format!("{name} {text}"), operands.clone())).collect()
}

/// Those of every generation.
fn shapes() -> BTreeSet<Shape> {
    let mut shapes: BTreeSet<Shape> = OTHERS.iter().map(|(text, words)| (text.to_string(), words.to_vec())).collect();
    for op in foreign_definitions().instructions_for("gcn").filter(|op| op.role() == Default::default()) {
        shapes.extend(op.spellings.iter().flat_map(|spelling| shapes_of(&op, spelling)));
    }
    shapes
}

fn variants((text, operands): &Shape) -> Vec<String> {
    let line = |changes: &[(usize, &str)]| {
        let word = |at: usize| changes.iter().find(|(place, _)| *place == at).map_or(operands[at], |(_, word)| word);
        (0..operands.len()).fold(text.clone(), |text, at| text.replacen("{}", word(at), 1))
    };
    let mut lines = vec![line(&[])];
    lines.extend(OPTIONS.iter().map(|option| format!("{} {option}", line(&[]))));
    for first in 0..operands.len() {
        lines.extend(OPERANDS.iter().map(|word| line(&[(first, word)])));
        for second in (first + 1..operands.len()).filter(|_| first > 0) {
            lines.extend(SCALARS.iter().flat_map(|a| SCALARS.map(|b| line(&[(first, a), (second, b)]))));
        }
    }
    lines
}

/// The bytes of each line, or the assembler's complaints.
fn encodings(target: &Target, lines: impl Iterator<Item = impl AsRef<str>>) -> Vec<String> {
    let scratch = Scratch::new();
    // A scalar load without an offset has two encodings.
    let plain = |line: &str| format!("{}\n", line.strip_suffix(" offset:0").unwrap_or(line));
    scratch.write("f.s", lines.map(|line| plain(line.as_ref())).collect::<String>());
    let ran = scratch.tool("llvm-mc-22", &["-triple=amdgcn", &format!("-mcpu={target}"), "-show-encoding", "f.s"]);
    let refused: Vec<&str> = ran.err.lines().filter(|line| !line.trim().starts_with('^')).collect();
    assert!(refused.is_empty(), "{target}: {}", refused.join("\n"));
    ran.out.lines().filter_map(|line| Some(line.split_once("; encoding: ")?.1.to_string())).collect()
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs llvm-mc-22")]
fn what_is_read_is_what_the_assembler_makes() {
    let rounds: usize = std::env::var("TRUELOW_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let (shapes, step) = (shapes(), 5usize.div_ceil(rounds));
    gcn_targets().collect::<Vec<_>>().par_iter().for_each(|target| {
        let reader = Reader::new(foreign_definitions(), target);
        let read = |line: String| reprinted_gcn(&line, &reader, target).ok().map(|printed| (line, printed));
        let is_known = |(text, _): &&Shape| {
            !reprinted_gcn(text, &reader, target).is_err_and(|why| why.starts_with("the instruction"))
        };
        // Every instruction is tried in every form, but by default with only some of its variants.
        let lines = shapes.iter().filter(is_known).enumerate().flat_map(|(number, shape)| {
            let mut all = variants(shape).into_iter();
            all.next().into_iter().chain(all.skip(number % step).step_by(step))
        });
        let accepted: Vec<(String, String)> = lines.filter_map(read).collect();
        println!("{target}: {} lines are read", accepted.len());
        assert!(accepted.len() > 20_000 / step, "{target}: {}", accepted.len());
        let written = encodings(target, accepted.iter().map(|(line, _)| line));
        let printed = encodings(target, accepted.iter().map(|(_, printed)| printed));
        assert_eq!([written.len(), printed.len()], [accepted.len(); 2]);
        let all = accepted.iter().zip(written.iter().zip(&printed));
        let differing: Vec<String> = all.filter(|(_, (a, b))| a != b).map(|it| format!("{it:?}")).collect();
        assert!(differing.is_empty(), "{target}: {}", differing.join("\n"));
    });
}
