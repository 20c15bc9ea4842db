//! Each instruction that `validate` takes in PTX, with each kind of operand and in each dialect, ptxas takes too.

mod common;
use common::Scratch;
use std::collections::BTreeSet;
use std::fmt::Write;
use truelow_lowerings::Target;
use truelow_semantics::exec::symbolic::Assembly;
use truelow_semantics::instruction::{result_count, slots, spelling};
use truelow_semantics::ptx::format::{Layout, layout};

const REGISTERS: [&str; 14] =
    ["pred", "b16", "u16", "s16", "f16", "b32", "u32", "s32", "f32", "b64", "u64", "s64", "f64", "b128"];
const OTHERS: [&str; 11] =
    ["_", "0", "1", "-1", "255", "256", "-32768", "4294967295", "-2147483648", "0f3F800000", "0d3FF0000000000000"];

/// An instruction with `@` for each operand, and the usual size of each.
struct Form {
    text: String,
    bits: Vec<u32>,
}

fn chip() -> Target {
    "sm_90".parse().unwrap()
}

fn holes(count: usize, separator: &str) -> String {
    vec!["@"; count].join(separator)
}

fn braced(count: usize) -> String {
    if count == 1 { holes(1, "") } else { format!("{{{}}}", holes(count, ", ")) }
}

fn forms() -> Vec<Form> {
    let (mut forms, chip) = (Vec::new(), chip());
    for op in truelow_semantics::gpu_definitions().signatures().into_iter().filter_map(|it| it.instruction()) {
        let Some((_, spelled)) = spelling(&op, &chip) else { continue };
        let sources = match layout(spelled) {
            Layout::Plain => holes(op.parameters.len(), ", "),
            Layout::Pack => braced(op.parameters.len()),
            // Loads and stores follow, and `validate` reads no special register.
            Layout::Load | Layout::Store | Layout::Special => continue,
        };
        let results =
            if op.results[0].width() == 1 { holes(result_count(&op), "|") } else { braced(result_count(&op)) };
        let bits = slots(&op).map(|(ty, _)| ty.width()).collect();
        forms.push(Form { text: format!("{} {results}, {sources};", spelled.mnemonic), bits });
    }
    for (ty, bits) in [("b8", 16), ("u8", 16), ("s8", 32)]
        .into_iter()
        .chain(REGISTERS[1..].iter().map(|it| (*it, it[1..].parse().unwrap())))
    {
        for (vector, count) in [("", 1), (".v2", 2), (".v4", 4)] {
            for space in ["", ".global", ".shared", ".const", ".local"] {
                let (data, bits) = (braced(count), vec![bits; count]);
                let load = format!("ld{space}{vector}.{ty} {data}, [@+16];");
                forms.push(Form { text: load, bits: [&bits[..], &[64]].concat() });
                let store = format!("st{space}{vector}.{ty} [@+16], {data};");
                forms.push(Form { text: store, bits: [&[64], &bits[..]].concat() });
            }
        }
    }
    forms
}

impl Form {
    /// With untyped registers, but for the one operand that is `changed`.
    fn statement(&self, changed: Option<(usize, &str)>) -> String {
        let mut text = self.text.clone();
        for (index, bits) in self.bits.iter().enumerate() {
            let usual = if *bits == 1 { "pred".to_string() } else { format!("b{bits}") };
            let kind = changed.filter(|(position, _)| *position == index).map_or(&usual[..], |(_, kind)| kind);
            let operand = if REGISTERS.contains(&kind) { format!("%{kind}_{index}") } else { kind.to_string() };
            text = text.replacen('@', &operand, 1);
        }
        text
    }
}

/// The declarations of the registers that `text` names.
fn declarations(text: &str) -> String {
    let used = REGISTERS.iter().filter(|ty| text.contains(&format!("%{ty}_")));
    used.map(|ty| format!(".reg .{ty} %{ty}_<5>; ")).collect()
}

/// Gives how many of the statements are taken.
fn compare(version: &str, target: &str, statements: &BTreeSet<String>) -> usize {
    let (head, chip) = (format!(".version {version}\n.target {target}\n.address_size 64\n"), chip());
    let mut text = head.clone();
    for (number, statement) in statements.iter().enumerate() {
        writeln!(text, ".func f{number}() {{ {}{statement} }}", declarations(statement)).unwrap();
    }
    let assembly = Assembly::read(&text, &chip).unwrap();
    let is_taken = |(number, _): &(usize, &String)| assembly.printed(&format!("f{number}")).is_ok();
    let taken: Vec<&str> = statements.iter().enumerate().filter(is_taken).map(|(_, it)| &it[..]).collect();
    let (scratch, body) = (Scratch::new(), taken.join("\n"));
    // The return keeps ptxas from making code of what it has checked.
    scratch.write("f.ptx", format!("{head}.visible .func f() {{ {} ret;\n{body}\n}}\n", declarations(&body)));
    let ran = scratch.tool("ptxas", &["-c", "-O0", "-arch=sm_90", "f.ptx"]);
    let quoted = |complaint: &str| {
        let line = complaint.split(['e', ';']).find_map(|part| part.trim().parse::<usize>().ok());
        format!("{} {complaint}\n", line.and_then(|line| taken.get(line.checked_sub(5)?)).unwrap_or(&""))
    };
    assert!(ran.status == 0, "{head}{}", ran.err.lines().map(quoted).collect::<String>());
    taken.len()
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs ptxas")]
fn operands_have_the_types_that_ptxas_asks_for() {
    let mut statements = BTreeSet::new();
    // These differ from `.rn` in their rounding alone.
    for form in forms().iter().filter(|form| ![".rz", ".rm", ".rp"].iter().any(|it| form.text.contains(it))) {
        for index in 0..form.bits.len() {
            statements.extend(REGISTERS.iter().chain(&OTHERS).map(|kind| form.statement(Some((index, kind)))));
        }
    }
    let taken = compare("8.8", "sm_90", &statements);
    println!("{taken} of {} statements are taken", statements.len());
    assert!(taken > statements.len() / 10);
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs ptxas")]
fn instructions_need_the_version_and_target_that_ptxas_asks_for() {
    let mut statements: BTreeSet<String> = forms().iter().map(|form| form.statement(None)).collect();
    statements.insert("mov.b32 {_, %b16_1}, %b32_2;".to_string());
    #[rustfmt::skip]
    let dialects = [
        ("3.2", "sm_30"), ("3.2", "sm_35"), ("4.0", "sm_32"), ("4.0", "sm_50"), ("4.1", "sm_37"), ("4.1", "sm_52"),
        ("4.2", "sm_53"), ("5.0", "sm_60"), ("5.0", "sm_61"), ("5.0", "sm_62"), ("8.8", "sm_52"), ("8.8", "sm_62"),
        ("6.0", "sm_70"), ("6.1", "sm_72"), ("6.3", "sm_75"), ("6.5", "sm_70"), ("8.8", "sm_75"), ("7.0", "sm_80"),
        ("7.1", "sm_86"), ("7.4", "sm_87"), ("7.8", "sm_89"), ("8.8", "sm_89"), ("7.8", "sm_90"), ("8.0", "sm_90"),
        ("8.3", "sm_90"),
    ];
    for (version, target) in dialects {
        assert!(compare(version, target, &statements) > statements.len() / 2);
    }
}
