//! The names of a function's body, in their `{ }` scopes.
//!
//! A declaration hides those of the scopes around it. Where ptxas could find another declaration than the innermost
//! before the use, the name is refused.

use super::declaration::Scalar;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_DEPTH: usize = 64;

/// What a name stands for. Each is numbered within its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Register(usize),
    Parameter(usize),
    Result,
    Local(usize),
    /// A parameter or the result of a call that the function makes.
    Passed(usize),
    /// One of the module.
    Variable(usize),
}

/// A declaration such as `%r<7>`.
struct Range {
    ty: Scalar,
    count: u64,
    /// The registers that have been used, by their numbers in it.
    used: FxHashMap<u64, usize>,
}

#[derive(Default)]
struct Scope<'a> {
    number: usize,
    names: FxHashMap<&'a str, Symbol>,
    ranges: FxHashMap<&'a str, Range>,
    /// The stems of `names`, and those of the names that were used here but declared further out.
    stems: FxHashSet<&'a str>,
    borrowed: FxHashSet<&'a str>,
}

#[derive(Default)]
pub struct Scopes<'a> {
    /// The type of each register.
    pub registers: Vec<Scalar>,
    open: Vec<Scope<'a>>,
    /// For each scope that has been opened, the one around it.
    parents: Vec<Option<usize>>,
    /// All that any scope has declared.
    all_names: FxHashSet<&'a str>,
    all_ranges: FxHashSet<&'a str>,
}

/// A name without the digits at its end.
fn stem(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}

fn second_meaning(name: &str) -> String {
    format!("a second meaning of `{name}`")
}

impl<'a> Scopes<'a> {
    pub fn open(&mut self) -> Result<(), String> {
        if self.open.len() == MAX_DEPTH {
            return Err(format!("more than {MAX_DEPTH} scopes in one another"));
        }
        self.parents.push(self.current());
        self.open.push(Scope { number: self.parents.len() - 1, ..Scope::default() });
        Ok(())
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    /// The number of the innermost open scope.
    pub fn current(&self) -> Option<usize> {
        self.open.last().map(|scope| scope.number)
    }

    /// Whether the scope `inner` is `outer`, or lies in it.
    pub fn is_within(&self, inner: Option<usize>, outer: Option<usize>) -> bool {
        std::iter::successors(inner, |scope| self.parents[*scope]).any(|scope| Some(scope) == outer)
    }

    /// Whether a declaration anywhere in the function could be one of `name`.
    pub fn may_declare(&self, name: &str) -> bool {
        self.all_names.contains(name) || self.all_ranges.contains(stem(name))
    }

    fn innermost(&mut self) -> &mut Scope<'a> {
        self.open.last_mut().expect("declarations stand in a scope")
    }

    pub fn declare(&mut self, name: &'a str, symbol: Symbol) -> Result<(), String> {
        let scope = self.innermost();
        let is_taken = scope.ranges.contains_key(stem(name)) || scope.borrowed.contains(stem(name));
        if is_taken || scope.names.insert(name, symbol).is_some() {
            return Err(second_meaning(name));
        }
        scope.stems.insert(stem(name));
        self.all_names.insert(name);
        Ok(())
    }

    pub fn declare_register(&mut self, name: &'a str, ty: Scalar) -> Result<(), String> {
        self.registers.push(ty);
        self.declare(name, Symbol::Register(self.registers.len() - 1))
    }

    pub fn declare_range(&mut self, prefix: &'a str, count: u64, ty: Scalar) -> Result<(), String> {
        if stem(prefix) != prefix {
            return Err("a range of registers whose name ends in a digit".to_string());
        }
        let scope = self.innermost();
        let is_taken = scope.stems.contains(prefix) || scope.borrowed.contains(prefix);
        if is_taken || scope.ranges.insert(prefix, Range { ty, count, used: FxHashMap::default() }).is_some() {
            return Err(second_meaning(prefix));
        }
        self.all_ranges.insert(prefix);
        Ok(())
    }

    pub fn find(&mut self, name: &'a str) -> Result<Symbol, String> {
        let undeclared = || format!("`{name}`, which the function does not declare,");
        let (prefix, digits) = name.split_at(stem(name).len());
        for scope in self.open.iter_mut().rev() {
            if let Some(symbol) = scope.names.get(name) {
                return Ok(*symbol);
            }
            if let Some(range) = scope.ranges.get_mut(prefix) {
                let is_member = |number: &u64| *number < range.count && (digits == "0" || !digits.starts_with('0'));
                let number = digits.parse().ok().filter(is_member).ok_or_else(undeclared)?;
                let register = range.used.entry(number).or_insert_with(|| {
                    self.registers.push(range.ty);
                    self.registers.len() - 1
                });
                return Ok(Symbol::Register(*register));
            }
            scope.borrowed.insert(prefix);
        }
        Err(undeclared())
    }
}
