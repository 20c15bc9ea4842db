//! What a function takes and gives in the C calling convention, and how IR text says so.

use super::error::{Error, check_alignment, check_type};
use super::ty::Ty;

/// How an argument or a result travels, where its type does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passing {
    /// A narrow integer that is signed in C: LLVM's `signext`.
    Signed,
    /// A narrow integer that is unsigned in C: `zeroext`. An `i1` is so by default, as a `bool` is.
    Unsigned,
    /// A pointer to a struct that the call copies to the stack: `byval`.
    ByValue {
        /// The struct's size in bytes.
        size: u64,
        /// Its alignment.
        alignment: u64,
    },
    /// A first argument that points to where the callee leaves a struct, in a function with no results: `sret`.
    ResultAddress,
}

/// The types of a function's arguments and results. Several results are returned as LLVM returns a struct of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub(super) parameters: Vec<Ty>,
    pub(super) results: Vec<Ty>,
    pub(super) is_variadic: bool,
    passings: Vec<(usize, Passing)>,
    returning: Option<Passing>,
}

impl Signature {
    /// A signature with exactly these parameters.
    pub fn new(parameters: &[Ty], results: &[Ty]) -> Self {
        let (parameters, results) = (parameters.to_vec(), results.to_vec());
        Self { parameters, results, is_variadic: false, passings: Vec::new(), returning: None }
    }

    /// Lets any further arguments follow, as for `printf`. The caller makes C's promotions.
    pub fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }

    /// Says how the argument at `index` travels.
    pub fn passing(mut self, index: usize, passing: Passing) -> Self {
        self.passings.retain(|(other, _)| *other != index);
        self.passings.push((index, passing));
        self.passings.sort_by_key(|(index, _)| *index);
        self
    }

    /// Says whether the only result is signed or unsigned.
    pub fn returning(self, passing: Passing) -> Self {
        Self { returning: Some(passing), ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        self.parameters.iter().chain(&self.results).try_for_each(|ty| check_type(*ty))?;
        for &(index, passing) in &self.passings {
            let fits = match (passing, self.parameters.get(index)) {
                (Passing::Signed | Passing::Unsigned, Some(ty)) => ty.is_scalar_int(),
                (Passing::ByValue { alignment, .. }, Some(&Ty::PTR)) => check_alignment(alignment).map(|()| true)?,
                (Passing::ResultAddress, Some(&Ty::PTR)) => index == 0 && self.results.is_empty(),
                _ => false,
            };
            if !fits {
                return Err(Error::Invalid(format!("argument {index} cannot be passed as {passing:?}")));
            }
        }
        match (self.returning, &self.results[..]) {
            (None, _) => Ok(()),
            (Some(Passing::Signed | Passing::Unsigned), [ty]) if ty.is_scalar_int() => Ok(()),
            (Some(passing), results) => Err(Error::Invalid(format!("{results:?} cannot be returned as {passing:?}"))),
        }
    }

    /// The attribute of the argument at `index`, after a space, or nothing.
    pub(super) fn attribute(&self, index: usize) -> String {
        let passing = self.passings.iter().find(|(own, _)| *own == index).map(|(_, passing)| *passing);
        attribute(passing, self.parameters.get(index) == Some(&Ty::I1))
    }

    /// The result's attribute and type, each after a space.
    pub(super) fn result_text(&self) -> String {
        format!("{} {}", attribute(self.returning, self.results == [Ty::I1]), result_type(&self.results))
    }

    /// The parameters in their brackets. `spell` gives what follows each one's type.
    pub(super) fn parameter_text(&self, spell: impl Fn(usize) -> String) -> String {
        let fixed = self.parameters.iter().enumerate().map(|(index, ty)| format!("{ty}{}", spell(index)));
        format!("({})", fixed.chain(self.is_variadic.then(|| "...".to_string())).collect::<Vec<_>>().join(", "))
    }
}

fn attribute(passing: Option<Passing>, is_truth: bool) -> String {
    match passing.or(is_truth.then_some(Passing::Unsigned)) {
        None => String::new(),
        Some(Passing::Signed) => " signext".to_string(),
        Some(Passing::Unsigned) => " zeroext".to_string(),
        Some(Passing::ByValue { size, alignment }) => format!(" byval([{size} x i8]) align {alignment}"),
        Some(Passing::ResultAddress) => " sret(i8)".to_string(),
    }
}

pub fn result_type(results: &[Ty]) -> String {
    match results {
        [] => "void".to_string(),
        [only] => only.to_string(),
        _ => format!("{{ {} }}", results.iter().map(Ty::to_string).collect::<Vec<_>>().join(", ")),
    }
}
