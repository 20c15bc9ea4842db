//! x86's processors and features, as far as they bear on the extensions that truelow knows.

use super::{Switch, refused, switches};
use crate::target::Target;
use crate::x86::features::{EXTENSIONS, extension};
use truelow_core::function::Function;

/// The 64-bit processors from before x86-64-v2, with their extensions; each of those brings the ones that it needs.
#[rustfmt::skip]
const EARLY_PROCESSORS: [(&[&str], &[&str]); 6] = [
    (&["x86-64", "generic", "athlon-fx", "athlon64", "k8", "opteron"], &[]),
    (&["athlon64-sse3", "k8-sse3", "nocona", "opteron-sse3"], &["sse3"]),
    (&["atom", "bonnell", "core2"], &["ssse3"]),
    (&["penryn"], &["sse41"]),
    (&["amdfam10", "barcelona"], &["popcnt", "lzcnt", "sse4a"]),
    (&["btver1"], &["ssse3", "popcnt", "lzcnt", "sse4a"]),
];

const V2: [&str; 3] = ["sse42", "popcnt", "crc32"];

/// The others, with what they have beyond [`V2`].
#[rustfmt::skip]
const PROCESSORS: [(&[&str], &[&str]); 14] = [
    (&["x86-64-v2", "corei7", "goldmont", "goldmont-plus", "nehalem", "silvermont", "slm", "tremont", "westmere"], &[]),
    (&["corei7-avx", "sandybridge"], &["avx"]),
    (&["core-avx-i", "ivybridge"], &["f16c"]),
    (&["btver2"], &["f16c", "bmi", "lzcnt", "sse4a"]),
    (&["bdver1"], &["xop", "lzcnt"]),
    (&["bdver2", "bdver3"], &["xop", "fma", "f16c", "bmi", "lzcnt"]),
    (&["bdver4"], &["xop", "avx2", "fma", "f16c", "bmi", "bmi2", "lzcnt"]),
    (&[
        "x86-64-v3", "alderlake", "arrowlake", "arrowlake-s", "broadwell", "clearwaterforest", "core-avx2", "gracemont",
        "grandridge", "haswell", "lunarlake", "meteorlake", "pantherlake", "raptorlake", "sierraforest", "skylake",
        "wildcatlake",
    ], &["avx2", "fma", "f16c", "bmi", "bmi2", "lzcnt"]),
    (&["znver1", "znver2", "znver3"], &["avx2", "fma", "f16c", "sse4a", "bmi", "bmi2", "lzcnt"]),
    (&["knl", "knm"], &["avx512er", "avx512cd", "bmi", "bmi2", "lzcnt"]),
    (
        &["x86-64-v4", "cascadelake", "cooperlake", "skx", "skylake-avx512"],
        &["avx512vl", "avx512bw", "avx512dq", "avx512cd", "bmi", "bmi2", "lzcnt"],
    ),
    (&["cannonlake"], &["avx512vl", "avx512vbmi", "avx512ifma", "avx512dq", "avx512cd", "bmi", "bmi2", "lzcnt"]),
    (&[
        "diamondrapids", "emeraldrapids", "graniterapids", "graniterapids-d", "icelake-client", "icelake-server",
        "novalake", "rocketlake", "sapphirerapids", "tigerlake",
    ], &["avx512vl", "avx512vbmi", "avx512vbmi2", "avx512ifma", "avx512dq", "avx512cd", "bmi", "bmi2", "lzcnt"]),
    (
        &["znver4", "znver5"],
        &["avx512vl", "avx512vbmi", "avx512vbmi2", "avx512ifma", "avx512dq", "avx512cd", "sse4a", "bmi", "bmi2", "lzcnt"],
    ),
];

/// The processors that are tuned for vectors of 256 bits although they have wider ones.
#[rustfmt::skip]
const PREFER_256_BITS: [&str; 19] = [
    "x86-64-v4", "cascadelake", "cooperlake", "skx", "skylake-avx512", "cannonlake", "diamondrapids", "emeraldrapids",
    "graniterapids", "graniterapids-d", "icelake-client", "icelake-server", "rocketlake", "sapphirerapids", "tigerlake",
    "skylake_avx512", "icelake_client", "icelake_server", "graniterapids_d",
];

/// Extensions that truelow has no instruction of, with those that they bring.
#[rustfmt::skip]
const DEPENDENTS: [(&[&str], &[&str]); 6] = [
    (&["sm3", "vpclmulqdq"], &["avx"]),
    (&["fma4"], &["avx", "sse4a"]),
    (&["avxifma", "avxneconvert", "avxvnni", "avxvnniint16", "avxvnniint8", "sha512", "sm4", "vaes"], &["avx2"]),
    (&["avx512pf", "avx512vnni", "avx512vp2intersect", "avx512vpopcntdq"], &["avx512f"]),
    (&["avx512bf16", "avx512bitalg", "avx512fp16"], &["avx512bw"]),
    (
        &["avx10.1", "avx10.1-256", "avx10.1-512", "avx10.2", "avx10.2-256", "avx10.2-512"],
        &["avx512vl", "avx512vbmi", "avx512vbmi2", "avx512ifma", "avx512dq", "avx512cd"],
    ),
];

/// The calling convention rests on these.
const REQUIRED: [&str; 5] = ["sse", "sse2", "x87", "64bit", "64bit-mode"];

/// Another mode, convention or meaning of an instruction.
const UNMODELLED: [&str; 6] = ["16bit-mode", "32bit-mode", "x32", "soft-float", "sse-unaligned-mem", "tagged-globals"];

/// Mitigations of speculation, which change no result and which truelow's code lacks.
const HARDENING: [&str; 4] = ["harden-sls-ret", "lvi-cfi", "lvi-load-hardening", "seses"];

/// Instructions that truelow does not write, mitigations for the indirect branches that its code never has, and
/// tuning. The rest of the tuning features start with one of [`TUNING_PREFIXES`].
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "3dnow", "3dnowa", "adx", "aes", "allow-light-256-bit", "branch-hint", "branchfusion", "ccmp", "cf", "cldemote",
    "clflushopt", "clwb", "clzero", "cmov", "cmpccxadd", "cx16", "cx8", "egpr", "enqcmd", "ermsb", "evex512",
    "fsgsbase", "fsrm", "fxsr", "gfni", "harden-sls-ijmp", "hreset", "inline-asm-use-gpr32", "invpcid", "kl", "lwp",
    "macrofusion", "mmx", "movbe", "movdir64b", "movdiri", "movrs", "mwaitx", "ndd", "nf", "nopl",
    "pclmul", "pconfig", "pku", "ppx", "prefetchi", "prefetchwt1", "prfchw", "ptwrite", "push2pop2", "raoint",
    "rdpid", "rdpru", "rdrnd", "rdseed", "rtm", "sahf", "sbb-dep-breaking", "serialize", "sgx", "sha", "shstk", "tbm",
    "tsxldtrk", "uintr", "usermsr", "vzeroupper", "waitpkg", "wbnoinvd", "widekl", "xsave", "xsavec", "xsaveopt",
    "xsaves", "zu", "pad-short-functions",
];

#[rustfmt::skip]
const TUNING_PREFIXES: [&str; 11] =
    ["amx-", "false-deps-", "fast", "idiv", "lea-", "no-bypass-", "prefer-", "retpoline", "slow-", "tuning-", "use-"];

fn with_all(target: Target, extensions: &[&str]) -> Target {
    extensions.iter().fold(target, |target, name| target.switched(name, true))
}

pub fn extensions_of(processor: &str) -> Option<impl Iterator<Item = &'static str>> {
    let early = EARLY_PROCESSORS.iter().map(|row| (row, &[][..]));
    let mut rows = early.chain(PROCESSORS.iter().map(|row| (row, &V2[..])));
    let ((_, own), common) = rows.find(|((names, _), _)| names.contains(&processor))?;
    Some(common.iter().chain(*own).copied())
}

/// `target` with the extensions of `processor` and no others.
fn as_processor(target: &Target, processor: &str) -> Result<Target, String> {
    let extensions = extensions_of(processor).ok_or_else(|| format!("a function for the processor `{processor}`"))?;
    let bare = EXTENSIONS.iter().fold(target.clone(), |target, (name, _)| target.switched(name, false));
    Ok(extensions.fold(bare, |target, name| target.switched(name, true)))
}

fn apply(target: Target, (name, is_on): Switch<'_>) -> Result<Target, String> {
    if let Some(extension) = extension(name) {
        return Ok(target.switched(extension, is_on));
    }
    let brought = DEPENDENTS.iter().find(|(names, _)| names.contains(&name)).map(|(_, brought)| *brought);
    let is_harmless = HARMLESS.contains(&name)
        || HARDENING.contains(&name)
        || TUNING_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    match (brought, is_on) {
        (Some(brought), true) => Ok(with_all(target, brought)),
        (Some(_), false) if name == "fma4" => Ok(target.switched("xop", false)),
        (Some(_), false) => Ok(target),
        (None, _) if is_harmless => Ok(target),
        (None, true) if REQUIRED.contains(&name) => Ok(target),
        (None, false) if UNMODELLED.contains(&name) => Ok(target),
        (None, _) => Err(refused((name, is_on))),
    }
}

/// An entry of `--features`. A target keeps only its extensions, so it refuses what is honoured in a function alone.
pub fn with_option(target: Target, (name, is_on): Switch<'_>) -> Option<Target> {
    let is_mitigation = HARDENING.contains(&name) || name.starts_with("retpoline") || name.starts_with("harden-");
    let is_in_convention = matches!(name, "prefer-128-bit" | "prefer-256-bit");
    apply(target, (name, is_on)).ok().filter(|_| !(is_on && is_mitigation || is_in_convention))
}

pub fn subtarget(target: &Target, function: &Function) -> Result<Target, String> {
    let (processor, switches) = (function.attribute("target-cpu"), switches(function)?);
    if processor.is_none() && switches.is_empty() {
        return Ok(target.clone());
    }
    let mut own = as_processor(target, processor.unwrap_or(target.name()))?;
    for switch in switches {
        own = apply(own, switch)?;
    }
    // What the user switched comes last, as `-mattr` does.
    let default = as_processor(target, target.name())?;
    for (name, _) in EXTENSIONS {
        if target.has(name) != default.has(name) {
            own = own.switched(name, target.has(name));
        }
    }
    Ok(own)
}

pub fn usable(target: &Target, function: &Function) -> Result<Target, String> {
    let own = subtarget(target, function)?;
    let mut usable = target.clone();
    for (name, is_on) in switches(function)? {
        if !is_on {
            usable = apply(usable, (name, false))?;
        }
    }
    Ok(with_all(usable, own.features()))
}

/// Refuses what only truelow's own code cannot do for a function: harden itself.
pub fn check_compilable(function: &Function) -> Result<(), String> {
    let lacking = switches(function)?.into_iter().find(|(name, is_on)| *is_on && HARDENING.contains(name));
    lacking.map_or(Ok(()), |switch| Err(refused(switch)))
}

/// Refuses a function that switches off MMX. No definition says that its instruction needs it.
pub fn check_baseline(function: &Function) -> Result<(), String> {
    let lacking = switches(function)?.into_iter().find(|switch| *switch == ("mmx", false));
    lacking.map_or(Ok(()), |switch| Err(refused(switch)))
}

pub fn preferred_vector_width(target: &Target, function: &Function) -> Option<u32> {
    let stated = function.attribute("prefer-vector-width").and_then(|width| width.parse().ok());
    if let Some(width) = stated.filter(|width| *width != 0) {
        return Some(width);
    }
    let switches = switches(function).unwrap_or_default();
    let switched = |wanted: &str| switches.iter().rev().find(|(name, _)| *name == wanted).map(|(_, is_on)| *is_on);
    if switched("prefer-128-bit") == Some(true) {
        return Some(128);
    }
    let tuned_for = function.attribute("tune-cpu").or(function.attribute("target-cpu")).unwrap_or(target.name());
    switched("prefer-256-bit").unwrap_or(PREFER_256_BITS.contains(&tuned_for)).then_some(256)
}
