//! Runs LLVM's and NVIDIA's tools, and compares the code that they make of two texts.

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex};
use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Mutex;
use truelow_lowerings::Target;

const KEPT_CUBINS: usize = 4096;

/// What a program makes of a file, or else what it says.
fn run(program: &str, args: &[&str], input: &str) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().expect("a scratch folder");
    std::fs::write(folder.path().join("input"), input).expect("a scratch file");
    let output = Command::new(program).args(args).args(["input", "-o", "output"]).current_dir(folder.path()).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).lines().take(3).collect::<Vec<_>>().join("\n"));
    }
    Ok(std::fs::read(folder.path().join("output")).expect("it has written its output"))
}

pub fn llc(module: &str, target: &Target, level: &str) -> String {
    let assembly = run("llc-22", &[level, &format!("-mcpu={target}")], module).unwrap_or_else(|why| panic!("{why}"));
    String::from_utf8(assembly).expect("assembly is text")
}

/// ptxas is slow, and many mutants are read alike, so its recent results are kept.
fn cubin(text: &str, target: &Target) -> Result<Vec<u8>, String> {
    static KEPT: Mutex<BTreeMap<(&str, String), Vec<u8>>> = Mutex::new(BTreeMap::new());
    // ptxas takes only ASCII, and truelow lets a comment have any text.
    let key = (target.name(), text.replace(|c: char| !c.is_ascii(), "?"));
    if let Some(bytes) = KEPT.lock().expect("no holder panics").get(&key) {
        return Ok(bytes.clone());
    }
    let bytes = run("ptxas", &["--compile-only", &format!("--gpu-name={target}")], &key.1)?;
    let mut kept = KEPT.lock().expect("no holder panics");
    if kept.len() == KEPT_CUBINS {
        kept.clear();
    }
    kept.insert(key, bytes.clone());
    Ok(bytes)
}

fn assemble(text: &str, target: &Target) -> Result<Vec<u8>, String> {
    if target.has("nvptx") {
        return cubin(text, target);
    }
    run("llvm-mc-22", &["-filetype=obj", &format!("-triple={}", target.triple()), &format!("-mcpu={target}")], text)
}

fn parsed(bytes: &[u8]) -> object::File<'_> {
    object::File::parse(bytes).expect("an assembler writes ELF")
}

fn contents<'a>(file: &object::File<'a>, section: SectionIndex) -> &'a [u8] {
    file.section_by_index(section).and_then(|section| section.data()).expect("a section with contents")
}

/// Each relocation of a section: its offset, and the section and offset that it refers to, if those are in the file.
fn relocations(file: &object::File<'_>, section: SectionIndex) -> Vec<(u64, Option<(SectionIndex, i64)>)> {
    let resolved = |relocation: object::Relocation| {
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        let symbol = file.symbol_by_index(index).ok()?;
        Some((symbol.section_index()?, symbol.address() as i64 + relocation.addend()))
    };
    let section = file.section_by_index(section).expect("a known section");
    section.relocations().map(|(offset, relocation)| (offset, resolved(relocation))).collect()
}

/// In `plain`, `f` is all of its section from where it stands, and each constant is all of its own.
fn compare_functions(whole: &object::File<'_>, plain: &object::File<'_>, start: u64) -> Result<(), String> {
    let section_of = |file: &object::File<'_>| file.symbol_by_name("f").and_then(|symbol| symbol.section_index());
    let (own, other) = section_of(whole).zip(section_of(plain)).ok_or("there is no `f`")?;
    let read = &contents(plain, other)[start as usize..];
    if !contents(whole, own)[start as usize..].starts_with(read) {
        return Err("the code differs".to_string());
    }
    let mut made = relocations(whole, own);
    made.retain(|(offset, _)| (start..start + read.len() as u64).contains(offset));
    let meant = relocations(plain, other);
    if !made.iter().map(|(offset, _)| offset).eq(meant.iter().map(|(offset, _)| offset)) {
        return Err("the relocations differ".to_string());
    }
    for ((_, made), (_, meant)) in made.into_iter().zip(meant) {
        let ((section, offset), (constant, addend)) = made.zip(meant).ok_or("a constant is not in the file")?;
        let label = (offset - addend) as usize;
        let alignment = |file: &object::File<'_>, index| file.section_by_index(index).map_or(1, |it| it.align().max(1));
        let is_aligned = (alignment(whole, section) | label as u64).is_multiple_of(alignment(plain, constant));
        let has_bytes =
            contents(whole, section).get(label..).is_some_and(|it| it.starts_with(contents(plain, constant)));
        if !is_aligned || !has_bytes {
            return Err("a constant differs".to_string());
        }
    }
    Ok(())
}

/// The code and the constants of a cubin.
fn cubin_code<'a>(file: &object::File<'a>) -> Vec<&'a [u8]> {
    let is_code = |name: &str| name.starts_with(".text") || name.starts_with(".nv.constant");
    let code = file.sections().filter(|section| section.name().is_ok_and(is_code));
    code.map(|section| contents(file, section.index())).collect()
}

/// `printed` is the function `f` of `text` as truelow read it.
pub fn compare(text: &str, printed: &str, target: &Target) -> Result<(), String> {
    let bytes = assemble(text, target).map_err(|why| format!("the assembler refuses it: {why}"))?;
    let whole = parsed(&bytes);
    let assemble_plain =
        |text: &str| assemble(text, target).map_err(|why| format!("the printed text is refused: {why}"));
    let outcome = if target.has("nvptx") {
        let (plain, code) = (assemble_plain(printed)?, cubin_code(&whole));
        if !code.is_empty() && code == cubin_code(&parsed(&plain)) { Ok(()) } else { Err("the code differs".into()) }
    } else {
        // Padding depends on where the function starts.
        let start = whole.symbol_by_name("f").ok_or("there is no `f`")?.address();
        compare_functions(&whole, &parsed(&assemble_plain(&format!(".zero {start}\n{printed}"))?), start)
    };
    outcome.map_err(|why| format!("{why}; truelow read:\n{printed}"))
}
