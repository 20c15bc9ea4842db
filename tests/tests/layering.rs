//! The shape of the source: `core/` names no target, and the files of some folders import each other in no circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Each crate's source, with the folder in it that has no circle.
const LAYERED: &[(&str, &str)] = &[("core/src", "core/src/ir"), ("lowerings/src", "lowerings/src")];

const TARGETS: [&str; 6] = ["x86", "ptx", "nvvm", "amdgpu", "gcn", "r600"];

/// The text of each file, by its path from the root of the repository.
type Files = BTreeMap<PathBuf, String>;

/// The files that each file imports.
type Graph = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

/// The names in a path, or those of the modules from the root of the crate down to one.
type Names = Vec<String>;

fn read_folder(folder: &Path) -> Files {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut files = Files::new();
    for entry in std::fs::read_dir(root.join(folder)).unwrap() {
        let path = folder.join(entry.unwrap().file_name());
        if root.join(&path).is_dir() {
            files.extend(read_folder(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(root.join(&path)).unwrap();
            files.insert(path, text);
        }
    }
    files
}

/// The length of the comment or the literal that `text` starts with, if it does.
fn ignored_length(text: &str) -> Option<usize> {
    let through = |start: usize, end: &str| text[start..].find(end).map_or(text.len(), |at| start + at + end.len());
    let hashes = text.strip_prefix('r').map(|rest| rest.len() - rest.trim_start_matches('#').len());
    let mut chars = text.char_indices();
    match chars.next()?.1 {
        '/' if text.starts_with("//") => Some(through(0, "\n")),
        '/' if text.starts_with("/*") => Some(through(0, "*/")),
        'r' if let Some(hashes) = hashes.filter(|hashes| text[1 + hashes..].starts_with('"')) => {
            Some(through(2 + hashes, &format!("\"{}", "#".repeat(hashes))))
        }
        '\'' if text.starts_with("'\\") => Some(through(3, "'")),
        '\'' => chars.nth(1).filter(|(_, c)| *c == '\'').map(|(at, _)| at + 1),
        '"' => loop {
            match chars.next()? {
                (_, '\\') => _ = chars.next(),
                (at, '"') => return Some(at + 1),
                _ => {}
            }
        },
        _ => None,
    }
}

fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphanumeric() || c == '_')
}

/// Words, `::` and single signs.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        if let Some(length) = ignored_length(text).or(first.is_whitespace().then_some(first.len_utf8())) {
            text = &text[length..];
            continue;
        }
        let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
        let (token, rest) = text.split_at(if text.starts_with("::") { 2 } else { word.max(first.len_utf8()) });
        tokens.push(token);
        text = rest;
    }
    tokens
}

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// What each name from a `use` stands for.
    imports: BTreeMap<String, Names>,
    /// The other paths that it has, and those of its globs.
    paths: Vec<Names>,
    /// It has more than `mod` and `use` lines.
    has_items: bool,
}

impl Module {
    /// Reads the tree of a `use` after `path`, and gives the tokens that follow it.
    fn read_use<'t>(&mut self, mut path: Names, mut tokens: &'t [&'t str]) -> &'t [&'t str] {
        loop {
            match tokens {
                ["::", rest @ ..] => tokens = rest,
                ["{" | ",", "}", rest @ ..] | ["}", rest @ ..] => return rest,
                ["{" | ",", rest @ ..] => tokens = self.read_use(path.clone(), rest),
                ["*", rest @ ..] => {
                    self.paths.push(path);
                    return rest;
                }
                [name, "::", rest @ ..] => {
                    path.push(name.to_string());
                    tokens = rest;
                }
                [name, "as", alias, rest @ ..] | [name @ alias, rest @ ..] => {
                    path.push(name.to_string());
                    match *alias {
                        "_" => self.paths.push(path),
                        "self" => _ = self.imports.insert(path[path.len() - 2].clone(), path),
                        _ => _ = self.imports.insert(alias.to_string(), path),
                    }
                    return rest;
                }
                [] => return tokens,
            }
        }
    }
}

#[derive(Default)]
struct Crate(BTreeMap<Names, Module>);

impl Crate {
    fn new(source: &Path, files: &Files) -> Self {
        let mut this = Self::default();
        for (file, text) in files {
            let relative = file.strip_prefix(source).unwrap().with_extension("");
            let mut name: Names = relative.iter().map(|part| part.to_string_lossy().into_owned()).collect();
            name.pop_if(|last| last == "mod" || last == "lib");
            this.read_module(file, name, &tokens(text));
        }
        this
    }

    /// Reads up to the brace that ends the module, and gives the tokens that follow it.
    fn read_module<'t>(&mut self, file: &Path, name: Names, mut tokens: &'t [&'t str]) -> &'t [&'t str] {
        let mut module = Module { file: file.to_path_buf(), ..Module::default() };
        let mut depth = 0;
        while depth >= 0 {
            match tokens {
                [] => break,
                ["mod", inner, "{", rest @ ..] => {
                    tokens = self.read_module(file, [&name[..], &[inner.to_string()]].concat(), rest);
                }
                ["use", rest @ ..] if rest.first() != Some(&"<") => tokens = module.read_use(Names::new(), rest),
                [first, "::", ..] if is_word(first) => {
                    let length = tokens.chunks(2).take_while(|pair| pair.last() == Some(&"::")).count() * 2 + 1;
                    let (path, rest) = tokens.split_at(length);
                    module.paths.push(path.iter().step_by(2).map(|name| name.to_string()).collect());
                    tokens = rest;
                }
                [token, rest @ ..] => {
                    depth += i32::from(*token == "{") - i32::from(*token == "}");
                    module.has_items |= matches!(*token, "{" | "=" | "struct" | "!");
                    tokens = rest;
                }
            }
        }
        self.0.insert(name, module);
        tokens
    }

    /// The module that `path` names when it stands in `module`, or that defines the item. For a path into another
    /// crate that is the module that imports it. The second result says whether the path names the module itself.
    fn resolve(&self, module: &[String], path: &[String]) -> (Names, bool) {
        let mut here = module.to_vec();
        for name in path {
            let child = [&here[..], std::slice::from_ref(name)].concat();
            match &name[..] {
                "crate" => here.clear(),
                "super" => _ = here.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => here = child,
                _ if let Some(imported) = self.0[&here].imports.get(name).filter(|it| it[0] != *name) => {
                    let (home, is_module) = self.resolve(&here, imported);
                    if !is_module {
                        return (home, false);
                    }
                    here = home;
                }
                _ => return (here, false),
            }
        }
        (here, true)
    }

    fn graph(&self) -> Graph {
        let mut graph = Graph::new();
        for (name, module) in &self.0 {
            // Whoever uses a name that is only passed on imports the file that defines it.
            let imports = module.imports.values().filter(|_| module.has_items);
            let files = imports.chain(&module.paths).map(|path| self.0[&self.resolve(name, path).0].file.clone());
            graph.entry(module.file.clone()).or_default().extend(files.filter(|file| *file != module.file));
        }
        graph
    }
}

/// Some files in `folder` of which each imports the next, and the last the first.
fn circle(source: &str, folder: &str, files: &Files) -> Option<Vec<PathBuf>> {
    let mut graph = Crate::new(Path::new(source), files).graph();
    graph.retain(|file, _| file.starts_with(folder));
    assert!(!graph.is_empty(), "{folder} has no files");
    let next = |graph: &Graph, file: &PathBuf| graph[file].iter().find(|next| graph.contains_key(*next)).cloned();
    while let Some(leaf) = graph.keys().find(|file| next(&graph, file).is_none()).cloned() {
        graph.remove(&leaf);
    }
    let mut path = vec![graph.keys().next()?.clone()];
    loop {
        let file = next(&graph, path.last()?)?;
        if let Some(start) = path.iter().position(|earlier| *earlier == file) {
            return Some(path.split_off(start));
        }
        path.push(file);
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    for (source, folder) in LAYERED {
        assert_eq!(circle(source, folder, &read_folder(Path::new(source))), None);
    }
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let has_circle = |root: &str, a: &str, b: &str| {
        let files = [("s/lib.rs", "mod m;"), ("s/m/mod.rs", root), ("s/m/a.rs", a), ("s/m/b.rs", b)];
        circle("s", "s/m", &files.iter().map(|(name, text)| (name.into(), text.to_string())).collect()).is_some()
    };
    let (root, b) = ("mod a; mod b; pub use a::A; pub use b::B;", "use super::a::A; pub struct B(A);");
    for a in [
        "use super::b::B;",
        "use super::B;",
        "use super::b::*;",
        "use crate::m::{self, b::{B as C}};",
        "use crate::m; fn f() { m::B::new() }",
        "fn f<'a>(c: &'a u8) { g('\"', \"\\\"\"); crate::m::b::h() }",
        "mod tests { use super::super::B; fn f() {} }",
    ] {
        assert!(has_circle(root, &format!("pub struct A; {a}"), b), "{a}");
    }
    for a in ["// super::b::B\n", "const S: &str = r#\"\" super::b::B\"#;", "mod tests { use super::*; }"] {
        assert!(!has_circle(root, &format!("pub struct A; {a}"), b), "{a}");
    }
    assert!(has_circle("mod a; mod b; pub struct M; fn f() { a::g() }", "use super::M; fn g() {}", ""));
}

#[test]
fn the_core_names_no_target() {
    let mut found = Vec::new();
    for (file, text) in read_folder(Path::new("core/src")) {
        let place = file.display().to_string();
        for (number, line) in [&place[..]].into_iter().chain(text.lines()).enumerate() {
            if TARGETS.iter().any(|target| line.to_lowercase().contains(target)) {
                found.push(format!("{place}:{number}: {line}"));
            }
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}
