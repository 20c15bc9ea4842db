//! The extensions that an x86 target may have beyond SSE2, which need which, and which this processor has.

use std::sync::LazyLock;

/// Each with those that it needs directly, which come before it. As in LLVM, SSE4.2 brings neither `popcnt` nor `crc32`.
pub const EXTENSIONS: [(&str, &[&str]); 24] = [
    ("sse3", &[]),
    ("ssse3", &["sse3"]),
    ("sse41", &["ssse3"]),
    ("sse42", &["sse41"]),
    ("popcnt", &[]),
    ("crc32", &[]),
    ("bmi", &[]),
    ("bmi2", &[]),
    ("lzcnt", &[]),
    ("sse4a", &["sse3"]),
    ("avx", &["sse42"]),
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
    ("avx512vbmi2", &["avx512bw"]),
];

/// Not a part of any chip: rules `on packed` see values of several lanes, and those `on !packed` single ones.
pub const PACKED: &str = "packed";

/// For each extension, a bit for itself and for each that it needs.
static NEEDS: LazyLock<[u32; EXTENSIONS.len()]> = LazyLock::new(|| {
    let mut needs = [0; EXTENSIONS.len()];
    for (index, (_, direct)) in EXTENSIONS.iter().enumerate() {
        needs[index] = direct.iter().filter_map(|name| position(name)).fold(1 << index, |all, it| all | needs[it]);
    }
    needs
});

fn position(feature: &str) -> Option<usize> {
    EXTENSIONS.iter().position(|(name, _)| *name == feature)
}

/// The extension that LLVM calls `name`. A name in a rule cannot have a dot.
pub fn extension(name: &str) -> Option<&'static str> {
    match name {
        "sse4.1" => Some("sse41"),
        "sse4.2" => Some("sse42"),
        _ => position(name).map(|index| EXTENSIONS[index].0),
    }
}

/// Adds a feature with all that it needs, or takes it away with all that needs it.
pub fn switch(features: &mut Vec<&'static str>, feature: &str, is_wanted: bool) {
    let mut set = |name: &'static str| match is_wanted {
        true if !features.contains(&name) => features.push(name),
        true => {}
        false => features.retain(|present| *present != name),
    };
    if feature == PACKED {
        set(PACKED);
    }
    let Some(own) = position(feature) else { return };
    for (index, (name, _)) in EXTENSIONS.iter().enumerate() {
        let (dependent, needed) = if is_wanted { (own, index) } else { (index, own) };
        if NEEDS[dependent] >> needed & 1 == 1 {
            set(name);
        }
    }
}

/// The extensions that this processor has and its system lets a program use. The standard library cannot find XOP.
#[cfg(target_arch = "x86_64")]
pub fn detected() -> Option<Vec<&'static str>> {
    macro_rules! present {
        ($($name:tt)*) => { [$(($name, std::arch::is_x86_feature_detected!($name)),)*] };
    }
    let present = present!(
        "sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "bmi1" "bmi2" "lzcnt" "sse4a" "avx" "avx2" "fma" "f16c" "avx512f"
        "avx512vl" "avx512bw" "avx512dq" "avx512cd" "avx512er" "avx512ifma" "avx512vbmi" "avx512vbmi2"
    );
    let own_name = |name| if name == "bmi1" { Some("bmi") } else { extension(name) };
    let mut found: Vec<&str> = present.iter().filter(|(_, has)| *has).filter_map(|(name, _)| own_name(name)).collect();
    if found.contains(&"sse42") {
        found.push("crc32");
    }
    // A virtual machine may hide an extension and show one that needs it.
    for (name, _) in EXTENSIONS {
        if !found.contains(&name) {
            switch(&mut found, name, false);
        }
    }
    Some(found)
}

#[cfg(not(target_arch = "x86_64"))]
pub fn detected() -> Option<Vec<&'static str>> {
    None
}
