//! Where one definition ends and the next starts, whatever text stands in them.

use truelow_lowerings::Compiler;

fn compiled(header: &str, body: &str) -> Result<Vec<(String, u32, bool)>, String> {
    let text = format!(
        "define i32 @f({{ i32, i32 }} %x) {header} {{ {body}\n ret i32 1\n}} define i32 @g() {{\n ret i32 2\n}}\n!0 = !{{}}"
    );
    let functions = Compiler::new("sm_80".parse().unwrap()).compile_ir("m.ll", &text).map_err(|it| it.to_string())?;
    Ok(functions.into_iter().map(|it| (it.name, it.line, it.assembly.is_ok())).collect())
}

#[test]
fn brackets_in_comments_strings_and_metadata_end_nothing() {
    for (header, body, line) in [
        ("", "", 3),
        ("; {} \" !\n", "; }\r", 4),
        ("/* {} ; */", "/* } \" \n*/", 4),
        ("\"inline-remark\"=\"{};\"", "%\"}\" = add i32 1, 1", 3),
        ("!prof !0", "", 3),
        ("!prof !{}", "", 3),
    ] {
        let expected = vec![("f".to_string(), 1, true), ("g".to_string(), line, true)];
        assert_eq!(compiled(header, body), Ok(expected), "{header} {body}");
    }
}

#[test]
fn a_fault_inside_a_definition_is_found_on_its_line() {
    for (body, cause) in
        [("\n(", "never closed"), ("\n<)", "never closed"), ("\n?", "cannot appear"), ("\n\"", "quote")]
    {
        let error = compiled("", body).unwrap_err();
        assert!(error.contains("m.ll:2") && error.contains(cause), "{error}");
    }
}
