//! Shards and their report, JUnit, colour, drawings and completions.

mod common;
use common::{HAS_TOOLS, Scratch, fixture};

const SOME_RULES: &str = "truelow verify --rule '{trunc,select}_*' --target gfx600 --target sm_70";
const FAULTY: &str = "combine right\n add(x: i8, x) => shl(x, 1)\ncombine wrong\n sub(x: i8, 1) => x
    combine idle\n mul(x: i8, #C) if C != C => x";

#[test]
fn shards_partition_the_rules_and_jobs_do_not_change_the_output() {
    let scratch = Scratch::new();
    let verify = |more: &[&str]| {
        scratch.truelow(&[&["verify", "--rule", "{trunc,select}_*", "--no-cache"], more].concat()).expect(0, "").out
    };
    let whole = verify(&["--jobs", "1"]);
    assert_eq!(verify(&["--jobs", "3"]), whole);
    let rows =
        |text: &str| text.lines().filter(|line| line.starts_with("proven")).map(String::from).collect::<Vec<_>>();
    let (mut parts, mut all) =
        (rows(&["1/3", "2/3", "3/3"].map(|shard| verify(&["--shard", shard])).concat()), rows(&whole));
    parts.sort();
    all.sort();
    assert_eq!(parts, all);
}

#[test]
fn the_report_of_all_shards_is_that_of_the_whole_run() {
    let scratch = Scratch::new();
    scratch.shell(&format!("for i in 1 2 3; do TRUELOW_CACHE=c$i {SOME_RULES} --json --shard $i/3 >$i.json; done"));
    let merged = "mkdir all && cp -r c1/. c2/. c3/. all && TRUELOW_CACHE=all TRUELOW_Z3=none TRUELOW_BITWUZLA=none";
    let whole = scratch.shell(&format!("{merged} {SOME_RULES}")).expect(0, " 0 unknown").out;
    assert_eq!(scratch.shell("truelow report 3.json 1.json 2.json 1.json").expect(0, "").out, whole);
    scratch.shell("truelow report 1.json 3.json").expect(3, "the first is number 2");
    scratch.shell("head -c -9 2.json | truelow report 1.json -").expect(2, "this is no report").expect(2, "<stdin>:");
    scratch.shell("sed 's/\"name\":\"/&x/' 1.json | truelow report 1.json -").expect(2, "from another run");
    scratch.shell("truelow report /dev/null").expect(2, "nothing to report");
    for (verdict, status) in [("unknown", 0), ("refuted", 1)] {
        let again = format!("sed s/proven/{verdict}/ 2.json >again.json && truelow report again.json [123].json");
        scratch.shell(&again).expect(status, "");
    }
}

#[test]
#[cfg_attr(not(feature = "tools"), ignore = "needs parallel")]
fn gnu_parallel_spreads_shards_and_resumes() {
    let (scratch, page) = (Scratch::new(), std::fs::read_to_string(fixture("../docs/shards.md")).unwrap());
    let script = page.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let script =
        format!("export HOME=$PWD TRUELOW_SOLVERS={:?}\n{script}", truelow::solver::install::folder().unwrap());
    let script = script.replace("truelow verify", &SOME_RULES.replace('\'', "\"")).replace("16", "4");
    // The third shard finds no place for its output.
    scratch
        .shell(&format!("mkdir -p shards/3.json; {}", script.replace("*.json", "[124].json")))
        .expect(3, "missing jobs");
    let first = std::fs::metadata(scratch.path("shards/1.json")).unwrap().modified().unwrap();
    scratch.shell(&format!("rmdir shards/3.json; {script}")).expect(0, " 0 unknown");
    assert_eq!(std::fs::metadata(scratch.path("shards/1.json")).unwrap().modified().unwrap(), first);
}

#[test]
fn junit_passes_only_proofs() {
    let scratch = Scratch::new();
    scratch.write("a.tl", FAULTY);
    scratch.shell("truelow verify a.tl --target gfx600 --junit a.xml").expect(1, "1 proven, 1 refuted, 1 unknown");
    let function = |name| format!("define i8 @\"{name}_<&\\01]]>\"() {{ ret i8 0 }}\n");
    scratch.write("a.ll", function("src") + &function("tgt"));
    scratch.shell("truelow check a.ll --json | truelow report - --junit b.xml").expect(0, "1 proven");
    let show = "import sys, xml.etree.ElementTree as x
for f in sys.argv[1:]: print([(c.get('name'), [k.tag for k in c]) for c in x.parse(f).iter('testcase')])";
    let shown = scratch.tool("python3", &["-c", show, "a.xml", "b.xml"]);
    shown.expect(0, "[('right', []), ('wrong', ['failure']), ('idle', ['error'])]\n[('src_<&]]>', [])]");
}

#[test]
fn colour_is_for_terminals_and_honours_no_color() {
    let scratch = Scratch::new();
    scratch.write("a.tl", FAULTY);
    let has_colour = |script: String| {
        scratch.shell(&format!("unset NO_COLOR; export TERM=xterm; {script}")).out.contains("\x1b[31m")
    };
    let verify = "truelow verify a.tl --target gfx600";
    assert!(!has_colour(verify.to_string()));
    assert!(has_colour(format!("CLICOLOR_FORCE=1 {verify}")));
    assert!(!has_colour(format!("CLICOLOR_FORCE=1 {verify} --json")));
    if HAS_TOOLS {
        assert!(has_colour(format!("script -qc '{verify}' /dev/null")));
        assert!(!has_colour(format!("NO_COLOR=1 script -qc '{verify}' /dev/null")));
    }
}

#[test]
fn explain_and_dot_name_the_rules_on_every_family() {
    let scratch = Scratch::new();
    scratch.write("a.ll", "define internal i32 @f(i32 %a, i32 %b) {\n %r = sub i32 %a, %b\n ret i32 %r\n}");
    for target in ["gfx900", "cypress", "sm_80", "x86-64-v3"] {
        let drawing = scratch
            .truelow(&["compile", "a.ll", "--target", target, "--dot"])
            .expect(0, "@f before")
            .expect(0, "@f after")
            .out;
        assert!(drawing.starts_with("digraph") && drawing.ends_with("}\n"));
        let rule = drawing.split_once("sub: i32\\n[").unwrap().1.split(']').next().unwrap();
        scratch
            .truelow(&["compile", "a.ll", "--target", target, "--explain", "--dot", "a.dot"])
            .expect(0, &format!(" {rule}\n"));
        assert_eq!(scratch.read("a.dot"), drawing);
    }
    scratch.write("a.ll", "define void @\"a\\22];\\5C\"() { ret void }");
    scratch.truelow(&["compile", "a.ll", "--target", "gfx900", "--dot", "a.dot"]);
    assert!(scratch.read("a.dot").contains(r#"label="@a\"];\\ before";"#));
}

#[test]
fn bash_completes_commands() {
    let complete =
        "source <(truelow completions bash); COMP_WORDS=(truelow val) COMP_CWORD=1; _truelow truelow val truelow";
    Scratch::new().shell(&format!("{complete}; echo \"${{COMPREPLY[@]}}\"")).expect(0, "validate\n");
}
