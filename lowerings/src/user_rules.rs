//! A compiler with a user's rule files, each of whose rules fires only as far as its lock vouches for it.

use crate::compiler::Compiler;
use crate::lock::{Lock, unproven};
use crate::rulebook::RuleBook;
use std::sync::Arc;
use truelow_core::source::{Diagnostic, Source};
use truelow_semantics::target::Target;

/// The text of a rule file, with that of the lock that `truelow verify --write-lock` made for it.
#[derive(Clone, Copy, Debug)]
pub struct RuleFile<'a> {
    name: &'a str,
    rules: &'a str,
    lock: &'a str,
}

impl<'a> RuleFile<'a> {
    /// `name` is for error messages.
    pub fn new(name: &'a str, rules: &'a str, lock: &'a str) -> Self {
        Self { name, rules, lock }
    }
}

/// A malformed rule file or lock, or a rule that its lock does not cover. It displays as the file, the line and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct RuleError(Diagnostic);

impl Compiler {
    /// A compiler that tries the rules of `files` before the built-in ones. It needs no solver.
    ///
    /// A rule that has changed since its lock was written, or that was not proven for `target`, is an error. If a lock
    /// covers only some of a rule's instances or float modes, a function is refused when it would fire one of the others.
    ///
    /// ```
    /// use truelow_lowerings::{Compiler, RuleFile};
    ///
    /// let rules = "truelow 1\nselect doubled on x86, !packed\n shl(x: i32, 1) => addl(x, x)\n";
    /// let refusal = Compiler::with_rules("x86-64-v3".parse()?, &[RuleFile::new("mine.tl", rules, "")]).err();
    /// assert!(refusal.is_some_and(|error| error.to_string().contains("`doubled` has not been proven")));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_rules(target: Target, files: &[RuleFile<'_>]) -> Result<Self, RuleError> {
        let book = locked_book(&target, files).map_err(RuleError)?;
        Ok(Self::with_book(target, &book))
    }
}

fn locked_book(target: &Target, files: &[RuleFile<'_>]) -> Result<RuleBook, Diagnostic> {
    let (mut sources, mut locks): (Vec<Arc<Source>>, _) = (Vec::new(), Vec::new());
    for file in files {
        let (rules, lock) = (Source::new(file.name, file.rules), Source::new(format!("{}.lock", file.name), file.lock));
        rules.check_size()?;
        lock.check_size()?;
        sources.push(rules);
        locks.push(Lock::parse(&lock)?);
    }
    let mut book = RuleBook::built_in().extended(&sources)?;
    // The library has no prover, so what a lock of version 1 leaves in doubt stays so.
    book.unproven = unproven(&book, &sources, &locks, target, |_| false, "")?;
    Ok(book)
}
