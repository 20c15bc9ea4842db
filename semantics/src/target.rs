//! The targets, as data: names and features.

use crate::subtarget::x86::{extensions_of, with_option};
use crate::x86::features::{EXTENSIONS, PACKED, detected, switch};
use crate::x86::form::each_form;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use truelow_core::operation::Operation;
use truelow_core::rule::Instance;

/// What a rule or an instruction may name after `on`. GFX9 extends VI, and has both `vi` and `gfx9`. Each
/// later CDNA or RDNA chip, and each NVPTX target, has the features of those before it.
#[rustfmt::skip]
pub const FEATURES: &[&str] = &[
    "amdgpu", "r600", "gcn", "si", "ci", "vi", "gfx9", "gfx906", "gfx90a", "gfx942", "gfx950", "f64_rounding", "mul24",
    "gfx10", "gfx11", "gfx12", "wave32", "flat_scratch",
    "nvptx", "sm80", "sm90",
    "x86", "packed", "sse3", "ssse3", "sse41", "sse42", "popcnt", "crc32",
    "bmi", "bmi2", "lzcnt", "sse4a", "avx", "avx2", "fma", "f16c", "xop",
    "avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512cd", "avx512er", "avx512ifma", "avx512vbmi", "avx512vbmi2",
];

/// The features that `--features` may switch on a GPU. The others say which chip it is.
const OPTIONAL_FEATURES: &[&str] = &["f64_rounding", "mul24", "wave32"];

/// The extensions of x86 that decide which widths an instruction has.
const WIDTHS: [&str; 4] = ["avx", "avx2", "avx512f", "avx512vl"];

struct Generation {
    name: &'static str,
    aliases: &'static [&'static str],
    /// The first names its family. On x86 it also has the extensions of the processor of its name.
    features: &'static [&'static str],
}

const GFX9: &[&str] = &["gcn", "vi", "gfx9", "mul24", "f64_rounding", "amdgpu"];
const GFX906: &[&str] = &["gcn", "vi", "gfx9", "gfx906", "mul24", "f64_rounding", "amdgpu"];
const GFX90A: &[&str] = &["gcn", "vi", "gfx9", "gfx906", "gfx90a", "mul24", "f64_rounding", "amdgpu"];
const GFX942: &[&str] =
    &["gcn", "vi", "gfx9", "gfx906", "gfx90a", "gfx942", "flat_scratch", "mul24", "f64_rounding", "amdgpu"];
const GFX950: &[&str] =
    &["gcn", "vi", "gfx9", "gfx906", "gfx90a", "gfx942", "gfx950", "flat_scratch", "mul24", "f64_rounding", "amdgpu"];
const GFX10: &[&str] = &["gcn", "vi", "gfx9", "gfx906", "gfx10", "mul24", "f64_rounding", "wave32", "amdgpu"];
const GFX11: &[&str] =
    &["gcn", "vi", "gfx9", "gfx906", "gfx10", "gfx11", "flat_scratch", "mul24", "f64_rounding", "wave32", "amdgpu"];
#[rustfmt::skip]
const GFX12: &[&str] =
    &["gcn", "vi", "gfx9", "gfx906", "gfx10", "gfx11", "gfx12", "flat_scratch", "mul24", "f64_rounding", "wave32", "amdgpu"];

static GENERATIONS: [Generation; 33] = [
    Generation { name: "gfx600", aliases: &["tahiti"], features: &["gcn", "si", "mul24", "amdgpu"] },
    Generation { name: "gfx700", aliases: &["kaveri"], features: &["gcn", "ci", "mul24", "f64_rounding", "amdgpu"] },
    Generation {
        name: "gfx803",
        aliases: &["fiji", "polaris10", "polaris11"],
        features: &["gcn", "vi", "mul24", "f64_rounding", "amdgpu"],
    },
    Generation { name: "gfx900", aliases: &[], features: GFX9 },
    Generation { name: "gfx906", aliases: &[], features: GFX906 },
    Generation { name: "gfx908", aliases: &[], features: GFX906 },
    Generation { name: "gfx90a", aliases: &[], features: GFX90A },
    Generation { name: "gfx942", aliases: &[], features: GFX942 },
    Generation { name: "gfx950", aliases: &[], features: GFX950 },
    Generation { name: "gfx1030", aliases: &[], features: GFX10 },
    Generation { name: "gfx1100", aliases: &[], features: GFX11 },
    Generation { name: "gfx1151", aliases: &[], features: GFX11 },
    Generation { name: "gfx1201", aliases: &[], features: GFX12 },
    Generation { name: "cypress", aliases: &[], features: &["r600", "amdgpu"] },
    Generation { name: "sm_70", aliases: &[], features: &["nvptx"] },
    Generation { name: "sm_75", aliases: &[], features: &["nvptx"] },
    Generation { name: "sm_80", aliases: &[], features: &["nvptx", "sm80"] },
    Generation { name: "sm_86", aliases: &[], features: &["nvptx", "sm80"] },
    Generation { name: "sm_89", aliases: &[], features: &["nvptx", "sm80"] },
    Generation { name: "sm_90", aliases: &[], features: &["nvptx", "sm80", "sm90"] },
    Generation { name: "sm_90a", aliases: &[], features: &["nvptx", "sm80", "sm90"] },
    Generation { name: "sm_100", aliases: &[], features: &["nvptx", "sm80", "sm90"] },
    Generation { name: "sm_120", aliases: &[], features: &["nvptx", "sm80", "sm90"] },
    Generation { name: "x86-64", aliases: &[], features: &["x86"] },
    Generation { name: "x86-64-v2", aliases: &["nehalem", "westmere"], features: &["x86"] },
    Generation {
        name: "x86-64-v3",
        aliases: &["haswell", "broadwell", "skylake", "alderlake", "raptorlake", "meteorlake"],
        features: &["x86"],
    },
    Generation { name: "x86-64-v4", aliases: &["skylake-avx512", "cascadelake", "cooperlake"], features: &["x86"] },
    Generation { name: "cannonlake", aliases: &[], features: &["x86"] },
    Generation {
        name: "icelake-server",
        aliases: &["icelake-client", "tigerlake", "rocketlake", "sapphirerapids", "emeraldrapids", "graniterapids"],
        features: &["x86"],
    },
    Generation { name: "znver3", aliases: &["znver1", "znver2"], features: &["x86"] },
    Generation { name: "znver4", aliases: &["znver5"], features: &["x86"] },
    Generation { name: "bdver2", aliases: &[], features: &["x86"] },
    Generation { name: "knl", aliases: &[], features: &["x86"] },
];

/// A chip to compile for. Parse one from LLVM's `-mcpu` name, such as `gfx600` or `tahiti`, or from `native` for
/// the x86-64 processor that runs this program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    generation: usize,
    features: Vec<&'static str>,
}

/// Why a target or a feature list was refused.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// No target has this name.
    #[error("unknown target `{0}`; there are {names}, and on x86-64 `native`", names = known_names())]
    UnknownTarget(String),
    /// This is not `+name` or `-name` for a feature that the chip can be used with and without.
    #[error("cannot set `{feature}` on {target}; write +NAME or -NAME, with NAME one of: {choices}")]
    #[non_exhaustive]
    UnknownFeature {
        /// The entry of the list.
        feature: String,
        /// The target's name.
        target: &'static str,
        /// The features that can be switched.
        choices: String,
    },
}

fn known_names() -> String {
    let named = |generation: &Generation| match generation.aliases {
        [] => generation.name.to_string(),
        aliases => format!("{} ({})", generation.name, aliases.join(", ")),
    };
    GENERATIONS.each_ref().map(named).join(", ")
}

impl Target {
    /// Every target, with its default features.
    pub fn all() -> Vec<Self> {
        (0..GENERATIONS.len()).map(Self::of_generation).collect()
    }

    fn of_generation(generation: usize) -> Self {
        let Generation { name, features, .. } = GENERATIONS[generation];
        let target = Self { generation, features: features.to_vec() };
        extensions_of(name).into_iter().flatten().fold(target, |target, feature| target.switched(feature, true))
    }

    /// LLVM's name for it, such as `gfx600` or `cypress`.
    pub fn name(&self) -> &'static str {
        GENERATIONS[self.generation].name
    }

    /// Switches features by a list such as `-f64_rounding,+mul24`. A GPU never gains a feature that it lacks. RDNA
    /// has waves of 64 lanes under `+wavefrontsize64`. On x86 a
    /// feature brings those that it needs, and takes away those that need it; one that no rule uses is accepted.
    pub fn with_features(mut self, list: &str) -> Result<Self, TargetError> {
        let own = GENERATIONS[self.generation].features;
        for entry in list.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            if self.has("x86") {
                self = self.with_extension(entry)?;
                continue;
            }
            let synonym = match entry {
                "+wavefrontsize64" | "-wavefrontsize32" if self.has("gfx10") => "-wave32",
                "+wavefrontsize32" | "-wavefrontsize64" => "+wave32",
                _ => entry,
            };
            let found = synonym.split_at_checked(1).and_then(|(sign, name)| {
                let feature = OPTIONAL_FEATURES.iter().find(|feature| **feature == name.replace('-', "_"))?;
                (sign == "-" || sign == "+" && own.contains(feature)).then_some((sign == "+", *feature))
            });
            let Some((wanted, feature)) = found else {
                let choices: Vec<&str> = OPTIONAL_FEATURES.iter().copied().filter(|name| own.contains(name)).collect();
                let (feature, choices) = (entry.to_string(), choices.join(", "));
                return Err(TargetError::UnknownFeature { feature, target: self.name(), choices });
            };
            self.features.retain(|present| *present != feature);
            self.features.extend(wanted.then_some(feature));
        }
        Ok(self)
    }

    fn with_extension(self, entry: &str) -> Result<Self, TargetError> {
        let target = self.name();
        let switched = match entry.split_at_checked(1) {
            Some((sign @ ("+" | "-"), name)) => with_option(self, (name, sign == "+")),
            _ => None,
        };
        switched.ok_or_else(|| {
            let names = EXTENSIONS.map(|(name, _)| name).join(", ");
            let choices = format!("{names}, or a feature of LLVM's that changes no convention and is no mitigation");
            TargetError::UnknownFeature { feature: entry.into(), target, choices }
        })
    }

    /// The richest x86 chip that has only these extensions, with the rest of them switched on.
    fn nearest(extensions: &[&str]) -> Option<Self> {
        let is_within = |it: &Self| it.has("x86") && it.features[1..].iter().all(|name| extensions.contains(name));
        let chip = Self::all().into_iter().filter(is_within).max_by_key(|chip| chip.features.len())?;
        Some(extensions.iter().fold(chip, |chip, name| chip.switched(name, true)))
    }
}

#[doc(hidden)]
impl Target {
    pub fn aliases(&self) -> &'static [&'static str] {
        GENERATIONS[self.generation].aliases
    }

    /// This target with one of x86's features switched.
    pub fn switched(mut self, feature: &str, is_wanted: bool) -> Self {
        switch(&mut self.features, feature, is_wanted);
        self
    }

    pub fn features(&self) -> &[&'static str] {
        &self.features
    }

    #[inline]
    pub fn has(&self, feature: &str) -> bool {
        self.features.contains(&feature)
    }

    /// The triple of a module that names none.
    pub fn triple(&self) -> &'static str {
        match self.features[0] {
            "r600" => "r600-unknown-unknown",
            "nvptx" => "nvptx64-nvidia-cuda",
            "x86" => "x86_64-unknown-linux-gnu",
            _ => "amdgcn-amd-amdhsa",
        }
    }

    /// The first part of its triples.
    pub fn architecture(&self) -> &'static str {
        self.triple().split_once('-').map_or("", |(architecture, _)| architecture)
    }

    /// This target as rules see it for a value of one lane, and for one of several.
    pub fn sides(&self) -> [Self; 2] {
        [self.clone(), self.clone().switched(PACKED, self.has("x86"))]
    }

    /// Whether the instance can fire here.
    pub fn admits(&self, instance: &Instance) -> bool {
        let has = |feature: &str| self.has(feature);
        // Some of x86's instructions lack a width that the target can encode.
        let is_encoded = |op: &Arc<Operation>| each_form(op.repeats.as_ref().unwrap_or(op), self).next().is_some();
        (instance.applies(has) || self.has("x86") && instance.applies(|feature| feature == PACKED || has(feature)))
            && instance.operations().filter(|op| op.is_lane_instruction()).all(is_encoded)
    }

    /// This chip with features under which the instance can fire: on a GPU each such choice, and on x86 one.
    pub fn hosts(&self, instance: &Instance) -> Vec<Self> {
        if self.has("x86") {
            return self.fitted_to(instance).into_iter().collect();
        }
        self.variants().into_iter().filter(|variant| variant.admits(instance)).collect()
    }

    /// This x86 chip with few extensions that admit the instance, if any do.
    pub fn fitted_to(&self, instance: &Instance) -> Option<Self> {
        let is_switched = |name: &str| name == PACKED || EXTENSIONS.iter().any(|(known, _)| *known == name);
        if instance.on.0.iter().any(|(name, is_wanted)| !is_switched(name) && self.has(name) != *is_wanted) {
            return None;
        }
        let search = || self.choices_for(instance).into_iter().find(|it| it.admits(instance));
        self.fitted_from_above(instance).or_else(search)
    }

    /// This x86 chip with every choice of the extensions that can decide whether it admits the instance.
    fn choices_for(&self, instance: &Instance) -> Vec<Self> {
        let spellings = instance.operations().flat_map(|op| &op.spellings);
        let tests = spellings.map(|spelling| &spelling.on).chain([&instance.on]);
        let named: Vec<&str> = tests.flat_map(|test| &test.0).map(|(name, _)| &name[..]).chain(WIDTHS).collect();
        let mut choices = vec![EXTENSIONS.iter().fold(self.clone(), |target, (name, _)| target.switched(name, false))];
        for (name, _) in EXTENSIONS.iter().filter(|(name, _)| named.contains(name)) {
            for index in 0..choices.len() {
                let mut choice = choices[index].clone().switched(name, true);
                choice.features[1..].sort_unstable();
                if !choices.contains(&choice) {
                    choices.push(choice);
                }
            }
        }
        choices
    }

    /// Starts from every extension that the rule does not refuse, and takes away what it can. This misses an instance
    /// whose instructions refuse one.
    pub fn fitted_from_above(&self, instance: &Instance) -> Option<Self> {
        let all = EXTENSIONS.iter().fold(self.clone(), |target, (name, _)| target.switched(name, true));
        let refused = instance.on.0.iter().filter(|(_, is_wanted)| !is_wanted);
        let most = refused.fold(all, |target, (name, _)| target.switched(name, false));
        let without = |target: Self, (name, _): &(&str, _)| {
            Some(target.clone().switched(name, false)).filter(|fewer| fewer.admits(instance)).unwrap_or(target)
        };
        most.admits(instance).then(|| EXTENSIONS.iter().rev().fold(most, without))
    }

    /// This chip with every choice of its optional features, the default first. x86 has too many: see `fitted_to`.
    pub fn variants(&self) -> Vec<Self> {
        if self.has("x86") {
            return vec![self.clone()];
        }
        let default = Self { features: GENERATIONS[self.generation].features.to_vec(), ..*self };
        OPTIONAL_FEATURES.iter().filter(|feature| default.has(feature)).fold(
            vec![default.clone()],
            |variants, feature| {
                let without = |variant: &Self| {
                    let features = variant.features.iter().copied().filter(|present| present != feature).collect();
                    Self { features, ..*variant }
                };
                variants.iter().cloned().chain(variants.iter().map(without)).collect()
            },
        )
    }
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(name: &str) -> Result<Self, TargetError> {
        let found = match name {
            "native" => detected().and_then(|extensions| Self::nearest(&extensions)),
            _ => {
                GENERATIONS.iter().position(|it| it.name == name || it.aliases.contains(&name)).map(Self::of_generation)
            }
        };
        found.ok_or_else(|| TargetError::UnknownTarget(name.to_string()))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}
