//! Each entry of `catalogue.tsv` is covered by what it names, and each operation of LLVM's action table compiles.

mod common;
use common::{fixture, fixtures, functions_for};
use std::collections::BTreeSet;
use truelow_fuzz::agreement::emulation_agrees;
use truelow_lowerings::internal::RuleBook;
use truelow_lowerings::{Compiler, Target};
use truelow_semantics::gcn::format;
use truelow_semantics::instruction::spelling;
use truelow_semantics::x86::convention::call_layout;

/// The entries whose original is wrong, and so must also name a refuted rule.
const WRONG: &str = "A1 A2 A3 A4 A6 A7 A8 A9 A12 A16 A17 A19 A21 A23 A24 C7 C13";

fn is_written(folder: &str, extension: &str, declarations: &[String]) -> bool {
    let has_it = |line: &str| {
        declarations.iter().any(|start| line.split_once(start).is_some_and(|(_, rest)| !rest.starts_with(['_', '2'])))
    };
    fixtures(folder, extension).iter().any(|path| std::fs::read_to_string(path).unwrap().lines().any(has_it))
}

fn is_covered(kind: &str, name: &str, target: &Target, is_named: bool) -> bool {
    let book = RuleBook::built_in();
    let rule = ["combine", "expand", "select"].map(|kind| format!("{kind} {name}"));
    let mut instructions = book.definitions.signatures().into_iter().filter_map(|signature| signature.instruction());
    match kind {
        "only" => instructions.any(|op| op.name == name && spelling(&op, target).is_some()) == is_named,
        _ if !is_named => true,
        "rule" => book
            .rules
            .iter()
            .filter(|rule| rule.name == name)
            .flat_map(|rule| rule.instances())
            .any(|it| it.applies(|feature| target.has(feature))),
        "format" => instructions.any(|op| {
            spelling(&op, target).is_some_and(|(_, it)| it.format.feature == "gcn" && format::row(it).name() == name)
        }),
        "definition" => book.definitions.signature(name).is_some(),
        "proven" => is_written("accepted", "tl", &rule),
        "refuted" => is_written("refuted", "tl", &rule),
        "program" => ["programs", "nvptx"].iter().any(|folder| is_written(folder, "ll", &[format!("@{name}(")])),
        "table" => is_written("tests/nvptx", "rs", &[format!("fn {name}()")]),
        _ => false,
    }
}

fn gaps(table: &str) -> Vec<String> {
    let (mut gaps, mut covered, mut refuted) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for row in table.lines().filter(|row| !row.starts_with('#')) {
        let [entry, _, covers] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        for cover in covers.split("; ") {
            let (named, on) = cover.split_once(" on ").unwrap_or((cover, "all"));
            let (kind, names) = named.split_once(' ').unwrap();
            if kind == "refuted" { &mut refuted } else { &mut covered }.insert(entry.to_string());
            for (name, target) in
                names.split(' ').flat_map(|name| Target::all().into_iter().map(move |target| (name, target)))
            {
                let is_named = on.split(' ').any(|word| word == "all" || word == target.name() || target.has(word));
                gaps.extend(
                    (!is_covered(kind, name, &target, is_named)).then(|| format!("{entry}: {kind} {name} on {target}")),
                );
            }
        }
    }
    let entries = [('A', 24), ('B', 4), ('C', 13)].into_iter();
    let entries = entries.flat_map(|(section, count)| (1..=count).map(move |number| format!("{section}{number}")));
    gaps.extend(entries.filter(|entry| !covered.contains(entry)));
    gaps.extend(WRONG.split(' ').map(str::to_string).filter(|entry| !refuted.contains(entry)));
    gaps
}

#[test]
fn every_entry_is_covered_and_a_gap_would_show() {
    let table = std::fs::read_to_string(fixture("catalogue.tsv")).unwrap();
    assert_eq!(gaps(&table), [""; 0]);
    for (from, to) in [
        ("A18\t", "A17\t"),
        ("rule lrp", "rule lerp"),
        ("fceil_f64 on gfx600", "fceil_f64 on cypress"),
        ("; refuted llvm_fceil", ""),
        ("C10\t", "C9\t"),
        ("table bulk_copies", "table bulky_copies"),
        ("mul_by_fma on sm_80", "mul_by_fma on sm_70"),
    ] {
        assert_ne!(gaps(&table.replace(from, to)), [""; 0], "{from}");
    }
}

/// Bodies over `%a`, `%b` and `%c` of type `T`, with the lane types that they are for. `T:x` is `T` with lanes of `x`.
fn action_table() -> Vec<(String, &'static [&'static str])> {
    let (integers, floats): (&[&str], &[&str]) = (&["i8", "i16", "i32", "i64"], &["half", "float", "double"]);
    let mut bodies = Vec::new();
    let mut add =
        |names: &str, body: &str, types| bodies.extend(names.split(' ').map(|name| (body.replace("OP", name), types)));
    add("add sub mul and or xor", "%r = OP T %a, %b", &["i1", "i8", "i16", "i32", "i64"][..]);
    add("sdiv udiv srem urem", "%d = or T %b, ONE\n%r = OP T %a, %d", integers);
    add("shl lshr ashr", "%d = and T %b, SEVEN\n%r = OP T %a, %d", integers);
    add("fshl fshr", "%r = call T @llvm.OP(T %a, T %a, T %b)", integers);
    add("ctpop bitreverse", "%r = call T @llvm.OP(T %a)", integers);
    add("bswap", "%r = call T @llvm.OP(T %a)", &integers[1..]);
    add(
        "ctlz cttz abs",
        "%d = call T @llvm.OP(T %a, i1 false)\n%e = call T @llvm.OP(T %b, i1 true)\n%r = sub T %d, %e",
        integers,
    );
    let carry = "%d = call { T, T:i1 } @llvm.OP.with.overflow(T %a, T %b)\n%e = extractvalue { T, T:i1 } %d, 1\n%r = select T:i1 %e, T %a, T %c";
    add("uadd usub sadd ssub umul smul", carry, integers);
    add("eq ult sge", "%d = icmp OP T %a, %b\n%r = select T:i1 %d, T %b, T %c", &["i1", "i8", "i16", "i32", "i64"]);
    add("uitofp sitofp", "%d = OP T %a to T:float\n%e = fmul T:float %d, HALF\n%r = fptosi T:float %e to T", integers);
    add("fadd fsub fmul", "%r = OP T %a, %b", floats);
    add(
        "fabs ceil floor trunc rint nearbyint round canonicalize",
        "%d = fneg T %a\n%r = call T @llvm.OP(T %d)",
        floats,
    );
    add("copysign minnum maximum", "%r = call T @llvm.OP(T %a, T %b)", floats);
    add("fma fmuladd", "%r = call T @llvm.OP(T %a, T %b, T %c)", floats);
    add("olt one ueq uge", "%d = fcmp OP T %a, %b\n%r = select T:i1 %d, T %b, T %c", floats);
    add("i8 i16 i32 i64", "%d = fptoui T %a to T:OP\n%r = uitofp T:OP %d to T", floats);
    add("fdiv", "%r = OP T %a, %b, !fpmath !0", &["float"]);
    add("sqrt", "%r = call T @llvm.OP(T %a), !fpmath !0", &["float"]);
    for types in [integers, floats] {
        add(
            "1 5",
            "%p = inttoptr i32 64 to ptr addrspace(OP)\nstore T %a, ptr addrspace(OP) %p\n%r = load T, ptr addrspace(OP) %p",
            types,
        );
    }
    bodies
}

#[test]
fn the_action_table_compiles_and_runs_on_scalars_and_vectors() {
    for compiler in Target::all().into_iter().map(Compiler::new) {
        for (body, lanes) in action_table() {
            let is_on_target = |lane: &&&str| {
                let (target, is_half, fuses) = (compiler.target(), **lane == "half", body.contains("llvm.fma("));
                match target.architecture() {
                    "r600" => **lane != "double" && !(is_half && fuses),
                    // Without these extensions llc calls a library.
                    "x86_64" => (target.has("f16c") || !is_half) && (target.has("fma") || !fuses),
                    _ => true,
                }
            };
            for (lane, count) in
                lanes.iter().filter(is_on_target).flat_map(|lane| [1, 2, 3, 16].map(|count| (lane, count)))
            {
                let shape = |lane: &str| if count == 1 { lane.to_string() } else { format!("<{count} x {lane}>") };
                let splat = |lane: &str, value: &str| {
                    if count == 1 { value.to_string() } else { format!("splat ({lane} {value})") }
                };
                let mut text = format!("define T @f(T %a, T %b, T %c) {{\n{body}\nret T %r\n}}\n!0 = !{{float 2.5}}");
                for other in ["i16", "i1", "i8", "i32", "i64", "float"] {
                    text = text.replace(&format!("T:{other}"), &shape(other));
                }
                let text = text.replace("ONE", &splat(lane, "1")).replace("SEVEN", &splat(lane, "7"));
                let text = text.replace("HALF", &splat("float", "0.25")).replace('T', &shape(lane));
                let text = if compiler.target().has("x86") {
                    text.replace(" addrspace(1)", "").replace(" addrspace(5)", "")
                } else {
                    text
                };
                let function = &functions_for(&text, compiler.target())[0];
                if compiler.target().has("x86") && count == 3 && call_layout(function, compiler.target()).is_err() {
                    continue;
                }
                let fail = |fault: String| -> ! { panic!("on {}: {fault}\n{text}", compiler.target()) };
                let assembly = compiler.compile_function(function).unwrap_or_else(|error| fail(error.to_string()));
                let compared =
                    emulation_agrees(&compiler, function, &assembly, 7, 48 / count).unwrap_or_else(|fault| fail(fault));
                assert!(compared > 0 || count == 16, "{text}");
            }
        }
    }
}
