//! Code that is compiled with any proven rules is right: `validate` does not refute it, and the emulator agrees.
//!
//! Each rule is a pattern with one of several replacements, of which the prover keeps the right ones. The function has
//! those patterns, and between their lines other users of their inner values and of their memory.

use crate::agreement::emulation_agrees;
use crate::assembly::Compiled;
use crate::{Choices, prover};
use std::fmt::Write;
use std::sync::{Arc, LazyLock};
use truelow::prove::Prover;
use truelow::report::{Finding, Verdict};
use truelow::rules::Verifier;
use truelow::rules::claims::distinct_modes;
use truelow_core::rule::Rule;
use truelow_core::source::Source;
use truelow_lowerings::internal::{Claim, RuleBook};
use truelow_lowerings::{CompileError, Compiler, Target};

struct Shape {
    /// Lines of IR. `X` and `Y` are integers, `F` is a float, `P` and `Q` are pointers, and `%_` starts a new name.
    lines: &'static [&'static str],
    /// `MEMORY` is the target's space.
    pattern: &'static str,
    /// Those that start with a feature are for `select` rules.
    replacements: &'static [&'static str],
}

const SHAPES: [Shape; 12] = [
    Shape {
        lines: &["%_a = load i32, P, align 4", "store i32 X, P, align 4", "store i32 %_a, P, align 4"],
        pattern: "store(store(m: MEMORY, p: i64, x: i32, 4), p, old @ load[i32](m, p, 4), 4)",
        replacements: &["m", "store(m, p, old, 4)", "store(m, p, x, 4)"],
    },
    Shape {
        lines: &["store i32 X, P, align 4", "store i32 Y, P, align 4"],
        pattern: "store(first @ store(m: MEMORY, p: i64, x: i32, 4), p, y: i32, 4)",
        replacements: &[
            "store(m, p, y, 4)",
            "first",
            "store(store(m, p, (0: i32), 4), p, y, 1)",
            "x86: movl_store(m, p, 0, 0, 0, y)",
            "x86: let kept = movl_store(m, p, 0, 0, 0, y) let dead = movl_store(kept, p, 0, 0, 0, x) kept",
        ],
    },
    Shape {
        lines: &["store i32 X, P, align 4", "%_a = load i32, P, align 4"],
        pattern: "load[i32](store(m: MEMORY, p: i64, x: i32, 4), p, 4)",
        replacements: &[
            "x",
            "load[i32](m, p, 4)",
            "xor(load[i32](store(m, p, xor(x, -1), 4), p, 1), -1)",
            "gcn: x",
            "x86: x",
        ],
    },
    Shape {
        lines: &["%_a = load i32, P, align 4", "store i32 %_a, P, align 4"],
        pattern: "store(m: MEMORY, p: i64, load[i32](m, p, 4), 4)",
        replacements: &["m", "gcn: m", "x86: m", "nvptx: m"],
    },
    Shape {
        lines: &["store i32 X, P, align 4", "store i32 X, Q, align 4"],
        pattern: "store(store(m: MEMORY, p: i64, x: i32, 4), q: i64, x, 4)",
        replacements: &["store(store(m, q, x, 1), p, x, 1)", "store(m, q, x, 4)"],
    },
    Shape {
        lines: &["%_a = load i32, P, align 4", "%_b = xor i32 %_a, X"],
        pattern: "xor(load[i32](m: MEMORY, p: i64, 4), x)",
        replacements: &[
            "sub(or(load[i32](m, p, 1), x), and(load[i32](m, p, 2), x))",
            "x86: xorl(movl_load(m, p, 0, 0, 0), x)",
        ],
    },
    Shape {
        lines: &["%_f = fmul float F, -1.0"],
        pattern: "fmul(f: f32, -1.0) if !flushes_input(f32)",
        replacements: &["gcn: neg_f32(f)", "fneg(f)", "gcn: abs_f32(f)", "gcn: v_xor_b32(0x80000000, f)"],
    },
    Shape {
        lines: &["%_g = fneg float F", "%_f = fsub float -0.0, %_g"],
        pattern: "fsub(-0.0, g @ fneg(f: f32)) if !flushes_input(f32)",
        replacements: &["gcn: neg_f32(g)", "f", "g", "gcn: f"],
    },
    Shape {
        lines: &["%_g = fneg nnan float F", "%_f = freeze float %_g"],
        pattern: "freeze(g @ fneg(f: f32))",
        replacements: &["gcn: neg_f32(f)", "fneg(freeze(f))", "g", "gcn: g"],
    },
    Shape {
        lines: &["%_a = shl nuw i32 X, 1", "%_b = freeze i32 %_a"],
        pattern: "freeze(a @ shl[nuw](x: i32, 1))",
        replacements: &[
            "add(freeze(x), freeze(x))",
            "shl(freeze(x), 1)",
            "a",
            "gcn: v_lshlrev_b32(1, x)",
            "x86: addl(x, x)",
        ],
    },
    Shape {
        lines: &["%_a = add nsw i32 X, Y", "%_b = freeze i32 %_a", "%_c = sub i32 %_b, Y"],
        pattern: "sub(b @ freeze(a @ add(x: i32, y)), y)",
        replacements: &["x", "add(b, xor(add(y, -1), -1))", "sub(freeze(a), y)", "gcn: x"],
    },
    Shape {
        lines: &["%_a = and i32 X, 255", "%_b = freeze i32 %_a", "%_c = and i32 %_b, 511"],
        pattern: "and(b: i32, 511) if known(b <u 512)",
        replacements: &["b", "gcn: b", "x86: b", "freeze(b)"],
    },
];

/// Other users of memory, of a float and of integers. A result whose name ends in `f` or `g` is a float, and one in `t` a
/// truth value.
const MEMORY_USERS: [&[&str]; 4] = [
    &["%_u = load i32, Q, align 4"],
    &["%_u = load i32, Q, align 4", "%_v = add i32 %_u, X"],
    &["%_u = load i32, P, align 4"],
    &["store i32 Y, Q, align 4"],
];
const FLOAT_USERS: [&[&str]; 2] = [
    &["%_u = bitcast float F to i32", "%_t = call i1 @llvm.is.fpclass.f32(float F, i32 1)", "%_v = zext i1 %_t to i32"],
    &["%_t = call i1 @llvm.is.fpclass.f32(float F, i32 513)", "%_v = select i1 %_t, i32 X, i32 7"],
];
const INTEGER_USERS: [&[&str]; 2] =
    [&["%_u = add i32 X, Y"], &["%_t = icmp ult i32 X, Y", "%_v = select i1 %_t, i32 X, i32 7"]];

impl Shape {
    fn users(&self) -> &'static [&'static [&'static str]] {
        if self.pattern.contains("MEMORY") {
            &MEMORY_USERS
        } else if self.pattern.contains("f32") {
            &FLOAT_USERS
        } else {
            &INTEGER_USERS
        }
    }

    /// Only GCN has modifiers.
    fn targets(&self) -> &'static [&'static str] {
        if self.pattern.contains("f32") {
            &["gfx900", "gfx803"]
        } else {
            &["x86-64-v2", "gfx900", "x86-64-v4", "sm_80"]
        }
    }
}

struct Body {
    text: String,
    pointer: &'static str,
    integers: Vec<String>,
    floats: Vec<String>,
    prefixes: usize,
}

impl Body {
    /// Gives operands to some lines, the latest values more often than the others.
    fn instantiate(&mut self, lines: &[&str], choices: &mut Choices<'_>) -> Vec<String> {
        let mut recent =
            |values: &[String]| values[values.len() - 1 - choices.pick(&[0, 0, 1, 2]) % values.len()].clone();
        let (x, f) = (recent(&self.integers), recent(&self.floats));
        let y = choices.pick(&self.integers);
        let [p, q] =
            choices.pick(&[["p", "q"], ["p", "q"], ["q", "p"]]).map(|name| format!("{} %{name}", self.pointer));
        self.prefixes += 1;
        let fill = |line: &&str| {
            let line = line.replace("%_", &format!("%n{}.", self.prefixes));
            line.replace('X', &x).replace('Y', &y).replace('F', &f).replace('P', &p).replace('Q', &q)
        };
        lines.iter().map(fill).collect()
    }

    fn push(&mut self, line: &str) {
        _ = writeln!(self.text, "  {line}");
        match line.split_once(" = ") {
            Some((name, _)) if name.ends_with(['f', 'g']) => self.floats.push(name.to_string()),
            Some((name, _)) if !name.ends_with('t') => self.integers.push(name.to_string()),
            _ => {}
        }
    }

    fn add(&mut self, shape: &Shape, choices: &mut Choices<'_>) {
        for line in self.instantiate(shape.lines, choices) {
            self.push(&line);
            if choices.below(4) > 0 {
                for line in self.instantiate(choices.pick(shape.users()), choices) {
                    self.push(&line);
                }
            }
        }
    }

    /// It returns its last four integers, so that they are all used.
    fn finish(mut self) -> String {
        let (ty, mut last) = ("<4 x i32>", "zeroinitializer".to_string());
        for (lane, value) in self.integers.iter().rev().take(4).enumerate() {
            _ = writeln!(self.text, "  %r{lane} = insertelement {ty} {last}, i32 {value}, i32 {lane}");
            last = format!("%r{lane}");
        }
        let Self { pointer, text, .. } = self;
        format!(
            "define {ty} @f({pointer} %p, {pointer} %q, i32 %x, i32 %y, float %f) {{\n{text}  ret {ty} {last}\n}}\n\
             declare i1 @llvm.is.fpclass.f32(float, i32)\n"
        )
    }
}

fn rule_text(shape: &Shape, number: usize, target: &Target, choices: &mut Choices<'_>) -> String {
    let is_for_target = |it: &&str| it.split_once(": ").is_none_or(|(word, _)| word.contains('(') || target.has(word));
    let fitting: Vec<&str> = shape.replacements.iter().copied().filter(is_for_target).collect();
    let replacement = choices.pick(&fitting);
    let pattern = shape.pattern.replace("MEMORY", if target.has("gcn") { "global" } else { "flat" });
    match replacement.split_once(": ").filter(|(word, _)| target.has(word)) {
        Some((family, replacement)) => format!("select r{number} on {family}\n {pattern} => {replacement}\n"),
        None => format!("combine r{number}\n {pattern} => {replacement}\n"),
    }
}

fn is_proven(verifier: &Verifier<'_>, rule: &Rule, chip: &Target) -> bool {
    let instance = &rule.instances()[0];
    distinct_modes(instance, &chip.modes()).into_iter().all(|mode| {
        let finding = verifier.prove(rule, Claim { instance, mode, chip });
        matches!(finding.unwrap_or_else(|error| panic!("{error}")), Finding::Proven(_))
    })
}

/// True if some rule changed the code, and that was then proven.
pub fn proven_rules_compile_rightly(data: &[u8]) -> bool {
    static PROVERS: LazyLock<[Prover; 2]> = LazyLock::new(|| [prover(10), prover(2)]);
    let (mut choices, verifier) = (Choices::new(data), Verifier::new(&PROVERS[0]));
    let shapes: Vec<&Shape> = (0..1 + choices.below(2)).map(|_| &SHAPES[choices.below(SHAPES.len())]).collect();
    let target: Target = choices.pick(shapes[0].targets()).parse().expect("these are targets");
    let mut body = Body {
        text: String::new(),
        pointer: if target.has("gcn") { "ptr addrspace(1)" } else { "ptr" },
        integers: vec!["%x".into(), "%y".into()],
        floats: vec!["%f".into()],
        prefixes: 0,
    };
    let (mut book, mut texts) = (RuleBook::built_in().clone(), String::new());
    for (number, shape) in shapes.into_iter().enumerate() {
        body.add(shape, &mut choices);
        let text = rule_text(shape, number, &target, &mut choices);
        let rules = book.definitions.load(&Source::new("rules.tl", &text)).unwrap_or_else(|error| panic!("{error}"));
        for rule in rules.into_iter().filter(|rule| is_proven(&verifier, rule, &target)) {
            book.rules.insert(0, Arc::new(rule));
            texts += &text;
        }
    }
    let text = body.finish();
    let compiler = Compiler::with_book(target.clone(), &book);
    let fail = |fault: String| -> ! { panic!("on {target}: {fault}\n{texts}{text}") };
    let module = compiler.read_ir(&Source::new("f.ll", &text)).unwrap_or_else(|error| fail(error.to_string()));
    let function = module.functions[0].function.as_ref().unwrap_or_else(|error| fail(error.to_string()));
    let assembly = match compiler.compile_function(function) {
        Ok(assembly) => assembly,
        // A rule may ask for two memories at once, or for an old one. Nothing else may be refused.
        Err(CompileError::Unsupported { .. } | CompileError::CheckFailed { pass: "schedule", .. })
            if texts.contains("store(") || texts.contains("load[") =>
        {
            return false;
        }
        Err(error) => fail(error.to_string()),
    };
    let usual = Compiler::new(target.clone()).compile_function(function);
    if usual.is_ok_and(|usual| usual == assembly) {
        return false;
    }
    if let Err(fault) = emulation_agrees(&compiler, function, &assembly, choices.seed(), 4) {
        fail(format!("{fault}\n{assembly}"));
    }
    let compiled = Compiled { compiler: &compiler, function, assembly };
    let report = compiled.validated(&PROVERS[1], &compiled.assembly);
    if report.as_ref().is_some_and(|report| report.verdict == Verdict::Refuted) {
        fail(format!("{report:?}\n{}", compiled.assembly));
    }
    report.is_some_and(|report| report.verdict == Verdict::Proven)
}
