//! `truelow check`, with Alive2's ways of naming the functions to compare.

use super::output::status;
use super::proving::ProofOptions;
use super::{Failure, Status, files};
use crate::pairs::{self, Side};
use crate::report::{Finding, Report, Verdict};
use crate::traces;
use clap::Args;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;
use truelow_core::ir::{Entry, read_pairs, read_steps};
use truelow_semantics::target::Target;

const ALIVE2_OPTIONS: [&str; 7] =
    ["src-fn", "tgt-fn", "func", "bidirectional", "smt-to", "disable-poison-input", "disable-undef-input"];

#[derive(Args)]
pub struct Options {
    /// LLVM IR with @src and @tgt, @src1 and @tgt1, or @src_x and @tgt_x
    file: PathBuf,
    /// The targets, each named as its source is in the first file
    #[arg(value_name = "TGT")]
    second_file: Option<PathBuf>,
    /// Gives its data layout to a module that has no triple. An intrinsic needs no target
    #[arg(long, value_name = "T")]
    target: Option<Target>,
    /// The name, or the start of the names, of the sources [default: src]
    #[arg(long, value_name = "NAME")]
    src_fn: Option<String>,
    /// The same for the targets [default: tgt]
    #[arg(long, value_name = "NAME")]
    tgt_fn: Option<String>,
    /// Only the source with this name
    #[arg(long = "func", value_name = "NAME", value_delimiter = ',')]
    functions: Vec<String>,
    /// Also check that the source refines the target
    #[arg(long)]
    bidirectional: bool,
    /// --timeout in milliseconds
    #[arg(long, value_name = "MS", conflicts_with = "timeout")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    smt_to: Option<u64>,
    /// Take it that no argument, and no byte of memory, starts as poison
    #[arg(long)]
    disable_poison_input: bool,
    /// Has no effect: arguments are never taken to be undef
    #[arg(long)]
    disable_undef_input: bool,
    /// Write each claim, and each question put to a solver, as SMT-LIB in this folder
    #[arg(long, value_name = "DIR")]
    dump_smt: Option<PathBuf>,
    #[command(flatten)]
    proof: ProofOptions,
}

/// Alive2's options may be written with one dash.
pub fn accept_one_dash(word: OsString) -> OsString {
    let name = word.to_str().and_then(|text| text.strip_prefix('-')?.split('=').next());
    if name.is_some_and(|name| ALIVE2_OPTIONS.contains(&name)) {
        ["-".into(), word].into_iter().collect()
    } else {
        word
    }
}

impl Options {
    /// The name of the target that goes with a function of the first file, if that is a source.
    fn partner(&self, name: &str) -> Option<String> {
        if !self.functions.is_empty() && !self.functions.iter().any(|wanted| wanted.trim_start_matches('@') == name) {
            return None;
        }
        if self.second_file.is_some() && self.src_fn.is_none() && self.tgt_fn.is_none() {
            return Some(name.to_string());
        }
        let target = self.tgt_fn.as_deref().unwrap_or("tgt");
        let suffix = name.strip_prefix(self.src_fn.as_deref().unwrap_or("src"))?;
        // With sources called `f` and targets `f_new`, a target is no source.
        let is_target =
            self.second_file.is_none() && name.starts_with(target) && target.len() > name.len() - suffix.len();
        (!is_target && (suffix.starts_with('_') || suffix.bytes().all(|byte| byte.is_ascii_digit())))
            .then(|| [target, suffix].concat())
    }
}

pub fn main(options: &Options) -> Result<Status, Failure> {
    let (mut modules, triple) = (Vec::new(), options.target.as_ref().map_or("", Target::triple));
    for path in std::iter::once(&options.file).chain(&options.second_file) {
        let source = files::read(path)?;
        modules.push((read_pairs(&source, truelow_semantics::definitions(), triple)?.functions, source));
    }
    let ((sources, source_text), (targets, target_text)) = (&modules[0], &modules[modules.len() - 1]);
    let by_name: std::collections::HashMap<&str, &Entry> =
        targets.iter().map(|entry| (&entry.name[..], entry)).collect();
    let pair = |position: usize| {
        let entry = &sources[position];
        let partner = options.partner(&entry.name)?;
        Some((entry, by_name.get(&partner[..]).copied().ok_or(partner)))
    };
    let pairs: Vec<(&Entry, Result<&Entry, String>)> = (0..sources.len()).filter_map(pair).collect();
    if let Some(name) =
        options.functions.iter().find(|name| pairs.iter().all(|(entry, _)| entry.name != name.trim_start_matches('@')))
    {
        return Err(Failure::Other(format!("{} has no source function named `{name}`", source_text.name)));
    }
    match pairs.first() {
        Some((entry, Err(partner))) if pairs.iter().all(|(_, target)| target.is_err()) => {
            return Err(Failure::Other(format!(
                "nothing to check: {} has no @{partner} to go with @{}",
                target_text.name, entry.name
            )));
        }
        None => {
            let wanted = options.src_fn.as_deref().unwrap_or("src");
            return Err(Failure::Other(format!("nothing to check: {} defines no @{wanted}", source_text.name)));
        }
        Some(_) => {}
    }
    if let Some(folder) = &options.dump_smt {
        std::fs::create_dir_all(folder)
            .map_err(|error| Failure::Other(format!("cannot create {}: {error}", folder.display())))?;
    }

    // Only a pair that is no two graphs needs the second reading. That may find faults past where the first has stopped.
    let with_steps = LazyLock::new(|| {
        let read = |(_, text): &(_, _)| read_steps(text, truelow_semantics::definitions(), triple);
        modules.iter().map(read).collect::<Vec<_>>()
    });
    let again = |side: &Side<'_>| {
        let file = usize::from(!std::ptr::eq(&**source_text, side.text));
        let module = with_steps[file]
            .as_ref()
            .map_err(|fault| format!("{}:{}: {}", side.text.name, side.text.line(fault.span), fault.message))?;
        let entry = module.functions.iter().find(|entry| entry.name == side.entry.name);
        Ok::<_, String>(Side { entry: entry.expect("both readings find the same functions"), text: &modules[file].1 })
    };
    let prover = options.proof.prover(options.smt_to.map(Duration::from_millis), options.dump_smt.clone());
    let reports = options.proof.run(&pairs, |(source, target)| {
        let target = match target {
            Ok(entry) => Side { entry, text: target_text },
            Err(partner) => {
                return Ok(vec![Report::new(
                    &source.name,
                    Finding::Unsupported(format!("there is no @{partner}")),
                    0.0,
                )]);
            }
        };
        let source = Side { entry: source, text: source_text };
        let directions = [
            (source.entry.name.clone(), [&source, &target]),
            (format!("{} (reversed)", source.entry.name), [&target, &source]),
        ];
        let wanted = directions.iter().take(1 + usize::from(options.bidirectional));
        let check = |name: &str, sides: [&Side<'_>; 2]| {
            let report = pairs::check(&prover, name, sides, !options.disable_poison_input)?;
            if report.verdict != Verdict::Unsupported {
                return Ok(report);
            }
            match sides.map(again) {
                [Ok(source), Ok(target)] => {
                    traces::check(&prover, name, [&source, &target], !options.disable_poison_input)
                }
                [Err(reason), _] | [_, Err(reason)] => Ok(Report::new(name, Finding::Unsupported(reason), 0.0)),
            }
        };
        wanted.map(|(name, sides)| prover.job(name, None, || check(name, *sides))).collect()
    })?;
    Ok(status(&reports))
}
