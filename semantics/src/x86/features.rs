//! The extensions that an x86 target may have beyond x86-64-v2, and which need which.

/// Each with those that it needs directly.
pub const EXTENSIONS: [(&str, &[&str]); 17] = [
    ("bmi", &[]),
    ("bmi2", &[]),
    ("lzcnt", &[]),
    ("sse4a", &[]),
    ("avx", &[]),
    ("avx2", &["avx"]),
    ("fma", &["avx"]),
    ("f16c", &["avx"]),
    ("xop", &["avx", "sse4a"]),
    ("avx512f", &["avx2", "fma", "f16c"]),
    ("avx512vl", &["avx512f"]),
    ("avx512bw", &["avx512f"]),
    ("avx512dq", &["avx512f"]),
    ("avx512cd", &["avx512f"]),
    ("avx512er", &["avx512f"]),
    ("avx512ifma", &["avx512f"]),
    ("avx512vbmi", &["avx512bw"]),
];

/// What every target has, so that asking for it changes nothing.
pub const BASELINE: [&str; 9] = ["mmx", "sse", "sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "crc32"];

/// Not a part of any chip: rules `on packed` see values of several lanes, and those `on !packed` single ones.
pub const PACKED: &str = "packed";

fn needs(feature: &str, other: &str) -> bool {
    let direct = EXTENSIONS.iter().filter(|(name, _)| *name == feature).flat_map(|(_, direct)| *direct);
    feature == other || direct.into_iter().any(|needed| needs(needed, other))
}

/// Adds a feature with all that it needs, or takes it away with all that needs it.
pub fn switch(features: &mut Vec<&'static str>, feature: &str, is_wanted: bool) {
    for name in EXTENSIONS.map(|(name, _)| name).into_iter().chain([PACKED]) {
        if is_wanted && needs(feature, name) && !features.contains(&name) {
            features.push(name);
        } else if !is_wanted && needs(name, feature) {
            features.retain(|present| *present != name);
        }
    }
}
