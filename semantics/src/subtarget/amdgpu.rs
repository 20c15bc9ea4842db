//! AMDGPU's processors and features. None changes the target: each agrees with it or is refused.

use super::{refused, switches};
use crate::target::Target;
use truelow_core::function::Function;

/// For each target, the other processors that share its instructions' meanings and its calling convention.
#[rustfmt::skip]
const RELATIVES: [(&str, &[&str]); 4] = [
    ("gfx600", &["gfx601", "gfx602", "pitcairn", "verde", "hainan", "oland"]),
    ("gfx700", &["gfx701", "gfx702", "gfx703", "gfx704", "gfx705", "hawaii", "kabini", "mullins", "bonaire"]),
    ("gfx803", &["gfx801", "gfx802", "gfx805", "carrizo", "iceland", "tonga", "tongapro"]),
    ("gfx900", &["gfx902", "gfx904", "gfx906", "gfx908", "gfx909", "gfx90c", "gfx9-generic"]),
];

/// The rest of those generations, whose code truelow cannot read.
const DISTANT_RELATIVES: [&str; 4] = ["generic", "generic-hsa", "gfx810", "stoney"];

/// These and every `-inst` or `-insts` say that some instructions exist. The target decides which are read and written.
#[rustfmt::skip]
const CAPABILITIES: [&str; 11] = [
    "atomic-fmin-fmax-global-f32", "atomic-fmin-fmax-global-f64", "dpp", "flat-address-space", "fmaf", "fp64", "gws",
    "s-memrealtime", "trap-handler", "permlane16-swap", "permlane32-swap",
];

/// On or off, these only steer llc's choice among right sequences.
#[rustfmt::skip]
const TUNING: [&str; 9] = [
    "promote-alloca", "load-store-opt", "si-scheduler", "flat-for-global", "enable-ds128", "fast-fmaf",
    "half-rate-64-ops", "sramecc", "cumode",
];

/// What truelow's model lacks, so that switching it off changes nothing.
#[rustfmt::skip]
const ABSENT: [&str; 7] = [
    "wavefrontsize16", "xnack", "enable-flat-scratch", "unaligned-access-mode", "tgsplit",
    "unsafe-ds-offset-folding", "precise-memory",
];

pub fn check_processor(target: &Target, function: &Function) -> Result<(), String> {
    let Some(processor) = function.attribute("target-cpu") else { return Ok(()) };
    let is_relative = RELATIVES.iter().any(|(name, others)| *name == target.name() && others.contains(&processor));
    if is_relative || processor == target.name() || target.aliases().contains(&processor) {
        return Ok(());
    }
    Err(format!("a function for the processor `{processor}` on {target}"))
}

/// IR for any processor of these generations means the same on each of them, and is compiled for the target.
pub fn check_family(function: &Function) -> Result<(), String> {
    let Some(processor) = function.attribute("target-cpu") else { return Ok(()) };
    let is_known = RELATIVES.iter().any(|(_, others)| others.contains(&processor))
        || DISTANT_RELATIVES.contains(&processor)
        || processor.parse::<Target>().is_ok_and(|target| target.has("amdgpu"));
    if is_known { Ok(()) } else { Err(format!("a function for the processor `{processor}`")) }
}

pub fn check_features(target: &Target, function: &Function) -> Result<(), String> {
    let is_for_short_waves = |processor: &&str| processor.parse::<Target>().is_ok_and(|chip| chip.has("wave32"));
    if let Some(processor) =
        function.attribute("target-cpu").filter(is_for_short_waves).filter(|_| !target.has("gfx10"))
    {
        return Err(format!("a function for the processor `{processor}`"));
    }
    for (name, is_on) in switches(function)? {
        if let Some(lanes @ ("32" | "64")) = name.strip_prefix("wavefrontsize") {
            if is_on == (target.has("wave32") == (lanes == "32")) {
                continue;
            }
            let own = if target.has("wave32") { 32 } else { 64 };
            return Err(format!("{}, on a target with waves of {own} lanes,", refused((name, is_on))));
        }
        let agrees = if is_on {
            name.ends_with("-inst") || name.ends_with("-insts") || CAPABILITIES.contains(&name)
        } else {
            ABSENT.contains(&name)
        };
        if !agrees && !TUNING.contains(&name) {
            return Err(refused((name, is_on)));
        }
    }
    Ok(())
}
