//! `truelow compile`.

use super::passes::{self, Watch};
use super::proving::ProofOptions;
use super::{Failure, Features, Status, files, locks, tell, validate};
use crate::dot::Drawing;
use clap::{Args, ValueEnum};
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use truelow_lowerings::internal::{Pass, RuleBook};
use truelow_lowerings::{CompileError, Compiled, Compiler};
use truelow_semantics::target::Target;

const JOBS: &str = "Functions to compile and to prove at once, which does not change the output [default: 1; for \
                    proofs, the number of cores]";

#[derive(Args)]
#[command(mut_arg("jobs", |jobs| jobs.help(JOBS).help_heading(None)))]
pub struct Options {
    /// LLVM IR text
    file: PathBuf,
    /// The target, such as gfx600
    #[arg(long, value_name = "T")]
    target: Target,
    #[command(flatten)]
    features: Features,
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "asm")]
    emit: Emit,
    /// Where to write it
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Write the functions that compile, and name each other one with its reason
    #[arg(long)]
    keep_going: bool,
    #[command(flatten)]
    rules: ExtraRules,
    /// Follow each instruction with the name of the rule that selected it
    #[arg(long)]
    explain: bool,
    /// Draw each function's graph before and after selection, for Graphviz; without a file, in place of the assembly
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    dot: Option<PathBuf>,
    /// Show each function on standard error as this pass leaves it
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = passes::parser())]
    print_after: Vec<Pass>,
    /// Show on standard error how long each pass took
    #[arg(long)]
    time_passes: bool,
    /// Show on standard error how many instructions come from proven rules, and how many from elsewhere (x86)
    #[arg(long)]
    stats: bool,
    /// Prove each function of the output against its IR; without a file, the verdicts are printed in its place
    #[arg(long)]
    validate: bool,
    #[command(flatten, next_help_heading = "With --validate")]
    proof: ProofOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Emit {
    /// Assembly text
    Asm,
    /// A relocatable ELF object (x86 and GCN)
    Obj,
    /// The code object that a runtime loads (GCN)
    Hsaco,
}

// A user's rules, for the commands that compile.
#[derive(Args)]
pub struct ExtraRules {
    /// A rule file to try before the built-in rules. It needs the lock that `verify --write-lock` makes
    #[arg(long = "rules", value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Use the rule files without their locks. The output may then be wrong
    #[arg(long, requires = "paths")]
    allow_unproven: bool,
}

impl ExtraRules {
    /// The book, in which an added rule fires on `target` only as far as its lock vouches for it.
    pub fn book(&self, target: Option<&Target>) -> Result<RuleBook, Failure> {
        if let Some(target) = target.filter(|_| self.paths.is_empty()) {
            return Ok(RuleBook::built_in_for(target).clone());
        }
        let (mut book, sources) = files::rule_book(&self.paths)?;
        if let Some(target) = target.filter(|_| !self.allow_unproven) {
            book.unproven = locks::gaps(&book, &self.paths, &sources, target)?;
        }
        Ok(book)
    }
}

/// `file:line: cannot compile @f: reason`.
pub fn complaint(file: &str, name: &str, line: u32, error: &CompileError) -> String {
    let (line, reason) = match error {
        CompileError::Unsupported { construct, line: Some(line), .. } => {
            (*line, format!("{construct} is not supported"))
        }
        _ => (line, error.to_string()),
    };
    format!("{file}:{line}: cannot compile @{}: {reason}", name.escape_debug())
}

pub fn main(options: &Options) -> Result<Status, Failure> {
    let target = options.features.apply(&options.target)?;
    let misfit = match options.emit {
        _ if options.stats && !target.has("x86") => Some("--stats is for x86"),
        _ if options.proof.is_used() && !options.validate => {
            return Err(Failure::Other("the options of proofs need --validate".to_string()));
        }
        _ if options.validate && target.architecture() == "r600" => Some("--validate is for GCN, PTX and x86"),
        Emit::Obj if !target.has("x86") && !target.has("gcn") => Some("--emit obj is for x86 and GCN"),
        Emit::Hsaco if !target.has("gcn") => Some("--emit hsaco is for GCN"),
        _ => None,
    };
    if let Some(misfit) = misfit {
        return Err(Failure::Other(format!("{misfit}, and not for {target}")));
    }
    let source = files::read(&options.file)?;
    let mut compiler = Compiler::with_book(target.clone(), &options.rules.book(Some(&target))?)
        .explain(options.explain)
        .jobs(options.proof.jobs.unwrap_or(NonZeroUsize::MIN));
    let drawing = Arc::new(Mutex::new(Drawing::default()));
    let watch = Arc::new(Mutex::new(Watch::new(options.print_after.clone())));
    if options.dot.is_some() || options.time_passes || options.stats || !options.print_after.is_empty() {
        let (drawing, watch) = (options.dot.is_some().then(|| drawing.clone()), watch.clone());
        compiler = compiler.observed(move |event| {
            if let Some(drawing) = &drawing {
                drawing.lock().unwrap_or_else(PoisonError::into_inner).observe(event);
            }
            if let Some(text) = watch.lock().unwrap_or_else(PoisonError::into_inner).observe(event) {
                tell(text);
            }
        });
    }
    // Freeing its rules one by one would only delay the end of the process.
    let compiler = ManuallyDrop::new(compiler);
    let (parts, object) = match options.emit {
        Emit::Asm => (Some(compiler.compile_source(&source)?), None),
        Emit::Obj => (None, Some(compiler.assemble_source(&source)?)),
        Emit::Hsaco => (None, Some(compiler.link_source(&source)?)),
    };
    if options.stats {
        tell(watch.lock().unwrap_or_else(PoisonError::into_inner).origins().trim_end());
    }
    if options.time_passes {
        tell(watch.lock().unwrap_or_else(PoisonError::into_inner).table().trim_end());
    }
    let functions =
        parts.as_ref().map(|it| &it.functions[..]).or(object.as_ref().map(|it| &it.functions[..])).unwrap_or_default();
    // A build gives each of its files an object, however little that has.
    if functions.is_empty() && parts.as_ref().is_some_and(|parts| !(target.has("x86") && parts.has_data())) {
        return Err(Failure::Other(format!("{} defines no function", source.name)));
    }
    // A drawing is most wanted where a function does not compile.
    if let Some(path) = &options.dot {
        files::write(path, &drawing.lock().unwrap_or_else(PoisonError::into_inner).text())?;
    }
    let is_drawn = options.dot.as_deref().is_some_and(files::is_standard);
    let is_displaced = files::is_standard(&options.output) && (is_drawn || options.validate);
    let contents = || {
        let texts = parts.iter().flat_map(|parts| parts.texts()).map(str::as_bytes);
        texts.chain(object.iter().map(|object| &object.bytes[..]))
    };
    let failure = |Compiled { name, line, assembly, .. }: &Compiled| {
        assembly.as_ref().err().map(|error| complaint(&source.name, name, *line, error))
    };
    let complaints: Vec<String> = functions.iter().filter_map(failure).collect();
    let (compiled, all) = (functions.len() - complaints.len(), functions.len());
    if let Some(first) = complaints.first().filter(|_| !options.keep_going) {
        tell(format_args!(
            "{first}\nnothing was written; --keep-going writes the {compiled} of {all} functions that compile"
        ));
        return Ok(Status::Incomplete);
    }
    let mut status = Status::Success;
    if options.validate {
        let failed: Vec<&str> = functions.iter().filter(|it| it.assembly.is_err()).map(|it| &it.name[..]).collect();
        let code = contents().flatten().copied().collect();
        status = validate::own_output(&options.proof, (&source, &target), ("the output", code), &failed)?;
    }
    if status == Status::Refuted {
        tell("nothing was written, since the code is wrong");
        return Ok(status);
    }
    if !is_displaced {
        files::write_parts(&options.output, contents())?;
    }
    if compiled < all {
        tell(format_args!("{}\ncompiled {compiled} of {all} functions", complaints.join("\n")));
        status = Status::Incomplete;
    }
    Ok(status)
}
