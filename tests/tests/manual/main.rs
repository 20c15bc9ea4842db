//! Runs the commands of the README and of the tutorial, and tests the tools that the tutorial leads through.

#[path = "../common/mod.rs"]
mod common;
mod exports;
mod hunts;
mod repairs;

use common::{HAS_TOOLS, Scratch, fixture};

fn page(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("../{name}"))).unwrap()
}

/// A block marked `LANGUAGE NAME` is a file. In a `console` block, the lines after each `$ COMMAND` must be in its output
/// in that order, where `...` stands for any text; a comment after the command gives a status other than 0.
/// A command that names `llc-22` runs only where that is installed. Gives how many ran.
fn follow<'a>(scratch: &Scratch, blocks: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
    let mut commands = 0;
    for (mark, block) in blocks {
        if let Some((_, name)) = mark.split_once(' ') {
            scratch.write(name, block);
            continue;
        }
        assert_eq!(mark, "console");
        for step in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            if command.contains("llc-22") && !HAS_TOOLS {
                continue;
            }
            let status = command.split_once("# status ").map_or(0, |(_, status)| status.parse().unwrap());
            let ran = scratch.shell(&format!("exec 2>&1; {command}")).expect(status, "");
            let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
            shown.split("...").map(squeezed).fold(&squeezed(&ran.out)[..], |rest, part| {
                rest.split_once(&part).unwrap_or_else(|| panic!("`{command}` lacks `{part}`:\n{}", ran.out)).1
            });
            commands += 1;
        }
    }
    commands
}

fn blocks(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

#[test]
fn the_tutorial_is_true() {
    assert!(follow(&Scratch::new(), blocks(&page("docs/tutorial.md"))) >= 10);
}

#[test]
fn the_commands_of_the_readme_work() {
    let (text, mut commands) = (page("README.md"), 0);
    // The main job is long, so it may use the cache of whoever runs the tests.
    let cache = std::env::var("TRUELOW_CACHE").unwrap_or(format!("{}/cache", env!("CARGO_TARGET_TMPDIR")));
    let scratch = Scratch::new().with("TRUELOW_CACHE", cache);
    scratch.shell(&format!("ln -s {:?} .", fixture("../examples"))).expect(0, "");
    assert!(follow(&scratch, blocks(&text).filter(|(mark, _)| *mark == "console")) >= 2);
    for line in blocks(&text).filter(|(mark, _)| *mark == "sh").flat_map(|(_, block)| block.lines()) {
        let command = line.split(" #").next().unwrap().trim();
        match command.trim_start_matches("tools/") {
            "test" => assert!(page(".ci/run").contains(command)),
            _ if command.starts_with("cargo install") => assert!(page("tools/check-install").contains(command)),
            command => {
                scratch.shell(command).expect(line.contains("refute").into(), "");
                commands += 1;
            }
        }
    }
    assert!(commands >= 5);
}
