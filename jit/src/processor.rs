//! Whether this machine can run a target's code. A feature that is not known here counts as lacking.

use crate::error::Error;
use truelow_lowerings::Target;

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn has(feature: &str) -> bool {
    use std::arch::is_x86_feature_detected as detected;
    macro_rules! by_name {
        ($($name:tt)*) => { [$(($name, detected!($name)),)*] };
    }
    let named = by_name!(
        "sse3" "ssse3" "popcnt" "bmi2" "lzcnt" "sse4a" "avx" "avx2" "fma" "f16c" "avx512f" "avx512vl" "avx512bw"
        "avx512dq" "avx512cd" "avx512er" "avx512ifma" "avx512vbmi" "avx512vbmi2"
    );
    match feature {
        "x86" => detected!("sse4.2") && detected!("popcnt"),
        "sse41" => detected!("sse4.1"),
        "sse42" | "crc32" => detected!("sse4.2"),
        "bmi" => detected!("bmi1"),
        _ => named.contains(&(feature, true)),
    }
}

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
fn has(_: &str) -> bool {
    false
}

pub fn check(target: &Target) -> Result<(), Error> {
    let lacking: Vec<&str> = target.features().iter().copied().filter(|feature| !has(feature)).collect();
    let lacking = match lacking[..] {
        [] => return Ok(()),
        _ if !target.has("x86") => format!("the architecture {}", target.architecture()),
        ["x86", ..] => "Linux on x86-64".to_string(),
        _ => lacking.join(", "),
    };
    Err(Error::Processor { target: target.name(), lacking })
}
