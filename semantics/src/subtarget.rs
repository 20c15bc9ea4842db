//! The chip as one function's `"target-cpu"` and `"target-features"` make it.
//!
//! llc gives a function its own processor in place of `-mcpu`, then its own features, then those of `-mattr`. A
//! processor or feature that is not listed here is refused.

mod amdgpu;
pub(crate) mod x86;

use crate::target::Target;
use truelow_core::function::Function;

/// An entry of `"target-features"`: the name, and whether it is switched on.
type Switch<'a> = (&'a str, bool);

fn switches(function: &Function) -> Result<Vec<Switch<'_>>, String> {
    let entries = function.attribute("target-features").unwrap_or("").split(',').filter(|entry| !entry.is_empty());
    let switch = |entry| match str::split_at_checked(entry, 1) {
        Some(("+", name)) => Ok((name, true)),
        Some(("-", name)) => Ok((name, false)),
        _ => Err(format!("the target feature `{entry}`")),
    };
    entries.map(switch).collect()
}

fn refused((name, is_on): Switch<'_>) -> String {
    format!("the target feature `{}{name}`", if is_on { '+' } else { '-' })
}

#[doc(hidden)]
impl Target {
    /// The chip for which llc compiles `function`, which settles its calling convention. An error names what truelow
    /// cannot model.
    pub fn for_function(&self, function: &Function) -> Result<Target, String> {
        match self.architecture() {
            "x86_64" => x86::subtarget(self, function),
            // NVPTX has one subtarget for the whole module.
            "nvptx64" => Ok(self.clone()),
            _ => {
                amdgpu::check_processor(self, function)?;
                amdgpu::check_features(self, function)?;
                Ok(self.clone())
            }
        }
    }

    /// The chip whose instructions `function` may use: what this target or the function has, less what the function
    /// switches off by name. Its calling convention may differ from that of [`Self::for_function`].
    pub fn usable_by(&self, function: &Function) -> Result<Target, String> {
        match self.architecture() {
            "x86_64" => x86::usable(self, function),
            "nvptx64" => Ok(self.clone()),
            _ => amdgpu::check_features(self, function).map(|()| self.clone()),
        }
    }

    /// Refuses features that ask of `function`'s code what truelow's does not give.
    pub fn check_compilable(&self, function: &Function) -> Result<(), String> {
        match self.architecture() {
            "x86_64" => x86::check_compilable(function),
            "nvptx64" => Ok(()),
            _ => {
                amdgpu::check_family(function)?;
                amdgpu::check_features(self, function)
            }
        }
    }

    /// Refuses features under which truelow cannot tell whether the chip has an instruction.
    pub fn check_validatable(&self, function: &Function) -> Result<(), String> {
        self.for_function(function)?;
        if self.has("x86") { x86::check_baseline(function) } else { Ok(()) }
    }

    /// On x86: the widest vectors, in bits, that llc prefers for `function` on this target, if it has a preference.
    pub fn preferred_vector_width(&self, function: &Function) -> Option<u32> {
        x86::preferred_vector_width(self, function)
    }
}
