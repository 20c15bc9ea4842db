//! Adds up what a kernel and the functions that it calls need, which its descriptor must ask for.
//!
//! A function that is not at hand may use every register that the kernel can have. With such a one, or with recursion, the
//! descriptor says that the stack has no known size.

use crate::emit::amdhsa::{Code, Description};
use crate::error::CompileError;
use rustc_hash::FxHashMap;
use truelow_core::mode::FloatMode;

/// What one function needs by itself.
#[derive(Clone, Default)]
pub struct Needs {
    /// One past the last register of each bank.
    pub scalars: u16,
    pub vectors: u16,
    /// Bytes of stack: its own, and those of the arguments that it passes.
    pub frame: u32,
    pub outgoing: u32,
    /// The mode in which its rules were matched, if it has floats.
    pub mode: Option<FloatMode>,
    /// Each with whether the module defines it.
    pub callees: Vec<(String, bool)>,
}

/// A function's code. A kernel's still lacks its descriptor.
#[derive(Default)]
pub struct Emitted {
    /// One of these two is empty.
    pub text: String,
    pub code: Code,
    pub needs: Needs,
    pub kernel: Option<Box<dyn Kernel>>,
}

/// What a kernel needs in all.
#[derive(Default)]
pub struct Total {
    pub scalars: u16,
    pub vectors: u16,
    pub stack: u64,
    pub has_unknown_callee: bool,
    pub is_recursive: bool,
}

/// The functions of a module that have compiled.
pub type Known = FxHashMap<String, Needs>;

impl Needs {
    /// Gives `visit` each known function that this one may run. Each other one is a call that leaves the module.
    pub fn total<'k>(&'k self, known: &'k Known, mut visit: impl FnMut(&'k str, &'k Needs)) -> Total {
        let mut total = Total::default();
        // The stack of each function that has been reached, once it is finished.
        let mut stacks: FxHashMap<&str, Option<u64>> = FxHashMap::default();
        let mut path = vec![(None, self, self.callees.iter())];
        while let Some((name, needs, callees)) = path.last_mut() {
            let Some((callee, _)) = callees.next() else {
                let deepest = needs.callees.iter().filter_map(|(callee, _)| *stacks.get(&callee[..])?).max();
                total.stack = u64::from(needs.frame) + deepest.unwrap_or(0).max(needs.outgoing.into());
                total.scalars = total.scalars.max(needs.scalars);
                total.vectors = total.vectors.max(needs.vectors);
                stacks.extend(name.map(|name| (name, Some(total.stack))));
                path.pop();
                continue;
            };
            match (known.get(callee), stacks.get(&callee[..])) {
                (None, _) => total.has_unknown_callee = true,
                (_, Some(stack)) => total.is_recursive |= stack.is_none(),
                (Some(next), None) => {
                    visit(callee, next);
                    stacks.insert(callee, None);
                    path.push((Some(&callee[..]), next, next.callees.iter()));
                }
            }
        }
        total
    }
}

/// What a kernel's descriptor is made from.
pub trait Kernel: Send {
    /// The most vector registers that it can have.
    fn vector_budget(&self) -> u16;

    fn linked(&self, needs: &Needs, known: &Known) -> Result<Description, CompileError>;

    /// What follows the kernel's own text.
    fn text(&self, description: &Description) -> String;
}

impl Emitted {
    /// The whole text, with no other function at hand.
    pub fn alone(self) -> Result<String, CompileError> {
        let Some(kernel) = &self.kernel else { return Ok(self.text) };
        Ok(self.text + &kernel.text(&kernel.linked(&self.needs, &Known::default())?))
    }
}
